// Families of models whose fate is known by construction, and the hooks of a long check.
#include "helpers.h"

#include <pthread.h>

enum { DRAWS = 6 };

/// What a drawn model must come to. NaN is not checked.
typedef struct expected {
    poise_fate fate;
    int quantity; ///< The state or var of which the next two speak.
    double rest, drift;
    double time; ///< Of a `stop`, or the period.
} expected;

typedef struct family {
    const char *name;
    expected (*draw)(text *model, uint64_t *seed, int index);
} family;

static expected weekly_counter(text *model, uint64_t *seed, int index)
{
    const double gap = 1 + below(seed, 30), gain = log_between(seed, 1e-3, 1e6);
    append(model, "state x = 1; var bank = 0\nx' = 1 - x\nevery %.17g { bank += %.17g }\n%s", gap,
           gain, index % 2 ? "step euler 0.25" : "");
    return (expected){POISE_RUNAWAY, 1, NAN, gain / gap, NAN};
}

static expected timer_and_counter(text *model, uint64_t *seed, int index)
{
    const int frames = 2 + below(seed, 500) + index;
    append(model,
           "state shots = 0; state wait = 0\nupdate { wait += 1; if wait >= %d { wait = 0; shots "
           "+= 1 } }\nstep 1/60",
           frames);
    return (expected){POISE_RUNAWAY, 0, NAN, 60.0 / frames, NAN};
}

static expected slowing_levels(text *model, uint64_t *seed, int index)
{
    append(model,
           index % 2 ? "state xp = 0; var level = 1\nxp' = %.17g\nwhen xp >= 100 * level { xp = 0; "
                       "level += 1 }"
                     : "state xp = 0; state level = 1\nupdate { xp += %.17g; if xp >= 100 * level "
                       "{ xp = 0; level += 1 } }",
           between(seed, 1, 20));
    return (expected){POISE_RUNAWAY, 0, NAN, NAN, NAN};
}

static expected far_cap(text *model, uint64_t *seed, int index)
{
    const double cap = pow(10, 3 + below(seed, 9)), gain = 1 + below(seed, 9);
    if (index % 2)
        append(model, "state gold = 1\nupdate { gold = min(gold + %g, %g) }", gain, cap);
    else
        append(model, "state gold = 1\ngold' = if(gold < %g, gold / %g, 0)", cap, 10 * gain);
    return (expected){POISE_SETTLES, 0, cap, NAN, NAN};
}

static expected far_stop(text *model, uint64_t *seed, int index)
{
    const double goal = pow(10, 3 + below(seed, 6));
    append(model,
           index % 2 ? "state xp = 0\nxp' = 2\nwhen xp >= %g { stop }"
                     : "state xp = 0\nupdate { xp += 2; if xp >= %g { stop } }",
           goal);
    return (expected){POISE_STOPS, 0, NAN, NAN, goal / 2};
}

static expected late_patch(text *model, uint64_t *seed, int index)
{
    const double when = log_between(seed, 1e2, 1e8), level = 2 + index;
    append(model, "state x = 0\nx' = if(t > %.17g, %g, 1) - x", when, level);
    return (expected){POISE_SETTLES, 0, level, NAN, NAN};
}

static expected travelling_front(text *model, uint64_t *seed, int index)
{
    const int n = 10 + 20 * index + below(seed, 20);
    append(model,
           "const n = %d\nstate u[i in 1..n] = if(i == 1, 1, 0)\n"
           "u[1]' = u[2] - u[1] + u[1] * (1 - u[1])\n"
           "u[i in 2..n-1]' = u[i-1] - 2 * u[i] + u[i+1] + u[i] * (1 - u[i])\n"
           "u[n]' = u[n-1] - u[n] + u[n] * (1 - u[n])",
           n);
    return (expected){POISE_SETTLES, n - 1, 1, NAN, NAN};
}

