/// A rig in a game engine's own solver.
#ifndef POISE_ANALYSIS_RIG_PLAY_H
#define POISE_ANALYSIS_RIG_PLAY_H

#include "analysis/rig/rig.h"

/// A run lasts this many seconds.
#define POISE_PLAY_TIME 30.0

/// Joints that open by this many metres in all fail a rig, unless it is given another bound.
#define POISE_TORN_STRETCH 0.5

typedef struct poise_trial {
    poise_conduct conduct;
    double failed_at, radius;
    double stretch, sag;
    double *drops, *shares; ///< For each bone. The drops are NaN unless it holds.
    poise_bone_state *end;  ///< As the run ended.
    poise_bone_state *rest; ///< The fixed point of a tick; NULL if none was found.
    bool quiet;             ///< It ended with less motion than the kick gave it.
    bool topples;           ///< It falls away from that rest without swinging.
} poise_trial;

// drop.c
/// Lets the rig go under gravity, and kicks it.
poise_trial poise_drop_rig(poise_pool *pool, poise_world *world, const poise_ideal *ideal);
/// Kicks every bone of a rig that has held, and fails the trial if that grows.
void poise_jostle_rig(poise_world *world, const poise_ideal *ideal, poise_trial *trial);
/// Adds to each bone how hard its joint is worked by that motion of all the bones.
void poise_add_strain(const poise_skeleton *skeleton, const poise_twist *motion, double *shares);
void poise_set_states(poise_world *world, const poise_bone_state *states);

// nudge.c
/// Fills in the trial's rest and radius, and fails it if a nudge grows. False if that cannot be
/// had.
bool poise_nudge_rig(poise_pool *pool, poise_world *world, const poise_ideal *ideal, bool blame,
                     poise_trial *trial);

// ring.c
/// How the rig rings about those states after a push of that shape, at about `guess` Hz. With
/// `slowest`, the shape is refined towards the slowest mode that it touches.
poise_ringing poise_ring_rig(const poise_skeleton *skeleton, poise_tick tick,
                             const poise_bone_state *states, const poise_twist *shape, double guess,
                             bool slowest);
/// What the engine makes of one bone's joint, with only its two bones.
void poise_ring_joint(const poise_skeleton *skeleton, poise_tick tick, int bone,
                      poise_joint *joint);

// play.c
/// Passes over a joint that one trial takes.
double poise_trial_work(const poise_skeleton *skeleton, poise_tick tick);
/// Unless `thorough`, it stops at the first failure.
poise_trial poise_try_rig(poise_pool *pool, const poise_skeleton *skeleton, poise_tick tick,
                          const poise_ideal *ideal, bool thorough);
poise_ruling poise_rule_on_gates(const poise_rig_options *gates, double stretch, double sag);
void poise_rule_on_trial(const poise_trial *trial, const poise_rig_options *gates,
                         poise_ruling *rulings);
/// NULL if it can be.
const char *poise_why_not_played(poise_pool *pool, const poise_rig *rig, poise_tick tick);
/// Of the slowest mode; NaN unless it holds.
double poise_felt_frequency(const poise_skeleton *skeleton, poise_tick tick,
                            const poise_ideal *ideal, const poise_trial *trial);
/// Whether it is less than half as stiff as asked.
bool poise_is_soft(const poise_skeleton *skeleton, const poise_ideal *ideal,
                   const poise_trial *trial, double felt);
/// Gives the verdict, or the reason that there is none.
void poise_play_rig(poise_pool *pool, const poise_rig *rig, poise_tick tick,
                    const poise_ideal *ideal, poise_rig_result *out);

#endif
