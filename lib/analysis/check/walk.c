// From a value that fails to the nearest that passes: judgements ever further from it, and then the
// edge between the last two.
#include "analysis/check/check.h"
#include "analysis/vary.h"

enum { RUNGS = 12 };

/// How closely the edge is found, as a share of its value; with chance, of the way to it too.
static const double CLOSE = 1e-4, CLOSE_WITH_DICE = 5e-3;
/// Near an edge, runs with chance take all the work that they are given, and decide little by it.
static const double RUNS_COST = 5;
/// Rungs crowd toward the value by this power.
static const double CROWDING = 1.5;

static double margin_at(const poise_request *request, poise_knob knob, double value, double *budget)
{
    POISE_SCRATCH(scratch);
    const poise_judgement *j =
        poise_judge_case(scratch, request, (poise_case){&knob, &value, 1},
                         (poise_question){POISE_ASK_ALL, POISE_SEARCH_EFFORT / 6, .hasty = true});
    *budget -= j->work * (j->odds ? RUNS_COST : 1);
    return poise_overall(j->rulings).margin;
}

static double rung_at(const poise_amount *q, double end, int rung)
{
    const double share = (double)rung / RUNGS, from = poise_share_of_range(q, q->value);
    if (isinf(end))
        return q->value +
               copysign(q->value != 0 ? q->value : 1, end) * 0.1 * pow(10 * POISE_FAR, share);
    return rung == RUNGS ? end
           : isfinite(q->high - q->low) && q->value >= q->low && q->value <= q->high
               ? poise_in_range(q,
                                from + (poise_share_of_range(q, end) - from) * pow(share, CROWDING))
               : q->value + (end - q->value) * pow(share, CROWDING);
}

double poise_walk_to_pass(const poise_request *request, poise_knob knob, double end, double *budget)
{
    const poise_amount *q = &request->model->params[knob.index].shipped;
    poise_bracket b = {NAN, q->value, .share = CLOSE, .whole = q->whole};
    for (int rung = 1; rung <= RUNGS && isnan(b.good) && *budget > 0; rung++) {
        const double at = q->whole ? round(rung_at(q, end, rung)) : rung_at(q, end, rung);
        if (at != b.bad && margin_at(request, knob, at, budget) > 0)
            b.good = at;
        else
            b.bad = at;
    }
    b.gap = request->model->dice ? CLOSE_WITH_DICE * fabs(b.good - q->value) : 0;
    while (!isnan(b.good) && *budget > 0 && poise_bracket_next(&b))
        poise_bracket_weigh(&b, margin_at(request, knob, b.at, budget));
    return b.good;
}
