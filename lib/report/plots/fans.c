// Many runs: a fan for each state, and a histogram for each average or percentile.
#include "report/plots/plot.h"

enum { MOST_FANS = 6, MOST_HISTOGRAMS = 2, BINS = 40 };

static void draw_fan(poise_page *p, const poise_bands *b, int i, bool keyed)
{
    const size_t shown = poise_stop_input(p->model);
    poise_plot_data fan = poise_plot_data_new(p, "fan"),
                    singles = poise_plot_data_new(p, "singles");
    double low = INFINITY, high = -INFINITY;
    for (int k = 0; k < b->time_count; k++) {
        const double *at = b->bands[k * shown + i].percentiles;
        POISE_PLOT_ROW(fan, poise_band_time(b, k), at[0], at[1], at[2], at[3], at[4]);
        low = fmin(low, at[0]);
        high = fmax(high, at[4]);
    }
    for (int k = 0; k < b->single_count * b->time_count; k++) {
        const double value = b->singles[k * shown + i];
        poise_put(singles.rows, k && k % b->time_count == 0 ? "\n" : "");
        POISE_PLOT_ROW(singles, poise_band_time(b, k % b->time_count), value);
        low = fmin(low, value);
        high = fmax(high, value);
    }
    poise_plot_curve(p, fan, keyed ? "9 runs in 10" : NULL,
                     "using 1:2:6 with filledcurves lt 1 fs transparent solid 0.15 noborder");
    poise_plot_curve(p, fan, keyed ? "half of them" : NULL,
                     "using 1:3:5 with filledcurves lt 1 fs transparent solid 0.3 noborder");
    poise_plot_curve(p, singles, keyed ? "single runs" : NULL, "with lines lw 0.6 dt 1 lc rgb ink");
    poise_plot_curve(p, fan, keyed ? "median" : NULL, "using 1:4 with lines lt 1");
    poise_plot(p, "set ylabel %s", poise_plot_text(p, poise_state_name(p->model, i)));
    poise_plot_range(p, 'y', low, high);
}

static void draw_histogram(poise_page *p, const poise_statistic *s)
{
    poise_plot_data bars = poise_plot_data_new(p, "bars"), mark = poise_plot_data_new(p, "mark");
    double low = INFINITY, high = -INFINITY, tallest = 0, shares[BINS + 1] = {0};
    bool whole = true;
    for (int k = 0; k < s->sample_count; k++) {
        low = fmin(low, s->samples[k]);
        high = isfinite(s->samples[k]) ? fmax(high, s->samples[k]) : high;
        whole &= s->samples[k] == floor(s->samples[k]);
    }
    if (!isfinite(high - low))
        return;
    // Whole numbers get bins that each hold as many of them.
    const double width = whole || high == low ? ceil((high - low + 1) / BINS) : (high - low) / BINS;
    for (int k = 0; k < s->sample_count; k++)
        if (isfinite(s->samples[k]))
            shares[(int)((s->samples[k] - low) / width)] += 100.0 / s->sample_count;
    for (int k = 0; k <= BINS; k++) {
        POISE_PLOT_ROW(bars, low + (k + 0.5) * width - 0.5 * whole, shares[k], width);
        tallest = fmax(tallest, shares[k]);
    }
    POISE_PLOT_ROW(mark, s->value, 1.1 * tallest);
    poise_plot_curve(p, bars, NULL, "using 1:2:3 with boxes lt 1 fs solid 0.5 noborder");
    poise_plot_curve(
        p, mark,
        POISE_WORDS(p, "%.*s: %s", (int)strcspn(s->text, "("), s->text, POISE_NUM(s->value)),
        "with impulses lw 1.5 dt 1 lc rgb ink");
    poise_plot(p, "set xlabel %s", poise_plot_text(p, poise_plot_cut(p, s->text, 44)));
    poise_plot_range(p, 'x', low - width, high + width);
    poise_plot(p, "set yrange [0:%.9e]; set ylabel \"%% of runs\"", 1.1 * tallest);
}

void poise_plot_chance(poise_page *p, const poise_bands *b, const poise_odds *odds)
{
    const poise_statistic *drawn[MOST_HISTOGRAMS];
    int count = 0;
    for (int k = 0; odds && k < odds->statistic_count && count < MOST_HISTOGRAMS; k++)
        if (odds->statistics[k]->sample_count)
            drawn[count++] = odds->statistics[k];
    const int fans = !b                                       ? 0
                     : poise_stop_input(p->model) < MOST_FANS ? poise_stop_input(p->model)
                                                              : MOST_FANS;
    const double split = !fans ? 0 : count ? 0.56 : 1;
    poise_plot_begin(p, fans > count ? fans : count);
    for (int i = 0; i < fans; i++) {
        poise_plot_panel(p, 0, split, i, fans);
        draw_fan(p, b, i, i == 0);
        poise_plot_time_axis(p, b->until, i == fans - 1);
        if (!i && fans < poise_stop_input(p->model))
            poise_plot_footnote(
                p, POISE_WORDS(p, "%d of %d are drawn.", fans, poise_stop_input(p->model)));
    }
    for (int k = 0; k < count; k++) {
        poise_plot_panel(p, split, 1, k, count);
        poise_plot_leave_room(p, k + 1, count);
        draw_histogram(p, drawn[k]);
    }
    poise_plot_end(p);
}
