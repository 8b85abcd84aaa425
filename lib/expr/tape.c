#include "expr/tape.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEAST_TO_COPY = 16 };

poise_tape *poise_tape_new(poise_pool *pool, poise_graph *graph, const int *roots, int root_count)
{
    POISE_SCRATCH(scratch);
    int count, *order = poise_graph_reach(scratch, graph, roots, root_count, &count);
    int *slot = graph->slots;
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
            int operand[3] = {node->input}, at = slot[order[i]] = tape->length++;
            for (int k = 0; k < poise_op_operands(node->op); k++)
                operand[k] = slot[node->operand[k]];
            tape->code[at] = (poise_instruction){node->op, operand[0], operand[1], operand[2]};
            tape->node[at] = order[i];
            tape->value[at] = node->value;
        }
    }
    for (int i = 0; i < root_count; i++)
        tape->output[i] = slot[roots[i]];
    const poise_instruction *inputs = tape->code + tape->first_input;
    int row = 0;
    while (tape->first_input + row < tape->first_operation && inputs[row].a == inputs->a + row)
        row++;
    tape->in_a_row = row >= LEAST_TO_COPY ? row : 0;
    return tape;
}

static void interpret(const poise_tape *tape)
{
    double *v = tape->value;
    const poise_instruction *code = tape->code;
    for (int i = tape->first_operation, end = tape->length; i < end; i++)
        v[i] = poise_op_apply(code[i].op, v[code[i].a], v[code[i].b], v[code[i].c]);
}

static poise_native *compile(const poise_tape *tape, int count)
{
    poise_operation *operations = POISE_NEW(tape->pool, poise_operation, count);
    for (int i = tape->first_operation; i < tape->length; i++) {
        const poise_instruction in = tape->code[i];
        operations[i - tape->first_operation] = (poise_operation){in.op, i, in.a, in.b, in.c};
    }
    return poise_compile_kernel(
        &(poise_kernel){tape->pool, operations, count, .kept = tape->output, tape->output_count});
}

void poise_tape_run(poise_tape *tape, const double *input, double *output)
{
    double *v = tape->value;
    const int count = tape->length - tape->first_operation;
    if (tape->in_a_row)
        poise_copy(v + tape->first_input, input + tape->code[tape->first_input].a, tape->in_a_row);
    for (int i = tape->first_input + tape->in_a_row; i < tape->first_operation; i++)
        v[i] = input[tape->code[i].a];
    if (!tape->native && poise_is_hot(&tape->runs, count, false))
        tape->native = compile(tape, count);
    if (tape->native)
        tape->native(&tape->value);
    else
        interpret(tape);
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

poise_fault poise_bad_operation(poise_op op, double a, double b, double value, poise_span where)
{
    const char *name = poise_op_spelling(op);
    const char *outcome = isnan(value) ? "is not a number" : "is infinite";
    const bool pole = op == POISE_OP_DIV ? b == 0 : poise_op_is_library(op) && a == 0;
    poise_fault fault = {{POISE_NOT_FINITE, where, "", ""}, isinf(value) && !pole};
    char *out = fault.error.message;
    const size_t room = sizeof fault.error.message;
    if (op == POISE_OP_CHECK && a == POISE_RULE_CELL)
        snprintf(out, room,
                 "the formula gives an error, or needs a text or an address that a knob has moved");
    else if (op == POISE_OP_CHECK && a >= 1)
        snprintf(out, room, "%s %s",
                 a == POISE_RULE_INDEX && b <= POISE_FIRST_ELEMENT ? "the element"
                                                                   : poise_rounded(b, 10).text,
                 poise_rule_words((poise_rule)a));
    else if (!poise_op_operands(op))
        snprintf(out, room, "a value here %s", outcome);
    else if (op == POISE_OP_SQUARE)
        snprintf(out, room, "%s ^ 2 %s", POISE_NUM(a), outcome);
    else if (poise_op_operands(op) == 1)
        snprintf(out, room, "%s(%s) %s", name, POISE_NUM(a), outcome);
    else if (isalpha((unsigned char)*name))
        snprintf(out, room, "%s(%s, %s) %s", name, POISE_NUM(a), POISE_NUM(b), outcome);
    else
        snprintf(out, room, "%s %s %s %s", POISE_NUM(a), name, POISE_NUM(b), outcome);
    return fault;
}

poise_fault poise_tape_blame(const poise_tape *tape)
{
    int slot = -1;
    for (int i = 0; i < tape->output_count && slot < 0; i++)
        if (!isfinite(tape->value[tape->output[i]]))
            slot = tape->output[i];
    if (slot < 0)
        return (poise_fault){0};
    interpret(tape);
    for (int from; (from = bad_operand(tape, slot)) >= 0;)
        slot = from;
    const poise_instruction in = tape->code[slot];
    const double *v = tape->value;
    return poise_bad_operation(in.op, v[slot < tape->first_operation ? slot : in.a], v[in.b],
                               v[slot], tape->graph->nodes[tape->node[slot]].where);
}
