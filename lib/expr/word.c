// The operation WORD: all that typed numbers need and doubles cannot do. Integers are worked out in
// 128 bits, and then made to fit.
#include "base/random.h"
#include "expr/types.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

__extension__ typedef __int128 exact;
__extension__ typedef unsigned __int128 exact_bits;

/// Those that survive dividing by a power of ten.
enum { BIG_DIGITS = 15 };

static exact value_of(double word, poise_type t)
{
    return t.is_unsigned ? (exact)poise_bits(word) : (exact)(int64_t)poise_bits(word);
}

static double word_of(uint64_t bits)
{
    double word;
    memcpy(&word, &bits, sizeof word);
    return word;
}

/// `beyond` is the side on which the value is too large even for 128 bits, or 0.
static double fit(exact value, int beyond, poise_type t, bool wants_spill)
{
    const exact span = (exact)1 << (t.bits - !t.is_unsigned), low = t.is_unsigned ? 0 : -span;
    const int spill = beyond ? beyond : (value >= span) - (value < low);
    if (wants_spill)
        return spill;
    if (spill && t.overflow == POISE_SATURATES)
        return word_of((uint64_t)(spill > 0 ? span - 1 : low));
    const exact_bits mask = ((exact_bits)1 << t.bits) - 1;
    return word_of((uint64_t)((((exact_bits)value - (exact_bits)low) & mask) + (exact_bits)low));
}

static double on_words(int verb, poise_type t, double a, double b, bool spill)
{
    const exact x = value_of(a, t), y = value_of(b, t);
    exact product;
    switch (verb) {
    case POISE_OP_ADD: return fit(x + y, 0, t, spill);
    case POISE_OP_SUB: return fit(x - y, 0, t, spill);
    case POISE_OP_MUL: {
        const bool beyond = __builtin_mul_overflow(x, y, &product);
        return fit(product >> t.fraction, beyond, t, spill);
    }
    case POISE_QUOTIENT: return fit(y ? x / y : 0, 0, t, spill);
    case POISE_MODULO: return fit(y ? (x % y + y) % y : 0, 0, t, spill);
    case POISE_ORDER: return (x > y) - (x < y);
    case POISE_JOIN: return fit((exact)a * ((exact)1 << 32) + (exact)b, 0, t, spill);
    case POISE_FROM_WORD: return ldexp((double)x, -t.fraction);
    case POISE_RESIZE: {
        const poise_type from = poise_type_of_how(b);
        const int shift = t.fraction - from.fraction;
        const exact own = value_of(a, from);
        return fit(shift > 0 ? own * ((exact)1 << shift) : own / ((exact)1 << -shift), 0, t, spill);
    }
    default: break;
    }
    const double steps = trunc(ldexp(a, t.fraction));
    const bool beyond = !(fabs(steps) < 0x1p120);
    return fit(beyond ? 0 : (exact)steps, beyond ? (steps > 0) - (steps < 0) : 0, t, spill);
}

static double power_of_code(double a, double b)
{
    const double plain = pow(a, b), doublings = b * poise_code_log10(a) / log10(2);
    if (a < 0 || (fabs(a) <= POISE_FIRST_CODE && !(fabs(plain) > POISE_FIRST_CODE)) ||
        !isfinite(doublings))
        return plain;
    return poise_big_code(poise_big_of(exp2(doublings - floor(doublings)), floor(doublings)));
}

static double on_codes(poise_op op, double a, double b)
{
    const double plain = poise_op_apply(op, a, b, 0);
    if (fmax(fabs(a), fabs(b)) <= POISE_FIRST_CODE && !(fabs(plain) > POISE_FIRST_CODE))
        return plain;
    const poise_big x = poise_big_decoded(a), y = poise_big_decoded(b);
    const double sign = a < 0 ? NAN : 1;
    switch (op) {
    case POISE_OP_ADD: return poise_code_sum(a, b);
    case POISE_OP_SUB: return poise_code_sum(a, -b);
    case POISE_OP_MUL:
        return poise_big_code(poise_big_of(x.mantissa * y.mantissa, x.exponent + y.exponent));
    case POISE_OP_DIV:
        return poise_big_code(poise_big_of(x.mantissa / y.mantissa, x.exponent - y.exponent));
    case POISE_OP_POW: return power_of_code(a, b);
    case POISE_OP_EXP: return power_of_code(M_E, a);
    case POISE_OP_SQRT: return sign * power_of_code(a, 0.5);
    case POISE_OP_LOG: return sign * poise_code_log10(a) * M_LN10;
    case POISE_OP_LOG2: return sign * poise_code_log10(a) * (M_LN10 / M_LN2);
    case POISE_OP_LOG10: return sign * poise_code_log10(a);
    default: return poise_op_apply(op, poise_big_value(x), poise_big_value(y), 0);
    }
}

double poise_word(double a, double b, double how)
{
    const int verb = poise_verb_of(how);
    const poise_type t = poise_type_of_how(how);
    if (verb & POISE_ON_CODES)
        return on_codes(verb - POISE_ON_CODES, a, b);
    switch (verb) {
    case POISE_SHIFT: return poise_big_value((poise_big){a, b});
    case POISE_EXPONENT_OF: return poise_big_of(a, 0).exponent;
    case POISE_TO_CODE: return poise_big_code((poise_big){a, b});
    case POISE_CODE_MANTISSA: return poise_big_decoded(a).mantissa;
    case POISE_CODE_EXPONENT: return poise_big_decoded(a).exponent;
    default:
        return poise_has_ends(t) && t.bits && t.bits <= 64 && t.fraction < 64
                   ? on_words(verb & ~POISE_SPILL, t, a, b, verb & POISE_SPILL)
                   : NAN;
    }
}

poise_digits poise_typed_text(poise_type t, double value, const double *words)
{
    poise_digits out;
    if (t.kind == POISE_BIG) {
        const poise_big x = {words[0], words[1]};
        const bool reads_codes = poise_reads_codes;
        poise_reads_codes = false;
        out = isnormal(poise_big_value(x)) || x.mantissa == 0 ? poise_exact(poise_big_value(x))
                                                              : poise_big_text(x, BIG_DIGITS);
        poise_reads_codes = reads_codes;
    } else if (t.kind != POISE_WHOLE || !poise_extra_words(t)) {
        out = poise_exact(value);
    } else if (t.is_unsigned) {
        snprintf(out.text, sizeof out.text, "%" PRIu64, poise_bits(*words));
    } else {
        snprintf(out.text, sizeof out.text, "%" PRId64, (int64_t)poise_bits(*words));
    }
    return out;
}
