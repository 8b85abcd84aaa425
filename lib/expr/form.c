// Each operation is a linear function of its operands, and an error that holds the rest: the
// second-order term of Taylor's theorem, or the gap to a chord across a kink. Rounding is
// monotonic, so ends that are worked out in doubles hold all that doubles could give.
#include "expr/form.h"

typedef poise_interval interval;
typedef poise_form form;

static const interval ALL = {-INFINITY, INFINITY}, ONE = {1, 1}, MINUS_ONE = {-1, -1},
                      NONE = {0, 0}, UNDEFINED = {NAN, NAN};

/// As a share of its terms: the operation's own rounding, and that of working out its form.
static const double ROUNDING = 3 * DBL_EPSILON;

enum { GAP, INVERSE, SPARES };

/// `constant + by_a a + by_b b`, give or take `error`; and the true derivatives.
typedef struct line {
    double by_a, by_b, constant, error;
    interval slope_a, slope_b;
} line;

poise_form *poise_form_array(poise_pool *pool, const poise_forms *f, size_t count)
{
    form *forms = POISE_NEW(pool, form, count);
    double *parts = poise_vector(pool, count * f->symbols);
    interval *slopes = POISE_NEW(pool, interval, count * f->most_slopes);
    for (size_t k = 0; k < count; k++)
        forms[k] = (form){.part = parts + k * f->symbols, .slope = slopes + k * f->most_slopes};
    return forms;
}

poise_forms *poise_forms_new(poise_pool *pool, int symbols, int most_slopes)
{
    poise_forms *f = POISE_CLONE(pool, (&(poise_forms){pool, symbols, most_slopes}), 1);
    f->spare = poise_form_array(pool, f, SPARES);
    return f;
}

static void keep_only_range(const poise_forms *f, form *x)
{
    for (int i = 0; i < f->symbols && x->spread != 0; i++)
        x->part[i] = 0;
    const double width = x->range.high - x->range.low;
    x->spread = 0;
    x->centre = x->range.low == x->range.high ? x->range.low
                : isfinite(width)             ? poise_middle(x->range)
                                              : 0;
    x->error = x->range.low == x->range.high ? 0 : poise_reach(x->range, x->centre);
}

void poise_form_set(poise_forms *f, form *out, interval range)
{
    out->doubtful = poise_is_empty(range);
    out->range = out->doubtful ? ALL : range;
    out->sloped = false;
    out->id = ++f->last_id;
    out->lesser = out->greater = -1;
    keep_only_range(f, out);
}

void poise_form_set_symbol(poise_forms *f, form *out, interval range, int symbol)
{
    poise_form_set(f, out, range);
    if (poise_is_bounded(out)) {
        out->spread = out->part[symbol] = out->error;
        out->error = 0;
    }
}

void poise_form_copy(const poise_forms *f, form *out, const form *from)
{
    double *part = out->part;
    interval *slope = out->slope;
    for (int i = 0; i < f->symbols && out->spread + from->spread != 0; i++)
        part[i] = from->part[i];
    for (int i = 0; i < f->slopes && from->sloped; i++)
        slope[i] = from->slope[i];
    *out = *from;
    out->part = part;
    out->slope = slope;
}

static inline void narrow_range(const poise_forms *f, form *x)
{
    const double reach = (x->spread + x->error) * (1 + f->symbols * DBL_EPSILON) +
                         DBL_EPSILON * fabs(x->centre),
                 low = x->centre - reach, high = x->centre + reach;
    x->range.low = low > x->range.low ? low : x->range.low;
    x->range.high = high < x->range.high ? high : x->range.high;
    // The ends cross only where no point of the box can be.
    x->range.high = x->range.high < x->range.low ? x->range.low : x->range.high;
    if (!(2 * x->error < x->range.high - x->range.low && reach <= DBL_MAX))
        keep_only_range(f, x);
}

void poise_form_tidy(const poise_forms *f, form *x)
{
    x->spread = 0;
    for (int i = 0; i < f->symbols; i++)
        x->spread += fabs(x->part[i]);
    narrow_range(f, x);
}

void poise_form_forget(const poise_forms *f, form *x, int first, int end)
{
    for (int i = first; i < end; i++) {
        x->error = (x->error + fabs(x->part[i])) * (1 + DBL_EPSILON);
        x->part[i] = 0;
    }
    poise_form_tidy(f, x);
}

