// Goals under chance. A statistic that cannot be had exactly is sampled. The runs are looked at
// each time that their number has doubled, and the risk of a wrong verdict is shared out among all
// the looks and statistics, so it holds whenever they stop.
#include "analysis/exact/exact.h"
#include "analysis/judge/task.h"

enum {
    FIRST_LOOK = 256,
    LOOKS = 15,               ///< So the last is at about four million runs.
    LEAST_FOR_AVERAGE = 4096, ///< Fewer may all miss a rare prize.
    MOST_IN_SEARCH = 16384,   ///< A report makes as many, if they are cheap, for narrower bounds.
    MOST_SHOWN = 20000,       ///< Values kept for a histogram.
    FIRST_OF_CROWDS = 16,     ///< A run of a crowd is dear, and has rolled all its members' dice.
};

/// A few runs carry an average if one has this share of all its variance, and is further out than
/// the furthest of as many normal values, by this much in squared deviations.
static const double CARRIES = 0.1, BEYOND_NORMAL = 6;
/// What is only likely ranks after what is sure, and before what is missed.
static const double ONLY_LIKELY = 1e-6;

/// The work that an exact answer may take, as a share of the effort: at first, and where runs leave
/// a goal open or a check is to be thorough.
static const double QUICKLY = 0.1, AT_LENGTH = 30;
/// Finding the ways is slow work, and gets only this much until runs have left a goal open.
static const double WAYS_AT_FIRST = 5;

typedef struct statistic {
    poise_exact_statistic exact;
    poise_tally tally;
    double open;    ///< Runs in which it is not known. They are tallied as 0.
    double *values; ///< All of them for a percentile, and the first few for an average.
    int count;
} statistic;

typedef struct sample {
    poise_pool *pool;
    const task *task;
    poise_dice dice;
    poise_system *system;
    statistic *statistics; ///< In the places of their measures.
    double step_limit;
    int64_t runs;
    double work;
} sample;

static void tally(sample *t, const poise_rolls *rolls, int k)
{
    const poise_model *model = t->system->model;
    const poise_measure_kind kind = model->measures[k].kind;
    statistic *own = &t->statistics[k];
    for (int run = 0; run < rolls->count; run++) {
        // What never happens meets no condition, and comes later than all that does.
        const double seen = rolls->rows[(size_t)run * model->measure_count + k],
                     value = seen == POISE_STILL_OPEN     ? 0
                             : !isnan(seen)               ? seen
                             : kind == POISE_MEASURE_ODDS ? 0
                                                          : INFINITY;
        own->open += seen == POISE_STILL_OPEN;
        poise_tally_add(&own->tally, value, rolls->first + run);
        if (kind == POISE_MEASURE_PERCENTILE ||
            (kind == POISE_MEASURE_AVERAGE && model->measures[k].is_big) ||
            (kind == POISE_MEASURE_AVERAGE && own->count < MOST_SHOWN))
            POISE_PUSH(t->pool, own->values, own->count, value);
    }
}

static void roll_up_to(sample *t, int64_t runs)
{
    const poise_model *model = t->system->model;
    const bool needs_fates =
        t->dice.mean->until == 0 ||
        poise_uses_measures(model, POISE_MEASURE_SETTLES, POISE_MEASURE_PERIOD);
    const double budget = POISE_RUN_EFFORT * t->task->question.effort;
    while (t->runs < runs && (!t->runs || t->task->options->runs || t->work < budget)) {
        POISE_SCRATCH(scratch);
        const double affordable =
            t->task->options->runs
                ? INFINITY
                : fmax(model->crowd ? FIRST_OF_CROWDS : FIRST_LOOK,
                       t->runs ? (budget - t->work) / t->work * (double)t->runs : 0);
        poise_rolls rolls = {t->task->question.first_run + t->runs,
                             (int)fmin((double)(runs - t->runs),
                                       fmin(poise_round_size(model->measure_count), affordable)),
                             .step_limit = t->step_limit};
        if (needs_fates) {
            const poise_endings e = poise_find_endings(scratch, &t->dice, rolls.first, rolls.count,
                                                       t->runs ? t->task->out->odds->horizon : 0,
                                                       t->task->question.effort / 4, 0);
            poise_count_endings(t->task, &e, rolls.first);
            rolls.count = e.count;
            rolls.fates = e.each;
            t->dice.until = t->dice.mean->until > 0 ? t->dice.until : e.horizon;
            t->work += e.work;
        }
        poise_roll(scratch, &t->dice, &rolls);
        for (int k = 0; k < model->measure_count; k++)
            if (model->measures[k].kind >= POISE_MEASURE_ODDS)
                tally(t, &rolls, k);
        t->work += rolls.work;
        t->runs += rolls.count;
        poise_progress(t->task->question.in_full ? fmin(0.5, t->work / budget) : 0);
    }
}

