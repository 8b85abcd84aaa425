// A workbook's cells in a model. Their nodes are copied from the workbook's graph as they are
// needed.
#include "base/dates.h"
#include "lang/compiler.h"
#include "sheet/spreadsheet.h"

#include <stdlib.h>
#include <string.h>

/// For each node of a workbook's graph, its copy plus one.
struct poise_copies {
    struct copy {
        int node;
        bool moves;
    } * items;
    int count;
};

typedef struct copier {
    poise_compiler *c;
    int file;
    poise_spreadsheet *s;
    bool has_draws, has_measures;
} copier;

static poise_spreadsheet *spreadsheet_of(const poise_compiler *c, int file)
{
    return c->program && file < c->program->files.count ? c->program->spreadsheets[file] : NULL;
}

/// A cell of a table is in the model's unit of time, where the sheet has days.
static double per_stored(const poise_sheet *sheet, const poise_cell *cell)
{
    return cell->format == POISE_DURATION ? POISE_DAY / sheet->table->seconds_in_unit : 1;
}

static int lower_table_leaf(const copier *k, const poise_cell *cell)
{
    poise_compiler *c = k->c;
    for (int i = 0, row, column; i < c->program->sheet_count; i++) {
        poise_sheet *sheet = c->program->sheets[i];
        if (sheet->file == k->file && poise_find_in_sheet(sheet, cell, &row, &column))
            return POISE_BINARY(
                c->graph, DIV,
                poise_lower_symbol(c, poise_use_cell(c, sheet, row, column), c->graph->where),
                poise_constant(c->graph, per_stored(sheet, cell)));
    }
    POISE_REFUSE("%s is in no table", poise_address(c->scratch, k->s->book, cell));
}

static struct copy lower_leaf(copier *k, poise_leaf *leaf)
{
    poise_compiler *c = k->c;
    const enum poise_leaf_kind kind = leaf->kind;
    if (kind == POISE_TABLE_LEAF)
        return (struct copy){lower_table_leaf(k, leaf->cell) + 1};
    leaf->wanted = true;
    const char *text = poise_leaf_text(k->s, leaf);
    poise_symbol *symbol = poise_symbol_find(c, text);
    k->has_draws |= kind == POISE_START_DRAW;
    k->has_measures |= kind == POISE_IN_ROW;
    const int node = kind == POISE_IN_ROW
                         ? poise_lower(c, poise_parse_lone_expression(c->scratch, text))
                     : symbol ? poise_lower_symbol(c, symbol, c->graph->where)
                              : poise_placeholder(c);
    // Inside its own setting, a name means something else.
    return (struct copy){node + 1, kind != POISE_KNOB_LEAF || (symbol && symbol == c->being_set)};
}

/// Without recursion, as a long column is a deep graph. What moves is copied afresh each time.
static struct copy copy_in(copier *k, int root)
{
    POISE_SCRATCH(scratch);
    poise_compiler *c = k->c;
    c->copies =
        c->copies ? c->copies : POISE_NEW(c->scratch, struct poise_copies, c->program->files.count);
    struct poise_copies *copies = &c->copies[k->file];
    const poise_span where = c->graph->where;
    int *stack = NULL, *moving = NULL, depth = 0, moving_count = 0;
    if (copies->count <= root)
        poise_graph_expect(c->graph, root - copies->count);
    while (copies->count <= root)
        POISE_PUSH(c->scratch, copies->items, copies->count, (struct copy){0});
    POISE_PUSH(scratch, stack, depth, root);
    while (depth) {
        const int at = stack[depth - 1], before = depth;
        const poise_node node = k->s->e->graph->nodes[at];
        struct copy own = copies->items[at];
        int x[3] = {0};
        for (int i = 0; i < poise_op_operands(node.op) && !own.node; i++) {
            x[i] = copies->items[node.operand[i]].node - 1;
            own.moves |= copies->items[node.operand[i]].moves;
            if (x[i] < 0)
                POISE_PUSH(scratch, stack, depth, node.operand[i]);
        }
        if (depth > before || (depth--, own.node))
            continue;
        c->graph->where = where;
        if (node.op == POISE_OP_INPUT)
            own = lower_leaf(k, poise_leaf_at(k->s, at));
        else
            own.node = 1 + (node.op == POISE_OP_CONST
                                ? poise_constant(c->graph, node.value)
                                : poise_node_make(c->graph, node.op, x[0], x[1], x[2]));
        copies->items[at] = own;
        if (own.moves)
            POISE_PUSH(scratch, moving, moving_count, at);
    }
    const struct copy result = copies->items[root];
    while (moving_count)
        copies->items[moving[--moving_count]] = (struct copy){0};
    c->graph->where = where;
    c->element = false;
    return (struct copy){result.node - 1, result.moves};
}

