// The library inside someone else's program: C callbacks, threads, and the host's locale.
#include "helpers.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_sf_log.h>
#include <locale.h>
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 5 };

// The rest is (cost, 1 - cost). Its Jacobian has trace -cost and determinant cost (1 - cost), so
// while it is a focus, Euler's limit is 1 / (1 - cost).
static const char HUNT[] = "param cost = 0.25\n"
                           "state prey = 0.5 in [0, 2]; state hunters = 0.5 in [0, 2]\n"
                           "prey' = prey * (1 - prey - hunters)\n"
                           "hunters' = hunters * (prey - cost)\n"
                           "step euler 0.5\n";

static void hunt(void *context, double t, const double *x, const double *params, double *dxdt)
{
    (void)context;
    (void)t;
    dxdt[0] = x[0] * (1 - x[0] - x[1]);
    dxdt[1] = x[1] * (x[0] - params[0]);
}

static poise_model *hunt_in_c(void)
{
    const poise_quantity states[] = {{"prey", 0.5, 0, 2}, {"hunters", 0.5, 0, 2}};
    const poise_quantity cost = {"cost", 0.25};
    poise_callbacks callbacks = poise_callbacks_defaults();
    callbacks.states = states;
    callbacks.state_count = POISE_COUNT(states);
    callbacks.params = &cost;
    callbacks.param_count = 1;
    callbacks.rates = hunt;
    callbacks.method = POISE_EULER;
    callbacks.dt = 0.5;
    poise_error error;
    poise_model *model = poise_model_new(&callbacks, &error);
    EXPECT(model, HUNT, "%s", error.message);
    return model;
}

/// Safe on any thread, as cmocka's assertions are not.
static bool checks_out(const poise_model *model, double cost)
{
    poise_check_result *check = poise_check(model, NULL, NULL);
    bool right = check && check->verdict == POISE_PASS && check->rest && check->step &&
                 fabs(check->rest->state[0] - cost) < 1e-8 &&
                 fabs(check->rest->state[1] - (1 - cost)) < 1e-8 &&
                 fabs(check->step->limit * (1 - cost) - 1) < 1e-6;
    poise_result_free(check);
    return right;
}

static void test_rates_in_c(void **state)
{
    (void)state;
    poise_model *model = hunt_in_c();
    assert_true(checks_out(model, 0.25));

    poise_error error;
    poise_equilibria *rests = poise_find_equilibria(model, NULL, &error);
    EXPECT(rests, HUNT, "%s", error.message);
    assert_int_equal(rests->count, 3);
    assert_false(rests->complete); // Nothing can be proved of code that cannot be seen.
    poise_result_free(rests);

    poise_sweep_result *sweep = poise_sweep(model, &(poise_axis){"cost", 0.1, 1.5}, NULL, &error);
    EXPECT(sweep, HUNT, "%s", error.message);
    assert_int_equal(sweep->bifurcation_count, 1);
    assert_int_equal(sweep->bifurcations[0]->type, POISE_BRANCH);
    EXPECT_NEAR(sweep->bifurcations[0]->at, 1, 1e-6, HUNT);
    poise_result_free(sweep);
    poise_model_free(model);
}

static void follow(void *context, double t, double dt, const double *params, double *x)
{
    (void)t;
    (void)params;
    x[0] += (100 - x[0]) * *(const double *)context * dt;
}

// A frame multiplies the gap by 1 - 25 dt.
static void test_update_in_c(void **state)
{
    (void)state;
    double sharpness = 25;
    poise_callbacks callbacks = poise_callbacks_defaults();
    callbacks.states = &(poise_quantity){"camera", 0};
    callbacks.state_count = 1;
    callbacks.context = &sharpness;
    callbacks.dt = 0.01;
    poise_error error;
    assert_null(poise_model_new(&callbacks, &error));
    assert_int_equal(error.status, POISE_BAD_INPUT);

    callbacks.update = follow;
    poise_model *model = poise_model_new(&callbacks, &error);
    EXPECT(model, "camera", "%s", error.message);
    poise_check_result *check = poise_check(model, NULL, &error);
    EXPECT(check && check->rest && check->step, "camera", "no rest or no step");
    EXPECT_NEAR(check->rest->state[0], 100, 1e-7, "camera");
    EXPECT_NEAR(check->rest->eigenvalues[0].re, 0.75, 1e-7, "camera");
    EXPECT_NEAR(check->step->limit, 0.08, 1e-7, "camera");
    poise_result_free(check);
    poise_model_free(model);
}

typedef struct worker {
    pthread_t thread;
    const poise_model *shared;
    double cost;
    int right;
} worker;

