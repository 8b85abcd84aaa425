// Rolling runs: 64 at a time on the frame program where that can be done, and otherwise one by one.
#include "analysis/chance/chance.h"

#include "integrate/ensemble.h"

#include <inttypes.h>
#include <stdio.h>

/// What a run costs is judged from this much of one; and on lanes it is this many times cheaper.
static const double PILOT_WORK = 1e5, LANES_GAIN = 4;

poise_dice poise_dice_of(poise_system *mean, const poise_options *options, bool shipped)
{
    if (options->runs < 0 || options->run < 0)
        POISE_REFUSE("a number of runs cannot be negative");
    poise_run_options how =
        (shipped && mean->method) || (mean->model->is_typed && !poise_is_approximated(mean))
            ? poise_shipped(mean, options->float32)
            : poise_own_run(mean);
    how.max_jumps = options->max_jumps > 0 ? options->max_jumps : INT64_MAX;
    return (poise_dice){mean, options, how, mean->until};
}

static void knobs_of_run(const poise_dice *d, int64_t run, double *values)
{
    poise_copy(values, d->mean->knob_values, d->mean->knob_count);
    values[d->mean->knob_count] = poise_draw_luck(d->options->seed, run);
}

void poise_choose_run(poise_system *s, const poise_dice *d, int64_t run)
{
    knobs_of_run(d, run, s->knob_values);
    poise_system_turn(s, s->knob_values);
}

poise_system *poise_system_of_run(poise_pool *pool, const poise_dice *d, int64_t run)
{
    const poise_system *mean = d->mean;
    poise_model *model = POISE_NEW(pool, poise_model, 1);
    poise_model_derive(pool, model, mean->model->dice);
    model->method = mean->method;
    model->step = model->written_step = poise_constant(model->graph, mean->dt);
    model->shortest_step = poise_constant(model->graph, mean->shortest_dt);
    model->longest_step = poise_constant(model->graph, mean->longest_dt);
    model->until = poise_constant(model->graph, d->until);
    poise_knob *knobs = POISE_NEW(pool, poise_knob, mean->knob_count + 1);
    for (int k = 0; k <= mean->knob_count; k++)
        knobs[k] = k < mean->knob_count ? mean->knobs[k]
                                        : (poise_knob){POISE_KNOB_PARAM, model->param_count - 1};
    poise_system *s = poise_system_new(pool, model, knobs, mean->knob_count + 1, d->options);
    poise_choose_run(s, d, run);
    return s;
}

static void run_pilot(void *context)
{
    poise_run *run = context;
    while (run->work < PILOT_WORK && poise_run_next(run, run->system->until))
        ;
}

void poise_afford_runs(poise_dice *d, double work)
{
    POISE_SCRATCH(scratch);
    if (d->until == 0 || d->options->runs || d->mean->model->crowd ||
        (d->how.method && d->until / d->mean->dt * d->mean->model->graph->count < PILOT_WORK))
        return;
    poise_run *run = poise_run_new(scratch, poise_system_of_run(scratch, d, 0), d->how);
    poise_error ignored;
    const double most =
        poise_attempt(run_pilot, run, &ignored) && run->work >= PILOT_WORK
            ? run->t * work * (d->how.method && !d->mean->delay_count ? LANES_GAIN : 1) / run->work
            : INFINITY;
    d->cut = most > 0 && most < d->until;
    d->until = d->cut ? poise_round_toward(most, 2, -1) : d->until;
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
    poise_rolls *rolls;
    size_t length; ///< Of a row.
    double *work;  ///< Of each batch.
    bool *broken;  ///< Of each run.
    int batch;     ///< Runs.
} order;

typedef struct roller {
    const order *order;
    poise_system *system;
    poise_formula statistics;
    poise_reading *reading;
    poise_tape *columns; ///< NULL if the quantities are sampled.
    double *x;
    poise_run *run;
    int first, lanes; ///< The runs in hand, counting from the first of the order.
    int sampled;
    double work;
} roller;

static double *row_of(const roller *r, int lane)
{
    return r->order->rolls->rows + (r->first + lane) * r->order->length;
}

/// From the measures of the run, and its fate.
static void take_statistics(roller *r, int lane)
{
    const poise_model *model = r->system->model;
    poise_formula_run(&r->statistics, r->reading->measures);
    for (int k = 0; k < model->measure_count; k++) {
        const poise_known own = poise_formula_output(&r->statistics, k);
        row_of(r, lane)[k] =
            !own.open ? own.value
            : model->measures[k].kind == POISE_MEASURE_ODDS && poise_holds(own) == POISE_FAIL
                ? 0
                : POISE_STILL_OPEN;
    }
}

