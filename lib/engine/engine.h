/// The steps of game engines: one solver of sequential impulses, and each engine's settings for it.
#ifndef POISE_ENGINE_ENGINE_H
#define POISE_ENGINE_ENGINE_H

#include "poise/model.h"
#include "rig/skeleton.h"

typedef enum poise_solver_kind {
    POISE_BY_RULE, ///< Its step is not modelled; a method stands for it.
    POISE_JOLT,
    POISE_BOX2D,
    POISE_PGS,
    POISE_TGS,
    POISE_BULLET,
} poise_solver_kind;

typedef struct poise_engine {
    const char *name;
    double hz;
    int iterations; ///< For Box2D, substeps.
    poise_solver_kind solver;
    poise_method method; ///< Its rule for one joint at the centre of mass.
    const char *evidence;
    enum { POISE_PLAIN_RULE, POISE_CAPS_GAINS, POISE_DECAYS_VELOCITY } quirk;
    const char *module; ///< That runs it for real, or NULL.
} poise_engine;

/// NULL for NULL; fails on a name that is none. A studio's own has no `evidence`.
const poise_engine *poise_engine_named(poise_pool *pool, const char *name);
/// NULL past the last.
const char *poise_engine_name(int index);

typedef struct poise_tick {
    poise_solver_kind solver;
    double dt;
    int iterations;
    double fastest_spin; ///< In PhysX; 0 is its own.
} poise_tick;

enum { POISE_JOINT_ROWS = 6, POISE_MOST_ITERATIONS = 255 };

/// All that a bone carries from one tick to the next.
typedef struct poise_bone_state {
    poise_pose pose;
    poise_vec velocity, spin;
    double impulse[POISE_JOINT_ROWS]; ///< Of its joint, where the engine starts from the last.
} poise_bone_state;

typedef struct poise_world {
    const poise_skeleton *skeleton;
    poise_tick tick;
    poise_bone_state *states; ///< One for each bone; the world's own is at -1.
    poise_vec gravity;
    poise_turn plane; ///< For Box2D: it takes x to the plane's normal.
    struct poise_solver_body *bodies;
    struct poise_link *links; ///< In the order in which the engine visits them.
    int link_count;
} poise_world;

/// The normal of the plane that the rig moves in; zero if there is none.
poise_vec poise_plane_normal(const poise_skeleton *skeleton);
/// At rest in the file's pose.
poise_world *poise_world_new(poise_pool *pool, const poise_skeleton *skeleton, poise_tick tick);
void poise_world_step(poise_world *world);
/// How many of a bone's impulses the next tick reads.
int poise_kept_impulses(const poise_world *world, int bone);
/// Whether the engine has lowered a gain of that bone's joint, in any tick so far.
bool poise_is_capped(const poise_world *world, int bone);
/// How far a bone's joint has come apart.
double poise_joint_gap(const poise_world *world, int bone);

#endif
