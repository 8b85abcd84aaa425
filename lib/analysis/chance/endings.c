// The fate of runs with chance. They are run for ever longer, and sampled in windows that double in
// length. A run that stops, overflows, comes to a standstill or draws no more has a fate of its
// own. The others are judged together, by the ergodic theorem: if their distribution stops
// changing, each run's mean over a window changes less from one window to the next, and under a
// random walk or a drift it changes more. Values are first compressed, so that a heavy tail still
// has a mean.
#include "analysis/chance/chance.h"

#include "model/landmarks.h"
#include "model/schedule.h"

enum {
    SAMPLES = 128,
    WINDOWS = 4, ///< The last is the second half of the samples.
    LEAST_FRAMES = 1024,
    LEAST_TURNS = 16, ///< Of a schedule, and times a delay or a one-off change.
    LONGER = 4,       ///< Each pass, than the last.
    PILOT = 128,      ///< Runs that find how long is enough.
    FAR_RUNS = 16,
    LEAST_GROUP = 8, ///< Fewer runs than this show no distribution.
    MOST_NUMBERS = 1 << 22,
};

/// As shares of how far a quantity has moved: less is a standstill, and no swing worth naming.
static const double STILL = 1e-9, FAINT = 1e-3;
/// Over two doublings the change of a mean halves if the runs settle, and does not fall if they do
/// not.
static const double CALMING = 0.75;
/// The runs swing together if their mean has this share of their own variance; and go on doing so
/// if it keeps the second share of that over two doublings.
static const double IN_STEP = 0.1, LASTING = 0.7;
/// A run whose range is under this share of the others', and is not widening, is not one that
/// grows.
static const double LEFT_BEHIND = 0.125, WIDENING = 1.5;
/// A quantity that was this many times its start when last seen is part of an overflow.
static const double OUTGROWN = 1e6;
/// The centre's pace has not changed if it is within this factor of what it was.
static const double SAME_PACE = 1.2;

typedef struct pass {
    poise_pool *pool;
    poise_dice dice;
    poise_system *system; ///< With its draws.
    poise_rolls rolls;
    poise_endings *out;
    int shown; ///< The states and vars. The hidden ones follow, and the key of the draws is last.
    double effort;
    bool clear; ///< Nothing has shown that a longer pass is needed.
    /// The last run that was tried for being stuck, since most are stuck in the same way.
    const double *tried;
    bool *tried_still, was_stuck;
} pass;

typedef struct group {
    int64_t *runs; ///< Counting from the first of the pass.
    int count;
} group;

static double value_at(const pass *p, int64_t run, int sample, int i)
{
    return p->rolls.rows[(run * SAMPLES + sample) * p->rolls.shown + i];
}

static int window_start(int window)
{
    return SAMPLES >> (WINDOWS - window);
}

static poise_interval span_of(const pass *p, int64_t run, int i, int from, int to)
{
    poise_interval span = poise_point(value_at(p, run, from, i));
    for (int k = from + 1; k < to; k++) {
        const double x = value_at(p, run, k, i);
        span = (poise_interval){x < span.low ? x : span.low, x > span.high ? x : span.high};
    }
    return span;
}

static double range_in(const pass *p, int64_t run, int i, int window)
{
    const poise_interval span = span_of(p, run, i, window_start(window), window_start(window + 1));
    return span.high - span.low;
}

/// From where it ends to the furthest that it has been, or to its start.
static double way_back(const pass *p, int64_t run, int i)
{
    const poise_interval all =
        poise_hull(span_of(p, run, i, 0, SAMPLES), poise_point(p->system->start[i]));
    const double end = value_at(p, run, SAMPLES - 1, i);
    return all.high - end >= end - all.low ? all.high - end : all.low - end;
}

static bool is_still(const pass *p, int64_t run, int i)
{
    return range_in(p, run, i, WINDOWS - 1) <= STILL * fabs(way_back(p, run, i));
}

/// Whether the dice leave alone all that `still` marks, wherever the runs have lately been.
static bool stays_still(const pass *p, group g, const bool *still)
{
    POISE_SCRATCH(scratch);
    poise_system *s = p->system;
    poise_load(s, 0, s->start, NULL);
    poise_interval *box = poise_load_box(scratch, s);
    box[poise_time_input(s->model)] = (poise_interval){p->dice.until, DBL_MAX};
    for (int i = 0; i < p->rolls.shown; i++) {
        box[i] = poise_point(value_at(p, *g.runs, SAMPLES - 1, i));
        for (int k = 0; k < g.count && (i >= p->shown || !still[i]); k++)
            box[i] = poise_hull(box[i], span_of(p, g.runs[k], i, SAMPLES / 2, SAMPLES));
    }
    for (int i = 0; i < p->shown; i++)
        if (still[i] && poise_dice_can_move(
                            s, box, i, STILL * (fabs(way_back(p, *g.runs, i)) + fabs(box[i].low))))
            return false;
    return true;
}

