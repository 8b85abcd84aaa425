// Does the model step from each row of a log to the next? What rounding may have done to a row is
// carried through the step by nudging each state both ways.
#include "analysis/chance/chance.h"
#include "analysis/fit/fit.h"
#include "poise/fit.h"

/// Runs of the dice from one row: at first, and before a value is called out of their reach.
enum { FEW_RUNS = 32, MANY_RUNS = 16384 };
/// Those are dear, so with dice it ends after so many steps that part.
enum { MOST_PARTED = 3 };

/// As shares of a value: the rounding of frames, the error of an accurate run, and a float's last
/// place.
static const double OF_FRAMES = 1e-12, OF_ACCURATE = 1e-8, OF_FLOAT = 0x1p-23;
/// The range of the runs is widened on each side by this share of itself.
static const double TAIL = 0.25;

typedef struct matcher {
    const poise_observations *log;
    const poise_options *options;
    poise_system *system;
    poise_run *run, *trial;
    poise_tape *tape; ///< The states and vars, then the series.
    int shown, count;
    int *state_of;     ///< For each series, or -1.
    double *x, *doubt; ///< The row in hand, with the model's values in its gaps.
    double dt, longest;
    bool uneven;
} matcher;

/// So many frames of that length; 0 frames are an accurate run of that length.
typedef struct stride {
    double frames, length, doubt;
} stride;

static void step(matcher *m, const double *x, stride by, double *out)
{
    poise_system *s = m->system;
    poise_run_follow(m->trial, m->run, x);
    poise_copy(m->trial->x + s->n, x + s->n, s->width - 1 - s->n);
    s->shortest_dt = s->longest_dt = by.length;
    const double end = m->trial->t + (m->trial->frames ? by.frames : 1) * by.length;
    const bool whole = poise_run_reaches(m->trial, end);
    poise_tape_run(m->tape, poise_load(s, m->trial->t, m->trial->x, NULL), out);
    for (int k = 0; k < m->count && !whole; k++)
        out[k] = NAN;
}

/// Where the model may end, with `runs` of the dice. The trial is left at the end of the plain
/// step.
static void predict(matcher *m, stride by, int runs, double *middle, double *reach)
{
    POISE_SCRATCH(scratch);
    const poise_system *s = m->system;
    double *x = POISE_CLONE(scratch, m->x, s->width), *plain = poise_vector(scratch, m->count),
           *moved = poise_vector(scratch, 2 * (size_t)m->count);
    step(m, x, by, plain);
    double *low = POISE_CLONE(scratch, plain, m->count),
           *high = POISE_CLONE(scratch, plain, m->count);
    memset(reach, 0, m->count * sizeof *reach);
    for (int i = -1; i < m->shown; i++) {
        const double doubt = i < 0 ? by.doubt : m->doubt[i];
        for (size_t side = 0; side < 2 && doubt > 0; side++) {
            const double nudge = side ? doubt : -doubt;
            x[i < 0 ? 0 : i] += i < 0 ? 0 : nudge;
            step(m, x,
                 (stride){by.frames, i < 0 ? fmax(by.length + nudge, by.length / 100) : by.length},
                 moved + side * m->count);
            poise_copy(x, m->x, s->width);
        }
        for (int k = 0; k < m->count && doubt > 0; k++)
            reach[k] +=
                fmax(0, fmax(fabs(moved[k] - plain[k]), fabs(moved[m->count + k] - plain[k])));
    }
    for (int run = 1; run < runs && s->model->hidden; run++) {
        x[s->width - 2] = poise_draw_luck(m->options->seed, run);
        for (int i = s->n - s->model->hidden + 1; i < s->n; i++)
            x[i] = -log1p(-poise_draw_uniform(x[s->width - 2] - 1 - i, 0));
        step(m, x, by, moved);
        for (int k = 0; k < m->count; k++) {
            low[k] = fmin(low[k], moved[k]);
            high[k] = fmax(high[k], moved[k]);
        }
    }
    for (int k = 0; k < m->count; k++) {
        middle[k] = (low[k] + high[k]) / 2;
        reach[k] += (high[k] - low[k]) * (0.5 + TAIL);
    }
    step(m, m->x, by, plain);
}

