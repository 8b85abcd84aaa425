// The equations of a rest, and Newton's method on them.
#include "analysis/rest/rest.h"
#include "model/cache.h"

#include "base/random.h"

#include <string.h>

enum { SIGN_TRIES = 4 };

void poise_rest_take_totals(poise_system *s, poise_rest *rest, const double *x)
{
    const poise_totals *totals = poise_system_totals(s);
    for (int k = 0; k < totals->count; k++) {
        rest->totals[k] = 0;
        for (int i = 0; i < s->n; i++)
            rest->totals[k] += POISE_AT(totals->weights, s->n, i, k) * x[i];
    }
}

poise_rest poise_rest_new(poise_pool *pool, poise_system *s, const double *x)
{
    poise_rest rest = {POISE_CLONE(pool, x, s->width), 0, poise_regime_new(pool, s),
                       poise_vector(pool, poise_system_totals(s)->count),
                       POISE_NEW(pool, bool, s->n)};
    poise_rest_take_totals(s, &rest, x);
    return rest;
}

void poise_rest_copy(poise_system *s, poise_rest *to, const poise_rest *from)
{
    to->t = from->t;
    poise_copy(to->x, from->x, s->width);
    poise_copy(to->totals, from->totals, poise_system_totals(s)->count);
    poise_regime_copy(s, &to->regime, &from->regime);
    memmove(to->held, from->held, s->n * sizeof *to->held);
}

poise_rest poise_rest_clone(poise_pool *pool, poise_system *s, const poise_rest *rest)
{
    poise_rest copy = poise_rest_new(pool, s, rest->x);
    poise_rest_copy(s, &copy, rest);
    return copy;
}

static void move_to(poise_rest_equations *e, const double *z)
{
    const int n = e->system->n;
    poise_copy(e->rest->x, z, n);
    for (int k = n; k < e->equations.n; k++)
        e->rest->regime.level[e->sliding[k - n]] = z[k];
}

bool poise_total_holds(const poise_system *s, const poise_rest *rest, const double *weights)
{
    for (int i = 0; i < s->n; i++)
        if (weights[i] != 0 && (rest->regime.pin[i] || rest->held[i]))
            return false;
    return true;
}

static bool residual(void *context, const double *z, double *r)
{
    poise_rest_equations *e = context;
    poise_system *s = e->system;
    const poise_rest *rest = e->rest;
    const poise_totals *totals = poise_system_totals(s);
    const int n = s->n;
    move_to(e, z);
    poise_change(s, rest->t, rest->x, rest->regime.level, r);
    if (e->equations.n > n)
        poise_watch(s, rest->t, rest->x, rest->regime.level, e->watched);
    for (int k = n; k < e->equations.n; k++)
        r[k] = e->watched[e->sliding[k - n]] - rest->regime.edge[e->sliding[k - n]];
    for (int k = 0; k < totals->count; k++) {
        const double *weights = &POISE_AT(totals->weights, n, 0, k);
        double sum = -rest->totals[k];
        for (int i = 0; i < n; i++)
            sum += weights[i] * z[i];
        if (poise_total_holds(s, rest, weights))
            r[totals->dependent[k]] = sum;
    }
    for (int i = 0; i < n; i++) {
        if (rest->held[i])
            r[i] = 0;
        else if (rest->regime.pin[i])
            r[poise_driver(s, i)] = z[i] - poise_bound(s, i, rest->regime.pin[i]);
    }
    return poise_all_finite(r, e->equations.n);
}

static bool jacobian_of(void *context, const double *z, poise_square *jacobian)
{
    poise_rest_equations *e = context;
    poise_system *s = e->system;
    const poise_rest *rest = e->rest;
    const poise_totals *totals = poise_system_totals(s);
    const int n = s->n, size = e->equations.n;
    move_to(e, z);
    poise_jacobian_into(s, rest->t, rest->x, rest->regime.level, e->sliding, size - n, jacobian,
                        NULL);
    bool any = false;
    memset(e->replaced, 0, size * sizeof *e->replaced);
    for (int k = 0; k < totals->count; k++)
        any |= e->replaced[totals->dependent[k]] =
            poise_total_holds(s, rest, &POISE_AT(totals->weights, n, 0, k));
    for (int i = 0; i < n; i++)
        if (rest->held[i] || rest->regime.pin[i])
            any = e->replaced[rest->held[i] ? i : poise_driver(s, i)] = true;
    if (any)
        poise_square_zero(jacobian, e->replaced, NULL);
    for (int i = 0; i < n && any; i++) {
        const int row = rest->held[i] ? i : poise_driver(s, i);
        if ((rest->held[i] || rest->regime.pin[i]) && e->replaced[row]) {
            poise_square_add(jacobian, row, i, 1);
            e->replaced[row] = false;
        }
    }
    for (int k = 0; k < totals->count; k++)
        for (int j = 0; j < n && e->replaced[totals->dependent[k]]; j++)
            if (POISE_AT(totals->weights, n, j, k) != 0)
                poise_square_add(jacobian, totals->dependent[k], j,
                                 POISE_AT(totals->weights, n, j, k));
    return poise_all_finite(jacobian->a, jacobian->count);
}

