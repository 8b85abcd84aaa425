// A model from its statements.
#include "lang/members.h"

#include <stdlib.h>
#include <string.h>

static const poise_statement *only_statement(const poise_compiler *c, poise_statement_kind kind)
{
    const poise_statement *found = NULL;
    for (const poise_statement *s = c->statements; s; s = s->next) {
        if (s->kind == kind && found)
            POISE_REJECT(s->where, "a model has one '%s'; there is another on %s",
                         poise_statement_keyword(kind), poise_line_of(c, found->where));
        found = s->kind == kind ? s : found;
    }
    return found;
}

int poise_on_clock(poise_compiler *c, int time, int way)
{
    const double shift = way * c->model->start;
    return shift == 0 ? time : POISE_BINARY(c->graph, ADD, time, poise_constant(c->graph, shift));
}

static void compile_start(poise_compiler *c)
{
    const poise_statement *s = only_statement(c, POISE_STMT_START);
    const int node = s ? poise_lower(c, s->value) : POISE_ZERO;
    c->model->start = c->graph->nodes[node].value;
    if (s && (!poise_is_constant(c->graph, node) || !isfinite(c->model->start)))
        POISE_REJECT(s->where, "the start is a number, made only of numbers and consts");
}

/// POISE_NO_NODE if the model has no step.
static int written_step(poise_compiler *c)
{
    const poise_statement *s = only_statement(c, POISE_STMT_STEP);
    return s ? poise_lower(c, s->value) : c->has_update ? POISE_ONE : POISE_NO_NODE;
}

static poise_symbol *velocity_of(poise_compiler *c, const poise_symbol *position)
{
    poise_text_clear(c->name);
    poise_putf(c->name, "%s'", position->name);
    return poise_symbol_find(c, c->name->data);
}

static poise_symbol *rate_target(poise_compiler *c, const poise_statement *s)
{
    poise_symbol *symbol = poise_symbol_resolve(c, &s->target, 0);
    if (symbol->kind != POISE_STMT_STATE)
        POISE_REJECT(s->target.where, "'%s' is a %s; only a state has a rate", symbol->name,
                     poise_statement_keyword(symbol->kind));
    return symbol;
}

static void declare_velocities(poise_compiler *c)
{
    for (const poise_statement *s = c->statements; s; s = s->next) {
        if (s->kind != POISE_STMT_ASSIGN || s->target.primes != 2)
            continue;
        for (poise_elements e = poise_elements_of(c, &s->target); poise_elements_next(c, &e);)
            if (c->model->crowd)
                poise_refuse_crowd(s->where, "give a velocity a state of its own");
            else if (!velocity_of(c, rate_target(c, s)))
                poise_symbol_add(c, c->name->data,
                                 (poise_symbol){.kind = POISE_STMT_STATE, .total = 1});
    }
}

int poise_in_file_order(const void *a, const void *b)
{
    const poise_symbol *x = *(poise_symbol *const *)a, *y = *(poise_symbol *const *)b;
    const int cells = (x->sheet != NULL) - (y->sheet != NULL),
              statements = x->sheet && y->sheet
                               ? x->sheet->statement->sequence - y->sheet->statement->sequence
                               : x->statement->sequence - y->statement->sequence;
    return cells                    ? cells
           : statements             ? statements
           : x->column != y->column ? x->column - y->column
                                    : x->ordinal - y->ordinal;
}

/// Gives each symbol of that kind its input. A velocity that is not declared follows its position.
static int number(poise_compiler *c, poise_statement_kind kind, int first_input)
{
    poise_symbol **found = POISE_NEW(c->scratch, poise_symbol *, c->symbol_count);
    int count = 0, input = first_input;
    for (int i = 0; i < c->symbol_count; i++)
        if (c->symbols[i]->kind == kind && c->symbols[i]->statement && !c->symbols[i]->is_array &&
            !c->symbols[i]->members.place)
            found[count++] = c->symbols[i];
    qsort(found, count, sizeof(poise_symbol *), poise_in_file_order);
    for (int i = 0; i < count; i++) {
        found[i]->input = input++;
        poise_symbol *velocity = velocity_of(c, found[i]);
        if (velocity && !velocity->statement)
            velocity->input = input++;
    }
    return input - first_input;
}