void poise_form_sharpen(poise_forms *f, form *x, int end)
{
    for (int i = end; i < f->symbols; i++)
        x->part[i] = 0;
    x->error = 0;
    x->range = ALL;
    x->sloped = false;
    x->id = ++f->last_id;
    poise_form_tidy(f, x);
    if (x->spread == 0)
        poise_form_set(f, x, poise_point(x->centre));
}

void poise_form_confine(const poise_forms *f, form *x, interval range)
{
    x->range.low = fmin(fmax(x->range.low, range.low), x->range.high);
    x->range.high = fmax(fmin(x->range.high, range.high), x->range.low);
    narrow_range(f, x);
}

static interval times(interval slope, interval factor)
{
    return factor.low == 1 && factor.high == 1 ? slope
           : poise_is_empty(factor)            ? ALL
                                               : poise_interval_mul(slope, factor);
}

static void carry_slopes(const poise_forms *f, form *out, const form *a, const form *b,
                         const line *l)
{
    for (int i = 0; i < f->slopes; i++)
        out->slope[i] = poise_interval_add(a->sloped ? times(a->slope[i], l->slope_a) : NONE,
                                           b->sloped ? times(b->slope[i], l->slope_b) : NONE);
}

static inline double size_of(const form *x)
{
    return fabs(x->centre) + x->spread + x->error;
}

static inline void combine(poise_forms *f, form *out, const form *a, const form *b, const line *l,
                           interval range)
{
    const double by_a = l->by_a, by_b = l->by_b;
    const double terms = fabs(by_a) * size_of(a) + fabs(by_b) * size_of(b) + fabs(l->constant) +
                         l->error,
                 centre = by_a * a->centre + by_b * b->centre + l->constant,
                 error = fabs(by_a) * a->error + fabs(by_b) * b->error + l->error +
                         ROUNDING * terms + DBL_MIN;
    const bool sloped = a->sloped || b->sloped;
    if (sloped)
        carry_slopes(f, out, a, b, l);
    double spread = 0;
    for (int i = 0; i < f->symbols; i++)
        spread += fabs(out->part[i] = by_a * a->part[i] + by_b * b->part[i]);
    out->doubtful = a->doubtful || b->doubtful || poise_is_empty(range);
    out->range = out->doubtful ? ALL : range;
    out->centre = centre;
    out->error = error;
    out->spread = spread;
    out->sloped = sloped;
    out->id = ++f->last_id;
    out->lesser = out->greater = -1;
    narrow_range(f, out);
}

static inline interval rounded(const poise_forms *f, double low, double high)
{
    return f->outward ? poise_outward(low, high) : (interval){low, high};
}

static bool is_plain(const form *x, double value)
{
    return poise_form_is(x, value) && !x->sloped;
}

static inline void add(poise_forms *f, form *out, const form *a, const form *b, double sign)
{
    const interval more = sign > 0 ? b->range : (interval){-b->range.high, -b->range.low};
    interval range = rounded(f, a->range.low + more.low, a->range.high + more.high);
    // What only rises from a bound stays on its side of it, however the sum is rounded.
    range.low = more.low >= 0 && range.low < a->range.low ? a->range.low : range.low;
    range.high = more.high <= 0 && range.high > a->range.high ? a->range.high : range.high;
    const bool cancels = isnan(a->range.high + more.low) || isnan(a->range.low + more.high);
    combine(f, out, a, b, &(line){1, sign, 0, 0, ONE, {sign, sign}},
            cancels && !f->forgives_overflow ? UNDEFINED : range);
}

/// The difference, which shows which is the larger where their own ranges overlap.
static const form *gap_between(poise_forms *f, const form *a, const form *b)
{
    form *gap = &f->spare[GAP];
    if (a->id == b->id && poise_is_bounded(a))
        poise_form_set(f, gap, NONE);
    else
        add(f, gap, a, b, -1);
    return gap;
}

static inline interval corners(double a, double b, double c, double d)
{
    const double lows[] = {a < b ? a : b, c < d ? c : d}, highs[] = {a < b ? b : a, c < d ? d : c};
    return (interval){lows[0] < lows[1] ? lows[0] : lows[1],
                      highs[0] < highs[1] ? highs[1] : highs[0]};
}

