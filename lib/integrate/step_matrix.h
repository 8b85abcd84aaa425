/// What one step of a method does to a linear system, x' = a x.
#ifndef POISE_INTEGRATE_STEP_MATRIX_H
#define POISE_INTEGRATE_STEP_MATRIX_H

#include "frame/stages.h"
#include "model/system.h"
#include "poise/equilibria.h"

/// Many linear systems of one shape. State i of lane k is `x[i * lanes + k]`.
typedef struct poise_linear_flow {
    int n, lanes;
    const int *velocity; ///< For each position, its velocity; otherwise -1.
    void *context;
    void (*rates)(void *context, const double *x, double *dxdt);
    double *room; ///< For three more vectors like `x`.
} poise_linear_flow;

/// One step of an explicit method, with a step for each lane.
void poise_step_linear_flow(const poise_linear_flow *flow, poise_method method, const double *dt,
                            double *x);

/// The matrix of one step, less the identity. NaN where the method has no solution.
double *poise_step_matrix(poise_pool *pool, poise_method method, int n, const double *a,
                          const int *velocity, double dt);

/// The same for a system, at its own step.
double *poise_frame_matrix(poise_pool *pool, const poise_system *system, poise_method method,
                           const double *jacobian);

int *poise_velocities(poise_pool *pool, const poise_model *model);

enum { POISE_MOST_COEFFICIENTS = 5 };
/// A method's growth factor on x' = λ x, as a polynomial in dt λ; returns its degree, or 0.
int poise_growth_polynomial(poise_method method, double coefficients[POISE_MOST_COEFFICIENTS]);
/// Replaces an eigenvalue by what one step adds to its mode. The method needs no positions.
void poise_step_mode(poise_method method, double dt, poise_eigenvalue *value);

#endif
