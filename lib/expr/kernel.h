/// Operations on registers with no branch among them, for one lane or for 64. A kernel starts out
/// interpreted, and becomes native code once it has run for long enough to repay that. The bits are
/// the same either way. One thread a kernel.
#ifndef POISE_EXPR_KERNEL_H
#define POISE_EXPR_KERNEL_H

#include "base/job.h"
#include "expr/op.h"

enum { POISE_LANES = 64 };

#define POISE_EACH_LANE(lane) _Pragma("omp simd") for (int lane = 0; lane < POISE_LANES; lane++)

typedef double poise_lanes[POISE_LANES];

/// What kernels add to the graph's operations. Every library gets whole numbers right, such as exp
/// 0.
#define POISE_KERNEL_OPS(X)                                                                        \
    X(COPY, "", 1, a)                                                                              \
    X(MASKED, "", 3, c != 0 ? a : b)                                                               \
    X(FUSE, "", 3, fma(a, b, c))                                                                   \
    X(FUSE_NARROW, "", 3, fmaf((float)a, (float)b, (float)c))                                      \
    X(NUDGE, "", 1, a == floor(a) ? a : nextafter(a, 0))                                           \
    X(NUDGE_NARROW, "", 1, a == floor(a) ? a : nextafterf((float)a, 0))

enum {
    POISE_OP_LAST_OF_GRAPH = POISE_OP_HYPOT,
#define X(name, spelling, operands, value) POISE_OP_##name,
    POISE_KERNEL_OPS(X)
#undef X
        POISE_OP_END
};

typedef struct poise_operation {
    int op, out, a, b, c;
} poise_operation;

int poise_operand_count(int op);

/// A choice on a condition that is 0 or 1 needs no blend.
static inline poise_operation poise_without_blend(poise_operation o, bool is_crisp)
{
    return o.op == POISE_OP_IF && is_crisp
               ? (poise_operation){POISE_OP_MASKED, o.out, o.b, o.c, o.a}
               : o;
}

/// Lanes may have their registers in several arrays. One lane has only the first.
enum { POISE_BANKS = 3, POISE_BANK_SIZE = 1 << 28 };

typedef void poise_native(double *const *banks);

typedef struct poise_kernel {
    poise_pool *pool;
    const poise_operation *operations;
    int length;
    bool lanes;
    /// What is read afterwards: the first bank's registers below this, those in `kept`, and all of
    /// the other banks. Native code may leave the rest unwritten.
    int kept_below;
    const int *kept;
    int kept_count;
    int64_t runs;
    poise_native *native;
} poise_kernel;

void poise_interpret(const poise_operation *first, const poise_operation *end,
                     double *const *banks);
void poise_interpret_lanes(const poise_operation *first, const poise_operation *end,
                           double *const *banks);

/// Counts a run. True just once, when the interpreter has lost what compiling would cost.
bool poise_is_hot(int64_t *runs, int length, bool lanes);
/// For this thread. Returns how it was.
bool poise_forbid_native(bool forbidden);
/// NULL where there is no native code.
poise_native *poise_compile_kernel(const poise_kernel *kernel);
void poise_warm_kernel(poise_kernel *kernel, double *const *banks);

static inline void poise_kernel_run(poise_kernel *kernel, double *const *banks)
{
    if (kernel->native)
        kernel->native(banks);
    else
        poise_warm_kernel(kernel, banks);
}

#endif
