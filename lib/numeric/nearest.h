/// A few eigenvalues of one large part of a sparse matrix.
#ifndef POISE_NUMERIC_NEAREST_H
#define POISE_NUMERIC_NEAREST_H

#include "numeric/alike.h"
#include "numeric/modes.h"

typedef struct poise_part {
    poise_square matrix; ///< Tidy, and symmetric or balanced.
    const int *state;
    bool symmetric;
    double reach; ///< No eigenvalue is larger.
} poise_part;

/// Those nearest a point that lies outside the spectrum, with their conjugates.
poise_mode_list poise_modes_near(poise_pool *pool, const poise_part *part, double _Complex point,
                                 int wanted);
/// Those near where a polynomial in `h` times the matrix is largest.
poise_mode_list poise_modes_magnified(poise_pool *pool, const poise_part *part,
                                      const double *coefficients, int degree, double h, int wanted);
/// Those near where a long implicit step grows most, which finds swings far from the real axis.
poise_mode_list poise_modes_lasting(poise_pool *pool, const poise_part *part, int wanted);

#endif
