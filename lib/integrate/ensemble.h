/// The shipped loop run to `until` for 64 sets of knob values at once.
#ifndef POISE_INTEGRATE_ENSEMBLE_H
#define POISE_INTEGRATE_ENSEMBLE_H

#include "frame/code.h"

/// What each lane saw of the model's measured expressions, at the start and after each frame.
typedef struct poise_ensemble {
    poise_lanes *values; ///< Of each measure from `final` to `ever`, and 0 for the others.
    poise_lanes *state;  ///< At the end.
    poise_lanes broken;  ///< Not zero where a value stopped being finite, or jumps did not end.
    double work;
} poise_ensemble;

/// The model needs a step and an `until` that do not follow the knobs, and no delay.
bool poise_ensemble_applies(poise_system *system);

/// `values` holds the knobs of each of `count` lanes in turn.
poise_ensemble *poise_run_ensemble(poise_pool *pool, poise_system *system, unsigned arithmetic,
                                   const double *values, int count);

/// The same, showing `watch` the state after each frame, with the time at which the next will end.
typedef void poise_lane_watcher(void *context, double next_frame, const poise_lanes *state);
poise_ensemble *poise_watch_ensemble(poise_pool *pool, poise_system *system, unsigned arithmetic,
                                     const double *values, int count, poise_lane_watcher *watch,
                                     void *context);

#endif
