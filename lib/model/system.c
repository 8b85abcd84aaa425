#include "model/system.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/cache.h"
#include "numeric/linear.h"
#include "numeric/sparse.h"

#include <ctype.h>
#include <string.h>

static poise_variable *variable_of(const poise_model *model, poise_knob knob)
{
    return &(knob.kind == POISE_KNOB_PARAM ? model->params : model->states)[knob.index];
}

/// Whatever its case, its quotes and its dollar signs.
static bool is_address(const char *typed, const char *address)
{
    for (;; typed++, address++) {
        typed += strspn(typed, "'$");
        address += strspn(address, "'$");
        if (!*typed || tolower((unsigned char)*typed) != tolower((unsigned char)*address))
            return *typed == *address;
    }
}

poise_knob poise_knob_named(const poise_model *model, const char *name)
{
    POISE_SCRATCH(scratch);
    name = poise_tight_indices(scratch, name);
    const char *alias = poise_other_cell_name(scratch, name);
    poise_guess guess = {.typed = name};
    for (int i = -model->param_count; i < poise_stop_input(model); i++) {
        poise_knob knob = {i < 0 ? POISE_KNOB_PARAM : POISE_KNOB_START,
                           i < 0 ? i + model->param_count : i};
        if (i >= 0 && poise_is_lag(model, i))
            continue;
        const poise_variable *v = variable_of(model, knob);
        const bool found = strcmp(name, v->shipped.name) == 0 ||
                           strcmp(alias, v->shipped.name) == 0 ||
                           (v->address && is_address(name, v->address));
        if (found && v->is_column && model->workbook.reads_rows)
            POISE_REFUSE("the goals read cells of the column '%s', so vary the input that its "
                         "first row comes from",
                         name);
        if (found && v->is_of_members)
            POISE_REFUSE("'%s' is worked out from the members; vary a param that they start from",
                         name);
        if (found)
            return knob;
        poise_guess_offer(&guess, poise_knob_name(model, knob));
    }
    if (strcmp(name, "dt") == 0)
        return (poise_knob){POISE_KNOB_STEP, 0};
    for (int i = 0; i < model->const_count; i++)
        if (strcmp(name, model->consts[i].text) == 0)
            POISE_REFUSE("'%s' is a const, fixed on loading; make it a param to vary it", name);
    POISE_REFUSE(
        "the model has no param or state '%s'%s", name,
        strchr(name, '!') ? "; a cell is one if the answer depends on it and it is an "
                            "input, or if --set gives it a value"
        : model->has_bulk && strchr(name, '[')
            ? "; a cell of so large a table is one if it has a range or --set gives it a value"
            : poise_guess_hint(scratch, &guess));
}

const char *poise_knob_name(const poise_model *model, poise_knob knob)
{
    return knob.kind == POISE_KNOB_STEP ? "dt" : variable_of(model, knob)->shipped.name;
}

double poise_knob_shipped(const poise_model *model, poise_knob knob)
{
    return knob.kind == POISE_KNOB_STEP ? model->shipped_dt
                                        : variable_of(model, knob)->shipped.value;
}

bool poise_knob_is_whole(const poise_model *model, poise_knob knob)
{
    return knob.kind != POISE_KNOB_STEP && variable_of(model, knob)->shipped.whole;
}

double poise_value_for(const poise_variable *variable, double value)
{
    return poise_nearest_in(variable->type, variable->shipped.whole ? round(value) : value);
}

void poise_model_assign(poise_model *model, poise_knob knob, double value)
{
    int node = poise_constant(model->graph, knob.kind == POISE_KNOB_STEP
                                                ? value
                                                : poise_value_for(variable_of(model, knob), value));
    if (knob.kind == POISE_KNOB_STEP)
        model->step = node;
    else
        variable_of(model, knob)->value = node;
    if (knob.kind == POISE_KNOB_STEP && !model->method)
        model->method = POISE_EULER;
    if (knob.kind == POISE_KNOB_START)
        poise_start_lags(model);
    if (model->dice)
        poise_model_assign(model->dice, knob, value);
}

