#include "analysis/check/check.h"

#include "model/schedule.h"

/// `likely` is what it may be, or NaN; frames that would take too long to get there are not run.
static double settling_time_of(poise_system *s, const poise_reading *r, double likely)
{
    POISE_SCRATCH(scratch);
    const poise_outcome *o = r->outcome;
    if (s->model->crowd)
        return NAN;
    // A run that `until` ends early has only seemed to settle.
    poise_measured m = r->measured;
    bool early = false;
    for (int i = 0; i < s->n && s->until > 0 && o->fate == POISE_SETTLES; i++)
        early |=
            !(fabs(m.final[i] - o->rest.x[i]) <=
              POISE_SETTLING_BAND * (m.highest[i] - m.lowest[i]) / 2 + 1e-9 * fabs(o->rest.x[i]));
    if (early && likely * m.work / m.followed > POISE_FULL_EFFORT)
        return NAN;
    const double shipped = s->dt;
    s->dt = r->dt > 0 ? r->dt : shipped;
    if (early)
        m = poise_measure_run(scratch, s, o,
                              (poise_measure_options){POISE_FULL_EFFORT, .frame_ends = true});
    s->dt = shipped;
    return r->ending.fate == POISE_SETTLES ? poise_settling_time(s, &m) : NAN;
}

static void describe_rest(poise_pool *pool, poise_check_result *out, poise_system *s,
                          const poise_judgement *a)
{
    POISE_SCRATCH(scratch);
    const poise_outcome *o = a->equations->outcome;
    poise_rest centre;
    if (o->fate == POISE_SETTLES && o->rest_is_root) {
        out->rest = poise_equilibrium_by_running(pool, s, &o->rest, o->sides, o->side_count);
    } else if (o->fate == POISE_SETTLES) {
        out->rest = poise_rest_without_modes(pool, s, o->rest.x,
                                             "it was found by running, and has no eigenvalues");
    } else if (o->fate != POISE_FATE_UNDECIDED && !s->model->crowd &&
               poise_anchor_of(scratch, s, o, &centre)) {
        out->centre = poise_equilibrium_at(pool, s, &centre);
    }
    out->settling_time = settling_time_of(s, a->equations, NAN);
}

static double *if_whole(poise_pool *pool, const poise_measured *m, const double *values, int n)
{
    double *known = poise_vector(pool, n);
    for (int i = 0; i < n; i++)
        known[i] = m->whole && (!m->open[i] || isinf(values[i])) ? values[i] : NAN;
    return known;
}

static poise_goal **describe_goals(poise_pool *pool, const poise_judgement *a)
{
    const int count = a->system->model->requirement_count;
    poise_goal **goals = POISE_NEW(pool, poise_goal *, count);
    for (int k = 0; k < count; k++)
        goals[k] = poise_explain_goal(pool, a, k);
    return goals;
}

static poise_loop *describe_loop(poise_pool *pool, poise_system *s, const poise_judgement *a,
                                 double likely_settling)
{
    if (!a->loop) {
        double *none = poise_filled(pool, s->n, NAN);
        const poise_loop runs = {1 / a->dt,
                                 a->ending.fate,
                                 NULL,
                                 s->until > 0 ? s->until : a->odds->horizon,
                                 a->ending.period,
                                 NAN,
                                 NAN,
                                 none,
                                 none,
                                 none,
                                 none,
                                 POISE_CLONE(pool, a->drift, s->width - 1),
                                 a->verdict,
                                 describe_goals(pool, a)};
        return POISE_CLONE(pool, &runs, 1);
    }
    const poise_outcome *o = a->loop->outcome;
    const poise_measured *m = &a->loop->measured;
    const poise_loop loop = {1 / a->dt,
                             a->loop->ending.fate,
                             poise_explain_fate(pool, o),
                             m->followed,
                             a->loop->ending.fate == o->fate ? o->period : NAN,
                             o->fate == POISE_STOPS ? o->time : NAN,
                             settling_time_of(s, a->loop, likely_settling),
                             POISE_CLONE(pool, m->final, s->n),
                             if_whole(pool, m, m->lowest, s->n),
                             if_whole(pool, m, m->highest, s->n),
                             POISE_CLONE(pool, m->swing, s->n),
                             POISE_CLONE(pool, o->drift, s->width - 1),
                             a->verdict,
                             describe_goals(pool, a),
                             POISE_CLONE(pool, o->swings, s->width - 1)};
    return POISE_CLONE(pool, &loop, 1);
}

