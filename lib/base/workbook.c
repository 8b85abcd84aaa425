// The cells of an .xlsx workbook (ECMA-376), as text. A number is stored plain, whatever its format
// shows, unless that is a date, and a formula with its last value.
#include "base/table.h"

#include "base/dates.h"
#include "base/library.h"
#include "base/limits.h"
#include "base/names.h"
#include "base/xml.h"

#include <stdlib.h>
#include <string.h>
#include <zip.h>

// clang-format off
#define SYMBOLS(X) \
    X(zip_discard) X(zip_fclose) X(zip_fopen_index) X(zip_fread) X(zip_open_from_source) \
    X(zip_source_buffer_create) X(zip_source_free) X(zip_stat)
// clang-format on
POISE_LIBRARY(libzip, POISE_ZIP, SYMBOLS, NULL);

const char poise_bare_formula[] = "=(no stored value)";

/// Before the first of these days, spreadsheets count one that never was.
enum { FIRST_TRUE_DAY = 60, LAST_DAY = 2958466, LAST_COLUMN = 16384 };

typedef struct package {
    poise_pool *scratch;
    zip_t *zip;
    zip_uint64_t unpacked;
    const char **strings;
    int string_count;
    bool *dated; ///< For each style, whether it shows a number as a date.
    int style_count;
    poise_row_builder builder;
} package;

/// What one part points to.
typedef struct links {
    poise_names by_id, by_type;
    const char **paths;
    int count;
} links;

bool poise_is_workbook(const char *bytes, size_t length)
{
    return length >= 4 &&
           (memcmp(bytes, "PK\3\4", 4) == 0 || memcmp(bytes, "\xd0\xcf\x11\xe0", 4) == 0);
}

static void close_zip(void *zip)
{
    libzip.zip_discard(zip);
}

static void close_file(void *file)
{
    libzip.zip_fclose(file);
}

static zip_t *open_zip(poise_pool *pool, const char *bytes, size_t length)
{
    if (*bytes != 'P')
        POISE_REFUSE(
            "this is an old .xls file, or one with a password; save it as plain .xlsx or CSV");
    poise_library_need(&libzip_library);
    zip_source_t *source = libzip.zip_source_buffer_create(bytes, length, 0, NULL);
    zip_t *zip = source ? libzip.zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (!zip) {
        libzip.zip_source_free(source);
        POISE_REFUSE("this workbook is damaged, or cut short");
    }
    return poise_own(pool, zip, close_zip);
}

/// No more is unpacked than the directory declares, so a false size is only damage.
static poise_xml *open_part(poise_pool *pool, package *p, const char *path)
{
    zip_stat_t about;
    if (!path || libzip.zip_stat(p->zip, path, ZIP_FL_NOCASE, &about))
        POISE_REFUSE("this is not an .xlsx workbook: it has no part %s; save it as .xlsx or CSV",
                     path ? path : "that it names");
    if (about.size > POISE_MAX_UNPACKED_BYTES ||
        (p->unpacked += about.size) > POISE_MAX_UNPACKED_BYTES)
        POISE_REFUSE("the workbook is too large once unpacked: the limit is %d MB",
                     POISE_MAX_UNPACKED_BYTES >> 20);
    char *bytes = POISE_NEW(pool, char, about.size + 1);
    zip_file_t *file = libzip.zip_fopen_index(p->zip, about.index, 0);
    if (!file || libzip.zip_fread(poise_own(pool, file, close_file), bytes, about.size + 1) !=
                     (zip_int64_t)about.size)
        POISE_REFUSE("the part %s of this workbook is damaged", path);
    return poise_xml_open(pool, bytes, about.size, path);
}

