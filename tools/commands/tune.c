#include "../tool.h"

REPORTER(report, poise_report_tune)
REPORTER(report_fit, poise_report_fit)

/// The copy is in the format of the workbook that it is made from.
static int refuse_other_format(invocation *call, const poise_model *model)
{
    const char *path = *call->operands.items;
    if (!call->output || !is_workbook(call->output))
        return EXIT_DONE;
    for (int k = 0; path; path = poise_model_file(model, k++))
        if (has_ending(path, strrchr(call->output, '.')))
            return EXIT_DONE;
    return complain(call, EXIT_BAD_INPUT,
                    "'%s' would be a copy of the model's workbook, but it reads no %s file",
                    call->output, strrchr(call->output, '.'));
}

static int save_workbook(invocation *call, const poise_model *model, const poise_value *values,
                         int count)
{
    poise_error error;
    draft file;
    const poise_bytes *copy = keep(call, poise_model_workbook(model, values, count, &error));
    const int status =
        copy ? open_draft(call, call->output, &file) : report_error(call, call->output, &error);
    if (status || !copy)
        return status;
    fwrite(copy->data, 1, copy->length, file.file);
    return close_draft(call, &file, true);
}

/// In a form that --params reads back.
static int save_values(invocation *call, const poise_model *model, const poise_value *values,
                       int count)
{
    if (is_workbook(call->output))
        return save_workbook(call, model, values, count);
    const bool table = has_ending(call->output, ".csv");
    draft file;
    int status = open_draft(call, call->output, &file);
    if (status)
        return status;
    fputs(table ? "name,value" : "{", file.file);
    for (int k = 0; k < count; k++) {
        char digits[32];
        poise_number_text(values[k].value, digits);
        fprintf(file.file, table ? "%.0s\n%s,%s" : "%s\n  %s: %s", k ? "," : "",
                escaped(call, values[k].name, table ? POISE_AS_CSV : POISE_AS_JSON), digits);
    }
    fputs(table ? "\n" : "\n}\n", file.file);
    return close_draft(call, &file, true);
}

static int fit(invocation *call, const poise_model *model)
{
    poise_observations *seen = NULL;
    poise_error error;
    if (call->hz || call->population || call->generations)
        return complain(call, EXIT_BAD_INPUT,
                        "--fit takes none of --hz, --population and --generations");
    int status = load_observations(call, call->fit, model, &seen);
    if (status)
        return status;
    poise_fit_result *result = poise_fit(model, seen, &call->options, &error);
    status = show(call, report_fit, model, result, &error);
    return result && call->output
               ? worse_status(status, save_values(call, model, result->params, result->param_count))
               : status;
}

/// Springs that a table gives in hertz follow the masses, so the copy is checked for itself.
static int save_rig(invocation *call, const poise_rig *rig, const source *file, double least_mass)
{
    const char *path = *call->operands.items;
    poise_error error;
    poise_options options = call->options;
    options.no_remedies = true;
    const poise_bytes *copy = keep(call, poise_rig_copy(rig, file->data, file->length,
                                                        rig_path(call, path), least_mass, &error));
    const int status = copy ? load_rig(call, path, &(source){path, copy->data, copy->length}, &rig)
                            : report_error(call, path, &error);
    if (status || !copy)
        return status;
    const poise_rig_result *again = keep(call, poise_rig_check(rig, &options, &error));
    return !again ? report_error(call, call->output, &error)
           : again->verdict == POISE_PASS
               ? write_file(call, call->output, copy->data, copy->length)
               : complain(
                     call, EXIT_FAILED,
                     "%s is not written: its springs change with its masses, and it does not pass",
                     call->output);
}

static int tune_rig(invocation *call)
{
    static const char *const masses[] = {"least_mass"};
    const char *path = *call->operands.items;
    const poise_rig *rig;
    source file = {0};
    poise_error error;
    double least_mass = 0;
    if (call->fit || call->population || call->generations)
        return complain(call, EXIT_BAD_INPUT,
                        "--fit, --population and --generations are for models");
    if (call->output && (!has_ending(call->output, strrchr(path, '.')) ||
                         (call->vary && strcmp(call->vary, *masses) != 0)))
        return complain(call, EXIT_BAD_INPUT,
                        "for a rig, -o writes a copy with other masses, so it must end in %s, and "
                        "only least_mass may vary",
                        strrchr(path, '.'));
    int status = load_rig(call, path, &file, &rig);
    if (status ||
        (status = read_number(call, "--least-mass", call->least_mass, 0, 1e9, &least_mass)))
        return status;
    poise_options options = call->options;
    options.vary = call->output ? masses : options.vary;
    options.vary_count = call->output ? 1 : options.vary_count;
    poise_tune_result *result = poise_rig_tune(rig, &options, &error);
    if ((status = show(call, report, NULL, result, &error)) || !result)
        return status;
    if (call->output && !result->met)
        fprintf(call->err, "poise: note: %s is not written, since no masses mend it\n",
                call->output);
    return !result->met   ? EXIT_FAILED
           : call->output ? save_rig(call, rig, &file,
                                     result->param_count ? result->params->value : least_mass)
                          : EXIT_DONE;
}

static int run(invocation *call)
{
    poise_model *model;
    poise_error error;
    if (is_rig(call, *call->operands.items))
        return tune_rig(call);
    int status = load_model(call, *call->operands.items, &model);
    status = status ? status : refuse_other_format(call, model);
    if (status || call->fit)
        return status ? status : fit(call, model);
    poise_tune_result *result = poise_tune(model, &call->options, &error);
    status = show(call, report, model, result, &error);
    if (result && call->output && result->met)
        status =
            worse_status(status, save_values(call, model, result->params, result->param_count));
    else if (result && call->output)
        fprintf(call->err, "poise: note: %s is not written, since the goals are not met\n",
                call->output);
    return status || !result ? status : result->met ? EXIT_DONE : EXIT_FAILED;
}

const command tune_command = {"tune",
                              "MODEL|RIG",
                              "Which values meet my goals? -o saves them.",
                              "deer-wolves.poise --vary predation,death -o tuned.json",
                              "--fit --vary --population --generations -o " JUDGE_FLAGS RIG_FLAGS,
                              1,
                              1,
                              run};
