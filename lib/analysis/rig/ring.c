// The frequency that is felt. A push is followed through the engine's ticks, and one spring is
// fitted to the z-transform of the response near its peak. That needs no matrix and no smooth tick.
#include "analysis/rig/play.h"

#include <complex.h>

enum { MOST_ROUNDS = 8 };

/// In radians: far above what is left of a run, and well inside the linear range.
static const double SWING = 2e-3;
/// The transform is taken where it dies at this share of the frequency, and over this many of those
/// lifetimes.
static const double FADE = 0.5, LIFETIMES = 14;
/// The fit stands when the frequency moves by under this share.
static const double SETTLED = 0.005;

/// Takes out the momentum of one free tree, as its root would.
static void hold_still(const poise_skeleton *s, const poise_bone_state *states, int first, int end,
                       poise_twist *shape)
{
    poise_vec centre = {0}, drift = {0}, momentum = {0};
    poise_mat inertia = {0};
    double mass = 0;
    for (const int *i = s->descent + first; i < s->descent + end; i++) {
        mass += s->bones[*i].mass;
        centre = vec_step(centre, states[*i].pose.place, s->bones[*i].mass);
        drift = vec_step(drift, shape[*i].move, s->bones[*i].mass);
    }
    centre = vec_times(centre, 1 / mass);
    for (const int *i = s->descent + first; i < s->descent + end; i++) {
        const poise_bone_spec *bone = &s->bones[*i];
        const poise_mat own =
            mat_principal(turn_after(states[*i].pose.turn, bone->principal), bone->inertia);
        const poise_vec arm = vec_sub(states[*i].pose.place, centre);
        momentum = vec_step(vec_add(momentum, mat_vec(&own, shape[*i].turn)),
                            vec_cross(arm, shape[*i].move), bone->mass);
        for (int k = 0; k < 3; k++)
            inertia.column[k] = vec_step(vec_add(inertia.column[k], own.column[k]),
                                         vec_cross(arm, vec_cross(vec_axis(k), arm)), bone->mass);
    }
    const poise_vec turn = mat_solve(&inertia, momentum);
    for (const int *i = s->descent + first; i < s->descent + end; i++)
        shape[*i] = (poise_twist){vec_sub(vec_step(shape[*i].move, drift, -1 / mass),
                                          vec_cross(turn, vec_sub(states[*i].pose.place, centre))),
                                  vec_sub(shape[*i].turn, turn)};
}

/// Without momentum in any free tree, and with a largest part of 1.
static void tidy_shape(const poise_skeleton *s, const poise_bone_state *states, poise_twist *shape)
{
    double largest = 0;
    for (int first = 0, end; first < s->count; first = end) {
        for (end = first + 1; end < s->count && s->bones[s->descent[end]].parent != POISE_WORLD;)
            end++;
        if (s->bones[s->descent[first]].turning == POISE_LOOSE)
            hold_still(s, states, first, end, shape);
    }
    for (int i = 0; i < s->count; i++)
        largest = fmax(largest, vec_length(shape[i].move) + vec_length(shape[i].turn));
    for (int i = 0; i < s->count; i++)
        shape[i] = (poise_twist){vec_times(shape[i].move, 1 / largest),
                                 vec_times(shape[i].turn, 1 / largest)};
}

/// For a spring, z / H(z) is a quadratic in z whose roots are its multipliers.
static poise_ringing fit_spring(double complex peak, double complex at_peak, double slow,
                                double at_slow, double h)
{
    const double complex d = peak - 1, y = peak / at_peak;
    const double e = slow - 1;
    const poise_mat powers = {
        {{creal(d * d), cimag(d * d), e * e}, {creal(d), cimag(d), e}, {1, 0, 1}}};
    const poise_vec q = mat_solve(&powers, (poise_vec){creal(y), cimag(y), slow / at_slow});
    return poise_ringing_of(2 - q.y / q.x, 1 - q.y / q.x + q.z / q.x, h);
}

