/// All that we ask of LAPACK and BLAS. Matrices are square and stored by column.
#ifndef POISE_NUMERIC_LAPACK_H
#define POISE_NUMERIC_LAPACK_H

#include "base/job.h"

/// Element (row, column) of a matrix with n rows.
#define POISE_AT(matrix, n, row, column) (matrix)[(row) + (size_t)(column) * (size_t)(n)]

typedef struct poise_eigensystem {
    double *re, *im;
    double *left, *right; ///< A conjugate pair shares two columns: real part, then imaginary.
    double *balance;      ///< The diagonal similarity that LAPACK applied.
    double norm;          ///< Of the balanced matrix.
} poise_eigensystem;

/// False if the matrix is not finite or the iteration fails. Leaves `a` alone.
bool poise_eigen(poise_pool *pool, int n, const double *a, bool vectors, poise_eigensystem *out);
bool poise_eigen_symmetric(poise_pool *pool, int n, const double *a, poise_eigensystem *out);
/// a x = λ b x for symmetric a and positive definite b; λ rises.
bool poise_eigen_pencil(poise_pool *pool, int n, const double *a, const double *b, bool vectors,
                        poise_eigensystem *out);
/// Destroys `a`.
bool poise_is_positive_definite(int n, double *a);
bool poise_lapack_factor(int n, double *a, int *pivot);
void poise_lapack_solve(int n, const double *lu, const int *pivot, double *b, int columns);
bool poise_complex_factor(int n, double _Complex *a, int *pivot);
/// With `transposed`, solves with the transpose, not conjugated.
void poise_complex_solve(int n, const double _Complex *lu, const int *pivot, bool transposed,
                         double _Complex *b, int columns);
/// The shortest x that minimises |a x - b|, in place of b, ignoring singular values below
/// `cutoff` times the largest.
bool poise_least_squares(int n, const double *a, double *b, double cutoff);
/// c = a b, where a is rows by inner and b is inner by columns.
void poise_multiply(int rows, int inner, int columns, const double *a, const double *b, double *c);

/// Loads OpenBLAS, which is otherwise done on first use.
void poise_need_blas(void);

bool poise_all_finite(const double *values, size_t count);

#endif