/// How large rounding alone can make each residual.
static double *noise_of(poise_pool *pool, poise_rest_equations *e, const double *z)
{
    poise_system *s = e->system;
    const poise_rest *rest = e->rest;
    const poise_totals *totals = poise_system_totals(s);
    const int n = s->n;
    double *noise = poise_vector(pool, n + s->switch_count);
    move_to(e, z);
    poise_regime locked = poise_regime_clone(pool, s, &rest->regime);
    poise_regime_lock(s, &locked, rest->t, rest->x);
    if (s->switch_count)
        poise_watch(s, rest->t, rest->x, locked.level, e->watched);
    // On a boundary the natural value flips within rounding, which is no noise of either side.
    for (int k = 0; k < s->switch_count; k++) {
        if (!isnan(rest->regime.level[k]))
            locked.level[k] = rest->regime.level[k];
        else if (isnan(locked.level[k]))
            locked.level[k] = poise_level_at(&s->switches[k], e->watched[k]);
    }
    poise_change_noise(s, rest->t, rest->x, locked.level, noise);
    for (int k = n; k < e->equations.n; k++)
        noise[k] = noise[n + e->sliding[k - n]];
    for (int k = 0; k < totals->count; k++) {
        double terms = fabs(rest->totals[k]);
        for (int i = 0; i < n; i++)
            terms += fabs(POISE_AT(totals->weights, n, i, k) * z[i]);
        if (poise_total_holds(s, rest, &POISE_AT(totals->weights, n, 0, k)))
            noise[totals->dependent[k]] = fmax(4, n / 16.0) * DBL_EPSILON * terms;
    }
    for (int i = 0; i < n; i++)
        if (rest->regime.pin[i])
            noise[poise_driver(s, i)] = 2 * DBL_EPSILON * fabs(z[i]);
    return noise;
}

static bool is_noise(poise_rest_equations *e, const double *z)
{
    POISE_SCRATCH(scratch);
    const int size = e->equations.n;
    double *r = poise_vector(scratch, size);
    if (!residual(e, z, r))
        return false;
    const double *noise = poise_distance(size, r, NULL, e->size) > 0 ? noise_of(scratch, e, z) : r;
    for (int i = 0; i < size; i++)
        if (!(fabs(r[i]) <= 4 * noise[i]))
            return false;
    return true;
}

/// Round a multiple root at zero, every point is a root as far as rounding tells.
static void prefer_zero(poise_rest_equations *e, double *z, double *trial)
{
    for (int halves = 1; halves >= 0; halves--) {
        bool changed = false;
        for (int i = 0; i < e->equations.n; i++) {
            trial[i] = fabs(z[i]) <= 1e-5 * e->size[i] ? halves * z[i] / 2 : z[i];
            changed |= trial[i] != z[i];
        }
        if (!changed || !is_noise(e, trial))
            return;
    }
    poise_copy(z, trial, e->equations.n);
}

/// Newton's method only ever approaches a zero, so unknowns that are nearly zero are tried at zero.
static bool is_root(void *context, double *z)
{
    static const double nearly_zero[] = {1e-14, 0, 1e-9, 1e-5};
    POISE_SCRATCH(scratch);
    poise_rest_equations *e = context;
    double *tidy = poise_vector(scratch, e->equations.n);
    for (int k = 0; k < POISE_COUNT(nearly_zero); k++) {
        bool changed = false;
        for (int i = 0; i < e->equations.n; i++) {
            tidy[i] = fabs(z[i]) <= nearly_zero[k] * e->size[i] ? 0 : z[i];
            changed |= tidy[i] != z[i];
        }
        if ((changed || nearly_zero[k] == 0) && is_noise(e, tidy)) {
            poise_copy(z, tidy, e->equations.n);
            prefer_zero(e, z, tidy);
            return true;
        }
    }
    return false;
}

