// Branch and bound. A box that cannot be proved is halved. Those whose neighbours were decided go
// first, so a thin band is run down in a few dozen halvings, however much else stays open. Among
// several knobs such a band is a sheet, with too many boxes along it, so some are followed depth
// first.
#include "analysis/range/range.h"

#include "base/random.h"

/// A halving that decides nothing puts a box back by this many places; any other by one.
enum { BARREN_COST = 4, QUEUES = 1024, MOST_PARTS = 400000, DIVE_A_KNOB = 100 };

/// As shares of a range: the narrowest box, and the narrowest beside one that fails, whose edge a
/// bracket finds sooner.
static const double FINEST = 1e-9, FINEST_NEAR_FAILURE = 1e-5;
/// It gives up after this share of the budget if nothing at all is proved by then.
static const double PATIENCE = 0.3;
/// Of all the work so far, this share may go on dives.
static const double DIVING = 0.3;
/// With a failure in hand, this share may be left open, and this share of the budget is enough.
static const double LITTLE = 1e-3, AFTER_FAILURE = 0.25;
/// A point may take this share of the budget. A box gets a few times what a point took, since one
/// that is too wide takes ever shorter steps; or else this smaller share.
static const double ONE_POINT = 0.1, LIKE_A_POINT = 4, ONE_BOX = 0.005;
/// A knob counts for at least this share of the most that any does, since its part may be hidden.
static const double LEAST_INFLUENCE = 0.25;

typedef struct divider {
    poise_pool *pool;
    poise_prover *prover;
    const poise_scale *scales;
    int n;
    double budget, effort; ///< For all, and for one box.
    poise_division out;
    int *cuts; ///< For each part, the knob to halve it by, or -1.
    int first[QUEUES], last[QUEUES];
    double open; ///< The share that is not decided.
    bool has_proved;
    double dived; ///< The work that went on that.
} divider;

static double width_of(const poise_scale *s, poise_interval side)
{
    return poise_scale_share(s, side.high) - poise_scale_share(s, side.low);
}

static double volume_of(const poise_scale *scales, int n, const poise_interval *box)
{
    double volume = 1;
    for (int k = 0; k < n; k++)
        volume *=
            poise_scale_length(&scales[k], box[k]) / poise_scale_length(&scales[k], scales[k].ends);
    return volume;
}

static double fineness_of(const divider *d, const poise_interval *box)
{
    double widest = 0;
    for (int k = 0; k < d->n; k++)
        widest = fmax(widest, d->prover->reads[k] ? width_of(&d->scales[k], box[k]) : 0);
    return widest;
}

static bool is_decided(poise_proof proof)
{
    return proof >= POISE_PROVED_TO_PASS;
}

/// The knob that the model felt most in this box, with its width counted in.
static int choose_cut(const divider *d, const poise_interval *box)
{
    const double widest = fineness_of(d, box);
    double most = DBL_MIN, best = 0;
    int cut = -1;
    for (int k = 0; k < d->n; k++)
        most = fmax(most, d->prover->influence[k]);
    for (int k = 0; k < d->n; k++) {
        const double width = width_of(&d->scales[k], box[k]),
                     score = d->prover->influence[k] / most + LEAST_INFLUENCE * width / widest;
        if (d->prover->reads[k] && score > best &&
            width > (d->scales[k].range.whole ? 0 : FINEST)) {
            best = score;
            cut = k;
        }
    }
    return cut;
}

static void note_failure(divider *d, const poise_interval *box)
{
    if (d->out.failure)
        return;
    d->out.failure = poise_vector(d->pool, d->n);
    for (int k = 0; k < d->n; k++)
        d->out.failure[k] = poise_plainest(&d->scales[k], box[k], false);
}

static int add_part(divider *d, poise_part part)
{
    part.proof = poise_prove(d->prover, part.box, fineness_of(d, part.box), part.proof, d->effort);
    if (is_decided(part.proof))
        d->open -= volume_of(d->scales, d->n, part.box);
    if (part.proof == POISE_PROVED_TO_FAIL)
        note_failure(d, part.box);
    d->has_proved |= part.proof == POISE_GOALS_PROVED || part.proof == POISE_PROVED_TO_PASS;
    int count = d->out.count;
    POISE_PUSH(d->pool, d->cuts, count, is_decided(part.proof) ? -1 : choose_cut(d, part.box));
    POISE_PUSH(d->pool, d->out.parts, d->out.count, part);
    return count - 1;
}

static void enqueue(divider *d, int index)
{
    const poise_part *part = &d->out.parts[index];
    const int key = BARREN_COST * part->barren + part->depth, cut = d->cuts[index];
    if (cut < 0 || key >= QUEUES || (part->proof == POISE_GOALS_PROVED && d->prover->barrier) ||
        (part->near_failure && !d->scales[cut].range.whole &&
         fineness_of(d, part->box) < FINEST_NEAR_FAILURE))
        return;
    if (d->first[key])
        d->out.parts[d->last[key] - 1].next = index + 1;
    else
        d->first[key] = index + 1;
    d->last[key] = index + 1;
}

