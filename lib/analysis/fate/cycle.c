// Cycles, as fixed points of the map from one return to a later one. Differences of whole runs give
// its Jacobian, so the effect of a jump's timing is in the multipliers with no more said.
#include "analysis/fate/fate.h"
#include "numeric/gsl.h"

enum { MOST_RETURNS = 64, MOST_FRAME_RETURNS = 4096 };

typedef struct crossing {
    poise_run *run;
    const poise_section *section;
    double *x;
} crossing;

static double height_at(void *context, double t)
{
    const crossing *c = context;
    poise_run_sample(c->run, t, c->x, NULL);
    return c->x[c->section->state] - c->section->value;
}

bool poise_run_to_section(poise_run *run, const poise_section *section, double deadline)
{
    if (section->state < 0) {
        poise_run_to(run, section->interval * (floor(run->t / section->interval + 1e-6) + 1));
        return !poise_run_stopped(run);
    }
    POISE_SCRATCH(scratch);
    crossing c = {run, section, poise_vector(scratch, run->system->width)};
    const double most = run->work + POISE_SEARCH_EFFORT;
    for (poise_piece piece; run->work < most && (piece = poise_run_next(run, deadline));) {
        double before = run->x0[section->state] - section->value,
               after = run->x[section->state] - section->value;
        double from = run->t0, to = run->t;
        if (piece != POISE_RUN_MOVED)
            continue;
        // Between jumps, one step may go out and come back.
        if (run->system->model->jump_count && before * after >= 0) {
            double middle = height_at(&c, (from + to) / 2);
            const bool early = section->direction * before < 0;
            *(early ? &after : &before) = middle;
            *(early ? &to : &from) = (from + to) / 2;
        }
        if (!(section->direction * before < 0 && section->direction * after >= 0))
            continue;
        double t = poise_root(height_at, &c, from, to, before, after, 1e-13 * (to - from));
        height_at(&c, t);
        c.x[section->state] = section->value;
        run->t = t;
        poise_run_follow(run, run, c.x);
        return true;
    }
    return false;
}

typedef struct shooter {
    poise_run *base, *shot;
    const poise_section *section;
    int turns;
    double patience; ///< The longest that one return may take.
    const double *swing;
} shooter;

static bool shoot(shooter *h, const double *x, int turns)
{
    poise_run_follow(h->shot, h->base, x);
    for (int k = 0; k < turns; k++)
        if (!poise_run_to_section(h->shot, h->section, h->shot->t + h->patience))
            return false;
    return true;
}

static bool return_jacobian(shooter *h, double *x, double *jacobian)
{
    const int n = h->base->system->n;
    for (int j = 0; j < n; j++) {
        double *column = &POISE_AT(jacobian, n, 0, j), centre = x[j];
        // A population near extinction is nudged in proportion to itself.
        double nudge = (h->base->accurate ? 1e-5 : 1e-7) *
                       (centre != 0 ? fmin(h->swing[j], 1e3 * fabs(centre)) : h->swing[j]);
        for (int i = 0; i < n; i++)
            column[i] = 0;
        for (int side = -1; side <= 1 && j != h->section->state; side += 2) {
            x[j] = centre + side * nudge;
            bool returned = shoot(h, x, h->turns);
            x[j] = centre;
            if (!returned)
                return false;
            for (int i = 0; i < n; i++)
                column[i] += side * h->shot->x[i] / (2 * nudge);
        }
    }
    return true;
}

poise_linear poise_multipliers(poise_pool *pool, poise_system *s, double *jacobian, int flat_state,
                               const double *size)
{
    POISE_SCRATCH(scratch);
    const poise_totals *totals = poise_system_totals(s);
    const int n = s->n, kept = s->model->jump_count ? 0 : totals->count,
              count = kept + (flat_state >= 0);
    poise_uncertain m = {n, jacobian, poise_matrix(scratch, n), POISE_NEW(scratch, int, n)};
    double *constraints = poise_vector(scratch, (size_t)n * count);
    if (flat_state >= 0)
        constraints[flat_state] = 1;
    poise_copy(constraints + (flat_state >= 0 ? n : 0), totals->weights, (size_t)n * kept);
    for (int i = 0; i < n; i++) {
        m.state[i] = i;
        POISE_AT(jacobian, n, i, i) -= 1;
    }
    for (int k = 0; k < count; k++)
        poise_restrict(&m, &POISE_AT(constraints, n, 0, k), count - k, n, size);
    poise_linear l = {.values = poise_spectrum(pool, &m), .count = m.n};
    // Differences of runs are good to about this.
    for (int k = 0; l.values && k < l.count; k++)
        l.values[k].error = 1e-5;
    poise_classify(&l, true);
    return l;
}

