// Functions of many cells: sums, counts, extremes and ranks, of all or of those that meet criteria.
#include "sheet/value.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

enum { MEAN = POISE_FILLED + 1 };

struct poise_kept_tally {
    tally tally;
    bool drawn;
};

tally poise_empty_tally(poise_evaluator *e, poise_fold fold)
{
    return (tally){{fold == POISE_LEAST  ? NODE(DBL_MAX)
                    : fold == POISE_MOST ? NODE(-DBL_MAX)
                                         : fold == POISE_PRODUCT}};
}

static int folded(poise_evaluator *e, poise_fold fold, int so_far, int x)
{
    if (so_far == poise_empty_tally(e, fold).so_far.number)
        return x;
    return fold == POISE_LEAST     ? OP(MIN, so_far, x)
           : fold == POISE_MOST    ? OP(MAX, so_far, x)
           : fold == POISE_PRODUCT ? OP(MUL, so_far, x)
                                   : OP(ADD, so_far, x);
}

tally poise_tally_cell(poise_evaluator *e, poise_fold fold, tally t, value v, int counts)
{
    const int fails = poise_fails(e, v, POISE_BAD_NUMBER, POISE_INVALID),
              number = poise_kind_in(e, v, POISE_KIND_NUMBER, POISE_KIND_NUMBER);
    const int present =
        OP(AND, counts,
           fold == POISE_FILLED
               ? poise_negated(e, poise_kind_in(e, v, POISE_KIND_BLANK, POISE_KIND_BLANK))
           : fold == POISE_NUMBERS ? OP(AND, number, poise_negated(e, fails))
                                   : number);
    const int x = fold >= POISE_NUMBERS ? POISE_ONE : v.number, so_far = t.so_far.number;
    const value next = {fold == POISE_SUM || fold >= POISE_NUMBERS
                            ? OP(ADD, so_far, poise_where(e, present, x, POISE_ZERO))
                            : poise_where(e, present, folded(e, fold, so_far, x), so_far)};
    v = poise_choose_value(e, counts, fold >= POISE_NUMBERS ? poise_caught(v) : v, (value){0});
    return (tally){poise_after(e, poise_after(e, next, v), t.so_far),
                   t.sure || present == POISE_ONE};
}

static tally tally_from(poise_evaluator *e, poise_fold fold, tally t, const operand *o, int row,
                        int column)
{
    for (; row < o->size[0] && !e->postponed; row++)
        for (int k = column; k < o->size[1]; k++)
            t = poise_tally_cell(e, fold, t, poise_item(e, o, row, k), POISE_ONE);
    return t;
}

static poise_digits key_of(poise_fold fold, poise_area a, int rows_less, int columns_less)
{
    poise_digits key;
    snprintf(key.text, sizeof key.text, "%x %x %x %x %x %x", fold, a.sheet, a.from[0], a.from[1],
             a.to[0] - rows_less, a.to[1] - columns_less);
    return key;
}

/// Many cells read one large area, or each a row more than the last, so those tallies are kept.
tally poise_tally_area(poise_evaluator *e, poise_fold fold, const operand *o)
{
    enum { WORTH_KEEPING = 32 };
    tally t = poise_empty_tally(e, fold);
    if (e->here.in_loop && o->is_area && !o->one.why &&
        e->stand_ins.running(e->stand_ins.context, o, fold, &t))
        return t;
    if (!o->is_area || o->one.why || poise_item_count(o) < WORTH_KEEPING ||
        (e->here.in_loop && (o->moves[0][0] || o->moves[1][0] || o->moves[0][1] || o->moves[1][1])))
        return tally_from(e, fold, t, o, 0, 0);
    int less = 0, kept = -1;
    for (; less < 3 && kept < 0; less++)
        kept = poise_names_get(&e->tally_numbers, key_of(fold, o->area, less == 1, less == 2).text);
    const bool drawn = e->here.drawn;
    e->here.drawn = kept >= 0 && e->tallies[kept].drawn;
    t = kept < 0    ? tally_from(e, fold, t, o, 0, 0)
        : less == 1 ? e->tallies[kept].tally
                    : tally_from(e, fold, e->tallies[kept].tally, o, less == 2 ? o->size[0] - 1 : 0,
                                 less == 3 ? o->size[1] - 1 : 0);
    if (!e->postponed && (kept < 0 || less > 1)) {
        poise_names_set(&e->tally_numbers, key_of(fold, o->area, 0, 0).text, e->tally_count);
        POISE_PUSH(e->pool, e->tallies, e->tally_count,
                   (struct poise_kept_tally){t, e->here.drawn});
    }
    e->here.drawn |= drawn;
    return t;
}

