// Which side of each switch an accurate run takes, when it slides along one, and which clamps hold.
#include "integrate/inside.h"

#include <string.h>

static bool plain_rates(poise_run *run, double t, const double *x, double *rate)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    bool finite = poise_change(s, t, x, run->regime.level, a->free_rate);
    run->work += a->cost;
    for (int i = 0; i < s->n; i++)
        rate[i] = a->held_by[i] ? 0 : s->is_map ? a->free_rate[i] / s->dt : a->free_rate[i];
    for (int i = 0; i < s->n && s->has_clamps; i++)
        if (run->regime.pin[i])
            rate[i] = rate[poise_driver(s, i)] = 0;
    return finite;
}

static bool sliding_speeds(poise_run *run, double t, const double *x, double *rate, double *out)
{
    poise_accurate *a = run->accurate;
    bool finite = plain_rates(run, t, x, rate);
    poise_switch_speeds(run->system, t, x, run->regime.level, rate, a->speeds);
    for (int k = 0; k < a->sliding_count; k++)
        out[k] = a->speeds[a->sliding[k]];
    return finite;
}

/// Finds the blend of both sides that keeps the run on each sliding threshold (Filippov's rule).
static void blend(poise_run *run, double t, const double *x, double *rate)
{
    enum { MAX_ITERATIONS = 8 };
    POISE_SCRATCH(scratch);
    const poise_accurate *a = run->accurate;
    const int count = a->sliding_count;
    double *level = run->regime.level, *speed = poise_vector(scratch, count),
           *slopes = poise_matrix(scratch, count);
    poise_solver *solver = poise_solver_new(scratch, count);
    run->work += 200;
    for (int iteration = 0; iteration < MAX_ITERATIONS && sliding_speeds(run, t, x, rate, speed);
         iteration++) {
        for (int j = 0; j < count && (iteration == 0 || iteration > 1); j++) {
            const double nudge = 1.0 / 1024, held = level[a->sliding[j]];
            double *column = &POISE_AT(slopes, count, 0, j);
            level[a->sliding[j]] += nudge;
            sliding_speeds(run, t, x, rate, column);
            level[a->sliding[j]] = held;
            for (int i = 0; i < count; i++)
                column[i] = (column[i] - speed[i]) / nudge;
        }
        if (!poise_solver_factor(solver, count, slopes, NULL))
            return;
        poise_solver_solve(solver, speed, 1);
        double largest = 0;
        for (int j = 0; j < count && isfinite(speed[j]); j++) {
            level[a->sliding[j]] -= speed[j];
            largest = fmax(largest, fabs(speed[j]));
        }
        if (largest < 1e-11)
            return;
    }
}

bool poise_regime_rates(poise_run *run, double t, const double *x, double *rate)
{
    const poise_accurate *a = run->accurate;
    if (a->sliding_count)
        blend(run, t, x, rate);
    bool finite = plain_rates(run, t, x, rate);
    if (!a->sliding_count)
        return finite;
    // What is left of a sliding switch's speed is rounding, which must not build up in its state.
    poise_switch_speeds(run->system, t, x, run->regime.level, rate, a->speeds);
    for (int k = 0; k < a->sliding_count; k++) {
        const poise_switch *sw = &run->system->switches[a->sliding[k]];
        if (sw->state >= 0)
            rate[sw->state] -= sw->sign * a->speeds[a->sliding[k]];
    }
    return finite;
}

void poise_release_switches(poise_run *run)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    for (bool changed = s->switch_count > 0; changed;) {
        changed = false;
        poise_watch(s, run->t, run->x, run->regime.level, run->watched);
        for (int k = 0; k < s->switch_count; k++) {
            if (run->watched[k] != a->before[k]) {
                changed |= !isnan(run->regime.level[k]);
                run->regime.level[k] = run->regime.edge[k] = a->touch[k] = NAN;
            }
        }
    }
    a->sliding_count = poise_sliding(s, &run->regime, a->sliding);
}

void poise_cross_switches(poise_run *run)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    poise_watch(s, run->t, run->x, run->regime.level, run->watched);
    poise_copy(a->before, run->watched, s->switch_count);
    for (int g = 0; g < 2 * s->switch_count; g++) {
        const int k = g / 2, upward = g % 2;
        if (!a->crossed[g])
            continue;
        double edge = !isnan(run->regime.edge[k]) ? run->regime.edge[k] : a->touch[k];
        run->regime.level[k] = poise_level_above(&s->switches[k], edge) - !upward;
        // One that has stopped sliding has its side already.
        a->touch[k] = isnan(run->regime.edge[k]) ? edge : NAN;
        run->regime.edge[k] = NAN;
    }
    for (int j = 0; j < s->model->jump_count; j++)
        if (a->crossed[poise_guard_count(s) + j])
            poise_release_hold(run, j);
    poise_release_switches(run);
}

