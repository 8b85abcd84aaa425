/// A figure as data: panels of marks. script.c writes it for gnuplot, and drawing.c for the
/// browser.
#ifndef POISE_REPORT_PLOTS_FIGURE_H
#define POISE_REPORT_PLOTS_FIGURE_H

#include "report/page.h"
#include "report/plots/palette.h"

/// With the numbers in each row. An infinite one stands for the panel's edge, and NaN lifts the
/// pen.
typedef enum poise_stroke {
    POISE_LINES,  ///< x, y
    POISE_DOTS,   ///< x, y
    POISE_AREA,   ///< x, y, another y
    POISE_BOXES,  ///< x, y, and the same of the far corner
    POISE_ARROWS, ///< x, y, and the same of the head
} poise_stroke;

typedef struct poise_pen {
    const char *colour;
    double width; ///< Of a line or a dot, in pixels.
    enum { POISE_SOLID, POISE_DASHED, POISE_DOTTED, POISE_DASH_DOT, POISE_DASHES } dash;
    double opacity; ///< 0 counts as 1.
    enum { POISE_DISC, POISE_RING, POISE_SQUARE, POISE_DIAMOND, POISE_CROSS } glyph;
    bool hatched;
} poise_pen;

typedef struct poise_plot_mark {
    poise_pool *pool;
    poise_stroke stroke;
    const char *label; ///< For the key, or NULL.
    poise_pen pen;
    double *numbers;
    int count;
    bool is_main; ///< A page keeps it for comparison.
    bool moves;   ///< It has as many rows for each of the panel's moments.
} poise_plot_mark;

typedef struct poise_caption {
    const char *text;
    double at[2];
    int side;   ///< -1 begins at the point, 1 ends there, and 0 is centred.
    bool above; ///< It clears the point.
} poise_caption;

typedef struct poise_ruler {
    const char *label;
    double low, high; ///< While they are equal, it is fitted to the marks.
    double unit;      ///< What the tics count, in the data's units; 0 counts as 1.
    bool log;         ///< In a finished figure, all numbers along it are exponents of ten.
    const char *
        *names; ///< In place of numbers: for 0, 1, 2... An upright ruler then runs downward.
    int name_count;
} poise_ruler;

typedef struct poise_panel {
    poise_pool *pool;
    const char *title;   ///< What it shows to be so.
    const char *subject; ///< What a goal about it would measure, or NULL.
    poise_ruler rulers[2];
    int height;    ///< Of its frame, in pixels.
    bool wide;     ///< No other stands beside it.
    bool to_scale; ///< A length is the same across and up.
    bool bare;     ///< It has no rulers.
    poise_plot_mark **marks;
    poise_caption *captions;
    const char **moments; ///< Of a replay. A still picture shows the last.
    int mark_count, caption_count, moment_count;
} poise_panel;

typedef struct poise_figure {
    poise_panel **panels;
    int panel_count;
    const char *footnote;
} poise_figure;

enum { POISE_LOW_PANEL = 190, POISE_TALL_PANEL = 340, POISE_BAR_HEIGHT = 26 };

static inline int poise_row_length(poise_stroke stroke)
{
    return stroke < POISE_AREA ? 2 : stroke == POISE_AREA ? 3 : 4;
}

/// Adds a low panel to the page's figure.
poise_panel *poise_panel_new(poise_page *page, const char *title, const char *across,
                             const char *up);
/// A wide panel with a row for each name.
poise_panel *poise_bar_panel(poise_page *page, const char *title, const char *across,
                             const char **names, int count);
/// One that stays empty is left out.
poise_plot_mark *poise_mark_new(poise_panel *panel, poise_stroke stroke, const char *label,
                                poise_pen pen);
void poise_mark_row(poise_plot_mark *mark, const double *row);
#define POISE_PLOT(mark, ...) poise_mark_row(mark, (double[4]){__VA_ARGS__})
/// A line that is joined to no other.
void poise_mark_segment(poise_plot_mark *mark, double x0, double y0, double x1, double y1);
void poise_caption_add(poise_panel *panel, poise_caption caption);
/// Each has a dash of its own, for grey print.
poise_pen poise_line_pen(int index);
const char *poise_fill_colour(int index);
/// From 0 to `span`, in the unit that suits that.
poise_ruler poise_time_ruler(poise_page *page, double span);
/// With dots in place of what is past that many characters.
const char *poise_cut(poise_pool *pool, const char *text, int most);

/// Leaves plain numbers, in the rulers' units and near their ranges, for a drawer.
void poise_finish_figure(poise_page *page);
void poise_write_script(poise_page *page);
void poise_json_figure(poise_page *page);

#endif
