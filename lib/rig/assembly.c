#include "rig/assembly.h"

#include "base/names.h"

enum { UNREACHED = -2 };

void poise_add_shape(poise_assembly *a, int part, poise_shape s, poise_affine in, int along)
{
    poise_bone_spec *bone = &a->parts[part].bone;
    const poise_vec *c = in.axes.column,
                    scale = {vec_length(c[along]), vec_length(c[(along + 1) % 3]),
                             vec_length(c[(along + 2) % 3])};
    poise_vec *points = POISE_NEW(a->pool, poise_vec, s.point_count);
    s.place = in.place;
    s.turn = turn_to_axes(c[along], c[(along + 1) % 3]);
    s.radius = fabs(s.radius) * fmax(fmax(scale.y, scale.z), s.kind == POISE_SPHERE ? scale.x : 0);
    s.half =
        (poise_vec){fabs(s.half.x) * scale.x, fabs(s.half.y) * scale.y, fabs(s.half.z) * scale.z};
    // An editor's capsule is measured with its caps.
    s.half.x = s.kind == POISE_CAPSULE ? fmax(s.half.x - s.radius, 0) : s.half.x;
    s.kind = s.kind == POISE_CAPSULE && s.half.x < 1e-6 ? POISE_SPHERE : s.kind;
    for (int k = 0; k < s.point_count; k++)
        points[k] = turn_vec(turn_back(s.turn), mat_vec(&in.axes, s.points[k]));
    s.points = points;
    double volume;
    poise_shape_inertia(&s, &volume);
    if (!(volume > 0 && isfinite(volume + vec_length(s.place) + s.turn.w)))
        poise_fail(POISE_BAD_INPUT, (poise_span){bone->line, 1, 0},
                   "a shape of '%s' has no size, or no place", bone->name);
    POISE_PUSH(a->pool, bone->shapes, bone->shape_count, s);
}

static void cycle(double *values)
{
    poise_copy(values, (double[]){values[1], values[2], values[0]}, 3);
}

/// A ball with one axis that is not locked is a hinge.
static void simplify(poise_bone_spec *j)
{
    int open = 0;
    for (int k = 0; k < 3; k++)
        open += k < j->turning && (!j->limit || j->low[k] < j->high[k]);
    for (; open == 1 && j->limit && !(j->low[0] < j->high[0]);
         j->frame = turn_after(j->frame, (poise_turn){0.5, {0.5, 0.5, 0.5}})) {
        double *each[] = {j->low, j->high, j->stiffness, j->damping, j->slack};
        for (int k = 0; k < POISE_COUNT(each); k++)
            cycle(each[k]);
    }
    j->turning = open > 1 ? 3 : open;
    bool limited = false;
    for (int k = 0; k < j->turning; k++)
        limited |= j->high[k] - j->low[k] < 2 * M_PI;
    j->limit = !limited ? POISE_NO_LIMIT : open == 1 && j->limit ? POISE_CONE : j->limit;
}

static void take_joint(poise_bone_spec *bone, poise_bone_spec j, bool reversed)
{
    simplify(&j);
    bone->anchor = j.anchor;
    bone->frame = j.frame;
    bone->turning = j.turning;
    bone->limit = j.limit;
    bone->most_torque = j.most_torque;
    for (int k = 0; k < 3; k++) {
        bone->low[k] = reversed ? -j.high[k] : j.low[k];
        bone->high[k] = reversed ? -j.low[k] : j.high[k];
        bone->slack[k] = reversed ? -j.slack[k] : j.slack[k];
        bone->stiffness[k] = k < j.turning ? j.stiffness[k] : 0;
        bone->damping[k] = k < j.turning ? j.damping[k] : 0;
        if (!(bone->stiffness[k] >= 0 && bone->damping[k] >= 0 &&
              isfinite(j.frame.w + vec_length(j.anchor) + j.stiffness[k] + j.damping[k])))
            poise_fail(POISE_BAD_INPUT, (poise_span){j.line, 1, 0},
                       "the joint of '%s' has no axis, or a gain that is below 0", bone->name);
    }
}

typedef struct builder {
    poise_assembly *a;
    int *bone_of; ///< For each part.
    bool *used;   ///< For each tie.
    poise_names names;
} builder;

