// A rank is found between two values of a sample, so that few are left to select from (Floyd and
// Rivest, 1975). A whole order is by a radix sort on the bits. Both are several times faster than a
// library's comparisons, whose branches a processor cannot foresee.
#include "numeric/order.h"

#include "base/job.h"
#include "base/random.h"
#include "numeric/gsl.h"

#include <string.h>

enum { DIGIT = 11, DIGITS = 6, BUCKETS = 1 << DIGIT, LEAST_TO_SAMPLE = 4096 };

/// The rank's place in the sample is bracketed by this many standard deviations.
static const double DEVIATIONS = 3.5;

POISE_VECTORISED static bool has_nan(poise_ordering *o)
{
    int64_t any = o->has_nan;
    const double *values = o->values;
    const int count = o->is_checked ? 0 : o->count;
#pragma omp simd reduction(| : any)
    for (int i = 0; i < count; i++)
        any |= values[i] != values[i];
    o->is_checked = true;
    return o->has_nan = any;
}

/// How many are under `low`, up to it, and up to `high`.
POISE_VECTORISED static void count_up_to(const poise_ordering *o, double low, double high,
                                         int64_t *counts)
{
    int64_t under = 0, to_low = 0, to_high = 0;
    const double *values = o->values;
#pragma omp simd reduction(+ : under, to_low, to_high)
    for (int i = 0; i < o->count; i++) {
        under += values[i] < low;
        to_low += values[i] <= low;
        to_high += values[i] <= high;
    }
    counts[0] = under;
    counts[1] = to_low;
    counts[2] = to_high;
}

double poise_value_at_rank(poise_ordering *o, double rank)
{
    if (has_nan(o) || isnan(rank))
        return NAN;
    const int place = (int)fmin(fmax(rank, 1), o->count) - 1;
    if (o->is_sorted || o->count < LEAST_TO_SAMPLE)
        return o->is_sorted ? o->values[place] : poise_select(o->values, o->count, place);
    const int size = (int)pow(o->count, 2.0 / 3);
    uint64_t seed = 0;
    for (int k = 0; k < size; k++)
        o->spare[k] = o->values[(int)(poise_uniform(&seed) * o->count)];
    const double share = (place + 0.5) / o->count,
                 reach = 1 + DEVIATIONS * sqrt(size * share * (1 - share));
    const int first = (int)(share * size - reach), last = (int)(share * size + reach);
    const double low = first < 0 ? -INFINITY : poise_select(o->spare, size, first),
                 high = last >= size ? INFINITY : poise_select(o->spare, size, last);
    int64_t counts[3];
    count_up_to(o, low, high, counts);
    if (place < counts[0] || place >= counts[2])
        return poise_select(o->values, o->count, place);
    if (place < counts[1])
        return low;
    int between = 0;
    for (int i = 0; i < o->count; i++) {
        const double value = o->spare[between] = o->values[i];
        between += (value > low) & (value < high);
    }
    return place - counts[1] < between ? poise_select(o->spare, between, place - counts[1]) : high;
}

/// Rises with the value.
static unsigned digit_of(double value, int digit)
{
    const uint64_t bits = poise_bits(value), sign = 1ULL << 63;
    return (bits & sign ? ~bits : bits | sign) >> digit * DIGIT & (BUCKETS - 1);
}

static void sort(poise_ordering *o)
{
    POISE_SCRATCH(scratch);
    int(*starts)[BUCKETS] = poise_take(scratch, DIGITS, sizeof *starts);
    for (int i = 0; i < o->count; i++)
#pragma GCC unroll 6
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit][digit_of(o->values[i], digit)]++;
    for (int digit = 0; digit < DIGITS; digit++) {
        int *next = starts[digit];
        double *from = o->values, *to = o->spare;
        if (next[digit_of(*from, digit)] == o->count)
            continue;
        for (int bucket = 0, before = 0; bucket < BUCKETS; bucket++) {
            const int own = next[bucket];
            next[bucket] = before;
            before += own;
        }
        for (int i = 0; i < o->count; i++)
            to[next[digit_of(from[i], digit)]++] = from[i];
        o->values = to;
        o->spare = from;
    }
    o->is_sorted = true;
}

double poise_sum_of_gaps(poise_ordering *o, double count)
{
    if (has_nan(o) || isnan(count))
        return NAN;
    if (!o->is_sorted)
        sort(o);
    double sum = 0;
    // The gap after the first k lies between each of those and each of the others.
    for (int k = 1; k < count; k++)
        sum += (o->values[k] - o->values[k - 1]) * k * (count - k);
    return sum;
}
