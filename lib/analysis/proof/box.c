// What follows the knobs, over a box of them.
#include "analysis/measure/reading.h"
#include "analysis/proof/tube.h"
#include "analysis/step/step.h"

/// Further knobs are plain intervals.
enum { MOST_KNOB_SYMBOLS = 10 };
enum { DT, UNTIL, WRITTEN_DT, SHORTEST_DT, LONGEST_DT, TIMES };

/// A flow is followed to this share of the box's width, but no closer than the judge's own solver.
static const double ACCURACY = 1e-3, FINEST_TOLERANCE = 1e-9;

/// An overflow is the fate of a run, and no fault, once a state is this many times its size.
static const double LARGE = 1e3;

static poise_tape *fixed_tape(poise_pool *pool, poise_system *s)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    int *roots = POISE_CLONE(scratch,
                             ((int[]){model->step, model->until, model->written_step,
                                      model->shortest_step, model->longest_step}),
                             TIMES),
        count = TIMES;
    for (int i = 0; i < s->width - 1; i++) {
        POISE_PUSH(scratch, roots, count, model->states[i].value);
        POISE_PUSH(scratch, roots, count, model->states[i].low);
        POISE_PUSH(scratch, roots, count, model->states[i].high);
    }
    for (int j = 0; j < model->jump_count; j++)
        POISE_PUSH(scratch, roots, count,
                   model->jumps[j].kind == POISE_WHEN ? POISE_ONE : model->jumps[j].trigger);
    for (int k = 0; k < model->lag_count; k++)
        POISE_PUSH(scratch, roots, count, model->lags[k].time);
    for (int k = 0; k < model->rule_count; k++)
        POISE_PUSH(scratch, roots, count, model->rules[k].node);
    return poise_system_tape(pool, s, roots, count);
}

int *poise_box_roots(poise_pool *pool, const poise_box *box, int *count)
{
    const poise_system *s = box->system;
    const poise_model *model = s->model;
    *count = s->frame ? s->width : s->n;
    int *roots = POISE_CLONE(pool, s->frame ? s->frame : s->change, *count);
    for (int j = 0; j < model->jump_count; j++)
        for (int i = -1; i < s->width; i++)
            POISE_PUSH(pool, roots, *count,
                       s->image[i < 0 ? model->jumps[j].trigger : model->jumps[j].body.next[i]]);
    for (int k = 0; k < model->measure_count; k++)
        if (box->counts[k])
            POISE_PUSH(pool, roots, *count, s->image[model->measures[k].subject]);
    return roots;
}

poise_box *poise_box_new(poise_pool *pool, poise_system *s)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    poise_box *box = POISE_NEW(pool, poise_box, 1);
    box->system = s;
    box->first_state_symbol = (int)fmin(s->knob_count, MOST_KNOB_SYMBOLS);
    box->state_symbols = s->width <= POISE_MOST_STATE_SYMBOLS ? s->width : 0;
    box->time_symbol = box->first_state_symbol + box->state_symbols;
    box->forms = poise_forms_new(pool, box->time_symbol + 1,
                                 s->width <= POISE_MOST_TRAPPED ? s->width - 1 : 0);
    box->knobs = poise_form_array(pool, box->forms, s->knob_count);
    box->inputs = poise_form_array(pool, box->forms, s->input_count);
    box->dt = &box->inputs[poise_step_input(model)];
    for (int k = 0; k < s->switch_count; k++)
        poise_form_set(box->forms, &box->inputs[s->level_input + k], poise_point(NAN));
    box->start = POISE_NEW(pool, const poise_form *, s->width);
    box->low = POISE_NEW(pool, const poise_form *, s->width);
    box->high = POISE_NEW(pool, const poise_form *, s->width);
    box->jump_times = POISE_NEW(pool, const poise_form *, model->jump_count);
    box->lag_times = POISE_NEW(pool, const poise_form *, model->lag_count);
    box->influence = poise_vector(pool, s->knob_count);
    box->fixed = poise_form_tape_new(pool, box->forms, fixed_tape(pool, s));
    box->counts = POISE_NEW(pool, bool, model->measure_count);
    for (int goal = 0; goal < model->requirement_count; goal++)
        for (const int *k = poise_measures_in(scratch, s, goal); *k >= 0; k++)
            box->counts[*k] = model->measures[*k].kind >= POISE_MEASURE_FINAL &&
                              model->measures[*k].kind <= POISE_MEASURE_SWING;
    const int stop = poise_stop_input(model), goes_on = poise_input(s->graph, stop);
    box->may_stop = s->frame && s->frame[stop] != goes_on;
    for (int j = 0; j < model->jump_count; j++)
        box->may_stop |= s->image[model->jumps[j].body.next[stop]] != goes_on;
    int count;
    const int *roots = poise_box_roots(scratch, box, &count);
    box->everything =
        poise_form_tape_new(pool, box->forms, poise_tape_new(pool, s->graph, roots, count));
    return box;
}

