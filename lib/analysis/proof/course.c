// A tube is followed in stretches that grow. After each, a trap may bound all that is still to
// come, and the goals are tried on what is known.
#include "analysis/proof/course.h"

#include "numeric/bracket.h"

enum { FIRST_STRETCH = 8, GROWTH = 3, LONG_STRETCH = 200 };

/// The work, in operations on forms, after which a run with no end in sight is given up.
static const double ENDLESS = 4e5;
/// A ball that is no more than this many times its rest's own will not get much smaller.
static const double SHRUNK = 5;
/// How closely the least step limit that meets the goals is found, and between what.
static const double CLOSE = 1e-9, SHORTEST_STEP = 1e-12, LONGEST_STEP = 1e12;

static const poise_known UNKNOWN = {NAN, true, {-INFINITY, INFINITY}, true};

static poise_known of_fate(const poise_course *c, poise_measure_kind kind)
{
    const bool rests = c->trap && c->stride.period == 0;
    if (kind == POISE_MEASURE_STEP_LIMIT || (!c->trap && !c->stopped))
        return UNKNOWN;
    if (kind == POISE_MEASURE_BOUNDED || kind == POISE_MEASURE_STEADY)
        return poise_found(kind == POISE_MEASURE_BOUNDED || !c->stopped);
    if (!rests && !c->stopped)
        return UNKNOWN;
    return poise_found(kind == POISE_MEASURE_PERIOD ? NAN : kind == POISE_MEASURE_SETTLES && rests);
}

/// `whole` says that the time that counts is over.
static poise_known of_run(const poise_course *c, int k, bool whole)
{
    const poise_tube *tube = c->tube;
    const poise_record *seen = &tube->record[k], *ahead = c->trap ? &c->trap->ahead[k] : NULL,
                       *lasting = c->trap && !tube->box->until ? &c->trap->lasting[k] : NULL;
    const poise_interval later = whole   ? seen->last
                                 : ahead ? poise_hull(ahead->lowest, ahead->highest)
                                         : UNKNOWN.bounds,
                         all = poise_hull(later, poise_hull(seen->lowest, seen->highest));
    const double period = c->stride.period;
    const bool may_hold =
        isfinite(seen->first.low) || (!whole && (!ahead || isfinite(ahead->first.low)));
    const poise_measure_kind kind = tube->box->system->model->measures[k].kind;
    if (lasting && (kind == POISE_MEASURE_FINAL || kind == POISE_MEASURE_MEAN))
        return poise_known_within(period > 0
                                      ? poise_interval_div(lasting->integral, poise_point(period))
                                      : lasting->last);
    switch (kind) {
    case POISE_MEASURE_LOWEST:
        return poise_known_within((poise_interval){
            all.low, fmin(seen->lowest.high, lasting ? lasting->lowest.high : INFINITY)});
    case POISE_MEASURE_HIGHEST:
        return poise_known_within((poise_interval){
            fmax(seen->highest.low, lasting ? lasting->highest.low : -INFINITY), all.high});
    case POISE_MEASURE_EVER:
        return poise_known_within((poise_interval){isfinite(seen->first.high), may_hold});
    case POISE_MEASURE_FIRST:
        return isfinite(seen->first.high) ? poise_known_within(seen->first)
               : may_hold                 ? (poise_known){NAN,
                                                          true,
                                                          {fmin(seen->first.low, tube->t->range.low), INFINITY},
                                                          true}
                                          : poise_found(NAN);
    case POISE_MEASURE_FINAL: return whole || ahead ? poise_known_within(later) : UNKNOWN;
    case POISE_MEASURE_MEAN:
        return whole && tube->t->range.low > 0
                   ? poise_known_within(poise_interval_div(seen->integral, tube->t->range))
               : whole || ahead ? poise_known_within(all)
                                : UNKNOWN;
    case POISE_MEASURE_SWING: return c->stopped && !tube->box->until ? poise_found(0) : UNKNOWN;
    default: return UNKNOWN;
    }
}

static poise_verdict rule_on(const poise_course *c, poise_known *measures, double least_limit)
{
    const poise_model *model = c->tube->box->system->model;
    for (int k = 0; k < model->measure_count && least_limit > 0; k++)
        if (model->measures[k].kind == POISE_MEASURE_STEP_LIMIT)
            measures[k] = poise_open_within(least_limit, INFINITY);
    poise_formula_run(c->goals, measures);
    c->tube->forms->work += c->goals->tape->length;
    poise_verdict verdict = POISE_PASS;
    for (int k = 0; k < model->requirement_count; k++)
        verdict = poise_both(verdict, poise_holds(poise_formula_output(c->goals, k)));
    return verdict;
}

