// The model's goals, judged in three values on what was measured of one run.
#include "analysis/check/check.h"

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
    const poise_reading blank = {.objective = NAN,
                                 .values = poise_vector(pool, model->measure_count),
                                 .bounds = POISE_NEW(pool, poise_interval, model->measure_count),
                                 .unsettled = POISE_NEW(pool, bool, model->measure_count),
                                 .goals = POISE_NEW(pool, poise_goal, model->requirement_count)};
    return POISE_CLONE(pool, &blank, 1);
}

static double value_of_fate(const poise_reading *r, poise_measure_kind kind)
{
    const bool settles = r->fate == POISE_SETTLES && !r->outcome->rest_unstable;
    switch (kind) {
    case POISE_MEASURE_SETTLES: return settles;
    case POISE_MEASURE_STEADY: return settles || r->outcome->forced;
    case POISE_MEASURE_CYCLES: return r->fate == POISE_CYCLES;
    case POISE_MEASURE_BOUNDED: return r->fate != POISE_RUNAWAY;
    default: return settles ? NAN : r->outcome->period;
    }
}

/// What was seen of a run that was cut short still bounds its extremes and its first times.
static double value_of_run(poise_reading *r, poise_measure_kind kind, int k, int i)
{
    const poise_measured *m = &r->measured;
    r->unsettled[k] = kind == POISE_MEASURE_SETTLING ? !m->timed : !m->whole;
    switch (kind) {
    case POISE_MEASURE_LOWEST:
        r->bounds[k].high = m->lowest[i];
        return m->whole ? m->lowest[i] : NAN;
    case POISE_MEASURE_HIGHEST:
        r->bounds[k].low = m->highest[i];
        return m->whole ? m->highest[i] : NAN;
    case POISE_MEASURE_FIRST:
        r->bounds[k].low = m->followed;
        return isfinite(m->first[i]) ? m->first[i] : NAN;
    case POISE_MEASURE_EVER: return isfinite(m->first[i]) ? 1 : m->whole ? 0 : NAN;
    case POISE_MEASURE_MEAN: return m->mean[i];
    case POISE_MEASURE_SETTLING: return m->settling[i];
    case POISE_MEASURE_SWING: return m->swing[i];
    default: return m->final[i];
    }
}

void poise_take_measures(poise_system *s, poise_reading *r, double step_limit)
{
    for (int k = 0; k < s->model->measure_count; k++) {
        const poise_measure_kind kind = s->model->measures[k].kind;
        r->bounds[k] = (poise_interval){-INFINITY, INFINITY};
        r->unsettled[k] = kind >= POISE_MEASURE_STEP_LIMIT || r->fate == POISE_FATE_UNDECIDED;
        r->values[k] = kind == POISE_MEASURE_STEP_LIMIT ? step_limit
                       : kind < POISE_MEASURE_STEP_LIMIT
                           ? (r->unsettled[k] ? NAN : value_of_fate(r, kind))
                       : r->measured.count ? value_of_run(r, kind, k, s->n + k)
                                           : NAN;
    }
}

typedef struct evaluation {
    double value;        ///< NaN if a measure in it has none.
    poise_verdict known; ///< What can be said then: POISE_FAIL if one does not exist.
    double from_turning; ///< From 0 to 1: how far its conditions are from turning out otherwise.
} evaluation;

/// Whether a condition fails, or holds, whatever the measures that were not found would come to.
static poise_verdict within_bounds(poise_system *s, const poise_reading *r, poise_tape *tape,
                                   bool may_not_exist)
{
    POISE_SCRATCH(scratch);
    poise_interval *box = poise_load_box(scratch, s), truth;
    for (int k = 0; k < s->model->measure_count; k++)
        box[poise_measure_input(s->model, k)] =
            isnan(r->values[k]) ? r->bounds[k] : poise_point(r->values[k]);
    poise_tape_enclose(tape, box, &truth);
    return truth.low == 0 && truth.high == 0 ? POISE_FAIL
           : truth.low > 0 && !may_not_exist ? POISE_PASS
                                             : POISE_NO_VERDICT;
}

