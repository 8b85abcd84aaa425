// The rows that each engine makes of a joint: their axes, errors and order, and which are solved
// together. docs/rigs.md names the engine's joint that each stands for.
#include "engine/rows.h"

/// A joint in the present pose.
typedef struct placed {
    poise_link *link;
    poise_mat axes[2]; ///< Of its frame on the parent, and on the child.
    poise_turn bend;   ///< From the first of those to the second, in the first.
    double h;
} placed;

static placed place(poise_link *link, double h)
{
    const poise_turn parent = turn_after(link->ends[0]->state->pose.turn, link->frames[0]),
                     child = turn_after(link->ends[1]->state->pose.turn, link->frames[1]);
    link->count = 0;
    return (placed){
        link, {mat_of(parent), mat_of(child)}, turn_short(turn_after(turn_back(parent), child)), h};
}

static poise_row *add_row(poise_link *link, poise_vec along, poise_vec parent, poise_vec child,
                          double error)
{
    poise_row *row = &link->rows[link->count++];
    *row = (poise_row){along, {parent, child}, .error = error, .low = -INFINITY, .high = INFINITY};
    poise_weigh_row(link, row);
    return row;
}

static poise_row *add_turn(poise_link *link, poise_vec axis, double error)
{
    poise_row *row = add_row(link, (poise_vec){0}, axis, axis, error);
    row->kind = POISE_TURN_ROW;
    return row;
}

/// Backward Euler, as a soft row.
static void add_spring(const placed *j, int i, poise_vec axis, double error)
{
    const double k = j->link->bone->stiffness[i], c = j->link->bone->damping[i];
    if (k == 0 && c == 0)
        return;
    poise_row *row = add_turn(j->link, axis, error);
    row->kind = POISE_SPRING_ROW;
    row->stiffness = k;
    row->softness = 1 / (j->h * (c + j->h * k));
    row->bias = k * error / (c + j->h * k);
    row->mass = 1 / (row->response + row->softness);
}

static void add_point(poise_link *link, const poise_vec *axes, int count)
{
    const poise_pose *parent = &link->ends[0]->state->pose, *child = &link->ends[1]->state->pose;
    const poise_vec arms[] = {turn_vec(parent->turn, link->arms[0]),
                              turn_vec(child->turn, link->arms[1])},
                    gap = vec_add(vec_sub(child->place, parent->place), vec_sub(arms[1], arms[0]));
    for (int i = 0; i < count; i++)
        add_row(link, axes[i], vec_cross(arms[0], axes[i]), vec_cross(arms[1], axes[i]),
                vec_dot(gap, axes[i]))
            ->kind = POISE_POINT_ROW;
}

/// Keeps the parent's x square to that axis of the child.
static void add_square(const placed *j, poise_vec axis)
{
    add_turn(j->link, vec_cross(axis, j->axes[0].column[0]), vec_dot(axis, j->axes[0].column[0]));
}

