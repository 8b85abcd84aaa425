// Extremes, means and times along a run whose fate is known. Inside a step of an accurate run, a
// cubic through its ends shows where a peak may be, and the solver is asked there.
#include "analysis/measure/meter.h"

#include "base/progress.h"
#include "numeric/cubic.h"
#include "numeric/gsl.h"

/// With more subjects than this, turning points are taken from cubics and not from the solver.
enum { MOST_EXACT = 40 };

/// A check runs to `until` for this many times its effort.
static const double TO_THE_END = 200;
static const double UNTURNED = 0.01;
static const double BAND = POISE_SETTLING_BAND;
/// What an accurate run may be out by, beside the value.
static const double SOLVER_ERROR = 1e-9, JUST_BEFORE = 1e-13;
/// The share of a run that ends at `until` over which its swing is taken.
static const double LAST_PART = 0.2;
/// A value that is this many times its first when the run overflows is part of that.
static const double OVERFLOWING = 1e9;

static void values_at(meter *m, double t, const double *x, double *value)
{
    poise_copy(value, x, m->system->n);
    if (m->subjects->output_count)
        poise_tape_run(m->subjects, poise_load(m->system, t, x, m->run->regime.level),
                       value + m->system->n);
}

bool poise_is_condition(const meter *m, int i)
{
    const int k = i - m->system->n;
    const poise_measure *measures = m->system->model->measures;
    return k >= 0 && k < m->system->model->measure_count &&
           (measures[k].kind == POISE_MEASURE_FIRST || measures[k].kind == POISE_MEASURE_EVER);
}

static void note_conditions(meter *m, double t, const double *value)
{
    for (int i = m->system->n; i < m->out->count; i++)
        m->out->first[i] = value[i] != 0 && t < m->out->first[i] ? t : m->out->first[i];
}

static moment *take(meter *m, int slot, double t)
{
    const poise_run *run = m->run;
    const int n = m->system->n;
    moment *at = &m->moments[slot];
    at->t = t;
    poise_run_sample(m->run, t, m->x, m->rate);
    double nudge = (t + fmax(1e-6 * (run->t - run->t0), 1e4 * DBL_EPSILON * t)) - t;
    for (int i = 0; i < m->system->width; i++)
        m->nearby[i] = m->x[i] + (i < n ? nudge * m->rate[i] : 0);
    values_at(m, t, m->x, at->value);
    note_conditions(m, t, at->value);
    values_at(m, t + nudge, m->nearby, at->slope);
    for (int i = 0; i < m->out->count; i++)
        at->slope[i] = i < n ? m->rate[i] : (at->slope[i] - at->value[i]) / nudge;
    return at;
}

static inline void note(meter *m, int i, double t, double value)
{
    poise_measured *out = m->out;
    if (isnan(value))
        out->lowest[i] = out->highest[i] = NAN;
    out->lowest[i] = value < out->lowest[i] ? value : out->lowest[i];
    out->highest[i] = value > out->highest[i] ? value : out->highest[i];
    m->late_low[i] = value < m->late_low[i] ? value : m->late_low[i];
    m->late_high[i] = value > m->late_high[i] ? value : m->late_high[i];
    if (!m->has_target)
        return;
    double distance = fabs(value - out->final[i]);
    m->reach[i] = poise_larger(m->reach[i], distance);
    if (distance > BAND * m->reach[i] && distance > m->slack[i])
        out->settling[i] = poise_larger(out->settling[i], t);
}

static poise_cubic cubic_of(const moment *a, const moment *b, int i)
{
    return poise_hermite(a->value[i], b->value[i], a->slope[i] * (b->t - a->t),
                         b->slope[i] * (b->t - a->t));
}

