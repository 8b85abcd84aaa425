#include "tool.h"

void open_document(document *page, invocation *call, const char *stem)
{
    *page = (document){.call = call, .stem = stem};
    page->markdown = open_memstream(&page->markdown_text, &page->markdown_length);
    page->html = open_memstream(&page->html_text, &page->html_length);
    if (!page->markdown || !page->html)
        out_of_memory();
}

int close_document(document *page, int status, const char *title, const char *markdown_path,
                   const char *html_path)
{
    invocation *call = page->call;
    if (ferror(page->markdown) | ferror(page->html) | fclose(page->markdown) | fclose(page->html))
        out_of_memory();
    poise_error error;
    const poise_bytes *html = keep(call, poise_html_page(title, page->html_text, &error));
    status = status || html ? status : report_error(call, NULL, &error);
    if (!status && html && html_path)
        status = write_file(call, html_path, html->data, html->length);
    if (!status && markdown_path)
        status = write_file(call, markdown_path, page->markdown_text, page->markdown_length);
    free(page->markdown_text);
    free(page->html_text);
    return status;
}

int add_markdown(document *page, const char *markdown, size_t length)
{
    poise_error error;
    const poise_bytes *html = keep(page->call, poise_markdown_to_html(markdown, length, &error));
    if (!html)
        return report_error(page->call, NULL, &error);
    fwrite(markdown, 1, length, page->markdown);
    fputs(html->data, page->html);
    return EXIT_DONE;
}

int add_code(document *page, const char *language, const char *text)
{
    // The fence is longer than any run of backquotes inside.
    size_t length = 3;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = strspn(at, "`") >= length ? strspn(at, "`") + 1 : length;
    const char *fence = memset(allocate(page->call, length + 1, 1), '`', length);
    const char *block = format_text(page->call, "%s%s\n%s%s%s\n\n", fence, language, text,
                                    has_ending(text, "\n") ? "" : "\n", fence);
    return add_markdown(page, block, strlen(block));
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
        int status = add_markdown(page, note, strlen(note));
        return status ? status : add_code(page, "gnuplot", script->data);
    }
    fprintf(page->html, "<figure>%s</figure>\n", drawing);
    if (!page->stem)
        return EXIT_DONE;
    const char *path = format_text(call, "%s-%d.svg", page->stem, ++page->pictures);
    fprintf(page->markdown, "![Picture %d](%s)\n\n", page->pictures, as_link(call, path));
    return write_file(call, path, svg->data, svg->length);
}
