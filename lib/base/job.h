/// Memory and failure inside the library.
///
/// Each public call runs as a job. Its memory comes from pools, and a failure unwinds straight to
/// the job's start and frees them, so numerical code carries no clean-up paths. A function that
/// returns memory takes the pool to put it in as its first argument.
#ifndef POISE_BASE_JOB_H
#define POISE_BASE_JOB_H

#include "platform.h"
#include "poise/error.h"

typedef struct poise_pool {
    struct poise_block *last;
    struct poise_pool *outer; ///< The scratch pool opened before this one.
    char *mark;               ///< How much of the job's own room was taken then.
} poise_pool;

/// Declares a pool that is emptied when its scope ends, or when the job fails.
#define POISE_SCRATCH(name)                                                                        \
    poise_pool name[1] __attribute__((cleanup(poise_scratch_close)));                              \
    poise_scratch_open(name)
void poise_scratch_open(poise_pool *pool);
void poise_scratch_close(poise_pool (*pool)[1]);

/// Zeroed memory, aligned for any vector. Never NULL.
__attribute__((returns_nonnull)) void *poise_take(poise_pool *pool, size_t count, size_t size);
#define POISE_NEW(pool, type, count) ((type *)poise_take(pool, count, sizeof(type)))
__attribute__((returns_nonnull)) void *poise_clone(poise_pool *pool, const void *from, size_t count,
                                                   size_t size);
#define POISE_CLONE(pool, from, count) poise_clone(pool, from, count, sizeof *(from))
double *poise_vector(poise_pool *pool, size_t count);
double *poise_filled(poise_pool *pool, size_t count, double value);
void poise_copy(double *to, const double *from, size_t count);
void poise_sort_ints(int *items, size_t count);

/// For very many small things, which then need no header each.
typedef struct poise_arena {
    poise_pool *pool;
    char *room;
    size_t left;
} poise_arena;

/// Zeroed, and aligned for a pointer or a double.
__attribute__((returns_nonnull)) void *poise_arena_take(poise_arena *arena, size_t size);

/// Calls `release(object)` when the pool is emptied. A NULL `object` is a failed allocation.
void *poise_own(poise_pool *pool, void *object, void (*release)(void *));
void poise_pool_empty(poise_pool *pool);

/// Room for `extra` more items in an array that is NULL or came from a pool.
__attribute__((returns_nonnull)) void *poise_reserve(poise_pool *pool, void *items, size_t count,
                                                     size_t extra, size_t size);
#define POISE_PUSH(pool, array, count, ...)                                                        \
    do {                                                                                           \
        __typeof__(*(array)) pushed = __VA_ARGS__;                                                 \
        (array) = poise_reserve(pool, array, count, 1, sizeof pushed);                             \
        (array)[(count)++] = pushed;                                                               \
    } while (0)

#define POISE_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define POISE_NOWHERE ((poise_span){0})

/// Ends the innermost job with this error.
__attribute__((format(printf, 3, 4))) _Noreturn void
poise_fail(poise_status status, poise_span where, const char *format, ...);
_Noreturn void poise_fail_with(const poise_error *error);
#define POISE_REFUSE(...) poise_fail(POISE_BAD_INPUT, POISE_NOWHERE, __VA_ARGS__)

/// Runs `work` as a job, in the C locale. Jobs nest.
poise_status poise_job(void (*work)(void *context), void *context, poise_error *error);
/// As `poise_job`, for work that may fail numerically. Any other failure passes through.
bool poise_attempt(void (*work)(void *context), void *context, poise_error *error);
bool poise_in_job(void);
void *poise_leave_job(void);
void poise_resume_job(void *left);
/// Calls a user's callback outside the job, so that it has its own locale and GSL handler.
#define POISE_CALL_HOST(...)                                                                       \
    do {                                                                                           \
        void *left = poise_leave_job();                                                            \
        __VA_ARGS__;                                                                               \
        poise_resume_job(left);                                                                    \
    } while (0)

/// Runs `fill` as a job on a zeroed result, which `poise_result_free` frees. NULL on failure.
void *poise_produce(size_t size, void (*fill)(poise_pool *pool, void *result, void *context),
                    void *context, poise_error *error);

/// Hands the numbers below `count` to workers, each a job on its own thread.
typedef struct poise_queue poise_queue;
void poise_parallel(int threads, int64_t count, void (*worker)(void *context, poise_queue *queue),
                    void *context);
bool poise_queue_next(poise_queue *queue, int64_t *item);
int poise_thread_count(int asked);

#endif