/// Notes the peak (`sign` 1) or trough between two moments, closing in on it if it may matter.
static void note_turn(meter *m, const moment *a, const moment *b, int i, double sign, int depth)
{
    poise_cubic p = cubic_of(a, b, i);
    double share = poise_cubic_turn(&p, sign), value = poise_cubic_at(&p, share),
           t = a->t + share * (b->t - a->t);
    double gain = sign * value - fmax(sign * a->value[i], sign * b->value[i]);
    if (!(gain > 1e-10 * fabs(value)))
        return;
    double record = sign > 0 ? m->late_high[i] : m->late_low[i], band = BAND * m->reach[i];
    bool near_band = m->has_target && fabs(fabs(value - m->out->final[i]) - band) < 0.05 * band;
    if (!m->exact || (sign * (value - record) < -0.05 * gain && !near_band)) {
        note(m, i, t, sign * value > sign * record && m->exact ? record : value);
        return;
    }
    const moment *inside = take(m, 3 + depth, t);
    note(m, i, t, inside->value[i]);
    if (depth < 2)
        note_turn(m, sign * inside->slope[i] > 0 ? inside : a,
                  sign * inside->slope[i] > 0 ? b : inside, i, sign, depth + 1);
}

static double outside_band(void *context, double t)
{
    meter *m = context;
    const int i = m->subject;
    poise_cubic p = cubic_of(&m->moments[0], &m->moments[1], i);
    double value = m->exact ? take(m, 2, t)->value[i]
                            : poise_cubic_at(&p, (t - m->run->t0) / (m->run->t - m->run->t0));
    return fabs(value - m->out->final[i]) - BAND * m->reach[i];
}

/// Halves the part of the step before a condition was first seen to hold.
static void find_first(meter *m, int i)
{
    poise_bracket b = {m->run->t0, m->out->first[i], 4 * DBL_EPSILON * (m->run->t - m->run->t0)};
    while (poise_bracket_next(&b))
        poise_bracket_take(&b, take(m, 2, b.at)->value[i] == 0);
}

static void note_step(meter *m)
{
    const poise_run *run = m->run;
    // A clamp that ends the step has stopped the velocity that reached it.
    const double early =
        m->system->pins ? JUST_BEFORE * (run->t - run->t0) + DBL_EPSILON * run->t : 0;
    const moment *a = take(m, 0, run->t0), *b = take(m, 1, fmax(run->t0, run->t - early));
    const moment *middle = m->averaging ? take(m, 2, (a->t + b->t) / 2) : NULL;
    const double h = b->t - a->t;
    const int first = m->options.of_goals ? m->system->n : 0;
    for (int i = 0; i < first; i++)
        note(m, i, b->t, b->value[i]);
    for (int i = first; i < m->out->count && middle; i++)
        m->integral[i] += h * ((7 * (a->value[i] + b->value[i]) + 16 * middle->value[i]) / 30 +
                               h * (a->slope[i] - b->slope[i]) / 60);
    for (int i = first; i < m->out->count; i++) {
        note(m, i, a->t, a->value[i]);
        note(m, i, b->t, b->value[i]);
        note_turn(m, a, b, i, 1, 0);
        note_turn(m, a, b, i, -1, 0);
        double *settling = &m->out->settling[i],
               last = fabs(b->value[i] - m->out->final[i]) - BAND * m->reach[i];
        m->subject = i;
        double before =
            m->has_target && *settling >= a->t && last < 0 ? outside_band(m, *settling) : 0;
        if (before > 0)
            *settling =
                poise_root(outside_band, m, *settling, b->t, before, last, SOLVER_ERROR * h);
    }
    for (int i = m->system->n; i < m->out->count; i++)
        if (poise_is_condition(m, i) && m->out->first[i] > a->t && m->out->first[i] <= b->t)
            find_first(m, i);
}

static void note_point(meter *m, double weight)
{
    double *value = m->moments[0].value;
    if (m->tracing && m->system->model->crowd)
        poise_note_members(m);
    values_at(m, m->run->t, m->run->x, value);
    note_conditions(m, m->run->t, value);
    for (int i = 0; i < m->out->count; i++) {
        note(m, i, m->run->t, value[i]);
        if (weight > 0)
            m->integral[i] =
                m->system->model->has_big
                    ? poise_code_sum(m->integral[i], poise_code_times(value[i], weight))
                    : m->integral[i] + weight * value[i];
    }
}

