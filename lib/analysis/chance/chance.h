/// Many runs of a model with chance, and what can be said from them.
#ifndef POISE_ANALYSIS_CHANCE_CHANCE_H
#define POISE_ANALYSIS_CHANCE_CHANCE_H

#include "analysis/measure/reading.h"
#include "analysis/request.h"

/// The chance that any bound behind a verdict is wrong.
#define POISE_RISK 1e-3
/// Runs are cheap beside the work of a fate, and get this many times the effort.
#define POISE_RUN_EFFORT 10

/// What is to be run. Run number k has the same draws whatever the knobs, threads and lanes.
typedef struct poise_dice {
    poise_system *mean; ///< Its model, with its knobs, its method and its step as they stand.
    const poise_options *options;
    poise_run_options how;
    double until;
    bool cut; ///< That is short of the model's own, for want of work.
} poise_dice;

// runs.c

/// With `shipped`, the runs are frames of the system's method, if it has one.
poise_dice poise_dice_of(poise_system *mean, const poise_options *options, bool shipped);
/// Cuts the runs short if each would take more than that much work.
void poise_afford_runs(poise_dice *dice, double work);
/// A system of the model with its draws, set for that run.
poise_system *poise_system_of_run(poise_pool *pool, const poise_dice *dice, int64_t run);
void poise_choose_run(poise_system *system, const poise_dice *dice, int64_t run);

typedef enum poise_run_end { POISE_RAN_ON, POISE_RAN_TO_STOP, POISE_OVERFLOWED } poise_run_end;

/// How one run of many ends.
typedef struct poise_run_fate {
    poise_ending ending;
    bool over; ///< Nothing new comes after the time for which it was run.
} poise_run_fate;

/// An order for some runs, with a row for each.
typedef struct poise_rolls {
    int64_t first;
    int count;
    /// With `times`, a row has the first `shown` quantities, or else the model's columns, at each
    /// of them, and NaN once the run has overflowed. Otherwise it has the subject of each statistic
    /// in the place of that measure: NaN if it does not exist, and POISE_STILL_OPEN if it is not
    /// known.
    const double *times;
    int time_count, shown;
    bool of_columns;
    const poise_run_fate *fates; ///< Of each run, if the goals need them.
    double step_limit;
    double *rows;
    poise_run_end *ends;
    double work;
} poise_rolls;

#define POISE_STILL_OPEN (-DBL_MAX)

/// Fills in `rows`, `ends` and `work`. Fails if a run makes NaN.
void poise_roll(poise_pool *pool, const poise_dice *dice, poise_rolls *rolls);
/// How many runs to roll at once, for rows of that many numbers.
int poise_round_size(size_t row_length);

// reach.c

/// Whether a draw can ever change a state or a var, or only seems to, as one times zero does. That
/// is at the knobs as they stand or, with `anywhere`, at any values.
bool poise_dice_matter(poise_system *mean, const poise_options *options, bool anywhere);
/// Whether a frame or a jump can move that quantity by over `least`, from anywhere in the box.
/// `system` has its draws.
bool poise_dice_can_move(poise_system *system, const poise_interval *box, int quantity,
                         double least);

// endings.c

/// The fate of the runs. It is evidence: a way to end that none of them took is not seen.
typedef struct poise_endings {
    poise_run_fate *each;
    int count;
    double horizon; ///< For how long they were run.
    double shares[POISE_FATE_UNDECIDED + 1], stuck, died;
    int died_state;  ///< A population that is gone in that share of them, or -1.
    int stuck_state; ///< One that is stuck, or -1,
    double stuck_at; ///< and where.
    double *drift;   ///< Of each state and var, as for one run,
    bool *spreads;   ///< and whether only its spread grows.
    double work;
} poise_endings;

/// Of at most `count` runs, which are first run for `horizon`, or for as long as seems right if
/// that is 0. With `enough`, it may end once over that share of them are sure not to settle.
poise_endings poise_find_endings(poise_pool *pool, const poise_dice *dice, int64_t first, int count,
                                 double horizon, double effort, double enough);

// far.c

/// Whether anything draws those runs back, or ends them, once the quantities that `growing` marks
/// are much further from their start than they have come by the dice's `until`.
bool poise_is_drawn_back(const poise_dice *dice, const int64_t *runs, int count,
                         const bool *growing, double *work);
/// Whether a nudge to the quantities that `still` marks grows in the mean model, from that state.
bool poise_nudge_grows(const poise_dice *dice, const double *x, const bool *still,
                       const double *away, double *work);

// bounds.c

/// The chances that are not ruled out, at a risk of exp(-surprise) on each side, by seeing that
/// share.
poise_interval poise_chance_bounds(double share, double count, double surprise);
/// The least value that at least that share do not exceed. It reorders them.
double poise_quantile(double *values, int64_t count, double share);

/// The running mean and spread of one number.
typedef struct poise_tally {
    double count, mean, squares; ///< The last is of the distances from the mean.
    double lowest, highest;
    int64_t lowest_run, highest_run;
} poise_tally;

void poise_tally_add(poise_tally *tally, double value, int64_t run);
/// Of its mean.
static inline double poise_standard_error(const poise_tally *tally)
{
    return tally->count > 1 ? sqrt(tally->squares / (tally->count - 1) / tally->count) : INFINITY;
}

/// How far its mean may be out, at a risk of exp(-surprise) on each side, if it is about normal.
double poise_reach_of_mean(const poise_tally *tally, double surprise);

// spread.c

poise_bands *poise_find_bands(poise_pool *pool, const poise_dice *dice, int64_t runs);
/// The dice's `until` or, without one, a round time by which the fate of the runs is clear.
double poise_telling_horizon(const poise_dice *dice);

#endif
