// The whole answer for a rig.
#include "analysis/rig/judge.h"

#define NOTE(...) POISE_PUSH(pool, out->notes, out->note_count, poise_format(pool, __VA_ARGS__))

static void analyse(poise_pool *pool, void *result, const poise_request *request);

typedef struct freeing {
    poise_pool *pool;
    poise_rig_result out;
    poise_request request;
} freeing;

static void analyse_freed(void *context)
{
    freeing *f = context;
    analyse(f->pool, &f->out, &f->request);
}

static void note_weld(poise_pool *pool, const poise_court *court, poise_rig_result *out)
{
    POISE_SCRATCH(scratch);
    freeing f = {scratch, .request = {NULL, *court->options, court->rig->freed}};
    poise_error ignored;
    f.request.options.no_remedies = true;
    f.request.options.traced = false;
    const bool known = court->rig->freed && poise_attempt(analyse_freed, &f, &ignored) &&
                       f.out.verdict != POISE_NO_VERDICT;
    const char *verdict = f.out.verdict == POISE_PASS ? "passes" : "FAILS";
    out->free_root_limit = known ? f.out.limit : NAN;
    NOTE("Its root is welded to the world, since URDF does not say. %s",
         !known ? "If the root moves in the game, give it a mass and use --root free."
         : isfinite(f.out.limit) && f.out.limit > 0
             ? poise_format(scratch, "With --root free it %s, and the limit is %s.", verdict,
                            poise_duration("second", f.out.limit).text)
             : poise_format(scratch, "With --root free it %s.", verdict));
}

static void note_engine(poise_pool *pool, const poise_court *court, poise_rig_result *out)
{
    const poise_rig *rig = court->rig;
    const poise_project *project = &rig->project;
    const char *engine = out->engine ? out->engine : "";
    if (rig->format == POISE_PREFAB && strcmp(engine, "jolt") == 0)
        NOTE("Unity runs PhysX, and this verdict is Jolt's.");
    if (strcmp(engine, "godot3d") == 0 ||
        (rig->format == POISE_TSCN && strcmp(engine, "jolt") == 0 && !project->selects_jolt))
        NOTE("The project must select Jolt as physics/3d/physics_engine%s.",
             project->selects_jolt                          ? ", and does"
             : rig->format == POISE_TSCN && project->folder ? ", and does NOT"
                                                            : "");
    if (project->engine && !(rig->options.dt > 0))
        NOTE(project->dt > 0
                 ? "The step is that of the project's settings."
                 : "The project's settings give no step, or were not found; --dt gives one.");
    if (court->setup.module && !court->setup.is_guide && court->setup.tick.solver && !court->crew)
        NOTE("Without trials, only its free fall was predicted.");
}

static void leave_out(poise_pool *pool, const poise_court *court, poise_rig_result *out)
{
    const poise_rig *rig = court->rig;
    const bool tried = poise_is_tried(court),
               in_mujoco = tried && strcmp(court->setup.module, "mujoco") == 0;
    bool friction = false;
    for (int i = 0; i < rig->skeleton.count; i++)
        friction |= rig->skeleton.bones[i].friction > 0;
    const char *parts[] = {tried ? NULL : "contacts",
                           tried ? NULL : "joint limits",
                           rig->has_ties && !tried ? "equality constraints" : NULL,
                           friction && !tried ? "joint friction" : NULL,
                           rig->has_armature && (tried ? !in_mujoco : !!out->play)
                               ? "armature, which this engine lacks"
                               : NULL,
                           out->play && !tried ? "the engine's own body damping" : NULL,
                           out->play && !tried ? "sleep" : NULL};
    for (int k = 0; k < POISE_COUNT(parts) + rig->left_out_count; k++)
        if (k >= POISE_COUNT(parts) || parts[k])
            POISE_PUSH(pool, out->left_out, out->left_out_count,
                       poise_format(pool, "%s",
                                    k < POISE_COUNT(parts)
                                        ? parts[k]
                                        : rig->left_out[k - POISE_COUNT(parts)]));
}

