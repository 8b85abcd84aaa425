/// Seeded random numbers that are the same on every platform.
#ifndef POISE_BASE_RANDOM_H
#define POISE_BASE_RANDOM_H

#include <math.h>
#include <stdint.h>

/// The SplitMix64 finaliser: a good hash of one word.
static inline uint64_t poise_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static inline uint64_t poise_bits(double value)
{
    union {
        double value;
        uint64_t bits;
    } pun = {value};
    return pun.bits;
}

static inline double poise_from_bits(uint64_t bits)
{
    union {
        uint64_t bits;
        double value;
    } pun = {bits};
    return pun.value;
}

/// In [0, 1).
static inline double poise_uniform(uint64_t *seed)
{
    *seed += 0x9e3779b97f4a7c15U;
    return (double)(poise_mix(*seed) >> 11) * 0x1p-53;
}

/// In [-1, 1).
static inline double poise_signed_uniform(uint64_t *seed)
{
    return 2 * poise_uniform(seed) - 1;
}

static inline double poise_normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(1 - poise_uniform(seed)));
    return radius * cos(2 * M_PI * poise_uniform(seed));
}

#endif
