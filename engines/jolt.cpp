// Jolt, through its own RagdollSettings, with every setting that the scene does not give at its
// default.
#include "poise/engine.h"

// clang-format off
#include <Jolt/Jolt.h>
// clang-format on

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Collision/GroupFilterTable.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/CylinderShape.h>
#include <Jolt/Physics/Collision/Shape/EmptyShape.h>
#include <Jolt/Physics/Collision/Shape/OffsetCenterOfMassShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Collision/Shape/StaticCompoundShape.h>
#include <Jolt/Physics/Constraints/FixedConstraint.h>
#include <Jolt/Physics/Constraints/HingeConstraint.h>
#include <Jolt/Physics/Constraints/PointConstraint.h>
#include <Jolt/Physics/Constraints/SixDOFConstraint.h>
#include <Jolt/Physics/Constraints/SwingTwistConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/Ragdoll/Ragdoll.h>
#include <Jolt/RegisterTypes.h>
#include <cstdio>
#include <string>

using namespace JPH;

namespace
{

using Axis = SixDOFConstraintSettings::EAxis;

struct OneLayer : BroadPhaseLayerInterface {
    uint GetNumBroadPhaseLayers() const override
    {
        return 1;
    }
    BroadPhaseLayer GetBroadPhaseLayer(ObjectLayer) const override
    {
        return BroadPhaseLayer(0);
    }
};

Vec3 vec(const double *v)
{
    return Vec3(float(v[0]), float(v[1]), float(v[2]));
}

Quat turn_of(const poise_placement &p)
{
    return Quat(float(p.turn[0]), float(p.turn[1]), float(p.turn[2]), float(p.turn[3]));
}

Ref<ShapeSettings> part_of(const poise_scene &scene, const poise_scene_shape &s)
{
    const float radius = float(s.radius), half = float(s.half[0]);
    Array<Vec3> points;
    switch (s.kind) {
    case POISE_SPHERE: return new SphereShapeSettings(radius);
    case POISE_CAPSULE: return new CapsuleShapeSettings(half, radius);
    case POISE_CYLINDER:
        return new CylinderShapeSettings(half, radius,
                                         min(cDefaultConvexRadius, min(half, radius)));
    case POISE_BOX:
        return new BoxShapeSettings(vec(s.half),
                                    min(cDefaultConvexRadius, vec(s.half).ReduceMin()));
    case POISE_HULL: break;
    }
    for (int k = 0; k < s.point_count; k++)
        points.push_back(vec(scene.points[s.first_point + k]));
    return new ConvexHullShapeSettings(points);
}

ShapeSettings::ShapeResult shape_of(const poise_scene &scene, const poise_scene_body &body)
{
    if (!body.shape_count)
        return EmptyShapeSettings().Create();
    StaticCompoundShapeSettings all;
    for (int k = 0; k < body.shape_count; k++) {
        const poise_scene_shape &s = scene.shapes[body.first_shape + k];
        // Jolt's lie along y.
        const bool is_long = s.kind == POISE_CAPSULE || s.kind == POISE_CYLINDER;
        all.AddShape(vec(s.in_body.place),
                     turn_of(s.in_body) * Quat::sRotation(Vec3::sAxisZ(), is_long ? JPH_PI / 2 : 0),
                     part_of(scene, s));
    }
    const ShapeSettings::ShapeResult made = all.Create();
    return made.HasError() || made.Get()->GetCenterOfMass().IsNearZero()
               ? made
               : OffsetCenterOfMassShapeSettings(-made.Get()->GetCenterOfMass(), made.Get())
                     .Create();
}

MotorSettings motor_of(const poise_scene_joint &j, int axis)
{
    MotorSettings motor;
    motor.mSpringSettings = SpringSettings(ESpringMode::StiffnessAndDamping,
                                           float(j.stiffness[axis]), float(j.damping[axis]));
    motor.SetTorqueLimit(float(min(j.most_torque, double(FLT_MAX))));
    return motor;
}

template <class Settings>
Settings *between(const poise_scene_joint &j, RVec3 Settings::*point1, RVec3 Settings::*point2,
                  Vec3 Settings::*x1, Vec3 Settings::*x2, Vec3 Settings::*other1,
                  Vec3 Settings::*other2, Vec3 other)
{
    auto *s = new Settings;
    s->mSpace = EConstraintSpace::LocalToBodyCOM;
    s->*point1 = RVec3(vec(j.in_parent.place));
    s->*point2 = RVec3(vec(j.in_body.place));
    s->*x1 = turn_of(j.in_parent) * Vec3::sAxisX();
    s->*x2 = turn_of(j.in_body) * Vec3::sAxisX();
    s->*other1 = turn_of(j.in_parent) * other;
    s->*other2 = turn_of(j.in_body) * other;
    return s;
}

Ref<TwoBodyConstraintSettings> joint_of(const poise_scene_joint &j)
{
    if (!j.turning) {
        using S = FixedConstraintSettings;
        return between<S>(j, &S::mPoint1, &S::mPoint2, &S::mAxisX1, &S::mAxisX2, &S::mAxisY1,
                          &S::mAxisY2, Vec3::sAxisY());
    }
    if (j.turning == 1) {
        using S = HingeConstraintSettings;
        S *s = between<S>(j, &S::mPoint1, &S::mPoint2, &S::mHingeAxis1, &S::mHingeAxis2,
                          &S::mNormalAxis1, &S::mNormalAxis2, Vec3::sAxisY());
        s->mLimitsMin = float(j.low[0]);
        s->mLimitsMax = float(j.high[0]);
        s->mMaxFrictionTorque = float(j.friction);
        s->mMotorSettings = motor_of(j, 0);
        return s;
    }
    if (j.limit == POISE_CONE) {
        using S = SwingTwistConstraintSettings;
        S *s = between<S>(j, &S::mPosition1, &S::mPosition2, &S::mTwistAxis1, &S::mTwistAxis2,
                          &S::mPlaneAxis1, &S::mPlaneAxis2, Vec3::sAxisZ());
        s->mTwistMinAngle = float(j.low[0]);
        s->mTwistMaxAngle = float(j.high[0]);
        s->mPlaneHalfConeAngle = float(j.high[1]);
        s->mNormalHalfConeAngle = float(j.high[2]);
        s->mMaxFrictionTorque = float(j.friction);
        s->mTwistMotorSettings = motor_of(j, 0);
        s->mSwingMotorSettings = motor_of(j, 1);
        return s;
    }
    using S = SixDOFConstraintSettings;
    S *s = between<S>(j, &S::mPosition1, &S::mPosition2, &S::mAxisX1, &S::mAxisX2, &S::mAxisY1,
                      &S::mAxisY2, Vec3::sAxisY());
    s->mSwingType = ESwingType::Pyramid;
    for (int k = 0; k < 3; k++) {
        s->MakeFixedAxis(Axis(k));
        s->SetLimitedAxis(Axis(3 + k), float(j.low[k]), float(j.high[k]));
        s->mMaxFriction[3 + k] = float(j.friction);
        s->mMotorSettings[3 + k] = motor_of(j, k);
    }
    return s;
}

void drive(TwoBodyConstraint *joint, const poise_scene_joint &j)
{
    const Vec3 ease = vec(j.ease);
    const Quat target = Quat::sRotation(ease.NormalizedOr(Vec3::sAxisX()), ease.Length());
    const auto state = [&](int axis) {
        return j.stiffness[axis] > 0 ? EMotorState::Position : EMotorState::Off;
    };
    if (joint->GetSubType() == EConstraintSubType::Hinge) {
        static_cast<HingeConstraint *>(joint)->SetMotorState(state(0));
        static_cast<HingeConstraint *>(joint)->SetTargetAngle(ease.GetX());
    } else if (joint->GetSubType() == EConstraintSubType::SwingTwist) {
        static_cast<SwingTwistConstraint *>(joint)->SetTwistMotorState(state(0));
        static_cast<SwingTwistConstraint *>(joint)->SetSwingMotorState(state(1));
        static_cast<SwingTwistConstraint *>(joint)->SetTargetOrientationCS(target);
    } else if (joint->GetSubType() == EConstraintSubType::SixDOF) {
        for (int k = 0; k < 3; k++)
            static_cast<SixDOFConstraint *>(joint)->SetMotorState(Axis(3 + k), state(k));
        static_cast<SixDOFConstraint *>(joint)->SetTargetOrientationCS(target);
    }
}

bool add_part(RagdollSettings &doll, const poise_scene &scene, int index, GroupFilterTable *filter)
{
    const poise_scene_body &body = scene.bodies[index];
    const ShapeSettings::ShapeResult shape = shape_of(scene, body);
    if (shape.HasError())
        return fputs(shape.GetError().c_str(), stderr), false;
    doll.mSkeleton->AddJoint(std::to_string(index), body.parent);
    RagdollSettings::Part &part = doll.mParts.emplace_back();
    part.SetShape(shape.Get());
    part.mPosition = RVec3(vec(body.start.place));
    part.mRotation = turn_of(body.start);
    part.mLinearVelocity = vec(scene.velocity);
    part.mOverrideMassProperties = EOverrideMassProperties::MassAndInertiaProvided;
    part.mMassPropertiesOverride.mMass = float(body.mass);
    part.mMassPropertiesOverride.mInertia = Mat44::sScale(vec(body.inertia));
    part.mFriction = float(body.friction);
    part.mRestitution = float(body.bounce);
    part.mLinearDamping = std::isnan(body.drag) ? part.mLinearDamping : float(body.drag);
    part.mAngularDamping =
        std::isnan(body.spin_drag) ? part.mAngularDamping : float(body.spin_drag);
    part.mCollisionGroup = CollisionGroup(filter, 0, index);
    part.mToParent = body.parent < 0 ? nullptr : joint_of(body.joint);
    return true;
}

} // namespace

