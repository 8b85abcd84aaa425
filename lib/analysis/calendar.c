#include "analysis/calendar.h"

#include "integrate/period.h"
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

static poise_model *frozen_at(poise_pool *pool, const poise_model *given, double time)
{
    rewriter w = rewriter_of(pool, given);
    w.model->jump_count = 0;
    w.model->frozen = true;
    w.model->frozen_at = time;
    rewrite_motion(pool, &w, no_replacements(pool, given), time);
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
static poise_model *in_the_end(poise_pool *pool, poise_system *s, double late,
                               const poise_jump **reads_state)
{
    rewriter w = rewriter_of(pool, s->model);
    w.speed =
        poise_time_speeds(pool, w.model->graph, s->width, values_at_start(pool, w.model, s, 0));
    rewrite_motion(pool, &w, pass_one_offs(pool, &w, s, reads_state), late);
    w.model->frozen = !s->has_tape && !(s->model->callbacks.period > 0);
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
static bool same_motion(const poise_request *request, const poise_model *first,
                        const poise_model *second)
{
    POISE_SCRATCH(scratch);
    poise_system *s[] = {poise_system_new(scratch, first, NULL, 0, &request->options),
                         poise_system_new(scratch, second, NULL, 0, &request->options)};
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

/// "line 4", or "lines 4 and 7".
static const char *name_lines(poise_pool *pool, const poise_beat *beats, int count)
{
    enum { MOST_NAMED = 6 };
    int lines[MOST_NAMED], distinct = 0;
    for (int k = 0; k < count && distinct < MOST_NAMED; k++) {
        bool known = false;
        for (int i = 0; i < distinct; i++)
            known |= lines[i] == beats[k].line;
        if (!known)
            lines[distinct++] = beats[k].line;
    }
    poise_text *text = poise_text_new(pool);
    poise_put(text, distinct > 1 ? "lines " : "line ");
    for (int i = 0; i < distinct; i++) {
        poise_put_separator(text, i, distinct);
        poise_putf(text, "%d", lines[i]);
    }
    return text->data;
}

static const char *name_jumps(poise_pool *pool, const poise_model *model)
{
    POISE_SCRATCH(scratch);
    poise_beat *jumps = POISE_NEW(scratch, poise_beat, model->jump_count);
    for (int j = 0; j < model->jump_count; j++)
        jumps[j].line = model->jumps[j].where.line;
    return model->jump_count
               ? poise_format(pool, "the jump%s on %s", model->jump_count > 1 ? "s" : "",
                              name_lines(scratch, jumps, model->jump_count))
               : NULL;
}

/// Why the system's schedule cannot be one map, or NULL.
static const char *why_no_period(poise_pool *pool, poise_system *s, double period)
{
    POISE_SCRATCH(scratch);
    int count;
    const poise_beat *beats = poise_beats(scratch, s, &count);
    double tick = s->is_map ? s->dt : INFINITY;
    for (int k = 0; k < count; k++)
        tick = fmin(tick, beats[k].period);
    if (count && s->delay_count)
        return poise_format(
            pool,
            "the schedule on %s, since a period with a delay in it is no map of the states alone",
            name_lines(scratch, beats, count));
    if (period > POISE_MOST_TICKS_A_PERIOD * tick)
        return poise_format(pool,
                            "the schedule on %s, whose period of %s holds over %s frames or events",
                            name_lines(scratch, beats, count), POISE_TIME(s->model, period),
                            POISE_NUM(POISE_MOST_TICKS_A_PERIOD));
    return period > 0 || !count ? NULL
                                : poise_format(pool,
                                               "the schedule on %s, whose periods%s have no common "
                                               "multiple within %d times the longest",
                                               name_lines(scratch, beats, count),
                                               s->is_map ? " and the step" : "", POISE_MOST_TURNS);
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

poise_view poise_view_of(poise_pool *pool, const poise_request *request, poise_pool *words,
                         poise_calendar *calendar)
{
    const poise_options *options = &request->options;
    poise_view view = {*request, *request};
    poise_system *s = poise_system_for(pool, request, NULL, 0);
    const poise_model *model = s->model;
    *calendar = (poise_calendar){.mean_model = model->dice != NULL};
    if (model->no_mean.line && !options->fate)
        poise_fail(POISE_BAD_INPUT, model->no_mean,
                   "the mean model cannot be formed, since this index would be the mean of a draw; "
                   "'check' and 'simulate' work by runs");
    if (!model->jump_count && !poise_reads_time(s))
        return view;
    if (options->freeze || options->at != 0) {
        view.runs.model = view.rests.model = frozen_at(pool, model, options->at);
        calendar->note =
            poise_format(words, "The time is frozen at %s", POISE_TIME(model, options->at));
        calendar->left_out = name_jumps(words, model);
        return view;
    }
    const poise_jump *reads_state = NULL;
    poise_model *last = in_the_end(pool, s, LATE, &reads_state);
    poise_system *ended = poise_system_new(pool, last, NULL, 0, options);
    const double period = poise_own_period(ended);
    calendar->left_out =
        !same_motion(request, last, in_the_end(pool, s, LATER, &reads_state))
            ? "the passing of time, which never stops changing it and is frozen at 0 here"
            : why_no_period(words, ended, period);
    if (calendar->left_out) {
        view.rests.model = frozen_at(pool, model, 0);
        return view;
    }
    if (period > 0)
        start_calendar(last, ended, period);
    last->by_period = period > 0;
    view.rests.model = last;
    calendar->period = period;
    calendar->left_out = reads_state
                             ? poise_format(words, "what the states have come to when line %d runs",
                                            reads_state->where.line)
                         : period > 0 ? NULL
                                      : name_jumps(words, last);
    if (last->jump_count < model->jump_count || (s->uses_time && !ended->uses_time))
        calendar->note = "One-off changes are taken as past";
    return view;
}

bool poise_only_counts(const poise_system *s, const poise_outcome *o)
{
    bool counts = false;
    for (int i = 0; i < s->width - 1; i++) {
        if (i < s->n && !isnan(o->drift[i]))
            return false;
        counts |= !isnan(o->drift[i]);
    }
    return counts && s->mapping;
}

typedef struct errand {
    poise_run *run;
    double until;
} errand;

static void run_errand(void *context)
{
    const errand *e = context;
    poise_run_to(e->run, e->until);
}

bool poise_anchor_in(poise_pool *pool, poise_system *s, poise_system *ran, const poise_outcome *o,
                     poise_rest *rest)
{
    enum { NEWTON_ITERATIONS = 40 };
    POISE_SCRATCH(scratch);
    if (!s->mapping && !ran->uses_time && ran->switch_count == s->switch_count &&
        ran->model->jump_count == s->model->jump_count)
        return poise_anchor_of(pool, ran, o, rest);
    if ((o->fate == POISE_RUNAWAY && !poise_only_counts(s, o)) || o->fate == POISE_STOPS ||
        o->failure.status)
        return false;
    errand e = {poise_run_new(scratch, ran, o->run->options), 0};
    poise_run_follow(e.run, o->run, NULL);
    poise_error ignored;
    if (s->mapping && o->fate != POISE_SETTLES) {
        e.until = s->dt * ceil(o->run->t / s->dt - POISE_FRAME_LEEWAY);
        poise_attempt(run_errand, &e, &ignored);
    }
    *rest = poise_rest_new(pool, s, o->fate == POISE_SETTLES ? o->rest.x : e.run->x);
    if (!s->mapping && o->rest_is_root)
        *rest = poise_rest_in(pool, s, ran, &o->rest);
    return poise_rest_solve(s, rest, NULL, NEWTON_ITERATIONS);
}

bool poise_keeps_schedule(poise_system *s, int knob)
{
    const double moved_by = 1e-3 * M_SQRT2, period = s->dt;
    POISE_SCRATCH(scratch);
    if (!s->mapping)
        return true;
    double *values = POISE_CLONE(scratch, s->knob_values, s->knob_count);
    const double held = values[knob];
    values[knob] = held != 0 ? held * (1 + moved_by) : moved_by;
    poise_system_turn(s, values);
    const bool kept = fabs(s->dt / period - 1) < 10 * moved_by;
    values[knob] = held;
    poise_system_turn(s, values);
    return kept;
}

void poise_require_schedule(poise_system *s)
{
    for (int k = 0; k < s->knob_count; k++)
        if (!poise_keeps_schedule(s, k))
            POISE_REFUSE(
                "'%s' moves one part of the schedule against another, or against the step, so "
                "there is no period to follow; freeze the time with --at, or use 'map --fate'",
                poise_knob_name(s->base->model, s->knobs[k]));
}
