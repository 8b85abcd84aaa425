// What may lie between two points of a branch. The change, its Jacobian and each threshold are
// enclosed by intervals over the step. Where that allows more than the ends show, the step is
// halved in thought. An overestimate shrinks with the piece and a bump does not, however narrow it
// is.
#include "analysis/sweep/tracer.h"

#include "integrate/period.h"
#include "model/schedule.h"

/// Every piece is halved this often, and after that only one that holds a bump.
enum { ALL_HALVED = 3, MOST_HALVINGS = 40, MOST_PIECES = 400 };

/// An enclosure that a halving leaves this wide is no mere overestimate.
static const double STAYS_WIDE = 0.7;
/// A bump is at least this share of what the enclosure of the whole step allows,
static const double LEAST_BUMP = 0.1;
/// and this share of the fastest mode, even on the edge of stability.
static const double LEAST_MARGIN = 1e-5;
/// One in the change would move the rest by at least this share of its size.
static const double LEAST_MOVE = 0.03;
static const double ROUNDING = 1e-9;

typedef struct poise_lookout {
    poise_system *system;
    poise_tape *tape; ///< The change, each switch's `u`, and the Jacobian.
    const poise_partial *partials;
    double *inputs[2], *input;
    poise_interval *box, *enclosure;
    double *matters; ///< For each output, the least move that could change a verdict.
    int pieces;
} lookout;

lookout *poise_lookout_new(poise_pool *pool, poise_system *given)
{
    poise_system *s = given->mapping ? given->base : given;
    if (!s->has_tape)
        return NULL;
    POISE_SCRATCH(scratch);
    const int own = s->n + s->switch_count;
    int count;
    const poise_partial *partials =
        poise_graph_derive(pool, s->graph, s->sided, s->n, 0, s->n, &count);
    int *roots = POISE_NEW(scratch, int, own + count);
    for (int k = 0; k < own + count; k++)
        roots[k] = k < own ? s->sided[k] : partials[k - own].node;
    const lookout l = {s,
                       poise_tape_new(pool, s->graph, roots, own + count),
                       partials,
                       {poise_vector(pool, s->input_count), poise_vector(pool, s->input_count)},
                       poise_vector(pool, s->input_count),
                       POISE_NEW(pool, poise_interval, s->input_count),
                       POISE_NEW(pool, poise_interval, own + count),
                       poise_vector(pool, own + count)};
    return POISE_CLONE(pool, &l, 1);
}

typedef struct piece {
    double share[2];
    const double *values[2];
} piece;

static double input_at(const lookout *l, int i, double share)
{
    return l->inputs[0][i] + share * (l->inputs[1][i] - l->inputs[0][i]);
}

static double *values_at(poise_pool *pool, lookout *l, double share)
{
    double *values = poise_vector(pool, l->tape->output_count);
    for (int i = 0; i < l->system->input_count; i++)
        l->input[i] = input_at(l, i, share);
    poise_tape_run(l->tape, l->input, values);
    return values;
}

static double beyond_ends(const piece *p, int k, poise_interval range)
{
    const double a = p->values[0][k], b = p->values[1][k];
    return poise_larger(range.high - poise_larger(a, b), -poise_larger(-a, -b) - range.low);
}

/// How far each output may go beyond its values at the ends of the piece.
static double *excess_over(poise_pool *pool, lookout *l, const piece *p)
{
    double *excess = poise_vector(pool, l->tape->output_count);
    for (int i = 0; i < l->system->input_count; i++) {
        const double a = input_at(l, i, p->share[0]), b = input_at(l, i, p->share[1]);
        l->box[i] = a < b ? (poise_interval){a, b} : (poise_interval){b, a};
    }
    poise_tape_enclose(l->tape, l->box, l->enclosure);
    for (int k = 0; k < l->tape->output_count; k++)
        excess[k] = beyond_ends(p, k, l->enclosure[k]);
    l->pieces++;
    return excess;
}

/// Returns the share of the step at which the first bump was met, or 1.
static double search(lookout *l, const piece *step, const piece *p, const double *wider, int depth)
{
    POISE_SCRATCH(scratch);
    const int count = l->tape->output_count;
    const double *excess = excess_over(scratch, l, p);
    bool open = false;
    for (int k = 0; k < count; k++) {
        if (!wider && isfinite(excess[k]))
            l->matters[k] = fmax(l->matters[k], LEAST_BUMP * excess[k]);
        open |= excess[k] > l->matters[k] &&
                (!wider || depth < ALL_HALVED || excess[k] >= STAYS_WIDE * wider[k]);
    }
    if (!open || depth == MOST_HALVINGS || l->pieces > MOST_PIECES)
        return 1;
    const double middle = (p->share[0] + p->share[1]) / 2, *values = values_at(scratch, l, middle);
    for (int k = 0; k < count; k++)
        if (beyond_ends(step, k, poise_point(values[k])) > l->matters[k])
            return middle;
    const double first =
        search(l, step, &(piece){{p->share[0], middle}, {p->values[0], values}}, excess, depth + 1);
    return first < 1 ? first
                     : search(l, step, &(piece){{middle, p->share[1]}, {values, p->values[1]}},
                              excess, depth + 1);
}

/// How far the nearest mode is from the edge of stability, as a rate or in a frame.
static double margin_at(const poise_tracer *t, const poise_curve_point *point)
{
    const poise_system *s = t->system;
    double nearest = INFINITY, fastest = 0;
    for (const poise_eigenvalue *v = point->linear.values;
         v < point->linear.values + point->linear.count; v++) {
        nearest = fmin(nearest, fabs(poise_growth(s->kind->domain, v->re, v->im)));
        fastest = fmax(fastest, fabs(v->re) + fabs(v->im));
    }
    const double periods = !s->mapping ? 1 : poise_own_period(s->base) / poise_change_time(s->base);
    return fmax(nearest, LEAST_MARGIN * fastest) / periods;
}

double poise_look_between(void *context, const poise_curve_point *from, const poise_curve_point *to)
{
    POISE_SCRATCH(scratch);
    poise_tracer *t = context;
    lookout *l = t->lookout;
    poise_system *s = l->system;
    for (int end = 0; end < 2; end++) {
        poise_tracer_visit(t, (end ? to : from)->z);
        poise_copy(l->inputs[end],
                   poise_load(s, 0, t->rest.x, t->system->mapping ? NULL : t->rest.regime.level),
                   s->input_count);
    }
    const piece step = {{0, 1}, {values_at(scratch, l, 0), values_at(scratch, l, 1)}};
    const double margin = fmin(margin_at(t, from), margin_at(t, to)) / 2, *size = t->curve.size + 1;
    for (int k = 0, own = s->n + s->switch_count; k < l->tape->output_count; k++) {
        const double a = fabs(step.values[0][k]), b = fabs(step.values[1][k]);
        l->matters[k] =
            ROUNDING * (a + b) + (k < s->n  ? margin * size[k] * fmax(LEAST_MOVE, t->curve.longest)
                                  : k < own ? fmin(a, b)
                                            : margin * size[l->partials[k - own].row] /
                                                  size[l->partials[k - own].input]);
    }
    l->pieces = 0;
    return search(l, &step, &step, NULL, 0);
}
