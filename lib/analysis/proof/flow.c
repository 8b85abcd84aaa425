// A tube of rates: steps of a series, each of which ends at the next timer or crossing.
#include "analysis/proof/flow.h"

enum { MOST_GUARDS = 200, LONGEST_TAPE = 100000, SPARES = 8, GAP = 6, LENGTH };

/// Events within this share of the time of one another are one. It is under the solver's own error.
static const double TIE = 1e-11;
/// A series reaches this far past the next timer, so that a crossing at the same time is seen; and
/// a step stops this far short of an event that it cannot take whole.
static const double PAST_TIMER = 1.01, SHORT_OF_EVENT = 0.9, LEAST_HEADWAY = 0.05;
/// A nudge is this share of the fastest mode's time, so that even a faint damping shows in it.
static const double NUDGE = 1e-5;

static void add_timer(poise_tube *tube, int *count, int index, const poise_form *time)
{
    const flow *own = tube->own;
    poise_event *e = &own->events[*count];
    *e = (poise_event){&own->event_room[*count], .time = time, index};
    POISE_FORM(tube->forms, SUB, e->after, time, tube->t);
    ++*count;
}

static int list_timers(poise_tube *tube, const poise_form *until)
{
    const flow *own = tube->own;
    const poise_system *s = tube->box->system;
    const int jumps = s->model->jump_count;
    int count = 0;
    for (int j = 0; j < jumps; j++) {
        const double past = tube->x[s->width + j].range.low;
        poise_form *time = &own->event_room[jumps + 1 + 2 * own->guard_count + j];
        if (s->model->jumps[j].kind == POISE_WHEN || (s->model->jumps[j].kind == POISE_AT && past))
            continue;
        poise_form_set(tube->forms, time, poise_point(past + 1));
        POISE_FORM(tube->forms, MUL, time, time, tube->box->jump_times[j]);
        add_timer(tube, &count, j, time);
    }
    if (until)
        add_timer(tube, &count, -1, until);
    return count;
}

/// Keeps the events that fall together with `first`. False if another may come before or after.
static bool keep_tied(poise_tube *tube, poise_event first, int *count, double tie)
{
    const flow *own = tube->own;
    poise_form *gap = &own->spare[GAP];
    const int listed = *count;
    *count = 0;
    for (int k = 0; k < listed; k++) {
        const poise_event e = own->events[k];
        const bool timers = e.time && first.time;
        POISE_FORM(tube->forms, SUB, gap, timers ? e.time : e.after,
                   timers ? first.time : first.after);
        const bool tied = e.after == first.after || (e.sure && poise_magnitude(gap->range) <= tie);
        if (tied)
            own->events[(*count)++] = e;
        else if (!(gap->range.low > 0))
            return false;
    }
    return true;
}

static poise_headway take_events(poise_tube *tube, int count)
{
    const flow *own = tube->own;
    bool ended = false;
    for (const poise_event *e = own->events; e < own->events + count; e++)
        if (e->time)
            poise_form_copy(tube->forms, tube->t, e->time);
    for (int k = 0; k < own->guard_count; k++) {
        own->guards[k].stamp = poise_stamp_of(tube, k);
        own->guards[k].edge = isnan(own->guards[k].level) ? own->guards[k].edge : NAN;
    }
    for (const poise_event *e = own->events; e < own->events + count; e++) {
        ended |= e->index < 0;
        if (e->time && e->index >= 0)
            own->due[e->index] = true;
        if (e->time)
            continue;
        if (own->guards[e->index].is_clamp)
            return POISE_LOST;
        own->guards[e->index].edge = e->edge;
        poise_set_level(tube, e->index, e->level);
    }
    if (!poise_tube_observe(tube) || (count && !poise_settle(tube)) || !poise_tube_renew(tube))
        return POISE_LOST;
    return ended ? POISE_AT_END : POISE_MOVED_ON;
}

