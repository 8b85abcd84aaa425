/// Measures of a run whose fate is known, and the run thinned for drawing.
#ifndef POISE_ANALYSIS_MEASURE_MEASURE_H
#define POISE_ANALYSIS_MEASURE_MEASURE_H

#include "analysis/fate/fate.h"
#include "integrate/ensemble.h"

/// A value has settled once it stays within this share of its largest distance from its end.
#define POISE_SETTLING_BAND 0.02

typedef struct poise_measure_options {
    double effort;
    double until;     ///< Measure to this time. With 0, the outcome says how long.
    double least;     ///< Without `until`, follow the run for at least this long.
    const int *extra; ///< Nodes of the model to measure too.
    int extra_count;
    bool traced;
    bool frame_ends; ///< Read frames only once their jumps have run, as a player sees them.
    bool chatters;   ///< Its cycle is chatter about a rest, and counts as settled.
    bool of_goals;   ///< The states are read only at the ends of steps, which shows when they have
                     ///< settled.
    bool untimed;    ///< No settling time is wanted, which spares a run.
} poise_measure_options;

/// Each array has the states, then the subjects of the model's measures, then the extra nodes.
/// NaN stands where a measure does not exist, or could not be found.
typedef struct poise_measured {
    int count;
    double *lowest, *highest; ///< Of as much of the run as was seen.
    double *final, *mean, *settling, *swing, *cycle_low, *cycle_high;
    double *first;       ///< When it was first not zero; infinity if it was not seen to be.
    double followed;     ///< How long the run was followed.
    bool whole;          ///< False if it was cut short, so that extremes are only bounds.
    bool *open;          ///< For each: it is no more than a bound, though the rest is whole.
    bool timed;          ///< False if it was cut short of settling.
    poise_error failure; ///< Why it broke down, if it did.
    bool stopped;        ///< A `stop` ended it.
    bool overflowed;     ///< It is then whole: what was growing has no bound.
    poise_breakdown breakdown;
    poise_trace *trace;
    double (*members)[2]; ///< For each column of a crowd, if it was traced: the least and the most
                          ///< that any had.
    double work;
} poise_measured;

/// As before anything is seen.
poise_measured poise_measured_new(poise_pool *pool, int count);
/// Fills in what one lane saw of the model's measures.
void poise_measure_lane(const poise_system *system, const poise_ensemble *ensemble, int lane,
                        poise_measured *out);
/// With an `until`, only the outcome's start and its sort of run are needed.
poise_measured poise_measure_run(poise_pool *pool, poise_system *system,
                                 const poise_outcome *outcome, poise_measure_options options);
/// The longest settling time of any state; NaN if one has none.
double poise_settling_time(const poise_system *system, const poise_measured *measured);

/// How long a runaway must be watched for its trend to show, without dwarfing its start.
double poise_telling_time(poise_system *system, const poise_outcome *outcome);

// trace.c

poise_trace *poise_trace_new(poise_pool *pool, const poise_system *system);
/// Of the elements from `first` on, or of as many as a trace holds.
poise_trace *poise_trace_of_columns(poise_pool *pool, int first, int count);
poise_trace *poise_trace_clone(poise_pool *pool, const poise_trace *trace);
void poise_trace_add(poise_trace *trace, double t, bool jumped, const double *x);
/// Empties it, but for the state of a run that is at its start.
void poise_begin_trace(poise_trace *trace, poise_run *run);
/// Of a crowd: takes the summaries, and how the members are spread.
void poise_finish_trace(poise_trace *trace, poise_run *run, poise_pool *pool);
/// Adds the run's last piece, with enough points inside it to draw a smooth line.
void poise_trace_piece(poise_trace *trace, poise_run *run, poise_piece piece);
/// Records a new run, which may end early by failing.
poise_trace *poise_trace_run(poise_pool *pool, poise_system *system, poise_run_options options,
                             double until);
/// The same, into a trace whose columns are chosen.
void poise_record_run(poise_pool *pool, poise_trace *trace, poise_system *system,
                      poise_run_options options, double until);
/// Of the quantities that goals work out from the states; NULL if there are none. A column's
/// `states` is its place in `poise_goal_levels`.
poise_trace *poise_trace_goals(poise_pool *pool, poise_system *system, poise_run_options options,
                               double until);
/// The time of its last row.
double poise_trace_span(const poise_trace *trace);

#endif
