// A rig from two sides, and its map of stiffness against tick rate.
#include "report/plots/plot.h"

enum { MOST_NAMED = 4 };

/// A joint with at least these shares of the failure is marked as one of its causes, or as having a
/// part.
static const double CAUSE = 0.1, PART = 0.02;

static void draw_stance(poise_plot_mark *lines, const poise_rig_result *r, poise_stance stance,
                        const int *axes)
{
    for (int i = 0; i < r->bone_count; i++) {
        const poise_bone *bone = r->bones[i],
                         *parent = r->bones[bone->parent < 0 ? i : bone->parent];
        const double *joint = bone->ends[stance][0], *tip = bone->ends[stance][1];
        // From the end of its parent that is nearer as built, which it need not touch.
        double distances[2] = {0, 0};
        for (int k = 0; k < 6; k++)
            distances[k / 3] += pow(parent->ends[POISE_AS_BUILT][k / 3][k % 3] -
                                        bone->ends[POISE_AS_BUILT][0][k % 3],
                                    2);
        const double *from = parent->ends[stance][distances[1] < distances[0]];
        POISE_PLOT(lines, from[axes[0]], from[axes[1]]);
        poise_mark_segment(lines, joint[axes[0]], joint[axes[1]], tip[axes[0]], tip[axes[1]]);
    }
}

static void draw_joints(poise_page *p, poise_panel *panel, const poise_rig_result *r,
                        poise_stance stance, const int *axes)
{
    poise_plot_mark *marks[] = {
        poise_mark_new(panel, POISE_DOTS, NULL, (poise_pen){POISE_INK, 4}),
        poise_mark_new(panel, POISE_DOTS,
                       POISE_WORDS(p, "part of the %s", r->play ? "failure" : "limit"),
                       (poise_pen){POISE_ORANGE, 8}),
        poise_mark_new(panel, POISE_DOTS, "most of it",
                       (poise_pen){POISE_BAD, 11, .glyph = POISE_SQUARE})};
    for (int i = 0, named = 0; i < r->bone_count; i++) {
        const poise_bone *bone = r->bones[i];
        const double *at = bone->ends[stance][0];
        POISE_PLOT(marks[(bone->share >= PART) + (bone->share >= CAUSE)], at[axes[0]], at[axes[1]]);
        if (bone->share >= CAUSE && named++ < MOST_NAMED)
            poise_caption_add(
                panel, (poise_caption){POISE_WORDS(p, "%s %.0f%%", bone->name, 100 * bone->share),
                                       {at[axes[0]], at[axes[1]]},
                                       -1,
                                       true});
    }
}

static const char *finding(poise_page *p, const poise_rig_result *r)
{
    const poise_bone *blamed = *r->bones;
    double drop = NAN;
    for (int i = 0; i < r->bone_count; i++) {
        drop = fmax(drop, r->play ? r->bones[i]->drop : r->bones[i]->ideal_drop);
        blamed = r->bones[i]->share > blamed->share ? r->bones[i] : blamed;
    }
    if (poise_trials_lead(r))
        return "The rig as built";
    if (r->verdict == POISE_FAIL && blamed->share >= PART)
        return POISE_WORDS(p, "It fails most at %s", blamed->name);
    if (isnan(drop))
        return "The rig as built";
    return POISE_WORDS(p, "%s, its bones sink by up to %s",
                       r->play ? POISE_WORDS(p, "In %s", r->engine) : "With exact joints",
                       poise_length_words(p, drop));
}

static double width_of(const poise_rig_result *r, int axis)
{
    double low = INFINITY, high = -INFINITY;
    for (int k = 0; k < 2 * r->bone_count; k++) {
        low = fmin(low, r->bones[k / 2]->ends[POISE_AS_BUILT][k % 2][axis]);
        high = fmax(high, r->bones[k / 2]->ends[POISE_AS_BUILT][k % 2][axis]);
    }
    return high - low;
}

