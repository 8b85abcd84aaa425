// The motion that is left near a rest once clamps, thresholds and totals have had their say.
#include "analysis/rest/rest.h"

#include "base/limits.h"

#include <stdlib.h>

enum { MOST_KINKS = 5 };

static int by_rate(const void *a, const void *b)
{
    const poise_eigenvalue *x = a, *y = b;
    return x->re != y->re ? (x->re < y->re) - (x->re > y->re) : (x->im < y->im) - (x->im > y->im);
}

static int by_multiplier(const void *a, const void *b)
{
    const poise_eigenvalue *x = a, *y = b;
    double first = poise_growth(POISE_DISCRETE, x->re, x->im),
           second = poise_growth(true, y->re, y->im);
    return first != second ? (first < second) - (first > second) : by_rate(a, b);
}

void poise_classify(poise_linear *l, poise_domain domain)
{
    l->stability = POISE_UNDECIDED;
    l->growth = l->values ? -INFINITY : NAN;
    if (!l->values) {
        l->count = 0;
        return;
    }
    bool vague = false;
    for (poise_eigenvalue *v = l->values; v < l->values + l->count; v++) {
        double growth = poise_growth(domain, v->re, v->im),
               size = v->im != 0 ? hypot(v->re, v->im) : fabs(v->re);
        double error = v->error + domain * 4 * DBL_EPSILON * size;
        bool marginal = !(fabs(growth) > error);
        l->growth = fmax(l->growth, growth);
        l->unstable += growth > error;
        l->marginal += marginal;
        l->has_zero |= marginal && !(size > error);
        // An oscillation whose growth is this uncertain cannot be called neutral.
        vague |= marginal && ((size > error && error > 1e-5 * size) || !isfinite(error));
    }
    qsort(l->values, l->count, sizeof *l->values, domain ? by_multiplier : by_rate);
    l->stability = l->unstable   ? POISE_UNSTABLE
                   : vague       ? POISE_UNDECIDED
                   : l->marginal ? POISE_NEUTRAL
                                 : POISE_STABLE;
}

/// Replaces A by (I - B (G B)^-1 G) A, the motion along the thresholds G x = 0 when the levels,
/// which push by B, keep it there. Returns how the thresholds treat a state that is off them.
static poise_stability project_sliding(int n, int count, const double *whole, poise_linear *l)
{
    POISE_SCRATCH(scratch);
    const int size = n + count;
    double *push = poise_matrix(scratch, count), *levels = poise_vector(scratch, (size_t)count * n);
    for (int k = 0; k < count; k++) {
        for (int i = 0; i < n; i++) {
            double g = POISE_AT(whole, size, n + k, i);
            for (int j = 0; j < size && g != 0; j++)
                POISE_AT(j < n ? levels : push, count, k, j < n ? j : j - n) +=
                    g * POISE_AT(whole, size, i, j);
        }
    }
    poise_solver *solver = poise_solver_new(scratch, count);
    if (!poise_solver_factor(solver, count, push, NULL) || solver->singular)
        return POISE_UNDECIDED;
    poise_solver_solve(solver, levels, n);
    for (int k = 0; k < count; k++) {
        for (int j = 0; j < n; j++) {
            for (int i = 0; i < n; i++) {
                double term = POISE_AT(whole, size, i, n + k) * POISE_AT(levels, count, k, j);
                POISE_AT(l->matrix.a, n, i, j) -= term;
                POISE_AT(l->matrix.error, n, i, j) += 8 * DBL_EPSILON * fabs(term);
            }
        }
    }
    poise_linear pull = {.values =
                             poise_spectrum(scratch, &(poise_uncertain){count, push, NULL, NULL}),
                         .count = count};
    poise_classify(&pull, POISE_CONTINUOUS);
    return count == 1 || pull.stability == POISE_STABLE ? pull.stability : POISE_UNDECIDED;
}

bool poise_rest_fixes(const poise_system *s, const poise_rest *rest, int i)
{
    for (int j = 0; j < s->n && s->has_clamps; j++)
        if (rest->regime.pin[j] && (j == i || poise_driver(s, j) == i))
            return true;
    return rest->held[i];
}

