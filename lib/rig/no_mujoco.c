// Stands in for mujoco.c in a build without the library. Loading refuses, so nothing else is
// reached.
#include "rig/rig.h"

static _Noreturn void refuse(void)
{
    POISE_REFUSE("this build of Poise cannot read rigs; install MuJoCo (Debian: libmujoco-dev) and "
                 "build it again");
}

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

void poise_dynamics_load(poise_pool *pool, poise_rig *rig, const char *xml, const char *path)
{
    refuse();
}

void poise_dynamics_set_gains(poise_rig *rig)
{
    refuse();
}

poise_body *poise_body_new(poise_pool *pool, const poise_rig *rig)
{
    refuse();
}

void poise_body_place(poise_body *body, const double *offset)
{
    refuse();
}

void poise_body_anchor(poise_body *body)
{
    refuse();
}

double *poise_body_velocity(poise_body *body)
{
    refuse();
}

void poise_body_move(poise_body *body, const double *velocity, double time)
{
    refuse();
}

void poise_body_forces(poise_body *body, double *force, double *springs, double *mass)
{
    refuse();
}
// NOLINTEND(misc-unused-parameters)
