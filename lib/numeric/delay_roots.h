/// The leading roots of the characteristic equation of a linear system with delays.
#ifndef POISE_NUMERIC_DELAY_ROOTS_H
#define POISE_NUMERIC_DELAY_ROOTS_H

#include "numeric/spectrum.h"

/// A row whose `lag` is NaN gives its state's rate or, with `frames`, what one frame adds to it.
/// Any other row gives what its state will be after that lag, in time or in frames; such rows must
/// not form a circle among themselves. `lag` is by the matrix's `state`, and the matrix is spoiled.
///
/// The roots are in no order; for frames they are multipliers less one. Among them are all that
/// grow, or NULL is returned.
poise_eigenvalue *poise_delay_roots(poise_pool *pool, poise_uncertain *m, const double *lag,
                                    bool frames, int *count);

#endif
