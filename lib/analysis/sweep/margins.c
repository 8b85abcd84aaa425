// Each param in turn: how far the whole check passes, and how far its rest alone can be followed.
#include "analysis/judge/view.h"
#include "analysis/range/range.h"
#include "analysis/sweep/tracer.h"
#include "analysis/vary.h"

#include <stdlib.h>

enum { MOST_STEPS = 5000, NEWTON_ITERATIONS = 20 };

/// With more params than this, each gets less of the work.
static const double MOST_AT_FULL_EFFORT = 3;
/// A population under this share of its size is gone, and a response under it is none.
static const double FAINT = 1e-6;
/// As shares of the way from the value: how closely an edge of the rest is found, and how far short
/// of it a run can still be expected to show its fate.
static const double CLOSE = 1e-9, SHORT_OF_EDGE = 1e-4;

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
        if (fabs(e->point.z[i + 1]) < FAINT * s->scale[i] && fabs(t->before.z[i + 1]) > 0 &&
            poise_is_population(s, i))
            return poise_format(pool, "no %s left", poise_state_name(s->model, i));
    return "another rest takes over";
}

/// What the tracer does not watch for: a jump that keeps the run from the rest, or uneven frames
/// that grow. It solves for the rest from where the tracer's is, and returns NULL if all is well.
static const char *trouble_at(poise_pool *pool, const poise_view *view, const poise_tracer *t,
                              double at)
{
    POISE_SCRATCH(scratch);
    poise_system *s = t->system;
    poise_rest rest = poise_rest_new(scratch, s, t->rest.x);
    memcpy(rest.regime.pin, t->rest.regime.pin, s->n * sizeof *rest.regime.pin);
    poise_system_turn(s, &at);
    if (!(s->model->jump_count || s->longest_dt > s->shortest_dt) ||
        !poise_rest_solve(s, &rest, NULL, NEWTON_ITERATIONS))
        return NULL;
    const poise_jump *jump = poise_jump_at_rest(s, rest.x);
    if (jump && poise_judge_case(scratch, &view->runs, (poise_case){s->knobs, &at, 1},
                                 (poise_question){POISE_ASK(FATE), POISE_SEARCH_EFFORT})
                        ->ending.fate != POISE_SETTLES)
        return poise_format(pool, "the jump on line %d keeps it from its rest", jump->where.line);
    int count;
    poise_linear *sides = poise_linearise_sides(scratch, s, &rest, &count);
    return s->longest_dt > s->shortest_dt && sides->stability == POISE_STABLE &&
                   poise_judge_near_rest(s, &rest, sides, count).standing == POISE_MISSED
               ? "uneven frames turn unstable"
               : NULL;
}

/// Follows the rest one way until it stops being safe. Returns where.
static double find_edge(poise_pool *pool, const poise_view *view, poise_tracer *t,
                        const char **reason, bool *fails)
{
    poise_system *s = t->system;
    const double value = t->here.z[0];
    const char *border = "a threshold";
    const double way = t->here.tangent[0];
    double furthest = value;
    *fails = true;
    for (int steps = 0; steps < MOST_STEPS && poise_tracer_next(t); steps++) {
        const double end = t->event_count ? t->events->point.z[0] : t->here.z[0];
        poise_bracket b = {t->before.z[0], end - SHORT_OF_EDGE * (end - t->before.z[0]),
                           CLOSE * fabs(end - value)};
        if ((*reason = trouble_at(pool, view, t, b.bad))) {
            while (poise_bracket_next(&b))
                poise_bracket_take(&b, !trouble_at(pool, view, t, b.at));
            return b.good;
        }
        poise_tracer_visit(t, t->here.z);
        for (const poise_trace_event *e = t->events; e < t->events + t->event_count; e++) {
            if (e->type != POISE_BORDER || e->turns || t->here.linear.stability == POISE_UNSTABLE) {
                *reason = describe_event(pool, t, e);
                return e->point.z[0];
            }
            border = poise_tracer_describe_guard(pool, t, e->guard);
            furthest = e->point.z[0];
        }
        // Along a line of rests the tracer may come back with no turn to show for it.
        if ((t->here.z[0] - furthest) * copysign(1, way) < -FAINT * fabs(furthest - value)) {
            *reason = poise_format(pool, "the rest ends at %s", border);
            return furthest;
        }
        furthest = t->here.z[0];
    }
    const char *name = poise_state_name(s->model, t->culprit);
    *fails = t->end != POISE_TRACE_AT_END;
    if (t->end == POISE_TRACE_LEFT_RANGE)
        *reason = poise_format(pool,
                               fabs(t->rest.x[t->culprit]) < FAINT * s->scale[t->culprit] &&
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
        if (fabs(response) > fmax(fabs(m->response), FAINT)) {
            m->response = response;
            m->responder = i;
        }
    }
}

