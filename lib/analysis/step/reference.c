// What a step is held to: a rest, or else the run of the equations.
#include "analysis/step/step.h"
#include "base/random.h"

enum { FINER = 8, MOST_REFINEMENTS = 4, NEWTON_ITERATIONS = 40 };

/// Frames that move the fastest mode by less than this share are as good as any shorter ones.
static const double MILD = 0.25;
/// An extreme is still moving if, at its present pace, it would move by this share in as long
/// again.
static const double STILL_MOVING = 0.01;

bool poise_uses_step(const poise_system *s)
{
    POISE_SCRATCH(scratch);
    if (!s->frame)
        return !s->ignores_step;
    bool *uses = poise_graph_depends(scratch, s->graph, s->width + 1, s->width + 2);
    // The length of a delay is no use of the step by itself.
    for (int i = 0; i < s->graph->count && s->delay_count; i++) {
        const poise_node *node = &s->graph->nodes[i];
        uses[i] = node->op == POISE_OP_INPUT
                      ? uses[i]
                      : uses[node->operand[0]] || uses[node->operand[1]] || uses[node->operand[2]];
        for (int k = 0; k < s->delay_count && node->op == POISE_OP_ROUND; k++)
            uses[i] &= s->delays[k].frames != i;
    }
    for (int i = 0; i < s->width - 1 - s->model->hidden && i < s->n; i++)
        if (uses[s->frame[i]])
            return true;
    return false;
}

typedef struct survey {
    poise_reference *r;
    poise_run *run;
    double until;
} survey;

/// The largest |λ|, from how fast the matrix's powers stretch a vector (Gelfand's formula).
static double rate_by_powers(const poise_square *a)
{
    const int n = a->n;
    enum { POWERS = 64 };
    POISE_SCRATCH(scratch);
    double *x = poise_vector(scratch, n), *next = poise_vector(scratch, n),
           *ones = poise_filled(scratch, n, 1), sum = 0;
    uint64_t seed = 1;
    for (int i = 0; i < n; i++)
        x[i] = poise_uniform(&seed) - 0.5;
    for (int k = 0; k < 2 * POWERS; k++) {
        poise_square_times(a, x, next);
        const double length = poise_distance(n, next, NULL, ones);
        if (!(length > 0))
            return 0;
        for (int i = 0; i < n; i++)
            x[i] = next[i] / length;
        sum += k < POWERS ? 0 : log(length);
    }
    return exp(sum / POWERS);
}

static double fastest_rate(poise_system *s, const poise_run *run)
{
    enum { MOST_FOR_EIGENVALUES = 100 };
    POISE_SCRATCH(scratch);
    poise_square jacobian = poise_square_for(scratch, s, s->n, false);
    double rate = 0;
    poise_eigensystem e;
    const bool finite =
        poise_jacobian_into(s, run->t, run->x, run->regime.level, NULL, 0, &jacobian, NULL);
    poise_hold_delayed(s, jacobian.a);
    if (finite && s->n > MOST_FOR_EIGENVALUES)
        rate = rate_by_powers(&jacobian);
    else if (s->n <= MOST_FOR_EIGENVALUES && poise_eigen(scratch, s->n, jacobian.a, false, &e))
        for (int k = 0; k < s->n; k++)
            rate = fmax(rate, hypot(e.re[k], e.im[k]));
    return s->kind->domain ? rate / s->dt : rate;
}

static void find_stiffest(void *context)
{
    survey *v = context;
    poise_reference *r = v->r;
    poise_run *run = v->run;
    double next = 0;
    do {
        if ((double)run->steps < next)
            continue;
        next = (double)run->steps * (r->system->n > 2000 ? 4 : r->system->n > 20 ? 1.3 : 1.01) + 1;
        double rate = fastest_rate(r->system, run);
        if (rate > r->stiffest_rate * (1 + 1e-9) || run->steps == 0) {
            r->stiffest_rate = rate;
            r->stiffest_time = run->t;
            poise_copy(r->stiffest_state, run->x, r->system->width);
        }
    } while (run->work < r->effort / 10 && poise_run_next(run, v->until));
}