static double rounding_in(const matcher *m, int series, int row)
{
    const double *rounding = m->log->series[series]->rounding;
    const int state = m->state_of[series];
    return rounding && !(state >= 0 && m->system->model->states[state].shipped.whole)
               ? rounding[row]
               : 0;
}

static double excess_of(poise_parting p)
{
    return p.model == p.log ? 0 : isnan(p.model) ? INFINITY : fabs(p.model - p.log) / p.tolerance;
}

/// The first that parts, or else the nearest to it. Its name is NULL if the row has no value.
static poise_parting compare_row(const matcher *m, int row, const double *middle,
                                 const double *reach)
{
    const poise_model *model = m->system->model;
    const double noise = m->options->float32 ? OF_FLOAT : m->run->frames ? OF_FRAMES : OF_ACCURATE;
    poise_parting worst = {model->start + m->log->times[row], .tolerance = 1};
    for (int k = 0; k < m->log->series_count && excess_of(worst) <= 1; k++) {
        const poise_series *series = m->log->series[k];
        const double seen = series->values[row],
                     size = fabs(seen) + (m->state_of[k] < 0 ? 0 : fabs(m->x[m->state_of[k]]));
        const poise_parting own = {
            worst.t, series->name, middle[m->shown + k], seen,
            m->options->tolerance > 0
                ? m->options->tolerance + (model->hidden ? reach[m->shown + k] : 0)
                : rounding_in(m, k, row) + reach[m->shown + k] + noise * size};
        worst = !isnan(seen) && (!worst.name || excess_of(own) > excess_of(worst)) ? own : worst;
    }
    return worst;
}

/// A whole time is taken to be exact.
static double time_doubt(const matcher *m, int row)
{
    const double doubt = m->log->time_rounding && row >= 0 ? m->log->time_rounding[row] : 0;
    return doubt < 0.1 ? doubt : 0;
}

static bool is_on_frame(const matcher *m, int row)
{
    return row < 0 || fabs(remainder(m->log->times[row], m->dt)) <=
                          time_doubt(m, row) + POISE_FRAME_LEEWAY * m->dt;
}

static double frame_at(const matcher *m, int row)
{
    return row < 0 ? 0 : (is_on_frame(m, row) ? round : floor)(m->log->times[row] / m->dt);
}

/// The ways in which a game may have got from the row before. Returns how many.
static int strides_to(const matcher *m, int row, stride *ways)
{
    const double time = m->log->times[row] - (row ? m->log->times[row - 1] : 0),
                 doubt = time_doubt(m, row) + time_doubt(m, row - 1);
    if (!m->run->frames) {
        *ways = (stride){0, time, doubt};
        return 1;
    }
    const double few = fmax(1, round(time / m->dt));
    ways[0] = (stride){frame_at(m, row) - frame_at(m, row - 1), m->dt};
    ways[1] = (stride){few, time / few, doubt / few};
    ways[2] = (stride){1, time, doubt};
    return !m->uneven || !(time > 0)                                    ? 1
           : few > 1 && (m->longest == 0 || time - doubt <= m->longest) ? 3
                                                                        : 2;
}

static poise_parting step_to_row(matcher *m, int row)
{
    POISE_SCRATCH(scratch);
    double *middle = poise_vector(scratch, m->count), *reach = poise_vector(scratch, m->count);
    stride ways[3];
    const int count = strides_to(m, row, ways), rounds = m->system->model->hidden && row ? 2 : 1;
    poise_parting best = {0};
    int chosen = 0;
    for (int k = 0; k < count * rounds && (!k || excess_of(best) > 1); k++) {
        predict(m, ways[k % count], k < count ? FEW_RUNS : MANY_RUNS, middle, reach);
        const poise_parting own = compare_row(m, row, middle, reach);
        if (!k || excess_of(own) < excess_of(best)) {
            best = own;
            chosen = k % count;
        }
    }
    if (count > 1 && excess_of(best) > 1)
        predict(m, ways[chosen], FEW_RUNS, middle, reach);
    poise_run_follow(m->run, m->trial, NULL);
    poise_copy(m->x, m->run->x, m->system->width);
    for (int i = 0; i < m->shown; i++)
        m->doubt[i] = reach[i] + fabs(middle[i] - m->x[i]);
    for (int k = 0; k < m->log->series_count; k++) {
        if (m->state_of[k] < 0 || isnan(m->log->series[k]->values[row]))
            continue;
        m->x[m->state_of[k]] = m->log->series[k]->values[row];
        m->doubt[m->state_of[k]] = m->options->tolerance > 0 ? 0 : rounding_in(m, k, row);
    }
    return best;
}

