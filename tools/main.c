#include "tool.h"

int main(int argc, char **argv)
{
    poise_use_one_blas_thread();
    begin_command();
    invocation call = {.out = stdout, .err = stderr};
    return dispatch(&call, argc - 1, (const char *const *)argv + 1);
}
