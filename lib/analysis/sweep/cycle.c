// Multiple shooting. Each leg starts on a section across the flow, and its length is an unknown, so
// a cycle may slow down in one place without moving its other nodes. The unknowns are the knob,
// then each leg's states and length. A map's legs have fixed lengths, and no sections.
#include "analysis/sweep/cycle.h"

#include "numeric/product.h"

enum { MOST_UNKNOWNS = 520, LEAST_LEGS = 8, MOST_LEGS = 128 };
enum { LOW_END, HIGH_END };

static const double TOLERANCE = 1e-7, LONGEST_STEP = 0.15;
/// An orbit's second lies this far along the tangent.
static const double AHEAD = 1e-5;
/// A population is followed by its logarithm if it swings by this factor, or stays under this share
/// of its usual size.
static const double DEEP = 20, RARE = 1e-3;
/// No state is taken to swing by less than this share of what the widest does.
static const double LEAST_SWING = 1e-3;
/// A loop is taken to be at least this thick, as a share of its swing. A wide one is no ellipse,
/// and is taken to be round.
static const double THINNEST = 0.01;
/// Where a family meets its parent a multiplier only touches 1, and that is better stepped over.
static const double LEAST_WATCHED = 0.03;
static const double SHORTEST_SPLIT = 1e-6;

static double *end_of(const poise_cycle *c, int leg)
{
    return c->ends + (size_t)leg * c->system->n * (c->system->n + 3);
}

static double decoded(const poise_cycle *c, int i, double z)
{
    return c->logged[i] ? exp(z) : z;
}

static double encoded(const poise_cycle *c, int i, double x)
{
    return c->logged[i] ? log(x) : x;
}

static void weigh(void *context, const double *z, double *size)
{
    const poise_cycle *c = context;
    const int n = c->system->n;
    double period = 0;
    for (int k = 0; k < c->legs && c->stride > n; k++)
        period += fabs(z[1 + k * c->stride + n]);
    size[0] = c->to - c->from;
    for (int k = 0; k < c->curve.n; k++)
        size[k + 1] = k % c->stride < n ? sqrt(c->legs) * c->size[k % c->stride] : 2 * period;
}

/// Leaves the leg's end and its slopes in terms of the unknowns.
static bool fly_leg(poise_cycle *c, const double *node, int leg, bool derived)
{
    POISE_SCRATCH(scratch);
    const int n = c->system->n;
    double *from = poise_vector(scratch, n), *end = end_of(c, leg);
    for (int i = 0; i < n; i++)
        from[i] = decoded(c, i, node[i]);
    if (!poise_fly(c->flier, from, c->stride > n ? node[n] : c->lengths[leg], derived, end,
                   &c->paces[leg]))
        return false;
    for (int i = 0; i < n; i++) {
        for (int j = 1; j < (derived ? n + 3 : 2) && c->logged[i]; j++)
            POISE_AT(end, n, i, j) /= end[i];
        for (int row = 0; row < n && c->logged[i] && derived; row++)
            POISE_AT(end, n, row, i + 2) *= from[i];
        end[i] = encoded(c, i, end[i]);
    }
    return poise_all_finite(end, n);
}

static bool keeps_total(poise_system *s, int k)
{
    return poise_jumps_keep(s, &POISE_AT(poise_system_totals(s)->weights, s->n, 0, k));
}

static double total_gap(poise_cycle *c, const double *z, double at, int k)
{
    poise_system *s = c->system;
    double gap = 0;
    poise_system_turn(s, &at);
    for (int i = 0; i < s->n; i++)
        gap += POISE_AT(poise_system_totals(s)->weights, s->n, i, k) *
               (decoded(c, i, z[i + 1]) - s->start[i]);
    return gap;
}

/// Each total takes the place of one equation, which follows from the others.
static void hold_totals(poise_cycle *c, const double *z, double *r, poise_square *jacobian)
{
    poise_system *s = c->system;
    const double nudge = 1e-7 * (c->to - c->from);
    for (int k = 0; k < poise_system_totals(s)->count; k++) {
        if (!keeps_total(s, k))
            continue;
        const int row = poise_system_totals(s)->dependent[k];
        const double nudged = total_gap(c, z, z[0] + nudge, k);
        r[row] = total_gap(c, z, z[0], k);
        for (int j = 0; jacobian && j < jacobian->n; j++)
            POISE_AT(jacobian->a, jacobian->n, row, j) =
                j == 0     ? (nudged - r[row]) / nudge
                : j > s->n ? 0
                           : POISE_AT(poise_system_totals(s)->weights, s->n, j - 1, k) *
                                 (c->logged[j - 1] ? exp(z[j]) : 1);
    }
}