/// What the run closed in on is stable for it, whatever the mean does. Only a state that dropped
/// onto its value, as a herd that dies out does, can be stuck.
static bool is_stuck(pass *p, int64_t run)
{
    POISE_SCRATCH(scratch);
    const double *end = &p->rolls.rows[(run * SAMPLES + SAMPLES - 1) * p->rolls.shown];
    bool *still = POISE_NEW(scratch, bool, p->shown), same = p->tried;
    double *away = poise_vector(scratch, p->shown);
    int state = -1;
    for (int i = p->dice.mean->n - 1; i >= 0; i--) {
        if (!(still[i] = value_at(p, run, SAMPLES / 2, i) == end[i] &&
                         range_in(p, run, i, WINDOWS - 1) == 0))
            continue;
        away[i] = way_back(p, run, i);
        for (int k = 0; k < SAMPLES / 2; k++)
            still[i] &= value_at(p, run, k, i) == end[i] ||
                        fabs(value_at(p, run, k, i) - end[i]) > STILL * fabs(away[i]);
        state = still[i] && (state < 0 || away[i] != 0) ? i : state;
        away[i] = away[i] != 0 ? away[i] : p->dice.mean->scale[i];
    }
    for (int i = 0; i < p->shown && same; i++)
        same = still[i] == p->tried_still[i] && (!still[i] || end[i] == p->tried[i]);
    if (state >= 0 && !same) {
        p->tried = end;
        memcpy(p->tried_still, still, p->shown * sizeof *still);
        p->was_stuck = poise_nudge_grows(&p->dice, end, still, away, &p->out->work);
    }
    if (state < 0 || !p->was_stuck)
        return false;
    p->out->stuck_state = state;
    p->out->stuck_at = end[state];
    return true;
}

static void end_as(pass *p, int64_t run, poise_fate fate, bool over)
{
    const double period = fate == POISE_CYCLES ? poise_schedule_period(p->dice.mean, 0) : 0;
    p->out->each[run] = (poise_run_fate){
        {fate, fate == POISE_SETTLES && is_stuck(p, run), period > 0, period > 0 ? period : NAN},
        over};
}

/// False if it draws again after all.
static bool end_by_itself(pass *p, int64_t run)
{
    POISE_SCRATCH(scratch);
    poise_system *s = p->system;
    const size_t row = (size_t)SAMPLES * p->rolls.shown;
    const int luck = p->rolls.shown - 1;
    bool twin = run > 0 && p->out->each[run - 1].over;
    for (size_t k = 0; k < row && twin; k++)
        twin = (int)(k % p->rolls.shown) >= p->shown ||
               p->rolls.rows[run * row + k] == p->rolls.rows[(run - 1) * row + k];
    p->out->each[run] = twin ? p->out->each[run - 1] : (poise_run_fate){{POISE_FATE_UNDECIDED}};
    if (twin || p->out->work > p->effort)
        return true;
    poise_choose_run(s, &p->dice, p->rolls.first + run);
    const poise_outcome *o =
        poise_fate_under(scratch, s, p->dice.how, s->start, POISE_SEARCH_EFFORT);
    p->out->work += POISE_RUN_EFFORT * o->run->work;
    for (int i = 0; i < p->shown; i++)
        p->out->drift[i] = isnan(o->drift[i]) ? p->out->drift[i] : o->drift[i];
    p->out->each[run] = (poise_run_fate){
        poise_reading_of(scratch, s->model, o)->ending,
        o->fate != POISE_FATE_UNDECIDED && o->fate != POISE_RUNAWAY && o->watched <= p->dice.until};
    return o->run->x[luck] <= value_at(p, run, SAMPLES - 1, luck);
}

