#include "../notebook.h"

#include <errno.h>

typedef struct notebook {
    invocation *call;
    const char *path, *directory;
    document page;
    source *sources;
    int source_count;
} notebook;

static int fail_at(notebook *book, int line, const char *message)
{
    fprintf(book->call->err, "%s:%d:1: error: %s\n", book->path, line, message);
    return EXIT_BAD_INPUT;
}

/// A page may come from anyone, so its commands write nothing but the page's own pictures.
static int run_line(notebook *book, const char *line, int number)
{
    invocation *outer = book->call;
    words args;
    if (!split_command(outer, line, &args))
        return fail_at(book, number, "a quote is never closed");
    const int skipped = args.count && strcmp(*args.items, "poise") == 0;
    if (!args.count)
        return EXIT_DONE;
    picture shown = {0};
    poise_os_stream capture, remarks;
    if (!poise_os_open_stream(&capture) || !poise_os_open_stream(&remarks))
        out_of_memory();
    invocation call = {.out = capture.file,
                       .err = remarks.file,
                       .directory = book->directory,
                       .trusted = outer->load.allow_run,
                       .sources = book->sources,
                       .source_count = book->source_count,
                       .picture = &shown};
    const int outcome = dispatch(&call, args.count - skipped, args.items + skipped);
    if (!poise_os_close_stream(&capture) || !poise_os_close_stream(&remarks))
        out_of_memory();
    keep(outer, shown.script);
    keep(outer, shown.charts);
    char *text = capture.text;
    // A verdict of any sort is the page's content; an error is the page's mistake.
    if (call.complained)
        fail_at(book, number, format_text(outer, "this command failed:\n%s%s", text, remarks.text));
    else
        add_code(&book->page, "console",
                 format_text(outer, "$ %s%s\n%s%s", skipped ? "" : "poise ", line, remarks.text,
                             call.in_markdown ? "" : text));
    if (call.in_markdown && !call.complained)
        add_markdown(&book->page, format_text(outer, "%s\n", text));
    free(text);
    free(remarks.text);
    return call.complained ? outcome : shown.script ? add_picture(&book->page, shown) : EXIT_DONE;
}

static int run_block(notebook *book, const notebook_block *block)
{
    if (block->kind == BLOCK_PROSE)
        return add_prose(&book->page, block->text, book->directory);
    if (block->kind == BLOCK_COMMENT)
        add_html(&book->page, "", block->text);
    if (block->kind == BLOCK_MODEL) {
        // Leading empty lines make an error's line number that of the page.
        char *padded = allocate(book->call, block->line + strlen(block->text), 1);
        memcpy((char *)memset(padded, '\n', block->line - 1) + block->line - 1, block->text,
               strlen(block->text) + 1);
        const char *bare = short_name(book->call, block->name);
        const char *names[] = {block->name, bare, format_text(book->call, "%s.poise", bare), "-"};
        for (int k = 0; k < COUNT(names); k++)
            book->sources[book->source_count++] = (source){names[k], padded, strlen(padded)};
        add_code(&book->page, format_text(book->call, "poise %s", block->name), block->text);
    }
    const words lines =
        block->kind == BLOCK_COMMANDS ? split(book->call, block->text, "\n") : (words){0};
    int status = EXIT_DONE;
    for (int k = 0; k < lines.count && !status; k++)
        status = run_line(book, lines.items[k], block->line + k);
    return status;
}

static int make_directory(invocation *call, const char *path)
{
    const int outer = (int)(poise_os_base_name(path) - path) - 1;
    bool made = poise_os_make_folder(path);
    if (!made && errno == ENOENT && outer > 0) {
        const int status = make_directory(call, format_text(call, "%.*s", outer, path));
        if (status)
            return status;
        made = poise_os_make_folder(path);
    }
    return made ? EXIT_DONE
                : complain(call, EXIT_BAD_INPUT, "cannot make '%s': %s", path, strerror(errno));
}

static int run(invocation *call)
{
    const char *path = *call->operands.items, *base = poise_os_base_name(path),
               *directory = call->output;
    if (!directory || !*directory)
        return complain(call, EXIT_BAD_INPUT,
                        "'notebook' needs -o DIR for the pages that it writes");
    const char *stem = format_text(call, "%s/%s", directory, short_name(call, path));
    source file;
    poise_error error;
    call->output = format_text(call, "%s.md", stem);
    int status = read_source(call, path, &file);
    const poise_bytes *text =
        status ? NULL : keep(call, poise_plain_text(file.data, file.length, &error));
    if (!text)
        return status ? status : report_error(call, path, &error);
    notebook book = {call, path,
                     base > path ? format_text(call, "%.*s", (int)(base - path) - 1, path) : "."};
    int count, unclosed;
    const notebook_block *blocks = split_notebook(call, text->data, &count, &unclosed);
    if (unclosed)
        return fail_at(&book, unclosed, "this fence is never closed");
    if ((status = make_directory(call, directory)))
        return status;
    book.sources = allocate(call, 4 * (size_t)count, sizeof *book.sources);
    open_document(&book.page, call, stem);
    for (int k = 0; k < count && !status; k++)
        status = run_block(&book, &blocks[k]);
    const char *title = strncmp(text->data, "# ", 2) == 0 ? *split(call, text->data + 2, "\n").items
                                                          : short_name(call, path);
    return close_document(&book.page, status, title, call->output,
                          format_text(call, "%s.html", stem));
}

const command notebook_command = {"notebook",
                                  "FILE.md -o DIR",
                                  "Runs a Markdown page, and writes it again with its output.",
                                  "notebooks/ecosystem.md -o pages",
                                  "-o ",
                                  1,
                                  1,
                                  run,
                                  .own_format = true};
