// Bounds that hold at any number of runs: a share of n runs is past p with a chance of at most
// exp(-n KL(share, p)) (Chernoff, 1952; Hoeffding, 1963). Means and spreads are by Welford's
// method.
#include "analysis/chance/chance.h"

#include "numeric/gsl.h"

static double divergence(double share, double p)
{
    return (share > 0 ? share * log(share / p) : 0) +
           (share < 1 ? (1 - share) * (log1p(-share) - log1p(-p)) : 0);
}

static double furthest_chance(double share, double end, double most)
{
    poise_bracket b = {share, end, .share = DBL_EPSILON, .gap = DBL_EPSILON * DBL_EPSILON};
    while (poise_bracket_next(&b))
        poise_bracket_weigh(&b, most - divergence(share, b.at));
    return b.bad;
}

poise_interval poise_chance_bounds(double share, double count, double surprise)
{
    return (poise_interval){furthest_chance(share, 0, surprise / count),
                            furthest_chance(share, 1, surprise / count)};
}

double poise_quantile(double *values, int64_t count, double share)
{
    const double rank = ceil(share * (double)count * (1 - DBL_EPSILON));
    return poise_select(values, count, (int64_t)fmin(fmax(rank, 1), (double)count) - 1);
}

// A few runs give only a rough spread, for which this bound on Student's t allows (Wallace, 1959).
double poise_reach_of_mean(const poise_tally *t, double surprise)
{
    const double freedom = t->count - 1;
    return freedom > 0 ? sqrt(expm1(2 * surprise / (freedom - 0.5)) * t->squares / t->count)
                       : INFINITY;
}

void poise_tally_add(poise_tally *t, double value, int64_t run)
{
    if (t->count == 0 || value < t->lowest) {
        t->lowest = value;
        t->lowest_run = run;
    }
    if (t->count == 0 || value > t->highest) {
        t->highest = value;
        t->highest_run = run;
    }
    const double gap = value - t->mean;
    t->mean += gap / ++t->count;
    t->squares += gap * (value - t->mean);
}
