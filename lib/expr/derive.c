// Derivatives as more graph: by one reverse pass for each root, or one forward pass for all.
#include "expr/graph.h"

#define ADD(a, b) POISE_BINARY(g, ADD, a, b)
#define SUB(a, b) POISE_BINARY(g, SUB, a, b)
#define MUL(a, b) POISE_BINARY(g, MUL, a, b)
#define DIV(a, b) POISE_BINARY(g, DIV, a, b)
#define NEG(a) POISE_UNARY(g, NEG, a)
#define SQUARE(a) POISE_UNARY(g, SQUARE, a)
#define NUMBER(value) poise_constant(g, value)

/// The derivative of node `y` by its operand number `which`.
static int slope(poise_graph *g, int y, int which)
{
    const poise_node node = g->nodes[y];
    const int a = node.operand[0], b = node.operand[1], c = node.operand[2];
    const int own = which ? b : a, other = which ? a : b, one = POISE_ONE;
    switch (node.op) {
    case POISE_OP_ADD: return one;
    case POISE_OP_SUB: return which ? NUMBER(-1) : one;
    case POISE_OP_NEG:
    case POISE_OP_NOT: return NUMBER(-1);
    case POISE_OP_MUL:
    case POISE_OP_SCALE:
    case POISE_OP_AND: return other;
    case POISE_OP_OR: return SUB(one, other);
    case POISE_OP_DIV: return which ? NEG(MUL(y, DIV(one, b))) : DIV(one, b);
    case POISE_OP_SQUARE: return MUL(NUMBER(2), a);
    case POISE_OP_SQRT: return DIV(NUMBER(0.5), y);
    case POISE_OP_ABS: return POISE_CHOOSE(g, POISE_BINARY(g, LT, a, POISE_ZERO), NUMBER(-1), one);
    case POISE_OP_MIN: return which ? POISE_BINARY(g, LE, b, a) : POISE_BINARY(g, LT, a, b);
    case POISE_OP_MAX: return which ? POISE_BINARY(g, LE, a, b) : POISE_BINARY(g, LT, b, a);
    case POISE_OP_IF: return which == 0 ? SUB(b, c) : which == 1 ? a : POISE_UNARY(g, NOT, a);
    case POISE_OP_NARROW:
    case POISE_OP_TYPED:
    case POISE_OP_SIDE: return which ? POISE_ZERO : one;
    case POISE_OP_POW:
        return which ? POISE_BINARY(g, SCALE, y, POISE_UNARY(g, LOG, a))
                     : POISE_BINARY(g, SCALE, b, POISE_BINARY(g, POW, a, SUB(b, one)));
    case POISE_OP_EXP: return y;
    case POISE_OP_LOG: return DIV(one, a);
    case POISE_OP_LOG2: return DIV(NUMBER(M_LOG2E), a);
    case POISE_OP_LOG10: return DIV(NUMBER(M_LOG10E), a);
    case POISE_OP_SIN: return POISE_UNARY(g, COS, a);
    case POISE_OP_COS: return NEG(POISE_UNARY(g, SIN, a));
    case POISE_OP_TAN: return ADD(one, SQUARE(y));
    case POISE_OP_ASIN:
    case POISE_OP_ACOS:
        return DIV(NUMBER(node.op == POISE_OP_ASIN ? 1 : -1),
                   POISE_UNARY(g, SQRT, SUB(one, SQUARE(a))));
    case POISE_OP_ATAN: return DIV(one, ADD(one, SQUARE(a)));
    case POISE_OP_ATAN2: return DIV(which ? NEG(a) : b, ADD(SQUARE(a), SQUARE(b)));
    case POISE_OP_SINH: return POISE_UNARY(g, COSH, a);
    case POISE_OP_COSH: return POISE_UNARY(g, SINH, a);
    case POISE_OP_TANH: return SUB(one, SQUARE(y));
    case POISE_OP_HYPOT: return DIV(own, y);
    case POISE_OP_TRUNC:
    case POISE_OP_ARGS:
    case POISE_OP_WORD:
    case POISE_OP_CHECK:
    case POISE_OP_RANDOM:
    case POISE_OP_NORMAL:
    case POISE_OP_POISSON:
    case POISE_OP_BINOMIAL:
    case POISE_OP_CONST:
    case POISE_OP_INPUT:
    case POISE_OP_FLOOR:
    case POISE_OP_ROUND:
    case POISE_OP_LT:
    case POISE_OP_LE:
    case POISE_OP_EQ: break;
    }
    return POISE_ZERO;
}

