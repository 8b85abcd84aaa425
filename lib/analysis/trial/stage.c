// A rig as a scene, with each joint's limits in the nearest form that the engine has.
#include "analysis/trial/trial.h"

static int root_of(const poise_skeleton *s, int bone)
{
    while (s->bones[bone].parent != POISE_WORLD)
        bone = s->bones[bone].parent;
    return bone;
}

int poise_free_root(const poise_skeleton *s, bool *limited)
{
    POISE_SCRATCH(scratch);
    int *sizes = POISE_NEW(scratch, int, s->count), best = -1;
    for (int i = 0; i < s->count; i++) {
        const int root = root_of(s, i);
        sizes[root] += root != i && poise_falls(s, i);
        best = sizes[root] > (best < 0 ? 0 : sizes[best]) ? root : best;
    }
    *limited = false;
    for (int i = 0; i < s->count; i++)
        *limited |= root_of(s, i) == best && poise_has_limits(&s->bones[i]);
    return best;
}

poise_shape poise_shape_moved(poise_shape s, poise_pose pose)
{
    const poise_pose moved = poise_pose_within(pose, (poise_pose){s.place, s.turn});
    s.place = moved.place;
    s.turn = moved.turn;
    return s;
}

double poise_bodies_overlap(const poise_stage *st, const poise_pose *poses, int a, int b)
{
    const poise_scene_body *x = &st->scene.bodies[a], *y = &st->scene.bodies[b];
    double depth = -INFINITY;
    if (vec_length(vec_sub(poses[a].place, poses[b].place)) > st->reach[a] + st->reach[b])
        return depth;
    for (int k = 0; k < x->shape_count * y->shape_count; k++) {
        const poise_shape first = poise_shape_moved(st->shapes[x->first_shape + k % x->shape_count],
                                                    poses[a]),
                          second = poise_shape_moved(
                              st->shapes[y->first_shape + k / x->shape_count], poses[b]);
        depth = fmax(depth, poise_shapes_overlap(&first, &second));
    }
    return depth;
}

static poise_pose rest_of(const poise_bone_spec *bone)
{
    return (poise_pose){bone->centre, bone->principal};
}

static void adapt_limits(poise_scene_joint *j, const char *module)
{
    const bool by_angles = strcmp(module, "mujoco") == 0,
               has_boxes = by_angles || strcmp(module, "bullet") == 0;
    if (j->turning < 2 || !j->limit)
        return;
    if (j->limit == POISE_PYRAMID || j->limit == POISE_EULER_BOX) {
        j->limit = has_boxes ? POISE_EULER_BOX : POISE_PYRAMID;
    } else if (!by_angles) {
        j->limit = POISE_CONE;
    } else if (j->limit == POISE_CONE) {
        const double whole =
            fmin(hypot(fmax(j->high[0], -j->low[0]), fmax(j->high[1], j->high[2])), M_PI);
        j->limit = POISE_WHOLE_ANGLE;
        for (int k = 0; k < 3; k++)
            j->low[k] = -(j->high[k] = whole);
    }
}

static poise_scene_joint joint_of(const poise_bone_spec *bone, const poise_bone_spec *parent,
                                  const char *module)
{
    const poise_pose at = {bone->anchor, bone->frame};
    poise_scene_joint j = {
        bone->turning,
        poise_placement_of(poise_pose_within(poise_pose_back(rest_of(parent)), at)),
        poise_placement_of(poise_pose_within(poise_pose_back(rest_of(bone)), at)),
        bone->limit,
        .most_torque = poise_or(bone->most_torque, INFINITY),
        bone->friction,
        bone->armature};
    for (int k = 0; k < bone->turning; k++) {
        const bool limited = bone->limit && bone->high[k] - bone->low[k] < 2 * M_PI;
        j.low[k] = limited ? bone->low[k] : -M_PI;
        j.high[k] = limited ? bone->high[k] : M_PI;
        j.stiffness[k] = bone->stiffness[k];
        j.damping[k] = bone->damping[k];
        j.ease[k] = bone->slack[k];
    }
    adapt_limits(&j, module);
    return j;
}

/// Engines want a twist's range to lie evenly about 0, so its frame on the child is turned.
static poise_scene_joint centred(poise_scene_joint j)
{
    const double middle = j.limit == POISE_CONE ? (*j.low + *j.high) / 2 : 0;
    const poise_turn back = turn_by((poise_vec){-middle, 0, 0});
    const poise_vec ease = turn_angle(turn_after(turn_by(vec_of(j.ease)), back));
    j.in_body = poise_placement_of(
        poise_pose_within(poise_pose_of(&j.in_body), (poise_pose){.turn = back}));
    *j.low -= middle;
    *j.high -= middle;
    poise_copy(j.ease, (double[]){ease.x, ease.y, ease.z}, 3);
    return j;
}

