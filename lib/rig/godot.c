// Godot's physical bones, bodies and joints. Its hinges turn about z; their angles, and those of a
// joint of six degrees, run clockwise.
#include "rig/tscn.h"

enum { NO_JOINT, PIN, CONE, HINGE, SLIDER, SIX_DEGREES };

typedef poise_godot_item item;

static bool is(const item *own, const char *type)
{
    return own && strcmp(own->type, type) == 0;
}

static double number(const poise_tscn *s, const item *own, const char *key, double otherwise)
{
    int count;
    const double *values = poise_godot_numbers(s, own, key, 1, &count);
    return values ? *values : otherwise;
}

static poise_vec vector(const poise_tscn *s, const item *own, const char *key, poise_vec otherwise)
{
    int count;
    const double *values = poise_godot_numbers(s, own, key, 3, &count);
    return values ? vec_of(values) : otherwise;
}

/// It is written by rows.
static poise_affine transform(const poise_tscn *s, const item *own, const char *key,
                              poise_affine otherwise)
{
    int count;
    const double *v = poise_godot_numbers(s, own, key, 12, &count);
    return v ? (poise_affine){{{{v[0], v[3], v[6]}, {v[1], v[4], v[7]}, {v[2], v[5], v[8]}}},
                              vec_of(v + 9)}
             : otherwise;
}

static poise_affine place_of(const poise_tscn *s, item *node)
{
    poise_affine place = POISE_UNMOVED;
    for (; node; node = node->parent) {
        const item *model = *node->type || node->model ? NULL : poise_godot_model(s, node);
        const int k = model ? poise_node_named(model, node->name) : -1;
        const poise_affine own = k < 0
                                     ? poise_affine_of(vector(s, node, "position", (poise_vec){0}),
                                                       POISE_NO_TURN, (poise_vec){1, 1, 1})
                                     : poise_affine_of(model->nodes[k].place, model->nodes[k].turn,
                                                       model->nodes[k].scale);
        place = poise_within(transform(s, node, "transform", own), place);
    }
    return place;
}

static double drag_of(const poise_tscn *s, const item *node, const char *kind)
{
    const bool replaces = number(s, node, poise_format(s->pool, "%s_damp_mode", kind), 0) != 0;
    return number(s, node, poise_format(s->pool, "%s_damp", kind), 0) +
           (replaces
                ? 0
                : number(s, s->settings, poise_format(s->pool, "3d/default_%s_damp", kind), 0.1));
}

static void add_body(poise_assembly *a, const poise_tscn *s, item *node)
{
    const char *bone = poise_godot_text(s, node, "bone_name", NULL);
    const item *surface = is(node, "PhysicalBone3D")
                              ? node
                              : poise_godot_target(s, node, "physics_material_override");
    const poise_affine place = place_of(s, node);
    const double mass = number(s, node, "mass", 1);
    int line;
    poise_godot_text(s, node, "mass", &line);
    const poise_solid part = {
        {bone ? bone : node->name,
         .anchor = place.place,
         place.place,
         .principal = POISE_NO_TURN,
         {mass, mass, mass},
         mass,
         .surface = {number(s, surface, "friction", 1), number(s, surface, "bounce", 0),
                     drag_of(s, node, "linear"), drag_of(s, node, "angular")},
         .line = line ? line : node->line},
        number(s, node, "freeze", 0) != 0};
    POISE_PUSH(s->pool, a->parts, a->part_count, part);
    node->part = a->part_count;
    if (number(s, node, "gravity_scale", 1) != 1)
        poise_leave_out(a->pool, a->rig, "gravity_scale");
    if (vec_length(vector(s, node, "inertia", (poise_vec){0})) +
            number(s, node, "center_of_mass_mode", 0) !=
        0)
        poise_leave_out(a->pool, a->rig, "the inertia or centre that '%s' sets by hand",
                        part.bone.name);
}

static void add_shape(poise_assembly *a, const poise_tscn *s, item *node)
{
    const item *own = poise_godot_target(s, node, "shape");
    const int part = node->parent->part - 1;
    if (!a->parts)
        return;
    poise_shape shape = {POISE_SPHERE, .radius = number(s, own, "radius", 0.5)};
    if (is(own, "CapsuleShape3D") || is(own, "CylinderShape3D")) {
        shape.kind = is(own, "CapsuleShape3D") ? POISE_CAPSULE : POISE_CYLINDER;
        shape.half.x = number(s, own, "height", 2) / 2;
    } else if (is(own, "BoxShape3D")) {
        shape = (poise_shape){POISE_BOX,
                              .half = vec_times(vector(s, own, "size", (poise_vec){1, 1, 1}), 0.5)};
    } else if (is(own, "ConvexPolygonShape3D")) {
        shape = (poise_shape){POISE_HULL};
        shape.points =
            (const poise_vec *)poise_godot_numbers(s, own, "points", 12, &shape.point_count);
        shape.point_count /= 3;
    } else if (!is(own, "SphereShape3D")) {
        poise_leave_out(a->pool, a->rig, "a shape of '%s' (%s)", a->parts[part].bone.name,
                        own ? own->type : "it has none");
        return;
    }
    poise_add_shape(a, part, shape, place_of(s, node), shape.kind < POISE_BOX);
}

