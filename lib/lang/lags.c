// `delay` and `smooth`. Each distinct one is a state of its own, named by its text.
#include "lang/members.h"

#include <string.h>

#define OP(op, a, b) POISE_BINARY(c->graph, op, a, b)

/// A call that the run of `update` has met, by which its listing finds the same lag.
struct poise_lag_use {
    const poise_expr *call;
    const char *indices;
    int lag;
};

static const char *loop_indices(const poise_compiler *c)
{
    poise_text *text = poise_text_new(c->scratch);
    for (const poise_local *local = c->locals; local && local < c->locals + c->local_count;
         local++) {
        if (!local->loop)
            continue;
        poise_put(text, text->length ? "," : "[");
        poise_put_index(text, c->program, (int)c->graph->nodes[local->node].value);
    }
    poise_put(text, text->length ? "]" : "");
    return text->data;
}

/// In `update` a source is what it is at that line, as when a game pushes it on a queue.
static bool is_read_in_place(const poise_compiler *c)
{
    for (int k = 0; k < c->pending_count; k++)
        if (poise_symbol_find(c, c->pending[k])->kind == POISE_STMT_LET)
            return false;
    return c->in_update;
}

typedef struct source_work {
    poise_compiler *c;
    const poise_expr *e;
    int node;
} source_work;

static void lower_source(void *context)
{
    source_work *work = context;
    work->node = poise_lower(work->c, work->e);
}

/// As it is between frames and jumps.
static int source_outside(poise_compiler *c, const poise_expr *e)
{
    POISE_SCRATCH(scratch);
    int *cells = c->cells;
    source_work work = {c, e, 0};
    poise_error error;
    c->cells = POISE_CLONE(scratch, c->inputs, c->cell_count);
    c->in_block = !c->model->crowd;
    // It reads what was there before the block, whatever a loop around it has changed.
    poise_member_loop *loop = c->members, alone = loop ? *loop : (poise_member_loop){0};
    alone.outer = NULL;
    alone.read = POISE_NEW(scratch, bool, c->cell_count + c->local_count);
    c->members = loop && !loop->single ? &alone : NULL;
    c->version++;
    // A listing may fail and be mended, and needs its cells back for that.
    const poise_status status = poise_job(lower_source, &work, &error);
    c->cells = cells;
    c->in_block = true;
    c->members = loop;
    c->version++;
    if (status)
        poise_fail_with(&error);
    return work.node;
}

static void name_lag(poise_compiler *c, const poise_expr *call, poise_variable *state)
{
    const char *stem = poise_format(c->pool, "%s%s", poise_expr_text(c, call), loop_indices(c));
    const int earlier = poise_names_get(&c->lag_names, stem) + 1;
    poise_names_set(&c->lag_names, stem, earlier);
    *state = (poise_variable){
        {.name = earlier ? poise_format(c->pool, "%s (%d)", stem, earlier + 1) : stem},
        POISE_ZERO,
        poise_constant(c->graph, -INFINITY),
        poise_constant(c->graph, INFINITY),
        -1,
        call->ref.where};
}

static int lag_for(poise_compiler *c, const poise_expr *call, poise_lag lag)
{
    POISE_SCRATCH(scratch);
    poise_model *model = c->model;
    const char *key = poise_format(scratch, "%d %d %d", lag.source, lag.time, lag.frames);
    const int known = poise_names_get(&c->lag_numbers, key);
    if (known >= 0 || c->listing)
        return known;
    if (c->in_action)
        POISE_REJECT(lag.where, "an action takes no time; name this with a 'let' outside it");
    if (model->lag_count == POISE_MAX_LAGS)
        POISE_REJECT(lag.where, "too many delays and smooths: the limit is %d", POISE_MAX_LAGS);
    lag.state = c->own_states + model->lag_count;
    if (model->lag_count < c->program->lag_count)
        name_lag(c, call, &model->states[lag.state]);
    poise_names_set(&c->lag_numbers, key, model->lag_count);
    POISE_PUSH(c->pool, model->lags, model->lag_count, lag);
    return model->lag_count - 1;
}

/// -1 if the run has met that call with several.
static int lag_in_listing(poise_compiler *c, const poise_expr *call)
{
    const char *indices = loop_indices(c);
    int found = -1;
    poise_spend(c, c->lag_use_count / 8, call->ref.where);
    for (int k = 0; k < c->lag_use_count; k++) {
        const struct poise_lag_use *use = &c->lag_uses[k];
        if (use->call != call || strcmp(use->indices, indices) != 0)
            continue;
        if (found >= 0 && found != use->lag)
            return -1;
        found = use->lag;
    }
    return found;
}

