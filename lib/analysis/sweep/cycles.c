// Cycles, followed out of Hopf points by shooting.
#include "analysis/measure/measure.h"
#include "analysis/sweep/tracer.h"
#include "base/text.h"

/// The first cycle's swing, as a share of the leading state.
static const double FIRST_SWING = 4e-3;
enum { MOST_STEPS = 400 };
enum { LOW_END, HIGH_END, SHRUNK, TOO_SLOW, GUARDS };

/// The unknowns are the knob, the state at which the leading state peaks, and the period.
typedef struct family {
    poise_pool *pool;
    poise_sweep_result *out;
    poise_system *system;
    const poise_bifurcation *hopf;
    poise_run *run;
    poise_curve curve;
    int leader;
    double *x, *rate, *monodromy, *end;
    double first_swing;
    poise_branch *branch;
} family;

static void weigh(void *context, const double *z, double *size)
{
    const family *f = context;
    const int n = f->system->n;
    size[0] = f->out->to - f->out->from;
    for (int i = 0; i < n; i++)
        size[i + 1] = fmax(fabs(z[i + 1]), poise_size_at(f->system, i, f->hopf->state[i]));
    size[n + 1] = 2 * fabs(z[n + 1]);
}

typedef struct shot {
    family *f;
    const double *z;
} shot;

static void fly(void *context)
{
    const shot *h = context;
    family *f = h->f;
    poise_system *s = f->system;
    poise_system_turn(s, h->z);
    poise_copy(f->x, s->start, s->width);
    poise_copy(f->x, h->z + 1, s->n);
    poise_run_restart(f->run, 0, f->x);
    const double most = f->run->work + POISE_SEARCH_EFFORT;
    while (poise_run_next(f->run, h->z[s->n + 1]))
        if (f->run->work > most)
            poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "too many steps");
}

static bool residual(family *f, const double *z, double *r)
{
    poise_system *s = f->system;
    const poise_totals *totals = poise_system_totals(s);
    const int n = s->n;
    poise_error ignored;
    if (!(z[n + 1] > 0) || !poise_attempt(fly, &(shot){f, z}, &ignored) ||
        !poise_change(s, 0, f->x, NULL, f->rate))
        return false;
    for (int i = 0; i < n; i++)
        r[i] = f->run->x[i] - f->x[i];
    for (int k = 0; k < totals->count; k++) {
        r[totals->dependent[k]] = 0;
        for (int i = 0; i < n; i++)
            r[totals->dependent[k]] += POISE_AT(totals->weights, n, i, k) * (f->x[i] - s->start[i]);
    }
    r[n] = f->rate[f->leader];
    return true;
}

static bool evaluate(void *context, const double *z, double *r, poise_square *jacobian)
{
    POISE_SCRATCH(scratch);
    family *f = context;
    const int n = f->system->n;
    double *moved = POISE_CLONE(scratch, z, n + 2);
    for (int j = 0; j < n + 2 && jacobian; j++) {
        double nudge = 1e-5 * (j > 0 && z[j] != 0 ? fmin(f->curve.size[j], 1e3 * fabs(z[j]))
                                                  : f->curve.size[j]);
        double *column = &POISE_AT(jacobian->a, n + 2, 0, j);
        moved[j] = z[j] + nudge;
        if (!residual(f, moved, column))
            return false;
        poise_copy(f->end, f->run->x, n);
        moved[j] = z[j] - nudge;
        if (!residual(f, moved, r))
            return false;
        moved[j] = z[j];
        for (int i = 0; i <= n; i++)
            column[i] = (column[i] - r[i]) / (2 * nudge);
        for (int i = 0; i < n && j >= 1 && j <= n; i++)
            POISE_AT(f->monodromy, n, i, j - 1) = (f->end[i] - f->run->x[i]) / (2 * nudge);
    }
    return residual(f, z, r);
}

