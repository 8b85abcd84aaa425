/// What a run comes to, and measures of it.
#ifndef POISE_ANALYSIS_FATE_FATE_H
#define POISE_ANALYSIS_FATE_FATE_H

#include "analysis/rest/rest.h"
#include "integrate/run.h"
#include "poise/check.h"

/// Operations that one fate may take: about half a second, and a tenth of it inside a search.
#define POISE_FULL_EFFORT 3e8
#define POISE_SEARCH_EFFORT 3e7

typedef struct poise_outcome {
    poise_fate fate;
    const char *reason;
    double time; ///< By when the fate was clear; 0 if no run was needed.
    double *start;
    double *low, *high;           ///< Of each state, at the ends of steps.
    double *late_low, *late_high; ///< The same over the second half of the run.
    poise_run *run;               ///< Left at `time`, on the cycle if there is one.
    poise_rest rest;              ///< For POISE_SETTLES.
    bool rest_is_root;   ///< Otherwise jumps or time keep it there, and it has no eigenvalues.
    poise_linear *sides; ///< At a rest that is a root.
    int side_count;
    bool rest_unstable; ///< The run ends there only because nothing pushes it off.
    double period, lyapunov;
    poise_eigenvalue *multipliers;
    int multiplier_count;
    double *drift;
    double trend_time;   ///< When the growth that lasted began, or 0.
    poise_error failure; ///< Why the run could not go on, if its status says so.
} poise_outcome;

/// The fate of the equations, or of a map's frames, from `start`.
poise_outcome *poise_fate_of(poise_pool *pool, poise_system *system, const double *start,
                             double effort);
/// The rest that the run settles at or circles, inside the ranges or not. False if there is none.
bool poise_anchor_of(poise_pool *pool, poise_system *system, const poise_outcome *outcome,
                     poise_rest *rest);
/// A map's own frames, or an accurate run of rates.
poise_run_options poise_own_run(const poise_system *system);

// forcing.c
/// The time after which the model's use of t, and its `every` jumps, repeat; 0 if it has none.
double poise_forcing_period(poise_system *system);
/// Whether the passing of time alone may still change the course of the run.
bool poise_time_is_pending(poise_run *run, double period);

/// Whether time can no longer move the change by anything that matters to states of that size.
/// `pace` is how long a push may be taken to last.
bool poise_future_is_quiet(poise_run *run, const double *size, double pace);

// cycle.c
/// Where a run is sampled once a turn: as a state passes a value, or at a fixed interval.
typedef struct poise_section {
    int state; ///< -1 for an interval.
    double value, direction, interval;
} poise_section;

/// Runs to the next return. False if it has not come by `deadline`.
bool poise_run_to_section(poise_run *run, const poise_section *section, double deadline);
/// Looks for a cycle that the run is near, refines it, and fills in the outcome. `swing` is how far
/// each state moves, and `span` how long to look.
bool poise_seek_cycle(poise_pool *pool, poise_outcome *outcome, const poise_section *section,
                      const double *swing, double span);
/// The eigenvalues of a return map's Jacobian, largest first, without those of conserved totals.
poise_linear poise_multipliers(poise_pool *pool, poise_system *system, double *jacobian,
                               int flat_state, const double *size);

// wander.c
typedef struct poise_wandering {
    double exponent; ///< The mean rate at which a nearby run parts from this one.
    double *mean, *variance;
    double period; ///< Between upward passes of the state that swings most.
} poise_wandering;

/// Advances the run by `samples` intervals beside a twin.
poise_wandering poise_wander(poise_pool *pool, poise_run *run, double interval, int samples,
                             const double *size);
/// Shrinks the run's swing a little: POISE_CYCLES if it comes back, POISE_KEEPS_SWING if not.
poise_fate poise_kick_test(poise_run *run, double interval, int samples, const double *size);

// growth.c
/// How each state's extremes move as the length of the run doubles.
typedef struct poise_growth_watch {
    double *step, *rate;
    int *streak, *sort;
} poise_growth_watch;

poise_growth_watch poise_growth_watch_new(poise_pool *pool, int n);
/// Takes the extremes of the last two windows, and returns the longest streak of steady growth.
int poise_growth_update(poise_growth_watch *watch, int n, const double *const extremes[4],
                        double length, double before);
/// Whether some growing state would still be growing however far it got.
bool poise_growth_is_endless(const poise_growth_watch *watch, poise_run *run, int least_streak);

/// How long a runaway must be watched for its trend to show, without dwarfing its start.
double poise_telling_time(poise_system *system, const poise_outcome *outcome);

// measure.c
typedef struct poise_measured {
    int count; ///< The states, then the subjects of the model's measures.
    double *lowest, *highest, *final, *mean, *settling, *cycle_low, *cycle_high;
    bool whole; ///< False if the run was cut short, so that NaN means undecided.
    poise_trace *trace;
} poise_measured;

/// `outcome` may be NULL if the system has an `until`. `extra` nodes of the model are measured too.
poise_measured poise_measure_run(poise_pool *pool, poise_system *system,
                                 const poise_outcome *outcome, const int *extra, int extra_count,
                                 bool traced, double effort);

// trace.c
poise_trace *poise_trace_new(poise_pool *pool, const poise_system *system);
poise_trace *poise_trace_clone(poise_pool *pool, const poise_trace *trace);
void poise_trace_add(poise_trace *trace, double t, bool jumped, const double *x);
/// Adds the run's last piece, with enough points inside it to draw a smooth line.
void poise_trace_piece(poise_trace *trace, poise_run *run, poise_piece piece);
/// Records a new run, which may end early by failing.
poise_trace *poise_trace_run(poise_pool *pool, poise_system *system, poise_run_options options,
                             double until);

#endif
