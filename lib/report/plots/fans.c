// Spreads, as fans and histograms: over many runs, and over the members of a crowd.
#include "report/plots/plot.h"

enum { MOST_FANS = 6, MOST_HISTOGRAMS = 2, BINS = 40 };

static poise_panel *time_panel(poise_page *p, const poise_bands *b, const char *name)
{
    poise_panel *panel = poise_panel_new(p, NULL, NULL, name);
    panel->subject = name;
    panel->rulers[0] = poise_time_ruler(p, b->until);
    return panel;
}

/// `values` holds one run after another.
static void draw_singles(poise_panel *panel, const poise_bands *b, const double *values,
                         size_t stride)
{
    poise_plot_mark *lines =
        poise_mark_new(panel, POISE_LINES, "single runs", (poise_pen){POISE_INK, 0.6});
    for (int k = 0; k < b->single_count * b->time_count; k++) {
        if (k % b->time_count == 0)
            POISE_PLOT(lines, NAN, NAN);
        POISE_PLOT(lines, poise_band_time(b, k % b->time_count), values[k * stride]);
    }
}

static void draw_fan(poise_page *p, const poise_bands *b, int i, poise_levels levels,
                     const double *times)
{
    const size_t shown = poise_banded_count(p->model);
    const char *name = poise_banded_name(p->model, i);
    const double *last = b->bands[(b->time_count - 1) * shown + i].percentiles;
    poise_panel *panel = time_panel(p, b, name);
    panel->title = POISE_WORDS(p, "%s at the end: %s to %s, in 9 runs of 10", name,
                               POISE_NUM(last[0]), POISE_NUM(last[4]));
    panel->rulers[1].log = poise_needs_log(
        (poise_time_series){times, b->bands[i].percentiles + 4, 1,
                            shown * sizeof(poise_band) / sizeof(double), b->time_count});
    poise_plot_goals(panel, levels,
                     p->model->column_count ? p->model->columns[i].node
                                            : poise_level_node(p->model, levels, i));
    poise_plot_mark *outer = poise_mark_new(panel, POISE_AREA, "9 runs in 10",
                                            (poise_pen){POISE_GOOD, .opacity = 0.25}),
                    *inner = poise_mark_new(panel, POISE_AREA, "half of them",
                                            (poise_pen){POISE_BLUE, .opacity = 0.4});
    draw_singles(panel, b, b->singles + i, shown);
    poise_plot_mark *median = poise_mark_new(panel, POISE_LINES, "median", poise_line_pen(0));
    median->is_main = true;
    for (int k = 0; k < b->time_count; k++) {
        const double *at = b->bands[k * shown + i].percentiles;
        POISE_PLOT(outer, times[k], at[0], at[4]);
        POISE_PLOT(inner, times[k], at[1], at[3]);
        POISE_PLOT(median, times[k], at[2]);
    }
}

/// What a goal works out from the states is known only along the single runs.
static void draw_subject(poise_page *p, const poise_bands *b, poise_levels levels,
                         const poise_level *level)
{
    const poise_options options = poise_defaults();
    poise_system *s = poise_system_new(p->pool, p->model, NULL, 0, &options);
    poise_tape *tape = poise_system_tape(p->pool, s, &level->node, 1);
    const int shown = poise_banded_count(p->model), count = b->single_count * b->time_count;
    double *values = poise_vector(p->pool, count), *x = poise_vector(p->pool, s->width);
    for (int k = 0; k < count; k++) {
        memcpy(x, b->singles + (size_t)k * shown, shown * sizeof *x);
        poise_tape_run(tape, poise_load(s, poise_band_time(b, k % b->time_count), x, NULL),
                       &values[k]);
    }
    const poise_extent e = poise_series_extent((poise_time_series){NULL, values, 0, 1, count});
    poise_panel *panel = time_panel(p, b, level->subject);
    panel->title = POISE_WORDS(p, "%s: between %s and %s, in %d runs", level->subject,
                               POISE_NUM(e.low), POISE_NUM(e.high), b->single_count);
    poise_plot_goals(panel, levels, level->node);
    draw_singles(panel, b, values, 1);
}

/// With a line at `mark`.
static void draw_histogram(poise_panel *panel, const double *samples, int count, const char *label,
                           double mark)
{
    const poise_extent e = poise_series_extent((poise_time_series){NULL, samples, 0, 1, count});
    double shares[BINS + 1] = {0};
    bool whole = true;
    for (int k = 0; k < count; k++)
        whole &= samples[k] == floor(samples[k]);
    if (!isfinite(e.high - e.low))
        return;
    // Whole numbers get bins that each hold as many of them.
    const double bins = fmin(BINS, ceil(2 * sqrt(count))),
                 width = whole || e.high == e.low ? ceil((e.high - e.low + 1) / bins)
                                                  : (e.high - e.low) / bins;
    for (int k = 0; k < count; k++)
        if (isfinite(samples[k]))
            shares[(int)((samples[k] - e.low) / width)] += 100.0 / count;
    poise_plot_mark *bars =
        poise_mark_new(panel, POISE_BOXES, NULL, (poise_pen){POISE_BLUE, .opacity = 0.5});
    for (int k = 0; k <= BINS; k++) {
        const double left = e.low + k * width - 0.5 * whole;
        if (shares[k] > 0)
            POISE_PLOT(bars, left, 0, left + width, shares[k]);
    }
    poise_mark_segment(poise_mark_new(panel, POISE_LINES, label, (poise_pen){POISE_INK, 1.5}), mark,
                       0, mark, INFINITY);
}

