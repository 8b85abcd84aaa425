// Which cells are knobs, and what a workbook comes to as it is shipped.
#include "sheet/spreadsheet.h"

#include "base/limits.h"

#include <stdio.h>
#include <string.h>

/// More typed numbers than this in one line are data, and no knobs until one is set.
enum { MOST_IN_LINE = 500, MOST_WITH_LABELS = 2000 };

int poise_add_leaf(poise_spreadsheet *s, poise_leaf leaf)
{
    POISE_PUSH(s->pool, s->leaves, s->leaf_count, leaf);
    return poise_input(s->e->graph, s->leaf_count - 1);
}

poise_leaf *poise_leaf_at(const poise_spreadsheet *s, int node)
{
    const poise_node *n = &s->e->graph->nodes[node];
    return n->op == POISE_OP_INPUT ? &s->leaves[n->input] : NULL;
}

/// The same node each time. `owner` tells apart those of one kind.
static int leaf_for(poise_spreadsheet *s, poise_leaf leaf, const void *owner)
{
    char key[64];
    snprintf(key, sizeof key, "%d %p %d", leaf.kind, owner, leaf.number);
    if (poise_names_get(&s->leaf_numbers, key) < 0)
        poise_names_set(&s->leaf_numbers, key, poise_add_leaf(s, leaf));
    return poise_names_get(&s->leaf_numbers, key);
}

int poise_knob_leaf(poise_spreadsheet *s, const poise_cell *cell)
{
    return leaf_for(s, (poise_leaf){POISE_KNOB_LEAF, cell}, cell);
}

bool poise_is_knob(const poise_spreadsheet *s, const poise_cell *cell)
{
    const uint8_t marks = *poise_marks_of(s, cell);
    const poise_column *column = poise_loop_column(s, cell);
    if (marks & POISE_SET)
        return true;
    if (!poise_is_typed(cell, POISE_NUMBER_CELL) && !poise_is_typed(cell, POISE_TRUTH_CELL))
        return false;
    if (!column)
        return marks & POISE_SINGLED || !(marks & POISE_BULK);
    return marks & POISE_SINGLED || (column->rule && poise_loop_row(column, cell) < column->back &&
                                     column->tracks->role != POISE_CLOCK);
}

static bool stand_in(void *context, const poise_cell *cell, value *out)
{
    poise_spreadsheet *s = context;
    const uint8_t marks = *poise_marks_of(s, cell);
    poise_column *column = poise_loop_column(s, cell);
    s->reads_rows |= column && column->block->runs;
    *out = (value){.kind = cell->type == POISE_TRUTH_CELL};
    if (column && !s->reading_rows && column->tracks->needed && column->tracks->random &&
        poise_loop_row(column, cell)) {
        out->number = leaf_for(s, (poise_leaf){POISE_IN_ROW, cell, column->tracks}, cell);
        out->kind = column->rows[poise_loop_row(column, cell)].kind;
        if (!poise_is_fixed(s->e, out->kind))
            *out = poise_unknown(s->e, "it reads a cell that dice may turn into text");
    } else if (!(marks & POISE_SET) &&
               (marks & POISE_TABLE_PARAM || (marks & POISE_IN_TABLE && poise_is_knob(s, cell)))) {
        out->number = leaf_for(s, (poise_leaf){POISE_TABLE_LEAF, cell}, cell);
    } else if (poise_is_knob(s, cell)) {
        out->number = poise_knob_leaf(s, cell);
    } else {
        return false;
    }
    return true;
}

static value draw(void *context, const poise_cell *cell, int ordinal)
{
    poise_spreadsheet *s = context;
    poise_column *column = poise_loop_column(s, cell);
    const bool later = s->reading_rows && column && poise_loop_row(column, cell);
    if (later && !s->e->here.in_loop)
        return poise_unknown(s->e, "a loop reads its dice from far away, or from a later row");
    return (value){
        later ? leaf_for(s, (poise_leaf){POISE_ROW_DRAW, cell, column->tracks, ordinal}, column)
              : leaf_for(s, (poise_leaf){POISE_START_DRAW, cell, .number = ordinal}, cell)};
}

