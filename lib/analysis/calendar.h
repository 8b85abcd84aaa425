/// The model whose rests an analysis looks at. One-off changes are past, a schedule becomes its
/// period map, and whatever is left out is named.
#ifndef POISE_ANALYSIS_CALENDAR_H
#define POISE_ANALYSIS_CALENDAR_H

#include "analysis/fate/fate.h"
#include "analysis/request.h"

typedef struct poise_view {
    poise_request
        runs; ///< For runs from the start: the model as given, or frozen if that was asked.
    poise_request rests; ///< `poise_system_for` makes a period map of this one, if it has a period.
} poise_view;

/// The words of `calendar` go in `words`, and all else in `pool`.
poise_view poise_view_of(poise_pool *pool, const poise_request *request, poise_pool *words,
                         poise_calendar *calendar);

/// Whether all that runs away is vars that a period map leaves aside, such as a count of weeks.
bool poise_only_counts(const poise_system *system, const poise_outcome *outcome);
/// The rest of `system`, a system of the view's rests, that the outcome of `ran` comes to or
/// circles.
bool poise_anchor_in(poise_pool *pool, poise_system *system, poise_system *ran,
                     const poise_outcome *outcome, poise_rest *rest);
/// Whether the period stays a period as that knob of the system moves a little.
bool poise_keeps_schedule(poise_system *system, int knob);
/// Refuses a system that has a knob for which it does not.
void poise_require_schedule(poise_system *system);

#endif
