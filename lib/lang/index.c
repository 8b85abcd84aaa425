// Indices that are worked out during the run, and the rules that a run may break.
//
// A comparison would swallow a NaN, so a broken rule is also added to the flag that `stop` sets,
// which every run looks at.
#include "lang/members.h"

#include <string.h>

#define OP(op, a, b) POISE_BINARY(c->graph, op, a, b)

int poise_check_rule(poise_compiler *c, int kept, poise_rule rule, int value)
{
    return kept == POISE_ONE
               ? POISE_ZERO
               : OP(CHECK, POISE_CHOOSE(c->graph, kept, POISE_ZERO, poise_constant(c->graph, rule)),
                    value);
}

void poise_note_fault(poise_compiler *c, int fault)
{
    c->has_rules = true;
    if (c->in_block || c->guarded)
        c->cells[poise_stop_input(c->model)] = OP(ADD, c->cells[poise_stop_input(c->model)], fault);
}

int poise_lower_guarded(poise_compiler *c, const poise_expr *e, int *fault)
{
    int *flag = &c->cells[poise_stop_input(c->model)];
    const int held = *flag;
    // A `let` that is remembered would keep its fault to itself.
    c->version += c->has_rules;
    *flag = POISE_ZERO;
    c->guarded = true;
    const int node = poise_lower(c, e);
    c->guarded = false;
    *fault = *flag;
    *flag = held;
    return node;
}

int poise_require(poise_compiler *c, int kept, poise_rule rule, int value, const char *about)
{
    const int known = c->graph->count, fault = poise_check_rule(c, kept, rule, value);
    if (fault >= known)
        POISE_PUSH(c->pool, c->model->rules, c->model->rule_count,
                   (poise_label){fault, about, c->graph->where});
    return fault;
}

poise_symbol **poise_array_elements(poise_compiler *c, const poise_reference *ref, int rank,
                                    int *count)
{
    const char *name = ref->name;
    if (poise_sheet_named(c->program, name))
        return poise_cells_at(c, ref, NULL, count);
    poise_symbol *array = poise_symbol_find(c, name);
    if (array && array->is_array)
        poise_lay_out(c, array);
    poise_symbol **elements = NULL;
    *count = 0;
    poise_spend(c, c->symbol_count / 8, c->graph->where);
    for (int i = 0; i < c->symbol_count && array && array->is_array; i++) {
        const poise_statement *s = c->symbols[i]->statement;
        if (s && !c->symbols[i]->is_array && !s->target.primes &&
            s->target.subscript_count == rank && strcmp(s->target.name, name) == 0)
            POISE_PUSH(c->scratch, elements, *count, c->symbols[i]);
    }
    return elements;
}

static int share_of(const poise_pick *pick, int index)
{
    for (int k = 0; k < pick->count; k++)
        if (pick->indices[k] == index)
            return pick->shares[k];
    return POISE_ZERO;
}

/// Leaves the index as that of every member. Returns the one member that is meant, if not each.
static int take_member(poise_compiler *c, const poise_reference *ref, int *index)
{
    const int own = *index;
    *index = poise_constant(c->graph, POISE_EVERY_MEMBER);
    if (own != c->member_index && poise_is_of_members(c, own))
        poise_refuse_crowd(
            ref->where, "each can use only its own place in an array, and what is taken over all");
    return own == c->member_index ? POISE_NO_NODE : own;
}

static int is_member(poise_compiler *c, const poise_reference *ref, poise_members all, int index,
                     bool drawn)
{
    const int found = OP(AND, OP(EQ, index, POISE_UNARY(c->graph, FLOOR, index)),
                         OP(AND, OP(LE, poise_constant(c->graph, all.from), index),
                            OP(LE, index, poise_constant(c->graph, all.to))));
    if (found == POISE_ZERO && !drawn)
        POISE_REJECT(ref->where, "%s[%s] is outside the array", ref->name,
                     poise_rounded(c->graph->nodes[index].value, 10).text);
    return found;
}

