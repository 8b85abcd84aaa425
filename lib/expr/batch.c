#include "expr/batch.h"

typedef struct instruction {
    poise_op op; ///< POISE_OP_INPUT copies `a`.
    double *out;
    const double *a, *b, *c;
} instruction;

struct poise_batch {
    instruction *code;
    int length;
};

/// Hands out rows, reusing those whose value is dead, so that the working set stays in cache.
typedef struct rows {
    poise_pool *pool;
    double **spare;
    int spare_count;
} rows;

static double *take_row(rows *r)
{
    return r->spare_count ? r->spare[--r->spare_count] : poise_vector(r->pool, POISE_LANES);
}

static int *last_uses(poise_pool *pool, const poise_tape *tape)
{
    int *last = POISE_NEW(pool, int, tape->length);
    for (int i = tape->first_operation; i < tape->length; i++)
        last[tape->code[i].a] = last[tape->code[i].b] = last[tape->code[i].c] = i;
    for (int i = 0; i < tape->output_count; i++)
        last[tape->output[i]] = tape->length;
    return last;
}

poise_batch *poise_batch_new(poise_pool *pool, const poise_tape *tape, poise_lanes *input,
                             poise_lanes *output)
{
    POISE_SCRATCH(scratch);
    poise_batch *batch = POISE_NEW(pool, poise_batch, 1);
    double **row = POISE_NEW(scratch, double *, tape->length);
    int *last = last_uses(scratch, tape);
    rows free_rows = {pool, POISE_NEW(scratch, double *, tape->length), 0};
    for (int i = 0; i < tape->first_operation; i++)
        row[i] = i < tape->first_input ? poise_filled(pool, POISE_LANES, tape->value[i])
                                       : input[tape->code[i].a];
    for (int i = 0; i < tape->output_count; i++)
        if (!row[tape->output[i]])
            row[tape->output[i]] = output[i];

    for (int i = tape->first_operation; i < tape->length; i++) {
        poise_instruction in = tape->code[i];
        const int operand[] = {in.a, in.b, in.c};
        for (int k = 0; k < 3; k++) {
            if (operand[k] >= tape->first_operation && last[operand[k]] == i) {
                free_rows.spare[free_rows.spare_count++] = row[operand[k]];
                last[operand[k]] = 0;
            }
        }
        if (!row[i])
            row[i] = take_row(&free_rows);
        POISE_PUSH(pool, batch->code, batch->length,
                   (instruction){in.op, row[i], row[in.a], row[in.b], row[in.c]});
    }
    for (int i = 0; i < tape->output_count; i++) {
        const double *from = row[tape->output[i]];
        if (from != output[i])
            POISE_PUSH(pool, batch->code, batch->length,
                       (instruction){POISE_OP_INPUT, output[i], from, from, from});
    }
    return batch;
}

POISE_VECTORISED static void run(const instruction *in, const instruction *end)
{
    for (; in < end; in++) {
        double *out = in->out;
        const double *x = in->a, *y = in->b, *z = in->c;
        switch (in->op) {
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
            X(INPUT, "", 1, a)
#undef X
        case POISE_OP_CONST: break;
        }
    }
}

void poise_batch_run(const poise_batch *batch)
{
    if (batch->length)
        run(batch->code, batch->code + batch->length);
}
