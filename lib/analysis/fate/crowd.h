/// What can be said of a crowd from runs alone, since it is too large for a Jacobian.
#ifndef POISE_ANALYSIS_FATE_CROWD_H
#define POISE_ANALYSIS_FATE_CROWD_H

#include "integrate/run.h"

/// Values of a run that go together: a state or a var, or a column of members.
typedef struct poise_strand {
    double *values;
    int count;
    int place; ///< In the state vector, or past it among the columns.
} poise_strand;

/// All that the run's frames and jumps change, but for the dice.
poise_strand *poise_strands_of(poise_pool *pool, const poise_run *run, int *count);

/// What a nudge comes to, when one and the same frame acts on it again and again.
typedef struct poise_nudging {
    bool is_smooth; ///< Otherwise it crosses thresholds, and the rest says nothing.
    /// Over the later frames: the logarithm of its growth, and what that would be if the change of
    /// a frame were a rate.
    double growth, meant;
    bool saws; ///< It flips and widens in each of them.
} poise_nudging;

/// No passing swell of a stable motion is taken to be as large as this growth.
#define POISE_SURE_GROWTH 7.0

/// At the state of the run, which is in doubles. The work is added to the run's.
poise_nudging poise_nudge_crowd(poise_run *run, double effort);

#endif
