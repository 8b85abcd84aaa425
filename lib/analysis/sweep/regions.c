// The sweep in sentences: what happens over each stretch.
#include "analysis/check/check.h"
#include "analysis/sweep/sweep.h"

#include <stdlib.h>

enum { MOST_REGIONS = 40, MOST_NAMED = 8 };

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

poise_census poise_census_new(poise_pool *pool, const poise_system *s)
{
    return (poise_census){.state = POISE_CLONE(pool, s->start, s->width),
                          .gone = poise_text_new(pool)};
}

void poise_count_rest(poise_census *c, poise_system *s, const double *x, poise_stability stability)
{
    c->rests++;
    c->neutral += stability == POISE_NEUTRAL;
    if (stability != POISE_STABLE)
        return;
    poise_copy(c->state, x, s->n);
    c->stable++;
    if (!c->gone->length)
        name_the_gone(s, c->state, c->gone);
}

static double *blend(poise_pool *pool, int n, const double *a, const double *b, double share)
{
    double *x = a ? poise_vector(pool, n) : NULL;
    for (int i = 0; i < n && a; i++)
        x[i] = a[i] + (b[i] - a[i]) * share;
    return x;
}

bool poise_branch_at(poise_pool *pool, const poise_system *s, const poise_branch *branch, int index,
                     double at, poise_branch_point *out)
{
    const poise_branch_point *a = branch->points[index - 1], *b = branch->points[index];
    if ((a->at < at) == (b->at < at))
        return false;
    const double share = (at - a->at) / (b->at - a->at);
    *out = (poise_branch_point){at,
                                blend(pool, s->width, a->state, b->state, share),
                                a->stability == POISE_NEUTRAL ? b->stability : a->stability,
                                a->period + (b->period - a->period) * share,
                                blend(pool, s->n, a->low, b->low, share),
                                blend(pool, s->n, a->high, b->high, share)};
    return true;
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

static const char *without_rest(poise_pool *pool, poise_system *s, const poise_census *c,
                                const char *where)
{
    POISE_SCRATCH(scratch);
    const poise_outcome *o =
        poise_fate_of(scratch, s->mapping ? s->base : s, s->start, POISE_SEARCH_EFFORT / 3);
    const char *lack = c->rests ? "no rest is stable" : "no rest is in range";
    switch (o->fate) {
    case POISE_CYCLES: return poise_format(pool, "%s; %s it cycles", lack, where);
    case POISE_KEEPS_SWING: return "neutral: it keeps the swing that it is given";
    case POISE_CHAOTIC: return poise_format(pool, "%s; %s it is chaotic", lack, where);
    case POISE_RUNAWAY: return poise_format(pool, "%s; %s it runs away", lack, where);
    case POISE_SETTLES:
        return c->neutral ? "it settles, though the rest is neutral"
                          : poise_format(pool, "%s; the start settles elsewhere", lack);
    default: return lack;
    }
}

const char *poise_census_words(poise_pool *pool, poise_system *s, const poise_census *c,
                               const char *where)
{
    if (!c->stable)
        return without_rest(pool, s, c, where);
    if (c->stable > 1)
        return poise_format(
            pool,
            "%d stable rests%s, so where it ends depends on where it has been (hysteresis)%s%s%s",
            c->stable, c->cycles ? " and a stable cycle" : "", c->gone->length ? "; in one, " : "",
            c->gone->data, c->gone->length ? " gone" : "");
    if (c->cycles)
        return "a stable rest and a stable cycle, so a large enough shock starts boom and bust "
               "(hysteresis)";
    return c->gone->length ? poise_format(pool, "settles, with %s gone", c->gone->data)
           : s->mapping    ? "repeats with its schedule"
                           : "settles";
}

/// Two branches overlap a little where one has run into the other.
static bool is_new_cycle(const poise_system *s, const poise_branch_point *known, int count,
                         const poise_branch_point *point)
{
    const double share = 0.01;
    for (int k = 0; k < count; k++) {
        bool same = fabs(known[k].period / point->period - 1) < share;
        for (int i = 0; i < s->n; i++)
            same &= fmax(fabs(known[k].low[i] - point->low[i]),
                         fabs(known[k].high[i] - point->high[i])) <=
                    share * (point->high[i] - point->low[i]);
        if (same)
            return false;
    }
    return true;
}

static poise_region describe(poise_pool *pool, const poise_sweep_result *out, poise_system *s,
                             double from, double to)
{
    POISE_SCRATCH(scratch);
    double at = from + 0.4987 * (to - from), period = 0;
    poise_system_turn(s, &at);
    poise_census c = poise_census_new(scratch, s);
    poise_branch_point *cycles = NULL;
    int swings = 1;
    for (int k = 0; k < out->branch_count; k++) {
        const poise_branch *branch = out->branches[k];
        poise_branch_point point;
        for (int i = 1; i < branch->count; i++) {
            if (!poise_branch_at(scratch, s, branch, i, at, &point))
                continue;
            if (!branch->cycles) {
                poise_count_rest(&c, s, point.state, point.stability);
            } else if (point.stability == POISE_STABLE &&
                       is_new_cycle(s, cycles, c.cycles, &point)) {
                POISE_PUSH(scratch, cycles, c.cycles, point);
                period = point.period;
                swings = 1 << branch->doublings;
            }
        }
    }
    poise_region region = {from, to, c.stable, NAN, .stable_cycles = c.cycles};
    poise_rest rest = poise_rest_new(scratch, s, c.state);
    if (c.stable && poise_rest_solve(s, &rest, NULL, 20)) {
        poise_linear linear = poise_linearise(scratch, s, &rest, poise_vector(scratch, s->n));
        region.step_limit = poise_limit_at(s, &rest, &linear);
    }
    const poise_bifurcation *birth = swing_born_at(out, from, to);
    if (!c.stable && c.cycles > 1)
        region.text = poise_format(
            pool, "%d stable cycles, so its boom and bust depends on where it has been", c.cycles);
    else if (!c.stable && birth && birth->onset < 0)
        region.text = poise_format(pool, "boom and bust, with period %s at first",
                                   POISE_TIME(s->model, birth->period));
    else if (!c.stable && c.cycles)
        region.text =
            s->is_map
                ? poise_format(pool, "boom and bust, with period %s", POISE_TIME(s->model, period))
            : swings > 1
                ? poise_format(pool, "boom and bust that takes %d swings to repeat", swings)
                : "boom and bust";
    else
        region.text = poise_census_words(pool, s, &c, "in the middle");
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
        POISE_PUSH(scratch, cuts, count, out->bifurcations[k]->at);
    for (int k = 0, points = count; k < 2 * out->branch_count; k++) {
        const poise_branch *branch = out->branches[k / 2];
        double end = branch->points[k % 2 ? branch->count - 1 : 0]->at;
        const poise_stability stability = branch->points[k % 2 ? branch->count - 1 : 0]->stability;
        bool known = branch->closed || (branch->cycles && stability != POISE_STABLE);
        for (int i = 0; i < points; i++)
            known |= fabs(cuts[i] - end) < (branch->cycles ? 1e-3
                                            : s->mapping   ? 1e-4
                                                           : 1e-6) *
                                               (out->to - out->from);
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
        if (last &&
            (strcmp(last->text, region.text) == 0 ||
             (strstr(last->text, " at first") && strcmp(region.text, "boom and bust") == 0))) {
            last->to = region.to;
            last->step_limit = fmin(last->step_limit, region.step_limit);
        } else {
            POISE_PUSH(pool, out->regions, out->region_count, POISE_CLONE(pool, &region, 1));
        }
        from = cuts[k];
    }
}
