/// The game's own code as a loop: a program that answers lines of JSON, or a library in
/// `poise-host`. Any number of threads may ask at once, and each is answered by a process of its
/// own.
#ifndef POISE_GUEST_GUEST_H
#define POISE_GUEST_GUEST_H

#include "base/child.h"

#include <pthread.h>

typedef struct poise_guest_names {
    const char **names; ///< As "gold" and "stock[2]".
    int count;
} poise_guest_names;

typedef struct poise_guest {
    const char *command, *folder;
    poise_span where;
    bool is_library, rolls;
    poise_guest_names states, params;
    char **words;

    pthread_mutex_t lock; ///< Over all that follows.
    struct poise_guest_process *idle;
    poise_error failure; ///< Once it has misbehaved, nothing more is asked.
    int64_t frames_asked, frames_audited;
    struct poise_clock_use {
        bool known, uses_step;
        uint64_t of; ///< A hash of the params and the step, if it reads the time.
        double period, timeless_from;
    } clock;
} poise_guest;

typedef struct poise_ask {
    const double *state, *params;
    double t, dt;
    int frames;
    uint64_t seed;
} poise_ask;

// guest.c
/// It starts nothing until it is asked. Its processes end with the pool.
poise_guest *poise_guest_new(poise_pool *pool, const poise_guest *about);
__attribute__((format(printf, 2, 3))) _Noreturn void poise_guest_fail(poise_guest *guest,
                                                                      const char *format, ...);

/// Questions that are on their way.
typedef struct poise_guest_call {
    poise_guest *guest;
    struct poise_guest_process *process; ///< NULL if there are none.
} poise_guest_call;

/// It hangs up when the pool is emptied.
poise_guest_call *poise_guest_call_new(poise_pool *pool, poise_guest *guest);
void poise_guest_send(poise_guest_call *call, const poise_ask *asks, int count);
/// The states after each frame of the oldest question. If the program ends in place of answering,
/// that is a failure; or, with `may_end`, false.
bool poise_guest_receive(poise_guest_call *call, const poise_ask *ask, double *frames,
                         bool may_end);
void poise_guest_hang_up(poise_guest_call *call);
void poise_guest_ask(poise_guest *guest, const poise_ask *ask, double *frames);

/// As `poise_child_last_words`.
const char *poise_guest_last_words(poise_pool *pool, poise_guest *guest);

// audit.c
/// Now and then asks again, and fails if the answer is not `frames` once more.
void poise_audit_guest(poise_guest *guest, const poise_ask *ask, const double *frames);

// protocol.c
void poise_write_ask(poise_text *out, const poise_guest *guest, const poise_ask *ask);
/// Returns what is wrong with the line, or NULL.
const char *poise_read_answer(poise_pool *pool, const poise_guest *guest, const poise_ask *ask,
                              const char *line, size_t length, double *frames);
/// "at t = 3, from gold = 5"
const char *poise_ask_words(poise_pool *pool, const poise_guest *guest, const poise_ask *ask);

#endif
