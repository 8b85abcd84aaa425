#include "numeric/gsl.h"

#include "base/random.h"
#include "numeric/linear.h"

#include <float.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <gsl/gsl_multimin.h>
#include <gsl/gsl_odeiv2.h>
#include <gsl/gsl_qrng.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_roots.h>
#include <gsl/gsl_statistics_double.h>
#include <pthread.h>
#include <stdlib.h>

static gsl_error_handler_t *hosts_handler;

/// Inside our own calls a status is enough. Anywhere else the host keeps what it had chosen.
static void on_error(const char *reason, const char *file, int line, int status)
{
    if (poise_in_job())
        return;
    if (!hosts_handler) {
        gsl_stream_printf("ERROR", file, line, reason);
        abort();
    }
    hosts_handler(reason, file, line, status);
}

static void install_handler(void)
{
    hosts_handler = gsl_set_error_handler(on_error);
}

static void prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
}

struct poise_ode_stepper {
    poise_pool *pool;
    poise_ode ode;
    gsl_odeiv2_step *plain, *stiff;
    const poise_ode_start *from;
    double *x, *size;
};

static void free_step(void *step)
{
    gsl_odeiv2_step_free(step);
}

poise_ode_stepper *poise_ode_stepper_new(poise_pool *pool, poise_ode ode)
{
    prepare();
    poise_ode_stepper *s = POISE_NEW(pool, poise_ode_stepper, 1);
    *s = (poise_ode_stepper){pool, ode, .x = poise_vector(pool, ode.n),
                             .size = poise_vector(pool, ode.n)};
    s->plain = poise_own(pool, gsl_odeiv2_step_alloc(gsl_odeiv2_step_rk8pd, ode.n), free_step);
    return s;
}

static int plain_rates(double t, const double *x, double *dxdt, void *context)
{
    const poise_ode *ode = context;
    return ode->rates(ode->context, t, x, dxdt) ? GSL_SUCCESS : GSL_EBADFUNC;
}

// The stiff method gives up when a component changes by a hundred times its own size, as one near
// zero may. So it is shown u = 1 + (x - start) / size.
static int shifted_rates(double t, const double *u, double *dudt, void *context)
{
    poise_ode_stepper *s = context;
    for (int i = 0; i < s->ode.n; i++)
        s->x[i] = s->from->x[i] + (u[i] - 1) * s->size[i];
    int status = plain_rates(t, s->x, dudt, &s->ode);
    for (int i = 0; i < s->ode.n; i++)
        dudt[i] /= s->size[i];
    return status;
}

static int shifted_jacobian(double t, const double *u, double *by_row, double *dfdt, void *context)
{
    (void)t, (void)u;
    const poise_ode_stepper *s = context;
    const int n = s->ode.n;
    for (int i = 0; i < n; i++) {
        dfdt[i] = s->from->dfdt[i] / s->size[i];
        for (int j = 0; j < n; j++)
            POISE_AT(by_row, n, j, i) =
                POISE_AT(s->from->jacobian->a, n, i, j) * s->size[j] / s->size[i];
    }
    return GSL_SUCCESS;
}

static int stiff_step(poise_ode_stepper *s, const poise_ode_start *from, double h, double *x,
                      double *error)
{
    const int n = s->ode.n;
    if (!s->stiff)
        s->stiff = poise_own(s->pool, gsl_odeiv2_step_alloc(gsl_odeiv2_step_bsimp, n), free_step);
    s->from = from;
    for (int i = 0; i < n; i++) {
        double damped =
            fabs(h * from->dxdt[i]) / (1 + fabs(h * POISE_AT(from->jacobian->a, n, i, i)));
        s->size[i] = fmax(from->size[i], 0.1 * damped);
        x[i] = 1;
    }
    gsl_odeiv2_system system = {shifted_rates, shifted_jacobian, n, s};
    int status = gsl_odeiv2_step_apply(s->stiff, from->t, h, x, error, NULL, NULL, &system);
    for (int i = 0; i < n; i++) {
        x[i] = from->x[i] + (x[i] - 1) * s->size[i];
        error[i] *= s->size[i];
    }
    return status;
}