/// Leaves in `refined` the shape of the slow part of the response.
static poise_ringing push(const poise_skeleton *s, poise_tick tick, const poise_bone_state *states,
                          const poise_twist *shape, double omega, poise_twist *refined)
{
    POISE_SCRATCH(scratch);
    poise_world *still = poise_world_new(scratch, s, tick),
                *pushed = poise_world_new(scratch, s, tick);
    const double h = tick.dt, slow = exp(FADE * omega * h);
    const double complex peak = slow * cexp(I * omega * h);
    double complex at_peak = 0, weight = 1;
    double at_slow = 0;
    poise_set_states(still, states);
    poise_set_states(pushed, states);
    for (int i = 0; i < s->count; i++) {
        pushed->states[i].velocity = vec_step(states[i].velocity, shape[i].move, SWING * omega);
        pushed->states[i].spin = vec_step(states[i].spin, shape[i].turn, SWING * omega);
        refined[i] = (poise_twist){0};
    }
    for (int64_t k = 0; (double)k * FADE * omega * h < LIFETIMES; k++) {
        const double fade = cabs(weight /= peak);
        double along = 0;
        poise_world_step(still);
        poise_world_step(pushed);
        for (int i = 0; i < s->count; i++) {
            const poise_twist moved =
                poise_twist_between(still->states[i].pose, pushed->states[i].pose);
            along += poise_twist_product(&s->bones[i], states[i].pose.turn, shape[i], moved);
            refined[i] = (poise_twist){vec_step(refined[i].move, moved.move, fade),
                                       vec_step(refined[i].turn, moved.turn, fade)};
        }
        at_peak += along * weight;
        at_slow += along * fade;
    }
    return fit_spring(peak, at_peak, slow, at_slow, h);
}

poise_ringing poise_ring_rig(const poise_skeleton *s, poise_tick tick,
                             const poise_bone_state *states, const poise_twist *given, double guess,
                             bool slowest)
{
    POISE_SCRATCH(scratch);
    const double lowest = LIFETIMES / FADE / (4 * POISE_PLAY_TIME);
    poise_twist *shape = POISE_CLONE(scratch, given, s->count),
                *refined = POISE_NEW(scratch, poise_twist, s->count);
    poise_ringing felt = {guess, NAN};
    // A substep shows frequencies that a whole tick would fold down.
    if (tick.solver == POISE_BOX2D)
        tick = (poise_tick){POISE_BOX2D, tick.dt / tick.iterations, 1};
    for (int round = 0; round < MOST_ROUNDS && isfinite(felt.frequency); round++) {
        const double before = felt.frequency;
        tidy_shape(s, states, shape);
        felt = push(s, tick, states, shape, fmin(fmax(2 * M_PI * before, lowest), 0.5 / tick.dt),
                    refined);
        if (round && fabs(felt.frequency - before) < SETTLED * before)
            return felt;
        memcpy(shape, refined, slowest * s->count * sizeof *shape);
    }
    return (poise_ringing){NAN, NAN};
}

void poise_ring_joint(const poise_skeleton *whole, poise_tick tick, int index, poise_joint *joint)
{
    POISE_SCRATCH(scratch);
    const poise_bone_spec *bone = &whole->bones[index];
    const int child = bone->parent != POISE_WORLD;
    poise_bone_spec bones[] = {child ? whole->bones[bone->parent] : *bone, *bone};
    const poise_skeleton pair = {bones, (int[]){0, 1}, child + 1};
    bones[0].parent = POISE_WORLD;
    bones[0].turning = child ? POISE_LOOSE : bone->turning;
    bones[1].parent = 0;
    memset(bones[child].slack, 0, sizeof bone->slack);
    poise_world *w = poise_world_new(scratch, &pair, tick);
    poise_twist shape[2] = {0};
    double least = INFINITY;
    for (int k = 0; k < (tick.solver == POISE_BOX2D ? 1 : bone->turning); k++) {
        const poise_vec axis =
            turn_vec(tick.solver == POISE_BOX2D ? w->plane : bone->frame, vec_axis(k));
        const poise_twist swing = {vec_cross(axis, vec_sub(bone->centre, bone->anchor)), axis};
        const double inertia = poise_twist_product(bone, POISE_NO_TURN, swing, swing);
        shape[child] = inertia < least ? swing : shape[child];
        least = fmin(least, inertia);
    }
    const poise_ringing felt = joint->stiffness > 0 ? poise_ring_rig(&pair, tick, w->states, shape,
                                                                     joint->frequency, false)
                                                    : (poise_ringing){NAN, NAN};
    poise_world_step(w);
    joint->capped = poise_is_capped(w, child);
    joint->felt_frequency = felt.frequency;
    joint->felt_ratio = felt.ratio;
}
