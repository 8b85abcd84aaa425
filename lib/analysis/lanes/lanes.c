#include "analysis/lanes/lanes.h"

#include "numeric/linear.h"

enum { MOST_UNKNOWNS = 40 };

/// The Jacobian is taken before the last step, so it is out by about that step, times this.
static const double SENSITIVITY = 100;
/// A lane that moved by more than this has not converged.
static const double CONVERGED = 1e-6;

static int knob_input(const poise_system *s, int knob)
{
    return s->knobs[knob].kind == POISE_KNOB_STEP
               ? poise_step_input(s->model)
               : poise_param_input(s->model, s->knobs[knob].index);
}

/// For each input, the node that stands for it: a state that a total fixes, a var, the time, the
/// step.
static int *replacements(poise_pool *pool, poise_system *s)
{
    const poise_model *model = s->model;
    const poise_totals *totals = poise_system_totals(s);
    poise_graph *g = s->graph;
    int *replacement = POISE_NEW(pool, int, s->input_count);
    for (int i = 0; i < s->input_count; i++)
        replacement[i] = i < s->n || i > s->width + 1 ? -1
                         : i < s->width - 1           ? s->image[model->states[i].value]
                                                      : POISE_ZERO;
    replacement[s->width + 1] = model->step == POISE_NO_NODE ? POISE_ZERO : s->image[model->step];
    for (int k = 0; k < s->knob_count; k++)
        replacement[knob_input(s, k)] = -1;
    for (int k = 0; k < totals->count; k++) {
        int fixed = totals->dependent[k], sum = s->image[model->states[fixed].value];
        for (int i = 0; i < s->n; i++) {
            double weight = POISE_AT(totals->weights, s->n, i, k);
            int spent = POISE_BINARY(g, SUB, s->image[model->states[i].value], poise_input(g, i));
            if (i != fixed && weight != 0)
                sum = POISE_BINARY(g, ADD, sum,
                                   POISE_BINARY(g, MUL, poise_constant(g, weight), spent));
        }
        replacement[fixed] = sum;
    }
    return replacement;
}

/// How far inside its range the worst state is, among those that are clamped or those that are not.
static int inside(poise_system *s, bool clamped)
{
    poise_graph *g = s->graph;
    int least = -1;
    for (int k = 0; k < 2 * s->n; k++) {
        const poise_variable *state = &s->model->states[k / 2];
        int bound = s->image[k % 2 ? state->high : state->low], x = poise_input(g, k / 2);
        if (isinf(g->nodes[bound].value) || (state->shipped.clamped && s->pins) != clamped)
            continue;
        bound = POISE_BINARY(g, ADD, bound,
                             poise_constant(g, (k % 2 ? 1e-12 : -1e-12) * s->scale[k / 2]));
        int room = k % 2 ? POISE_BINARY(g, SUB, bound, x) : POISE_BINARY(g, SUB, x, bound);
        least = least < 0 ? room : POISE_BINARY(g, MIN, least, room);
    }
    return least < 0 ? POISE_ONE : least;
}

static int code_within(poise_graph *g, int code, int moved, int in_range, int in_clamps)
{
    const int sure = POISE_BINARY(g, AND, POISE_BINARY(g, LT, moved, poise_constant(g, CONVERGED)),
                                  POISE_BINARY(g, LT, POISE_ZERO, in_clamps));
    return POISE_CHOOSE(g, sure,
                        POISE_CHOOSE(g, POISE_BINARY(g, LT, in_range, POISE_ZERO),
                                     poise_constant(g, POISE_LANE_OUTSIDE), code),
                        poise_constant(g, POISE_LANE_UNSURE));
}

/// Its inputs are the matrix, and then the doubt.
static poise_batch *compile_step_class(poise_pool *pool, int n)
{
    POISE_SCRATCH(scratch);
    poise_graph *g = poise_graph_new(scratch);
    int a[POISE_MOST_SMALL * POISE_MOST_SMALL];
    for (int k = 0; k < n * n; k++)
        a[k] = poise_input(g, k);
    const int code = poise_class_node(g, n, POISE_DISCRETE, a, poise_input(g, n * n));
    return poise_batch_new(pool, poise_tape_new(scratch, g, &code, 1));
}

