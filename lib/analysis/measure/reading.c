#include "analysis/measure/reading.h"

bool poise_uses_measures(const poise_model *model, poise_measure_kind first,
                         poise_measure_kind last)
{
    for (int k = 0; k < model->measure_count; k++)
        if (model->measures[k].kind >= first && model->measures[k].kind <= last)
            return true;
    return false;
}

poise_reading *poise_reading_new(poise_pool *pool, const poise_model *model)
{
    const poise_reading blank = {.ending = {POISE_FATE_UNDECIDED, .period = NAN},
                                 .objective = NAN,
                                 .measures = POISE_NEW(pool, poise_known, model->measure_count),
                                 .goals = POISE_NEW(pool, poise_goal, model->requirement_count)};
    return POISE_CLONE(pool, &blank, 1);
}

poise_reading *poise_reading_of(poise_pool *pool, const poise_model *model, const poise_outcome *o)
{
    poise_reading *r = poise_reading_new(pool, model);
    r->outcome = o;
    r->ending = (poise_ending){o->fate, o->rest_unstable, o->forced, o->period};
    return r;
}

static poise_known of_fate(poise_ending e, poise_measure_kind kind)
{
    const bool settles = e.fate == POISE_SETTLES && !e.stuck;
    if (e.fate == POISE_FATE_UNDECIDED)
        return kind == POISE_MEASURE_PERIOD ? (poise_known){NAN, true, {0, INFINITY}, true}
                                            : poise_open_within(0, 1);
    switch (kind) {
    case POISE_MEASURE_SETTLES: return poise_found(settles);
    case POISE_MEASURE_STEADY: return poise_found(settles || e.forced);
    case POISE_MEASURE_CYCLES: return poise_found(e.fate == POISE_CYCLES);
    case POISE_MEASURE_BOUNDED: return poise_found(e.fate != POISE_RUNAWAY);
    default: return poise_found(settles ? NAN : e.period);
    }
}

static poise_known found_if(bool whole, double value)
{
    return whole || !isnan(value) ? poise_found(value)
                                  : (poise_known){NAN, true, {-INFINITY, INFINITY}, true};
}

/// What was seen of a run that was cut short still bounds its extremes and its first times.
static poise_known of_run(const poise_measured *m, poise_measure_kind kind, int i)
{
    if (!m->count)
        return found_if(false, NAN);
    const bool seen = isfinite(m->first[i]), whole = m->whole && !m->open[i];
    switch (kind) {
    case POISE_MEASURE_LOWEST:
        return whole ? poise_found(m->lowest[i]) : poise_open_within(-INFINITY, m->lowest[i]);
    case POISE_MEASURE_HIGHEST:
        return whole ? poise_found(m->highest[i]) : poise_open_within(m->highest[i], INFINITY);
    case POISE_MEASURE_FIRST:
        return seen || whole ? poise_found(seen ? m->first[i] : NAN)
                             : (poise_known){NAN, true, {m->followed, INFINITY}, true};
    case POISE_MEASURE_EVER: return seen || whole ? poise_found(seen) : poise_open_within(0, 1);
    case POISE_MEASURE_MEAN: return found_if(whole, m->mean[i]);
    case POISE_MEASURE_SETTLING: return found_if(m->timed, m->settling[i]);
    case POISE_MEASURE_SWING: return found_if(whole, m->swing[i]);
    default: return found_if(whole, m->final[i]);
    }
}

void poise_take_measures(const poise_system *s, poise_reading *r, double step_limit)
{
    for (int k = 0; k < s->model->measure_count; k++) {
        const poise_measure_kind kind = s->model->measures[k].kind;
        if (kind >= POISE_MEASURE_ODDS)
            continue;
        const poise_known x = kind < POISE_MEASURE_STEP_LIMIT ? of_fate(r->ending, kind)
                              : kind == POISE_MEASURE_STEP_LIMIT
                                  ? found_if(false, step_limit)
                                  : of_run(&r->measured, kind, s->n + k);
        // Part by part: to copy it whole would stall on its flags, for each of a million runs.
        poise_known *own = &r->measures[k];
        own->value = x.value;
        own->open = x.open;
        own->bounds.low = x.bounds.low;
        own->bounds.high = x.bounds.high;
        own->may_lack = x.may_lack;
        own->margin = own->of_fate = 0;
    }
}

