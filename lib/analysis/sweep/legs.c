// One round of a cycle: its extremes, and where to cut it into legs.
#include "analysis/sweep/cycle.h"

#include "numeric/cubic.h"

enum { LEAST_LEGS = 4 };

/// One leg's worth: of e-foldings of the fastest growth, and of the way, in swings.
static const double GROWTH_A_LEG = 2.5, WAY_A_LEG = 0.7;

typedef struct milestone {
    double time, legs; ///< Since the round began, and how many legs that is worth.
} milestone;

typedef struct surveyor {
    poise_cycle *cycle;
    poise_pool *pool;
    double *x, *rates[2];
    poise_interval speeds;
    const double *swing; ///< With this, milestones are kept.
    milestone *milestones;
    int count;
} surveyor;

poise_orbit poise_orbit_new(poise_pool *pool, int n, int legs, double at)
{
    const size_t count = (size_t)legs * (n + 1);
    return (poise_orbit){legs, {at, at}, {poise_vector(pool, count), poise_vector(pool, count)}};
}

double poise_orbit_period(int n, const poise_orbit *orbit, int which)
{
    double period = 0;
    for (int k = 0; k < orbit->legs; k++)
        period += POISE_AT(orbit->nodes[which], n + 1, n, k);
    return period;
}

static double local_growth(poise_system *s, const double *x)
{
    POISE_SCRATCH(scratch);
    double *jacobian = poise_matrix(scratch, s->n), growth = 0;
    poise_eigensystem e;
    if (poise_jacobian_at(s, 0, x, NULL, NULL, 0, jacobian, NULL, NULL) &&
        poise_eigen(scratch, s->n, jacobian, false, &e))
        for (int k = 0; k < s->n; k++)
            growth = fmax(growth, e.re[k]);
    return growth;
}

static void note(poise_round *round, int i, double x)
{
    round->low[i] = fmin(round->low[i], x);
    round->high[i] = fmax(round->high[i], x);
}

static void watch(void *context, poise_run *run)
{
    surveyor *v = context;
    poise_system *s = run->system;
    poise_round *round = &v->cycle->round;
    const double h = run->t - run->t0;
    double speed = 0, way = 0;
    for (int end = 0; end < 2; end++)
        poise_run_sample(run, end ? run->t : run->t0, NULL, v->rates[end]);
    for (int i = 0; i < s->n; i++) {
        const poise_cubic path =
            poise_hermite(run->x0[i], run->x[i], h * v->rates[0][i], h * v->rates[1][i]);
        note(round, i, run->x0[i]);
        note(round, i, run->x[i]);
        round->mean[i] += s->kind->domain ? run->x[i] * h / round->period : 0;
        for (int side = -1; side <= 1 && !s->kind->domain && !v->swing; side += 2) {
            const double share = poise_cubic_turn(&path, side);
            if (isnan(share) || !(v->rates[0][i] * v->rates[1][i] < 0))
                continue;
            poise_run_sample(run, run->t0 + share * h, v->x, NULL);
            note(round, i, v->x[i]);
        }
        speed = fmax(speed, fabs(v->rates[1][i]) / fmax(fabs(run->x[i]), s->scale[i]));
        way = v->swing ? fmax(way, fabs(run->x[i] - run->x0[i]) / v->swing[i]) : 0;
    }
    v->speeds = (poise_interval){fmin(v->speeds.low, speed), fmax(v->speeds.high, speed)};
    if (!v->swing)
        return;
    const milestone *last = &v->milestones[v->count - 1];
    const double worth = way / WAY_A_LEG + h * local_growth(s, run->x) / GROWTH_A_LEG;
    POISE_PUSH(v->pool, v->milestones, v->count,
               (milestone){last->time + h, last->legs + worth + DBL_EPSILON * v->count});
}

