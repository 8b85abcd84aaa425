/// gnuplot scripts. A picture is a row or a stack of panels under the result's headline.
#ifndef POISE_REPORT_PLOTS_PLOT_H
#define POISE_REPORT_PLOTS_PLOT_H

#include "report/page.h"

/// Starts a picture with room for that many stacked panels.
void poise_plot_begin(poise_page *page, int rows);
void poise_plot_end(poise_page *page);
/// Starts panel `row` of `rows` between two shares of the width, with its axes free.
void poise_plot_panel(poise_page *page, double left, double right, int row, int rows);
/// The same for one panel over the rows from `row` up to `end`.
void poise_plot_panels(poise_page *page, double left, double right, int row, int end, int rows);
/// Raises the foot of the panel that ends at `end`, so that its axis label clears the next.
void poise_plot_leave_room(poise_page *page, int end, int rows);
__attribute__((format(printf, 2, 3))) void poise_plot(poise_page *page, const char *format, ...);
/// A gnuplot string that shows exactly that text.
const char *poise_plot_text(poise_page *page, const char *text);
/// The same for a tic's label, which gnuplot reads as a format.
const char *poise_plot_tic(poise_page *page, const char *text);
/// Sets an axis to hold those values, with a little room.
void poise_plot_range(poise_page *page, char axis, double low, double high);
/// "time (days)", in the unit that suits that span. `length` receives that unit in the model's.
const char *poise_time_label(poise_page *page, double span, double *length);
void poise_plot_time_axis(poise_page *page, double span, bool labelled);
/// With dots in place of what is past that many characters.
const char *poise_plot_cut(poise_page *page, const char *text, int most);
/// A line of small print under the picture.
void poise_plot_footnote(poise_page *page, const char *text);

/// A datablock is collected apart and written before the commands, which stay short.
typedef struct poise_plot_data {
    const char *name;
    poise_text *rows;
} poise_plot_data;

poise_plot_data poise_plot_data_new(poise_page *page, const char *stem);
void poise_plot_row(poise_plot_data data, int count, const double *values);
#define POISE_PLOT_ROW(data, ...)                                                                  \
    poise_plot_row(data, POISE_COUNT(((double[]){__VA_ARGS__})), (double[]){__VA_ARGS__})
/// Adds a curve to the panel's plot command, unless its data is empty.
__attribute__((format(printf, 4, 5))) void poise_plot_curve(poise_page *page, poise_plot_data data,
                                                            const char *title, const char *format,
                                                            ...);

typedef struct poise_plot_run {
    const poise_trace *trace;
    const char *label;
    bool log_axis;
    bool whole; ///< It is shown in full, even if that flattens the first.
} poise_plot_run;

/// Which panel each column of a trace goes in. Those of like size share one.
typedef struct poise_run_layout {
    int count, *panel; ///< For each column, or -1.
    double *low, *high;
} poise_run_layout;

bool poise_same_array(const poise_model *model, int a, int b);
poise_run_layout poise_lay_out_runs(poise_page *page, const poise_trace *trace, int runs);
/// Leaves off a long flat tail. `rest` may be NULL.
double poise_interesting_end(const poise_trace *trace, const poise_run_layout *layout,
                             const double *rest);
/// What to call a panel's axis.
const char *poise_panel_label(poise_page *page, const poise_trace *trace,
                              const poise_run_layout *layout, int panel);
int poise_plot_panel_count(poise_page *page, const poise_plot_run *runs, int count);
/// In the first of `rows` panels. The first run sets the axes. `rest` may be NULL.
void poise_plot_runs(poise_page *page, const poise_plot_run *runs, int count, const double *rest,
                     double right, int rows);
/// Makes a run of its own if `trace` is NULL.
void poise_plot_portrait(poise_page *page, const poise_trace *trace,
                         poise_equilibrium *const *rests, int rest_count, double left);

typedef struct poise_plot_bar {
    const char *label;
    double limit;
} poise_plot_bar;

void poise_plot_spectrum(poise_page *page, const poise_equilibrium *rest, double dt,
                         poise_method shipped);
void poise_plot_limits(poise_page *page, const poise_plot_bar *bars, int count, double dt,
                       double left, int row, int rows);
/// From the front and from the side, in the panels before `end`.
void poise_plot_skeleton(poise_page *page, const poise_rig_result *rig, int end, int rows);
/// Stiffness against tick rate, in the panels from `row` on.
void poise_plot_rig_map(poise_page *page, const poise_rig_result *rig, int row, int rows);
/// The largest flows, and then the others as one. It ends with one that has no name.
poise_entry *poise_area_bands(poise_page *page, const poise_ledger *ledger,
                              const poise_account *account);
/// How many of the ledger's states get a panel of stacked areas.
int poise_area_count(const poise_ledger *ledger);
/// `count` of `rows` panels, from `first` on, for the states with the most flows.
void poise_plot_areas(poise_page *page, const poise_ledger *ledger, int count, int first, int rows);
/// Stocks and flows, in the panels from `row` on.
void poise_plot_stocks(poise_page *page, const poise_ledger *ledger, int row, int rows);
/// A whole picture of the exploit, or else of the loop that comes closest.
void poise_plot_loop(poise_page *page, const poise_exploits *exploits);
/// A whole picture. Either may be NULL.
void poise_plot_chance(poise_page *page, const poise_bands *bands, const poise_odds *odds);
void poise_plot_margins(poise_page *page, const void *result);
void poise_plot_sweep(poise_page *page, const void *result);
void poise_plot_plane(poise_page *page, const void *result);
const char *poise_edge_meaning(poise_edge_type type);
void poise_plot_edges(poise_page *page, const poise_plane_result *plane);
void poise_plot_shipped_point(poise_page *page, const poise_axis *axes, const double *at);
void poise_plot_map(poise_page *page, const void *result);

#endif
