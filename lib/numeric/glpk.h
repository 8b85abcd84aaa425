/// All that we ask of GLPK.
#ifndef POISE_NUMERIC_GLPK_H
#define POISE_NUMERIC_GLPK_H

#include "base/job.h"

/// Maximise `objective · x` for x ≥ 0, with each row of A x equal to its `right` side.
typedef struct poise_lp {
    int rows, columns;
    struct poise_coefficient {
        int row, column;
        double value;
    } * coefficients;
    int count;
    double *objective, *right;
} poise_lp;

/// False if it has no best solution. With `exact`, the answer is confirmed in rational arithmetic,
/// on the simplest fractions within 1e-9 of the coefficients. `dual` may be NULL.
bool poise_lp_solve(const poise_lp *lp, bool exact, double *x, double *dual);

#endif
