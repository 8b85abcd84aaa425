// The judge's aspects over a box. The goals are held on a tube for each sequence of frames that the
// judge would run. The fate, the rest and the step are met where each tube is trapped, all at one
// rest; a trap under frames of any length in the range covers every sequence of them.
#include "analysis/proof/prove.h"

#include "analysis/farm/farm.h"
#include "analysis/proof/course.h"
#include "analysis/step/step.h"
#include "model/schedule.h"

enum { MOST_STEP_PIECES = 64, MOST_STEP_FAILURES = 6 };

/// An operation on forms in the judge's own, and what each symbol adds to that; and a box's cost.
static const double FORM_COST = 20, SYMBOL_COST = 1, SETTING_OUT = 100;
/// Under uneven frames, an end that moves by more than this share of the way to it is no rest.
static const double WANDERING = 0.05;

/// A tube and its probe.
typedef struct pair {
    poise_tube *tube, *probe;
} pair;

typedef struct poise_prover_own {
    poise_system *system;
    poise_options options;
    poise_box *box;
    pair equations, loop;
    pair limit; ///< The frames that `step_limit` is of.
    poise_formula goals;
    poise_interval *inputs;
    bool on_loop, has_step, reads_fate, reads_limit;
    bool harmless, goals_known; ///< Of this box.
    double step_failures; ///< Boxes in which only the goals were proved, while none has passed.
    double period, period_step;  ///< Of the schedule, under frames of that length.
    const poise_course *at_rest; ///< Of the equations.
} prover;

/// 0 if the model does not read the time, and NaN if it does not just repeat.
static double period_of(poise_system *s, const poise_box *box, double dt)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    double *input = POISE_CLONE(scratch, poise_load(s, 0, s->start, NULL), s->input_count);
    for (int i = poise_param_input(model, 0); i < s->level_input; i++)
        input[i] = NAN;
    input[poise_step_input(model)] = dt;
    const double *speed = poise_time_speeds(
        scratch, s->graph, s->width, poise_node_values(scratch, s->graph, input, s->input_count));
    const bool *timed = poise_graph_depends(scratch, s->graph, s->width, s->width + 1);
    bool repeats = !s->delay_count, reads = false;
    int count;
    const int *roots = poise_box_roots(scratch, box, &count);
    for (int k = 0; k < count; k++) {
        repeats &= speed[roots[k]] == 0;
        reads |= timed[roots[k]];
    }
    for (int k = 0; k < model->measure_count; k++)
        repeats &= !box->counts[k] || !timed[s->image[model->measures[k].subject]];
    for (int j = 0; j < model->jump_count; j++) {
        const bool every = model->jumps[j].kind == POISE_EVERY;
        reads |= every;
        repeats &= !every || poise_is_constant(s->graph, s->image[model->jumps[j].trigger]);
    }
    const double period = repeats && reads && !isnan(dt) ? poise_schedule_period(s, dt) : 0;
    return repeats && (period > 0 || !reads) ? period : NAN;
}

static pair frames_of(poise_pool *pool, const prover *p, poise_method method, unsigned arithmetic)
{
    return (pair){poise_frames_tube(pool, p->box, method, arithmetic),
                  poise_frames_tube(pool, p->box, method, arithmetic)};
}

/// Prices that leave no action a gain hold wherever no knob is part of an action.
static bool has_no_exploit(poise_system *s)
{
    POISE_SCRATCH(scratch);
    const bool *priced = poise_params_in_actions(scratch, s->model, NULL);
    for (int k = 0; k < s->knob_count; k++)
        if (s->knobs[k].kind == POISE_KNOB_PARAM && priced[s->knobs[k].index])
            return false;
    for (int i = 0; i < s->model->param_count; i++)
        if (priced[i] && !poise_is_constant(s->graph, s->image[s->model->params[i].value]))
            return false;
    return poise_search_farm(scratch, poise_farm_new(scratch, s)).prices;
}

