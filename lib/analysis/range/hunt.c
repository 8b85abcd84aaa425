// What proof leaves open along one knob is judged value by value: evenly at first, then wherever a
// margin dips between its neighbours, until the dip flattens out or fails. A bracket finds each
// edge. A band that no margin leads to, between two values that were tried, is missed.
#include "analysis/range/range.h"

/// Gaps are halved down to these shares of the range: always, and then while that is cheap.
static const double COARSE = 1.0 / 6, FINE = 1.0 / 40;
/// The work for the two edges beside the value, for the first look at the range, and for each of
/// the other stages.
static const double NEAR_WORK = 20 * POISE_FULL_EFFORT, FIRST_WORK = 6 * POISE_FULL_EFFORT,
                    STAGE_WORK = POISE_FULL_EFFORT;
/// What a judgement costs before any run, and what runs with chance cost for each unit of theirs.
static const double SETTING_OUT = 3e5, RUNS_COST = 5;
/// As shares of the way from the value: how closely an edge is found, without and with chance, and
/// how far short of a hint a run can still be expected to show its fate.
static const double CLOSE = 1e-6, CLOSE_WITH_DICE = 5e-3, SHORT_OF_HINT = 1e-4;
/// An edge is also found to this share of the band beyond it.
static const double OF_BAND = 1e-3;
/// A dip under this share of its margin is flat; with chance, it is noise.
static const double FLAT = 1e-3, FLAT_WITH_DICE = 0.05, NARROWEST_DIP = 1e-8;

enum { MOST_DIP_TRIALS = 150, MOST_CRACKS = 40, MOST_WHOLE_VALUES = 5000 };

void poise_take_margins(const poise_judgement *j, double *margins)
{
    for (int k = 0; k < POISE_MOST_WATCHED; k++)
        margins[k] =
            k < POISE_ASPECTS && j->rulings[k].standing == POISE_MET ? j->rulings[k].margin : NAN;
    const poise_outcome *o = j->equations ? j->equations->outcome : NULL;
    if (o && o->fate == POISE_SETTLES && o->rest_is_root && o->side_count && o->sides->count) {
        const poise_eigenvalue *last = &o->sides->values[o->sides->count - 1];
        margins[POISE_ASPECT_REST] = -o->sides->growth / (hypot(last->re, last->im) + DBL_MIN);
    }
    for (int k = 0; j->worst && k < j->system->model->requirement_count &&
                    POISE_ASPECTS + k < POISE_MOST_WATCHED && j->worst[k];
         k++) {
        const poise_goal *goal = &j->worst[k]->goals[k];
        margins[POISE_ASPECTS + k] =
            goal->margin / (fabs(goal->margin) + (goal->bound != 0 ? fabs(goal->bound) : 1));
    }
}

int poise_add_trial(poise_hunt *h, poise_trial trial)
{
    int place = 0;
    while (place < h->count && h->trials[place].value < trial.value)
        place++;
    if (place < h->count && h->trials[place].value == trial.value)
        return place;
    if (place && h->trials[place - 1].proved_onward) {
        trial.verdict = h->trials[place - 1].verdict;
        trial.is_proved = trial.proved_onward = trial.is_sure = true;
    }
    POISE_PUSH(h->pool, h->trials, h->count, trial);
    memmove(h->trials + place + 1, h->trials + place, (h->count - 1 - place) * sizeof trial);
    h->trials[place] = trial;
    return place;
}

static poise_trial judge(poise_hunt *h, double value, double effort)
{
    POISE_SCRATCH(scratch);
    const poise_judgement *j =
        poise_judge_case(scratch, h->request, (poise_case){&h->knob, &value, 1},
                         (poise_question){POISE_ASK_ALL, effort, .hasty = true});
    poise_trial t = {value, j->verdict, .margin = poise_overall(j->rulings).margin};
    t.is_sure = effort >= POISE_FULL_EFFORT || j->fault ||
                (j->odds && j->verdict == POISE_NO_VERDICT &&
                 j->rulings[POISE_ASPECT_FATE].standing != POISE_OPEN);
    if (j->verdict != POISE_PASS)
        t.why = poise_format(
            h->pool, "%s%s",
            j->verdict == POISE_FAIL || j->fault ? "" : "undecided: ", poise_why_not(scratch, j));
    poise_take_margins(j, t.margins);
    h->work += SETTING_OUT + j->work * (j->odds ? RUNS_COST : 1);
    h->tried++;
    return t;
}

static int try_value(poise_hunt *h, double value)
{
    return poise_add_trial(h, judge(h, value, POISE_SEARCH_EFFORT));
}

/// The trial at the knob's own value, or the last of its band to that side.
static int own_end(const poise_hunt *h, int way)
{
    int k = 0;
    while (h->trials[k].value < h->scale.range.value)
        k++;
    while (way && k + way >= 0 && k + way < h->count &&
           h->trials[k + way].verdict == h->trials[k].verdict)
        k += way;
    return k;
}