bool poise_ode_step(poise_ode_stepper *s, const poise_ode_start *from, double h, double *x,
                    double *error)
{
    const int n = s->ode.n;
    gsl_odeiv2_system system = {plain_rates, NULL, n, &s->ode};
    poise_copy(x, from->x, n);
    int status = from->jacobian ? stiff_step(s, from, h, x, error)
                                : gsl_odeiv2_step_apply(s->plain, from->t, h, x, error, from->dxdt,
                                                        NULL, &system);
    return status == GSL_SUCCESS && poise_all_finite(x, n) && poise_all_finite(error, n);
}

/// Keeps the nearest point on each side of the root, and spares GSL the two ends.
typedef struct bracket {
    poise_function *f;
    void *context;
    double a, b, fa, fb;
} bracket;

static double bracketed(double x, void *context)
{
    bracket *k = context;
    if (x == k->a || x == k->b)
        return x == k->a ? k->fa : k->fb;
    double value = k->f(k->context, x);
    value = isfinite(value) ? value : k->fb;
    bool past = value == 0 || (value < 0) == (k->fb < 0);
    *(past ? &k->b : &k->a) = x;
    *(past ? &k->fb : &k->fa) = value;
    return value;
}

static void free_root_solver(void *solver)
{
    gsl_root_fsolver_free(solver);
}

double poise_root(poise_function *f, void *context, double a, double b, double fa, double fb,
                  double tolerance)
{
    enum { MAX_ITERATIONS = 200 };
    POISE_SCRATCH(scratch);
    prepare();
    gsl_root_fsolver *solver =
        poise_own(scratch, gsl_root_fsolver_alloc(gsl_root_fsolver_brent), free_root_solver);
    bracket k = {f, context, a, b, fa, fb};
    gsl_function function = {bracketed, &k};
    int status = gsl_root_fsolver_set(solver, &function, fmin(a, b), fmax(a, b));
    for (int i = 0; i < MAX_ITERATIONS && !status && k.fb != 0 && k.fa != 0; i++) {
        if (fabs(k.b - k.a) <= tolerance + 2 * DBL_EPSILON * fabs(k.b))
            break;
        status = gsl_root_fsolver_iterate(solver);
    }
    return k.fa == 0 ? k.a : k.b;
}

static void free_sequence(void *sequence)
{
    gsl_qrng_free(sequence);
}

double *poise_spread(poise_pool *pool, int dimension, int count)
{
    enum { SOBOL_DIMENSIONS = 40 };
    POISE_SCRATCH(scratch);
    prepare();
    double *points = poise_vector(pool, (size_t)dimension * count);
    int even = dimension < SOBOL_DIMENSIONS ? dimension : SOBOL_DIMENSIONS;
    gsl_qrng *sobol =
        even ? poise_own(scratch, gsl_qrng_alloc(gsl_qrng_sobol, even), free_sequence) : NULL;
    uint64_t seed = 1;
    for (int k = 0; k < count && sobol; k++) {
        gsl_qrng_get(sobol, &POISE_AT(points, dimension, 0, k));
        for (int i = even; i < dimension; i++)
            POISE_AT(points, dimension, i, k) = poise_uniform(&seed);
    }
    return points;
}

// It is a corner of the exponential of a matrix twice the size (Van Loan, 1978).
void poise_exponential_integral(int n, const double *a, double dt, double *integral)
{
    POISE_SCRATCH(scratch);
    const size_t size = 2 * (size_t)n;
    double *doubled = poise_vector(scratch, size * size),
           *power = poise_vector(scratch, size * size);
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n; i++)
            POISE_AT(doubled, size, i, j) = dt * POISE_AT(a, n, i, j);
        POISE_AT(doubled, size, j, n + j) = 1;
    }
    prepare();
    gsl_matrix_view in = gsl_matrix_view_array(doubled, size, size);
    gsl_matrix_view out = gsl_matrix_view_array(power, size, size);
    const bool done =
        poise_all_finite(doubled, size * size) &&
        gsl_linalg_exponential_ss(&in.matrix, &out.matrix, GSL_PREC_DOUBLE) == GSL_SUCCESS;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            POISE_AT(integral, n, i, j) = done ? dt * POISE_AT(power, size, i, n + j) : NAN;
}

