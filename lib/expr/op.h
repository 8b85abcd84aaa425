/// The operations that every evaluator implements, and their meaning on plain numbers.
#ifndef POISE_EXPR_OP_H
#define POISE_EXPR_OP_H

#include "expr/draws.h"

#include <math.h>
#include <stdbool.h>

/// X(name, spelling, operands, value from a, b and c).
/// Correctly rounded by IEEE 754, so the same on every machine.
#define POISE_EXACT_OPS(X)                                                                         \
    X(ADD, "+", 2, a + b)                                                                          \
    X(SUB, "-", 2, a - b)                                                                          \
    X(MUL, "*", 2, (a * b))                                                                        \
    X(DIV, "/", 2, a / b)                                                                          \
    X(NEG, "-", 1, -a)                                                                             \
    X(SQUARE, "^", 1, (a * a))                                                                     \
    X(SQRT, "sqrt", 1, sqrt(a))                                                                    \
    X(ABS, "abs", 1, fabs(a))                                                                      \
    X(MIN, "min", 2, ((a < b) | (a != a)) ? a : b)                                                 \
    X(MAX, "max", 2, ((a > b) | (a != a)) ? a : b)                                                 \
    X(FLOOR, "floor", 1, floor(a))                                                                 \
    X(ROUND, "round", 1, round(a))                                                                 \
    X(LT, "<", 2, a < b ? 1.0 : 0.0)                                                               \
    X(LE, "<=", 2, a <= b ? 1.0 : 0.0)                                                             \
    X(EQ, "==", 2, a == b ? 1.0 : 0.0)                                                             \
    X(AND, "and", 2, (a * b))                                                                      \
    X(OR, "or", 2, a + b - a * b)                                                                  \
    X(NOT, "not", 1, 1 - a)                                                                        \
    /* A condition between 0 and 1 blends the branches: that is how a run slides. */               \
    X(IF, "if", 3, a == 1 ? b : a == 0 ? c : c + a * (b - c))                                      \
    /* A product in which a zero first factor wins, so an untaken branch spoils no derivative. */  \
    X(SCALE, "*", 2, a == 0 ? 0.0 : a * b)                                                         \
    /* The side a on which a switch is locked, or its natural value b when a is NaN. */            \
    X(SIDE, "if", 2, a != a ? b : a)                                                               \
    /* A double has over twice a float's digits, so rounding twice gives the float result. */      \
    X(NARROW, "float32", 1, (float)a)                                                              \
    /* Only frames have this one, since it is no switch. */                                        \
    X(TRUNC, "trunc", 1, trunc(a) + 0.0)                                                           \
    /* See expr/types.h. */                                                                        \
    X(ARGS, "", 3, a)                                                                              \
    X(TYPED, "", 3, a)

/// A draw is a function of its key, a. CHECK is 0, or NaN if a names a rule that the value b
/// breaks.
#define POISE_CHANCE_OPS(X)                                                                        \
    X(CHECK, "check", 2, a == 0 ? 0.0 : NAN)                                                       \
    X(RANDOM, "uniform", 1, poise_draw_uniform(a, 0))                                              \
    X(NORMAL, "normal", 1, poise_draw_normal(a))                                                   \
    X(POISSON, "poisson", 2, poise_draw_poisson(a, b))                                             \
    X(BINOMIAL, "binomial", 3, poise_draw_binomial(a, b, c))

double poise_word(double a, double b, double how);

/// From the platform's maths library, whose last bit varies.
#define POISE_LIBRARY_OPS(X)                                                                       \
    X(POW, "pow", 2, pow(a, b))                                                                    \
    X(EXP, "exp", 1, exp(a))                                                                       \
    X(LOG, "log", 1, log(a))                                                                       \
    X(LOG2, "log2", 1, log2(a))                                                                    \
    X(LOG10, "log10", 1, log10(a))                                                                 \
    X(SIN, "sin", 1, sin(a))                                                                       \
    X(COS, "cos", 1, cos(a))                                                                       \
    X(TAN, "tan", 1, tan(a))                                                                       \
    X(ASIN, "asin", 1, asin(a))                                                                    \
    X(ACOS, "acos", 1, acos(a))                                                                    \
    X(ATAN, "atan", 1, atan(a))                                                                    \
    X(ATAN2, "atan2", 2, atan2(a, b))                                                              \
    X(SINH, "sinh", 1, sinh(a))                                                                    \
    X(COSH, "cosh", 1, cosh(a))                                                                    \
    X(TANH, "tanh", 1, tanh(a))                                                                    \
    X(HYPOT, "hypot", 2, hypot(a, b))

#define POISE_OPS(X)                                                                               \
    POISE_EXACT_OPS(X)                                                                             \
    POISE_CHANCE_OPS(X) X(WORD, "a typed operation", 3, poise_word(a, b, c)) POISE_LIBRARY_OPS(X)

typedef enum poise_op {
    POISE_OP_CONST,
    POISE_OP_INPUT,
#define X(name, spelling, operands, value) POISE_OP_##name,
    POISE_OPS(X)
#undef X
} poise_op;

int poise_op_operands(poise_op op);
const char *poise_op_spelling(poise_op op);

/// Its value is 0 or 1, except in a blend.
static inline bool poise_op_is_truth(poise_op op)
{
    return op >= POISE_OP_LT && op <= POISE_OP_NOT;
}

static inline bool poise_op_is_library(poise_op op)
{
    return op >= POISE_OP_POW;
}

static inline double poise_op_apply(poise_op op, double a, double b, double c)
{
    switch (op) {
#define X(name, spelling, operands, value)                                                         \
    case POISE_OP_##name: return value;
        POISE_OPS(X)
#undef X
    case POISE_OP_CONST:
    case POISE_OP_INPUT: break;
    }
    return NAN;
}

#endif
