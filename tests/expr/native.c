// Native code must give the interpreter's bits, for every operation, on one lane and on 64.
#include "helpers.h"

#include "expr/kernel.h"

/// More registers than the CPU has, so that values are spilled.
enum { REGISTERS = 40, LENGTH = 150, KERNELS = 12, FAR_APART = 120 };

static struct operation {
    const char *name;
    int op;
} operations[] = {
#define X(name, spelling, operands, value) {#name, POISE_OP_##name},
    POISE_EXACT_OPS(X) POISE_LIBRARY_OPS(X) POISE_KERNEL_OPS(X)
#undef X
};

typedef struct trial {
    int op;
    uint64_t seed;
    int compiled, differing;
} trial;

static double any_number(uint64_t *seed)
{
    static const double corners[] = {0, 0.5, 1, 2.5, 710, 1e-310, 1e200, INFINITY};
    return random_sign(seed) *
           (below(seed, 3) ? between(seed, 0, 4) : corners[below(seed, POISE_COUNT(corners))]);
}

/// The operation that is tested, among others. The first half of the registers is never written.
static poise_operation *random_operations(poise_pool *pool, trial *t, int apart, int banks)
{
    poise_operation *list = POISE_NEW(pool, poise_operation, LENGTH);
    for (poise_operation *o = list; o < list + LENGTH; o++) {
        o->op =
            below(&t->seed, 2) ? t->op : operations[below(&t->seed, POISE_COUNT(operations))].op;
        o->out = REGISTERS / 2 + below(&t->seed, REGISTERS / 2);
        o->a = below(&t->seed, REGISTERS);
        o->b = below(&t->seed, REGISTERS);
        o->c = below(&t->seed, REGISTERS);
        int *places[] = {&o->out, &o->a, &o->b, &o->c};
        for (int k = 0; k < POISE_COUNT(places); k++)
            *places[k] = *places[k] * apart + *places[k] % banks * POISE_BANK_SIZE;
    }
    return list;
}

static void compare(void *context)
{
    trial *t = context;
    for (int k = 0; k < KERNELS; k++) {
        POISE_SCRATCH(pool);
        // The last two reach further than one instruction's offset does.
        const int apart = k < KERNELS - 2 ? 1 : FAR_APART;
        const poise_kernel kernel = {pool,
                                     random_operations(pool, t, apart, k % 2 ? POISE_BANKS : 1),
                                     LENGTH, k % 2, REGISTERS * apart};
        const int count = REGISTERS * apart * (kernel.lanes ? POISE_LANES : 1);
        double *slow = poise_vector(pool, count);
        for (int i = 0; i < count; i++)
            slow[i] = any_number(&t->seed);
        double *fast = POISE_CLONE(pool, slow, count);
        poise_native *native = poise_compile_kernel(&kernel);
        if (!native)
            continue;
        t->compiled++;
        native((double *const[POISE_BANKS]){fast, fast, fast});
        (kernel.lanes ? poise_interpret_lanes
                      : poise_interpret)(kernel.operations, kernel.operations + LENGTH,
                                         (double *const[POISE_BANKS]){slow, slow, slow});
        for (int i = 0; i < count; i++)
            t->differing += !same_bits(slow[i], fast[i]);
    }
}

static void test_native_code_has_the_same_bits(void **state)
{
    const struct operation *operation = *state;
    trial t = {operation->op, first_seed(operation->op)};
    assert_int_equal(poise_job(compare, &t, NULL), POISE_OK);
    if (!t.compiled)
        skip(); // This build or this CPU has none.
    assert_int_equal(t.compiled, KERNELS);
    assert_int_equal(t.differing, 0);
}

int main(void)
{
    return RUN_TABLE(test_native_code_has_the_same_bits, operations);
}
