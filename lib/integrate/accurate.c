// Accurate runs: step size control, the change to a stiff method, and the order of events.
#include "base/limits.h"
#include "base/random.h"
#include "integrate/inside.h"
#include "integrate/past.h"
#include "numeric/rosenbrock.h"

#include <string.h>

enum { READINGS = 64, STIFFNESS_CHECK = 8 };

/// Prince-Dormand 8 is stable to about 5; steps that stay this near are held back by stiffness.
static const double STIFF_PRODUCT = 3;

/// Below this, a population is kept just above zero and no longer followed.
static const double VANISHED = 1e-240;
/// As a share of the time. It matches how finely a callback is probed.
static const double CALLBACK_STEP = 0.02;

/// A delayed state is known already. Its tolerance is this much wider: a step need only see its
/// shape.
static const double ONLY_SEEN = 1e4;

/// A sparse stiff step is of low order. It estimates the error of a worse result than it gives, and
/// is held to a tolerance this much wider.
static const double LOW_ORDER_LEEWAY = 1e3;

static bool rates(void *context, double t, const double *x, double *dxdt)
{
    poise_run *run = context;
    poise_accurate *a = run->accurate;
    const poise_system *s = run->system;
    poise_copy(a->point, x, s->n);
    for (int i = s->n; i < s->width; i++)
        a->point[i] = run->x[i];
    poise_read_past(run, t, a->point, NULL);
    if (poise_regime_rates(run, t, a->point, dxdt))
        return true;
    // A trial point may lie past a clamp, where the game never is.
    poise_clamp(s, a->point);
    if (s->has_clamps && poise_regime_rates(run, t, a->point, dxdt))
        return true;
    a->trouble_time = t;
    poise_copy(a->trouble, a->point, s->width);
    return false;
}

static void find_multiplying_states(poise_run *run)
{
    enum { MOST_STATES = 100 };
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    uint64_t seed = 1;
    poise_copy(a->point, s->start, s->width);
    for (int i = 0; i < s->n; i++)
        a->point[i] += s->scale[i] * 0.1 * poise_uniform(&seed);
    const double t = poise_uniform(&seed);
    poise_change(s, t, a->point, NULL, a->rate0);
    for (int i = 0; i < s->n && s->n <= MOST_STATES; i++) {
        double held = a->point[i];
        a->point[i] = 0;
        // A rate that is zero anyway, as a contact force is in the air, shows nothing.
        a->multiplies[i] =
            a->rate0[i] != 0 && poise_change(s, t, a->point, NULL, a->rate) && a->rate[i] == 0;
        a->point[i] = held;
    }
}

void poise_accurate_new(poise_pool *pool, poise_run *run)
{
    poise_system *s = run->system;
    const int n = s->n, m = s->switch_count, jumps = s->model->jump_count;
    poise_accurate *a = run->accurate = POISE_NEW(pool, poise_accurate, 1);
    double **vectors[] = {&a->rate0,   &a->rate,  &a->error, &a->floor,     &a->size,  &a->point,
                          &a->trouble, &a->probe, &a->dfdt,  &a->free_rate, &a->press, &a->stir};
    for (int i = 0; i < POISE_COUNT(vectors); i++)
        *vectors[i] = poise_vector(pool, s->width + m);
    for (int i = 0; i < n; i++)
        a->stir[i] = sin(i + 1.0);
    a->pool = pool;
    a->stepper = poise_ode_stepper_new(pool, (poise_ode){n, run, rates});
    a->multiplies = POISE_NEW(pool, bool, n);
    a->vanished = POISE_NEW(pool, bool, n);
    a->was_pinned = POISE_NEW(pool, bool, n);
    a->sliding = POISE_NEW(pool, int, m);
    a->followers = POISE_NEW(pool, struct poise_follower, m);
    a->push = poise_vector(pool, m);
    a->touch = poise_vector(pool, m);
    a->speeds = poise_vector(pool, m);
    a->before = poise_vector(pool, m);
    a->guard_count = poise_guard_count(s) + jumps;
    a->slack = poise_vector(pool, a->guard_count);
    a->crossed = POISE_NEW(pool, bool, a->guard_count);
    a->leapt = POISE_NEW(pool, bool, a->guard_count);
    a->lifted = POISE_NEW(pool, bool, a->guard_count);
    a->readings = POISE_NEW(pool, poise_reading, READINGS);
    a->held_by = POISE_NEW(pool, int, n);
    a->history = poise_vector(pool, 2 * (size_t)n * jumps);
    a->cost = 20 + 8 * n + 4 * m;
    a->cost += s->has_tape ? poise_change_length(s) : 10 * n;
    find_multiplying_states(run);
    if (s->delay_count)
        poise_lagging_new(pool, run);
}

