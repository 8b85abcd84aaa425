// Stands in for mujoco.c in a build without the library.
#include "rig/rig.h"

void poise_mujoco_load(poise_pool *pool, poise_rig *rig, const char *xml, const char *path)
{
    (void)pool, (void)rig, (void)xml, (void)path;
    POISE_REFUSE("this build of Poise reads bone tables, but not MJCF or URDF, which need MuJoCo; "
                 "on Linux, install MuJoCo "
                 "(Debian: libmujoco-dev) and build it again");
}

bool poise_mujoco_has_urdf_balls(void)
{
    return true;
}
