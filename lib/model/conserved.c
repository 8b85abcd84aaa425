// Conserved totals. Each row of the change is multiplied out into terms, and a total is a
// combination of rows in which every term cancels. Working on terms, not on sampled values, is what
// tells a tiny leak from rounding.
#include "base/limits.h"
#include "base/random.h"
#include "model/cache.h"
#include "numeric/linear.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_PRODUCT_TERMS = 256,
    MOST_TERMS = 4000000,
    TERMS_A_STATE = 200,
    MOST_LARGE_TOTALS = 50
};

/// Coefficients cancel if their sum is this small beside their sizes: a few roundings.
static const double CANCELS = 16 * DBL_EPSILON;
/// A term this much smaller than its like is kept apart, or adding them would round it away.
static const double DWARFED = 1e-11;

/// Leaves room for the error of a total's weights.
static const double RECHECKED = 1e-8;

/// A product of factors is known by the sum of their hashes; the constant term's is 0.
typedef struct term {
    uint64_t key;
    double coefficient, size;
} term;

typedef struct form {
    term *terms; ///< Sorted by key.
    int count;
} form;

typedef struct expander {
    poise_pool *pool;
    int64_t budget;
} expander;

static int by_key(const void *a, const void *b)
{
    const term *x = a, *y = b;
    return x->key != y->key ? (x->key > y->key) - (x->key < y->key)
                            : (x->size < y->size) - (x->size > y->size);
}

static form collect(term *terms, int count)
{
    qsort(terms, count, sizeof *terms, by_key);
    int kept = 0;
    bool moved = false;
    for (int i = 0, end; i < count; i = end) {
        term sum = terms[i];
        for (end = i + 1;
             end < count && terms[end].key == sum.key && terms[end].size >= DWARFED * sum.size;
             end++) {
            sum.coefficient += terms[end].coefficient;
            sum.size += terms[end].size;
        }
        for (int j = end; j < count && terms[j].key == sum.key; j++, moved = true)
            terms[j].key++;
        if (!(fabs(sum.coefficient) <= CANCELS * sum.size))
            terms[kept++] = sum;
    }
    return moved ? collect(terms, kept) : (form){terms, kept};
}

static form single(expander *e, uint64_t key, double coefficient)
{
    term t = {key, coefficient, fabs(coefficient)};
    return (form){POISE_CLONE(e->pool, &t, 1), coefficient != 0};
}

static uint64_t hash_of(form f)
{
    uint64_t hash = 1;
    for (int i = 0; i < f.count; i++)
        hash = poise_mix(hash + f.terms[i].key) + poise_bits(f.terms[i].coefficient);
    return poise_mix(hash);
}

static form sum_of(expander *e, form a, form b, double sign)
{
    term *terms = POISE_NEW(e->pool, term, a.count + b.count);
    for (int i = 0; i < a.count + b.count; i++) {
        terms[i] = i < a.count ? a.terms[i] : b.terms[i - a.count];
        terms[i].coefficient *= i < a.count ? 1 : sign;
    }
    e->budget -= a.count + b.count;
    return collect(terms, a.count + b.count);
}

static form product_of(expander *e, form a, form b)
{
    if (a.count > 1 && b.count > 1 && (int64_t)a.count * b.count > MOST_PRODUCT_TERMS)
        return single(e, hash_of(a) + hash_of(b), 1);
    term *terms = POISE_NEW(e->pool, term, (size_t)a.count * b.count), *next = terms;
    for (const term *x = a.terms; x < a.terms + a.count; x++)
        for (const term *y = b.terms; y < b.terms + b.count; y++)
            *next++ = (term){x->key + y->key, x->coefficient * y->coefficient, x->size * y->size};
    e->budget -= next - terms;
    return collect(terms, (int)(next - terms));
}

static form expand(expander *e, poise_op op, form a, form b, form c)
{
    switch (op) {
    case POISE_OP_ADD: return sum_of(e, a, b, 1);
    case POISE_OP_SUB: return sum_of(e, a, b, -1);
    case POISE_OP_NEG: return sum_of(e, single(e, 0, 0), a, -1);
    case POISE_OP_NOT: return sum_of(e, single(e, 0, 1), a, -1);
    case POISE_OP_AND:
    case POISE_OP_MUL: return product_of(e, a, b);
    case POISE_OP_SQUARE: return product_of(e, a, a);
    case POISE_OP_DIV:
        return product_of(e, a,
                          b.count == 1 ? single(e, -b.terms->key, 1 / b.terms->coefficient)
                                       : single(e, -hash_of(b), 1));
    case POISE_OP_IF: return sum_of(e, c, product_of(e, a, sum_of(e, b, c, -1)), 1);
    case POISE_OP_MIN:
    case POISE_OP_MAX: return single(e, poise_mix(op + hash_of(a) + hash_of(b)), 1);
    default: return single(e, poise_mix(poise_mix(op + hash_of(a)) + hash_of(b)), 1);
    }
}

