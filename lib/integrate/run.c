#include "base/limits.h"
#include "base/progress.h"
#include "base/text.h"
#include "integrate/inside.h"
#include "integrate/past.h"
#include "model/schedule.h"

#include <stdio.h>
#include <string.h>

enum { DEFAULT_MAX_JUMPS = 1000000, HEARTBEAT_WORK = 200000 };

/// A way of advancing a run.
typedef struct poise_mover {
    void (*prepare)(poise_pool *pool, poise_run *run);
    /// `other`, if given, is the run that it now follows.
    void (*restart)(poise_run *run, const poise_run *other);
    poise_piece (*next)(poise_run *run, double until);
} poise_mover;

static const poise_mover by_frames = {poise_frames_new, poise_frames_restart, poise_frames_next},
                         accurately = {poise_accurate_new, poise_accurate_restart,
                                       poise_accurate_next},
                         coasting = {poise_coast_new, poise_coast_restart, poise_coast_next};

poise_run_options poise_own_run(const poise_system *system)
{
    return (poise_run_options){.method = system->kind->own_method, .max_jumps = INT64_MAX};
}

poise_run_options poise_shipped(const poise_system *system, bool float32)
{
    const unsigned arithmetic = system->model->is_typed ? POISE_TYPED : float32 ? POISE_FLOAT32 : 0;
    return (poise_run_options){.method = system->method, .arithmetic = arithmetic};
}

poise_run *poise_run_new(poise_pool *pool, poise_system *s, poise_run_options options)
{
    const poise_model *model = s->model;
    poise_run *run = POISE_NEW(pool, poise_run, 1);
    options.tolerance = options.tolerance > 0 ? options.tolerance : 1e-10;
    options.max_jumps = options.max_jumps > 0 ? options.max_jumps : DEFAULT_MAX_JUMPS;
    *run = (poise_run){s,
                       options,
                       .x = poise_vector(pool, s->width),
                       .x0 = poise_vector(pool, s->width),
                       .peak = poise_vector(pool, s->n),
                       .regime = poise_regime_new(pool, s),
                       .memory = POISE_NEW(pool, poise_jump_memory, model->jump_count),
                       .bodies = POISE_NEW(pool, poise_tape *, model->jump_count),
                       .watched = poise_vector(pool, poise_watch_count(s))};
    for (int j = 0; j < model->jump_count && !options.method; j++)
        run->bodies[j] = poise_system_tape(pool, s, model->jumps[j].body.next, s->width);
    run->past = s->delay_count ? poise_past_new(pool, run) : NULL;
    run->mover = options.method ? &by_frames : poise_can_coast(s) ? &coasting : &accurately;
    run->mover->prepare(pool, run);
    poise_run_restart(run, 0, s->start);
    return run;
}

static double with_leeway(const poise_run *run, double t)
{
    return t + (run->frames ? POISE_FRAME_LEEWAY * run->system->dt : 0) +
           POISE_CLOCK_ROUNDING * fabs(t);
}

void poise_run_restart(poise_run *run, double t, const double *x)
{
    const poise_system *s = run->system;
    poise_copy(run->x, x, s->width);
    run->t = run->t0 = t;
    run->jumps = run->steps = run->chain = run->next_in_chain = 0;
    run->zeno = NAN;
    run->breakdown = POISE_STILL_RUNNING;
    for (int j = 0; j < s->model->jump_count; j++) {
        double time = s->jump_times[j];
        int kind = s->model->jumps[j].kind;
        double past = kind == POISE_EVERY ? floor(with_leeway(run, t) / time)
                                          : kind == POISE_AT && t > 0 && time <= t;
        run->memory[j] = (poise_jump_memory){.armed = true, .count = past, .last_time = NAN};
    }
    for (int i = 0; i < s->n; i++)
        run->peak[i] = fabs(x[i]);
    run->mover->restart(run, NULL);
    if (run->past)
        poise_past_reset(run);
    poise_copy(run->x0, run->x, s->width);
}

void poise_run_resume(poise_run *run, const double *x)
{
    const poise_model *model = run->system->model;
    poise_run_restart(run, 0, x);
    for (int j = 0; j < model->jump_count; j++) {
        if (model->jumps[j].kind != POISE_WHEN || model->jumps[j].repeats)
            continue;
        run->memory[j].armed = false;
        if (run->frames)
            poise_frames_disarm(run, j);
    }
    if (run->past)
        poise_past_fill(run);
}