/// Returns why no tube can hold its runs, or NULL.
static const char *build_tubes(poise_pool *pool, prover *p)
{
    enum { MOST_NODES = 200000 };
    poise_system *s = p->system;
    const poise_model *model = s->model;
    if (model->crowd)
        return "it has too many members";
    if (!s->has_tape)
        return "the loop is the game's own code, which Poise cannot see into";
    if (model->dice || poise_uses_measures(model, POISE_MEASURE_ODDS, POISE_MEASURE_PERCENTILE))
        return "it has dice";
    if (s->graph->count > MOST_NODES)
        return "it is too large";
    if (model->lag_count && poise_turns_start(s))
        return "the start moves what a delay or a smooth holds";
    p->box = poise_box_new(pool, s);
    p->on_loop = s->method && !(p->options.ideal && s->kind->takes_methods);
    if (s->kind->takes_methods)
        p->equations = (pair){poise_flow_tube(pool, p->box), poise_flow_tube(pool, p->box)};
    if (s->method)
        p->loop = frames_of(pool, p, s->method,
                            poise_shipped(s, p->options.float32).arithmetic |
                                (model->is_typed ? POISE_FOR_PROOF : 0));
    if (p->reads_limit)
        p->limit = frames_of(pool, p, s->method ? s->method : POISE_EULER, 0);
    if (p->on_loop && p->options.ideal && (model->jump_count || p->options.float32))
        return "--ideal reads it between a frame's jumps";
    return (p->on_loop ? p->loop : p->equations).tube ? NULL
           : p->on_loop                               ? "its method is out of reach"
           : s->delay_count                           ? "its rates have a delay"
                            : "its rates are too many, or test what moves with '=='";
}

static bool *knobs_read(poise_pool *pool, const prover *p)
{
    const poise_system *s = p->system;
    const poise_tape *tapes[] = {p->box->fixed.tape, p->box->everything.tape, p->goals.tape};
    bool *reads = POISE_NEW(pool, bool, s->knob_count);
    for (int k = 0; k < s->knob_count; k++) {
        reads[k] = s->knobs[k].kind != POISE_KNOB_PARAM;
        for (const poise_tape **t = tapes; t < tapes + POISE_COUNT(tapes); t++)
            for (int slot = (*t)->first_input; slot < (*t)->first_operation; slot++)
                reads[k] |= (*t)->code[slot].a == poise_param_input(s->model, s->knobs[k].index);
    }
    return reads;
}

poise_prover *poise_prover_new(poise_pool *pool, const poise_request *request,
                               const poise_knob *knobs, int count)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = request->model;
    poise_system *s = poise_system_new(pool, model, knobs, count, &request->options);
    s->method = request->options.rate_count ? poise_likely_method(s) : s->method;
    prover *p = POISE_CLONE(pool, (&(prover){s, request->options, .period_step = -1}), 1);
    p->reads_limit = poise_uses_measures(model, POISE_MEASURE_STEP_LIMIT, POISE_MEASURE_STEP_LIMIT);
    p->reads_fate = (!model->requirement_count && !model->idle) ||
                    poise_uses_measures(model, POISE_MEASURE_SETTLES, POISE_MEASURE_STEP_LIMIT);
    p->has_step = s->method && poise_uses_step(s);
    poise_prover out = {build_tubes(pool, p), .own = p};
    out.is_blind = out.barrier;
    if (out.is_blind)
        return POISE_CLONE(pool, &out, 1);
    int *goals = POISE_NEW(scratch, int, model->requirement_count);
    for (int k = 0; k < model->requirement_count; k++)
        goals[k] = model->requirements[k].node;
    p->goals = poise_formula_new(pool, s, goals, model->requirement_count);
    p->goals.box = p->inputs = poise_load_box(pool, s);
    out.influence = p->box->influence;
    out.reads = knobs_read(pool, p);
    out.barrier = model->action_count && !has_no_exploit(s) ? "an exploit might open"
                  : model->is_typed && (model->rounds || p->has_step)
                      ? "a gain might be lost to rounding"
                  : model->workbook.has_no_loop && !model->requirement_count ? "it has no goal"
                                                                             : NULL;
    out.is_blind = out.barrier && !model->requirement_count;
    return POISE_CLONE(pool, &out, 1);
}

static bool is_stable_under(poise_pool *pool, const prover *p, const poise_course *c,
                            poise_interval ticks, int pieces)
{
    poise_tube *tube = p->limit.tube;
    poise_tube_follow(tube, c->tube);
    for (int i = 0; i < p->system->width; i++)
        poise_form_copy(tube->forms, &tube->x[i], &c->trap->rest[i]);
    poise_form_set(tube->forms, tube->tick, ticks);
    const double middle = sqrt(ticks.low * ticks.high);
    return poise_find_trap(pool, tube, p->limit.probe,
                           (poise_stride){0, ticks, .in_one_piece = true}, &(bool){false}) ||
           (ticks.low < ticks.high && pieces > 1 &&
            is_stable_under(pool, p, c, (poise_interval){middle, ticks.high}, pieces / 2) &&
            is_stable_under(pool, p, c, (poise_interval){ticks.low, middle}, pieces / 2));
}

