/// A model made ready for one thread to evaluate: the one interface that analyses see.
///
/// Params are folded into the graph, except for the knobs, which can be turned without compiling
/// again. A system's "change" is its rates or, for a map, what one frame adds to the state; both
/// are zero at rest.
#ifndef POISE_MODEL_SYSTEM_H
#define POISE_MODEL_SYSTEM_H

#include "expr/interval.h"
#include "model/model.h"
#include "numeric/spectrum.h"
#include "numeric/square.h"
#include "poise/options.h"

typedef struct poise_knob {
    enum { POISE_KNOB_PARAM, POISE_KNOB_START, POISE_KNOB_STEP } kind;
    int index;
} poise_knob;

/// A param, a state, a var or "dt". Fails with a suggestion.
poise_knob poise_knob_named(const poise_model *model, const char *name);
const char *poise_knob_name(const poise_model *model, poise_knob knob);
double poise_knob_shipped(const poise_model *model, poise_knob knob);
bool poise_knob_is_whole(const poise_model *model, poise_knob knob);
/// The nearest that it can take.
double poise_value_for(const poise_variable *variable, double value);
/// Changes a model from `poise_model_derive`.
void poise_model_assign(poise_model *model, poise_knob knob, double value);

/// A place where the equations change form: where `u`, the difference of what a comparison, a min,
/// a max or an abs looks at, passes 0, or where the `u` that is rounded passes a whole number. Its
/// level is 0 or 1 for the first sort, and the whole number for the second.
typedef struct poise_switch {
    bool stairs;
    bool in_change; ///< Otherwise only the conditions of jumps use it.
    bool jumps;     ///< The change is not continuous here.
    bool slides;    ///< The run can stay on it, pushed from both sides.
    bool triggers;  ///< A condition of a jump uses it.
    int state;      ///< The state that is one whole side of it, or -1,
    double sign;    ///< and the derivative of `u` by that state.
    int node;       ///< The operation that it came from.
} poise_switch;

/// Derivatives that are not identically zero, with the tape that gives them.
typedef struct poise_gradient {
    poise_partial *partials;
    int count;
    poise_tape *tape;
    double *values;
} poise_gradient;

typedef struct poise_totals {
    int count;
    double *weights; ///< `n` for each total.
    int *dependent;  ///< For each, a state that it alone holds, with weight 1.
} poise_totals;

struct poise_system;

/// A map from state to state that is known only by running it.
typedef struct poise_mapping {
    void *context;
    /// Each returns false where the map has no value. The Jacobian starts as zeros.
    bool (*apply)(void *context, const double *x, double *image);
    bool (*differentiate)(void *context, const double *x, double *jacobian);
    const double *size;
    double error, slope_error; ///< As shares of the size.
    void (*follow_knobs)(
        struct poise_system *system); ///< Called when they have turned; may be NULL.
    const double *work;               ///< What it has cost so far; may be NULL.
    bool affine;
    /// If the loop holds more than the states: the slopes of all that it holds, whose eigenvalues
    /// are the true multipliers. The matrix is NULL where they cannot be had.
    poise_uncertain (*whole_slopes)(poise_pool *pool, void *context, const double *x);
} poise_mapping;

/// The change of its state is that of a first-order lag with the same time.
typedef struct poise_delay {
    int state;
    int source, frames; ///< Nodes: the first with its switches locked, as in `sided`.
    const double *time; ///< It follows the knobs.
} poise_delay;

typedef struct poise_system {
    poise_pool *pool;
    const poise_model *model;
    poise_graph *graph;
    int *image; ///< The node here for each node of the model.
    int n, width;
    const poise_loop_kind *kind;
    bool differences;
    bool has_tape;        ///< False for callbacks, which have no switches, intervals or float32.
    bool uses_time;       ///< The change depends on t.
    double timeless_from; ///< Without a tape: from when it no longer does,
    double code_period;   ///< after what time its use of t repeats, or 0,
    bool ignores_step;    ///< and whether it is known not to read dt.
    const poise_mapping *mapping; ///< What the change comes from, if not from the model.
    struct poise_system *base;    ///< The system that the mapping runs.
    bool has_clamps, pins;        ///< The second, if they are part of its regime.
    poise_method method;
    double work_share; ///< A very large model's operations count for this much, so budgets grow
                       ///< with it.

    const poise_knob *knobs;
    double *knob_values;
    int knob_count;
    // These follow the knobs.
    double *start, *low, *high, *params, *jump_times;
    double dt, until;               ///< 0 when there is none.
    double shortest_dt, longest_dt; ///< Both 0 unless frames may be uneven.
    double *scale;                  ///< A typical size of each state, never zero.

    int *change, *unclamped; ///< Nodes; the second is without a frame's clamps.
    int *frame;              ///< A map's next state vector, clamped.
    poise_switch *switches;
    int switch_count;
    poise_delay *delays;
    int delay_count;
    int *flows; ///< The model's, with their switches locked as in `sided`.
    /// With each switch locked by an input: the change, each `u`, the size of each `u`'s terms,
    /// and the condition of each jump.
    int *sided;
    int level_input, input_count;
    double *input;

    struct poise_system_cache *cache;
} poise_system;

