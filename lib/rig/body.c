#include "rig/rig.h"

poise_body *poise_body_new(poise_pool *pool, const poise_rig *rig)
{
    poise_body *body = POISE_NEW(pool, poise_body, 1);
    body->rig = rig;
    rig->dynamics->open(pool, body);
    body->anchor = POISE_CLONE(pool, body->position, body->position_count);
    return body;
}

void poise_body_place(poise_body *body, const double *offset)
{
    poise_copy(body->position, body->anchor, body->position_count);
    memset(body->velocity, 0, body->rig->freedoms * sizeof *body->velocity);
    if (offset)
        poise_body_move(body, offset, 1);
}

void poise_body_anchor(poise_body *body)
{
    poise_copy(body->anchor, body->position, body->position_count);
}

void poise_body_move(poise_body *body, const double *velocity, double time)
{
    body->rig->dynamics->move(body, velocity, time);
}

void poise_body_forces(poise_body *body, double *force, double *springs, double *mass)
{
    body->rig->dynamics->forces(body, force, springs, mass);
}

poise_pose *poise_body_poses(poise_pool *pool, poise_body *body)
{
    poise_pose *poses = POISE_NEW(pool, poise_pose, body->rig->skeleton.count);
    body->rig->dynamics->poses(body, poses);
    return poses;
}
