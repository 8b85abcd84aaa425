// Operators, built-in functions, built-in names and measures.
#include "lang/compiler.h"

#include <string.h>

#define OP(op, a, b) poise_apply(c, POISE_OP_##op, a, b)
#define UNARY(op, a) OP(op, a, POISE_ZERO)

typedef struct builtin {
    const char *name;
    int arg_count;
    poise_op op;
    int (*build)(poise_compiler *c, const int *x); ///< For those that are not one operation.
} builtin;

static bool is_truth(const poise_graph *g, int node)
{
    return node <= POISE_ONE || poise_op_is_truth(g->nodes[node].op);
}

int poise_as_truth(poise_graph *g, int node)
{
    return is_truth(g, node) ? node : POISE_UNARY(g, NOT, POISE_BINARY(g, EQ, node, POISE_ZERO));
}

static int greater(poise_compiler *c, const int *x)
{
    return OP(LT, x[1], x[0]);
}

static int at_least(poise_compiler *c, const int *x)
{
    return OP(LE, x[1], x[0]);
}

static int differs(poise_compiler *c, const int *x)
{
    return POISE_UNARY(c->graph, NOT, OP(EQ, x[0], x[1]));
}

static int negation(poise_compiler *c, const int *x)
{
    return POISE_UNARY(c->graph, NOT, poise_as_truth(c->graph, x[0]));
}

/// Small whole powers are products, which every platform rounds alike.
static int power(poise_compiler *c, const int *x)
{
    double exponent = poise_is_constant(c->graph, x[1]) ? c->graph->nodes[x[1]].value : NAN;
    if (exponent == 0.5)
        return UNARY(SQRT, x[0]);
    if (!(fabs(exponent) <= 4 && exponent == floor(exponent)))
        return OP(POW, x[0], x[1]);
    // Only a product that is written out can overflow an integer.
    const bool real = poise_type_of(c, x[0]).kind == POISE_WHOLE;
    const int base = real ? poise_convert(c, x[0], (poise_type){0}) : x[0];
    int count = (int)fabs(exponent), product = count % 2 ? base : POISE_ONE;
    if (count >= 2) {
        int square = UNARY(SQUARE, base);
        product = count == 4 ? UNARY(SQUARE, square) : OP(MUL, square, product);
    }
    return exponent < 0 ? OP(DIV, POISE_ONE, product) : product;
}

static int clamp(poise_compiler *c, const int *x)
{
    return OP(MIN, OP(MAX, x[0], x[1]), x[2]);
}

static int sign(poise_compiler *c, const int *x)
{
    int positive = OP(LT, POISE_ZERO, x[0]);
    return OP(SUB, positive, OP(LT, x[0], POISE_ZERO));
}

static int ceiling(poise_compiler *c, const int *x)
{
    return poise_type_of(c, x[0]).kind == POISE_WHOLE
               ? x[0]
               : OP(SUB, POISE_ZERO, UNARY(FLOOR, UNARY(NEG, x[0])));
}

static int modulo(poise_compiler *c, const int *x)
{
    return poise_apply(c, POISE_MODULO, x[0], x[1]);
}

static int quotient(poise_compiler *c, const int *x)
{
    return poise_apply(c, POISE_QUOTIENT, x[0], x[1]);
}

static int lerp(poise_compiler *c, const int *x)
{
    return OP(ADD, x[0], OP(MUL, OP(SUB, x[1], x[0]), x[2]));
}

static int smoothstep(poise_compiler *c, const int *x)
{
    int offset = OP(SUB, x[2], x[0]);
    int s = clamp(c, (int[]){OP(DIV, offset, OP(SUB, x[1], x[0])), POISE_ZERO, POISE_ONE});
    int square = UNARY(SQUARE, s), twice = OP(MUL, poise_constant(c->graph, 2), s);
    return OP(MUL, square, OP(SUB, poise_constant(c->graph, 3), twice));
}

static int no_value(poise_compiler *c, const int *x)
{
    (void)x;
    return poise_no_value(c->graph);
}

