/// Files that the library finds by itself, beside one that it was given.
#ifndef POISE_BASE_DISK_H
#define POISE_BASE_DISK_H

#include "base/text.h"

bool poise_file_exists(const char *path);
/// Decoded. NULL if it cannot be opened; refused if it is past the limit of size.
const char *poise_read_text(poise_pool *pool, const char *path);
/// Without the last separator; "." for a bare name.
const char *poise_folder_of(poise_pool *pool, const char *path);
/// The nearest folder, from the file's own upward, that has that file in it; or NULL.
const char *poise_folder_with(poise_pool *pool, const char *path, const char *name);
/// The paths of all files in and under the folder, sorted, with NULL after them. NULL if it is
/// none.
const char **poise_files_under(poise_pool *pool, const char *folder);

/// One of Poise's own programs: in `first`, which may be NULL, or beside this code. NULL if there
/// is none.
const char *poise_find_program(poise_pool *pool, const char *name, const char *first);

#endif
