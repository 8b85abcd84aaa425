// What is still to come. The model's laws are read over all that lies ahead of the run, with
// interval arithmetic (Moore, 1966), to show that no threshold, timer or season will change its
// course. Intervals overestimate, so a failure here means only "not shown".
#include "analysis/fate/watcher.h"

#include "model/landmarks.h"
#include "model/schedule.h"

typedef poise_interval interval;

static const double END_OF_TIME = 1e300;
/// Shifts that agree this closely cancel: ten times the error of an accurate run.
static const double CANCELS = 1e-9;
/// Extremes are read at the ends of steps, so the true ones lie a little further out.
static const double BETWEEN_STEPS = 0.05;
/// Past the last landmark, an enclosure that halving the span shrinks by this much is only an
/// overestimate.
static const double LOOSE = 0.7;
/// As a share of a state's size, the most that rounding may put into its change.
static const double ROUNDING = 1e-9;
/// A callback is compared with itself this often in each doubling of the time or of the shift,
enum { SAMPLES_A_DOUBLING = 32, SAMPLED_DOUBLINGS = 40 };
/// and must agree this well, since its period is known only from a run.
static const double SAMPLES_AGREE = 1e-5;

const int *poise_laws(watcher *w)
{
    poise_system *s = w->system;
    const poise_model *model = s->model;
    if (w->laws)
        return w->laws;
    const int count = poise_jump_law(s, model->jump_count);
    w->laws = POISE_NEW(w->pool, int, count);
    for (int i = 0; i < s->width && s->has_tape; i++)
        w->laws[i] = i < s->n   ? s->unclamped[i]
                     : s->frame ? poise_increment(s->graph, s->frame[i], i)
                                : POISE_ZERO;
    for (int j = 0; j < model->jump_count; j++) {
        int *law = w->laws + poise_jump_law(s, j);
        law[0] = s->image[model->jumps[j].trigger];
        for (int i = 0; i < s->width; i++)
            law[1 + i] = poise_increment(s->graph, s->image[model->jumps[j].body.next[i]], i);
    }
    w->law_tape = poise_tape_new(w->pool, s->graph, w->laws, count);
    return w->laws;
}

interval *poise_box_ahead(poise_pool *pool, watcher *w)
{
    poise_load(w->system, w->run->t, w->run->x, NULL);
    interval *box = poise_load_box(pool, w->system);
    box[w->system->width].high = END_OF_TIME;
    return box;
}

static bool is_zero(interval x)
{
    return x.low == 0 && x.high == 0;
}

bool poise_nothing_jumps(watcher *w, interval *box)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    if (!s->has_tape || (!s->frame && !s->model->jump_count))
        return true;
    poise_laws(w);
    interval *law = POISE_NEW(scratch, interval, w->law_tape->output_count);
    poise_tape_enclose(w->law_tape, box, law);
    bool quiet = true;
    for (int i = s->n; i < s->width; i++)
        quiet &= is_zero(law[i]);
    for (int j = 0; j < s->model->jump_count; j++) {
        const interval holds = law[poise_jump_law(s, j)];
        quiet &= s->model->jumps[j].kind != POISE_WHEN || w->run->memory[j].held ||
                 holds.high == 0 || (holds.low == 1 && !poise_run_is_armed(w->run, j));
    }
    return quiet;
}

/// A value's enclosure over one period and over all that follow, and by how much it is shifted from
/// each period to the next: NaN if by no constant.
typedef struct track {
    interval first, ahead;
    double shift;
    bool slides; ///< A condition on whose edge the run slides, taking what it needs of each side.
} track;

static double sum_of(double a, double b)
{
    return fabs(a + b) <= CANCELS * (fabs(a) + fabs(b)) ? 0 : a + b;
}

static double common(double a, double b)
{
    return sum_of(a, -b) == 0 ? a : NAN;
}

static bool is_fixed(const track *x)
{
    return x->ahead.high - x->ahead.low <= CANCELS * fabs(x->ahead.low) && isfinite(x->ahead.low);
}

static double unless_dwarfed(const track *x, const track *other)
{
    return isnan(x->shift) && poise_magnitude(x->ahead) < CANCELS * poise_magnitude(other->first)
               ? 0
               : x->shift;
}

static double whole_turns(double shift, double turn, bool loosely)
{
    return loosely ? shift : common(turn * round(shift / turn), shift);
}

