/// A joint as rows: scalar conditions on the speeds of two bodies.
#ifndef POISE_ENGINE_ROWS_H
#define POISE_ENGINE_ROWS_H

#include "engine/engine.h"

typedef struct poise_solver_body {
    poise_bone_state *state;
    double lightness;  ///< The inverse of its mass,
    poise_mat agility; ///< and of its inertia, in the world's axes.
    bool falls;        ///< With all its tree, freely, which is as if there were no gravity.
    poise_turn principal;
    poise_vec inverse_inertia;
    poise_vec last_spin; ///< As the tick began.
    poise_pose start;    ///< The same.
    poise_vec turned;    ///< The sum of its turns since then.
} poise_solver_body;

/// Its speed is along · (child's velocity - parent's) + about[1] · child's spin - about[0] ·
/// parent's, and is the rate of `error`.
typedef struct poise_row {
    poise_vec along, about[2];
    poise_vec spin[2]; ///< What a unit of impulse adds to each.
    double response;   ///< And to its own speed.
    double error, stiffness;
    /// A pass adds -mass (speed + bias + softness impulse), inside the bounds.
    double mass, bias, softness, impulse, low, high;
    double taken[POISE_JOINT_ROWS]; ///< How much of each earlier row was taken out of it.
    enum { POISE_SPRING_ROW, POISE_TURN_ROW, POISE_POINT_ROW } kind;
} poise_row;

typedef struct poise_link {
    const poise_bone_spec *bone;
    poise_solver_body *ends[2]; ///< The parent, then the child.
    poise_vec arms[2];          ///< From each centre to the joint, in the file's pose.
    poise_turn frames[2];       ///< They agree where the springs are at ease.
    poise_row rows[POISE_JOINT_ROWS];
    int count;
    bool capped; ///< The engine has lowered a gain.
} poise_link;

// rows.c
void poise_weigh_row(const poise_link *link, poise_row *row);
/// Makes the rows from `first` on independent (Gram and Schmidt), so that one pass over them solves
/// them together.
void poise_join_rows(poise_link *link, int first);
/// Gives the bodies a unit of impulse, times `amount`.
static inline void poise_push(const poise_link *link, const poise_row *row, double amount)
{
    poise_bone_state *parent = link->ends[0]->state, *child = link->ends[1]->state;
    parent->velocity = vec_step(parent->velocity, row->along, -amount * link->ends[0]->lightness);
    parent->spin = vec_step(parent->spin, row->spin[0], -amount);
    child->velocity = vec_step(child->velocity, row->along, amount * link->ends[1]->lightness);
    child->spin = vec_step(child->spin, row->spin[1], amount);
}
void poise_solve_rows(const poise_link *link, poise_row *rows, int count);
/// Between the rows' impulses and the bone's, which are of the rows before they were joined.
void poise_load_impulses(poise_link *link);
void poise_keep_impulses(const poise_link *link);

// joints.c
/// The engine's rows for the present pose, with their errors.
void poise_build_rows(const poise_world *world, poise_link *link, double h);
/// Only those of one kind, as Jolt's passes over positions take them.
void poise_build_part(poise_link *link, bool point);

// order.c
/// The bones that have joints, in the order in which that solver visits them.
int *poise_visiting_order(poise_pool *pool, const poise_skeleton *skeleton,
                          poise_solver_kind solver, int *count);

#endif
