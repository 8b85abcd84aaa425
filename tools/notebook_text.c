#include "notebook.h"

/// The length of the run of backquotes or tildes that makes this line a fence, or 0.
static size_t fence_at(const char *line, const char **start)
{
    *start = line + strspn(line, " ");
    size_t length = *start - line > 3 ? 0
                    : **start == '`'  ? strspn(*start, "`")
                                      : strspn(*start, "~");
    return length >= 3 ? length : 0;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

/// The line that closes the fence, or the end of the text.
static const char *closing_line(const char *line, char mark, size_t length, int *number)
{
    for (const char *start; *line; line = next_line(line), ++*number) {
        size_t own = fence_at(line, &start);
        if (own >= length && *start == mark &&
            strchr("\n", start[own + strspn(start + own, " \t")]))
            break;
    }
    return line;
}

/// The first comment that starts on that line, outside code, and that ends; or NULL.
static const char *comment_in(const char *line)
{
    for (const char *at = line; *at && *at != '\n'; at++) {
        const size_t quotes = strspn(at, "`");
        const char *close =
            quotes ? memmem(at + quotes, strcspn(at + quotes, "\n"), at, quotes) : NULL;
        if (strncmp(at, "<!--", strlen("<!--")) == 0)
            return strstr(at, "-->") ? at : NULL;
        at = close ? close + quotes - 1 : at + (*at == '\\' && at[1]);
    }
    return NULL;
}

notebook_block *split_notebook(invocation *call, const char *text, int *count, int *unclosed)
{
    int openings = 0, number = 1;
    const char *start, *prose = text;
    for (const char *at = text; *at; at++)
        openings += *at == '`' || *at == '~' || *at == '<';
    notebook_block *blocks = allocate(call, 2 * (size_t)openings + 1, sizeof *blocks);
    *count = *unclosed = 0;
    for (const char *line = text; *line; line = next_line(line), number++) {
        const bool indented = strspn(line, " ") > 3 || *line == '\t';
        for (const char *comment;
             !indented && !fence_at(line, &start) && (comment = comment_in(line));) {
            line = strstr(comment, "-->") + strlen("-->");
            blocks[(*count)++] = (notebook_block){
                BLOCK_PROSE, NULL, format_text(call, "%.*s", (int)(comment - prose), prose)};
            blocks[(*count)++] = (notebook_block){
                BLOCK_COMMENT, NULL, format_text(call, "%.*s", (int)(line - comment), comment)};
            for (prose = line; comment < line; comment++)
                number += *comment == '\n';
        }
        const size_t length = fence_at(line, &start);
        if (!length || (*start == '`' && start[length + strcspn(start + length, "`\n")] == '`'))
            continue;
        const char *info = format_text(call, "%.*s", (int)strcspn(start + length, "\n"),
                                       start + length),
                   *opening = line, *body = next_line(line);
        const words parts = split(call, info, " \t");
        const bool model = strcmp(*parts.items, "poise") == 0;
        const int first = ++number;
        line = closing_line(body, *start, length, &number);
        if (!model && strcmp(*parts.items, "poise-run") != 0)
            continue;
        *unclosed = *line ? *unclosed : first - 1;
        blocks[(*count)++] = (notebook_block){
            BLOCK_PROSE, NULL, format_text(call, "%.*s", (int)(opening - prose), prose), 0};
        blocks[(*count)++] =
            (notebook_block){model ? BLOCK_MODEL : BLOCK_COMMANDS,
                             parts.count > 1 && *parts.items[1] ? parts.items[1] : "model.poise",
                             format_text(call, "%.*s", (int)(line - body), body), first};
        prose = next_line(line);
    }
    blocks[(*count)++] = (notebook_block){BLOCK_PROSE, NULL, prose, 0};
    return blocks;
}

bool split_command(invocation *call, const char *line, words *out)
{
    char *word = allocate(call, strlen(line) + 1, 2);
    *out = (words){0};
    while (*(line += strspn(line, " \t")) && *line != '#') {
        append(call, out, word);
        for (const char *first = line; *line && *line != ' ' && *line != '\t'; line++) {
            // An apostrophe inside a word is a prime, as in angle'=2.
            const bool opens = *line == '"' || (*line == '\'' && line == first);
            const char *close = opens ? strchr(line + 1, *line) : line;
            if (!close)
                return false;
            size_t length = opens ? (size_t)(close - line - 1) : 1;
            word = (char *)memcpy(word, line + opens, length) + length;
            line = close;
        }
        word++;
    }
    return true;
}