/// Each row of the change as a form, with the knobs and the step as numbers. NULL past the budget.
static form *expand_rows(poise_pool *pool, poise_system *s)
{
    expander e = {pool, MOST_TERMS + (int64_t)TERMS_A_STATE * s->n};
    poise_tape *tape = poise_tape_new(pool, s->graph, s->unclamped, s->n);
    poise_tape_run(tape, poise_load(s, 0, s->start, NULL), poise_vector(pool, s->n));
    const bool *moves = poise_graph_depends(pool, s->graph, 0, s->width + 1);
    form *forms = POISE_NEW(pool, form, tape->length), *rows = POISE_NEW(pool, form, s->n),
         none = single(&e, 0, 0);
    for (int i = 0; i < tape->length && e.budget > 0; i++) {
        poise_instruction in = tape->code[i];
        int operands = poise_op_operands(in.op);
        forms[i] = !moves[tape->node[i]] ? single(&e, 0, tape->value[i])
                   : !operands           ? single(&e, poise_mix(in.a + 1), 1)
                               : expand(&e, in.op, forms[in.a], operands > 1 ? forms[in.b] : none,
                                        forms[in.c]);
    }
    for (int i = 0; i < s->n; i++)
        rows[i] = forms[tape->output[i]];
    return e.budget > 0 ? rows : NULL;
}

/// Callbacks show only their values, so scattered points stand in for terms.
static form *sample_rows(poise_pool *pool, poise_system *s)
{
    const int n = s->n, count = n + 6;
    form *rows = POISE_NEW(pool, form, n);
    double *x = POISE_CLONE(pool, s->start, s->width), *change = poise_vector(pool, n);
    uint64_t seed = 1;
    for (int k = 0; k < count; k++) {
        for (int i = 0; i < n; i++)
            x[i] = fmin(fmax(s->start[i], s->low[i]) + 2 * s->scale[i] * poise_uniform(&seed),
                        s->high[i] - 0.5 * s->scale[i] * poise_uniform(&seed));
        if (!poise_change(s, k, x, NULL, change))
            return NULL;
        for (int i = 0; i < n; i++)
            if (change[i] != 0)
                POISE_PUSH(pool, rows[i].terms, rows[i].count,
                           (term){k, change[i],
                                  8 * (fabs(change[i]) + (s->kind->domain ? fabs(x[i]) : 0))});
    }
    return rows;
}