/// With no number among them, an extreme or a product is 0.
static value finished(poise_evaluator *e, poise_fold fold, tally t, int count)
{
    value v = t.so_far;
    if (!t.sure && fold >= POISE_PRODUCT && fold <= POISE_MOST)
        v.number = poise_where(e,
                               fold == POISE_PRODUCT
                                   ? OP(EQ, count, POISE_ZERO)
                                   : OP(EQ, v.number, poise_empty_tally(e, fold).so_far.number),
                               POISE_ZERO, v.number);
    return v;
}

static value mean_of(poise_evaluator *e, value sum, value count)
{
    return poise_after(e, poise_arithmetic(e, '/', sum.number, count.number), sum);
}

/// TRUE and a numeral count when they are given directly, and not in an area.
static tally tally_all(poise_evaluator *e, poise_fold fold, const operand *args, int count)
{
    tally all = poise_empty_tally(e, fold);
    for (const operand *o = args; o < args + count; o++) {
        if (!o->is_area && !o->items) {
            all = poise_tally_cell(e, fold, all, poise_as_number(e, o->one), POISE_ONE);
            continue;
        }
        const tally part = poise_tally_area(e, fold, o);
        const value next = {part.so_far.number == poise_empty_tally(e, fold).so_far.number
                                ? all.so_far.number
                                : folded(e, fold, all.so_far.number, part.so_far.number)};
        all = (tally){poise_after(e, poise_after(e, next, part.so_far), all.so_far),
                      all.sure || part.sure};
    }
    return all;
}

static operand *evaluate_all(poise_evaluator *e, const poise_term *args, int count, bool arrays)
{
    operand *all = POISE_NEW(e->here.scratch, operand, count);
    for (int k = 0; k < count; k++, args = args->next)
        all[k] = (arrays ? poise_evaluate_array : poise_evaluate)(e, args);
    return all;
}

static operand total(poise_evaluator *e, const poise_term *args, int count, int fold)
{
    const operand *all = evaluate_all(e, args, count, false);
    const tally t = tally_all(e, fold == MEAN ? POISE_SUM : fold, all, count);
    const value numbers = fold == MEAN || (fold == POISE_PRODUCT && !t.sure)
                              ? tally_all(e, POISE_NUMBERS, all, count).so_far
                              : (value){0};
    return poise_single(fold == MEAN ? mean_of(e, t.so_far, numbers)
                                     : finished(e, fold, t, numbers.number));
}

static operand sum_of_products(poise_evaluator *e, const poise_term *args, int count, int variant)
{
    const operand *all = evaluate_all(e, args, count, true);
    for (int k = 1; k < count; k++)
        if (memcmp(all[k].size, all->size, sizeof all->size) != 0)
            return poise_single(poise_after(
                e, poise_after(e, poise_error_value(e, "#VALUE!"), all[k].one), all->one));
    tally sum = {0};
    for (int i = 0; i < poise_item_count(all); i++) {
        value product = {POISE_ONE};
        for (int k = 0; k < count; k++) {
            const value v = poise_item(e, &all[k], i / all->size[1], i % all->size[1]);
            const int x = poise_where(e, poise_kind_in(e, v, POISE_KIND_NUMBER, POISE_KIND_NUMBER),
                                      v.number, POISE_ZERO);
            product.number = x == POISE_ZERO || product.number == POISE_ZERO
                                 ? POISE_ZERO
                                 : OP(MUL, product.number, x);
            product = poise_after(e, product, v);
        }
        sum = poise_tally_cell(e, POISE_SUM, sum, product, POISE_ONE);
    }
    return poise_single(sum.so_far);
}

