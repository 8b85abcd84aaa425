#include "integrate/methods.h"

#include "expr/batch.h"
#include "numeric/gsl.h"
#include "numeric/linear.h"

struct poise_stepper {
    poise_flow flow;
    poise_method method;
    size_t length;
    double *vectors[4], *factor;
    double *jacobian, *matrix, *column;
    poise_solver *solver;
    double prepared_dt; ///< The step for which `solver` or `matrix` is up to date.
};

#define RATES(to, from, divisor)                                                                   \
    {                                                                                              \
        POISE_STAGE_RATES, POISE_##to, POISE_##from, 0, divisor                                    \
    }
#define STAGE(kind, to, from, by, number)                                                          \
    {                                                                                              \
        POISE_STAGE_##kind, POISE_##to, POISE_##from, POISE_##by, number                           \
    }
#define KICK(divisor) STAGE(KICK, STATE, STATE, SLOPE, divisor)
#define DRIFT STAGE(DRIFT, STATE, STATE, STATE, 1)

static const poise_stage euler[] = {
    RATES(SLOPE, STATE, 0), STAGE(MOVE, STATE, STATE, SLOPE, 1), {0}};
static const poise_stage midpoint[] = {RATES(SLOPE, STATE, 0),
                                       STAGE(MOVE, TRIAL, STATE, SLOPE, 2),
                                       RATES(SLOPE, TRIAL, 2),
                                       STAGE(MOVE, STATE, STATE, SLOPE, 1),
                                       {0}};
static const poise_stage rk4[] = {RATES(SLOPE, STATE, 0),
                                  STAGE(MOVE, TRIAL, STATE, SLOPE, 2),
                                  RATES(LATER, TRIAL, 2),
                                  STAGE(ADD, SLOPE, SLOPE, LATER, 2),
                                  STAGE(MOVE, TRIAL, STATE, LATER, 2),
                                  RATES(LATER, TRIAL, 2),
                                  STAGE(ADD, SLOPE, SLOPE, LATER, 2),
                                  STAGE(MOVE, TRIAL, STATE, LATER, 1),
                                  RATES(LATER, TRIAL, 1),
                                  STAGE(ADD, SLOPE, SLOPE, LATER, 1),
                                  STAGE(MOVE, STATE, STATE, SLOPE, 6),
                                  {0}};
static const poise_stage semi_implicit[] = {RATES(SLOPE, STATE, 0), KICK(1), DRIFT, {0}};
static const poise_stage verlet[] = {RATES(SLOPE, STATE, 0), KICK(2), DRIFT,
                                     RATES(SLOPE, STATE, 1), KICK(2), {0}};

static void backward_euler(poise_stepper *s, double t, double dt, double *x);
static void spring_rule(poise_stepper *s, double t, double dt, double *x);
static void exact(poise_stepper *s, double t, double dt, double *x);

static const struct {
    const poise_stage *stages;
    void (*step)(poise_stepper *s, double t, double dt, double *x);
} methods[POISE_METHOD_COUNT] = {
    [POISE_EULER] = {euler, NULL},
    [POISE_MIDPOINT] = {midpoint, NULL},
    [POISE_RK4] = {rk4, NULL},
    [POISE_SEMI_IMPLICIT] = {semi_implicit, NULL},
    [POISE_VERLET] = {verlet, NULL},
    [POISE_BACKWARD_EULER] = {NULL, backward_euler},
    [POISE_IMPLICIT_DAMPING] = {NULL, spring_rule},
    [POISE_STABLE_PD] = {NULL, spring_rule},
    [POISE_SOFT_STEP] = {NULL, spring_rule},
    [POISE_EXACT] = {NULL, exact},
};

const poise_stage *poise_method_stages(poise_method method)
{
    return methods[method].stages;
}

