// Jumps that pile up in finite time. The states of the condition are taken to their limits and held
// there, while the others flow, until the flow leads away from the condition.
#include "integrate/inside.h"

#include <string.h>

/// Once the interval is this share of the longest, the rest of the series is summed. What that
/// leaves out is of the order of its square.
static const double NEARLY_OVER = 1e-4;

void poise_release_hold(poise_run *run, int jump)
{
    run->memory[jump] =
        (poise_jump_memory){.armed = true, .count = run->memory[jump].count, .last_time = NAN};
    for (int i = 0; i < run->system->n; i++)
        if (run->accurate->held_by[i] == jump + 1)
            run->accurate->held_by[i] = 0;
}

double poise_hold_guard(const poise_run *run, int jump)
{
    const poise_accurate *a = run->accurate;
    double pressure = 0;
    bool pressed = false;
    for (int i = 0; i < run->system->n && run->memory[jump].held; i++) {
        if (a->held_by[i] == jump + 1) {
            pressure += a->press[i] * a->free_rate[i];
            pressed |= a->press[i] != 0;
        }
    }
    return pressed ? pressure : INFINITY;
}

/// The states that the condition reads, with their velocities; after them, whether it reads t.
static bool *states_of_condition(poise_pool *pool, const poise_run *run, int jump)
{
    poise_system *s = run->system;
    bool *used = POISE_NEW(pool, bool, s->width + 1);
    int count, *order = poise_graph_reach(pool, s->graph, &s->image[s->model->jumps[jump].trigger],
                                          1, &count);
    for (int k = 0; k < count; k++) {
        const poise_node *node = &s->graph->nodes[order[k]];
        if (node->op == POISE_OP_INPUT && node->input <= s->width)
            used[node->input] =
                used[node->input < s->n ? poise_driver(s, node->input) : node->input] = true;
    }
    return used;
}

static bool assigns(const poise_run *run, int jump, int state)
{
    const poise_model *model = run->system->model;
    const poise_node *next = &model->graph->nodes[model->jumps[jump].body.next[state]];
    return next->op != POISE_OP_INPUT || next->input != state;
}

static void hold(poise_run *run, int jump, double zeno)
{
    POISE_SCRATCH(scratch);
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    const bool *used = states_of_condition(scratch, run, jump);
    bool moving = used[s->width];
    for (int i = 0; i < s->n; i++) {
        int velocity = poise_driver(s, i);
        if (used[i] && velocity != i) {
            moving |= fabs(run->x[velocity]) > 10 * NEARLY_OVER * run->peak[velocity] &&
                      fabs(run->x[velocity]) > 1e-6 * s->scale[velocity];
            run->x[velocity] = 0;
        }
    }
    if (moving) {
        poise_error error = {
            POISE_UNFINISHED, s->model->jumps[jump].where,
            "these jumps pile up against something that moves, where a run cannot rest; "
            "measure the position from the moving surface",
            ""};
        poise_fail_at(s, &error, run->t, run->x0);
    }
    poise_change(s, run->t, run->x, NULL, a->free_rate);
    for (int i = 0; i < s->n; i++) {
        if (used[i] && !a->held_by[i]) {
            a->held_by[i] = jump + 1;
            a->press[i] = a->free_rate[i] != 0 ? 1 / a->free_rate[i] : 0;
        }
    }
    run->memory[jump].held = true;
    run->zeno = isnan(run->zeno) ? zeno : run->zeno;
}

/// Whether the jump has stopped a position dead, with the flow pressing it into the condition.
static bool is_dead_stop(poise_run *run, int jump)
{
    poise_system *s = run->system;
    for (int i = 0; i < s->n; i++) {
        int velocity = poise_driver(s, i);
        if (velocity == i || run->x[velocity] != 0 || !assigns(run, jump, velocity))
            continue;
        POISE_SCRATCH(scratch);
        double *x = POISE_CLONE(scratch, run->x, s->width), *rate = poise_vector(scratch, s->n);
        double *watched = poise_vector(scratch, poise_watch_count(s)), inside[2];
        poise_change(s, run->t, x, NULL, rate);
        for (int side = 0; side < 2; side++) {
            x[i] = run->x[i] + (side ? 1e-9 : -1e-9) *
                                   copysign(fmax(fabs(run->x[i]), s->scale[i]), rate[velocity]);
            poise_watch(s, run->t, x, NULL, watched);
            inside[side] = watched[2 * s->switch_count + jump];
        }
        if (rate[velocity] != 0 && inside[1] > inside[0])
            return true;
    }
    return false;
}

/// Aitken's extrapolation of each state that the jump changes or the condition reads.
static void go_to_limits(poise_run *run, int jump, const double *older, const double *old)
{
    POISE_SCRATCH(scratch);
    const bool *used = states_of_condition(scratch, run, jump);
    for (int i = 0; i < run->system->n; i++) {
        double step = run->x[i] - old[i], ratio = step / (old[i] - older[i]);
        if ((used[i] || assigns(run, jump, i)) && ratio > 0 && ratio < 1 - 1e-6)
            run->x[i] += step * ratio / (1 - ratio);
    }
}

void poise_watch_pile_up(poise_run *run)
{
    const poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    const int n = s->n, jump = run->jump;
    for (int i = 0; i < n; i++)
        if (a->held_by[i] && run->x[i] != run->x0[i])
            poise_release_hold(run, a->held_by[i] - 1);
    if (s->model->jumps[jump].kind != POISE_WHEN || s->model->jumps[jump].random ||
        (s->model->jumps[jump].repeats && run->memory[jump].last_time == run->t))
        return;

    poise_jump_memory *m = &run->memory[jump];
    double *older = &POISE_AT(a->history, 2 * n, 0, jump), *old = older + n;
    double interval = run->t - m->last_time, ratio = interval / m->interval;
    // With the regime chosen in between, it is the flow that brings the condition back at once.
    bool at_once = m->last_time >= a->progress && m->resolved != a->resolved;
    m->longest = ratio < 1 ? m->longest : interval;
    bool steady = ratio < 1 && fabs(ratio - m->ratio) < 0.05 * (1 - ratio);
    if (steady && interval < NEARLY_OVER * m->longest) {
        go_to_limits(run, jump, older, old);
        hold(run, jump, run->t + interval * ratio / (1 - ratio));
    } else if (at_once || (interval > 0 && interval < 1e-9 * m->longest) ||
               is_dead_stop(run, jump)) {
        hold(run, jump, run->t);
    }
    poise_copy(older, old, n);
    poise_copy(old, run->x, n);
    m->last_time = run->t;
    m->interval = interval;
    m->ratio = ratio;
    m->resolved = a->resolved;
}
