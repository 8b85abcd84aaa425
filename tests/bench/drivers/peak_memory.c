/// Runs a command and prints its peak resident memory, in kB, on standard error. Linux starts a
/// child's peak at its parent's size, so Python cannot measure this itself.
///
/// Usage: peak_memory PROGRAM [ARGUMENT...]
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    pid_t child;
    int status;
    struct rusage usage;
    if (argc < 2 || posix_spawn(&child, argv[1], NULL, NULL, argv + 1, environ) ||
        wait4(child, &status, 0, &usage) < 0)
        return 2;
    fprintf(stderr, "%ld\n", usage.ru_maxrss);
    return status != 0;
}
