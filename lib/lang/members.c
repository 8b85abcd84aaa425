// Loops over the members of a crowd. Each is lowered once, with an input for its index. That gives
// what a loop over one member after another would, unless a member reads what another is given, so
// all that does is refused.
#include "lang/members.h"

#include "model/system.h"

#include <string.h>

#define OP(op, a, b) POISE_BINARY(c->graph, op, a, b)
#define NUMBER(value) poise_constant(c->graph, value)

void poise_refuse_crowd(poise_span where, const char *why)
{
    POISE_REJECT(where, "with over %d members, %s", POISE_MOST_LISTED, why);
}

static int new_input(poise_compiler *c)
{
    return poise_input(c->graph, --c->listed_inputs);
}

void poise_find_crowd(poise_compiler *c)
{
    double first = INFINITY, last = -INFINITY;
    for (const poise_statement *s = c->statements; s && c->gathers; s = s->next) {
        const bool stored = s->kind == POISE_STMT_STATE || s->kind == POISE_STMT_VAR;
        for (int i = 0; stored && i < s->target.subscript_count; i++) {
            const poise_subscript *own = &s->target.subscripts[i];
            const double from = own->to ? poise_lower_whole_number(c, own->from) : 0,
                         to = own->to ? poise_lower_whole_number(c, own->to) : 0;
            if (to - from < POISE_MOST_LISTED)
                continue;
            c->program->has_crowd = true;
            first = fmin(first, from);
            last = fmax(last, to);
            if (last - first >= POISE_MAX_MEMBERS)
                POISE_REJECT(s->target.where, "%.0f members are too many: the limit is %d",
                             last - first + 1, POISE_MAX_MEMBERS);
        }
    }
    if (first > last)
        return;
    c->member_index = new_input(c);
    c->model->crowd = POISE_CLONE(
        c->pool, (&(poise_crowd){(int)first, (int)(last - first) + 1, c->listed_inputs}), 1);
}

bool poise_is_of_members(poise_compiler *c, int index)
{
    const poise_crowd *crowd = c->model->crowd;
    while (crowd && c->of_members_count <= index) {
        const poise_node *node = &c->graph->nodes[c->of_members_count];
        bool own = node->op == POISE_OP_INPUT && node->input <= crowd->index_input &&
                   node->input >= crowd->index_input - crowd->column_count;
        for (int k = 0; k < poise_op_operands(node->op); k++)
            own |= c->of_members[node->operand[k]];
        POISE_PUSH(c->scratch, c->of_members, c->of_members_count, own);
    }
    return crowd && c->of_members[index];
}

static bool is_member_place(const poise_compiler *c, const char *name, int which)
{
    const poise_symbol *array = poise_symbol_find(c, name);
    return array && array->is_array && array->members.place == which + 1;
}

static bool picks_members(const poise_compiler *c, const poise_expr *e, const char *index)
{
    for (int i = 0; e->kind == POISE_EXPR_NAME && i < e->ref.subscript_count; i++) {
        const poise_expr *own = e->ref.subscripts[i].from;
        if (own->kind == POISE_EXPR_NAME && strcmp(own->ref.name, index) == 0 &&
            is_member_place(c, e->ref.name, i))
            return true;
    }
    for (int k = 0; k < e->arg_count; k++)
        if (picks_members(c, e->args[k], index))
            return true;
    return false;
}

bool poise_covers_members(poise_compiler *c, const poise_reference *ref, int which,
                          const poise_expr *body, int from, int to)
{
    const poise_crowd *crowd = c->model->crowd;
    const char *index = ref->subscripts[which].name;
    return crowd && index && from <= to && from >= crowd->first &&
           to < crowd->first + crowd->count && (!body || c->knows_params) &&
           (to - from >= POISE_MOST_LISTED ||
            (body ? picks_members(c, body, index)
                  : ref->name && is_member_place(c, ref->name, which)));
}

