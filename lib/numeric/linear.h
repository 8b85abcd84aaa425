/// Linear systems whose rows and columns may differ in size by any factor.
#ifndef POISE_NUMERIC_LINEAR_H
#define POISE_NUMERIC_LINEAR_H

#include "numeric/square.h"

#include <math.h>

/// Up to this size, LAPACK's call overhead costs more than the elimination.
enum { POISE_SMALL_SOLVE = 12 };

typedef struct poise_solver {
    int n;
    double *scaled, *lu, *row_scale, *column_scale;
    int *pivot;
    bool singular; ///< Solving then gives the shortest least-squares answer, or one near it.
    double sign;   ///< Of the determinant.
    struct poise_sparse_lu *sparse;
    poise_square scaled_entries;
} poise_solver;

/// For systems of up to `capacity` unknowns.
poise_solver *poise_solver_new(poise_pool *pool, int capacity);
/// `size`, which may be NULL, gives each unknown's typical size. False if `a` is not finite.
bool poise_solver_factor(poise_solver *solver, int n, const double *a, const double *size);
/// For matrices of the same sort as `m`, and no larger.
poise_solver *poise_solver_for(poise_pool *pool, const poise_square *m);
bool poise_solver_take(poise_solver *solver, const poise_square *m, const double *size);
void poise_solver_solve(const poise_solver *solver, double *b, int columns);

/// Refuses one that is far past the limit for full matrices.
double *poise_matrix(poise_pool *pool, int n);
double *poise_identity(poise_pool *pool, int n);

/// A square matrix with a bound on the error of each element.
typedef struct poise_uncertain {
    int n;
    double *a, *error;
    int *state; ///< Which of the caller's coordinates each row stands for.
} poise_uncertain;

/// Restricts the matrix to the subspace `constraint · x = 0`, which it must leave invariant, by
/// eliminating one coordinate. The `count - 1` constraints that follow, `stride` apart, are
/// rewritten to match. False if the constraint is zero.
bool poise_restrict(poise_uncertain *m, double *constraint, int count, int stride,
                    const double *size);

static inline double poise_larger(double a, double b)
{
    return a > b ? a : b;
}

/// The largest |a - b| / size; NaN if there is one. `b` may be NULL.
double poise_distance(int n, const double *a, const double *b, const double *size);

#endif
