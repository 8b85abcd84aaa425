/// What the delays of a run still hold: one value a frame or, in an accurate run, polynomials.
#ifndef POISE_INTEGRATE_PAST_H
#define POISE_INTEGRATE_PAST_H

#include "integrate/run.h"

enum { POISE_PAST_NODES = 8 };

/// Times are those at which a value comes out of its line.
typedef struct poise_stretch {
    double start, length;
    double terms[POISE_PAST_NODES]; ///< Newton's form.
} poise_stretch;

/// Where a value or one of its derivatives jumps; a step must end there.
typedef struct poise_kink {
    double time;
    int order;
} poise_kink;

typedef struct poise_fifo {
    char *items;
    size_t size, first, end;
} poise_fifo;

typedef struct poise_line_of_past {
    poise_fifo held;        ///< Of doubles, or of stretches.
    poise_fifo breaks;      ///< Still to come.
    double initial, passed; ///< The value before the start, and the time of the last break.
} poise_line_of_past;

typedef struct poise_past {
    poise_pool *pool;
    poise_line_of_past *lines, *spare;
    int order; ///< Of what has happened since the last step.
} poise_past;

static inline size_t poise_fifo_count(const poise_fifo *fifo)
{
    return fifo->end - fifo->first;
}

static inline void *poise_fifo_at(const poise_fifo *fifo, size_t index)
{
    return fifo->items + (fifo->first + index) * fifo->size;
}

void poise_fifo_push(poise_pool *pool, poise_fifo *fifo, const void *item);

poise_past *poise_past_new(poise_pool *pool, const poise_run *run);
/// As if each delayed state had always been what it is.
void poise_past_reset(poise_run *run);
/// For frames: takes now all the memory that the delays will need.
void poise_past_make_room(poise_run *run);
/// Takes the past of `other`, and `share` of the way in which its own differed from that.
void poise_past_follow(poise_run *run, const poise_run *other, double share);
/// After a frame, which has left each source in its delayed state.
void poise_past_exchange(poise_run *run);

/// For frames, straight after a reset: writes out the values that the lines stand for.
void poise_past_fill(poise_run *run);
/// How many samples stand for all the lines. `states`, if given, receives the state of each.
int poise_past_samples(const poise_run *run, int *states);
void poise_past_sample(const poise_run *run, double *samples);
/// Adds the broken line through those samples to what is held.
void poise_past_add(poise_run *run, const double *samples);

/// Where that node lies in a stretch, from 0 to 1.
double poise_stretch_node(int node);
/// Turns the values at the nodes into terms. The last is then a measure of what the others miss.
void poise_stretch_fit(poise_stretch *stretch);
/// Drops the stretches that start at `time` or later.
void poise_line_cut(poise_line_of_past *line, double time);
/// On this side of the breaks about the run. Past the end it goes straight on.
double poise_line_value(const poise_line_of_past *line, double time, double *slope);
/// The same with no regard to breaks.
double poise_line_value_ahead(const poise_line_of_past *line, double time);

#endif
