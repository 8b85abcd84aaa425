/// A point at which a system rests: finding one, and judging it.
#ifndef POISE_ANALYSIS_REST_REST_H
#define POISE_ANALYSIS_REST_REST_H

#include "model/regime.h"
#include "numeric/modes.h"
#include "numeric/newton.h"

typedef struct poise_rest {
    double *x, t;
    poise_regime regime;
    double *totals; ///< The value that each conserved total must have.
    bool *held;     ///< States that piled-up jumps hold where they are.
} poise_rest;

/// A first guess, with the totals that `x` has.
poise_rest poise_rest_new(poise_pool *pool, poise_system *system, const double *x);
poise_rest poise_rest_clone(poise_pool *pool, poise_system *system, const poise_rest *rest);
void poise_rest_copy(poise_system *system, poise_rest *to, const poise_rest *from);
void poise_rest_take_totals(poise_system *system, poise_rest *rest, const double *x);
/// Whether a clamp or a pile-up keeps that state still.
bool poise_rest_fixes(const poise_system *system, const poise_rest *rest, int state);
/// That, for every state.
bool *poise_fixed_states(poise_pool *pool, const poise_system *system, const poise_rest *rest);
/// A clamp or a hold that acts on a state of the total breaks the law.
bool poise_total_holds(const poise_system *system, const poise_rest *rest, const double *weights);
/// A rest of another system of the same model, as a guess for this one.
poise_rest poise_rest_in(poise_pool *pool, poise_system *system, const poise_system *other,
                         const poise_rest *rest);

/// The equations of a rest in its regime. The unknowns are the states, then the level of each
/// sliding switch; evaluating them moves the rest there.
typedef struct poise_rest_equations {
    poise_equations equations;
    poise_system *system;
    poise_rest *rest;
    int *sliding;
    double *size, *watched;
    bool *replaced; ///< The rows that stand for a total or a clamp.
} poise_rest_equations;

poise_rest_equations *poise_rest_equations_new(poise_pool *pool, poise_system *system,
                                               poise_rest *rest);
/// Takes up a change of regime, and writes the unknowns to `z`.
void poise_rest_unknowns(poise_rest_equations *e, double *z);

/// Newton's method from the guess, pinning and freeing clamps as needed. `size` may be NULL.
bool poise_rest_solve(poise_system *system, poise_rest *rest, const double *size,
                      int max_iterations);
/// Also moves a state that is outside only by rounding onto the edge.
bool poise_rest_in_range(const poise_system *system, poise_rest *rest);
/// How far each state may be from the true root.
double *poise_rest_doubt(poise_pool *pool, poise_system *system, const poise_rest *rest);
/// The last whose doubt was found, if the system is sparse and smooth; otherwise NULL.
const double *poise_last_large_rest(const poise_system *system);

/// The change near a rest, to first order.
typedef struct poise_linear {
    poise_square matrix;      ///< With what is pinned or slides projected out.
    poise_eigenvalue *values; ///< Of the change, least stable first; NULL if they cannot be had.
    int count;
    int dropped; ///< How many were left out for clamps, thresholds and totals.
    int unstable,
        marginal; ///< How many lie outside the stable region, and within error of its edge.
    bool has_zero;
    poise_stability stability; ///< POISE_NEUTRAL says only that first order does not decide.
    double growth;             ///< Of the least stable.
    poise_modes *modes;        ///< NULL unless the values are only the leading ones.
    bool unproved;             ///< Nothing has shown that none that grows was missed.
} poise_linear;

/// With delays there is no end of eigenvalues, and this many more than the states are kept.
enum { POISE_SPARE_ROOTS = 8 };

/// With `doubt` NULL the errors cover rounding alone.
poise_linear poise_linearise(poise_pool *pool, poise_system *system, const poise_rest *rest,
                             const double *doubt);
/// Fills in the leading roots of a system with delays, from its matrix: those of the equations or,
/// with a method, those of its frames at that step. `dropped` roots at zero are left out.
void poise_find_delay_roots(poise_pool *pool, const poise_system *system, poise_method method,
                            double dt, poise_linear *linear);
/// The same for a strobe whose loop holds more than its states.
void poise_find_whole_roots(poise_pool *pool, const poise_system *system, const double *x,
                            poise_linear *linear);