static void multiply(poise_forms *f, form *out, const form *a, const form *b)
{
    const interval x = a->range, y = b->range;
    const double mx = poise_middle(x), my = poise_middle(y);
    const interval range =
        !f->forgives_overflow &&
                ((!isfinite(mx) && poise_contains(y, 0)) || (!isfinite(my) && poise_contains(x, 0)))
            ? UNDEFINED
        : f->outward || !isfinite(mx + my)
            ? poise_interval_mul(x, y)
            : corners(x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high);
    combine(f, out, a, b, &(line){my, mx, -mx * my, poise_reach(x, mx) * poise_reach(y, my), y, x},
            range);
}

static void square(poise_forms *f, form *out, const form *a)
{
    const interval x = a->range;
    const double m = poise_middle(x), r = poise_reach(x, m), most = poise_magnitude(x),
                 least = poise_contains(x, 0) ? 0 : fmin(fabs(x.low), fabs(x.high));
    combine(f, out, a, a,
            &(line){2 * m, 0, r * r / 2 - m * m, r * r / 2, {2 * x.low, 2 * x.high}, NONE},
            rounded(f, least * least, most * most));
}

static void divide(poise_forms *f, form *out, const form *a, const form *b)
{
    const interval x = a->range, y = b->range;
    if (poise_contains(y, 0) || !(poise_is_bounded(a) || poise_is_bounded(b))) {
        poise_form_set(f, out, UNDEFINED);
        return;
    }
    const interval range = corners(x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high);
    // 1 / y lies between its chord and the tangent that has the chord's slope.
    const double chord = 1 / y.low + 1 / y.high,
                 tangent = copysign(2 / sqrt(fabs(y.low)) / sqrt(fabs(y.high)), y.low);
    const interval inverse = poise_outward(1 / y.high, 1 / y.low);
    line l = {-1 / y.low / y.high, 0, (chord + tangent) / 2, fabs(chord - tangent) / 2, NONE, NONE};
    if (fabs(l.by_a) < DBL_MIN)
        l = (line){.error = poise_magnitude(inverse)};
    l.slope_a = b->sloped ? times(poise_interval_mul(inverse, inverse), MINUS_ONE) : NONE;
    if (poise_is_exact(b) && !b->sloped) {
        combine(f, out, a, b, &(line){1 / y.low, 0, 0, 0, inverse, NONE}, ALL);
    } else {
        combine(f, &f->spare[INVERSE], b, b, &l, inverse);
        multiply(f, out, a, &f->spare[INVERSE]);
    }
    if (!out->doubtful)
        poise_form_confine(f, out, rounded(f, range.low, range.high));
}

/// Each slope is one operand's or the other's.
static void either_slope(const poise_forms *f, interval *out, const form *a, const form *b)
{
    for (int i = 0; i < f->slopes; i++)
        out[i] = poise_hull(a->sloped ? a->slope[i] : NONE, b->sloped ? b->slope[i] : NONE);
}

/// A value that is `a` at some points and `b` at the others.
static void mix(poise_forms *f, form *out, const form *a, const form *b, line l, interval range)
{
    interval *slopes = f->spare[INVERSE].slope;
    either_slope(f, slopes, a, b);
    combine(f, out, a, b, &l, range);
    for (int i = 0; i < f->slopes; i++)
        out->slope[i] = slopes[i];
}

/// The larger if `sign` is 1, and the smaller if it is -1.
static void extreme(poise_forms *f, form *out, const form *a, const form *b, double sign)
{
    const interval gap = (sign > 0 ? gap_between(f, a, b) : gap_between(f, b, a))->range;
    double (*const pick)(double, double) = sign > 0 ? fmax : fmin;
    const interval range = {pick(a->range.low, b->range.low), pick(a->range.high, b->range.high)};
    // At a tie, a nudge may go either way.
    const bool sloped = a->sloped || b->sloped;
    if (gap.low > 0 || gap.high < 0 || (!sloped && (gap.low == 0 || gap.high == 0))) {
        poise_form_copy(f, out, gap.high > 0 ? a : b);
        poise_form_confine(f, out, range);
        return;
    }
    const double share = gap.high / (gap.high - gap.low), bulge = -share * gap.low / 2;
    mix(f, out, a, b,
        (line){share, 1 - share, sign * bulge, bulge + DBL_EPSILON * (size_of(a) + size_of(b)),
               NONE, NONE},
        range);
}

