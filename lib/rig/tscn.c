// The format is headings in square brackets, each followed by lines of `key = value`. A held scene
// is read where its instance stands, and later values replace earlier ones.
#include "rig/tscn.h"

#include "base/disk.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_FILES = 200 };

typedef poise_godot_item item;

typedef struct poise_godot_field {
    const char *text;
    int file, line;
} field;

typedef struct reader {
    poise_tscn *scene;
    const char *at, *path, *root; ///< The last is the path of the node that its own root becomes.
    int file, line;
} reader;

static item *new_item(poise_tscn *s, const char *path)
{
    const char *slash = strrchr(path, '/');
    return POISE_CLONE(s->pool, (&(item){path, slash ? slash + 1 : path, "", .fields = {s->pool}}),
                       1);
}

/// A node that is only spoken of lies in a model.
static item *node_at(poise_tscn *s, const char *path)
{
    if (!s->nodes || poise_names_get(&s->paths, path) < 0) {
        item *node = new_item(s, path);
        node->parent =
            node->name == path
                ? NULL
                : node_at(s, poise_substring(s->pool, path, (size_t)(node->name - 1 - path)));
        poise_names_set(&s->paths, path, s->node_count);
        POISE_PUSH(s->pool, s->nodes, s->node_count, node);
    }
    return s->nodes[poise_names_get(&s->paths, path)];
}

static void set_field(poise_tscn *s, item *own, const char *key, field value)
{
    poise_names_set(&own->fields, key, s->field_count);
    POISE_PUSH(s->pool, s->fields, s->field_count, value);
}

/// Up to one of `ends` that is outside all brackets and quotes.
static const char *read_value(reader *r, const char *ends)
{
    const char *from = r->at += strspn(r->at, " \t");
    const int line = r->line;
    int depth = 0;
    bool quoted = false;
    for (; *r->at && (quoted || depth > 0 || !strchr(ends, *r->at)); r->at++) {
        r->at += quoted && *r->at == '\\' && r->at[1];
        quoted ^= *r->at == '"' && r->at[-(r->at > from)] != '\\';
        depth += quoted ? 0 : !!strchr("([{", *r->at) - !!strchr(")]}", *r->at);
        r->line += *r->at == '\n';
    }
    if (quoted || depth > 0)
        poise_fail(POISE_BAD_INPUT, (poise_span){r->file ? 0 : line, 1, 0},
                   "a quote or a bracket is not closed%s%s", r->file ? " in " : "",
                   r->file ? r->path : "");
    return poise_trimmed(r->scene->pool, from, (size_t)(r->at - from));
}

const char *poise_godot_text(const poise_tscn *s, const item *own, const char *key, int *line)
{
    const int found = own ? poise_names_get(&own->fields, key) : -1;
    const char *text = found < 0 || !s->fields ? NULL : s->fields[found].text,
               *open = text ? strchr(text, '"') : NULL;
    if (line)
        *line = !text || s->fields[found].file ? 0 : s->fields[found].line;
    return open && strrchr(text, '"') > open
               ? poise_substring(s->pool, open + 1, (size_t)(strrchr(text, '"') - open - 1))
               : text;
}

double *poise_godot_numbers(const poise_tscn *s, const item *own, const char *key, int least,
                            int *count)
{
    int line;
    const char *text = poise_godot_text(s, own, key, &line);
    double *values = NULL;
    *count = 0;
    if (text && (strcmp(text, "true") == 0 || strcmp(text, "false") == 0))
        POISE_PUSH(s->pool, values, *count, *text == 't');
    for (char *at = (char *)(text && strchr(text, '(') ? strchr(text, '(') + 1 : text), *end; at;
         at = end + strspn(end, ", \n")) {
        const double value = strtod(at, &end);
        if (end == at || isnan(value))
            break;
        POISE_PUSH(s->pool, values, *count, value);
    }
    if (text && *count < least)
        poise_fail(POISE_BAD_INPUT, (poise_span){line, 1, 0},
                   "%s needs %d number%s, and is '%.40s'", key, least, least > 1 ? "s" : "", text);
    return values;
}

