#include "tool.h"

int main(int argc, char **argv)
{
    poise_use_one_blas_thread();
    begin_command();
    invocation call = {.out = stdout, .err = stderr};
    if (argc == 1 && poise_os_was_clicked())
        return dispatch(&call, 1, (const char *[]){"serve"});
    return dispatch(&call, argc - 1, (const char *const *)argv + 1);
}
