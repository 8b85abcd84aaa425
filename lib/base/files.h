/// The files that a model is made of, and places in them.
///
/// The public span has no room for a file, so inside the library the file's number rides in the
/// high bits of its length. Quoting an error takes it out.
#ifndef POISE_BASE_FILES_H
#define POISE_BASE_FILES_H

#include "base/text.h"

typedef struct poise_file {
    const char *path, *bytes;
    size_t length;
    const char *text;                            ///< Decoded; NULL for a workbook.
    const struct poise_translation *translation; ///< NULL unless it is XMILE.
} poise_file;

/// The first is the model's own text.
typedef struct poise_files {
    poise_file *items;
    int count;
} poise_files;

enum { POISE_FILE_SHIFT = 23 };

static inline int poise_file_of(poise_span where)
{
    return where.length >> POISE_FILE_SHIFT;
}

static inline poise_span poise_in_file(poise_span where, int file)
{
    where.length = (where.length & ((1 << POISE_FILE_SHIFT) - 1)) | file << POISE_FILE_SHIFT;
    return where;
}

/// "line 4", or "line 4 of parts/prices.poise".
const char *poise_line_words(poise_pool *pool, const poise_files *files, poise_span where);
/// The same for an error that has been quoted.
const char *poise_error_line_words(poise_pool *pool, const poise_error *error);
/// Fills the error's excerpt and file, unless it has them. Accepts a NULL error.
void poise_error_quote(poise_error *error, const poise_files *files);
/// Runs `work`, and puts any failure down to that file.
void poise_blame_file(int file, void (*work)(void *context), void *context);
/// `path` as seen from the file `from`, with `/` between its folders.
const char *poise_path_from(poise_pool *pool, const char *from, const char *path);

#endif
