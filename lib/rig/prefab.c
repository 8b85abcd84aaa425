// An object inside an instance has the exclusive or of the two ids. One from a model has the xxHash
// of its path there or, in older projects, an id from a table in the model's .meta. An outer file
// is read first, and the first value of a field wins.
#include "rig/prefab.h"

#include "base/disk.h"
#include "base/yaml.h"

#include <inttypes.h>
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { INSTANCE = 1001, MOST_FILES = 200 };

typedef poise_unity_object object;

typedef struct poise_unity_field {
    const char *text;
    uint64_t salt; ///< Of the file whose ids it speaks of.
    int line;
} field;

typedef struct poise_unity_instance {
    const char *path;
    uint64_t salt;
    field father;
} instance;

static uint64_t id_of(const char *text)
{
    return text ? (uint64_t)strtoll(text, NULL, 10) : 0;
}

static object *object_at(poise_prefab *p, uint64_t id)
{
    char key[24];
    snprintf(key, sizeof key, "%" PRIx64, id & INT64_MAX);
    if (!p->objects || poise_names_get(&p->ids, key) < 0) {
        poise_names_set(&p->ids, key, p->object_count);
        POISE_PUSH(p->pool, p->objects, p->object_count,
                   POISE_CLONE(p->pool, &(object){.fields = {p->pool}}, 1));
    }
    return p->objects[poise_names_get(&p->ids, key)];
}

static void set_field(poise_prefab *p, object *o, const char *path, field value)
{
    if (poise_names_get(&o->fields, path) >= 0 || !value.text)
        return;
    poise_names_set(&o->fields, path, p->field_count);
    POISE_PUSH(p->pool, p->fields, p->field_count, value);
}

static field field_of(const poise_prefab *p, const object *o, const char *path)
{
    const int found = poise_names_get(&o->fields, path);
    return found < 0 ? (field){0} : p->fields[found];
}

const char *poise_field_text(const poise_prefab *p, const object *o, const char *path, int *line)
{
    if (line)
        *line = field_of(p, o, path).line;
    return field_of(p, o, path).text;
}

double poise_field_number(const poise_prefab *p, const object *o, const char *path,
                          double otherwise)
{
    const field own = field_of(p, o, path);
    char *end = "";
    const double value = own.text ? strtod(own.text, &end) : otherwise;
    if (own.text && (*end || end == own.text || isnan(value)))
        poise_fail(POISE_BAD_INPUT, (poise_span){own.line, 1, 0},
                   "%s is '%.40s', which is no number", path, own.text);
    return value;
}

/// The path of a leaf begins with the name of the object's class.
static void read_fields(poise_prefab *p, object *o, const char *text, size_t length, int line,
                        uint64_t salt, const field *father)
{
    int count;
    const poise_yaml_leaf *leaves = poise_read_yaml(p->pool, text, length, line, &count);
    for (int k = 0; k < count; k++) {
        const char *path = strchr(leaves[k].path, '.');
        const bool is_root =
            father && path && strcmp(path, ".m_Father.fileID") == 0 && !id_of(leaves[k].text);
        if (path)
            set_field(p, o, path + 1,
                      is_root ? *father
                              : (field){leaves[k].text, salt, father ? 0 : leaves[k].line});
    }
}

static object *read_aside(poise_prefab *p, const char *text)
{
    object *o = POISE_CLONE(p->pool, &(object){.fields = {p->pool}}, 1);
    const char *body =
        text && strstr(text, "\n--- ") ? strchr(strstr(text, "\n--- ") + 1, '\n') : text;
    if (body && (body != text || strstr(text, "guid: ")))
        read_fields(p, o, body, strlen(body), 1, 0, &(field){0});
    return o;
}

object *poise_project_settings(poise_prefab *p, const char *name)
{
    const char *text =
        p->project ? poise_read_text(p->pool, poise_format(p->pool, "%s/ProjectSettings/%s.asset",
                                                           p->project, name))
                   : NULL;
    return read_aside(p, text && *text == '%' ? text : NULL);
}

