/// Whether the whole check passes, or fails, at every point of a box of knob values.
#ifndef POISE_ANALYSIS_PROOF_PROVE_H
#define POISE_ANALYSIS_PROOF_PROVE_H

#include "analysis/request.h"
#include "expr/interval.h"

typedef enum poise_proof {
    POISE_UNPROVED,
    POISE_GOALS_PROVED, ///< They are met, but some other aspect is not known to be.
    POISE_PROVED_TO_PASS,
    POISE_PROVED_TO_FAIL,
} poise_proof;

/// For one thread.
typedef struct poise_prover {
    const char *barrier; ///< Why it cannot prove that this model passes, whatever the box; or NULL.
    bool is_blind;       ///< Nor can it prove the goals.
    double work;         ///< So far, in the judge's operations.
    const bool *reads;   ///< For each knob: whether anything that is judged depends on it.
    const double *influence; ///< How much each knob mattered in the last box.
    struct poise_prover_own *own;
} poise_prover;

poise_prover *poise_prover_new(poise_pool *pool, const poise_request *request,
                               const poise_knob *knobs, int count);
/// `fineness` is the box's width as a share of the ranges. `known` holds for it already. It gives
/// up after about that much work.
poise_proof poise_prove(poise_prover *prover, const poise_interval *box, double fineness,
                        poise_proof known, double effort);

#endif