void poise_rule_on_run(poise_system *s, poise_reading *r)
{
    POISE_SCRATCH(scratch);
    if (poise_uses_measures(s->model, POISE_MEASURE_ODDS, POISE_MEASURE_PERCENTILE)) {
        const poise_formula f = poise_statistics_formula(scratch, s);
        poise_formula_run(&f, r->measures);
        for (int k = 0; k < s->model->measure_count; k++) {
            const poise_measure_kind kind = s->model->measures[k].kind;
            poise_known own = poise_formula_output(&f, k);
            const poise_verdict holds = poise_holds(own);
            if (kind == POISE_MEASURE_ODDS)
                own = holds == POISE_NO_VERDICT ? poise_open_within(0, 1)
                                                : poise_found(holds == POISE_PASS);
            own.of_fate = poise_formula_output(&f, k).of_fate;
            r->measures[k] = kind >= POISE_MEASURE_ODDS ? own : r->measures[k];
        }
    }
    poise_rule_on_goals(s, r);
}

static poise_ruling rule_on(poise_known condition, poise_cause cause)
{
    return poise_ruling_of(poise_holds(condition), condition.margin, cause);
}

/// Goes through the parts that `and` joins, for those that read the fate, and for the tightest
/// comparison with a number.
static void weigh_parts(const poise_formula *f, int slot, poise_reading *r, poise_goal *goal)
{
    const poise_tape *tape = f->tape;
    const poise_instruction in = tape->code[slot];
    const poise_op op = slot < tape->first_operation ? POISE_OP_INPUT : in.op;
    if (op == POISE_OP_AND) {
        weigh_parts(f, in.a, r, goal);
        weigh_parts(f, in.b, r, goal);
        return;
    }
    if (f->slots[slot].of_fate)
        r->of_fate = poise_worse(r->of_fate, rule_on(f->slots[slot], POISE_CAUSE_FATE));
    const bool floored = in.a < tape->first_input;
    if ((op != POISE_OP_LT && op != POISE_OP_LE) || floored == (in.b < tape->first_input))
        return;
    const double low = f->slots[in.a].value, high = f->slots[in.b].value, margin = high - low;
    if (!isnan(margin) &&
        !(margin / fmax(fabs(low), fabs(high)) >
          goal->margin / fmax(fabs(goal->bound), fabs(goal->bound + goal->margin)))) {
        goal->bound = floored ? low : high;
        goal->margin = margin;
    }
}

void poise_rule_on_goals(poise_system *s, poise_reading *r)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    const int count = model->requirement_count;
    int *nodes = POISE_NEW(scratch, int, 2 * (size_t)count + 1);
    for (int k = 0; k < count; k++) {
        nodes[1 + k] = model->requirements[k].node;
        nodes[1 + count + k] = model->left_sides[k];
    }
    *nodes = model->objective.node;
    const poise_formula f = poise_formula_new(scratch, s, nodes, 2 * count + 1);
    poise_formula_run(&f, r->measures);
    r->ruling = r->of_fate = (poise_ruling){POISE_NOT_ASKED};
    for (int k = 0; k < count; k++) {
        const poise_ruling own = rule_on(poise_formula_output(&f, 1 + k), POISE_CAUSE_GOAL);
        const poise_known left = model->left_sides[k] == POISE_NO_NODE
                                     ? poise_found(NAN)
                                     : poise_formula_output(&f, 1 + count + k);
        r->goals[k] = (poise_goal){NULL,
                                   model->requirements[k].where.line,
                                   poise_ruled(own),
                                   own.standing == POISE_OPEN ? NAN : own.standing == POISE_MET,
                                   .left = left.value,
                                   .low = left.bounds.low,
                                   .high = left.bounds.high,
                                   .run = -1,
                                   .bound = NAN,
                                   .margin = NAN};
        weigh_parts(&f, f.tape->output[1 + k], r, &r->goals[k]);
        r->ruling = poise_worse(r->ruling, own);
    }
    r->objective = model->objective.text ? poise_formula_output(&f, 0).value : NAN;
}

int *poise_measures_in(poise_pool *pool, poise_system *s, int goal)
{
    const poise_tape *tape = poise_system_tape(pool, s, &s->model->requirements[goal].node, 1);
    int *measures = POISE_NEW(pool, int, tape->first_operation + 1), count = 0;
    for (int slot = tape->first_input; slot < tape->first_operation; slot++) {
        measures[count] = tape->code[slot].a - poise_measure_input(s->model, 0);
        count += measures[count] >= 0;
    }
    measures[count] = -1;
    return measures;
}
