// Delays in an accurate run: the method of steps. Each step's sources are fitted and queued, steps
// end where a break comes out of a line, and a step longer than a delay is iterated until it agrees
// with the past that it makes itself (Bellen and Zennaro, 2003).
#include "integrate/inside.h"
#include "integrate/past.h"

enum {
    SMOOTH_ORDER = 5,  ///< A break in this derivative or a higher one is left to the error control;
    CROWDED_ORDER = 3, ///< with more than FEW_DELAYS, whose breaks multiply, in this one.
    FEW_DELAYS = 2,
    PATH_TERMS = 8,
    MOST_HALVINGS = 8,
    MOST_ROUNDS = 12,
    LONG_STEP = 16, ///< In delays. A shorter step does not repay its iteration.
};

/// As multiples of the tolerance: what a fit's last term may be, and a move of a source that is a
/// jump.
static const double LAST_TERM = 100, JUMP = 1e3;
/// Times this close, as a share, are one.
static const double SAME_TIME = 64 * DBL_EPSILON;

typedef struct poise_lagging {
    poise_tape *sources;
    double *x, *error, *before, *values;
    double *terms; ///< Of the states over the step in hand: PATH_TERMS vectors, in Newton's form.
    poise_fifo *fresh;    ///< For each delay, the stretches of the step in hand.
    int waited, patience; ///< Short steps since a long one was tried, and how many there must be.
} poise_lagging;

void poise_lagging_new(poise_pool *pool, poise_run *run)
{
    poise_system *s = run->system;
    int *roots = POISE_NEW(pool, int, s->delay_count);
    poise_lagging l = {NULL,
                       poise_vector(pool, s->width),
                       poise_vector(pool, s->width),
                       poise_vector(pool, s->width),
                       poise_vector(pool, s->delay_count),
                       poise_vector(pool, PATH_TERMS * (size_t)s->n),
                       POISE_NEW(pool, poise_fifo, s->delay_count),
                       0,
                       LONG_STEP};
    for (int k = 0; k < s->delay_count; k++) {
        roots[k] = s->delays[k].source;
        l.fresh[k].size = sizeof(poise_stretch);
        run->accurate->multiplies[s->delays[k].state] = false;
    }
    l.sources = poise_tape_new(pool, s->graph, roots, s->delay_count);
    run->accurate->lagging = POISE_CLONE(pool, &l, 1);
    run->accurate->cost += 30 * s->delay_count;
}

void poise_read_past(const poise_run *run, double t, double *x, double *rate)
{
    for (int k = 0; k < run->system->delay_count; k++) {
        const int i = run->system->delays[k].state;
        if (*run->system->delays[k].time == 0)
            continue;
        const double value = poise_line_value(&run->past->lines[k], t, rate ? &rate[i] : NULL);
        if (x)
            x[i] = value;
    }
}

static const double *sources_at(poise_run *run, double t, const double *x)
{
    poise_lagging *l = run->accurate->lagging;
    if (run->accurate->sliding_count)
        poise_regime_rates(run, t, x, l->error);
    poise_tape_run(l->sources, poise_load(run->system, t, x, run->regime.level), l->values);
    if (!poise_all_finite(l->values, run->system->delay_count))
        poise_tape_run(l->sources, poise_load(run->system, t, x, NULL), l->values);
    run->work += l->sources->length;
    return l->values;
}

static double size_of(const poise_run *run, int k, double value)
{
    const int i = run->system->delays[k].state;
    return fabs(value) + 1e-4 * run->peak[i] + 1e-12 * run->system->scale[i];
}

/// Hermite's polynomial takes the value and the slope at each of four places, as shares of the
/// step.
static double path_node(int term)
{
    static const double nodes[] = {0, 1, 0.3, 0.7};
    return nodes[term / 2];
}

static void state_at(poise_run *run, double offset, double whole)
{
    poise_lagging *l = run->accurate->lagging;
    poise_copy(l->x, offset == whole ? run->x : run->x0, run->system->width);
    if (offset > 0 && offset < whole && !poise_try_step(run, offset, l->x, l->error))
        poise_copy(l->x, run->x0, run->system->width);
    poise_read_past(run, run->accurate->from.t + offset, l->x, NULL);
}