void poise_accurate_restart(poise_run *run, const poise_run *other)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    const poise_accurate *b = other ? other->accurate : NULL;
    poise_clamp(s, run->x);
    a->h = b ? b->h : 0;
    a->stiff = b && b->stiff;
    a->sparse = a->stiff ? b->sparse : a->sparse;
    a->radius = b ? b->radius : 0;
    a->patience = b ? b->patience : 1;
    a->resolved = b ? b->resolved : 0;
    a->progress = run->t;
    a->stiff_steps = a->sliding_count = 0;
    a->taken = 0;
    a->phase = POISE_CHAINING;
    a->rate_known = false;
    memset(a->crossed, 0, a->guard_count * sizeof *a->crossed);
    memset(a->followers, 0, s->switch_count * sizeof *a->followers);
    uint64_t seed = 1;
    for (int i = 0; i < s->n; i++) {
        a->vanished[i] = b && b->vanished[i];
        a->held_by[i] = b ? b->held_by[i] : 0;
        a->press[i] = b ? b->press[i] : 0;
        a->floor[i] = b ? b->floor[i] : 0;
        a->probe[i] = poise_signed_uniform(&seed);
        run->regime.pin[i] = 0;
    }
    for (int k = 0; k < s->switch_count; k++)
        run->regime.level[k] = run->regime.edge[k] = a->touch[k] = NAN;
}

double poise_error_weight(const poise_run *run, int i, double size)
{
    const poise_accurate *a = run->accurate;
    // A population near zero can come back, so it is followed relative to itself. Other states need
    // not be known better than a small part of what they have been.
    double least =
        a->multiplies[i] ? VANISHED : 1e-4 * run->peak[i] + 1e-12 * run->system->scale[i];
    return size + least;
}

static double error_ratio(const poise_run *run, double h)
{
    const poise_accurate *a = run->accurate;
    double worst = 0;
    for (int i = 0; i < run->system->n; i++) {
        double size = poise_larger(fabs(run->x0[i]), fabs(run->x[i]));
        double allowed = run->options.tolerance * poise_error_weight(run, i, size) +
                         !a->multiplies[i] * a->floor[i] * (a->stiff ? fmin(h, 5 / a->radius) : h);
        allowed *= a->stiff && a->sparse ? LOW_ORDER_LEEWAY : 1;
        allowed *= a->lagging && poise_is_delayed(run->system, i) ? ONLY_SEEN : 1;
        worst = poise_larger(worst, fabs(a->error[i]) / allowed);
    }
    return worst;
}

static double first_step(const poise_run *run)
{
    double fastest = 0;
    for (int i = 0; i < run->system->n; i++)
        fastest = fmax(fastest, fabs(run->accurate->rate0[i]) /
                                    fmax(fabs(run->x[i]), run->system->scale[i]));
    // Nothing moves yet, and only time will tell: start small enough to miss nothing.
    return fastest > 0 ? (run->system->uses_time ? 1e-6 : 1e-3) / fastest : 1e-15;
}

/// One round of power iteration on the Jacobian, by differences.
static void update_radius(poise_run *run)
{
    const int n = run->system->n;
    poise_accurate *a = run->accurate;
    double product = 1;
    // The probe is stirred so that it misses no mode. States of unlike size magnify that, so the
    // first round does not count.
    for (int i = 0; i < n; i++)
        a->probe[i] += 1e-3 * a->stir[i];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < n; i++) {
            a->size[i] = poise_error_weight(run, i, fabs(run->x0[i]));
            a->error[i] = run->x0[i] + 1e-7 * a->probe[i] * a->size[i];
        }
        if (!rates(run, run->t, a->error, a->dfdt))
            return;
        double growth = poise_distance(n, a->dfdt, a->rate0, a->size) / 1e-7;
        for (int i = 0; i < n && growth > 0; i++)
            a->probe[i] = (a->dfdt[i] - a->rate0[i]) / a->size[i] / 1e-7 / growth;
        product *= round ? growth : 1;
    }
    a->radius = sqrt(product);
}

static double stiff_work(const poise_run *run)
{
    const double n = run->system->n;
    return run->accurate->sparse ? 2 * poise_factor_cost(run->system) : n * n * (200 + n) + 5000;
}

/// How many plain steps one stiff step costs.
static double stiff_price(const poise_run *run)
{
    return (run->accurate->sparse ? 4 : 12) + stiff_work(run) / (13 * run->accurate->cost);
}

