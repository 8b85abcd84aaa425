// Unity's bodies, colliders and joints. Its left-handed numbers are taken as they are, which gives
// the rig's mirror image.
#include "rig/prefab.h"

enum {
    BODY = 54,
    HINGE = 59,
    MESH = 64,
    BOX = 65,
    SPHERE = 135,
    CAPSULE = 136,
    FIXED = 138,
    CHARACTER = 144,
    SPRING = 145,
    CONFIGURABLE = 153,
    ARTICULATION = 171741748
};
enum { LOCKED, LIMITED, FREE };
enum { DEEPEST = 1000 };

static const double DEGREE = M_PI / 180, USUAL_FRICTION = 0.6, NO_LIMIT = 1e30;

typedef poise_unity_object object;

#define NUMBER(o, path, otherwise) poise_field_number(p, o, path, otherwise)

static poise_vec vector(const poise_prefab *p, const object *o, const char *name,
                        poise_vec otherwise)
{
    double parts[3];
    for (int k = 0; k < 3; k++)
        parts[k] = NUMBER(o, poise_format(p->pool, "%s.%c", name, "xyz"[k]), vec_at(otherwise, k));
    return vec_of(parts);
}

static poise_turn quaternion(const poise_prefab *p, const object *o, const char *name)
{
    return turn_unit((poise_turn){NUMBER(o, poise_format(p->pool, "%s.w", name), 1),
                                  vector(p, o, name, (poise_vec){0})});
}

static object *owner(poise_prefab *p, const object *component)
{
    object *thing = poise_field_object(p, component, "m_GameObject");
    if (!thing || !thing->transform)
        poise_fail(POISE_BAD_INPUT, (poise_span){component->line, 1, 0},
                   "this component has no game object with a Transform");
    return thing;
}

/// `part` receives that of the nearest body at or above it, or -1.
static poise_affine place_of(poise_prefab *p, const object *thing, int *part)
{
    poise_affine place = POISE_UNMOVED;
    *part = -1;
    int depth = 0;
    for (const object *t = thing->transform; t; t = poise_field_object(p, t, "m_Father")) {
        if (++depth > DEEPEST)
            poise_fail(POISE_BAD_INPUT, (poise_span){t->line, 1, 0},
                       "this Transform is its own ancestor");
        *part = *part < 0 ? owner(p, t)->part - 1 : *part;
        place = poise_within(poise_affine_of(vector(p, t, "m_LocalPosition", (poise_vec){0}),
                                             quaternion(p, t, "m_LocalRotation"),
                                             vector(p, t, "m_LocalScale", (poise_vec){1, 1, 1})),
                             place);
    }
    return place;
}

static void add_body(poise_assembly *a, poise_prefab *p, const object *o)
{
    object *thing = owner(p, o);
    const char *name = poise_field_text(p, thing, "m_Name", NULL);
    int above, line;
    const poise_affine place = place_of(p, thing, &above);
    poise_field_text(p, o, "m_Mass", &line);
    // A body with no collider has an inertia of 1.
    const poise_solid part = {
        {name && *name ? name : "body",
         .anchor = place.place,
         place.place,
         .principal = POISE_NO_TURN,
         {1, 1, 1},
         NUMBER(o, "m_Mass", 1),
         .surface = {USUAL_FRICTION, 0, NUMBER(o, "m_LinearDamping", NUMBER(o, "m_Drag", 0)),
                     NUMBER(o, "m_AngularDamping", NUMBER(o, "m_AngularDrag", 0.05))},
         .line = line},
        NUMBER(o, "m_IsKinematic", 0) != 0};
    POISE_PUSH(p->pool, a->parts, a->part_count, part);
    thing->part = a->part_count;
    if (NUMBER(o, "m_Constraints", 0) != 0)
        poise_leave_out(a->pool, a->rig, "the frozen axes of '%s'", part.bone.name);
    if (NUMBER(o, "m_ImplicitTensor", 1) + NUMBER(o, "m_ImplicitCom", 1) < 2)
        poise_leave_out(a->pool, a->rig, "the inertia or centre that '%s' sets by hand",
                        part.bone.name);
}