/// Of the map's Jacobian, within the section on which that state is flat and the totals are kept.
static poise_linear multipliers_of(poise_pool *pool, poise_system *s, double *jacobian,
                                   int flat_state, const double *size)
{
    const double error_of_differences = 1e-5;
    POISE_SCRATCH(scratch);
    const poise_totals *totals = poise_system_totals(s);
    const int n = s->n, count = 1 + (s->model->jump_count ? 0 : totals->count);
    poise_uncertain m = {n, jacobian, poise_matrix(scratch, n), POISE_NEW(scratch, int, n)};
    double *constraints = poise_vector(scratch, (size_t)n * count);
    constraints[flat_state] = 1;
    poise_copy(constraints + n, totals->weights, (size_t)n * (count - 1));
    for (int i = 0; i < n; i++) {
        m.state[i] = i;
        POISE_AT(jacobian, n, i, i) -= 1;
    }
    for (int k = 0; k < count; k++)
        poise_restrict(&m, &POISE_AT(constraints, n, 0, k), count - k, n, size);
    poise_linear l = {.values = poise_spectrum(pool, &m), .count = m.n};
    for (int k = 0; l.values && k < l.count; k++)
        l.values[k].error = error_of_differences;
    poise_classify(&l, true);
    return l;
}

static void inspect(void *context, poise_curve_point *point)
{
    POISE_SCRATCH(scratch);
    family *f = context;
    poise_system *s = f->system;
    const int n = s->n;
    const double *size = f->curve.size + 1;
    // Sliding along the cycle back to where its fastest state was takes out the multiplier of 1.
    int fastest = 0;
    for (int i = 0; i < n; i++)
        fastest = fabs(f->rate[i]) / size[i] > fabs(f->rate[fastest]) / size[fastest] ? i : fastest;
    double *map = poise_matrix(scratch, n);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            POISE_AT(map, n, i, j) =
                POISE_AT(f->monodromy, n, i, j) -
                f->rate[i] / f->rate[fastest] * POISE_AT(f->monodromy, n, fastest, j);
    poise_linear linear = multipliers_of(scratch, s, map, fastest, size);
    poise_curve_take_spectrum(point, &linear);
    double speed = fabs(f->rate[fastest]) / size[fastest] * point->z[n + 1];
    f->first_swing = f->first_swing > 0 ? f->first_swing : speed;
    point->guards[LOW_END] = point->z[0] - f->out->from;
    point->guards[HIGH_END] = f->out->to - point->z[0];
    // Past a second Hopf point the peak would come back as a trough.
    poise_copy(f->end, f->x, s->width);
    for (int i = 0; i < n; i++)
        f->end[i] += 1e-6 * point->z[n + 1] * f->rate[i];
    poise_change(s, 0, f->end, NULL, map);
    point->guards[SHRUNK] =
        (map[f->leader] <= f->rate[f->leader] ? speed : -speed) - 0.5 * f->first_swing;
    point->guards[TOO_SLOW] = 30 * f->hopf->period - point->z[n + 1];
}

static void add_point(family *f, const poise_curve_point *at, poise_stability stability)
{
    POISE_SCRATCH(scratch);
    poise_system *s = f->system;
    const int n = s->n;
    poise_system_turn(s, at->z);
    poise_branch_point point = {at->z[0], POISE_CLONE(f->pool, s->start, s->width), stability,
                                at->z[n + 1]};
    poise_copy(point.state, at->z + 1, n);
    const poise_measured m = poise_measure_run(
        scratch, s, &(poise_outcome){.start = point.state},
        (poise_measure_options){POISE_SEARCH_EFFORT, point.period, .untimed = true});
    point.low = POISE_CLONE(f->pool, m.lowest, n);
    point.high = POISE_CLONE(f->pool, m.highest, n);
    POISE_PUSH(f->pool, point.multipliers, point.multiplier_count, (poise_eigenvalue){.re = 1});
    for (int k = 0; k < at->linear.count; k++) {
        POISE_PUSH(f->pool, point.multipliers, point.multiplier_count, at->linear.values[k]);
        point.multipliers[k + 1].re += 1;
    }
    POISE_PUSH(f->pool, f->branch->points, f->branch->count, POISE_CLONE(f->pool, &point, 1));
}

static bool begin(family *f, poise_curve_point *point)
{
    POISE_SCRATCH(scratch);
    poise_system *s = f->system;
    double *direction = poise_vector(scratch, s->n + 2);
    poise_system_turn(s, &f->hopf->at);
    poise_rest rest = poise_rest_new(scratch, s, f->hopf->state);
    f->leader = poise_mode_shape(s, &rest, (poise_eigenvalue){.im = 2 * M_PI / f->hopf->period},
                                 direction + 1);
    point->z[0] = f->hopf->at;
    point->z[s->n + 1] = f->hopf->period;
    for (int i = 0; i < s->n; i++)
        point->z[i + 1] = rest.x[i] + FIRST_SWING * direction[i + 1];
    f->curve.h = FIRST_SWING;
    return poise_curve_settle(&f->curve, point, direction);
}

