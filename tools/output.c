// Messages, files that appear whole or not at all, and progress.
#include "tool.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/// The drafts that are open, for a signal or an early exit to remove. One may be open inside
/// another.
static const char *volatile drafts[2];
static bool progress_shown;

void clear_progress(void)
{
    if (progress_shown) {
        fputs("\r\033[K", stderr);
        progress_shown = false;
    }
}

bool show_progress(void *context, double share_done)
{
    static struct timespec last;
    struct timespec now;
    (void)context;
    clock_gettime(CLOCK_MONOTONIC, &now);
    last = last.tv_sec ? last : now;
    if ((double)(now.tv_sec - last.tv_sec) + 1e-9 * (double)(now.tv_nsec - last.tv_nsec) > 0.4 &&
        isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r\033[Kworking: %.0f%% (Ctrl-C stops)", 100 * share_done);
        progress_shown = true;
        last = now;
    }
    return true;
}

int complain(invocation *call, int status, const char *format, ...)
{
    va_list args;
    char message[1000];
    clear_progress();
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    fprintf(call->err, "poise: error: %s\n", message);
    call->complained = format_text(call, "%s", message);
    return status;
}

void print_diagnostic(FILE *stream, const char *path, const char *severity,
                      const poise_error *error)
{
    clear_progress();
    path = poise_error_file(error) ? poise_error_file(error) : path;
    fputs(path ? path : "poise", stream);
    if (error->where.line)
        fprintf(stream, ":%d:%d", error->where.line, error->where.column ? error->where.column : 1);
    fprintf(stream, ": %s: %s\n", severity, error->message);
    const char *caret = strchr(error->excerpt, '\n');
    if (caret)
        fprintf(stream, "    %.*s\n    %s\n", (int)(caret - error->excerpt), error->excerpt,
                caret + 1);
}

int report_error(invocation *call, const char *path, const poise_error *error)
{
    // Only a failed write cancels, and that is reported when the output is closed.
    if (error->status != POISE_CANCELLED)
        print_diagnostic(call->err, path && strcmp(path, "-") == 0 ? "<stdin>" : path, "error",
                         error);
    call->complained = error->where.line
                           ? format_text(call, "line %d: %s", error->where.line, error->message)
                           : format_text(call, "%s", error->message);
    return error->status == POISE_BAD_INPUT ? EXIT_BAD_INPUT : EXIT_UNFINISHED;
}

int status_of(poise_verdict verdict)
{
    return verdict == POISE_PASS   ? EXIT_DONE
           : verdict == POISE_FAIL ? EXIT_FAILED
                                   : EXIT_UNFINISHED;
}

int worse_status(int a, int b)
{
    static const int rank[] = {
        [EXIT_DONE] = 0, [EXIT_UNFINISHED] = 1, [EXIT_FAILED] = 2, [EXIT_BAD_INPUT] = 3};
    return rank[a] > rank[b] ? a : b;
}

static void remove_drafts(void)
{
    for (int k = 0; k < COUNT(drafts); k++)
        if (drafts[k])
            unlink(drafts[k]);
}

static void on_signal(int number)
{
    static const char message[] = "\npoise: stopped\n";
    remove_drafts();
    poise_os_end_children();
    if (write(STDERR_FILENO, message, sizeof message - 1) < 0)
        _exit(EXIT_UNFINISHED);
    signal(number, SIG_DFL);
    raise(number);
}

void begin_command(void)
{
    poise_os_begin_command(on_signal);
    atexit(remove_drafts);
}

int open_draft(invocation *call, const char *path, draft *out)
{
    struct stat existing;
    const bool exists = stat(path, &existing) == 0;
    char *real = exists ? poise_os_real_path(path) : NULL;
    *out = (draft){NULL, format_text(call, "%s", real ? real : path), NULL};
    free(real);
    if (exists && !S_ISREG(existing.st_mode)) {
        out->file = fopen(path, "wb");
    } else if (!exists || access(path, W_OK) == 0) {
        out->temporary = format_text(call, "%s.%ld.part", out->path, (long)getpid());
        drafts[drafts[0] != NULL] = out->temporary;
        out->file = poise_os_create(out->temporary, path);
        if (!out->file)
            drafts[drafts[1] != NULL] = NULL;
    }
    return out->file ? EXIT_DONE
                     : complain(call, errno == ENOSPC ? EXIT_UNFINISHED : EXIT_BAD_INPUT,
                                "cannot write '%s': %s", path, strerror(errno));
}

int close_draft(invocation *call, draft *file, bool keep_it)
{
    bool failed = fflush(file->file) || ferror(file->file);
    failed |= fclose(file->file) != 0;
    failed =
        failed || (keep_it && file->temporary && !poise_os_replace(file->path, file->temporary));
    const int code = errno;
    if (file->temporary) {
        if (failed || !keep_it)
            unlink(file->temporary);
        drafts[drafts[1] != NULL] = NULL;
    }
    return failed ? complain(call, EXIT_UNFINISHED, "cannot write '%s': %s", file->path,
                             strerror(code))
                  : EXIT_DONE;
}

int write_file(invocation *call, const char *path, const char *data, size_t length)
{
    draft file;
    int status = open_draft(call, path, &file);
    if (status)
        return status;
    fwrite(data, 1, length, file.file);
    return close_draft(call, &file, true);
}
