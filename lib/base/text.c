#include "base/text.h"

#include "base/big.h"

#include <float.h>

#include "base/dates.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

poise_text *poise_text_new(poise_pool *pool)
{
    poise_text *text = POISE_NEW(pool, poise_text, 1);
    *text = (poise_text){pool, POISE_NEW(pool, char, 32), 0};
    return text;
}

void poise_put_bytes(poise_text *text, const char *bytes, size_t length)
{
    text->data = poise_reserve(text->pool, text->data, text->length, length + 1, 1);
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void poise_put(poise_text *text, const char *string)
{
    poise_put_bytes(text, string, strlen(string));
}

void poise_putv(poise_text *text, const char *format, va_list args)
{
    char small[256];
    va_list again;
    va_copy(again, args);
    size_t length = (size_t)vsnprintf(small, sizeof small, format, again);
    va_end(again);
    if (length < sizeof small) {
        poise_put_bytes(text, small, length);
        return;
    }
    text->data = poise_reserve(text->pool, text->data, text->length, length + 1, 1);
    text->length += (size_t)vsnprintf(text->data + text->length, length + 1, format, args);
}

void poise_putf(poise_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    poise_putv(text, format, args);
    va_end(args);
}

void poise_put_separator(poise_text *text, int index, int count)
{
    if (index > 0)
        poise_put(text, index == count - 1 ? " and " : ", ");
}

void poise_text_clear(poise_text *text)
{
    text->data[text->length = 0] = '\0';
}

char *poise_format(poise_pool *pool, const char *format, ...)
{
    poise_text text = {.pool = pool};
    va_list args;
    va_start(args, format);
    poise_putv(&text, format, args);
    va_end(args);
    return text.data;
}

char *poise_substring(poise_pool *pool, const char *start, size_t length)
{
    return memcpy(poise_take(pool, length + 1, 1), start, length);
}

char *poise_trimmed(poise_pool *pool, const char *start, size_t length)
{
    while (length && isspace((unsigned char)*start))
        start++, length--;
    while (length && isspace((unsigned char)start[length - 1]))
        length--;
    return poise_substring(pool, start, length);
}

const char *poise_tight_indices(poise_pool *pool, const char *name)
{
    char *tight = poise_format(pool, "%s", name), *out = tight + strcspn(tight, "[");
    for (const char *c = out; *c; c++)
        if (*c != ' ')
            *out++ = *c;
    *out = '\0';
    return tight;
}

bool poise_ends_with(const char *string, const char *ending)
{
    size_t length = strlen(string), tail = strlen(ending);
    return length >= tail && strcasecmp(string + length - tail, ending) == 0;
}

static bool is_code(double value)
{
    return poise_reads_codes && fabs(value) > POISE_FIRST_CODE && isfinite(value);
}

poise_digits poise_rounded(double value, int digits)
{
    enum { DIGITS_OF_CODE = 10 };
    if (is_code(value))
        return poise_big_text(poise_big_decoded(value),
                              digits < DIGITS_OF_CODE ? digits : DIGITS_OF_CODE);
    poise_digits out;
    snprintf(out.text, sizeof out.text, "%.*g", digits, value == 0 ? 0 : value);
    char *exponent = strchr(out.text, 'e');
    if (exponent && fabs(value) >= 1 && fabs(value) < 1e7) {
        snprintf(out.text, sizeof out.text, "%.0f", value);
    } else if (exponent) {
        int power = (int)strtol(exponent + 1, NULL, 10);
        snprintf(exponent, sizeof "e-2147483648", "e%d", power);
    }
    return out;
}

// Each element of an array is named with this, and printf would be a fifth of reading a grid.
poise_digits poise_whole(int value)
{
    poise_digits out = {"-"};
    int length = 1 + (value < 0);
    for (int rest = value / 10; rest; rest /= 10)
        length++;
    for (int at = length, rest = value; at > (value < 0); rest /= 10)
        out.text[--at] = (char)('0' + abs(rest % 10));
    return out;
}

poise_digits poise_exact(double value)
{
    if (is_code(value))
        return poise_rounded(value, DBL_DIG);
    poise_digits out;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value == 0 ? 0 : value);
        if (strtod(out.text, NULL) == value)
            break;
    }
    return out;
}