int poise_member_within(poise_compiler *c, int from, int to)
{
    const poise_crowd *crowd = c->model->crowd;
    return OP(AND, from > crowd->first ? OP(LE, NUMBER(from), c->member_index) : POISE_ONE,
              to < crowd->first + crowd->count - 1 ? OP(LE, c->member_index, NUMBER(to))
                                                   : POISE_ONE);
}

void poise_enter_members(poise_compiler *c, poise_member_loop loop)
{
    const int places = c->cells ? c->cell_count + c->local_count : 0;
    loop.inside = loop.single ? POISE_ONE : poise_member_within(c, loop.from, loop.to);
    loop.local_count = c->local_count;
    loop.before = POISE_NEW(c->scratch, int, places);
    loop.read = POISE_NEW(c->scratch, bool, places);
    loop.outer = c->members;
    for (int i = 0; i < places; i++)
        loop.before[i] = *poise_place_at(c, i);
    poise_spend(c, places / 4, c->graph->where);
    c->members = POISE_CLONE(c->scratch, &loop, 1);
    // A `let` that is remembered would hide what it reads.
    c->version += loop.tallies;
}

void poise_leave_members(poise_compiler *c)
{
    const poise_member_loop *loop = c->members;
    double *keys = c->in_block ? &c->draws : &c->start_draws;
    for (int i = 0; c->cells && i < c->cell_count + loop->local_count; i++)
        if (loop->read[i] && *poise_place_at(c, i) != loop->before[i])
            poise_refuse_crowd(c->graph->where,
                               "a rule cannot read other members of an array while it changes "
                               "them; work that number out in a 'let' in braces, before it");
    if (loop->draws) {
        poise_fix_input(c->graph, loop->first_key, *keys);
        poise_fix_input(c->graph, loop->keys_each, loop->draws);
        *keys += loop->draws * (loop->to - loop->from + 1.0);
    }
    c->version += loop->tallies;
    c->members = loop->outer;
}

// The keys are those that one member after another would have had.
int poise_member_key(poise_compiler *c)
{
    poise_member_loop *loop = c->members;
    if (loop->tallies && loop->outer && !loop->outer->single)
        poise_refuse_crowd(c->graph->where,
                           "a rule for each member cannot draw for all the others too");
    if (!loop->draws) {
        loop->first_key = new_input(c);
        loop->keys_each = new_input(c);
    }
    return OP(ADD, OP(ADD, loop->first_key, NUMBER(loop->draws++)),
              OP(MUL, OP(SUB, c->member_index, NUMBER(loop->from)), loop->keys_each));
}

static void note_read(const poise_compiler *c, int place)
{
    bool by_tally = false;
    for (poise_member_loop *loop = c->members; loop; loop = loop->outer) {
        if (by_tally && place < c->cell_count + loop->local_count)
            loop->read[place] = true;
        by_tally |= loop->tallies;
    }
}

void poise_note_member_symbol(poise_compiler *c, const poise_symbol *symbol, poise_span where)
{
    const poise_member_loop *loop = c->members;
    if (!loop || loop->single || loop->from < symbol->members.from || loop->to > symbol->members.to)
        POISE_REJECT(where, "the loop goes outside '%s', which is declared on %s",
                     symbol->statement->target.name, poise_line_of(c, symbol->statement->where));
    if (symbol->input != POISE_NO_NODE)
        note_read(c, symbol->input);
}

static bool holds_members(const poise_compiler *c, int place)
{
    return place < c->cell_count ? place >= poise_width(c->model)
                                 : strchr(c->locals[place - c->cell_count].name, '*') != NULL;
}

void poise_note_member_local(poise_compiler *c, const poise_local *local, poise_span where)
{
    const int number = (int)(local - c->locals);
    if (holds_members(c, c->cell_count + number))
        note_read(c, c->cell_count + number);
    else if (c->members->tallies && number < c->members->local_count &&
             poise_is_of_members(c, local->node))
        poise_refuse_crowd(where,
                           "each cannot go through all the others; compare it with a mean or a "
                           "quantile");
}

