// What each engine does to a spring. docs/rigs.md gives the rules and the evidence for them.
#include "analysis/rig/rig.h"
#include "integrate/step_matrix.h"

#include <complex.h>
#include <strings.h>

static const poise_engine engines[] = {
    {"mujoco", 500, "measured", POISE_IMPLICIT_DAMPING, 1, POISE_PLAIN_RULE, false},
    {"box2d", 60, "measured", POISE_SOFT_STEP, 4, POISE_PLAIN_RULE, true},
    {"jolt", 60, "read", POISE_BACKWARD_EULER, 1, POISE_PLAIN_RULE, true},
    {"physx", 60, "read", POISE_BACKWARD_EULER, 1, POISE_PLAIN_RULE, true},
    {"unity", 50, "read", POISE_BACKWARD_EULER, 1, POISE_PLAIN_RULE, true},
    {"bullet", 60, "measured", POISE_SEMI_IMPLICIT, 1, POISE_CAPS_GAINS, true},
    {"godot", 60, "read", POISE_SEMI_IMPLICIT, 1, POISE_DECAYS_VELOCITY, true},
};

/// Godot's 16 iterations apply the damper on every second one.
static const double GODOT_DAMPINGS = 8;

const poise_engine *poise_engine_named(const char *name)
{
    if (!name)
        return NULL;
    POISE_SCRATCH(scratch);
    poise_guess guess = {.typed = name};
    for (const poise_engine *engine = engines; engine < engines + POISE_COUNT(engines); engine++) {
        if (strcasecmp(name, engine->name) == 0)
            return engine;
        poise_guess_offer(&guess, engine->name);
    }
    POISE_REFUSE("unknown engine '%s'%s", name,
                 guess.best ? poise_guess_hint(scratch, &guess)
                            : "; there are mujoco, box2d, jolt, physx, unity, bullet and godot");
}

/// For a spring k/m and a damper c/m in `context`.
static double godot_excess(void *context, double h)
{
    const double *rates = context;
    return h * h * rates[0] - 2 * (1 + exp(fmin(GODOT_DAMPINGS * h * rates[1], 600)));
}

void poise_feel_joint(poise_joint *joint, double inertia, const poise_engine *engine,
                      poise_method method, double h)
{
    POISE_SCRATCH(scratch);
    const int quirk = engine ? (int)engine->quirk : POISE_PLAIN_RULE, velocity[] = {1, -1};
    double k = joint->stiffness / inertia, c = joint->damping / inertia;
    joint->frequency = sqrt(k) / (2 * M_PI);
    joint->damping_ratio = k > 0 ? c / (2 * sqrt(k)) : NAN;
    if (quirk == POISE_CAPS_GAINS) {
        joint->capped = k > 1 / (16 * h * h) || c > 1 / h;
        k = fmin(k, 1 / (16 * h * h));
        c = fmin(c, 1 / h);
    }
    double a[] = {0, -k, 1, -c}, *step = poise_step_matrix(scratch, method, 2, a, velocity, h);
    poise_motion spring = {
        2, a, velocity, poise_spectrum(scratch, &(poise_uncertain){2, a, NULL, NULL}), 2, true};
    joint->limit = quirk == POISE_CAPS_GAINS ? INFINITY : poise_linear_limit(&spring, method, NULL);
    if (quirk == POISE_DECAYS_VELOCITY) {
        double kept = exp(-GODOT_DAMPINGS * h * c);
        poise_copy(step, (double[]){-kept * h * h * k, -kept * h * k, kept * h, kept - 1}, 4);
        joint->limit = k > 0 ? poise_first_unstable(godot_excess, (double[]){k, c}, 1 / sqrt(k),
                                                    100 / sqrt(k), 100 / sqrt(k))
                             : INFINITY;
    }
    // The two poles that the step's multipliers stand for give the spring that is really seen.
    double half = 1 + (step[0] + step[3]) / 2,
           product = (1 + step[0]) * (1 + step[3]) - step[1] * step[2];
    double complex root = csqrt(half * half - product), first = clog(half + root) / h,
                   second = clog(half - root) / h;
    double natural = sqrt(cabs(first) * cabs(second));
    const bool shows = h < joint->limit && k > 0 && isfinite(natural);
    joint->felt_frequency = shows                       ? natural / (2 * M_PI)
                            : quirk == POISE_CAPS_GAINS ? sqrt(k) / (2 * M_PI)
                                                        : NAN;
    joint->felt_ratio =
        shows ? round(1e9 * fmax(0, -creal(first + second) / (2 * natural))) / 1e9 : NAN;
}