typedef struct criterion {
    operand cells;
    char sign;
    value wanted;
} criterion;

static char take_sign(const char **text)
{
    static const char *const spellings[] = {"<=", ">=", "<>", "<", ">", "="};
    static const char signs[] = {POISE_AT_MOST, POISE_AT_LEAST, POISE_DIFFERS, '<', '>', '='};
    for (int k = 0; k < POISE_COUNT(signs); k++) {
        if (strncmp(*text, spellings[k], strlen(spellings[k])) == 0) {
            *text += strlen(spellings[k]);
            return signs[k];
        }
    }
    return 0;
}

/// In "<="&B1 the number need never become text, and so may be a knob. Otherwise the sign is 0.
static operand criterion_operand(poise_evaluator *e, const poise_term *term, char *sign)
{
    const poise_term *first = term->first;
    const char *rest = term->kind == POISE_TERM_CHAIN && term->count == 2 &&
                               first->next->sign == '&' && first->kind == POISE_TERM_TEXT
                           ? first->text
                           : "";
    *sign = take_sign(&rest);
    *sign = (char)(*rest ? 0 : *sign);
    return poise_narrowed(e, poise_evaluate(e, *sign ? first->next : term));
}

static criterion read_criterion(poise_evaluator *e, operand cells, char sign, value v)
{
    const int blank = poise_kind_in(e, v, POISE_KIND_BLANK, POISE_KIND_BLANK);
    v = poise_choose_value(e, blank, sign ? poise_text_value(e, "") : (value){0}, v);
    if (!sign && poise_is_fixed(e, v.kind) && poise_number_at(e, v.kind) >= POISE_KIND_WORDS) {
        const char *text = poise_text_of(e, v);
        sign = take_sign(&text);
        v = poise_after(e, poise_text_value(e, text), v);
    }
    // A text that a knob chooses is taken as it is, which is right unless it has a sign or a
    // wildcard.
    for (int k = 0; !poise_is_fixed(e, v.kind) && k < e->text_count; k++) {
        const char *text = e->texts[k];
        if (take_sign(&text) || strpbrk(text, "*?"))
            v = poise_failing(e, v, OP(EQ, v.kind, NODE(POISE_KIND_WORDS + k)), POISE_UNKNOWN,
                              "a knob chooses its criterion");
    }
    v.kind = poise_where(e, poise_kind_in(e, v, POISE_KIND_NUMERAL, POISE_KIND_WORDS - 1),
                         POISE_ZERO, v.kind);
    return (criterion){cells, (char)(sign ? sign : '='), v};
}

/// An order holds only between two numbers or two texts, and a blank is no number.
static value meets(poise_evaluator *e, const criterion *c, value cell)
{
    const int sound = poise_negated(e, poise_fails(e, cell, POISE_BAD_NUMBER, POISE_INVALID));
    cell = poise_caught(cell);
    const value wanted = poise_caught(c->wanted);
    if (c->sign == '=' || c->sign == POISE_DIFFERS) {
        const int empty = OP(AND, poise_kind_in(e, wanted, POISE_KIND_WORDS, POISE_KIND_WORDS),
                             poise_kind_in(e, cell, POISE_KIND_BLANK, POISE_KIND_BLANK));
        if (c->sign == '=')
            cell.kind =
                poise_where(e, poise_kind_in(e, cell, POISE_KIND_NUMERAL, POISE_KIND_WORDS - 1),
                            POISE_ZERO, cell.kind);
        value same = poise_matches(e, cell, wanted, true);
        same.number = OP(AND, sound, poise_either(e, same.number, empty));
        same.number = c->sign == '=' ? same.number : poise_negated(e, same.number);
        return same;
    }
    const int alike = poise_where(e, poise_kind_in(e, wanted, POISE_KIND_NUMBER, POISE_KIND_NUMBER),
                                  poise_kind_in(e, cell, POISE_KIND_NUMBER, POISE_KIND_NUMBER),
                                  poise_kind_in(e, cell, POISE_KIND_NUMERAL, POISE_KIND_LAST));
    return poise_after(e,
                       poise_choose_value(e, OP(AND, sound, alike),
                                          poise_compare_values(e, c->sign, cell, wanted),
                                          poise_truth(0)),
                       cell);
}

