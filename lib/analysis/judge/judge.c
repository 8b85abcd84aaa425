// From a loop and a question to a ruling on each aspect. No aspect may erase another's ruling.
#include "analysis/judge/task.h"

void poise_take_goals(const task *t, const poise_reading *r)
{
    poise_judgement *j = t->out;
    j->rulings[POISE_ASPECT_GOALS] = poise_worse(j->rulings[POISE_ASPECT_GOALS], r->ruling);
    for (int k = 0; k < t->system->model->requirement_count; k++)
        if (!j->worst[k] || poise_both(j->worst[k]->goals[k].verdict, r->goals[k].verdict) !=
                                j->worst[k]->goals[k].verdict)
            j->worst[k] = r;
    if (j->judged)
        return;
    j->judged = r;
    j->objective = r->objective;
    if (t->question.aspects & POISE_ASK(FATE))
        j->rulings[POISE_ASPECT_FATE] = poise_worse(j->rulings[POISE_ASPECT_FATE], r->of_fate);
}

/// A workbook's columns may well be meant to grow, but not to swing ever wider.
static bool wants_goal(const task *t, poise_ending e)
{
    const poise_model *model = t->system->model;
    const poise_outcome *o = t->out->equations ? t->out->equations->outcome : NULL;
    bool swings = false;
    for (int i = 0; o && o->fate == POISE_RUNAWAY && i < t->system->n; i++)
        swings |= o->swings[i];
    return model->workbook.is_model && t->question.aspects & POISE_ASK(GOALS) && !swings &&
           (model->workbook.has_no_loop || e.fate != POISE_SETTLES);
}

void poise_take_ending(const task *t, poise_ending e, poise_ruling settles)
{
    settles =
        wants_goal(t, e) ? poise_ruling_of(POISE_NO_VERDICT, 1, POISE_CAUSE_NO_GOAL) : settles;
    poise_ruling *rulings = t->out->rulings, *fate = &rulings[POISE_ASPECT_FATE];
    t->out->ending = e;
    if (!(t->question.aspects & POISE_ASK(FATE)))
        return;
    if (!poise_has_goals(t))
        *fate = poise_worse(*fate, t->system->model->idle ? (poise_ruling){POISE_MOOT} : settles);
    if (poise_has_goals(t) && !poise_goals_read(t, POISE_MEASURE_SETTLES, POISE_MEASURE_STEADY))
        return;
    const bool blamed = e.stuck && fate->standing > POISE_MET;
    fate->cause =
        blamed && fate->cause == POISE_CAUSE_FATE ? POISE_CAUSE_UNSTABLE_REST : fate->cause;
    rulings[POISE_ASPECT_REST] = blamed ? *fate
                                 : e.fate == POISE_SETTLES && !e.stuck && !t->system->model->idle
                                     ? poise_ruling_of(POISE_PASS, 1, POISE_NO_CAUSE)
                                     : (poise_ruling){POISE_MOOT};
}

void poise_take_step(const task *t, poise_step_check *check)
{
    t->out->step = check;
    t->out->rulings[POISE_ASPECT_STEP] = poise_step_ruling(check);
}

poise_judgement *poise_judge_steady(const task *outer, double dt, poise_question question)
{
    poise_system *s = outer->system;
    const poise_judgement blank = {
        .system = s,
        .dt = s->dt = dt,
        .ending = {POISE_FATE_UNDECIDED},
        .objective = NAN,
        .worst = POISE_NEW(outer->pool, const poise_reading *, s->model->requirement_count)};
    task t = *outer;
    t.question = question;
    t.out = POISE_CLONE(t.pool, &blank, 1);
    if (s->method && question.aspects & POISE_ASK(STEP) && !poise_uses_step(s))
        t.out->rulings[POISE_ASPECT_STEP].standing = POISE_MOOT;
    (t.has_dice ? poise_judge_runs : poise_judge_run)(&t);
    return t.out;
}

