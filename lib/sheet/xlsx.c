// An .xlsx or .xlsm workbook (ECMA-376).
#include "base/dates.h"
#include "sheet/formula.h"
#include "sheet/package.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    poise_pool *scratch;
    poise_workbook *book;
    poise_package *package;
    const char **strings;
    uint8_t *formats; ///< Of each style.
    int string_count, style_count;
    poise_names shared; ///< The rule of each shared formula of this sheet.
    poise_text *text, *formula;
} reader;

/// What one part points to.
typedef struct relations {
    poise_names by_id, by_type;
    const char **paths;
    int count;
} relations;

static const char *last_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static relations relations_of(reader *r, const char *part)
{
    POISE_SCRATCH(scratch);
    const int folder = (int)(last_name(part) - part);
    relations l = {{r->scratch}, {r->scratch}};
    poise_xml *xml =
        poise_open_part(scratch, r->package,
                        poise_format(scratch, "%.*s_rels/%s.rels", folder, part, part + folder));
    while (poise_xml_next(xml, -1)) {
        poise_names_set(&l.by_id, poise_xml_attribute(xml, "Id"), l.count);
        poise_names_set(&l.by_type, last_name(poise_xml_attribute(xml, "Type")), l.count);
        const char *target = poise_xml_attribute(xml, "Target");
        int kept = *target == '/' ? 0 : folder;
        for (; kept && strncmp(target, "../", 3) == 0; target += 3)
            for (kept--; kept && part[kept - 1] != '/';)
                kept--;
        POISE_PUSH(r->scratch, l.paths, l.count,
                   poise_format(r->book->pool, "%.*s%s", kept, part, target + (*target == '/')));
    }
    return l;
}

static const char *path_of(const relations *l, const poise_names *names, const char *name)
{
    const int index = poise_names_get(names, name);
    return index < 0 || !l->paths ? NULL : l->paths[index];
}

static int whole_attribute(poise_xml *xml, const char *name, int otherwise)
{
    const char *text = poise_xml_attribute(xml, name);
    return *text ? (int)fmax(-1, fmin(strtod(text, NULL), 1e9)) : otherwise;
}

static bool is_set(poise_xml *xml, const char *name)
{
    const char first = *poise_xml_attribute(xml, name);
    return first == '1' || first == 't';
}

/// A line break is escaped so, in a cell and in the name of a column.
static const char *unescaped(poise_workbook *book, char *text)
{
    for (char *at = text; (at = strstr(at, "_x000")) && strlen(at) >= strlen("_x000D_"); at++) {
        if (!strchr("aAdD", at[5]) || at[6] != '_')
            continue;
        *at = ' ';
        memmove(at + 1, at + 7, strlen(at + 7) + 1);
    }
    return poise_book_text(book, text);
}

/// The runs of a string, without the reading aids that Japanese text carries.
static void read_string(poise_xml *xml, poise_text *out)
{
    for (const int depth = poise_xml_depth(xml); poise_xml_next(xml, depth);) {
        if (poise_xml_is(xml, "t"))
            poise_xml_text(xml, out);
        else if (poise_xml_is(xml, "rPh"))
            poise_xml_text(xml, poise_text_new(out->pool));
    }
}

static void read_shared_strings(reader *r, const char *path)
{
    POISE_SCRATCH(scratch);
    for (poise_xml *xml = poise_open_part(scratch, r->package, path); poise_xml_next(xml, -1);) {
        if (!poise_xml_is(xml, "si"))
            continue;
        poise_text_clear(r->text);
        read_string(xml, r->text);
        POISE_PUSH(r->scratch, r->strings, r->string_count, unescaped(r->book, r->text->data));
    }
}

/// By its letters, outside quotes, colours and what `\`, `_` and `*` take along.
static poise_cell_format format_of_code(const char *code)
{
    bool day = false, clock = false, month = false;
    for (const char *c = code; *c; c++) {
        const char letter = (char)tolower((unsigned char)*c);
        const size_t elapsed = *c == '[' ? strspn(c + 1, "hHmMsS") : 0;
        day |= letter == 'd' || letter == 'y';
        month |= letter == 'm';
        clock |= letter == 'h' || letter == 's' || (elapsed && c[1 + elapsed] == ']');
        const char *close = *c == '"'                    ? strchr(c + 1, '"')
                            : *c == '['                  ? strchr(c, ']')
                            : strchr("\\_*", *c) && c[1] ? c + 1
                                                         : NULL;
        c = close ? close : c;
    }
    return day || (month && !clock) ? POISE_DATE : clock ? POISE_DURATION : POISE_PLAIN;
}

