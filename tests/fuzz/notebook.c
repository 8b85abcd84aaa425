// Any bytes as a notebook: cut into blocks and words, and rendered. No command is run.
#include "notebook.h"
#include "fuzz.h"

static void read_block(invocation *call, const notebook_block *block)
{
    if (block->kind == BLOCK_PROSE)
        keep(call, poise_markdown_to_html(block->text, strlen(block->text), NULL));
    if (block->kind != BLOCK_COMMANDS)
        return;
    words lines = split(call, block->text, "\n"), args;
    for (int k = 0; k < lines.count; k++)
        split_command(call, lines.items[k], &args);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    invocation call = {.out = stdout, .err = stderr};
    const poise_bytes *text = keep(&call, poise_plain_text((const char *)data, size, NULL));
    int count = 0, unclosed;
    const notebook_block *blocks =
        text ? split_notebook(&call, text->data, &count, &unclosed) : NULL;
    for (int k = 0; k < count; k++)
        read_block(&call, &blocks[k]);
    release_all(&call);
    return 0;
}
