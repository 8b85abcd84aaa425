// Accurate runs of random models with switches, against very many small fixed steps.
#include "random_model.h"

enum { MODELS = 150 };

/// Euler's error at a threshold is of the order of its step.
static const double FINE = 0x1p-16, AGREEMENT = 5e-3;

static void random_rate(text *out, uint64_t *seed)
{
    // Switches that turn at the same moment, and terms that cancel at the start.
    static const char *const awkward[] = {"mod(atan2(x - 0.1, -1) - 3 + pi, 2 * pi) - pi",
                                          "mod(t - a + pi, 2 * pi) - pi",
                                          "floor(if(v > 0.05, 2.5, 0.5) + x / 9)",
                                          "sign(x - 0.1) * abs(floor(x * 10 - 1))",
                                          "if(floor(2 * t) > 0.5, 1, -1) * if(t >= 0.5, 2, 1)",
                                          "(b + t + 7.3) - 7.3",
                                          "min(max(t - 0.3, 0), if(t > 0.3, 0.2, -1))"};
    if (below(seed, 2))
        append(out, "%s", PICK(seed, awkward));
    else
        random_expression(out, seed, 3);
}

static poise_simulation *run(const poise_model *model, double dt, poise_error *error)
{
    poise_options options = poise_defaults();
    options.as_shipped = dt > 0;
    poise_model *stepped = poise_model_with(model, "dt", dt > 0 ? dt : 1, NULL);
    poise_simulation *result = poise_simulate(stepped, &options, error);
    poise_model_free(stepped);
    return result;
}

static double gap(const poise_simulation *a, const poise_simulation *b)
{
    double largest = 0;
    for (int i = 0; i < RANDOM_STATES; i++)
        largest = fmax(largest, fabs(a->state[i] - b->state[i]) / (1 + fabs(a->state[i])));
    return largest;
}

static void test_accurate_runs_are_the_limit_of_small_steps(void **state)
{
    (void)state;
    uint64_t seed = first_seed(3);
    int compared = 0, refused = 0;
    for (int k = 0; k < MODELS; k++) {
        text source = {0};
        append(&source, "param k = 1.5; param c = 0.6; var mode = 0; until 1\n");
        for (int i = 0; i < RANDOM_STATES; i++) {
            append(&source, "state %s = %.3f; %s' = %.3f + ", random_states[i],
                   i >= 2 && k % 2 ? 0 : between(&seed, -1, 1), random_states[i],
                   i >= 2 && k % 2 ? 0 : between(&seed, -1, 1));
            random_rate(&source, &seed);
            append(&source, "\n");
        }
        poise_error error;
        poise_model *model = parse(source.data);
        poise_simulation *coarse = run(model, 3 * FINE, NULL), *fine = run(model, FINE, NULL);
        // Where small steps disagree among themselves, they are no witness.
        if (coarse && fine && gap(coarse, fine) < AGREEMENT / 5) {
            poise_simulation *accurate = run(model, 0, &error);
            if (accurate)
                EXPECT_NEAR(gap(accurate, fine), 0, AGREEMENT, source.data);
            // A slide along one switch that feeds another may be refused, which is not silent.
            EXPECT(accurate || ++refused <= MODELS / 100, source.data, "%s", error.message);
            compared += accurate != NULL;
            poise_result_free(accurate);
        }
        poise_result_free(coarse);
        poise_result_free(fine);
        poise_model_free(model);
    }
    assert_true(compared > MODELS * 3 / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_accurate_runs_are_the_limit_of_small_steps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