void poise_run_follow(poise_run *run, const poise_run *other, const double *x)
{
    poise_run_follow_partly(run, other, x, 0);
}

void poise_run_follow_partly(poise_run *run, const poise_run *other, const double *x, double share)
{
    const poise_system *s = run->system;
    poise_copy(run->x, other->x, s->width);
    if (x)
        poise_copy(run->x, x, s->n);
    poise_copy(run->peak, other->peak, s->n);
    memmove(run->memory, other->memory, s->model->jump_count * sizeof *run->memory);
    run->t = run->t0 = other->t;
    run->jumps = other->jumps;
    run->zeno = other->zeno;
    run->chain = other->chain;
    run->next_in_chain = other->next_in_chain;
    run->mover->restart(run, other);
    if (run->past)
        poise_past_follow(run, other, share);
    if (run->past && run->accurate)
        poise_read_past(run, run->t, run->x, NULL);
}

bool poise_can_blur(const poise_run *run)
{
    poise_system *s = run->system;
    bool smooth = run->frames && !run->options.arithmetic && !s->delay_count && !s->model->guest;
    for (int k = 0; k < s->switch_count && smooth; k++)
        smooth = !s->switches[k].jumps;
    for (int i = s->n; i < s->width && smooth && s->frame; i++)
        smooth = poise_increment(s->graph, s->frame[i], i) == POISE_ZERO;
    return smooth && poise_schedule_period(s, s->dt) == 0;
}

poise_run *poise_run_blurred(poise_pool *pool, const poise_run *frames)
{
    poise_system *s = frames->system;
    poise_run *run = poise_run_new(pool, s, (poise_run_options){.max_jumps = INT64_MAX});
    poise_run_restart(run, frames->t, frames->x);
    poise_copy(run->peak, frames->peak, s->n);
    for (int j = 0; j < s->model->jump_count; j++)
        run->memory[j].armed = poise_run_is_armed(frames, j);
    run->work = frames->work;
    return run;
}

double poise_run_timer(const poise_run *run, int j)
{
    double time = run->system->jump_times[j], count = run->memory[j].count;
    int kind = run->system->model->jumps[j].kind;
    return kind == POISE_EVERY              ? (count + 1) * time
           : kind == POISE_AT && count == 0 ? time
                                            : INFINITY;
}

double poise_run_next_timer(const poise_run *run)
{
    double next = INFINITY;
    for (int j = 0; j < run->system->model->jump_count; j++)
        next = fmin(next, poise_run_timer(run, j));
    return next;
}

void poise_run_skip(poise_run *run, double time)
{
    const poise_system *s = run->system;
    run->t = run->t0 = run->t + time;
    for (int j = 0; j < s->model->jump_count; j++) {
        run->memory[j].last_time += time;
        if (s->model->jumps[j].kind == POISE_EVERY)
            run->memory[j].count = floor(with_leeway(run, run->t) / s->jump_times[j]);
    }
    if (run->frames)
        poise_frames_set_clock(run);
}

void poise_run_shift(poise_run *run, double time, const double *rate)
{
    for (int i = 0; i < run->system->width - 1; i++)
        run->x[i] += time * rate[i];
    poise_run_follow(run, run, NULL);
    poise_run_skip(run, time);
}

void poise_fail_with_fault(poise_run *run, poise_fault fault, double t, const double *x)
{
    run->breakdown = fault.overflow ? POISE_OVERFLOW : POISE_NOT_A_NUMBER;
    poise_fail_at(run->system, &fault.error, t, x);
}

void poise_count_jump(poise_run *run, int j, bool endless)
{
    if (endless || run->jumps >= run->options.max_jumps) {
        poise_error error = {POISE_UNFINISHED, run->system->model->jumps[j].where, "", ""};
        if (endless)
            snprintf(error.message, sizeof error.message,
                     "jumps trigger one another without end: over %d at one instant",
                     POISE_MAX_CHAIN);
        else
            snprintf(error.message, sizeof error.message,
                     "the run has made its %lld jumps (--max-jumps raises the limit)",
                     (long long)run->jumps);
        run->breakdown = POISE_ENDLESS_JUMPS;
        poise_fail_at(run->system, &error, run->t, run->x);
    }
    run->memory[j].count++;
    run->jumps++;
    run->jump = j;
}