struct poise_engine_world {
    const poise_scene &scene;
    OneLayer layers{};
    ObjectVsBroadPhaseLayerFilter broad{};
    ObjectLayerPairFilter pairs{};
    PhysicsSystem system{};
    Ref<Ragdoll> doll{};
};

const char *poise_engine_begin(void)
{
    static const std::string version =
        "Jolt " + std::to_string(JPH_VERSION_MAJOR) + "." + std::to_string(JPH_VERSION_MINOR);
    if (!VerifyJoltVersionID()) {
        fputs("the Jolt library was built with other options than its module", stderr);
        exit(EXIT_FAILURE);
    }
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();
    return version.c_str();
}

poise_engine_world *poise_engine_open(const poise_scene *scene)
{
    const Ref<RagdollSettings> doll = new RagdollSettings;
    const Ref<GroupFilterTable> filter = new GroupFilterTable(scene->body_count);
    doll->mSkeleton = new Skeleton;
    for (int k = 0; k < scene->pair_count; k++)
        filter->DisableCollision(scene->apart[k][0], scene->apart[k][1]);
    for (int k = 0; k < scene->body_count; k++)
        if (!add_part(*doll, *scene, k, filter))
            return nullptr;
    if (scene->stabilised)
        doll->Stabilize();

    auto *w = new poise_engine_world{*scene};
    const uint most_pairs = 32 * scene->body_count;
    w->system.Init(scene->body_count + 1, 0, most_pairs, most_pairs, w->layers, w->broad, w->pairs);
    w->system.SetGravity(Vec3(0, 0, float(-scene->gravity)));
    PhysicsSettings settings;
    settings.mNumVelocitySteps = scene->iterations ? scene->iterations : settings.mNumVelocitySteps;
    w->system.SetPhysicsSettings(settings);
    BodyInterface &bodies = w->system.GetBodyInterfaceNoLock();
    BodyCreationSettings floor(new BoxShape(Vec3(200, 200, 1)), RVec3(0, 0, -1), Quat::sIdentity(),
                               EMotionType::Static, 0);
    floor.mFriction = 0.5F;
    bodies.CreateAndAddBody(floor, EActivation::DontActivate);
    w->doll = doll->CreateRagdoll(0, 0, &w->system);
    w->doll->AddToPhysicsSystem(EActivation::Activate);
    for (int k = 0; k < scene->body_count; k++) {
        // The speed of a hit is capped for the mass that the file gives.
        bodies.AddLinearVelocity(w->doll->GetBodyID(k),
                                 vec(scene->bodies[k].impulse) / float(scene->bodies[k].mass));
        if (k)
            drive(w->doll->GetConstraint(k - 1), scene->bodies[k].joint);
    }
    if (scene->pinned >= 0) {
        PointConstraintSettings pin;
        const BodyID own = w->doll->GetBodyID(scene->pinned);
        pin.mPoint1 = pin.mPoint2 = bodies.GetCenterOfMassTransform(own) * vec(scene->pin);
        w->system.AddConstraint(bodies.CreateConstraint(&pin, BodyID(), own));
    }
    return w;
}

poise_world_state poise_engine_step(poise_engine_world *w)
{
    static TempAllocatorImplWithMallocFallback memory(4 << 20);
    static JobSystemSingleThreaded jobs(cMaxPhysicsJobs);
    w->system.Update(float(w->scene.dt), w->scene.substeps, &memory, &jobs);
    return w->system.GetNumActiveBodies(EBodyType::RigidBody) ? POISE_WORLD_AWAKE
                                                              : POISE_WORLD_ASLEEP;
}

poise_placement poise_engine_read(const poise_engine_world *w, int body)
{
    const Body *own = w->system.GetBodyLockInterfaceNoLock().TryGetBody(w->doll->GetBodyID(body));
    const RVec3 p = own->GetCenterOfMassPosition();
    const Quat q = own->GetRotation();
    return {{p.GetX(), p.GetY(), p.GetZ()}, {q.GetX(), q.GetY(), q.GetZ(), q.GetW()}};
}

void poise_engine_close(poise_engine_world *w)
{
    w->doll->RemoveFromPhysicsSystem();
    delete w;
}
