// The edges are drawn on a grid, and each patch that they fence off is judged at its most inward
// cell. Patches that read the same are one zone. A lattice of other points checks the fences.
#include "analysis/check/check.h"
#include "analysis/plane/plane.h"

#include <stdlib.h>

enum {
    SIDE = POISE_PLANE_SIDE,
    CELLS = SIDE * SIDE,
    LATTICE = 6,
    LEAST_CELLS = 8,
    MOST_PATCHES = 60
};
enum { FENCE = -1, UNSEEN = -2 };

typedef struct patch {
    int cells, centre;
    poise_zone zone;
    const char *key; ///< What must be the same all over it.
    int number;      ///< Of its zone, or -1.
} patch;

typedef struct grid {
    poise_pool *pool;
    poise_plane_result *out;
    const poise_request *request;
    const poise_system *system;
    int *owner, *queue;
    patch *patches;
    int count;
} grid;

static double place_of(const poise_axis *axis, double value)
{
    return fmin(fmax((value - axis->from) / (axis->to - axis->from) * SIDE, 0), SIDE - 0.5);
}

static void locate(const grid *g, int cell, double *at)
{
    for (int k = 0; k < 2; k++) {
        const poise_axis *axis = &g->out->axes[k];
        const int index = k ? cell % SIDE : cell / SIDE;
        at[k] = axis->from + (axis->to - axis->from) * (index + 0.5) / SIDE;
    }
}

static void draw_fences(grid *g, const poise_edge *edge)
{
    const poise_axis *axes = g->out->axes;
    for (int k = 1; k < edge->count; k++) {
        const poise_edge_point *a = edge->points[k - 1], *b = edge->points[k];
        const double x = place_of(axes, a->at[0]), dx = place_of(axes, b->at[0]) - x;
        const double y = place_of(axes + 1, a->at[1]), dy = place_of(axes + 1, b->at[1]) - y;
        for (int i = 0, steps = 1 + (int)(4 * hypot(dx, dy));
             i <= steps && (a->stable || b->stable); i++)
            g->owner[(int)(x + dx * i / steps) * SIDE + (int)(y + dy * i / steps)] = FENCE;
    }
}

/// Spreads the marks of the queue's first `count` cells over those that are `open`, nearest first.
/// Returns how many the queue then holds.
static int spread(int *marks, int *queue, int count, int open)
{
    for (int k = 0; k < count; k++) {
        const int cell = queue[k];
        const int beside[] = {cell - SIDE, cell + SIDE, cell % SIDE ? cell - 1 : -1,
                              (cell + 1) % SIDE ? cell + 1 : -1};
        for (const int *next = beside; next < beside + 4; next++)
            if (*next >= 0 && *next < CELLS && marks[*next] == open)
                marks[queue[count++] = *next] = marks[cell];
    }
    return count;
}

static void find_patches(grid *g)
{
    int *reached = POISE_NEW(g->pool, int, CELLS), count = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        if (g->owner[cell] != UNSEEN)
            continue;
        g->owner[ *g->queue = cell] = g->count;
        POISE_PUSH(g->pool, g->patches, g->count,
                   (patch){spread(g->owner, g->queue, 1, UNSEEN), .number = -1});
    }
    for (int cell = 0; cell < CELLS; cell++)
        if (g->owner[cell] == FENCE || cell < SIDE || cell >= CELLS - SIDE || (cell + 1) % SIDE < 2)
            reached[g->queue[count++] = cell] = true;
    for (int k = 0, all = spread(reached, g->queue, count, false); k < all; k++)
        if (g->owner[g->queue[k]] != FENCE)
            g->patches[g->owner[g->queue[k]]].centre = g->queue[k];
}

