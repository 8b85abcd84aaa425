// Goals under chance. The runs are looked at each time that their number has doubled, and the risk
// of a wrong verdict is shared out among all the looks and statistics, so it holds whenever they
// stop.
#include "analysis/chance/chance.h"
#include "analysis/check/check.h"
#include "numeric/gsl.h"

enum {
    FIRST_LOOK = 256,
    LOOKS = 15,               ///< So the last is at about four million runs.
    LEAST_FOR_AVERAGE = 4096, ///< Fewer may all miss a rare prize.
    MOST_IN_SEARCH = 16384,   ///< A report makes as many, if they are cheap, for narrower bounds.
    MOST_SHOWN = 20000,       ///< Values kept for a histogram.
};

static const double RISK = 1e-3;
/// Runs are cheap beside the work of a fate, and get this many times the effort.
static const double RUN_EFFORT = 10;
/// A few runs carry an average if one has this share of all its variance.
static const double CARRIES = 0.1;

typedef struct statistic {
    poise_tally tally;
    double *values; ///< All of them for a percentile, and the first few for an average.
    int count;
} statistic;

typedef struct trial {
    poise_pool *pool;
    poise_dice dice;
    poise_system *system;
    statistic *statistics; ///< In the places of their measures.
    int64_t first, runs;
    double work;
} trial;

static bool is_statistic(const trial *t, int k)
{
    return t->system->model->measures[k].kind >= POISE_MEASURE_ODDS;
}

static void roll_up_to(trial *t, int64_t runs)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = t->system->model;
    const size_t length = model->measure_count;
    const int round = (int)fmin((double)runs, poise_round_size(length));
    double *rows = poise_vector(scratch, round * length);
    while (t->runs < runs) {
        const int count = runs - t->runs < round ? (int)(runs - t->runs) : round;
        t->work += poise_roll(&t->dice, t->first + t->runs, count, 0, rows);
        for (int k = 0; k < model->measure_count; k++) {
            const poise_measure_kind kind = model->measures[k].kind;
            statistic *own = &t->statistics[k];
            for (int run = 0; run < count && is_statistic(t, k); run++) {
                // What never happens meets no condition, and comes later than all that does.
                const double seen = rows[run * length + k], value = !isnan(seen) ? seen
                                                                    : kind == POISE_MEASURE_ODDS
                                                                        ? 0
                                                                        : INFINITY;
                poise_tally_add(&own->tally, value, t->first + t->runs + run);
                if (kind == POISE_MEASURE_PERCENTILE ||
                    (kind == POISE_MEASURE_AVERAGE && own->count < MOST_SHOWN))
                    POISE_PUSH(t->pool, own->values, own->count, value);
            }
        }
        t->runs += count;
    }
}

static double estimate(const trial *t, int k, double surprise, poise_interval *bounds)
{
    const poise_measure *m = &t->system->model->measures[k];
    const statistic *own = &t->statistics[k];
    const double n = own->tally.count, mean = own->tally.mean;
    if (m->kind == POISE_MEASURE_ODDS) {
        *bounds = poise_chance_bounds(round(mean * n) / n, n, surprise);
        return round(mean * n) / n;
    }
    if (m->kind == POISE_MEASURE_AVERAGE) {
        const double reach =
            n > 1 ? sqrt(2 * surprise * own->tally.squares / (n - 1) / n) : INFINITY;
        *bounds = (poise_interval){mean - reach, mean + reach};
        return isfinite(mean) ? mean : NAN;
    }
    // The share of runs under the true percentile is itself a chance (Hoeffding's bound, without
    // the logarithms, would be far too wide in a tail).
    const double share = t->system->model->graph->nodes[m->margin].value / 100;
    int64_t ranks[] = {0, own->count + 1};
    for (int side = 0; side < 2; side++) {
        for (int64_t inside = (int64_t)(share * n) + side;
             inside - ranks[side] > 1 || ranks[side] - inside > 1;) {
            const int64_t middle = (inside + ranks[side]) / 2;
            const bool plausible = poise_contains(
                poise_chance_bounds((double)(side ? middle : middle - 1) / n, n, surprise), share);
            *(plausible ? &inside : &ranks[side]) = middle;
        }
    }
    *bounds = (poise_interval){
        ranks[0] > 0 ? poise_select(own->values, own->count, ranks[0] - 1) : -INFINITY,
        ranks[1] <= own->count ? poise_select(own->values, own->count, ranks[1] - 1) : INFINITY};
    return poise_quantile(own->values, own->count, share);
}

