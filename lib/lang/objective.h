#ifndef POISE_LANG_OBJECTIVE_H
#define POISE_LANG_OBJECTIVE_H

#include "model/model.h"

/// The model compiled again, with the same values, and that expression as its objective.
poise_model *poise_model_with_objective(poise_pool *pool, const poise_model *model,
                                        const char *expression);

#endif
