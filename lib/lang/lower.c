// Expressions to graph nodes.
#include "lang/compiler.h"

#include <ctype.h>

void poise_spend(poise_compiler *c, int work, poise_span where)
{
    c->work += work;
    if (c->work > POISE_MAX_EXPANSION)
        POISE_REJECT(where, "fn, sum and repeat expand too far here: the limit is %d terms",
                     POISE_MAX_EXPANSION);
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

int poise_lower_whole_number(poise_compiler *c, const poise_expr *e)
{
    int node = poise_lower(c, e);
    double value = c->graph->nodes[node].value;
    if (!poise_is_constant(c->graph, node))
        POISE_REJECT(e->ref.where, "an index or a count is fixed on loading, so it can use only "
                                   "numbers, loop indices and consts");
    if (!(fabs(value) <= 1e9) || value != floor(value))
        POISE_REJECT(e->ref.where, "an index or a count must be a whole number up to 1e9, not %s",
                     poise_rounded(value, 10).text);
    return (int)value;
}

int poise_lower_condition(poise_compiler *c, const poise_expr *e)
{
    const int node = poise_lower(c, e);
    return poise_is_blend(c, node) ? node : poise_as_truth(c->graph, node);
}

int poise_lower_symbol(poise_compiler *c, poise_symbol *symbol, poise_span where)
{
    if (symbol == c->being_set)
        return symbol->node;
    if (symbol->kind == POISE_STMT_CONST || symbol->kind == POISE_STMT_LET) {
        int node = poise_symbol_define(c, symbol);
        if (symbol->kind == POISE_STMT_CONST && !poise_is_constant(c->graph, node))
            POISE_REJECT(
                symbol->statement->target.where,
                "the const '%s' must be a number made only of numbers and consts; to follow "
                "a param, make it a param",
                symbol->name);
        return node;
    }
    if (symbol->input == POISE_NO_NODE)
        POISE_REJECT(where, "'%s' is a %s, but an array's size can use only consts", symbol->name,
                     poise_statement_keyword(symbol->kind));
    if (symbol->kind != POISE_STMT_PARAM)
        return c->at_start ? poise_symbol_define(c, symbol) : c->cells[symbol->input];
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
    const poise_local *local = poise_local_find(c, poise_element_name(c, ref, ref->primes));
    if (local)
        return local->node;
    if (!ref->subscript_count && !ref->primes && !poise_symbol_find(c, ref->name)) {
        int builtin = poise_lower_builtin(c, e);
        if (builtin != POISE_NO_NODE)
            return builtin;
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
    for (int i = 0; i < call->arg_count; i++)
        args[i] = poise_lower(c, call->args[i]);
    c->scope = inner;
    for (int i = 0; i < call->arg_count; i++)
        poise_local_push(c, declared->subscripts[i].name, args[i]);
    poise_enter_definition(c, function, call->ref.where);
    int node = poise_lower(c, function->statement->value);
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
    int node = poise_lower_builtin(c, e);
    if (node == POISE_NO_NODE && c->cells)
        node = poise_lower_chance(c, e);
    if (node != POISE_NO_NODE)
        return node;
    if (symbol)
        POISE_REJECT(e->ref.where, "'%s' is not a function; %s", symbol->name,
                     symbol->is_array ? "an index goes in [ ]" : "to multiply, put '*' after it");
    poise_guess guess = {.typed = e->ref.name};
    for (int i = 0; i < c->symbol_count; i++)
        if (c->symbols[i]->kind == POISE_STMT_FN)
            poise_guess_offer(&guess, c->symbols[i]->name);
    poise_offer_builtins(&guess, true);
    poise_offer_chance(&guess);
    POISE_REJECT(e->ref.where, "unknown function '%s'%s", e->ref.name,
                 poise_guess_hint(c->scratch, &guess));
}

static int lower_sum(poise_compiler *c, const poise_expr *e)
{
    int total = POISE_ZERO;
    for (poise_elements terms = poise_elements_of(c, &e->ref); poise_elements_next(c, &terms);) {
        int term = poise_lower(c, e->args[0]);
        c->graph->where = e->ref.where;
        total = POISE_BINARY(c->graph, ADD, total, term);
    }
    return total;
}

int poise_lower(poise_compiler *c, const poise_expr *e)
{
    poise_spend(c, 1, e->ref.where);
    if (++c->depth > POISE_MAX_DEPTH)
        POISE_REJECT(e->ref.where, "this expression is too deep: the limit is %d levels",
                     POISE_MAX_DEPTH);
    c->graph->where = e->ref.where;
    int node = POISE_ZERO;
    switch (e->kind) {
    case POISE_EXPR_NUMBER: node = poise_constant(c->graph, e->number); break;
    case POISE_EXPR_NAME: node = lower_name(c, e); break;
    case POISE_EXPR_CALL: node = lower_call(c, e); break;
    case POISE_EXPR_SUM: node = lower_sum(c, e); break;
    case POISE_EXPR_LIST:
        POISE_REJECT(e->ref.where, "a list can only be an array's whole value; use ( ) to group");
    }
    c->depth--;
    return node;
}