static void add_shapes(poise_pool *pool, poise_stage *st, poise_scene_body *bodies)
{
    poise_scene *scene = &st->scene;
    poise_scene_shape *shapes = NULL;
    poise_vec *points = NULL;
    for (int k = 0, made = 0; k < st->count; k++) {
        const poise_bone_spec *bone = &st->rig->skeleton.bones[st->bones[k]];
        bodies[k].first_shape = scene->shape_count;
        bodies[k].shape_count = st->shapeless ? 1 : bone->shape_count;
        for (int i = 0; i < bodies[k].shape_count; i++) {
            const poise_shape s =
                poise_shape_moved(st->shapeless ? poise_shape_of_inertia(bone) : bone->shapes[i],
                                  poise_pose_back(rest_of(bone)));
            POISE_PUSH(pool, st->shapes, made, s);
            POISE_PUSH(pool, shapes, scene->shape_count,
                       (poise_scene_shape){s.kind,
                                           poise_placement_of((poise_pose){s.place, s.turn}),
                                           s.radius,
                                           {s.half.x, s.half.y, s.half.z},
                                           scene->point_count,
                                           s.point_count});
            double far = vec_length(poise_shape_extents(&s));
            for (int p = 0; p < s.point_count; p++) {
                POISE_PUSH(pool, points, scene->point_count, s.points[p]);
                far = fmax(far, vec_length(s.points[p]));
            }
            st->reach[k] = fmax(st->reach[k], vec_length(s.place) + far);
        }
    }
    scene->shapes = shapes;
    scene->points = (const double(*)[3])points;
}

static void add_pairs(poise_pool *pool, poise_stage *st, const int *body_of)
{
    POISE_SCRATCH(scratch);
    const poise_skeleton *s = &st->rig->skeleton;
    const int n = st->count;
    poise_pose *poses = POISE_NEW(scratch, poise_pose, n);
    struct poise_pair *pairs = NULL;
    st->overlap = poise_vector(pool, (size_t)n * n);
    for (int k = 0; k < 2 * s->apart_count; k++) {
        const int a = body_of[s->apart[k / 2].bones[k % 2]],
                  b = body_of[s->apart[k / 2].bones[!(k % 2)]];
        if (a >= 0 && b >= 0)
            st->overlap[a * n + b] = NAN;
    }
    for (int a = 0; a < n; a++) {
        const poise_bone_spec *bone = &s->bones[st->bones[a]];
        poses[a] = rest_of(bone);
        for (int b = 0; b < a; b++) {
            const bool apart = isnan(st->overlap[a * n + b]) ||
                               (st->scene.bodies[a].parent == b && !bone->meets_parent);
            st->overlap[a * n + b] = apart ? NAN : poise_bodies_overlap(st, poses, a, b);
            if (apart)
                POISE_PUSH(pool, pairs, st->scene.pair_count, (struct poise_pair){{b, a}});
        }
    }
    st->scene.apart = (const int(*)[2])pairs;
}

poise_stage *poise_set_stage(poise_pool *pool, const poise_rig *rig, const char *module,
                             poise_scene settings)
{
    POISE_SCRATCH(scratch);
    const poise_skeleton *s = &rig->skeleton;
    bool limited;
    const int root = poise_free_root(s, &limited);
    poise_stage st = {rig,
                      settings,
                      POISE_NEW(pool, poise_scene_joint, s->count),
                      0,
                      POISE_NEW(pool, int, s->count),
                      .reach = poise_vector(pool, s->count),
                      .exact_joints = strcmp(module, "mujoco") == 0,
                      true};
    poise_scene_body *bodies = POISE_NEW(pool, poise_scene_body, s->count);
    int *body_of = POISE_NEW(scratch, int, s->count);
    for (int k = 0; k < s->count; k++) {
        const poise_bone_spec *b = &s->bones[s->descent[k]];
        if ((body_of[s->descent[k]] = root_of(s, s->descent[k]) == root ? st.count : -1) < 0)
            continue;
        if (st.count)
            st.joints[st.count] = joint_of(b, &s->bones[b->parent], module);
        bodies[st.count] =
            (poise_scene_body){st.count ? body_of[b->parent] : -1,
                               st.exact_joints ? st.joints[st.count] : centred(st.joints[st.count]),
                               b->mass,
                               {b->inertia.x, b->inertia.y, b->inertia.z},
                               .friction = b->surface.friction,
                               b->surface.bounce,
                               b->surface.drag,
                               b->surface.spin_drag,
                               .in_file = b->body};
        st.shapeless &= !b->shape_count;
        st.bones[st.count++] = s->descent[k];
    }
    st.scene.bodies = bodies;
    st.scene.body_count = st.count;
    st.scene.gravity = rig->weight;
    st.scene.pinned = -1;
    st.scene.file = st.exact_joints && !st.shapeless ? rig->own_file : NULL;
    st.scene.file_length = st.scene.file ? rig->own_file_length : 0;
    st.scene.stiffness_times = poise_or(rig->options.stiffness_times, 1);
    st.scene.damping_times = poise_or(rig->options.damping_times, 1);
    add_shapes(pool, &st, bodies);
    add_pairs(pool, &st, body_of);
    return POISE_CLONE(pool, &st, 1);
}
