#include "analysis/check/check.h"

#include "base/limits.h"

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

static void weigh(poise_assessment *a, poise_verdict verdict, double shortfall)
{
    a->verdict = poise_both(a->verdict, verdict);
    a->shortfall += verdict == POISE_PASS ? 0 : shortfall;
}

static void take_goals(poise_assessment *a, const poise_reading *judged)
{
    a->judged = judged;
    a->objective = judged->objective;
    weigh(a, judged->verdict, judged->shortfall);
}

bool poise_ensemble_suffices(poise_system *s, const poise_options *asked)
{
    // Rates need their step judged too, which takes the equations.
    return s->is_map && !s->model->dice && !s->model->action_count && !asked->rate_count &&
           !asked->ideal && s->longest_dt == 0 && poise_ensemble_applies(s) &&
           !poise_uses_measures(s->model, POISE_MEASURE_SETTLES, POISE_MEASURE_STEP_LIMIT) &&
           !poise_uses_measures(s->model, POISE_MEASURE_SETTLING, POISE_MEASURE_SWING);
}

poise_assessment poise_assess_lane(poise_pool *pool, poise_system *s, const poise_ensemble *e,
                                   int lane)
{
    poise_assessment a = {0};
    poise_reading *r = poise_reading_new(pool, s->model);
    for (int k = 0; k < s->model->measure_count; k++)
        r->values[k] = e->broken[lane] != 0 ? NAN : e->values[k][lane];
    poise_judge_goals(s, r);
    take_goals(&a, r);
    return a;
}

/// One assessment in the making.
typedef struct hearing {
    poise_pool *pool;
    poise_system *system;
    poise_assess_options options;
    poise_assessment *out;
    bool float32, on_loop, must_settle, fate_matters, measures;
} hearing;

static poise_reading *reading_of(const hearing *h, const poise_outcome *outcome)
{
    poise_reading *r = poise_reading_new(h->pool, h->system->model);
    r->outcome = outcome;
    r->fate = outcome->fate;
    return r;
}

static const poise_outcome *find_fate(const hearing *h, poise_run_options how, double effort)
{
    poise_system *s = h->system;
    const poise_outcome *o = poise_fate_under(h->pool, s, how, s->start, effort);
    h->out->work +=
        o->run->work + 1e4 + (poise_is_sparse(s) ? 3 : 100) * poise_factor_cost(s) * s->work_share;
    return o;
}

static void measure(const hearing *h, poise_reading *r, poise_measure_options how)
{
    poise_system *s = h->system;
    if (r->measured.count)
        return;
    how.effort = h->options.effort;
    how.until = s->until;
    how.untimed = !h->options.for_report && !h->options.measures_only &&
                  !poise_uses_measures(s->model, POISE_MEASURE_SETTLING, POISE_MEASURE_SETTLING);
    r->measured = poise_measure_run(h->pool, s, r->outcome, how);
    h->out->work += 2 * r->outcome->run->work + (s->method ? s->until / s->dt * s->width * 30 : 0);
}

/// The operation at which the run made NaN, within the time that counts; or NULL.
static const poise_error *fault_of(const poise_system *s, const poise_reading *r)
{
    if (poise_made_nan(r->outcome) && (s->until == 0 || r->outcome->time <= s->until))
        return &r->outcome->failure;
    return r->measured.breakdown == POISE_NOT_A_NUMBER && r->fate != POISE_RUNAWAY
               ? &r->measured.failure
               : NULL;
}

static void read_equations(const hearing *h)
{
    const poise_assess_options *options = &h->options;
    poise_assessment *a = h->out;
    // A map's equations are its frames, so they change with the rate.
    if (!a->equations || h->system->is_map)
        a->equations = reading_of(
            h, find_fate(h, poise_own_run(h->system), h->fate_matters ? options->effort : 0));
    if (options->for_report || (h->measures && !h->on_loop))
        measure(h, a->equations,
                (poise_measure_options){.extra = options->extra,
                                        .extra_count = options->extra_count,
                                        .traced = options->for_report});
    const poise_outcome *o = a->equations->outcome;
    if (h->must_settle)
        weigh(a,
              o->fate == POISE_SETTLES && !o->rest_unstable ? POISE_PASS
              : o->fate == POISE_FATE_UNDECIDED             ? POISE_NO_VERDICT
                                                            : POISE_FAIL,
              1);
    a->fault = fault_of(h->system, a->equations);
}

static void read_loop(const hearing *h)
{
    poise_system *s = h->system;
    poise_assessment *a = h->out;
    const poise_outcome *equations = a->equations->outcome;
    const bool same = s->is_map && !h->float32, decides = h->on_loop && s->model->requirement_count;
    const double effort = !h->fate_matters ? 0 : h->options.effort / (decides ? 1 : 3);
    a->loop = reading_of(h, same ? equations : find_fate(h, poise_shipped(s, h->float32), effort));
    const bool chatters = !s->is_map && poise_chatter_of(h->pool, s, equations, a->loop->outcome);
    a->loop->fate = chatters ? POISE_SETTLES : a->loop->fate;
    if (same && !s->model->jump_count)
        a->loop->measured = a->equations->measured;
    if (h->options.for_report || (h->measures && h->on_loop))
        measure(h, a->loop,
                (poise_measure_options){.least = equations->watched,
                                        .traced = h->options.for_report,
                                        .frame_ends = true,
                                        .chatters = chatters});
    a->fault = a->fault ? a->fault : fault_of(s, a->loop);
}