static void find_types(poise_compiler *c, const poise_statement *s)
{
    for (; s; s = s->next) {
        c->has_types |= s->has_type;
        c->model->has_big |=
            poise_retyped(c, s->target.name ? s->target.name : "", s->type).kind == POISE_BIG;
        c->default_type = s->kind == POISE_STMT_NUMBERS ? s->type : c->default_type;
        find_types(c, s->body);
        find_types(c, s->otherwise);
    }
}

/// A method's store into each typed state is a site too.
static void finish_types(poise_compiler *c)
{
    poise_model *model = c->model;
    for (int i = 0; i < poise_stop_input(model); i++) {
        poise_variable *v = &model->states[i];
        v->words = model->word_count;
        model->word_count += poise_extra_words(v->type);
        model->is_typed |= v->type.kind;
        model->has_big |= v->type.kind == POISE_BIG;
        model->rounds |= v->type.kind && model->rates;
        if (v->type.kind && !model->method)
            POISE_REJECT(
                v->where,
                "'%s' is kept as %s, which needs frames; add a line such as 'step euler 1/60'",
                v->shipped.name, poise_type_name(v->type).text);
        if (v->type.kind && v->type.kind != POISE_BIG && model->rates && i < model->state_count)
            POISE_PUSH(c->pool, model->sites, model->site_count,
                       (poise_site){v->shipped.name, v->where, v->type, i});
    }
    model->is_typed |= model->method && (model->site_count || model->has_big);
}

static void lay_out_inputs(poise_compiler *c)
{
    poise_model *model = c->model;
    c->own_states = number(c, POISE_STMT_STATE, 0);
    c->own_states += poise_number_columns(c, POISE_STMT_STATE, c->own_states);
    model->state_count = c->own_states + c->program->lag_count;
    model->var_count = number(c, POISE_STMT_VAR, model->state_count);
    model->var_count += poise_number_columns(c, POISE_STMT_VAR, poise_stop_input(model));
    model->var_count += model->reading_count = model->crowd ? c->program->reading_count : 0;
    // The waits must be states, so the vars before them are too, and all keep their numbers.
    if (c->rolls) {
        model->hidden = c->random_jumps + 1;
        model->state_count += c->random_jumps ? model->var_count + c->random_jumps : 0;
        model->var_count = c->random_jumps ? 1 : model->var_count + 1;
    }
    model->param_count = number(c, POISE_STMT_PARAM, poise_param_input(model, 0)) + c->rolls;
    model->states = POISE_NEW(c->pool, poise_variable, poise_stop_input(model));
    model->params = POISE_NEW(c->pool, poise_variable, model->param_count);
    model->param_order = POISE_NEW(c->pool, int, model->param_count);
    c->cell_count = poise_width(model) + (model->crowd ? model->crowd->column_count : 0);
    c->cells = POISE_NEW(c->scratch, int, c->cell_count);
    for (int i = 0; i < poise_width(model); i++)
        c->cells[i] = poise_input(c->graph, i);
    if (model->crowd)
        poise_place_columns(c);
    c->inputs = POISE_CLONE(c->scratch, c->cells, c->cell_count);
    for (int i = 0; i < c->symbol_count && c->has_types; i++)
        if (c->symbols[i]->input != POISE_NO_NODE && !c->symbols[i]->is_array &&
            c->symbols[i]->kind <= POISE_STMT_VAR && !c->symbols[i]->members.place)
            poise_note_input_type(c, c->symbols[i]->input, poise_declared_type(c, c->symbols[i]));
}

