#include "numeric/spectrum.h"

#include <complex.h>
#include <float.h>

/// First-order estimates are widened by this much.
static const double SAFETY = 4;

/// Log scales that make |a(i,j)| = |a(j,i)| along a spanning tree; false if signs forbid it.
static bool tree_scales(int n, const double *a, double *scale)
{
    POISE_SCRATCH(scratch);
    int *queue = POISE_NEW(scratch, int, n), count = 0;
    bool *seen = POISE_NEW(scratch, bool, n);
    for (int next = 0, root = 0; next < n; next++) {
        for (; next == count; root++) {
            if (!seen[root])
                seen[queue[count++] = root] = true;
        }
        int j = queue[next];
        for (int i = 0; i < n; i++) {
            double down = POISE_AT(a, n, i, j), up = POISE_AT(a, n, j, i);
            if ((down > 0) != (up > 0) || (down < 0) != (up < 0))
                return false;
            if (down != 0 && !seen[i]) {
                seen[queue[count++] = i] = true;
                scale[i] = scale[j] + log(down / up) / 2;
            }
        }
    }
    return true;
}

bool poise_symmetrise(int n, double *a, double *companion)
{
    POISE_SCRATCH(scratch);
    double *scale = poise_vector(scratch, n);
    if (!tree_scales(n, a, scale))
        return false;
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < j; i++) {
            double up = POISE_AT(a, n, i, j), down = POISE_AT(a, n, j, i);
            double slack = 16 * DBL_EPSILON * (1 + fabs(scale[i]) + fabs(scale[j]));
            if (up != 0 && !(fabs(log(up / down) / 2 - (scale[i] - scale[j])) <= slack))
                return false;
        }
    }
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n; i++) {
            double *up = &POISE_AT(a, n, i, j), *down = &POISE_AT(a, n, j, i);
            if (i < j && *up != *down)
                *up = *down = copysign(sqrt(fabs(*up)) * sqrt(fabs(*down)), *up);
            if (companion && POISE_AT(companion, n, i, j) != 0)
                POISE_AT(companion, n, i, j) *= exp(scale[j] - scale[i]);
        }
    }
    return true;
}

static double complex component(const poise_eigensystem *e, const double *vectors, int n, int i,
                                int k)
{
    const double *at = &POISE_AT(vectors, n, i, k);
    return e->im[k] == 0 ? *at : e->im[k] > 0 ? at[0] + at[n] * I : at[-n] - at[0] * I;
}

static double size_of(double complex z)
{
    return fabs(creal(z)) + fabs(cimag(z));
}

void poise_rank_share(poise_eigenvalue *value, int state, double share)
{
    for (int k = 0; k < POISE_LEADING_STATES; k++) {
        if (share > value->share[k] * (1 + 1e-9)) {
            int held_state = value->state[k];
            double held_share = value->share[k];
            value->state[k] = state;
            value->share[k] = share;
            state = held_state;
            share = held_share;
        }
    }
}

/// |y| (E |x| + |A x - λ x|) / |y x| bounds the error to first order, in any units.
static void estimate(const poise_uncertain *m, const poise_eigensystem *e, poise_eigenvalue *out)
{
    POISE_SCRATCH(scratch);
    const int n = m->n;
    size_t area = (size_t)n * n;
    double *image = poise_vector(scratch, 3 * area), *sizes = image + area, *spread = sizes + area;
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            POISE_AT(sizes, n, i, k) = size_of(component(e, e->right, n, i, k));
    poise_multiply(n, n, n, m->a, e->right, image);
    poise_multiply(n, n, n, m->error, sizes, spread);
    for (int k = 0; k < n; k++) {
        double complex value = e->re[k] + e->im[k] * I, overlap = 0;
        double bound = 0, total = 0;
        out[k] = (poise_eigenvalue){.re = e->re[k], .im = e->im[k]};
        for (int i = 0; i < n; i++) {
            double complex x = component(e, e->right, n, i, k),
                           y = conj(component(e, e->left, n, i, k));
            double residual = size_of(component(e, image, n, i, k) - value * x);
            double share = sqrt(creal(x * y) * creal(x * y) + cimag(x * y) * cimag(x * y));
            bound += size_of(y) * (POISE_AT(spread, n, i, k) + residual);
            overlap += x * y;
            total += share;
            poise_rank_share(&out[k], m->state[i], share);
        }
        out[k].error = bound > 0 || overlap == 0 ? SAFETY * (bound + DBL_MIN) / cabs(overlap) : 0;
        for (int s = 0; s < POISE_LEADING_STATES; s++)
            out[k].share[s] /= total > 0 ? total : 1;
    }
}

static double gap(const poise_eigenvalue *a, const poise_eigenvalue *b)
{
    return fabs(a->re - b->re) + fabs(a->im - b->im);
}

