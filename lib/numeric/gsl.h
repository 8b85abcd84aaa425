/// All that we ask of GSL.
#ifndef POISE_NUMERIC_GSL_H
#define POISE_NUMERIC_GSL_H

#include "numeric/bracket.h"
#include "numeric/square.h"

typedef struct poise_ode {
    int n;
    void *context;
    /// False where the rates are not finite.
    bool (*rates)(void *context, double t, const double *x, double *dxdt);
} poise_ode;

/// One step of a high-order method, with an estimate of its error. The caller sizes the steps.
typedef struct poise_ode_stepper poise_ode_stepper;
poise_ode_stepper *poise_ode_stepper_new(poise_pool *pool, poise_ode ode);

typedef struct poise_ode_start {
    double t;
    const double *x, *dxdt;
    /// For a stiff step: the Jacobian, the rates' change with time, and each state's size.
    const poise_square *jacobian;
    const double *dfdt, *size;
} poise_ode_start;

/// Prince-Dormand 8(7), or Bader-Deuflhard extrapolation when there is a full Jacobian.
bool poise_ode_step(poise_ode_stepper *stepper, const poise_ode_start *from, double h, double *x,
                    double *error);

typedef double poise_function(void *context, double x);

/// Brent's method between `a` and `b`, where the function is `fa` and `fb`, of opposite signs. The
/// answer is within `tolerance` of a root, on the side of `b`.
double poise_root(poise_function *f, void *context, double a, double b, double fa, double fb,
                  double tolerance);

/// `count` evenly spread points of the unit cube, one after another.
double *poise_spread(poise_pool *pool, int dimension, int count);

/// The integral of exp(a s) as s goes from 0 to `dt`, or NaN. Times the rates of a linear model,
/// it is the exact change over that time.
void poise_exponential_integral(int n, const double *a, double dt, double *integral);

/// Nelder-Mead from `x`, which receives the best point. Returns its value.
double poise_minimise(double (*f)(void *context, const double *x), void *context, int n, double *x,
                      double step, double tolerance, int max_iterations);

/// Levenberg-Marquardt on `count` residuals of `n` unknowns from `x`, which receives the best
/// point. Returns their sum of squares there.
typedef void poise_residuals(void *context, const double *x, double *residuals);
double poise_fit_least_squares(poise_residuals *f, void *context, int count, int n, double *x,
                               int max_iterations);

/// Of a binomial draw or, if `share` is NaN, of a Poisson one whose mean is `size`.
double poise_chance_of_count(int count, double size, double share);

/// What would stand at `rank`, from 0, if the values were sorted. It reorders them.
double poise_select(double *values, int64_t count, int64_t rank);

#endif