/// Without an `until`, a run that goes on has shown only bounds of its extremes. Its last value is
/// still a draw from where it ends, if the runs settle.
static void read_run(roller *r, int lane)
{
    const poise_rolls *rolls = r->order->rolls;
    poise_measured *m = &r->reading->measured;
    if (r->order->dice->cut && rolls->ends[r->first + lane] == POISE_RAN_ON && !m->stopped) {
        m->whole = m->timed = false;
        for (int i = 0; i < m->count; i++)
            m->final[i] = m->mean[i] = m->swing[i] = m->settling[i] = NAN;
    }
    if (rolls->fates) {
        const poise_run_fate *fate = &rolls->fates[r->first + lane];
        r->reading->ending = fate->ending;
        m->whole &= r->order->dice->mean->until > 0 || fate->over;
        for (int i = 0; i < m->count && !m->whole && fate->ending.fate != POISE_SETTLES; i++)
            m->final[i] = m->mean[i] = m->swing[i] = NAN;
    }
    poise_take_measures(r->system, r->reading, rolls->step_limit);
    take_statistics(r, lane);
}

static void take_sample(const roller *r, int lane, double t, const double *x)
{
    const int shown = r->order->rolls->shown;
    double *sample = row_of(r, lane) + (size_t)r->sampled * shown;
    if (r->columns)
        poise_tape_run(r->columns, poise_load(r->system, t, x, NULL), sample);
    else
        poise_copy(sample, x, shown);
}

static void sample_one(void *context)
{
    roller *r = context;
    const poise_rolls *rolls = r->order->rolls;
    for (; r->sampled < rolls->time_count; r->sampled++) {
        poise_run_to(r->run, rolls->times[r->sampled]);
        poise_run_look(r->run, r->columns ? POISE_SEE_COLUMNS : POISE_SEE_SUMMARY);
        take_sample(r, 0, r->run->t, r->run->x);
    }
}

static void roll_one(void *context)
{
    POISE_SCRATCH(scratch);
    roller *r = context;
    poise_system *s = r->system;
    const poise_rolls *rolls = r->order->rolls;
    const poise_run_options how = r->order->dice->how;
    poise_run_end *end = &rolls->ends[r->first];
    poise_choose_run(s, r->order->dice, rolls->first + r->first);
    if (!poise_all_finite(s->start, s->width))
        poise_fail_at_start(s);
    if (rolls->times) {
        poise_error error;
        r->run = r->run && poise_program_is_reusable(how.method) ? r->run
                                                                 : poise_run_new(s->pool, s, how);
        poise_run_restart(r->run, 0, s->start);
        r->run->work = r->sampled = 0;
        const bool whole = poise_attempt(sample_one, r, &error);
        r->work += r->run->work;
        if (!whole && !poise_has_overflowed(r->run))
            poise_fail_with(&error);
        *end = !whole                      ? POISE_OVERFLOWED
               : poise_run_stopped(r->run) ? POISE_RAN_TO_STOP
                                           : POISE_RAN_ON;
        for (size_t i = (size_t)r->sampled * rolls->shown; i < r->order->length; i++)
            row_of(r, 0)[i] = NAN;
        return;
    }
    const poise_measured *m = &r->reading->measured;
    r->reading->measured = poise_measure_run(
        scratch, s, &(poise_outcome){.how = how, .start = s->start},
        (poise_measure_options){POISE_FULL_EFFORT, s->until, .frame_ends = true,
                                .untimed = !poise_uses_measures(s->model, POISE_MEASURE_SETTLING,
                                                                POISE_MEASURE_SETTLING)});
    r->work += m->work;
    if (m->failure.status && !m->overflowed)
        poise_fail_with(&m->failure);
    if (!m->whole)
        poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
                   "the run needs too many steps to reach its end");
    *end = m->overflowed ? POISE_OVERFLOWED : POISE_RAN_ON;
    read_run(r, 0);
}

/// Each sample gets the state of the last frame that ends by its time.
static void sample_lanes(void *context, double next_frame, const poise_lanes *state)
{
    roller *r = context;
    const poise_rolls *rolls = r->order->rolls;
    for (; r->sampled < rolls->time_count &&
           rolls->times[r->sampled] < next_frame - POISE_FRAME_LEEWAY * r->system->dt;
         r->sampled++)
        for (int lane = 0; lane < r->lanes; lane++) {
            for (int i = 0; i < r->system->width; i++)
                r->x[i] = state[i][lane];
            take_sample(r, lane,
                        floor(rolls->times[r->sampled] / r->system->dt + POISE_FRAME_LEEWAY) *
                            r->system->dt,
                        r->x);
        }
}

