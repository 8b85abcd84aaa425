/// A rig as a game engine sees it: rigid bones, each on one joint.
#ifndef POISE_RIG_SKELETON_H
#define POISE_RIG_SKELETON_H

#include "base/text.h"
#include "numeric/space.h"

enum { POISE_WORLD = -1, POISE_LOOSE = -1 };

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
} poise_bone_spec;

typedef struct poise_skeleton {
    poise_bone_spec *bones; ///< In the file's order, in which an engine would create them.
    int *descent;           ///< The same, depth first.
    int count;
    poise_vec gravity;
    const char *unfit; ///< Why a game engine cannot take it, or NULL.
} poise_skeleton;

/// Of a bone's centre, and its turn from the file's pose.
typedef struct poise_pose {
    poise_vec place;
    poise_turn turn;
} poise_pose;

static inline bool poise_falls(const poise_skeleton *s, int bone)
{
    while (s->bones[bone].parent != POISE_WORLD)
        bone = s->bones[bone].parent;
    return s->bones[bone].turning == POISE_LOOSE;
}

/// Where a point of the file's pose has gone.
static inline poise_vec poise_carried(const poise_bone_spec *bone, poise_pose pose, poise_vec point)
{
    return vec_add(pose.place, turn_vec(pose.turn, vec_sub(point, bone->centre)));
}

#endif