void poise_find_stiffest(poise_reference *r)
{
    POISE_SCRATCH(scratch);
    poise_system *s = r->system;
    if (r->stiffest_state)
        return;
    double shipped = s->dt;
    s->dt = r->dt;
    r->stiffest_state = POISE_CLONE(r->pool, s->start, s->width);
    survey v = {r, poise_run_new(scratch, s, poise_own_run(s)),
                r->horizon > 0 ? r->horizon : r->outcome->watched};
    poise_error ignored;
    poise_run_restart(v.run, 0, r->outcome->start);
    poise_attempt(find_stiffest, &v, &ignored);
    s->dt = shipped;
}

static void find_envelope(void *context)
{
    survey *v = context;
    poise_reference *r = v->r;
    POISE_SCRATCH(scratch);
    double *middle = poise_vector(scratch, r->system->width);
    while (v->run->work < r->effort / 10 && poise_run_next(v->run, r->horizon)) {
        // One step may be a whole flight.
        poise_run_sample(v->run,
                         r->system->model->jump_count ? (v->run->t0 + v->run->t) / 2 : v->run->t,
                         middle, NULL);
        for (int i = 0; i < r->system->n; i++) {
            const double low = fmin(v->run->x[i], middle[i]), high = fmax(v->run->x[i], middle[i]),
                         least = STILL_MOVING * (r->high[i] - r->low[i]) *
                                 (v->run->t - v->run->t0) / v->run->t;
            r->pushed[2 * i] = r->low[i] - low > least ? v->run->t : r->pushed[2 * i];
            r->pushed[2 * i + 1] = high - r->high[i] > least ? v->run->t : r->pushed[2 * i + 1];
            r->low[i] = fmin(r->low[i], low);
            r->high[i] = fmax(r->high[i], high);
        }
    }
}

/// Without a rest, the loop is held to the run itself, for as long as that is worth following.
static void refer_to_run(poise_pool *pool, poise_reference *r)
{
    POISE_SCRATCH(scratch);
    poise_system *s = r->system;
    const poise_outcome *o = r->outcome;
    survey v = {r, poise_run_new(scratch, s, poise_own_run(s)), 0};
    r->horizon = s->until > 0 ? s->until : o->watched * (o->failure.status ? 0.5 : 1);
    if (o->fate == POISE_RUNAWAY && s->until == 0)
        r->horizon =
            fmin(r->horizon, fmax(2000 / (fastest_rate(s, v.run) + 1 / r->horizon), 1000 * s->dt));
    r->low = POISE_CLONE(pool, o->start, s->n);
    r->high = POISE_CLONE(pool, o->start, s->n);
    r->pushed = poise_vector(pool, 2 * (size_t)s->n);
    poise_error ignored;
    poise_attempt(find_envelope, &v, &ignored);
    r->horizon = v.run->t;
    if (s->kind->domain || (o->fate != POISE_RUNAWAY && !poise_has_constant_jacobian(s)))
        return;
    r->rest = poise_rest_new(pool, s, v.run->x);
    r->rest.t = v.run->t;
    poise_regime_copy(s, &r->rest.regime, &v.run->regime);
    poise_linear linear = poise_linearise(pool, s, &r->rest, poise_vector(scratch, s->n));
    r->sides = POISE_CLONE(pool, &linear, 1);
    r->side_count = 1;
}

static bool is_calm(const poise_outcome *o)
{
    return o->fate == POISE_SETTLES || o->fate == POISE_KEEPS_SWING;
}

/// Takes the system's own frames at that step as the reference, if they are calm or `anyway`.
static const poise_outcome *try_frames(poise_reference *r, double dt, bool anyway)
{
    r->system->dt = dt;
    const poise_outcome *o =
        poise_fate_of(r->pool, r->system, r->outcome->start, fmin(r->effort, POISE_SEARCH_EFFORT));
    r->outcome = is_calm(o) || anyway ? o : r->outcome;
    r->dt = r->outcome == o ? dt : r->dt;
    return o;
}