typedef struct objective {
    double (*f)(void *context, const double *x);
    void *context;
} objective;

static double evaluate(const gsl_vector *x, void *context)
{
    const objective *o = context;
    double value = o->f(o->context, x->data);
    return isfinite(value) ? value : 1e300;
}

static void free_minimiser(void *minimiser)
{
    gsl_multimin_fminimizer_free(minimiser);
}

double poise_minimise(double (*f)(void *, const double *), void *context, int n, double *x,
                      double step, double tolerance, int max_iterations)
{
    POISE_SCRATCH(scratch);
    prepare();
    gsl_multimin_fminimizer *simplex =
        poise_own(scratch, gsl_multimin_fminimizer_alloc(gsl_multimin_fminimizer_nmsimplex2, n),
                  free_minimiser);
    gsl_multimin_function function = {evaluate, n, &(objective){f, context}};
    gsl_vector_view start = gsl_vector_view_array(x, n);
    gsl_vector_view steps = gsl_vector_view_array(poise_filled(scratch, n, step), n);
    if (gsl_multimin_fminimizer_set(simplex, &function, &start.vector, &steps.vector))
        poise_fail(POISE_NO_MEMORY, POISE_NOWHERE, "out of memory");
    for (int i = 0; !gsl_multimin_fminimizer_iterate(simplex) && i < max_iterations;)
        i = gsl_multimin_fminimizer_size(simplex) < tolerance ? max_iterations : i + 1;
    poise_copy(x, simplex->x->data, n);
    return simplex->fval;
}

typedef struct squares {
    poise_residuals *f;
    void *context;
    double *x, *residuals;
} squares;

static int residuals_for_gsl(const gsl_vector *x, void *context, gsl_vector *out)
{
    const squares *s = context;
    for (size_t i = 0; i < x->size; i++)
        s->x[i] = gsl_vector_get(x, i);
    s->f(s->context, s->x, s->residuals);
    for (size_t i = 0; i < out->size; i++)
        gsl_vector_set(out, i, s->residuals[i]);
    return GSL_SUCCESS;
}

static void free_fit(void *workspace)
{
    gsl_multifit_nlinear_free(workspace);
}

double poise_fit_least_squares(poise_residuals *f, void *context, int count, int n, double *x,
                               int max_iterations)
{
    const double nudge = 1e-6, tolerance = 1e-10;
    POISE_SCRATCH(scratch);
    prepare();
    squares s = {f, context, poise_vector(scratch, n), poise_vector(scratch, count)};
    gsl_multifit_nlinear_fdf problem = {residuals_for_gsl, NULL, NULL, count, n, &s};
    gsl_multifit_nlinear_parameters settings = gsl_multifit_nlinear_default_parameters();
    settings.scale = gsl_multifit_nlinear_scale_levenberg;
    settings.fdtype = GSL_MULTIFIT_NLINEAR_CTRDIFF;
    settings.h_df = nudge;
    gsl_multifit_nlinear_workspace *w = poise_own(
        scratch, gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &settings, count, n),
        free_fit);
    gsl_vector_view start = gsl_vector_view_array(x, n);
    int reason;
    gsl_multifit_nlinear_init(&start.vector, &problem, w);
    gsl_multifit_nlinear_driver(max_iterations, tolerance, tolerance * tolerance, 0, NULL, NULL,
                                &reason, w);
    gsl_vector_memcpy(&start.vector, gsl_multifit_nlinear_position(w));
    double sum = 0;
    f(context, x, s.residuals);
    for (int i = 0; i < count; i++)
        sum += s.residuals[i] * s.residuals[i];
    return sum;
}

double poise_chance_of_count(int count, double size, double share)
{
    return isnan(share) ? gsl_ran_poisson_pdf(count, size)
                        : gsl_ran_binomial_pdf(count, share, (unsigned)size);
}

double poise_select(double *values, int64_t count, int64_t rank)
{
    return gsl_stats_select(values, 1, count, rank);
}
