/// The map from one state of a run to a later one: after some frames, after a schedule's period, or
/// on coming back to a section. As a system, it is a map like any other, so a cycle is its rest.
#ifndef POISE_INTEGRATE_RETURNS_H
#define POISE_INTEGRATE_RETURNS_H

#include "integrate/run.h"

/// Where a run is sampled once a turn: as a state passes a value, or at a fixed interval.
typedef struct poise_section {
    int state; ///< -1 for an interval.
    double value, direction, interval;
} poise_section;

typedef struct poise_return_map {
    poise_run *base; ///< On the section. Each shot starts with its time and its memory of jumps.
    poise_run *shot;
    poise_section section;
    int turns;
    double patience;    ///< The longest that one turn may take.
    double most_work;   ///< And the most that it may cost.
    double *low, *high; ///< Of each state and var, since the shot began.
    const double *size; ///< By which nudges are measured.
} poise_return_map;

/// Its runs are of the same sort as `run`, and more accurate. `base` starts where `run` is.
poise_return_map *poise_return_map_new(poise_pool *pool, const poise_run *run,
                                       poise_section section);

/// Starts a shot at `x`, which holds the states and the vars.
void poise_aim(poise_return_map *map, const double *x);
/// Runs the shot on by that many turns. False if it does not come back, or breaks down.
bool poise_shoot(poise_return_map *map, int turns);

/// The same for one turn of an interval, at less cost: a breakdown ends the job.
bool poise_shoot_frame(poise_return_map *map);

/// The map as a system whose states are the model's states and vars. Those that `kept` marks are
/// no unknowns, and a nudge does not reach them.
poise_system *poise_return_system(poise_pool *pool, poise_return_map *map, const bool *kept);

#endif
