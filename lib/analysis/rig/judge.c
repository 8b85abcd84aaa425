#include "analysis/rig/judge.h"

static const char *why_not_tried(poise_pool *pool, const poise_rig *rig, const char *module)
{
    if (rig->own_file && strcmp(module, "mujoco") == 0)
        return NULL;
    return rig->skeleton.unfit
               ? poise_format(pool, "%s, which its trials cannot have", rig->skeleton.unfit)
           : rig->has_ties ? "it has equality constraints, which its trials cannot have"
                           : NULL;
}

poise_court poise_open_court(poise_pool *pool, const poise_rig *rig, const poise_options *options)
{
    if (!rig)
        POISE_REFUSE("there is no rig");
    poise_court c = {rig, options, poise_set_up(pool, rig)};
    if (c.setup.module && !(c.trouble = why_not_tried(pool, rig, c.setup.module)))
        c.crew = poise_hire_crew(pool, c.setup.module, options->threads, &c.trouble);
    return c;
}

poise_trial_plan poise_plan_trials(poise_pool *pool, const poise_court *court, const poise_rig *rig)
{
    const poise_setup setup = poise_set_up(pool, rig);
    return (poise_trial_plan){court->crew, poise_set_stage(pool, rig, setup.module, setup.settings),
                              court->options->seed, .first = court->first};
}

static void predict(const poise_court *court, const poise_rig *rig, poise_rig_question q,
                    poise_rig_result *out)
{
    POISE_SCRATCH(scratch);
    const poise_setup setup = poise_set_up(scratch, rig);
    const poise_rig_options *now = &rig->options, *was = &court->rig->options;
    if (!setup.tick.solver || rig->undecidable || poise_why_not_played(scratch, rig, setup.tick)) {
        poise_predict_rig(scratch, rig, &setup, court->options, true, out);
        return;
    }
    const bool same = court->ideal && now->least_mass == was->least_mass &&
                      now->stiffness_times == was->stiffness_times;
    const poise_ideal ideal = same ? *court->ideal : poise_ideal_of(scratch, &rig->skeleton);
    const poise_trial trial = poise_try_rig(scratch, &rig->skeleton, setup.tick, &ideal, false);
    poise_rule_on_trial(&trial, now, out->rulings);
    out->soft = q.softness &&
                poise_is_soft(&rig->skeleton, &ideal, &trial,
                              poise_felt_frequency(&rig->skeleton, setup.tick, &ideal, &trial));
}

poise_rig_judgement poise_judge_rig(const poise_court *court, const poise_rig_options *with,
                                    poise_rig_question q)
{
    POISE_SCRATCH(scratch);
    const poise_rig *rig = poise_rig_with(scratch, court->rig, with);
    poise_rig_result found = {0};
    poise_ruling tried = {POISE_NOT_ASKED};
    double load = 0;
    if (poise_is_tried(court) && !q.step_only) {
        poise_trial_plan plan = poise_plan_trials(scratch, court, rig);
        plan.hasty = true;
        plan.searching = q.searching;
        const poise_trials *trials = poise_run_trials(scratch, &plan);
        tried = trials->sets[trials->worst].ruling;
        load = trials->seconds / trials->played;
    } else if (court->setup.module && !q.step_only) {
        tried = poise_ruling_of(POISE_NO_VERDICT, 1, POISE_CAUSE_NO_ENGINE);
    }
    if (tried.standing != POISE_MISSED && !q.trials_only)
        predict(court, rig, q, &found);
    found.rulings[POISE_ASPECT_TRIALS] = tried;
    if (q.step_only)
        found.rulings[POISE_ASPECT_GOALS] = (poise_ruling){POISE_NOT_ASKED};
    return (poise_rig_judgement){poise_verdict_of(found.rulings), poise_overall(found.rulings),
                                 found.soft, load};
}

const char *poise_rig_fault(poise_ruling ruling)
{
    switch (ruling.cause) {
    case POISE_CAUSE_EXPLOSION: return "a trial explodes";
    case POISE_CAUSE_GAP: return "a joint stays open";
    case POISE_CAUSE_PAST_LIMIT: return "a joint is held past its limit";
    case POISE_CAUSE_GOAL: return "it stretches or sags too far";
    case POISE_CAUSE_NO_ENGINE: return "its trials cannot be run in this engine";
    default:
        return ruling.standing == POISE_OPEN ? "its step is undecided" : "its step is unstable";
    }
}
