// The distribution is carried forward frame by frame, over links that are found once and kept
// unless the model reads the time. Without an `until`, it is solved for where it ends if that is
// enough.
#include "analysis/exact/exact.h"

#include "base/progress.h"

#include <stdlib.h>

enum { DIGITS = 13, SAMPLES = 2000, FIRST_FORECAST = 16, FAIR_SAMPLE = 64, MOST_ENDS = 4000000 };
/// States that are not whole numbers seldom come round again.
enum { MOST_WITH_FRACTIONS = 50000, MOST_NUMBERS = 24000000, MOST_LINKS = 30000000 };

/// An average may owe much to a chance that is negligible for odds.
static const double NEGLIGIBLE_FOR_AVERAGE = 1e-280;
/// An average leaves out the runs in which its value does not exist, if they are rarer than this.
static const double MAY_LACK = 1e-6;
/// What each state and link costs in a frame.
static const double CARRYING = 1;
/// Growth as a higher power of the time than this may be filling a space that ends.
static const double STEEPEST_FORECAST = 4;
/// Growth is taken from this share of the time on.
static const double LATELY = 0.875;

typedef struct end {
    double value, chance;
} end;

typedef struct carrier {
    poise_pool *pool;
    poise_tracker *tracker;
    poise_chain *chain;
    poise_measure_kind kind;
    double share;  ///< Of a percentile.
    bool is_first; ///< The statistic is of one `first` and no more.
    end *ends;
    int end_count;
    double ended, lost;
    int *arrivals, arrival_count, sorted; ///< The states whose mass is taken out as it comes.
} carrier;

static void add_end(carrier *c, poise_known value, double chance)
{
    c->tracker->failed |= value.open || c->end_count == MOST_ENDS;
    const double own = isnan(value.value) ? INFINITY : value.value;
    c->ended += chance;
    for (int k = c->end_count - 1; k >= 0 && k >= c->end_count - 2; k--) {
        if (c->ends[k].value == own) {
            c->ends[k].chance += chance;
            return;
        }
    }
    POISE_PUSH(c->pool, c->ends, c->end_count, (end){own, chance});
}

static void take_out(carrier *c, int state, double now, bool at_end)
{
    if (c->chain->mass[state] > 0 && !c->tracker->failed)
        add_end(c, poise_tracked_value(c->tracker, poise_chain_key(c->chain, state), now, at_end),
                c->chain->mass[state]);
    c->chain->mass[state] = 0;
}

static void take_arrivals(carrier *c, double now)
{
    for (; c->sorted < c->chain->count; c->sorted++) {
        const double *key = poise_chain_key(c->chain, c->sorted);
        if (key[POISE_STANDING] > POISE_GOING && poise_depends_on_arrival(c->tracker, key))
            POISE_PUSH(c->pool, c->arrivals, c->arrival_count, c->sorted);
    }
    for (int k = 0; k < c->arrival_count; k++)
        take_out(c, c->arrivals[k], now, false);
}

static bool goes_on(const carrier *c, double states, double links)
{
    poise_tracker *t = c->tracker;
    t->too_dear |= t->work > t->budget.whole;
    t->failed |= t->too_dear || states * (c->chain->width + 4) > MOST_NUMBERS ||
                 links > MOST_LINKS || (t->has_fractions && states > MOST_WITH_FRACTIONS);
    return !t->failed && !t->needs_time;
}

/// No state is met again at a later time, so only those with mass are kept.
static void forget_links(carrier *c, poise_chain *spare)
{
    poise_chain *old = c->chain;
    for (int state = 0; state < old->count; state++) {
        const int own =
            old->mass[state] > 0 ? poise_chain_state(spare, poise_chain_key(old, state)) : -1;
        if (own >= 0)
            spare->mass[own] = old->mass[state];
    }
    poise_chain_clear(old);
    c->chain = spare;
    c->sorted = c->arrival_count = 0;
}

static void take_frame(carrier *c, double now, bool is_last)
{
    poise_tracker *t = c->tracker;
    const double before = t->way_work;
    int linked = 0, awaiting = 0, known = c->chain->count;
    poise_chain *chain = c->chain;
    const double least =
        c->kind == POISE_MEASURE_AVERAGE ? NEGLIGIBLE_FOR_AVERAGE : POISE_NEGLIGIBLE;
    for (int state = 0, count = chain->count; state < count; state++) {
        if (chain->mass[state] < least) {
            c->lost += chain->mass[state];
            chain->mass[state] = 0;
        } else if (chain->rows[state].first == chain->rows[state].end) {
            poise_track_from(t, chain, state, now);
            // Where the states multiply, those just met show the next frame's cost long before.
            for (; known < chain->count && !is_last; known++)
                awaiting += poise_chain_key(chain, known)[POISE_STANDING] == POISE_GOING;
            t->too_dear |=
                ++linked >= FAIR_SAMPLE &&
                t->way_work + (t->way_work - before) / linked * awaiting > t->budget.ways;
            if (!goes_on(c, chain->count, chain->link_count))
                return;
        }
    }
    poise_chain_advance(chain);
    t->work += CARRYING * (chain->count + chain->link_count);
    take_arrivals(c, now);
}

