// The run is watched in windows that double in length. What the last two windows look like decides
// only which tests are worth trying; no threshold in this file decides a fate.
#include "analysis/fate/watcher.h"

#include "base/text.h"
#include "model/schedule.h"

enum {
    FIRST_STEPS = 16,
    MANY_TURNS = 50,
    MOST_WINDOWS = 1200,   ///< Enough to double from any first step to the end of time.
    TELLING_STREAK = 8,    ///< Windows of the same growth, after which its rate has settled.
    STATES_A_BUDGET = 100, ///< A larger model gets more, in proportion,
    NODES_A_BUDGET = 3000, ///< as does one whose rates are long,
    MOST_BUDGETS = 10,     ///< up to this.
    DELAY_BUDGETS = 4,     ///< A step with delays costs about this many plain ones.
};

static const double END_OF_TIME = 1e280;
/// A move this small beside the value may be the solver's error, and is no turn.
static const double LEAST_MOVE = 1e-9;
/// The share of the budget that goes on describing a fate that is already confirmed.
static const double DESCRIBING = 0.05;
/// Describing stops well short of overflow.
static const double ASTRONOMICAL = 1e60;

const char *poise_fate_name(poise_fate fate)
{
    static const char *const names[] = {"settles", "cycles", "neutral",  "chaotic",
                                        "runaway", "stops",  "undecided"};
    return (unsigned)fate < POISE_COUNT(names) ? names[fate] : NULL;
}

const char *poise_grounds_words(poise_grounds grounds)
{
    static const char *const words[] = {
        [POISE_BY_LINEARITY] = "the model is linear, so its modes decide",
        [POISE_BY_CONTRACTION] = "the run is inside a region that contracts to the rest",
        [POISE_BY_ROOTS] =
            "the run, with all that its delays hold, closes in on a rest whose roots are stable",
        [POISE_BY_ENERGY] =
            "evidence only: it is damped springs, which lose energy wherever that was tried",
        [POISE_BY_STANDSTILL] = "the state no longer changes, and nothing is still to come",
        [POISE_BY_RETURN] = "the whole state returns",
        [POISE_BY_SHIFT] = "the state returns shifted by a constant, with no threshold ahead",
        [POISE_BY_ESCAPE] = "the run is inside a region that it cannot leave, and grows there",
        [POISE_BY_OVERFLOW] = "the run outgrows its numbers",
        [POISE_BY_STOP] = "a stop ran",
        [POISE_BY_RECURRENCE] = "evidence only: the motion recurs, though it never returns exactly",
        [POISE_BY_VOLUME] = "evidence only: its frames keep an energy, and its swing only turns",
        [POISE_BY_RESONANCE] = "evidence only: a rhythm keeps widening a swing that nothing damps",
        [POISE_BY_EXPONENT] = "evidence only: nearby runs part at a steady rate",
        [POISE_BY_EXPONENT_BESIDE_REST] = "evidence only: nearby runs part at a steady rate",
        [POISE_BY_RUNS] = "evidence only: many runs were followed for ever longer",
        [POISE_BY_CROWD] =
            "evidence only: no member changes any more, and a nudge to all was tried"};
    return words[grounds];
}

const char *poise_explain_fate(poise_pool *pool, const poise_outcome *o)
{
    static const char *const seen[] = {
        [POISE_SAW_NO_PATTERN] = "it had not settled, repeated or grown steadily",
        [POISE_SAW_APPROACH] = "it had all but stopped, but was not shown to stay so",
        [POISE_SAW_GROWTH] = "it was still growing, but was not shown to grow for ever",
        [POISE_SAW_RETURN] = "it nearly repeated, but was not shown to go on so",
        [POISE_SAW_CHANGE_AHEAD] = "a threshold or a timed change was still to come"};
    if (o->failure.status)
        return poise_format(pool, "%s", o->failure.message);
    if (o->grounds == POISE_SAW_HIDDEN_GROWTH)
        return "running totals inside its formulas grow for ever, though no column need; add each "
               "row to the one above instead";
    if (o->grounds == POISE_SAW_APPROACH && o->run->system->model->crowd)
        return "no member changes any more, but a nudge to all neither died away nor surely grew";
    if (o->grounds == POISE_BY_EXPONENT_BESIDE_REST)
        return "a stable rest exists too, so the chaos may end after longer than was run";
    return o->fate != POISE_FATE_UNDECIDED
               ? NULL
               : poise_format(pool, "by t = %s %s%s", POISE_NUM(o->time), seen[o->grounds],
                              o->time < END_OF_TIME ? ", and the work budget ran out" : "");
}

