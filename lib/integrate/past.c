// The lines of a run's delays. A stretch is the polynomial through Chebyshev points, in Newton's
// form, which gives back a constant exactly.
#include "integrate/past.h"

#include "integrate/inside.h"

#include <string.h>

/// Two pasts of an accurate run are compared at this many times, and once in each stretch.
enum { LEAST_LOOKS = 16 };
/// Of one line, as the unknowns of a strobe.
enum { MOST_SAMPLES = 32 };
/// As a share of a stretch: far enough inside that a break in a nearby run is not seen.
static const double INSET = 1e-3;

void poise_fifo_push(poise_pool *pool, poise_fifo *fifo, const void *item)
{
    if (fifo->first > poise_fifo_count(fifo)) {
        memmove(fifo->items, poise_fifo_at(fifo, 0), poise_fifo_count(fifo) * fifo->size);
        fifo->end -= fifo->first;
        fifo->first = 0;
    }
    fifo->items = poise_reserve(pool, fifo->items, fifo->end, 1, fifo->size);
    memcpy(fifo->items + fifo->end++ * fifo->size, item, fifo->size);
}

/// A power of two, so that a line that grows by little is not moved each time.
static size_t room_for(size_t count)
{
    size_t room = 4;
    while (room < count)
        room *= 2;
    return room;
}

static void copy_fifo(poise_pool *pool, poise_fifo *to, const poise_fifo *from)
{
    to->first = 0;
    to->end = poise_fifo_count(from);
    to->items = poise_reserve(pool, to->items, 0, room_for(to->end), to->size);
    if (to->end)
        memcpy(to->items, poise_fifo_at(from, 0), to->end * to->size);
}

poise_past *poise_past_new(poise_pool *pool, const poise_run *run)
{
    const size_t count = run->system->delay_count;
    poise_line_of_past *lines = POISE_NEW(pool, poise_line_of_past, 2 * count);
    for (size_t k = 0; k < 2 * count; k++) {
        lines[k].held.size = run->options.method ? sizeof(double) : sizeof(poise_stretch);
        lines[k].breaks.size = sizeof(poise_kink);
    }
    return POISE_CLONE(pool, (&(poise_past){pool, lines, lines + count, 0}), 1);
}

void poise_past_reset(poise_run *run)
{
    poise_past *past = run->past;
    past->order = 1;
    for (int k = 0; k < run->system->delay_count; k++) {
        const poise_delay *delay = &run->system->delays[k];
        poise_line_of_past *line = &past->lines[k];
        line->held.first = line->held.end = line->breaks.first = line->breaks.end = 0;
        line->initial = run->x[delay->state];
        line->passed = run->t;
        if (run->accurate)
            poise_fifo_push(past->pool, &line->held,
                            &(poise_stretch){run->t, *delay->time + DBL_MIN, {line->initial}});
    }
}

void poise_past_make_room(poise_run *run)
{
    for (int k = 0; k < run->system->delay_count; k++) {
        poise_fifo *held = &run->past->lines[k].held;
        const size_t frames = (size_t)poise_delay_frames(&run->system->delays[k], run->system->dt);
        held->items =
            poise_reserve(run->past->pool, held->items, held->end, 2 * frames + 64, held->size);
    }
}

/// Under uneven frames the line holds a time and a value in turn, and is read between them.
static double read_in_time(poise_line_of_past *line, double time)
{
    poise_fifo *held = &line->held;
    while (poise_fifo_count(held) > 2 && *(double *)poise_fifo_at(held, 2) <= time)
        held->first += 2;
    const double *pair = poise_fifo_at(held, 0);
    return time < pair[0] ? line->initial
           : poise_fifo_count(held) == 2
               ? pair[1]
               : pair[1] + (pair[3] - pair[1]) * (time - pair[0]) / (pair[2] - pair[0]);
}

void poise_past_exchange(poise_run *run)
{
    for (int k = 0; k < run->system->delay_count; k++) {
        const poise_delay *delay = &run->system->delays[k];
        poise_line_of_past *line = &run->past->lines[k];
        double *state = &run->x[delay->state];
        if (run->options.mix)
            poise_fifo_push(run->past->pool, &line->held, &run->t0);
        poise_fifo_push(run->past->pool, &line->held, state);
        if (run->options.mix) {
            *state = read_in_time(line, run->t - *delay->time);
            continue;
        }
        const bool full =
            (double)poise_fifo_count(&line->held) >= poise_delay_frames(delay, run->system->dt);
        *state = full ? *(double *)poise_fifo_at(&line->held, 0) : line->initial;
        line->held.first += full;
    }
}

void poise_past_fill(poise_run *run)
{
    for (int k = 0; k < run->system->delay_count && run->frames; k++) {
        poise_line_of_past *line = &run->past->lines[k];
        const double frames = poise_delay_frames(&run->system->delays[k], run->system->dt);
        while ((double)poise_fifo_count(&line->held) + 1 < frames)
            poise_fifo_push(run->past->pool, &line->held, &line->initial);
    }
}