/// Gives up at once where the states grow as a power of the time, and would be too many.
static void forecast(const carrier *c, double frame, double last, double states_before,
                     double work_before)
{
    poise_tracker *t = c->tracker;
    const double power = log(c->chain->count / states_before) / -log(LATELY), longer = last / frame;
    if (power > STEEPEST_FORECAST || isinf(last))
        return;
    // Far tails drop out, so a spread soon grows as the root of the time.
    const double growth = pow(longer, power / 2),
                 a_frame = t->timed ? (t->work - work_before) / (frame * (1 - LATELY))
                                    : CARRYING * (c->chain->count + c->chain->link_count);
    t->too_dear |= t->work + a_frame * (last - frame) * growth / (1 + power / 2) >
                   (t->timed ? t->budget.ways : t->budget.whole);
    goes_on(c, c->chain->count * growth, c->chain->link_count * growth);
}

/// Without an end: whether what is still going can no longer change the answer.
static bool has_finished(carrier *c, double now)
{
    poise_chain *chain = c->chain;
    double going = 0;
    int example = 0;
    for (int state = 0; state < chain->count; state++) {
        const bool counts =
            chain->mass[state] > 0 && poise_chain_key(chain, state)[POISE_STANDING] == POISE_GOING;
        going += counts ? chain->mass[state] : 0;
        example = counts ? state : example;
    }
    const bool waits =
        c->tracker->measure_count == 1 && c->tracker->kinds == 1U << POISE_MEASURE_FIRST;
    const poise_known rest =
        waits && going > 0
            ? poise_tracked_value(c->tracker, poise_chain_key(chain, example), now, false)
            : poise_open_within(0, 1);
    const bool passed =
        c->is_first && c->kind == POISE_MEASURE_PERCENTILE && c->ended > c->share && c->share < 1;
    if (going > POISE_NEGLIGIBLE && rest.open && !passed)
        return false;
    for (int state = 0; state < chain->count; state++)
        if (poise_chain_key(chain, state)[POISE_STANDING] == POISE_GOING)
            chain->mass[state] = 0;
    if (passed || !rest.open)
        add_end(c, passed ? poise_found(DBL_MAX) : rest, going);
    else
        c->lost += going;
    return true;
}

static void carry_forward(carrier *c, double last)
{
    poise_tracker *t = c->tracker;
    const double dt = t->system->dt;
    poise_chain *spare = poise_chain_new(c->pool, c->chain->width);
    double states = 1, work = 0;
    int64_t frame = 0;
    for (int64_t look = 1; (double)frame <= last && goes_on(c, 0, 0); frame++) {
        take_frame(c, (double)frame * dt, (double)frame >= last);
        if (t->timed) {
            poise_chain *old = c->chain;
            forget_links(c, spare);
            spare = old;
        }
        states = (double)frame <= LATELY * (double)look ? c->chain->count : states;
        work = (double)frame <= LATELY * (double)look ? t->work : work;
        if (frame < look)
            continue;
        poise_keep_alive();
        if (frame >= FIRST_FORECAST)
            forecast(c, (double)frame, last, states, work);
        look *= 2;
        if (isinf(last) && has_finished(c, (double)frame * dt))
            break;
    }
    for (int state = 0; state < c->chain->count; state++)
        take_out(c, state, (double)(frame - 1) * dt, true);
}

/// False if the states are too many, and the chain is then still fit to be carried forward.
static bool solve(carrier *c)
{
    poise_tracker *t = c->tracker;
    poise_chain *chain = c->chain;
    for (int state = 0; state < chain->count; state++) {
        poise_track_from(t, chain, state, state ? t->system->dt : 0);
        if (!goes_on(c, 0, 0) || t->work > fmin(t->budget.whole / 4, t->budget.ways / 2) ||
            chain->count > MOST_WITH_FRACTIONS * (t->has_fractions ? 1 : 20))
            return false;
    }
    // The first link is the start, which takes no time.
    const double time = (poise_absorb(chain, &t->work, t->budget.whole) - 1) * t->system->dt;
    t->failed |= t->too_dear = isnan(time);
    for (int state = 0; state < chain->count; state++) {
        const struct poise_row row = chain->rows[state];
        // A class in which the run keeps moving has no last value.
        t->failed |= chain->mass[state] > 0 && t->kinds & 1U << POISE_MEASURE_FINAL &&
                     row.end - row.first > 1;
        t->failed |= chain->mass[state] > 0 && t->kinds & 1U << POISE_MEASURE_FINAL &&
                     chain->links[row.first].to != state;
        take_out(c, state, time, true);
    }
    return true;
}