static void trace_path(poise_run *run, double whole)
{
    const int n = run->system->n;
    poise_lagging *l = run->accurate->lagging;
    for (int j = 0; j < PATH_TERMS; j += 2) {
        state_at(run, whole * path_node(j), whole);
        poise_copy(&POISE_AT(l->terms, n, 0, j), l->x, n);
        poise_regime_rates(run, run->accurate->from.t + whole * path_node(j), l->x,
                           &POISE_AT(l->terms, n, 0, j + 1));
    }
    for (int i = 0; i < n; i++) {
        double *term = l->terms + i;
        for (int j = PATH_TERMS - 1; j > 0; j--)
            POISE_AT(term, n, 0, j) =
                j % 2 ? whole * POISE_AT(term, n, 0, j)
                      : (POISE_AT(term, n, 0, j) - POISE_AT(term, n, 0, j - 2)) /
                            (path_node(j) - path_node(j - 1));
        for (int order = 2; order < PATH_TERMS; order++)
            for (int j = PATH_TERMS - 1; j >= order; j--)
                POISE_AT(term, n, 0, j) = (POISE_AT(term, n, 0, j) - POISE_AT(term, n, 0, j - 1)) /
                                          (path_node(j) - path_node(j - order));
    }
}

/// In a stiff step the slopes magnify every error, so each place is stepped to.
static void follow_path(poise_run *run, double offset, double whole)
{
    poise_lagging *l = run->accurate->lagging;
    const int n = run->system->n;
    if (run->accurate->from.jacobian || offset == 0 || offset == whole) {
        state_at(run, offset, whole);
        return;
    }
    poise_copy(l->x, run->x0, run->system->width);
    for (int i = 0; i < n; i++) {
        l->x[i] = 0;
        for (int j = PATH_TERMS - 1; j >= 0; j--)
            l->x[i] = l->x[i] * (offset / whole - path_node(j)) + POISE_AT(l->terms, n, i, j);
    }
    poise_read_past(run, run->accurate->from.t + offset, l->x, NULL);
}

/// Fits the part of the step between two offsets. Returns the shortest length that it took.
static double fit(poise_run *run, double from, double to, double whole, int halvings)
{
    POISE_SCRATCH(scratch);
    const poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    poise_lagging *l = a->lagging;
    poise_stretch *made = POISE_NEW(scratch, poise_stretch, s->delay_count);
    double *size = poise_vector(scratch, s->delay_count);
    for (int j = 0; j < POISE_PAST_NODES; j++) {
        const double offset = j == 1 ? to : from + (to - from) * poise_stretch_node(j),
                     t = a->from.t + offset;
        follow_path(run, offset, whole);
        const double *values = sources_at(run, t, l->x);
        for (int k = 0; k < s->delay_count; k++) {
            made[k].terms[j] = values[k];
            size[k] = fmax(size[k], size_of(run, k, values[k]));
        }
    }
    bool fits = true;
    for (int k = 0; k < s->delay_count; k++) {
        made[k].start = a->from.t + from + *s->delays[k].time;
        made[k].length = to - from;
        poise_stretch_fit(&made[k]);
        fits &= !(fabs(made[k].terms[POISE_PAST_NODES - 1]) >
                  LAST_TERM * run->options.tolerance * size[k]);
    }
    if (!fits && halvings < MOST_HALVINGS) {
        const double first = fit(run, from, (from + to) / 2, whole, halvings + 1);
        return fmin(first, fit(run, (from + to) / 2, to, whole, halvings + 1));
    }
    for (int k = 0; k < s->delay_count; k++)
        poise_fifo_push(a->pool, &l->fresh[k], &made[k]);
    return to - from;
}

/// Replaces what the lines hold of the step in hand, which is that long. Returns as `fit` does.
static double record(poise_run *run, double length, int halvings)
{
    poise_accurate *a = run->accurate;
    double shortest = length;
    if (length > SAME_TIME * a->from.t) {
        if (!a->from.jacobian)
            trace_path(run, length);
        shortest = fit(run, 0, length, length, halvings);
    }
    for (int k = 0; k < run->system->delay_count; k++) {
        poise_line_of_past *line = &run->past->lines[k];
        poise_fifo *fresh = &a->lagging->fresh[k];
        poise_line_cut(line, a->from.t + *run->system->delays[k].time);
        for (; poise_fifo_count(fresh); fresh->first++)
            poise_fifo_push(run->past->pool, &line->held, poise_fifo_at(fresh, 0));
        while (poise_fifo_count(&line->held) > 1 &&
               ((poise_stretch *)poise_fifo_at(&line->held, 1))->start < a->from.t)
            line->held.first++;
    }
    return shortest;
}

