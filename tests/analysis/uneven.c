// Verdicts on uneven frames, held against a spring that is stepped here by hand.
#include "helpers.h"

enum { SPRINGS = 60, SEQUENCES = 30, FRAMES = 20000 };

typedef struct spring {
    double k, c, shortest, longest;
} spring;

/// The log of how much a nudge has grown. Without `times`, the frames are drawn at random.
static double growth_over(const spring *s, const double *times, int count, uint64_t *seed)
{
    double x = 1, v = 0.3 * sqrt(s->k), growth = 0;
    const double stays = times ? 0 : poise_uniform(seed);
    for (int frame = 0, is_long = 0; frame < FRAMES; frame++) {
        is_long ^= !times && poise_uniform(seed) > stays;
        const double dt = times ? times[frame % count] : is_long ? s->longest : s->shortest;
        v -= dt * (s->k * x + s->c * v);
        x += dt * v;
        const double size = hypot(x, v / sqrt(s->k));
        growth += log(size);
        x /= size;
        v /= size;
    }
    return growth;
}

static void test_springs(void **unused)
{
    (void)unused;
    uint64_t seed = first_seed(3);
    int counts[3] = {0};
    for (int k = 0; k < SPRINGS; k++) {
        const spring s = {log_between(&seed, 100, 6000), log_between(&seed, 0.5, 30), 1 / 60.0,
                          1 / between(&seed, 30, 55)};
        text source = {0};
        append(
            &source,
            "state x = 1\nx'' = -%.17g * x - %.17g * x'\nstep semi_implicit 1/60 in [1/60, %.17g]",
            s.k, s.c, s.longest);
        poise_model *model = parse(source.data);
        poise_options options = poise_defaults();
        options.no_remedies = true;
        poise_check_result *got = poise_check(model, &options, NULL);
        EXPECT(got && got->step, source.data, "no result");
        const poise_step_check *step = got->step;
        counts[step->uneven]++;
        if (step->uneven == POISE_FAIL)
            EXPECT(growth_over(&s, step->pattern, step->pattern_count, &seed) > 0, source.data,
                   "its pattern does not grow");
        for (int j = 0; j < SEQUENCES && step->uneven == POISE_PASS; j++)
            EXPECT(growth_over(&s, NULL, 0, &seed) < 0, source.data,
                   "it passes, yet a sequence grows");
        poise_result_free(got);
        poise_model_free(model);
    }
    EXPECT(counts[POISE_PASS] > SPRINGS / 6 && counts[POISE_FAIL] > SPRINGS / 6 &&
               counts[POISE_NO_VERDICT] < SPRINGS / 6,
           "", "%d pass, %d fail and %d are undecided", counts[0], counts[1], counts[2]);
}

int main(void)
{
    poise_use_one_blas_thread();
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_springs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
