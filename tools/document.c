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

static void add_script(document *page, const poise_bytes *script, const poise_error *error)
{
    if (!page->warned)
        fprintf(page->call->err,
                "poise: warning: in the Markdown, a picture is left as its script: %s\n",
                error->message);
    page->warned = true;
    fprintf(page->markdown.file,
            "gnuplot could not draw this picture. Save the script below and run `gnuplot` on "
            "it.\n\n%s",
            fenced(page, "gnuplot", script->data));
}

static bool is_own_picture(const char *path)
{
    static const char *const endings[] = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"};
    bool found = false;
    for (int k = 0; k < COUNT(endings); k++)
        found |= has_ending(path, endings[k]);
    return found && !strchr(path, ':') && !poise_os_is_absolute(path);
}

static const char *unescaped(invocation *call, const char *link, size_t length)
{
    char *path = allocate(call, length + 1, 1), *out = path;
    for (size_t k = 0; k < length; k++) {
        const bool coded = link[k] == '%' && strspn(link + k + 1, "0123456789abcdefABCDEF") >= 2;
        *out++ = (char)(coded ? strtol((char[]){link[k + 1], link[k + 2], 0}, NULL, 16) : link[k]);
        k += coded ? 2 : 0;
    }
    return path;
}

int add_prose(document *page, const char *markdown, const char *folder)
{
    invocation *call = page->call;
    int status = EXIT_DONE;
    for (const char *at = markdown; !status && (at = strchr(at, ']'));) {
        if (!*++at || !strchr("(:", *at))
            continue;
        at += 1 + strspn(at + 1, " ");
        const bool bracketed = *at == '<';
        const size_t length = strcspn(at += bracketed, bracketed ? ">\n" : " )\n");
        const char *path = unescaped(call, at, length);
        source file;
        if (!is_own_picture(path))
            continue;
        if (!peek_source(call, format_text(call, "%s/%s", folder, path), &file)) {
            fprintf(call->err, "poise: warning: the page's picture '%s' cannot be read\n", path);
            continue;
        }
        const char *copy =
            format_text(call, "%s-%d%s", page->stem, ++page->pictures, strrchr(path, '.'));
        add_markdown(
            page, format_text(call, "%.*s%s", (int)(at - markdown), markdown, as_link(call, copy)));
        markdown = at += length;
        status = write_file(call, copy, file.data, file.length);
    }
    add_markdown(page, markdown);
    return status;
}

int add_picture(document *page, picture wanted)
{
    invocation *call = page->call;
    poise_error error;
    const poise_bytes *svg = keep(call, poise_draw(wanted.script->data, "svg", &error));
    const char *drawing = svg ? strstr(svg->data, "<svg") : NULL;
    if (!page->chart_script)
        page->chart_script = keep(call, poise_chart_script(NULL));
    add_html(page,
             format_text(call, "%s<noscript>%s</noscript>\n",
                         wanted.charts ? wanted.charts->data : "",
                         drawing ? drawing : "This figure needs scripts to be on."),
             "");
    if (page->stem && !drawing)
        add_script(page, wanted.script, &error);
    if (!page->stem || !drawing)
        return EXIT_DONE;
    const char *path = format_text(call, "%s-%d.svg", page->stem, ++page->pictures);
    fprintf(page->markdown.file, "![Picture %d](%s)\n\n", page->pictures, as_link(call, path));
    return write_file(call, path, svg->data, svg->length);
}