static poise_headway step(poise_tube *tube, const poise_form *until)
{
    const flow *own = tube->own;
    const int n = tube->box->system->n, timers = list_timers(tube, until);
    const double now = poise_magnitude(tube->t->range);
    double longest = INFINITY;
    for (int k = 0; k < timers; k++)
        longest = fmin(longest, PAST_TIMER * own->events[k].after->range.high + 2 * TIE * now);
    int count = timers;
    double length = poise_expand(tube, fmax(longest, DBL_MIN));
    if (length == 0 || !poise_list_crossings(tube, &length, &count))
        return POISE_LOST;
    poise_event first = {0};
    for (poise_event *e = own->events; e < own->events + count; e++) {
        e->sure |= e->time && e->after->range.high <= length;
        if (e->after->range.low <= length &&
            (!first.after || e->after->centre < first.after->centre))
            first = *e;
    }
    poise_form *taken = &own->spare[LENGTH];
    if (first.sure) {
        if (!keep_tied(tube, first, &count, TIE * (now + length)))
            return POISE_LOST;
        poise_form_copy(tube->forms, taken, first.after);
        poise_form_confine(tube->forms, taken, (poise_interval){0, length});
    } else {
        double clear = length;
        for (int k = 0; k < count && first.after; k++)
            clear = fmin(clear, SHORT_OF_EVENT * own->events[k].after->range.low);
        if (clear < LEAST_HEADWAY * length)
            return POISE_LOST;
        poise_form_set(tube->forms, taken, poise_point(clear));
        count = 0;
    }
    if (!poise_observe_step(tube, taken))
        return POISE_LOST;
    poise_look_inside(tube, taken);
    for (int i = 0; i <= n; i++)
        poise_form_copy(tube->forms, i < n ? &tube->x[i] : tube->t, &own->inside[i]);
    return take_events(tube, count);
}

static bool begin(poise_tube *tube)
{
    const flow *own = tube->own;
    const poise_system *s = tube->box->system;
    for (int j = 0; j < s->model->jump_count; j++)
        own->due[j] = s->model->jumps[j].kind == POISE_AT &&
                      poise_form_is(tube->box->jump_times[j], 0) &&
                      poise_form_is(&tube->x[s->width + j], 0);
    // A nudge needs no sides, so a ball may lie across a kink.
    return poise_tube_observe(tube) && (tube->tick->range.low != 0 || poise_settle(tube));
}

/// A short step of Euler's method. A norm in which that contracts is one in which the rates do.
static bool nudge(poise_tube *tube)
{
    const flow *own = tube->own;
    const poise_box *box = tube->box;
    const poise_system *s = box->system;
    poise_forms *f = tube->forms;
    f->outward = true;
    poise_form_tape_run(f, &own->rates, tube->input);
    bool calm = true;
    for (int j = 0; j < s->model->jump_count; j++)
        calm &= s->model->jumps[j].kind != POISE_WHEN ||
                poise_form_is(poise_form_output(&own->rates, s->n + j),
                              tube->x[s->width + j].range.low);
    double pace = DBL_MIN;
    for (int i = 0; i < s->n; i++) {
        const poise_form *rate = poise_form_output(&own->rates, i);
        for (int j = 0; j < f->slopes && rate->sloped; j++)
            pace = fmax(pace, poise_magnitude(rate->slope[j]) / tube->size[i]);
        calm &= !s->model->states[i].shipped.clamped ||
                (tube->x[i].range.low > box->low[i]->range.high &&
                 tube->x[i].range.high < box->high[i]->range.low);
    }
    if (tube->tick->doubtful && f->slopes)
        poise_form_set(f, tube->tick, poise_point(NUDGE / pace));
    for (int i = 0; i < s->n && f->slopes; i++)
        POISE_FORM(f, MUL, &own->inside[i], poise_form_output(&own->rates, i), tube->tick);
    for (int i = 0; i < s->n && f->slopes; i++)
        POISE_FORM(f, ADD, &tube->x[i], &tube->x[i], &own->inside[i]);
    f->outward = false;
    return calm;
}

