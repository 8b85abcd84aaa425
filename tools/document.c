#include "tool.h"

/// A noncharacter, which no text has a use for.
#define MARK "\xef\xb7\x90"

void open_document(document *page, invocation *call, const char *stem)
{
    *page = (document){.call = call, .stem = stem};
    page->markdown = open_memstream(&page->markdown_text, &page->markdown_length);
    page->source = open_memstream(&page->source_text, &page->source_length);
    if (!page->markdown || !page->source)
        out_of_memory();
}

static const poise_bytes *as_html(document *page, const char *title, poise_error *error)
{
    static const char mark[] = "<p>" MARK "</p>\n";
    invocation *call = page->call;
    const poise_bytes *marked =
        keep(call, poise_markdown_to_html(page->source_text, page->source_length, error));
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
    if (ferror(page->markdown) | ferror(page->source) | fclose(page->markdown) |
        fclose(page->source))
        out_of_memory();
    poise_error error;
    const poise_bytes *html = as_html(page, title, &error);
    status = status || html ? status : report_error(call, NULL, &error);
    if (!status && html && html_path)
        status = write_file(call, html_path, html->data, html->length);
    if (!status && markdown_path)
        status = write_file(call, markdown_path, page->markdown_text, page->markdown_length);
    free(page->markdown_text);
    free(page->source_text);
    return status;
}

void add_markdown(document *page, const char *markdown)
{
    fputs(markdown, page->markdown);
    fputs(markdown, page->source);
}

void add_html(document *page, const char *html, const char *markdown)
{
    fputs(markdown, page->markdown);
    fputs(*html ? "\n" MARK "\n\n" : "", page->source);
    if (*html)
        append(page->call, &page->inserts, html);
}

void add_code(document *page, const char *language, const char *text)
{
    // The fence is longer than any run of backquotes inside.
    size_t length = 3;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = strspn(at, "`") >= length ? strspn(at, "`") + 1 : length;
    const char *fence = memset(allocate(page->call, length + 1, 1), '`', length);
    const char *block = format_text(page->call, "%s%s\n%s%s%s\n\n", fence, language, text,
                                    has_ending(text, "\n") ? "" : "\n", fence);
    add_markdown(page, block);
}

static const char *as_link(invocation *call, const char *path)
{
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char *link = allocate(call, 3 * strlen(base) + 1, 1), *out = link;
    for (const char *c = base; *c; c++)
        out +=
            snprintf(out, 4, strchr(" ()<>[]#?%\\\"&:\n", *c) ? "%%%02X" : "%c", (unsigned char)*c);
    return link;
}

int add_picture(document *page, const poise_bytes *script)
{
    invocation *call = page->call;
    poise_error error;
    const poise_bytes *svg = keep(call, poise_draw(script->data, "svg", &error));
    const char *drawing = svg ? strstr(svg->data, "<svg") : NULL;
    if (!drawing) {
        fprintf(call->err, "poise: warning: a picture is left as its script: %s\n", error.message);
        const char *note = "gnuplot could not draw this picture. Save the script below and run "
                           "`gnuplot` on it.\n\n";
        add_markdown(page, note);
        add_code(page, "gnuplot", script->data);
        return EXIT_DONE;
    }
    add_html(page, format_text(call, "<figure>%s</figure>\n", drawing), "");
    if (!page->stem)
        return EXIT_DONE;
    const char *path = format_text(call, "%s-%d.svg", page->stem, ++page->pictures);
    fprintf(page->markdown, "![Picture %d](%s)\n\n", page->pictures, as_link(call, path));
    return write_file(call, path, svg->data, svg->length);
}
