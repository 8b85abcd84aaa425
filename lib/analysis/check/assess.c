#include "analysis/check/check.h"

double poise_in_range(const poise_quantity *q, double share)
{
    if (share <= 0 || share >= 1)
        return share <= 0 ? q->low : q->high;
    return q->low > 0 && q->high > 20 * q->low ? q->low * pow(q->high / q->low, share)
                                               : q->low + share * (q->high - q->low);
}

double poise_share_of_range(const poise_quantity *q, double value)
{
    value = fmin(fmax(value, q->low), q->high);
    return q->low > 0 && q->high > 20 * q->low ? log(value / q->low) / log(q->high / q->low)
                                               : (value - q->low) / (q->high - q->low);
}

poise_knob *poise_ranged_params(poise_pool *pool, const poise_model *model, int *count)
{
    poise_knob *knobs = POISE_NEW(pool, poise_knob, model->param_count);
    *count = 0;
    for (int i = 0; i < model->param_count; i++) {
        const poise_quantity *q = &model->params[i].shipped;
        if (isfinite(q->high - q->low) && q->high > q->low)
            knobs[(*count)++] = (poise_knob){POISE_KNOB_PARAM, i};
    }
    return knobs;
}

poise_system *poise_system_with(poise_pool *pool, const poise_request *request,
                                const poise_knob *knobs, const double *values, int count)
{
    poise_model *model = POISE_NEW(pool, poise_model, 1);
    poise_model_derive(pool, model, request->model);
    for (int k = 0; k < count; k++)
        poise_model_assign(model, knobs[k], values[k]);
    return poise_system_new(pool, model, NULL, 0, &request->options);
}

static bool uses_measures(const poise_model *model, poise_measure_kind first,
                          poise_measure_kind last)
{
    for (int k = 0; k < model->measure_count; k++)
        if (model->measures[k].kind >= first && model->measures[k].kind <= last)
            return true;
    return false;
}

static double measure_value(poise_system *s, poise_assessment *a, int k)
{
    const poise_outcome *o = a->outcome;
    const poise_measured *m = &a->measured;
    const bool known = o->fate != POISE_FATE_UNDECIDED;
    const int i = s->n + k;
    poise_measure_kind kind = s->model->measures[k].kind;
    a->unsettled[k] = kind < POISE_MEASURE_FINAL ? !known : !m->whole;
    if (kind >= POISE_MEASURE_FINAL && !m->count)
        return NAN;
    switch (kind) {
    case POISE_MEASURE_SETTLES: return known ? o->fate == POISE_SETTLES && !o->rest_unstable : NAN;
    case POISE_MEASURE_CYCLES: return known ? o->fate == POISE_CYCLES : NAN;
    case POISE_MEASURE_BOUNDED: return known ? o->fate != POISE_RUNAWAY : NAN;
    case POISE_MEASURE_PERIOD: return o->period;
    case POISE_MEASURE_STEP_LIMIT:
        a->unsettled[k] = true;
        return poise_step_limit(&a->reference, s->method ? s->method : POISE_EULER, NULL);
    case POISE_MEASURE_FINAL: return m->final[i];
    case POISE_MEASURE_LOWEST: return m->whole ? m->lowest[i] : NAN;
    case POISE_MEASURE_HIGHEST: return m->whole ? m->highest[i] : NAN;
    case POISE_MEASURE_MEAN: return m->mean[i];
    case POISE_MEASURE_SETTLING: return m->settling[i];
    }
    return NAN;
}

static double value_of(poise_system *s, const poise_assessment *a, int node, poise_verdict *missing)
{
    POISE_SCRATCH(scratch);
    const int first = poise_measure_input(s->model, 0);
    poise_tape *tape = poise_tape_new(scratch, s->graph, &node, 1);
    double value;
    poise_load(s, 0, s->start, NULL);
    poise_copy(s->input + first, a->measures, s->model->measure_count);
    poise_tape_run(tape, s->input, &value);
    for (int slot = tape->first_input; slot < tape->first_operation; slot++) {
        int k = tape->code[slot].a - first;
        if (k >= 0 && isnan(a->measures[k])) {
            *missing = a->unsettled[k] && *missing != POISE_FAIL ? POISE_NO_VERDICT : POISE_FAIL;
            value = NAN;
        }
    }
    return value;
}

