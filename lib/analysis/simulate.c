#include "analysis/chance/chance.h"
#include "analysis/check/check.h"
#include "base/limits.h"

/// An accurate run is written out at this many even intervals, and at each jump.
enum { ROWS = 500, MOST_EVENTS = 100000 };

typedef struct recorder {
    poise_pool *pool;
    poise_simulation *out;
    const poise_options *options;
    poise_run *run;
    double until, *x;
    int next_row;
    double written;     ///< The time of the last row.
    double *low, *high; ///< Over the last fifth of the run.
    poise_jitter jitter;
    poise_tape *columns; ///< NULL if the states are shown.
    double *shown;       ///< A state vector, and then the columns.
    poise_digest digest;
} recorder;

/// A round time by which the outcome is clear.
static double natural_end(poise_system *s, bool fixed)
{
    POISE_SCRATCH(scratch);
    if (s->n > POISE_MAX_DENSE && !poise_is_sparse(s))
        POISE_REFUSE("a model of over %d states needs an 'until' line or --until", POISE_MAX_DENSE);
    const poise_outcome *o = poise_fate_of(scratch, s, s->start, POISE_FULL_EFFORT / 3);
    double end = o->time;
    if (o->fate == POISE_FATE_UNDECIDED && o->failure.status)
        poise_fail_with(&o->failure);
    if (o->fate == POISE_STOPS)
        return 2 * end + 10 * s->dt;
    if (o->fate == POISE_SETTLES) {
        const poise_measured m =
            poise_measure_run(scratch, s, o, (poise_measure_options){POISE_FULL_EFFORT / 3});
        const double settling = poise_settling_time(s, &m);
        end = settling > 0 ? 3 * settling : 1;
    } else if (o->fate == POISE_RUNAWAY) {
        end = poise_telling_time(s, o);
    } else if (o->period > 0) {
        end = fmin(fmax(end, 5 * o->period), 40 * o->period);
    } else {
        end /= 8;
    }
    end = fixed ? fmin(fmax(end, 20 * s->dt), 1e6 * s->dt) : end;
    return o->failure.status ? end : poise_round_toward(end, 1, 1);
}

static const double *columns_at(recorder *r, double t, const double *x)
{
    poise_system *s = r->run->system;
    poise_run_look(r->run, r->columns ? POISE_SEE_COLUMNS : POISE_SEE_SUMMARY);
    if (!r->columns)
        return x;
    poise_tape_run(r->columns, poise_load(s, t, x, NULL), r->shown + s->width - s->model->hidden);
    return r->shown + s->width - s->model->hidden;
}

static void hand_over(recorder *r, double t, int64_t jumps, const double *x)
{
    if (!r->options->on_row)
        return;
    const double *row = columns_at(r, t, x), time = r->run->system->model->start + t;
    bool wanted;
    POISE_CALL_HOST(wanted = r->options->on_row(r->options->context, time, jumps, row));
    if (!wanted)
        poise_cancelled();
}

static void write_row(recorder *r, double t, int64_t jumps, const double *x)
{
    r->written = t;
    if (r->columns) {
        columns_at(r, t, x);
        poise_trace_add(r->out->trace, t, false, r->shown);
    }
    if (!(r->options->every > 0))
        hand_over(r, t, jumps, x);
}

static void choose_columns(poise_pool *pool, recorder *r)
{
    poise_system *s = r->run->system;
    const int count = s->model->column_count;
    r->columns = poise_columns_tape(pool, s);
    r->shown = poise_vector(pool, s->width + count);
    r->out->trace = poise_trace_of_columns(r->pool, s->width - s->model->hidden, count);
}

/// A run of very many frames that nobody reads is taken in stretches too short to see in a picture,
/// which gets the extremes of each. Returns false once that is of no more use.
static bool rush(recorder *r)
{
    enum { STRETCH = 1024, LEAST_STRETCHES = 1000, WIDEST = 1000 };
    poise_run *run = r->run;
    const poise_system *s = run->system;
    if (!run->frames || run->past || s->model->jump_count || s->model->word_count ||
        r->options->on_row || r->columns || r->options->every > 0 || s->model->crowd ||
        s->width > WIDEST || r->until < s->dt * STRETCH * LEAST_STRETCHES ||
        run->t + 2 * s->dt * STRETCH > r->until || poise_run_stopped(run))
        return false;
    poise_copy(r->low, run->x, s->width);
    poise_copy(r->high, run->x, s->width);
    if (!poise_run_rush(run, STRETCH, &r->digest, r->low, r->high))
        return false;
    poise_trace_add(r->out->trace, run->t, false, r->low);
    poise_trace_add(r->out->trace, run->t, false, r->high);
    return true;
}

