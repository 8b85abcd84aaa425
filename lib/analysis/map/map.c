#include "analysis/map/grid.h"
#include "analysis/plane/plane.h"
#include "base/limits.h"
#include "lang/objective.h"

enum { MOST_SHOWN = 400, MOST_RESTS = 8, ROUND_BYTES = 24 << 20 };

const char *poise_map_class_name(bool fate, int kind)
{
    static const char *const names[] = {"none",    "settles", "cycles", "chaotic",
                                        "runaway", "stops",   "pass",   "fail"};
    return fate                       ? poise_fate_name(kind)
           : kind < POISE_NO_REST     ? poise_stability_name(kind)
           : kind <= POISE_CLASS_FAIL ? names[kind - POISE_NO_REST]
                                      : NULL;
}

double poise_colour_of(const poise_grid *g, const double *at, poise_system *s,
                       const poise_rest *rest)
{
    POISE_SCRATCH(scratch);
    if (g->colour == POISE_COLOUR_LIMIT && rest) {
        poise_linear linear = poise_linearise(scratch, s, rest, poise_vector(scratch, s->n));
        return poise_limit_at(s, rest, &linear);
    }
    const poise_judgement *j =
        poise_judge_case(scratch, &g->coloured, (poise_case){g->knobs, at, 2},
                         (poise_question){POISE_ASK(GOALS), POISE_SEARCH_EFFORT / 6,
                                          .measured = g->colour == POISE_COLOUR_SETTLING});
    return g->colour != POISE_COLOUR_SETTLING ? j->objective
           : j->equations                     ? poise_settling_time(j->system, &j->judged->measured)
                                              : NAN;
}

static bool has_jumped(const poise_outcome *o)
{
    bool jumped = false;
    for (int j = 0; j < o->run->system->model->jump_count; j++)
        jumped |= o->run->system->model->jumps[j].kind == POISE_WHEN && o->run->memory[j].count > 0;
    return jumped;
}

/// The class of a cell of rests, given what its run does; -1 if the followed rest's own stands.
static int class_of_run(const poise_grid *g, const poise_judgement *j)
{
    static const int classes[] = {POISE_CLASS_SETTLES, POISE_CLASS_CYCLES,  POISE_NEUTRAL,
                                  POISE_CLASS_CHAOTIC, POISE_CLASS_RUNAWAY, POISE_CLASS_STOPS,
                                  POISE_UNDECIDED};
    const poise_outcome *o = j->equations ? j->equations->outcome : NULL;
    if (o && g->bases && !has_jumped(o))
        return -1;
    return j->ending.stuck                                    ? POISE_UNSTABLE
           : o && o->fate == POISE_SETTLES && o->rest_is_root ? POISE_STABLE
                                                              : classes[j->ending.fate];
}

static void judge_cell(const poise_grid *g, poise_strip *strip, int row, int lane)
{
    POISE_SCRATCH(scratch);
    static const int verdicts[] = {POISE_CLASS_PASS, POISE_CLASS_FAIL, POISE_UNDECIDED};
    const poise_options *options = &g->view->runs.options;
    const size_t cell = (size_t)row * POISE_LANES + lane;
    const double at[] = {g->values[0][strip->first + lane], g->values[1][row]};
    poise_question q = {options->verdict ? POISE_ASK_ALL
                                         : POISE_ASK(FATE) | POISE_ASK(STEP) | POISE_ASK(UNEVEN),
                        POISE_SEARCH_EFFORT, .near_rest = !options->verdict};
    const poise_judgement *j =
        poise_judge_case(scratch, &g->view->runs, (poise_case){g->knobs, at, 2}, q);
    const int kind = options->verdict ? verdicts[j->verdict]
                     : options->fate  ? (int)j->ending.fate
                                      : class_of_run(g, j);
    if (kind < 0)
        return;
    const bool step_fails =
        poise_worse(j->rulings[POISE_ASPECT_STEP], j->rulings[POISE_ASPECT_UNEVEN]).standing ==
        POISE_MISSED;
    strip->cells[cell] = (unsigned char)(kind | (step_fails ? POISE_STEP_FLAG : 0));
    for (int i = 0; i < g->system->n && options->fate; i++)
        strip->rests[cell * g->system->n + i] =
            j->equations ? j->equations->outcome->rest.x[i] : NAN;
    if (strip->values)
        strip->values[cell] = (float)poise_colour_of(g, at, NULL, NULL);
}