/// What a goal reads has its extremes and its first times between the jumps of a frame too.
static void note_before_jump(meter *m)
{
    double *value = m->moments[0].value;
    values_at(m, m->run->t, m->run->x0, value);
    note_conditions(m, m->run->t, value);
    for (int i = m->system->n; i < m->system->n + m->system->model->measure_count; i++) {
        m->out->lowest[i] = value[i] < m->out->lowest[i] ? value[i] : m->out->lowest[i];
        m->out->highest[i] = value[i] > m->out->highest[i] ? value[i] : m->out->highest[i];
    }
}

/// Runs the jumps that are due in this frame.
static void finish_frame(meter *m)
{
    for (poise_piece piece;
         m->system->model->jump_count && (piece = poise_run_next(m->run, m->run->t));) {
        note_before_jump(m);
        if (m->tracing)
            poise_trace_piece(m->out->trace, m->run, piece);
    }
}

void poise_follow(meter *m, double until)
{
    for (poise_piece piece; (piece = poise_run_next(m->run, until));) {
        poise_run *run = m->run;
        const double length = run->t - run->t0;
        if (m->tracing)
            poise_trace_piece(m->out->trace, run, piece);
        if (run->frames && m->options.frame_ends)
            finish_frame(m);
        if (piece == POISE_RUN_MOVED && run->accurate)
            note_step(m);
        else
            note_point(m, length);
        m->out->followed = fmax(m->out->followed, run->t);
        if (m->options.until > 0 && run->steps % (1 << 20) == 0 && run->steps)
            poise_progress(0.4 * run->t / m->options.until);
        if (run->work > m->options.effort)
            poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "out of budget");
        if (run->frames && run->t >= m->outcome->blurred && m->options.until == 0)
            m->run = poise_run_blurred(m->pool, run);
    }
}

static void begin_stretch(meter *m)
{
    for (int i = 0; i < m->out->count; i++) {
        m->late_low[i] = INFINITY;
        m->late_high[i] = -INFINITY;
    }
    note_point(m, 0);
}

void poise_follow_stretch(meter *m, double until)
{
    begin_stretch(m);
    poise_follow(m, until);
}

static void start_again(meter *m)
{
    const double work = m->run ? m->run->work : 0;
    m->run = m->run && poise_run_members(m->run)
                 ? m->run
                 : poise_run_new(m->pool, m->system, m->outcome->how);
    m->run->work = work;
    poise_run_restart(m->run, 0, m->outcome->start);
    if ((m->tracing = m->out->trace))
        poise_begin_trace(m->out->trace, m->run);
}

static void take_mean(meter *m, double from)
{
    for (int i = 0; i < m->out->count; i++) {
        m->out->mean[i] = m->run->t > from ? m->integral[i] / (m->run->t - from) : m->late_low[i];
        m->out->swing[i] = m->late_high[i] - m->late_low[i];
        if (!m->system->model->has_big || !(m->run->t > from))
            continue;
        m->out->mean[i] = poise_code_times(m->integral[i], 1 / (m->run->t - from));
        m->out->swing[i] = poise_code_sum(m->late_high[i], -m->late_low[i]);
    }
}

static void aim(meter *m)
{
    m->has_target = true;
    for (int i = 0; i < m->out->count; i++) {
        m->out->settling[i] = 0;
        m->slack[i] += SOLVER_ERROR * fabs(m->out->final[i]);
    }
}

static void run_blind(void *context)
{
    meter *m = context;
    while (poise_run_next(m->run, m->options.until))
        if (m->run->work > m->options.effort / 2)
            poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "out of budget");
}

static void measure_to_end(meter *m)
{
    const double until = m->options.until;
    poise_error error;
    if (!m->options.untimed && poise_attempt(run_blind, m, &error)) {
        values_at(m, m->run->t, m->run->x, m->out->final);
        aim(m);
    }
    if (!m->options.untimed)
        start_again(m);
    m->averaging = true;
    poise_follow_stretch(m, until - fmin(until, fmax(LAST_PART * until, m->outcome->period)));
    poise_follow_stretch(m, until);
    take_mean(m, 0);
    poise_run_look(m->run, POISE_SEE_ENDS);
    if (m->tracing)
        poise_finish_trace(m->out->trace, m->run, m->lasting);
    values_at(m, m->run->t, m->run->x, m->out->final);
    for (int i = 0; i < m->out->count && poise_run_stopped(m->run); i++)
        m->out->swing[i] = 0;
}

