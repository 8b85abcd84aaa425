// Least squares by Levenberg and Marquardt's method, from several starts. A sine keeps each param
// in its range. The errors come from the normal matrix at the best fit, and a direction in which
// that is singular is one that the data does not see. Under chance it is the average of many runs
// that is fitted. That is too rough for slopes, so the mean model only proposes a start to a
// simplex.
#include "poise/fit.h"

#include "analysis/fit/fit.h"

#include "analysis/chance/chance.h"
#include "analysis/check/check.h"
#include "analysis/vary.h"

enum {
    RUNS = 256,
    LEAST_STARTS = 8,
    MOST_STARTS = 24,
    ITERATIONS = 100,
    CURVE_TIMES = 300,
    MOST_PARAMS = 100
};

/// As a share of the value, for the slopes that give the errors.
static const double NUDGE = 1e-4, NUDGE_OF_RUNS = 0.05;
/// A direction whose effect is under this share of the strongest is lost in the error of those
/// slopes.
static const double UNSEEN = 1e-5;
/// A param has a part in a direction from this share of it.
static const double PART = 0.02;
/// Two fits are as good if their sums of squares differ by under this share.
static const double AS_GOOD = 1e-6;
/// What a miss counts as, in spreads, from where a run breaks down.
static const double BROKEN = 1e6;

typedef struct problem {
    poise_varied varied;
    const poise_observations *seen;
    double *weights;
    int count; ///< Of observed numbers.
    double *units,
        *costs; ///< For each start: where it leads, as shares of the ranges, and how well.
} problem;

typedef struct runner {
    const problem *problem;
    poise_system *system;
    poise_tape *tape;
    const double *times;
    int time_count;
    double *values;    ///< Each time's series in turn; NaN after a breakdown.
    poise_dice dice;   ///< Under chance, with
    poise_system *own; ///< a system that has the draws; otherwise that is `system`.
    int reached;       ///< How many of the times the last run came to.
} runner;

static const poise_amount *param_of(const problem *p, int k)
{
    return &p->varied.request.model->params[p->varied.knobs[k].index].shipped;
}

int poise_node_named_in(const poise_system *s, const char *name)
{
    const poise_model *model = s->model;
    for (int i = 0; i < poise_stop_input(model); i++)
        if (strcmp(name, poise_state_name(model, i)) == 0)
            return poise_input(s->graph, i);
    for (int k = 0; k < model->let_count; k++)
        if (strcmp(name, model->lets[k].text) == 0)
            return s->image[model->lets[k].node];
    POISE_REFUSE("the model has no state or let '%s'", name);
}

static runner runner_of(poise_pool *pool, const problem *p, const double *times, int time_count,
                        bool with_dice)
{
    const int series = p->seen->series_count;
    poise_system *s = poise_system_new(pool, p->varied.request.model, p->varied.knobs,
                                       p->varied.count, &p->varied.request.options);
    const poise_options *options = &p->varied.request.options;
    const poise_dice dice = poise_dice_of(s, options, !options->ideal);
    poise_system *own = with_dice ? poise_system_of_run(pool, &dice, 0) : s;
    int *nodes = POISE_NEW(pool, int, series);
    for (int k = 0; k < series; k++)
        nodes[k] = poise_node_named_in(own, p->seen->series[k]->name);
    return (runner){p,     s,          poise_tape_new(pool, own->graph, nodes, series),
                    times, time_count, poise_vector(pool, (size_t)series * time_count),
                    dice,  own};
}

/// Adds one run's values.
static void follow(void *context)
{
    POISE_SCRATCH(scratch);
    runner *r = context;
    const int series = r->tape->output_count;
    poise_run_options how = r->dice.how;
    how.tolerance = r->own == r->system ? 1e-11 : 1e-6;
    poise_run *run = poise_run_new(scratch, r->own, how);
    double *now = poise_vector(scratch, series);
    for (r->reached = 0; r->reached < r->time_count; r->reached++) {
        while (poise_run_next(run, r->times[r->reached]))
            if (run->work > POISE_FULL_EFFORT)
                poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "the run needs too many steps");
        poise_tape_run(r->tape, poise_load(r->own, run->t, run->x, NULL), now);
        for (int k = 0; k < series; k++)
            POISE_AT(r->values, series, k, r->reached) += now[k];
    }
}

