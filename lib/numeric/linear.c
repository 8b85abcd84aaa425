#include "numeric/linear.h"

#include "base/limits.h"
#include "numeric/sparse.h"

#include <float.h>

/// In a scaled matrix, a pivot or a singular value below these is rounding.
static const double LEAST_PIVOT = 4 * DBL_EPSILON, LEAST_SINGULAR_VALUE = 1e-13;

double *poise_matrix(poise_pool *pool, int n)
{
    if (n > POISE_MAX_DENSE * 6 / 5)
        POISE_REFUSE("this needs a full matrix of %d rows, and the limit is %d", n,
                     POISE_MAX_DENSE);
    return poise_vector(pool, (size_t)n * (size_t)n);
}

double *poise_identity(poise_pool *pool, int n)
{
    double *identity = poise_matrix(pool, n);
    for (int i = 0; i < n; i++)
        POISE_AT(identity, n, i, i) = 1;
    return identity;
}

double poise_distance(int n, const double *a, const double *b, const double *size)
{
    double largest = 0;
    for (int i = 0; i < n; i++) {
        double gap = fabs(a[i] - (b ? b[i] : 0));
        if (isnan(gap))
            return NAN;
        if (gap > largest * size[i])
            largest = gap / size[i];
    }
    return largest;
}

poise_solver *poise_solver_new(poise_pool *pool, int capacity)
{
    poise_solver *s = POISE_NEW(pool, poise_solver, 1);
    s->scaled = poise_matrix(pool, capacity);
    s->lu = poise_matrix(pool, capacity);
    s->row_scale = poise_vector(pool, 2 * (size_t)capacity);
    s->column_scale = s->row_scale + capacity;
    s->pivot = POISE_NEW(pool, int, capacity);
    return s;
}

static bool factor_small(int n, double *a, int *pivot)
{
    for (int k = 0; k < n; k++) {
        int best = k;
        for (int i = k + 1; i < n; i++)
            best = fabs(POISE_AT(a, n, i, k)) > fabs(POISE_AT(a, n, best, k)) ? i : best;
        pivot[k] = best + 1;
        double head = POISE_AT(a, n, best, k);
        if (head == 0)
            return false;
        for (int j = 0; j < n && best != k; j++) {
            double held = POISE_AT(a, n, k, j);
            POISE_AT(a, n, k, j) = POISE_AT(a, n, best, j);
            POISE_AT(a, n, best, j) = held;
        }
        for (int i = k + 1; i < n; i++) {
            double factor = POISE_AT(a, n, i, k) /= head;
            for (int j = k + 1; j < n; j++)
                POISE_AT(a, n, i, j) -= factor * POISE_AT(a, n, k, j);
        }
    }
    return true;
}

static void solve_small(int n, const double *lu, const int *pivot, double *b)
{
    for (int i = 0; i < n; i++) {
        double sum = b[pivot[i] - 1];
        b[pivot[i] - 1] = b[i];
        for (int j = 0; j < i; j++)
            sum -= POISE_AT(lu, n, i, j) * b[j];
        b[i] = sum;
    }
    for (int i = n - 1; i >= 0; i--) {
        for (int j = i + 1; j < n; j++)
            b[i] -= POISE_AT(lu, n, i, j) * b[j];
        b[i] /= POISE_AT(lu, n, i, i);
    }
}

static double reciprocal(double largest)
{
    return largest >= DBL_MIN ? 1 / largest : 1;
}

/// Scales rows, then columns, so that the largest element of each is 1.
static void equilibrate(poise_solver *s, const double *a, const double *size)
{
    const int n = s->n;
    for (int i = 0; i < n; i++) {
        s->row_scale[i] = 0;
        s->column_scale[i] = size ? size[i] : 1;
    }
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            s->row_scale[i] =
                poise_larger(s->row_scale[i], fabs(POISE_AT(a, n, i, j)) * s->column_scale[j]);
    for (int i = 0; i < n; i++)
        s->row_scale[i] = reciprocal(s->row_scale[i]);
    for (int j = 0; j < n; j++) {
        double largest = 0;
        for (int i = 0; i < n; i++)
            largest = poise_larger(largest, fabs(POISE_AT(a, n, i, j)) * s->row_scale[i]);
        s->column_scale[j] = reciprocal(largest);
        for (int i = 0; i < n; i++)
            POISE_AT(s->lu, n, i, j) = POISE_AT(s->scaled, n, i, j) =
                POISE_AT(a, n, i, j) * s->row_scale[i] * s->column_scale[j];
    }
}

/// Returns whether it is regular.
static bool factor_scaled(poise_solver *s, const double *a, const double *size)
{
    const int n = s->n;
    equilibrate(s, a, size);
    s->singular =
        !(n <= POISE_SMALL_SOLVE ? factor_small : poise_lapack_factor)(n, s->lu, s->pivot);
    s->sign = 1;
    for (int i = 0; i < n && !s->singular; i++) {
        double head = POISE_AT(s->lu, n, i, i);
        s->singular = !(fabs(head) > LEAST_PIVOT);
        s->sign *= (head < 0) != (s->pivot[i] != i + 1) ? -1 : 1;
    }
    s->sign = s->singular ? 0 : s->sign;
    return !s->singular;
}