poise_system *poise_system_new(poise_pool *pool, const poise_model *model, const poise_knob *knobs,
                               int knob_count, const poise_options *options);
/// The mapping as a system with no jumps, whose states are the first `n` states and vars of `base`.
poise_system *poise_system_of_mapping(poise_pool *pool, poise_system *base, int n,
                                      poise_mapping mapping);
/// Its Jacobian by central differences, with each nudge that share of the size. Where a tie or a
/// threshold spoils one side, the other serves. The columns that `kept` marks are left alone.
bool poise_differences_of(const poise_mapping *mapping, int n, const double *x, double nudge,
                          const bool *kept, double *jacobian);
/// What a frame or a jump adds to that input, with the input cancelled where it can be, so that a
/// small change keeps its digits.
int poise_increment(poise_graph *graph, int next, int input);
/// The same from any node.
int poise_node_less(poise_graph *graph, int next, int before);
/// The time over which its change is counted: one unit, or one frame.
static inline double poise_change_time(const poise_system *system)
{
    return system->kind->domain ? system->dt : 1;
}

/// Whether it ships under a method, which only approximates its own run.
static inline bool poise_is_approximated(const poise_system *system)
{
    return system->method != system->kind->own_method;
}

/// Whether anything in the model reads t, in its jumps too.
bool poise_reads_time(const poise_system *system);
/// Only the graph, which is enough for `poise_system_constant`.
poise_system *poise_system_specialise(poise_pool *pool, const poise_model *model,
                                      const poise_knob *knobs, int knob_count);
/// The value of a model's node that depends on params alone. Fails if it is NaN.
double poise_system_constant(poise_system *system, int node, poise_span where, const char *name);
/// Gives every knob a new value.
void poise_system_turn(poise_system *system, const double *values);
/// Whether it is large, and each rate reads few states, so that its matrices are kept sparse.
bool poise_is_sparse(poise_system *system);
/// Refuses a model that needs full matrices, and is too large for them.
void poise_system_require_size(poise_system *system);
/// Operations in factoring its Jacobian, roughly.
double poise_factor_cost(poise_system *system);
/// A tape of nodes of the model, to be run on the inputs that `poise_load` gives.
poise_tape *poise_system_tape(poise_pool *pool, poise_system *system, const int *model_nodes,
                              int count);
/// The same for what a simulation shows in place of the states.
poise_tape *poise_columns_tape(poise_pool *pool, poise_system *system);
/// The same for the subjects of the model's measures, and then for `extra`.
poise_tape *poise_subjects_tape(poise_pool *pool, poise_system *system, const int *extra,
                                int extra_count);

// evaluate.c. A state `x` has `width` elements. `level` locks each switch that it does not give as
// NaN, and may be NULL.
const double *poise_load(poise_system *system, double t, const double *x, const double *level);
/// Returns whether the result is finite.
bool poise_change(poise_system *system, double t, const double *x, const double *level,
                  double *out);
/// Operations in that, for a system with a tape.
int poise_change_length(poise_system *system);
/// The size of a state at that value: its own, unless it is as good as zero.
static inline double poise_size_at(const poise_system *system, int state, double value)
{
    return fabs(value) > 1e-6 * system->scale[state] ? fabs(value) : system->scale[state];
}

static inline int poise_watch_count(const poise_system *system)
{
    return 2 * system->switch_count + system->model->jump_count;
}

