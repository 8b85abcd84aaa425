#include "expr/kernel.h"

#include "expr/native.h"

#include <stdlib.h>
#include <string.h>

/// The cost of compiling, in interpreted operations on one lane; and what one on 64 loses.
enum { COMPILE_COST = 60000, COST_EACH = 40, LANES_LOSE = 5 };

int poise_operand_count(int op)
{
    static const int counts[] = {
#define X(name, spelling, operands, value) [POISE_OP_##name] = (operands),
        POISE_OPS(X) POISE_KERNEL_OPS(X)
#undef X
    };
    return counts[op];
}

void poise_interpret(const poise_operation *o, const poise_operation *end, double *const *banks)
{
    for (double *r = *banks; o < end; o++) {
        const double a = r[o->a], b = r[o->b], c = r[o->c];
        switch (o->op) {
#define X(name, spelling, operands, value)                                                         \
    case POISE_OP_##name: r[o->out] = value; break;
            POISE_OPS(X) // NOLINT(bugprone-branch-clone): two of them pass a value on.
            POISE_KERNEL_OPS(X)
#undef X
        default: break;
        }
    }
}

static inline double *row_of(double *const *banks, unsigned index)
{
    return banks[index / POISE_BANK_SIZE] + (size_t)(index % POISE_BANK_SIZE) * POISE_LANES;
}

POISE_VECTORISED void poise_interpret_lanes(const poise_operation *o, const poise_operation *end,
                                            double *const *banks)
{
    for (; o < end; o++) {
        double *out = row_of(banks, o->out);
        const double *x = row_of(banks, o->a), *y = row_of(banks, o->b), *z = row_of(banks, o->c);
        if (o->op == POISE_OP_RANDOM || o->op == POISE_OP_POISSON || o->op == POISE_OP_BINOMIAL) {
            poise_draw_lanes(o->op, x, y, z, out);
            continue;
        }
        switch (o->op) {
#define X(name, spelling, operands, value)                                                         \
    case POISE_OP_##name:                                                                          \
        POISE_EACH_LANE(lane)                                                                      \
        {                                                                                          \
            const double a = x[lane], b = y[lane], c = z[lane];                                    \
            (void)b, (void)c;                                                                      \
            out[lane] = value;                                                                     \
        }                                                                                          \
        break;
            POISE_OPS(X) // NOLINT(bugprone-branch-clone): it does not look inside `omp simd`.
            POISE_KERNEL_OPS(X)
#undef X
        default: break;
        }
    }
}

static _Thread_local bool native_forbidden;

bool poise_forbid_native(bool forbidden)
{
    const bool before = native_forbidden;
    native_forbidden = forbidden;
    return before;
}

bool poise_is_hot(int64_t *runs, int length, bool lanes)
{
    enum { UNREAD, WHEN_HOT, NEVER, ALWAYS };
    static _Atomic int setting;
    if (!setting) {
        const char *given = getenv("POISE_NATIVE");
        setting = !given                         ? WHEN_HOT
                  : strcmp(given, "never") == 0  ? NEVER
                  : strcmp(given, "always") == 0 ? ALWAYS
                                                 : WHEN_HOT;
    }
    const int64_t lost = ++*runs * length * (lanes ? LANES_LOSE : 1);
    if (*runs < 2 || setting == NEVER ||
        (setting != ALWAYS && lost < COMPILE_COST + (int64_t)COST_EACH * length) ||
        native_forbidden)
        return false;
    *runs = INT32_MIN;
    return true;
}

/// Works backward, to find when each value is next read.
static poise_plan *plan_of(poise_pool *pool, const poise_kernel *k)
{
    int first[POISE_BANKS + 1] = {0};
    for (const poise_operation *o = k->operations; o < k->operations + k->length; o++) {
        const int used[] = {o->out, o->a, o->b, o->c};
        for (int i = 0; i < POISE_COUNT(used); i++) {
            int *size = &first[1 + used[i] / POISE_BANK_SIZE];
            *size = used[i] % POISE_BANK_SIZE < *size ? *size : used[i] % POISE_BANK_SIZE + 1;
        }
    }
    for (int bank = 1; bank <= POISE_BANKS; bank++)
        first[bank] += first[bank - 1];
    int *next = POISE_NEW(pool, int, first[POISE_BANKS]);
    for (int r = 0; r < first[POISE_BANKS]; r++)
        next[r] = r < k->kept_below || r >= first[1] ? k->length : POISE_NEVER_READ;
    for (int i = 0; i < k->kept_count; i++)
        if (k->kept[i] < first[1])
            next[k->kept[i]] = k->length;
    poise_plan *plan = POISE_NEW(pool, poise_plan, k->length);
    for (int at = k->length - 1; at >= 0; at--) {
        const poise_operation *o = &k->operations[at];
        const int used[] = {o->out, o->a, o->b, o->c};
        int *places[POISE_COUNT(used)];
        plan[at].operands = poise_operand_count(o->op);
        for (int i = 0; i < POISE_COUNT(used); i++) {
            places[i] = &next[first[used[i] / POISE_BANK_SIZE] + used[i] % POISE_BANK_SIZE];
            plan[at].next[i] = *places[i];
            *places[0] = POISE_NEVER_READ;
        }
        for (int i = 1; i < POISE_COUNT(used) && i <= plan[at].operands; i++)
            *places[i] = at;
    }
    return plan;
}

poise_native *poise_compile_kernel(const poise_kernel *kernel)
{
    POISE_SCRATCH(scratch);
    void *code = poise_assemble(kernel, plan_of(scratch, kernel));
    return code ? (poise_native *)poise_own(kernel->pool, code, poise_release_native) : NULL;
}

void poise_warm_kernel(poise_kernel *k, double *const *banks)
{
    (k->lanes ? poise_interpret_lanes : poise_interpret)(k->operations, k->operations + k->length,
                                                         banks);
    if (poise_is_hot(&k->runs, k->length, k->lanes))
        k->native = poise_compile_kernel(k);
}
