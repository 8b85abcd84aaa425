/// What a run comes to. The run only proposes a fate; a test on the whole state, with vars and time
/// included, must confirm it.
#ifndef POISE_ANALYSIS_FATE_FATE_H
#define POISE_ANALYSIS_FATE_FATE_H

#include "analysis/rest/rest.h"
#include "integrate/run.h"
#include "poise/check.h"

/// Operations that one fate of a small model may take, and a tenth of that inside a search.
#define POISE_FULL_EFFORT 3e8
#define POISE_SEARCH_EFFORT 3e7

/// The test that confirmed a fate or, without one, the last thing that was seen.
typedef enum poise_grounds {
    POISE_SAW_NO_PATTERN,
    POISE_SAW_APPROACH,
    POISE_SAW_GROWTH,
    POISE_SAW_RETURN,
    POISE_SAW_CHANGE_AHEAD,
    POISE_SAW_BREAKDOWN,
    POISE_SAW_HIDDEN_GROWTH,
    POISE_BY_LINEARITY,
    POISE_BY_CONTRACTION,
    POISE_BY_ROOTS,
    POISE_BY_ENERGY,
    POISE_BY_STANDSTILL,
    POISE_BY_RETURN,
    POISE_BY_SHIFT,
    POISE_BY_ESCAPE,
    POISE_BY_OVERFLOW,
    POISE_BY_STOP,
    POISE_BY_RECURRENCE,
    POISE_BY_VOLUME,
    POISE_BY_RESONANCE,
    POISE_BY_EXPONENT,
    POISE_BY_EXPONENT_BESIDE_REST,
    POISE_BY_RUNS,
    POISE_BY_CROWD,
} poise_grounds;

/// Arrays have an element for each state and then each var.
typedef struct poise_outcome {
    poise_fate fate;
    poise_grounds grounds;
    poise_run_options how;
    double time;    ///< By when the fate was clear; 0 if no run was needed.
    double watched; ///< After this, leaps passed over turns that held no new extremes.
    double blurred; ///< After this, frames were followed as if they were rates.
    double *start;
    double *low, *high;           ///< At the ends of steps.
    double *late_low, *late_high; ///< The same over the last window.
    poise_run *run;               ///< Left at the end, on the cycle if there is one.
    poise_rest rest;              ///< For POISE_SETTLES.
    bool rest_is_root;   ///< Otherwise jumps or time keep it there, and it has no eigenvalues.
    poise_linear *sides; ///< Of the equations, at a rest that is a root; a loop may have none.
    int side_count;
    bool rest_unstable;  ///< The run ends there only because nothing pushes it off.
    bool rest_unreached; ///< Its arithmetic stalls somewhere short of it, later than was run.
    double round,
        *shift_rate; ///< Each `round`, if not 0, only shifts it, by this much a unit of time.
    double period, lyapunov;
    bool closes; ///< The state comes back after exactly one `period`.
    bool forced; ///< That is the period of the schedule, and the cycle attracts.
    poise_eigenvalue *multipliers;
    int multiplier_count;
    double *drift; ///< Per unit time: NaN if it does not grow, 0 if ever more slowly.
    bool *swings;  ///< It grows to both sides in turn.
    double
        *compounding;  ///< The logarithm of the factor by which it grows in a unit of time, or NaN.
    double trend_time; ///< When the growth that lasted began, or 0.
    int turns;         ///< Of whatever turned most often.
    poise_error failure; ///< Why the run could not go on, if its status says so.
} poise_outcome;

/// The fate of a run of that sort. With less than full effort, growth is not described.
poise_outcome *poise_fate_under(poise_pool *pool, poise_system *system, poise_run_options how,
                                const double *start, double effort);
/// The fate of the equations, or of a map's frames.
poise_outcome *poise_fate_of(poise_pool *pool, poise_system *system, const double *start,
                             double effort);

static inline bool poise_keeps_moving(poise_fate fate)
{
    return fate == POISE_CYCLES || fate == POISE_KEEPS_SWING || fate == POISE_CHAOTIC;
}

/// Whether the run ended on an operation with no result.
static inline bool poise_made_nan(const poise_outcome *outcome)
{
    return outcome->fate == POISE_FATE_UNDECIDED && outcome->failure.status == POISE_NOT_FINITE &&
           outcome->run->breakdown != POISE_BLOW_UP;
}

/// Why the fate is undecided or in doubt, or how the run broke down; or NULL.
const char *poise_explain_fate(poise_pool *pool, const poise_outcome *outcome);
/// The grounds in a few words; NULL without a fate.
const char *poise_grounds_words(poise_grounds grounds);

/// The rest that the run settles at or circles, inside the ranges or not. False if there is none.
bool poise_anchor_of(poise_pool *pool, poise_system *system, const poise_outcome *outcome,
                     poise_rest *rest);

// nudge.c

/// As `poise_describe_rest`, but what the eigenvalues leave open is decided by runs from close by.
poise_equilibrium *poise_equilibrium_by_running(poise_pool *pool, poise_system *system,
                                                const poise_rest *rest, const poise_linear *sides,
                                                int side_count);

// wander.c

/// Whether it is smooth frames that keep volumes of states. Those keep an energy of their own, so a
/// swing that seems to widen is only turning, as an orbit precesses.
bool poise_keeps_volume(const poise_run *run);

typedef struct poise_wandering {
    double exponent, error; ///< The mean rate at which a nearby run parts from this one.
    double *mean, *variance;
    double period; ///< Between upward passes of the state that swings most.
} poise_wandering;

/// Advances the run by `samples` intervals beside a twin.
poise_wandering poise_wander(poise_pool *pool, poise_run *run, double interval, int samples,
                             const double *size);

#endif
