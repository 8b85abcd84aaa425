#include "base/big.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Thread_local bool poise_reads_codes;

/// Any larger shift leaves 0 or infinity.
static const double WIDEST_SHIFT = 4000;
static const long double LOG10_OF_2 = 0.301029995663981195213738894724493027L;

poise_big poise_big_of(double mantissa, double exponent)
{
    int more = 0;
    mantissa = isfinite(mantissa) ? frexp(mantissa, &more) : mantissa;
    return (poise_big){mantissa, mantissa != 0 ? exponent + more : 0};
}

double poise_big_value(poise_big x)
{
    return ldexp(x.mantissa, (int)fmax(-WIDEST_SHIFT, fmin(x.exponent, WIDEST_SHIFT)));
}

double poise_big_code(poise_big x)
{
    const double value = poise_big_value(x);
    if (!(fabs(value) > POISE_FIRST_CODE) || isinf(x.mantissa))
        return value;
    const long double doublings = x.exponent + log2l(fabsl(x.mantissa) / POISE_FIRST_CODE);
    return copysign((double)(POISE_FIRST_CODE * (1 + doublings)), value);
}

poise_big poise_big_decoded(double code)
{
    if (!(fabs(code) > POISE_FIRST_CODE) || isinf(code))
        return poise_big_of(code, 0);
    const long double doublings = fabsl(code) / POISE_FIRST_CODE - 1, whole = floorl(doublings);
    return poise_big_of(copysign((double)(POISE_FIRST_CODE * exp2l(doublings - whole)), code),
                        (double)whole);
}

/// By squaring, with digits to spare. Returns the mantissa.
static long double power_of_ten(double power, double *exponent)
{
    long double result = 1, square = 10;
    double of_square = 0;
    int more;
    *exponent = 0;
    for (double left = fabs(power); left > 0;) {
        if (fmod(left, 2) == 1) {
            result = frexpl(result * square, &more);
            *exponent += of_square + more;
        }
        square = frexpl(square * square, &more);
        of_square = 2 * of_square + more;
        left = floor(left / 2);
    }
    *exponent = power < 0 ? -*exponent : *exponent;
    return power < 0 ? 1 / result : result;
}

poise_big poise_big_parse(const char *digits)
{
    POISE_SCRATCH(scratch);
    const size_t length = strcspn(digits, "eE");
    double exponent;
    const long double scale =
        power_of_ten(digits[length] ? strtod(digits + length + 1, NULL) : 0, &exponent);
    return poise_big_of((double)(strtold(poise_substring(scratch, digits, length), NULL) * scale),
                        exponent);
}

poise_digits poise_big_text(poise_big x, int digits)
{
    const double power = (double)floorl(x.exponent * LOG10_OF_2);
    double exponent;
    const long double scale = power_of_ten(power, &exponent);
    char own[40];
    snprintf(own, sizeof own, "%.*e", digits - 1,
             poise_big_value((poise_big){(double)(x.mantissa / scale), x.exponent - exponent}));
    char *end = own + strcspn(own, "e");
    const double more = *end ? strtod(end + 1, NULL) : 0;
    while (digits > 1 && end[-1] == '0')
        end--;
    poise_digits out;
    snprintf(out.text, sizeof out.text, "%.*se%.0f", (int)(end - own) - (end[-1] == '.'), own,
             power + more);
    return out;
}

double poise_code_sum(double a, double b)
{
    const poise_big x = poise_big_decoded(a), y = poise_big_decoded(b);
    const double top = fmax(x.exponent, y.exponent);
    return poise_big_code(
        poise_big_of(poise_big_value((poise_big){x.mantissa, x.exponent - top}) +
                         poise_big_value((poise_big){y.mantissa, y.exponent - top}),
                     top));
}

double poise_code_times(double code, double factor)
{
    const poise_big x = poise_big_decoded(code);
    return poise_big_code(poise_big_of(x.mantissa * factor, x.exponent));
}

double poise_code_log10(double code)
{
    return fabs(code) > POISE_FIRST_CODE
               ? (double)(log10(POISE_FIRST_CODE) +
                          (fabsl(code) / POISE_FIRST_CODE - 1) * LOG10_OF_2)
               : log10(fabs(code));
}
