// A model's nodes are built again with the time replaced, wherever it does not repeat.
#include "model/calendar.h"

#include "model/schedule.h"

/// Any one-off change is past by the first time, and must be the same at the second.
static const double LATE = 1e30, LATER = 1e60;
static const double SAME_LATE = 1e-9;

/// Builds a model's nodes again, with some inputs replaced.
typedef struct rewriter {
    poise_model *model;
    const double *speed; ///< A node whose speed is 0 keeps its time. NULL keeps none.
    int count, *image;
} rewriter;

static void rewrite_all(rewriter *w, const int *replacement, int time)
{
    POISE_SCRATCH(scratch);
    poise_graph *g = w->model->graph;
    int *timed = POISE_NEW(scratch, int, w->count);
    for (int i = 0; i < w->count; i++) {
        const poise_node node = g->nodes[i];
        const bool input = node.op == POISE_OP_INPUT,
                   replaced = input && node.input >= 0 && node.input < poise_width(w->model) &&
                              replacement[node.input] != POISE_NO_NODE;
        timed[i] = replaced ? replacement[node.input] : poise_node_copy(g, node, timed);
        w->image[i] = input && node.input == poise_time_input(w->model) ? time
                      : input || (w->speed && w->speed[i] == 0)
                          ? timed[i]
                          : poise_node_copy(g, node, w->image);
    }
}

static int *rewritten(poise_pool *pool, const rewriter *w, const int *nodes, int count)
{
    int *out = nodes ? POISE_NEW(pool, int, count) : NULL;
    for (int i = 0; i < count && nodes; i++)
        out[i] = w->image[nodes[i]];
    return out;
}

/// The frame program is built from a block's lines, so they are made again from its results.
static poise_block_code rewritten_block(poise_pool *pool, const rewriter *w, poise_block_code block)
{
    block.next = rewritten(pool, w, block.next, poise_width(w->model));
    block.lines = NULL;
    block.line_count = 0;
    return block;
}

static int *no_replacements(poise_pool *pool, const poise_model *model)
{
    int *replacement = POISE_NEW(pool, int, poise_width(model));
    for (int i = 0; i < poise_width(model); i++)
        replacement[i] = POISE_NO_NODE;
    return replacement;
}

static void rewrite_motion(poise_pool *pool, rewriter *w, const int *replacement, double time)
{
    poise_model *model = w->model;
    rewrite_all(w, replacement, poise_constant(model->graph, time));
    model->rates = rewritten(pool, w, model->rates, model->state_count);
    model->frame = rewritten_block(pool, w, model->frame);
    for (int k = 0; k < model->lag_count; k++)
        model->lags[k].source = w->image[model->lags[k].source];
    for (int j = 0; j < model->jump_count; j++) {
        model->jumps[j].trigger = w->image[model->jumps[j].trigger];
        model->jumps[j].body = rewritten_block(pool, w, model->jumps[j].body);
    }
}

static rewriter rewriter_of(poise_pool *pool, const poise_model *given)
{
    poise_model *model = POISE_NEW(pool, poise_model, 1);
    poise_model_derive(pool, model, given);
    model->jumps = POISE_CLONE(pool, given->jumps, given->jump_count);
    return (rewriter){model, NULL, model->graph->count, POISE_NEW(pool, int, model->graph->count)};
}

poise_model *poise_frozen_at(poise_pool *pool, const poise_model *given, double time)
{
    rewriter w = rewriter_of(pool, given);
    w.model->jump_count = 0;
    w.model->frozen = true;
    w.model->frozen_at = time;
    rewrite_motion(pool, &w, no_replacements(pool, given), time);
    if (given->dice)
        w.model->dice = poise_frozen_at(pool, given->dice, time);
    return w.model;
}

static double *values_at_start(poise_pool *pool, poise_model *model, poise_system *s, double t)
{
    double *input = POISE_CLONE(pool, poise_load(s, t, s->start, NULL), s->input_count);
    poise_copy(input + poise_param_input(model, 0), s->params, model->param_count);
    return poise_node_values(pool, model->graph, input, s->input_count);
}