static const char *asset_with(poise_prefab *p, const char *guid)
{
    POISE_SCRATCH(scratch);
    if (!p->assets && p->path) {
        const char *own = poise_folder_of(scratch, p->path),
                   *assets = poise_folder_with(scratch, p->path, "Assets/.");
        p->assets = poise_files_under(
            p->pool, p->project || assets
                         ? poise_format(scratch, "%s/Assets", p->project ? p->project : assets)
                         : own);
        for (int k = 0; p->assets && p->assets[k]; k++) {
            static const char *const endings[] = {".prefab.meta", ".fbx.meta",   ".glb.meta",
                                                  ".gltf.meta",   ".blend.meta", ".dae.meta"};
            for (int e = 0; e < POISE_COUNT(endings); e++) {
                const char *text = poise_ends_with(p->assets[k], endings[e])
                                       ? poise_read_text(scratch, p->assets[k])
                                       : NULL,
                           *at = text ? strstr(text, "guid: ") : NULL;
                if (at)
                    poise_names_set(&p->guids,
                                    poise_trimmed(scratch, at + strlen("guid: "),
                                                  strcspn(at, "\n") - strlen("guid: ")),
                                    k);
            }
        }
    }
    const int found = poise_names_get(&p->guids, guid);
    return found < 0 || !p->assets ? NULL
                                   : poise_substring(p->pool, p->assets[found],
                                                     strlen(p->assets[found]) - strlen(".meta"));
}

static void read_file(poise_prefab *p, const char *text, uint64_t salt, const field *father);

static void read_instance(poise_prefab *p, const object *o, uint64_t salt, uint64_t inner,
                          const field *father)
{
    for (int k = 0;; k++) {
#define CHANGE(name)                                                                               \
    field_of(p, o, poise_format(p->pool, "m_Modification.m_Modifications.%d." name, k))
        const char *target = CHANGE("target.fileID").text, *path = CHANGE("propertyPath").text;
        if (!target || !path)
            break;
        const field reference = CHANGE("objectReference.fileID"), value = CHANGE("value");
        object *own = object_at(p, id_of(target) ^ inner);
        set_field(p, own, path, value);
        set_field(p, own, poise_format(p->pool, "%s.fileID", path), reference);
    }
    for (int k = 0, more = 1; more; k++) {
        const char *gone =
            field_of(p, o, poise_format(p->pool, "m_Modification.m_RemovedComponents.%d.fileID", k))
                .text;
        if ((more = gone != NULL))
            object_at(p, id_of(gone) ^ inner)->removed = true;
    }
    const char *guid = field_of(p, o, "m_SourcePrefab.guid").text,
               *path = guid ? asset_with(p, guid) : NULL;
    field above = field_of(p, o, "m_Modification.m_TransformParent.fileID");
    above = father && !id_of(above.text) ? *father : (field){above.text ? above.text : "0", salt};
    const char *text =
        path && poise_ends_with(path, ".prefab") ? poise_read_text(p->pool, path) : NULL;
    if (++p->files_read > MOST_FILES)
        POISE_REFUSE(
            "it holds over %d prefabs and models, or holds itself; give the ragdoll's own prefab",
            MOST_FILES);
    if (text)
        read_file(p, text, inner, &above);
    else if (path && !poise_ends_with(path, ".prefab"))
        POISE_PUSH(p->pool, p->instances, p->instance_count, (instance){path, inner, above});
    else
        p->trouble =
            path ? path
                 : poise_format(p->pool, "the asset whose guid is %.40s", guid ? guid : "missing");
}

static bool matters(int kind)
{
    static const int kinds[] = {
        POISE_GAME_OBJECT, POISE_TRANSFORM, 54, 59, 64, 65, 135, 136, 138, 144, 145, 153,
        INSTANCE,          171741748};
    for (int k = 0; k < POISE_COUNT(kinds); k++)
        if (kinds[k] == kind)
            return true;
    return false;
}

