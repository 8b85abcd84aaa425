#include "analysis/calendar.h"
#include "analysis/check/check.h"
#include "analysis/sweep/passing.h"
#include "analysis/sweep/tracer.h"

#include <stdlib.h>

enum { MOST_STEPS = 5000 };

static const char *describe_event(poise_pool *pool, poise_tracer *t, const poise_trace_event *e)
{
    poise_system *s = t->system;
    switch (e->type) {
    case POISE_FOLD: return "the rest vanishes, and the model jumps elsewhere";
    case POISE_HOPF:
    case POISE_NEIMARK_SACKER: return "swings no longer die out";
    case POISE_FLIP:
        return s->mapping ? "it overshoots, and alternates from period to period"
                          : "it overshoots, and alternates every frame";
    case POISE_BORDER:
        return poise_format(pool, "the rest %s at %s", e->turns ? "ends" : "turns unstable",
                            poise_tracer_describe_guard(pool, t, e->guard));
    default: break;
    }
    for (int i = 0; i < s->n; i++)
        if (fabs(e->point.z[i + 1]) < 1e-6 * s->scale[i] && fabs(t->before.z[i + 1]) > 0 &&
            poise_is_population(s, i))
            return poise_format(pool, "no %s left", poise_state_name(s->model, i));
    return "another rest takes over";
}

/// Follows the rest one way until it stops being safe. Returns where.
static double find_edge(poise_pool *pool, poise_tracer *t, const char **reason, bool *fails)
{
    poise_system *s = t->system;
    *fails = true;
    for (int steps = 0; steps < MOST_STEPS && poise_tracer_next(t); steps++) {
        for (const poise_trace_event *e = t->events; e < t->events + t->event_count; e++) {
            if (e->type != POISE_BORDER || e->turns || t->here.linear.stability == POISE_UNSTABLE) {
                *reason = describe_event(pool, t, e);
                return e->point.z[0];
            }
        }
    }
    const char *name = poise_state_name(s->model, t->culprit);
    *fails = t->end != POISE_TRACE_AT_END;
    if (t->end == POISE_TRACE_LEFT_RANGE)
        *reason = poise_format(pool,
                               fabs(t->rest.x[t->culprit]) < 1e-6 * s->scale[t->culprit] &&
                                       poise_is_population(s, t->culprit)
                                   ? "no %s left"
                                   : "%s leaves its range",
                               name);
    else
        *reason = t->end == POISE_TRACE_AT_END       ? "the end of its range"
                  : t->end == POISE_TRACE_STEP_FAILS ? "the shipped step turns unstable"
                                                     : "the rest could not be followed further";
    return t->end == POISE_TRACE_GOES_ON || t->end == POISE_TRACE_LOST ? NAN : t->here.z[0];
}

static void note_response(poise_margin *m, const poise_tracer *t)
{
    const poise_system *s = t->system;
    for (int i = 0; i < s->n; i++) {
        double x = t->here.z[i + 1], response = t->here.tangent[i + 1] / t->here.tangent[0] *
                                                (m->value != 0 ? m->value : t->high - t->low) /
                                                (x != 0 ? x : s->scale[i]);
        if (fabs(response) > fmax(fabs(m->response), 1e-6)) {
            m->response = response;
            m->responder = i;
        }
    }
}

