// Expressions to graph nodes.
#include "lang/members.h"

#include <ctype.h>
#include <string.h>

void poise_spend(poise_compiler *c, int work, poise_span where)
{
    c->work += work;
    if (c->work > POISE_MAX_EXPANSION)
        POISE_REJECT(where, "fn, sum and repeat expand too far here: the limit is %d terms",
                     POISE_MAX_EXPANSION);
}

void poise_take_turn(poise_compiler *c, poise_turn_of_loop outer, int turn, int total,
                     poise_span where)
{
    /// The pace is trusted once this share of a limit has been spent.
    const double telling = 0.06;
    const double share = (outer.share > 0 ? outer.share : 1) / total;
    if (turn == 0 && outer.share == 0)
        c->turn = (poise_turn_of_loop){.nodes = c->graph->count, c->work};
    c->turn = turn < total ? (poise_turn_of_loop){outer.done + turn * share, share, c->turn.nodes,
                                                  c->turn.work}
                           : outer;
    if (turn >= total)
        return;
    poise_spend(c, 1, where);
    const double spent = fmax((double)(c->graph->count - c->turn.nodes) / POISE_MAX_NODES,
                              (double)(c->work - c->turn.work) / POISE_MAX_EXPANSION);
    if (spent > telling && c->turn.done > 0 && spent > c->turn.done + share)
        POISE_REJECT(
            where,
            "fn, sum and repeat expand too far here: the limit is %d terms, and %d operations",
            POISE_MAX_EXPANSION, POISE_MAX_NODES);
}

const char *poise_expr_text(poise_compiler *c, const poise_expr *e)
{
    poise_text *text = poise_text_new(c->pool);
    for (const char *at = e->begin; at < e->end; at++) {
        if (*at == '#' || (*at == '/' && at[1] == '/'))
            while (at < e->end && *at != '\n')
                at++;
        if (!isspace((unsigned char)*at))
            poise_put_bytes(text, at, 1);
        else if (text->length && text->data[text->length - 1] != ' ')
            poise_put(text, " ");
    }
    return text->data;
}

static int whole_number_of(poise_compiler *c, int node, const poise_expr *e)
{
    node = poise_plain_node(c, node);
    double value = c->graph->nodes[node].value;
    if (!poise_is_constant(c->graph, node))
        POISE_REJECT(e->ref.where, "an index or a count is fixed on loading, so it can use only "
                                   "numbers, loop indices and consts");
    if (!(fabs(value) <= 1e9) || value != floor(value))
        POISE_REJECT(e->ref.where, "an index or a count must be a whole number up to 1e9, not %s",
                     poise_rounded(value, 10).text);
    return (int)value;
}

int poise_lower_whole_number(poise_compiler *c, const poise_expr *e)
{
    const bool fixing = c->fixing;
    c->fixing = true;
    const int node = poise_lower(c, e);
    c->fixing = fixing;
    return whole_number_of(c, node, e);
}

int poise_element_in(const poise_compiler *c, const poise_expr *e)
{
    const poise_reference *ref = &e->ref;
    return e->kind == POISE_EXPR_NAME && !ref->subscript_count && !ref->primes &&
                   !strchr(ref->name, '.') && !poise_local_find(c, ref->name)
               ? poise_find_element(c->program, ref->name)
               : 0;
}

/// Whether a name that is both an element and a symbol means the element there.
static bool takes_elements(poise_compiler *c, const poise_reference *ref, int which,
                           const poise_symbol *rival)
{
    const poise_sheet *sheet = poise_sheet_named(c->program, ref->name);
    poise_symbol *array = poise_symbol_find(c, ref->name);
    if (sheet)
        return poise_set_place(which ? &sheet->columns : &sheet->rows,
                               poise_find_element(c->program, rival->name)) >= 0;
    if (!array || !array->is_array || array->busy)
        return rival->kind != POISE_STMT_CONST;
    poise_lay_out(c, array);
    return array->named[which];
}

int poise_lower_index(poise_compiler *c, const poise_reference *ref, int which)
{
    const poise_subscript *s = &ref->subscripts[which];
    const poise_local *loop = s->name ? poise_local_find(c, s->name) : NULL;
    if (loop)
        return loop->node;
    const int element = poise_element_in(c, s->from);
    const poise_symbol *rival = element ? poise_symbol_find(c, s->from->ref.name) : NULL;
    if (element && (!rival || takes_elements(c, ref, which, rival)))
        return poise_constant(c->graph, element);
    // A cell that is a whole index names a row, and is nothing to tune.
    const bool fixing = c->fixing;
    c->fixing |=
        s->from->kind == POISE_EXPR_NAME && poise_sheet_named(c->program, s->from->ref.name);
    const int node = poise_lower_any(c, s->from);
    c->fixing = fixing;
    return node;
}

