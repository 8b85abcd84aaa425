/// Damped Newton iteration, and Jacobians by finite differences.
#ifndef POISE_NUMERIC_NEWTON_H
#define POISE_NUMERIC_NEWTON_H

#include "numeric/linear.h"

typedef struct poise_equations {
    int n;
    void *context;
    const double *size; ///< Of each unknown; used where it is larger than the unknown itself.
    /// Each returns false where its result is not finite.
    bool (*residual)(void *context, const double *z, double *r);
    bool (*jacobian)(void *context, const double *z, poise_square *jacobian);
    /// Asked once steps are tiny or stall: is the residual only rounding? May tidy `z`.
    bool (*is_root)(void *context, double *z);
    bool sparse;
} poise_equations;

typedef enum poise_newton_end {
    POISE_CONVERGED,
    POISE_STALLED,
    POISE_OUT_OF_ITERATIONS,
    POISE_LEFT_DOMAIN,
} poise_newton_end;

poise_newton_end poise_newton(const poise_equations *equations, double *z, int max_iterations);

/// Column `j` of the Jacobian of `rows` residuals, by fourth-order differences whose step follows
/// the size of the unknown, and each element's error. One-sided at the edge of the domain.
bool poise_difference(const poise_equations *equations, int rows, double *z, int j, double *column,
                      double *error);

#endif
