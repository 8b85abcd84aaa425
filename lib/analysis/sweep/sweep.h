/// The parts of a sweep along one knob.
#ifndef POISE_ANALYSIS_SWEEP_SWEEP_H
#define POISE_ANALYSIS_SWEEP_SWEEP_H

#include "analysis/judge/view.h"
#include "analysis/sweep/tracer.h"
#include "base/text.h"

// branches.c

typedef struct poise_seeding {
    int values;  ///< Of the knob, at which rests are sought.
    bool freely; ///< Also from spread points, with the knob free to move.
    /// Called after each step of the tracer, which it must leave as it is. May be NULL. With it,
    /// the points that are found are not described.
    void (*watch)(void *context, poise_tracer *tracer);
    void *context;
} poise_seeding;

/// Adds every branch of rests over the result's interval, with the other knobs as they stand.
void poise_find_branches(poise_pool *pool, poise_sweep_result *out, const poise_request *request,
                         poise_system *system, int knob, poise_seeding seeding);
/// A system like that one, with its knobs folded in at those values.
poise_system *poise_fixed_system(poise_pool *pool, const poise_request *request,
                                 const poise_system *system, const double *values);
/// Adds the point unless it is known, and returns it; otherwise NULL.
poise_bifurcation *poise_add_bifurcation(poise_pool *pool, poise_sweep_result *out,
                                         const poise_system *system, poise_bifurcation point);

// cycles.c, orbits.c

void poise_follow_cycles(poise_pool *pool, poise_sweep_result *out, poise_system *system);
/// Where the loop holds more than its states, or has a schedule: the cycles that runs come to.
void poise_find_cycles_by_runs(poise_pool *pool, poise_sweep_result *out, poise_system *system,
                               bool own_rhythm);
void poise_draw_orbits(poise_pool *pool, poise_sweep_result *out, poise_system *system);

// whole.c

void poise_keep_whole_values(poise_pool *pool, poise_sweep_result *out, poise_system *system);

// regions.c

/// Where a branch passes `at` between its points `index - 1` and `index`, if it does.
bool poise_branch_at(poise_pool *pool, const poise_system *system, const poise_branch *branch,
                     int index, double at, poise_branch_point *out);
void poise_describe_regions(poise_pool *pool, poise_sweep_result *out, poise_system *system,
                            const poise_view *view);

#endif
