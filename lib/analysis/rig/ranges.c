// A rig's verdict over the values of its knobs: margins, maps and tuning.
#include "analysis/rig/judge.h"

enum { MOST_CELLS = 10000, MOST_SHOWN = 400, MOST_RUNGS = 16 };

/// Passes over a joint that the map of a check may take.
static const double MAP_WORK = 1.5e8;
/// Margins go this many times up and down, and edges are found to this share; trials blur them
/// more.
static const double SPAN = 8, EDGE = 0.04, BLURRED_EDGE = 0.25;

typedef struct cases {
    const poise_court *court;
    poise_rig_question question;
    poise_rig_options *options;
    poise_rig_judgement *judged;
    int count;
} cases;

static void judge_each(void *context, poise_queue *queue)
{
    const cases *c = context;
    for (int64_t k; poise_queue_next(queue, &k);) {
        poise_progress((double)k / c->count);
        c->judged[k] = poise_judge_rig(c->court, &c->options[k], c->question);
    }
}

/// Cell (i, j) is `i * counts[1] + j`.
static poise_rig_judgement *judge_grid(poise_pool *pool, const poise_court *court,
                                       poise_rig_question question, const poise_rig_knob *knobs,
                                       double *const *values, const int *counts)
{
    const int count = counts[0] * counts[1];
    cases c = {court, question, POISE_NEW(pool, poise_rig_options, count),
               POISE_NEW(pool, poise_rig_judgement, count), count};
    for (int k = 0; k < count; k++)
        c.options[k] = poise_turn_knob(
            poise_turn_knob(court->rig->options, knobs[0], values[0][k / counts[1]]), knobs[1],
            values[1][k % counts[1]]);
    poise_parallel(poise_is_tried(court) ? 1 : court->options->threads, count, judge_each, &c);
    return c.judged;
}

poise_rig_map *poise_map_rig(poise_pool *pool, const poise_court *court)
{
    static const double rates[] = {0.5, 0.75, 1, 1.5, 2, 3, 4},
                        factors[] = {0.01, 0.03, 0.1, 0.3, 1, 3, 10};
    POISE_SCRATCH(scratch);
    poise_rig_map map = {POISE_CLONE(pool, rates, POISE_COUNT(rates)),
                         POISE_CLONE(pool, factors, POISE_COUNT(factors)), POISE_COUNT(rates),
                         POISE_COUNT(factors)};
    double work = 0;
    for (int k = 0; k < map.rate_count; k++) {
        work += map.factor_count * rates[k] *
                poise_trial_work(&court->rig->skeleton, court->setup.tick);
        map.rates[k] /= court->setup.frame;
    }
    if (work > MAP_WORK)
        return NULL;
    const poise_rig_judgement *judged =
        judge_grid(scratch, court, (poise_rig_question){.softness = true},
                   (poise_rig_knob[]){POISE_STIFFNESS, POISE_RATE},
                   (double *[]){map.factors, map.rates}, (int[]){map.factor_count, map.rate_count});
    map.cells = POISE_NEW(pool, enum poise_rig_cell, (size_t)map.rate_count * map.factor_count);
    for (int k = 0; k < map.rate_count * map.factor_count; k++)
        map.cells[k] = judged[k].verdict != POISE_PASS ? POISE_CELL_FAILS
                       : judged[k].soft                ? POISE_CELL_SOFT
                                                       : POISE_CELL_HOLDS;
    return POISE_CLONE(pool, &map, 1);
}

typedef struct map_order {
    const poise_rig *rig;
    const poise_axis *axes;
} map_order;

static double *axis_values(poise_pool *pool, poise_amount q, const poise_axis *axis)
{
    double *values = poise_vector(pool, axis->count);
    if (!(fmin(axis->from, axis->to) > 0 && isfinite(axis->from + axis->to) &&
          (!q.whole || fmin(axis->from, axis->to) >= 1)))
        POISE_REFUSE("both ends of '%s' must be %s", axis->name, q.whole ? "1 or more" : "above 0");
    for (int k = 0; k < axis->count; k++) {
        values[k] = axis->from + (axis->to - axis->from) * k / fmax(axis->count - 1, 1);
        values[k] = q.whole ? round(fmin(values[k], 1e6)) : values[k];
    }
    return values;
}