static void follow_rest(poise_pool *pool, const poise_view *view, const poise_system *shipped,
                        const poise_rest *anchor, poise_knob knob, poise_margin *m)
{
    POISE_SCRATCH(scratch);
    poise_system *s = poise_system_for(scratch, &view->rests, &knob, 1);
    const double far = POISE_FAR * (m->value != 0 ? fabs(m->value) : 1);
    poise_tracer *t =
        poise_tracer_new(scratch, s, 0, fmin(fmax(m->range_low, m->value - far), m->value),
                         fmax(fmin(m->range_high, m->value + far), m->value));
    t->watches_step = true;
    t->span = isfinite(m->range_high - m->range_low) ? 0 : 10 * far / POISE_FAR;
    const struct {
        double *end;
        const char **reason;
        bool *fails;
        double range, limit;
    } sides[] = {{&m->low, &m->low_reason, &m->low_fails, m->range_low, t->low},
                 {&m->high, &m->high_reason, &m->high_fails, m->range_high, t->high}};
    for (int k = 0; k < 2; k++) {
        poise_system_turn(s, &m->value);
        poise_rest rest = poise_rest_in(scratch, s, shipped, anchor);
        poise_rest_take_totals(s, &rest, s->start);
        if (poise_tracer_start(t, &rest, 2 * k - 1))
            note_response(m, t);
        const double edge = find_edge(pool, view, t, sides[k].reason, sides[k].fails);
        // An interval holds the shipped value, wherever the tracer strays.
        *sides[k].end = !*sides[k].fails && isinf(sides[k].range) ? sides[k].range
                        : isnan(edge)                             ? NAN
                                      : fmin(fmax(edge, fmin(m->value, sides[k].limit)),
                                             fmax(m->value, sides[k].limit));
    }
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
        const char *reason =
            poise_format(pool, "it can be farmed: %s", poise_recipe_words(scratch, f, &recipe));
        m->low_fails |= side < 0;
        m->high_fails |= side > 0;
        m->low_reason = side < 0 ? reason : m->low_reason;
        m->high_reason = side > 0 ? reason : m->high_reason;
    }
}

static poise_margin *whole_range(poise_pool *pool, const poise_amount *q)
{
    poise_margin m = {poise_format(pool, "%s", q->name), q->value, q->low, q->high,
                      .responder = -1};
    m.low = fmin(q->low, q->value);
    m.high = fmax(q->high, q->value);
    m.low_reason = m.high_reason = "the end of its range";
    m.goal_ends[0] = m.goal_ends[1] = NAN;
    return POISE_CLONE(pool, &m, 1);
}

static void without_rest(poise_margin *m, const char *reason)
{
    m->low = m->high = NAN;
    m->low_reason = m->high_reason = reason;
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
    poise_linear *sides = poise_linearise_sides(scratch, s, anchor, &count);
    if (sides->stability != POISE_STABLE)
        return "its rest is not clearly stable at the shipped values";
    poise_rest rest = poise_rest_clone(scratch, s, anchor);
    if (!poise_rest_in_range(s, &rest))
        return "at the shipped values it settles outside the states' ranges";
    return poise_judge_near_rest(s, anchor, sides, count).standing != POISE_MISSED
               ? NULL
               : "the shipped step is already unstable; 'poise check' says what mends it";
}