/// Where the cell would show an error or words, so does the model.
static int lower_value(poise_compiler *c, int file, const poise_cell *cell, value v)
{
    copier k = {c, file, spreadsheet_of(c, file)};
    poise_evaluator *e = k.s->e;
    const int fails = poise_either(e, poise_fails(e, v, POISE_BAD_NUMBER, POISE_UNKNOWN),
                                   poise_kind_in(e, v, POISE_KIND_WORDS, POISE_KIND_LAST));
    c->graph->where = poise_in_file(poise_span_of_cell(cell), file);
    const struct copy number = copy_in(&k, v.number), fault = copy_in(&k, fails);
    const int node =
        fault.moves || fault.node == POISE_ZERO
            ? POISE_CHOOSE(c->graph, fault.node, poise_no_value(c->graph), number.node)
            : POISE_BINARY(c->graph, ADD, number.node,
                           poise_require(c, POISE_UNARY(c->graph, NOT, fault.node), POISE_RULE_CELL,
                                         POISE_ZERO, poise_address(c->pool, k.s->book, cell)));
    if (!k.has_draws || !c->of_whole_run)
        return node;
    if (k.has_measures)
        POISE_REJECT(c->graph->where,
                     "this cell mixes dice of its own with those of a loop that the goals measure; "
                     "give it a goal without the loop's columns");
    return poise_measure_node(
        c,
        (poise_measure){POISE_MEASURE_FINAL, node,
                        .text = poise_format(c->pool, "cell(\"%s\")",
                                             poise_address(c->scratch, k.s->book, cell))},
        c->graph->where);
}

static int lower_cell(poise_compiler *c, int file, const poise_cell *cell, poise_span where)
{
    poise_spreadsheet *s = spreadsheet_of(c, file);
    if (!cell)
        return POISE_ZERO;
    const char *address = poise_address(c->scratch, s->book, cell);
    const value shipped = poise_fault_of(s, cell), v = poise_cell_value_of(s->e, cell),
                fault = shipped.why || v.errors[POISE_UNKNOWN] != POISE_ONE ? shipped : v;
    if (fault.why)
        POISE_REJECT(poise_in_file(poise_span_of_cell(fault.blamed), file), "%s",
                     poise_fault_words(c->scratch, s, fault, address));
    if (poise_number_at(s->shipped, shipped.kind) >= POISE_KIND_WORDS &&
        !poise_is_drawn(s->shipped, cell))
        POISE_REJECT(where, "%s is the text '%.60s', and no number", address,
                     poise_text_of(s->shipped, shipped));
    return lower_value(c, file, cell, v);
}

int poise_lower_cell_call(poise_compiler *c, const poise_expr *e)
{
    if (strcmp(e->ref.name, "cell") != 0)
        return POISE_NO_NODE;
    if (e->arg_count != 1 || e->args[0]->kind != POISE_EXPR_TEXT)
        POISE_REJECT(e->ref.where,
                     "cell takes an address in double quotes, as in cell(\"Inputs!B2\")");
    const char *text = e->args[0]->ref.name;
    const int own = poise_file_of(e->ref.where);
    poise_spreadsheet *s = spreadsheet_of(c, own);
    // The workbook's own text has left a part of its graph to be copied.
    if (s && *text == '#' && e->ref.where.line &&
        strstr(c->program->files.items[own].translation->code, text)) {
        const long node = strtol(text + 1, NULL, 10);
        if (node > 0 && node < s->e->graph->count)
            return copy_in(&(copier){c, own, s}, (int)node).node;
    }
    poise_area area = {0}, other;
    poise_text *sheets = poise_text_new(c->scratch);
    int found = s && poise_read_address(s->book, text, &area) ? own : -1;
    for (int file = 0; c->program && file < c->program->files.count && (found != own || !s);
         file++) {
        const poise_workbook *book = spreadsheet_of(c, file) ? spreadsheet_of(c, file)->book : NULL;
        for (int k = 0; book && k < book->sheet_count; k++)
            poise_putf(sheets, "%s%s", sheets->length ? ", " : "", book->sheets[k].name);
        if (!book || !poise_read_address(book, text, &other))
            continue;
        if (found >= 0)
            POISE_REJECT(e->ref.where, "two of the model's workbooks have a cell %.80s", text);
        found = file;
        area = other;
    }
    if (found < 0)
        POISE_REJECT(e->ref.where,
                     sheets->length ? "'%.80s' is no cell; write its sheet, '!' and its place, as "
                                      "in Inputs!B2. The sheets are %.200s"
                                    : "the model reads no workbook, so it has no cell '%.80s'%s",
                     text, sheets->data);
    return lower_cell(
        c, found,
        poise_cell_at(spreadsheet_of(c, found)->book, area.sheet, area.from[0], area.from[1]),
        e->ref.where);
}

