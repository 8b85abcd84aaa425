// Has the run come to rest? Either it is inside a region that contracts to a root (contract.c), or
// it has all but stopped, is still slowing, and is at a root that nothing still to come will move.
#include "analysis/fate/watcher.h"

#include "base/limits.h"

enum {
    NEWTON_ITERATIONS = 80,
    HOPEFUL_ITERATIONS = 12, ///< While the run still moves, only a simple root is of use.
    CALM_WINDOWS = 3,        ///< In a row, so over a time that has grown eightfold.
};

/// As shares of a state's size. A root is looked for once a window's motion is under the first.
static const double QUIETER = 1e-2, STILL = 1e-7, AT_ROOT = 1e-5;
static const double NEARBY = 0.1;
/// Within this of a rest, a run with delays is taken to follow its roots.
static const double CLOSE = 1e-3;
/// Motion is slowing if a window has less than this share of the last one's, in twice the time.
static const double SLOWING = 0.95;
/// What an accurate run, and a frame, can show of motion where there is none, beside the value.
static const double SOLVER_NOISE = 1e-9, FRAME_NOISE = 1e-14;
/// In this many e-foldings, an unstable mode would have grown out of rounding.
static const double FROM_ROUNDING = 40;

static void count_calm(watcher *w)
{
    bool calm = true;
    for (int i = 0; i < w->count; i++) {
        const double motion = poise_motion_in(&w->now, i), x = fabs(w->run->x[i]);
        const double noise = !w->run->accurate
                                 ? FRAME_NOISE * x
                                 : SOLVER_NOISE * (x + (w->now.rises[i] ? w->size[i] / 1000 : 0));
        calm &= motion <= noise || (motion <= STILL * w->size[i] &&
                                    motion <= SLOWING * poise_motion_in(&w->before, i));
    }
    calm = calm && poise_past_gap(w->run, NULL, w->size) <= STILL;
    w->calm = calm ? w->calm + 1 : 0;
}

static bool solve_at(watcher *w, double t)
{
    poise_system *s = w->system;
    poise_rest *rest = &w->out->rest;
    // A large root is dear, so the last one is tried again while the run is near it.
    const bool again = w->has_root && poise_is_sparse(s) &&
                       poise_distance(w->count, rest->x, w->run->x, w->size) < NEARBY;
    const double *other = poise_last_large_rest(s);
    const bool borrowed =
        !again && other && poise_distance(s->n, other, w->run->x, w->size) < NEARBY;
    const int known = again || borrowed ? s->n : 0;
    poise_copy(rest->x, other, borrowed ? s->n : 0);
    poise_copy(rest->x + known, w->run->x + known, s->width - known);
    poise_regime_copy(s, &rest->regime, &w->run->regime);
    poise_rest_take_totals(s, rest, w->run->x);
    rest->t = t;
    for (int i = 0; i < s->n; i++)
        rest->held[i] = poise_run_holds(w->run, i);
    poise_spend(w->run, 2000 + 1000.0 * s->n + poise_factor_cost(s));
    // The far end of a chain may have moved too little to measure anything by.
    return w->has_root = poise_rest_solve(s, rest, poise_may_be_springs(w) ? NULL : w->size,
                                          w->calm ? NEWTON_ITERATIONS : HOPEFUL_ITERATIONS);
}

double poise_solve_from_run(watcher *w)
{
    poise_system *s = w->system;
    poise_rest *rest = &w->out->rest;
    // What fades with time is gone at the end of it, unless a power of the time overflows there.
    const bool fades = s->uses_time && s->has_tape && w->period == 0;
    if (!(fades && (solve_at(w, 1e300) || solve_at(w, 1e30))) && !solve_at(w, w->run->t))
        return INFINITY;
    // Unless a clamp or a jump has changed them, the start has the totals without the run's error.
    if (poise_system_totals(s)->count) {
        poise_rest exact = poise_rest_clone(w->pool, s, rest);
        poise_rest_take_totals(s, &exact, w->out->start);
        if (poise_rest_solve(s, &exact, w->size, 8) &&
            poise_distance(s->n, exact.x, rest->x, w->size) < STILL)
            *rest = exact;
    }
    return poise_distance(s->n, rest->x, w->run->x, w->size);
}

poise_linear poise_loop_near(poise_pool *pool, const watcher *w, const poise_linear *equations)
{
    return poise_linear_frame(pool, w->system, w->out->how.method, equations);
}

static void linearise_root(watcher *w)
{
    w->out->sides = poise_linearise_sides(w->pool, w->system, &w->out->rest, &w->out->side_count);
}