/// The rest of `sided`, after the change: `poise_watch_count` values.
void poise_watch(poise_system *system, double t, const double *x, const double *level, double *out);
/// The slopes of one `u` by the state vector and then by the time.
void poise_switch_normal(poise_system *system, double t, const double *x, const double *level,
                         int index, double *out);
/// How fast each `u` changes when the states change at `rate`.
void poise_switch_speeds(poise_system *system, double t, const double *x, const double *level,
                         const double *rate, double *out);
/// The Jacobian of the change and of the `u` of the `extra` switches, by the states and by those
/// switches' levels. With `error`, also bounds each element's error when each state is uncertain by
/// `doubt`, which may be NULL.
bool poise_jacobian_at(poise_system *system, double t, const double *x, const double *level,
                       const int *extra, int extra_count, double *jacobian, const double *doubt,
                       double *error);
/// The same into a matrix of either sort, with the errors if that has them. One is sparse only for
/// a system that is.
bool poise_jacobian_into(poise_system *system, double t, const double *x, const double *level,
                         const int *extra, int extra_count, poise_square *jacobian,
                         const double *doubt);
/// A matrix of zeros, of the sort that suits the system.
poise_square poise_square_for(poise_pool *pool, poise_system *system, int n, bool with_errors);
/// How large rounding alone can make the change and, after it, each `u`.
void poise_change_noise(poise_system *system, double t, const double *x, const double *level,
                        double *out);
/// A bound on how much the passing of time alone can move each row of the change, over that span.
void poise_change_over_time(poise_system *system, double from, double to, const double *x,
                            const double *level, double *out);
/// A state that starts above zero, cannot be below, and never comes back from it.
bool poise_is_population(poise_system *system, int state);
/// Whether the Jacobian is the same everywhere, and nothing switches, clamps or jumps.
bool poise_is_linear(poise_system *system);
/// Whether the Jacobian is the same at every state and time.
bool poise_has_constant_jacobian(poise_system *system);
/// The operation that makes the change not finite here; its status is POISE_OK if none does.
poise_fault poise_blame(poise_system *system, double t, const double *x);
_Noreturn void poise_fail_at(const poise_system *system, poise_error *error, double t,
                             const double *x);
/// Fails if a start value that was drawn is not finite.
void poise_fail_at_start(poise_system *system);
/// Of the change by the states; where a switch can slide, also of each `u`, and by every input.
poise_gradient *poise_system_gradient(poise_system *system);
poise_gradient poise_gradient_new(poise_pool *pool, poise_graph *graph, const int *roots, int count,
                                  int input_end);
/// A box of inputs that holds just the loaded point.
poise_interval *poise_load_box(poise_pool *pool, const poise_system *system);

// guest.c
/// The states after each of the next frames of the model's program: at least one, and at most
/// `*count`.
const double *poise_guest_frames(poise_system *system, double t, const double *x, int *count,
                                 double *work);
/// Of a callback or a program that has left those states.
poise_fault poise_fault_of_code(const poise_system *system, const double *after);

// delays.c
void poise_list_delays(poise_system *system, const double *lag_times);
/// Starts the lags afresh, if a knob has moved the start.
void poise_restart_lags(poise_system *system);
bool poise_turns_start(const poise_system *system);
bool poise_is_delayed(const poise_system *system, int state);
/// All the delays, end to end.
double poise_total_delay(const poise_system *system);
/// Zeroes the rows of the delayed states, which a frame holds still.
void poise_hold_delayed(const poise_system *system, double *jacobian);

static inline double poise_delay_frames(const poise_delay *delay, double dt)
{
    return round(*delay->time / dt);
}

// switches.c
void poise_find_switches(poise_system *system);

static inline double poise_level_at(const poise_switch *s, double u)
{
    return s->stairs ? floor(u) : u > 0;
}

/// The level just above the boundary at `u = edge`.
static inline double poise_level_above(const poise_switch *s, double edge)
{
    return s->stairs ? edge : 1;
}

// conserved.c
const poise_totals *poise_system_totals(poise_system *system);
/// The flow keeps a total, but a jump may not.
bool poise_jumps_keep(poise_system *system, const double *weights);
/// Whether a total is the same at both states, as far as a run could tell.
bool poise_totals_agree(const poise_system *system, const double *weights, const double *a,
                        const double *b);
/// Whether their weights change as the knobs turn.
bool poise_totals_follow_knobs(poise_system *system);

#endif