/// Where only tables are read from a workbook, a name needs its sheet's in front.
static const poise_named *meaning_of(poise_compiler *c, const poise_reference *ref, int *file)
{
    for (*file = 0; c->program && *file < c->program->files.count; ++*file) {
        poise_spreadsheet *s = spreadsheet_of(c, *file);
        const poise_named *named = s && (s->host->includes || strchr(ref->name, '.'))
                                       ? poise_meaning_of(s, ref->name)
                                       : NULL;
        if (named && named->rivals)
            POISE_REJECT(ref->where, "'%s' could be %s", ref->name, named->rivals);
        if (named)
            return named;
    }
    return NULL;
}

int poise_lower_workbook_name(poise_compiler *c, const poise_reference *ref)
{
    int file;
    const poise_named *named = meaning_of(c, ref, &file);
    if (!named || named->cell)
        return named ? lower_cell(c, file, named->cell, ref->where) : POISE_NO_NODE;
    poise_symbol *symbol = poise_symbol_find(c, named->column->name);
    if (!symbol)
        POISE_REJECT(ref->where, "the column '%s' holds no numbers", ref->name);
    return poise_lower_symbol(c, symbol, ref->where);
}

poise_symbol *poise_workbook_knob(poise_compiler *c, const poise_reference *ref, bool *coming)
{
    int file;
    const poise_named *named = meaning_of(c, ref, &file);
    poise_spreadsheet *s = spreadsheet_of(c, file);
    if (!named || !named->cell || !poise_is_knob(s, named->cell))
        return NULL;
    const int node = poise_knob_leaf(s, named->cell);
    poise_leaf *leaf = poise_leaf_at(s, node);
    leaf->wanted = true;
    c->missing += *coming = !leaf->declared;
    return poise_symbol_find(c, poise_leaf_text(s, leaf));
}

void poise_offer_workbook_names(const poise_compiler *c, poise_guess *guess)
{
    for (int file = 0; c->program && file < c->program->files.count; file++) {
        const poise_spreadsheet *s = spreadsheet_of(c, file);
        for (int k = 0; s && s->names && k < s->book->cell_count; k++)
            if (s->names[k])
                poise_guess_offer(guess, s->names[k]);
    }
}

bool poise_follows_workbook(const poise_compiler *c, const poise_sheet *sheet, int row, int column)
{
    poise_spreadsheet *s = spreadsheet_of(c, sheet->file);
    const poise_cell *cell = poise_cell_of_sheet(c->program, sheet, row, column);
    return cell && (s->host->includes ||
                    (cell->rule && (poise_fault_of(s, cell), poise_is_drawn(s->shipped, cell))));
}

bool poise_is_live(const poise_compiler *c, const poise_sheet *sheet, int row, int column)
{
    const poise_spreadsheet *s = spreadsheet_of(c, sheet->file);
    const poise_cell *cell = poise_cell_of_sheet(c->program, sheet, row, column);
    return cell &&
           (cell->rule || s->host->includes || *poise_marks_of(s, cell) & (POISE_READ | POISE_SET));
}

bool poise_is_read_formula(const poise_compiler *c, const poise_sheet *sheet, int row, int column)
{
    const poise_cell *cell = poise_cell_of_sheet(c->program, sheet, row, column);
    return cell && cell->rule && *poise_marks_of(spreadsheet_of(c, sheet->file), cell) & POISE_READ;
}

