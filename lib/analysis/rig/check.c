#include "analysis/rig/rig.h"

static const poise_engine *choose_step(const poise_rig *rig, poise_rig_result *out)
{
    const poise_rig_options *options = &rig->options;
    const poise_engine *engine = poise_engine_named(options->engine);
    if (engine && options->method)
        POISE_REFUSE("--engine chooses the method, so it cannot go with --method");
    if (options->method >= POISE_EXACT)
        POISE_REFUSE("a rig cannot be stepped by '%s'",
                     options->method == POISE_EXACT ? "exact" : "update");
    // An MJCF file knows best how MuJoCo will run it.
    const bool files_own = rig->file_method && (!engine || !engine->iterative);
    out->method = options->method ? options->method
                  : files_own     ? rig->file_method
                  : engine        ? engine->method
                                  : POISE_SEMI_IMPLICIT;
    out->substeps = engine ? engine->substeps : 1;
    out->dt = (options->dt > 0 ? options->dt
               : files_own     ? rig->file_dt
                               : 1 / (engine ? engine->hz : 60)) /
              out->substeps;
    out->engine = engine ? engine->name : NULL;
    out->evidence = engine ? engine->evidence : NULL;
    return engine;
}

typedef struct table {
    const poise_rig_matrices *r;
    const poise_motion *motion;
    poise_rig_result *out;
} table;

static void find_limits(void *context, poise_queue *queue)
{
    const table *t = context;
    for (long k; poise_queue_next(queue, &k);) {
        poise_method_limit *l = t->out->limits[k];
        l->limit = poise_rig_limit(t->r, t->motion, l->method, &l->culprit);
        l->culprit = l->culprit < 0 ? -1 : t->r->joint[l->culprit];
        t->out->stiffness_scale[k] = poise_stiffness_scale(t->r, l->method, t->out->dt, l->limit);
    }
}

/// Gives each joint the gains of its axis that is nearest to failing, and returns those axes'
/// inertias.
static double *describe_joints(poise_pool *pool, const poise_rig *rig, const poise_rig_matrices *r,
                               const poise_engine *engine, poise_rig_result *out)
{
    POISE_SCRATCH(scratch);
    const int n = r->n, shipped = (int)out->method - POISE_EULER;
    double *inverse = poise_identity(scratch, n),
           *inertia = poise_filled(pool, rig->joint_count, INFINITY);
    poise_solver *solver = poise_solver_new(scratch, n);
    poise_solver_factor(solver, n, r->m, NULL);
    poise_solver_solve(solver, inverse, n);
    const double *shares = poise_rig_shares(
        scratch, r, out->method, out->limit > 0 && isfinite(out->limit) ? out->limit : out->dt);
    // Where the dampers alone break the step, both gains come down, at the same damping ratio.
    const double scale = out->stiffness_scale[shipped],
                 slowing = scale > 0 ? 1 : out->limit / out->dt;
    for (int j = 0; j < rig->joint_count; j++) {
        poise_joint joint = {poise_format(pool, "%s", rig->joints[j].name), .limit = NAN};
        for (int i = 0; i < n; i++) {
            joint.share += r->joint[i] == j && isfinite(out->limit) ? shares[i] : 0;
            if (r->joint[i] != j || 1 / POISE_AT(inverse, n, i, i) >= inertia[j])
                continue;
            inertia[j] = 1 / POISE_AT(inverse, n, i, i);
            joint.stiffness = poise_round_toward(fmax(0, POISE_AT(r->springs, n, i, i)), 7, 0);
            joint.damping = poise_round_toward(fmax(0, POISE_AT(r->c, n, i, i)), 7, 0);
        }
        if (isfinite(inertia[j]))
            poise_feel_joint(&joint, inertia[j], engine, out->method, out->dt);
        joint.safe_stiffness = engine && engine->iterative
                                   ? NAN
                                   : joint.stiffness * (scale > 0 ? scale : slowing * slowing);
        joint.safe_damping = engine && engine->iterative ? NAN : joint.damping * slowing;
        POISE_PUSH(pool, out->joints, out->joint_count, POISE_CLONE(pool, &joint, 1));
    }
    return inertia;
}

