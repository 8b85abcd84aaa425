// Growth without end: a box that the run cannot leave, because on each finite face the motion
// points inward (Nagumo, 1942) and every jump lands inside, and in which some state only ever moves
// towards an infinite side. Faces that fail are widened, as in abstract interpretation. It cannot
// hold a swing that matters, or terms that nearly cancel.
#include "analysis/fate/watcher.h"

#include "model/schedule.h"

typedef poise_interval interval;

enum { STEADY, SLOWING, LINEAR, FASTER };
enum {
    LEAST_STREAK = 3,     ///< Windows of growth before a box is tried.
    FINITE_WIDENINGS = 3, ///< Then a face goes to infinity.
    SAMPLED_DOUBLINGS = 900,
};

/// An extreme has moved on if by this share of itself, which is above the solver's error.
static const double LEAST_GAIN = 1e-9;
/// The gain over a window grows as a power of its length: 0 for a logarithm, 1 for a line. This is
/// how far a power may be from those and still be called so.
static const double POWER_LEEWAY = 0.03;
/// A burst has taken part in an overflow if its last window outgrew the one before by this much.
static const double BURST = 1e3;
/// The first box has this much room round a state that does not grow, as a share of its size.
static const double FIRST_ROOM = 1e-3;

static double compounding_in(const watcher *w, const window *span, int i)
{
    const double decades = w->system->model->has_big
                               ? poise_code_log10(span->last[i]) - poise_code_log10(span->first[i])
                               : log10(span->last[i] / span->first[i]);
    return decades * M_LN10 / span->length;
}

int poise_watch_growth(watcher *w)
{
    const window *now = &w->now, *before = &w->before;
    int longest = 0;
    for (int i = 0; i < w->count && before->length > 0; i++) {
        struct growth *g = &w->growth[i];
        const double down = before->low[i] - now->low[i], up = now->high[i] - before->high[i];
        const double step = fmax(down, up), size = fmax(fabs(now->low[i]), fabs(now->high[i]));
        const double compounding = compounding_in(w, now, i);
        w->out->compounding[i] =
            compounding > 0 && fabs(compounding_in(w, before, i) / compounding - 1) < POWER_LEEWAY
                ? compounding
                : NAN;
        const double power = log(step / g->step) / log(now->length / before->length);
        const int sort = !(step > LEAST_GAIN * size && power > -POWER_LEEWAY) ? STEADY
                         : power < 1 - POWER_LEEWAY                           ? SLOWING
                         : power < 1 + POWER_LEEWAY                           ? LINEAR
                                                                              : FASTER;
        const double rate = sort == FASTER ? INFINITY : sort == SLOWING ? 0 : step / now->length;
        const int streak =
            sort == g->sort || g->streak < LEAST_STREAK ? g->streak + 1 : LEAST_STREAK;
        *g = (struct growth){step, up >= down ? rate : -rate, sort == STEADY ? 0 : streak, sort};
        longest = g->streak > longest ? g->streak : longest;
    }
    w->out->trend_time = longest <= LEAST_STREAK ? w->run->t : w->out->trend_time;
    return longest;
}

void poise_describe_growth(watcher *w, bool burst)
{
    const poise_system *s = w->system;
    double *drift = w->out->drift;
    bool any = false;
    for (int i = 0; i < w->count; i++)
        any |= !isnan(drift[i]);
    if (any && w->out->grounds == POISE_BY_LINEARITY)
        return;
    for (int i = 0; i < w->count; i++) {
        const double reach = fmax(fabs(w->now.low[i]), fabs(w->now.high[i]));
        const double earlier = fmax(fabs(w->before.low[i]), fabs(w->before.high[i]));
        const double usual = i < s->n ? s->scale[i] : fabs(w->out->start[i]);
        const struct growth *g = &w->growth[i];
        if (isfinite(drift[i]) && drift[i] != 0)
            continue;
        if (burst &&
            reach > BURST * fmax(usual, any || g->streak ? fmin(earlier, BURST * usual) : 0) &&
            (reach > BURST * earlier || g->sort == FASTER || !g->streak))
            drift[i] = copysign(INFINITY, w->run->x[i]);
        else if (g->streak >= LEAST_STREAK && !poise_is_time_stamp(s, i))
            drift[i] = g->rate;
    }
}

typedef struct trap {
    watcher *w;
    poise_pool *pool;
    interval *box;
    poise_tape **tapes; ///< For each law, made on first use.
    int *widenings;
    int counter; ///< What counts the setbacks of the state last shown to grow, or -1.
} trap;

