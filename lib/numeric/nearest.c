// Arnoldi's method on (A - σ)⁻¹ finds the eigenvalues nearest σ. Where they crowd, as they do on a
// grid, a rough pass moves σ closer first. Each value is the Rayleigh quotient of its vector, and
// its error comes from what is left of A x - λ x.
#include "numeric/nearest.h"

#include <complex.h>
#include <float.h>

typedef double complex number;

enum { RESTARTS = 4, ROUGH_RESTARTS = 12, APPROACHES = 8, STEPS = 4 };

static const double FINE = 1e-10, ROUGH = 1e-2, SCOUTING = 1e-3;
/// After a rough pass, the point keeps this share of its distance.
static const double CLOSER = 0.05;
/// As a share of the largest eigenvalue: the point keeps this far off, so that no mode drowns the
/// rest.
static const double CLEARANCE = 1e-7;
/// Residuals are widened by these. Without symmetry there is no left vector to say by how much.
static const double SAFETY = 4, LOPSIDED_SAFETY = 100;

static poise_eigenvalue value_of(const poise_part *part, const double *re, bool paired)
{
    POISE_SCRATCH(scratch);
    const poise_square *m = &part->matrix;
    double *image = poise_vector(scratch, 2 * (size_t)m->n), length = 0, residual = 0, doubt = 0;
    const double *im = paired ? re + m->n : poise_vector(scratch, m->n);
    poise_square_times(m, re, image);
    poise_square_times(m, im, image + m->n);
    number value = 0;
    for (int i = 0; i < m->n; i++) {
        value += __builtin_complex(re[i], -im[i]) * __builtin_complex(image[i], image[m->n + i]);
        length += re[i] * re[i] + im[i] * im[i];
    }
    value /= length;
    poise_eigenvalue v = {creal(value), part->symmetric ? 0 : fabs(cimag(value))};
    for (int i = 0; i < m->n; i++) {
        const number left =
            __builtin_complex(image[i], image[m->n + i]) - value * __builtin_complex(re[i], im[i]);
        residual += creal(left) * creal(left) + cimag(left) * cimag(left);
        poise_rank_share(&v, part->state[i], (re[i] * re[i] + im[i] * im[i]) / length);
        image[i] = fabs(re[i]) + fabs(im[i]);
    }
    for (size_t k = 0; k < m->count; k++)
        doubt += image[m->row[k]] * (m->error[k] + 2 * DBL_EPSILON * fabs(m->a[k])) *
                 image[m->column[k]];
    v.error = (part->symmetric ? SAFETY : LOPSIDED_SAFETY) * sqrt(residual / length) +
              SAFETY * doubt / length;
    v.im = v.im > sqrt(residual / length) + DBL_EPSILON * part->reach ? v.im : 0;
    return v;
}

/// The operator's largest comes first.
static poise_mode_list values_of(poise_pool *pool, const poise_part *part, poise_operator op,
                                 int wanted, double tolerance, int restarts)
{
    POISE_SCRATCH(scratch);
    const poise_ritz ritz =
        poise_arnoldi(scratch, op, wanted, tolerance, restarts, tolerance > FINE);
    poise_mode_list list = {0};
    double largest = 0;
    for (int k = 0; k < ritz.count; k += 1 + ritz.pairs[k]) {
        const double *x = &POISE_AT(ritz.vectors, op.n, 0, k);
        poise_eigenvalue v = value_of(part, x, ritz.pairs[k]);
        POISE_PUSH(pool, list.values, list.count, v);
        if (ritz.size[k] > largest) {
            largest = ritz.size[k];
            list.values[list.count - 1] = *list.values;
            *list.values = v;
        }
        v.im = 0 - v.im;
        if (ritz.pairs[k])
            POISE_PUSH(pool, list.values, list.count, v);
    }
    return list;
}

/// The real part of (A - σ)⁻¹. A complex σ is a real system of twice the size.
typedef struct inverse {
    poise_sparse_lu *lu;
    int n;
    double *room;
    bool doubled;
} inverse;

static void apply_inverse(void *context, const double *x, double *y)
{
    const inverse *v = context;
    for (int i = 0; i < v->n * (1 + v->doubled); i++)
        v->room[i] = i < v->n ? x[i] : 0;
    poise_sparse_solve(v->lu, v->room, 1);
    poise_copy(y, v->room, v->n);
}

static bool invert(inverse *v, const poise_square *m, number point)
{
    POISE_SCRATCH(scratch);
    v->doubled = cimag(point) != 0;
    poise_square shifted = poise_square_new(scratch, m->n * (1 + v->doubled), true, false);
    for (int half = 0; half <= v->doubled; half++)
        poise_square_add_all(&shifted, half * m->n, half * m->n, 1, m);
    for (int i = 0; i < m->n && v->doubled; i++) {
        poise_square_add(&shifted, i, m->n + i, cimag(point));
        poise_square_add(&shifted, m->n + i, i, -cimag(point));
    }
    poise_square_shift(&shifted, -creal(point));
    poise_square_tidy(&shifted);
    return poise_sparse_factor(v->lu, &shifted, false);
}

static bool is_outside(const poise_part *part, inverse *v, double point)
{
    const int above = poise_count_above(v->lu, &part->matrix, point);
    return above == 0 || above == v->n;
}

