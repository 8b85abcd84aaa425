// The shapes of bones: how far they reach, how deep two overlap, and the inertia that they give.
// Each is a convex core with a radius around it, and two cores are held apart by Gilbert's method.
#include "numeric/lapack.h"
#include "rig/rig.h"

enum { GILBERT_STEPS = 200 };

/// In metres.
static const double NEAR_ENOUGH = 2e-4;

static double roundness(const poise_shape *s)
{
    return s->kind <= POISE_CAPSULE ? s->radius : 0;
}

static poise_vec furthest_of_core(const poise_shape *s, poise_vec way)
{
    const poise_vec own = turn_vec(turn_back(s->turn), way);
    poise_vec point = {copysign(s->half.x, own.x), copysign(s->half.y, own.y),
                       copysign(s->half.z, own.z)};
    if (s->kind == POISE_CYLINDER && hypot(own.y, own.z) > 0)
        point = vec_step(point, (poise_vec){0, own.y, own.z}, s->radius / hypot(own.y, own.z));
    for (int k = 0; k < s->point_count; k++)
        point = !k || vec_dot(s->points[k], own) > vec_dot(point, own) ? s->points[k] : point;
    return vec_add(s->place, turn_vec(s->turn, point));
}

double poise_shape_reach(const poise_shape *s, poise_vec way)
{
    return vec_dot(furthest_of_core(s, way), way) + roundness(s);
}

poise_vec poise_shape_extents(const poise_shape *s)
{
    double half[3];
    for (int k = 0; k < 3; k++) {
        const poise_vec axis = turn_vec(s->turn, vec_axis(k));
        half[k] = (poise_shape_reach(s, axis) + poise_shape_reach(s, vec_times(axis, -1))) / 2;
    }
    return vec_of(half);
}

static double depth_along(const poise_shape *a, const poise_shape *b, poise_vec way)
{
    return poise_shape_reach(a, way) + poise_shape_reach(b, vec_times(way, -1));
}

double poise_shapes_overlap(const poise_shape *a, const poise_shape *b)
{
    poise_vec gap = vec_sub(furthest_of_core(b, vec_sub(a->place, b->place)),
                            furthest_of_core(a, vec_sub(b->place, a->place)));
    double depth = INFINITY;
    for (int k = 0; k < GILBERT_STEPS && vec_length(gap) > NEAR_ENOUGH; k++) {
        depth = fmin(depth, depth_along(a, b, vec_unit(gap)));
        if (depth < 0 || depth - (roundness(a) + roundness(b) - vec_length(gap)) < NEAR_ENOUGH)
            return depth;
        const poise_vec move = vec_sub(
            vec_sub(furthest_of_core(b, vec_times(gap, -1)), furthest_of_core(a, gap)), gap);
        gap = vec_step(gap, move, fmin(1, -vec_dot(gap, move) / vec_dot(move, move)));
    }
    // The cores meet, and the way out is then taken to be along an axis of one.
    for (int k = 0; k < 12; k++)
        depth = fmin(depth, depth_along(a, b,
                                        turn_vec(k < 6 ? a->turn : b->turn,
                                                 vec_times(vec_axis(k % 3), k % 2 ? -1 : 1))));
    return depth;
}

poise_shape poise_capsule_between(poise_vec from, poise_vec to, double radius)
{
    const double shortest = 1e-6, length = vec_length(vec_sub(to, from));
    return (poise_shape){length > shortest ? POISE_CAPSULE : POISE_SPHERE,
                         vec_times(vec_add(from, to), 0.5),
                         length > shortest ? turn_x_to(vec_unit(vec_sub(to, from))) : POISE_NO_TURN,
                         radius,
                         {length > shortest ? length / 2 : 0}};
}

poise_vec poise_shape_inertia(const poise_shape *s, double *volume)
{
    const double r = s->radius, length = 2 * s->half.x;
    if (s->kind >= POISE_BOX) {
        const poise_vec h = poise_shape_extents(s);
        *volume = 8 * h.x * h.y * h.z;
        return vec_times(
            (poise_vec){h.y * h.y + h.z * h.z, h.x * h.x + h.z * h.z, h.x * h.x + h.y * h.y},
            1.0 / 3);
    }
    const double caps = s->kind == POISE_CYLINDER ? 0 : 4 * r / (4 * r + 3 * length),
                 shaft = 1 - caps,
                 across = shaft * (3 * r * r + length * length) / 12 +
                          caps * (0.4 * r * r + length * length / 4 + 3 * length * r / 8);
    *volume = M_PI * r * r * (length + (caps > 0) * 4 * r / 3);
    return (poise_vec){(shaft / 2 + 0.4 * caps) * r * r, across, across};
}

void poise_weigh_shapes(poise_bone_spec *bone)
{
    POISE_SCRATCH(scratch);
    double total = 0, volume, tensor[9] = {0};
    bone->centre = (poise_vec){0};
    for (const poise_shape *s = bone->shapes; s < bone->shapes + bone->shape_count; s++) {
        bone->inertia = vec_times(poise_shape_inertia(s, &volume), bone->mass);
        bone->principal = s->turn;
        bone->centre =
            vec_step(bone->centre, vec_sub(s->place, bone->centre), volume / (total += volume));
    }
    for (const poise_shape *s = bone->shapes; s < bone->shapes + bone->shape_count; s++) {
        const poise_mat own = mat_principal(s->turn, poise_shape_inertia(s, &volume));
        const poise_vec arm = vec_sub(s->place, bone->centre);
        for (int k = 0; k < 9; k++)
            tensor[k] += bone->mass * volume / total *
                         (vec_at(own.column[k / 3], k % 3) + (k % 4 == 0) * vec_dot(arm, arm) -
                          vec_at(arm, k / 3) * vec_at(arm, k % 3));
    }
    poise_eigensystem axes;
    if (bone->shape_count > 1 && poise_eigen_symmetric(scratch, 3, tensor, &axes)) {
        bone->inertia = vec_of(axes.re);
        bone->principal = turn_to_axes(vec_of(axes.right), vec_of(axes.right + 3));
    }
}

poise_shape poise_shape_of_inertia(const poise_bone_spec *bone)
{
    const poise_vec each = vec_times(bone->inertia, 1 / bone->mass);
    const int axis = each.x <= fmin(each.y, each.z) ? 0 : each.y <= each.z ? 1 : 2;
    const double least = vec_at(each, axis), radius = sqrt(2 * least),
                 half = sqrt(3 * fmax((each.x + each.y + each.z - least) / 2 - least / 2, 0));
    const poise_vec arm =
        turn_vec(bone->principal, vec_times(vec_axis(axis), fmax(half - radius, 0)));
    return poise_capsule_between(vec_sub(bone->centre, arm), vec_add(bone->centre, arm), radius);
}
