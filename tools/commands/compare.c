#include "../tool.h"

REPORTER(report, poise_report_comparison)
REPORTER(report_match, poise_report_match)

static bool is_parameter_file(const char *path)
{
    static const char *const endings[] = {".json", ".jsonc", ".csv", ".tsv", ".tab", ".txt"};
    for (int k = 0; k < COUNT(endings); k++)
        if (has_ending(path, endings[k]))
            return true;
    return false;
}

static int replay(invocation *call)
{
    poise_model *model;
    poise_observations *seen = NULL;
    poise_error error;
    int status = load_model(call, *call->operands.items, &model);
    if (status || (status = load_observations(call, call->against, model, &seen)))
        return status;
    poise_match *result = poise_match_log(model, seen, &call->options, &error);
    status = show(call, report_match, model, result, &error);
    return status || !result ? status : result->agrees ? EXIT_DONE : EXIT_FAILED;
}

static int run(invocation *call)
{
    if (call->operands.count != 2 - !!call->against || (call->tolerance && !call->against))
        return complain(call, EXIT_BAD_INPUT,
                        "'compare' takes BEFORE and AFTER; or one model, with --against and "
                        "perhaps --tolerance");
    if (call->against)
        return replay(call);
    const char *first = call->operands.items[0], *second = call->operands.items[1];
    poise_model *before, *after;
    poise_error error;
    int status = load_model(call, first, &before);
    call->patch =
        is_parameter_file(second) || (is_workbook(second) && !is_workbook(first)) ? second : NULL;
    status = status ? status : load_model(call, call->patch ? first : second, &after);
    if (status)
        return status;
    call->markdown |= call->output && has_ending(call->output, ".md");
    poise_comparison *result = poise_compare(before, after, &call->options, &error);
    if (!result)
        return report_error(
            call,
            call->patch || strncmp(error.message, "before", strlen("before")) == 0 ? first : second,
            &error);
    status = show(call, report, after, result, &error);
    return status ? status : status_of(result->checks[1]->verdict);
}

const command compare_command = {
    "compare",
    "BEFORE [AFTER]",
    "What does the patch do? With --against: does the model match the game?",
    "deer-wolves.poise patch.csv --markdown",
    "--against --tolerance --markdown --no-remedies " JUDGE_FLAGS,
    1,
    2,
    run};