bool poise_awaits_condition(const meter *m)
{
    const poise_measured *out = m->out;
    for (int i = m->system->n; i < out->count; i++) {
        if (!poise_is_condition(m, i) || isfinite(out->first[i]))
            continue;
        const int margin = m->system->n + m->system->model->measures[i - m->system->n].margin;
        if (out->highest[margin] == INFINITY ||
            (m->outcome->fate == POISE_SETTLES &&
             out->final[margin] > SOLVER_ERROR * m->reach[margin]))
            return true;
    }
    return false;
}

bool poise_has_lasted(const meter *m)
{
    return m->run->t >= m->options.least || m->run->work > m->options.effort / 100;
}

static void measure_to_rest(meter *m)
{
    const poise_outcome *o = m->outcome;
    poise_measured *out = m->out;
    values_at(m, o->time, o->rest.x, out->final);
    aim(m);
    for (int i = 0; i < out->count; i++) {
        out->mean[i] = out->final[i];
        out->swing[i] = 0;
        note(m, i, 0, out->final[i]);
    }
    // A linear model's fate needed no run, so one step shows its time scale.
    double until = o->watched / 2;
    if (until == 0) {
        poise_run_next(m->run, m->run->frames ? m->system->dt : 1e290);
        until = m->run->t;
        start_again(m);
    }
    for (bool settled = false; !settled && until < 1e280 && !poise_run_stopped(m->run);
         until *= 2) {
        poise_follow_stretch(m, until);
        settled =
            m->run->t >= fmax(o->watched, 2 * poise_total_delay(m->system)) && poise_has_lasted(m);
        for (int i = 0; i < out->count; i++)
            settled &= poise_is_condition(m, i) ||
                       !(fmax(m->late_high[i] - out->final[i], out->final[i] - m->late_low[i]) >
                         BAND / 10 * m->reach[i] + m->slack[i]);
        settled &= !poise_awaits_condition(m);
    }
}

static void follow_cheaply(meter *m)
{
    while (!poise_has_lasted(m) && m->run->t > 0 && !poise_run_stopped(m->run))
        poise_follow(m, fmin(m->options.least + m->system->dt, 2 * m->run->t + m->system->dt));
}

/// A swing that turns has yet to show its extremes, but for a value that the turning leaves alone.
static void see_what_turns(meter *m)
{
    POISE_SCRATCH(scratch);
    poise_measured *out = m->out;
    double *moved = poise_vector(scratch, out->count), most = 0;
    poise_follow_stretch(m, m->outcome->watched / 8);
    for (int i = 0; i < out->count; i++) {
        moved[i] = fmax(fabs(out->cycle_low[i] - m->late_low[i]),
                        fabs(out->cycle_high[i] - m->late_high[i])) /
                   (out->swing[i] + DBL_MIN);
        most = i < m->system->n ? fmax(most, moved[i]) : most;
    }
    // Near its own extreme, a value that does turn moves by the square of the angle.
    for (int i = 0; i < out->count; i++)
        if ((out->open[i] = !(moved[i] <= UNTURNED * most * most)))
            out->final[i] = out->mean[i] = out->swing[i] = NAN;
}