static poise_tape *enclose(trap *c, int law, interval *out)
{
    watcher *w = c->w;
    if (!c->tapes[law])
        c->tapes[law] = poise_tape_new(c->pool, w->system->graph, &poise_laws(w)[law], 1);
    poise_tape_enclose(c->tapes[law], c->box, out);
    poise_spend(w->run, 10.0 * c->tapes[law]->length);
    return c->tapes[law];
}

static interval range_of(trap *c, int node)
{
    POISE_SCRATCH(scratch);
    interval range;
    poise_tape_enclose(poise_tape_new(scratch, c->w->system->graph, &node, 1), c->box, &range);
    poise_spend(c->w->run, 100);
    return range;
}

/// The least of `side` times the value; NaN if it is undefined.
static double least(interval x, int side)
{
    return side > 0 ? x.low : -x.high;
}

static double *face_of(const trap *c, int i, int side)
{
    return side < 0 ? &c->box[i].low : &c->box[i].high;
}

static bool may_run(trap *c, int j)
{
    const poise_run *run = c->w->run;
    interval holds;
    if (run->system->model->jumps[j].kind != POISE_WHEN)
        return isfinite(poise_run_timer(run, j));
    enclose(c, poise_jump_law(run->system, j), &holds);
    return holds.high != 0 && !(holds.low == 1 && !poise_run_is_armed(run, j));
}

/// Whether a node of the system stays on the inner side of the face over the whole box.
static bool lands_inside(trap *c, int node, int i, int side)
{
    return least(range_of(c, node), -side) >= -side * *face_of(c, i, side);
}

/// Whether a frame that starts further from the face also ends further from it.
static bool never_overshoots(trap *c, int i)
{
    POISE_SCRATCH(scratch);
    poise_system *s = c->w->system;
    interval own, slope = poise_point(0);
    const poise_gradient g = poise_gradient_new(scratch, s->graph, &c->w->laws[i], 1, s->width);
    for (int k = 0; k < g.count; k++)
        if (g.partials[k].input == i)
            poise_tape_enclose(poise_tape_new(scratch, s->graph, &g.partials[k].node, 1), c->box,
                               &slope);
    return poise_tape_was_continuous(enclose(c, i, &own)) &&
           slope.low * s->dt / poise_change_time(s) >= -1;
}

static bool motion_stays_inside(trap *c, int i, int side)
{
    const watcher *w = c->w;
    const interval whole = c->box[i];
    interval anywhere, on_face;
    enclose(c, i, &anywhere);
    if (least(anywhere, -side) >= 0 ||
        (w->system->frame && lands_inside(c, w->system->frame[i], i, side)))
        return true;
    c->box[i] = poise_point(*face_of(c, i, side));
    enclose(c, i, &on_face);
    c->box[i] = whole;
    return least(on_face, -side) >= 0 && (!w->out->how.method || never_overshoots(c, i));
}

static bool face_holds(trap *c, int i, int side)
{
    poise_system *s = c->w->system;
    const double face = *face_of(c, i, side);
    if (isinf(face) ||
        (i < s->n && poise_is_clamped(s, i) && side * face >= side * poise_bound(s, i, side)))
        return true;
    // A position that meets its clamp loses its velocity.
    for (int k = 0; k < s->n && s->has_clamps && side * face < 0; k++)
        if (k != i && poise_driver(s, k) == i && poise_is_clamped(s, k) &&
            isfinite(poise_bound(s, k, -side)) &&
            poise_contains(c->box[k], poise_bound(s, k, -side)))
            return false;
    for (int j = 0; j < s->model->jump_count; j++) {
        const int law = poise_jump_law(s, j) + 1 + i;
        interval added;
        if (c->w->laws[law] == POISE_ZERO || !may_run(c, j))
            continue;
        enclose(c, law, &added);
        if (!(least(added, -side) >= 0) &&
            !lands_inside(c, s->image[s->model->jumps[j].body.next[i]], i, side))
            return false;
    }
    return motion_stays_inside(c, i, side);
}

/// The sign that a slot has at every finite point of the box, though its bound may be 0; or 0.
static int strict_sign(const poise_tape *tape, int slot, int depth)
{
    enum { DEEPEST = 12 };
    const poise_instruction in = tape->code[slot];
    const interval x = tape->range[slot];
    if (x.low > 0 || x.high < 0 || slot < tape->first_operation || depth == DEEPEST)
        return (x.low > 0) - (x.high < 0);
    const int a = strict_sign(tape, in.a, depth + 1);
    const int b = poise_op_operands(in.op) == 2 ? strict_sign(tape, in.b, depth + 1) : 0;
    const int negated = in.op == POISE_OP_SUB ? -1 : 1;
    switch (in.op) {
    case POISE_OP_EXP: return 1;
    case POISE_OP_NEG: return -a;
    case POISE_OP_SQUARE:
    case POISE_OP_ABS: return a * a;
    case POISE_OP_SQRT:
    case POISE_OP_POW: return a > 0;
    case POISE_OP_MUL:
    case POISE_OP_DIV: return a * b;
    case POISE_OP_MIN:
    case POISE_OP_MAX: return a == b ? a : 0;
    case POISE_OP_ADD:
    case POISE_OP_SUB:
        return a && least(tape->range[in.b], a * negated) >= 0   ? a
               : b && least(tape->range[in.a], b * negated) >= 0 ? b * negated
                                                                 : 0;
    default: return 0;
    }
}

