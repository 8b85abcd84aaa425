#include "model/schedule.h"

/// Periods that agree this closely are the same but for rounding.
static const double SAME_PERIOD = 1e-12;

double poise_common_period(double a, double b)
{
    if (a == 0 || b == 0)
        return a + b;
    const double longer = a > b ? a : b, shorter = a > b ? b : a;
    for (int turns = 1; turns <= POISE_MOST_TURNS; turns++) {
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

double *poise_node_values(poise_pool *pool, const poise_graph *graph, const double *input,
                          int input_count)
{
    double *v = poise_vector(pool, graph->count);
    for (int i = 0; i < graph->count; i++) {
        const poise_node node = graph->nodes[i];
        if (node.op == POISE_OP_CONST)
            v[i] = node.value;
        else if (node.op == POISE_OP_INPUT)
            v[i] = node.input >= 0 && node.input < input_count ? input[node.input] : NAN;
        else
            v[i] =
                poise_op_apply(node.op, v[node.operand[0]], v[node.operand[1]], v[node.operand[2]]);
    }
    return v;
}

static double speed_of(poise_node node, const double *speed, const bool *fixed, const double *value)
{
    const int a = node.operand[0], b = node.operand[1];
    bool repeats = true;
    for (int k = 0; k < poise_op_operands(node.op); k++)
        repeats &= speed[node.operand[k]] == 0;
    if (repeats)
        return 0;
    const double sum = speed[a] + (node.op == POISE_OP_SUB ? -speed[b] : speed[b]);
    switch (node.op) {
    case POISE_OP_ADD:
    case POISE_OP_SUB: return fabs(sum) < SAME_PERIOD * fabs(speed[a]) ? 0 : sum;
    case POISE_OP_NEG: return -speed[a];
    case POISE_OP_MUL: return fixed[a] ? value[a] * speed[b] : fixed[b] ? speed[a] * value[b] : NAN;
    case POISE_OP_DIV: return fixed[b] ? speed[a] / value[b] : NAN;
    case POISE_OP_FLOOR:
    case POISE_OP_ROUND: return speed[a];
    case POISE_OP_LT:
    case POISE_OP_LE:
    case POISE_OP_EQ: return fabs(speed[a] - speed[b]) < SAME_PERIOD * fabs(speed[a]) ? 0 : NAN;
    default: return turn_of(node.op) > 0 ? 0 * speed[a] : NAN;
    }
}

double *poise_time_speeds(poise_pool *pool, const poise_graph *graph, int time_input,
                          const double *value)
{
    POISE_SCRATCH(scratch);
    double *speed = poise_vector(pool, graph->count);
    bool *fixed = poise_graph_depends(scratch, graph, 0, time_input + 1);
    for (int i = 0; i < graph->count; i++) {
        const poise_node node = graph->nodes[i];
        fixed[i] = !fixed[i];
        speed[i] = node.op == POISE_OP_INPUT ? node.input == time_input
                                             : speed_of(node, speed, fixed, value);
    }
    return speed;
}

poise_beat *poise_beats(poise_pool *pool, poise_system *s, int *count)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    poise_beat *beats = NULL;
    int *roots = NULL, root_count = 0, reached;
    *count = 0;
    if (s->code_period > 0)
        POISE_PUSH(pool, beats, *count, (poise_beat){s->code_period});
    for (int j = 0; j < model->jump_count; j++)
        if (model->jumps[j].kind == POISE_EVERY)
            POISE_PUSH(pool, beats, *count,
                       (poise_beat){s->jump_times[j], model->jumps[j].where.line});
    if (!s->has_tape || !poise_reads_time(s))
        return beats;
    for (int i = 0; i < (s->frame ? s->width : s->n); i++)
        POISE_PUSH(scratch, roots, root_count, (s->frame ? s->frame : s->change)[i]);
    for (int j = 0; j < model->jump_count; j++)
        for (int i = -1; i < s->width; i++)
            POISE_PUSH(scratch, roots, root_count,
                       s->image[i < 0 ? model->jumps[j].trigger : model->jumps[j].body.next[i]]);
    const double *speed = poise_time_speeds(
        scratch, s->graph, s->width,
        poise_node_values(scratch, s->graph, poise_load(s, 0, s->start, NULL), s->input_count));
    const int *order = poise_graph_reach(scratch, s->graph, roots, root_count, &reached);
    for (int i = 0; i < reached; i++) {
        const poise_node node = s->graph->nodes[order[i]];
        if (turn_of(node.op) > 0 && fabs(speed[node.operand[0]]) > 0)
            POISE_PUSH(
                pool, beats, *count,
                (poise_beat){turn_of(node.op) / fabs(speed[node.operand[0]]), node.where.line});
    }
    return beats;
}

/// Marks the vars that only `every` lines change, and by nothing but such vars and numbers.
static bool *calendar_vars(poise_pool *pool, poise_system *s, bool *any)
{
    const poise_model *model = s->model;
    bool *own = POISE_NEW(pool, bool, s->input_count);
    for (int i = s->n; i < s->width - 1; i++)
        own[i] = !s->frame || s->frame[i] == poise_input(s->graph, i);
    for (bool changed = model->var_count > 0; changed;) {
        changed = *any = false;
        for (int k = 0; k < model->jump_count * model->var_count; k++) {
            POISE_SCRATCH(scratch);
            const poise_jump *jump = &model->jumps[k / model->var_count];
            const int i = s->n + k % model->var_count, next = s->image[jump->body.next[i]];
            if (!own[i] || next == poise_input(s->graph, i))
                continue;
            int count;
            const int *order = poise_graph_reach(scratch, s->graph, &next, 1, &count);
            own[i] = jump->kind == POISE_EVERY;
            for (const int *node = order; node < order + count; node++)
                own[i] &= s->graph->nodes[*node].op != POISE_OP_INPUT ||
                          own[s->graph->nodes[*node].input];
            changed |= !own[i];
            *any |= own[i];
        }
    }
    return own;
}

int poise_run_calendar(poise_system *s, double period, double *x, bool *returns)
{
    enum { TURNS = 2 * POISE_MOST_TURNS, MOST_EVENTS = 100000 };
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    const size_t width = s->width;
    bool any = false;
    const bool *own = calendar_vars(scratch, s, &any);
    if (!any)
        return 1;
    double *seen = poise_vector(scratch, (TURNS + 1) * width),
           *after = poise_vector(scratch, width),
           *counts = poise_vector(scratch, model->jump_count);
    poise_tape **bodies = POISE_NEW(scratch, poise_tape *, model->jump_count);
    int last = 0, turns = 1;
    poise_copy(seen, x, width);
    for (int events = 0; last < TURNS && events < MOST_EVENTS; events++) {
        int next = -1;
        double soonest = (last + 1) * period * (1 + SAME_PERIOD);
        for (int j = 0; j < model->jump_count; j++) {
            if (model->jumps[j].kind == POISE_EVERY &&
                (counts[j] + 1) * s->jump_times[j] < soonest) {
                soonest = (counts[j] + 1) * s->jump_times[j] * (1 - SAME_PERIOD);
                next = j;
            }
        }
        if (next < 0) {
            poise_copy(seen + ++last * width, x, width);
            continue;
        }
        bodies[next] = bodies[next]
                           ? bodies[next]
                           : poise_system_tape(scratch, s, model->jumps[next].body.next, s->width);
        counts[next]++;
        poise_tape_run(bodies[next], poise_load(s, 0, x, NULL), after);
        for (int i = s->n; i < s->width - 1; i++)
            x[i] = own[i] ? after[i] : x[i];
    }
    for (int i = s->n; i < s->width - 1; i++) {
        int lag = 1;
        for (int k = last; k > last / 2 && lag <= last / 2;)
            k = seen[k * width + i] == seen[(k - lag) * width + i] ? k - 1 : (lag++, last);
        const double common = poise_common_period(turns, lag);
        const bool comes_round = own[i] && lag <= last / 2 && common <= last / 2.0;
        turns = comes_round ? (int)common : turns;
        if (returns)
            returns[i] = comes_round;
    }
    poise_copy(x, seen + (last - last % turns) * width, width);
    return turns;
}

double poise_schedule_period(poise_system *s, double dt)
{
    POISE_SCRATCH(scratch);
    int count;
    const poise_beat *beats = poise_beats(scratch, s, &count);
    double period = 0;
    for (int k = 0; k < count; k++)
        period = poise_common_period(period, beats[k].period);
    if (period > 0)
        period = poise_common_period(
            period * poise_run_calendar(s, period, POISE_CLONE(scratch, s->start, s->width), NULL),
            dt);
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
    bool stamps = false, only = i >= s->n || s->kind->domain;
    if (only && s->frame)
        only = is_time_or_same(s->graph, s->frame[i], i, s->width, &stamps);
    for (int j = 0; j < model->jump_count && only; j++)
        only =
            is_time_or_same(s->graph, s->image[model->jumps[j].body.next[i]], i, s->width, &stamps);
    return only && stamps;
}
