// What a designer would want to hear, even of a model that passes.
#include "analysis/check/check.h"

enum { MOST_OF_A_KIND = 4 };

/// Individuals.
static const double FEW = 10;

#define WARN(...)                                                                                  \
    POISE_PUSH(pool, out->warnings, out->warning_count, poise_format(pool, __VA_ARGS__))

int *poise_find_divisors(poise_pool *pool, const poise_model *model, int **divisions, int *count)
{
    POISE_SCRATCH(scratch);
    poise_graph *graph = poise_graph_clone(scratch, model->graph);
    const int *roots = model->rates ? model->rates : model->frame.next;
    const bool *moves = poise_graph_depends(scratch, graph, 0, model->state_count);
    int reached;
    const int *order =
        poise_graph_reach(scratch, graph, roots, roots ? model->state_count : 0, &reached);
    int *divisors = POISE_NEW(pool, int, reached);
    bool *listed = POISE_NEW(scratch, bool, graph->count);
    *divisions = POISE_NEW(pool, int, reached);
    *count = 0;
    for (int i = 0; i < reached; i++) {
        const poise_node *node = &graph->nodes[order[i]];
        if (node->op == POISE_OP_DIV && moves[node->operand[1]] && !listed[node->operand[1]]) {
            listed[node->operand[1]] = true;
            (*divisions)[*count] = order[i];
            divisors[(*count)++] = node->operand[1];
        }
    }
    return divisors;
}

double poise_overstep(const poise_system *s, const poise_measured *m, int i)
{
    const double past = fmax(s->low[i] - m->lowest[i], m->highest[i] - s->high[i]);
    return past > 1e-7 * fmin(m->highest[i] - m->lowest[i], s->scale[i]) ? past : 0;
}

static void warn_of_levels(poise_pool *pool, poise_check_result *out, poise_system *s)
{
    const int most = out->warning_count + MOST_OF_A_KIND;
    for (int i = 0; i < s->n && out->warning_count < most; i++) {
        if (poise_is_lag(s->model, i) || poise_is_in_summary(s->model, i))
            continue;
        const char *name = poise_state_name(s->model, i);
        double lowest = out->lowest[i], highest = out->highest[i],
               slack = 1e-7 * fmin(highest - lowest, s->scale[i]);
        bool under = lowest<s->low[i] - slack, over = highest> s->high[i] + slack;
        if (under && isfinite(lowest) && s->low[i] == 0)
            WARN("%s goes negative, down to %s; if the game stops it at 0, mark it 'clamped'", name,
                 POISE_NUM(lowest));
        else if ((under && isfinite(lowest)) || (over && isfinite(highest)))
            WARN("%s leaves its range [%s, %s], and reaches %s", name, POISE_NUM(s->low[i]),
                 POISE_NUM(s->high[i]), POISE_NUM(under && isfinite(lowest) ? lowest : highest));
        else if (lowest < -slack && s->start[i] > 0 &&
                 (s->low[i] == 0 || (isinf(s->low[i]) && s->kind->takes_methods)) &&
                 !poise_is_mechanical(s->model, i))
            WARN("%s goes negative", name);
        else if (lowest < 1e-3 * s->start[i] && poise_is_population(s, i) && out->rest &&
                 out->rest->state[i] <= 0)
            WARN("%s dies out", name);
        else if (lowest < 1 && (lowest < 1e-6 * s->start[i] || s->start[i] > 2) &&
                 highest > 2 * lowest && !(out->final[i] < 2 * lowest) && poise_is_population(s, i))
            WARN("%s falls to %s on the way; a population counted in whole numbers would die out",
                 name, POISE_NUM(lowest));
        else if (out->verdict == POISE_PASS && lowest >= 1 && lowest < FEW && s->start[i] >= 2 &&
                 out->final[i] >= 1 && poise_is_population(s, i))
            WARN("%s gets down to %s; if those are individuals, chance would decide whether they "
                 "last, so try drawing births and deaths",
                 name, POISE_NUM(lowest));
    }
}

