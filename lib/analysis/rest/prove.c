// The search for every rest: boxes are narrowed by constraint propagation and by the Krawczyk
// operator, and halved, until each is shown to hold no root or at most one.
#include "analysis/rest/cases.h"

#include "base/progress.h"

#include <string.h>

typedef poise_interval interval;

enum { MOST_UNKNOWNS = 300, MOST_RESTS = 20000, MOST_DOUBTFUL = 200, DEEPEST = 1500, ROUNDS = 8 };

static const char *const OUT_OF_BUDGET = "the search ran out of its work budget";
static const char *const NOT_ISOLATED = "somewhere the rates cannot be told from zero, as at a "
                                        "double root, a pole, a step or a line of rests";

typedef struct prover {
    poise_system *system;
    poise_rests *rests;
    poise_cases cases;
    double effort;
    int *choice; ///< The case of each row, or -1.
    interval *input, *jacobian, *value, *step;
    double *middle, *inverse, *matrix, *spread, *weight, *next, *size;
    poise_solver *solver;
    poise_rest guess, blank;
    int doubtful;
    poise_combination *combinations; ///< Of the chosen cases, once their box has to be split.
    int combination_count;
} prover;

static poise_case *chosen(const prover *p, int row)
{
    return p->choice[row] < 0 ? NULL : &p->cases.rows[row].cases[p->choice[row]];
}

static void load(prover *p, const interval *box)
{
    for (int i = 0; i < p->cases.size; i++)
        p->input[p->cases.input[i]] = box[i];
}

static double width_of(interval x)
{
    return x.high - x.low;
}

static bool narrow(prover *p, poise_tape *tape, interval target)
{
    p->effort -= 3 * tape->length;
    return poise_tape_narrow(tape, target, p->input);
}

/// Narrows the box by those rows. False if it holds no root.
static bool propagate(prover *p, interval *box, int first, int end, int rounds)
{
    load(p, box);
    for (int round = 0, shrank = 1; shrank && round < rounds; round++) {
        for (int row = first; row < end; row++) {
            const poise_case *c = chosen(p, row);
            if (c && (!narrow(p, c->equation, poise_point(0)) ||
                      (c->condition && !narrow(p, c->condition, (interval){0, INFINITY}))))
                return false;
        }
        for (int k = 0; k < p->combination_count; k++) {
            interval slack;
            poise_tape_enclose(p->combinations[k].slack, p->input, &slack);
            p->effort -= p->combinations[k].slack->length;
            if (isfinite(slack.high) &&
                !narrow(p, p->combinations[k].sum, (interval){-slack.high, slack.high}))
                return false;
        }
        shrank = 0;
        for (int i = 0; i < p->cases.size; i++) {
            interval now = p->input[p->cases.input[i]];
            shrank |= width_of(now) < 0.7 * width_of(box[i]);
            box[i] = now;
        }
    }
    return true;
}

/// Halves by order of magnitude while the ends are orders apart, or infinite.
static double middle_of(interval x, double scale)
{
    if (x.low < 0 && x.high > 0)
        return isfinite(width_of(x)) && x.high < 1e3 * -x.low && -x.low < 1e3 * x.high
                   ? x.low + 0.4921 * width_of(x)
                   : 0;
    double near = fmin(fabs(x.low), fabs(x.high)), far = poise_magnitude(x),
           sign = x.high > 0 ? 1 : -1;
    double from = fmax(near, scale);
    if (isinf(far))
        return sign * fmin(from * fmax(7.3, from / scale), DBL_MAX / 4 + near / 2);
    return far > 1e3 * from ? sign * sqrt(from) * sqrt(far) : x.low + 0.4921 * width_of(x);
}

