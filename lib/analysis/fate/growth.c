#include "analysis/fate/fate.h"

enum { STEADY, SLOWING, LINEAR, FASTER };

poise_growth_watch poise_growth_watch_new(poise_pool *pool, int n)
{
    return (poise_growth_watch){poise_vector(pool, n), poise_vector(pool, n),
                                POISE_NEW(pool, int, n), POISE_NEW(pool, int, n)};
}

int poise_growth_update(poise_growth_watch *g, int n, const double *const extremes[4],
                        double length, double before)
{
    int longest = 0;
    for (int i = 0; i < n; i++) {
        double down = extremes[0][i] - extremes[2][i], up = extremes[3][i] - extremes[1][i];
        double step = fmax(down, up), size = fmax(fabs(extremes[2][i]), fabs(extremes[3][i]));
        // The gain over one window grows as a power of its length: 0 for a logarithm, 1 for a line.
        double power = log(step / g->step[i]) / log(length / before);
        int sort = !(step > 1e-9 * size && power > -0.04) ? STEADY
                   : power < 0.97                         ? SLOWING
                   : power < 1.03                         ? LINEAR
                                                          : FASTER;
        g->streak[i] = sort == STEADY                           ? 0
                       : sort == g->sort[i] || g->streak[i] < 3 ? g->streak[i] + 1
                                                                : 3;
        g->sort[i] = sort;
        g->step[i] = step;
        g->rate[i] = (up >= down ? 1 : -1) * (sort == FASTER    ? INFINITY
                                              : sort == SLOWING ? 0
                                                                : step / length);
        longest = g->streak[i] > longest ? g->streak[i] : longest;
    }
    return longest;
}

/// The mean rate of each state at `x`, with what its `every` jumps add.
static bool mean_rates(poise_run *run, const double *x, double *rate)
{
    POISE_SCRATCH(scratch);
    poise_system *s = run->system;
    double *after = poise_vector(scratch, s->width);
    bool finite = poise_change(s, run->t, x, NULL, rate);
    for (int i = 0; i < s->n && s->is_map; i++)
        rate[i] /= s->dt;
    for (int j = 0; j < s->model->jump_count; j++) {
        if (s->model->jumps[j].kind == POISE_AT || run->memory[j].count < 4)
            continue;
        poise_tape_run(poise_system_tape(scratch, s, s->model->jumps[j].body.next, s->width),
                       poise_load(s, run->t, x, NULL), after);
        for (int i = 0; i < s->n; i++)
            rate[i] += (after[i] - x[i]) * run->memory[j].count / run->t;
    }
    return finite;
}

bool poise_growth_is_endless(const poise_growth_watch *g, poise_run *run, int least_streak)
{
    enum { LEAPS = 40 };
    POISE_SCRATCH(scratch);
    poise_system *s = run->system;
    const int n = s->n, first = 2 * s->switch_count;
    double *x = POISE_CLONE(scratch, run->x, s->width), *here = poise_vector(scratch, n),
           *there = poise_vector(scratch, n);
    double *watched = poise_vector(scratch, first + s->model->jump_count);
    bool *endless = POISE_NEW(scratch, bool, n), any = false;
    mean_rates(run, x, here);
    for (int i = 0; i < n; i++)
        endless[i] = g->streak[i] >= least_streak && g->sort[i] != SLOWING;
    for (int leap = 0; leap < LEAPS; leap++) {
        for (int i = 0; i < n; i++)
            x[i] = run->x[i] +
                   (g->streak[i] >= 3 ? copysign(g->step[i], g->rate[i]) * pow(8, leap) : 0);
        if (!mean_rates(run, x, there))
            break;
        for (int i = 0; i < n; i++) {
            double sign = copysign(1, g->rate[i]), pace = g->step[i] / (run->t / 2);
            endless[i] &= sign * (there[i] - here[i]) > -0.999 * pace &&
                          !(poise_is_clamped(s, i) && isfinite(poise_bound(s, i, (int)sign)));
        }
        poise_watch(s, run->t, x, NULL, watched);
        for (int j = 0; j < s->model->jump_count; j++)
            if (s->model->jumps[j].kind == POISE_WHEN && poise_run_is_armed(run, j) &&
                run->memory[j].count < 4 && watched[first + j] >= 1)
                return false;
    }
    for (int i = 0; i < n; i++)
        any |= endless[i] || g->streak[i] > 150;
    return any;
}

typedef struct telling {
    poise_run *run;
    double until;
} telling;

static void run_until_telling(void *context)
{
    const double dwarfing = 1e3;
    const telling *t = context;
    const poise_system *s = t->run->system;
    while (t->run->work < POISE_SEARCH_EFFORT && poise_run_next(t->run, t->until))
        if (poise_distance(s->n, t->run->x, NULL, s->scale) > dwarfing)
            return;
}

double poise_telling_time(poise_system *s, const poise_outcome *o)
{
    POISE_SCRATCH(scratch);
    telling t = {poise_run_new(scratch, s, poise_own_run(s)),
                 o->trend_time > 0 ? fmin(o->time, 2 * o->trend_time) : o->time};
    poise_error ignored;
    poise_attempt(run_until_telling, &t, &ignored);
    return t.run->t > 0 ? t.run->t : 1;
}
