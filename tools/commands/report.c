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
REPORTER(report_ledger, poise_report_ledger)
REPORTER(report_levers, poise_report_levers)
REPORTER(report_fit, poise_report_fit)

enum { VERDICT, LEDGER, LEVERS, FIT, MARGINS, RESTS, TIMESTEP, SECTIONS };

static void add_heading(document *page, const char *marks, const char *text)
{
    const char *line =
        format_text(page->call, "%s %s\n\n", marks, escaped(page->call, text, POISE_AS_MARKDOWN));
    add_markdown(page, line);
}

static int add_section(document *page, const poise_model *model, const char *name, section part)
{
    static const poise_output formats[] = {POISE_AS_MARKDOWN, POISE_AS_HTML, POISE_AS_GNUPLOT};
    poise_bytes *forms[COUNT(formats)];
    poise_error error;
    for (int k = 0; k < COUNT(formats); k++)
        if (!(forms[k] =
                  keep(page->call, part.report(model, part.result, name, formats[k], &error))))
            return report_error(page->call, NULL, &error);
    add_heading(page, "##", part.heading);
    add_html(page, forms[1]->data, format_text(page->call, "%s\n", forms[0]->data));
    return add_picture(page,
                       (picture){forms[2], keep(page->call, part.report(model, part.result, name,
                                                                        POISE_AS_CHARTS, NULL))});
}

/// Levers are of the measure that was asked for, or else of the model's first goal, if it has a
/// number.
static int add_balance(invocation *call, const char *path, const poise_model *model, section *parts)
{
    const poise_check_result *check = parts[VERDICT].result;
    const char *measure = call->measure ? call->measure : poise_model_measure(model);
    poise_observations *seen = NULL;
    poise_error error;
    parts[LEDGER] = (section){"Where it comes from", report_ledger, check->ledger ? check : NULL};
    parts[LEVERS] = (section){
        "Levers", report_levers,
        measure ? keep(call, poise_levers(model, measure, &call->options, &error)) : NULL};
    if (call->measure && !parts[LEVERS].result)
        return report_error(call, path, &error);
    const int status = call->fit ? load_observations(call, call->fit, model, &seen) : EXIT_DONE;
    if (status || !seen)
        return status;
    parts[FIT] = (section){"Fit to the game", report_fit,
                           keep(call, poise_fit(model, seen, &call->options, &error))};
    return parts[FIT].result ? EXIT_DONE : report_error(call, path, &error);
}

/// Only the verdict is needed; a part that does not apply to this model is left out.
static int analyse(invocation *call, const char *path, poise_model **model, section *parts)
{
    poise_error error;
    if (is_rig(call, path)) {
        poise_rig_result *result = NULL;
        int status = check_rig(call, path, &result);
        parts[VERDICT] = (section){"Verdict", report_rig, keep(call, result)};
        return status;
    }
    int status = load_model(call, path, model);
    if (status)
        return status;
    parts[VERDICT] =
        (section){"Verdict", report_check, keep(call, poise_check(*model, &call->options, &error))};
    if (!parts[VERDICT].result)
        return report_error(call, path, &error);
    const poise_margins_result *margins = keep(call, poise_margins(*model, &call->options, NULL));
    parts[MARGINS] =
        (section){"Margins", report_margins, margins && margins->count ? margins : NULL};
    parts[RESTS] = (section){"Rests", report_rests,
                             keep(call, poise_find_equilibria(*model, &call->options, NULL))};
    parts[TIMESTEP] = (section){"Timestep", report_steps,
                                keep(call, poise_timestep(*model, &call->options, NULL))};
    return add_balance(call, path, *model, parts);
}

static void add_equations(document *page, const poise_model *model)
{
    add_heading(page, "##", "Equations");
    add_code(page, "poise", poise_model_source(model));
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
    add_markdown(page, table);
}

static void add_options(document *page)
{
    const words given = flags_in_force(page->call, false);
    for (int k = 0; k < given.count; k++)
        add_markdown(page, format_text(page->call, "%s%s%s", k ? " " : "Made with ",
                                       escaped(page->call, given.items[k], POISE_AS_MARKDOWN),
                                       k + 1 < given.count ? "" : "\n\n"));
}

static void add_sliders(document *page, const poise_model *model, const poise_check_result *check)
{
    poise_error error;
    const poise_bytes *sliders = keep(page->call, poise_report_sliders(model, check, &error));
    add_heading(page, "##", "Try other values");
    add_html(page,
             sliders ? sliders->data
                     : format_text(page->call, "<p>There are no sliders here: %s.</p>\n",
                                   escaped(page->call, error.message, POISE_AS_HTML)),
             "");
}

static int run(invocation *call)
{
    const char *path = *call->operands.items, *output = call->output;
    const bool markdown = output && has_ending(output, ".md");
    if (!output || (!markdown && !has_ending(output, ".html") && !has_ending(output, ".htm")))
        return complain(call, EXIT_BAD_INPUT,
                        "'report' writes one page: give -o FILE.html or -o FILE.md");
    poise_model *model = NULL;
    section parts[SECTIONS] = {0};
    int status = analyse(call, path, &model, parts);
    if (status)
        return status;
    const char *title =
        model && poise_model_title(model) ? poise_model_title(model) : short_name(call, path);
    document page;
    open_document(&page, call,
                  markdown ? format_text(call, "%.*s", (int)strlen(output) - 3, output) : NULL);
    add_heading(&page, "#", title);
    add_options(&page);
    for (int k = 0; k < COUNT(parts) && !status; k++) {
        status = parts[k].result ? add_section(&page, model, title, parts[k]) : EXIT_DONE;
        if (k == VERDICT && model && !markdown)
            add_sliders(&page, model, parts[k].result);
    }
    if (model)
        add_equations(&page, model);
    return close_document(&page, status, title, markdown ? output : NULL, markdown ? NULL : output);
}

const command report_command = {"report",
                                "MODEL|RIG -o FILE",
                                "One page for a design doc, as HTML or Markdown.",
                                "elbow.poise -o elbow.html",
                                "-o --ranges --levers --fit --vary " JUDGE_FLAGS RIG_FLAGS,
                                1,
                                1,
                                run,
                                .own_format = true};
