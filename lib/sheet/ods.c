// An .ods workbook (OpenDocument 1.3). Its formulas are respelt as an .xlsx file has them.
#include "base/dates.h"
#include "sheet/formula.h"
#include "sheet/package.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct reader {
    poise_pool *scratch;
    poise_workbook *book;
    poise_package *package;
    poise_names hidden_styles, validation_numbers;
    poise_validation *validations;
    int validation_count;
    poise_text *text, *formula;
} reader;

static const char *past_quotes(const char *text)
{
    const char quote = *text;
    while (*text == quote)
        text = strchr(text + 1, quote) ? strchr(text + 1, quote) + 1 : text + strlen(text);
    return text;
}

/// From `$'Loot Table'.$A$1:.B2`, up to a bracket or the end, to `'Loot Table'!$A$1:B2`.
static const char *put_reference(poise_text *out, const char *text)
{
    const char *first = NULL;
    size_t first_length = 0;
    while (*text && *text != ']') {
        const char *name = text + (*text == '$'),
                   *dot = *name == '\'' ? past_quotes(name) : name + strcspn(name, ".]");
        const size_t length = (size_t)(dot - name);
        if (length && (!first || length != first_length || strncmp(first, name, length) != 0))
            poise_putf(out, *name == '\'' ? "%.*s!" : "'%.*s'!", (int)length, name);
        first_length = first ? first_length : length;
        first = first ? first : name;
        text = dot + (*dot == '.');
        const size_t place = strcspn(text, ":]") + (text[strcspn(text, ":]")] == ':');
        poise_put_bytes(out, text, place);
        text += place;
    }
    return text + (*text == ']');
}

static const char *respelt(reader *r, const char *text)
{
    static const char *const functions[][2] = {{"FLOOR(", "FLOOR.MATH("},
                                               {"CEILING(", "CEILING.MATH("}};
    poise_text *out = r->formula;
    poise_text_clear(out);
    const size_t prefix = strspn(text, "abcdefghijklmnopqrstuvwxyz");
    text += text[prefix] == ':' ? prefix + 1 : 0;
    text += *text == '=';
    for (bool in_array = false; *text;) {
        if (*text == '[') {
            text = put_reference(out, text + 1);
            continue;
        }
        const char *end = *text == '"' ? past_quotes(text) : text + 1, *meant = NULL;
        while (isalpha((unsigned char)*text) && (isalnum((unsigned char)*end) || *end == '.'))
            end++;
        for (int k = 0; k < POISE_COUNT(functions); k++) {
            if (strncasecmp(text, functions[k][0], strlen(functions[k][0])) == 0) {
                meant = functions[k][1];
                end++;
            }
        }
        in_array = *text == '{' || (in_array && *text != '}');
        meant = *text == ';' ? "," : *text == '|' && in_array ? ";" : meant;
        poise_put_bytes(out, meant ? meant : text, meant ? strlen(meant) : (size_t)(end - text));
        text = end;
    }
    return out->data;
}

static int count_attribute(poise_xml *xml, const char *name)
{
    return (int)fmax(1, fmin(strtod(poise_xml_attribute(xml, name), NULL), POISE_SHEET_ROWS));
}

/// The cell that a name's or a validation's formula is relative to.
static poise_area base_of(poise_xml *xml)
{
    const char *dot = strrchr(poise_xml_attribute(xml, "base-cell-address"), '.');
    poise_link link;
    return dot && poise_read_link(dot + 1, &link) ? link.area : (poise_area){0};
}

static void read_name(reader *r, poise_xml *xml, int sheet)
{
    poise_defined_name name = {poise_book_text(r->book, poise_xml_attribute(xml, "name")), sheet};
    const poise_area base = base_of(xml);
    respelt(r, poise_xml_attribute(xml, "expression"));
    put_reference(r->formula, poise_xml_attribute(xml, "cell-range-address"));
    name.rule = poise_add_rule(r->book, r->formula->data, base.from, NULL);
    poise_define_name(r->book, name);
}

