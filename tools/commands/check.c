#include "../tool.h"

REPORTER(poise_report_check)

static int run(invocation *call)
{
    poise_model *model;
    poise_error error;
    int status = load_model(call, *call->operands.items, &model);
    if (status)
        return status;
    poise_check_result *r = poise_check(model, &call->options, &error);
    status = show(call, report, model, r, &error);
    return status ? status : r->verdict == POISE_PASS ? 0 : r->verdict == POISE_FAIL ? 1 : 3;
}

const command check_command = {"check",
                               "MODEL...",
                               "Is it safe to ship?",
                               "deer-wolves.poise",
                               "--ranges --no-remedies --float32 ",
                               1,
                               100000,
                               run};