/// An engine that solves joint by joint can be held only to each joint's own rule.
static void judge_by_joints(poise_rig_result *out)
{
    int springs = 0;
    out->limit = INFINITY;
    out->culprit = -1;
    for (int j = 0; j < out->joint_count; j++) {
        springs += !isnan(out->joints[j]->limit);
        out->joints[j]->share = 0;
        out->culprit = out->joints[j]->limit < out->limit ? j : out->culprit;
        out->limit = fmin(out->limit, out->joints[j]->limit);
    }
    out->verdict = out->dt >= out->limit ? POISE_FAIL : springs > 1 ? POISE_NO_VERDICT : POISE_PASS;
    if (out->verdict == POISE_NO_VERDICT)
        out->reason = "no joint explodes on its own, but this engine solves a chain in a few "
                      "sweeps, and stiff chains can still fail";
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const poise_rig *rig = request->argument;
    poise_rig_result *out = result;
    const poise_engine *engine = choose_step(rig, out);
    poise_body *body = poise_body_new(scratch, rig);
    const poise_rig_matrices r = poise_rig_linearise(scratch, rig, body);
    const poise_motion motion = poise_rig_motion(scratch, &r, true);
    if (!motion.values)
        poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
                   "the rig's masses and gains are too extreme to analyse");
    out->name = rig->name ? poise_format(pool, "%s", rig->name) : NULL;
    out->freedoms = rig->freedoms;
    out->left_out = POISE_CLONE(pool, rig->left_out, out->left_out_count = rig->left_out_count);
    out->topples = motion.values->re > motion.values->error + 1e-4;
    out->stiffness_ratio = poise_stiffness_ratio(
        &(poise_linear){.values = (poise_eigenvalue *)motion.values, .count = motion.count}, false);
    for (poise_method method = POISE_EULER; method < POISE_EXACT; method++)
        POISE_PUSH(pool, out->limits, out->limit_count,
                   POISE_CLONE(pool, (&(poise_method_limit){method, NAN, NAN, -1}), 1));
    out->stiffness_scale = poise_vector(pool, out->limit_count);
    poise_parallel(request->options.threads, out->limit_count, find_limits,
                   &(table){&r, &motion, out});
    out->limit = out->limits[out->method - POISE_EULER]->limit;
    out->culprit = out->limits[out->method - POISE_EULER]->culprit;
    out->verdict = isnan(out->limit)      ? POISE_NO_VERDICT
                   : out->dt < out->limit ? POISE_PASS
                                          : POISE_FAIL;
    out->reason = isnan(out->limit) ? "the rig is too large to search under this method" : NULL;
    out->worst_pose_limit = out->kick = out->kick_limit = NAN;
    const double *inertia = describe_joints(pool, rig, &r, engine, out);
    if (engine && engine->iterative) {
        judge_by_joints(out);
        if (rig->options.kick > 0)
            POISE_REFUSE("--kick cannot run the solver of %s", engine->name);
        return;
    }
    if (out->limit > 0 && isfinite(out->limit)) {
        out->pose_count = poise_has_energy_test(out->method) ? 100 : r.n <= 60 ? 20 : 3;
        out->worst_pose_limit = poise_worst_pose_limit(rig, body, &r, out->method, out->pose_count,
                                                       request->options.seed);
    }
    if (rig->options.kick > 0) {
        out->kick = rig->options.kick;
        out->kick_limit =
            poise_kick_limit(rig, body, &r, out->method, out->limit, &request->options);
        out->verdict = out->dt > out->kick_limit && out->kick_limit < 0.97 * out->limit
                           ? POISE_FAIL
                           : out->verdict;
    }
    if (out->dt >= out->limit && !request->options.no_remedies)
        poise_find_rig_remedies(pool, out, &r, inertia);
}

poise_rig_result *poise_rig_check(const poise_rig *rig, const poise_options *options,
                                  poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_rig_result), NULL, options, rig, error);
}
