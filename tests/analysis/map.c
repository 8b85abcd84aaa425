// Every cell of a map, against LAPACK on a Jacobian that is known by construction.
#include "helpers.h"

#include <complex.h>
#include <lapacke.h>

// Neither side is a multiple of the batch's 64 lanes.
enum { MOST_STATES = 6, SIDE_A = 37, SIDE_B = 71, TRIALS = 3 };

/// Cells nearer than this to a boundary, as a share of the largest eigenvalue, may go either way.
static const double TOO_CLOSE = 1e-11;

static struct family {
    const char *name;
    int n;
    int order;        ///< Of the shipped method: 1 for euler, 2 for midpoint, 4 for rk4.
    double stiffness; ///< The last row is this much faster than the first.
    double reach;     ///< How far the axes move the matrix.
    double damping;   ///< At a = b = 0. With a small reach, every cell is nearly marginal.
} families[] = {
    {"2 states", 2, 1, 1, 1, 0.3},
    {"3 states", 3, 2, 1, 1, 0.3},
    {"6 states", 6, 4, 1, 1, 0.3},
    {"2 states, stiff", 2, 4, 1e6, 1, 0.3},
    {"3 states, stiff", 3, 1, 1e6, 1, 0.3},
    {"6 states, stiff", 6, 1, 1e6, 1, 0.3},
    {"2 states, nearly marginal", 2, 4, 1, 1e-7, 3e-8},
    {"3 states, nearly marginal", 3, 4, 1, 1e-7, 3e-8},
    {"6 states, nearly marginal", 6, 4, 1, 1e-7, 3e-8},
};

/// x' = (base + a * by_a + b * by_b) (x - rest), with a rest that moves with a and b.
typedef struct system_matrix {
    int n, order;
    double dt, base[MOST_STATES][MOST_STATES], by_a[MOST_STATES][MOST_STATES],
        by_b[MOST_STATES][MOST_STATES];
} system_matrix;

static system_matrix random_system(const struct family *family, uint64_t *seed)
{
    system_matrix s = {family->n, family->order};
    // A skew matrix less a multiple of the identity is stable, however its rows are scaled.
    for (int i = 0; i < s.n; i++) {
        s.base[i][i] = -family->damping;
        for (int j = 0; j < i; j++) {
            s.base[i][j] = between(seed, 0.5, 1.5);
            s.base[j][i] = -s.base[i][j];
        }
    }
    for (int i = 0; i < s.n; i++) {
        double speed = pow(family->stiffness, (double)i / (s.n - 1));
        for (int j = 0; j < s.n; j++) {
            s.base[i][j] *= speed;
            s.by_a[i][j] = speed * family->reach * (i == j ? 1 : between(seed, -0.1, 0.1));
            s.by_b[i][j] = speed * family->reach * between(seed, -0.3, 0.3);
        }
    }
    return s;
}

static text write_system(const system_matrix *s)
{
    text source = {0};
    append(&source, "param a = 0; param b = 0\nstep %s %.17g\n",
           s->order == 1   ? "euler"
           : s->order == 2 ? "midpoint"
                           : "rk4",
           s->dt);
    for (int i = 0; i < s->n; i++) {
        append(&source, "state x%d = %d in [-50, 50]; let e%d = x%d - (%d + a - b / 2)\nx%d' = 0",
               i, i + 1, i, i, i + 1, i);
        for (int j = 0; j < s->n; j++)
            append(&source, " + (%.17g + %.17g * a + %.17g * b) * e%d", s->base[i][j],
                   s->by_a[i][j], s->by_b[i][j], j);
        append(&source, "\n");
    }
    return source;
}

/// The largest real part over the largest modulus, and the most that one step multiplies a mode.
typedef struct spectrum {
    double radius, growth, step_gain;
} spectrum;

static spectrum spectrum_at(const system_matrix *s, double a, double b)
{
    double matrix[MOST_STATES * MOST_STATES], re[MOST_STATES], im[MOST_STATES];
    for (int i = 0; i < s->n; i++)
        for (int j = 0; j < s->n; j++)
            matrix[i + j * s->n] = s->base[i][j] + a * s->by_a[i][j] + b * s->by_b[i][j];
    assert_int_equal(
        LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'N', s->n, matrix, s->n, re, im, NULL, 1, NULL, 1), 0);
    spectrum result = {0, -INFINITY, 0};
    for (int i = 0; i < s->n; i++) {
        // These methods multiply a mode by the Taylor polynomial of exp(lambda dt).
        double complex z = s->dt * (re[i] + im[i] * I), gain = 1;
        for (int k = s->order; k > 0; k--)
            gain = 1 + gain * z / k;
        result.radius = fmax(result.radius, hypot(re[i], im[i]));
        result.growth = fmax(result.growth, re[i]);
        result.step_gain = fmax(result.step_gain, cabs(gain));
    }
    result.growth /= result.radius;
    return result;
}