static bool is_one_kernel(const poise_lane_solver *solver)
{
    return solver->n <= POISE_MOST_SMALL && !solver->steps;
}

static void compile(poise_pool *pool, poise_lane_solver *solver, const int *replacement,
                    const int *place)
{
    POISE_SCRATCH(scratch);
    poise_system *s = solver->system;
    const int n = solver->n, count = n + n * n + 3;
    int *roots = POISE_NEW(scratch, int, count + 2 + n), *own = roots + count, partial_count;
    for (int i = 0; i < n; i++)
        roots[i] = s->change[solver->free[i]];
    roots[count - 3] = inside(s, false);
    roots[count - 2] = inside(s, true);
    roots[count - 1] = poise_input(s->graph, poise_step_input(s->model));
    poise_graph_substitute(s->graph, roots, count, replacement);
    const poise_partial *partials =
        poise_graph_derive(scratch, s->graph, roots, n, 0, s->n, &partial_count);
    for (int k = 0; k < partial_count; k++)
        roots[n + partials[k].row + n * place[partials[k].input]] = partials[k].node;
    solver->output = POISE_NEW(pool, poise_lanes, count + 2 + n);
    solver->code = solver->output[count];
    solver->moved = solver->output[count + 1];
    const bool small = n <= POISE_MOST_SMALL;
    for (int i = 0; i < n; i++)
        own[2 + i] = poise_input(s->graph, solver->free[i]);
    if (small) {
        own[1] = poise_newton_nodes(s->graph, n, roots, roots + n, solver->floor, own + 2);
        own[0] = poise_class_node(
            s->graph, n, s->kind->domain, roots + n,
            POISE_BINARY(s->graph, MUL, poise_constant(s->graph, SENSITIVITY), own[1]));
    }
    if (is_one_kernel(solver))
        own[0] = code_within(s->graph, own[0], own[1], roots[count - 3], roots[count - 2]);
    solver->batch =
        poise_batch_new(pool, is_one_kernel(solver) ? poise_tape_new(scratch, s->graph, own, 2 + n)
                                                    : poise_tape_new(scratch, s->graph, roots,
                                                                     count + small * (2 + n)));
    solver->step_class = small && solver->steps ? compile_step_class(pool, n) : NULL;
}

POISE_VECTORISED static void apply_jacobians(int n, const poise_lanes *a, const poise_lanes *x,
                                             poise_lanes *out)
{
    for (int i = 0; i < n; i++) {
        POISE_EACH_LANE(lane) out[i][lane] = 0;
        for (int j = 0; j < n; j++)
            POISE_EACH_LANE(lane) out[i][lane] += a[i + j * n][lane] * x[j][lane];
    }
}

static void linear_rates(void *context, const double *x, double *dxdt)
{
    const poise_lane_solver *solver = context;
    apply_jacobians(solver->n, solver->output + solver->n, (const poise_lanes *)x,
                    (poise_lanes *)dxdt);
}

poise_lane_solver *poise_lane_solver_new(poise_pool *pool, poise_system *s)
{
    const poise_totals *totals = poise_system_totals(s);
    const int n = s->n - totals->count;
    // Backward Euler and the exact step are stable wherever the rest is.
    const bool steps =
        poise_is_approximated(s) && s->method != POISE_BACKWARD_EULER && s->method != POISE_EXACT;
    bool possible = !s->differences && !s->mapping && !s->delay_count && n >= 1 &&
                    n <= MOST_UNKNOWNS && !poise_totals_follow_knobs(s) &&
                    !(steps && (!poise_method_stages(s->method) ||
                                (totals->count && poise_methods[s->method].needs_positions)));
    for (int k = 0; k < s->knob_count; k++)
        possible &= s->knobs[k].kind != POISE_KNOB_START;
    if (!possible)
        return NULL;
    poise_lane_solver *solver = POISE_NEW(pool, poise_lane_solver, 1);
    *solver = (poise_lane_solver){.system = s,
                                  .free = POISE_NEW(pool, int, n),
                                  .input = POISE_NEW(pool, poise_lanes, s->input_count),
                                  .x = POISE_NEW(pool, poise_lanes *, n),
                                  .work = POISE_NEW(pool, poise_lanes, (size_t)n * (n + 1)),
                                  .floor = poise_vector(pool, n),
                                  .steps = steps};
    int *replacement = replacements(pool, s), *place = POISE_NEW(pool, int, s->n);
    for (int i = 0; i < s->n; i++) {
        if (replacement[i] >= 0)
            continue;
        solver->x[solver->n] = &solver->input[i];
        solver->floor[solver->n] = 1e-3 * s->scale[i];
        solver->free[place[i] = solver->n++] = i;
    }
    compile(pool, solver, replacement, place);
    for (int k = 0; k < 1 + steps && n > POISE_MOST_SMALL; k++)
        solver->certificates[k] =
            poise_certificate_new(pool, n, k ? POISE_DISCRETE : s->kind->domain);
    if (steps)
        solver->flow =
            (poise_linear_flow){n,      POISE_LANES,  poise_velocities(pool, s->model),
                                solver, linear_rates, *POISE_NEW(pool, poise_lanes, 3 * (size_t)n)};
    return solver;
}