static bool evaluate(void *context, const double *z, double *r, poise_square *jacobian)
{
    poise_cycle *c = context;
    const int n = c->system->n;
    poise_system_turn(c->system, z);
    for (int k = 0; k < c->legs; k++) {
        const int row = k * c->stride, next = 1 + (k + 1) % c->legs * c->stride;
        const double *node = z + 1 + row, *end = end_of(c, k),
                     *normal = &POISE_AT(c->normal, n, 0, k);
        if (!fly_leg(c, node, k, jacobian))
            return false;
        for (int i = 0; i < c->stride; i++)
            r[row + i] = i < n ? end[i] - z[next + i] : 0;
        for (int i = 0; i < n && c->stride > n; i++)
            r[row + n] += normal[i] * (node[i] - POISE_AT(c->anchor, n, i, k));
        for (int i = 0; i < n && jacobian; i++) {
            poise_square_add(jacobian, row + i, 0, POISE_AT(end, n, i, n + 2));
            poise_square_add(jacobian, row + i, next + i, -1);
            for (int j = 0; j < c->stride; j++)
                poise_square_add(jacobian, row + i, 1 + row + j,
                                 POISE_AT(end, n, i, j < n ? j + 2 : 1));
            if (c->stride > n)
                poise_square_add(jacobian, row + n, 1 + row + i, normal[i]);
        }
    }
    hold_totals(c, z, r, jacobian);
    c->flier->work += jacobian ? (c->curve.n / 40.0 + 8) * c->curve.n * c->curve.n : 0;
    return true;
}

/// Takes `along` out of each column, so that `across` · column is 0.
static void project(int n, double *m, const double *along, const double *across)
{
    double overlap = 0;
    for (int i = 0; i < n; i++)
        overlap += along[i] * across[i];
    for (int j = 0; j < n; j++) {
        double part = 0;
        for (int i = 0; i < n; i++)
            part += across[i] * POISE_AT(m, n, i, j);
        for (int i = 0; i < n; i++)
            POISE_AT(m, n, i, j) -= along[i] * part / overlap;
    }
}

// From section to section, the multiplier of 1 along the flow is 0, and a projection does the same
// for each total. Those are the smallest, and are left out.
static void inspect(void *context, poise_curve_point *point)
{
    POISE_SCRATCH(scratch);
    poise_cycle *c = context;
    poise_system *s = c->system;
    const poise_totals *totals = poise_system_totals(s);
    const int n = s->n;
    double *factors = poise_vector(scratch, (size_t)n * n * c->legs);
    poise_linear linear = {.count = c->stride > n ? n - 1 : n};
    for (int k = 0; k < c->legs; k++) {
        double *factor = &POISE_AT(factors, n, 0, k * n);
        poise_copy(factor, &POISE_AT(end_of(c, k), n, 0, 2), (size_t)n * n);
        for (int t = 0; t < totals->count && k == c->legs - 1; t++) {
            double *along = poise_vector(scratch, 2 * (size_t)n), *across = along + n;
            if (!keeps_total(s, t))
                continue;
            along[totals->dependent[t]] = 1;
            for (int i = 0; i < n; i++)
                across[i] =
                    POISE_AT(totals->weights, n, i, t) * (c->logged[i] ? exp(point->z[i + 1]) : 1);
            project(n, factor, along, across);
            linear.count--;
        }
        if (c->stride > n)
            project(n, factor, end_of(c, k) + n, &POISE_AT(c->normal, n, 0, (k + 1) % c->legs));
        for (int e = 0; e < n * n; e++)
            factor[e] *= c->size[e / n] / c->size[e % n];
    }
    linear.values =
        poise_product_spectrum(scratch, n, factors, c->legs, poise_flier_error(c->flier));
    for (int k = 0; linear.values && k < linear.count; k++)
        linear.values[k].re -= 1;
    poise_classify(&linear, POISE_DISCRETE);
    poise_curve_take_spectrum(point, &linear);
    point->guards[LOW_END] = point->z[0] - c->from;
    point->guards[HIGH_END] = c->to - point->z[0];
}

static int count_beyond(const poise_curve_point *point, int side)
{
    int count = 0;
    for (const poise_eigenvalue *v = point->linear.values;
         v < point->linear.values + point->linear.count; v++)
        count += v->im == 0 && side * (1 + v->re) > 1 + v->error;
    return count;
}

