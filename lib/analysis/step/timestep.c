#include "analysis/request.h"
#include "analysis/step/step.h"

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

double poise_stiffness_ratio(const poise_linear *l, bool is_map)
{
    double largest = 0, smallest = INFINITY;
    for (const poise_eigenvalue *v = l->values; l->values && v < l->values + l->count; v++) {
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

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_timestep_result *out = result;
    poise_system *s = poise_dense_system(scratch, request, NULL, 0);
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
        .stiffness_ratio = r.side_count ? poise_stiffness_ratio(r.sides, s->is_map) : NAN};
    if (r.has_rest)
        out->rest = poise_describe_rest(pool, s, &r.rest, r.sides, r.side_count, false);
    if (!poise_has_constant_jacobian(s))
        poise_find_stiffest(pool, &r);
    out->stiffest_rate = r.stiffest_rate;
    out->stiffest_time = r.stiffest_time;
    out->stiffest_state = r.stiffest_state;
    for (poise_method method = POISE_EULER; method <= POISE_UPDATE; method++) {
        if (!poise_method_applies(s, method))
            continue;
        poise_method_limit *limit = POISE_NEW(pool, poise_method_limit, 1);
        limit->method = method;
        limit->limit = poise_step_limit(&r, method, &limit->culprit);
        // Runs of a large model are dear, so they are spent on the shipped method alone.
        bool dear = s->n > 60 && method != s->method && !poise_is_linear(s);
        limit->from_start = !r.side_count ? limit->limit
                            : dear        ? NAN
                                          : poise_limit_from_start(&r, method, limit->limit);
        if (limit->culprit >= 0 && (out->culprit < 0 || method == s->method))
            out->culprit = limit->culprit;
        POISE_PUSH(pool, out->limits, out->limit_count, limit);
        poise_progress(&request->options, (double)method / POISE_UPDATE);
    }
    if (request->options.rate_count > 0)
        poise_compare_rates(pool, &r, &request->options, out);
}

poise_timestep_result *poise_timestep(const poise_model *model, const poise_options *options,
                                      poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_timestep_result), model, options, NULL, error);
}
