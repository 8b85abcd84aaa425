// `big` as a mantissa and an exponent. Within a double's range it gives a double's very bits. An
// export has the same steps (export/types.c).
#include "frame/exact.h"

#undef OP
#undef NUMBER
#define OP(op, x, y) POISE_BINARY(g, op, x, y)
#define NUMBER(value) poise_constant(g, value)
#define UNARY(op, x) POISE_UNARY(g, op, x)
#define SHIFTED(x, by) poise_word_node(g, POISE_SHIFT, BIG, x, by)

typedef poise_exact_value big;

enum { MANTISSA, EXPONENT };

static const poise_type BIG = {POISE_BIG};

big poise_big_from(poise_graph *g, int mantissa, int exponent)
{
    const int more = poise_word_node(g, POISE_EXPONENT_OF, BIG, mantissa, 0);
    return (big){
        BIG,
        SHIFTED(mantissa, exponent),
        {SHIFTED(mantissa, UNARY(NEG, more)),
         POISE_CHOOSE(g, OP(EQ, mantissa, POISE_ZERO), POISE_ZERO, OP(ADD, exponent, more))}};
}

static big either(poise_graph *g, int condition, big a, big b)
{
    return (big){BIG,
                 POISE_CHOOSE(g, condition, a.real, b.real),
                 {POISE_CHOOSE(g, condition, a.words[MANTISSA], b.words[MANTISSA]),
                  POISE_CHOOSE(g, condition, a.words[EXPONENT], b.words[EXPONENT])}};
}

static big sum(poise_graph *g, poise_op op, big a, big b)
{
    const int *x = a.words, *y = b.words,
              top = POISE_CHOOSE(g, OP(EQ, x[MANTISSA], POISE_ZERO), y[EXPONENT],
                                 POISE_CHOOSE(g, OP(EQ, y[MANTISSA], POISE_ZERO), x[EXPONENT],
                                              OP(MAX, x[EXPONENT], y[EXPONENT])));
    return poise_big_from(g,
                          poise_node_make(g, op, SHIFTED(x[MANTISSA], OP(SUB, x[EXPONENT], top)),
                                          SHIFTED(y[MANTISSA], OP(SUB, y[EXPONENT], top)), 0),
                          top);
}

/// Whether a double has all its digits.
static int is_ordinary(poise_graph *g, int exponent)
{
    return OP(LT, UNARY(ABS, exponent), NUMBER(POISE_ORDINARY_EXPONENT));
}

static int doublings_of(poise_graph *g, big a)
{
    return OP(ADD, a.words[EXPONENT], UNARY(LOG2, a.words[MANTISSA]));
}

/// `plain` is the result in doubles, which serves where it is ordinary.
static big power(poise_graph *g, int plain, int doublings, int from_ordinary)
{
    const int whole = UNARY(FLOOR, doublings);
    const int far = OP(AND, OP(LT, UNARY(ABS, doublings), NUMBER(INFINITY)),
                       UNARY(NOT, OP(AND, from_ordinary, is_ordinary(g, doublings))));
    return either(g, far, poise_big_from(g, OP(POW, NUMBER(2), OP(SUB, doublings, whole)), whole),
                  poise_big_from(g, plain, POISE_ZERO));
}

big poise_big_operation(poise_graph *g, int verb, big a, big b)
{
    const int *x = a.words, *y = b.words, ordinary = is_ordinary(g, x[EXPONENT]);
    const int plain =
        verb < POISE_CONVERT
            ? poise_node_make(g, verb, a.real, poise_op_operands(verb) > 1 ? b.real : 0, 0)
            : 0;
    const int order = sum(g, POISE_OP_SUB, a, b).words[MANTISSA],
              half = UNARY(FLOOR, OP(MUL, x[EXPONENT], NUMBER(0.5)));
    switch (verb) {
    case POISE_OP_ADD:
    case POISE_OP_SUB: return sum(g, verb, a, b);
    case POISE_OP_MUL:
        return poise_big_from(g, OP(MUL, x[MANTISSA], y[MANTISSA]),
                              OP(ADD, x[EXPONENT], y[EXPONENT]));
    case POISE_OP_DIV:
        return poise_big_from(g, OP(DIV, x[MANTISSA], y[MANTISSA]),
                              OP(SUB, x[EXPONENT], y[EXPONENT]));
    case POISE_ORDER: return (big){{0}, order};
    case POISE_OP_MIN: return either(g, OP(LT, order, POISE_ZERO), a, b);
    case POISE_OP_MAX: return either(g, OP(LT, POISE_ZERO, order), a, b);
    case POISE_OP_SQRT:
        return poise_big_from(
            g, UNARY(SQRT, SHIFTED(x[MANTISSA], OP(SUB, x[EXPONENT], OP(ADD, half, half)))), half);
    case POISE_OP_FLOOR:
    case POISE_OP_ROUND:
        return either(g, OP(LT, x[EXPONENT], NUMBER(POISE_ORDINARY_EXPONENT)),
                      poise_big_from(g, plain, POISE_ZERO), a);
    case POISE_OP_POW: return power(g, plain, OP(MUL, b.real, doublings_of(g, a)), ordinary);
    case POISE_OP_EXP: return power(g, plain, OP(MUL, a.real, NUMBER(M_LOG2E)), POISE_ONE);
    case POISE_OP_LOG:
    case POISE_OP_LOG2:
    case POISE_OP_LOG10:
        return poise_big_from(
            g,
            POISE_CHOOSE(g, ordinary, plain,
                         OP(MUL, doublings_of(g, a), NUMBER(poise_op_apply(verb, 2, 0, 0)))),
            POISE_ZERO);
    default: return poise_big_from(g, plain, POISE_ZERO);
    }
}
