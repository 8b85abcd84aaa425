// A trial as it was played, from the side on which it moves most.
#include "report/plots/plot.h"

static const double *ends_of(const poise_replay *r, int frame, int bone)
{
    return *r->ends[frame * r->bone_count + bone];
}

/// Of the frames in which the rig is still of about its own size and near the floor.
static void extent(const poise_replay *r, double low[3], double high[3])
{
    const double flown_off = 6;
    double size = 0;
    for (int frame = 0; frame < r->frame_count; frame++) {
        for (int k = 0; k < 6 * r->bone_count; k++) {
            const double value = ends_of(r, frame, k / 6)[k % 6];
            size = frame ? size : fmax(size, fabs(value));
            low[k % 3] = fabs(value) <= flown_off * size ? fmin(low[k % 3], value) : low[k % 3];
            high[k % 3] = fabs(value) <= flown_off * size ? fmax(high[k % 3], value) : high[k % 3];
        }
    }
}

static void add_bone(poise_plot_mark *mark, const poise_replay *r, int frame, int bone, int across)
{
    const double *ends = ends_of(r, frame, bone);
    poise_mark_segment(mark, ends[across], ends[2], ends[3 + across], ends[5]);
}

/// From the nearer end of its parent, which it need not touch.
static void add_link(poise_plot_mark *mark, const poise_replay *r, int frame, int bone, int parent,
                     int across)
{
    double distances[2] = {0, 0};
    for (int k = 0; k < 6; k++)
        distances[k / 3] += pow(ends_of(r, 0, parent)[k] - ends_of(r, 0, bone)[k % 3], 2);
    const double *from = ends_of(r, frame, parent) + (distances[1] < distances[0] ? 3 : 0),
                 *to = ends_of(r, frame, bone);
    poise_mark_segment(mark, from[across], from[2], to[across], to[2]);
}

static poise_plot_mark *moving(poise_panel *panel, const char *label, poise_pen pen)
{
    poise_plot_mark *mark = poise_mark_new(panel, POISE_LINES, label, pen);
    mark->moves = true;
    return mark;
}

static void draw_replay(poise_page *p, const poise_rig_result *rig, const poise_replay *r,
                        const char *title, const double low[3], const double high[3])
{
    const int across = high[1] - low[1] > high[0] - low[0],
              culprit = rig->trials->sets[rig->trials->worst].culprit;
    const double room = 0.08 * (high[2] - low[2]);
    poise_panel *panel = poise_panel_new(p, title, "along the floor (m)", "height (m)");
    panel->height = POISE_TALL_PANEL;
    panel->to_scale = true;
    for (int k = 0; k < 2; k++) {
        panel->rulers[k].low = (k ? fmin(low[2], 0) : low[across]) - room;
        panel->rulers[k].high = high[k ? 2 : across] + room;
    }
    POISE_PLOT(
        poise_mark_new(panel, POISE_BOXES, "floor", (poise_pen){POISE_FAINT, .opacity = 0.5}),
        -INFINITY, -INFINITY, INFINITY, 0);
    poise_plot_mark *start = poise_mark_new(panel, POISE_LINES, "at the start",
                                            (poise_pen){"#DDDDDD", 4}),
                    *links = moving(panel, NULL, (poise_pen){POISE_BLUE, 1.5}),
                    *bones = moving(panel, "bones", (poise_pen){POISE_BLUE, 5}),
                    *blamed = moving(panel, culprit < 0 ? NULL : rig->bones[culprit]->name,
                                     (poise_pen){POISE_BAD, 7});
    for (int frame = 0; frame < r->frame_count; frame++) {
        POISE_PUSH(p->pool, panel->moments, panel->moment_count,
                   POISE_WORDS(p, "%.2f s", r->times[frame]));
        for (int bone = 0; bone < r->bone_count; bone++) {
            add_bone(bone == culprit ? blamed : bones, r, frame, bone, across);
            if (rig->bones[bone]->parent >= 0)
                add_link(links, r, frame, bone, rig->bones[bone]->parent, across);
            if (!frame)
                add_bone(start, r, 0, bone, across);
        }
    }
}

void poise_plot_replays(poise_page *p, const poise_rig_result *rig)
{
    const poise_trials *t = rig->trials;
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    if (!t || !t->replay || !t->replay->frame_count)
        return;
    extent(t->replay, low, high);
    if (t->mended)
        extent(t->mended, low, high);
    draw_replay(p, rig, t->replay, poise_worst_trial_words(p, rig), low, high);
    if (t->mended && t->mended->frame_count)
        draw_replay(p, rig, t->mended,
                    POISE_WORDS(p, "The same trial with %s", (*rig->remedies)->text), low, high);
    else
        p->figure->panels[p->figure->panel_count - 1]->wide = true;
}
