#include "../tool.h"

REPORTER(report, poise_report_margins)

static int run(invocation *call)
{
    poise_model *model;
    poise_error error;
    if (is_rig(call, *call->operands.items)) {
        const poise_rig *rig;
        const int failure = load_rig(call, *call->operands.items, &(source){0}, &rig);
        return failure ? failure
                       : show(call, report, NULL, poise_rig_margins(rig, &call->options, &error),
                              &error);
    }
    int status = load_model(call, *call->operands.items, &model);
    return status ? status
                  : show(call, report, model, poise_margins(model, &call->options, &error), &error);
}

const command margins_command = {"margins",
                                 "MODEL|RIG",
                                 "How far can each param move?",
                                 "deer-wolves.poise --plot margins.png",
                                 "--at " JUDGE_FLAGS RIG_FLAGS,
                                 1,
                                 1,
                                 run};
