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

/// A range with no end is followed to this many times the value.
#define POISE_FAR 1e6

/// The value that lies `share` of the way through a range; wide positive ranges go by ratio.
double poise_in_range(const poise_amount *quantity, double share);
double poise_share_of_range(const poise_amount *quantity, double value);
/// The params that have a finite range.
poise_knob *poise_ranged_params(poise_pool *pool, const poise_model *model, int *count);

#endif
