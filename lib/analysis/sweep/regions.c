// The sweep in sentences: what happens over each stretch.
#include "analysis/check/check.h"
#include "analysis/sweep/tracer.h"

#include <stdlib.h>

enum { MOST_REGIONS = 40, MOST_NAMED = 8 };

typedef struct census {
    int stable, neutral, rests, cycles;
    double *state; ///< Of one stable rest.
    poise_text *gone;
} census;

static void name_the_gone(poise_system *s, const double *x, poise_text *text)
{
    int count = 0;
    for (int pass = 0, index = 0; pass < 2; pass++) {
        for (int i = 0; i < s->n; i++) {
            if (fabs(x[i]) > 1e-9 * s->scale[i] || !poise_is_population(s, i))
                continue;
            count += !pass;
            if (pass && index <= MOST_NAMED) {
                poise_put_separator(text, index, count <= MOST_NAMED ? count : MOST_NAMED + 1);
                poise_put(text, index++ < MOST_NAMED ? poise_state_name(s->model, i) : "more");
            }
        }
    }
}

static census count_rests(poise_pool *pool, const poise_sweep_result *out, poise_system *s,
                          double at)
{
    census c = {.state = POISE_CLONE(pool, s->start, s->width), .gone = poise_text_new(pool)};
    for (int k = 0; k < out->branch_count; k++) {
        const poise_branch *branch = out->branches[k];
        for (int i = 1; i < branch->count; i++) {
            const poise_branch_point *a = branch->points[i - 1], *b = branch->points[i];
            if ((a->at < at) == (b->at < at))
                continue;
            poise_stability stability = a->stability == POISE_NEUTRAL ? b->stability : a->stability;
            c.cycles += branch->cycles && stability == POISE_STABLE;
            if (branch->cycles)
                continue;
            c.rests++;
            c.neutral += stability == POISE_NEUTRAL;
            if (stability != POISE_STABLE)
                continue;
            for (int j = 0; j < s->n; j++)
                c.state[j] =
                    a->state[j] + (b->state[j] - a->state[j]) * (at - a->at) / (b->at - a->at);
            c.stable++;
            if (!c.gone->length)
                name_the_gone(s, c.state, c.gone);
        }
    }
    return c;
}

static const poise_bifurcation *swing_born_at(const poise_sweep_result *out, double from, double to)
{
    for (int k = 0; k < out->bifurcation_count; k++) {
        const poise_bifurcation *point = out->bifurcations[k];
        if ((point->at == from || point->at == to) && point->period > 0 &&
            point->type < POISE_BORDER)
            return point;
    }
    return NULL;
}

static const char *without_rest(poise_pool *pool, const poise_sweep_result *out, poise_system *s,
                                const census *c, const poise_region *region)
{
    POISE_SCRATCH(scratch);
    const poise_bifurcation *birth = swing_born_at(out, region->from, region->to);
    if (birth && birth->onset < 0)
        return poise_format(pool, "boom and bust, with period %s at first",
                            POISE_TIME(s->model, birth->period));
    const poise_outcome *o =
        poise_fate_of(scratch, s->mapping ? s->base : s, s->start, POISE_SEARCH_EFFORT / 3);
    const char *lack = c->rests ? "no rest is stable" : "no rest is in range";
    switch (o->fate) {
    case POISE_CYCLES: return poise_format(pool, "%s; in the middle it cycles", lack);
    case POISE_KEEPS_SWING: return "neutral: it keeps the swing that it is given";
    case POISE_CHAOTIC: return poise_format(pool, "%s; in the middle it is chaotic", lack);
    case POISE_RUNAWAY: return poise_format(pool, "%s; in the middle it runs away", lack);
    case POISE_SETTLES:
        return c->neutral ? "it settles, though the rest is neutral"
                          : poise_format(pool, "%s; the start settles elsewhere", lack);
    default: return lack;
    }
}

static poise_region describe(poise_pool *pool, const poise_sweep_result *out, poise_system *s,
                             double from, double to)
{
    POISE_SCRATCH(scratch);
    double at = from + 0.4987 * (to - from);
    poise_system_turn(s, &at);
    census c = count_rests(scratch, out, s, at);
    poise_region region = {from, to, c.stable, NAN,
                           s->mapping ? "repeats with its schedule" : "settles"};
    poise_rest rest = poise_rest_new(scratch, s, c.state);
    if (c.stable && poise_rest_solve(s, &rest, NULL, 20)) {
        poise_linear linear = poise_linearise(scratch, s, &rest, poise_vector(scratch, s->n));
        region.step_limit = poise_limit_at(s, &rest, &linear);
    }
    if (!c.stable)
        region.text = without_rest(pool, out, s, &c, &region);
    else if (c.stable > 1)
        region.text = poise_format(
            pool,
            "%d stable rests, so where it ends depends on where it has been (hysteresis)%s%s%s",
            c.stable, c.gone->length ? "; in one, " : "", c.gone->data,
            c.gone->length ? " gone" : "");
    else if (c.cycles)
        region.text = "a stable rest and a stable cycle, so a large enough shock starts boom and "
                      "bust (hysteresis)";
    else if (c.gone->length)
        region.text = poise_format(pool, "settles, with %s gone", c.gone->data);
    return region;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void poise_describe_regions(poise_pool *pool, poise_sweep_result *out, poise_system *s)
{
    POISE_SCRATCH(scratch);
    double *cuts = NULL, from = out->from;
    int count = 0;
    POISE_PUSH(scratch, cuts, count, out->to);
    for (int k = 0; k < out->bifurcation_count; k++)
        if (out->bifurcations[k]->type <= POISE_CYCLE_FOLD)
            POISE_PUSH(scratch, cuts, count, out->bifurcations[k]->at);
    for (int k = 0, points = count; k < 2 * out->branch_count; k++) {
        const poise_branch *branch = out->branches[k / 2];
        double end = branch->points[k % 2 ? branch->count - 1 : 0]->at;
        bool known = branch->cycles || branch->closed;
        for (int i = 0; i < points; i++)
            known |= fabs(cuts[i] - end) < (s->mapping ? 1e-4 : 1e-6) * (out->to - out->from);
        if (!known)
            POISE_PUSH(scratch, cuts, count, end);
    }
    qsort(cuts, count, sizeof *cuts, rising);
    for (int k = 0; k < count; k++) {
        if (cuts[k] - from <= 1e-7 * fmin(out->to - out->from, fabs(from)) ||
            (count > 4 * MOST_REGIONS && k % (count / MOST_REGIONS) && k < count - 1))
            continue;
        poise_region region = describe(pool, out, s, from, cuts[k]),
                     *last = out->region_count ? out->regions[out->region_count - 1] : NULL;
        if (last && strcmp(last->text, region.text) == 0) {
            last->to = region.to;
            last->step_limit = fmin(last->step_limit, region.step_limit);
        } else {
            POISE_PUSH(pool, out->regions, out->region_count, POISE_CLONE(pool, &region, 1));
        }
        from = cuts[k];
    }
}