static double shift_of(poise_op op, const track *a, const track *b, const track *c, bool loosely)
{
    const int operands = poise_op_operands(op);
    const bool below = a->ahead.high <= b->ahead.low, above = a->ahead.low >= b->ahead.high;
    if (a->shift == 0 && (operands < 2 || b->shift == 0) && (operands < 3 || c->shift == 0))
        return 0;
    switch (op) {
    case POISE_OP_ADD: return sum_of(unless_dwarfed(a, b), unless_dwarfed(b, a));
    case POISE_OP_SUB: return sum_of(unless_dwarfed(a, b), -unless_dwarfed(b, a));
    case POISE_OP_NEG: return -a->shift;
    case POISE_OP_MUL:
        return is_fixed(a) ? a->ahead.low * b->shift : is_fixed(b) ? b->ahead.low * a->shift : NAN;
    case POISE_OP_DIV: return is_fixed(b) ? a->shift / b->ahead.low : NAN;
    case POISE_OP_ABS: return a->ahead.low >= 0 ? a->shift : a->ahead.high <= 0 ? -a->shift : NAN;
    case POISE_OP_MIN: return below ? a->shift : above ? b->shift : common(a->shift, b->shift);
    case POISE_OP_MAX: return above ? a->shift : below ? b->shift : common(a->shift, b->shift);
    case POISE_OP_LT:
    case POISE_OP_LE:
    case POISE_OP_EQ: return 0 * common(a->shift, b->shift);
    case POISE_OP_FLOOR:
    case POISE_OP_ROUND: return whole_turns(a->shift, 1, loosely);
    case POISE_OP_SIN:
    case POISE_OP_COS: return 0 * whole_turns(a->shift, 2 * M_PI, loosely);
    case POISE_OP_TAN: return 0 * whole_turns(a->shift, M_PI, loosely);
    case POISE_OP_IF:
        return a->ahead.low == 1    ? b->shift
               : a->ahead.high == 0 ? c->shift
                                    : a->shift + common(b->shift, c->shift);
    default: return NAN;
    }
}

static interval swept(interval x, double shift, double repeats)
{
    return isnan(shift) ? (interval){-INFINITY, INFINITY}
           : shift == 0
               ? x
               : (interval){x.low + fmin(0, shift * repeats), x.high + fmax(0, shift * repeats)};
}

static track track_of_input(const watcher *w, const poise_course *c, int input)
{
    const poise_system *s = w->system;
    track x = {poise_point(s->input[input]), .shift = 0};
    if (input < w->count) {
        const double room = BETWEEN_STEPS * (c->high[input] - c->low[input]);
        x.shift = c->shift[input];
        x.first = swept((interval){c->low[input] - room, c->high[input] + room}, 0 * x.shift, 1);
    } else if (input == s->width) {
        x = (track){{w->run->t, w->run->t + c->period}, .shift = c->period};
    }
    x.ahead = swept(x.first, x.shift, c->repeats);
    return x;
}

static bool slides_on(const watcher *w, int node)
{
    for (int k = 0; k < w->system->switch_count && w->run->accurate; k++)
        if (w->system->switches[k].node == node && !isnan(w->run->regime.edge[k]))
            return true;
    return false;
}

/// A slide goes on taking the same from two sides that only move further apart.
static bool part_for_ever(const track *a, const track *b)
{
    return (a->first.low >= b->first.high && a->shift >= 0 && b->shift <= 0) ||
           (a->first.high <= b->first.low && a->shift <= 0 && b->shift >= 0);
}

static void follow_tracks(const watcher *w, const poise_course *c, track *v)
{
    const poise_tape *tape = w->law_tape;
    for (int i = 0; i < tape->length; i++) {
        const poise_instruction in = tape->code[i];
        if (i < tape->first_operation) {
            v[i] = i < tape->first_input
                       ? (track){poise_point(tape->value[i]), poise_point(tape->value[i]), 0}
                       : track_of_input(w, c, in.a);
            continue;
        }
        const track *a = &v[in.a], *b = &v[in.b], *third = &v[in.c];
        track x = {poise_interval_apply(in.op, a->first, b->first, third->first),
                   poise_interval_apply(in.op, a->ahead, b->ahead, third->ahead),
                   shift_of(in.op, a, b, third, c->loosely)};
        const track none = {{0, 0}};
        if (x.shift == 0 && (slides_on(w, tape->node[i]) || (in.op == POISE_OP_NOT && a->slides)))
            x = (track){{0, 1}, {0, 1}, 0, true};
        else if (in.op == POISE_OP_IF ? a->slides && part_for_ever(b, third)
                                      : in.op == POISE_OP_MUL && a->slides != b->slides &&
                                            part_for_ever(a->slides ? b : a, &none))
            x.shift = 0;
        if (!poise_is_empty(x.first))
            x.ahead = poise_intersect(x.ahead, swept(x.first, x.shift, c->repeats));
        x.shift = is_fixed(&x) ? 0 : x.shift;
        v[i] = x;
    }
}

