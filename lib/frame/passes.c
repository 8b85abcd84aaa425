// A statement over members, cut into passes. Each takes every tally that no other still holds up.
// What is the same for all members is worked out once, before the pass.
#include "frame/members.h"

/// Lanes do this many operations in the time of one, and a draw or a library call is this many.
static const double LANES_GAIN = 8, DEAR_COST = 16, ORDER_COST = 2, SORT_COST = 16;

typedef struct planner {
    poise_pool *pool, *scratch;
    const poise_program *program;
    poise_graph *graph;
    int *order, count; ///< All the statement's nodes.
    int *value_of;     ///< For each slot, the node that it is given.
    bool *own, *dear;  ///< For each node: it differs between members, and holds a costly operation.
    bool *varies;      ///< For each node: it may be another in a later frame.
    int *saved, spares; ///< For each node, the column that it has been put in, or 0.
} planner;

static bool is_dear(poise_op op)
{
    return op >= POISE_OP_RANDOM;
}

static bool slot_varies(const poise_program *p, int slot)
{
    const poise_system *s = p->system;
    const int column = slot - p->first_member - 1;
    return column >= 0 && column < s->model->crowd->column_count
               ? !s->model->crowd->is_fixed[s->width + column]
               : slot != p->first_member &&
                     (slot < p->first_knob || slot >= p->first_knob + s->knob_count);
}

static void sort_nodes(planner *p)
{
    for (const int *i = p->order; i < p->order + p->count; i++) {
        const poise_node *node = &p->graph->nodes[*i];
        p->own[*i] = node->op == POISE_OP_INPUT && poise_is_member_slot(p->program, node->input);
        p->varies[*i] = node->op == POISE_OP_INPUT && slot_varies(p->program, node->input);
        for (int k = 0; k < poise_op_operands(node->op); k++) {
            p->varies[*i] |= p->varies[node->operand[k]];
            p->own[*i] |= p->own[node->operand[k]];
            p->dear[*i] |= p->dear[node->operand[k]];
        }
        p->dear[*i] |= p->own[*i] && is_dear(node->op);
    }
}

/// Calls for the tallies that those nodes read, and returns the latest round that one is taken in.
static int read_tallies(const planner *p, const int *roots, int count, bool *needed,
                        const int *rounds)
{
    POISE_SCRATCH(scratch);
    int reached, last = 0;
    const int *order = poise_graph_reach(scratch, p->graph, roots, count, &reached);
    for (int k = 0; k < reached; k++) {
        const poise_node *node = &p->graph->nodes[order[k]];
        const int tally = node->op == POISE_OP_INPUT ? poise_tally_at(p->program, node->input) : -1;
        if (tally >= 0) {
            needed[tally] = true;
            last = rounds[tally] > last ? rounds[tally] : last;
        }
    }
    return last;
}

static void add_outlet(const planner *p, poise_pass *pass, poise_outlet outlet)
{
    const poise_node *node = &p->graph->nodes[outlet.node];
    if (outlet.tally && node->op == POISE_OP_INPUT && p->own[outlet.node])
        outlet.column = node->input - p->program->first_member;
    POISE_PUSH(p->pool, pass->outlets, pass->outlet_count, outlet);
}