/// Those from 27 to 58 are East Asian, and those from 71 Thai.
static poise_cell_format built_in_format(int id)
{
    static const int spans[][3] = {{14, 17, POISE_DATE},     {18, 21, POISE_DURATION},
                                   {22, 22, POISE_DATE},     {32, 33, POISE_DURATION},
                                   {27, 36, POISE_DATE},     {45, 47, POISE_DURATION},
                                   {50, 58, POISE_DATE},     {75, 76, POISE_DURATION},
                                   {78, 80, POISE_DURATION}, {71, 81, POISE_DATE}};
    for (int k = 0; k < POISE_COUNT(spans); k++)
        if (spans[k][0] <= id && id <= spans[k][1])
            return spans[k][2];
    return POISE_PLAIN;
}

static void read_styles(reader *r, const char *path)
{
    POISE_SCRATCH(scratch);
    poise_names own = {scratch};
    for (poise_xml *xml = poise_open_part(scratch, r->package, path); poise_xml_next(xml, -1);) {
        if (poise_xml_is(xml, "numFmt")) {
            const poise_cell_format format = format_of_code(poise_xml_attribute(xml, "formatCode"));
            poise_names_set(&own, poise_xml_attribute(xml, "numFmtId"), (int)format);
        }
        if (!poise_xml_is(xml, "cellXfs"))
            continue;
        for (const int depth = poise_xml_depth(xml); poise_xml_next(xml, depth);) {
            if (!poise_xml_is(xml, "xf"))
                continue;
            const int format = poise_names_get(&own, poise_xml_attribute(xml, "numFmtId"));
            POISE_PUSH(r->scratch, r->formats, r->style_count,
                       format >= 0 ? (poise_cell_format)format
                                   : built_in_format(whole_attribute(xml, "numFmtId", 0)));
        }
    }
}

/// Moves `text` past it. False if there is none.
static bool next_area(const char **text, int sheet, poise_area *area)
{
    poise_link link;
    if (!(*text = poise_read_link(*text + strspn(*text, " "), &link)))
        return false;
    *area = poise_link_from(&link, sheet, (int[]){0, 0});
    return true;
}

static bool area_attribute(poise_xml *xml, int sheet, poise_area *area)
{
    return next_area(&(const char *){poise_xml_attribute(xml, "ref")}, sheet, area);
}

static void read_formula(reader *r, poise_xml *xml, poise_cell *cell)
{
    const char type = *poise_xml_attribute(xml, "t");
    const int group = type == 's' ? whole_attribute(xml, "si", 0) : 0;
    poise_area area = poise_area_of(cell);
    if (type == 'a' || type == 'd')
        area_attribute(xml, cell->sheet, &area);
    poise_text_clear(r->formula);
    poise_xml_text(xml, r->formula);
    if (type == 'a' || type == 'd') {
        poise_put_array(r->book, type == 'd' ? "TABLE()" : r->formula->data, area);
    } else if (r->formula->length) {
        cell->rule = poise_add_rule(r->book, r->formula->data, cell->at, NULL);
        if (type == 's')
            poise_names_set(&r->shared, poise_whole(group).text, cell->rule);
    } else if (type == 's') {
        const int rule = poise_names_get(&r->shared, poise_whole(group).text);
        cell->rule = rule > 0 ? rule : poise_add_rule(r->book, "#REF!", cell->at, NULL);
    }
}

