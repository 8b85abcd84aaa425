/// Runs of the food chain by RK4, one after another, with the model compiled in.
///
/// Usage: rk4_loop RUNS STEPS DT. The plants start evenly spread from 0.7 to 0.8. Prints the mean
/// of the hunters at the end.
#include <stdio.h>
#include <stdlib.h>

typedef struct state {
    double plant, grazer, hunter;
} state;

static inline state rates(state x)
{
    const double handling = 2, death = 0.01;
    const double grazed = 5 * x.plant * x.grazer / (1 + handling * x.plant);
    const double hunted = 0.1 * x.grazer * x.hunter / (1 + 2 * x.grazer);
    return (state){x.plant * (1 - x.plant) - grazed, grazed - hunted - 0.4 * x.grazer,
                   hunted - death * x.hunter};
}

static inline state moved(state x, double by, state slope)
{
    return (state){x.plant + by * slope.plant, x.grazer + by * slope.grazer,
                   x.hunter + by * slope.hunter};
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const long runs = strtol(argv[1], NULL, 10), steps = strtol(argv[2], NULL, 10);
    const double dt = strtod(argv[3], NULL);
    double hunters = 0;
    for (long run = 0; run < runs; run++) {
        state x = {0.7 + 0.1 * ((double)run + 0.5) / (double)runs, 0.125, 13};
        for (long step = 0; step < steps; step++) {
            state k1 = rates(x), k2 = rates(moved(x, dt / 2, k1));
            state k3 = rates(moved(x, dt / 2, k2)), k4 = rates(moved(x, dt, k3));
            x = moved(x, dt / 6, moved(moved(moved(k1, 2, k2), 2, k3), 1, k4));
        }
        hunters += x.hunter;
    }
    printf("%.17g\n", hunters / (double)runs);
    return 0;
}
