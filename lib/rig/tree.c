// A skeleton with exact joints, by the recursive Newton-Euler method. A ball's position is its
// rotation vector and its velocity is a spin, both in the joint's frame on the child. A free root
// has a move and then a ball.
#include "numeric/linear.h"
#include "rig/rig.h"

/// A bone in the present pose.
typedef struct limb {
    poise_pose pose;
    poise_vec anchor, axes[3];
    poise_mat inertia;
    poise_vec spin, spin_rate, acceleration; ///< The last is of its centre.
    poise_vec force, torque;                 ///< On its joint, about the anchor.
    int first, turning;                      ///< Its angular degrees of freedom.
    bool loose, falls;
} limb;

static void open_body(poise_pool *pool, poise_body *body)
{
    const poise_skeleton *s = &body->rig->skeleton;
    limb *limbs = body->work = POISE_NEW(pool, limb, s->count + 1) + 1;
    body->position = poise_vector(pool, body->position_count = body->rig->freedoms);
    body->velocity = poise_vector(pool, body->rig->freedoms);
    limbs[POISE_WORLD].pose.turn = POISE_NO_TURN;
    for (int i = 0; i < s->count; i++) {
        const poise_bone_spec *bone = &s->bones[i];
        limbs[i].loose = bone->turning == POISE_LOOSE;
        limbs[i].falls = poise_falls(s, i);
        limbs[i].turning = limbs[i].loose ? 3 : bone->turning;
        limbs[i].first =
            bone->turning ? body->rig->joints[bone->joint].first + 3 * limbs[i].loose : 0;
    }
}

static void move(poise_body *body, const double *velocity, double time)
{
    double *q = body->position;
    for (const poise_rig_joint *j = body->rig->joints;
         j < body->rig->joints + body->rig->joint_count; j++) {
        const int ball = j->first + (j->count < 3 ? j->count : j->count - 3);
        for (int i = j->first; i < ball; i++)
            q[i] += time * velocity[i];
        if (j->count < 3)
            continue;
        const poise_vec angle = turn_angle(turn_after(
            turn_by(vec_of(q + ball)), turn_by(vec_times(vec_of(velocity + ball), time))));
        poise_copy(q + ball, (double[]){angle.x, angle.y, angle.z}, 3);
    }
}

static void place_limbs(poise_body *body)
{
    const poise_skeleton *s = &body->rig->skeleton;
    limb *limbs = body->work;
    for (int k = 0; k < s->count; k++) {
        const poise_bone_spec *bone = &s->bones[s->descent[k]];
        limb *l = &limbs[s->descent[k]];
        const double *q = body->position + l->first;
        poise_turn frame = turn_after(limbs[bone->parent].pose.turn, bone->frame);
        if (l->turning == 3)
            frame = turn_after(frame, turn_by(vec_of(q)));
        for (int i = 0; i < l->turning; i++) {
            l->axes[i] = turn_vec(frame, vec_axis(i));
            frame =
                l->turning < 3 ? turn_after(frame, turn_by(vec_times(vec_axis(i), q[i]))) : frame;
        }
        l->anchor =
            l->loose ? vec_add(bone->anchor, vec_of(q - 3))
            : bone->parent == POISE_WORLD
                ? bone->anchor
                : poise_carried(&s->bones[bone->parent], limbs[bone->parent].pose, bone->anchor);
        l->pose.turn = turn_after(frame, turn_back(bone->frame));
        l->pose.place =
            vec_add(l->anchor, turn_vec(l->pose.turn, vec_sub(bone->centre, bone->anchor)));
        l->inertia = mat_principal(turn_after(l->pose.turn, bone->principal), bone->inertia);
    }
}

/// How much more a point of the limb is accelerated than one that is `arm` short of it.
static poise_vec swung(const limb *l, poise_vec arm)
{
    return vec_add(vec_cross(l->spin_rate, arm), vec_cross(l->spin, vec_cross(l->spin, arm)));
}