static void run_with(runner *r, const double *params)
{
    const size_t series = r->tape->output_count;
    const int64_t asked = r->dice.options->runs, runs = r->own == r->system ? 1
                                                        : asked             ? asked
                                                                            : RUNS;
    poise_error ignored;
    int reached = r->time_count;
    memset(r->values, 0, series * r->time_count * sizeof *r->values);
    poise_system_turn(r->system, params);
    for (int64_t run = 0; run < runs; run++) {
        if (r->own != r->system)
            poise_choose_run(r->own, &r->dice, run);
        r->reached = 0;
        poise_attempt(follow, r, &ignored);
        reached = r->reached < reached ? r->reached : reached;
    }
    for (size_t k = 0; k < series * r->time_count; k++)
        r->values[k] = k / series < (size_t)reached ? r->values[k] / (double)runs : NAN;
}

/// Returns their sum of squares.
static double misses_of(runner *r, const double *params, double *misses)
{
    const problem *p = r->problem;
    const int series = p->seen->series_count;
    double sum = 0;
    run_with(r, params);
    for (int k = 0; k < series * r->time_count; k++) {
        const double seen = p->seen->series[k % series]->values[k / series];
        if (isnan(seen))
            continue;
        const double miss = (r->values[k] - seen) * p->weights[k % series];
        *misses = fabs(miss) < BROKEN
                      ? miss
                      : BROKEN * (1 + (isfinite(miss) ? log(fabs(miss) / BROKEN) : log(DBL_MAX)));
        sum += *misses * *misses;
        misses++;
    }
    return sum;
}

static double *params_at(poise_pool *pool, const problem *p, const double *units)
{
    double *params = poise_vector(pool, p->varied.count);
    for (int k = 0; k < p->varied.count; k++)
        params[k] = poise_in_range(param_of(p, k), units[k]);
    return params;
}

static double unit_of_angle(double angle)
{
    return (1 + sin(angle)) / 2;
}

static void misses_by_angles(void *context, const double *angles, double *misses)
{
    POISE_SCRATCH(scratch);
    runner *r = context;
    double *units = poise_vector(scratch, r->problem->varied.count);
    for (int k = 0; k < r->problem->varied.count; k++)
        units[k] = unit_of_angle(angles[k]);
    misses_of(r, params_at(scratch, r->problem, units), misses);
}

static void work(void *context, poise_queue *queue)
{
    POISE_SCRATCH(scratch);
    const double inside = 0.98;
    const problem *p = context;
    const int count = p->varied.count;
    runner r = runner_of(scratch, p, p->seen->times, p->seen->time_count, false);
    for (int64_t start; poise_queue_next(queue, &start);) {
        double *units = &POISE_AT(p->units, count, 0, start);
        // Counted from a whole turn, so that the solver's relative nudges are never tiny.
        for (int k = 0; k < count; k++)
            units[k] = 2 * M_PI + asin(fmin(fmax(2 * units[k] - 1, -inside), inside));
        p->costs[start] =
            poise_fit_least_squares(misses_by_angles, &r, p->count, count, units, ITERATIONS);
        for (int k = 0; k < count; k++)
            units[k] = unit_of_angle(units[k]);
    }
}

static double cost_at(void *context, const double *units)
{
    POISE_SCRATCH(scratch);
    runner *r = context;
    double *inside = poise_vector(scratch, r->problem->varied.count), outside = 0;
    for (int k = 0; k < r->problem->varied.count; k++)
        outside += fabs(units[k] - (inside[k] = fmin(fmax(units[k], 0), 1)));
    return (1 + outside) * misses_of(r, params_at(scratch, r->problem, inside),
                                     poise_vector(scratch, r->problem->count));
}

static void polish(runner *r, double *units)
{
    const int count = r->problem->varied.count;
    poise_minimise(cost_at, r, count, units, NUDGE_OF_RUNS, NUDGE, ITERATIONS * count);
    for (int k = 0; k < count; k++)
        units[k] = fmin(fmax(units[k], 0), 1);
}

/// Slopes say nothing of whole numbers, so each is moved by strides that halve.
static void step_whole_params(runner *r, double *params)
{
    POISE_SCRATCH(scratch);
    double *misses = poise_vector(scratch, r->problem->count), best = NAN;
    for (int k = 0, count = r->problem->varied.count; k < 2 * count; k++) {
        const poise_amount *q = param_of(r->problem, k % count);
        double *own = &params[k % count];
        best = isnan(best) && q->whole ? misses_of(r, params, misses) : best;
        for (double stride = q->whole ? exp2(floor(log2(q->high - q->low))) : 0;
             fabs(stride) >= 1;) {
            const double was = *own;
            *own = fmin(fmax(was + stride, ceil(q->low)), floor(q->high));
            const double cost = misses_of(r, params, misses);
            *own = cost < best ? *own : was;
            stride = cost < best ? stride : stride > 0 ? -stride : -stride / 2;
            best = fmin(best, cost);
        }
    }
}