typedef struct query {
    int fold;
    operand summed, *cells;
    char *signs;
} query;

static value answer(poise_evaluator *e, const value *wanted, int count, const void *context)
{
    const query *q = context;
    const poise_fold fold = q->fold == MEAN ? POISE_SUM : q->fold;
    criterion *criteria = POISE_NEW(e->here.scratch, criterion, count);
    tally t = poise_empty_tally(e, fold), numbers = {0};
    for (int k = 0; k < count; k++) {
        criteria[k] = read_criterion(e, q->cells[k], q->signs[k], wanted[k]);
        t.so_far = poise_after(e, t.so_far, poise_after(e, wanted[k], q->cells[k].one));
        if (memcmp(q->cells[k].size, q->summed.size, sizeof q->summed.size) != 0)
            return poise_after(e, poise_after(e, poise_error_value(e, "#VALUE!"), q->summed.one),
                               t.so_far);
    }
    for (int i = 0; i < poise_item_count(&q->summed) && !e->postponed; i++) {
        const int row = i / q->summed.size[1], column = i % q->summed.size[1];
        int counts = POISE_ONE;
        for (int k = 0; k < count && counts != POISE_ZERO; k++) {
            const value met =
                meets(e, &criteria[k], poise_item(e, &criteria[k].cells, row, column));
            counts = OP(AND, counts, met.number);
            t.so_far = poise_after(e, t.so_far, met);
        }
        if (counts == POISE_ZERO)
            continue;
        const value v = fold == POISE_NUMBERS ? (value){0} : poise_item(e, &q->summed, row, column);
        t = poise_tally_cell(e, fold, t, v, counts);
        numbers =
            q->fold == MEAN ? poise_tally_cell(e, POISE_NUMBERS, numbers, v, counts) : numbers;
    }
    return q->fold == MEAN ? mean_of(e, t.so_far, numbers.so_far) : finished(e, fold, t, 0);
}

/// `summed` is NULL where it is the cells of the first criterion.
static operand total_if(poise_evaluator *e, const poise_term *summed, const poise_term *pairs,
                        int count, int fold, bool resized)
{
    query q = {fold, .cells = POISE_NEW(e->here.scratch, operand, 2 * (size_t)count),
               POISE_NEW(e->here.scratch, char, count)};
    operand *wanted = q.cells + count;
    for (int k = 0; k < count; k++, pairs = pairs->next->next) {
        q.cells[k] = poise_evaluate(e, pairs);
        wanted[k] = criterion_operand(e, pairs->next, &q.signs[k]);
    }
    q.summed = summed ? poise_evaluate(e, summed) : *q.cells;
    if (resized && q.summed.is_area)
        memcpy(q.summed.size, q.cells->size, sizeof q.summed.size);
    return poise_broadcast(e, wanted, count, answer, &q);
}

static operand with_criterion(poise_evaluator *e, const poise_term *args, int count, int fold)
{
    return total_if(e, args->next->next, args, 1, fold, true);
}

static operand with_criteria(poise_evaluator *e, const poise_term *args, int count, int fold)
{
    const bool counts = fold == POISE_NUMBERS;
    return count % 2 == counts ? poise_single(poise_error_value(e, "#VALUE!"))
                               : total_if(e, counts ? NULL : args, counts ? args : args->next,
                                          count / 2, fold, false);
}

typedef struct ranking {
    int *numbers, count;
    value errors;
    bool falling;
} ranking;