static bool reads_any(poise_compiler *c, int node, int first_input, int last_input)
{
    POISE_SCRATCH(scratch);
    return poise_graph_depends(scratch, c->graph, first_input, last_input + 1)[node];
}

static const char *name_of_place(const poise_compiler *c, int place)
{
    const char *name = place < c->cell_count ? poise_state_name(c->model, place)
                                             : c->locals[place - c->cell_count].name;
    return name ? poise_substring(c->scratch, name, strcspn(name, "[")) : "";
}

/// Gives each single value that the body assigns an input of its own, by which what the members add
/// to it can be told apart.
static void mark_totals(poise_compiler *c, const poise_statement *body, int places)
{
    for (int i = 0; i < places; i++) {
        if (holds_members(c, i) || i == poise_stop_input(c->model) ||
            !poise_is_assigned(c, body, name_of_place(c, i)))
            continue;
        const poise_type type = poise_type_of(c, *poise_place_at(c, i));
        *poise_place_at(c, i) = new_input(c);
        poise_note_input_type(c, c->listed_inputs, type);
    }
    c->version++;
}

void poise_repeat_over_members(poise_compiler *c, const poise_statement *s, poise_elements *all)
{
    POISE_SCRATCH(scratch);
    const int places = c->cell_count + c->local_count, last_mark = c->listed_inputs - 1,
              flag = poise_stop_input(c->model);
    int *before = POISE_NEW(scratch, int, 3 * (size_t)places), *marks = before + places,
        *added = marks + places;
    for (int i = 0; i < places; i++)
        before[i] = *poise_place_at(c, i);
    mark_totals(c, s->body, places);
    const int first_mark = c->listed_inputs, tallies = c->model->crowd->tally_count;
    const bool rounded = c->model->rounds;
    for (int i = 0; i < places; i++)
        marks[i] = *poise_place_at(c, i);
    c->model->rounds = false;
    for (all->masks = true; poise_elements_next(c, all);) {
        poise_run_statements(c, s->body);
        c->graph->where = s->where;
        for (int i = 0; i < places; i++) {
            int *place = poise_place_at(c, i);
            if (holds_members(c, i))
                *place = POISE_CHOOSE(c->graph, all->kept, *place, before[i]);
            else if (i != flag)
                added[i] = POISE_CHOOSE(c->graph, all->kept,
                                        poise_node_less(c->graph, *place, marks[i]), POISE_ZERO);
        }
    }
    bool mixes = false;
    for (int k = tallies; k < c->model->crowd->tally_count; k++)
        mixes |= reads_any(c, c->model->crowd->tallies[k].value, first_mark, last_mark) ||
                 reads_any(c, c->model->crowd->tallies[k].extra, first_mark, last_mark);
    for (int i = 0; i < places; i++) {
        int *place = poise_place_at(c, i);
        if (marks[i] == before[i]) {
            mixes |= *place != before[i] && reads_any(c, *place, first_mark, last_mark);
            continue;
        }
        const poise_type type = poise_type_of(c, marks[i]);
        mixes |= reads_any(c, added[i], first_mark, last_mark) || (type.kind && c->model->rounds);
        const poise_assignment outer = poise_begin_assignment(c, name_of_place(c, i), s->where,
                                                              type, i < c->cell_count ? i : -1);
        *place = OP(ADD, before[i], poise_tally(c, POISE_TALLY_SUM, added[i], POISE_ZERO));
        *place = c->has_types ? poise_store_in(c, *place, type) : *place;
        c->assignment = outer;
    }
    if (mixes)
        poise_refuse_crowd(s->where,
                           "a loop can only add to a value that they share, and cannot read it or "
                           "round it on the way; use sum, min or max before the loop");
    c->model->rounds |= rounded;
    c->version++;
}
