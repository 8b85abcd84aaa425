// The verdict on a rig in a game engine.
#include "analysis/rig/play.h"

/// Passes over a joint that one run may take: about ten seconds of work.
static const double MOST_WORK = 1.5e8;
/// Ideal drops under this many metres say nothing of stiffness.
static const double SLIGHT_DROP = 1e-4;

double poise_trial_work(const poise_skeleton *s, poise_tick tick)
{
    const double setting_up = 10, substep = 5;
    return POISE_PLAY_TIME / tick.dt * s->count *
           (setting_up +
            tick.iterations *
                (tick.solver == POISE_BOX2D || tick.solver == POISE_TGS ? substep : 1));
}

poise_trial poise_try_rig(poise_pool *pool, const poise_skeleton *s, poise_tick tick,
                          const poise_ideal *ideal, bool thorough)
{
    POISE_SCRATCH(scratch);
    poise_world *w = poise_world_new(scratch, s, tick);
    poise_trial trial = poise_drop_rig(pool, w, ideal);
    const bool judged =
        (thorough || !trial.conduct) && poise_nudge_rig(pool, w, ideal, thorough, &trial);
    if (!judged && !trial.conduct)
        poise_jostle_rig(w, ideal, &trial);
    if (!trial.rest && trial.quiet)
        trial.rest = trial.end;
    return trial;
}

poise_ruling poise_rule_on_gates(const poise_rig_options *gates, double stretch, double sag)
{
    const double limits[] = {poise_or(gates->max_stretch,
                                      stretch > POISE_TORN_STRETCH ? POISE_TORN_STRETCH : 0),
                             gates->max_sag},
                 values[] = {stretch, sag};
    poise_ruling ruling = {POISE_NOT_ASKED};
    for (int k = 0; k < POISE_COUNT(limits); k++)
        if (limits[k] > 0 && !isnan(values[k]))
            ruling = poise_worse(
                ruling, poise_ruling_of(values[k] > limits[k] ? POISE_FAIL : POISE_PASS,
                                        (limits[k] - values[k]) / fmax(limits[k], values[k]),
                                        POISE_CAUSE_GOAL));
    return ruling;
}

void poise_rule_on_trial(const poise_trial *trial, const poise_rig_options *gates,
                         poise_ruling *rulings)
{
    rulings[POISE_ASPECT_STEP] = poise_ruling_of(
        trial->conduct ? POISE_FAIL : POISE_PASS, 1,
        trial->conduct == POISE_BUILDS_UP ? POISE_CAUSE_NEAR_REST : POISE_CAUSE_FROM_START);
    rulings[POISE_ASPECT_GOALS] = poise_rule_on_gates(gates, trial->stretch, trial->sag);
    if (!trial->conduct && gates->max_sag > 0 && isnan(trial->sag))
        rulings[POISE_ASPECT_GOALS] = poise_worse(
            rulings[POISE_ASPECT_GOALS], poise_ruling_of(POISE_NO_VERDICT, 1, POISE_CAUSE_GOAL));
}

const char *poise_why_not_played(poise_pool *pool, const poise_rig *rig, poise_tick tick)
{
    const poise_skeleton *s = &rig->skeleton;
    if (s->unfit)
        return poise_format(pool,
                            "%s, and only hinges, balls and fixed joints with their own springs "
                            "are modelled in this engine",
                            s->unfit);
    for (int j = 0; j < rig->joint_count; j++)
        if (rig->joints[j].type == POISE_FREE &&
            rig->joints[j].stiffness + rig->joints[j].damping > 0)
            return poise_format(
                pool,
                "the free root '%s' has a spring or a damper, which this engine has no joint for",
                rig->joints[j].name);
    if (tick.solver == POISE_BOX2D && vec_length(poise_plane_normal(s)) == 0)
        return "Box2D is flat, and this rig does not turn in one plane";
    return poise_trial_work(s, tick) > MOST_WORK
               ? "a run of 30 s has too many ticks and iterations for a rig of this size"
               : NULL;
}

static void note(poise_pool *pool, poise_rig_result *out, bool applies, const char *text)
{
    if (applies)
        POISE_PUSH(pool, out->notes, out->note_count, text);
}

static void add_notes(poise_pool *pool, const poise_rig *rig, poise_tick tick,
                      poise_rig_result *out)
{
    const poise_skeleton *s = &rig->skeleton;
    bool lone_damper = false, ball = false, hinges = false;
    for (const poise_bone_spec *b = s->bones; b < s->bones + s->count; b++) {
        lone_damper |= *b->stiffness == 0 && *b->damping > 0;
        ball |= b->turning == 3 && *b->stiffness > 0;
        hinges |= b->turning > 1 && rig->joints[b->joint].type == POISE_HINGE;
    }
    note(pool, out, lone_damper && (tick.solver == POISE_JOLT || tick.solver == POISE_BOX2D),
         "In this engine, a damper does nothing on a joint that has no stiffness.");
    note(pool, out, ball && (tick.solver == POISE_PGS || tick.solver == POISE_TGS),
         "The slerp drive of a ball joint gives a quarter of the stiffness and damping that it is "
         "set to.");
    note(pool, out, hinges,
         "Hinges of one body are taken as one joint, at the first of them. That was not checked "
         "against the real engine.");
}

