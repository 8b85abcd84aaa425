// What the passing of time does to a model, apart from moving it along.
#include "analysis/fate/fate.h"

/// The shortest time that is a whole number of both periods, or NaN if there is no short one.
static double common_period(double a, double b)
{
    enum { MOST_TURNS = 400 };
    if (a == 0 || b == 0)
        return a + b;
    double longer = fmax(a, b), shorter = fmin(a, b);
    for (int turns = 1; turns <= MOST_TURNS; turns++) {
        double count = turns * longer / shorter;
        if (fabs(count - round(count)) < 1e-12 * count)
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

double poise_forcing_period(poise_system *s)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    int *roots = POISE_NEW(scratch, int, s->n + model->jump_count), root_count = 0, count;
    double period = 0;
    for (int i = 0; i < s->n && s->uses_time; i++)
        roots[root_count++] = s->change[i];
    for (int j = 0; j < model->jump_count; j++) {
        roots[root_count++] = s->image[model->jumps[j].trigger];
        period =
            model->jumps[j].kind == POISE_EVERY ? common_period(period, s->jump_times[j]) : period;
    }
    if (!root_count)
        return 0;
    const bool *moves = poise_graph_depends(scratch, s->graph, 0, s->n);
    const int *order = poise_graph_reach(scratch, s->graph, roots, root_count, &count);
    for (int i = 0; i < count; i++) {
        const poise_node node = s->graph->nodes[order[i]];
        if (turn_of(node.op) == 0 || moves[order[i]])
            continue;
        poise_gradient g = poise_gradient_new(scratch, s->graph, node.operand, 1, s->width + 1);
        double speed[2] = {0, 0};
        for (int k = 0; k < 2; k++) {
            poise_tape_run(g.tape, poise_load(s, 1 + k, s->start, NULL), g.values);
            for (int p = 0; p < g.count; p++)
                speed[k] += g.partials[p].input == s->width ? g.values[p] : 0;
        }
        if (speed[0] != 0 && speed[0] == speed[1])
            period = common_period(period, turn_of(node.op) / fabs(speed[0]));
    }
    period = s->is_map && period > 0 ? common_period(period, s->dt) : period;
    return isfinite(period) ? period : 0;
}

/// Whether a comparison with the time, such as t > 1000, has yet to turn.
static bool threshold_ahead(poise_run *run, double period)
{
    POISE_SCRATCH(scratch);
    poise_system *s = run->system;
    const int m = s->switch_count;
    double *u = poise_vector(scratch, poise_watch_count(s)), *speed = poise_vector(scratch, m);
    double *later = poise_vector(scratch, poise_watch_count(s)),
           *still = poise_vector(scratch, s->n);
    if (!m)
        return false;
    poise_watch(s, run->t, run->x, NULL, u);
    poise_switch_speeds(s, run->t, run->x, NULL, still, speed);
    for (int k = 0; k < m; k++) {
        double wait = -u[k] / speed[k];
        if (s->switches[k].stairs || !(wait > 0 && isfinite(wait)) ||
            (run->jumps > 8 && wait < run->t / 8))
            continue;
        // A comparison with something periodic only seems to be heading for its threshold.
        poise_watch(s, run->t + (period > 0 ? period * ceil(wait / period) : wait), run->x, NULL,
                    later);
        double expected = u[k] + speed[k] * (period > 0 ? period * ceil(wait / period) : wait);
        if (fabs(later[k] - expected) < 1e-3 * fabs(u[k]))
            return true;
    }
    return false;
}

bool poise_time_is_pending(poise_run *run, double period)
{
    const poise_system *s = run->system;
    for (int j = 0; j < s->model->jump_count; j++)
        if (s->model->jumps[j].kind != POISE_WHEN &&
            run->memory[j].count < (s->model->jumps[j].kind == POISE_AT ? 1 : 2))
            return true;
    return run->t < 2 * period || threshold_ahead(run, period);
}

bool poise_future_is_quiet(poise_run *run, const double *size, double pace)
{
    enum { DOUBLINGS = 100 };
    POISE_SCRATCH(scratch);
    poise_system *s = run->system;
    double *spread = poise_vector(scratch, s->n);
    for (int k = 0; k < DOUBLINGS && s->uses_time && s->has_tape; k++) {
        poise_change_over_time(s, ldexp(run->t, k), ldexp(run->t, k + 1), run->x, NULL, spread);
        for (int i = 0; i < s->n; i++)
            if (!run->regime.pin[i] && !(spread[i] * (s->is_map ? 1 : pace) <= 1e-4 * size[i]))
                return false;
    }
    return true;
}
