/// Is it safe to ship?
#ifndef POISE_CHECK_H
#define POISE_CHECK_H

#include "poise/breaks.h"
#include "poise/equilibria.h"
#include "poise/exploits.h"
#include "poise/ledger.h"
#include "poise/ruling.h"
#include "poise/simulate.h"

/// What happens from the start values.
typedef enum poise_fate {
    POISE_SETTLES,
    POISE_CYCLES,      ///< It is drawn to a cycle.
    POISE_KEEPS_SWING, ///< Reports call it "neutral".
    POISE_CHAOTIC,
    POISE_RUNAWAY,
    POISE_STOPS, ///< A `stop` ran.
    POISE_FATE_UNDECIDED,
} poise_fate;

POISE_API const char *poise_fate_name(poise_fate fate);

/// Steps from `low` up to, but not with, `high`. Both are 0 if there are none.
typedef struct poise_window {
    double low, high;
} poise_window;

typedef struct poise_step_check {
    poise_method method;
    double dt;
    double limit;          ///< 0 if no step is stable, infinity if all are, NaN if undecided.
    poise_verdict verdict; ///< Near the rest, and run from the start.
    bool fails_near_rest;
    poise_jitter *jitter;           ///< NULL unless the loop is left chattering.
    double shortest_dt, longest_dt; ///< Both 0 unless frames may be uneven.
    poise_verdict uneven;           ///< Over every sequence of such frames.
    double *pattern;                ///< Frame times that grow when repeated, or NULL,
    int pattern_count;
    double pattern_growth; ///< and by what factor each time.
    poise_cause cause;
    const char *reason; ///< Why there is no verdict, or NULL.
    bool by_runs; ///< No bound was known for uneven frames, so runs at both ends of the range and
                  ///< of seeded mixes decided.
    double low;   ///< Steps shorter than this are unstable too; or 0.
} poise_step_check;

/// A `require`, or the objective.
typedef struct poise_goal {
    const char *text;
    int line;
    poise_verdict verdict;
    double value;         ///< NaN if a measure in it does not exist.
    const char *measured; ///< "lowest(wolves) is 0.42"
    /// For one comparison, the number on its left: as judged, and on the accurate run. Else NaN.
    double left, ideal;
    poise_verdict ideal_verdict;
    double low, high; ///< Under chance: bounds on `left`,
    int64_t run;      ///< and a run that shows its failure, or -1.
    /// Of its tightest comparison with a number: that number, and how far the other side is on the
    /// good side of it. NaN if there is none.
    double bound, margin;
    const char *frames; ///< Under uneven frames: those on which it fares worst, unless they are the
                        ///< shipped ones; or NULL.
    bool exact;         ///< Under chance: its statistics were computed, and not sampled.
} poise_goal;

/// One change that was tried, and made the check pass.
typedef struct poise_remedy {
    const char *text;
    int substeps; ///< One of these three is set.
    poise_method method;
    const char *param;
    double value;                     ///< The param's new value.
    poise_value *stiffness, *damping; ///< Or else, for a rig, these joints' new gains.
    int gain_count;
    const char *const *apart; ///< Pairs of bones that should not collide, each as "A,B".
    int apart_count;
    double cost; ///< After trials: the engine's measured time, over that as shipped. Else 0.
} poise_remedy;

/// The shipped loop, read at the start and at the end of each frame. Goals also see what sets off a
/// jump.
typedef struct poise_loop {
    double hz;
    poise_fate fate;    ///< Chatter about a threshold counts as settling.
    const char *reason; ///< Why the fate is undecided, or how the loop broke down; or NULL.
    double followed;    ///< For how long it was measured.
    double period, stop_time, settling_time;
    double *final, *lowest, *highest, *swing; ///< For each state; NaN where there is none.
    double *drift;                            ///< For each state and var, as for the equations.
    poise_verdict verdict;                    ///< Of a check of this loop,
    poise_goal **goals;                       ///< and of each `require` in it.
    bool *swings;                             ///< As for the equations.
} poise_loop;

/// What each state does over one period of a schedule, in the end.
typedef struct poise_rhythm {
    double *after, *before; ///< The jumps at a multiple of the period.
    double *mean, *lowest, *highest;
    double from;  ///< The multiple from which it stays within 2% of that; NaN if it was not found.
    double until; ///< The model's, or 0.
    int line;     ///< Of the first of those jumps, or 0.
} poise_rhythm;

/// An `odds`, `average` or `percentile`.
typedef struct poise_statistic {
    const char *text;
    bool is_odds;
    double value, low, high;
    bool lopsided;   ///< A few runs carry this average.
    double *samples; ///< Some of its values, for a histogram; none for odds.
    int sample_count;
    double open; ///< The share of runs in which it is not known, as they have no end.
    bool exact;  ///< It was computed from the distribution itself, and not sampled.
} poise_statistic;

