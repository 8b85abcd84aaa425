// A uniform draw is a stretch of [0, 1), and what is worked out from it a line in that. A
// comparison or a rounding cuts the stretch, and each part is a way. The routine is run afresh for
// each way, from a record of the choices, and works out only what it comes to need, so unread draws
// cost nothing.
#include "analysis/exact/exact.h"

#include "numeric/gsl.h"

#include <string.h>

enum { MOST_CHOICES = 256, MOST_DEPTH = 2000, MOST_MARKS = 1000, MOST_COUNTS = 100000 };

/// A part of a stretch that is narrower than this, beside its place, comes of rounding.
static const double SLIVER = 8 * DBL_EPSILON;
/// What a node costs here, beside one on a tape.
static const double A_NODE = 8;

/// `value` + `slope` × the draw.
typedef struct line {
    double value, slope;
    int draw;
} line;

struct poise_outcomes {
    const poise_program *program;
    const bool *needed;
    poise_outcome_watcher *watch;
    void *context;
    double *slots, *stored, *held;
    line *lines;
    int64_t *seen, statement; ///< A node's line holds if it was seen in this statement.
    poise_interval stretches[MOST_CHOICES];
    struct choice {
        int taken, next;
        bool is_last;
    } choices[MOST_CHOICES];
    int draws, chosen, recorded, depth, marks, nodes;
    double chance; ///< Of the counts. NaN once it has failed.
    bool trimmed;
};

static line fail(poise_outcomes *o)
{
    o->chance = NAN;
    return (line){0};
}

static struct choice *choose(poise_outcomes *o)
{
    if (o->chosen == MOST_CHOICES - 1)
        fail(o);
    else if (o->chosen++ == o->recorded)
        o->choices[o->recorded++].taken = 0;
    return &o->choices[o->chosen - 1];
}

static bool is_below(poise_outcomes *o, line x, double level)
{
    poise_interval *own = &o->stretches[x.draw];
    const double cut = (level - x.value) / x.slope;
    bool before = !(cut - own->low <= SLIVER * own->low);
    if (before && own->high - cut > SLIVER * own->high) {
        struct choice *c = choose(o);
        before = !(c->is_last = c->taken);
        c->next = 1;
        *(before ? &own->high : &own->low) = cut;
    }
    return before == (x.slope > 0);
}

static double floor_of(poise_outcomes *o, line x)
{
    const poise_interval own = o->stretches[x.draw];
    const double ends[] = {x.value + x.slope * own.low, x.value + x.slope * own.high};
    double low = floor(fmin(ends[0], ends[1])), high = floor(fmax(ends[0], ends[1]));
    if (!(high - low < 100 * MOST_COUNTS && fabs(low) < 0x1p52))
        return fail(o).value;
    while (low < high) {
        const double middle = ceil((low + high) / 2);
        if (is_below(o, x, middle))
            high = middle - 1;
        else
            low = middle;
    }
    return low + 0.0;
}

/// From the likeliest count upward, and then from there downward.
static double count_of(poise_outcomes *o, poise_op op, double size, double share)
{
    const bool poisson = op == POISE_OP_POISSON;
    const double mean = poisson ? size : size * share, most = poisson ? INFINITY : size;
    if (!(mean > 0) || mean >= most)
        return mean > 0 ? most : 0;
    if (!(mean < MOST_COUNTS && size < INT32_MAX))
        return fail(o).value;
    struct choice *c = choose(o);
    const int likeliest = (int)mean, way = c->taken < 0 ? -1 : 1, count = likeliest + c->taken;
    const double chance = poise_chance_of_count(count, size, poisson ? NAN : share);
    const bool at_end = way > 0 ? count == most : count == 0,
               ends = at_end || chance < POISE_NEGLIGIBLE;
    o->trimmed |= ends && !at_end;
    o->chance *= chance;
    c->is_last = ends && (way < 0 || !likeliest);
    c->next = !ends ? c->taken + way : -1;
    return count;
}

static line sum(poise_outcomes *o, line a, line b, double sign)
{
    return a.slope != 0 && b.slope != 0 && a.draw != b.draw
               ? fail(o)
               : (line){a.value + sign * b.value, a.slope + sign * b.slope,
                        a.slope != 0 ? a.draw : b.draw};
}

static line scaled(line a, double factor)
{
    return (line){a.value * factor, a.slope * factor, a.draw};
}

static bool is_less(poise_outcomes *o, line a, line b, bool or_equal)
{
    const line gap = sum(o, a, b, -1);
    return gap.slope != 0 ? is_below(o, gap, 0) : gap.value < 0 || (or_equal && gap.value == 0);
}