static double shipped_value(void *context, int input)
{
    poise_spreadsheet *s = context;
    const poise_leaf *leaf = &s->leaves[input];
    return leaf->kind > POISE_TABLE_LEAF
               ? NAN
               : poise_number_at(s->shipped, poise_cell_value_of(s->shipped, leaf->cell).number);
}

static bool set_value(void *context, const poise_cell *cell, value *out)
{
    const poise_spreadsheet *s = context;
    const double number = s->set_values[poise_cell_number_in(s, cell)];
    if (!isnan(number))
        *out = (value){poise_constant(s->shipped->graph, number + 0.0),
                       cell->type == POISE_TRUTH_CELL};
    return !isnan(number);
}

void poise_make_table_param(poise_spreadsheet *s, const poise_cell *cell)
{
    const uint8_t before = *poise_marks_of(s, cell);
    *poise_marks_of(s, cell) |= POISE_TABLE_PARAM;
    if (!(before & POISE_TABLE_PARAM) && s->e->states[poise_cell_number_in(s, cell)] &&
        (cell->rule || !poise_is_knob(s, cell)))
        poise_forget_values(s->e);
}

typedef struct marking {
    poise_spreadsheet *s;
    const poise_cell *first, *last; ///< Of a line of cells with one rule.
    poise_area before;
    double work;
} marking;

static void mark_area(poise_spreadsheet *s, poise_area area, uint8_t marks, double *work)
{
    const int rows = s->book->sheets[area.sheet].size[POISE_ROW];
    for (int row = area.from[0]; row <= area.to[0] && row < rows; row++, ++*work) {
        const poise_cell *end,
            *cell = poise_cells_from(s->book, area.sheet, row, area.from[1], &end);
        for (; cell != end && cell->at[1] <= area.to[1]; cell++, ++*work)
            *poise_marks_of(s, cell) |= marks;
    }
}

static void mark_link(void *context, const poise_link *link)
{
    marking *m = context;
    poise_area area = poise_link_from(link, m->first->sheet, m->first->at);
    const bool singled = poise_extent(area, 0) == 1 && poise_extent(area, 1) == 1 &&
                         !link->moves[0][0] && !link->moves[0][1] && !link->moves[1][0] &&
                         !link->moves[1][1];
    area.to[POISE_ROW] = poise_link_from(link, m->first->sheet, m->last->at).to[POISE_ROW];
    if (singled || (m->work < POISE_MAX_AREA_CELLS && memcmp(&area, &m->before, sizeof area) != 0))
        mark_area(m->s, area, POISE_READ | singled * POISE_SINGLED, &m->work);
    m->before = poise_extent(area, POISE_ROW) > 1 ? area : m->before;
}

/// Of the cells from that one on along the axis that have its rule, or are typed numbers as it is.
/// NULL unless it is the first of them.
static const poise_cell *last_alike(const poise_workbook *book, const poise_cell *cell, int axis)
{
    for (int step = -1;; step = 1) {
        const poise_cell *next =
            poise_cell_at(book, cell->sheet, cell->at[0] + step * !axis, cell->at[1] + step * axis);
        const bool alike =
            cell->rule ? next && next->rule == cell->rule : poise_is_typed(next, POISE_NUMBER_CELL);
        if (alike == (step < 0))
            return alike ? NULL : cell;
        cell = alike ? next : cell;
    }
}

