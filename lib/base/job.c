#include "base/job.h"

#include "config.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, ALIGNED_FROM = 512, LAZY_FROM = 4096 };

/// The innermost scratch pool takes small things from this much room on the job's stack. A
/// sanitizer would not see those end.
#ifdef __SANITIZE_ADDRESS__
enum { ROOM = 1 };
#else
enum { ROOM = 4096 };
#endif

/// Sits just before the memory that it describes.
struct poise_block {
    struct poise_block *previous;
    void *allocation;
    void (*release)(void *);
    size_t capacity;
};

typedef struct job {
    jmp_buf start;
    poise_pool *scratch;
    poise_error *error;
    poise_os_locale *hosts; ///< What the thread had before its outermost job.
    char *room, *end_of_room;
} job;

typedef struct result_header {
    poise_pool pool;
    max_align_t result[];
} result_header;

static _Thread_local job *current;

const char *poise_version(void)
{
    return POISE_VERSION;
}

static _Noreturn void out_of_memory(void)
{
    poise_fail(POISE_NO_MEMORY, POISE_NOWHERE, "out of memory");
}

void *poise_take(poise_pool *pool, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        out_of_memory();
    const size_t span =
        (sizeof(struct poise_block) + bytes + sizeof(max_align_t) - 1) & -sizeof(max_align_t);
    if (bytes < ALIGNED_FROM && current && pool == current->scratch &&
        span <= (size_t)(current->end_of_room - current->room)) {
        struct poise_block *block = (struct poise_block *)current->room;
        current->room += span;
        block->capacity = bytes;
        return memset(block + 1, 0, bytes);
    }
    size_t padding = bytes >= ALIGNED_FROM ? CACHE_LINE : 0;
    // calloc bypasses the allocator's fast cache, and pays only where it can hand out untouched
    // pages.
    const size_t whole = sizeof(struct poise_block) + padding + bytes;
    char *allocation = bytes < LAZY_FROM ? malloc(whole) : calloc(1, whole);
    if (!allocation)
        out_of_memory();
    char *memory = allocation + sizeof(struct poise_block);
    if (padding)
        memory += -(uintptr_t)memory % CACHE_LINE;
    struct poise_block *block = (struct poise_block *)memory - 1;
    *block = (struct poise_block){pool->last, allocation, NULL, bytes};
    pool->last = block;
    return bytes < LAZY_FROM ? memset(memory, 0, bytes) : memory;
}

void *poise_clone(poise_pool *pool, const void *from, size_t count, size_t size)
{
    void *copy = poise_take(pool, count, size);
    return count ? memcpy(copy, from, count * size) : copy;
}

void *poise_arena_take(poise_arena *arena, size_t size)
{
    enum { CHUNK = 1 << 14, ALIGNMENT = 8 };
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > arena->left || !arena->room)
        arena->room = POISE_NEW(arena->pool, char, arena->left = size + CHUNK);
    arena->left -= size;
    return (arena->room += size) - size;
}

double *poise_vector(poise_pool *pool, size_t count)
{
    return POISE_NEW(pool, double, count);
}

double *poise_filled(poise_pool *pool, size_t count, double value)
{
    double *vector = poise_vector(pool, count);
    for (size_t i = 0; i < count; i++)
        vector[i] = value;
    return vector;
}

void poise_copy(double *to, const double *from, size_t count)
{
    if (count)
        memmove(to, from, count * sizeof *to);
}

