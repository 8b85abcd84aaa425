// A model's crowd: its columns, its readings, and the blocks that move it.
#include "lang/members.h"

static poise_variable reading_named(poise_compiler *c, const char *name)
{
    return (poise_variable){{.name = name},
                            POISE_ZERO,
                            poise_constant(c->graph, -INFINITY),
                            poise_constant(c->graph, INFINITY),
                            -1,
                            .is_of_members = true};
}

int poise_number_columns(poise_compiler *c, poise_statement_kind kind, int first_input)
{
    poise_crowd *crowd = c->model->crowd;
    int input = first_input;
    for (int i = 0; crowd && i < c->symbol_count; i++) {
        poise_symbol *symbol = c->symbols[i];
        if (symbol->kind != kind || symbol->is_array || !symbol->members.place)
            continue;
        const poise_reference *ref = &symbol->statement->target;
        if (crowd->column_count == POISE_MAX_COLUMNS ||
            (crowd->column_count + 1.0) * crowd->count > POISE_MAX_MEMBER_VALUES)
            POISE_REJECT(ref->where,
                         "members hold too much: the limit is %d values each, and %d in all",
                         POISE_MAX_COLUMNS, POISE_MAX_MEMBER_VALUES);
        if (ref->primes)
            poise_refuse_crowd(ref->where, "give a velocity an array of its own");
        // For now, its place among the columns.
        symbol->input = crowd->column_count;
        POISE_PUSH(
            c->pool, crowd->columns, crowd->column_count,
            (poise_crowd_column){ref->subscript_count == 1 ? poise_format(c->pool, "%s", ref->name)
                                                           : symbol->name,
                                 poise_declared_type(c, symbol), --c->listed_inputs,
                                 symbol->members.from, symbol->members.to, .summary = input});
        input += POISE_SUMMARY_SIZE;
    }
    return input - first_input;
}

void poise_place_columns(poise_compiler *c)
{
    poise_model *model = c->model;
    for (int i = 0; i < c->symbol_count; i++) {
        poise_symbol *symbol = c->symbols[i];
        if (!symbol->members.place || symbol->input == POISE_NO_NODE)
            continue;
        const poise_crowd_column *column = &model->crowd->columns[symbol->input];
        symbol->input += poise_width(model);
        c->cells[symbol->input] = poise_input(c->graph, column->input);
        poise_note_input_type(c, column->input, column->type);
        for (int k = 0; k < POISE_SUMMARY_SIZE; k++) {
            poise_variable *v = &model->states[column->summary + k];
            *v = reading_named(
                c, poise_format(c->pool, "%s.%s", column->name, poise_summary_names[k]));
            v->where = symbol->statement->target.where;
            v->array = column->name;
        }
    }
}

int poise_reading_of_members(poise_compiler *c, int node, const char *text)
{
    poise_model *model = c->model;
    if (!c->knows_params)
        poise_refuse_crowd(c->graph->where, "a const or a param cannot read one of them");
    if (c->members || c->in_block || c->at_start || poise_is_constant(c->graph, node))
        return node;
    int k = 0;
    while (k < c->reading_count && c->readings[k] != node)
        k++;
    if (k == c->reading_count)
        POISE_PUSH(c->scratch, c->readings, c->reading_count, node);
    if (k >= model->reading_count) {
        c->program->reading_count = c->reading_count;
        c->missing++;
        return poise_input(c->graph, INT32_MIN / 4 + k);
    }
    model->states[poise_shown_count(model) + k] = reading_named(c, text);
    return c->inputs[poise_shown_count(model) + k];
}

void poise_step_crowd(poise_compiler *c)
{
    poise_model *model = c->model;
    int *next = model->frame.next = POISE_CLONE(c->pool, c->inputs, c->cell_count);
    for (int i = 0; i < c->cell_count; i++) {
        if (model->rates[i] == POISE_ZERO)
            continue;
        c->graph->where = c->graph->nodes[model->rates[i]].where;
        const poise_type type = poise_type_of(c, next[i]);
        const poise_assignment outer =
            poise_begin_assignment(c, poise_cell_name(c, i), c->graph->where, type, i);
        next[i] =
            poise_apply(c, POISE_OP_ADD, next[i],
                        poise_apply(c, POISE_OP_MUL, poise_input(c->graph, poise_step_input(model)),
                                    model->rates[i]));
        next[i] = c->has_types ? poise_store_in(c, next[i], type) : next[i];
        c->assignment = outer;
    }
    model->rates = NULL;
    model->crowd->has_rates = true;
    for (int i = 0; i < model->state_count; i++)
        model->states[i].velocity = -1;
}

static int *idle_block(poise_compiler *c)
{
    return POISE_CLONE(c->pool, c->inputs, c->cell_count);
}