/// `sum + weight * factor`, in the fewest operations that keep a zero weight from meeting a NaN.
static int accumulate(poise_graph *g, int sum, int weight, int factor)
{
    if (weight == POISE_ZERO || factor == POISE_ZERO)
        return sum;
    const int minus_one = NUMBER(-1);
    if (g->nodes[factor].op == POISE_OP_NEG) {
        factor = NEG(factor);
        weight = NEG(weight);
    }
    if (factor == minus_one || weight == minus_one) {
        int term = factor == minus_one ? weight : factor;
        return sum == POISE_ZERO ? NEG(term) : SUB(sum, term);
    }
    bool plain = poise_is_constant(g, weight) || poise_op_operands(g->nodes[factor].op) == 0;
    return ADD(sum, plain ? MUL(weight, factor) : POISE_BINARY(g, SCALE, weight, factor));
}

poise_partial *poise_graph_derive(poise_pool *pool, poise_graph *g, const int *roots,
                                  int root_count, int first, int end, int *count)
{
    POISE_SCRATCH(scratch);
    const bool *depends = poise_graph_depends(scratch, g, first, end);
    int *weight = POISE_NEW(scratch, int, g->count), total = 0;
    poise_partial *partials = POISE_NEW(pool, poise_partial, 16);
    for (int row = 0; row < root_count; row++) {
        if (!depends[roots[row]])
            continue;
        POISE_SCRATCH(pass);
        int reached, *order = poise_graph_reach(pass, g, &roots[row], 1, &reached);
        weight[roots[row]] = POISE_ONE;
        while (reached--) {
            const int y = order[reached], w = weight[y];
            const poise_node node = g->nodes[y];
            weight[y] = POISE_ZERO;
            if (w == POISE_ZERO)
                continue;
            if (node.op == POISE_OP_INPUT)
                POISE_PUSH(pool, partials, total, (poise_partial){row, node.input, w});
            g->where = node.where;
            for (int i = 0; i < poise_op_operands(node.op); i++) {
                int operand = node.operand[i];
                if (depends[operand])
                    weight[operand] = accumulate(g, weight[operand], w, slope(g, y, i));
            }
        }
    }
    *count = total;
    return partials;
}

void poise_graph_follow(poise_graph *g, int *roots, int root_count, const int *rates)
{
    POISE_SCRATCH(scratch);
    int reached, *order = poise_graph_reach(scratch, g, roots, root_count, &reached),
                 *rate = POISE_NEW(scratch, int, g->count);
    for (int k = 0; k < reached; k++) {
        const int y = order[k];
        const poise_node node = g->nodes[y];
        const int *x = node.operand;
        g->where = node.where;
        if (node.op == POISE_OP_INPUT)
            rate[y] = rates[node.input];
        else if (node.op == POISE_OP_IF)
            rate[y] = rate[x[1]] == rate[x[2]] ? rate[x[1]]
                                               : POISE_CHOOSE(g, x[0], rate[x[1]], rate[x[2]]);
        for (int i = 0; i < poise_op_operands(node.op) && node.op != POISE_OP_IF; i++)
            if (rate[x[i]] != POISE_ZERO)
                rate[y] = accumulate(g, rate[y], rate[x[i]], slope(g, y, i));
    }
    for (int i = 0; i < root_count; i++)
        roots[i] = rate[roots[i]];
}