static bool is_at_centres(const poise_skeleton *s, const poise_bone_spec *bone)
{
    return bone->parent == POISE_WORLD && s->count == 1 &&
           vec_length(vec_sub(bone->anchor, bone->centre)) == 0;
}

static void describe_bones(const poise_rig *rig, poise_tick tick, const poise_trial *trial,
                           poise_rig_result *out)
{
    const poise_skeleton *s = &rig->skeleton;
    const poise_bone_state *shown = trial->conduct == POISE_FLIES_APART ? trial->rest : trial->end;
    double total = 0, most = 0;
    for (int i = 0; i < s->count; i++)
        total += trial->shares[i];
    for (int j = 0; j < out->joint_count; j++)
        out->joints[j]->share = 0;
    out->culprit = -1;
    for (int i = 0; i < s->count; i++) {
        const poise_bone_spec *spec = &s->bones[i];
        poise_bone *bone = out->bones[i];
        bone->drop = trial->drops[i];
        bone->share = trial->conduct && total > 0 ? trial->shares[i] / total : 0;
        poise_place_bone(spec, shown ? &shown[i].pose : NULL, bone->ends[POISE_ENGINE_REST]);
        if (spec->turning <= 0)
            continue;
        out->joints[spec->joint]->share = bone->share;
        out->culprit = bone->share > most ? spec->joint : out->culprit;
        most = fmax(most, bone->share);
        // The engine's rule for one joint is exact for a lone bone that turns about its centre.
        for (int j = spec->joint;
             j < rig->joint_count && !is_at_centres(s, spec) &&
             rig->joints[j].first < rig->joints[spec->joint].first + spec->turning;
             j++)
            poise_ring_joint(s, tick, i, out->joints[j]);
    }
}

double poise_felt_frequency(const poise_skeleton *s, poise_tick tick, const poise_ideal *ideal,
                            const poise_trial *trial)
{
    return !trial->conduct && trial->rest && ideal->slowest && !trial->topples
               ? poise_ring_rig(s, tick, trial->rest, ideal->slowest, ideal->ringing.frequency,
                                true)
                     .frequency
               : NAN;
}

bool poise_is_soft(const poise_skeleton *s, const poise_ideal *ideal, const poise_trial *trial,
                   double felt)
{
    double deepest = 0;
    for (int i = 0; i < s->count && ideal->decay > 0; i++)
        deepest = fmax(deepest, poise_drop_of(s, i, ideal->rest[i].place));
    return !trial->conduct && ((deepest > SLIGHT_DROP && trial->sag > 2) ||
                               pow(felt / ideal->ringing.frequency, 2) < 0.5);
}

void poise_play_rig(poise_pool *pool, const poise_rig *rig, poise_tick tick,
                    const poise_ideal *ideal, poise_rig_result *out)
{
    POISE_SCRATCH(scratch);
    const poise_skeleton *s = &rig->skeleton;
    if ((out->reason = poise_why_not_played(pool, rig, tick)))
        return;
    const poise_trial trial = poise_try_rig(scratch, s, tick, ideal, true);
    const poise_play play = {tick.solver == POISE_PGS   ? "pgs"
                             : tick.solver == POISE_TGS ? "tgs"
                                                        : NULL,
                             tick.iterations,
                             trial.conduct,
                             trial.failed_at,
                             pow(trial.radius, tick.solver == POISE_BOX2D ? 1 : out->substeps),
                             NAN};
    out->play = POISE_CLONE(pool, &play, 1);
    out->play->loaded = vec_length(s->gravity) > 0;
    out->stretch = trial.stretch;
    out->sag = trial.sag;
    out->topples |= trial.topples;
    poise_rule_on_trial(&trial, &rig->options, out->rulings);
    if (out->rulings[POISE_ASPECT_GOALS].standing == POISE_OPEN)
        out->reason = "with exact joints it has no rest, so there is no sag to hold it against";
    if (!(out->max_stretch > 0) && trial.stretch > POISE_TORN_STRETCH)
        out->max_stretch = POISE_TORN_STRETCH;
    describe_bones(rig, tick, &trial, out);
    out->felt_frequency = poise_felt_frequency(s, tick, ideal, &trial);
    out->soft = poise_is_soft(s, ideal, &trial, out->felt_frequency);
    add_notes(pool, rig, tick, out);
    if (trial.conduct || !is_at_centres(s, s->bones))
        out->limit = NAN;
}