/// A pass puts only one value in order, so that one buffer is enough.
static void list_tallies(const planner *p, poise_passes *out, const int *roots, int root_count)
{
    const poise_crowd *crowd = p->program->system->model->crowd;
    const int *values = p->value_of + p->program->first_tally;
    bool *needed = POISE_NEW(p->scratch, bool, crowd->tally_count);
    int *rounds = POISE_NEW(p->scratch, int, crowd->tally_count), left = 0;
    read_tallies(p, roots, root_count, needed, rounds);
    for (int k = crowd->tally_count - 1; k >= 0; k--)
        if (needed[k])
            read_tallies(p, values + 2 * (size_t)k, 2, needed, rounds);
    for (int k = 0; k < crowd->tally_count; k++)
        if (needed[k] && ++left)
            rounds[k] = 1 + read_tallies(p, values + 2 * (size_t)k, 2, needed, rounds);
    for (int round = 1; left;) {
        poise_pass pass = {0};
        int ordered = POISE_NO_NODE;
        for (int k = 0; k < crowd->tally_count; k++) {
            const poise_outlet own = {crowd->tallies[k].kind, p->program->first_tally + 2 * k,
                                      values[2 * (size_t)k]};
            const bool orders = own.tally >= POISE_TALLY_RANK;
            if (!needed[k] || rounds[k] > round ||
                (orders && ordered != POISE_NO_NODE && ordered != own.node))
                continue;
            ordered = orders ? own.node : ordered;
            needed[k] = false;
            add_outlet(p, &pass, own);
        }
        left -= pass.outlet_count;
        round += !pass.outlet_count;
        if (pass.outlet_count)
            POISE_PUSH(p->pool, out->tallies, out->pass_count, pass);
    }
}

static bool is_worked_out(const planner *p, int node)
{
    return p->own[node] && !p->saved[node] && p->graph->nodes[node].op != POISE_OP_INPUT;
}

static void mark_outlets(bool *marks, const poise_pass *pass)
{
    for (int k = 0; k < pass->outlet_count; k++)
        marks[pass->outlets[k].node] |= !pass->outlets[k].column;
}

static void mark_operands(const planner *p, bool *marks, int node)
{
    for (int k = 0; k < poise_op_operands(p->graph->nodes[node].op); k++)
        marks[p->graph->nodes[node].operand[k]] = true;
}

/// Gives the pass an outlet for each costly value that later ones need, unless `lacks` marks it.
/// They go into the columns from `first` on, of which `*used` of `most` are taken.
static void save_for_later(planner *p, poise_pass *pass, const bool *lacks, bool *later, int first,
                           int *used, int most)
{
    for (int k = p->count - 1; k >= 0; k--) {
        const int node = p->order[k];
        if (!later[node] || !is_worked_out(p, node))
            continue;
        if (!lacks[node] && p->dear[node] && *used < most)
            add_outlet(p, pass, (poise_outlet){POISE_NO_TALLY, first + (*used)++, node});
        else
            mark_operands(p, later, node);
    }
}

static bool *needed_from(poise_pool *pool, const planner *p, const poise_passes *all, int first)
{
    bool *marks = POISE_NEW(pool, bool, p->graph->count);
    for (int k = first; k <= all->pass_count; k++)
        mark_outlets(marks, k < all->pass_count ? &all->tallies[k] : &all->stores);
    return marks;
}

