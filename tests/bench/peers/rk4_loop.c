/// Runs of plankton by RK4, one after another, with the model compiled in.
///
/// Usage: rk4_loop RUNS STEPS DT. Run k starts with 0.5 + k / 10000 prey.
#include <stdio.h>
#include <stdlib.h>

typedef struct state {
    double prey, hunter;
} state;

static inline state rates(state x)
{
    const double room = 2, death = 0.15;
    double appetite = 0.4 * x.prey / (0.6 + x.prey);
    return (state){0.5 * x.prey * (1 - x.prey / room) - appetite * x.hunter,
                   (0.6 * appetite - death) * x.hunter};
}

static inline state moved(state x, double by, state slope)
{
    return (state){x.prey + by * slope.prey, x.hunter + by * slope.hunter};
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const long runs = strtol(argv[1], NULL, 10), steps = strtol(argv[2], NULL, 10);
    const double dt = strtod(argv[3], NULL);
    for (long run = 0; run < runs; run++) {
        state x = {0.5 + (double)run / 10000, 0.8};
        for (long step = 0; step < steps; step++) {
            state k1 = rates(x), k2 = rates(moved(x, dt / 2, k1));
            state k3 = rates(moved(x, dt / 2, k2)), k4 = rates(moved(x, dt, k3));
            x = moved(x, dt / 6, moved(moved(moved(k1, 2, k2), 2, k3), 1, k4));
        }
        printf("%.17g %.17g\n", x.prey, x.hunter);
    }
    return 0;
}