static void jolt_point(poise_link *link)
{
    const int first = link->count;
    add_point(link, (poise_vec[]){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, 3);
    poise_join_rows(link, first);
}

static void jolt_locks(const placed *j)
{
    const int first = j->link->count, turning = j->link->bone->turning;
    const poise_vec error = vec_times(mat_vec(&j->axes[0], j->bend.v), 2);
    for (int i = 0; i < 3 && turning == 0; i++)
        add_turn(j->link, vec_axis(i), vec_at(error, i));
    for (int i = 1; i <= 3 - turning && turning; i++)
        add_square(j, j->axes[1].column[i]);
    poise_join_rows(j->link, first);
}

static void jolt_rows(const placed *j)
{
    const poise_bone_spec *bone = j->link->bone;
    const bool hinge = bone->turning == 1;
    // A motor without stiffness is switched off, damper and all.
    for (int i = 0; i < bone->turning; i++)
        if (bone->stiffness[i] > 0)
            add_spring(j, i, j->axes[!hinge].column[i],
                       2 * (hinge ? atan2(j->bend.v.x, j->bend.w) : vec_at(j->bend.v, i)));
    if (hinge)
        jolt_point(j->link);
    jolt_locks(j);
    if (!hinge)
        jolt_point(j->link);
}

void poise_build_part(poise_link *link, bool point)
{
    link->count = 0;
    if (point) {
        jolt_point(link);
    } else if (link->bone->turning < 3) {
        const placed j = place(link, 0);
        jolt_locks(&j);
    }
}

static void box2d_rows(const placed *j, poise_turn plane)
{
    const poise_bone_spec *bone = j->link->bone;
    const poise_mat axes = mat_of(plane);
    const poise_vec normal = axes.column[0];
    const double angle = vec_dot(normal, mat_vec(&j->axes[0], turn_angle(j->bend)));
    if (!bone->turning)
        add_turn(j->link, normal, angle);
    else if (*bone->stiffness > 0)
        add_spring(j, 0, normal, angle);
    const int first = j->link->count;
    add_point(j->link, axes.column + 1, 2);
    poise_join_rows(j->link, first);
}

/// The axis whose speed is the rate of one part of the bend's quaternion. It is half a unit long.
static poise_vec quaternion_axis(const placed *j, int i)
{
    return mat_vec(
        &j->axes[0],
        vec_times(vec_step(vec_cross(j->bend.v, vec_axis(i)), vec_axis(i), j->bend.w), 0.5));
}

static void physx_rows(const placed *j, bool stepped)
{
    const poise_bone_spec *bone = j->link->bone;
    // A ball's drive keeps that half in both its axis and its error, so it has a quarter of its
    // gains.
    for (int i = 0; i < bone->turning; i++) {
        if (bone->turning < 3)
            add_spring(j, i, j->axes[0].column[i], 2 * vec_at(j->bend.v, i));
        else
            add_spring(j, i, bone->stiffness[i] > 0 ? quaternion_axis(j, i) : vec_axis(i),
                       vec_at(j->bend.v, i));
    }
    int first = j->link->count;
    if (bone->turning == 2)
        add_square(j, j->axes[1].column[1]);
    for (int i = bone->turning; i < 3 && bone->turning < 2; i++)
        add_turn(j->link, quaternion_axis(j, i), vec_at(j->bend.v, i));
    if (stepped) {
        poise_join_rows(j->link, first);
        first = j->link->count;
    }
    add_point(j->link, j->axes[0].column, 3);
    poise_join_rows(j->link, first);
}

/// The two bodies' inertias about the joint, as Bullet estimates them, in series.
static double bullet_inertia(const poise_link *link, poise_vec axis)
{
    double agility = 0;
    for (int end = 0; end < 2; end++) {
        const poise_solver_body *b = link->ends[end];
        if (b->lightness > 0)
            agility += 1 / (vec_dot(link->arms[end], link->arms[end]) / b->lightness +
                            1 / vec_length(mat_vec(&b->agility, axis)));
    }
    return 1 / agility;
}

/// An explicit spring with capped gains. It aims for the speed that its impulse would give, and may
/// use no more than that impulse.
static void add_bullet_spring(const placed *j, int i, poise_vec axis, double angle)
{
    poise_link *link = j->link;
    const double h = j->h, inertia = bullet_inertia(link, axis),
                 k = fmin(link->bone->stiffness[i], inertia / (16 * h * h)),
                 c = fmin(link->bone->damping[i], inertia / h),
                 speed = vec_dot(axis, vec_sub(link->ends[1]->last_spin, link->ends[0]->last_spin)),
                 drag = -h * c * speed, impulse = drag - h * k * angle;
    poise_row *row = add_turn(j->link, axis, angle);
    row->kind = POISE_SPRING_ROW;
    link->capped |= k < link->bone->stiffness[i] || c < link->bone->damping[i];
    row->bias = -(speed + impulse / inertia);
    row->low = fmin(fmin(impulse, drag), 0);
    row->high = fmax(fmax(impulse, drag), 0);
}

static void bullet_rows(const placed *j)
{
    const double violated = 1e-3;
    poise_link *link = j->link;
    const poise_mat m = mat_of(j->bend);
    const poise_vec x = j->axes[1].column[0], z = j->axes[0].column[2], y = vec_cross(z, x),
                    axes[] = {vec_cross(y, z), y, vec_cross(x, y)};
    const double angles[] = {atan2(m.column[1].z, m.column[2].z),
                             -asin(fmax(-1, fmin(m.column[0].z, 1))),
                             atan2(m.column[0].y, m.column[0].x)};
    bool off[3];
    for (int i = 0; i < 3; i++) {
        off[i] = i >= link->bone->turning && fabs(angles[i]) > violated;
        if (i < link->bone->turning)
            add_bullet_spring(j, i, vec_unit(axes[i]), angles[i]);
        else
            add_turn(link, vec_unit(axes[i]), angles[i]);
    }
    add_point(link, j->axes[0].column, 3);
    // On the world, a pull may not turn the bone about two locks that have both given way.
    for (int i = 0; i < 3 && link->bone->parent == POISE_WORLD; i++) {
        if (off[(i + 1) % 3] && off[(i + 2) % 3]) {
            link->rows[3 + i].about[1] = (poise_vec){0};
            poise_weigh_row(link, &link->rows[3 + i]);
        }
    }
}

void poise_build_rows(const poise_world *world, poise_link *link, double h)
{
    const placed j = place(link, h);
    switch (world->tick.solver) {
    case POISE_JOLT: jolt_rows(&j); break;
    case POISE_BOX2D: box2d_rows(&j, world->plane); break;
    case POISE_PGS:
    case POISE_TGS: physx_rows(&j, world->tick.solver == POISE_TGS); break;
    case POISE_BULLET: bullet_rows(&j); break;
    case POISE_BY_RULE: break;
    }
}
