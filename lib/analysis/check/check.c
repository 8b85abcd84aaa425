#include "analysis/check/check.h"

#include "integrate/period.h"
#include "xmile/xmile.h"

static void describe_rest(poise_pool *pool, poise_check_result *out, poise_system *s,
                          const poise_assessment *a)
{
    POISE_SCRATCH(scratch);
    const poise_outcome *o = a->equations->outcome;
    poise_rest centre;
    if (o->fate == POISE_SETTLES && o->rest_is_root) {
        out->rest = poise_judge_by_running(pool, s, &o->rest, o->sides, o->side_count);
    } else if (o->fate == POISE_SETTLES) {
        out->rest = POISE_NEW(pool, poise_equilibrium, 1);
        *out->rest = (poise_equilibrium){.state = POISE_CLONE(pool, o->rest.x, s->width),
                                         .stability = POISE_UNDECIDED,
                                         .kind = POISE_DEGENERATE,
                                         .note = "it was found by running, and has no eigenvalues"};
    } else if (o->fate != POISE_FATE_UNDECIDED && poise_anchor_of(scratch, s, o, &centre)) {
        out->centre = poise_judge(pool, s, &centre);
    }
    if (o->fate != POISE_SETTLES)
        return;
    // A run that `until` ends early has only seemed to settle.
    poise_measured m = a->equations->measured;
    bool early = false;
    for (int i = 0; i < s->n && s->until > 0; i++)
        early |=
            !(fabs(m.final[i] - o->rest.x[i]) <=
              POISE_SETTLING_BAND * (m.highest[i] - m.lowest[i]) / 2 + 1e-9 * fabs(o->rest.x[i]));
    if (early)
        m = poise_measure_run(scratch, s, o, (poise_measure_options){POISE_FULL_EFFORT});
    out->settling_time = poise_settling_time(s, &m);
}

static double *if_whole(poise_pool *pool, const poise_measured *m, const double *values, int n)
{
    return m->whole ? POISE_CLONE(pool, values, n) : poise_filled(pool, n, NAN);
}

static poise_goal **describe_goals(poise_pool *pool, poise_system *s, const poise_assessment *a)
{
    poise_goal **goals = POISE_NEW(pool, poise_goal *, s->model->requirement_count);
    for (int k = 0; k < s->model->requirement_count; k++)
        goals[k] = poise_explain_goal(pool, s, a, k);
    return goals;
}

static poise_loop *describe_loop(poise_pool *pool, poise_system *s, const poise_assessment *a)
{
    const poise_outcome *o = a->loop->outcome;
    const poise_measured *m = &a->loop->measured;
    const poise_loop loop = {1 / a->dt,
                             a->loop->fate,
                             poise_explain_fate(pool, o),
                             m->followed,
                             a->loop->fate == o->fate ? o->period : NAN,
                             o->fate == POISE_STOPS ? o->time : NAN,
                             a->loop->fate == POISE_SETTLES ? poise_settling_time(s, m) : NAN,
                             POISE_CLONE(pool, m->final, s->n),
                             if_whole(pool, m, m->lowest, s->n),
                             if_whole(pool, m, m->highest, s->n),
                             POISE_CLONE(pool, m->swing, s->n),
                             POISE_CLONE(pool, o->drift, s->width - 1),
                             a->verdict,
                             describe_goals(pool, s, a)};
    return POISE_CLONE(pool, &loop, 1);
}

static poise_step_check *describe_step(poise_pool *pool, poise_system *s, poise_assessment *a)
{
    poise_step_check *step = POISE_CLONE(pool, a->step, 1);
    if (step->jitter) {
        step->jitter = POISE_CLONE(pool, step->jitter, 1);
        step->jitter->swing = POISE_CLONE(pool, step->jitter->swing, s->n);
    }
    if (step->pattern)
        step->pattern = POISE_CLONE(pool, step->pattern, step->pattern_count);
    if (step->jitter || a->reference.side_count)
        return step;
    step->limit = a->reference.outcome->fate == POISE_FATE_UNDECIDED && s->until == 0
                      ? NAN
                      : poise_step_limit(&a->reference, s->method, NULL);
    // The search for a limit runs each step for less long than this one was.
    if (step->verdict == POISE_FAIL && !step->pattern && step->limit > step->dt)
        step->limit = NAN;
    return step;
}