static void absolute(poise_forms *f, form *out, const form *a)
{
    const interval x = a->range;
    const double sign = x.low > 0 ? 1 : -1, by = (x.high + x.low) / (x.high - x.low),
                 bulge = x.high * (1 - by) / 2;
    combine(f, out, a, a,
            poise_contains(x, 0) ? &(line){by, 0, bulge, bulge, {-1, 1}, NONE}
                                 : &(line){sign, 0, 0, 0, {sign, sign}, NONE},
            poise_interval_apply(POISE_OP_ABS, x, x, x));
}

/// A value in steps, which has no slope but where it may take one.
static void set_steps(poise_forms *f, form *out, interval range, bool sloped)
{
    poise_form_set(f, out, range);
    out->sloped = sloped && range.low != range.high;
    for (int i = 0; i < f->slopes && out->sloped; i++)
        out->slope[i] = ALL;
}

static void compare(poise_forms *f, int op, form *out, const form *a, const form *b)
{
    const interval gap = gap_between(f, a, b)->range;
    const int64_t lesser = op == POISE_OP_EQ ? -1 : a->id, greater = b->id;
    interval truth = poise_interval_apply(op, gap, NONE, NONE);
    const bool sloped = a->sloped || b->sloped || (f->slopes && (a->doubtful || b->doubtful));
    set_steps(f, out, sloped && poise_contains(gap, 0) ? (interval){0, 1} : truth, sloped);
    out->lesser = lesser;
    out->greater = greater;
}

static void choose(poise_forms *f, form *out, const form *condition, const form *a, const form *b)
{
    const bool breaks = condition->sloped, doubtful = condition->doubtful;
    if (poise_form_is(condition, 1) || poise_form_is(condition, 0) || a->id == b->id) {
        poise_form_copy(f, out, poise_form_is(condition, 1) ? a : b);
    } else if (condition->lesser == a->id && condition->greater == b->id) {
        extreme(f, out, a, b, -1);
    } else if (condition->lesser == b->id && condition->greater == a->id) {
        extreme(f, out, a, b, 1);
    } else {
        const double apart = poise_magnitude(gap_between(f, a, b)->range);
        mix(f, out, a, b, (line){0.5, 0.5, 0, apart / 2, NONE, NONE},
            poise_hull(a->range, b->range));
        out->sloped |= breaks;
        for (int i = 0; i < f->slopes && breaks; i++)
            out->slope[i] = ALL;
    }
    if (doubtful)
        poise_form_set(f, out, UNDEFINED);
}

static void logic(poise_forms *f, int op, form *out, const form *a, const form *b)
{
    const double first = poise_op_apply(op, a->range.low, b->range.low, 0),
                 last = poise_op_apply(op, a->range.high, b->range.high, 0);
    if (a->doubtful || b->doubtful)
        poise_form_set(f, out, UNDEFINED);
    else
        set_steps(f, out, op == POISE_OP_NOT ? (interval){last, first} : (interval){first, last},
                  a->sloped || b->sloped);
}

static void stairs(poise_forms *f, int op, form *out, const form *a)
{
    const bool cuts = op == POISE_OP_TRUNC;
    const double shift = op == POISE_OP_FLOOR || (cuts && a->range.low >= 0) ? -0.5
                         : cuts && a->range.high <= 0                        ? 0.5
                                                                             : 0;
    const interval x = a->sloped ? poise_outward(a->range.low - DBL_MIN, a->range.high) : a->range,
                   range = poise_interval_apply(op, x, x, x);
    if (range.low == range.high)
        poise_form_set(f, out, range);
    else
        combine(f, out, a, a, &(line){1, 0, shift, cuts && shift == 0 ? 1 : 0.5, ALL, NONE}, range);
}

