#include "lang/params.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/// Follows a key, with its count, so that the parser keeps each of two that are the same.
static const char KEY_MARK = '\x7f';

static const char FLAGS_KEY[] = "poise flags";

/// Returns the closing quote. An escape that is no character becomes the replacement character.
static char *mend_string(char *c)
{
    for (c++; *c && *c != '"'; c += *c == '\\' && c[1] ? 2 : 1) {
        if (*c != '\\' || c[1] != 'u' || strspn(c + 2, "0123456789abcdefABCDEF") < 4)
            continue;
        const long code = strtol((char[]){c[2], c[3], c[4], c[5], 0}, NULL, 16);
        if (code >= 0xd800 && code < 0xdc00 && strncasecmp(c + 6, "\\ud", 3) == 0 &&
            tolower((unsigned char)c[9]) >= 'c')
            c += 6;
        else if (code == 0 || (code >= 0xd800 && code < 0xe000))
            for (int k = 0; k < 4; k++)
                c[2 + k] = "fffd"[k];
    }
    return c - !*c;
}

/// Returns its last character. One that is too large becomes text, which is wrong only if it is
/// used.
static char *mend_number(char *c)
{
    const size_t length = strspn(c, "+-.0123456789eE");
    if (length >= strlen("1e999") && isinf(strtod(c, NULL))) {
        memset(c, ' ', length);
        for (int k = 0; k < 5; k++)
            c[k] = "\"inf\""[k];
    }
    return c + length - 1;
}

/// Python and JavaScript write these bare. They become text, as above.
static char *mend_word(char *c)
{
    static const char *const words[][2] = {
        {"NaN", "\"?\""}, {"Infinity", "\"inf\"   "}, {"-Infinity", "\"-inf\"   "}};
    for (int k = 0; k < POISE_COUNT(words); k++)
        if (strncmp(c, words[k][0], strlen(words[k][0])) == 0)
            return (char *)memcpy(c, words[k][1], strlen(words[k][1])) + strlen(words[k][1]) - 1;
    return *c == '-' || isdigit((unsigned char)*c) ? mend_number(c) : c;
}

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
        c = *c == '"' ? mend_string(c) : mend_word(c);
    }
    return out;
}

static const char *with_keys_marked(poise_pool *pool, char *text)
{
    poise_text *out = poise_text_new(pool);
    int keys = 0;
    for (char *open; (open = strchr(text, '"'));) {
        char *close = mend_string(open);
        poise_put_bytes(out, text, (size_t)(close - text));
        text = close + 1;
        if (text[strspn(text, " \t\n")] == ':')
            poise_putf(out, "%c%d", KEY_MARK, keys++);
        poise_put(out, "\"");
    }
    poise_put(out, text);
    return out->data;
}

static const char *key_of(poise_matcher *m, void *entry)
{
    const char *key = json_object_iter_key(entry);
    return poise_substring(m->scratch, key, (size_t)(strrchr(key, KEY_MARK) - key));
}

/// The first entry from this one on that has that key, or NULL.
static void *entry_named(json_t *object, void *entry, const char *key)
{
    while (entry && !(strncmp(json_object_iter_key(entry), key, strlen(key)) == 0 &&
                      json_object_iter_key(entry)[strlen(key)] == KEY_MARK))
        entry = json_object_iter_next(object, entry);
    return entry;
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
    } else if (json_is_null(value) ||
               (json_is_string(value) && strcmp(json_string_value(value), "?") == 0)) {
        POISE_REFUSE("%s is %s, which is not a number", path, json_is_null(value) ? "null" : "NaN");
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
    void *wrapped = entry_named(value, json_object_iter(value), "value");
    const char *name = json_string_value(
        json_object_iter_value(entry_named(value, json_object_iter(value), "name")));
    if (json_is_number(json_object_iter_value(wrapped)) && (name || depth) &&
        !poise_match(m, "value")) {
        keys[depth] = name;
        for (; wrapped;
             wrapped = entry_named(value, json_object_iter_next(value, wrapped), "value"))
            read_leaf(m, json_object_iter_value(wrapped), keys,
                      depth + (name && (!depth || !poise_match(m, keys[depth - 1]))));
    } else if (json_is_object(value)) {
        for (void *entry = json_object_iter(value); entry;
             entry = json_object_iter_next(value, entry)) {
            keys[depth] = key_of(m, entry);
            if (depth || strcmp(*keys, FLAGS_KEY) != 0)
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

static json_t *load(poise_pool *pool, const char *text)
{
    json_error_t error;
    json_t *root = json_loads(text, JSON_DECODE_INT_AS_REAL, &error);
    if (!root)
        poise_fail(POISE_BAD_INPUT, (poise_span){error.line > 0 ? error.line : 0, error.column, 1},
                   "this is not valid JSON: %s", error.text);
    return poise_own(pool, root, release);
}

void poise_read_json_flags(poise_pool *pool, poise_stored_flags *out, const char *text)
{
    POISE_SCRATCH(scratch);
    const json_t *root = strstr(text, FLAGS_KEY) ? load(scratch, strictly(scratch, text)) : NULL,
                 *flags = json_object_get(root, FLAGS_KEY);
    for (size_t k = 0; k < json_array_size(flags) || (flags && !json_is_array(flags)); k++) {
        const char *word = json_string_value(json_array_get(flags, k));
        if (!word)
            POISE_REFUSE("\"%s\" takes a list of texts, as in [\"--dt=1/30\"]", FLAGS_KEY);
        POISE_PUSH(pool, out->items, out->count, poise_format(pool, "%s", word));
    }
    out->alone = flags && json_object_size(root) == 1;
}

void poise_read_json_params(poise_matcher *m, const char *text)
{
    const char *keys[DEEPEST];
    char *strict = strictly(m->scratch, text);
    // Marks would move the place of a mistake.
    load(m->scratch, strict);
    poise_begin_variant(m, NULL);
    walk(m, load(m->scratch, with_keys_marked(m->scratch, strict)), keys, 0);
}