static void describe(poise_pool *pool, poise_check_result *out, poise_system *s,
                     poise_assessment *a)
{
    const poise_outcome *o = a->equations->outcome;
    const poise_measured *m = &a->equations->measured;
    const int n = s->n;
    *out =
        (poise_check_result){.verdict = a->verdict,
                             .shipped_verdict = a->verdict,
                             .fate = o->fate,
                             .reason = poise_explain_fate(pool, o),
                             .settling_time = NAN,
                             .period = o->period,
                             .lyapunov = o->lyapunov,
                             .stop_time = o->fate == POISE_STOPS ? o->time : NAN,
                             .zeno = o->run->zeno,
                             .multipliers = POISE_CLONE(pool, o->multipliers, o->multiplier_count),
                             .multiplier_count = o->multiplier_count,
                             .drift = POISE_CLONE(pool, o->drift, s->width - 1),
                             .final = POISE_CLONE(pool, m->final, n),
                             .lowest = if_whole(pool, m, m->lowest, n),
                             .highest = if_whole(pool, m, m->highest, n),
                             .step = a->step ? describe_step(pool, s, a) : NULL,
                             .goals = describe_goals(pool, s, a),
                             .goal_count = s->model->requirement_count,
                             .trace = poise_trace_clone(pool, m->trace),
                             .grounds = poise_grounds_words(o->grounds),
                             .forced = o->forced,
                             .rhythm = o->forced ? poise_describe_rhythm(pool, s, o, m) : NULL,
                             .schedule = poise_own_period(s),
                             .fault = a->fault ? POISE_CLONE(pool, a->fault, 1) : NULL,
                             .loop = a->loop ? describe_loop(pool, s, a) : NULL,
                             .ideal = a->loop && a->judged != a->loop};
    if (!isnan(*m->cycle_low)) {
        out->cycle_low = POISE_CLONE(pool, m->cycle_low, n);
        out->cycle_high = POISE_CLONE(pool, m->cycle_high, n);
    }
    describe_rest(pool, out, s, a);
    out->conserved = poise_describe_totals(pool, s, o->run->x, &out->conserved_count);
    for (int k = 0; k < a->rate_count; k++)
        POISE_PUSH(pool, out->rates, out->rate_count, describe_loop(pool, s, &a->rates[k]));
}

/// In Lyapunov times. A longer run would be drawn as a solid block.
static const double CHAOS_SHOWN = 15;

static bool loop_differs(const poise_check_result *out)
{
    bool differs = out->step && out->step->verdict == POISE_FAIL;
    for (int k = 0; k < out->goal_count; k++)
        differs |= out->goals[k]->verdict != out->goals[k]->ideal_verdict;
    return differs;
}

void poise_fill_check(poise_pool *pool, poise_check_result *out, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const poise_options *options = &request->options;
    if (request->model && request->model->dice) {
        poise_fill_chance_check(pool, out, request);
        return;
    }
    poise_system *s = poise_system_for(scratch, request, NULL, 0);
    if (options->float32 && !s->method && !options->rate_count)
        POISE_REFUSE(
            "--float32 rounds the shipped loop, and the model has no 'step' line; add --dt");
    poise_assess_options how = {POISE_FULL_EFFORT, options, .for_report = true};
    int *divisions;
    how.extra = poise_find_divisors(scratch, s->model, &divisions, &how.extra_count);
    poise_assessment a = poise_assess(scratch, s, how);
    const poise_outcome *o = a.equations->outcome;
    // A model that breaks down is the user's to mend, and needs the place more than a verdict.
    if (o->fate == POISE_FATE_UNDECIDED && o->failure.status &&
        (o->failure.where.line || o->failure.status == POISE_NOT_FINITE) &&
        a.verdict != POISE_FAIL && !(s->until > 0 && o->time > s->until))
        poise_fail_with(&o->failure);
    poise_progress(0.4);
    describe(pool, out, s, &a);
    if (o->fate == POISE_RUNAWAY && s->until == 0)
        out->trace = poise_trace_run(pool, s, poise_own_run(s), poise_telling_time(s, o));
    if (o->fate == POISE_CHAOTIC && s->until == 0 && options->traced)
        out->trace = poise_trace_run(pool, s, poise_own_run(s),
                                     fmin(CHAOS_SHOWN / o->lyapunov, poise_trace_span(out->trace)));
    const double span = poise_trace_span(out->trace);
    if ((loop_differs(out) || (options->both_runs && s->method)) &&
        (!s->is_map || options->float32))
        out->shipped_trace =
            poise_trace_run(pool, s, poise_shipped(s, options->float32), fmax(span, 12 * s->dt));
    poise_add_warnings(pool, out, s, &a, divisions, how.extra_count);
    if (!options->no_rivals)
        poise_find_rivals(pool, out, s, &a);
    if (options->float32)
        poise_warn_of_float(pool, s, s->until > 0 ? s->until : fmax(4 * span, 1000 * s->dt),
                            &out->warnings, &out->warning_count);
    if (s->model->flow_count)
        out->ledger = poise_keep_ledger(
            pool, s, &a, out->settling_time > 0 ? fmin(span, 2 * out->settling_time) : span,
            options->traced);
    if (a.farm)
        out->exploits = poise_describe_exploits(pool, request, a.farm, &a.exploit);
    poise_progress(0.5);
    if (a.verdict == POISE_FAIL && !options->no_remedies)
        poise_find_remedies(pool, out, request, s, &a);
    if (options->ranges)
        poise_check_ranges(pool, out, request, &a);
}

void poise_fill_ordered_check(void *order)
{
    const poise_check_order *o = order;
    poise_fill_check(o->pool, o->out, &o->request);
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    const poise_files *files = &request->model->files;
    if (files->count == 1 && files->items->translation && files->items->translation->stockless)
        POISE_REFUSE("with no stock there is nothing to check; 'poise simulate --show all' gives "
                     "its values");
    poise_fill_check(pool, result, request);
}

poise_check_result *poise_check(const poise_model *model, const poise_options *options,
                                poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_check_result), model, options, NULL, error);
}
