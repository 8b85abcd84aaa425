// The orbit diagram of a map: where its frames end up, at each value.
#include "analysis/fate/fate.h"
#include "analysis/sweep/sweep.h"

typedef struct orbit {
    poise_pool *pool;
    poise_sweep_result *out;
    poise_run *run;
} orbit;

static void sample_orbit(void *context)
{
    enum { TRANSIENT = 2000, SAMPLES = 64 };
    orbit *o = context;
    const poise_system *s = o->run->system;
    const size_t stride = s->n + 1;
    poise_run_restart(o->run, 0, s->start);
    poise_run_to(o->run, TRANSIENT * s->dt);
    for (int k = 1, first = o->out->orbit_count;
         k <= SAMPLES && poise_distance(s->n, o->run->x, NULL, s->scale) < 1e6; k++) {
        if (k > 1 &&
            poise_distance(s->n, o->run->x, o->out->orbit + first * stride + 1, s->scale) < 1e-7)
            return;
        o->out->orbit = poise_reserve(o->pool, o->out->orbit, o->out->orbit_count * stride, stride,
                                      sizeof(double));
        double *row = o->out->orbit + o->out->orbit_count++ * stride;
        row[0] = *s->knob_values;
        poise_copy(row + 1, o->run->x, s->n);
        poise_run_to(o->run, (TRANSIENT + k) * s->dt);
    }
}

void poise_draw_orbits(poise_pool *pool, poise_sweep_result *out, poise_system *s)
{
    enum { VALUES = 400 };
    POISE_SCRATCH(scratch);
    orbit o = {pool, out, poise_run_new(scratch, s, poise_own_run(s))};
    for (int k = 0; k < VALUES; k++) {
        double at = out->from + (out->to - out->from) * k / (VALUES - 1);
        poise_error ignored;
        poise_system_turn(s, &at);
        poise_attempt(sample_orbit, &o, &ignored);
    }
}