static void mark_cells(poise_spreadsheet *s)
{
    poise_workbook *book = s->book;
    marking m = {s, .before = {-1}};
    for (const poise_cell *cell = book->cells; cell < book->cells + book->cell_count; cell++) {
        if (cell->rule && (m.last = last_alike(book, m.first = cell, POISE_ROW)))
            poise_each_link(book, poise_term_of(book, cell->rule), cell->sheet, mark_link, &m);
        for (int axis = 0; axis < 2 && poise_is_typed(cell, POISE_NUMBER_CELL); axis++) {
            const poise_cell *last = last_alike(book, cell, axis);
            if (last &&
                last->at[axis] - cell->at[axis] >=
                    (poise_label_before(book, last->sheet, last->at, !axis) ? MOST_WITH_LABELS
                                                                            : MOST_IN_LINE))
                mark_area(s,
                          (poise_area){
                              cell->sheet, {cell->at[0], cell->at[1]}, {last->at[0], last->at[1]}},
                          POISE_BULK, &(double){0});
        }
    }
    for (int k = 0; k < book->cell_count && m.work >= POISE_MAX_AREA_CELLS; k++)
        s->marks[k] |= POISE_READ;
}

/// A cell that is blank in the file may still be set.
static void add_set_cells(poise_workbook *book, const poise_host *host)
{
    poise_area area;
    for (int k = 0; k < host->setting_count; k++) {
        if (!poise_read_address(book, host->settings[k].name, &area) ||
            poise_cell_at(book, area.sheet, area.from[0], area.from[1]))
            continue;
        poise_put_cell(
            book, (poise_cell){.at = {area.from[0], area.from[1]}, .sheet = (int16_t)area.sheet});
        poise_index_cells(book);
    }
}

static const poise_cell *cell_to_set(poise_spreadsheet *s, const char *name)
{
    poise_area area;
    if (poise_read_address(s->book, name, &area))
        return poise_cell_at(s->book, area.sheet, area.from[0], area.from[1]);
    const poise_named *named = strchr(name, '[') || poise_names_get(s->host->declared, name) == 0
                                   ? NULL
                                   : poise_meaning_of(s, name);
    if (named && named->rivals)
        POISE_REFUSE("cannot set '%s': it could be %s", name, named->rivals);
    const poise_cell *start = named && named->column ? poise_cell_in(s, named->column, 0) : NULL;
    if (named && named->column && (!named->column->back || !start))
        POISE_REFUSE("cannot set '%s': it is a column; set an input that it reads, or one cell by "
                     "its address",
                     name);
    return start ? start : named ? named->cell : NULL;
}

static void take_settings(poise_spreadsheet *s)
{
    const poise_host *host = s->host;
    s->set_names = POISE_NEW(s->pool, const char *, host->setting_count);
    for (int k = 0; k < host->setting_count; k++) {
        const poise_cell *cell = cell_to_set(s, host->settings[k].name);
        if (!cell)
            continue;
        if (!s->set_values) {
            s->set_values = poise_filled(s->pool, s->book->cell_count, NAN);
            s->shipped = poise_evaluator_new(s->pool, s->book, (poise_stand_ins){s, set_value});
        }
        double *number = &s->set_values[poise_cell_number_in(s, cell)];
        if (!poise_number_parse(host->settings[k].value, number, &(poise_error){0}))
            *number = NAN;
        *poise_marks_of(s, cell) |= POISE_SET;
        s->set_names[k] = poise_name_of_cell(s, cell);
        const int leaf = poise_knob_leaf(s, cell);
        poise_leaf_at(s, leaf)->wanted = true;
    }
}

poise_spreadsheet *poise_spreadsheet_new(poise_pool *pool, poise_workbook *book,
                                         const poise_host *host)
{
    if (host)
        add_set_cells(book, host);
    poise_spreadsheet *s = POISE_NEW(pool, poise_spreadsheet, 1);
    *s = (poise_spreadsheet){pool,
                             book,
                             host,
                             poise_evaluator_new(pool, book, (poise_stand_ins){0}),
                             .marks = POISE_NEW(pool, uint8_t, book->cell_count),
                             .leaf_numbers = {pool},
                             .meaning_numbers = {pool}};
    s->shipped = s->saved;
    if (host) {
        s->e =
            poise_evaluator_new(pool, book,
                                (poise_stand_ins){s, stand_in, draw, shipped_value, poise_read_row,
                                                  poise_read_running, poise_row_place});
        mark_cells(s);
        if (host->includes)
            poise_find_blocks(s);
        take_settings(s);
    }
    // Tables have always been read from workbooks with any function in them.
    if (!host || !host->includes)
        (host ? s->e : s->saved)->as_saved = s->shipped->as_saved = s->saved->as_saved = s->saved;
    return s;
}

