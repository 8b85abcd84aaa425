#include "numeric/sparse.h"

#include <stdlib.h>

bool poise_has_sparse(void)
{
    return false;
}

poise_sparse_lu *poise_sparse_lu_new(poise_pool *pool)
{
    (void)pool;
    POISE_REFUSE("this build has no sparse algebra: it needs KLU and ARPACK");
}

bool poise_sparse_factor(poise_sparse_lu *lu, const poise_square *m, bool on_diagonal)
{
    (void)lu, (void)m, (void)on_diagonal;
    abort();
}

void poise_sparse_solve(poise_sparse_lu *lu, double *b, int columns)
{
    (void)lu, (void)b, (void)columns;
    abort();
}

poise_pivots poise_sparse_pivots(const poise_sparse_lu *lu)
{
    (void)lu;
    abort();
}

poise_ritz poise_arnoldi(poise_pool *pool, poise_operator op, int wanted, double tolerance,
                         int restarts, bool anyhow)
{
    (void)pool, (void)op, (void)wanted, (void)tolerance, (void)restarts, (void)anyhow;
    abort();
}