item *poise_godot_target(const poise_tscn *s, const item *own, const char *key)
{
    const char *text = poise_godot_text(s, own, key, NULL);
    if (!text || !*text)
        return NULL;
    const field *whole = &s->fields[poise_names_get(&own->fields, key)];
    if (strncmp(whole->text, "NodePath", strlen("NodePath")) != 0) {
        const int found =
            poise_names_get(&s->resource_ids, poise_format(s->pool, "%d %c %s", whole->file,
                                                           tolower(*whole->text), text));
        return found < 0 ? NULL : s->resources[found];
    }
    item *node = (item *)own;
    for (const char *at = text; *at && node; at += strcspn(at, "/"), at += *at == '/') {
        const char *part = poise_substring(s->pool, at, strcspn(at, "/"));
        const int child =
            poise_names_get(&s->paths, poise_format(s->pool, "%s/%s", node->path, part));
        node = strcmp(part, ".") == 0    ? node
               : strcmp(part, "..") == 0 ? node->parent
               : child < 0               ? NULL
                                         : s->nodes[child];
    }
    if (!node)
        poise_fail(POISE_BAD_INPUT, (poise_span){whole->file ? 0 : whole->line, 1, 0},
                   "%s of '%s' is %s, which is no node", key, own->name, text);
    return node;
}

/// Without a project, a file is looked for by ever shorter ends of its path, beside the scene.
static const char *file_named(const reader *r, const char *path)
{
    poise_pool *pool = r->scene->pool;
    const bool in_project = strncmp(path, "res://", strlen("res://")) == 0;
    if (in_project && r->scene->project)
        return poise_format(pool, "%s/%s", r->scene->project, path + strlen("res://"));
    for (const char *rest = path + (in_project ? strlen("res://") : 0); rest && r->path;
         rest = strchr(rest + 1, '/')) {
        const char *beside =
            poise_format(pool, "%s/%s", poise_folder_of(pool, r->path), rest + (*rest == '/'));
        if (poise_file_exists(beside))
            return beside;
    }
    return path;
}

static void read_file(reader *r, item *own);

/// The last resource of a .tres is its own.
static void read_other(const reader *r, const char *path, const char *root, item *resource)
{
    poise_tscn *s = r->scene;
    const char *text = poise_read_text(s->pool, path);
    if (++s->files_read > MOST_FILES)
        POISE_REFUSE("it holds over %d scenes, or holds itself; give the ragdoll's own scene",
                     MOST_FILES);
    if (text)
        read_file(&(reader){s, text, path, root, s->files_read, 1}, resource);
}

static item *open_node(const reader *r, const item *heading)
{
    poise_tscn *s = r->scene;
    const char *parent = poise_godot_text(s, heading, "parent", NULL),
               *name = poise_godot_text(s, heading, "name", NULL);
    const bool at_top = parent && strcmp(parent, ".") == 0;
    item *node = node_at(s, !parent ? r->root
                                    : poise_format(s->pool, "%s%s%s/%s", r->root, at_top ? "" : "/",
                                                   at_top ? "" : parent, name ? name : ""));
    const item *held = poise_godot_target(s, heading, "instance");
    if (held && poise_ends_with(held->path, ".tscn") && poise_file_exists(held->path))
        read_other(r, held->path, node->path, NULL);
    else if (held)
        node->model = held->path;
    node->name = name && (parent || !r->file) ? name : node->name;
    node->line = r->file ? 0 : r->line;
    return node;
}

