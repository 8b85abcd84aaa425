// Bullet's rigid bodies under its sequential impulse solver. A cone is a btConeTwistConstraint;
// every other joint, and every spring, is a btGeneric6DofSpring2Constraint.
#include "poise/engine.h"

#include <btBulletDynamicsCommon.h>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

struct poise_engine_world {
    const poise_scene &scene;
    std::vector<std::unique_ptr<btCollisionShape>> shapes{};
    std::vector<std::unique_ptr<btRigidBody>> bodies{}; ///< The floor is last.
    std::vector<std::unique_ptr<btTypedConstraint>> joints{};
    btDefaultCollisionConfiguration configuration{};
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broad{};
    btSequentialImpulseConstraintSolver solver{};
    btDiscreteDynamicsWorld world{&dispatcher, &broad, &solver, &configuration};
};

namespace
{

btVector3 vec(const double *v)
{
    return btVector3(btScalar(v[0]), btScalar(v[1]), btScalar(v[2]));
}

btTransform transform_of(const poise_placement &p)
{
    return btTransform(btQuaternion(btScalar(p.turn[0]), btScalar(p.turn[1]), btScalar(p.turn[2]),
                                    btScalar(p.turn[3])),
                       vec(p.place));
}

btCollisionShape *part_of(const poise_scene &scene, const poise_scene_shape &s)
{
    const auto radius = btScalar(s.radius), half = btScalar(s.half[0]);
    switch (s.kind) {
    case POISE_SPHERE: return new btSphereShape(radius);
    case POISE_CAPSULE: return new btCapsuleShapeX(radius, 2 * half);
    case POISE_CYLINDER: return new btCylinderShapeX(btVector3(half, radius, radius));
    case POISE_BOX: return new btBoxShape(vec(s.half));
    case POISE_HULL: break;
    }
    auto *hull = new btConvexHullShape;
    for (int k = 0; k < s.point_count; k++)
        hull->addPoint(vec(scene.points[s.first_point + k]));
    // The usual 4 cm would lie outside it.
    hull->setMargin(btScalar(0.001));
    return hull;
}

btRigidBody *add_body(poise_engine_world *w, btRigidBody::btRigidBodyConstructionInfo info)
{
    w->shapes.emplace_back(info.m_collisionShape);
    w->world.addRigidBody(w->bodies.emplace_back(new btRigidBody(info)).get());
    return w->bodies.back().get();
}

void add_bone(poise_engine_world *w, const poise_scene_body &body)
{
    auto *all = new btCompoundShape(false);
    for (int k = 0; k < body.shape_count; k++) {
        const poise_scene_shape &s = w->scene.shapes[body.first_shape + k];
        all->addChildShape(transform_of(s.in_body),
                           w->shapes.emplace_back(part_of(w->scene, s)).get());
    }
    if (!body.shape_count)
        all->addChildShape(btTransform::getIdentity(),
                           w->shapes.emplace_back(new btEmptyShape).get());
    btRigidBody::btRigidBodyConstructionInfo info(btScalar(body.mass), nullptr, all,
                                                  vec(body.inertia));
    info.m_startWorldTransform = transform_of(body.start);
    info.m_friction = btScalar(body.friction);
    info.m_restitution = btScalar(body.bounce);
    // Bullet's is the share of the speed that a second takes.
    info.m_linearDamping = btScalar(std::isnan(body.drag) ? 0 : -std::expm1(-body.drag));
    info.m_angularDamping = btScalar(std::isnan(body.spin_drag) ? 0 : -std::expm1(-body.spin_drag));
    add_body(w, info)->setLinearVelocity(vec(w->scene.velocity) + vec(body.impulse) / info.m_mass);
}

void add_joint(poise_engine_world *w, btRigidBody &parent, btRigidBody &own,
               const poise_scene_joint &j)
{
    const btTransform a = transform_of(j.in_parent), b = transform_of(j.in_body);
    const bool cone = j.turning > 1 && j.limit == POISE_CONE;
    if (cone) {
        auto *limits = new btConeTwistConstraint(parent, own, a, b);
        limits->setLimit(btScalar(j.high[2]), btScalar(j.high[1]), btScalar(j.high[0]));
        w->world.addConstraint(w->joints.emplace_back(limits).get());
    }
    if (cone && j.friction + j.stiffness[0] + j.stiffness[1] + j.damping[0] + j.damping[1] == 0)
        return;
    // Its angles are those of the parent as seen from the child, and so have the other sign.
    auto *six = new btGeneric6DofSpring2Constraint(parent, own, a, b, RO_ZYX);
    for (int k = 0, axis = 3; k < 3; k++, axis++) {
        const bool is_free = k < j.turning && (cone || j.high[k] - j.low[k] > 2 * M_PI - 1e-6);
        six->setLimit(k, cone, 0);
        six->setLimit(axis, is_free ? 1 : btScalar(-j.high[k]), is_free ? -1 : btScalar(-j.low[k]));
        six->enableSpring(axis, k < j.turning && j.stiffness[k] + j.damping[k] > 0);
        six->setStiffness(axis, btScalar(j.stiffness[k]));
        six->setDamping(axis, btScalar(j.damping[k]));
        six->setEquilibriumPoint(axis, btScalar(-j.ease[k]));
        six->enableMotor(axis, k < j.turning && j.friction > 0);
        six->setMaxMotorForce(axis, btScalar(j.friction));
    }
    w->world.addConstraint(w->joints.emplace_back(six).get());
}

} // namespace

