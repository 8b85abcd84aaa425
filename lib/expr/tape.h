/// Part of a graph, flattened for evaluation. A tape holds its own workspace: one thread a tape.
#ifndef POISE_EXPR_TAPE_H
#define POISE_EXPR_TAPE_H

#include "expr/graph.h"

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
    int *node;   ///< Where each slot came from.
    int *output; ///< Slots.
    double *value;
    // The other evaluators' workspaces, made on first use.
    double *emulated;
    struct poise_interval *range;
    bool *needed;
} poise_tape;

poise_tape *poise_tape_new(poise_pool *pool, poise_graph *graph, const int *roots, int root_count);
void poise_tape_run(poise_tape *tape, const double *input, double *output);

/// The ways in which one machine's arithmetic differs from another's. Zero is plain double.
typedef enum poise_arithmetic {
    POISE_FLOAT32 = 1, ///< Every result is rounded to float.
    POISE_FUSED = 2,   ///< A product that is added or subtracted is not rounded first.
    POISE_NUDGED = 4,  ///< Library functions are off by one unit in the last place.
} poise_arithmetic;

void poise_tape_emulate(poise_tape *tape, unsigned arithmetic, const double *input, double *output);
/// `a * b + c` in that arithmetic.
double poise_multiply_add(unsigned arithmetic, double a, double b, double c);

/// After `poise_tape_run`: if an output is not finite, fills `error` with the operation that first
/// went wrong and the values that it was given, and returns true.
bool poise_tape_blame(const poise_tape *tape, poise_error *error);

#endif