/// Each stage follows the one before, so all come to the first one's level.
static expected pipeline(text *model, uint64_t *seed, int index)
{
    static const int sizes[DRAWS] = {1, 2, 13, 70, 210, 1000};
    const int n = index == DRAWS - 1 && !getenv("POISE_TEST_SEED") ? 310 : sizes[index];
    const double level = between(seed, 0.5, 2);
    append(model, "const n = %d\nstate x[i in 1..n] = 0\nx[1]' = %.17g - x[1]\n%s", n, level,
           n > 1 ? "x[i in 2..n]' = tanh(x[i-1] - x[i])" : "");
    return (expected){POISE_SETTLES, n - 1, level, NAN, NAN};
}

/// Heat that cannot leave ends up spread evenly.
static expected closed_rod(text *model, uint64_t *seed, int index)
{
    const int n = 3 + 50 * index + below(seed, 10);
    append(model,
           "const n = %d\nstate x[i in 1..n] = if(i == 1, 1, 0)\nx[1]' = 0.7 * (x[2] - x[1])\n"
           "x[i in 2..n-1]' = 0.7 * (x[i-1] - 2 * x[i] + x[i+1])\nx[n]' = 0.7 * (x[n-1] - x[n])",
           n);
    return (expected){POISE_SETTLES, n - 1, 1.0 / n, NAN, NAN};
}

/// x = (sin ωt - ωt cos ωt) / 2ω²
static expected resonance(text *model, uint64_t *seed, int index)
{
    const double pace = 1 + index + below(seed, 3);
    append(model, "state x = 0\nx'' = sin(%g * t) - %g * x", pace, pace * pace);
    return (expected){POISE_RUNAWAY, 0, NAN, NAN, NAN};
}

static expected payday(text *model, uint64_t *seed, int index)
{
    const double gap = 2 + index + below(seed, 28);
    append(model, "state gold = 0\ngold' = -%.17g * gold\nevery %g { gold += 100 }",
           log_between(seed, 0.01, 1), gap);
    return (expected){POISE_CYCLES, 0, NAN, NAN, gap};
}

static family families[] = {{"weekly counter", weekly_counter},
                            {"timer and counter", timer_and_counter},
                            {"slowing levels", slowing_levels},
                            {"far cap", far_cap},
                            {"far stop", far_stop},
                            {"late patch", late_patch},
                            {"travelling front", travelling_front},
                            {"pipeline", pipeline},
                            {"closed rod", closed_rod},
                            {"resonance", resonance},
                            {"payday", payday}};

static poise_check_result *check(const poise_model *model)
{
    poise_options options = poise_defaults();
    poise_error error;
    options.no_remedies = true;
    poise_check_result *result = poise_check(model, &options, &error);
    EXPECT(result, "poise_check", "%s", error.message);
    return result;
}

static void test_family(void **row)
{
    const family *f = *row;
    uint64_t seed = first_seed(1);
    for (int index = 0; index < DRAWS; index++) {
        text source = {0};
        const expected want = f->draw(&source, &seed, index);
        poise_model *model = parse(source.data);
        poise_check_result *got = check(model);
        EXPECT_EQUAL(got->fate, want.fate, source.data);
        if (!isnan(want.rest))
            EXPECT_NEAR(got->rest->state[want.quantity], want.rest, 1e-6 * want.rest, source.data);
        if (!isnan(want.drift))
            EXPECT_NEAR(got->drift[want.quantity], want.drift, 1e-3 * want.drift, source.data);
        if (!isnan(want.time))
            EXPECT_NEAR(want.fate == POISE_STOPS ? got->stop_time : got->period, want.time,
                        1e-6 * want.time, source.data);
        poise_result_free(got);
        poise_model_free(model);
    }
}

static void pulse(void *context, double t, const double *x, const double *params, double *dxdt)
{
    (void)context;
    (void)params;
    *dxdt = (t > 100 && t < 500 ? 5 : 1) - *x;
}

static void tide(void *context, double t, const double *x, const double *params, double *dxdt)
{
    (void)context;
    (void)params;
    *dxdt = sin(t) - *x;
}