poise_stepper *poise_stepper_new(poise_pool *pool, poise_method method, const poise_flow *flow)
{
    poise_stepper *s = POISE_NEW(pool, poise_stepper, 1);
    *s = (poise_stepper){*flow, method, (size_t)flow->n * flow->lanes,
                         .factor = poise_vector(pool, flow->lanes)};
    for (int i = POISE_TRIAL; i <= POISE_LATER; i++)
        s->vectors[i] = poise_vector(pool, s->length);
    if (!methods[method].stages) {
        s->jacobian = poise_matrix(pool, flow->n);
        s->matrix = poise_matrix(pool, flow->n);
        s->column = poise_vector(pool, s->length);
        s->solver = poise_solver_new(pool, flow->n);
    }
    return s;
}

POISE_VECTORISED static void move_lanes(int lanes, double *to, const double *from,
                                        const double *factor, const double *by)
{
#pragma omp simd
    for (int k = 0; k < lanes; k++)
        to[k] = from[k] + factor[k] * by[k];
}

POISE_VECTORISED static void move_all(size_t length, double *to, const double *from, double factor,
                                      const double *by)
{
    for (size_t first = 0; first < length; first += POISE_LANES)
        POISE_EACH_LANE(k) to[first + k] = from[first + k] + factor * by[first + k];
}

static void move(poise_stepper *s, poise_stage stage, double dt, const double *lane_dt)
{
    const poise_flow *f = &s->flow;
    const size_t lanes = f->lanes;
    double factor = stage.kind == POISE_STAGE_ADD
                        ? stage.number
                        : poise_multiply_add(f->arithmetic, dt / stage.number, 1, 0);
    if (lanes == POISE_LANES && !lane_dt &&
        (stage.kind == POISE_STAGE_MOVE || stage.kind == POISE_STAGE_ADD)) {
        move_all(s->length, s->vectors[stage.to], s->vectors[stage.from], factor,
                 s->vectors[stage.by]);
        return;
    }
    for (size_t k = 0; k < lanes; k++)
        s->factor[k] =
            lane_dt && stage.kind != POISE_STAGE_ADD ? lane_dt[k] / stage.number : factor;
    for (int i = 0; i < f->n; i++) {
        bool drifts = stage.kind == POISE_STAGE_DRIFT;
        if ((drifts || stage.kind == POISE_STAGE_KICK) && drifts != (f->velocity[i] >= 0))
            continue;
        double *to = s->vectors[stage.to] + i * lanes;
        const double *from = s->vectors[stage.from] + i * lanes;
        const double *by = s->vectors[stage.by] + (drifts ? f->velocity[i] : i) * lanes;
        if (lanes > 1)
            move_lanes(f->lanes, to, from, s->factor, by);
        else
            *to = f->arithmetic ? poise_multiply_add(f->arithmetic, *s->factor, *by, *from)
                                : *from + *s->factor * *by;
    }
}

void poise_stepper_step(poise_stepper *s, double t, double dt, const double *lane_dt, double *x)
{
    const poise_flow *f = &s->flow;
    s->vectors[POISE_STATE] = x;
    if (!methods[s->method].stages) {
        methods[s->method].step(s, t, dt, x);
        for (int i = 0; i < f->n && f->arithmetic & POISE_FLOAT32; i++)
            x[i] = (float)x[i];
        return;
    }
    if (f->arithmetic & POISE_FLOAT32) {
        t = (float)t;
        dt = (float)dt;
    }
    for (const poise_stage *stage = methods[s->method].stages; stage->kind; stage++) {
        if (stage->kind == POISE_STAGE_RATES)
            f->rates(f->context, stage->number ? t + dt / stage->number : t,
                     s->vectors[stage->from], s->vectors[stage->to]);
        else
            move(s, *stage, dt, lane_dt);
    }
}

/// Whether the Jacobian had to be taken again.
static bool refresh(poise_stepper *s, double t, double dt, const double *x)
{
    if (s->flow.constant_jacobian && s->prepared_dt == dt)
        return false;
    s->prepared_dt = dt;
    s->flow.jacobian(s->flow.context, t, x, s->jacobian);
    return true;
}

static void poison(const poise_stepper *s, double *x)
{
    for (size_t i = 0; i < s->length; i++)
        x[i] = NAN;
}

