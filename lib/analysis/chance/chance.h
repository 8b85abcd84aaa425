/// Many runs of a model with chance, and what can be said from them.
#ifndef POISE_ANALYSIS_CHANCE_CHANCE_H
#define POISE_ANALYSIS_CHANCE_CHANCE_H

#include "analysis/measure/measure.h"
#include "analysis/request.h"

/// What is to be run. Run number k has the same draws whatever the knobs, threads and lanes.
typedef struct poise_dice {
    const poise_system *mean; ///< Its model, with its knobs where they stand.
    const poise_options *options;
    bool frames;
} poise_dice;

// runs.c

/// Refuses what cannot be run many times.
poise_dice poise_dice_of(const poise_system *mean, const poise_options *options, bool frames);
/// A system of the model with its draws, set for that run.
poise_system *poise_system_of_run(poise_pool *pool, const poise_dice *dice, int64_t run);
poise_run_options poise_dice_run(const poise_dice *dice, const poise_system *system);
/// Fills a row for each run. With `times` 0, it holds the subject of each statistic, in the place
/// of that measure; NaN if it does not exist. Otherwise it holds each state and var at that many
/// even times, of which the last is the end. Returns the work done.
double poise_roll(const poise_dice *dice, int64_t first, int count, int times, double *rows);
/// How many runs to roll at once, for rows of that many numbers.
int poise_round_size(size_t row_length);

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

// spread.c

poise_bands *poise_find_bands(poise_pool *pool, const poise_dice *dice, int64_t runs);

#endif
