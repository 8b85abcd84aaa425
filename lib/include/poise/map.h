/// Which combinations of two values are safe?
#ifndef POISE_MAP_H
#define POISE_MAP_H

#include "poise/plane.h"

/// A cell's class is a poise_stability, or this where the followed rest does not exist or is out of
/// range. With the option `fate`, it is a poise_fate.
enum { POISE_NO_REST = POISE_UNDECIDED + 1, POISE_MAP_CLASSES = 16 };

typedef struct poise_map_cell {
    unsigned char kind; ///< Its class.
    bool step_unstable;
    unsigned char basin; ///< With `fate`, which of `rests` it settles at, plus one; otherwise 0.
    float value;         ///< With `colour`; NaN where there is none.
} poise_map_cell;

typedef struct poise_map_result {
    poise_axis axes[2];
    double shipped[2];
    bool fate, has_step;
    const char *colour;
    int64_t counts[POISE_MAP_CLASSES], step_unstable;
    /// For drawing: at most 400 cells a side, evenly picked. Cell (i, j) is `i * shown[1] + j`.
    int shown[2];
    poise_map_cell *cells;
    /// With `fate`: one example of each different rest that cells settle at, and how many do.
    double **rests;
    int64_t *rest_counts;
    int rest_count;
    poise_calendar calendar;
    bool more_rests;           ///< Cells settle at more rests than are listed.
    poise_plane_result *plane; ///< With the option `edges`, and without zones; otherwise NULL.
} poise_map_result;

/// The name of a class, or NULL past the last.
POISE_API const char *poise_map_class_name(bool fate, int kind);

/// `axes` holds two. On failure, returns NULL and fills `error`. Free the result with
/// poise_result_free.
POISE_API poise_map_result *poise_map(const poise_model *model, const poise_axis *axes,
                                      const poise_options *options, poise_error *error);

#endif