bool poise_conclude(watcher *w, poise_fate fate, poise_grounds grounds)
{
    w->out->fate = fate;
    w->out->grounds = grounds;
    return true;
}

static window window_new(poise_pool *pool, int count, const double *x)
{
    int *turns = POISE_NEW(pool, int, 3 * (size_t)count);
    return (window){POISE_CLONE(pool, x, count),
                    POISE_CLONE(pool, x, count),
                    POISE_CLONE(pool, x, count),
                    POISE_CLONE(pool, x, count),
                    turns,
                    turns + count,
                    turns + 2 * (size_t)count};
}

void poise_note_state(watcher *w, const double *x)
{
    for (int i = 0; i < w->count; i++) {
        w->out->low[i] = fmin(w->out->low[i], x[i]);
        w->out->high[i] = fmax(w->out->high[i], x[i]);
    }
}

static void observe(watcher *w, poise_piece piece, const double *x)
{
    window *now = &w->now;
    for (int i = 0; i < w->count; i++) {
        const double move = x[i] - now->last[i];
        now->last[i] = x[i];
        now->low[i] = x[i] < now->low[i] ? x[i] : now->low[i];
        now->high[i] = x[i] > now->high[i] ? x[i] : now->high[i];
        if (fabs(move) > LEAST_MOVE * fabs(x[i])) {
            if (move * w->heading[i] < 0)
                (piece == POISE_RUN_JUMPED ? now->breaks : move > 0 ? now->rises : now->falls)[i]++;
            w->heading[i] = copysign(1, move);
        }
    }
}

static void begin_window(watcher *w)
{
    const window spare = w->before;
    w->before = w->now;
    w->now = spare;
    for (int i = 0; i < w->count; i++) {
        w->now.low[i] = w->now.high[i] = w->now.first[i] = w->now.last[i] = w->run->x[i];
        w->now.rises[i] = w->now.falls[i] = w->now.breaks[i] = 0;
    }
}

static void end_window(watcher *w)
{
    poise_outcome *out = w->out;
    int turns = 0;
    poise_note_state(w, w->now.low);
    poise_note_state(w, w->now.high);
    for (int i = 0; i < w->count; i++) {
        const double peak = fmax(-out->low[i], out->high[i]);
        w->size[i] = peak > 0 ? peak : i < w->system->n ? w->system->scale[i] : 1;
        turns = poise_turns_in(&w->now, i) > turns ? poise_turns_in(&w->now, i) : turns;
    }
    out->turns += turns;
}

/// False if the budget ran out first.
static bool run_window(watcher *w)
{
    POISE_SCRATCH(scratch);
    poise_run *run = w->run;
    const double from = run->t, length = w->next_length;
    const int64_t steps = run->steps, jumps = run->jumps;
    double *middle = poise_vector(scratch, w->system->width);
    double until = length > 0 ? from + length : END_OF_TIME;
    // Windows of whole periods see the same part of a day each time.
    if (w->period > 0 && length >= w->period)
        until = w->period * round(until / w->period);
    begin_window(w);
    for (poise_piece piece; run->work <= w->effort && (piece = poise_run_next(run, until));) {
        // Between jumps a flight is often a parabola, which the solver takes in one step.
        if (piece == POISE_RUN_MOVED && run->accurate && w->system->model->jump_count) {
            poise_run_sample(run, (run->t0 + run->t) / 2, middle, NULL);
            observe(w, piece, middle);
        }
        observe(w, piece, run->x);
        until = length == 0 && run->steps >= FIRST_STEPS && run->t > 0 ? run->t : until;
    }
    w->now.length = run->t - from;
    w->now.steps = run->steps - steps;
    w->now.jumps = run->jumps - jumps;
    w->next_length = length > 0 ? 2 * length : run->t;
    end_window(w);
    return run->work <= w->effort;
}

