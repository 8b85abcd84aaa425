// Jumps at random times. Each has a hidden state that starts at an exponential draw and falls at
// the jump's rate; when it reaches 0 the jump runs, and a new draw is added (Anderson, 2007). That
// is exact however the rate moves, and puts a Poisson number of them in a frame.
#include "lang/compiler.h"

#include "model/system.h"

#define OP(op, a, b) POISE_BINARY(c->graph, op, a, b)

static void promote(poise_compiler *c, const poise_statement *body)
{
    for (int i = 0; i < c->symbol_count; i++) {
        poise_symbol *symbol = c->symbols[i];
        if (symbol->kind == POISE_STMT_VAR &&
            (!body || poise_is_assigned(c, body, symbol->statement->target.name)))
            symbol->kind = POISE_STMT_STATE;
    }
}

void poise_promote_vars(poise_compiler *c)
{
    const poise_statement *from = NULL;
    for (const poise_statement *s = c->statements; s; s = s->next) {
        from = s->kind == POISE_STMT_UPDATE && s->path ? s : from;
        c->random_jumps += s->kind == POISE_STMT_RANDOMLY;
        c->has_states |= s->kind == POISE_STMT_STATE;
        if (s->kind == POISE_STMT_RANDOMLY && s->body)
            promote(c, s->body);
    }
    c->chances = c->random_jumps + (from && from->with_chance);
    // A program may change any of them in any frame.
    if (!c->has_states || from)
        promote(c, NULL);
}

static poise_variable hidden(poise_compiler *c, const char *name, int value)
{
    return (poise_variable){{.name = name},
                            value,
                            poise_constant(c->graph, -INFINITY),
                            poise_constant(c->graph, INFINITY),
                            -1};
}

void poise_define_hidden(poise_compiler *c)
{
    poise_model *model = c->model;
    const int luck = model->param_count - 1;
    model->params[luck] = hidden(c, "luck", poise_constant(c->graph, poise_draw_luck(0, 0)));
    model->param_order[luck] = luck;
    model->states[poise_luck_input(model)] =
        hidden(c, "next_draw", poise_input(c->graph, poise_param_input(model, luck)));
    for (int k = 0; k < c->random_jumps; k++)
        model->states[model->state_count - c->random_jumps + k] =
            hidden(c, poise_format(c->pool, "wait_%d", k + 1), poise_draw_wait(c));
}

/// Adds to how fast a state changes.
static void push(poise_compiler *c, int state, int rate)
{
    poise_model *model = c->model;
    int *place = c->has_update ? &model->frame.next[state] : &model->rates[state];
    if (rate == POISE_ZERO)
        return;
    *place =
        OP(ADD, *place,
           c->has_update ? OP(MUL, poise_input(c->graph, poise_step_input(model)), rate) : rate);
}

void poise_compile_randomly(poise_compiler *c, const poise_statement *s, int ordinal)
{
    poise_model *model = c->model;
    int fault;
    const int rate = poise_lower_guarded(c, s->value, &fault);
    c->renewed = c->rolls ? model->state_count - c->random_jumps + ordinal : 0;
    const poise_block_code body = poise_lower_block(c, s->body);
    c->graph->where = s->value->ref.where;
    for (int i = 0; i < model->state_count && !c->rolls; i++)
        if (body.next[i] != c->cells[i])
            push(c, i, OP(MUL, rate, poise_increment(c->graph, body.next[i], i)));
    if (!c->rolls)
        return;
    fault = OP(ADD, fault,
               poise_check_rule(c, OP(LE, POISE_ZERO, rate), POISE_RULE_NOT_NEGATIVE, rate));
    push(c, c->renewed, OP(SUB, fault, rate));
    POISE_PUSH(c->pool, model->jumps, model->jump_count,
               (poise_jump){POISE_WHEN, true, OP(LE, c->cells[c->renewed], POISE_ZERO), body,
                            poise_format(c->pool, "randomly %s", poise_expr_text(c, s->value)),
                            s->where, true,
                            s->label ? poise_format(c->pool, "%s", s->label) : NULL});
    c->renewed = 0;
    if (c->has_update)
        poise_list_whole(c, &model->frame);
}
