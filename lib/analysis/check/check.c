#include "analysis/check/check.h"

static void describe_rest(poise_pool *pool, poise_check_result *out, poise_system *s,
                          const poise_assessment *a)
{
    POISE_SCRATCH(scratch);
    const poise_outcome *o = a->outcome;
    poise_rest centre;
    if (o->fate == POISE_SETTLES && o->rest_is_root) {
        out->rest = poise_describe_rest(pool, s, &o->rest, o->sides, o->side_count, true);
    } else if (o->fate == POISE_SETTLES) {
        out->rest = POISE_NEW(pool, poise_equilibrium, 1);
        *out->rest = (poise_equilibrium){.state = POISE_CLONE(pool, o->rest.x, s->width),
                                         .stability = POISE_UNDECIDED,
                                         .kind = POISE_DEGENERATE,
                                         .note = "it was found by running, and has no eigenvalues"};
    } else if (o->fate != POISE_FATE_UNDECIDED && poise_anchor_of(scratch, s, o, &centre)) {
        out->centre = poise_judge(pool, s, &centre, false);
    }
    const double *settling = a->measured.settling, until = s->until;
    // A run that `until` ends early has only seemed to settle.
    for (int i = 0; i < s->n && o->fate == POISE_SETTLES && s->until > 0; i++) {
        if (fabs(a->measured.final[i] - o->rest.x[i]) >
            0.02 * fmax(o->high[i] - o->rest.x[i], o->rest.x[i] - o->low[i]) +
                1e-9 * fabs(o->rest.x[i])) {
            s->until = 0;
            settling = poise_measure_run(scratch, s, o, NULL, 0, false, POISE_FULL_EFFORT).settling;
        }
    }
    s->until = until;
    for (int i = 0; i < s->n && o->fate == POISE_SETTLES; i++) {
        double own = settling[i];
        out->settling_time =
            i == 0 || isnan(own) || own > out->settling_time ? own : out->settling_time;
    }
}

static void describe(poise_pool *pool, poise_check_result *out, poise_system *s,
                     const poise_assessment *a)
{
    const poise_outcome *o = a->outcome;
    const poise_measured *m = &a->measured;
    const int n = s->n;
    *out = (poise_check_result){
        .verdict = a->verdict,
        .shipped_verdict = a->verdict,
        .fate = o->fate,
        .reason = o->reason ? poise_format(pool, "%s", o->reason) : NULL,
        .settling_time = NAN,
        .period = o->period,
        .lyapunov = o->lyapunov,
        .stop_time = o->fate == POISE_STOPS ? o->time : NAN,
        .zeno = o->run->zeno,
        .multipliers = POISE_CLONE(pool, o->multipliers, o->multiplier_count),
        .multiplier_count = o->multiplier_count,
        .drift = POISE_CLONE(pool, o->drift, n),
        .final = POISE_CLONE(pool, m->final, n),
        .lowest = m->whole ? POISE_CLONE(pool, m->lowest, n) : poise_filled(pool, n, NAN),
        .highest = m->whole ? POISE_CLONE(pool, m->highest, n) : poise_filled(pool, n, NAN),
        .trace = poise_trace_clone(pool, m->trace)};
    if (!isnan(*m->cycle_low)) {
        out->cycle_low = POISE_CLONE(pool, m->cycle_low, n);
        out->cycle_high = POISE_CLONE(pool, m->cycle_high, n);
    }
    describe_rest(pool, out, s, a);
    out->conserved = poise_describe_totals(pool, s, o->run->x, &out->conserved_count);
    for (int k = 0; k < s->model->requirement_count; k++)
        POISE_PUSH(pool, out->goals, out->goal_count,
                   poise_explain_goal(pool, s, a, &s->model->requirements[k], a->goals[k]));
    if (!a->step)
        return;
    out->step = POISE_CLONE(pool, a->step, 1);
    if (a->step->jitter) {
        out->step->jitter = POISE_CLONE(pool, a->step->jitter, 1);
        out->step->jitter->swing = POISE_CLONE(pool, a->step->jitter->swing, n);
    }
}

void poise_fill_check(poise_pool *pool, poise_check_result *out, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const poise_options *options = &request->options;
    poise_system *s = poise_dense_system(scratch, request, NULL, 0);
    if (options->float32 && !s->method)
        POISE_REFUSE(
            "--float32 rounds the shipped loop, and the model has no 'step' line; add --dt");
    poise_assess_options how = {POISE_FULL_EFFORT, options->float32, .for_report = true};
    int *divisions;
    how.extra = poise_find_divisors(scratch, s->model, &divisions, &how.extra_count);
    poise_assessment a = poise_assess(scratch, s, how);
    const poise_outcome *o = a.outcome;
    // A model that breaks down is the user's to mend, and needs the place more than a verdict.
    if (o->fate == POISE_FATE_UNDECIDED && o->failure.status &&
        (o->failure.where.line || o->failure.status == POISE_NOT_FINITE) &&
        a.verdict != POISE_FAIL && !(s->until > 0 && o->time > s->until))
        poise_fail_with(&o->failure);
    describe(pool, out, s, &a);
    if (out->step && !out->step->jitter && !a.reference.side_count)
        out->step->limit = poise_step_limit(&a.reference, s->method, NULL);
    if (o->fate == POISE_RUNAWAY && s->until == 0)
        out->trace = poise_trace_run(pool, s, poise_own_run(s), poise_telling_time(s, o));
    double span =
        out->trace->rows[(size_t)(out->trace->row_count - 1) * (out->trace->column_count + 2)];
    if (out->step && !s->is_map && out->step->verdict == POISE_FAIL)
        out->shipped_trace =
            poise_trace_run(pool, s, poise_shipped(s, options->float32), fmax(span, 12 * s->dt));
    poise_add_warnings(pool, out, s, &a, divisions, how.extra_count);
    if (options->float32)
        poise_warn_of_float(pool, s, s->until > 0 ? s->until : fmax(4 * span, 1000 * s->dt),
                            &out->warnings, &out->warning_count);
    if (a.verdict == POISE_FAIL && !options->no_remedies)
        poise_find_remedies(pool, out, request, s, &a);
    if (options->ranges)
        poise_check_ranges(pool, out, request, &a);
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    poise_fill_check(pool, result, request);
}

poise_check_result *poise_check(const poise_model *model, const poise_options *options,
                                poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_check_result), model, options, NULL, error);
}
