#include "analysis/calendar.h"
#include "analysis/measure/measure.h"

#include <stdlib.h>

/// The proof gets about a second.
static const double PROOF_EFFORT = 6e7;
/// Values that agree this closely do not decide the order of two rests.
static const double SAME_VALUE = 1e-9;
enum { NEWTON_STARTS = 400, MOST_ON_A_LINE = 12 };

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

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_equilibria *out = result;
    poise_need_motion(request->model);
    const poise_view view = poise_view_of(scratch, request, pool, &out->calendar);
    poise_system *s = poise_system_for(scratch, &view.rests, NULL, 0);
    poise_rests rests = poise_find_rests(scratch, s, PROOF_EFFORT, NEWTON_STARTS);
    out->incomplete = out->calendar.left_out
                          ? poise_format(pool, "it leaves out %s", out->calendar.left_out)
                          : rests.incomplete;
    out->complete = !out->incomplete;
    out->conserved = poise_describe_totals(pool, s, NULL, &out->conserved_count);
    int degenerate = 0;
    for (int k = 0; k < rests.count; k++) {
        POISE_SCRATCH(pass);
        int count;
        const poise_linear *sides = poise_linearise_sides(pass, s, &rests.items[k], &count);
        poise_progress((k + 1.0) / (rests.count + 1));
        // A line of rests would be found at hundreds of points; a few show it as well.
        if (!rests.incomplete || !sides->has_zero || ++degenerate <= MOST_ON_A_LINE)
            POISE_PUSH(pool, out->items, out->count,
                       poise_judge_by_running(pool, s, &rests.items[k], sides, count));
    }
    if (degenerate > MOST_ON_A_LINE)
        out->incomplete =
            "the rests form a whole line or region, and only a few of them are listed";
    if (out->count)
        qsort_r(out->items, out->count, sizeof(poise_equilibrium *), by_state, &s->n);
    out->trace = request->options.traced
                     ? trace_from_start(pool, poise_system_for(scratch, &view.runs, NULL, 0))
                     : NULL;
}

poise_equilibria *poise_find_equilibria(const poise_model *model, const poise_options *options,
                                        poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_equilibria), model, options, NULL, error);
}