static void follow(poise_tube *tube, const poise_tube *other)
{
    flow *own = tube->own;
    const flow *from = other ? other->own : NULL;
    own->step = from ? from->step : tube->box->until ? tube->box->until->range.high : 1;
    for (int k = 0; k < own->guard_count; k++) {
        poise_set_level(tube, k, from ? from->guards[k].level : NAN);
        own->guards[k].edge = from ? from->guards[k].edge : NAN;
    }
    for (int k = 0; k < own->guard_count; k++)
        own->guards[k].stamp = from ? poise_stamp_of(tube, k) : 0;
}

static int *inputs_of(poise_pool *pool, poise_graph *g, int node)
{
    int reached, count = 0, *order = poise_graph_reach(pool, g, &node, 1, &reached),
                 *inputs = POISE_NEW(pool, int, reached + 1);
    for (int k = 0; k < reached; k++)
        if (g->nodes[order[k]].op == POISE_OP_INPUT)
            inputs[count++] = g->nodes[order[k]].input;
    inputs[count] = -1;
    return inputs;
}

/// Returns the node of each guard's `u`.
static int *list_guards(poise_pool *pool, poise_system *s, flow *own)
{
    int *u = POISE_NEW(pool, int, s->switch_count + 2 * s->n);
    own->guards = POISE_NEW(pool, poise_guard, s->switch_count + 2 * s->n);
    for (int k = 0; k < s->switch_count; k++) {
        u[own->guard_count] = s->sided[s->n + k];
        own->guards[own->guard_count++].stairs = s->switches[k].stairs;
    }
    for (int k = 0; k < 2 * s->n; k++) {
        const poise_variable *state = &s->model->states[k / 2];
        if (!state->shipped.clamped)
            continue;
        const int x = poise_input(s->graph, k / 2),
                  bound = s->image[k % 2 ? state->high : state->low];
        if (isinf(s->graph->nodes[bound].value))
            continue;
        u[own->guard_count] = POISE_BINARY(s->graph, SUB, k % 2 ? bound : x, k % 2 ? x : bound);
        own->guards[own->guard_count++].is_clamp = true;
    }
    return u;
}

/// An `==` on what moves is no switch, so nothing would see it come true.
static bool hides_a_switch(poise_system *s, const int *rates)
{
    POISE_SCRATCH(scratch);
    int reached, *order = poise_graph_reach(scratch, s->graph, s->sided,
                                            s->n + poise_watch_count(s), &reached);
    for (int k = 0; k < reached; k++) {
        poise_node node = s->graph->nodes[order[k]];
        if (node.op != POISE_OP_EQ)
            continue;
        poise_graph_follow(s->graph, node.operand, 2, rates);
        if (node.operand[0] != POISE_ZERO || node.operand[1] != POISE_ZERO)
            return true;
    }
    return false;
}

/// What stands still between jumps is a number of the game's, and is rounded as that is.
static poise_form_tape tape_of(poise_pool *pool, const poise_box *box, const int *nodes, int count)
{
    POISE_SCRATCH(scratch);
    const poise_system *s = box->system;
    const poise_tape *tape = poise_tape_new(pool, s->graph, nodes, count);
    const poise_form_tape forms = poise_form_tape_new(pool, box->forms, tape);
    const bool *moves = poise_graph_depends(scratch, s->graph, 0, s->n),
               *timed = poise_graph_depends(scratch, s->graph, s->width, s->width + 1);
    for (int slot = 0; slot < tape->length; slot++)
        forms.in_doubles[slot] = !moves[tape->node[slot]] && !timed[tape->node[slot]];
    return forms;
}

