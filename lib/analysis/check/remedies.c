// The smallest single changes that make a failing check pass. Each is tried before it is offered.
#include "analysis/check/check.h"

enum { MOST_SUBSTEPS = 4096, RUNGS = 10, HALVINGS = 12, MOST_PARAMS = 24 };

typedef struct search {
    poise_pool *pool;
    poise_check_result *out;
    const poise_request *request;
    double budget; ///< Work left for the param that is being searched.
} search;

static bool passes(search *c, poise_system *s, double effort)
{
    POISE_SCRATCH(scratch);
    poise_assessment a =
        poise_assess(scratch, s, (poise_assess_options){effort, c->request->options.float32});
    c->budget -= a.work;
    return a.verdict == POISE_PASS;
}

static bool passes_with(search *c, poise_knob knob, double value, poise_method method,
                        double effort)
{
    POISE_SCRATCH(scratch);
    poise_system *s = poise_system_with(scratch, c->request, &knob, &value, 1);
    s->method = method;
    return passes(c, s, effort);
}

static void offer(search *c, poise_remedy remedy)
{
    POISE_PUSH(c->pool, c->out->remedies, c->out->remedy_count, POISE_CLONE(c->pool, &remedy, 1));
}

static void try_substeps(search *c, const poise_system *s, const poise_step_check *step)
{
    const poise_knob knob = {POISE_KNOB_STEP, 0};
    int failed = step->limit < s->dt ? poise_substeps(s->dt, step->limit) - 1 : 1,
        count = failed + 1;
    if (failed < 1)
        return;
    c->budget = POISE_FULL_EFFORT;
    while (!passes_with(c, knob, s->dt / count, s->method, POISE_FULL_EFFORT / 3)) {
        if (count > MOST_SUBSTEPS || c->budget < 0)
            return;
        failed = count;
        count *= 2;
    }
    while (count - failed > 1) {
        int middle = (count + failed) / 2;
        *(passes_with(c, knob, s->dt / middle, s->method, POISE_FULL_EFFORT / 3) ? &count
                                                                                 : &failed) =
            middle;
    }
    const char *rate =
        poise_is_seconds(s->model->time_unit)
            ? poise_format(c->pool, "%s Hz", POISE_NUM(count / s->dt))
            : poise_format(c->pool, "each of %s", POISE_TIME(s->model, s->dt / count));
    offer(c, (poise_remedy){poise_format(c->pool, "%d substeps a frame (%s)", count, rate),
                            .substeps = count, .value = NAN});
}

static void try_methods(search *c, poise_system *s)
{
    for (poise_method method = POISE_EULER; method < POISE_UPDATE; method++)
        if (method != s->method && poise_method_applies(s, method) &&
            passes_with(c, (poise_knob){POISE_KNOB_STEP, 0}, s->dt, method, POISE_FULL_EFFORT / 3))
            offer(c,
                  (poise_remedy){poise_format(c->pool, "the method %s", poise_method_name(method)),
                                 .method = method, .value = NAN});
}

/// The passing value nearest the shipped one toward that end of the range, as a share; or NaN.
static double nearest_passing(search *c, poise_knob knob, const poise_quantity *q, double end)
{
    const poise_method method = c->request->model->method;
    const double effort = POISE_SEARCH_EFFORT / 6, from = poise_share_of_range(q, q->value);
    double failed = from;
    for (int rung = 1; rung <= RUNGS && from != end && c->budget > 0; rung++) {
        double share = from + (end - from) * pow((double)rung / RUNGS, 2);
        if (!passes_with(c, knob, poise_in_range(q, share), method, effort)) {
            failed = share;
            continue;
        }
        for (int k = 0; k < HALVINGS && c->budget > 0; k++) {
            double middle = (share + failed) / 2;
            *(passes_with(c, knob, poise_in_range(q, middle), method, effort) ? &share : &failed) =
                middle;
        }
        return share;
    }
    return NAN;
}

static void try_param(search *c, poise_knob knob, double budget)
{
    const poise_quantity *q = &c->request->model->params[knob.index].shipped;
    const double from = poise_share_of_range(q, q->value);
    c->budget = budget / 2;
    double down = nearest_passing(c, knob, q, 0);
    c->budget = budget / 2;
    double up = nearest_passing(c, knob, q, 1),
           share = isnan(down) || up - from < from - down ? up : down;
    if (isnan(share))
        return;
    double found = poise_in_range(q, share);
    for (int digits = 3; digits <= 15; digits += 3) {
        double value =
            fmin(fmax(poise_round_toward(found, digits, found - q->value), q->low), q->high);
        if (passes_with(c, knob, value, c->request->model->method, POISE_FULL_EFFORT)) {
            const char *name = poise_format(c->pool, "%s", q->name);
            offer(c, (poise_remedy){poise_format(c->pool, "%s %s to %s (now %s)", name,
                                                 value < q->value ? "down" : "up",
                                                 poise_rounded(value, digits).text,
                                                 POISE_NUM(q->value)),
                                    .param = name, .value = value});
            return;
        }
    }
}

void poise_find_remedies(poise_pool *pool, poise_check_result *out, const poise_request *request,
                         poise_system *s, const poise_assessment *a)
{
    POISE_SCRATCH(scratch);
    search c = {pool, out, request, 0};
    out->searched_for_remedies = true;
    bool only_the_step = a->step && a->step->verdict == POISE_FAIL &&
                         (s->model->requirement_count || a->outcome->fate == POISE_SETTLES);
    for (int k = 0; k < s->model->requirement_count; k++)
        only_the_step &= a->goals[k].verdict == POISE_PASS;
    if (only_the_step || (a->step && s->is_map && poise_uses_step(s) && a->reference.dt < s->dt))
        try_substeps(&c, s, a->step);
    int count;
    const poise_knob *knobs = poise_ranged_params(scratch, s->model, &count);
    count = count < MOST_PARAMS ? count : MOST_PARAMS;
    for (int k = 0; k < count && s->n <= 200; k++) {
        try_param(&c, knobs[k], POISE_FULL_EFFORT / 2 / count);
        poise_progress(&request->options, (k + 1.0) / count);
    }
    if (only_the_step && !s->is_map && s->n <= 200)
        try_methods(&c, s);
}
