/// The sizes past which input is refused. docs/limits.md lists them for users.
#ifndef POISE_BASE_LIMITS_H
#define POISE_BASE_LIMITS_H

enum {
    POISE_MAX_FILE_BYTES = 8 << 20,
    POISE_MAX_TABLE_CELLS = 2000000,     ///< In one file, up to the last of each row.
    POISE_MAX_UNPACKED_BYTES = 64 << 20, ///< Of a workbook.
    POISE_MOST_CELLS_AS_PARAMS = 50000,  ///< In one loop over a table.
    POISE_MAX_SHEETS = 1000,
    POISE_MAX_AREA_CELLS = 50000000,  ///< Of one reference.
    POISE_MAX_CELL_READS = 300000000, ///< By all the formulas that are needed.
    POISE_MAX_FILES = 200,            ///< That one model names.
    POISE_MAX_INCLUDE_DEPTH = 16,
    POISE_MAX_DELAY_FRAMES = 100000, ///< Of one delay, at the shipped step.
    POISE_MAX_LAGS = 5000,           ///< Delays and smooths.
    POISE_MAX_ACTIONS = 50000,
    POISE_MAX_NESTING = 200,     ///< Brackets and blocks.
    POISE_MAX_DEPTH = 4000,      ///< Operations, names and functions inside one another.
    POISE_MAX_INDICES = 3,       ///< Of one array.
    POISE_MAX_ELEMENTS = 500000, ///< Of all arrays together.
    POISE_MOST_LISTED =
        1000, ///< Members of an array. One with more is summarised, and may be a crowd.
    POISE_MAX_MEMBERS = 10000000,
    POISE_MAX_COLUMNS = 256,             ///< Values that each member of a crowd holds,
    POISE_MAX_MEMBER_VALUES = 100000000, ///< and that all do.
    POISE_MAX_TALLIES = 2000,
    POISE_MAX_NODES = 10000000,     ///< Operations, derivatives included.
    POISE_MAX_EXPANSION = 50000000, ///< Terms visited while expanding fn, sum and repeat.
    POISE_MAX_DENSE = 2500,         ///< States in an analysis that needs a full matrix.
    POISE_MOST_ALWAYS_DENSE = 300,
    POISE_MOST_READ = 200,        ///< States that each rate of a sparse model reads, on average.
    POISE_STATES_IN_BUDGET = 500, ///< Past this, every budget of work grows in proportion.
    POISE_MAX_AXIS = 1000000,
    POISE_MAX_CELLS = 1000000000,
    POISE_MAX_RUNS = 1000000000,
    POISE_MAX_CHAIN = 1000,         ///< Jumps at one instant.
    POISE_MAX_STEPS = 1000000000,   ///< Of `simulate`.
    POISE_MAX_LEG_WORK = 500000000, ///< Operations for one stretch of a run inside an analysis.
};

#endif