void poise_plot_skeleton(poise_page *p, const poise_rig_result *r)
{
    const int up = r->y_up ? 1 : 2;
    const bool built_only = poise_trials_lead(r);
    const poise_stance shown = built_only ? POISE_AS_BUILT
                               : !isnan(*(*r->bones)->ends[POISE_ENGINE_REST][0])
                                   ? POISE_ENGINE_REST
                               : !isnan(*(*r->bones)->ends[POISE_IDEAL_REST][0]) ? POISE_IDEAL_REST
                                                                                 : POISE_AS_BUILT;
    const char *labels[] = {"built", "exact joints", r->engine};
    const poise_pen pens[] = {
        {shown ? "#DDDDDD" : POISE_GOOD, 6}, {POISE_GOOD, 3}, {POISE_INK, 1.5}};
    // The wider view is the front.
    const int sides[] = {0, 3 - up}, wide = width_of(r, 3 - up) > width_of(r, 0);
    for (int view = 0; view < 2; view++) {
        const int axes[] = {sides[view ^ wide], up};
        poise_panel *panel = poise_panel_new(
            p, POISE_WORDS(p, "%s (from the %s)", finding(p, r), view ? "side" : "front"),
            POISE_WORDS(p, "%c (m)", "xyz"[axes[0]]), POISE_WORDS(p, "%c (m)", "xyz"[up]));
        panel->height = POISE_TALL_PANEL;
        panel->to_scale = true;
        for (poise_stance stance = POISE_AS_BUILT; stance <= shown; stance++) {
            poise_plot_mark *lines =
                poise_mark_new(panel, POISE_LINES, labels[stance], pens[stance]);
            lines->is_main = stance == shown;
            draw_stance(lines, r, stance, axes);
        }
        draw_joints(p, panel, r, shown, axes);
    }
}

static const char **numbers_as_names(poise_page *p, const double *values, int count, int way)
{
    const char **names = POISE_NEW(p->pool, const char *, count);
    for (int k = 0; k < count; k++)
        names[way > 0 ? k : count - 1 - k] = POISE_WORDS(p, "%s", poise_rounded(values[k], 3).text);
    return names;
}

void poise_plot_rig_map(poise_page *p, const poise_rig_result *r)
{
    const poise_rig_map *map = r->play->map;
    const int count = map->rate_count * map->factor_count;
    int held = 0;
    for (int k = 0; k < count; k++)
        held += map->cells[k] != POISE_CELL_FAILS;
    poise_panel *panel = poise_bar_panel(
        p, POISE_WORDS(p, "It holds at %d of %d pairs of tick rate and stiffness", held, count),
        "tick rate (Hz)", numbers_as_names(p, map->factors, map->factor_count, -1),
        map->factor_count);
    panel->rulers[1].label = "stiffness, as a multiple";
    panel->rulers[0] = (poise_ruler){"tick rate (Hz)", -0.5, map->rate_count - 0.5,
                                     .names = numbers_as_names(p, map->rates, map->rate_count, 1),
                                     map->rate_count};
    poise_plot_mark *marks[] = {
        poise_mark_new(panel, POISE_BOXES, "holds", (poise_pen){POISE_GOOD}),
        poise_mark_new(panel, POISE_BOXES, "holds, but too soft", (poise_pen){POISE_YELLOW}),
        poise_mark_new(panel, POISE_BOXES, "fails", (poise_pen){POISE_BAD})};
    poise_plot_mark *shipped =
        poise_mark_new(panel, POISE_DOTS, "shipped", (poise_pen){POISE_INK, 10});
    for (int k = 0; k < count; k++) {
        const int x = k % map->rate_count, factor = k / map->rate_count,
                  y = map->factor_count - 1 - factor;
        POISE_PLOT(marks[map->cells[k]], x - 0.47, y - 0.45, x + 0.47, y + 0.45);
        if (map->factors[factor] == 1 && fabs(map->rates[x] * r->dt * r->substeps - 1) < 1e-9)
            POISE_PLOT(shipped, x, y);
    }
}
