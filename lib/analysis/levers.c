// Elasticities by central differences. The two one-sided slopes are held against each other at two
// step lengths: their gap shrinks with the step if the measure is smooth, stays at a kink, and
// grows at a jump. Where chance is sampled, every set of values gets the same draws, in batches
// that give the error.
#include "poise/levers.h"

#include "analysis/judge/judge.h"
#include "lang/objective.h"

#include <stdlib.h>

enum { BATCHES = 16, RUNS = 16384, RUNS_OF_CROWDS = BATCHES };

/// As shares of the value: the usual step, the one that looks closer, and one that passes a stair.
static const double STEP = 1e-3, CLOSE_STEP = 1e-4, WIDE_STEP = 0.05;
/// The share of their gap that is left at the closer step: all for a jump, and a tenth for a kink.
static const double JUMP_KEEPS = 0.5, KINK_KEEPS = 0.05;
/// Two one-sided slopes agree if they differ by under this share.
static const double AGREE = 0.02;
/// A change in the measure under this share of it may be the error of a run, or of a root.
static const double NOISE = 3e-8, REST_NOISE = 1e-12;

typedef struct bench {
    poise_request request; ///< With the measure as its objective.
    poise_levers_result *out;
    const poise_rest *rest; ///< If the measure is of this alone, so that no run is needed.
    const poise_system *shipped;
    double batches[BATCHES];
    poise_system *turned; ///< For the param in hand, if one system serves for all its values.
} bench;

typedef struct trial {
    const bench *b;
    poise_system
        *system; ///< With the param as its knob; or NULL, for one that is made for this value.
    const poise_knob *knob;
    double at, value, *batches;
} trial;

static bool value_at_rest(poise_pool *pool, poise_system *s, trial *t)
{
    const poise_model *model = s->model;
    poise_rest rest = poise_rest_in(pool, s, t->b->shipped, t->b->rest);
    poise_reading *reading = poise_reading_new(pool, model);
    poise_rest_take_totals(s, &rest, s->start);
    poise_copy(rest.x + s->n, s->start + s->n, s->width - s->n);
    double *size = poise_vector(pool, s->n);
    for (int i = 0; i < s->n; i++)
        size[i] = poise_size_at(s, i, rest.x[i]);
    // A rest that moves far may have been left for another.
    if (!poise_rest_solve(s, &rest, NULL, 10) ||
        poise_distance(s->n, rest.x, t->b->rest->x, size) > 10 * WIDE_STEP)
        return false;
    double *values = poise_vector(pool, model->measure_count);
    poise_tape_run(poise_subjects_tape(pool, s, NULL, 0), poise_load(s, rest.t, rest.x, NULL),
                   values);
    for (int k = 0; k < model->measure_count; k++)
        reading->measures[k] = poise_found(values[k]);
    poise_rule_on_goals(s, reading);
    t->value = reading->objective;
    return true;
}

static void take_value(void *context)
{
    POISE_SCRATCH(scratch);
    trial *t = context;
    const poise_request *request = &t->b->request;
    poise_system *s = t->system
                          ? t->system
                          : poise_system_of_case(scratch, request,
                                                 (poise_case){t->knob, &t->at, t->knob != NULL});
    if (t->system)
        poise_system_turn(s, &t->at);
    poise_question q = {POISE_ASK(GOALS), POISE_FULL_EFFORT};
    const int batches = t->b->out->runs ? BATCHES : 1;
    if (t->b->rest && value_at_rest(scratch, s, t))
        return;
    double sum = 0;
    for (int k = 0; k < batches; k++, q.first_run += request->options.runs) {
        const poise_judgement *j = poise_judge(scratch, s, &request->options, q);
        const double value = j->odds && batches == 1 && !poise_is_exact(j) ? NAN : j->objective;
        if (t->batches)
            t->batches[k] = value;
        sum += value;
    }
    t->value = sum / batches;
}

/// NaN where the model or the measure has no value.
static double value_at(const bench *b, int param, double at, double *batches)
{
    trial t = {b, b->turned, &(poise_knob){POISE_KNOB_PARAM, param}, at, NAN, batches};
    poise_error error;
    const poise_status status = poise_job(take_value, &t, &error);
    if (status == POISE_NO_MEMORY || status == POISE_CANCELLED)
        poise_fail_with(&error);
    return status || !isfinite(t.value) ? NAN : t.value;
}

static double unit_of(const poise_amount *q)
{
    return q->value != 0                                    ? fabs(q->value)
           : isfinite(q->high - q->low) && q->high > q->low ? (q->high - q->low) / 10
                                                            : 1;
}

/// From whichever sides have a value.
static double slope_of(double below, double here, double above, double step)
{
    return isnan(below)   ? (above - here) / step
           : isnan(above) ? (here - below) / step
                          : (above - below) / (2 * step);
}

static void probe(const bench *b, int param, double step, poise_lever *l,
                  double batches[2][BATCHES])
{
    const poise_amount *q = &b->request.model->params[param].shipped;
    l->step = step;
    l->below = q->value == 0 && q->low >= 0
                   ? NAN
                   : value_at(b, param, l->value - step, batches ? batches[0] : NULL);
    l->above = value_at(b, param, l->value + step, batches ? batches[1] : NULL);
    l->slope = slope_of(l->below, b->out->value, l->above, step);
}

