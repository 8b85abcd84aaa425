/// A tube holds the runs of every point of a box of knob values, as one run in affine arithmetic.
#ifndef POISE_ANALYSIS_PROOF_TUBE_H
#define POISE_ANALYSIS_PROOF_TUBE_H

#include "expr/form.h"
#include "integrate/run.h"

/// With more states and vars than this, none has a symbol, and their errors soon grow.
enum { POISE_MOST_STATE_SYMBOLS = 64, POISE_MOST_TRAPPED = 24 };

// box.c

/// A system over a box. Its symbols are the knobs', then one for each state and var and one for the
/// clock, and last one that runs over a stretch of time.
typedef struct poise_box {
    poise_system *system;
    poise_forms *forms;
    int first_state_symbol, state_symbols, time_symbol;
    poise_form *knobs;
    poise_form *inputs; ///< Of the system. Only the params and the step mean anything.
    const poise_form **start, **low, **high, **jump_times, **lag_times;
    const poise_form *until; ///< NULL if there is none.
    poise_form *dt;
    double shortest_dt, longest_dt;
    double tolerance;  ///< What one step of a flow may add to an error, beside the state.
    bool *counts;      ///< For each measure: a goal reads it, and it is of the run.
    double *influence; ///< For each knob: the most that it moved a state by, beside its size.
    bool may_stop;
    poise_form_tape fixed, everything;
} poise_box;

poise_box *poise_box_new(poise_pool *pool, poise_system *system);
/// False unless the model makes sense all over it. `fineness` is its width, as a share of the
/// ranges. With a `rate` of frames, that takes the place of the step.
bool poise_box_set(poise_box *box, const poise_interval *ends, double fineness, double rate);
/// The nodes of the system that a run works out: its change, its jumps, and what is measured.
int *poise_box_roots(poise_pool *pool, const poise_box *box, int *count);
/// Whether nothing that the model works out could be NaN, wherever its states went.
bool poise_box_is_harmless(poise_box *box);
/// A list for a tape, which starts as the box's own inputs.
poise_form **poise_box_inputs(poise_pool *pool, const poise_box *box);

// tube.c

/// What the subject of one measure has done so far.
typedef struct poise_record {
    poise_interval lowest, highest, last, integral;
    poise_interval first; ///< When it may first have held, and when it surely had; or infinity.
} poise_record;

typedef enum poise_headway { POISE_LOST, POISE_MOVED_ON, POISE_AT_END } poise_headway;

typedef struct poise_tube poise_tube;

typedef struct poise_tube_kind {
    /// Runs the jumps that are due, from states that have just been set.
    bool (*begin)(poise_tube *tube);
    /// One frame or step, but not past `until`, which may be NULL.
    poise_headway (*step)(poise_tube *tube, const poise_form *until);
    /// A map that has the rests of a loop with no schedule, and contracts only where that does.
    bool (*nudge)(poise_tube *tube);
    /// Takes what else a run remembers from another of its kind.
    void (*follow)(poise_tube *tube, const poise_tube *other);
} poise_tube_kind;

struct poise_tube {
    const poise_tube_kind *kind;
    void *own;
    poise_box *box;
    poise_forms *forms;
    poise_form *x; ///< The state vector, and then for each jump what `poise_jump_slot` holds.
    poise_form *t;
    poise_form **input;
    poise_form_tape subjects;
    poise_record *record;
    bool records;  ///< It is still within the time that counts.
    double *size;  ///< Of each state and var: never 0.
    double *noise; ///< The most that each, and then the clock, was uncertain by at one point.
    double *room;
    /// While forms have slopes: those of each state and var by what the trap varies, as they were
    /// after the last step, and the unit in which the forms have gone on from there.
    poise_interval *slopes;
    double *unit;
    poise_form *tick; ///< The length of a frame, or of a nudge.
    poise_mix_kind mix;
    int64_t steps;
};

poise_tube *poise_tube_new(poise_pool *pool, poise_box *box, const poise_tube_kind *kind,
                           poise_form *x);
bool poise_tube_start(poise_tube *tube);
/// With a new record. Its states may then be changed, before it begins.
void poise_tube_follow(poise_tube *tube, const poise_tube *other);

static inline bool poise_tube_stopped(const poise_tube *tube)
{
    return poise_form_is(&tube->x[tube->box->system->width - 1], 1);
}

/// Adds the subjects, as their tape now has them, to the record. They are of some time in `t`.
/// False if one may be NaN.
bool poise_tube_record(poise_tube *tube, poise_interval t);
/// The same where the tube now is.
bool poise_tube_observe(poise_tube *tube);
/// Takes the forms' slopes into the tube's, and seeds them anew: a product of each step's own
/// intervals is far tighter than intervals that are carried through every operation.
void poise_tube_carry_slopes(poise_tube *tube);
/// Gives the errors of the states new symbols. False if they have grown past any use.
bool poise_tube_renew(poise_tube *tube);

// frames.c and flow.c. Each is NULL if such a loop is out of its reach.

poise_tube *poise_frames_tube(poise_pool *pool, poise_box *box, poise_method method,
                              unsigned arithmetic);
poise_tube *poise_flow_tube(poise_pool *pool, poise_box *box);

// trap.c

/// A ball that holds the tube, that no run leaves, and in which all runs come together.
typedef struct poise_trap {
    double radius, rest_radius;
    poise_form *rest;              ///< The state vector where they end, at this phase.
    poise_record *ahead, *lasting; ///< Of a stride from anywhere in the ball, and from that end.
} poise_trap;

typedef struct poise_stride {
    double period;          ///< 0 without a schedule.
    poise_interval ticks;   ///< Frames are of any lengths in here; empty for the tube's own.
    const poise_form *also; ///< A state vector that the ball must hold too, or NULL.
    bool in_one_piece;      ///< The range of frames is not cut up to make it easier.
} poise_stride;

/// `probe` is a spare tube of the same kind. NULL if none was found. `too_wide` is then set if the
/// middle of the box has a stable end, but the box is too wide for any ball around that.
poise_trap *poise_find_trap(poise_pool *pool, const poise_tube *tube, poise_tube *probe,
                            poise_stride stride, bool *too_wide);

#endif
