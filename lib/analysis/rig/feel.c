// What a rule makes of one spring. docs/rigs.md gives the rules and the evidence for them.
#include "analysis/rig/rig.h"
#include "integrate/step_matrix.h"

#include <complex.h>

/// Godot's 16 iterations apply the damper on every second one.
static const double GODOT_DAMPINGS = 8;

poise_ringing poise_ringing_of(double sum, double product, double h)
{
    const double complex root = csqrt(sum * sum / 4 - product), first = clog(sum / 2 + root) / h,
                         second = clog(sum / 2 - root) / h;
    const double natural = sqrt(cabs(first) * cabs(second));
    return (poise_ringing){natural / (2 * M_PI),
                           round(1e9 * fmax(0, -creal(first + second) / (2 * natural))) / 1e9};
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
    const poise_ringing felt = poise_ringing_of(
        2 + step[0] + step[3], (1 + step[0]) * (1 + step[3]) - step[1] * step[2], h);
    const bool shows = h < joint->limit && k > 0 && isfinite(felt.frequency);
    joint->felt_frequency = shows                       ? felt.frequency
                            : quirk == POISE_CAPS_GAINS ? sqrt(k) / (2 * M_PI)
                                                        : NAN;
    joint->felt_ratio = shows ? felt.ratio : NAN;
}
