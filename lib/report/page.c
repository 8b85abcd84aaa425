#include "base/unicode.h"
#include "report/plots/figure.h"

#include <stdio.h>

struct poise_page_block {
    poise_block_kind kind;
    const char *text;
    bool detail;
};

void poise_say(poise_page *page, poise_block_kind kind, const char *format, ...)
{
    poise_text *text = poise_text_new(page->pool);
    if (kind == POISE_HEADLINE && page->calendar.mean_model)
        poise_put(text, "These are the rests of the mean model, which decide nothing. ");
    if (kind == POISE_HEADLINE && page->calendar.left_out)
        poise_putf(text, "This leaves out %s. ", page->calendar.left_out);
    va_list args;
    va_start(args, format);
    poise_putv(text, format, args);
    va_end(args);
    POISE_PUSH(page->pool, page->blocks, page->block_count,
               (struct poise_page_block){kind, text->data, page->in_details});
    if (kind == POISE_HEADLINE)
        poise_gap(page);
}

const char *poise_headline_of(poise_page *page, const poise_reporter *reporter, const void *result)
{
    reporter->text(page, result);
    return page->blocks->text;
}

void poise_gap(poise_page *page)
{
    if (page->block_count && page->blocks[page->block_count - 1].kind != POISE_GAP)
        POISE_PUSH(page->pool, page->blocks, page->block_count,
                   (struct poise_page_block){POISE_GAP, "", page->in_details});
}

static void put_details_last(poise_page *page)
{
    const struct poise_page_block *given = page->blocks;
    const int count = page->block_count;
    page->blocks = NULL;
    page->block_count = 0;
    for (int k = 0, headed = 0; k < 2 * count; k++) {
        const struct poise_page_block *block = &given[k % count];
        if (block->detail != (k >= count))
            continue;
        if (block->detail && !headed++) {
            poise_gap(page);
            poise_say(page, POISE_HEADING, "Details");
        }
        if (block->kind == POISE_GAP)
            poise_gap(page);
        else
            POISE_PUSH(page->pool, page->blocks, page->block_count, *block);
    }
}

static void put_character(poise_text *out, char c, poise_output format)
{
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"}, *marked = "&<>\"";
    const bool control = (unsigned char)c < ' ' || c == 0x7f;
    if (format == POISE_AS_JSON && (control || c == '"' || c == '\\'))
        poise_putf(out, control ? "\\u%04x" : "\\%c", c);
    else if (control)
        poise_put(out, " ");
    else if (format == POISE_AS_GNUPLOT && strchr("`@", c))
        poise_putf(out, "\\%o", c);
    else if ((format == POISE_AS_GNUPLOT && strchr("\\\"", c)) ||
             (format == POISE_AS_MARKDOWN && strchr("\\`*_[]<>&|#~$", c)))
        poise_putf(out, "\\%c", c);
    else if (format == POISE_AS_HTML && strchr(marked, c))
        poise_put(out, entities[strchr(marked, c) - marked]);
    else
        poise_put_bytes(out, (char[]){c, c}, 1 + (format == POISE_AS_CSV && c == '"'));
}

void poise_put_escaped(poise_text *out, const char *text, poise_output format)
{
    const bool quoted =
        format == POISE_AS_JSON || (format == POISE_AS_CSV && strpbrk(text, ",\";"));
    poise_put(out, quoted ? "\"" : "");
    // A spreadsheet would take it for a formula.
    if (format == POISE_AS_CSV && text[strspn(text, " \t\r\n")] &&
        strchr("=+-@", text[strspn(text, " \t\r\n")]))
        poise_put(out, "'");
    for (const char *c = text; *c; c++) {
        const char *next = c;
        uint32_t character = poise_next_character(&next);
        // A file's name may be in any encoding.
        if (character >= 0x80 && next - c != (character < 0x800 ? 2 : character < 0x10000 ? 3 : 4))
            poise_put(out, "?");
        else if (character >= 0x80)
            poise_put_bytes(out, c, (size_t)(next - c));
        else
            put_character(out, (char)character, character ? format : POISE_AS_TEXT);
        c = next - 1;
    }
    poise_put(out, quoted ? "\"" : "");
}

static const char *next_cell(poise_page *page, const char **row)
{
    size_t length = strcspn(*row, "\t");
    const char *cell = poise_substring(page->pool, *row, length);
    *row = (*row)[length] ? *row + length + 1 : NULL;
    return cell;
}

