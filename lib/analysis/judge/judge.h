/// The one judge. Every command that says whether a loop is sound asks here.
#ifndef POISE_ANALYSIS_JUDGE_JUDGE_H
#define POISE_ANALYSIS_JUDGE_JUDGE_H

#include "analysis/breaks/breaks.h"
#include "analysis/farm/farm.h"
#include "analysis/step/step.h"

#define POISE_ASK(aspect) (1U << POISE_ASPECT_##aspect)
#define POISE_ASK_ALL ((1U << POISE_ASPECTS) - 1)

/// What a caller needs. The request's options say the rest: arithmetic, rates, seed and runs.
typedef struct poise_question {
    unsigned aspects; ///< Without the goals, the fate is held to settling.
    double effort;
    bool in_full;   ///< Measure and trace each run, and decide every goal, for a report.
    bool measured;  ///< Measure the run that is judged, even if no goal needs it.
    bool hasty;     ///< Only the verdict is wanted, so the first miss ends it.
    bool near_rest; ///< Judge the step where the run ends, and not on its way there.
    int64_t first_run;
    const int *extra; ///< Nodes of the model to measure too.
    int extra_count;
} poise_question;

/// What varies between questions.
typedef struct poise_case {
    const poise_knob *knobs;
    const double *values;
    int count;
    poise_method method; ///< In place of the shipped one.
    int substeps;        ///< Cut each frame into this many.
} poise_case;

typedef struct poise_judgement {
    poise_ruling rulings[POISE_ASPECTS];
    poise_verdict verdict;
    poise_system *system;
    double dt;
    poise_ending ending; ///< Of the model's own run; under chance, the way that decides.
    double objective;    ///< NaN if it has none. With several rates, the worst.
    double work;

    poise_reading *equations, *loop; ///< NULL under chance, or if nothing needed them.
    const poise_reading *judged;     ///< On which the goals count, at the shipped step.
    const poise_reading **worst;     ///< For each goal, under any frames.
    const poise_error *fault;        ///< Where a run made NaN or the case broke down, or NULL.
    poise_reference reference;
    poise_step_check *step;
    struct poise_judgement **rates; ///< One for each that was asked for.
    int rate_count;
    poise_odds *odds; ///< NULL unless dice move it.
    double *drift;    ///< Of the runs.
    poise_farm *farm; ///< NULL without actions.
    poise_finding exploit;
    poise_breaks breaks;
} poise_judgement;

// judge.c

/// Of the system as its knobs stand. With several rates, all but the rulings are of the first of
/// the worst, and the system is left at it.
poise_judgement *poise_judge(poise_pool *pool, poise_system *system, const poise_options *options,
                             poise_question question);
/// A system of a copy of the model, as `--set` would give it.
poise_system *poise_system_of_case(poise_pool *pool, const poise_request *request, poise_case with);
/// A case that cannot be run is open, with the error as its `fault`.
poise_judgement *poise_judge_case(poise_pool *pool, const poise_request *request, poise_case with,
                                  poise_question question);
/// The worse of the step and of uneven frames, near a stable rest that is already known.
poise_ruling poise_judge_near_rest(poise_system *system, const poise_rest *rest,
                                   poise_linear *sides, int side_count);

/// Whether the goals and the objective of a model with chance were had without sampling.
bool poise_is_exact(const poise_judgement *judgement);
/// The same, for the objective as the model stands.
bool poise_has_exact_objective(const poise_request *request);

/// Whether lanes can give the goals of the system, which are then all that is left to a whole run.
bool poise_lanes_can_judge(poise_system *system, const poise_options *options);
/// The goals on one lane, with the system's knobs at that lane's values.
poise_judgement *poise_judge_lane(poise_pool *pool, poise_system *system,
                                  const poise_ensemble *ensemble, int lane);

// words.c

/// That `require`, with the values of the measures that it uses.
poise_goal *poise_explain_goal(poise_pool *pool, const poise_judgement *judgement, int index);
/// Why it does not pass, in a few words.
const char *poise_why_not(poise_pool *pool, const poise_judgement *judgement);

#endif
