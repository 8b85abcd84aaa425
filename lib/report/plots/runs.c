// States against time. Those of like size share a panel.
#include "base/unicode.h"
#include "numeric/linear.h"
#include "report/plots/plot.h"

enum { MOST_PANELS = 4, MOST_COMPARED = 6, MOST_IN_LABEL = 22, MOST_MARKED_JUMPS = 150 };

typedef poise_run_layout layout;

bool poise_same_array(const poise_model *model, int a, int b)
{
    const char *first = poise_column_name(model, a), *second = poise_column_name(model, b);
    size_t stem = strcspn(first, "[");
    return first[stem] && strncmp(first, second, stem + 1) == 0 &&
           poise_ends_with(first, "'") == poise_ends_with(second, "'");
}

layout poise_lay_out_runs(poise_page *p, const poise_trace *trace, int runs)
{
    const int columns = trace->column_count;
    layout l = {0, POISE_NEW(p->pool, int, columns), poise_filled(p->pool, columns, INFINITY),
                poise_filled(p->pool, columns, -INFINITY)};
    for (int c = 0; c < columns; c++) {
        for (int row = 0; row < trace->row_count; row++) {
            l.low[c] = fmin(l.low[c], POISE_AT(trace->rows, columns + 2, c + 2, row));
            l.high[c] = fmax(l.high[c], POISE_AT(trace->rows, columns + 2, c + 2, row));
        }
        l.panel[c] = -1;
        const bool is_goods = p->model->action_count && l.low[c] == l.high[c] &&
                              trace->states[c] >= p->model->state_count &&
                              trace->states[c] < poise_width(p->model);
        if (c && is_goods)
            continue;
        double best = l.count < MOST_PANELS ? 4 : INFINITY;
        for (int other = 0; other < c && runs == 1; other++) {
            double span = fmax(l.high[c], l.high[other]) - fmin(l.low[c], l.low[other]);
            double squeeze = poise_same_array(p->model, trace->states[c], trace->states[other])
                                 ? 0
                                 : span / fmin(l.high[c] - l.low[c], l.high[other] - l.low[other]);
            if (!(squeeze > best) && l.panel[other] >= 0 &&
                (trace->states[other] >= poise_width(p->model) ||
                 p->model->states[trace->states[other]].velocity != trace->states[c] ||
                 l.count == MOST_PANELS)) {
                best = squeeze;
                l.panel[c] = l.panel[other];
            }
        }
        if (l.panel[c] < 0 && l.count < (runs > 1 ? MOST_COMPARED : MOST_PANELS))
            l.panel[c] = l.count++;
    }
    return l;
}

int poise_plot_panel_count(poise_page *p, const poise_plot_run *runs, int count)
{
    return poise_lay_out_runs(p, runs->trace, count).count;
}

static poise_plot_data write_run(poise_page *p, const poise_trace *trace, bool jumps_only)
{
    poise_plot_data data = poise_plot_data_new(p, jumps_only ? "jumps" : "run");
    const int stride = trace->column_count + 2;
    for (int row = 0, marked = 0; row < trace->row_count && marked < MOST_MARKED_JUMPS; row++) {
        const double *values = &POISE_AT(trace->rows, stride, 0, row);
        if (!jumps_only || (values[1] != 0 && ++marked))
            poise_plot_row(data, stride, values);
    }
    return data;
}

static double end_of(const poise_trace *trace)
{
    return POISE_AT(trace->rows, trace->column_count + 2, 0, trace->row_count - 1);
}

double poise_interesting_end(const poise_trace *trace, const layout *l, const double *rest)
{
    double end = 0;
    for (int row = 0; row < trace->row_count && rest; row++) {
        const double *values = &POISE_AT(trace->rows, trace->column_count + 2, 0, row);
        for (int c = 0; c < trace->column_count; c++)
            end = fabs(values[c + 2] - rest[trace->states[c]]) > 0.01 * (l->high[c] - l->low[c])
                      ? values[0]
                      : end;
    }
    return end > 0 ? fmin(1.6 * end, end_of(trace)) : end_of(trace) > 0 ? end_of(trace) : 1;
}

static double least_positive(const poise_trace *trace, const layout *l, int panel)
{
    double least = INFINITY;
    for (int row = 0; row < trace->row_count; row++) {
        for (int c = 0; c < trace->column_count; c++) {
            const double value = POISE_AT(trace->rows, trace->column_count + 2, c + 2, row);
            least = l->panel[c] == panel && value > 0 ? fmin(least, value) : least;
        }
    }
    return least;
}

static void set_log_axis(poise_page *p, double low, double high)
{
    const double few_decades = 300;
    poise_plot(p, "set logscale y; set ytics autofreq; set yrange [%.9e:%.9e]", low, high);
    for (int power = (int)floor(log10(low)); high < few_decades * low && pow(10, power) < high;
         power++)
        poise_plot(p, "set ytics add (2e%d, 5e%d)", power, power);
}

