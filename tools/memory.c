#include "tool.h"

#include <stdarg.h>

struct owned {
    struct owned *next;
    void *result;
    max_align_t bytes[];
};

void out_of_memory(void)
{
    fputs("poise: error: out of memory\n", stderr);
    exit(EXIT_UNFINISHED);
}

void *allocate(invocation *call, size_t count, size_t size)
{
    struct owned *block =
        count <= SIZE_MAX / 2 / (size + 1) ? calloc(1, sizeof *block + count * size) : NULL;
    if (!block)
        out_of_memory();
    block->next = call->owned;
    call->owned = block;
    return block->bytes;
}

char *format_text(invocation *call, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = allocate(call, size, 1);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void *keep(invocation *call, void *result)
{
    allocate(call, 0, 0);
    return call->owned->result = result;
}

void append(invocation *call, words *list, const char *word)
{
    // It is full whenever its count is a power of two.
    if ((list->count & (list->count - 1)) == 0) {
        const char **larger = allocate(call, 2 * (size_t)list->count + 1, sizeof *larger);
        for (int i = 0; i < list->count; i++)
            larger[i] = list->items[i];
        list->items = larger;
    }
    list->items[list->count++] = word;
}

void release_all(invocation *call)
{
    while (call->owned) {
        struct owned *block = call->owned;
        call->owned = block->next;
        poise_result_free(block->result);
        free(block);
    }
}
