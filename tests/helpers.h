/// What the cmocka tests share. Random tests have fixed seeds, and a failure prints its model.
#ifndef POISE_TESTS_HELPERS_H
#define POISE_TESTS_HELPERS_H

#include "base/job.h"
#include "base/random.h"
#include "poise/poise.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

/// Model text, built piece by piece.
typedef struct text {
    char data[8000];
    size_t length;
} text;

__attribute__((format(printf, 2, 3))) static inline void append(text *to, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    to->length += vsnprintf(to->data + to->length, sizeof to->data - to->length, format, args);
    va_end(args);
    if (to->length >= sizeof to->data)
        abort();
}

/// Fails the test with a message, followed by `about`: usually the model's text.
#define EXPECT(condition, about, ...)                                                              \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_error(__VA_ARGS__);                                                              \
            print_error("\n");                                                                     \
            fail_msg("\n%s", about);                                                               \
            abort(); /* Not reached, which cmocka does not tell static analysers. */               \
        }                                                                                          \
    } while (0)

/// cmocka's own comparison rounds to float and accepts NaN.
#define EXPECT_NEAR(got, wanted, tolerance, about)                                                 \
    EXPECT(fabs((got) - (wanted)) <= (tolerance), about, "%s is %.17g, expected %.17g", #got,      \
           (double)(got), (double)(wanted))

#define EXPECT_EQUAL(got, wanted, about)                                                           \
    EXPECT((long)(got) == (long)(wanted), about, "%s is %ld, expected %ld", #got, (long)(got),     \
           (long)(wanted))

/// Runs `function` as one named test for each row of a table whose rows have a `name`.
#define RUN_TABLE(function, rows)                                                                  \
    __extension__({                                                                                \
        struct CMUnitTest table[POISE_COUNT(rows)];                                                \
        for (int row = 0; row < POISE_COUNT(rows); row++)                                          \
            table[row] =                                                                           \
                (struct CMUnitTest){(rows)[row].name, function, NULL, NULL, (rows) + row};         \
        cmocka_run_group_tests_name(#function, table, NULL, NULL);                                 \
    })

/// Fixed, unless POISE_TEST_SEED asks for other random cases.
static inline uint64_t first_seed(uint64_t own)
{
    const char *other = getenv("POISE_TEST_SEED");
    return own + (other ? poise_mix(strtoull(other, NULL, 10)) : 0);
}

static inline double between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * poise_uniform(seed);
}

/// Spread evenly over the decades.
static inline double log_between(uint64_t *seed, double low, double high)
{
    return exp(between(seed, log(low), log(high)));
}

static inline int below(uint64_t *seed, int count)
{
    return (int)(count * poise_uniform(seed));
}

static inline double random_sign(uint64_t *seed)
{
    return below(seed, 2) ? 1 : -1;
}

/// The same bits, or both NaN: IEEE 754 leaves a NaN's sign and payload open.
static inline bool same_bits(double a, double b)
{
    return poise_bits(a) == poise_bits(b) || (isnan(a) && isnan(b));
}

static inline poise_model *parse_with(const char *source, const poise_load_options *options)
{
    poise_error error;
    poise_model *model = poise_model_parse(source, strlen(source), options, &error);
    EXPECT(model, source, "%s\n%s", error.message, error.excerpt);
    return model;
}

static inline poise_model *parse(const char *source)
{
    return parse_with(source, NULL);
}

#endif
