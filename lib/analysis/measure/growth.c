// Measures of a run that grows for ever. It is followed in stretches that double, until it is past
// every landmark ahead, and each side of each value has either stopped moving out or moves out no
// more slowly than before. A run too long for that is carried forward: over whole rounds that only
// shift it, or with smooth frames taken as rates.
#include "analysis/measure/meter.h"

#include "model/landmarks.h"

enum { LEAST_ROUNDS = 8 }; ///< That are worth a leap.

/// As shares of a value's span: a stretch with less motion has levelled off, and an extreme that
/// moves less has stopped.
static const double LEVELLED = 1e-4, STOPPED = 1e-3;
/// A move that is this share of the last, in twice the time, has not slowed.
static const double UNSLOWED = 0.97;
/// Landmarks are placed as if growth were steady, so the run goes this many times as far.
static const double PAST_LANDMARK = 4;
/// The clock keeps its place in a round only while it has digits to spare.
static const double MOST_ROUNDS = 1e12;
static const double END_OF_TIME = 1e280, ASTRONOMICAL = 1e100;

/// The extreme of one side of one value, from stretch to stretch.
typedef struct side {
    double reach, move;
    int streak; ///< Of moves outward that have not slowed.
    enum { UNKNOWN, BOUNDED, UNBOUNDED } sort;
} side;

typedef struct growth {
    meter *meter;
    side *sides;
    double *moves,
        *velocity; ///< Of the state vector over the last stretch; the second if it lasts.
    double until, landmark;
} growth;

static bool is_dear(const meter *m)
{
    return m->run->work > m->options.effort / 100 && m->run->t >= m->outcome->watched;
}

static void leap_toward(meter *m, double until)
{
    const poise_outcome *o = m->outcome;
    poise_run *run = m->run;
    while (run->t < until && until < MOST_ROUNDS * o->round) {
        const double next = poise_landmarks_ahead(m->system, run->t, run->x, o->shift_rate,
                                                  o->round, true)
                                .next,
                     rounds = floor(fmin(next / 2, until - run->t) / o->round) - 2;
        poise_spend(run, 1e4);
        if (rounds >= LEAST_ROUNDS)
            poise_run_shift(run, rounds * o->round, o->shift_rate);
        poise_follow(m, run->t + 2 * o->round);
    }
}

static void carry(void *context)
{
    const growth *g = context;
    meter *m = g->meter;
    poise_follow_stretch(m, m->run->t);
    if (is_dear(m) && m->outcome->round > 0 && !m->run->options.arithmetic && !m->run->past)
        leap_toward(m, g->until);
    else if (is_dear(m) && m->outcome->turns <= 2 && poise_can_blur(m->run))
        m->run = poise_run_blurred(m->pool, m->run);
    poise_follow(m, g->until);
}

static void take_side(side *s, double reach, double span)
{
    const double move = reach - s->reach;
    s->streak = move > 0 && move >= UNSLOWED * s->move ? s->streak + 1 : 0;
    s->sort = move <= 0 || (move <= STOPPED * span && !s->streak) ? BOUNDED
              : s->streak > 1                                     ? UNBOUNDED
                                                                  : UNKNOWN;
    s->reach = reach;
    s->move = move;
}

/// A `big` may be compared with a number that no landmark reaches.
static bool is_short_of_targets(const growth *g)
{
    const poise_system *s = g->meter->system;
    double largest = 0, reached = 0;
    for (int k = 0; k < s->graph->count && s->model->has_big && s->model->measure_count; k++)
        if (poise_is_constant(s->graph, k) && fabs(s->graph->nodes[k].value) < DBL_MAX)
            largest = fmax(largest, fabs(s->graph->nodes[k].value));
    for (int i = 0; i < s->width - 1; i++)
        reached = fmax(reached, fabs(g->meter->run->x[i]));
    return largest > ASTRONOMICAL && reached < PAST_LANDMARK * largest;
}

