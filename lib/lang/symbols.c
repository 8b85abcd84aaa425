// Names: what is declared, what is local, and the elements of arrays.
#include "lang/members.h"

#include <string.h>

poise_symbol *poise_symbol_find(const poise_compiler *c, const char *name)
{
    int index = poise_names_get(&c->symbol_names, name);
    return index < 0 ? NULL : c->symbols[index];
}

const char *poise_line_of(const poise_compiler *c, poise_span where)
{
    return poise_line_words(c->scratch, &c->model->files, where);
}

poise_symbol *poise_symbol_add(poise_compiler *c, const char *name, poise_symbol symbol)
{
    const poise_symbol *first = poise_symbol_find(c, name);
    poise_span where = symbol.statement ? symbol.statement->target.where : POISE_NOWHERE;
    if (first)
        POISE_REJECT(where, "'%s' is already declared, on %s", name,
                     poise_line_of(c, first->statement->where));
    if (c->symbol_count >= POISE_MAX_ELEMENTS)
        POISE_REJECT(where, "too many names and array elements: the limit is %d",
                     POISE_MAX_ELEMENTS);
    symbol.name = poise_format(c->pool, "%s", name);
    symbol.node = symbol.input = POISE_NO_NODE;
    poise_names_set(&c->symbol_names, name, c->symbol_count);
    POISE_PUSH(c->scratch, c->symbols, c->symbol_count, POISE_CLONE(c->scratch, &symbol, 1));
    return c->symbols[c->symbol_count - 1];
}

void poise_local_push(poise_compiler *c, const char *name, int node, bool element)
{
    poise_local local = {name,  node,   c->scope, poise_names_get(&c->local_names, name),
                         false, element};
    poise_names_set(&c->local_names, name, c->local_count);
    POISE_PUSH(c->scratch, c->locals, c->local_count, local);
}

void poise_locals_pop_to(poise_compiler *c, int count)
{
    while (c->local_count > count) {
        const poise_local *local = &c->locals[--c->local_count];
        poise_names_set(&c->local_names, local->name, local->hides);
    }
}

poise_local *poise_local_find(const poise_compiler *c, const char *name)
{
    int index = poise_names_get(&c->local_names, name);
    return index >= 0 && c->locals[index].scope == c->scope ? &c->locals[index] : NULL;
}

static const poise_set *set_of(poise_compiler *c, const poise_reference *ref)
{
    const poise_set *set = poise_set_named(c->program, ref->name);
    poise_guess guess = {.typed = ref->name};
    for (int i = 0; i < c->symbol_count && !set; i++)
        if (poise_set_named(c->program, c->symbols[i]->name))
            poise_guess_offer(&guess, c->symbols[i]->name);
    if (!set)
        POISE_REJECT(ref->where, "'%s' is no set or table%s", ref->name,
                     guess.best ? poise_guess_hint(c->scratch, &guess)
                                : "; a range of numbers is written 1..n");
    return set;
}

static poise_elements elements_of(poise_compiler *c, const poise_reference *ref,
                                  const poise_expr *body)
{
    poise_elements e = {
        .ordinal = -1, .local_count = c->local_count, ref, c->turn, .held_flag = POISE_NO_NODE};
    double total = 1;
    for (int i = 0; i < ref->subscript_count; i++) {
        const poise_subscript *s = &ref->subscripts[i];
        if (s->to) {
            e.from[i] = poise_lower_whole_number(c, s->from);
            e.to[i] = poise_lower_whole_number(c, s->to);
            if (!e.members.place && poise_covers_members(c, ref, i, body, e.from[i], e.to[i])) {
                e.members = (poise_members){i + 1, e.from[i], e.to[i]};
                e.from[i] = e.to[i] = POISE_EVERY_MEMBER;
            }
        } else if (s->name) {
            e.sets[i] = set_of(c, &s->from->ref);
            e.to[i] = e.sets[i]->count - 1;
        } else {
            e.from[i] = e.to[i] = poise_fixed_index(c, ref, i);
        }
        total *= fmax(0, (double)e.to[i] - e.from[i] + 1);
    }
    if (total > POISE_MAX_ELEMENTS)
        POISE_REJECT(ref->where, "%.0f elements are too many: the limit is %d", total,
                     POISE_MAX_ELEMENTS);
    e.total = (int)total;
    return e;
}