/// False if it goes on drawing and moving.
static bool ends_alone(pass *p, int64_t run, const bool *all)
{
    if (p->rolls.ends[run] != POISE_RAN_ON) {
        const bool overflowed = p->rolls.ends[run] == POISE_OVERFLOWED;
        for (int i = 0, last = 0; i < p->shown && overflowed; i++) {
            while (last + 1 < SAMPLES && !isnan(value_at(p, run, last + 1, i)))
                last++;
            const double x = value_at(p, run, last, i);
            if (!(fabs(x) <= OUTGROWN * (fabs(p->system->start[i]) + 1)))
                p->out->drift[i] = x < 0 ? -INFINITY : INFINITY;
        }
        end_as(p, run, overflowed ? POISE_RUNAWAY : POISE_STOPS, true);
        return true;
    }
    bool still = true, quiet = true;
    for (int i = 0; i < p->rolls.shown; i++) {
        if (i < p->shown)
            still = still && is_still(p, run, i);
        else
            quiet &= value_at(p, run, SAMPLES / 2, i) == value_at(p, run, SAMPLES - 1, i);
    }
    if (still && stays_still(p, (group){&run, 1}, all)) {
        end_as(p, run, POISE_SETTLES, true);
        return true;
    }
    return quiet && end_by_itself(p, run);
}

static double compressed(double x)
{
    return copysign(sqrt(sqrt(fabs(x))), x);
}

/// What one quantity does over a group.
typedef struct conduct {
    double early, late; ///< The squares of the changes of each run's mean, two doublings apart.
    double centres[WINDOWS], size;
    bool moves;
} conduct;

static conduct conduct_of(const pass *p, group g, int i)
{
    conduct c = {0};
    const double start = p->system->start[i];
    for (const int64_t *run = g.runs; run < g.runs + g.count; run++) {
        double means[WINDOWS][2] = {{0}};
        for (int w = 0; w < WINDOWS; w++) {
            const int count = window_start(w);
            for (int k = count; k < 2 * count; k++) {
                const double x = value_at(p, *run, k, i) - start, y = compressed(x);
                means[w][0] += y / count;
                means[w][1] += fabs(y) / count;
                c.centres[w] += x / count / g.count;
            }
        }
        for (int k = 0; k < 2; k++) {
            c.early += pow(means[1][k] - means[0][k], 2);
            c.late += pow(means[WINDOWS - 1][k] - means[WINDOWS - 2][k], 2);
        }
        c.size += fabs(way_back(p, *run, i)) / g.count;
        c.moves = c.moves || !is_still(p, *run, i);
    }
    return c;
}

/// The variance in time of the mean over the runs, if it stands out from their own; otherwise 0.
static double swing_together(const pass *p, group g, int i, int window, double size)
{
    poise_tally centre = {0};
    double within = 0;
    for (int k = window_start(window); k < window_start(window + 1); k++) {
        poise_tally now = {0};
        for (int r = 0; r < g.count; r++)
            poise_tally_add(&now, value_at(p, g.runs[r], k, i), r);
        poise_tally_add(&centre, now.mean, k);
        within += now.squares / now.count;
    }
    const double share = fmax(IN_STEP, 4.0 / g.count);
    return centre.squares > share * within + pow(FAINT * size, 2) * centre.count
               ? centre.squares / centre.count
               : 0;
}

static void describe_growth(const pass *p, group g, int i, const conduct *c)
{
    const double moved = c->centres[WINDOWS - 1] - c->centres[WINDOWS - 2],
                 pace = moved / (2 * (c->centres[WINDOWS - 2] - c->centres[WINDOWS - 3]));
    p->out->spreads[i] = fabs(moved) < 3 * c->size / sqrt(g.count) / 2 && fabs(moved) < c->size / 8;
    // The middles of the last two windows are three eighths of the run apart.
    p->out->drift[i] = p->out->spreads[i]     ? 0
                       : pace > SAME_PACE     ? copysign(INFINITY, moved)
                       : pace * SAME_PACE > 1 ? moved / (0.375 * p->dice.until)
                                              : copysign(0, moved);
}

/// Moves the runs that do not grow to the end of the group, and returns them.
static group split_off(const pass *p, group *g, const bool *growing)
{
    POISE_SCRATCH(scratch);
    double *usual = poise_vector(scratch, p->shown);
    for (int i = 0; i < p->shown; i++)
        for (int k = 0; k < g->count && growing[i]; k++)
            usual[i] = hypot(usual[i], range_in(p, g->runs[k], i, WINDOWS - 1) / sqrt(g->count));
    group behind = {g->runs + g->count, 0};
    for (int k = g->count - 1; k >= 0; k--) {
        const int64_t run = g->runs[k];
        bool left = true;
        for (int i = 0; i < p->shown && left; i++) {
            const double range = growing[i] ? range_in(p, run, i, WINDOWS - 1) : 0;
            left = !growing[i] || (range < LEFT_BEHIND * usual[i] &&
                                   range <= WIDENING * WIDENING * range_in(p, run, i, WINDOWS - 3));
        }
        if (!left)
            continue;
        g->runs[k] = g->runs[--g->count];
        *--behind.runs = run;
        behind.count++;
    }
    return behind;
}

