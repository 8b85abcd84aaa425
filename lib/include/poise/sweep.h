/// Where does behaviour change, and how far can each param move?
#ifndef POISE_SWEEP_H
#define POISE_SWEEP_H

#include "poise/survey.h"

typedef enum poise_bifurcation_type {
    POISE_FOLD,
    POISE_BRANCH,
    POISE_HOPF,
    POISE_FLIP,
    POISE_NEIMARK_SACKER,
    POISE_BORDER, ///< The branch meets a kink, a threshold or a clamp.
    POISE_CYCLE_FOLD,
    POISE_CYCLE_FLIP,
    POISE_CYCLE_TORUS,
    POISE_CYCLE_BRANCH, ///< Two cycles cross.
} poise_bifurcation_type;

POISE_API const char *poise_bifurcation_name(poise_bifurcation_type type);

typedef struct poise_bifurcation {
    poise_bifurcation_type type;
    double at, *state;
    double period;     ///< Of the swing that is born here, or of the cycle; otherwise NaN.
    int onset;         ///< -1 if the swing starts gently, 1 if abruptly, 0 if unknown or none.
    double step_limit; ///< For the shipped method, or euler; NaN on a cycle.
    const char *what;  ///< For a border, the kink, threshold or clamp.
} poise_bifurcation;

typedef struct poise_branch_point {
    double at, *state;
    poise_stability stability;
    /// On a branch of cycles: the period, each state's extremes and the multipliers.
    double period, *low, *high;
    poise_eigenvalue *multipliers;
    int multiplier_count;
} poise_branch_point;

typedef struct poise_branch {
    poise_branch_point **points; ///< In order along it.
    int count;
    bool closed, cycles;
    bool by_runs;  ///< Its points are where runs from the start end, and were not followed.
    int doublings; ///< By which its cycles came from the first that was found.
} poise_branch;

/// A stretch of the swept value over which the behaviour is the same.
typedef struct poise_region {
    double from, to;
    int stable_rests;
    double step_limit; ///< In its middle; NaN without a stable rest.
    const char *text;
    int stable_cycles; ///< Of those that were followed.
    poise_fate fate;   ///< From the shipped start.
} poise_region;

typedef struct poise_sweep_result {
    const char *name;
    double from, to, shipped;
    bool complete;          ///< Every branch that was found was followed to its end,
    const char *incomplete; ///< or else why not.
    poise_branch **branches;
    int branch_count;
    poise_bifurcation **bifurcations; ///< By rising `at`.
    int bifurcation_count;
    poise_region **regions;
    int region_count;
    double *orbit; ///< For an `update` model with `cycles`: rows of the value, then the states.
    int orbit_count;
    poise_calendar calendar;
    const char **skipped; ///< What a limit of size or of work left undone.
    int skipped_count;
    bool with_cycles;
} poise_sweep_result;

/// On failure, returns NULL and fills `error`. Free the result with poise_result_free.
POISE_API poise_sweep_result *poise_sweep(const poise_model *model, const poise_axis *axis,
                                          const poise_options *options, poise_error *error);

typedef struct poise_margin {
    const char *name;
    double value, range_low, range_high;
    double low, high; ///< NaN if the rest could not be followed that far.
    const char *low_reason, *high_reason;
    bool low_fails, high_fails; ///< Otherwise that end is just the end of the range.
    /// The share by which the state that responds most moves, for a share of the param.
    double response;
    int responder;
    /// Where a whole check stops passing, below the value and then above it. NaN if it does not
    /// pass at the value.
    double goal_ends[2];
    const char *goal_reasons[2]; ///< NULL at the end of the range.
    const poise_survey *survey;  ///< Of the whole check, over all the range.
} poise_margin;

typedef struct poise_margins_result {
    const char *unsafe;   ///< Why there are no margins at the shipped values, or NULL.
    poise_margin **items; ///< Most fragile first.
    int count;
    poise_calendar calendar;
    const char *failing; ///< Why a check does not pass at the shipped values, or NULL.
} poise_margins_result;

POISE_API poise_margins_result *poise_margins(const poise_model *model,
                                              const poise_options *options, poise_error *error);

#endif