/// When a jump that the clock sets off once runs; infinity if it is no such jump.
static double once_at(poise_pool *pool, const rewriter *w, poise_system *s, int j)
{
    const poise_jump *jump = &w->model->jumps[j];
    if (jump->kind == POISE_AT)
        return s->jump_times[j];
    const bool *moves = poise_graph_depends(pool, w->model->graph, 0, s->width);
    return jump->kind == POISE_WHEN && !jump->repeats && !moves[jump->trigger] &&
                   w->speed[jump->trigger] != 0
               ? LATE
               : INFINITY;
}

/// Runs the one-off jumps on the start values, in order, and drops them. Returns the vars that they
/// alone set, each with its last value. `reads_state` receives a jump that sets one from a state.
static int *pass_one_offs(poise_pool *pool, rewriter *w, poise_system *s,
                          const poise_jump **reads_state)
{
    poise_model *model = w->model;
    const int count = poise_stop_input(model);
    const bool *moves = poise_graph_depends(pool, model->graph, 0, s->n);
    int *starts = no_replacements(pool, model), *settled = no_replacements(pool, model), kept = 0;
    double *times = poise_vector(pool, model->jump_count);
    for (int j = 0; j < model->jump_count; j++)
        times[j] = once_at(pool, w, s, j);
    for (int j = 0; j < model->jump_count; j++) {
        int first = 0;
        for (int k = 1; k < model->jump_count; k++)
            first = times[k] < times[first] || isnan(times[first]) ? k : first;
        if (!isfinite(times[first]))
            break;
        const poise_jump *jump = &s->model->jumps[first];
        for (int i = 0; i < count; i++)
            starts[i] = model->states[i].value;
        rewriter plain = {model, NULL, w->count, w->image};
        rewrite_all(&plain, starts, poise_constant(model->graph, times[first]));
        for (int i = 0; i < count; i++) {
            const int next = jump->body.next[i];
            if (next == poise_input(model->graph, i))
                continue;
            model->states[i].value = w->image[next];
            settled[i] = i < s->n ? POISE_NO_NODE : w->image[next];
            *reads_state = i >= s->n && moves[next] ? jump : *reads_state;
        }
        times[first] = NAN;
    }
    for (int j = 0; j < model->jump_count; j++)
        if (!isnan(times[j]))
            model->jumps[kept++] = model->jumps[j];
    model->jump_count = kept;
    for (int i = s->n; i < count; i++) {
        for (int j = 0; j <= kept; j++) {
            const int *next = j < kept ? model->jumps[j].body.next : model->frame.next;
            settled[i] =
                next && next[i] != poise_input(model->graph, i) ? POISE_NO_NODE : settled[i];
        }
    }
    return settled;
}

/// The model once its one-off changes are past. Only what repeats still reads the time.
static poise_model *in_the_end(poise_pool *pool, poise_system *s, double late, const double *vars,
                               const poise_jump **reads_state)
{
    rewriter w = rewriter_of(pool, s->model);
    w.speed =
        poise_time_speeds(pool, w.model->graph, s->width, values_at_start(pool, w.model, s, 0));
    int *settled = pass_one_offs(pool, &w, s, reads_state);
    for (int i = s->n; i < s->width - 1 && vars; i++)
        if (settled[i] != POISE_NO_NODE)
            w.model->states[i].value = settled[i] = poise_constant(w.model->graph, vars[i]);
    rewrite_motion(pool, &w, settled, late);
    w.model->frozen = !s->has_tape && !(s->code_period > 0);
    w.model->frozen_at = isfinite(s->timeless_from) ? 2 * s->timeless_from + 1 : late;
    return w.model;
}

static bool agree(const double *a, const double *b, int count, const double *size)
{
    for (int i = 0; i < count; i++)
        if (!(fabs(a[i] - b[i]) <=
              SAME_LATE * (fabs(a[i]) + (size ? size[i] : 0)) + 1 / sqrt(LATE)) &&
            !(isnan(a[i]) && isnan(b[i])))
            return false;
    return true;
}

