/// Newton steps and guarded classification of 64 rests at once. A lane gets a class only when an
/// error bound allows; the rest are left for LAPACK to judge.
#ifndef POISE_ANALYSIS_LANES_LANES_H
#define POISE_ANALYSIS_LANES_LANES_H

#include "expr/batch.h"
#include "integrate/step_matrix.h"
#include "model/system.h"

/// Codes are doubles, so that they are made at the width of the arithmetic.
enum {
    POISE_LANE_STABLE,
    POISE_LANE_UNSTABLE,
    POISE_LANE_STEP_FAILS,
    POISE_LANE_OUTSIDE,
    POISE_LANE_UNSURE
};

/// Proves how many eigenvalues are unstable for every matrix near one that LAPACK has decomposed.
typedef struct poise_certificate {
    int n;
    poise_domain domain;
    poise_lanes *form;    ///< Each lane's Lyapunov form; zero, which proves nothing, at first.
    poise_lanes *balance; ///< The factor on each element that gives the scaling of that form.
    poise_lanes form_norm, proves;
    poise_lanes *scaled, *product, *test;
} poise_certificate;

typedef struct poise_lane_solver {
    double *code, *moved; ///< `moved` is the last Newton step, relative to the state.
    poise_system *system;
    int n;     ///< Unknowns: the states that no conserved total fixes.
    int *free; ///< Which they are.
    poise_lanes *input, **x;
    /// The change, the Jacobian by column, how far inside the ranges and the clamps, dt, `code`,
    /// `moved` and the next unknowns. Where one kernel does all, it gives only the last three.
    poise_lanes *output;
    poise_lanes *work;
    double *floor;                   ///< Added to each unknown's size.
    poise_batch *batch, *step_class; ///< The second is for up to three unknowns.
    poise_linear_flow flow;
    poise_certificate *certificates[2]; ///< For the change and for the step, past three unknowns.
    bool steps;                         ///< The shipped method is judged too.
} poise_lane_solver;

/// NULL if the model cannot take the batched path.
poise_lane_solver *poise_lane_solver_new(poise_pool *pool, poise_system *system);
double *poise_lane_knob(poise_lane_solver *solver, int knob);
void poise_lane_put(poise_lane_solver *solver, int lane, const double *x);
/// One Newton step on every lane, which also sets `code` and `moved`.
void poise_lane_correct(poise_lane_solver *solver);

// small.c

enum { POISE_MOST_SMALL = 3 };
/// Replaces the nodes `x` by where a Newton step takes them, and returns its length.
int poise_newton_nodes(poise_graph *graph, int n, const int *change, const int *jacobian,
                       const double *floor, int *x);
/// Stable, unstable or unsure, for an n by n matrix whose elements are uncertain by `doubt` of its
/// norm. A map's matrix is its Jacobian less the identity.
int poise_class_node(poise_graph *graph, int n, poise_domain domain, const int *a, int doubt);

// elimination.c

/// Solves for the Newton step and takes it.
void poise_lanes_newton(poise_lane_solver *solver);

// certificate.c
poise_certificate *poise_certificate_new(poise_pool *pool, int n, poise_domain domain);
/// As `poise_class_node`, for any n.
void poise_lanes_certify(poise_certificate *certificate, const poise_lanes *a, const double *doubt,
                         double *code);

#endif