static void record(recorder *r, poise_piece piece)
{
    poise_run *run = r->run;
    const poise_system *s = run->system;
    if (!r->columns)
        poise_trace_piece(r->out->trace, run, piece);
    if (piece == POISE_RUN_JUMPED) {
        const poise_jump *jump = &s->model->jumps[run->jump];
        if (r->written < run->t && !s->model->crowd)
            write_row(r, run->t, run->jumps - 1, run->x0);
        write_row(r, run->t, run->jumps, run->x);
        if (r->out->event_count < MOST_EVENTS)
            POISE_PUSH(
                r->pool, r->out->events, r->out->event_count,
                (poise_event){run->t, jump->where.line, poise_format(r->pool, "%s", jump->text)});
        if (run->frames && run->jumps < MOST_EVENTS && !s->model->hidden && !s->model->crowd)
            poise_note_sinking(run, &r->jitter);
    } else if (run->frames) {
        write_row(r, run->t, run->jumps, run->x);
    }
    for (double t; run->accurate && (r->options->on_row || r->columns) && r->next_row <= ROWS &&
                   (t = r->until * r->next_row / ROWS) <= run->t;
         r->next_row++) {
        poise_run_sample(run, t, r->x, NULL);
        write_row(r, t, run->jumps, r->x);
    }
    for (int i = 0; i < s->n && run->t >= 0.8 * r->until; i++) {
        r->low[i] = fmin(r->low[i], run->x[i]);
        r->high[i] = fmax(r->high[i], run->x[i]);
    }
}

