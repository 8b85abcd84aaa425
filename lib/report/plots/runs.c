// Runs against time. A state keeps its panel whatever its values, so that nothing jumps about while
// a slider moves.
#include "analysis/measure/measure.h"
#include "report/plots/plot.h"

enum { MOST_PANELS = 6, MOST_IN_KEY = 8, MOST_MARKED_JUMPS = 150, FEW_ROWS = 40 };
/// A run this many times as wide as the first would flatten it.
static const double FLATTENS = 8;
static const poise_extent ALL = {-INFINITY, INFINITY};

typedef struct plotter {
    poise_page *page;
    const poise_plot_run *runs;
    int count, main;
    const double *rest;
    poise_levels levels;
    double end;
} plotter;

double poise_interesting_end(const poise_trace *trace, const double *rest)
{
    const double span = poise_trace_span(trace), near = 0.01, more = 1.6;
    double end = 0;
    for (int c = 0; c < trace->column_count && rest; c++) {
        const poise_time_series s = poise_trace_series(trace, c, INFINITY);
        const poise_extent e = poise_series_extent(s);
        for (int row = 0; row < s.count; row++)
            if (fabs(s.values[row * s.stride] - rest[trace->states[c]]) > near * (e.high - e.low))
                end = fmax(end, s.times[row * s.stride]);
    }
    return end > 0 ? fmin(more * end, span) : span > 0 ? span : 1;
}

/// What it has in common with the other elements of its array.
static const char *stem_of(const plotter *v, int column)
{
    const char *name = poise_column_name(v->page->model, v->runs->trace->states[column]);
    const int length = (int)strcspn(name, "[");
    return name[length] && !strpbrk(name, " (")
               ? POISE_WORDS(v->page, "%.*s%s", length, name, poise_ends_with(name, "'") ? "'" : "")
               : name;
}

static int node_of(const plotter *v, int column)
{
    const poise_model *m = v->page->model;
    const int index = v->runs->trace->states[column];
    return index < poise_width(m) ? poise_level_node(m, v->levels, index)
                                  : m->columns[index - poise_width(m)].node;
}

/// The range past which a run of that column is cut off.
static poise_extent shown_of(const plotter *v, int run, int column)
{
    const poise_time_series own = poise_trace_series(v->runs[run].trace, column, v->end);
    const poise_extent all = poise_series_extent(own), telling = poise_telling_extent(own),
                       first =
                           poise_telling_extent(poise_trace_series(v->runs->trace, column, v->end));
    const double span = first.high - first.low;
    if (run && !v->runs[run].whole && span > 0 && all.high - all.low > FLATTENS * span &&
        (all.low < first.low - span || !poise_needs_log(own) || v->runs->is_ideal))
        return (poise_extent){first.low - span, first.high + span};
    return telling.low > all.low ? telling : ALL;
}

static void mark_jumps(poise_panel *panel, const poise_trace *trace, int column, double end,
                       bool keyed)
{
    poise_plot_mark *dots = poise_mark_new(panel, POISE_DOTS, keyed ? "jump" : NULL,
                                           (poise_pen){POISE_INK, 6, .glyph = POISE_RING});
    for (int row = 0; row < trace->row_count; row++) {
        const double *at = &POISE_AT(trace->rows, trace->column_count + 2, 0, row);
        if (at[1] != 0 && at[0] <= end)
            POISE_PLOT(dots, at[0], at[column + 2]);
    }
    dots->count = dots->count > 2 * MOST_MARKED_JUMPS ? 0 : dots->count;
}

static void add_column(const plotter *v, poise_panel *panel, int column, int member, int members)
{
    poise_page *p = v->page;
    const int index = v->runs->trace->states[column];
    const char *name = poise_column_name(p->model, index);
    poise_plot_goals(panel, v->levels, node_of(v, column));
    for (int k = 0; k < v->count; k++) {
        const poise_plot_run *run = &v->runs[k];
        const poise_time_series s = poise_trace_series(run->trace, column, v->end);
        const poise_extent shown = shown_of(v, k, column);
        poise_pen pen = run->is_ideal ? (poise_pen){POISE_INK, 1.2, POISE_DASHED}
                                      : poise_line_pen(members > 1 ? member : k - v->main);
        if (members > 1 && v->count > 1 && !run->is_ideal)
            pen.dash = (k - v->main) % POISE_DASHES;
        const char *label = members == 1 || (k != v->main && !member) ? run->label
                            : k == v->main && member < MOST_IN_KEY    ? name
                                                                      : NULL;
        poise_plot_mark *line = poise_mark_new(panel, POISE_LINES, label, pen);
        line->is_main = k == v->main;
        poise_plot_series(p, panel, line, s, shown);
        panel->rulers[1].log |= run->log_axis || (isinf(shown.high) && poise_needs_log(s));
        if (k == v->main && !member)
            panel->title = poise_series_finding(p, name, s, shown);
    }
    mark_jumps(panel, v->runs[v->main].trace, column, v->end, member + 1 == members);
    if (v->rest && index < p->model->state_count)
        poise_mark_segment(poise_mark_new(panel, POISE_LINES, member + 1 == members ? "rest" : NULL,
                                          (poise_pen){POISE_INK, 1, POISE_DOTTED}),
                           0, v->rest[index], v->end, v->rest[index]);
}