static bool has_direct_jacobian(const poise_run *run)
{
    return !run->accurate->sliding_count && run->system->kind->takes_methods &&
           !run->system->differences && !run->accurate->lagging;
}

/// Tries the stiff method once stiffness has cost as much as a few of its steps would, and leaves
/// it when it does not pay; each failure doubles the wait.
static void choose_method(poise_run *run)
{
    poise_accurate *a = run->accurate;
    if (run->steps % STIFFNESS_CHECK != STIFFNESS_CHECK - 1)
        return;
    update_radius(run);
    if (!a->stiff && a->h * a->radius > STIFF_PRODUCT && !a->filter)
        a->sparse = run->system->kind->takes_methods && poise_is_sparse(run->system);
    double product = a->h * a->radius, price = stiff_price(run);
    if (a->stiff) {
        a->stiff_steps = product < price ? a->stiff_steps + 1 : 0;
        if (a->stiff_steps >= 2) {
            a->stiff = false;
            a->stiff_steps = 0;
            a->patience *= a->patience < 1024 ? 2 : 1;
        }
        return;
    }
    a->stiff_steps =
        product > STIFF_PRODUCT ? a->stiff_steps + STIFFNESS_CHECK : a->stiff_steps * 3 / 4;
    if (a->stiff_steps > price * a->patience && (a->sparse || run->system->n <= POISE_MAX_DENSE)) {
        a->stiff = true;
        a->stiff_steps = 0;
    }
}

static bool linearise(poise_run *run)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    const int n = s->n;
    POISE_SCRATCH(scratch);
    if (!a->filter) {
        a->jacobian = poise_square_new(a->pool, n, a->sparse, false);
        a->filter_matrix = poise_square_new(a->pool, n, a->sparse, false);
        a->filter = poise_solver_for(a->pool, &a->jacobian);
        a->solver = a->sparse ? poise_solver_for(a->pool, &a->jacobian) : NULL;
    }
    const bool direct = has_direct_jacobian(run);
    if (direct ? !poise_jacobian_into(s, run->t, run->x0, run->regime.level, NULL, 0, &a->jacobian,
                                      NULL)
               : a->sparse)
        return false;
    bool *still = POISE_NEW(scratch, bool, n);
    for (int j = 0; j < n; j++) {
        a->size[j] = poise_error_weight(run, j, fabs(run->x0[j]));
        if (run->regime.pin[j] || a->held_by[j])
            still[j] = still[run->regime.pin[j] ? poise_driver(s, j) : j] = true;
    }
    for (int j = 0; j < n && !direct; j++) {
        double *column = &POISE_AT(a->jacobian.a, n, 0, j), nudge = 1e-7 * a->size[j];
        poise_copy(a->error, run->x0, n);
        a->error[j] += nudge;
        if (!rates(run, run->t, a->error, column))
            return false;
        for (int i = 0; i < n; i++)
            column[i] = (column[i] - a->rate0[i]) / nudge;
    }
    poise_square_zero(&a->jacobian, still, NULL);
    double later = run->t + fmax(1e-6 * a->h, 1e-12 * run->t);
    bool timed = (s->uses_time || a->lagging) && rates(run, later, run->x0, a->dfdt);
    for (int i = 0; i < n; i++)
        a->dfdt[i] = timed ? (a->dfdt[i] - a->rate0[i]) / (later - run->t) : 0;
    return true;
}

/// In a stiff step the rates magnify every error, so slopes are taken over a short implicit step.
static void filter(poise_run *run, double *rate)
{
    poise_accurate *a = run->accurate;
    if (!a->has_filter) {
        poise_square_clear(&a->filter_matrix, run->system->n);
        poise_square_add_all(&a->filter_matrix, 0, 0, -1e-5 * a->taken, &a->jacobian);
        poise_square_shift(&a->filter_matrix, 1);
        a->has_filter = poise_solver_take(a->filter, &a->filter_matrix, a->size);
    }
    if (a->has_filter)
        poise_solver_solve(a->filter, rate, 1);
}

