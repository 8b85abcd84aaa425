// Orthogonal iteration through the factors (Lust, 2001). It leaves each factor triangular but for
// one rotation, which falls into blocks wherever the eigenvalues differ much in size. Each block is
// multiplied out alone, so a huge eigenvalue does not drown the others.
#include "numeric/product.h"

#include <stdlib.h>

enum { MOST_ROUNDS = 6 };

/// A product with no larger element is taken whole.
static const double MODEST = 1e3;
static const double DECOUPLED = 1e-10;

/// Makes `r` triangular by Givens rotations, which `q` receives.
static void triangulate(int n, double *r, double *q)
{
    for (int k = 0; k < n * n; k++)
        q[k] = k % (n + 1) == 0;
    for (int j = 0; j < n; j++) {
        for (int i = j + 1; i < n; i++) {
            const double length = hypot(POISE_AT(r, n, j, j), POISE_AT(r, n, i, j));
            const double c = POISE_AT(r, n, j, j) / length, s = POISE_AT(r, n, i, j) / length;
            for (int k = 0; k < n && length > 0; k++) {
                const double top = POISE_AT(r, n, j, k), left = POISE_AT(q, n, k, j);
                POISE_AT(r, n, j, k) = c * top + s * POISE_AT(r, n, i, k);
                POISE_AT(r, n, i, k) = k <= j ? 0 : c * POISE_AT(r, n, i, k) - s * top;
                POISE_AT(q, n, k, j) = c * left + s * POISE_AT(q, n, k, i);
                POISE_AT(q, n, k, i) = c * POISE_AT(q, n, k, i) - s * left;
            }
        }
    }
}

/// A similar product with one more factor, the rotation, after the triangular ones.
static double *reduced(poise_pool *pool, int n, const double *factors, int count)
{
    const size_t area = (size_t)n * n;
    double *out = poise_vector(pool, area * (count + 1)), *q = poise_matrix(pool, n),
           *back = poise_matrix(pool, n);
    for (size_t k = 0; k < area; k++)
        back[k] = sin((double)(k * k) + 1);
    triangulate(n, back, q);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        for (int k = 0; k < n * n; k++)
            back[k] = POISE_AT(q, n, k / n, k % n);
        for (int k = 0; k < count; k++) {
            poise_multiply(n, n, n, factors + k * area, q, out + k * area);
            triangulate(n, out + k * area, q);
        }
    }
    poise_multiply(n, n, n, back, q, out + count * area);
    return out;
}

/// The product of the factors' rows and columns from `first`, of which there are `size`.
static double *block_of(poise_pool *pool, int n, const double *factors, int count, int first,
                        int size, double *largest)
{
    double *product = poise_identity(pool, size), *part = poise_matrix(pool, size),
           *next = poise_matrix(pool, size);
    for (int k = 0; k < count; k++) {
        for (int j = 0; j < size; j++)
            poise_copy(&POISE_AT(part, size, 0, j), &POISE_AT(factors, n, first, k * n + first + j),
                       size);
        poise_multiply(size, size, size, part, product, next);
        poise_copy(product, next, (size_t)size * size);
    }
    *largest = 0;
    for (int k = 0; k < size * size; k++)
        *largest = fmax(*largest, fabs(product[k]));
    return product;
}

static bool splits_at(int n, const double *rotation, int end)
{
    for (int j = 0; j < end; j++)
        for (int i = end; i < n; i++)
            if (!(fabs(POISE_AT(rotation, n, i, j)) < DECOUPLED))
                return false;
    return true;
}

static int by_size(const void *a, const void *b)
{
    const poise_eigenvalue *x = a, *y = b;
    const double first = hypot(x->re, x->im), second = hypot(y->re, y->im);
    return first != second ? (first < second) - (first > second)
                           : (x->im < y->im) - (x->im > y->im);
}

poise_eigenvalue *poise_product_spectrum(poise_pool *pool, int n, const double *factors, int count,
                                         double error)
{
    POISE_SCRATCH(scratch);
    poise_eigenvalue *values = POISE_NEW(pool, poise_eigenvalue, n);
    double largest;
    block_of(scratch, n, factors, count, 0, n, &largest);
    const bool whole = largest < MODEST;
    if (!whole)
        factors = reduced(scratch, n, factors, count++);
    for (int first = 0, end = 1; end <= n; end++) {
        if (end < n && (whole || !splits_at(n, &POISE_AT(factors, n, 0, (count - 1) * n), end)))
            continue;
        poise_eigensystem e;
        double *block = block_of(scratch, n, factors, count, first, end - first, &largest);
        if (end - first > 1 && !poise_eigen(scratch, end - first, block, false, &e))
            return NULL;
        for (int k = first; k < end; k++)
            values[k] = (poise_eigenvalue){end - first > 1 ? e.re[k - first] : *block,
                                           end - first > 1 ? e.im[k - first] : 0,
                                           error * fmax(1, sqrt(largest))};
        first = end;
    }
    qsort(values, n, sizeof *values, by_size);
    return values;
}
