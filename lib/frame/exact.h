/// The types of a frame program, spelt out in operations that a machine has.
#ifndef POISE_FRAME_EXACT_H
#define POISE_FRAME_EXACT_H

#include "frame/builder.h"

/// A typed value, as nodes.
typedef struct poise_exact_value {
    poise_type type;
    int real;     ///< The nearest double.
    int words[2]; ///< As `poise_extra_words` counts them.
    int fault;    ///< Beside a word, which has no NaN: 0, or NaN if it has no value.
} poise_exact_value;

// big.c

poise_exact_value poise_big_from(poise_graph *graph, int mantissa, int exponent);
poise_exact_value poise_big_operation(poise_graph *graph, int verb, poise_exact_value a,
                                      poise_exact_value b);

// whole.c

/// A result, what it was before it had to fit its type, and which end it passed: -1, 0 or 1.
typedef struct poise_fitted {
    poise_exact_value value;
    int before, spill;
} poise_fitted;

/// With `in_doubles`, a type of over 32 bits is one double, and spills where that stops being
/// exact.
poise_fitted poise_whole_conversion(poise_graph *graph, poise_type type, poise_exact_value a,
                                    bool in_doubles);
/// The operands have its type.
poise_fitted poise_whole_operation(poise_graph *graph, int verb, poise_type type,
                                   poise_exact_value a, poise_exact_value b, bool in_doubles);

// exact.c

/// Rewrites every statement, as that arithmetic says.
void poise_spell_out_types(poise_builder *b, unsigned arithmetic);

#endif