static void take_value(reader *r, poise_cell *cell, const char *type)
{
    char *text = r->text->data, *end;
    if (strcmp(type, "s") == 0) {
        const long index = strtol(text, NULL, 10);
        if (index < 0 || index >= r->string_count)
            POISE_REFUSE("this workbook is damaged: a text of row %d is missing", cell->at[0] + 1);
        cell->text = r->strings[index];
        cell->type = POISE_TEXT_CELL;
        poise_count_unpacked(r->package, strlen(cell->text));
        return;
    }
    cell->number =
        *type == 'd' ? poise_serial_of(poise_read_date(text, false)) : strtod(text, &end);
    cell->type = *type == 'b' ? POISE_TRUTH_CELL : POISE_NUMBER_CELL;
    if ((*type && !strchr("nbd", *type)) || !isfinite(cell->number) ||
        (*type != 'd' && end[strspn(end, " \t\r\n")])) {
        cell->text = unescaped(r->book, text);
        cell->type = *type == 'e' ? POISE_ERROR_CELL : POISE_TEXT_CELL;
    }
}

/// `at` is the cell before it, for one that does not say where it is.
static void read_cell(reader *r, poise_xml *xml, int sheet, int at[2])
{
    const char *place = poise_xml_attribute(xml, "r");
    poise_area area = {.from = {0, at[POISE_COLUMN] + 1}};
    if ((*place && !next_area(&place, sheet, &area)) || area.from[POISE_COLUMN] <= at[POISE_COLUMN])
        POISE_REFUSE("this workbook is damaged: the cells of row %d are out of order", *at + 1);
    poise_cell cell = {.at = {*at, at[POISE_COLUMN] = area.from[POISE_COLUMN]},
                       .sheet = (int16_t)sheet};
    const int style = whole_attribute(xml, "s", 0);
    cell.format = style >= 0 && style < r->style_count ? r->formats[style] : POISE_PLAIN;
    char type[4];
    snprintf(type, sizeof type, "%.3s", poise_xml_attribute(xml, "t"));
    poise_text_clear(r->text);
    for (const int depth = poise_xml_depth(xml); poise_xml_next(xml, depth);) {
        if (poise_xml_is(xml, "v"))
            poise_xml_text(xml, r->text);
        else if (poise_xml_is(xml, "f"))
            read_formula(r, xml, &cell);
        else if (poise_xml_is(xml, "is"))
            read_string(xml, r->text);
    }
    if (r->text->length)
        take_value(r, &cell, type);
    if (cell.type || cell.rule)
        poise_put_cell(r->book, cell);
}

/// One that reads another sheet has its cells in an element, not in an attribute.
static void read_validation(reader *r, poise_xml *xml, int sheet)
{
    POISE_SCRATCH(scratch);
    const char *type = poise_format(scratch, "%s", poise_xml_attribute(xml, "type")),
               *test = poise_format(scratch, "%s", poise_xml_attribute(xml, "operator"));
    poise_text *areas = poise_text_new(scratch),
               *ends[] = {poise_text_new(scratch), poise_text_new(scratch)};
    poise_put(areas, poise_xml_attribute(xml, "sqref"));
    for (const int depth = poise_xml_depth(xml); poise_xml_next(xml, depth);)
        poise_xml_text(xml, poise_xml_is(xml, "sqref")
                                ? areas
                                : ends[poise_xml_is(xml, "formula2") || *test == 'l']);
    if ((strcmp(type, "decimal") != 0 && strcmp(type, "whole") != 0) || *test == 'n' ||
        *test == 'e')
        return;
    poise_validation v = {.whole = *type == 'w'};
    for (const char *at = areas->data; next_area(&at, sheet, &v.area);) {
        if (!v.low && !v.high) {
            v.low = ends[0]->length ? poise_add_rule(r->book, ends[0]->data, v.area.from, NULL) : 0;
            v.high =
                ends[1]->length ? poise_add_rule(r->book, ends[1]->data, v.area.from, NULL) : 0;
        }
        POISE_PUSH(r->book->pool, r->book->validations, r->book->validation_count, v);
    }
}

static void read_list(reader *r, const char *path, int sheet)
{
    POISE_SCRATCH(scratch);
    poise_workbook *book = r->book;
    poise_xml *xml = poise_open_part(scratch, r->package, path);
    poise_list list = {0};
    if (!poise_xml_next(xml, -1) || !area_attribute(xml, sheet, &list.area))
        return;
    list.name = poise_book_text(book, poise_xml_attribute(xml, "displayName"));
    list.headers = whole_attribute(xml, "headerRowCount", 1) > 0;
    list.totals = whole_attribute(xml, "totalsRowCount", 0) > 0;
    while (poise_xml_next(xml, -1))
        if (poise_xml_is(xml, "tableColumn"))
            POISE_PUSH(
                book->pool, list.columns, list.column_count,
                unescaped(book, poise_format(scratch, "%s", poise_xml_attribute(xml, "name"))));
    POISE_PUSH(book->pool, book->lists, book->list_count, list);
}

