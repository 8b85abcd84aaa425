// Curves through points. Each corner is one `min` and each step one comparison, so that analyses
// meet them as the switches that they already know.
#include "lang/compiler.h"

#define OP(op, a, b) POISE_BINARY(c->graph, op, a, b)

static int *lower_points(poise_compiler *c, const poise_expr *e, int *count)
{
    poise_symbol **elements = NULL;
    *count = e->arg_count;
    if (e->kind == POISE_EXPR_NAME && !e->ref.subscript_count)
        elements = poise_array_elements(c, &e->ref, 1, count);
    if (!*count || (!elements && e->kind != POISE_EXPR_LIST))
        POISE_REJECT(
            e->ref.where,
            "a curve's points are a list such as [0, 10, 50], a table's column or an array");
    int *nodes = POISE_NEW(c->scratch, int, *count);
    for (int k = 0; k < *count; k++) {
        nodes[k] = elements ? poise_lower_symbol(c, elements[k], e->ref.where)
                            : poise_lower(c, e->args[k]);
        if (elements && c->element)
            POISE_REJECT(e->ref.where, "a curve's points are numbers, and %s is a name",
                         elements[k]->name);
    }
    return nodes;
}

static int curve_at(poise_compiler *c, poise_symbol *curve, int x, poise_span where)
{
    const poise_statement *s = curve->statement;
    const int scope = c->scope;
    int count, heights;
    c->scope = ++c->scope_count;
    poise_enter_definition(c, curve, where);
    const int *xs = lower_points(c, s->low, &count), *ys = lower_points(c, s->high, &heights);
    poise_leave_definition(c, curve);
    c->scope = scope;
    if (count != heights)
        POISE_REJECT(s->high->ref.where, "the curve has %d values before '->' and %d after", count,
                     heights);
    int fault = POISE_ZERO, y = ys[0];
    c->graph->where = s->target.where;
    for (int k = 1; k < count; k++)
        fault =
            OP(ADD, fault,
               poise_require(c, OP(LT, xs[k - 1], xs[k]), POISE_RULE_RISING, xs[k], curve->name));
    for (int k = 1; k < count && s->stepped; k++)
        y = POISE_CHOOSE(c->graph, OP(LE, xs[k], x), ys[k], y);
    for (int k = 1; k < count && !s->stepped; k++) {
        const int along = OP(SUB, OP(MIN, x, xs[k]), OP(MIN, x, xs[k - 1]));
        y = OP(ADD, y,
               OP(MUL, OP(SUB, ys[k], ys[k - 1]), OP(DIV, along, OP(SUB, xs[k], xs[k - 1]))));
    }
    return OP(ADD, y, fault);
}

int poise_lower_curve(poise_compiler *c, poise_symbol *curve, const poise_expr *call)
{
    if (call->arg_count != 1)
        POISE_REJECT(call->ref.where, "%s takes 1 value, not %d", curve->name, call->arg_count);
    return curve_at(c, curve, poise_lower(c, call->args[0]), call->ref.where);
}

void poise_check_curves(poise_compiler *c)
{
    for (int i = 0; i < c->symbol_count; i++) {
        poise_symbol *curve = c->symbols[i];
        if (curve->kind != POISE_STMT_CURVE)
            continue;
        const poise_span where = curve->statement->target.where;
        POISE_PUSH(c->pool, c->model->curves, c->model->curve_count,
                   (poise_label){curve_at(c, curve, POISE_ZERO, where), curve->name, where});
    }
}
