/// Follows a rest as one knob turns, through folds and across borders, and says what it meets.
#ifndef POISE_ANALYSIS_SWEEP_TRACER_H
#define POISE_ANALYSIS_SWEEP_TRACER_H

#include "analysis/sweep/curve.h"
#include "poise/sweep.h"

typedef struct poise_trace_event {
    poise_bifurcation_type type;
    poise_curve_point point;
    poise_eigenvalue value; ///< The one that crosses.
    bool rough;             ///< Another branch through the same point will place it better.
    int guard;              ///< For a border.
    bool turns;             ///< The branch goes back from here.
} poise_trace_event;

typedef enum poise_trace_end {
    POISE_TRACE_GOES_ON,
    POISE_TRACE_AT_END,     ///< Of the knob's interval.
    POISE_TRACE_LEFT_RANGE, ///< `culprit` did.
    POISE_TRACE_STEP_FAILS,
    POISE_TRACE_BROKE_OFF, ///< At a threshold past which there is no rest.
    POISE_TRACE_LOST,
} poise_trace_end;

enum { POISE_MOST_EVENTS = 8 };

typedef struct poise_tracer {
    poise_system *system;
    int knob;
    double low, high;
    double span; ///< The knob's size, if not that of the interval.
    bool keeps_range, watches_step;

    poise_curve curve;
    poise_rest rest; ///< Kept at `here`.
    poise_curve_point here, before, spare;
    poise_trace_event events[POISE_MOST_EVENTS]; ///< Between `before` and `here`.
    int event_count, culprit;
    int grown; ///< The guard of the last border, as the present regime has it.
    poise_trace_end end;

    poise_rest_equations *equations;
    poise_square inner;
    double *values, *nudged, *change;
    const bool *moves;
    struct poise_lookout *lookout;
} poise_tracer;

poise_tracer *poise_tracer_new(poise_pool *pool, poise_system *system, int knob, double low,
                               double high);
/// From a rest at the system's present knobs, with the knob first rising (1) or falling (-1).
bool poise_tracer_start(poise_tracer *tracer, const poise_rest *rest, int direction);
/// One step. False if there was none to take; `end` then says why.
bool poise_tracer_next(poise_tracer *tracer);
/// Turns the knob and moves the tracer's rest to those unknowns.
void poise_tracer_visit(poise_tracer *tracer, const double *z);
/// Visits `z`, and reads the regime's guards, then two for each state's range, then the tracer's
/// own.
void poise_tracer_read_guards(poise_tracer *tracer, const double *z, double *guards);
const char *poise_tracer_describe_guard(poise_pool *pool, const poise_tracer *tracer, int guard);
/// Finds what crosses the edge of stability between two points of a curve; the types are a map's or
/// a flow's. Returns how many events it wrote.
int poise_find_crossings(poise_curve *curve, const poise_curve_point *a, const poise_curve_point *b,
                         poise_trace_event *events, int room);

// lookout.c

/// NULL for a system that has no intervals.
struct poise_lookout *poise_lookout_new(poise_pool *pool, poise_system *system);
/// As a curve's `hidden`, with the tracer as its context.
double poise_look_between(void *tracer, const poise_curve_point *from, const poise_curve_point *to);

#endif