bool poise_is_drifting(const watcher *w, int i)
{
    const double now = w->now.last[i] - w->now.first[i],
                 before = w->before.last[i] - w->before.first[i];
    return now * copysign(1, before) > poise_motion_in(&w->now, i) / 2 &&
           fabs(before) > poise_motion_in(&w->before, i) / 2;
}

/// Smooth frames that each change little, and all the same way, are as good as rates, and a solver
/// of rates can take long steps.
static void blur_frames(watcher *w)
{
    bool smooth = poise_may_hurry(w) && !w->now.jumps && poise_can_blur(w->run);
    for (int i = 0; i < w->count && smooth; i++)
        smooth = poise_turns_in(&w->now, i) <= 2;
    if (!smooth)
        return;
    w->out->blurred = w->run->t;
    w->out->run = w->run = poise_run_blurred(w->pool, w->run);
}

/// Runs on after the fate is confirmed, to `horizon` or until every growth has shown its kind.
static void describe(watcher *w, double horizon)
{
    w->effort = fmin(w->effort, w->run->work + DESCRIBING * w->effort);
    for (bool telling = false; !telling && w->run->t < END_OF_TIME && run_window(w);) {
        poise_watch_growth(w);
        telling = w->run->t >= horizon;
        for (int i = 0; i < w->count && horizon == 0; i++)
            telling &= w->growth[i].streak == 0 || w->growth[i].streak >= TELLING_STREAK;
        for (int i = 0; i < w->system->n; i++)
            telling |= fabs(w->run->x[i]) > ASTRONOMICAL * w->system->scale[i];
    }
}

static bool only_turns(const watcher *w)
{
    bool swings = !w->chaotic && w->run->frames;
    for (int i = 0; i < w->count && swings; i++)
        swings = poise_motion_in(&w->before, i) == 0 ||
                 (poise_turns_in(&w->before, i) > MANY_TURNS && !poise_is_drifting(w, i));
    return swings && poise_keeps_volume(w->run);
}

static void watch(void *context)
{
    watcher *w = context;
    poise_outcome *out = w->out;
    const bool thorough = w->effort >= POISE_FULL_EFFORT / 3;
    double horizon = 0;
    if (poise_confirm_linear(w, &horizon)) {
        if (horizon > 0)
            describe(w, horizon);
        return;
    }
    for (int k = 0; k < MOST_WINDOWS && w->run->t < END_OF_TIME && run_window(w); k++) {
        if (poise_run_stopped(w->run) && poise_conclude(w, POISE_STOPS, POISE_BY_STOP))
            return;
        if (k == 0 || w->before.length < poise_total_delay(w->system))
            continue;
        out->grounds = poise_watch_growth(w) > 2 ? POISE_SAW_GROWTH : POISE_SAW_NO_PATTERN;
        if (poise_confirm_rest(w) || poise_confirm_escape(w) || poise_confirm_return(w) ||
            poise_confirm_wandering(w))
            break;
        blur_frames(w);
    }
    if ((out->rest_unreached = out->fate == POISE_FATE_UNDECIDED && w->nears_root))
        poise_conclude(w, POISE_SETTLES, POISE_BY_CONTRACTION);
    if (out->fate == POISE_FATE_UNDECIDED && w->chaotic >= 2)
        poise_conclude(w, POISE_CHAOTIC, POISE_BY_EXPONENT_BESIDE_REST);
    if (out->fate == POISE_FATE_UNDECIDED && only_turns(w))
        poise_conclude(w, POISE_KEEPS_SWING, POISE_BY_VOLUME);
    if (out->fate == POISE_RUNAWAY && thorough)
        describe(w, 0);
}

