/// Part of a graph, flattened for evaluation. A tape holds its own workspace: one thread a tape.
#ifndef POISE_EXPR_TAPE_H
#define POISE_EXPR_TAPE_H

#include "expr/graph.h"
#include "expr/kernel.h"

typedef struct poise_instruction {
    poise_op op;
    int a, b, c; ///< Slots. For an input, `a` is its number.
} poise_instruction;

/// Slot i holds the value of `code[i]`. Constants come first, then inputs, then operations.
typedef struct poise_tape {
    poise_pool *pool;
    const poise_graph *graph;
    int first_input, first_operation, length, output_count;
    poise_instruction *code;
    int in_a_row;  ///< How many of the first inputs follow one another, if that is many.
    int *node;     ///< Where each slot came from.
    int *output;   ///< Slots.
    double *value; ///< Once it is native, those of operations are only sure for the outputs.
    int64_t runs;
    poise_native *native;
    // The other evaluators' workspaces, made on first use.
    struct poise_interval *range;
    bool *needed;
} poise_tape;

poise_tape *poise_tape_new(poise_pool *pool, poise_graph *graph, const int *roots, int root_count);
void poise_tape_run(poise_tape *tape, const double *input, double *output);

/// An operation that made a value that is not finite out of values that are.
typedef struct poise_fault {
    poise_error error;
    bool overflow; ///< The true result exists, and is only too large.
} poise_fault;

poise_fault poise_bad_operation(poise_op op, double a, double b, double value, poise_span where);

/// After `poise_tape_run`: the operation that first went wrong. Its status is POISE_OK if every
/// output is finite.
poise_fault poise_tape_blame(const poise_tape *tape);

#endif
