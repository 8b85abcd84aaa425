// The run is watched in windows that double in length. After each, it is asked whether it has
// settled, closed a cycle, grown without end, or wanders for good.
#include "analysis/fate/fate.h"

#include "base/text.h"

#include <string.h>

enum { FIRST_STEPS = 16, MOST_WINDOWS = 400, WANDER_STEPS = 1500, BLUR_FRAMES = 1 << 15 };

/// Beyond this many times its typical size, a state has run away.
static const double ASTRONOMICAL = 1e100;

typedef struct window {
    double *low, *high;
    int *rises, *falls; ///< Turns of each state, by the way that it then flows.
    double length;
    int64_t steps, jumps;
} window;

typedef struct watcher {
    poise_pool *pool;
    poise_system *system;
    poise_outcome *out;
    poise_run *run;
    double effort, forcing, exponent;
    window now, before;
    double *heading, *size;
    int calm, chaotic, approach;
    double distance, approach_ratio; ///< From the nearest rest, in the last window.
    poise_growth_watch growth;
    int streak;
    double active_time; ///< The end of the last window in which anything moved much.
    double *middle;
} watcher;

const char *poise_fate_name(poise_fate fate)
{
    static const char *const names[] = {"settles", "cycles", "neutral",  "chaotic",
                                        "runaway", "stops",  "undecided"};
    return (unsigned)fate < POISE_COUNT(names) ? names[fate] : NULL;
}

poise_run_options poise_own_run(const poise_system *s)
{
    return (poise_run_options){.method = s->is_map ? POISE_UPDATE : POISE_NO_METHOD,
                               .max_jumps = INT64_MAX};
}

static window window_new(poise_pool *pool, int n)
{
    return (window){poise_vector(pool, n), poise_vector(pool, n), POISE_NEW(pool, int, n),
                    POISE_NEW(pool, int, n)};
}

static void observe(watcher *w, poise_piece piece, const double *from, const double *to)
{
    for (int i = 0; i < w->system->n; i++) {
        double x = to[i], move = x - from[i];
        if (x < w->now.low[i])
            w->out->low[i] = fmin(w->out->low[i], w->now.low[i] = x);
        if (x > w->now.high[i])
            w->out->high[i] = fmax(w->out->high[i], w->now.high[i] = x);
        if (fabs(move) > 1e-9 * fabs(x)) {
            if (move * w->heading[i] < 0 && piece == POISE_RUN_MOVED)
                (move > 0 ? w->now.rises : w->now.falls)[i]++;
            w->heading[i] = move;
        }
    }
}

/// False if the budget ran out first.
static bool run_window(watcher *w, bool first)
{
    poise_run *run = w->run;
    const window spare = w->before;
    w->before = w->now;
    w->now = spare;
    for (int i = 0; i < w->system->n; i++) {
        w->now.low[i] = w->now.high[i] = run->x[i];
        w->now.rises[i] = w->now.falls[i] = 0;
    }
    const double from = run->t;
    double until = first ? 1e290 : 2 * from;
    // Windows of whole periods see the same part of a day each time.
    if (w->forcing > 0 && until >= w->forcing && !first)
        until = w->forcing * round(until / w->forcing);
    const int64_t steps = run->steps, jumps = run->jumps;
    for (poise_piece piece; !(first && run->steps >= FIRST_STEPS && run->t > 0) &&
                            (piece = poise_run_next(run, until));) {
        // Between jumps a flight is often a parabola, which the solver takes in one step.
        const bool flies =
            piece == POISE_RUN_MOVED && run->accurate && w->system->model->jump_count;
        if (flies) {
            poise_run_sample(run, (run->t0 + run->t) / 2, w->middle, NULL);
            observe(w, piece, run->x0, w->middle);
        }
        observe(w, piece, flies ? w->middle : run->x0, run->x);
        if (run->work > w->effort)
            return false;
    }
    w->now.length = run->t - from;
    w->now.steps = run->steps - steps;
    w->now.jumps = run->jumps - jumps;
    for (int i = 0; i < w->system->n; i++)
        w->size[i] = run->peak[i] > 0 ? run->peak[i] : w->system->scale[i];
    return true;
}

static bool conclude(watcher *w, poise_fate fate)
{
    w->out->fate = fate;
    w->out->reason = fate == POISE_CHAOTIC || w->out->failure.status ? w->out->reason : NULL;
    return true;
}

/// Counts the windows in a row in which every state has all but stopped, and is still slowing.
static void update_calm(watcher *w)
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