/// What one frame of a method does, given what the equations do.
poise_linear poise_linear_frame(poise_pool *pool, poise_system *system, poise_method method,
                                const poise_linear *equations);
/// Sorts the eigenvalues and counts them by stability.
void poise_classify(poise_linear *linear, poise_domain domain);
/// One linearisation for each side of the kinks that the rest is on, least stable first.
poise_linear *poise_linearise_sides(poise_pool *pool, poise_system *system, const poise_rest *rest,
                                    int *count);

/// Whether the states of a sparse matrix are all positions and velocities, with q'' = k q + c q'
/// for matrices that are symmetric but for their units. If so, gives those.
bool poise_as_springs(poise_pool *pool, const poise_square *matrix, const int *velocity,
                      poise_square *k, poise_square *c);
/// Fills in the leading eigenvalues of a sparse matrix. False if they cannot be had, or if
/// `carefully` and the full spectrum is both safer and within reach.
bool poise_find_leading(poise_pool *pool, poise_system *system, const bool *fixed, bool carefully,
                        poise_linear *linear);

/// Sets the stability and the note. False if the eigenvalues and the higher terms leave it open;
/// POISE_NEUTRAL then says only that first order does not decide.
bool poise_decide_stability(poise_equilibrium *out, poise_system *system, const poise_rest *rest,
                            const poise_linear *sides, int side_count);
poise_equilibrium *poise_equilibrium_at(poise_pool *pool, poise_system *system,
                                        const poise_rest *rest);
/// One whose stability is not known, for that reason.
poise_equilibrium *poise_rest_without_modes(poise_pool *pool, const poise_system *system,
                                            const double *x, const char *note);
/// As `poise_equilibrium_at`, from sides that are already linearised.
poise_equilibrium *poise_describe_rest(poise_pool *pool, poise_system *system,
                                       const poise_rest *rest, const poise_linear *sides,
                                       int side_count);

/// A `when` or a `while` that holds at the root, and would move it or change its equations; or
/// NULL.
const poise_jump *poise_jump_at_rest(poise_system *system, const double *x);
/// For each state and var, whether the change reads it.
bool *poise_read_by_change(poise_pool *pool, poise_system *system);

/// Words for the clamps, caps and thresholds that act at a rest, or NULL.
const char *poise_describe_caps(poise_pool *pool, poise_system *system, const poise_rest *rest);
/// Names the switch by its operation and line.
const char *poise_describe_switch(poise_pool *pool, const poise_system *system, int index);
/// Whether a floor or a round has swallowed a change that would otherwise go on.
bool poise_rounding_stalls(poise_system *system, const poise_rest *rest);

/// The sign of the first Lyapunov coefficient at a pair of eigenvalues on the edge of stability:
/// -1 if small swings die out, 1 if they grow, 0 if it cannot be told from zero.
int poise_swing_tendency(poise_system *system, const poise_rest *rest, poise_eigenvalue value);
/// The coefficient itself, as a share of its terms.
double poise_swing_coefficient(poise_system *system, const poise_rest *rest, poise_eigenvalue value,
                               double *error);

/// A swing of that mode as its leading state, which is returned, peaks at about its own size.
int poise_mode_shape(poise_system *system, const poise_rest *rest, poise_eigenvalue value,
                     double *shape);

/// Rests inside the ranges, with the start's totals.
typedef struct poise_rests {
    poise_pool *pool;
    poise_rest *items;
    double *keys; ///< A number that two rests share if they are the same.
    int count;
    const char *incomplete; ///< NULL when it is proved that there are no others.
} poise_rests;

/// `effort` bounds the work of the proof, in operations, and `starts` the Newton starts after it.
poise_rests poise_find_rests(poise_pool *pool, poise_system *system, double effort, int starts);
/// Solves from the guess and adds the rest, unless it is known or out of range. False if no root.
bool poise_rests_try(poise_rests *rests, poise_system *system, poise_rest *guess,
                     const double *size);
void poise_prove_rests(poise_rests *rests, poise_system *system, double effort);
/// Those that jumps keep too, and that still hold at `end`, if it is given.
poise_total **poise_describe_totals(poise_pool *pool, poise_system *system, const double *end,
                                    int *count);
/// A point of the ranges for each point of the unit cube, reaching every order of magnitude.
void poise_place_in_ranges(const poise_system *system, const double *unit, int variety, double *x);

#endif