static bool build_tapes(poise_pool *pool, poise_box *box, flow *own)
{
    POISE_SCRATCH(scratch);
    poise_system *s = box->system;
    const int n = s->n, jumps = s->model->jump_count, *u = list_guards(pool, s, own),
              guards = own->guard_count, before = s->graph->count;
    int *rates = POISE_NEW(scratch, int, s->input_count),
        *nodes = POISE_NEW(scratch, int, POISE_TAYLOR_ORDER *n + 2 * guards + jumps);
    memcpy(rates, s->sided, n * sizeof *rates);
    rates[poise_time_input(s->model)] = POISE_ONE;
    if (guards > MOST_GUARDS || hides_a_switch(s, rates))
        return false;
    memcpy(nodes, rates, n * sizeof *nodes);
    for (size_t order = 1; order < POISE_TAYLOR_ORDER; order++) {
        memcpy(nodes + order * n, nodes + (order - 1) * n, n * sizeof *nodes);
        poise_graph_follow(s->graph, nodes + order * n, n, rates);
        if (s->graph->count - before > LONGEST_TAPE)
            return false;
    }
    own->series = tape_of(pool, box, nodes, (POISE_TAYLOR_ORDER - 1) * n);
    own->remainder = tape_of(pool, box, nodes + (size_t)(POISE_TAYLOR_ORDER - 1) * n, n);
    for (int k = 0; k < guards; k++)
        nodes[k] = nodes[guards + k] = u[k];
    poise_graph_follow(s->graph, nodes + guards, guards, rates);
    for (int k = 0; k < guards; k++) {
        own->guards[k].moves = nodes[guards + k] != POISE_ZERO;
        own->guards[k].reads = inputs_of(pool, s->graph, u[k]);
    }
    memcpy(nodes + 2L * guards, s->sided + n + 2L * s->switch_count, jumps * sizeof *nodes);
    own->watch = tape_of(pool, box, nodes, 2 * guards + jumps);
    own->bodies = POISE_NEW(pool, poise_form_tape, jumps);
    memcpy(nodes, s->change, n * sizeof *nodes);
    for (int j = 0; j < jumps; j++) {
        nodes[n + j] = s->image[s->model->jumps[j].trigger];
        own->bodies[j] = poise_form_tape_new(
            pool, box->forms, poise_system_tape(pool, s, s->model->jumps[j].body.next, s->width));
    }
    own->rates = tape_of(pool, box, nodes, n + jumps);
    return true;
}

poise_tube *poise_flow_tube(poise_pool *pool, poise_box *box)
{
    static const poise_tube_kind kind = {begin, step, nudge, follow};
    const poise_system *s = box->system;
    const int n = s->n, jumps = s->model->jump_count;
    flow *own = POISE_NEW(pool, flow, 1);
    if (s->delay_count || !box->state_symbols || !build_tapes(pool, box, own))
        return NULL;
    poise_tube *tube =
        poise_tube_new(pool, box, &kind, poise_form_array(pool, box->forms, s->width + jumps));
    const size_t events = jumps + 1 + 2 * own->guard_count;
    tube->own = own;
    own->terms = poise_form_array(pool, box->forms, (size_t)POISE_TAYLOR_ORDER * n);
    own->levels = poise_form_array(pool, box->forms, own->guard_count);
    own->inside = poise_form_array(pool, box->forms, n + 1 + s->width);
    own->spare = poise_form_array(pool, box->forms, SPARES);
    own->due = POISE_NEW(pool, bool, jumps);
    own->events = POISE_NEW(pool, poise_event, events);
    own->event_room = poise_form_array(pool, box->forms, events + jumps);
    for (int k = 0; k < s->switch_count; k++)
        tube->input[s->level_input + k] = &own->levels[k];
    own->inside_input = POISE_CLONE(pool, tube->input, s->input_count);
    for (int i = 0; i <= n; i++)
        own->inside_input[i < n ? i : poise_time_input(s->model)] = &own->inside[i];
    return tube;
}