static int by_value(const void *a, const void *b)
{
    const end *x = a, *y = b;
    return (x->value > y->value) - (x->value < y->value);
}

static double tidied(double value)
{
    return strtod(poise_rounded(value, DIGITS).text, NULL);
}

static double quantile_of(const carrier *c, double share)
{
    double below = 0, above = 0;
    int k = share > 0.5 ? c->end_count - 1 : 0;
    const double slack = pow(10, 1 - DIGITS);
    // A tail is summed from its own end, where the digits are.
    if (share > 0.5)
        while (k && (above += c->ends[k].chance) <=
                        (1 - share) * (1 + slack) + (share < 1 ? DBL_EPSILON : 0))
            k--;
    else
        while (k < c->end_count - 1 && (below += c->ends[k].chance) < share * (1 - slack))
            k++;
    return c->ends[k].value;
}

static poise_known value_of(const carrier *c)
{
    double sum = 0, total = 0, lacking = 0, zero = 0;
    for (const end *e = c->ends; e < c->ends + c->end_count; e++) {
        *(isinf(e->value) ? &lacking : &total) += e->chance;
        sum += isinf(e->value) ? 0 : e->value * e->chance;
        zero += e->value == 0 ? e->chance : 0;
    }
    const double mean = tidied(sum / total);
    if (c->kind == POISE_MEASURE_AVERAGE)
        return poise_found(lacking > MAY_LACK ? NAN : mean);
    if (c->kind == POISE_MEASURE_PERCENTILE)
        return c->lost > 0 && (c->share == 0 || c->share == 1)
                   ? poise_open_within(0, 1)
                   : poise_found(quantile_of(c, c->share));
    return poise_found(mean == 1 && zero > 0 ? nextafter(1, 0) : mean);
}

static void take_samples(poise_pool *pool, const carrier *c, poise_exact_statistic *out)
{
    double below = 0;
    out->samples = poise_vector(pool, SAMPLES);
    for (const end *e = c->ends; e < c->ends + c->end_count; e++)
        for (below += e->chance;
             out->sample_count < SAMPLES && out->sample_count + 0.5 < below * SAMPLES;)
            out->samples[out->sample_count++] = e->value == DBL_MAX ? INFINITY : e->value;
}

static bool find(poise_pool *pool, poise_exact_statistic *out, poise_tracker *t,
                 const poise_measure *m, double until)
{
    POISE_SCRATCH(scratch);
    const poise_tape *tape = t->formula.tape;
    carrier c = {scratch,
                 t,
                 poise_first_chain(scratch, t),
                 m->kind,
                 t->system->model->graph->nodes[m->margin].value / 100,
                 t->kinds == 1U << POISE_MEASURE_FIRST && tape->first_operation == tape->length};
    const bool solvable = until == 0 && !t->timed &&
                          (!(t->kinds & 1U << POISE_MEASURE_FIRST) ||
                           (c.is_first && c.kind == POISE_MEASURE_AVERAGE));
    t->failed = until == 0 && t->kinds & 1U << POISE_MEASURE_MEAN;
    const bool solved = solvable && !t->failed && solve(&c);
    if (!solved)
        carry_forward(&c, until > 0 ? floor(until / t->system->dt + POISE_FRAME_LEEWAY) : INFINITY);
    out->work += t->work;
    out->too_dear = t->too_dear;
    if (t->failed || t->needs_time || !c.end_count)
        return false;
    c.lost += poise_outcomes_are_trimmed(t->outcomes) ? POISE_NEGLIGIBLE : 0;
    qsort(c.ends, c.end_count, sizeof *c.ends, by_value);
    out->value = value_of(&c);
    if (c.kind != POISE_MEASURE_ODDS && !(solved && c.is_first))
        take_samples(pool, &c, out);
    return !out->value.open;
}

poise_exact_statistic poise_find_exactly(poise_pool *pool, poise_system *s, const poise_dice *dice,
                                         int measure, double step_limit, poise_exact_budget budget)
{
    POISE_SCRATCH(scratch);
    poise_exact_statistic out = {0};
    for (int timed = 0; timed < 2; timed++) {
        poise_tracker *t = poise_tracker_new(scratch, s, dice->how, measure, step_limit, timed);
        if (!t)
            break;
        t->budget = (poise_exact_budget){budget.whole - out.work, budget.ways - out.work};
        out.found = find(pool, &out, t, &s->model->measures[measure], dice->mean->until);
        if (!t->needs_time)
            break;
    }
    return out;
}
