// The columns that a simulation is asked to show.
#include "lang/members.h"

#include <string.h>

static void add_column(poise_compiler *c, int node, const char *text)
{
    POISE_PUSH(c->pool, c->model->columns, c->model->column_count,
               (poise_label){node, text, POISE_NOWHERE});
}

static void add_all(poise_compiler *c)
{
    const poise_model *model = c->model;
    for (int i = 0; i < poise_shown_count(model) && !c->missing; i++)
        add_column(c, c->inputs[i], poise_state_name(model, i));
    for (int k = 0; k < model->let_count; k++)
        add_column(c, model->lets[k].node, model->lets[k].text);
    for (int k = 0; k < model->param_count - c->rolls; k++)
        add_column(c, poise_input(c->graph, poise_param_input(model, k)),
                   model->params[k].shipped.name);
}

static void add_summary(poise_compiler *c, poise_symbol *symbol)
{
    const poise_reference *ref = &symbol->statement->target;
    int nodes[POISE_SUMMARY_SIZE];
    poise_enter_members(c, (poise_member_loop){symbol->members.from, symbol->members.to, true});
    const int value = poise_lower_symbol(c, symbol, POISE_NOWHERE);
    poise_leave_members(c);
    poise_summarise_members(c, value, symbol->members.from, symbol->members.to, nodes);
    for (int k = 0; k < POISE_SUMMARY_SIZE; k++) {
        const char *text =
            poise_format(c->pool, "%s.%s", ref->subscript_count == 1 ? ref->name : symbol->name,
                         poise_summary_names[k]);
        add_column(c, poise_reading_of_members(c, nodes[k], text), text);
    }
}

/// False if it is no array.
static bool add_array(poise_compiler *c, const poise_reference *ref)
{
    const int before = c->model->column_count;
    for (int i = 0; i < c->symbol_count; i++) {
        poise_symbol *own = c->symbols[i];
        if (!poise_is_array_of(ref->name, own) || poise_ends_with(own->name, "'"))
            continue;
        if (own->members.place)
            add_summary(c, own);
        else
            add_column(c, poise_lower_symbol(c, own, POISE_NOWHERE), own->name);
    }
    return c->model->column_count > before;
}

void poise_compile_columns(poise_compiler *c, const char *list)
{
    const poise_expr *all =
        poise_parse_lone_expression(c->scratch, poise_format(c->scratch, "[%s]", list));
    if (all->kind != POISE_EXPR_LIST || !all->arg_count)
        POISE_REFUSE("the columns to show are expressions with commas between them, not '%s'",
                     list);
    for (int k = 0; k < all->arg_count; k++) {
        const poise_expr *e = all->args[k];
        const bool bare = e->kind == POISE_EXPR_NAME && !e->ref.subscript_count && !e->ref.primes;
        if (bare && strcmp(e->ref.name, "all") == 0 && !poise_symbol_find(c, "all"))
            add_all(c);
        else if (!bare || !add_array(c, &e->ref))
            add_column(c, poise_lower(c, e), poise_expr_text(c, e));
    }
}
