/// Reading a model that MuJoCo has compiled. Nothing here calls the library.
#ifndef POISE_RIG_MUJOCO_MODEL_H
#define POISE_RIG_MUJOCO_MODEL_H

#include "rig/rig.h"

#include <mujoco/mujoco.h>

/// Where the text has something of that name, if it has.
poise_span poise_place_of_name(const char *xml, const char *name);
/// Fills in the rig's joints, step and what is left out, and refuses gains that make no sense.
void poise_describe_model(poise_pool *pool, poise_rig *rig, const mjModel *m, const char *xml);
/// `d` holds the kinematics of the file's pose. The gains are left at 0.
poise_skeleton poise_model_skeleton(poise_pool *pool, const mjModel *m, const mjData *d);

// mujoco_geoms.c
/// Gives the rig's skeleton its shapes, and the pairs that do not collide. Unless the meshes are
/// `whole`, a capsule stands for each.
void poise_take_geoms(poise_pool *pool, poise_rig *rig, const mjData *d, bool whole);

static inline poise_turn poise_turn_of(const mjtNum *quaternion)
{
    return (poise_turn){quaternion[0], vec_of(quaternion + 1)};
}

#endif