typedef struct mapper {
    poise_grid grid;
    poise_pool *pool;
    poise_map_result *out;
    bool flipped[2], has_totals;
    int last_basin;
    int width, strip_count,
        first_strip;        ///< Columns in a strip; strips in all; the first of this round.
    poise_strip *strips;    ///< Of the round, if they must be handed over in order.
    int64_t (*counts)[256]; ///< For each strip of the round.
    int *shown[2];          ///< Where each column and row is drawn, or -1.
    int *drawn[2];          ///< The columns and rows that are.
    double *last_rests; ///< Of each basin, at the start of the last column that had it, and in the
                        ///< last cell.
} mapper;

static void count_cells(const poise_strip *strip, int rows, int64_t *counts)
{
    // Most rows are the same as the one before.
    for (int row = 0, same; row < rows; row += same) {
        const unsigned char *cells = strip->cells + (size_t)row * POISE_LANES;
        for (same = 1; row + same < rows &&
                       memcmp(cells, cells + (size_t)same * POISE_LANES, POISE_LANES) == 0;)
            same++;
        for (int lane = 0; lane < strip->width; lane++)
            counts[cells[lane]] += same;
    }
}

static void hand_over(mapper *m, const poise_strip *strip);

/// Otherwise the thread that made a strip can hand it over.
static bool needs_order(const mapper *m)
{
    return m->grid.view->runs.options.on_cell || m->out->fate;
}

static poise_strip strip_new(poise_pool *pool, const mapper *m)
{
    const size_t cells = (size_t)m->grid.count[1] * POISE_LANES;
    return (poise_strip){0, 0, POISE_NEW(pool, unsigned char, cells),
                         m->out->colour ? POISE_NEW(pool, float, cells) : NULL,
                         poise_vector(pool, m->out->fate ? cells * m->grid.system->n : 0)};
}

static void work(void *context, poise_queue *queue)
{
    POISE_SCRATCH(scratch);
    mapper *m = context;
    const poise_grid *g = &m->grid;
    poise_marcher *marcher = g->bases ? poise_marcher_new(scratch, g) : NULL;
    poise_strip own = m->strips ? (poise_strip){0} : strip_new(scratch, m);
    for (int64_t k; poise_queue_next(queue, &k);) {
        poise_strip *strip = m->strips ? &m->strips[k] : &own;
        int index = m->first_strip + (int)k;
        strip->first = (m->flipped[0] ? m->strip_count - 1 - index : index) * m->width;
        strip->width =
            g->count[0] - strip->first < m->width ? g->count[0] - strip->first : m->width;
        for (size_t i = 0; strip->values && i < (size_t)g->count[1] * POISE_LANES; i++)
            strip->values[i] = NAN;
        if (g->bases)
            poise_follow_strip(marcher, strip);
        for (int cell = 0; cell < g->count[1] * strip->width && (!g->bases || g->view->runs_decide);
             cell++)
            judge_cell(g, strip, cell / strip->width, cell % strip->width);
        memset(m->counts[k], 0, sizeof m->counts[k]);
        count_cells(strip, g->count[1], m->counts[k]);
        if (!needs_order(m))
            hand_over(m, strip);
        poise_progress((index + 1.0) / m->strip_count);
    }
}

