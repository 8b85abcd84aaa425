#include "../tool.h"

REPORTER(report, poise_report_equilibria)

static int run(invocation *call)
{
    poise_model *model;
    poise_error error;
    int status = load_model(call, *call->operands.items, &model);
    return status ? status
                  : show(call, report, model, poise_find_equilibria(model, &call->options, &error),
                         &error);
}

const command equilibria_command = {"equilibria",
                                    "MODEL",
                                    "Where can it rest?",
                                    "deer-wolves.poise --plot rests.png",
                                    "--at ",
                                    1,
                                    1,
                                    run,
                                    .needs_each_member = true};
