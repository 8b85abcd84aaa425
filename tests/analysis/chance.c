// The samplers against GSL's distribution functions, and the promises of a check under chance.
#include "expr/draws.h"
#include "helpers.h"

#include <gsl/gsl_cdf.h>

enum { DRAWS = 200000, CUTS = 41 };

typedef struct law {
    const char *name;
    enum { UNIFORM, NORMAL, POISSON, BINOMIAL } kind;
    double a, b;
} law;

static law laws[] = {{"uniform", UNIFORM},
                     {"normal", NORMAL},
                     {"poisson 0.01", POISSON, 0.01},
                     {"poisson 9.9", POISSON, 9.9},
                     {"poisson 10", POISSON, 10},
                     {"poisson 700", POISSON, 700},
                     {"poisson 1e12", POISSON, 1e12},
                     {"binomial 1", BINOMIAL, 1, 0.3},
                     {"binomial 3", BINOMIAL, 3, 0.5},
                     {"binomial 31", BINOMIAL, 31, 0.2},
                     {"binomial 40", BINOMIAL, 40, 0.1},
                     {"binomial 19", BINOMIAL, 19, 0.5},
                     {"binomial 20", BINOMIAL, 20, 0.5},
                     {"binomial 300", BINOMIAL, 300, 0.93},
                     {"binomial rare", BINOMIAL, 1e9, 3e-9},
                     {"binomial 1e9", BINOMIAL, 1e9, 0.3}};

static double draw(const law *l, double key)
{
    return l->kind == UNIFORM   ? poise_draw_uniform(key, 0)
           : l->kind == NORMAL  ? poise_draw_normal(key)
           : l->kind == POISSON ? poise_draw_poisson(key, l->a)
                                : poise_draw_binomial(key, l->a, l->b);
}

static double share_up_to(const law *l, double x, double mean, double sd)
{
    // GSL's series give up at such sizes, where the normal law is within 1e-4, and the Poisson law
    // of a rare event within 1e-8.
    if (l->kind == NORMAL || sd > 1e3)
        return gsl_cdf_gaussian_P(x - mean, sd);
    if (l->kind == UNIFORM || x < 0)
        return gsl_cdf_flat_P(x, 0, 1);
    return l->kind == POISSON || l->a > 1e6 ? gsl_cdf_poisson_P((unsigned)x, mean)
                                            : gsl_cdf_binomial_P((unsigned)x, l->b, (unsigned)l->a);
}

static void test_law(void **row)
{
    const law *l = *row;
    const double means[] = {0.5, 0, l->a, l->a * l->b},
                 variances[] = {1 / 12.0, 1, l->a, l->a * l->b * (1 - l->b)};
    const double mean = means[l->kind], sd = sqrt(variances[l->kind]),
                 first = poise_draw_luck(first_seed(5), l - laws);
    double cuts[CUTS], below_cut[CUTS] = {0}, last = mean, together = 0;
    for (int k = 0; k < CUTS; k++)
        cuts[k] = mean + sd * (8.0 * k / (CUTS - 1) - 4);
    for (int i = 0; i < DRAWS; i++) {
        const double x = draw(l, first + i);
        for (int k = 0; k < CUTS; k++)
            below_cut[k] += x <= cuts[k];
        together += (x - mean) * (last - mean) / (sd * sd);
        last = x;
    }
    for (int k = 0; k < CUTS; k++) {
        const double p = share_up_to(l, cuts[k], mean, sd);
        EXPECT_NEAR(below_cut[k], p * DRAWS, 5 * sqrt(DRAWS * p * (1 - p)) + 3, l->name);
    }
    EXPECT_NEAR(together / DRAWS, 0, 5 / sqrt(DRAWS), l->name);
}

static poise_check_result *check(const poise_model *model, uint64_t seed, int threads)
{
    poise_options options = poise_defaults();
    options.no_remedies = true;
    options.seed = seed;
    options.threads = threads;
    poise_error error;
    poise_check_result *result = poise_check(model, &options, &error);
    EXPECT(result, poise_model_source(model), "%s", error.message);
    return result;
}

/// Each goal is true, and so near its line that a test which looked often without paying for it
/// would fail one by mistake in many of these checks.
static void hold_to_truths(const char *goals, const double *truths, int count, int checks)
{
    text source = {0};
    append(&source, "state u = 0\nupdate { u = random() }\nuntil 1\n%s", goals);
    poise_model *model = parse(source.data);
    int misses = 0;
    for (int k = 0; k < checks; k++) {
        poise_check_result *got = check(model, first_seed(k), 1);
        bool missed = got->verdict != POISE_PASS;
        for (int j = 0; j < count; j++)
            missed |= truths[j] < got->goals[j]->low || truths[j] > got->goals[j]->high;
        misses += missed;
        poise_result_free(got);
    }
    EXPECT(misses <= checks / 100, source.data, "%d of %d checks were wrong", misses, checks);
    poise_model_free(model);
}

static void test_goals_near_the_line(void **unused)
{
    (void)unused;
    hold_to_truths("require odds(final(u) < 0.3) < 0.315\nrequire odds(final(u) > 0.5) > 0.485\n"
                   "require percentile(final(u), 90) > 0.89",
                   (const double[]){0.3, 0.5, 0.9}, 3, 100);
    hold_to_truths("require average(final(u)) < 0.502", (const double[]){0.5}, 1, 6);
}

static void test_a_failure_replays_on_any_number_of_threads(void **unused)
{
    (void)unused;
    static const char *const sources[] = {
        "state x = 0\nupdate { x += normal(0, 1) }\nuntil 9\nrequire odds(final(x) > 8) < 0.001",
        "var x = 0\nrandomly 0.3 { x += 1 }\nuntil 9\nrequire odds(final(x) > 8) < 0.0001"};
    for (int k = 0; k < POISE_COUNT(sources); k++) {
        poise_model *model = parse(sources[k]);
        poise_check_result *one = check(model, 7, 1), *three = check(model, 7, 3);
        EXPECT_EQUAL(one->verdict, POISE_FAIL, sources[k]);
        EXPECT(same_bits(one->goals[0]->left, three->goals[0]->left), sources[k],
               "the odds differ");
        EXPECT_EQUAL(one->goals[0]->run, three->goals[0]->run, sources[k]);
        poise_options options = poise_defaults();
        options.seed = 7;
        options.run = one->goals[0]->run;
        poise_simulation *replay = poise_simulate(model, &options, NULL);
        EXPECT(replay && replay->state[0] > 8, sources[k], "the run does not show it");
        poise_result_free(replay);
        poise_result_free(three);
        poise_result_free(one);
        poise_model_free(model);
    }
}

int main(void)
{
    poise_use_one_blas_thread();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_goals_near_the_line),
        cmocka_unit_test(test_a_failure_replays_on_any_number_of_threads),
    };
    return RUN_TABLE(test_law, laws) + cmocka_run_group_tests(tests, NULL, NULL);
}