static double move_of(const bench *b, const poise_lever *l)
{
    const double move = fmax(fabs(l->above - b->out->value), fabs(l->below - b->out->value));
    return move <= (b->rest ? REST_NOISE : NOISE) * fabs(b->out->value) ? 0 : move;
}

/// By how much the two sides' changes differ; 0 if they agree, or if there is only one.
static double bend_of(const bench *b, const poise_lever *l)
{
    const double bend = fabs(l->above + l->below - 2 * b->out->value);
    return bend > AGREE * move_of(b, l) + NOISE * fabs(b->out->value) ? bend : 0;
}

static double wide_step(const poise_amount *q, bool whole)
{
    return whole || q->whole ? fmax(1, round(WIDE_STEP * fabs(q->value))) : WIDE_STEP * unit_of(q);
}

static void pull_lever(const bench *b, int param, poise_lever *l)
{
    const poise_amount *q = &b->request.model->params[param].shipped;
    probe(b, param, q->whole ? fmax(1, round(STEP * unit_of(q))) : STEP * unit_of(q), l, NULL);
    if (q->whole && move_of(b, l) > 0)
        return;
    poise_lever other = *l;
    if (bend_of(b, l) > 0 && !q->whole) {
        probe(b, param, CLOSE_STEP * unit_of(q), &other, NULL);
        const double kept = bend_of(b, &other) / bend_of(b, l);
        // A jump may also lie between the two steps, and then the closer look sees far less.
        const bool passed = move_of(b, &other) < move_of(b, l) * pow(CLOSE_STEP / STEP, 2) / 2;
        l->kind = kept > JUMP_KEEPS || passed ? POISE_LEVER_JUMPS
                  : kept > KINK_KEEPS         ? POISE_LEVER_KINKED
                                              : POISE_LEVER_SMOOTH;
        *l = l->kind == POISE_LEVER_SMOOTH ? other : *l;
    }
    if (l->kind != POISE_LEVER_JUMPS && move_of(b, l) > 0)
        return;
    // What a small step cannot move may be on a stair, or take only whole numbers.
    probe(b, param, wide_step(q, isnan(l->slope) && q->value == round(q->value)), &other, NULL);
    const bool stair = l->kind == POISE_LEVER_JUMPS || isnan(l->slope) ||
                       move_of(b, &other) > 2 * NOISE * fabs(b->out->value) * WIDE_STEP / STEP;
    *l = other;
    l->kind = stair ? POISE_LEVER_JUMPS : POISE_LEVER_SMOOTH;
    l->slope = move_of(b, l) == 0 ? 0 : l->slope;
}

static double standard_error(const double *batches)
{
    poise_tally tally = {0};
    for (int k = 0; k < BATCHES; k++)
        poise_tally_add(&tally, batches[k], k);
    return poise_standard_error(&tally);
}

static void pull_lever_with_dice(const bench *b, int param, poise_lever *l)
{
    const poise_amount *q = &b->request.model->params[param].shipped;
    double sides[2][BATCHES] = {{0}}, slopes[BATCHES];
    probe(b, param, wide_step(q, false), l, sides);
    if (isnan(l->slope) && q->value == round(q->value))
        probe(b, param, wide_step(q, true), l, sides);
    for (int k = 0; k < BATCHES; k++)
        slopes[k] = slope_of(isnan(l->below) ? NAN : sides[0][k], b->batches[k],
                             isnan(l->above) ? NAN : sides[1][k], l->step) -
                    l->slope * b->batches[k] / b->out->value;
    l->error = standard_error(slopes) * fabs(l->value / b->out->value);
}

static void weigh_lever(const bench *shared, int param)
{
    POISE_SCRATCH(scratch);
    bench own = *shared, *b = &own;
    const poise_model *model = b->request.model;
    // Any other has to be checked, rounded or compiled for each value.
    if (!b->rest && !model->rule_count && !model->lag_count && !model->dice && !model->is_typed &&
        !model->params[param].shipped.whole)
        own.turned = poise_system_new(scratch, model, &(poise_knob){POISE_KNOB_PARAM, param}, 1,
                                      &b->request.options);
    poise_lever *l = b->out->levers[param];
    (b->out->runs ? pull_lever_with_dice : pull_lever)(b, param, l);
    l->kind = isnan(l->slope) ? POISE_LEVER_UNKNOWN
              : l->kind != POISE_LEVER_JUMPS && (l->value == 0 || b->out->value == 0)
                  ? POISE_LEVER_ZERO
                  : l->kind;
    l->slope = l->kind == POISE_LEVER_JUMPS ? NAN : l->slope;
    l->effect = l->kind <= POISE_LEVER_KINKED ? l->slope * l->value / b->out->value + 0.0 : NAN;
}

static void work(void *context, poise_queue *queue)
{
    for (int64_t param; poise_queue_next(queue, &param);)
        weigh_lever(context, (int)param);
}

