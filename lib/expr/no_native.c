#include "expr/native.h"

void *poise_assemble(const poise_kernel *kernel, const poise_plan *plan)
{
    (void)kernel, (void)plan;
    return NULL;
}

void poise_release_native(void *code)
{
    (void)code;
}