/// Rounding splits a repeated eigenvalue by a root of the error, and makes the first-order estimate
/// meaningless; the mean of the pieces is accurate.
static void mend_clusters(const poise_uncertain *m, const poise_eigensystem *e,
                          poise_eigenvalue *out)
{
    POISE_SCRATCH(scratch);
    const int n = m->n;
    double noise = 0;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            noise =
                poise_larger(noise, POISE_AT(m->error, n, i, j) * e->balance[j] / e->balance[i]);
    noise = SAFETY * n * (DBL_EPSILON + noise / e->norm);
    for (int k = 0; k < n; k++) {
        int near = 0;
        for (int j = 0; j < n; j++)
            near += gap(&out[k], &out[j]) <= fmin(out[k].error, 1e-3 * e->norm);
        if (near > 1)
            out[k].error = fmin(out[k].error, e->norm * pow(noise, 1.0 / near));
    }
    const poise_eigenvalue *raw = POISE_CLONE(scratch, out, n);
    for (int k = 0; k < n; k++) {
        double re = 0, im = 0, count = 0;
        for (int j = 0; j < n; j++) {
            if (j == k || gap(&raw[k], &raw[j]) <= fmin(raw[k].error, raw[j].error)) {
                re += raw[j].re;
                im += raw[j].im;
                count++;
            }
        }
        out[k].re = re / count;
        out[k].im = fabs(im / count) > 1e-3 * out[k].error ? im / count : 0;
        out[k].error += gap(&out[k], &raw[k]);
    }
}

static poise_uncertain block_of(poise_pool *pool, const poise_uncertain *whole, const int *members,
                                int n)
{
    poise_uncertain m = {n, poise_matrix(pool, n), poise_matrix(pool, n), POISE_NEW(pool, int, n)};
    for (int j = 0; j < n; j++) {
        m.state[j] = whole->state ? whole->state[members[j]] : members[j];
        for (int i = 0; i < n; i++) {
            size_t from = members[i] + (size_t)members[j] * whole->n;
            POISE_AT(m.a, n, i, j) = whole->a[from];
            POISE_AT(m.error, n, i, j) =
                2 * DBL_EPSILON * fabs(whole->a[from]) + (whole->error ? whole->error[from] : 0);
        }
    }
    return m;
}

bool poise_block_spectrum(poise_uncertain m, poise_eigenvalue *out)
{
    POISE_SCRATCH(scratch);
    const int n = m.n;
    if (n == 1) {
        *out = (poise_eigenvalue){m.a[0], 0, SAFETY * m.error[0], {m.state[0]}, {1}};
        return isfinite(m.a[0]);
    }
    // A lopsided chain, such as fire in a wind, is hopeless for the general algorithm, and easy
    // once it is symmetric.
    poise_eigensystem e;
    bool symmetric = n > 2 && poise_symmetrise(n, m.a, m.error);
    if (!(symmetric ? poise_eigen_symmetric(scratch, n, m.a, &e)
                    : poise_eigen(scratch, n, m.a, true, &e)))
        return false;
    estimate(&m, &e, out);
    if (!symmetric)
        mend_clusters(&m, &e, out);
    return true;
}

/// Tarjan's search for the sets of states that feed back into one another.
typedef struct blocks {
    const poise_uncertain *m;
    int *order, *low, *stack;
    poise_block_solver *solve;
    void *context;
    int visited, depth;
    bool solved;
} blocks;

static void visit(blocks *b, int j)
{
    const int n = b->m->n, bottom = b->depth;
    b->order[j] = b->low[j] = ++b->visited;
    b->stack[b->depth++] = j;
    for (int i = 0; i < n; i++) {
        if (POISE_AT(b->m->a, n, i, j) == 0)
            continue;
        if (!b->order[i])
            visit(b, i);
        b->low[j] = b->low[i] < b->low[j] ? b->low[i] : b->low[j];
    }
    if (b->low[j] != b->order[j])
        return;
    POISE_SCRATCH(scratch);
    b->solved &=
        b->solve(b->context, block_of(scratch, b->m, b->stack + bottom, b->depth - bottom));
    while (b->depth > bottom)
        b->low[b->stack[--b->depth]] = n + 1;
}

bool poise_each_block(const poise_uncertain *m, poise_block_solver *solve, void *context)
{
    POISE_SCRATCH(scratch);
    const int n = m->n;
    int *room = POISE_NEW(scratch, int, 3 * (size_t)n);
    blocks b = {m, room, room + n, room + 2 * (size_t)n, solve, context, .solved = true};
    for (int j = 0; j < n; j++)
        if (!b.order[j])
            visit(&b, j);
    return b.solved && poise_all_finite(m->a, (size_t)n * n);
}

static bool append_spectrum(void *context, poise_uncertain block)
{
    poise_eigenvalue **end = context;
    *end += block.n;
    return poise_block_spectrum(block, *end - block.n);
}

// Block by block, so that a slow state is not drowned by the rounding of a fast one that it drives.
poise_eigenvalue *poise_spectrum(poise_pool *pool, const poise_uncertain *m)
{
    poise_eigenvalue *out = POISE_NEW(pool, poise_eigenvalue, m->n), *end = out;
    return poise_each_block(m, append_spectrum, &end) ? out : NULL;
}