static double *search(poise_pool *pool, problem *p, runner *r, poise_fit_result *out)
{
    const int count = p->varied.count;
    int best = 0;
    out->starts = (int)fmin(MOST_STARTS, LEAST_STARTS + 2 * count);
    p->units = poise_spread(pool, count, out->starts);
    p->costs = poise_vector(pool, out->starts);
    for (int k = 0; k < count; k++)
        p->units[k] = poise_share_of_range(param_of(p, k), param_of(p, k)->value);
    if (!r->system->model->no_mean.line)
        poise_parallel(p->varied.request.options.threads, out->starts, work, p);
    for (int start = 0; start < out->starts && out->of_runs; start++)
        p->costs[start] = cost_at(r, &POISE_AT(p->units, count, 0, start));
    const double exact = p->count * pow(AS_GOOD, 3);
    // Of fits that are as good, the one from the shipped values stands.
    for (int start = 1; start < out->starts; start++)
        best = p->costs[start] < p->costs[best] * (1 - AS_GOOD) - exact ? start : best;
    for (int start = 0; start < out->starts; start++)
        out->agreeing += p->costs[start] <= p->costs[best] * (1 + sqrt(AS_GOOD)) + exact;
    double *units = &POISE_AT(p->units, count, 0, best);
    if (out->of_runs)
        polish(r, units);
    for (int k = 0; k < count; k++) {
        out->at_end[k] = fabs(units[k] - 0.5) > 0.5 - AS_GOOD;
        units[k] = out->at_end[k] ? round(units[k]) : units[k];
    }
    return params_at(pool, p, units);
}

/// The slopes of the misses by each param, scaled to a length of 1 or left as zeros.
static double *unit_slopes(poise_pool *pool, runner *r, double *params, double *lengths)
{
    const problem *p = r->problem;
    double *slopes = poise_vector(pool, (size_t)p->count * p->varied.count),
           *below = poise_vector(pool, p->count);
    for (int k = 0; k < p->varied.count; k++) {
        const poise_amount *q = param_of(p, k);
        const double held = params[k],
                     size = fmax(fabs(held), q->low > 0 ? q->low : (q->high - q->low) / 100),
                     nudge = size * (r->own == r->system ? NUDGE : NUDGE_OF_RUNS),
                     low = fmax(held - nudge, q->low), high = fmin(held + nudge, q->high);
        double *column = &POISE_AT(slopes, p->count, 0, k);
        params[k] = low;
        misses_of(r, params, below);
        params[k] = high;
        misses_of(r, params, column);
        params[k] = held;
        for (int i = 0; i < p->count; i++)
            lengths[k] = hypot(lengths[k], column[i] = (column[i] - below[i]) / (high - low));
        lengths[k] = lengths[k] * size > UNSEEN ? lengths[k] : 0;
        for (int i = 0; i < p->count; i++)
            column[i] = lengths[k] > 0 ? column[i] / lengths[k] : 0;
    }
    return slopes;
}

static void find_errors(runner *r, double *params, double squares, poise_fit_result *out)
{
    POISE_SCRATCH(scratch);
    const problem *p = r->problem;
    const int count = p->varied.count;
    double *lengths = poise_vector(scratch, count), *normal = poise_matrix(scratch, count);
    const double *slopes = unit_slopes(scratch, r, params, lengths);
    for (int k = 0; k < count * count; k++)
        for (int i = 0; i < p->count; i++)
            normal[k] +=
                POISE_AT(slopes, p->count, i, k % count) * POISE_AT(slopes, p->count, i, k / count);
    poise_eigensystem e;
    if (!poise_eigen_symmetric(scratch, count, normal, &e))
        poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "the errors of the fit could not be found");
    int rank = 0;
    for (int mode = 0; mode < count; mode++) {
        const bool seen = e.re[mode] > UNSEEN * UNSEEN * e.norm;
        rank += seen;
        for (int k = 0; k < count; k++) {
            const double part = POISE_AT(e.right, count, k, mode);
            out->errors[k] += seen ? part * part / e.re[mode] : 0;
            out->unidentified[k] |= !seen && fabs(part) > PART;
        }
    }
    for (int k = 0; k < count; k++) {
        const double error = sqrt(out->errors[k] * squares / (p->count - rank)) / lengths[k];
        out->errors[k] = out->unidentified[k] ? NAN : error;
        out->unidentified[k] |= error > param_of(p, k)->high - param_of(p, k)->low;
    }
}

