// Actions: what each adds to the state, draws and all. They play no part in runs.
#include "lang/compiler.h"

#include "model/system.h"

#include <stdlib.h>

static void note_assigned(const poise_statement *s, poise_names *names)
{
    for (; s; s = s->next) {
        if (s->kind == POISE_STMT_ASSIGN)
            poise_names_set(names, s->target.name, 1);
        note_assigned(s->body, names);
        note_assigned(s->otherwise, names);
    }
}

bool poise_is_acted_on(poise_compiler *c, const poise_symbol *symbol)
{
    return symbol->statement && poise_names_get(&c->acted_on, symbol->statement->target.name) >= 0;
}

// A market may have thousands of goods, and as states each would be a total that never moves.
void poise_set_goods_aside(poise_compiler *c)
{
    poise_names moved = {c->scratch};
    poise_symbol *first = NULL;
    bool moves = false;
    for (const poise_statement *s = c->statements; s; s = s->next) {
        note_assigned(s->body, s->kind == POISE_STMT_ACTION ? &c->acted_on : &moved);
        const char *names[] = {s->kind == POISE_STMT_ASSIGN ? s->target.name : NULL,
                               s->ends[0].name, s->ends[1].name};
        for (int k = 0; k < POISE_COUNT(names); k++)
            if (names[k])
                poise_names_set(&moved, names[k], 1);
    }
    for (int i = 0; i < c->symbol_count; i++) {
        poise_symbol *symbol = c->symbols[i];
        if (symbol->kind != POISE_STMT_STATE || symbol->is_array)
            continue;
        symbol->at_hand = poise_is_acted_on(c, symbol) &&
                          poise_names_get(&moved, symbol->statement->target.name) < 0;
        symbol->kind = symbol->at_hand ? POISE_STMT_VAR : POISE_STMT_STATE;
        moves |= !symbol->at_hand;
        first = first ? first : symbol;
    }
    if (first && !moves)
        first->kind = POISE_STMT_STATE;
    c->model->idle = c->acted_on.count && !moved.count;
}

static int states_first(const void *a, const void *b)
{
    const poise_symbol *x = *(poise_symbol *const *)a, *y = *(poise_symbol *const *)b;
    const int order =
        (x->statement->kind == POISE_STMT_VAR) - (y->statement->kind == POISE_STMT_VAR);
    return order ? order : poise_in_file_order(a, b);
}

static void list_as_declared(poise_compiler *c)
{
    const int places = poise_stop_input(c->model);
    poise_symbol **found = POISE_NEW(c->scratch, poise_symbol *, places);
    bool *listed = POISE_NEW(c->scratch, bool, places);
    int count = 0, *order = c->model->declared = POISE_NEW(c->pool, int, places);
    for (int i = 0; i < c->symbol_count; i++)
        if (c->symbols[i]->statement && c->symbols[i]->input >= 0 && c->symbols[i]->input < places)
            found[count++] = c->symbols[i];
    qsort(found, count, sizeof(poise_symbol *), states_first);
    for (int k = 0; k < count; k++)
        listed[order[k] = found[k]->input] = true;
    for (int i = 0; i < places; i++)
        if (!listed[i])
            order[count++] = i;
}

static poise_action action_of(poise_compiler *c, const poise_statement *s, const char *name)
{
    poise_action action = {name};
    c->rolls = true;
    poise_run_block(c, s->body);
    c->rolls = false;
    for (int i = 0; i < poise_width(c->model); i++) {
        if (c->cells[i] == c->inputs[i])
            continue;
        POISE_PUSH(
            c->pool, action.effects, action.effect_count,
            (poise_effect){i, poise_increment(c->graph, poise_plain_node(c, c->cells[i]), i)});
        c->cells[i] = c->inputs[i];
    }
    return action;
}

void poise_compile_actions(poise_compiler *c)
{
    poise_model *model = c->model;
    poise_names names = {c->scratch};
    const int chances = c->chances;
    c->in_action = true;
    for (const poise_statement *s = c->statements; s && !c->rolls; s = s->next) {
        if (s->kind != POISE_STMT_ACTION)
            continue;
        for (poise_elements e = poise_elements_of(c, &s->target); poise_elements_next(c, &e);) {
            const char *name = poise_format(c->pool, "%s", poise_element_name(c, &s->target, 0));
            if (poise_names_get(&names, name) >= 0)
                POISE_REJECT(s->target.where, "there is already an action '%s'", name);
            if (model->action_count == POISE_MAX_ACTIONS)
                POISE_REJECT(s->target.where, "too many actions: the limit is %d",
                             POISE_MAX_ACTIONS);
            poise_names_set(&names, name, 1);
            poise_spend(c, poise_width(model) / 64, s->where);
            POISE_PUSH(c->pool, model->actions, model->action_count, action_of(c, s, name));
        }
    }
    c->in_action = c->in_block = false;
    c->chances = chances;
    c->version++;
    if (model->action_count)
        list_as_declared(c);
}