static poise_margin *margin_of(poise_pool *pool, const poise_request *request,
                               const poise_system *shipped, const poise_rest *anchor, int param)
{
    POISE_SCRATCH(scratch);
    const poise_quantity *q = &request->model->params[param].shipped;
    poise_knob knob = {POISE_KNOB_PARAM, param};
    poise_system *s = poise_system_for(scratch, request, &knob, 1);
    poise_margin m = {poise_format(pool, "%s", q->name), q->value, q->low, q->high,
                      .responder = -1};
    if (!poise_keeps_schedule(s, 0)) {
        m.low = m.high = NAN;
        m.low_reason = m.high_reason = "it moves one part of the schedule against another";
        return POISE_CLONE(pool, &m, 1);
    }
    const double far = POISE_FAR * (q->value != 0 ? fabs(q->value) : 1);
    poise_tracer *t = poise_tracer_new(scratch, s, 0, fmin(fmax(q->low, q->value - far), q->value),
                                       fmax(fmin(q->high, q->value + far), q->value));
    t->watches_step = true;
    t->span = isfinite(q->high - q->low) ? 0 : far / 1e5;
    for (int side = -1; side <= 1; side += 2) {
        poise_system_turn(s, &q->value);
        poise_rest rest = poise_rest_in(scratch, s, shipped, anchor);
        poise_rest_take_totals(s, &rest, s->start);
        if (poise_tracer_start(t, &rest, side))
            note_response(&m, t);
        *(side < 0 ? &m.low : &m.high) =
            find_edge(pool, t, side < 0 ? &m.low_reason : &m.high_reason,
                      side < 0 ? &m.low_fails : &m.high_fails);
    }
    m.low = m.low_fails || isfinite(q->low) ? m.low : q->low;
    m.high = m.high_fails || isfinite(q->high) ? m.high : q->high;
    m.low = m.low < t->low && m.low_fails ? t->low : m.low;
    m.high = m.high > t->high && m.high_fails ? t->high : m.high;
    return POISE_CLONE(pool, &m, 1);
}

/// Cuts the interval short where an exploit opens.
static void mind_actions(poise_pool *pool, const poise_request *request, int param, poise_margin *m)
{
    POISE_SCRATCH(scratch);
    poise_farm *f = poise_farm_new(scratch, poise_system_new(scratch, request->model,
                                                             &(poise_knob){POISE_KNOB_PARAM, param},
                                                             1, &request->options));
    const double far = POISE_FAR * (m->value != 0 ? fabs(m->value) : 1);
    for (int side = -1; side <= 1; side += 2) {
        double *end = side < 0 ? &m->low : &m->high;
        poise_recipe recipe;
        if (isnan(*end))
            continue;
        const double edge = poise_farm_edge(scratch, f, m->value,
                                            isinf(*end) ? m->value + side * far : *end, &recipe);
        if (!recipe.count)
            continue;
        *end = edge;
        *(side < 0 ? &m->low_fails : &m->high_fails) = true;
        *(side < 0 ? &m->low_reason : &m->high_reason) =
            poise_format(pool, "it can be farmed: %s", poise_recipe_words(scratch, f, &recipe));
    }
}

static poise_margin *whole_range(poise_pool *pool, const poise_quantity *q)
{
    poise_margin m = {poise_format(pool, "%s", q->name), q->value, q->low, q->high,
                      .responder = -1};
    m.low = fmin(q->low, q->value);
    m.high = fmax(q->high, q->value);
    m.low_reason = m.high_reason = "the end of its range";
    return POISE_CLONE(pool, &m, 1);
}

static poise_margin *without_rest(poise_pool *pool, const poise_quantity *q)
{
    poise_margin *m = whole_range(pool, q);
    m->low = m->high = NAN;
    m->low_reason = m->high_reason = "there is no rest to follow";
    return m;
}

/// How far the nearer failing end is, as a share of the value.
static double room_of(const poise_margin *m)
{
    double room = fmin(m->low_fails ? m->value - m->low : INFINITY,
                       m->high_fails ? m->high - m->value : INFINITY);
    if (!isnan(*m->goal_ends + m->goal_ends[1]))
        room = fmin(m->goal_reasons[0] ? m->value - m->goal_ends[0] : INFINITY,
                    m->goal_reasons[1] ? m->goal_ends[1] - m->value : INFINITY);
    return isnan(room) ? 0
                       : room / (m->value != 0 ? fabs(m->value)
                                               : fmin(m->range_high - m->range_low, DBL_MAX));
}

