// What a rule, or the model of an engine's solver, makes of a rig that touches nothing.
#include "analysis/rig/judge.h"

typedef struct table {
    const poise_rig_matrices *r;
    const poise_motion *motion;
    poise_rig_result *out;
    bool brief;
} table;

static void find_limits(void *context, poise_queue *queue)
{
    const table *t = context;
    for (int64_t k; poise_queue_next(queue, &k);) {
        poise_method_limit *l = t->out->limits[k];
        if (t->brief && l->method != t->out->method)
            continue;
        l->limit = poise_rig_limit(t->r, t->motion, l->method, &l->culprit);
        l->culprit = l->culprit < 0 ? -1 : t->r->joint[l->culprit];
        t->out->stiffness_scale[k] =
            t->brief ? NAN : poise_stiffness_scale(t->r, l->method, t->out->dt, l->limit);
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
        joint.safe_stiffness = poise_is_iterative(engine)
                                   ? NAN
                                   : joint.stiffness * (scale > 0 ? scale : slowing * slowing);
        joint.safe_damping = poise_is_iterative(engine) ? NAN : joint.damping * slowing;
        POISE_PUSH(pool, out->joints, out->joint_count, POISE_CLONE(pool, &joint, 1));
    }
    return inertia;
}

static void rule_on_limit(poise_rig_result *out, bool open)
{
    out->rulings[POISE_ASPECT_STEP] = poise_step_ruling(
        &(poise_step_check){.dt = out->dt,
                            out->limit,
                            open                   ? POISE_NO_VERDICT
                            : out->dt < out->limit ? POISE_PASS
                                                   : POISE_FAIL,
                            .cause = open ? POISE_CAUSE_NO_BOUND : POISE_CAUSE_NEAR_REST});
}

/// Where the solver is not modelled, the rig can be held only to each joint's own rule.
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
    rule_on_limit(out, springs > 1 && out->dt < out->limit);
    if (springs > 1 && out->dt < out->limit)
        out->reason = "no joint explodes on its own, but this engine solves a chain in a few "
                      "sweeps, and stiff chains can still fail";
}

static void describe_ideal(poise_pool *pool, const poise_skeleton *s, const poise_ideal *ideal,
                           bool exact, poise_rig_result *out)
{
    for (int i = 0; i < s->count; i++) {
        const double drop = ideal->rest ? poise_drop_of(s, i, ideal->rest[i].place) : NAN;
        poise_bone bone = {poise_format(pool, "%s", s->bones[i].name), exact ? drop : NAN, drop,
                           .parent = s->bones[i].parent, s->bones[i].mass};
        poise_place_bone(&s->bones[i], &(poise_pose){s->bones[i].centre, POISE_NO_TURN},
                         bone.ends[POISE_AS_BUILT]);
        poise_place_bone(&s->bones[i], ideal->rest ? &ideal->rest[i] : NULL,
                         bone.ends[POISE_IDEAL_REST]);
        poise_place_bone(&s->bones[i], NULL, bone.ends[POISE_ENGINE_REST]);
        POISE_PUSH(pool, out->bones, out->bone_count, POISE_CLONE(pool, &bone, 1));
    }
    const double omega = 2 * M_PI * ideal->ringing.frequency;
    poise_joint mode = {.stiffness = omega * omega,
                        2 * fmax(ideal->ringing.ratio, 0) * omega,
                        .felt_frequency = NAN};
    if (exact && ideal->slowest && poise_verdict_of(out->rulings) == POISE_PASS)
        poise_feel_joint(&mode, 1, NULL, out->method, out->dt);
    out->ideal_frequency = ideal->ringing.frequency;
    out->felt_frequency = mode.felt_frequency;
    out->soft = pow(out->felt_frequency / out->ideal_frequency, 2) < 0.5;
    out->stretch = exact ? 0 : NAN;
    out->sag = exact ? 1 : NAN;
}

static void judge_by_method(poise_pool *pool, const poise_rig *rig, poise_body *body,
                            const poise_rig_matrices *r, const double *inertia,
                            const poise_options *options, bool brief, poise_rig_result *out)
{
    if (!brief && out->limit > 0 && isfinite(out->limit)) {
        out->pose_count = poise_has_energy_test(out->method) ? 100 : r->n <= 60 ? 20 : 3;
        out->worst_pose_limit =
            poise_worst_pose_limit(rig, body, r, out->method, out->pose_count, options->seed);
    }
    if (rig->options.kick > 0) {
        out->kick = rig->options.kick;
        out->kick_limit = poise_kick_limit(rig, body, r, out->method, out->limit, options);
        const double set_by_kick = 0.97;
        if (out->dt > out->kick_limit && out->kick_limit < set_by_kick * out->limit)
            out->rulings[POISE_ASPECT_STEP] =
                poise_ruling_of(POISE_FAIL, 1 - out->kick_limit / out->dt, POISE_CAUSE_FROM_START);
    }
    for (int i = 0; i < out->bone_count; i++) {
        const poise_bone_spec *bone = &rig->skeleton.bones[i];
        for (int j = bone->joint;
             j >= 0 && j < rig->joint_count &&
             rig->joints[j].first < rig->joints[bone->joint].first + bone->turning;
             j++)
            out->bones[i]->share += out->joints[j]->share;
    }
    out->rulings[POISE_ASPECT_GOALS] = poise_rule_on_gates(&rig->options, out->stretch, out->sag);
    if (out->dt >= out->limit && !options->no_remedies && !brief)
        poise_find_rig_remedies(pool, out, r, inertia);
}

