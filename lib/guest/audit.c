// Every verdict takes a frame to follow from the question alone, so that is put to the test.
#include "guest/guest.h"

#include <math.h>

/// The first so many frames are all asked again, and then one in so many.
enum { ALWAYS_AUDITED = 4096, ONE_IN = 32 };
/// A question costs as much as so many frames.
enum { A_QUESTION = 16 };

/// Two values are the same within this share. A time may be off by that share of a frame, by
/// rounding.
static const double SAME = 1e-9, JITTER = 1e-7;

/// The first that differs, or -1. Nothing counts once a value is not finite.
static int difference(const double *a, const double *b, int count)
{
    for (int k = 0; k < count && (isfinite(a[k]) || isfinite(b[k])); k++)
        if (!(fabs(a[k] - b[k]) <= SAME * fmin(fabs(a[k]), fabs(b[k])) + 1e-300))
            return k;
    return -1;
}

static _Noreturn void accuse(poise_guest *g, const poise_ask *ask, const char *why, int at,
                             const double *a, const double *b)
{
    POISE_SCRATCH(scratch);
    poise_guest_fail(g, "answered the same question in two ways (%s = %s, then %s), %s: %s%s",
                     g->states.names[at % g->states.count], poise_rounded(a[at], 10).text,
                     poise_rounded(b[at], 10).text, poise_ask_words(scratch, g, ask), why,
                     poise_guest_last_words(scratch, g));
}

/// The last frame of a stretch must be what that frame gives by itself.
static void audit_last_frame(poise_guest *g, const poise_ask *ask, const double *frames)
{
    POISE_SCRATCH(scratch);
    const int n = g->states.count;
    const double *last = frames + (size_t)(ask->frames - 1) * n,
                 t = ask->t + (ask->frames - 1) * ask->dt;
    poise_ask alone = {last - n, ask->params, t, ask->dt, 1, ask->seed};
    double *again = poise_vector(scratch, n), sum = 0;
    for (int i = 0; i < n; i++)
        sum += alone.state[i];
    int at = -1;
    for (int k = 0; k < 3 && isfinite(sum) && (!k || at >= 0); k++) {
        alone.t = t + (k == 2 ? -1 : k) * JITTER * ask->dt;
        poise_guest_ask(g, &alone, again);
        at = difference(last, again, n);
    }
    if (at >= 0)
        accuse(g, &alone, "it carries hidden state from frame to frame; declare that as a state",
               at, last, again);
}

void poise_audit_guest(poise_guest *g, const poise_ask *ask, const double *frames)
{
    POISE_SCRATCH(scratch);
    pthread_mutex_lock(&g->lock);
    g->frames_asked += ask->frames + A_QUESTION;
    const bool due = g->frames_audited < ALWAYS_AUDITED + g->frames_asked / ONE_IN;
    g->frames_audited += due ? ask->frames + A_QUESTION : 0;
    pthread_mutex_unlock(&g->lock);
    if (!due)
        return;
    const int count = ask->frames * g->states.count;
    double *again = poise_vector(scratch, count);
    poise_ask reseeded = *ask;
    reseeded.seed ^= !g->rolls;
    poise_guest_ask(g, &reseeded, again);
    const int at = difference(frames, again, count);
    if (at >= 0) {
        double *third = poise_vector(scratch, count);
        poise_guest_ask(g, ask, third);
        accuse(g, ask,
               !g->rolls && difference(frames, third, count) < 0
                   ? "it rolls dice, so write 'with chance' after its name"
                   : "it has hidden state, or dice that are not seeded from 'seed'",
               at, frames, again);
    }
    if (!g->rolls && ask->frames > 1)
        audit_last_frame(g, ask, frames);
}
