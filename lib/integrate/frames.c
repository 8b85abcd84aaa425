// The shipped loop: one step, the clamps, then the jumps.
#include "base/text.h"
#include "integrate/inside.h"
#include "integrate/methods.h"

typedef struct poise_frames {
    poise_stepper *stepper;
    poise_tape *tape, *conditions;
    double *point, *trouble, trouble_time;
    double origin, count; ///< The time is origin + count * dt, so that no rounding builds up.
    bool tested;          ///< No jump is due in this frame.
    double cost;
} poise_frames;

static void rates(void *context, double t, const double *x, double *dxdt)
{
    poise_run *run = context;
    poise_system *s = run->system;
    poise_frames *f = run->frames;
    poise_copy(f->point, x, s->n);
    if (s->has_tape)
        poise_tape_emulate(f->tape, run->options.arithmetic, poise_load(s, t, f->point, NULL),
                           dxdt);
    else
        poise_change(s, t, f->point, NULL, dxdt);
    if (!poise_all_finite(dxdt, s->n) && isnan(f->trouble_time)) {
        f->trouble_time = t;
        poise_copy(f->trouble, f->point, s->width);
    }
    run->work += f->cost;
}

static void jacobian(void *context, double t, const double *x, double *out)
{
    poise_run *run = context;
    poise_system *s = run->system;
    poise_copy(run->frames->point, x, s->n);
    poise_jacobian_at(s, t, run->frames->point, NULL, NULL, 0, out, NULL, NULL);
    run->work += 4 * run->frames->cost + s->n * (s->n * (3 + s->n / 20.0) + 30);
}

void poise_frames_new(poise_pool *pool, poise_run *run)
{
    poise_system *s = run->system;
    const poise_model *model = s->model;
    poise_method method = run->options.method;
    poise_frames *f = run->frames = POISE_NEW(pool, poise_frames, 1);
    if (run->options.arithmetic && !s->has_tape)
        POISE_REFUSE("a callback model can run only in its own arithmetic");
    if (method == POISE_EXACT && (s->uses_time || !poise_has_constant_jacobian(s)))
        poise_fail(POISE_BAD_INPUT, model->step_where,
                   "the method 'exact' is for linear rates that do not use t");
    f->point = poise_vector(pool, s->width);
    f->trouble = poise_vector(pool, s->width);
    if (s->has_tape)
        f->tape = poise_tape_new(pool, s->graph, s->is_map ? s->frame : s->change,
                                 s->is_map ? s->width : s->n);
    f->cost = 20 + (f->tape ? f->tape->length : 10 * s->n);
    int *triggers = POISE_NEW(pool, int, model->jump_count);
    for (int j = 0; j < model->jump_count; j++)
        triggers[j] = model->jumps[j].trigger;
    f->conditions = poise_system_tape(pool, s, triggers, model->jump_count);
    if (s->is_map)
        return;
    bool implicit = !poise_method_stages(method);
    if (implicit)
        poise_system_require_dense(s);
    poise_flow flow = {s->n,
                       1,
                       poise_velocities(pool, model),
                       run->options.arithmetic,
                       run,
                       rates,
                       jacobian,
                       implicit && !s->knob_count && poise_has_constant_jacobian(s)};
    f->stepper = poise_stepper_new(pool, method, &flow);
}

static void round_state(poise_run *run)
{
    for (int i = 0; i < run->system->width && run->options.arithmetic & POISE_FLOAT32; i++)
        run->x[i] = (float)run->x[i];
}

void poise_frames_restart(poise_run *run, const poise_run *other)
{
    poise_frames *f = run->frames;
    f->origin = other ? other->frames->origin : run->t;
    f->count = other ? other->frames->count : 0;
    f->tested = other && other->frames->tested;
    round_state(run);
}

static _Noreturn void fail_frame(poise_run *run)
{
    poise_system *s = run->system;
    poise_frames *f = run->frames;
    poise_error error = {POISE_NOT_FINITE, POISE_NOWHERE, "the run overflows", ""};
    poise_copy(run->x, run->x0, s->width);
    if (!isnan(f->trouble_time))
        poise_blame(s, f->trouble_time, f->trouble);
    if (s->is_map && s->has_tape) {
        poise_tape_run(f->tape, poise_load(s, run->t, run->x, NULL), f->trouble);
        poise_tape_blame(f->tape, &error);
    }
    poise_fail_at(s, &error, run->t, run->x);
}

static void advance(poise_run *run)
{
    poise_system *s = run->system;
    poise_frames *f = run->frames;
    const poise_callbacks *callbacks = &s->model->callbacks;
    for (int i = 0; i < s->width; i++)
        f->point[i] = run->x0[i] = run->x[i];
    f->trouble_time = NAN;
    if (f->stepper)
        poise_stepper_step(f->stepper, run->t, s->dt, NULL, run->x);
    else if (s->has_tape)
        poise_tape_emulate(f->tape, run->options.arithmetic, poise_load(s, run->t, run->x0, NULL),
                           run->x);
    else
        callbacks->update(callbacks->context, run->t, s->dt, s->params, run->x);
    run->work += f->stepper ? 8 * s->n : f->cost;
    if (s->has_clamps) {
        poise_clamp(s, run->x);
        round_state(run);
    }
    if (!poise_all_finite(run->x, s->width))
        fail_frame(run);
    run->t0 = run->t;
    run->t = f->origin + ++f->count * s->dt;
    run->chain = 0;
    f->tested = false;
}

poise_piece poise_frames_next(poise_run *run, double until)
{
    poise_system *s = run->system;
    poise_frames *f = run->frames;
    if (!f->tested && s->model->jump_count) {
        poise_tape_emulate(f->conditions, run->options.arithmetic,
                           poise_load(s, run->t, run->x, NULL),
                           run->watched + 2 * (size_t)s->switch_count);
        if (poise_fire_due_jump(run)) {
            round_state(run);
            return POISE_RUN_JUMPED;
        }
    }
    f->tested = true;
    if (f->origin + (f->count + 1 - 1e-6) * s->dt > until)
        return POISE_RUN_ENDED;
    advance(run);
    return POISE_RUN_MOVED;
}
