/// Steps MuJoCo itself on each side of the limits that Poise reports.
#include "helpers.h"
#include "poise/rig.h"

#include <math.h>
#include <mujoco/mujoco.h>

enum { STEPS = 3000 };
static const double NUDGE = 1e-8, BLOWN_UP = 1e-4;

static double reported_limit(const char *path, poise_method method)
{
    static char bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t length = fread(bytes, 1, sizeof bytes, file);
    assert_true(feof(file));
    fclose(file);

    poise_rig_options rig_options = poise_rig_defaults();
    rig_options.method = method;
    poise_options options = poise_defaults();
    poise_error error;
    poise_rig *rig = poise_rig_parse(bytes, length, path, &rig_options, &error);
    poise_rig_result *result = rig ? poise_rig_check(rig, &options, &error) : NULL;
    EXPECT(result, path, "%s", error.message);
    double limit = result->limit;
    poise_result_free(result);
    poise_rig_free(rig);
    return limit;
}

/// Whether a tiny velocity on every joint grows large.
static bool blows_up(mjModel *model, double dt)
{
    model->opt.timestep = dt;
    mjData *data = mj_makeData(model);
    for (int i = 0; i < model->nv; i++)
        data->qvel[i] = NUDGE * sin(1 + i);
    bool large = false;
    for (int step = 0; step < STEPS && !large; step++) {
        mj_step(model, data);
        large = !(mju_norm(data->qvel, model->nv) < BLOWN_UP);
    }
    mj_deleteData(data);
    return large;
}

static void straddle_limits(int integrator, poise_method method)
{
    static const char *const rigs[] = {"hinge", "chain3_z07_nograv", "chain5_z07_nograv",
                                       "ragdoll_light_pinned_nograv", "ragdoll_light_free_nograv"};
    for (size_t i = 0; i < sizeof rigs / sizeof *rigs; i++) {
        char path[200], complaint[500];
        snprintf(path, sizeof path, "cli/rigs/%s.xml", rigs[i]);
        double limit = reported_limit(path, method);
        assert_true(limit > 0 && isfinite(limit));

        mjModel *model = mj_loadXML(path, NULL, complaint, sizeof complaint);
        EXPECT(model, path, "%s", complaint);
        model->opt.integrator = integrator;
        bool below = blows_up(model, 0.98 * limit), above = blows_up(model, 1.02 * limit);
        mj_deleteModel(model);
        if (below || !above)
            fail_msg("%s %s a limit of %g", path, below ? "blows up below" : "holds above", limit);
    }
}

/// MuJoCo's Euler takes joint damping implicitly.
static void euler_turns_unstable_at_the_limit(void **state)
{
    (void)state;
    straddle_limits(mjINT_EULER, POISE_IMPLICIT_DAMPING);
}

static void rk4_turns_unstable_at_the_limit(void **state)
{
    (void)state;
    straddle_limits(mjINT_RK4, POISE_RK4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(euler_turns_unstable_at_the_limit),
        cmocka_unit_test(rk4_turns_unstable_at_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