static const builtin functions[] = {
    {"+", 2, POISE_OP_ADD, NULL},
    {"-", 2, POISE_OP_SUB, NULL},
    {"*", 2, POISE_OP_MUL, NULL},
    {"/", 2, POISE_OP_DIV, NULL},
    {"-", 1, POISE_OP_NEG, NULL},
    {"^", 2, 0, power},
    {"<", 2, POISE_OP_LT, NULL},
    {"<=", 2, POISE_OP_LE, NULL},
    {">", 2, 0, greater},
    {">=", 2, 0, at_least},
    {"==", 2, POISE_OP_EQ, NULL},
    {"!=", 2, 0, differs},
    {"!", 1, 0, negation},
    {"&&", 2, POISE_OP_AND, NULL},
    {"||", 2, POISE_OP_OR, NULL},
    {"if", 3, POISE_OP_IF, NULL},
    {"min", 2, POISE_OP_MIN, NULL},
    {"max", 2, POISE_OP_MAX, NULL},
    {"clamp", 3, 0, clamp},
    {"abs", 1, POISE_OP_ABS, NULL},
    {"sign", 1, 0, sign},
    {"floor", 1, POISE_OP_FLOOR, NULL},
    {"ceil", 1, 0, ceiling},
    {"round", 1, POISE_OP_ROUND, NULL},
    {"mod", 2, 0, modulo},
    {"div", 2, 0, quotient},
    {"sqrt", 1, POISE_OP_SQRT, NULL},
    {"exp", 1, POISE_OP_EXP, NULL},
    {"log", 1, POISE_OP_LOG, NULL},
    {"log2", 1, POISE_OP_LOG2, NULL},
    {"log10", 1, POISE_OP_LOG10, NULL},
    {"pow", 2, 0, power},
    {"sin", 1, POISE_OP_SIN, NULL},
    {"cos", 1, POISE_OP_COS, NULL},
    {"tan", 1, POISE_OP_TAN, NULL},
    {"asin", 1, POISE_OP_ASIN, NULL},
    {"acos", 1, POISE_OP_ACOS, NULL},
    {"atan", 1, POISE_OP_ATAN, NULL},
    {"atan2", 2, POISE_OP_ATAN2, NULL},
    {"sinh", 1, POISE_OP_SINH, NULL},
    {"cosh", 1, POISE_OP_COSH, NULL},
    {"tanh", 1, POISE_OP_TANH, NULL},
    {"hypot", 2, POISE_OP_HYPOT, NULL},
    {"lerp", 3, 0, lerp},
    {"smoothstep", 3, 0, smoothstep},
    {"ln", 1, POISE_OP_LOG, NULL},
    {"na", 0, 0, no_value},
};

/// In the order of poise_measure_kind.
static const char *const measures[] = {"settles",    "steady", "cycles",   "bounded", "period",
                                       "step_limit", "final",  "lowest",   "highest", "mean",
                                       "first",      "ever",   "settling", "swing"};

static const struct {
    const char *name;
    double value;
} constants[] = {{"pi", M_PI}, {"π", M_PI}, {"inf", INFINITY}, {"true", 1}, {"false", 0}};

void poise_offer_builtins(poise_guess *guess, bool callable)
{
    for (int i = 0; callable && i < POISE_COUNT(functions); i++)
        poise_guess_offer(guess, functions[i].name);
    for (int i = 0; i < POISE_COUNT(measures); i++)
        if (callable == (i >= POISE_MEASURE_FINAL))
            poise_guess_offer(guess, measures[i]);
    if (!callable)
        poise_guess_offer(guess, "pi");
}

/// The one of that name with that many arguments, or else any of that name, or NULL.
static const builtin *find_function(const char *name, int arg_count)
{
    const builtin *named = NULL;
    for (const builtin *f = functions; f < functions + POISE_COUNT(functions); f++) {
        if (*f->name == *name && strcmp(f->name, name) == 0) {
            named = f;
            if (f->arg_count == arg_count)
                break;
        }
    }
    return named;
}

int poise_apply_operator(poise_compiler *c, const char *name, int a, int b)
{
    return poise_apply(c, find_function(name, 2)->op, a, b);
}

