// The methods: their order of accuracy, and their one-step matrices against their frames.
#include "helpers.h"

#include "integrate/step_matrix.h"

static struct method {
    const char *name;
    int order;
} methods[] = {{"euler", 1},
               {"midpoint", 2},
               {"rk4", 4},
               {"semi_implicit", 1},
               {"verlet", 2},
               {"backward_euler", 1},
               {"implicit_damping", 1},
               {"stable_pd", 1}};

static struct method all_methods[] = {
    {"euler"},          {"midpoint"},         {"rk4"},       {"semi_implicit"}, {"verlet"},
    {"backward_euler"}, {"implicit_damping"}, {"stable_pd"}, {"soft_step"},     {"exact"}};

enum { STATES = 5 };
static const double DT = 0.3, START[STATES] = {1, -2, 0.5, 3, -1};

/// Two coupled springs, and a state that is neither a position nor a velocity.
static const char *const LINEAR =
    "state x = 1; state v = -2; state y = 0.5; state w = 3; state z = -1\n"
    "x' = v; v' = -4 * x - 0.5 * v + y + 0.2 * w + z\n"
    "y' = w; w' = 2 * x + 0.1 * v - 7 * y - w; z' = v - 3 * z\n";
static const double BY_COLUMN[STATES * STATES] = {0,  -4, 0, 2,   0, 1,  -0.5, 0, 0.1, 1, 0, 1, 0,
                                                  -7, 0,  0, 0.2, 1, -1, 0,    0, 1,   0, 0, -3};

typedef struct product {
    poise_method method;
    double x[STATES];
} product;

static void apply_matrix(void *context)
{
    POISE_SCRATCH(pool);
    product *p = context;
    const double *step =
        poise_step_matrix(pool, p->method, STATES, BY_COLUMN, (int[]){1, -1, 3, -1, -1}, DT);
    for (int k = 0; k < STATES * STATES; k++)
        p->x[k % STATES] += step[k] * START[k / STATES];
}

static void test_matrix_is_the_frame(void **state)
{
    const struct method *method = *state;
    text source = {0};
    append(&source, "%sstep %s %g; until %g", LINEAR, method->name, DT, DT);
    poise_options options = poise_defaults();
    options.as_shipped = true;
    poise_model *model = parse(source.data);
    poise_simulation *run = poise_simulate(model, &options, NULL);
    product p = {poise_method_find(method->name, NULL)};
    assert_int_equal(poise_job(apply_matrix, &p, NULL), POISE_OK);
    for (int i = 0; i < STATES; i++)
        EXPECT_NEAR(START[i] + p.x[i], run->state[i], 1e-13, source.data);
    poise_result_free(run);
    poise_model_free(model);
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
    int failures = RUN_TABLE(test_matrix_is_the_frame, all_methods);
    return failures + RUN_TABLE(test_order_of_accuracy, methods);
}
