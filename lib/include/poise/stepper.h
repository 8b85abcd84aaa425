/// A model one frame at a time, and its rates and Jacobian at any state.
#ifndef POISE_STEPPER_H
#define POISE_STEPPER_H

#include "poise/options.h"

/// It runs the shipped loop, to the bits of `poise_simulate` with `as_shipped`. One thread may use
/// it at a time. A state vector holds the states, then the vars.
typedef struct poise_stepper poise_stepper;

/// At the model's start. It heeds `float32`, `jacobian`, `seed` and `run`, and borrows from
/// `model`, which must outlive it. On failure, returns NULL and fills `error`.
POISE_API poise_stepper *poise_stepper_new(const poise_model *model, const poise_options *options,
                                           poise_error *error);
POISE_API void poise_stepper_free(poise_stepper *stepper);

/// One frame, and the jumps after it; nothing once a `stop` has run. It allocates nothing. After a
/// failure, the stepper must be placed before it goes on.
POISE_API bool poise_stepper_step(poise_stepper *stepper, poise_error *error);
/// Goes on from that state, at the frame nearest to `t`, as if the run began there: delays hold
/// their given values, and a `when` that is true runs.
POISE_API bool poise_stepper_place(poise_stepper *stepper, double t, const double *state,
                                   poise_error *error);
/// The pointer holds as long as the stepper does.
POISE_API const double *poise_stepper_state(const poise_stepper *stepper);
/// What `t` reads.
POISE_API double poise_stepper_time(const poise_stepper *stepper);
POISE_API bool poise_stepper_stopped(const poise_stepper *stepper);

/// Writes one number for each state: its rate or, for an `update` model, what one frame adds. Draws
/// are at their means, and a delay is a lag of the same time. The stepper does not move.
POISE_API bool poise_stepper_rates(poise_stepper *stepper, double t, const double *state,
                                   double *rates, poise_error *error);
/// Of those: with `n` states, the slope of rate `i` by state `j` goes to `jacobian[i * n + j]`.
POISE_API bool poise_stepper_jacobian(poise_stepper *stepper, double t, const double *state,
                                      double *jacobian, poise_error *error);

#endif
