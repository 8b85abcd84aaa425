// Only named pipes can be waited on. A job takes the child, and all that it starts, along when it
// closes.
#include "platform.h"

#include <errno.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { PIPE_BYTES = 1 << 20, LONGEST_LINE = 32000 };

struct poise_os_child {
    HANDLE job, process, pipes[2];
    OVERLAPPED waits[2];
    bool pending[2];
    char held[1 << 16]; ///< A read may outlast the call that began it.
    DWORD first, end;
};

void poise_os_end_children(void)
{
}

static HANDLE open_pipe(poise_os_child *child, int k)
{
    static LONG count;
    char name[80];
    snprintf(name, sizeof name, "\\\\.\\pipe\\poise-%lu-%ld", GetCurrentProcessId(),
             InterlockedIncrement(&count));
    child->pipes[k] =
        CreateNamedPipeA(name,
                         (k ? PIPE_ACCESS_INBOUND : PIPE_ACCESS_OUTBOUND) | FILE_FLAG_OVERLAPPED |
                             FILE_FLAG_FIRST_PIPE_INSTANCE,
                         PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BYTES, PIPE_BYTES, 0, NULL);
    child->waits[k].hEvent = CreateEventA(NULL, TRUE, FALSE, NULL);
    return CreateFileA(name, k ? GENERIC_WRITE : GENERIC_READ, 0,
                       &(SECURITY_ATTRIBUTES){sizeof(SECURITY_ATTRIBUTES), NULL, TRUE},
                       OPEN_EXISTING, 0, NULL);
}

/// As the C runtime takes a line apart.
static void join(char *const *args, char *line)
{
    for (const char *end = line + LONGEST_LINE - 8; *args && line < end; args++) {
        *line++ = '"';
        for (const char *at = *args; *at && line < end; *line++ = *at++)
            if (strchr("\"", at[strspn(at, "\\")]))
                *line++ = '\\';
        *line++ = '"';
        *line++ = ' ';
    }
    *line = '\0';
}

poise_os_child *poise_os_start(char *const *args, const char *folder, FILE *errors)
{
    // Otherwise a child would inherit the pipes of one that another thread is starting.
    static SRWLOCK one_at_a_time = SRWLOCK_INIT;
    poise_os_child *child = calloc(1, sizeof *child);
    if (!child)
        return NULL;
    char line[LONGEST_LINE];
    join(args, line);
    AcquireSRWLockExclusive(&one_at_a_time);
    STARTUPINFOA start = {sizeof start, .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = open_pipe(child, 0), .hStdOutput = open_pipe(child, 1),
                          .hStdError = (HANDLE)_get_osfhandle(_fileno(errors))};
    SetHandleInformation(start.hStdError, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    PROCESS_INFORMATION made = {0};
    const DWORD failure =
        CreateProcessA(NULL, line, NULL, NULL, TRUE, CREATE_NO_WINDOW | CREATE_SUSPENDED, NULL,
                       folder, &start, &made)
            ? 0
            : GetLastError();
    CloseHandle(start.hStdInput);
    CloseHandle(start.hStdOutput);
    ReleaseSRWLockExclusive(&one_at_a_time);
    child->process = made.hProcess;
    child->job = CreateJobObjectA(NULL, NULL);
    if (failure) {
        poise_os_end(child, 0);
        errno =
            failure == ERROR_FILE_NOT_FOUND || failure == ERROR_PATH_NOT_FOUND ? ENOENT : EACCES;
        return NULL;
    }
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                       JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION};
    SetInformationJobObject(child->job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(child->job, child->process);
    ResumeThread(made.hThread);
    CloseHandle(made.hThread);
    return child;
}

/// Starts it unless it is under way. Returns the bytes that it moved; -1 if it is not done, and -2
/// if the pipe is closed.
static int64_t transfer(poise_os_child *c, int k, const char *bytes, size_t count)
{
    DWORD moved = 0;
    if (!c->pending[k] &&
        !(k ? ReadFile(c->pipes[k], c->held, sizeof c->held, NULL, &c->waits[k])
            : WriteFile(c->pipes[k], bytes, (DWORD)min(count, PIPE_BYTES), NULL, &c->waits[k])) &&
        GetLastError() != ERROR_IO_PENDING)
        return -2;
    const bool done = GetOverlappedResult(c->pipes[k], &c->waits[k], &moved, FALSE);
    c->pending[k] = !done && GetLastError() == ERROR_IO_INCOMPLETE;
    return done ? (int64_t)moved : c->pending[k] ? -1 : -2;
}

void poise_os_offer(poise_os_child *c, const char **sent, const char *end)
{
    const int64_t written = *sent < end ? transfer(c, 0, *sent, (size_t)(end - *sent)) : -1;
    *sent = written == -2 ? end : *sent + max(written, 0);
}

int64_t poise_os_exchange(poise_os_child *c, const char **sent, const char *end, char *got,
                          size_t room, double seconds)
{
    while (c->first == c->end) {
        const int64_t written = *sent < end ? transfer(c, 0, *sent, (size_t)(end - *sent)) : -1,
                      count = transfer(c, 1, NULL, 0);
        *sent = written == -2 ? end : *sent + max(written, 0);
        if (count == -2)
            return 0;
        c->first = 0;
        c->end = (DWORD)max(count, 0);
        if (written == -1 && count == -1 &&
            WaitForMultipleObjects(1 + c->pending[0],
                                   (HANDLE[]){c->waits[1].hEvent, c->waits[0].hEvent}, FALSE,
                                   (DWORD)(1000 * seconds)) == WAIT_TIMEOUT)
            return POISE_OS_SILENT;
    }
    if (c->pending[0])
        *sent += max(transfer(c, 0, NULL, 0), 0);
    const size_t count = min(room, c->end - c->first);
    memcpy(got, c->held + c->first, count);
    c->first += (DWORD)count;
    return (int64_t)count;
}

int poise_os_end(poise_os_child *child, double seconds)
{
    DWORD status = 0, ignored;
    for (int k = 0; k < 2; k++) {
        if (child->pending[k] && CancelIoEx(child->pipes[k], NULL))
            GetOverlappedResult(child->pipes[k], &child->waits[k], &ignored, TRUE);
        CloseHandle(child->pipes[k]);
        CloseHandle(child->waits[k].hEvent);
    }
    if (child->process) {
        WaitForSingleObject(child->process, (DWORD)(1000 * seconds));
        GetExitCodeProcess(child->process, &status);
        CloseHandle(child->process);
    }
    CloseHandle(child->job);
    free(child);
    return (int)(status & INT32_MAX);
}
