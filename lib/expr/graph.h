/// A deduplicated expression graph. A node's operands always have smaller numbers than it has.
#ifndef POISE_EXPR_GRAPH_H
#define POISE_EXPR_GRAPH_H

#include "base/job.h"
#include "expr/op.h"

/// Every graph starts with these two constants. Unused operands are POISE_ZERO.
enum { POISE_ZERO, POISE_ONE };

typedef struct poise_node {
    poise_op op;
    int operand[3];
    int input;     ///< Which, for an input.
    float value32; ///< A constant as float arithmetic would have worked it out.
    double value;
    poise_span where;
} poise_node;

typedef struct poise_graph {
    poise_pool *pool;
    poise_node *nodes;
    int count, most_nodes;
    int *table, table_size;
    int *visited, visit; ///< Marks for `poise_graph_reach`.
    int *slots;          ///< Room for `poise_tape_new`.
    poise_span where;    ///< Given to the nodes made from now on.
} poise_graph;

poise_graph *poise_graph_new(poise_pool *pool);
/// Makes room for so many more nodes at once, since each array that is outgrown stays in the pool.
void poise_graph_expect(poise_graph *graph, int count);
poise_graph *poise_graph_clone(poise_pool *pool, const poise_graph *graph);
int poise_constant(poise_graph *graph, double value);
/// With what float arithmetic would have made of it.
int poise_constant_pair(poise_graph *graph, double value, float value32);
int poise_input(poise_graph *graph, int input);
/// Turns an input into a constant, which was not known when the nodes that read it were made.
void poise_fix_input(poise_graph *graph, int node, double value);
/// Folds constants and drops operations that change no bit, such as a factor of 1.
int poise_node_make(poise_graph *graph, poise_op op, int a, int b, int c);
#define POISE_UNARY(graph, op, a) poise_node_make(graph, POISE_OP_##op, a, 0, 0)
#define POISE_BINARY(graph, op, a, b) poise_node_make(graph, POISE_OP_##op, a, b, 0)
#define POISE_CHOOSE(graph, condition, a, b) poise_node_make(graph, POISE_OP_IF, condition, a, b)

/// Replaces the nodes by ones that hold their values in rising order. Returns the work that took.
int poise_sort_nodes(poise_graph *graph, int *x, int n);

static inline bool poise_is_constant(const poise_graph *graph, int node)
{
    return graph->nodes[node].op == POISE_OP_CONST;
}

/// Whether it is plain to see that it is 0 or 1, and no blend.
bool poise_is_crisp(const poise_graph *graph, int node);

/// What a cell with an error comes to: a NaN that says so.
static inline int poise_no_value(poise_graph *graph)
{
    return POISE_BINARY(graph, CHECK, poise_constant(graph, POISE_RULE_CELL), POISE_ZERO);
}

/// The nodes that `roots` need, in rising order. Costs only what it visits.
int *poise_graph_reach(poise_pool *pool, poise_graph *graph, const int *roots, int root_count,
                       int *count);
/// For each node, whether it depends on an input in [first, end).
bool *poise_graph_depends(poise_pool *pool, const poise_graph *graph, int first, int end);

/// Copies `node`, from any graph, with its operands replaced through `image`.
int poise_node_copy(poise_graph *graph, poise_node node, const int *image);
/// Replaces each root by a copy in which input i is the node `replacement[i]`, unless that is -1.
void poise_graph_substitute(poise_graph *graph, int *roots, int root_count, const int *replacement);

typedef struct poise_partial {
    int row, input, node;
} poise_partial;

/// The derivatives of `roots` that are not identically zero, by the inputs in [first, end).
poise_partial *poise_graph_derive(poise_pool *pool, poise_graph *graph, const int *roots,
                                  int root_count, int first, int end, int *count);
/// Replaces each root by how fast it changes when input i changes at the node `rates[i]`.
void poise_graph_follow(poise_graph *graph, int *roots, int root_count, const int *rates);

#endif
