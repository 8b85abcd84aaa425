// A system's frames, from the game's own code. A question costs far more than a frame, so one that
// goes on from the last answer asks for more frames than that did, and they are handed out from a
// reel.
#include "guest/guest.h"
#include "base/progress.h"
#include "base/random.h"
#include "model/cache.h"
#include "numeric/linear.h"

enum {
    REELS = 4,
    LONGER = 4,
    MOST_FRAMES = 1024,
    MOST_LIBRARY_FRAMES = 16384,
    MOST_NUMBERS = 1 << 16
};

/// Numbers of single answers that are kept, and questions that are sent together.
enum { MOST_REMEMBERED = 1 << 13, MOST_REHEARSED = 256 };

/// In operations, of a program and of a library: one number of a frame, and a question.
static const double A_NUMBER[] = {1000, 10}, A_QUESTION[] = {30000, 5000};
/// Frames up to `until` must be run whatever they cost, so only this share counts; more of it under
/// dice.
static const double NEEDED = 0.05;

typedef struct reel {
    poise_ask ask;
    double luck;
    double *values; ///< The params, the state that was asked about, and the frames.
    int room, next;
    poise_guest_call *call; ///< The frames after these may be on their way,
    poise_ask ahead;        ///< by this question.
} reel;

struct poise_reels {
    reel *order[REELS], all[REELS]; ///< The last to be used is first.
};

static int most_frames(const poise_guest *g)
{
    return (int)fmax(1, fmin(g->is_library ? MOST_LIBRARY_FRAMES : MOST_FRAMES,
                             (double)MOST_NUMBERS / g->states.count));
}

static bool goes_on(const reel *r, const poise_system *s, double t, const double *x, double luck)
{
    const poise_guest *g = s->model->guest;
    return r->ask.frames && r->ask.dt == s->dt &&
           fabs(r->ask.t + r->next * s->dt - t) < 1e-6 * s->dt &&
           (!g->rolls || luck == r->luck + r->next) &&
           memcmp(x, r->ask.state + (size_t)r->next * s->n, s->n * sizeof *x) == 0 &&
           memcmp(s->params, r->ask.params, g->params.count * sizeof *x) == 0;
}

static poise_ask question(const poise_system *s, double t, const double *x, double luck, int frames)
{
    const double left = ceil((s->until - t) / s->dt - 1e-6);
    // Every language's generator takes a seed of 31 bits.
    return (poise_ask){x,
                       s->params,
                       t,
                       s->dt,
                       left >= 1 && left < frames ? (int)left : frames,
                       poise_mix(poise_bits(luck)) >> 33};
}

static void wind(poise_system *s, reel *r, poise_ask ask, double luck)
{
    poise_guest *g = s->model->guest;
    const int m = g->params.count;
    if (ask.frames > r->room)
        r->values = poise_vector(s->pool, m + ((r->room = ask.frames) + 1) * (size_t)s->n);
    memmove(r->values + m, ask.state, s->n * sizeof *r->values);
    poise_copy(r->values, ask.params, m);
    ask.params = r->values;
    ask.state = r->values + m;
    double *frames = r->values + m + s->n;
    r->ask.frames = r->next = 0;
    r->luck = luck;
    if (!r->call->process)
        poise_guest_send(r->call, &ask, 1);
    // A clamp or a jump may keep a run from the frames that the program cannot take.
    if (!poise_guest_receive(r->call, &ask, frames,
                             ask.frames > 1 && (s->has_clamps || s->model->jump_count))) {
        ask.frames = 1;
        poise_guest_ask(g, &ask, frames);
    }
    r->ask = ask;
    const double *last = ask.state + (size_t)ask.frames * s->n, end = ask.t + ask.frames * ask.dt;
    if (ask.frames == most_frames(g) && ask.frames > 1 && poise_all_finite(last, s->n) &&
        !(s->until > 0 && s->until < end + ask.dt)) {
        r->ahead = question(s, end, last, luck + ask.frames, ask.frames);
        poise_guest_send(r->call, &r->ahead, 1);
    }
    poise_audit_guest(g, &ask, frames);
    poise_keep_alive();
}

static reel *reel_for(poise_system *s, double t, const double *x, double luck, double *work)
{
    poise_guest *g = s->model->guest;
    struct poise_reels *reels = s->cache->reels;
    for (int k = 0; k < REELS && !s->cache->reels; k++) {
        reels = reels ? reels : POISE_NEW(s->pool, struct poise_reels, 1);
        (reels->order[k] = &reels->all[k])->call = poise_guest_call_new(s->pool, g);
    }
    s->cache->reels = reels;
    int k = 0;
    while (k < REELS && !goes_on(reels->order[k], s, t, x, luck))
        k++;
    const bool found = k < REELS;
    reel *r = reels->order[k -= !found];
    for (; k; k--)
        reels->order[k] = reels->order[k - 1];
    *reels->order = r;
    if (found && r->next < r->ask.frames)
        return r;
    if (!found)
        poise_guest_hang_up(r->call);
    *work += A_QUESTION[g->is_library];
    wind(s, r,
         r->call->process ? r->ahead
                          : question(s, t, x, luck,
                                     found ? (int)fmin(LONGER * r->ask.frames, most_frames(g)) : 1),
         luck);
    return r;
}

