/// When do two machines' replays part?
#ifndef POISE_DRIFT_H
#define POISE_DRIFT_H

#include "poise/options.h"

/// The shipped loop in two arithmetics.
typedef struct poise_drift_pair {
    const char *name;    ///< "float" or, for a typed model, "types"; "fused" or "library"
    int64_t first_frame; ///< The first whose bits differ, or -1.
    double horizon;      ///< When a state's gap first passes the tolerance, or infinity.
    double largest_gap;
    double *gaps; ///< The largest in each of `sample_count` equal stretches of the run.
} poise_drift_pair;

typedef struct poise_drift_result {
    double lyapunov; ///< Per unit time; NaN if it could not be found.
    int trend;       ///< Errors die out (-1), linger (0) or grow (1).
    double horizon, tolerance, duration;
    poise_drift_pair **pairs;
    int pair_count, sample_count;
    int *platform_lines;             ///< The lines that call the platform's maths library,
    const char **platform_functions; ///< and what each calls.
    int platform_count;
} poise_drift_result;

/// On failure, returns NULL and fills `error`. Free the result with poise_result_free.
POISE_API poise_drift_result *poise_drift(const poise_model *model, const poise_options *options,
                                          poise_error *error);

#endif
