#include "platform.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_CHILDREN = 2048, PIPE_BYTES = 1 << 20 };

struct poise_os_child {
    pid_t id;
    int input, output;
    _Atomic pid_t *place;
};

/// Each child leads a group, which holds whatever it starts in turn.
static _Atomic pid_t groups[MOST_CHILDREN];

void poise_os_end_children(void)
{
    for (int k = 0; k < MOST_CHILDREN; k++)
        if (groups[k] > 0)
            kill(-groups[k], SIGKILL);
}

static _Noreturn void become(char *const *args, const char *folder, const int streams[3],
                             int report)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    for (int k = 0; k < 3; k++)
        dup2(streams[k], k);
    if (!folder || chdir(folder) == 0)
        execvp(*args, args);
    const int why = errno;
    _exit(write(report, &why, sizeof why) < 0);
}

poise_os_child *poise_os_start(char *const *args, const char *folder, FILE *errors)
{
    int pipes[3][2] = {{-1, -1}, {-1, -1}, {-1, -1}}, why = 0;
    poise_os_child *child = calloc(1, sizeof *child);
    bool ready = child;
    for (int k = 0; k < 3 && ready; k++)
        ready = pipe2(pipes[k], O_CLOEXEC) == 0;
    const pid_t id = ready ? fork() : -1;
    if (id == 0)
        become(args, folder, (int[]){pipes[0][0], pipes[1][1], fileno(errors)}, pipes[2][1]);
    why = id < 0 ? errno : 0;
    close(pipes[0][0]);
    close(pipes[1][1]);
    close(pipes[2][1]);
    while (id > 0 && read(pipes[2][0], &why, sizeof why) < 0 && errno == EINTR)
        continue;
    close(pipes[2][0]);
    if (why || !child) {
        close(pipes[0][1]);
        close(pipes[1][0]);
        if (id > 0)
            waitpid(id, NULL, 0);
        free(child);
        errno = why;
        return NULL;
    }
    *child = (poise_os_child){id, pipes[0][1], pipes[1][0]};
    fcntl(child->input, F_SETFL, O_NONBLOCK);
    fcntl(child->output, F_SETPIPE_SZ, PIPE_BYTES);
    for (int k = 0; k < MOST_CHILDREN && !child->place; k++)
        child->place =
            atomic_compare_exchange_strong(&groups[k], &(pid_t){0}, id) ? &groups[k] : NULL;
    return child;
}

/// A host need not ignore SIGPIPE.
static ssize_t write_quietly(int file, const char *bytes, size_t count)
{
    sigset_t broken, before;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken, &before);
    const ssize_t written = write(file, bytes, count);
    const bool closed = written < 0 && errno == EPIPE;
    if (closed)
        sigtimedwait(&broken, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return closed ? (ssize_t)count : written < 0 ? 0 : written;
}

int64_t poise_os_exchange(poise_os_child *child, const char **sent, const char *end, char *got,
                          size_t room, double seconds)
{
    for (;;) {
        if (*sent < end)
            *sent += write_quietly(child->input, *sent, (size_t)(end - *sent));
        struct pollfd ends[] = {{child->output, POLLIN}, {child->input, POLLOUT}};
        if (poll(ends, 1 + (*sent < end), (int)(1000 * seconds)) <= 0)
            return POISE_OS_SILENT;
        if (ends->revents) {
            const ssize_t count = read(child->output, got, room);
            return count < 0 ? POISE_OS_SILENT : count;
        }
    }
}

int poise_os_end(poise_os_child *child, double seconds)
{
    siginfo_t about = {0};
    int status = 0;
    close(child->input);
    // It is not yet reaped, so that its number still names its group.
    for (int waited = 0;
         waited < 1000 * seconds &&
         waitid(P_PID, child->id, &about, WEXITED | WNOHANG | WNOWAIT) == 0 && !about.si_pid;
         waited++)
        poll(NULL, 0, 1);
    kill(-child->id, SIGKILL);
    if (child->place)
        *child->place = 0;
    while (waitpid(child->id, &status, 0) < 0 && errno == EINTR)
        continue;
    close(child->output);
    free(child);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}
