// Crossings and jumps of a tube of rates. Each point of the box crosses at its own time, which the
// interval Newton method gives as a form. The tube is lost if they might not all cross in one
// order, or if a run would slide along a threshold or press on a clamp.
#include "analysis/proof/flow.h"

#include "base/limits.h"
#include "base/random.h"

enum { MOST_HALVINGS = 16, NEWTON_ROUNDS = 12 };
enum { SPAN = 3, GUESS, SPEED };

static const poise_form *value_of(const flow *own, int guard)
{
    return poise_form_output(&own->watch, guard);
}

static const poise_form *speed_of(const flow *own, int guard)
{
    return poise_form_output(&own->watch, own->guard_count + guard);
}

void poise_set_level(poise_tube *tube, int k, double level)
{
    const flow *own = tube->own;
    own->guards[k].level = level;
    poise_form_set(tube->forms, &own->levels[k], poise_point(level));
}

uint64_t poise_stamp_of(const poise_tube *tube, int k)
{
    uint64_t stamp = 0;
    for (const int *input = ((flow *)tube->own)->guards[k].reads; *input >= 0; input++)
        stamp = poise_mix(stamp + (uint64_t)tube->input[*input]->id);
    return stamp | 1;
}

static void watch_inside(poise_tube *tube, const poise_form *after)
{
    const flow *own = tube->own;
    poise_look_inside(tube, after);
    tube->forms->outward = true;
    poise_form_tape_run(tube->forms, &own->watch, own->inside_input);
    tube->forms->outward = false;
}

static void watch_over(poise_tube *tube, poise_interval span)
{
    poise_form *after = &((flow *)tube->own)->spare[SPAN];
    poise_form_set_symbol(tube->forms, after, span, tube->box->time_symbol);
    watch_inside(tube, after);
}

/// The guard moves one way all through the step. False if it reaches its edge at no point.
static bool time_crossing(poise_tube *tube, poise_event *e, double length)
{
    const flow *own = tube->own;
    poise_forms *f = tube->forms;
    poise_form *guess = &own->spare[GUESS], *speed = &own->spare[SPEED];
    const double way = e->level - own->guards[e->index].level;
    poise_interval span = {0, length};
    watch_over(tube, poise_point(length));
    const poise_interval end = value_of(own, e->index)->range;
    if (way > 0 ? end.high < e->edge : end.low > e->edge)
        return false;
    e->sure =
        (way > 0 ? end.low > e->edge : end.high < e->edge) && !value_of(own, e->index)->sloped;
    poise_form_set(f, guess, poise_point(length / 2));
    for (int round = 0; round < NEWTON_ROUNDS; round++) {
        watch_over(tube, poise_hull(span, guess->range));
        poise_form_copy(f, speed, speed_of(own, e->index));
        poise_form_forget(f, speed, tube->box->time_symbol, f->symbols);
        watch_inside(tube, guess);
        poise_form_set(f, e->after, poise_point(e->edge));
        f->outward = true;
        POISE_FORM(f, SUB, e->after, e->after, value_of(own, e->index));
        POISE_FORM(f, DIV, e->after, e->after, speed);
        POISE_FORM(f, ADD, e->after, e->after, guess);
        f->outward = false;
        poise_form_confine(f, e->after, span);
        const double before = span.high - span.low;
        span = e->after->range;
        if (round > 1 && span.high - span.low > 0.8 * before)
            break;
        poise_form_copy(f, guess, e->after);
        poise_form_sharpen(f, guess, tube->box->first_state_symbol);
        if (guess->range.low < 0 || guess->range.high > length)
            poise_form_set(f, guess, poise_point(poise_middle(span)));
    }
    return true;
}

/// Lists the guards that head for an edge that they may reach. False if one may turn round.
static bool list_crossings(poise_tube *tube, int *count)
{
    const flow *own = tube->own;
    for (int k = 0; k < 2 * own->guard_count; k++) {
        const poise_guard *g = &own->guards[k / 2];
        const bool upward = k % 2;
        if (!g->moves || (!g->stairs && g->level == upward))
            continue;
        const poise_form *u = value_of(own, k / 2), *speed = speed_of(own, k / 2);
        if (isnan(g->level) ? !poise_is_exact(u) : u->doubtful)
            return false;
        const double edge = g->stairs ? g->level + upward : 0;
        const poise_interval toward =
            upward ? speed->range : (poise_interval){-speed->range.high, -speed->range.low};
        if (isnan(g->level) || toward.high <= 0 ||
            (upward ? u->range.high < edge : u->range.low > edge))
            continue;
        if (!(toward.low > 0))
            return false;
        own->events[*count] = (poise_event){&own->event_room[*count], .index = k / 2, edge,
                                            g->level + (upward ? 1 : -1)};
        ++*count;
    }
    return true;
}

bool poise_list_crossings(poise_tube *tube, double *length, int *count)
{
    const flow *own = tube->own;
    const int first = *count;
    for (int halvings = 0; own->guard_count; halvings++, *length /= 2) {
        *count = first;
        watch_over(tube, (poise_interval){0, *length});
        if (list_crossings(tube, count))
            break;
        if (halvings == MOST_HALVINGS)
            return false;
    }
    const int listed = *count;
    *count = first;
    for (int k = first; k < listed; k++)
        if (time_crossing(tube, &own->events[k], *length))
            own->events[(*count)++] = own->events[k];
    return true;
}

typedef enum change { FAILED = -1, NONE, CHANGED } change;

