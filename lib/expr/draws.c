#include "expr/draws.h"

#include <math.h>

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
        "is no time to smooth over, which is finite and above 0"};
    return words[rule];
}
