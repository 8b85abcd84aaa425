#include "expr/batch.h"

enum { INPUTS = POISE_BANK_SIZE, OUTPUTS = 2 * POISE_BANK_SIZE, UNPLACED = -1 };

struct poise_batch {
    poise_kernel kernel;
    poise_lanes *rows; ///< The constants, and then room to work in.
};

static int *last_uses(poise_pool *pool, const poise_tape *tape)
{
    int *last = POISE_NEW(pool, int, tape->length);
    for (int i = tape->first_operation; i < tape->length; i++)
        last[tape->code[i].a] = last[tape->code[i].b] = last[tape->code[i].c] = i;
    for (int i = 0; i < tape->output_count; i++)
        last[tape->output[i]] = tape->length;
    return last;
}

// A row whose value is dead is used again, so that the working set stays in cache.
poise_batch *poise_batch_new(poise_pool *pool, const poise_tape *tape)
{
    POISE_SCRATCH(scratch);
    poise_operation *code = POISE_NEW(pool, poise_operation, tape->length + tape->output_count);
    int *row = POISE_NEW(scratch, int, tape->length), *last = last_uses(scratch, tape),
        *spare = POISE_NEW(scratch, int, tape->length), spares = 0, rows = tape->first_input,
        length = 0;
    for (int i = 0; i < tape->length; i++)
        row[i] = i < tape->first_input       ? i
                 : i < tape->first_operation ? INPUTS + tape->code[i].a
                                             : UNPLACED;
    for (int i = 0; i < tape->output_count; i++)
        if (row[tape->output[i]] == UNPLACED)
            row[tape->output[i]] = OUTPUTS + i;
    for (int i = tape->first_operation; i < tape->length; i++) {
        const poise_instruction in = tape->code[i];
        const int operand[] = {in.a, in.b, in.c};
        for (int k = 0; k < POISE_COUNT(operand); k++) {
            if (operand[k] >= tape->first_operation && last[operand[k]] == i) {
                spare[spares++] = row[operand[k]];
                last[operand[k]] = 0;
            }
        }
        if (row[i] == UNPLACED)
            row[i] = spares ? spare[--spares] : rows++;
        code[length++] =
            poise_without_blend((poise_operation){in.op, row[i], row[in.a], row[in.b], row[in.c]},
                                poise_is_crisp(tape->graph, tape->node[in.a]));
    }
    for (int i = 0; i < tape->output_count; i++)
        if (row[tape->output[i]] != OUTPUTS + i)
            code[length++] = (poise_operation){POISE_OP_COPY, OUTPUTS + i, row[tape->output[i]]};
    const poise_batch batch = {{pool, code, length, true}, POISE_NEW(pool, poise_lanes, rows + 1)};
    for (int i = 0; i < tape->first_input; i++)
        for (int lane = 0; lane < POISE_LANES; lane++)
            batch.rows[i][lane] = tape->value[i];
    return POISE_CLONE(pool, &batch, 1);
}

void poise_batch_run(poise_batch *batch, poise_lanes *input, poise_lanes *output)
{
    poise_kernel_run(&batch->kernel, (double *[]){*batch->rows, *input, *output});
}
