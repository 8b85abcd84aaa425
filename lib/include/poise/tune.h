/// Which values meet my goals?
#ifndef POISE_TUNE_H
#define POISE_TUNE_H

#include "poise/survey.h"

typedef struct poise_tune_result {
    bool met;          ///< A full check of the new values passed.
    const char *fault; ///< Otherwise, what is still wrong.
    poise_value *before, *params;
    int param_count;
    poise_goal **goals; ///< Each `require`, at the new values.
    int goal_count;
    double objective_before, objective; ///< NaN without one, or where it does not exist.
    /// The best of each generation: how far it is from meeting the goals, and, once that is 0, its
    /// objective or else its distance from the shipped values.
    double *shortfall, *score;
    int generation_count, evaluations;
    poise_trace *trace_before, *trace;
    /// If the goals are met: for each param, the band around its new value that passes too.
    poise_survey **room;
} poise_tune_result;

/// On failure, returns NULL and fills `error`. Free the result with poise_result_free.
POISE_API poise_tune_result *poise_tune(const poise_model *model, const poise_options *options,
                                        poise_error *error);

#endif
