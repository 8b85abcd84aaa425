/// The analysis of a rig.
#ifndef POISE_ANALYSIS_RIG_RIG_H
#define POISE_ANALYSIS_RIG_RIG_H

#include "analysis/request.h"
#include "analysis/step/step.h"
#include "rig/rig.h"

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

// engines.c
typedef struct poise_engine {
    const char *name;
    double hz;
    const char *evidence;
    poise_method method;
    int substeps;
    enum { POISE_PLAIN_RULE, POISE_CAPS_GAINS, POISE_DECAYS_VELOCITY } quirk;
    bool iterative; ///< It solves joint by joint, so one joint's rule says little of a chain.
} poise_engine;

/// NULL for NULL; fails on a name that is none.
const poise_engine *poise_engine_named(const char *name);
/// Fills in what one joint with that inertia really does at that step, and its own limit.
void poise_feel_joint(poise_joint *joint, double inertia, const poise_engine *engine,
                      poise_method method, double dt);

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
