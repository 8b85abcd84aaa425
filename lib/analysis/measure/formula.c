// Kleene's three-valued logic, with intervals for what is open: `A or B` holds when A does,
// whatever is known of B.
#include "analysis/measure/reading.h"

/// A search ranks what has no value behind any that is merely on the wrong side.
static const double WITHOUT_VALUE = -2;

poise_formula poise_formula_new(poise_pool *pool, poise_system *s, const int *model_nodes,
                                int count)
{
    poise_tape *tape = poise_system_tape(pool, s, model_nodes, count);
    const poise_formula f = {s, tape, POISE_NEW(pool, poise_known, tape->length)};
    for (int slot = 0; slot < tape->first_input; slot++)
        f.slots[slot] = poise_found(tape->value[slot]);
    poise_load(s, 0, s->start, NULL);
    return f;
}

poise_formula poise_statistics_formula(poise_pool *pool, poise_system *s)
{
    int *subjects = POISE_NEW(pool, int, s->model->measure_count);
    for (int k = 0; k < s->model->measure_count; k++)
        subjects[k] = s->model->measures[k].kind >= POISE_MEASURE_ODDS
                          ? s->model->measures[k].subject
                          : POISE_ZERO;
    return poise_formula_new(pool, s, subjects, s->model->measure_count);
}

static bool lacks(const poise_known *x)
{
    return !x->open && isnan(x->value);
}

poise_verdict poise_holds(poise_known x)
{
    return lacks(&x) || (x.bounds.low == 0 && x.bounds.high == 0) ? POISE_FAIL
           : x.open                                               ? POISE_NO_VERDICT
                                                                  : POISE_PASS;
}

static poise_known within(poise_interval bounds, bool may_lack, bool is_truth)
{
    return is_truth && !may_lack && bounds.low == bounds.high
               ? poise_found(bounds.low)
               : (poise_known){NAN, true, bounds, may_lack};
}

/// `wins` is the value of one side that settles it: 0 for `and`, and 1 for `or`.
static poise_known join(const poise_known *a, const poise_known *b, double wins)
{
    if (a->value == wins || b->value == wins)
        return poise_found(wins);
    if (lacks(a) || lacks(b))
        return (a->open && poise_contains(a->bounds, wins)) ||
                       (b->open && poise_contains(b->bounds, wins))
                   ? within(poise_point(wins), true, true)
                   : poise_found(NAN);
    double (*const pick)(double, double) = wins != 0 ? fmax : fmin;
    return within(
        (poise_interval){pick(a->bounds.low, b->bounds.low), pick(a->bounds.high, b->bounds.high)},
        a->may_lack || b->may_lack, true);
}

static poise_known apply(poise_op op, const poise_known *a, const poise_known *b,
                         const poise_known *c)
{
    if (op == POISE_OP_AND || op == POISE_OP_OR)
        return join(a, b, op == POISE_OP_OR);
    if (op == POISE_OP_IF && !isnan(a->value))
        return a->value != 0 ? *b : *c;
    if (lacks(a) || lacks(b) || lacks(c))
        return poise_found(NAN);
    if (!a->open && !b->open && !c->open)
        return poise_found(poise_op_apply(op, a->value, b->value, c->value));
    const poise_interval bounds = poise_interval_apply(op, a->bounds, b->bounds, c->bounds);
    const bool in_steps = poise_op_is_truth(op) || op == POISE_OP_FLOOR || op == POISE_OP_ROUND,
               undefined = op == POISE_OP_CHECK ||
                           (!in_steps && !poise_is_continuous(op, a->bounds, b->bounds, bounds));
    return within(bounds, a->may_lack || b->may_lack || c->may_lack || undefined,
                  poise_op_is_truth(op));
}

/// A gap counts as a share of the number that it is held to.
static double margin_of(const poise_tape *tape, poise_instruction in, const poise_known *a,
                        const poise_known *b, double value)
{
    const bool numbers = !isnan(a->value) && !isnan(b->value);
    if (in.op == POISE_OP_OR)
        return fmax(a->margin, b->margin);
    if (in.op == POISE_OP_AND)
        return a->margin < 0 && b->margin < 0 ? a->margin + b->margin : fmin(a->margin, b->margin);
    if (!numbers)
        return value == 1 ? 1 : fmin(WITHOUT_VALUE, fmin(a->margin, b->margin));
    if (in.op == POISE_OP_NOT)
        return -a->margin;
    const double gap = fabs(a->value - b->value),
                 size = a->value != 0 && b->value != 0
                            ? fabs((in.a < tape->first_input ? a : b)->value)
                            : 1;
    return (value != 0 ? 1 : -1) *
           (poise_op_is_truth(in.op) && isfinite(gap + size) ? gap / (gap + size) : 1);
}

void poise_formula_run(const poise_formula *f, const poise_known *measures)
{
    const poise_tape *tape = f->tape;
    const poise_model *model = f->system->model;
    const int first = poise_measure_input(model, 0);
    for (int slot = tape->first_input; slot < tape->first_operation; slot++) {
        const int input = tape->code[slot].a;
        poise_known *own = &f->slots[slot];
        *own = input >= first ? measures[input - first]
               : f->box       ? poise_known_within(f->box[input])
                              : poise_found(f->system->input[input]);
        const poise_measure *m = input < first ? NULL : &model->measures[input - first];
        // A condition that is never met is as near as the highest that its own margin gets.
        const double nearest =
                         m && (m->kind == POISE_MEASURE_EVER || m->kind == POISE_MEASURE_FIRST)
                             ? fabs(measures[m->margin].value)
                             : NAN,
                     size = isfinite(nearest) ? nearest / (1 + nearest) : 1;
        own->margin = isnan(own->value) ? WITHOUT_VALUE - size : own->value != 0 ? size : -size;
        own->of_fate |= m && m->kind <= POISE_MEASURE_PERIOD;
    }
    for (int slot = tape->first_operation; slot < tape->length; slot++) {
        const poise_instruction in = tape->code[slot];
        const int operands = poise_op_operands(in.op);
        const poise_known *a = &f->slots[in.a], *b = operands > 1 ? &f->slots[in.b] : a,
                          *c = operands > 2 ? &f->slots[in.c] : a;
        poise_known *own = &f->slots[slot];
        *own = apply(in.op, a, b, c);
        own->margin = margin_of(tape, in, a, b, own->value);
        own->of_fate = a->of_fate || b->of_fate || c->of_fate;
    }
}