static _Noreturn void give_up(poise_run *run)
{
    poise_system *s = run->system;
    poise_copy(run->x, run->x0, s->width);
    const poise_accurate *a = run->accurate;
    const poise_fault fault =
        isnan(a->trouble_time) ? (poise_fault){0} : poise_blame(s, a->trouble_time, a->trouble);
    if (fault.error.status)
        poise_fail_with_fault(run, fault, a->trouble_time, a->trouble);
    if (a->sliding_count && !isnan(a->trouble_time)) {
        poise_error error = {POISE_UNFINISHED, s->graph->nodes[s->switches[*a->sliding].node].where,
                             "the run slides along this threshold, and no blend of its two sides "
                             "keeps it there; run it with a fixed step",
                             ""};
        poise_fail_at(s, &error, run->t, run->x);
    }
    run->breakdown = POISE_BLOW_UP;
    poise_error error = {POISE_NOT_FINITE, POISE_NOWHERE,
                         "the rates grow without bound, so the run cannot go on", ""};
    poise_fail_at(s, &error, run->t, run->x);
}

static bool step_by(poise_run *run, double h, double *x, double *error)
{
    poise_accurate *a = run->accurate;
    run->work += a->from.jacobian ? stiff_work(run) : 0;
    return a->from.jacobian && a->sparse
               ? poise_rosenbrock_step(&(poise_ode){run->system->n, run, rates}, a->solver,
                                       &a->from, h, x, error)
               : poise_ode_step(a->stepper, &a->from, h, x, error);
}

bool poise_try_step(poise_run *run, double h, double *x, double *error)
{
    run->work += run->accurate->from.jacobian ? 0 : 40.0 * run->system->n;
    return step_by(run, h, x, error);
}

/// A population that has vanished may stay gone, but when it would come back cannot be known.
static void keep_populations(poise_run *run)
{
    poise_accurate *a = run->accurate;
    for (int i = 0; i < run->system->n; i++) {
        if (a->multiplies[i] && run->x0[i] != 0 && fabs(run->x0[i]) < 1e-3 * VANISHED) {
            a->vanished[i] = true;
            run->x[i] = copysign(fmax(fabs(run->x[i]), 1e-30 * VANISHED), run->x0[i]);
        }
        a->vanished[i] &= fabs(run->x0[i]) < sqrt(VANISHED);
        if (a->vanished[i] && fabs(run->x[i]) >= sqrt(VANISHED))
            poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
                       "%s falls too near zero to follow, and by t = %.4g it is coming back",
                       poise_state_name(run->system->model, i), run->t);
    }
}

/// At the start of the step, with only the time moved. The row of a delay shows its source.
static void rates_in_time(poise_run *run, double t, double *out)
{
    if (run->accurate->lagging)
        poise_change(run->system, t, run->x0, run->regime.level, out);
    else
        rates(run, t, run->x0, out);
}

/// The solver sees the rates at a few times only, so a long step could pass over a smooth pulse.
static void look_ahead(poise_run *run, double end)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    const double *now = a->lagging ? a->trouble : a->rate0;
    if (a->lagging)
        rates_in_time(run, run->t, a->trouble);
    for (int halvings = 0; halvings < 60; halvings++) {
        const double h = fmin(a->h, end - run->t);
        bool hidden = false;
        poise_change_over_time(s, run->t, run->t + h, run->x0, run->regime.level, a->size);
        rates_in_time(run, run->t + h, a->error);
        rates_in_time(run, run->t + 0.47 * h, a->dfdt);
        run->work += 5 * a->cost;
        for (int i = 0; i < s->n; i++) {
            double seen = fabs(a->error[i] - now[i]) + fabs(a->dfdt[i] - now[i]);
            hidden |= isfinite(a->size[i]) && a->size[i] > 100 * seen && !run->regime.pin[i] &&
                      !a->sliding_count && a->size[i] * h > 1e-6 * fmax(run->peak[i], s->scale[i]);
        }
        if (!hidden)
            return;
        a->h = h / 2;
    }
}