/// Encloses the Jacobian over the box, and the equations at its middle. False if not smooth.
static bool enclose(prover *p, const interval *box)
{
    const int size = p->cases.size;
    memset(p->jacobian, 0, sizeof *p->jacobian * size * size);
    load(p, box);
    for (int row = 0; row < size; row++) {
        const poise_case *c = chosen(p, row);
        poise_tape_enclose(c->equation, p->input, NULL);
        if (!poise_tape_was_continuous(c->equation))
            return false;
        poise_tape_enclose(c->gradient.tape, p->input, NULL);
        p->effort -= 2 * c->equation->length + c->gradient.tape->length;
        for (int k = 0; k < c->gradient.count; k++) {
            int unknown = p->cases.unknown[c->gradient.partials[k].input];
            if (unknown >= 0)
                POISE_AT(p->jacobian, size, row, unknown) =
                    c->gradient.tape->range[c->gradient.tape->output[k]];
        }
    }
    for (int i = 0; i < size; i++)
        p->input[p->cases.input[i]] = poise_point(p->middle[i] = middle_of(box[i], p->size[i]));
    for (int row = 0; row < size; row++) {
        poise_tape_enclose(chosen(p, row)->equation, p->input, &p->value[row]);
        if (!isfinite(width_of(p->value[row])))
            return false;
    }
    return true;
}

/// With Y the inverse of the middle Jacobian, fills `spread` with a bound on |I - Y J| over the
/// box.
static bool precondition(prover *p)
{
    const int size = p->cases.size;
    const size_t area = (size_t)size * size;
    for (size_t i = 0; i < area; i++) {
        p->matrix[i] = 0.5 * p->jacobian[i].low + 0.5 * p->jacobian[i].high;
        p->inverse[i] = i % (size + 1) == 0;
    }
    p->effort -= 20 + (double)area * size / 8;
    if (!poise_solver_factor(p->solver, size, p->matrix, p->size) || p->solver->singular)
        return false;
    poise_solver_solve(p->solver, p->inverse, size);
    poise_multiply(size, size, size, p->inverse, p->matrix, p->spread);
    const double rounding = (size + 4) * DBL_EPSILON;
    for (int j = 0; j < size; j++) {
        for (int i = 0; i < size; i++)
            POISE_AT(p->spread, size, i, j) = fabs(POISE_AT(p->spread, size, i, j) - (i == j));
        for (int k = 0; k < size; k++) {
            interval entry = POISE_AT(p->jacobian, size, k, j);
            double radius = width_of(entry) / 2 + rounding * poise_magnitude(entry);
            for (int i = 0; i < size && radius != 0; i++)
                POISE_AT(p->spread, size, i, j) +=
                    fabs(POISE_AT(p->inverse, size, i, k)) * radius * (1 + rounding);
        }
    }
    return poise_all_finite(p->spread, area);
}

/// The factor by which `spread` shrinks vectors, in a norm weighted by `weight`, which it finds.
static double contraction(prover *p)
{
    const int size = p->cases.size;
    double factor = 0;
    poise_copy(p->weight, p->size, size);
    for (int round = 0; round < 6; round++) {
        poise_multiply(size, size, 1, p->spread, p->weight, p->next);
        factor = poise_distance(size, p->next, NULL, p->weight) * (1 + (size + 2) * DBL_EPSILON);
        if (factor < 0.5)
            break;
        for (int i = 0; i < size && round < 5; i++)
            p->weight[i] = 0.1 * p->weight[i] + p->next[i];
    }
    return factor;
}

/// One Krawczyk step. Returns false if the box holds no root; `unique` says that it holds at most
/// one.
static bool krawczyk(prover *p, interval *box, bool *unique)
{
    const int size = p->cases.size;
    if (!enclose(p, box) || !precondition(p))
        return true;
    double factor = contraction(p), longest = 0;
    *unique |= factor < 1;
    interval *step = p->step;
    for (int i = 0; i < size; i++) {
        step[i] = poise_point(0);
        for (int k = 0; k < size; k++)
            if (POISE_AT(p->inverse, size, i, k) != 0)
                step[i] = poise_interval_add(
                    step[i],
                    poise_interval_mul(poise_point(POISE_AT(p->inverse, size, i, k)), p->value[k]));
        longest = fmax(longest, poise_magnitude(step[i]) / p->weight[i]);
    }
    // A contraction bounds how far the root can be, which tames an infinite box.
    for (int j = 0; j < size; j++) {
        p->next[j] = poise_magnitude(poise_interval_sub(box[j], poise_point(p->middle[j])));
        if (factor < 1)
            p->next[j] = fmin(p->next[j], 1.001 * longest / (1 - factor) * p->weight[j]);
    }
    for (int i = 0; i < size; i++) {
        double reach = 0;
        for (int j = 0; j < size; j++)
            reach += POISE_AT(p->spread, size, i, j) == 0
                         ? 0
                         : POISE_AT(p->spread, size, i, j) * p->next[j];
        reach *= 1 + (size + 2) * DBL_EPSILON;
        interval image = poise_interval_add(poise_interval_sub(poise_point(p->middle[i]), step[i]),
                                            (interval){-reach, reach});
        box[i] = poise_is_empty(image) ? box[i] : poise_intersect(box[i], image);
        if (poise_is_empty(box[i]))
            return false;
    }
    return true;
}

