// Banach's theorem for one stride of a tube. Newton's method gives a centre that is linear in the
// knobs. If the stride shrinks distances in a ball around that by a share `gain`, and moves the
// centre by less than `gain` times the radius, then no run leaves the ball, and all come to one
// stable rest, or to one cycle of the schedule. Distance is that of the eigenvectors at the middle
// of the box or else of its Lyapunov form, and Cholesky's method on intervals tests it.
#include "analysis/proof/tube.h"

#include "numeric/lyapunov.h"

enum { NEWTON_ROUNDS = 8, MOST_STEPS = 20000, MOST_PIECES = 64 };

/// A basis whose inverse is out by more than this is no use.
static const double WORST_INVERSE = 1e-9;
/// Newton's method has converged when its step is within the box's own doubt, or under this.
static const double SETTLED = 1e-12;
/// The ball is this much wider than what it must hold, and this many times the nearest that the
/// centre could be known to be to the rest.
static const double ROOM = 1.01, FROM_REST = 3;
/// The shares of the gain at the middle that are tried for the whole box.
static const double GAINS[] = {0.7, 0.3, 0.1, 0.02};

typedef struct search {
    poise_pool *pool;
    const poise_tube *tube;
    poise_tube *probe;
    poise_forms *forms;
    poise_stride stride;
    const poise_totals *totals;
    int n, *moving; ///< The quantities that the ball is of. Each is in units of its size.
    bool *is_still;
    poise_form *centre, *gaps, *spare;
    double *basis, *inverse,
        slack; ///< The first may be out by the last, as the inverse of the second.
    bool centre_contracts, too_wide;
} search;

static double size_of(const search *q, int k)
{
    return q->tube->size[q->moving[k]];
}

/// `out += factor * x`
static void add_times(const search *q, poise_form *out, double factor, const poise_form *x)
{
    poise_form_set(q->forms, q->spare, poise_point(factor));
    POISE_FORM(q->forms, MUL, q->spare, q->spare, x);
    POISE_FORM(q->forms, ADD, out, out, q->spare);
}

static void place_in_ball(const search *q, int k, double radius)
{
    poise_forms *f = q->forms;
    poise_form *x = &q->probe->x[q->moving[k]], *offset = q->spare;
    const double size = size_of(q, k), slack = q->n * q->slack;
    double length = 0;
    poise_form_set(f, offset, poise_point(0));
    for (int j = 0; j < q->n && q->basis && radius > 0; j++) {
        const double along = POISE_AT(q->basis, q->n, k, j);
        offset->part[q->tube->box->first_state_symbol + j] = size * radius * along;
        length = hypot(length, along);
    }
    offset->error = size * radius * slack;
    offset->range =
        poise_outward(-size * radius * (length + slack), size * radius * (length + slack));
    poise_form_tidy(f, offset);
    POISE_FORM(f, ADD, x, &q->centre[k], offset);
    x->id = ++f->last_id;
}

/// Sets the probe to the ball, with what the totals fix to match.
static void place(const search *q, double radius)
{
    poise_tube *probe = q->probe;
    poise_tube_follow(probe, q->tube);
    const int states = probe->box->system->n;
    for (int k = 0; k < q->n; k++) {
        const int i = q->moving[k];
        for (int pass = 0; pass < 2; pass++) {
            if (pass)
                place_in_ball(q, k, radius);
            for (int total = 0; total < q->totals->count && i < states; total++)
                add_times(q, &probe->x[q->totals->dependent[total]],
                          (pass ? -1 : 1) * POISE_AT(q->totals->weights, states, i, total),
                          &probe->x[i]);
        }
    }
    const int all = q->forms->slopes;
    for (int k = 0; k < all * all; k++) {
        const int i = k % all, by = k / all < q->n ? q->moving[k / all] : -1;
        double slope = i == by;
        for (int total = 0; total < q->totals->count && by >= 0 && by < states; total++)
            if (q->totals->dependent[total] == i)
                slope = -POISE_AT(q->totals->weights, states, by, total) * probe->size[by] /
                        probe->size[i];
        probe->slopes[k] = poise_point(slope);
        probe->x[i].slope[k / all] = poise_point(i == k / all ? probe->size[i] : 0);
        probe->x[i].sloped = !q->is_still[i];
        probe->unit[i] = probe->size[i];
    }
}