static const term *term_in(form f, uint64_t key)
{
    int low = 0;
    for (int high = f.count; low < high;) {
        int middle = (low + high) / 2;
        if (f.terms[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low < f.count && f.terms[low].key == key ? &f.terms[low] : NULL;
}

/// a - factor b for sorted forms, which need no sorting again.
static form subtract(expander *e, form a, form b, double factor)
{
    form out = {POISE_NEW(e->pool, term, a.count + b.count), 0};
    e->budget -= a.count + b.count;
    for (int i = 0, j = 0; i < a.count || j < b.count;) {
        bool from_a = j == b.count || (i < a.count && a.terms[i].key <= b.terms[j].key);
        term t = from_a ? a.terms[i++] : (term){b.terms[j].key, 0, 0};
        if (j < b.count && b.terms[j].key == t.key) {
            t.coefficient -= factor * b.terms[j].coefficient;
            t.size += fabs(factor) * b.terms[j++].size;
        }
        if (!(fabs(t.coefficient) <= CANCELS * t.size))
            out.terms[out.count++] = t;
    }
    return out;
}

/// The row's own state, which keeps the factors small down a chain, unless it has lost most of its
/// digits; then the term that has lost the fewest.
static const term *pivot_of(form f, int state)
{
    const term *best = f.terms, *own = term_in(f, poise_mix(state + 1));
    if (own && fabs(own->coefficient) > sqrt(RECHECKED) * own->size)
        return own;
    for (const term *t = f.terms; t < f.terms + f.count; t++)
        if (fabs(t->coefficient) / t->size > 1.5 * fabs(best->coefficient) / best->size)
            best = t;
    return best;
}

/// Down a long chain, the bound on rounding compounds until any term seems to cancel. So the rows
/// are added up afresh.
static bool adds_to_nothing(expander *e, const form *rows, form weights)
{
    form sum = {0};
    for (const term *w = weights.terms; w < weights.terms + weights.count; w++)
        sum = subtract(e, sum, rows[w->key], w->coefficient);
    for (const term *t = sum.terms; t < sum.terms + sum.count; t++)
        if (fabs(t->coefficient) > RECHECKED * t->size)
            return false;
    return true;
}

/// Gaussian elimination on the rows, first to last or the reverse. Returns how awkward the totals
/// are to read, or -1 past the budget.
static int eliminate(poise_pool *pool, const form *given, int n, bool reverse, poise_totals *totals)
{
    POISE_SCRATCH(scratch);
    expander e = {scratch, MOST_TERMS};
    form *rows = POISE_CLONE(scratch, given, n), *weights = POISE_NEW(scratch, form, n);
    const term **pivots = POISE_NEW(scratch, const term *, n);
    int awkward = 0;
    *totals = (poise_totals){0};
    for (int k = 0; k < n && e.budget > 0; k++) {
        int i = reverse ? n - 1 - k : k;
        weights[i] = single(&e, i, 1);
        for (int earlier = 0; earlier < k && rows[i].count; earlier++) {
            int j = reverse ? n - 1 - earlier : earlier;
            const term *shared = pivots[j] ? term_in(rows[i], pivots[j]->key) : NULL;
            if (shared) {
                double factor = shared->coefficient / pivots[j]->coefficient;
                rows[i] = subtract(&e, rows[i], rows[j], factor);
                weights[i] = subtract(&e, weights[i], weights[j], factor);
            }
        }
        pivots[i] = rows[i].count ? pivot_of(rows[i], i) : NULL;
        if (pivots[i] || !adds_to_nothing(&e, given, weights[i]))
            continue;
        totals->weights =
            poise_reserve(pool, totals->weights, (size_t)totals->count * n, n, sizeof(double));
        for (const term *t = weights[i].terms; t < weights[i].terms + weights[i].count; t++) {
            POISE_AT(totals->weights, n, t->key, totals->count) = t->coefficient;
            awkward += t->coefficient < 0 ? 4 : 1;
        }
        POISE_PUSH(pool, totals->dependent, totals->count, i);
    }
    return e.budget > 0 ? awkward : -1;
}

typedef struct use {
    uint64_t key;
    int row;
    double coefficient, size;
} use;

static int by_term(const void *a, const void *b)
{
    const use *x = a, *y = b;
    return x->key != y->key ? (x->key > y->key) - (x->key < y->key) : x->row - y->row;
}

static int leader_of(int *leaders, int row)
{
    while (leaders[row] != row)
        row = leaders[row] = leaders[leaders[row]];
    return row;
}

/// Every term of every row, with like terms together.
static use *list_uses(poise_pool *pool, const form *rows, int n, int *count)
{
    use *uses = POISE_NEW(pool, use, 1);
    for (int i = 0; i < n; i++)
        for (const term *t = rows[i].terms; t < rows[i].terms + rows[i].count; t++)
            POISE_PUSH(pool, uses, *count, (use){t->key, i, t->coefficient, t->size});
    qsort(uses, *count, sizeof *uses, by_term);
    return uses;
}

/// Then none can cancel. That is usual, and quick to see.
static bool each_has_own_term(const use *uses, int count, int n)
{
    POISE_SCRATCH(scratch);
    bool *has = POISE_NEW(scratch, bool, n);
    for (int k = 0; k < count; k++)
        has[uses[k].row] |= (!k || uses[k - 1].key != uses[k].key) &&
                            (k + 1 == count || uses[k + 1].key != uses[k].key);
    return !memchr(has, false, n);
}

/// Too many rows to eliminate are only tried as plain sums, over each set that shares terms. That
/// finds what is moved about or converted one for one.
static poise_totals plain_sums(poise_pool *pool, const use *uses, int count, int n)
{
    POISE_SCRATCH(scratch);
    poise_totals totals = {0};
    int *leaders = POISE_NEW(scratch, int, n);
    bool *leaks = POISE_NEW(scratch, bool, n);
    for (int i = 0; i < n; i++)
        leaders[i] = i;
    for (int first = 0, end; first < count; first = end) {
        double sum = 0, size = 0;
        for (end = first; end < count && uses[end].key == uses[first].key; end++) {
            const int own = leader_of(leaders, uses[end].row),
                      joined = leader_of(leaders, uses[first].row);
            leaks[leaders[own] = joined] |= leaks[own];
            sum += uses[end].coefficient;
            size += uses[end].size;
        }
        leaks[leader_of(leaders, uses[first].row)] |= !(fabs(sum) <= CANCELS * size);
    }
    for (int i = 0; i < n && totals.count < MOST_LARGE_TOTALS; i++) {
        if (leaders[i] != i || leaks[i])
            continue;
        totals.weights =
            poise_reserve(pool, totals.weights, (size_t)totals.count * n, n, sizeof(double));
        for (int j = 0; j < n; j++)
            POISE_AT(totals.weights, n, j, totals.count) = leader_of(leaders, j) == i;
        POISE_PUSH(pool, totals.dependent, totals.count, i);
    }
    return totals;
}

static poise_totals find_totals(poise_pool *pool, poise_system *s)
{
    POISE_SCRATCH(scratch);
    poise_totals forward = {0}, backward;
    const form *rows = (s->has_tape ? expand_rows : sample_rows)(scratch, s);
    int count = 0;
    const use *uses =
        rows && s->n > POISE_MOST_ALWAYS_DENSE ? list_uses(scratch, rows, s->n, &count) : NULL;
    if (uses && each_has_own_term(uses, count, s->n))
        return forward;
    if (uses && s->n > POISE_MAX_DENSE)
        return plain_sums(pool, uses, count, s->n);
    int first = rows ? eliminate(pool, rows, s->n, false, &forward) : -1;
    if (first <= 0 || !poise_all_finite(forward.weights, (size_t)forward.count * s->n))
        return (poise_totals){0};
    int second = eliminate(pool, rows, s->n, true, &backward);
    return second > 0 && second < first && backward.count == forward.count ? backward : forward;
}

/// The totals at knob values that are nothing special, so that one which exists only where a leak
/// is exactly zero is not taken for a law.
static poise_totals totals_nearby(poise_system *s, double shift)
{
    POISE_SCRATCH(scratch);
    double *held = POISE_CLONE(scratch, s->knob_values, s->knob_count),
           *moved = poise_vector(scratch, s->knob_count), dt = s->dt;
    for (int k = 0; k < s->knob_count; k++)
        moved[k] = held[k] != 0 ? held[k] * (1 + shift / (k + M_SQRT2)) : shift / (k + M_SQRT2);
    poise_system_turn(s, moved);
    poise_totals totals = find_totals(s->pool, s);
    poise_system_turn(s, held);
    s->dt = dt;
    return totals;
}

static bool same_weights(const poise_totals *a, const poise_totals *b, int n)
{
    for (size_t i = 0; a->count == b->count && i < (size_t)a->count * n; i++)
        if (!(fabs(a->weights[i] - b->weights[i]) <= 1e-12 * fabs(a->weights[i])))
            return false;
    return a->count == b->count;
}

const poise_totals *poise_system_totals(poise_system *s)
{
    struct poise_system_cache *cache = s->cache;
    if (cache->totals_state == POISE_TOTALS_UNKNOWN && !s->model->crowd) {
        cache->totals = s->knob_count ? totals_nearby(s, 0.01) : find_totals(s->pool, s);
        poise_totals other =
            s->knob_count && cache->totals.count ? totals_nearby(s, 0.02) : cache->totals;
        cache->totals_state =
            same_weights(&cache->totals, &other, s->n) ? POISE_TOTALS_FIXED : POISE_TOTALS_STALE;
    }
    if (cache->totals_state == POISE_TOTALS_STALE) {
        POISE_SCRATCH(scratch);
        poise_totals fresh = find_totals(scratch, s);
        for (int k = 0; k < fresh.count && fresh.count == cache->totals.count; k++) {
            poise_copy(&POISE_AT(cache->totals.weights, s->n, 0, k),
                       &POISE_AT(fresh.weights, s->n, 0, k), s->n);
            cache->totals.dependent[k] = fresh.dependent[k];
        }
        cache->totals_state = POISE_TOTALS_FRESH;
    }
    return &cache->totals;
}

bool poise_totals_follow_knobs(poise_system *s)
{
    poise_system_totals(s);
    return s->cache->totals_state != POISE_TOTALS_FIXED;
}

bool poise_totals_agree(const poise_system *s, const double *weights, const double *a,
                        const double *b)
{
    double gap = 0, terms = 0;
    for (int i = 0; i < s->n; i++) {
        gap += weights[i] * (a[i] - b[i]);
        terms += fabs(weights[i]) * (fabs(a[i]) + fabs(b[i]));
    }
    return fabs(gap) <= 1e-7 * terms;
}

bool poise_jumps_keep(poise_system *s, const double *weights)
{
    POISE_SCRATCH(scratch);
    double *before = POISE_CLONE(scratch, s->start, s->width),
           *after = poise_vector(scratch, s->width);
    bool kept = true;
    for (int i = 0; i < s->n; i++)
        before[i] += 0.3 * s->scale[i] * (1 + sin(i + 1.0));
    for (int j = 0; j < s->model->jump_count && kept; j++) {
        poise_tape_run(poise_system_tape(scratch, s, s->model->jumps[j].body.next, s->width),
                       poise_load(s, 0, before, NULL), after);
        kept = poise_totals_agree(s, weights, before, after);
    }
    return kept;
}
