// A region about a root in which every path nears it: a ball in some norm, over which the Jacobian,
// enclosed by intervals, contracts that norm (Lohmiller and Slotine, 1998). Two norms are tried. A
// weighted maximum suits fields and chains of any size (Metzler's comparison); a quadratic form
// suits swings (Lyapunov's equation). Both fail on a threshold.
#include "analysis/fate/watcher.h"

#include "numeric/lyapunov.h"

enum {
    MOST_FOR_FORM = 80, ///< Past this, running on until the state stands still costs less.
    PROBES = 8,         ///< Points at which a callback's Jacobian stands in for an enclosure.
};

/// A method's stages look this much further out than its frames, and magnify a change in the
/// Jacobian by this much at most while it is stable.
static const double STAGE_REACH = 2;

/// In units of each state's size. For frames, the matrix is of a frame less the identity.
typedef struct region {
    watcher *w;
    int n;
    bool frames;
    const double *jacobian;
    double *a, *offset, *radius;
    poise_interval *change; ///< How far each element of `a` can be from itself over the region.
} region;

static bool is_fixed(const watcher *w, int i)
{
    return poise_rest_fixes(w->system, &w->out->rest, i);
}

static bool clamps_keep_their_part(const region *r, poise_interval *box, bool may_touch)
{
    POISE_SCRATCH(scratch);
    poise_system *s = r->w->system;
    for (int i = 0; i < r->n && s->has_clamps && !s->is_map; i++) {
        const int pin = r->w->out->rest.regime.pin[i];
        poise_interval push;
        if (!pin && poise_is_clamped(s, i) &&
            (box[i].low < s->low[i] || box[i].high > s->high[i]) &&
            (!may_touch || poise_driver(s, i) != i))
            return false;
        if (!pin || !s->has_tape)
            continue;
        poise_tape_enclose(poise_tape_new(scratch, s->graph, &s->change[poise_driver(s, i)], 1),
                           box, &push);
        if (!(pin > 0 ? push.low >= 0 : push.high <= 0))
            return false;
    }
    return true;
}

static bool enclose_jacobian(region *r, const poise_interval *box)
{
    POISE_SCRATCH(scratch);
    poise_system *s = r->w->system;
    const poise_gradient *g = poise_system_gradient(s);
    poise_tape *change = poise_tape_new(scratch, s->graph, s->change, r->n);
    poise_interval *slopes = POISE_NEW(scratch, poise_interval, g->count);
    poise_tape_enclose(change, box, NULL);
    poise_tape_enclose(g->tape, box, slopes);
    r->w->run->work += 10.0 * (change->length + g->tape->length);
    for (int k = 0; k < g->count; k++) {
        const poise_partial d = g->partials[k];
        if (d.row < r->n && d.input < r->n)
            POISE_AT(r->change, r->n, d.row, d.input) = poise_interval_sub(
                slopes[k], poise_point(POISE_AT(r->jacobian, r->n, d.row, d.input)));
    }
    return poise_tape_was_continuous(change);
}

static bool probe_jacobian(region *r, const poise_interval *box)
{
    POISE_SCRATCH(scratch);
    poise_system *s = r->w->system;
    double *x = POISE_CLONE(scratch, r->w->run->x, s->width), *there = poise_matrix(scratch, r->n);
    for (int probe = 0; probe < PROBES; probe++) {
        for (int i = 0; i < r->n; i++)
            x[i] = (probe >> i % 3 & 1) ? box[i].high : box[i].low;
        if (!poise_jacobian_at(s, r->w->run->t, x, NULL, NULL, 0, there, NULL, NULL))
            return false;
        for (size_t k = 0; k < (size_t)r->n * r->n; k++)
            r->change[k] = poise_hull(r->change[k], poise_point(2 * (there[k] - r->jacobian[k])));
    }
    return true;
}

/// Fills `change` for the box of that radius. False if anything but the smooth motion can happen.
static bool survey(region *r, bool may_touch_clamps)
{
    POISE_SCRATCH(scratch);
    watcher *w = r->w;
    const int n = r->n;
    const double *root = w->out->rest.x, *size = w->size;
    poise_interval *box = poise_box_ahead(scratch, w);
    for (int i = 0; i < n; i++) {
        const double reach =
            is_fixed(w, i) ? 0 : r->radius[i] * size[i] * (w->is_loop ? STAGE_REACH : 1);
        box[i] = (poise_interval){root[i] - reach, root[i] + reach};
    }
    for (size_t k = 0; k < (size_t)n * n; k++)
        r->change[k] = poise_point(0);
    if (!poise_all_finite(r->radius, n) || !poise_nothing_jumps(w, box) ||
        !clamps_keep_their_part(r, box, may_touch_clamps) ||
        !(w->system->has_tape ? enclose_jacobian : probe_jacobian)(r, box))
        return false;
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n; i++) {
            poise_interval *d = &POISE_AT(r->change, n, i, j);
            const double unit = size[j] / size[i],
                         most = STAGE_REACH * w->system->dt * poise_magnitude(*d);
            if (poise_is_empty(*d))
                return false;
            if (d->low == 0 && d->high == 0)
                continue;
            *d = is_fixed(w, i) || is_fixed(w, j) ? poise_point(0)
                 : w->is_loop                     ? (poise_interval){-most * unit, most * unit}
                                                  : (poise_interval){d->low * unit, d->high * unit};
        }
    }
    return true;
}

