// Runs thinned for drawing.
#include "analysis/measure/levels.h"
#include "analysis/measure/measure.h"
#include "numeric/cubic.h"

/// Of a crowd: the most looks at its summaries, and the members that a histogram is of.
enum { MOST_LOOKS = 100, MOST_SAMPLED = 20000 };
enum { MOST_COLUMNS = 12, CAPACITY = 9000, BUCKETS = 240, MOST_INNER_POINTS = 6 };

poise_trace *poise_trace_of_columns(poise_pool *pool, int first, int count)
{
    count = count < MOST_COLUMNS ? count : MOST_COLUMNS;
    const poise_trace trace = {POISE_NEW(pool, int, count), count, 0,
                               poise_vector(pool, (size_t)CAPACITY * (count + 2))};
    for (int k = 0; k < count; k++)
        trace.states[k] = first + k;
    return POISE_CLONE(pool, &trace, 1);
}

poise_trace *poise_trace_new(poise_pool *pool, const poise_system *s)
{
    const int shown = poise_shown_count(s->model), n = s->n < shown ? s->n : shown;
    poise_trace *trace = poise_trace_of_columns(pool, 0, shown);
    for (int k = 0; k < MOST_COLUMNS && n > MOST_COLUMNS && !s->model->crowd; k++)
        trace->states[k] = (int)((int64_t)k * (n - 1) / (MOST_COLUMNS - 1));
    return trace;
}

/// In each slice of time, keeps the first row and those in which a column is highest or lowest.
static void thin(poise_trace *trace)
{
    const int stride = trace->column_count + 2;
    double *rows = trace->rows,
           span = (POISE_AT(rows, stride, 0, trace->row_count - 1) - rows[0]) / BUCKETS;
    int kept = 0;
    for (int first = 0, end, bucket = 1; first < trace->row_count; first = end, bucket++) {
        int low[MOST_COLUMNS + 2], high[MOST_COLUMNS + 2];
        for (int c = 1; c < stride; c++)
            low[c] = high[c] = first;
        for (end = first;
             end < trace->row_count &&
             (end == first || POISE_AT(rows, stride, 0, end) <= rows[0] + bucket * span ||
              bucket >= BUCKETS);
             end++) {
            for (int c = 1; c < stride; c++) {
                low[c] = POISE_AT(rows, stride, c, end) < POISE_AT(rows, stride, c, low[c])
                             ? end
                             : low[c];
                high[c] = POISE_AT(rows, stride, c, end) > POISE_AT(rows, stride, c, high[c])
                              ? end
                              : high[c];
            }
        }
        for (int row = first; row < end; row++) {
            bool keep = row == first || row == end - 1;
            for (int c = 1; c < stride; c++)
                keep |= row == low[c] || row == high[c];
            if (keep)
                poise_copy(&POISE_AT(rows, stride, 0, kept++), &POISE_AT(rows, stride, 0, row),
                           stride);
        }
    }
    trace->row_count = kept;
}

static double *new_row(poise_trace *trace, double t, bool jumped)
{
    if (trace->row_count == CAPACITY)
        thin(trace);
    double *row = &POISE_AT(trace->rows, trace->column_count + 2, 0, trace->row_count++);
    row[0] = t;
    row[1] = jumped;
    return row + 2;
}

void poise_trace_add(poise_trace *trace, double t, bool jumped, const double *x)
{
    double *row = new_row(trace, t, jumped);
    for (int k = 0; k < trace->column_count; k++)
        row[k] = x[trace->states[k]];
}

void poise_begin_trace(poise_trace *trace, poise_run *run)
{
    trace->row_count = 0;
    poise_run_look(run, POISE_SEE_SUMMARY);
    poise_trace_add(trace, run->t, false, run->x);
}

void poise_finish_trace(poise_trace *trace, poise_run *run, poise_pool *pool)
{
    const poise_crowd *crowd = run->system->model->crowd;
    if (!crowd)
        return;
    poise_run_look(run, POISE_SEE_SUMMARY);
    if (*trace->states >= run->system->width - run->system->model->hidden)
        return;
    if (poise_trace_span(trace) < run->t)
        poise_trace_add(trace, run->t, false, run->x);
    trace->member_count = crowd->count < MOST_SAMPLED ? crowd->count : MOST_SAMPLED;
    trace->members = poise_vector(pool, (size_t)trace->member_count * crowd->column_count);
    trace->array_count = crowd->column_count;
    for (int k = 0; k < crowd->column_count; k++) {
        const poise_crowd_column *own = &crowd->columns[k];
        const double *values =
            poise_throng_column(poise_run_members(run), k) + own->from - crowd->first;
        // The golden ratio's multiples fall evenly, and keep in step with no pattern in the index.
        for (int i = 0, count = own->to - own->from + 1; i < trace->member_count; i++)
            POISE_AT(trace->members, trace->member_count, i, k) =
                values[count == trace->member_count
                           ? i
                           : (int)(count * fmod(i * (sqrt(5) - 1) / 2, 1))];
    }
}