/// Unity's headers are not YAML, so each document is read by itself.
static void read_file(poise_prefab *p, const char *text, uint64_t salt, const field *father)
{
    int line = 1;
    for (const char *at = text, *head, *end; (head = strstr(at, "\n--- !u!")); at = end) {
        char *rest;
        const int kind = (int)strtol(head + strlen("\n--- !u!"), &rest, 10);
        const uint64_t id = id_of(rest + strspn(rest, " &"));
        const char *body = rest + strcspn(rest, "\n");
        const bool stripped =
            strncmp(body - strlen("stripped"), "stripped", strlen("stripped")) == 0;
        end = strstr(body, "\n--- ") ? strstr(body, "\n--- ") : body + strlen(body);
        for (; at < body; at++)
            line += *at == '\n';
        if (matters(kind)) {
            object aside = {.fields = {p->pool}}, *own = object_at(p, id ^ salt),
                   *o = stripped || kind == INSTANCE ? &aside : own;
            read_fields(p, o, body, (size_t)(end - body), line, salt, father);
            o->kind = kind;
            o->line = father ? 0 : line;
            if (kind == INSTANCE)
                read_instance(p, o, salt, salt ^ id, father);
            object *same =
                stripped
                    ? object_at(
                          p, salt ^ id_of(field_of(p, o, "m_PrefabInstance.fileID").text) ^
                                 id_of(field_of(p, o, "m_CorrespondingSourceObject.fileID").text))
                    : own;
            own->same = same != own && !same->same ? same : own->same;
            same->home =
                stripped ? field_of(p, o, "m_CorrespondingSourceObject.guid").text : same->home;
        }
        for (; at < end; at++)
            line += *at == '\n';
    }
}

static uint64_t id_in_model(const poise_prefab *p, const poise_names *old, int kind,
                            const char *name, const char *path)
{
    const char *key = kind == POISE_TRANSFORM
                          ? poise_format(p->pool, "Type:Transform->%s/Transform0", path)
                          : poise_format(p->pool, "Type:GameObject->%s0", path);
    const int listed = poise_names_get(old, poise_format(p->pool, "%d %s", kind, name));
    return listed >= 0 ? (uint64_t)listed : XXH64(key, strlen(key), 0);
}

static poise_names old_ids(poise_prefab *p, const char *meta)
{
    poise_names ids = {p->pool};
    int count;
    const poise_yaml_leaf *leaves = poise_read_yaml(p->pool, meta, strlen(meta), 1, &count);
    for (int k = 0; k < count; k++) {
        const bool recycled = strstr(leaves[k].path, ".fileIDToRecycleName."),
                   paired = k && strstr(leaves[k].path, ".internalIDToNameTable.") &&
                            poise_ends_with(leaves[k].path, ".second");
        const uint64_t id = recycled ? id_of(strrchr(leaves[k].path, '.') + 1)
                            : paired ? id_of(leaves[k - 1].text)
                                     : 0;
        if (id && id < INT32_MAX)
            poise_names_set(
                &ids, poise_format(p->pool, "%d %s", (int)(id / 100000), leaves[k].text), (int)id);
    }
    return ids;
}

