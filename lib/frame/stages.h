/// An explicit method is a list of stages on four vectors. The frame program and the one-step
/// matrix both read it.
#ifndef POISE_FRAME_STAGES_H
#define POISE_FRAME_STAGES_H

#include "model/model.h"

typedef enum poise_vector_name {
    POISE_STATE,
    POISE_TRIAL,
    POISE_SLOPE,
    POISE_LATER,
    POISE_VECTORS
} poise_vector_name;

typedef struct poise_stage {
    enum {
        POISE_STAGE_END,
        POISE_STAGE_RATES, ///< to = rates at `from`, at t + dt / number, or at t if number is 0.
        POISE_STAGE_MOVE,  ///< to = from + dt / number * by
        POISE_STAGE_KICK,  ///< The same for the states that are not positions.
        POISE_STAGE_DRIFT, ///< Positions move by dt times their velocities.
        POISE_STAGE_ADD,   ///< to = from + number * by
    } kind;
    poise_vector_name to, from, by;
    int number;
} poise_stage;

/// NULL for a method that is not explicit.
const poise_stage *poise_method_stages(poise_method method);

/// The element of `by` that a stage adds to a state with that velocity, or -1 if it adds none.
static inline int poise_stage_source(const poise_stage *stage, int state, int velocity)
{
    return stage->kind == POISE_STAGE_DRIFT                   ? velocity
           : stage->kind == POISE_STAGE_KICK && velocity >= 0 ? -1
                                                              : state;
}

#endif