void poise_trace_piece(poise_trace *trace, poise_run *run, poise_piece piece)
{
    const poise_system *s = run->system;
    const double h = run->t - run->t0;
    if (s->model->crowd && run->t < poise_trace_span(trace) + s->until / MOST_LOOKS)
        return;
    poise_run_look(run, POISE_SEE_SUMMARY);
    if (piece == POISE_RUN_MOVED && run->accurate && run->steps < CAPACITY) {
        POISE_SCRATCH(scratch);
        double *first = poise_vector(scratch, s->width), *last = poise_vector(scratch, s->width),
               *x = poise_vector(scratch, s->width);
        poise_run_sample(run, run->t0, NULL, first);
        poise_run_sample(run, run->t, NULL, last);
        // The few long steps of an easy run are sampled exactly, and the many short ones by a
        // cubic.
        const bool exactly = run->steps < 40 && s->n <= MOST_COLUMNS;
        const int inner = exactly            ? 4 * MOST_INNER_POINTS
                          : run->steps < 600 ? MOST_INNER_POINTS
                                             : 2;
        for (int k = 1; k <= inner; k++) {
            double share = k / (inner + 1.0);
            if (exactly)
                poise_run_sample(run, run->t0 + share * h, x, NULL);
            for (int c = 0; c < trace->column_count && !exactly; c++) {
                int i = trace->states[c];
                poise_cubic p = poise_hermite(run->x0[i], run->x[i], h * first[i], h * last[i]);
                x[i] = poise_cubic_at(&p, share);
            }
            poise_trace_add(trace, run->t0 + share * h, false, x);
        }
    }
    poise_trace_add(trace, run->t, piece == POISE_RUN_JUMPED, run->x);
}

/// The goals or the states of a crowd are followed to the end, which the user has asked for.
static bool is_affordable(const poise_run *run)
{
    return run->work < POISE_SEARCH_EFFORT || run->system->model->crowd;
}

typedef struct recording {
    poise_trace *trace;
    poise_run *run;
    double until;
} recording;

static void record(void *context)
{
    recording *r = context;
    const poise_system *s = r->run->system;
    poise_begin_trace(r->trace, r->run);
    for (poise_piece piece; is_affordable(r->run) && (piece = poise_run_next(r->run, r->until));) {
        poise_trace_piece(r->trace, r->run, piece);
        if (poise_distance(s->n, r->run->x, NULL, s->scale) > 1e30)
            return;
    }
}

void poise_record_run(poise_pool *pool, poise_trace *trace, poise_system *s,
                      poise_run_options options, double until)
{
    POISE_SCRATCH(scratch);
    recording r = {trace, poise_run_new(scratch, s, options), until};
    poise_error ignored;
    if (poise_attempt(record, &r, &ignored))
        poise_finish_trace(trace, r.run, pool);
}

poise_trace *poise_trace_run(poise_pool *pool, poise_system *s, poise_run_options options,
                             double until)
{
    poise_trace *trace = poise_trace_new(pool, s);
    poise_record_run(pool, trace, s, options, until);
    return trace;
}

typedef struct goal_recording {
    recording run;
    poise_tape *tape;
    double *x;
} goal_recording;

static void add_goal_row(const goal_recording *g, double t, const double *x)
{
    const poise_system *s = g->run.run->system;
    if (s->model->crowd && g->run.trace->row_count &&
        t < fmin(g->run.until - s->dt / 2, poise_trace_span(g->run.trace) + s->until / MOST_LOOKS))
        return;
    poise_run_look(g->run.run, POISE_SEE_ENDS);
    poise_tape_run(g->tape, poise_load(g->run.run->system, t, x, NULL),
                   new_row(g->run.trace, t, false));
}

static void record_goals(void *context)
{
    enum { SAMPLES = 600 };
    const goal_recording *g = context;
    poise_run *run = g->run.run;
    add_goal_row(g, run->t, run->x);
    for (int next = 1; is_affordable(run) && poise_run_next(run, g->run.until);) {
        for (double t; run->accurate && (t = g->run.until * next / SAMPLES) < run->t; next++) {
            poise_run_sample(run, t, g->x, NULL);
            add_goal_row(g, t, g->x);
        }
        add_goal_row(g, run->t, run->x);
    }
}

poise_trace *poise_trace_goals(poise_pool *pool, poise_system *s, poise_run_options options,
                               double until)
{
    POISE_SCRATCH(scratch);
    const poise_levels levels = poise_goal_levels(scratch, s->model);
    int nodes[MOST_COLUMNS], places[MOST_COLUMNS], count = 0;
    for (int k = 0; k < levels.count && count < MOST_COLUMNS; k++)
        if (levels.items[k].is_derived)
            nodes[count] = levels.items[places[count] = k].node, count++;
    if (!count || !(until > 0))
        return NULL;
    poise_trace *trace = poise_trace_of_columns(scratch, 0, count);
    memcpy(trace->states, places, count * sizeof *places);
    poise_error ignored;
    poise_attempt(record_goals,
                  &(goal_recording){{trace, poise_run_new(scratch, s, options), until},
                                    poise_system_tape(scratch, s, nodes, count),
                                    poise_vector(scratch, s->width)},
                  &ignored);
    return trace->row_count ? poise_trace_clone(pool, trace) : NULL;
}

poise_trace *poise_trace_clone(poise_pool *pool, const poise_trace *trace)
{
    poise_trace *copy = POISE_CLONE(pool, trace, 1);
    copy->states = POISE_CLONE(pool, trace->states, trace->column_count);
    copy->rows =
        POISE_CLONE(pool, trace->rows, (size_t)trace->row_count * (trace->column_count + 2));
    copy->members =
        POISE_CLONE(pool, trace->members, (size_t)trace->member_count * trace->array_count);
    return copy;
}

double poise_trace_span(const poise_trace *trace)
{
    return POISE_AT(trace->rows, trace->column_count + 2, 0, trace->row_count - 1);
}
