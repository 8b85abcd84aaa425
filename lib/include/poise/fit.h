/// Does the model match the game?
#ifndef POISE_FIT_H
#define POISE_FIT_H

#include "poise/check.h"

/// What was seen of one state or `let`.
typedef struct poise_series {
    const char *name;
    double *values;   ///< At each time; NaN in a gap.
    double *rounding; ///< The most that writing each down may have changed it; NULL for none.
} poise_series;

typedef struct poise_observations {
    double *times; ///< In the model's unit, never falling.
    int time_count;
    poise_series **series;
    int series_count;
    const char *note;      ///< The headings that were skipped, or NULL.
    double *time_rounding; ///< As for a series.
} poise_observations;

/// Reads a table whose first column is times or dates, and whose other headings name states or
/// lets. On failure, returns NULL and fills `error`. Free the result with poise_result_free.
POISE_API poise_observations *poise_observations_parse(const poise_model *model, const char *bytes,
                                                       size_t length, poise_error *error);

typedef struct poise_parting {
    double t; ///< As the model's `t` reads.
    const char *name;
    double model, log, tolerance;
} poise_parting;

typedef struct poise_match {
    bool agrees;
    poise_parting first; ///< Unless it agrees.
    int steps, parted;   ///< From one row to the next.
    bool by_runs;        ///< What dice move was only held to the range of many runs.
    const char **unseen; ///< States that the log never has, which were the model's own.
    int unseen_count;
    poise_parting *worst; ///< For each step, the value that is furthest out for its tolerance.
} poise_match;

/// Steps the shipped loop from each row to the next. It reads the options `tolerance` and
/// `float32`.
POISE_API poise_match *poise_match_log(const poise_model *model, const poise_observations *log,
                                       const poise_options *options, poise_error *error);

typedef struct poise_fitted_series {
    poise_series seen;
    double error_before, error; ///< The root of the mean squared miss, in its own unit.
    double *before, *fitted;    ///< The model, at each of the result's `curve_times`.
} poise_fitted_series;

typedef struct poise_fit_result {
    poise_value *before, *params;
    double *errors;     ///< The standard error of each; NaN where the data cannot tell.
    bool *unidentified; ///< The data cannot tell it apart from others, or does not depend on it.
    bool *at_end;       ///< It lies at an end of its range.
    int param_count;
    double error_before, error; ///< Over all series, each as a share of its own spread.
    poise_fitted_series **series;
    int series_count, starts, agreeing; ///< How many starts there were, and how many led here.
    double *times, *curve_times;
    int time_count, curve_count;
    bool of_runs; ///< The model has chance, and what is fitted is the average of its runs.
} poise_fit_result;

/// Least squares over the params that the option `vary` chooses. On failure, returns NULL and fills
/// `error`. Free the result with poise_result_free.
POISE_API poise_fit_result *poise_fit(const poise_model *model,
                                      const poise_observations *observations,
                                      const poise_options *options, poise_error *error);

#endif
