/// What the files that measure a run share.
#ifndef POISE_ANALYSIS_MEASURE_METER_H
#define POISE_ANALYSIS_MEASURE_METER_H

#include "analysis/measure/measure.h"

typedef struct moment {
    double t, *value, *slope;
} moment;

typedef struct meter {
    poise_pool *pool, *lasting;
    poise_system *system;
    const poise_outcome *outcome;
    poise_measure_options options;
    poise_measured *out;
    poise_run *run;
    poise_tape *subjects;
    double *x, *rate, *nearby;
    moment moments[6]; ///< The two ends of a step, then room for points inside it.
    double *integral, *reach, *late_low, *late_high;
    double *slack; ///< How far from its end a value may be and still count as there.
    bool exact, has_target, averaging, tracing;
    double **extremes; ///< For each column of a crowd: the lowest of each member, and the highest.
    int subject;       ///< The one whose settling is being located.
} meter;

bool poise_is_condition(const meter *m, int subject);
/// Follows the run to `until`, adding to this stretch's own extremes and integral.
void poise_follow(meter *m, double until);
/// The same, as a new stretch.
void poise_follow_stretch(meter *m, double until);
/// Whether a condition has yet to be seen that holds in the end, or that the run is heading for.
bool poise_awaits_condition(const meter *m);
/// The rest of the time that was asked for is followed only as far as it is cheap.
bool poise_has_lasted(const meter *m);

// members.c
void poise_note_members(meter *m);
void poise_sum_up_members(meter *m);

// growth.c
void poise_measure_runaway(meter *m);

#endif
