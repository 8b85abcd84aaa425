/// Interval arithmetic, rounded outward, and the tape's evaluator for it.
#ifndef POISE_EXPR_INTERVAL_H
#define POISE_EXPR_INTERVAL_H

#include "expr/tape.h"

#include <float.h>

/// Empty when its ends are NaN. An operation covers the points at which it is defined.
typedef struct poise_interval {
    double low, high;
} poise_interval;

static inline poise_interval poise_point(double value)
{
    return (poise_interval){value, value};
}

static inline bool poise_is_empty(poise_interval x)
{
    return !(x.low <= x.high);
}

static inline bool poise_contains(poise_interval x, double value)
{
    return x.low <= value && value <= x.high;
}

static inline double poise_magnitude(poise_interval x)
{
    return -x.low > x.high ? -x.low : x.high;
}

static inline double poise_middle(poise_interval x)
{
    return x.low / 2 + x.high / 2;
}

/// How far its ends are from that value, rounded up.
static inline double poise_reach(poise_interval x, double from)
{
    return (x.high - from > from - x.low ? x.high - from : from - x.low) * (1 + DBL_EPSILON);
}

/// Covers the error of any reasonable maths library, as a share of the result.
#define POISE_LIBRARY_ERROR (4 * DBL_EPSILON)

/// Moves each end out by at least one unit in the last place. Zero stays: a sum that gives zero
/// is exact, and products guard against underflow themselves.
static inline poise_interval poise_outward(double low, double high)
{
    low = low > DBL_MAX ? DBL_MAX : low;
    high = high < -DBL_MAX ? -DBL_MAX : high;
    return (poise_interval){low - fabs(low) * DBL_EPSILON, high + fabs(high) * DBL_EPSILON};
}

static inline poise_interval poise_interval_add(poise_interval a, poise_interval b)
{
    return poise_outward(a.low + b.low, a.high + b.high);
}

static inline poise_interval poise_interval_sub(poise_interval a, poise_interval b)
{
    return poise_outward(a.low - b.high, a.high - b.low);
}

poise_interval poise_interval_mul(poise_interval a, poise_interval b);
poise_interval poise_interval_div(poise_interval a, poise_interval b);
poise_interval poise_intersect(poise_interval a, poise_interval b);
poise_interval poise_hull(poise_interval a, poise_interval b);
poise_interval poise_interval_apply(poise_op op, poise_interval a, poise_interval b,
                                    poise_interval c);

/// Whether the operation, which gave `result`, is defined and continuous all over its operands.
bool poise_is_continuous(poise_op op, poise_interval a, poise_interval b, poise_interval result);

/// Encloses the outputs over a box of inputs. `output` may be NULL.
void poise_tape_enclose(poise_tape *tape, const poise_interval *input, poise_interval *output);
/// After `poise_tape_enclose`: whether every operation was defined and continuous on the box.
bool poise_tape_was_continuous(const poise_tape *tape);
/// Shrinks the box without losing a point at which the first output lies in `target`.
/// False if there is no such point.
bool poise_tape_narrow(poise_tape *tape, poise_interval target, poise_interval *box);

#endif
