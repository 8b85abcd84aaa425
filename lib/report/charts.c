// Charts as data, for a page to draw. A state keeps its chart whatever its values, so that nothing
// jumps about while a slider moves. `web/types.d.ts` has the shapes.
#include "report/plots/plot.h"

#include "numeric/linear.h"

enum { MOST_CHARTS = 6, MOST_LEDGERS = 3, MOST_IN_KEY = 8, BUCKETS = 400, FLATTENS = 8 };

/// Numbers that lie a fixed way apart.
typedef struct column {
    const double *first;
    size_t stride;
} column;

static double at(column c, int row)
{
    return c.first[row * c.stride];
}

static void open_chart(poise_page *p, const char *label, const char *title, double end)
{
    double length;
    poise_json_open(p, NULL, "{");
    poise_json_string(p, "title", title);
    poise_json_string(p, "y", label);
    poise_json_string(p, "x", poise_time_label(p, end, &length));
    poise_json_number(p, "unit", length);
    poise_json_number(p, "end", end);
    poise_json_open(p, "series", "[");
}

static void close_chart(poise_page *p)
{
    poise_json_close(p, ']');
    poise_json_close(p, '}');
}

static void put_numbers(poise_page *p, const char *key, column c, const int *rows, int count)
{
    poise_json_open(p, key, "[[");
    for (int k = 0; k < count; k++)
        poise_putf(p->out, isfinite(at(c, rows[k])) ? "%s%.8g" : "%snull", k ? "," : "",
                   at(c, rows[k]));
    poise_json_close(p, ']');
}

/// Of each bucket of rows, the lowest and the highest are kept.
static void series(poise_page *p, const char *label, const char *style, int colour, column x,
                   column y, column base, int count)
{
    const bool in_pieces = isnan(at(x, count - 1));
    const int size = in_pieces ? 1 : count / BUCKETS + 1;
    int *rows = POISE_NEW(p->pool, int, count + 2), kept = 0;
    for (int first = 0; first < count; first += first ? size : 1) {
        int low = first, high = first;
        for (int row = first; first && row < first + size && row < count; row++) {
            low = at(y, row) < at(y, low) ? row : low;
            high = at(y, row) > at(y, high) ? row : high;
        }
        rows[kept++] = low < high ? low : high;
        rows[kept] = low < high ? high : low;
        kept += low != high;
    }
    if (kept && rows[kept - 1] != count - 1)
        rows[kept++] = count - 1;
    poise_json_open(p, NULL, "{{");
    poise_json_string(p, "label", label);
    poise_json_string(p, "style", style);
    poise_json_number(p, "colour", colour);
    put_numbers(p, "x", x, rows, kept);
    put_numbers(p, "y", y, rows, kept);
    if (base.first)
        put_numbers(p, "base", base, rows, kept);
    poise_json_close(p, '}');
}

static column column_of(const poise_trace *trace, int c)
{
    return (column){trace->rows + c, trace->column_count + 2};
}

static int rows_before(const poise_trace *trace, double end)
{
    int count = 1;
    while (count < trace->row_count && at(column_of(trace, 0), count - 1) < end)
        count++;
    return count;
}

static const char *run_finding(poise_page *p, const poise_trace *trace, int c, double end)
{
    const column y = column_of(trace, c + 2);
    const int count = rows_before(trace, end);
    const double first = at(y, 0), last = at(y, count - 1);
    double low = first, high = first;
    for (int row = 0; row < count; row++) {
        low = fmin(low, at(y, row));
        high = fmax(high, at(y, row));
    }
    const char *name = poise_column_name(p->model, trace->states[c]);
    const double little = 0.05 * (high - low);
    if (low == high)
        return POISE_WORDS(p, "%s: flat at %s", name, POISE_NUM(low));
    if (fabs(last - first) + little >= high - low)
        return POISE_WORDS(p, "%s: %s from %s to %s", name, last > first ? "up" : "down",
                           POISE_NUM(first), POISE_NUM(last));
    return POISE_WORDS(p, "%s: between %s and %s, ending at %s", name, POISE_NUM(low),
                       POISE_NUM(high), POISE_NUM(last));
}