static void describe_methods(poise_pool *pool, const poise_rig_matrices *r,
                             const poise_motion *motion, int threads, bool brief,
                             poise_rig_result *out)
{
    out->topples = r->at_rest && motion->values->re > motion->values->error + POISE_TOPPLES;
    out->stiffness_ratio = poise_stiffness_ratio(
        &(poise_linear){.values = (poise_eigenvalue *)motion->values, .count = motion->count},
        false);
    for (poise_method method = POISE_EULER; method < POISE_EXACT; method++)
        POISE_PUSH(pool, out->limits, out->limit_count,
                   POISE_CLONE(pool, (&(poise_method_limit){method, NAN, NAN, -1}), 1));
    out->stiffness_scale = poise_vector(pool, out->limit_count);
    poise_parallel(brief ? 1 : threads, out->limit_count, find_limits,
                   &(table){r, motion, out, brief});
    out->limit = out->limits[out->method - POISE_EULER]->limit;
    out->culprit = out->limits[out->method - POISE_EULER]->culprit;
    rule_on_limit(out, isnan(out->limit));
    out->reason = isnan(out->limit) ? "the rig is too large to search under this method" : NULL;
}

poise_ideal poise_predict_rig(poise_pool *pool, const poise_rig *rig, const poise_setup *setup,
                              const poise_options *options, bool brief, poise_rig_result *out)
{
    POISE_SCRATCH(scratch);
    const poise_tick tick = setup->tick;
    const poise_engine *engine = setup->engine;
    out->method = setup->method;
    out->substeps = setup->substeps;
    out->dt = setup->frame / setup->substeps;
    out->engine = engine ? poise_format(pool, "%s", engine->name) : NULL;
    out->evidence = engine ? engine->evidence : NULL;
    poise_body *body = poise_body_new(scratch, rig);
    const poise_rig_matrices r = poise_rig_linearise(scratch, rig, body);
    const poise_motion motion = poise_rig_motion(scratch, &r, true);
    if (!motion.values || (!r.at_rest && (!tick.solver || rig->skeleton.unfit)))
        poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
                   motion.values ? "the rig has no static rest: something keeps falling or "
                                   "sliding; give it stiffness, or use --gravity 0"
                                 : "the rig's masses and gains are too extreme to analyse");
    out->name = rig->name ? poise_format(pool, "%s", rig->name) : NULL;
    out->freedoms = rig->freedoms;
    out->stiffness_times = rig->options.stiffness_times > 0 ? rig->options.stiffness_times : 1;
    out->damping_times = rig->options.damping_times > 0 ? rig->options.damping_times : 1;
    out->y_up = rig->options.y_up;
    out->max_stretch = rig->options.max_stretch;
    out->max_sag = rig->options.max_sag;
    out->worst_pose_limit = out->kick = out->kick_limit = out->free_root_limit = NAN;
    describe_methods(pool, &r, &motion, options->threads, brief, out);
    const double *inertia = describe_joints(pool, rig, &r, engine, out);
    const poise_ideal ideal = poise_ideal_at(pool, body, &r, &motion);
    describe_ideal(pool, &rig->skeleton, &ideal, !poise_is_iterative(engine), out);
    if (poise_is_iterative(engine))
        judge_by_joints(out);
    else
        judge_by_method(pool, rig, body, &r, inertia, options, brief, out);
    const poise_verdict by_rule = poise_verdict_of(out->rulings);
    if (tick.solver && !rig->undecidable)
        poise_play_rig(pool, rig, tick, &ideal, out);
    // A lone joint that the solver has no model of is still held to the engine's rule.
    out->reason = rig->undecidable ? poise_format(pool, "%s", rig->undecidable)
                  : out->play || by_rule == POISE_NO_VERDICT || out->max_stretch + out->max_sag > 0
                      ? out->reason
                      : NULL;
    if (out->reason && (rig->undecidable || !out->play))
        out->rulings[POISE_ASPECT_STEP] =
            poise_ruling_of(POISE_NO_VERDICT, 1, POISE_CAUSE_NO_BOUND);
    // Of a studio's own engine, only the trials can speak.
    if (engine && !engine->evidence) {
        out->rulings[POISE_ASPECT_STEP] = (poise_ruling){POISE_NOT_ASKED};
        out->reason = NULL;
    }
    return ideal;
}
