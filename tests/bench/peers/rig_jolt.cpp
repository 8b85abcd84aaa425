// Steps a tree of bones in real Jolt for 30 s at 60 Hz, and prints the time and the largest drop.
// Each line of input is a bone: parent, joint (x, y, z, ball or fixed), two points, radius, mass,
// stiffness and damping.
#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Constraints/FixedConstraint.h>
#include <Jolt/Physics/Constraints/HingeConstraint.h>
#include <Jolt/Physics/Constraints/SixDOFConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>
#include <chrono>
#include <iostream>
#include <vector>

using namespace JPH;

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

struct NoContacts : ObjectVsBroadPhaseLayerFilter {
    bool ShouldCollide(ObjectLayer, BroadPhaseLayer) const override
    {
        return false;
    }
};

static Constraint *join(Body &parent, Body &child, const std::string &kind, Vec3 at,
                        SpringSettings spring)
{
    if (kind == "fixed") {
        FixedConstraintSettings weld;
        weld.mPoint1 = weld.mPoint2 = at;
        return weld.Create(parent, child);
    }
    if (kind == "ball") {
        SixDOFConstraintSettings ball;
        ball.mPosition1 = ball.mPosition2 = at;
        for (int k = 0; k < 3; k++) {
            ball.MakeFixedAxis(SixDOFConstraint::EAxis(k));
            ball.mMotorSettings[SixDOFConstraint::EAxis::RotationX + k].mSpringSettings = spring;
        }
        auto *joint = static_cast<SixDOFConstraint *>(ball.Create(parent, child));
        for (int k = 0; k < 3; k++)
            joint->SetMotorState(SixDOFConstraint::EAxis(SixDOFConstraint::EAxis::RotationX + k),
                                 EMotorState::Position);
        return joint;
    }
    HingeConstraintSettings hinge;
    hinge.mPoint1 = hinge.mPoint2 = at;
    hinge.mHingeAxis1 = hinge.mHingeAxis2 = Vec3(kind == "x", kind == "y", kind == "z");
    hinge.mNormalAxis1 = hinge.mNormalAxis2 = hinge.mHingeAxis1.GetNormalizedPerpendicular();
    hinge.mMotorSettings.mSpringSettings = spring;
    auto *joint = static_cast<HingeConstraint *>(hinge.Create(parent, child));
    joint->SetMotorState(EMotorState::Position);
    return joint;
}

int main()
{
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();
    OneLayer layer;
    NoContacts no_contacts;
    ObjectLayerPairFilter pairs;
    TempAllocatorImpl memory(1 << 22);
    JobSystemSingleThreaded jobs(cMaxPhysicsJobs);
    PhysicsSystem world;
    world.Init(128, 0, 128, 128, layer, no_contacts, pairs);
    world.SetGravity(Vec3(0, 0, -9.81f));
    std::vector<std::pair<Body *, float>> bones;
    std::string kind;
    float x[6], radius, mass, stiffness, damping;
    for (int parent; std::cin >> parent >> kind >> x[0] >> x[1] >> x[2] >> x[3] >> x[4] >> x[5] >>
                     radius >> mass >> stiffness >> damping;) {
        const Vec3 from(x[0], x[1], x[2]), to(x[3], x[4], x[5]);
        BodyCreationSettings bone(new CapsuleShape((to - from).Length() / 2, radius),
                                  (from + to) / 2, Quat::sFromTo(Vec3::sAxisY(), to - from),
                                  EMotionType::Dynamic, 0);
        bone.mOverrideMassProperties = EOverrideMassProperties::CalculateInertia;
        bone.mMassPropertiesOverride.mMass = mass;
        bone.mAllowSleeping = false;
        Body *body = world.GetBodyInterface().CreateBody(bone);
        world.GetBodyInterface().AddBody(body->GetID(), EActivation::Activate);
        world.AddConstraint(join(parent < 0 ? Body::sFixedToWorld : *bones[parent].first, *body,
                                 kind, from,
                                 {ESpringMode::StiffnessAndDamping, stiffness, damping}));
        bones.emplace_back(body, body->GetPosition().GetZ());
    }
    const auto start = std::chrono::steady_clock::now();
    for (int tick = 0; tick < 30 * 60; tick++)
        world.Update(1.0f / 60, 1, &memory, &jobs);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    float drop = 0;
    for (const auto &[body, height] : bones)
        drop = std::max(drop, height - body->GetPosition().GetZ());
    std::cout << time.count() << ' ' << drop << '\n';
}