/// From where the probe was placed. False unless all but the moving quantities come back.
static bool take_stride(const search *q)
{
    poise_tube *probe = q->probe;
    const poise_system *s = probe->box->system;
    poise_form *end = q->spare + 1;
    poise_form_set(q->forms, end, poise_point(q->stride.period));
    POISE_FORM(q->forms, ADD, end, end, probe->t);
    poise_headway made = probe->kind->begin(probe) ? POISE_MOVED_ON : POISE_LOST;
    if (made && q->stride.period == 0)
        made = probe->kind->nudge(probe) ? POISE_AT_END : POISE_LOST;
    for (int steps = 0; made == POISE_MOVED_ON && steps < MOST_STEPS && !poise_tube_stopped(probe);
         steps++)
        made = probe->kind->step(probe, end);
    poise_tube_carry_slopes(probe);
    bool back = made == POISE_AT_END && !poise_tube_stopped(probe);
    for (int j = 0; j < s->model->jump_count; j++)
        back &= s->model->jumps[j].kind == POISE_EVERY ||
                poise_form_is(&probe->x[s->width + j], q->tube->x[s->width + j].range.low);
    for (int i = 0; i < s->width - 1; i++)
        back &= !q->is_still[i] || probe->x[i].id == q->tube->x[i].id;
    return back;
}

/// The states, but for one of each total, and the vars that a stride changes.
static bool choose_quantities(search *q)
{
    poise_system *s = q->tube->box->system;
    poise_tube_follow(q->probe, q->tube);
    if (s->width - 1 > s->n && !take_stride(q))
        return false;
    q->totals = poise_system_totals(s);
    for (int k = 0; k < q->totals->count; k++)
        if (poise_totals_follow_knobs(s) ||
            !poise_jumps_keep(s, &POISE_AT(q->totals->weights, s->n, 0, k)))
            return false;
    for (int i = 0; i < s->width - 1; i++) {
        bool is_fixed = q->is_still[i] = i >= s->n && q->probe->x[i].id == q->tube->x[i].id;
        for (int k = 0; k < q->totals->count; k++)
            is_fixed |= q->totals->dependent[k] == i;
        q->moving[q->n] = i;
        q->n += !is_fixed;
    }
    return q->n > 0;
}

/// The probe's slopes less the identity.
static poise_interval slope_at(const search *q, int row, int column)
{
    return poise_interval_sub(POISE_AT(q->probe->slopes, q->forms->slopes, q->moving[row], column),
                              poise_point(row == column));
}

/// Sets `gaps` to the matrix times how far that state vector is from the centre.
static void take_gaps(const search *q, const double *matrix, const poise_form *x)
{
    poise_form *gap = q->spare + 1;
    q->forms->outward = true;
    for (int k = 0; k < q->n; k++)
        poise_form_set(q->forms, &q->gaps[k], poise_point(0));
    for (int j = 0; j < q->n; j++) {
        POISE_FORM(q->forms, SUB, gap, &x[q->moving[j]], &q->centre[j]);
        gap->sloped = false;
        for (int k = 0; k < q->n; k++)
            add_times(q, &q->gaps[k], POISE_AT(matrix, q->n, k, j) / size_of(q, j), gap);
    }
    q->forms->outward = false;
}

static double distance_to(const search *q, const poise_form *x)
{
    double distance = 0;
    take_gaps(q, q->inverse, x);
    for (int k = 0; k < q->n; k++)
        distance = hypot(distance, poise_magnitude(q->gaps[k].range));
    return ROOM * distance;
}

