// What is worked out over the members of a range or a set: sums, extremes and shares of an order.
// An order comes from Batcher's merge exchange (Knuth, 5.2.2M), which has no branch, so every
// analysis can follow it.
#include "lang/members.h"

#include <string.h>

#define OP(op, a, b) POISE_BINARY(c->graph, op, a, b)
#define NUMBER(value) poise_constant(c->graph, value)

enum { MOST_ORDERED = 2000 };

typedef struct member {
    int value, kept, index;
} member;

typedef struct group {
    member *members;
    int count;
    int size; ///< A node: how many are kept.
    bool of_set;
} group;

/// `plain` leaves their types behind.
static group gather(poise_compiler *c, poise_pool *pool, const poise_expr *e, poise_elements all,
                    bool plain)
{
    group g = {.size = POISE_ZERO};
    for (all.masks = true; poise_elements_next(c, &all);) {
        const int value = poise_lower(c, e->args[0]);
        c->graph->where = e->ref.where;
        POISE_PUSH(
            pool, g.members, g.count,
            (member){plain && c->has_types ? poise_convert(c, value, (poise_type){0}) : value,
                     all.kept, *all.index});
        g.size = OP(ADD, g.size, all.kept);
    }
    g.of_set = *all.sets && g.count && poise_is_element(g.members->index);
    return g;
}

static int sum(poise_compiler *c, const poise_expr *e, poise_elements terms)
{
    // Leading constants are added up here, so that the graph does not keep each partial sum.
    int total = POISE_NO_NODE;
    double leading = 0;
    float leading32 = 0;
    for (terms.masks = true; poise_elements_next(c, &terms);) {
        const int term = poise_choose(c, terms.kept, poise_lower(c, e->args[0]), POISE_ZERO);
        const poise_node node = c->graph->nodes[term];
        c->graph->where = e->ref.where;
        if (total == POISE_NO_NODE && node.op == POISE_OP_CONST && !isnan(leading + node.value)) {
            leading += node.value;
            leading32 += node.value32;
        } else {
            total = poise_apply(
                c, POISE_OP_ADD,
                total == POISE_NO_NODE ? poise_constant_pair(c->graph, leading, leading32) : total,
                term);
        }
    }
    return total == POISE_NO_NODE ? poise_constant_pair(c->graph, leading, leading32) : total;
}

static int count(poise_compiler *c, const poise_expr *e, poise_elements all)
{
    int total = POISE_ZERO;
    for (all.masks = true; poise_elements_next(c, &all);) {
        const int holds = poise_lower_condition(c, e->args[0]);
        total = OP(ADD, total, OP(AND, all.kept, holds));
    }
    return total;
}

static int total_of(poise_compiler *c, const group *g)
{
    int total = POISE_ZERO;
    for (int k = 0; k < g->count; k++)
        total = OP(ADD, total,
                   POISE_CHOOSE(c->graph, g->members[k].kept, g->members[k].value, POISE_ZERO));
    return total;
}

/// Of the first member with the least value (`way` -1) or the greatest: that value, or its index.
static int extreme(poise_compiler *c, const group *g, int way, bool index)
{
    int best = POISE_NO_NODE, place = NUMBER(NAN), seen = POISE_ZERO;
    for (int k = 0; k < g->count; k++) {
        const member *m = &g->members[k];
        const int beats = !k        ? POISE_ONE
                          : way < 0 ? poise_apply(c, POISE_OP_LT, m->value, best)
                                    : poise_apply(c, POISE_OP_LT, best, m->value),
                  taken = OP(AND, m->kept, OP(OR, POISE_UNARY(c->graph, NOT, seen), beats));
        const int further =
            k ? poise_apply(c, way < 0 ? POISE_OP_MIN : POISE_OP_MAX, best, m->value) : m->value;
        place = POISE_CHOOSE(c->graph, taken, NUMBER(m->index), place);
        best =
            k ? poise_choose(c, m->kept, poise_choose(c, seen, further, m->value), best) : further;
        seen = OP(OR, seen, m->kept);
    }
    return index || !g->count ? place
           : seen == POISE_ONE
               ? best
               : POISE_CHOOSE(c->graph, seen,
                              c->has_types ? poise_convert(c, best, (poise_type){0}) : best,
                              NUMBER(NAN));
}

