// Rolling runs: 64 at a time on the frame program, or one by one if they are accurate.
#include "analysis/chance/chance.h"

#include "integrate/ensemble.h"

#include <inttypes.h>
#include <stdio.h>

poise_dice poise_dice_of(const poise_system *mean, const poise_options *options, bool frames)
{
    if (!(mean->until > 0))
        POISE_REFUSE("runs with chance in them need an end; add an 'until' line, or --until");
    if (options->float32 || options->rate_count)
        POISE_REFUSE("%s does not take a model with chance",
                     options->float32 ? "--float32" : "--hz");
    if (options->runs < 0 || options->run < 0)
        POISE_REFUSE("a number of runs cannot be negative");
    return (poise_dice){mean, options, mean->is_map || (frames && mean->method)};
}

static double *knobs_of_run(poise_pool *pool, const poise_dice *d, int64_t run)
{
    double *values = poise_vector(pool, d->mean->knob_count + 1);
    poise_copy(values, d->mean->knob_values, d->mean->knob_count);
    values[d->mean->knob_count] = poise_draw_luck(d->options->seed, run);
    return values;
}

poise_system *poise_system_of_run(poise_pool *pool, const poise_dice *d, int64_t run)
{
    const poise_model *model = d->mean->model->dice;
    const int count = d->mean->knob_count;
    poise_knob *knobs = POISE_NEW(pool, poise_knob, count + 1);
    for (int k = 0; k <= count; k++)
        knobs[k] =
            k < count ? d->mean->knobs[k] : (poise_knob){POISE_KNOB_PARAM, model->param_count - 1};
    poise_system *s = poise_system_new(pool, model, knobs, count + 1, d->options);
    poise_system_turn(s, knobs_of_run(pool, d, run));
    return s;
}

poise_run_options poise_dice_run(const poise_dice *d, const poise_system *s)
{
    return (poise_run_options){d->frames ? s->method : POISE_NO_METHOD,
                               .max_jumps = d->options->max_jumps};
}

int poise_round_size(size_t row_length)
{
    enum { MOST_NUMBERS = 1 << 21, MOST_BATCHES = 512 };
    return POISE_LANES *
           (int)fmin(MOST_BATCHES,
                     1 + floor(MOST_NUMBERS / (POISE_LANES * ((double)row_length + 1))));
}

typedef struct order {
    const poise_dice *dice;
    int64_t first;
    int count, times, shown;
    size_t length; ///< Of a row.
    double *rows;
    double *work; ///< Of each batch.
    bool *broken; ///< Of each run.
} order;

typedef struct roller {
    const order *order;
    poise_system *system;
    poise_tape **subjects; ///< Of each statistic.
    poise_run *run;
    double *row, *measures;
    double work;
    int lanes, sampled;
} roller;

static double time_of(const roller *r, int sample)
{
    const int times = r->order->times;
    return sample + 1 < times ? r->system->until * sample / (times - 1) : r->system->until;
}

static void take_statistics(roller *r, double *row)
{
    poise_system *s = r->system;
    const int first = poise_measure_input(s->model, 0);
    poise_copy(s->input + first, r->measures, s->model->measure_count);
    for (int k = 0; k < s->model->measure_count; k++) {
        const poise_tape *tape = r->subjects[k];
        if (!tape)
            continue;
        poise_tape_run(r->subjects[k], s->input, &row[k]);
        for (int slot = tape->first_input; slot < tape->first_operation; slot++)
            row[k] = isnan(tape->value[slot]) ? NAN : row[k];
    }
}

static double measure_from(poise_measure_kind kind, double final, double lowest, double highest,
                           double mean, double first)
{
    const double values[] = {final,          lowest, highest, mean, isinf(first) ? NAN : first,
                             isfinite(first)};
    return kind >= POISE_MEASURE_FINAL && kind <= POISE_MEASURE_EVER
               ? values[kind - POISE_MEASURE_FINAL]
               : 0;
}

static void roll_one(void *context)
{
    POISE_SCRATCH(scratch);
    roller *r = context;
    poise_system *s = r->system;
    const order *o = r->order;
    const poise_run_options how = poise_dice_run(o->dice, s);
    if (!poise_all_finite(s->start, s->width))
        poise_fail_at_start(s);
    if (o->times) {
        r->run = r->run && poise_program_is_reusable(how.method) ? r->run
                                                                 : poise_run_new(s->pool, s, how);
        poise_run_restart(r->run, 0, s->start);
        for (int k = 0; k < o->times; k++) {
            poise_run_to(r->run, time_of(r, k));
            poise_copy(r->row + (size_t)k * o->shown, r->run->x, o->shown);
        }
        return;
    }
    const poise_measured m = poise_measure_run(
        scratch, s, &(poise_outcome){.how = how, .start = s->start},
        (poise_measure_options){POISE_FULL_EFFORT, s->until, .frame_ends = true, .untimed = true});
    r->work += m.work;
    if (m.failure.status)
        poise_fail_with(&m.failure);
    if (!m.whole)
        poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
                   "the run needs too many steps to reach its end");
    for (int k = 0, i = s->n; k < s->model->measure_count; k++, i++)
        r->measures[k] = measure_from(s->model->measures[k].kind, m.final[i], m.lowest[i],
                                      m.highest[i], m.mean[i], m.first[i]);
    take_statistics(r, r->row);
}

