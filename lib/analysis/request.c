#include "analysis/request.h"

#include "base/limits.h"
#include "guest/guest.h"
#include "integrate/period.h"

typedef struct call {
    poise_analysis *analysis;
    poise_request request;
} call;

static void fill(poise_pool *pool, void *result, void *context)
{
    call *c = context;
    poise_listen(c->request.options.progress, c->request.options.context);
    c->analysis(pool, result, &c->request);
    // Some part may have taken it for a case that cannot be run.
    const poise_guest *guest = c->request.model ? c->request.model->guest : NULL;
    if (guest && guest->failure.status)
        poise_fail_with(&guest->failure);
}

void *poise_answer(poise_analysis *analysis, size_t size, const poise_model *model,
                   const poise_options *options, const void *argument, poise_error *error)
{
    // A callback may itself call the library.
    const poise_listener outer = poise_current_listener;
    const bool read_codes = poise_reads_codes;
    poise_reads_codes = model && model->has_big;
    void *result = poise_produce(
        size, fill, &(call){analysis, {model, options ? *options : poise_defaults(), argument}},
        error);
    poise_current_listener = outer;
    poise_reads_codes = read_codes;
    if (model)
        poise_error_quote(error, &model->files);
    return result;
}

poise_system *poise_system_for(poise_pool *pool, const poise_request *request,
                               const poise_knob *knobs, int knob_count)
{
    if (!request->model)
        POISE_REFUSE("there is no model");
    poise_system *system =
        poise_system_new(pool, request->model, knobs, knob_count, &request->options);
    if (request->model->by_period && system->n > POISE_MAX_DENSE)
        POISE_REFUSE(
            "the model has %d states, and the limit under a schedule is %d; --at freezes the time",
            system->n, POISE_MAX_DENSE);
    if (request->options.float32 && !system->method && !request->options.rate_count)
        POISE_REFUSE(
            "--float32 rounds the shipped loop, and the model has no 'step' line; add --dt");
    poise_refuse_float_on_types(request->model, &request->options);
    poise_system_require_size(system);
    return request->model->by_period ? poise_period_system(pool, system) : system;
}

void poise_refuse_float_on_types(const poise_model *model, const poise_options *options)
{
    if (options->float32 && model->is_typed)
        POISE_REFUSE(
            "this model's types say how it rounds, so --float32 cannot; write 'numbers float32'");
}

void poise_need_motion(const poise_model *model)
{
    poise_refuse_members(model);
    if (model && model->idle)
        POISE_REFUSE("only actions change this model, so it has no rests or steps; 'check' says "
                     "whether it can be farmed, and 'margins' at which values");
}

poise_knob poise_axis_knob(const poise_model *model, const poise_axis *axis)
{
    poise_knob knob = poise_knob_named(model, axis->name);
    if (!isfinite(axis->to - axis->from))
        POISE_REFUSE("the ends of '%s' are too far apart, or not numbers", axis->name);
    if (knob.kind == POISE_KNOB_STEP && !(axis->from > 0 && axis->to > 0))
        POISE_REFUSE("a step must be above 0, at both ends");
    for (int end = 0; end < 2 && model->lag_count && knob.kind == POISE_KNOB_PARAM; end++) {
        POISE_SCRATCH(scratch);
        poise_model moved;
        poise_model_derive(scratch, &moved, model);
        poise_model_assign(&moved, knob, end ? axis->to : axis->from);
        poise_model_check_rules(&moved);
    }
    return knob;
}