/// The share of runs under the true percentile is itself a chance (Hoeffding's bound, without the
/// logarithms, would be far too wide in a tail).
static double percentile_bound(const statistic *own, double share, double surprise, bool upper)
{
    const double n = own->count;
    poise_bracket b = {floor(share * n) + upper, upper ? n + 1 : 0, .whole = true};
    while (poise_bracket_next(&b))
        poise_bracket_take(
            &b, poise_contains(poise_chance_bounds((b.at - !upper) / n, n, surprise), share));
    return b.bad < 1   ? -INFINITY
           : b.bad > n ? INFINITY
                       : poise_select(own->values, own->count, (int64_t)b.bad - 1);
}

/// Codes are averaged as shares of the largest.
static poise_known average_of_codes(const statistic *own, double surprise, poise_known *sure)
{
    const double most = fmax(1, fmax(-own->tally.lowest, own->tally.highest));
    poise_tally shares = {0};
    for (int k = 0; k < own->count; k++)
        poise_tally_add(&shares,
                        copysign(pow(10, poise_code_log10(own->values[k]) - poise_code_log10(most)),
                                 own->values[k]),
                        k);
    const double reach = poise_reach_of_mean(&shares, surprise);
    *sure = poise_open_within(poise_code_times(most, shares.mean - reach),
                              poise_code_times(most, shares.mean + reach));
    return poise_found(poise_code_times(most, shares.mean));
}

/// Its estimate, and in `sure` its bounds.
static poise_known estimate(const sample *t, int k, double surprise, poise_known *sure)
{
    const poise_measure *m = &t->system->model->measures[k];
    const statistic *own = &t->statistics[k];
    const double n = own->tally.count, mean = own->tally.mean;
    if (own->exact.found)
        return *sure = own->exact.value;
    if (m->kind == POISE_MEASURE_ODDS) {
        const double least = round(mean * n) / n, most = least + own->open / n;
        *sure = poise_open_within(poise_chance_bounds(least, n, surprise).low,
                                  poise_chance_bounds(fmin(most, 1), n, surprise).high);
        return own->open > 0 ? poise_open_within(least, most) : poise_found(least);
    }
    if (own->open > 0)
        return *sure = (poise_known){NAN, true, {-INFINITY, INFINITY}, true};
    if (m->kind == POISE_MEASURE_AVERAGE && m->is_big && isfinite(mean))
        return average_of_codes(own, surprise, sure);
    if (m->kind == POISE_MEASURE_AVERAGE) {
        const double reach = poise_reach_of_mean(&own->tally, surprise);
        *sure = isfinite(mean) ? poise_open_within(mean - reach, mean + reach) : poise_found(NAN);
        return poise_found(isfinite(mean) ? mean : NAN);
    }
    const double share = t->system->model->graph->nodes[m->margin].value / 100;
    *sure = poise_open_within(percentile_bound(own, share, surprise, false),
                              percentile_bound(own, share, surprise, true));
    return poise_found(poise_quantile(own->values, own->count, share));
}

/// The goals on the estimates, and on the bounds.
static void look(const sample *t, int looks, poise_reading *likely, poise_reading *sure)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = t->system->model;
    const poise_formula subjects = poise_statistics_formula(scratch, t->system);
    int count = 0;
    poise_formula_run(&subjects, likely->measures);
    for (int k = 0; k < model->measure_count; k++)
        count += model->measures[k].kind >= POISE_MEASURE_ODDS;
    for (int k = 0; k < model->measure_count; k++) {
        if (model->measures[k].kind < POISE_MEASURE_ODDS)
            continue;
        likely->measures[k] =
            estimate(t, k, log(2.0 * count * looks / POISE_RISK), &sure->measures[k]);
        sure->measures[k].of_fate = poise_formula_output(&subjects, k).of_fate;
    }
    poise_rule_on_goals(t->system, likely);
    poise_rule_on_goals(t->system, sure);
}