static void read_sheet(reader *r, int sheet)
{
    POISE_SCRATCH(scratch);
    poise_workbook *book = r->book;
    const char *path = book->sheets[sheet].part;
    relations own = {0};
    r->shared = (poise_names){scratch};
    int at[2] = {-1};
    poise_area area;
    for (poise_xml *xml = poise_open_part(scratch, r->package, path);
         !poise_has_read_enough(book) && poise_xml_next(xml, -1);) {
        if (poise_xml_is(xml, "row")) {
            *at = whole_attribute(xml, "r", *at + 2) - 1;
            at[POISE_COLUMN] = -1;
            for (const int depth = poise_xml_depth(xml); poise_xml_next(xml, depth);)
                if (poise_xml_is(xml, "c"))
                    read_cell(r, xml, sheet, at);
        } else if (poise_xml_is(xml, "mergeCell") && area_attribute(xml, sheet, &area)) {
            POISE_PUSH(book->pool, book->merges, book->merge_count, area);
        } else if (poise_xml_is(xml, "dataValidation")) {
            read_validation(r, xml, sheet);
        } else if (poise_xml_is(xml, "tablePart")) {
            own = own.count ? own : relations_of(r, path);
            read_list(r, path_of(&own, &own.by_id, poise_xml_attribute(xml, "id")), sheet);
        }
    }
}

static void read_name(reader *r, poise_xml *xml)
{
    poise_defined_name name = {poise_book_text(r->book, poise_xml_attribute(xml, "name")),
                               whole_attribute(xml, "localSheetId", POISE_OWN_SHEET)};
    poise_text_clear(r->formula);
    poise_xml_text(xml, r->formula);
    name.rule = poise_add_rule(r->book, r->formula->data, (int[]){0, 0}, NULL);
    if (strncmp(name.name, "_xl", strlen("_xl")) != 0)
        poise_define_name(r->book, name);
}

void poise_read_xlsx(poise_workbook *book, poise_package *package)
{
    enum { DAYS_TO_1904 = 1462 };
    POISE_SCRATCH(scratch);
    reader r = {scratch, book, package, .text = poise_text_new(scratch), poise_text_new(scratch)};
    const relations top = relations_of(&r, "");
    book->index = path_of(&top, &top.by_type, "officeDocument");
    poise_xml *xml = poise_open_part(scratch, package, book->index);
    const relations parts = relations_of(&r, book->index ? book->index : "");
    if (path_of(&parts, &parts.by_type, "sharedStrings"))
        read_shared_strings(&r, path_of(&parts, &parts.by_type, "sharedStrings"));
    if (path_of(&parts, &parts.by_type, "styles"))
        read_styles(&r, path_of(&parts, &parts.by_type, "styles"));
    while (!poise_has_read_enough(book) && poise_xml_next(xml, -1)) {
        if (poise_xml_is(xml, "workbookPr") && is_set(xml, "date1904"))
            book->days_to_1904 = DAYS_TO_1904;
        book->uncalculated |= poise_xml_is(xml, "calcPr") && is_set(xml, "fullCalcOnLoad");
        book->from_calc |= poise_xml_is(xml, "fileVersion") &&
                           strcmp(poise_xml_attribute(xml, "appName"), "Calc") == 0;
        if (poise_xml_is(xml, "definedName"))
            read_name(&r, xml);
        if (!poise_xml_is(xml, "sheet"))
            continue;
        poise_worksheet sheet = {poise_book_text(book, poise_xml_attribute(xml, "name"))};
        sheet.part = path_of(&parts, &parts.by_id, poise_xml_attribute(xml, "id"));
        sheet.hidden = strstr(poise_xml_attribute(xml, "state"), "idden") != NULL;
        poise_add_sheet(book, sheet);
        read_sheet(&r, book->sheet_count - 1);
    }
}