static void map(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const map_order *order = request->argument;
    const poise_options *options = &request->options;
    const poise_court court = poise_open_court(scratch, order->rig, options);
    poise_map_result *out = result;
    poise_rig_knob knobs[2];
    double *values[2];
    *out = (poise_map_result){
        .verdict = true, .classes = {POISE_CLASS_PASS, POISE_CLASS_FAIL, POISE_UNDECIDED}, 3};
    if (options->fate || options->edges || options->colour)
        POISE_REFUSE(
            "a rig's map has only verdicts, so it takes none of --fate, --edges and --color");
    for (int k = 0; k < 2; k++) {
        const poise_axis *axis = &order->axes[k];
        const poise_amount q =
            poise_rig_knob_of(&court, knobs[k] = poise_rig_knob_named(&court, axis->name));
        if (axis->count < 1 || axis->count > MOST_SHOWN ||
            (double)order->axes[0].count * order->axes[1].count > MOST_CELLS)
            POISE_REFUSE("the limit for a rig's map is %d cells, and %d a side", MOST_CELLS,
                         MOST_SHOWN);
        values[k] = axis_values(scratch, q, axis);
        out->axes[k] = (poise_axis){q.name, axis->from, axis->to, out->shown[k] = axis->count};
        out->shipped[k] = q.value;
    }
    if (knobs[0] == knobs[1])
        POISE_REFUSE("the two axes are the same");
    const poise_rig_judgement *judged =
        judge_grid(scratch, &court, (poise_rig_question){0}, knobs, values, out->shown);
    out->cells = POISE_NEW(pool, poise_map_cell, (size_t)out->shown[0] * out->shown[1]);
    for (int k = 0; k < out->shown[0] * out->shown[1]; k++) {
        const int kind = out->classes[judged[k].verdict];
        bool goes_on = true;
        out->cells[k] = (poise_map_cell){(unsigned char)kind, .value = NAN};
        out->counts[kind]++;
        if (options->on_cell)
            POISE_CALL_HOST(goes_on =
                                options->on_cell(options->context, values[0][k / out->shown[1]],
                                                 values[1][k % out->shown[1]],
                                                 poise_map_class_name(false, kind), false, NAN));
        if (!goes_on)
            poise_cancelled();
    }
    out->sound = out->counts[POISE_CLASS_PASS];
}

poise_map_result *poise_rig_verdicts(const poise_rig *rig, const poise_axis *axes,
                                     const poise_options *options, poise_error *error)
{
    return poise_answer(map, sizeof(poise_map_result), NULL, options, &(map_order){rig, axes},
                        error);
}

typedef struct survey {
    const poise_court *court;
    poise_rig_knob knob;
    poise_amount range;
    poise_rig_judgement shipped;
    poise_survey *out;
} survey;

static poise_rig_judgement judge_at(const survey *s, double value)
{
    const poise_rig_options with = poise_turn_knob(s->court->rig->options, s->knob, value);
    s->out->tried++;
    return value == s->range.value ? s->shipped
                                   : poise_judge_rig(s->court, &with, (poise_rig_question){0});
}

static void extend(poise_pool *pool, const survey *s, double value, poise_rig_judgement j)
{
    poise_survey *out = s->out;
    const char *why = j.verdict == POISE_PASS ? NULL : poise_rig_fault(j.ruling);
    if (!out->band_count || out->bands[out->band_count - 1].verdict != j.verdict)
        POISE_PUSH(pool, out->bands, out->band_count,
                   (poise_knob_band){value, value, j.verdict, .reasons = {why}});
    out->bands[out->band_count - 1].high = value;
    out->bands[out->band_count - 1].reasons[1] = why;
    out->own = value == s->range.value ? out->band_count - 1 : out->own;
}

/// Adds the bands up to `to`, by halving while the verdicts at the two ends differ.
static void fill_up_to(poise_pool *pool, const survey *s, double to, poise_rig_judgement there)
{
    const poise_knob_band last = s->out->bands[s->out->band_count - 1];
    const double middle = s->range.whole ? round(sqrt(last.high * to))
                                         : poise_round_toward(sqrt(last.high * to), 3, 0);
    if (last.verdict == there.verdict || !(last.high < middle && middle < to) ||
        to / last.high < 1 + (poise_is_tried(s->court) ? BLURRED_EDGE : EDGE)) {
        extend(pool, s, to, there);
        return;
    }
    fill_up_to(pool, s, middle, judge_at(s, middle));
    fill_up_to(pool, s, to, there);
}