static void read_validation(reader *r, poise_xml *xml)
{
    static const char between[] = "cell-content-is-between(", compared[] = "cell-content()";
    POISE_SCRATCH(scratch);
    const poise_area base = base_of(xml);
    char *test = poise_format(scratch, "%s", respelt(r, poise_xml_attribute(xml, "condition"))),
         *ends[2] = {strstr(test, between)}, *one = strstr(test, compared);
    if (!strstr(test, "-number()"))
        return;
    if (*ends && strrchr(test, ',') > *ends && strrchr(test, ')') > strrchr(test, ',')) {
        ends[0] += strlen(between);
        ends[1] = strrchr(test, ',') + 1;
        *strrchr(test, ')') = '\0';
        ends[1][-1] = '\0';
    } else if (one) {
        one += strlen(compared) + strspn(one + strlen(compared), " ");
        if (*one == '<' || *one == '>')
            ends[*one == '<'] = one + 1 + (one[1] == '=');
    }
    poise_names_set(&r->validation_numbers, poise_xml_attribute(xml, "name"), r->validation_count);
    poise_validation v = {.low = ends[0] ? poise_add_rule(r->book, ends[0], base.from, NULL) : 0};
    v.whole = strstr(test, "whole-number()") != NULL;
    v.high = ends[1] ? poise_add_rule(r->book, ends[1], base.from, NULL) : 0;
    POISE_PUSH(r->scratch, r->validations, r->validation_count, v);
}

/// From ISO 8601, as in PT00H05M00S.
static double days_in(const char *duration)
{
    double seconds = 0;
    for (char *at = (char *)duration; *(at += strcspn(at, "0123456789"));) {
        const double number = strtod(at, &at);
        seconds += number * (*at == 'D' ? POISE_DAY : *at == 'H' ? 3600 : *at == 'M' ? 60 : 1);
    }
    return (*duration == '-' ? -seconds : seconds) / POISE_DAY;
}

/// It passes the element. LibreOffice gives a second `value-type`, which alone tells of an error.
static void read_value(reader *r, poise_xml *xml, poise_cell *cell)
{
    const char type = *poise_xml_attribute(xml, "value-type");
    const bool error = strstr(poise_xml_attribute(xml, "value-type"), "error") ||
                       *poise_xml_attribute(xml, "error-value");
    cell->type = !type ? POISE_NO_VALUE : type == 'b' ? POISE_TRUTH_CELL : POISE_NUMBER_CELL;
    cell->format = type == 'd' ? POISE_DATE : type == 't' ? POISE_DURATION : POISE_PLAIN;
    cell->number =
        type == 'd'
            ? poise_serial_of(poise_read_date(poise_xml_attribute(xml, "date-value"), false))
        : type == 't' ? days_in(poise_xml_attribute(xml, "time-value"))
        : type == 'b' ? *poise_xml_attribute(xml, "boolean-value") == 't'
                      : strtod(poise_xml_attribute(xml, "value"), NULL);
    poise_text_clear(r->text);
    for (const int depth = poise_xml_depth(xml); poise_xml_next(xml, depth);) {
        if (poise_xml_is(xml, "p") && poise_xml_depth(xml) == depth + 1) {
            poise_put(r->text, r->text->length ? "\n" : "");
            poise_xml_text(xml, r->text);
        }
    }
    if (error || !type || type == 's' || !isfinite(cell->number)) {
        cell->type = !r->text->length ? POISE_NO_VALUE : error ? POISE_ERROR_CELL : POISE_TEXT_CELL;
        cell->text = r->text->length ? poise_book_text(r->book, r->text->data) : NULL;
    }
}

static poise_area spanned(poise_xml *xml, poise_area area, const char *rows, const char *columns)
{
    area.to[POISE_ROW] = area.from[POISE_ROW] + count_attribute(xml, rows) - 1;
    area.to[POISE_COLUMN] = area.from[POISE_COLUMN] + count_attribute(xml, columns) - 1;
    return area;
}

