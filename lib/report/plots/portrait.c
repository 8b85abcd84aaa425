// The phase plane: where each rate is zero, which way the states flow, the rests and the run. A
// model with one state gets its rate against that state.
#include "numeric/lapack.h"
#include "report/plots/plot.h"

enum { GRID = 90, ARROWS = 13 };

typedef struct plane {
    poise_page *page;
    poise_system *system;
    double low[2], high[2], *x, *rate;
    int state[2];
    poise_panel *panel;
} plane;

static void include(plane *v, int axis, double value)
{
    v->low[axis] = fmin(v->low[axis], value);
    v->high[axis] = fmax(v->high[axis], value);
}

static const double *rates_at(plane *v, double across, double up)
{
    v->x[0] = v->low[0] + across * (v->high[0] - v->low[0]);
    if (v->system->n > 1)
        v->x[1] = v->low[1] + up * (v->high[1] - v->low[1]);
    poise_change(v->system, 0, v->x, NULL, v->rate);
    return v->rate;
}

/// A rate also changes sign across a pole or a threshold, and outside the states' ranges.
static bool is_still(plane *v, int state, const double *point, double change)
{
    const poise_system *s = v->system;
    const double near = 0.25;
    for (int i = 0; i < 2; i++) {
        const double cell = (v->high[i] - v->low[i]) / GRID;
        if (point[i] < s->low[i] - cell / 2 || point[i] > s->high[i] + cell / 2)
            return false;
    }
    poise_copy(v->x, point, 2);
    poise_change(v->system, 0, v->x, NULL, v->rate);
    return fabs(v->rate[state]) < near * change;
}

/// Marching squares, with the pieces left unjoined.
static void draw_nullcline(plane *v, int state)
{
    static const int corners[5][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}};
    poise_plot_mark *pieces =
        poise_mark_new(v->panel, POISE_LINES,
                       POISE_WORDS(v->page, "%s steady", poise_state_name(v->page->model, state)),
                       state ? (poise_pen){POISE_ORANGE, 2.6} : (poise_pen){POISE_GREEN, 1.2});
    for (int cell = 0; cell < GRID * GRID; cell++) {
        const int column = cell / GRID, row = cell % GRID;
        double value[5], point[5][2], crossing[4][2];
        int count = 0;
        for (int k = 0; k < 5; k++) {
            value[k] = rates_at(v, (column + corners[k][0]) / (double)GRID,
                                (row + corners[k][1]) / (double)GRID)[state];
            poise_copy(point[k], v->x, 2);
            if (k == 0 || (value[k] > 0) == (value[k - 1] > 0) ||
                !isfinite(value[k] - value[k - 1]))
                continue;
            for (int axis = 0; axis < 2; axis++)
                crossing[count][axis] = point[k][axis] + (point[k - 1][axis] - point[k][axis]) *
                                                             value[k] / (value[k] - value[k - 1]);
            count += is_still(v, state, crossing[count], fabs(value[k] - value[k - 1]));
        }
        for (int k = 0; k + 1 < count; k += 2)
            poise_mark_segment(pieces, crossing[k][0], crossing[k][1], crossing[k + 1][0],
                               crossing[k + 1][1]);
    }
}

static void draw_flow(plane *v)
{
    poise_plot_mark *arrows =
        poise_mark_new(v->panel, POISE_ARROWS, NULL, (poise_pen){POISE_FAINT, 1});
    const double width = v->high[0] - v->low[0], height = v->high[1] - v->low[1];
    for (int k = 0; k < ARROWS * ARROWS; k++) {
        const int column = k / ARROWS;
        const double *rate = rates_at(v, (column + 0.5) / ARROWS, (k % ARROWS + 0.5) / ARROWS);
        double shrink = 0.5 / ARROWS / hypot(rate[0] / width, rate[1] / height);
        if (isfinite(shrink))
            POISE_PLOT(arrows, v->x[0] - shrink * rate[0] / 2, v->x[1] - shrink * rate[1] / 2,
                       v->x[0] + shrink * rate[0] / 2, v->x[1] + shrink * rate[1] / 2);
    }
    draw_nullcline(v, 0);
    draw_nullcline(v, 1);
}

static void draw_rate(plane *v)
{
    poise_mark_segment(poise_mark_new(v->panel, POISE_LINES, NULL, (poise_pen){POISE_INK, 1}),
                       -INFINITY, 0, INFINITY, 0);
    poise_plot_mark *line = poise_mark_new(v->panel, POISE_LINES, NULL, poise_line_pen(0));
    for (int k = 0; k <= 4 * GRID; k++) {
        const double rate = *rates_at(v, k / (4.0 * GRID), 0);
        POISE_PLOT(line, *v->x, rate);
    }
}

