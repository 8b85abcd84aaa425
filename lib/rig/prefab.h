/// The objects of a Unity prefab or scene, with those of the prefabs and models that it holds.
#ifndef POISE_RIG_PREFAB_H
#define POISE_RIG_PREFAB_H

#include "base/names.h"
#include "rig/assembly.h"

enum { POISE_GAME_OBJECT = 1, POISE_TRANSFORM = 4 };

typedef struct poise_unity_object {
    int kind; ///< Unity's number for its class; 0 if it has only been spoken of.
    int line; ///< 0 in another file.
    bool removed;
    poise_names fields;                   ///< By their paths, as in "m_LocalPosition.x".
    struct poise_unity_object *same;      ///< If it only stands for that one.
    const char *home;                     ///< The guid of the file that it is then in.
    struct poise_unity_object *transform; ///< Of a game object.
    int part;                             ///< Of a game object with a body: its number, plus one.
} poise_unity_object;

typedef struct poise_prefab {
    poise_pool *pool;
    const char *path, *project; ///< Either may be NULL.
    poise_unity_object **objects;
    struct poise_unity_field *fields;
    struct poise_unity_instance *instances; ///< Of models, which are read only if one is needed.
    int object_count, field_count, instance_count, files_read;
    poise_names ids, guids;
    const char **assets;
    const char *trouble; ///< With the last file that it holds and that could not be had, or NULL.
} poise_prefab;

poise_prefab *poise_open_prefab(poise_pool *pool, const char *text, const char *path);
/// The one object of ProjectSettings/NAME.asset. It has no fields if that is not found.
poise_unity_object *poise_project_settings(poise_prefab *prefab, const char *name);
/// NULL if it has no such field. `line` may be NULL.
const char *poise_field_text(const poise_prefab *prefab, const poise_unity_object *object,
                             const char *path, int *line);
/// Refuses one that is no number.
double poise_field_number(const poise_prefab *prefab, const poise_unity_object *object,
                          const char *path, double otherwise);
/// NULL for none. Refuses one that is in a file that cannot be had.
poise_unity_object *poise_field_object(poise_prefab *prefab, const poise_unity_object *object,
                                       const char *path);

#endif