static void fire(poise_run *run, int j)
{
    poise_system *s = run->system;
    poise_count_jump(run, j,
                     s->model->jumps[j].kind == POISE_WHEN &&
                         ++run->chain > POISE_MAX_CHAIN + s->model->jump_count);
    poise_copy(run->x0, run->x, s->width);
    run->t0 = run->t;
    poise_tape_run(run->bodies[j], poise_load(s, run->t, run->x0, NULL), run->x);
    if (!poise_all_finite(run->x, s->width)) {
        poise_copy(run->x, run->x0, s->width);
        poise_fail_with_fault(run, poise_tape_blame(run->bodies[j]), run->t, run->x);
    }
    poise_clamp(s, run->x);
    run->work += run->bodies[j]->length + 100;
    run->memory[j].armed = s->model->jumps[j].repeats;
    run->next_in_chain = j + 1;
}

bool poise_fire_due_jump(poise_run *run)
{
    const poise_model *model = run->system->model;
    const double *condition = run->watched + 2 * (size_t)run->system->switch_count;
    for (int j = 0; j < model->jump_count; j++)
        run->memory[j].armed |= condition[j] <= 0;
    for (int k = 0; k < model->jump_count && !poise_run_stopped(run); k++) {
        int j = (run->next_in_chain + k) % model->jump_count;
        const poise_jump_memory *memory = &run->memory[j];
        if (model->jumps[j].kind == POISE_WHEN
                ? memory->armed && !memory->held && condition[j] >= 1
                : poise_run_timer(run, j) <= with_leeway(run, run->t)) {
            fire(run, j);
            return true;
        }
    }
    run->next_in_chain = 0;
    return false;
}

poise_piece poise_run_next(poise_run *run, double until)
{
    if (poise_run_stopped(run))
        return POISE_RUN_ENDED;
    const double spent = run->work;
    poise_piece piece = run->mover->next(run, until);
    for (int i = 0; i < run->system->n; i++)
        run->peak[i] = poise_larger(run->peak[i], fabs(run->x[i]));
    run->work -= (run->work - spent) * (1 - run->system->work_share);
    run->steps += piece == POISE_RUN_MOVED;
    if (run->work > run->next_heartbeat) {
        run->next_heartbeat = run->work + HEARTBEAT_WORK;
        poise_keep_alive();
    }
    return piece;
}

void poise_run_to(poise_run *run, double until)
{
    const double most = run->system->model->crowd ? INFINITY : run->work + POISE_MAX_LEG_WORK;
    while (poise_run_next(run, until))
        if (run->work > most)
            poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
                       "the run needs too many steps to pass t = %s", POISE_NUM(run->t));
}

typedef struct leg {
    poise_run *run;
    double until;
} leg;

static void run_leg(void *context)
{
    const leg *l = context;
    poise_run_to(l->run, l->until);
}

bool poise_run_reaches(poise_run *run, double until)
{
    poise_error ignored;
    return poise_attempt(run_leg, &(leg){run, until}, &ignored);
}

void poise_run_sample(poise_run *run, double t, double *x, double *rate)
{
    const poise_system *s = run->system;
    double length = run->t - run->t0;
    if (run->accurate) {
        poise_accurate_sample(run, t >= run->t ? run->accurate->taken : t - run->t0, x, rate);
        return;
    }
    for (int i = 0; i < s->width; i++) {
        double slope = length > 0 ? (run->x[i] - run->x0[i]) / length : 0;
        if (x)
            x[i] = t >= run->t ? run->x[i] : run->x0[i] + (t - run->t0) * slope;
        if (rate && i < s->n)
            rate[i] = slope;
    }
}

bool poise_has_overflowed(const poise_run *run)
{
    const double outgrown = 10;
    const poise_system *s = run->system;
    bool large = s->model->crowd;
    for (int i = 0; i < s->width - 1 - s->model->hidden; i++)
        large |= fabs(run->x[i]) >
                 outgrown * (i < s->n ? fmax(s->scale[i], run->peak[i] / outgrown / outgrown)
                                      : fabs(s->start[i]));
    // Past the root of the largest number, a product overflows on the way to any NaN.
    return (large && (run->breakdown == POISE_OVERFLOW || run->breakdown == POISE_BLOW_UP)) ||
           (run->breakdown == POISE_NOT_A_NUMBER &&
            poise_distance(s->n, run->peak, NULL, s->scale) >
                sqrt(run->options.arithmetic & POISE_FLOAT32 ? FLT_MAX : DBL_MAX));
}

bool poise_run_is_armed(const poise_run *run, int jump)
{
    return run->frames ? poise_frames_armed(run, jump) : run->memory[jump].armed;
}

bool poise_run_holds(const poise_run *run, int state)
{
    return run->accurate && run->accurate->held_by[state];
}