const double *poise_guest_frames(poise_system *s, double t, const double *x, int *count,
                                 double *work)
{
    const poise_guest *g = s->model->guest;
    double cost = 0;
    reel *r = reel_for(s, t, x, g->rolls && s->model->hidden ? x[s->n] : 0, &cost);
    *count = (int)fmin(*count, r->ask.frames - r->next);
    *work += (cost + A_NUMBER[g->is_library] * *count * s->n) *
             (t < s->until ? (s->model->hidden ? 4 * NEEDED : NEEDED) : 1);
    r->next += *count;
    return r->ask.state + (size_t)(r->next - *count + 1) * s->n;
}

/// Direct-mapped: each place has the hash of a question, and then its answer.
static double *memory_of(poise_system *s, const poise_ask *ask, double *hash)
{
    const size_t n = s->n, places = 1 + MOST_REMEMBERED / (n + 1);
    uint64_t bits = poise_mix(poise_bits(ask->dt)) +
                    (s->uses_time || s->model->frozen ? poise_bits(ask->t) : 0);
    for (size_t k = 0; k < n + s->model->guest->params.count; k++)
        bits = poise_mix(bits) + poise_bits(k < n ? ask->state[k] : ask->params[k - n]);
    if (!s->cache->answers)
        s->cache->answers = poise_vector(s->pool, places * (n + 1));
    *hash = (double)(poise_mix(bits) >> 11) + 1;
    return s->cache->answers + poise_mix(~bits) % places * (n + 1);
}

struct poise_rehearsal {
    poise_pool *pool;
    poise_ask asks[MOST_REHEARSED];
    int count;
};

void poise_guest_change(poise_system *s, double t, const double *x, double *out)
{
    poise_ask ask = question(s, t, x, 0, 1);
    struct poise_rehearsal *r = s->cache->rehearsal;
    double hash, *kept = memory_of(s, &ask, &hash);
    if (*kept == hash || r || !poise_all_finite(x, s->n)) {
        poise_copy(out, *kept == hash ? kept + 1 : x, s->n);
        if (r && *kept != hash && r->count < MOST_REHEARSED && poise_all_finite(x, s->n)) {
            ask.state = POISE_CLONE(r->pool, x, s->n);
            r->asks[r->count++] = ask;
        }
        return;
    }
    poise_guest_ask(s->model->guest, &ask, out);
    poise_audit_guest(s->model->guest, &ask, out);
    poise_keep_alive();
    *kept = hash;
    poise_copy(kept + 1, out, s->n);
}

void poise_guest_rehearse(poise_system *s, void (*work)(void *context), void *context)
{
    POISE_SCRATCH(scratch);
    struct poise_rehearsal *r = s->cache->rehearsal = POISE_NEW(scratch, struct poise_rehearsal, 1);
    poise_guest_call *call = poise_guest_call_new(scratch, s->model->guest);
    r->pool = scratch;
    poise_job(work, context, &(poise_error){0});
    s->cache->rehearsal = NULL;
    poise_guest_send(call, r->asks, r->count);
    for (int k = 0; k < r->count; k++) {
        double hash, *kept = memory_of(s, &r->asks[k], &hash);
        *kept = 0;
        poise_guest_receive(call, &r->asks[k], kept + 1, false);
        *kept = hash;
    }
}

poise_fault poise_fault_of_code(const poise_system *s, const double *after)
{
    poise_fault fault = {{POISE_NOT_FINITE, POISE_NOWHERE, "the callback's result is not finite"}};
    int bad = 0;
    for (int i = s->n - 1; i >= 0; i--) {
        bad = isfinite(after[i]) ? bad : i;
        fault.overflow |= isinf(after[i]) != 0;
    }
    const poise_guest *g = s->model->guest;
    if (g) {
        POISE_SCRATCH(scratch);
        fault.error.where = g->where;
        snprintf(fault.error.message, sizeof fault.error.message, "the %s returned %s for %s%s",
                 g->is_library ? "library" : "program", isnan(after[bad]) ? "NaN" : "infinity",
                 poise_state_name(s->model, bad),
                 fault.overflow ? "" : poise_guest_last_words(scratch, s->model->guest));
    }
    return fault;
}