static poise_verdict both(poise_verdict a, poise_verdict b)
{
    return a == POISE_FAIL || b == POISE_FAIL ? POISE_FAIL : a > b ? a : b;
}

/// Judges a condition in three values, and says in `shortfall` how far it is from holding.
static poise_verdict judge(poise_system *s, const poise_assessment *a, int index, double *shortfall)
{
    const poise_node node = s->graph->nodes[index];
    if (node.op == POISE_OP_AND || node.op == POISE_OP_OR) {
        double other;
        poise_verdict first = judge(s, a, node.operand[0], shortfall),
                      second = judge(s, a, node.operand[1], &other);
        *shortfall = node.op == POISE_OP_AND ? *shortfall + other : fmin(*shortfall, other);
        if (node.op == POISE_OP_AND)
            return both(first, second);
        return first == POISE_PASS || second == POISE_PASS ? POISE_PASS
               : first > second                            ? first
                                                           : second;
    }
    poise_verdict missing = POISE_PASS;
    double value = value_of(s, a, index, &missing);
    *shortfall = isnan(value) ? 2 : value == 0;
    if (value == 0 && node.op >= POISE_OP_LT && node.op <= POISE_OP_EQ) {
        double left = value_of(s, a, node.operand[0], &missing),
               right = value_of(s, a, node.operand[1], &missing);
        double gap = fabs(left - right),
               size = fmin(fabs(left), fabs(right)) > 0
                          ? fabs(poise_is_constant(s->graph, node.operand[0]) ? left : right)
                          : 1;
        *shortfall = isfinite(gap) ? 1e-12 + gap / (gap + size) : 1;
    }
    return missing ? missing : value == 0 || isnan(value) ? POISE_FAIL : POISE_PASS;
}

static void weigh(poise_assessment *a, poise_verdict verdict, double shortfall)
{
    a->verdict = both(a->verdict, verdict);
    a->shortfall += verdict == POISE_PASS ? 0 : shortfall;
}

static void judge_goals(poise_system *s, poise_assessment *a)
{
    const poise_model *model = s->model;
    for (int k = 0; k < model->requirement_count; k++) {
        const poise_label *goal = &model->requirements[k];
        double shortfall;
        a->goals[k] = (poise_goal){NULL, goal->where.line,
                                   judge(s, a, s->image[goal->node], &shortfall), NAN, NULL};
        a->goals[k].value =
            a->goals[k].verdict == POISE_NO_VERDICT ? NAN : a->goals[k].verdict == POISE_PASS;
        weigh(a, a->goals[k].verdict, shortfall);
    }
    if (model->objective.text)
        a->objective =
            value_of(s, a, s->image[model->objective.node], &(poise_verdict){POISE_PASS});
}

static poise_assessment blank(poise_pool *pool, const poise_model *model)
{
    return (poise_assessment){.objective = NAN,
                              .measures = poise_vector(pool, model->measure_count),
                              .unsettled = POISE_NEW(pool, bool, model->measure_count),
                              .goals = POISE_NEW(pool, poise_goal, model->requirement_count)};
}

bool poise_ensemble_suffices(poise_system *s)
{
    return s->is_map && poise_ensemble_applies(s) &&
           !uses_measures(s->model, POISE_MEASURE_SETTLES, POISE_MEASURE_STEP_LIMIT) &&
           !uses_measures(s->model, POISE_MEASURE_SETTLING, POISE_MEASURE_SETTLING);
}

poise_assessment poise_assess_lane(poise_pool *pool, poise_system *s, const poise_ensemble *e,
                                   int lane)
{
    poise_assessment a = blank(pool, s->model);
    poise_lanes *const columns[] = {e->final, e->lowest, e->highest, e->mean};
    for (int k = 0; k < s->model->measure_count; k++)
        a.measures[k] = e->broken[lane] != 0
                            ? NAN
                            : columns[s->model->measures[k].kind - POISE_MEASURE_FINAL][k][lane];
    judge_goals(s, &a);
    return a;
}

