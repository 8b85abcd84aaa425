/// One dgeev, without vectors, on the Jacobian of the lattice at rest, and Euler's limit from it.
///
/// Usage: lattice_dgeev MASSES
#include <lapacke.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const size_t n = 2 * strtoul(argv[1], NULL, 10);
    double *a = calloc(n * (n + 2), sizeof *a);
    if (!a)
        return 1;
    double *re = a + n * n, *im = re + n;
    for (size_t mass = 0; mass < n / 2; mass++) {
        const size_t x = 2 * mass, v = x + 1;
        a[x + n * v] = 1;
        a[v + n * x] = -85;
        a[v + n * v] = -(2 + sin((double)mass + 1));
        if (x > 0)
            a[v + n * (x - 2)] = 40;
        if (x + 2 < n)
            a[v + n * (x + 2)] = 40;
    }
    int info =
        LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'N', (int)n, a, (int)n, re, im, NULL, 1, NULL, 1);
    double limit = INFINITY;
    for (size_t i = 0; i < n; i++)
        limit = fmin(limit, -2 * re[i] / (re[i] * re[i] + im[i] * im[i]));
    printf("%.17g\n", limit);
    free(a);
    return info != 0;
}