double poise_round_toward(double value, int digits, double direction)
{
    if (is_code(value))
        return value;
    char text[48];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    double rounded = strtod(text, NULL);
    if (!((rounded - value) * direction < 0))
        return rounded;
    double unit = pow(10, floor(log10(fabs(value))) - digits + 1);
    return poise_round_toward(rounded + copysign(unit, direction), digits, 0);
}

enum { LONGEST_GUESS = 64 };

/// Edits that turn one name into the other, ignoring case; swapping neighbours counts as one.
static int edit_distance(const char *a, int m, const char *b, int n)
{
    unsigned char d[LONGEST_GUESS + 1][LONGEST_GUESS + 1];
    for (int i = 0; i <= m; i++) {
        for (int j = 0; j <= n; j++) {
            int best = i + j;
            if (i && j) {
                best = d[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
                int gap = 1 + (d[i - 1][j] < d[i][j - 1] ? d[i - 1][j] : d[i][j - 1]);
                best = gap < best ? gap : best;
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] &&
                d[i - 2][j - 2] + 1 < best)
                best = d[i - 2][j - 2] + 1;
            d[i][j] = (unsigned char)best;
        }
    }
    return d[m][n];
}

void poise_guess_offer(poise_guess *guess, const char *name)
{
    int m = (int)strnlen(guess->typed, LONGEST_GUESS), n = (int)strnlen(name, LONGEST_GUESS);
    int allowed = m <= 2 ? 0 : m <= 5 ? 1 : m <= 9 ? 2 : 3;
    if (abs(m - n) > allowed)
        return;
    int distance = edit_distance(guess->typed, m, name, n);
    if (distance <= allowed && (!guess->best || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}

const char *poise_guess_hint(poise_pool *pool, const poise_guess *guess)
{
    return guess->best ? poise_format(pool, "; did you mean '%s'?", guess->best) : "";
}

const char *poise_nearest_name(const char *typed, const char *const *names, int count)
{
    poise_guess guess = {.typed = typed};
    for (int i = 0; i < count; i++)
        poise_guess_offer(&guess, names[i]);
    return guess.best;
}

bool poise_is_seconds(const char *unit)
{
    return strcmp(unit, "second") == 0 || strcmp(unit, "seconds") == 0 || strcmp(unit, "s") == 0 ||
           strcmp(unit, "sec") == 0;
}

poise_time_scale poise_scale_for(const char *unit, double time)
{
    static const char *const longer[] = {"day", "hour", "minute"};
    const double many = 600, few = 2, own = poise_seconds_in(unit);
    for (int k = 0; k < POISE_COUNT(longer) && fabs(time) >= many; k++) {
        const double length = poise_seconds_in(longer[k]) / own;
        if (length > 1 && fabs(time) >= few * length)
            return (poise_time_scale){longer[k], length};
    }
    return (poise_time_scale){unit, 1};
}

poise_digits poise_duration(const char *unit, double time)
{
    poise_digits out;
    const char *plural = "";
    const poise_time_scale scale = poise_scale_for(unit, time);
    time /= scale.length;
    unit = scale.unit;
    if (poise_is_seconds(unit)) {
        bool brief = time != 0 && fabs(time) < 0.1 && fabs(time) >= 1e-6;
        time *= brief ? 1000 : 1;
        unit = brief ? "ms" : "s";
    } else if (time != 1 && strlen(unit) > 2 && !poise_ends_with(unit, "s")) {
        const char *end = unit + strlen(unit);
        plural = end[-1] == 'y' && !strchr("aeiou", end[-2])                          ? "ies"
                 : strchr("xz", end[-1]) || (end[-1] == 'h' && strchr("cs", end[-2])) ? "es"
                                                                                      : "s";
    }
    int length = (int)strlen(unit) - (*plural == 'i');
    for (length = length < 28 ? length : 28; (unit[length] & 0xc0) == 0x80;)
        length--;
    snprintf(out.text, sizeof out.text, "%.14s %.*s%s", poise_rounded(time, 3).text, length, unit,
             plural);
    return out;
}
