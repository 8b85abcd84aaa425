#include "../tool.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

REPORTER(report, poise_report_simulation)

typedef struct table {
    invocation *call;
    const poise_model *model;
    bool begun;
} table;

/// NULL past the last.
static const char *heading_of(const poise_model *model, int column)
{
    const poise_quantity *state = poise_model_state(model, column);
    return poise_model_column(model, 0) ? poise_model_column(model, column)
           : state                      ? state->name
                                        : NULL;
}

static bool write_row(void *context, double t, int64_t jumps, const double *state)
{
    table *rows = context;
    FILE *out = rows->call->out;
    const bool jumping = poise_model_jump_count(rows->model) > 0 && !rows->call->show.count;
    for (int i = -1; !rows->begun && (i < 0 || heading_of(rows->model, i)); i++)
        fprintf(out, i < 0 ? "%s" : ",%s",
                i < 0 ? "t" : escaped(rows->call, heading_of(rows->model, i), POISE_AS_CSV));
    if (!rows->begun)
        fputs(jumping ? ",jumps\n" : "\n", out);
    rows->begun = true;
    fprintf(out, "%.14g", t);
    for (int i = 0; heading_of(rows->model, i); i++) {
        char digits[48];
        poise_state_text(rows->model, state, i, digits);
        fprintf(out, ",%s", digits);
    }
    fprintf(out, jumping ? ",%" PRId64 "\n" : "\n", jumps);
    return !ferror(out);
}

/// What the rows do not show goes to standard error.
static int add_notes(invocation *call, const poise_model *model, const poise_simulation *result)
{
    poise_error error;
    if (!result->warning_count && !result->jitter && isnan(result->zeno))
        return EXIT_DONE;
    const poise_bytes *text =
        keep(call,
             report(model, result, short_name(call, *call->operands.items), POISE_AS_TEXT, &error));
    if (text)
        fputs(text->data, call->err);
    return text ? EXIT_DONE : report_error(call, NULL, &error);
}

static int run(invocation *call)
{
    poise_model *model;
    poise_error error;
    int status = load_model(call, *call->operands.items, &model);
    if (status)
        return status;
    const char *columns = NULL;
    for (int k = 0; k < call->show.count; k++)
        columns = k ? format_text(call, "%s, %s", columns, call->show.items[k]) : *call->show.items;
    if (columns && !(model = keep(call, poise_model_showing(model, columns, &error))))
        return report_error(call, *call->operands.items, &error);
    poise_options options = call->options;
    options.as_shipped |= call->method || call->dt;
    if (options.runs && call->hash)
        return complain(call, EXIT_BAD_INPUT, "--hash is of one run; choose it with --run");
    call->csv |= options.runs && !call->json && !call->text && !call->directory &&
                 !(call->plot && isatty(fileno(call->out)));
    // With a picture to look at, thousands of rows are printed only when asked for.
    if (call->json || call->text || options.runs ||
        (call->plot && !call->csv && !call->hash && !call->output && isatty(fileno(call->out))) ||
        (call->directory && !call->csv && !call->hash))
        return show(call, report, model, poise_simulate(model, &options, &error), &error);
    table rows = {call, model, false};
    options.on_row = call->hash ? NULL : write_row;
    options.context = &rows;
    const poise_simulation *result = keep(call, poise_simulate(model, &options, &error));
    if (!result)
        return report_error(call, *call->operands.items, &error);
    if (call->hash && !result->hash)
        return complain(call, EXIT_BAD_INPUT, "--hash is of each member, and they are too many");
    if (call->hash)
        fprintf(call->out, "%016" PRIx64 "\n", result->hash);
    status = add_notes(call, model, result);
    return status ? status : show_picture(call, report, model, result);
}

const command simulate_command = {"simulate",
                                  "MODEL",
                                  "What does it do? Writes CSV.",
                                  "deer-wolves.poise --until 400 --plot run.png",
                                  "--show --every --log --as-shipped --float32 --each-member "
                                  "--max-jumps --hash --text --seed --runs --run ",
                                  1,
                                  1,
                                  run};
