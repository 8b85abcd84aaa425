#include "platform.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

const char poise_os_input_name[] = "/dev/stdin";

void *poise_os_load(const char *file)
{
    return dlopen(file, RTLD_LAZY);
}

void *poise_os_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

const char *poise_os_load_error(void)
{
    return dlerror();
}

int poise_os_run(char *const *args, FILE *const streams[3])
{
    posix_spawn_file_actions_t actions;
    pid_t child;
    int code = posix_spawn_file_actions_init(&actions), status = 0;
    for (int k = 0; k < 3 && !code; k++)
        code = posix_spawn_file_actions_adddup2(&actions, fileno(streams[k]), k);
    code = code ? code : posix_spawnp(&child, *args, &actions, NULL, args, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = code;
    if (code)
        return -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

bool poise_os_was_clicked(void)
{
    return false;
}

void poise_os_open_browser(const char *address)
{
    poise_os_run((char *[]){"xdg-open", (char *)address, NULL}, (FILE *[]){stdin, stdout, stderr});
}

void poise_os_begin_command(void (*on_stop)(int))
{
    // Large analyses free and take the same megabytes again and again, and fresh pages are slow.
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    signal(SIGINT, on_stop);
    signal(SIGTERM, on_stop);
    signal(SIGHUP, on_stop);
    // These then fail as writes, with a message.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void poise_os_wait_for_ever(void)
{
    for (;;)
        pause();
}

char *poise_os_own_file(void)
{
    Dl_info own;
    struct link_map *map = NULL;
    // The program itself has no name there.
    const bool in_library =
        dladdr1(poise_os_input_name, &own, (void **)&map, RTLD_DL_LINKMAP) && *map->l_name;
    return realpath(in_library ? map->l_name : "/proc/self/exe", NULL);
}