/// Each side as a share of the size of what it holds.
static double relative_width(const prover *p, const interval *box, int i)
{
    double width = width_of(box[i]);
    return isinf(width) ? 2
                        : width / (poise_magnitude(box[i]) +
                                   (poise_contains(box[i], 0) ? p->size[i] : 0) + DBL_MIN);
}

static int widest(const prover *p, const interval *box)
{
    int best = 0;
    for (int i = 1; i < p->cases.size; i++)
        best = relative_width(p, box, i) > relative_width(p, box, best) ? i : best;
    return best;
}

/// Hands the box to Newton's method. Returns whether that found a root in it.
static bool solve_in(prover *p, const interval *box)
{
    poise_system *s = p->system;
    poise_rest *guess = &p->guess;
    poise_rest_copy(s, guess, &p->blank);
    for (int i = 0; i < p->cases.size; i++) {
        const poise_case *c = chosen(p, i);
        double middle = poise_contains(box[i], 0) ? 0 : middle_of(box[i], p->size[i]);
        if (i < s->n) {
            guess->x[i] = middle;
            p->next[i] = middle != 0 ? fabs(middle) : p->size[i];
        } else if (c->slides) {
            guess->regime.level[p->cases.input[i] - s->level_input] = middle;
            guess->regime.edge[p->cases.input[i] - s->level_input] = 0;
        }
        if (c->pin)
            guess->regime.pin[c->state] = c->pin;
    }
    p->effort -= 200 + p->rests->count / 8.0;
    if (!poise_rests_try(p->rests, s, guess, p->next))
        return false;
    for (int i = 0; i < s->n; i++)
        if (!(fabs(guess->x[i] - middle_of(box[i], p->size[i])) <=
              width_of(box[i]) +
                  1e-7 * (poise_contains(box[i], 0) ? p->size[i] : fabs(guess->x[i]))))
            return false;
    return true;
}

/// A root of the case need not be a rest: the rate may be undefined there, or a threshold's tie may
/// fall the other way. That shows in the change, which is then far from zero.
static bool is_no_rest(prover *p, const interval *box)
{
    poise_system *s = p->system;
    poise_copy(p->guess.x, p->blank.x, s->width);
    for (int i = 0; i < s->n; i++)
        p->guess.x[i] = poise_contains(box[i], 0) ? 0 : middle_of(box[i], p->size[i]);
    if (!poise_change(s, 0, p->guess.x, NULL, p->next))
        return true;
    for (int row = s->n; row < p->cases.size; row++) {
        const poise_case *c = chosen(p, row);
        bool at_end = box[row].low <= 1e-12 || box[row].high >= 1 - 1e-12;
        load(p, box);
        poise_tape_enclose(c->slides ? c->equation : c->condition, p->input, p->value);
        if (c->slides ? at_end : poise_contains(*p->value, 0))
            return true;
    }
    return false;
}

static bool must_stop(prover *p)
{
    poise_keep_alive();
    if (p->effort < 0 || p->rests->count >= MOST_RESTS)
        p->rests->incomplete = p->rests->incomplete ? p->rests->incomplete : OUT_OF_BUDGET;
    return p->effort < 0 || p->rests->count >= MOST_RESTS;
}