static void follow(family *f)
{
    POISE_SCRATCH(scratch);
    poise_curve *c = &f->curve;
    poise_curve_point here = poise_curve_point_new(scratch, c),
                      before = poise_curve_point_new(scratch, c),
                      spare = poise_curve_point_new(scratch, c);
    poise_trace_event events[POISE_MOST_EVENTS];
    for (int k = 0; k < POISE_MOST_EVENTS; k++)
        events[k].point = poise_curve_point_new(scratch, c);
    int guard = -1;
    bool going = begin(f, &here);
    for (int steps = 0; going && guard < 0; steps++) {
        add_point(f, &here, here.linear.stability);
        poise_curve_point_copy(c, &before, &here);
        going = steps < MOST_STEPS && f->run->work < 10 * POISE_FULL_EFFORT &&
                poise_curve_step(c, &before, &here);
        guard = going ? poise_curve_cut(c, &before, &here, &spare) : -1;
        int count = going ? poise_find_crossings(c, &before, &here, events, POISE_MOST_EVENTS) : 0;
        for (const poise_trace_event *e = events; e < events + count; e++) {
            // Beside a Hopf point, and on a branch that stands upright, a multiplier is 1 within
            // error.
            if (e->type == POISE_BRANCH || e->rough)
                continue;
            add_point(f, &e->point, POISE_NEUTRAL);
            const poise_branch_point *at = f->branch->points[f->branch->count - 1];
            poise_bifurcation_type type = e->type == POISE_FOLD   ? POISE_CYCLE_FOLD
                                          : e->type == POISE_FLIP ? POISE_CYCLE_FLIP
                                                                  : POISE_CYCLE_TORUS;
            poise_add_bifurcation(
                f->pool, f->out, f->system,
                (poise_bifurcation){type, at->at, at->state, at->period, 0, NAN, NULL});
        }
    }
    if (going)
        add_point(f, &here, before.linear.stability);
    else
        f->out->incomplete = poise_format(
            f->pool, "the cycles born at %s could not be followed past %s", POISE_NUM(f->hopf->at),
            POISE_NUM(f->branch->count ? f->branch->points[f->branch->count - 1]->at
                                       : f->hopf->at));
}

/// A family of cycles that joins two Hopf points is followed from only one.
static bool is_reached(const poise_sweep_result *out, const poise_system *s,
                       const poise_bifurcation *hopf)
{
    for (int k = 0; k < out->branch_count; k++) {
        const poise_branch *branch = out->branches[k];
        const poise_branch_point *last = branch->points[branch->count - 1];
        bool near = branch->cycles && branch->count > 2 &&
                    fabs(last->at - hopf->at) < 1e-3 * (out->to - out->from) &&
                    fabs(last->period / hopf->period - 1) < 0.01;
        for (int i = 0; i < s->n; i++)
            near &= fabs(last->state[i] - hopf->state[i]) <
                    0.01 * fmax(fabs(hopf->state[i]), s->scale[i]);
        if (near)
            return true;
    }
    return false;
}

void poise_follow_cycles(poise_pool *pool, poise_sweep_result *out, poise_system *s)
{
    const int n = s->n;
    for (int k = 0; k < out->bifurcation_count; k++) {
        POISE_SCRATCH(scratch);
        if (out->bifurcations[k]->type != POISE_HOPF || is_reached(out, s, out->bifurcations[k]))
            continue;
        family f = {pool,
                    out,
                    s,
                    out->bifurcations[k],
                    poise_run_new(scratch, s, (poise_run_options){.tolerance = 1e-12}),
                    .x = poise_vector(scratch, s->width),
                    .rate = poise_vector(scratch, n),
                    .monodromy = poise_matrix(scratch, n),
                    .end = poise_vector(scratch, s->width),
                    .branch = POISE_NEW(pool, poise_branch, 1)};
        f.curve = (poise_curve){n + 1, GUARDS, true, 1e-8, 0.05, &f, weigh, evaluate, inspect};
        f.branch->cycles = true;
        poise_curve_prepare(scratch, &f.curve, n + 1);
        follow(&f);
        if (f.branch->count)
            POISE_PUSH(pool, out->branches, out->branch_count, f.branch);
    }
}
