#include "analysis/check/scout.h"

enum { FIRST_STEPS = 12, DOUBTS = 2 };

static const double ROUGH_TOLERANCE = 1e-5;
/// A run is at a rest within this share of each state's size, or of the way to the next attractor.
static const double AT_REST = 3e-3, APART = 0.01;
/// Extremes that agree to this share of their swing are of one cycle, or of the same chaos.
static const double SAME_SWING = 0.04, SAME_CHAOS = 0.25;
static const double SAME_REST = 1e-5, SAME_PERIOD = 0.02;
/// In twice the time, a run that is closing in gets at least this much nearer.
static const double CLOSING = 0.9;
static const double ESCAPED = 1e6, UNRANGED_REACH = 4, NEUTRAL = 1e-3;

poise_scout *poise_scout_new(poise_pool *pool, poise_system *s, const double *base, double glance)
{
    poise_run_options how = poise_own_run(s);
    how.tolerance = ROUGH_TOLERANCE;
    const poise_scout scout = {pool,   s,      POISE_CLONE(pool, base, s->width),
                               glance, DOUBTS, .run = poise_run_new(pool, s, how)};
    return POISE_CLONE(pool, &scout, 1);
}

/// How far those extremes are from the attractor's: in its swings or, for a rest, in sizes.
static double gap_to(const poise_system *s, const poise_attractor *a, const double *low,
                     const double *high)
{
    double gap = a->low ? 0 : INFINITY, widest = 0;
    for (int i = 0; i < s->n && a->low; i++)
        widest = fmax(widest, (a->high[i] - a->low[i]) / s->scale[i]);
    for (int i = 0; i < s->n && a->low; i++) {
        const double size = widest > 0 ? fmax(a->high[i] - a->low[i], widest * s->scale[i] / 10)
                                       : fmax(fabs(a->low[i]), s->scale[i]);
        gap = fmax(gap, fmax(fabs(low[i] - a->low[i]), fabs(high[i] - a->high[i])) / size);
    }
    return gap;
}

static double reach_of(const poise_scout *scout, const poise_attractor *a)
{
    double reach = a->fate == POISE_SETTLES  ? AT_REST
                   : a->fate == POISE_CYCLES ? SAME_SWING
                                             : SAME_CHAOS;
    for (const poise_attractor *b = scout->known; b < scout->known + scout->count; b++)
        if (b != a && b->low && a->fate == POISE_SETTLES)
            reach = fmin(reach, APART * gap_to(scout->system, a, b->low, b->high));
    return reach;
}

int poise_scout_learn(poise_scout *scout, poise_attractor a)
{
    for (int k = 0; k < scout->count; k++) {
        const poise_attractor *b = &scout->known[k];
        if (a.fate == b->fate && !(fabs(a.period / b->period - 1) > SAME_PERIOD) &&
            (!a.low || gap_to(scout->system, b, a.low, a.high) <
                           (a.fate == POISE_SETTLES ? SAME_REST : reach_of(scout, b))))
            return k;
    }
    a.state = POISE_CLONE(scout->pool, a.state, scout->system->width);
    a.low = a.low ? POISE_CLONE(scout->pool, a.low, scout->system->n) : NULL;
    a.high = a.high ? POISE_CLONE(scout->pool, a.high, scout->system->n) : NULL;
    POISE_PUSH(scout->pool, scout->known, scout->count, a);
    return scout->count - 1;
}

/// A timer that is merely set to another phase has a multiplier of 1, as the flow itself does.
static bool is_isolated(const poise_outcome *o)
{
    int neutral = 0;
    for (int k = 0; k < o->multiplier_count; k++)
        neutral += hypot(o->multipliers[k].re, o->multipliers[k].im) > 1 - NEUTRAL;
    return o->closes && neutral <= (!o->how.method && !o->forced);
}

int poise_scout_learn_outcome(poise_scout *scout, const poise_outcome *o)
{
    POISE_SCRATCH(scratch);
    poise_system *s = scout->system;
    poise_attractor a = {o->fate, NAN, o->run->x};
    if (o->fate == POISE_SETTLES && o->rest_is_root && o->side_count &&
        poise_describe_rest(scratch, s, &o->rest, o->sides, o->side_count)->stability ==
            POISE_STABLE) {
        a.state = a.low = a.high = o->rest.x;
    } else if (o->fate == POISE_CYCLES && is_isolated(o)) {
        const poise_measured m = poise_measure_run(
            scratch, s, o, (poise_measure_options){POISE_SEARCH_EFFORT, .untimed = true});
        a = (poise_attractor){o->fate, o->period, o->run->x, m.cycle_low, m.cycle_high};
        if (isnan(*m.cycle_low))
            return POISE_ELSEWHERE;
    } else if (o->fate == POISE_CHAOTIC && o->grounds == POISE_BY_EXPONENT) {
        a.low = o->late_low;
        a.high = o->late_high;
    } else if (o->fate != POISE_RUNAWAY) {
        return POISE_ELSEWHERE;
    }
    return poise_scout_learn(scout, a);
}

typedef struct glance {
    poise_scout *scout;
    const double *start;
    int found;
} glance;