/// Whether the jump comes at the same place in each period, if it comes at all.
static bool keeps_its_place(const watcher *w, const poise_course *c, int j, const track *trigger)
{
    const double time = w->system->jump_times[j];
    switch (w->system->model->jumps[j].kind) {
    case POISE_WHEN: return trigger->shift == 0;
    case POISE_EVERY: return !isnan(whole_turns(c->period, time, c->loosely));
    case POISE_AT: break;
    }
    return false;
}

static bool never_runs(const watcher *w, const poise_course *c, int j, const track *trigger)
{
    const poise_run *run = w->run;
    if (w->system->model->jumps[j].kind != POISE_WHEN)
        return poise_run_timer(run, j) >= run->t + (c->repeats + 2) * c->period;
    return trigger->ahead.high == 0 || (trigger->ahead.low == 1 && !poise_run_is_armed(run, j));
}

/// Whether what is added to that element of the state vector is the same in every period.
static bool law_repeats(const watcher *w, const poise_course *c, const track *v, int i)
{
    const poise_system *s = w->system;
    const int *slot = w->law_tape->output;
    bool repeats = v[slot[i]].shift == 0;
    for (int j = 0; j < s->model->jump_count && repeats; j++) {
        const int law = poise_jump_law(s, j);
        const track *trigger = &v[slot[law]];
        repeats = w->laws[law + 1 + i] == POISE_ZERO || never_runs(w, c, j, trigger) ||
                  (keeps_its_place(w, c, j, trigger) && v[slot[law + 1 + i]].shift == 0);
    }
    // A clamp ahead stops a state, and with it that state's velocity.
    for (int k = 0; k < s->n && repeats && s->has_clamps; k++) {
        if ((k == i || poise_driver(s, k) == i) && poise_is_clamped(s, k) && c->shift[k] != 0) {
            const interval ahead = track_of_input(w, c, k).ahead;
            repeats = (c->shift[k] < 0 || ahead.high <= s->high[k]) &&
                      (c->shift[k] > 0 || ahead.low >= s->low[k]);
        }
    }
    return repeats;
}

/// A callback shows only its values, so it is compared with itself further along.
static bool samples_repeat(watcher *w, const poise_course *c)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    const bool timed = w->run->t < s->timeless_from;
    double *x = POISE_CLONE(scratch, w->run->x, s->width), *here = poise_vector(scratch, s->n),
           *there = poise_vector(scratch, s->n);
    if (c->loosely && timed)
        return isinf(s->timeless_from);
    poise_change(s, w->run->t, x, NULL, here);
    for (int k = 0; k < SAMPLES_A_DOUBLING * (timed ? SAMPLED_DOUBLINGS / 4 : SAMPLED_DOUBLINGS);
         k++) {
        const double turns = fmin(floor(exp2((double)k / SAMPLES_A_DOUBLING)), c->repeats);
        for (int i = 0; i < s->n; i++)
            x[i] = w->run->x[i] + turns * c->shift[i];
        poise_change(s, w->run->t + turns * c->period, x, NULL, there);
        for (int i = 0; i < s->n; i++) {
            const double typical =
                fabs(here[i]) + (c->high[i] - c->low[i]) * poise_change_time(s) / c->period;
            if (!(fabs(there[i] - here[i]) <= SAMPLES_AGREE * typical) ||
                (poise_is_clamped(s, i) && (x[i] < s->low[i] || x[i] > s->high[i])))
                return false;
        }
    }
    return !timed || isinf(s->timeless_from);
}

bool poise_course_holds(watcher *w, poise_course *c, bool *never_stops)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    if (!s->has_tape)
        return *never_stops = samples_repeat(w, c);
    poise_laws(w);
    poise_load(s, w->run->t, w->run->x, NULL);
    track *v = POISE_NEW(scratch, track, w->law_tape->length);
    bool whole = true;
    for (bool changed = true; changed;) {
        changed = false;
        follow_tracks(w, c, v);
        poise_spend(w->run, 20.0 * w->law_tape->length);
        for (int i = 0; i < w->count; i++) {
            const bool fails = !isnan(c->shift[i]) && !law_repeats(w, c, v, i);
            c->shift[i] = fails ? NAN : c->shift[i];
            changed |= fails;
            whole &= !isnan(c->shift[i]);
        }
    }
    *never_stops = law_repeats(w, c, v, w->count);
    return whole && *never_stops;
}

