// Other settings for a rig, by a ladder for each knob. A prediction's edge is then bisected. That
// of trials is blurred by chance, so a margin is added, and a check's own trials confirm it.
#include "analysis/rig/judge.h"

#include <stdlib.h>

enum { CONFIRMATIONS = 3, MOST_PAIRS = 8 };

/// Passes over a joint that the predictions of one search may take.
static const double SEARCH_WORK = 4e7;
/// No game ticks slower than this many seconds.
static const double LONGEST_FRAME = 0.25;
/// A setting may cost this many times the shipped one, or that many where trials decide.
static const double MOST_COST = 32, MOST_TRIED_COST = 16;
static const double MARGIN = 1.5;

/// A knob is turned by a factor above 1, in the direction that steadies a rig.
typedef struct search {
    const poise_court *court;
    poise_rig_options base;
    poise_rig_question question;
    poise_rig_knob knob;
    double work, found;
    poise_rig_judgement passed; ///< At the last setting that did.
} search;

/// In the digits that are printed.
static double setting_of(const search *s, double factor)
{
    const poise_amount q = poise_rig_knob_of(s->court, s->knob);
    return s->knob == POISE_STIFFNESS ? poise_round_toward(1 / factor, 2, -1)
           : q.whole                  ? ceil(factor * q.value - 1e-9)
                                      : poise_round_toward(factor * q.value, 2, 1);
}

/// False too once the search has used up its work.
static bool passes(search *s, double factor)
{
    POISE_SCRATCH(scratch);
    const double setting = setting_of(s, factor);
    if (s->knob != POISE_MASSES && setting > poise_rig_knob_of(s->court, s->knob).high)
        return false;
    poise_rig turned = *s->court->rig;
    turned.options = poise_turn_knob(s->base, s->knob, setting);
    const poise_tick tick = poise_set_up(scratch, &turned).tick;
    if (tick.solver && !s->question.trials_only &&
        (s->work += poise_trial_work(&turned.skeleton, tick)) > SEARCH_WORK)
        return false;
    const poise_rig_judgement j = poise_judge_rig(s->court, &turned.options, s->question);
    s->passed = j.verdict == POISE_PASS ? j : s->passed;
    return j.verdict == POISE_PASS;
}

static double narrow(search *s, double bad, double good)
{
    const double close_enough = poise_is_tried(s->court) && !s->question.step_only ? 0.15 : 0.04;
    poise_bracket b = {good, bad, .share = close_enough, .by_ratio = true};
    while (poise_bracket_next(&b)) {
        const double setting = setting_of(s, b.at);
        poise_bracket_take(&b, setting == setting_of(s, b.good) ||
                                   (setting != setting_of(s, b.bad) && passes(s, b.at)));
    }
    return b.good;
}

static double most_factor(const search *s)
{
    const poise_amount q = poise_rig_knob_of(s->court, s->knob);
    // An engine that has no such setting gives it as 0.
    if (s->knob == POISE_ITERATIONS && q.value == 0)
        return 1;
    return s->knob == POISE_STIFFNESS ? 1 / q.low
           : s->knob == POISE_MASSES
               ? q.high / q.value
               : fmin(q.high / q.value, poise_is_tried(s->court) ? MOST_TRIED_COST : MOST_COST);
}

/// NaN if there is none.
static double least_factor(search *s, double most)
{
    const bool rough = s->question.searching;
    const double rung =
        s->knob == POISE_STIFFNESS || (rough && s->knob == POISE_MASSES) ? 2 : M_SQRT2;
    for (int k = 0; pow(rung, k) < most; k++) {
        const double next = fmin(pow(rung, k + 1), most);
        if (passes(s, next))
            return rough ? next : narrow(s, pow(rung, k), next);
    }
    return NAN;
}

/// `s->found` has passed the trials of a search.
static void confirm(search *s)
{
    const double most = most_factor(s);
    s->question = (poise_rig_question){.softness = true};
    s->work = 0;
    for (int k = 0; k < CONFIRMATIONS && s->found < most + (k == 0); k++)
        if (passes(s, s->found = fmin(MARGIN * s->found, most)))
            return;
    s->found = NAN;
}

