/// What a library defines, for a model to say `update from "libgame.so"`. It links to nothing of
/// Poise's, runs in a process of its own, and is called from one thread.
#ifndef POISE_GAME_H
#define POISE_GAME_H

#include <stdint.h>

#ifdef _WIN32
#define POISE_GAME __declspec(dllexport)
#else
#define POISE_GAME __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/// The model's names, with spaces between them, in the order in which the function has them. An
/// array's name stands for all its members. Every state must be there.
POISE_GAME const char *poise_states(void);
POISE_GAME const char *poise_params(void);
/// Advances `state` by one frame, and keeps nothing else. Dice are seeded from `seed`, which is new
/// in each frame.
POISE_GAME void poise_update(double *state, const double *params, double t, double dt,
                             uint64_t seed);

#ifdef __cplusplus
}
#endif

#endif
