/// A game's frame, as a library; and, as a program, a plain loop that calls it.
///
/// Usage: town FRAMES
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

const char *poise_states(void)
{
    return "gold people price";
}

const char *poise_params(void)
{
    return "tax";
}

__attribute__((noinline)) void poise_update(double *x, const double *params, double t, double dt,
                                            uint64_t seed)
{
    (void)t, (void)seed;
    const double demand = 40 * pow(x[1] / 100, 0.8) * exp(-x[2] / 3),
                 wages = 2 * pow(x[1], 0.7) * log(2 + x[2]);
    x[0] += dt * (wages + demand * x[2] - params[0] * x[0]);
    x[1] += dt * 0.05 * x[1] * tanh(x[0] / (8 * x[1]) - 1);
    x[2] += dt * 0.1 * (demand / 20 + sqrt(x[0]) / 40 - x[2]);
}

int main(int count, char **words)
{
    double x[] = {500, 100, 1};
    const long frames = count > 1 ? strtol(words[1], NULL, 10) : 0;
    for (long frame = 0; frame < frames; frame++)
        poise_update(x, (double[]){0.1}, (double)frame, 1, 0);
    printf("%.17g\n", x[0]);
    return 0;
}
