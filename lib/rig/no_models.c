// Stands in for models.c in a build without Assimp.
#include "rig/assembly.h"

poise_model_node *poise_read_nodes(poise_pool *pool, const char *path, int *count)
{
    (void)pool;
    *count = 0;
    POISE_REFUSE("its skeleton is in %s, and this build of Poise lacks Assimp (Debian: "
                 "libassimp-dev) to read that",
                 path);
}