static line on_lines(poise_outcomes *o, poise_op op, line a, line b)
{
    const line zero = {0};
    switch (op) {
    case POISE_OP_ADD: return sum(o, a, b, 1);
    case POISE_OP_SUB: return sum(o, a, b, -1);
    case POISE_OP_NEG: return scaled(a, -1);
    case POISE_OP_MUL:
        return a.slope == 0 ? scaled(b, a.value) : b.slope == 0 ? scaled(a, b.value) : fail(o);
    case POISE_OP_DIV: return b.slope == 0 && b.value != 0 ? scaled(a, 1 / b.value) : fail(o);
    case POISE_OP_LT:
    case POISE_OP_LE: return (line){is_less(o, a, b, op == POISE_OP_LE)};
    case POISE_OP_MIN: return is_less(o, a, b, false) ? a : b;
    case POISE_OP_MAX: return is_less(o, a, b, false) ? b : a;
    case POISE_OP_ABS: return scaled(a, is_less(o, a, zero, false) ? -1 : 1);
    case POISE_OP_FLOOR: return (line){floor_of(o, a)};
    case POISE_OP_ROUND: return (line){floor_of(o, sum(o, a, (line){0.5}, 1))};
    case POISE_OP_TRUNC: return (line){floor_of(o, a) + is_less(o, a, zero, false)};
    default: return fail(o);
    }
}

static line line_of(poise_outcomes *o, int index);

static double number_of(poise_outcomes *o, int index)
{
    const line x = line_of(o, index);
    return (x.slope == 0 ? x : fail(o)).value;
}

static line work_out(poise_outcomes *o, const poise_node *node)
{
    const int *own = node->operand;
    switch (node->op) {
    case POISE_OP_RANDOM:
        o->stretches[o->draws] = (poise_interval){0, 1};
        return o->draws < MOST_CHOICES - 1 ? (line){0, 1, o->draws++} : fail(o);
    case POISE_OP_NORMAL: return fail(o);
    case POISE_OP_POISSON:
    case POISE_OP_BINOMIAL: {
        const double size = number_of(o, own[1]);
        return (line){count_of(o, node->op, size, number_of(o, own[2]))};
    }
    case POISE_OP_CHECK: return number_of(o, *own) == 0 ? (line){0} : fail(o);
    default: break;
    }
    const line a = line_of(o, *own);
    const bool is_truth = a.slope == 0 && (a.value == 0 || a.value == 1);
    if (node->op == POISE_OP_IF)
        return is_truth ? line_of(o, own[a.value != 0 ? 1 : 2]) : fail(o);
    if (is_truth && node->op == (a.value != 0 ? POISE_OP_OR : POISE_OP_AND))
        return a;
    const line b = line_of(o, own[1]);
    return a.slope != 0 || b.slope != 0
               ? on_lines(o, node->op, a, b)
               : (line){poise_op_apply(node->op, a.value, b.value, number_of(o, own[2]))};
}

static line line_of(poise_outcomes *o, int index)
{
    const poise_node *node = &o->program->graph->nodes[index];
    if (node->op <= POISE_OP_INPUT)
        return (line){node->op == POISE_OP_CONST ? node->value : o->slots[node->input]};
    if (o->seen[index] != o->statement) {
        o->nodes++;
        o->lines[index] = ++o->depth > MOST_DEPTH ? fail(o) : work_out(o, node);
        o->depth--;
        o->seen[index] = o->statement;
    }
    return o->lines[index];
}

static void assign(poise_outcomes *o, const poise_stmt *s)
{
    for (int k = 0; k < s->count; k++)
        o->stored[k] = o->needed[s->targets[k]] ? number_of(o, s->values[k]) : 0;
    for (int k = 0; k < s->count; k++)
        if (o->needed[s->targets[k]])
            o->slots[s->targets[k]] = o->stored[k];
}

static void run_routine(poise_outcomes *o, poise_routine_name name);

static void call_rates(poise_outcomes *o, const poise_stmt *s)
{
    const poise_program *p = o->program;
    const int n = p->system->n;
    const double time = number_of(o, s->time), t = o->slots[p->t];
    poise_copy(o->held, o->slots, n);
    memmove(o->slots, o->slots + s->from, n * sizeof *o->slots);
    o->slots[p->t] = time;
    run_routine(o, POISE_RATES);
    poise_copy(o->slots, o->held, n);
    memmove(o->slots + s->to, o->slots + p->rate, n * sizeof *o->slots);
    o->slots[p->t] = t;
}

/// The ELSE or END of the block that `s` stands in.
static const poise_stmt *block_end(const poise_stmt *s)
{
    for (int depth = 0; depth || (s->kind != POISE_END && s->kind != POISE_ELSE); s++)
        depth += (s->kind == POISE_IF || s->kind == POISE_LOOP) - (s->kind == POISE_END);
    return s;
}

