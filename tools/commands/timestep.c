#include "../tool.h"

REPORTER(poise_report_timestep)

static int run(invocation *call)
{
    poise_model *model;
    poise_error error;
    int status = load_model(call, *call->operands.items, &model);
    return status
               ? status
               : show(call, report, model, poise_timestep(model, &call->options, &error), &error);
}

const command timestep_command = {
    "timestep", "MODEL", "How large a step is safe?", "camera.poise --hz 30,60,144", "--hz ", 1,
    1,          run};
