/// Another program to talk to. It ends with its pool.
#ifndef POISE_BASE_CHILD_H
#define POISE_BASE_CHILD_H

#include "base/text.h"

typedef struct poise_child {
    poise_os_child *os; ///< NULL once it has ended.
    FILE *errors;
    poise_text *outbox;
    size_t sent;
    poise_pool *pool;
    char *inbox; ///< What has been read and not yet taken, with a zero after it.
    size_t length, room;
    double silence; ///< For how long it had said nothing, if it was given up on.
} poise_child;

/// NULL, with `errno` set, if it cannot be started.
poise_child *poise_child_start(poise_pool *pool, char *const *args, const char *folder);
/// What it cannot take at once goes while an answer is awaited.
void poise_child_send(poise_child *child, const void *bytes, size_t length);
/// Waits for more in the inbox. False if it has ended, or is silent for that many seconds; the
/// variable POISE_PATIENCE replaces those.
bool poise_child_listen(poise_child *child, double patience);
void poise_child_take(poise_child *child, size_t length);
/// Ends it, after `poise_child_listen` has failed, and says what it did: "crashed (signal 11)".
const char *poise_child_fate(poise_pool *pool, poise_child *child);
/// "; its standard error ends: ...", or nothing.
const char *poise_child_last_words(poise_pool *pool, poise_child *child);

#endif
