/// A rig as a game engine sees it: rigid bones, each on one joint.
#ifndef POISE_RIG_SKELETON_H
#define POISE_RIG_SKELETON_H

#include "base/text.h"
#include "numeric/space.h"
#include "poise/engine.h"

enum { POISE_WORLD = -1, POISE_LOOSE = -1 };

/// For a bone: of its centre, and its turn from the file's pose.
typedef struct poise_pose {
    poise_vec place;
    poise_turn turn;
} poise_pose;

typedef struct poise_shape {
    poise_shape_kind kind;
    poise_vec place;
    poise_turn turn;
    double radius;
    poise_vec half;
    const poise_vec *points; ///< Of a hull, in its own frame.
    int point_count;
} poise_shape;

typedef struct poise_surface {
    double friction, bounce, drag, spin_drag;
} poise_surface;

#define POISE_USUAL_SURFACE ((poise_surface){0.5, 0, NAN, NAN})

/// Places and directions are in the world, in the file's pose.
typedef struct poise_bone_spec {
    const char *name;
    int parent;
    /// How many of the joint's axes can turn, from x on: 0 is fixed, 1 a hinge and 3 a ball. A free
    /// root has POISE_LOOSE.
    int turning;
    int joint; ///< The first of the rig's joints that it stands for, or -1.
    int body;  ///< Its number in MuJoCo's model.
    poise_vec anchor, centre, tip;
    poise_turn frame, principal; ///< The axes of the joint, and of the inertia.
    poise_vec inertia;
    double mass;
    double stiffness[3], damping[3];
    double slack[3]; ///< The angle at which each spring is at ease.
    poise_limit_kind limit;
    double low[3], high[3];
    double most_torque; ///< Of its springs, or 0 for no bound.
    double friction, armature;
    poise_surface surface;
    poise_shape *shapes;
    int shape_count;
    bool meets_parent;
    poise_pose in_file; ///< Of its inertia, in MuJoCo's body.
    double file_mass;
    int line; ///< Where the file gives that, or 0.
} poise_bone_spec;

typedef struct poise_skeleton {
    poise_bone_spec *bones; ///< In the file's order, in which an engine would create them.
    int *descent;           ///< The same, depth first.
    int count;
    poise_vec gravity;
    const char *unfit; ///< Why a game engine cannot take it, or NULL.
    struct poise_pair {
        int bones[2];
    } * apart; ///< They do not collide, as a parent and its child do not.
    int apart_count;
} poise_skeleton;

static inline bool poise_falls(const poise_skeleton *s, int bone)
{
    while (s->bones[bone].parent != POISE_WORLD)
        bone = s->bones[bone].parent;
    return s->bones[bone].turning == POISE_LOOSE;
}

static inline bool poise_has_limits(const poise_bone_spec *bone)
{
    for (int k = 0; k < bone->turning && bone->limit; k++)
        if (bone->high[k] - bone->low[k] < 2 * M_PI - 1e-6)
            return true;
    return false;
}

/// Where a point of the file's pose has gone.
static inline poise_vec poise_carried(const poise_bone_spec *bone, poise_pose pose, poise_vec point)
{
    return vec_add(pose.place, turn_vec(pose.turn, vec_sub(point, bone->centre)));
}

// shapes.c
/// How far it extends along that unit vector, from the origin.
double poise_shape_reach(const poise_shape *shape, poise_vec way);
/// Half its size along each of its own axes.
poise_vec poise_shape_extents(const poise_shape *shape);
/// For each kilogram, about its own axes.
poise_vec poise_shape_inertia(const poise_shape *shape, double *volume);
/// How deep they lie in one another; below 0 if they are apart.
double poise_shapes_overlap(const poise_shape *a, const poise_shape *b);
poise_shape poise_capsule_between(poise_vec from, poise_vec to, double radius);
/// Gives it the centre and the inertia of its shapes, at one density.
void poise_weigh_shapes(poise_bone_spec *bone);
/// A capsule with about the bone's inertia.
poise_shape poise_shape_of_inertia(const poise_bone_spec *bone);

#endif
