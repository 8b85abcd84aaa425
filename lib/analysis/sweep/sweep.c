#include "analysis/sweep/sweep.h"

#include <stdlib.h>

enum {
    SEED_VALUES = 26,
    FEW_SEED_VALUES = 4,
    MOST_FREELY_SEEDED = 12, ///< States.
    MOST_FULLY_SEEDED = 100,
    MOST_CYCLING_STATES = 40
};

const char *poise_bifurcation_name(poise_bifurcation_type type)
{
    static const char *const names[] = {"fold",           "branch",      "hopf",       "flip",
                                        "neimark_sacker", "border",      "cycle_fold", "cycle_flip",
                                        "cycle_torus",    "cycle_branch"};
    return (unsigned)type < POISE_COUNT(names) ? names[type] : NULL;
}

static int by_value(const void *a, const void *b)
{
    const poise_bifurcation *x = *(poise_bifurcation *const *)a,
                            *y = *(poise_bifurcation *const *)b;
    return x->at != y->at ? (x->at > y->at) - (x->at < y->at)
                          : (*x->state > *y->state) - (*x->state < *y->state);
}

static bool jumps_change_rests(poise_system *s)
{
    POISE_SCRATCH(scratch);
    const bool *read = s->model->jump_count ? poise_read_by_change(scratch, s) : NULL;
    for (int j = 0; j < s->model->jump_count; j++)
        for (int i = s->n; i < s->width - 1; i++)
            if (read[i] && s->image[s->model->jumps[j].body.next[i]] != poise_input(s->graph, i))
                return true;
    return false;
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const poise_axis *axis = request->argument;
    poise_sweep_result *out = result;
    poise_need_motion(request->model);
    poise_knob knob = poise_axis_knob(request->model, axis);
    poise_calendar calendar;
    const poise_view view = poise_view_of(scratch, request, &knob, 1, pool, &calendar);
    poise_system *s =
                     poise_system_for(scratch, view.has_rests ? &view.rests : &view.runs, &knob, 1),
                 *ran = poise_system_for(scratch, &view.runs, &knob, 1);
    *out = (poise_sweep_result){poise_format(pool, "%s", axis->name), fmin(axis->from, axis->to),
                                fmax(axis->from, axis->to), *s->knob_values, .calendar = calendar};
    const bool whole = poise_knob_is_whole(request->model, knob);
    out->from = whole ? ceil(out->from) : out->from;
    out->to = whole ? floor(out->to) : out->to;
    if (out->from >= out->to)
        POISE_REFUSE(whole ? "'%s' is a whole number, and the sweep must hold two"
                           : "the two ends of the sweep of '%s' are the same",
                     axis->name);
    if (request->options.cycles && s->n > MOST_CYCLING_STATES)
        POISE_REFUSE("--cycles takes up to %d states", MOST_CYCLING_STATES);
    const poise_seeding seeding = {s->n > MOST_FULLY_SEEDED ? FEW_SEED_VALUES : SEED_VALUES,
                                   s->n <= MOST_FREELY_SEEDED};
    if (!seeding.freely)
        POISE_SKIPPED(pool, out,
                      "with over %d states, a branch is found only if it passes one of %d sampled "
                      "values, or meets another",
                      s->n > MOST_FULLY_SEEDED ? MOST_FULLY_SEEDED : MOST_FREELY_SEEDED,
                      seeding.values);
    if (!s->has_tape && !s->mapping)
        POISE_SKIPPED(
            pool, out,
            "the game's own code is seen only at the steps, so a change that comes and goes "
            "within 3%% of the interval can be missed");
    if (view.has_rests)
        poise_find_branches(pool, out, &view.rests, s, 0, seeding);
    out->with_cycles = request->options.cycles;
    if (out->with_cycles && !request->model->no_mean.line) {
        if (ran->kind->own_method)
            poise_draw_orbits(pool, out, ran);
        if (s->delay_count || s->mapping || !view.has_rests)
            poise_find_cycles_by_runs(pool, out, ran, s->mapping);
        else
            poise_follow_cycles(pool, out, s);
    }
    if (view.runs_decide && view.has_rests && jumps_change_rests(s))
        out->incomplete = "jumps change a var that the equations read, and rests are followed only "
                          "with the vars as they start";
    if (out->bifurcation_count)
        qsort(out->bifurcations, out->bifurcation_count, sizeof(poise_bifurcation *), by_value);
    if (calendar.left_out)
        out->incomplete = poise_format(pool, "it leaves out %s", calendar.left_out);
    out->complete = !out->incomplete;
    poise_describe_regions(pool, out, s, &view);
    if (whole)
        poise_keep_whole_values(pool, out, s);
}

poise_sweep_result *poise_sweep(const poise_model *model, const poise_axis *axis,
                                const poise_options *options, poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_sweep_result), model, options, axis, error);
}
