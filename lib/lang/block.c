// Statements inside braces. A block is walked twice: run on nodes, which gives the state vector
// after it, and listed line by line, which is what an export prints. Both give the same bits.
#include "lang/members.h"

#include "model/system.h"

#include <string.h>

static void list(poise_compiler *c, poise_line line)
{
    if (c->listing)
        POISE_PUSH(c->pool, c->listing->lines, c->listing->line_count, line);
}

bool poise_is_assigned(poise_compiler *c, const poise_statement *s, const char *name)
{
    for (; s; s = s->next) {
        poise_spend(c, 1, s->where);
        if ((s->kind == POISE_STMT_ASSIGN && strcmp(s->target.name, name) == 0) ||
            poise_is_assigned(c, s->body, name) || poise_is_assigned(c, s->otherwise, name))
            return true;
    }
    return false;
}

static void run_let(poise_compiler *c, const poise_statement *s)
{
    for (poise_elements e = poise_elements_of(c, &s->target); poise_elements_next(c, &e);) {
        if (e.members.place && e.kept != POISE_ONE)
            poise_refuse_crowd(s->where, "a 'let' in braces is of them all");
        const char *name = poise_format(c->scratch, "%s", poise_element_name(c, &s->target, 0));
        const poise_assignment outer = poise_begin_assignment(c, name, s->where, s->type, -1);
        int value = poise_lower_any(c, poise_list_item(s->value, e.ordinal, e.total));
        const bool element = c->element;
        // One that names no type, and is assigned later, has room for any number.
        if (s->has_type || (c->has_types && poise_type_of(c, value).kind != POISE_BIG &&
                            poise_is_assigned(c, s->next, s->target.name)))
            value = poise_store_in(c, value, poise_retyped(c, s->target.name, s->type));
        c->assignment = outer;
        // A constant that stays one may be an index, so a listing folds it too.
        if (c->listing && (!poise_is_constant(c->graph, value) ||
                           poise_is_assigned(c, s->next, s->target.name))) {
            int input = --c->listed_inputs;
            list(c, (poise_line){POISE_LINE_LET, input, value, poise_format(c->pool, "%s", name),
                                 poise_type_of(c, value)});
            poise_note_input_type(c, input, poise_type_of(c, value));
            value = poise_input(c->graph, input);
        }
        poise_locals_pop_to(c, e.local_count);
        poise_local_push(c, name, value, element);
        c->locals[e.local_count++].assignable = true;
    }
}

static int *cell_of(poise_compiler *c, const poise_symbol *symbol, poise_span where)
{
    if (symbol->kind != POISE_STMT_STATE && symbol->kind != POISE_STMT_VAR)
        POISE_REJECT(where,
                     "'%s' is a %s, which cannot be assigned; declare it with 'var' or 'state'",
                     symbol->name, poise_statement_keyword(symbol->kind));
    if (symbol->members.place && c->members)
        poise_note_member_symbol(c, symbol, where);
    return &c->cells[symbol->input];
}

static int *place_of(poise_compiler *c, const poise_reference *target)
{
    poise_local *local = poise_local_find(c, poise_element_name(c, target, target->primes));
    if (local && !local->assignable)
        POISE_REJECT(target->where, "'%s' is a loop index, which cannot be assigned", local->name);
    return local ? &local->node
                 : cell_of(c, poise_symbol_resolve(c, target, target->primes), target->where);
}

static void store(poise_compiler *c, int *place, int value)
{
    if (c->listing) {
        list(c, (poise_line){POISE_LINE_SET, c->graph->nodes[*place].input, value, NULL});
    } else {
        *place = value;
        c->version++;
    }
}

/// What the statement leaves in that place.
static int assigned(poise_compiler *c, const poise_statement *s, const int *place, int value)
{
    c->graph->where = s->where;
    value = s->operation ? poise_apply_operator(c, s->operation, *place, value) : value;
    return c->has_types ? poise_store_in(c, value, poise_type_of(c, *place)) : value;
}