static poise_step_check *describe_step(poise_pool *pool, poise_system *s, poise_judgement *a)
{
    poise_step_check *step = POISE_CLONE(pool, a->step, 1);
    if (step->jitter) {
        step->jitter = POISE_CLONE(pool, step->jitter, 1);
        step->jitter->swing = POISE_CLONE(pool, step->jitter->swing, s->n);
    }
    if (step->pattern)
        step->pattern = POISE_CLONE(pool, step->pattern, step->pattern_count);
    step->reason = poise_step_reason(step);
    if (step->jitter || a->reference.side_count || a->odds || s->model->crowd)
        return step;
    step->limit = a->reference.outcome->fate == POISE_FATE_UNDECIDED && s->until == 0
                      ? NAN
                      : poise_step_limit(&a->reference, s->method, NULL);
    // The search for a limit runs each step for less long than this one was.
    if (step->verdict == POISE_FAIL && !step->pattern && step->limit > step->dt)
        step->limit = NAN;
    return step;
}

static void describe(poise_pool *pool, poise_check_result *out, poise_system *s, poise_judgement *a)
{
    const poise_outcome *o = a->equations->outcome;
    const poise_measured *m = &a->equations->measured;
    const int n = s->n;
    *out =
        (poise_check_result){.fate = o->fate,
                             .reason = poise_explain_fate(pool, o),
                             .settling_time = NAN,
                             .period = o->period,
                             .lyapunov = o->lyapunov,
                             .stop_time = o->fate == POISE_STOPS ? o->time : NAN,
                             .zeno = o->run->zeno,
                             .multipliers = POISE_CLONE(pool, o->multipliers, o->multiplier_count),
                             .multiplier_count = o->multiplier_count,
                             .drift = POISE_CLONE(pool, o->drift, s->width - 1),
                             .final = POISE_CLONE(pool, m->final, n),
                             .lowest = if_whole(pool, m, m->lowest, n),
                             .highest = if_whole(pool, m, m->highest, n),
                             .trace = poise_trace_clone(pool, m->trace),
                             .grounds = poise_grounds_words(o->grounds),
                             .forced = o->forced,
                             .rhythm = o->forced ? poise_describe_rhythm(pool, s, o, m) : NULL,
                             .schedule = poise_own_period(s),
                             .fault = a->fault ? POISE_CLONE(pool, a->fault, 1) : NULL,
                             .ideal = a->loop && a->judged != a->loop,
                             .swings = POISE_CLONE(pool, o->swings, s->width - 1),
                             poise_vector(pool, s->width - 1)};
    for (int i = 0; i < s->width - 1; i++)
        out->growth[i] = isinf(o->drift[i]) && !o->swings[i] ? exp(o->compounding[i]) : NAN;
    if (!isnan(*m->cycle_low)) {
        out->cycle_low = POISE_CLONE(pool, m->cycle_low, n);
        out->cycle_high = POISE_CLONE(pool, m->cycle_high, n);
    }
    describe_rest(pool, out, s, a);
    out->loop = a->loop ? describe_loop(pool, s, a, out->settling_time) : NULL;
    out->conserved =
        s->model->crowd ? NULL : poise_describe_totals(pool, s, o->run->x, &out->conserved_count);
}

