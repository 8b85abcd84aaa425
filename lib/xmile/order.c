// Which variables read which within one step, sorted by Tarjan's strongly connected components.
#include "xmile/project.h"

static void note_read(xmile_project *p, xmile_variable *v, xmile_variable *read)
{
    if (read && !read->is_stock)
        POISE_PUSH(p->pool, v->reads, v->read_count, read);
}

static void note_reads(xmile_project *p, xmile_variable *v, const xmile_term *term, bool now)
{
    if (term->kind == XMILE_NAME && now)
        note_read(p, v, poise_xmile_meant(p, v, term));
    const bool call = term->kind == XMILE_CALL;
    if (call && term->count > 2 && poise_xmile_among(term->key, "delayn smthn ") &&
        term->args[2]->kind == XMILE_NAME) {
        xmile_variable *order = poise_xmile_meant(p, v, term->args[2]);
        if (order)
            order->counts = true;
    }
    for (int k = 0; k < term->count; k++)
        note_reads(p, v, term->args[k], now && !(call && k != 1 && poise_xmile_holds(term)));
}

static bool has_same_shape(const xmile_variable *a, const xmile_variable *b)
{
    return memcmp(a->dimensions, b->dimensions, sizeof a->dimensions) == 0;
}

/// Poise's `flow` joins like elements, and adds what it takes.
static void settle_ends(xmile_variable *v)
{
    for (int end = 0; end < 2; end++)
        if (v->ends[end] &&
            (v->is_stock || !has_same_shape(v, v->ends[end]) || (end && v->multiplier)))
            v->ends[end] = NULL;
}

/// An outflow of a stock that may not go negative is limited by the stock's other flows.
static void note_limits(xmile_project *p, const xmile_variable *stock)
{
    for (int k = 0; k < stock->flow_count[0] && stock->non_negative; k++) {
        xmile_variable *flow = stock->flows[0][k]->variable;
        poise_xmile_spend(p, k + stock->flow_count[1], stock->node->line);
        for (int end = 0; end < 2 && flow && flow->ends[0]; end++)
            for (int other = 0; other < (end ? stock->flow_count[1] : k); other++)
                note_reads(p, flow, stock->flows[end][other], true);
    }
}

/// While the search runs, `turn` is minus a variable's place on the stack of those still open.
typedef struct visit {
    xmile_variable *v;
    int next, lowest;
} visit;

static void take_turns(xmile_project *p)
{
    POISE_SCRATCH(scratch);
    xmile_variable **open = POISE_NEW(scratch, xmile_variable *, p->variable_count + 1);
    visit *path = POISE_NEW(scratch, visit, p->variable_count + 1);
    // The search starts from a variable that reads all others.
    xmile_variable all = {.reads = p->variables, .read_count = p->variable_count, .turn = -1};
    int open_count = 1, depth = 1, turns = 0;
    *open = &all;
    *path = (visit){&all, 0, 1};
    while (depth) {
        visit *here = &path[depth - 1];
        if (here->next < here->v->read_count) {
            xmile_variable *read = here->v->reads[here->next++];
            if (read->turn < 0 && -read->turn < here->lowest)
                here->lowest = -read->turn;
            if (!read->turn) {
                open[open_count++] = read;
                read->turn = -open_count;
                path[depth++] = (visit){read, 0, open_count};
            }
            continue;
        }
        if (here->lowest == -here->v->turn)
            for (turns++; open_count >= here->lowest;)
                open[--open_count]->turn = turns;
        if (--depth && here->lowest < here[-1].lowest)
            here[-1].lowest = here->lowest;
    }
}

void poise_xmile_order(xmile_project *p)
{
    for (int k = 0; k < p->variable_count; k++)
        settle_ends(p->variables[k]);
    for (int k = 0; k < p->variable_count; k++) {
        xmile_variable *v = p->variables[k];
        for (int f = 0; f < v->formula_count; f++)
            if (v->formulas[f].term) {
                poise_xmile_spend(p, v->formulas[f].term->height, v->node->line);
                note_reads(p, v, v->formulas[f].term, !v->is_stock);
            }
        note_limits(p, v);
    }
    take_turns(p);
}