static poise_assignment begin_assignment(poise_compiler *c, const poise_statement *s,
                                         const int *place)
{
    const bool is_cell = place >= c->cells && place < c->cells + c->cell_count &&
                         place != c->cells + poise_stop_input(c->model);
    const int input = is_cell ? (int)(place - c->cells) : -1;
    return poise_begin_assignment(c, is_cell ? poise_cell_name(c, input) : s->target.name, s->where,
                                  poise_type_of(c, *place), input);
}

static int lower_stored(poise_compiler *c, const poise_statement *s, const poise_symbol *target,
                        const poise_expr *e)
{
    if (target && target->holds_element && s->operation)
        POISE_REJECT(s->where, "'%s' holds an element of a set, which is no number",
                     s->target.name);
    return poise_lower_into(c, target, e);
}

static void assign_chosen(poise_compiler *c, const poise_statement *s, const poise_choice *choice)
{
    const poise_assignment outer =
        begin_assignment(c, s, cell_of(c, *choice->elements, s->target.where));
    c->assignment.name = s->target.name;
    const int value = lower_stored(c, s, *choice->elements, s->value);
    const int member = choice->member == POISE_NO_NODE
                           ? POISE_ONE
                           : POISE_BINARY(c->graph, EQ, c->member_index, choice->member);
    if (member != POISE_ONE && c->members)
        poise_refuse_crowd(s->target.where, "each can change only its own place in an array");
    for (int k = 0; k < choice->count; k++) {
        int *place = cell_of(c, choice->elements[k], s->target.where);
        begin_assignment(c, s, place);
        const int after = assigned(c, s, place, value);
        store(c, place,
              POISE_CHOOSE(c->graph, POISE_BINARY(c->graph, AND, choice->matches[k], member), after,
                           *place));
    }
    c->assignment = outer;
}

static void run_assignment(poise_compiler *c, const poise_statement *s)
{
    poise_choice choice;
    if (s->target.subscript_count && poise_choose_elements(c, &s->target, &choice)) {
        assign_chosen(c, s, &choice);
        return;
    }
    poise_elements e = poise_elements_of(c, &s->target);
    for (e.masks = true; poise_elements_next(c, &e);) {
        const poise_local *local = poise_local_find(c, s->target.name);
        const poise_assignment outer =
            c->has_types ? begin_assignment(c, s, place_of(c, &s->target)) : c->assignment;
        const poise_expr *item = poise_list_item(s->value, e.ordinal, e.total);
        int value =
            local && local->element && !s->operation
                ? poise_lower_any(c, item)
                : lower_stored(c, s,
                               local ? NULL
                                     : poise_symbol_find(
                                           c, poise_element_name(c, &s->target, s->target.primes)),
                               item);
        int *place = place_of(c, &s->target);
        // What a member that is left out would have been given breaks no type.
        value = c->has_types && e.kept != POISE_ONE
                    ? poise_choose(c, e.kept, value,
                                   !s->operation                 ? *place
                                   : strchr("*/", *s->operation) ? POISE_ONE
                                                                 : POISE_ZERO)
                    : value;
        store(c, place, POISE_CHOOSE(c->graph, e.kept, assigned(c, s, place, value), *place));
        c->assignment = outer;
    }
}

int *poise_place_at(poise_compiler *c, int index)
{
    return index < c->cell_count ? &c->cells[index] : &c->locals[index - c->cell_count].node;
}

const char *poise_cell_name(const poise_compiler *c, int index)
{
    const int column = index - poise_width(c->model);
    return column < 0 ? poise_state_name(c->model, index) : c->model->crowd->columns[column].name;
}

/// Runs both branches from the same values, and chooses between what they leave.
static void run_both(poise_compiler *c, const poise_statement *s, int condition)
{
    POISE_SCRATCH(scratch);
    int count = c->cell_count + c->local_count;
    int *other = POISE_NEW(scratch, int, count);
    poise_spend(c, count / 16, s->where);
    for (int i = 0; i < count; i++)
        other[i] = *poise_place_at(c, i);
    poise_run_statements(c, s->body);
    for (int i = 0; i < count; i++) {
        int taken = *poise_place_at(c, i);
        *poise_place_at(c, i) = other[i];
        other[i] = taken;
    }
    c->version++;
    poise_run_statements(c, s->otherwise);
    c->graph->where = s->where;
    for (int i = 0; i < count; i++)
        *poise_place_at(c, i) = POISE_CHOOSE(c->graph, condition, other[i], *poise_place_at(c, i));
    c->version++;
}

