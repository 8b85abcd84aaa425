#include "model/schedule.h"

enum { MOST_TURNS = 400 };

/// Periods that agree this closely are the same but for rounding.
static const double SAME_PERIOD = 1e-12;

double poise_common_period(double a, double b)
{
    if (a == 0 || b == 0)
        return a + b;
    const double longer = a > b ? a : b, shorter = a > b ? b : a;
    for (int turns = 1; turns <= MOST_TURNS; turns++) {
        const double count = turns * longer / shorter;
        if (fabs(count - round(count)) < SAME_PERIOD * count)
            return turns * longer;
    }
    return NAN;
}

/// How much its argument must grow for the operation to repeat, or 0.
static double turn_of(poise_op op)
{
    return op == POISE_OP_SIN || op == POISE_OP_COS ? 2 * M_PI
           : op == POISE_OP_TAN                     ? M_PI
                                                    : op == POISE_OP_FLOOR || op == POISE_OP_ROUND;
}

/// How fast a node grows with the time, if that is a constant; otherwise 0.
static double steady_speed(poise_system *s, int node)
{
    POISE_SCRATCH(scratch);
    const poise_gradient g = poise_gradient_new(scratch, s->graph, &node, 1, s->width + 1);
    double speed[2] = {0, 0};
    for (int k = 0; k < 2; k++) {
        poise_tape_run(g.tape, poise_load(s, 1 + k, s->start, NULL), g.values);
        for (int p = 0; p < g.count; p++)
            speed[k] += g.partials[p].input == s->width ? g.values[p] : 0;
    }
    return speed[0] == speed[1] ? speed[0] : 0;
}

double poise_schedule_period(poise_system *s, double dt)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    int *roots = NULL, root_count = 0, count;
    double period = model->callbacks.period;
    for (int i = 0; i < (s->frame ? s->width : s->n) && s->has_tape; i++)
        POISE_PUSH(scratch, roots, root_count, (s->frame ? s->frame : s->change)[i]);
    for (int j = 0; j < model->jump_count; j++) {
        for (int i = -1; i < s->width; i++)
            POISE_PUSH(scratch, roots, root_count,
                       s->image[i < 0 ? model->jumps[j].trigger : model->jumps[j].body.next[i]]);
        if (model->jumps[j].kind == POISE_EVERY)
            period = poise_common_period(period, s->jump_times[j]);
    }
    const bool *moves = poise_graph_depends(scratch, s->graph, 0, s->n);
    const bool *timed = poise_graph_depends(scratch, s->graph, s->width, s->width + 1);
    const int *order = poise_graph_reach(scratch, s->graph, roots, root_count, &count);
    for (int i = 0; i < count; i++) {
        const poise_node node = s->graph->nodes[order[i]];
        const double speed = turn_of(node.op) > 0 && timed[order[i]] && !moves[order[i]]
                                 ? steady_speed(s, node.operand[0])
                                 : 0;
        if (speed != 0)
            period = poise_common_period(period, turn_of(node.op) / fabs(speed));
    }
    period = period > 0 ? poise_common_period(period, dt) : 0;
    return isfinite(period) ? period : 0;
}

static bool is_time_or_same(const poise_graph *g, int node, int quantity, int time, bool *stamps)
{
    const poise_node *n = &g->nodes[node];
    const int a = n->operand[0], b = n->operand[1];
    if (n->op == POISE_OP_INPUT) {
        *stamps |= n->input == time;
        return n->input == time || n->input == quantity;
    }
    if (n->op == POISE_OP_IF)
        return is_time_or_same(g, b, quantity, time, stamps) &&
               is_time_or_same(g, n->operand[2], quantity, time, stamps);
    const poise_node *moving = &g->nodes[poise_is_constant(g, a) ? b : a];
    const bool offset = (n->op == POISE_OP_ADD || n->op == POISE_OP_SUB) &&
                        (poise_is_constant(g, a) || poise_is_constant(g, b)) &&
                        moving->op == POISE_OP_INPUT && moving->input == time;
    *stamps |= offset;
    return offset || n->op == POISE_OP_CONST;
}

bool poise_is_time_stamp(const poise_system *s, int i)
{
    const poise_model *model = s->model;
    bool stamps = false, only = i >= s->n || s->is_map;
    if (only && s->frame)
        only = is_time_or_same(s->graph, s->frame[i], i, s->width, &stamps);
    for (int j = 0; j < model->jump_count && only; j++)
        only =
            is_time_or_same(s->graph, s->image[model->jumps[j].body.next[i]], i, s->width, &stamps);
    return only && stamps;
}