/// Its outputs are the derivatives by a, b, aa, ab and bb.
static poise_tape *derivatives_of(poise_forms *f, poise_op op)
{
    enum { BY_A, BY_B, BY_AA, BY_AB, BY_BB, COUNT };
    if (f->derivatives[op])
        return f->derivatives[op];
    poise_graph *g = poise_graph_new(f->pool);
    const int along_a[] = {POISE_ONE, POISE_ZERO}, along_b[] = {POISE_ZERO, POISE_ONE},
              a = poise_input(g, 0), b = poise_op_operands(op) > 1 ? poise_input(g, 1) : 0;
    int d[COUNT];
    d[BY_A] = d[BY_B] = poise_node_make(g, op, a, b, 0);
    poise_graph_follow(g, &d[BY_A], 1, along_a);
    poise_graph_follow(g, &d[BY_B], 1, along_b);
    d[BY_AA] = d[BY_AB] = d[BY_A];
    d[BY_BB] = d[BY_B];
    poise_graph_follow(g, &d[BY_AA], 1, along_a);
    poise_graph_follow(g, &d[BY_AB], 2, along_b);
    return f->derivatives[op] = poise_tape_new(f->pool, g, d, COUNT);
}

static void smooth(poise_forms *f, poise_op op, form *out, const form *a, const form *b)
{
    enum { TAYLOR_COST = 8 };
    const interval box[] = {a->range, b->range},
                   range = poise_interval_apply(op, box[0], box[1], NONE),
                   middle[] = {poise_point(poise_middle(box[0])),
                               poise_point(poise_middle(box[1]))};
    const bool turns = op >= POISE_OP_SIN && op <= POISE_OP_TAN;
    if (!poise_is_continuous(op, box[0], box[1], range) ||
        (turns && !poise_is_bounded(a) && !f->forgives_overflow)) {
        poise_form_set(f, out, UNDEFINED);
        return;
    }
    interval at[5], over[5], off[2], left = poise_interval_apply(op, middle[0], middle[1], NONE);
    double by[2] = {0, 0};
    poise_tape_enclose(derivatives_of(f, op), middle, at);
    poise_tape_enclose(derivatives_of(f, op), box, over);
    for (int k = 0; k < poise_op_operands(op); k++) {
        if (box[k].low == box[k].high)
            continue;
        by[k] = poise_middle(at[k]);
        off[k] = poise_interval_sub(box[k], middle[k]);
        const interval half_square =
            times(poise_interval_apply(POISE_OP_SQUARE, off[k], NONE, NONE), poise_point(0.5));
        left = poise_interval_sub(left, times(middle[k], poise_point(by[k])));
        left =
            poise_interval_add(left, times(off[k], poise_interval_sub(at[k], poise_point(by[k]))));
        left = poise_interval_add(left, times(half_square, over[2 + 2 * k]));
        if (k && box[0].low != box[0].high)
            left = poise_interval_add(left, times(times(off[0], off[1]), over[3]));
    }
    // The maths library's own error, at any point of the box.
    const double constant = poise_middle(left),
                 error = poise_reach(left, constant) + POISE_LIBRARY_ERROR * poise_magnitude(range);
    f->work += TAYLOR_COST;
    combine(f, out, a, poise_op_operands(op) > 1 ? b : a,
            &(line){by[0], by[1], constant, error, over[0], over[1]}, range);
}

static void to_float(poise_forms *f, form *out, const form *a)
{
    const double size = poise_magnitude(a->range), error = FLT_EPSILON / 2 * size + FLT_MIN;
    if (size > FLT_MAX) {
        poise_form_set(f, out, UNDEFINED);
        return;
    }
    combine(f, out, a, a, &(line){1, 0, 0, error, ALL, NONE},
            (interval){(float)a->range.low, (float)a->range.high});
}

/// What needs no arithmetic on forms. Returns whether it was such.
static inline bool take_short_cut(poise_forms *f, int op, form *out, const form *a, const form *b,
                                  const form *c)
{
    const form *same = NULL;
    if (op == POISE_OP_COPY || op == POISE_OP_TYPED || op == POISE_OP_ARGS ||
        ((op == POISE_OP_ADD || op == POISE_OP_SUB) && is_plain(b, 0)))
        same = a;
    else if (op == POISE_OP_SIDE)
        same = a->doubtful ? b : a;
    else if (op == POISE_OP_ADD && is_plain(a, 0))
        same = b;
    else if (op == POISE_OP_MUL || op == POISE_OP_SCALE)
        same = is_plain(a, 0) && (op == POISE_OP_SCALE || poise_is_bounded(b)) ? a
               : (is_plain(b, 0) && poise_is_bounded(a)) || is_plain(a, 1)     ? b
               : is_plain(b, 1)                                                ? a
                                                                               : NULL;
    if (same) {
        poise_form_copy(f, out, same);
        return true;
    }
    // Forms do not keep the sign of a zero.
    const bool signed_zero = op == POISE_OP_DIV ? b->range.low == 0
                             : op == POISE_OP_ATAN2 || op == POISE_OP_POW
                                 ? a->range.low == 0 && !(b->range.low > 0)
                                 : false;
    if (signed_zero || f->outward || op > POISE_OP_LAST_OF_GRAPH || op == POISE_OP_IF ||
        !poise_is_exact(a) || !poise_is_exact(b) || !poise_is_exact(c) || a->sloped || b->sloped)
        return false;
    poise_form_set(f, out,
                   poise_point(poise_op_apply(op, a->range.low, b->range.low, c->range.low)));
    return true;
}