poise_system *poise_system_specialise(poise_pool *pool, const poise_model *model,
                                      const poise_knob *knobs, int knob_count)
{
    POISE_SCRATCH(scratch);
    poise_system *s = POISE_NEW(pool, poise_system, 1);
    const poise_node *nodes = model->graph->nodes;
    *s = (poise_system){.pool = pool,
                        .model = model,
                        .graph = poise_graph_new(pool),
                        .image = POISE_NEW(pool, int, model->graph->count),
                        .n = model->state_count,
                        .width = poise_width(model),
                        .kind = model->kind,
                        .work_share = fmin(1, (double)POISE_STATES_IN_BUDGET / model->state_count),
                        .knobs = POISE_CLONE(pool, knobs, knob_count),
                        .knob_count = knob_count,
                        .level_input = poise_measure_input(model, model->measure_count)};
    poise_graph_expect(s->graph, 2 * model->graph->count);
    bool *turns = POISE_NEW(scratch, bool, model->param_count);
    for (int k = 0; k < knob_count; k++)
        if (knobs[k].kind == POISE_KNOB_PARAM)
            turns[knobs[k].index] = true;
    // Constants go first: one that was assigned later may define a param that came earlier.
    for (int i = 0; i < model->graph->count; i++)
        if (nodes[i].op == POISE_OP_CONST)
            s->image[i] = poise_node_copy(s->graph, nodes[i], s->image);
    for (int i = 0; i < model->graph->count; i++) {
        int param =
            nodes[i].op == POISE_OP_INPUT ? nodes[i].input - poise_param_input(model, 0) : -1;
        if (param >= 0 && param < model->param_count && !turns[param])
            s->image[i] = s->image[model->params[param].value];
        else if (nodes[i].op != POISE_OP_CONST)
            s->image[i] = poise_node_copy(s->graph, nodes[i], s->image);
    }
    return s;
}

double poise_system_constant(poise_system *s, int node, poise_span where, const char *name)
{
    node = s->image[node];
    double value = s->graph->nodes[node].value;
    if (poise_is_constant(s->graph, node) && !isnan(value))
        return value;
    poise_tape *tape = poise_tape_new(s->pool, s->graph, &node, 1);
    poise_tape_run(tape, poise_vector(s->pool, s->level_input), &value);
    const poise_error error = poise_tape_blame(tape).error;
    if (error.status)
        poise_fail(POISE_BAD_INPUT, error.where.line ? error.where : where, "'%s' has no value: %s",
                   name, error.message);
    return value;
}

poise_tape *poise_system_tape(poise_pool *pool, poise_system *s, const int *model_nodes, int count)
{
    POISE_SCRATCH(scratch);
    int *roots = POISE_NEW(scratch, int, count);
    for (int i = 0; i < count; i++)
        roots[i] = model_nodes[i] == POISE_NO_NODE ? POISE_ZERO : s->image[model_nodes[i]];
    return poise_tape_new(pool, s->graph, roots, count);
}

poise_tape *poise_columns_tape(poise_pool *pool, poise_system *s)
{
    int *nodes = POISE_NEW(pool, int, s->model->column_count);
    for (int k = 0; k < s->model->column_count; k++)
        nodes[k] = s->model->columns[k].node;
    return poise_system_tape(pool, s, nodes, s->model->column_count);
}

poise_tape *poise_subjects_tape(poise_pool *pool, poise_system *s, const int *extra,
                                int extra_count)
{
    POISE_SCRATCH(scratch);
    const int own = s->model->measure_count;
    int *nodes = POISE_NEW(scratch, int, own + extra_count);
    for (int k = 0; k < own + extra_count; k++)
        nodes[k] = k >= own                                          ? extra[k - own]
                   : s->model->measures[k].kind < POISE_MEASURE_ODDS ? s->model->measures[k].subject
                                                                     : POISE_ZERO;
    return poise_system_tape(pool, s, nodes, own + extra_count);
}

/// A look at a few rates, which spares taking every derivative of a model that is plainly not
/// sparse.
static bool reads_few(poise_system *s, double most)
{
    enum { SAMPLES = 16 };
    double read = 0;
    for (int k = 0; k < SAMPLES; k++) {
        POISE_SCRATCH(scratch);
        int count, *order = poise_graph_reach(
                       scratch, s->graph, &s->change[(int64_t)s->n * (2 * k + 1) / (2LL * SAMPLES)],
                       1, &count);
        for (int i = 0; i < count; i++)
            read += s->graph->nodes[order[i]].op == POISE_OP_INPUT &&
                    s->graph->nodes[order[i]].input < s->n;
    }
    return read < 2 * SAMPLES * most;
}

