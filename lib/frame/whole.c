// Integers and fixed point. Up to 32 bits they are doubles, in steps that are all exact and that a
// processor does many at once; wider ones are words.
#include "frame/exact.h"

#undef OP
#undef NUMBER
#define OP(op, x, y) POISE_BINARY(g, op, x, y)
#define NUMBER(value) poise_constant(g, value)
#define FLOOR(x) POISE_UNARY(g, FLOOR, x)
#define SCALED(x, power) OP(MUL, x, NUMBER(ldexp(1, power)))

/// A double holds every whole number of this many bits, and sums of two.
enum { EXACT_BITS = 52, HALF = 16 };

/// `x` has no more than EXACT_BITS, unless `any` says so.
static int wrapped(poise_graph *g, poise_type t, int x, bool any)
{
    const int whole = t.bits - t.fraction;
    if (any || t.is_unsigned)
        x = OP(SUB, x, SCALED(FLOOR(SCALED(x, -whole)), whole));
    return t.is_unsigned
               ? x
               : OP(SUB, x, SCALED(FLOOR(OP(ADD, SCALED(x, -whole), NUMBER(0.5))), whole));
}

/// `inside` is the result, but for some multiple of the type's span.
static poise_fitted fit(poise_graph *g, poise_type t, int before, int inside, bool any)
{
    const double most = t.bits > EXACT_BITS ? ldexp(1, EXACT_BITS - t.fraction) : INFINITY;
    const int low = NUMBER(fmax(poise_type_end(t, -1), -most)),
              high = NUMBER(fmin(poise_type_end(t, 1), most));
    const int real = t.bits > EXACT_BITS             ? before
                     : t.overflow == POISE_SATURATES ? OP(MIN, OP(MAX, before, low), high)
                                                     : wrapped(g, t, inside, any);
    return (poise_fitted){{t, real}, before, OP(SUB, OP(LT, high, before), OP(LT, before, low))};
}

static poise_fitted from_words(poise_graph *g, int verb, poise_type t, int a, int b, int before,
                               int fault)
{
    const int word = poise_word_node(g, verb, t, a, b);
    return (poise_fitted){
        {t, OP(ADD, poise_word_node(g, POISE_FROM_WORD, t, word, 0), fault), {word}, fault},
        before,
        poise_word_node(g, POISE_SPILL + verb, t, a, b)};
}

static bool has_word(poise_exact_value x)
{
    return poise_has_ends(x.type) && poise_extra_words(x.type);
}

poise_fitted poise_whole_conversion(poise_graph *g, poise_type t, poise_exact_value a,
                                    bool in_doubles)
{
    if (poise_same_type(t, a.type) ||
        (poise_type_holds(t, a.type) && (in_doubles || !poise_extra_words(t)))) {
        a.type = t;
        return (poise_fitted){a, a.real};
    }
    if (has_word(a) && !in_doubles)
        return from_words(g, POISE_RESIZE, t, *a.words, NUMBER(poise_how(0, a.type)), a.real,
                          a.fault);
    if (poise_extra_words(t) && !in_doubles)
        return from_words(g, POISE_TO_WORD, t, a.real, 0, a.real, OP(SUB, a.real, a.real));
    const bool cuts = !poise_has_ends(a.type) || a.type.fraction > t.fraction;
    const int x =
        cuts ? SCALED(POISE_UNARY(g, TRUNC, SCALED(a.real, t.fraction)), -t.fraction) : a.real;
    return fit(g, t, x, x, cuts);
}

/// How many bits a factor has: those of its type, or fewer for a constant.
static int bits_of(const poise_graph *g, poise_exact_value x)
{
    const double value = g->nodes[x.real].value;
    return poise_is_constant(g, x.real) ? (value != 0 ? ilogb(value) + 1 + x.type.fraction : 0)
                                        : x.type.bits;
}

/// A factor is split, so that no product has more bits than a double: a whole one in halves, and
/// one in fixed point at its point.
static poise_fitted multiply(poise_graph *g, poise_type t, poise_exact_value a, poise_exact_value b)
{
    const int f = t.fraction, product = OP(MUL, a.real, b.real),
              before = f ? SCALED(FLOOR(SCALED(product, f)), -f) : product;
    if (bits_of(g, a) + bits_of(g, b) <= EXACT_BITS || (t.bits > EXACT_BITS && !f))
        return fit(g, t, before, before, false);
    const int shift = f ? 0 : HALF, upper = FLOOR(SCALED(b.real, -shift)),
              lower = OP(MUL, a.real, OP(SUB, b.real, SCALED(upper, shift)));
    const int of_upper = OP(MUL, a.real, upper),
              of_lower = f ? SCALED(FLOOR(SCALED(lower, f)), -f) : lower;
    return fit(g, t, OP(ADD, SCALED(of_upper, shift), of_lower),
               OP(ADD, SCALED(wrapped(g, t, of_upper, false), shift), of_lower), false);
}

poise_fitted poise_whole_operation(poise_graph *g, int verb, poise_type t, poise_exact_value a,
                                   poise_exact_value b, bool in_doubles)
{
    const int x = a.real, y = b.real, ratio = OP(DIV, x, y);
    const int before = verb == POISE_QUOTIENT ? POISE_UNARY(g, TRUNC, ratio)
                       : verb == POISE_MODULO
                           ? OP(SUB, x, OP(MUL, y, FLOOR(ratio)))
                           : poise_node_make(g, verb == POISE_ORDER ? POISE_OP_SUB : verb, x, y, 0);
    const bool splits = verb != POISE_OP_MUL || !t.fraction ||
                        bits_of(g, a) + bits_of(g, b) <= EXACT_BITS ||
                        t.bits + fmax(t.fraction, t.bits - t.fraction) <= EXACT_BITS;
    if ((poise_extra_words(t) && !in_doubles) || !splits) {
        const int first = has_word(a) && !in_doubles ? *a.words
                                                     : poise_word_node(g, POISE_TO_WORD, t, x, 0),
                  second = has_word(b) && !in_doubles ? *b.words
                                                      : poise_word_node(g, POISE_TO_WORD, t, y, 0),
                  divides = verb == POISE_QUOTIENT || verb == POISE_MODULO ? OP(SUB, ratio, ratio)
                                                                           : POISE_ZERO,
                  fault = OP(ADD,
                             OP(ADD, has_word(a) ? a.fault : OP(SUB, x, x),
                                has_word(b) ? b.fault : OP(SUB, y, y)),
                             divides),
                  order = poise_word_node(g, POISE_ORDER, t, first, second);
        if (verb == POISE_ORDER)
            return (poise_fitted){{{0}, OP(ADD, order, fault)}};
        if (verb != POISE_OP_MIN && verb != POISE_OP_MAX)
            return from_words(g, verb, t, first, second, before, fault);
        const int takes_a =
            verb == POISE_OP_MIN ? OP(LT, order, POISE_ZERO) : OP(LT, POISE_ZERO, order);
        return (poise_fitted){{t, before, {POISE_CHOOSE(g, takes_a, first, second)}, fault},
                              before};
    }
    if (verb == POISE_OP_MUL)
        return multiply(g, t, a, b);
    // Only a division by -1 can overflow.
    const bool may_spill =
        verb <= POISE_OP_SUB ||
        (verb == POISE_QUOTIENT && !(poise_is_constant(g, y) && g->nodes[y].value > 0));
    return may_spill ? fit(g, t, before, before, false)
                     : (poise_fitted){{verb == POISE_ORDER ? (poise_type){0} : t, before}, before};
}