const char *poise_panel_label(poise_page *p, const poise_trace *trace, const layout *l, int panel)
{
    poise_text *names = poise_text_new(p->pool);
    int first = -1;
    bool one_array = true;
    for (int c = 0; c < trace->column_count; c++) {
        if (l->panel[c] != panel)
            continue;
        first = first < 0 ? c : first;
        one_array &= poise_same_array(p->model, trace->states[first], trace->states[c]);
        poise_putf(names, "%s%s", c > first ? ", " : "",
                   poise_column_name(p->model, trace->states[c]));
    }
    const bool several =
        first >= 0 && strcmp(names->data, poise_column_name(p->model, trace->states[first])) != 0;
    return several && one_array ? poise_substring(p->pool, names->data, strcspn(names->data, "["))
           : several && poise_character_count(names->data) > MOST_IN_LABEL
               ? "value"
               : poise_plot_cut(p, names->data, MOST_IN_LABEL);
}

static void note_left_out(poise_page *p, const poise_trace *trace, const layout *l)
{
    int shown = 0;
    for (int c = 0; c < trace->column_count; c++)
        shown += l->panel[c] >= 0 && (trace->states[c] < p->model->state_count ||
                                      trace->states[c] >= poise_width(p->model));
    const int all = p->model->column_count ? p->model->column_count : p->model->state_count;
    if (shown < all)
        poise_plot_footnote(
            p, POISE_WORDS(p, "%d of %d are drawn; 'simulate --show' chooses.", shown, all));
}

void poise_plot_runs(poise_page *p, const poise_plot_run *runs, int count, const double *rest,
                     double right, int rows)
{
    const poise_trace *first = runs->trace;
    const layout l = poise_lay_out_runs(p, first, count);
    layout *others = POISE_NEW(p->pool, layout, count);
    poise_plot_data *data = POISE_NEW(p->pool, poise_plot_data, count),
                    jumps = write_run(p, first, true);
    double end = poise_interesting_end(first, &l, count == 1 ? rest : NULL);
    for (int k = 0; k < count; k++) {
        others[k] = poise_lay_out_runs(p, runs[k].trace, count);
        data[k] = write_run(p, runs[k].trace, false);
        end = k && runs[k].trace->row_count < 40 ? fmax(end, end_of(runs[k].trace) / 2) : end;
    }
    for (int panel = 0; panel < l.count; panel++) {
        poise_plot_panel(p, 0, right, panel, rows);
        if (!panel)
            note_left_out(p, first, &l);
        double low = INFINITY, high = -INFINITY;
        int members = 0, last = 0;
        for (int c = 0; c < first->column_count; c++)
            members += l.panel[c] == panel;
        poise_plot_data rests = poise_plot_data_new(p, "rest");
        for (int c = 0, style = 0; c < first->column_count; c++) {
            if (l.panel[c] != panel)
                continue;
            const char *name = poise_column_name(p->model, last = first->states[c]);
            low = fmin(low, l.low[c]);
            high = fmax(high, l.high[c]);
            // Another run is shown whole, unless it would flatten the first.
            for (int k = 1; k < count; k++) {
                const double span = l.high[c] - l.low[c];
                const double room = runs[k].whole ? INFINITY : 8 * span;
                low = fmin(low, l.low[c] - others[k].low[c] < room ? others[k].low[c]
                                                                   : l.low[c] - 0.4 * span);
                high = fmax(high, others[k].high[c] - l.high[c] < room ? others[k].high[c]
                                                                       : l.high[c] + 0.4 * span);
            }
            style++;
            for (int k = 0; k < count; k++)
                poise_plot_curve(p, data[k],
                                 count > 1     ? (panel ? NULL : runs[k].label)
                                 : members > 1 ? name
                                               : NULL,
                                 "using 1:%d with lines lt %d", c + 3, count > 1 ? k + 1 : style);
            poise_plot_curve(p, jumps, panel || style < members ? NULL : "jump",
                             "using 1:%d with points pt 6 ps 0.8 lw 1 lc rgb ink", c + 3);
            if (rest)
                POISE_PLOT_ROW(rests, 0, rest[last], end, 0);
        }
        poise_plot_curve(p, rests, panel ? NULL : "rest",
                         "with vectors nohead dt 3 lw 1 lc rgb ink");
        poise_plot_time_axis(p, end, panel == rows - 1);
        const double least = runs->log_axis ? least_positive(first, &l, panel) : INFINITY;
        if (isfinite(least))
            set_log_axis(p, least / 1.2, high * 1.2);
        else
            poise_plot_range(p, 'y', low, high);
        poise_plot(p, "set ylabel %s", poise_plot_text(p, poise_panel_label(p, first, &l, panel)));
    }
}
