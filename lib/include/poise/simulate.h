/// What does a model do?
#ifndef POISE_SIMULATE_H
#define POISE_SIMULATE_H

#include "poise/options.h"

/// A run, thinned for drawing: a few thousand rows of a few states, with their peaks kept.
typedef struct poise_trace {
    int *states; ///< Which state each column is.
    int column_count, row_count;
    double *rows; ///< Each row is the time, 1 if a jump led to it or else 0, then the columns.
    /// Of a crowd: the last values of an even sample of the members, one array after another.
    double *members;
    int member_count, array_count;
} poise_trace;

typedef struct poise_event {
    double t;
    int line;         ///< Of the jump that ran.
    const char *text; ///< "when y <= 0"
} poise_event;

/// How far a fixed-step run with jumps still moves at its end.
typedef struct poise_jitter {
    double *swing;  ///< For each state, over the last frames.
    double sinking; ///< The furthest that a position got past a condition's boundary,
    int sunk_state; ///< and which; -1 if none did.
} poise_jitter;

/// One state or var at one time, over many runs.
typedef struct poise_band {
    double mean, sd;
    double percentiles[5]; ///< 5, 25, 50, 75 and 95.
} poise_band;

typedef struct poise_bands {
    int64_t runs, fanned; ///< Behind the last time, and behind the others.
    int time_count;       ///< Evenly spread, from 0 to `until`.
    double until;
    poise_band *bands; ///< For each time, one for each state and var.
    double *singles;   ///< The first few runs, one after another, each laid out the same.
    int single_count;
} poise_bands;

static inline double poise_band_time(const poise_bands *bands, int index)
{
    return index + 1 < bands->time_count ? bands->until * index / (bands->time_count - 1)
                                         : bands->until;
}

typedef struct poise_simulation {
    poise_method method; ///< POISE_NO_METHOD for an accurate run.
    double dt, t;
    double *state; ///< At `t`: the states, then the vars.
    bool stopped;  ///< A `stop` ran.
    int64_t steps, jumps;
    poise_event *events; ///< The first 100,000 at most.
    int event_count;
    double zeno;          ///< When jumps piled up, or NaN.
    uint64_t hash;        ///< FNV-1a of the bits of every state after every step; 0 for a crowd.
    poise_jitter *jitter; ///< NULL unless the run has a fixed step and jumps, and comes to rest.
    poise_trace *trace;
    const char **warnings;
    int warning_count;
    poise_bands *bands; ///< With the option `runs`; the rest is then of one run.
    double *columns;    ///< At `t`, for a model from `poise_model_showing`.
    bool log_axis;
    bool is_typed; ///< Its `state`, and the rows, can be given to `poise_state_text`.
} poise_simulation;

/// All the digits of one state or var, which for a 64-bit integer or a `big` are more than its
/// double has. For a typed model, `state` is one that `poise_simulate` gave; for a column, a row of
/// them.
POISE_API void poise_state_text(const poise_model *model, const double *state, int index,
                                char text[48]);

/// Runs to the model's `until`, or else until the outcome is clear. On failure, returns NULL and
/// fills `error`. Free the result with poise_result_free.
POISE_API poise_simulation *poise_simulate(const poise_model *model, const poise_options *options,
                                           poise_error *error);

#endif