static poise_statistic *describe_statistic(poise_pool *pool, const sample *t, int k,
                                           const poise_reading *likely, const poise_reading *sure)
{
    const statistic *own = &t->statistics[k];
    const poise_measure *m = &t->system->model->measures[k];
    const double furthest =
        fmax(own->tally.highest - own->tally.mean, own->tally.mean - own->tally.lowest);
    poise_statistic out = {
        poise_format(pool, "%s", m->text),
        m->kind == POISE_MEASURE_ODDS,
        likely->measures[k].value,
        sure->measures[k].bounds.low,
        sure->measures[k].bounds.high,
        m->kind == POISE_MEASURE_AVERAGE && !own->exact.found &&
            furthest * furthest >
                fmax(CARRIES, (2 * log(own->tally.count) + BEYOND_NORMAL) / own->tally.count) *
                    own->tally.squares,
        NULL,
        own->count < MOST_SHOWN ? own->count : MOST_SHOWN,
        own->exact.found ? 0 : own->open / own->tally.count,
        own->exact.found};
    if (own->exact.sample_count) {
        out.samples =
            POISE_CLONE(pool, own->exact.samples, out.sample_count = own->exact.sample_count);
        return POISE_CLONE(pool, &out, 1);
    }
    out.samples = poise_vector(pool, out.sample_count);
    for (int i = 0; i < out.sample_count; i++)
        out.samples[i] = own->values[(int64_t)i * own->count / out.sample_count];
    return POISE_CLONE(pool, &out, 1);
}

/// The run that is worst for a statistic of a failed goal.
static int64_t telling_run(const sample *t, const poise_reading *likely, int goal, int k)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = t->system->model;
    if (t->statistics[k].exact.found &&
        t->statistics[k].tally.lowest == t->statistics[k].tally.highest)
        return -1;
    poise_reading *lowered = poise_reading_new(scratch, model);
    lowered->measures = POISE_CLONE(scratch, likely->measures, model->measure_count);
    lowered->measures[k] = poise_found(-DBL_MAX);
    poise_rule_on_goals(t->system, lowered);
    return lowered->goals[goal].verdict == POISE_PASS ? t->statistics[k].tally.highest_run
                                                      : t->statistics[k].tally.lowest_run;
}

/// More runs cannot decide a goal that is open in too many of them.
static bool is_done(const poise_model *model, const poise_reading *likely,
                    const poise_reading *sure, bool every_goal)
{
    bool done = true;
    for (int k = 0; k < model->requirement_count; k++)
        done &= sure->goals[k].verdict != POISE_NO_VERDICT ||
                likely->goals[k].verdict == POISE_NO_VERDICT;
    return done || (!every_goal && sure->ruling.standing == POISE_MISSED);
}

/// Leaves `sure` with the verdicts of the bounds, and the values of the estimates.
static void conclude(const sample *t, const poise_reading *likely, poise_reading *sure)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = t->system->model;
    poise_pool *pool = t->task->pool;
    sure->statistics = POISE_NEW(pool, poise_statistic *, model->measure_count);
    for (int k = 0; k < model->measure_count; k++)
        if (model->measures[k].kind >= POISE_MEASURE_ODDS)
            sure->statistics[k] = describe_statistic(pool, t, k, likely, sure);
    for (int k = 0; k < model->requirement_count; k++) {
        poise_goal *goal = &sure->goals[k];
        const int *own = poise_measures_in(scratch, t->system, k), first = *own;
        while (*own >= 0 && t->statistics[*own].exact.found)
            own++;
        goal->exact = first >= 0 && *own < 0;
        goal->left = likely->goals[k].left;
        goal->bound = likely->goals[k].bound;
        goal->margin = likely->goals[k].margin;
        goal->run =
            goal->verdict == POISE_FAIL && first >= 0 ? telling_run(t, likely, k, first) : -1;
    }
    sure->ruling.margin = sure->ruling.standing == POISE_MET
                              ? fabs(likely->ruling.margin)
                              : fmin(likely->ruling.margin, 0) - ONLY_LIKELY;
    sure->of_fate.margin = copysign(ONLY_LIKELY, sure->of_fate.margin);
    sure->objective = likely->objective;
}