/// The stable steps of a method that treats each mode by itself, or of one spring, begin at 0 and
/// have no gap. Otherwise all from the shipped one on are tried.
static bool holds_step(void *context, const poise_course *course, double step)
{
    POISE_SCRATCH(scratch);
    const prover *p = context;
    const poise_system *s = p->system;
    const poise_course *c = s->kind->takes_methods && p->at_rest ? p->at_rest : course;
    const bool gapless =
        s->kind->takes_methods && (!poise_methods[s->method].needs_positions || s->n == 2);
    const poise_interval ticks =
        gapless ? poise_point(step) : poise_hull(p->box->dt->range, poise_point(step));
    return c->trap && c->stride.period == 0 && p->limit.tube &&
           is_stable_under(scratch, p, c, poise_point(ticks.high), 1) &&
           (gapless || is_stable_under(scratch, p, c, ticks, MOST_STEP_PIECES));
}

static poise_course course_of(prover *p, pair tubes, double dt, bool with_goals, double most_work)
{
    tubes.tube->mix = POISE_STEADY_FRAMES;
    poise_form_set(p->box->forms, tubes.tube->tick, poise_point(dt));
    if (isnan(dt))
        poise_form_copy(p->box->forms, tubes.tube->tick, p->box->dt);
    if (dt != p->period_step && !(isnan(dt) && isnan(p->period_step)))
        p->period = period_of(p->system, p->box, p->period_step = dt);
    return (poise_course){tubes.tube,
                          tubes.probe,
                          with_goals && p->system->model->requirement_count ? &p->goals : NULL,
                          .harmless = p->harmless,
                          .stride = {p->period, {NAN, NAN}},
                          most_work,
                          p->reads_limit ? holds_step : NULL,
                          p};
}

static bool comes_to_rest(const poise_course *c)
{
    return c->trap && c->stride.period == 0;
}

/// What is known so far of the goals, and of all else.
typedef struct standing {
    poise_verdict goals, others;
} standing;

static void follow_equations(poise_pool *pool, prover *p, standing *so_far, double most_work)
{
    const bool has_goals = p->system->model->requirement_count;
    if (!p->equations.tube) {
        so_far->others = POISE_NO_VERDICT;
        p->at_rest = POISE_NEW(pool, poise_course, 1);
        return;
    }
    poise_course c = course_of(p, p->equations, 0, !p->on_loop && !p->goals_known, most_work);
    c.needs_end = p->reads_fate || p->has_step;
    p->at_rest = NULL;
    poise_follow_course(pool, &c);
    p->at_rest = POISE_CLONE(pool, &c, 1);
    so_far->goals = !c.goals ? so_far->goals : poise_both(so_far->goals, c.verdict);
    if (!has_goals && c.stopped)
        so_far->others = POISE_FAIL;
    else if ((p->has_step || (p->reads_fate && !has_goals)) && !comes_to_rest(&c))
        so_far->others = POISE_NO_VERDICT;
}

/// A `dt` of NaN is the box's own.
static void follow_loop(poise_pool *pool, prover *p, double dt, poise_mix_kind mix,
                        standing *so_far, double most_work)
{
    const poise_box *box = p->box;
    const bool has_goals = p->system->model->requirement_count,
               with_goals = p->on_loop && !p->goals_known,
               must_end =
                   so_far->others == POISE_PASS && (p->has_step || (p->reads_fate && !has_goals));
    if (!p->loop.tube || (!must_end && !(with_goals && has_goals))) {
        so_far->others = p->loop.tube ? so_far->others : POISE_NO_VERDICT;
        return;
    }
    poise_course c = course_of(p, p->loop, dt, with_goals, most_work);
    c.needs_end = must_end || (p->reads_fate && with_goals);
    c.tube->mix = mix;
    c.stride.also = p->at_rest && p->at_rest->trap ? p->at_rest->trap->rest : NULL;
    if (mix) {
        c.stride.period = c.stride.period == 0 ? 0 : NAN;
        c.stride.ticks = (poise_interval){box->shortest_dt, box->longest_dt};
    }
    poise_follow_course(pool, &c);
    so_far->goals = with_goals && has_goals ? poise_both(so_far->goals, c.verdict) : so_far->goals;
    // A loop of the model's own that stops has no shorter step to be held to.
    const bool stops = c.stopped && !box->system->kind->takes_methods && !mix,
               rests = comes_to_rest(&c) && (!mix || p->at_rest || c.trap->rest_radius < WANDERING);
    if (stops && !has_goals && !p->options.float32 && dt == box->dt->range.low)
        so_far->others = POISE_FAIL;
    else if (must_end && !rests && !(stops && has_goals && !p->options.float32))
        so_far->others = POISE_NO_VERDICT;
}

static bool may_yet_prove(standing so_far)
{
    return so_far.goals == POISE_PASS && so_far.others != POISE_FAIL;
}