/// The values from the least up, with those that are not kept at the end, as infinity.
static int *in_order(poise_compiler *c, poise_pool *pool, const group *g, const poise_expr *e)
{
    const int n = g->count;
    if (n > MOST_ORDERED)
        POISE_REJECT(e->ref.where, "%s is of %d members: the limit is %d", e->ref.name, n,
                     MOST_ORDERED);
    int *x = POISE_NEW(pool, int, n);
    for (int k = 0; k < n; k++)
        x[k] = POISE_CHOOSE(c->graph, g->members[k].kept, g->members[k].value, NUMBER(INFINITY));
    poise_spend(c, poise_sort_nodes(c->graph, x, n), e->ref.where);
    return x;
}

/// The first value with which the share is reached, or with `passed`, exceeded.
static int at_share(poise_compiler *c, const group *g, const int *ordered, int share, bool passed)
{
    int value = NUMBER(NAN);
    for (int k = g->count; k > 0; k--) {
        // A quotient rounds as the share that was typed does, which a product would not.
        const int reached = OP(DIV, NUMBER(k), g->size);
        value = POISE_CHOOSE(c->graph, passed ? OP(LT, share, reached) : OP(LE, share, reached),
                             ordered[k - 1], value);
    }
    return POISE_CHOOSE(c->graph, OP(LT, POISE_ZERO, g->size), value, NUMBER(NAN));
}

static int gini(poise_compiler *c, const group *g, const int *ordered)
{
    int weighted = POISE_ZERO;
    for (int k = 1; k <= g->count; k++)
        weighted = OP(ADD, weighted,
                      POISE_CHOOSE(c->graph, OP(LE, NUMBER(k), g->size),
                                   OP(MUL, OP(SUB, NUMBER(2 * k - 1), g->size), ordered[k - 1]),
                                   POISE_ZERO));
    const int total = total_of(c, g);
    // Members who all have nothing are equal.
    return POISE_CHOOSE(c->graph,
                        OP(AND, OP(EQ, weighted, POISE_ZERO), OP(LT, POISE_ZERO, g->size)),
                        POISE_ZERO, OP(DIV, weighted, OP(MUL, g->size, total)));
}

int poise_quantile_share(poise_compiler *c, const poise_expr *e)
{
    const int share = poise_plain_node(c, poise_lower(c, e->args[1]));
    const double value = c->graph->nodes[share].value;
    if (poise_is_constant(c->graph, share) && !(value >= 0 && value <= 1))
        POISE_REJECT(e->args[1]->ref.where, "a quantile's share is from 0 to 1, not %s",
                     POISE_NUM(value));
    return share;
}

int poise_lower_aggregate(poise_compiler *c, const poise_expr *e)
{
    POISE_SCRATCH(scratch);
    const char *name = e->ref.name, *order = name + (strncmp(name, "arg", 3) == 0 ? 3 : 0);
    const bool is_extreme = strcmp(order, "min") == 0 || strcmp(order, "max") == 0;
    poise_elements all = poise_elements_in(c, e);
    if (all.members.place)
        return poise_tally_aggregate(c, e, &all);
    group g = {0};
    int node;
    if (strcmp(name, "sum") == 0 || strcmp(name, "count") == 0) {
        node = *name == 's' ? sum(c, e, all) : count(c, e, all);
    } else if (g = gather(c, scratch, e, all, !is_extreme), is_extreme) {
        node = extreme(c, &g, strcmp(order, "min") == 0 ? -1 : 1, order != name);
    } else if (c->model->has_big) {
        POISE_REJECT(e->ref.where, "%s is worked out in doubles, so not in a model with 'big'",
                     name);
    } else if (strcmp(name, "mean") == 0) {
        node = OP(DIV, total_of(c, &g), g.size);
    } else {
        const int *ordered = in_order(c, scratch, &g, e), half = NUMBER(0.5);
        node = strcmp(name, "gini") == 0 ? gini(c, &g, ordered)
               : strcmp(name, "quantile") == 0
                   ? at_share(c, &g, ordered, poise_quantile_share(c, e), false)
                   : OP(ADD, OP(MUL, half, at_share(c, &g, ordered, half, false)),
                        OP(MUL, half, at_share(c, &g, ordered, half, true)));
    }
    c->element = g.of_set && order != name;
    return node;
}