static void run_trials(poise_pool *pool, poise_court *court, poise_rig_result *out)
{
    POISE_SCRATCH(scratch);
    if (court->crew) {
        const poise_trial_plan plan = poise_plan_trials(scratch, court, court->rig);
        out->trials = poise_run_trials(pool, &plan);
        out->trials->is_guide = court->setup.is_guide;
        out->rulings[POISE_ASPECT_TRIALS] =
            out->trials->sets[court->first = out->trials->worst].ruling;
        if (plan.stage->shapeless)
            NOTE("It has no collision shapes, so a capsule with its inertia stands for each bone.");
        if (plan.stage->count < court->rig->skeleton.count)
            NOTE("The trials are of '%s' and the bones that hang from it.",
                 out->bones[*plan.stage->bones]->name);
    }
    if (poise_is_tried(court))
        return;
    out->rulings[POISE_ASPECT_TRIALS] = poise_ruling_of(POISE_NO_VERDICT, 1, POISE_CAUSE_NO_ENGINE);
    out->reason =
        !court->setup.is_guide ? poise_format(pool, "%s", court->trouble)
        : court->setup.engine->module
            ? "the project does not select Jolt, and Godot's own physics cannot be run here"
            : poise_format(pool,
                           "the prediction for %s covers only hanging and driven rigs, and this "
                           "one needs a floor and its limits",
                           out->engine);
    if (court->setup.is_guide && !court->crew)
        NOTE("There is no guide from Jolt either: %s.", court->trouble);
}

void poise_check_in_court(poise_pool *pool, poise_court *court, poise_rig_result *out)
{
    POISE_SCRATCH(scratch);
    const poise_options *options = court->options;
    const poise_ideal ideal =
        poise_predict_rig(pool, court->rig, &court->setup, options, false, out);
    const bool tried = poise_is_tried(court), step_holds = out->play && !out->play->conduct;
    court->ideal = &ideal;
    if (court->rig->welded)
        note_weld(pool, court, out);
    if (court->setup.module)
        run_trials(pool, court, out);
    note_engine(pool, court, out);
    leave_out(pool, court, out);
    out->verdict = poise_verdict_of(out->rulings);
    if (out->verdict == POISE_FAIL && !options->no_remedies &&
        (out->play || out->rulings[POISE_ASPECT_TRIALS].standing == POISE_MISSED))
        poise_search_remedies(pool, court, ~0U, out);
    if (tried && out->remedy_count && out->trials->replay &&
        ((*out->remedies)->param || (*out->remedies)->apart)) {
        const poise_rig_options with = poise_with_remedy(court, *out->remedies);
        const poise_trial_plan plan =
            poise_plan_trials(scratch, court, poise_rig_with(scratch, court->rig, &with));
        out->trials->mended = poise_replay_trial(pool, &plan, court->first,
                                                 out->trials->sets[court->first].worst.number);
    }
    if (court->rig->options.find_limit && tried)
        out->limit = out->verdict == POISE_NO_VERDICT
                         ? NAN
                         : poise_longest_frame(court, out->verdict == POISE_PASS) / out->substeps;
    else if (court->rig->options.find_limit && out->play && isnan(out->limit))
        out->limit = poise_longest_frame(court, step_holds) / out->substeps;
    if (out->trials)
        out->trials->limit =
            court->rig->options.find_limit && tried ? out->limit * out->substeps : NAN;
    if (options->traced && out->play && !court->setup.module)
        out->play->map = poise_map_rig(pool, court);
    court->ideal = NULL;
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_court court = poise_open_court(scratch, request->argument, &request->options);
    poise_check_in_court(pool, &court, result);
}

poise_rig_result *poise_rig_check(const poise_rig *rig, const poise_options *options,
                                  poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_rig_result), NULL, options, rig, error);
}
