// How far a param can go before a whole check stops passing: checks outward from its value, and
// then bisection. A failing window between two of those checks is missed, unless the rest fails
// there.
#include "analysis/sweep/passing.h"

#include "analysis/check/check.h"

#include <stdio.h>

enum { RUNGS = 12, HALVINGS = 16, HALVINGS_WITH_DICE = 4, REASON = 300 };

/// The rest's own edge is tried from this share of the way short of it.
static const double SHORT_OF_EDGE = 1e-4;

typedef struct probe {
    const poise_request *request;
    const char *name; ///< NULL for the shipped values.
    double value, work;
    poise_verdict verdict;
    char reason[REASON]; ///< Of the last value that did not pass.
} probe;

static void assess(void *context)
{
    POISE_SCRATCH(scratch);
    probe *p = context;
    const poise_knob knob =
        p->name ? poise_knob_named(p->request->model, p->name) : (poise_knob){0};
    poise_system *s = poise_system_with(scratch, p->request, &knob, &p->value, p->name != NULL);
    const poise_assessment a =
        poise_assess(scratch, s,
                     (poise_assess_options){p->name ? POISE_SEARCH_EFFORT : POISE_FULL_EFFORT,
                                            &p->request->options});
    p->work += a.work;
    if ((p->verdict = a.verdict) != POISE_PASS)
        snprintf(p->reason, REASON, "%s%s", a.verdict == POISE_FAIL ? "" : "undecided: ",
                 poise_describe_fault(scratch, s, &a));
}

static bool passes_at(probe *p, double value)
{
    poise_error error;
    p->value = value;
    const poise_status status = poise_job(assess, p, &error);
    if (status == POISE_NO_MEMORY || status == POISE_CANCELLED)
        poise_fail_with(&error);
    if (status)
        snprintf(p->reason, REASON, "%.*s", REASON - 1, error.message);
    return !status && p->verdict == POISE_PASS;
}

const char *poise_why_failing(poise_pool *pool, const poise_request *request)
{
    probe p = {request};
    return passes_at(&p, 0) ? NULL : poise_format(pool, "%s", p.reason);
}

static double rung_at(const poise_margin *m, double end, int rung)
{
    const double share = (double)rung / RUNGS;
    return isinf(end) ? m->value + copysign(m->value != 0 ? m->value : 1, end) * 0.1 *
                                       pow(10 * POISE_FAR, share)
           : rung == RUNGS ? end
                           : m->value + (end - m->value) * pow(share, 1.5);
}

/// Leaves the reason empty at the end of the range.
static double find_end(probe *p, const poise_margin *m, int side)
{
    const double end = side ? fmax(m->range_high, m->value) : fmin(m->range_low, m->value),
                 edge = (side ? m->high_fails : m->low_fails) ? (side ? m->high : m->low) : NAN;
    double good = m->value, bad = NAN;
    for (int rung = 1; rung <= RUNGS && isnan(bad) && good != end; rung++) {
        const double next = rung_at(m, end, rung),
                     past = edge + 100 * SHORT_OF_EDGE * (edge - m->value);
        if (p->work > 10 * POISE_FULL_EFFORT)
            return NAN;
        // The rest may fail over a window that lies between two rungs.
        if ((past - good) * (next - past) > 0)
            *(passes_at(p, past) ? &good : &bad) = past;
        if (isnan(bad))
            *(passes_at(p, next) ? &good : &bad) = next;
    }
    if (isnan(bad))
        return end;
    // Runs are slow to decide close to where the rest fails, and the tracer has that place exactly.
    const probe beyond = *p;
    const double gap = SHORT_OF_EDGE * (edge - m->value);
    if ((edge - good) * (bad - edge) >= 0 && passes_at(p, edge - 100 * gap) &&
        !passes_at(p, edge + gap) && (passes_at(p, edge - gap) || p->verdict == POISE_NO_VERDICT)) {
        snprintf(p->reason, REASON, "%s", side ? m->high_reason : m->low_reason);
        return edge;
    }
    *p = beyond;
    for (int k = 0; k < (p->request->model->dice ? HALVINGS_WITH_DICE : HALVINGS) &&
                    p->work < 20 * POISE_FULL_EFFORT;
         k++) {
        const double middle = (good + bad) / 2;
        *(passes_at(p, middle) ? &good : &bad) = middle;
    }
    return good;
}

typedef struct search {
    poise_margins_result *out;
    probe *probes;
} search;

static void find_ends(void *context, poise_queue *queue)
{
    const search *s = context;
    for (int64_t k; poise_queue_next(queue, &k);)
        s->out->items[k / 2]->goal_ends[k % 2] =
            find_end(&s->probes[k], s->out->items[k / 2], (int)(k % 2));
}

void poise_find_goal_ends(poise_pool *pool, const poise_request *request, poise_margins_result *out)
{
    POISE_SCRATCH(scratch);
    search s = {out, POISE_NEW(scratch, probe, 2 * (size_t)out->count)};
    poise_request alone = *request;
    alone.options.threads = 1;
    for (int k = 0; k < 2 * out->count; k++)
        s.probes[k] = (probe){&alone, out->items[k / 2]->name};
    poise_parallel(request->options.threads, 2L * out->count, find_ends, &s);
    for (int k = 0; k < 2 * out->count; k++)
        out->items[k / 2]->goal_reasons[k % 2] =
            *s.probes[k].reason ? poise_format(pool, "%s", s.probes[k].reason) : NULL;
}
