// Classification by Lyapunov's inertia theorem: if -(P A + A'P) is positive definite, A has as many
// unstable eigenvalues as P has negative ones. For a map, A'P A joins the sum. One P, made from
// LAPACK's eigenvectors, serves for all nearby matrices, and checking it is a Cholesky
// factorisation.
#include "analysis/map/lanes.h"
#include "numeric/spectrum.h"

enum { MOST_RENEWALS = 6 };

poise_certificate *poise_certificate_new(poise_pool *pool, int n, bool is_map)
{
    const size_t area = (size_t)n * n;
    poise_certificate *c = POISE_NEW(pool, poise_certificate, 1);
    *c = (poise_certificate){n,
                             is_map,
                             false,
                             false,
                             poise_matrix(pool, n),
                             poise_vector(pool, n),
                             POISE_NEW(pool, poise_lanes, area),
                             POISE_NEW(pool, poise_lanes, area),
                             POISE_NEW(pool, poise_lanes, area)};
    return c;
}

/// P is the sum over the left eigenvectors y of y y' / -growth, which makes the tested matrix about
/// the sum of y y'. Returns whether the lane's eigenvalues allow one.
static bool renew(poise_certificate *c, const poise_lanes *a, int lane)
{
    POISE_SCRATCH(scratch);
    const int n = c->n;
    double *matrix = poise_matrix(scratch, n);
    poise_eigensystem e;
    for (int k = 0; k < n * n; k++) {
        matrix[k] = a[k][lane];
        c->form[k] = 0;
    }
    c->stable = c->valid = poise_eigen(scratch, n, matrix, true, &e);
    poise_copy(c->balance, e.balance, n);
    for (int k = 0; k < n && c->valid; k++) {
        double growth = poise_growth(c->is_map, e.re[k], e.im[k]), *y = &POISE_AT(e.left, n, 0, k),
               length = 0;
        const double *partner = e.im[k] > 0 ? y + n : e.im[k] < 0 ? y - n : y;
        c->valid = fabs(growth) > 1e-9 * e.norm;
        c->stable &= growth < 0;
        for (int i = 0; i < n; i++)
            length += (y[i] * y[i] + partner[i] * partner[i]) * e.balance[i] * e.balance[i];
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++)
                POISE_AT(c->form, n, i, j) -=
                    y[i] * e.balance[i] * y[j] * e.balance[j] / (length * growth);
    }
    return c->valid;
}

POISE_VECTORISED static void apply(const poise_certificate *c, const poise_lanes *a,
                                   const double *doubt, double *code)
{
    const int n = c->n;
    poise_lanes *b = c->scaled, *pb = c->product, *q = c->test, norm = {0}, good;
    double form_norm = 0;
    for (int k = 0; k < n * n; k++) {
        const double scale = c->balance[k / n] / c->balance[k % n];
        form_norm += c->form[k] * c->form[k];
        POISE_EACH_LANE(lane)
        {
            b[k][lane] = a[k][lane] * scale;
            norm[lane] += b[k][lane] * b[k][lane];
        }
    }
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n; i++) {
            poise_lanes sum = {0};
            for (int k = 0; k < n; k++)
                POISE_EACH_LANE(lane) sum[lane] += c->form[i + k * n] * b[k + j * n][lane];
            POISE_EACH_LANE(lane) pb[i + j * n][lane] = sum[lane];
        }
    }
    form_norm = sqrt(form_norm);
    POISE_EACH_LANE(lane)
    {
        norm[lane] = 2 * (1e-13 + doubt[lane]) * form_norm *
                     (sqrt(norm[lane]) + (c->is_map ? norm[lane] : 0));
        good[lane] = 1;
    }
    for (int j = 0; j < n; j++) {
        for (int i = j; i < n; i++) {
            double *entry = q[i + j * n];
            POISE_EACH_LANE(lane)
            entry[lane] = -pb[i + j * n][lane] - pb[j + i * n][lane] - (i == j ? norm[lane] : 0);
            for (int k = 0; k < n && c->is_map; k++)
                POISE_EACH_LANE(lane) entry[lane] -= b[k + i * n][lane] * pb[k + j * n][lane];
            // Above the diagonal go the entries below it, each over its column's pivot.
            for (int k = 0; k < j; k++)
                POISE_EACH_LANE(lane) entry[lane] -= q[i + k * n][lane] * q[k + j * n][lane];
            if (i == j)
                POISE_EACH_LANE(lane)
                {
                    good[lane] = entry[lane] > 0 ? good[lane] : 0;
                    entry[lane] = 1 / entry[lane];
                }
            else
                POISE_EACH_LANE(lane) q[j + i * n][lane] = entry[lane] * q[j + j * n][lane];
        }
    }
    const double proved = c->stable ? POISE_LANE_STABLE : POISE_LANE_UNSTABLE;
    POISE_EACH_LANE(lane) code[lane] = good[lane] != 0 ? proved : code[lane];
}

void poise_lanes_certify(poise_certificate *c, const poise_lanes *a, const double *doubt,
                         double *code)
{
    POISE_EACH_LANE(lane) code[lane] = POISE_LANE_UNSURE;
    if (c->valid)
        apply(c, a, doubt, code);
    for (int lane = 0, renewals = 0; lane < POISE_LANES && renewals < MOST_RENEWALS; lane++) {
        int end = lane;
        while (end < POISE_LANES && code[end] == POISE_LANE_UNSURE && doubt[end] < 1e-4)
            end++;
        if (end > lane && ++renewals && renew(c, a, (lane + end) / 2))
            apply(c, a, doubt, code);
        lane = end > lane && code[(lane + end) / 2] == POISE_LANE_UNSURE ? end : lane;
    }
}