/// Follows one more stretch. False if it overflows.
static bool extend(growth *g)
{
    POISE_SCRATCH(scratch);
    meter *m = g->meter;
    const double from = m->run->t, *before = POISE_CLONE(scratch, m->run->x, m->system->width);
    poise_error error;
    const bool whole = poise_attempt(carry, g, &error);
    if (!whole && !poise_has_overflowed(m->run))
        poise_fail_with(&error);
    for (int i = 0; i < m->out->count; i++) {
        const double span = m->out->highest[i] - m->out->lowest[i];
        take_side(&g->sides[2 * i], -m->late_low[i], span);
        take_side(&g->sides[2 * i + 1], m->late_high[i], span);
    }
    for (int i = 0; i < m->system->width - 1; i++) {
        const double move = m->run->x[i] - before[i];
        const bool lasts = move / g->moves[i] >= UNSLOWED &&
                           (i >= m->system->n || g->sides[2 * i + (move > 0)].streak);
        g->velocity[i] = lasts && m->run->t > from ? move / (m->run->t - from) : 0;
        g->moves[i] = move;
    }
    return whole &&
           (poise_distance(m->system->n, m->run->x, NULL, m->system->scale) < ASTRONOMICAL ||
            is_short_of_targets(g));
}

static bool has_levelled(const meter *m, int i)
{
    return m->late_high[i] - m->late_low[i] <= LEVELLED * (m->out->highest[i] - m->out->lowest[i]);
}

/// What only a report shows is followed as far as that is cheap, and what a goal reads to the end.
static bool is_clear(growth *g)
{
    const meter *m = g->meter;
    const int n = m->system->n, goals = m->system->model->measure_count;
    const double t = m->run->t,
                 last =
                     poise_landmarks_ahead(m->system, t, m->run->x, g->velocity, t / 4, true).last;
    g->landmark = last > t || (last > 0 && g->landmark == 0) ? t + last : g->landmark;
    const bool cheap = !is_dear(m);
    bool clear =
        (t >= PAST_LANDMARK * g->landmark || (!goals && !cheap)) && !is_short_of_targets(g);
    for (int i = 0; i < m->out->count; i++) {
        const side *own = &g->sides[2 * i];
        const bool closing =
            !(own[0].sort == UNBOUNDED || own[1].sort == UNBOUNDED) &&
            (own[0].move + own[1].move) < -STOPPED * (own[0].reach + own[1].reach) &&
            !has_levelled(m, i);
        if (!poise_is_condition(m, i) && (cheap || (i >= n && i < n + goals)))
            clear &= own[0].sort != UNKNOWN && own[1].sort != UNKNOWN && !closing;
    }
    return clear;
}

void poise_measure_runaway(meter *m)
{
    enum { FIRST_STRETCHES = 4 };
    poise_measured *out = m->out;
    const poise_outcome *o = m->outcome;
    const int width = m->system->width;
    growth g = {m, POISE_NEW(m->pool, side, 2 * (size_t)out->count),
                poise_filled(m->pool, width, NAN), poise_vector(m->pool, width)};
    for (int k = 0; k < 2 * out->count; k++)
        g.sides[k] = (side){NAN, NAN};
    bool goes_on = true;
    for (int k = 1 - FIRST_STRETCHES;
         goes_on && (k <= 0 || (!is_clear(&g) && g.until < END_OF_TIME)); k++) {
        g.until = ldexp(o->watched, k) * (o->failure.status ? 0.999 : 1);
        goes_on = extend(&g) && !(o->failure.status && k == 0);
        m->tracing &= k < 0;
    }
    const bool passed = !goes_on || m->run->t >= PAST_LANDMARK * g.landmark;
    for (int i = 0; i < out->count; i++) {
        const side *own = &g.sides[2 * i];
        double *const extremes[] = {&out->lowest[i], &out->highest[i]};
        if (poise_is_condition(m, i))
            continue;
        const bool levelled = passed && has_levelled(m, i);
        out->final[i] = out->mean[i] = levelled ? (m->late_low[i] + m->late_high[i]) / 2 : NAN;
        for (int k = 0; k < 2 && !levelled; k++) {
            if (passed && (own[k].sort == UNBOUNDED || (!goes_on && own[k].streak)))
                *extremes[k] = k ? INFINITY : -INFINITY;
            else
                out->open[i] |= goes_on && (!passed || own[k].sort == UNKNOWN);
        }
        out->swing[i] =
            isinf(out->highest[i] - out->lowest[i]) ? INFINITY : m->late_high[i] - m->late_low[i];
    }
    out->whole = !poise_awaits_condition(m);
    for (g.until = 2 * m->run->t; poise_awaits_condition(m) && g.until < END_OF_TIME; g.until *= 2)
        carry(&g);
}
