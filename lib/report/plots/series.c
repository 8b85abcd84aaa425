// One quantity against time: its scale, what it does, and what goals ask of it.
#include "report/plots/plot.h"

#include "base/big.h"

enum { BUCKETS = 400, FIRST_ROWS = 4 };
/// Factors of growth: for a log ruler, for a swing to count as blowing up, and shown of one that
/// does.
static const double MANY_DECADES = 1e3, BLOWN = 1e4, SHOWN = 30;
/// The share of the run over which a goal on its end is drawn.
static const double LAST_PART = 0.15;

static double time_at(poise_time_series s, int row)
{
    return s.times[row * s.time_stride];
}

static double value_at(poise_time_series s, int row)
{
    return s.values[row * s.stride];
}

poise_time_series poise_trace_series(const poise_trace *trace, int column, double end)
{
    const size_t stride = trace->column_count + 2;
    poise_time_series s = {trace->rows, trace->rows + 2 + column, stride, stride, 1};
    while (s.count < trace->row_count && time_at(s, s.count - 1) < end)
        s.count++;
    return s;
}

poise_extent poise_series_extent(poise_time_series s)
{
    poise_extent e = {INFINITY, -INFINITY};
    for (int row = 0; row < s.count; row++)
        if (isfinite(value_at(s, row)))
            e = (poise_extent){fmin(e.low, value_at(s, row)), fmax(e.high, value_at(s, row))};
    return e;
}

static double early_size(poise_time_series s)
{
    double size = 0;
    for (int row = 0, seen = 0; row < s.count && seen < FIRST_ROWS; row++) {
        size = fmax(size, fabs(value_at(s, row)));
        seen += size > 0;
    }
    return size;
}

bool poise_needs_log(poise_time_series s)
{
    const double flat = 0.02;
    const poise_extent e = poise_series_extent(s);
    double flattened = 0;
    for (int row = 1; row < s.count; row++)
        flattened += value_at(s, row) < flat * e.high ? time_at(s, row) - time_at(s, row - 1) : 0;
    return e.low >= 0 &&
           ((poise_reads_codes && e.high >= POISE_FIRST_CODE) ||
            (e.high > MANY_DECADES * early_size(s) && flattened > time_at(s, s.count - 1) / 2));
}

poise_extent poise_telling_extent(poise_time_series s)
{
    const poise_extent e = poise_series_extent(s);
    const double size = early_size(s), last = fabs(value_at(s, s.count - 1));
    poise_time_series half = s;
    half.count = (s.count + 1) / 2;
    const poise_extent first = poise_series_extent(half);
    const bool blows = e.low < -BLOWN * size && !(last < BLOWN * size) &&
                       e.high - e.low > SHOWN * (first.high - first.low);
    return blows ? (poise_extent){-SHOWN * size, fmin(e.high, SHOWN * size)} : e;
}

static int row_of_leaving(poise_time_series s, poise_extent shown)
{
    int row = 0;
    while (row < s.count && !(value_at(s, row) < shown.low || value_at(s, row) > shown.high))
        row++;
    return row;
}

const char *poise_series_finding(poise_page *p, const char *name, poise_time_series s,
                                 poise_extent shown)
{
    const poise_extent e = poise_series_extent(s);
    const double first = value_at(s, 0), last = value_at(s, s.count - 1), little = 0.05;
    const int leaves = row_of_leaving(s, shown);
    if (leaves < s.count)
        return POISE_WORDS(p, "%s: off the scale after %s", name,
                           poise_time_words(p, time_at(s, leaves)));
    if (!(e.low < e.high))
        return POISE_WORDS(p, "%s: flat at %s", name, POISE_NUM(first));
    if (fabs(last - first) >= (1 - little) * (e.high - e.low))
        return POISE_WORDS(p, "%s: %s from %s to %s", name, last > first ? "up" : "down",
                           POISE_NUM(first), POISE_NUM(last));
    return POISE_WORDS(p, "%s: between %s and %s, ending at %s", name, POISE_NUM(e.low),
                       POISE_NUM(e.high), POISE_NUM(last));
}

double poise_plot_series(poise_page *p, poise_panel *panel, poise_plot_mark *line,
                         poise_time_series s, poise_extent shown)
{
    const int end = row_of_leaving(s, shown), size = end / BUCKETS + 1;
    // Of each bucket of rows, the ends and the extremes are kept.
    for (int first = 0; first < end; first += size) {
        const int last = first + size < end ? first + size - 1 : end - 1;
        int low = first, high = first;
        for (int row = first; row <= last; row++) {
            low = value_at(s, row) < value_at(s, low) ? row : low;
            high = value_at(s, row) > value_at(s, high) ? row : high;
        }
        for (int row = first; row <= last; row++)
            if (row == low || row == high || row == 0 || row == end - 1)
                POISE_PLOT(line, time_at(s, row), value_at(s, row));
    }
    if (end == s.count)
        return INFINITY;
    const int before = end ? end - 1 : 0;
    const double edge = value_at(s, end) < shown.low ? shown.low : shown.high,
                 share = (edge - value_at(s, before)) / (value_at(s, end) - value_at(s, before)),
                 t = time_at(s, before) +
                     (end ? share * (time_at(s, end) - time_at(s, before)) : 0);
    POISE_PLOT(line, t, edge);
    POISE_PLOT(
        poise_mark_new(panel, POISE_DOTS, NULL, (poise_pen){POISE_BAD, 11, .glyph = POISE_CROSS}),
        t, edge);
    if (!panel->caption_count)
        poise_caption_add(panel, (poise_caption){POISE_WORDS(p, "off the scale after %s",
                                                             poise_time_words(p, time_at(s, end))),
                                                 {t, edge},
                                                 -1});
    return t;
}

void poise_plot_goals(poise_panel *panel, poise_levels levels, int node)
{
    for (const poise_level *l = levels.items; l && l < levels.items + levels.count; l++) {
        if (l->node != node)
            continue;
        const double end = panel->rulers[0].high, from = l->at_end ? (1 - LAST_PART) * end : 0;
        const char *label = poise_format(panel->pool, "goal: %s", l->goal);
        if (l->is_band)
            POISE_PLOT(poise_mark_new(panel, POISE_BOXES, label,
                                      (poise_pen){POISE_GREEN, .opacity = 0.14}),
                       from, l->low, end, l->high);
        poise_plot_mark *edges = poise_mark_new(panel, POISE_LINES, l->is_band ? NULL : label,
                                                (poise_pen){POISE_GREEN, 1.2, POISE_DASHED});
        for (int side = 0; side < 2; side++) {
            const double level = side ? l->high : l->low;
            if (isfinite(level))
                poise_mark_segment(edges, from, level, end, level);
        }
    }
}
