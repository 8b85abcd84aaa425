/// Where do other starts end up? A rough run recognises what is known already, and only one that
/// goes elsewhere is given a whole fate.
#ifndef POISE_ANALYSIS_CHECK_SCOUT_H
#define POISE_ANALYSIS_CHECK_SCOUT_H

#include "analysis/measure/measure.h"

/// A lasting behaviour that draws in the runs near it.
typedef struct poise_attractor {
    poise_fate fate;
    double period;
    const double *state;      ///< On it.
    const double *low, *high; ///< Of each state; NULL for a runaway.
} poise_attractor;

typedef struct poise_scout {
    poise_pool *pool;
    poise_system *system;
    const double *base; ///< Starts keep its vars, its lags and its totals.
    double glance;      ///< The work that one rough run may take.
    int doubts;         ///< Whole fates that may yet turn out to be nothing new.
    double work;
    poise_attractor *known;
    int count;
    poise_run *run;
    double gap; ///< How far the last rough run ended from what is known.
} poise_scout;

/// What a rough run may give in place of an attractor's number.
enum { POISE_NOT_THERE_YET = -1, POISE_ELSEWHERE = -2 };

poise_scout *poise_scout_new(poise_pool *pool, poise_system *system, const double *base,
                             double glance);
/// Returns its number, which is an earlier one's if it is the same.
int poise_scout_learn(poise_scout *scout, poise_attractor attractor);
/// The same for the end of a run; negative if that attracts nothing.
int poise_scout_learn_outcome(poise_scout *scout, const poise_outcome *outcome);
int poise_glance(poise_scout *scout, const double *start);
/// A rough run, and then a whole fate if that goes elsewhere.
int poise_scout_from(poise_scout *scout, const double *start);

/// How far starts go on that side: to the state's range or, without one, some times its size.
double poise_scout_edge(const poise_scout *scout, int state, int side);
/// Moves what the totals fix. False if that leaves a range.
bool poise_scout_keep_totals(const poise_scout *scout, double *x);
/// The start for a point of the unit cube, or NULL.
double *poise_scout_start(poise_pool *pool, const poise_scout *scout, const double *unit);

#endif
