// Delays against closed forms, and a model's files through a loader.
#include "helpers.h"

#include <complex.h>

enum { TRIALS = 40 };

/// The branch of Lambert's function with the largest real part, by Newton's method.
static double complex lambert(double x)
{
    double complex w = x > -1 / M_E ? log1p(fmax(x, 0)) : clog(-x) + I * 1.5;
    for (int k = 0; k < 200; k++) {
        const double complex step = (w - x * cexp(-w)) / (1 + w);
        w -= step / fmax(1, 2 * cabs(step));
    }
    return w;
}

static poise_equilibria *rests_of(const poise_model *model, const char *source)
{
    poise_equilibria *got = poise_find_equilibria(model, NULL, NULL);
    EXPECT(got && got->count == 1 && got->items[0]->eigenvalue_count, source, "no rest with roots");
    return got;
}

// z = a + b exp(-z T) has its leading root at a + W(b T exp(-a T)) / T.
static void test_leading_root(void **unused)
{
    (void)unused;
    uint64_t seed = first_seed(1);
    for (int k = 0; k < TRIALS; k++) {
        const double lag = log_between(&seed, 1e-3, 1e3), a = between(&seed, -4, 1) / lag,
                     b = random_sign(&seed) * log_between(&seed, 0.05, 20) / lag;
        text source = {0};
        append(&source, "state x = 1 in [-2, 2]\nx' = %.17g * x + %.17g * delay(x, %.17g)", a, b,
               lag);
        poise_model *model = parse(source.data);
        poise_equilibria *got = rests_of(model, source.data);
        const double complex root = a + lambert(b * lag * exp(-a * lag)) / lag;
        EXPECT_NEAR(got->items[0]->eigenvalues->re, creal(root), 1e-9 / lag, source.data);
        EXPECT_NEAR(got->items[0]->eigenvalues->im, fabs(cimag(root)), 1e-9 / lag, source.data);
        poise_result_free(got);
        poise_model_free(model);
    }
}

// x[n+1] = x[n] - g x[n-k] is stable below 2 sin(π / (4k + 2)) (Levin and May, 1976).
static void test_frames(void **unused)
{
    (void)unused;
    uint64_t seed = first_seed(2);
    for (int k = 0; k < TRIALS; k++) {
        const int frames = (int)log_between(&seed, 1, 50000), over = k % 2;
        text source = {0};
        append(&source, "state x = 1 in [-2, 2]\nupdate { x -= %.17g * delay(x, %d) }",
               2 * sin(M_PI / (4 * frames + 2)) * (over ? 1 + 1e-6 : 1 - 1e-6), frames);
        poise_model *model = parse(source.data);
        poise_equilibria *got = rests_of(model, source.data);
        EXPECT_EQUAL(got->items[0]->stability, over ? POISE_UNSTABLE : POISE_STABLE, source.data);
        poise_result_free(got);
        poise_model_free(model);
    }
}

// So Euler on x' = -r delay(x, T) first fails in the first tooth whose longest step breaks that.
static void test_step_limit(void **unused)
{
    (void)unused;
    uint64_t seed = first_seed(3);
    for (int k = 0; k < TRIALS; k++) {
        const double lag = log_between(&seed, 0.01, 100), rate = between(&seed, 0.1, 1.55) / lag;
        double limit = 2 / rate;
        for (int frames = 1; frames < 1000; frames++) {
            const double edge = 2 * sin(M_PI / (4 * frames + 2)) / rate;
            limit = edge < lag / (frames - 0.5) ? fmax(edge, lag / (frames + 0.5)) : limit;
        }
        text source = {0};
        append(&source, "state x = 1\nx' = -%.17g * delay(x, %.17g)\nstep euler %.17g", rate, lag,
               limit / 4);
        poise_model *model = parse(source.data);
        poise_check_result *got = poise_check(model, NULL, NULL);
        EXPECT(got && got->step, source.data, "no result");
        EXPECT_NEAR(got->step->limit, limit, 1e-7 * limit, source.data);
        poise_result_free(got);
        poise_model_free(model);
    }
}

// From a past of 1, x' = -delay(x, T) is the sum of (-(t - (k - 1) T))^k / k!.
static void test_runs(void **unused)
{
    (void)unused;
    uint64_t seed = first_seed(4);
    for (int trial = 0; trial < TRIALS; trial++) {
        const double lag = log_between(&seed, 1e-4, 2), until = between(&seed, 1, 6);
        double wanted = 1;
        for (int k = 1; k < 80 && until > (k - 1) * lag; k++)
            wanted += pow((k - 1) * lag - until, k) / tgamma(k + 1);
        text source = {0};
        append(&source, "state x = 1\nx' = -delay(x, %.17g)\nuntil %.17g\nrequire final(x) < 9",
               lag, until);
        poise_model *model = parse(source.data);
        poise_check_result *got = poise_check(model, NULL, NULL);
        EXPECT(got, source.data, "no result");
        EXPECT_NEAR(got->final[0], wanted, 1e-8, source.data);
        poise_result_free(got);
        poise_model_free(model);
    }
}

static const char *load(void *context, const char *path, const char **bytes, size_t *length)
{
    *bytes = strcmp(path, "game/data/rules.poise") == 0 ? "table t = \"t.csv\"\nx' = t.v[a] - x"
             : strcmp(path, "game/data/t.csv") == 0     ? context
                                                        : NULL;
    *length = *bytes ? strlen(*bytes) : 0;
    return *bytes ? NULL : "it is not in the pack";
}

static void test_loader(void **unused)
{
    (void)unused;
    const char *source = "state x = 0\ninclude \"data/rules.poise\"";
    poise_load_options options = poise_load_defaults();
    poise_error error;
    EXPECT(!poise_model_parse(source, strlen(source), NULL, &error) &&
               strstr(error.message, "no loader") && error.where.line == 2 &&
               !poise_error_file(&error),
           source, "%s", error.message);
    options.path = "game/main.poise";
    options.loader = load;
    options.loader_context = "name,v\na,7\n";
    poise_model *model = parse_with(source, &options);
    EXPECT_NEAR(poise_model_param(model, 0)->value, 7, 0, source);
    EXPECT(strcmp(poise_model_file(model, 1), "game/data/t.csv") == 0 &&
               !poise_model_file(model, 2),
           source, "wrong files");
    poise_model_free(model);
    options.loader_context = "name,v\n\na,soon\n";
    EXPECT(!poise_model_parse(source, strlen(source), &options, &error) &&
               poise_error_file(&error) && strcmp(poise_error_file(&error), "game/data/t.csv") == 0,
           source, "%s", error.message);
    EXPECT(error.where.line == 3 && error.where.column == 3 && error.where.length == 4, source,
           "wrong place");
}

int main(void)
{
    poise_use_one_blas_thread();
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_leading_root),
                                       cmocka_unit_test(test_frames),
                                       cmocka_unit_test(test_step_limit),
                                       cmocka_unit_test(test_runs), cmocka_unit_test(test_loader)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
