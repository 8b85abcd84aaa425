#include "numeric/sparse.h"

#include "base/library.h"
#include "base/progress.h"
#include "base/random.h"

#include <arpack.h>
#include <pthread.h>
#include <string.h>
#include <suitesparse/klu.h>

#define KLU_CALLS(X)                                                                               \
    X(klu_defaults)                                                                                \
    X(klu_analyze) X(klu_factor) X(klu_solve) X(klu_free_symbolic) X(klu_free_numeric)
#define ARPACK_CALLS(X) X(dnaupd_c) X(dneupd_c)
POISE_LIBRARY(klu, POISE_KLU, KLU_CALLS, NULL, .plain_c = true);
POISE_LIBRARY(arpack, POISE_ARPACK, ARPACK_CALLS, NULL, .plain_c = true);

bool poise_has_sparse(void)
{
    return true;
}

struct poise_sparse_lu {
    poise_pool *pool;
    klu_common common;
    klu_symbolic *symbolic;
    klu_numeric *numeric;
    int *start, *row; ///< The pattern that was ordered. Most matrices have the same one again.
};

static void free_lu(void *object)
{
    poise_sparse_lu *lu = object;
    klu.klu_free_numeric(&lu->numeric, &lu->common);
    klu.klu_free_symbolic(&lu->symbolic, &lu->common);
}

poise_sparse_lu *poise_sparse_lu_new(poise_pool *pool)
{
    poise_library_need(&klu_library);
    poise_sparse_lu *lu = POISE_NEW(pool, poise_sparse_lu, 1);
    lu->pool = pool;
    klu.klu_defaults(&lu->common);
    lu->common.btf = false;
    lu->common.scale = 0;
    return poise_own(pool, lu, free_lu);
}

bool poise_sparse_factor(poise_sparse_lu *lu, const poise_square *m, bool on_diagonal)
{
    const double usual_preference = 1e-3;
    POISE_SCRATCH(scratch);
    poise_keep_alive();
    const int *start = poise_column_starts(scratch, m);
    klu.klu_free_numeric(&lu->numeric, &lu->common);
    if (!lu->symbolic || lu->symbolic->n != m->n ||
        memcmp(start, lu->start, (m->n + 1) * sizeof *start) != 0 ||
        memcmp(m->row, lu->row, m->count * sizeof *m->row) != 0) {
        free_lu(lu);
        lu->start = memcpy(poise_reserve(lu->pool, lu->start, 0, m->n + 1, sizeof *start), start,
                           (m->n + 1) * sizeof *start);
        lu->row = memcpy(poise_reserve(lu->pool, lu->row, 0, m->count, sizeof *m->row), m->row,
                         m->count * sizeof *m->row);
        lu->symbolic = klu.klu_analyze(m->n, lu->start, lu->row, &lu->common);
    }
    lu->common.tol = on_diagonal ? 0 : usual_preference;
    if (lu->symbolic)
        lu->numeric = klu.klu_factor(lu->start, lu->row, m->a, lu->symbolic, &lu->common);
    if (lu->common.status < KLU_OK)
        poise_fail(POISE_NO_MEMORY, POISE_NOWHERE, "out of memory");
    return lu->numeric;
}

void poise_sparse_solve(poise_sparse_lu *lu, double *b, int columns)
{
    klu.klu_solve(lu->symbolic, lu->numeric, lu->symbolic->n, columns, b, &lu->common);
}

static int parity_of(const int *order, int n)
{
    POISE_SCRATCH(scratch);
    bool *seen = POISE_NEW(scratch, bool, n);
    int swaps = n;
    for (int first = 0; first < n; first++) {
        swaps -= !seen[first];
        for (int i = first; !seen[i]; i = order[i])
            seen[i] = true;
    }
    return swaps % 2;
}