static void frame_axis(plane *v, int axis)
{
    const poise_system *s = v->system;
    const int i = v->state[axis];
    double room = v->high[axis] - v->low[axis] > 1e-6 * s->scale[i]
                      ? 0.15 * (v->high[axis] - v->low[axis])
                      : 0.5 * fmax(s->scale[i], fabs(v->high[axis]));
    v->low[axis] = v->low[axis] >= s->low[i] ? fmax(v->low[axis] - room, s->low[i] - room / 4)
                                             : v->low[axis] - room;
    v->high[axis] += room;
    v->panel->rulers[axis] =
        (poise_ruler){poise_state_name(v->page->model, i), v->low[axis], v->high[axis]};
}

/// A run of one row, for a picture that has none.
static const poise_trace *start_alone(poise_page *p, const poise_system *s)
{
    const int states[] = {0, 1};
    const double row[] = {0, 0, s->start[0], s->start[1]};
    const poise_trace trace = {POISE_CLONE(p->pool, states, 2), 2, 1, POISE_CLONE(p->pool, row, 4)};
    return POISE_CLONE(p->pool, &trace, 1);
}

void poise_plot_portrait(poise_page *p, const poise_trace *trace, poise_equilibrium *const *rests,
                         int rest_count)
{
    static const int glyphs[] = {POISE_DISC, POISE_RING, POISE_DIAMOND, POISE_CROSS};
    poise_options options = poise_defaults();
    poise_system *s = poise_system_new(p->pool, p->model, NULL, 0, &options);
    const bool line = s->n == 1;
    trace = trace ? trace : start_alone(p, s);
    const char *title = rest_count == 1
                            ? POISE_WORDS(p, "The rest at %s is %s",
                                          poise_state_words(p, (*rests)->state, line ? 1 : 2),
                                          poise_stability_name((*rests)->stability))
                        : rest_count ? POISE_WORDS(p, "It has %d rests", rest_count)
                                     : "The run reaches no rest";
    plane v = {p,
               s,
               {INFINITY, line ? 0 : INFINITY},
               {-INFINITY, line ? 0 : -INFINITY},
               POISE_CLONE(p->pool, s->start, s->width),
               poise_vector(p->pool, s->n),
               {0, line ? 0 : trace->states[1]},
               poise_panel_new(p, title, NULL,
                               POISE_WORDS(p, "change in %s a %s", poise_state_name(p->model, 0),
                                           s->kind->domain ? "frame" : poise_time_unit(p)))};
    v.panel->height = POISE_TALL_PANEL;
    v.panel->wide = true;
    for (int axis = 0; axis < 2 - line; axis++) {
        for (int row = 0; row < trace->row_count; row++)
            include(&v, axis, POISE_AT(trace->rows, trace->column_count + 2, 2 + axis, row));
        for (int k = 0; k < rest_count; k++)
            include(&v, axis, rests[k]->state[v.state[axis]]);
        frame_axis(&v, axis);
    }
    if (line)
        draw_rate(&v);
    else if (s->n == 2 && !s->delay_count && !s->uses_time)
        draw_flow(&v);
    const bool steps = s->kind->domain && s->dt >= 1;
    poise_plot_mark *run = poise_mark_new(v.panel, steps ? POISE_DOTS : POISE_LINES, "run",
                                          (poise_pen){POISE_BLUE, steps ? 4 : 1.3});
    for (int row = 0; row < trace->row_count && !line; row++)
        poise_mark_row(run, &POISE_AT(trace->rows, trace->column_count + 2, 2, row));
    POISE_PLOT(poise_mark_new(v.panel, POISE_DOTS, "start",
                              (poise_pen){POISE_INK, 8, .glyph = POISE_SQUARE}),
               trace->rows[2], line ? 0 : trace->rows[3]);
    for (poise_stability stability = POISE_STABLE; stability <= POISE_UNDECIDED; stability++) {
        poise_plot_mark *dots = poise_mark_new(
            v.panel, POISE_DOTS, POISE_WORDS(p, "%s rest", poise_stability_name(stability)),
            (poise_pen){stability ? POISE_BAD : POISE_INK, 12, .glyph = glyphs[stability]});
        for (int k = 0; k < rest_count; k++)
            if (rests[k]->stability == stability)
                POISE_PLOT(dots, rests[k]->state[0], line ? 0 : rests[k]->state[v.state[1]]);
    }
}
