/// Telling the caller that work goes on, and letting it cancel. Only the thread that called the
/// library has a listener, so these may be called from anywhere.
#ifndef POISE_BASE_PROGRESS_H
#define POISE_BASE_PROGRESS_H

#include "base/job.h"

typedef struct poise_listener {
    bool (*progress)(void *context, double share_done);
    void *context;
    double share, last_call;
} poise_listener;

extern _Thread_local poise_listener poise_current_listener;

/// Makes that the thread's listener, and calls it once. `progress` may be NULL.
void poise_listen(bool (*progress)(void *context, double share_done), void *context);
/// Each fails if the listener asks to cancel. The share that it is told never falls.
void poise_progress(double share_done);
/// Calls the listener if it has not been for a while. It costs a look at the clock.
void poise_keep_alive(void);
_Noreturn void poise_cancelled(void);

#endif
