// Eigenvalues over stability regions, and limits and margins as bars.
#include "analysis/step/step.h"
#include "report/plots/plot.h"

static void draw_region(poise_page *p, poise_panel *panel, poise_method method)
{
    enum { RAYS = 180 };
    const poise_domain domain = p->model->kind->domain;
    poise_pen pen = poise_line_pen((int)(method - POISE_EULER));
    pen.width = 1.5;
    poise_plot_mark *edge = poise_mark_new(
        panel, POISE_LINES, domain ? "stable inside" : poise_method_name(method), pen);
    POISE_PLOT(edge, domain, 0);
    for (int k = 0; k <= RAYS; k++) {
        double angle = M_PI * (0.5 + 1e-6 + (1 - 2e-6) * (1 - cos(M_PI * k / RAYS)) / 2);
        poise_eigenvalue ray = {.re = cos(angle), .im = sin(angle)};
        double reach =
            poise_linear_limit(&(poise_motion){.values = &ray, .count = 1}, method, NULL);
        POISE_PLOT(edge, reach * ray.re + domain, reach * ray.im);
    }
    POISE_PLOT(edge, domain, 0);
}

void poise_plot_spectrum(poise_page *p, const poise_equilibrium *rest, double dt,
                         poise_method shipped)
{
    const poise_domain domain = p->model->kind->domain;
    double largest = 0;
    for (int k = 0; k < rest->eigenvalue_count; k++)
        largest = fmax(largest, hypot(rest->eigenvalues[k].re, rest->eigenvalues[k].im));
    dt = domain ? 1 : dt > 0 ? dt : largest > 0 ? 1 / largest : 1;
    poise_panel *panel = poise_panel_new(
        p,
        POISE_WORDS(p, "It is stable if every dot is inside; the furthest is at %s",
                    POISE_NUM(dt * largest)),
        domain ? "multipliers (dots)"
               : POISE_WORDS(p, "eigenvalues (dots) times %s%s", shipped ? "the shipped " : "",
                             poise_time_words(p, dt)),
        "imaginary part");
    panel->height = POISE_TALL_PANEL;
    panel->to_scale = true;
    for (poise_method method = POISE_EULER; method <= (domain ? POISE_EULER : POISE_RK4); method++)
        draw_region(p, panel, method);
    poise_plot_mark *dots = poise_mark_new(panel, POISE_DOTS, NULL, (poise_pen){POISE_INK, 9});
    for (int k = 0; k < rest->eigenvalue_count; k++)
        POISE_PLOT(dots, dt * rest->eigenvalues[k].re, dt * rest->eigenvalues[k].im);
}

