// A table has name and value columns, or names across the top and a row for each variant.
#include "lang/params.h"

#include <string.h>

static const char *const value_titles[] = {"value",   "val",     "amount", "current",
                                           "shipped", "default", NULL};

static int column_titled(const poise_table_row *row, const char *const *titles)
{
    for (; *titles; titles++)
        for (int c = 0; c < row->count; c++)
            if (poise_same_label(row->cells[c], *titles))
                return c;
    return -1;
}

static void give_cell(poise_matcher *m, const poise_table *table, const poise_table_row *row,
                      int column, const char *name)
{
    const double value =
        poise_cell_number(table, row, column, poise_format(m->scratch, "the value of '%s'", name));
    poise_give(m, name, poise_exact(value).text,
               poise_table_place(m->scratch, table, row->line, column), row->line);
}

static void read_pairs(poise_matcher *m, const poise_table *table, int first, int names, int values,
                       int width)
{
    poise_begin_variant(m, NULL);
    for (const poise_table_row *row = table->rows + first; row < table->rows + table->count;
         row++) {
        const char *name = poise_match(m, poise_table_cell(row, names));
        if (name) {
            poise_refuse_split_number(table, row, width);
            give_cell(m, table, row, values, name);
        } else if (poise_looks_numeric(poise_table_cell(row, values))) {
            poise_skip(m, poise_table_cell(row, names));
        }
    }
}

/// For a table whose first row with a known name is `r`, and whose titles, if any, are not the
/// usual.
static void read_untitled_pairs(poise_matcher *m, const poise_table *table, int r, int names,
                                int values)
{
    const poise_table_row *row = &table->rows[r], *titles = NULL;
    for (int above = 0; above < r; above++)
        titles = table->rows[above].count > values &&
                         !poise_looks_numeric(table->rows[above].cells[values])
                     ? &table->rows[above]
                     : titles;
    if (titles && column_titled(titles, value_titles) >= 0) {
        read_pairs(m, table, r, names, column_titled(titles, value_titles), titles->count);
        return;
    }
    for (int c = values + 1; c < row->count; c++)
        if (poise_looks_numeric(row->cells[c]))
            poise_fail(POISE_BAD_INPUT, (poise_span){row->line, 1, 0},
                       "'%s' has several numbers beside it; title the right column 'value', or put "
                       "the names across the top with a row for each variant",
                       row->cells[names]);
    read_pairs(m, table, 0, names, values, titles ? titles->count : values + 1);
}

/// Units or types may stand under the titles. Under any other label, the row is a variant.
static bool holds_units(const poise_table_row *row, int label)
{
    static const char *const labels[] = {"", "unit", "units", "type", "string", "text", NULL};
    const char *name = poise_table_cell(row, label);
    for (int c = 0; c < row->count; c++)
        if (poise_is_value(row->cells[c]))
            return false;
    return strchr("([", *name) || column_titled(&(poise_table_row){&name, 1, 0}, labels) == 0;
}

/// Rows that are named as an array's elements, or are as many, were most likely meant as those.
static void notice_elements(poise_matcher *m, const poise_table_row *header, int label, int rows)
{
    for (int c = 0; c < header->count && rows > 1; c++) {
        const char *array = poise_match(m, header->cells[c]);
        const char *first = array ? poise_format(m->scratch, "%s[", array) : NULL;
        int elements = 0;
        for (int k = 0; array && k < m->name_count; k++)
            elements += strncmp(m->names[k], first, strlen(first)) == 0;
        if (elements &&
            (elements == rows || poise_match(m, poise_format(m->scratch, "%s%s]", first,
                                                             poise_table_cell(header + 1, label)))))
            m->array_by_rows = array;
    }
}

static void read_variants(poise_matcher *m, const poise_table *table, const poise_table_row *header)
{
    const poise_table_row *end = table->rows + table->count;
    const int before = m->out->count;
    int label = -1;
    for (int c = 0; c < header->count; c++) {
        if (!poise_match(m, header->cells[c]) && label < 0 &&
            (c == 0 || !poise_looks_numeric(poise_table_cell(header + 1, c))) &&
            !(poise_looks_numeric(poise_table_cell(header + 1, c)) &&
              poise_nearest_name(header->cells[c], m->names, m->name_count)))
            label = c;
        else if (!poise_match(m, header->cells[c]))
            poise_skip(m, header->cells[c]);
    }
    for (const poise_table_row *row = header + 1; row < end; row++) {
        bool filled = false;
        for (int c = 0; c < header->count; c++)
            filled |= *poise_table_cell(row, c) && poise_match(m, header->cells[c]) &&
                      strcmp(row->cells[c], header->cells[c]) != 0;
        // A spreadsheet's own sums may stand below the rows.
        if (!filled || (row == header + 1 && row + 1 < end && holds_units(row, label)) ||
            poise_is_summary(*row->cells))
            continue;
        poise_refuse_split_number(table, row, header->count);
        poise_begin_variant(m, *poise_table_cell(row, label)
                                   ? row->cells[label]
                                   : poise_format(m->scratch, "line %d", row->line));
        for (int c = 0; c < header->count; c++)
            if (*poise_table_cell(row, c) && poise_match(m, header->cells[c]))
                give_cell(m, table, row, c, poise_match(m, header->cells[c]));
    }
    notice_elements(m, header, label, m->out->count - before);
    if (m->out->count == before + 1)
        m->out->variants[before]->name = NULL;
}

void poise_read_table_params(poise_matcher *m, const poise_table *table)
{
    static const char *const name_titles[] = {"name",    "param", "parameter", "key", "variable",
                                              "setting", "stat",  "id",        NULL};
    for (int r = 0; r < table->count; r++) {
        const poise_table_row *row = &table->rows[r];
        int names = column_titled(row, name_titles), values = column_titled(row, value_titles),
            matched = -1, numeric = -1;
        for (int c = row->count - 1; c >= 0; c--) {
            matched = poise_match(m, row->cells[c]) &&
                              (row->count > 1 || r + 1 == table->count || row[1].count == 1)
                          ? c
                          : matched;
            numeric = poise_looks_numeric(row->cells[c]) ? c : numeric;
        }
        if (names >= 0 && values >= 0 && matched < 0)
            read_pairs(m, table, r + 1, names, values, row->count);
        else if (matched >= 0 && numeric < 0 && r + 1 < table->count &&
                 !poise_match(m, poise_table_cell(row + 1, matched)))
            read_variants(m, table, row);
        else if (matched >= 0)
            read_untitled_pairs(m, table, r, matched, numeric >= 0 ? numeric : matched + 1);
        else
            continue;
        return;
    }
    for (int r = 0; r < table->count; r++)
        for (int c = 0; c < table->rows[r].count; c++)
            if (!poise_looks_numeric(table->rows[r].cells[c]))
                poise_skip(m, table->rows[r].cells[c]);
}