static void write_table(poise_page *page, const struct poise_page_block *rows, int count,
                        poise_output format)
{
    enum { MOST_COLUMNS = 24 };
    poise_text *out = page->out;
    int widths[MOST_COLUMNS] = {0}, columns = 0;
    for (int r = 0; r < count; r++) {
        const char *rest = rows[r].text;
        for (int c = 0; rest && c < MOST_COLUMNS; c++) {
            int width = poise_character_count(next_cell(page, &rest));
            widths[c] = width > widths[c] ? width : widths[c];
            columns = c >= columns ? c + 1 : columns;
        }
    }
    poise_put(out, format == POISE_AS_HTML ? "<div class=\"table\"><table>\n" : "");
    for (int r = 0; r < count; r++) {
        const char *rest = rows[r].text, *tag = r ? "td" : "th";
        size_t end = out->length;
        poise_put(out, format == POISE_AS_HTML ? "<tr>" : format == POISE_AS_MARKDOWN ? "|" : "");
        for (int c = 0; c < columns; c++) {
            const char *cell = rest ? next_cell(page, &rest) : "";
            poise_putf(out,
                       format == POISE_AS_HTML       ? "<%s>"
                       : format == POISE_AS_MARKDOWN ? " %.0s"
                                                     : "  %.0s",
                       tag);
            poise_put_escaped(out, cell, format);
            end = *cell ? out->length : end;
            if (format == POISE_AS_TEXT)
                poise_putf(out, "%*s", widths[c] - poise_character_count(cell), "");
            else
                poise_putf(out, format == POISE_AS_HTML ? "</%s>" : " |%.0s", tag);
        }
        out->length = format == POISE_AS_TEXT ? end : out->length;
        poise_put(out, format == POISE_AS_HTML ? "</tr>\n" : "\n");
        for (int c = 0; c < columns && r == 0 && format == POISE_AS_MARKDOWN; c++)
            poise_put(out, c == 0 && columns == 1 ? "| --- |\n"
                           : c == 0               ? "| --- |"
                           : c == columns - 1     ? " --- |\n"
                                                  : " --- |");
    }
    poise_put(out, format == POISE_AS_HTML ? "</table></div>\n" : "");
}

/// What goes before a run of blocks of one kind, before and after each, and after the run.
static const char *const markup[][POISE_GAP + 1][4] = {
    [POISE_AS_TEXT] = {{"", "", "\n", ""},
                       {"", "  ", "\n", ""},
                       {"", "    ", "\n", ""},
                       {"", "  ", ":\n", ""},
                       {"", "", "\n", ""}},
    [POISE_AS_MARKDOWN] = {{"", "**", "**\n", ""},
                           {"", "", "\n", ""},
                           {"\n", "- ", "\n", "\n"},
                           {"", "### ", "\n", "\n"},
                           {"", "", "\n", ""}},
    [POISE_AS_HTML] = {{"", "<p class=\"headline\">", "</p>\n", ""},
                       {"<p>", "", "\n", "</p>\n"},
                       {"<ul>\n", "<li>", "</li>\n", "</ul>\n"},
                       {"", "<h3>", "</h3>\n", ""},
                       {"", "", "", ""}},
};

void poise_write_blocks(poise_page *page, poise_output format)
{
    put_details_last(page);
    const struct poise_page_block *blocks = page->blocks;
    int count = !blocks ? 0 : format == POISE_AS_HEADLINE ? 1 : page->block_count;
    format = format == POISE_AS_HEADLINE ? POISE_AS_TEXT : format;
    while (count && blocks[count - 1].kind == POISE_GAP)
        count--;
    for (int first = 0, end; first < count; first = end) {
        poise_block_kind kind = blocks[first].kind;
        for (end = first + 1;
             end < count && blocks[end].kind == (kind == POISE_HEADER_ROW ? POISE_ROW : kind);)
            end++;
        if (kind >= POISE_HEADER_ROW) {
            write_table(page, blocks + first, end - first, format);
            continue;
        }
        const char *const *marks = markup[format][kind];
        poise_put(page->out, marks[0]);
        for (int i = first; i < end; i++) {
            poise_put(page->out, marks[1]);
            poise_put_escaped(page->out, blocks[i].text, format);
            poise_put(page->out, marks[2]);
        }
        poise_put(page->out, marks[3]);
    }
}

typedef struct order {
    const poise_reporter *reporter;
    const poise_model *model;
    const void *result;
    const char *name;
    poise_output format;
} order;

static void hand_over(poise_pool *pool, poise_bytes *bytes, const poise_text *text)
{
    *bytes = (poise_bytes){poise_substring(pool, text->data, text->length), text->length};
}