static void run_if(poise_compiler *c, const poise_statement *s)
{
    int condition = poise_lower_condition(c, s->value);
    if (poise_is_constant(c->graph, condition) && !poise_is_blend(c, condition)) {
        poise_run_statements(c, c->graph->nodes[condition].value != 0 ? s->body : s->otherwise);
    } else if (c->listing) {
        list(c, (poise_line){.kind = POISE_LINE_IF, .value = condition});
        poise_run_statements(c, s->body);
        if (s->otherwise)
            list(c, (poise_line){.kind = POISE_LINE_ELSE});
        poise_run_statements(c, s->otherwise);
        list(c, (poise_line){.kind = POISE_LINE_END});
    } else {
        run_both(c, s, condition);
    }
}

static void run_repeat(poise_compiler *c, const poise_statement *s)
{
    if (s->target.subscripts->name) {
        poise_elements e = poise_elements_of(c, &s->target);
        if (e.members.place)
            poise_repeat_over_members(c, s, &e);
        else
            while (poise_elements_next(c, &e))
                poise_run_statements(c, s->body);
        return;
    }
    int count = poise_lower_whole_number(c, s->target.subscripts->from);
    if (count < 0)
        POISE_REJECT(s->where, "cannot repeat %d times", count);
    list(c, (poise_line){.kind = POISE_LINE_REPEAT, .target = count});
    const poise_turn_of_loop outer = c->turn;
    count = c->listing ? 1 : count;
    for (int i = 0; poise_take_turn(c, outer, i, count, s->where), i < count; i++)
        poise_run_statements(c, s->body);
    list(c, (poise_line){.kind = POISE_LINE_END});
}

static void run_stop(poise_compiler *c, const poise_statement *s)
{
    if (c->in_action)
        POISE_REJECT(s->where, "an action plays no part in runs, so it cannot stop one");
    int *flag = &c->cells[poise_stop_input(c->model)];
    // A rule that has been broken stays so.
    store(c, flag,
          c->has_rules && !c->listing ? POISE_BINARY(c->graph, MAX, *flag, POISE_ONE) : POISE_ONE);
}

/// In the mean model, what follows `let k = pick(...)` is run for each outcome, and weighted.
/// Returns whether that was done.
static bool run_outcomes(poise_compiler *c, const poise_statement *s)
{
    enum { MOST_OUTCOMES = 4096 };
    POISE_SCRATCH(scratch);
    const poise_pick pick = c->pick;
    const int outer = c->outcomes, count = c->cell_count + c->local_count - 1;
    if (c->picked != s->value || s->target.subscript_count ||
        (outer + 1.0) * pick.count > MOST_OUTCOMES)
        return false;
    int *before = POISE_NEW(scratch, int, 2 * (size_t)count), *mixed = before + count;
    for (int i = 0; i < count; i++)
        before[i] = *poise_place_at(c, i);
    c->outcomes = (outer + 1) * pick.count - 1;
    for (int k = 0; k < pick.count; k++) {
        *poise_place_at(c, count) = poise_constant(c->graph, pick.indices[k]);
        c->version++;
        poise_run_statements(c, s->next);
        for (int i = 0; i < count; i++) {
            const int change = poise_node_less(c->graph, *poise_place_at(c, i), before[i]);
            const int weight = POISE_BINARY(c->graph, SCALE, pick.shares[k], change);
            mixed[i] = POISE_BINARY(c->graph, ADD, k ? mixed[i] : before[i], weight);
            *poise_place_at(c, i) = k + 1 < pick.count ? before[i] : mixed[i];
        }
    }
    c->outcomes = outer;
    c->version++;
    return true;
}

