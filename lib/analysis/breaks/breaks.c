// The breaks of a journey. A stall is a value that stands still to its end, though a frame in
// doubles from the same state would move it, and doubles would take it well away.
#include "analysis/breaks/breaks.h"

#include <stdlib.h>

enum {
    MOST_RUNS = 300,
    MOST_STALLS = 40,
    FRAMES_TO_A_GAIN = 4096,
    TWIN_FRAMES = 200000,
    LEAST_TAIL = 256
};

/// A twin that moves this share as far in the second half of its run as in the first goes on so.
static const double UNSLOWED = 0.9;
/// In a run that stops, a stall must have lasted for this share of it.
static const double OF_STOPPED_RUN = 0.1;

const char *poise_break_name(poise_break_kind kind)
{
    static const char *const names[] = {"overflow", "underflow", "stall"};
    return (unsigned)kind < POISE_COUNT(names) ? names[kind] : NULL;
}

typedef struct finder {
    poise_pool *pool;
    poise_breaks *out;
    poise_journey *journey;
    int64_t run;
} finder;

static int by_time(const void *a, const void *b)
{
    const poise_break *x = a, *y = b;
    return x->in_time != y->in_time ? y->in_time - x->in_time
           : x->at != y->at         ? (x->at > y->at) - (x->at < y->at)
           : x->line != y->line     ? x->line - y->line
                                    : (int)x->kind - (int)y->kind;
}

static void add_break(const finder *f, const poise_site *site, double frame, poise_break own)
{
    poise_breaks *out = f->out;
    own.name = site->name;
    own.line = site->where.line;
    own.dt = f->journey->run->system->dt;
    own.at = frame * own.dt;
    own.run = f->run;
    own.estimated = f->journey->estimated;
    for (int k = 0; k <= out->count; k++) {
        const bool same =
            k < out->count && out->items[k].kind == own.kind && out->items[k].line == own.line;
        if (k < out->count && !same)
            continue;
        if (same && by_time(&out->items[k], &own) <= 0)
            return;
        own.name = poise_format(f->pool, "%s", own.name);
        own.type = poise_format(f->pool, "%s", poise_type_name(site->type).text);
        if (!same)
            POISE_PUSH(f->pool, out->items, out->count, own);
        out->items[k] = own;
        break;
    }
    qsort(out->items, out->count, sizeof *out->items, by_time);
}

static void add_spills(const finder *f, double last_in_time)
{
    const poise_model *model = f->journey->run->system->model;
    for (int k = 0; k < 2 * model->site_count; k++) {
        const double frame = f->journey->spilt[k / 2][k % 2];
        if (frame > 0)
            add_break(f, &model->sites[k / 2], frame,
                      (poise_break){k % 2 ? POISE_BREAK_OVERFLOW : POISE_BREAK_UNDERFLOW,
                                    .in_time = frame <= last_in_time, .value = NAN, NAN});
    }
}

/// A store that adds to it, plus one; or 0. A value that is only ever set from others has no gain
/// to lose.
static int accumulating_site(poise_system *s, int place)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    const poise_crowd *crowd = model->crowd;
    const int input = place < s->width ? place : crowd->columns[place - s->width].input;
    const bool *reads = poise_graph_depends(scratch, s->graph, input, input + 1);
    for (int k = -(s->frame || crowd); k < model->jump_count; k++) {
        const int *block = crowd ? (k < 0 ? crowd->frame : crowd->jumps[k])
                                 : (k < 0 ? &model->frame : &model->jumps[k].body)->next;
        int count;
        const int *order = poise_graph_reach(scratch, s->graph, &s->image[block[place]], 1, &count);
        for (int m = 0; m < count; m++) {
            if (s->graph->nodes[order[m]].op != POISE_OP_TYPED)
                continue;
            const poise_typed t = poise_typed_of(s->graph, order[m]);
            if (t.site && model->sites[t.site - 1].stored == place && reads[t.a])
                return t.site;
        }
    }
    return 0;
}

static void start_from(poise_run *run, double frame, const double *x)
{
    const poise_system *s = run->system;
    poise_run_restart(run, frame * s->dt, x);
    poise_copy(run->x + s->width, x + s->width,
               s->model->jump_count + (run->options.arithmetic ? s->model->word_count : 0));
}

/// The first frame in which doubles would move it, or 0.
static double first_lost_gain(const poise_journey *j, poise_run *twin, int i, double last)
{
    const struct poise_standstill *own = &j->standstills[i];
    start_from(j->probe, own->since, own->state);
    for (int k = 0; k < FRAMES_TO_A_GAIN && own->since + k < last; k++) {
        const double frame = own->since + k, value = j->probe->x[i];
        start_from(twin, frame, j->probe->x);
        const bool goes_on = poise_take_frame(twin);
        if (fabs(twin->x[i] - value) > 4 * DBL_EPSILON * fabs(value))
            return frame + 1;
        if (!goes_on || !poise_take_frame(j->probe))
            break;
    }
    return 0;
}

