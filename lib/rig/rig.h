/// A rig, and its dynamics in joint coordinates.
#ifndef POISE_RIG_RIG_H
#define POISE_RIG_RIG_H

#include "base/text.h"
#include "poise/rig.h"

typedef struct poise_rig_joint {
    const char *name;
    enum { POISE_FREE, POISE_BALL, POISE_SLIDE, POISE_HINGE } type;
    int first, count; ///< Its degrees of freedom.
    double low, high; ///< How far it may move from the file's pose.
    double stiffness, damping;
} poise_rig_joint;

struct poise_rig {
    const char *name;
    void *dynamics; ///< MuJoCo's model.
    poise_rig_joint *joints;
    int joint_count, freedoms;
    bool has_gravity;
    poise_method file_method; ///< An MJCF file's own step; POISE_NO_METHOD otherwise.
    double file_dt;
    bool explicit_actuators;   ///< Its integrator treats only the joints' damping implicitly.
    poise_rig_options options; ///< Without the gains, which are applied.
    const char **left_out;
    int left_out_count;
};

// bones.c
/// What a bone table says of a joint beyond its MJCF.
typedef struct poise_bone_joint {
    const char *name;
    double hertz, ratio; ///< NaN where the gain itself is given.
} poise_bone_joint;

/// MJCF for the table. `joints` are in the order in which MuJoCo numbers them.
const char *poise_bones_to_mjcf(poise_pool *pool, const char *bytes, size_t length,
                                poise_bone_joint **joints);

// mujoco.c, or no_mujoco.c without the library
void poise_dynamics_load(poise_pool *pool, poise_rig *rig, const char *xml, const char *path);
/// Passes the joints' stiffness and damping on to the dynamics.
void poise_dynamics_set_gains(poise_rig *rig);

/// A pose and a velocity of one rig, for one thread.
typedef struct poise_body poise_body;
poise_body *poise_body_new(poise_pool *pool, const poise_rig *rig);
/// Returns to the anchor, which starts as the file's pose, moved by `offset` unless that is NULL.
void poise_body_place(poise_body *body, const double *offset);
void poise_body_anchor(poise_body *body);
double *poise_body_velocity(poise_body *body);
/// Moves the pose by `velocity` times `time`.
void poise_body_move(poise_body *body, const double *velocity, double time);
/// The generalised force; the part of it that the springs and motors make; the mass matrix. The
/// last two may be NULL.
void poise_body_forces(poise_body *body, double *force, double *springs, double *mass);

// linear.c
/// M q'' + C q' + K q = 0, without the free roots.
typedef struct poise_rig_matrices {
    int n;
    int *freedom, *joint; ///< Of each row.
    double *m, *c, *k;
    double *springs;  ///< The part of K that is not gravity.
    double *implicit; ///< The part of C that rule I treats implicitly.
} poise_rig_matrices;

/// Leaves the body anchored at its static rest.
poise_rig_matrices poise_rig_linearise(poise_pool *pool, const poise_rig *rig, poise_body *body);
/// The mass matrix of the rows at the body's present pose, with free roots free to react.
void poise_rig_mass(const poise_rig *rig, poise_body *body, const poise_rig_matrices *rows,
                    double *m);

#endif