double poise_stretch_node(int node)
{
    static const double nodes[POISE_PAST_NODES] = {0,
                                                   1,
                                                   0.388739533021843,
                                                   0.811744900929367,
                                                   0.188255099070633,
                                                   0.611260466978157,
                                                   0.04951556604879,
                                                   0.95048443395121};
    return nodes[node];
}

// Over a span of 4, a product of distances to Chebyshev points is about 1.
static double place_of(int node)
{
    return 4 * poise_stretch_node(node);
}

void poise_stretch_fit(poise_stretch *s)
{
    for (int order = 1; order < POISE_PAST_NODES; order++)
        for (int j = POISE_PAST_NODES - 1; j >= order; j--)
            s->terms[j] = (s->terms[j] - s->terms[j - 1]) / (place_of(j) - place_of(j - order));
}

static double stretch_value(const poise_stretch *s, double time, double *slope)
{
    const double along = time - s->start, inside = fmin(fmax(along, 0), s->length),
                 place = 4 * (inside / s->length);
    double value = 0, rise = 0;
    for (int j = POISE_PAST_NODES - 1; j >= 0; j--) {
        rise = rise * (place - place_of(j)) + value;
        value = value * (place - place_of(j)) + s->terms[j];
    }
    rise = 4 * rise / s->length;
    if (slope)
        *slope = rise;
    return value + rise * (along - inside);
}

/// The last that starts by `time` and before `limit`.
static const poise_stretch *stretch_at(const poise_line_of_past *line, double time, double limit)
{
    const poise_stretch *s = poise_fifo_at(&line->held, 0);
    for (size_t count = poise_fifo_count(&line->held), half; count > 1; count -= half) {
        half = count / 2;
        s += s[half].start <= time && s[half].start < limit ? half : 0;
    }
    return s;
}

double poise_line_value(const poise_line_of_past *line, double time, double *slope)
{
    const double limit = poise_fifo_count(&line->breaks)
                             ? ((poise_kink *)poise_fifo_at(&line->breaks, 0))->time
                             : INFINITY;
    time = fmax(time, line->passed);
    return stretch_value(stretch_at(line, time, limit), time, slope);
}

double poise_line_value_ahead(const poise_line_of_past *line, double time)
{
    return stretch_value(stretch_at(line, time, INFINITY), time, NULL);
}

void poise_line_cut(poise_line_of_past *line, double time)
{
    poise_fifo *held = &line->held;
    while (poise_fifo_count(held) > 1 &&
           ((poise_stretch *)poise_fifo_at(held, poise_fifo_count(held) - 1))->start >= time)
        held->end--;
}

static void blend_stretches(poise_line_of_past *line, const poise_line_of_past *own, double share,
                            double now)
{
    for (size_t i = 0; i < poise_fifo_count(&line->held); i++) {
        poise_stretch *s = poise_fifo_at(&line->held, i), gap = *s;
        for (int j = 0; j < POISE_PAST_NODES; j++) {
            const double time =
                s->start + s->length * (INSET + (1 - 2 * INSET) * poise_stretch_node(j));
            gap.terms[j] = s->start + s->length < now
                               ? 0
                               : poise_line_value_ahead(own, time) - stretch_value(s, time, NULL);
        }
        poise_stretch_fit(&gap);
        for (int j = 0; j < POISE_PAST_NODES; j++)
            s->terms[j] += share * gap.terms[j];
    }
}

static void blend_frames(poise_line_of_past *line, const poise_line_of_past *own, double share)
{
    for (size_t i = 0; i < poise_fifo_count(&line->held) && i < poise_fifo_count(&own->held); i++) {
        double *value = poise_fifo_at(&line->held, i);
        *value += share * (*(double *)poise_fifo_at(&own->held, i) - *value);
    }
}

void poise_past_follow(poise_run *run, const poise_run *other, double share)
{
    poise_past *past = run->past;
    poise_line_of_past *made = past->spare;
    for (int k = 0; k < run->system->delay_count; k++) {
        const poise_line_of_past *from = &other->past->lines[k];
        copy_fifo(past->pool, &made[k].held, &from->held);
        copy_fifo(past->pool, &made[k].breaks, &from->breaks);
        made[k].initial = from->initial;
        made[k].passed = from->passed;
        // The other's last step may have been cut short.
        if (run->accurate)
            poise_line_cut(&made[k], other->t + *run->system->delays[k].time);
        if (share != 0 && run->accurate)
            blend_stretches(&made[k], &past->lines[k], share, other->t);
        else if (share != 0)
            blend_frames(&made[k], &past->lines[k], share);
        run->work +=
            (double)poise_fifo_count(&made[k].held) * (share != 0 && run->accurate ? 300 : 2);
    }
    past->order = other->past->order;
    past->spare = past->lines;
    past->lines = made;
}

