#include "integrate/step_matrix.h"

#include "expr/batch.h"
#include "numeric/gsl.h"
#include "numeric/linear.h"

#include <complex.h>
#include <float.h>

POISE_VECTORISED static void move(int lanes, const poise_stage *stage, const double *dt, double *to,
                                  const double *from, const double *by)
{
    const double number = stage->number;
    const bool timed = stage->kind != POISE_STAGE_ADD;
#pragma omp simd
    for (int k = 0; k < lanes; k++)
        to[k] = from[k] + (timed ? dt[k] / number : number) * by[k];
}

void poise_step_linear_flow(const poise_linear_flow *f, poise_method method, const double *dt,
                            double *x)
{
    const size_t lanes = f->lanes, length = f->n * lanes;
    double *vector[POISE_VECTORS] = {x, f->room, f->room + length, f->room + 2 * length};
    for (const poise_stage *stage = poise_method_stages(method); stage->kind; stage++) {
        if (stage->kind == POISE_STAGE_RATES)
            f->rates(f->context, vector[stage->from], vector[stage->to]);
        for (int i = 0; i < f->n && stage->kind != POISE_STAGE_RATES; i++) {
            const int source = poise_stage_source(stage, i, f->velocity[i]);
            if (source >= 0)
                move(f->lanes, stage, dt, vector[stage->to] + i * lanes,
                     vector[stage->from] + i * lanes, vector[stage->by] + source * lanes);
        }
    }
}

typedef struct linear_system {
    poise_pool *pool;
    int n;
    const double *a;
    const int *velocity;
    double dt;
} linear_system;

static double *transposed(poise_pool *pool, int n, const double *a)
{
    double *out = poise_matrix(pool, n);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            POISE_AT(out, n, j, i) = POISE_AT(a, n, i, j);
    return out;
}

static void transposed_rates(void *context, const double *x, double *dxdt)
{
    const linear_system *l = context;
    poise_multiply(l->n, l->n, l->n, x, l->a, dxdt);
}

// Each lane starts as one column of the identity.
static void explicit_matrix(linear_system l, poise_method method, double *step)
{
    const int n = l.n;
    double *lanes = poise_identity(l.pool, n), *room = poise_vector(l.pool, 3 * (size_t)n * n);
    l.a = transposed(l.pool, n, l.a);
    poise_step_linear_flow(&(poise_linear_flow){n, n, l.velocity, &l, transposed_rates, room},
                           method, poise_filled(l.pool, n, l.dt), lanes);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            POISE_AT(step, n, i, j) = POISE_AT(lanes, n, j, i) - (i == j);
}

/// Replaces `right` by (I - dt implicit)⁻¹ dt right.
static void solve(const linear_system *l, const double *implicit, double *right)
{
    const size_t area = (size_t)l->n * l->n;
    double *left = poise_identity(l->pool, l->n);
    poise_solver *solver = poise_solver_new(l->pool, l->n);
    for (size_t k = 0; k < area; k++)
        left[k] -= l->dt * implicit[k];
    const bool solvable = poise_solver_factor(solver, l->n, left, NULL) && !solver->singular;
    for (size_t k = 0; k < area; k++)
        right[k] *= solvable ? l->dt : NAN;
    if (solvable)
        poise_solver_solve(solver, right, l->n);
}

/// The rule of frame/implicit.c, on matrices.
static void spring_matrix(const linear_system *l, poise_method method, double *step)
{
    const int n = l->n;
    const size_t area = (size_t)n * n;
    double *implicit = poise_matrix(l->pool, n), *force = POISE_CLONE(l->pool, l->a, area);
    for (int q = 0; q < n; q++) {
        for (int p = 0, w = l->velocity[q]; p < n && w >= 0; p++) {
            const int v = l->velocity[p];
            if (v < 0)
                continue;
            const double spring = l->dt * POISE_AT(l->a, n, v, q);
            POISE_AT(implicit, n, v, w) =
                POISE_AT(l->a, n, v, w) + (method == POISE_SOFT_STEP ? spring : 0);
            POISE_AT(force, n, v, w) += method == POISE_IMPLICIT_DAMPING ? 0 : spring;
        }
    }
    solve(l, implicit, force);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            if (l->velocity[i] >= 0)
                POISE_AT(step, n, i, j) =
                    l->dt * ((l->velocity[i] == j) + POISE_AT(force, n, l->velocity[i], j));
    // A soft step pushes again from where the positions have moved to.
    double *again = poise_matrix(l->pool, n);
    if (method == POISE_SOFT_STEP)
        poise_multiply(n, n, n, force, step, again);
    for (size_t k = 0; k < area; k++)
        step[k] = l->velocity[k % n] < 0 ? force[k] + again[k] : step[k];
}

double *poise_step_matrix(poise_pool *pool, poise_method method, int n, const double *a,
                          const int *velocity, double dt)
{
    POISE_SCRATCH(scratch);
    const linear_system l = {scratch, n, a, velocity, dt};
    double *step = poise_matrix(pool, n);
    if (poise_method_stages(method)) {
        explicit_matrix(l, method, step);
    } else if (method == POISE_BACKWARD_EULER) {
        poise_copy(step, a, (size_t)n * n);
        solve(&l, a, step);
    } else if (method == POISE_EXACT) {
        double *integral = poise_matrix(scratch, n);
        poise_exponential_integral(n, a, dt, integral);
        poise_multiply(n, n, n, integral, a, step);
    } else {
        spring_matrix(&l, method, step);
    }
    return step;
}

double *poise_frame_matrix(poise_pool *pool, const poise_system *s, poise_method method,
                           const double *jacobian)
{
    return poise_step_matrix(pool, method, s->n, jacobian, poise_velocities(pool, s->model), s->dt);
}

int *poise_velocities(poise_pool *pool, const poise_model *model)
{
    int *velocity = POISE_NEW(pool, int, model->state_count);
    for (int i = 0; i < model->state_count; i++)
        velocity[i] = model->states[i].velocity;
    return velocity;
}

int poise_growth_polynomial(poise_method method, double coefficients[POISE_MOST_COEFFICIENTS])
{
    int degree = method == POISE_EULER      ? 1
                 : method == POISE_MIDPOINT ? 2
                 : method == POISE_RK4      ? 4
                                            : 0;
    for (int k = 0; k < POISE_MOST_COEFFICIENTS; k++)
        coefficients[k] = k == 0 ? 1 : k <= degree ? coefficients[k - 1] / k : 0;
    return degree;
}

void poise_step_mode(poise_method method, double dt, poise_eigenvalue *value)
{
    double coefficients[POISE_MOST_COEFFICIENTS];
    const double complex z = dt * __builtin_complex(value->re, value->im);
    double complex added = method == POISE_BACKWARD_EULER ? z / (1 - z)
                           : method == POISE_EXACT        ? cexp(z) - 1
                                                          : 0;
    for (int k = poise_growth_polynomial(method, coefficients); k > 0; k--)
        added = (added + coefficients[k]) * z;
    value->re = creal(added);
    value->im = cimag(added);
    value->error = dt * value->error * (1 + cabs(added)) + 4 * DBL_EPSILON * cabs(added);
}