/// Whether the push over each doubling of the time is no less than over the one before, for as long
/// as squares of the time can be held.
static bool outlasts_time(trap *c, poise_tape *tape, int side)
{
    enum { FIRST = 60, LAST = 400, STRIDE = 20 };
    interval *time = &c->box[c->w->system->width], push;
    const interval whole = *time;
    double last = DBL_MIN;
    for (int k = FIRST; k <= LAST && last > 0; k += STRIDE) {
        *time = (interval){ldexp(whole.low, k), ldexp(whole.low, k + 1)};
        poise_tape_enclose(tape, c->box, &push);
        last = least(push, side) * time->low >= (1 - LEAST_GAIN) * last
                   ? least(push, side) * time->low
                   : 0;
    }
    *time = whole;
    return last > 0;
}

/// A push that fades with time may add up to little. One that fades only with the state cannot
/// leave the run bounded, since it would then have a least value.
static bool keeps_pushing(trap *c, int node, int side)
{
    POISE_SCRATCH(scratch);
    interval push;
    poise_tape *tape = poise_tape_new(scratch, c->w->system->graph, &node, 1);
    poise_tape_enclose(tape, c->box, &push);
    for (int slot = tape->first_input; slot < tape->first_operation; slot++)
        if (tape->code[slot].a == c->w->system->width)
            return least(push, side) > 0 || outlasts_time(c, tape, side);
    return strict_sign(tape, *tape->output, 0) == side;
}

static bool has_no_cap(const trap *c, int i, int side)
{
    const poise_system *s = c->w->system;
    return !poise_is_time_stamp(s, i) &&
           !(i < s->n && poise_is_clamped(s, i) && isfinite(poise_bound(s, i, side)));
}

static bool never_falls(trap *c, int i)
{
    const poise_system *s = c->w->system;
    bool rises = has_no_cap(c, i, 1) && range_of(c, c->w->laws[i]).low >= 0;
    for (int j = 0; j < s->model->jump_count && rises; j++)
        rises = range_of(c, c->w->laws[poise_jump_law(s, j) + 1 + i]).low >= 0 || !may_run(c, j);
    return rises;
}

/// Whether a counter goes up whenever that jump runs or, with a `condition`, a frame takes that
/// branch. Either it is set back without end, and the counter runs away, or the state does.
static bool is_counted(trap *c, const int *laws, int condition, int branch)
{
    const poise_node *nodes = c->w->system->graph->nodes;
    // A round that repeats exactly is better described by its shift, so that gets its chance first.
    for (int i = 0; i < c->w->count && poise_may_hurry(c->w); i++) {
        const poise_node law = nodes[laws[i]];
        const bool branches = law.op == POISE_OP_IF && law.operand[0] == condition;
        if (laws[i] != POISE_ZERO &&
            range_of(c, branches ? law.operand[branch] : laws[i]).low > 0 && never_falls(c, i)) {
            c->counter = i;
            return true;
        }
    }
    return false;
}

static bool grows_for_ever(trap *c, int i, int side)
{
    const poise_system *s = c->w->system;
    const int *laws = c->w->laws;
    int motion = laws[i];
    interval added;
    enclose(c, i, &added);
    c->counter = -1;
    if (!isinf(*face_of(c, i, side)) || !has_no_cap(c, i, side))
        return false;
    const poise_node law = s->graph->nodes[motion];
    for (int branch = 1;
         branch <= 2 && !(least(added, side) >= 0) && s->frame && law.op == POISE_OP_IF; branch++)
        if (is_counted(c, laws, law.operand[0], branch))
            added = range_of(c, motion = law.operand[3 - branch]);
    if (!(least(added, side) >= 0))
        return false;
    bool pushed = keeps_pushing(c, motion, side);
    for (int j = 0; j < s->model->jump_count; j++) {
        const int first = poise_jump_law(s, j) + 1;
        if (laws[first + i] == POISE_ZERO || !may_run(c, j))
            continue;
        enclose(c, first + i, &added);
        if (!(least(added, side) >= 0) && !is_counted(c, laws + first, POISE_NO_NODE, 0))
            return false;
        pushed |= s->model->jumps[j].kind == POISE_EVERY && keeps_pushing(c, laws[first + i], side);
    }
    return pushed;
}

