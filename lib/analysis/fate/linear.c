// A linear model needs no run. Its velocity obeys the same equation as its state, so for each left
// eigenvector l, l · velocity grows, turns or dies at that eigenvalue's rate.
#include "analysis/fate/watcher.h"

#include "base/limits.h"
#include "model/schedule.h"

#include <complex.h>

/// A mode is at work if its part of the velocity is this far above the rounding of its terms.
static const double AT_WORK = 1e-9;
/// Left and right vectors that are this near to a right angle belong to a Jordan block.
static const double DEFECTIVE = 1e-5;
/// The run that describes the fate lasts this many e-foldings of growth or turns of a swing,
static const double SHOWN = 8;
/// and until what dies away has fallen by this many.
static const double FADED = 20;

typedef struct modes {
    watcher *w;
    bool frames;
    double horizon, period;
    bool grows, drifts, turns, unclear;
    double *explosive, *steady; ///< Each state's part in the modes that grow, and that drift.
} modes;

static double complex element(const poise_eigensystem *e, const double *vectors, int n, int i,
                              int k)
{
    return POISE_AT(vectors, n, i, k) + (e->im[k] > 0 ? POISE_AT(vectors, n, i, k + 1) * I : 0);
}

static double error_of(const poise_linear *l, double re, double im)
{
    const poise_eigenvalue *nearest = l->values;
    for (const poise_eigenvalue *v = l->values; v < l->values + l->count; v++)
        if (hypot(v->re - re, v->im - im) < hypot(nearest->re - re, nearest->im - im))
            nearest = v;
    return nearest->error + hypot(nearest->re - re, nearest->im - im) +
           4 * DBL_EPSILON * hypot(re, im);
}

static void weigh_mode(modes *m, const poise_eigensystem *e, int k, double error,
                       const double *velocity)
{
    const int n = m->w->system->n;
    const double dt = m->frames ? m->w->system->dt : 1, *size = m->w->system->scale;
    const double growth = poise_growth(m->frames, e->re[k], e->im[k]);
    const double pace = fabs(m->frames ? log1p(growth) : growth) / dt;
    double complex part = 0, overlap = 0;
    double terms = 0, left = 0, right = 0;
    for (int i = 0; i < n; i++) {
        const double complex l = conj(element(e, e->left, n, i, k)),
                             r = element(e, e->right, n, i, k);
        part += l * velocity[i];
        terms += cabs(l * velocity[i]);
        overlap += l * r;
        left = fmax(left, cabs(l) * size[i]);
        right = fmax(right, cabs(r) / size[i]);
    }
    if (growth < -error) {
        m->horizon = m->grows ? m->horizon : fmax(m->horizon, FADED / pace);
        return;
    }
    const bool at_work = cabs(part) > AT_WORK * terms, grows = growth > error;
    const bool still = !grows && hypot(e->re[k], e->im[k]) <= error;
    // Rounding will wake a growing mode, and a Jordan block has no simple description.
    m->unclear |= grows ? !at_work : cabs(overlap) < DEFECTIVE * left * right;
    if (!at_work)
        return;
    for (int i = 0; i < n; i++) {
        const double complex r = element(e, e->right, n, i, k);
        if (cabs(r) / size[i] > AT_WORK * right && grows)
            m->explosive[i] += creal(r * part * conj(overlap)) + DBL_MIN;
        if (cabs(r) / size[i] > AT_WORK * right && still)
            m->steady[i] += creal(r * part / overlap) / dt;
    }
    const double turn = 2 * M_PI * dt / fabs(m->frames ? atan2(e->im[k], 1 + e->re[k]) : e->im[k]);
    if (grows)
        m->horizon = m->grows ? fmin(m->horizon, SHOWN / pace) : SHOWN / pace;
    else if (!still && !m->grows)
        m->horizon = fmax(m->horizon, SHOWN * turn);
    m->period = grows || still ? m->period : poise_common_period(m->period, turn);
    m->grows |= grows;
    m->drifts |= still;
    m->turns |= !grows && !still;
}

