/// A stretch of a system's own motion, with the derivatives of where it ends.
#ifndef POISE_INTEGRATE_FLIGHT_H
#define POISE_INTEGRATE_FLIGHT_H

#include "integrate/run.h"
#include "numeric/gsl.h"

typedef struct poise_flier {
    poise_system *system;
    poise_run *run;
    double work;
    /// Of each state: errors are held below a share of this or, where it is 0, of the state itself.
    double *size;
    double knob_size;

    poise_tape *tape; ///< The change and then its `partials`. NULL if runs must be differenced.
    poise_partial *partials;
    int partial_count;
    poise_ode_stepper *steppers[2]; ///< Without the derivatives, and with them.
    double *x, *values;
} poise_flier;

poise_flier *poise_flier_new(poise_pool *pool, poise_system *system);
/// How good its derivatives are.
double poise_flier_error(const poise_flier *flier);

/// From the states `from`, for that time or, for a map, that many frames. `end` receives columns of
/// `n`: the state, its rate and, if `derived`, its slopes by each state and by the first knob.
/// `pace` is a first step to try, or 0, and is left with one for a flight like this.
bool poise_fly(poise_flier *flier, const double *from, double time, bool derived, double *end,
               double *pace);

/// The rate at which a flight of that time sets out, with any clamp or slide that holds it.
bool poise_flier_rate(poise_flier *flier, const double *from, double time, double *rate);

typedef void poise_flight_watcher(void *context, poise_run *run);
/// Shows `watch` the run after each step or frame.
bool poise_watch_flight(poise_flier *flier, const double *from, double time,
                        poise_flight_watcher *watch, void *context);

#endif
