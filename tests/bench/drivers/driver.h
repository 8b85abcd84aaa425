/// What the drivers of the library's internals share. Each takes a model's text as its first
/// argument, and numbers after it.
#ifndef POISE_BENCH_DRIVER_H
#define POISE_BENCH_DRIVER_H

#include "base/job.h"
#include "model/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void release_model(void *model)
{
    poise_model_free(model);
}

static inline const poise_model *parse_model(poise_pool *pool, const char *text,
                                             const poise_load_options *options)
{
    poise_error error;
    poise_model *model = poise_model_parse(text, strlen(text), options, &error);
    if (!model)
        poise_fail_with(&error);
    return poise_own(pool, model, release_model);
}

/// Runs `work` as a job on the arguments after the program's name. Returns the exit status.
static inline int drive(void (*work)(void *arguments), int argc, char **argv, int expected)
{
    poise_error error = {.message = "wrong number of arguments"};
    if (argc == expected + 1 && poise_job(work, argv + 1, &error) == POISE_OK)
        return 0;
    fprintf(stderr, "%s: %s\n", argv[0], error.message);
    return 1;
}

#endif