static bool survey(surveyor *v, const poise_orbit *orbit)
{
    poise_cycle *c = v->cycle;
    poise_system *s = c->system;
    const int n = s->n;
    v->x = poise_vector(v->pool, s->width + 2 * (size_t)n);
    v->rates[0] = v->x + s->width;
    v->rates[1] = v->rates[0] + n;
    v->speeds = (poise_interval){INFINITY, -INFINITY};
    poise_system_turn(s, orbit->at);
    c->round.period = poise_orbit_period(n, orbit, 0) * poise_change_time(s);
    for (int i = 0; i < n; i++) {
        c->round.low[i] = c->round.high[i] = orbit->nodes[0][i];
        c->round.mean[i] = 0;
    }
    for (int k = 0; k < orbit->legs; k++) {
        const double *node = &POISE_AT(orbit->nodes[0], n + 1, 0, k);
        if (!poise_watch_flight(c->flier, node, node[n], watch, v))
            return false;
    }
    c->round.slowest = v->speeds.low / v->speeds.high;
    return true;
}

bool poise_survey_cycle(poise_cycle *c, const poise_orbit *orbit)
{
    POISE_SCRATCH(scratch);
    return survey(&(surveyor){c, scratch}, orbit);
}

/// Where each of the two is after that long of the first, and when that is for the second.
static bool place_node(poise_cycle *c, const poise_orbit *orbit, double time, poise_orbit *out,
                       int leg)
{
    const int n = c->system->n;
    int k = 0;
    double passed[2] = {0};
    for (; k + 1 < orbit->legs && passed[0] + POISE_AT(orbit->nodes[0], n + 1, n, k) <= time; k++)
        for (int which = 0; which < 2; which++)
            passed[which] += POISE_AT(orbit->nodes[which], n + 1, n, k);
    const double share = (time - passed[0]) / POISE_AT(orbit->nodes[0], n + 1, n, k);
    for (int which = 0; which < 2; which++) {
        const double *from = &POISE_AT(orbit->nodes[which], n + 1, 0, k);
        const double length = c->system->kind->domain ? time - passed[0] : share * from[n];
        double *node = &POISE_AT(out->nodes[which], n + 1, 0, leg);
        poise_system_turn(c->system, &orbit->at[which]);
        if (length > 0 && !poise_fly(c->flier, from, length, false, c->ends, &(double){0}))
            return false;
        poise_copy(node, length > 0 ? c->ends : from, n);
        node[n] = passed[which] + length;
    }
    return true;
}

static double time_at(const surveyor *v, double legs)
{
    const milestone *m = v->milestones;
    while (m + 2 < v->milestones + v->count && m[1].legs <= legs)
        m++;
    return m->time + (m[1].time - m->time) * (legs - m->legs) / (m[1].legs - m->legs);
}

poise_orbit poise_recut(poise_pool *pool, poise_cycle *c, const poise_orbit *orbit, double share)
{
    POISE_SCRATCH(scratch);
    const poise_system *s = c->system;
    const int n = s->n;
    const double period = share * poise_orbit_period(n, orbit, 0);
    double *swing = poise_vector(scratch, n);
    surveyor v = {c, scratch, .swing = swing};
    POISE_PUSH(scratch, v.milestones, v.count, (milestone){0});
    for (int i = 0; i < n; i++)
        swing[i] = fmax(c->round.high[i] - c->round.low[i], c->flier->size[i]) + DBL_MIN;
    if (s->kind->domain ? period != floor(period) : !survey(&v, orbit) || v.count < 2)
        return (poise_orbit){0};
    double worth = period;
    for (int k = 0; k < v.count && !s->kind->domain; k++)
        worth = v.milestones[k].time <= period * (1 + 1e-9) ? v.milestones[k].legs : worth;
    const int legs =
        (int)fmin(c->most_legs, s->kind->domain ? period : fmax(LEAST_LEGS, ceil(worth)));
    poise_orbit out = poise_orbit_new(pool, n, legs, *orbit->at);
    out.at[1] = orbit->at[1];
    for (int k = 0; k < legs; k++)
        if (!place_node(c, orbit,
                        s->kind->domain ? floor(worth * k / legs) : time_at(&v, worth * k / legs),
                        &out, k))
            return (poise_orbit){0};
    for (int e = 0; e < 2 * legs; e++) {
        double *time = &POISE_AT(out.nodes[e % 2], n + 1, n, e / 2);
        *time =
            (e / 2 + 1 < legs ? time[n + 1] : share * poise_orbit_period(n, orbit, e % 2)) - *time;
    }
    return out;
}