poise_assessment poise_assess(poise_pool *pool, poise_system *s, poise_assess_options options)
{
    const poise_model *model = s->model;
    const bool must_settle =
        !model->requirement_count && !(options.need_not_settle && s->until > 0);
    const bool fate_matters = options.for_report || must_settle || s->until == 0 ||
                              uses_measures(model, POISE_MEASURE_SETTLES, POISE_MEASURE_STEP_LIMIT);
    poise_assessment a = blank(pool, model);
    const poise_outcome *o = a.outcome =
        poise_fate_of(pool, s, s->start, fate_matters ? options.effort : 0);
    a.work = o->run->work + 1e4;
    if (options.for_report || options.measures_only ||
        uses_measures(model, POISE_MEASURE_FINAL, POISE_MEASURE_SETTLING)) {
        a.measured = poise_measure_run(pool, s, o, options.extra, options.extra_count,
                                       options.for_report, options.effort);
        a.work *= 3;
    }
    if (must_settle) {
        bool settles = o->fate == POISE_SETTLES && !o->rest_unstable;
        weigh(&a,
              settles                           ? POISE_PASS
              : o->fate == POISE_FATE_UNDECIDED ? POISE_NO_VERDICT
                                                : POISE_FAIL,
              1);
    }
    bool steps = s->method && !options.measures_only &&
                 (options.for_report || a.verdict != POISE_FAIL) && (fate_matters || !s->is_map);
    if (steps || uses_measures(model, POISE_MEASURE_STEP_LIMIT, POISE_MEASURE_STEP_LIMIT))
        a.reference = poise_reference_of(pool, s, o, options.effort);
    if (steps) {
        a.step = poise_check_step(pool, &a.reference, s->method, s->dt, options.float32);
        weigh(&a, a.step->verdict, a.step->limit < s->dt ? 1e-12 + 1 - a.step->limit / s->dt : 0.5);
    }
    for (int k = 0; k < model->measure_count; k++)
        a.measures[k] = measure_value(s, &a, k);
    judge_goals(s, &a);
    return a;
}

poise_goal *poise_explain_goal(poise_pool *pool, poise_system *s, const poise_assessment *a,
                               const poise_label *label, poise_goal goal)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    const poise_tape *tape = poise_system_tape(scratch, s, &label->node, 1);
    poise_text *text = poise_text_new(pool);
    for (int slot = tape->first_input; slot < tape->first_operation; slot++) {
        int k = tape->code[slot].a - poise_measure_input(model, 0);
        if (k < 0)
            continue;
        double value = a->measures[k];
        poise_put(text, text->length ? "; " : "");
        if (model->measures[k].kind <= POISE_MEASURE_BOUNDED)
            poise_putf(text, "its fate is '%s'", poise_fate_name(a->outcome->fate));
        else if (isfinite(value))
            poise_putf(text, "%s is %s", model->measures[k].text, poise_rounded(value, 5).text);
        else
            poise_putf(text, "%s %s", model->measures[k].text,
                       isinf(value)      ? "has no bound"
                       : a->unsettled[k] ? "could not be found"
                                         : "does not exist");
    }
    goal.text = poise_format(pool, "%s", label->text);
    goal.measured = text->data;
    return POISE_CLONE(pool, &goal, 1);
}

const char *poise_describe_fault(poise_pool *pool, poise_system *s, const poise_assessment *a)
{
    const poise_model *model = s->model;
    for (int k = 0; k < model->requirement_count; k++) {
        if (a->goals[k].verdict == POISE_FAIL) {
            const poise_goal *goal =
                poise_explain_goal(pool, s, a, &model->requirements[k], a->goals[k]);
            return poise_format(pool, "'require %s' fails: %s", goal->text, goal->measured);
        }
    }
    if (a->step && a->step->verdict == POISE_FAIL &&
        (a->outcome->fate == POISE_SETTLES || model->requirement_count))
        return "the shipped step is unstable";
    return a->outcome->rest_unstable
               ? "it sits on an unstable rest"
               : poise_format(pool, "its fate is '%s'", poise_fate_name(a->outcome->fate));
}
