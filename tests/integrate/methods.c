// The explicit methods: their order of accuracy, and the same bits on one lane as on many.
#include "helpers.h"

#include "expr/batch.h"
#include "integrate/methods.h"

enum { STATES = 3, FRAMES = 200 };

static struct method {
    const char *name;
    int order;
} methods[] = {{"euler", 1}, {"midpoint", 2}, {"rk4", 4}, {"semi_implicit", 1}, {"verlet", 2}};

/// A driven, stiffening spring, and the heat that its motion makes.
static void spring(void *context, double t, const double *x, double *dxdt)
{
    const size_t lanes = *(const int *)context;
    for (size_t k = 0; k < lanes; k++) {
        double position = x[k], velocity = x[lanes + k], heat = x[2 * lanes + k];
        dxdt[k] = velocity;
        dxdt[lanes + k] = t / 7 - position * (1 + position * position) - 0.3 * velocity;
        dxdt[2 * lanes + k] = velocity * velocity - heat / 3;
    }
}

static void advance(poise_method method, int lanes, double dt, const double *lane_dt, double *x)
{
    static const int velocity[STATES] = {1, -1, -1};
    POISE_SCRATCH(pool);
    const poise_flow flow = {
        .n = STATES, .lanes = lanes, .velocity = velocity, .context = &lanes, .rates = spring};
    poise_stepper *stepper = poise_stepper_new(pool, method, &flow);
    for (int frame = 0; frame < FRAMES; frame++)
        poise_stepper_step(stepper, frame * dt, dt, lane_dt, x);
}

typedef struct comparison {
    poise_method method;
    int differing;
} comparison;

static void compare_lanes(void *context)
{
    comparison *c = context;
    const double dt = 1.0 / 60;
    uint64_t seed = first_seed(8);
    double start[STATES * POISE_LANES], shared[STATES * POISE_LANES], own[STATES * POISE_LANES];
    poise_lanes lane_dt;
    for (int i = 0; i < STATES * POISE_LANES; i++) {
        start[i] = shared[i] = own[i] = between(&seed, -2, 2);
        lane_dt[i % POISE_LANES] = dt;
    }
    advance(c->method, POISE_LANES, dt, NULL, shared);
    advance(c->method, POISE_LANES, dt, lane_dt, own);
    for (int lane = 0; lane < POISE_LANES; lane++) {
        double x[STATES];
        for (int i = 0; i < STATES; i++)
            x[i] = start[i * POISE_LANES + lane];
        advance(c->method, 1, dt, NULL, x);
        for (int i = 0; i < STATES; i++)
            c->differing += !isfinite(x[i]) || !same_bits(x[i], shared[i * POISE_LANES + lane]) ||
                            !same_bits(x[i], own[i * POISE_LANES + lane]);
    }
}

static void test_lanes_have_the_same_bits(void **state)
{
    const struct method *method = *state;
    comparison c = {poise_method_find(method->name, NULL)};
    assert_int_equal(poise_job(compare_lanes, &c, NULL), POISE_OK);
    assert_int_equal(c.differing, 0);
}

/// From rest, x'' = t - x has the solution t - sin t.
static double error_at_two(const char *method, double dt)
{
    text source = {0};
    append(&source, "state x = 0; x'' = t - x; until 2; step %s %.17g", method, dt);
    poise_options options = poise_defaults();
    options.as_shipped = true;
    poise_error error;
    poise_model *model = parse(source.data);
    poise_simulation *run = poise_simulate(model, &options, &error);
    EXPECT(run, source.data, "%s", error.message);
    double distance = hypot(run->state[0] - (2 - sin(2)), run->state[1] - (1 - cos(2)));
    poise_result_free(run);
    poise_model_free(model);
    return distance;
}

static void test_order_of_accuracy(void **state)
{
    const struct method *method = *state;
    double coarse = error_at_two(method->name, 0x1p-6), fine = error_at_two(method->name, 0x1p-7);
    EXPECT_NEAR(log2(coarse / fine), method->order, 0.05, method->name);
}

int main(void)
{
    int failures = RUN_TABLE(test_lanes_have_the_same_bits, methods);
    return failures + RUN_TABLE(test_order_of_accuracy, methods);
}
