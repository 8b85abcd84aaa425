/// A real engine, in a process of its own.
#ifndef POISE_ENGINE_WORKER_H
#define POISE_ENGINE_WORKER_H

#include "base/child.h"
#include "engine/wire.h"

typedef struct poise_worker {
    poise_pool *pool;
    const char *path;
    poise_child *child;
    poise_greeting greeting;
    size_t held;         ///< The bytes of the last reply.
    const char *trouble; ///< Why the last call failed.
    bool hung;           ///< It was given up on, which takes long.
} poise_worker;

/// NULL if it is not installed.
const char *poise_find_worker(poise_pool *pool, const char *engine);
/// False if it does not start.
bool poise_greet_worker(poise_worker *worker);
/// The placements of each frame, which last until the next call. NULL if it crashes, hangs or will
/// not take the scene.
const poise_placement *poise_ask_worker(poise_worker *worker, const poise_order *order,
                                        poise_reply *reply);

#endif