static poise_margin margin_of(poise_pool *pool, survey s)
{
    const poise_amount q = s.range;
    const double up = s.shipped.verdict == POISE_PASS && poise_is_tried(s.court) ? 2 : SPAN,
                 low = fmax(q.low, q.value / SPAN),
                 high = s.knob == POISE_MASSES ? q.high : fmin(q.high, q.value * up),
                 rung = fmax(2, pow(high / low, 1.0 / MOST_RUNGS));
    *(s.out = POISE_NEW(pool, poise_survey, 1)) =
        (poise_survey){q.name, q.value, .barrier = "a rig is judged by running it"};
    for (int k = (int)floor(log(low / q.value) / log(rung));
         !s.out->band_count || s.out->bands[s.out->band_count - 1].high < high; k++) {
        const double exact = fmin(fmax(q.value * pow(rung, k), low), high),
                     value = q.whole ? ceil(exact - 1e-9) : exact;
        if (!s.out->band_count)
            extend(pool, &s, value, judge_at(&s, value));
        else if (value > s.out->bands[s.out->band_count - 1].high)
            fill_up_to(pool, &s, value, judge_at(&s, value));
    }
    const poise_knob_band *own = &s.out->bands[s.out->own];
    const bool passes = own->verdict == POISE_PASS;
    return (poise_margin){q.name,
                          q.value,
                          s.out->bands->low,
                          high,
                          NAN,
                          NAN,
                          .response = NAN,
                          -1,
                          {passes ? own->low : NAN, passes ? own->high : NAN},
                          {passes && s.out->own ? own[-1].reasons[1] : NULL,
                           passes && s.out->own + 1 < s.out->band_count ? own[1].reasons[0] : NULL},
                          s.out};
}

/// How many times it may shrink or grow.
static double room_of(const poise_margin *m)
{
    return fmin(m->goal_reasons[0] ? m->value / m->goal_ends[0] : INFINITY,
                m->goal_reasons[1] ? m->goal_ends[1] / m->value : INFINITY);
}

static void margins(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const poise_court court = poise_open_court(scratch, request->argument, &request->options);
    const poise_rig_judgement shipped =
        poise_judge_rig(&court, &court.rig->options, (poise_rig_question){0});
    poise_margins_result *out = result;
    out->unsafe = "a rig has none of its own";
    out->failing = shipped.verdict == POISE_PASS ? NULL : poise_rig_fault(shipped.ruling);
    for (poise_rig_knob knob = 0; knob < POISE_RIG_KNOBS; knob++) {
        const poise_amount q = poise_rig_knob_of(&court, knob);
        poise_progress((double)knob / POISE_RIG_KNOBS);
        if (!(q.low < q.high) || (knob == POISE_SUBSTEPS && q.value == 1) ||
            (knob == POISE_MASSES && !out->failing))
            continue;
        const poise_margin m = margin_of(pool, (survey){&court, knob, q, shipped});
        POISE_PUSH(pool, out->items, out->count, NULL);
        int at = out->count - 1;
        for (; at && room_of(out->items[at - 1]) > room_of(&m); at--)
            out->items[at] = out->items[at - 1];
        out->items[at] = POISE_CLONE(pool, &m, 1);
    }
}

poise_margins_result *poise_rig_margins(const poise_rig *rig, const poise_options *options,
                                        poise_error *error)
{
    return poise_answer(margins, sizeof(poise_margins_result), NULL, options, rig, error);
}

static void tune(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_options options = request->options;
    options.no_remedies = true;
    options.traced = false;
    poise_court court = poise_open_court(scratch, request->argument, &options);
    poise_rig_result found = {0};
    poise_tune_result *out = result;
    unsigned knobs = options.vary_count ? 0 : ~0U;
    for (int k = 0; k < options.vary_count; k++)
        knobs |= 1U << poise_rig_knob_named(&court, options.vary[k]);
    poise_check_in_court(scratch, &court, &found);
    if (found.verdict == POISE_FAIL)
        poise_search_remedies(scratch, &court, knobs, &found);
    *out = (poise_tune_result){found.verdict == POISE_PASS || found.remedy_count,
                               .objective_before = NAN, NAN};
    out->fault = out->met ? NULL : poise_rig_fault(poise_overall(found.rulings));
    const poise_remedy *best = found.remedy_count ? *found.remedies : &(poise_remedy){0};
    out->params = POISE_NEW(pool, poise_value, best->apart_count + 1);
    out->before = POISE_NEW(pool, poise_value, best->apart_count + 1);
    for (int k = 0; k < best->apart_count + !!best->param; k++, out->param_count++) {
        const bool is_pair = k < best->apart_count;
        out->params[k] = (poise_value){is_pair ? poise_format(pool, "no_collide %s", best->apart[k])
                                               : best->param,
                                       is_pair ? 1 : best->value};
        out->before[k] = (poise_value){
            out->params[k].name,
            is_pair || strcmp(best->param, "stabilise") == 0
                ? 0
                : poise_rig_knob_of(&court, poise_rig_knob_named(&court, best->param)).value};
    }
}

poise_tune_result *poise_rig_tune(const poise_rig *rig, const poise_options *options,
                                  poise_error *error)
{
    return poise_answer(tune, sizeof(poise_tune_result), NULL, options, rig, error);
}
