/// A stiff step that factors one matrix, for systems in which that is the main cost.
#ifndef POISE_NUMERIC_ROSENBROCK_H
#define POISE_NUMERIC_ROSENBROCK_H

#include "numeric/gsl.h"
#include "numeric/linear.h"

/// The power of the step to which its estimate of the error is in proportion.
enum { POISE_ROSENBROCK_ORDER = 4 };

/// As `poise_ode_step`. `solver` is for matrices like the Jacobian.
bool poise_rosenbrock_step(const poise_ode *ode, poise_solver *solver, const poise_ode_start *from,
                           double h, double *x, double *error);

#endif
