#include "base/big.h"

#include <omp.h>
#include <stdatomic.h>

struct poise_queue {
    _Atomic int64_t next;
    int64_t count;
    void (*worker)(void *, poise_queue *);
    void *context;
};

bool poise_queue_next(poise_queue *queue, int64_t *item)
{
    *item = atomic_fetch_add(&queue->next, 1);
    return *item < queue->count;
}

int poise_thread_count(int asked)
{
    return asked > 0 ? asked : omp_get_max_threads();
}

static void work(void *context)
{
    poise_queue *queue = context;
    queue->worker(queue->context, queue);
}

void poise_parallel(int threads, int64_t count, void (*worker)(void *, poise_queue *),
                    void *context)
{
    poise_queue queue = {.count = count, .worker = worker, .context = context};
    threads = poise_thread_count(threads);
    if (threads > count)
        threads = (int)count;
    if (threads <= 1) {
        work(&queue);
        return;
    }
    poise_error first = {0};
    const bool reads_codes = poise_reads_codes;
#pragma omp parallel num_threads(threads)
    {
        poise_error error;
        poise_reads_codes = reads_codes;
        if (poise_job(work, &queue, &error) != POISE_OK) {
            atomic_store(&queue.next, count);
#pragma omp critical(poise_first_error)
            if (first.status == POISE_OK)
                first = error;
        }
    }
    if (first.status != POISE_OK)
        poise_fail_with(&first);
}