poise_mode_list poise_modes_near(poise_pool *pool, const poise_part *part, number point, int wanted)
{
    POISE_SCRATCH(scratch);
    const int n = part->matrix.n;
    inverse v = {poise_sparse_lu_new(scratch), n, poise_vector(scratch, 2 * (size_t)n)};
    const poise_operator op = {n, apply_inverse, &v};
    number before = point;
    for (int round = 0; round <= APPROACHES; round++) {
        if (part->symmetric && !is_outside(part, &v, creal(point))) {
            point = (point + before) / 2;
            continue;
        }
        if (!part->symmetric && !invert(&v, &part->matrix, point))
            break;
        const bool last =
            round == APPROACHES || (round && cabs(point - before) < CLEARANCE * part->reach);
        const poise_mode_list list =
            values_of(pool, part, op, wanted, FINE, last ? ROUGH_RESTARTS : RESTARTS);
        if (list.count)
            return list;
        const poise_mode_list rough = values_of(pool, part, op, 2, ROUGH, ROUGH_RESTARTS);
        if (!rough.count || last)
            return rough;
        const number nearest = __builtin_complex(rough.values->re, fabs(rough.values->im));
        before = point;
        point = nearest + CLOSER * (point - nearest);
        point = cimag(nearest) == 0 ? creal(point) : point;
    }
    return (poise_mode_list){0};
}

/// From a rough look with that operator. `outward` gives the way in which it grows.
static poise_mode_list scout(poise_pool *pool, const poise_part *part, poise_operator op,
                             number (*outward)(void *context, number value), int wanted)
{
    POISE_SCRATCH(scratch);
    const poise_mode_list rough = values_of(scratch, part, op, 2, SCOUTING, 2 * ROUGH_RESTARTS);
    if (!rough.count)
        return rough;
    const number value = __builtin_complex(rough.values->re, fabs(rough.values->im)),
                 way = outward(op.context, value);
    const double distance = rough.values->error / LOPSIDED_SAFETY + CLEARANCE * part->reach;
    return poise_modes_near(pool, part, value + distance * (cabs(way) > 0 ? way / cabs(way) : 1),
                            wanted);
}

typedef struct polynomial {
    const poise_square *m;
    const double *coefficients;
    int degree;
    double h, *from, *image;
} polynomial;

static void apply_polynomial(void *context, const double *x, double *y)
{
    const polynomial *p = context;
    poise_copy(y, x, p->m->n);
    for (int step = 0; step < STEPS; step++) {
        poise_copy(p->from, y, p->m->n);
        for (int k = p->degree; k >= 0; k--) {
            if (k < p->degree)
                poise_square_times(p->m, y, p->image);
            for (int i = 0; i < p->m->n; i++)
                y[i] = (k < p->degree ? p->h * p->image[i] : 0) + p->coefficients[k] * p->from[i];
        }
    }
}

static number polynomial_outward(void *context, number value)
{
    const polynomial *p = context;
    number sum = 0, slope = 0;
    for (int k = p->degree; k >= 0; k--) {
        slope = slope * p->h * value + sum;
        sum = sum * p->h * value + p->coefficients[k];
    }
    return sum * conj(slope);
}

poise_mode_list poise_modes_magnified(poise_pool *pool, const poise_part *part,
                                      const double *coefficients, int degree, double h, int wanted)
{
    POISE_SCRATCH(scratch);
    const int n = part->matrix.n;
    polynomial p = {&part->matrix,           coefficients, degree, h, poise_vector(scratch, n),
                    poise_vector(scratch, n)};
    return scout(pool, part, (poise_operator){n, apply_polynomial, &p}, polynomial_outward, wanted);
}

/// Alexander's method of two stages, (1 + (1 - 2γ) z) / (1 - γ z)², damps all that is fast.
static const double GAMMA = 1 - M_SQRT1_2;
/// A step turns the fastest swing by this many radians.
static const double TURN = 0.4;

typedef struct implicit_step {
    inverse solver;
    double point, *once;
} implicit_step;

static void apply_implicit(void *context, const double *x, double *y)
{
    implicit_step *s = context;
    poise_copy(y, x, s->solver.n);
    for (int step = 0; step < STEPS; step++) {
        apply_inverse(&s->solver, y, s->once);
        apply_inverse(&s->solver, s->once, y);
        for (int i = 0; i < s->solver.n; i++)
            y[i] =
                s->point * ((1 - GAMMA) * s->point * y[i] + (1 - 2 * GAMMA) * s->once[i]) / GAMMA;
    }
}

static number rightward(void *context, number value)
{
    (void)context, (void)value;
    return 1;
}

poise_mode_list poise_modes_lasting(poise_pool *pool, const poise_part *part, int wanted)
{
    POISE_SCRATCH(scratch);
    const int n = part->matrix.n;
    const poise_square odd = poise_half_sum(scratch, &part->matrix, -1);
    const double pace = fmax(poise_disc_bound(&odd, 1), poise_disc_bound(&part->matrix, 1));
    implicit_step s = {{poise_sparse_lu_new(scratch), n, poise_vector(scratch, n)},
                       pace / (TURN * GAMMA),
                       poise_vector(scratch, n)};
    return invert(&s.solver, &part->matrix, s.point)
               ? scout(pool, part, (poise_operator){n, apply_implicit, &s}, rightward, wanted)
               : (poise_mode_list){0};
}
