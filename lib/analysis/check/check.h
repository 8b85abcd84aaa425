/// What `check` adds to a judgement.
#ifndef POISE_ANALYSIS_CHECK_CHECK_H
#define POISE_ANALYSIS_CHECK_CHECK_H

#include "analysis/judge/judge.h"

poise_rhythm *poise_describe_rhythm(poise_pool *pool, poise_system *system,
                                    const poise_outcome *outcome, const poise_measured *measured);
/// NULL if it has nothing to list, or its run breaks down. Without an `until`, `span` is how long a
/// run is worth following.
poise_ledger *poise_keep_ledger(poise_pool *pool, const poise_judgement *judgement, double span,
                                const poise_options *options);

void poise_fill_check(poise_pool *pool, poise_check_result *out, const poise_request *request);
/// The model's divisors that change during a run, with their places.
int *poise_find_divisors(poise_pool *pool, const poise_model *model, int **divisions, int *count);
void poise_add_warnings(poise_pool *pool, poise_check_result *out, const poise_judgement *judgement,
                        const int *divisions, int division_count);
/// How far the run went past that state's range, beyond what the solver may be out by; or 0.
double poise_overstep(const poise_system *system, const poise_measured *measured, int state);
void poise_find_rivals(poise_pool *pool, poise_check_result *out, const poise_judgement *judgement);
/// Compares the shipped loop in float with the same in double, up to `until`.
void poise_warn_of_float(poise_pool *pool, poise_system *system, double until,
                         const char ***warnings, int *count);
/// The nearest value toward `end` at which a param passes, or NaN. It spends from `budget`.
double poise_walk_to_pass(const poise_request *request, poise_knob knob, double end,
                          double *budget);
void poise_find_remedies(poise_pool *pool, poise_check_result *out, const poise_request *request,
                         const poise_judgement *shipped);
void poise_check_ranges(poise_pool *pool, poise_check_result *out, const poise_request *request,
                        const poise_judgement *shipped);

#endif