/// Which rest a cell settles at, plus one. A rest moves with the params, so each is compared with
/// where it was last seen.
static int basin_of(mapper *m, const double *x, bool new_column)
{
    const poise_system *s = m->grid.system;
    poise_map_result *out = m->out;
    const bool moves =
        m->grid.knobs[0].kind != POISE_KNOB_START || m->grid.knobs[1].kind != POISE_KNOB_START;
    int best = out->rest_count;
    double nearest = moves ? 0.2 : 1e-3;
    for (int k = 0; k < 2 * out->rest_count; k++) {
        const double *seen = m->last_rests + (size_t)k * s->n;
        double distance = 0;
        for (int i = 0; i < s->n; i++)
            distance = fmax(distance, fabs(x[i] - seen[i]) /
                                          (fmax(fabs(x[i]), fabs(seen[i])) + 0.1 * s->scale[i]));
        best = distance < nearest ? k / 2 : best;
        nearest = fmin(nearest, distance);
    }
    out->more_rests |= best == MOST_RESTS;
    if (best == MOST_RESTS)
        return 0;
    bool fresh = best == out->rest_count;
    if (fresh)
        out->rests[out->rest_count++] = POISE_CLONE(m->pool, x, s->n);
    out->rest_counts[best]++;
    poise_copy(m->last_rests + (2 * (size_t)best + 1) * s->n, x, s->n);
    if (fresh || new_column || best + 1 != m->last_basin)
        poise_copy(m->last_rests + 2 * (size_t)best * s->n, x, s->n);
    return m->last_basin = best + 1;
}

static void hand_over(mapper *m, const poise_strip *strip)
{
    const poise_grid *g = &m->grid;
    const poise_options *options = &g->view->runs.options;
    poise_map_result *out = m->out;
    const bool every = needs_order(m);
    for (int k = 0; k < strip->width; k++) {
        const int lane = m->flipped[0] ? strip->width - 1 - k : k, column = strip->first + lane;
        const int rows = every ? g->count[1] : m->shown[0][column] >= 0 ? out->shown[1] : 0;
        for (int j = 0; j < rows; j++) {
            const int row = !every ? m->drawn[1][j] : m->flipped[1] ? g->count[1] - 1 - j : j;
            const size_t at = (size_t)row * POISE_LANES + lane;
            poise_map_cell cell = {strip->cells[at] & ~POISE_STEP_FLAG,
                                   strip->cells[at] & POISE_STEP_FLAG, 0,
                                   strip->values ? strip->values[at] : NAN};
            if (out->fate && cell.kind == POISE_SETTLES && !isnan(strip->rests[at * g->system->n]))
                cell.basin = (unsigned char)basin_of(m, strip->rests + at * g->system->n, j == 0);
            if (m->shown[0][column] >= 0 && m->shown[1][row] >= 0)
                out->cells[m->shown[0][column] * out->shown[1] + m->shown[1][row]] = cell;
            bool wanted = true;
            if (options->on_cell)
                POISE_CALL_HOST(wanted = options->on_cell(
                                    options->context, g->values[0][column], g->values[1][row],
                                    poise_map_class_name(out->fate, cell.kind), cell.step_unstable,
                                    cell.value));
            if (!wanted)
                poise_cancelled();
        }
    }
}