/// In Lyapunov times. A longer run would be drawn as a solid block.
static const double CHAOS_SHOWN = 15;

static bool loop_differs(const poise_check_result *out)
{
    bool differs = out->step && out->step->verdict == POISE_FAIL;
    for (int k = 0; k < out->goal_count; k++)
        differs |= out->goals[k]->verdict != out->goals[k]->ideal_verdict;
    return differs;
}

/// All that is said of one run, in a check that is otherwise empty.
static void describe_run(poise_pool *pool, poise_check_result *out, poise_judgement *j,
                         const poise_options *options)
{
    poise_system *s = j->system;
    const poise_outcome *o = j->equations->outcome;
    describe(pool, out, s, j);
    if (o->fate == POISE_RUNAWAY && s->until == 0)
        out->trace = poise_trace_run(pool, s, s->model->is_typed ? o->how : poise_own_run(s),
                                     poise_telling_time(s, o));
    if (o->fate == POISE_CHAOTIC && s->until == 0 && options->traced)
        out->trace = poise_trace_run(pool, s, poise_own_run(s),
                                     fmin(CHAOS_SHOWN / o->lyapunov, poise_trace_span(out->trace)));
}

static void take_judgement(poise_pool *pool, poise_check_result *out, poise_judgement *j)
{
    out->verdict = out->shipped_verdict = j->verdict;
    memcpy(out->rulings, j->rulings, sizeof out->rulings);
    out->step = j->step ? describe_step(pool, j->system, j) : NULL;
    out->goals = describe_goals(pool, j);
    out->goal_count = j->system->model->requirement_count;
    for (int k = 0; k < j->rate_count; k++)
        POISE_PUSH(pool, out->rates, out->rate_count,
                   describe_loop(pool, j->system, j->rates[k], out->settling_time));
}

static void check_run(poise_pool *pool, poise_check_result *out, poise_judgement *j,
                      const poise_options *options, const int *divisions, int division_count)
{
    poise_system *s = j->system;
    const poise_outcome *o = j->equations->outcome;
    // A model that breaks down is the user's to mend, and needs the place more than a verdict.
    if (o->fate == POISE_FATE_UNDECIDED && o->failure.status &&
        (o->failure.where.line || o->failure.status == POISE_NOT_FINITE) &&
        j->verdict != POISE_FAIL && !(s->until > 0 && o->time >= s->until))
        poise_fail_with(&o->failure);
    if (s->model->guest && j->fault)
        poise_fail_with(j->fault);
    describe_run(pool, out, j, options);
    take_judgement(pool, out, j);
    const double span = poise_trace_span(out->trace);
    out->ledger = poise_keep_ledger(
        pool, j, out->settling_time > 0 ? fmin(span, 2 * out->settling_time) : span, options);
    if ((loop_differs(out) || (options->both_runs && s->method)) &&
        (poise_is_approximated(s) || options->float32))
        out->shipped_trace =
            poise_trace_run(pool, s, poise_shipped(s, options->float32), fmax(span, 12 * s->dt));
    if (options->traced)
        out->goal_trace =
            poise_trace_goals(pool, s, (j->judged ? j->judged->outcome : o)->how, span);
    poise_add_warnings(pool, out, j, divisions, division_count);
    if (!options->no_rivals && !o->how.arithmetic && !s->model->crowd)
        poise_find_rivals(pool, out, j);
    if (options->float32)
        poise_warn_of_float(pool, s, s->until > 0 ? s->until : fmax(4 * span, 1000 * s->dt),
                            &out->warnings, &out->warning_count);
}

