/// Numbers past a double's range. Outside a frame they travel as *codes*: doubles that are the
/// number itself up to 1e280, and grow with its logarithm from there. So codes sort as their
/// numbers do, and keep twelve digits at 1e5000.
#ifndef POISE_BASE_BIG_H
#define POISE_BASE_BIG_H

#include "base/text.h"

#define POISE_FIRST_CODE 1e280

/// `mantissa` × 2^`exponent`, where the mantissa's size is from 0.5 up to 1, or both are 0.
typedef struct poise_big {
    double mantissa, exponent;
} poise_big;

poise_big poise_big_of(double mantissa, double exponent);
/// Infinite if it is too large.
double poise_big_value(poise_big x);
double poise_big_code(poise_big x);
poise_big poise_big_decoded(double code);
/// Of digits with an exponent, such as "1.5e5000".
poise_big poise_big_parse(const char *digits);
poise_digits poise_big_text(poise_big x, int digits);

double poise_code_sum(double a, double b);
double poise_code_times(double code, double factor);
/// Of its size.
double poise_code_log10(double code);

/// Whether this thread's work is on a model with `big`, so that doubles are printed as codes.
extern _Thread_local bool poise_reads_codes;

#endif
