#include "base/table.h"

#include "base/limits.h"
#include "base/unicode.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct reader {
    poise_pool *pool;
    poise_table table;
    poise_table_row row;
    int line, cells;
} reader;

/// Trimmed, with each run of white space inside as one plain space.
static const char *without_blanks(poise_pool *pool, const char *text)
{
    char *plain = POISE_NEW(pool, char, strlen(text) + 1), *out = plain;
    bool gap = false;
    for (const char *at = text; *at;) {
        const char *here = at;
        uint32_t c = poise_next_character(&at);
        if (poise_is_blank(c) || c == '\n') {
            gap = out > plain;
            continue;
        }
        if (gap)
            *out++ = ' ';
        out = (char *)memcpy(out, here, (size_t)(at - here)) + (at - here);
        gap = false;
    }
    return plain;
}

static void on_cell(void *data, size_t length, void *context)
{
    reader *r = context;
    const char *cell = length ? without_blanks(r->pool, data) : "";
    r->row.line = r->cells ? r->row.line : r->line;
    POISE_PUSH(r->pool, r->row.cells, r->cells, cell);
    r->row.count = *cell ? r->cells : r->row.count;
}

static void on_row(int terminator, void *context)
{
    reader *r = context;
    (void)terminator;
    if (r->row.count &&
        !(**r->row.cells == '#' && (r->row.count == 1 || (*r->row.cells)[1] == ' ')))
        POISE_PUSH(r->pool, r->table.rows, r->table.count, r->row);
    r->row = (poise_table_row){0};
    r->cells = 0;
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

static void free_parser(void *parser)
{
    csv_free(parser);
}

static poise_table split(poise_pool *pool, const char *text, int line, char separator)
{
    struct csv_parser *parser = POISE_NEW(pool, struct csv_parser, 1);
    reader r = {pool, {.separator = separator}, .line = line};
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
            quoted ^= *c == '"';
            bool counts = *c == candidates[k] && !quoted && !seen &&
                          (k > 0 || (begun && !strchr("\n,;", c[strspn(c, " \t")])));
            lines[k] += counts;
            seen = (seen || counts) && (*c != '\n' || quoted);
            begun = *c != '\n' && *c != ',' && *c != ';' && (begun || !isspace((unsigned char)*c));
        }
        best = lines[k] && 3 * lines[k] >= 2 * lines[best] ? k : best;
    }
    return candidates[best];
}

typedef struct numeral {
    char plain[64]; ///< With both marks still in, and nothing else but digits, signs and `e`.
    char decimal;   ///< The mark that must be the decimal one, or 0.
    char doubtful;  ///< A mark that could be either, as in 1,200.
    bool percent, valid;
} numeral;

static void judge_marks(numeral *n)
{
    const char *digits = n->plain + strspn(n->plain, "+-"), *first = strpbrk(digits, ".,"),
               *last = first;
    if (!first)
        return;
    for (const char *c = first; c; c = strpbrk(c + 1, ".,")) {
        // Every mark but a final decimal one stands before a group of three.
        n->valid &= strspn(c + 1, "0123456789") == 3 ||
                    (!strpbrk(c + 1, ".,") && (c == first || *c != *first));
        last = c;
    }
    bool groups = first - digits >= 1 && first - digits <= 3 && *digits != '0' &&
                  strspn(first + 1, "0123456789") == 3 && !strchr(n->plain, 'e');
    if (last == first)
        *(groups ? &n->doubtful : &n->decimal) = *first;
    else
        n->decimal = (char)(*last != *first ? *last : *first == '.' ? ',' : '.');
}