/// A multiplier that passes both 1 and -1 in one step leaves the count of the unstable as it was.
static double hidden(void *context, const poise_curve_point *from, const poise_curve_point *to)
{
    const poise_cycle *c = context;
    const bool both = (count_beyond(from, 1) + count_beyond(to, 1)) % 2 &&
                      (count_beyond(from, -1) + count_beyond(to, -1)) % 2;
    return both && c->curve.h > SHORTEST_SPLIT ? 0.5 : 1;
}

poise_cycle *poise_cycle_new(poise_pool *pool, poise_system *s, double from, double to)
{
    const int n = s->n, stride = n + !s->kind->domain;
    const int legs = (int)fmin(MOST_LEGS, fmax(LEAST_LEGS, (double)MOST_UNKNOWNS / stride));
    poise_cycle *c = POISE_NEW(pool, poise_cycle, 1);
    *c = (poise_cycle){
        s,
        poise_flier_new(pool, s),
        from,
        to,
        {0, POISE_CYCLE_GUARDS, true, TOLERANCE, LONGEST_STEP, c, weigh, evaluate, inspect,
         .hidden = hidden, true, LEAST_WATCHED},
        .round = {0, poise_vector(pool, n), poise_vector(pool, n), poise_vector(pool, n)},
        .most_legs = legs,
        stride,
        POISE_NEW(pool, bool, n),
        poise_vector(pool, n),
        poise_vector(pool, (size_t)n * legs),
        poise_vector(pool, (size_t)n * legs),
        poise_vector(pool, legs),
        poise_vector(pool, (size_t)legs * n * (n + 3)),
        poise_vector(pool, legs)};
    c->flier->knob_size = to - from;
    poise_curve_prepare(pool, &c->curve, legs * stride);
    c->here = poise_curve_point_new(pool, &c->curve);
    c->before = poise_curve_point_new(pool, &c->curve);
    c->spare = poise_curve_point_new(pool, &c->curve);
    return c;
}

static double level_of(const poise_cycle *c, int i)
{
    return fmax(c->system->scale[i], fmax(-c->round.low[i], c->round.high[i]));
}

static double widest_swing(const poise_cycle *c)
{
    const poise_round *r = &c->round;
    double widest = 0;
    for (int i = 0; i < c->system->n; i++)
        widest = fmax(widest, (r->high[i] - r->low[i]) / level_of(c, i));
    return widest;
}

static void resize(poise_cycle *c)
{
    const poise_round *r = &c->round;
    const double widest = widest_swing(c);
    for (int i = 0; i < c->system->n; i++) {
        c->size[i] = c->logged[i]
                         ? fmax(log(r->high[i] / r->low[i]), log(DEEP) * fmin(1, DEEP * widest))
                         : fmax(r->high[i] - r->low[i], LEAST_SWING * widest * level_of(c, i));
        c->flier->size[i] = c->logged[i] ? 0 : c->size[i];
    }
}

static bool wants_logarithm(poise_cycle *c, const double *node, int i)
{
    POISE_SCRATCH(scratch);
    poise_system *s = c->system;
    const double low = c->round.low[i], high = c->round.high[i];
    double *x = POISE_CLONE(scratch, s->start, s->width), *change = poise_vector(scratch, s->n);
    poise_copy(x, node, s->n);
    x[i] = 0;
    return low > 0 && (high > DEEP * low || high < RARE * s->scale[i]) &&
           poise_change(s, 0, x, NULL, change) && change[i] == 0;
}

/// Turns each normal from along the flow to what would be so if the cycle were stretched to a
/// circle. The sections of a thin loop then fan out from its middle, and stay apart as it grows.
static void fan_sections(poise_cycle *c)
{
    POISE_SCRATCH(scratch);
    const int n = c->system->n;
    const double thinnest = fmax(THINNEST, widest_swing(c));
    double *middle = poise_vector(scratch, n), *shape = poise_matrix(scratch, n);
    poise_solver *solver = poise_solver_new(scratch, n);
    for (int e = 0; e < n * c->legs; e++)
        middle[e % n] += c->anchor[e] / c->legs;
    for (int e = 0; e < n * n; e++) {
        const int i = e % n, j = e / n;
        for (int k = 0; k < c->legs; k++)
            shape[e] += (POISE_AT(c->anchor, n, i, k) - middle[i]) *
                        (POISE_AT(c->anchor, n, j, k) - middle[j]) / c->legs;
        shape[e] += i == j ? thinnest * thinnest * c->size[i] * c->size[i] : 0;
    }
    if (poise_solver_factor(solver, n, shape, c->size))
        poise_solver_solve(solver, c->normal, c->legs);
}