int poise_fixed_index(poise_compiler *c, const poise_reference *ref, int which)
{
    const bool fixing = c->fixing;
    c->fixing = true;
    const int node = poise_lower_index(c, ref, which);
    c->fixing = fixing;
    return c->model->crowd && node == c->member_index
               ? POISE_EVERY_MEMBER
               : whole_number_of(c, node, ref->subscripts[which].from);
}

int poise_lower_condition(poise_compiler *c, const poise_expr *e)
{
    const int node = poise_lower(c, e);
    return poise_is_blend(c, node) ? node : poise_as_truth(c->graph, node);
}

int poise_element_place(poise_compiler *c, int node)
{
    return POISE_BINARY(c->graph, SUB, poise_constant(c->graph, POISE_FIRST_ELEMENT + 1), node);
}

int poise_lower_into(poise_compiler *c, const poise_symbol *var, const poise_expr *e)
{
    if (!var || !var->holds_element)
        return poise_lower(c, e);
    const int chances = c->chances, node = poise_lower_any(c, e);
    if (!c->element)
        POISE_REJECT(e->ref.where,
                     "'%s' starts as an element of a set, and can only be given another",
                     var->statement->target.name);
    c->model->no_mean = c->chances > chances ? e->ref.where : c->model->no_mean;
    return poise_element_place(c, node);
}

int poise_lower_symbol(poise_compiler *c, poise_symbol *symbol, poise_span where)
{
    c->element = symbol->element;
    if (symbol == c->being_set)
        return symbol->node;
    if (symbol->members.place)
        poise_note_member_symbol(c, symbol, where);
    if (symbol->kind == POISE_STMT_CONST || symbol->kind == POISE_STMT_LET ||
        (symbol->kind == POISE_STMT_PARAM && symbol->members.place)) {
        int node = poise_symbol_define(c, symbol);
        if (symbol->kind == POISE_STMT_CONST && !symbol->members.place &&
            !poise_is_constant(c->graph, poise_plain_node(c, node)))
            POISE_REJECT(
                symbol->statement->target.where,
                "the const '%s' must be a number made only of numbers and consts; to follow "
                "a param, make it a param",
                symbol->name);
        c->element = symbol->element;
        return node;
    }
    if (symbol->input == POISE_NO_NODE && symbol->sheet)
        return poise_placeholder(c);
    if (symbol->input == POISE_NO_NODE)
        POISE_REJECT(where, "'%s' is a %s, but an array's size can use only consts", symbol->name,
                     poise_statement_keyword(symbol->kind));
    if (symbol->kind != POISE_STMT_PARAM) {
        const int node = !c->at_start   ? c->cells[symbol->input]
                         : c->has_types ? poise_convert(c, poise_symbol_define(c, symbol),
                                                        poise_declared_type(c, symbol))
                                        : poise_symbol_define(c, symbol);
        return (c->element = symbol->holds_element) ? poise_element_place(c, node) : node;
    }
    poise_symbol_define(c, symbol);
    return poise_input(c->graph, symbol->input);
}

static int lower_name(poise_compiler *c, const poise_expr *e)
{
    const poise_reference *ref = &e->ref;
    for (int i = 0; i < ref->subscript_count; i++)
        if (ref->subscripts[i].name)
            POISE_REJECT(ref->where, "one element is needed here; for several, use sum(...)");
    poise_choice choice;
    if (ref->subscript_count && poise_choose_elements(c, ref, &choice))
        return poise_read_chosen(c, &choice, ref->where);
    const int bulk = ref->subscript_count ? poise_lower_bulk_cell(c, ref) : POISE_NO_NODE;
    if (bulk != POISE_NO_NODE)
        return bulk;
    const poise_local *local = strchr(ref->name, '.')
                                   ? NULL
                                   : poise_local_find(c, poise_element_name(c, ref, ref->primes));
    c->element = local && local->element;
    if (local && c->members)
        poise_note_member_local(c, local, ref->where);
    if (local)
        return local->node;
    // In a setting of a whole array, its bare name is the element that is being set.
    if (c->being_set && !ref->subscript_count && poise_is_array_of(ref->name, c->being_set))
        return c->being_set->node;
    if (!ref->subscript_count && !ref->primes && !poise_symbol_find(c, ref->name)) {
        int builtin = poise_lower_workbook_name(c, ref);
        builtin = builtin == POISE_NO_NODE ? poise_lower_builtin(c, e) : builtin;
        if (builtin != POISE_NO_NODE)
            return builtin;
        const int element = poise_element_in(c, e);
        c->element = element != 0;
        if (element)
            return poise_constant(c->graph, element);
    }
    return poise_lower_symbol(c, poise_symbol_resolve(c, ref, ref->primes), ref->where);
}

