#include "base/yaml.h"

#include "base/library.h"

#include <yaml.h>

// clang-format off
#define SYMBOLS(X) \
    X(yaml_parser_initialize) X(yaml_parser_set_input_string) X(yaml_parser_parse) X(yaml_parser_delete) X(yaml_event_delete)
// clang-format on

POISE_LIBRARY(yaml, POISE_YAML, SYMBOLS, NULL, true);

enum { DEEPEST = 64 };

static void release_parser(void *parser)
{
    yaml.yaml_parser_delete(parser);
}

static void release_event(void *event)
{
    yaml.yaml_event_delete(event);
}

poise_yaml_leaf *poise_read_yaml(poise_pool *pool, const char *text, size_t length, int line,
                                 int *count)
{
    POISE_SCRATCH(scratch);
    struct level {
        const char *path, *key; ///< The second is of a mapping's value that is still to come.
        int items;              ///< -1 for a mapping.
    } levels[DEEPEST] = {{"", "", -1}}, *top = levels;
    poise_yaml_leaf *leaves = NULL;
    poise_library_need(&yaml_library);
    yaml_parser_t *parser = POISE_NEW(scratch, yaml_parser_t, 1);
    yaml_event_t *event = poise_own(scratch, POISE_NEW(scratch, yaml_event_t, 1), release_event);
    poise_own(scratch, yaml.yaml_parser_initialize(parser) ? parser : NULL, release_parser);
    yaml.yaml_parser_set_input_string(parser, (const unsigned char *)text, length);
    for (*count = 0; event->type != YAML_STREAM_END_EVENT;) {
        yaml.yaml_event_delete(event);
        if (!yaml.yaml_parser_parse(parser, event) || top == levels + DEEPEST - 1)
            poise_fail(POISE_BAD_INPUT,
                       (poise_span){line + (int)parser->problem_mark.line,
                                    1 + (int)parser->problem_mark.column, 0},
                       "the YAML is broken: %s",
                       parser->problem ? parser->problem : "it is nested too deeply");
        const bool is_scalar = event->type == YAML_SCALAR_EVENT;
        const char *own =
            is_scalar ? poise_format(pool, "%s", (const char *)event->data.scalar.value) : "";
        top -= event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT;
        if (!is_scalar && event->type != YAML_MAPPING_START_EVENT &&
            event->type != YAML_SEQUENCE_START_EVENT)
            continue;
        if (is_scalar && top->items < 0 && !top->key) {
            top->key = own;
            continue;
        }
        const char *path =
            poise_format(pool, "%s%s%s", top->path, top->path && *top->path ? "." : "",
                         top->items >= 0 ? poise_whole(top->items++).text
                         : top->key      ? top->key
                                         : "");
        top->key = NULL;
        if (is_scalar)
            POISE_PUSH(pool, leaves, *count,
                       (poise_yaml_leaf){path, own, line + (int)event->start_mark.line});
        else
            *++top = (struct level){path, NULL, event->type == YAML_MAPPING_START_EVENT ? -1 : 0};
    }
    return leaves;
}
