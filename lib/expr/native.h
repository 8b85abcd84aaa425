/// A kernel as machine code.
#ifndef POISE_EXPR_NATIVE_H
#define POISE_EXPR_NATIVE_H

#include "expr/kernel.h"

enum { POISE_NEVER_READ = INT32_MAX };

typedef struct poise_plan {
    int operands;
    /// For its result and then each operand, the next operation that reads that value. The kernel's
    /// length stands for whatever comes after it.
    int next[4];
} poise_plan;

/// A `poise_native`, or NULL if this processor, system or build cannot run one. It never fails.
void *poise_assemble(const poise_kernel *kernel, const poise_plan *plan);
void poise_release_native(void *code);

#endif