void poise_note_table_param(poise_compiler *c, const poise_symbol *symbol)
{
    poise_spreadsheet *s = spreadsheet_of(c, symbol->sheet->file);
    const poise_cell *cell =
        poise_cell_of_sheet(c->program, symbol->sheet, symbol->ordinal, symbol->column);
    int row, column;
    if (cell && symbol->kind == POISE_STMT_PARAM && !poise_is_typed(cell, POISE_TEXT_CELL) &&
        poise_find_in_sheet(symbol->sheet, cell, &row, &column))
        poise_make_table_param(s, cell);
}

int poise_live_cell(poise_compiler *c, const poise_symbol *symbol)
{
    const poise_sheet *sheet = symbol->sheet;
    poise_spreadsheet *s = spreadsheet_of(c, sheet->file);
    const poise_cell *cell =
        poise_cell_of_sheet(c->program, sheet, symbol->ordinal, symbol->column);
    if (!cell || poise_is_typed(cell, POISE_TEXT_CELL) ||
        (!cell->rule && !s->host->includes && !(*poise_marks_of(s, cell) & POISE_SET)))
        return POISE_NO_NODE;
    // Its own formula, since for other formulas this very param stands in for it.
    const bool own = cell->rule && (*poise_marks_of(s, cell) & (POISE_TABLE_PARAM | POISE_SET)) ==
                                       POISE_TABLE_PARAM;
    const value v = own ? poise_work_out(s->e, cell, false) : poise_cell_value_of(s->e, cell);
    return POISE_BINARY(c->graph, MUL, lower_value(c, sheet->file, cell, v),
                        poise_constant(c->graph, per_stored(sheet, cell)));
}

void poise_hold_fixed_cells(poise_compiler *c)
{
    const double rounding = 1e-9;
    for (int i = 0; i < c->symbol_count; i++) {
        const poise_symbol *symbol = c->symbols[i];
        const int live = symbol->sheet && symbol->kind == POISE_STMT_CONST && symbol->column >= 0 &&
                                 !symbol->element && !symbol->is_set &&
                                 symbol->node != POISE_NO_NODE
                             ? poise_live_cell(c, symbol)
                             : POISE_NO_NODE;
        if (live != POISE_NO_NODE)
            poise_require(
                c,
                POISE_BINARY(
                    c->graph, LE,
                    POISE_UNARY(c->graph, ABS, POISE_BINARY(c->graph, SUB, live, symbol->node)),
                    poise_constant(c->graph, rounding * fabs(c->graph->nodes[symbol->node].value))),
                POISE_RULE_FIXED_CELL, live, symbol->name);
    }
}

static bool is_hidden_total(const poise_spreadsheet *s, const char *name)
{
    for (int b = 0; b < s->block_count; b++) {
        for (int k = 0; k < s->blocks[b]->count; k++) {
            const poise_column *c = s->blocks[b]->columns[k];
            if (c->tallied && c->tracks->needed && strcmp(c->tracks->name, name) == 0)
                return !c->tracks->shown;
        }
    }
    return false;
}

void poise_place_variable(poise_compiler *c, const poise_symbol *symbol, poise_variable *variable)
{
    const int file = symbol->sheet ? symbol->sheet->file : poise_file_of(variable->where);
    poise_spreadsheet *s = spreadsheet_of(c, file);
    const poise_named *named =
        s && !symbol->sheet && poise_names_get(s->host->declared, symbol->name) > 0
            ? poise_meaning_of(s, symbol->name)
            : NULL;
    const poise_cell *cell = named           ? named->cell
                             : symbol->sheet ? poise_cell_of_sheet(c->program, symbol->sheet,
                                                                   symbol->ordinal, symbol->column)
                                             : NULL;
    variable->is_column = named && named->column;
    variable->is_hidden_total =
        s && symbol->kind == POISE_STMT_STATE && is_hidden_total(s, symbol->name);
    if (!cell || !s)
        return;
    variable->is_cell = true;
    variable->shipped.whole |=
        poise_cell_is_whole(s, cell) && fmod(c->graph->nodes[variable->value].value, 1) == 0;
    variable->address = poise_address(c->pool, s->book, cell);
    variable->file = file;
    variable->per_stored = symbol->sheet ? per_stored(symbol->sheet, cell) : 1;
}
