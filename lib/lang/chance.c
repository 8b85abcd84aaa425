// Draws and statistics. A model with chance is compiled twice: with its draws, and as the mean
// model, in which each is its mean and a condition may be partly true.
#include "lang/members.h"

#include <string.h>

#define OP(op, a, b) POISE_BINARY(c->graph, op, a, b)
#define NUMBER(value) poise_constant(c->graph, value)

/// A goal with no statistic in it must hold in this share of runs.
static const double USUALLY = 0.99;

enum { RANDOM, RANDINT, NORMAL, CHANCE, BINOMIAL, POISSON, PICK, ODDS, AVERAGE, PERCENTILE };

static const struct {
    const char *name;
    int arg_count;
    const char *example;
} functions[] = {{"random", 2, "random() or random(0, 10)"},
                 {"randint", 2, "randint(1, 6)"},
                 {"normal", 2, "normal(100, 15)"},
                 {"chance", 1, "chance(0.25)"},
                 {"binomial", 2, "binomial(10, 0.25)"},
                 {"poisson", 1, "poisson(3)"},
                 {"pick", 1, "pick(weights)"},
                 {"odds", 1, "odds(ever(x < 1))"},
                 {"average", 1, "average(final(x))"},
                 {"percentile", 2, "percentile(final(x), 90)"}};

void poise_offer_chance(poise_guess *guess)
{
    for (int k = 0; k < POISE_COUNT(functions); k++)
        poise_guess_offer(guess, functions[k].name);
}

bool poise_is_blend(const poise_compiler *c, int node)
{
    for (int k = c->blend_count - 1; k >= 0; k--)
        if (c->blends[k] == node)
            return true;
    return false;
}

int poise_blend(poise_compiler *c, int node)
{
    poise_spend(c, c->blend_count / 16, c->graph->where);
    POISE_PUSH(c->scratch, c->blends, c->blend_count, node);
    return node;
}

/// The key of the next draw. Those of a start lie below the run's first key.
static int next_key(poise_compiler *c)
{
    const poise_model *model = c->model;
    // An action's draws are only ever averaged, and their keys only tell them apart.
    if (c->in_action)
        return OP(ADD, poise_input(c->graph, poise_stop_input(model)), NUMBER(c->draws++));
    const int number = c->members && !c->members->single
                           ? poise_member_key(c)
                           : NUMBER(c->in_block ? c->draws++ : c->start_draws++);
    return c->in_block
               ? OP(ADD, poise_input(c->graph, poise_luck_input(model)), number)
               : OP(SUB, poise_input(c->graph, poise_param_input(model, model->param_count - 1)),
                    OP(ADD, number, POISE_ONE));
}

static int uniform(poise_compiler *c)
{
    return POISE_UNARY(c->graph, RANDOM, next_key(c));
}

int poise_draw_wait(poise_compiler *c)
{
    return POISE_UNARY(c->graph, NEG, POISE_UNARY(c->graph, LOG, OP(SUB, POISE_ONE, uniform(c))));
}

static int is_whole(poise_compiler *c, int x)
{
    return OP(EQ, x, POISE_UNARY(c->graph, FLOOR, x));
}

static int check_arguments(poise_compiler *c, int kind, const int *x)
{
    const int last = x[functions[kind].arg_count - 1], not_negative = OP(LE, POISE_ZERO, last);
    if (kind == RANDOM || kind == RANDINT)
        return poise_check_rule(
            c,
            OP(AND, OP(LE, x[0], x[1]),
               kind == RANDOM ? POISE_ONE : OP(AND, is_whole(c, x[0]), is_whole(c, x[1]))),
            POISE_RULE_ENDS, x[1]);
    if (kind == NORMAL || kind == POISSON)
        return poise_check_rule(c, not_negative, POISE_RULE_NOT_NEGATIVE, last);
    const int odds = poise_check_rule(c, OP(AND, not_negative, OP(LE, last, POISE_ONE)),
                                      POISE_RULE_PROBABILITY, last);
    return kind == CHANCE
               ? odds
               : OP(ADD, odds,
                    poise_check_rule(c, OP(AND, OP(LE, POISE_ZERO, x[0]), is_whole(c, x[0])),
                                     POISE_RULE_COUNT, x[0]));
}

