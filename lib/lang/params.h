/// What the readers of parameter files share: matching a file's names to the model's.
#ifndef POISE_LANG_PARAMS_H
#define POISE_LANG_PARAMS_H

#include "base/names.h"
#include "base/table.h"
#include "poise/params.h"

typedef struct poise_matcher {
    poise_pool *pool, *scratch;
    poise_params *out;
    const char **names; ///< All that can be set, with arrays' bare names.
    int name_count;
    poise_names exact, loose; ///< A loose name that two share stands for `name_count`.
    poise_names given;        ///< In the present variant: to an index of `places`.
    const char **places, **unknown;
    int place_count, unknown_count;
    const char *array_by_rows; ///< An array whose elements the rows look like.
} poise_matcher;

/// The model's spelling of the name, or NULL.
const char *poise_match(poise_matcher *m, const char *name);
void poise_begin_variant(poise_matcher *m, const char *name);
/// `place` says where in the file it is, for the error when a name is given twice.
void poise_give(poise_matcher *m, const char *name, const char *value, const char *place, int line);
void poise_skip(poise_matcher *m, const char *name);

void poise_read_json_flags(poise_pool *pool, poise_stored_flags *out, const char *text);
void poise_read_json_params(poise_matcher *m, const char *text);
void poise_read_table_params(poise_matcher *m, const poise_table *table);

#endif
