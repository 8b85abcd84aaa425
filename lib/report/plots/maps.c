// Maps: a colour for each cell of a grid.
#include "report/plots/plot.h"

enum { BASINS = POISE_MAP_CLASSES, NO_LAYER = -1 };

void poise_plot_cells(poise_plot_mark *boxes, const poise_grid *g, int layer)
{
    const int rows = g->size[1];
    for (int column = 0, next; column < g->size[0]; column = next) {
        const int *own = g->layers + (size_t)column * rows;
        bool same = true;
        for (next = column + 1; next < g->size[0] && same; next += same)
            for (int row = 0; row < rows; row++)
                same &= (own[row] == layer) == (g->layers[next * rows + row] == layer);
        for (int row = 0, end; row < rows; row = end + 1) {
            for (end = row; end < rows && own[end] == layer;)
                end++;
            if (end > row)
                POISE_PLOT(boxes, g->corner[0] + column * g->cell[0],
                           g->corner[1] + row * g->cell[1], g->corner[0] + next * g->cell[0],
                           g->corner[1] + end * g->cell[1]);
        }
    }
}

/// In even steps, or in even ratios if the values lie far apart.
static void draw_values(poise_page *p, poise_panel *panel, const poise_map_result *r,
                        poise_grid grid, int *layers)
{
    static const char *const viridis[] = {"#FDE725", "#B5DE2B", "#6ECE58", "#35B779", "#1F9E89",
                                          "#26828E", "#31688E", "#3E4989", "#482878", "#440154"};
    const int count = r->shown[0] * r->shown[1], steps = POISE_COUNT(viridis);
    double *values = poise_vector(p->pool, count);
    for (int k = 0; k < count; k++)
        values[k] = r->cells[k].value;
    const poise_extent e = poise_series_extent((poise_time_series){NULL, values, 0, 1, count});
    const bool by_ratio = e.low > 0 && e.high > 50 * e.low;
    for (int k = 0; k < count; k++) {
        const double value = r->cells[k].value,
                     share = by_ratio ? log(value / e.low) / log(e.high / e.low)
                                      : (value - e.low) / (e.high - e.low + DBL_MIN);
        layers[k] = isfinite(value) ? (int)fmin(share * steps, steps - 1) : NO_LAYER;
    }
    for (int k = 0; k < steps && e.low <= e.high; k++) {
        const double share = (k + 1.0) / steps, top = by_ratio ? e.low * pow(e.high / e.low, share)
                                                               : e.low + share * (e.high - e.low);
        poise_plot_cells(
            poise_mark_new(panel, POISE_BOXES,
                           k ? POISE_WORDS(p, "to %s", POISE_NUM(top))
                             : POISE_WORDS(p, "%s: %s to %s", poise_cut(p->pool, r->colour, 22),
                                           POISE_NUM(e.low), POISE_NUM(top)),
                           (poise_pen){viridis[k]}),
            &grid, k);
    }
}

static const char *layer_name(poise_page *p, const poise_map_result *r, int layer)
{
    enum { MOST_NAMED = 3 };
    if (layer < BASINS)
        return poise_map_class_name(r->fate, layer);
    return r->rest_count > MOST_NAMED
               ? POISE_WORDS(p, "rest %d", layer - BASINS + 1)
               : POISE_WORDS(p, "to %s",
                             poise_state_words(p, r->rests[layer - BASINS],
                                               p->model->state_count > 1 ? 2 : 1));
}

void poise_plot_map(poise_page *p, const void *result)
{
    static const char *const stabilities[] = {"#A8D8F0", "#D55E00", "#F0E442", "#777777",
                                              "#F2F2F2", "#7FB8E0", "#E69F00", "#CC79A7",
                                              "#A33F00", "#009E73", "#A8D8F0", "#D55E00"};
    static const char *const fates[] = {"#A8D8F0", "#E69F00", "#F0E442", "#CC79A7",
                                        "#A33F00", "#009E73", "#777777"};
    static const char *const basins[] = {"#A8D8F0", "#0072B2", "#7FD1B9", "#004466",
                                         "#DDEEFF", "#56B4E9", "#006650", "#9999CC"};
    const poise_map_result *r = result;
    const int count = r->shown[0] * r->shown[1];
    int *layers = POISE_NEW(p->pool, int, count);
    poise_grid grid = {{r->shown[0], r->shown[1]}, .layers = layers};
    poise_panel *panel = poise_panel_new(p, NULL, r->axes[0].name, r->axes[1].name);
    for (int k = 0; k < 2; k++) {
        const poise_axis *a = &r->axes[k];
        grid.cell[k] = r->shown[k] > 1 && a->to > a->from ? (a->to - a->from) / (r->shown[k] - 1)
                       : a->from != 0                     ? 0.1 * fabs(a->from)
                                                          : 1;
        panel->rulers[k].low = grid.corner[k] = a->from - grid.cell[k] / 2;
        panel->rulers[k].high = grid.corner[k] + r->shown[k] * grid.cell[k];
    }
    if (r->colour)
        draw_values(p, panel, r, grid, layers);
    for (int k = 0; k < count; k++) {
        const poise_map_cell *cell = &r->cells[k];
        layers[k] = isfinite(cell->value)              ? NO_LAYER
                    : cell->basin && r->rest_count > 1 ? BASINS + cell->basin - 1
                                                       : cell->kind;
    }
    for (int layer = 0; layer < BASINS + r->rest_count; layer++)
        if (layer_name(p, r, layer))
            poise_plot_cells(
                poise_mark_new(panel, POISE_BOXES, layer_name(p, r, layer),
                               (poise_pen){layer >= BASINS
                                               ? basins[layer - BASINS]
                                               : (r->fate ? fates : stabilities)[layer]}),
                &grid, layer);
    for (int k = 0; k < count; k++)
        layers[k] = r->cells[k].step_unstable;
    poise_plot_cells(poise_mark_new(panel, POISE_BOXES, "step unstable",
                                    (poise_pen){POISE_INK, .hatched = true}),
                     &grid, true);
    if (r->plane)
        poise_plot_edges(panel, r->plane);
    poise_plot_shipped_point(panel, r->shipped);
}