static ranking rank(poise_evaluator *e, const operand *all, int count)
{
    ranking r = {0};
    for (const operand *o = all; o < all + count; o++) {
        for (int k = 0; k < poise_item_count(o); k++) {
            value v = poise_item(e, o, k / o->size[1], k % o->size[1]);
            v = o->is_area || o->items ? v : poise_as_number(e, v);
            const value counts = poise_pinned(
                e, poise_truth(poise_kind_in(e, v, POISE_KIND_NUMBER, POISE_KIND_NUMBER)));
            r.errors = poise_after(e, poise_after(e, counts, v), r.errors);
            if (counts.number == POISE_ONE)
                POISE_PUSH(e->here.scratch, r.numbers, r.count, v.number);
        }
    }
    e->work += poise_sort_nodes(e->graph, r.numbers, e->postponed ? 0 : r.count);
    return r;
}

static value ranked(poise_evaluator *e, const void *context, int k)
{
    const ranking *r = context;
    return (value){r->numbers[r->falling ? r->count - 1 - k : k]};
}

static value at_rank(poise_evaluator *e, const value *x, int count, const void *context)
{
    const ranking *r = context;
    const value k = poise_as_number(e, *x);
    const int index = OF(NEG, OF(FLOOR, OF(NEG, k.number)));
    return poise_after(e, poise_after(e, poise_nth(e, index, r->count, ranked, r), k), r->errors);
}

static operand extreme(poise_evaluator *e, const poise_term *args, int count, int falling)
{
    ranking r = rank(e, evaluate_all(e, args, 1, false), 1);
    const operand k = poise_narrowed(e, poise_evaluate(e, args->next));
    r.falling = falling;
    return poise_broadcast(e, &k, 1, at_rank, &r);
}

static operand median(poise_evaluator *e, const poise_term *args, int count, int variant)
{
    const ranking r = rank(e, evaluate_all(e, args, count, false), count);
    if (!r.count)
        return poise_single(poise_after(e, poise_error_value(e, "#NUM!"), r.errors));
    const int low = r.numbers[(r.count - 1) / 2], high = r.numbers[r.count / 2];
    return poise_single(poise_after(
        e, (value){low == high ? low : OP(DIV, OP(ADD, low, high), NODE(2))}, r.errors));
}

const poise_function poise_total_functions[] = {
    {"SUM", 1, POISE_MOST_ARGS, .of_terms = total, POISE_SUM},
    {"PRODUCT", 1, POISE_MOST_ARGS, .of_terms = total, POISE_PRODUCT},
    {"MIN", 1, POISE_MOST_ARGS, .of_terms = total, POISE_LEAST},
    {"MAX", 1, POISE_MOST_ARGS, .of_terms = total, POISE_MOST},
    {"COUNT", 1, POISE_MOST_ARGS, .of_terms = total, POISE_NUMBERS},
    {"COUNTA", 1, POISE_MOST_ARGS, .of_terms = total, POISE_FILLED},
    {"AVERAGE", 1, POISE_MOST_ARGS, .of_terms = total, MEAN},
    {"SUMPRODUCT", 1, POISE_MOST_ARGS, .of_terms = sum_of_products},
    {"SUMIF", 2, 3, .of_terms = with_criterion, POISE_SUM},
    {"COUNTIF", 2, 2, .of_terms = with_criterion, POISE_NUMBERS},
    {"AVERAGEIF", 2, 3, .of_terms = with_criterion, MEAN},
    {"SUMIFS", 3, POISE_MOST_ARGS, .of_terms = with_criteria, POISE_SUM},
    {"COUNTIFS", 2, POISE_MOST_ARGS, .of_terms = with_criteria, POISE_NUMBERS},
    {"AVERAGEIFS", 3, POISE_MOST_ARGS, .of_terms = with_criteria, MEAN},
    {"MINIFS", 3, POISE_MOST_ARGS, .of_terms = with_criteria, POISE_LEAST},
    {"MAXIFS", 3, POISE_MOST_ARGS, .of_terms = with_criteria, POISE_MOST},
    {"MEDIAN", 1, POISE_MOST_ARGS, .of_terms = median},
    {"SMALL", 2, 2, .of_terms = extreme},
    {"LARGE", 2, 2, .of_terms = extreme, true},
    {0}};
