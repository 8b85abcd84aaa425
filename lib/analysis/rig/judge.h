/// The verdict on a rig: the prediction of its step, and its trials in a real engine.
#ifndef POISE_ANALYSIS_RIG_JUDGE_H
#define POISE_ANALYSIS_RIG_JUDGE_H

#include "analysis/rig/play.h"
#include "analysis/trial/trial.h"

// setup.c
/// How a rig is stepped, by its options, its project and its file.
typedef struct poise_setup {
    const poise_engine *engine; ///< NULL for exact joints.
    poise_method method;
    poise_tick tick;
    double frame;
    int substeps;
    const char *module; ///< That runs its trials; NULL if it needs none.
    bool is_guide;      ///< That is not the engine that was asked for.
    poise_scene settings;
} poise_setup;

poise_setup poise_set_up(poise_pool *pool, const poise_rig *rig);
/// Whether it solves joint by joint, so that one joint's rule says little of a chain.
bool poise_is_iterative(const poise_engine *engine);

// predict.c
/// Fills in all but the trials. With `brief`, only the rulings and the reason are sure to be there.
poise_ideal poise_predict_rig(poise_pool *pool, const poise_rig *rig, const poise_setup *setup,
                              const poise_options *options, bool brief, poise_rig_result *out);

// judge.c
/// What the cases of one rig share.
typedef struct poise_court {
    const poise_rig *rig;
    const poise_options *options;
    poise_setup setup;
    poise_crew *crew;    ///< NULL if there are no trials to run.
    const char *trouble; ///< Why it needs trials and gets none, or NULL.
    poise_trial_kind first;
    const poise_ideal *ideal; ///< Of the rig as it is; may be NULL.
} poise_court;

typedef struct poise_rig_question {
    bool searching; ///< Short trials, which no check sees.
    bool trials_only, step_only, softness;
} poise_rig_question;

typedef struct poise_rig_judgement {
    poise_verdict verdict;
    poise_ruling ruling; ///< The worst.
    bool soft;
    double load; ///< The engine's time for a second of the game, or 0.
} poise_rig_judgement;

poise_court poise_open_court(poise_pool *pool, const poise_rig *rig, const poise_options *options);
/// Of the rig with those options.
poise_rig_judgement poise_judge_rig(const poise_court *court, const poise_rig_options *with,
                                    poise_rig_question question);
poise_trial_plan poise_plan_trials(poise_pool *pool, const poise_court *court,
                                   const poise_rig *rig);
const char *poise_rig_fault(poise_ruling ruling);

static inline bool poise_is_tried(const poise_court *court)
{
    return court->crew && !court->setup.is_guide;
}

// knobs.c
typedef enum poise_rig_knob {
    POISE_RATE,
    POISE_ITERATIONS,
    POISE_SUBSTEPS,
    POISE_STIFFNESS,
    POISE_MASSES,
    POISE_RIG_KNOBS
} poise_rig_knob;

/// Its name, its value, and the range in which it makes sense; that is empty if the rig lacks it.
poise_amount poise_rig_knob_of(const poise_court *court, poise_rig_knob knob);
/// Refuses one that the rig lacks.
poise_rig_knob poise_rig_knob_named(const poise_court *court, const char *name);
poise_rig_options poise_turn_knob(poise_rig_options options, poise_rig_knob knob, double value);

// search.c
/// The longest frame that holds; NaN if the search would cost too much.
double poise_longest_frame(const poise_court *court, bool holds);
/// `knobs` has a bit for each that may be turned; with all of them, switches are tried too.
void poise_search_remedies(poise_pool *pool, const poise_court *court, unsigned knobs,
                           poise_rig_result *out);
poise_rig_options poise_with_remedy(const poise_court *court, const poise_remedy *remedy);

// ranges.c
poise_rig_map *poise_map_rig(poise_pool *pool, const poise_court *court);

// check.c
void poise_check_in_court(poise_pool *pool, poise_court *court, poise_rig_result *out);

#endif