double poise_longest_frame(const poise_court *court, bool holds)
{
    search s = {court, court->rig->options, {.step_only = !poise_is_tried(court)}, POISE_RATE};
    const double frame = 1 / poise_rig_knob_of(court, POISE_RATE).value;
    double good = holds ? 1 : least_factor(&s, most_factor(&s));
    while (holds && frame / good < LONGEST_FRAME && passes(&s, good / M_SQRT2))
        good /= M_SQRT2;
    if (holds && frame / good >= LONGEST_FRAME)
        return INFINITY;
    good = holds ? narrow(&s, good / M_SQRT2, good) : good;
    return isnan(good) || s.work > SEARCH_WORK
               ? NAN
               : fmax(1 / setting_of(&s, good), holds ? frame * (1 + 1e-9) : 0);
}

static void search_knobs(void *context, poise_queue *queue)
{
    search *all = context;
    for (int64_t knob; poise_queue_next(queue, &knob);) {
        search *s = &all[knob];
        if (isnan(s->found))
            continue;
        // Substeps do what a faster rate does.
        s->found =
            knob == POISE_SUBSTEPS && !isnan(all[POISE_RATE].found) &&
                    all[POISE_RATE].found > MARGIN
                ? all[POISE_RATE].found / MARGIN
                : least_factor(s, most_factor(s) /
                                      (s->question.searching && knob != POISE_MASSES ? MARGIN : 1));
        if (s->question.searching && !isnan(s->found))
            confirm(s);
    }
}

typedef struct offer {
    double rank; ///< How many times the work, the softness or the weight.
    poise_remedy remedy;
} offer;

static int by_rank(const void *a, const void *b)
{
    const offer *x = a, *y = b;
    return x->rank != y->rank ? (x->rank > y->rank) - (x->rank < y->rank)
                              : strcmp(x->remedy.text, y->remedy.text);
}

static offer offer_of(poise_pool *pool, const search *s)
{
    const poise_skeleton *own = &s->court->rig->skeleton;
    const poise_amount q = poise_rig_knob_of(s->court, s->knob);
    const double setting = setting_of(s, s->found);
    offer o = {s->knob == POISE_STIFFNESS ? 1 / setting : setting / q.value,
               {.param = q.name, setting}};
    const char *work = s->passed.load > 0 ? ""
                                          : poise_format(pool, " (%s%s times the work)",
                                                         s->knob == POISE_RATE ? "" : "up to ",
                                                         poise_rounded(o.rank, 2).text);
    double before = 0, after = 0;
    switch (s->knob) {
    case POISE_RATE:
        o.remedy.text = poise_format(pool, "a tick rate of %s Hz%s", POISE_NUM(setting), work);
        break;
    case POISE_STIFFNESS:
        o.remedy.text = poise_format(
            pool, "every stiffness times %s, and every damping times %s to keep its ratio",
            POISE_NUM(setting), POISE_NUM(sqrt(setting)));
        break;
    case POISE_MASSES:
        for (int i = 0; i < own->count; i++) {
            before += own->bones[i].mass;
            after += fmax(own->bones[i].mass, setting);
        }
        o.rank = after / before;
        o.remedy.text =
            poise_format(pool,
                         "no bone lighter than %s kg, at the same size: a ratio of masses of %s, "
                         "not %s (%s times the weight)",
                         POISE_NUM(setting), poise_rounded(fmax(q.high / setting, 1), 3).text,
                         poise_rounded(q.high / q.value, 3).text, poise_rounded(o.rank, 3).text);
        break;
    default:
        o.remedy.text =
            poise_format(pool, "%s %s%s", POISE_NUM(setting),
                         s->court->setup.tick.solver == POISE_BOX2D ? "substeps" : q.name, work);
    }
    if (s->passed.soft)
        o.remedy.text =
            poise_format(pool, "%s; it is still less than half as stiff as asked", o.remedy.text);
    return o;
}

poise_rig_options poise_with_remedy(const poise_court *court, const poise_remedy *r)
{
    poise_rig_options with = court->rig->options;
    const bool stabilises = r->param && strcmp(r->param, "stabilise") == 0;
    with.apart = r->apart;
    with.apart_count = r->apart_count;
    with.stabilise |= stabilises;
    return r->param && !stabilises
               ? poise_turn_knob(with, poise_rig_knob_named(court, r->param), r->value)
               : with;
}

typedef struct offers {
    poise_pool *pool;
    const poise_court *court;
    poise_rig_result *out;
    poise_remedy along; ///< What each is tried together with.
    offer items[POISE_RIG_KNOBS + 2];
    int count;
} offers;

