#include "lang/params.h"

#include <jansson.h>
#include <string.h>

/// Games' files often have comments and trailing commas; they are blanked, so that places stay
/// true.
static char *strictly(poise_pool *pool, const char *text)
{
    char *out = poise_format(pool, "%s", text), *comma = NULL;
    for (char *c = out; *c; c++) {
        if (*c == '/' && (c[1] == '/' || c[1] == '*')) {
            const char *close = c[1] == '*' ? strstr(c + 2, "*/") : NULL,
                       *end = close ? close + 2 : c + strcspn(c, "\n");
            for (; c < end; c++)
                *c = (char)(*c == '\n' ? '\n' : ' ');
            c--;
            continue;
        }
        if ((*c == '}' || *c == ']') && comma)
            *comma = ' ';
        comma = *c == ',' ? c : strchr(" \t\n", *c) ? comma : NULL;
        for (bool quoted = *c == '"'; quoted && c[1];) {
            c++;
            quoted = *c != '"';
            c += *c == '\\' && c[1];
        }
    }
    return out;
}

static bool holds_only_values(const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        if (json_is_object(item) || (json_is_array(item) && !holds_only_values(item)))
            return false;
    }
    return true;
}

static void write_value(poise_text *out, const json_t *value, const char *path)
{
    if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            poise_put(out, i ? ", " : "[");
            write_value(out, json_array_get(value, i), path);
        }
        poise_put(out, json_array_size(value) ? "]" : "[]");
    } else if (json_is_null(value)) {
        POISE_REFUSE("%s is null, which is not a number", path);
    } else {
        double number =
            json_is_string(value)
                ? poise_table_number(&(poise_table){0}, json_string_value(value), 0, path)
            : json_is_number(value) ? json_number_value(value)
                                    : json_is_true(value);
        poise_put(out, poise_exact(number).text);
    }
}

/// The longest end of the path that names something wins: wolves.death before death.
static void read_leaf(poise_matcher *m, json_t *value, const char **keys, int depth)
{
    poise_text *path = poise_text_new(m->scratch);
    const char *name = NULL;
    for (int first = 0; first < depth && !name; first++) {
        poise_text_clear(path);
        for (int k = first; k < depth; k++)
            poise_putf(path, "%s%.200s", k > first ? "_" : "", keys[k]);
        name = poise_match(m, path->data);
    }
    poise_text_clear(path);
    for (int k = 0; k < depth; k++)
        poise_putf(path, "%s%s", k ? "." : "", strlen(keys[k]) > 200 ? "..." : keys[k]);
    if (!name) {
        poise_skip(m, path->data);
        return;
    }
    poise_text *text = poise_text_new(m->scratch);
    write_value(text, value, path->data);
    poise_give(m, name, text->data, path->data, 0);
}

enum { DEEPEST = 24 };

static void walk(poise_matcher *m, json_t *value, const char **keys, int depth)
{
    if (depth == DEEPEST)
        POISE_REFUSE("the JSON is nested too deeply: the limit is %d keys", DEEPEST);
    // A value may be wrapped with its name or its range: {"name": "growth", "value": 0.1}.
    json_t *wrapped = json_object_get(value, "value"), *name = json_object_get(value, "name");
    if (json_is_number(wrapped) && (json_is_string(name) || depth) && !poise_match(m, "value")) {
        keys[depth] = json_string_value(name);
        read_leaf(m, wrapped, keys,
                  depth + (json_is_string(name) && (!depth || !poise_match(m, keys[depth - 1]))));
    } else if (json_is_object(value)) {
        for (void *entry = json_object_iter(value); entry;
             entry = json_object_iter_next(value, entry)) {
            keys[depth] = json_object_iter_key(entry);
            walk(m, json_object_iter_value(entry), keys, depth + 1);
        }
    } else if (json_is_array(value) && !holds_only_values(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            walk(m, json_array_get(value, i), keys, depth);
    } else {
        read_leaf(m, value, keys, depth);
    }
}

static void release(void *json)
{
    json_decref(json);
}

void poise_read_json_params(poise_matcher *m, const char *text)
{
    json_error_t error;
    json_t *root = json_loads(strictly(m->scratch, text),
                              JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (!root)
        poise_fail(POISE_BAD_INPUT, (poise_span){error.line > 0 ? error.line : 0, error.column, 1},
                   "this is not valid JSON: %s", error.text);
    const char *keys[DEEPEST];
    poise_begin_variant(m, NULL);
    walk(m, poise_own(m->scratch, root, release), keys, 0);
}