/// `shipped` may be NULL.
static void run_charts(poise_page *p, const poise_trace *trace, const poise_trace *shipped,
                       double end)
{
    const poise_trace *ideal = shipped ? trace : NULL, *shown = shipped ? shipped : trace;
    const poise_run_layout layout = poise_lay_out_runs(p, trace, 1),
                           own_layout = poise_lay_out_runs(p, shown, 1);
    bool *drawn = POISE_NEW(p->pool, bool, shown->column_count);
    for (int c = 0, charts = 0; c < shown->column_count && charts < MOST_CHARTS; c++) {
        const char *name = poise_column_name(p->model, shown->states[c]);
        if (drawn[c] || layout.panel[c] < 0)
            continue;
        open_chart(p,
                   strchr(name, '[') ? POISE_WORDS(p, "%.*s%s", (int)strcspn(name, "["), name,
                                                   poise_ends_with(name, "'") ? "'" : "")
                                     : name,
                   run_finding(p, shown, c, end), end);
        double low = INFINITY, high = -INFINITY;
        bool strays = false;
        for (int other = c, members = 0; other < shown->column_count; other++) {
            const char *own = poise_column_name(p->model, shown->states[other]);
            if (other > c && !poise_same_array(p->model, shown->states[c], shown->states[other]))
                continue;
            const bool alone = !strchr(name, '[');
            const int colour = alone ? charts : members;
            series(p,
                   alone                   ? (ideal ? "as shipped" : name)
                   : members < MOST_IN_KEY ? own
                                           : "",
                   "line", colour, column_of(shown, 0), column_of(shown, other + 2), (column){0},
                   rows_before(shown, end));
            if (ideal && other < ideal->column_count)
                series(p, members ? "" : "equations", "dashed", colour, column_of(ideal, 0),
                       column_of(ideal, other + 2), (column){0}, rows_before(ideal, end));
            low = fmin(low, layout.low[other]);
            high = fmax(high, layout.high[other]);
            strays |= !(own_layout.high[other] - own_layout.low[other] <=
                        FLATTENS * (layout.high[other] - layout.low[other]));
            drawn[other] = true;
            members++;
        }
        poise_json_close(p, ']');
        // A loop that blows up would flatten the equations' run.
        if (strays && high > low) {
            poise_json_number(p, "low", low - (high - low));
            poise_json_number(p, "high", high + (high - low));
        }
        poise_json_close(p, '}');
        charts++;
    }
}

static void fan_charts(poise_page *p, const poise_bands *b)
{
    const size_t width = poise_stop_input(p->model),
                 stride = width * sizeof(poise_band) / sizeof(double);
    double *times = poise_vector(p->pool, b->time_count);
    for (int k = 0; k < b->time_count; k++)
        times[k] = poise_band_time(b, k);
    const column x = {times, 1};
    for (int i = 0; i < (int)width && i < MOST_CHARTS; i++) {
        const double *first = b->bands[i].percentiles,
                     *last = b->bands[(b->time_count - 1) * width + i].percentiles;
        const char *name = poise_state_name(p->model, i);
        open_chart(p, name,
                   POISE_WORDS(p, "%s at the end: %s to %s, in 9 runs of 10", name,
                               POISE_NUM(last[0]), POISE_NUM(last[4])),
                   b->until);
        series(p, "9 runs in 10", "band", i, x, (column){first + 4, stride},
               (column){first, stride}, b->time_count);
        series(p, "half of them", "band", i, x, (column){first + 3, stride},
               (column){first + 1, stride}, b->time_count);
        series(p, "median", "line", i, x, (column){first + 2, stride}, (column){0}, b->time_count);
        if (b->single_count)
            series(p, "one run", "thin", i, x, (column){b->singles + i, width}, (column){0},
                   b->time_count);
        close_chart(p);
    }
}

static const char *account_finding(poise_page *p, const poise_ledger *ledger,
                                   const poise_account *a)
{
    const poise_entry *in = a->entries[0], *out = a->entries[a->count - 1];
    return POISE_WORDS(
        p, "%s, %s: %s%s, %s%s", poise_state_name(p->model, a->state), poise_basis_words(p, ledger),
        in->amount > 0 ? "most comes from " : "no flow adds to it", in->amount > 0 ? in->flow : "",
        out->amount < 0 ? "and most goes to " : "and no flow drains it",
        out->amount < 0 ? out->flow : "");
}