static double *inverse_of(poise_pool *pool, int n, const double *a)
{
    double *inverse = poise_identity(pool, n);
    poise_solver *solver = poise_solver_new(pool, n);
    if (!poise_solver_factor(solver, n, a, NULL) || solver->singular)
        return NULL;
    poise_solver_solve(solver, inverse, n);
    return inverse;
}

/// Leaves the slopes there, less the identity, in `slopes`.
static bool find_centre(search *q, double *slopes)
{
    const int n = q->n, knobs = q->tube->box->first_state_symbol;
    for (int k = 0; k < n; k++) {
        poise_form_copy(q->forms, &q->centre[k], &q->tube->x[q->moving[k]]);
        poise_form_sharpen(q->forms, &q->centre[k], knobs);
    }
    bool settled = false;
    for (int round = 0; round < NEWTON_ROUNDS && !settled; round++) {
        POISE_SCRATCH(scratch);
        place(q, 0);
        if (!take_stride(q))
            return false;
        for (int k = 0; k < n * n; k++)
            slopes[k] = poise_middle(slope_at(q, k % n, k / n));
        const double *inverse = inverse_of(scratch, n, slopes);
        if (!inverse)
            return false;
        take_gaps(q, inverse, q->probe->x);
        settled = true;
        for (int k = 0; k < n; k++) {
            const poise_form *move = &q->gaps[k];
            double known = fabs(move->centre);
            for (int j = 0; j < knobs; j++)
                known += fabs(move->part[j]);
            settled &= 2 * known <= poise_magnitude(move->range) || known < SETTLED;
            add_times(q, &q->centre[k], -size_of(q, k), move);
            poise_form_sharpen(q->forms, &q->centre[k], knobs);
        }
    }
    return settled;
}

static bool take_basis(search *q, double *basis)
{
    const int n = q->n;
    q->basis = basis;
    q->inverse = basis ? inverse_of(q->pool, n, basis) : NULL;
    if (!q->inverse)
        return false;
    double *product = poise_matrix(q->pool, n);
    poise_multiply(n, n, n, q->inverse, basis, product);
    for (int i = 0; i < n; i++)
        POISE_AT(product, n, i, i) -= 1;
    const double size = poise_frobenius(n, basis),
                 error = poise_frobenius(n, product) +
                         n * DBL_EPSILON * size * poise_frobenius(n, q->inverse);
    q->slack = 2 * size * error;
    return error < WORST_INVERSE;
}

/// The axes of the ellipsoids of Lyapunov's form.
static double *lyapunov_basis(poise_pool *pool, int n, const double *slopes)
{
    const double *form = poise_lyapunov_form(pool, n, slopes, true);
    poise_eigensystem e;
    if (!form || !poise_eigen_symmetric(pool, n, form, &e))
        return NULL;
    for (int k = 0; k < n * n; k++)
        e.right[k] *= sqrt(e.re[0] / e.re[k / n]);
    return e.right;
}

static poise_interval *product_of(poise_pool *pool, int n, const poise_interval *a, bool turned,
                                  const poise_interval *b)
{
    poise_interval *c = POISE_NEW(pool, poise_interval, (size_t)n * n);
    for (int k = 0; k < n * n; k++)
        for (int i = 0; i < n; i++)
            c[k] = poise_interval_add(c[k], poise_interval_mul(turned ? POISE_AT(a, n, i, k % n)
                                                                      : POISE_AT(a, n, k % n, i),
                                                               POISE_AT(b, n, i, k / n)));
    return c;
}

/// Whether every symmetric matrix in there, less `shift` on its diagonal, is positive definite.
static bool is_definite(int n, const poise_interval *matrix, double shift)
{
    POISE_SCRATCH(scratch);
    poise_interval *a = POISE_CLONE(scratch, matrix, (size_t)n * n);
    for (int k = 0; k < n; k++) {
        const poise_interval pivot = poise_interval_sub(POISE_AT(a, n, k, k), poise_point(shift));
        if (!(pivot.low > 0))
            return false;
        for (int j = k + 1; j < n; j++)
            for (int i = j; i < n; i++)
                POISE_AT(a, n, i, j) = poise_interval_sub(
                    POISE_AT(a, n, i, j),
                    poise_interval_div(
                        poise_interval_mul(POISE_AT(a, n, i, k), POISE_AT(a, n, j, k)), pivot));
    }
    return true;
}

