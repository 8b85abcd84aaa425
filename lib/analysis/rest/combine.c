// Equations that share their terms say little one at a time. Gauss-Jordan elimination, with each
// term that is not a sum taken as an unknown, gives combinations that hold few terms each.
#include "analysis/rest/cases.h"

enum { MOST_TERMS_A_ROW = 4, DEEPEST = 64, MOST_VISITS = 4000 };

/// A coefficient this small beside all that was added to make it is rounding, and is dropped.
static const double CANCELLED = 1e-11;

typedef struct table {
    poise_graph *graph;
    int rows, count, room, visits;
    int *terms;
    double *value, *size; ///< A column for each term.
} table;

/// False if there are too many terms for elimination to help.
static bool add_terms(table *t, int row, int index, double factor, int depth)
{
    const poise_node *nodes = t->graph->nodes, node = nodes[index];
    const int a = node.operand[0], b = node.operand[1];
    const bool open = depth < DEEPEST && ++t->visits < MOST_VISITS * t->rows;
    if (open && (node.op == POISE_OP_ADD || node.op == POISE_OP_SUB))
        return add_terms(t, row, a, factor, depth + 1) &&
               add_terms(t, row, b, node.op == POISE_OP_ADD ? factor : -factor, depth + 1);
    if (open && node.op == POISE_OP_NEG)
        return add_terms(t, row, a, -factor, depth + 1);
    if (open && node.op == POISE_OP_MUL &&
        (nodes[a].op == POISE_OP_CONST || nodes[b].op == POISE_OP_CONST))
        return nodes[a].op == POISE_OP_CONST
                   ? add_terms(t, row, b, factor * nodes[a].value, depth + 1)
                   : add_terms(t, row, a, factor * nodes[b].value, depth + 1);
    if (open && node.op == POISE_OP_DIV && nodes[b].op == POISE_OP_CONST)
        return add_terms(t, row, a, factor / nodes[b].value, depth + 1);
    const int term = node.op == POISE_OP_CONST ? POISE_ONE : index;
    factor *= node.op == POISE_OP_CONST ? node.value : 1;
    int column = 0;
    while (column < t->count && t->terms[column] != term)
        column++;
    if (column == t->room)
        return false;
    t->count += column == t->count;
    t->terms[column] = term;
    POISE_AT(t->value, t->rows, row, column) += factor;
    POISE_AT(t->size, t->rows, row, column) += fabs(factor);
    return true;
}

static double share_kept(const table *t, int row, int column)
{
    return fabs(POISE_AT(t->value, t->rows, row, column)) /
           (POISE_AT(t->size, t->rows, row, column) + DBL_MIN);
}

/// Takes that row's best term out of every other row. Returns how many rows that changed.
static int eliminate(table *t, int row)
{
    int pivot = -1, changed = 0;
    for (int j = 0; j < t->count; j++)
        if (t->terms[j] != POISE_ONE &&
            share_kept(t, row, j) > (pivot < 0 ? sqrt(CANCELLED) : share_kept(t, row, pivot)))
            pivot = j;
    for (int other = 0; other < t->rows && pivot >= 0; other++) {
        const double factor =
            POISE_AT(t->value, t->rows, other, pivot) / POISE_AT(t->value, t->rows, row, pivot);
        for (int j = 0; j < t->count && other != row && factor != 0; j++) {
            POISE_AT(t->value, t->rows, other, j) -= factor * POISE_AT(t->value, t->rows, row, j);
            POISE_AT(t->size, t->rows, other, j) +=
                fabs(factor) * POISE_AT(t->size, t->rows, row, j);
        }
        changed += other != row && factor != 0;
    }
    return changed;
}

poise_combination *poise_combine(poise_pool *pool, poise_graph *g, const int *equations, int rows,
                                 int *count)
{
    POISE_SCRATCH(scratch);
    const int room = MOST_TERMS_A_ROW * rows;
    table t = {g,
               rows,
               0,
               room,
               0,
               POISE_NEW(scratch, int, room),
               poise_vector(scratch, (size_t)rows * room),
               poise_vector(scratch, (size_t)rows * room)};
    poise_combination *out = NULL;
    int changed = *count = 0;
    for (int row = 0; row < rows; row++)
        if (!add_terms(&t, row, equations[row], 1, 0))
            return NULL;
    for (int row = 0; row < rows; row++)
        changed += eliminate(&t, row);
    for (int row = 0; row < rows && changed && poise_all_finite(t.size, (size_t)rows * room);
         row++) {
        int sum = POISE_ZERO, slack = POISE_ZERO;
        for (int j = 0; j < t.count; j++) {
            const double size = POISE_AT(t.size, rows, row, j);
            if (share_kept(&t, row, j) > CANCELLED)
                sum = POISE_BINARY(g, ADD, sum,
                                   POISE_BINARY(g, MUL,
                                                poise_constant(g, POISE_AT(t.value, rows, row, j)),
                                                t.terms[j]));
            if (size > 0)
                slack = POISE_BINARY(g, ADD, slack,
                                     POISE_BINARY(g, MUL, poise_constant(g, 2 * CANCELLED * size),
                                                  POISE_UNARY(g, ABS, t.terms[j])));
        }
        POISE_PUSH(pool, out, *count,
                   (poise_combination){poise_tape_new(pool, g, &sum, 1),
                                       poise_tape_new(pool, g, &slack, 1)});
    }
    return out;
}
