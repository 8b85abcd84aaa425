#include "analysis/judge/view.h"
#include "model/calendar.h"

#include <stdlib.h>

/// The proof gets about a second.
static const double PROOF_EFFORT = 6e7;
/// Values that agree this closely do not decide the order of two rests.
static const double SAME_VALUE = 1e-9;
enum { NEWTON_STARTS = 400, MOST_ON_A_LINE = 12, MOST_SETTINGS = 16 };

static int by_state(const void *a, const void *b, void *count)
{
    const double *x = (*(poise_equilibrium *const *)a)->state,
                 *y = (*(poise_equilibrium *const *)b)->state;
    for (int i = 0; i < *(int *)count; i++)
        if (fabs(x[i] - y[i]) > SAME_VALUE * fabs(x[i]))
            return x[i] < y[i] ? -1 : 1;
    return 0;
}

static poise_trace *trace_from_start(poise_pool *pool, poise_system *s)
{
    POISE_SCRATCH(scratch);
    const poise_outcome *o = poise_fate_of(scratch, s, s->start, POISE_SEARCH_EFFORT);
    const poise_measure_options how = {POISE_SEARCH_EFFORT, s->until, .traced = true};
    return o->fate == POISE_RUNAWAY ? poise_trace_run(pool, s, o->how, poise_telling_time(s, o) / 4)
                                    : poise_measure_run(pool, s, o, how).trace;
}

typedef struct listing {
    poise_pool *pool;
    poise_equilibria *out;
    const poise_view *view;
    poise_system *system;
    const poise_outcome *outcome; ///< From the start, if jumps may keep it from a rest.
    int degenerate;
} listing;

/// Where no state comes back, a root of the equations at one time is a rest only if it is at all.
static bool is_left_alone(const listing *l, const poise_rest *rest)
{
    enum { TIMES = 16 };
    POISE_SCRATCH(scratch);
    poise_system *s = poise_system_for(scratch, &l->view->runs, NULL, 0);
    double *change = poise_vector(scratch, s->width);
    bool alone = true;
    for (int k = 0; k < TIMES; k++) {
        const double t = pow(M_PI, k - 3);
        alone &= poise_change(s, t, rest->x, NULL, change) &&
                 poise_distance(s->n, change, NULL, s->scale) < SAME_VALUE;
        for (int j = 0; j < s->model->jump_count; j++) {
            if (s->model->jumps[j].kind != POISE_EVERY)
                continue;
            poise_tape_run(poise_system_tape(scratch, s, s->model->jumps[j].body.next, s->width),
                           s->input, change);
            alone &= poise_distance(s->n, change, rest->x, s->scale) < SAME_VALUE;
        }
    }
    return alone;
}

static bool ends_at(const listing *l, const double *x)
{
    const double same_rest = 1e-6;
    return l->outcome && l->outcome->fate == POISE_SETTLES &&
           poise_distance(l->system->n, l->outcome->rest.x, x, l->system->scale) < same_rest;
}

static void list_rests(listing *l, poise_system *s, double effort)
{
    POISE_SCRATCH(scratch);
    poise_equilibria *out = l->out;
    const poise_rests rests = poise_find_rests(scratch, s, effort, NEWTON_STARTS);
    out->incomplete = out->incomplete ? out->incomplete : rests.incomplete;
    for (const poise_rest *rest = rests.items; rest && rest < rests.items + rests.count; rest++) {
        POISE_SCRATCH(pass);
        int count;
        const poise_jump *jump = poise_jump_at_rest(s, rest->x);
        if ((jump && jump->repeats) || (!l->view->has_rests && !is_left_alone(l, rest)))
            continue;
        const poise_linear *sides = poise_linearise_sides(pass, s, rest, &count);
        poise_progress((double)(rest - rests.items + 1) / (rests.count + 1));
        // A line of rests would be found at hundreds of points; a few show it as well.
        if (rests.incomplete && sides->has_zero && ++l->degenerate > MOST_ON_A_LINE)
            continue;
        poise_equilibrium *e =
            l->view->has_rests ? poise_equilibrium_by_running(l->pool, s, rest, sides, count)
                               : poise_rest_without_modes(
                                     l->pool, s, rest->x,
                                     "its equations keep changing, so no eigenvalues decide it");
        e->blocked_by = jump && !ends_at(l, rest->x) ? jump->where.line : 0;
        POISE_PUSH(l->pool, out->items, out->count, e);
    }
}

