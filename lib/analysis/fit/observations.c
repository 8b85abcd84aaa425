// A table of what the game did: times or dates down one column, and a series under each other
// heading.
#include "poise/fit.h"

#include "base/dates.h"
#include "base/unicode.h"
#include "lang/program.h"
#include "model/model.h"
#include "sheet/tables.h"

typedef struct reader {
    poise_pool *pool, *scratch;
    const poise_model *model;
    const char *bytes;
    size_t length;
    const poise_table *table;
    const poise_table_row *header, **rows;
    int time_column, row_count;
    poise_names exact, loose;
    const char **names;
    int name_count;
} reader;

static void add_name(reader *r, const char *name)
{
    const char *loose = poise_name_from(r->scratch, name, !poise_ends_with(name, "'"));
    poise_names_set(&r->exact, name, r->name_count);
    if (poise_names_get(&r->loose, loose) < 0)
        poise_names_set(&r->loose, loose, r->name_count);
    POISE_PUSH(r->scratch, r->names, r->name_count, name);
}

/// The model's name for that heading, which may have a unit in brackets after it; or NULL.
static const char *match(const reader *r, const char *heading)
{
    POISE_SCRATCH(scratch);
    int found = poise_names_get(&r->exact, heading);
    for (int bare = 0; bare < 2 && found < 0 && *heading; bare++)
        found = poise_names_get(
            &r->loose,
            poise_name_from(scratch,
                            poise_substring(scratch, heading, strcspn(heading, bare ? "([" : "")),
                            true));
    return found < 0 || !r->names ? NULL : r->names[found];
}

/// The first whose heading says so and is no name of the model's; or else the first that is in use.
static int time_column_of(const reader *r, const poise_table_row *header,
                          const poise_table_row *last)
{
    int first = 0;
    while (first + 1 < header->count && !*header->cells[first] && !*poise_table_cell(last, first))
        first++;
    for (int c = first; c < header->count; c++)
        if (poise_names_time(header->cells[c], r->model->time_unit) &&
            (c == first || !match(r, header->cells[c])))
            return c;
    return first;
}

static bool find_header(reader *r, const poise_table *table)
{
    for (const poise_table_row *row = table->rows; row && row < table->rows + table->count; row++) {
        r->time_column = time_column_of(r, row, &table->rows[table->count - 1]);
        for (int c = 0; c < row->count; c++) {
            if (c == r->time_column || !match(r, row->cells[c]))
                continue;
            r->table = table;
            r->header = row;
            return true;
        }
    }
    return false;
}

static _Noreturn void refuse_headings(const reader *r, const poise_table *table)
{
    enum { MOST_NAMED = 8 };
    poise_text *names = poise_text_new(r->scratch);
    const char *hint = "";
    for (int k = 0; k < r->name_count && k < MOST_NAMED; k++)
        poise_putf(names, "%s%s", k ? ", " : "", r->names[k]);
    for (int c = 1; table->count && c < table->rows->count && c <= MOST_NAMED; c++) {
        const char *heading = table->rows->cells[c],
                   *near = poise_nearest_name(heading, r->names, r->name_count);
        hint =
            near ? poise_format(r->scratch, "; is '%.40s' meant to be '%s'?", heading, near) : hint;
    }
    POISE_REFUSE(
        "no heading beside that of the times names a state or a let of the model, which has %s%s%s",
        names->data, r->name_count > MOST_NAMED ? " and more" : "", hint);
}

static bool is_gap(const char *cell)
{
    static const char *const gaps[] = {"",     "na",   "n/a", "#n/a", "nan",
                                       "null", "none", "–",   "—",    "?"};
    for (int k = 0; k < POISE_COUNT(gaps); k++)
        if (poise_same_label(cell, gaps[k]))
            return true;
    return false;
}