const char *poise_engine_begin(void)
{
    static const std::string version = "Bullet " + std::to_string(btGetVersion() / 100) + "." +
                                       std::to_string(btGetVersion() % 100);
    return version.c_str();
}

poise_engine_world *poise_engine_open(const poise_scene *scene)
{
    auto *w = new poise_engine_world{*scene};
    w->world.setGravity(btVector3(0, 0, btScalar(-scene->gravity)));
    if (scene->iterations)
        w->world.getSolverInfo().m_numIterations = scene->iterations;
    for (int k = 0; k < scene->body_count; k++) {
        add_bone(w, scene->bodies[k]);
        if (k)
            add_joint(w, *w->bodies[scene->bodies[k].parent], *w->bodies[k],
                      scene->bodies[k].joint);
    }
    for (int k = 0; k < 2 * scene->pair_count; k++)
        w->bodies[scene->apart[k / 2][k % 2]]->setIgnoreCollisionCheck(
            w->bodies[scene->apart[k / 2][!(k % 2)]].get(), true);
    btRigidBody::btRigidBodyConstructionInfo floor(0, nullptr,
                                                   new btBoxShape(btVector3(200, 200, 1)));
    floor.m_startWorldTransform.setOrigin(btVector3(0, 0, -1));
    // Bullet multiplies those of the two bodies.
    floor.m_friction = floor.m_restitution = 1;
    add_body(w, floor);
    if (scene->pinned >= 0)
        w->world.addConstraint(w->joints
                                   .emplace_back(new btPoint2PointConstraint(
                                       *w->bodies[scene->pinned], vec(scene->pin)))
                                   .get());
    return w;
}

poise_world_state poise_engine_step(poise_engine_world *w)
{
    for (int k = 0; k < w->scene.substeps; k++)
        w->world.stepSimulation(btScalar(w->scene.dt / w->scene.substeps), 0);
    poise_world_state state = POISE_WORLD_ASLEEP;
    for (int k = 0; k < w->scene.body_count && state != POISE_WORLD_LOST; k++)
        state = w->bodies[k]->getActivationState() == DISABLE_SIMULATION ? POISE_WORLD_LOST
                : w->bodies[k]->isActive()                               ? POISE_WORLD_AWAKE
                                                                         : state;
    return state;
}

poise_placement poise_engine_read(const poise_engine_world *w, int body)
{
    const btVector3 p = w->bodies[body]->getCenterOfMassPosition();
    const btQuaternion q = w->bodies[body]->getOrientation();
    return {{p.x(), p.y(), p.z()}, {q.x(), q.y(), q.z(), q.w()}};
}

void poise_engine_close(poise_engine_world *w)
{
    delete w;
}
