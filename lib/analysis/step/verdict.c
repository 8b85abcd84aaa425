// Is one step safe? Near the rest its eigenvalues say; from the start, the loop's own fate does, or
// else a run held against the equations.
#include "analysis/step/step.h"
#include "model/calendar.h"

/// Chatter spans no more than this many frames' change.
static const double CHATTER_FRAMES = 4;

typedef struct chatter {
    poise_run *run;
    double *low, *high, *change;
} chatter;

static void watch_chatter(void *context)
{
    enum { FRAMES = 2000 };
    const chatter *c = context;
    poise_run *run = c->run;
    for (const double until = run->t + FRAMES * run->system->dt; poise_run_next(run, until);) {
        for (int i = 0; i < run->system->n; i++) {
            c->low[i] = fmin(c->low[i], run->x[i]);
            c->high[i] = fmax(c->high[i], run->x[i]);
            c->change[i] = fmax(c->change[i], fabs(run->x[i] - run->x0[i]));
        }
    }
}

poise_jitter *poise_chatter_of(poise_pool *pool, poise_system *s, const poise_outcome *equations,
                               const poise_outcome *loop)
{
    POISE_SCRATCH(scratch);
    if (equations->fate != POISE_SETTLES || !poise_keeps_moving(loop->fate) || !poise_is_rough(s))
        return NULL;
    chatter c = {poise_run_new(scratch, s, loop->how), POISE_CLONE(scratch, loop->late_low, s->n),
                 POISE_CLONE(scratch, loop->late_high, s->n), poise_vector(scratch, s->n)};
    poise_error ignored;
    if (loop->run->frames)
        poise_run_follow(c.run, loop->run, NULL);
    bool chatters = loop->run->frames && poise_attempt(watch_chatter, &c, &ignored);
    const poise_jitter jitter = {.swing = poise_vector(pool, s->n), .sunk_state = -1};
    for (int i = 0; i < s->n; i++) {
        const double size = equations->high[i] - equations->low[i], rest = equations->rest.x[i];
        jitter.swing[i] = c.high[i] - c.low[i];
        chatters &=
            jitter.swing[i] <= CHATTER_FRAMES * c.change[i] + POISE_SETTLING_BAND * size &&
            fmax(c.high[i] - rest, rest - c.low[i]) <= POISE_CHATTER * fmax(size, s->scale[i]);
    }
    return chatters ? POISE_CLONE(pool, &jitter, 1) : NULL;
}

static poise_verdict from_start(poise_pool *pool, poise_reference *r, poise_run_options how,
                                poise_step_check *check, const poise_outcome *loop)
{
    poise_system *s = r->system;
    const poise_outcome *o = r->outcome;
    if (loop && r->has_rest && o->fate == POISE_SETTLES && loop->fate == POISE_SETTLES &&
        !loop->run->jumps && poise_distance(s->n, loop->rest.x, r->rest.x, r->size) < POISE_ARRIVED)
        return POISE_PASS;
    const poise_verdict verdict = poise_gets_there(pool, r, how, check->dt, &check->jitter);
    if (!loop || s->kind->domain)
        return verdict;
    const bool bounded = o->fate == POISE_SETTLES || poise_keeps_moving(o->fate);
    if (bounded && loop->fate == POISE_RUNAWAY && (o->fate == POISE_SETTLES || s->until == 0)) {
        check->jitter = verdict == POISE_FAIL ? check->jitter : NULL;
        return POISE_FAIL;
    }
    poise_jitter *left =
        verdict == POISE_PASS && check->jitter ? NULL : poise_chatter_of(pool, s, o, loop);
    check->jitter = left ? left : check->jitter;
    return left ? POISE_PASS : verdict;
}

