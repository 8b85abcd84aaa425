// A table has name and value columns, or names across the top and a row for each variant.
#include "lang/params.h"

#include <string.h>
#include <strings.h>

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
    const char *cell = poise_table_cell(row, column), *slash = strchr(cell, '/');
    slash = slash && poise_looks_numeric(slash + 1) && !strchr(slash + 1, '/') ? slash : NULL;
    const char *what = poise_format(m->scratch, "the value of '%s'", name);
    double value =
        strcasecmp(cell, "true") == 0 ? 1
        : strcasecmp(cell, "false") == 0
            ? 0
            : poise_table_number(
                  table, slash ? poise_substring(m->scratch, cell, (size_t)(slash - cell)) : cell,
                  row->line, what);
    const char *text = poise_format(
        m->scratch, "%s/%s", poise_exact(value).text,
        poise_exact(slash ? poise_table_number(table, slash + 1, row->line, what) : 1).text);
    poise_give(m, name, text, poise_format(m->scratch, "line %d, column %d", row->line, column + 1),
               row->line);
}

/// Unquoted, a decimal comma splits a number in two and shifts the rest of its row.
static void refuse_split_number(const poise_table *table, const poise_table_row *row, int width)
{
    const char *extra = poise_table_cell(row, width);
    if (table->separator == ',' && *extra && strspn(extra, "0123456789") == strlen(extra))
        poise_fail(POISE_BAD_INPUT, (poise_span){row->line, 1, 0},
                   "this row has more values than there are columns; is the comma before '%.20s' "
                   "part of a number?",
                   extra);
}

static void read_pairs(poise_matcher *m, const poise_table *table, int first, int names, int values,
                       int width)
{
    poise_begin_variant(m, NULL);
    for (const poise_table_row *row = table->rows + first; row < table->rows + table->count;
         row++) {
        const char *name = poise_match(m, poise_table_cell(row, names));
        if (name) {
            refuse_split_number(table, row, width);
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

static bool is_value(poise_matcher *m, const char *cell)
{
    const char *slash = strchr(cell, '/');
    return poise_looks_numeric(cell) || strcasecmp(cell, "true") == 0 ||
           strcasecmp(cell, "false") == 0 ||
           (slash && poise_looks_numeric(slash + 1) &&
            poise_looks_numeric(poise_substring(m->scratch, cell, (size_t)(slash - cell))));
}

/// Units or types may stand under the titles. Under any other label, the row is a variant.
static bool holds_units(poise_matcher *m, const poise_table_row *row, int label)
{
    static const char *const labels[] = {"", "unit", "units", "type", "string", "text", NULL};
    const char *name = poise_table_cell(row, label);
    for (int c = 0; c < row->count; c++)
        if (is_value(m, row->cells[c]))
            return false;
    return strchr("([", *name) || column_titled(&(poise_table_row){&name, 1, 0}, labels) == 0;
}

static void read_variants(poise_matcher *m, const poise_table *table, const poise_table_row *header)
{
    const poise_table_row *end = table->rows + table->count;
    static const char *const summaries[] = {"total", "totals", "sum", "average", NULL};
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
        if (!filled || (row == header + 1 && row + 1 < end && holds_units(m, row, label)) ||
            column_titled(&(poise_table_row){row->cells, 1, 0}, summaries) == 0)
            continue;
        refuse_split_number(table, row, header->count);
        poise_begin_variant(m, *poise_table_cell(row, label)
                                   ? row->cells[label]
                                   : poise_format(m->scratch, "line %d", row->line));
        for (int c = 0; c < header->count; c++)
            if (*poise_table_cell(row, c) && poise_match(m, header->cells[c]))
                give_cell(m, table, row, c, poise_match(m, header->cells[c]));
    }
    if (m->out->count == 1)
        (*m->out->variants)->name = NULL;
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
