/// What a system builds on first use.
#ifndef POISE_MODEL_CACHE_H
#define POISE_MODEL_CACHE_H

#include "model/system.h"

enum { POISE_ARITHMETICS = 64 };

struct poise_system_cache {
    poise_tape *fixed; ///< All that follows the knobs.
    double *fixed_values;
    poise_tape *change, *sided, *watch, *noise, *by_time;
    poise_gradient gradient, speeds;
    int *place;     ///< Of each switch in a Jacobian, or -1.
    double *buffer; ///< As long as `sided`, and a state vector.
    double *natural_scale;
    double *root, *doubt; ///< The last rest of a sparse system, whose factors are dear; the second
                          ///< is NULL until it is known.
    int sparse;           ///< 1 or -1, once it is known.

    /// By method, by arithmetic, and for one lane or many.
    const struct poise_code *frames[POISE_METHOD_COUNT][POISE_ARITHMETICS][2];
    const struct poise_code *noted; ///< On whose lanes these take the measures.
    struct poise_batch *noting[3];
    enum { POISE_JACOBIAN_UNSEEN, POISE_JACOBIAN_CONSTANT, POISE_JACOBIAN_VARIES } jacobian;
    struct poise_reels *reels; ///< These three are of a program.
    struct poise_rehearsal *rehearsal;
    double *answers;
    poise_totals totals;
    enum {
        POISE_TOTALS_UNKNOWN,
        POISE_TOTALS_FIXED,
        POISE_TOTALS_STALE,
        POISE_TOTALS_FRESH
    } totals_state;
};

/// For a callback model: sets `uses_time` and `timeless_from`.
void poise_find_use_of_time(poise_system *system);

/// The same for a program, with `code_period` and `ignores_step`.
void poise_find_guests_clock(poise_system *system);
/// The states after one frame of it, with its dice held fixed.
void poise_guest_change(poise_system *system, double t, const double *x, double *out);

/// Runs `work` on made-up answers, to learn its questions, and asks those all at once.
void poise_guest_rehearse(poise_system *system, void (*work)(void *context), void *context);

void poise_mapping_turn(poise_system *system, const double *values);
bool poise_mapping_change(const poise_system *system, const double *x, double *out);
bool poise_mapping_jacobian(const poise_system *system, const double *x, double *jacobian,
                            double *error);

#endif
