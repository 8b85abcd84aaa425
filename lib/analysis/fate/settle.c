// Has the run come to rest?
#include "analysis/fate/watcher.h"

/// Counts the windows in a row in which every state has all but stopped, and is still slowing.
void poise_update_calm(watcher *w)
{
    bool calm = true;
    for (int i = 0; i < w->system->n; i++) {
        double swing = w->now.high[i] - w->now.low[i], noise = w->run->accurate ? 1e-9 : 1e-14;
        calm &=
            swing <= noise * fabs(w->run->x[i]) +
                         (w->run->accurate && w->now.rises[i] ? 1e-12 * w->size[i] : 0) ||
            (swing <= 1e-7 * w->size[i] && swing <= 0.95 * (w->before.high[i] - w->before.low[i]));
    }
    w->calm = calm ? w->calm + 1 : 0;
    if (poise_distance(w->system->n, w->now.high, w->now.low, w->size) > 1e-2)
        w->active_time = w->run->t;
}

static bool same_conditions(watcher *w, const poise_rest *rest)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    const int first = 2 * s->switch_count, count = first + s->model->jump_count;
    double *here = poise_vector(scratch, count), *there = poise_vector(scratch, count);
    poise_watch(s, w->run->t, w->run->x, NULL, here);
    poise_watch(s, w->run->t, rest->x, NULL, there);
    for (int j = 0; j < s->model->jump_count; j++)
        if (s->model->jumps[j].kind == POISE_WHEN && here[first + j] < there[first + j])
            return false;
    return true;
}

/// Whether the change, here, is what the Jacobian at the rest says that it is.
static bool is_nearly_linear(watcher *w, const poise_rest *rest, const poise_linear *linear)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    double *jacobian = poise_matrix(scratch, s->n), *gap = poise_vector(scratch, s->n);
    poise_jacobian_at(s, rest->t, w->run->x, NULL, NULL, 0, jacobian, NULL, NULL);
    for (int j = 0; j < s->n; j++)
        for (int i = 0; i < s->n; i++)
            gap[i] += fabs(POISE_AT(jacobian, s->n, i, j) - POISE_AT(linear->matrix, s->n, i, j)) *
                      w->size[j];
    // A Jacobian that has hardly moved spares a second eigenproblem.
    if (poise_distance(s->n, gap, NULL, w->size) < -1e-3 * linear->growth)
        return true;
    poise_rest here = poise_rest_clone(scratch, s, rest);
    poise_copy(here.x, w->run->x, s->n);
    poise_linear nearby = poise_linearise(scratch, s, &here, NULL);
    return nearby.stability == POISE_STABLE &&
           (linear->count == 0 || nearby.growth <= 0.5 * linear->growth);
}

bool poise_solve_from_run(watcher *w)
{
    poise_system *s = w->system;
    poise_rest *rest = &w->out->rest;
    poise_copy(rest->x, w->run->x, s->width);
    poise_regime_copy(s, &rest->regime, &w->run->regime);
    poise_rest_take_totals(s, rest, rest->x);
    rest->t = w->run->t;
    for (int i = 0; i < s->n; i++)
        rest->held[i] = poise_run_holds(w->run, i);
    w->run->work += 2000 + pow(s->n, 3);
    if (!poise_rest_solve(s, rest, w->size, 80))
        return false;
    // Unless a clamp or a jump has changed them, the start has the totals without the run's error.
    poise_rest exact = poise_rest_clone(w->pool, s, rest);
    poise_rest_take_totals(s, &exact, w->out->start);
    if (poise_system_totals(s)->count && poise_rest_solve(s, &exact, w->size, 8) &&
        poise_distance(s->n, exact.x, rest->x, w->size) < 1e-7)
        *rest = exact;
    return true;
}

bool poise_has_settled(watcher *w, bool last_chance)
{
    poise_system *s = w->system;
    poise_outcome *out = w->out;
    const int n = s->n;
    double swing = poise_distance(n, w->now.high, w->now.low, w->size);
    bool driven = w->forcing > 0 || w->now.jumps > 0;
    bool found = !driven && (swing < 1e-2 || (n < 50 && w->now.steps > 200)) &&
                 poise_solve_from_run(w) && same_conditions(w, &out->rest);
    double distance = !found ? INFINITY
                             : fmax(poise_distance(n, w->now.low, out->rest.x, w->size),
                                    poise_distance(n, w->now.high, out->rest.x, w->size));
    double ratio = distance / w->distance;
    w->approach = ratio < 0.99 && ratio < 1.1 * w->approach_ratio ? w->approach + 1 : ratio < 0.99;
    w->approach_ratio = ratio;
    w->distance = distance;
    bool by_running =
        w->calm >= 3 && (distance < 1e-4 ||
                         (w->calm >= 6 && (driven || s->uses_time || swing == 0 || w->calm > 40)));
    if (distance > 1e-4 && !by_running && !(last_chance && w->approach >= 3))
        return false;
    // A run that has not moved at all gives no time scale, so any push at all counts.
    if (w->forcing == 0 &&
        !poise_future_is_quiet(w->run, w->size, w->active_time > 0 ? w->active_time : 1e200))
        return false;
    if (distance > 1e-4 && by_running) {
        poise_copy(out->rest.x, w->run->x, s->width);
        for (int i = 0; i < n; i++)
            out->rest.x[i] = fabs(out->rest.x[i]) < 1e-9 * w->size[i] ? 0 : out->rest.x[i];
        return poise_conclude(w, POISE_SETTLES);
    }
    const poise_linear *linear = out->sides =
        poise_linearise_sides(w->pool, s, &out->rest, &out->side_count);
    const int count = out->side_count;
    bool stable = linear->stability == POISE_STABLE && count == 1 && !s->uses_time;
    if (!by_running && !(distance <= 1e-4 && stable && is_nearly_linear(w, &out->rest, linear))) {
        // Out of budget: enough if the approach is as steady as a stable or marginal rest predicts.
        double expected =
            exp((s->is_map ? log1p(linear->growth) / s->dt : linear->growth) * w->before.length);
        bool steady = stable ? fabs(log(ratio) / log(expected) - 1) < 0.3 ||
                                   (ratio < expected && w->approach >= 5)
                             : !linear->unstable && w->approach >= 5 && ratio < 0.87;
        if (!last_chance || w->approach < 3 || !steady)
            return false;
    }
    out->rest_is_root = true;
    out->rest_unstable = linear->unstable && count == 1;
    return poise_conclude(w, POISE_SETTLES);
}

/// A linear model that is stable settles from anywhere.
bool poise_is_plainly_stable(watcher *w)
{
    poise_system *s = w->system;
    poise_outcome *out = w->out;
    if (!poise_is_linear(s) || !poise_rest_solve(s, &out->rest, NULL, 8))
        return false;
    out->sides = poise_linearise_sides(w->pool, s, &out->rest, &out->side_count);
    if (out->sides->stability != POISE_STABLE)
        return false;
    for (int i = 0; i < s->n; i++) {
        out->low[i] = fmin(out->low[i], out->rest.x[i]);
        out->high[i] = fmax(out->high[i], out->rest.x[i]);
    }
    out->rest_is_root = true;
    return poise_conclude(w, POISE_SETTLES);
}
