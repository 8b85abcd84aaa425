/// What the files of this folder share.
#ifndef POISE_INTEGRATE_INSIDE_H
#define POISE_INTEGRATE_INSIDE_H

#include "integrate/run.h"
#include "numeric/gsl.h"
#include "numeric/linear.h"

/// The guards at one moment of a step, and their slopes.
typedef struct poise_reading {
    double offset; ///< From the start of the step.
    double *value, *slope;
} poise_reading;

typedef struct poise_accurate {
    poise_pool *pool;
    poise_ode_stepper *stepper;
    poise_ode_start from; ///< Of the last step.
    double h, taken, cost;
    double *rate0, *rate, *error, *floor, *size, *point, *trouble, *probe, *stir;
    double trouble_time; ///< Where the rates were last not finite, or NaN.
    bool *multiplies;    ///< The state's rate is zero whenever it is, so tiny values matter.
    bool *vanished;      ///< It has been too small to follow.
    bool rate_known;

    // Stiffness.
    bool stiff;
    int stiff_steps, patience;
    bool sparse, has_filter;
    double radius, *dfdt;
    poise_square jacobian, filter_matrix;
    poise_solver *filter, *solver;

    // The regime.
    enum { POISE_FLOWING, POISE_CROSSED, POISE_CHAINING } phase;
    int *sliding, sliding_count;
    double *touch; ///< The boundary that each switch is on, or NaN.
    double *push;  ///< How hard the two sides of each sliding switch pushed as the slide began.
    struct poise_follower {
        int leader;       ///< The sliding switch that turns this one with it, plus one; or 0.
        double levels[2]; ///< Below the leader, and above it.
    } * followers;
    double *free_rate, *speeds, *before;
    int64_t resolved;
    double progress; ///< The end of the last step that really left the last event behind.

    // Guards.
    int guard_count;
    double *slack;
    bool *crossed, *was_pinned;
    bool *leapt;  ///< It was crossed by a break in what it looks at, such as the cut of atan2.
    bool *lifted; ///< The guard has been above zero since the last event.
    poise_reading *readings;

    struct poise_lagging *lagging; ///< NULL without delays.

    // Pile-ups.
    int *held_by; ///< For each state, the jump that holds it, plus one.
    double *press, *history;
} poise_accurate;

// run.c
/// Runs the next jump that is due, given the conditions in `run->watched`. False if none is.
bool poise_fire_due_jump(poise_run *run);
/// Notes that the jump has run. Fails if it is one too many, in all or at this instant.
void poise_count_jump(poise_run *run, int jump, bool endless);
_Noreturn void poise_fail_with_fault(poise_run *run, poise_fault fault, double t, const double *x);

// frames.c
void poise_frames_new(poise_pool *pool, poise_run *run);
poise_piece poise_frames_next(poise_run *run, double until);
void poise_frames_restart(poise_run *run, const poise_run *other);
/// Gives the program the run's time, and its counts of timers.
void poise_frames_set_clock(poise_run *run);
poise_machine *poise_frames_machine(const poise_run *run);
void poise_frames_disarm(poise_run *run, int jump);
bool poise_frames_armed(const poise_run *run, int jump);

// accurate.c
void poise_accurate_new(poise_pool *pool, poise_run *run);
void poise_accurate_restart(poise_run *run, const poise_run *other);
poise_piece poise_accurate_next(poise_run *run, double until);
/// As `poise_run_sample`, by the offset from the start of the step.
void poise_accurate_sample(poise_run *run, double offset, double *x, double *rate);

/// One step of that length from the start of the step in hand.
bool poise_try_step(poise_run *run, double h, double *x, double *error);
/// What the tolerance of a state is a share of, when it is that large.
double poise_error_weight(const poise_run *run, int state, double size);

// lagging.c
void poise_lagging_new(poise_pool *pool, poise_run *run);
/// Sets the delayed states and their rates; either may be NULL.
void poise_read_past(const poise_run *run, double t, double *x, double *rate);
/// Lets through the breaks that are due.
void poise_take_breaks(poise_run *run);
/// Returns the latest that the step may end.
double poise_begin_lagging_step(poise_run *run, double end);
/// After a trial step. False if it is too long to be made to agree with its own past.
bool poise_agree_with_past(poise_run *run, double h);
void poise_end_lagging_step(poise_run *run, bool crossed);

// sides.c
/// The rates in the present regime; `free_rate` is left with those that no clamp or hold has cut.
bool poise_regime_rates(poise_run *run, double t, const double *x, double *rate);
/// The guards of the switches that a sliding one turns, which are blended along with it. Each must
/// keep its place on both sides.
void poise_follower_guards(poise_run *run, double t, const double *x, double *guards);
/// Moves each switch whose guard was crossed to its other side.
void poise_cross_switches(poise_run *run);
/// Frees the switches whose `u` is no longer what `before` has.
void poise_release_switches(poise_run *run);
/// Chooses the regime in which the run leaves this point.
void poise_resolve_regime(poise_run *run);

// crossings.c
/// Cuts the last step short at the first guard that it crosses. False if there is none.
bool poise_find_crossing(poise_run *run);

// zeno.c
/// After a jump: starts or ends holds.
void poise_watch_pile_up(poise_run *run);
void poise_release_hold(poise_run *run, int jump);
/// Positive while the flow presses the jump's held states against its condition.
double poise_hold_guard(const poise_run *run, int jump);

// coast.c
bool poise_can_coast(const poise_system *system);
void poise_coast_new(poise_pool *pool, poise_run *run);
void poise_coast_restart(poise_run *run, const poise_run *other);
poise_piece poise_coast_next(poise_run *run, double until);

#endif
