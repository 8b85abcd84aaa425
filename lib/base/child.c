#include "base/child.h"

#include "base/progress.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_ROOM = 1 << 16, LAST_WORDS = 240 };

/// In seconds: between looks at whether the caller has cancelled, and for a program to end by
/// itself.
static const double A_WAIT = 0.1, TO_END = 0.5;

static void release(void *object)
{
    poise_child *child = object;
    if (child->os)
        poise_os_end(child->os, 0);
    if (child->errors)
        fclose(child->errors);
}

poise_child *poise_child_start(poise_pool *pool, char *const *args, const char *folder)
{
    poise_child *child = poise_own(
        pool, POISE_CLONE(pool, (&(poise_child){.outbox = poise_text_new(pool), .pool = pool}), 1),
        release);
    child->inbox = POISE_NEW(pool, char, (child->room = 2 * (size_t)LEAST_ROOM));
    child->errors = poise_os_unnamed_file();
    child->os = child->errors ? poise_os_start(args, folder, child->errors) : NULL;
    return child->os ? child : NULL;
}

void poise_child_send(poise_child *child, const void *bytes, size_t length)
{
    if (child->sent == child->outbox->length) {
        poise_text_clear(child->outbox);
        child->sent = 0;
    }
    if (length)
        poise_put_bytes(child->outbox, bytes, length);
    const char *next = child->outbox->data + child->sent;
    if (child->os)
        poise_os_offer(child->os, &next, child->outbox->data + child->outbox->length);
    child->sent = (size_t)(next - child->outbox->data);
}

bool poise_child_listen(poise_child *child, double patience)
{
    const char *chosen = getenv("POISE_PATIENCE");
    patience = chosen && strtod(chosen, NULL) > 0 ? strtod(chosen, NULL) : patience;
    if (child->room - child->length < LEAST_ROOM)
        child->inbox =
            memcpy(POISE_NEW(child->pool, char, (child->room *= 2)), child->inbox, child->length);
    for (int waits = 0; child->os && waits * A_WAIT < patience; waits++) {
        const char *next = child->outbox->data + child->sent;
        const int64_t count = poise_os_exchange(
            child->os, &next, child->outbox->data + child->outbox->length,
            child->inbox + child->length, child->room - child->length - 1, A_WAIT);
        child->sent = (size_t)(next - child->outbox->data);
        if (count != POISE_OS_SILENT) {
            child->inbox[child->length += (size_t)count] = '\0';
            return count;
        }
        poise_keep_alive();
    }
    child->silence = patience;
    return false;
}

void poise_child_take(poise_child *child, size_t length)
{
    memmove(child->inbox, child->inbox + length, (child->length -= length) + 1);
}

const char *poise_child_fate(poise_pool *pool, poise_child *child)
{
    const int status = child->os ? poise_os_end(child->os, child->silence > 0 ? 0 : TO_END) : 0;
    child->os = NULL;
    return child->silence > 0
               ? poise_format(pool, "hung: it said nothing for %s s", POISE_NUM(child->silence))
           : status < 0 ? poise_format(pool, "crashed (signal %d)", -status)
                        : poise_format(pool, "ended with status %d", status);
}

const char *poise_child_last_words(poise_pool *pool, poise_child *child)
{
    char tail[LAST_WORDS + 1];
    if (fseek(child->errors, -LAST_WORDS, SEEK_END))
        rewind(child->errors);
    size_t count = fread(tail, 1, LAST_WORDS, child->errors), first = 0, kept = 0;
    while (first < count && (tail[first] & 0xc0) == 0x80)
        first++;
    for (size_t k = first; k < count; k++)
        if ((unsigned char)tail[k] > ' ' || (kept && tail[kept - 1] != ' '))
            tail[kept++] = (char)((unsigned char)tail[k] > ' ' ? tail[k] : ' ');
    return kept ? poise_format(pool, "; its standard error ends: %s",
                               poise_trimmed(pool, tail, kept))
                : "";
}
