// A rig from two sides, and its map of stiffness against tick rate.
#include "report/plots/plot.h"

enum { MOST_NAMED = 4 };

/// A joint with at least these shares of the failure is marked as one of its causes, or as having a
/// part.
static const double CAUSE = 0.1, PART = 0.02;

static void draw_stance(poise_page *p, const poise_rig_result *r, poise_stance stance,
                        const int *axes, const char *title, const char *style)
{
    const poise_plot_data lines = poise_plot_data_new(p, "bones");
    for (int i = 0; i < r->bone_count; i++) {
        const poise_bone *bone = r->bones[i];
        const double *from = bone->ends[stance][0], *to = bone->ends[stance][1];
        if (!isnan(*from))
            POISE_PLOT_ROW(lines, from[axes[0]], from[axes[1]], to[axes[0]] - from[axes[0]],
                           to[axes[1]] - from[axes[1]]);
    }
    for (int i = 0; i < r->bone_count && stance == POISE_AS_BUILT; i++) {
        const poise_bone *bone = r->bones[i];
        if (bone->parent < 0)
            continue;
        // From the nearer end of its parent, which it need not touch.
        const double *to = bone->ends[stance][0], *a = r->bones[bone->parent]->ends[stance][0],
                     *b = r->bones[bone->parent]->ends[stance][1],
                     *from = hypot(a[axes[0]] - to[axes[0]], a[axes[1]] - to[axes[1]]) <
                                     hypot(b[axes[0]] - to[axes[0]], b[axes[1]] - to[axes[1]])
                                 ? a
                                 : b;
        POISE_PLOT_ROW(lines, from[axes[0]], from[axes[1]], to[axes[0]] - from[axes[0]],
                       to[axes[1]] - from[axes[1]]);
    }
    poise_plot_curve(p, lines, title, "with vectors nohead %s", style);
}

static void draw_joints(poise_page *p, const poise_rig_result *r, poise_stance stance,
                        const int *axes, bool first)
{
    const poise_plot_data marks[] = {poise_plot_data_new(p, "joints"),
                                     poise_plot_data_new(p, "part"),
                                     poise_plot_data_new(p, "cause")};
    const char *what = r->play ? "failure" : "limit";
    for (int i = 0, named = 0; i < r->bone_count; i++) {
        const poise_bone *bone = r->bones[i];
        const double *at = bone->ends[stance][0];
        POISE_PLOT_ROW(marks[(bone->share >= PART) + (bone->share >= CAUSE)], at[axes[0]],
                       at[axes[1]]);
        if (bone->share >= CAUSE && named++ < MOST_NAMED && first)
            poise_plot(
                p, "set label %s at %.6e, %.6e offset 1.2, %.1f front",
                poise_plot_text(p, POISE_WORDS(p, "%s %.0f%%", bone->name, 100 * bone->share)),
                at[axes[0]], at[axes[1]], named % 2 ? 0.7 : -0.7);
    }
    poise_plot_curve(p, marks[0], NULL, "with points pt 7 ps 0.5 lc rgb ink");
    poise_plot_curve(p, marks[1], first ? NULL : POISE_WORDS(p, "part of the %s", what),
                     "with points pt 7 ps 0.9 lc rgb fill[4]");
    poise_plot_curve(p, marks[2], first ? NULL : "most of it",
                     "with points pt 5 ps 1.2 lc rgb bad");
}

static void extent(const poise_rig_result *r, int axis, double *low, double *high)
{
    *low = INFINITY;
    *high = -INFINITY;
    for (int k = 0; k < 6 * r->bone_count; k++) {
        *low = fmin(*low, r->bones[k / 6]->ends[k % 3][k / 3 % 2][axis]);
        *high = fmax(*high, r->bones[k / 6]->ends[k % 3][k / 3 % 2][axis]);
    }
}