void poise_json_result(poise_page *page, const char *key, const poise_reporter *reporter,
                       const void *result)
{
    const char **outer = page->undecided;
    const int outer_count = page->undecided_count;
    page->undecided = NULL;
    page->undecided_count = 0;
    poise_json_open(page, key, "{");
    poise_json_number(page, "schema", 1);
    poise_json_string(page, "model", page->name);
    reporter->json(page, result);
    poise_json_strings(page, "undecided", page->undecided, page->undecided_count);
    poise_json_close(page, '}');
    page->undecided = outer;
    page->undecided_count = outer_count;
}

static void write_view(poise_page *page, const order *o)
{
    page->blocks++;
    page->block_count--;
    poise_write_blocks(page, POISE_AS_HTML);
    const char *html = page->out->data;
    page->out = poise_text_new(page->pool);
    poise_json_open(page, NULL, "{");
    poise_json_string(page, "name", page->name);
    poise_json_string(page, "headline", page->headline);
    poise_json_string(page, "html", html);
    o->reporter->view(page, o->result);
    poise_json_figure(page);
    poise_json_close(page, '}');
}

static void write_charts(poise_page *page)
{
    poise_json_open(page, NULL, "{{");
    poise_json_figure(page);
    poise_json_close(page, '}');
    const char *data = page->out->data;
    page->out = poise_text_new(page->pool);
    poise_put(page->out, "<div class=\"charts\" data-charts=\"");
    poise_put_escaped(page->out, data, POISE_AS_HTML);
    poise_put(page->out, "\"></div>\n");
}

const char *poise_name_for(const poise_model *model, const char *name)
{
    return model && model->title ? model->title : name ? name : "The model";
}

static void write_report(poise_pool *pool, void *bytes, void *context)
{
    POISE_SCRATCH(scratch);
    const order *o = context;
    poise_page page = {scratch, o->model, poise_name_for(o->model, o->name),
                       poise_text_new(scratch), .fresh = true};
    const bool drawn = o->format == POISE_AS_GNUPLOT || o->format >= POISE_AS_VIEW;
    if ((unsigned)o->format > POISE_AS_CHARTS || !o->result ||
        (o->format == POISE_AS_VIEW && !o->reporter->view) ||
        (o->format == POISE_AS_CSV && !o->reporter->csv) || (drawn && !o->reporter->plot))
        POISE_REFUSE("there is no such result or format");
    if (o->format == POISE_AS_JSON) {
        poise_json_result(&page, NULL, o->reporter, o->result);
        poise_put(page.out, "\n");
    } else if (o->format == POISE_AS_CSV) {
        o->reporter->csv(&page, o->result);
    } else {
        o->reporter->text(&page, o->result);
        // A picture's title is the headline.
        page.headline = page.blocks->text;
        page.is_live = o->format == POISE_AS_VIEW;
        page.figure = POISE_NEW(scratch, poise_figure, 1);
        if (drawn) {
            o->reporter->plot(&page, o->result);
            poise_finish_figure(&page);
        }
        if (o->format == POISE_AS_GNUPLOT)
            poise_write_script(&page);
        else if (o->format == POISE_AS_VIEW)
            write_view(&page, o);
        else if (o->format == POISE_AS_CHARTS)
            write_charts(&page);
        else
            poise_write_blocks(&page, o->format);
    }
    hand_over(pool, bytes, page.out);
}

poise_bytes *poise_report(const poise_reporter *reporter, const poise_model *model,
                          const void *result, const char *name, poise_output format,
                          poise_error *error)
{
    const bool read_codes = poise_reads_codes;
    poise_reads_codes = model && model->has_big;
    poise_bytes *bytes = poise_produce(sizeof(poise_bytes), write_report,
                                       &(order){reporter, model, result, name, format}, error);
    poise_reads_codes = read_codes;
    return bytes;
}

static void write_escaped(poise_pool *pool, void *bytes, void *context)
{
    const order *o = context;
    poise_text *text = poise_text_new(pool);
    poise_put_escaped(text, o->name, o->format);
    hand_over(pool, bytes, text);
}

poise_bytes *poise_escape(const char *text, poise_output format, poise_error *error)
{
    return poise_produce(sizeof(poise_bytes), write_escaped,
                         &(order){.name = text, .format = format}, error);
}

typedef struct number {
    double value;
    char *text;
} number;

static void write_number(void *context)
{
    const number *n = context;
    snprintf(n->text, 32, "%.31s", poise_exact(n->value).text);
}

void poise_number_text(double value, char text[32])
{
    if (poise_in_job())
        write_number(&(number){value, text});
    else
        poise_job(write_number, &(number){value, text}, NULL);
}