bool *poise_fixed_states(poise_pool *pool, const poise_system *s, const poise_rest *rest)
{
    bool *fixed = POISE_NEW(pool, bool, s->n + s->switch_count);
    for (int i = 0; i < s->n; i++) {
        fixed[i] |= rest->held[i] || rest->regime.pin[i];
        fixed[poise_driver(s, i)] |= rest->regime.pin[i] != 0;
    }
    return fixed;
}

/// A slide is instant, so one that a delay has a part in is none.
static bool slides_through_delay(const poise_system *s, int slides, const double *whole)
{
    const int size = s->n + slides;
    for (int k = 0; k < s->delay_count; k++)
        for (int j = s->n; j < size; j++)
            if (POISE_AT(whole, size, j, s->delays[k].state) != 0 ||
                POISE_AT(whole, size, s->delays[k].state, j) != 0)
                return true;
    return false;
}

static void find_free_spectrum(poise_pool *pool, const poise_system *s, double *constraints,
                               poise_linear *l)
{
    POISE_SCRATCH(scratch);
    const int n = s->n;
    poise_uncertain free = {n, POISE_CLONE(scratch, l->matrix.a, (size_t)n * n),
                            POISE_CLONE(scratch, l->matrix.error, (size_t)n * n),
                            POISE_NEW(scratch, int, n)};
    for (int i = 0; i < n; i++)
        free.state[i] = i;
    for (int k = 0; k < l->dropped; k++)
        poise_restrict(&free, &POISE_AT(constraints, n, 0, k), l->dropped - k, n, s->scale);
    l->values = poise_spectrum(pool, &free);
    l->count = free.n;
    l->dropped = n - free.n;
    poise_classify(l, s->kind->domain);
}

/// False leaves it undecided. Projecting out a slide would fill the matrix.
static bool linearise_sparse(poise_pool *pool, poise_system *s, const poise_rest *rest,
                             const double *doubt, const bool *fixed, int slides, poise_linear *l)
{
    const poise_totals *totals = poise_system_totals(s);
    l->matrix = poise_square_new(pool, s->n, true, doubt);
    poise_jacobian_into(s, rest->t, rest->x, rest->regime.level, NULL, 0, &l->matrix, doubt);
    poise_square_zero(&l->matrix, fixed, fixed);
    for (int i = 0; i < s->n; i++)
        l->dropped += fixed[i];
    for (int k = 0; k < totals->count; k++)
        l->dropped += poise_total_holds(s, rest, &POISE_AT(totals->weights, s->n, 0, k));
    poise_classify(l, s->kind->domain);
    return !slides && poise_find_leading(pool, s, fixed, doubt, l);
}

poise_linear poise_linearise(poise_pool *pool, poise_system *s, const poise_rest *rest,
                             const double *doubt)
{
    POISE_SCRATCH(scratch);
    const poise_totals *totals = poise_system_totals(s);
    int *sliding = POISE_NEW(scratch, int, s->switch_count);
    const int n = s->n, slides = poise_sliding(s, &rest->regime, sliding), size = n + slides;
    const bool *fixed = poise_fixed_states(scratch, s, rest);
    poise_linear l = {0};
    if (poise_is_sparse(s) &&
        (linearise_sparse(pool, s, rest, doubt, fixed, slides, &l) || n > POISE_MAX_DENSE))
        return l;
    double *whole = poise_matrix(scratch, size), *error = poise_matrix(scratch, size);
    poise_jacobian_at(s, rest->t, rest->x, rest->regime.level, sliding, slides, whole, doubt,
                      doubt || s->differences ? error : NULL);

    l = (poise_linear){poise_square_new(pool, n, false, true)};
    double *constraints = NULL;
    int count = 0;
    for (int i = 0; i < n; i++) {
        if (!fixed[i])
            continue;
        for (int j = 0; j < size; j++)
            POISE_AT(whole, size, i, j) = POISE_AT(whole, size, j, i) =
                POISE_AT(error, size, i, j) = POISE_AT(error, size, j, i) = 0;
        constraints = poise_reserve(scratch, constraints, (size_t)count * n, n, sizeof(double));
        POISE_AT(constraints, n, i, count++) = 1;
    }
    for (int j = 0; j < n; j++) {
        poise_copy(&POISE_AT(l.matrix.a, n, 0, j), &POISE_AT(whole, size, 0, j), n);
        poise_copy(&POISE_AT(l.matrix.error, n, 0, j), &POISE_AT(error, size, 0, j), n);
    }
    poise_stability pull = !slides ? POISE_STABLE
                           : slides_through_delay(s, slides, whole)
                               ? POISE_UNDECIDED
                               : project_sliding(n, slides, whole, &l);
    for (int k = 0; k < slides + totals->count; k++) {
        constraints = poise_reserve(scratch, constraints, (size_t)count * n, n, sizeof(double));
        bool broken = false;
        for (int i = 0; i < n; i++) {
            double weight = k < slides ? POISE_AT(whole, size, n + k, i)
                                       : POISE_AT(totals->weights, n, i, k - slides);
            POISE_AT(constraints, n, i, count) = weight;
            broken |= weight != 0 && fixed[i];
        }
        count += !broken;
    }

    l.dropped = count;
    if (pull == POISE_UNDECIDED)
        poise_classify(&l, s->kind->domain);
    else if (s->delay_count)
        poise_find_delay_roots(pool, s, POISE_NO_METHOD, s->dt, &l);
    else if (s->mapping && s->mapping->whole_slopes)
        poise_find_whole_roots(pool, s, rest->x, &l);
    else
        find_free_spectrum(pool, s, constraints, &l);
    if (pull == POISE_UNSTABLE) {
        l.stability = POISE_UNSTABLE;
        l.unstable++;
    }
    return l;
}

