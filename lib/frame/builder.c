#include "frame/builder.h"

#include "base/limits.h"
#include "base/text.h"

/// A method's stages add up to this many operations for each one of the model.
enum { MOST_GROWTH = 8 };

int poise_new_slot(poise_builder *b, const char *name, poise_slot_type type)
{
    poise_program *p = b->program;
    POISE_PUSH(b->pool, p->slots, p->slot_count, (poise_slot){name, type, -1});
    return p->slot_count - 1;
}

static void add_words(poise_builder *b, int slot)
{
    poise_program *p = b->program;
    const int count = poise_extra_words(p->slots[slot].number);
    p->slots[slot].words = count ? p->slot_count : 0;
    for (int k = 0; k < count; k++)
        poise_new_slot(b, "word", POISE_WORD);
}

int poise_new_typed_slot(poise_builder *b, const char *name, poise_type number)
{
    const int slot = poise_new_slot(b, name, POISE_REAL);
    b->program->slots[slot].number = number;
    add_words(b, slot);
    return slot;
}

int poise_kept_in(poise_builder *b, int state, int node)
{
    const poise_model *model = b->system->model;
    int site = model->site_count;
    while (site && (model->sites[site - 1].stored != state || !model->rates))
        site--;
    const poise_type type = b->program->slots[state].number;
    return type.kind ? poise_typed_node(b->graph, POISE_ZERO,
                                        (poise_typed){POISE_CONVERT, type, node, POISE_ZERO, site})
                     : node;
}

int poise_new_vector(poise_builder *b, const char *name, poise_slot_type type)
{
    const int first = b->program->slot_count;
    for (int i = 0; i < b->system->n; i++) {
        const bool named = type != POISE_REAL && b->as_written;
        const char *state = b->program->slots[i].name;
        poise_new_slot(b, named ? poise_format(b->pool, "%s_%s", name, state) : name, type);
        b->program->slots[first + i].member = type == POISE_REAL ? i : -1;
    }
    return first;
}

static void lay_out_slots(poise_builder *b)
{
    poise_program *p = b->program;
    const poise_system *s = b->system;
    const poise_model *model = s->model;
    for (int i = 0; i < s->width - 1; i++) {
        const char *name =
            !poise_is_lag(model, i)
                ? poise_state_name(model, i)
                : poise_format(b->pool, "%s_%d", poise_is_delayed(s, i) ? "delayed" : "smoothed",
                               i - model->lags->state + 1);
        b->slot_of[i] =
            poise_new_slot(b, name, i < s->width - 1 - model->hidden ? POISE_REAL : POISE_DICE);
        p->slots[i].number = p->arithmetic & POISE_TYPED ? model->states[i].type : (poise_type){0};
    }
    b->slot_of[s->width - 1] = poise_new_slot(b, "stopped", POISE_FLAG);
    for (int j = 0; j < model->jump_count; j++)
        poise_new_slot(b, poise_format(b->pool, "jump_%d", j + 1),
                       model->jumps[j].kind == POISE_WHEN ? POISE_FLAG : POISE_COUNTER);
    for (int i = 0; i < s->width - 1; i++)
        add_words(b, i);
    p->watch = p->slot_count;
    for (int k = 0; k < poise_watch_slots(p); k++)
        poise_new_slot(b, "watch", POISE_WIDE);
    p->frame = poise_new_slot(b, "frame", POISE_COUNTER);
    p->kept = p->slot_count;
    p->tick = poise_new_slot(b, "tick", POISE_WIDE);
    p->first_knob = p->slot_count;
    for (int k = 0; k < s->knob_count; k++) {
        const bool is_luck = model->hidden && s->knobs[k].kind == POISE_KNOB_PARAM &&
                             s->knobs[k].index == model->param_count - 1;
        const int slot = poise_new_slot(b, poise_knob_name(model, s->knobs[k]),
                                        is_luck ? POISE_DICE : POISE_WIDE);
        if (s->knobs[k].kind == POISE_KNOB_PARAM)
            b->slot_of[poise_param_input(model, s->knobs[k].index)] = slot;
        if (s->knobs[k].kind != POISE_KNOB_STEP && p->arithmetic & POISE_TYPED)
            p->slots[slot].number =
                (s->knobs[k].kind == POISE_KNOB_PARAM ? model->params
                                                      : model->states)[s->knobs[k].index]
                    .type;
    }
    p->t = b->slot_of[poise_time_input(model)] = poise_new_slot(b, "t", POISE_REAL);
    p->dt = b->slot_of[poise_step_input(model)] = poise_new_slot(b, "dt", POISE_REAL);
    p->fired = poise_new_slot(b, "fired", POISE_WIDE);
    b->now = poise_new_slot(b, "now", POISE_WIDE);
}

