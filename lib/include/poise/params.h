/// A model's values from a game's JSON, or from a spreadsheet.
#ifndef POISE_PARAMS_H
#define POISE_PARAMS_H

#include "poise/model.h"

/// One set of values, ready for poise_load_options.
typedef struct poise_variant {
    const char *name; ///< Its row's label; NULL if the file holds just one set.
    poise_setting *settings;
    int setting_count;
} poise_variant;

typedef struct poise_params {
    poise_variant **variants;
    int count;
    const char *note; ///< The names that the model lacks, with suggestions; or NULL.
} poise_params;

/// Tells JSON, CSV, TSV and .xlsx apart by the contents. A file that matches no name of the model
/// is an error. On failure, returns NULL and fills `error`. Free the result with poise_result_free.
POISE_API poise_params *poise_params_parse(const poise_model *model, const char *bytes,
                                           size_t length, poise_error *error);

/// The options that a JSON file holds under the key "poise flags", as the live page writes them.
typedef struct poise_stored_flags {
    const char **items;
    int count;
    bool alone; ///< The file holds nothing else.
} poise_stored_flags;

/// Any other file has none. Free the result with poise_result_free.
POISE_API poise_stored_flags *poise_params_flags(const char *bytes, size_t length,
                                                 poise_error *error);

#endif