static int draw(poise_compiler *c, int kind, const int *x)
{
    switch (kind) {
    case RANDOM: return OP(ADD, x[0], OP(MUL, OP(SUB, x[1], x[0]), uniform(c)));
    case RANDINT:
        return OP(ADD, x[0],
                  POISE_UNARY(c->graph, FLOOR,
                              OP(MUL, OP(ADD, OP(SUB, x[1], x[0]), POISE_ONE), uniform(c))));
    case NORMAL: return OP(ADD, x[0], OP(MUL, x[1], POISE_UNARY(c->graph, NORMAL, next_key(c))));
    case CHANCE: return OP(LT, uniform(c), x[0]);
    case BINOMIAL: return poise_node_make(c->graph, POISE_OP_BINOMIAL, next_key(c), x[0], x[1]);
    default: return OP(POISSON, next_key(c), x[0]);
    }
}

static int mean_of(poise_compiler *c, int kind, const int *x)
{
    return kind == RANDOM || kind == RANDINT ? OP(DIV, OP(ADD, x[0], x[1]), NUMBER(2))
           : kind == BINOMIAL                ? OP(MUL, x[0], x[1])
           : kind == CHANCE                  ? poise_blend(c, x[0])
                                             : x[0];
}

static int lower_pick(poise_compiler *c, const poise_expr *e, int *fault)
{
    const poise_reference *ref = &e->args[0]->ref;
    poise_pick pick = {0};
    poise_symbol **elements = e->args[0]->kind == POISE_EXPR_NAME && !ref->subscript_count
                                  ? poise_array_elements(c, ref, 1, &pick.count)
                                  : NULL;
    if (!elements)
        POISE_REJECT(e->ref.where,
                     "pick takes the name of an array with one index, as in pick(weights)");
    pick.shares = POISE_NEW(c->scratch, int, 3 * (size_t)pick.count);
    pick.indices = pick.shares + pick.count;
    int *sums = pick.indices + pick.count, total = POISE_ZERO;
    for (int k = 0; k < pick.count; k++) {
        const int weight = pick.shares[k] = poise_lower_symbol(c, elements[k], e->ref.where);
        if (c->element)
            POISE_REJECT(ref->where, "weights are numbers, and %s is a name", elements[k]->name);
        c->graph->where = e->ref.where;
        *fault =
            OP(ADD, *fault,
               poise_check_rule(c, OP(LE, POISE_ZERO, weight), POISE_RULE_NOT_NEGATIVE, weight));
        pick.indices[k] = *elements[k]->index;
        sums[k] = total = OP(ADD, total, weight);
    }
    *fault = OP(ADD, *fault,
                poise_check_rule(c, OP(LT, POISE_ZERO, total), POISE_RULE_SOME_WEIGHT, total));
    const int reach = c->rolls ? OP(MUL, uniform(c), total) : POISE_ZERO;
    for (int k = pick.count - 1; k >= 0; k--) {
        const int index = NUMBER(pick.indices[k]);
        pick.shares[k] = OP(DIV, pick.shares[k], total);
        pick.node = !c->rolls ? OP(ADD, pick.node, OP(MUL, index, pick.shares[k]))
                    : k == pick.count - 1
                        ? index
                        : POISE_CHOOSE(c->graph, OP(LT, reach, sums[k]), index, pick.node);
    }
    c->element = poise_is_element(*pick.indices);
    c->pick = pick;
    c->picked = c->rolls ? NULL : e;
    return pick.node;
}

static void refuse_misplaced_draw(poise_compiler *c, const poise_expr *e)
{
    // The innermost definition decides, as a start value may reach another through a `let`.
    bool allowed = c->in_block;
    for (int k = 0; k < c->pending_count; k++) {
        const poise_statement_kind kind = poise_symbol_find(c, c->pending[k])->kind;
        if (kind != POISE_STMT_FN)
            allowed = kind == POISE_STMT_STATE || kind == POISE_STMT_VAR;
    }
    if (!allowed)
        POISE_REJECT(e->ref.where, "a draw can stand only in braces or in a start value; for "
                                   "events at random times, write 'randomly RATE { ... }'");
    if (c->listing)
        POISE_REJECT(e->ref.where, "each round of a loop needs a key of its own");
}

static int statistic(poise_compiler *c, int kind, int subject, int percent, const char *text,
                     const char *subject_text, poise_span where)
{
    return poise_measure_node(
        c,
        (poise_measure){POISE_MEASURE_ODDS + kind - ODDS, poise_plain_node(c, subject), percent,
                        text, subject_text, poise_type_of(c, subject).kind == POISE_BIG},
        where);
}