bool poise_is_exact(const poise_judgement *j)
{
    bool exact = j->odds && j->judged;
    for (int k = 0; exact && k < j->system->model->dice->measure_count; k++)
        exact = !j->judged->statistics[k] || j->judged->statistics[k]->exact;
    return exact;
}

bool poise_has_exact_objective(const poise_request *request)
{
    POISE_SCRATCH(scratch);
    return request->model->dice && !request->options.runs &&
           poise_is_exact(
               poise_judge_case(scratch, request, (poise_case){0},
                                (poise_question){POISE_ASK(GOALS), POISE_SEARCH_EFFORT}));
}

/// Returns a bit for each kind of statistic that is still to be sampled.
static unsigned compute_exactly(sample *t, double budget, bool again)
{
    const poise_model *model = t->system->model;
    unsigned left = 0;
    for (int k = 0; k < model->measure_count; k++) {
        poise_exact_statistic *own = &t->statistics[k].exact;
        if (model->measures[k].kind < POISE_MEASURE_ODDS)
            continue;
        if (!t->task->options->runs && !own->found && (!again || own->too_dear)) {
            *own = poise_find_exactly(
                t->pool, t->system, &t->dice, k, t->step_limit,
                (poise_exact_budget){
                    budget,
                    again ? budget : fmin(budget, WAYS_AT_FIRST * t->task->question.effort)});
            t->task->out->work += own->work / POISE_RUN_EFFORT;
        }
        left |= own->found ? 0 : 1U << model->measures[k].kind;
    }
    return left;
}

poise_reading *poise_read_runs(const task *asked, poise_dice dice, double step_limit)
{
    POISE_SCRATCH(scratch);
    const poise_question *q = &asked->question;
    sample t = {scratch, asked, dice, poise_system_of_run(asked->pool, &dice, q->first_run),
                .step_limit = step_limit};
    const poise_model *model = t.system->model;
    const bool searching = q->effort < POISE_FULL_EFFORT;
    const int64_t fixed = asked->options->runs, most = searching && !fixed ? MOST_IN_SEARCH : fixed;
    const double budget = POISE_RUN_EFFORT * q->effort;
    poise_reading *likely = poise_reading_new(scratch, model),
                  *sure = poise_reading_new(asked->pool, model);
    t.statistics = POISE_NEW(scratch, statistic, model->measure_count);
    const bool thorough = q->in_full && !asked->options->no_remedies;
    const unsigned sampled =
        compute_exactly(&t, (thorough ? AT_LENGTH : QUICKLY) * q->effort, false);
    // No bound allows for a prize that no run has won, so an average gets all the runs that are
    // cheap.
    const bool averages = sampled & 1U << POISE_MEASURE_AVERAGE;
    // Beside exact answers, a few runs still look for NaN in what those do not depend on.
    int64_t runs = fixed                               ? fixed
                   : model->crowd                      ? FIRST_OF_CROWDS
                   : !sampled                          ? (q->in_full ? FIRST_LOOK : POISE_LANES)
                   : model->objective.text || averages ? LEAST_FOR_AVERAGE / (searching ? 4 : 1)
                                                       : FIRST_LOOK;
    for (bool enough = false; !enough; runs *= 2) {
        roll_up_to(&t, runs);
        look(&t, fixed ? 1 : LOOKS, likely, sure);
        const bool cheap = !searching && !model->crowd && t.work < POISE_SEARCH_EFFORT &&
                           (averages || (q->in_full && runs < MOST_IN_SEARCH));
        enough = !sampled || (is_done(model, likely, sure, q->in_full) && !cheap) || runs == most ||
                 2 * runs == (int64_t)FIRST_LOOK << LOOKS || 2 * t.work > budget;
    }
    if (sure->ruling.standing == POISE_OPEN) {
        compute_exactly(&t, (searching ? 1 : AT_LENGTH) * q->effort, true);
        look(&t, fixed ? 1 : LOOKS, likely, sure);
    }
    conclude(&t, likely, sure);
    sure->system = t.system;
    sure->dt = t.system->dt;
    sure->mix = dice.how.mix;
    asked->out->odds->runs = t.runs;
    asked->out->work += t.work / POISE_RUN_EFFORT / POISE_RUN_EFFORT;
    if (q->in_full && !model->crowd)
        sure->measured.trace = poise_trace_run(asked->pool, t.system, dice.how, t.dice.until);
    return sure;
}