/// The share of the range from trial `k` to the next, if a value in there is worth trying; or 0.
static double gap_after(const poise_hunt *h, int k)
{
    const poise_trial *a = &h->trials[k], *b = a + 1;
    if (a->proved_onward || !(nextafter(a->value + h->scale.range.whole, INFINITY) < b->value) ||
        (h->only_near && (k < own_end(h, -1) - 1 || k > own_end(h, 1))))
        return 0;
    return poise_scale_share(&h->scale, b->value) - poise_scale_share(&h->scale, a->value);
}

static void try_gap(poise_hunt *h, int k, bool anywhere)
{
    const double whole = h->scale.range.whole;
    const poise_interval gap = {h->trials[k].value + whole, h->trials[k + 1].value - whole};
    const int count = h->count;
    try_value(h, poise_plainest(&h->scale, gap, anywhere));
    h->trials[k].proved_onward |= h->count == count;
}

static void fill_gaps(poise_hunt *h, double narrowest, double work)
{
    for (const double limit = h->work + h->effort * work;
         h->work < limit && h->tried < MOST_WHOLE_VALUES;) {
        int widest = -1;
        double most = narrowest;
        for (int k = 0; k + 1 < h->count; k++) {
            const double gap = gap_after(h, k);
            widest = gap > most ? k : widest;
            most = fmax(most, gap);
        }
        if (widest < 0)
            return;
        try_gap(h, widest, false);
    }
}

/// A crack between two proofs may be a single value that fails, which is then a plain one.
static void try_cracks(poise_hunt *h)
{
    const double limit = h->work + h->effort * STAGE_WORK;
    for (int k = 0, tries = 0; k + 1 < h->count && tries < MOST_CRACKS && h->work < limit; k++) {
        const poise_trial *a = &h->trials[k];
        if (a->is_proved && a[1].is_proved && a->verdict == POISE_PASS &&
            a[1].verdict == POISE_PASS && gap_after(h, k) > 0 && ++tries)
            try_gap(h, k, true);
    }
}

/// How far a margin at trial `k` lies under those to both sides, as a share of it.
static double dip_at(const poise_hunt *h, int k)
{
    const poise_trial *t = &h->trials[k];
    double deepest = 0;
    for (int m = 0; m < POISE_MOST_WATCHED && t->verdict == POISE_PASS; m++) {
        const double below = k ? t[-1].margins[m] : NAN,
                     above = k + 1 < h->count ? t[1].margins[m] : NAN, own = t->margins[m];
        if (own > 0 && own <= below && own <= above)
            deepest = fmax(deepest, (fmax(below, above) - own) / own);
    }
    return deepest;
}

static void follow_dips(poise_hunt *h)
{
    const double limit = h->work + h->effort * 2 * STAGE_WORK,
                 flat = h->request->model->dice ? FLAT_WITH_DICE : FLAT;
    for (int tries = 0; tries < MOST_DIP_TRIALS && h->work < limit; tries++) {
        int best = -1;
        double most = 0;
        for (int k = 1; k + 1 < h->count; k++) {
            const double dip = dip_at(h, k), below = dip > flat ? gap_after(h, k - 1) : 0,
                         above = dip > flat ? gap_after(h, k) : 0, gap = fmax(below, above),
                         // A dip that stays as deep however close one looks is only a step.
                promise = gap > NARROWEST_DIP ? fmin(dip, 1) * sqrt(gap) : 0;
            best = promise > most ? k - (below > above) : best;
            most = fmax(most, promise);
        }
        if (best < 0)
            return;
        try_gap(h, best, false);
    }
}

/// A search is quick to give up, and that must not pass for an edge.
static poise_trial judge_surely(poise_hunt *h, double value, double limit)
{
    const poise_trial t = judge(h, value, POISE_SEARCH_EFFORT);
    return t.verdict == POISE_NO_VERDICT && !t.is_sure && h->work + POISE_FULL_EFFORT < limit
               ? judge(h, value, POISE_FULL_EFFORT)
               : t;
}

/// Runs are slow to decide close to where a rest fails, and a hint has that place exactly.
static bool take_hint(poise_hunt *h, poise_hint hint, const poise_bracket *b)
{
    const double gap = SHORT_OF_HINT * (hint.value - h->scale.range.value);
    if (h->request->model->dice || h->scale.range.whole ||
        !((hint.value - b->good) * (b->bad - hint.value) > 0) ||
        judge(h, hint.value - 100 * gap, POISE_SEARCH_EFFORT).verdict != POISE_PASS)
        return false;
    poise_trial past = judge(h, hint.value + gap, POISE_SEARCH_EFFORT);
    if (past.verdict == POISE_PASS ||
        judge(h, hint.value - gap, POISE_SEARCH_EFFORT).verdict == POISE_FAIL)
        return false;
    past.value = nextafter(hint.value, b->bad);
    past.why = hint.why;
    past.is_sure = true;
    poise_trial edge = past;
    edge.value = hint.value;
    edge.verdict = POISE_PASS;
    const int first = poise_add_trial(h, gap > 0 ? edge : past);
    poise_add_trial(h, gap > 0 ? past : edge);
    return h->trials[first].edge_found = true;
}