static void lay_out_axis(poise_pool *scratch, mapper *m, int k, const poise_axis *axis)
{
    poise_grid *g = &m->grid;
    poise_map_result *out = m->out;
    int count = axis->count;
    double low = fmin(axis->from, axis->to), high = fmax(axis->from, axis->to);
    if (count < 1 || count > POISE_MAX_AXIS)
        POISE_REFUSE("'%s' needs 1 to %d values", axis->name, POISE_MAX_AXIS);
    const poise_model *model = g->view->runs.model;
    if (poise_knob_is_whole(model, g->knobs[k])) {
        low = ceil(low);
        if (low > high)
            POISE_REFUSE("'%s' is a whole number, and its axis holds none", axis->name);
        const double stride = fmax(1, ceil((floor(high) - low) / fmax(1, count - 1)));
        count = count > 1 ? (int)((high - low) / stride) + 1 : 1;
        high = low + stride * (count - 1);
    }
    g->count[k] = count;
    if (g->knobs[k].kind == POISE_KNOB_START && g->knobs[k].index < model->state_count &&
        !out->fate && !out->verdict && !g->view->runs_decide && !m->has_totals)
        POISE_REFUSE(
            "'%s' is a state, and its start value does not move a rest; add --fate to draw basins",
            axis->name);
    out->shipped[k] = poise_knob_shipped(model, g->knobs[k]);
    g->shipped[k] =
        g->knobs[k].kind == POISE_KNOB_STEP && out->shipped[k] == 0 ? low : out->shipped[k];
    out->axes[k] =
        (poise_axis){poise_format(m->pool, "%s", axis->name), low, count > 1 ? high : low, count};
    out->shown[k] = count < MOST_SHOWN ? count : MOST_SHOWN;
    m->flipped[k] = axis->from > axis->to;
    m->shown[k] = POISE_NEW(scratch, int, count);
    g->values[k] = poise_vector(scratch, count);
    for (int i = 0; i < count; i++) {
        g->values[k][i] = i == 0           ? low
                          : i == count - 1 ? high
                                           : low + i * ((high - low) / (count - 1));
        m->shown[k][i] = -1;
    }
    m->drawn[k] = POISE_NEW(scratch, int, out->shown[k]);
    for (int i = 0; i < out->shown[k]; i++) {
        m->drawn[k][i] = i ? (int)lround((double)i * (count - 1) / (out->shown[k] - 1)) : 0;
        m->shown[k][m->drawn[k][i]] = i;
    }
}

/// A measure to colour by is compiled as the objective of a copy of the model.
static void choose_colour(poise_pool *scratch, mapper *m, const poise_request *request)
{
    const char *colour = request->options.colour;
    if (!colour || strcmp(colour, "stability") == 0)
        return;
    m->out->colour = poise_format(m->pool, "%s", colour);
    m->grid.colour = strcmp(colour, "limit") == 0 || strcmp(colour, "step_limit") == 0
                         ? POISE_COLOUR_LIMIT
                     : strcmp(colour, "settling") == 0 || strcmp(colour, "settling_time") == 0
                         ? POISE_COLOUR_SETTLING
                         : POISE_COLOUR_MEASURE;
    poise_model *model = POISE_CLONE(scratch, request->model, 1);
    if (m->grid.colour == POISE_COLOUR_MEASURE ||
        (m->grid.colour == POISE_COLOUR_LIMIT && model->source))
        model = poise_model_with_objective(
            scratch, model, m->grid.colour == POISE_COLOUR_LIMIT ? "step_limit()" : colour);
    // A cell's runs would go on for as long as a goal is in doubt.
    model->requirement_count = 0;
    if (model->dice)
        (model->dice = POISE_CLONE(scratch, model->dice, 1))->requirement_count = 0;
    m->grid.coloured = (poise_request){model, request->options};
    m->grid.coloured =
        poise_view_of(scratch, &m->grid.coloured, NULL, 0, scratch, &(poise_calendar){0}).runs;
}

static void list_classes(poise_map_result *out, const poise_grid *g)
{
    const bool by_runs = !g->bases || g->view->runs_decide;
    const int first = out->verdict ? POISE_CLASS_PASS : 0, last = out->verdict ? POISE_CLASS_FAIL
                                                                  : out->fate ? POISE_FATE_UNDECIDED
                                                                  : by_runs   ? POISE_CLASS_STOPS
                                                                              : POISE_NO_REST;
    for (int kind = first; kind <= last; kind++)
        out->classes[out->class_count++] = kind;
    if (out->verdict)
        out->classes[out->class_count++] = POISE_UNDECIDED;
}

