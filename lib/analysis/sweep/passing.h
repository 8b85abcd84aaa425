#ifndef POISE_ANALYSIS_SWEEP_PASSING_H
#define POISE_ANALYSIS_SWEEP_PASSING_H

#include "analysis/request.h"

/// A range with no end is followed to this many times the value.
#define POISE_FAR 1e6

/// Why a check does not pass at the shipped values, or NULL.
const char *poise_why_failing(poise_pool *pool, const poise_request *request);
/// Fills in each margin's goal ends, for a model that passes.
void poise_find_goal_ends(poise_pool *pool, const poise_request *request,
                          poise_margins_result *out);

#endif