static int rising(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

void poise_sort_ints(int *items, size_t count)
{
    if (count)
        qsort(items, count, sizeof *items, rising);
}

void *poise_own(poise_pool *pool, void *object, void (*release)(void *))
{
    struct poise_block *block = object ? malloc(sizeof *block) : NULL;
    if (!block) {
        if (object)
            release(object);
        out_of_memory();
    }
    *block = (struct poise_block){pool->last, object, release, 0};
    pool->last = block;
    return object;
}

void poise_pool_empty(poise_pool *pool)
{
    while (pool->last) {
        struct poise_block *block = pool->last;
        pool->last = block->previous;
        if (block->release) {
            block->release(block->allocation);
            free(block);
        } else {
            free(block->allocation);
        }
    }
}

void *poise_reserve(poise_pool *pool, void *items, size_t count, size_t extra, size_t size)
{
    if (items && (count + extra) * size <= ((struct poise_block *)items - 1)->capacity)
        return items;
    void *larger = poise_take(pool, 2 * count + extra + 4, size);
    return items ? memcpy(larger, items, count * size) : larger;
}

void poise_scratch_open(poise_pool *pool)
{
    *pool = (poise_pool){.outer = current->scratch, current->room};
    current->scratch = pool;
}

void poise_scratch_close(poise_pool (*pool)[1])
{
    current->scratch = (*pool)->outer;
    current->room = (*pool)->mark;
    poise_pool_empty(*pool);
}

void poise_fail_with(const poise_error *error)
{
    *current->error = *error;
    // The pools live in the frames that the jump is about to discard.
    for (poise_pool *pool = current->scratch; pool; pool = pool->outer)
        poise_pool_empty(pool);
    longjmp(current->start, 1);
}

void poise_fail(poise_status status, poise_span where, const char *format, ...)
{
    poise_error error = {.status = status, .where = where};
    va_list args;
    va_start(args, format);
    vsnprintf(error.message, sizeof error.message, format, args);
    va_end(args);
    poise_fail_with(&error);
}

static void run(job *self, void (*work)(void *), void *context)
{
    if (!setjmp(self->start))
        work(context);
}

poise_status poise_job(void (*work)(void *), void *context, poise_error *error)
{
    poise_error ignored;
    _Alignas(max_align_t) char room[ROOM];
    job self = {.error = error ? error : &ignored, .room = room, room + ROOM}, *outer = current;
    self.error->status = POISE_OK;
    self.error->where = POISE_NOWHERE;
    self.error->message[0] = self.error->excerpt[0] = self.error->excerpt[1] = '\0';

    // Numbers are read and written with a point, whatever locale the host has chosen.
    poise_os_locale hosts;
    self.hosts = outer ? outer->hosts : &hosts;
    if (!outer)
        poise_os_use_c_locale(&hosts);
    current = &self;
    run(&self, work, context);
    current = outer;
    if (!outer)
        poise_os_restore_locale(&hosts);
    return self.error->status;
}

bool poise_attempt(void (*work)(void *), void *context, poise_error *error)
{
    poise_status status = poise_job(work, context, error);
    if (status != POISE_OK && status != POISE_NOT_FINITE && status != POISE_UNFINISHED)
        poise_fail_with(error);
    return status == POISE_OK;
}

bool poise_in_job(void)
{
    return current != NULL;
}

void *poise_leave_job(void)
{
    job *left = current;
    poise_os_restore_locale(left->hosts);
    current = NULL;
    return left;
}

void poise_resume_job(void *left)
{
    current = left;
    poise_os_use_c_locale(current->hosts);
}

typedef struct production {
    result_header *header;
    size_t size;
    void (*fill)(poise_pool *, void *, void *);
    void *context;
} production;

static void produce(void *context)
{
    production *p = context;
    p->header = calloc(1, sizeof *p->header + p->size);
    if (!p->header)
        out_of_memory();
    p->fill(&p->header->pool, p->header->result, p->context);
}

void *poise_produce(size_t size, void (*fill)(poise_pool *, void *, void *), void *context,
                    poise_error *error)
{
    production p = {NULL, size, fill, context};
    if (poise_job(produce, &p, error) == POISE_OK)
        return p.header->result;
    if (p.header)
        poise_result_free(p.header->result);
    return NULL;
}

void poise_result_free(void *result)
{
    if (!result)
        return;
    result_header *header = (result_header *)((char *)result - offsetof(result_header, result));
    poise_pool_empty(&header->pool);
    free(header);
}