/// A gain that the shortest frames lose whole is a stall, as much as one that the usual ones do.
static void judge_numbers(const task *t)
{
    poise_system *s = t->system;
    poise_judgement *j = t->out;
    const double lengths[] = {j->dt, s->shortest_dt, s->longest_dt};
    const poise_breaks *found = &j->breaks;
    j->breaks.clear_to = INFINITY;
    for (int k = 0; k < POISE_COUNT(lengths) && (s->until > 0 || t->question.in_full); k++) {
        s->dt = lengths[k];
        if (s->dt > 0 && (!k || s->dt != j->dt))
            poise_find_breaks(t->pool, &j->breaks, s, t->options,
                              t->question.in_full ? INFINITY : 0, t->question.effort);
    }
    s->dt = j->dt;
    j->work += found->work;
    const bool broken = found->count && found->items->in_time;
    j->rulings[POISE_ASPECT_NUMBERS] =
        s->until == 0 ? (poise_ruling){POISE_MOOT}
        : broken ? poise_ruling_of(POISE_FAIL, 1 - found->items->at / s->until, POISE_CAUSE_BREAK)
                 : poise_ruling_of(found->unfinished ? POISE_NO_VERDICT : POISE_PASS,
                                   1 - found->nearest, POISE_CAUSE_BUDGET);
}

static poise_judgement *judge_frames(task *t, double dt)
{
    poise_judgement *j = t->out = poise_judge_steady(t, dt, t->question);
    t->equations = t->system->kind->takes_methods ? j->equations : NULL;
    if (t->system->longest_dt > t->system->shortest_dt)
        poise_judge_uneven(t);
    if (t->system->model->site_count && t->system->model->is_typed &&
        poise_asks(t, POISE_ASPECT_NUMBERS))
        judge_numbers(t);
    j->verdict = poise_verdict_of(j->rulings);
    return j;
}

static poise_judgement *judge_rates(task *t, int substeps)
{
    poise_system *s = t->system;
    const int count = t->options->rate_count;
    const double dt = s->dt, range[] = {s->shortest_dt, s->longest_dt};
    poise_judgement **each = POISE_NEW(t->pool, poise_judgement *, count + 1), all = {0};
    s->method = count ? poise_likely_method(s) : s->method;
    for (int k = 0; k < count || k == 0; k++) {
        const double frame = count ? poise_step_of_rate(t->options->rates_hz[k]) : dt;
        // A rate outside the range of frame times takes the range along.
        const double stretch =
            range[1] > 0 && (frame < range[0] || frame > range[1]) ? frame / dt : 1;
        s->shortest_dt = range[0] * stretch / substeps;
        s->longest_dt = range[1] * stretch / substeps;
        const poise_judgement *own = each[k] = judge_frames(t, frame / substeps), before = all;
        all = k == 0 || poise_both(all.verdict, own->verdict) != all.verdict ? *own : all;
        for (int aspect = 0; aspect < POISE_ASPECTS; aspect++)
            all.rulings[aspect] = poise_worse(before.rulings[aspect], own->rulings[aspect]);
        all.work = before.work + own->work;
        const bool worse = s->model->maximize ? own->objective < before.objective
                                              : own->objective > before.objective;
        all.objective =
            k == 0 || isnan(own->objective) || worse ? own->objective : before.objective;
    }
    s->dt = all.dt;
    all.rates = each;
    all.rate_count = count;
    return POISE_CLONE(t->pool, &all, 1);
}

static void judge_actions(const task *t)
{
    poise_judgement *j = t->out;
    j->farm = poise_farm_new(t->pool, t->system);
    j->exploit = poise_search_farm(t->pool, j->farm);
    j->work += j->farm->work;
    const poise_recipe *r = &j->exploit.recipe;
    double gain = 0, times = 0;
    for (int i = 0; i < t->system->width - 1 && r->count; i++)
        gain += r->gain[i];
    for (int k = 0; k < r->count; k++)
        times += r->times[k];
    j->rulings[POISE_ASPECT_EXPLOITS] =
        poise_ruling_of(r->count ? POISE_FAIL : POISE_PASS, r->count ? gain / (gain + times) : 1,
                        r->count            ? POISE_CAUSE_EXPLOIT
                        : j->exploit.prices ? POISE_NO_CAUSE
                                            : POISE_CAUSE_RUNS_ALONE);
}

static poise_judgement *judge(task t, int substeps)
{
    t.has_dice = poise_dice_matter(t.system, t.options, false);
    t.out = t.question.aspects == POISE_ASK(EXPLOITS)
                ? POISE_CLONE(t.pool, &(poise_judgement){.system = t.system}, 1)
                : judge_rates(&t, substeps ? substeps : 1);
    if (t.system->model->action_count && poise_asks(&t, POISE_ASPECT_EXPLOITS))
        judge_actions(&t);
    t.out->verdict = poise_verdict_of(t.out->rulings);
    return t.out;
}

