/// Quadratic forms that a stable linear motion only ever lowers.
#ifndef POISE_NUMERIC_LYAPUNOV_H
#define POISE_NUMERIC_LYAPUNOV_H

#include "numeric/linear.h"

/// The P for which aᵀ P + P a = -I or, for frames with M = I + a, Mᵀ P M - P = -I. NULL if the
/// motion is not stable.
double *poise_lyapunov_form(poise_pool *pool, int n, const double *a, bool frames);
/// aᵀ middle a
double *poise_sandwich(poise_pool *pool, int n, const double *a, const double *middle);
/// The root of the sum of the squares, which bounds how far the matrix can stretch a vector.
double poise_frobenius(int n, const double *a);

#endif