/// Returns what the lines after it belong to.
static item *read_heading(reader *r, item *own_resource)
{
    poise_tscn *s = r->scene;
    item *heading = new_item(s, ""), *own = heading;
    r->at++;
    const char *tag = read_value(r, " ]\n");
    for (const char *key; *(key = read_value(r, "=]\n")) && *r->at == '=';) {
        r->at++;
        set_field(s, heading, key, (field){read_value(r, " ]\n"), r->file, r->line});
    }
    r->at += strcspn(r->at, "\n");
    const char *type = poise_godot_text(s, heading, "type", NULL),
               *path = poise_godot_text(s, heading, "path", NULL),
               *id = poise_godot_text(s, heading, "id", NULL),
               *format = poise_godot_text(s, heading, "format", NULL);
    if (strcmp(tag, "gd_scene") == 0 && format && strtol(format, NULL, 10) < 3)
        POISE_REFUSE("this is a scene of Godot 3; open it in Godot 4, and save it there");
    if (id) {
        poise_names_set(&s->resource_ids, poise_format(s->pool, "%d %c %s", r->file, *tag, id),
                        s->resource_count);
        POISE_PUSH(s->pool, s->resources, s->resource_count, own);
        own->path = path ? file_named(r, path) : "";
        if (type && poise_ends_with(own->path, ".tres") &&
            (poise_ends_with(type, "Shape3D") || strcmp(type, "PhysicsMaterial") == 0))
            read_other(r, own->path, "", own);
    } else if (strcmp(tag, "node") == 0) {
        own = open_node(r, heading);
    } else if (own_resource && (strcmp(tag, "resource") == 0 || strcmp(tag, "physics") == 0 ||
                                strcmp(tag, "gd_resource") == 0)) {
        own = own_resource;
    }
    own->type = type && (!*own->type || own == own_resource) ? type : own->type;
    return own;
}

static void read_file(reader *r, item *resource)
{
    for (item *own = new_item(r->scene, ""); *r->at;) {
        if (isspace((unsigned char)*r->at)) {
            r->line += *r->at++ == '\n';
        } else if (*r->at == ';') {
            r->at += strcspn(r->at, "\n");
        } else if (*r->at == '[') {
            own = read_heading(r, resource);
        } else {
            const int line = r->line;
            const char *key = read_value(r, "=\n");
            if (*r->at != '=')
                poise_fail(POISE_BAD_INPUT, (poise_span){r->file ? 0 : line, 1, 0},
                           "expected 'key = value' or a heading, not '%.40s'", key);
            r->at++;
            set_field(r->scene, own, key, (field){read_value(r, "\n"), r->file, line});
        }
    }
}

int poise_node_named(const item *model, const char *name)
{
    for (int k = model->node_count - 1; k >= 0; k--) {
        const char *own = model->nodes[k].name, *at = name;
        for (; *at && (*own == *at || (*at == '_' && *own && strchr(".:@/\"%", *own))); at++)
            own++;
        if (!*own && !*at)
            return k;
    }
    return -1;
}

item *poise_godot_model(const poise_tscn *s, item *node)
{
    while (node && !node->model)
        node = node->parent;
    if (node && !poise_file_exists(node->model))
        poise_fail(POISE_BAD_INPUT, (poise_span){node->line, 1, 0},
                   "its skeleton is in %s, which was not found; keep the scene in its project",
                   node->model);
    if (node && !node->nodes)
        node->nodes = poise_read_nodes(s->pool, node->model, &node->node_count);
    return node;
}

poise_tscn *poise_open_tscn(poise_pool *pool, const char *text, const char *path)
{
    poise_tscn *s = POISE_NEW(pool, poise_tscn, 1);
    *s =
        (poise_tscn){pool, poise_folder_with(pool, path, "project.godot"), .paths = {pool}, {pool}};
    reader r = {s, text, path, ".", 0, 1};
    s->settings = new_item(s, "");
    if (s->project)
        read_other(&r, poise_format(pool, "%s/project.godot", s->project), "", s->settings);
    read_file(&r, NULL);
    return s;
}