static void weigh_series(poise_pool *pool, problem *p)
{
    p->weights = poise_vector(pool, p->seen->series_count);
    for (int k = 0; k < p->seen->series_count; k++) {
        poise_tally tally = {0};
        for (int row = 0; row < p->seen->time_count; row++)
            if (!isnan(p->seen->series[k]->values[row]))
                poise_tally_add(&tally, p->seen->series[k]->values[row], row);
        const double spread = sqrt(tally.squares / tally.count);
        p->weights[k] = 1 / (spread > NUDGE * fabs(tally.mean) ? spread
                             : tally.mean != 0                 ? fabs(tally.mean)
                                                               : 1);
        p->count += (int)tally.count;
    }
    if (p->count <= p->varied.count)
        POISE_REFUSE("there are too few rows: %d value%s cannot fix %d param%s and leave an error; "
                     "add rows, or --vary fewer",
                     p->count, p->count == 1 ? "" : "s", p->varied.count,
                     p->varied.count == 1 ? "" : "s");
}

/// Fills in each series' error and curve at those values. Returns the error over all.
static double describe(poise_pool *pool, runner *r, runner *curve, const double *params,
                       bool fitted, poise_fit_result *out)
{
    POISE_SCRATCH(scratch);
    const problem *p = r->problem;
    const double squares = misses_of(r, params, poise_vector(scratch, p->count));
    bool whole = true;
    run_with(curve, params);
    for (int k = 0; k < out->series_count; k++) {
        poise_fitted_series *own = out->series[k];
        double sum = 0, count = 0, *values = poise_vector(pool, out->curve_count);
        for (int row = 0; row < out->time_count; row++) {
            sum += isnan(own->seen.values[row])
                       ? 0
                       : pow(POISE_AT(r->values, out->series_count, k, row) - own->seen.values[row],
                             2);
            count += !isnan(own->seen.values[row]);
        }
        // The fitted ones are described last.
        own->before = fitted ? own->before : values;
        own->fitted = values;
        own->error = sqrt(sum / count);
        own->error_before = fitted ? own->error_before : own->error;
        whole &= isfinite(sum) != 0;
        for (int row = 0; row < out->curve_count; row++)
            values[row] = POISE_AT(curve->values, out->series_count, k, row);
    }
    return whole ? sqrt(squares / p->count) : NAN;
}

static void prepare(poise_pool *pool, const problem *p, poise_fit_result *out)
{
    const poise_observations *seen = p->seen;
    const int count = p->varied.count;
    *out = (poise_fit_result){POISE_NEW(pool, poise_value, count),
                              POISE_NEW(pool, poise_value, count),
                              poise_vector(pool, count),
                              POISE_NEW(pool, bool, count),
                              POISE_NEW(pool, bool, count),
                              count,
                              .times = POISE_CLONE(pool, seen->times, seen->time_count),
                              poise_vector(pool, CURVE_TIMES),
                              seen->time_count,
                              CURVE_TIMES,
                              .of_runs = p->varied.request.model->dice != NULL};
    for (int row = 0; row < CURVE_TIMES; row++)
        out->curve_times[row] = seen->times[seen->time_count - 1] * row / (CURVE_TIMES - 1);
    for (int k = 0; k < seen->series_count; k++) {
        const poise_fitted_series own = {
            {poise_format(pool, "%s", seen->series[k]->name),
             POISE_CLONE(pool, seen->series[k]->values, seen->time_count)}};
        POISE_PUSH(pool, out->series, out->series_count, POISE_CLONE(pool, &own, 1));
    }
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_fit_result *out = result;
    problem p = {poise_choose_varied(scratch, request), request->argument};
    if (!p.seen)
        POISE_REFUSE("there are no observations");
    if (p.varied.count > MOST_PARAMS)
        POISE_REFUSE("%d params are too many to fit: the limit is %d; choose with --vary",
                     p.varied.count, MOST_PARAMS);
    weigh_series(scratch, &p);
    prepare(pool, &p, out);
    runner r = runner_of(scratch, &p, out->times, out->time_count, out->of_runs),
           curve = runner_of(scratch, &p, out->curve_times, out->curve_count, out->of_runs);
    const double *shipped = POISE_CLONE(scratch, r.system->knob_values, p.varied.count);
    out->error_before = describe(pool, &r, &curve, shipped, false, out);
    double *params = search(scratch, &p, &r, out);
    step_whole_params(&r, params);
    out->error = describe(pool, &r, &curve, params, true, out);
    if (isnan(out->error))
        poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
                   "from every start the run breaks down before the last observation; 'poise "
                   "simulate' shows where");
    find_errors(&r, params, out->error * out->error * p.count, out);
    for (int k = 0; k < p.varied.count; k++) {
        out->before[k] = (poise_value){poise_format(pool, "%s", param_of(&p, k)->name), shipped[k]};
        out->params[k] = (poise_value){out->before[k].name, params[k]};
    }
}

poise_fit_result *poise_fit(const poise_model *model, const poise_observations *observations,
                            const poise_options *options, poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_fit_result), model, options, observations, error);
}
