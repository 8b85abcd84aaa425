// Numbers of all the members of a crowd, from the few sorts of tally that a pass can make. They
// mean what those of aggregates.c do.
#include "lang/members.h"

#include <string.h>

#define OP(op, a, b) POISE_BINARY(c->graph, op, a, b)
#define NUMBER(value) poise_constant(c->graph, value)
#define CHOOSE(condition, a, b) POISE_CHOOSE(c->graph, condition, a, b)
#define NEG(a) POISE_UNARY(c->graph, NEG, a)
#define FLOOR(a) POISE_UNARY(c->graph, FLOOR, a)

int poise_tally(poise_compiler *c, poise_tally_kind kind, int value, int extra)
{
    poise_crowd *crowd = c->model->crowd;
    if (kind <= POISE_TALLY_MOST && value == POISE_ZERO)
        return value;
    for (int k = 0; k < crowd->tally_count; k++) {
        const poise_crowd_tally *own = &crowd->tallies[k];
        if (own->kind == kind && own->value == value && own->extra == extra)
            return poise_input(c->graph, own->input);
    }
    if (crowd->tally_count == POISE_MAX_TALLIES)
        POISE_REJECT(c->graph->where, "too many sums and the like over members: the limit is %d",
                     POISE_MAX_TALLIES);
    POISE_PUSH(c->pool, crowd->tallies, crowd->tally_count,
               (poise_crowd_tally){kind, value, extra, --c->listed_inputs});
    return poise_input(c->graph, c->listed_inputs);
}

/// A value, and the members that count.
typedef struct group {
    int value, kept;
    int from, to;
} group;

static int sum_of(poise_compiler *c, group g)
{
    return poise_tally(c, POISE_TALLY_SUM, CHOOSE(g.kept, g.value, POISE_ZERO), POISE_ZERO);
}

static int size_of(poise_compiler *c, group g)
{
    return g.kept == poise_member_within(c, g.from, g.to)
               ? NUMBER(g.to - g.from + 1.0)
               : poise_tally(c, POISE_TALLY_SUM, g.kept, POISE_ZERO);
}

static int if_any(poise_compiler *c, group g, int node)
{
    return CHOOSE(OP(LT, POISE_ZERO, size_of(c, g)), node, NUMBER(NAN));
}

static int extreme_of(poise_compiler *c, group g, bool least)
{
    const int most =
        poise_tally(c, POISE_TALLY_MOST,
                    CHOOSE(g.kept, least ? NEG(g.value) : g.value, NUMBER(-INFINITY)), POISE_ZERO);
    return least ? OP(SUB, POISE_ZERO, most) : most;
}

static int in_order(poise_compiler *c, group g, poise_tally_kind kind, int extra)
{
    return poise_tally(c, kind, CHOOSE(g.kept, g.value, NUMBER(INFINITY)), extra);
}

/// The least rank whose share of the size, as a quotient rounds it, reaches that share.
static int quantile_of(poise_compiler *c, group g, int share)
{
    const int size = size_of(c, g), below = OP(SUB, FLOOR(OP(MUL, share, size)), POISE_ONE);
    int rank = below;
    for (int k = 0; k < 2; k++)
        rank = OP(ADD, rank, OP(LT, OP(DIV, OP(ADD, below, NUMBER(k)), size), share));
    return in_order(c, g, POISE_TALLY_RANK, OP(MAX, rank, POISE_ONE));
}

static int median_of(poise_compiler *c, group g)
{
    const int half = NUMBER(0.5), size = size_of(c, g),
              lower = FLOOR(OP(MUL, half, OP(ADD, size, POISE_ONE)));
    return OP(
        ADD, OP(MUL, half, in_order(c, g, POISE_TALLY_RANK, lower)),
        OP(MUL, half, in_order(c, g, POISE_TALLY_RANK, OP(SUB, OP(ADD, size, POISE_ONE), lower))));
}

static int gini_of(poise_compiler *c, group g)
{
    const int size = size_of(c, g), gaps = in_order(c, g, POISE_TALLY_GAPS, size);
    return CHOOSE(OP(EQ, gaps, POISE_ZERO), POISE_ZERO, OP(DIV, gaps, OP(MUL, size, sum_of(c, g))));
}

static int in_type_of(poise_compiler *c, int node, int like)
{
    return c->has_types ? poise_convert(c, node, poise_type_of(c, like)) : node;
}

static int aggregate(poise_compiler *c, const poise_expr *e, group g)
{
    const char *name = e->ref.name;
    const bool least = poise_ends_with(name, "min");
    if (strcmp(name, "count") == 0)
        return sum_of(c, g);
    // It has the type that adding two of them would.
    if (strcmp(name, "sum") == 0)
        return in_type_of(c, sum_of(c, g), poise_apply(c, POISE_OP_ADD, g.value, g.value));
    if (strcmp(name, "mean") == 0)
        return OP(DIV, sum_of(c, g), size_of(c, g));
    if (strcmp(name, "median") == 0)
        return if_any(c, g, median_of(c, g));
    if (strcmp(name, "quantile") == 0)
        return if_any(c, g, quantile_of(c, g, poise_quantile_share(c, e)));
    if (strcmp(name, "gini") == 0)
        return if_any(c, g, gini_of(c, g));
    const int extreme = extreme_of(c, g, least);
    if (*name != 'a')
        return poise_is_constant(c->graph, size_of(c, g)) ? in_type_of(c, extreme, g.value)
                                                          : if_any(c, g, extreme);
    const group tied = {c->member_index, OP(AND, g.kept, OP(EQ, g.value, extreme))};
    return if_any(c, g, extreme_of(c, tied, true));
}

int poise_tally_aggregate(poise_compiler *c, const poise_expr *e, poise_elements *all)
{
    group g = {.from = all->members.from, all->members.to};
    if (all->total > 1)
        poise_refuse_crowd(e->ref.where, "one index is gone through at a time");
    for (all->masks = all->tallies = true; poise_elements_next(c, all); g.kept = all->kept)
        g.value = (strcmp(e->ref.name, "count") == 0 ? poise_lower_condition
                                                     : poise_lower)(c, e->args[0]);
    c->graph->where = e->ref.where;
    const int node = aggregate(c, e, g);
    c->element = false;
    return poise_reading_of_members(c, node, poise_expr_text(c, e));
}

int poise_read_member(poise_compiler *c, poise_symbol *symbol, int index, poise_span where)
{
    poise_enter_members(
        c, (poise_member_loop){symbol->members.from, symbol->members.to, .tallies = true});
    const int value = poise_lower_symbol(c, symbol, where);
    poise_leave_members(c);
    c->graph->where = where;
    const int node =
        in_type_of(c, sum_of(c, (group){value, OP(EQ, c->member_index, index)}), value);
    return poise_reading_of_members(c, node, symbol->name);
}

void poise_summarise_members(poise_compiler *c, int value, int from, int to, int *nodes)
{
    const group g = {value, poise_member_within(c, from, to), from, to};
    *nodes = OP(DIV, sum_of(c, g), size_of(c, g));
    for (int k = 1; k < POISE_SUMMARY_SIZE; k++)
        nodes[k] = quantile_of(c, g, NUMBER(poise_summary_shares[k]));
}
