/// A tape evaluated on many points at once, at the CPU's vector width.
#ifndef POISE_EXPR_BATCH_H
#define POISE_EXPR_BATCH_H

#include "expr/tape.h"

typedef struct poise_batch poise_batch;

poise_batch *poise_batch_new(poise_pool *pool, const poise_tape *tape);
/// `input[i]` is input i, and `output[i]` receives output i. An output may take the place of an
/// input that no later node reads.
void poise_batch_run(poise_batch *batch, poise_lanes *input, poise_lanes *output);

#endif
