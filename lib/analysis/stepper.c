// A run that the caller drives. All its memory is taken when it is made.
#include "poise/stepper.h"

#include "analysis/chance/chance.h"
#include "analysis/request.h"
#include "base/limits.h"
#include "expr/kernel.h"
#include "integrate/past.h"

struct poise_stepper {
    const poise_model *model;
    poise_system *mean;
    poise_run *run; ///< NULL if the model has no step.
    double *x;      ///< Room for a whole state vector of either system.
};

/// The arguments of one public call.
typedef struct call {
    poise_stepper *stepper;
    double t;
    const double *state;
    double *out;
} call;

static bool attempt(void (*work)(void *), call c, poise_error *error)
{
    // Compiling native code would allocate.
    const bool forbidden = poise_forbid_native(true);
    const poise_status status = poise_job(work, &c, error);
    poise_forbid_native(forbidden);
    poise_error_quote(error, &c.stepper->model->files);
    return status == POISE_OK;
}

static poise_run *run_of(const poise_stepper *stepper)
{
    if (!stepper->run)
        POISE_REFUSE("the model has no step; give it a 'step' line, or `dt` when it is loaded");
    return stepper->run;
}

static void run_to(poise_run *run, double t)
{
    while (poise_run_next(run, t))
        continue;
}

static void step(void *context)
{
    poise_run *run = run_of(((call *)context)->stepper);
    run_to(run, run->t + run->system->dt);
}

/// `rest` gives what the caller cannot see, such as the key of the next draw.
static const double *whole_state(const call *c, const poise_system *s, const double *rest)
{
    poise_copy(c->stepper->x, rest, s->width - 1);
    poise_copy(c->stepper->x, c->state, poise_stop_input(c->stepper->model));
    c->stepper->x[s->width - 1] = 0;
    if (!isfinite(c->t) || !poise_all_finite(c->stepper->x, s->width))
        POISE_REFUSE("the time and the state must be finite");
    return c->stepper->x;
}

static void place(void *context)
{
    const call *c = context;
    poise_run *run = run_of(c->stepper);
    const double dt = run->system->dt, t = round((c->t - c->stepper->model->start) / dt) * dt;
    poise_run_restart(run, t, whole_state(c, run->system, run->x));
    run_to(run, t);
}

static void find_rates(void *context)
{
    const call *c = context;
    poise_system *s = c->stepper->mean;
    const double *x = whole_state(c, s, s->start), t = c->t - s->model->start;
    if (poise_change(s, t, x, NULL, c->out))
        return;
    poise_fault fault = poise_blame(s, t, x);
    poise_fail_at(s, &fault.error, t, x);
}

static void find_jacobian(void *context)
{
    POISE_SCRATCH(scratch);
    const call *c = context;
    poise_system *s = c->stepper->mean;
    if (s->n > POISE_MAX_DENSE)
        POISE_REFUSE("a whole Jacobian has at most %d states", POISE_MAX_DENSE);
    double *by_column = poise_vector(scratch, (size_t)s->n * s->n);
    if (!poise_jacobian_at(s, c->t - s->model->start, whole_state(c, s, s->start), NULL, NULL, 0,
                           by_column, NULL, NULL))
        poise_fail(POISE_NOT_FINITE, POISE_NOWHERE, "the Jacobian is not finite at that state");
    for (int i = 0; i < s->n; i++)
        for (int j = 0; j < s->n; j++)
            c->out[i * s->n + j] = POISE_AT(by_column, s->n, i, j);
}

static void make(poise_pool *pool, void *result, const poise_request *request)
{
    poise_stepper *stepper = result;
    const poise_options *options = POISE_CLONE(pool, &request->options, 1);
    if (!request->model)
        POISE_REFUSE("there is no model");
    poise_system *mean = poise_system_new(pool, request->model, NULL, 0, options), *s = mean;
    if (s->method && s->model->dice) {
        const poise_dice dice = poise_dice_of(mean, options, true);
        s = poise_system_of_run(pool, &dice, options->run);
        poise_fail_at_start(s);
    }
    *stepper = (poise_stepper){request->model, mean, NULL, poise_vector(pool, s->width)};
    if (!s->method)
        return;
    poise_run_options how = poise_shipped(s, options->float32);
    how.max_jumps = INT64_MAX;
    stepper->run = poise_run_new(pool, s, how);
    poise_past_make_room(stepper->run);
    // A first frame, thrown away, sets up what a method makes only when it is needed.
    attempt(step, (call){stepper}, NULL);
    poise_run_restart(stepper->run, 0, s->start);
    run_to(stepper->run, 0);
}

poise_stepper *poise_stepper_new(const poise_model *model, const poise_options *options,
                                 poise_error *error)
{
    return poise_answer(make, sizeof(poise_stepper), model, options, NULL, error);
}

void poise_stepper_free(poise_stepper *stepper)
{
    poise_result_free(stepper);
}

bool poise_stepper_step(poise_stepper *stepper, poise_error *error)
{
    return attempt(step, (call){stepper}, error);
}

bool poise_stepper_place(poise_stepper *stepper, double t, const double *state, poise_error *error)
{
    return attempt(place, (call){stepper, t, state}, error);
}

const double *poise_stepper_state(const poise_stepper *stepper)
{
    return stepper->run ? stepper->run->x : stepper->mean->start;
}

double poise_stepper_time(const poise_stepper *stepper)
{
    return stepper->model->start + (stepper->run ? stepper->run->t : 0);
}

bool poise_stepper_stopped(const poise_stepper *stepper)
{
    return stepper->run && poise_run_stopped(stepper->run);
}

bool poise_stepper_rates(poise_stepper *stepper, double t, const double *state, double *rates,
                         poise_error *error)
{
    return attempt(find_rates, (call){stepper, t, state, rates}, error);
}

bool poise_stepper_jacobian(poise_stepper *stepper, double t, const double *state, double *jacobian,
                            poise_error *error)
{
    return attempt(find_jacobian, (call){stepper, t, state, jacobian}, error);
}
