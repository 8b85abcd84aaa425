// The lines of JSON that a program reads and writes. docs/own-code.md defines them.
#include "guest/guest.h"

#include <float.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { MOST_QUOTED = 60, MOST_SHOWN = 4 };

/// JavaScript writes infinity and NaN alike, as null. After a value this large, the first is meant.
static const double VAST = 1e30;

static int stem_of(const char *name)
{
    return (int)strcspn(name, "[");
}

static int depth_of(const char *name)
{
    int depth = 0;
    for (; *name; name++)
        depth += *name == '[' || *name == ',';
    return depth;
}

/// How many lists hold both; 0 if they are not of one array.
static int shared_depth(const char *a, const char *b)
{
    int depth = 0;
    for (; *a && *a == *b; a++, b++)
        depth += *a == '[' || *a == ',';
    return depth;
}

static void put_values(poise_text *out, poise_guest_names all, const double *values)
{
    for (int k = 0; k < all.count; k++) {
        const char *name = all.names[k];
        const int depth = depth_of(name), before = k ? shared_depth(name, all.names[k - 1]) : 0,
                  after = k + 1 < all.count ? shared_depth(name, all.names[k + 1]) : 0;
        poise_put(out, k ? ", " : "");
        if (!before)
            poise_putf(out, "\"%.*s\": ", stem_of(name), name);
        for (int i = before; i < depth; i++)
            poise_put(out, "[");
        poise_put(out, poise_exact(fmin(fmax(values[k], -DBL_MAX), DBL_MAX)).text);
        for (int i = after; i < depth; i++)
            poise_put(out, "]");
    }
}

void poise_write_ask(poise_text *out, const poise_guest *g, const poise_ask *ask)
{
    poise_put(out, "{\"state\": {");
    put_values(out, g->states, ask->state);
    poise_put(out, "}, \"params\": {");
    put_values(out, g->params, ask->params);
    poise_putf(out, "}, \"t\": %s, \"dt\": %s, \"frames\": %d, \"seed\": %" PRIu64 "}\n",
               poise_exact(ask->t).text, poise_exact(ask->dt).text, ask->frames, ask->seed);
}

const char *poise_ask_words(poise_pool *pool, const poise_guest *g, const poise_ask *ask)
{
    poise_text *text = poise_text_new(pool);
    poise_putf(text, "at t = %s", POISE_NUM(ask->t));
    for (int k = 0; k < g->states.count && g->states.count <= MOST_SHOWN; k++)
        poise_putf(text, "%s %.20s = %s", k ? "," : " from", g->states.names[k],
                   POISE_NUM(ask->state[k]));
    return text->data;
}

/// Most languages write what is not finite in words that JSON lacks.
static poise_text *with_words_quoted(poise_pool *pool, const char *line, size_t length)
{
    poise_text *out = poise_text_new(pool);
    bool quoted = false;
    for (const char *at = line; at < line + length;) {
        const char *word = at + (*at == '-');
        const size_t span =
            !quoted && (strncasecmp(word, "nan", 3) == 0 || strncasecmp(word, "inf", 3) == 0)
                ? strcspn(at, ",]} \n")
                : 0;
        quoted ^= *at == '"';
        poise_putf(out, span ? "\"%.*s\"" : "%.*s", span ? (int)span : 1, at);
        at += span ? span : 1;
    }
    return out;
}

/// Returns how many numbers it holds, or -1 if it holds anything else.
static int flatten(const json_t *value, double *out, const double *before, int room)
{
    const char *word = json_string_value(value), *bare = word ? word + (*word == '-') : "";
    int count = 0;
    for (size_t k = 0; k < json_array_size(value) && count >= 0; k++) {
        const int used = count < room ? count : room,
                  more = flatten(json_array_get(value, k), out + used, before + used, room - used);
        count = more < 0 ? more : count + more;
    }
    if (json_is_array(value) || json_is_object(value) ||
        (word && strncasecmp(bare, "nan", 3) != 0 && strncasecmp(bare, "inf", 3) != 0))
        return json_is_array(value) ? count : -1;
    if (room)
        *out = word                  ? (strncasecmp(bare, "nan", 3) == 0 ? NAN
                                        : bare > word                    ? -INFINITY
                                                                         : INFINITY)
               : json_is_null(value) ? (fabs(*before) > VAST ? copysign(INFINITY, *before) : NAN)
                                     : json_number_value(value) + json_is_true(value);
    return 1;
}

static const char *read_frame(poise_pool *pool, poise_guest_names all, const json_t *frame,
                              const double *before, double *out)
{
    for (int k = 0, count; k < all.count; k += count) {
        const char *name = all.names[k];
        for (count = 1; k + count < all.count && shared_depth(name, all.names[k + count]);)
            count++;
        const json_t *value = json_object_getn(frame, name, stem_of(name));
        const int found = value ? flatten(value, out + k, before + k, count) : 0;
        if (found != count)
            return !value
                       ? poise_format(pool, "returned a frame with no '%.*s'", stem_of(name), name)
                   : found < 0
                       ? poise_format(pool, "returned something that is no number for '%.*s'",
                                      stem_of(name), name)
                       : poise_format(pool,
                                      "returned the wrong count of numbers for '%.*s': %d, not %d",
                                      stem_of(name), name, found, count);
    }
    return NULL;
}

static void release(void *json)
{
    json_decref(json);
}

const char *poise_read_answer(poise_pool *pool, const poise_guest *g, const poise_ask *ask,
                              const char *line, size_t length, double *frames)
{
    const size_t n = g->states.count;
    json_t *list = json_loadb(line, length, JSON_DECODE_INT_AS_REAL, NULL);
    if (!list) {
        const poise_text *text = with_words_quoted(pool, line, length);
        list = json_loadb(text->data, text->length, JSON_DECODE_INT_AS_REAL, NULL);
    }
    if (list)
        poise_own(pool, list, release);
    if (!json_is_array(list)) {
        char *shown = poise_trimmed(pool, line, length < MOST_QUOTED ? length : MOST_QUOTED);
        for (char *at = shown; *at; at++)
            *at = *at < ' ' || *at > '~' ? '?' : *at;
        return poise_format(pool,
                            "printed other text than a JSON list of frames ('%s'); its own "
                            "messages belong on standard error",
                            shown);
    }
    if (json_array_size(list) != (size_t)ask->frames)
        return poise_format(pool, "returned the wrong count of frames: %zu, not %d",
                            json_array_size(list), ask->frames);
    const char *fault = NULL;
    for (size_t k = 0; k < (size_t)ask->frames && !fault; k++)
        fault = read_frame(pool, g->states, json_array_get(list, k),
                           k ? frames + (k - 1) * n : ask->state, frames + k * n);
    return fault;
}