/// Between the trial `good`, which passes, and the one to that side, which does not.
static void find_edge(poise_hunt *h, int good, int way, double limit)
{
    int far = good + way;
    while (far + way >= 0 && far + way < h->count && h->trials[far + way].verdict != POISE_PASS)
        far += way;
    poise_bracket b = {h->trials[good].value, h->trials[good + way].value,
                       .whole = h->scale.range.whole};
    const double beyond = h->trials[far].value;
    const bool dice = h->request->model->dice;
    if (take_hint(h, h->hints[way > 0], &b))
        return;
    for (;;) {
        b.gap = dice ? CLOSE_WITH_DICE * fabs(b.bad - h->scale.range.value)
                     : fmin(CLOSE * fabs(b.bad - h->scale.range.value),
                            fmax(OF_BAND * fabs(beyond - b.bad), CLOSE * CLOSE * fabs(b.bad)));
        if (h->work >= limit || !poise_bracket_next(&b))
            break;
        const poise_trial t = judge_surely(h, b.at, limit);
        poise_add_trial(h, t);
        poise_bracket_weigh(&b, t.margin);
    }
    h->trials[poise_add_trial(h, (poise_trial){fmin(b.good, b.bad)})].edge_found = true;
}

/// What is printed must pass as `check` would judge it, and what ends it must not.
static void find_own_edge(poise_hunt *h, int way, double limit)
{
    for (;;) {
        const int good = own_end(h, way);
        if (good + way < 0 || good + way == h->count || h->trials[good].verdict != POISE_PASS)
            return;
        poise_trial *last = &h->trials[good], *next = last + way;
        const bool found = (way > 0 ? last : next)->edge_found, affords = h->work < limit;
        poise_trial *doubted =
            next->verdict == POISE_NO_VERDICT && !next->is_sure && !found && affords ? next
            : found && !last->is_sure                                                ? last
                                                                                     : NULL;
        if (doubted) {
            const bool edge_found = doubted->edge_found;
            *doubted = judge(h, doubted->value, POISE_FULL_EFFORT);
            doubted->edge_found = edge_found && doubted->verdict == POISE_PASS && doubted == last;
        } else if (found) {
            return;
        } else {
            find_edge(h, good, way, limit);
        }
    }
}

static void find_own_edges(poise_hunt *h)
{
    for (int way = -1; way <= 1; way += 2)
        find_own_edge(h, way, h->work + h->effort * NEAR_WORK / 2);
}

static void find_other_edges(poise_hunt *h)
{
    const double limit = h->work + h->effort * 2 * STAGE_WORK;
    for (int k = 0; k + 1 < h->count && !h->only_near; k++) {
        const poise_trial *t = &h->trials[k];
        const bool rises = t[1].verdict == POISE_PASS;
        if ((t->verdict == POISE_PASS) != rises && !t->edge_found)
            find_edge(h, k + rises, rises ? -1 : 1, limit);
    }
}

/// A proof says that it fails, and the judge says why.
static void find_reasons(poise_hunt *h)
{
    enum { MOST_ASKED = 12 };
    for (int k = 0, asked = 0; k + 1 < h->count && asked < MOST_ASKED; k++) {
        const poise_trial *t = &h->trials[k];
        if (t->verdict == POISE_FAIL && t->proved_onward && !t->why && (!k || !t[-1].why) &&
            ++asked)
            try_value(h, poise_plainest(&h->scale, (poise_interval){t->value, t[1].value}, false));
    }
}

void poise_go_hunting(poise_hunt *h)
{
    const double own[] = {h->scale.range.value, h->scale.ends.low, h->scale.ends.high};
    for (int k = 0; k < POISE_COUNT(own); k++) {
        const int count = h->count, place = poise_add_trial(h, (poise_trial){own[k]});
        if (h->count > count && !h->trials[place].is_proved)
            h->trials[place] = judge(h, own[k], k ? POISE_SEARCH_EFFORT : POISE_FULL_EFFORT);
    }
    fill_gaps(h, COARSE, FIRST_WORK);
    fill_gaps(h, FINE, STAGE_WORK);
    try_cracks(h);
    follow_dips(h);
    if (h->scale.range.whole)
        fill_gaps(h, 0, FIRST_WORK);
    find_own_edges(h);
    find_other_edges(h);
    find_reasons(h);
}