bool poise_is_sparse(poise_system *s)
{
    const double most = fmin(s->n / 10.0, POISE_MOST_READ);
    if (s->n <= POISE_MOST_ALWAYS_DENSE || !poise_has_sparse() || !s->has_tape || s->differences ||
        s->mapping || s->delay_count)
        return false;
    if (!s->cache->sparse)
        s->cache->sparse =
            reads_few(s, most) && poise_system_gradient(s)->count < s->n * most ? 1 : -1;
    return s->cache->sparse > 0;
}

void poise_system_require_size(poise_system *s)
{
    POISE_SCRATCH(scratch);
    const poise_error *crowd = s->model->other_form;
    if (s->n > POISE_MAX_DENSE && !poise_is_sparse(s))
        POISE_REFUSE("the model has %d states, and the limit is %d %s (simulate takes more)%s",
                     s->n, POISE_MAX_DENSE,
                     !poise_has_sparse() ? "in a build without KLU and ARPACK"
                     : s->delay_count    ? "with a delay"
                     : s->differences    ? "with finite differences"
                                         : "where each rate reads very many of them",
                     crowd ? poise_format(scratch,
                                          ". Its members could be run as a crowd, but for %s: %s",
                                          poise_error_line_words(scratch, crowd), crowd->message)
                           : "");
}

double poise_factor_cost(poise_system *s)
{
    if (!poise_is_sparse(s))
        return pow(s->n, 3) / 10;
    // A chain has no fill, and anything with more links is taken for a grid.
    const double entries = poise_system_gradient(s)->count;
    return entries * (50 + (entries > 3.5 * s->n ? 6 * sqrt(s->n) : 0));
}

/// One tape gives the start, the ranges, the params, the times of jumps, the step, `until`
/// and the times of lags.
static void build_fixed(poise_system *s)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    const size_t width = s->width,
                 count = 3 * width + model->param_count + model->jump_count + 5 + model->lag_count;
    int *roots = POISE_NEW(scratch, int, count), *next = roots + 3 * width;
    for (size_t i = 0; i + 1 < width; i++) {
        roots[i] = model->states[i].value;
        roots[width + i] = model->states[i].low;
        roots[2 * width + i] = model->states[i].high;
        s->has_clamps |= model->states[i].shipped.clamped;
    }
    for (int i = 0; i < model->param_count; i++)
        *next++ = model->params[i].value;
    for (int i = 0; i < model->jump_count; i++)
        *next++ = model->jumps[i].kind == POISE_WHEN ? POISE_ZERO : model->jumps[i].trigger;
    next[0] = model->step;
    next[1] = model->until;
    next[2] = model->written_step;
    next[3] = model->shortest_step;
    next[4] = model->longest_step;
    for (int k = 0; k < model->lag_count; k++)
        next[5 + k] = model->lags[k].time;
    s->pins = s->has_clamps && s->kind->stays_on_edges;
    s->cache->fixed = poise_system_tape(s->pool, s, roots, (int)count);
    s->start = s->cache->fixed_values = poise_vector(s->pool, count);
    s->low = s->start + width;
    s->high = s->low + width;
    s->params = s->high + width;
    s->jump_times = s->params + model->param_count;
    poise_list_delays(s, s->start + count - model->lag_count);
}

/// `node - x` with x cancelled, or -1.
static int less(poise_graph *g, int node, int x, int *budget)
{
    if (node == x)
        return POISE_ZERO;
    const poise_node n = g->nodes[node];
    const int a = n.operand[0], b = n.operand[1], c = n.operand[2];
    if (--*budget < 0 || node < x)
        return -1;
    int first, second;
    switch (n.op) {
    case POISE_OP_ADD:
    case POISE_OP_SUB:
        if ((first = less(g, a, x, budget)) >= 0)
            return poise_node_make(g, n.op, first, b, 0);
        second = n.op == POISE_OP_ADD ? less(g, b, x, budget) : -1;
        return second < 0 ? -1 : POISE_BINARY(g, ADD, a, second);
    case POISE_OP_MUL:
        return a == x || b == x
                   ? POISE_BINARY(g, MUL, x, POISE_BINARY(g, SUB, a == x ? b : a, POISE_ONE))
                   : -1;
    case POISE_OP_TYPED: return less(g, a, x, budget);
    case POISE_OP_IF:
        first = less(g, b, x, budget);
        second = less(g, c, x, budget);
        if (first < 0 && second < 0)
            return -1;
        first = first < 0 ? POISE_BINARY(g, SUB, b, x) : first;
        return POISE_CHOOSE(g, a, first, second < 0 ? POISE_BINARY(g, SUB, c, x) : second);
    default: return -1;
    }
}

