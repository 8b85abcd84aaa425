#include "guest/guest.h"

#include "base/disk.h"
#include "guest/wire.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/// It has hung after this many seconds, and this many more for each frame.
static const double PATIENCE = 10, A_FRAME = 2e-3;
/// No answer needs more bytes than this for each number, and that many besides.
static const double A_NUMBER = 1e3, SPARE_BYTES = 1e6;

typedef struct poise_guest_process {
    poise_pool pool;
    poise_child *child;
    int waiting; ///< Questions that it has not answered.
    struct poise_guest_process *next;
} process;

static void end_process(process *p)
{
    poise_pool_empty(&p->pool);
    free(p);
}

static void release(void *object)
{
    poise_guest *g = object;
    for (process *p; (p = g->idle); end_process(p))
        g->idle = p->next;
    pthread_mutex_destroy(&g->lock);
}

/// At spaces, but not inside single quotes. No shell sees them.
static char **words_of(poise_pool *pool, const poise_guest *g, int *count)
{
    char **words = NULL;
    for (const char *at = g->command; *(at += strspn(at, " \t"));) {
        poise_text *word = poise_text_new(pool);
        bool quoted = false;
        for (; *at && (quoted || !strchr(" \t", *at)); at++) {
            quoted ^= *at == '\'';
            poise_put_bytes(word, at, *at != '\'');
        }
        if (quoted)
            poise_fail(POISE_BAD_INPUT, g->where, "the command has a ' that is not closed");
        POISE_PUSH(pool, words, *count, word->data);
    }
    if (!words)
        poise_fail(POISE_BAD_INPUT, g->where, "the command is empty");
    return words;
}

static poise_guest_names copied(poise_pool *pool, poise_guest_names given)
{
    const char **names = POISE_NEW(pool, const char *, given.count);
    for (int k = 0; k < given.count; k++)
        names[k] = poise_format(pool, "%s", given.names[k]);
    return (poise_guest_names){names, given.count};
}

poise_guest *poise_guest_new(poise_pool *pool, const poise_guest *about)
{
    poise_guest *g = POISE_NEW(pool, poise_guest, 1);
    int count = 0;
    *g = (poise_guest){poise_format(pool, "%s", about->command),
                       poise_format(pool, "%s", about->folder),
                       about->where,
                       false,
                       about->rolls,
                       copied(pool, about->states),
                       copied(pool, about->params)};
    g->words = words_of(pool, g, &count);
    const char *first = *g->words;
    g->is_library =
        count == 1 && (poise_ends_with(first, ".so") || strstr(first, ".so.") ||
                       poise_ends_with(first, ".dll") || poise_ends_with(first, ".dylib"));
    if (g->is_library) {
        if (!(*g->words = (char *)poise_find_program(pool, "poise-host", NULL)))
            poise_fail(
                POISE_PROGRAM_FAILED, g->where,
                "a library needs the program poise-host, which is not installed beside Poise");
        POISE_PUSH(pool, g->words, count,
                   poise_format(pool, "%s%s", poise_os_is_absolute(first) ? "" : "./", first));
        for (int k = 0; k <= g->states.count + g->params.count; k++)
            POISE_PUSH(pool, g->words, count,
                       (char *)(k < g->states.count    ? g->states.names[k]
                                : k == g->states.count ? "--"
                                                       : g->params.names[k - g->states.count - 1]));
    }
    POISE_PUSH(pool, g->words, count, NULL);
    pthread_mutex_init(&g->lock, NULL);
    return poise_own(pool, g, release);
}

void poise_guest_fail(poise_guest *g, const char *format, ...)
{
    poise_error error = {POISE_PROGRAM_FAILED, g->where};
    va_list args;
    const int length = snprintf(error.message, sizeof error.message, "the %s ",
                                g->is_library ? "library" : "program");
    va_start(args, format);
    vsnprintf(error.message + length, sizeof error.message - length, format, args);
    va_end(args);
    pthread_mutex_lock(&g->lock);
    error = g->failure = g->failure.status ? g->failure : error;
    pthread_mutex_unlock(&g->lock);
    poise_fail_with(&error);
}

void poise_guest_hang_up(poise_guest_call *call)
{
    if (call->process)
        end_process(call->process);
    call->process = NULL;
}

static void release_call(void *call)
{
    poise_guest_hang_up(call);
}

poise_guest_call *poise_guest_call_new(poise_pool *pool, poise_guest *guest)
{
    return poise_own(pool, POISE_CLONE(pool, &(poise_guest_call){guest}, 1), release_call);
}