/// The forces that give those accelerations. Without `velocity`, there is no gravity either.
static void needed_forces(poise_body *body, const double *velocity, const double *acceleration,
                          double *force)
{
    const poise_skeleton *s = &body->rig->skeleton;
    limb *limbs = body->work;
    for (int k = 0; k < s->count; k++) {
        const poise_bone_spec *bone = &s->bones[s->descent[k]];
        const limb *parent = &limbs[bone->parent];
        limb *l = &limbs[s->descent[k]];
        l->spin = parent->spin;
        l->spin_rate = parent->spin_rate;
        for (int i = 0; i < l->turning; i++) {
            const poise_vec own = vec_times(l->axes[i], velocity ? velocity[l->first + i] : 0);
            l->spin_rate = vec_add(vec_step(l->spin_rate, l->axes[i], acceleration[l->first + i]),
                                   vec_cross(l->turning == 3 ? parent->spin : l->spin, own));
            l->spin = vec_add(l->spin, own);
        }
        const poise_vec arm = vec_sub(l->pose.place, l->anchor),
                        held = l->loose
                                   ? vec_of(acceleration + l->first - 3)
                                   : vec_add(parent->acceleration,
                                             swung(parent, vec_sub(l->anchor, parent->pose.place)));
        l->acceleration = vec_add(held, swung(l, arm));
        l->force =
            vec_times(vec_step(l->acceleration, s->gravity, -(velocity && !l->falls)), bone->mass);
        l->torque = vec_add(vec_add(mat_vec(&l->inertia, l->spin_rate), vec_cross(arm, l->force)),
                            vec_cross(l->spin, mat_vec(&l->inertia, l->spin)));
    }
    for (int k = s->count - 1; k >= 0; k--) {
        const limb *l = &limbs[s->descent[k]];
        limb *parent = &limbs[s->bones[s->descent[k]].parent];
        for (int i = 0; i < l->turning; i++)
            force[l->first + i] = vec_dot(l->axes[i], l->torque);
        for (int i = 0; i < 3 && l->loose; i++)
            force[l->first - 3 + i] = vec_at(l->force, i);
        parent->force = vec_add(parent->force, l->force);
        parent->torque = vec_add(vec_add(parent->torque, l->torque),
                                 vec_cross(vec_sub(l->anchor, parent->anchor), l->force));
    }
}

static void forces(poise_body *body, double *force, double *springs, double *mass)
{
    POISE_SCRATCH(scratch);
    const poise_rig *rig = body->rig;
    const limb *limbs = body->work;
    double *acceleration = poise_vector(scratch, rig->freedoms);
    place_limbs(body);
    needed_forces(body, body->velocity, acceleration, force);
    for (int b = 0; b < rig->skeleton.count; b++) {
        const poise_bone_spec *bone = &rig->skeleton.bones[b];
        for (int k = -3 * limbs[b].loose; k < limbs[b].turning; k++) {
            const int i = limbs[b].first + k, axis = (k + 3) % 3;
            const double own = -bone->stiffness[axis] * (body->position[i] - bone->slack[axis]) -
                               bone->damping[axis] * body->velocity[i];
            force[i] = own - force[i];
            if (springs)
                springs[i] = own;
        }
    }
    for (int i = 0; i < rig->freedoms && mass; i++) {
        acceleration[i] = 1;
        needed_forces(body, NULL, acceleration, &POISE_AT(mass, rig->freedoms, 0, i));
        acceleration[i] = 0;
    }
}

static void find_poses(poise_body *body, poise_pose *poses)
{
    const limb *limbs = body->work;
    place_limbs(body);
    for (int i = 0; i < body->rig->skeleton.count; i++)
        poses[i] = limbs[i].pose;
}

static double largest_gain(const double *gains)
{
    return fmax(gains[0], fmax(gains[1], gains[2]));
}

/// The axes of a joint keep their ratios.
static void scale_gains(double *gains, double largest)
{
    const double was = largest_gain(gains);
    for (int i = 0; i < 3 && largest != was; i++)
        gains[i] = was > 0 ? gains[i] / was * largest : largest;
}

static void take_changes(poise_pool *pool, poise_rig *rig)
{
    (void)pool;
    for (poise_bone_spec *bone = rig->skeleton.bones;
         bone < rig->skeleton.bones + rig->skeleton.count; bone++) {
        if (!bone->turning)
            continue;
        scale_gains(bone->stiffness, rig->joints[bone->joint].stiffness);
        scale_gains(bone->damping, rig->joints[bone->joint].damping);
    }
}

void poise_rig_from_skeleton(poise_pool *pool, poise_rig *rig, poise_vec gravity)
{
    static const poise_dynamics dynamics = {open_body, move, forces, find_poses, take_changes};
    bool stands = false;
    for (int i = 0; i < rig->skeleton.count; i++)
        stands |= !poise_falls(&rig->skeleton, i);
    rig->skeleton.gravity = vec_times(poise_chosen_gravity(&rig->options, gravity), stands);
    rig->dynamics = &dynamics;
    for (int k = 0; k < rig->skeleton.count; k++) {
        poise_bone_spec *bone = &rig->skeleton.bones[rig->skeleton.descent[k]];
        const int count = bone->turning == POISE_LOOSE ? 6 : bone->turning;
        bone->joint = count ? rig->joint_count : -1;
        if (count)
            POISE_PUSH(pool, rig->joints, rig->joint_count,
                       (poise_rig_joint){bone->name,
                                         count == 6   ? POISE_FREE
                                         : count == 3 ? POISE_BALL
                                                      : POISE_HINGE,
                                         rig->freedoms, count, -1, 1, largest_gain(bone->stiffness),
                                         largest_gain(bone->damping)});
        rig->freedoms += count;
    }
}
