/// What the files that follow a tube of rates share.
#ifndef POISE_ANALYSIS_PROOF_FLOW_H
#define POISE_ANALYSIS_PROOF_FLOW_H

#include "analysis/proof/tube.h"

enum { POISE_TAYLOR_ORDER = 5 };

/// A switch of the system or, after those, a side of a clamp. The tube stays on one side of each.
typedef struct poise_guard {
    bool stairs, is_clamp;
    bool moves; ///< Otherwise it changes only with other guards or at jumps, and is left unlocked.
    int *reads; ///< The inputs that it depends on. The list ends in -1.
    double level;   ///< NaN while it is exactly on an edge.
    double edge;    ///< The one that it is on, or NaN.
    uint64_t stamp; ///< Of what it read when its level was last known.
} poise_guard;

/// Something that ends a step.
typedef struct poise_event {
    poise_form *after;      ///< How long after the step began.
    bool sure;              ///< It falls within the step at every point.
    const poise_form *time; ///< Of a timer, or of the end; NULL for a crossing.
    int index;              ///< Of the jump, -1 for the end, or of the guard.
    double edge, level;     ///< Of a crossing: where, and into which.
} poise_event;

typedef struct poise_flow_tube_own {
    /// The derivatives by time of the states, order after order, and those of the last order.
    poise_form_tape series, remainder;
    poise_form_tape rates; ///< With no switch locked, and then the conditions of the jumps.
    poise_form_tape watch; ///< Each guard's `u`, then how fast each moves, then those conditions.
    poise_form_tape *bodies;
    poise_form *terms, *levels, *inside, *spare;
    poise_form **inside_input;
    poise_guard *guards;
    int guard_count;
    bool *due; ///< For each timer.
    poise_event *events;
    poise_form *event_room;
    double step; ///< The length to try next.
} flow;

// series.c

/// Finds the series from where the tube is. Returns for how long it holds, up to `longest`; or 0.
double poise_expand(poise_tube *tube, double longest);
/// Sets `inside_input` to where the tube is that long after.
void poise_look_inside(poise_tube *tube, const poise_form *after);
/// Records the subjects from now until that long after.
bool poise_observe_step(poise_tube *tube, const poise_form *length);

// events.c

void poise_set_level(poise_tube *tube, int guard, double level);
uint64_t poise_stamp_of(const poise_tube *tube, int guard);
/// Adds the crossings within `*length`, which it may shorten, to the events. False if some guard
/// cannot be told to cross or not.
bool poise_list_crossings(poise_tube *tube, double *length, int *count);
/// Chooses the guards' sides and runs the jumps that are due, until nothing more happens.
bool poise_settle(poise_tube *tube);

#endif
