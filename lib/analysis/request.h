/// What every public analysis does before and after its own work.
#ifndef POISE_ANALYSIS_REQUEST_H
#define POISE_ANALYSIS_REQUEST_H

#include "base/progress.h"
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
poise_system *poise_system_for(poise_pool *pool, const poise_request *request,
                               const poise_knob *knobs, int knob_count);
void poise_refuse_float_on_types(const poise_model *model, const poise_options *options);
/// Refuses a model that only actions change, and a crowd.
void poise_need_motion(const poise_model *model);
/// The knob that an axis turns. Refuses an axis that makes no sense.
poise_knob poise_axis_knob(const poise_model *model, const poise_axis *axis);
/// Says in a result what a limit of size or of work left undone.
#define POISE_SKIPPED(pool, result, ...)                                                           \
    POISE_PUSH(pool, (result)->skipped, (result)->skipped_count, poise_format(pool, __VA_ARGS__))
#define POISE_TIME(model, time) poise_duration((model)->time_unit, time).text

#endif
