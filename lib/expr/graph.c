#include "expr/graph.h"

#include "base/limits.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *spelling;
    int operands;
} ops[] = {{"", 0},
           {"", 0},
#define X(name, spelling, operands, value) {spelling, operands},
           POISE_OPS(X)
#undef X
};

int poise_op_operands(poise_op op)
{
    return ops[op].operands;
}

const char *poise_op_spelling(poise_op op)
{
    return ops[op].spelling;
}

static bool same(const poise_node *a, const poise_node *b)
{
    return a->op == b->op && a->input == b->input &&
           memcmp(a->operand, b->operand, sizeof a->operand) == 0 &&
           poise_bits(a->value) == poise_bits(b->value) &&
           poise_bits(a->value32) == poise_bits(b->value32);
}

/// The table holds node numbers plus one, so that zero is a free place.
static int *place_of(const poise_graph *graph, const poise_node *node)
{
    uint64_t hash = poise_bits(node->value) + node->op + ((uint64_t)node->input << 8);
    for (int i = 0; i < 3; i++)
        hash = hash * 0x9e3779b97f4a7c15U + (uint64_t)node->operand[i];
    for (hash = poise_mix(hash);; hash++) {
        int *place = &graph->table[hash & (uint64_t)(graph->table_size - 1)];
        if (!*place || same(&graph->nodes[*place - 1], node))
            return place;
    }
}

static int intern(poise_graph *graph, poise_node node)
{
    if (2 * graph->count >= graph->table_size) {
        graph->table_size = graph->table_size ? 4 * graph->table_size : 256;
        graph->table = POISE_NEW(graph->pool, int, graph->table_size);
        graph->visited = POISE_NEW(graph->pool, int, graph->table_size / 2);
        graph->slots = POISE_NEW(graph->pool, int, graph->table_size / 2);
        for (int i = 0; i < graph->count; i++)
            *place_of(graph, &graph->nodes[i]) = i + 1;
    }
    int *place = place_of(graph, &node);
    if (!*place) {
        if (graph->count >= graph->most_nodes)
            poise_fail(POISE_BAD_INPUT, graph->where,
                       "the model is too large: the limit is %d operations", graph->most_nodes);
        node.where = graph->where;
        POISE_PUSH(graph->pool, graph->nodes, graph->count, node);
        *place = graph->count;
    }
    return *place - 1;
}

int poise_constant_pair(poise_graph *graph, double value, float value32)
{
    return intern(graph, (poise_node){.op = POISE_OP_CONST, .value = value, .value32 = value32});
}

int poise_constant(poise_graph *graph, double value)
{
    return poise_constant_pair(graph, value, (float)value);
}

poise_graph *poise_graph_new(poise_pool *pool)
{
    poise_graph *graph = POISE_NEW(pool, poise_graph, 1);
    graph->pool = pool;
    graph->most_nodes = POISE_MAX_NODES;
    poise_constant(graph, 0);
    poise_constant(graph, 1);
    return graph;
}

void poise_graph_expect(poise_graph *graph, int count)
{
    graph->nodes =
        poise_reserve(graph->pool, graph->nodes, graph->count, count, sizeof *graph->nodes);
}

poise_graph *poise_graph_clone(poise_pool *pool, const poise_graph *graph)
{
    poise_graph *copy = POISE_CLONE(pool, graph, 1);
    copy->pool = pool;
    copy->nodes = POISE_CLONE(pool, graph->nodes, graph->count);
    copy->table = POISE_CLONE(pool, graph->table, graph->table_size);
    copy->visited = POISE_NEW(pool, int, graph->table_size / 2);
    copy->slots = POISE_NEW(pool, int, graph->table_size / 2);
    return copy;
}

void poise_fix_input(poise_graph *graph, int node, double value)
{
    graph->nodes[node] =
        (poise_node){.op = POISE_OP_CONST, .value = value, .value32 = (float)value};
}

int poise_input(poise_graph *graph, int input)
{
    return intern(graph, (poise_node){.op = POISE_OP_INPUT, .input = input});
}