static void warn_of_members(poise_pool *pool, poise_check_result *out, poise_system *s,
                            const poise_measured *m)
{
    POISE_SCRATCH(scratch);
    const poise_crowd *crowd = s->model->crowd;
    for (int k = 0; k < crowd->column_count && m->members; k++) {
        const double *seen = m->members[k];
        double range[2];
        poise_tape_run(poise_system_tape(scratch, s, crowd->columns[k].range, 2),
                       poise_load(s, 0, s->start, NULL), range);
        if (seen[0] < range[0] || seen[1] > range[1])
            WARN("a member of %s leaves its range [%s, %s], and reaches %s", crowd->columns[k].name,
                 POISE_NUM(range[0]), POISE_NUM(range[1]), POISE_NUM(seen[seen[0] >= range[0]]));
    }
}

static void warn_of_divisions(poise_pool *pool, poise_check_result *out, poise_system *s,
                              const poise_measured *m, const int *divisions, int count)
{
    for (int k = 0, most = out->warning_count + MOST_OF_A_KIND;
         k < count && out->warning_count < most; k++) {
        double lowest = m->lowest[m->count - count + k], highest = m->highest[m->count - count + k];
        double nearest = lowest <= 0 && highest >= 0 ? 0 : fmin(fabs(lowest), fabs(highest)), start;
        const poise_node *division = &s->model->graph->nodes[divisions[k]];
        POISE_SCRATCH(scratch);
        poise_tape_run(poise_system_tape(scratch, s, &division->operand[1], 1),
                       poise_load(s, 0, s->start, NULL), &start);
        if (lowest <= highest && nearest <= 1e-3 * fabs(start))
            WARN("the division on line %d comes close to zero: its divisor gets to %s",
                 division->where.line, POISE_NUM(nearest));
    }
}

/// Whether the `when` has been true ever since it last ran, though running it again would change
/// what it tests.
static bool is_jammed(poise_system *s, const poise_run *run, int j)
{
    POISE_SCRATCH(scratch);
    const poise_jump *jump = &s->model->jumps[j];
    if (jump->kind != POISE_WHEN || poise_run_is_armed(run, j) || run->memory[j].held ||
        poise_run_stopped(run))
        return false;
    double *after = poise_vector(scratch, s->width), holds;
    poise_tape *test = poise_system_tape(scratch, s, &jump->trigger, 1);
    poise_tape_run(poise_system_tape(scratch, s, jump->body.next, s->width),
                   poise_load(s, run->t, run->x, NULL), after);
    poise_tape_run(test, s->input, &holds);
    bool spends = false;
    for (int slot = test->first_input; slot < test->first_operation; slot++) {
        const int i = test->code[slot].a;
        spends |= i < s->width && after[i] != run->x[i];
    }
    return holds != 0 && spends;
}

static void warn_of_jams(poise_pool *pool, poise_check_result *out, poise_system *s,
                         const poise_judgement *a)
{
    const poise_outcome *o = a->equations->outcome, *loop = a->loop ? a->loop->outcome : o;
    for (int j = 0; j < s->model->jump_count; j++) {
        const bool always = !poise_keeps_moving(o->fate) && is_jammed(s, o->run, j);
        if (always || (!poise_keeps_moving(loop->fate) && is_jammed(s, loop->run, j)))
            WARN("%sthe 'when' on line %d is still true after its own jump, so it never fires "
                 "again; 'while' runs for as long as it holds",
                 always ? "" : "in the game, ", s->model->jumps[j].where.line);
    }
}