static double shortest_delay(const poise_system *s)
{
    double shortest = INFINITY;
    for (int k = 0; k < s->delay_count; k++)
        shortest = *s->delays[k].time > 0 ? fmin(shortest, *s->delays[k].time) : shortest;
    return shortest;
}

bool poise_agree_with_past(poise_run *run, double h)
{
    const poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    double *before = a->lagging->before, last = INFINITY;
    if (h <= shortest_delay(s) * (1 + SAME_TIME) + SAME_TIME * run->t)
        return true;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        record(run, h, MOST_HALVINGS);
        poise_copy(before, run->x, s->n);
        if (!poise_try_step(run, h, run->x, a->error))
            break;
        double moved = 0;
        for (int i = 0; i < s->n; i++)
            if (!poise_is_delayed(s, i))
                moved = poise_larger(moved, fabs(run->x[i] - before[i]) /
                                                poise_error_weight(run, i, fabs(run->x[i])));
        if (moved <= run->options.tolerance && round > 0)
            return true;
        if (!(moved < last))
            break;
        last = moved;
    }
    record(run, 0, 0);
    return false;
}

void poise_take_breaks(poise_run *run)
{
    poise_system *s = run->system;
    poise_past *past = run->past;
    bool any = false;
    for (int k = 0; k < s->delay_count; k++) {
        poise_line_of_past *line = &past->lines[k];
        for (; poise_fifo_count(&line->breaks); line->breaks.first++) {
            const poise_kink *next = poise_fifo_at(&line->breaks, 0);
            if (next->time > run->t * (1 + SAME_TIME))
                break;
            line->passed = next->time;
            past->order = next->order + 1 < past->order ? next->order + 1 : past->order;
            any = true;
        }
    }
    if (!any)
        return;
    poise_watch(s, run->t, run->x, run->regime.level, run->watched);
    poise_copy(run->accurate->before, run->watched, s->switch_count);
    poise_read_past(run, run->t, run->x, NULL);
    poise_release_switches(run);
    run->accurate->phase = POISE_CHAINING;
    run->accurate->rate_known = false;
}

/// Queues a break for what has happened since the last step. Returns the first that is to come.
static double mark_breaks(poise_run *run)
{
    const poise_system *s = run->system;
    poise_past *past = run->past;
    const double *values = sources_at(run, run->t, run->x);
    double first = INFINITY;
    for (int k = 0; k < s->delay_count; k++) {
        poise_line_of_past *line = &past->lines[k];
        const double time = run->t + *s->delays[k].time, last = poise_line_value_ahead(line, time);
        const bool jumps = fabs(values[k] - last) >
                           JUMP * fmax(run->options.tolerance, 1e-9) * size_of(run, k, last);
        const int order = jumps ? 0 : past->order;
        if (time > run->t * (1 + SAME_TIME) &&
            order < (s->delay_count > FEW_DELAYS ? CROWDED_ORDER : SMOOTH_ORDER))
            poise_fifo_push(past->pool, &line->breaks, &(poise_kink){time, order});
        if (poise_fifo_count(&line->breaks))
            first = fmin(first, ((poise_kink *)poise_fifo_at(&line->breaks, 0))->time);
    }
    past->order = SMOOTH_ORDER;
    return first;
}

double poise_begin_lagging_step(poise_run *run, double end)
{
    poise_accurate *a = run->accurate;
    poise_lagging *l = a->lagging;
    const double shortest = shortest_delay(run->system);
    end = fmin(end, mark_breaks(run));
    if (a->h >= LONG_STEP / 2.0 * shortest && l->waited == 0)
        return end;
    if (++l->waited > l->patience && a->h > 2 * shortest && end - run->t > LONG_STEP * shortest) {
        l->waited = 0;
        l->patience *= l->patience < 1024 ? 2 : 1;
        a->h = LONG_STEP * shortest;
        return end;
    }
    // No sliver is left before the end.
    return end - run->t < shortest + SAME_TIME * end ? end
                                                     : run->t + fmin(shortest, (end - run->t) / 2);
}

void poise_end_lagging_step(poise_run *run, bool crossed)
{
    poise_accurate *a = run->accurate;
    const double shortest = record(run, a->taken, 0);
    a->h = shortest < a->taken ? fmin(a->h, 2 * shortest) : a->h;
    run->past->order = crossed ? 1 : run->past->order;
    poise_read_past(run, run->t, run->x, NULL);
}
