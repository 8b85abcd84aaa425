/// All that we ask of KLU and ARPACK.
#ifndef POISE_NUMERIC_SPARSE_H
#define POISE_NUMERIC_SPARSE_H

#include "numeric/square.h"

/// False in a build without them, which must then call nothing else here.
bool poise_has_sparse(void);

typedef struct poise_sparse_lu poise_sparse_lu;
poise_sparse_lu *poise_sparse_lu_new(poise_pool *pool);
/// Of a tidy matrix. With `on_diagonal`, no rows are swapped. False if a pivot is zero.
bool poise_sparse_factor(poise_sparse_lu *lu, const poise_square *m, bool on_diagonal);
void poise_sparse_solve(poise_sparse_lu *lu, double *b, int columns);

typedef struct poise_pivots {
    int negative;
    bool on_diagonal;
    double smallest, sign; ///< The second is the determinant's.
    double work;           ///< Operations in one solve.
} poise_pivots;

poise_pivots poise_sparse_pivots(const poise_sparse_lu *lu);

typedef struct poise_operator {
    int n;
    void (*apply)(void *context, const double *x, double *y);
    void *context;
} poise_operator;

/// Vectors of the largest eigenvalues, by Arnoldi's method. A conjugate pair shares two columns, of
/// which the first has `pairs` set.
typedef struct poise_ritz {
    int count; ///< 0 if fewer converged than were wanted.
    double *vectors, *size;
    bool *pairs;
} poise_ritz;

/// With `anyhow`, gives the best that it has when the restarts run out.
poise_ritz poise_arnoldi(poise_pool *pool, poise_operator op, int wanted, double tolerance,
                         int restarts, bool anyhow);

#endif
