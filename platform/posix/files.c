#include "platform.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *poise_os_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool poise_os_is_absolute(const char *path)
{
    return *path == '/';
}

FILE *poise_os_open_to_read(const char *path)
{
    return fopen(path, "rb");
}

FILE *poise_os_create(const char *path, const char *like)
{
    struct stat other;
    FILE *file = fopen(path, "wbx");
    if (file && stat(like, &other) == 0)
        fchmod(fileno(file), other.st_mode & 0777);
    return file;
}

bool poise_os_replace(const char *path, const char *with)
{
    return rename(with, path) == 0;
}

char *poise_os_real_path(const char *path)
{
    return realpath(path, NULL);
}

bool poise_os_is_same_file(FILE *file, const char *path)
{
    struct stat a, b;
    return !fstat(fileno(file), &a) && !stat(path, &b) && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

uint64_t poise_os_stamp(const char *path)
{
    struct stat file = {0};
    stat(path, &file);
    return 1000000000 * (uint64_t)file.st_mtim.tv_sec + file.st_mtim.tv_nsec + file.st_size;
}

bool poise_os_make_folder(const char *path)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

FILE *poise_os_unnamed_file(void)
{
    return tmpfile();
}

bool poise_os_open_stream(poise_os_stream *stream)
{
    stream->file = open_memstream(&stream->text, &stream->length);
    return stream->file;
}

bool poise_os_close_stream(poise_os_stream *stream)
{
    const bool failed = ferror(stream->file);
    return fclose(stream->file) == 0 && !failed;
}

bool poise_os_list_folder(const char *path,
                          void (*take)(void *context, const char *name, bool is_folder),
                          void *context)
{
    struct dirent **entries;
    const int count = scandir(path, &entries, NULL, NULL);
    for (int k = 0; k < count; k++) {
        struct stat about;
        char whole[PATH_MAX];
        snprintf(whole, sizeof whole, "%s/%s", path, entries[k]->d_name);
        if (*entries[k]->d_name != '.' && lstat(whole, &about) == 0)
            take(context, entries[k]->d_name, S_ISDIR(about.st_mode));
        free(entries[k]);
    }
    free(count < 0 ? NULL : entries);
    return count >= 0;
}