/// Marks every node that those need, through the tallies too.
static bool *needs_of(poise_compiler *c, const int *roots, int count)
{
    const poise_crowd *crowd = c->model->crowd;
    bool *needed = POISE_NEW(c->scratch, bool, c->graph->count);
    for (int k = 0; k < count; k++)
        needed[roots[k]] = true;
    for (int i = c->graph->count - 1; i > 0; i--) {
        const poise_node *node = &c->graph->nodes[i];
        for (int k = 0; needed[i] && k < poise_op_operands(node->op); k++)
            needed[node->operand[k]] = true;
        for (int k = 0; needed[i] && node->op == POISE_OP_INPUT && k < crowd->tally_count; k++)
            if (crowd->tallies[k].input == node->input)
                needed[crowd->tallies[k].value] = needed[crowd->tallies[k].extra] = true;
    }
    return needed;
}

typedef struct roots {
    int *nodes, count;
} roots;

static void add_roots(poise_compiler *c, roots *all, const int *nodes, int count)
{
    for (int k = 0; k < count; k++)
        POISE_PUSH(c->scratch, all->nodes, all->count, nodes[k]);
}

/// Only what it changes.
static void add_block(poise_compiler *c, roots *all, const int *block)
{
    for (int i = 0; i < c->cell_count; i++)
        add_roots(c, all, block + i, block[i] != c->inputs[i]);
}

static int *look_at(poise_compiler *c, roots wanted)
{
    const bool *needed = needs_of(c, wanted.nodes, wanted.count);
    int *block = idle_block(c);
    for (int k = 0, i = poise_shown_count(c->model); k < c->reading_count; k++, i++)
        block[i] = needed[c->inputs[i]] ? c->readings[k] : block[i];
    return block;
}

static bool reads_input(const poise_compiler *c, const bool *needed, int first, int last)
{
    for (int i = 0; i < c->graph->count; i++)
        if (needed[i] && c->graph->nodes[i].op == POISE_OP_INPUT &&
            c->graph->nodes[i].input >= first && c->graph->nodes[i].input <= last)
            return true;
    return false;
}

/// All that the loop itself works out.
static roots motion_of(poise_compiler *c)
{
    const poise_model *model = c->model;
    poise_crowd *crowd = model->crowd;
    roots all = {0};
    add_block(c, &all, crowd->frame);
    const bool *of_frame = needs_of(c, all.nodes, all.count);
    crowd->uses_step = reads_input(c, of_frame, poise_step_input(model), poise_step_input(model));
    for (int j = 0; j < model->jump_count; j++) {
        add_block(c, &all, crowd->jumps[j]);
        add_roots(c, &all, &model->jumps[j].trigger, 1);
    }
    add_block(c, &all, look_at(c, all));
    const bool *needed = needs_of(c, all.nodes, all.count);
    crowd->uses_time = reads_input(c, needed, poise_time_input(model), poise_time_input(model));
    for (int k = 0; k < crowd->tally_count; k++)
        crowd->is_coupled |=
            reads_input(c, needed, crowd->tallies[k].input, crowd->tallies[k].input);
    return all;
}

static void choose_sights(poise_compiler *c)
{
    const poise_model *model = c->model;
    poise_crowd *crowd = model->crowd;
    roots wanted[POISE_SIGHTS] = {motion_of(c)};
    for (int k = 0; k < model->flow_count; k++)
        add_roots(c, wanted, &model->flows[k].node, 1);
    for (const poise_measure *m = model->measures; m && m < model->measures + model->measure_count;
         m++)
        add_roots(c, &wanted[m->kind == POISE_MEASURE_FINAL ? POISE_SEE_ENDS : POISE_SEE_MOTION],
                  &m->subject, m->kind >= POISE_MEASURE_FINAL && m->kind < POISE_MEASURE_ODDS);
    for (int k = 0; k < model->column_count; k++)
        add_roots(c, &wanted[POISE_SEE_COLUMNS], &model->columns[k].node, 1);
    for (poise_sight sight = 0; sight < POISE_SIGHTS; sight++)
        crowd->sights[sight] = look_at(c, wanted[sight]);
    for (const poise_crowd_column *own = crowd->columns; own < crowd->columns + crowd->column_count;
         own++) {
        int *summary = crowd->sights[POISE_SEE_SUMMARY] + own->summary;
        poise_summarise_members(c, poise_input(c->graph, own->input), own->from, own->to, summary);
        const bool *shown =
            needs_of(c, wanted[POISE_SEE_COLUMNS].nodes, wanted[POISE_SEE_COLUMNS].count);
        for (int k = 0; k < POISE_SUMMARY_SIZE; k++)
            if (shown[c->inputs[own->summary + k]])
                crowd->sights[POISE_SEE_COLUMNS][own->summary + k] = summary[k];
    }
}

static bool reads_members(poise_compiler *c, int node)
{
    POISE_SCRATCH(scratch);
    return poise_graph_depends(scratch, c->graph, INT32_MIN, 0)[node];
}

static void clamp_column(poise_compiler *c, const poise_symbol *symbol, int *block)
{
    const poise_statement *s = symbol->statement;
    int *own = &block[symbol->input];
    const poise_type type = poise_type_of(c, c->inputs[symbol->input]);
    for (int side = 0; side < 2 && s->clamped; side++) {
        const int bound = poise_lower_for(c, symbol, side ? s->high : s->low);
        if (!isinf(c->graph->nodes[bound].value))
            *own = poise_apply(c, side ? POISE_OP_MIN : POISE_OP_MAX, *own,
                               c->has_types ? poise_convert(c, bound, type) : bound);
    }
}