static const char *last_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static links links_of(package *p, const char *part)
{
    POISE_SCRATCH(scratch);
    const int folder = (int)(last_name(part) - part);
    links l = {{p->scratch}, {p->scratch}};
    poise_xml *xml = open_part(
        scratch, p, poise_format(scratch, "%.*s_rels/%s.rels", folder, part, part + folder));
    while (poise_xml_next(xml, -1)) {
        poise_names_set(&l.by_id, poise_xml_attribute(xml, "Id"), l.count);
        poise_names_set(&l.by_type, last_name(poise_xml_attribute(xml, "Type")), l.count);
        const char *target = poise_xml_attribute(xml, "Target");
        POISE_PUSH(p->scratch, l.paths, l.count,
                   poise_format(p->scratch, "%.*s%s", *target == '/' ? 0 : folder, part,
                                target + (*target == '/')));
    }
    return l;
}

static const char *path_of(const links *l, const poise_names *names, const char *name)
{
    const int index = poise_names_get(names, name);
    return index < 0 || !l->paths ? NULL : l->paths[index];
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
    // A line break inside a cell is escaped so.
    for (char *at = out->data; (at = strstr(at, "_x000D_"));)
        memset(at, ' ', strlen("_x000D_"));
}

static void read_shared_strings(package *p, const char *path)
{
    POISE_SCRATCH(scratch);
    poise_text *text = poise_text_new(scratch);
    for (poise_xml *xml = open_part(scratch, p, path); poise_xml_next(xml, -1);) {
        if (!poise_xml_is(xml, "si"))
            continue;
        poise_text_clear(text);
        read_string(xml, text);
        POISE_PUSH(p->scratch, p->strings, p->string_count,
                   poise_substring(p->scratch, text->data, text->length));
    }
}

/// Outside quotes and brackets, a format of dates has a day or a year.
static bool shows_date(const char *format)
{
    for (const char *c = format; *c; c++) {
        const char *close = *c == '"'            ? strchr(c + 1, '"')
                            : *c == '['          ? strchr(c, ']')
                            : *c == '\\' && c[1] ? c + 1
                                                 : NULL;
        if (strchr("dDyY", *c))
            return true;
        c = close ? close : c;
    }
    return false;
}

static void read_styles(package *p, const char *path)
{
    static const char *const own_dates[] = {"14", "15", "16", "17", "22"};
    POISE_SCRATCH(scratch);
    poise_names dates = {scratch};
    for (int k = 0; k < POISE_COUNT(own_dates); k++)
        poise_names_set(&dates, own_dates[k], 1);
    for (poise_xml *xml = open_part(scratch, p, path); poise_xml_next(xml, -1);) {
        if (poise_xml_is(xml, "numFmt") && shows_date(poise_xml_attribute(xml, "formatCode")))
            poise_names_set(&dates, poise_xml_attribute(xml, "numFmtId"), 1);
        if (!poise_xml_is(xml, "cellXfs"))
            continue;
        for (const int depth = poise_xml_depth(xml); poise_xml_next(xml, depth);)
            if (poise_xml_is(xml, "xf"))
                POISE_PUSH(p->scratch, p->dated, p->style_count,
                           poise_names_get(&dates, poise_xml_attribute(xml, "numFmtId")) > 0);
    }
}