static bool solve_from_run(watcher *w)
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

static bool settles(watcher *w, bool last_chance)
{
    poise_system *s = w->system;
    poise_outcome *out = w->out;
    const int n = s->n;
    double swing = poise_distance(n, w->now.high, w->now.low, w->size);
    bool driven = w->forcing > 0 || w->now.jumps > 0;
    bool found = !driven && (swing < 1e-2 || (n < 50 && w->now.steps > 200)) && solve_from_run(w) &&
                 same_conditions(w, &out->rest);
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
        return conclude(w, POISE_SETTLES);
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
    return conclude(w, POISE_SETTLES);
}

/// The state that makes the best clock: one that turns, and moves by much of its size.
static int best_swinger(const watcher *w)
{
    int best = -1;
    double best_share = 1e-7;
    for (int i = 0; i < w->system->n; i++) {
        double share = (w->now.high[i] - w->now.low[i]) / w->size[i];
        if (w->now.rises[i] + w->now.falls[i] >= 3 && share > best_share) {
            best_share = share;
            best = i;
        }
    }
    return best;
}

static bool has_stable_rest(poise_system *s)
{
    POISE_SCRATCH(scratch);
    poise_rests rests = poise_find_rests(scratch, s, 0, 2e5, 20);
    for (int k = 0; k < rests.count; k++)
        if (poise_linearise(scratch, s, &rests.items[k], NULL).stability == POISE_STABLE)
            return true;
    return false;
}

static bool wanders(watcher *w, const double *swing)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    int samples = (int)fmin(1e6, (double)w->now.steps / (s->is_map ? 1 : 3));
    double interval = s->is_map ? s->dt : w->now.length / samples * (1 + 1 / M_PI / samples);
    poise_run *ahead = poise_run_new(scratch, s, w->run->options);
    poise_run_follow(ahead, w->run, NULL);
    poise_wandering first = poise_wander(scratch, ahead, interval, samples, swing);
    poise_wandering second = poise_wander(scratch, ahead, interval, samples, swing);
    // The run ahead may have come to rest, which is steady too.
    double duration = interval * samples, change = 0, spread = 0;
    for (int i = 0; i < s->n; i++)
        spread = fmax(spread, second.variance[i] / (swing[i] * swing[i] / 8));
    for (int i = 0; i < s->n; i++)
        change =
            fmax(change, fabs(second.variance[i] - first.variance[i]) / (swing[i] * swing[i] / 8) +
                             fabs(second.mean[i] - first.mean[i]) / swing[i]);
    // Regular motion parts from its twin only in proportion to time: a few e-foldings in all.
    w->chaotic = fmin(first.exponent, second.exponent) * duration > 25 ? w->chaotic + 1 : 0;
    poise_fate fate = POISE_FATE_UNDECIDED;
    w->exponent = (first.exponent + second.exponent) / 2;
    // Chaos can be a long way to a stable rest, so where there is one it is watched for the whole
    // budget.
    if (w->chaotic == 1 && has_stable_rest(s))
        w->out->reason = "a stable rest exists too, so the chaos may end after longer than was run";
    if (w->chaotic >= 2 && !w->out->reason) {
        fate = POISE_CHAOTIC;
    } else if (!w->chaotic && spread > 0.01 && change < (s->switch_count ? 1e-4 : 1e-6)) {
        // With one state and no contraction, there is nothing to be drawn to.
        fate = s->n == 1 && fabs(second.exponent) * duration < 5
                   ? POISE_KEEPS_SWING
                   : poise_kick_test(ahead, interval, samples, swing);
        w->out->period = fate == POISE_FATE_UNDECIDED ? NAN : second.period;
    }
    w->run->work += ahead->work / 2;
    return fate != POISE_FATE_UNDECIDED && conclude(w, fate);
}

static bool repeats(watcher *w)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    const int n = s->n, clock = best_swinger(w);
    bool forced = w->forcing > 0 && w->now.length >= 2 * w->forcing;
    if ((clock < 0 && !forced && !(s->is_map && w->now.jumps)) || n > 200)
        return false;
    double *swing = poise_vector(scratch, n), change = 0;
    for (int i = 0; i < n; i++) {
        swing[i] = fmax(w->now.high[i] - w->now.low[i], 1e-5 * w->size[i]);
        change = fmax(change, fmax(fabs(w->now.high[i] - w->before.high[i]),
                                   fabs(w->now.low[i] - w->before.low[i])) /
                                  swing[i]);
    }
    poise_section section = {-1, .interval = forced ? w->forcing : s->dt};
    if (!forced && !s->is_map)
        section = (poise_section){clock, w->now.low[clock] + 0.4921 * swing[clock],
                                  w->now.rises[clock] >= w->now.falls[clock] ? 1 : -1, 0};
    if (poise_distance(n, w->now.high, w->now.low, w->size) > 1e-7 &&
        poise_seek_cycle(w->pool, w->out, &section, swing, w->now.length))
        return true;
    return w->now.steps >= WANDER_STEPS && change < 0.3 && clock >= 0 && wanders(w, swing);
}