/// The share by which the probe's stride surely shrinks distances, of those tried; or 0.
static double gain_of(const search *q, double at_middle)
{
    POISE_SCRATCH(scratch);
    const int n = q->n;
    poise_interval *slopes = POISE_NEW(scratch, poise_interval, (size_t)3 * n * n),
                   *basis = slopes + (size_t)n * n, *inverse = basis + (size_t)n * n;
    for (int k = 0; k < n * n; k++) {
        slopes[k] = slope_at(q, k % n, k / n);
        basis[k] = poise_outward(q->basis[k] - q->slack, q->basis[k] + q->slack);
        inverse[k] = poise_point(q->inverse[k]);
    }
    // With D for the slopes less the identity, I - (I + D)ᵀ (I + D) = -(D + Dᵀ + Dᵀ D).
    const poise_interval *d =
        product_of(scratch, n, inverse, false, product_of(scratch, n, slopes, false, basis));
    poise_interval *lost = product_of(scratch, n, d, true, d),
                   *whole = POISE_CLONE(scratch, d, n * n);
    for (int i = 0; i < n; i++)
        POISE_AT(whole, n, i, i) = poise_interval_add(POISE_AT(d, n, i, i), poise_point(1));
    const poise_interval *kept = product_of(scratch, n, whole, true, whole);
    for (int k = 0; k < n * n; k++) {
        const poise_interval sum =
            poise_interval_add(lost[k], poise_interval_add(d[k], POISE_AT(d, n, k / n, k % n)));
        // That form keeps the digits of a short stride, and the other is tighter for a long one.
        lost[k] = poise_intersect(poise_interval_sub(poise_point(0), sum),
                                  poise_interval_sub(poise_point(k % n == k / n), kept[k]));
    }
    q->forms->work += 2.0 * n * n * n;
    for (int k = 0; k < POISE_COUNT(GAINS); k++) {
        const double gain = GAINS[k] * at_middle;
        if (is_definite(n, lost, gain * (2 - gain)))
            return gain;
    }
    return 0;
}

static void join_records(const search *q, poise_record *into, bool first)
{
    for (int k = 0; k < q->tube->box->system->model->measure_count; k++) {
        const poise_record a = first ? q->probe->record[k] : into[k], b = q->probe->record[k];
        into[k] = (poise_record){poise_hull(a.lowest, b.lowest), poise_hull(a.highest, b.highest),
                                 poise_hull(a.last, b.last), poise_hull(a.integral, b.integral),
                                 poise_hull(a.first, b.first)};
    }
}

/// A stride from the ball, with frames of one piece of their range.
static bool stride_from(const search *q, double radius, int piece, int pieces)
{
    const poise_interval all = q->stride.ticks;
    const double ratio = all.high / all.low;
    if (!poise_is_empty(all))
        poise_form_set_symbol(q->forms, q->probe->tick,
                              (poise_interval){all.low * pow(ratio, (double)piece / pieces),
                                               piece + 1 < pieces
                                                   ? all.low * pow(ratio, (piece + 1.0) / pieces)
                                                   : all.high},
                              q->tube->box->time_symbol);
    place(q, radius);
    return take_stride(q);
}

