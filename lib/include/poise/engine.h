/// What a physics engine must do to run Poise's trials. A module defines the five functions below,
/// is linked with `-lpoise-worker`, and is named `poise-engine-NAME`. Each runs as its own process.
///
/// Units are SI, and angles are radians. Gravity pulls along -z, and the floor fills all below z =
/// 0.
#ifndef POISE_ENGINE_H
#define POISE_ENGINE_H

#include "poise/error.h"

typedef struct poise_placement {
    double place[3];
    double turn[4]; ///< A quaternion: x, y, z and w.
} poise_placement;

typedef enum poise_shape_kind {
    POISE_SPHERE,
    POISE_CAPSULE, ///< Along x, as a cylinder is.
    POISE_CYLINDER,
    POISE_BOX,
    POISE_HULL,
} poise_shape_kind;

typedef struct poise_scene_shape {
    poise_shape_kind kind;
    poise_placement in_body;
    double radius;
    double half[3]; ///< A box's extents. The first is also half of a capsule's straight part.
    int first_point, point_count; ///< Of a hull.
} poise_scene_shape;

/// How the angles about a joint's x, y and z are limited.
typedef enum poise_limit_kind {
    POISE_NO_LIMIT,
    POISE_CONE,    ///< A twist about x, then a swing inside an ellipse. A hinge has only the twist.
    POISE_PYRAMID, ///< The same, with the swing's two parts limited apart.
    POISE_EULER_BOX, ///< Turns about x, the new y and the new z. Only Bullet and MuJoCo get these.
    POISE_WHOLE_ANGLE, ///< The angle of the whole turn is under `high[0]`. Only MuJoCo gets this.
} poise_limit_kind;

typedef struct poise_scene_joint {
    int turning; ///< How many axes, from x on: 0 is a weld, and 1 a hinge.
    poise_placement in_parent, in_body;
    poise_limit_kind limit;
    double low[3], high[3]; ///< A cone's are each other's negatives. Free is from -π to π.
    double stiffness[3], damping[3];
    double ease[3];     ///< The turn at which the springs rest, as an axis times an angle.
    double most_torque; ///< Of the springs; may be infinite.
    double friction;    ///< A torque.
    double armature;    ///< Only MuJoCo has it.
    double start[3];    ///< Its first angles, as for POISE_EULER_BOX.
} poise_scene_joint;

/// Its frame is at its centre of mass, along its principal axes.
typedef struct poise_scene_body {
    int parent; ///< An earlier body, or -1 for the first.
    poise_scene_joint joint;
    double mass, inertia[3];
    int first_shape, shape_count;
    double friction, bounce;
    double drag, spin_drag; ///< NaN leaves the engine's own.
    poise_placement start;
    double impulse[3]; ///< At its centre, as the trial starts.
    int in_file;       ///< With a `file`: its number there.
} poise_scene_body;

typedef struct poise_scene {
    double dt, gravity;
    int iterations; ///< 0 leaves the engine's own.
    int substeps;
    bool stabilised;    ///< By whatever the engine offers for that.
    double velocity[3]; ///< With which every body starts.
    int pinned;         ///< A body that hangs from the world by `pin`, or -1.
    double pin[3];      ///< In that body.
    int body_count, shape_count, point_count, pair_count, file_length;
    const poise_scene_body *bodies;
    const poise_scene_shape *shapes;
    const double (*points)[3];
    const int (*apart)[2]; ///< Every pair of bodies that do not collide.
    /// For MuJoCo: the path of the rig's own file, a zero, and its text with a floor. The springs
    /// of its joints are multiplied by the two factors.
    const char *file;
    double stiffness_times, damping_times;
} poise_scene;

typedef enum poise_world_state {
    POISE_WORLD_AWAKE,
    POISE_WORLD_ASLEEP,
    POISE_WORLD_LOST, ///< The engine says that its numbers have blown up.
} poise_world_state;

typedef struct poise_engine_world poise_engine_world;

#ifdef __cplusplus
extern "C" {
#endif

/// Is called once, first. Returns the engine's name and version.
const char *poise_engine_begin(void);
/// The scene lasts until the world is closed. NULL, with the reason on standard error, if the
/// engine cannot take it.
poise_engine_world *poise_engine_open(const poise_scene *scene);
/// By the scene's `dt`.
poise_world_state poise_engine_step(poise_engine_world *world);
poise_placement poise_engine_read(const poise_engine_world *world, int body);
void poise_engine_close(poise_engine_world *world);

#ifdef __cplusplus
}
#endif

#endif