/// Solves in place for every lane of `b`.
static void solve_lanes(poise_stepper *s, double *b)
{
    const int n = s->flow.n, lanes = s->flow.lanes;
    for (int i = 0; i < n; i++)
        for (int k = 0; k < lanes; k++)
            POISE_AT(s->column, n, i, k) = POISE_AT(b, lanes, k, i);
    poise_solver_solve(s->solver, s->column, lanes);
    for (int i = 0; i < n; i++)
        for (int k = 0; k < lanes; k++)
            POISE_AT(b, lanes, k, i) = POISE_AT(s->column, n, i, k);
}

static void backward_euler(poise_stepper *s, double t, double dt, double *x)
{
    enum { MAX_ITERATIONS = 200 };
    const poise_flow *f = &s->flow;
    double *before = s->vectors[POISE_TRIAL], *step = s->vectors[POISE_SLOPE],
           *last = s->vectors[POISE_LATER];
    poise_copy(before, x, s->length);
    for (int k = 0; k < MAX_ITERATIONS; k++) {
        f->rates(f->context, t + dt, x, step);
        // Back off from a point where the rates are undefined, or from cycling across a threshold.
        if (k > 0 && (!poise_all_finite(step, s->length) || (k > 20 && k % 2))) {
            for (size_t i = 0; i < s->length; i++)
                x[i] -= last[i] *= 0.5;
            continue;
        }
        if (refresh(s, t + dt, dt, x)) {
            for (int j = 0; j < f->n; j++)
                for (int i = 0; i < f->n; i++)
                    POISE_AT(s->matrix, f->n, i, j) =
                        (i == j) - dt * POISE_AT(s->jacobian, f->n, i, j);
            if (!poise_solver_factor(s->solver, f->n, s->matrix, NULL))
                break;
        }
        for (size_t i = 0; i < s->length; i++)
            step[i] = before[i] + dt * step[i] - x[i];
        solve_lanes(s, step);
        bool settled = true;
        for (size_t i = 0; i < s->length; i++) {
            x[i] += last[i] = step[i];
            settled &= fabs(step[i]) <= 1e-9 * (fabs(x[i]) + fabs(before[i]));
        }
        // A step across a threshold may have no solution; a game would go on from its last try.
        if (settled || f->constant_jacobian || k >= MAX_ITERATIONS / 4)
            return;
    }
    poison(s, x);
}

/// The change of every state that is not a position, for a spring rule, in `push`.
static void spring_push(poise_stepper *s, double t, double dt, const double *x, double *push)
{
    const poise_flow *f = &s->flow;
    const int n = f->n, lanes = f->lanes;
    f->rates(f->context, t, x, push);
    for (int q = 0; q < n && s->method != POISE_IMPLICIT_DAMPING; q++) {
        for (int p = 0; p < n && f->velocity[q] >= 0; p++) {
            int v = f->velocity[p];
            double stiffness = v < 0 ? 0 : dt * POISE_AT(s->jacobian, n, v, q);
            for (int k = 0; k < lanes && stiffness != 0; k++)
                POISE_AT(push, lanes, k, v) += stiffness * POISE_AT(x, lanes, k, f->velocity[q]);
        }
    }
    for (size_t i = 0; i < s->length; i++)
        push[i] *= dt;
    solve_lanes(s, push);
}

