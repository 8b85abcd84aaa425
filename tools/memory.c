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
    char *printed;
    const int length = vasprintf(&printed, format, args);
    va_end(args);
    if (length < 0)
        out_of_memory();
    char *text = memcpy(allocate(call, (size_t)length + 1, 1), printed, length);
    free(printed);
    return text;
}

void *keep(invocation *call, void *result)
{
    allocate(call, 0, 0);
    return call->owned->result = result;
}

void *with_room(invocation *call, void *items, int count, size_t size)
{
    // It is full whenever its count is a power of two.
    if (count & (count - 1))
        return items;
    void *larger = allocate(call, 2 * (size_t)count + 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

void append(invocation *call, words *list, const char *word)
{
    list->items = with_room(call, list->items, list->count, sizeof *list->items);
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
