/// Step limits: near a rest, and along the run from the start.
#ifndef POISE_ANALYSIS_STEP_STEP_H
#define POISE_ANALYSIS_STEP_STEP_H

#include "analysis/chance/chance.h"
#include "numeric/gsl.h"
#include "poise/timestep.h"

// linear_limit.c
/// With more states, a limit that has no closed form is not searched for.
enum { POISE_MOST_SEARCHED = 300 };

/// A linear system x' = a x, with its eigenvalues.
typedef struct poise_motion {
    int n;
    const double *a;
    const int *velocity;
    const poise_eigenvalue *values;
    int count;
    bool growth_is_meant;        ///< Modes that grow in the equations set no limit.
    const poise_system *delayed; ///< The system, if it has delays.
    int dropped;
    const poise_linear *large; ///< In place of `a`, if its matrix is sparse.
} poise_motion;

/// `culprit` may be NULL.
double poise_linear_limit(const poise_motion *motion, poise_method method, int *culprit);
/// Whether that one step is stable; cheaper than the limit.
bool poise_linear_step_is_stable(const poise_motion *motion, poise_method method, double dt);
/// Positive where the step is unstable, and continuous across the edge.
double poise_linear_step_excess(const poise_motion *motion, poise_method method, double dt);
double poise_stiffness_ratio(const poise_linear *linear, poise_domain domain);
/// The first step from `from` up to `to` at which `excess` is positive: 0 if it is at `from`,
/// infinity if nowhere. Steps below `fine_to` are scanned closely.
double poise_first_unstable(poise_function *excess, void *context, double from, double fine_to,
                            double to);
/// The least limit of those modes, for a method that needs no positions.
double poise_limit_by_modes(const poise_motion *motion, poise_method method, int *culprit);

// large.c
/// For a motion whose matrix is sparse.
double poise_large_limit(const poise_motion *motion, poise_method method, int *culprit);

// delayed.c
/// With what the delays hold taken as fixed.
poise_motion poise_held_motion(poise_pool *pool, const poise_motion *motion);
double poise_delayed_limit(const poise_motion *motion, poise_method method, int *culprit);
double poise_delayed_excess(const poise_motion *motion, poise_method method, double dt);

// energy.c
/// M q'' + C q' + K q = 0. `implicit` is the part of C that implicit damping treats so.
typedef struct poise_springs {
    int n;
    const double *m, *c, *k, *implicit;
} poise_springs;

/// Whether one Cholesky factorisation can judge a step of the method.
bool poise_has_energy_test(poise_method method);
double poise_spring_load(const poise_springs *springs, poise_method method, double h, int element);
bool poise_passes_energy_test(const poise_springs *springs, poise_method method, double dt);
double poise_energy_limit(const poise_springs *springs, poise_method method);

// reference.c
/// What a system's step is judged against.
typedef struct poise_reference {
    poise_system *system;
    const poise_outcome *outcome;
    bool has_rest;
    poise_rest rest;
    poise_linear *sides; ///< At the rest; without one, at the end of the run if that can stand in.
    int side_count;
    double dt;          ///< For a map, the step at which `outcome` was found.
    double *size;       ///< How far each state moves.
    double horizon;     ///< Without a rest: how long the shipped loop must stay near the run,
    double *low, *high; ///< where that run goes,
    double *pushed;     ///< and when it last moved each state's low and high outward.
    double stiffest_rate, stiffest_time, *stiffest_state; ///< Set by poise_find_stiffest.
    double effort;
    poise_pool *pool;
    poise_rest *points;        ///< Under chance: along the runs, in place of an outcome,
    poise_linear *point_sides; ///< and the slopes at each.
    int point_count;
} poise_reference;

/// For a map that does not settle at its shipped step, other steps are tried.
poise_reference poise_reference_of(poise_pool *pool, poise_system *system,
                                   const poise_outcome *outcome, double effort);
void poise_find_stiffest(poise_reference *reference);
bool poise_uses_step(const poise_system *system);

// crowd.c
/// On a run up to that time. Under chance, the system has its draws.
poise_step_check *poise_check_step_of_crowd(poise_pool *pool, poise_system *system, double until,
                                            double effort);

// window.c
/// Of a reference with sides: around the system's step or, if that is unstable, the nearest.
poise_window poise_step_window(poise_reference *reference, poise_method method, int *culprit);
/// The same for a map, near a fixed point that it has at the system's step and that may move with
/// `dt`.
poise_window poise_frame_window(poise_system *system, const poise_rest *rest, double dt,
                                int *culprit);