static void add_bone(builder *b, int part, int parent, const poise_tie *tie)
{
    poise_assembly *a = b->a;
    poise_skeleton *s = &a->rig->skeleton;
    poise_bone_spec *bone = &s->bones[b->bone_of[part] = s->descent[s->count] = s->count];
    const char *name = (*bone = a->parts[part].bone).name;
    if (s->count++ == POISE_MOST_BONES)
        POISE_REFUSE("too many bones: the limit is %d", POISE_MOST_BONES);
    if (!(bone->mass > 0 && isfinite(bone->mass)))
        poise_fail(POISE_BAD_INPUT, (poise_span){bone->line, 1, 0},
                   "the mass of '%s' must be positive, not %g", name, bone->mass);
    bone->name = poise_format(a->pool, "%s", name);
    for (int copy = 2; poise_names_get(&b->names, bone->name) >= 0; copy++)
        bone->name = poise_format(a->pool, "%s %d", name, copy);
    poise_names_set(&b->names, bone->name, 1);
    if (bone->shape_count)
        poise_weigh_shapes(bone);
    bone->parent = parent;
    const poise_rig_root root = a->rig->options.root;
    if (tie && (parent != POISE_WORLD || root != POISE_ROOT_FREE)) {
        take_joint(bone, tie->joint, tie->own != part);
        bone->meets_parent = tie->collides;
        s->unfit = s->unfit || !tie->unfit
                       ? s->unfit
                       : poise_format(a->pool, "'%s' %s", bone->name, tie->unfit);
    } else {
        bone->turning =
            root == POISE_ROOT_FIXED || (!root && a->parts[part].held) ? 0 : POISE_LOOSE;
        bone->frame = POISE_NO_TURN;
    }
    bone->tip = vec_step(vec_times(bone->centre, 2), bone->anchor, -1);
    for (int k = 0; k < a->tie_count; k++) {
        const poise_tie *next = &a->ties[k];
        const int other = next->own == part     ? next->other
                          : next->other == part ? next->own
                                                : UNREACHED;
        if (b->used[k] || other == UNREACHED)
            continue;
        b->used[k] = true;
        if (other != POISE_WORLD && b->bone_of[other] == UNREACHED)
            add_bone(b, other, b->bone_of[part], next);
        else if (!s->unfit)
            s->unfit = poise_format(a->pool, "'%s' closes a loop of joints", bone->name);
    }
}

void poise_assemble_rig(poise_assembly *a)
{
    POISE_SCRATCH(scratch);
    poise_rig *rig = a->rig;
    builder b = {a,
                 POISE_NEW(scratch, int, a->part_count),
                 POISE_NEW(scratch, bool, a->tie_count),
                 {scratch}};
    bool *hangs = POISE_NEW(scratch, bool, a->part_count),
         *holds = POISE_NEW(scratch, bool, a->part_count), waits = false;
    rig->skeleton.bones = POISE_NEW(a->pool, poise_bone_spec, a->part_count);
    rig->skeleton.descent = POISE_NEW(a->pool, int, a->part_count);
    for (const poise_tie *t = a->ties; t < a->ties + a->tie_count; t++) {
        hangs[t->own] = true;
        holds[t->other < 0 ? t->own : t->other] = true;
        waits |= a->parts[t->own].held && t->other != POISE_WORLD;
    }
    // A ragdoll is often stored with all its bodies held, until the game lets it go.
    for (int k = 0; k < a->part_count; k++) {
        a->parts[k].held &= !waits;
        b.bone_of[k] = UNREACHED;
    }
    for (int k = 0; k < a->tie_count; k++)
        if (a->ties[k].other == POISE_WORLD && !b.used[k] && (b.used[k] = true))
            add_bone(&b, a->ties[k].own, POISE_WORLD, &a->ties[k]);
    for (int k = 0; k < 2 * a->part_count; k++)
        if (b.bone_of[k % a->part_count] == UNREACHED && holds[k % a->part_count] &&
            (k >= a->part_count || !hangs[k]))
            add_bone(&b, k % a->part_count, POISE_WORLD, NULL);
    for (int k = 0; k < a->part_count; k++)
        if (b.bone_of[k] == UNREACHED)
            poise_leave_out(a->pool, rig, "'%s', which has no joint", a->parts[k].bone.name);
    rig->options.y_up = true;
    rig->up = vec_axis(1);
    poise_rig_from_skeleton(a->pool, rig, vec_times(vec_axis(1), -rig->weight));
}
