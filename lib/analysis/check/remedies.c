// The smallest single changes that make a failing check pass. Each is tried before it is offered.
#include "analysis/check/check.h"
#include "analysis/vary.h"
#include "base/limits.h"

enum { MOST_SUBSTEPS = 4096, MOST_PARAMS = 24, MOST_STATES = 200 };

/// How far past its edge a remedy goes, as a share of itself: for a goal's own number, and for
/// stability, since a loop on that edge rings for ever.
static const double LEAST_ROOM = 0.005, STABLE_ROOM = 0.1;

typedef struct search {
    poise_pool *pool;
    poise_check_result *out;
    const poise_request *request;
    const poise_judgement *shipped;
    double budget; ///< Work left for the change that is being searched for.
} search;

/// With `final`, it is judged as `check` would judge it, and must drive no state out of its range,
/// or further out than it goes now.
static bool passes(search *c, poise_case with, bool final)
{
    POISE_SCRATCH(scratch);
    poise_question q = {POISE_ASK_ALL, POISE_FULL_EFFORT / (final ? 1 : 3),
                        .measured = final && with.count, .hasty = true};
    const poise_judgement *j = poise_judge_case(scratch, c->request, with, q);
    c->budget -= j->work;
    bool passed = j->verdict == POISE_PASS;
    // The search chose what suited its own runs, so fresh ones must agree. To settle by dying out
    // is no remedy.
    q.first_run = POISE_MAX_RUNS;
    if (passed && final && j->odds)
        return !(j->odds->died > 0.5 && !j->system->model->requirement_count) &&
               poise_judge_case(scratch, c->request, with, q)->verdict == POISE_PASS;
    for (int i = 0; passed && q.measured && c->shipped->judged &&
                    c->shipped->judged->measured.count && i < j->system->n;
         i++)
        passed = !(poise_overstep(j->system, &j->judged->measured, i) >
                   poise_overstep(c->shipped->system, &c->shipped->judged->measured, i));
    return passed;
}

static void offer(search *c, poise_remedy remedy)
{
    POISE_PUSH(c->pool, c->out->remedies, c->out->remedy_count, POISE_CLONE(c->pool, &remedy, 1));
}

static void try_substeps(search *c, const poise_system *s, const poise_step_check *step)
{
    const int failed = step && step->limit < s->dt ? poise_substeps(s->dt, step->limit) - 1 : 1;
    poise_bracket b = {failed + 1, failed, .whole = true};
    if (failed < 1 || (step && step->low > s->dt))
        return;
    for (c->budget = POISE_FULL_EFFORT; !passes(c, (poise_case){.substeps = (int)b.good}, false);
         b.good *= 2) {
        if (b.good > MOST_SUBSTEPS || c->budget < 0)
            return;
        b.bad = b.good;
    }
    while (poise_bracket_next(&b))
        poise_bracket_take(&b, passes(c, (poise_case){.substeps = (int)b.at}, false));
    const int count =
        (int)fmax(b.good, step && step->fails_near_rest && step->low == 0
                              ? poise_substeps(s->dt, (1 - STABLE_ROOM / 2) * step->limit)
                              : 0);
    const char *rate =
        poise_is_seconds(s->model->time_unit)
            ? poise_format(c->pool, "%s Hz", POISE_NUM(count / s->dt))
            : poise_format(c->pool, "each of %s", POISE_TIME(s->model, s->dt / count));
    if (passes(c, (poise_case){.substeps = count}, true))
        offer(c, (poise_remedy){poise_format(c->pool, "%d substeps a frame (%s)", count, rate),
                                .substeps = count, .value = NAN});
}

static void try_methods(search *c, poise_system *s)
{
    for (poise_method method = POISE_EULER; method < POISE_METHOD_COUNT; method++)
        if (method != s->method && poise_method_applies(s, method) &&
            passes(c, (poise_case){.method = method}, true))
            offer(c,
                  (poise_remedy){poise_format(c->pool, "the method %s", poise_method_name(method)),
                                 .method = method, .value = NAN});
}

