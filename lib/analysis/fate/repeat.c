// Does the run repeat, or wander for good?
#include "analysis/fate/watcher.h"

enum { WANDER_STEPS = 1500 };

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
    return fate != POISE_FATE_UNDECIDED && poise_conclude(w, fate);
}

bool poise_repeats(watcher *w)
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
