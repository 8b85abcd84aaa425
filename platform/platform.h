/// All that differs between systems, for the library and the command alike. `posix/` and `windows/`
/// each hold it whole. Paths are UTF-8, and a call that fails sets `errno` unless it says
/// otherwise.
#ifndef POISE_PLATFORM_H
#define POISE_PLATFORM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

/// Compiles a function for each vector width; the loader picks the CPU's. No version fuses
/// operations, so all give the same bits.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__) && !defined(POISE_PORTABLE)
#define POISE_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define POISE_VECTORISED
#endif

// text.c
typedef struct poise_os_locale {
    void *handle;
    char name[88];
} poise_os_locale;
/// Makes this thread read and write numbers with a point, and says what it had before.
void poise_os_use_c_locale(poise_os_locale *before);
void poise_os_restore_locale(const poise_os_locale *before);
/// From UTF-8, UTF-16LE, UTF-16BE, UTF-32LE, UTF-32BE or WINDOWS-1252, into room for three times
/// as many bytes. Returns the length, or -1 with EILSEQ if the bytes are not in that encoding.
int64_t poise_os_to_utf8(const char *encoding, const char *bytes, size_t length, char *out);
/// As UTF-8. Returns the length.
size_t poise_os_lower_case(uint32_t character, char bytes[8]);
/// As `strptime`. What `%z` reads goes to `offset`, in seconds.
const char *poise_os_read_time(const char *text, const char *form, struct tm *time, long *offset);

// files.c
/// What follows the last folder.
const char *poise_os_base_name(const char *path);
bool poise_os_is_absolute(const char *path);
/// Also if another program has it open for writing.
FILE *poise_os_open_to_read(const char *path);
/// A file that is not yet there, with the permissions of `like` if that is.
FILE *poise_os_create(const char *path, const char *like);
bool poise_os_replace(const char *path, const char *with);
/// Where its links lead, to be freed; NULL if that cannot be told.
char *poise_os_real_path(const char *path);
bool poise_os_is_same_file(FILE *file, const char *path);
/// A number that changes when the file is saved.
uint64_t poise_os_stamp(const char *path);
/// True also if it is there already.
bool poise_os_make_folder(const char *path);
/// All in it but what is hidden, in any order. A link to a folder is no folder. `take` must return.
bool poise_os_list_folder(const char *path,
                          void (*take)(void *context, const char *name, bool is_folder),
                          void *context);
/// One that is gone when it is closed.
FILE *poise_os_unnamed_file(void);

/// A stream that gathers text. It must not move while it is open.
typedef struct poise_os_stream {
    FILE *file;
    char *text; ///< Once it is closed; to be freed.
    size_t length;
} poise_os_stream;
bool poise_os_open_stream(poise_os_stream *stream);
bool poise_os_close_stream(poise_os_stream *stream);

// process.c
/// NULL if it cannot be loaded.
void *poise_os_load(const char *file);
void *poise_os_symbol(void *library, const char *name);
const char *poise_os_load_error(void);
/// What a program is told to read, to make it read its standard input.
extern const char poise_os_input_name[];
/// Runs a program from the PATH, with no shell, on those three streams. Returns its status, or -1.
int poise_os_run(char *const *args, FILE *const streams[3]);
void poise_os_open_browser(const char *address);
/// Sets up the process for the command. `on_stop` runs when the user ends it.
void poise_os_begin_command(void (*on_stop)(int signal));
/// Whether it was started from a desktop, and not from a terminal.
bool poise_os_was_clicked(void);
_Noreturn void poise_os_wait_for_ever(void);

/// The program or the library that holds this code, to be freed; or NULL.
char *poise_os_own_file(void);

// child.c
/// A program with pipes to its standard input and output. It ends when this process does.
typedef struct poise_os_child poise_os_child;
/// With no shell. `folder` may be NULL.
poise_os_child *poise_os_start(char *const *args, const char *folder, FILE *errors);
/// Writes from `*sent` on as much as goes without waiting, and moves that.
void poise_os_offer(poise_os_child *child, const char **sent, const char *end);
enum { POISE_OS_SILENT = -1 };
/// Writes from `*sent` on, and moves that, until there is something to read. Returns how much it
/// read: 0 if the child has closed its output, and POISE_OS_SILENT if nothing happened for that
/// long.
int64_t poise_os_exchange(poise_os_child *child, const char **sent, const char *end, char *got,
                          size_t room, double seconds);
/// Gives it that long to end, and then ends it and all that it has started. Returns its exit
/// status, or minus the signal that ended it.
int poise_os_end(poise_os_child *child, double seconds);
/// Safe in a signal's handler.
void poise_os_end_children(void);

// network.c
/// A socket on loopback at `*port`, or at any if that is 0. On failure, -1 with the reason in
/// `why`.
intptr_t poise_os_listen(int *port, int backlog, const char **why);
bool poise_os_has_input(intptr_t socket);
bool poise_os_secret(void *bytes, size_t count);

#endif
