// Proof and then a hunt along one knob, summed up as bands.
#include "analysis/range/range.h"
#include "analysis/vary.h"

#include <stdlib.h>

/// The work that proof may take, at full effort.
static const double PROOF_WORK = 1.5 * POISE_FULL_EFFORT;
/// What is undecided over less than this share of the range, beside a failure, is its blurred edge.
static const double BLURRED = 0.02;
/// The effort for a slider.
static const double QUICK = 0.2;

static int by_place(const void *a, const void *b)
{
    const double x = ((const poise_part *)a)->box->low, y = ((const poise_part *)b)->box->low;
    return (x > y) - (x < y);
}

/// Leaves only the parts that are not halved, in order, and joins those with one proof.
static void join_parts(poise_division *d)
{
    int kept = 0;
    for (int k = 0; k < d->count; k++)
        if (!d->parts[k].halved)
            d->parts[kept++] = d->parts[k];
    if (kept)
        qsort(d->parts, kept, sizeof *d->parts, by_place);
    d->count = 0;
    for (int k = 0; k < kept; k++) {
        if (d->count && d->parts[d->count - 1].proof == d->parts[k].proof)
            d->parts[d->count - 1].box->high = d->parts[k].box->high;
        else
            d->parts[d->count++] = d->parts[k];
    }
}

static void take_proofs(poise_pool *pool, poise_survey *out, poise_hunt *h, const poise_division *d)
{
    for (const poise_part *part = d->parts; part && part < d->parts + d->count; part++) {
        if (part->proof < POISE_PROVED_TO_PASS)
            continue;
        poise_trial t = {part->box->low,
                         part->proof == POISE_PROVED_TO_PASS ? POISE_PASS : POISE_FAIL,
                         .is_proved = true, part->box->low < part->box->high, true};
        for (int m = 0; m < POISE_MOST_WATCHED; m++)
            t.margins[m] = NAN;
        POISE_PUSH(
            pool, out->proofs, out->proof_count,
            (poise_knob_band){t.value, part->box->high, t.verdict, 1, t.verdict == POISE_PASS});
        POISE_PUSH(h->pool, h->trials, h->count, t);
        t.value = part->box->high;
        t.proved_onward = false;
        if (part->box->low < part->box->high)
            POISE_PUSH(h->pool, h->trials, h->count, t);
    }
}

/// The share of the band that lies in parts with that proof, or a better one of the same sort.
static double share_proved(const poise_hunt *h, const poise_division *d,
                           const poise_knob_band *band, poise_proof least, poise_proof most)
{
    const poise_interval all = {band->low, band->high};
    const double length = poise_scale_length(&h->scale, all);
    double proved = 0;
    for (const poise_part *part = d->parts; part && part < d->parts + d->count; part++) {
        const poise_interval shared = poise_intersect(*part->box, all);
        if (part->proof < least || part->proof > most || poise_is_empty(shared))
            continue;
        if (shared.low == all.low && shared.high == all.high)
            return 1;
        proved += poise_scale_length(&h->scale, shared);
    }
    // A whole number that was judged by itself is all that there is of it.
    for (int k = 0;
         k < h->count && h->scale.range.whole && !h->scale.endless && !h->request->model->dice;
         k++) {
        const poise_trial *t = &h->trials[k];
        bool counted = t->verdict != band->verdict || !poise_contains(all, t->value);
        for (int i = 0; i < d->count && !counted; i++)
            counted = d->parts[i].proof >= least && poise_contains(*d->parts[i].box, t->value);
        proved += !counted;
    }
    return length > 0 ? fmin(1, proved / length) : 0;
}

static int end_of_run(const poise_hunt *h, int first)
{
    int last = first;
    while (last + 1 < h->count && h->trials[last + 1].verdict == h->trials[first].verdict)
        last++;
    return last;
}

static void unblur(poise_hunt *h)
{
    for (int first = 0, last; first < h->count; first = last + 1) {
        last = end_of_run(h, first);
        const bool beside_failure =
            (first && h->trials[first - 1].verdict == POISE_FAIL) ||
            (last + 1 < h->count && h->trials[last + 1].verdict == POISE_FAIL);
        const double width = poise_scale_share(&h->scale, h->trials[last].value) -
                             poise_scale_share(&h->scale, h->trials[first].value);
        for (int k = first; k <= last && beside_failure && width < BLURRED; k++)
            if (h->trials[k].verdict == POISE_NO_VERDICT)
                h->trials[k].verdict = POISE_FAIL;
    }
}