/// Returns whether it has left its loop.
static bool run_block(poise_outcomes *o, const poise_stmt *s, const poise_stmt *end)
{
    for (; s < end && !isnan(o->chance); s++) {
        o->statement++;
        const bool holds =
            (s->kind == POISE_IF || s->kind == POISE_LEAVE) && number_of(o, s->condition) != 0;
        const poise_stmt *middle =
                             s->kind == POISE_IF || s->kind == POISE_LOOP ? block_end(s + 1) : s,
                         *last = middle->kind == POISE_ELSE ? block_end(middle + 1) : middle;
        switch (s->kind) {
        case POISE_ASSIGN: assign(o, s); break;
        case POISE_IF: run_block(o, (holds ? s : middle) + 1, holds ? middle : last); break;
        case POISE_LOOP:
            for (int round = 0; round < s->number && !run_block(o, s + 1, last); round++)
                ;
            break;
        case POISE_CALL:
            s->number == POISE_RATES ? call_rates(o, s) : run_routine(o, s->number);
            break;
        case POISE_MARK:
            if (s->number == POISE_MARK_ENDLESS || ++o->marks > MOST_MARKS)
                fail(o);
            o->watch(o->context, s->number, o->slots);
            break;
        default:
            if (holds)
                return true;
        }
        s = last;
    }
    return isnan(o->chance);
}

static void run_routine(poise_outcomes *o, poise_routine_name name)
{
    const poise_routine *routine = &o->program->routines[name];
    if (routine->length)
        run_block(o, routine->body, routine->body + routine->length);
}

double poise_next_outcome(poise_outcomes *o, poise_routine_name routine, double *slots, bool *more,
                          double *work)
{
    o->slots = slots;
    o->chance = 1;
    o->draws = o->chosen = o->marks = o->nodes = 0;
    run_routine(o, routine);
    o->watch(o->context, POISE_MARK_END, slots);
    *work += A_NODE * o->nodes;
    while (o->recorded && o->choices[o->recorded - 1].is_last)
        o->recorded--;
    if ((*more = o->recorded))
        o->choices[o->recorded - 1].taken = o->choices[o->recorded - 1].next;
    for (int k = 0; k < o->draws; k++)
        o->chance *= o->stretches[k].high - o->stretches[k].low;
    return poise_all_finite(slots, o->program->system->width) ? o->chance : NAN;
}

bool poise_outcomes_are_trimmed(const poise_outcomes *o)
{
    return o->trimmed;
}

/// A draw's key is of no use here. Returns whether any slot was added.
static bool need(const poise_graph *g, bool *reached, bool *needed)
{
    bool grew = false;
    for (int k = g->count - 1; k > POISE_ONE; k--) {
        const poise_node *node = &g->nodes[k];
        if (reached[k] && node->op == POISE_OP_INPUT && !needed[node->input])
            grew = needed[node->input] = true;
        for (int i = node->op >= POISE_OP_RANDOM && node->op <= POISE_OP_BINOMIAL;
             i < (node->op == POISE_OP_CHECK ? 1 : 3); i++)
            reached[node->operand[i]] |= reached[k];
    }
    return grew;
}

static bool find_needs(const poise_program *p, bool *needed)
{
    POISE_SCRATCH(scratch);
    bool *reached = POISE_NEW(scratch, bool, p->graph->count);
    for (int slot = 0; slot < p->slot_count && p->routines[POISE_RATES].length; slot++)
        needed[slot] |= slot < p->system->n || p->slots[slot].member >= 0;
    do {
        for (const poise_routine *r = p->routines; r < p->routines + POISE_TAKE; r++) {
            for (const poise_stmt *s = r->body; s && s < r->body + r->length; s++) {
                if (s->kind >= POISE_SOLVE && s->kind != POISE_CALL && s->kind != POISE_MARK)
                    return false;
                reached[s->condition] = true;
                reached[s->time] |= needed[p->t];
                for (int k = 0; k < s->count; k++)
                    reached[s->values[k]] |= needed[s->targets[k]];
            }
        }
    } while (need(p->graph, reached, needed));
    return true;
}

poise_outcomes *poise_outcomes_new(poise_pool *pool, const poise_program *p, bool *needed,
                                   poise_outcome_watcher *watch, void *context)
{
    if (!find_needs(p, needed))
        return NULL;
    const poise_outcomes o = {p,
                              needed,
                              watch,
                              context,
                              .stored = poise_vector(pool, p->slot_count),
                              .held = poise_vector(pool, p->system->n),
                              .lines = POISE_NEW(pool, line, p->graph->count),
                              .seen = POISE_NEW(pool, int64_t, p->graph->count)};
    return POISE_CLONE(pool, &o, 1);
}
