// The judgement of a loop without chance: its own run, the shipped loop, and the one against the
// other.
#include "analysis/judge/task.h"

/// What setting out on a fate costs, in operations; and how many matrices it factors, roughly.
static const double SETTING_OUT = 1e4, DENSE_FACTORS = 100, SPARSE_FACTORS = 3;

static const double HOPELESS = 100;

/// Two running totals may grow for ever while their difference, which is all that a sheet shows,
/// comes to rest.
static bool only_hidden_totals_grow(const poise_system *s, const poise_outcome *o)
{
    bool hidden = false, shown = false;
    for (int i = 0; i < s->n && o->fate == POISE_RUNAWAY; i++) {
        hidden |= !isnan(o->drift[i]) && s->model->states[i].is_hidden_total;
        shown |= !isnan(o->drift[i]) && (!s->model->states[i].is_hidden_total || o->swings[i]);
    }
    return hidden && !shown;
}

static poise_reading *read_fate(const task *t, poise_run_options how, double effort)
{
    poise_system *s = t->system;
    poise_outcome *o = poise_fate_under(t->pool, s, how, s->start, effort);
    if (only_hidden_totals_grow(s, o)) {
        o->fate = POISE_FATE_UNDECIDED;
        o->grounds = POISE_SAW_HIDDEN_GROWTH;
    }
    t->out->work += o->run->work + SETTING_OUT +
                    (poise_is_sparse(s) ? SPARSE_FACTORS : DENSE_FACTORS) * poise_factor_cost(s) *
                        s->work_share;
    return poise_reading_of(t->pool, s->model, o);
}

static poise_reading *read_again(const task *t, const poise_reading *other)
{
    poise_reading *r = poise_reading_of(t->pool, t->system->model, other->outcome);
    r->measured = other->measured;
    return r;
}

static bool needs_measures(const task *t)
{
    return t->question.measured || poise_goals_read(t, POISE_MEASURE_FINAL, POISE_MEASURE_SWING);
}

static void measure(const task *t, poise_reading *r, poise_measure_options how)
{
    if (r->measured.count)
        return;
    how.effort = how.effort > 0 ? how.effort : t->question.effort;
    how.until = t->system->until;
    how.traced = t->question.in_full;
    how.of_goals = !t->question.in_full && !t->question.measured;
    how.untimed = (t->system->model->crowd || how.of_goals) &&
                  !poise_goals_read(t, POISE_MEASURE_SETTLING, POISE_MEASURE_SETTLING);
    r->measured = poise_measure_run(t->pool, t->system, r->outcome, how);
    t->out->work += r->measured.work;
}

/// A run that makes NaN within the time that counts fails, whatever is asked of it.
static void note_fault(const task *t, const poise_reading *r)
{
    const poise_outcome *o = r->outcome;
    if (t->out->fault)
        return;
    if (poise_made_nan(o) && (t->system->until == 0 || o->time < t->system->until))
        t->out->fault = &o->failure;
    else if (r->measured.breakdown == POISE_NOT_A_NUMBER && !r->measured.overflowed &&
             o->fate != POISE_RUNAWAY)
        t->out->fault = &r->measured.failure;
    if (t->out->fault)
        t->out->rulings[POISE_ASPECT_FATE] = poise_ruling_of(POISE_FAIL, 2, POISE_CAUSE_NAN);
}