static int lower_statistic(poise_compiler *c, int kind, const poise_expr *e)
{
    const int subject = (kind == ODDS ? poise_lower_condition : poise_lower)(c, e->args[0]);
    const int percent = kind == PERCENTILE ? poise_lower(c, e->args[1]) : POISE_ZERO;
    if (!poise_is_constant(c->graph, percent) || !(fabs(c->graph->nodes[percent].value - 50) <= 50))
        POISE_REJECT(e->args[1]->ref.where, "a percentile is a fixed number from 0 to 100");
    return statistic(c, kind, subject, percent, poise_expr_text(c, e),
                     poise_expr_text(c, e->args[0]), e->ref.where);
}

int poise_lower_chance(poise_compiler *c, const poise_expr *e)
{
    int kind = 0, x[] = {POISE_ZERO, POISE_ONE}, fault = POISE_ZERO;
    while (kind < POISE_COUNT(functions) && strcmp(e->ref.name, functions[kind].name) != 0)
        kind++;
    if (kind == POISE_COUNT(functions))
        return POISE_NO_NODE;
    if (e->arg_count != functions[kind].arg_count && (kind != RANDOM || e->arg_count))
        POISE_REJECT(e->ref.where, "%s is written as in %s", e->ref.name, functions[kind].example);
    if (kind >= ODDS)
        return lower_statistic(c, kind, e);
    refuse_misplaced_draw(c, e);
    c->chances++;
    for (int k = 0; k < e->arg_count && kind != PICK; k++)
        x[k] = poise_lower(c, e->args[k]);
    c->graph->where = e->ref.where;
    const int value =
        kind == PICK ? lower_pick(c, e, &fault) : (c->rolls ? draw : mean_of)(c, kind, x);
    // A mean count need not be whole, and a rest is sought where no run would go.
    if (!c->rolls || c->in_action)
        return value;
    fault = kind == PICK ? fault : check_arguments(c, kind, x);
    poise_note_fault(c, fault);
    return c->in_block ? value : OP(ADD, value, fault);
}

/// Whether the node reads a statistic, and whether a measure of one run.
static void find_measures(poise_compiler *c, int node, bool found[2])
{
    POISE_SCRATCH(scratch);
    int count;
    const int *order = poise_graph_reach(scratch, c->graph, &node, 1, &count);
    found[0] = found[1] = false;
    for (int k = 0; k < count; k++) {
        const int index = c->graph->nodes[order[k]].input - poise_measure_input(c->model, 0);
        if (index >= 0)
            found[c->model->measures[index].kind < POISE_MEASURE_ODDS] = true;
    }
}

int poise_over_runs(poise_compiler *c, int node, const poise_label *goal, bool objective, int *left)
{
    const poise_node top = c->graph->nodes[node];
    bool found[2];
    find_measures(c, node, found);
    if (!found[0] && objective)
        return statistic(c, AVERAGE, node, POISE_ZERO,
                         poise_format(c->pool, "average(%s)", goal->text), NULL, goal->where);
    if (!found[0]) {
        const char *part = node == goal->node ? goal->text : "the part with no statistic";
        *left = statistic(c, ODDS, poise_as_truth(c->graph, node), POISE_ZERO,
                          poise_format(c->pool, "odds(%s)", part), part, goal->where);
        return OP(LE, NUMBER(USUALLY), *left);
    }
    if (found[1] && (top.op != POISE_OP_AND || objective))
        POISE_REJECT(
            goal->where,
            "this mixes many runs with one; put each measure inside odds, average or percentile");
    int ignored;
    return found[1] ? OP(AND, poise_over_runs(c, top.operand[0], goal, false, &ignored),
                         poise_over_runs(c, top.operand[1], goal, false, &ignored))
                    : node;
}

void poise_check_statistics(poise_compiler *c, poise_span where)
{
    for (int k = 0; k < c->model->measure_count; k++) {
        const poise_measure *m = &c->model->measures[k];
        bool found[2];
        find_measures(c, m->subject, found);
        if (m->kind >= POISE_MEASURE_ODDS && found[0])
            POISE_REJECT(where, "%s takes the measures of one run, not a statistic of many",
                         m->text);
    }
}