/// The runs of a model with chance.
typedef struct poise_odds {
    int64_t runs; ///< Behind the goals or, without any, behind the fate.
    uint64_t seed;
    bool as_shipped; ///< They are frames of a model with rates.
    poise_statistic **statistics;
    int statistic_count;
    poise_bands *bands; ///< With the option `traced`, or NULL.
    /// The fate of the runs: the share that have each, of how many, after how long.
    double fates[POISE_FATE_UNDECIDED + 1];
    int fate_runs;
    double horizon;
    double died;     ///< The share in which a population dies out,
    int died_state;  ///< such as this one; or -1.
    double stuck;    ///< The share that settle on an unstable rest, as a herd that dies out does,
    int stuck_state; ///< and a state that is stuck there, or -1,
    double stuck_at; ///< and where.
    bool *spreads;   ///< For each state and var with a `drift`: only its spread grows.
    int64_t failing_run; ///< One that does not settle, or -1.
    poise_fate mean_fate;
    const char *mean_reason;
    double cut_at; ///< When the work budget ended each run, short of `until`; or 0.
} poise_odds;

/// Another lasting behaviour of the equations, which another start leads to.
typedef struct poise_rival {
    poise_fate fate;
    double period;      ///< NaN unless it cycles.
    double *state;      ///< On it; for a runaway, a start that runs away.
    double *low, *high; ///< Of each state; NULL for a runaway.
    double *start;      ///< The nearest that was found to lead there,
    /// and its distance from the shipped behaviour or, where time matters, from the shipped start.
    double *shock;
    int shocked; ///< The one state that has to move, or -1.
    const char *text;
} poise_rival;

typedef struct poise_check_result {
    poise_verdict verdict;
    poise_ruling rulings[POISE_ASPECTS]; ///< At the shipped values.
    poise_fate fate;
    const char
        *reason; ///< Why the fate is undecided or in doubt, or how a run broke down; or NULL.
    poise_equilibrium *rest;   ///< Where it settles, or NULL.
    poise_equilibrium *centre; ///< The rest that it circles, or NULL.
    /// These are NaN where they do not apply, or could not be settled.
    double settling_time, period, lyapunov, stop_time, zeno;
    poise_eigenvalue *multipliers;
    int multiplier_count;
    /// For each state. `drift` is per unit time: NaN if it does not grow, infinite if faster than
    /// linear. `lowest` and `highest` include the start; the cycle's own are NULL without one.
    double *drift, *lowest, *highest, *final, *cycle_low, *cycle_high;
    poise_total **conserved;
    int conserved_count;
    poise_step_check *step; ///< NULL without a shipped step.
    poise_goal **goals;
    int goal_count;
    const char **warnings;
    int warning_count;
    poise_remedy **remedies;
    int remedy_count;
    bool searched_for_remedies;
    poise_break *breaks; ///< Earliest first, and one for each kind and line.
    int break_count;
    double clear_to; ///< Without any: for how long the types were seen to hold.
    /// With `ranges`: the shares of their box on which the check, and its goals alone, are proved
    /// to pass; why proof is out of reach, if that is known; how many combinations were tried one
    /// by one; and one that does not pass.
    bool over_ranges;
    double proved, goals_proved;
    const char *barrier;
    const char
        *endless; ///< A param whose range has only one end, and is left at its value; or NULL.
    int tried, undecided_tries;
    int screened;                  ///< At how many more the rest alone was looked at.
    poise_verdict shipped_verdict; ///< At the shipped values alone.
    poise_value *witness;
    int witness_count;
    const char *witness_fault;
    poise_trace *trace,
        *shipped_trace;      ///< The second is NULL unless the loop differs from the rates.
    poise_trace *goal_trace; ///< With `traced`: what goals measure besides states; or NULL.

    const char *grounds; ///< What confirmed the fate, or NULL. `drift` goes on into the vars.
    bool forced;         ///< The cycle has the period of the model's schedule, and attracts.
    poise_error *fault;  ///< The operation at which a run made NaN, or NULL.
    poise_loop *loop;    ///< NULL without a step.
    bool ideal;          ///< The goals were taken on the accurate run all the same.
    /// With `rates_hz`, one for each. All the above is then of the first that does not pass.
    poise_loop **rates;
    int rate_count;
    const char **skipped; ///< What a limit of size or of work left undone.
    int skipped_count;
    poise_rhythm *rhythm; ///< NULL unless `forced`.
    double schedule;      ///< The period of the model's schedule, or 0.
    poise_odds *odds; ///< NULL unless dice move it. With them, the rest, the cycle and the extremes
                      ///< are the mean model's, and decide nothing.
    poise_ledger *ledger;     ///< NULL with nothing to list, or if the run broke down.
    poise_exploits *exploits; ///< NULL without actions.
    poise_rival **rivals;
    int rival_count;
    int rival_starts, rival_starts_decided; ///< How many other starts were run, and to an end.
    bool *
        swings; ///< For each that has a `drift`: it grows to both sides in turn. NULL under chance.
    /// For each that has a `drift`: the factor by which it grows in a unit of time, if that is
    /// steady; otherwise NaN. NULL under chance.
    double *growth;
    /// Addresses in its workbooks: of cells that break their column's pattern, and of those whose
    /// stored value is not what their formula gives.
    const char **odd_cells, **stale_cells;
    int odd_count, stale_count;
} poise_check_result;

/// On failure, returns NULL and fills `error`. Free the result with poise_result_free.
POISE_API poise_check_result *poise_check(const poise_model *model, const poise_options *options,
                                          poise_error *error);

#endif