/// The node that the operation merely passes on, or -1.
static int passed_through(const poise_graph *graph, poise_op op, int a, int b, int c)
{
    switch (op) {
    case POISE_OP_ADD: return a == POISE_ZERO ? b : b == POISE_ZERO ? a : -1;
    case POISE_OP_SUB: return b == POISE_ZERO ? a : -1;
    case POISE_OP_MUL: return a == POISE_ONE ? b : b == POISE_ONE ? a : -1;
    case POISE_OP_CHECK: return a == POISE_ZERO ? a : -1;
    case POISE_OP_DIV: return b == POISE_ONE ? a : -1;
    case POISE_OP_NEG: return graph->nodes[a].op == op ? graph->nodes[a].operand[0] : -1;
    case POISE_OP_IF: return a == POISE_ONE || b == c ? b : a == POISE_ZERO ? c : -1;
    case POISE_OP_SCALE:
    case POISE_OP_AND:
        if (a == POISE_ZERO || b == POISE_ZERO)
            return POISE_ZERO;
        return a == POISE_ONE ? b : b == POISE_ONE ? a : -1;
    case POISE_OP_OR:
        if (a == POISE_ONE || b == POISE_ONE)
            return POISE_ONE;
        return a == POISE_ZERO ? b : b == POISE_ZERO ? a : -1;
    default: return -1;
    }
}

int poise_node_make(poise_graph *graph, poise_op op, int a, int b, int c)
{
    int passed = passed_through(graph, op, a, b, c);
    if (passed >= 0)
        return passed;
    if (poise_is_constant(graph, a) && poise_is_constant(graph, b) && poise_is_constant(graph, c) &&
        op != POISE_OP_ARGS) {
        const poise_node *n = graph->nodes;
        double value = poise_op_apply(op, n[a].value, n[b].value, n[c].value);
        // An operation that makes a NaN stays, so that an error can point at it.
        if (!isnan(value))
            return poise_constant_pair(
                graph, value,
                (float)(op == POISE_OP_WORD
                            ? value
                            : poise_op_apply(op, n[a].value32, n[b].value32, n[c].value32)));
    }
    bool swap = (op == POISE_OP_ADD || op == POISE_OP_MUL) && a > b;
    return intern(graph, (poise_node){.op = op, .operand = {swap ? b : a, swap ? a : b, c}});
}

static bool is_crisp(const poise_graph *graph, int index, int depth)
{
    const poise_node *node = &graph->nodes[index];
    return index <= POISE_ONE ||
           (poise_op_is_truth(node->op) &&
            (node->op < POISE_OP_AND || (depth && is_crisp(graph, node->operand[0], depth - 1) &&
                                         is_crisp(graph, node->operand[1], depth - 1))));
}

bool poise_is_crisp(const poise_graph *graph, int node)
{
    enum { DEEPEST = 4 };
    return is_crisp(graph, node, DEEPEST);
}

int *poise_graph_reach(poise_pool *pool, poise_graph *graph, const int *roots, int root_count,
                       int *count)
{
    int *found = POISE_NEW(pool, int, 32), total = 0, visit = ++graph->visit;
    for (int next = -1; next < total; next++) {
        const int *wanted = next < 0 ? roots : graph->nodes[found[next]].operand;
        int wanted_count = next < 0 ? root_count : poise_op_operands(graph->nodes[found[next]].op);
        for (int i = 0; i < wanted_count; i++) {
            if (graph->visited[wanted[i]] != visit) {
                graph->visited[wanted[i]] = visit;
                POISE_PUSH(pool, found, total, wanted[i]);
            }
        }
    }
    if (total < graph->count / 32)
        poise_sort_ints(found, total);
    else
        for (int node = 0, next = 0; next < total; node++)
            next += graph->visited[found[next] = node] == visit;
    *count = total;
    return found;
}

bool *poise_graph_depends(poise_pool *pool, const poise_graph *graph, int first, int end)
{
    bool *depends = POISE_NEW(pool, bool, graph->count);
    for (int i = 0; i < graph->count; i++) {
        const poise_node *n = &graph->nodes[i];
        depends[i] = n->op == POISE_OP_INPUT ? n->input >= first && n->input < end
                                             : depends[n->operand[0]] || depends[n->operand[1]] ||
                                                   depends[n->operand[2]];
    }
    return depends;
}

int poise_node_copy(poise_graph *graph, poise_node node, const int *image)
{
    graph->where = node.where;
    if (poise_op_operands(node.op) == 0)
        return intern(graph, node);
    return poise_node_make(graph, node.op, image[node.operand[0]], image[node.operand[1]],
                           image[node.operand[2]]);
}

void poise_graph_substitute(poise_graph *graph, int *roots, int root_count, const int *replacement)
{
    POISE_SCRATCH(scratch);
    int count, *order = poise_graph_reach(scratch, graph, roots, root_count, &count);
    int *image = POISE_NEW(scratch, int, graph->count);
    for (int i = 0; i < count; i++) {
        poise_node node = graph->nodes[order[i]];
        bool replaced = node.op == POISE_OP_INPUT && replacement[node.input] >= 0;
        image[order[i]] = replaced ? replacement[node.input] : poise_node_copy(graph, node, image);
    }
    for (int i = 0; i < root_count; i++)
        roots[i] = image[roots[i]];
}