static void add(offers *all, offer o, double load)
{
    const poise_trials *trials = all->out->trials;
    o.remedy.cost = load > 0 && trials->seconds > 0 ? load * trials->played / trials->seconds : 0;
    if (all->along.text) {
        o.remedy.text = poise_format(all->pool, "%s, and %s", all->along.text, o.remedy.text);
        o.remedy.apart = all->along.apart;
        o.remedy.apart_count = all->along.apart_count;
    }
    all->items[all->count++] = o;
}

static void try_switch(offers *all, poise_remedy remedy)
{
    poise_remedy whole = remedy.apart_count ? remedy : all->along;
    whole.param = remedy.param;
    const poise_rig_options with = poise_with_remedy(all->court, &whole);
    poise_rig_judgement j = poise_judge_rig(
        all->court, &with, (poise_rig_question){.searching = true, .trials_only = true});
    if (j.verdict == POISE_PASS &&
        (j = poise_judge_rig(all->court, &with, (poise_rig_question){0})).verdict == POISE_PASS)
        add(all, (offer){1, remedy}, j.load);
}

static poise_remedy parting_of_pairs(poise_pool *pool, const poise_court *court)
{
    POISE_SCRATCH(scratch);
    poise_remedy r = {0};
    poise_text *text = poise_text_new(pool);
    r.apart = poise_overlapping_pairs(pool, poise_plan_trials(scratch, court, court->rig).stage,
                                      &r.apart_count);
    for (int k = 0; k < r.apart_count && k < MOST_PAIRS; k++)
        poise_putf(text, "%s%.*s and %s", k ? ", nor " : "no collision between ",
                   (int)strcspn(r.apart[k], ","), r.apart[k], strchr(r.apart[k], ',') + 1);
    if (r.apart_count > MOST_PAIRS)
        poise_putf(text, ", nor %d more pairs", r.apart_count - MOST_PAIRS);
    r.text = r.apart_count ? text->data : NULL;
    return r;
}

static void try_knobs(offers *all, unsigned knobs)
{
    const poise_court *court = all->court;
    poise_rig_result *out = all->out;
    const bool tried = poise_is_tried(court),
               step_holds =
                   poise_ruled(poise_worse(out->rulings[POISE_ASPECT_STEP],
                                           out->rulings[POISE_ASPECT_GOALS])) == POISE_PASS;
    search searches[POISE_RIG_KNOBS];
    for (poise_rig_knob knob = 0; knob < POISE_RIG_KNOBS; knob++)
        searches[knob] = (search){
            court,
            poise_with_remedy(court, &all->along),
            {tried, tried && step_holds, !tried && court->setup.module, !tried},
            knob,
            .found = knobs >> knob & 1 && (knob != POISE_SUBSTEPS || tried || knobs == 1U << knob)
                         ? 1
                         : NAN};
    poise_parallel(tried ? 1 : court->options->threads, POISE_RIG_KNOBS, search_knobs, searches);
    for (const search *s = searches; s < searches + POISE_RIG_KNOBS; s++) {
        if (isnan(s->found))
            continue;
        const offer next = offer_of(all->pool, s);
        if (s->knob == POISE_RATE && !tried && out->play &&
            out->rulings[POISE_ASPECT_GOALS].standing == POISE_NOT_ASKED)
            out->limit = 1 / (next.remedy.value * out->substeps);
        if (s->knob < POISE_STIFFNESS || next.rank * POISE_LEAST_STIFFNESS <= 1)
            add(all, next, s->passed.load);
        else if (s->knob == POISE_STIFFNESS && out->play)
            out->play->holds_below = next.remedy.value;
    }
    if (tried && knobs == ~0U && !court->rig->options.stabilise &&
        strcmp(court->setup.module, "jolt") == 0)
        try_switch(all, (poise_remedy){"Jolt's own RagdollSettings::Stabilize()",
                                       .param = "stabilise", 1});
}

void poise_search_remedies(poise_pool *pool, const poise_court *court, unsigned knobs,
                           poise_rig_result *out)
{
    offers all = {pool, court, out};
    const poise_remedy parting =
        poise_is_tried(court) && knobs == ~0U ? parting_of_pairs(pool, court) : (poise_remedy){0};
    if (parting.text)
        try_switch(&all, parting);
    try_knobs(&all, knobs);
    if (parting.text && !all.count) {
        all.along = parting;
        try_knobs(&all, knobs);
    }
    qsort(all.items, all.count, sizeof *all.items, by_rank);
    out->remedy_count = 0;
    for (int k = 0; k < all.count; k++)
        POISE_PUSH(pool, out->remedies, out->remedy_count,
                   POISE_CLONE(pool, &all.items[k].remedy, 1));
}