static matcher matcher_of(poise_pool *pool, const poise_request *request)
{
    const poise_observations *log = request->argument;
    poise_system *mean = poise_system_new(pool, request->model, NULL, 0, &request->options);
    poise_dice dice = poise_dice_of(mean, &request->options, !request->options.ideal);
    poise_system *s = mean->model->dice ? poise_system_of_run(pool, &dice, 0) : mean;
    matcher m = {log,
                 &request->options,
                 s,
                 .shown = mean->width - 1,
                 mean->width - 1 + log->series_count,
                 POISE_NEW(pool, int, log->series_count),
                 POISE_CLONE(pool, s->start, s->width),
                 poise_vector(pool, s->width),
                 s->dt,
                 s->longest_dt};
    int *nodes = POISE_NEW(pool, int, m.count);
    for (int k = 0; k < m.count; k++)
        nodes[k] = k < m.shown ? poise_input(s->graph, k)
                               : poise_node_named_in(s, log->series[k - m.shown]->name);
    for (int k = 0; k < log->series_count; k++) {
        m.state_of[k] = m.shown - 1;
        while (m.state_of[k] >= 0 &&
               strcmp(poise_state_name(s->model, m.state_of[k]), log->series[k]->name) != 0)
            m.state_of[k]--;
    }
    for (int row = 0; row < log->time_count && dice.how.method; row++)
        m.uneven |= !is_on_frame(&m, row) || m.longest > 0;
    dice.how.mix = m.uneven ? POISE_ANY_FRAMES : dice.how.mix;
    s->until = 0;
    s->shortest_dt = s->longest_dt = m.dt;
    m.tape = poise_tape_new(pool, s->graph, nodes, m.count);
    m.run = poise_run_new(pool, s, dice.how);
    m.trial = poise_run_new(pool, s, dice.how);
    poise_run_to(m.run, 0);
    poise_copy(m.x, m.run->x, s->width);
    return m;
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_match *out = result;
    if (!request->model || !request->argument)
        POISE_REFUSE("there is no model, or no log");
    poise_need_motion(request->model);
    poise_refuse_float_on_types(request->model, &request->options);
    matcher m = matcher_of(scratch, request);
    out->by_runs = m.system->model->hidden;
    for (int row = 0; row < m.log->time_count; row++) {
        poise_progress((double)row / m.log->time_count);
        poise_parting worst = step_to_row(&m, row);
        if (!row || !worst.name)
            continue;
        worst.name = poise_format(pool, "%s", worst.name);
        POISE_PUSH(pool, out->worst, out->steps, worst);
        if (excess_of(worst) > 1 && !out->parted++)
            out->first = worst;
        if (out->by_runs && out->parted == MOST_PARTED)
            break;
    }
    if (!out->steps)
        POISE_REFUSE("the log needs two rows with values, to step from one to the other");
    out->agrees = !out->parted;
    for (int i = 0; i < m.shown; i++) {
        bool seen = poise_is_lag(request->model, i);
        for (int k = 0; k < m.log->series_count; k++)
            seen |= m.state_of[k] == i;
        if (!seen)
            POISE_PUSH(pool, out->unseen, out->unseen_count,
                       poise_format(pool, "%s", poise_state_name(request->model, i)));
    }
}

poise_match *poise_match_log(const poise_model *model, const poise_observations *log,
                             const poise_options *options, poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_match), model, options, log, error);
}