/// A run that breaks down has run away if it outgrew its numbers, and has settled if it was at a
/// rest on the edge of where its rates are defined, as a draining tank is.
static void judge_breakdown(watcher *w)
{
    const poise_run *run = w->run;
    observe(w, POISE_RUN_MOVED, run->x);
    end_window(w);
    if (w->out->fate != POISE_FATE_UNDECIDED)
        return;
    w->out->grounds = POISE_SAW_BREAKDOWN;
    if (poise_has_overflowed(run))
        poise_conclude(w, POISE_RUNAWAY, POISE_BY_OVERFLOW);
    else if (run->accurate && run->t > 0 && w->out->failure.status == POISE_NOT_FINITE &&
             poise_solve_from_run(w) < sqrt(DBL_EPSILON))
        poise_conclude(w, POISE_SETTLES, POISE_BY_STANDSTILL);
}

static double budgets_for(const poise_system *s)
{
    const double size =
        fmax((double)s->n / STATES_A_BUDGET, (double)s->model->graph->count / NODES_A_BUDGET);
    return fmin(fmax(1, size * s->work_share) * (s->delay_count ? DELAY_BUDGETS : 1), MOST_BUDGETS);
}

poise_outcome *poise_fate_under(poise_pool *pool, poise_system *s, poise_run_options how,
                                const double *start, double effort)
{
    const int count = s->width - 1;
    poise_outcome *out = POISE_NEW(pool, poise_outcome, 1);
    how.max_jumps = INT64_MAX;
    *out = (poise_outcome){.fate = POISE_FATE_UNDECIDED,
                           .how = how,
                           .watched = INFINITY,
                           .blurred = INFINITY,
                           .start = POISE_CLONE(pool, start, s->width),
                           .low = POISE_CLONE(pool, start, count),
                           .high = POISE_CLONE(pool, start, count),
                           .run = poise_run_new(pool, s, how),
                           .rest = poise_rest_new(pool, s, start),
                           .period = NAN,
                           .lyapunov = NAN,
                           .drift = poise_filled(pool, count, NAN),
                           POISE_NEW(pool, bool, count),
                           poise_filled(pool, count, NAN)};
    poise_run_restart(out->run, 0, start);
    watcher w = {pool,
                 s,
                 out,
                 out->run,
                 count,
                 how.method != s->kind->own_method,
                 effort * budgets_for(s),
                 poise_schedule_period(s, how.method ? s->dt : 0),
                 window_new(pool, count, start),
                 window_new(pool, count, start),
                 poise_vector(pool, count),
                 poise_vector(pool, count),
                 .leapt_inward = 1,
                 .growth = POISE_NEW(pool, struct growth, count)};
    end_window(&w);
    const bool broke =
        !poise_attempt(s->model->crowd ? poise_watch_crowd : watch, &w, &out->failure);
    if (broke)
        judge_breakdown(&w);
    if (out->fate == POISE_RUNAWAY)
        poise_describe_growth(&w, broke);
    for (int i = 0; i < count && out->fate == POISE_RUNAWAY; i++)
        out->swings[i] =
            poise_turns_in(&w.now, i) + poise_turns_in(&w.before, i) >= 2 &&
            fmin(start[i] - fmin(w.now.low[i], w.before.low[i]),
                 fmax(w.now.high[i], w.before.high[i]) - start[i]) > 2 * fabs(start[i]) &&
            w.now.low[i] <= w.before.low[i] && w.now.high[i] >= w.before.high[i];
    out->time = w.run->t + w.skipped;
    out->watched = fmin(out->watched, out->time);
    out->lyapunov = out->fate == POISE_CHAOTIC ? out->lyapunov : NAN;
    const window *late = w.now.length < w.before.length / 8 && out->fate == POISE_FATE_UNDECIDED
                             ? &w.before
                             : &w.now;
    out->late_low = late->low;
    out->late_high = late->high;
    return out;
}

poise_outcome *poise_fate_of(poise_pool *pool, poise_system *s, const double *start, double effort)
{
    return poise_fate_under(pool, s, poise_own_run(s), start, effort);
}
