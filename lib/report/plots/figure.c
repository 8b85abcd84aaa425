#include "report/plots/figure.h"

#include "base/big.h"
#include "base/unicode.h"

/// Shares of a ruler's range: the room around its marks, and how far a mark may stray outside.
static const double ROOM = 0.06, STRAY = 20;

poise_panel *poise_panel_new(poise_page *page, const char *title, const char *across,
                             const char *up)
{
    const poise_panel panel = {page->pool, title, .rulers = {{across}, {up}}, POISE_LOW_PANEL};
    poise_panel *own = POISE_CLONE(page->pool, &panel, 1);
    POISE_PUSH(page->pool, page->figure->panels, page->figure->panel_count, own);
    return own;
}

poise_panel *poise_bar_panel(poise_page *page, const char *title, const char *across,
                             const char **names, int count)
{
    poise_panel *panel = poise_panel_new(page, title, across, "");
    panel->rulers[1] = (poise_ruler){"", -0.6, fmax(count, 1) - 0.4, .names = names, count};
    panel->height = POISE_BAR_HEIGHT * (count + 1);
    panel->wide = true;
    return panel;
}

poise_plot_mark *poise_mark_new(poise_panel *panel, poise_stroke stroke, const char *label,
                                poise_pen pen)
{
    const poise_plot_mark mark = {panel->pool, stroke, label, pen};
    poise_plot_mark *own = POISE_CLONE(panel->pool, &mark, 1);
    POISE_PUSH(panel->pool, panel->marks, panel->mark_count, own);
    return own;
}

void poise_mark_row(poise_plot_mark *mark, const double *row)
{
    for (int k = 0; k < poise_row_length(mark->stroke); k++)
        POISE_PUSH(mark->pool, mark->numbers, mark->count, row[k]);
}

void poise_mark_segment(poise_plot_mark *mark, double x0, double y0, double x1, double y1)
{
    POISE_PLOT(mark, x0, y0);
    POISE_PLOT(mark, x1, y1);
    POISE_PLOT(mark, NAN, NAN);
}

void poise_caption_add(poise_panel *panel, poise_caption caption)
{
    POISE_PUSH(panel->pool, panel->captions, panel->caption_count, caption);
}

poise_pen poise_line_pen(int index)
{
    static const char *const colours[] = {POISE_BLUE, POISE_BAD,  POISE_GREEN, POISE_ORANGE,
                                          POISE_INK,  POISE_GOOD, POISE_PINK};
    return (poise_pen){colours[index % POISE_COUNT(colours)], 2, index % POISE_DASHES};
}

const char *poise_fill_colour(int index)
{
    static const char *const colours[] = {POISE_BLUE, POISE_GOOD, POISE_GREEN,  POISE_ORANGE,
                                          POISE_BAD,  POISE_PINK, POISE_YELLOW, POISE_FAINT};
    return colours[index % POISE_COUNT(colours)];
}

poise_ruler poise_time_ruler(poise_page *page, double span)
{
    const poise_time_scale scale = poise_scale_for(poise_time_unit(page), span);
    const double start = page->model ? page->model->start : 0;
    return (poise_ruler){
        POISE_WORDS(page, "time%s (%s)",
                    start != 0 ? POISE_WORDS(page, " since %s", poise_exact(start).text) : "",
                    strchr(poise_duration(scale.unit, 2).text, ' ') + 1),
        0, span, scale.length};
}

const char *poise_cut(poise_pool *pool, const char *text, int most)
{
    const char *end = text;
    if (poise_character_count(text) <= most)
        return text;
    for (int k = 1; k < most; k++)
        poise_next_character(&end);
    return poise_format(pool, "%.*s…", (int)(end - text), text);
}

static int ruler_of(const poise_plot_mark *mark, int place)
{
    const int column = place % poise_row_length(mark->stroke);
    return mark->stroke == POISE_AREA ? column > 0 : column % 2;
}

/// On a log ruler, zero lies at the edge, so that a fall to nothing is seen whole.
static double place_on(const poise_ruler *ruler, double value)
{
    if (!ruler->log || isnan(value))
        return value / (ruler->unit > 0 ? ruler->unit : 1);
    return value <= 0                             ? -INFINITY
           : poise_reads_codes && isfinite(value) ? poise_code_log10(value)
                                                  : log10(value);
}

static void fit(poise_ruler *ruler, double low, double high)
{
    if (!(low <= high) || !isfinite(high - low))
        low = high = 0;
    const double room = high - low > 1e-6 * fabs(high) + 1e-290 ? ROOM * (high - low)
                        : high != 0                             ? 0.1 * fabs(high)
                                                                : 1;
    ruler->low = low - room;
    ruler->high = high + room;
}

static void finish_ruler(poise_panel *panel, int which)
{
    poise_ruler *ruler = &panel->rulers[which];
    double low = INFINITY, high = -INFINITY;
    for (int m = 0; m < panel->mark_count; m++) {
        poise_plot_mark *mark = panel->marks[m];
        for (int k = 0; k < mark->count; k++) {
            if (ruler_of(mark, k) != which ||
                !isfinite(mark->numbers[k] = place_on(ruler, mark->numbers[k])))
                continue;
            low = fmin(low, mark->numbers[k]);
            high = fmax(high, mark->numbers[k]);
        }
    }
    ruler->low = place_on(ruler, ruler->low);
    ruler->high = place_on(ruler, ruler->high);
    if (!(ruler->low < ruler->high) || !isfinite(ruler->high - ruler->low))
        fit(ruler, low, high);
    const double stray = STRAY * (ruler->high - ruler->low);
    for (int m = 0; m < panel->mark_count; m++) {
        poise_plot_mark *mark = panel->marks[m];
        for (double *at = mark->numbers; at && at < mark->numbers + mark->count; at++) {
            const double past = isinf(*at) && !panel->to_scale ? 0 : stray;
            if (ruler_of(mark, (int)(at - mark->numbers)) == which && !isnan(*at))
                *at = fmin(fmax(*at, ruler->low - past), ruler->high + past);
        }
    }
    for (int k = 0; k < panel->caption_count; k++) {
        double *at = &panel->captions[k].at[which];
        *at = fmin(fmax(place_on(ruler, *at), ruler->low), ruler->high);
    }
}

static bool is_blank(const poise_plot_mark *mark)
{
    for (int k = 1; k < mark->count; k += poise_row_length(mark->stroke))
        if (!isnan(mark->numbers[k] + mark->numbers[k - 1]) ||
            (isinf(mark->numbers[k]) && isinf(mark->numbers[k - 1])))
            return false;
    return true;
}

void poise_finish_figure(poise_page *page)
{
    for (int k = 0; k < page->figure->panel_count; k++) {
        poise_panel *panel = page->figure->panels[k];
        int kept = 0;
        for (int m = 0; m < panel->mark_count; m++)
            if (!is_blank(panel->marks[m]))
                panel->marks[kept++] = panel->marks[m];
        panel->mark_count = kept;
        finish_ruler(panel, 0);
        finish_ruler(panel, 1);
    }
    if (page->figure->panel_count == 1) {
        poise_panel *only = *page->figure->panels;
        only->wide = true;
        only->height = only->height == POISE_LOW_PANEL ? POISE_TALL_PANEL : only->height;
    }
}