/// Whether the two forms do the same, at a state and a time that are nothing special.
static bool same_motion(const poise_options *options, const poise_model *first,
                        const poise_model *second)
{
    POISE_SCRATCH(scratch);
    poise_system *s[] = {poise_system_new(scratch, first, NULL, 0, options),
                         poise_system_new(scratch, second, NULL, 0, options)};
    const int width = s[0]->width;
    double *x = POISE_CLONE(scratch, s[0]->start, width),
           *out[] = {poise_vector(scratch, width), poise_vector(scratch, width)};
    for (int i = 0; i < s[0]->n; i++)
        x[i] = fmin(x[i] + s[0]->scale[i] / (M_PI + i), s[0]->high[i]);
    bool same = true;
    for (int j = -2; j < first->jump_count && same; j++) {
        for (int k = 0; k < 2; k++) {
            const poise_model *model = s[k]->model;
            const int *next = j >= 0 ? model->jumps[j].body.next : model->frame.next;
            if (j == -2)
                poise_change(s[k], M_SQRT2, x, NULL, out[k]);
            else if (next)
                poise_tape_run(poise_system_tape(scratch, s[k], next, width),
                               poise_load(s[k], M_SQRT2, x, NULL), out[k]);
        }
        same = agree(out[0], out[1], width, NULL);
    }
    return same;
}

/// Starts the vars that only count the schedule round where they are at each multiple of it.
static void start_calendar(poise_model *model, poise_system *s, double period)
{
    POISE_SCRATCH(scratch);
    double *x = POISE_CLONE(scratch, s->start, s->width);
    bool *comes_round = POISE_NEW(scratch, bool, s->width);
    poise_run_calendar(s, period, x, comes_round);
    for (int i = s->n; i < s->width - 1; i++)
        if (comes_round[i] && x[i] != s->start[i])
            poise_model_assign(model, (poise_knob){POISE_KNOB_START, i}, x[i]);
}

poise_lasting poise_lasting_form(poise_pool *pool, poise_system *s, const poise_options *options,
                                 const double *vars)
{
    poise_lasting l = {0};
    poise_model *last = in_the_end(pool, s, LATE, vars, &l.reads_state);
    l.system = poise_system_new(pool, last, NULL, 0, options);
    const double period = poise_own_period(l.system);
    int count;
    const poise_beat *beats = poise_beats(pool, l.system, &count);
    double tick = s->kind->own_method ? s->dt : INFINITY;
    for (int k = 0; k < count; k++)
        tick = fmin(tick, beats[k].period);
    l.course = !same_motion(options, last, in_the_end(pool, s, LATER, vars, &l.reads_state))
                   ? POISE_EVER_CHANGING
               : period > POISE_MOST_TICKS_A_PERIOD * tick ? POISE_PERIOD_TOO_LONG
               : period > 0                                ? POISE_PERIODIC
               : count                                     ? POISE_NO_COMMON_PERIOD
                                                           : POISE_TIMELESS;
    if ((last->by_period = l.course == POISE_PERIODIC))
        start_calendar(last, l.system, l.period = period);
    return l;
}

poise_model *poise_counted_by_clock(poise_pool *pool, const poise_system *s)
{
    const poise_model *given = s->model;
    if (!s->frame || given->dice || given->jump_count || given->lag_count)
        return NULL;
    poise_model *model = POISE_NEW(pool, poise_model, 1);
    poise_model_derive(pool, model, given);
    poise_graph *g = model->graph;
    int *counts = POISE_NEW(pool, int, s->level_input),
        *next = POISE_CLONE(pool, given->frame.next, s->width);
    const int frames = POISE_UNARY(g, ROUND,
                                   POISE_BINARY(g, DIV, poise_input(g, poise_time_input(model)),
                                                poise_input(g, poise_step_input(model))));
    bool any = false;
    for (int i = 0; i < s->level_input; i++)
        counts[i] = POISE_NO_NODE;
    for (int i = 0; i < s->width - 1; i++) {
        const int added = poise_increment(g, next[i], i);
        if (added == POISE_ZERO || !poise_is_constant(g, added) || model->states[i].shipped.clamped)
            continue;
        counts[i] = POISE_BINARY(g, ADD, poise_constant(g, s->start[i]),
                                 POISE_BINARY(g, MUL, added, frames));
        next[i] = POISE_ZERO;
        any = true;
    }
    poise_graph_substitute(g, next, s->width, counts);
    model->frame.next = next;
    return any ? model : NULL;
}
