// A skeleton, set up in an engine.
#include "engine/rows.h"

/// Axes this many radians apart count as parallel, and points this many metres off a plane as in
/// it.
static const double FLAT = 1e-4;

static poise_vec hinge_axis(const poise_bone_spec *bone)
{
    return turn_vec(bone->frame, vec_axis(0));
}

static bool lies_in(const poise_skeleton *s, poise_vec normal)
{
    const double level = vec_dot(normal, s->bones->centre);
    for (const poise_bone_spec *b = s->bones; b < s->bones + s->count; b++) {
        const double off = fmax(fabs(vec_dot(normal, b->centre) - level),
                                fabs(vec_dot(normal, b->anchor) - level));
        if (b->turning == 2 || (b->turning == 3 && off > FLAT) ||
            (b->turning == 1 && vec_length(vec_cross(hinge_axis(b), normal)) > FLAT))
            return false;
    }
    return true;
}

poise_vec poise_plane_normal(const poise_skeleton *s)
{
    for (const poise_bone_spec *b = s->bones; b < s->bones + s->count; b++)
        if (b->turning == 1)
            return lies_in(s, hinge_axis(b)) ? hinge_axis(b) : (poise_vec){0};
    // Only ball joints: a plane that holds gravity comes first.
    for (int k = 0; k < 6; k++) {
        const poise_vec normal = vec_axis((k + 1) % 3);
        if (lies_in(s, normal) && (k >= 3 || vec_dot(normal, s->gravity) == 0))
            return normal;
    }
    return (poise_vec){0};
}

static poise_solver_body body_of(const poise_world *w, int i)
{
    const poise_bone_spec *bone = &w->skeleton->bones[i];
    const poise_vec inertia = bone->inertia, normal = turn_vec(w->plane, vec_axis(0));
    const poise_mat whole = mat_principal(bone->principal, inertia);
    const bool flat = w->tick.solver == POISE_BOX2D;
    return (poise_solver_body){&w->states[i], 1 / bone->mass, .falls = poise_falls(w->skeleton, i),
                               .principal = flat ? w->plane : bone->principal,
                               flat ? (poise_vec){1 / vec_dot(normal, mat_vec(&whole, normal))}
                                    : (poise_vec){1 / inertia.x, 1 / inertia.y, 1 / inertia.z}};
}

static poise_link link_of(const poise_world *w, int i)
{
    const poise_bone_spec *bone = &w->skeleton->bones[i];
    const poise_turn outer = turn_after(turn_by((poise_vec){0, 0, -bone->slack[2]}),
                                        turn_by((poise_vec){0, -bone->slack[1], 0}));
    return (poise_link){bone,
                        {&w->bodies[bone->parent], &w->bodies[i]},
                        {vec_sub(bone->anchor, w->states[bone->parent].pose.place),
                         vec_sub(bone->anchor, bone->centre)},
                        {turn_after(bone->frame, turn_by((poise_vec){bone->slack[0], 0, 0})),
                         turn_after(bone->frame, outer)}};
}

poise_world *poise_world_new(poise_pool *pool, const poise_skeleton *s, poise_tick tick)
{
    const poise_vec normal = tick.solver == POISE_BOX2D ? poise_plane_normal(s) : (poise_vec){0};
    poise_world *w = POISE_NEW(pool, poise_world, 1);
    *w = (poise_world){s,
                       tick,
                       POISE_NEW(pool, poise_bone_state, s->count + 1) + 1,
                       vec_step(s->gravity, normal, -vec_dot(normal, s->gravity)),
                       turn_x_to(normal),
                       POISE_NEW(pool, poise_solver_body, s->count + 1) + 1,
                       POISE_NEW(pool, poise_link, s->count)};
    w->states[POISE_WORLD].pose.turn = POISE_NO_TURN;
    w->bodies[POISE_WORLD] = (poise_solver_body){
        &w->states[POISE_WORLD], .principal = POISE_NO_TURN, .start.turn = POISE_NO_TURN};
    for (int i = 0; i < s->count; i++) {
        w->states[i].pose = (poise_pose){s->bones[i].centre, POISE_NO_TURN};
        w->bodies[i] = body_of(w, i);
    }
    const int *order = poise_visiting_order(pool, s, tick.solver, &w->link_count);
    for (int k = 0; k < w->link_count; k++)
        w->links[k] = link_of(w, order[k]);
    return w;
}

int poise_kept_impulses(const poise_world *w, int i)
{
    const poise_bone_spec *bone = &w->skeleton->bones[i];
    int idle = 0;
    if (bone->turning == POISE_LOOSE)
        return 0;
    for (int k = 0; k < bone->turning; k++)
        idle += bone->stiffness[k] == 0;
    return w->tick.solver == POISE_JOLT    ? POISE_JOINT_ROWS - idle
           : w->tick.solver == POISE_BOX2D ? 3 - (idle > 0)
                                           : 0;
}

bool poise_is_capped(const poise_world *w, int bone)
{
    for (int k = 0; k < w->link_count; k++)
        if (w->links[k].bone == &w->skeleton->bones[bone])
            return w->links[k].capped;
    return false;
}

double poise_joint_gap(const poise_world *w, int i)
{
    const poise_bone_spec *bones = w->skeleton->bones, *bone = &bones[i];
    if (bone->turning == POISE_LOOSE)
        return 0;
    const poise_vec held =
        bone->parent == POISE_WORLD
            ? bone->anchor
            : poise_carried(&bones[bone->parent], w->states[bone->parent].pose, bone->anchor);
    const poise_vec gap = vec_sub(poise_carried(bone, w->states[i].pose, bone->anchor), held);
    return vec_length(gap);
}