static evaluation evaluate(poise_system *s, const poise_reading *r, int node)
{
    POISE_SCRATCH(scratch);
    const int first = poise_measure_input(s->model, 0);
    poise_tape *tape = poise_tape_new(scratch, s->graph, &node, 1);
    evaluation e = {0};
    bool may_not_exist = false;
    poise_load(s, 0, s->start, NULL);
    poise_copy(s->input + first, r->values, s->model->measure_count);
    poise_tape_run(tape, s->input, &e.value);
    for (int slot = tape->first_input; slot < tape->first_operation; slot++) {
        const int k = tape->code[slot].a - first;
        if (k < 0)
            continue;
        const poise_measure *measure = &s->model->measures[k];
        if (measure->kind == POISE_MEASURE_EVER ||
            (measure->kind == POISE_MEASURE_FIRST && isnan(r->values[k])))
            e.from_turning = fmin(1, 1 - 1 / (1 + fabs(r->values[measure->margin])));
        if (isnan(r->values[k])) {
            e.known = poise_both(e.known, r->unsettled[k] ? POISE_NO_VERDICT : POISE_FAIL);
            e.value = NAN;
            may_not_exist |= measure->kind != POISE_MEASURE_LOWEST &&
                             measure->kind != POISE_MEASURE_HIGHEST &&
                             measure->kind < POISE_MEASURE_ODDS;
        }
    }
    e.known = e.known == POISE_NO_VERDICT      ? within_bounds(s, r, tape, may_not_exist)
              : e.value == 0 || isnan(e.value) ? POISE_FAIL
                                               : POISE_PASS;
    return e;
}

/// Says in `shortfall` how far the condition is from holding.
static poise_verdict judge(poise_system *s, const poise_reading *r, int index, double *shortfall)
{
    const poise_node node = s->graph->nodes[index];
    if (node.op == POISE_OP_AND || node.op == POISE_OP_OR) {
        double other;
        poise_verdict first = judge(s, r, node.operand[0], shortfall),
                      second = judge(s, r, node.operand[1], &other);
        *shortfall = node.op == POISE_OP_AND ? *shortfall + other : fmin(*shortfall, other);
        if (node.op == POISE_OP_AND)
            return poise_both(first, second);
        return first == POISE_PASS || second == POISE_PASS ? POISE_PASS
               : first > second                            ? first
                                                           : second;
    }
    const evaluation e = evaluate(s, r, index);
    *shortfall = e.known == POISE_PASS ? 0 : (isnan(e.value) ? 2 : 1) + e.from_turning;
    if (e.value == 0 && node.op >= POISE_OP_LT && node.op <= POISE_OP_EQ) {
        const double left = evaluate(s, r, node.operand[0]).value,
                     right = evaluate(s, r, node.operand[1]).value;
        double gap = fabs(left - right),
               size = fmin(fabs(left), fabs(right)) > 0
                          ? fabs(poise_is_constant(s->graph, node.operand[0]) ? left : right)
                          : 1;
        *shortfall = isfinite(gap) ? 1e-12 + gap / (gap + size) : 1;
    }
    return e.known;
}

void poise_judge_goals(poise_system *s, poise_reading *r)
{
    const poise_model *model = s->model;
    for (int k = 0; k < model->requirement_count; k++) {
        const poise_label *label = &model->requirements[k];
        const int left = model->left_sides[k];
        double shortfall;
        const poise_verdict verdict = judge(s, r, s->image[label->node], &shortfall);
        r->goals[k] = (poise_goal){
            NULL, label->where.line, verdict,
            verdict == POISE_NO_VERDICT ? NAN : verdict == POISE_PASS,
            .left = left == POISE_NO_NODE ? NAN : evaluate(s, r, s->image[left]).value};
        r->verdict = poise_both(r->verdict, verdict);
        r->shortfall += verdict == POISE_PASS ? 0 : shortfall;
    }
    if (model->objective.text)
        r->objective = evaluate(s, r, s->image[model->objective.node]).value;
}

static void put_measure(poise_text *text, const poise_measure *measure, const poise_reading *r,
                        int k)
{
    const double value = r->values[k];
    const poise_interval bound = r->bounds[k];
    if (measure->kind <= POISE_MEASURE_BOUNDED)
        poise_putf(text, "its fate is '%s'%s", poise_fate_name(r->fate),
                   r->outcome->forced ? ", in step with its schedule" : "");
    else if (measure->kind == POISE_MEASURE_EVER && !isnan(value))
        poise_putf(text, "%s is %s", measure->text, value != 0 ? "true" : "false");
    else if (isfinite(value))
        poise_putf(text, "%s is %s", measure->text, poise_rounded(value, 5).text);
    else if (isnan(value) && r->unsettled[k] && (isfinite(bound.low) || isfinite(bound.high)))
        poise_putf(text, "%s is %s or %s", measure->text,
                   poise_rounded(isfinite(bound.low) ? bound.low : bound.high, 5).text,
                   isfinite(bound.low) ? "more" : "less");
    else
        poise_putf(text, "%s %s", measure->text,
                   isinf(value)      ? "has no bound"
                   : r->unsettled[k] ? "could not be found"
                                     : "does not exist");
}