static void define_variable(poise_compiler *c, poise_symbol *symbol, poise_variable *variable)
{
    const poise_statement *s = symbol->statement;
    bool ranged = s && s->low;
    *variable = (poise_variable){.shipped = {.name = symbol->name, .clamped = s && s->clamped},
                                 .value = poise_symbol_define(c, symbol),
                                 .velocity = -1,
                                 .where = s ? s->target.where : POISE_NOWHERE,
                                 .is_cell = symbol->sheet != NULL};
    variable->is_set = symbol->is_set;
    variable->array =
        s && symbol->total > POISE_MOST_LISTED
            ? poise_format(c->pool, "%s%s", s->target.name, s->target.primes ? "'" : "")
            : NULL;
    variable->type = poise_declared_type(c, symbol);
    variable->shipped.whole = variable->type.kind == POISE_WHOLE;
    const bool spelt = poise_spell_types(c, true);
    poise_place_variable(c, symbol, variable);
    variable->low =
        ranged ? poise_lower_for(c, symbol, s->low) : poise_constant(c->graph, -INFINITY);
    variable->high =
        ranged ? poise_lower_for(c, symbol, s->high) : poise_constant(c->graph, INFINITY);
    poise_spell_types(c, spelt);
}

/// Everything is defined, used or not, so that no mistake lies in wait.
static void define_all(poise_compiler *c, poise_statement_kind kind)
{
    poise_model *model = c->model;
    for (int i = 0; i < c->symbol_count; i++) {
        poise_symbol *symbol = c->symbols[i];
        if (symbol->kind != kind || symbol->is_array ||
            (kind == POISE_STMT_PARAM && symbol->input == POISE_NO_NODE))
            continue;
        poise_label label = {poise_symbol_define(c, symbol), symbol->name,
                             symbol->statement ? symbol->statement->target.where : POISE_NOWHERE};
        if (symbol->element || symbol->members.place)
            continue;
        if (kind == POISE_STMT_LET)
            POISE_PUSH(c->pool, model->lets, model->let_count, label);
        else if (kind == POISE_STMT_CONST)
            POISE_PUSH(c->pool, model->consts, model->const_count, label);
        else if (kind == POISE_STMT_PARAM)
            define_variable(c, symbol, &model->params[symbol->input - poise_param_input(model, 0)]);
        else
            define_variable(c, symbol, &model->states[symbol->input]);
    }
}

static void set_rate(poise_compiler *c, const poise_statement *s, int state, int rate,
                     poise_span *lines)
{
    if (state >= poise_width(c->model))
        rate = c->model->rates[state] == POISE_ZERO
                   ? rate
                   : poise_apply(c, POISE_OP_ADD, c->model->rates[state], rate);
    else if (lines[state].line)
        POISE_REJECT(s->target.where, "'%s' already has a rate, on %s",
                     poise_state_name(c->model, state), poise_line_of(c, lines[state]));
    lines[state] = s->where;
    c->model->rates[state] = rate;
}

static bool changed_by_jumps(const poise_compiler *c, int state)
{
    for (int i = 0; i < c->model->jump_count; i++)
        if (c->model->jumps[i].body.next[state] != c->cells[state])
            return true;
    return false;
}

/// It needs no rate if something else moves it.
static void require_motion(poise_compiler *c, const poise_span *lines, const int *flowing)
{
    for (int k = 0; k < c->symbol_count && !c->random_jumps && c->has_states; k++) {
        const poise_symbol *state = c->symbols[k];
        const int i = state->input;
        if (state->kind == POISE_STMT_STATE && !state->is_array && !lines[i].line &&
            flowing[i] == POISE_NO_NODE && !poise_is_acted_on(c, state) && !changed_by_jumps(c, i))
            POISE_REJECT(state->statement ? state->statement->target.where : POISE_NOWHERE,
                         "the state '%s' has no rate; add a line %s' = ..., or make it a param",
                         state->name, state->name);
    }
}

