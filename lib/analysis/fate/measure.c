// Extremes, means and settling times along a run whose fate is known.
#include "analysis/fate/fate.h"
#include "numeric/cubic.h"
#include "numeric/gsl.h"

/// A value has settled once it stays within this share of its largest distance from its end.
static const double BAND = 0.02;
/// With more subjects than this, turning points are taken from cubics and not from the solver.
enum { MOST_EXACT = 40 };

typedef struct moment {
    double t, *value, *slope;
} moment;

typedef struct meter {
    poise_system *system;
    const poise_outcome *outcome;
    poise_measured *out;
    poise_run *run;
    poise_tape *subjects;
    double effort;
    double *x, *rate, *nearby;
    moment moments[6]; ///< The two ends of a step, then room for points inside it.
    double *integral, *reach, *late_low, *late_high;
    bool exact, has_target, averaging;
    int subject; ///< The one whose settling is being located.
} meter;

static void values_at(meter *m, double t, const double *x, double *value)
{
    poise_copy(value, x, m->system->n);
    if (m->subjects->output_count)
        poise_tape_run(m->subjects, poise_load(m->system, t, x, m->run->regime.level),
                       value + m->system->n);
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
    values_at(m, t + nudge, m->nearby, at->slope);
    for (int i = 0; i < m->out->count; i++)
        at->slope[i] = i < n ? m->rate[i] : (at->slope[i] - at->value[i]) / nudge;
    return at;
}

static void note(meter *m, int i, double t, double value)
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
    // A value that never leaves its end by more than the solver's error has nothing to settle.
    if (distance > BAND * m->reach[i] && distance > 1e-9 * fabs(out->final[i]))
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

static void note_step(meter *m)
{
    const poise_run *run = m->run;
    const moment *a = take(m, 0, run->t0), *b = take(m, 1, run->t);
    const moment *middle = m->averaging ? take(m, 2, (a->t + b->t) / 2) : NULL;
    const double h = b->t - a->t;
    for (int i = 0; i < m->out->count && middle; i++)
        m->integral[i] += h * ((7 * (a->value[i] + b->value[i]) + 16 * middle->value[i]) / 30 +
                               h * (a->slope[i] - b->slope[i]) / 60);
    for (int i = 0; i < m->out->count; i++) {
        note(m, i, a->t, a->value[i]);
        note(m, i, b->t, b->value[i]);
        note_turn(m, a, b, i, 1, 0);
        note_turn(m, a, b, i, -1, 0);
        double *settling = &m->out->settling[i],
               last = fabs(b->value[i] - m->out->final[i]) - BAND * m->reach[i];
        m->subject = i;
        double first =
            m->has_target && *settling >= a->t && last < 0 ? outside_band(m, *settling) : 0;
        if (first > 0)
            *settling = poise_root(outside_band, m, *settling, b->t, first, last, 1e-9 * h);
    }
}

static void note_point(meter *m, double weight)
{
    double *value = m->moments[0].value;
    values_at(m, m->run->t, m->run->x, value);
    for (int i = 0; i < m->out->count; i++) {
        note(m, i, m->run->t, value[i]);
        m->integral[i] += weight * value[i];
    }
}

/// Follows the run to `until`, keeping this stretch's own extremes and integral.
static void follow(meter *m, double until)
{
    poise_run *run = m->run;
    for (int i = 0; i < m->out->count; i++) {
        m->late_low[i] = INFINITY;
        m->late_high[i] = -INFINITY;
        m->integral[i] = 0;
    }
    note_point(m, 0);
    for (poise_piece piece; (piece = poise_run_next(run, until));) {
        if (piece == POISE_RUN_MOVED && run->accurate)
            note_step(m);
        else
            note_point(m, run->t - run->t0);
        if (m->out->trace)
            poise_trace_piece(m->out->trace, run, piece);
        if (run->work > m->effort)
            poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "out of budget");
    }
}

static void take_mean(meter *m, double from)
{
    for (int i = 0; i < m->out->count; i++)
        m->out->mean[i] = m->run->t > from ? m->integral[i] / (m->run->t - from) : m->late_low[i];
}

static void aim_at(meter *m, double t, const double *x)
{
    values_at(m, t, x, m->out->final);
    m->has_target = true;
    for (int i = 0; i < m->out->count; i++)
        m->out->settling[i] = 0;
}

static void measure_to_end(meter *m, double until)
{
    poise_run *run = m->run;
    poise_run_to(run, until);
    aim_at(m, run->t, run->x);
    poise_run_restart(run, 0, m->outcome ? m->outcome->start : m->system->start);
    m->averaging = true;
    follow(m, until);
    take_mean(m, 0);
}

static void measure_to_rest(meter *m)
{
    const poise_outcome *o = m->outcome;
    poise_measured *out = m->out;
    poise_regime_copy(m->system, &m->run->regime, &o->rest.regime);
    aim_at(m, o->time, o->rest.x);
    poise_run_restart(m->run, 0, o->start);
    poise_copy(out->mean, out->final, out->count);
    for (int i = 0; i < out->count; i++)
        note(m, i, 0, out->final[i]);
    // A linear model's fate needed no run, so one step shows its time scale.
    double until = o->time / 2;
    if (until == 0) {
        poise_run_next(m->run, m->system->is_map ? m->system->dt : 1e290);
        until = m->run->t;
        poise_run_restart(m->run, 0, o->start);
    }
    for (bool settled = false; !settled && until < 1e280; until *= 2) {
        follow(m, until);
        settled = m->run->t >= o->time;
        for (int i = 0; i < out->count; i++)
            settled &= !(fmax(m->late_high[i] - out->final[i], out->final[i] - m->late_low[i]) >
                         0.1 * BAND * m->reach[i] + 1e-9 * fabs(out->final[i]));
    }
}

