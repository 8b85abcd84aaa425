/// The eigenvalues of a product of matrices, whose sizes may differ by any factor.
#ifndef POISE_NUMERIC_PRODUCT_H
#define POISE_NUMERIC_PRODUCT_H

#include "numeric/spectrum.h"

/// Of `count` factors that follow one another in memory, the first applied first. Each element is
/// good to `error` of its factor's norm. The largest come first; NULL if they cannot be had.
poise_eigenvalue *poise_product_spectrum(poise_pool *pool, int n, const double *factors, int count,
                                         double error);

#endif