void poise_add_warnings(poise_pool *pool, poise_check_result *out, const poise_judgement *a,
                        const int *divisions, int division_count)
{
    poise_system *s = a->system;
    const poise_outcome *o = a->equations->outcome;
    if (o->fate == POISE_SETTLES && !s->model->crowd && poise_rounding_stalls(s, &o->rest))
        WARN("rounding stalls it: floor or round swallows the last of the change, so it stops "
             "short of where it would rest");
    if (out->rest && out->rest->stability == POISE_UNSTABLE && !o->rest_unstable)
        WARN("the rest holds from this side only: a nudge past it does not come back");
    if (s->model->guest && s->until == 0)
        POISE_SKIPPED(pool, out,
                      "the program's use of t was sampled, so a short event after its first 800 "
                      "frames can be missed; 'until' runs every frame");
    else if (s->model->crowd)
        POISE_SKIPPED(
            pool, out,
            "with so many members, no other rest, conserved total or step limit is sought");
    else if (!s->has_tape && !s->model->guest &&
             s->model->callbacks.time_use == POISE_TIME_UNDECLARED)
        POISE_SKIPPED(pool, out,
                      "the callback does not declare its `time_use`, so that was sampled, and a "
                      "change that lasts under 1%% of the time before it can be missed");
    if (s->model->crowd)
        warn_of_members(pool, out, s, &a->equations->measured);
    else
        warn_of_jams(pool, out, s, a);
    warn_of_levels(pool, out, s);
    warn_of_divisions(pool, out, s, &a->equations->measured, divisions, division_count);
}

typedef struct pair {
    poise_run *single, *twin;
    double until, *moved_at;
} pair;

static void run_pair(void *context)
{
    pair *p = context;
    while (p->single->work < POISE_FULL_EFFORT / 3 && poise_run_next(p->single, p->until)) {
        poise_run_to(p->twin, p->single->t);
        for (int i = 0; i < p->single->system->n; i++)
            p->moved_at[i] = p->single->x[i] != p->single->x0[i] ? p->single->t : p->moved_at[i];
    }
}

void poise_warn_of_float(poise_pool *pool, poise_system *s, double until, const char ***warnings,
                         int *count)
{
    POISE_SCRATCH(scratch);
    pair p = {poise_run_new(scratch, s, poise_shipped(s, true)),
              poise_run_new(scratch, s, poise_shipped(s, false)), until,
              poise_vector(scratch, s->n)};
    poise_error error;
    bool finished = poise_attempt(run_pair, &p, &error);
    for (int i = 0, told = 0; finished && i < s->n && told < MOST_OF_A_KIND; i++) {
        double single = p.single->x[i], exact = p.twin->x[i], pace = fabs(exact - p.twin->x0[i]);
        double gap = fabs(single - exact), frozen = p.single->t - p.moved_at[i];
        const char *name = poise_state_name(s->model, i), *text = NULL;
        if (frozen > 4 * s->dt && gap > 8 * FLT_EPSILON * fabs(single) && gap > 1e-30 * s->scale[i])
            text = pace * frozen / s->dt > 0.5 * gap
                       ? poise_format(pool,
                                      "%s grows too large for its own increment: a float sticks at "
                                      "%s from t = %s, where a double goes on to %s",
                                      name, poise_rounded(single, 9).text, POISE_NUM(p.moved_at[i]),
                                      poise_rounded(exact, 9).text)
                       : poise_format(pool,
                                      "%s stalls short of its rest: a float sticks at %s from t = "
                                      "%s, where a double reaches %s",
                                      name, poise_rounded(single, 9).text, POISE_NUM(p.moved_at[i]),
                                      poise_rounded(exact, 9).text);
        else if (pace > 0 && pace < 4 * FLT_EPSILON * fabs(single) &&
                 gap > 1e-3 * fabs(exact - s->start[i]) &&
                 pace * p.single->t / s->dt > 0.1 * fabs(exact - s->start[i]))
            text = poise_format(pool,
                                "%s is too large for its own increment: a float rounds each step, "
                                "and has %s where a double has %s",
                                name, poise_rounded(single, 9).text, poise_rounded(exact, 9).text);
        if (text && ++told)
            POISE_PUSH(pool, *warnings, *count, text);
    }
}