/// Slides each node's part of the tangent along the flow, into its section.
static void align_tangent(poise_cycle *c, const double *flow)
{
    const int n = c->system->n;
    for (int k = 0; k < c->legs; k++) {
        double *own = &POISE_AT(c->here.tangent + 1, c->stride, 0, k), ahead = 0, speed = 0;
        for (int i = 0; i < n; i++) {
            ahead += POISE_AT(c->normal, n, i, k) * own[i];
            speed += POISE_AT(c->normal, n, i, k) * POISE_AT(flow, n, i, k);
        }
        for (int i = 0; i < n; i++)
            own[i] -= ahead / speed * POISE_AT(flow, n, i, k);
        own[n] += ahead / speed;
        POISE_AT(c->here.tangent + 1, c->stride, n, (k + c->legs - 1) % c->legs) -= ahead / speed;
    }
}

static bool adopt(poise_cycle *c, const poise_orbit *orbit)
{
    const int n = c->system->n;
    double *z = c->here.z, *tangent = c->here.tangent;
    c->legs = orbit->legs;
    c->curve.n = c->legs * c->stride;
    for (int i = 0; i < n; i++)
        c->logged[i] = wants_logarithm(c, *orbit->nodes, i);
    resize(c);
    z[0] = orbit->at[0];
    tangent[0] = (orbit->at[1] - orbit->at[0]) / AHEAD;
    for (int k = 0; k < c->legs; k++) {
        const double *node = &POISE_AT(orbit->nodes[0], n + 1, 0, k),
                     *ahead = &POISE_AT(orbit->nodes[1], n + 1, 0, k);
        c->lengths[k] = node[n];
        for (int i = 0, at = 1 + k * c->stride; i < c->stride; i++, at++) {
            const bool logged = i < n && c->logged[i];
            z[at] = logged ? log(node[i]) : node[i];
            tangent[at] = (ahead[i] - node[i]) / AHEAD / (logged ? node[i] : 1);
        }
        if (c->stride > n && !poise_flier_rate(c->flier, node, node[n], c->ends + n))
            return false;
        for (int i = 0; i < n; i++) {
            POISE_AT(c->anchor, n, i, k) = z[1 + k * c->stride + i];
            POISE_AT(c->normal, n, i, k) = c->ends[n + i] / (c->logged[i] ? node[i] : 1);
        }
    }
    if (c->stride > n) {
        POISE_SCRATCH(scratch);
        const double *flow = POISE_CLONE(scratch, c->normal, (size_t)n * c->legs);
        fan_sections(c);
        align_tangent(c, flow);
    }
    return poise_all_finite(z, c->curve.n + 1);
}

bool poise_cycle_take(poise_cycle *c, const poise_orbit *orbit)
{
    return orbit->legs && orbit->legs <= c->most_legs && poise_survey_cycle(c, orbit) &&
           adopt(c, orbit);
}

bool poise_cycle_anchor(poise_cycle *c)
{
    POISE_SCRATCH(scratch);
    const poise_orbit orbit = poise_cycle_orbit(scratch, c, &c->here);
    return adopt(c, &orbit);
}

poise_orbit poise_cycle_orbit(poise_pool *pool, const poise_cycle *c,
                              const poise_curve_point *point)
{
    const int n = c->system->n;
    poise_orbit orbit = poise_orbit_new(pool, n, c->legs, point->z[0]);
    orbit.at[1] += AHEAD * point->tangent[0];
    for (int e = 0; e < 2 * c->legs * (n + 1); e++) {
        const int which = e % 2, k = e / 2 / (n + 1), i = e / 2 % (n + 1),
                  at = 1 + k * c->stride + i;
        const double z =
            i < c->stride ? point->z[at] + which * AHEAD * point->tangent[at] : c->lengths[k];
        orbit.nodes[which][e / 2] = i < n ? decoded(c, i, z) : z;
    }
    return orbit;
}

bool poise_cycle_settle(poise_cycle *c)
{
    poise_copy(c->spare.tangent, c->here.tangent, c->curve.n + 1);
    return poise_curve_settle(&c->curve, &c->here, c->spare.tangent);
}
