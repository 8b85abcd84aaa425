/// The levels that goals hold quantities to, for a picture to show.
#ifndef POISE_ANALYSIS_MEASURE_LEVELS_H
#define POISE_ANALYSIS_MEASURE_LEVELS_H

#include "model/model.h"

typedef struct poise_level {
    int node;
    const char *subject, *goal;
    double low, high; ///< Infinite where there is no bound.
    bool is_band;     ///< The goal keeps it between them; otherwise they are only lines to cross.
    bool at_end;
    bool is_derived; ///< It is the first level of a quantity that is no state or var.
} poise_level;

typedef struct poise_levels {
    poise_level *items;
    int count;
} poise_levels;

poise_levels poise_goal_levels(poise_pool *pool, const poise_model *model);
/// The node of that state or var, if it has a level; otherwise POISE_NO_NODE.
int poise_level_node(const poise_model *model, poise_levels levels, int state);

#endif