/// Newton's method on the return map. Leaves the last Jacobian, and gives up if the cycle is far.
static bool refine(shooter *h, double *x, double *jacobian, double *gap)
{
    POISE_SCRATCH(scratch);
    const int n = h->base->system->n;
    double *step = poise_vector(scratch, n), *matrix = poise_matrix(scratch, n);
    for (int iteration = 0; iteration < 6; iteration++) {
        if (!return_jacobian(h, x, jacobian) || !shoot(h, x, h->turns))
            return false;
        *gap = poise_distance(n, h->shot->x, x, h->swing);
        if (iteration == 0 && *gap < 3e-8)
            return true;
        for (int i = 0; i < n; i++) {
            step[i] = (x[i] - h->shot->x[i]) / h->swing[i];
            for (int j = 0; j < n; j++)
                POISE_AT(matrix, n, i, j) =
                    POISE_AT(jacobian, n, i, j) * h->swing[j] / h->swing[i] - (i == j);
        }
        if (!poise_least_squares(n, matrix, step, 1e-7))
            return false;
        for (int i = 0; i < n; i++)
            x[i] += i == h->section->state ? 0 : step[i] * h->swing[i];
        if (!(poise_distance(n, x, h->base->x, h->swing) < 0.03) || !shoot(h, x, h->turns))
            return false;
        if (poise_distance(n, h->shot->x, x, h->swing) < 3e-8) {
            // The run's own image is as good, and keeps tiny populations positive.
            poise_copy(x, h->shot->x, n);
            return return_jacobian(h, x, jacobian);
        }
    }
    return false;
}

/// The fewest returns after which the run is back, within `tolerance`, or 0.
static int closing_turns(shooter *h, const double *x, int most, double span, double tolerance)
{
    poise_run_follow(h->shot, h->base, x);
    for (int turns = 1; turns <= most && h->shot->t <= h->base->t + span; turns++) {
        if (!poise_run_to_section(h->shot, h->section, h->shot->t + h->patience))
            return 0;
        if (poise_distance(h->base->system->n, h->shot->x, x, h->swing) < tolerance)
            return turns;
    }
    return 0;
}

static void record_multipliers(poise_pool *pool, poise_outcome *out, const poise_linear *l,
                               bool has_phase)
{
    // Moving along the cycle neither grows nor dies.
    if (has_phase)
        POISE_PUSH(pool, out->multipliers, out->multiplier_count, (poise_eigenvalue){.re = 1});
    for (int k = 0; l->values && k < l->count; k++) {
        poise_eigenvalue value = l->values[k];
        value.re = fabs(value.re + 1) < 1e-7 ? 0 : value.re + 1;
        POISE_PUSH(pool, out->multipliers, out->multiplier_count, value);
    }
}

typedef struct quest {
    poise_pool *pool;
    poise_outcome *out;
    shooter h;
    double span;
    bool found;
} quest;

static void seek(void *context)
{
    POISE_SCRATCH(scratch);
    quest *q = context;
    shooter *h = &q->h;
    poise_system *s = h->base->system;
    if (!poise_run_to_section(h->base, h->section, h->base->t + q->span))
        return;
    double *x = POISE_CLONE(scratch, h->base->x, s->width), *jacobian = poise_matrix(scratch, s->n),
           gap;
    // Frames of a slow, smooth motion all lie close together, so a map must close far more tightly.
    bool frames = s->is_map && h->section->interval == s->dt;
    h->turns = closing_turns(h, x, frames ? MOST_FRAME_RETURNS : MOST_RETURNS, q->span,
                             frames ? 1e-7 : 1e-3);
    if (!h->turns || !refine(h, x, jacobian, &gap))
        return;
    int turns = closing_turns(h, x, h->turns, 2 * q->span, 1e-6);
    if (!turns || (turns != h->turns && (h->turns = turns, !return_jacobian(h, x, jacobian))) ||
        !shoot(h, x, turns))
        return;
    const double period = h->shot->t - h->base->t;
    // A model that reads the time may come back to the same state, and yet not repeat.
    if (s->uses_time &&
        (!shoot(h, x, 5 * turns) || fabs(h->shot->t - h->base->t - 5 * period) > 1e-5 * period))
        return;
    poise_linear l = poise_multipliers(scratch, s, jacobian, h->section->state, h->swing);
    poise_fate fate = l.stability == POISE_STABLE ? POISE_CYCLES : POISE_FATE_UNDECIDED;
    if (l.values && l.growth < 1e-3 && fate != POISE_CYCLES && gap < 3e-8)
        fate = poise_kick_test(h->shot, s->is_map ? s->dt : period / (8 * M_PI),
                               s->is_map         ? 200 * turns
                               : s->switch_count ? 3000
                                                 : 400,
                               h->swing);
    if (fate == POISE_FATE_UNDECIDED || (frames && turns == 1))
        return;
    poise_run_follow(q->out->run, h->base, x);
    q->out->fate = fate;
    q->out->period = period;
    record_multipliers(q->pool, q->out, &l, h->section->state >= 0);
    q->found = true;
}

bool poise_seek_cycle(poise_pool *pool, poise_outcome *out, const poise_section *section,
                      const double *swing, double span)
{
    POISE_SCRATCH(scratch);
    poise_run_options options = out->run->options;
    options.tolerance = 1e-12;
    poise_system *s = out->run->system;
    quest q = {pool,
               out,
               {poise_run_new(scratch, s, options), poise_run_new(scratch, s, options), section, 0,
                span, swing},
               span,
               false};
    poise_run_follow(q.h.base, out->run, NULL);
    // A trial run that breaks down says only that this is not yet a cycle.
    poise_error ignored;
    poise_attempt(seek, &q, &ignored);
    out->run->work += (q.h.base->work + q.h.shot->work) / 2;
    return q.found;
}
