// RODAS, of order 4 and L-stable (Hairer and Wanner, "Solving Ordinary Differential Equations II").
#include "numeric/rosenbrock.h"

enum { STAGES = 6 };

static const double GAMMA = 0.25, TIMES[STAGES] = {0, 0.386, 0.21, 0.63, 1, 1},
                    DRIFTS[STAGES] = {0.25, -0.1043, 0.1035, -0.0362};
static const double MOVES[STAGES][STAGES] = {
    {0},
    {1.544},
    {0.9466785280815826, 0.2557011698983284},
    {3.314825187068521, 2.896124015972201, 0.9986419139977817},
    {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950},
    {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950, 1}};
static const double PUSHES[STAGES][STAGES] = {
    {0},
    {-5.6688},
    {-2.430093356833875, -0.2063599157091915},
    {-0.1073529058151375, -9.594562251023355, -20.47028614809616},
    {7.496443313967647, -10.24680431464352, -33.99990352819905, 11.70890893206160},
    {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136,
     -6.058818238834054}};

bool poise_rosenbrock_step(const poise_ode *ode, poise_solver *solver, const poise_ode_start *from,
                           double h, double *x, double *error)
{
    POISE_SCRATCH(scratch);
    const int n = ode->n;
    poise_square left = poise_square_new(scratch, n, from->jacobian->sparse, false);
    poise_square_add_all(&left, 0, 0, -1, from->jacobian);
    poise_square_shift(&left, 1 / (GAMMA * h));
    if (!poise_solver_take(solver, &left, NULL) || solver->singular)
        return false;
    double *stages = poise_vector(scratch, (size_t)STAGES * n);
    for (int stage = 0; stage < STAGES; stage++) {
        poise_copy(x, from->x, n);
        for (int earlier = 0; earlier < stage; earlier++)
            for (int i = 0; i < n; i++)
                x[i] += MOVES[stage][earlier] * POISE_AT(stages, n, i, earlier);
        if (!stage)
            poise_copy(error, from->dxdt, n);
        else if (!ode->rates(ode->context, from->t + TIMES[stage] * h, x, error))
            return false;
        for (int i = 0; i < n; i++) {
            error[i] += h * DRIFTS[stage] * from->dfdt[i];
            for (int earlier = 0; earlier < stage; earlier++)
                error[i] += PUSHES[stage][earlier] / h * POISE_AT(stages, n, i, earlier);
        }
        poise_solver_solve(solver, error, 1);
        poise_copy(&POISE_AT(stages, n, 0, stage), error, n);
    }
    for (int i = 0; i < n; i++)
        x[i] += error[i];
    return poise_all_finite(x, n);
}