bool poise_solver_factor(poise_solver *s, int n, const double *a, const double *size)
{
    s->n = n;
    if (!poise_all_finite(a, (size_t)n * n))
        return false;
    // Sizes that fall steadily along a chain make a sound matrix look singular. One that really is
    // needs them, for its shortest answer.
    if (!factor_scaled(s, a, size) && size && n > POISE_SMALL_SOLVE && !factor_scaled(s, a, NULL))
        factor_scaled(s, a, size);
    return true;
}

poise_solver *poise_solver_for(poise_pool *pool, const poise_square *m)
{
    if (!m->sparse)
        return poise_solver_new(pool, m->n);
    const poise_solver s = {.row_scale = poise_vector(pool, m->n),
                            poise_vector(pool, m->n),
                            .sparse = poise_sparse_lu_new(pool),
                            poise_square_new(pool, m->n, true, false)};
    return POISE_CLONE(pool, &s, 1);
}

/// Only rows are scaled, since the choice of pivots heeds nothing else.
static void scale_entries(poise_solver *s, const poise_square *m, const double *size)
{
    poise_square *scaled = &s->scaled_entries;
    poise_square_clear(scaled, m->n);
    poise_square_add_all(scaled, 0, 0, 1, m);
    poise_square_tidy(scaled);
    for (int i = 0; i < m->n; i++) {
        s->row_scale[i] = 0;
        s->column_scale[i] = size ? size[i] : 1;
    }
    for (size_t k = 0; k < scaled->count; k++) {
        scaled->a[k] *= s->column_scale[scaled->column[k]];
        s->row_scale[scaled->row[k]] += fabs(scaled->a[k]);
    }
    for (int i = 0; i < m->n; i++)
        s->row_scale[i] = reciprocal(s->row_scale[i]);
    for (size_t k = 0; k < scaled->count; k++)
        scaled->a[k] *= s->row_scale[scaled->row[k]];
}

static bool factor_entries(poise_solver *s, const poise_square *m, const double *size)
{
    scale_entries(s, m, size);
    const poise_pivots pivots = poise_sparse_factor(s->sparse, &s->scaled_entries, false)
                                    ? poise_sparse_pivots(s->sparse)
                                    : (poise_pivots){0};
    s->singular = !(pivots.smallest > LEAST_PIVOT);
    s->sign = s->singular ? 0 : pivots.sign;
    return !s->singular;
}

bool poise_solver_take(poise_solver *s, const poise_square *m, const double *size)
{
    if (!m->sparse)
        return poise_solver_factor(s, m->n, m->a, size);
    s->n = m->n;
    if (!poise_all_finite(m->a, m->count))
        return false;
    if (factor_entries(s, m, size) || (size && factor_entries(s, m, NULL)))
        return true;
    poise_square_shift(&s->scaled_entries, -sqrt(LEAST_SINGULAR_VALUE));
    poise_square_tidy(&s->scaled_entries);
    return poise_sparse_factor(s->sparse, &s->scaled_entries, false);
}

static void scale_rows(int n, double *b, int columns, const double *scale)
{
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < n; i++)
            POISE_AT(b, n, i, j) *= scale[i];
}

void poise_solver_solve(const poise_solver *s, double *b, int columns)
{
    const int n = s->n;
    scale_rows(n, b, columns, s->row_scale);
    if (s->sparse)
        poise_sparse_solve(s->sparse, b, columns);
    else if (!s->singular && n > POISE_SMALL_SOLVE)
        poise_lapack_solve(n, s->lu, s->pivot, b, columns);
    for (int j = 0; j < columns && !s->sparse; j++) {
        if (s->singular)
            poise_least_squares(n, s->scaled, &POISE_AT(b, n, 0, j), LEAST_SINGULAR_VALUE);
        else if (n <= POISE_SMALL_SOLVE)
            solve_small(n, s->lu, s->pivot, &POISE_AT(b, n, 0, j));
    }
    scale_rows(n, b, columns, s->column_scale);
}

static void drop(double *values, int count, int index)
{
    poise_copy(values + index, values + index + 1, count - index - 1);
}

bool poise_restrict(poise_uncertain *m, double *constraint, int count, int stride,
                    const double *size)
{
    const int n = m->n;
    int gone = 0;
    for (int j = 1; j < n; j++)
        if (fabs(constraint[j]) * size[m->state[j]] >=
            fabs(constraint[gone]) * size[m->state[gone]])
            gone = j;
    if (n == 0 || constraint[gone] == 0)
        return false;
    // x[gone] is the sum of `weight` times each other coordinate.
    for (int j = 0; j < n; j++) {
        double weight = -constraint[j] / constraint[gone];
        if (j == gone || weight == 0)
            continue;
        for (int i = 0; i < n; i++) {
            double term = weight * POISE_AT(m->a, n, i, gone);
            POISE_AT(m->error, n, i, j) +=
                fabs(weight) * POISE_AT(m->error, n, i, gone) + 2 * DBL_EPSILON * fabs(term);
            POISE_AT(m->a, n, i, j) += term;
        }
        for (int k = 1; k < count; k++)
            POISE_AT(constraint, stride, j, k) += weight * POISE_AT(constraint, stride, gone, k);
    }
    size_t kept = 0;
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n && j != gone; i++) {
            if (i != gone) {
                m->a[kept] = POISE_AT(m->a, n, i, j);
                m->error[kept++] = POISE_AT(m->error, n, i, j);
            }
        }
    }
    for (int k = 1; k < count; k++)
        drop(&POISE_AT(constraint, stride, 0, k), n, gone);
    for (int j = gone; j + 1 < n; j++)
        m->state[j] = m->state[j + 1];
    m->n--;
    return true;
}
