#include "analysis/sweep/family.h"

#include "analysis/step/step.h"

enum { MOST_STEPS = 1000, STEPS_A_CUT = 6, MOST_DOUBLINGS = 4, MOST_MAP_DOUBLINGS = 6, TRIES = 5 };

/// The first step off a crossing, and how far from 1 a multiplier may then have moved.
static const double FIRST_STEP = 0.02, STILL_NEAR = 0.3;
/// A family has shrunk to a rest at this share of its widest swing, and a state has died out at
/// this share of its peak.
static const double SHRUNK = 4e-3, DIED_OUT = 1e-7;
/// It has run into a rest if it all but stops once a round, and the knob moves by less than this
/// while the period grows by a fifth.
static const double ALL_BUT_STOPS = 1e-2, KNOB_STILL = 1e-6, LONGER = 1.2;
static const double SLOWEST = 1e3, WIDEST = 1e6;
/// How far a family strays from the chord between two of its points, as a share of its length.
static const double STRAY = 0.06;
/// A multiplier that crosses is this near to the unit circle once it is located.
static const double ON_CIRCLE = 1e-3;

/// For each point of a branch: the knob, the period's logarithm, and each state's extremes and
/// mean. None of those depends on where the cycle starts.
typedef struct poise_trail {
    int branch, count;
    double **marks;
} trail;

typedef struct walk {
    poise_families *f;
    const poise_seed *seed;
    poise_branch *branch;
    trail *trail;
    poise_trace_event events[POISE_MOST_EVENTS];
    double widest, shortest, *peak;
    double earlier_at, earlier_period; ///< When the period last grew by a fifth.
    int known;                         ///< Points in a row that lie on a branch already.
} walk;

static double *mark_of(poise_pool *pool, const poise_cycle *c, double at)
{
    const int n = c->system->n;
    double *mark = poise_vector(pool, 2 + 3 * (size_t)n);
    mark[0] = at;
    mark[1] = log(c->round.period);
    for (int k = 0; k < 3; k++)
        poise_copy(&POISE_AT(mark + 2, n, 0, k),
                   (double *[]){c->round.low, c->round.high, c->round.mean}[k], n);
    return mark;
}

/// Whether the cycle last surveyed is on a branch other than the parent, or on an early part of
/// `own`.
static bool is_known(const poise_families *f, double at, int parent, const trail *own)
{
    POISE_SCRATCH(scratch);
    const poise_cycle *c = f->cycle;
    const int n = c->system->n, length = 2 + 3 * n;
    const double *mark = mark_of(scratch, c, at);
    double *size = poise_filled(scratch, length, c->system->kind->domain ? 1e-3 : 1);
    size[0] = c->to - c->from;
    for (int k = 0; k < 3 * n; k++)
        size[k + 2] =
            fmax(c->round.high[k % n] - c->round.low[k % n], 1e-3 * c->system->scale[k % n]);
    size[1] = poise_uses_step(c->system) ? 1 : size[1];
    for (const trail *t = f->trails; t && t < f->trails + f->trail_count; t++) {
        double since = t == own ? 0 : INFINITY;
        for (int k = t->count - 1; k > 0 && t->branch != parent; k--) {
            const double piece = poise_distance(length, t->marks[k - 1], t->marks[k], size);
            if (since > 2 * piece &&
                poise_lies_between(length, t->marks[k - 1], t->marks[k], mark, size, STRAY))
                return true;
            since += piece;
        }
    }
    return false;
}

static poise_branch_point *add_point(walk *w, const poise_curve_point *at,
                                     poise_stability stability)
{
    POISE_SCRATCH(scratch);
    poise_families *f = w->f;
    poise_cycle *c = f->cycle;
    const poise_system *s = c->system;
    const poise_orbit orbit = poise_cycle_orbit(scratch, c, at);
    poise_survey_cycle(c, &orbit);
    poise_branch_point point = {at->z[0],
                                POISE_CLONE(f->pool, s->start, s->width),
                                stability,
                                c->round.period,
                                POISE_CLONE(f->pool, c->round.low, s->n),
                                POISE_CLONE(f->pool, c->round.high, s->n)};
    poise_copy(point.state, *orbit.nodes, s->n);
    if (!s->kind->domain)
        POISE_PUSH(f->pool, point.multipliers, point.multiplier_count, (poise_eigenvalue){.re = 1});
    for (int k = 0; k < at->linear.count; k++) {
        POISE_PUSH(f->pool, point.multipliers, point.multiplier_count, at->linear.values[k]);
        point.multipliers[point.multiplier_count - 1].re += 1;
    }
    POISE_PUSH(f->pool, w->branch->points, w->branch->count, POISE_CLONE(f->pool, &point, 1));
    POISE_PUSH(f->scratch, w->trail->marks, w->trail->count, mark_of(f->scratch, c, at->z[0]));
    return w->branch->points[w->branch->count - 1];
}