static void end_together(pass *p, group g)
{
    POISE_SCRATCH(scratch);
    bool *growing = POISE_NEW(scratch, bool, p->system->width),
         *still = POISE_NEW(scratch, bool, p->shown);
    conduct *all = POISE_NEW(scratch, conduct, p->shown);
    bool grows = false, swings = false, unclear = g.count < LEAST_GROUP;
    // A random jump whose wait is still running down has yet to be seen often enough.
    for (int i = 0; i < p->rolls.shown - 1 && g.count; i++) {
        const conduct c = conduct_of(p, g, i);
        const bool restless = c.moves && !(c.late < CALMING * CALMING * c.early);
        unclear |= i >= p->shown && restless;
        if (i >= p->shown)
            continue;
        all[i] = c;
        still[i] = !c.moves;
        grows |= growing[i] = restless;
        const double swing =
            c.moves && !restless ? swing_together(p, g, i, WINDOWS - 1, c.size) : 0;
        swings |= swing > 0;
        unclear |= swing > 0 && swing < LASTING * swing_together(p, g, i, WINDOWS - 3, c.size);
    }
    poise_fate fate = g.count && !unclear && !grows && stays_still(p, g, still)
                          ? (swings ? POISE_CYCLES : POISE_SETTLES)
                          : POISE_FATE_UNDECIDED;
    if (grows && g.count >= LEAST_GROUP) {
        const group behind = split_off(p, &g, growing);
        int64_t tried[FAR_RUNS];
        const int count = (int)fmin(g.count, FAR_RUNS);
        for (int k = 0; k < count; k++)
            tried[k] = p->rolls.first + g.runs[k];
        if (count > 1 && !poise_is_drawn_back(&p->dice, tried, count, growing, &p->out->work)) {
            fate = POISE_RUNAWAY;
            for (int i = 0; i < p->shown; i++)
                if (growing[i])
                    describe_growth(p, g, i, &all[i]);
            end_together(p, behind);
        } else {
            g.count += behind.count;
        }
    }
    for (int k = 0; k < g.count; k++)
        end_as(p, g.runs[k], fate, false);
    p->clear &= !g.count || fate != POISE_FATE_UNDECIDED;
}

/// Runs are still dropping out if one that has, and fails, still moved after the first window.
static bool ended_lately(const pass *p, int64_t run)
{
    for (int i = 0; i < p->shown; i++)
        if (value_at(p, run, window_start(1), i) != value_at(p, run, SAMPLES - 1, i) &&
            !isnan(value_at(p, run, window_start(1), i)) &&
            (p->rolls.ends[run] != POISE_RAN_ON || range_in(p, run, i, WINDOWS - 1) == 0))
            return true;
    return false;
}

/// Returns whether the runs were long enough.
static bool make_pass(poise_endings *out, const poise_dice *d, int64_t first, double effort)
{
    POISE_SCRATCH(scratch);
    double times[SAMPLES];
    // Uneven times, so that no cycle is always seen at the same phase.
    for (int k = 0; k < SAMPLES; k++)
        times[k] = out->horizon * (k + 1 - (k + 1 < SAMPLES) * fmod(k * M_SQRT2, 1)) / SAMPLES;
    pass p = {scratch,          *d,           .out = out, .shown = d->mean->width - 1,
              .effort = effort, .clear = true};
    p.dice.until = out->horizon;
    p.system = poise_system_of_run(scratch, &p.dice, first);
    p.rolls = (poise_rolls){first, out->count, times, SAMPLES, p.system->width - 1};
    p.tried_still = POISE_NEW(scratch, bool, p.shown);
    poise_roll(scratch, &p.dice, &p.rolls);
    out->work += p.rolls.work + 10.0 * SAMPLES * p.rolls.shown * out->count;
    bool *all = POISE_NEW(scratch, bool, p.shown), dropping = false, goes_on = false;
    for (int i = 0; i < p.shown; i++) {
        all[i] = true;
        out->drift[i] = NAN;
        out->spreads[i] = false;
    }
    group going = {POISE_NEW(scratch, int64_t, out->count)};
    for (int64_t run = 0; run < out->count; run++)
        if (!ends_alone(&p, run, all))
            going.runs[going.count++] = run;
    end_together(&p, going);
    memset(out->shares, 0, sizeof out->shares);
    out->stuck = out->died = 0;
    for (int run = 0; run < out->count; run++) {
        const poise_run_fate *own = &out->each[run];
        out->shares[own->ending.fate] += 1.0 / out->count;
        out->stuck += own->ending.stuck ? 1.0 / out->count : 0;
        for (int i = 0; i < d->mean->n && own->ending.fate == POISE_SETTLES; i++) {
            if (value_at(&p, run, SAMPLES - 1, i) == 0 && d->mean->start[i] > 0 &&
                is_still(&p, run, i) && !poise_is_mechanical(d->mean->model, i)) {
                out->died += 1.0 / out->count;
                out->died_state = i;
                break;
            }
        }
        dropping = dropping || ((own->over || own->ending.stuck) && poise_ends_badly(own->ending) &&
                                ended_lately(&p, run));
        goes_on |= !own->over && !poise_ends_badly(own->ending);
    }
    return p.clear && !(dropping && goes_on);
}

