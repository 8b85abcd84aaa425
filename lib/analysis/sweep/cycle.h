/// One family of cycles as a curve, by multiple shooting.
#ifndef POISE_ANALYSIS_SWEEP_CYCLE_H
#define POISE_ANALYSIS_SWEEP_CYCLE_H

#include "analysis/sweep/curve.h"
#include "integrate/flight.h"

/// A cycle cut into legs, and a second one a little further along its family.
typedef struct poise_orbit {
    int legs;
    double at[2];
    /// For each leg, the states where it starts and then how long it is: a time, or frames.
    double *nodes[2];
} poise_orbit;

/// What one round of a cycle comes to.
typedef struct poise_round {
    double period;
    double *low, *high, *mean; ///< The mean is only a map's.
    double slowest;            ///< Its least speed over its greatest.
} poise_round;

enum { POISE_CYCLE_GUARDS = 2 }; ///< The ends of the interval.

typedef struct poise_cycle {
    poise_system *system;
    poise_flier *flier;
    double from, to;
    poise_curve curve;
    poise_curve_point here, before, spare;
    poise_round round; ///< Of the orbit last surveyed.

    int legs, most_legs, stride;
    bool *logged;            ///< Populations that get very small are followed by their logarithms.
    double *size;            ///< Of each state's unknown.
    double *anchor, *normal; ///< The section on which each leg starts.
    double *lengths, *ends, *paces; ///< Of each leg, as `poise_fly` takes and gives them.
} poise_cycle;

// cycle.c

poise_cycle *poise_cycle_new(poise_pool *pool, poise_system *system, double from, double to);
/// Makes the orbit `here`, unsettled, with the way to its second as the tangent.
bool poise_cycle_take(poise_cycle *cycle, const poise_orbit *orbit);
/// Moves `here` onto the family, across its tangent.
bool poise_cycle_settle(poise_cycle *cycle);
poise_orbit poise_cycle_orbit(poise_pool *pool, const poise_cycle *cycle,
                              const poise_curve_point *point);
/// Moves the sections to `here`, which has just been surveyed, and measures steps by its swing.
bool poise_cycle_anchor(poise_cycle *cycle);

// legs.c

poise_orbit poise_orbit_new(poise_pool *pool, int n, int legs, double at);
double poise_orbit_period(int n, const poise_orbit *orbit, int which);
/// Fills in the cycle's `round`.
bool poise_survey_cycle(poise_cycle *cycle, const poise_orbit *orbit);
/// That share of the orbit, in legs over which it neither moves nor magnifies a nudge by much. It
/// has no legs if a flight fails.
poise_orbit poise_recut(poise_pool *pool, poise_cycle *cycle, const poise_orbit *orbit,
                        double share);

#endif