static void read_loop(const task *t, double effort, bool decides)
{
    poise_system *s = t->system;
    poise_judgement *j = t->out;
    const poise_outcome *equations = j->equations->outcome;
    const bool same =
        !poise_is_approximated(s) && !poise_shipped(s, t->options->float32).arithmetic;
    j->loop = same ? read_again(t, j->equations)
                   : read_fate(t, poise_shipped(s, t->options->float32), effort);
    j->loop->dt = s->dt;
    // Its own run is also read inside a frame, as each jump runs.
    j->loop->measured = same && (!s->model->jump_count || s->model->crowd) ? j->equations->measured
                                                                           : (poise_measured){0};
    const bool chatters =
        poise_is_approximated(s) && poise_chatter_of(t->pool, s, equations, j->loop->outcome);
    j->loop->ending.fate = chatters ? POISE_SETTLES : j->loop->ending.fate;
    // Frames that could never be followed as far as the equations were get little of the effort.
    const poise_run *run = j->loop->outcome->run;
    const bool hopeless =
        !poise_has_goals(t) && s->until == 0 && run->t > 0 &&
        j->equations->measured.followed * run->work / run->t > HOPELESS * t->question.effort;
    if (t->question.in_full || (decides && needs_measures(t)))
        measure(
            t, j->loop,
            (poise_measure_options){hopeless ? t->question.effort / HOPELESS : 0,
                                    .least = equations->watched, .extra = t->question.extra,
                                    .extra_count = s->model->is_typed ? t->question.extra_count : 0,
                                    .frame_ends = true, .chatters = chatters});
    note_fault(t, j->loop);
}

/// Equations that are too dear to follow need not be, if the game's frames come to a rest that is
/// stable in them too.
static poise_reading *or_its_frames(const task *t, poise_reading *equations, double effort)
{
    poise_system *s = t->system;
    if (equations->outcome->fate != POISE_FATE_UNDECIDED || equations->outcome->failure.status ||
        !poise_is_approximated(s) || effort == 0)
        return equations;
    poise_outcome o = *read_fate(t, poise_shipped(s, false), effort / 3)->outcome;
    if (o.fate != POISE_SETTLES || !o.rest_is_root)
        return equations;
    o.sides = poise_linearise_sides(t->pool, s, &o.rest, &o.side_count);
    return o.sides->stability == POISE_STABLE
               ? poise_reading_of(t->pool, s->model, POISE_CLONE(t->pool, &o, 1))
               : equations;
}

static void judge_step(const task *t)
{
    poise_system *s = t->system;
    poise_judgement *j = t->out;
    const bool moot = j->rulings[POISE_ASPECT_STEP].standing == POISE_MOOT;
    const poise_outcome *o = j->equations->outcome;
    if (s->model->crowd) {
        if (!moot)
            poise_take_step(t, poise_check_step_of_crowd(t->pool, s, s->until, t->question.effort));
        return;
    }
    if (t->question.near_rest && o->fate == POISE_SETTLES && o->rest_is_root) {
        if (!moot && !o->rest_unstable)
            j->rulings[POISE_ASPECT_STEP] =
                poise_judge_near_rest(s, &o->rest, o->sides, o->side_count);
        return;
    }
    if ((moot && !t->question.in_full) ||
        (t->question.near_rest && !o->forced && o->fate != POISE_SETTLES))
        return;
    if (!j->loop)
        read_loop(t, t->question.effort / 3, false);
    j->reference = poise_reference_of(t->pool, s, o, t->question.effort);
    if (moot)
        j->step =
            POISE_CLONE(t->pool,
                        (&(poise_step_check){s->method, s->dt,
                                             poise_window_near(&j->reference, s->method).high}),
                        1);
    else
        poise_take_step(t, poise_check_step(t->pool, &j->reference, s->method, s->dt,
                                            t->options->float32 && !s->model->is_typed,
                                            s->model->is_typed ? NULL : j->loop->outcome));
}

static void rule_on_goals(const task *t, poise_reading *r, double step_limit)
{
    poise_take_measures(t->system, r, step_limit);
    poise_rule_on_run(t->system, r);
}

static poise_ruling rule_on_settling(poise_ending e)
{
    return poise_ruling_of(e.fate == POISE_FATE_UNDECIDED        ? POISE_NO_VERDICT
                           : e.fate == POISE_SETTLES && !e.stuck ? POISE_PASS
                                                                 : POISE_FAIL,
                           1,
                           e.fate == POISE_FATE_UNDECIDED ? POISE_CAUSE_BUDGET : POISE_CAUSE_FATE);
}