/// How much of the way one frame moves the fastest mode, at the start or where that run ends.
static double pace_of(poise_system *s, const poise_outcome *o)
{
    POISE_SCRATCH(scratch);
    const double first = fastest_rate(s, poise_run_new(scratch, s, o->how));
    return s->dt * (o->failure.status ? first : fmax(first, fastest_rate(s, o->run)));
}

/// Frames of a model's own have no equations behind them, so they are held to themselves at a step
/// at which they are calm: a shorter one, or one at which their fixed point is stable. Failing
/// that, growth is held to that of much shorter frames.
static void refer_to_other_steps(poise_reference *r)
{
    poise_system *s = r->system;
    const poise_outcome *own = r->outcome;
    const double shipped = r->dt;
    const bool grows = own->fate == POISE_RUNAWAY || own->failure.status;
    double pace = INFINITY;
    for (int k = 1; k <= MOST_REFINEMENTS && !is_calm(r->outcome); k++) {
        const double before = pace;
        pace = pace_of(s, try_frames(r, shipped / pow(FINER, k), grows));
        if (pace < MILD || pace > before / 2)
            break;
    }
    if (is_calm(r->outcome) || s->uses_time || own->run->jumps)
        return;
    s->dt = shipped;
    bool found = poise_anchor_of(r->pool, s, own, &r->rest);
    if (!found && own->fate == POISE_RUNAWAY) {
        r->rest = poise_rest_new(r->pool, s, own->start);
        found = poise_rest_solve(s, &r->rest, NULL, NEWTON_ITERATIONS) &&
                poise_rest_in_range(s, &r->rest);
    }
    const poise_window w =
        found ? poise_frame_window(s, &r->rest, shipped, NULL) : (poise_window){0, NAN};
    if (w.high > 0 && (shipped < w.low || shipped >= w.high))
        try_frames(r,
                   w.low == 0      ? w.high / 2
                   : isinf(w.high) ? 2 * w.low
                                   : sqrt(w.low * w.high),
                   false);
    if (found && !is_calm(r->outcome) && !poise_keeps_moving(own->fate) &&
        !poise_growth_is_meant(s, &r->rest, shipped))
        *r = (poise_reference){
            s, own, true, r->rest, .dt = shipped, r->size, .effort = r->effort, r->pool};
}

poise_reference poise_reference_of(poise_pool *pool, poise_system *s, const poise_outcome *o,
                                   double effort)
{
    const double shipped = s->dt;
    poise_reference r = {s, o, .dt = shipped, poise_vector(pool, s->n), .effort = effort, pool};
    if (s->kind->domain && !is_calm(o) && o->fate != POISE_STOPS && poise_uses_step(s))
        refer_to_other_steps(&r);
    s->dt = r.dt;
    o = r.outcome;
    r.has_rest = r.has_rest || (is_calm(o) && poise_anchor_of(pool, s, o, &r.rest));
    if (r.has_rest && o->fate == POISE_SETTLES) {
        r.sides = o->sides;
        r.side_count = o->side_count;
    } else if (r.has_rest) {
        r.sides = poise_linearise_sides(pool, s, &r.rest, &r.side_count);
    } else {
        refer_to_run(pool, &r);
    }
    for (int i = 0; i < s->n; i++) {
        const double *low = r.has_rest ? o->low : r.low, *high = r.has_rest ? o->high : r.high;
        r.size[i] = high[i] - low[i] > 1e-7 * fabs(high[i]) && isfinite(high[i] - low[i])
                        ? high[i] - low[i]
                        : s->scale[i];
    }
    // The far end of a chain has yet to move as far as it will.
    double largest[2] = {0, 0};
    for (int i = 0; i < s->n && o->grounds == POISE_BY_ENERGY; i++)
        largest[s->model->states[i].velocity < 0] =
            fmax(largest[s->model->states[i].velocity < 0], o->high[i] - o->low[i]);
    for (int i = 0; i < s->n && o->grounds == POISE_BY_ENERGY; i++)
        r.size[i] = largest[s->model->states[i].velocity < 0];
    s->dt = shipped;
    return r;
}