/// The goals on the estimates, and on the bounds.
static void look(const trial *t, int looks, poise_reading *likely, poise_reading *sure)
{
    const poise_model *model = t->system->model;
    int count = 0;
    for (int k = 0; k < model->measure_count; k++)
        count += is_statistic(t, k);
    for (int k = 0; k < model->measure_count; k++) {
        if (!is_statistic(t, k))
            continue;
        likely->values[k] = estimate(t, k, log(2.0 * count * looks / RISK), &sure->bounds[k]);
        sure->values[k] = NAN;
        sure->unsettled[k] = !isnan(likely->values[k]);
    }
    likely->verdict = sure->verdict = POISE_PASS;
    likely->shortfall = sure->shortfall = 0;
    poise_judge_goals(t->system, likely);
    poise_judge_goals(t->system, sure);
}

static poise_statistic *describe_statistic(poise_pool *pool, const trial *t, int k,
                                           const poise_reading *likely, const poise_reading *sure)
{
    const statistic *own = &t->statistics[k];
    const poise_measure *m = &t->system->model->measures[k];
    const double furthest =
        fmax(own->tally.highest - own->tally.mean, own->tally.mean - own->tally.lowest);
    poise_statistic out = {poise_format(pool, "%s", m->text),
                           m->kind == POISE_MEASURE_ODDS,
                           likely->values[k],
                           sure->bounds[k].low,
                           sure->bounds[k].high,
                           m->kind == POISE_MEASURE_AVERAGE &&
                               furthest * furthest > CARRIES * own->tally.squares,
                           NULL,
                           own->count < MOST_SHOWN ? own->count : MOST_SHOWN};
    out.samples = poise_vector(pool, out.sample_count);
    for (int i = 0; i < out.sample_count; i++)
        out.samples[i] = own->values[(int64_t)i * own->count / out.sample_count];
    return POISE_CLONE(pool, &out, 1);
}

/// The run that is worst for a statistic of a failed goal.
static int64_t telling_run(const trial *t, const poise_reading *likely, int goal, int k)
{
    POISE_SCRATCH(scratch);
    const poise_tally *tally = &t->statistics[k].tally;
    poise_reading *lowered = poise_reading_new(scratch, t->system->model);
    poise_copy(lowered->values, likely->values, t->system->model->measure_count);
    lowered->values[k] = -DBL_MAX;
    poise_judge_goals(t->system, lowered);
    return lowered->goals[goal].verdict == POISE_PASS ? tally->highest_run : tally->lowest_run;
}

static void put_statistic(poise_text *text, const poise_statistic *s)
{
    const bool named = strncmp(s->text, "odds(", strlen("odds(")) == 0;
    if (!isfinite(s->value))
        poise_putf(text, "%s does not exist, since too many runs have no such value", s->text);
    else if (s->is_odds)
        poise_putf(text, "%.*s holds in %s%% of runs (%s to %s%%)",
                   (int)(strlen(s->text) - named * strlen("odds()")),
                   s->text + named * strlen("odds("), poise_rounded(100 * s->value, 3).text,
                   poise_rounded(100 * s->low, 3).text, poise_rounded(100 * s->high, 3).text);
    else
        poise_putf(text, "%s is %s (%s to %s)", s->text, poise_rounded(s->value, 5).text,
                   poise_rounded(s->low, 5).text, poise_rounded(s->high, 5).text);
}

