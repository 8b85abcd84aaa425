/// The panels that results are drawn in. Each of these adds some to the page's figure.
#ifndef POISE_REPORT_PLOTS_PLOT_H
#define POISE_REPORT_PLOTS_PLOT_H

#include "analysis/measure/levels.h"
#include "report/plots/figure.h"

// runs.c
typedef struct poise_plot_run {
    const poise_trace *trace;
    const char *label;
    bool log_axis;
    bool whole; ///< It is shown in full, even if that flattens the first.
    bool
        is_ideal; ///< Of the equations: it sets the scale, and the next run is the one that counts.
} poise_plot_run;

/// Leaves off a long flat tail. `rest` may be NULL.
double poise_interesting_end(const poise_trace *trace, const double *rest);
/// A panel for each state or array. The first run sets the scale. `check` may be NULL.
void poise_plot_runs(poise_page *page, const poise_plot_run *runs, int count,
                     const poise_check_result *check);

// series.c
/// Numbers that lie a fixed way apart, against times that do too.
typedef struct poise_time_series {
    const double *times, *values;
    size_t time_stride, stride;
    int count;
} poise_time_series;

typedef struct poise_extent {
    double low, high;
} poise_extent;

/// Up to the first row at or past `end`.
poise_time_series poise_trace_series(const poise_trace *trace, int column, double end);
poise_extent poise_series_extent(poise_time_series series);
/// Whether it grows so far that a plain ruler would flatten most of it.
bool poise_needs_log(poise_time_series series);
/// Its extent, or that of its beginning if it swings up without bound.
poise_extent poise_telling_extent(poise_time_series series);
/// "gold: up from 10 to 500"
const char *poise_series_finding(poise_page *page, const char *name, poise_time_series series,
                                 poise_extent shown);
/// It ends, with a cross, where it leaves `shown`. Returns when, or infinity.
double poise_plot_series(poise_page *page, poise_panel *panel, poise_plot_mark *line,
                         poise_time_series series, poise_extent shown);
/// What goals allow the panel's subject, if that is the node.
void poise_plot_goals(poise_panel *panel, poise_levels levels, int node);

// portrait.c
/// Makes a run of its own if `trace` is NULL.
void poise_plot_portrait(poise_page *page, const poise_trace *trace,
                         poise_equilibrium *const *rests, int rest_count);

// limits.c
typedef struct poise_plot_bar {
    const char *label;
    double limit;
} poise_plot_bar;

void poise_plot_spectrum(poise_page *page, const poise_equilibrium *rest, double dt,
                         poise_method shipped);
void poise_plot_limits(poise_page *page, const poise_plot_bar *bars, int count, double dt);
void poise_plot_margins(poise_page *page, const void *result);

// skeleton.c
/// From the front and from the side.
void poise_plot_skeleton(poise_page *page, const poise_rig_result *rig);
/// Stiffness against tick rate.
void poise_plot_rig_map(poise_page *page, const poise_rig_result *rig);
// replay.c
/// The worst trial, and the same under the first remedy.
void poise_plot_replays(poise_page *page, const poise_rig_result *rig);

// areas.c, stocks.c and recipe.c
/// For the states with the most flows. `ledger` may be NULL.
void poise_plot_areas(poise_page *page, const poise_ledger *ledger);
void poise_plot_stocks(poise_page *page, const poise_ledger *ledger);
/// The exploit, or else the loop that comes closest.
void poise_plot_loop(poise_page *page, const poise_exploits *exploits);

// fans.c
/// The length of the name of the array whose summary begins at that column of the trace, or 0.
int poise_summary_stem(const poise_page *page, const poise_trace *trace, int column);
/// That summary as a fan; or, with a `label`, its median alone, as line number `index`.
void poise_plot_members(poise_page *page, poise_panel *panel, const poise_trace *trace, int column,
                        const char *label, int index);
/// A histogram of that array's members at the end, if the trace has them.
void poise_plot_last_members(poise_page *page, const poise_trace *trace, int column);
/// Either may be NULL.
void poise_plot_chance(poise_page *page, const poise_bands *bands, const poise_odds *odds);

// diagrams.c, maps.c and plane.c
void poise_plot_sweep(poise_page *page, const void *result);
void poise_plot_map(poise_page *page, const void *result);
void poise_plot_plane(poise_page *page, const void *result);
const char *poise_edge_meaning(poise_edge_type type);
void poise_plot_edges(poise_panel *panel, const poise_plane_result *plane);
void poise_plot_shipped_point(poise_panel *panel, const double *at);

/// A box for each run of cells in a column that are in that layer, widened over like columns.
typedef struct poise_grid {
    int size[2];
    double corner[2], cell[2];
    const int *layers; ///< By column, then row.
} poise_grid;
void poise_plot_cells(poise_plot_mark *boxes, const poise_grid *grid, int layer);

#endif