/// One element stands for all the cells of the area.
static void read_cells(reader *r, poise_xml *xml, poise_area area)
{
    poise_workbook *book = r->book;
    const int validation =
        r->validations ? poise_names_get(&r->validation_numbers,
                                         poise_xml_attribute(xml, "content-validation-name"))
                       : -1;
    if (validation >= 0) {
        r->validations[validation].area = area;
        POISE_PUSH(book->pool, book->validations, book->validation_count,
                   r->validations[validation]);
    }
    const poise_area merged = spanned(xml, area, "number-rows-spanned", "number-columns-spanned");
    if (poise_extent(merged, 0) > 1 || poise_extent(merged, 1) > 1)
        POISE_PUSH(book->pool, book->merges, book->merge_count, merged);
    const char *formula = respelt(r, poise_xml_attribute(xml, "formula"));
    if (*formula && *poise_xml_attribute(xml, "number-matrix-rows-spanned")) {
        poise_put_array(
            book, formula,
            spanned(xml, area, "number-matrix-rows-spanned", "number-matrix-columns-spanned"));
        formula = "";
    }
    poise_cell cell = {.sheet = (int16_t)area.sheet};
    read_value(r, xml, &cell);
    for (*cell.at = *area.from; *cell.at <= *area.to && (cell.type || *formula); ++*cell.at) {
        for (cell.at[1] = area.from[1]; cell.at[1] <= area.to[1]; cell.at[1]++) {
            // What is repeated takes room again.
            if (cell.at[0] > area.from[0] || cell.at[1] > area.from[1])
                poise_count_unpacked(r->package, strlen(formula) + r->text->length);
            cell.rule = *formula ? poise_add_rule(book, formula, cell.at, NULL) : 0;
            poise_put_cell(book, cell);
        }
    }
}

static bool is_name(const poise_xml *xml)
{
    return poise_xml_is(xml, "named-range") || poise_xml_is(xml, "named-expression");
}

static void read_sheet(reader *r, poise_xml *xml)
{
    poise_worksheet sheet = {poise_book_text(r->book, poise_xml_attribute(xml, "name"))};
    sheet.hidden = poise_names_get(&r->hidden_styles, poise_xml_attribute(xml, "style-name")) > 0;
    poise_area area = {r->book->sheet_count, .to = {-1}};
    poise_add_sheet(r->book, sheet);
    for (const int depth = poise_xml_depth(xml);
         !poise_has_read_enough(r->book) && poise_xml_next(xml, depth);) {
        if (poise_xml_is(xml, "table-row")) {
            *area.from = (int)fmin(*area.to + 1, POISE_SHEET_ROWS);
            *area.to = *area.from + count_attribute(xml, "number-rows-repeated") - 1;
            area.to[1] = -1;
        } else if (poise_xml_is(xml, "table-cell") || poise_xml_is(xml, "covered-table-cell")) {
            area.from[1] = (int)fmin(area.to[1] + 1, POISE_SHEET_COLUMNS);
            area.to[1] = area.from[1] + count_attribute(xml, "number-columns-repeated") - 1;
            read_cells(r, xml, area);
        } else if (is_name(xml)) {
            read_name(r, xml, area.sheet);
        }
    }
}

void poise_read_ods(poise_workbook *book, poise_package *package)
{
    POISE_SCRATCH(scratch);
    reader r = {scratch,
                book,
                package,
                {scratch},
                {scratch},
                .text = poise_text_new(scratch),
                poise_text_new(scratch)};
    poise_text *style = poise_text_new(scratch);
    for (poise_xml *xml = poise_open_part(scratch, package, "content.xml");
         !poise_has_read_enough(book) && poise_xml_next(xml, -1);) {
        if (poise_xml_is(xml, "style")) {
            poise_text_clear(style);
            poise_put(style, poise_xml_attribute(xml, "name"));
        } else if (poise_xml_is(xml, "table-properties")) {
            poise_names_set(&r.hidden_styles, style->data,
                            *poise_xml_attribute(xml, "display") == 'f');
        } else if (poise_xml_is(xml, "content-validation")) {
            read_validation(&r, xml);
        } else if (is_name(xml)) {
            read_name(&r, xml, POISE_OWN_SHEET);
        } else if (poise_xml_is(xml, "table")) {
            read_sheet(&r, xml);
        }
    }
}
