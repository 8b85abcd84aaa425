/// A rig, and its dynamics in joint coordinates.
#ifndef POISE_RIG_RIG_H
#define POISE_RIG_RIG_H

#include "base/table.h"
#include "poise/rig.h"
#include "rig/skeleton.h"

enum { POISE_MOST_BONES = 500 };
#define POISE_USUAL_GRAVITY 9.81

/// The settings of the Unity or Godot project that a file lies in. Each is 0 if it was not found.
typedef struct poise_project {
    const char *engine, *folder;
    double dt;
    int iterations;
    double fastest_spin;
    bool tgs, selects_jolt;
} poise_project;

typedef enum poise_rig_format {
    POISE_BONE_TABLE,
    POISE_MJCF,
    POISE_URDF,
    POISE_PREFAB,
    POISE_TSCN
} poise_rig_format;

typedef struct poise_rig_joint {
    const char *name;
    enum { POISE_FREE, POISE_BALL, POISE_SLIDE, POISE_HINGE } type;
    int first, count; ///< Its degrees of freedom.
    double low, high; ///< How far it may move from the file's pose.
    double stiffness, damping;
} poise_rig_joint;

/// A pose and a velocity of one rig, for one thread.
typedef struct poise_body {
    const poise_rig *rig;
    double *position, *velocity;
    double *anchor; ///< A position, at first the file's.
    int position_count;
    void *work;
} poise_body;

/// MuJoCo's, or our own for a skeleton.
typedef struct poise_dynamics {
    /// Gives the body its position, velocity and work.
    void (*open)(poise_pool *pool, poise_body *body);
    /// Moves the pose by `velocity` times `time`.
    void (*move)(poise_body *body, const double *velocity, double time);
    /// The generalised force; the part of it that the springs and motors make; the mass matrix. The
    /// last two may be NULL.
    void (*forces)(poise_body *body, double *force, double *springs, double *mass);
    /// One for each bone of the skeleton.
    void (*poses)(poise_body *body, poise_pose *poses);
    /// Takes over the joints' gains and the bones' masses, in a copy of a rig.
    void (*take_changes)(poise_pool *pool, poise_rig *rig);
    /// The part of the damping matrix that the file's own integrator treats implicitly. NULL, or
    /// false, if it has no such rule.
    bool (*implicit_damping)(poise_body *body, double *matrix);
} poise_dynamics;

struct poise_rig {
    const char *name;
    const poise_dynamics *dynamics;
    void *model; ///< MuJoCo's.
    poise_skeleton skeleton;
    poise_rig_joint *joints;
    int joint_count, freedoms;
    poise_method file_method; ///< The file's own step; POISE_NO_METHOD otherwise.
    double file_dt;
    poise_rig_options options; ///< Without the gains, which are applied.
    const char **left_out;
    int left_out_count;
    bool has_armature;
    bool sets_step;          ///< It is URDF with options for MuJoCo, and so has a step of its own.
    bool in_fluid;           ///< Viscosity damps even a free root.
    const char *undecidable; ///< What it has that changes the limit and is not modelled, or NULL.
    bool welded;             ///< Its root is fixed only because URDF has no word on that.
    const poise_rig *freed;  ///< The same with that root free, if it can be had.
    poise_rig_format format;
    poise_project project;
    double weight; ///< The gravity of trials, against `up`.
    poise_vec up;
    const char *own_file; ///< As a scene has it, if MuJoCo can run that in trials; or NULL.
    int own_file_length;
    bool has_ties; ///< Equality constraints, which only its own file has.
};

// load.c
/// What the options make of the file's gravity.
poise_vec poise_chosen_gravity(const poise_rig_options *options, poise_vec files);
/// Each is named once.
__attribute__((format(printf, 3, 4))) void poise_leave_out(poise_pool *pool, poise_rig *rig,
                                                           const char *format, ...);
/// The rig as it would have loaded with those options, which have its root and its gravity.
poise_rig *poise_rig_with(poise_pool *pool, const poise_rig *rig, const poise_rig_options *options);

static inline double poise_or(double given, double otherwise)
{
    return given > 0 ? given : otherwise;
}

// body.c
poise_body *poise_body_new(poise_pool *pool, const poise_rig *rig);
/// Returns to the anchor, at rest, moved by `offset` unless that is NULL.
void poise_body_place(poise_body *body, const double *offset);
void poise_body_anchor(poise_body *body);
void poise_body_move(poise_body *body, const double *velocity, double time);
void poise_body_forces(poise_body *body, double *force, double *springs, double *mass);
poise_pose *poise_body_poses(poise_pool *pool, poise_body *body);

// bones.c
void poise_read_bones(poise_pool *pool, poise_rig *rig, const char *bytes, size_t length);
/// The table that it reads, and which of its columns has the masses.
poise_table poise_bone_table(poise_pool *pool, const char *bytes, size_t length, int *masses);

// tree.c
/// Gives the rig its joints and dynamics from its skeleton. `gravity` is the file's.
void poise_rig_from_skeleton(poise_pool *pool, poise_rig *rig, poise_vec gravity);

// urdf.c
bool poise_is_urdf(const char *xml);
/// Checks it, and notes what MuJoCo would drop. Returns the text for MuJoCo, with the same lines.
const char *poise_prepare_urdf(poise_pool *pool, poise_rig *rig, const char *text);

// mujoco.c, or no_mujoco.c without the library
#define POISE_NEWER_MUJOCO                                                                         \
    "./run gets it if micromamba or conda is on the PATH, or give meson -Dmujoco_dir=DIR"
void poise_mujoco_load(poise_pool *pool, poise_rig *rig, const char *xml, const char *path);
bool poise_mujoco_has_urdf_balls(void);

// linear.c
/// M q'' + C q' + K q = 0, without the free roots.
typedef struct poise_rig_matrices {
    int n;
    int *freedom, *joint; ///< Of each row.
    double *m, *c, *k;
    double *springs;  ///< The part of K that is not gravity.
    double *implicit; ///< The part of C that rule I treats implicitly.
    bool at_rest;     ///< Otherwise none was found, and they are of the file's pose.
} poise_rig_matrices;

/// Leaves the body anchored at its static rest.
poise_rig_matrices poise_rig_linearise(poise_pool *pool, const poise_rig *rig, poise_body *body);
/// The mass matrix of the rows at the body's present pose, with free roots free to react.
void poise_rig_mass(const poise_rig *rig, poise_body *body, const poise_rig_matrices *rows,
                    double *m);
/// Gives the skeleton the springs and dampers that the dynamics have in the file's pose.
void poise_measure_gains(poise_pool *pool, poise_rig *rig);

#endif