static bool settle_at_root(watcher *w, poise_grounds grounds, bool linearised)
{
    POISE_SCRATCH(scratch);
    poise_outcome *out = w->out;
    const bool shown_stable = grounds == POISE_BY_CONTRACTION || grounds == POISE_BY_ENERGY;
    if (!linearised && (!w->is_loop || !shown_stable))
        linearise_root(w);
    const bool unstable =
        out->side_count == 1 && !shown_stable &&
        (w->is_loop ? poise_loop_near(scratch, w, out->sides).unstable : out->sides->unstable);
    out->rest_is_root = true;
    out->rest_unstable = unstable;
    poise_note_state(w, out->rest.x);
    return poise_conclude(w, POISE_SETTLES, grounds);
}

bool poise_settle_here(watcher *w, poise_grounds grounds)
{
    poise_outcome *out = w->out;
    const double rounding = w->run->options.arithmetic ? 0 : STILL;
    if (!w->now.jumps && !(w->system->uses_time && w->period > 0) &&
        poise_solve_from_run(w) <= rounding)
        return settle_at_root(w, grounds, false);
    out->rest = poise_rest_new(w->pool, w->system, w->run->x);
    out->rest.t = w->run->t;
    for (int i = 0; i < w->count && rounding > 0; i++)
        out->rest.x[i] = fabs(out->rest.x[i]) < SOLVER_NOISE * w->size[i] ? 0 : out->rest.x[i];
    return poise_conclude(w, POISE_SETTLES, grounds);
}

/// A method may have fixed points of its own, and beside a clamp or a threshold may miss the root.
static bool frame_keeps_root(watcher *w)
{
    POISE_SCRATCH(scratch);
    poise_run *frame = poise_run_new(scratch, w->system, w->out->how);
    poise_run_restart(frame, w->run->t, w->out->rest.x);
    poise_run_to(frame, frame->t + w->system->dt);
    return poise_distance(w->count, frame->x, w->out->rest.x, w->size) < SOLVER_NOISE;
}

static bool stands_still(watcher *w, const poise_linear *linear)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    const poise_rest *rest = &w->out->rest;
    const bool exactly = poise_distance(w->count, w->now.high, w->now.low, w->size) == 0;
    const double growth =
        poise_pole_of(s->kind->domain, linear->growth, 0).rate / poise_change_time(s);
    if (linear->unstable && !exactly && growth * w->now.length < FROM_ROUNDING)
        return false;
    poise_interval *box = poise_box_ahead(scratch, w);
    // A rest on a condition's very edge is never reached, so it is tried where the run has stalled.
    for (int i = 0; i < s->n && w->calm < 2 * CALM_WINDOWS; i++)
        box[i] = poise_hull(box[i], poise_point(rest->x[i]));
    return poise_nothing_jumps(w, box);
}

static double reach_in(const watcher *w, const window *span)
{
    const double *rest = w->out->rest.x;
    return fmax(poise_distance(w->count, span->low, rest, w->size),
                poise_distance(w->count, span->high, rest, w->size));
}

/// With delays no region of the states alone contracts. It is enough that the run and its past are
/// close to a stable rest and closing in, with no threshold or jump within reach.
static bool closes_in(watcher *w)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    const poise_rest *rest = &w->out->rest;
    const double reach = reach_in(w, &w->now);
    if (!(reach < CLOSE && reach < SLOWING * reach_in(w, &w->before)) ||
        poise_past_gap(w->run, NULL, w->size) > 2 * reach || (s->uses_time && w->period > 0))
        return false;
    const poise_linear linear = poise_linearise(scratch, s, rest, NULL);
    if ((w->is_loop ? poise_loop_near(scratch, w, &linear) : linear).stability != POISE_STABLE)
        return false;
    poise_interval *box = poise_box_ahead(scratch, w),
                   *u = POISE_NEW(scratch, poise_interval, s->switch_count);
    bool clear = true;
    for (int i = 0; i < s->n; i++) {
        const double room =
            2 * fmax(fabs(w->now.high[i] - rest->x[i]), fabs(w->now.low[i] - rest->x[i]));
        box[i] = (poise_interval){rest->x[i] - room, rest->x[i] + room};
        clear &= !poise_is_clamped(s, i) || room == 0 ||
                 (box[i].low > s->low[i] && box[i].high < s->high[i]);
    }
    poise_tape_enclose(poise_tape_new(scratch, s->graph, s->sided + s->n, s->switch_count), box, u);
    for (int k = 0; k < s->switch_count; k++)
        clear &=
            poise_level_at(&s->switches[k], u[k].low) == poise_level_at(&s->switches[k], u[k].high);
    return clear && poise_nothing_jumps(w, box);
}