static poise_orbit twice_round(poise_pool *pool, int n, const poise_orbit *once)
{
    const size_t length = (size_t)once->legs * (n + 1);
    poise_orbit twice = poise_orbit_new(pool, n, 2 * once->legs, *once->at);
    twice.at[1] = once->at[1];
    for (int k = 0; k < 4; k++)
        poise_copy(twice.nodes[k % 2] + k / 2 * length, once->nodes[k % 2], length);
    return twice;
}

static void sow(walk *w, int kind, poise_orbit orbit, int doublings)
{
    POISE_PUSH(w->f->scratch, w->f->seeds, w->f->seed_count,
               (poise_seed){kind, orbit, doublings, w->trail->branch});
}

static void record(walk *w, const poise_trace_event *e, poise_bifurcation_type type)
{
    poise_families *f = w->f;
    poise_system *s = f->cycle->system;
    const poise_branch_point *at = add_point(w, &e->point, POISE_NEUTRAL);
    const poise_orbit orbit = poise_cycle_orbit(f->scratch, f->cycle, &e->point);
    const int doublings = w->branch->doublings;
    poise_add_bifurcation(f->pool, f->out, s,
                          (poise_bifurcation){type, at->at, at->state, at->period, 0, NAN, NULL});
    if (type == POISE_CYCLE_BRANCH)
        sow(w, POISE_SEED_ACROSS, orbit, doublings);
    else if (type == POISE_CYCLE_TORUS)
        POISE_UNFOLLOWED(f, "the motion with two rhythms that starts at %s is not followed",
                         POISE_NUM(at->at));
    else if (type == POISE_CYCLE_FLIP &&
             doublings < (s->kind->domain ? MOST_MAP_DOUBLINGS : MOST_DOUBLINGS) &&
             2 * orbit.legs <= f->cycle->most_legs)
        sow(w, POISE_SEED_DOUBLED, twice_round(f->scratch, s->n, &orbit), doublings + 1);
    else if (type == POISE_CYCLE_FLIP)
        POISE_UNFOLLOWED(f, "the period goes on doubling at %s, and that was not followed",
                         poise_rounded(at->at, 6).text);
}

/// The first half of the cycle, if that closes to within this share of the swing; else no legs.
static poise_orbit half_of(poise_pool *pool, poise_cycle *c, const poise_curve_point *point,
                           double within)
{
    const int n = c->system->n;
    const poise_orbit orbit = poise_cycle_orbit(pool, c, point),
                      half = poise_recut(pool, c, &orbit, 0.5);
    const double *last = half.legs ? &POISE_AT(half.nodes[0], n + 1, 0, half.legs - 1) : NULL;
    bool closes = last && poise_fly(c->flier, last, last[n], false, c->ends, &(double){0});
    for (int i = 0; i < n && closes; i++)
        closes = fabs(c->ends[i] - orbit.nodes[0][i]) <=
                 within * fmax(c->round.high[i] - c->round.low[i], c->flier->size[i]);
    return closes ? half : (poise_orbit){0};
}

/// The family has run into the one that it branched from, which may not be known yet.
static void meet_parent(walk *w, const poise_curve_point *point)
{
    poise_families *f = w->f;
    poise_cycle *c = f->cycle;
    const poise_branch_point *at = add_point(w, point, POISE_NEUTRAL);
    const int doublings = w->branch->doublings;
    poise_orbit half = half_of(f->scratch, c, point, FIRST_STEP / 4);
    POISE_PUSH(f->scratch, f->meetings, f->meeting_count,
               (poise_bifurcation){half.legs ? POISE_CYCLE_FLIP : POISE_CYCLE_BRANCH, at->at,
                                   at->state, at->period / (half.legs ? 2 : 1), 0, NAN, NULL});
    if (!half.legs) {
        sow(w, POISE_SEED_ACROSS, poise_cycle_orbit(f->scratch, c, point), doublings);
        return;
    }
    half.at[1] = half.at[0] + DIED_OUT * (c->to - c->from);
    poise_copy(half.nodes[1], half.nodes[0], (size_t)half.legs * (c->system->n + 1));
    sow(w, POISE_SEED_WHOLE, half, doublings > 0 ? doublings - 1 : 0);
}

