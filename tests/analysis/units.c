// A change of units is a change of variables: it cannot alter what a model does.
#include "helpers.h"

enum { MOST_STATES = 3, RANDOM_TRIALS = 4 };

/// In natural units. The rates use x, y and z; NaN marks what does not apply.
static struct system {
    const char *name;
    struct {
        const char *rate;
        double start, low, high, final;
    } states[MOST_STATES];
    poise_fate fate;
    double period, euler_limit;
    int rests, stable_rests;
} systems[] = {
    // The Jacobian at the rest has trace -1/4 and determinant 3/16; Euler needs dt < -tr/det.
    {"predator and prey",
     {{"x * (1 - x) - x * y", 0.5, 0, 2, 0.25}, {"y * (x - 0.25)", 0.5, 0, 2, 0.75}},
     POISE_SETTLES,
     NAN,
     4.0 / 3,
     3,
     1},
    {"two wells", {{"x - x^3", 0.1, -2, 2, 1}}, POISE_SETTLES, NAN, 1, 3, 2},
    // Eigenvalues 0 and -3 +- sqrt(2) i.
    {"a conserved total",
     {{"3 * z - x", 11, 0, 20, 6}, {"x - 2 * y", 0, 0, 20, 3}, {"2 * y - 3 * z", 0, 0, 20, 2}},
     POISE_SETTLES,
     NAN,
     6.0 / 11,
     1,
     1},
    {"a stiff pair",
     {{"1 - x", 0, 0, 5, 1}, {"1000 * (x - y)", 3, 0, 5, 1}},
     POISE_SETTLES,
     NAN,
     0.002,
     1,
     1},
    {"a cap", {{"min(2 * x, 3) - x", 0.5, 0, 9, 3}}, POISE_SETTLES, NAN, 2, 2, 1},
    {"a threshold", {{"if(x < 2, 1, -3)", 0.5, 0, 9, 2}}, POISE_SETTLES, NAN, NAN, 1, 1},
    {"a limit cycle",
     {{"x * (1 - x^2 - y^2) - y", 0.5, -2, 2}, {"y * (1 - x^2 - y^2) + x", 0, -2, 2}},
     POISE_CYCLES,
     2 * M_PI,
     NAN,
     1,
     0},
    {"a free spring", {{"y", 1, -3, 3}, {"-4 * x", 0, -3, 3}}, POISE_KEEPS_SWING, M_PI, NAN, 1, 0},
    {"a source without a sink",
     {{"2 - y", 0, 0, 9}, {"1 - y", 0, 0, 9}},
     POISE_RUNAWAY,
     NAN,
     NAN,
     0,
     0},
};

/// Each state is `unit[i]` times its natural value, and each duration `time` times.
static text rescaled(const struct system *system, const double *unit, double time)
{
    text source = {0};
    for (int i = 0; i < MOST_STATES && system->states[i].rate; i++) {
        append(&source, "state s%d = %.17g in [%.17g, %.17g]\n", i,
               unit[i] * system->states[i].start, unit[i] * system->states[i].low,
               unit[i] * system->states[i].high);
        append(&source, "let %c = s%d / %.17g\n", "xyz"[i], i, unit[i]);
        append(&source, "s%d' = %.17g * (%s)\n", i, unit[i] / time, system->states[i].rate);
    }
    return source;
}

static void expect_fate(const struct system *system, const poise_model *model, const double *unit,
                        double time, const char *source)
{
    poise_error error;
    poise_options options = poise_defaults();
    options.no_remedies = true;
    poise_check_result *check = poise_check(model, &options, &error);
    EXPECT(check, source, "%s", error.message);
    EXPECT(check->fate == system->fate, source, "the fate is %s", poise_fate_name(check->fate));
    EXPECT_EQUAL(check->verdict, system->fate == POISE_SETTLES ? POISE_PASS : POISE_FAIL, source);
    for (int i = 0; i < poise_model_state_count(model) && system->fate == POISE_SETTLES; i++)
        EXPECT_NEAR(check->rest->state[i] / unit[i], system->states[i].final, 1e-7, source);
    if (!isnan(system->period))
        EXPECT_NEAR(check->period / time, system->period, 1e-4, source);
    poise_result_free(check);
}

static void expect_rests(const struct system *system, const poise_model *model, const char *source)
{
    poise_error error;
    poise_equilibria *rests = poise_find_equilibria(model, NULL, &error);
    EXPECT(rests, source, "%s", error.message);
    EXPECT_EQUAL(rests->count, system->rests, source);
    int stable = 0;
    for (int i = 0; i < rests->count; i++)
        stable += rests->items[i]->stability == POISE_STABLE;
    EXPECT_EQUAL(stable, system->stable_rests, source);
    poise_result_free(rests);
}

static void expect_same_answers(const struct system *system, const double *unit, double time)
{
    text source = rescaled(system, unit, time);
    poise_model *model = parse(source.data);
    expect_fate(system, model, unit, time, source.data);
    expect_rests(system, model, source.data);
    if (!isnan(system->euler_limit)) {
        poise_error error;
        poise_timestep_result *steps = poise_timestep(model, NULL, &error);
        EXPECT(steps, source.data, "%s", error.message);
        EXPECT_EQUAL(steps->limits[0]->method, POISE_EULER, source.data);
        EXPECT_NEAR(steps->limits[0]->limit / time / system->euler_limit, 1, 1e-6, source.data);
        poise_result_free(steps);
    }
    poise_model_free(model);
}

static void test_units(void **state)
{
    // The last entry is the unit of time. Try each alone at both extremes, then mixtures.
    for (int which = 0; which <= MOST_STATES; which++)
        for (int sign = -1; sign <= 1; sign += 2) {
            double unit[] = {1, 1, 1, 1};
            unit[which] = pow(1e12, sign);
            expect_same_answers(*state, unit, unit[MOST_STATES]);
        }
    uint64_t seed = first_seed(1);
    for (int trial = 0; trial < RANDOM_TRIALS; trial++) {
        double unit[MOST_STATES + 1];
        for (int i = 0; i <= MOST_STATES; i++)
            unit[i] = log_between(&seed, 1e-12, 1e12);
        expect_same_answers(*state, unit, unit[MOST_STATES]);
    }
}

int main(void)
{
    poise_use_one_blas_thread();
    return RUN_TABLE(test_units, systems);
}