/// Jumps that still run in the last stretch, while everything has all but stopped, are jitter.
static void report_jitter(recorder *r)
{
    const poise_run *run = r->run;
    const poise_simulation *out = r->out;
    const int n = run->system->n;
    if (!run->frames || !out->event_count || r->jitter.sunk_state < 0 ||
        (out->event_count < MOST_EVENTS &&
         out->events[out->event_count - 1].t < r->until - 8 * run->system->dt) ||
        !(poise_distance(n, r->high, r->low, run->peak) < 0.25))
        return;
    r->jitter.swing = poise_vector(r->pool, n);
    for (int i = 0; i < n; i++)
        r->jitter.swing[i] = r->high[i] - r->low[i];
    r->out->jitter = POISE_CLONE(r->pool, &r->jitter, 1);
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const poise_options *options = &request->options;
    poise_simulation *out = result;
    poise_system *s = poise_system_new(scratch, request->model, NULL, 0, options);
    poise_refuse_float_on_types(s->model, options);
    const bool fixed =
        s->kind->own_method || s->model->is_typed || options->as_shipped || options->float32;
    if (fixed && !s->method)
        POISE_REFUSE("the model has no 'step' line to run as shipped; add --dt");
    poise_bands *bands = NULL;
    if (!s->model->dice && (options->runs || options->run))
        POISE_REFUSE("the model has no chance in it, so all its runs are the same");
    if (options->runs && (options->every > 0 || options->log_axis))
        POISE_REFUSE("--every and --log are of one run; choose it with --run, in place of --runs");
    if (s->model->dice) {
        poise_dice dice = poise_dice_of(s, options, fixed);
        dice.until = poise_dice_matter(s, options, false) ? poise_telling_horizon(&dice)
                     : s->until > 0                       ? s->until
                                                          : natural_end(s, fixed);
        bands = options->runs ? poise_find_bands(pool, &dice, options->runs) : NULL;
        s = poise_system_of_run(scratch, &dice, options->run);
        poise_fail_at_start(s);
    }
    poise_run_options how =
        fixed ? poise_shipped(s, options->float32) : (poise_run_options){.tolerance = 1e-11};
    how.max_jumps = options->max_jumps;
    recorder r = {pool,
                  out,
                  options,
                  poise_run_new(scratch, s, how),
                  s->until > 0 ? s->until : natural_end(s, fixed),
                  poise_vector(scratch, s->width),
                  1,
                  0,
                  poise_filled(scratch, s->width, INFINITY),
                  poise_filled(scratch, s->width, -INFINITY),
                  {.sunk_state = -1}};
    poise_run *run = r.run;
    r.digest = (poise_digest){0xcbf29ce484222325U, s->model, poise_shown_count(s->model),
                              how.arithmetic & POISE_FLOAT32};
    if (fixed && r.until / s->dt > POISE_MAX_STEPS)
        POISE_REFUSE("the run would take %s steps: the limit is %d", POISE_NUM(r.until / s->dt),
                     POISE_MAX_STEPS);
    *out = (poise_simulation){.method = how.method,
                              .dt = fixed ? s->dt : 0,

                              .trace = poise_trace_new(pool, s),
                              .bands = bands,
                              .log_axis = options->log_axis};
    if (options->every > 0 && r.until / options->every > POISE_MAX_STEPS)
        POISE_REFUSE("that would be %s rows: the limit is %d", POISE_NUM(r.until / options->every),
                     POISE_MAX_STEPS);
    if (s->model->column_count)
        choose_columns(scratch, &r);
    else
        poise_begin_trace(out->trace, run);
    write_row(&r, 0, 0, run->x);
    double checked = 0, rows = 0;
    bool rushes = true;
    // Each call first runs the jumps that are due, so the hash sees the state that a frame leaves.
    for (poise_piece piece = POISE_RUN_MOVED; piece;) {
        const double due = options->every > 0 ? rows * options->every : INFINITY;
        piece = poise_run_next(run, fmin(due, r.until));
        if (!piece && options->every > 0 &&
            (due <= r.until * (1 + POISE_CLOCK_ROUNDING) || poise_run_stopped(run))) {
            hand_over(&r, poise_run_stopped(run) ? run->t : due, run->jumps, run->x);
            rows++;
            piece = poise_run_stopped(run) ? POISE_RUN_ENDED : POISE_RUN_MOVED;
            if (piece)
                continue;
        }
        if (piece != POISE_RUN_JUMPED && !s->model->crowd &&
            run->steps > (piece == POISE_RUN_MOVED))
            poise_digest_state(&r.digest, piece == POISE_RUN_MOVED ? run->x0 : run->x);
        if (piece)
            record(&r, piece);
        while (rushes && piece && (rushes = rush(&r)))
            poise_progress(run->t / r.until);
        if (run->work < checked + 1e8)
            continue;
        checked = run->work;
        poise_progress(run->t / r.until);
        if (run->accurate && run->work > 1e9 &&
            (double)run->steps * r.until > run->t * POISE_MAX_STEPS)
            poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
                       "the run has only reached t = %s, and at this pace would pass the limit of "
                       "%d steps",
                       POISE_NUM(run->t), POISE_MAX_STEPS);
    }
    if (r.written < run->t)
        write_row(&r, run->t, run->jumps, run->x);
    out->t = fixed && fabs(run->t - r.until) < 1e-6 * s->dt ? r.until : run->t;
    out->is_typed = s->model->is_typed;
    poise_finish_trace(out->trace, run, pool);
    out->state = POISE_CLONE(
        pool, run->x, s->width + (out->is_typed ? s->model->jump_count + s->model->word_count : 0));
    out->columns = POISE_CLONE(pool, columns_at(&r, run->t, run->x), s->model->column_count);
    out->hash = s->model->crowd ? 0 : r.digest.hash;
    out->stopped = poise_run_stopped(run);
    out->steps = run->steps;
    out->jumps = run->jumps;
    out->zeno = run->zeno;
    report_jitter(&r);
    if (options->float32)
        poise_warn_of_float(pool, s, r.until, &out->warnings, &out->warning_count);
}

typedef struct state_text {
    const poise_model *model;
    const double *state;
    int index;
    char *text;
} state_text;

static void write_state_text(void *context)
{
    const state_text *s = context;
    const poise_model *model = s->model->dice ? s->model->dice : s->model;
    const bool typed = model->is_typed && !model->column_count, read_codes = poise_reads_codes;
    poise_reads_codes = model->has_big;
    const poise_digits digits =
        typed ? poise_typed_text(model->states[s->index].type, s->state[s->index],
                                 s->state + poise_word_slot(model, s->index))
              : poise_exact(s->state[s->index]);
    poise_reads_codes = read_codes;
    memcpy(s->text, digits.text, sizeof digits.text);
}

void poise_state_text(const poise_model *model, const double *state, int index, char text[48])
{
    state_text own = {model, state, index, text};
    if (poise_in_job())
        write_state_text(&own);
    else
        poise_job(write_state_text, &own, NULL);
}

poise_simulation *poise_simulate(const poise_model *model, const poise_options *options,
                                 poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_simulation), model, options, NULL, error);
}