/// The mean model, for what a reader may like to see of it. Where it cannot be had, it has no fate.
static void describe_mean(poise_pool *pool, poise_check_result *out, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_model mean = *request->model;
    poise_request own = {&mean, request->options};
    mean.dice = NULL;
    mean.is_typed = false;
    mean.requirement_count = mean.measure_count = own.options.rate_count = 0;
    mean.objective = (poise_label){0};
    own.options.float32 = false;
    poise_judgement *j =
        mean.no_mean.line
            ? NULL
            : poise_judge_case(
                  scratch, &own, (poise_case){0},
                  (poise_question){POISE_ASK(GOALS), POISE_FULL_EFFORT / 3, .in_full = true});
    if (j && !j->fault) {
        describe_run(pool, out, j, &own.options);
        out->loop = NULL;
        return;
    }
    double *none = poise_filled(pool, poise_stop_input(&mean), NAN);
    *out = (poise_check_result){
        .fate = POISE_FATE_UNDECIDED,
        j            ? poise_format(pool, "it cannot be formed: on %s, %s",
                                    poise_error_line_words(pool, j->fault), j->fault->message)
        : mean.crowd ? "its members differ by their dice, and no one mean stands for them"
        : mean.guest
            ? "the program's dice cannot be averaged"
            : poise_format(pool,
                           "it cannot be formed: the index on line %d would be the mean of a draw",
                           mean.no_mean.line),
        .settling_time = NAN,
        NAN,
        NAN,
        NAN,
        NAN,
        .lowest = none,
        none,
        none};
}

static void check_runs(poise_pool *pool, poise_check_result *out, poise_judgement *j,
                       const poise_request *request)
{
    enum { RUNS_DRAWN = 1000 };
    poise_system *s = j->system;
    describe_mean(pool, out, request);
    take_judgement(pool, out, j);
    poise_odds *odds = out->odds = POISE_CLONE(pool, j->odds, 1);
    odds->spreads = POISE_CLONE(pool, odds->spreads, s->width - 1);
    odds->mean_fate = out->fate;
    odds->mean_reason = out->reason;
    out->fate = j->ending.fate;
    out->forced = j->ending.forced;
    out->period = j->ending.period;
    out->drift = POISE_CLONE(pool, j->drift, s->width - 1);
    out->growth = NULL;
    out->grounds = poise_grounds_words(out->fate == POISE_FATE_UNDECIDED ? POISE_SAW_NO_PATTERN
                                                                         : POISE_BY_RUNS);
    out->reason = out->fate != POISE_FATE_UNDECIDED
                      ? NULL
                      : poise_format(pool,
                                     "by t = %s the runs had neither settled nor been shown to "
                                     "grow for ever, and the work budget ran out",
                                     POISE_NUM(odds->horizon));
    for (int k = 0; j->judged && k < s->model->dice->measure_count; k++) {
        if (!j->judged->statistics[k])
            continue;
        poise_statistic *own = POISE_CLONE(pool, j->judged->statistics[k], 1);
        own->text = poise_format(pool, "%s", own->text);
        own->samples = POISE_CLONE(pool, own->samples, own->sample_count);
        POISE_PUSH(pool, odds->statistics, odds->statistic_count, own);
        if (own->lopsided)
            POISE_PUSH(pool, out->warnings, out->warning_count,
                       poise_format(pool,
                                    "a few runs carry %s, so its bounds may be too narrow; try "
                                    "more --runs, or a percentile",
                                    own->text));
    }
    if (odds->cut_at > 0)
        POISE_SKIPPED(
            pool, out,
            "the work budget ended each run at %s of its %s; --runs N runs that many to the end",
            POISE_TIME(s->model, odds->cut_at), POISE_TIME(s->model, s->until));
    else
        out->ledger = poise_keep_ledger(pool, j, odds->horizon, &request->options);
    poise_dice dice = poise_dice_of(s, &request->options, !request->options.ideal);
    if (request->options.traced && s->model->crowd) {
        POISE_SCRATCH(scratch);
        poise_system *first = poise_system_of_run(scratch, &dice, 0);
        out->trace = poise_trace_run(pool, first, dice.how, dice.until);
        out->goal_trace = poise_trace_goals(pool, first, dice.how, dice.until);
    } else if (request->options.traced) {
        dice.until = odds->cut_at > 0 ? odds->cut_at / 4 : poise_telling_horizon(&dice);
        odds->bands = poise_find_bands(pool, &dice, RUNS_DRAWN);
    }
}