poise_elements poise_elements_of(poise_compiler *c, const poise_reference *ref)
{
    return elements_of(c, ref, NULL);
}

poise_elements poise_elements_in(poise_compiler *c, const poise_expr *e)
{
    return elements_of(c, &e->ref, e->args[0]);
}

static void bind_indices(poise_compiler *c, const poise_reference *ref, const int *index)
{
    for (int i = 0; i < ref->subscript_count; i++) {
        if (!ref->subscripts[i].name)
            continue;
        poise_local_push(c, ref->subscripts[i].name,
                         index[i] == POISE_EVERY_MEMBER ? c->member_index
                                                        : poise_constant(c->graph, index[i]),
                         !ref->subscripts[i].to && poise_is_element(index[i]));
        c->locals[c->local_count - 1].loop = true;
    }
}

static bool next_element(poise_compiler *c, poise_elements *e)
{
    poise_locals_pop_to(c, e->local_count);
    poise_take_turn(c, e->outer, ++e->ordinal, e->total, e->ref->where);
    if (e->ordinal >= e->total)
        return false;
    for (int i = e->ref->subscript_count - 1, rest = e->ordinal; i >= 0; i--) {
        int size = e->to[i] - e->from[i] + 1;
        e->index[i] = e->sets[i] ? e->sets[i]->indices[rest % size] : e->from[i] + rest % size;
        rest /= size;
    }
    bind_indices(c, e->ref, e->index);
    return true;
}

/// An element that is left out breaks no rule, and stops no run.
static void release_flag(poise_compiler *c, poise_elements *e)
{
    int *flag = &c->cells[poise_stop_input(c->model)];
    int own = POISE_CHOOSE(c->graph, e->kept, *flag, POISE_ZERO);
    own = e->members.place ? poise_tally(c, POISE_TALLY_MOST, own, POISE_ZERO) : own;
    // Outside a block, the NaN is in the reading itself.
    *flag = *flag == POISE_ZERO || (e->members.place && !c->in_block)
                ? e->held_flag
                : POISE_BINARY(c->graph, MAX, e->held_flag, own);
    e->held_flag = POISE_NO_NODE;
}

static void hold_flag(poise_compiler *c, poise_elements *e)
{
    e->held_flag = c->cells[poise_stop_input(c->model)];
    c->cells[poise_stop_input(c->model)] = POISE_ZERO;
}

static void begin_members(poise_compiler *c, poise_elements *e)
{
    if (c->in_action || (c->members && !c->members->single && !e->tallies))
        poise_refuse_crowd(e->ref->where, c->in_action ? "an action cannot read or change them"
                                                       : "one loop over them cannot hold another");
    poise_enter_members(c, (poise_member_loop){e->members.from, e->members.to, e->tallies});
}