static void find_margin(poise_system *s, const poise_reading *r, int index, poise_goal *goal)
{
    const poise_node node = s->graph->nodes[index];
    for (int k = 0; k < 2 && node.op == POISE_OP_AND; k++)
        find_margin(s, r, node.operand[k], goal);
    const bool floored = poise_is_constant(s->graph, node.operand[0]);
    if ((node.op != POISE_OP_LT && node.op != POISE_OP_LE) ||
        floored == poise_is_constant(s->graph, node.operand[1]))
        return;
    const double bound = s->graph->nodes[node.operand[!floored]].value,
                 value = evaluate(s, r, node.operand[floored]).value,
                 margin = floored ? value - bound : bound - value;
    if (!isnan(margin) &&
        !(margin / fmax(fabs(bound), fabs(value)) >
          goal->margin / fmax(fabs(goal->bound), fabs(goal->bound + goal->margin)))) {
        goal->bound = bound;
        goal->margin = margin;
    }
}

void poise_find_margin(poise_system *s, const poise_reading *r, int index, poise_goal *goal)
{
    goal->bound = goal->margin = NAN;
    find_margin(s, r, s->image[s->model->requirements[index].node], goal);
}

poise_goal *poise_explain_goal(poise_pool *pool, poise_system *s, const poise_assessment *a,
                               int index)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    const poise_label *label = &model->requirements[index];
    if (a->odds) {
        poise_goal *own = POISE_CLONE(pool, a->goals[index], 1);
        own->text = poise_format(pool, "%s", own->text);
        own->measured = poise_format(pool, "%s", own->measured);
        return own;
    }
    const poise_tape *tape = poise_system_tape(scratch, s, &label->node, 1);
    poise_text *text = poise_text_new(pool);
    for (int slot = tape->first_input; slot < tape->first_operation; slot++) {
        const int k = tape->code[slot].a - poise_measure_input(model, 0);
        if (k >= 0) {
            poise_put(text, text->length ? "; " : "");
            put_measure(text, &model->measures[k], a->judged, k);
        }
    }
    poise_goal goal = a->judged->goals[index];
    goal.text = poise_format(pool, "%s", label->text);
    goal.measured = text->data;
    poise_find_margin(s, a->judged, index, &goal);
    goal.ideal = a->equations->goals[index].left;
    goal.ideal_verdict = a->equations->goals[index].verdict;
    return POISE_CLONE(pool, &goal, 1);
}

const char *poise_describe_fault(poise_pool *pool, poise_system *s, const poise_assessment *a)
{
    const poise_model *model = s->model;
    const poise_outcome *o = a->equations->outcome;
    const char *rate = a->rate_count ? poise_format(pool, " at %s Hz", POISE_NUM(1 / s->dt)) : "";
    if (a->exploit.recipe.count)
        return poise_format(pool, "it can be farmed: %s",
                            poise_recipe_words(pool, a->farm, &a->exploit.recipe));
    if (a->fault)
        return poise_format(pool, "a run makes NaN on %s%s", poise_error_line_words(pool, a->fault),
                            rate);
    for (int k = 0; k < model->requirement_count; k++) {
        if (a->odds && a->goals[k]->verdict == a->verdict)
            return poise_format(pool, "'require %s' %s: %s", a->goals[k]->text,
                                a->verdict == POISE_FAIL ? "fails" : "is too close to call",
                                a->goals[k]->measured);
        if (!a->odds && a->judged->goals[k].verdict == POISE_FAIL) {
            const poise_goal *goal = poise_explain_goal(pool, s, a, k);
            return poise_format(pool, "'require %s' fails%s: %s", goal->text, rate, goal->measured);
        }
    }
    if (a->step && a->step->verdict == POISE_FAIL &&
        (o->fate == POISE_SETTLES || model->requirement_count))
        return poise_format(pool, "the shipped step is unstable%s", rate);
    return o->rest_unstable
               ? "it sits on an unstable rest"
               : poise_format(pool, "its fate is '%s'%s", poise_fate_name(o->fate), rate);
}
