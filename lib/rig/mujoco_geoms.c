// The geoms of a model that MuJoCo has compiled, as shapes of bones.
#include "rig/mujoco_model.h"

/// A hull keeps the points that lie furthest in this many directions.
enum { HULL_POINTS = 64 };

/// Fibonacci's spiral over the sphere.
static poise_vec direction(int k)
{
    const double z = 1 - (2 * k + 1.0) / HULL_POINTS, around = k * M_PI * (3 - sqrt(5));
    return (poise_vec){sqrt(1 - z * z) * cos(around), sqrt(1 - z * z) * sin(around), z};
}

static poise_vec furthest(const mjModel *m, size_t geom, poise_vec way)
{
    const mjtNum *size = m->geom_size + 3 * geom;
    if (m->geom_type[geom] == mjGEOM_ELLIPSOID)
        return (poise_vec){way.x * size[0], way.y * size[1], way.z * size[2]};
    const int mesh = m->geom_dataid[geom];
    poise_vec best = {0};
    for (size_t k = 0; k < (size_t)m->mesh_vertnum[mesh]; k++) {
        const float *v = m->mesh_vert + 3 * (m->mesh_vertadr[mesh] + k);
        const poise_vec point = {v[0], v[1], v[2]};
        best = !k || vec_dot(point, way) > vec_dot(best, way) ? point : best;
    }
    return best;
}

static poise_shape shape_of(poise_pool *pool, const mjModel *m, const mjData *d, size_t geom)
{
    const mjtNum *size = m->geom_size + 3 * geom, *axes = d->geom_xmat + 9 * geom;
    const poise_vec x = {axes[0], axes[3], axes[6]}, y = {axes[1], axes[4], axes[7]},
                    place = vec_of(d->geom_xpos + 3 * geom);
    switch (m->geom_type[geom]) {
    case mjGEOM_SPHERE: return (poise_shape){POISE_SPHERE, place, POISE_NO_TURN, size[0]};
    case mjGEOM_BOX:
        return (poise_shape){POISE_BOX, place, turn_to_axes(x, y), .half = vec_of(size)};
    case mjGEOM_CAPSULE:
    case mjGEOM_CYLINDER:
        return (poise_shape){m->geom_type[geom] == mjGEOM_CAPSULE ? POISE_CAPSULE : POISE_CYLINDER,
                             place,
                             turn_to_axes(vec_cross(x, y), x),
                             size[0],
                             {size[1]}};
    default: break;
    }
    poise_vec *points = POISE_NEW(pool, poise_vec, HULL_POINTS);
    for (int k = 0; k < HULL_POINTS; k++)
        points[k] = furthest(m, geom, direction(k));
    return (poise_shape){POISE_HULL, place, turn_to_axes(x, y), .points = points, HULL_POINTS};
}

static bool can_meet(const mjModel *m, int a, int b)
{
    const int bodies[] = {m->geom_bodyid[a], m->geom_bodyid[b]},
              welds[] = {m->body_weldid[bodies[0]], m->body_weldid[bodies[1]]};
    for (int k = 0; k < m->npair; k++)
        if ((m->pair_geom1[k] == a && m->pair_geom2[k] == b) ||
            (m->pair_geom1[k] == b && m->pair_geom2[k] == a))
            return true;
    for (int k = 0; k < 2 * m->nexclude; k++)
        if (m->exclude_signature[k / 2] == ((bodies[k % 2] + (mjVERSION_HEADER < 236)) << 16) +
                                               bodies[!(k % 2)] + (mjVERSION_HEADER < 236))
            return false;
    return ((m->geom_contype[a] & m->geom_conaffinity[b]) |
            (m->geom_contype[b] & m->geom_conaffinity[a])) &&
           welds[0] != welds[1] && m->body_weldid[m->body_parentid[welds[0]]] != welds[1] &&
           m->body_weldid[m->body_parentid[welds[1]]] != welds[0];
}

void poise_take_geoms(poise_pool *pool, poise_rig *rig, const mjData *d, bool whole)
{
    POISE_SCRATCH(scratch);
    const mjModel *m = rig->model;
    poise_skeleton *s = &rig->skeleton;
    int *bone_of = POISE_NEW(scratch, int, m->nbody); // Plus one.
    bool *meet = POISE_NEW(scratch, bool, (size_t)s->count * s->count);
    for (int i = 0; i < s->count; i++)
        bone_of[s->bones[i].body] = i + 1;
    for (int b = 1; b < m->nbody; b++)
        bone_of[b] = bone_of[b] ? bone_of[b] : bone_of[m->body_parentid[b]];
    for (int g = 0; g < m->ngeom; g++) {
        const int own = bone_of[m->geom_bodyid[g]] - 1, type = m->geom_type[g];
        if (own < 0 || !(m->geom_contype[g] | m->geom_conaffinity[g]) || type < mjGEOM_SPHERE ||
            type > mjGEOM_MESH)
            continue;
        poise_bone_spec *bone = &s->bones[own];
        const bool known = whole || type != mjGEOM_MESH;
        if (!known)
            poise_leave_out(pool, rig, "its meshes, as some are missing (capsules stand in)");
        if (known || (bone->mass > 0 && !bone->shape_count))
            POISE_PUSH(pool, bone->shapes, bone->shape_count,
                       known ? shape_of(pool, m, d, g) : poise_shape_of_inertia(bone));
        bone->surface.friction = m->geom_friction[3 * (size_t)g];
        for (int other = 0; other < g; other++) {
            const int theirs = bone_of[m->geom_bodyid[other]] - 1;
            if (theirs >= 0 && !meet[own * s->count + theirs])
                meet[own * s->count + theirs] = meet[theirs * s->count + own] =
                    can_meet(m, g, other);
        }
    }
    for (int i = 0; i < s->count; i++)
        for (int j = 0; j < i; j++)
            if (!meet[i * s->count + j] && s->bones[i].shape_count && s->bones[j].shape_count)
                POISE_PUSH(pool, s->apart, s->apart_count, (struct poise_pair){{i, j}});
}
