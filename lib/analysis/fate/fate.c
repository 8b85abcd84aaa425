// The run is watched in windows that double in length. After each, it is asked whether it has
// settled, closed a cycle, grown without end, or wanders for good.
#include "analysis/fate/watcher.h"

#include "base/text.h"

#include <string.h>

enum { FIRST_STEPS = 16, MOST_WINDOWS = 400, BLUR_FRAMES = 1 << 15 };

/// Beyond this many times its typical size, a state has run away.
static const double ASTRONOMICAL = 1e100;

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

bool poise_conclude(watcher *w, poise_fate fate)
{
    w->out->fate = fate;
    w->out->reason = fate == POISE_CHAOTIC || w->out->failure.status ? w->out->reason : NULL;
    return true;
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
    return poise_conclude(w, POISE_RUNAWAY);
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
        if (poise_run_stopped(w->run) && poise_conclude(w, POISE_STOPS))
            return;
        if (k == 0)
            continue;
        poise_update_calm(w);
        w->streak = poise_growth_update(
            &w->growth, w->system->n,
            (const double *[]){w->before.low, w->before.high, w->now.low, w->now.high},
            w->now.length, w->before.length);
        w->out->trend_time = w->streak <= 3 ? w->run->t : w->out->trend_time;
        if (poise_time_is_pending(w->run, w->forcing))
            continue;
        // The next window would cost as much as all so far.
        bool last_chance = w->run->work > 0.4 * w->effort;
        if (poise_has_settled(w, last_chance) || grows(w, last_chance) || poise_repeats(w))
            return;
        if (w->system->is_map)
            blur_frames(w);
    }
    if (w->chaotic >= 2 && poise_conclude(w, POISE_CHAOTIC))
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
    } else if (!s->is_map && w->run->t > 0 && poise_solve_from_run(w) &&
               poise_distance(s->n, out->rest.x, w->run->x, w->size) < 1e-8) {
        out->fate = POISE_SETTLES;
        out->reason = NULL;
    }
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
    if (!poise_is_plainly_stable(&w) && !poise_attempt(watch, &w, &out->failure))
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
