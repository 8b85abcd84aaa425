// How the game's own code uses `t` and `dt`, from one frame that is asked for at many times.
#include "base/random.h"
#include "guest/guest.h"
#include "model/cache.h"
#include "numeric/linear.h"

/// Each of the first frames is tried, and then so many in each doubling of the time.
enum {
    EVERY_FRAME = 800,
    A_DOUBLING = 12,
    DOUBLINGS = 18,
    SAMPLES = EVERY_FRAME + A_DOUBLING * DOUBLINGS,
    RUN = 1024
};

/// Of a state's size.
static const double SAME = 1e-9;
/// A prime, so that no short period divides it.
static const double LATER = 10007;

typedef struct probe {
    poise_system *system;
    poise_ask ask;
    double *size, *seen;
} probe;

static double frame_of(int sample)
{
    return sample < EVERY_FRAME
               ? sample
               : floor(EVERY_FRAME * exp2((sample - EVERY_FRAME + 1.0) / A_DOUBLING)) + sample % 7;
}

static bool agree(const probe *p, const double *a, const double *b, int frames)
{
    const int n = p->system->n;
    for (int k = 0; k < frames * n; k++)
        if (isfinite(a[k]) != isfinite(b[k]) ||
            fabs(a[k] - b[k]) > SAME * (p->size[k % n] + fabs(a[k])))
            return false;
    return true;
}

static bool samples_agree(const probe *p, int a, int b)
{
    return agree(p, p->seen + (size_t)a * p->system->n, p->seen + (size_t)b * p->system->n, 1);
}

static void take_samples(const probe *p)
{
    POISE_SCRATCH(scratch);
    poise_guest_call *call = poise_guest_call_new(scratch, p->system->model->guest);
    poise_ask *asks = POISE_NEW(scratch, poise_ask, SAMPLES);
    for (int k = 0; k < SAMPLES; k++) {
        asks[k] = p->ask;
        asks[k].t = frame_of(k) * p->ask.dt;
    }
    poise_guest_send(call, asks, SAMPLES);
    for (int k = 0; k < SAMPLES; k++)
        poise_guest_receive(call, &asks[k], p->seen + (size_t)k * p->system->n, false);
}

/// Some states may show what this one does not, so a stretch of the run is tried too.
static bool runs_agree(const probe *p, double t, double other_t, double other_dt)
{
    POISE_SCRATCH(scratch);
    const poise_system *s = p->system;
    poise_guest_call *call = poise_guest_call_new(scratch, s->model->guest);
    poise_ask ask = {s->start,
                     s->params,
                     t,
                     s->dt,
                     (int)fmax(fmin(RUN, s->until > 0 ? s->until / s->dt : RUN), 1),
                     p->ask.seed};
    double *frames = poise_vector(scratch, 2 * (size_t)ask.frames * s->n),
           *others = frames + (size_t)ask.frames * s->n;
    poise_guest_send(call, &ask, 1);
    if (!poise_guest_receive(call, &ask, frames, s->has_clamps || s->model->jump_count))
        return true;
    poise_audit_guest(s->model->guest, &ask, frames);
    ask.t = other_t;
    ask.dt = other_dt;
    poise_guest_send(call, &ask, 1);
    return poise_guest_receive(call, &ask, others, true) && agree(p, frames, others, ask.frames);
}

/// In frames; 0 if there is none.
static int period_of(const probe *p)
{
    for (int period = 1; period <= EVERY_FRAME / 2; period++) {
        int k = period;
        while (k < SAMPLES && samples_agree(p, k, (int)fmod(frame_of(k), period)))
            k++;
        if (k == SAMPLES)
            return period;
    }
    return 0;
}

static bool holds(const probe *p, struct poise_clock_use use)
{
    const double dt = p->system->dt, from = use.timeless_from;
    return use.period > 0 ? fabs(remainder(use.period, dt)) < SAME * dt &&
                                runs_agree(p, 0, LATER * use.period, dt)
                          : isinf(from) || (runs_agree(p, from, from + LATER * dt, dt) &&
                                            runs_agree(p, from, from + dt, dt));
}

static struct poise_clock_use find_use(poise_system *s, const double *params)
{
    POISE_SCRATCH(scratch);
    const double dt = s->dt;
    double *x = poise_vector(scratch, s->n), *shorter = poise_vector(scratch, s->n);
    probe p = {
        s, {x, params, 0, dt, 1, 1}, s->scale, poise_vector(scratch, (size_t)SAMPLES * s->n)};
    // Off the start, where a factor of zero may hide it.
    for (int i = 0; i < s->n; i++)
        x[i] = fmin(s->start[i] + 0.01 * s->scale[i], fmax(s->high[i], s->start[i]));
    take_samples(&p);
    poise_audit_guest(s->model->guest, &p.ask, p.seen);
    const int period = period_of(&p);
    int last = SAMPLES - 1;
    while (last && samples_agree(&p, last - 1, SAMPLES - 1))
        last--;
    struct poise_clock_use use = {
        true, .period = period > 1 ? period * dt : 0,
        period <= 1 && last < SAMPLES - 4 * A_DOUBLING ? frame_of(last) * dt : INFINITY};
    if (!holds(&p, use))
        use = (struct poise_clock_use){true, .timeless_from = INFINITY};
    p.ask.dt /= 2;
    poise_guest_ask(s->model->guest, &p.ask, shorter);
    use.uses_step =
        !agree(&p, p.seen, shorter, 1) || (use.timeless_from == 0 && !runs_agree(&p, 0, 0, dt / 2));
    return use;
}

void poise_find_guests_clock(poise_system *s)
{
    POISE_SCRATCH(scratch);
    poise_guest *g = s->model->guest;
    double *params = POISE_CLONE(scratch, s->params, g->params.count);
    uint64_t hash = poise_bits(s->dt);
    for (int k = 0; k < g->params.count; k++) {
        hash = poise_mix(hash) + poise_bits(params[k]);
        // A param of 0 may switch off an event, and may be turned later.
        const poise_amount *q = &s->model->params[k].shipped;
        params[k] = params[k] == 0 && isfinite(q->high)
                        ? (q->whole ? ceil(q->high / 2) : q->high / 2)
                        : params[k];
    }
    pthread_mutex_lock(&g->lock);
    struct poise_clock_use use = g->clock;
    pthread_mutex_unlock(&g->lock);
    if (!use.known ||
        (use.timeless_from > 0 && use.of != hash && !holds(&(probe){s, .size = s->scale}, use))) {
        use = find_use(s, params);
        use.of = hash;
        pthread_mutex_lock(&g->lock);
        g->clock = g->clock.known ? g->clock : use;
        pthread_mutex_unlock(&g->lock);
    }
    s->timeless_from = use.timeless_from;
    s->uses_time = use.timeless_from > 0;
    s->code_period = use.period;
    s->ignores_step = !use.uses_step;
}