void poise_plot_limits(poise_page *p, const poise_plot_bar *bars, int count, double dt)
{
    const double unit = poise_is_seconds(poise_time_unit(p)) ? 1000 : 1;
    const char **names = POISE_NEW(p->pool, const char *, count);
    double low = dt > 0 ? dt : INFINITY, high = dt;
    int over = 0;
    for (int k = 0; k < count; k++) {
        names[k] = bars[k].label;
        low = bars[k].limit > 0 ? fmin(low, bars[k].limit) : low;
        high = isfinite(bars[k].limit) ? fmax(high, bars[k].limit) : high;
        over += bars[k].limit > dt;
    }
    poise_panel *panel = poise_bar_panel(
        p,
        dt > 0 ? POISE_WORDS(p, "%d of %d allow the shipped step of %s", over, count,
                             poise_time_words(p, dt))
               : POISE_WORDS(p, "%s allows %s", bars->label, poise_limit_words(p, bars->limit)),
        POISE_WORDS(p, "largest stable step (%s)", unit > 1 ? "ms" : poise_time_unit(p)), names,
        count);
    panel->wide = !(p->figure->panel_count == 2 && p->model);
    panel->rulers[0].log = true;
    panel->rulers[0].low = high > 0 ? unit * low / 10 : 0.1;
    panel->rulers[0].high = high > 0 ? unit * high * 2 : 10;
    poise_plot_mark *safe = poise_mark_new(panel, POISE_BOXES, NULL,
                                           (poise_pen){POISE_GOOD, .opacity = 0.5}),
                    *unsafe = poise_mark_new(panel, POISE_BOXES, NULL,
                                             (poise_pen){POISE_BAD, .opacity = 0.6});
    for (int k = 0; k < count; k++) {
        if (bars[k].limit > 0)
            POISE_PLOT(bars[k].limit > dt ? safe : unsafe, 0, k - 0.38, unit * bars[k].limit,
                       k + 0.38);
        poise_caption_add(panel, (poise_caption){poise_limit_words(p, bars[k].limit), {0, k}, -1});
    }
    if (dt > 0)
        poise_mark_segment(poise_mark_new(panel, POISE_LINES, "shipped step",
                                          (poise_pen){POISE_INK, 2, POISE_DASHED}),
                           unit * dt, -INFINITY, unit * dt, INFINITY);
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

static void draw_band(poise_plot_mark *boxes, const poise_survey *s, const poise_knob_band *band,
                      int row)
{
    // A band that is too thin to see is the one that matters most.
    const double least = band->verdict == POISE_FAIL ? 0.3 : 0, low = place(s, band->low),
                 high = place(s, band->high), more = fmax(0, least - (high - low) / 2),
                 unseen = 0.05;
    double *end = boxes->count ? &boxes->numbers[boxes->count - 2] : NULL;
    if (end && end[1] > row && fabs(low - *end) < unseen)
        *end = high + more;
    else
        POISE_PLOT(boxes, low - more, row - 0.13, high + more, row + 0.13);
}

static void label_end(poise_page *p, poise_panel *panel, const poise_survey *s, int side, int row)
{
    enum { LONGEST = 40 };
    const poise_knob_band *own = &s->bands[s->own];
    const char *reason =
        (side ? s->own + 1 == s->band_count : !s->own) ? NULL : own[side ? 1 : -1].reasons[!side];
    const char *text = POISE_WORDS(p, "%s%s%s", POISE_NUM(side ? own->high : own->low),
                                   reason ? ": " : "", reason ? reason : "");
    if (own->verdict == POISE_PASS)
        poise_caption_add(panel, (poise_caption){poise_cut(p->pool, text, LONGEST),
                                                 {100 * side, row - 0.32},
                                                 2 * side - 1});
}

void poise_plot_margins(poise_page *p, const void *result)
{
    enum { MOST_BARS = 16 };
    const poise_margins_result *r = result;
    const int count = r->count < MOST_BARS ? r->count : MOST_BARS;
    const char **names = POISE_NEW(p->pool, const char *, count);
    poise_panel *panel = poise_bar_panel(p, NULL, "place in the param's range (%)", names, count);
    panel->height *= 2;
    panel->bare = !count;
    panel->rulers[0].low = -1;
    panel->rulers[0].high = 101;
    poise_plot_mark *bands[3];
    bands[POISE_PASS] = poise_mark_new(panel, POISE_BOXES, "passes where tried",
                                       (poise_pen){POISE_GOOD, .opacity = 0.4});
    poise_plot_mark *proved =
        poise_mark_new(panel, POISE_BOXES, "proved to pass", (poise_pen){POISE_GOOD});
    bands[POISE_NO_VERDICT] =
        poise_mark_new(panel, POISE_BOXES, "undecided", (poise_pen){POISE_FAINT});
    bands[POISE_FAIL] = poise_mark_new(panel, POISE_BOXES, "fails", (poise_pen){POISE_BAD});
    poise_plot_mark *shipped = poise_mark_new(panel, POISE_DOTS, "shipped",
                                              (poise_pen){POISE_INK, 14, .glyph = POISE_DIAMOND});
    for (int k = 0; k < count; k++) {
        const poise_survey *s = r->items[k]->survey;
        names[k] = s->name;
        for (int i = 0; i < s->band_count; i++)
            draw_band(bands[s->bands[i].verdict], s, &s->bands[i], k);
        for (int i = 0; i < s->proof_count; i++)
            if (s->proofs[i].verdict == POISE_PASS)
                draw_band(proved, s, &s->proofs[i], k);
        POISE_PLOT(shipped, place(s, s->value), k);
        label_end(p, panel, s, 0, k);
        label_end(p, panel, s, 1, k);
    }
}