static poise_model *in_c(poise_callbacks callbacks)
{
    const poise_quantity x = {"x", 1, -10, 10};
    callbacks.states = &x;
    callbacks.state_count = 1;
    poise_model *model = poise_model_new(&callbacks, NULL);
    assert_non_null(model);
    return model;
}

static void test_callback_forced_for_a_while(void **unused)
{
    (void)unused;
    for (int declared = 0; declared < 2; declared++) {
        poise_callbacks callbacks = poise_callbacks_defaults();
        callbacks.rates = pulse;
        callbacks.time_use = declared ? POISE_USES_TIME : POISE_TIME_UNDECLARED;
        callbacks.last_change = 500 * declared;
        poise_model *model = in_c(callbacks);
        poise_check_result *got = check(model);
        EXPECT_EQUAL(got->fate, POISE_SETTLES, "pulse");
        EXPECT_NEAR(got->highest[0], 5, 1e-6, "pulse");
        EXPECT_NEAR(got->rest->state[0], 1, 1e-6, "pulse");
        EXPECT_EQUAL(got->skipped_count, !declared, "pulse");
        poise_result_free(got);
        poise_model_free(model);
    }
}

/// x = (sin t - cos t) / 2
static void test_callback_with_a_period(void **unused)
{
    (void)unused;
    poise_callbacks callbacks = poise_callbacks_defaults();
    callbacks.rates = tide;
    callbacks.time_use = POISE_USES_TIME;
    callbacks.period = 2 * M_PI;
    poise_model *model = in_c(callbacks);
    poise_equilibria *got = poise_find_equilibria(model, NULL, NULL);
    assert_non_null(got);
    EXPECT_EQUAL(got->count, 1, "tide");
    EXPECT_NEAR(got->items[0]->state[0], -0.5, 1e-8, "tide");
    EXPECT_NEAR(got->items[0]->eigenvalues->re, exp(-2 * M_PI), 1e-7, "tide");
    poise_result_free(got);
    poise_model_free(model);
}

typedef struct listener {
    int calls, patience;
    double share;
    bool falls;
    poise_status status[2];
} listener;

static bool hear(void *context, double share)
{
    listener *l = context;
    l->falls |= share < l->share;
    l->share = share;
    return ++l->calls < l->patience;
}

static void *cancel_both(void *context)
{
    listener *l = context;
    poise_model *model = parse("state x = 2 in [0, 5]\nx' = x * (1 - x)");
    poise_options options = poise_defaults();
    poise_error error = {0};
    options.progress = hear;
    options.context = l;
    poise_result_free(poise_check(model, &options, &error));
    l->status[0] = error.status;
    *l = (listener){.patience = l->patience, .falls = l->falls, .status = {l->status[0]}};
    error.status = POISE_OK;
    poise_result_free(poise_find_equilibria(model, &options, &error));
    l->status[1] = error.status;
    poise_model_free(model);
    return NULL;
}

static void test_cancelling_from_any_thread(void **unused)
{
    (void)unused;
    listener listeners[] = {{.patience = 2}, {.patience = INT32_MAX}};
    pthread_t threads[2];
    for (int k = 0; k < 2; k++)
        assert_int_equal(pthread_create(&threads[k], NULL, cancel_both, &listeners[k]), 0);
    for (int k = 0; k < 2; k++) {
        pthread_join(threads[k], NULL);
        assert_false(listeners[k].falls);
        assert_int_equal(listeners[k].status[0], k ? POISE_OK : POISE_CANCELLED);
        assert_int_equal(listeners[k].status[1], k ? POISE_OK : POISE_CANCELLED);
    }
}

int main(void)
{
    poise_use_one_blas_thread();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_callback_forced_for_a_while),
        cmocka_unit_test(test_callback_with_a_period),
        cmocka_unit_test(test_cancelling_from_any_thread),
    };
    return RUN_TABLE(test_family, families) + cmocka_run_group_tests(tests, NULL, NULL);
}
