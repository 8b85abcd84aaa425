// `simulate --runs`.
#include "report/plots/plot.h"

#include <inttypes.h>

/// With digits enough to show a spread that is narrow beside the value.
#define FINELY(value)                                                                              \
    poise_rounded(value, band->sd > 0 && band->sd < fabs(value) / 100 ? 8 : 4).text

static const poise_band *at_end(const poise_page *p, const poise_bands *b)
{
    return b->bands + (size_t)(b->time_count - 1) * poise_banded_count(p->model);
}

static void text(poise_page *p, const void *result)
{
    const poise_bands *b = result;
    poise_say(p, POISE_HEADLINE, "%s, in %" PRId64 " runs of %s.", p->name, b->runs,
              poise_time_words(p, b->until));
    poise_say(p, POISE_HEADER_ROW, "at the end\tmean\tsd\t5%%\tmedian\t95%%");
    for (int i = 0; i < poise_banded_count(p->model); i++) {
        const poise_band *band = at_end(p, b) + i;
        poise_say(p, POISE_ROW, "%s\t%s\t%s\t%s\t%s\t%s", poise_banded_name(p->model, i),
                  FINELY(band->mean), POISE_NUM(band->sd), FINELY(band->percentiles[0]),
                  FINELY(band->percentiles[2]), FINELY(band->percentiles[4]));
    }
}

static const char *const names[] = {"mean", "sd", "p5", "p50", "p95"};

static double figure(const poise_band *band, int k)
{
    return k == 0 ? band->mean : k == 1 ? band->sd : band->percentiles[2 * (size_t)(k - 2)];
}

static void json(poise_page *p, const void *result)
{
    const poise_bands *b = result;
    poise_json_number(p, "runs", (double)b->runs);
    poise_json_open(p, "spread", "{");
    for (int i = 0; i < poise_banded_count(p->model); i++) {
        poise_json_open(p, poise_banded_name(p->model, i), "{{");
        for (int k = 0; k < POISE_COUNT(names); k++)
            poise_json_number(p, names[k], figure(at_end(p, b) + i, k));
        poise_json_close(p, '}');
    }
    poise_json_close(p, '}');
}

static void csv(poise_page *p, const void *result)
{
    const poise_bands *b = result;
    const int shown = poise_banded_count(p->model), each = POISE_COUNT(names);
    poise_csv_text(p, "t");
    for (int k = 0; k < shown * each; k++)
        poise_csv_text(
            p, POISE_WORDS(p, "%s_%s", poise_banded_name(p->model, k / each), names[k % each]));
    poise_csv_end(p);
    for (int row = 0; row < b->time_count; row++) {
        poise_csv_number(p, poise_band_time(b, row));
        for (int k = 0; k < shown * each; k++)
            poise_csv_number(p, figure(&b->bands[row * shown + k / each], k % each));
        poise_csv_end(p);
    }
}

static void plot(poise_page *p, const void *result)
{
    poise_plot_chance(p, result, NULL);
}

const poise_reporter poise_spread_reporter = {text, json, csv, plot};