/// The nearest attractor, and how far it is in units of its reach.
static int nearest(const poise_scout *scout, const double *low, const double *high, double span,
                   double *gap)
{
    int best = POISE_ELSEWHERE;
    *gap = INFINITY;
    for (int k = 0; k < scout->count; k++) {
        const poise_attractor *a = &scout->known[k];
        const double own = gap_to(scout->system, a, low, high) / reach_of(scout, a);
        best = own < *gap && !(span < a->period) ? k : best;
        *gap = best == k ? own : *gap;
    }
    return best;
}

static bool is_at_rest(glance *g)
{
    const poise_scout *scout = g->scout;
    double gap;
    g->found = nearest(scout, scout->run->x, scout->run->x, 0, &gap);
    return gap < 1 && scout->known[g->found].fate == POISE_SETTLES;
}

/// In windows that double in length, until one shows a known attractor or the work runs out.
static void look(void *context)
{
    POISE_SCRATCH(scratch);
    glance *g = context;
    poise_run *run = g->scout->run;
    const poise_system *s = run->system;
    const double most = run->work + g->scout->glance;
    double *low = poise_vector(scratch, s->n), *high = poise_vector(scratch, s->n);
    double gap = INFINITY, earlier = INFINITY;
    poise_run_restart(run, 0, g->start);
    for (int steps = FIRST_STEPS, window = 0;; steps += window++ ? steps : 0) {
        const double from = run->t;
        poise_copy(low, run->x, s->n);
        poise_copy(high, run->x, s->n);
        for (int k = 0; k < steps; k++) {
            if (!poise_run_next(run, DBL_MAX) ||
                !(poise_distance(s->n, run->x, NULL, s->scale) < ESCAPED))
                poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "the run has left");
            if (is_at_rest(g))
                return;
            if (run->work > most) {
                g->found = gap < CLOSING * earlier ? POISE_NOT_THERE_YET : POISE_ELSEWHERE;
                return;
            }
            for (int i = 0; i < s->n; i++) {
                low[i] = fmin(low[i], run->x[i]);
                high[i] = fmax(high[i], run->x[i]);
            }
        }
        earlier = gap;
        g->found = nearest(g->scout, low, high, run->t - from, &gap);
        g->scout->gap = gap;
        if (gap < 1)
            return;
    }
}

int poise_glance(poise_scout *scout, const double *start)
{
    glance g = {scout, start};
    const double before = scout->run->work;
    poise_error ignored;
    scout->gap = 0;
    if (!poise_attempt(look, &g, &ignored)) {
        g.found = poise_run_stopped(scout->run) ? POISE_NOT_THERE_YET : POISE_ELSEWHERE;
        for (int k = 0; k < scout->count && !poise_run_stopped(scout->run); k++)
            g.found = scout->known[k].fate == POISE_RUNAWAY ? k : g.found;
    }
    scout->work += scout->run->work - before;
    return g.found;
}

int poise_scout_from(poise_scout *scout, const double *start)
{
    POISE_SCRATCH(scratch);
    const int found = poise_glance(scout, start), known = scout->count;
    if (found != POISE_ELSEWHERE || !scout->doubts)
        return found;
    const poise_outcome *o = poise_fate_of(scratch, scout->system, start, POISE_SEARCH_EFFORT / 3);
    const int learned = poise_scout_learn_outcome(scout, o);
    scout->doubts -= scout->count == known;
    scout->work += scout->count == known ? o->run->work : 0;
    return learned;
}

double poise_scout_edge(const poise_scout *scout, int i, int side)
{
    const poise_system *s = scout->system;
    const double base = scout->base[i], bound = poise_bound(s, i, side);
    const bool stock = base > 0 && s->start[i] > 0 && s->model->states[i].velocity < 0 &&
                       !poise_is_velocity(s->model, i);
    return poise_is_lag(s->model, i) ? base
           : isfinite(bound)         ? bound
           : side < 0 && stock       ? 0
                                     : base + side * UNRANGED_REACH * fmax(fabs(base), s->scale[i]);
}

bool poise_scout_keep_totals(const poise_scout *scout, double *x)
{
    poise_system *s = scout->system;
    const poise_totals *totals = poise_system_totals(s);
    for (int k = 0; k < totals->count; k++) {
        const int own = totals->dependent[k];
        double gain = 0;
        for (int i = 0; i < s->n; i++)
            gain += POISE_AT(totals->weights, s->n, i, k) * (x[i] - scout->base[i]);
        x[own] -= gain;
        if (gain != 0 && !(x[own] > poise_scout_edge(scout, own, -1) && x[own] < s->high[own]))
            return false;
    }
    return true;
}

double *poise_scout_start(poise_pool *pool, const poise_scout *scout, const double *unit)
{
    double *x = POISE_CLONE(pool, scout->base, scout->system->width);
    for (int i = 0; i < scout->system->n; i++) {
        const double low = poise_scout_edge(scout, i, -1), high = poise_scout_edge(scout, i, 1);
        // A start on a face, where a species is gone, would never leave it.
        x[i] = low + (high - low) * fmin(fmax(unit[i], APART), 1 - APART);
    }
    return poise_scout_keep_totals(scout, x) ? x : NULL;
}