/// Whether more can be proved of a single point of it than of the whole: its middle, two corners,
/// and the point that is nearest the knobs' own values.
static bool has_hope(divider *d, const poise_part *part)
{
    enum { MIDDLE, NEAREST, LOWEST, HIGHEST, POINTS };
    const double finer = 0.01;
    POISE_SCRATCH(scratch);
    poise_interval *point = POISE_NEW(scratch, poise_interval, d->n);
    for (int which = 0; which < POINTS; which++) {
        for (int k = 0; k < d->n; k++) {
            const poise_interval side = part->box[k];
            point[k] = poise_point(which == MIDDLE ? poise_plainest(&d->scales[k], side, false)
                                   : which == NEAREST
                                       ? fmin(fmax(d->scales[k].range.value, side.low), side.high)
                                   : which == LOWEST ? side.low
                                                     : side.high);
        }
        const double before = d->prover->work;
        const poise_proof proof = poise_prove(d->prover, point, finer * fineness_of(d, part->box),
                                              part->proof, ONE_POINT * d->budget);
        if (proof == POISE_PROVED_TO_FAIL)
            note_failure(d, point);
        if (proof > part->proof) {
            d->has_proved |= proof != POISE_PROVED_TO_FAIL;
            d->effort = fmax(d->effort, LIKE_A_POINT * (d->prover->work - before));
            return true;
        }
    }
    return false;
}

static void halve(divider *d, int index)
{
    const poise_part whole = d->out.parts[index];
    const int cut = d->cuts[index];
    const poise_scale *s = &d->scales[cut];
    const poise_interval side = whole.box[cut];
    const double share = (poise_scale_share(s, side.low) + poise_scale_share(s, side.high)) / 2,
                 middle =
                     s->range.whole
                         ? fmax(side.low, fmin(floor(poise_scale_value(s, share)), side.high - 1))
                         : poise_scale_value(s, share);
    if (!s->range.whole && !(middle > side.low && middle < side.high))
        return;
    int halves[2];
    for (int k = 0; k < 2; k++) {
        poise_part half = whole;
        half.box = POISE_CLONE(d->pool, whole.box, d->n);
        half.box[cut] = k ? (poise_interval){middle + s->range.whole, side.high}
                          : (poise_interval){side.low, middle};
        half.depth++;
        half.next = 0;
        halves[k] = add_part(d, half);
    }
    d->out.parts[index].halved = true;
    for (int k = 0; k < 2; k++) {
        poise_part *half = &d->out.parts[halves[k]];
        const poise_proof beside = d->out.parts[halves[!k]].proof;
        const bool barren = beside == whole.proof;
        half->barren += barren;
        half->barren_in_a_row = barren ? whole.barren_in_a_row + 1 : 0;
        half->near_failure |= beside == POISE_PROVED_TO_FAIL;
        enqueue(d, halves[k]);
    }
}

/// Returns false once the dive is over: at a failure, at the narrowest box, or out of halvings.
static bool dive(divider *d, int index, int *halvings)
{
    if (is_decided(d->out.parts[index].proof))
        return !d->out.failure;
    const int first = d->out.count;
    if (d->cuts[index] < 0 || --*halvings < 0)
        return false;
    halve(d, index);
    const int one = (int)(poise_mix(first) & 1);
    return d->out.count > first && dive(d, first + one, halvings) &&
           dive(d, first + !one, halvings);
}

static void take_up(divider *d, int index)
{
    const poise_part *part = &d->out.parts[index];
    const int row = part->barren_in_a_row / d->n;
    const double before = d->prover->work;
    if (part->halved ||
        (part->barren_in_a_row % d->n == 0 && row > 1 && !(row & (row - 1)) && !has_hope(d, part)))
        return;
    if (d->n > 1 && part->depth && !part->barren_in_a_row && part->proof == POISE_UNPROVED &&
        !d->out.failure && d->dived < DIVING * before) {
        dive(d, index, &(int){DIVE_A_KNOB * d->n});
        d->dived += d->prover->work - before;
    } else {
        halve(d, index);
    }
}

poise_division poise_divide(poise_pool *pool, const poise_request *request, const poise_knob *knobs,
                            const poise_scale *scales, int count, double budget, bool to_a_failure)
{
    POISE_SCRATCH(scratch);
    divider *d = POISE_NEW(scratch, divider, 1);
    *d = (divider){pool,     poise_prover_new(scratch, request, knobs, count),
                   scales,   count,
                   budget,   ONE_BOX * budget,
                   .open = 1};
    d->out.barrier = d->prover->barrier;
    poise_interval *whole = POISE_NEW(pool, poise_interval, count);
    for (int k = 0; k < count; k++)
        whole[k] = scales[k].ends;
    if (d->prover->is_blind)
        return d->out;
    enqueue(d, add_part(d, (poise_part){whole}));
    for (int key = 0; key < QUEUES; key++) {
        for (int next = d->first[key];
             next && d->prover->work < (d->has_proved ? 1 : PATIENCE) * budget &&
             d->out.count < MOST_PARTS &&
             !(to_a_failure && d->out.failure &&
               (d->open < LITTLE || d->prover->work > AFTER_FAILURE * budget));
             next = d->out.parts[next - 1].next) {
            take_up(d, next - 1);
            poise_keep_alive();
        }
    }
    return d->out;
}

double poise_share_proved(const poise_division *d, const poise_scale *scales, int count,
                          poise_proof least)
{
    double proved = 0, others = 0;
    for (const poise_part *part = d->parts; part && part < d->parts + d->count; part++) {
        const double volume = part->halved ? 0 : volume_of(scales, count, part->box);
        if (part->proof >= least && part->proof != POISE_PROVED_TO_FAIL)
            proved += volume;
        else
            others += volume;
    }
    return others > 0 ? fmin(proved, 1 - DBL_EPSILON) : proved > 0;
}
