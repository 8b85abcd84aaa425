#include "expr/tape.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static int position(const int *order, int count, int node)
{
    int low = 0;
    while (count > 1) {
        int half = count / 2;
        low += order[low + half] <= node ? half : 0;
        count -= half;
    }
    return low;
}

poise_tape *poise_tape_new(poise_pool *pool, poise_graph *graph, const int *roots, int root_count)
{
    POISE_SCRATCH(scratch);
    int count, *order = poise_graph_reach(scratch, graph, roots, root_count, &count);
    int *slot = POISE_NEW(scratch, int, count + 1);
    poise_tape *tape = POISE_NEW(pool, poise_tape, 1);
    *tape = (poise_tape){.pool = pool,
                         .graph = graph,
                         .output_count = root_count,
                         .code = POISE_NEW(pool, poise_instruction, count),
                         .node = POISE_NEW(pool, int, count),
                         .output = POISE_NEW(pool, int, root_count),
                         .value = poise_vector(pool, count)};
    for (int section = 0; section < 3; section++) {
        tape->first_input = tape->first_operation;
        tape->first_operation = tape->length;
        for (int i = 0; i < count; i++) {
            const poise_node *node = &graph->nodes[order[i]];
            if ((node->op <= POISE_OP_INPUT ? (int)node->op : 2) != section)
                continue;
            int operand[3] = {node->input}, at = slot[i] = tape->length++;
            for (int k = 0; k < poise_op_operands(node->op); k++)
                operand[k] = slot[position(order, count, node->operand[k])];
            tape->code[at] = (poise_instruction){node->op, operand[0], operand[1], operand[2]};
            tape->node[at] = order[i];
            tape->value[at] = node->value;
        }
    }
    for (int i = 0; i < root_count; i++)
        tape->output[i] = slot[position(order, count, roots[i])];
    return tape;
}

void poise_tape_run(poise_tape *tape, const double *input, double *output)
{
    double *v = tape->value;
    const poise_instruction *code = tape->code;
    for (int i = tape->first_input; i < tape->first_operation; i++)
        v[i] = input[code[i].a];
    for (int i = tape->first_operation, end = tape->length; i < end; i++)
        v[i] = poise_op_apply(code[i].op, v[code[i].a], v[code[i].b], v[code[i].c]);
    for (int i = 0; i < tape->output_count; i++)
        output[i] = v[tape->output[i]];
}

static double rounded(unsigned arithmetic, double value)
{
    return arithmetic & POISE_FLOAT32 ? (float)value : value;
}

double poise_multiply_add(unsigned arithmetic, double a, double b, double c)
{
    if (!(arithmetic & POISE_FUSED))
        return rounded(arithmetic, rounded(arithmetic, a * b) + c);
    return arithmetic & POISE_FLOAT32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

static bool is_product(poise_instruction instruction)
{
    return instruction.op == POISE_OP_MUL || instruction.op == POISE_OP_SQUARE;
}

/// `sign` times the product in slot `product`, plus `addend`.
static double fuse(const poise_tape *tape, unsigned arithmetic, int product, double sign,
                   double addend)
{
    poise_instruction p = tape->code[product];
    const double *v = tape->emulated;
    return poise_multiply_add(arithmetic, sign * v[p.a], v[p.op == POISE_OP_MUL ? p.b : p.a],
                              addend);
}

static double emulate(const poise_tape *tape, unsigned arithmetic, poise_instruction in)
{
    const double *v = tape->emulated;
    if (arithmetic & POISE_FUSED && (in.op == POISE_OP_ADD || in.op == POISE_OP_SUB)) {
        double sign = in.op == POISE_OP_ADD ? 1 : -1;
        if (is_product(tape->code[in.b]))
            return fuse(tape, arithmetic, in.b, sign, v[in.a]);
        if (is_product(tape->code[in.a]))
            return fuse(tape, arithmetic, in.a, 1, sign * v[in.b]);
    }
    // A double has over twice a float's digits, so rounding twice gives the float result.
    double value = rounded(arithmetic, poise_op_apply(in.op, v[in.a], v[in.b], v[in.c]));
    // Every library gets the whole-number cases right, such as sin 0 and exp 0.
    if (arithmetic & POISE_NUDGED && poise_op_is_library(in.op) && value != floor(value))
        return arithmetic & POISE_FLOAT32 ? nextafterf((float)value, 0) : nextafter(value, 0);
    return value;
}

void poise_tape_emulate(poise_tape *tape, unsigned arithmetic, const double *input, double *output)
{
    if (!arithmetic) {
        poise_tape_run(tape, input, output);
        return;
    }
    if (!tape->emulated)
        tape->emulated = poise_vector(tape->pool, tape->length);
    double *v = tape->emulated;
    for (int i = 0; i < tape->first_input; i++)
        v[i] =
            arithmetic & POISE_FLOAT32 ? tape->graph->nodes[tape->node[i]].value32 : tape->value[i];
    for (int i = tape->first_input; i < tape->first_operation; i++)
        v[i] = rounded(arithmetic, input[tape->code[i].a]);
    for (int i = tape->first_operation; i < tape->length; i++)
        v[i] = emulate(tape, arithmetic, tape->code[i]);
    for (int i = 0; i < tape->output_count; i++)
        output[i] = v[tape->output[i]];
}

/// The operand from which a slot inherits its bad value, or -1 if it made it.
static int bad_operand(const poise_tape *tape, int slot)
{
    poise_instruction in = tape->code[slot];
    const double *v = tape->value;
    if (in.op == POISE_OP_IF && (v[in.a] == 0 || v[in.a] == 1))
        return v[in.a] == 1 ? in.b : in.c;
    const int operand[] = {in.a, in.b, in.c};
    for (int k = 0; k < 3 && k < poise_op_operands(in.op); k++)
        if (operand[k] >= tape->first_operation && !isfinite(v[operand[k]]))
            return operand[k];
    return -1;
}

bool poise_tape_blame(const poise_tape *tape, poise_error *error)
{
    int slot = -1;
    for (int i = 0; i < tape->output_count && slot < 0; i++)
        if (!isfinite(tape->value[tape->output[i]]))
            slot = tape->output[i];
    if (slot < 0)
        return false;
    for (int from; (from = bad_operand(tape, slot)) >= 0;)
        slot = from;

    poise_instruction in = tape->code[slot];
    const double *v = tape->value;
    const char *name = poise_op_spelling(in.op);
    const char *outcome = isnan(v[slot]) ? "is not a number" : "is infinite";
    *error = (poise_error){POISE_NOT_FINITE, tape->graph->nodes[tape->node[slot]].where, "", ""};
    char *out = error->message;
    size_t room = sizeof error->message;
    if (slot < tape->first_operation)
        snprintf(out, room, "a value here %s", outcome);
    else if (in.op == POISE_OP_SQUARE)
        snprintf(out, room, "%s ^ 2 %s", POISE_NUM(v[in.a]), outcome);
    else if (poise_op_operands(in.op) == 1)
        snprintf(out, room, "%s(%s) %s", name, POISE_NUM(v[in.a]), outcome);
    else if (isalpha((unsigned char)*name))
        snprintf(out, room, "%s(%s, %s) %s", name, POISE_NUM(v[in.a]), POISE_NUM(v[in.b]), outcome);
    else
        snprintf(out, room, "%s %s %s %s", POISE_NUM(v[in.a]), name, POISE_NUM(v[in.b]), outcome);
    return true;
}