static bool close_trap(search *q, poise_trap *trap, double at_middle, int pieces)
{
    double moved = 0, gain = at_middle;
    for (int piece = 0; piece < pieces; piece++) {
        if (!stride_from(q, 0, piece, pieces))
            return false;
        gain = fmin(gain, gain_of(q, at_middle));
        if (gain == 0)
            return false;
        moved = fmax(moved, distance_to(q, q->probe->x));
    }
    q->centre_contracts = true;
    trap->radius = fmax(fmax(distance_to(q, q->tube->x), FROM_REST * moved / gain),
                        q->stride.also ? distance_to(q, q->stride.also) : 0);
    for (int piece = 0; piece < pieces; piece++) {
        gain = stride_from(q, trap->radius, piece, pieces) ? fmin(gain, gain_of(q, at_middle)) : 0;
        if (!(gain > 0 && moved <= gain * trap->radius))
            return false;
        join_records(q, trap->ahead, !piece);
    }
    trap->rest_radius = moved / gain;
    for (int piece = 0; piece < pieces; piece++) {
        if (!stride_from(q, trap->rest_radius, piece, pieces))
            return false;
        join_records(q, trap->lasting, !piece);
    }
    place(q, trap->rest_radius);
    for (int i = 0; i < q->tube->box->system->width; i++) {
        poise_form_copy(q->forms, &trap->rest[i], &q->probe->x[i]);
        poise_form_forget(q->forms, &trap->rest[i], q->tube->box->first_state_symbol,
                          q->forms->symbols);
        trap->rest[i].sloped = false;
    }
    return true;
}

static bool find(search *q, poise_trap *trap)
{
    if (!choose_quantities(q))
        return false;
    const int n = q->n;
    q->forms->slopes = q->forms->most_slopes;
    double *slopes = poise_matrix(q->pool, n), at_middle = 1;
    poise_eigensystem e;
    if (!find_centre(q, slopes) || !poise_eigen(q->pool, n, slopes, true, &e))
        return false;
    for (int k = 0; k < n; k++)
        at_middle = fmin(at_middle, 1 - hypot(1 + e.re[k], e.im[k]));
    const bool uneven = q->stride.ticks.low < q->stride.ticks.high && !q->stride.in_one_piece;
    for (int pieces = 1; pieces <= (uneven ? MOST_PIECES : 1) && at_middle > 0; pieces *= 4)
        if ((take_basis(q, e.right) && close_trap(q, trap, at_middle, pieces)) ||
            (n > 1 && take_basis(q, lyapunov_basis(q->pool, n, slopes)) &&
             close_trap(q, trap, at_middle, pieces)))
            return true;
    q->too_wide = at_middle > 0 && !q->centre_contracts;
    return false;
}

poise_trap *poise_find_trap(poise_pool *pool, const poise_tube *tube, poise_tube *probe,
                            poise_stride stride, bool *too_wide)
{
    enum { SETTING_OUT = 300 };
    POISE_SCRATCH(scratch);
    const poise_system *s = tube->box->system;
    poise_forms *f = tube->forms;
    for (int j = 0; j < s->model->jump_count; j++)
        if (s->model->jumps[j].kind == POISE_AT && poise_form_is(&tube->x[s->width + j], 0))
            return NULL;
    if (!f->most_slopes)
        return NULL;
    search q = {scratch,
                tube,
                probe,
                f,
                stride,
                .moving = POISE_NEW(scratch, int, s->width),
                POISE_NEW(scratch, bool, s->width),
                poise_form_array(scratch, f, s->width),
                poise_form_array(scratch, f, s->width),
                poise_form_array(scratch, f, 2)};
    poise_trap trap = {.rest = poise_form_array(pool, f, s->width),
                       POISE_NEW(pool, poise_record, s->model->measure_count),
                       POISE_NEW(pool, poise_record, s->model->measure_count)};
    // Rates have no frames, and choose the length of their own nudge.
    if (!poise_is_empty(stride.ticks))
        poise_form_set(f, probe->tick, poise_point(poise_middle(stride.ticks)));
    else if (poise_form_is(tube->tick, 0) && stride.period == 0)
        poise_form_set(f, probe->tick, poise_point(NAN));
    else
        poise_form_copy(f, probe->tick, tube->tick);
    f->work += SETTING_OUT;
    const bool found = find(&q, &trap);
    f->slopes = 0;
    *too_wide = q.too_wide;
    return found ? POISE_CLONE(pool, &trap, 1) : NULL;
}
