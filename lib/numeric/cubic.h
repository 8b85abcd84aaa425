/// The cubic through two values with given slopes, over 0 to 1.
#ifndef POISE_NUMERIC_CUBIC_H
#define POISE_NUMERIC_CUBIC_H

#include <math.h>

typedef struct poise_cubic {
    double c[4];
} poise_cubic;

static inline poise_cubic poise_hermite(double y0, double y1, double slope0, double slope1)
{
    double rise = y1 - y0;
    return (poise_cubic){{y0, slope0, 3 * rise - 2 * slope0 - slope1, slope0 + slope1 - 2 * rise}};
}

static inline double poise_cubic_at(const poise_cubic *p, double s)
{
    return p->c[0] + s * (p->c[1] + s * (p->c[2] + s * p->c[3]));
}

/// Where the cubic has a peak (`sign` 1) or a trough (-1) strictly inside, or NaN.
static inline double poise_cubic_turn(const poise_cubic *p, double sign)
{
    double a = 3 * p->c[3], b = p->c[2], c = p->c[1], root = sqrt(b * b - a * c);
    double s = sign * b <= 0 ? c / (sign * root - b) : -(b + sign * root) / a;
    return s > 0 && s < 1 ? s : NAN;
}

#endif