static bool run_away(watcher *w, bool burst)
{
    const poise_system *s = w->system;
    int least = w->streak / 2 < 6 ? (w->streak + 1) / 2 : 6;
    for (int i = 0; i < s->n; i++) {
        double reach = fmax(fabs(w->now.low[i]), fabs(w->now.high[i]));
        if (burst &&
            reach > 1e3 * fmax(fmax(fabs(w->before.low[i]), fabs(w->before.high[i])), s->scale[i]))
            w->out->drift[i] = copysign(INFINITY, w->run->x[i]);
        else if (w->growth.streak[i] >= (least > 1 ? least : 1))
            w->out->drift[i] = w->growth.rate[i];
    }
    return conclude(w, POISE_RUNAWAY);
}

static bool grows(watcher *w, bool last_chance)
{
    // The streak must outlast any transient; where steps stay short, less has to do.
    int needed = last_chance ? 4 : w->run->work > w->effort / 20 ? 9 : 22;
    if (poise_distance(w->system->n, w->run->x, NULL, w->system->scale) > ASTRONOMICAL)
        return run_away(w, true);
    return w->streak >= needed && poise_growth_is_endless(&w->growth, w->run, needed) &&
           run_away(w, false);
}

/// Frames that each change little, and all the same way, are as good as rates, and rates can leap.
static void blur_frames(watcher *w)
{
    poise_system *s = w->system;
    for (int k = 0; k < s->switch_count; k++)
        if (s->switches[k].jumps && s->switches[k].stairs)
            return;
    for (int i = 0; i < s->n; i++)
        if (w->now.rises[i] + w->now.falls[i] > 2)
            return;
    if (w->run->accurate || w->now.steps < BLUR_FRAMES || w->now.jumps || w->forcing > 0 ||
        s->model->var_count)
        return;
    poise_run *blurred = poise_run_new(w->pool, s, (poise_run_options){.max_jumps = INT64_MAX});
    poise_run_restart(blurred, w->run->t, w->run->x);
    poise_copy(blurred->peak, w->run->peak, s->n);
    blurred->work = w->run->work;
    w->out->run = w->run = blurred;
}

static void watch(void *context)
{
    watcher *w = context;
    for (int k = 0; k < MOST_WINDOWS && w->run->t < 1e280; k++) {
        if (!run_window(w, k == 0))
            break;
        if (poise_run_stopped(w->run) && conclude(w, POISE_STOPS))
            return;
        if (k == 0)
            continue;
        update_calm(w);
        w->streak = poise_growth_update(
            &w->growth, w->system->n,
            (const double *[]){w->before.low, w->before.high, w->now.low, w->now.high},
            w->now.length, w->before.length);
        w->out->trend_time = w->streak <= 3 ? w->run->t : w->out->trend_time;
        if (poise_time_is_pending(w->run, w->forcing))
            continue;
        // The next window would cost as much as all so far.
        bool last_chance = w->run->work > 0.4 * w->effort;
        if (settles(w, last_chance) || grows(w, last_chance) || repeats(w))
            return;
        if (w->system->is_map)
            blur_frames(w);
    }
    if (w->chaotic >= 2 && conclude(w, POISE_CHAOTIC))
        return;
    w->out->reason = poise_format(
        w->pool,
        "by t = %s it had not settled, repeated or grown steadily, and the work budget ran out",
        POISE_NUM(w->run->t));
}