void poise_form_apply(poise_forms *f, int op, form *out, const form *a, const form *b,
                      const form *c)
{
    b = b ? b : a;
    c = c ? c : a;
    f->work++;
    if (take_short_cut(f, op, out, a, b, c))
        return;
    switch (op) {
    case POISE_OP_ADD: add(f, out, a, b, 1); break;
    case POISE_OP_SUB: add(f, out, a, b, -1); break;
    case POISE_OP_NEG:
        combine(f, out, a, a, &(line){-1, 0, 0, 0, MINUS_ONE, NONE},
                (interval){-a->range.high, -a->range.low});
        break;
    case POISE_OP_MUL:
    case POISE_OP_SCALE: a->id == b->id ? square(f, out, a) : multiply(f, out, a, b); break;
    case POISE_OP_DIV: divide(f, out, a, b); break;
    case POISE_OP_SQUARE: square(f, out, a); break;
    case POISE_OP_ABS: absolute(f, out, a); break;
    case POISE_OP_MIN: extreme(f, out, a, b, -1); break;
    case POISE_OP_MAX: extreme(f, out, a, b, 1); break;
    case POISE_OP_FLOOR:
    case POISE_OP_TRUNC:
    case POISE_OP_ROUND: stairs(f, op, out, a); break;
    case POISE_OP_LT:
    case POISE_OP_LE:
    case POISE_OP_EQ: compare(f, op, out, a, b); break;
    case POISE_OP_AND:
    case POISE_OP_OR:
    case POISE_OP_NOT: logic(f, op, out, a, b); break;
    case POISE_OP_IF: choose(f, out, a, b, c); break;
    case POISE_OP_CHECK: poise_form_set(f, out, poise_point(poise_form_is(a, 0) ? 0 : NAN)); break;
    case POISE_OP_NARROW: to_float(f, out, a); break;
    default:
        if (op == POISE_OP_SQRT || (op <= POISE_OP_LAST_OF_GRAPH && poise_op_is_library(op)))
            smooth(f, op, out, a, b);
        else
            poise_form_set(f, out, UNDEFINED);
    }
}

poise_form_tape poise_form_tape_new(poise_pool *pool, poise_forms *f, const poise_tape *tape)
{
    const poise_form_tape t = {tape, poise_form_array(pool, f, tape->length),
                               POISE_NEW(pool, const form *, tape->length),
                               POISE_NEW(pool, bool, tape->length)};
    for (int i = 0; i < tape->length; i++) {
        poise_form_set(f, &t.values[i], poise_point(i < tape->first_input ? tape->value[i] : 0));
        t.slots[i] = &t.values[i];
    }
    return t;
}

void poise_form_tape_run(poise_forms *f, const poise_form_tape *t, form *const *input)
{
    const poise_tape *tape = t->tape;
    const bool outward = f->outward;
    for (int i = tape->first_input; i < tape->first_operation; i++)
        t->slots[i] = input[tape->code[i].a];
    for (int i = tape->first_operation; i < tape->length; i++) {
        const poise_instruction in = tape->code[i];
        const int operands = poise_op_operands(in.op);
        f->outward = outward && !t->in_doubles[i];
        poise_form_apply(f, in.op, &t->values[i], t->slots[in.a],
                         operands > 1 ? t->slots[in.b] : NULL,
                         operands > 2 ? t->slots[in.c] : NULL);
    }
    f->outward = outward;
}