static void compile_rates(poise_compiler *c, const int *flowing)
{
    poise_model *model = c->model;
    poise_span *lines = POISE_NEW(c->scratch, poise_span, c->cell_count);
    model->rates = POISE_NEW(c->pool, int, c->cell_count);
    for (const poise_statement *s = c->statements; s; s = s->next) {
        if (s->kind != POISE_STMT_ASSIGN)
            continue;
        poise_elements e = poise_elements_of(c, &s->target);
        for (e.masks = true; poise_elements_next(c, &e);) {
            const poise_symbol *state = rate_target(c, s);
            const poise_assignment outer =
                poise_begin_assignment(c, state->name, s->where, poise_declared_type(c, state), -1);
            int fault, rate = poise_lower_guarded(c, poise_list_item(s->value, e.ordinal, e.total),
                                                  &fault);
            c->assignment = outer;
            rate = poise_choose(c, e.kept, rate, POISE_ZERO);
            rate = fault == POISE_ZERO ? rate : poise_apply(c, POISE_OP_ADD, rate, fault);
            if (s->target.primes == 2) {
                set_rate(c, s, state->input, c->cells[velocity_of(c, state)->input], lines);
                state = velocity_of(c, state);
            }
            set_rate(c, s, state->input, rate, lines);
        }
    }
    require_motion(c, lines, flowing);
    for (int i = 0; i < c->own_states; i++) {
        if (flowing[i] != POISE_NO_NODE) {
            model->rates[i] = model->rates[i] == POISE_ZERO
                                  ? flowing[i]
                                  : poise_apply(c, POISE_OP_ADD, model->rates[i], flowing[i]);
            continue;
        }
        const poise_node *rate = &c->graph->nodes[model->rates[i]];
        if (rate->op == POISE_OP_INPUT && rate->input < c->own_states && rate->input != i)
            model->states[i].velocity = rate->input;
    }
}

/// A condition that breaks a rule gets a second jump, which ends the run there.
static void end_run_on(poise_compiler *c, int fault, const poise_jump *about)
{
    poise_model *model = c->model;
    poise_jump jump = {POISE_WHEN,
                       false,
                       poise_as_truth(c->graph, fault),
                       {POISE_CLONE(c->pool, c->cells, c->cell_count)},
                       about->text,
                       about->where};
    jump.body.next[poise_stop_input(model)] = fault;
    poise_list_whole(c, &jump.body);
    POISE_PUSH(c->pool, model->jumps, model->jump_count, jump);
}

static void compile_motion(poise_compiler *c)
{
    poise_model *model = c->model;
    const poise_statement *update = only_statement(c, POISE_STMT_UPDATE);
    for (const poise_statement *s = c->statements; s; s = s->next) {
        if (s->kind == POISE_STMT_ASSIGN && update)
            POISE_REJECT(s->where, "a model has rates or an 'update' block (%s), not both",
                         poise_line_of(c, update->where));
        if (s->kind < POISE_STMT_WHEN || s->kind > POISE_STMT_WHILE)
            continue;
        const bool repeats = s->kind == POISE_STMT_WHILE;
        poise_jump jump = {repeats ? POISE_WHEN : s->kind - POISE_STMT_WHEN, repeats,
                           .where = s->where};
        int fault;
        jump.trigger = poise_lower_guarded(c, s->value, &fault);
        if (jump.kind == POISE_AT)
            jump.trigger = poise_on_clock(c, jump.trigger, -1);
        jump.text = poise_format(c->pool, "%s %s", poise_statement_keyword(s->kind),
                                 poise_expr_text(c, s->value));
        jump.body = poise_lower_block(c, s->body);
        jump.name = s->label ? poise_format(c->pool, "%s", s->label) : NULL;
        if (jump.kind == POISE_WHEN)
            jump.trigger = poise_as_truth(c->graph, jump.trigger);
        if (jump.kind == POISE_WHEN && fault != POISE_ZERO)
            end_run_on(c, fault, &jump);
        POISE_PUSH(c->pool, model->jumps, model->jump_count, jump);
    }
    if (update && update->path)
        return;
    const int *flowing = poise_compile_flows(c);
    c->in_update = update != NULL;
    if (update)
        model->frame = poise_lower_block(c, update->body);
    else
        compile_rates(c, flowing);
    c->in_update = false;
    if (update)
        poise_add_flows_to_frame(c, flowing);
    else if (model->crowd)
        poise_step_crowd(c);
    int ordinal = 0;
    for (const poise_statement *s = c->statements; s; s = s->next)
        if (s->kind == POISE_STMT_RANDOMLY)
            poise_compile_randomly(c, s, ordinal++);
}