static int side_of(const struct growth *g)
{
    return signbit(g->rate) ? -1 : 1;
}

/// Widening never helps either, so this is asked before each round of it.
static bool is_hopeful(trap *c)
{
    const watcher *w = c->w;
    if (!face_holds(c, w->count, 1))
        return false;
    for (int i = 0; i < w->count; i++)
        if (w->growth[i].streak && grows_for_ever(c, i, side_of(&w->growth[i])))
            return true;
    return false;
}

/// False if a `stop` may run, or nothing is sure to grow.
static bool close_trap(trap *c)
{
    const watcher *w = c->w;
    const poise_system *s = w->system;
    for (bool widened = true; widened;) {
        widened = false;
        if (!is_hopeful(c) || w->run->work > w->effort)
            return false;
        for (int k = 0; k < 2 * w->count; k++) {
            const int i = k / 2, side = k % 2 ? 1 : -1;
            double *face = face_of(c, i, side);
            if (face_holds(c, i, side))
                continue;
            const double step = fmax(poise_motion_in(&w->now, i), FIRST_ROOM * w->size[i]);
            *face = ++c->widenings[k] > FINITE_WIDENINGS
                        ? side * HUGE_VAL
                        : *face + side * step * pow(8, c->widenings[k]);
            if (i < s->n && poise_is_clamped(s, i))
                *face = fmin(fmax(*face, s->low[i]), s->high[i]);
            widened = true;
        }
    }
    return true;
}

/// A callback has no intervals, so the way ahead is sampled, at each doubling of the distance.
static bool samples_keep_growing(watcher *w)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    double *x = POISE_CLONE(scratch, w->run->x, s->width), *push = poise_vector(scratch, s->n);
    bool grows = w->run->t >= s->timeless_from && poise_may_hurry(w);
    for (int k = 0; k < SAMPLED_DOUBLINGS && grows; k++) {
        for (int i = 0; i < s->n; i++)
            x[i] = w->run->x[i] +
                   (w->growth[i].streak ? ldexp(side_of(&w->growth[i]) * w->growth[i].step, k) : 0);
        if (!poise_change(s, w->run->t, x, NULL, push))
            break;
        for (int i = 0; i < s->n; i++)
            grows &= !w->growth[i].streak ||
                     (side_of(&w->growth[i]) * push[i] >= 0 &&
                      !(poise_is_clamped(s, i) && (x[i] < s->low[i] || x[i] > s->high[i])));
    }
    return grows;
}

bool poise_confirm_escape(watcher *w)
{
    POISE_SCRATCH(scratch);
    poise_system *s = w->system;
    bool proposed = false;
    for (int i = 0; i < w->count; i++)
        proposed |= w->growth[i].streak >= LEAST_STREAK && !s->delay_count;
    if (!proposed || !s->has_tape)
        return proposed && samples_keep_growing(w) &&
               poise_conclude(w, POISE_RUNAWAY, POISE_BY_ESCAPE);
    poise_laws(w);
    trap c = {w, scratch, poise_box_ahead(scratch, w),
              POISE_NEW(scratch, poise_tape *, w->law_tape->output_count),
              POISE_NEW(scratch, int, 2 * (size_t)s->width)};
    for (int i = 0; i < w->count; i++) {
        const double room = poise_motion_in(&w->now, i) > 0 ? FIRST_ROOM * w->size[i] : 0;
        const int side = side_of(&w->growth[i]);
        c.box[i] = (interval){w->now.low[i] - room, w->now.high[i] + room};
        if (w->growth[i].streak) {
            *face_of(&c, i, side) = side * HUGE_VAL;
            *face_of(&c, i, -side) = w->run->x[i];
        }
        if (i < s->n && poise_is_clamped(s, i))
            c.box[i] = poise_intersect(c.box[i], (interval){s->low[i], s->high[i]});
    }
    c.box[s->width].high = INFINITY;
    if (!close_trap(&c))
        return false;
    bool endless = false;
    for (int i = 0; i < w->count; i++) {
        if (w->growth[i].streak && grows_for_ever(&c, i, side_of(&w->growth[i]))) {
            const struct growth *g = &w->growth[c.counter < 0 ? i : c.counter];
            w->out->drift[g - w->growth] =
                copysign(g->sort == FASTER ? INFINITY : 0, c.counter < 0 ? g->rate : 1);
            endless = true;
        }
    }
    return endless && poise_conclude(w, POISE_RUNAWAY, POISE_BY_ESCAPE);
}
