#include "numeric/square.h"

#include "numeric/linear.h"

#include <string.h>

poise_square poise_square_new(poise_pool *pool, int n, bool sparse, bool with_errors)
{
    if (sparse)
        return (poise_square){pool, n, true, .error = with_errors ? poise_vector(pool, 1) : NULL};
    return poise_square_of(n, poise_matrix(pool, n), with_errors ? poise_matrix(pool, n) : NULL);
}

poise_square poise_square_of(int n, double *a, double *error)
{
    return (poise_square){NULL, n, false, (size_t)n * n, a, error};
}

void poise_square_clear(poise_square *m, int n)
{
    m->n = n;
    m->count = m->sparse ? 0 : (size_t)n * n;
    for (size_t k = 0; k < m->count; k++)
        m->a[k] = 0;
    if (m->error)
        memset(m->error, 0, m->count * sizeof *m->error);
}

poise_square poise_square_clone(poise_pool *pool, const poise_square *m)
{
    poise_square copy = {pool,
                         m->n,
                         m->sparse,
                         m->count,
                         POISE_CLONE(pool, m->a, m->count),
                         m->error ? POISE_CLONE(pool, m->error, m->count) : NULL};
    copy.row = m->sparse ? POISE_CLONE(pool, m->row, m->count) : NULL;
    copy.column = m->sparse ? POISE_CLONE(pool, m->column, m->count) : NULL;
    return copy;
}

poise_square poise_in_full(poise_pool *pool, const poise_square *m)
{
    if (!m->sparse)
        return *m;
    poise_square full = poise_square_new(pool, m->n, false, m->error);
    poise_square_add_all(&full, 0, 0, 1, m);
    return full;
}

static void make_room(poise_square *m, size_t extra)
{
    m->a = poise_reserve(m->pool, m->a, m->count, extra, sizeof *m->a);
    m->row = poise_reserve(m->pool, m->row, m->count, extra, sizeof *m->row);
    m->column = poise_reserve(m->pool, m->column, m->count, extra, sizeof *m->column);
    if (m->error)
        m->error = poise_reserve(m->pool, m->error, m->count, extra, sizeof *m->error);
    m->room = m->count + extra;
}

size_t poise_square_append(poise_square *m, int row, int column, double value)
{
    if (m->count >= m->room)
        make_room(m, m->count / 2 + 6 * (size_t)m->n + 1);
    m->a[m->count] = value;
    m->row[m->count] = row;
    m->column[m->count] = column;
    if (m->error)
        m->error[m->count] = 0;
    return m->count++;
}

void poise_square_add_all(poise_square *to, int row, int column, double factor,
                          const poise_square *from)
{
    for (size_t k = 0; k < from->count; k++) {
        const size_t at = poise_square_add(to, row + poise_row_of(from, k),
                                           column + poise_column_of(from, k), factor * from->a[k]);
        if (to->error && from->error)
            to->error[at] += fabs(factor) * from->error[k];
    }
}

void poise_square_shift(poise_square *m, double value)
{
    for (int i = 0; i < m->n; i++)
        poise_square_add(m, i, i, value);
}

void poise_square_zero(poise_square *m, const bool *rows, const bool *columns)
{
    for (size_t k = 0; k < m->count; k++) {
        if (!(rows && rows[poise_row_of(m, k)]) && !(columns && columns[poise_column_of(m, k)]))
            continue;
        m->a[k] = 0;
        if (m->error)
            m->error[k] = 0;
    }
}

/// A counting sort, which keeps the order of ties. `order` may be NULL.
static int *sorted_by(poise_pool *pool, const poise_square *m, const int *key, const int *order)
{
    int *next = POISE_NEW(pool, int, m->n + 1), *sorted = POISE_NEW(pool, int, m->count);
    for (size_t k = 0; k < m->count; k++)
        next[key[k] + 1]++;
    for (int i = 0; i < m->n; i++)
        next[i + 1] += next[i];
    for (size_t k = 0; k < m->count; k++) {
        const int entry = order ? order[k] : (int)k;
        sorted[next[key[entry]]++] = entry;
    }
    return sorted;
}

void poise_square_tidy(poise_square *m)
{
    if (!m->sparse)
        return;
    POISE_SCRATCH(scratch);
    poise_square_shift(m, 0);
    const poise_square given = poise_square_clone(scratch, m);
    const int *order = sorted_by(scratch, m, m->column, sorted_by(scratch, m, m->row, NULL));
    m->count = 0;
    for (size_t k = 0; given.row && k < given.count; k++) {
        const int entry = order[k];
        if (!k || given.row[entry] != m->row[m->count - 1] ||
            given.column[entry] != m->column[m->count - 1])
            poise_square_append(m, given.row[entry], given.column[entry], 0);
        m->a[m->count - 1] += given.a[entry];
        if (m->error && given.error)
            m->error[m->count - 1] += given.error[entry];
    }
}

int *poise_column_starts(poise_pool *pool, const poise_square *m)
{
    int *start = POISE_NEW(pool, int, m->n + 1);
    for (size_t k = 0; k < m->count; k++)
        start[m->column[k] + 1] = (int)k + 1;
    return start;
}

double *poise_diagonal(poise_pool *pool, const poise_square *m)
{
    double *diagonal = poise_vector(pool, m->n);
    for (size_t k = 0; k < m->count; k += m->sparse ? 1 : m->n + 1)
        diagonal[poise_row_of(m, k)] += poise_row_of(m, k) == poise_column_of(m, k) ? m->a[k] : 0;
    return diagonal;
}

void poise_square_times(const poise_square *m, const double *x, double *y)
{
    if (!m->sparse) {
        poise_multiply(m->n, m->n, 1, m->a, x, y);
        return;
    }
    memset(y, 0, m->n * sizeof *y);
    for (size_t k = 0; k < m->count; k++)
        y[m->row[k]] += m->a[k] * x[m->column[k]];
}