bool poise_confirm_rest(watcher *w)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    poise_outcome *out = w->out;
    count_calm(w);
    const bool calm = w->calm >= CALM_WINDOWS;
    const bool quieter = poise_distance(w->count, w->now.high, w->now.low, w->size) < QUIETER;
    const bool waits = w->run->options.arithmetic && (!poise_may_hurry(w) || w->nears_root),
               springs = poise_may_be_springs(w);
    if (w->now.jumps || waits ||
        !(quieter || springs || (poise_may_hurry(w) && !poise_is_sparse(s))) ||
        !poise_timers_are_done(w->run))
        return false;
    out->grounds = calm ? POISE_SAW_APPROACH : out->grounds;
    const double distance = poise_solve_from_run(w);
    if (isinf(distance) || (w->is_loop && !frame_keeps_root(w)))
        return false;
    const bool contracts = s->delay_count ? closes_in(w) : poise_contracts(w);
    // A float stalls short of the root, where the test of returns finds it.
    if (w->run->options.arithmetic) {
        w->nears_root = contracts && !s->uses_time;
        return false;
    }
    if (!contracts && springs && poise_loses_energy(w))
        return settle_at_root(w, POISE_BY_ENERGY, false);
    if (!contracts && !(calm && distance < AT_ROOT))
        return false;
    poise_linear linear = {.stability = POISE_UNDECIDED};
    // A large spectrum is taken only once.
    const bool once = !contracts && s->n > POISE_MOST_ALWAYS_DENSE && !s->switch_count;
    if (once)
        linearise_root(w);
    if (!contracts || s->uses_time)
        linear = once ? *out->sides : poise_linearise(scratch, s, &out->rest, NULL);
    if (!poise_future_is_quiet(w, &out->rest, &linear, AT_ROOT)) {
        out->grounds = POISE_SAW_CHANGE_AHEAD;
        return false;
    }
    if (contracts)
        return settle_at_root(w, s->delay_count ? POISE_BY_ROOTS : POISE_BY_CONTRACTION, false);
    // Under a season the eigenvalues of one moment say nothing, and the returns must decide.
    if ((s->uses_time && w->period > 0) || !stands_still(w, &linear))
        return false;
    // Blurred frames follow the equations, which is right only where the step is stable.
    if (w->is_loop && w->run->accurate && poise_loop_near(scratch, w, &linear).unstable)
        return false;
    return settle_at_root(w, POISE_BY_STANDSTILL, once);
}

/// How far outside its swing the centre of a run may lie, as a share of it. In the plane a closed
/// path must hold its rest.
static double leeway_of(const poise_system *s, const poise_outcome *o, const poise_rest *rest,
                        int i)
{
    const double low = o->late_low[i], high = o->late_high[i];
    const bool is_dying = o->run->x[i] <= low && high < QUIETER * o->high[i];
    const bool extinct_only_there =
        low > 0 && rest->x[i] <= 0 && high > AT_ROOT * s->scale[i] && !is_dying;
    return extinct_only_there
               ? -INFINITY
               : (s->n > 2 ? (high - low) / 2 : 0) + AT_ROOT * (fabs(rest->x[i]) + s->scale[i]);
}

bool poise_anchor_of(poise_pool *pool, poise_system *s, const poise_outcome *o, poise_rest *rest)
{
    // From the middle of the swing, and then from nearer its low side, as suits a spiky one.
    static const double shares[] = {0.5, 0.18, 0.06, 0.02};
    *rest = poise_rest_clone(pool, s, &o->rest);
    if (o->fate == POISE_SETTLES)
        return o->rest_is_root;
    if (o->fate == POISE_RUNAWAY || o->fate == POISE_STOPS || s->uses_time || o->run->jumps)
        return false;
    for (int k = 0; k < POISE_COUNT(shares); k++) {
        *rest = poise_rest_new(pool, s, o->run->x);
        for (int i = 0; i < s->n; i++)
            rest->x[i] = o->late_low[i] + shares[k] * (o->late_high[i] - o->late_low[i]);
        bool inside = poise_rest_solve(s, rest, NULL, NEWTON_ITERATIONS);
        for (int i = 0; i < s->n; i++)
            inside &= rest->x[i] >= o->late_low[i] - leeway_of(s, o, rest, i) &&
                      rest->x[i] <= o->late_high[i] + leeway_of(s, o, rest, i);
        if (inside)
            return true;
    }
    return false;
}