static poise_goal *describe_goal(poise_pool *pool, const trial *t, int index,
                                 const poise_reading *likely, const poise_reading *sure)
{
    POISE_SCRATCH(scratch);
    poise_system *s = t->system;
    const poise_label *label = &s->model->requirements[index];
    const poise_tape *tape = poise_system_tape(scratch, s, &label->node, 1);
    poise_goal goal = sure->goals[index];
    poise_text *text = poise_text_new(pool);
    poise_interval *box = poise_load_box(scratch, s), left = {NAN, NAN};
    goal.run = -1;
    for (int slot = tape->first_input; slot < tape->first_operation; slot++) {
        const int k = tape->code[slot].a - poise_measure_input(s->model, 0);
        if (k < 0)
            continue;
        box[tape->code[slot].a] = sure->bounds[k];
        poise_put(text, text->length ? "; " : "");
        put_statistic(text, describe_statistic(scratch, t, k, likely, sure));
        goal.run = goal.verdict == POISE_FAIL && goal.run < 0 ? telling_run(t, likely, index, k)
                                                              : goal.run;
    }
    if (s->model->left_sides[index] != POISE_NO_NODE)
        poise_tape_enclose(poise_system_tape(scratch, s, &s->model->left_sides[index], 1), box,
                           &left);
    goal.text = poise_format(pool, "%s", label->text);
    goal.measured = text->data;
    goal.left = likely->goals[index].left;
    goal.ideal = NAN;
    poise_find_margin(s, likely, index, &goal);
    goal.ideal_verdict = goal.verdict;
    goal.low = left.low;
    goal.high = left.high;
    return POISE_CLONE(pool, &goal, 1);
}

static bool is_decided(const poise_model *model, const poise_reading *sure, bool every_goal)
{
    bool decided = true;
    for (int k = 0; k < model->requirement_count; k++)
        decided &= sure->goals[k].verdict != POISE_NO_VERDICT;
    return decided || (!every_goal && sure->verdict == POISE_FAIL);
}

poise_assessment poise_assess_odds(poise_pool *pool, poise_system *mean,
                                   poise_assess_options options, int64_t first_run)
{
    POISE_SCRATCH(scratch);
    const poise_options *asked = options.asked;
    trial t = {scratch, poise_dice_of(mean, asked, !asked->ideal), .first = first_run};
    const poise_model *model = (t.system = poise_system_of_run(scratch, &t.dice, first_run))->model;
    const bool searching = options.effort < POISE_FULL_EFFORT;
    const int64_t most =
        searching && (!asked->runs || asked->runs > MOST_IN_SEARCH) ? MOST_IN_SEARCH : asked->runs;
    const int looks = asked->runs ? 1 : LOOKS;
    const double budget = RUN_EFFORT * fmax(options.effort, POISE_SEARCH_EFFORT);
    poise_reading *likely = poise_reading_new(pool, model), *sure = poise_reading_new(pool, model);
    t.statistics = POISE_NEW(scratch, statistic, model->measure_count);
    // No bound allows for a prize that no run has won, so an average gets all the runs that are
    // cheap.
    const bool averages = poise_uses_measures(model, POISE_MEASURE_AVERAGE, POISE_MEASURE_AVERAGE);
    int64_t runs = asked->runs                         ? most
                   : model->objective.text || averages ? LEAST_FOR_AVERAGE
                                                       : FIRST_LOOK;
    runs /= searching && !asked->runs && runs > FIRST_LOOK ? 4 : 1;
    for (bool enough = false; !enough; runs *= 2) {
        roll_up_to(&t, runs);
        look(&t, looks, likely, sure);
        const bool cheap = !searching && t.work < POISE_SEARCH_EFFORT &&
                           (averages || (options.for_report && runs < MOST_IN_SEARCH));
        enough = (is_decided(model, sure, options.for_report) && !cheap) || runs == most ||
                 2 * runs == (int64_t)FIRST_LOOK << LOOKS || 2 * t.work > budget;
        poise_progress(options.for_report ? fmin(0.5, t.work / budget) : 0);
    }
    poise_odds odds = {t.runs, asked->seed, t.dice.frames && !mean->is_map};
    for (int k = 0; k < model->measure_count; k++)
        if (is_statistic(&t, k))
            POISE_PUSH(pool, odds.statistics, odds.statistic_count,
                       describe_statistic(pool, &t, k, likely, sure));
    poise_assessment a = {sure->verdict,
                          mean->dt,
                          likely,
                          .judged = likely,
                          .objective = likely->objective,
                          .odds = POISE_CLONE(pool, &odds, 1),
                          .goals = POISE_NEW(pool, poise_goal *, model->requirement_count)};
    // What is only likely ranks after what is sure, and before what is missed.
    a.shortfall = likely->shortfall + (sure->verdict == POISE_PASS ? 0 : 1e-6);
    a.work = t.work / RUN_EFFORT / RUN_EFFORT;
    for (int k = 0; k < model->requirement_count; k++)
        a.goals[k] = describe_goal(pool, &t, k, likely, sure);
    likely->outcome = POISE_CLONE(pool, &(poise_outcome){.fate = POISE_FATE_UNDECIDED}, 1);
    if (options.for_report)
        likely->measured.trace =
            poise_trace_run(pool, t.system, poise_dice_run(&t.dice, t.system), mean->until);
    return a;
}

