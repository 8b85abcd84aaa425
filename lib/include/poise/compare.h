/// What does the patch do?
#ifndef POISE_COMPARE_H
#define POISE_COMPARE_H

#include "poise/check.h"

/// A param, a const, a start value, `dt` or `until`. NaN on a side that lacks it.
typedef struct poise_change_of_input {
    const char *name;
    double before, after;
} poise_change_of_input;

typedef struct poise_comparison {
    poise_change_of_input **changed;
    int changed_count;
    bool text_differs;            ///< The two differ in their text, their includes or their tables.
    const poise_model *models[2]; ///< Before, and after.
    poise_check_result *checks[2];
    /// With the option `traced`: runs of the states that both have, numbered as after the patch.
    poise_trace *traces[2];
} poise_comparison;

/// On failure, returns NULL and fills `error`. Free the result with poise_result_free, before
/// either model.
POISE_API poise_comparison *poise_compare(const poise_model *before, const poise_model *after,
                                          const poise_options *options, poise_error *error);

#endif
