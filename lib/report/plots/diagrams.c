// Bifurcation diagrams.
#include "report/plots/plot.h"

enum { MOST_PANELS = 3, MOST_LABELS = 14, STYLES = 6 };

static const char *plain_name(poise_bifurcation_type type)
{
    switch (type) {
    case POISE_FOLD: return "tips";
    case POISE_BRANCH: return "rests cross";
    case POISE_HOPF:
    case POISE_NEIMARK_SACKER: return "swings";
    case POISE_FLIP: return "alternates";
    case POISE_BORDER: return "corner";
    case POISE_CYCLE_FOLD: return "cycle ends";
    case POISE_CYCLE_FLIP: return "period doubles";
    case POISE_CYCLE_BRANCH: return "cycles cross";
    default: return "cycle wobbles";
    }
}

static double level_of(const poise_branch *branch, const poise_branch_point *point, bool high,
                       int state)
{
    return (!branch->cycles ? point->state : high ? point->high : point->low)[state];
}

static void draw_branches(poise_page *p, poise_panel *panel, const poise_sweep_result *r, int state)
{
    static const char *const titles[] = {"stable rest",  "unstable rest",  "neutral rest",
                                         "stable cycle", "unstable cycle", "neutral cycle"};
    static const poise_pen pens[] = {
        {POISE_BLUE, 2.6},  {POISE_BAD, 1.6, POISE_DASHED},    {POISE_INK, 2, POISE_DOTTED},
        {POISE_GREEN, 1.4}, {POISE_PINK, 1.4, POISE_DASH_DOT}, {POISE_INK, 1, POISE_DOTTED}};
    poise_plot_mark *lines[STYLES],
        *orbit = poise_mark_new(panel, POISE_DOTS, NULL, (poise_pen){POISE_INK, 1});
    for (int k = 0; k < STYLES; k++)
        lines[k] = poise_mark_new(panel, POISE_LINES, titles[k], pens[k]);
    for (int k = 0; k < 2 * r->branch_count; k++) {
        const poise_branch *branch = r->branches[k / 2];
        for (int i = 1, last = -1; i < branch->count && (branch->cycles || k % 2); i++) {
            const poise_branch_point *a = branch->points[i - 1], *b = branch->points[i];
            poise_stability stability = a->stability >= POISE_NEUTRAL ? b->stability : a->stability;
            int style =
                3 * branch->cycles + (stability > POISE_NEUTRAL ? POISE_NEUTRAL : (int)stability);
            style = stability >= POISE_NEUTRAL && last >= 0 && i + 1 < branch->count &&
                            branch->points[i + 1]->stability < POISE_NEUTRAL
                        ? last
                        : style;
            if (style != last) {
                POISE_PLOT(lines[style], NAN, NAN);
                POISE_PLOT(lines[style], a->at, level_of(branch, a, k % 2, state));
            }
            POISE_PLOT(lines[last = style], b->at, level_of(branch, b, k % 2, state));
        }
    }
    for (int k = 0; k < r->orbit_count; k++) {
        const double *row = r->orbit + (size_t)k * (p->model->state_count + 1);
        POISE_PLOT(orbit, row[0], row[state + 1]);
    }
}

/// A cycle's point is drawn on its peak.
static double height_of(const poise_sweep_result *r, const poise_bifurcation *b, int state)
{
    for (int k = 0; k < r->branch_count; k++)
        for (int i = 0;
             i < r->branches[k]->count && r->branches[k]->cycles && b->type >= POISE_CYCLE_FOLD;
             i++)
            if (r->branches[k]->points[i]->at == b->at)
                return r->branches[k]->points[i]->high[state];
    return b->state[state];
}

static const char *finding(poise_page *p, const poise_sweep_result *r, int state)
{
    poise_extent e = {INFINITY, -INFINITY};
    for (int k = 0; k < r->branch_count; k++) {
        for (int i = 0; i < r->branches[k]->count && !r->branches[k]->cycles; i++) {
            const poise_branch_point *point = r->branches[k]->points[i];
            if (point->stability == POISE_STABLE)
                e = (poise_extent){fmin(e.low, point->state[state]),
                                   fmax(e.high, point->state[state])};
        }
    }
    const char *name = poise_state_name(p->model, state);
    return e.low <= e.high ? POISE_WORDS(p, "%s: its stable rests lie from %s to %s", name,
                                         POISE_NUM(e.low), POISE_NUM(e.high))
                           : POISE_WORDS(p, "%s: no stable rest in this range", name);
}

void poise_plot_sweep(poise_page *p, const void *result)
{
    const poise_sweep_result *r = result;
    for (int i = 0, panels = 0; i < p->model->state_count && panels < MOST_PANELS; i++) {
        if (i && poise_is_velocity(p->model, i))
            continue;
        poise_panel *panel =
            poise_panel_new(p, finding(p, r, i), r->name, poise_state_name(p->model, i));
        panel->wide = true;
        panel->rulers[0].low = r->from;
        panel->rulers[0].high = r->to;
        draw_branches(p, panel, r, i);
        poise_plot_mark *points =
            poise_mark_new(panel, POISE_DOTS, NULL, (poise_pen){POISE_INK, 8});
        for (int k = 0; k < r->bifurcation_count; k++) {
            const poise_bifurcation *b = r->bifurcations[k];
            POISE_PLOT(points, b->at, height_of(r, b, i));
            if (k < MOST_LABELS)
                poise_caption_add(panel,
                                  (poise_caption){POISE_WORDS(p, "%s at %s", plain_name(b->type),
                                                              POISE_NUM(b->at)),
                                                  {b->at, height_of(r, b, i)},
                                                  .above = true});
        }
        if (r->shipped >= r->from && r->shipped <= r->to)
            poise_mark_segment(poise_mark_new(panel, POISE_LINES, "shipped",
                                              (poise_pen){POISE_INK, 1.2, POISE_DOTTED}),
                               r->shipped, -INFINITY, r->shipped, INFINITY);
        panels++;
    }
}