/// The check of the mean model, without the goals. Where it cannot be had, the fate is undecided.
static void take_guide(poise_pool *pool, poise_check_result *out, const poise_request *request,
                       bool has_goals)
{
    poise_model mean = *request->model;
    poise_check_order g = {pool, out, {&mean, request->options}};
    poise_error error = {0};
    mean.dice = NULL;
    mean.requirement_count = 0;
    mean.action_count = has_goals || mean.no_mean.line ? 0 : mean.action_count;
    g.request.options.no_remedies |= has_goals;
    g.request.options.ranges &= !has_goals;
    g.request.options.progress = NULL;
    if (!mean.no_mean.line && poise_attempt(poise_fill_ordered_check, &g, &error) && !out->fault)
        return;
    const poise_error *fault = out->fault ? out->fault : &error;
    double *none = poise_filled(pool, poise_stop_input(&mean), NAN);
    *out = (poise_check_result){
        POISE_NO_VERDICT,
        POISE_FATE_UNDECIDED,
        mean.no_mean.line
            ? poise_format(pool,
                           "it cannot be formed: the index on line %d would be the mean of a draw",
                           mean.no_mean.line)
            : poise_format(pool, "it cannot be formed: on %s, %s",
                           poise_error_line_words(pool, fault), fault->message),
        .settling_time = NAN,
        NAN,
        NAN,
        NAN,
        NAN,
        .drift = none,
        none,
        none,
        none};
}

void poise_fill_chance_check(poise_pool *pool, poise_check_result *out,
                             const poise_request *request)
{
    enum { RUNS_DRAWN = 1000 };
    POISE_SCRATCH(scratch);
    const poise_options *options = &request->options;
    poise_system *s = poise_system_for(scratch, request, NULL, 0);
    const int goals = s->model->requirement_count;
    if (!goals) {
        take_guide(pool, out, request, false);
        out->odds = POISE_NEW(pool, poise_odds, 1);
        poise_assessment a = {out->verdict};
        if (!out->exploits)
            poise_assess_actions(scratch, s, &a);
        out->exploits =
            a.farm ? poise_describe_exploits(pool, request, a.farm, &a.exploit) : out->exploits;
        out->verdict = a.verdict;
    } else {
        poise_assessment a = poise_assess_odds(
            pool, s, (poise_assess_options){POISE_FULL_EFFORT, options, .for_report = true}, 0);
        poise_assess_actions(scratch, s, &a);
        take_guide(pool, out, request, true);
        out->exploits = a.farm ? poise_describe_exploits(pool, request, a.farm, &a.exploit) : NULL;
        const bool step_fails = !s->is_map && out->step && out->step->verdict == POISE_FAIL &&
                                out->step->fails_near_rest;
        out->verdict = out->shipped_verdict = step_fails ? POISE_FAIL : a.verdict;
        out->odds = a.odds;
        out->goals = a.goals;
        out->goal_count = goals;
        out->loop = NULL;
        out->warning_count = out->skipped_count = 0;
        for (int k = 0; k < a.odds->statistic_count; k++)
            if (a.odds->statistics[k]->lopsided)
                POISE_PUSH(pool, out->warnings, out->warning_count,
                           poise_format(pool,
                                        "a few runs carry %s, so its bounds may be too narrow; try "
                                        "more --runs, or a percentile",
                                        a.odds->statistics[k]->text));
        if (a.verdict == POISE_FAIL && !step_fails && !options->no_remedies)
            poise_find_remedies(pool, out, request, s, &a);
        if (options->ranges)
            poise_check_ranges(pool, out, request, &a);
    }
    if (options->traced && s->until > 0) {
        const poise_dice dice = poise_dice_of(s, options, !options->ideal);
        out->odds->bands = poise_find_bands(pool, &dice, RUNS_DRAWN);
    }
}
