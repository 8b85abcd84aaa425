/// A stability map as a user of GSL and LAPACK writes it: Newton with an exact Jacobian from the
/// neighbouring cell's rest, then dgeev with its workspace made once.
///
/// Usage: map_gsl MODEL A_LOW A_HIGH A_COUNT B_LOW B_HIGH B_COUNT
#include <gsl/gsl_errno.h>
#include <gsl/gsl_multiroots.h>
#include <lapacke.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STATES = 8, MOST_ITERATIONS = 50, WORK = 512 };
enum { STABLE, UNSTABLE, NONE };
static const double residual_tolerance = 1e-10;

/// Writes the rates and, by rows, the elements of the Jacobian that are not zero.
typedef void equations(const double *x, double a, double b, double *f, double *j);

static void plankton(const double *x, double room, double death, double *f, double *j)
{
    double share = 1 / (0.6 + x[0]), appetite = 0.4 * x[0] * share, slope = 0.24 * share * share;
    f[0] = 0.5 * x[0] * (1 - x[0] / room) - appetite * x[1];
    f[1] = (0.6 * appetite - death) * x[1];
    j[0] = 0.5 - x[0] / room - slope * x[1];
    j[1] = -appetite;
    j[2] = 0.6 * slope * x[1];
    j[3] = 0.6 * appetite - death;
}

static void food_chain(const double *x, double handling, double death, double *f, double *j)
{
    double p = 1 / (1 + handling * x[0]), grazing = 5 * x[0] * p, by_plant = 5 * p * p * x[1];
    double q = 1 / (1 + 2 * x[1]), hunting = 0.1 * x[1] * q, by_grazer = 0.1 * q * q * x[2];
    f[0] = x[0] * (1 - x[0]) - grazing * x[1];
    f[1] = (grazing - 0.4) * x[1] - hunting * x[2];
    f[2] = (hunting - death) * x[2];
    j[0] = 1 - 2 * x[0] - by_plant;
    j[1] = -grazing;
    j[3] = by_plant;
    j[4] = grazing - by_grazer - 0.4;
    j[5] = -hunting;
    j[7] = by_grazer;
    j[8] = hunting - death;
}

static void supply_line(const double *x, double supply, double spoilage, double *f, double *j)
{
    double cube = x[7] * x[7] * x[7], brake = 1 / (1 + cube * x[7]);
    f[0] = supply * brake - (1 + spoilage) * x[0];
    j[0] = -(1 + spoilage);
    j[7] = -4 * supply * cube * brake * brake;
    for (int i = 1; i < 8; i++) {
        f[i] = x[i - 1] - (1 + spoilage) * x[i];
        j[8 * i + i - 1] = 1;
        j[8 * i + i] = -(1 + spoilage);
    }
}

static void grazing(const double *x, double room, double death, double *f, double *j)
{
    double hunger = exp(-x[0]), appetite = 1 - hunger, crowding = pow(x[0] / room, 1.3);
    f[0] = x[0] * (1 - crowding) - appetite * x[1];
    f[1] = (0.5 * appetite - death) * x[1];
    j[0] = 1 - 2.3 * crowding - hunger * x[1];
    j[1] = -appetite;
    j[2] = 0.5 * hunger * x[1];
    j[3] = 0.5 * appetite - death;
}

static const struct model {
    const char *name;
    int n;
    equations *evaluate;
    double guess[MOST_STATES]; ///< Near the rest of the first cell.
} models[] = {
    {"plankton", 2, plankton, {0.43, 0.92}},
    {"food-chain", 3, food_chain, {0.85, 0.068, 14.5}},
    {"supply-line", 8, supply_line, {0.47, 0.46, 0.45, 0.44, 0.44, 0.43, 0.42, 0.41}},
    {"grazing", 2, grazing, {0.51, 0.96}},
};

typedef struct cell {
    const struct model *model;
    double a, b;
} cell;

static int rates_and_jacobian(const gsl_vector *x, void *context, gsl_vector *f, gsl_matrix *j)
{
    const cell *c = context;
    c->model->evaluate(x->data, c->a, c->b, f->data, j->data);
    return GSL_SUCCESS;
}

/// Moves `x` to the cell's rest, if it has one.
static int classify(gsl_multiroot_fdfsolver *solver, gsl_multiroot_function_fdf *function,
                    double *x)
{
    const int n = (int)function->n;
    gsl_vector_view guess = gsl_vector_view_array(x, n);
    gsl_multiroot_fdfsolver_set(solver, function, &guess.vector);
    for (int k = 0; gsl_multiroot_test_residual(solver->f, residual_tolerance); k++)
        if (k == MOST_ITERATIONS || gsl_multiroot_fdfsolver_iterate(solver))
            return NONE;
    memcpy(x, solver->x->data, n * sizeof *x);

    // The transpose has the same eigenvalues, so rows can pass for columns.
    double matrix[MOST_STATES * MOST_STATES], re[MOST_STATES], im[MOST_STATES], work[WORK];
    memcpy(matrix, solver->J->data, sizeof *matrix * n * n);
    if (LAPACKE_dgeev_work(LAPACK_COL_MAJOR, 'N', 'N', n, matrix, n, re, im, NULL, 1, NULL, 1, work,
                           WORK))
        return NONE;
    for (int i = 0; i < n; i++)
        if (!(re[i] < 0))
            return UNSTABLE;
    return STABLE;
}

static double along(const double *axis, int index)
{
    return axis[0] + (axis[1] - axis[0]) * index / (axis[2] - 1);
}

int main(int argc, char **argv)
{
    cell c = {0};
    for (size_t k = 0; argc == 8 && k < sizeof models / sizeof *models; k++)
        if (!strcmp(argv[1], models[k].name))
            c.model = &models[k];
    if (!c.model)
        return 2;
    double axes[6], first[MOST_STATES], x[MOST_STATES];
    for (int k = 0; k < 6; k++)
        axes[k] = strtod(argv[k + 2], NULL);

    gsl_set_error_handler_off();
    gsl_multiroot_function_fdf function = {
        .fdf = rates_and_jacobian, .n = c.model->n, .params = &c};
    gsl_multiroot_fdfsolver *solver =
        gsl_multiroot_fdfsolver_alloc(gsl_multiroot_fdfsolver_newton, function.n);
    long counts[3] = {0};
    memcpy(first, c.model->guess, sizeof first);
    for (int i = 0; i < axes[2]; i++) {
        c.a = along(axes, i);
        memcpy(x, first, sizeof x);
        for (int k = 0; k < axes[5]; k++) {
            c.b = along(axes + 3, k);
            counts[classify(solver, &function, x)]++;
            if (k == 0)
                memcpy(first, x, sizeof x);
        }
    }
    gsl_multiroot_fdfsolver_free(solver);
    printf("{\"counts\": {\"stable\": %ld, \"unstable\": %ld, \"none\": %ld}}\n", counts[STABLE],
           counts[UNSTABLE], counts[NONE]);
    return 0;
}