static void add_collider(poise_assembly *a, poise_prefab *p, const object *o)
{
    int part;
    poise_affine place = place_of(p, owner(p, o), &part);
    if (part < 0 || !a->parts || NUMBER(o, "m_IsTrigger", 0) != 0)
        return;
    place.place = poise_moved(place, vector(p, o, "m_Center", (poise_vec){0}));
    if (o->kind == MESH)
        poise_leave_out(a->pool, a->rig, "the mesh collider of '%s'", a->parts[part].bone.name);
    else if (o->kind == BOX)
        poise_add_shape(
            a, part,
            (poise_shape){POISE_BOX,
                          .half = vec_times(vector(p, o, "m_Size", (poise_vec){1, 1, 1}), 0.5)},
            place, 0);
    else
        poise_add_shape(a, part,
                        (poise_shape){o->kind == SPHERE ? POISE_SPHERE : POISE_CAPSULE,
                                      .radius = NUMBER(o, "m_Radius", 0.5),
                                      {o->kind == SPHERE ? 0 : NUMBER(o, "m_Height", 1) / 2}},
                        place, (int)fmin(fmax(NUMBER(o, "m_Direction", 1), 0), 2));
}

/// Unity limits the angle of the other body as seen from this one, so the ends change places.
static void take_limits(const poise_prefab *p, const object *o, poise_bone_spec *j,
                        const char *const names[4], const int motions[3])
{
    double ends[4];
    for (int k = 0; k < 4; k++)
        ends[k] = DEGREE * NUMBER(o, poise_format(p->pool, "m_%sLimit.limit", names[k]), 0);
    for (int k = 0; k < 3; k++) {
        j->high[k] = motions[k] == FREE     ? M_PI
                     : motions[k] == LOCKED ? 0
                     : k                    ? fabs(ends[k + 1])
                                            : -fmin(ends[0], ends[1]);
        j->low[k] = k || motions[k] != LIMITED ? -j->high[k] : -fmax(ends[0], ends[1]);
    }
    j->limit = motions[1] == motions[2] ? POISE_CONE : POISE_PYRAMID;
}

static void take_configurable(const poise_prefab *p, const object *o, poise_tie *tie)
{
    poise_bone_spec *j = &tie->joint;
    const poise_vec ease = turn_angle(turn_back(quaternion(p, o, "m_TargetRotation")));
    int motions[3];
    for (int k = 0; k < 3; k++) {
        const char *drive = NUMBER(o, "m_RotationDriveMode", 0) != 0 ? "m_SlerpDrive"
                            : k                                      ? "m_AngularYZDrive"
                                                                     : "m_AngularXDrive";
        const double most = NUMBER(o, poise_format(p->pool, "%s.maximumForce", drive), INFINITY),
                     inertia = NUMBER(o, poise_format(p->pool, "%s.useAcceleration", drive), 0);
        motions[k] = (int)fmin(
            fmax(NUMBER(o, poise_format(p->pool, "m_Angular%cMotion", "XYZ"[k]), FREE), 0), FREE);
        j->stiffness[k] =
            most > 0 ? NUMBER(o, poise_format(p->pool, "%s.positionSpring", drive), 0) : 0;
        j->damping[k] =
            most > 0 ? NUMBER(o, poise_format(p->pool, "%s.positionDamper", drive), 0) : 0;
        j->slack[k] = vec_at(ease, k);
        j->most_torque = most < NO_LIMIT ? fmax(most, j->most_torque) : j->most_torque;
        if (inertia != 0 && j->stiffness[k] + j->damping[k] > 0)
            tie->unfit = "has a drive that acts on acceleration";
        if (NUMBER(o, poise_format(p->pool, "m_%cMotion", "XYZ"[k]), FREE) != LOCKED)
            tie->unfit = "slides";
    }
    take_limits(p, o, j, (const char *[]){"LowAngularX", "HighAngularX", "AngularY", "AngularZ"},
                motions);
}

static void take_hinge(const poise_prefab *p, const object *o, poise_bone_spec *j)
{
    const double springs = NUMBER(o, "m_UseSpring", 0) != 0;
    j->turning = 1;
    j->limit = NUMBER(o, "m_UseLimits", 0) != 0 ? POISE_CONE : POISE_NO_LIMIT;
    *j->low = DEGREE * NUMBER(o, "m_Limits.min", 0);
    *j->high = DEGREE * NUMBER(o, "m_Limits.max", 0);
    *j->stiffness = springs * NUMBER(o, "m_Spring.spring", 0);
    *j->damping = springs * NUMBER(o, "m_Spring.damper", 0);
    *j->slack = springs * DEGREE * NUMBER(o, "m_Spring.targetPosition", 0);
}

