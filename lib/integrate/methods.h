/// The fixed-step methods that games use.
#ifndef POISE_INTEGRATE_METHODS_H
#define POISE_INTEGRATE_METHODS_H

#include "model/model.h"

/// An explicit method is a list of stages on these vectors. Stepping in any arithmetic, on any
/// number of lanes, and exported code all follow the same list.
typedef enum poise_vector_name {
    POISE_STATE,
    POISE_TRIAL,
    POISE_SLOPE,
    POISE_LATER
} poise_vector_name;

typedef struct poise_stage {
    enum {
        POISE_STAGE_END,
        POISE_STAGE_RATES, ///< to = rates at `from`, at t + dt / number, or at t if number is 0.
        POISE_STAGE_MOVE,  ///< to = from + dt / number * by
        POISE_STAGE_KICK,  ///< The same for the states that are not positions.
        POISE_STAGE_DRIFT, ///< Positions move by dt times their velocities.
        POISE_STAGE_ADD,   ///< to = from + number * by
    } kind;
    poise_vector_name to, from, by;
    int number;
} poise_stage;

/// NULL for a method that solves a linear system.
const poise_stage *poise_method_stages(poise_method method);

/// What a method steps. State i of lane k is `x[i * lanes + k]`.
typedef struct poise_flow {
    int n, lanes;
    const int *velocity; ///< For each position, its velocity; otherwise -1.
    unsigned arithmetic;
    void *context;
    void (*rates)(void *context, double t, const double *x, double *dxdt);
    /// For the implicit methods. All lanes share it.
    void (*jacobian)(void *context, double t, const double *x, double *jacobian);
    bool constant_jacobian;
} poise_flow;

typedef struct poise_stepper poise_stepper;
poise_stepper *poise_stepper_new(poise_pool *pool, poise_method method, const poise_flow *flow);
/// `lane_dt`, if not NULL, gives each lane of an explicit method its own step.
void poise_stepper_step(poise_stepper *stepper, double t, double dt, const double *lane_dt,
                        double *x);

/// The matrix of one step on x' = a x, less the identity.
double *poise_step_matrix(poise_pool *pool, poise_method method, int n, const double *a,
                          const int *velocity, double dt);
int *poise_velocities(poise_pool *pool, const poise_model *model);
/// The integral of exp(a s) over one step: times the rates, it is the exact change of a linear
/// model.
bool poise_exact_step(int n, const double *a, double dt, double *integral);

#endif