static void draw_statistic(poise_page *p, const poise_statistic *s)
{
    const poise_extent e =
        poise_series_extent((poise_time_series){NULL, s->samples, 0, 1, s->sample_count});
    const char *open = strchr(s->text, '(') + 1;
    const char *comma = strrchr(open, ','), *close = strrchr(open, ')');
    const char *end = comma && !strchr(comma, '(') && strchr(comma, ')') == close ? comma : close;
    if (isfinite(e.high - e.low))
        draw_histogram(poise_panel_new(p, POISE_WORDS(p, "%s is %s", s->text, POISE_NUM(s->value)),
                                       poise_substring(p->pool, open, end ? end - open : 0),
                                       "% of runs"),
                       s->samples, s->sample_count,
                       poise_substring(p->pool, s->text, open - 1 - s->text), s->value);
}

int poise_summary_stem(const poise_page *p, const poise_trace *trace, int column)
{
    if (!p->model->crowd || column + POISE_SUMMARY_SIZE > trace->column_count)
        return 0;
    const char *name = poise_column_name(p->model, trace->states[column]);
    const int length = poise_ends_with(name, ".mean") ? (int)(strrchr(name, '.') - name) : 0;
    for (int k = 1; k < POISE_SUMMARY_SIZE && length; k++) {
        const char *own = poise_column_name(p->model, trace->states[column + k]);
        if (strncmp(own, name, length + 1) != 0 ||
            strcmp(own + length + 1, poise_summary_names[k]) != 0)
            return 0;
    }
    return length;
}

static const double *summary_in(const poise_trace *trace, int column, int row)
{
    return &POISE_AT(trace->rows, trace->column_count + 2, column + 2, row);
}

void poise_plot_members(poise_page *p, poise_panel *panel, const poise_trace *trace, int column,
                        const char *label, int index)
{
    const poise_extent all = {-INFINITY, INFINITY};
    const double *last = summary_in(trace, column, trace->row_count - 1),
                 end = panel->rulers[0].high;
    const poise_time_series top = poise_trace_series(trace, column + 3, end);
    if (!index) {
        panel->title = POISE_WORDS(p, "%s ends at %s to %s, for 9 in 10", panel->rulers[1].label,
                                   POISE_NUM(last[1]), POISE_NUM(last[3]));
        panel->rulers[1].log = poise_needs_log(top);
        poise_plot_mark *band = poise_mark_new(panel, POISE_AREA, "9 members in 10",
                                               (poise_pen){POISE_GOOD, .opacity = 0.25});
        for (int row = 0; row < top.count; row++)
            POISE_PLOT(band, top.times[row * top.time_stride], summary_in(trace, column, row)[1],
                       summary_in(trace, column, row)[3]);
        poise_plot_series(
            p, panel,
            poise_mark_new(panel, POISE_LINES, "mean", (poise_pen){POISE_INK, 1.2, POISE_DASHED}),
            poise_trace_series(trace, column, end), all);
    }
    poise_plot_mark *median =
        poise_mark_new(panel, POISE_LINES, label ? POISE_WORDS(p, "median, %s", label) : "median",
                       poise_line_pen(index));
    median->is_main = !index;
    poise_plot_series(p, panel, median, poise_trace_series(trace, column + 2, end), all);
}

void poise_plot_last_members(poise_page *p, const poise_trace *trace, int column)
{
    const double *last = summary_in(trace, column, trace->row_count - 1);
    for (int k = 0; k < trace->array_count; k++) {
        const poise_crowd_column *own = &p->model->crowd->columns[k];
        if (own->summary == trace->states[column])
            draw_histogram(
                poise_panel_new(p,
                                POISE_WORDS(p, "%s at the end: the median is %s, and the mean %s",
                                            own->name, POISE_NUM(last[2]), POISE_NUM(*last)),
                                own->name, "% of members"),
                trace->members + (size_t)k * trace->member_count, trace->member_count, "median",
                last[2]);
    }
}

void poise_plot_chance(poise_page *p, const poise_bands *b, const poise_odds *odds)
{
    const poise_levels levels = poise_goal_levels(p->pool, p->model);
    const int all = b ? poise_banded_count(p->model) : 0;
    double *times = poise_vector(p->pool, b ? b->time_count : 0);
    for (int k = 0; b && k < b->time_count; k++)
        times[k] = poise_band_time(b, k);
    for (int k = 0; b && k < levels.count; k++)
        if (levels.items[k].is_derived && !p->model->column_count && !p->model->crowd)
            draw_subject(p, b, levels, &levels.items[k]);
    // Those that a goal is about come first.
    for (int k = 0, fans = 0; k < 2 * all && fans < MOST_FANS; k++)
        if ((poise_level_node(p->model, levels, k % all) == POISE_NO_NODE) == (k >= all) && ++fans)
            draw_fan(p, b, k % all, levels, times);
    if (all > MOST_FANS)
        p->figure->footnote = POISE_WORDS(p, "%d of %d are drawn.", MOST_FANS, all);
    for (int k = 0, drawn = 0; odds && k < odds->statistic_count && drawn < MOST_HISTOGRAMS; k++)
        if (odds->statistics[k]->sample_count && ++drawn)
            draw_statistic(p, odds->statistics[k]);
}