static void *work(void *context)
{
    worker *w = context;
    for (int round = 0; round < ROUNDS; round++) {
        poise_model *own = poise_model_with(w->shared, "cost", w->cost, NULL);
        // A failure on one thread must not unwind another.
        bool refused = !poise_model_with(w->shared, "absent", 1, NULL);
        w->right += own && refused && checks_out(own, w->cost) && checks_out(w->shared, 0.25);
        poise_model_free(own);
    }
    return NULL;
}

static void test_threads_share_a_model(void **state)
{
    (void)state;
    poise_model *models[] = {parse(HUNT), hunt_in_c()};
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.shared = models[i % 2], .cost = 0.3 + 0.1 * i};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(workers[i].right, ROUNDS);
    poise_model_free(models[0]);
    poise_model_free(models[1]);
}

static poise_bytes *report_on_hunt(poise_output format)
{
    poise_error error;
    poise_model *model = parse(HUNT);
    assert_true(checks_out(model, 0.25));
    poise_check_result *check = poise_check(model, NULL, &error);
    EXPECT(check, HUNT, "%s", error.message);
    poise_bytes *report = poise_report_check(model, check, "hunt", format, &error);
    EXPECT(report, HUNT, "%s", error.message);
    poise_result_free(check);
    poise_model_free(model);
    return report;
}

// The build makes this locale, where it can, and points LOCPATH at it.
static void test_comma_locale(void **state)
{
    (void)state;
    for (poise_output format = POISE_AS_TEXT; format <= POISE_AS_HEADLINE; format++) {
        poise_bytes *plain = report_on_hunt(format);
        if (!setlocale(LC_NUMERIC, "comma")) {
            poise_result_free(plain);
            skip();
            return;
        }
        poise_bytes *report = report_on_hunt(format);
        char ours[32], hosts[32];
        poise_number_text(1.5, ours);
        snprintf(hosts, sizeof hosts, "%g", 1.5);
        double number = 0;
        poise_number_parse("0.5 / 4", &number, NULL);
        setlocale(LC_NUMERIC, "C");

        assert_string_equal(report->data, plain->data);
        assert_string_equal(ours, "1.5");
        assert_string_equal(hosts, "1,5");
        EXPECT_NEAR(number, 0.125, 0, "0.5 / 4");
        poise_result_free(report);
        poise_result_free(plain);
    }
}

static int hosts_errors;

static void count_error(const char *reason, const char *file, int line, int status)
{
    (void)reason, (void)file, (void)line, (void)status;
    hosts_errors++;
}

typedef struct seen {
    int calls, commas;
} seen;

static void note_call(seen *s)
{
    s->calls++;
    s->commas += *localeconv()->decimal_point == ',';
    gsl_sf_log(-1);
}

static void noisy_rates(void *context, double t, const double *x, const double *params,
                        double *dxdt)
{
    (void)t, (void)params;
    note_call(context);
    *dxdt = -*x;
}

static bool noisy_row(void *context, double t, int64_t jumps, const double *x)
{
    (void)t, (void)jumps, (void)x;
    note_call(context);
    return true;
}

static bool noisy_progress(void *context, double share)
{
    return noisy_row(context, share, 0, NULL);
}

static void test_callbacks_see_the_host(void **state)
{
    (void)state;
    seen s = {0};
    poise_callbacks callbacks = poise_callbacks_defaults();
    callbacks.states = &(poise_quantity){"x", 1};
    callbacks.state_count = 1;
    callbacks.rates = noisy_rates;
    poise_options options = poise_defaults();
    options.on_row = noisy_row;
    options.progress = noisy_progress;
    options.context = callbacks.context = &s;
    const bool comma = setlocale(LC_NUMERIC, "comma");
    poise_model *model = poise_model_new(&callbacks, NULL);
    poise_simulation *run = poise_simulate(model, &options, NULL);
    setlocale(LC_NUMERIC, "C");
    assert_non_null(run);
    assert_true(s.calls > 500);
    assert_int_equal(hosts_errors % s.calls, 0);
    assert_true(hosts_errors >= s.calls);
    assert_int_equal(s.commas, comma ? s.calls : 0);
    poise_result_free(run);
    poise_model_free(model);
}

int main(void)
{
    poise_use_one_blas_thread();
    gsl_set_error_handler(count_error);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rates_in_c),
        cmocka_unit_test(test_update_in_c),
        cmocka_unit_test(test_threads_share_a_model),
        cmocka_unit_test(test_comma_locale),
        cmocka_unit_test(test_callbacks_see_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
