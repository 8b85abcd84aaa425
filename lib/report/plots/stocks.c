// Stocks and flows, with each flow as wide as its amount (a Sankey diagram). Stocks that no flow
// joins may have different units, so each group has a strip and a scale of its own.
#include "report/plots/plot.h"

enum { MOST_BANDS = 24, BAND_POINTS = 24 };

/// In columns, and as shares of a strip.
static const double BOX = 0.05, FILLED = 0.55;

typedef struct node {
    int state; ///< -1 for where one flow comes from or goes.
    int column, group;
    double through[2], used[2]; ///< What leaves, and what arrives.
    double top;
} node;

typedef struct band {
    const char *name;
    double amount;
    int ends[2];
} band;

typedef struct diagram {
    poise_page *page;
    node nodes[2 * MOST_BANDS];
    band bands[MOST_BANDS];
    int node_count, band_count, left_out;
} diagram;

static int node_of(diagram *d, int state)
{
    for (int k = 0; k < d->node_count && state >= 0; k++)
        if (d->nodes[k].state == state)
            return k;
    d->nodes[d->node_count] = (node){state, 1, d->node_count};
    return d->node_count++;
}

static void add_band(diagram *d, const char *name, double amount, int state, int other)
{
    d->left_out += d->band_count == MOST_BANDS;
    if (d->band_count == MOST_BANDS)
        return;
    band *b = &d->bands[d->band_count++];
    *b = (band){name,
                fabs(amount),
                {node_of(d, amount > 0 ? other : state), node_of(d, amount > 0 ? state : other)}};
    const int joined = d->nodes[b->ends[1]].group, into = d->nodes[b->ends[0]].group;
    for (int k = 0; k < d->node_count; k++)
        d->nodes[k].group = d->nodes[k].group == joined ? into : d->nodes[k].group;
    for (int end = 0; end < 2; end++)
        d->nodes[b->ends[end]].through[end] += b->amount;
}

/// A stock stands to the right of those declared before it that feed it.
static int assign_columns(diagram *d)
{
    int last = 0;
    for (int pass = 0; pass <= d->band_count; pass++) {
        for (const band *b = d->bands; b < d->bands + d->band_count; b++) {
            node *from = &d->nodes[b->ends[0]], *to = &d->nodes[b->ends[1]];
            node *earlier = to->state < 0 || from->state < to->state ? from : to,
                 *later = earlier == from ? to : from;
            if (from->state < 0)
                from->column = to->column - 1;
            else
                later->column =
                    later->column > earlier->column ? later->column : earlier->column + 1;
            last = later->column > last ? later->column : last;
        }
    }
    return last;
}

static double height_of(const node *n)
{
    return fmax(n->through[0], n->through[1]);
}

/// Stacks the group's nodes in their columns. Returns the height of a unit amount.
static double stack_nodes(diagram *d, int group, int last, double top)
{
    double *sums = poise_vector(d->page->pool, 3 * ((size_t)last + 1)), *counts = sums + last + 1,
           *at = counts + last + 1, tallest = 0;
    for (const node *n = d->nodes; n < d->nodes + d->node_count; n++) {
        tallest = fmax(tallest, sums[n->column] += n->group == group ? height_of(n) : 0);
        counts[n->column] += n->group == group;
    }
    const double scale = FILLED / tallest;
    for (node *n = d->nodes; n < d->nodes + d->node_count; n++) {
        if (n->group != group)
            continue;
        at[n->column] += (1 - scale * sums[n->column]) / (counts[n->column] + 1);
        n->top = top - at[n->column];
        at[n->column] += scale * height_of(n);
    }
    return scale;
}

