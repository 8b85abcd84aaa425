// A member stalls if it stands still through the later half of the run, in which doubles from the
// same state would take it well away.
#include "analysis/fate/crowd.h"
#include "analysis/breaks/breaks.h"

typedef struct half {
    poise_journey *journey;
    poise_run *twin;
    poise_strand *typed, *exact;
    double **held; ///< What each had as the half began, or NaN once it has moved.
    int count;
} half;

static void take_half(half *h, poise_pool *pool, double last)
{
    poise_journey *j = h->journey;
    h->held = POISE_NEW(pool, double *, h->count);
    poise_run_restart(h->twin, j->run->t, j->run->x);
    for (int k = 0; k < h->count; k++) {
        h->held[k] = POISE_CLONE(pool, h->typed[k].values, h->typed[k].count);
        poise_copy(h->exact[k].values, h->held[k], h->typed[k].count);
    }
    poise_copy(h->twin->x, j->run->x, j->run->system->width + j->run->system->model->jump_count);
    poise_run_follow(h->twin, h->twin, NULL);
    for (bool goes_on = true; j->frame < last && !j->over && j->run->work < j->budget;) {
        poise_travel(j, j->frame + 1, false);
        goes_on = goes_on && poise_take_frame(h->twin);
        for (int k = 0; k < h->count; k++)
            for (int i = 0; i < h->typed[k].count; i++)
                h->held[k][i] = h->held[k][i] == h->typed[k].values[i] ? h->held[k][i] : NAN;
    }
}

int poise_travel_with_crowd(poise_pool *pool, poise_journey *j, double last, poise_stall **stalls)
{
    POISE_SCRATCH(scratch);
    poise_system *s = j->run->system;
    half h = {j, poise_run_new(scratch, s, poise_own_run(s))};
    h.typed = poise_strands_of(scratch, j->run, &h.count);
    h.exact = poise_strands_of(scratch, h.twin, &h.count);
    poise_travel(j, floor(last / 2), false);
    const double since = j->frame;
    take_half(&h, scratch, last);
    int count = 0;
    for (int k = 0; k < h.count && j->frame >= last; k++) {
        poise_stall worst = {h.typed[k].place, since + 1};
        const poise_type type = worst.place < s->width
                                    ? s->model->states[worst.place].type
                                    : s->model->crowd->columns[worst.place - s->width].type;
        // Less than the type's last digit is only rounding.
        const double least = poise_has_ends(type) ? ldexp(1, -type.fraction) : 0;
        for (int i = 0; i < h.typed[k].count && type.kind; i++) {
            const double value = h.held[k][i], end = h.exact[k].values[i];
            if (fabs(end - value) > fmax(fabs(worst.end - worst.value),
                                         fmax(least, POISE_STALL_MATTERS * fabs(value)))) {
                worst.value = value;
                worst.end = end;
            }
        }
        if (worst.end != worst.value)
            POISE_PUSH(pool, *stalls, count, worst);
    }
    return count;
}