static int by_fragility(const void *a, const void *b)
{
    const poise_margin *x = *(poise_margin *const *)a, *y = *(poise_margin *const *)b;
    double first = room_of(x), second = room_of(y);
    return first != second ? (first > second) - (first < second) : strcmp(x->name, y->name);
}

static const char *why_unsafe(poise_pool *pool, poise_system *s, const poise_outcome *o,
                              const poise_rest *anchor)
{
    POISE_SCRATCH(scratch);
    if (o->fate != POISE_SETTLES && !(o->forced && s->mapping) && !poise_only_counts(s, o))
        return poise_format(pool, "at the shipped values it does not settle%s: its fate is '%s'",
                            s->mapping ? " into its schedule" : "", poise_fate_name(o->fate));
    if (!anchor)
        return "its rest depends on t or on jumps, so it cannot be followed";
    int count;
    const poise_linear *sides = poise_linearise_sides(scratch, s, anchor, &count);
    if (sides->stability != POISE_STABLE)
        return "its rest is not clearly stable at the shipped values";
    poise_rest rest = poise_rest_clone(scratch, s, anchor);
    if (!poise_rest_in_range(s, &rest))
        return "at the shipped values it settles outside the states' ranges";
    return poise_step_room(s, anchor, sides) > 1
               ? NULL
               : "the shipped step is already unstable; 'poise check' says what mends it";
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = request->model;
    poise_margins_result *out = result;
    const poise_view view = poise_view_of(scratch, request, pool, &out->calendar);
    poise_system *s = poise_system_for(scratch, &view.rests, NULL, 0),
                 *ran = poise_system_for(scratch, &view.runs, NULL, 0);
    const poise_outcome *o = poise_fate_of(scratch, ran, ran->start, POISE_FULL_EFFORT);
    poise_rest anchor;
    out->unsafe =
        model->idle
            ? NULL
            : why_unsafe(pool, s, o, poise_anchor_in(scratch, s, ran, o, &anchor) ? &anchor : NULL);
    poise_assessment actions = {0};
    poise_assess_actions(scratch, ran, &actions);
    if (actions.exploit.recipe.count)
        out->unsafe =
            poise_format(pool, "at the shipped values it can be farmed: %s",
                         poise_recipe_words(scratch, actions.farm, &actions.exploit.recipe));
    const bool *priced = poise_params_in_actions(scratch, model, NULL);
    bool any = false;
    out->failing = poise_why_failing(pool, request);
    for (int i = 0; i < model->param_count; i++) {
        const poise_quantity *q = &model->params[i].shipped;
        if ((isinf(q->low) && isinf(q->high)) || q->low == q->high)
            continue;
        any = true;
        if (out->unsafe && out->failing)
            continue;
        poise_margin *m = out->unsafe   ? without_rest(pool, q)
                          : model->idle ? whole_range(pool, q)
                                        : margin_of(pool, &view.rests, s, &anchor, i);
        m->goal_ends[0] = m->goal_ends[1] = NAN;
        POISE_PUSH(pool, out->items, out->count, m);
        if (!out->unsafe && priced[i])
            mind_actions(pool, request, i, m);
        poise_progress(0.3 * (i + 1) / model->param_count);
    }
    if (!out->failing)
        poise_find_goal_ends(pool, request, out);
    out->unsafe = any ? out->unsafe
                  : model->files.count && model->files.items->translation
                      ? "no constant has a range; give one a slider or a range in the program that "
                        "made it, or add 'in [LO, HI]' to what 'poise import' writes"
                      : "no param has a range; give one, as in 'param growth = 0.1 in [0.01, 0.5]'";
    if (out->count)
        qsort(out->items, out->count, sizeof(poise_margin *), by_fragility);
}

poise_margins_result *poise_margins(const poise_model *model, const poise_options *options,
                                    poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_margins_result), model, options, NULL, error);
}
