// Motion that never closes: chaos, or several rhythms at once.
#include "analysis/fate/fate.h"
#include "base/random.h"

#include <stdlib.h>

/// How far the twin starts, as a share of the swing: far above the solver's error, and still
/// linear.
static const double TWIN_GAP = 1e-7;

typedef struct twin {
    poise_run *run;
    const double *size;
    double *x, gap;
    uint64_t seed;
} twin;

/// Brings the twin back to its gap, along the way that it has parted. Returns the log of its
/// growth.
static double renormalise(twin *w, const poise_run *run, bool afresh)
{
    const int n = run->system->n;
    double norm = 0;
    for (int i = 0; i < n; i++) {
        w->x[i] = afresh ? poise_signed_uniform(&w->seed) : (w->run->x[i] - run->x[i]) / w->size[i];
        // A state that is exactly zero may be extinct, and must not be brought back.
        w->x[i] = afresh && run->x[i] == 0 && run->peak[i] == 0 ? 0 : w->x[i];
        norm += w->x[i] * w->x[i];
    }
    norm = sqrt(norm);
    if (norm == 0 && !afresh) {
        renormalise(w, run, true);
        return log(DBL_EPSILON / w->gap);
    }
    for (int i = 0; i < n; i++)
        w->x[i] = run->x[i] + (norm > 0 ? w->x[i] * w->size[i] * w->gap / norm : 0);
    poise_run_follow(w->run, run, w->x);
    return log(norm / w->gap);
}

/// A weight that fades at both ends makes averages over regular motion converge faster than any
/// power.
static double fade(int k, int samples)
{
    double s = (k + 0.5) / samples;
    return exp(4 - 1 / (s * (1 - s)));
}

static poise_wandering wander(poise_pool *pool, poise_run *run, twin *w, double interval,
                              int samples, const double *size)
{
    POISE_SCRATCH(scratch);
    const int n = run->system->n;
    const double from = run->t, *origin = POISE_CLONE(scratch, run->x, n);
    poise_wandering out = {0, poise_vector(pool, n), poise_vector(pool, n), NAN};
    double *series = poise_vector(scratch, samples), weights = 0;
    int clock = 0;
    for (int i = 0; i < n; i++)
        clock = size[i] / (run->peak[i] + DBL_MIN) > size[clock] / (run->peak[clock] + DBL_MIN) &&
                        run->peak[i] > 0
                    ? i
                    : clock;
    for (int k = 0; k < samples && !poise_run_stopped(run); k++) {
        poise_run_to(run, from + (k + 1) * interval);
        if (w)
            poise_run_to(w->run, run->t);
        // While only one of the two has made a jump, their gap means nothing.
        if (w && w->run->jumps == run->jumps)
            out.exponent += renormalise(w, run, false);
        else if (w && llabs(w->run->jumps - run->jumps) > 4)
            renormalise(w, run, true);
        double weight = fade(k, samples);
        for (int i = 0; i < n; i++) {
            out.mean[i] += weight * (run->x[i] - origin[i]);
            out.variance[i] += weight * (run->x[i] - origin[i]) * (run->x[i] - origin[i]);
        }
        weights += weight;
        series[k] = run->x[clock];
    }
    for (int i = 0; i < n; i++) {
        out.variance[i] = out.variance[i] / weights - pow(out.mean[i] / weights, 2);
        out.mean[i] = origin[i] + out.mean[i] / weights;
    }
    double passes = 0, passed = 0, last = NAN, shortest = INFINITY, longest = 0;
    for (int k = 1; k < samples; k++) {
        if (series[k - 1] < out.mean[clock] && series[k] >= out.mean[clock]) {
            double at = k - (series[k] - out.mean[clock]) / (series[k] - series[k - 1]),
                   weight = isnan(last) ? 0 : fade(k, samples);
            passed += isnan(last) ? 0 : weight * (at - last);
            passes += weight;
            shortest = fmin(shortest, at - last);
            longest = fmax(longest, at - last);
            last = at;
        }
    }
    // Several rhythms at once have no period.
    out.period = longest - shortest < 0.1 * longest ? interval * passed / passes : NAN;
    out.exponent /= run->t - from;
    return out;
}

poise_wandering poise_wander(poise_pool *pool, poise_run *run, double interval, int samples,
                             const double *size)
{
    POISE_SCRATCH(scratch);
    twin w = {poise_run_new(scratch, run->system, run->options), size,
              poise_vector(scratch, run->system->width), TWIN_GAP, 1};
    // Next to a large value, the gap must still be many roundings wide.
    w.gap = fmax(TWIN_GAP, 1e-10 * poise_distance(run->system->n, run->x, NULL, size));
    renormalise(&w, run, true);
    // The first stretch turns the gap toward the way that it grows fastest.
    wander(scratch, run, &w, interval, samples / 8 + 1, size);
    poise_wandering out = wander(pool, run, &w, interval, samples, size);
    run->work += w.run->work;
    return out;
}

poise_fate poise_kick_test(poise_run *run, double interval, int samples, const double *size)
{
    const double shrink = 0.95;
    POISE_SCRATCH(scratch);
    const int n = run->system->n;
    poise_wandering before = wander(scratch, run, NULL, interval, samples, size);
    double *x = poise_vector(scratch, n), first = 0, second = 0;
    for (int i = 0; i < n; i++)
        x[i] = before.mean[i] + shrink * (run->x[i] - before.mean[i]);
    poise_run_follow(run, run, x);
    poise_wandering soon = wander(scratch, run, NULL, interval, samples, size);
    poise_wandering later = wander(scratch, run, NULL, interval, samples, size);
    for (int i = 0; i < n; i++) {
        double typical = size[i] * size[i] / 8;
        first = fmax(first, fabs(soon.variance[i] - before.variance[i]) / typical);
        second = fmax(second, fabs(later.variance[i] - before.variance[i]) / typical);
    }
    return second < 2e-3 && (first < 2e-3 || second < 0.5 * first) ? POISE_CYCLES
           : second > 5e-3 && fabs(second / first - 1) < 0.05      ? POISE_KEEPS_SWING
                                                                   : POISE_FATE_UNDECIDED;
}