static void record_swing(watcher *w, const modes *m, const poise_linear *l)
{
    poise_outcome *out = w->out;
    const double frames = m->period / w->system->dt;
    out->period = m->period;
    out->closes = m->period > 0 && (!m->frames || fabs(frames - round(frames)) < AT_WORK * frames);
    for (int k = 0; k < l->count && out->closes; k++) {
        const double complex value = l->values[k].re + l->values[k].im * I;
        const double complex turned =
            m->frames ? cpow(1 + value, round(frames)) : cexp(value * m->period);
        poise_eigenvalue multiplier = l->values[k];
        multiplier.re = creal(turned);
        multiplier.im = cimag(turned);
        multiplier.error = AT_WORK;
        POISE_PUSH(w->pool, out->multipliers, out->multiplier_count, multiplier);
    }
}

static bool decide_by_modes(watcher *w, const poise_linear *given, double *horizon)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    const int n = s->n;
    modes m = {w, w->run->frames != NULL, .explosive = poise_vector(scratch, n),
               .steady = poise_vector(scratch, n)};
    poise_linear equations = *given;
    equations.matrix = poise_in_full(scratch, &given->matrix);
    poise_linear l = w->is_loop ? poise_loop_near(scratch, w, &equations) : equations;
    double *velocity = poise_vector(scratch, n);
    poise_change(s, 0, w->run->x, NULL, velocity);
    if (w->is_loop) {
        poise_run *frame = poise_run_new(scratch, s, w->run->options);
        poise_run_restart(frame, 0, w->run->x);
        poise_run_next(frame, s->dt);
        for (int i = 0; i < n; i++)
            velocity[i] = frame->x[i] - frame->x0[i];
    }
    poise_linear whole = l;
    if (l.count < n) {
        whole.values = poise_spectrum(scratch, &(poise_uncertain){n, l.matrix.a, l.matrix.error});
        whole.count = n;
    }
    poise_eigensystem e;
    if (!l.values || !whole.values || !poise_eigen(scratch, n, l.matrix.a, true, &e))
        return false;
    for (int k = 0; k < n; k++)
        if (e.im[k] >= 0)
            weigh_mode(&m, &e, k, error_of(&whole, e.re[k], e.im[k]), velocity);
    if (!m.grows && (m.unclear || !(m.drifts || m.turns)))
        return false;
    for (int i = 0; i < n && !m.unclear; i++)
        w->out->drift[i] = m.explosive[i] != 0 ? copysign(INFINITY, m.explosive[i])
                           : m.steady[i] != 0  ? m.steady[i]
                                               : NAN;
    *horizon = m.horizon > 0 ? m.horizon : SHOWN * fmax(1, s->dt);
    if (m.grows || m.drifts)
        return poise_conclude(w, POISE_RUNAWAY, POISE_BY_LINEARITY);
    record_swing(w, &m, &l);
    return poise_conclude(w, POISE_KEEPS_SWING, POISE_BY_LINEARITY);
}

/// Without all the modes, only growth is decided, and any start that is no rest is taken to wake
/// it.
static bool decide_by_roots(watcher *w, const poise_linear *l, double *horizon)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    double *velocity = poise_vector(scratch, s->n);
    poise_change(s, 0, w->run->x, NULL, velocity);
    if (!l->unstable || poise_distance(s->n, velocity, NULL, s->scale) == 0)
        return false;
    *horizon =
        SHOWN / (w->run->frames ? log1p(l->growth) / s->dt : l->growth) + poise_total_delay(s);
    return poise_conclude(w, POISE_RUNAWAY, POISE_BY_LINEARITY);
}

bool poise_confirm_linear(watcher *w, double *horizon)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    poise_outcome *out = w->out;
    if (!poise_is_linear(s) || w->run->options.arithmetic || w->effort == 0)
        return false;
    const bool has_root = poise_rest_solve(s, &out->rest, NULL, 8);
    if (!has_root)
        poise_copy(out->rest.x, out->start, s->n);
    out->sides = poise_linearise_sides(w->pool, s, &out->rest, &out->side_count);
    const poise_linear own = w->is_loop ? poise_loop_near(scratch, w, out->sides) : *out->sides;
    if (!has_root || own.stability != POISE_STABLE)
        return s->delay_count || s->n > POISE_MAX_DENSE ? decide_by_roots(w, &own, horizon)
                                                        : decide_by_modes(w, out->sides, horizon);
    // What a line holds counts in a total by its whole frames.
    if (w->is_loop && s->delay_count && poise_system_totals(s)->count)
        return false;
    poise_note_state(w, out->rest.x);
    out->rest_is_root = true;
    return poise_conclude(w, POISE_SETTLES, POISE_BY_LINEARITY);
}