static bool has_goal(const plotter *v, int column)
{
    return v->runs->trace->states[column] < poise_width(v->page->model) &&
           node_of(v, column) != POISE_NO_NODE;
}

/// Goods that only actions change lie flat.
static bool is_dull(const plotter *v, int column)
{
    const poise_model *m = v->page->model;
    const poise_extent e = poise_series_extent(poise_trace_series(v->runs->trace, column, v->end));
    const int index = v->runs->trace->states[column];
    return column && m->action_count && e.low == e.high && index >= m->state_count &&
           index < poise_width(m);
}

static void add_goal_panels(const plotter *v, const poise_trace *trace)
{
    for (int c = 0; trace && c < trace->column_count; c++) {
        const char *name = v->levels.items[trace->states[c]].subject;
        const poise_time_series s = poise_trace_series(trace, c, v->end);
        const poise_extent telling = poise_telling_extent(s),
                           shown = telling.low > poise_series_extent(s).low ? telling : ALL;
        poise_panel *panel =
            poise_panel_new(v->page, poise_series_finding(v->page, name, s, shown), NULL, name);
        panel->subject = name;
        panel->rulers[0] = poise_time_ruler(v->page, v->end);
        panel->rulers[1].log = poise_needs_log(s);
        poise_plot_goals(panel, v->levels, v->levels.items[trace->states[c]].node);
        poise_plot_mark *line = poise_mark_new(panel, POISE_LINES, NULL, poise_line_pen(0));
        line->is_main = true;
        poise_plot_series(v->page, panel, line, s, shown);
    }
}

/// Returns whether a summary begins at that column.
static bool add_member_panels(const plotter *v, int column)
{
    poise_page *p = v->page;
    const poise_trace *trace = v->runs[v->main].trace;
    const int length = poise_summary_stem(p, trace, column);
    if (!length)
        return false;
    bool moves = !trace->members || v->count > 1;
    for (int k = 0; k < POISE_SUMMARY_SIZE; k++) {
        const poise_extent e = poise_series_extent(poise_trace_series(trace, column + k, v->end));
        moves |= e.low < e.high;
    }
    // Where nothing changes, the histogram says it all.
    if (moves) {
        poise_panel *panel = poise_panel_new(
            p, NULL, NULL,
            poise_substring(p->pool, poise_column_name(p->model, trace->states[column]), length));
        panel->rulers[0] = poise_time_ruler(p, v->end);
        for (int k = v->main; k < v->count; k++)
            poise_plot_members(p, panel, v->runs[k].trace, column, v->runs[k].label, k - v->main);
        panel->rulers[1].log |= v->runs->log_axis;
    }
    poise_plot_last_members(p, trace, column);
    return true;
}

void poise_plot_runs(poise_page *p, const poise_plot_run *runs, int count,
                     const poise_check_result *check)
{
    const poise_model *m = p->model;
    const int columns = runs->trace->column_count;
    plotter v = {p,
                 runs,
                 count,
                 runs->is_ideal,
                 check && check->rest ? check->rest->state : NULL,
                 poise_goal_levels(p->pool, m)};
    v.end =
        poise_interesting_end(runs->trace, m->shipped_until > 0 && v.levels.count ? NULL : v.rest);
    for (int k = 1; k < count; k++)
        if (runs[k].trace->row_count < FEW_ROWS)
            v.end = fmax(v.end, poise_trace_span(runs[k].trace) / 2);
    add_goal_panels(&v, check ? check->goal_trace : NULL);
    bool *drawn = POISE_NEW(p->pool, bool, columns);
    int shown = 0;
    // Those that a goal is about come first.
    for (int k = 0, panels = 0; k < 2 * columns && panels < MOST_PANELS; k++) {
        const int first = k % columns;
        if (drawn[first] || (k < columns ? !has_goal(&v, first) : is_dull(&v, first)))
            continue;
        if (add_member_panels(&v, first)) {
            memset(drawn + first, true, POISE_SUMMARY_SIZE);
            shown += POISE_SUMMARY_SIZE;
            panels += 2;
            continue;
        }
        const char *stem = stem_of(&v, first);
        poise_panel *panel = poise_panel_new(p, NULL, NULL, stem);
        panel->subject = poise_column_name(m, runs->trace->states[first]);
        panel->rulers[0] = poise_time_ruler(p, v.end);
        int members = 0;
        for (int c = 0; c < columns; c++)
            members += strcmp(stem_of(&v, c), stem) == 0;
        for (int c = 0, member = 0; c < columns; c++) {
            if (strcmp(stem_of(&v, c), stem) != 0)
                continue;
            add_column(&v, panel, c, member++, members);
            drawn[c] = true;
            shown +=
                runs->trace->states[c] < m->state_count || runs->trace->states[c] >= poise_width(m);
        }
        panels++;
    }
    const int all = m->column_count ? m->column_count : m->state_count;
    if (shown < all)
        p->figure->footnote =
            POISE_WORDS(p, "%d of %d are drawn; 'simulate --show' chooses.", shown, all);
}