static void lay_out_crowd(poise_builder *b, const poise_crowd *crowd)
{
    poise_program *p = b->program;
    p->first_member = b->slot_of[crowd->index_input] = poise_new_slot(b, "member", POISE_WIDE);
    for (const poise_crowd_column *own = crowd->columns; own < crowd->columns + crowd->column_count;
         own++) {
        const int slot = b->slot_of[own->input] = poise_new_slot(b, own->name, POISE_REAL);
        p->slots[slot].number = p->arithmetic & POISE_TYPED ? own->type : (poise_type){0};
    }
    for (int k = 0; k < crowd->column_count; k++)
        add_words(b, p->first_member + 1 + k);
    p->member_slots = (p->first_tally = p->slot_count) - p->first_member;
    for (int k = 0; k < crowd->tally_count; k++) {
        b->slot_of[crowd->tallies[k].input] = poise_new_slot(b, "tally", POISE_WIDE);
        poise_new_slot(b, "extra", POISE_WIDE);
    }
}

static bool is_of_dice(const poise_program *p, int index, int depth)
{
    const poise_node *n = &p->graph->nodes[index];
    return n->op == POISE_OP_INPUT ? p->slots[n->input].type == POISE_DICE
                                   : (n->op == POISE_OP_ADD || n->op == POISE_OP_SUB) && depth &&
                                         (is_of_dice(p, n->operand[0], depth - 1) ||
                                          is_of_dice(p, n->operand[1], depth - 1));
}

bool poise_is_of_dice(const poise_program *p, int index)
{
    enum { LONGEST_SUM = 4 };
    return p->system->model->hidden && is_of_dice(p, index, LONGEST_SUM);
}

poise_builder poise_builder_new(poise_pool *pool, poise_pool *scratch, poise_system *s,
                                unsigned arithmetic)
{
    int lowest_input = 0;
    for (const poise_node *node = s->graph->nodes; node < s->graph->nodes + s->graph->count; node++)
        lowest_input = node->input < lowest_input ? node->input : lowest_input;
    poise_builder b = {pool, scratch, s, POISE_NEW(pool, poise_program, 1), poise_graph_new(pool)};
    poise_graph_expect(b.graph, 2 * s->graph->count);
    b.graph->most_nodes = MOST_GROWTH * POISE_MAX_NODES;
    b.slot_of = POISE_NEW(scratch, int, s->input_count - lowest_input) - lowest_input;
    *b.program = (poise_program){.system = s, .graph = b.graph, .arithmetic = arithmetic};
    lay_out_slots(&b);
    if (s->model->crowd)
        lay_out_crowd(&b, s->model->crowd);
    return b;
}

/// Of a typed node's plain meaning, only a literal's is of any use to a frame.
static poise_node without_plain(const poise_graph *g, int index)
{
    poise_node node = g->nodes[index];
    if (node.op == POISE_OP_TYPED && poise_typed_of(g, index).verb != POISE_JOIN)
        node.operand[0] = POISE_ZERO;
    return node;
}

int *poise_import(poise_builder *b, const int *nodes, int count)
{
    POISE_SCRATCH(scratch);
    poise_graph *from = b->system->graph;
    if (b->image_count < from->count)
        b->image = POISE_NEW(b->scratch, int, b->image_count = from->count);
    int reached, *order = poise_graph_reach(scratch, from, nodes, count, &reached);
    for (int k = 0; k < reached; k++) {
        const poise_node node = from->nodes[order[k]];
        int *own = &b->image[order[k]];
        if (node.op == POISE_OP_INPUT)
            *own = SLOT(b->slot_of[node.input]);
        else if (node.op == POISE_OP_SIDE)
            *own = b->image[node.operand[1]];
        else if (node.op == POISE_OP_TYPED && !(b->program->arithmetic & POISE_TYPED))
            *own = b->image[node.operand[0]];
        else
            *own = poise_node_copy(b->graph, without_plain(from, order[k]), b->image);
    }
    b->graph->where = POISE_NOWHERE;
    int *copies = POISE_NEW(b->scratch, int, count);
    for (int i = 0; i < count; i++)
        copies[i] = b->image[nodes[i]];
    return copies;
}

int poise_import_one(poise_builder *b, int model_node)
{
    return *poise_import(b, &b->system->image[model_node], 1);
}

void poise_emit(poise_builder *b, poise_stmt statement)
{
    POISE_PUSH(b->pool, b->routine->body, b->routine->length, statement);
}

void poise_emit_assign(poise_builder *b, bool wide, int target, int value)
{
    poise_emit_assign_all(b, wide, target, &value, 1);
}

void poise_emit_assign_all(poise_builder *b, bool wide, int first, const int *values, int count)
{
    int *targets = POISE_NEW(b->pool, int, 2 * (size_t)count), *kept = targets + count, used = 0;
    for (int i = 0; i < count; i++) {
        if (values[i] != POISE_NO_NODE && values[i] != SLOT(first + i)) {
            targets[used] = first + i;
            kept[used++] = values[i];
        }
    }
    if (used)
        poise_emit(b, (poise_stmt){POISE_ASSIGN, wide, used, targets, kept});
}

void poise_emit_rates(poise_builder *b, int from, int time, int to, bool wide)
{
    poise_emit(b, (poise_stmt){POISE_CALL, wide, .number = POISE_RATES, .from = from, .to = to,
                               .time = time});
}
