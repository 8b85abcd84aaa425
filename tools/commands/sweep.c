#include "../tool.h"

REPORTER(report, poise_report_sweep)

static int run(invocation *call)
{
    poise_model *model;
    poise_error error;
    poise_axis axis;
    int status = read_axis(call, call->operands.items[1], false, &axis);
    status = status ? status : load_model(call, *call->operands.items, &model);
    return status ? status
                  : show(call, report, model, poise_sweep(model, &axis, &call->options, &error),
                         &error);
}

const command sweep_command = {"sweep",
                               "MODEL NAME=LO:HI",
                               "Where does behaviour change?",
                               "deer-wolves.poise room=10:400 --plot sweep.png",
                               "--cycles --at ",
                               2,
                               2,
                               run};
