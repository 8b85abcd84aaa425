/// A square matrix as a list of entries: all of them, by column, or only those that may not be
/// zero. Code that goes through the entries serves both.
#ifndef POISE_NUMERIC_SQUARE_H
#define POISE_NUMERIC_SQUARE_H

#include "numeric/lapack.h"

typedef struct poise_square {
    poise_pool *pool;
    int n;
    bool sparse;
    size_t count;
    double *a;
    double *error;     ///< A bound for each entry, or NULL.
    int *row, *column; ///< If it is sparse. Entries at one place add up, until it is tidied.
    size_t room;
} poise_square;

/// Of zeros.
poise_square poise_square_new(poise_pool *pool, int n, bool sparse, bool with_errors);
/// Makes it zero, and no larger than it was made.
void poise_square_clear(poise_square *m, int n);
/// A view of a full matrix. `error` may be NULL.
poise_square poise_square_of(int n, double *a, double *error);
poise_square poise_square_clone(poise_pool *pool, const poise_square *m);
/// The same matrix in full. That may be `m` itself.
poise_square poise_in_full(poise_pool *pool, const poise_square *m);

/// Returns the entry's number.
size_t poise_square_append(poise_square *m, int row, int column, double value);

static inline size_t poise_square_add(poise_square *m, int row, int column, double value)
{
    if (m->sparse)
        return poise_square_append(m, row, column, value);
    POISE_AT(m->a, m->n, row, column) += value;
    return row + (size_t)column * m->n;
}

static inline int poise_row_of(const poise_square *m, size_t entry)
{
    return m->sparse ? m->row[entry] : (int)((unsigned)entry % (unsigned)m->n);
}

static inline int poise_column_of(const poise_square *m, size_t entry)
{
    return m->sparse ? m->column[entry] : (int)((unsigned)entry / (unsigned)m->n);
}

/// Adds `factor` times `from`, with its first element at (row, column).
void poise_square_add_all(poise_square *to, int row, int column, double factor,
                          const poise_square *from);
/// Adds `value` down the diagonal.
void poise_square_shift(poise_square *m, double value);
/// Either list of marks may be NULL.
void poise_square_zero(poise_square *m, const bool *rows, const bool *columns);
/// Leaves one entry at each place, by column and then by row, with the whole diagonal among them.
void poise_square_tidy(poise_square *m);
/// For a sparse one that is tidy: the first entry of each column, and then the count.
int *poise_column_starts(poise_pool *pool, const poise_square *m);
double *poise_diagonal(poise_pool *pool, const poise_square *m);
/// y = m x.
void poise_square_times(const poise_square *m, const double *x, double *y);

#endif