typedef struct outlook {
    watcher *w;
    const poise_rest *rest;
    poise_tape *tape;
    interval *box;
    interval *at_rest, *whole, *halves[2], *ends[2];
    double *push;
} outlook;

static void enclose_over(const outlook *o, double from, double to, interval *out)
{
    poise_system *s = o->w->system;
    o->box[s->width] = (interval){from, to};
    if (s->has_tape) {
        poise_tape_enclose(o->tape, o->box, out);
        poise_spend(o->w->run, 10.0 * o->tape->length);
        return;
    }
    for (int k = 0; k <= (to > from ? SAMPLES_A_DOUBLING : 0); k++) {
        poise_change(s, from + (to - from) * k / SAMPLES_A_DOUBLING, o->rest->x, NULL, o->push);
        for (int i = 0; i < s->n; i++)
            out[i] = k ? poise_hull(out[i], poise_point(o->push[i])) : poise_point(o->push[i]);
    }
}

static double width_of(interval x)
{
    return x.high - x.low;
}

/// Fills `push` with the most that time adds to each row over that span.
static void bound_push(const outlook *o, double from, double to, bool refined)
{
    const poise_system *s = o->w->system;
    const double middle = (from + to) / 2;
    enclose_over(o, from, to, o->whole);
    for (int k = 0; k < 2 && refined; k++) {
        enclose_over(o, k ? middle : from, k ? to : middle, o->halves[k]);
        enclose_over(o, k ? middle : from, k ? middle : from, o->ends[k]);
    }
    for (int i = 0; i < s->n; i++) {
        interval range = o->whole[i];
        if (refined &&
            fmax(width_of(o->halves[0][i]), width_of(o->halves[1][i])) < LOOSE * width_of(range))
            range = poise_hull(o->ends[0][i], o->ends[1][i]);
        const interval rest = o->at_rest[i];
        // What presses against a clamp or a pile-up may vary, as long as it presses.
        const bool presses = rest.low > 0 ? range.low >= 0 : rest.high < 0 && range.high <= 0;
        // At the end of time a sine has any value, and then so wide an enclosure is no rounding.
        const double rounding = fmin(4 * width_of(rest), ROUNDING * o->w->size[i]),
                     beyond = fmax(range.high - rest.low, rest.high - range.low) - 2 * rounding;
        o->push[i] = poise_rest_fixes(s, o->rest, i) && presses ? 0
                     : poise_is_empty(range)                    ? INFINITY
                                                                : fmax(0, beyond);
    }
}

bool poise_future_is_quiet(watcher *w, const poise_rest *rest, const poise_linear *linear,
                           double share)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    const int n = s->n;
    if (!s->uses_time || w->run->t >= s->timeless_from)
        return true;
    if (!s->has_tape && isfinite(s->timeless_from))
        return false;
    const double landmark =
        w->run->t + poise_landmarks_ahead(s, w->run->t, rest->x, NULL, w->run->t / 4, false).last;
    poise_load(s, rest->t, rest->x, rest->regime.level);
    interval *room = POISE_NEW(scratch, interval, 6 * (size_t)n);
    outlook o = {w,
                 rest,
                 poise_tape_new(scratch, s->graph, s->sided, n),
                 poise_load_box(scratch, s),
                 room,
                 room + n,
                 {room + 2 * n, room + 3 * n},
                 {room + 4 * n, room + 5 * n},
                 poise_vector(scratch, n)};
    double *moved = poise_vector(scratch, n);
    const double frame = poise_change_time(s);
    enclose_over(&o, rest->t, rest->t, o.at_rest);
    const double *diagonal = poise_diagonal(scratch, &linear->matrix);
    for (int k = 0; k < SAMPLED_DOUBLINGS || s->has_tape; k++) {
        const double from = ldexp(w->run->t, k);
        bool rest_of_time = s->has_tape;
        if (rest_of_time)
            bound_push(&o, from, END_OF_TIME, false);
        for (int i = 0; i < n; i++)
            rest_of_time &= o.push[i] == 0;
        // Past the time at which the root was found, powers of the time may overflow.
        if (rest_of_time || !(from < END_OF_TIME / 2) || (rest->t > w->run->t && from > rest->t))
            return true;
        bound_push(&o, from, 2 * from, from >= landmark);
        for (int i = 0; i < n; i++) {
            // A push moves a state for as long as the state remembers it.
            const double pull = linear->stability == POISE_STABLE ? -linear->growth : -diagonal[i];
            moved[i] =
                pull > 0 ? fmax(moved[i], o.push[i] / pull) : moved[i] + o.push[i] * from / frame;
            if (!(moved[i] <= share * w->size[i]))
                return false;
        }
    }
    return true;
}
