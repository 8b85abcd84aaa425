#include "numeric/newton.h"

#include "base/progress.h"

#include <float.h>

/// A step this small, relative to the unknowns, leaves an error near rounding.
static const double TINY_STEP = 1e-9;
static const double KEEPS_JACOBIAN = 0.05;

typedef struct iteration {
    const poise_equations *f;
    poise_solver *solver;
    double *r, *step, *trial, *next, *weight;
} iteration;

/// Shortens the step until the next one, by the same Jacobian, is shorter still (Deuflhard's test,
/// which no scaling of the equations can fool). Leaves the point in `trial`.
static bool damp(iteration *it, const double *z, double length)
{
    const int n = it->f->n;
    double share = 1;
    for (int tries = 0; tries < 16; tries++) {
        for (int i = 0; i < n; i++) {
            double moved = z[i] - share * it->step[i];
            // What is left after near-total cancellation is rounding, which a large system
            // magnifies. If it was not, the next step brings it back.
            it->trial[i] =
                fabs(moved) <= (length <= TINY_STEP ? 1e-6 : 1e-14) * fabs(z[i]) ? 0 : moved;
        }
        if (it->f->residual(it->f->context, it->trial, it->r)) {
            poise_copy(it->next, it->r, n);
            poise_solver_solve(it->solver, it->next, 1);
            if (poise_distance(n, it->next, NULL, it->weight) < length || length <= TINY_STEP)
                return true;
        }
        share *= tries < 4 ? 0.5 : 0.1;
    }
    return false;
}

poise_newton_end poise_newton(const poise_equations *f, double *z, int max_iterations)
{
    POISE_SCRATCH(scratch);
    const size_t n = f->n;
    double *room = poise_vector(scratch, 5 * n);
    poise_square jacobian = poise_square_new(scratch, f->n, f->sparse, false);
    iteration it = {f,
                    poise_solver_for(scratch, &jacobian),
                    room,
                    room + n,
                    room + 2 * n,
                    room + 3 * n,
                    room + 4 * n};
    if (f->sparse && f->is_root(f->context, z))
        return POISE_CONVERGED;
    if (!f->residual(f->context, z, it.r))
        return POISE_LEFT_DOMAIN;
    double length = 0;
    for (int k = 0, factored = 0; factored < max_iterations; k++) {
        poise_keep_alive();
        for (size_t i = 0; i < n; i++)
            it.weight[i] = poise_larger(fabs(z[i]), f->size[i]);
        // A sparse matrix is dear to factor beside a residual, so it is kept while steps shrink
        // fast.
        const bool kept = f->sparse && k &&
                          poise_distance(f->n, it.next, NULL, it.weight) < KEEPS_JACOBIAN * length;
        factored += !kept;
        if (!kept && (!f->jacobian(f->context, z, &jacobian) ||
                      !poise_solver_take(it.solver, &jacobian, it.weight)))
            return f->is_root(f->context, z) ? POISE_CONVERGED : POISE_LEFT_DOMAIN;
        poise_copy(it.step, it.r, n);
        poise_solver_solve(it.solver, it.step, 1);
        length = poise_distance(f->n, it.step, NULL, it.weight);
        bool moved = length > 0 && damp(&it, z, length);
        if (moved)
            poise_copy(z, it.trial, n);
        if ((!moved || length <= TINY_STEP) && f->is_root(f->context, z))
            return POISE_CONVERGED;
        if (!moved)
            return POISE_STALLED;
    }
    return f->is_root(f->context, z) ? POISE_CONVERGED : POISE_OUT_OF_ITERATIONS;
}

/// A second-order slope over `h`: centred if `side` is 0, and otherwise only on that side.
static bool slope(const poise_equations *f, int rows, double *z, int j, double h, int side,
                  double *room, double *out, double *noise)
{
    static const double offsets[2][3] = {{-1, 1, 0}, {0, 1, 2}},
                        weights[2][3] = {{-0.5, 0.5, 0}, {-1.5, 2, -0.5}};
    const double centre = z[j];
    bool finite = true;
    h = (centre + (side < 0 ? -h : h)) - centre;
    for (int i = 0; i < rows; i++)
        out[i] = noise[i] = 0;
    for (int k = 0; k < (side ? 3 : 2) && finite; k++) {
        z[j] = centre + offsets[side != 0][k] * h;
        finite = f->residual(f->context, z, room);
        for (int i = 0; i < rows; i++) {
            out[i] += weights[side != 0][k] * room[i];
            noise[i] += 4 * DBL_EPSILON * fabs(room[i] / h);
        }
    }
    for (int i = 0; i < rows; i++)
        out[i] /= h;
    z[j] = centre;
    return finite;
}

bool poise_difference(const poise_equations *f, int rows, double *z, int j, double *column,
                      double *error)
{
    POISE_SCRATCH(scratch);
    const size_t n = rows;
    double *room = poise_vector(scratch, 5 * n), *wide = room + n, *middle = wide + n;
    double *narrow = middle + n, *noise = narrow + n;
    // The state's own size suits a function that varies with it, and its typical size one that is
    // near zero by chance. Each element keeps the step at which two extrapolations agree best.
    const double sizes[] = {fmax(fabs(z[j]), f->size[j]),
                            fabs(z[j]) > 0 ? fabs(z[j]) : 1e-6 * f->size[j]};
    const double steps[] = {1e-3 * sizes[0], 1e-5 * sizes[0], 1e-3 * sizes[1]};
    bool found = false;
    for (int k = 0; k < (sizes[1] < 1e-3 * sizes[0] ? 3 : 2); k++) {
        int side = 0;
        while (side < 3 &&
               !slope(f, rows, z, j, steps[k], side == 2 ? -1 : side, room, wide, noise))
            side++;
        side = side == 2 ? -1 : side;
        if (side == 3 || !slope(f, rows, z, j, steps[k] / 2, side, room, middle, noise) ||
            !slope(f, rows, z, j, steps[k] / 4, side, room, narrow, noise))
            continue;
        for (size_t i = 0; i < n; i++) {
            double coarse = middle[i] + (middle[i] - wide[i]) / 3,
                   fine = narrow[i] + (narrow[i] - middle[i]) / 3;
            // Terms cancel at a root, so their rounding is judged from the slope, not the value.
            double bound = 2 * fabs(fine - coarse) + noise[i] +
                           16 * DBL_EPSILON * fabs(fine) * sizes[0] / steps[k];
            // A step too small to change the result says nothing.
            if (!found || (bound < error[i] && fine != 0 && coarse != fine)) {
                column[i] = fine;
                error[i] = bound;
            }
        }
        found = true;
    }
    return found;
}
