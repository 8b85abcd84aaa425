#include "../tool.h"

#include <math.h>

typedef struct section {
    const char *heading;
    reporter *report;
    const void *result;
} section;

REPORTER(report_check, poise_report_check)
REPORTER(report_rests, poise_report_equilibria)
REPORTER(report_steps, poise_report_timestep)
REPORTER(report_margins, poise_report_margins)

static int add_heading(document *page, const char *marks, const char *text)
{
    const char *line =
        format_text(page->call, "%s %s\n\n", marks, escaped(page->call, text, POISE_AS_MARKDOWN));
    return add_markdown(page, line, strlen(line));
}

static int add_section(document *page, const poise_model *model, const char *name, section part)
{
    static const poise_output formats[] = {POISE_AS_MARKDOWN, POISE_AS_HTML, POISE_AS_GNUPLOT};
    const poise_bytes *forms[COUNT(formats)];
    poise_error error;
    for (int k = 0; k < COUNT(formats); k++)
        if (!(forms[k] =
                  keep(page->call, part.report(model, part.result, name, formats[k], &error))))
            return report_error(page->call, NULL, &error);
    int status = add_heading(page, "##", part.heading);
    fprintf(page->markdown, "%s\n", forms[0]->data);
    fputs(forms[1]->data, page->html);
    return status ? status : add_picture(page, forms[2]);
}

/// Only the verdict is needed; a part that does not apply to this model is left out.
static int analyse(invocation *call, const char *path, poise_model **model, section *parts)
{
    poise_error error;
    if (is_rig(path)) {
        poise_rig_result *result = NULL;
        int status = check_rig(call, path, &result);
        parts[0] = (section){"Verdict", report_rig, keep(call, result)};
        return status;
    }
    int status = load_model(call, path, model);
    if (status)
        return status;
    parts[0] =
        (section){"Verdict", report_check, keep(call, poise_check(*model, &call->options, &error))};
    if (!parts[0].result)
        return report_error(call, path, &error);
    const poise_margins_result *margins = keep(call, poise_margins(*model, &call->options, NULL));
    parts[1] = (section){"Margins", report_margins, margins && margins->count ? margins : NULL};
    parts[2] = (section){"Rests", report_rests,
                         keep(call, poise_find_equilibria(*model, &call->options, NULL))};
    parts[3] = (section){"Timestep", report_steps,
                         keep(call, poise_timestep(*model, &call->options, NULL))};
    return EXIT_DONE;
}

static int add_equations(document *page, const poise_model *model)
{
    int status = add_heading(page, "##", "Equations");
    status = status ? status : add_code(page, "poise", poise_model_source(model));
    const char *table = poise_model_param_count(model)
                            ? "| param | value in this report | range |\n| --- | --- | --- |\n"
                            : "";
    for (int i = 0; i < poise_model_param_count(model) && i < 200; i++) {
        const poise_quantity *q = poise_model_param(model, i);
        table = format_text(page->call, "%s| %s | %g | %s |\n", table,
                            escaped(page->call, q->name, POISE_AS_MARKDOWN), q->value,
                            isinf(q->low) && isinf(q->high)
                                ? ""
                                : format_text(page->call, "%g to %g", q->low, q->high));
    }
    return status ? status : add_markdown(page, table, strlen(table));
}

static int run(invocation *call)
{
    const char *path = *call->operands.items, *output = call->output;
    const bool markdown = output && has_ending(output, ".md");
    if (!output || (!markdown && !has_ending(output, ".html") && !has_ending(output, ".htm")))
        return complain(call, EXIT_BAD_INPUT,
                        "'report' writes one page: give -o FILE.html or -o FILE.md");
    poise_model *model = NULL;
    section parts[4] = {0};
    int status = analyse(call, path, &model, parts);
    if (status)
        return status;
    const char *title =
        model && poise_model_title(model) ? poise_model_title(model) : short_name(call, path);
    document page;
    open_document(&page, call,
                  markdown ? format_text(call, "%.*s", (int)strlen(output) - 3, output) : NULL);
    status = add_heading(&page, "#", title);
    for (int k = 0; k < COUNT(parts) && !status; k++)
        status = parts[k].result ? add_section(&page, model, title, parts[k]) : EXIT_DONE;
    status = status || !model ? status : add_equations(&page, model);
    return close_document(&page, status, title, markdown ? output : NULL, markdown ? NULL : output);
}

const command report_command = {"report",
                                "MODEL|RIG -o FILE",
                                "One page for a design doc, as HTML or Markdown.",
                                "elbow.poise -o elbow.html",
                                "-o --ranges --ideal " RIG_FLAGS,
                                1,
                                1,
                                run,
                                .own_format = true};
