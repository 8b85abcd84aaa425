/// A model as it is at one time, or in the end.
#ifndef POISE_MODEL_CALENDAR_H
#define POISE_MODEL_CALENDAR_H

#include "model/system.h"

/// A period may hold this many frames or timed jumps.
#define POISE_MOST_TICKS_A_PERIOD 1e6

/// With no jumps.
poise_model *poise_frozen_at(poise_pool *pool, const poise_model *model, double time);

/// With each state that only counts frames held at 0, and read from the clock instead. NULL if
/// there is none.
poise_model *poise_counted_by_clock(poise_pool *pool, const poise_system *system);

/// The loop once its one-off changes are past. Only what repeats still reads the time.
typedef struct poise_lasting {
    poise_system *system;
    enum {
        POISE_TIMELESS,
        POISE_PERIODIC,
        POISE_NO_COMMON_PERIOD,
        POISE_PERIOD_TOO_LONG,
        POISE_EVER_CHANGING
    } course;
    double period;                 ///< If it is periodic.
    const poise_jump *reads_state; ///< A one-off that sets a var from a state, or NULL.
} poise_lasting;

/// `vars`, if given, is the state vector of a run in which the one-offs are past.
poise_lasting poise_lasting_form(poise_pool *pool, poise_system *system,
                                 const poise_options *options, const double *vars);

#endif