bool poise_choose_elements(poise_compiler *c, const poise_reference *ref, poise_choice *choice)
{
    int index[POISE_MAX_INDICES], known[POISE_MAX_INDICES], any = POISE_ZERO;
    const int drawn = c->chances;
    poise_pick picks[POISE_MAX_INDICES] = {0};
    bool fixed = true;
    for (int i = 0; i < ref->subscript_count; i++)
        if (ref->subscripts[i].name)
            return false;
    const poise_symbol *array = poise_symbol_find(c, ref->name);
    const poise_members members = array ? array->members : (poise_members){0};
    choice->member = POISE_NO_NODE;
    for (int i = 0; i < ref->subscript_count; i++) {
        const int before = c->chances;
        index[i] = poise_lower_index(c, ref, i);
        if (members.place == i + 1 || (!array && c->members && index[i] == c->member_index &&
                                       !poise_sheet_named(c->program, ref->name)))
            choice->member = take_member(c, ref, &index[i]);
        picks[i] = c->picked == ref->subscripts[i].from ? c->pick : picks[i];
        const double value = c->graph->nodes[index[i]].value;
        // The mean of a draw may be a fraction, or a whole number that stands for others.
        const bool averaged = !c->rolls && !picks[i].count &&
                              (c->chances > before || (before && value != floor(value)));
        c->model->no_mean = averaged ? ref->where : c->model->no_mean;
        fixed &= poise_is_constant(c->graph, index[i]) && c->chances == before && !averaged;
    }
    if ((fixed && choice->member == POISE_NO_NODE) || !c->cells)
        return false;
    // A draw whose mean is a whole number may still be any other.
    for (int i = 0; i < ref->subscript_count; i++)
        known[i] = c->chances == drawn ? index[i] : poise_input(c->graph, 0);
    choice->elements = poise_sheet_named(c->program, ref->name)
                           ? poise_cells_at(c, ref, known, &choice->count)
                           : poise_array_elements(c, ref, ref->subscript_count, &choice->count);
    if (!choice->elements)
        return false;
    if (c->listing)
        POISE_REJECT(ref->where, "a listing cannot note a broken rule");
    c->graph->where = ref->where;
    choice->matches = POISE_NEW(c->scratch, int, choice->count);
    choice->weighted = false;
    for (int k = 0; k < choice->count; k++) {
        poise_symbol **element = &choice->elements[k];
        choice->matches[k] = POISE_ONE;
        for (int i = 0; i < ref->subscript_count; i++) {
            choice->weighted |= picks[i].count > 0;
            choice->matches[k] = OP(
                AND, choice->matches[k],
                picks[i].count ? share_of(&picks[i], (*element)->index[i])
                               : OP(EQ, index[i], poise_constant(c->graph, (*element)->index[i])));
        }
        any = OP(OR, any, choice->matches[k]);
        *element = ref->primes
                       ? poise_symbol_find(c, poise_format(c->scratch, "%s'", (*element)->name))
                       : *element;
        if (!*element)
            POISE_REJECT(ref->where, "only a second-order state (x'' = ...) has an x' to read");
    }
    if (choice->member != POISE_NO_NODE) {
        any = OP(AND, any, is_member(c, ref, members, choice->member, c->chances > 0));
        index[ref->subscript_count - 1] = choice->member;
    }
    choice->fault = choice->weighted ? POISE_ZERO
                                     : poise_check_rule(c, any, POISE_RULE_INDEX,
                                                        index[ref->subscript_count - 1]);
    poise_note_fault(c, choice->fault);
    return true;
}

int poise_read_chosen(poise_compiler *c, const poise_choice *choice, poise_span where)
{
    int value = choice->fault;
    bool element = false;
    for (int k = 0; k < choice->count; k++) {
        const int own = choice->member == POISE_NO_NODE
                            ? poise_lower_symbol(c, choice->elements[k], where)
                            : poise_read_member(c, choice->elements[k], choice->member, where);
        element |= c->element;
        c->graph->where = where;
        value =
            choice->weighted
                ? OP(ADD, value, OP(MUL, choice->matches[k], own))
                : POISE_CHOOSE(c->graph, choice->matches[k], own,
                               k || !c->has_types ? value
                                                  : poise_convert(c, value, poise_type_of(c, own)));
    }
    c->element = element;
    return choice->member == POISE_NO_NODE || choice->fault == POISE_ZERO
               ? value
               : poise_apply(c, POISE_OP_ADD, value, choice->fault);
}
