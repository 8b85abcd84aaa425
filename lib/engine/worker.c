#include "engine/worker.h"

#include "base/disk.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/// A worker has hung after this many seconds, and this many more for each step of each body.
static const double PATIENCE = 20, A_BODY = 2e-4;

const char *poise_find_worker(poise_pool *pool, const char *engine)
{
    return engine[strspn(engine, "abcdefghijklmnopqrstuvwxyz0123456789_-")]
               ? NULL
               : poise_find_program(pool, poise_format(pool, "poise-engine-%s", engine),
                                    getenv("POISE_ENGINES"));
}

static bool fail(poise_worker *w, const char *what)
{
    what = what ? what : poise_child_fate(w->pool, w->child);
    w->trouble = poise_format(w->pool, "%s%s", what, poise_child_last_words(w->pool, w->child));
    w->hung = w->child->silence > 0;
    w->child = NULL;
    return false;
}

static bool await(poise_worker *w, size_t length, double patience)
{
    while (w->child->length < length)
        if (!poise_child_listen(w->child, patience))
            return fail(w, NULL);
    w->held = length;
    return true;
}

bool poise_greet_worker(poise_worker *w)
{
    if (!(w->child = poise_child_start(w->pool, (char *[]){(char *)w->path, NULL}, NULL))) {
        w->trouble = poise_format(w->pool, "cannot be started: %s", strerror(errno));
        return false;
    }
    if (!await(w, sizeof w->greeting, PATIENCE))
        return false;
    memcpy(&w->greeting, w->child->inbox, sizeof w->greeting);
    w->greeting.version[sizeof w->greeting.version - 1] = '\0';
    return w->greeting.layout == POISE_WIRE_LAYOUT ||
           fail(w, "was built for another version of Poise");
}

const poise_placement *poise_ask_worker(poise_worker *w, const poise_order *order,
                                        poise_reply *reply)
{
    const poise_scene *s = &order->scene;
    const void *arrays[POISE_SCENE_ARRAYS] = {s->bodies, s->shapes, s->points, s->apart, s->file};
    const double patience = PATIENCE + A_BODY * order->frames * order->steps * s->substeps *
                                           s->body_count * (1 + s->iterations / 10.0);
    w->hung = false;
    if (!w->child && !poise_greet_worker(w))
        return NULL;
    poise_child_take(w->child, w->held);
    poise_child_send(w->child, order, sizeof *order);
    for (int k = 0; k < POISE_SCENE_ARRAYS; k++)
        poise_child_send(w->child, arrays[k], poise_array_bytes(s, k));
    if (!await(w, sizeof *reply, patience))
        return NULL;
    memcpy(reply, w->child->inbox, sizeof *reply);
    if (reply->frames < 1 || reply->frames > order->frames + 1)
        return fail(w, "would not take the rig"), NULL;
    return await(w, sizeof *reply + sizeof(poise_placement) * reply->frames * s->body_count,
                 patience)
               ? (const poise_placement *)(w->child->inbox + sizeof *reply)
               : NULL;
}
