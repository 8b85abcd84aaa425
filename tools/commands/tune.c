#include "../tool.h"

REPORTER(report, poise_report_tune)

/// In a form that --params reads back.
static int save_values(invocation *call, const poise_tune_result *result)
{
    const bool table = has_ending(call->output, ".csv");
    draft file;
    int status = open_draft(call, call->output, &file);
    if (status)
        return status;
    fputs(table ? "name,value" : "{", file.file);
    for (int k = 0; k < result->param_count; k++) {
        char digits[32];
        poise_number_text(result->params[k].value, digits);
        fprintf(file.file, table ? "%.0s\n%s,%s" : "%s\n  %s: %s", k ? "," : "",
                escaped(call, result->params[k].name, table ? POISE_AS_CSV : POISE_AS_JSON),
                digits);
    }
    fputs(table ? "\n" : "\n}\n", file.file);
    return close_draft(call, &file, true);
}

static int run(invocation *call)
{
    poise_model *model;
    poise_error error;
    const words vary = call->vary ? split(call, call->vary, ",") : (words){0};
    call->options.vary = vary.items;
    call->options.vary_count = vary.count;
    int status = load_model(call, *call->operands.items, &model);
    if (status)
        return status;
    poise_tune_result *result = poise_tune(model, &call->options, &error);
    status = show(call, report, model, result, &error);
    if (result && call->output && result->met)
        status = worse_status(status, save_values(call, result));
    else if (result && call->output)
        fprintf(call->err, "poise: note: %s is not written, since the goals are not met\n",
                call->output);
    return status || !result ? status : result->met ? EXIT_DONE : EXIT_FAILED;
}

const command tune_command = {
    "tune",
    "MODEL",
    "Which values meet my goals? -o saves them.",
    "deer-wolves.poise --vary predation,death -o tuned.json",
    "--ideal --float32 --hz --vary --population --generations --seed --runs -o ",
    1,
    1,
    run};
