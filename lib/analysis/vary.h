/// The params that a search may move, each with a finite range.
#ifndef POISE_ANALYSIS_VARY_H
#define POISE_ANALYSIS_VARY_H

#include "analysis/request.h"

typedef struct poise_varied {
    poise_request request; ///< Its model has the ranges.
    poise_knob *knobs;
    int count;
} poise_varied;

/// Those that the option `vary` names or, without it, all that have a range. Fails if there is
/// none.
poise_varied poise_choose_varied(poise_pool *pool, const poise_request *request);

#endif
