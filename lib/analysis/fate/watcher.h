/// What the tests of a fate share: a run, watched in windows that double in length.
#ifndef POISE_ANALYSIS_FATE_WATCHER_H
#define POISE_ANALYSIS_FATE_WATCHER_H

#include "analysis/fate/fate.h"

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

/// Records the fate. Always true, so that a test can end with it.
bool poise_conclude(watcher *w, poise_fate fate);

// settle.c
void poise_update_calm(watcher *w);
/// Newton's method from where the run is, into the outcome's rest.
bool poise_solve_from_run(watcher *w);
/// With `last_chance`, the budget will not last for another window.
bool poise_has_settled(watcher *w, bool last_chance);
bool poise_is_plainly_stable(watcher *w);

// repeat.c
bool poise_repeats(watcher *w);

#endif