double *poise_lane_knob(poise_lane_solver *solver, int knob)
{
    return solver->input[knob_input(solver->system, knob)];
}

void poise_lane_put(poise_lane_solver *solver, int lane, const double *x)
{
    for (int i = 0; i < solver->n; i++)
        (*solver->x[i])[lane] = x[solver->free[i]];
}

/// The doubt follows the matrix in `work`.
static void judge_step(poise_lane_solver *solver)
{
    const int n = solver->n;
    poise_lanes code;
    for (int j = 0; j < n; j++) {
        poise_lanes *column = solver->work + (size_t)j * n;
        for (int i = 0; i < n; i++)
            POISE_EACH_LANE(lane) column[i][lane] = i == j;
        poise_step_linear_flow(&solver->flow, solver->system->method, solver->output[n + n * n + 2],
                               *column);
        POISE_EACH_LANE(lane) column[j][lane] -= 1;
    }
    if (solver->step_class)
        poise_batch_run(solver->step_class, solver->work, &code);
    else
        poise_lanes_certify(solver->certificates[1], solver->work, solver->work[(size_t)n * n],
                            code);
    POISE_EACH_LANE(lane)
    {
        double own = code[lane] == POISE_LANE_UNSTABLE ? POISE_LANE_STEP_FAILS : code[lane];
        solver->code[lane] = solver->code[lane] == POISE_LANE_STABLE ? own : solver->code[lane];
    }
}

POISE_VECTORISED static void find_doubt(const double *moved, double *doubt)
{
    POISE_EACH_LANE(lane) doubt[lane] = SENSITIVITY * moved[lane];
}

POISE_VECTORISED static void apply_ranges(poise_lane_solver *solver, const double *in_range,
                                          const double *in_clamps)
{
    POISE_EACH_LANE(lane)
    {
        double code = in_range[lane] < 0 ? POISE_LANE_OUTSIDE : solver->code[lane];
        solver->code[lane] =
            ((solver->moved[lane] < CONVERGED) & (in_clamps[lane] > 0)) ? code : POISE_LANE_UNSURE;
    }
}

void poise_lane_correct(poise_lane_solver *solver)
{
    const int n = solver->n;
    poise_lanes *own = (poise_lanes *)solver->code;
    double *doubt = solver->work[(size_t)n * n];
    poise_batch_run(solver->batch, solver->input, is_one_kernel(solver) ? own : solver->output);
    for (int i = 0; i < n && n <= POISE_MOST_SMALL; i++)
        memcpy(solver->x[i], own[2 + i], sizeof *own);
    if (is_one_kernel(solver))
        return;
    if (n > POISE_MOST_SMALL)
        poise_lanes_newton(solver);
    find_doubt(solver->moved, doubt);
    if (n > POISE_MOST_SMALL)
        poise_lanes_certify(*solver->certificates, solver->output + n, doubt, solver->code);
    if (solver->steps)
        judge_step(solver);
    apply_ranges(solver, solver->output[n + n * n], solver->output[n + n * n + 1]);
}