bool poise_elements_next(poise_compiler *c, poise_elements *e)
{
    if (e->members.place && e->ordinal < 0)
        begin_members(c, e);
    if (e->held_flag != POISE_NO_NODE)
        release_flag(c, e);
    while (next_element(c, e)) {
        e->kept = e->members.place ? c->members->inside : POISE_ONE;
        if (e->members.place && c->cells)
            hold_flag(c, e);
        for (int i = 0; i < e->ref->subscript_count; i++) {
            const poise_expr *condition = e->ref->subscripts[i].condition;
            if (!condition)
                continue;
            const bool fixing = c->fixing;
            c->fixing |= !e->masks;
            const int drawn = c->chances,
                      holds = poise_plain_node(c, poise_lower_condition(c, condition));
            c->fixing = fixing;
            if (!e->masks && (!poise_is_constant(c->graph, holds) || c->chances > drawn))
                POISE_REJECT(condition->ref.where,
                             "this 'where' is fixed on loading, so it can use only numbers, loop "
                             "indices and consts");
            e->kept = POISE_BINARY(c->graph, AND, e->kept, holds);
        }
        const bool fixed = poise_is_constant(c->graph, e->kept);
        if (!fixed && !e->members.place && c->cells && !c->listing)
            hold_flag(c, e);
        if (!fixed || e->members.place || c->graph->nodes[e->kept].value != 0)
            return true;
    }
    if (e->members.place) {
        c->graph->where = e->ref->where;
        poise_leave_members(c);
    }
    return false;
}

const poise_expr *poise_list_item(const poise_expr *e, int ordinal, int total)
{
    if (e->kind != POISE_EXPR_LIST)
        return e;
    // Rows of a table, or one flat list.
    bool nested = e->arg_count && e->args[0]->kind == POISE_EXPR_LIST && total % e->arg_count == 0;
    if (!e->arg_count || (!nested && e->arg_count != total))
        POISE_REJECT(e->ref.where, "this list has %d values, for %d element%s", e->arg_count, total,
                     total == 1 ? "" : "s");
    int each = total / e->arg_count;
    return poise_list_item(e->args[ordinal / each], ordinal % each, each);
}

const char *poise_element_name(poise_compiler *c, const poise_reference *ref, int primes)
{
    if (!ref->subscript_count && !primes)
        return ref->name;
    int index[POISE_MAX_INDICES];
    for (int i = 0; i < ref->subscript_count; i++)
        index[i] = poise_fixed_index(c, ref, i);
    poise_text_clear(c->name);
    poise_put(c->name, ref->name);
    for (int i = 0; i < ref->subscript_count; i++) {
        poise_put(c->name, i ? "," : "[");
        poise_put_index(c->name, c->program, index[i]);
    }
    poise_put_bytes(c->name, "]", ref->subscript_count > 0);
    poise_put_bytes(c->name, "''", primes);
    return c->name->data;
}

void poise_enter_definition(poise_compiler *c, poise_symbol *symbol, poise_span where)
{
    if (symbol->busy) {
        poise_text *path = poise_text_new(c->scratch);
        int first = c->pending_count - 1;
        while (first > 0 && c->pending[first] != symbol->name)
            first--;
        for (int i = first; i < c->pending_count; i++)
            poise_putf(path, "%s -> ", c->pending[i]);
        POISE_REJECT(where, "'%s' is defined in terms of itself: %s%s", symbol->name, path->data,
                     symbol->name);
    }
    symbol->busy = true;
    POISE_PUSH(c->scratch, c->pending, c->pending_count, symbol->name);
}

void poise_leave_definition(poise_compiler *c, poise_symbol *symbol)
{
    symbol->busy = false;
    c->pending_count--;
}

static bool declares_array(const poise_statement *s)
{
    return s->kind < POISE_STMT_FN && s->target.subscript_count > 0;
}

