#include "analysis/rig/judge.h"

#include <strings.h>

enum { MOST_SUBSTEPS = 64, MOST_TRIALS = 100000 };

/// Steps a second. Past that, trials would take hours.
static const double FASTEST_TRIED = 2e4;

bool poise_is_iterative(const poise_engine *engine)
{
    return engine && (engine->solver || engine->quirk);
}

static void choose_solver(const poise_rig *rig, poise_setup *s)
{
    const poise_rig_options *options = &rig->options;
    const poise_engine *engine = s->engine;
    const poise_project *project = &rig->project;
    const bool is_projects = engine && project->engine &&
                             (strcmp(engine->name, project->engine) == 0 ||
                              (project->selects_jolt && engine->solver == POISE_JOLT));
    poise_tick *tick = &s->tick;
    *tick = (poise_tick){
        engine ? engine->solver : POISE_BY_RULE,
        .iterations = (int)poise_or(options->iterations, poise_or(is_projects * project->iterations,
                                                                  engine ? engine->iterations : 0)),
        is_projects ? project->fastest_spin : 0};
    if (options->iterations && !tick->solver && (!s->module || s->is_guide))
        POISE_REFUSE("--iterations needs an --engine whose solver is modelled: jolt, godot3d, "
                     "box2d, physx, unity or bullet");
    if (options->iterations < 0 || options->iterations > POISE_MOST_ITERATIONS)
        POISE_REFUSE("the limit is %d iterations", POISE_MOST_ITERATIONS);
    if (options->solver && tick->solver != POISE_PGS)
        POISE_REFUSE("--solver is for --engine physx and unity");
    if (options->solver ? strcasecmp(options->solver, "tgs") == 0 : is_projects && project->tgs)
        tick->solver = POISE_TGS;
    else if (options->solver && strcasecmp(options->solver, "pgs") != 0)
        POISE_REFUSE("--solver is 'pgs' or 'tgs', not '%s'", options->solver);
    if (poise_is_iterative(engine) && options->kick > 0)
        POISE_REFUSE("--kick cannot run the solver of %s", engine->name);
    if (poise_is_iterative(engine) && !tick->solver && options->max_stretch + options->max_sag > 0)
        POISE_REFUSE("--max-stretch and --max-sag cannot run the solver of %s", engine->name);
    if (options->substeps && tick->solver == POISE_BOX2D)
        POISE_REFUSE("Box2D's substeps are given by --iterations");
    if (options->substeps < 0 || options->substeps > MOST_SUBSTEPS)
        POISE_REFUSE("the limit is %d substeps", MOST_SUBSTEPS);
}

static void choose_module(const poise_rig *rig, poise_setup *s)
{
    const poise_rig_options *options = &rig->options;
    const poise_engine *engine = s->engine;
    bool limited;
    const bool is_free = poise_free_root(&rig->skeleton, &limited) >= 0;
    if (options->trials < 0 || options->trials > MOST_TRIALS)
        POISE_REFUSE("the limit is %d trials", MOST_TRIALS);
    if (is_free && (limited || options->trials)) {
        s->is_guide =
            engine && (!engine->module ||
                       (strcmp(engine->name, "godot3d") == 0 && rig->format == POISE_TSCN &&
                        rig->project.folder && !rig->project.selects_jolt));
        s->module = engine && engine->module ? engine->module
                    : !engine && rig->model  ? "mujoco"
                                             : "jolt";
    } else if (options->trials || options->max_gap + options->max_past_limit > 0 ||
               options->stabilise || (engine && !engine->evidence)) {
        POISE_REFUSE(
            is_free
                ? "a rig without limits gets no trials unless --trials asks for them"
                : "trials drop a rig whose root is free, and this one is fixed; try --root free");
    }
    if (options->stabilise &&
        (strcmp(s->module, "mujoco") == 0 || strcmp(s->module, "bullet") == 0))
        POISE_REFUSE("--stabilise is Jolt's; %s has no such step", s->module);
}

poise_setup poise_set_up(poise_pool *pool, const poise_rig *rig)
{
    const poise_rig_options *options = &rig->options;
    poise_setup s = {poise_engine_named(pool, options->engine ? options->engine
                                              : rig->project.engine && !options->method ? "jolt"
                                                                                        : NULL)};
    if (s.engine && options->method)
        POISE_REFUSE("--engine chooses the method, so it cannot go with --method");
    if (options->method == POISE_EXACT || options->method == POISE_UPDATE)
        POISE_REFUSE("a rig cannot be stepped by '%s'", poise_method_name(options->method));
    choose_module(rig, &s);
    choose_solver(rig, &s);
    // An MJCF file knows best how MuJoCo will run it.
    const bool files_own =
        rig->file_method && !poise_is_iterative(s.engine) && (!s.engine || s.engine->evidence);
    const double given = poise_or(options->dt, rig->project.dt);
    s.method = options->method ? options->method
               : files_own     ? rig->file_method
               : s.engine      ? s.engine->method
                               : POISE_SEMI_IMPLICIT;
    s.frame = poise_or(given, files_own ? rig->file_dt : 1 / (s.engine ? s.engine->hz : 60));
    s.settings.substeps = (int)poise_or(options->substeps, 1);
    s.substeps = s.tick.solver == POISE_BOX2D ? s.tick.iterations : s.settings.substeps;
    s.tick.dt = s.frame / s.settings.substeps;
    if (!s.module)
        return s;
    const poise_engine *real =
        s.is_guide || !s.engine ? poise_engine_named(pool, s.module) : s.engine;
    s.settings.dt = poise_or(given, strcmp(s.module, "mujoco") == 0 && rig->model ? rig->file_dt
                                                                                  : 1 / real->hz);
    s.settings.iterations = (int)poise_or(s.is_guide ? 0 : s.tick.iterations, real->iterations);
    s.settings.stabilised = options->stabilise;
    if (s.settings.substeps / s.settings.dt > FASTEST_TRIED * (1 + 1e-9))
        POISE_REFUSE("the limit for trials is %.0f steps a second", FASTEST_TRIED);
    return s;
}
