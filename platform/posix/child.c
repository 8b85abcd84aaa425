#include "platform.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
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
    pthread_t guardian;
    sem_t born, ended;
    char *const *args;
    const char *folder;
    int streams[3], report, why;
    bool guarded;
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

/// A child is killed when the thread that made it ends, so each has one that lasts as long as it
/// should.
static void *guard(void *context)
{
    poise_os_child *child = context;
    if ((child->id = fork()) == 0)
        become(child->args, child->folder, child->streams, child->report);
    child->why = child->id < 0 ? errno : 0;
    sem_post(&child->born);
    while (sem_wait(&child->ended))
        continue;
    return NULL;
}

poise_os_child *poise_os_start(char *const *args, const char *folder, FILE *errors)
{
    int pipes[3][2] = {{-1, -1}, {-1, -1}, {-1, -1}}, why = 0;
    poise_os_child *child = calloc(1, sizeof *child);
    if (!child)
        return NULL;
    for (int k = 0; k < 3 && !why; k++)
        why = pipe2(pipes[k], O_CLOEXEC) ? errno : 0;
    *child = (poise_os_child){-1,           pipes[0][1], pipes[1][0],
                              .args = args, folder,      {pipes[0][0], pipes[1][1], fileno(errors)},
                              pipes[2][1]};
    sem_init(&child->born, 0, 0);
    sem_init(&child->ended, 0, 0);
    const bool guarded = !why && !(why = pthread_create(&child->guardian, NULL, guard, child));
    while (guarded && sem_wait(&child->born))
        continue;
    why = guarded ? child->why : why;
    close(pipes[0][0]);
    close(pipes[1][1]);
    close(pipes[2][1]);
    while (!why && read(pipes[2][0], &why, sizeof why) < 0 && errno == EINTR)
        continue;
    close(pipes[2][0]);
    child->guarded = guarded;
    if (why) {
        poise_os_end(child, 0);
        errno = why;
        return NULL;
    }
    fcntl(child->input, F_SETFL, O_NONBLOCK);
    fcntl(child->output, F_SETPIPE_SZ, PIPE_BYTES);
    for (int k = 0; k < MOST_CHILDREN && !child->place; k++)
        child->place =
            atomic_compare_exchange_strong(&groups[k], &(pid_t){0}, child->id) ? &groups[k] : NULL;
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

void poise_os_offer(poise_os_child *child, const char **sent, const char *end)
{
    if (*sent < end)
        *sent += write_quietly(child->input, *sent, (size_t)(end - *sent));
}

int64_t poise_os_exchange(poise_os_child *child, const char **sent, const char *end, char *got,
                          size_t room, double seconds)
{
    for (;;) {
        poise_os_offer(child, sent, end);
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
    if (child->id > 0)
        kill(-child->id, SIGKILL);
    if (child->place)
        *child->place = 0;
    while (child->id > 0 && waitpid(child->id, &status, 0) < 0 && errno == EINTR)
        continue;
    close(child->output);
    sem_post(&child->ended);
    if (child->guarded)
        pthread_join(child->guardian, NULL);
    free(child);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}
