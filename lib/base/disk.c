#include "base/disk.h"

#include "config.h"

#include "base/limits.h"
#include "base/unicode.h"

#include <stdlib.h>
#include <string.h>

static void close_file(void *file)
{
    fclose(file);
}

bool poise_file_exists(const char *path)
{
    FILE *file = poise_os_open_to_read(path);
    return file && fclose(file) == 0;
}

const char *poise_read_text(poise_pool *pool, const char *path)
{
    POISE_SCRATCH(scratch);
    FILE *file = poise_os_open_to_read(path);
    if (!file)
        return NULL;
    poise_own(scratch, file, close_file);
    poise_text *bytes = poise_text_new(scratch);
    char part[BUFSIZ];
    for (size_t count;
         bytes->length <= POISE_MAX_FILE_BYTES && (count = fread(part, 1, sizeof part, file));)
        poise_put_bytes(bytes, part, count);
    if (bytes->length > POISE_MAX_FILE_BYTES)
        POISE_REFUSE("%s is too large: the limit is %d MB", path, POISE_MAX_FILE_BYTES >> 20);
    return poise_decode(pool, bytes->data, bytes->length);
}

const char *poise_folder_of(poise_pool *pool, const char *path)
{
    const char *name = poise_os_base_name(path);
    return name == path ? "." : poise_substring(pool, path, (size_t)(name - path - 1));
}

const char *poise_folder_with(poise_pool *pool, const char *path, const char *name)
{
    char *real = path ? poise_os_real_path(path) : NULL;
    for (const char *at = real ? poise_own(pool, real, free) : ""; poise_os_base_name(at) != at;) {
        at = poise_folder_of(pool, at);
        if (poise_file_exists(poise_format(pool, "%s/%s", at, name)))
            return at;
    }
    return NULL;
}

const char *poise_find_program(poise_pool *pool, const char *name, const char *first)
{
    // Where each lies from a command or a library, as built and as installed.
    static const char *const ways[] = {".", "../engines", "../tools", "../bin"};
    char *own = poise_os_own_file();
    const char *home = poise_folder_of(pool, own ? poise_own(pool, own, free) : "");
    for (int k = first ? -1 : 0; k <= POISE_COUNT(ways); k++) {
        const char *folder = k < 0                   ? first
                             : k < POISE_COUNT(ways) ? poise_format(pool, "%s/%s", home, ways[k])
                                                     : POISE_PROGRAMS,
                   *path = poise_format(pool, "%s/%s" POISE_PROGRAM_ENDING, folder, name);
        if (poise_file_exists(path) && (own || k < 0 || k == POISE_COUNT(ways)))
            return path;
    }
    return NULL;
}

typedef struct listing {
    poise_pool *pool;
    const char *folder, **files, **folders;
    int file_count, folder_count;
} listing;

static void take(void *context, const char *name, bool is_folder)
{
    listing *l = context;
    const char *path = poise_format(l->pool, "%s%s%s", l->folder,
                                    poise_ends_with(l->folder, "/") ? "" : "/", name);
    if (is_folder)
        POISE_PUSH(l->pool, l->folders, l->folder_count, path);
    else
        POISE_PUSH(l->pool, l->files, l->file_count, path);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **poise_files_under(poise_pool *pool, const char *folder)
{
    listing l = {pool, folder};
    if (!poise_os_list_folder(folder, take, &l))
        return NULL;
    while (l.folder_count)
        poise_os_list_folder(l.folder = l.folders[--l.folder_count], take, &l);
    POISE_PUSH(pool, l.files, l.file_count, NULL);
    qsort(l.files, l.file_count - 1, sizeof *l.files, by_name);
    return l.files;
}
