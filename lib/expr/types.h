/// The types that a game keeps its numbers in.
///
/// A typed operation is a node TYPED(plain, ARGS(a, b, site), how). Every evaluator of a graph
/// takes it for `plain`, which is the same in doubles: with the rounding, wrapping and saturating
/// that the model spells out, and no other. Only a frame (`frame/exact.c`) and an export do what
/// `how` says.
#ifndef POISE_EXPR_TYPES_H
#define POISE_EXPR_TYPES_H

#include "base/big.h"
#include "expr/graph.h"

typedef enum poise_type_kind {
    POISE_DOUBLE,
    POISE_FLOAT,
    POISE_WHOLE,
    POISE_FIXED,
    POISE_BIG
} poise_type_kind;

typedef enum poise_overflow { POISE_BREAKS, POISE_WRAPS, POISE_SATURATES } poise_overflow;

/// Zero is a double.
typedef struct poise_type {
    uint8_t kind, overflow;
    uint8_t bits, fraction; ///< In all, and after the point.
    bool is_unsigned;
} poise_type;

static inline bool poise_has_ends(poise_type t)
{
    return t.kind == POISE_WHOLE || t.kind == POISE_FIXED;
}

/// Whether they hold the same values.
static inline bool poise_same_type(poise_type a, poise_type b)
{
    return a.kind == b.kind && a.bits == b.bits && a.fraction == b.fraction &&
           a.is_unsigned == b.is_unsigned;
}

/// How many slots it takes beside the double that is nearest to it, or its code.
static inline int poise_extra_words(poise_type t)
{
    return t.kind == POISE_BIG ? 2 : poise_has_ends(t) && t.bits > 32;
}

/// Its least value for a `side` of -1, and its greatest for 1, as nearly as a double has them.
double poise_type_end(poise_type type, int side);
/// Whether it has every value of the other.
bool poise_type_holds(poise_type type, poise_type other);
/// "int32", "fixed(16, 16)".
poise_digits poise_type_name(poise_type type);
/// False if that is no type's name. A fixed-point type still needs its bits.
bool poise_type_named(const char *name, poise_type *type);
/// The nearest that it has, within its ends.
double poise_nearest_in(poise_type type, double value);

/// What a typed node does, beside the operations of a graph.
enum {
    POISE_CONVERT = POISE_OP_HYPOT + 1,
    POISE_QUOTIENT, ///< Toward zero.
    POISE_MODULO,   ///< With the sign of b.
    POISE_ORDER,    ///< -1, 0 or 1, as a double.
    POISE_JOIN,     ///< A literal: from its upper and lower 32 bits, or its mantissa and exponent.
    /// The rest are only of WORD.
    POISE_TO_WORD,
    POISE_FROM_WORD,
    POISE_RESIZE, ///< b is the `how` of the word's own type.
    POISE_SHIFT,  ///< a × 2^b
    POISE_EXPONENT_OF,
    POISE_TO_CODE,
    POISE_CODE_MANTISSA,
    POISE_CODE_EXPONENT,
    POISE_ON_CODES = 64, ///< Added to an operation: that, on codes.
    POISE_SPILL = 128,   ///< Added to one on words: which end it passed, -1, 0 or 1.
};

double poise_how(int verb, poise_type type);
static inline int poise_verb_of(double how)
{
    return (int)how & 255;
}

static inline poise_type poise_type_of_how(double how)
{
    const int bits = (int)how;
    return (poise_type){bits >> 8 & 7, bits >> 11 & 3, bits >> 14 & 127, bits >> 21 & 127,
                        bits >> 13 & 1};
}

typedef struct poise_typed {
    int verb;
    poise_type type;
    int a, b;
    int site; ///< Its place among the model's, plus one; or 0.
} poise_typed;

int poise_typed_node(poise_graph *graph, int plain, poise_typed typed);
poise_typed poise_typed_of(const poise_graph *graph, int node);
/// The type of its value, which for an order is a double.
poise_type poise_result_type(poise_typed typed);
int poise_word_node(poise_graph *graph, int verb, poise_type type, int a, int b);
int poise_plain_of(poise_graph *graph, int node);
/// Replaces each root by its plain meaning.
void poise_strip_types(poise_graph *graph, int *roots, int count);
/// In plain operations: rounded as a store rounds it.
int poise_plain_rounding(poise_graph *graph, poise_type type, int x);
/// In plain operations: wrapped or saturated, if the type says that is meant.
int poise_plain_overflow(poise_graph *graph, poise_type type, int x);
/// A store whose rounding the model does not spell out.
int poise_stored(poise_graph *graph, poise_type type, int x, int site);

// word.c. A word is a double that holds the bits of a 64-bit integer.

/// All the digits of a value, from the double in its own slot and its extra words.
poise_digits poise_typed_text(poise_type type, double value, const double *words);

#endif