/// Whether the statistics read no more of a run than its first times. The first runs go on to their
/// end all the same, to look for NaN.
static bool reads_only_firsts(const roller *r)
{
    enum { WHOLE_RUNS = 4096 };
    const poise_model *model = r->system->model;
    const poise_tape *tape = r->statistics.tape;
    bool only = !r->order->rolls->times && r->order->rolls->first + r->first >= WHOLE_RUNS;
    for (int slot = tape->first_input; slot < tape->first_operation && only; slot++) {
        const int k = tape->code[slot].a - poise_measure_input(model, 0);
        only = k < 0 || model->measures[k].kind == POISE_MEASURE_FIRST ||
               model->measures[k].kind == POISE_MEASURE_EVER;
    }
    return only;
}

/// A lane that breaks is left for a run of its own, which tells an overflow from a fault.
static void roll_lanes(roller *r)
{
    POISE_SCRATCH(scratch);
    const poise_rolls *rolls = r->order->rolls;
    poise_system *s = r->system;
    double *values = poise_vector(scratch, (size_t)r->lanes * s->knob_count);
    for (int lane = 0; lane < r->lanes; lane++)
        knobs_of_run(r->order->dice, rolls->first + r->first + lane,
                     &POISE_AT(values, s->knob_count, 0, lane));
    r->sampled = 0;
    poise_run_options how = r->order->dice->how;
    how.only_firsts = reads_only_firsts(r);
    const poise_ensemble *e = poise_run_ensemble(scratch, s, how, values, r->lanes,
                                                 rolls->times ? sample_lanes : NULL, r);
    sample_lanes(r, INFINITY, (const poise_lanes *)e->state);
    r->work += e->work;
    r->reading->measured = poise_measured_new(scratch, s->n + s->model->measure_count);
    for (int lane = 0; lane < r->lanes; lane++) {
        r->order->broken[r->first + lane] = e->broken[lane] != 0;
        rolls->ends[r->first + lane] =
            e->state[s->width - 1][lane] != 0 ? POISE_RAN_TO_STOP : POISE_RAN_ON;
        if (rolls->times)
            continue;
        poise_measure_lane(s, e, lane, &r->reading->measured);
        read_run(r, lane);
    }
}

static roller roller_new(poise_pool *pool, const order *o)
{
    poise_system *s = poise_system_of_run(pool, o->dice, 0);
    return (roller){o,
                    s,
                    poise_statistics_formula(pool, s),
                    poise_reading_new(pool, s->model),
                    o->rolls->of_columns ? poise_columns_tape(pool, s) : NULL,
                    poise_vector(pool, s->width)};
}

static void work(void *context, poise_queue *queue)
{
    POISE_SCRATCH(scratch);
    const order *o = context;
    roller r = roller_new(scratch, o);
    const bool batched =
        o->dice->how.method && poise_ensemble_applies(r.system) &&
        (o->rolls->times ||
         !poise_uses_measures(r.system->model, POISE_MEASURE_SETTLING, POISE_MEASURE_SWING));
    for (int64_t batch; poise_queue_next(queue, &batch); o->work[batch] = r.work) {
        poise_error ignored;
        poise_keep_alive();
        r.first = (int)batch * o->batch;
        r.lanes = (int)fmin(o->batch, o->rolls->count - r.first);
        r.work = 0;
        if (batched)
            roll_lanes(&r);
        // Only the first that breaks is told of.
        for (const int end = r.first + r.lanes; r.first < end; r.first++)
            if ((!batched || o->broken[r.first]) &&
                (o->broken[r.first] = !poise_attempt(roll_one, &r, &ignored)))
                break;
    }
}

/// Runs it again alone, to find the place and the time.
static _Noreturn void fail_in_run(const order *o, int k)
{
    POISE_SCRATCH(scratch);
    roller r = roller_new(scratch, o);
    r.first = k;
    poise_error error = {POISE_UNFINISHED};
    poise_attempt(roll_one, &r, &error);
    snprintf(error.message, sizeof error.message, "%s",
             poise_format(scratch, "in run %" PRId64 ", %s", o->rolls->first + k, error.message));
    poise_fail_with(&error);
}

void poise_roll(poise_pool *pool, const poise_dice *d, poise_rolls *rolls)
{
    POISE_SCRATCH(scratch);
    const int batch = d->mean->model->crowd ? 1 : POISE_LANES,
              batches = (rolls->count + batch - 1) / batch;
    order o = {d,
               rolls,
               rolls->times ? (size_t)rolls->time_count * rolls->shown
                            : (size_t)d->mean->model->dice->measure_count,
               poise_vector(scratch, batches),
               POISE_NEW(scratch, bool, rolls->count),
               batch};
    rolls->rows = poise_vector(pool, rolls->count * o.length);
    rolls->ends = POISE_NEW(pool, poise_run_end, rolls->count);
    poise_parallel(d->options->threads, batches, work, &o);
    for (int k = 0; k < rolls->count; k++)
        if (o.broken[k])
            fail_in_run(&o, k);
    rolls->work = 0;
    for (int k = 0; k < batches; k++)
        rolls->work += o.work[k];
}
