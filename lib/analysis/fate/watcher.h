/// What the tests of a fate share: a run, watched in windows that double in length.
#ifndef POISE_ANALYSIS_FATE_WATCHER_H
#define POISE_ANALYSIS_FATE_WATCHER_H

#include "analysis/fate/fate.h"
#include "integrate/step_matrix.h"
#include "integrate/strobe.h"

/// Each array has an element for each quantity: the states, then the vars.
typedef struct window {
    double *low, *high, *first, *last;
    int *rises, *falls; ///< Turns, by the way that it then flows.
    int *breaks;        ///< Turns that a jump makes.
    double length;
    int64_t steps, jumps;
} window;

typedef struct watcher {
    poise_pool *pool;
    poise_system *system;
    poise_outcome *out;
    poise_run *run;
    int count;     ///< Of quantities.
    bool is_loop;  ///< The frames of a method on rates.
    double effort; ///< The budget.
    double period; ///< Of the model's schedule, or 0.
    window now, before;
    double *heading, *size;
    double skipped;      ///< Time that leaps have passed over without moving the clock.
    double next_length;  ///< Of the next window.
    double leapt_inward; ///< How many times narrower leaps have made the swing.
    int calm, chaotic;   ///< Windows in a row.
    bool has_stable_rest, has_root;
    bool nears_root; ///< It contracts to the outcome's rest, but its arithmetic may stall short of
                     ///< it.
    struct growth {
        double step, rate; ///< How far its extreme moved in the last window, and how that reads.
        int streak, sort;
    } * growth;
    int *laws; ///< As `poise_laws` gives them.
    poise_tape *law_tape;
} watcher;

/// Records the fate. Always true, so that a test can end with it.
bool poise_conclude(watcher *w, poise_fate fate, poise_grounds grounds);
void poise_note_state(watcher *w, const double *x);

/// Leaps and blurs are approximate, so they wait until plain running has had this share of the
/// budget.
static inline bool poise_may_hurry(const watcher *w)
{
    return w->run->work > w->effort / 30;
}

static inline double poise_motion_in(const window *span, int i)
{
    return span->high[i] - span->low[i];
}

static inline int poise_turns_in(const window *span, int i)
{
    return span->rises[i] + span->falls[i] + span->breaks[i];
}

/// Whether its net move is most of its range, and the same way, in both of the last two windows.
bool poise_is_drifting(const watcher *w, int i);

// ahead.c

/// Nodes: what a frame or the flow adds to each element of the state vector; then for each jump,
/// its condition and what it adds.
const int *poise_laws(watcher *w);
static inline int poise_jump_law(const poise_system *system, int jump)
{
    return system->width + jump * (system->width + 1);
}

/// A claim that the run goes on as it did over the last `period`, moved each time by `shift`.
typedef struct poise_course {
    const double *low, *high; ///< Over one period.
    double *shift;            ///< NaN where nothing is claimed.
    double period, repeats;
    bool loosely; ///< Only on average, so the period need not fit the schedule.
} poise_course;

/// Sets to NaN each shift that the model's laws do not bear out. Returns whether none was, and
/// whether a `stop` is ruled out in `never_stops`.
bool poise_course_holds(watcher *w, poise_course *course, bool *never_stops);
/// Whether no jump can run, and a frame changes no var, anywhere in the box at any later time.
bool poise_nothing_jumps(watcher *w, poise_interval *box);
/// Whether time alone can no longer move the run from that rest by more than `share` of its size.
bool poise_future_is_quiet(watcher *w, const poise_rest *rest, const poise_linear *linear,
                           double share);
/// The system's inputs over the run's present state and all later times.
poise_interval *poise_box_ahead(poise_pool *pool, watcher *w);

// The tests, each in the file of its name.

bool poise_confirm_linear(watcher *w, double *horizon);
bool poise_confirm_rest(watcher *w);
bool poise_confirm_escape(watcher *w);
bool poise_confirm_return(watcher *w);
bool poise_confirm_wandering(watcher *w);

/// In place of all those, in crowd.c. It is given the watcher.
void poise_watch_crowd(void *context);

// settle.c

/// Newton's method from where the run is, into the outcome's rest. Returns how far that is, or
/// infinity.
double poise_solve_from_run(watcher *w);
/// Concludes that it settles where the run is, at a root if there is one there.
bool poise_settle_here(watcher *w, poise_grounds grounds);
/// What one frame of the loop does near a rest, given what the equations do.
poise_linear poise_loop_near(poise_pool *pool, const watcher *w, const poise_linear *equations);

// contract.c

/// Whether the run is inside a region about the outcome's rest in which every path nears it.
bool poise_contracts(watcher *w);

// springs.c

bool poise_may_be_springs(const watcher *w);
/// Whether it is damped springs about the outcome's rest.
bool poise_loses_energy(watcher *w);

// escape.c

/// Takes in the last window. Returns the longest streak of windows in which an extreme has moved
/// on.
int poise_watch_growth(watcher *w);
/// Fills in the drifts that no test has.
void poise_describe_growth(watcher *w, bool burst);

// leap.c

/// Three returns in a row.
typedef struct poise_returns {
    poise_strobe *map;
    double *at[3];
    double *size; ///< By which a miss is measured.
} poise_returns;

bool poise_take_returns(poise_returns *returns, const double *from);
/// Passes over repeats of a course that ends at a threshold.
void poise_leap_along(watcher *w, const poise_returns *returns, const poise_course *course);
/// Passes over turns that each differ a little from the last.
void poise_leap_slowly(watcher *w, poise_returns *returns);

// wander.c

/// Shrinks the run's swing a little: POISE_CYCLES if it comes back, POISE_KEEPS_SWING if not.
poise_fate poise_kick_test(poise_run *run, double interval, int samples, const double *size);

#endif
