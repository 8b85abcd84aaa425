/// Trials of a rig in a real engine. docs/rigs.md defines them.
#ifndef POISE_ANALYSIS_TRIAL_TRIAL_H
#define POISE_ANALYSIS_TRIAL_TRIAL_H

#include "engine/worker.h"
#include "rig/rig.h"

/// Shapes that lie this many metres in one another push apart hard.
#define POISE_DEEP_OVERLAP 0.02

// angles.c. A turn is that of a joint's frame on the child, in its frame on the parent.
/// How far it is outside the limits, in radians.
double poise_past_limit(const poise_scene_joint *joint, poise_turn turn);
/// One within that share of the joint's range. `angles` receives those of hinges.
poise_turn poise_draw_turn(const poise_scene_joint *joint, double share, uint64_t *seed,
                           double *angles);

// stage.c
/// The largest free tree of a rig, as an engine gets it. A pose here is that of a body's own frame.
typedef struct poise_stage {
    const poise_rig *rig;
    poise_scene scene;
    poise_scene_joint *joints; ///< With their angles measured from the rest pose.
    int count, *bones;
    poise_shape *shapes; ///< In their bodies, as the scene has them.
    double *reach;       ///< Of each body's shapes.
    double *overlap;   ///< Of each body with each earlier one, at rest; NaN if they do not collide.
    bool exact_joints; ///< The engine has joint coordinates, and no sleep.
    bool shapeless;    ///< The file has no shapes, so capsules stand in.
} poise_stage;

/// The root of that tree, or -1. `limited` receives whether any of its joints has limits.
int poise_free_root(const poise_skeleton *skeleton, bool *limited);
/// `settings` has the step, the iterations and the like.
poise_stage *poise_set_stage(poise_pool *pool, const poise_rig *rig, const char *module,
                             poise_scene settings);
poise_shape poise_shape_moved(poise_shape shape, poise_pose pose);
/// Below 0 if they are apart.
double poise_bodies_overlap(const poise_stage *stage, const poise_pose *poses, int a, int b);

static inline poise_pose poise_pose_of(const poise_placement *p)
{
    return (poise_pose){vec_of(p->place), {p->turn[3], vec_of(p->turn)}};
}

static inline poise_placement poise_placement_of(poise_pose p)
{
    return (poise_placement){{p.place.x, p.place.y, p.place.z},
                             {p.turn.v.x, p.turn.v.y, p.turn.v.z, p.turn.w}};
}

static inline poise_pose poise_pose_within(poise_pose outer, poise_pose inner)
{
    return (poise_pose){vec_add(outer.place, turn_vec(outer.turn, inner.place)),
                        turn_after(outer.turn, inner.turn)};
}

static inline poise_pose poise_pose_back(poise_pose p)
{
    return (poise_pose){turn_vec(turn_back(p.turn), vec_times(p.place, -1)), turn_back(p.turn)};
}

// start.c
/// The scene of that trial. Masses and the step have no part in what is drawn.
poise_scene poise_start_trial(poise_pool *pool, const poise_stage *stage, poise_trial_kind kind,
                              int number, uint64_t seed);

// watch.c
/// Runs it for at most that time. `replay` may be NULL.
poise_trial_end poise_watch_trial(poise_pool *pool, const poise_stage *stage, poise_worker *worker,
                                  const poise_scene *scene, double time, poise_replay **replay);

// causes.c
void poise_find_causes(poise_pool *pool, const poise_stage *stage, poise_trials *out);
/// The colliding pairs that overlap deeply at rest, the deepest first, each as "A,B".
const char **poise_overlapping_pairs(poise_pool *pool, const poise_stage *stage, int *count);

// trials.c
/// The workers of one engine, one for each thread. They last as long as the pool.
typedef struct poise_crew poise_crew;
/// NULL, with the reason in `trouble`, if the engine cannot be had.
poise_crew *poise_hire_crew(poise_pool *pool, const char *module, int threads,
                            const char **trouble);

typedef struct poise_trial_plan {
    poise_crew *crew;
    const poise_stage *stage;
    uint64_t seed;
    bool hasty;     ///< Only the ruling is wanted.
    bool searching; ///< Short trials, which no check sees.
    poise_trial_kind first;
} poise_trial_plan;

poise_trials *poise_run_trials(poise_pool *pool, const poise_trial_plan *plan);
poise_replay *poise_replay_trial(poise_pool *pool, const poise_trial_plan *plan,
                                 poise_trial_kind kind, int number);

#endif