static void measure_cycle(meter *m)
{
    POISE_SCRATCH(scratch);
    const poise_outcome *o = m->outcome;
    poise_measured *out = m->out;
    const double *first = POISE_CLONE(scratch, out->first, out->count);
    m->tracing = false;
    m->run = poise_run_new(m->pool, m->system, o->run->options);
    poise_run_follow(m->run, o->run, NULL);
    if (m->run->frames)
        finish_frame(m);
    const double from = m->run->t;
    m->averaging = true;
    poise_follow_stretch(
        m, from + (o->closes ? o->period : o->watched / (o->fate == POISE_CHAOTIC ? 4 : 2)));
    m->averaging = false;
    take_mean(m, from);
    poise_copy(out->cycle_low, m->late_low, out->count);
    poise_copy(out->cycle_high, m->late_high, out->count);
    poise_copy(out->final, out->mean,
               o->fate == POISE_CHAOTIC && !m->options.chatters ? 0 : out->count);
    poise_copy(out->first, first, out->count);
    for (int i = 0; i < out->count && m->options.chatters; i++)
        m->slack[i] = fmax(out->cycle_high[i] - out->mean[i], out->mean[i] - out->cycle_low[i]) +
                      BAND * out->swing[i];
    if (m->options.chatters)
        aim(m);
    out->followed = 0;
    start_again(m);
    if (o->grounds == POISE_BY_VOLUME)
        see_what_turns(m);
    poise_follow_stretch(m, o->watched);
    follow_cheaply(m);
    for (int i = m->system->n; i < out->count; i++)
        while (poise_is_condition(m, i) && out->cycle_high[i] > 0 && isinf(out->first[i]))
            poise_follow(m, 2 * m->run->t + m->system->dt);
}

static void measure(void *context)
{
    meter *m = context;
    const poise_outcome *o = m->outcome;
    if (m->options.until == 0 && o->fate == POISE_STOPS)
        m->options.until = 2 * o->time + m->system->dt;
    if (m->options.until > 0)
        measure_to_end(m);
    else if (o->fate == POISE_SETTLES && !o->rest_unreached)
        measure_to_rest(m);
    else if (o->fate == POISE_RUNAWAY)
        poise_measure_runaway(m);
    else if (o->fate == POISE_FATE_UNDECIDED || o->rest_unreached)
        poise_follow_stretch(m, o->watched);
    else
        measure_cycle(m);
}

/// Says what still stands of a run that could not be followed to its end.
static void cut_short(meter *m, const poise_error *error)
{
    const poise_outcome *o = m->outcome;
    poise_measured *out = m->out;
    const bool broke = m->run->breakdown || error->status == POISE_NOT_FINITE;
    const bool to_rest = m->options.until == 0 && o->fate == POISE_SETTLES && !o->rest_unreached;
    // A tank that has drained breaks down at its rest, and has been seen whole.
    out->timed = broke && to_rest;
    out->whole |=
        to_rest && (broke || (o->watched > 0 && m->run->t >= o->watched &&
                              o->grounds != POISE_BY_ENERGY && !poise_awaits_condition(m)));
    for (int i = 0; i < out->count; i++) {
        out->settling[i] = out->timed ? out->settling[i] : NAN;
        out->final[i] = m->options.until > 0 ? NAN : out->final[i];
    }
    if (broke && !to_rest && !out->whole) {
        out->failure = *error;
        out->breakdown = m->run->breakdown;
        out->whole = out->timed = out->overflowed =
            m->options.until > 0 && poise_has_overflowed(m->run);
    }
    if (!out->overflowed)
        return;
    // What is far past where it began when the run overflows goes with it.
    double *first = m->moments[0].value, *last = m->moments[1].value;
    poise_run_look(m->run, POISE_SEE_ENDS);
    values_at(m, 0, o->start, first);
    values_at(m, m->run->t, m->run->x, last);
    for (int i = 0; i < out->count; i++) {
        if (poise_is_condition(m, i) || !(fabs(last[i]) > OVERFLOWING * (fabs(first[i]) + 1)))
            continue;
        out->final[i] = out->mean[i] = copysign(INFINITY, last[i]);
        (last[i] > 0 ? out->highest : out->lowest)[i] = out->final[i];
        out->swing[i] = INFINITY;
    }
}

poise_measured poise_measured_new(poise_pool *pool, int count)
{
    poise_measured out = {
        count, poise_filled(pool, count, INFINITY), poise_filled(pool, count, -INFINITY),
        .first = poise_filled(pool, count, INFINITY), .open = POISE_NEW(pool, bool, count)};
    double **unknown[] = {&out.final, &out.mean,      &out.settling,
                          &out.swing, &out.cycle_low, &out.cycle_high};
    for (int k = 0; k < POISE_COUNT(unknown); k++)
        *unknown[k] = poise_filled(pool, count, NAN);
    return out;
}