/// What a constant condition rules out is not even looked at, so it may index out of range.
static int lower_conditional(poise_compiler *c, poise_op op, const poise_expr *e)
{
    int x[3] = {poise_lower_condition(c, e->args[0])}, none = POISE_ZERO;
    // Nor does a side that a run does not take break any rule.
    int *flag = c->cells ? &c->cells[poise_stop_input(c->model)] : &none;
    const int before = *flag;
    if (x[0] != (op == POISE_OP_OR ? POISE_ONE : POISE_ZERO))
        x[1] = (op == POISE_OP_IF ? poise_lower_any : poise_lower_condition)(c, e->args[1]);
    const bool element = c->element;
    const int first = *flag;
    c->version += first != before;
    *flag = before;
    if (op == POISE_OP_IF && x[0] != POISE_ONE)
        x[2] = poise_lower_any(c, e->args[2]);
    c->element |= element;
    c->version += *flag != before;
    c->graph->where = e->ref.where;
    *flag = op == POISE_OP_OR ? POISE_CHOOSE(c->graph, x[0], before, first)
                              : POISE_CHOOSE(c->graph, x[0], first, *flag);
    const int node = op == POISE_OP_IF && !c->element
                         ? poise_choose(c, x[0], x[1], x[2])
                         : poise_node_make(c->graph, op, x[0], x[1], x[2]);
    return op != POISE_OP_IF && (poise_is_blend(c, x[0]) || poise_is_blend(c, x[1]))
               ? poise_blend(c, node)
               : node;
}

/// A product and `pow` round differently, so a block may be listed only if it makes the same
/// choice.
static void match_power(poise_compiler *c, const poise_expr *e, bool constant)
{
    int known = 0;
    poise_spend(c, c->product_count / 16, e->ref.where);
    while (known < c->product_count && c->products[known] != e)
        known++;
    if (c->listing && !constant && known < c->product_count)
        POISE_REJECT(e->ref.where, "this exponent is constant only when the block is run");
    if (!c->listing && constant && known == c->product_count)
        POISE_PUSH(c->scratch, c->products, c->product_count, e);
}

/// Elements may be compared. Beside one, a name is an element even if a state has it too.
static int lower_equality(poise_compiler *c, const builtin *f, const poise_expr *e)
{
    int x[2];
    bool element[2];
    for (int i = 0; i < 2; i++) {
        const int named = poise_element_in(c, e->args[i]);
        x[i] = named && i && element[0] ? poise_constant(c->graph, named)
                                        : poise_lower_any(c, e->args[i]);
        element[i] = c->element;
    }
    if (element[1] && !element[0] && poise_element_in(c, e->args[0]))
        x[0] = poise_constant(c->graph, poise_element_in(c, e->args[0]));
    c->element = false;
    c->graph->where = e->ref.where;
    return f->build ? f->build(c, x) : OP(EQ, x[0], x[1]);
}

static int lower_function(poise_compiler *c, const builtin *f, const poise_expr *e)
{
    bool folds = f->op == POISE_OP_MIN || f->op == POISE_OP_MAX || f->op == POISE_OP_HYPOT;
    if (e->arg_count < f->arg_count || (e->arg_count > f->arg_count && !folds))
        POISE_REJECT(e->ref.where, "%s takes %d value%s%s, not %d", f->name, f->arg_count,
                     f->arg_count == 1 ? "" : "s", folds ? " or more" : "", e->arg_count);
    if (f->op == POISE_OP_IF || f->op == POISE_OP_AND || f->op == POISE_OP_OR)
        return lower_conditional(c, f->op, e);
    if (f->op == POISE_OP_EQ || f->build == differs)
        return lower_equality(c, f, e);
    int x[3] = {0}, next = 0;
    for (int held = 0;; held = 1) {
        for (int i = held; i < f->arg_count; i++)
            x[i] = poise_lower(c, e->args[next++]);
        if (f->build == power && e->args[1]->kind != POISE_EXPR_NUMBER && c->in_block)
            match_power(c, e, poise_is_constant(c->graph, x[1]));
        c->graph->where = e->ref.where;
        if (f->build == negation && poise_is_blend(c, x[0]))
            return poise_blend(c, POISE_UNARY(c->graph, NOT, x[0]));
        x[0] = f->build ? f->build(c, x) : poise_apply(c, f->op, x[0], x[1]);
        if (next == e->arg_count)
            return x[0];
    }
}

/// A smooth number that is positive where the condition holds, whose peaks a run can look for.
static int margin_of(poise_graph *g, int condition, int depth)
{
    const poise_node node = g->nodes[condition];
    const int a = node.operand[0], b = node.operand[1];
    if (node.op == POISE_OP_LT || node.op == POISE_OP_LE)
        return POISE_BINARY(g, SUB, b, a);
    if (node.op == POISE_OP_NOT && depth)
        return POISE_UNARY(g, NEG, margin_of(g, a, depth - 1));
    if ((node.op == POISE_OP_AND || node.op == POISE_OP_OR) && depth)
        return poise_node_make(g, node.op == POISE_OP_AND ? POISE_OP_MIN : POISE_OP_MAX,
                               margin_of(g, a, depth - 1), margin_of(g, b, depth - 1), 0);
    return POISE_BINARY(g, SUB, condition, poise_constant(g, 0.5));
}

