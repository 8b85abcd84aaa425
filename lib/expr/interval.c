#include "expr/interval.h"

#include "expr/types.h"

typedef poise_interval interval;

static const interval EMPTY = {NAN, NAN}, ALL = {-INFINITY, INFINITY};
static const interval NOT_NEGATIVE = {0, INFINITY}, UNIT = {-1, 1};

interval poise_intersect(interval a, interval b)
{
    if (poise_is_empty(a) || poise_is_empty(b) || a.low > b.high || b.low > a.high)
        return EMPTY;
    return (interval){a.low > b.low ? a.low : b.low, a.high < b.high ? a.high : b.high};
}

interval poise_hull(interval a, interval b)
{
    if (poise_is_empty(a) || poise_is_empty(b))
        return poise_is_empty(a) ? b : a;
    return (interval){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

/// A normal draw is made from a uniform one of 53 bits, and so has an end.
static const double WIDEST_NORMAL = 8.6;

static interval negated(interval a)
{
    return (interval){-a.high, -a.low};
}

/// Widens `into` to hold `value`, the rounded product or quotient of two non-zero numbers.
static void include_rounded(interval *into, double value)
{
    double low = value, high = value;
    if (fabs(value) < DBL_MIN) {
        low = signbit(value) ? -DBL_MIN : 0;
        high = signbit(value) ? 0 : DBL_MIN;
    }
    into->low = low < into->low ? low : into->low;
    into->high = high > into->high ? high : into->high;
}

interval poise_interval_mul(interval a, interval b)
{
    if (poise_is_empty(a) || poise_is_empty(b))
        return EMPTY;
    interval out = {INFINITY, -INFINITY};
    const double x[] = {a.low, a.high}, y[] = {b.low, b.high};
    for (int i = 0; i < 1 + (a.low != a.high); i++) {
        for (int j = 0; j < 2; j++) {
            if (x[i] == 0 || y[j] == 0)
                out = (interval){out.low < 0 ? out.low : 0, out.high > 0 ? out.high : 0};
            else
                include_rounded(&out, x[i] * y[j]);
        }
    }
    return poise_outward(out.low, out.high);
}

interval poise_interval_div(interval a, interval b)
{
    if (poise_is_empty(a) || poise_is_empty(b) || (b.low == 0 && b.high == 0))
        return EMPTY;
    if (b.low < 0 && b.high > 0)
        return poise_interval_mul(a, ALL);
    interval inverse =
        poise_outward(b.high == 0 ? -INFINITY : 1 / b.high, b.low == 0 ? INFINITY : 1 / b.low);
    return poise_interval_mul(a, inverse);
}

static interval absolute(interval a)
{
    return poise_is_empty(a) ? EMPTY
           : a.low >= 0      ? a
           : a.high <= 0     ? negated(a)
                             : (interval){0, poise_magnitude(a)};
}

static interval loosely(double low, double high)
{
    interval out = poise_outward(low, high);
    // A subnormal result has lost its relative accuracy.
    out.low = out.low != 0 && fabs(out.low) < DBL_MIN ? (out.low < 0 ? -DBL_MIN : 0) : out.low;
    out.high = out.high != 0 && fabs(out.high) < DBL_MIN ? (out.high > 0 ? DBL_MIN : 0) : out.high;
    return (interval){out.low - fabs(out.low) * POISE_LIBRARY_ERROR,
                      out.high + fabs(out.high) * POISE_LIBRARY_ERROR};
}

static interval rising(double (*function)(double), interval a)
{
    return loosely(function(a.low), function(a.high));
}

static interval exponential(interval a)
{
    interval out = rising(exp, a);
    out.high += DBL_MIN;
    return out;
}

/// Whether `offset + k * period` may lie in `a` for a whole k.
static bool may_reach(interval a, double offset, double period)
{
    double margin = 1e-14 * (1 + poise_magnitude(a));
    return !(floor((a.high + margin - offset) / period) < ceil((a.low - margin - offset) / period));
}

static interval wave(double (*function)(double), interval a, double crest)
{
    double first = function(a.low), last = function(a.high);
    interval out = loosely(fmin(first, last), fmax(first, last));
    out.high = may_reach(a, crest, 2 * M_PI) ? 1 : out.high;
    out.low = may_reach(a, crest + M_PI, 2 * M_PI) ? -1 : out.low;
    return poise_intersect(out, UNIT);
}

/// For a base that is not negative, the extremes lie at the corners.
static interval positive_power(interval a, interval b)
{
    a = poise_intersect(a, NOT_NEGATIVE);
    if (poise_is_empty(a))
        return EMPTY;
    interval out = EMPTY;
    for (int i = 0; i < 4; i++)
        out =
            poise_hull(out, poise_point(pow(fabs(i & 1 ? a.high : a.low), i & 2 ? b.high : b.low)));
    return loosely(out.low, a.high > 0 ? fmax(out.high, DBL_MIN) : out.high);
}

static interval power(interval a, interval b)
{
    interval right = positive_power(a, b);
    if (a.low >= 0 || floor(b.high) < b.low)
        return right;
    interval left = positive_power(negated(a), b);
    if (b.low != b.high)
        return poise_hull(right, poise_hull(left, negated(left)));
    return poise_hull(right, fmod(b.low, 2) == 0 ? left : negated(left));
}

static interval angle(interval y, interval x)
{
    if (x.low <= 0 && poise_contains(y, 0))
        return loosely(-M_PI, M_PI);
    interval out = EMPTY;
    for (int i = 0; i < 4; i++)
        out = poise_hull(out, poise_point(atan2(i & 1 ? y.high : y.low, i & 2 ? x.high : x.low)));
    return loosely(out.low, out.high);
}

static interval truth(bool surely, bool possibly)
{
    return (interval){surely, possibly};
}

static interval choice(interval a, interval b, interval c)
{
    if (a.low == 1 || a.high == 0)
        return a.low == 1 ? b : c;
    interval either = poise_hull(b, c);
    if (poise_is_empty(b) || poise_is_empty(c) || (a.low <= 0 && a.high >= 1))
        return either;
    interval rest = poise_interval_sub(poise_point(1), a);
    return poise_intersect(
        either, poise_interval_add(poise_interval_mul(a, b), poise_interval_mul(rest, c)));
}

/// Logic on 0 and 1 is exact; only a blend needs rounding.
static interval logic(double low, double high)
{
    interval out = loosely(low, high);
    return (interval){low == 1 ? 1 : out.low, fmin(out.high, 1)};
}

static interval on_numbers(poise_op op, interval a, interval b)
{
    switch (op) {
    case POISE_OP_ADD: return poise_interval_add(a, b);
    case POISE_OP_SUB: return poise_interval_sub(a, b);
    case POISE_OP_SCALE:
    case POISE_OP_MUL: return poise_interval_mul(a, b);
    case POISE_OP_DIV: return poise_interval_div(a, b);
    case POISE_OP_NEG: return negated(a);
    case POISE_OP_SQUARE: return poise_interval_mul(absolute(a), absolute(a));
    case POISE_OP_SQRT: return rising(sqrt, poise_intersect(a, NOT_NEGATIVE));
    case POISE_OP_ABS: return absolute(a);
    case POISE_OP_MIN: return (interval){fmin(a.low, b.low), fmin(a.high, b.high)};
    case POISE_OP_MAX: return (interval){fmax(a.low, b.low), fmax(a.high, b.high)};
    case POISE_OP_FLOOR: return (interval){floor(a.low), floor(a.high)};
    case POISE_OP_ROUND: return (interval){round(a.low), round(a.high)};
    case POISE_OP_TRUNC: return (interval){trunc(a.low), trunc(a.high)};
    case POISE_OP_NARROW: return (interval){(float)a.low, (float)a.high};
    case POISE_OP_WORD: return ALL;
    case POISE_OP_LT: return truth(a.high < b.low, a.low < b.high);
    case POISE_OP_LE: return truth(a.high <= b.low, a.low <= b.high);
    case POISE_OP_EQ:
        return truth(a.low == b.high && a.high == b.low, a.low <= b.high && b.low <= a.high);
    case POISE_OP_AND: return logic(a.low * b.low, a.high * b.high);
    case POISE_OP_OR: return logic(a.low + b.low * (1 - a.low), a.high + b.high * (1 - a.high));
    case POISE_OP_NOT: return logic(1 - a.high, 1 - a.low);
    case POISE_OP_POW: return power(a, b);
    case POISE_OP_EXP: return exponential(a);
    case POISE_OP_LOG: return rising(log, poise_intersect(a, NOT_NEGATIVE));
    case POISE_OP_LOG2: return rising(log2, poise_intersect(a, NOT_NEGATIVE));
    case POISE_OP_LOG10: return rising(log10, poise_intersect(a, NOT_NEGATIVE));
    case POISE_OP_SIN: return wave(sin, a, M_PI / 2);
    case POISE_OP_COS: return wave(cos, a, 0);
    case POISE_OP_TAN: return may_reach(a, M_PI / 2, M_PI) ? ALL : rising(tan, a);
    case POISE_OP_ASIN: return rising(asin, poise_intersect(a, UNIT));
    case POISE_OP_ACOS: a = poise_intersect(a, UNIT); return loosely(acos(a.high), acos(a.low));
    case POISE_OP_ATAN: return rising(atan, a);
    case POISE_OP_ATAN2: return angle(a, b);
    case POISE_OP_SINH: return rising(sinh, a);
    case POISE_OP_COSH: return rising(cosh, absolute(a));
    case POISE_OP_TANH: return poise_intersect(rising(tanh, a), UNIT);
    case POISE_OP_HYPOT:
        a = absolute(a), b = absolute(b);
        return loosely(hypot(a.low, b.low), hypot(a.high, b.high));
    // Where a rule may be broken, the run may end.
    case POISE_OP_CHECK: return (interval){0, a.high > 0};
    case POISE_OP_RANDOM: return (poise_interval){0, 1 - DBL_EPSILON / 2};
    case POISE_OP_NORMAL: return (poise_interval){-WIDEST_NORMAL, WIDEST_NORMAL};
    case POISE_OP_POISSON: return (poise_interval){0, b.high > DBL_EPSILON / 8 ? INFINITY : 0};
    case POISE_OP_ARGS:
    case POISE_OP_TYPED:
    case POISE_OP_BINOMIAL:
    case POISE_OP_CONST:
    case POISE_OP_INPUT:
    case POISE_OP_IF:
    case POISE_OP_SIDE: break;
    }
    return EMPTY;
}

/// Past the first code, only a logarithm or a root is followed.
static interval on_codes(poise_op op, interval a, interval b, interval how)
{
    const interval plain = poise_interval_apply(op, a, b, b);
    if (fmax(poise_magnitude(plain), fmax(poise_magnitude(a), poise_magnitude(b))) <=
        POISE_FIRST_CODE)
        return plain;
    const bool rises = op == POISE_OP_SQRT || (op >= POISE_OP_LOG && op <= POISE_OP_LOG10);
    return rises && a.low >= 0
               ? loosely(poise_word(a.low, 0, how.low), poise_word(a.high, 0, how.low))
               : ALL;
}

interval poise_interval_apply(poise_op op, interval a, interval b, interval c)
{
    if (op == POISE_OP_TYPED || op == POISE_OP_ARGS)
        return a;
    if (op == POISE_OP_WORD && poise_verb_of(c.low) & POISE_ON_CODES)
        return on_codes(poise_verb_of(c.low) - POISE_ON_CODES, a, b, c);
    if (op == POISE_OP_SIDE)
        return poise_is_empty(a) ? b : a;
    if (op == POISE_OP_IF)
        return poise_is_empty(a) ? EMPTY : choice(a, b, c);
    if (op == POISE_OP_BINOMIAL)
        return (interval){c.low >= 1 ? b.low : 0, c.high > 0 ? b.high : 0};
    if (!poise_is_empty(a) && (poise_op_operands(op) == 1 || !poise_is_empty(b)))
        return on_numbers(op, a, b);
    // A comparison with NaN is false.
    bool zero = op == POISE_OP_LT || op == POISE_OP_LE || op == POISE_OP_EQ ||
                (op == POISE_OP_SCALE && poise_contains(a, 0));
    return zero ? poise_point(0) : EMPTY;
}

void poise_tape_enclose(poise_tape *tape, const interval *input, interval *output)
{
    if (!tape->range)
        tape->range = POISE_NEW(tape->pool, interval, tape->length);
    interval *v = tape->range;
    const poise_instruction *code = tape->code;
    for (int i = 0; i < tape->first_input; i++)
        v[i] = poise_point(tape->value[i]);
    for (int i = tape->first_input; i < tape->first_operation; i++)
        v[i] = input[code[i].a];
    for (int i = tape->first_operation; i < tape->length; i++)
        v[i] = poise_interval_apply(code[i].op, v[code[i].a], v[code[i].b], v[code[i].c]);
    for (int i = 0; output && i < tape->output_count; i++)
        output[i] = v[tape->output[i]];
}

bool poise_is_continuous(poise_op op, interval a, interval b, interval result)
{
    switch (op) {
    case POISE_OP_FLOOR:
    case POISE_OP_ROUND:
    case POISE_OP_TRUNC:
    case POISE_OP_LT:
    case POISE_OP_LE:
    case POISE_OP_EQ: return result.low == result.high;
    case POISE_OP_DIV: return !poise_contains(b, 0);
    case POISE_OP_SQRT: return a.low >= 0;
    case POISE_OP_LOG:
    case POISE_OP_LOG2:
    case POISE_OP_LOG10: return a.low > 0;
    case POISE_OP_ASIN:
    case POISE_OP_ACOS: return poise_magnitude(a) <= 1;
    case POISE_OP_WORD:
    case POISE_OP_TAN: return isfinite(result.low);
    case POISE_OP_ATAN2: return b.low > 0 || !poise_contains(a, 0);
    case POISE_OP_POW:
        if (b.low == b.high && b.low == floor(b.low))
            return b.low >= 0 || !poise_contains(a, 0);
        return a.low > 0 || (a.low == 0 && b.low > 0);
    default: return true;
    }
}

bool poise_tape_was_continuous(const poise_tape *tape)
{
    const interval *v = tape->range;
    for (int i = tape->first_operation; i < tape->length; i++) {
        poise_instruction in = tape->code[i];
        // What is undefined all over the box belongs to a branch that is not taken.
        if (!poise_is_empty(v[i]) && !poise_is_continuous(in.op, v[in.a], v[in.b], v[i]))
            return false;
    }
    return true;
}