typedef struct grid {
    struct cell {
        double a, b;
        const char *name;
        bool step_unstable;
    } cells[SIDE_A][SIDE_B];
    int count;
} grid;

/// Both axes span [-1, 1].
static bool keep_cell(void *context, double a, double b, const char *name, bool step_unstable,
                      double value)
{
    (void)value;
    grid *g = context;
    g->cells[lround((a + 1) / 2 * (SIDE_A - 1))][lround((b + 1) / 2 * (SIDE_B - 1))] =
        (struct cell){a, b, name, step_unstable};
    g->count++;
    return true;
}

static void draw(grid *g, const char *source, int threads, double direction_a, double direction_b)
{
    memset(g, 0, sizeof *g);
    poise_options options = poise_defaults();
    options.threads = threads;
    options.on_cell = keep_cell;
    options.context = g;
    const poise_axis axes[] = {{"a", -direction_a, direction_a, SIDE_A},
                               {"b", -direction_b, direction_b, SIDE_B}};
    poise_error error;
    poise_model *model = parse(source);
    poise_map_result *map = poise_map(model, axes, &options, &error);
    EXPECT(map, source, "%s", error.message);
    EXPECT_EQUAL(g->count, SIDE_A * SIDE_B, source);
    poise_result_free(map);
    poise_model_free(model);
}

static void expect_class(const struct cell *cell, const char *name, bool step_unstable,
                         const char *source)
{
    EXPECT(!strcmp(cell->name, name) && cell->step_unstable == step_unstable, source,
           "at a = %.17g, b = %.17g: %s with step_unstable %d, expected %s with %d", cell->a,
           cell->b, cell->name, cell->step_unstable, name, step_unstable);
}

static void expect_same_in_any_order(const grid *first, const char *source)
{
    static grid other;
    for (int variant = 1; variant < 4; variant++) {
        draw(&other, source, 1 + variant, variant & 1 ? -1 : 1, variant & 2 ? -1 : 1);
        for (int i = 0; i < SIDE_A; i++)
            for (int j = 0; j < SIDE_B; j++)
                expect_class(&other.cells[i][j], first->cells[i][j].name,
                             first->cells[i][j].step_unstable, source);
    }
}

static void test_cells_match_lapack(void **state)
{
    static grid g;
    uint64_t seed = first_seed(6);
    int stable = 0, unstable = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        system_matrix s = random_system(*state, &seed);
        s.dt = (0.4 + 1.3 * trial) / spectrum_at(&s, 0, 0).radius;
        text source = write_system(&s);
        draw(&g, source.data, 1, 1, 1);
        for (int i = 0; i < SIDE_A * SIDE_B; i++) {
            const struct cell *cell = &g.cells[i / SIDE_B][i % SIDE_B];
            spectrum truth = spectrum_at(&s, cell->a, cell->b);
            if (fabs(truth.growth) < TOO_CLOSE || fabs(truth.step_gain - 1) < TOO_CLOSE)
                continue;
            bool decays = truth.growth < 0;
            expect_class(cell, decays ? "stable" : "unstable", decays && truth.step_gain > 1,
                         source.data);
            stable += decays;
            unstable += !decays;
        }
        if (trial == 1)
            expect_same_in_any_order(&g, source.data);
    }
    // The comparison means little unless both classes turn up.
    assert_true(stable > SIDE_A * SIDE_B / 10 && unstable > SIDE_A * SIDE_B / 10);
}

// The rest is sqrt(height), with slope -2 sqrt(height), and ends in a fold at height 0.
static void test_across_a_fold(void **state)
{
    (void)state;
    static grid g;
    const char *source = "param a = 0.5; param b = 0; state x = 1 in [-3, 3]\n"
                         "x' = 0.0123 + a + b / 2 - x^2; step euler 1";
    draw(&g, source, 1, 1, 1);
    for (int i = 0; i < SIDE_A * SIDE_B; i++) {
        const struct cell *cell = &g.cells[i / SIDE_B][i % SIDE_B];
        double height = 0.0123 + cell->a + cell->b / 2;
        // A column is followed from b = 0, so one with no rest there has none to follow.
        if (0.0123 + cell->a > 0 || height < 0)
            expect_class(cell, height > 0 ? "stable" : "none", height > 1, source);
    }
    expect_same_in_any_order(&g, source);
}

int main(void)
{
    poise_use_one_blas_thread();
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_across_a_fold)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + RUN_TABLE(test_cells_match_lapack, families);
}
