// The evaluators of one tape must agree with each other, for every operation.
#include "helpers.h"

#include "expr/batch.h"
#include "expr/form.h"

enum { INPUTS = 3, TRIALS = 300, SAMPLES = 24, RANDOM_NODES = 12 };

static struct operation {
    const char *name;
    poise_op op;
} operations[] = {
#define X(name, spelling, operands, value) {#name, POISE_OP_##name},
    POISE_EXACT_OPS(X) POISE_LIBRARY_OPS(X)
#undef X
};

/// Work inside a job notes its first fault here: a cmocka failure would jump out of the job.
typedef struct trial {
    poise_op op;
    uint64_t seed;
    text fault;
} trial;

static void run(void (*work)(void *), void **state)
{
    const struct operation *operation = *state;
    trial t = {operation->op, first_seed(7)};
    poise_error error;
    EXPECT(poise_job(work, &t, &error) == POISE_OK, operation->name, "%s", error.message);
    EXPECT(!t.fault.length, operation->name, "%s", t.fault.data);
}

/// Applies `op`, turning the operands that it takes as conditions into comparisons.
static int apply(poise_graph *graph, poise_op op, int a, int b, int c)
{
    bool joins = op == POISE_OP_AND || op == POISE_OP_OR;
    if (joins || op == POISE_OP_NOT || op == POISE_OP_IF || op == POISE_OP_SIDE)
        a = POISE_BINARY(graph, LT, a, POISE_ONE);
    if (joins || op == POISE_OP_SIDE)
        b = POISE_BINARY(graph, LT, b, POISE_ONE);
    int operands = poise_op_operands(op);
    return poise_node_make(graph, op, a, operands > 1 ? b : 0, operands > 2 ? c : 0);
}

static int apply_to_inputs(poise_graph *graph, poise_op op)
{
    int a = poise_input(graph, 0), b = poise_input(graph, 1), c = poise_input(graph, 2);
    return apply(graph, op, a, b, c);
}

/// Ordinary numbers, mixed with those at which operations have their corners, poles and overflows.
static double awkward_number(uint64_t *seed)
{
    static const double corners[] = {0, 0.5, 1, 2, 3, M_PI_2, M_PI, 710, 1e-200, 1e200};
    double sign = random_sign(seed);
    switch (below(seed, 3)) {
    case 0: return sign * corners[below(seed, POISE_COUNT(corners))];
    case 1: return sign * log_between(seed, 1e-6, 1e6);
    default: return between(seed, -4, 4);
    }
}

static double evaluate(poise_tape *tape, const double *x)
{
    double value;
    poise_tape_run(tape, x, &value);
    return value;
}

static double difference(poise_tape *tape, const double *x, int input, double step)
{
    double moved[INPUTS] = {x[0], x[1], x[2]};
    moved[input] += step;
    return (evaluate(tape, moved) - evaluate(tape, x)) / step;
}

static void compare_derivatives(void *context)
{
    trial *t = context;
    // These round to a type, and are given the slope that they would have without.
    if (t->op == POISE_OP_NARROW || t->op == POISE_OP_ARGS)
        return;
    POISE_SCRATCH(pool);
    poise_graph *graph = poise_graph_new(pool);
    // The operands share inputs, so that the chain rule has sums to form.
    int x = poise_input(graph, 0), y = poise_input(graph, 1), z = poise_input(graph, 2);
    int product = POISE_BINARY(graph, MUL, x, y), sum = POISE_BINARY(graph, ADD, y, z);
    int root = apply(graph, t->op, product, sum, x), count, slopes[INPUTS] = {POISE_ZERO};
    const poise_partial *partials = poise_graph_derive(pool, graph, &root, 1, 0, INPUTS, &count);
    for (int i = 0; i < count; i++)
        slopes[partials[i].input] = partials[i].node;
    poise_tape *value = poise_tape_new(pool, graph, &root, 1);
    poise_tape *gradient = poise_tape_new(pool, graph, slopes, INPUTS);

    int compared = 0;
    for (int k = 0; k < TRIALS && !t->fault.length; k++) {
        double at[INPUTS], exact[INPUTS];
        for (int i = 0; i < INPUTS; i++)
            at[i] = between(&t->seed, -2, 2);
        poise_tape_run(gradient, at, exact);
        for (int i = 0; i < INPUTS; i++) {
            double ahead = difference(value, at, i, 1e-6), behind = difference(value, at, i, -1e-6);
            double central = (ahead + behind) / 2, size = 1 + fabs(central);
            if (!(fabs(ahead - behind) < 1e-3 * size))
                continue; // A kink, a pole, or outside the domain.
            compared++;
            if (!(fabs(exact[i] - central) <= 1e-5 * size))
                append(&t->fault, "slope %d at (%g, %g, %g) is %g, but differences give %g\n", i,
                       at[0], at[1], at[2], exact[i], central);
        }
    }
    if (compared < TRIALS / 2)
        append(&t->fault, "only %d points were smooth", compared);
}

