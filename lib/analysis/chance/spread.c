// How the states spread over many runs, in time and at the end.
#include "analysis/chance/chance.h"

enum {
    MOST_TIMES = 101,
    MOST_FANNED = 20000, ///< Runs behind the times before the end.
    MOST_KEPT = 8000000, ///< Numbers held for percentiles.
    SINGLES = 4,
};

static const double SHARES[] = {0.05, 0.25, 0.5, 0.75, 0.95};

static poise_band band_of(const poise_tally *tally, double *kept, int64_t count)
{
    poise_band band = {tally->mean,
                       tally->count > 1 ? sqrt(tally->squares / (tally->count - 1)) : 0};
    for (int k = 0; k < POISE_COUNT(SHARES); k++)
        band.percentiles[k] = poise_quantile(kept, count, SHARES[k]);
    return band;
}

/// A band for each number in a row. `singles`, if given, receives the first few rows.
static void survey(const poise_dice *d, int64_t runs, int times, poise_band *bands, double *singles)
{
    POISE_SCRATCH(scratch);
    const size_t length = (size_t)times * poise_banded_count(d->mean->model);
    const int round = poise_round_size(length);
    const int64_t keep = (int64_t)fmin((double)runs, fmax(1, MOST_KEPT / (double)length));
    double *at = poise_vector(scratch, times), *kept = poise_vector(scratch, keep * length);
    poise_tally *tallies = POISE_NEW(scratch, poise_tally, length);
    for (int k = 0; k < times; k++)
        at[k] = k + 1 < times ? d->until * k / (times - 1) : d->until;
    for (int64_t first = 0; first < runs; first += round) {
        POISE_SCRATCH(pass);
        const int count = runs - first < round ? (int)(runs - first) : round;
        poise_rolls rolls = {first,
                             count,
                             at,
                             times,
                             poise_banded_count(d->mean->model),
                             d->mean->model->column_count > 0};
        poise_roll(pass, d, &rolls);
        double *rows = rolls.rows;
        // A run that has overflowed is past all the others, on the side where it was last seen.
        for (int k = 0; k < count; k++)
            for (size_t i = 0; i < length && rolls.ends[k] == POISE_OVERFLOWED; i++)
                if (isnan(rows[k * length + i]))
                    rows[k * length + i] = copysign(
                        INFINITY, i < (size_t)rolls.shown ? 1 : rows[k * length + i - rolls.shown]);
        if (singles && first == 0)
            poise_copy(singles, rows, (count < SINGLES ? count : SINGLES) * length);
        for (int k = 0; k < count; k++) {
            for (size_t i = 0; i < length; i++) {
                poise_tally_add(&tallies[i], rows[k * length + i], first + k);
                if (first + k < keep)
                    kept[i * keep + first + k] = rows[k * length + i];
            }
        }
        poise_progress(singles ? 0 : (double)(first + count) / (double)runs);
    }
    for (size_t i = 0; i < length; i++)
        bands[i] = band_of(&tallies[i], kept + i * keep, keep);
}

double poise_telling_horizon(const poise_dice *d)
{
    enum { RUNS = 128, SHARE_SHOWN = 4 };
    POISE_SCRATCH(scratch);
    // Most of the time that confirms a fate shows nothing new.
    return d->until > 0
               ? d->until
               : poise_round_toward(
                     poise_find_endings(scratch, d, 0, RUNS, 0, POISE_SEARCH_EFFORT, 0).horizon /
                         SHARE_SHOWN,
                     1, 1);
}

poise_bands *poise_find_bands(poise_pool *pool, const poise_dice *d, int64_t runs)
{
    const poise_system *s = d->mean;
    const size_t shown = poise_banded_count(s->model);
    const int times = d->how.method
                          ? (int)fmin(MOST_TIMES, floor(d->until / s->dt + POISE_FRAME_LEEWAY) + 1)
                          : MOST_TIMES;
    const int64_t fanned = (int64_t)fmin(fmin((double)runs, MOST_FANNED),
                                         fmax(SINGLES, MOST_KEPT / (double)(times * shown)));
    const poise_bands out = {runs,
                             fanned,
                             times,
                             d->until,
                             POISE_NEW(pool, poise_band, times * shown),
                             poise_vector(pool, SINGLES * shown * times),
                             fanned < SINGLES ? (int)fanned : SINGLES};
    survey(d, fanned, times, out.bands, out.singles);
    if (runs > fanned)
        survey(d, runs, 1, out.bands + (times - 1) * shown, NULL);
    return POISE_CLONE(pool, &out, 1);
}