/// Leaves out the sheet's own sums, and rows of units or notes.
static void list_rows(reader *r)
{
    for (const poise_table_row *row = r->header + 1; row < r->table->rows + r->table->count;
         row++) {
        const char *time = poise_table_cell(row, r->time_column);
        bool counts = poise_looks_numeric(time) || !isnan(poise_read_clock(time));
        for (int c = 0; c < r->header->count; c++)
            counts |= poise_is_value(poise_table_cell(row, c)) && match(r, r->header->cells[c]);
        if ((counts || !isnan(fmax(poise_read_date(time, false), poise_read_date(time, true)))) &&
            !poise_is_summary(time) && !poise_is_summary(*row->cells))
            POISE_PUSH(r->scratch, r->rows, r->row_count, row);
    }
    if (!r->row_count)
        poise_fail(POISE_BAD_INPUT, (poise_span){r->header->line, 1, 0},
                   "there are too few rows: none under these headings");
}

static const char *time_of(const reader *r, int row)
{
    return poise_table_cell(r->rows[row], r->time_column);
}

/// The first row at which the times are no dates, or fall; `row_count` if there is none.
static int read_dates(const reader *r, bool day_first, double *times)
{
    for (int k = 0; k < r->row_count; k++)
        if (!((times[k] = poise_read_date(time_of(r, k), day_first)) >=
              (k ? times[k - 1] : -INFINITY)))
            return k;
    return r->row_count;
}

static double seconds_in_unit(const reader *r)
{
    const double unit = r->model->has_unit ? poise_seconds_in(r->model->time_unit) : NAN;
    if (isnan(unit))
        poise_fail(POISE_BAD_INPUT, (poise_span){r->rows[0]->line, 1, 0},
                   "these are dates, so the model must say how long its time is, as in 'time day'");
    return unit;
}

/// A spreadsheet keeps a date as a count of days, which shows when its format is lost.
static void count_from_first_day(const reader *r, double *times)
{
    const double year_2000 = 36526, year_2100 = 73051, first = *times,
                 span = times[r->row_count - 1] - first;
    if (first < year_2000 || first > year_2100 || span > first / 4)
        return;
    if (!strcasestr(poise_table_cell(r->header, r->time_column), "date"))
        poise_fail(POISE_BAD_INPUT, (poise_span){r->rows[0]->line, 1, 0},
                   "%s could be a time or a spreadsheet's number for a date; head the column "
                   "'date', or add a row for time 0, whose other cells may be empty",
                   time_of(r, 0));
    for (int k = 0; k < r->row_count; k++)
        times[k] = (times[k] - first) * poise_seconds_in("day") / seconds_in_unit(r);
}

static double *times_from_dates(const reader *r)
{
    const double unit = seconds_in_unit(r);
    double *times[] = {poise_filled(r->pool, r->row_count, NAN),
                       poise_filled(r->pool, r->row_count, NAN)};
    const int reached[] = {read_dates(r, false, times[0]), read_dates(r, true, times[1])},
              best = reached[1] > reached[0];
    if (reached[best] < r->row_count && isnan(times[best][reached[best]]))
        poise_fail(POISE_BAD_INPUT, (poise_span){r->rows[reached[best]]->line, 1, 0},
                   "'%.60s' is not a date like those above it", time_of(r, reached[best]));
    for (int k = 0; k < r->row_count && reached[!best] == r->row_count; k++)
        if (times[0][k] - *times[0] != times[1][k] - *times[1])
            poise_fail(POISE_BAD_INPUT, (poise_span){r->rows[k]->line, 1, 0},
                       "'%s' could have its day or its month first, and no other date says which; "
                       "write them as 2026-01-31",
                       time_of(r, k));
    for (int k = r->row_count - 1; k >= 0; k--)
        times[best][k] = (times[best][k] - *times[best]) / unit;
    return times[best];
}

static double *read_times(const reader *r)
{
    const bool dated =
        !isnan(fmax(poise_read_date(time_of(r, 0), false), poise_read_date(time_of(r, 0), true)));
    double *times = dated ? times_from_dates(r) : poise_vector(r->pool, r->row_count);
    for (int k = 0; k < r->row_count; k++) {
        const poise_span where = {r->rows[k]->line, 1, 0};
        if (!dated)
            times[k] =
                poise_table_number(r->table, time_of(r, k), where.line,
                                   r->time_column ? "the time" : "the time in the first column") -
                r->model->start;
        if (k && times[k] < times[k - 1])
            poise_fail(
                POISE_BAD_INPUT, where,
                "the times are out of order: %s comes after %s; sort the rows, earliest first",
                time_of(r, k), time_of(r, k - 1));
        if (times[k] < 0)
            poise_fail(POISE_BAD_INPUT, where, "the time %s is before the run starts, at %s",
                       time_of(r, k), poise_exact(r->model->start).text);
    }
    count_from_first_day(r, times);
    return times;
}