static poise_interval random_interval(uint64_t *seed)
{
    double a = awkward_number(seed), b = below(seed, 4) ? awkward_number(seed) : a;
    return (poise_interval){fmin(a, b), fmax(a, b)};
}

static double point_in(uint64_t *seed, poise_interval range)
{
    double corner = awkward_number(seed);
    if (below(seed, 2))
        corner = between(seed, range.low, range.high);
    return fmin(fmax(corner, range.low), range.high);
}

static void compare_intervals(void *context)
{
    trial *t = context;
    POISE_SCRATCH(pool);
    poise_graph *graph = poise_graph_new(pool);
    int root = apply_to_inputs(graph, t->op);
    poise_tape *tape = poise_tape_new(pool, graph, &root, 1);
    for (int k = 0; k < 10 * TRIALS; k++) {
        poise_interval box[INPUTS], range;
        for (int i = 0; i < INPUTS; i++)
            box[i] = random_interval(&t->seed);
        poise_tape_enclose(tape, box, &range);
        for (int sample = 0; sample < SAMPLES; sample++) {
            double at[INPUTS];
            for (int i = 0; i < INPUTS; i++)
                at[i] = point_in(&t->seed, box[i]) + 0.0; // Intervals have no negative zero.
            double value = evaluate(tape, at);
            if (!isfinite(value))
                continue;
            // Narrowing to the values around this one must not lose the point either.
            poise_interval narrowed[INPUTS] = {box[0], box[1], box[2]};
            double slack = 4 * DBL_EPSILON * fabs(value) + DBL_MIN;
            bool kept =
                poise_tape_narrow(tape, (poise_interval){value - slack, value + slack}, narrowed);
            for (int i = 0; i < INPUTS; i++)
                kept = kept && poise_contains(narrowed[i], at[i]);
            if (poise_contains(range, value) && kept)
                continue;
            append(&t->fault, "%s loses %.17g at (%.17g, %.17g) in [%g, %g] x [%g, %g]",
                   poise_contains(range, value) ? "narrowing" : "the enclosure", value, at[0],
                   at[1], box[0].low, box[0].high, box[1].low, box[1].high);
            return;
        }
    }
}

/// A random expression with `op` at both ends. Outputs include an input, a constant and a repeat.
static poise_tape *random_tape(poise_pool *pool, trial *t)
{
    poise_graph *graph = poise_graph_new(pool);
    int nodes[RANDOM_NODES], count = 0;
    for (; count < INPUTS; count++)
        nodes[count] = poise_input(graph, count);
    nodes[count++] = poise_constant(graph, between(&t->seed, -2, 2));
    nodes[count++] = apply_to_inputs(graph, t->op);
    for (; count < RANDOM_NODES; count++) {
        poise_op op = operations[below(&t->seed, POISE_COUNT(operations))].op;
        int a = nodes[below(&t->seed, count)], b = nodes[below(&t->seed, count)];
        nodes[count] = apply(graph, count == RANDOM_NODES - 1 ? t->op : op, a, b, nodes[count - 1]);
    }
    const int last = nodes[RANDOM_NODES - 1];
    const int roots[] = {nodes[0], nodes[INPUTS], nodes[INPUTS + 1], nodes[count - 2], last, last};
    return poise_tape_new(pool, graph, roots, POISE_COUNT(roots));
}

