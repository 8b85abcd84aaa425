#include "analysis/calendar.h"
#include "analysis/step/step.h"

enum { MOST_FOR_EVERY_METHOD = 60 };

int poise_substeps(double dt, double limit)
{
    return limit > 0 && dt / limit < 1e9 ? (int)floor(dt / limit) + 1 : 0;
}

bool poise_method_applies(poise_system *s, poise_method method)
{
    if (s->is_map || method == POISE_UPDATE)
        return s->is_map && method == POISE_UPDATE;
    if (method == POISE_EXACT)
        return !s->uses_time && poise_has_constant_jacobian(s);
    return !poise_method_needs_positions(method) || poise_has_positions(s->model);
}

poise_method poise_likely_method(const poise_system *s)
{
    return s->method                       ? s->method
           : poise_has_positions(s->model) ? POISE_SEMI_IMPLICIT
                                           : POISE_EULER;
}

double poise_step_of_rate(double hz)
{
    if (!(hz > 0 && isfinite(hz)))
        POISE_REFUSE("a frame rate must be above 0");
    return 1 / hz;
}

double poise_stiffness_ratio(const poise_linear *l, bool is_map)
{
    double largest = 0, smallest = INFINITY;
    const poise_mode_list known =
        l->modes ? poise_outer_modes(l->modes) : (poise_mode_list){l->values, l->count};
    for (const poise_eigenvalue *v = known.values; v && v < known.values + known.count; v++) {
        double size = is_map && v->re > -1
                          ? hypot(log(hypot(1 + v->re, v->im)), atan2(v->im, 1 + v->re))
                          : hypot(v->re, v->im);
        if (size > v->error) {
            largest = fmax(largest, size);
            smallest = fmin(smallest, size);
        }
    }
    return largest > 0 ? largest / smallest : NAN;
}

static void describe_rhythm(poise_pool *pool, poise_timestep_result *out, const poise_view *view,
                            const poise_reference *r)
{
    POISE_SCRATCH(scratch);
    poise_system *map = poise_system_for(scratch, &view->rests, NULL, 0);
    poise_rest rest;
    const bool steady = r->outcome->forced || r->outcome->fate == POISE_SETTLES ||
                        poise_only_counts(map, r->outcome);
    out->calendar.period = map->dt;
    out->rest = steady && r->dt == r->system->dt &&
                        poise_anchor_in(scratch, map, r->system, r->outcome, &rest)
                    ? poise_judge(pool, map, &rest)
                    : NULL;
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_timestep_result *out = result;
    poise_need_motion(request->model);
    poise_calendar calendar;
    const poise_view view = poise_view_of(scratch, request, pool, &calendar);
    poise_system *s = poise_system_for(scratch, &view.runs, NULL, 0);
    const poise_outcome *outcome = poise_fate_of(scratch, s, s->start, POISE_FULL_EFFORT);
    if (outcome->fate == POISE_FATE_UNDECIDED && outcome->failure.status && !s->is_map)
        poise_fail_with(&outcome->failure);
    poise_reference r = poise_reference_of(scratch, s, outcome, POISE_FULL_EFFORT);
    *out = (poise_timestep_result){
        .fate = r.outcome->fate,
        .method = s->method,
        .dt = s->dt,
        .culprit = -1,
        .gap_state = -1,
        .stiffness_ratio =
            r.side_count && !s->delay_count ? poise_stiffness_ratio(r.sides, s->is_map) : NAN};
    if (r.has_rest)
        out->rest = poise_describe_rest(pool, s, &r.rest, r.sides, r.side_count);
    // The limits come from runs, which leave nothing out unless that was asked for.
    if (view.runs.model != request->model)
        out->calendar = calendar;
    out->calendar.mean_model = calendar.mean_model;
    if (calendar.period > 0)
        describe_rhythm(pool, out, &view, &r);
    if (s->n > POISE_MOST_SEARCHED && poise_has_positions(s->model))
        POISE_SKIPPED(
            pool, out,
            "with over %d states, a limit that needs a search over steps is left undecided",
            POISE_MOST_SEARCHED);
    if (r.side_count && r.sides->modes && !poise_modes_are_real(r.sides->modes))
        POISE_SKIPPED(pool, out,
                      "with this many states, limits come from a search for the modes that set "
                      "them, which is evidence and not proof");
    if (!poise_has_constant_jacobian(s))
        poise_find_stiffest(&r);
    out->stiffest_rate = r.stiffest_rate;
    out->stiffest_time = r.stiffest_time;
    out->stiffest_state = r.stiffest_state ? POISE_CLONE(pool, r.stiffest_state, s->width) : NULL;
    // Without a fate, it is not known what the loop should be held to.
    const bool unknown = r.outcome->fate == POISE_FATE_UNDECIDED && !r.side_count && s->until == 0;
    out->reason = unknown ? poise_explain_fate(pool, r.outcome) : NULL;
    const bool dear =
        s->n > MOST_FOR_EVERY_METHOD && !poise_is_linear(s) && r.side_count && !s->is_map;
    if (dear)
        POISE_SKIPPED(pool, out,
                      "with over %d states, only the shipped method is run from the start",
                      MOST_FOR_EVERY_METHOD);
    for (poise_method method = POISE_EULER; method <= POISE_UPDATE; method++) {
        if (!poise_method_applies(s, method))
            continue;
        poise_method_limit *limit = POISE_NEW(pool, poise_method_limit, 1);
        limit->method = method;
        limit->culprit = -1;
        limit->limit = unknown ? NAN : poise_step_limit(&r, method, &limit->culprit);
        limit->from_start = !r.side_count ? limit->limit
                            : dear && method != s->method
                                ? NAN
                                : poise_limit_from_start(&r, method, limit->limit);
        if (limit->culprit >= 0 && (out->culprit < 0 || method == s->method))
            out->culprit = limit->culprit;
        POISE_PUSH(pool, out->limits, out->limit_count, limit);
        poise_progress((double)method / POISE_UPDATE);
    }
    if (request->options.rate_count > 0)
        poise_compare_rates(pool, &r, &request->options, out);
}

poise_timestep_result *poise_timestep(const poise_model *model, const poise_options *options,
                                      poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_timestep_result), model, options, NULL, error);
}
