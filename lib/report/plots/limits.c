// Eigenvalues over stability regions, and limits and margins as bars.
#include "analysis/step/step.h"
#include "report/plots/plot.h"

static void draw_region(poise_page *p, poise_method method, int style)
{
    enum { RAYS = 180 };
    poise_plot_data data = poise_plot_data_new(p, "region");
    POISE_PLOT_ROW(data, 0, 0);
    for (int k = 0; k <= RAYS; k++) {
        double angle = M_PI * (0.5 + 1e-6 + (1 - 2e-6) * (1 - cos(M_PI * k / RAYS)) / 2);
        poise_eigenvalue ray = {.re = cos(angle), .im = sin(angle)};
        double reach =
            poise_linear_limit(&(poise_motion){.values = &ray, .count = 1}, method, NULL);
        POISE_PLOT_ROW(data, reach * ray.re + p->model->kind->domain, reach * ray.im);
    }
    POISE_PLOT_ROW(data, 0, 0);
    poise_plot_curve(
        p, data, NULL,
        "every ::1::%d with filledcurves closed fs transparent solid 0.08 noborder lt %d", RAYS + 1,
        style);
    poise_plot_curve(p, data, p->model->kind->domain ? "stable inside" : poise_method_name(method),
                     "every ::1::%d with lines lt %d lw 1.5", RAYS + 1, style);
}

void poise_plot_spectrum(poise_page *p, const poise_equilibrium *rest, double dt,
                         poise_method shipped)
{
    const poise_domain domain = p->model->kind->domain;
    double largest = 0, reach = domain ? 1.2 : 3.1;
    for (int k = 0; k < rest->eigenvalue_count; k++)
        largest = fmax(largest, hypot(rest->eigenvalues[k].re, rest->eigenvalues[k].im));
    dt = domain ? 1 : dt > 0 ? dt : largest > 0 ? 1 / largest : 1;
    poise_plot_panel(p, 0, 0.5, 0, 1);
    for (poise_method method = POISE_EULER; method <= (domain ? POISE_EULER : POISE_RK4); method++)
        draw_region(p, method, method == POISE_EULER ? 1 : (int)(method - POISE_EULER) + 2);
    poise_plot_data data = poise_plot_data_new(p, "eigenvalues");
    for (int k = 0; k < rest->eigenvalue_count; k++)
        POISE_PLOT_ROW(data, dt * rest->eigenvalues[k].re, dt * rest->eigenvalues[k].im);
    reach = fmax(reach, 1.1 * dt * largest);
    poise_plot_curve(p, data, NULL, "with points pt 7 ps 1.2 lc rgb ink");
    poise_plot(p, "set xrange [%.6e:%.6e]; set yrange [%.6e:%.6e]", domain ? -reach : -1.4 * reach,
               domain ? reach : 0.6 * reach, -reach, reach);
    poise_plot(p, "set ylabel \"imaginary part\"; set xlabel %s",
               poise_plot_text(p, domain ? "multipliers (dots)"
                                         : POISE_WORDS(p, "eigenvalues (dots) times %s%s",
                                                       shipped ? "the shipped " : "",
                                                       poise_time_words(p, dt))));
}

/// Names the bars down the left side, the first at the top.
static void name_rows(poise_page *p, const char *const *labels, int count, double left)
{
    poise_text *tics = poise_text_new(p->pool);
    for (int k = 0; k < count; k++)
        poise_putf(tics, "%s%s %d", k ? ", " : "",
                   poise_plot_text(p, strlen(labels[k]) > 22 ? POISE_WORDS(p, "%.20s...", labels[k])
                                                             : labels[k]),
                   -k);
    poise_plot(p, "set lmargin at screen %.3f; set ytics (%s); set yrange [%.1f:0.7]", left + 0.19,
               tics->data, 0.3 - count);
}

void poise_plot_limits(poise_page *p, const poise_plot_bar *bars, int count, double dt, double left,
                       int row, int rows)
{
    const double unit = poise_is_seconds(poise_time_unit(p)) ? 1000 : 1;
    const char **labels = POISE_NEW(p->pool, const char *, count);
    double low = dt > 0 ? dt : INFINITY, high = dt;
    for (int k = 0; k < count; k++) {
        labels[k] = bars[k].label;
        low = bars[k].limit > 0 ? fmin(low, bars[k].limit) : low;
        high = isfinite(bars[k].limit) ? fmax(high, bars[k].limit) : high;
    }
    low = high > 0 ? unit * low / 10 : 0.1;
    high = high > 0 ? unit * high * 2 : 10;
    poise_plot_panels(p, left, 1, row, rows, rows);
    name_rows(p, labels, count, left);
    poise_plot_data safe = poise_plot_data_new(p, "safe"),
                    unsafe = poise_plot_data_new(p, "unsafe"),
                    shipped = poise_plot_data_new(p, "shipped");
    for (int k = 0; k < count; k++) {
        if (bars[k].limit > 0)
            POISE_PLOT_ROW(bars[k].limit > dt ? safe : unsafe, low, -k, low,
                           fmin(unit * bars[k].limit, high), -k - 0.35, -k + 0.35);
        poise_plot(p, "set label %s at graph 0.02, first %d front",
                   poise_plot_text(p, poise_limit_words(p, bars[k].limit)), -k);
    }
    if (dt > 0)
        POISE_PLOT_ROW(shipped, unit * dt, 0.7, 0, -count - 0.4);
    poise_plot(p, "set logscale x; set xrange [%.6e:%.6e]; set xlabel %s", low, high,
               poise_plot_text(p, POISE_WORDS(p, "largest stable step (%s)",
                                              unit > 1 ? "ms" : poise_time_unit(p))));
    poise_plot_curve(p, safe, NULL, "with boxxyerror fs solid 0.45 noborder lc rgb good");
    poise_plot_curve(p, unsafe, NULL, "with boxxyerror fs solid 0.6 noborder lc rgb bad");
    poise_plot_curve(p, shipped, "shipped step", "with vectors nohead dt 2 lw 2 lc rgb ink");
}

