// A rig's static rest, and its M, C and K there.
#include "numeric/linear.h"
#include "rig/rig.h"

/// In radians, metres and their rates: forces are smooth and of about this scale's inverse.
static const double NUDGE = 1e-6;

/// Fills `slope`, and `springs` if it is given, with minus the derivative of the rows' forces by
/// their positions or velocities.
static void differentiate(const poise_rig *rig, poise_body *body, const poise_rig_matrices *rows,
                          bool by_velocity, double *slope, double *springs)
{
    POISE_SCRATCH(scratch);
    const int n = rows->n;
    double *offset = poise_vector(scratch, rig->freedoms),
           *force = poise_vector(scratch, rig->freedoms),
           *part = poise_vector(scratch, rig->freedoms);
    for (int j = 0; j < n; j++) {
        for (int side = -1; side <= 1; side += 2) {
            offset[rows->freedom[j]] = side * NUDGE;
            poise_body_place(body, by_velocity ? NULL : offset);
            poise_copy(poise_body_velocity(body), offset, by_velocity ? rig->freedoms : 0);
            poise_body_forces(body, force, part, NULL);
            // Each element is shared with its mirror, so that the result is exactly symmetric.
            for (int i = 0; i < 2 * n; i++) {
                size_t at = i < n ? i + (size_t)j * n : j + (size_t)(i - n) * n;
                slope[at] -= side * force[rows->freedom[i % n]] / (4 * NUDGE);
                if (springs)
                    springs[at] -= side * part[rows->freedom[i % n]] / (4 * NUDGE);
            }
        }
        offset[rows->freedom[j]] = 0;
    }
    poise_body_place(body, NULL);
}

void poise_rig_mass(const poise_rig *rig, poise_body *body, const poise_rig_matrices *rows,
                    double *m)
{
    POISE_SCRATCH(scratch);
    const int all = rig->freedoms;
    double *whole = poise_matrix(scratch, all);
    poise_body_forces(body, poise_vector(scratch, all), NULL, whole);
    // Eliminating a root's rows leaves the inverse of the joints' block of the inverse.
    for (int k = 0, next = 0; k < all; k++) {
        if (next < rows->n && rows->freedom[next] == k && ++next)
            continue;
        for (int j = 0; j < all; j++) {
            double factor = j == k ? 0 : POISE_AT(whole, all, k, j) / POISE_AT(whole, all, k, k);
            for (int i = 0; i < all; i++)
                POISE_AT(whole, all, i, j) -= factor * POISE_AT(whole, all, i, k);
        }
    }
    for (int j = 0; j < rows->n; j++)
        for (int i = 0; i < rows->n; i++)
            POISE_AT(m, rows->n, i, j) = POISE_AT(whole, all, rows->freedom[i], rows->freedom[j]);
}

/// Lets the rig sag from the file's pose: Newton steps, held back by the mass where the springs are
/// too weak to say how far to go.
static void find_rest(const poise_rig *rig, poise_body *body, const poise_rig_matrices *rows)
{
    enum { MAX_ITERATIONS = 200 };
    const double longest = 0.2;
    const int n = rows->n;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        POISE_SCRATCH(scratch);
        double *force = poise_vector(scratch, rig->freedoms), *k = poise_matrix(scratch, n),
               *a = poise_matrix(scratch, n);
        double *step = poise_vector(scratch, n), *ones = poise_filled(scratch, n, 1), pull = 0;
        poise_rig_mass(rig, body, rows, rows->m);
        poise_body_forces(body, force, NULL, NULL);
        for (int i = 0; i < n; i++)
            pull = fmax(pull, fabs(force[rows->freedom[i]]) / POISE_AT(rows->m, n, i, i));
        if (pull < 1e-8)
            return;
        differentiate(rig, body, rows, false, k, NULL);
        poise_solver *solver = poise_solver_new(scratch, n);
        double length = INFINITY;
        for (double brake = 1e-3 * pull; !(length <= longest) && isfinite(brake); brake *= 4) {
            for (int i = 0; i < n * n; i++)
                a[i] = k[i] + brake * rows->m[i];
            for (int i = 0; i < n; i++)
                step[i] = force[rows->freedom[i]];
            if (poise_solver_factor(solver, n, a, NULL) &&
                (pull < 1e-3 || poise_is_positive_definite(n, a))) {
                poise_solver_solve(solver, step, 1);
                length = poise_distance(n, step, NULL, ones);
            }
        }
        memset(force, 0, rig->freedoms * sizeof *force);
        for (int i = 0; i < n; i++)
            force[rows->freedom[i]] = step[i];
        poise_body_place(body, force);
        poise_body_anchor(body);
        if (length < 1e-11)
            return;
    }
    poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
               "the rig has no static rest: something keeps falling or sliding; give it stiffness, "
               "or use --gravity 0");
}

poise_rig_matrices poise_rig_linearise(poise_pool *pool, const poise_rig *rig, poise_body *body)
{
    poise_rig_matrices r = {0, POISE_NEW(pool, int, rig->freedoms),
                            POISE_NEW(pool, int, rig->freedoms)};
    for (int j = 0; j < rig->joint_count; j++) {
        const poise_rig_joint *joint = &rig->joints[j];
        for (int i = 0; i < joint->count &&
                        (joint->type != POISE_FREE || joint->stiffness > 0 || joint->damping > 0);
             i++) {
            r.freedom[r.n] = joint->first + i;
            r.joint[r.n++] = j;
        }
    }
    double **matrices[] = {&r.m, &r.c, &r.k, &r.springs, &r.implicit};
    for (int k = 0; k < POISE_COUNT(matrices); k++)
        *matrices[k] = poise_matrix(pool, r.n);
    poise_body_place(body, NULL);
    find_rest(rig, body, &r);
    poise_rig_mass(rig, body, &r, r.m);
    differentiate(rig, body, &r, false, r.k, r.springs);
    differentiate(rig, body, &r, true, r.c, NULL);
    // What is left of an exact zero is the rounding of the differences.
    for (int k = 1; k < 4; k++) {
        double *a = *matrices[k], largest = 0;
        for (int i = 0; i < r.n * r.n; i++)
            largest = fmax(largest, fabs(a[i]));
        for (int i = 0; i < r.n * r.n; i++)
            a[i] = fabs(a[i]) < 1e-9 * largest + 1e-13 ? 0 : a[i];
    }
    poise_copy(r.implicit, r.c,
               rig->explicit_actuators && rig->file_method ? 0 : (size_t)r.n * r.n);
    for (int i = 0; i < r.n && rig->explicit_actuators && rig->file_method; i++)
        POISE_AT(r.implicit, r.n, i, i) = rig->joints[r.joint[i]].damping;
    return r;
}