/// Returns whether the family goes on past them.
static bool record_events(walk *w)
{
    poise_cycle *c = w->f->cycle;
    const int count =
        poise_find_crossings(&c->curve, &c->before, &c->here, w->events, POISE_MOST_EVENTS);
    const bool crosses = c->before.orientation * c->here.orientation < 0;
    const bool turns = c->before.tangent[0] * c->here.tangent[0] < 0;
    // Where a doubled cycle ends, a step may also land on its parent, taken twice round.
    if (crosses && count &&
        (turns || half_of(w->f->scratch, c, &c->here, ON_CIRCLE * ON_CIRCLE).legs)) {
        if (turns)
            poise_curve_apex(&c->curve, &c->before, &c->here, w->events->point.z);
        meet_parent(w, &w->events->point);
        return false;
    }
    for (const poise_trace_event *e = w->events; e < w->events + count; e++) {
        // Beside a Hopf point, and on a family that stands upright, a multiplier is 1 within error.
        if (e->type <= POISE_BRANCH && (c->before.linear.marginal || c->here.linear.marginal ||
                                        c->before.linear.unstable == c->here.linear.unstable))
            continue;
        if (e->type <= POISE_BRANCH)
            record(w, e, crosses ? POISE_CYCLE_BRANCH : POISE_CYCLE_FOLD);
        else if (fabs(poise_growth(POISE_DISCRETE, e->value.re, e->value.im)) < ON_CIRCLE)
            record(w, e, e->type == POISE_FLIP ? POISE_CYCLE_FLIP : POISE_CYCLE_TORUS);
    }
    return true;
}

/// Whether the cycle last surveyed is where its family ends.
static bool has_ended(walk *w, double at)
{
    const poise_cycle *c = w->f->cycle;
    const poise_system *s = c->system;
    const poise_round *r = &c->round;
    double swing = 0;
    bool ended = false;
    for (int i = 0; i < s->n; i++) {
        swing = fmax(swing, (r->high[i] - r->low[i]) / s->scale[i]);
        w->peak[i] = fmax(w->peak[i], r->high[i]);
        ended |= r->high[i] < s->low[i] - 1e-12 * s->scale[i] || r->low[i] > s->high[i] ||
                 (c->logged[i] && r->high[i] < DIED_OUT * w->peak[i]);
    }
    w->widest = fmax(w->widest, swing);
    w->shortest = fmin(w->shortest, r->period);
    const bool longer = r->period > LONGER * w->earlier_period;
    ended |= longer && r->slowest < ALL_BUT_STOPS &&
             fabs(at - w->earlier_at) < KNOB_STILL * (c->to - c->from);
    if (longer || r->period < w->earlier_period) {
        w->earlier_at = at;
        w->earlier_period = r->period;
    }
    if (!ended && r->period > SLOWEST * w->shortest) {
        POISE_UNFOLLOWED(w->f, "the cycles grow too slow to follow at %s",
                         poise_rounded(at, 6).text);
        return true;
    }
    return ended || swing < SHRUNK * w->widest || swing > WIDEST;
}

static bool cut_afresh(poise_cycle *c)
{
    POISE_SCRATCH(scratch);
    const poise_orbit old = poise_cycle_orbit(scratch, c, &c->here),
                      fresh = poise_recut(scratch, c, &old, 1);
    return (poise_cycle_take(c, &fresh) && poise_cycle_settle(c)) ||
           (poise_cycle_take(c, &old) && poise_cycle_settle(c));
}

static bool step(poise_cycle *c, bool cuts)
{
    const double h = c->curve.h;
    if (!(cuts ? cut_afresh(c) : poise_cycle_anchor(c)))
        return false;
    poise_curve_point_copy(&c->curve, &c->before, &c->here);
    if (poise_curve_step(&c->curve, &c->before, &c->here))
        return true;
    poise_curve_point_copy(&c->curve, &c->here, &c->before);
    c->curve.h = fmax(h, FIRST_STEP * FIRST_STEP);
    return !cuts && step(c, true);
}

/// From `here`, along its tangent.
static void walk_on(walk *w)
{
    poise_families *f = w->f;
    poise_cycle *c = f->cycle;
    w->widest = w->earlier_period = w->known = 0;
    w->shortest = w->earlier_at = INFINITY;
    for (int steps = 1, guard = -1;; steps++) {
        const double at = add_point(w, &c->here, c->here.linear.stability)->at;
        w->known = is_known(f, at, w->seed->parent, w->trail) ? w->known + 1 : 0;
        if (guard >= 0 || w->known >= 2 || has_ended(w, at))
            return;
        if (steps > MOST_STEPS || c->flier->work > f->budget ||
            !step(c, steps % STEPS_A_CUT == 0)) {
            POISE_UNFOLLOWED(f, "the cycles found at %s could not be followed past %s%s",
                             POISE_NUM(*w->seed->orbit.at), poise_rounded(at, 6).text,
                             c->flier->work > f->budget ? " within the work budget" : "");
            return;
        }
        guard = poise_curve_cut(&c->curve, &c->before, &c->here, &c->spare);
        if (!record_events(w))
            return;
    }
}

