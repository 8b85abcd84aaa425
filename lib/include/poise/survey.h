/// Where along one knob does the whole check pass, and how much of that is proved?
#ifndef POISE_SURVEY_H
#define POISE_SURVEY_H

#include "poise/check.h"

/// A param, a start value or "dt", and the values that it takes.
typedef struct poise_axis {
    const char *name;
    double from, to;
    int count; ///< For a map; both ends are included.
} poise_axis;

/// Values with one verdict. Both ends have it.
typedef struct poise_knob_band {
    double low, high;
    poise_verdict verdict;
    /// The share that is proved to have it, and the share on which the goals are proved to be met.
    double proved, goals_proved;
    const char *reasons[2]; ///< Why it does not pass, near each end; NULL if it does.
} poise_knob_band;

typedef struct poise_survey {
    const char *name;
    double value;
    poise_knob_band *bands; ///< In order. An edge lies between each and the next.
    int band_count;
    int own;                 ///< The band that holds the value.
    poise_knob_band *proofs; ///< The stretches that are proved to pass or to fail, in order.
    int proof_count;
    int tried;           ///< Values that were judged one by one.
    const char *barrier; ///< Why no stretch can be proved to pass, if that is known; or NULL.
} poise_survey;

/// A quick one, as for a slider. Free the result with poise_result_free.
POISE_API poise_survey *poise_survey_axis(const poise_model *model, const poise_axis *axis,
                                          const poise_options *options, poise_error *error);

#endif
