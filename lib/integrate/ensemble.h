/// An `update` model run for 64 sets of knob values at once, on the batched tape. Each lane gives
/// the bits that a run of its own would.
#ifndef POISE_INTEGRATE_ENSEMBLE_H
#define POISE_INTEGRATE_ENSEMBLE_H

#include "expr/batch.h"
#include "model/system.h"

/// What a lane saw of each of the model's measured expressions.
typedef struct poise_ensemble {
    poise_lanes *final, *lowest, *highest, *mean;
    poise_lanes broken; ///< Not zero where a value stopped being finite, or jumps did not end.
} poise_ensemble;

/// It must be an `update` model with an `until`, whose step and times do not follow the knobs.
bool poise_ensemble_applies(poise_system *system);
/// `values` holds the knobs of each of `count` lanes in turn.
poise_ensemble *poise_run_ensemble(poise_pool *pool, poise_system *system, const double *values,
                                   int count);

#endif
