// The columns that a simulation is asked to show.
#include "lang/compiler.h"

#include <string.h>

static void add_column(poise_compiler *c, int node, const char *text)
{
    POISE_PUSH(c->pool, c->model->columns, c->model->column_count,
               (poise_label){node, text, POISE_NOWHERE});
}

static void add_all(poise_compiler *c)
{
    const poise_model *model = c->model;
    for (int i = 0; i < poise_stop_input(model) - model->hidden && !c->missing; i++)
        add_column(c, c->inputs[i], poise_state_name(model, i));
    for (int k = 0; k < model->let_count; k++)
        add_column(c, model->lets[k].node, model->lets[k].text);
    for (int k = 0; k < model->param_count - c->rolls; k++)
        add_column(c, poise_input(c->graph, poise_param_input(model, k)),
                   model->params[k].shipped.name);
}

/// False if it is no array.
static bool add_array(poise_compiler *c, const poise_reference *ref)
{
    const int before = c->model->column_count;
    for (int i = 0; i < c->symbol_count; i++)
        if (poise_is_array_of(ref->name, c->symbols[i]) &&
            !poise_ends_with(c->symbols[i]->name, "'"))
            add_column(c, poise_lower_symbol(c, c->symbols[i], POISE_NOWHERE), c->symbols[i]->name);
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
