// Lyapunov's equation, summed as a series whose length doubles at each round (Smith, 1968).
#include "numeric/lyapunov.h"

#include <float.h>

enum { MOST_DOUBLINGS = 60 };

/// A power of the matrix that is this small adds nothing more to the form.
static const double SPENT = 1e-4;

double poise_frobenius(int n, const double *a)
{
    double sum = 0;
    for (int k = 0; k < n * n; k++)
        sum += a[k] * a[k];
    return sqrt(sum);
}

double *poise_sandwich(poise_pool *pool, int n, const double *a, const double *middle)
{
    double *half = poise_matrix(pool, n), *turned = poise_matrix(pool, n),
           *out = poise_matrix(pool, n);
    for (int k = 0; k < n * n; k++)
        turned[k] = POISE_AT(a, n, k / n, k % n);
    poise_multiply(n, n, n, middle, a, half);
    poise_multiply(n, n, n, turned, half, out);
    return out;
}

double *poise_lyapunov_form(poise_pool *pool, int n, const double *a, bool frames)
{
    const double h = 1 / poise_frobenius(n, a);
    double *power = poise_identity(pool, n), *form = poise_identity(pool, n);
    for (int k = 0; k < n * n; k++)
        power[k] += frames ? a[k] : -h * a[k];
    if (!frames) {
        // Cayley's transform, M = 2 (I - h A)⁻¹ - I, turns the first equation into the second.
        poise_solver *solver = poise_solver_new(pool, n);
        if (!poise_solver_factor(solver, n, power, NULL) || solver->singular)
            return NULL;
        power = poise_identity(pool, n);
        poise_solver_solve(solver, power, n);
        form = poise_sandwich(pool, n, power, form);
        for (int k = 0; k < n * n; k++) {
            form[k] *= 2 * h;
            power[k] = 2 * power[k] - (k % (n + 1) == 0);
        }
    }
    for (int round = 0; round < MOST_DOUBLINGS && poise_frobenius(n, power) < 1 / DBL_EPSILON;
         round++) {
        if (poise_frobenius(n, power) < SPENT)
            return form;
        const double *more = poise_sandwich(pool, n, power, form);
        double *squared = poise_matrix(pool, n);
        for (int k = 0; k < n * n; k++)
            form[k] += more[k];
        poise_multiply(n, n, n, power, power, squared);
        power = squared;
    }
    return NULL;
}