/// A column is written to so many decimals, or to so many digits, and may have lost its last zeros.
static double *rounding_of(const reader *r, int column, const double *values, double offset)
{
    double *rounding = poise_vector(r->pool, r->row_count), finest = INFINITY, most = 0;
    for (int k = 0; k < r->row_count; k++) {
        const char *text = poise_table_cell(r->rows[k], column);
        const double size = fabs(values[k] + offset);
        double digits = 0;
        for (const char *at = text + strcspn(text, "123456789"); *at && !strchr("eE", *at); at++)
            digits += *at >= '0' && *at <= '9';
        if (!(size > 0) || !poise_looks_numeric(text))
            continue;
        rounding[k] = pow(10, floor(log10(size) + 1e-14) + 1);
        finest = fmin(finest, rounding[k] * pow(10, -digits));
        most = fmax(most, digits);
    }
    for (int k = 0; k < r->row_count; k++)
        rounding[k] = most > 0 ? fmax(finest, rounding[k] * pow(10, -most)) / 2 : 0;
    return rounding;
}

/// NULL if the column is all gaps.
static poise_series *read_series(const reader *r, int column, const char *name)
{
    poise_series series = {poise_format(r->pool, "%s", name),
                           poise_filled(r->pool, r->row_count, NAN)};
    bool any = false;
    for (int k = 0; k < r->row_count; k++) {
        poise_refuse_split_number(r->table, r->rows[k], r->header->count);
        if (is_gap(poise_table_cell(r->rows[k], column)))
            continue;
        series.values[k] = poise_cell_number(r->table, r->rows[k], column, name);
        any = true;
    }
    series.rounding = rounding_of(r, column, series.values, 0);
    return any ? POISE_CLONE(r->pool, &series, 1) : NULL;
}

static void parse(poise_pool *pool, void *result, void *context)
{
    POISE_SCRATCH(scratch);
    reader *r = context;
    poise_observations *out = result;
    poise_names taken = {scratch};
    *r = (reader){
        pool, scratch, r->model, r->bytes, r->length, .exact = {scratch}, .loose = {scratch}};
    for (int i = 0; i < poise_stop_input(r->model); i++)
        add_name(r, poise_state_name(r->model, i));
    for (int k = 0; k < r->model->let_count; k++)
        add_name(r, r->model->lets[k].text);
    const poise_book book =
        poise_book_read(scratch, r->bytes, r->length, poise_seconds_in(r->model->time_unit));
    for (int k = 0; k < book.count && !r->header; k++)
        find_header(r, &book.sheets[k]);
    if (!r->header)
        refuse_headings(r, book.sheets);
    list_rows(r);
    *out = (poise_observations){read_times(r), r->row_count};
    out->time_rounding = rounding_of(r, r->time_column, out->times, r->model->start);
    poise_text *skipped = poise_text_new(scratch);
    for (int c = 0; c < r->header->count; c++) {
        const char *heading = c == r->time_column ? "" : r->header->cells[c],
                   *name = match(r, heading);
        poise_series *series = name ? read_series(r, c, name) : NULL;
        if (series && poise_names_get(&taken, name) >= 0)
            poise_fail(POISE_BAD_INPUT, (poise_span){r->header->line, 1, 0},
                       "two columns are both '%s'", name);
        if (series) {
            poise_names_set(&taken, name, c);
            POISE_PUSH(pool, out->series, out->series_count, series);
        } else if (*heading && skipped->length < 300) {
            poise_putf(skipped, "%s%.60s", skipped->length ? ", " : "", heading);
        }
    }
    out->note = skipped->length
                    ? poise_format(pool, "skipped, as empty or as no state or let of the model: %s",
                                   skipped->data)
                    : NULL;
}

poise_observations *poise_observations_parse(const poise_model *model, const char *bytes,
                                             size_t length, poise_error *error)
{
    return poise_produce(sizeof(poise_observations), parse,
                         &(reader){.model = model, bytes, length}, error);
}