void poise_judge_run(const task *t)
{
    poise_system *s = t->system;
    poise_judgement *j = t->out;
    const poise_question *q = &t->question;
    const bool of_goals = q->aspects & POISE_ASK(GOALS) && s->model->measure_count,
               on_loop = s->method &&
                         (!t->options->ideal || (s->model->is_typed && !poise_is_approximated(s))),
               steps = s->method && q->aspects & POISE_ASK(STEP) &&
                       j->rulings[POISE_ASPECT_STEP].standing != POISE_MOOT;
    // A stretch with an end can be measured without knowing what follows it.
    const bool fate_matters =
        q->in_full || (steps && !s->model->crowd) || s->until == 0 ||
        (q->aspects & POISE_ASK(FATE) && !poise_has_goals(t)) ||
        poise_goals_read(t, POISE_MEASURE_SETTLES, POISE_MEASURE_STEP_LIMIT) ||
        poise_goals_read(t, POISE_MEASURE_SWING, POISE_MEASURE_SWING);
    const double effort = fate_matters ? q->effort : 0;
    j->equations = t->equations && !t->equations->outcome->how.method
                       ? read_again(t, t->equations)
                       : or_its_frames(t, read_fate(t, poise_own_run(s), effort), effort);
    // Types are part of what an `update` is, so doubles serve only to judge its step.
    const bool typed = s->model->is_typed && !poise_is_approximated(s);
    if ((q->in_full && !typed) || (needs_measures(t) && !on_loop))
        measure(t, j->equations,
                (poise_measure_options){.extra = q->extra,
                                        .extra_count = q->extra_count,
                                        .frame_ends = s->model->crowd});
    if (!typed)
        note_fault(t, j->equations);
    poise_progress(q->in_full ? 0.2 : 0);
    // Frames of its own in another arithmetic have no step to blame, so their fate is the fate.
    const bool rounded =
        poise_shipped(s, t->options->float32).arithmetic && s->method && !poise_is_approximated(s);
    if (s->method && (q->in_full || rounded || (on_loop && (of_goals || q->measured))))
        read_loop(t, effort / (typed || (on_loop && poise_has_goals(t)) ? 1 : 3), on_loop);
    if (q->aspects & POISE_ASK(GOALS) || q->measured) {
        double limit = NAN;
        if (poise_goals_read(t, POISE_MEASURE_STEP_LIMIT, POISE_MEASURE_STEP_LIMIT) &&
            !s->model->crowd) {
            poise_reference r = poise_reference_of(t->pool, s, j->equations->outcome, q->effort);
            limit = poise_step_limit(&r, s->method ? s->method : POISE_EULER, NULL);
        }
        poise_reading *judged = on_loop && j->loop ? j->loop : j->equations;
        rule_on_goals(t, judged, limit);
        if (judged != j->equations && q->in_full && !typed)
            rule_on_goals(t, j->equations, limit);
        judged->ruling =
            q->aspects & POISE_ASK(GOALS) ? judged->ruling : (poise_ruling){POISE_NOT_ASKED};
        poise_take_goals(t, judged);
    }
    const poise_ending ending = (rounded ? j->loop : j->equations)->ending;
    poise_take_ending(t, ending, rule_on_settling(ending));
    if (s->method && poise_asks(t, POISE_ASPECT_STEP) && !(j->fault && poise_is_approximated(s)))
        judge_step(t);
    j->equations = typed ? j->loop : j->equations;
}

static poise_measured measure_mix(const task *t, poise_mix_kind mix, double until)
{
    poise_system *s = t->system;
    poise_outcome mixed = {.how = poise_shipped(s, t->options->float32), .start = s->start};
    mixed.how.mix = mix;
    mixed.how.max_jumps = INT64_MAX;
    const poise_measured m = poise_measure_run(
        t->pool, s, &mixed,
        (poise_measure_options){
            t->question.effort / 10, until, .frame_ends = true,
            .untimed = !poise_goals_read(t, POISE_MEASURE_SETTLING, POISE_MEASURE_SETTLING)});
    t->out->work += m.work;
    return m;
}

