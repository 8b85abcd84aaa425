#include "../tool.h"

REPORTER(report, poise_report_drift)

static int run(invocation *call)
{
    poise_model *model;
    poise_error error;
    int status = load_model(call, *call->operands.items, &model);
    return status ? status
                  : show(call, report, model, poise_drift(model, &call->options, &error), &error);
}

const command drift_command = {"drift",
                               "MODEL",
                               "When do two machines' replays part?",
                               "deer-wolves.poise --tolerance 0.01",
                               "--tolerance --float32 --seed --run ",
                               1,
                               1,
                               run,
                               .needs_each_member = true};
