// Separated values, through libcsv. A quote that is not closed would take the rows below into its
// cell, so stray ones are made plain text first.
#include "base/table.h"

#include <csv.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

typedef struct reader {
    poise_row_builder builder;
    poise_table table;
    int line;
} reader;

static void on_cell(void *data, size_t length, void *context)
{
    reader *r = context;
    r->builder.row.line = r->builder.width ? r->builder.row.line : r->line;
    poise_add_cell(&r->builder, length ? data : "");
}

static void on_row(int terminator, void *context)
{
    reader *r = context;
    poise_table_row *row = &r->builder.row;
    (void)terminator;
    if (row->count && **row->cells == '#' && (row->count == 1 || (*row->cells)[1] == ' '))
        row->count = 0;
    poise_end_row(&r->builder, &r->table);
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

static void free_parser(void *parser)
{
    csv_free(parser);
}

static poise_table split(poise_pool *pool, const char *text, char separator)
{
    struct csv_parser *parser = POISE_NEW(pool, struct csv_parser, 1);
    reader r = {{pool}, {.separator = separator}, 1};
    csv_init(parser, CSV_APPEND_NULL);
    poise_own(pool, parser, free_parser);
    csv_set_delim(parser, (unsigned char)separator);
    csv_set_space_func(parser, is_space);
    csv_set_blk_size(parser, 1 << 16);
    for (size_t length; *text; text += length, r.line++) {
        length = strcspn(text, "\n");
        length += text[length] != '\0';
        if (csv_parse(parser, text, length, on_cell, on_row, &r) != length)
            poise_fail(POISE_NO_MEMORY, POISE_NOWHERE, "out of memory");
    }
    r.line--;
    csv_fini(parser, on_cell, on_row, &r);
    return r.table;
}

/// The one that the most lines hold outside quotes. A comma comes last, as it may be a decimal
/// mark.
static char likely_separator(const char *text)
{
    static const char candidates[] = "\t;|,";
    int lines[4] = {0}, best = 3;
    for (int k = 3; k >= 0; k--) {
        bool quoted = false, seen = false, begun = false;
        for (const char *c = text; *c; c++) {
            quoted = *c != '\n' && quoted != (*c == '"');
            bool counts = *c == candidates[k] && !quoted && !seen &&
                          (k > 0 || (begun && !strchr("\n,;", c[strspn(c, " \t")])));
            lines[k] += counts;
            seen = (seen || counts) && *c != '\n';
            begun = *c != '\n' && *c != ',' && *c != ';' && (begun || !isspace((unsigned char)*c));
        }
        best = lines[k] && 3 * lines[k] >= 2 * lines[best] ? k : best;
    }
    return candidates[best];
}

/// The next quote that is not doubled, or NULL.
static const char *closing_quote(const char *at)
{
    while ((at = strchr(at, '"')) && at[1] == '"')
        at += 2;
    return at;
}

/// A bit for each of the line's first cells that is a number.
static uint64_t numbers_in(const char *line, const char *ends)
{
    POISE_SCRATCH(scratch);
    uint64_t found = 0;
    for (uint64_t bit = 1; bit; bit <<= 1) {
        const size_t length = strcspn(line, ends);
        found |= poise_looks_numeric(poise_substring(scratch, line, length)) ? bit : 0;
        if (line[length] != *ends)
            break;
        line += length + 1;
    }
    return found;
}

/// Two stray quotes look like one cell of several lines. Its lines then have numbers just where the
/// row that it starts in has them.
static void refuse_swallowed_rows(const char *row, const char *open, const char *close,
                                  const char *ends, int line)
{
    const char *next = memchr(open, '\n', (size_t)(close - open));
    const uint64_t shape = next ? numbers_in(row, ends) : 0;
    for (int inner = line + 1; shape && next && next < close;
         inner++, next = strchr(next + 1, '\n'))
        if ((numbers_in(next + 1, ends) & shape) == shape &&
            next[1 + strcspn(next + 1, ends)] == *ends)
            poise_fail(POISE_BAD_INPUT, (poise_span){line, 1, 0},
                       "a quote opens on this line and takes in line %d, which looks like a row of "
                       "its own; close the quote, or remove it",
                       inner);
}

static const char *with_quotes_mended(poise_pool *pool, const char *text, char separator)
{
    const char ends[] = {separator, '\n', '\0'}, *row = text;
    poise_text *out = poise_text_new(pool);
    for (int line = 1; *text;) {
        const char *open = text + strspn(text, separator == ' ' ? "" : " "),
                   *close = *open == '"' ? closing_quote(open + 1) : NULL;
        const bool closed = close && strchr(ends, close[1 + strspn(close + 1, " ")]);
        const char *end =
            closed || (close && !memchr(open, '\n', (size_t)(close - open))) ? close : open;
        end += strcspn(end, ends);
        if (closed)
            refuse_swallowed_rows(row, open, close, ends, line);
        const bool stray = *open == '"' && !closed;
        poise_put(out, stray ? "\"" : "");
        for (text = open; text < end; text++) {
            poise_put_bytes(out, text, 1);
            poise_put(out, stray && *text == '"' ? "\"" : "");
            line += *text == '\n';
        }
        poise_put(out, stray ? "\"" : "");
        line += *text == '\n';
        row = *text == '\n' ? text + 1 : row;
        if (*text)
            poise_put_bytes(out, text++, 1);
    }
    return out->data;
}

poise_table poise_read_separated(poise_pool *pool, const char *text)
{
    POISE_SCRATCH(scratch);
    const char *hint = text + (*text == '"');
    const bool hinted = strncasecmp(hint, "sep=", 4) == 0 && hint[4] && hint[4] != '\n';
    text += hinted ? strcspn(text, "\n") : 0;
    const char separator = (char)(hinted ? hint[4] : likely_separator(text));
    poise_table table = split(
        pool, strchr(text, '"') ? with_quotes_mended(scratch, text, separator) : text, separator);
    const bool points = poise_has_decimal(&table, '.'), commas = poise_has_decimal(&table, ',');
    table.decimal = (char)(points == commas ? 0 : points ? '.' : ',');
    return table;
}