static void compile_step(poise_compiler *c)
{
    poise_model *model = c->model;
    const poise_load_options *options = c->options;
    const poise_statement *s = only_statement(c, POISE_STMT_STEP);
    model->step = written_step(c);
    model->step_where = s && !options->method ? s->where : POISE_NOWHERE;
    if (s && s->target.name)
        model->method = poise_method_named(s->target.name, s->target.where);
    if (s && s->low) {
        model->written_step = model->step;
        model->shortest_step = poise_lower(c, s->low);
        model->longest_step = poise_lower(c, s->high);
        model->step_range_where = s->range_where;
    }
    if (options->dt > 0)
        model->step = poise_constant(c->graph, options->dt);
    if (options->method)
        model->method = options->method;
    if (model->crowd && model->crowd->has_rates) {
        if (model->method != POISE_EULER && (model->method || s || options->dt <= 0))
            poise_refuse_crowd(
                s ? s->where : model->states[model->crowd->columns->summary].where,
                "rates are stepped by Euler's method; write 'step euler 1', or an 'update' block");
        model->method = POISE_UPDATE;
    }
    if (model->method && c->has_update != (model->method == POISE_UPDATE))
        POISE_REJECT(model->step_where,
                     c->has_update
                         ? "an 'update' block is its own method; give only the length of its step"
                         : "the method 'update' needs an 'update' block");
    if (s && !model->method && !c->has_update)
        POISE_REJECT(s->where, "rates need a method as well as a step, as in 'step euler 1/60'");
    if (model->method && model->step == POISE_NO_NODE)
        POISE_REFUSE("the model has no 'step' line, so a method needs a step too: add --dt");
    if (!model->method && model->step != POISE_NO_NODE)
        model->method = c->has_update ? POISE_UPDATE : POISE_EULER;

    s = only_statement(c, POISE_STMT_UNTIL);
    model->until = s ? poise_lower(c, s->value) : POISE_NO_NODE;
    model->until_where = s ? s->where : POISE_NOWHERE;
    if (options->until > 0)
        model->until = poise_constant(c->graph, options->until);
}

static int left_side_of(poise_compiler *c, const poise_expr *e)
{
    const bool compares =
        e->kind == POISE_EXPR_CALL && e->arg_count == 2 && strchr("<>=!", *e->ref.name);
    return compares ? poise_lower(c, e->args[0]) : POISE_NO_NODE;
}

static void add_goal(poise_compiler *c, poise_statement_kind kind, const poise_expr *e,
                     poise_span where)
{
    poise_model *model = c->model;
    poise_label goal = {poise_lower(c, e), poise_expr_text(c, e), where};
    int left = left_side_of(c, e);
    if (c->rolls && !c->missing)
        goal.node = poise_over_runs(c, goal.node, &goal, kind != POISE_STMT_REQUIRE, &left);
    goal.node = poise_plain_node(c, goal.node);
    left = poise_plain_node(c, left);
    if (!c->missing)
        poise_check_statistics(c, where);
    if (kind == POISE_STMT_REQUIRE) {
        int same = model->requirement_count;
        POISE_PUSH(c->pool, model->left_sides, same, left);
        POISE_PUSH(c->pool, model->requirements, model->requirement_count, goal);
        return;
    }
    if (model->objective.text)
        POISE_REJECT(where, "a model has one 'minimize' or 'maximize'; add the terms up");
    model->objective = goal;
    model->maximize = kind == POISE_STMT_MAXIMIZE;
}

typedef struct given_goal {
    poise_compiler *compiler;
    const char *text;
} given_goal;

