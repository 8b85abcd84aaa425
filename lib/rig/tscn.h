/// The nodes of a Godot 4 scene in text, with those of the scenes that it holds.
#ifndef POISE_RIG_TSCN_H
#define POISE_RIG_TSCN_H

#include "base/names.h"
#include "rig/assembly.h"

/// A node, a resource, or the project's settings.
typedef struct poise_godot_item {
    const char *path, *name, *type;
    struct poise_godot_item *parent;
    int line; ///< Of its heading; 0 in another file.
    poise_names fields;
    const char *model;       ///< The glTF or FBX file that it is an instance of, or NULL.
    poise_model_node *nodes; ///< Of that, once it is read.
    int node_count;
    int part; ///< Of a body: its number, plus one.
} poise_godot_item;

typedef struct poise_tscn {
    poise_pool *pool;
    const char *project; ///< Its folder, or NULL.
    poise_godot_item **nodes, **resources, *settings;
    struct poise_godot_field *fields;
    int node_count, resource_count, field_count, files_read;
    poise_names paths, resource_ids;
} poise_tscn;

poise_tscn *poise_open_tscn(poise_pool *pool, const char *text, const char *path);
/// Without quotes; NULL if it has no such field. `line` may be NULL.
const char *poise_godot_text(const poise_tscn *scene, const poise_godot_item *item, const char *key,
                             int *line);
/// All that stand in it, as in Vector3(1, 2, 3); `true` is 1. Refuses fewer than `least`.
double *poise_godot_numbers(const poise_tscn *scene, const poise_godot_item *item, const char *key,
                            int least, int *count);
/// The resource or the node that a field names, or NULL.
poise_godot_item *poise_godot_target(const poise_tscn *scene, const poise_godot_item *item,
                                     const char *key);
/// The model that a node lies in, with its nodes read; or NULL.
poise_godot_item *poise_godot_model(const poise_tscn *scene, poise_godot_item *node);
/// The node of that model which Godot would give that name, or -1.
int poise_node_named(const poise_godot_item *model, const char *name);

#endif