static int by_badness(const void *a, const void *b)
{
    const poise_linear *x = a, *y = b;
    double first = isnan(x->growth) ? INFINITY : x->growth,
           second = isnan(y->growth) ? INFINITY : y->growth;
    return (first < second) - (first > second);
}

poise_linear *poise_linearise_sides(poise_pool *pool, poise_system *s, const poise_rest *rest,
                                    int *count)
{
    POISE_SCRATCH(scratch);
    const int m = s->switch_count;
    poise_rest side = poise_rest_clone(scratch, s, rest);
    double *doubt = poise_has_constant_jacobian(s) ? poise_vector(scratch, s->n)
                                                   : poise_rest_doubt(scratch, s, rest);
    double *watched = poise_vector(scratch, poise_watch_count(s)), *top = poise_vector(scratch, m);
    int *kinks = POISE_NEW(scratch, int, m), kink_count = 0;
    const bool *fixed = poise_fixed_states(scratch, s, rest);
    poise_regime_lock(s, &side.regime, side.t, side.x);
    poise_watch(s, side.t, side.x, side.regime.level, watched);
    for (int k = 0; k < m; k++) {
        const poise_switch *sw = &s->switches[k];
        double edge = sw->stairs ? round(watched[k]) : 0;
        // A timer that its clamp holds on a threshold cannot be on the other side.
        bool parked =
            sw->state >= 0 && ((sw->state < s->n && fixed[sw->state]) ||
                               (sw->jumps && !sw->slides && poise_is_clamped(s, sw->state) &&
                                (rest->x[sw->state] == s->low[sw->state] ||
                                 rest->x[sw->state] == s->high[sw->state])));
        if (sw->in_change && !parked && isnan(side.regime.edge[k]) &&
            fabs(watched[k] - edge) <= 1e-12 * watched[m + k]) {
            top[kink_count] = poise_level_above(sw, edge);
            kinks[kink_count++] = k;
        }
    }
    // Past a few kinks, each takes its sides in step with one of the first.
    *count = 1 << (kink_count < MOST_KINKS ? kink_count : MOST_KINKS);
    poise_linear *sides = POISE_NEW(pool, poise_linear, *count);
    for (int choice = 0; choice < *count; choice++) {
        for (int k = 0; k < kink_count; k++)
            side.regime.level[kinks[k]] = top[k] - (choice >> k % MOST_KINKS & 1);
        sides[choice] = poise_linearise(pool, s, &side, doubt);
    }
    qsort(sides, *count, sizeof *sides, by_badness);
    // A kink that does not reach the slopes, such as that of v |v|, is no kink here.
    bool same = true;
    for (int choice = 1; choice < *count; choice++)
        for (size_t i = 0; i < sides->matrix.count && same; i++)
            same = sides[choice].matrix.count == sides->matrix.count &&
                   sides[choice].matrix.a[i] == sides->matrix.a[i];
    for (int k = 0; k < kink_count; k++)
        same &= !s->switches[kinks[k]].jumps;
    *count = same ? 1 : *count;
    return sides;
}
