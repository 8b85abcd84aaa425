/// A notebook's text, cut into prose, models and commands.
#ifndef POISE_NOTEBOOK_H
#define POISE_NOTEBOOK_H

#include "tool.h"

typedef struct notebook_block {
    enum { BLOCK_PROSE, BLOCK_COMMENT, BLOCK_MODEL, BLOCK_COMMANDS } kind;
    const char *name, *text;
    int line; ///< Of the first line of `text`.
} notebook_block;

/// `unclosed` receives the line of a Poise fence that has no end, or 0.
notebook_block *split_notebook(invocation *call, const char *text, int *count, int *unclosed);
/// Words split at spaces, with quotes to group them and # for a comment. Nothing is expanded.
/// False if a quote is not closed.
bool split_command(invocation *call, const char *line, words *out);

#endif