poise_rest_equations *poise_rest_equations_new(poise_pool *pool, poise_system *s, poise_rest *rest)
{
    poise_rest_equations *e = POISE_NEW(pool, poise_rest_equations, 1);
    double *size = poise_filled(pool, s->n + s->switch_count, 1);
    poise_copy(size, s->scale, s->n);
    *e = (poise_rest_equations){{s->n, e, size, residual, jacobian_of, is_root, poise_is_sparse(s)},
                                s,
                                rest,
                                POISE_NEW(pool, int, s->switch_count),
                                size,
                                poise_vector(pool, poise_watch_count(s))};
    e->replaced = POISE_NEW(pool, bool, s->n + s->switch_count);
    return e;
}

void poise_rest_unknowns(poise_rest_equations *e, double *z)
{
    const int n = e->system->n;
    e->equations.n = n + poise_sliding(e->system, &e->rest->regime, e->sliding);
    poise_copy(z, e->rest->x, n);
    for (int k = n; k < e->equations.n; k++)
        z[k] = e->rest->regime.level[e->sliding[k - n]];
}

/// Frees what is no longer pressed, and pins what has passed its clamp or, after a failure, is
/// heading for one. Returns whether anything changed.
static bool update_pins(poise_system *s, poise_rest *rest, bool converged, double *change)
{
    bool changed = false;
    poise_change(s, rest->t, rest->x, rest->regime.level, change);
    for (int i = 0; i < s->n; i++) {
        int *pin = &rest->regime.pin[i], before = *pin,
            heading = change[poise_driver(s, i)] > 0 ? 1 : -1;
        if (!poise_is_clamped(s, i) || rest->held[i])
            continue;
        if (*pin)
            *pin = converged && !(*pin * change[poise_driver(s, i)] > 0) ? 0 : *pin;
        else if (rest->x[i] < s->low[i] || rest->x[i] > s->high[i])
            *pin = rest->x[i] < s->low[i] ? -1 : 1;
        else if (!converged && change[poise_driver(s, i)] != 0 &&
                 isfinite(poise_bound(s, i, heading)))
            *pin = heading;
        rest->x[i] = *pin ? poise_bound(s, i, *pin) : rest->x[i];
        changed |= *pin != before;
    }
    return changed;
}

/// What the equations of the regime take for granted.
static bool is_consistent(poise_rest_equations *e, double *change)
{
    POISE_SCRATCH(scratch);
    poise_system *s = e->system;
    const poise_rest *rest = e->rest;
    for (int k = 0; k < e->equations.n - s->n; k++) {
        int index = e->sliding[k];
        double below = poise_level_above(&s->switches[index], rest->regime.edge[index]) -
                       rest->regime.level[index];
        if (!(below > 1e-12 && below < 1 - 1e-12))
            return false;
    }
    // A frame's clamp can cut the row that a total replaced.
    const poise_totals *totals = poise_system_totals(s);
    if (s->has_clamps && !s->pins && totals->count) {
        poise_change(s, rest->t, rest->x, rest->regime.level, change);
        if (!(poise_distance(s->n, change, NULL, e->size) < 1e-10))
            return false;
    }
    // Far enough out, a rate that only tends to zero is lost in rounding.
    if (poise_distance(s->n, rest->x, NULL, s->scale) > 1e6) {
        double *doubt = poise_rest_doubt(scratch, s, rest);
        for (int i = 0; i < s->n; i++)
            if (fabs(rest->x[i]) > 1e6 * s->scale[i] && doubt[i] >= 1e-6 * fabs(rest->x[i]))
                return false;
    }
    return true;
}

bool poise_rest_solve(poise_system *s, poise_rest *rest, const double *size, int max_iterations)
{
    POISE_SCRATCH(scratch);
    poise_rest_equations *e = poise_rest_equations_new(scratch, s, rest);
    double *z = poise_vector(scratch, s->n + s->switch_count),
           *change = poise_vector(scratch, s->n);
    if (size)
        poise_copy(e->size, size, s->n);
    for (int k = 0; k < s->switch_count; k++)
        rest->regime.level[k] = isnan(rest->regime.edge[k]) ? NAN : rest->regime.level[k];
    for (int round = 0; round < 8; round++) {
        poise_rest_unknowns(e, z);
        bool converged = poise_newton(&e->equations, z, max_iterations) == POISE_CONVERGED;
        move_to(e, z);
        if (!s->pins || !update_pins(s, rest, converged, change))
            return converged && is_consistent(e, change);
    }
    return false;
}

bool poise_rest_in_range(const poise_system *s, poise_rest *rest)
{
    for (int i = 0; i < s->n; i++) {
        double inside = fmin(fmax(rest->x[i], s->low[i]), s->high[i]);
        if (!(fabs(rest->x[i] - inside) <= 1e-12 * fabs(inside) + 1e-15 * s->scale[i]))
            return false;
    }
    for (int i = 0; i < s->n; i++)
        rest->x[i] = fmin(fmax(rest->x[i], s->low[i]), s->high[i]);
    return true;
}