/// Unity mirrors x, and makes a lone node at the top the root.
static void read_model(poise_prefab *p, instance in)
{
    const char *meta = poise_read_text(p->pool, poise_format(p->pool, "%s.meta", in.path));
    const object *about = read_aside(p, meta);
    const poise_names old = old_ids(p, meta ? meta : "");
    const double scale = poise_field_number(p, about, "meshes.globalScale", 1);
    int count, tops = 0;
    const poise_model_node *nodes = poise_read_nodes(p->pool, in.path, &count);
    for (int k = 0; k < count; k++)
        tops += nodes[k].parent == 0;
    const int root = tops == 1 && poise_field_number(p, about, "meshes.preserveHierarchy", 0) == 0;
    const char **paths = POISE_NEW(p->pool, const char *, count);
    field *ids = POISE_NEW(p->pool, field, count);
    for (int k = root; k < count; k++) {
        const poise_model_node *n = &nodes[k];
        const char *name = k == root ? "//RootNode" : n->name;
        paths[k] = k == root ? "//RootNode/root"
                             : poise_format(p->pool, "%s/%s", paths[n->parent], n->name);
        const uint64_t own = id_in_model(p, &old, POISE_GAME_OBJECT, name, paths[k]),
                       placed = id_in_model(p, &old, POISE_TRANSFORM, name, paths[k]);
        object *thing = object_at(p, own ^ in.salt), *transform = object_at(p, placed ^ in.salt);
        static const char *const names[] = {"Position.x", "Position.y", "Position.z", "Rotation.x",
                                            "Rotation.y", "Rotation.z", "Rotation.w", "Scale.x",
                                            "Scale.y",    "Scale.z"};
        const double values[] = {
            -scale * n->place.x, scale * n->place.y, scale * n->place.z, n->turn.v.x, -n->turn.v.y,
            -n->turn.v.z,        n->turn.w,          n->scale.x,         n->scale.y,  n->scale.z};
        thing->kind = POISE_GAME_OBJECT;
        transform->kind = POISE_TRANSFORM;
        ids[k] = (field){poise_format(p->pool, "%" PRId64, (int64_t)placed), in.salt};
        set_field(p, thing, "m_Name", (field){n->name});
        set_field(p, transform, "m_GameObject.fileID",
                  (field){poise_format(p->pool, "%" PRId64, (int64_t)own), in.salt});
        set_field(p, transform, "m_Father.fileID", k == root ? in.father : ids[n->parent]);
        thing->transform = transform;
        for (int i = 0; i < POISE_COUNT(names); i++)
            set_field(p, transform, poise_format(p->pool, "m_Local%s", names[i]),
                      (field){poise_format(p->pool, "%.17g", values[i])});
    }
}

object *poise_field_object(poise_prefab *p, const object *o, const char *path)
{
    const field own = field_of(p, o, poise_format(p->pool, "%s.fileID", path));
    if (!id_of(own.text))
        return NULL;
    object *found = object_at(p, id_of(own.text) ^ own.salt);
    for (int depth = 0; found->same && depth < MOST_FILES; depth++)
        found = found->same;
    const char *home = found->home ? asset_with(p, found->home) : NULL;
    // Its own model is tried first, so that another which cannot be read is no obstacle.
    for (int k = 0; k < 2 * p->instance_count && !found->kind; k++) {
        instance *next = &p->instances[k % p->instance_count];
        if (next->path && (k >= p->instance_count || (home && strcmp(home, next->path) == 0))) {
            read_model(p, *next);
            next->path = NULL;
        }
    }
    if (!found->kind)
        poise_fail(POISE_BAD_INPUT, (poise_span){own.line, 1, 0},
                   home ? "%s is in %s, but was not found there; unpack the prefab completely, and "
                          "save a copy"
                   : p->trouble ? "%s is in %s, which was not found; keep the file in its project, "
                                  "or unpack the prefab completely"
                                : "%s names an object that is not in the file%.0s",
                   path,
                   home         ? home
                   : p->trouble ? p->trouble
                                : "");
    return found;
}

poise_prefab *poise_open_prefab(poise_pool *pool, const char *text, const char *path)
{
    poise_prefab *p = POISE_NEW(pool, poise_prefab, 1);
    *p = (poise_prefab){pool,
                        path,
                        poise_folder_with(pool, path, "ProjectSettings/DynamicsManager.asset"),
                        .ids = {pool},
                        {pool}};
    read_file(p, text, 0, NULL);
    for (int k = 0; k < p->object_count; k++) {
        object *thing = p->objects[k]->kind == POISE_TRANSFORM
                            ? poise_field_object(p, p->objects[k], "m_GameObject")
                            : NULL;
        if (thing)
            thing->transform = p->objects[k];
    }
    return p;
}
