// A rhythm that the schedule forces, as a designer would describe it.
#include "analysis/check/check.h"

typedef struct survey {
    poise_run *run;
    const poise_outcome *outcome;
    poise_rhythm *rhythm;
} survey;

static void see_one_period(void *context)
{
    const survey *v = context;
    poise_run *run = v->run;
    const int n = run->system->n;
    const double end =
        v->outcome->period * (ceil(run->t / v->outcome->period - POISE_FRAME_LEEWAY) + 1);
    for (poise_piece piece; (piece = poise_run_next(run, end));) {
        if (piece == POISE_RUN_MOVED) {
            poise_copy(v->rhythm->before, run->x, n);
            v->rhythm->line = 0;
        } else if (!v->rhythm->line) {
            v->rhythm->line = run->system->model->jumps[run->jump].where.line;
        }
    }
    poise_copy(v->rhythm->after, run->x, n);
}

static void time_the_approach(void *context)
{
    const survey *v = context;
    poise_rhythm *r = v->rhythm;
    poise_run *run = v->run;
    const double period = v->outcome->period;
    double from = 0;
    poise_run_restart(run, 0, v->outcome->start);
    for (int turn = 0; run->work < POISE_FULL_EFFORT / 3; turn++) {
        double gap = 0;
        poise_run_to(run, turn * period);
        for (int i = 0; i < run->system->n; i++)
            gap = fmax(gap, fabs(run->x[i] - r->after[i]) /
                                (fmax(fabs(r->highest[i]), fabs(r->lowest[i])) +
                                 1e-3 * (v->outcome->high[i] - v->outcome->low[i])));
        from = gap > POISE_SETTLING_BAND ? (turn + 1) * period : from;
        if (!(gap > POISE_SETTLING_BAND / 10) && run->t >= v->outcome->watched) {
            r->from = from;
            return;
        }
    }
}

poise_rhythm *poise_describe_rhythm(poise_pool *pool, poise_system *s, const poise_outcome *o,
                                    const poise_measured *measured)
{
    POISE_SCRATCH(scratch);
    const int n = s->n;
    const poise_measured m =
        s->until > 0 ? poise_measure_run(scratch, s, o, (poise_measure_options){POISE_FULL_EFFORT})
                     : *measured;
    poise_rhythm rhythm = {poise_vector(pool, n),
                           poise_vector(pool, n),
                           POISE_CLONE(pool, m.mean, n),
                           POISE_CLONE(pool, m.cycle_low, n),
                           POISE_CLONE(pool, m.cycle_high, n),
                           NAN,
                           s->until};
    survey v = {poise_run_new(scratch, s, o->how), o, &rhythm};
    poise_run_follow(v.run, o->run, NULL);
    poise_error ignored;
    if (isnan(*m.cycle_low) || !poise_attempt(see_one_period, &v, &ignored))
        return NULL;
    poise_attempt(time_the_approach, &v, &ignored);
    return POISE_CLONE(pool, &rhythm, 1);
}
