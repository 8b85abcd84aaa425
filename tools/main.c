#include "tool.h"

int main(int argc, char **argv)
{
    keep_freed_memory();
    poise_use_one_blas_thread();
    install_signal_handlers();
    invocation call = {.out = stdout, .err = stderr};
    return dispatch(&call, argc - 1, (const char *const *)argv + 1);
}