/// Steps off a crossing, which is left as `before`, by no more than leaves a multiplier near 1.
static bool leave_crossing(poise_cycle *c, const poise_orbit *orbit, int side)
{
    c->curve.h = FIRST_STEP;
    for (int k = 0; k < TRIES; k++, c->curve.h /= 4) {
        if (!poise_cycle_take(c, orbit) || !poise_curve_across(&c->curve, &c->here, c->spare.z))
            return false;
        c->curve.inspect(c, &c->here);
        poise_curve_point_copy(&c->curve, &c->before, &c->here);
        for (int i = 0; i <= c->curve.n; i++)
            c->here.z[i] += c->curve.h * (c->here.tangent[i] = side * c->spare.z[i]);
        bool near = false;
        for (int j = poise_cycle_settle(c) ? 0 : INT32_MAX; j < c->here.linear.count; j++)
            near |= hypot(c->here.linear.values[j].re, c->here.linear.values[j].im) < STILL_NEAR;
        if (near)
            return true;
    }
    return false;
}

static bool begin(poise_cycle *c, const poise_seed *seed, int side)
{
    if (seed->kind >= POISE_SEED_ACROSS)
        return leave_crossing(c, &seed->orbit, side);
    c->curve.h = seed->kind == POISE_SEED_SMALL ? c->curve.longest : FIRST_STEP / 10;
    if (!poise_cycle_take(c, &seed->orbit) || !poise_cycle_settle(c))
        return false;
    if (side < 0)
        poise_curve_reverse(&c->curve, &c->here);
    return true;
}

static void turn_round(walk *w)
{
    for (int i = 0, j = w->branch->count - 1; i < j; i++, j--) {
        poise_branch_point *point = w->branch->points[i];
        double *mark = w->trail->marks[i];
        w->branch->points[i] = w->branch->points[j];
        w->trail->marks[i] = w->trail->marks[j];
        w->branch->points[j] = point;
        w->trail->marks[j] = mark;
    }
}

/// One branch: from one side of the seed or, with a `side` of 0, through it.
static bool follow_branch(poise_families *f, const poise_seed *seed, int side)
{
    POISE_SCRATCH(scratch);
    poise_cycle *c = f->cycle;
    if (!begin(c, seed, side ? side : -1))
        return false;
    const poise_orbit first = poise_cycle_orbit(scratch, c, &c->here);
    if (*first.at < c->from || *first.at > c->to || !poise_survey_cycle(c, &first) ||
        (!side && is_known(f, *first.at, seed->parent, NULL)))
        return true;
    POISE_PUSH(f->scratch, f->trails, f->trail_count, (trail){f->out->branch_count});
    walk w = {f, seed, POISE_NEW(f->pool, poise_branch, 1), &f->trails[f->trail_count - 1],
              .peak = poise_vector(scratch, c->system->n)};
    *w.branch = (poise_branch){.cycles = true, seed->doublings};
    for (int k = 0; k < POISE_MOST_EVENTS; k++)
        w.events[k].point = poise_curve_point_new(scratch, &c->curve);
    if (seed->kind >= POISE_SEED_ACROSS)
        add_point(&w, &c->before, POISE_NEUTRAL);
    walk_on(&w);
    w.branch->closed = !side && w.known >= 2 && !is_known(f, c->here.z[0], w.trail->branch, NULL);
    if (!side && !w.branch->closed && begin(c, seed, 1)) {
        turn_round(&w);
        w.trail->count = --w.branch->count;
        walk_on(&w);
    }
    if (w.branch->count > w.known + 2)
        POISE_PUSH(f->pool, f->out->branches, f->out->branch_count, w.branch);
    else
        f->trail_count--;
    return true;
}

static bool follow_seed(poise_families *f, const poise_seed *seed)
{
    const bool found = follow_branch(f, seed, seed->kind != POISE_SEED_WHOLE);
    return (seed->kind == POISE_SEED_ACROSS && follow_branch(f, seed, -1)) || found;
}

bool poise_follow_family(poise_families *f, poise_seed seed)
{
    const bool found = follow_seed(f, &seed);
    while (f->seeds_done < f->seed_count) {
        const poise_seed next = f->seeds[f->seeds_done++];
        if (f->cycle->flier->work > f->budget || !follow_seed(f, &next))
            POISE_UNFOLLOWED(f, "the cycles that branch off at %s were not followed",
                             poise_rounded(*next.orbit.at, 6).text);
    }
    return found;
}
