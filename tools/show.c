// A result on the screen, and its picture on disk.
#include "tool.h"

#include <ctype.h>
#include <unistd.h>

poise_output chosen_format(const invocation *call)
{
    return call->json                            ? POISE_AS_JSON
           : call->csv                           ? POISE_AS_CSV
           : call->markdown || call->in_markdown ? POISE_AS_MARKDOWN
                                                 : POISE_AS_TEXT;
}

/// The work is not lost: the script is kept beside where the picture would have been.
static int keep_script(invocation *call, const poise_bytes *script, const char *type,
                       const poise_error *error)
{
    const char *path =
        format_text(call, "%.*sgp", (int)(strlen(call->plot) - strlen(type)), call->plot);
    if (access(path, F_OK) == 0)
        path = format_text(call, "%s.gp", call->plot);
    int status = write_file(call, path, script->data, script->length);
    return status ? status
                  : complain(call, EXIT_UNFINISHED,
                             "%s\n  The script is in %s. With gnuplot installed (Debian: "
                             "gnuplot-nox), this draws it:\n"
                             "    gnuplot -e \"picture='%s'\" %s > %s",
                             error->message, path, type, path, call->plot);
}

int show_picture(invocation *call, reporter *report, const poise_model *model, const void *result)
{
    if (!call->plot)
        return EXIT_DONE;
    poise_error error;
    poise_bytes *script =
        report(model, result, short_name(call, *call->operands.items), POISE_AS_GNUPLOT, &error);
    if (!script)
        return report_error(call, *call->operands.items, &error);
    if (call->picture) {
        *call->picture =
            (picture){script, report(model, result, short_name(call, *call->operands.items),
                                     POISE_AS_CHARTS, NULL)};
        return EXIT_DONE;
    }
    keep(call, script);
    char *type = format_text(call, "%s", strrchr(call->plot, '.') + 1);
    for (char *c = type; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    const poise_bytes *drawn =
        strcmp(type, "gp") == 0 ? script : keep(call, poise_draw(script->data, type, &error));
    return drawn ? write_file(call, call->plot, drawn->data, drawn->length)
                 : keep_script(call, script, type, &error);
}

int show(invocation *call, reporter *report, const poise_model *model, void *result,
         const poise_error *failure)
{
    const char *path = *call->operands.items;
    if (!keep(call, result))
        return report_error(call, path, failure);
    poise_error error;
    call->in_markdown = call->picture && !call->json && !call->csv;
    const poise_bytes *text =
        keep(call, report(model, result, short_name(call, path), chosen_format(call), &error));
    if (!text)
        return report_error(call, path, &error);
    clear_progress();
    fputs(text->data, call->out);
    return show_picture(call, report, model, result);
}

const char *escaped(invocation *call, const char *text, poise_output format)
{
    const poise_bytes *safe = keep(call, poise_escape(text, format, NULL));
    if (!safe)
        out_of_memory();
    return safe->data;
}
