#include "../tool.h"

REPORTER(report, poise_report_timestep)

static int run(invocation *call)
{
    poise_model *model;
    poise_error error;
    if (is_rig(call, *call->operands.items)) {
        poise_rig_result *result;
        int failure = check_rig(call, *call->operands.items, &result);
        return failure ? failure : show(call, report_rig, NULL, result, NULL);
    }
    int status = load_model(call, *call->operands.items, &model);
    return status
               ? status
               : show(call, report, model, poise_timestep(model, &call->options, &error), &error);
}

const command timestep_command = {"timestep",
                                  "MODEL|RIG",
                                  "How large a step is safe?",
                                  "camera.poise --hz 30,60,144",
                                  "--hz --at --runs " RIG_FLAGS,
                                  1,
                                  1,
                                  run,
                                  .needs_each_member = true};
