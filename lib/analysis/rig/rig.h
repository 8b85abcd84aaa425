/// The analysis of a rig.
#ifndef POISE_ANALYSIS_RIG_RIG_H
#define POISE_ANALYSIS_RIG_RIG_H

#include "analysis/request.h"
#include "analysis/step/step.h"
#include "engine/engine.h"
#include "rig/rig.h"

/// A remedy that leaves less than this share of the stiffness guts the rig, and is not offered.
#define POISE_LEAST_STIFFNESS 0.1

/// A rest that is left at more than this rate, each second, is unstable in the equations
/// themselves.
#define POISE_TOPPLES 1e-4

// limits.c
/// The rig as first-order rates: its positions, then its velocities. `careful` adds error
/// estimates.
poise_motion poise_rig_motion(poise_pool *pool, const poise_rig_matrices *r, bool careful);
/// `motion` and `culprit`, which receives a row, may be NULL.
double poise_rig_limit(const poise_rig_matrices *r, const poise_motion *motion, poise_method method,
                       int *culprit);
bool poise_rig_is_stable(const poise_rig_matrices *r, poise_method method, double dt);
/// Each row's part in the mode that is nearest to failing at that step.
double *poise_rig_shares(poise_pool *pool, const poise_rig_matrices *r, poise_method method,
                         double dt);
/// The largest factor on every spring that is stable at that step.
double poise_stiffness_scale(const poise_rig_matrices *r, poise_method method, double dt,
                             double limit);
poise_rig_matrices poise_rig_matrices_clone(poise_pool *pool, const poise_rig_matrices *r);

// feel.c
typedef struct poise_ringing {
    double frequency, ratio; ///< Undamped, in Hz; and of the damping.
} poise_ringing;

/// The spring that is seen in steps of `h`, whose two multipliers have that sum and product.
poise_ringing poise_ringing_of(double sum, double product, double h);
/// Fills in what one joint with that inertia really does at that step, and its own limit.
void poise_feel_joint(poise_joint *joint, double inertia, const poise_engine *engine,
                      poise_method method, double dt);

// ideal.c
/// A small move of a bone's centre and a small turn, or their rates.
typedef struct poise_twist {
    poise_vec move, turn;
} poise_twist;

/// The rig with exact joints and no steps.
typedef struct poise_ideal {
    poise_pose *rest;     ///< NULL if it has none.
    poise_twist *slowest; ///< The shape of that mode; NULL if nothing swings back.
    poise_ringing ringing;
    double decay;   ///< Of its least damped mode, each second.
    double release; ///< The energy that it gives up on the way to its rest, or a bound on that.
} poise_ideal;

/// The body is anchored where `r` was taken.
poise_ideal poise_ideal_at(poise_pool *pool, poise_body *body, const poise_rig_matrices *r,
                           const poise_motion *motion);
poise_ideal poise_ideal_of(poise_pool *pool, const poise_skeleton *skeleton);
poise_twist poise_twist_between(poise_pose from, poise_pose to);
/// a · M b for one bone, in that pose.
double poise_twist_product(const poise_bone_spec *bone, poise_turn turn, poise_twist a,
                           poise_twist b);
/// How far a bone's centre lies below its place in the file.
double poise_drop_of(const poise_skeleton *skeleton, int bone, poise_vec centre);
/// Its joint and its tip in that pose; NaN for NULL.
void poise_place_bone(const poise_bone_spec *bone, const poise_pose *pose, double ends[2][3]);
/// The longest way from a root to a tip.
double poise_reach_of(const poise_skeleton *skeleton);

// poses.c
double poise_worst_pose_limit(const poise_rig *rig, poise_body *body, const poise_rig_matrices *r,
                              poise_method method, int poses, uint64_t seed);
/// The largest step, up to `limit`, at which full runs from seeded kicks do not blow up.
double poise_kick_limit(const poise_rig *rig, poise_body *body, const poise_rig_matrices *r,
                        poise_method method, double limit, const poise_options *options);

// remedies.c
void poise_find_rig_remedies(poise_pool *pool, poise_rig_result *out, const poise_rig_matrices *r,
                             const double *inertia);

#endif
