#ifndef POISE_LANG_OBJECTIVE_H
#define POISE_LANG_OBJECTIVE_H

#include "model/model.h"

/// The model compiled again, with the same values, and that expression as its objective.
poise_model *poise_model_with_objective(poise_pool *pool, const poise_model *model,
                                        const char *expression);

/// Another type for one declaration or, without a name, for all that have `from`.
typedef struct poise_retyping {
    const char *name;
    poise_type from, to;
} poise_retyping;

poise_model *poise_model_retyped(poise_pool *pool, const poise_model *model, poise_retyping change);

#endif