/// How far the delayed state will have moved after that time, or that many frames.
static double move_ahead(const poise_run *run, int k, double ahead)
{
    const poise_delay *delay = &run->system->delays[k];
    const poise_line_of_past *line = &run->past->lines[k];
    if (run->accurate)
        return poise_line_value_ahead(line, run->t + ahead) - run->x[delay->state];
    const double place =
        ahead - poise_delay_frames(delay, run->system->dt) + (double)poise_fifo_count(&line->held);
    return (place < 0 ? line->initial : *(double *)poise_fifo_at(&line->held, (size_t)place)) -
           run->x[delay->state];
}

static double gap_ahead(const poise_run *run, const poise_run *other, int k, double ahead)
{
    return fabs(move_ahead(run, k, ahead) - (other ? move_ahead(other, k, ahead) : 0));
}

double poise_past_gap(poise_run *run, const poise_run *other, const double *size)
{
    double worst = 0;
    for (int k = 0; k < run->system->delay_count; k++) {
        const poise_delay *delay = &run->system->delays[k];
        const poise_fifo *held = &run->past->lines[k].held;
        const size_t count = poise_fifo_count(held);
        const double time = *delay->time,
                     frames = run->frames ? poise_delay_frames(delay, run->system->dt) : 0;
        double gap = frames > 1 ? gap_ahead(run, other, k, 1) : 0;
        for (size_t i = 0; i < count && run->frames; i++)
            gap = fmax(gap, gap_ahead(run, other, k, frames - 1 - (double)i));
        for (size_t i = 0; i < count + LEAST_LOOKS && run->accurate && time > 0; i++) {
            const poise_stretch *s = poise_fifo_at(held, i < count ? i : 0);
            const double ahead = i < count ? s->start + s->length / M_E - run->t
                                           : time * ((double)(i - count) + 1 / M_E) / LEAST_LOOKS;
            gap = fmax(gap, ahead > 0 && ahead < time ? gap_ahead(run, other, k, ahead) : 0);
        }
        run->work += 10.0 * (double)count;
        worst = fmax(worst, gap / size[delay->state]);
    }
    return worst;
}

/// Evenly spread over what is still to come out of the line.
static int samples_of(const poise_run *run, int k)
{
    const poise_delay *delay = &run->system->delays[k];
    return run->accurate
               ? MOST_SAMPLES * (*delay->time > 0)
               : (int)fmin(MOST_SAMPLES, (double)poise_fifo_count(&run->past->lines[k].held));
}

int poise_past_samples(const poise_run *run, int *states)
{
    int count = 0;
    for (int k = 0; k < run->system->delay_count; k++)
        for (int i = 0; i < samples_of(run, k); i++, count++)
            if (states)
                states[count] = run->system->delays[k].state;
    return count;
}

/// The broken line through evenly spread values, at that share of the way along them.
static double between(const double *values, size_t count, double share)
{
    const double place = fmin(fmax(share, 0), 1) * (double)(count - 1);
    const size_t below = (size_t)place;
    return below + 1 < count
               ? values[below] + (place - (double)below) * (values[below + 1] - values[below])
               : values[below];
}

void poise_past_sample(const poise_run *run, double *out)
{
    for (int k = 0; k < run->system->delay_count; k++) {
        const poise_line_of_past *line = &run->past->lines[k];
        for (int i = 0, count = samples_of(run, k); i < count; i++) {
            const double share = i / fmax(count - 1, 1), inside = INSET + (1 - 2 * INSET) * share;
            *out++ =
                run->accurate
                    ? poise_line_value_ahead(line, run->t + inside * *run->system->delays[k].time)
                    : between(poise_fifo_at(&line->held, 0), poise_fifo_count(&line->held), share);
        }
    }
}

void poise_past_add(poise_run *run, const double *samples)
{
    for (int k = 0; k < run->system->delay_count; samples += samples_of(run, k++)) {
        const poise_fifo *held = &run->past->lines[k].held;
        const size_t count = samples_of(run, k), length = count ? poise_fifo_count(held) : 0;
        for (size_t i = 0; i < length && run->frames; i++)
            *(double *)poise_fifo_at(held, i) +=
                between(samples, count, (double)i / fmax((double)length - 1, 1));
        for (size_t i = 0; i < length && run->accurate; i++) {
            poise_stretch *s = poise_fifo_at(held, i), added = *s;
            for (int j = 0; j < POISE_PAST_NODES; j++)
                added.terms[j] = between(samples, count,
                                         (s->start + s->length * poise_stretch_node(j) - run->t) /
                                             *run->system->delays[k].time);
            poise_stretch_fit(&added);
            for (int j = 0; j < POISE_PAST_NODES; j++)
                s->terms[j] += added.terms[j];
        }
    }
    if (run->accurate)
        poise_read_past(run, run->t, run->x, NULL);
}
