/// The equations of a rest, split into cases for the interval search. A row holds if one of its
/// cases does: a factor of its rate is zero, its clamp holds it, or a threshold is on one side.
#ifndef POISE_ANALYSIS_REST_CASES_H
#define POISE_ANALYSIS_REST_CASES_H

#include "analysis/rest/rest.h"

typedef struct poise_case {
    poise_tape *equation;    ///< Is zero.
    poise_gradient gradient; ///< Of the equation.
    poise_tape *condition;   ///< Is not negative; may be NULL.
    int state, pin;          ///< The clamp that holds, if `pin` is not 0.
    bool slides;
} poise_case;

typedef struct poise_row {
    poise_case *cases;
    int count;
} poise_row;

/// There is a row and an unknown for each state, then for the level of each threshold.
typedef struct poise_cases {
    int size;
    poise_row *rows;
    int *input;   ///< Of each unknown.
    int *unknown; ///< Of each input, or -1.
} poise_cases;

poise_cases poise_split_into_cases(poise_pool *pool, poise_system *system, const double *totals);

/// At a root of the equations that it came from, `sum` is within `slack` of zero.
typedef struct poise_combination {
    poise_tape *sum, *slack;
} poise_combination;

/// None, if elimination would not simplify the equations.
poise_combination *poise_combine(poise_pool *pool, poise_graph *graph, const int *equations,
                                 int rows, int *count);

#endif