static void add_joint(poise_assembly *a, poise_prefab *p, const object *o)
{
    const object *thing = owner(p, o), *other = poise_field_object(p, o, "m_ConnectedBody");
    int part;
    const poise_affine place = place_of(p, thing, &part);
    if (!thing->part || (other && (!owner(p, other)->part || owner(p, other) == thing)))
        poise_fail(POISE_BAD_INPUT, (poise_span){o->line, 1, 0},
                   "this joint needs a Rigidbody beside it, and another or none to connect to");
    const poise_turn turn = NUMBER(o, "m_ConfiguredInWorldSpace", 0) != 0
                                ? POISE_NO_TURN
                                : turn_to_axes(place.axes.column[0], place.axes.column[1]);
    poise_tie tie = {
        part,
        other ? owner(p, other)->part - 1 : POISE_WORLD,
        {.turning = o->kind == FIXED ? 0 : 3,
         .anchor = poise_moved(place, vector(p, o, "m_Anchor", (poise_vec){0})),
         .frame = turn_after(
             turn,
             turn_to_axes(vector(p, o, "m_Axis", vec_axis(0)),
                          vector(p, o, o->kind == CHARACTER ? "m_SwingAxis" : "m_SecondaryAxis",
                                 vec_axis(1)))),
         .line = o->line},
        NUMBER(o, "m_EnableCollision", 0) != 0,
        o->kind == SPRING ? "hangs by a SpringJoint" : NULL};
    if (o->kind == HINGE)
        take_hinge(p, o, &tie.joint);
    else if (o->kind == CONFIGURABLE)
        take_configurable(p, o, &tie);
    else if (o->kind == CHARACTER)
        take_limits(p, o, &tie.joint, (const char *[]){"LowTwist", "HighTwist", "Swing1", "Swing2"},
                    (int[]){LIMITED, LIMITED, LIMITED});
    if (NUMBER(o, "m_MassScale", 1) != 1 || NUMBER(o, "m_ConnectedMassScale", 1) != 1)
        poise_leave_out(a->pool, a->rig, "the joints' mass scales");
    if (NUMBER(o, "m_ProjectionMode", 0) + NUMBER(o, "m_EnableProjection", 0) != 0)
        poise_leave_out(a->pool, a->rig, "projection");
    if (NUMBER(o, "m_UseMotor", 0) != 0)
        poise_leave_out(a->pool, a->rig, "the hinges' motors");
    POISE_PUSH(p->pool, a->ties, a->tie_count, tie);
}

static void take_settings(poise_pool *pool, poise_rig *rig, poise_prefab *p)
{
    const object *time = poise_project_settings(p, "TimeManager"),
                 *physics = poise_project_settings(p, "DynamicsManager");
    // Since Unity 6 the step is a count of ticks at a rate.
    const double counted = NUMBER(time, "Fixed Timestep.m_Count", 0) *
                           NUMBER(time, "Fixed Timestep.m_Rate.m_Denominator", 1) /
                           NUMBER(time, "Fixed Timestep.m_Rate.m_Numerator", 1);
    rig->project =
        (poise_project){"unity",
                        p->project ? poise_format(pool, "%s", p->project) : NULL,
                        fmax(NUMBER(time, "Fixed Timestep", counted), 0),
                        (int)fmin(fmax(NUMBER(physics, "m_DefaultSolverIterations", 0), 0), 255),
                        NUMBER(physics, "m_DefaultMaxAngularSpeed", 0),
                        NUMBER(physics, "m_SolverType", 0) == 1};
    rig->weight =
        vec_length(vector(p, physics, "m_Gravity", (poise_vec){0, -POISE_USUAL_GRAVITY, 0}));
}

void poise_read_unity(poise_pool *pool, poise_rig *rig, const char *text, const char *path)
{
    POISE_SCRATCH(scratch);
    poise_prefab *p = poise_open_prefab(scratch, text, path);
    poise_assembly a = {pool, rig};
    for (int k = 0; k < p->object_count; k++) {
        if (p->objects[k]->kind == ARTICULATION)
            poise_fail(POISE_BAD_INPUT, (poise_span){p->objects[k]->line, 1, 0},
                       "an ArticulationBody is not read; give the URDF that it was made from");
        if (p->objects[k]->kind == BODY && !p->objects[k]->removed)
            add_body(&a, p, p->objects[k]);
    }
    for (int k = 0; k < p->object_count; k++) {
        const object *o = p->objects[k];
        if (o->removed || o->kind <= BODY)
            continue;
        (o->kind == HINGE || o->kind >= FIXED ? add_joint : add_collider)(&a, p, o);
    }
    if (!a.tie_count)
        POISE_REFUSE(p->trouble ? "it has no joint of its own, and holds %s, which was not found"
                                : "it has no Rigidbody with a joint%.0s",
                     p->trouble ? p->trouble : "");
    take_settings(pool, rig, p);
    poise_leave_out(pool, rig, "scripts, physic materials and layers");
    poise_assemble_rig(&a);
}