/// A bone keeps its joint's fields under other names than a node, and in degrees.
typedef struct joint_fields {
    const poise_tscn *scene;
    const item *node;
    bool of_bone;
} joint_fields;

static double joint_number(joint_fields f, const char *in_bone, const char *in_node, int axis,
                           double otherwise)
{
    poise_pool *pool = f.scene->pool;
    const size_t group = strcspn(in_node, "/");
    return number(f.scene, f.node,
                  f.of_bone  ? poise_format(pool, "joint_constraints/%.*s%s", axis < 0 ? 0 : 2,
                                            &"x/y/z/"[axis < 0 ? 0 : 2 * axis], in_bone)
                  : axis < 0 ? in_node
                             : poise_format(pool, "%.*s_%c%s", (int)group, in_node, "xyz"[axis],
                                            in_node + group),
                  otherwise);
}

static double joint_angle(joint_fields f, const char *in_bone, const char *in_node, int axis,
                          double degrees)
{
    const double unit = f.of_bone ? M_PI / 180 : 1;
    return fmin(
        fmax(unit * joint_number(f, in_bone, in_node, axis, degrees * M_PI / 180 / unit), -M_PI),
        M_PI);
}

static void take_six_degrees(joint_fields f, poise_tie *tie)
{
    poise_bone_spec *j = &tie->joint;
    j->limit = POISE_PYRAMID;
    for (int k = 0; k < 3; k++) {
        const double springs =
            joint_number(f, "angular_spring_enabled", "angular_spring/enabled", k, 0);
        j->low[k] = -joint_angle(f, "angular_limit_upper", "angular_limit/upper_angle", k, 0);
        j->high[k] = -joint_angle(f, "angular_limit_lower", "angular_limit/lower_angle", k, 0);
        if (j->low[k] > j->high[k] ||
            joint_number(f, "angular_limit_enabled", "angular_limit/enabled", k, 1) == 0)
            j->low[k] = -(j->high[k] = M_PI);
        j->stiffness[k] =
            springs * joint_number(f, "angular_spring_stiffness", "angular_spring/stiffness", k, 0);
        j->damping[k] =
            springs * joint_number(f, "angular_spring_damping", "angular_spring/damping", k, 0);
        j->slack[k] = -springs * joint_number(f, "angular_equilibrium_point",
                                              "angular_spring/equilibrium_point", k, 0);
        if (joint_number(f, "linear_limit_enabled", "linear_limit/enabled", k, 1) == 0 ||
            joint_number(f, "linear_limit_upper", "linear_limit/upper_distance", k, 0) !=
                joint_number(f, "linear_limit_lower", "linear_limit/lower_distance", k, 0))
            tie->unfit = "slides";
    }
}

static void add_tie(poise_assembly *a, joint_fields f, int kind, poise_affine at, int own,
                    int other)
{
    const poise_vec *axes = at.axes.column;
    poise_tie tie = {
        own,
        other,
        {.turning = kind == HINGE ? 1 : 3,
         .anchor = at.place,
         .frame = kind == HINGE ? turn_to_axes(axes[2], axes[0]) : turn_to_axes(axes[0], axes[1]),
         .line = f.node->line},
        number(f.scene, f.node, "exclude_nodes_from_collision", 1) == 0,
        kind == SLIDER ? "slides" : NULL};
    poise_bone_spec *j = &tie.joint;
    if (kind == SIX_DEGREES)
        take_six_degrees(f, &tie);
    for (int k = 0; k < 3 && kind == CONE; k++) {
        j->limit = POISE_CONE;
        j->high[k] = k ? joint_angle(f, "swing_span", "swing_span", -1, 45)
                       : joint_angle(f, "twist_span", "twist_span", -1, 180);
        j->high[k] = j->high[k] < 0 ? M_PI : j->high[k];
        j->low[k] = -j->high[k];
    }
    if (kind == HINGE) {
        *j->low = -joint_angle(f, "angular_limit_upper", "angular_limit/upper", -1, 90);
        *j->high = -joint_angle(f, "angular_limit_lower", "angular_limit/lower", -1, -90);
        j->limit = *j->low <= *j->high && joint_number(f, "angular_limit_enabled",
                                                       "angular_limit/enable", -1, 0) != 0
                       ? POISE_CONE
                       : POISE_NO_LIMIT;
    }
    POISE_PUSH(f.scene->pool, a->ties, a->tie_count, tie);
}

