/// A judgement is one ruling for each aspect of a loop, and the verdict follows from those alone.
#ifndef POISE_RULING_H
#define POISE_RULING_H

#include "poise/error.h"

typedef enum poise_verdict { POISE_PASS, POISE_FAIL, POISE_NO_VERDICT } poise_verdict;

typedef enum poise_aspect {
    POISE_ASPECT_REST,   ///< Where the run ends is stable.
    POISE_ASPECT_FATE,   ///< It settles, or has the fate that the goals ask for.
    POISE_ASPECT_STEP,   ///< The shipped step does what the equations, or shorter steps, do.
    POISE_ASPECT_UNEVEN, ///< So does every sequence of frames from the step's range.
    POISE_ASPECT_GOALS,
    POISE_ASPECT_EXPLOITS,
    POISE_ASPECT_NUMBERS, ///< No typed value overflows or stalls within `until`.
    POISE_ASPECT_TRIALS,  ///< A rig is dropped and hit in a real engine.
    POISE_ASPECTS
} poise_aspect;

typedef enum poise_standing {
    POISE_NOT_ASKED,
    POISE_MOOT, ///< There is nothing for it to be about.
    POISE_MET,
    POISE_OPEN, ///< It could not be decided.
    POISE_MISSED,
} poise_standing;

/// Why a ruling is missed or open or, for POISE_CAUSE_RUNS_ALONE, why one that is met is no proof.
typedef enum poise_cause {
    POISE_NO_CAUSE,
    POISE_CAUSE_FATE,
    POISE_CAUSE_UNSTABLE_REST,
    POISE_CAUSE_NAN,
    POISE_CAUSE_NEAR_REST, ///< The step makes a nudge grow.
    POISE_CAUSE_FROM_START,
    POISE_CAUSE_PATTERN, ///< Of uneven frames.
    POISE_CAUSE_GOAL,
    POISE_CAUSE_EXPLOIT,
    POISE_CAUSE_BUDGET,
    POISE_CAUSE_TOO_LARGE,
    POISE_CAUSE_NO_BOUND,
    POISE_CAUSE_RUNS_ALONE,
    POISE_CAUSE_ERROR,   ///< The model cannot be run with those values.
    POISE_CAUSE_NO_GOAL, ///< A workbook does not settle, and nothing says that it should.
    POISE_CAUSE_BREAK,
    POISE_CAUSE_EXPLOSION,
    POISE_CAUSE_GAP,
    POISE_CAUSE_PAST_LIMIT,
    POISE_CAUSE_NO_ENGINE,
} poise_cause;

typedef struct poise_ruling {
    poise_standing standing;
    /// Above 0 if it is met, and below if not. It passes through 0 at the edge, where that can be
    /// measured.
    double margin;
    poise_cause cause;
} poise_ruling;

/// As the JSON spells them. NULL past the last.
POISE_API const char *poise_aspect_name(poise_aspect aspect);
POISE_API const char *poise_standing_name(poise_standing standing);
POISE_API const char *poise_cause_name(poise_cause cause);

/// Of one ruling for each aspect. It fails only if one is missed; otherwise one that is open leaves
/// it undecided.
POISE_API poise_verdict poise_verdict_of(const poise_ruling *rulings);

#endif