/// Whether the mix goes far outside all that steady frames do or, where they settle, keeps
/// swinging.
static bool goes_astray(const task *t, const poise_measured *m, poise_judgement *const *ends)
{
    const poise_outcome *steady[] = {t->out->loop->outcome, ends[0]->loop->outcome,
                                     ends[1]->loop->outcome};
    bool astray = m->failure.status;
    for (int i = 0; i < t->system->n && !astray; i++) {
        poise_interval all = poise_point(t->system->start[i]),
                       late = {steady[0]->late_low[i], steady[0]->late_high[i]};
        for (int k = 0; k < POISE_COUNT(steady); k++) {
            all = poise_hull(all, (poise_interval){steady[k]->low[i], steady[k]->high[i]});
            late =
                poise_hull(late, (poise_interval){steady[k]->late_low[i], steady[k]->late_high[i]});
        }
        const double size = fmax(all.high - all.low, t->out->reference.size[i]);
        astray = fmax(all.low - m->lowest[i], m->highest[i] - all.high) > POISE_STRAYED * size ||
                 (t->out->loop->ending.fate == POISE_SETTLES &&
                  m->swing[i] > POISE_CHATTER * size + 2 * (late.high - late.low));
    }
    return astray;
}

poise_ruling poise_judge_mixed_run(const task *t, poise_mix_kind mix, poise_judgement *const *ends,
                                   bool bounded)
{
    enum { LEAST_FRAMES = 2000, LONGER = 2 };
    poise_system *s = t->system;
    const poise_judgement *j = t->out;
    if (!j->loop)
        return (poise_ruling){POISE_NOT_ASKED};
    const poise_fate fate = j->loop->ending.fate;
    const bool lasts = fate == POISE_SETTLES || poise_keeps_moving(fate);
    const double horizon =
        fmax(LONGER * fmax(j->loop->outcome->watched, j->loop->measured.followed),
             LEAST_FRAMES * s->longest_dt);
    poise_measured m = {0};
    if (j->judged == j->loop && poise_has_goals(t) && needs_measures(t) &&
        (s->until > 0 || lasts || fate == POISE_STOPS)) {
        poise_reading *r = poise_reading_of(t->pool, s->model, j->loop->outcome);
        r->mix = mix;
        r->measured = m = measure_mix(t, mix, s->until > 0 ? s->until : horizon);
        poise_take_measures(s, r, NAN);
        // Without an end, only what happens on the way is the mix's own.
        for (int k = 0; k < s->model->measure_count; k++) {
            const poise_measure_kind kind = s->model->measures[k].kind;
            const bool on_the_way = kind == POISE_MEASURE_LOWEST || kind == POISE_MEASURE_HIGHEST ||
                                    kind == POISE_MEASURE_FIRST || kind == POISE_MEASURE_EVER;
            if (kind < POISE_MEASURE_FINAL || (s->until == 0 && !on_the_way))
                r->measures[k] = j->loop->measures[k];
        }
        poise_rule_on_run(s, r);
        poise_take_goals(t, r);
    }
    if (bounded || !lasts || !j->reference.size || !ends[0]->loop || !ends[1]->loop)
        return (poise_ruling){POISE_NOT_ASKED};
    m = m.count && s->until == 0 ? m : measure_mix(t, mix, fmax(horizon, s->until));
    return goes_astray(t, &m, ends)
               ? poise_ruling_of(POISE_FAIL, 1, POISE_CAUSE_FROM_START)
               : poise_ruling_of(m.whole ? POISE_PASS : POISE_NO_VERDICT, 1, POISE_CAUSE_BUDGET);
}