/// Without `worded`, no run is made, and only the key is good.
static patch judge(const grid *g, const double *at, bool worded)
{
    POISE_SCRATCH(scratch);
    poise_system *s = poise_fixed_system(scratch, g->request, g->system, at);
    const poise_rests rests = poise_find_rests(scratch, s, 4e5, 12);
    poise_census census = poise_census_new(scratch, s);
    const char *held = "";
    patch p = {.zone.at = {at[0], at[1]}};
    for (const poise_rest *rest = rests.items; rest < rests.items + rests.count; rest++) {
        const poise_linear linear = poise_linearise(scratch, s, rest, NULL);
        poise_count_rest(&census, s, rest->x, linear.stability);
        for (int i = s->n - 1; i >= 0 && linear.stability == POISE_STABLE; i--)
            if (rest->regime.pin[i])
                held =
                    poise_format(scratch, "; %s is held at its %s", poise_state_name(s->model, i),
                                 rest->regime.pin[i] > 0 ? "cap" : "floor");
        p.zone.step_unstable |=
            linear.stability == POISE_STABLE && !(poise_step_room(s, rest, &linear) > 1);
    }
    p.zone.stable_rests = census.stable;
    held = census.stable == 1 ? held : "";
    p.key = poise_format(g->pool, "%d %d %s %s", census.stable, p.zone.step_unstable, held,
                         census.stable == 1 ? census.gone->data : "");
    if (worded)
        p.zone.text =
            poise_format(g->pool, "%s%s%s", poise_census_words(scratch, s, &census, "where tried"),
                         held, p.zone.step_unstable ? ", but the shipped step is unstable" : "");
    return p;
}

static int by_size(const void *a, const void *b)
{
    const patch *x = *(patch *const *)a, *y = *(patch *const *)b;
    return x->cells != y->cells ? y->cells - x->cells : x->centre - y->centre;
}

static void name_patches(poise_pool *pool, grid *g)
{
    poise_plane_result *out = g->out;
    patch **order = POISE_NEW(g->pool, patch *, g->count);
    for (int k = 0; k < g->count; k++)
        order[k] = &g->patches[k];
    qsort(order, g->count, sizeof(patch *), by_size);
    for (int k = 0; k < g->count && k < MOST_PATCHES && (k == 0 || order[k]->cells >= LEAST_CELLS);
         k++) {
        double at[2];
        locate(g, order[k]->centre, at);
        patch judged = judge(g, at, true);
        int number = 0;
        while (number < out->zone_count && strcmp(out->zones[number]->text, judged.zone.text) != 0)
            number++;
        judged.zone.text = poise_format(pool, "%s", judged.zone.text);
        if (number == out->zone_count)
            POISE_PUSH(pool, out->zones, out->zone_count, POISE_CLONE(pool, &judged.zone, 1));
        order[k]->number = number;
        order[k]->key = judged.key;
    }
}

static void paint(poise_pool *pool, grid *g)
{
    poise_plane_result *out = g->out;
    int *zone = POISE_NEW(g->pool, int, CELLS), count = 0;
    for (int cell = 0; cell < CELLS; cell++)
        if ((zone[cell] = g->owner[cell] == FENCE ? -1 : g->patches[g->owner[cell]].number) >= 0)
            g->queue[count++] = cell;
    spread(zone, g->queue, count, -1);
    out->cells = POISE_NEW(pool, unsigned char, CELLS);
    for (int cell = 0; cell < CELLS && count; cell++)
        out->zones[out->cells[cell] = (unsigned char)zone[cell]]->share += 1.0 / CELLS;
}

int poise_find_zones(poise_pool *pool, poise_plane_result *out, const poise_request *request,
                     const poise_system *s, double *strays, int room)
{
    POISE_SCRATCH(scratch);
    grid g = {
        scratch, out, request, s, POISE_NEW(scratch, int, CELLS), POISE_NEW(scratch, int, CELLS)};
    for (int cell = 0; cell < CELLS; cell++)
        g.owner[cell] = UNSEEN;
    for (int k = 0; k < out->edge_count; k++)
        draw_fences(&g, out->edges[k]);
    find_patches(&g);
    out->zones = NULL;
    out->zone_count = 0;
    name_patches(pool, &g);
    paint(pool, &g);
    bool inside = true;
    for (int k = 0; k < 2; k++)
        inside &= out->shipped[k] >= out->axes[k].from && out->shipped[k] <= out->axes[k].to;
    out->shipped_text =
        inside ? poise_format(pool, "%s", judge(&g, out->shipped, true).zone.text) : NULL;
    int count = 0;
    for (int k = 0; k < LATTICE * LATTICE; k++) {
        // Sheared, so that no two points share a row or a column.
        const int cell =
            (2 * k + 1) * SIDE / (2 * LATTICE * LATTICE) * SIDE +
            (2 * (k % LATTICE * LATTICE + k / LATTICE) + 1) * SIDE / (2 * LATTICE * LATTICE);
        const char *key = g.owner[cell] == FENCE ? NULL : g.patches[g.owner[cell]].key;
        double at[2];
        locate(&g, cell, at);
        if (key && strcmp(key, judge(&g, at, false).key) != 0 && count++ < room)
            poise_copy(&POISE_AT(strays, 2, 0, count - 1), at, 2);
    }
    return count;
}