int poise_increment(poise_graph *g, int next, int input)
{
    return poise_node_less(g, next, poise_input(g, input));
}

int poise_node_less(poise_graph *g, int next, int x)
{
    int budget = 20000, simple = less(g, next, x, &budget);
    return simple >= 0 ? simple : POISE_BINARY(g, SUB, next, x);
}

static void build_frame(poise_system *s)
{
    poise_graph *g = s->graph;
    s->frame = POISE_NEW(s->pool, int, s->width);
    s->unclamped = POISE_NEW(s->pool, int, s->n);
    for (int i = 0; i < s->width; i++)
        s->frame[i] = s->image[s->model->frame.next[i]];
    for (int i = 0; i < s->n; i++) {
        const poise_variable *state = &s->model->states[i];
        int x = poise_input(g, i);
        g->where = g->nodes[s->frame[i]].where;
        s->change[i] = s->unclamped[i] = poise_increment(g, s->frame[i], i);
        g->where = state->where;
        for (int side = 0; side < 2 && state->shipped.clamped; side++) {
            int bound = s->image[side ? state->high : state->low];
            poise_op op = side ? POISE_OP_MIN : POISE_OP_MAX;
            if (isinf(g->nodes[bound].value))
                continue;
            s->frame[i] = poise_node_make(g, op, s->frame[i], bound, 0);
            s->change[i] = poise_node_make(g, op, s->change[i], POISE_BINARY(g, SUB, bound, x), 0);
        }
    }
}

static double declared_scale(const poise_system *s, int i)
{
    if (s->start[i] != 0)
        return fabs(s->start[i]);
    double low = isfinite(s->low[i]) ? fabs(s->low[i]) : 0,
           high = isfinite(s->high[i]) ? fabs(s->high[i]) : 0;
    return fmax(low, high);
}

/// A state that starts at zero and has no range takes its size from how far the others, and its own
/// rate, would push it in the model's shortest time.
static void find_natural_scale(poise_system *s)
{
    POISE_SCRATCH(scratch);
    const int n = s->n;
    double *scale = s->cache->natural_scale = poise_filled(s->pool, n, 1);
    bool needed = false;
    for (int i = 0; i < n; i++)
        needed |= (s->scale[i] = declared_scale(s, i)) == 0;
    if (!needed || s->model->crowd || (n > POISE_MAX_DENSE && !poise_is_sparse(s)))
        return;
    double *size = POISE_CLONE(scratch, s->scale, n);
    poise_square jacobian = poise_square_for(scratch, s, n, false);
    double *rate = poise_vector(scratch, n), speed = 0;
    for (int i = 0; i < n; i++)
        s->scale[i] = size[i] > 0 ? size[i] : 1;
    // The exact slopes of many states that all read one another are far dearer than a size is
    // worth, and with draws any are.
    const bool differences = s->differences, dear = n > POISE_MOST_ALWAYS_DENSE && !jacobian.sparse;
    s->differences |= dear;
    const bool found = poise_change(s, 0, s->start, NULL, rate) &&
                       ((dear && s->model->hidden) ||
                        poise_jacobian_into(s, 0, s->start, NULL, NULL, 0, &jacobian, NULL));
    s->differences = differences;
    if (!found)
        return;
    const double *diagonal = poise_diagonal(scratch, &jacobian);
    for (int j = 0; j < n; j++) {
        speed = fmax(speed, fmax(fabs(diagonal[j]), size[j] > 0 ? fabs(rate[j]) / size[j] : 0));
        for (int i = 0; i < j && !jacobian.sparse; i++)
            speed = poise_larger(
                speed, sqrt(fabs(POISE_AT(jacobian.a, n, i, j) * POISE_AT(jacobian.a, n, j, i))));
    }
    speed = speed > 0 ? speed : 1;
    for (int pass = 0; pass < 3; pass++) {
        double *push = POISE_CLONE(scratch, rate, n);
        for (size_t k = 0; k < jacobian.count && jacobian.sparse; k++)
            push[jacobian.row[k]] =
                fabs(push[jacobian.row[k]]) + fabs(jacobian.a[k]) * size[jacobian.column[k]];
        for (int i = 0; i < n; i++) {
            push[i] = fabs(push[i]);
            for (int j = 0; j < n && size[i] == 0 && !jacobian.sparse; j++)
                push[i] += fabs(POISE_AT(jacobian.a, n, i, j)) * size[j];
            if (size[i] == 0 && push[i] / speed > 0 && isfinite(push[i] / speed))
                scale[i] = size[i] = push[i] / speed;
        }
    }
}