/// The values that jumps can give to the vars that the change reads, as state vectors. Those that
/// come from a state, or that never end, leave the list incomplete.
static double **settings_of_vars(poise_pool *pool, const listing *l, int *count)
{
    poise_system *s = l->system;
    double **settings = POISE_NEW(pool, double *, MOST_SETTINGS);
    settings[(*count = 1) - 1] = s->start;
    const bool *read = s->model->jump_count ? poise_read_by_change(pool, s) : NULL,
               *moves = read ? poise_graph_depends(pool, s->graph, 0, s->n) : NULL;
    for (int k = 0; read && k < *count * s->model->jump_count; k++) {
        const int *next = s->model->jumps[k % s->model->jump_count].body.next;
        double *x = poise_vector(pool, s->width);
        poise_tape_run(poise_system_tape(pool, s, next, s->width),
                       poise_load(s, 0, settings[k / s->model->jump_count], NULL), x);
        bool fixed = true, known = false;
        for (int i = 0; i < s->width; i++) {
            fixed &= i < s->n || !read[i] || !moves[s->image[next[i]]];
            x[i] = i >= s->n && read[i] ? x[i] : s->start[i];
        }
        for (int i = 0; i < *count; i++)
            known |= memcmp(settings[i], x, s->width * sizeof *x) == 0;
        if (!fixed || (!known && *count == MOST_SETTINGS))
            l->out->incomplete =
                "jumps can give a var that the equations read more values than were tried";
        else if (!known)
            settings[(*count)++] = x;
    }
    return settings;
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_equilibria *out = result;
    poise_need_motion(request->model);
    poise_view view = poise_view_of(scratch, request, NULL, 0, pool, &out->calendar);
    if (request->model->no_mean.line)
        poise_fail(POISE_BAD_INPUT, request->model->no_mean,
                   "the mean model cannot be formed, since %s; the other commands work by runs",
                   request->model->guest ? "the program rolls its own dice"
                                         : "this index would be the mean of a draw");
    view.rests.model =
        view.has_rests ? view.rests.model : poise_frozen_at(scratch, request->model, 0);
    poise_system *s = poise_system_for(scratch, &view.rests, NULL, 0),
                 *ran = poise_system_for(scratch, &view.runs, NULL, 0);
    listing l = {pool, out, &view, s,
                 s->model->jump_count ? poise_fate_of(scratch, ran, ran->start, POISE_SEARCH_EFFORT)
                                      : NULL};
    out->incomplete = out->calendar.left_out
                          ? poise_format(pool, "it leaves out %s", out->calendar.left_out)
                      : view.too_long ? "its period is too long"
                                      : NULL;
    out->conserved = poise_describe_totals(pool, s, NULL, &out->conserved_count);
    int count;
    double **settings = settings_of_vars(scratch, &l, &count);
    const double *start = POISE_CLONE(scratch, s->start, s->width);
    for (int k = 0; k < count; k++) {
        poise_copy(s->start, k ? settings[k] : start, s->width);
        list_rests(&l, s, PROOF_EFFORT / count);
    }
    bool listed = !l.outcome || l.outcome->fate != POISE_SETTLES || l.outcome->rest_is_root;
    for (int k = 0; k < out->count; k++)
        listed |= ends_at(&l, out->items[k]->state);
    if (!listed) {
        POISE_PUSH(pool, out->items, out->count,
                   poise_rest_without_modes(pool, s, l.outcome->rest.x,
                                            "it was found by running, and has no eigenvalues"));
        out->incomplete = "jumps hold it at a rest that is no root, and only the one that the "
                          "start leads to is listed";
    }
    if (l.degenerate > MOST_ON_A_LINE)
        out->incomplete =
            "the rests form a whole line or region, and only a few of them are listed";
    out->complete = !out->incomplete;
    if (out->count)
        qsort_r(out->items, out->count, sizeof(poise_equilibrium *), by_state, &s->n);
    out->trace = request->options.traced ? trace_from_start(pool, ran) : NULL;
}

poise_equilibria *poise_find_equilibria(const poise_model *model, const poise_options *options,
                                        poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_equilibria), model, options, NULL, error);
}