void poise_run_statements(poise_compiler *c, const poise_statement *first)
{
    int locals = c->local_count;
    for (const poise_statement *s = first; s; s = s->next) {
        switch (s->kind) {
        case POISE_STMT_LET: run_let(c, s); break;
        case POISE_STMT_IF: run_if(c, s); break;
        case POISE_STMT_REPEAT: run_repeat(c, s); break;
        case POISE_STMT_STOP: run_stop(c, s); break;
        default: run_assignment(c, s);
        }
        if (s->kind == POISE_STMT_LET && run_outcomes(c, s))
            break;
    }
    poise_locals_pop_to(c, locals);
}

void poise_run_block(poise_compiler *c, const poise_statement *body)
{
    c->in_block = true;
    c->draws = c->product_count = 0;
    c->version++;
    poise_run_statements(c, body);
}

void poise_list_around(poise_compiler *c, const int *states, const int *values, int count,
                       const char *name, bool added)
{
    poise_block_code *frame = &c->model->frame;
    const int own = frame->line_count;
    poise_line *lines = POISE_NEW(c->pool, poise_line, own + 2 * (size_t)count);
    for (int k = 0; k < own; k++)
        lines[count + k] = frame->lines[k];
    for (int k = 0; k < count; k++) {
        const int local = --c->listed_inputs, value = poise_input(c->graph, local);
        lines[k] = (poise_line){POISE_LINE_LET, local, values[k], name};
        lines[count + own + k] = (poise_line){
            POISE_LINE_SET, states[k],
            added ? POISE_BINARY(c->graph, ADD, c->inputs[states[k]], value) : value, NULL};
    }
    frame->lines = lines;
    frame->line_count = own + 2 * count;
}

typedef struct listing_work {
    poise_compiler *c;
    const poise_statement *body;
} listing_work;

static void write_listing(void *context)
{
    listing_work *work = context;
    poise_run_statements(work->c, work->body);
}

void poise_list_whole(poise_compiler *c, poise_block_code *code)
{
    const int width = c->model->crowd ? 0 : poise_width(c->model);
    c->listing = code;
    code->line_count = 0;
    for (int i = 0; i < width; i++)
        list(c, (poise_line){POISE_LINE_LET, c->listed_inputs - 1 - i, code->next[i], "next",
                             poise_type_of(c, code->next[i])});
    for (int i = 0; i < width; i++)
        store(c, &c->cells[i], poise_input(c->graph, --c->listed_inputs));
    c->listing = NULL;
}

/// The wait of a random jump is drawn afresh, and the keys that the block has used are passed.
static void finish_draws(poise_compiler *c)
{
    if (c->renewed)
        c->cells[c->renewed] =
            POISE_BINARY(c->graph, ADD, c->cells[c->renewed], poise_draw_wait(c));
    int *luck = &c->cells[poise_luck_input(c->model)];
    *luck = POISE_BINARY(c->graph, ADD, *luck, poise_constant(c->graph, c->draws));
}

poise_block_code poise_lower_block(poise_compiler *c, const poise_statement *body)
{
    int width = c->cell_count, *before = c->cells;
    poise_spend(c, width / 16, body ? body->where : POISE_NOWHERE);
    poise_block_code code = {.next = POISE_CLONE(c->pool, before, width)};
    c->cells = code.next;
    poise_run_block(c, body);
    if (c->rolls)
        finish_draws(c);
    c->cells = before;
    c->version++;

    // An index that counts up in a local is constant only when the block is run. Such a block is
    // listed as one assignment of everything.
    c->listing = &code;
    poise_error error;
    const int depth = c->depth, scope = c->scope;
    if (c->draws > 0 || c->model->crowd) {
        poise_list_whole(c, &code);
    } else if (poise_job(write_listing, &(listing_work){c, body}, &error) != POISE_OK) {
        if (error.status != POISE_BAD_INPUT)
            poise_fail_with(&error);
        while (c->pending_count)
            poise_leave_definition(c, poise_symbol_find(c, c->pending[c->pending_count - 1]));
        c->version++;
        c->scope = scope;
        c->depth = depth;
        c->turn = (poise_turn_of_loop){0};
        poise_locals_pop_to(c, 0);
        poise_list_whole(c, &code);
    }
    c->listing = NULL;
    c->in_block = false;
    return code;
}
