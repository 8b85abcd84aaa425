// One step of a flow as a Taylor series with Lagrange's remainder. If the last derivative, over the
// series and a pad around it, adds less than that pad, then the run stays in there (Corliss and
// Rihm, 1996).
#include "analysis/proof/flow.h"

enum { MOST_TRIES = 12, DEEPEST = 14, SHALLOWEST = 2 };
enum { PRODUCT, SHARE, AFTER };

/// Of the step that the error seems to allow; and the most by which a step may shrink and grow.
static const double CAUTION = 0.8, SHRINK = 0.2, GROW = 4;
/// A step is looked into until what it may hide is under this many times the tolerance, or this
/// share of what the box itself leaves open.
static const double LOOSER = 10, OF_WIDTH = 0.25;

static poise_form *term(const poise_tube *tube, int order, int state)
{
    return &((flow *)tube->own)->terms[(order - 1) * tube->box->system->n + state];
}

void poise_look_inside(poise_tube *tube, const poise_form *after)
{
    const flow *own = tube->own;
    const int n = tube->box->system->n;
    poise_forms *f = tube->forms;
    poise_form *sum = &own->spare[PRODUCT];
    f->outward = true;
    for (int i = 0; i < n; i++) {
        POISE_FORM(f, MUL, sum, term(tube, POISE_TAYLOR_ORDER, i), after);
        for (int order = POISE_TAYLOR_ORDER - 1; order > 0; order--) {
            POISE_FORM(f, ADD, sum, sum, term(tube, order, i));
            POISE_FORM(f, MUL, sum, sum, after);
        }
        POISE_FORM(f, ADD, &own->inside[i], &tube->x[i], sum);
    }
    POISE_FORM(f, ADD, &own->inside[n], tube->t, after);
    f->outward = false;
}

static void take_terms(poise_tube *tube, const poise_form_tape *tape, poise_form *const *input,
                       int first, int last)
{
    const int n = tube->box->system->n;
    poise_forms *f = tube->forms;
    poise_form *factorial = &((flow *)tube->own)->spare[SHARE];
    f->outward = true;
    poise_form_tape_run(f, tape, input);
    for (int order = first; order <= last; order++) {
        poise_form_set(f, factorial, poise_point(round(tgamma(order + 1))));
        for (int i = 0; i < n; i++) {
            const poise_form *derivative = poise_form_output(tape, (order - first) * n + i);
            if (poise_form_is(derivative, 0) && !derivative->sloped)
                poise_form_copy(f, term(tube, order, i), derivative);
            else
                POISE_FORM(f, DIV, term(tube, order, i), derivative, factorial);
        }
    }
    f->outward = false;
}

/// A state that nothing has moved so far gets none, so that it can stay exactly where it is.
static double pad_of(const poise_tube *tube, int i, bool all)
{
    bool still = !all;
    for (int order = 1; order < POISE_TAYLOR_ORDER; order++)
        still &= poise_form_is(term(tube, order, i), 0) && !term(tube, order, i)->sloped;
    return still ? 0
                 : tube->box->tolerance * fmax(tube->size[i], poise_magnitude(tube->x[i].range));
}

/// The most that the remainder adds to a state over that time, as a share of its pad.
static double try_length(poise_tube *tube, double length, bool pads_all)
{
    flow *own = tube->own;
    const int n = tube->box->system->n;
    poise_forms *f = tube->forms;
    poise_form *pad = &own->spare[SHARE];
    for (int i = 0; i < n; i++)
        poise_form_set(f, term(tube, POISE_TAYLOR_ORDER, i), poise_point(0));
    poise_form_set_symbol(f, &own->spare[AFTER], (poise_interval){0, length},
                          tube->box->time_symbol);
    poise_look_inside(tube, &own->spare[AFTER]);
    for (int i = 0; i < n; i++) {
        const double size = pad_of(tube, i, pads_all);
        poise_form_set(f, pad, (poise_interval){-size, size});
        pad->sloped = f->slopes && size > 0;
        for (int j = 0; j < f->slopes; j++)
            pad->slope[j] = pad->range;
        POISE_FORM(f, ADD, &own->inside[i], &own->inside[i], pad);
    }
    take_terms(tube, &own->remainder, own->inside_input, POISE_TAYLOR_ORDER, POISE_TAYLOR_ORDER);
    double worst = 0;
    for (int i = 0; i < n; i++) {
        poise_form *last = term(tube, POISE_TAYLOR_ORDER, i);
        // It is of some moment in the step, and not of the one that a later look asks for.
        poise_form_forget(f, last, tube->box->time_symbol, f->symbols);
        double most = poise_magnitude(last->range);
        for (int j = 0; j < f->slopes && last->sloped; j++)
            most = fmax(most, poise_magnitude(last->slope[j]));
        if (most > 0)
            worst = fmax(worst, most * pow(length, POISE_TAYLOR_ORDER) / pad_of(tube, i, pads_all));
    }
    return worst;
}