/// Arrays are sized by consts, which may be arrays themselves, so each is laid out on first use.
void poise_lay_out(poise_compiler *c, poise_symbol *array)
{
    if (array->node != POISE_NO_NODE)
        return;
    poise_enter_definition(c, array, array->statement->target.where);
    int scope = c->scope;
    c->scope = ++c->scope_count;
    for (const poise_statement *s = array->statement; s; s = s->next) {
        poise_spend(c, 1, s->where);
        if (!declares_array(s) || strcmp(s->target.name, array->name) != 0)
            continue;
        for (poise_elements e = poise_elements_of(c, &s->target); poise_elements_next(c, &e);) {
            poise_symbol element = {.statement = s,
                                    .kind = s->kind,
                                    .ordinal = e.ordinal,
                                    .total = e.total,
                                    .members = e.members};
            if (s != array->statement && (e.members.place || array->members.place))
                poise_refuse_crowd(
                    s->where, "an array is declared on one line; tell members apart with if(...)");
            if (e.members.place && s->kind == POISE_STMT_PARAM && s->low)
                poise_refuse_crowd(s->range_where, "a param of each has no range");
            array->members = e.members;
            memcpy(element.index, e.index, sizeof e.index);
            for (int i = 0; i < s->target.subscript_count; i++)
                array->named[i] |= poise_is_element(e.index[i]);
            poise_symbol_add(c, poise_element_name(c, &s->target, s->target.primes), element);
        }
    }
    c->scope = scope;
    array->node = POISE_ZERO;
    poise_leave_definition(c, array);
}

void poise_declare_all(poise_compiler *c)
{
    for (const poise_statement *s = c->statements; s; s = s->next) {
        if (s->kind > POISE_STMT_FN)
            continue;
        const poise_symbol *known = poise_symbol_find(c, s->target.name);
        poise_symbol symbol = {
            .statement = s, .kind = s->kind, .total = 1, .is_array = declares_array(s)};
        if (symbol.is_array && known && known->is_array && known->kind == s->kind)
            continue;
        bool primed = s->target.primes && !symbol.is_array;
        poise_symbol_add(c, primed ? poise_element_name(c, &s->target, 1) : s->target.name, symbol);
    }
    poise_declare_cells(c);
    poise_find_crowd(c);
    for (int i = 0; i < c->symbol_count; i++)
        if (c->symbols[i]->is_array)
            poise_lay_out(c, c->symbols[i]);
}

static _Noreturn void reject_unknown(poise_compiler *c, const poise_reference *ref,
                                     const char *name)
{
    const poise_symbol *bare = poise_symbol_find(c, ref->name);
    name = poise_format(c->scratch, "%s", name);
    if (bare && ref->primes && poise_symbol_find(c, poise_element_name(c, ref, 0)))
        POISE_REJECT(ref->where,
                     "%s cannot be used here: only a second-order state (x'' = ...) has an x' to "
                     "read; to use a rate twice, name it with 'let'",
                     name);
    if (bare && bare->is_array && strchr(name, '*'))
        POISE_REJECT(ref->where, "the loop goes outside '%s', which is declared on %s", ref->name,
                     poise_line_of(c, bare->statement->where));
    if (bare && bare->is_array)
        POISE_REJECT(ref->where, "%s is outside the array, which is declared on %s", name,
                     poise_line_of(c, bare->statement->where));
    if (bare)
        POISE_REJECT(ref->where, "'%s' is not an array", ref->name);
    if (strchr(ref->name, '.'))
        POISE_REJECT(ref->where, "there is no table '%.*s', and no name '%s'",
                     (int)strcspn(ref->name, "."), ref->name, ref->name);
    poise_guess guess = {.typed = ref->name};
    for (int i = 0; c->program && i < c->program->element_count; i++)
        poise_guess_offer(&guess, c->program->elements[i]);
    for (int i = 0; i < c->local_count; i++)
        if (c->locals[i].scope == c->scope)
            poise_guess_offer(&guess, c->locals[i].name);
    for (int i = 0; i < c->symbol_count; i++)
        poise_guess_offer(&guess, c->symbols[i]->name);
    poise_offer_builtins(&guess, false);
    poise_offer_workbook_names(c, &guess);
    POISE_REJECT(ref->where, "unknown name '%s'%s", ref->subscript_count ? name : ref->name,
                 poise_guess_hint(c->scratch, &guess));
}