/// The bone above that one in the skeleton, or NULL.
static const char *bone_above(const poise_tscn *s, item *skeleton, const char *bone, int line)
{
    const char *name;
    for (int k = 0;
         (name = poise_godot_text(s, skeleton, poise_format(s->pool, "bones/%d/name", k), NULL));
         k++)
        if (strcmp(name, bone) == 0)
            return poise_godot_text(
                s, skeleton,
                poise_format(s->pool, "bones/%.0f/name",
                             number(s, skeleton, poise_format(s->pool, "bones/%d/parent", k), -1)),
                NULL);
    const item *model = poise_godot_model(s, skeleton);
    const int k = model ? poise_node_named(model, bone) : -1;
    if (k < 0)
        poise_fail(POISE_BAD_INPUT, (poise_span){line, 1, 0}, "the bone '%s' is not in %s", bone,
                   model ? model->model : "its skeleton");
    if (model->nodes[k].parent < 0)
        return NULL;
    char *above = poise_format(s->pool, "%s", model->nodes[model->nodes[k].parent].name);
    for (char *at = above; (at = strpbrk(at, ":/"));)
        *at = '_';
    return above;
}

static void join_bone(poise_assembly *a, const poise_tscn *s, item *node)
{
    enum { DEEPEST = 1000 };
    item *skeleton =
        is(node->parent, "PhysicalBoneSimulator3D") ? node->parent->parent : node->parent;
    const double kind = number(s, node, "joint_type", NO_JOINT);
    const char *bone =
        kind >= PIN && kind <= SIX_DEGREES ? poise_godot_text(s, node, "bone_name", NULL) : NULL;
    for (int depth = 0;
         bone && depth < DEEPEST && (bone = bone_above(s, skeleton, bone, node->line)); depth++) {
        for (int k = 0; k < s->node_count; k++) {
            const item *other = s->nodes[k];
            if (other->parent != node->parent || !other->part || other == node ||
                strcmp(a->parts[other->part - 1].bone.name, bone) != 0)
                continue;
            add_tie(
                a, (joint_fields){s, node, true}, (int)kind,
                poise_within(place_of(s, node), transform(s, node, "joint_offset", POISE_UNMOVED)),
                node->part - 1, other->part - 1);
            return;
        }
    }
}

static void join_nodes(poise_assembly *a, const poise_tscn *s, item *node, int kind)
{
    const item *first = poise_godot_target(s, node, "node_a"),
               *second = poise_godot_target(s, node, "node_b");
    const int ends[] = {first ? first->part - 1 : POISE_WORLD,
                        second ? second->part - 1 : POISE_WORLD};
    if (ends[0] != ends[1])
        add_tie(a, (joint_fields){s, node}, kind, place_of(s, node), ends[ends[1] >= 0],
                ends[ends[1] < 0]);
}

void poise_read_godot(poise_pool *pool, poise_rig *rig, const char *text, const char *path)
{
    static const char *const joints[] = {"",
                                         "PinJoint3D",
                                         "ConeTwistJoint3D",
                                         "HingeJoint3D",
                                         "SliderJoint3D",
                                         "Generic6DOFJoint3D"};
    POISE_SCRATCH(scratch);
    const poise_tscn *s = poise_open_tscn(scratch, text, path);
    poise_assembly a = {pool, rig};
    for (int k = 0; k < s->node_count; k++)
        if (is(s->nodes[k], "PhysicalBone3D") || is(s->nodes[k], "RigidBody3D"))
            add_body(&a, s, s->nodes[k]);
    for (int k = 0; k < s->node_count; k++) {
        item *node = s->nodes[k];
        if (is(node, "CollisionShape3D") && node->parent && node->parent->part)
            add_shape(&a, s, node);
        if (is(node, "PhysicalBone3D") && node->parent)
            join_bone(&a, s, node);
        for (int kind = PIN; kind <= SIX_DEGREES; kind++)
            if (is(node, joints[kind]))
                join_nodes(&a, s, node, kind);
    }
    if (!a.tie_count)
        POISE_REFUSE("the scene has no PhysicalBone3D or RigidBody3D with a joint");
    const char *engine = poise_godot_text(s, s->settings, "3d/physics_engine", NULL);
    const double hz = number(s, s->settings, "common/physics_ticks_per_second", 0);
    rig->project = (poise_project){
        "godot3d", s->project ? poise_format(pool, "%s", s->project) : NULL, hz > 0 ? 1 / hz : 0,
        (int)fmin(fmax(number(s, s->settings, "jolt_physics_3d/simulation/velocity_steps", 0), 0),
                  255),
        .selects_jolt = engine && strstr(engine, "Jolt")};
    rig->weight = fabs(number(s, s->settings, "3d/default_gravity", POISE_USUAL_GRAVITY));
    poise_leave_out(pool, rig, "scripts and layers");
    poise_assemble_rig(&a);
}