/// The rest, if the measure reads nothing else, and it is far enough from the edge to stay stable.
static const poise_rest *rest_alone(poise_pool *pool, poise_system *s, const poise_options *options)
{
    const poise_model *model = s->model;
    bool alone = !model->dice && !model->is_typed && !options->float32 && !options->rate_count &&
                 s->until == 0 && !model->jump_count && !s->uses_time &&
                 !(s->frame && model->var_count);
    int count;
    const int *read = poise_graph_reach(pool, model->graph, &model->objective.node, 1, &count);
    for (int k = 0; k < count; k++) {
        const poise_node *node = &model->graph->nodes[read[k]];
        const int measure = node->input - poise_measure_input(model, 0);
        if (node->op == POISE_OP_INPUT && measure >= 0)
            alone &= model->measures[measure].kind == POISE_MEASURE_FINAL ||
                     model->measures[measure].kind == POISE_MEASURE_MEAN;
    }
    if (!alone)
        return NULL;
    const poise_outcome *o =
        poise_judge(pool, s, options, (poise_question){POISE_ASK(GOALS), POISE_FULL_EFFORT})
            ->judged->outcome;
    return o->fate == POISE_SETTLES && o->rest_is_root && o->side_count == 1 &&
                   o->sides->stability == POISE_STABLE
               ? &o->rest
               : NULL;
}

static double strength_of(const poise_lever *l, double value)
{
    const double change = l->kind == POISE_LEVER_JUMPS
                              ? fmax(fabs(l->above - value), fabs(l->below - value)) / l->step
                              : fabs(l->slope);
    return l->slope == 0   ? -2
           : isnan(change) ? -1
                           : change * (l->value != 0 ? fabs(l->value) : DBL_MIN);
}

typedef struct ranked {
    double strength;
    poise_lever *lever;
} ranked;

static int by_strength(const void *a, const void *b)
{
    const ranked *x = a, *y = b;
    return x->strength != y->strength ? (x->strength < y->strength) - (x->strength > y->strength)
                                      : strcmp(x->lever->name, y->lever->name);
}

static void rank(poise_levers_result *out)
{
    POISE_SCRATCH(scratch);
    ranked *all = POISE_NEW(scratch, ranked, out->count);
    for (int k = 0; k < out->count; k++)
        all[k] = (ranked){poise_round_toward(strength_of(out->levers[k], out->value), 6, 0),
                          out->levers[k]};
    qsort(all, out->count, sizeof *all, by_strength);
    for (int k = 0; k < out->count; k++)
        out->levers[k] = all[k].lever;
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_levers_result *out = result;
    if (!request->model || !request->argument)
        POISE_REFUSE("there is no model, or no measure");
    poise_model *model = poise_model_with_objective(
        scratch, request->model,
        out->measure = poise_format(pool, "%s", (const char *)request->argument));
    bench b = {{model, request->options}, out};
    if (!model->param_count || (request->options.runs && !model->dice))
        POISE_REFUSE(model->param_count
                         ? "the model has no chance in it, so all its runs are the same"
                         : "the model has no param to move");
    model->requirement_count = 0;
    if (model->dice)
        model->dice->requirement_count = 0;
    if (model->dice && !poise_has_exact_objective(&b.request)) {
        b.request.options.runs = ((request->options.runs ? request->options.runs
                                   : model->crowd        ? RUNS_OF_CROWDS
                                                         : RUNS) +
                                  BATCHES - 1) /
                                 BATCHES;
        out->runs = BATCHES * b.request.options.runs;
    }
    poise_system *s = poise_system_for(scratch, &b.request, NULL, 0);
    b.shipped = s;
    b.rest = rest_alone(scratch, s, &b.request.options);
    trial shipped = {&b, NULL, NULL, 0, NAN, b.batches};
    take_value(&shipped);
    if (!isfinite(shipped.value))
        poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
                   "%s %s at the shipped values, so nothing can be said to move it; 'poise check' "
                   "says what the run does",
                   out->measure, isinf(shipped.value) ? "has no bound" : "has no value");
    if (model->has_big && fabs(shipped.value) > POISE_FIRST_CODE)
        POISE_REFUSE("%s is %s, which is too large to take shares of; ask about its log10",
                     out->measure, POISE_NUM(shipped.value));
    out->value = shipped.value;
    out->error = out->runs ? standard_error(b.batches) : 0;
    for (int k = 0; k < model->param_count; k++) {
        const poise_lever lever = {poise_format(pool, "%s", model->params[k].shipped.name),
                                   model->params[k].shipped.value};
        POISE_PUSH(pool, out->levers, out->count, POISE_CLONE(pool, &lever, 1));
    }
    // Runs with chance are spread over the threads already.
    for (int k = 0; k < out->count && out->runs; k++)
        weigh_lever(&b, k);
    if (!out->runs)
        poise_parallel(request->options.threads, out->count, work, &b);
    rank(out);
}

poise_levers_result *poise_levers(const poise_model *model, const char *measure,
                                  const poise_options *options, poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_levers_result), model, options, measure, error);
}