poise_form **poise_box_inputs(poise_pool *pool, const poise_box *box)
{
    poise_form **input = POISE_NEW(pool, poise_form *, box->system->input_count);
    for (int i = 0; i < box->system->input_count; i++)
        input[i] = &box->inputs[i];
    return input;
}

/// A step that is moved out of its range takes the range along, so both must be one number.
static bool set_step(poise_box *box, double rate)
{
    const poise_form *written = poise_form_output(&box->fixed, WRITTEN_DT),
                     *shortest = poise_form_output(&box->fixed, SHORTEST_DT),
                     *longest = poise_form_output(&box->fixed, LONGEST_DT);
    const bool uneven = !poise_form_is(longest, 0);
    box->shortest_dt = shortest->range.low;
    box->longest_dt = longest->range.low;
    for (int moved = 0; moved < 1 + (rate > 0); moved++) {
        const double from = moved ? box->dt->range.low : written->range.low;
        if (uneven && !poise_is_exact(box->dt))
            return false;
        if (moved)
            poise_form_set(box->forms, box->dt, poise_point(poise_step_of_rate(rate)));
        const double dt = box->dt->range.low;
        const double stretch =
            uneven && (dt < box->shortest_dt || dt > box->longest_dt) ? dt / from : 1;
        box->shortest_dt *= stretch;
        box->longest_dt *= stretch;
    }
    return poise_is_exact(written) && poise_is_exact(shortest) && poise_is_exact(longest) &&
           (!box->system->method || box->dt->range.low > 0);
}

bool poise_box_set(poise_box *box, const poise_interval *ends, double fineness, double rate)
{
    POISE_SCRATCH(scratch);
    poise_system *s = box->system;
    const poise_model *model = s->model;
    poise_forms *f = box->forms;
    f->slopes = 0;
    f->outward = false;
    box->tolerance = fmax(FINEST_TOLERANCE, ACCURACY * fineness);
    for (int k = 0; k < s->knob_count; k++) {
        box->influence[k] = 0;
        if (k < box->first_state_symbol)
            poise_form_set_symbol(f, &box->knobs[k], ends[k], k);
        else
            poise_form_set(f, &box->knobs[k], ends[k]);
        if (s->knobs[k].kind == POISE_KNOB_PARAM)
            poise_form_copy(f, &box->inputs[poise_param_input(model, s->knobs[k].index)],
                            &box->knobs[k]);
    }
    poise_form_tape_run(f, &box->fixed, poise_box_inputs(scratch, box));
    int next = TIMES;
    bool sound = true;
    for (int i = 0; i < box->fixed.tape->output_count; i++)
        sound &= !poise_form_output(&box->fixed, i)->doubtful;
    for (int i = 0; i < s->width - 1; i++) {
        box->start[i] = poise_form_output(&box->fixed, next++);
        box->low[i] = poise_form_output(&box->fixed, next++);
        box->high[i] = poise_form_output(&box->fixed, next++);
    }
    for (int j = 0; j < model->jump_count; j++) {
        const double soonest =
            (box->jump_times[j] = poise_form_output(&box->fixed, next++))->range.low;
        sound &= soonest > 0 || (soonest == 0 && model->jumps[j].kind == POISE_AT);
    }
    for (int k = 0; k < model->lag_count; k++)
        box->lag_times[k] = poise_form_output(&box->fixed, next++);
    box->until = poise_form_output(&box->fixed, UNTIL);
    box->until = poise_form_is(box->until, 0) ? NULL : box->until;
    poise_form_copy(f, box->dt, poise_form_output(&box->fixed, DT));
    for (int k = 0; k < s->knob_count; k++) {
        if (s->knobs[k].kind == POISE_KNOB_STEP)
            poise_form_copy(f, box->dt, &box->knobs[k]);
        if (s->knobs[k].kind == POISE_KNOB_START)
            box->start[s->knobs[k].index] = &box->knobs[k];
    }
    return sound && (!box->until || box->until->range.low > 0) && set_step(box, rate);
}

static bool is_defined_within(poise_box *box, double times_size)
{
    POISE_SCRATCH(scratch);
    const poise_system *s = box->system;
    for (int i = 0; i < s->width - 1; i++) {
        const double reach =
            times_size * fmax(poise_magnitude(box->start[i]->range), i < s->n ? s->scale[i] : 1);
        poise_form_set(box->forms, &box->inputs[i], (poise_interval){-reach, reach});
    }
    poise_form_set(box->forms, &box->inputs[s->width],
                   (poise_interval){0, box->until ? box->until->range.high : sqrt(DBL_MAX)});
    box->forms->forgives_overflow = isinf(times_size);
    poise_form_tape_run(box->forms, &box->everything, poise_box_inputs(scratch, box));
    box->forms->forgives_overflow = false;
    bool defined = true;
    for (int k = 0; k < box->everything.tape->output_count; k++) {
        const poise_form *x = poise_form_output(&box->everything, k);
        defined &= isinf(times_size) ? !x->doubtful : poise_is_bounded(x);
    }
    return defined;
}

bool poise_box_is_harmless(poise_box *box)
{
    return is_defined_within(box, INFINITY) && is_defined_within(box, LARGE);
}
