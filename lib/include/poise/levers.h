/// Which knob?
#ifndef POISE_LEVERS_H
#define POISE_LEVERS_H

#include "poise/options.h"

typedef enum poise_lever_kind {
    POISE_LEVER_SMOOTH,
    POISE_LEVER_KINKED, ///< Up and down differ, and `effect` is their mean.
    POISE_LEVER_JUMPS,  ///< A slope would mislead; see `below` and `above`.
    POISE_LEVER_ZERO,   ///< The param or the measure is 0, so only `slope` means anything.
    POISE_LEVER_UNKNOWN ///< The measure has no value close by.
} poise_lever_kind;

typedef struct poise_lever {
    const char *name;
    double value;
    poise_lever_kind kind;
    double effect;       ///< d ln(measure) / d ln(param), or NaN.
    double error;        ///< Under chance, the standard error of `effect`; otherwise 0.
    double slope;        ///< d measure / d param, or NaN.
    double step;         ///< By how much the param was moved each way,
    double below, above; ///< and the measure there, or NaN.
} poise_lever;

typedef struct poise_levers_result {
    const char *measure;
    double value, error;
    poise_lever **levers; ///< The strongest first.
    int count;
    int64_t runs; ///< Under chance, at each set of values; otherwise 0.
} poise_levers_result;

/// `measure` is written as in a `require`. On failure, returns NULL and fills `error`. Free the
/// result with poise_result_free.
POISE_API poise_levers_result *poise_levers(const poise_model *model, const char *measure,
                                            const poise_options *options, poise_error *error);

#endif
