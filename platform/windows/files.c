// The command's manifest makes UTF-8 its code page, so the narrow calls take any name.
#include "platform.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>
#include <windows.h>

enum { SHARED = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

static bool is_folder(const char *path)
{
    const DWORD attributes = GetFileAttributesA(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY;
}

static void set_errno(const char *path)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME: errno = ENOENT; break;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: errno = EEXIST; break;
    case ERROR_DISK_FULL: errno = ENOSPC; break;
    case ERROR_SHARING_VIOLATION: errno = EBUSY; break;
    default: errno = is_folder(path) ? EISDIR : EACCES;
    }
}

static FILE *open_as(const char *path, DWORD how, DWORD flags, const char *mode)
{
    const bool reads = how == OPEN_EXISTING;
    HANDLE handle = CreateFileA(path, GENERIC_READ | (reads ? 0 : GENERIC_WRITE), SHARED, NULL, how,
                                flags, NULL);
    if (handle == INVALID_HANDLE_VALUE) {
        set_errno(path);
        return NULL;
    }
    return _fdopen(_open_osfhandle((intptr_t)handle, _O_BINARY | (reads ? _O_RDONLY : _O_RDWR)),
                   mode);
}

const char *poise_os_base_name(const char *path)
{
    for (const char *end; (end = strpbrk(path, "/\\:"));)
        path = end + 1;
    return path;
}

bool poise_os_is_absolute(const char *path)
{
    return *path == '/' || *path == '\\' || (*path && path[1] == ':');
}

FILE *poise_os_open_to_read(const char *path)
{
    return open_as(path, OPEN_EXISTING, 0, "rb");
}

FILE *poise_os_create(const char *path, const char *like)
{
    (void)like; // Permissions come from the folder.
    return open_as(path, CREATE_NEW, 0, "wb");
}

bool poise_os_replace(const char *path, const char *with)
{
    const bool done = MoveFileExA(with, path, MOVEFILE_REPLACE_EXISTING);
    if (!done)
        set_errno(path);
    return done;
}

char *poise_os_real_path(const char *path)
{
    return _fullpath(NULL, path, 0);
}

bool poise_os_is_same_file(FILE *file, const char *path)
{
    BY_HANDLE_FILE_INFORMATION a, b;
    HANDLE own = (HANDLE)_get_osfhandle(_fileno(file)),
           other = CreateFileA(path, 0, SHARED, NULL, OPEN_EXISTING, 0, NULL);
    if (other == INVALID_HANDLE_VALUE)
        return false;
    const bool known = GetFileType(own) == FILE_TYPE_DISK && GetFileInformationByHandle(own, &a) &&
                       GetFileInformationByHandle(other, &b);
    CloseHandle(other);
    return known && a.dwVolumeSerialNumber == b.dwVolumeSerialNumber &&
           a.nFileIndexHigh == b.nFileIndexHigh && a.nFileIndexLow == b.nFileIndexLow;
}

uint64_t poise_os_stamp(const char *path)
{
    WIN32_FILE_ATTRIBUTE_DATA file = {0};
    GetFileAttributesExA(path, GetFileExInfoStandard, &file);
    return ((uint64_t)file.ftLastWriteTime.dwHighDateTime << 32) +
           file.ftLastWriteTime.dwLowDateTime + file.nFileSizeLow;
}

bool poise_os_make_folder(const char *path)
{
    if (is_folder(path) || CreateDirectoryA(path, NULL))
        return true;
    set_errno(path);
    return false;
}

FILE *poise_os_unnamed_file(void)
{
    char folder[MAX_PATH + 1], path[MAX_PATH];
    errno = EACCES;
    return GetTempPathA(sizeof folder, folder) && GetTempFileNameA(folder, "poi", 0, path)
               ? open_as(path, CREATE_ALWAYS, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE,
                         "w+b")
               : NULL;
}

bool poise_os_open_stream(poise_os_stream *stream)
{
    stream->file = poise_os_unnamed_file();
    return stream->file;
}

bool poise_os_close_stream(poise_os_stream *stream)
{
    const bool written = !fflush(stream->file) && !ferror(stream->file);
    stream->length = written ? (size_t)_filelengthi64(_fileno(stream->file)) : 0;
    stream->text = calloc(stream->length + 1, 1);
    rewind(stream->file);
    const bool read =
        stream->text && fread(stream->text, 1, stream->length, stream->file) == stream->length;
    fclose(stream->file);
    return written && read;
}

bool poise_os_list_folder(const char *path,
                          void (*take)(void *context, const char *name, bool is_folder),
                          void *context)
{
    char pattern[4 * MAX_PATH];
    WIN32_FIND_DATAA entry;
    snprintf(pattern, sizeof pattern, "%s\\*", path);
    HANDLE search = is_folder(path) ? FindFirstFileA(pattern, &entry) : INVALID_HANDLE_VALUE;
    for (bool more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileA(search, &entry))
        if (*entry.cFileName != '.')
            take(context, entry.cFileName,
                 (entry.dwFileAttributes &
                  (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT)) ==
                     FILE_ATTRIBUTE_DIRECTORY);
    return search != INVALID_HANDLE_VALUE && FindClose(search);
}