static void take_step(poise_run *run, double end)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    poise_copy(run->x0, run->x, s->width);
    a->trouble_time = NAN;
    if (a->rate_known)
        poise_copy(a->rate0, a->rate, s->n);
    else if (!rates(run, run->t, run->x, a->rate0))
        give_up(run);
    a->h = a->h > 0 ? a->h : first_step(run);
    if (s->uses_time && s->has_tape && s->kind->takes_methods)
        look_ahead(run, end);
    // A callback cannot be looked into, so its steps stay short while time may bring something.
    if (!s->has_tape && run->t < s->timeless_from && run->t > 0)
        a->h = fmin(a->h, CALLBACK_STEP * run->t);
    choose_method(run);
    a->stiff = a->stiff && linearise(run);
    a->from = (poise_ode_start){run->t,  run->x0, a->rate0, a->stiff ? &a->jacobian : NULL,
                                a->dfdt, a->size};
    a->h = fmax(a->h, 64 * DBL_EPSILON * fabs(run->t));
    for (int failures = 0;; failures++) {
        bool last = a->h >= end - run->t;
        double h = last ? end - run->t : (run->t + a->h) - run->t;
        const bool stepped = poise_try_step(run, h, run->x, a->error) &&
                             (!a->lagging || poise_agree_with_past(run, h));
        // Time, a var or a threshold can lift a state off zero where a sample showed nothing.
        for (int i = 0; i < s->n && stepped; i++)
            a->multiplies[i] &= run->x0[i] != 0 || run->x[i] == 0;
        double ratio = stepped ? error_ratio(run, h) : INFINITY;
        if (ratio <= 1 && rates(run, run->t + h, run->x, a->rate)) {
            double factor =
                fmin(failures ? 1 : 4,
                     0.85 * pow(ratio + 1e-30, !a->stiff   ? -0.125
                                               : a->sparse ? -1.0 / POISE_ROSENBROCK_ORDER
                                                           : -0.1));
            a->h = last ? fmax(a->h, h * factor) : fmin(h * factor, 1e300);
            a->taken = h;
            run->t0 = run->t;
            run->t = last ? end : run->t + h;
            break;
        }
        a->h = h * (ratio <= 1 ? 0.2 : fmax(0.2, 0.85 * pow(ratio, -0.125)));
        // A rate that is only the rounding of its terms can never meet a relative tolerance.
        if (failures == 1 || (failures == 0 && a->stiff))
            poise_change_noise(s, run->t, run->x0, run->regime.level, a->floor);
        if (!(a->h > 16 * DBL_EPSILON * fabs(run->t)) || a->h < 1e-290)
            give_up(run);
    }
    a->has_filter = false;
    poise_read_past(run, run->t, run->x, NULL);
    keep_populations(run);
    a->rate_known = true;
}

void poise_accurate_sample(poise_run *run, double offset, double *x, double *rate)
{
    poise_accurate *a = run->accurate;
    const poise_system *s = run->system;
    bool inside = offset > 0 && offset < a->taken;
    double *state = x ? x : a->trouble;
    poise_copy(state, offset > 0 && !inside ? run->x : run->x0, s->width);
    if (inside) {
        if (!step_by(run, offset, state, a->error))
            for (int i = 0; i < s->n; i++)
                state[i] = run->x0[i] + (run->x[i] - run->x0[i]) * offset / a->taken;
        poise_read_past(run, run->t0 + offset, state, NULL);
    }
    if (!rate)
        return;
    if (inside || (offset > 0 && !a->rate_known))
        rates(run, run->t0 + offset, state, rate);
    else
        poise_copy(rate, offset > 0 ? a->rate : a->rate0, s->n);
    if (a->from.jacobian)
        filter(run, rate);
}

static bool run_jump(poise_run *run)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    if (!s->model->jump_count)
        return false;
    poise_watch(s, run->t, run->x, run->regime.level, run->watched);
    if (!poise_fire_due_jump(run))
        return false;
    poise_copy(a->before, run->watched, s->switch_count);
    poise_watch_pile_up(run);
    poise_release_switches(run);
    if (run->past)
        run->past->order = 1;
    a->phase = POISE_CHAINING;
    return true;
}

poise_piece poise_accurate_next(poise_run *run, double until)
{
    poise_accurate *a = run->accurate;
    if (a->phase == POISE_CROSSED)
        poise_cross_switches(run);
    if (a->lagging)
        poise_take_breaks(run);
    if (a->phase != POISE_FLOWING) {
        a->phase = POISE_CHAINING;
        if (run_jump(run))
            return POISE_RUN_JUMPED;
        poise_resolve_regime(run);
        a->phase = POISE_FLOWING;
        // Leaving a boundary can itself turn a condition true.
        if (run_jump(run))
            return POISE_RUN_JUMPED;
    }
    if (run->t >= until)
        return POISE_RUN_ENDED;
    double timer = poise_run_next_timer(run);
    take_step(run,
              a->lagging ? poise_begin_lagging_step(run, fmin(until, timer)) : fmin(until, timer));
    if (a->guard_count && poise_find_crossing(run)) {
        a->phase = POISE_CROSSED;
    } else {
        a->progress = run->t;
        a->phase = run->t + 4 * DBL_EPSILON * run->t >= timer ? POISE_CHAINING : POISE_FLOWING;
    }
    if (a->lagging)
        poise_end_lagging_step(run, a->phase == POISE_CROSSED);
    run->chain = a->progress == run->t ? 0 : run->chain;
    return POISE_RUN_MOVED;
}