static double first_horizon(const poise_dice *d)
{
    poise_system *s = d->mean;
    double longest = fmax(poise_schedule_period(s, 0), poise_total_delay(s));
    for (int j = 0; j < s->model->jump_count; j++)
        longest = fmax(longest, s->jump_times[j] / (s->model->jumps[j].kind == POISE_AT ? 2 : 1));
    if (poise_reads_time(s))
        longest = fmax(
            longest,
            poise_landmarks_ahead(s, 0, s->start, NULL, s->dt > 0 ? s->dt : 1, false).last / 4);
    return fmax(fmax(d->until, LEAST_TURNS * longest), d->how.method ? LEAST_FRAMES * s->dt : 1);
}

/// Each run is followed alone, for as long as they end and the work lasts.
static void follow_crowds(poise_endings *out, const poise_dice *d, int64_t first, int count,
                          double effort)
{
    bool ends = true;
    for (out->count = 0; out->count < count && ends && out->work < POISE_RUN_EFFORT * effort;
         out->count++) {
        POISE_SCRATCH(scratch);
        poise_system *s = poise_system_of_run(scratch, d, first + out->count);
        const poise_outcome *o = poise_fate_under(scratch, s, d->how, s->start, effort);
        out->each[out->count] = (poise_run_fate){{o->fate, o->rest_unstable, .period = NAN}};
        out->shares[o->fate]++;
        out->stuck += o->rest_unstable;
        out->horizon = o->time;
        out->work += o->run->work;
        ends = o->fate != POISE_FATE_UNDECIDED;
    }
    for (int fate = 0; fate <= POISE_FATE_UNDECIDED; fate++)
        out->shares[fate] /= out->count;
    out->stuck /= out->count;
    for (int i = 0; i < d->mean->width - 1; i++)
        out->drift[i] = NAN;
}

poise_endings poise_find_endings(poise_pool *pool, const poise_dice *d, int64_t first, int count,
                                 double horizon, double effort, double enough)
{
    const int shown = d->mean->width - 1;
    count = (int)fmin(count,
                      fmax(2 * LEAST_GROUP,
                           MOST_NUMBERS / ((double)SAMPLES * poise_width(d->mean->model->dice))));
    poise_endings out = {POISE_NEW(pool, poise_run_fate, count),
                         horizon > 0 ? count : (int)fmin(count, PILOT),
                         horizon > 0 || d->mean->model->crowd ? horizon : first_horizon(d),
                         .died_state = -1,
                         .stuck_state = -1,
                         0,
                         poise_vector(pool, shown),
                         POISE_NEW(pool, bool, shown)};
    if (d->mean->model->crowd) {
        follow_crowds(&out, d, first, count, effort);
        return out;
    }
    for (effort *= POISE_RUN_EFFORT;;) {
        const double before = out.work;
        const bool clear = make_pass(&out, d, first, effort);
        const double cost = out.work - before, failing = 1 - out.shares[POISE_SETTLES] -
                                                         out.shares[POISE_FATE_UNDECIDED] +
                                                         out.stuck;
        const bool fails_anyway =
            enough > 0 &&
            poise_chance_bounds(fmax(failing, 0), out.count, -log(POISE_RISK)).low > enough;
        const double left = effort / (fails_anyway ? POISE_RUN_EFFORT : 1) - out.work;
        if (!clear && LONGER * cost < left && out.horizon < DBL_MAX / LONGER)
            out.horizon *= LONGER;
        else if (clear && out.count < count && 2 * cost < effort - out.work)
            out.count = (int)fmin(count, out.count * (effort - out.work) / cost);
        else
            return out;
    }
}