value poise_fault_of(poise_spreadsheet *s, const poise_cell *cell)
{
    const value v = poise_cell_value_of(s->shipped, cell);
    // Other dice might have given no error.
    return poise_is_drawn(s->shipped, cell) ? poise_caught(v) : v;
}

const char *poise_fault_words(poise_pool *pool, const poise_spreadsheet *s, value fault,
                              const char *needs)
{
    const poise_cell *cell = fault.blamed;
    const char *address = cell ? poise_address(pool, s->book, cell) : needs;
    return poise_format(pool, "%s%s%.160s%s %s %.200s", address, cell && cell->rule ? " (" : "",
                        cell && cell->rule ? poise_formula_text(pool, s->book, cell) : "",
                        cell && cell->rule ? ")" : "",
                        fault.errors[POISE_UNKNOWN] == POISE_ONE ? "has no value:" : "is",
                        strcmp(address, needs)
                            ? poise_format(pool, "%s; %.60s depends on it", fault.why, needs)
                            : fault.why);
}

bool poise_cell_is_whole(const poise_spreadsheet *s, const poise_cell *cell)
{
    for (int k = 0; k < s->book->validation_count; k++)
        if (s->book->validations[k].whole && poise_area_holds(s->book->validations[k].area, cell))
            return true;
    return false;
}

void poise_range_of_cell(poise_spreadsheet *s, const poise_cell *cell, double range[2])
{
    range[0] = -INFINITY;
    range[1] = INFINITY;
    for (int k = 0; k < 2 * s->book->validation_count; k++) {
        const poise_validation *v = &s->book->validations[k / 2];
        poise_cell end = *cell;
        end.rule = k % 2 ? v->high : v->low;
        if (!end.rule || !poise_area_holds(v->area, cell))
            continue;
        const value bound = poise_work_out(s->shipped, &end, false);
        if (!bound.why && bound.kind == POISE_ZERO)
            range[k % 2] = poise_number_at(s->shipped, bound.number);
    }
}

static bool is_stale(poise_evaluator *e, const poise_cell *cell)
{
    /// Programs differ in the last digits of a long calculation.
    const double tolerance = 1e-9;
    const value own = poise_cell_value_of(e, cell), stored = poise_stored_value(e, cell);
    if (own.errors[POISE_UNKNOWN] == POISE_ONE || poise_is_drawn(e, cell))
        return false;
    if (own.why || stored.why)
        return !own.why != !stored.why;
    const double a = poise_number_at(e, own.number), b = poise_number_at(e, stored.number);
    return own.kind > POISE_ONE || stored.kind > POISE_ONE
               ? own.kind != stored.kind
               : fabs(a - b) > tolerance * fmax(fmax(fabs(a), fabs(b)), 1e-3);
}

const poise_cell **poise_stale_cells(poise_pool *pool, poise_spreadsheet *s, int *count)
{
    const poise_cell **stale = NULL, *cell = s->book->cells, *end = cell + s->book->cell_count;
    *count = 0;
    for (; cell < end && s->saved->work < POISE_MAX_CELL_READS / 10.0 &&
           s->saved->graph->count < POISE_MAX_NODES / 4;
         cell++)
        if (cell->rule && cell->type && is_stale(s->saved, cell))
            POISE_PUSH(pool, stale, *count, cell);
    if (cell < end)
        POISE_PUSH(
            s->pool, s->notes, s->note_count,
            poise_format(s->pool,
                         "stored values are compared only up to %s, as the formulas are so many",
                         poise_address(s->pool, s->book, cell)));
    return stale;
}
