#include "analysis/measure/levels.h"

#include "base/text.h"

enum { MOST_LEVELS = 12, MOST_DERIVED = 4, DEEPEST = 12 };

typedef struct finder {
    poise_pool *pool;
    const poise_model *model;
    poise_levels levels;
    const char *goal;
    int derived;
} finder;

static int input_of(const poise_model *m, int node)
{
    return m->graph->nodes[node].op == POISE_OP_INPUT ? m->graph->nodes[node].input : -1;
}

static const poise_measure *measure_of(const poise_model *m, int node)
{
    const int index = input_of(m, node) - poise_measure_input(m, 0);
    return index >= 0 && index < m->measure_count ? &m->measures[index] : NULL;
}

/// NaN unless it is made of numbers and params.
static double fixed_value(const poise_model *m, int node, int depth)
{
    const poise_node *n = &m->graph->nodes[node];
    const int param = input_of(m, node) - poise_param_input(m, 0);
    if (n->op == POISE_OP_CONST)
        return n->value;
    if (n->op == POISE_OP_INPUT || depth > DEEPEST / 2)
        return param >= 0 && param < m->param_count ? m->params[param].shipped.value : NAN;
    double operands[3];
    for (int k = 0; k < 3; k++)
        if (isnan(operands[k] = fixed_value(m, n->operand[k], depth + 1)))
            return NAN;
    return poise_op_apply(n->op, operands[0], operands[1], operands[2]);
}

static const char *name_of(const poise_model *m, int node)
{
    const int input = input_of(m, node);
    if (input >= 0 && input < poise_stop_input(m))
        return poise_state_name(m, input);
    for (int k = 0; k < m->let_count; k++)
        if (m->lets[k].node == node)
            return m->lets[k].text;
    return NULL;
}

static void add(finder *f, poise_level level)
{
    bool is_new = true;
    for (int k = 0; k < f->levels.count; k++) {
        poise_level *old = &f->levels.items[k];
        is_new &= old->node != level.node;
        if (old->node == level.node && old->goal == level.goal && old->at_end == level.at_end &&
            old->is_band && level.is_band) {
            old->low = fmax(old->low, level.low);
            old->high = fmin(old->high, level.high);
            return;
        }
    }
    const int input = input_of(f->model, level.node);
    level.is_derived = is_new && (input < 0 || input >= poise_shown_count(f->model)) &&
                       f->derived++ < MOST_DERIVED;
    if (level.subject && f->levels.count < MOST_LEVELS)
        POISE_PUSH(f->pool, f->levels.items, f->levels.count, level);
}

static void visit(finder *f, int node, bool required, int depth);

/// `node` is held under `bound`, or else over it.
static void compare(finder *f, int node, double bound, bool under, bool required, int depth)
{
    const poise_model *m = f->model;
    const poise_measure *measure = measure_of(m, node);
    poise_level level = {node, name_of(m, node), f->goal, under ? -INFINITY : bound,
                         under ? bound : INFINITY};
    if (measure && measure->kind > POISE_MEASURE_ODDS) {
        compare(f, measure->subject, bound, under, required, depth + 1);
    } else if (measure && measure->kind >= POISE_MEASURE_FINAL &&
               measure->kind <= POISE_MEASURE_MEAN) {
        const char *inside = strchr(measure->text, '(') + 1;
        level.node = measure->subject;
        level.subject = name_of(m, level.node) ? name_of(m, level.node)
                                               : poise_trimmed(f->pool, inside, strlen(inside) - 1);
        level.at_end = measure->kind == POISE_MEASURE_FINAL;
        level.is_band =
            required && measure->kind != (under ? POISE_MEASURE_LOWEST : POISE_MEASURE_HIGHEST);
        add(f, level);
    } else if (level.subject) {
        add(f, level);
    } else {
        visit(f, node, false, depth + 1);
    }
}

/// `required` says that the goal fails wherever this condition does.
static void visit(finder *f, int node, bool required, int depth)
{
    const poise_model *m = f->model;
    const poise_node n = m->graph->nodes[node];
    const poise_measure *measure = measure_of(m, node);
    if (depth > DEEPEST)
        return;
    if (measure && measure->kind >= POISE_MEASURE_FINAL)
        visit(f, measure->subject, false, depth + 1);
    for (int side = 0; side < 2; side++) {
        if (n.op == POISE_OP_AND || n.op == POISE_OP_OR || n.op == POISE_OP_NOT)
            visit(f, n.operand[side], required && n.op == POISE_OP_AND, depth + 1);
        if (n.op != POISE_OP_LT && n.op != POISE_OP_LE)
            continue;
        const double bound = fixed_value(m, n.operand[!side], 0);
        if (isfinite(bound))
            compare(f, n.operand[side], bound, !side, required, depth);
    }
}

poise_levels poise_goal_levels(poise_pool *pool, const poise_model *model)
{
    finder f = {pool, model};
    for (int k = 0; k < model->requirement_count; k++) {
        f.goal = model->requirements[k].text;
        visit(&f, model->requirements[k].node, true, 0);
    }
    return f.levels;
}

int poise_level_node(const poise_model *model, poise_levels levels, int state)
{
    for (int k = 0; k < levels.count; k++)
        if (input_of(model, levels.items[k].node) == state)
            return levels.items[k].node;
    return POISE_NO_NODE;
}
