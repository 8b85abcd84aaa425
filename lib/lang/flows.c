// Flows: each is a `let` that is also taken from one rate and added to another.
#include "lang/members.h"

#define OP(op, a, b) POISE_BINARY(c->graph, op, a, b)

static int end_of(poise_compiler *c, const poise_reference *ref)
{
    if (!ref->name)
        return -1;
    for (int i = 0; i < ref->subscript_count; i++)
        if (ref->subscripts[i].name && !poise_local_find(c, ref->subscripts[i].name))
            POISE_REJECT(ref->where,
                         "a flow has one state at each end; for several, give the flow an index");
    const poise_symbol *symbol = poise_symbol_resolve(c, ref, ref->primes);
    if (symbol->kind != POISE_STMT_STATE)
        POISE_REJECT(ref->where, "'%s' is a %s; a flow goes from and to states", symbol->name,
                     poise_statement_keyword(symbol->kind));
    if (symbol->members.place)
        poise_refuse_crowd(ref->where, "a flow cannot go to or from one; write it in 'update'");
    return symbol->input;
}

int *poise_compile_flows(poise_compiler *c)
{
    poise_model *model = c->model;
    int *net = POISE_NEW(c->scratch, int, c->cell_count);
    for (int i = 0; i < c->cell_count; i++)
        net[i] = POISE_NO_NODE;
    for (const poise_statement *s = c->statements; s; s = s->next) {
        if (!s->ends[0].name && !s->ends[1].name)
            continue;
        for (poise_elements e = poise_elements_of(c, &s->target); poise_elements_next(c, &e);) {
            if (e.members.place)
                poise_refuse_crowd(s->where, "each cannot have a flow; write it in 'update'");
            poise_flow flow = {poise_symbol_resolve(c, &s->target, 0)->name, 0,
                               end_of(c, &s->ends[0]), end_of(c, &s->ends[1])};
            int fault;
            flow.node =
                poise_lower_guarded(c, poise_list_item(s->value, e.ordinal, e.total), &fault);
            c->graph->where = s->target.where;
            flow.node = OP(ADD, flow.node, fault);
            if (flow.from >= 0)
                net[flow.from] = net[flow.from] < 0 ? POISE_UNARY(c->graph, NEG, flow.node)
                                                    : OP(SUB, net[flow.from], flow.node);
            if (flow.to >= 0)
                net[flow.to] = net[flow.to] < 0 ? flow.node : OP(ADD, net[flow.to], flow.node);
            POISE_PUSH(c->pool, model->flows, model->flow_count, flow);
        }
    }
    return net;
}

// Flows are worked out as the frame begins, and added once its block is done.
void poise_add_flows_to_frame(poise_compiler *c, const int *flowing)
{
    poise_model *model = c->model;
    int *states = POISE_NEW(c->scratch, int, 2 * (size_t)model->state_count),
        *amounts = states + model->state_count, count = 0;
    for (int i = 0; i < model->state_count; i++) {
        if (flowing[i] == POISE_NO_NODE)
            continue;
        states[count] = i;
        amounts[count] = poise_apply(c, POISE_OP_MUL,
                                     poise_input(c->graph, poise_step_input(model)), flowing[i]);
        const poise_variable *state = &model->states[i];
        const poise_assignment outer =
            poise_begin_assignment(c, state->shipped.name, state->where, state->type, i);
        model->frame.next[i] = poise_store_in(
            c, poise_apply(c, POISE_OP_ADD, model->frame.next[i], amounts[count++]), state->type);
        c->assignment = outer;
    }
    if (count && c->has_types)
        poise_list_whole(c, &model->frame);
    else if (count)
        poise_list_around(c, states, amounts, count, "flowed", true);
}