static void measure_cycle(meter *m)
{
    const poise_outcome *o = m->outcome;
    poise_measured *out = m->out;
    follow(m, o->time);
    poise_run_follow(m->run, o->run, NULL);
    poise_trace *trace = out->trace;
    out->trace = NULL;
    m->averaging = true;
    follow(m, o->time +
                  (o->multiplier_count ? o->period : o->time / (o->fate == POISE_CHAOTIC ? 4 : 2)));
    out->trace = trace;
    take_mean(m, o->time);
    poise_copy(out->cycle_low, m->late_low, out->count);
    poise_copy(out->cycle_high, m->late_high, out->count);
    poise_copy(out->final, out->mean, o->fate == POISE_CHAOTIC ? 0 : out->count);
}

/// What is still setting records has no extreme on that side, and what has stopped has an end.
static void measure_runaway(meter *m)
{
    POISE_SCRATCH(scratch);
    poise_measured *out = m->out;
    const double end = m->outcome->time * (m->outcome->failure.status ? 0.999 : 1);
    follow(m, end / 2);
    double *low = POISE_CLONE(scratch, out->lowest, out->count),
           *high = POISE_CLONE(scratch, out->highest, out->count);
    follow(m, end);
    for (int i = 0; i < out->count; i++) {
        double span = high[i] - low[i];
        if (m->late_high[i] - m->late_low[i] <= 1e-4 * span && m->outcome->fate == POISE_RUNAWAY)
            out->final[i] = out->mean[i] = (m->late_low[i] + m->late_high[i]) / 2;
        out->lowest[i] = out->lowest[i] < low[i] - 1e-3 * span ? -INFINITY : out->lowest[i];
        out->highest[i] = out->highest[i] > high[i] + 1e-3 * span ? INFINITY : out->highest[i];
    }
}

static void measure(void *context)
{
    meter *m = context;
    const poise_outcome *o = m->outcome;
    if (m->system->until > 0 || o->fate == POISE_STOPS)
        measure_to_end(m, m->system->until > 0 ? m->system->until : 2 * o->time + m->system->dt);
    else if (o->fate == POISE_SETTLES)
        measure_to_rest(m);
    else if (o->fate == POISE_RUNAWAY)
        measure_runaway(m);
    else if (o->fate == POISE_FATE_UNDECIDED)
        follow(m, o->time);
    else
        measure_cycle(m);
}

poise_measured poise_measure_run(poise_pool *pool, poise_system *s, const poise_outcome *o,
                                 const int *extra, int extra_count, bool traced, double effort)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    int *nodes = POISE_NEW(scratch, int, model->measure_count + extra_count);
    for (int k = 0; k < model->measure_count + extra_count; k++)
        nodes[k] =
            k < model->measure_count ? model->measures[k].subject : extra[k - model->measure_count];
    const int count = s->n + model->measure_count + extra_count;
    poise_measured out = {count, poise_filled(pool, count, INFINITY),
                          poise_filled(pool, count, -INFINITY)};
    double **unknown[] = {&out.final, &out.mean, &out.settling, &out.cycle_low, &out.cycle_high};
    for (int k = 0; k < POISE_COUNT(unknown); k++)
        *unknown[k] = poise_filled(pool, count, NAN);
    // A run that had to leap over its frames is measured the same way.
    meter m = {s,
               o,
               &out,
               poise_run_new(scratch, s, o && s->until == 0 ? o->run->options : poise_own_run(s)),
               poise_system_tape(scratch, s, nodes, count - s->n),
               4 * effort,
               .exact = count <= MOST_EXACT && !(o && o->fate == POISE_CHAOTIC)};
    double **vectors[] = {&m.x,     &m.rate,     &m.nearby,   &m.integral,
                          &m.reach, &m.late_low, &m.late_high};
    for (int k = 0; k < POISE_COUNT(vectors); k++)
        *vectors[k] = poise_vector(scratch, count + s->width);
    for (int k = 0; k < POISE_COUNT(m.moments); k++)
        m.moments[k] = (moment){0, poise_vector(scratch, count), poise_vector(scratch, count)};
    poise_run_restart(m.run, 0, o ? o->start : s->start);
    if (traced)
        poise_trace_add(out.trace = poise_trace_new(pool, s), 0, false, m.run->x);

    poise_error error;
    bool ended = poise_attempt(measure, &m, &error);
    out.whole = (ended && (s->until > 0 || o->fate != POISE_FATE_UNDECIDED)) ||
                (error.status == POISE_NOT_FINITE && o && o->fate != POISE_FATE_UNDECIDED);
    for (int i = 0; i < count && !ended; i++) {
        // A run that broke down at its rest has been seen whole.
        bool at_rest = out.whole && o->fate == POISE_SETTLES && s->until == 0;
        out.settling[i] = at_rest ? out.settling[i] : NAN;
        if (out.whole && !at_rest)
            out.lowest[i] = out.highest[i] = NAN;
    }
    for (int i = 0; i < s->n && o && s->until == 0; i++)
        if (!isnan(o->drift[i]))
            *(signbit(o->drift[i]) ? &out.lowest[i] : &out.highest[i]) =
                copysign(INFINITY, o->drift[i]);
    return out;
}
