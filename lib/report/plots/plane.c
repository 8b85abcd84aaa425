// The plane of two params: its zones, and the edges between them.
#include "report/plots/plot.h"

#include <string.h>

enum { SIDE = POISE_PLANE_SIDE, MOST_NAMED = 12, LONGEST_NAME = 44 };

const char *poise_edge_meaning(poise_edge_type type)
{
    static const char *const meanings[] = {"a rest vanishes",         "rests trade stability",
                                           "a swing is born",         "it starts to alternate",
                                           "a swing is born",         "a rest meets a corner",
                                           "a rest leaves its range", "the step fails"};
    return meanings[type];
}

void poise_plot_edges(poise_page *p, const poise_plane_result *r)
{
    static const char *const styles[] = {"dt 1 lc rgb ink",         "dt 5 lc rgb \"#005A3C\"",
                                         "dt 1 lc rgb \"#003E8A\"", "dt 4 lc rgb \"#6A1B6A\"",
                                         "dt 1 lc rgb \"#003E8A\"", "dt 5 lc rgb ink",
                                         "dt 3 lc rgb ink",         "dt 2 lc rgb \"#A00000\""};
    enum { TYPES = POISE_COUNT(styles), ABRUPT = TYPES, UNSEEN, LAYERS };
    poise_plot_data data[LAYERS], corners = poise_plot_data_new(p, "corners");
    for (int k = 0; k < LAYERS; k++)
        data[k] = poise_plot_data_new(p, "edge");
    for (int k = 0; k < r->edge_count; k++) {
        for (int i = 1, last = -1; i < r->edges[k]->count; i++) {
            const poise_edge_point *a = r->edges[k]->points[i - 1], *b = r->edges[k]->points[i];
            const int layer = !a->stable || !b->stable  ? UNSEEN
                              : a->onset + b->onset > 0 ? ABRUPT
                                                        : (int)r->edges[k]->type;
            if (layer != last) {
                poise_put(data[layer].rows, data[layer].rows->length ? "\n" : "");
                POISE_PLOT_ROW(data[layer], a->at[0], a->at[1]);
            }
            POISE_PLOT_ROW(data[last = layer], b->at[0], b->at[1]);
        }
    }
    poise_plot_curve(p, data[UNSEEN], "among unstable rests",
                     "with lines lw 0.8 dt 3 lc rgb \"#555555\"");
    for (int k = 0; k < TYPES; k++)
        poise_plot_curve(p, data[k], poise_edge_meaning(k), "with lines lw 2 %s", styles[k]);
    poise_plot_curve(p, data[ABRUPT], "a swing is born abruptly",
                     "with lines lw 2 dt 2 lc rgb \"#003E8A\"");
    for (int k = 0; k < r->corner_count; k++)
        POISE_PLOT_ROW(corners, r->corners[k]->at[0], r->corners[k]->at[1]);
    poise_plot_curve(p, corners, "an edge changes its nature",
                     "with points pt 7 ps 0.8 lc rgb ink");
}

void poise_plot_shipped_point(poise_page *p, const poise_axis *axes, const double *at)
{
    poise_plot_data shipped = poise_plot_data_new(p, "shipped");
    if (at[0] >= axes[0].from && at[0] <= axes[0].to && at[1] >= axes[1].from &&
        at[1] <= axes[1].to)
        POISE_PLOT_ROW(shipped, at[0], at[1]);
    poise_plot_curve(p, shipped, NULL, "with points pt 13 ps 2.4 lc rgb \"white\"");
    poise_plot_curve(p, shipped, "shipped", "with points pt 13 ps 1.6 lc rgb ink");
}

static double edge_of(const poise_axis *axis, double index)
{
    return axis->from + (axis->to - axis->from) * index / SIDE;
}

static poise_plot_data boxes_of(poise_page *p, const poise_plane_result *r, int zone)
{
    poise_plot_data data = poise_plot_data_new(p, "zone");
    for (int column = 0; column < SIDE; column++) {
        for (int row = 0, end; row < SIDE; row = end + 1) {
            for (end = row; end < SIDE && r->cells[column * SIDE + end] == zone;)
                end++;
            if (end > row)
                POISE_PLOT_ROW(data, edge_of(r->axes, column + 0.5),
                               edge_of(r->axes + 1, row + 0.5), edge_of(r->axes, column),
                               edge_of(r->axes, column + 1), edge_of(r->axes + 1, row),
                               edge_of(r->axes + 1, end));
        }
    }
    return data;
}

/// Blue where it settles, green for a choice of rests, and warm for trouble.
static const char *colour_of(const poise_zone *zone, int *used)
{
    static const char *const colours[][3] = {{"#F7CB8B", "#F2E6A0", "#E0B9D0"},
                                             {"#BFE3F5", "#E4F1F8", "#9DBFE0"},
                                             {"#A9DFC8", "#D3ECC0", "#82C8B8"},
                                             {"#F0A890", "#F8CFC0", "#E08C80"}};
    const int sort = zone->step_unstable ? 3 : zone->stable_rests > 1 ? 2 : zone->stable_rests;
    return colours[sort][used[sort]++ % 3];
}

static const char *short_name(poise_page *p, const poise_zone *zone)
{
    const char *fate = strstr(zone->text, "where tried it ");
    const char *name = zone->stable_rests > 1
                           ? POISE_WORDS(p, "%d stable rests%s", zone->stable_rests,
                                         zone->step_unstable ? ", step unstable" : "")
                       : zone->step_unstable ? "the step is unstable"
                       : fate ? POISE_WORDS(p, "no stable rest: %s", fate + strlen("where tried "))
                              : zone->text;
    return poise_plot_cut(p, name, LONGEST_NAME);
}

void poise_plot_plane(poise_page *p, const void *result)
{
    const double roomy = 0.06;
    const poise_plane_result *r = result;
    int used[4] = {0};
    poise_plot_begin(p, 2);
    poise_plot_panel(p, 0, 1, 0, 1);
    poise_plot(p, "unset grid; set tics front");
    for (int axis = 0; axis < 2; axis++)
        poise_plot(p, "set %crange [%.9e:%.9e]; set %clabel %s", "xy"[axis], r -> axes[axis].from,
                   r->axes[axis].to, "xy"[axis], poise_plot_text(p, r->axes[axis].name));
    for (int k = 0; k < r->zone_count; k++) {
        const poise_zone *zone = r->zones[k];
        const char *name = short_name(p, zone);
        const double across = (zone->at[0] - r->axes->from) / (r->axes->to - r->axes->from);
        poise_plot_curve(p, boxes_of(p, r, k), zone->share < roomy && k < MOST_NAMED ? name : NULL,
                         "with boxxyerror fs solid border lw 0.6 dt 1 lc rgb \"%s\"",
                         colour_of(zone, used));
        if (zone->share >= roomy)
            poise_plot(p, "set label %s at %.9e, %.9e %s front", poise_plot_text(p, name),
                       zone->at[0], zone->at[1],
                       across < 0.12   ? "left"
                       : across > 0.88 ? "right"
                                       : "center");
    }
    poise_plot_edges(p, r);
    poise_plot_shipped_point(p, r->axes, r->shipped);
    poise_plot_end(p);
}