static void add_given_goal(void *context)
{
    const given_goal *given = context;
    poise_compiler *c = given->compiler;
    add_goal(c, POISE_STMT_REQUIRE, poise_parse_lone_expression(c->scratch, given->text),
             POISE_NOWHERE);
    poise_check_measured(c, &c->model->requirements[c->model->requirement_count - 1]);
}

static void compile_goals(poise_compiler *c)
{
    for (const poise_statement *s = c->statements; s; s = s->next)
        if (s->kind >= POISE_STMT_REQUIRE && s->kind <= POISE_STMT_MAXIMIZE)
            add_goal(c, s->kind, s->value, s->where);
    for (int k = 0; k < c->options->requirement_count; k++) {
        poise_error error;
        const char *text = c->options->requirements[k];
        if (poise_job(add_given_goal, &(given_goal){c, text}, &error) != POISE_OK)
            poise_fail(error.status, error.where, "--require '%s': %s", text, error.message);
    }
}

static const char *words_of(poise_compiler *c, poise_statement_kind kind, const char *otherwise)
{
    const poise_statement *s = only_statement(c, kind);
    return s && *s->target.name ? poise_format(c->pool, "%s", s->target.name) : otherwise;
}

bool poise_compile(poise_compiler *c, const char *objective, const char *columns)
{
    poise_model *model = c->model;
    poise_note_settings(c);
    model->title = words_of(c, POISE_STMT_TITLE, NULL);
    model->time_unit = words_of(c, POISE_STMT_TIME, "second");
    model->has_unit = only_statement(c, POISE_STMT_TIME) != NULL;
    poise_declare_all(c);
    const poise_statement *update = only_statement(c, POISE_STMT_UPDATE);
    if (model->crowd && update && update->path)
        poise_refuse_crowd(update->where, "the frame cannot be a program's");
    c->has_update = update || model->crowd;
    model->kind = c->has_update ? &poise_update_kind : &poise_flow_kind;
    declare_velocities(c);
    only_statement(c, POISE_STMT_NUMBERS);
    find_types(c, c->statements);
    poise_promote_vars(c);
    poise_set_goods_aside(c);
    lay_out_inputs(c);
    define_all(c, POISE_STMT_CONST);
    compile_start(c);
    define_all(c, POISE_STMT_PARAM);
    poise_hold_fixed_cells(c);
    c->first_step = c->options->dt > 0 ? poise_constant(c->graph, c->options->dt) : written_step(c);
    c->at_start = c->knows_params = true;
    c->version++;
    define_all(c, POISE_STMT_STATE);
    define_all(c, POISE_STMT_VAR);
    if (c->rolls)
        poise_define_hidden(c);
    c->at_start = false;
    c->version++;
    define_all(c, POISE_STMT_LET);
    poise_check_curves(c);
    compile_motion(c);
    poise_spell_types(c, true);
    poise_compile_actions(c);
    if (!model->state_count || (!c->has_states && !c->chances && !model->action_count))
        POISE_REFUSE("the model has no state; declare one, as in 'state gold = 100'");
    compile_step(c);
    finish_types(c);
    c->of_whole_run = true;
    compile_goals(c);
    if (objective)
        model->objective =
            (poise_label){poise_lower(c, poise_parse_lone_expression(c->scratch, objective)),
                          objective, POISE_NOWHERE};
    c->of_whole_run = false;
    if (columns)
        poise_compile_columns(c, columns);
    poise_spell_types(c, false);
    poise_finish_lags(c);
    if (c->missing)
        return false;
    if (update && update->path)
        poise_compile_guest(c, update);
    if (objective && c->rolls) {
        model->objective.node =
            poise_over_runs(c, model->objective.node, &model->objective, true, NULL);
        poise_check_statistics(c, POISE_NOWHERE);
    }
    model->objective.node =
        model->objective.text ? poise_plain_node(c, model->objective.node) : model->objective.node;
    if (model->crowd)
        poise_finish_crowd(c);
    poise_check_settings(c);
    poise_check_uses(c);
    return true;
}
