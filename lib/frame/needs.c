// Which slots a program has a use for, so that back ends can leave out assignments to the others.
#include "frame/program.h"

typedef struct search {
    const poise_program *program;
    bool *needed;
    bool grew;
} search;

static void need_slots(search *c, int first, int count)
{
    for (int slot = first; slot < first + count; slot++) {
        c->grew |= !c->needed[slot];
        c->needed[slot] = true;
    }
}

static void need_nodes(search *c, const int *roots, int count)
{
    POISE_SCRATCH(scratch);
    poise_graph *graph = c->program->graph;
    int reached, *order = poise_graph_reach(scratch, graph, roots, count, &reached);
    for (int k = 0; k < reached; k++)
        if (graph->nodes[order[k]].op == POISE_OP_INPUT)
            need_slots(c, graph->nodes[order[k]].input, 1);
}

static void visit(search *c, const poise_stmt *s)
{
    POISE_SCRATCH(scratch);
    int *values = POISE_NEW(scratch, int, s->count + 2), count = 0;
    for (int i = 0; i < s->count; i++)
        if (s->kind != POISE_ASSIGN || c->needed[s->targets[i]])
            values[count++] = s->values[i];
    values[count++] = s->condition;
    if (s->kind == POISE_CALL)
        values[count++] = s->time;
    need_nodes(c, values, count);
    if (s->kind == POISE_HOST)
        need_slots(c, s->time, 1);
    if (s->kind >= POISE_SOLVE && s->kind <= POISE_HOST) {
        need_slots(c, s->from, c->program->system->n);
        need_slots(c, s->to, c->program->system->n);
    }
}

bool *poise_needed_slots(poise_pool *pool, const poise_program *p, poise_routine_name routine)
{
    search c = {p, POISE_NEW(pool, bool, p->slot_count)};
    need_slots(&c, 0, p->kept);
    if (routine == POISE_RATES)
        need_slots(&c, p->rate, p->system->n);
    if (routine == POISE_JUMPS)
        need_slots(&c, p->fired, 1);
    // Backwards, so that only a loop can call for another pass.
    for (bool loops = true; c.grew && loops;) {
        c.grew = loops = false;
        for (int k = p->routines[routine].length - 1; k >= 0; k--) {
            const poise_stmt *s = &p->routines[routine].body[k];
            visit(&c, s);
            loops |= s->kind == POISE_LOOP;
            if (s->kind == POISE_CALL && s->number == POISE_RATES)
                need_slots(&c, p->dt, 1);
        }
    }
    return c.needed;
}