static void ledger_chart(poise_page *p, const poise_ledger *ledger, const poise_account *a)
{
    const int count = ledger->time_count;
    double *stacks = poise_vector(p->pool, 2 * (size_t)count), *top = poise_vector(p->pool, count);
    open_chart(
        p, POISE_WORDS(p, "%s each %s", poise_state_name(p->model, a->state), poise_time_unit(p)),
        account_finding(p, ledger, a), ledger->times[count - 1]);
    const poise_entry *bands = poise_area_bands(p, ledger, a);
    for (int k = 0; bands[k].flow; k++) {
        for (int above = 1, named = 0; above >= 0; above--) {
            double *stack = stacks + (size_t)above * count;
            bool any = false;
            for (int row = 0; row < count; row++) {
                top[row] = stack[row] + (above ? fmax : fmin)(bands[k].series[row], 0);
                any |= top[row] != stack[row];
            }
            if (any)
                series(p, named++ ? "" : bands[k].flow, "area", k, (column){ledger->times, 1},
                       (column){top, 1}, (column){stack, 1}, count);
            poise_copy(stack, top, count);
        }
    }
    close_chart(p);
}

void poise_json_check_charts(poise_page *p, const poise_check_result *r)
{
    poise_json_open(p, "charts", "[");
    if (r->odds && r->odds->bands) {
        fan_charts(p, r->odds->bands);
    } else if (r->trace && r->trace->row_count && !p->model->idle) {
        const poise_run_layout layout = poise_lay_out_runs(p, r->trace, 1);
        run_charts(p, r->trace, r->shipped_trace,
                   poise_interesting_end(r->trace, &layout, r->rest ? r->rest->state : NULL));
    }
    for (int k = 0; poise_area_count(r->ledger) && k < r->ledger->count && k < MOST_LEDGERS; k++)
        ledger_chart(p, r->ledger, r->ledger->accounts[k]);
    poise_json_close(p, ']');
}

void poise_json_run_charts(poise_page *p, const void *simulation)
{
    const poise_simulation *r = simulation;
    poise_json_open(p, "charts", "[");
    run_charts(p, r->trace, NULL, r->t);
    poise_json_close(p, ']');
}

void poise_json_spread_charts(poise_page *p, const void *bands)
{
    poise_json_open(p, "charts", "[");
    fan_charts(p, bands);
    poise_json_close(p, ']');
}

static void stance_series(poise_page *p, const poise_rig_result *r, poise_stance stance,
                          const int *axes)
{
    static const char *const styles[] = {"wide", "dashed", "line"};
    const char *labels[] = {"built", "exact joints", r->engine};
    double *points = poise_filled(p->pool, 6 * (size_t)r->bone_count, NAN);
    for (int k = 0; k < 4 * r->bone_count; k++)
        points[k / 4 * 6 + k % 4] = r->bones[k / 4]->ends[stance][k / 2 % 2][axes[k % 2]];
    if (!isnan(*points))
        series(p, labels[stance], styles[stance], stance == POISE_ENGINE_REST, (column){points, 2},
               (column){points + 1, 2}, (column){0}, 3 * r->bone_count);
}

void poise_json_rig_charts(poise_page *p, const poise_rig_result *r)
{
    const int up = r->y_up ? 1 : 2;
    double drop = NAN;
    for (int i = 0; i < r->bone_count; i++)
        drop = fmax(drop, r->play ? r->bones[i]->drop : r->bones[i]->ideal_drop);
    poise_json_open(p, "charts", "[");
    for (int view = 0; view < 2 && r->bone_count; view++) {
        const int axes[] = {view ? 3 - up : 0, up};
        poise_json_open(p, NULL, "{");
        poise_json_string(p, "title",
                          isnan(drop) ? "It does not come to rest"
                                      : POISE_WORDS(p, "Its bones sink by up to %s m",
                                                    poise_rounded(drop, 3).text));
        poise_json_string(p, "x", POISE_WORDS(p, "%c (m)", "xyz"[axes[0]]));
        poise_json_string(p, "y", POISE_WORDS(p, "%c (m)", "xyz"[up]));
        poise_json_number(p, "unit", 1);
        poise_json_open(p, "series", "[");
        for (poise_stance stance = POISE_AS_BUILT; stance <= POISE_ENGINE_REST; stance++)
            stance_series(p, r, stance, axes);
        close_chart(p);
    }
    poise_json_close(p, ']');
}
