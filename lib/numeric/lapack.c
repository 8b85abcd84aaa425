#include "numeric/lapack.h"

#include "base/random.h"

#include <float.h>

#include "base/library.h"
#include "base/progress.h"

#include "poise/options.h"

#include <cblas.h>
#include <lapack.h>
#include <math.h>
#include <stdlib.h>

_Static_assert(sizeof(lapack_int) == sizeof(int), "pivots are stored as int");

// These are Fortran's own entry points, which end with the length of each string.
#define SOLVES(X) X(dpotrf_) X(dgetrf_) X(dgetrs_) X(zgetrf_) X(zgetrs_) X(dgelsy_)
#define CALLS(X)                                                                                   \
    X(dgeevx_) X(dsyevd_) X(dsygv_) SOLVES(X) X(cblas_dgemm) X(openblas_set_num_threads)
static void limit_threads(void);
POISE_LIBRARY(blas, POISE_OPENBLAS, CALLS, limit_threads, .plain_c = true);
#define LAPACK(name) (poise_library_need(&blas_library), blas.name)

/// Up to this many multiplications, a loop is done before a call would be.
enum { SMALL_PRODUCT = 216 };

static _Atomic bool one_thread;

static void limit_threads(void)
{
    if (one_thread)
        blas.openblas_set_num_threads(1);
}

void poise_use_one_blas_thread(void)
{
    // Set before OpenBLAS is loaded, this keeps its threads from being started at all.
    setenv("OPENBLAS_NUM_THREADS", "1", true);
    one_thread = true;
    if (blas_library.ready)
        limit_threads();
}

void poise_need_blas(void)
{
    poise_library_need(&blas_library);
}

bool poise_all_finite(const double *values, size_t count)
{
    // Only an exponent of all ones carries into the sign. This has no branch and no chain of sums.
    uint64_t carries = 0;
    for (size_t i = 0; i < count; i++)
        carries |= (poise_bits(values[i]) & poise_bits(INFINITY)) + poise_bits(DBL_MIN);
    return !(carries >> 63);
}

static size_t square(int n)
{
    return (size_t)n * (size_t)n;
}

static void make_room(poise_pool *pool, int n, bool vectors, poise_eigensystem *out)
{
    double *room = poise_vector(pool, 3 * (size_t)n + (vectors ? 2 * square(n) : 0));
    *out = (poise_eigensystem){.re = room, .im = room + n, .balance = room + 2 * (size_t)n};
    out->left = vectors ? out->balance + n : NULL;
    out->right = vectors ? out->left + square(n) : NULL;
}

/// A pair of coupled states has a closed form, which spares a small model the loading of OpenBLAS.
/// The root without cancellation is taken first. False where a product could overflow or vanish.
static bool solve_pair(const double *m, poise_eigensystem *out)
{
    const double safe = 1e100, a = m[0], c = m[1], b = m[2], d = m[3];
    if (!(fmax(fmax(fabs(a), fabs(b)), fmax(fabs(c), fabs(d))) < safe &&
          fmin(fabs(b), fabs(c)) > 1 / safe))
        return false;
    const double half = (a - d) / 2, discriminant = half * half + b * c,
                 root = sqrt(fabs(discriminant));
    const bool real = discriminant >= 0;
    const double z = real ? half + copysign(root, half) : half;
    out->re[0] = real ? d + z : (a + d) / 2;
    out->re[1] = real ? d - b * c / z : out->re[0];
    out->im[0] = real ? 0 : root;
    out->im[1] = real ? 0 : -root;
    out->balance[0] = sqrt(fabs(b / c));
    out->balance[1] = 1;
    out->norm = fmax(fabs(a), fabs(d)) + sqrt(fabs(b * c));
    for (int left = 0; left < 2 && out->left; left++) {
        const double own = left ? b : c, other = left ? c : b;
        const double first = hypot(real ? z : hypot(z, root), own), second = hypot(other, z);
        const double vectors[] = {z / first, own / first,
                                  real ? other / second : (left ? -root : root) / first,
                                  real ? -z / second : 0};
        poise_copy(left ? out->left : out->right, vectors, POISE_COUNT(vectors));
    }
    return true;
}