void poise_plot_skeleton(poise_page *p, const poise_rig_result *r, int end, int rows)
{
    const int up = r->y_up ? 1 : 2;
    double low[3], high[3], size = 0.01;
    for (int axis = 0; axis < 3; axis++) {
        extent(r, axis, &low[axis], &high[axis]);
        size = fmax(size, 1.15 * (high[axis] - low[axis]));
    }
    const poise_stance shown = !isnan(*(*r->bones)->ends[POISE_ENGINE_REST][0])  ? POISE_ENGINE_REST
                               : !isnan(*(*r->bones)->ends[POISE_IDEAL_REST][0]) ? POISE_IDEAL_REST
                                                                                 : POISE_AS_BUILT;
    // The wider view comes first, and has the names.
    const int sides[] = {0, 3 - up}, wide = high[3 - up] - low[3 - up] > high[0] - low[0];
    for (int view = 0; view < 2; view++) {
        const int axes[] = {sides[view ^ wide], up};
        poise_plot_panels(p, view * 0.5, view * 0.5 + 0.5, 0, end, rows);
        poise_plot_leave_room(p, end, rows);
        for (int k = 0; k < 2; k++)
            poise_plot(p, "set %crange [%.6e:%.6e]; set %clabel \"%c (m)\"", "xy"[k],
                       (low[axes[k]] + high[axes[k]] - size) / 2,
                       (low[axes[k]] + high[axes[k]] + size) / 2, "xy"[k], "xyz"[axes[k]]);
        draw_stance(p, r, POISE_AS_BUILT, axes, view ? NULL : "built",
                    "dt 1 lw 6 lc rgb \"#DDDDDD\"");
        draw_stance(p, r, POISE_IDEAL_REST, axes, view ? NULL : "ideal", "dt 1 lw 3 lc rgb good");
        draw_stance(p, r, POISE_ENGINE_REST, axes, view ? NULL : r->engine,
                    "dt 1 lw 1.5 lc rgb ink");
        draw_joints(p, r, shown, axes, view == 0);
    }
}

void poise_plot_rig_map(poise_page *p, const poise_rig_result *r, int row, int rows)
{
    static const char *const titles[] = {"holds", "holds, but too soft", "fails"},
                             *const colours[] = {"good", "fill[7]", "bad"};
    const poise_rig_map *map = r->play->map;
    poise_plot_panels(p, 0, 1, row, rows, rows);
    const poise_plot_data shipped = poise_plot_data_new(p, "shipped");
    poise_plot(p, "set xtics (\"\" -1); set ytics (\"\" -1)");
    for (int k = 0; k < map->rate_count; k++)
        poise_plot(p, "set xtics add (%s %d)",
                   poise_plot_tic(p, poise_rounded(map->rates[k], 3).text), k);
    for (int k = 0; k < map->factor_count; k++)
        poise_plot(p, "set ytics add (%s %d)", poise_plot_tic(p, POISE_NUM(map->factors[k])), k);
    for (int kind = 0; kind < POISE_COUNT(titles); kind++) {
        const poise_plot_data cells = poise_plot_data_new(p, "cells");
        for (int k = 0; k < map->rate_count * map->factor_count; k++) {
            const int x = k % map->rate_count, y = k / map->rate_count;
            if ((int)map->cells[k] == kind)
                POISE_PLOT_ROW(cells, x, y, 0.48, 0.47);
            if (!kind && map->factors[y] == 1 &&
                fabs(map->rates[x] * r->dt * r->substeps - 1) < 1e-9)
                POISE_PLOT_ROW(shipped, x, y);
        }
        poise_plot_curve(p, cells, titles[kind], "with boxxyerror fs solid noborder lc rgb %s",
                         colours[kind]);
    }
    poise_plot_curve(p, shipped, "shipped", "with points pt 7 ps 1.2 lc rgb ink");
    poise_plot(p,
               "set xrange [-0.5:%.1f]; set yrange [-0.5:%.1f]; set xlabel \"tick rate (Hz)\"; set "
               "ylabel \"stiffness, as a multiple\"",
               map->rate_count - 0.5, map->factor_count - 0.5);
}