poise_judgement *poise_judge(poise_pool *pool, poise_system *s, const poise_options *options,
                             poise_question question)
{
    return judge((task){pool, s, options, question}, 1);
}

poise_system *poise_system_of_case(poise_pool *pool, const poise_request *request, poise_case with)
{
    poise_model *model = POISE_NEW(pool, poise_model, 1);
    poise_model_derive(pool, model, request->model);
    for (int k = 0; k < with.count; k++)
        poise_model_assign(model, with.knobs[k], with.values[k]);
    model->method = with.method ? with.method : model->method;
    if (model->rule_count || model->lag_count)
        poise_model_check_rules(model);
    return poise_system_new(pool, model, NULL, 0, &request->options);
}

typedef struct order {
    task task;
    const poise_request *request;
    poise_case with;
} order;

static void fill_order(void *context)
{
    order *o = context;
    o->task.system = poise_system_of_case(o->task.pool, o->request, o->with);
    o->task.out = judge(o->task, o->with.substeps);
}

poise_judgement *poise_judge_case(poise_pool *pool, const poise_request *request, poise_case with,
                                  poise_question question)
{
    order o = {{pool, NULL, &request->options, question}, request, with};
    poise_error error;
    const poise_status status = poise_job(fill_order, &o, &error);
    if (status == POISE_NO_MEMORY || status == POISE_CANCELLED || status == POISE_PROGRAM_FAILED)
        poise_fail_with(&error);
    if (status == POISE_OK)
        return o.task.out;
    // It ranks behind any case that can be run.
    const double hopeless = 1e9;
    poise_judgement broken = {.verdict = POISE_NO_VERDICT,
                              .ending = {POISE_FATE_UNDECIDED},
                              .objective = NAN,
                              .work = question.effort / 100,
                              .fault = POISE_CLONE(pool, &error, 1)};
    broken.rulings[POISE_ASPECT_FATE] =
        poise_ruling_of(POISE_NO_VERDICT, hopeless, POISE_CAUSE_ERROR);
    return POISE_CLONE(pool, &broken, 1);
}

poise_ruling poise_judge_near_rest(poise_system *s, const poise_rest *rest, poise_linear *sides,
                                   int side_count)
{
    POISE_SCRATCH(scratch);
    const poise_ruling steady =
        poise_ruling_of(poise_step_holds_at(s, rest, sides, side_count) ? POISE_PASS : POISE_FAIL,
                        1, POISE_CAUSE_NEAR_REST);
    if (steady.standing == POISE_MISSED || !(s->longest_dt > s->shortest_dt) || !poise_uses_step(s))
        return steady;
    poise_reference r = {
        s,      .has_rest = true, *rest, sides, side_count, s->dt, .effort = POISE_SEARCH_EFFORT,
        scratch};
    return poise_bound_uneven(scratch, &r, &(poise_step_check){s->method, s->dt});
}

bool poise_lanes_can_judge(poise_system *s, const poise_options *options)
{
    return s->method == s->kind->own_method && !s->model->dice && !s->model->action_count &&
           !s->model->is_typed && !options->rate_count && !options->ideal && s->longest_dt == 0 &&
           poise_ensemble_applies(s) &&
           !poise_uses_measures(s->model, POISE_MEASURE_SETTLES, POISE_MEASURE_STEP_LIMIT) &&
           !poise_uses_measures(s->model, POISE_MEASURE_SETTLING, POISE_MEASURE_SWING);
}

poise_judgement *poise_judge_lane(poise_pool *pool, poise_system *s, const poise_ensemble *e,
                                  int lane)
{
    poise_reading *r = poise_reading_new(pool, s->model);
    if (e->broken[lane] == 0) {
        r->measured = poise_measured_new(pool, s->n + s->model->measure_count);
        poise_measure_lane(s, e, lane, &r->measured);
    }
    poise_take_measures(s, r, NAN);
    poise_rule_on_run(s, r);
    poise_judgement j = {
        .verdict = poise_ruled(r->ruling), .system = s, .objective = r->objective, .judged = r};
    j.rulings[POISE_ASPECT_GOALS] = r->ruling;
    return POISE_CLONE(pool, &j, 1);
}