static int lower_function(poise_compiler *c, poise_symbol *function, const poise_expr *call)
{
    const poise_reference *declared = &function->statement->target;
    if (call->arg_count != declared->subscript_count)
        POISE_REJECT(call->ref.where, "%s takes %d value%s, not %d", function->name,
                     declared->subscript_count, declared->subscript_count == 1 ? "" : "s",
                     call->arg_count);
    int outer = c->scope, inner = ++c->scope_count, locals = c->local_count;
    POISE_SCRATCH(scratch);
    int *args = POISE_NEW(scratch, int, call->arg_count);
    bool *elements = POISE_NEW(scratch, bool, call->arg_count);
    for (int i = 0; i < call->arg_count; i++) {
        args[i] = poise_lower_any(c, call->args[i]);
        elements[i] = c->element;
    }
    c->scope = inner;
    for (int i = 0; i < call->arg_count; i++)
        poise_local_push(c, declared->subscripts[i].name, args[i], elements[i]);
    poise_enter_definition(c, function, call->ref.where);
    int node = poise_lower_any(c, function->statement->value);
    poise_leave_definition(c, function);
    poise_locals_pop_to(c, locals);
    c->scope = outer;
    return node;
}

static int lower_call(poise_compiler *c, const poise_expr *e)
{
    poise_symbol *symbol = poise_symbol_find(c, e->ref.name);
    if (symbol && symbol->kind == POISE_STMT_FN)
        return lower_function(c, symbol, e);
    if (symbol && symbol->kind == POISE_STMT_CURVE)
        return poise_lower_curve(c, symbol, e);
    int node = poise_lower_builtin(c, e);
    if (node == POISE_NO_NODE && c->cells)
        node = poise_lower_chance(c, e);
    if (node == POISE_NO_NODE && c->cells)
        node = poise_lower_lag(c, e);
    if (node == POISE_NO_NODE)
        node = poise_lower_cell_call(c, e);
    if (node == POISE_NO_NODE)
        node = poise_lower_cast(c, e);
    if (node != POISE_NO_NODE)
        return node;
    if (symbol)
        POISE_REJECT(e->ref.where, "'%s' is not a function; %s", symbol->name,
                     symbol->is_array ? "an index goes in [ ]" : "to multiply, put '*' after it");
    poise_guess guess = {.typed = e->ref.name};
    for (int i = 0; i < c->symbol_count; i++)
        if (c->symbols[i]->kind >= POISE_STMT_CURVE)
            poise_guess_offer(&guess, c->symbols[i]->name);
    poise_offer_builtins(&guess, true);
    poise_offer_chance(&guess);
    poise_guess_offer(&guess, "delay");
    poise_guess_offer(&guess, "smooth");
    POISE_REJECT(e->ref.where, "unknown function '%s'%s", e->ref.name,
                 poise_guess_hint(c->scratch, &guess));
}

static int lower_text(poise_compiler *c, const poise_expr *e)
{
    const int element = poise_find_element(c->program, e->ref.name);
    if (!element)
        POISE_REJECT(e->ref.where,
                     "expected a number or a name; text stands only for a row or an element, and "
                     "none is called '%.60s'",
                     e->ref.name);
    c->element = true;
    return poise_constant(c->graph, element);
}

int poise_lower_any(poise_compiler *c, const poise_expr *e)
{
    poise_spend(c, 1, e->ref.where);
    if (++c->depth > POISE_MAX_DEPTH)
        POISE_REJECT(e->ref.where, "this expression is too deep: the limit is %d levels",
                     POISE_MAX_DEPTH);
    c->graph->where = e->ref.where;
    c->element = false;
    int node = POISE_ZERO;
    switch (e->kind) {
    case POISE_EXPR_NUMBER: node = poise_lower_number(c, e); break;
    case POISE_EXPR_NAME: node = lower_name(c, e); break;
    case POISE_EXPR_CALL: node = lower_call(c, e); break;
    case POISE_EXPR_AGGREGATE: node = poise_lower_aggregate(c, e); break;
    case POISE_EXPR_TEXT: node = lower_text(c, e); break;
    case POISE_EXPR_LIST:
        POISE_REJECT(e->ref.where, "a list can only be an array's whole value; use ( ) to group");
    }
    c->depth--;
    return node;
}

int poise_lower(poise_compiler *c, const poise_expr *e)
{
    const int node = poise_lower_any(c, e);
    if (!c->element)
        return node;
    if (e->kind == POISE_EXPR_NAME && poise_sheet_named(c->program, e->ref.name) &&
        poise_is_constant(c->graph, node)) {
        const poise_symbol *cell = poise_cell_resolve(c, &e->ref);
        poise_sheet_number(c->program, cell->sheet, cell->ordinal, cell->column, cell->name);
    }
    POISE_REJECT(e->ref.where,
                 "'%s' is an element of a set or a table, not a number; it can be an index, or be "
                 "compared with == or !=",
                 poise_expr_text(c, e));
}
