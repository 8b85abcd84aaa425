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

void poise_plot_edges(poise_panel *panel, const poise_plane_result *r)
{
    static const poise_pen pens[] = {{POISE_INK, 2},
                                     {"#005A3C", 2, POISE_DASH_DOT},
                                     {"#003E8A", 2},
                                     {"#6A1B6A", 2, POISE_DASH_DOT},
                                     {"#003E8A", 2},
                                     {POISE_INK, 2, POISE_DASH_DOT},
                                     {POISE_INK, 2, POISE_DOTTED},
                                     {"#A00000", 2, POISE_DASHED}};
    enum { TYPES = POISE_COUNT(pens), ABRUPT = TYPES, UNSEEN, LAYERS };
    poise_plot_mark *lines[LAYERS];
    lines[UNSEEN] = poise_mark_new(panel, POISE_LINES, "among unstable rests",
                                   (poise_pen){"#555555", 0.8, POISE_DOTTED});
    for (int k = 0; k < TYPES; k++)
        lines[k] = poise_mark_new(panel, POISE_LINES, poise_edge_meaning(k), pens[k]);
    lines[ABRUPT] = poise_mark_new(panel, POISE_LINES, "a swing is born abruptly",
                                   (poise_pen){"#003E8A", 2, POISE_DASHED});
    for (int k = 0; k < r->edge_count; k++) {
        for (int i = 1, last = -1; i < r->edges[k]->count; i++) {
            const poise_edge_point *a = r->edges[k]->points[i - 1], *b = r->edges[k]->points[i];
            const int layer = !a->stable || !b->stable  ? UNSEEN
                              : a->onset + b->onset > 0 ? ABRUPT
                                                        : (int)r->edges[k]->type;
            if (layer != last) {
                POISE_PLOT(lines[layer], NAN, NAN);
                POISE_PLOT(lines[layer], a->at[0], a->at[1]);
            }
            POISE_PLOT(lines[last = layer], b->at[0], b->at[1]);
        }
    }
    poise_plot_mark *corners =
        poise_mark_new(panel, POISE_DOTS, "an edge changes its nature", (poise_pen){POISE_INK, 7});
    for (int k = 0; k < r->corner_count; k++)
        POISE_PLOT(corners, r->corners[k]->at[0], r->corners[k]->at[1]);
}

void poise_plot_shipped_point(poise_panel *panel, const double *at)
{
    for (int k = 0; k < 2; k++)
        if (!(at[k] >= panel->rulers[k].low && at[k] <= panel->rulers[k].high))
            return;
    for (int inner = 0; inner < 2; inner++)
        POISE_PLOT(poise_mark_new(panel, POISE_DOTS, inner ? "shipped" : NULL,
                                  (poise_pen){inner ? POISE_INK : POISE_PAPER, inner ? 14 : 20,
                                              .glyph = POISE_DIAMOND}),
                   at[0], at[1]);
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
    return poise_cut(p->pool, name, LONGEST_NAME);
}

void poise_plot_plane(poise_page *p, const void *result)
{
    const double roomy = 0.06;
    const poise_plane_result *r = result;
    int used[4] = {0}, *layers = POISE_NEW(p->pool, int, (size_t)SIDE *SIDE);
    poise_grid grid = {{SIDE, SIDE}, .layers = layers};
    poise_panel *panel = poise_panel_new(p, NULL, r->axes[0].name, r->axes[1].name);
    for (int k = 0; k < 2; k++) {
        panel->rulers[k].low = grid.corner[k] = r->axes[k].from;
        panel->rulers[k].high = r->axes[k].to;
        grid.cell[k] = (r->axes[k].to - r->axes[k].from) / SIDE;
    }
    for (int k = 0; k < SIDE * SIDE; k++)
        layers[k] = r->cells[k];
    for (int k = 0; k < r->zone_count; k++) {
        const poise_zone *zone = r->zones[k];
        const char *name = short_name(p, zone);
        poise_plot_cells(poise_mark_new(panel, POISE_BOXES,
                                        zone->share < roomy && k < MOST_NAMED ? name : NULL,
                                        (poise_pen){colour_of(zone, used)}),
                         &grid, k);
        if (zone->share >= roomy)
            poise_caption_add(panel, (poise_caption){name, {zone->at[0], zone->at[1]}});
    }
    poise_plot_edges(panel, r);
    poise_plot_shipped_point(panel, r->shipped);
}