static void analyse(poise_pool *pool, void *result, const poise_request *given)
{
    POISE_SCRATCH(scratch);
    poise_request request = *given;
    const poise_axis *axes = request.argument;
    poise_map_result *out = result;
    mapper m = {.pool = pool, .out = out};
    poise_grid *g = &m.grid;
    if (!request.model || (request.options.fate && request.options.verdict))
        POISE_REFUSE(request.model ? "choose one of --fate and --verdict" : "there is no model");
    out->fate = request.options.fate;
    out->verdict = request.options.verdict;
    choose_colour(scratch, &m, &request);
    for (int k = 0; k < 2; k++)
        g->knobs[k] = poise_axis_knob(request.model, &axes[k]);
    poise_view view = poise_view_of(scratch, &request, g->knobs, 2, pool, &out->calendar);
    g->view = &view;
    const bool follows = view.has_rests && !view.has_dice && !out->fate && !out->verdict;
    out->calendar.mean_model = false;
    out->calendar.note = follows || view.runs.model != request.model ? out->calendar.note : NULL;
    m.has_totals = poise_system_totals(poise_system_for(scratch, &request, NULL, 0))->count > 0;
    lay_out_axis(scratch, &m, 0, &axes[0]);
    lay_out_axis(scratch, &m, 1, &axes[1]);
    if (strcmp(axes[0].name, axes[1].name) == 0)
        POISE_REFUSE("both axes are '%s'", axes[0].name);
    if ((double)g->count[0] * g->count[1] > POISE_MAX_CELLS)
        POISE_REFUSE("the map has too many cells: the limit is %d", POISE_MAX_CELLS);
    const poise_system *s = g->system = poise_system_for(
                           scratch, follows ? &view.rests : &view.runs, g->knobs, 2),
                       *stepped = s->mapping ? s->base : s;
    out->has_step = poise_is_approximated(stepped) || stepped->longest_dt > 0;
    out->cells = POISE_NEW(pool, poise_map_cell, (size_t)out->shown[0] * out->shown[1]);
    out->rests = POISE_NEW(pool, double *, MOST_RESTS);
    out->rest_counts = POISE_NEW(pool, int64_t, MOST_RESTS);
    m.last_rests = poise_vector(scratch, 2 * (size_t)MOST_RESTS * s->n);
    if (request.options.edges)
        poise_fill_plane(pool, out->plane = POISE_NEW(pool, poise_plane_result, 1), given, false);
    if (follows)
        poise_find_bases(scratch, g);
    list_classes(out, g);

    // Slow cells are dealt out in narrow strips, so that every thread has some.
    m.width = !g->bases || view.runs_decide || out->colour || s->mapping || s->longest_dt > 0
                  ? (g->count[0] < POISE_LANES ? 1 : 4)
                  : POISE_LANES;
    m.strip_count = (g->count[0] + m.width - 1) / m.width;
    const size_t cells = (size_t)g->count[1] * POISE_LANES,
                 bytes = cells * (1 + (out->colour ? sizeof(float) : 0) +
                                  (out->fate ? s->n * sizeof(double) : 0));
    const int round = (int)fmin(
        m.strip_count,
        fmax(1, fmin(256, needs_order(&m) ? (double)ROUND_BYTES / (double)bytes : INFINITY)));
    m.strips = needs_order(&m) ? POISE_NEW(scratch, poise_strip, round) : NULL;
    m.counts = poise_take(scratch, round, sizeof *m.counts);
    for (int k = 0; k < round && m.strips; k++)
        m.strips[k] = strip_new(scratch, &m);
    for (; m.first_strip < m.strip_count; m.first_strip += round) {
        const int count =
            m.strip_count - m.first_strip < round ? m.strip_count - m.first_strip : round;
        poise_parallel(request.options.threads, count, work, &m);
        for (int k = 0; k < count; k++) {
            if (m.strips)
                hand_over(&m, &m.strips[k]);
            for (int kind = 0; kind < POISE_MAP_CLASSES; kind++) {
                out->counts[kind] += m.counts[k][kind] + m.counts[k][kind | POISE_STEP_FLAG];
                out->step_unstable += m.counts[k][kind | POISE_STEP_FLAG];
                out->sound += kind == *out->classes || (kind == POISE_CLASS_SETTLES && !out->fate)
                                  ? m.counts[k][kind]
                                  : 0;
            }
        }
    }
}

poise_map_result *poise_map(const poise_model *model, const poise_axis *axes,
                            const poise_options *options, poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_map_result), model, options, axes, error);
}