static void survey_params(poise_pool *pool, const poise_request *request, poise_margins_result *out)
{
    POISE_SCRATCH(scratch);
    poise_hunt *hunts = POISE_NEW(scratch, poise_hunt, out->count);
    for (int k = 0; k < out->count; k++) {
        const poise_margin *m = out->items[k];
        const poise_knob knob = poise_knob_named(request->model, m->name);
        hunts[k] = (poise_hunt){NULL,
                                request,
                                knob,
                                poise_scale_of(request->model->params[knob.index].shipped),
                                fmin(1, sqrt(MOST_AT_FULL_EFFORT / out->count)),
                                .hints = {{m->low_fails ? m->low : NAN, m->low_reason},
                                          {m->high_fails ? m->high : NAN, m->high_reason}}};
    }
    poise_survey *const *surveys = poise_make_surveys(pool, hunts, out->count);
    for (int k = 0; k < out->count; k++) {
        poise_margin *m = out->items[k];
        const poise_knob_band *own = &(m->survey = surveys[k])->bands[surveys[k]->own];
        if (out->failing)
            continue;
        m->goal_ends[0] = own->low;
        m->goal_ends[1] = own->high;
        m->goal_reasons[0] = surveys[k]->own ? own[-1].reasons[1] : NULL;
        m->goal_reasons[1] =
            surveys[k]->own + 1 < surveys[k]->band_count ? own[1].reasons[0] : NULL;
    }
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = request->model;
    poise_margins_result *out = result;
    const poise_view view = poise_view_of(scratch, request, NULL, 0, pool, &out->calendar);
    const poise_judgement *j = poise_judge_case(scratch, request, (poise_case){0},
                                                (poise_question){POISE_ASK_ALL, POISE_FULL_EFFORT});
    out->failing =
        j->verdict == POISE_PASS
            ? NULL
            : poise_format(pool, "%s%s", j->verdict == POISE_FAIL || j->fault ? "" : "undecided: ",
                           poise_why_not(scratch, j));
    poise_system *s = poise_system_for(scratch, &view.rests, NULL, 0),
                 *ran = poise_system_for(scratch, &view.runs, NULL, 0);
    poise_rest anchor;
    if (j->exploit.recipe.count) {
        out->unsafe = poise_format(pool, "at the shipped values %s", out->failing);
    } else if (!view.has_rests) {
        out->unsafe = "it has no rest to follow";
    } else if (!model->idle) {
        const poise_outcome *o = poise_fate_of(scratch, ran, ran->start, POISE_FULL_EFFORT);
        out->unsafe =
            why_unsafe(pool, s, o, poise_anchor_in(scratch, s, ran, o, &anchor) ? &anchor : NULL);
    }
    const bool *priced = poise_params_in_actions(scratch, model, NULL);
    bool any = false;
    for (int i = 0; i < model->param_count; i++) {
        const poise_amount *q = &model->params[i].shipped;
        const poise_knob knob = {POISE_KNOB_PARAM, i};
        if ((isinf(q->low) && isinf(q->high)) || q->low == q->high)
            continue;
        any = true;
        POISE_SCRATCH(pass);
        poise_margin *m = whole_range(pool, q);
        POISE_PUSH(pool, out->items, out->count, m);
        const poise_view own =
            out->unsafe ? view : poise_view_of(pass, request, &knob, 1, pass, &(poise_calendar){0});
        if (out->unsafe || !own.has_rests)
            without_rest(m, "there is no rest to follow");
        else if (!model->idle)
            follow_rest(pool, &view, s, &anchor, knob, m);
        if (!out->unsafe && priced[i])
            mind_actions(pool, request, i, m);
        poise_progress(0.3 * (i + 1) / model->param_count);
    }
    survey_params(pool, request, out);
    out->unsafe = any ? out->unsafe
                  : model->workbook.is_model
                      ? "no input has a range; give its cell a data validation, or write 'param "
                        "NAME in [LO, HI]' in a sheet named Poise"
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
