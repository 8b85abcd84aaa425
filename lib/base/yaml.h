/// All that we ask of libyaml.
#ifndef POISE_BASE_YAML_H
#define POISE_BASE_YAML_H

#include "base/text.h"

/// A scalar, with the keys and the indices that lead to it, as in "m_Children.0.fileID".
typedef struct poise_yaml_leaf {
    const char *path, *text;
    int line;
} poise_yaml_leaf;

/// Of one document, which begins on that line. Refuses one that is broken.
poise_yaml_leaf *poise_read_yaml(poise_pool *pool, const char *text, size_t length, int line,
                                 int *count);

#endif