static void judge_reading(poise_system *s, poise_reading *r, double step_limit)
{
    r->verdict = POISE_PASS;
    r->shortfall = 0;
    poise_take_measures(s, r, step_limit);
    poise_judge_goals(s, r);
}

static void hear(const hearing *h)
{
    poise_system *s = h->system;
    poise_assessment *a = h->out;
    read_equations(h);
    const poise_outcome *o = a->equations->outcome;
    const bool needs_limit =
        poise_uses_measures(s->model, POISE_MEASURE_STEP_LIMIT, POISE_MEASURE_STEP_LIMIT);
    const bool steps = s->method && !h->options.measures_only && !(a->fault && !s->is_map) &&
                       (h->options.for_report || a->verdict != POISE_FAIL) &&
                       (h->fate_matters || !s->is_map);
    poise_progress(h->options.for_report ? 0.2 : 0);
    if (steps || (s->method && h->options.for_report) || (h->on_loop && s->model->measure_count))
        read_loop(h);
    if (steps || needs_limit)
        a->reference = poise_reference_of(h->pool, s, o, h->options.effort);
    if (steps) {
        a->step = poise_check_step(h->pool, &a->reference, s->method, s->dt, h->float32,
                                   a->loop->outcome);
        weigh(a, a->step->verdict,
              a->step->limit < s->dt ? 1e-12 + 1 - a->step->limit / s->dt : 0.5);
    }
    const double limit =
        needs_limit ? poise_step_limit(&a->reference, s->method ? s->method : POISE_EULER, NULL)
                    : NAN;
    poise_reading *judged = h->on_loop && a->loop ? a->loop : a->equations;
    judge_reading(s, judged, limit);
    if (judged != a->equations && h->options.for_report)
        judge_reading(s, a->equations, limit);
    take_goals(a, judged);
    weigh(a, a->fault ? POISE_FAIL : POISE_PASS, 2);
}

static poise_assessment assess_runs(poise_pool *pool, poise_system *s, poise_assess_options options)
{
    const poise_model *model = s->model;
    const poise_options *asked = options.asked;
    // A search compares its candidates on the same runs, and confirms on ones that it has not seen.
    if (model->dice && asked && (model->requirement_count || model->objective.text))
        return poise_assess_odds(pool, s, options,
                                 options.effort < POISE_FULL_EFFORT ? 0 : POISE_MAX_RUNS);
    const int count = asked ? asked->rate_count : 0,
              parts = options.substeps ? options.substeps : 1;
    const double dt = s->dt, shortest = s->shortest_dt, longest = s->longest_dt;
    poise_assessment *each = POISE_NEW(pool, poise_assessment, count + 1), worst = {0};
    s->method = count ? poise_likely_method(s) : s->method;
    hearing h = {pool,
                 s,
                 options,
                 NULL,
                 asked && asked->float32,
                 s->method && asked && !asked->ideal,
                 !model->requirement_count && !(options.need_not_settle && s->until > 0),
                 .measures = options.measured || options.measures_only ||
                             poise_uses_measures(model, POISE_MEASURE_FINAL, POISE_MEASURE_SWING)};
    h.fate_matters = options.for_report || h.must_settle || s->until == 0 ||
                     poise_uses_measures(model, POISE_MEASURE_SETTLES, POISE_MEASURE_STEP_LIMIT);
    double shortfall = 0, work = 0, objective = NAN;
    for (int k = 0; k < count || k == 0; k++) {
        const double frame = count ? poise_step_of_rate(asked->rates_hz[k]) : dt;
        // A rate outside the range of frame times takes the range along.
        const double stretch =
            longest > 0 && (frame < shortest || frame > longest) ? frame / dt : 1;
        h.out = &each[k];
        each[k] = (poise_assessment){.equations = each->equations, .dt = s->dt = frame / parts};
        s->shortest_dt = shortest * stretch / parts;
        s->longest_dt = longest * stretch / parts;
        if (each[k].equations) {
            poise_reading *again = reading_of(&h, each->equations->outcome);
            again->measured = each->equations->measured;
            each[k].equations = again;
        }
        hear(&h);
        worst =
            k == 0 || poise_both(worst.verdict, each[k].verdict) != worst.verdict ? each[k] : worst;
        shortfall += each[k].shortfall;
        work += each[k].work;
        objective = k == 0 || isnan(each[k].objective) ||
                            (model->maximize ? each[k].objective < objective
                                             : each[k].objective > objective)
                        ? each[k].objective
                        : objective;
    }
    s->dt = worst.dt;
    worst.shortfall = shortfall;
    worst.work = work;
    worst.objective = objective;
    worst.rates = each;
    worst.rate_count = count;
    return worst;
}

void poise_assess_actions(poise_pool *pool, poise_system *s, poise_assessment *a)
{
    if (!s->model->action_count)
        return;
    a->farm = poise_farm_new(pool, s);
    a->exploit = poise_search_farm(pool, a->farm);
    a->work += a->farm->work;
    const poise_recipe *r = &a->exploit.recipe;
    double gain = 0, times = 0;
    for (int i = 0; i < s->width - 1 && r->count; i++)
        gain += r->gain[i];
    for (int k = 0; k < r->count; k++)
        times += r->times[k];
    weigh(a, r->count ? POISE_FAIL : POISE_PASS, 1e-12 + gain / (gain + times));
}

poise_assessment poise_assess(poise_pool *pool, poise_system *s, poise_assess_options options)
{
    poise_assessment a = assess_runs(pool, s, options);
    if (!options.measures_only)
        poise_assess_actions(pool, s, &a);
    return a;
}