/// The most that element (i, j) can add to the growth of a maximum norm.
static double worst(const region *r, int i, int j, poise_interval change)
{
    const double a = POISE_AT(r->a, r->n, i, j), low = a + change.low, high = a + change.high;
    return i != j ? poise_larger(-low, high) : r->frames ? poise_larger(-2 - low, high) : high;
}

static bool contracts_in_maximum(region *r)
{
    POISE_SCRATCH(scratch);
    const int n = r->n;
    double *comparison = poise_matrix(scratch, n), *weight = poise_vector(scratch, n), reach = 0;
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n; i++)
            POISE_AT(comparison, n, i, j) = worst(r, i, j, poise_point(0));
        weight[j] = POISE_AT(comparison, n, j, j);
        if (!(weight[j] < 0))
            return false;
    }
    poise_solver *solver = poise_solver_new(scratch, n);
    if (!poise_solver_factor(solver, n, comparison, NULL) || solver->singular)
        return false;
    poise_solver_solve(solver, weight, 1);
    for (int i = 0; i < n; i++)
        reach = weight[i] > 0 ? poise_larger(reach, fabs(r->offset[i]) / weight[i]) : INFINITY;
    for (int i = 0; i < n; i++)
        r->radius[i] = reach * weight[i];
    bool contracts = survey(r, true);
    for (int i = 0; i < n && contracts; i++) {
        double sum = 0;
        for (int j = 0; j < n; j++)
            sum += worst(r, i, j, POISE_AT(r->change, n, i, j)) * weight[j];
        contracts = sum < 0;
    }
    return contracts;
}

static bool contracts_in_form(region *r)
{
    POISE_SCRATCH(scratch);
    const int n = r->n;
    double *form = poise_lyapunov_form(scratch, n, r->a, r->frames),
           *inverse = poise_identity(scratch, n), level = 0;
    poise_solver *solver = poise_solver_new(scratch, n);
    r->w->run->work += 20.0 * n * n * (n + 10);
    if (!form || !poise_solver_factor(solver, n, form, NULL) || solver->singular)
        return false;
    poise_solver_solve(solver, inverse, n);
    for (int k = 0; k < n * n; k++)
        level += r->offset[k % n] * form[k] * r->offset[k / n];
    for (int i = 0; i < n; i++)
        r->radius[i] = sqrt(level * POISE_AT(inverse, n, i, i));
    if (!survey(r, false))
        return false;
    double *change = poise_matrix(scratch, n), *whole = poise_matrix(scratch, n),
           *effect = poise_matrix(scratch, n);
    for (int k = 0; k < n * n; k++) {
        change[k] = poise_magnitude(r->change[k]);
        whole[k] = fabs(r->a[k] + (k % (n + 1) == 0)) + change[k];
        form[k] = fabs(form[k]);
    }
    poise_multiply(n, n, n, form, change, effect);
    // The form falls by |x|² a frame or a unit of time; the change may take back less than that.
    return 2 * poise_frobenius(n, effect) * (r->frames ? poise_frobenius(n, whole) : 1) < 1;
}

/// What a clamp or a total keeps still is made to die away, which changes no path.
static void damp_what_is_kept(region *r)
{
    poise_system *s = r->w->system;
    const poise_totals *totals = poise_system_totals(s);
    const int n = r->n;
    const double *size = r->w->size, pace = r->frames || poise_frobenius(n, r->a) == 0
                                                ? 1
                                                : poise_frobenius(n, r->a) / n;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n && is_fixed(r->w, i); j++)
            POISE_AT(r->a, n, i, j) = POISE_AT(r->a, n, j, i) = -pace * (i == j);
    for (int k = 0; k < totals->count; k++) {
        const double *weights = &POISE_AT(totals->weights, n, 0, k);
        const int row = totals->dependent[k];
        for (int j = 0; j < n && poise_total_holds(s, &r->w->out->rest, weights); j++)
            POISE_AT(r->a, n, row, j) -= pace * weights[j] * size[j] / size[row];
    }
}

bool poise_contracts(watcher *w)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    const poise_rest *rest = &w->out->rest;
    const int n = s->n;
    double *jacobian = poise_matrix(scratch, n);
    for (int i = 0; i < n; i++)
        if (rest->held[i] || (is_fixed(w, i) && w->run->x[i] != rest->x[i]))
            return false;
    for (int k = 0; k < s->switch_count; k++)
        if (!isnan(rest->regime.edge[k]))
            return false;
    if (!poise_jacobian_at(s, rest->t, rest->x, NULL, NULL, 0, jacobian, NULL, NULL))
        return false;
    region r = {w,
                n,
                s->is_map || w->is_loop,
                jacobian,
                w->is_loop ? poise_frame_matrix(scratch, s, w->out->how.method, jacobian)
                           : POISE_CLONE(scratch, jacobian, (size_t)n * n),
                poise_vector(scratch, n),
                poise_vector(scratch, n),
                POISE_NEW(scratch, poise_interval, (size_t)n * n)};
    for (int j = 0; j < n; j++) {
        r.offset[j] = (w->run->x[j] - rest->x[j]) / w->size[j];
        for (int i = 0; i < n; i++)
            POISE_AT(r.a, n, i, j) *= w->size[j] / w->size[i];
    }
    damp_what_is_kept(&r);
    return contracts_in_maximum(&r) || (n <= MOST_FOR_FORM && contracts_in_form(&r));
}