void poise_measure_lane(const poise_system *s, const poise_ensemble *e, int lane,
                        poise_measured *out)
{
    out->whole = true;
    out->followed = s->until;
    for (int k = 0, i = s->n; k < s->model->measure_count; k++, i++)
        out->final[i] = out->mean[i] = out->lowest[i] = out->highest[i] = out->first[i] =
            e->values[k][lane];
}

poise_measured poise_measure_run(poise_pool *pool, poise_system *s, const poise_outcome *o,
                                 poise_measure_options options)
{
    POISE_SCRATCH(scratch);
    const int count = s->n + s->model->measure_count + options.extra_count;
    poise_measured out = poise_measured_new(pool, count);
    out.trace = options.traced ? poise_trace_new(pool, s) : NULL;
    // It must be able to go as far as the watcher went, and a run to `until` is the user's own
    // wish.
    options.effort = options.until > 0
                         ? (options.effort < POISE_FULL_EFFORT ? 4 : TO_THE_END) * options.effort
                         : options.effort + 3 * (o->watched > 0 ? o->run->work : options.effort);
    meter m = {scratch,
               pool,
               s,
               o,
               options,
               &out,
               .subjects = poise_subjects_tape(scratch, s, options.extra, options.extra_count),
               .exact = count <= MOST_EXACT && o->fate != POISE_CHAOTIC};
    double **vectors[] = {&m.x,     &m.rate,     &m.nearby,    &m.integral,
                          &m.reach, &m.late_low, &m.late_high, &m.slack};
    for (int k = 0; k < POISE_COUNT(vectors); k++)
        *vectors[k] = poise_vector(scratch, count + s->width);
    for (int k = 0; k < POISE_COUNT(m.moments); k++)
        m.moments[k] = (moment){0, poise_vector(scratch, count), poise_vector(scratch, count)};
    start_again(&m);
    poise_error error;
    if (poise_attempt(measure, &m, &error))
        out.whole = out.timed =
            options.until > 0 || (o->fate != POISE_FATE_UNDECIDED && !o->rest_unreached);
    else
        cut_short(&m, &error);
    for (int i = s->n; i < count; i++)
        if (poise_is_condition(&m, i))
            out.open[i] = out.open[s->n + s->model->measures[i - s->n].margin];
    if (s->model->crowd)
        poise_sum_up_members(&m);
    out.work = m.run->work;
    out.stopped = poise_run_stopped(m.run);
    for (int i = 0; i < s->n && options.until == 0; i++) {
        if (!isnan(o->drift[i])) {
            (signbit(o->drift[i]) ? out.lowest : out.highest)[i] = copysign(INFINITY, o->drift[i]);
            out.swing[i] = INFINITY;
        }
    }
    return out;
}

double poise_settling_time(const poise_system *s, const poise_measured *m)
{
    double longest = 0;
    for (int i = 0; i < s->n; i++)
        if (!poise_is_lag(s->model, i))
            longest = m->settling[i] > longest || isnan(m->settling[i]) ? m->settling[i] : longest;
    return longest;
}

typedef struct telling {
    poise_run *run;
    double until;
} telling;

static void run_until_telling(void *context)
{
    const double dwarfing = 1e3;
    const telling *t = context;
    const poise_system *s = t->run->system;
    while (t->run->work < POISE_SEARCH_EFFORT && poise_run_next(t->run, t->until))
        if (poise_distance(s->n, t->run->x, NULL, s->scale) > dwarfing)
            return;
}

double poise_telling_time(poise_system *s, const poise_outcome *o)
{
    POISE_SCRATCH(scratch);
    telling t = {poise_run_new(scratch, s, o->how),
                 o->trend_time > 0 ? fmin(o->time, 2 * o->trend_time) : o->time};
    poise_error ignored;
    poise_attempt(run_until_telling, &t, &ignored);
    return t.run->t > 0 ? t.run->t : 1;
}