/// A count of frames grows for ever, but is only a clock. The step is judged as if the model had
/// read the time in its place. NULL if it has no such count, or grows all the same.
static poise_step_check *check_by_clock(poise_pool *pool, const poise_reference *r, double dt,
                                        bool float32)
{
    const poise_model *model = poise_counted_by_clock(pool, r->system);
    if (!model)
        return NULL;
    poise_system *s =
        poise_system_new(pool, model, r->system->knobs, r->system->knob_count, &(poise_options){0});
    poise_system_turn(s, r->system->knob_values);
    s->dt = dt;
    const poise_outcome *o = poise_fate_of(pool, s, s->start, r->effort);
    if (o->fate != POISE_SETTLES && !poise_keeps_moving(o->fate))
        return NULL;
    poise_reference own = poise_reference_of(pool, s, o, r->effort);
    return poise_check_step(pool, &own, s->method, dt, float32, NULL);
}

poise_step_check *poise_check_step(poise_pool *pool, poise_reference *r, poise_method method,
                                   double dt, bool float32, const poise_outcome *loop)
{
    POISE_SCRATCH(scratch);
    poise_system *s = r->system;
    const poise_run_options how = {method, float32 ? POISE_FLOAT32 : 0};
    poise_step_check *check = POISE_NEW(pool, poise_step_check, 1);
    const poise_window window = poise_window_near(r, method);
    *check = (poise_step_check){method, dt, window.high,
                                .fails_near_rest = dt < window.low || dt >= window.high,
                                .low = window.low};
    if (r->side_count && isnan(check->limit) && s->kind->takes_methods) {
        const poise_motion motion = poise_motion_of(scratch, s, r->sides);
        check->fails_near_rest =
            motion.values && poise_linear_step_excess(&motion, method, dt) >= 0;
    }
    if (r->side_count && r->sides->matrix.sparse && isnan(check->limit)) {
        check->verdict = POISE_NO_VERDICT;
        check->cause = POISE_CAUSE_TOO_LARGE;
        return check;
    }
    // A map's own run has been seen already; what matters is whether a shorter step would do
    // better.
    const bool seen = s->kind->domain && r->dt == dt && !float32;
    if (seen && r->outcome->fate != POISE_RUNAWAY && !r->outcome->rest_unstable)
        check->fails_near_rest = false;
    if (check->fails_near_rest)
        check->verdict = POISE_FAIL;
    else if (!seen && (float32 || !r->has_rest || !poise_is_linear(s)))
        check->verdict = from_start(pool, r, how, check, loop);
    poise_step_check *by_clock =
        check->verdict == POISE_FAIL && s->kind->domain && r->outcome->fate == POISE_RUNAWAY
            ? check_by_clock(pool, r, dt, float32)
            : NULL;
    if (by_clock)
        return by_clock;
    check->cause = check->verdict == POISE_NO_VERDICT ? POISE_CAUSE_BUDGET
                   : check->fails_near_rest           ? POISE_CAUSE_NEAR_REST
                   : check->verdict == POISE_FAIL     ? POISE_CAUSE_FROM_START
                                                      : POISE_NO_CAUSE;
    return check;
}

poise_ruling poise_step_ruling(const poise_step_check *check)
{
    const double edge =
                     check->dt * check->dt < check->low * check->limit ? check->low : check->limit,
                 room = 1 - fmin(check->dt, edge) / fmax(check->dt, edge);
    const bool by_limit =
        (check->dt >= check->low && check->dt < check->limit) == (check->verdict == POISE_PASS);
    return poise_ruling_of(check->verdict, by_limit ? room : 0.5, check->cause);
}

const char *poise_step_reason(const poise_step_check *check)
{
    if (check->verdict != POISE_NO_VERDICT)
        return NULL;
    return check->cause == POISE_CAUSE_TOO_LARGE
               ? "no limit or bound was found for so large a model"
           : check->cause == POISE_CAUSE_NO_BOUND ? "no pattern of frame times was found to grow, "
                                                    "and no bound was found to show that none does"
                                                  : "the loop needs too many frames to follow";
}
