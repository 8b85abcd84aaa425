/// A run of a system, accurate or frame by frame, handed out one piece at a time.
#ifndef POISE_INTEGRATE_RUN_H
#define POISE_INTEGRATE_RUN_H

#include "frame/code.h"
#include "integrate/mix.h"
#include "model/regime.h"

typedef enum poise_piece {
    POISE_RUN_ENDED,  ///< It has reached the time asked for, or a `stop` ran.
    POISE_RUN_MOVED,  ///< One step or frame, from `t0` to `t`.
    POISE_RUN_JUMPED, ///< Jump number `jump` ran.
} poise_piece;

typedef struct poise_run_options {
    poise_method method; ///< POISE_NO_METHOD solves accurately; a map's frames are then blurred
                         ///< into rates. Otherwise frames last the system's `dt`.
    unsigned arithmetic;
    double tolerance; ///< Relative error of an accurate step; 0 means 1e-10.
    int64_t max_jumps;
    poise_mix_kind mix; ///< Of frames from the system's range.
    bool only_firsts;   ///< A lane may end once each `first` and `ever` has been seen.
} poise_run_options;

/// Why a run could not go on.
typedef enum poise_breakdown {
    POISE_STILL_RUNNING,
    POISE_OVERFLOW,     ///< A number grew too large to hold.
    POISE_NOT_A_NUMBER, ///< An operation has no result: a root of -1, a division by 0.
    POISE_BLOW_UP,      ///< The rates are finite, but no step is short enough for them.
    POISE_ENDLESS_JUMPS,
} poise_breakdown;

/// What a run remembers of one jump of the model.
typedef struct poise_jump_memory {
    bool armed;   ///< Read it through `poise_run_is_armed`.
    bool held;    ///< Its firings piled up, and its states are at rest against the condition.
    double count; ///< Firings so far, or the multiple of `every` that is past.
    double last_time, interval, ratio, longest;
    int64_t resolved; ///< The run's count of that name when it last ran.
} poise_jump_memory;

typedef struct poise_run {
    poise_system *system;
    poise_run_options options;
    double t, t0;
    double *x, *x0; ///< After the last piece, and before it.
    int jump;
    int64_t jumps, steps;
    double work;  ///< Operations spent, as a measure of effort that does not depend on the machine.
    double zeno;  ///< When jumps first piled up, or NaN.
    double *peak; ///< The largest size that each state has had.
    poise_regime regime;
    poise_breakdown breakdown;

    // For the files of this folder.
    const struct poise_mover *mover;
    poise_jump_memory *memory;
    poise_tape **bodies;
    double *watched; ///< As `poise_watch` gives.
    int chain, next_in_chain;
    double next_heartbeat;
    struct poise_accurate *accurate;
    struct poise_frames *frames;
    struct poise_past *past; ///< NULL without delays.
    double *coasting;        ///< With neither of those: room for the rates.
} poise_run;

/// Starts at the system's start values.
poise_run *poise_run_new(poise_pool *pool, poise_system *system, poise_run_options options);
void poise_run_restart(poise_run *run, double t, const double *x);
/// Starts at time 0 as a run that has long been going: each `when` that holds has already run.
void poise_run_resume(poise_run *run, const double *x);
/// Makes `run` go on from where `other`, a run of the same sort, is; but from `x`, if given.
void poise_run_follow(poise_run *run, const poise_run *other, const double *x);
/// The same, keeping `share` of the way in which what its delays held differed from the other's.
void poise_run_follow_partly(poise_run *run, const poise_run *other, const double *x, double share);
/// The most by which a delayed state is still to move, as a share of its size; or, with `other`, by
/// which that differs between the two runs.
double poise_past_gap(poise_run *run, const poise_run *other, const double *size);
/// Whether it is frames in doubles, with no schedule, delay, var or break in what they add.
bool poise_can_blur(const poise_run *run);
/// An accurate run that goes on from where those frames are, as if they were rates.
poise_run *poise_run_blurred(poise_pool *pool, const poise_run *frames);

/// Fails with POISE_NOT_FINITE or POISE_UNFINISHED when the run cannot go on.
poise_piece poise_run_next(poise_run *run, double until);
void poise_run_to(poise_run *run, double until);
/// The same, but false where that would fail.
bool poise_run_reaches(poise_run *run, double until);

/// Brings those readings of a crowd up to date, in `x`. It does nothing to any other run.
void poise_run_look(poise_run *run, poise_sight sight);
/// NULL without a crowd.
poise_throng *poise_run_members(const poise_run *run);

/// The bits of states, as FNV-1a takes them.
typedef struct poise_digest {
    uint64_t hash;
    const poise_model *model;
    int count;   ///< Of the states and vars.
    bool single; ///< They are floats.
} poise_digest;

void poise_digest_state(poise_digest *digest, const double *x);
/// Takes that many frames of a model with no jumps, delays or extra words, with no bookkeeping but
/// to digest the state before each and to widen `low` and `high` to it. If the run would stop or
/// break down, it takes none and returns false.
bool poise_run_rush(poise_run *run, int count, poise_digest *digest, double *low, double *high);

/// Counts that many operations against the run.
static inline void poise_spend(poise_run *run, double operations)
{
    run->work += operations * run->system->work_share;
}

static inline bool poise_run_stopped(const poise_run *run)
{
    return run->x[run->system->width - 1] != 0;
}

/// Whether it has broken down by outgrowing its numbers, and not by a fault of the model.
bool poise_has_overflowed(const poise_run *run);

/// The state at a time within the last step, as accurate as the step, and its rate. A frame is
/// taken as a straight line. Either output may be NULL.
void poise_run_sample(poise_run *run, double t, double *x, double *rate);
/// When that jump next runs, if it is an `at` or an `every`; otherwise infinity.
double poise_run_timer(const poise_run *run, int jump);
/// The next time at which an `at` or `every` runs, or infinity.
double poise_run_next_timer(const poise_run *run);
static inline bool poise_timers_are_done(const poise_run *run)
{
    return isinf(poise_run_next_timer(run));
}
/// Moves the clock on by a whole number of the schedule's periods and of frames, and nothing else.
void poise_run_skip(poise_run *run, double time);
/// The same, and each state and var at its `rate`.
void poise_run_shift(poise_run *run, double time, const double *rate);
/// Whether the condition of a `when` has been false since it last ran.
bool poise_run_is_armed(const poise_run *run, int jump);
/// Whether a pile-up of jumps holds that state still.
bool poise_run_holds(const poise_run *run, int state);
/// A model's own frames, or an accurate run of rates.
poise_run_options poise_own_run(const poise_system *system);
/// How the shipped loop of a system runs.
poise_run_options poise_shipped(const poise_system *system, bool float32);

#endif
