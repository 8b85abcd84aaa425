// A reported trial of capsules, played in Jolt alone. It reads the numbers that trials.py lists,
// and prints the seconds that it ran, the widest gap as it ends, and the degrees held past a limit.
// clang-format off
#include <Jolt/Jolt.h>
// clang-format on

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/GroupFilterTable.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/RotatedTranslatedShape.h>
#include <Jolt/Physics/Constraints/FixedConstraint.h>
#include <Jolt/Physics/Constraints/HingeConstraint.h>
#include <Jolt/Physics/Constraints/SwingTwistConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>
#include <algorithm>
#include <iostream>
#include <vector>

using namespace JPH;

static float number()
{
    double value;
    std::cin >> value;
    return float(value);
}

static Vec3 vector()
{
    return Vec3{number(), number(), number()};
}

static Quat turn()
{
    return Quat{number(), number(), number(), number()};
}

struct Layers : BroadPhaseLayerInterface {
    uint GetNumBroadPhaseLayers() const override
    {
        return 1;
    }
    BroadPhaseLayer GetBroadPhaseLayer(ObjectLayer) const override
    {
        return BroadPhaseLayer(0);
    }
};

static Body *read_body(BodyInterface &bodies, Vec3 velocity, CollisionGroup group)
{
    const float half = number(), radius = number();
    const Vec3 offset = vector();
    const Quat lie = turn() * Quat::sRotation(Vec3::sAxisZ(), JPH_PI / 2);
    BodyCreationSettings s(new RotatedTranslatedShape(offset, lie, new CapsuleShape(half, radius)),
                           vector(), Quat::sIdentity(), EMotionType::Dynamic, 0);
    s.mRotation = turn();
    s.mOverrideMassProperties = EOverrideMassProperties::MassAndInertiaProvided;
    s.mMassPropertiesOverride.mMass = number();
    s.mMassPropertiesOverride.mInertia = Mat44::sScale(vector());
    s.mFriction = number();
    s.mLinearVelocity = velocity + vector() / s.mMassPropertiesOverride.mMass;
    s.mCollisionGroup = group;
    Body *body = bodies.CreateBody(s);
    bodies.AddBody(body->GetID(), EActivation::Activate);
    return body;
}

static TwoBodyConstraint *read_joint(Body &parent, Body &own)
{
    const int turning = int(number());
    const Vec3 p1 = vector(), p2 = vector(), low = vector(), high = vector(), x = Vec3::sAxisX(),
               y = Vec3::sAxisY(), z = Vec3::sAxisZ();
    const Quat q1 = turn(), q2 = turn();
    FixedConstraintSettings f;
    HingeConstraintSettings h;
    SwingTwistConstraintSettings b;
    f.mSpace = h.mSpace = b.mSpace = EConstraintSpace::LocalToBodyCOM;
    f.mPoint1 = h.mPoint1 = b.mPosition1 = p1;
    f.mPoint2 = h.mPoint2 = b.mPosition2 = p2;
    f.mAxisX1 = h.mHingeAxis1 = b.mTwistAxis1 = q1 * x;
    f.mAxisX2 = h.mHingeAxis2 = b.mTwistAxis2 = q2 * x;
    f.mAxisY1 = h.mNormalAxis1 = q1 * y;
    f.mAxisY2 = h.mNormalAxis2 = q2 * y;
    b.mPlaneAxis1 = q1 * z;
    b.mPlaneAxis2 = q2 * z;
    h.mLimitsMin = b.mTwistMinAngle = low.GetX();
    h.mLimitsMax = b.mTwistMaxAngle = high.GetX();
    b.mPlaneHalfConeAngle = b.mNormalHalfConeAngle = high.GetY();
    return turning == 0   ? f.Create(parent, own)
           : turning == 1 ? h.Create(parent, own)
                          : b.Create(parent, own);
}

static float past_limit(const TwoBodyConstraint *joint)
{
    if (joint->GetSubType() == EConstraintSubType::Hinge) {
        const auto *hinge = static_cast<const HingeConstraint *>(joint);
        return std::abs(hinge->GetCurrentAngle()) - hinge->GetLimitsMax();
    }
    if (joint->GetSubType() == EConstraintSubType::Fixed)
        return 0;
    const auto *ball = static_cast<const SwingTwistConstraint *>(joint);
    Quat swing, twist;
    ball->GetRotationInConstraintSpace().GetSwingTwist(swing, twist);
    return std::max(2 * ACos(std::abs(swing.GetW())) - ball->GetPlaneHalfConeAngle(),
                    2 * ACos(std::abs(twist.GetW())) - ball->GetTwistMaxAngle());
}

int main()
{
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();
    Layers layers;
    ObjectVsBroadPhaseLayerFilter broad;
    ObjectLayerPairFilter pairs;
    TempAllocatorImpl memory(8 << 20);
    JobSystemSingleThreaded jobs(cMaxPhysicsJobs);
    PhysicsSystem system;
    system.Init(100, 0, 1024, 1024, layers, broad, pairs);
    system.SetGravity(Vec3(0, 0, -9.81F));
    BodyCreationSettings floor(new BoxShape(Vec3(200, 200, 1)), Vec3(0, 0, -1), Quat::sIdentity(),
                               EMotionType::Static, 0);
    floor.mFriction = 0.5F;
    system.GetBodyInterface().CreateAndAddBody(floor, EActivation::DontActivate);
    const int count = int(number());
    const Vec3 velocity = vector();
    const Ref<GroupFilterTable> filter = new GroupFilterTable(count);
    std::vector<Body *> bodies;
    std::vector<TwoBodyConstraint *> joints;
    for (int k = 0; k < count; k++) {
        const int parent = int(number());
        bodies.push_back(
            read_body(system.GetBodyInterface(), velocity, CollisionGroup(filter, 0, k)));
        if (parent < 0)
            continue;
        filter->DisableCollision(parent, k);
        system.AddConstraint(joints.emplace_back(read_joint(*bodies[parent], *bodies[k])));
    }
    std::vector<std::vector<float>> angles(joints.size());
    int steps = 0;
    for (; steps < 600 && system.GetNumActiveBodies(EBodyType::RigidBody); steps++) {
        system.Update(1.0F / 60, 1, &memory, &jobs);
        for (size_t k = 0; k < joints.size(); k++)
            angles[k].push_back(past_limit(joints[k]));
    }
    float gap = 0, held = 0;
    for (size_t k = 0; k < joints.size(); k++) {
        const TwoBodyConstraint *j = joints[k];
        gap = std::max(gap, (j->GetBody1()->GetCenterOfMassTransform() *
                                 j->GetConstraintToBody1Matrix().GetTranslation() -
                             j->GetBody2()->GetCenterOfMassTransform() *
                                 j->GetConstraintToBody2Matrix().GetTranslation())
                                .Length());
        for (auto from = angles[k].begin(); angles[k].end() - from >= 15; ++from)
            held = std::max(held, *std::min_element(from, from + 15));
    }
    std::cout << steps / 60.0 << ' ' << gap << ' ' << RadiansToDegrees(held) << std::endl;
    _Exit(0);
}