/// A step limit is known only to lie past a step that holds, so the goals say which to try.
static poise_verdict rule_on_goals(const poise_course *c, poise_known *measures)
{
    const poise_verdict verdict = rule_on(c, measures, 0);
    if (verdict != POISE_NO_VERDICT || !c->holds_step || !c->trap ||
        rule_on(c, measures, LONGEST_STEP) != POISE_PASS)
        return verdict;
    poise_bracket b = {LONGEST_STEP, SHORTEST_STEP, .share = CLOSE, .by_ratio = true};
    while (poise_bracket_next(&b))
        poise_bracket_take(&b, rule_on(c, measures, b.at) == POISE_PASS);
    return c->holds_step(c->context, c, b.good) ? POISE_PASS : POISE_NO_VERDICT;
}

static void take_measures(const poise_course *c, poise_known *measures, bool whole)
{
    const poise_box *box = c->tube->box;
    for (int k = 0; k < box->system->model->measure_count; k++) {
        const poise_measure_kind kind = box->system->model->measures[k].kind;
        if (kind < POISE_MEASURE_FINAL)
            measures[k] = of_fate(c, kind);
        else if (c->tube->records)
            measures[k] = box->counts[k] ? of_run(c, k, whole) : UNKNOWN;
    }
}

static void seek_trap(poise_pool *pool, poise_course *c, bool whole)
{
    const double period = c->stride.period;
    // A stride of a schedule is dear, and a run with an end is no longer than a few of them.
    const bool worthwhile =
        period == 0 || (c->tube->t->range.low >= period && (c->needs_end || !c->tube->box->until));
    const poise_trap *trap = worthwhile && !c->stopped && (c->needs_end || !whole)
                                 ? poise_find_trap(pool, c->tube, c->probe, c->stride, &c->too_wide)
                                 : NULL;
    c->trap = trap ? trap : c->trap;
}

void poise_follow_course(poise_pool *pool, poise_course *c)
{
    poise_tube *tube = c->tube;
    const poise_form *until = tube->box->until;
    const double *work = &tube->forms->work;
    poise_known *measures = POISE_NEW(pool, poise_known, tube->box->system->model->measure_count);
    poise_verdict goals = c->goals ? POISE_NO_VERDICT : POISE_PASS;
    double limit = until ? c->most_work : fmin(c->most_work, *work + ENDLESS);
    c->verdict = POISE_NO_VERDICT;
    poise_headway made = poise_tube_start(tube) ? POISE_MOVED_ON : POISE_LOST;
    for (int64_t stretch = FIRST_STRETCH;; stretch *= GROWTH) {
        // What was seen before it was lost may be enough.
        const bool lost = !made || *work > limit;
        c->stopped = made && poise_tube_stopped(tube);
        const bool whole = c->stopped || made == POISE_AT_END || !tube->records;
        if (!lost)
            seek_trap(pool, c, whole);
        if (goals == POISE_NO_VERDICT) {
            take_measures(c, measures, whole);
            goals = rule_on_goals(c, measures);
        }
        c->verdict = goals == POISE_FAIL || whole || c->trap || c->harmless ? goals : c->verdict;
        const bool ended = c->stopped || c->trap,
                   may_end = (!isnan(c->stride.period) && !c->too_wide) || tube->box->may_stop;
        if (lost || c->verdict == POISE_FAIL || c->stopped ||
            ((c->verdict == POISE_PASS || whole) && (!c->needs_end || ended || !may_end)) ||
            (c->too_wide && !until && !may_end && (c->needs_end || stretch > LONG_STRETCH)) ||
            (c->trap && !until && c->trap->radius < SHRUNK * c->trap->rest_radius))
            return;
        if (whole && tube->records)
            limit = fmin(limit, *work + ENDLESS);
        tube->records &= !whole;
        made = POISE_MOVED_ON;
        for (int64_t k = 0;
             k < stretch && made == POISE_MOVED_ON && *work <= limit && !poise_tube_stopped(tube);
             k++)
            made = tube->kind->step(tube, tube->records ? until : NULL);
    }
}
