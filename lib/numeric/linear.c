#include "numeric/linear.h"

#include <float.h>

double *poise_matrix(poise_pool *pool, int n)
{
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
        s->singular = !(fabs(head) > 4 * DBL_EPSILON);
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
    if (!s->singular && n > POISE_SMALL_SOLVE)
        poise_lapack_solve(n, s->lu, s->pivot, b, columns);
    for (int j = 0; j < columns; j++) {
        if (s->singular)
            poise_least_squares(n, s->scaled, &POISE_AT(b, n, 0, j), 1e-13);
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