/// Each sample gets the state of the last frame that ends by its time.
static void sample_lanes(void *context, double next_frame, const poise_lanes *state)
{
    roller *r = context;
    const order *o = r->order;
    for (; r->sampled < o->times &&
           time_of(r, r->sampled) < next_frame - POISE_FRAME_LEEWAY * r->system->dt;
         r->sampled++)
        for (int lane = 0; lane < r->lanes; lane++)
            for (int i = 0; i < o->shown; i++)
                r->row[lane * o->length + (size_t)r->sampled * o->shown + i] = state[i][lane];
}

static void roll_lanes(roller *r, int first)
{
    POISE_SCRATCH(scratch);
    const order *o = r->order;
    poise_system *s = r->system;
    double *values = poise_vector(scratch, (size_t)r->lanes * s->knob_count);
    for (int lane = 0; lane < r->lanes; lane++) {
        double *own = &POISE_AT(values, s->knob_count, 0, lane);
        poise_copy(own, s->knob_values, s->knob_count);
        own[s->knob_count - 1] = poise_draw_luck(o->dice->options->seed, o->first + first + lane);
    }
    r->sampled = 0;
    const poise_ensemble *e =
        poise_watch_ensemble(scratch, s, 0, values, r->lanes, o->times ? sample_lanes : NULL, r);
    sample_lanes(r, INFINITY, (const poise_lanes *)e->state);
    r->work += e->work;
    for (int lane = 0; lane < r->lanes; lane++) {
        o->broken[first + lane] = e->broken[lane] != 0;
        for (int k = 0; k < s->model->measure_count; k++)
            r->measures[k] = e->values[k][lane];
        if (!o->times)
            take_statistics(r, r->row + lane * o->length);
    }
}

static roller roller_new(poise_pool *pool, const order *o, int64_t run)
{
    poise_system *s = poise_system_of_run(pool, o->dice, run);
    const poise_model *model = s->model;
    roller r = {o, s, POISE_NEW(pool, poise_tape *, model->measure_count),
                .measures = poise_vector(pool, model->measure_count)};
    for (int k = 0; k < model->measure_count; k++)
        if (model->measures[k].kind >= POISE_MEASURE_ODDS)
            r.subjects[k] = poise_system_tape(pool, s, &model->measures[k].subject, 1);
    return r;
}

static void work(void *context, poise_queue *queue)
{
    POISE_SCRATCH(scratch);
    const order *o = context;
    roller r = roller_new(scratch, o, 0);
    const bool batched = o->dice->frames && poise_ensemble_applies(r.system);
    for (int64_t batch; poise_queue_next(queue, &batch); o->work[batch] = r.work) {
        POISE_SCRATCH(pass);
        const int first = (int)batch * POISE_LANES;
        poise_error ignored;
        poise_keep_alive();
        r.lanes = o->count - first < POISE_LANES ? o->count - first : POISE_LANES;
        r.row = o->rows + first * o->length;
        r.work = 0;
        if (batched)
            roll_lanes(&r, first);
        for (int k = first; k < first + r.lanes && !batched; k++, r.row += o->length) {
            poise_system_turn(r.system, knobs_of_run(pass, o->dice, o->first + k));
            // Only the first that breaks is told of.
            if ((o->broken[k] = !poise_attempt(roll_one, &r, &ignored)))
                break;
        }
    }
}

/// Runs it again alone, to find the place and the time.
static _Noreturn void fail_in_run(const order *o, int k)
{
    POISE_SCRATCH(scratch);
    roller r = roller_new(scratch, o, o->first + k);
    r.row = o->rows;
    poise_error error = {POISE_NOT_FINITE, POISE_NOWHERE, "a measured value is not a number", ""},
                cause;
    error = poise_attempt(roll_one, &r, &cause) ? error : cause;
    snprintf(error.message, sizeof error.message, "%s",
             poise_format(scratch, "in run %" PRId64 ", %s", o->first + k, error.message));
    poise_fail_with(&error);
}

double poise_roll(const poise_dice *d, int64_t first, int count, int times, double *rows)
{
    POISE_SCRATCH(scratch);
    const int shown = d->mean->width - 1, batches = (count + POISE_LANES - 1) / POISE_LANES;
    order o = {d,
               first,
               count,
               times,
               shown,
               times ? (size_t)times * shown : (size_t)d->mean->model->dice->measure_count,
               rows,
               poise_vector(scratch, batches),
               POISE_NEW(scratch, bool, count)};
    double total = 0;
    poise_parallel(d->options->threads, batches, work, &o);
    for (int k = 0; k < count; k++)
        if (o.broken[k])
            fail_in_run(&o, k);
    for (int k = 0; k < batches; k++)
        total += o.work[k];
    return total;
}