void poise_system_turn(poise_system *s, const double *values)
{
    const poise_model *model = s->model;
    if (s->mapping) {
        poise_mapping_turn(s, values);
        return;
    }
    poise_copy(s->knob_values, values, s->knob_count);
    s->cache->doubt = NULL;
    for (int k = 0; k < s->knob_count; k++)
        if (s->knobs[k].kind == POISE_KNOB_PARAM)
            s->input[poise_param_input(model, s->knobs[k].index)] = values[k];
    poise_tape_run(s->cache->fixed, s->input, s->cache->fixed_values);
    s->dt = s->jump_times[model->jump_count];
    s->until = s->jump_times[model->jump_count + 1];
    for (int k = 0; k < s->knob_count; k++) {
        poise_knob knob = s->knobs[k];
        if (knob.kind == POISE_KNOB_STEP)
            s->dt = values[k];
        else
            (knob.kind == POISE_KNOB_START ? s->start : s->params)[knob.index] = values[k];
    }
    poise_restart_lags(s);
    // A step that is moved out of its range takes the range along.
    const double *range = s->jump_times + model->jump_count + 2;
    const double stretch =
        range[0] > 0 && (s->dt < range[1] || s->dt > range[2]) ? s->dt / range[0] : 1;
    s->shortest_dt = stretch * range[1];
    s->longest_dt = stretch * range[2];
    if (!s->cache->natural_scale)
        find_natural_scale(s);
    for (int i = 0; i < s->n; i++) {
        double declared = declared_scale(s, i);
        s->scale[i] = declared > 0 ? declared : s->cache->natural_scale[i];
    }
    if (s->cache->totals_state == POISE_TOTALS_FRESH)
        s->cache->totals_state = POISE_TOTALS_STALE;
}

poise_system *poise_system_new(poise_pool *pool, const poise_model *model, const poise_knob *knobs,
                               int knob_count, const poise_options *options)
{
    poise_system *s = poise_system_specialise(pool, model, knobs, knob_count);
    s->cache = POISE_NEW(pool, struct poise_system_cache, 1);
    s->has_tape = model->rates || model->frame.next;
    s->differences = !s->has_tape || options->jacobian == POISE_JACOBIAN_DIFFERENCES;
    if (!s->has_tape && options->jacobian == POISE_JACOBIAN_EXACT)
        POISE_REFUSE("the game's own code has no exact Jacobian");
    s->method = model->method;
    s->change = s->unclamped = POISE_NEW(pool, int, s->n);
    for (int i = 0; i < s->n && model->rates; i++)
        s->change[i] = s->image[model->rates[i]];
    if (model->frame.next)
        build_frame(s);
    build_fixed(s);
    poise_find_switches(s);
    s->input_count = s->level_input + s->switch_count;
    s->input = poise_vector(pool, s->input_count);
    s->scale = poise_vector(pool, s->n);
    s->knob_values = poise_vector(pool, knob_count);
    s->cache->buffer = poise_vector(pool, s->n + s->width + poise_watch_count(s));
    for (int k = 0; k < knob_count; k++) {
        s->knob_values[k] = poise_knob_shipped(model, knobs[k]);
        if (knobs[k].kind == POISE_KNOB_STEP && !s->method)
            s->method = POISE_EULER;
    }
    poise_system_turn(s, s->knob_values);
    s->uses_time |= model->crowd && model->crowd->uses_time;
    s->timeless_from = s->uses_time ? INFINITY : 0;
    s->ignores_step = model->crowd && !model->crowd->uses_step;
    if (!s->has_tape && !model->frozen && !model->crowd)
        (model->guest ? poise_find_guests_clock : poise_find_use_of_time)(s);
    return s;
}

bool poise_reads_time(const poise_system *s)
{
    for (int i = 0; i < s->graph->count && s->has_tape; i++)
        if (s->graph->nodes[i].op == POISE_OP_INPUT && s->graph->nodes[i].input == s->width)
            return true;
    return s->uses_time;
}

void poise_fail_at_start(poise_system *s)
{
    POISE_SCRATCH(scratch);
    for (int i = 0; i < s->width - 1; i++) {
        poise_tape *tape = poise_system_tape(scratch, s, &s->model->states[i].value, 1);
        poise_tape_run(tape, s->input, &(double){0});
        poise_error error = poise_tape_blame(tape).error;
        if (error.status)
            poise_fail_at(s, &error, 0, s->start);
    }
}