static void read_cell(package *p, poise_xml *xml, poise_text *text)
{
    int column = 0;
    for (const char *c = poise_xml_attribute(xml, "r");
         *c >= 'A' && *c <= 'Z' && column <= LAST_COLUMN; c++)
        column = 26 * column + *c - 'A' + 1;
    if (column && (column <= p->builder.width || column > LAST_COLUMN))
        POISE_REFUSE("this workbook is damaged: the cells of row %d are out of order",
                     p->builder.row.line);
    p->builder.width = column ? column - 1 : p->builder.width;
    const long style = strtol(poise_xml_attribute(xml, "s"), NULL, 10);
    const char *type = poise_xml_attribute(xml, "t");
    const bool shared = strcmp(type, "s") == 0, words = strcmp(type, "str") == 0,
               number = !*type || strcmp(type, "n") == 0;
    bool formula = false;
    poise_text_clear(text);
    for (const int depth = poise_xml_depth(xml); poise_xml_next(xml, depth);) {
        formula |= poise_xml_is(xml, "f");
        if (poise_xml_is(xml, "v"))
            poise_xml_text(xml, text);
        else if (poise_xml_is(xml, "is"))
            read_string(xml, text);
    }
    const double days = number && style >= 0 && style < p->style_count && p->dated[style]
                            ? strtod(text->data, NULL)
                            : 0;
    if (days > FIRST_TRUE_DAY && days < LAST_DAY) {
        poise_text_clear(text);
        poise_put(text, poise_serial_date(days).text);
    }
    // A stored 1.234 must not look like a typed one, whose point may separate thousands.
    const char *point = number ? strchr(text->data, '.') : NULL;
    poise_put(text, point && strlen(point + 1) == 3 && !strpbrk(point, "eE") ? "0" : "");
    const long index = shared && text->length ? strtol(text->data, NULL, 10) : -1;
    if (index >= p->string_count)
        POISE_REFUSE("this workbook is damaged: a text of row %d is missing", p->builder.row.line);
    const char *cell = index >= 0                           ? p->strings[index]
                       : formula && !words && !text->length ? poise_bare_formula
                                                            : text->data;
    if (index >= 0 && (p->unpacked += strlen(cell)) > POISE_MAX_UNPACKED_BYTES)
        POISE_REFUSE("the workbook is too large once unpacked: the limit is %d MB",
                     POISE_MAX_UNPACKED_BYTES >> 20);
    poise_add_cell(&p->builder, cell);
}

static void read_sheet(package *p, const char *path, poise_table *table)
{
    POISE_SCRATCH(scratch);
    poise_text *text = poise_text_new(scratch);
    int line = 0;
    for (poise_xml *xml = open_part(scratch, p, path); poise_xml_next(xml, -1);) {
        if (!poise_xml_is(xml, "row"))
            continue;
        const long given = strtol(poise_xml_attribute(xml, "r"), NULL, 10);
        p->builder.row.line = line =
            given > 0 && given < POISE_MAX_UNPACKED_BYTES ? (int)given : line + 1;
        for (const int depth = poise_xml_depth(xml); poise_xml_next(xml, depth);)
            if (poise_xml_is(xml, "c"))
                read_cell(p, xml, text);
        poise_end_row(&p->builder, table);
    }
}

poise_book poise_read_workbook(poise_pool *pool, const char *bytes, size_t length)
{
    POISE_SCRATCH(scratch);
    package p = {scratch, open_zip(scratch, bytes, length), .builder = {pool}};
    const links top = links_of(&p, "");
    const char *index = path_of(&top, &top.by_type, "officeDocument");
    poise_xml *xml = open_part(scratch, &p, index);
    const links parts = links_of(&p, index ? index : "");
    if (path_of(&parts, &parts.by_type, "sharedStrings"))
        read_shared_strings(&p, path_of(&parts, &parts.by_type, "sharedStrings"));
    if (path_of(&parts, &parts.by_type, "styles"))
        read_styles(&p, path_of(&parts, &parts.by_type, "styles"));
    poise_book book = {0};
    while (poise_xml_next(xml, -1)) {
        if (!poise_xml_is(xml, "sheet"))
            continue;
        poise_table table = {.sheet = poise_format(pool, "%s", poise_xml_attribute(xml, "name"))};
        table.hidden = strstr(poise_xml_attribute(xml, "state"), "idden") != NULL;
        read_sheet(&p, path_of(&parts, &parts.by_id, poise_xml_attribute(xml, "id")), &table);
        table.decimal = poise_has_decimal(&table, ',') ? ',' : '.';
        POISE_PUSH(pool, book.sheets, book.count, table);
    }
    if (!book.count)
        POISE_REFUSE("this workbook has no sheet");
    return book;
}
