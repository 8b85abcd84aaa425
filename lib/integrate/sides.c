// Which side of each switch an accurate run takes, when it slides along one, and which clamps hold.
#include "integrate/inside.h"

#include <string.h>

/// How far past a switch its far side is looked at, as a share of the terms that it compares.
static const double JUST_BEYOND = 1e-12;
/// A follower may lie on its leader's own surface, from which a slide strays by the solver's error.
static const double FOLLOWER_LEEWAY = 1e-8;
/// What a blend may leave of the speed across its threshold, as a share of the push from both
/// sides.
static const double UNBLENDED = 1e-4;

static bool plain_rates(poise_run *run, double t, const double *x, double *rate)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    double *level = run->regime.level;
    for (int j = 0; j < s->switch_count && a->sliding_count; j++) {
        const struct poise_follower *f = &a->followers[j];
        const int k = f->leader - 1;
        if (f->leader)
            level[j] = f->levels[1] +
                       (f->levels[0] - f->levels[1]) *
                           (poise_level_above(&s->switches[k], run->regime.edge[k]) - level[k]);
    }
    bool finite = poise_change(s, t, x, level, a->free_rate);
    run->work += a->cost;
    const double time = poise_change_time(s);
    poise_copy(rate, a->free_rate, s->n);
    for (int i = 0; i < s->n && time != 1; i++)
        rate[i] /= time;
    for (int i = 0; i < s->n && s->model->jump_count; i++)
        rate[i] = a->held_by[i] ? 0 : rate[i];
    for (int i = 0; i < s->n && s->has_clamps; i++)
        if (run->regime.pin[i])
            rate[i] = rate[poise_driver(s, i)] = 0;
    poise_read_past(run, t, NULL, rate);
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
        // A blend that cannot hold the run on its threshold is no answer.
        finite &= !(fabs(a->speeds[a->sliding[k]]) > UNBLENDED * a->push[a->sliding[k]]);
        if (sw->state >= 0)
            rate[sw->state] -= sw->sign * a->speeds[a->sliding[k]];
    }
    return finite;
}

void poise_follower_guards(poise_run *run, double t, const double *x, double *guards)
{
    poise_system *s = run->system;
    const poise_accurate *a = run->accurate;
    const int m = s->switch_count;
    for (int side = 0; side < 2; side++) {
        POISE_SCRATCH(scratch);
        double *level = NULL;
        for (int j = 0; j < m; j++) {
            const int k = a->followers[j].leader - 1;
            if (k < 0)
                continue;
            level = level ? level : POISE_CLONE(scratch, run->regime.level, m);
            level[k] = poise_level_above(&s->switches[k], run->regime.edge[k]) - !side;
            level[j] = a->followers[j].levels[side];
        }
        if (!level)
            return;
        double *u = poise_vector(scratch, poise_watch_count(s)), own[2];
        poise_watch(s, t, x, level, u);
        for (int g = 0; g < 2 * m; g++) {
            if (!a->followers[g / 2].leader)
                continue;
            poise_switch_guards(&s->switches[g / 2], level[g / 2], NAN, u[g / 2], own);
            own[g % 2] += FOLLOWER_LEEWAY * u[m + g / 2];
            guards[g] = side ? fmin(guards[g], own[g % 2]) : own[g % 2];
        }
    }
}

/// Leaves the followers of switch `k` on that side of it.
static void dismiss_followers(poise_run *run, int k, bool above)
{
    for (int j = k + 1; j < run->system->switch_count; j++) {
        struct poise_follower *f = &run->accurate->followers[j];
        run->regime.level[j] = f->leader == k + 1 ? f->levels[above] : run->regime.level[j];
        f->leader = f->leader == k + 1 ? 0 : f->leader;
    }
}