static double place(const poise_survey *s, double value)
{
    const poise_knob_band *first = s->bands, *last = &s->bands[s->band_count - 1];
    const double reach = fabs(s->value) + 1,
                 low = isfinite(first->low) ? first->low
                       : s->own             ? 2 * first->high - s->value
                                            : s->value - reach,
                 high = isfinite(last->high)       ? last->high
                        : last > s->bands + s->own ? 2 * last->low - s->value
                                                   : s->value + reach;
    return fmin(fmax((value - low) / (high - low), 0), 1) * 100;
}

static void draw_band(poise_plot_data data, const poise_survey *s, const poise_knob_band *band,
                      int row)
{
    // A band that is too thin to see is the one that matters most.
    const double least = band->verdict == POISE_FAIL ? 0.2 : 0, low = place(s, band->low),
                 high = place(s, band->high), more = fmax(0, least - (high - low) / 2);
    POISE_PLOT_ROW(data, 0, -row, low - more, high + more, -row - 0.15, -row + 0.15);
}

static void label_end(poise_page *p, const poise_survey *s, int side, int row)
{
    const poise_knob_band *own = &s->bands[s->own];
    const char *reason =
        (side ? s->own + 1 == s->band_count : !s->own) ? NULL : own[side ? 1 : -1].reasons[!side];
    if (own->verdict == POISE_PASS)
        poise_plot(
            p, "set label %s at %d, %.2f %s front",
            poise_plot_text(
                p, poise_plot_cut(p,
                                  POISE_WORDS(p, "%s%s%s", POISE_NUM(side ? own->high : own->low),
                                              reason ? ": " : "", reason ? reason : ""),
                                  48)),
            100 * side, 0.36 - row, side ? "right" : "left");
}

void poise_plot_margins(poise_page *p, const void *result)
{
    enum { MOST_BARS = 16 };
    const poise_margins_result *r = result;
    const int count = r->count < MOST_BARS ? r->count : MOST_BARS;
    const char *labels[MOST_BARS];
    poise_plot_begin(p, 1 + count / 5);
    poise_plot_panel(p, 0, 1, 0, 1);
    const poise_plot_data bands[] = {poise_plot_data_new(p, "safe"),
                                     poise_plot_data_new(p, "failing"),
                                     poise_plot_data_new(p, "undecided")},
                          proved = poise_plot_data_new(p, "proved"),
                          shipped = poise_plot_data_new(p, "shipped");
    for (int k = 0; k < count; k++) {
        const poise_survey *s = r->items[k]->survey;
        labels[k] = s->name;
        for (int i = 0; i < s->band_count; i++)
            draw_band(bands[s->bands[i].verdict], s, &s->bands[i], k);
        for (int i = 0; i < s->proof_count; i++)
            if (s->proofs[i].verdict == POISE_PASS)
                draw_band(proved, s, &s->proofs[i], k);
        POISE_PLOT_ROW(shipped, place(s, s->value), -k);
        label_end(p, s, 0, k);
        label_end(p, s, 1, k);
    }
    if (count)
        name_rows(p, labels, count, -0.02);
    else
        poise_plot(p, "set yrange [0:1]; unset tics; unset border; unset grid");
    poise_plot(p, "set xrange [-1:101]%s",
               count ? "; set xlabel \"place in the param's range (%)\"" : "");
    poise_plot_curve(p, bands[POISE_PASS], "passes where tried",
                     "with boxxyerror fs solid 0.4 noborder lc rgb good");
    poise_plot_curve(p, proved, "proved to pass", "with boxxyerror fs solid noborder lc rgb good");
    poise_plot_curve(p, bands[POISE_NO_VERDICT], "undecided",
                     "with boxxyerror fs solid noborder lc rgb faint");
    poise_plot_curve(p, bands[POISE_FAIL], "fails", "with boxxyerror fs solid noborder lc rgb bad");
    poise_plot_curve(p, shipped, "shipped", "with points pt 13 ps 1.6 lc rgb ink");
    poise_plot_end(p);
}