bool poise_eigen(poise_pool *pool, int n, const double *a, bool vectors, poise_eigensystem *out)
{
    poise_keep_alive();
    make_room(pool, n, vectors, out);
    // LAPACK turns an infinity into NaN eigenvalues and reports success.
    if (n == 0 || !poise_all_finite(a, square(n)))
        return n == 0;
    if (n == 2 && solve_pair(a, out))
        return true;
    POISE_SCRATCH(scratch);
    // Enough for the blocked algorithms, without a second call to ask.
    int room = n <= 16 ? 8 * n : 140 * n + 5000, low, high;
    double *copy = poise_vector(scratch, square(n) + room), unused;
    poise_copy(copy, a, square(n));
    char job = vectors ? 'V' : 'N';
    int info;
    LAPACK(dgeevx_)
    ("S", &job, &job, "N", &n, copy, &n, out->re, out->im, out->left, &n, out->right, &n, &low,
     &high, out->balance, &out->norm, &unused, &unused, copy + square(n), &room, &low, &info, 1, 1,
     1, 1);
    return info == 0 && poise_all_finite(out->re, 2 * (size_t)n);
}

bool poise_eigen_symmetric(poise_pool *pool, int n, const double *a, poise_eigensystem *out)
{
    make_room(pool, n, true, out);
    if (!poise_all_finite(a, square(n)))
        return false;
    POISE_SCRATCH(scratch);
    int room = 2 * n * n + 70 * n + 1, int_room = 5 * n + 3;
    poise_copy(out->right, a, square(n));
    out->left = out->right;
    int info;
    LAPACK(dsyevd_)
    ("V", "L", &n, out->right, &n, out->re, poise_vector(scratch, room), &room,
     POISE_NEW(scratch, int, int_room), &int_room, &info, 1, 1);
    out->norm = fmax(fabs(out->re[0]), fabs(out->re[n - 1]));
    for (int i = 0; i < n; i++)
        out->balance[i] = 1;
    return info == 0;
}

bool poise_eigen_pencil(poise_pool *pool, int n, const double *a, const double *b, bool vectors,
                        poise_eigensystem *out)
{
    make_room(pool, n, true, out);
    if (!poise_all_finite(a, square(n)) || !poise_all_finite(b, square(n)))
        return false;
    POISE_SCRATCH(scratch);
    poise_copy(out->right, a, square(n));
    poise_copy(out->left, b, square(n));
    int room = 70 * n, info;
    LAPACK(dsygv_)
    (&(int){1}, vectors ? "V" : "N", "L", &n, out->right, &n, out->left, &n, out->re,
     poise_vector(scratch, room), &room, &info, 1, 1);
    return info == 0;
}

bool poise_is_positive_definite(int n, double *a)
{
    int info = 1;
    if (poise_all_finite(a, square(n)))
        LAPACK(dpotrf_)("L", &n, a, &n, &info, 1);
    return info == 0;
}

bool poise_lapack_factor(int n, double *a, int *pivot)
{
    int info;
    LAPACK(dgetrf_)(&n, &n, a, &n, pivot, &info);
    return info == 0;
}

void poise_lapack_solve(int n, const double *lu, const int *pivot, double *b, int columns)
{
    LAPACK(dgetrs_)("N", &n, &columns, lu, &n, pivot, b, &n, &(int){0}, 1);
}

bool poise_complex_factor(int n, double _Complex *a, int *pivot)
{
    int info;
    LAPACK(zgetrf_)(&n, &n, a, &n, pivot, &info);
    return info == 0;
}

void poise_complex_solve(int n, const double _Complex *lu, const int *pivot, bool transposed,
                         double _Complex *b, int columns)
{
    LAPACK(zgetrs_)(transposed ? "T" : "N", &n, &columns, lu, &n, pivot, b, &n, &(int){0}, 1);
}

bool poise_least_squares(int n, const double *a, double *b, double cutoff)
{
    if (!poise_all_finite(a, square(n)) || !poise_all_finite(b, n))
        return false;
    POISE_SCRATCH(scratch);
    int room = 70 * n + 64, rank, info;
    LAPACK(dgelsy_)
    (&n, &n, &(int){1}, POISE_CLONE(scratch, a, square(n)), &n, b, &n, POISE_NEW(scratch, int, n),
     &cutoff, &rank, poise_vector(scratch, room), &room, &info);
    return info == 0;
}

void poise_multiply(int rows, int inner, int columns, const double *a, const double *b, double *c)
{
    if ((double)rows * inner * columns > SMALL_PRODUCT) {
        LAPACK(cblas_dgemm)
        (CblasColMajor, CblasNoTrans, CblasNoTrans, rows, columns, inner, 1, a, rows, b, inner, 0,
         c, rows);
        return;
    }
    for (int j = 0; j < columns && inner; j++) {
        for (int i = 0; i < rows; i++) {
            double sum = 0;
            for (int k = 0; k < inner; k++)
                sum += POISE_AT(a, rows, i, k) * POISE_AT(b, inner, k, j);
            POISE_AT(c, rows, i, j) = sum;
        }
    }
}