static double *find_doubt(poise_pool *pool, poise_system *s, const poise_rest *rest)
{
    POISE_SCRATCH(scratch);
    poise_rest copy = poise_rest_clone(scratch, s, rest);
    poise_rest_equations *e = poise_rest_equations_new(scratch, s, &copy);
    double *z = poise_vector(scratch, s->n + s->switch_count), *doubt = poise_vector(pool, s->n);
    poise_rest_unknowns(e, z);
    const int size = e->equations.n;
    double *r = poise_vector(scratch, size), *noise = noise_of(scratch, e, z);
    residual(e, z, r);
    for (int i = 0; i < size; i++)
        noise[i] += fabs(r[i]);
    if (poise_distance(size, noise, NULL, e->size) == 0 &&
        poise_distance(s->n, z, NULL, e->size) <= 1e6)
        return doubt;
    poise_square jacobian = poise_square_for(scratch, s, size, false);
    poise_solver *solver = poise_solver_for(scratch, &jacobian);
    const bool regular = jacobian_of(e, z, &jacobian) &&
                         poise_solver_take(solver, &jacobian, e->size) && !solver->singular;
    // Each row's noise is tried alone or, with too many for that, all of it under a few sets of
    // signs.
    const int tries = jacobian.sparse ? SIGN_TRIES : size;
    double *moves = poise_vector(scratch, (size_t)size * tries);
    for (int j = 0; j < tries; j++)
        for (int i = jacobian.sparse ? 0 : j; i < (jacobian.sparse ? size : j + 1); i++)
            POISE_AT(moves, size, i, j) =
                jacobian.sparse && j && poise_mix(i + (uint64_t)j * size) % 2 ? -noise[i]
                                                                              : noise[i];
    if (regular)
        poise_solver_solve(solver, moves, tries);
    for (int i = 0; i < s->n; i++) {
        for (int j = 0; j < tries; j++)
            doubt[i] += fabs(POISE_AT(moves, size, i, j));
        // A triple root is uncertain by the cube root of rounding, and a double one by less.
        doubt[i] = regular ? fmin(doubt[i], 1e-5 * fmax(fabs(z[i]), e->size[i]))
                           : (fabs(z[i]) > 1e6 * e->size[i] ? 1e-5 : 1e-12) * fabs(z[i]);
    }
    return doubt;
}

poise_rest poise_rest_in(poise_pool *pool, poise_system *s, const poise_system *other,
                         const poise_rest *rest)
{
    poise_rest moved = poise_rest_new(pool, s, rest->x);
    poise_rest_take_totals(s, &moved, s->start);
    memcpy(moved.regime.pin, rest->regime.pin, s->n * sizeof *moved.regime.pin);
    memcpy(moved.held, rest->held, s->n * sizeof *moved.held);
    // The two systems number their switches differently, but share the model's text.
    for (int j = 0; j < other->switch_count; j++) {
        poise_span theirs = other->graph->nodes[other->switches[j].node].where;
        for (int k = 0; k < s->switch_count && !isnan(rest->regime.edge[j]); k++) {
            poise_span ours = s->graph->nodes[s->switches[k].node].where;
            if (ours.line == theirs.line && ours.column == theirs.column &&
                s->switches[k].state == other->switches[j].state && s->switches[k].jumps) {
                moved.regime.edge[k] = rest->regime.edge[j];
                moved.regime.level[k] = rest->regime.level[j];
            }
        }
    }
    return moved;
}

double *poise_rest_doubt(poise_pool *pool, poise_system *s, const poise_rest *rest)
{
    struct poise_system_cache *c = s->cache;
    if (!poise_is_sparse(s) || s->switch_count || s->has_clamps || s->uses_time ||
        s->model->jump_count || s->frame)
        return find_doubt(pool, s, rest);
    if (!c->root)
        c->root = poise_vector(s->pool, 2 * (size_t)s->width);
    if (!c->doubt || memcmp(c->root, rest->x, s->width * sizeof *c->root) != 0) {
        c->doubt = NULL;
        poise_copy(c->root + s->width, find_doubt(pool, s, rest), s->n);
        poise_copy(c->root, rest->x, s->width);
        c->doubt = c->root + s->width;
    }
    return POISE_CLONE(pool, c->doubt, s->n);
}

const double *poise_last_large_rest(const poise_system *s)
{
    return s->cache->doubt ? s->cache->root : NULL;
}