/// Gives a new level to the first guard that needs one because what it reads has changed.
static change relevel(poise_tube *tube)
{
    const flow *own = tube->own;
    for (int k = 0; k < own->guard_count; k++) {
        poise_guard *g = &own->guards[k];
        const uint64_t stamp = poise_stamp_of(tube, k);
        if (!g->moves || stamp == g->stamp)
            continue;
        const poise_form *u = value_of(own, k);
        const double edge = g->stairs ? floor(u->range.high) : 0;
        const bool on_edge = poise_contains(u->range, edge);
        const double level = g->is_clamp ? 1 : on_edge ? NAN : g->stairs ? edge : u->range.low > 0;
        if (g->is_clamp ? u->range.low < 0 : u->doubtful || (on_edge && !poise_form_is(u, edge)))
            return FAILED;
        g->stamp = stamp;
        g->edge = on_edge && !g->is_clamp ? edge : NAN;
        if (level != g->level && !(isnan(level) && isnan(g->level))) {
            poise_set_level(tube, k, level);
            return CHANGED;
        }
    }
    return NONE;
}

/// A guard that is on an edge takes the side that it is heading for.
static change leave_edges(poise_tube *tube)
{
    const flow *own = tube->own;
    for (int k = 0; k < own->guard_count; k++) {
        const poise_guard *g = &own->guards[k];
        const poise_form *speed = speed_of(own, k);
        if (isnan(g->edge) || (poise_form_is(speed, 0) && (isnan(g->level) || g->is_clamp)))
            continue;
        const double level = (g->stairs ? g->edge : 1) - (speed->range.high < 0);
        if (poise_contains(speed->range, 0))
            return FAILED;
        if (level != g->level) {
            poise_set_level(tube, k, level);
            return CHANGED;
        }
    }
    return NONE;
}

/// Whether a condition holds only for the instant of an exact tie, which a run may or may not heed.
static bool leans_on_tie(const poise_tube *tube)
{
    const flow *own = tube->own;
    bool leans = false;
    for (int k = 0; k < tube->box->system->switch_count; k++)
        leans |= own->guards[k].moves && isnan(own->guards[k].level) &&
                 tube->box->system->switches[k].triggers && !poise_form_is(speed_of(own, k), 0);
    return leans;
}

static bool fire(poise_tube *tube, int j)
{
    const flow *own = tube->own;
    const poise_box *box = tube->box;
    const poise_system *s = box->system;
    const poise_jump *jump = &s->model->jumps[j];
    poise_forms *f = tube->forms;
    poise_form *memory = &tube->x[s->width + j], *next = &own->inside[s->n + 1];
    poise_form_tape_run(f, &own->bodies[j], tube->input);
    for (int i = 0; i < s->width; i++)
        poise_form_copy(f, &next[i], poise_form_output(&own->bodies[j], i));
    for (int i = 0; i < s->width; i++)
        poise_form_copy(f, &tube->x[i], &next[i]);
    for (int i = 0; i < s->n; i++) {
        const poise_variable *state = &s->model->states[i];
        if (!state->shipped.clamped)
            continue;
        // A position that meets its clamp stops its velocity too.
        if (state->velocity >= 0 && (tube->x[i].range.low <= box->low[i]->range.high ||
                                     tube->x[i].range.high >= box->high[i]->range.low))
            return false;
        POISE_FORM(f, MAX, &tube->x[i], &tube->x[i], box->low[i]);
        POISE_FORM(f, MIN, &tube->x[i], &tube->x[i], box->high[i]);
    }
    own->due[j] = false;
    poise_form_set(f, memory,
                   poise_point(jump->kind == POISE_WHEN ? !jump->repeats : memory->range.low + 1));
    return poise_tube_observe(tube);
}

/// The first that is due from `*next` on, as a run takes them.
static change run_due_jump(poise_tube *tube, int *next)
{
    const flow *own = tube->own;
    const poise_system *s = tube->box->system;
    const int count = s->model->jump_count;
    int chosen = -1;
    for (int k = 0; k < count; k++) {
        const int j = (*next + k) % count;
        const poise_form *condition = poise_form_output(&own->watch, 2 * own->guard_count + j);
        poise_form *has_run = &tube->x[s->width + j];
        if (s->model->jumps[j].kind == POISE_WHEN) {
            if (!poise_is_exact(condition))
                return FAILED;
            if (poise_form_is(condition, 0))
                poise_form_set(tube->forms, has_run, poise_point(0));
            own->due[j] = poise_form_is(condition, 1) && poise_form_is(has_run, 0);
        }
        chosen = chosen < 0 && own->due[j] ? j : chosen;
    }
    if (chosen < 0)
        return NONE;
    *next = chosen + 1;
    const bool doubtful = s->model->jumps[chosen].kind == POISE_WHEN && leans_on_tie(tube);
    return !doubtful && fire(tube, chosen) ? CHANGED : FAILED;
}

bool poise_settle(poise_tube *tube)
{
    const flow *own = tube->own;
    for (int rounds = 0, turns = 0, next = 0; !poise_tube_stopped(tube); rounds++) {
        poise_form_tape_run(tube->forms, &own->watch, tube->input);
        change made = relevel(tube);
        made = made ? made : run_due_jump(tube, &next);
        turns += !made;
        made = made ? made : leave_edges(tube);
        if (made == NONE)
            break;
        // A guard that keeps changing sides is sliding.
        if (made == FAILED || rounds > POISE_MAX_CHAIN || turns > 2 * own->guard_count)
            return false;
    }
    return true;
}
