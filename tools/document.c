#include "tool.h"

/// A noncharacter, which no text has a use for.
#define MARK "\xef\xb7\x90"

void open_document(document *page, invocation *call, const char *stem)
{
    *page = (document){.call = call, .stem = stem};
    if (!poise_os_open_stream(&page->markdown) || !poise_os_open_stream(&page->source))
        out_of_memory();
}

static const poise_bytes *as_html(document *page, const char *title, poise_error *error)
{
    static const char mark[] = "<p>" MARK "</p>\n";
    invocation *call = page->call;
    const poise_bytes *marked =
        keep(call, poise_markdown_to_html(page->source.text, page->source.length, error));
    if (!marked)
        return NULL;
    size_t length = marked->length + 1;
    for (int k = 0; k < page->inserts.count; k++)
        length += strlen(page->inserts.items[k]);
    char *body = allocate(call, length, 1), *end = body;
    const char *rest = marked->data, *next;
    for (int k = 0; k < page->inserts.count && (next = strstr(rest, mark)); k++) {
        end += snprintf(end, length - (size_t)(end - body), "%.*s%s", (int)(next - rest), rest,
                        page->inserts.items[k]);
        rest = next + strlen(mark);
    }
    memcpy(end, rest, strlen(rest) + 1);
    return keep(call, poise_html_page(title, body, error));
}

int close_document(document *page, int status, const char *title, const char *markdown_path,
                   const char *html_path)
{
    invocation *call = page->call;
    if (page->chart_script)
        add_html(page, page->chart_script->data, "");
    if (!poise_os_close_stream(&page->markdown) || !poise_os_close_stream(&page->source))
        out_of_memory();
    poise_error error;
    const poise_bytes *html = as_html(page, title, &error);
    status = status || html ? status : report_error(call, NULL, &error);
    if (!status && html && html_path)
        status = write_file(call, html_path, html->data, html->length);
    if (!status && markdown_path)
        status = write_file(call, markdown_path, page->markdown.text, page->markdown.length);
    free(page->markdown.text);
    free(page->source.text);
    return status;
}

void add_markdown(document *page, const char *markdown)
{
    fputs(markdown, page->markdown.file);
    fputs(markdown, page->source.file);
}

void add_html(document *page, const char *html, const char *markdown)
{
    fputs(markdown, page->markdown.file);
    fputs(*html ? "\n" MARK "\n\n" : "", page->source.file);
    if (*html)
        append(page->call, &page->inserts, html);
}

static const char *fenced(document *page, const char *language, const char *text)
{
    // The fence is longer than any run of backquotes inside.
    size_t length = 3;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = strspn(at, "`") >= length ? strspn(at, "`") + 1 : length;
    const char *fence = memset(allocate(page->call, length + 1, 1), '`', length);
    return format_text(page->call, "%s%s\n%s%s%s\n\n", fence, language, text,
                       has_ending(text, "\n") ? "" : "\n", fence);
}

void add_code(document *page, const char *language, const char *text)
{
    add_markdown(page, fenced(page, language, text));
}

static const char *as_link(invocation *call, const char *path)
{
    const char *base = poise_os_base_name(path);
    char *link = allocate(call, 3 * strlen(base) + 1, 1), *out = link;
    for (const char *c = base; *c; c++)
        out +=
            snprintf(out, 4, strchr(" ()<>[]#?%\\\"&:\n", *c) ? "%%%02X" : "%c", (unsigned char)*c);
    return link;
}

/// The Markdown gets the script. So does the HTML, folded away, unless there are charts in its
/// place.
static void add_undrawn(document *page, picture undrawn, const poise_error *error)
{
    static const char note[] = "gnuplot could not draw this picture. Save the script below and run "
                               "`gnuplot` on it.";
    invocation *call = page->call;
    if (!page->warned)
        fprintf(call->err, "poise: warning: a picture is left as its script: %s\n", error->message);
    page->warned = true;
    if (undrawn.charts && !page->chart_script)
        page->chart_script = keep(call, poise_chart_script(NULL));
    const bool charts = undrawn.charts && page->chart_script;
    add_html(page,
             charts ? undrawn.charts->data
                    : format_text(call, "<details><summary>%s</summary><pre>%s</pre></details>\n",
                                  note, escaped(call, undrawn.script->data, POISE_AS_HTML)),
             format_text(call, "%s\n\n%s", note, fenced(page, "gnuplot", undrawn.script->data)));
}

int add_picture(document *page, picture wanted)
{
    invocation *call = page->call;
    poise_error error;
    const poise_bytes *svg = keep(call, poise_draw(wanted.script->data, "svg", &error));
    const char *drawing = svg ? strstr(svg->data, "<svg") : NULL;
    if (!drawing) {
        add_undrawn(page, wanted, &error);
        return EXIT_DONE;
    }
    add_html(page, format_text(call, "<figure>%s</figure>\n", drawing), "");
    if (!page->stem)
        return EXIT_DONE;
    const char *path = format_text(call, "%s-%d.svg", page->stem, ++page->pictures);
    fprintf(page->markdown.file, "![Picture %d](%s)\n\n", page->pictures, as_link(call, path));
    return write_file(call, path, svg->data, svg->length);
}