/// Whether a map still grows away from it, at a pace that stays, as its steps get ever shorter.
bool poise_growth_is_meant(poise_system *system, const poise_rest *rest, double dt);

// limit.c
poise_motion poise_motion_of(poise_pool *pool, const poise_system *system,
                             const poise_linear *linear);
/// The limit of the modes that die away, where the run is stiffest; infinity if that says nothing.
double poise_limit_where_stiffest(poise_reference *reference, poise_method method, int *culprit);
double poise_step_limit(poise_reference *reference, poise_method method, int *culprit);
/// The window where it needs no runs, and otherwise the limit where the run is stiffest.
poise_window poise_window_near(poise_reference *reference, poise_method method);
/// What one frame of that length does to a nudge at the point, at which the system's own slopes are
/// `own`. With `follow`, the point is a rest, and is moved to where it is at that step.
poise_linear poise_frame_near(poise_pool *pool, poise_system *system, const poise_rest *point,
                              const poise_linear *own, poise_method method, double dt, bool follow);
/// Whether the shipped method, at its step and its longest, keeps a stable rest so.
bool poise_step_holds_at(poise_system *system, const poise_rest *rest, const poise_linear *sides,
                         int side_count);
/// The limit of the system's own method at one rest, however the start fares.
double poise_limit_at(poise_system *system, const poise_rest *rest, const poise_linear *linear);
/// That limit over the longest shipped frame, where growth in the equations is meant; infinity
/// without a step of rates. With delays it is only some number that is above 1 where the step is
/// stable.
double poise_step_room(poise_system *system, const poise_rest *rest, const poise_linear *linear);

// methods.c
bool poise_method_applies(poise_system *system, poise_method method);
/// The shipped method or, without one, what a game would most likely use.
poise_method poise_likely_method(const poise_system *system);
/// Refuses a rate that makes no sense.
double poise_step_of_rate(double hz);

// shipped.c
/// As shares of how far a state moves: within the first the loop has arrived, and on a threshold or
/// a floor it may chatter by the second.
#define POISE_ARRIVED 1e-3
#define POISE_CHATTER 0.25
/// A loop that is this many times its proper swing away has gone astray.
#define POISE_STRAYED 10

/// Whether it has jumps, or rates that change at a stroke.
bool poise_is_rough(const poise_system *system);
/// Runs the loop from the start. `jitter`, if not NULL, receives what is left of its motion.
poise_verdict poise_gets_there(poise_pool *pool, poise_reference *reference,
                               poise_run_options options, double dt, poise_jitter **jitter);
/// The shortest step in the window at which the loop does not get there.
double poise_limit_from_start(poise_reference *reference, poise_method method, poise_window window);
/// Keeps the furthest that a position is past a condition's boundary as a jump runs.
void poise_note_sinking(poise_run *run, poise_jitter *jitter);

// verdict.c
/// With the `loop`'s own outcome, that is heeded.
poise_step_check *poise_check_step(poise_pool *pool, poise_reference *reference,
                                   poise_method method, double dt, bool float32,
                                   const poise_outcome *loop);
poise_ruling poise_step_ruling(const poise_step_check *check);
/// Why it has no verdict, or NULL.
const char *poise_step_reason(const poise_step_check *check);
/// The loop's motion if it is only chatter, a few frames wide, about where the equations rest.
poise_jitter *poise_chatter_of(poise_pool *pool, poise_system *system,
                               const poise_outcome *equations, const poise_outcome *loop);

// uneven.c
/// Over every sequence of the system's frames, near the rest; sets the check's pattern if one
/// grows. Where no bound is known, it is met with POISE_CAUSE_RUNS_ALONE, and runs must decide.
poise_ruling poise_bound_uneven(poise_pool *pool, poise_reference *reference,
                                poise_step_check *check);

// along.c
void poise_compare_rates_of_runs(poise_pool *pool, poise_reference *reference, poise_dice dice,
                                 poise_timestep_result *out);
poise_reference poise_reference_along_runs(poise_pool *pool, const poise_dice *shipped,
                                           double effort);
double poise_limit_along(poise_reference *reference, poise_method method);
/// Whether too many runs overflow that would not with shorter frames.
bool poise_runs_blow_up(const poise_reference *reference, const poise_dice *shipped);
poise_step_check *poise_check_step_along(poise_pool *pool, poise_reference *reference,
                                         const poise_dice *shipped);

// frame_rates.c
void poise_compare_rates(poise_pool *pool, poise_reference *reference, const poise_options *options,
                         poise_timestep_result *out);

#endif