poise_pivots poise_sparse_pivots(const poise_sparse_lu *lu)
{
    const int n = lu->symbolic->n, *rows = lu->numeric->Pnum, *columns = lu->symbolic->Q;
    const double *pivot = lu->numeric->Udiag;
    poise_pivots p = {0, memcmp(rows, columns, n * sizeof *rows) == 0, INFINITY,
                      .work = (double)lu->numeric->lnz + lu->numeric->unz};
    for (int i = 0; i < n; i++) {
        p.negative += pivot[i] < 0;
        p.smallest = fabs(pivot[i]) >= p.smallest ? p.smallest : fabs(pivot[i]);
    }
    p.sign = (p.negative + (p.on_diagonal ? 0 : parity_of(rows, n) + parity_of(columns, n))) % 2
                 ? -1
                 : 1;
    return p;
}

static void unlock(void *lock)
{
    pthread_mutex_unlock(lock);
}

/// `start` is spoilt. If too few converge, it receives a better one.
static poise_ritz iterate(poise_pool *pool, poise_operator op, double *start, int wanted,
                          double tolerance, int restarts)
{
    enum { SPARE_VECTORS = 18, OPTIONS = 11, POINTERS = 14, CONVERGED = 4, DONE = 99 };
    POISE_SCRATCH(scratch);
    const int n = op.n, basis = 2 * wanted + SPARE_VECTORS, room = 3 * basis * (basis + 2);
    double *v = poise_vector(scratch, (size_t)n * basis),
           *vectors = poise_vector(scratch, 3 * (size_t)n), *work = poise_vector(scratch, room),
           *re = poise_vector(scratch, basis), *im = poise_vector(scratch, basis);
    int options[OPTIONS] = {1, 0, restarts, 1, 0, 0, 1}, at[POINTERS], task = 0, info = 1;
    for (;;) {
        arpack.dnaupd_c(&task, "I", n, "LM", wanted, tolerance, start, basis, v, n, options, at,
                        vectors, work, room, &info);
        if (task == DONE)
            break;
        poise_keep_alive();
        op.apply(op.context, vectors + at[0] - 1, vectors + at[1] - 1);
        if (!poise_all_finite(vectors + at[1] - 1, n))
            return (poise_ritz){0};
    }
    if (info || options[CONVERGED] < wanted) {
        poise_copy(start, v, n);
        return (poise_ritz){0};
    }
    poise_ritz out = {0, poise_vector(pool, (size_t)n * (wanted + 2)), poise_vector(pool, basis),
                      POISE_NEW(pool, bool, basis)};
    arpack.dneupd_c(true, "A", POISE_NEW(scratch, int, basis), re, im, out.vectors, n, 0, 0,
                    poise_vector(scratch, 3 * (size_t)basis), "I", n, "LM", wanted, tolerance,
                    start, basis, v, n, options, at, vectors, work, room, &info);
    out.count = info ? 0 : options[CONVERGED];
    for (int k = 0; k < out.count; k++) {
        out.size[k] = hypot(re[k], im[k]);
        out.pairs[k] = im[k] != 0 && !(k && out.pairs[k - 1]);
    }
    return out;
}

poise_ritz poise_arnoldi(poise_pool *pool, poise_operator op, int wanted, double tolerance,
                         int restarts, bool anyhow)
{
    const double any_error = 1e6;
    // ARPACK keeps its state in static variables.
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    POISE_SCRATCH(scratch);
    poise_need_blas();
    poise_library_need(&arpack_library);
    double *start = poise_vector(scratch, op.n);
    uint64_t seed = 1;
    for (int i = 0; i < op.n; i++)
        start[i] = 0.3 + poise_signed_uniform(&seed);
    pthread_mutex_lock(&lock);
    poise_own(scratch, &lock, unlock);
    const poise_ritz found = iterate(pool, op, start, wanted, tolerance, restarts);
    return found.count || !anyhow ? found : iterate(pool, op, start, wanted, any_error, restarts);
}
