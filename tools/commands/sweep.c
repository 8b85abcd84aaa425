#include "../tool.h"

REPORTER(report, poise_report_sweep)
REPORTER(report_plane, poise_report_plane)

static int run(invocation *call)
{
    poise_model *model;
    poise_error error;
    poise_axis axes[2] = {0};
    const bool plane = call->operands.count > 2;
    int status = read_axis(call, call->operands.items[1], false, axes);
    status = status || !plane ? status : read_axis(call, call->operands.items[2], false, axes + 1);
    status = status ? status : load_model(call, *call->operands.items, &model);
    if (status)
        return status;
    return plane ? show(call, report_plane, model,
                        poise_sweep_plane(model, axes, &call->options, &error), &error)
                 : show(call, report, model, poise_sweep(model, axes, &call->options, &error),
                        &error);
}

const command sweep_command = {"sweep",
                               "MODEL A=LO:HI [B=LO:HI]",
                               "Where does behaviour change?",
                               "deer-wolves.poise room=10:400 --plot sweep.png",
                               "--cycles --at --float32 --seed --runs ",
                               2,
                               3,
                               run,
                               .needs_each_member = true};