static numeral read_numeral(const char *text)
{
    numeral n = {.valid = true};
    size_t length = 0;
    bool digit = false;
    text += *text == '\'';
    while (*text && n.valid) {
        uint32_t c = poise_next_character(&text);
        bool spacer = poise_is_blank(c) || c == '\'' || c == 0x2019 || c == '_';
        if (c == '%' && !n.percent)
            n.percent = true;
        else if (spacer)
            n.valid = !digit || !isdigit((unsigned char)*text) || strspn(text, "0123456789") == 3;
        else if (c == '$' || c == 0x20ac || c == 0xa3 || (c == 'f' && digit && !*text))
            continue;
        else if (length + 1 < sizeof n.plain && !n.percent &&
                 (c == 0x2212 || c == 0x2013 || (c < 0x80 && strchr("0123456789.,+-eE", (int)c))))
            n.plain[length++] = (char)(c >= 0x80 ? '-' : tolower((int)c));
        else
            n.valid = false;
        digit |= c >= '0' && c <= '9';
    }
    n.valid &= digit;
    judge_marks(&n);
    return n;
}

static double value_of(const numeral *n, char decimal)
{
    char text[sizeof n->plain + 4], *out = text, *end;
    for (const char *c = n->plain; *c; c++)
        if (*c == decimal || (*c != '.' && *c != ','))
            *out++ = (char)(*c == decimal ? '.' : *c);
    // Shifting the exponent makes 12% the very number that 0.12 is.
    const bool shifted = n->percent && !strchr(n->plain, 'e');
    memcpy(out, shifted ? "e-2" : "\0\0\0", 4);
    double value = strtod(text, &end);
    return !n->valid || *end || !isfinite(value) ? NAN
           : n->percent && !shifted              ? value / 100
                                                 : value;
}

bool poise_looks_numeric(const char *text)
{
    numeral n = read_numeral(text);
    return !isnan(value_of(&n, (char)(n.decimal ? n.decimal : '.')));
}

double poise_table_number(const poise_table *table, const char *text, int line, const char *what)
{
    numeral n = read_numeral(text);
    char decimal = (char)(n.decimal ? n.decimal : table->decimal ? table->decimal : '.');
    // Where semicolons separate, a point may well be between thousands.
    if (n.valid && n.doubtful && !table->decimal && (n.doubtful == ',' || table->separator == ';'))
        poise_fail(
            POISE_BAD_INPUT, (poise_span){line, 1, 0},
            "%s is '%s', which could be %s or %s: '%c' may be a decimal mark or separate "
            "thousands, and no other number in the file says which; write it as one of those",
            what, text, poise_rounded(value_of(&n, n.doubtful), 9).text,
            poise_rounded(value_of(&n, 'x'), 9).text, n.doubtful);
    double value = value_of(&n, decimal);
    if (isnan(value))
        poise_fail(POISE_BAD_INPUT, (poise_span){line, 1, 0},
                   *text ? "%s is '%.60s', which is not a number" : "%s is empty%s", what, text);
    return value;
}

poise_table poise_table_read(poise_pool *pool, const char *bytes, size_t length)
{
    if (length > POISE_MAX_FILE_BYTES)
        POISE_REFUSE("the table is too large: the limit is %d MB", POISE_MAX_FILE_BYTES >> 20);
    const char *text = poise_decode(pool, bytes, length), *hint = text + (*text == '"');
    const bool hinted = strncasecmp(hint, "sep=", 4) == 0 && hint[4] && hint[4] != '\n';
    text += hinted ? strcspn(text, "\n") : 0;
    poise_table table = split(pool, text, 1, (char)(hinted ? hint[4] : likely_separator(text)));
    bool points = false, commas = false;
    for (int r = 0; r < table.count; r++) {
        for (int c = 0; c < table.rows[r].count; c++) {
            numeral n = read_numeral(table.rows[r].cells[c]);
            points |= n.decimal == '.' && !isnan(value_of(&n, '.'));
            commas |= n.decimal == ',' && !isnan(value_of(&n, ','));
        }
    }
    table.decimal = (char)(points == commas ? 0 : points ? '.' : ',');
    return table;
}

const char *poise_table_cell(const poise_table_row *row, int column)
{
    return column >= 0 && column < row->count ? row->cells[column] : "";
}

bool poise_same_label(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " _-");
        b += strspn(b, " _-");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}
