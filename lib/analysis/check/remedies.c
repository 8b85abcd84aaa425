// The smallest single changes that make a failing check pass. Each is tried before it is offered.
#include "analysis/check/check.h"

enum { MOST_SUBSTEPS = 4096, RUNGS = 10, HALVINGS = 12, MOST_PARAMS = 24, MOST_STATES = 200 };

typedef struct search {
    poise_pool *pool;
    poise_check_result *out;
    const poise_request *request;
    const poise_assessment *shipped;
    poise_system *system;
    double budget; ///< Work left for the change that is being searched for.
} search;

/// One change, or none.
typedef struct change {
    const poise_knob *knob;
    double value;
    poise_method method;
    int substeps;
    bool in_range; ///< It must drive no state out of its range, or further out than it goes now.
} change;

static bool passes(search *c, change with, double effort)
{
    POISE_SCRATCH(scratch);
    poise_system *s =
        poise_system_with(scratch, c->request, with.knob, &with.value, with.knob != NULL);
    s->method = with.method ? with.method : s->method;
    const poise_assessment a =
        poise_assess(scratch, s,
                     (poise_assess_options){effort, &c->request->options, with.substeps,
                                            .measured = with.in_range});
    c->budget -= a.work;
    bool passed = a.verdict == POISE_PASS;
    for (int i = 0; i < s->n && passed && with.in_range && a.judged->measured.count; i++)
        passed = !(poise_overstep(s, &a.judged->measured, i) >
                   poise_overstep(c->system, &c->shipped->judged->measured, i));
    return passed;
}

static void offer(search *c, poise_remedy remedy)
{
    POISE_PUSH(c->pool, c->out->remedies, c->out->remedy_count, POISE_CLONE(c->pool, &remedy, 1));
}

static void try_substeps(search *c, const poise_system *s, const poise_step_check *step)
{
    int failed = step && step->limit < s->dt ? poise_substeps(s->dt, step->limit) - 1 : 1,
        count = failed + 1;
    if (failed < 1)
        return;
    c->budget = POISE_FULL_EFFORT;
    while (!passes(c, (change){.substeps = count}, POISE_FULL_EFFORT / 3)) {
        if (count > MOST_SUBSTEPS || c->budget < 0)
            return;
        failed = count;
        count *= 2;
    }
    while (count - failed > 1) {
        int middle = (count + failed) / 2;
        *(passes(c, (change){.substeps = middle}, POISE_FULL_EFFORT / 3) ? &count : &failed) =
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
            passes(c, (change){.method = method}, POISE_FULL_EFFORT / 3))
            offer(c,
                  (poise_remedy){poise_format(c->pool, "the method %s", poise_method_name(method)),
                                 .method = method, .value = NAN});
}

/// The passing value nearest the shipped one toward that end of the range, as a share; or NaN.
static double nearest_passing(search *c, poise_knob knob, const poise_quantity *q, double end)
{
    const double effort = POISE_SEARCH_EFFORT / 6, from = poise_share_of_range(q, q->value);
    double failed = from;
    for (int rung = 1; rung <= RUNGS && from != end && c->budget > 0; rung++) {
        double share = from + (end - from) * pow((double)rung / RUNGS, 2);
        if (!passes(c, (change){&knob, poise_in_range(q, share)}, effort)) {
            failed = share;
            continue;
        }
        for (int k = 0; k < HALVINGS / (c->shipped->odds ? 3 : 1) && c->budget > 0; k++) {
            double middle = (share + failed) / 2;
            *(passes(c, (change){&knob, poise_in_range(q, middle)}, effort) ? &share : &failed) =
                middle;
        }
        return share;
    }
    return NAN;
}

/// Offers the value at that share of the range, with as few digits as still pass.
static bool offer_param(search *c, poise_knob knob, const poise_quantity *q, double share)
{
    const double found = poise_in_range(q, share);
    for (int digits = 3; digits <= (c->shipped->odds ? 3 : 15) && !isnan(share); digits += 3) {
        double value =
            fmin(fmax(poise_round_toward(found, digits, found - q->value), q->low), q->high);
        if (passes(c, (change){&knob, value, .in_range = true}, POISE_FULL_EFFORT)) {
            const char *name = poise_format(c->pool, "%s", q->name);
            offer(c, (poise_remedy){poise_format(c->pool, "%s %s to %s (now %s)", name,
                                                 value < q->value ? "down" : "up",
                                                 poise_rounded(value, digits).text,
                                                 POISE_NUM(q->value)),
                                    .param = name, .value = value});
            return true;
        }
    }
    return false;
}

/// Returns whether the whole of its range was searched, or a remedy found.
static bool try_param(search *c, poise_knob knob, double budget)
{
    const poise_quantity *q = &c->request->model->params[knob.index].shipped;
    const double from = poise_share_of_range(q, q->value);
    double nearest[2];
    bool whole = true;
    for (int end = 0; end < 2; end++) {
        c->budget = budget / 2;
        nearest[end] = nearest_passing(c, knob, q, end);
        whole &= c->budget > 0;
    }
    const int first = isnan(nearest[0]) || nearest[1] - from < from - nearest[0];
    return offer_param(c, knob, q, nearest[first]) || offer_param(c, knob, q, nearest[!first]) ||
           whole;
}

/// Whether the equations would pass, so that a truer loop might.
static bool only_the_loop_fails(const poise_system *s, const poise_assessment *a)
{
    const poise_reading *ideal = a->equations;
    return a->loop && !a->exploit.recipe.count && (a->step || !a->fault) &&
           (s->model->requirement_count
                ? ideal->verdict == POISE_PASS
                : ideal->fate == POISE_SETTLES && !ideal->outcome->rest_unstable);
}

void poise_find_remedies(poise_pool *pool, poise_check_result *out, const poise_request *request,
                         poise_system *s, const poise_assessment *a)
{
    POISE_SCRATCH(scratch);
    search c = {pool, out, request, a, s, 0};
    out->searched_for_remedies = true;
    const bool only_the_loop = only_the_loop_fails(s, a);
    if (only_the_loop || (a->step && s->is_map && poise_uses_step(s) && a->reference.dt < s->dt))
        try_substeps(&c, s, a->step);
    if (s->n > MOST_STATES) {
        POISE_SKIPPED(pool, out,
                      "with over %d states, params and methods are not searched for a remedy",
                      MOST_STATES);
        return;
    }
    int count;
    const poise_knob *knobs = poise_ranged_params(scratch, s->model, &count);
    if (count > MOST_PARAMS)
        POISE_SKIPPED(pool, out, "only the first %d params with a range are searched for a remedy",
                      count = MOST_PARAMS);
    poise_text *unfinished = poise_text_new(scratch);
    for (int k = 0; k < count; k++) {
        if (!try_param(&c, knobs[k], POISE_FULL_EFFORT / 2 / count))
            poise_putf(unfinished, "%s%s", unfinished->length ? ", " : "",
                       poise_knob_name(s->model, knobs[k]));
        poise_progress(0.5 + 0.2 * (k + 1) / count);
    }
    if (unfinished->length)
        POISE_SKIPPED(pool, out, "the work budget ended the search for a remedy in %s",
                      unfinished->data);
    if (only_the_loop && !s->is_map)
        try_methods(&c, s);
}