static standing prove_at_rate(prover *p, standing so_far, double most_work)
{
    POISE_SCRATCH(scratch);
    poise_system *s = p->system;
    poise_box *box = p->box;
    for (int i = poise_step_input(s->model); i < poise_measure_input(s->model, 0); i++)
        p->inputs[i] = box->inputs[i].range;
    p->harmless = poise_box_is_harmless(box);
    p->at_rest = NULL;
    if (s->kind->takes_methods && (so_far.others == POISE_PASS || !p->on_loop || p->reads_limit))
        follow_equations(scratch, p, &so_far, most_work);
    if (!s->method || !may_yet_prove(so_far))
        return so_far;
    const double dt = poise_is_exact(box->dt) ? box->dt->range.low : NAN;
    follow_loop(scratch, p, dt, POISE_STEADY_FRAMES, &so_far, most_work);
    if (!(box->longest_dt > box->shortest_dt))
        return so_far;
    if (box->until && !poise_is_exact(box->until))
        return (standing){poise_both(so_far.goals, POISE_NO_VERDICT), so_far.others};
    s->until = box->until ? box->until->range.low : 0;
    s->shortest_dt = box->shortest_dt;
    s->longest_dt = box->longest_dt;
    for (poise_mix_kind mix = POISE_ANY_FRAMES; mix < POISE_MIX_KINDS && may_yet_prove(so_far);
         mix++)
        follow_loop(scratch, p, dt, mix, &so_far, most_work);
    // Without an end, the judge follows a mix only so far.
    if (!box->until && so_far.goals == POISE_FAIL)
        so_far.goals = POISE_NO_VERDICT;
    for (int end = 0; end < 2 && may_yet_prove(so_far); end++) {
        const double length = end ? box->shortest_dt : box->longest_dt;
        poise_form_set(box->forms, box->dt,
                       p->inputs[poise_step_input(s->model)] = poise_point(length));
        follow_loop(scratch, p, length, POISE_STEADY_FRAMES, &so_far, most_work);
    }
    return so_far;
}

static standing prove_at_all_rates(prover *p, const poise_interval *ends, double fineness,
                                   standing all, double most_work)
{
    for (int k = 0; (k < p->options.rate_count || k == 0) && may_yet_prove(all); k++) {
        const double rate = p->options.rate_count ? p->options.rates_hz[k] : 0;
        all = poise_box_set(p->box, ends, fineness, rate)
                  ? prove_at_rate(p, all, most_work)
                  : (standing){POISE_NO_VERDICT, POISE_NO_VERDICT};
    }
    return all;
}

poise_proof poise_prove(poise_prover *prover_of, const poise_interval *ends, double fineness,
                        poise_proof known, double effort)
{
    prover *p = prover_of->own;
    if (prover_of->is_blind)
        return POISE_UNPROVED;
    poise_forms *f = p->box->forms;
    const double cost = FORM_COST + SYMBOL_COST * f->symbols;
    standing all = {POISE_PASS, prover_of->barrier ? POISE_NO_VERDICT : POISE_PASS};
    f->work = SETTING_OUT;
    p->goals_known = known == POISE_GOALS_PROVED;
    // The step needs far longer runs than the goals may, and in many models is never proved.
    const bool goals_first = p->has_step && p->on_loop && !p->reads_fate && !p->goals_known &&
                             p->system->model->requirement_count;
    bool is_point = true;
    for (int k = 0; k < p->system->knob_count; k++)
        is_point &= ends[k].low == ends[k].high;
    if (goals_first) {
        all.goals = prove_at_all_rates(p, ends, fineness, (standing){POISE_PASS, POISE_NO_VERDICT},
                                       effort / cost)
                        .goals;
        p->goals_known = true;
    }
    if (p->goals_known && p->step_failures > MOST_STEP_FAILURES && !is_point)
        all.others = POISE_NO_VERDICT;
    if (!p->goals_known || poise_both(all.goals, all.others) == POISE_PASS) {
        all = prove_at_all_rates(p, ends, fineness, all, f->work + effort / cost);
        p->step_failures = all.others == POISE_PASS && all.goals == POISE_PASS
                               ? -INFINITY
                               : p->step_failures + p->goals_known;
    }
    prover_of->work += cost * f->work;
    const poise_verdict verdict = poise_both(all.goals, all.others);
    return verdict == POISE_FAIL                                            ? POISE_PROVED_TO_FAIL
           : verdict == POISE_PASS                                          ? POISE_PROVED_TO_PASS
           : all.goals == POISE_PASS && p->system->model->requirement_count ? POISE_GOALS_PROVED
                                                                            : known;
}