static void finish_columns(poise_compiler *c)
{
    poise_crowd *crowd = c->model->crowd;
    for (int i = 0; i < c->symbol_count; i++) {
        const poise_symbol *symbol = c->symbols[i];
        if (!symbol->members.place || symbol->input == POISE_NO_NODE)
            continue;
        const int inside = poise_member_within(c, symbol->members.from, symbol->members.to);
        crowd->start[symbol->input] = POISE_CHOOSE(c->graph, inside, symbol->node, POISE_ZERO);
        for (int side = 0; side < 2; side++) {
            const poise_expr *end = side ? symbol->statement->high : symbol->statement->low;
            const int node = end ? poise_lower_for(c, symbol, end) : POISE_NO_NODE;
            crowd->columns[symbol->input - poise_width(c->model)].range[side] =
                end && !reads_members(c, node)
                    ? node
                    : poise_constant(c->graph, side ? INFINITY : -INFINITY);
        }
        clamp_column(c, symbol, crowd->frame);
        for (int j = 0; j < c->model->jump_count; j++)
            clamp_column(c, symbol, crowd->jumps[j]);
        c->model->is_typed |= poise_declared_type(c, symbol).kind;
    }
}

static void take_starts(poise_compiler *c)
{
    poise_model *model = c->model;
    poise_crowd *crowd = model->crowd;
    for (int i = 0; i < poise_stop_input(model); i++) {
        poise_variable *v = &model->states[i];
        if (!reads_members(c, v->value))
            continue;
        crowd->start[i] = v->value;
        v->value = POISE_ZERO;
        v->is_of_members = true;
    }
    crowd->lag_starts = POISE_NEW(c->pool, int *, model->lag_count);
    for (int k = 0; k < model->lag_count; k++) {
        poise_lag *lag = &model->lags[k];
        if (poise_is_of_members(c, lag->source))
            poise_refuse_crowd(lag->where,
                               "each cannot have a delay or a smooth; keep it in an array");
        (crowd->lag_starts[k] = idle_block(c))[lag->state] = lag->source;
        lag->source = POISE_ZERO;
    }
    const bool *needed = needs_of(c, crowd->start + poise_width(model), crowd->column_count);
    if (reads_input(c, needed, poise_time_input(model), poise_time_input(model)) ||
        reads_input(c, needed, poise_measure_input(model, 0), INT32_MAX))
        POISE_REJECT(model->states[crowd->columns->summary].where,
                     "a start value is fixed before the run, so it cannot use t or a measure");
}

static void refuse_what_is_left_out(poise_compiler *c)
{
    const poise_model *model = c->model;
    const poise_span where = model->states[model->crowd->columns->summary].where;
    if (model->until == POISE_NO_NODE)
        poise_refuse_crowd(where, "a run needs an end; add an 'until' line, or --until");
    if (model->has_big)
        poise_refuse_crowd(where, "no value can be 'big'");
    for (int k = 0; k < model->action_count; k++)
        for (int e = 0; e < model->actions[k].effect_count; e++)
            if (reads_members(c, model->actions[k].effects[e].node))
                poise_refuse_crowd(c->graph->nodes[model->actions[k].effects[e].node].where,
                                   "an action cannot read them");
    roots all = {0};
    add_block(c, &all, model->crowd->frame);
    for (int j = 0; j < model->jump_count; j++)
        add_block(c, &all, model->crowd->jumps[j]);
    add_roots(c, &all, c->readings, c->reading_count);
    if (reads_input(c, needs_of(c, all.nodes, all.count), poise_measure_input(model, 0), INT32_MAX))
        poise_refuse_crowd(
            where, "a measure goes outside what is taken over them, as in final(mean(...))");
}

void poise_finish_crowd(poise_compiler *c)
{
    poise_model *model = c->model;
    poise_crowd *crowd = model->crowd;
    crowd->start = idle_block(c);
    crowd->frame = model->frame.next;
    model->frame = (poise_block_code){0};
    crowd->jumps = POISE_NEW(c->pool, int *, model->jump_count);
    for (int j = 0; j < model->jump_count; j++) {
        crowd->jumps[j] = model->jumps[j].body.next;
        model->jumps[j].body = (poise_block_code){idle_block(c)};
    }
    for (int k = c->reading_count; k < model->reading_count; k++)
        model->states[poise_shown_count(model) + k] = reading_named(c, "");
    finish_columns(c);
    refuse_what_is_left_out(c);
    take_starts(c);
    choose_sights(c);
    crowd->is_fixed = POISE_NEW(c->pool, bool, c->cell_count);
    for (int i = 0; i < c->cell_count; i++) {
        crowd->is_fixed[i] = crowd->frame[i] == c->inputs[i];
        for (int j = 0; j < model->jump_count; j++)
            crowd->is_fixed[i] &= crowd->jumps[j][i] == c->inputs[i];
    }
    model->no_mean = c->chances ? model->states[crowd->columns->summary].where : model->no_mean;
}