/// A run that breaks down has run away if it had grown hugely, and has settled if it was at a rest
/// on the edge of where its rates are defined, as a draining tank is.
static void judge_failure(watcher *w)
{
    poise_system *s = w->system;
    poise_outcome *out = w->out;
    out->reason = poise_format(w->pool, "%s", out->failure.message);
    if (out->failure.status != POISE_NOT_FINITE)
        return;
    for (int i = 0; i < s->n; i++)
        w->size[i] = fmax(w->run->peak[i], s->scale[i]);
    double speed = 0, *rate = poise_vector(w->pool, s->n);
    poise_change(s, w->run->t, w->run->x, NULL, rate);
    for (int i = 0; i < s->n; i++)
        if (fabs(w->run->x[i]) > 10 * s->scale[i] && !(rate[i] * w->run->x[i] <= 0))
            speed = fmax(speed, fabs(rate[i]) * (s->is_map ? 1 : w->run->t) / fabs(w->run->x[i]));
    if (poise_distance(s->n, w->run->x, NULL, s->scale) > 1e5 || speed > 1e9 ||
        (s->is_map && strstr(out->reason, "infinite") &&
         poise_distance(s->n, w->run->x, NULL, s->scale) > 100)) {
        run_away(w, true);
        for (int i = 0; i < s->n; i++)
            if (fabs(w->run->x[i]) > 10 * s->scale[i] &&
                fabs(w->run->x[i]) >= 0.99 * w->run->peak[i] && isnan(out->drift[i]))
                out->drift[i] = copysign(INFINITY, w->run->x[i]);
    } else if (!s->is_map && w->run->t > 0 && solve_from_run(w) &&
               poise_distance(s->n, out->rest.x, w->run->x, w->size) < 1e-8) {
        out->fate = POISE_SETTLES;
        out->reason = NULL;
    }
}

/// A linear model that is stable settles from anywhere.
static bool is_plainly_stable(watcher *w)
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
    return conclude(w, POISE_SETTLES);
}

poise_outcome *poise_fate_of(poise_pool *pool, poise_system *s, const double *start, double effort)
{
    const int n = s->n;
    poise_outcome *out = POISE_NEW(pool, poise_outcome, 1);
    *out = (poise_outcome){.fate = POISE_FATE_UNDECIDED,
                           .start = POISE_CLONE(pool, start, s->width),
                           .low = POISE_CLONE(pool, start, n),
                           .high = POISE_CLONE(pool, start, n),
                           .run = poise_run_new(pool, s, poise_own_run(s)),
                           .rest = poise_rest_new(pool, s, start),
                           .period = NAN,
                           .lyapunov = NAN,
                           .drift = poise_filled(pool, n, NAN)};
    poise_run_restart(out->run, 0, start);
    watcher w = {pool,
                 s,
                 out,
                 out->run,
                 effort,
                 poise_forcing_period(s),
                 NAN,
                 window_new(pool, n),
                 window_new(pool, n),
                 poise_vector(pool, n),
                 POISE_CLONE(pool, s->scale, n),
                 .distance = INFINITY,
                 .middle = poise_vector(pool, s->width),
                 .growth = poise_growth_watch_new(pool, n)};
    if (!is_plainly_stable(&w) && !poise_attempt(watch, &w, &out->failure))
        judge_failure(&w);
    out->time = w.run->t;
    out->lyapunov = out->fate == POISE_CHAOTIC ? w.exponent : NAN;
    out->late_low = w.now.low;
    out->late_high = w.now.high;
    return out;
}

bool poise_anchor_of(poise_pool *pool, poise_system *s, const poise_outcome *o, poise_rest *rest)
{
    *rest = poise_rest_clone(pool, s, &o->rest);
    if (o->fate == POISE_SETTLES)
        return o->rest_is_root;
    if (o->fate == POISE_RUNAWAY || o->fate == POISE_STOPS || s->uses_time || o->run->jumps)
        return false;
    // From the middle of the swing, and then from nearer its low side, as suits a spiky one.
    for (int attempt = 0; attempt < 4; attempt++) {
        double share = pow(0.5, 1 + 1.5 * attempt);
        *rest = poise_rest_new(pool, s, o->run->x);
        for (int i = 0; i < s->n; i++)
            rest->x[i] = o->late_low[i] + share * (o->late_high[i] - o->late_low[i]);
        bool inside = poise_rest_solve(s, rest, NULL, 60);
        for (int i = 0; i < s->n; i++) {
            double leeway =
                (s->n > 2 ? 0.5 : 0) * (o->late_high[i] - o->late_low[i]) +
                1e-6 * fabs(rest->x[i]) +
                (o->late_low[i] > 0 && rest->x[i] <= 0 && o->late_high[i] > 1e-6 * s->scale[i]
                     ? -INFINITY
                     : 1e-6 * s->scale[i]);
            inside &=
                rest->x[i] >= o->late_low[i] - leeway && rest->x[i] <= o->late_high[i] + leeway;
        }
        if (inside)
            return true;
    }
    return false;
}
