// Random models whose rests are known because they were built from them.
#include "helpers.h"

enum { MOST_STATES = 5, MOST_ROOTS = 3, TRIALS = 60 };

/// Independent equations in u0, u1, ..., seen through the shears u_i = x_i + shear_i * x_(i-1).
/// A change of variables moves the rests, and leaves their eigenvalues alone.
typedef struct disguise {
    int n;
    double shear[MOST_STATES];
} disguise;

/// Declares the states. The caller defines f0, f1, ... as the rates of the u.
static disguise write_disguise(text *source, uint64_t *seed, int n)
{
    disguise d = {n};
    append(source, "let u0 = x0; let g0 = f0\n");
    for (int i = 0; i < n; i++) {
        // With |u| < 4 and shears below 1/2, every |x| stays under 8.
        append(source, "state x%d = %.17g in [-9, 9]; x%d' = g%d\n", i, between(seed, -1, 1), i, i);
        if (i == 0)
            continue;
        d.shear[i] = between(seed, -0.5, 0.5);
        append(source, "let u%d = x%d + %.17g * x%d\n", i, i, d.shear[i], i - 1);
        append(source, "let g%d = f%d - %.17g * g%d\n", i, i, d.shear[i], i - 1);
    }
    return d;
}

static const poise_equilibrium *rest_at(const poise_equilibria *rests, const disguise *d,
                                        const double *u, const char *source)
{
    for (int k = 0; k < rests->count; k++) {
        const double *x = rests->items[k]->state;
        double distance = 0;
        for (int i = 0; i < d->n; i++)
            distance += fabs(x[i] + (i ? d->shear[i] * x[i - 1] : 0) - u[i]);
        if (distance < 1e-7)
            return rests->items[k];
    }
    EXPECT(false, source, "the rest with u0 = %.17g is missing", u[0]);
}

static void expect_eigenvalue(const poise_equilibrium *rest, double re, double im,
                              const char *source)
{
    double nearest = INFINITY;
    for (int i = 0; i < rest->eigenvalue_count; i++)
        nearest = fmin(nearest, hypot(rest->eigenvalues[i].re - re, rest->eigenvalues[i].im - im));
    EXPECT(nearest <= 1e-6 * hypot(re, im), source, "no eigenvalue is %g%+gi", re, im);
}

static poise_equilibria *find(const char *source, poise_jacobian jacobian)
{
    poise_error error;
    poise_options options = poise_defaults();
    options.jacobian = jacobian;
    poise_model *model = parse(source);
    poise_equilibria *rests = poise_find_equilibria(model, &options, &error);
    poise_model_free(model);
    EXPECT(rests, source, "%s", error.message);
    return rests;
}

typedef struct polynomial {
    int degree;
    double gain, roots[MOST_ROOTS];
} polynomial;

static polynomial write_polynomial(text *source, uint64_t *seed, int i)
{
    polynomial p = {1 + below(seed, MOST_ROOTS)};
    p.gain = random_sign(seed);
    p.gain *= log_between(seed, 0.1, 10);
    append(source, "let f%d = %.17g", i, p.gain);
    double root = between(seed, -4, -2);
    for (int k = 0; k < p.degree; k++) {
        p.roots[k] = root += log_between(seed, 0.05, 2);
        append(source, " * (u%d - %.17g)", i, root);
    }
    append(source, "\n");
    return p;
}

static double slope_at_root(const polynomial *p, int root)
{
    double slope = p->gain;
    for (int k = 0; k < p->degree; k++)
        slope *= k == root ? 1 : p->roots[root] - p->roots[k];
    return slope;
}

static struct way {
    const char *name;
    poise_jacobian jacobian;
} ways[] = {{"exact Jacobian", POISE_JACOBIAN_EXACT},
            {"finite differences", POISE_JACOBIAN_DIFFERENCES}};

// There is one rest for each choice of a root from every polynomial.
static void test_every_rest_is_found(void **state)
{
    const struct way *way = *state;
    uint64_t seed = first_seed(2);
    int proved = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        text source = {0};
        disguise d = write_disguise(&source, &seed, 1 + trial % 3);
        polynomial p[MOST_STATES];
        int count = 1;
        for (int i = 0; i < d.n; i++) {
            p[i] = write_polynomial(&source, &seed, i);
            count *= p[i].degree;
        }
        poise_equilibria *rests = find(source.data, way->jacobian);
        EXPECT_EQUAL(rests->count, count, source.data);
        proved += rests->complete;
        for (int choice = 0; choice < count; choice++) {
            double u[MOST_STATES] = {0}, slope[MOST_STATES];
            int rising = 0;
            for (int i = 0, digits = choice; i < d.n; digits /= p[i++].degree) {
                u[i] = p[i].roots[digits % p[i].degree];
                slope[i] = slope_at_root(&p[i], digits % p[i].degree);
                rising += slope[i] > 0;
            }
            const poise_equilibrium *rest = rest_at(rests, &d, u, source.data);
            EXPECT_EQUAL(rest->stability, rising ? POISE_UNSTABLE : POISE_STABLE, source.data);
            EXPECT_EQUAL(rest->kind, rising % d.n ? POISE_SADDLE : POISE_NODE, source.data);
            for (int i = 0; i < d.n; i++)
                expect_eigenvalue(rest, slope[i], 0, source.data);
        }
        poise_result_free(rests);
    }
    // Giving up on a proof is honest, but should be rare when every root is simple.
    assert_in_range(proved, TRIALS * 9 / 10, TRIALS);
}

// A rotation that grows or decays a million times slower than it turns, beside faster decays.
static void test_slight_growth_is_seen(void **state)
{
    const struct way *way = *state;
    uint64_t seed = first_seed(3);
    for (int trial = 0; trial < TRIALS; trial++) {
        text source = {0};
        disguise d = write_disguise(&source, &seed, 2 + trial % (MOST_STATES - 1));
        double turn = log_between(&seed, 0.1, 10), growth = turn * log_between(&seed, 1e-6, 1);
        growth *= random_sign(&seed);
        double u[MOST_STATES] = {0};
        for (int i = 0; i < d.n; i++) {
            u[i] = between(&seed, -4, 4);
            append(&source, "let e%d = u%d - %.17g\n", i, i, u[i]);
            if (i >= 2)
                append(&source, "let f%d = e0^2 - %.17g * e%d\n", i, log_between(&seed, 1, 100), i);
        }
        append(&source, "let f0 = %.17g * e0 - %.17g * e1\n", growth, turn);
        append(&source, "let f1 = %.17g * e1 + %.17g * e0\n", growth, turn);

        poise_equilibria *rests = find(source.data, way->jacobian);
        EXPECT_EQUAL(rests->count, 1, source.data);
        const poise_equilibrium *rest = rest_at(rests, &d, u, source.data);
        EXPECT_EQUAL(rest->stability, growth > 0 ? POISE_UNSTABLE : POISE_STABLE, source.data);
        expect_eigenvalue(rest, growth, turn, source.data);
        poise_result_free(rests);
    }
}

int main(void)
{
    poise_use_one_blas_thread();
    int failures = RUN_TABLE(test_every_rest_is_found, ways);
    return failures + RUN_TABLE(test_slight_growth_is_seen, ways);
}
