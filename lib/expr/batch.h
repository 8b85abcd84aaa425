/// A tape evaluated on many points at once, at the CPU's vector width.
#ifndef POISE_EXPR_BATCH_H
#define POISE_EXPR_BATCH_H

#include "expr/tape.h"

enum { POISE_LANES = 64 };

/// Compiles a function for each vector width; the loader picks the CPU's. No version fuses
/// operations, so all give the same bits.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__) && !defined(POISE_PORTABLE)
#define POISE_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define POISE_VECTORISED
#endif

#define POISE_EACH_LANE(lane) _Pragma("omp simd") for (int lane = 0; lane < POISE_LANES; lane++)

typedef double poise_lanes[POISE_LANES];
typedef struct poise_batch poise_batch;

/// Binds the tape to the caller's rows: `input[i]` is input i, and `output[i]` receives output i.
/// The two may not overlap.
poise_batch *poise_batch_new(poise_pool *pool, const poise_tape *tape, poise_lanes *input,
                             poise_lanes *output);
void poise_batch_run(const poise_batch *batch);

#endif