void poise_release_switches(poise_run *run)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    for (bool changed = s->switch_count > 0; changed;) {
        changed = false;
        poise_watch(s, run->t, run->x, run->regime.level, run->watched);
        for (int k = 0; k < s->switch_count; k++) {
            if (run->watched[k] != a->before[k] && !a->followers[k].leader) {
                dismiss_followers(run, k, true);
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
        if (!a->crossed[g] || a->followers[k].leader)
            continue;
        dismiss_followers(run, k, upward);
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
    if (!s->pins)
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

static double speed_at_level(poise_run *run, int k, double level, int spared)
{
    poise_accurate *a = run->accurate;
    run->regime.level[k] = level;
    choose_pins(run, spared);
    poise_regime_rates(run, run->t, run->x, a->rate);
    poise_switch_speeds(run->system, run->t, run->x, run->regime.level, a->rate, a->speeds);
    return a->speeds[k];
}

/// The state vector and then the time, moved along the normal to just beyond switch `k`.
static double *point_beyond(poise_pool *pool, poise_run *run, int k, bool above)
{
    poise_system *s = run->system;
    double *x = poise_vector(pool, s->width + 1), reach = 0;
    poise_switch_normal(s, run->t, run->x, run->regime.level, k, x);
    for (int i = 0; i <= s->width; i++) {
        const double size = i < s->n        ? fmax(fabs(run->x[i]), s->scale[i])
                            : i == s->width ? run->t
                                            : 0;
        reach += fabs(x[i]) * size;
        x[i] = isfinite(x[i]) && x[i] != 0 ? copysign(size, x[i]) : 0;
    }
    const double gap = run->accurate->touch[k] - run->watched[k];
    const double share = (above ? JUST_BEYOND : -JUST_BEYOND) + (reach > 0 ? gap / reach : 0);
    for (int i = 0; i <= s->width; i++)
        x[i] = (i < s->width ? run->x[i] : run->t) + share * x[i];
    return x;
}

/// Gives switch `k` a side, and the later ones the sides that they have just beyond it: they may
/// turn with it, or look at its result. Returns the speed of its `u` there.
static double enter_side(poise_run *run, int k, bool above, int spared)
{
    POISE_SCRATCH(scratch);
    poise_system *s = run->system;
    const int m = s->switch_count;
    const double level = poise_level_above(&s->switches[k], run->accurate->touch[k]) - !above;
    if (k == m - 1)
        return speed_at_level(run, k, level, spared);
    const double *x = point_beyond(scratch, run, k, above);
    double *u = poise_vector(scratch, poise_watch_count(s));
    double *levels = POISE_CLONE(scratch, run->regime.level, m);
    levels[k] = level;
    for (int j = k + 1; j < m; j++)
        levels[j] =
            isnan(run->regime.edge[j]) && !run->accurate->followers[j].leader ? NAN : levels[j];
    poise_watch(s, x[s->width], x, levels, u);
    for (int j = k + 1; j < m; j++) {
        const poise_switch *sw = &s->switches[j];
        // One that is on an edge of its own, and has not moved, is decided in its own turn.
        const bool own_turn = !isnan(run->accurate->touch[j]) && u[j] == run->watched[j];
        if (isnan(levels[j]) && isfinite(u[j]) && !own_turn)
            run->regime.level[j] = sw->stairs || u[j] != 0 ? poise_level_at(sw, u[j]) : NAN;
    }
    return speed_at_level(run, k, level, spared);
}

/// `levels` receives those of that side, and the run keeps its own.
static double speed_on_side(poise_run *run, int k, bool above, int spared, double *levels)
{
    POISE_SCRATCH(scratch);
    const int count = run->system->switch_count;
    const double *own = POISE_CLONE(scratch, run->regime.level, count);
    const double speed = enter_side(run, k, above, spared);
    double *u = poise_vector(scratch, poise_watch_count(run->system));
    poise_watch(run->system, run->t, run->x, run->regime.level, u);
    for (int j = 0; j < count; j++)
        levels[j] = isnan(run->regime.level[j]) && run->system->switches[j].stairs
                        ? floor(u[j])
                        : run->regime.level[j];
    poise_copy(run->regime.level, own, count);
    return speed;
}

static void slide(poise_run *run, int k, double share, double *const levels[2])
{
    const poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    run->regime.level[k] = levels[0][k] + share;
    run->regime.edge[k] = a->touch[k];
    a->sliding_count = poise_sliding(s, &run->regime, a->sliding);
    for (int j = k + 1; j < s->switch_count; j++) {
        if (fabs(levels[0][j] - levels[1][j]) >= 1 && isnan(run->regime.edge[j]) &&
            !a->followers[j].leader) {
            a->followers[j] = (struct poise_follower){k + 1, {levels[0][j], levels[1][j]}};
            run->regime.level[j] = levels[0][j] + share * (levels[1][j] - levels[0][j]);
            a->touch[j] = NAN;
        }
    }
}

/// For a switch that the run is on: slide if both sides push back, or else go where it is pushed.
static void choose_side(poise_run *run, int k)
{
    POISE_SCRATCH(scratch);
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    const poise_switch *sw = &s->switches[k];
    const double top = poise_level_above(sw, a->touch[k]), arrived = run->regime.level[k];
    const bool exactly = run->watched[k] == a->touch[k];
    double *const levels[] = {poise_vector(scratch, s->switch_count),
                              poise_vector(scratch, s->switch_count)};
    dismiss_followers(run, k, true);
    run->regime.edge[k] = NAN;
    a->sliding_count = poise_sliding(s, &run->regime, a->sliding);
    // A game that starts exactly on a tie, and that the tie holds still, stays there.
    if (sw->jumps && isnan(arrived) && exactly && speed_at_level(run, k, NAN, -1) == 0)
        return;
    double below = speed_on_side(run, k, false, sw->state, levels[0]),
           above = speed_on_side(run, k, true, sw->state, levels[1]);
    if (sw->jumps && below > 0 && above < 0) {
        a->push[k] = below - above;
        slide(run, k, below / (below - above), levels);
        return;
    }
    if (sw->state >= 0 && poise_is_clamped(s, sw->state)) {
        below = speed_on_side(run, k, false, -1, levels[0]);
        above = speed_on_side(run, k, true, -1, levels[1]);
    }
    bool up = below > 0 || (below == 0 && above > 0 && !exactly);
    bool down = above < 0 || (above == 0 && below < 0 && !exactly);
    const bool leaves = arrived == top ? above > 0 : arrived == top - 1 && below < 0;
    if (!up && !down && exactly && !leaves) {
        // The tie is the model's to break.
        double speed = speed_at_level(run, k, NAN, -1);
        run->regime.level[k] = speed > 0 ? top : speed < 0 ? top - 1 : NAN;
    } else if (isnan(arrived)) {
        run->regime.level[k] = up != down ? top - down : top;
    } else {
        enter_side(run, k, up != down ? up : round(arrived) == top, -1);
        poise_watch(s, run->t, run->x, run->regime.level, run->watched);
        poise_copy(a->before, run->watched, s->switch_count);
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