static void take_process(poise_guest_call *call)
{
    poise_guest *g = call->guest;
    pthread_mutex_lock(&g->lock);
    const bool failed = g->failure.status;
    if ((call->process = g->idle))
        g->idle = g->idle->next;
    pthread_mutex_unlock(&g->lock);
    if (failed)
        poise_fail_with(&g->failure);
    if (call->process)
        return;
    if (!(call->process = calloc(1, sizeof *call->process)))
        poise_fail(POISE_NO_MEMORY, POISE_NOWHERE, "out of memory");
    if (!(call->process->child = poise_child_start(&call->process->pool, g->words, g->folder)))
        poise_guest_fail(g, "'%s' cannot be started: %s", *g->words, strerror(errno));
}

void poise_guest_send(poise_guest_call *call, const poise_ask *asks, int count)
{
    POISE_SCRATCH(scratch);
    const poise_guest *g = call->guest;
    poise_text *out = poise_text_new(scratch);
    if (!count)
        return;
    if (!call->process)
        take_process(call);
    for (const poise_ask *ask = asks; ask < asks + count; ask++) {
        if (!g->is_library) {
            poise_write_ask(out, g, ask);
            continue;
        }
        poise_put_bytes(out,
                        (const char *)&(poise_host_order){ask->t, ask->dt, ask->seed, ask->frames},
                        sizeof(poise_host_order));
        poise_put_bytes(out, (const char *)ask->state, g->states.count * sizeof *ask->state);
        poise_put_bytes(out, (const char *)ask->params, g->params.count * sizeof *ask->params);
    }
    poise_child_send(call->process->child, out->data, out->length);
    call->process->waiting += count;
}

/// The length of the first answer in the inbox, or 0 if it is not all there.
static size_t answer_length(const poise_guest *g, poise_child *child, const poise_ask *ask,
                            size_t *looked)
{
    const size_t numbers = (size_t)ask->frames * g->states.count;
    if (g->is_library)
        return child->length < numbers * sizeof(double) ? 0 : numbers * sizeof(double);
    if (!*looked)
        poise_child_take(child, strspn(child->inbox, " \t\r\n\xef\xbb\xbf"));
    const char *end = memchr(child->inbox + *looked, '\n', child->length - *looked);
    *looked = child->length;
    return end ? (size_t)(end + 1 - child->inbox)
           : child->length && (*child->inbox != '[' ||
                               (double)child->length > SPARE_BYTES + A_NUMBER * (double)numbers)
               ? child->length
               : 0;
}

bool poise_guest_receive(poise_guest_call *call, const poise_ask *ask, double *frames, bool may_end)
{
    POISE_SCRATCH(scratch);
    poise_guest *g = call->guest;
    process *p = call->process;
    size_t length, looked = 0;
    const char *fault = NULL;
    while (!fault && !(length = answer_length(g, p->child, ask, &looked)))
        if (!poise_child_listen(p->child, PATIENCE + A_FRAME * ask->frames))
            fault = poise_format(
                scratch, "%s%s", poise_child_fate(scratch, p->child),
                p->child->silence > 0 && !g->is_library ? " (is each line flushed?)" : "");
    if (fault && may_end && !(p->child->silence > 0)) {
        poise_guest_hang_up(call);
        return false;
    }
    if (!fault && g->is_library)
        memcpy(frames, p->child->inbox, length);
    else if (!fault)
        fault = poise_read_answer(scratch, g, ask, p->child->inbox, length, frames);
    if (fault)
        poise_guest_fail(g, "%s, %s%s", fault, poise_ask_words(scratch, g, ask),
                         poise_child_last_words(scratch, p->child));
    poise_child_take(p->child, length);
    if (--p->waiting)
        return true;
    pthread_mutex_lock(&g->lock);
    p->next = g->idle;
    g->idle = p;
    pthread_mutex_unlock(&g->lock);
    call->process = NULL;
    return true;
}

void poise_guest_ask(poise_guest *g, const poise_ask *ask, double *frames)
{
    POISE_SCRATCH(scratch);
    poise_guest_call *call = poise_guest_call_new(scratch, g);
    poise_guest_send(call, ask, 1);
    poise_guest_receive(call, ask, frames, false);
}

const char *poise_guest_last_words(poise_pool *pool, poise_guest *g)
{
    POISE_SCRATCH(scratch);
    poise_guest_call *call = poise_guest_call_new(scratch, g);
    take_process(call);
    return poise_child_last_words(pool, call->process->child);
}
