#include "expr/draws.h"

#include "base/random.h"
#include "expr/kernel.h"

#define WORD uint64_t
#define LONG int64_t
#define PUBLIC
#define PRIVATE static inline
#define draw_luck poise_draw_luck
#define draw_default_uniform poise_draw_uniform
#define draw_uniform poise_draw_uniform
#define draw_normal poise_draw_normal
#define draw_poisson poise_draw_poisson
#define draw_binomial poise_draw_binomial
#define POISE_SOURCE_OF_DRAWS(...) __VA_ARGS__
#define POISE_SOURCE_OF_LAWS(...) __VA_ARGS__
#include "expr/samplers.h"

/// The usual counts are found for all lanes at once, and the others left as -1.
POISE_VECTORISED static void count_few(int op, const double *restrict u, const double *restrict b,
                                       const double *restrict c, double *restrict out)
{
    if (op == POISE_OP_POISSON) {
        for (int lane = 0; lane < POISE_LANES; lane++)
            out[lane] = exp(-b[lane]);
        POISE_EACH_LANE(lane)
        {
            const double few = draw_few(u[lane], out[lane], b[lane], 0, 100);
            out[lane] = ((b[lane] >= 0) & (b[lane] < 10)) ? few : -1;
        }
        return;
    }
    POISE_EACH_LANE(lane)
    {
        const double p = c[lane], q = 1 - p;
        const bool small =
            (b[lane] >= 0) & (b[lane] < 32) & (p > 0) & (p <= 0.5) & (b[lane] * p < 10);
        const double n = small ? b[lane] + 0.0 : 0,
                     few = draw_few(u[lane], draw_small_power(q, n), n * (p / q), p / q, n);
        out[lane] = small ? few : -1;
    }
}

/// The steps of `draw_uniform`.
POISE_VECTORISED static void draw_all(const double *restrict key, double *restrict u)
{
    // Known factors would be spelt out in shifts, and one long loop would wait on each product.
    static const volatile uint64_t factors[] = {0x9e3779b97f4a7c15U, 0xbf58476d1ce4e5b9U,
                                                0x94d049bb133111ebU};
    const uint64_t first = factors[0], second = factors[1], third = factors[2];
    uint64_t words[POISE_LANES], large = 0;
    // Few processors convert between vectors of doubles and of words, so that is done in the bits.
    for (int lane = 0; lane < POISE_LANES; lane++) {
        const uint64_t bits = poise_bits(floor(key[lane]) + 0x1p52) - poise_bits(0x1p52),
                       x = bits * first;
        large |= bits;
        words[lane] = x ^ x >> 30;
    }
    for (int lane = 0; lane < POISE_LANES; lane++) {
        const uint64_t x = words[lane] * second;
        words[lane] = x ^ x >> 27;
    }
    for (int lane = 0; lane < POISE_LANES; lane++) {
        const uint64_t x = words[lane] * third, word = (x ^ x >> 31) >> 11;
        u[lane] = (poise_from_bits(poise_bits(0x1p31) | word >> 32) - (0x1p31 + 0.5)) +
                  poise_from_bits(poise_bits(0.5) | (word & UINT32_MAX));
    }
    for (int lane = 0; lane < POISE_LANES && large >> 52; lane++)
        u[lane] = draw_uniform(key[lane], 0);
}

void poise_draw_lanes(int op, const double *key, const double *b, const double *c, double *out)
{
    poise_lanes u, few;
    draw_all(key, op == POISE_OP_RANDOM && out != key ? out : u);
    if (op == POISE_OP_RANDOM) {
        if (out == key)
            poise_copy(out, u, POISE_LANES);
        return;
    }
    count_few(op, u, b, c, few);
    for (int lane = 0; lane < POISE_LANES; lane++)
        out[lane] = few[lane] >= 0 ? few[lane] : poise_op_apply(op, key[lane], b[lane], c[lane]);
}

const char *poise_rule_words(poise_rule rule)
{
    static const char *const words[] = {
        "",
        "is not a probability, which lies from 0 to 1",
        "is not a count, which is a whole number from 0",
        "is below 0, which no rate, weight, mean count or spread can be",
        "is the sum of the weights, so there is nothing to pick",
        "is no upper end: the lower comes first, and those of randint are whole",
        "is not an index of this array",
        "is not above the point before it; a curve's points go from left to right",
        "is no delay, which is a finite time from 0",
        "is no time to smooth over, which is finite and above 0",
        "",
        "is this formula's new value, but it was fixed on loading; set its inputs by address"};
    return words[rule];
}