static void draw_band(diagram *d, const band *b, double scale)
{
    poise_page *p = d->page;
    node *from = &d->nodes[b->ends[0]], *to = &d->nodes[b->ends[1]];
    const double way = to->column > from->column ? 1 : -1, width = scale * b->amount;
    const double x[] = {from->column + way * BOX * (from->state >= 0),
                        to->column - way * BOX * (to->state >= 0)},
                 y[] = {from->top - scale * from->used[0], to->top - scale * to->used[1]};
    poise_plot_data data = poise_plot_data_new(p, "flow");
    for (int k = 0; k <= BAND_POINTS; k++) {
        const double share = (double)k / BAND_POINTS,
                     top = y[0] + (y[1] - y[0]) * share * share * (3 - 2 * share);
        POISE_PLOT_ROW(data, x[0] + (x[1] - x[0]) * share, top - width, top);
    }
    poise_plot_curve(
        p, data, NULL,
        "using 1:2:3 with filledcurves fs transparent solid 0.45 noborder lc rgb fill[%d]",
        from->state < 0 ? 3
        : to->state < 0 ? 5
                        : 2);
    const double along = from->state < 0 ? 0 : to->state < 0 ? 1 : 0.5;
    poise_plot(p, "set label %s at %.4f, %.4f %s front font \",10\"",
               poise_plot_text(p, POISE_WORDS(p, "%s%s %s", way < 0 ? "← " : "", b->name,
                                              POISE_NUM(b->amount))),
               x[0] + (x[1] - x[0]) * along, y[0] + (y[1] - y[0]) * along - width / 2,
               along == 0   ? "left"
               : along == 1 ? "right"
                            : "center");
    from->used[0] += b->amount;
    to->used[1] += b->amount;
}

static void draw_group(diagram *d, int group, int last, double top)
{
    poise_page *p = d->page;
    const double scale = stack_nodes(d, group, last, top);
    for (const band *b = d->bands; b < d->bands + d->band_count; b++)
        if (d->nodes[*b->ends].group == group)
            draw_band(d, b, scale);
    for (const node *n = d->nodes; n < d->nodes + d->node_count; n++) {
        if (n->group != group || n->state < 0)
            continue;
        poise_plot_data box = poise_plot_data_new(p, "stock");
        for (int side = -1; side <= 1; side += 2)
            POISE_PLOT_ROW(box, n->column + side * BOX, n->top - scale * height_of(n), n->top);
        poise_plot_curve(p, box, NULL,
                         "using 1:2:3 with filledcurves fs solid noborder lc rgb ink");
        poise_plot(p, "set label %s at %d, %.4f center offset 0, 0.6 front font \":Bold\"",
                   poise_plot_text(p, poise_state_name(p->model, n->state)), n->column, n->top);
    }
}

void poise_plot_stocks(poise_page *p, const poise_ledger *ledger, int row, int rows)
{
    diagram d = {p};
    for (int k = 0; k < ledger->count; k++) {
        const poise_account *a = ledger->accounts[k];
        for (int e = 0; e < a->count; e++)
            if (a->entries[e]->amount < 0 ||
                (a->entries[e]->amount > 0 && a->entries[e]->other_end < 0))
                add_band(&d, a->entries[e]->flow, a->entries[e]->amount, a->state,
                         a->entries[e]->other_end);
        if (a->other != 0)
            add_band(&d, "(other)", a->other, a->state, -1);
    }
    const int last = assign_columns(&d);
    int strips = 0;
    poise_plot_panels(p, -0.07, 1, row, rows, rows);
    for (int k = 0; k < d.node_count; k++)
        if (d.nodes[k].group == k)
            draw_group(&d, k, last, -strips++);
    poise_plot(p, "unset border; unset tics; unset grid; set xrange [0:%d]; set yrange [%d:0]",
               last ? last : 1, strips ? -strips : -1);
    poise_plot(
        p, "set xlabel %s",
        poise_plot_text(
            p, POISE_WORDS(
                   p, "amounts each %s, %s%s", poise_time_unit(p), poise_basis_words(p, ledger),
                   d.left_out ? POISE_WORDS(p, "; %d more flows are not drawn", d.left_out) : "")));
}