static bool slides_on(const poise_run *run, int state)
{
    const poise_accurate *a = run->accurate;
    for (int k = 0; k < a->sliding_count; k++)
        if (run->system->switches[a->sliding[k]].state == state)
            return true;
    return false;
}

/// Pins the states that their rates press against a clamp, apart from `spared`.
static void choose_pins(poise_run *run, int spared)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    if (!s->has_clamps || s->is_map)
        return;
    poise_regime_rates(run, run->t, run->x, a->rate);
    for (int i = 0; i < s->n; i++) {
        int driver = poise_driver(s, i), side = a->free_rate[driver] > 0 ? 1 : -1;
        bool released = a->crossed[2 * (s->switch_count + i) + (side > 0)] && a->was_pinned[i];
        bool presses = poise_is_clamped(s, i) && run->x[i] == poise_bound(s, i, side) &&
                       a->free_rate[driver] != 0 && (driver == i || run->x[driver] == 0);
        run->regime.pin[i] = presses && !released && i != spared && !slides_on(run, i) ? side : 0;
    }
}

static double speed_on_side(poise_run *run, int k, double level, int spared)
{
    poise_accurate *a = run->accurate;
    run->regime.level[k] = level;
    choose_pins(run, spared);
    poise_regime_rates(run, run->t, run->x, a->rate);
    poise_switch_speeds(run->system, run->t, run->x, run->regime.level, a->rate, a->speeds);
    return a->speeds[k];
}

/// For a switch that the run is on: slide if both sides push back, or else go where it is pushed.
static void choose_side(poise_run *run, int k)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    const poise_switch *sw = &s->switches[k];
    const double top = poise_level_above(sw, a->touch[k]), arrived = run->regime.level[k];
    const bool exactly = run->watched[k] == a->touch[k];
    run->regime.edge[k] = NAN;
    a->sliding_count = poise_sliding(s, &run->regime, a->sliding);
    double below = speed_on_side(run, k, top - 1, sw->state),
           above = speed_on_side(run, k, top, sw->state);
    if (sw->jumps && below > 0 && above < 0) {
        run->regime.level[k] = top - 1 + below / (below - above);
        run->regime.edge[k] = a->touch[k];
        a->sliding_count = poise_sliding(s, &run->regime, a->sliding);
        return;
    }
    if (sw->state >= 0 && poise_is_clamped(s, sw->state)) {
        below = speed_on_side(run, k, top - 1, -1);
        above = speed_on_side(run, k, top, -1);
    }
    bool up = below > 0 || (below == 0 && above > 0 && !exactly);
    bool down = above < 0 || (above == 0 && below < 0 && !exactly);
    if (!up && !down && exactly) {
        // The tie is the model's to break.
        double speed = speed_on_side(run, k, NAN, -1);
        run->regime.level[k] = speed > 0 ? top : speed < 0 ? top - 1 : NAN;
    } else {
        run->regime.level[k] = up != down ? top - down : isnan(arrived) ? top : round(arrived);
    }
}

/// Gives each free switch its side, or notes that the run is exactly on it.
static void lock_free_switches(poise_run *run)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    poise_watch(s, run->t, run->x, run->regime.level, run->watched);
    for (int k = 0; k < s->switch_count; k++) {
        const poise_switch *sw = &s->switches[k];
        double u = run->watched[k];
        if (!isnan(run->regime.edge[k]))
            a->touch[k] = run->regime.edge[k];
        else if (isnan(run->regime.level[k]) && isfinite(u) && u == (sw->stairs ? floor(u) : 0))
            a->touch[k] = u;
        else if (isnan(run->regime.level[k]) && isfinite(u) && isnan(a->touch[k]))
            run->regime.level[k] = poise_level_at(sw, u);
    }
}

void poise_resolve_regime(poise_run *run)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    for (int i = 0; i < s->n; i++)
        a->was_pinned[i] = run->regime.pin[i] != 0;
    lock_free_switches(run);
    // A switch may look at the result of an earlier one, so each choice is passed on.
    for (int k = 0; k < s->switch_count; k++) {
        if (isnan(a->touch[k]))
            continue;
        poise_copy(a->before, run->watched, s->switch_count);
        choose_side(run, k);
        poise_release_switches(run);
        lock_free_switches(run);
    }
    choose_pins(run, -1);
    for (int k = 0; k < s->switch_count; k++)
        a->touch[k] = NAN;
    memset(a->crossed, 0, a->guard_count * sizeof *a->crossed);
    memset(a->lifted, 0, a->guard_count * sizeof *a->lifted);
    a->rate_known = false;
    a->resolved++;
}