/// Where doubles take it by that frame, which may be infinite.
static double exact_end(const poise_journey *j, poise_run *twin, int i, double last)
{
    const struct poise_standstill *own = &j->standstills[i];
    const double value = own->state[i], most = twin->work + j->budget / 8;
    double halfway = value, frames = 0;
    start_from(twin, own->since, own->state);
    for (int64_t mark = 1; frames < TWIN_FRAMES && twin->work < most; mark *= 2) {
        halfway = twin->x[i];
        for (int64_t k = (int64_t)frames; k < mark; k++)
            if (own->since + frames++ >= last || !poise_take_frame(twin))
                return twin->x[i];
    }
    const double late = twin->x[i] - halfway;
    return late / (halfway - value) > UNSLOWED
               ? twin->x[i] + late * 2 * (last - own->since - frames) / frames
               : twin->x[i];
}

/// Of the values that have stood still from before `last` until now.
static int list_stalls(const finder *f, double last, bool in_time, bool adds)
{
    POISE_SCRATCH(scratch);
    poise_journey *j = f->journey;
    poise_system *s = j->run->system;
    poise_run *twin = NULL;
    int count = 0;
    for (int i = 0, tried = 0; i < s->width - 1 && tried < MOST_STALLS; i++) {
        const struct poise_standstill *own = &j->standstills[i];
        if (!own->state || !own->site || own->since >= last ||
            (poise_run_stopped(j->run) && j->frame - own->since < OF_STOPPED_RUN * j->frame) ||
            !((!s->frame && i < s->n) || accumulating_site(s, i)))
            continue;
        twin = twin ? twin
                    : poise_run_new(scratch, s,
                                    (poise_run_options){s->method, .max_jumps = INT64_MAX});
        const double frame = first_lost_gain(j, twin, i, last), value = own->state[i];
        const double end = frame > 0 ? exact_end(j, twin, i, last) : value;
        tried += frame > 0;
        if (!isinf(end) && !(fabs(end - value) >
                             POISE_STALL_MATTERS * (fmax(own->high, end) - fmin(own->low, end))))
            continue;
        count++;
        if (adds)
            add_break(f, &s->model->sites[own->site - 1], frame,
                      (poise_break){POISE_BREAK_STALL, .in_time = in_time, .value = value,
                                    isinf(end) ? NAN : end});
    }
    j->run->work += twin ? twin->work : 0;
    return count;
}

static void follow_one_run(finder *f, poise_system *s, double ahead, double budget)
{
    POISE_SCRATCH(scratch);
    poise_breaks *out = f->out;
    poise_journey *j = f->journey = poise_journey_new(scratch, s, budget);
    const double last = j->leaps_from = floor(s->until / s->dt + POISE_FRAME_LEEWAY);
    poise_stall *stalls = NULL;
    const int stall_count =
        s->model->crowd ? poise_travel_with_crowd(scratch, j, last, &stalls) : 0;
    for (int k = 0, site; k < stall_count; k++)
        if ((site = accumulating_site(s, stalls[k].place)))
            add_break(f, &s->model->sites[site - 1], stalls[k].frame,
                      (poise_break){POISE_BREAK_STALL, .in_time = true, .value = stalls[k].value,
                                    stalls[k].end});
    poise_travel(j, last, false);
    out->unfinished |= j->frame < last && !j->over;
    out->nearest = fmax(out->nearest, j->nearest);
    // One that only pauses as the time runs out is no stall.
    if (last > 0 && list_stalls(f, last, true, false)) {
        poise_travel(j, 2 * last + LEAST_TAIL, false);
        list_stalls(f, last, true, true);
    }
    add_spills(f, last);
    if (ahead > 0 && !out->count) {
        poise_travel(j, ahead / s->dt, true);
        add_spills(f, last);
        if (j->over || j->spills || j->frame * s->dt >= ahead || j->frame > 2 * LEAST_TAIL)
            list_stalls(f, poise_run_stopped(j->run) ? j->frame : INFINITY, false, true);
    }
    if (f->run <= 0)
        out->clear_to =
            fmin(out->clear_to, j->over && !j->run->breakdown ? INFINITY : j->frame * s->dt);
    out->work += j->run->work;
}

void poise_find_breaks(poise_pool *pool, poise_breaks *out, poise_system *s,
                       const poise_options *options, double ahead, double effort)
{
    POISE_SCRATCH(scratch);
    finder f = {pool, out, .run = -1};
    if (!s->model->dice) {
        follow_one_run(&f, s, ahead, effort);
        return;
    }
    const poise_dice dice = poise_dice_of(s, options, true);
    poise_system *rolled = poise_system_of_run(scratch, &dice, 0);
    const double limit = out->work + effort / 4;
    const int64_t runs = s->until == 0 ? 0 : options->runs ? options->runs : MOST_RUNS;
    for (f.run = 0; f.run < runs && (!f.run || out->work < limit); f.run++) {
        poise_choose_run(rolled, &dice, f.run);
        follow_one_run(&f, rolled, 0, effort / 2);
    }
    if (ahead == 0 || out->count)
        return;
    out->clear_to = INFINITY;
    poise_choose_run(rolled, &dice, f.run = 0);
    follow_one_run(&f, rolled, ahead, effort / 2);
}