/// Offers a value some way past the edge that was found, with as few digits as still pass.
static bool offer_param(search *c, poise_knob knob, const poise_amount *q, double edge)
{
    static const struct {
        double room;
        int digits;
    } tries[] = {{1, 3}, {0.25, 3}, {0, 3}, {0, 6}, {0, 12}};
    const double way = edge - q->value,
                 size = fabs(edge) > LEAST_ROOM * fabs(way) ? fabs(edge) : fabs(way),
                 room = copysign(size, way) *
                        (c->shipped->rulings[POISE_ASPECT_GOALS].standing == POISE_MISSED &&
                                 !c->shipped->rulings[POISE_ASPECT_FATE].standing &&
                                 c->shipped->rulings[POISE_ASPECT_STEP].standing != POISE_MISSED
                             ? LEAST_ROOM
                             : STABLE_ROOM);
    double last = NAN;
    for (int k = 0; k < POISE_COUNT(tries) - 2 * !!c->shipped->odds && !isnan(edge); k++) {
        const double value = fmin(
            fmax(poise_round_toward(edge + tries[k].room * room, tries[k].digits, way), q->low),
            q->high);
        if (value == last || !passes(c, (poise_case){&knob, &value, 1}, true)) {
            last = value;
            continue;
        }
        const char *name = poise_format(c->pool, "%s", q->name);
        offer(c, (poise_remedy){poise_format(c->pool, "%s %s to %s (now %s)", name,
                                             way < 0 ? "down" : "up",
                                             poise_rounded(value, DBL_DIG).text,
                                             poise_rounded(q->value, tries[k].digits + 2).text),
                                .param = name, .value = value});
        return true;
    }
    return false;
}

/// Returns whether the whole of its range was searched, or a remedy found.
static bool try_param(search *c, poise_knob knob, double budget)
{
    const poise_amount *q = &c->request->model->params[knob.index].shipped;
    double nearest[2], far[2];
    bool whole = true;
    for (int side = 0; side < 2; side++) {
        double left = budget / 2;
        nearest[side] = (side ? q->high > q->value : q->low < q->value)
                            ? poise_walk_to_pass(c->request, knob, side ? q->high : q->low, &left)
                            : NAN;
        far[side] =
            isnan(nearest[side])
                ? INFINITY
                : fabs(poise_share_of_range(q, nearest[side]) - poise_share_of_range(q, q->value));
        whole &= left > 0;
    }
    const int first = far[1] < far[0];
    return offer_param(c, knob, q, nearest[first]) || offer_param(c, knob, q, nearest[!first]) ||
           whole;
}

/// Whether a truer loop might pass, because the equations would.
static bool only_the_loop_fails(const poise_judgement *j)
{
    const poise_reading *ideal = j->equations;
    if (j->exploit.recipe.count || !j->system->method || (j->fault && !j->step))
        return false;
    if (!ideal)
        return j->step && j->step->verdict == POISE_FAIL;
    return j->system->model->requirement_count
               ? ideal->ruling.standing == POISE_MET
               : ideal->ending.fate == POISE_SETTLES && !ideal->ending.stuck;
}

void poise_find_remedies(poise_pool *pool, poise_check_result *out, const poise_request *request,
                         const poise_judgement *j)
{
    POISE_SCRATCH(scratch);
    poise_system *s = j->system;
    search c = {pool, out, request, j};
    out->searched_for_remedies = true;
    const bool only_the_loop =
        only_the_loop_fails(j) && j->rulings[POISE_ASPECT_STEP].standing != POISE_MOOT;
    if (only_the_loop || (j->step && j->equations && j->reference.dt < s->dt))
        try_substeps(&c, s, j->step);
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
    if (only_the_loop)
        try_methods(&c, s);
}