static int add_measure(poise_compiler *c, poise_measure measure, poise_span where)
{
    poise_model *model = c->model;
    int index = 0;
    poise_spend(c, model->measure_count / 8, where);
    while (index < model->measure_count && (model->measures[index].kind != measure.kind ||
                                            model->measures[index].subject != measure.subject ||
                                            (measure.kind == POISE_MEASURE_PERCENTILE &&
                                             model->measures[index].margin != measure.margin)))
        index++;
    if (index < model->measure_count && measure.text && !model->measures[index].text)
        model->measures[index].text = measure.text;
    if (measure.is_big)
        poise_note_input_type(c, poise_measure_input(model, index), (poise_type){POISE_BIG});
    if (index == model->measure_count)
        POISE_PUSH(c->pool, model->measures, model->measure_count, measure);
    return index;
}

int poise_measure_node(poise_compiler *c, poise_measure measure, poise_span where)
{
    c->graph->where = where;
    return poise_input(c->graph, poise_measure_input(c->model, add_measure(c, measure, where)));
}

static int lower_measure(poise_compiler *c, poise_measure_kind kind, const poise_expr *e)
{
    enum { DEEPEST_MARGIN = 12 };
    const bool has_subject = kind >= POISE_MEASURE_FINAL;
    const bool of_condition = kind == POISE_MEASURE_FIRST || kind == POISE_MEASURE_EVER;
    if (e->arg_count != has_subject)
        POISE_REJECT(e->ref.where,
                     of_condition  ? "%s takes one condition, as in %s(x > 1)"
                     : has_subject ? "%s takes one value, as in %s(x)"
                                   : "%s takes no value; write just '%s'",
                     measures[kind], measures[kind]);
    poise_measure measure = {kind, .text = poise_expr_text(c, e)};
    const bool of_whole_run = c->of_whole_run;
    c->of_whole_run = false;
    if (has_subject)
        measure.subject = (of_condition ? poise_lower_condition : poise_lower)(c, e->args[0]);
    c->of_whole_run = of_whole_run;
    measure.is_big = !of_condition && kind != POISE_MEASURE_SETTLING &&
                     poise_type_of(c, measure.subject).kind == POISE_BIG;
    measure.subject = poise_plain_node(c, measure.subject);
    const int index = add_measure(c, measure, e->ref.where);
    if (of_condition) {
        const int margin =
            add_measure(c,
                        (poise_measure){POISE_MEASURE_HIGHEST,
                                        margin_of(c->graph, measure.subject, DEEPEST_MARGIN)},
                        e->ref.where);
        c->model->measures[index].margin = margin;
    }
    c->graph->where = e->ref.where;
    return poise_input(c->graph, poise_measure_input(c->model, index));
}

int poise_lower_builtin(poise_compiler *c, const poise_expr *e)
{
    const char *name = e->ref.name;
    const builtin *function = find_function(name, e->arg_count);
    if (function && e->kind == POISE_EXPR_CALL)
        return lower_function(c, function, e);
    for (int kind = 0; kind < POISE_COUNT(measures); kind++)
        if (strcmp(name, measures[kind]) == 0 &&
            (e->kind == POISE_EXPR_CALL || kind < POISE_MEASURE_FINAL))
            return lower_measure(c, kind, e);
    if (e->kind == POISE_EXPR_CALL)
        return POISE_NO_NODE;
    for (int i = 0; i < POISE_COUNT(constants); i++)
        if (strcmp(name, constants[i].name) == 0)
            return poise_constant(c->graph, constants[i].value);
    if (strcmp(name, "t") == 0)
        return poise_on_clock(
            c, c->at_start ? POISE_ZERO : poise_input(c->graph, poise_time_input(c->model)), 1);
    if (strcmp(name, "dt") == 0)
        return c->at_start && c->first_step != POISE_NO_NODE
                   ? c->first_step
                   : poise_input(c->graph, poise_step_input(c->model));
    return POISE_NO_NODE;
}
