// What a rig would do with exact joints: the measure that an engine is held against.
#include "analysis/rig/rig.h"

/// A mode whose frequency squared is under this share of the highest has no spring.
static const double NO_SPRING = 1e-11;
/// In radians, for the shape of a mode.
static const double NUDGE = 1e-6;

poise_twist poise_twist_between(poise_pose from, poise_pose to)
{
    return (poise_twist){vec_sub(to.place, from.place),
                         turn_angle(turn_after(to.turn, turn_back(from.turn)))};
}

double poise_twist_product(const poise_bone_spec *bone, poise_turn turn, poise_twist a,
                           poise_twist b)
{
    const poise_turn back = turn_back(turn_after(turn, bone->principal));
    const poise_vec u = turn_vec(back, a.turn), v = turn_vec(back, b.turn);
    return bone->mass * vec_dot(a.move, b.move) +
           vec_dot(bone->inertia, (poise_vec){u.x * v.x, u.y * v.y, u.z * v.z});
}

double poise_drop_of(const poise_skeleton *s, int bone, poise_vec centre)
{
    return vec_length(s->gravity) > 0
               ? vec_dot(vec_unit(s->gravity), vec_sub(centre, s->bones[bone].centre)) + 0.0
               : 0;
}

void poise_place_bone(const poise_bone_spec *bone, const poise_pose *pose, double ends[2][3])
{
    for (int end = 0; end < 2; end++)
        for (int k = 0; k < 3; k++)
            ends[end][k] =
                pose ? vec_at(poise_carried(bone, *pose, end ? bone->tip : bone->anchor), k) : NAN;
}

double poise_reach_of(const poise_skeleton *s)
{
    POISE_SCRATCH(scratch);
    double *way = poise_vector(scratch, s->count), reach = 0;
    for (int k = 0; k < s->count; k++) {
        const int i = s->descent[k];
        const poise_bone_spec *bone = &s->bones[i];
        way[i] = bone->parent == POISE_WORLD
                     ? 0
                     : way[bone->parent] +
                           vec_length(vec_sub(bone->anchor, s->bones[bone->parent].anchor));
        reach = fmax(reach, way[i] + vec_length(vec_sub(bone->tip, bone->anchor)) +
                                sqrt(vec_length(bone->inertia) / bone->mass));
    }
    return reach;
}

static double released_energy(const poise_skeleton *s, const poise_pose *rest)
{
    const double weight = vec_length(s->gravity), reach = poise_reach_of(s);
    double energy = 0;
    for (int i = 0; i < s->count; i++) {
        const poise_bone_spec *bone = &s->bones[i];
        energy += bone->mass * weight * (rest ? poise_drop_of(s, i, rest[i].place) : 2 * reach);
        for (int k = 0; k < 3; k++)
            energy += bone->stiffness[k] * bone->slack[k] * bone->slack[k] / 2;
    }
    return fmax(energy, 0);
}

static void find_slowest(poise_pool *pool, poise_body *body, const poise_rig_matrices *r,
                         poise_ideal *out)
{
    POISE_SCRATCH(scratch);
    const int n = r->n;
    poise_eigensystem e;
    int mode = 0;
    if (!poise_eigen_pencil(scratch, n, r->k, r->m, true, &e) || !(e.re[n - 1] > 0))
        return;
    while (e.re[mode] < NO_SPRING * e.re[n - 1])
        mode++;
    const double *shape = &POISE_AT(e.right, n, 0, mode);
    double *offset = poise_vector(scratch, body->rig->freedoms), mass = 0, damping = 0, largest = 0;
    for (int k = 0; k < n * n; k++) {
        mass += shape[k % n] * r->m[k] * shape[k / n];
        damping += shape[k % n] * r->c[k] * shape[k / n];
        largest = fmax(largest, fabs(shape[k % n]));
    }
    for (int i = 0; i < n; i++)
        offset[r->freedom[i]] = NUDGE * shape[i] / largest;
    out->ringing =
        (poise_ringing){sqrt(e.re[mode]) / (2 * M_PI), damping / (2 * mass * sqrt(e.re[mode]))};
    poise_body_place(body, offset);
    const poise_pose *moved = poise_body_poses(scratch, body);
    poise_body_place(body, NULL);
    out->slowest = POISE_NEW(pool, poise_twist, body->rig->skeleton.count);
    for (int i = 0; i < body->rig->skeleton.count; i++)
        out->slowest[i] = poise_twist_between(out->rest[i], moved[i]);
}

poise_ideal poise_ideal_at(poise_pool *pool, poise_body *body, const poise_rig_matrices *r,
                           const poise_motion *motion)
{
    poise_ideal out = {.ringing = {NAN, NAN}};
    poise_body_place(body, NULL);
    if (r->at_rest) {
        out.rest = poise_body_poses(pool, body);
        find_slowest(pool, body, r, &out);
    }
    const bool topples = !motion->values || motion->values->re > POISE_TOPPLES;
    out.decay = r->at_rest && !topples ? fmax(-motion->values->re, 0) : 0;
    out.release = released_energy(&body->rig->skeleton, topples ? NULL : out.rest);
    return out;
}

poise_ideal poise_ideal_of(poise_pool *pool, const poise_skeleton *skeleton)
{
    POISE_SCRATCH(scratch);
    poise_rig rig = {.skeleton = *skeleton};
    rig.skeleton.bones = POISE_CLONE(scratch, skeleton->bones, skeleton->count);
    poise_rig_from_skeleton(scratch, &rig, skeleton->gravity);
    poise_body *body = poise_body_new(scratch, &rig);
    const poise_rig_matrices r = poise_rig_linearise(scratch, &rig, body);
    const poise_motion motion = poise_rig_motion(scratch, &r, false);
    return poise_ideal_at(pool, body, &r, &motion);
}
