// All that we ask of Assimp: the nodes of a model.
#include "base/library.h"
#include "rig/assembly.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/scene.h>

// clang-format off
#define SYMBOLS(X) \
    X(aiCreatePropertyStore) X(aiReleasePropertyStore) X(aiSetImportPropertyInteger) X(aiGetErrorString) \
    X(aiImportFileExWithProperties) X(aiReleaseImport) X(aiDecomposeMatrix)
// clang-format on

POISE_LIBRARY(ai, POISE_ASSIMP, SYMBOLS);

static void release(void *scene)
{
    ai.aiReleaseImport(scene);
}

static double setting(const struct aiScene *scene, const char *name, double otherwise)
{
    const struct aiMetadata *all = scene->mMetaData;
    for (unsigned k = 0; all && k < all->mNumProperties; k++) {
        const struct aiMetadataEntry *own = &all->mValues[k];
        if (strcmp(all->mKeys[k].data, name) == 0)
            return own->mType == AI_FLOAT    ? *(const float *)own->mData
                   : own->mType == AI_DOUBLE ? *(const double *)own->mData
                   : own->mType == AI_INT32  ? *(const int32_t *)own->mData
                                             : otherwise;
    }
    return otherwise;
}

poise_model_node *poise_read_nodes(poise_pool *pool, const char *path, int *count)
{
    POISE_SCRATCH(scratch);
    poise_library_need(&ai_library);
    struct aiPropertyStore *options = ai.aiCreatePropertyStore();
    ai.aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_FBX_PRESERVE_PIVOTS, 0);
    ai.aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, 0);
    ai.aiSetImportPropertyInteger(options, AI_CONFIG_IMPORT_FBX_READ_MATERIALS, 0);
    const struct aiScene *scene = ai.aiImportFileExWithProperties(path, 0, NULL, options);
    ai.aiReleasePropertyStore(options);
    if (!scene)
        POISE_REFUSE(
            "its skeleton is in %s, which cannot be read (is it a pointer of Git LFS?): %.120s",
            path, ai.aiGetErrorString());
    poise_own(scratch, (void *)scene, release);
    // FBX counts in centimetres, and may have z up.
    const bool is_fbx = poise_ends_with(path, ".fbx");
    const double unit = is_fbx ? setting(scene, "UnitScaleFactor", 1) / 100 : 1;
    const poise_turn upright =
        turn_by((poise_vec){is_fbx && setting(scene, "UpAxis", 1) == 2 ? -M_PI / 2 : 0});
    const struct aiNode **queue = NULL;
    poise_model_node *nodes = NULL;
    int queued = 0;
    *count = 0;
    POISE_PUSH(scratch, queue, queued, scene->mRootNode);
    POISE_PUSH(pool, nodes, *count, (poise_model_node){.parent = -1});
    for (int k = 0; k < queued; k++) {
        struct aiVector3D scale, place;
        struct aiQuaternion turn;
        ai.aiDecomposeMatrix(&queue[k]->mTransformation, &scale, &turn, &place);
        const poise_turn before = nodes[k].parent ? POISE_NO_TURN : upright;
        nodes[k] = (poise_model_node){
            poise_format(pool, "%s", queue[k]->mName.data),
            nodes[k].parent,
            turn_vec(before, vec_times((poise_vec){place.x, place.y, place.z}, unit)),
            {scale.x, scale.y, scale.z},
            turn_after(before, (poise_turn){turn.w, {turn.x, turn.y, turn.z}})};
        for (unsigned child = 0; child < queue[k]->mNumChildren; child++) {
            POISE_PUSH(scratch, queue, queued, queue[k]->mChildren[child]);
            POISE_PUSH(pool, nodes, *count, (poise_model_node){.parent = k});
        }
    }
    // Later versions of Assimp put the units and the axes into an FBX's root.
    if (is_fbx)
        *nodes = (poise_model_node){nodes->name, -1, .scale = {1, 1, 1}, POISE_NO_TURN};
    return nodes;
}