static poise_knob_band band_of(poise_pool *pool, const poise_hunt *h, const poise_division *d,
                               int first, int last)
{
    poise_knob_band band = {first ? h->trials[first].value : h->scale.range.low,
                            last + 1 < h->count ? h->trials[last].value : h->scale.range.high,
                            h->trials[first].verdict};
    for (int k = 0; k <= last - first && band.verdict != POISE_PASS; k++) {
        band.reasons[0] = band.reasons[0] ? band.reasons[0] : h->trials[first + k].why;
        band.reasons[1] = band.reasons[1] ? band.reasons[1] : h->trials[last - k].why;
    }
    for (int side = 0; side < 2 && band.verdict != POISE_PASS; side++)
        band.reasons[side] =
            poise_format(pool, "%s", band.reasons[side] ? band.reasons[side] : "it fails");
    const poise_proof proof =
        band.verdict == POISE_PASS ? POISE_PROVED_TO_PASS : POISE_PROVED_TO_FAIL;
    band.proved = band.verdict == POISE_NO_VERDICT ? 0 : share_proved(h, d, &band, proof, proof);
    band.goals_proved =
        band.verdict == POISE_PASS ? share_proved(h, d, &band, POISE_GOALS_PROVED, proof) : 0;
    return band;
}

poise_survey *poise_make_survey(poise_pool *pool, poise_hunt h)
{
    POISE_SCRATCH(scratch);
    poise_survey *out = POISE_NEW(pool, poise_survey, 1);
    poise_division d =
        poise_divide(scratch, h.request, &h.knob, &h.scale, 1, h.effort * PROOF_WORK, false);
    h.pool = scratch;
    join_parts(&d);
    take_proofs(pool, out, &h, &d);
    poise_go_hunting(&h);
    unblur(&h);
    out->name = poise_format(pool, "%s", poise_knob_name(h.request->model, h.knob));
    out->value = h.scale.range.value;
    out->tried = h.tried;
    out->barrier = d.barrier;
    for (int first = 0, last; first < h.count; first = last + 1) {
        last = end_of_run(&h, first);
        out->own = h.trials[first].value <= out->value ? out->band_count : out->own;
        POISE_PUSH(pool, out->bands, out->band_count, band_of(pool, &h, &d, first, last));
    }
    return out;
}

typedef struct round_of_surveys {
    const poise_hunt *hunts;
    poise_pool *pools;
    poise_survey **out;
    int count;
} round_of_surveys;

static void work(void *context, poise_queue *queue)
{
    const round_of_surveys *r = context;
    for (int64_t k; poise_queue_next(queue, &k);) {
        poise_request alone = *r->hunts[k].request;
        poise_hunt hunt = r->hunts[k];
        alone.options.threads = r->count > 1 ? 1 : alone.options.threads;
        hunt.request = &alone;
        r->out[k] = poise_make_survey(&r->pools[k], hunt);
    }
}

static void empty_pool(void *pool)
{
    poise_pool_empty(pool);
}

poise_survey **poise_make_surveys(poise_pool *pool, const poise_hunt *hunts, int count)
{
    round_of_surveys r = {hunts, POISE_NEW(pool, poise_pool, count),
                          POISE_NEW(pool, poise_survey *, count), count};
    for (int k = 0; k < count; k++)
        poise_own(pool, &r.pools[k], empty_pool);
    if (count)
        poise_parallel(hunts->request->options.threads, count, work, &r);
    return r.out;
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    const poise_axis *axis = request->argument;
    if (!request->model || !axis || !axis->name)
        POISE_REFUSE("there is no model, or no knob to turn");
    const poise_knob knob = poise_axis_knob(request->model, axis);
    const poise_amount range = {axis->name, poise_knob_shipped(request->model, knob),
                                fmin(axis->from, axis->to), fmax(axis->from, axis->to),
                                .whole = poise_knob_is_whole(request->model, knob)};
    if (!(range.low < range.high) || (knob.kind == POISE_KNOB_STEP && !(range.value > 0)))
        POISE_REFUSE("'%s' has no range to survey", axis->name);
    *(poise_survey *)result =
        *poise_make_survey(pool, (poise_hunt){NULL, request, knob, poise_scale_of(range), QUICK,
                                              .hints = {{NAN}, {NAN}}});
}

poise_survey *poise_survey_axis(const poise_model *model, const poise_axis *axis,
                                const poise_options *options, poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_survey), model, options, axis, error);
}
