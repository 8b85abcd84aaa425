#include "base/progress.h"

#include <time.h>

/// In seconds: soon enough that cancelling feels instant.
static const double HEARTBEAT = 0.05;

_Thread_local poise_listener poise_current_listener;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void poise_cancelled(void)
{
    poise_fail(POISE_CANCELLED, POISE_NOWHERE, "cancelled");
}

void poise_progress(double share_done)
{
    poise_listener *listener = &poise_current_listener;
    if (!listener->progress)
        return;
    listener->share = share_done > listener->share ? share_done : listener->share;
    listener->last_call = now();
    bool wanted;
    POISE_CALL_HOST(wanted = listener->progress(listener->context, listener->share));
    if (!wanted)
        poise_cancelled();
}

void poise_listen(bool (*progress)(void *, double), void *context)
{
    poise_current_listener = (poise_listener){progress, context};
    poise_progress(0);
}

void poise_keep_alive(void)
{
    if (poise_current_listener.progress && now() > poise_current_listener.last_call + HEARTBEAT)
        poise_progress(0);
}
