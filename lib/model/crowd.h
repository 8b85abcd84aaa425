/// Arrays with very many members, whose rules treat each member alike. Such an array is one
/// *column*, and a node that reads a column or the index stands for every member at once.
///
/// Members are no part of the state vector. That holds *readings* of them instead: a summary of
/// each column, and what goals, jumps and flows ask. All inputs here are below zero.
#ifndef POISE_MODEL_CROWD_H
#define POISE_MODEL_CROWD_H

#include "expr/types.h"

/// What one pass makes of a value that every member has.
typedef enum poise_tally_kind {
    POISE_NO_TALLY,
    POISE_TALLY_SUM,
    POISE_TALLY_MOST,
    POISE_TALLY_RANK, ///< The value in place `extra` from the least, counting from 1.
    POISE_TALLY_GAPS, ///< Of the `extra` least: the sum of the gaps between every two.
} poise_tally_kind;

/// It reads only those before it.
typedef struct poise_crowd_tally {
    poise_tally_kind kind;
    int value, extra, input;
} poise_crowd_tally;

typedef struct poise_crowd_column {
    const char *name;
    poise_type type;
    int input, from, to;
    int range[2]; ///< Nodes: its ends, where all members have the same; otherwise infinite.
    int summary;  ///< The first of its places in the state vector.
} poise_crowd_column;

/// The readings that are taken together. Only the first are kept fresh all the time.
typedef enum poise_sight {
    POISE_SEE_MOTION, ///< What the loop reads, and the measures of a whole run.
    POISE_SEE_ENDS,   ///< What `final` reads.
    POISE_SEE_SUMMARY,
    POISE_SEE_COLUMNS, ///< What a simulation is asked to show.
    POISE_SIGHTS
} poise_sight;

/// A block is the node that each place of the state vector, and then each column, is given.
typedef struct poise_crowd {
    int first, count; ///< Of the indices. A column that has fewer has 0 at the others.
    int index_input;
    poise_crowd_column *columns;
    poise_crowd_tally *tallies;
    int column_count, tally_count;
    int *start, *frame, **jumps, *sights[POISE_SIGHTS];
    int **lag_starts;
    bool *is_fixed;  ///< For each place of a block: no frame and no jump changes it.
    bool is_coupled; ///< Some tally plays a part in its motion.
    bool uses_time, uses_step, has_rates;
} poise_crowd;

enum { POISE_SUMMARY_SIZE = 4 };
extern const char *const poise_summary_names[POISE_SUMMARY_SIZE];
/// The share of the members under each, after the mean.
extern const double poise_summary_shares[POISE_SUMMARY_SIZE];

#endif