static void compile_pass(planner *p, poise_pass *pass, bool *later)
{
    POISE_SCRATCH(scratch);
    poise_graph *lanes = poise_graph_new(scratch);
    bool *now = POISE_NEW(scratch, bool, p->graph->count),
         *lacks = POISE_NEW(scratch, bool, p->graph->count);
    int *image = POISE_NEW(scratch, int, p->graph->count), *roots = NULL, count = 0;
    mark_outlets(now, pass);
    for (int k = p->count - 1; k >= 0; k--)
        if (now[p->order[k]] && is_worked_out(p, p->order[k]))
            mark_operands(p, now, p->order[k]);
    for (int k = 0; k < p->count; k++)
        lacks[p->order[k]] = !now[p->order[k]];
    if (later)
        save_for_later(p, pass, lacks, later, p->program->member_slots, &p->spares,
                       POISE_SPARE_COLUMNS);
    for (const int *i = p->order; i < p->order + p->count; i++) {
        if (!now[*i] || !p->own[*i] || is_worked_out(p, *i))
            continue;
        image[*i] = poise_input(lanes, pass->read_count);
        POISE_PUSH(p->pool, pass->reads, pass->read_count,
                   p->saved[*i] ? p->saved[*i]
                                : p->graph->nodes[*i].input - p->program->first_member);
    }
    for (const int *i = p->order; i < p->order + p->count; i++) {
        const poise_node node = p->graph->nodes[*i];
        if (now[*i] && (is_worked_out(p, *i) || node.op == POISE_OP_CONST)) {
            image[*i] = poise_node_copy(lanes, node, image);
            pass->cost += is_dear(node.op) ? DEAR_COST : node.op != POISE_OP_CONST;
        } else if (now[*i] && !p->own[*i]) {
            image[*i] = poise_input(lanes, pass->read_count + pass->shared_count++);
            POISE_PUSH(scratch, roots, count, *i);
        }
    }
    int *outputs = POISE_NEW(scratch, int, pass->outlet_count);
    pass->cost = (pass->cost + pass->read_count + pass->outlet_count) / LANES_GAIN;
    for (int k = 0; k < pass->outlet_count; k++) {
        const poise_outlet own = pass->outlets[k];
        outputs[k] = image[own.node];
        pass->computes |= !own.column;
        POISE_PUSH(scratch, roots, count,
                   own.tally >= POISE_TALLY_RANK ? p->value_of[own.place + 1] : POISE_ZERO);
        pass->cost += own.tally == POISE_TALLY_GAPS   ? SORT_COST
                      : own.tally == POISE_TALLY_RANK ? ORDER_COST
                                                      : 0;
        if (!own.tally && own.place >= p->program->member_slots)
            p->saved[own.node] = own.place;
    }
    pass->shared = poise_tape_new(p->pool, p->graph, roots, count);
    pass->batch =
        poise_batch_new(p->pool, poise_tape_new(scratch, lanes, outputs, pass->outlet_count));
}

poise_passes *poise_plan_passes(poise_pool *pool, const poise_program *program, const poise_stmt *s,
                                int *lasting)
{
    POISE_SCRATCH(scratch);
    const int nodes = program->graph->count;
    planner p = {pool,
                 scratch,
                 program,
                 program->graph,
                 .value_of = POISE_NEW(scratch, int, program->slot_count),
                 POISE_NEW(scratch, bool, nodes),
                 POISE_NEW(scratch, bool, nodes),
                 POISE_NEW(scratch, bool, nodes),
                 POISE_NEW(scratch, int, nodes)};
    p.order = poise_graph_reach(scratch, p.graph, s->values, s->count, &p.count);
    sort_nodes(&p);
    poise_passes out = {s, .single_slots = POISE_NEW(pool, int, s->count)};
    int *roots = POISE_NEW(scratch, int, s->count), *singles = POISE_NEW(scratch, int, s->count),
        root_count = 0, single_count = 0;
    for (int k = 0; k < s->count; k++) {
        const int slot = s->targets[k], node = p.value_of[slot] = s->values[k];
        if (poise_tally_at(program, slot) >= 0)
            continue;
        roots[root_count++] = node;
        if (poise_is_member_slot(program, slot)) {
            add_outlet(&p, &out.stores,
                       (poise_outlet){POISE_NO_TALLY, slot - program->first_member, node});
        } else if (p.own[node]) {
            add_outlet(&p, &out.stores, (poise_outlet){POISE_TALLY_MOST, slot, node});
        } else {
            out.single_slots[single_count] = slot;
            singles[single_count++] = node;
        }
    }
    out.singles = poise_tape_new(pool, p.graph, singles, single_count);
    list_tallies(&p, &out, roots, root_count);
    if (s->recurs)
        save_for_later(&p, &out.lasting, p.varies, needed_from(scratch, &p, &out, 0),
                       program->member_slots + POISE_SPARE_COLUMNS, lasting, POISE_LASTING_COLUMNS);
    compile_pass(&p, &out.lasting, NULL);
    for (int k = 0; k < out.pass_count; k++) {
        POISE_SCRATCH(own);
        compile_pass(&p, &out.tallies[k], needed_from(own, &p, &out, k + 1));
    }
    compile_pass(&p, &out.stores, NULL);
    return POISE_CLONE(pool, &out, 1);
}
