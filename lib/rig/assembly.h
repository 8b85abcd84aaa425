/// Bodies and joints as an editor's scene has them, in no order, and the rig that they make.
#ifndef POISE_RIG_ASSEMBLY_H
#define POISE_RIG_ASSEMBLY_H

#include "rig/rig.h"

/// It may stretch.
typedef struct poise_affine {
    poise_mat axes;
    poise_vec place;
} poise_affine;

static inline poise_affine poise_affine_of(poise_vec place, poise_turn turn, poise_vec scale)
{
    const poise_mat m = mat_of(turn);
    return (poise_affine){{{vec_times(m.column[0], scale.x), vec_times(m.column[1], scale.y),
                            vec_times(m.column[2], scale.z)}},
                          place};
}

#define POISE_UNMOVED ((poise_affine){{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}})

static inline poise_vec poise_moved(poise_affine a, poise_vec point)
{
    return vec_add(a.place, mat_vec(&a.axes, point));
}

/// `inner`, and then `outer`.
static inline poise_affine poise_within(poise_affine outer, poise_affine inner)
{
    const poise_vec *c = inner.axes.column;
    return (poise_affine){
        {{mat_vec(&outer.axes, c[0]), mat_vec(&outer.axes, c[1]), mat_vec(&outer.axes, c[2])}},
        poise_moved(outer, inner.place)};
}

typedef struct poise_solid {
    poise_bone_spec bone; ///< All but its joint. Without shapes, it keeps its centre and inertia.
    bool held;            ///< The game moves it, and the solver does not.
} poise_solid;

typedef struct poise_tie {
    int own, other; ///< Parts; the second may be POISE_WORLD.
    /// Of the joint alone. An axis of a ball is locked if its two ends are equal.
    poise_bone_spec joint;
    bool collides;
    const char *unfit; ///< What it does that no joint here can, or NULL.
} poise_tie;

typedef struct poise_assembly {
    poise_pool *pool; ///< The rig's.
    poise_rig *rig;
    poise_solid *parts;
    poise_tie *ties;
    int part_count, tie_count;
} poise_assembly;

/// `shape` is at the origin of `in`, along its axis number `along`, and is stretched with it.
void poise_add_shape(poise_assembly *a, int part, poise_shape shape, poise_affine in, int along);
/// Gives the rig its skeleton, with y up.
void poise_assemble_rig(poise_assembly *a);

// models.c, or no_models.c without Assimp

/// A node of a glTF or FBX file. The first is the root, and a parent comes before its children.
typedef struct poise_model_node {
    const char *name;
    int parent;
    poise_vec place, scale; ///< In metres, with y up.
    poise_turn turn;
} poise_model_node;

/// Refuses a file that it cannot read, and names it.
poise_model_node *poise_read_nodes(poise_pool *pool, const char *path, int *count);

// unity.c and godot.c. `path` may be NULL.
void poise_read_unity(poise_pool *pool, poise_rig *rig, const char *text, const char *path);
void poise_read_godot(poise_pool *pool, poise_rig *rig, const char *text, const char *path);

#endif