static void search(prover *p, interval *box, int depth)
{
    const int size = p->cases.size;
    bool unique = false;
    for (double before = INFINITY;;) {
        if (must_stop(p) || !krawczyk(p, box, &unique) ||
            !propagate(p, box, 0, size, unique ? 1 : ROUNDS))
            return;
        double sum = 0;
        for (int i = 0; i < size; i++)
            sum += relative_width(p, box, i);
        if (sum >= 0.7 * before || (unique && sum < 1e-9))
            break;
        before = sum;
    }
    const int split = widest(p, box);
    const double width = relative_width(p, box, split), cut = middle_of(box[split], p->size[split]);
    if (unique && width < 1e-6 && (solve_in(p, box) || is_no_rest(p, box)))
        return;
    // A box that only just reaches zero is followed down a long way, in case a root is that small.
    if (width < (poise_contains(box[split], 0) ? 1e-30 : 1e-9) || depth > DEEPEST ||
        poise_magnitude(box[split]) == DBL_MAX ||
        !(cut > box[split].low && cut < box[split].high) ||
        fmin(fabs(box[split].low), fabs(box[split].high)) > 1e300) {
        solve_in(p, box);
        p->rests->incomplete = poise_magnitude(box[split]) > 1e100
                                   ? "a range is infinite, and far out the rates cannot be bounded"
                                   : NOT_ISOLATED;
        p->effort = ++p->doubtful > MOST_DOUBTFUL ? -1 : p->effort;
        return;
    }
    POISE_SCRATCH(scratch);
    if (depth == 0) {
        int *equations = POISE_NEW(scratch, int, size);
        for (int row = 0; row < size; row++)
            equations[row] = chosen(p, row)->equation->node[*chosen(p, row)->equation->output];
        p->combinations =
            poise_combine(scratch, p->system->graph, equations, size, &p->combination_count);
        p->effort -= pow(size, 3);
    }
    interval *upper = POISE_CLONE(scratch, box, size);
    box[split].high = upper[split].low = cut;
    if (propagate(p, box, 0, size, ROUNDS))
        search(p, box, depth + 1);
    if (propagate(p, upper, 0, size, ROUNDS))
        search(p, upper, depth + 1);
    p->combination_count *= depth > 0;
}

/// Tries each case of the rows from `row` on.
static void choose(prover *p, const interval *box, int row)
{
    POISE_SCRATCH(scratch);
    const int size = p->cases.size;
    interval *copy = POISE_CLONE(scratch, box, size);
    while (row < size && p->cases.rows[row].count == 1)
        row++;
    if (row == size) {
        search(p, copy, 0);
        return;
    }
    for (int k = 0; k < p->cases.rows[row].count && !must_stop(p); k++) {
        memcpy(copy, box, size * sizeof *box);
        p->choice[row] = k;
        if (propagate(p, copy, row, row + 1, 1))
            choose(p, copy, row + 1);
    }
    p->choice[row] = -1;
}

void poise_prove_rests(poise_rests *rests, poise_system *s, double effort)
{
    rests->incomplete =
        s->mapping ? "a period is known only by running it, so it cannot be searched with intervals"
        : !s->has_tape ? "the game's own code cannot be searched with intervals"
        : s->n + s->switch_count > MOST_UNKNOWNS ? "the model is too large for a proof"
                                                 : NULL;
    if (rests->incomplete)
        return;
    POISE_SCRATCH(scratch);
    prover p = {s, rests,

                .effort = effort, .guess = poise_rest_new(scratch, s, s->start),
                .blank = poise_rest_new(scratch, s, s->start)};
    p.cases = poise_split_into_cases(scratch, s, p.blank.totals);
    const int size = p.cases.size;
    poise_load(s, 0, s->start, NULL);
    p.input = poise_load_box(scratch, s);
    p.choice = POISE_NEW(scratch, int, size);
    p.jacobian = POISE_NEW(scratch, interval, (size_t)size * (size + 3));
    p.value = p.jacobian + (size_t)size * size;
    p.step = p.value + size;
    p.solver = poise_solver_new(scratch, size);
    double **vectors[] = {&p.middle, &p.weight, &p.next, &p.size, &p.inverse, &p.matrix, &p.spread};
    for (int i = 0; i < POISE_COUNT(vectors); i++)
        *vectors[i] = poise_vector(scratch, (size_t)size * (i < 4 ? 1 : size));
    interval *box = p.step + size;
    for (int i = 0; i < size; i++) {
        // A root on the edge of a range counts, whichever way rounding moves it.
        box[i] = i < s->n ? (interval){s->low[i] - 1e-13 * fabs(s->low[i]),
                                       s->high[i] + 1e-13 * fabs(s->high[i])}
                          : (interval){0, 1};
        p.size[i] = i < s->n ? s->scale[i] : 1;
        p.choice[i] = p.cases.rows[i].count == 1 ? 0 : -1;
    }
    choose(&p, box, 0);
}