static int check_time(poise_compiler *c, const poise_lag *lag)
{
    const bool pure = lag->frames != POISE_NO_NODE;
    const int positive = pure ? OP(LE, POISE_ZERO, lag->time) : OP(LT, POISE_ZERO, lag->time);
    return poise_require(
        c, OP(AND, positive, OP(LT, lag->time, poise_constant(c->graph, INFINITY))),
        pure ? POISE_RULE_DELAY : POISE_RULE_SMOOTHING, lag->time, pure ? "delay" : "smooth");
}

int poise_lower_lag(poise_compiler *c, const poise_expr *e)
{
    const bool pure = strcmp(e->ref.name, "delay") == 0;
    if (!pure && strcmp(e->ref.name, "smooth") != 0)
        return POISE_NO_NODE;
    if (e->arg_count != 2)
        POISE_REJECT(e->ref.where, "%s takes a value and a time, as in %s(price, 3)", e->ref.name,
                     e->ref.name);
    if (c->at_start)
        return poise_lower(c, e->args[0]);
    const bool in_place = is_read_in_place(c);
    poise_lag lag = {.source = in_place || !c->in_block ? poise_lower(c, e->args[0])
                                                        : source_outside(c, e->args[0]),
                     .where = e->ref.where};
    lag.time = poise_lower(c, e->args[1]);
    c->graph->where = e->ref.where;
    lag.frames =
        pure ? POISE_UNARY(c->graph, ROUND,
                           OP(DIV, lag.time, poise_input(c->graph, poise_step_input(c->model))))
             : POISE_NO_NODE;
    const int number = c->listing && in_place ? lag_in_listing(c, e) : lag_for(c, e, lag);
    if (number < 0)
        POISE_REJECT(e->ref.where, "a listing cannot tell which lag this is");
    if (in_place && !c->listing)
        POISE_PUSH(c->scratch, c->lag_uses, c->lag_use_count,
                   (struct poise_lag_use){e, loop_indices(c), number});
    const int value = number < c->program->lag_count
                          ? c->inputs[c->own_states + number]
                          : poise_input(c->graph, INT32_MIN / 2 + number);
    // No delay at all is the source itself.
    return pure ? POISE_CHOOSE(c->graph, OP(EQ, c->has_update ? lag.frames : lag.time, POISE_ZERO),
                               lag.source, value)
                : value;
}

static void set_motion(poise_compiler *c, const poise_lag *lag)
{
    poise_model *model = c->model;
    c->graph->where = lag->where;
    const int value = c->inputs[lag->state], gap = OP(SUB, lag->source, value),
              fault = check_time(c, lag);
    const bool pure = lag->frames != POISE_NO_NODE;
    const int time =
        OP(ADD, pure ? OP(ADD, lag->time, OP(EQ, lag->time, POISE_ZERO)) : lag->time, fault);
    if (!c->has_update)
        model->rates[lag->state] = OP(DIV, gap, time);
    else if (pure)
        model->frame.next[lag->state] = lag->source;
    else
        model->frame.next[lag->state] =
            OP(ADD, value,
               OP(MUL, gap, OP(DIV, poise_input(c->graph, poise_step_input(model)), time)));
}

static void refuse_draws_outside_update(poise_compiler *c)
{
    const poise_model *model = c->model;
    const bool *drawn =
        poise_graph_depends(c->scratch, c->graph, poise_luck_input(model), poise_stop_input(model));
    bool *in_update = POISE_NEW(c->scratch, bool, model->lag_count);
    for (int k = 0; k < c->lag_use_count; k++)
        in_update[c->lag_uses[k].lag] = true;
    for (int k = 0; k < model->lag_count; k++)
        if (drawn[model->lags[k].source] && !in_update[k])
            POISE_REJECT(
                model->lags[k].where,
                "what a jump draws has no value between jumps; keep it in a var, and delay that");
}

void poise_finish_lags(poise_compiler *c)
{
    poise_model *model = c->model;
    if (model->lag_count != c->program->lag_count && c->rolls && !c->missing)
        POISE_REJECT(model->lag_count ? model->lags[model->lag_count - 1].where : POISE_NOWHERE,
                     "which delays and smooths there are must not depend on a draw; keep what is "
                     "drawn in a var, and delay that");
    c->missing += model->lag_count != c->program->lag_count;
    c->program->lag_count = model->lag_count;
    if (c->missing || !model->lag_count)
        return;
    if (c->rolls)
        refuse_draws_outside_update(c);
    for (int k = 0; k < model->lag_count; k++)
        set_motion(c, &model->lags[k]);
    int *states = POISE_NEW(c->scratch, int, model->lag_count);
    for (int k = 0; k < model->lag_count; k++)
        states[k] = model->lags[k].state;
    if (c->has_update)
        poise_list_around(c, states, model->frame.next + *states, model->lag_count, "lagged",
                          false);
    poise_start_lags(model);
}