double poise_expand(poise_tube *tube, double longest)
{
    flow *own = tube->own;
    take_terms(tube, &own->series, tube->input, 1, POISE_TAYLOR_ORDER - 1);
    for (int k = 0; k < (POISE_TAYLOR_ORDER - 1) * tube->box->system->n; k++)
        if (!poise_is_bounded(&own->terms[k]))
            return 0;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const double length = fmin(own->step, longest), share = try_length(tube, length, tries),
                     factor =
                         fmin(fmax(CAUTION * pow(share, -1.0 / POISE_TAYLOR_ORDER), SHRINK), GROW);
        own->step = length < own->step && factor > 1 ? own->step : length * factor;
        if (share < 1)
            return length;
    }
    return 0;
}

static void run_subjects(poise_tube *tube, const poise_form *length, poise_interval part)
{
    const flow *own = tube->own;
    poise_form *after = &own->spare[AFTER];
    poise_form_set_symbol(tube->forms, after, part, tube->box->time_symbol);
    POISE_FORM(tube->forms, MUL, after, after, length);
    poise_look_inside(tube, after);
    poise_form_tape_run(tube->forms, &tube->subjects, own->inside_input);
}

/// Whether that subject, over a part of the step, may hide more than is known of it at a moment.
static bool hides_much(const poise_tube *tube, int k, int depth)
{
    const poise_form *over = poise_form_output(&tube->subjects, k);
    const poise_record *seen = &tube->record[k];
    const poise_interval t = ((flow *)tube->own)->inside[tube->box->system->n].range;
    const double width = seen->last.high - seen->last.low,
                 allowed =
                     OF_WIDTH * width + LOOSER * tube->box->tolerance * poise_magnitude(seen->last);
    switch (tube->box->system->model->measures[k].kind) {
    case POISE_MEASURE_LOWEST: return over->range.low < seen->lowest.low - allowed;
    case POISE_MEASURE_HIGHEST: return over->range.high > seen->highest.high + allowed;
    case POISE_MEASURE_MEAN: return over->error > width + allowed && depth < DEEPEST / 2;
    case POISE_MEASURE_FIRST:
    case POISE_MEASURE_EVER:
        return !poise_is_exact(over) && t.low < seen->first.high &&
               (width == 0 || depth < SHALLOWEST);
    default: return false;
    }
}

static bool observe_moment(poise_tube *tube, const poise_form *length, double share)
{
    run_subjects(tube, length, poise_point(share));
    for (int k = 0; k < tube->subjects.tape->output_count; k++)
        tube->record[k].last = poise_form_output(&tube->subjects, k)->range;
    return poise_tube_record(tube, ((flow *)tube->own)->inside[tube->box->system->n].range);
}

static bool observe_part(poise_tube *tube, const poise_form *length, poise_interval part, int depth)
{
    const int count = tube->subjects.tape->output_count, symbol = tube->box->time_symbol;
    bool halved = false;
    run_subjects(tube, length, part);
    for (int k = 0; k < count && depth < DEEPEST; k++)
        halved |= hides_much(tube, k, depth);
    const double middle = poise_middle(part);
    if (halved)
        return observe_moment(tube, length, middle) &&
               observe_part(tube, length, (poise_interval){part.low, middle}, depth + 1) &&
               observe_part(tube, length, (poise_interval){middle, part.high}, depth + 1);
    for (int k = 0; k < count; k++) {
        // What goes evenly with the time adds nothing to the mean.
        const poise_form *v = poise_form_output(&tube->subjects, k);
        const double reach = v->spread - fabs(v->part[symbol]) + v->error + DBL_EPSILON * v->spread;
        const poise_interval mean =
            poise_intersect(v->range, poise_outward(v->centre - reach, v->centre + reach));
        tube->record[k].integral = poise_interval_add(
            tube->record[k].integral,
            poise_interval_mul(
                mean, poise_interval_mul(length->range, poise_point(part.high - part.low))));
    }
    return poise_tube_record(tube, ((flow *)tube->own)->inside[tube->box->system->n].range);
}

bool poise_observe_step(poise_tube *tube, const poise_form *length)
{
    bool along = false;
    const poise_model *model = tube->box->system->model;
    for (int k = 0; k < model->measure_count; k++)
        along |= tube->box->counts[k] && model->measures[k].kind != POISE_MEASURE_FINAL;
    // A trap's ball is kept for every later time, and not only for the end.
    return !tube->records || !(along || tube->forms->slopes) ||
           (observe_moment(tube, length, 1) &&
            observe_part(tube, length, (poise_interval){0, 1}, 0));
}