static const char **copy_addresses(poise_pool *pool, poise_check_result *out,
                                   const char **addresses, int count, const char *what)
{
    enum { MOST_NAMED = 6 };
    const char **copies = POISE_NEW(pool, const char *, count);
    poise_text *list = poise_text_new(pool);
    for (int k = 0; k < count; k++) {
        copies[k] = poise_format(pool, "%s", addresses[k]);
        if (k < MOST_NAMED)
            poise_putf(list, "%s%s", k ? ", " : "", addresses[k]);
    }
    if (count > MOST_NAMED)
        poise_putf(list, " and %d more", count - MOST_NAMED);
    if (count)
        POISE_PUSH(pool, out->warnings, out->warning_count,
                   poise_format(pool, "%s: %s", what, list->data));
    return copies;
}

static void describe_workbook(poise_pool *pool, poise_check_result *out,
                              const poise_workbook_facts *facts)
{
    out->odd_cells =
        copy_addresses(pool, out, facts->odd, out->odd_count = facts->odd_count,
                       "these cells break their column's pattern, and count as they are");
    out->stale_cells = copy_addresses(
        pool, out, facts->stale, out->stale_count = facts->stale_count,
        facts->uncalculated ? "the workbook has yet to be recalculated, so the formulas are used "
                              "and not the values stored in"
                            : "the formulas, which are used, differ from the values stored in");
    for (int k = 0; k < facts->note_count; k++)
        POISE_PUSH(pool, out->warnings, out->warning_count,
                   poise_format(pool, "%s", facts->notes[k]));
}

static void describe_breaks(poise_pool *pool, poise_check_result *out, const poise_breaks *found,
                            const poise_request *request)
{
    out->clear_to = found->clear_to;
    for (int k = 0; k < found->count; k++) {
        poise_break own = found->items[k];
        own.name = poise_format(pool, "%s", own.name);
        own.type = poise_format(pool, "%s", own.type);
        POISE_PUSH(pool, out->breaks, out->break_count, own);
    }
    if (!request->options.no_remedies)
        poise_find_safe_types(pool, out->breaks, out->break_count, request);
}

void poise_fill_check(poise_pool *pool, poise_check_result *out, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const poise_options *options = &request->options;
    poise_system *s = poise_system_for(scratch, request, NULL, 0);
    poise_question question = {POISE_ASK_ALL, POISE_FULL_EFFORT, .in_full = true};
    int *divisions;
    question.extra = poise_find_divisors(scratch, s->model, &divisions, &question.extra_count);
    poise_judgement *j = poise_judge(scratch, s, options, question);
    poise_progress(0.4);
    if (j->odds)
        check_runs(pool, out, j, request);
    else
        check_run(pool, out, j, options, divisions, question.extra_count);
    describe_workbook(pool, out, &request->model->workbook);
    describe_breaks(pool, out, &j->breaks, request);
    if (j->farm)
        out->exploits = poise_describe_exploits(pool, request, j->farm, &j->exploit);
    poise_progress(0.5);
    if (j->verdict == POISE_FAIL && !options->no_remedies)
        poise_find_remedies(pool, out, request, j);
    if (options->ranges)
        poise_check_ranges(pool, out, request, j);
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    const poise_files *files = &request->model->files;
    if (files->count == 1 && files->items->text && files->items->translation &&
        files->items->translation->stockless)
        POISE_REFUSE("with no stock there is nothing to check; 'poise simulate --show all' gives "
                     "its values");
    poise_fill_check(pool, result, request);
}

poise_check_result *poise_check(const poise_model *model, const poise_options *options,
                                poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_check_result), model, options, NULL, error);
}