/// Two points of a box: each value is where its form says, and the slopes hold the difference.
static void compare_forms(void *context)
{
    trial *t = context;
    for (int k = 0; k < TRIALS && !t->fault.length; k++) {
        POISE_SCRATCH(pool);
        poise_tape *tape = random_tape(pool, t);
        poise_forms *f = poise_forms_new(pool, INPUTS, INPUTS);
        poise_form *x = poise_form_array(pool, f, INPUTS), *input[] = {x, x + 1, x + 2};
        f->slopes = k % 2 ? INPUTS : 0;
        for (int i = 0; i < INPUTS; i++) {
            const double low =
                k % 4 < 2 ? between(&t->seed, -3, 3) : awkward_number(&t->seed) + 0.0;
            poise_form_set_symbol(
                f, &x[i],
                (poise_interval){low, low + log_between(&t->seed, 1e-4, 3) * !!below(&t->seed, 6)},
                i);
            x[i].sloped = f->slopes;
            x[i].slope[i] = poise_point(1);
        }
        const poise_form_tape forms = poise_form_tape_new(pool, f, tape);
        poise_form_tape_run(f, &forms, input);
        double at[2][INPUTS], *value[] = {poise_vector(pool, tape->output_count),
                                          poise_vector(pool, tape->output_count)};
        for (int sample = 0; sample < SAMPLES; sample++) {
            for (int i = 0; i < INPUTS; i++)
                at[sample % 2][i] = point_in(&t->seed, x[i].range) + 0.0;
            poise_tape_run(tape, at[sample % 2], value[sample % 2]);
            for (int out = 0; out < tape->output_count && !t->fault.length; out++) {
                const poise_form *y = poise_form_output(&forms, out);
                const double v = value[sample % 2][out];
                long double line = y->centre;
                poise_interval rise = poise_point(0);
                for (int i = 0; i < INPUTS; i++) {
                    line += x[i].part[i] != 0
                                ? y->part[i] * ((long double)at[sample % 2][i] - x[i].centre) /
                                      x[i].part[i]
                                : 0;
                    if (y->sloped && sample)
                        rise = poise_interval_add(
                            rise,
                            poise_interval_mul(y->slope[i], poise_point(at[1][i] - at[0][i])));
                }
                const double gap = sample ? value[1][out] - value[0][out] : 0,
                             slack = 1e-9 * (1 + fabs(v));
                if (!poise_is_bounded(y))
                    continue;
                if (!poise_contains(y->range, v) ||
                    fabsl(v - line) > y->error + 1e-18 * (fabs(y->centre) + y->spread))
                    append(&t->fault, "%.17g is not in [%g, %g], or %Lg is over %g", v,
                           y->range.low, y->range.high, v - line, y->error);
                else if (k % 4 == 1 && (gap < rise.low - slack || gap > rise.high + slack))
                    append(&t->fault, "it rose by %g, not [%g, %g]", gap, rise.low, rise.high);
            }
        }
    }
}

static void test_forms_contain_samples(void **state)
{
    run(compare_forms, state);
}

static void compare_batch(void *context)
{
    trial *t = context;
    for (int k = 0; k < TRIALS / 10 && !t->fault.length; k++) {
        POISE_SCRATCH(pool);
        poise_tape *tape = random_tape(pool, t);
        poise_lanes *input = POISE_NEW(pool, poise_lanes, INPUTS);
        poise_lanes *output = POISE_NEW(pool, poise_lanes, tape->output_count);
        poise_batch *batch = poise_batch_new(pool, tape);
        for (int i = 0; i < INPUTS; i++)
            for (int lane = 0; lane < POISE_LANES; lane++)
                input[i][lane] = awkward_number(&t->seed);
        poise_batch_run(batch, input, output);

        double *scalar = poise_vector(pool, tape->output_count);
        for (int lane = 0; lane < POISE_LANES && !t->fault.length; lane++) {
            const double at[] = {input[0][lane], input[1][lane], input[2][lane]};
            poise_tape_run(tape, at, scalar);
            for (int i = 0; i < tape->output_count; i++)
                if (!same_bits(output[i][lane], scalar[i]))
                    append(&t->fault, "output %d at (%g, %g, %g) is %a in a batch, %a alone\n", i,
                           at[0], at[1], at[2], output[i][lane], scalar[i]);
        }
    }
}

static void test_derivatives_match_differences(void **state)
{
    run(compare_derivatives, state);
}

static void test_intervals_contain_samples(void **state)
{
    run(compare_intervals, state);
}

static void test_batch_has_the_same_bits(void **state)
{
    run(compare_batch, state);
}

int main(void)
{
    int failures = RUN_TABLE(test_derivatives_match_differences, operations);
    failures += RUN_TABLE(test_intervals_contain_samples, operations);
    failures += RUN_TABLE(test_forms_contain_samples, operations);
    return failures + RUN_TABLE(test_batch_has_the_same_bits, operations);
}
