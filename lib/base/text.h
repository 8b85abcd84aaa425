/// Strings: building them, numbers in them, and near misses among names.
#ifndef POISE_BASE_TEXT_H
#define POISE_BASE_TEXT_H

#include "base/job.h"

#include <stdarg.h>

/// A growing string, always terminated.
typedef struct poise_text {
    poise_pool *pool;
    char *data;
    size_t length;
} poise_text;

poise_text *poise_text_new(poise_pool *pool);
void poise_put_bytes(poise_text *text, const char *bytes, size_t length);
void poise_put(poise_text *text, const char *string);
__attribute__((format(printf, 2, 3))) void poise_putf(poise_text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void poise_putv(poise_text *text, const char *format,
                                                      va_list args);
/// What goes before item `index` of `count` in "a, b and c".
void poise_put_separator(poise_text *text, int index, int count);
void poise_text_clear(poise_text *text);

__attribute__((format(printf, 2, 3))) char *poise_format(poise_pool *pool, const char *format, ...);
char *poise_substring(poise_pool *pool, const char *start, size_t length);
/// A copy without the white space at either end.
char *poise_trimmed(poise_pool *pool, const char *start, size_t length);
/// A name as a user typed it, without the spaces inside its brackets.
const char *poise_tight_indices(poise_pool *pool, const char *name);
/// Ignores letter case.
bool poise_ends_with(const char *string, const char *ending);

/// Returned by value, so that it can be a printf argument.
typedef struct poise_digits {
    char text[48];
} poise_digits;

/// For people: `digits` significant digits, and no exponent on an everyday number.
poise_digits poise_rounded(double value, int digits);
#define POISE_NUM(value) poise_rounded(value, 4).text
typedef struct poise_time_scale {
    const char *unit;
    double length; ///< In the given unit.
} poise_time_scale;

/// A longer unit, if that time is very many of the given one.
poise_time_scale poise_scale_for(const char *unit, double time);
/// A time as people say it in that unit: "16.7 ms", "3 days".
poise_digits poise_duration(const char *unit, double time);
bool poise_is_seconds(const char *unit);
poise_digits poise_whole(int value);
/// For programs: reads back as the same double.
poise_digits poise_exact(double value);
/// The nearest number with that many significant digits, on the side of `direction` unless it is 0.
double poise_round_toward(double value, int digits, double direction);

/// Finds the name that a mistyped one was most likely meant to be.
typedef struct poise_guess {
    const char *typed, *best;
    int distance;
} poise_guess;

void poise_guess_offer(poise_guess *guess, const char *name);
/// "; did you mean 'x'?", or nothing.
const char *poise_guess_hint(poise_pool *pool, const poise_guess *guess);

#endif
