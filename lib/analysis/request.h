/// What every public analysis does before and after its own work.
#ifndef POISE_ANALYSIS_REQUEST_H
#define POISE_ANALYSIS_REQUEST_H

#include "base/text.h"
#include "model/system.h"
#include "poise/sweep.h"

typedef struct poise_request {
    const poise_model *model;
    poise_options options;
    const void *argument;
} poise_request;

typedef void poise_analysis(poise_pool *pool, void *result, const poise_request *request);

/// Runs `analysis` as a job on a new result of that size.
void *poise_answer(poise_analysis *analysis, size_t size, const poise_model *model,
                   const poise_options *options, const void *argument, poise_error *error);
/// A system of the request's model that is small enough for dense matrices.
poise_system *poise_dense_system(poise_pool *pool, const poise_request *request,
                                 const poise_knob *knobs, int knob_count);
/// The knob that an axis turns. Refuses an axis that makes no sense.
poise_knob poise_axis_knob(const poise_model *model, const poise_axis *axis);
/// Tells the caller how far the work is, and fails if it asks to cancel.
void poise_progress(const poise_options *options, double share_done);
_Noreturn void poise_cancelled(void);

#define POISE_TIME(model, time) poise_duration((model)->time_unit, time).text

#endif