/// (I + h C) dv = h a, where stable_pd looks one step ahead along the springs, and soft_step also
/// adds h² K on the left and solves again after the positions have moved.
static void spring_rule(poise_stepper *s, double t, double dt, double *x)
{
    const poise_flow *f = &s->flow;
    const int n = f->n, lanes = f->lanes;
    double *push = s->vectors[POISE_SLOPE];
    if (refresh(s, t, dt, x)) {
        for (size_t i = 0; i < (size_t)n * n; i++)
            s->matrix[i] = i % (n + 1) == 0;
        for (int q = 0; q < n; q++) {
            for (int p = 0, w = f->velocity[q]; p < n && w >= 0; p++) {
                int v = f->velocity[p];
                if (v >= 0)
                    POISE_AT(s->matrix, n, v, w) =
                        (v == w) - dt * POISE_AT(s->jacobian, n, v, w) -
                        (s->method == POISE_SOFT_STEP ? dt * dt * POISE_AT(s->jacobian, n, v, q)
                                                      : 0);
            }
        }
        if (!poise_solver_factor(s->solver, n, s->matrix, NULL)) {
            poison(s, x);
            return;
        }
    }
    spring_push(s, t, dt, x, push);
    for (int i = 0; i < n; i++)
        for (int k = 0, v = f->velocity[i]; k < lanes && v >= 0; k++)
            POISE_AT(x, lanes, k, i) +=
                dt * (POISE_AT(x, lanes, k, v) + POISE_AT(push, lanes, k, v));
    if (s->method == POISE_SOFT_STEP)
        spring_push(s, t, dt, x, push);
    for (int i = 0; i < n; i++)
        for (int k = 0; k < lanes && f->velocity[i] < 0; k++)
            POISE_AT(x, lanes, k, i) += POISE_AT(push, lanes, k, i);
}

bool poise_exact_step(int n, const double *a, double dt, double *integral)
{
    POISE_SCRATCH(scratch);
    double *doubled = poise_matrix(scratch, 2 * n);
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n; i++)
            POISE_AT(doubled, 2 * n, i, j) = dt * POISE_AT(a, n, i, j);
        POISE_AT(doubled, 2 * n, j, n + j) = 1;
    }
    bool done = poise_exponential(2 * n, doubled);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            POISE_AT(integral, n, i, j) = done ? dt * POISE_AT(doubled, 2 * n, i, n + j) : NAN;
    return done;
}

static void exact(poise_stepper *s, double t, double dt, double *x)
{
    const poise_flow *f = &s->flow;
    double *slope = s->vectors[POISE_SLOPE];
    if (refresh(s, t, dt, x))
        poise_exact_step(f->n, s->jacobian, dt, s->matrix);
    f->rates(f->context, t, x, slope);
    for (int i = 0; i < f->n; i++) {
        for (int j = 0; j < f->n; j++) {
            double weight =
                poise_multiply_add(f->arithmetic, POISE_AT(s->matrix, f->n, i, j), 1, 0);
            for (int k = 0; k < f->lanes && weight != 0; k++)
                POISE_AT(x, f->lanes, k, i) =
                    poise_multiply_add(f->arithmetic, weight, POISE_AT(slope, f->lanes, k, j),
                                       POISE_AT(x, f->lanes, k, i));
        }
    }
}

typedef struct linear_flow {
    int n;
    const double *a;
    double *transposed;
} linear_flow;

static void linear_rates(void *context, double t, const double *x, double *dxdt)
{
    const linear_flow *l = context;
    (void)t;
    poise_multiply(l->n, l->n, l->n, x, l->transposed, dxdt);
}

static void linear_jacobian(void *context, double t, const double *x, double *jacobian)
{
    const linear_flow *l = context;
    (void)t, (void)x;
    poise_copy(jacobian, l->a, (size_t)l->n * l->n);
}

// Each lane starts as one column of the identity.
double *poise_step_matrix(poise_pool *pool, poise_method method, int n, const double *a,
                          const int *velocity, double dt)
{
    POISE_SCRATCH(scratch);
    linear_flow l = {n, a, poise_matrix(scratch, n)};
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            POISE_AT(l.transposed, n, j, i) = POISE_AT(a, n, i, j);
    poise_flow flow = {n, n, velocity, 0, &l, linear_rates, linear_jacobian, true};
    double *lanes = poise_identity(scratch, n), *step = poise_matrix(pool, n);
    poise_stepper_step(poise_stepper_new(scratch, method, &flow), 0, dt, NULL, lanes);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            POISE_AT(step, n, i, j) = POISE_AT(lanes, n, j, i) - (i == j);
    return step;
}

int *poise_velocities(poise_pool *pool, const poise_model *model)
{
    int *velocity = POISE_NEW(pool, int, model->state_count);
    for (int i = 0; i < model->state_count; i++)
        velocity[i] = model->states[i].velocity;
    return velocity;
}
