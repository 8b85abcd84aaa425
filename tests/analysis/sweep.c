// Normal forms, shifted and rescaled at random. Each has one bifurcation, at m = u = v = 0.
#include "helpers.h"

enum { TRIALS = 25 };

static struct form {
    const char *name;
    const char *du, *dv; ///< Rates, or for a map the next values.
    poise_bifurcation_type type;
    bool is_map;
    int onset;
} forms[] = {
    {"fold", "m - u^2", "u - v", POISE_FOLD},
    {"transcritical", "m * u - u^2", "u - v", POISE_BRANCH},
    {"gentle pitchfork", "m * u - u^3", "-v", POISE_BRANCH},
    {"abrupt pitchfork", "m * u + u^3", "-v", POISE_BRANCH},
    {"gentle Hopf", "m * u - v - u * (u^2 + v^2)", "m * v + u - v * (u^2 + v^2)", POISE_HOPF,
     .onset = -1},
    {"abrupt Hopf", "m * u - v + u * (u^2 + v^2)", "m * v + u + v * (u^2 + v^2)", POISE_HOPF,
     .onset = 1},
    // Guckenheimer and Holmes (3.4.11): 16 a = f_uuu + f_uv f_uu = -0.06 + 0.18. The quadratic
    // terms overrule the cubic one.
    {"Hopf decided by quadratic terms", "m * u - v + 0.3 * (u^2 + u * v) - 0.01 * u^3", "u",
     POISE_HOPF, .onset = 1},
    {"fold of a map", "u + 0.2 * (m - u^2)", "v / 2", POISE_FOLD, true},
    {"flip", "-(1 + m / 4) * u + 0.1 * u^3", "v / 2", POISE_FLIP, true},
    {"Neimark-Sacker", "(1 + m / 4 - 0.1 * (u^2 + v^2)) * (0.6 * u - 0.8 * v)",
     "(1 + m / 4 - 0.1 * (u^2 + v^2)) * (0.8 * u + 0.6 * v)", POISE_NEIMARK_SACKER, true},
};

/// The model's number is `origin + unit * natural`.
typedef struct scale {
    double origin, unit;
} scale;

static scale random_scale(uint64_t *seed)
{
    double unit = log_between(seed, 1e-4, 1e4);
    return (scale){unit * between(seed, -10, 10), unit};
}

static scale write_state(text *source, uint64_t *seed, char name, char natural)
{
    scale s = random_scale(seed);
    double low = between(seed, -2, -1.5), high = between(seed, 1.5, 2);
    append(source, "state %c = %.17g in [%.17g, %.17g]\n", name, s.origin + 0.1 * s.unit,
           s.origin + low * s.unit, s.origin + high * s.unit);
    append(source, "let %c = (%c - %.17g) / %.17g\n", natural, name, s.origin, s.unit);
    return s;
}

static void test_normal_form(void **state)
{
    const struct form *form = *state;
    uint64_t seed = first_seed(4);
    for (int trial = 0; trial < TRIALS; trial++) {
        text source = {0};
        scale x = write_state(&source, &seed, 'x', 'u'), y = write_state(&source, &seed, 'y', 'v');
        scale p = random_scale(&seed);
        double speed = log_between(&seed, 1e-3, 1e3);
        append(&source, "param p = %.17g\nlet m = %g * (p - %.17g) / %.17g\n",
               p.origin + 0.1 * p.unit, random_sign(&seed), p.origin, p.unit);
        if (form->is_map)
            append(
                &source,
                "update { let a = %s; let b = %s\nx = %.17g + %.17g * a; y = %.17g + %.17g * b }",
                form->du, form->dv, x.origin, x.unit, y.origin, y.unit);
        else
            append(&source, "x' = %.17g * (%s)\ny' = %.17g * (%s)\n", speed * x.unit, form->du,
                   speed * y.unit, form->dv);
        poise_axis axis = {"p", p.origin - p.unit * between(&seed, 0.2, 1)};
        axis.to = p.origin + p.unit * between(&seed, 0.2, 1);
        append(&source, "\n# sweep p=%.17g:%.17g", axis.from, axis.to);

        poise_error error;
        poise_model *model = parse(source.data);
        poise_sweep_result *sweep = poise_sweep(model, &axis, NULL, &error);
        EXPECT(sweep, source.data, "%s", error.message);
        EXPECT(sweep->complete, source.data, "incomplete: %s", sweep->incomplete);
        EXPECT_EQUAL(sweep->bifurcation_count, 1, source.data);
        const poise_bifurcation *point = sweep->bifurcations[0];
        EXPECT_EQUAL(point->type, form->type, source.data);
        EXPECT_NEAR((point->at - p.origin) / p.unit, 0, 1e-8, source.data);
        // At a fold the state goes as the square root of the param.
        EXPECT_NEAR((point->state[0] - x.origin) / x.unit, 0, 1e-4, source.data);
        if (form->type == POISE_HOPF) {
            EXPECT_EQUAL(point->onset, form->onset, source.data);
            EXPECT_NEAR(point->period * speed, 2 * M_PI, 1e-6, source.data);
        }
        poise_result_free(sweep);
        poise_model_free(model);
    }
}

int main(void)
{
    poise_use_one_blas_thread();
    return RUN_TABLE(test_normal_form, forms);
}