poise_symbol *poise_symbol_resolve(poise_compiler *c, const poise_reference *ref, int primes)
{
    const bool declared =
        !ref->subscript_count && strchr(ref->name, '.') && poise_symbol_find(c, ref->name);
    poise_symbol *symbol = declared ? NULL : poise_cell_resolve(c, ref);
    if (symbol)
        return symbol;
    symbol = poise_symbol_find(c, ref->name);
    if (symbol && symbol->is_array)
        poise_lay_out(c, symbol);
    const char *name = poise_element_name(c, ref, primes);
    symbol = poise_symbol_find(c, name);
    if (!symbol)
        reject_unknown(c, ref, name);
    if (symbol->is_array)
        POISE_REJECT(ref->where, "'%s' is an array; say which element, as in %s[1]", name, name);
    if (symbol->kind == POISE_STMT_SET)
        POISE_REJECT(ref->where, "'%s' is a set; go through it, as in sum(k in %s, ...)", name,
                     name);
    if (symbol->kind > POISE_STMT_LET)
        POISE_REJECT(ref->where, "'%s' is a function; call it, as in %s(...)", name, name);
    return symbol;
}

int poise_lower_for(poise_compiler *c, const poise_symbol *symbol, const poise_expr *e)
{
    int scope = c->scope, locals = c->local_count;
    const bool nests = symbol->members.place || c->members;
    c->scope = ++c->scope_count;
    if (nests)
        poise_enter_members(c, (poise_member_loop){symbol->members.from, symbol->members.to,
                                                   .single = !symbol->members.place});
    if (symbol->statement)
        bind_indices(c, &symbol->statement->target, symbol->index);
    const bool any =
        symbol->kind == POISE_STMT_CONST || symbol->kind == POISE_STMT_LET ||
        (symbol->kind == POISE_STMT_VAR && symbol->statement && e == symbol->statement->value);
    int node = (any ? poise_lower_any
                    : poise_lower)(c, poise_list_item(e, symbol->ordinal, symbol->total));
    poise_locals_pop_to(c, locals);
    if (nests)
        poise_leave_members(c);
    c->scope = scope;
    return node;
}

int poise_symbol_define(poise_compiler *c, poise_symbol *symbol)
{
    if (symbol->node != POISE_NO_NODE &&
        (symbol->kind != POISE_STMT_LET || symbol->version == c->version))
        return symbol->node;
    const poise_statement *s = symbol->statement;
    poise_enter_definition(c, symbol, s ? s->target.where : POISE_NOWHERE);
    const bool fixing = c->fixing;
    c->fixing = symbol->kind == POISE_STMT_CONST;
    c->element = false;
    const bool spelt = poise_spell_types(c, c->spells_types || symbol->kind != POISE_STMT_LET);
    const poise_assignment outer = poise_begin_assignment(
        c, symbol->name, s ? s->target.where : POISE_NOWHERE, poise_declared_type(c, symbol), -1);
    const int chances = c->chances;
    // The declaration is checked even when a setting replaces it.
    symbol->node = symbol->sheet ? poise_cell_value(c, symbol)
                   : s           ? poise_lower_for(c, symbol, s->value)
                                 : POISE_ZERO;
    symbol->holds_element = c->element && symbol->kind == POISE_STMT_VAR;
    symbol->element = c->element && !symbol->holds_element;
    if (symbol->holds_element && s) {
        symbol->node = poise_element_place(c, symbol->node);
        c->model->no_mean = c->chances > chances ? s->target.where : c->model->no_mean;
    }
    poise_apply_setting(c, symbol);
    if (c->has_types && !symbol->element)
        symbol->node = poise_defined_as(c, symbol, symbol->node);
    c->assignment = outer;
    poise_spell_types(c, spelt);
    c->fixing = fixing;
    symbol->version = c->version;
    poise_leave_definition(c, symbol);
    if (symbol->kind == POISE_STMT_PARAM && symbol->input != POISE_NO_NODE)
        c->model->param_order[c->defined_params++] = symbol->input - poise_param_input(c->model, 0);
    return symbol->node;
}
