/// One judgement of a system as its knobs stand, and what `check` adds to it.
#ifndef POISE_ANALYSIS_CHECK_CHECK_H
#define POISE_ANALYSIS_CHECK_CHECK_H

#include "analysis/farm/farm.h"
#include "analysis/step/step.h"
#include "integrate/ensemble.h"

typedef struct poise_assess_options {
    double effort;
    const poise_options *asked; ///< For `float32`, `ideal` and the rates. NULL means ideal.
    int substeps;               ///< Cut each frame into this many.
    bool for_report;            ///< Measure and trace each run even if no goal needs it.
    bool measured;              ///< Measure the run that is judged.
    bool need_not_settle; ///< A model with an `until` and no `require` is judged on that stretch
                          ///< alone.
    bool measures_only;   ///< Measure the run, and leave the step alone.
    const int *extra;     ///< Nodes of the model to measure too.
    int extra_count;
} poise_assess_options;

/// One run, of the equations or of the loop, and how the goals fare on it.
typedef struct poise_reading {
    const poise_outcome *outcome;
    poise_fate fate;         ///< The outcome's, except that chatter counts as settled.
    poise_measured measured; ///< Its count is 0 if nothing needed it.
    double *values;          ///< Of each of the model's measures; NaN if it does not exist,
    bool *unsettled;         ///< or if this says that it could not be found,
    poise_interval *bounds;  ///< in which case it lies in here.
    poise_goal *goals;       ///< Without their words.
    poise_verdict verdict;
    double shortfall, objective;
} poise_reading;

typedef struct poise_assessment {
    poise_verdict verdict;
    double dt;
    poise_reading *equations, *loop; ///< The second is NULL if nothing needed it.
    const poise_reading *judged;     ///< The one of those on which the goals count.
    const poise_error *fault;        ///< Where a run made NaN, or NULL.
    poise_reference reference;
    poise_step_check *step;
    double shortfall; ///< 0 when it passes, and larger the further it is from that.
    double objective; ///< NaN if it has none. With several rates, the worst.
    double work;
    struct poise_assessment *rates; ///< One for each that was asked for.
    int rate_count;
    poise_odds *odds;   ///< Under chance. The readings then hold only the estimates,
    poise_goal **goals; ///< and these are the goals.
    poise_farm *farm;   ///< NULL without actions.
    poise_finding exploit;
} poise_assessment;

// goals.c

bool poise_uses_measures(const poise_model *model, poise_measure_kind first,
                         poise_measure_kind last);
poise_reading *poise_reading_new(poise_pool *pool, const poise_model *model);
void poise_take_measures(poise_system *system, poise_reading *reading, double step_limit);
void poise_judge_goals(poise_system *system, poise_reading *reading);
/// Sets the goal's `bound` and `margin`.
void poise_find_margin(poise_system *system, const poise_reading *reading, int index,
                       poise_goal *goal);
/// That `require`, with the values of the measures that it uses.
poise_goal *poise_explain_goal(poise_pool *pool, poise_system *system,
                               const poise_assessment *assessment, int index);
/// Why it does not pass, in a few words.
const char *poise_describe_fault(poise_pool *pool, poise_system *system,
                                 const poise_assessment *assessment);

// odds.c

/// Judges the goals of a model with chance, by its runs from that number on.
poise_assessment poise_assess_odds(poise_pool *pool, poise_system *mean,
                                   poise_assess_options options, int64_t first_run);
void poise_fill_chance_check(poise_pool *pool, poise_check_result *out,
                             const poise_request *request);

// assess.c

/// With several rates, returns the assessment of the first of the worst, and leaves the system at
/// it.
poise_assessment poise_assess(poise_pool *pool, poise_system *system, poise_assess_options options);
/// Looks for an exploit, which fails the assessment.
void poise_assess_actions(poise_pool *pool, poise_system *system, poise_assessment *assessment);
/// Whether the model's goals need only what an ensemble measures.
bool poise_ensemble_suffices(poise_system *system, const poise_options *asked);
/// The goals, judged on one lane, with the system's knobs at that lane's values.
poise_assessment poise_assess_lane(poise_pool *pool, poise_system *system,
                                   const poise_ensemble *ensemble, int lane);
/// A system of a copy of the model with those values, as `--set` would give it.
poise_system *poise_system_with(poise_pool *pool, const poise_request *request,
                                const poise_knob *knobs, const double *values, int count);

/// How far the run went past that state's range, beyond what the solver may be out by; or 0.
double poise_overstep(const poise_system *system, const poise_measured *measured, int state);
/// A state that starts above zero, cannot be below, and never comes back from it.
bool poise_is_population(poise_system *system, int state);

/// The value that lies `share` of the way through a range; wide positive ranges go by ratio.
double poise_in_range(const poise_quantity *quantity, double share);
double poise_share_of_range(const poise_quantity *quantity, double value);
/// The params that have a finite range.
poise_knob *poise_ranged_params(poise_pool *pool, const poise_model *model, int *count);

/// NULL if its cycle could not be measured.
poise_rhythm *poise_describe_rhythm(poise_pool *pool, poise_system *system,
                                    const poise_outcome *outcome, const poise_measured *measured);
/// NULL if the run breaks down. `span` is how long a run is shown, without an `until`.
poise_ledger *poise_keep_ledger(poise_pool *pool, poise_system *system,
                                const poise_assessment *assessment, double span, bool traced);
void poise_fill_check(poise_pool *pool, poise_check_result *out, const poise_request *request);
typedef struct poise_check_order {
    poise_pool *pool;
    poise_check_result *out;
    poise_request request;
} poise_check_order;
/// The same as the work of a job, for a caller that outlives its failure.
void poise_fill_ordered_check(void *order);
/// The model's divisors that change during a run, with their places.
int *poise_find_divisors(poise_pool *pool, const poise_model *model, int **divisions, int *count);
void poise_add_warnings(poise_pool *pool, poise_check_result *out, poise_system *system,
                        const poise_assessment *assessment, const int *divisions,
                        int division_count);
void poise_find_rivals(poise_pool *pool, poise_check_result *out, poise_system *system,
                       const poise_assessment *assessment);
/// Compares the shipped loop in float with the same in double, up to `until`.
void poise_warn_of_float(poise_pool *pool, poise_system *system, double until,
                         const char ***warnings, int *count);
void poise_find_remedies(poise_pool *pool, poise_check_result *out, const poise_request *request,
                         poise_system *system, const poise_assessment *assessment);
void poise_check_ranges(poise_pool *pool, poise_check_result *out, const poise_request *request,
                        const poise_assessment *shipped);

#endif
