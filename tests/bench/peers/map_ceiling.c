/// The ceiling for a map of plankton: the model compiled in, Newton and the trace and determinant
/// test in one vectorised loop, and no error bounds or range checks.
///
/// Usage: map_ceiling A_LOW A_HIGH A_COUNT B_LOW B_HIGH B_COUNT
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LANES = 128, MOST_ITERATIONS = 50 };
/// A cell is judged before its last Newton step, so that step must be too small to matter.
static const double step_tolerance = 1e-9;

/// Neighbouring values of `room`, which move along `death` together.
typedef struct strip {
    double crowding[LANES], prey[LANES], hunter[LANES];
    double earlier_prey[2][LANES], earlier_hunter[2][LANES];
    long stable[LANES];
} strip;

/// One Newton step in every lane. Returns how many have yet to converge.
static long improve(strip *s, double death)
{
    long moving = 0;
#pragma omp simd reduction(+ : moving)
    for (int k = 0; k < LANES; k++) {
        double x = s->prey[k], y = s->hunter[k];
        double share = 1 / (0.6 + x), appetite = 0.4 * x * share, slope = 0.24 * share * share * y;
        double a = 0.5 - x * s->crowding[k] - slope, c = 0.6 * slope, d = 0.6 * appetite - death;
        double f = 0.5 * x * (1 - x * s->crowding[k]) - appetite * y, g = d * y;
        double inverse = 1 / (a * d + appetite * c);
        double dx = (d * f + appetite * g) * inverse, dy = (a * g - c * f) * inverse;
        s->prey[k] = x - dx;
        s->hunter[k] = y - dy;
        s->stable[k] = (a + d < 0) & (inverse > 0);
        moving += fabs(dx) + fabs(dy) > step_tolerance;
    }
    return moving;
}

/// Extrapolates a parabola through the last three cells, with weight 0 until there are three.
static void predict(double *restrict x, double earlier[restrict 2][LANES], double weight)
{
#pragma omp simd
    for (int k = 0; k < LANES; k++) {
        double now = x[k];
        x[k] += weight * (2 * now - 3 * earlier[0][k] + earlier[1][k]);
        earlier[1][k] = earlier[0][k];
        earlier[0][k] = now;
    }
}

static double along(const double *axis, int index)
{
    return axis[0] + (axis[1] - axis[0]) * index / (axis[2] - 1);
}

int main(int argc, char **argv)
{
    if (argc != 7)
        return 2;
    double axes[6];
    for (int k = 0; k < 6; k++)
        axes[k] = strtod(argv[k + 1], NULL);
    const int columns = (int)axes[2], rows = (int)axes[5];
    long stable = 0;
    for (int first = 0; first < columns; first += LANES) {
        static _Alignas(64) strip s;
        const int used = columns - first < LANES ? columns - first : LANES;
        for (int k = 0; k < LANES; k++) {
            s.crowding[k] = 1 / along(axes, first + (k < used ? k : 0));
            s.prey[k] = 0.43;
            s.hunter[k] = 1;
        }
        for (int row = 0; row < rows; row++) {
            for (int k = 0; k < MOST_ITERATIONS && improve(&s, along(axes + 3, row)); k++)
                continue;
            for (int k = 0; k < used; k++)
                stable += s.stable[k];
            predict(s.prey, s.earlier_prey, row > 1);
            predict(s.hunter, s.earlier_hunter, row > 1);
        }
    }
    printf("{\"counts\": {\"stable\": %ld, \"unstable\": %ld}}\n", stable,
           (long)columns * rows - stable);
    return 0;
}
