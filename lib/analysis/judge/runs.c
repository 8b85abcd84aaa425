// The judgement of a loop with chance, which is that of its runs. The mean model has no say.
#include "analysis/judge/task.h"

#include "model/schedule.h"

enum { FIRST_RUNS = 1024, FIRST_IN_SEARCH = 256, MOST_RUNS = 16384 };

/// It fails if more than this share of the runs do not settle.
static const double ALLOWED = 0.01;

/// The share of the effort that one run may take.
static const double A_RUN = 0.15;

static double failing_share(const poise_odds *odds)
{
    return fmax(0, 1 - odds->fates[POISE_SETTLES] - odds->fates[POISE_FATE_UNDECIDED]) +
           odds->stuck;
}

void poise_count_endings(const task *t, const poise_endings *e, int64_t first)
{
    poise_judgement *j = t->out;
    poise_odds *odds = j->odds;
    const double weight = (double)e->count / (odds->fate_runs += e->count);
    for (int fate = 0; fate <= POISE_FATE_UNDECIDED; fate++)
        odds->fates[fate] += weight * (e->shares[fate] - odds->fates[fate]);
    odds->died += weight * (e->died - odds->died);
    odds->died_state = e->died_state >= 0 ? e->died_state : odds->died_state;
    odds->stuck += weight * (e->stuck - odds->stuck);
    odds->stuck_at = e->stuck_state >= 0 ? e->stuck_at : odds->stuck_at;
    odds->stuck_state = e->stuck_state >= 0 ? e->stuck_state : odds->stuck_state;
    odds->horizon = e->horizon;
    for (int i = 0; i < t->system->width - 1; i++) {
        odds->spreads[i] = isnan(j->drift[i]) ? e->spreads[i] : odds->spreads[i];
        j->drift[i] = isnan(j->drift[i]) ? e->drift[i] : j->drift[i];
    }
    for (int k = 0; k < e->count && odds->failing_run < 0; k++)
        if (poise_ends_badly(e->each[k].ending))
            odds->failing_run = first + k;
    j->work += e->work / POISE_RUN_EFFORT;
}

/// Runs are added while the share that fail is too close to call.
static poise_ruling rule_on_settling(const task *t, const poise_dice *dice, bool decides)
{
    POISE_SCRATCH(scratch);
    const poise_odds *odds = t->out->odds;
    const double effort = decides ? t->question.effort : POISE_SEARCH_EFFORT / 3,
                 before = t->out->work;
    const int most =
        t->options->runs && decides ? (int)fmin(MOST_RUNS, (double)t->options->runs) : MOST_RUNS;
    int count = most < MOST_RUNS ? most : effort < POISE_FULL_EFFORT ? FIRST_IN_SEARCH : FIRST_RUNS;
    for (;; count = (int)fmin(odds->fate_runs, most - odds->fate_runs)) {
        const int64_t first = t->question.first_run + odds->fate_runs;
        const poise_endings e =
            poise_find_endings(scratch, dice, first, count, odds->horizon, effort, ALLOWED);
        poise_count_endings(t, &e, first);
        const double failing = failing_share(odds),
                     doubtful = fmin(1, failing + odds->fates[POISE_FATE_UNDECIDED]),
                     surprise = -log(POISE_RISK);
        const poise_verdict verdict =
            poise_chance_bounds(fmin(failing, 1), odds->fate_runs, surprise).low > ALLOWED
                ? POISE_FAIL
            : doubtful * odds->fate_runs < 0.5 ||
                    poise_chance_bounds(doubtful, odds->fate_runs, surprise).high < ALLOWED
                ? POISE_PASS
                : POISE_NO_VERDICT;
        if (verdict != POISE_NO_VERDICT || !decides || odds->fate_runs >= most ||
            odds->fates[POISE_FATE_UNDECIDED] > ALLOWED || 2 * (t->out->work - before) > effort)
            return poise_ruling_of(verdict, doubtful - ALLOWED,
                                   verdict == POISE_FAIL ? POISE_CAUSE_FATE : POISE_CAUSE_BUDGET);
    }
}

/// The commonest way to fail, if too many runs do; and otherwise the commonest.
static poise_ending deciding_way(const task *t)
{
    const poise_odds *odds = t->out->odds;
    const bool fails = failing_share(odds) > ALLOWED;
    poise_fate fate = !odds->fate_runs || (!fails && odds->fates[POISE_FATE_UNDECIDED] > ALLOWED)
                          ? POISE_FATE_UNDECIDED
                          : POISE_SETTLES;
    double most = odds->stuck;
    for (poise_fate other = POISE_CYCLES; other < POISE_FATE_UNDECIDED && fails; other++) {
        fate = odds->fates[other] > most ? other : fate;
        most = fmax(most, odds->fates[other]);
    }
    const double period = fate == POISE_CYCLES ? poise_own_period(t->system) : 0;
    return (poise_ending){fate, fails && fate == POISE_SETTLES, period > 0,
                          period > 0 ? period : NAN};
}

void poise_judge_runs(const task *t)
{
    poise_system *s = t->system;
    poise_judgement *j = t->out;
    poise_dice dice = poise_dice_of(s, t->options, !t->options->ideal);
    const poise_dice shipped = poise_dice_of(s, t->options, true);
    poise_afford_runs(&dice, A_RUN * t->question.effort);
    const poise_odds odds = {0,
                             t->options->seed,
                             dice.how.method != s->kind->own_method,
                             .died_state = -1,
                             .stuck_state = -1,
                             .spreads = POISE_NEW(t->pool, bool, s->width - 1),
                             .failing_run = -1,
                             .cut_at = dice.cut ? dice.until : 0};
    j->odds = POISE_CLONE(t->pool, &odds, 1);
    j->drift = poise_filled(t->pool, s->width - 1, NAN);
    const bool moot = j->rulings[POISE_ASPECT_STEP].standing == POISE_MOOT,
               steps = s->method && t->question.aspects & POISE_ASK(STEP) && !moot,
               reads_limit = !s->model->crowd && poise_goals_read(t, POISE_MEASURE_STEP_LIMIT,
                                                                  POISE_MEASURE_STEP_LIMIT);
    const poise_method method = s->method ? s->method : POISE_EULER;
    if (steps && s->model->crowd)
        poise_take_step(t, poise_check_step_of_crowd(t->pool,
                                                     poise_system_of_run(t->pool, &shipped, 0),
                                                     dice.until, t->question.effort));
    else if (steps || reads_limit)
        j->reference = poise_reference_along_runs(t->pool, &shipped, t->question.effort);
    if (steps && !s->model->crowd)
        poise_take_step(t, poise_check_step_along(t->pool, &j->reference, &shipped));
    if (poise_asks(t, POISE_ASPECT_GOALS) &&
        (s->model->requirement_count || s->model->objective.text))
        poise_take_goals(
            t, poise_read_runs(t, dice,
                               reads_limit ? poise_step_limit(&j->reference, method, NULL) : NAN));
    const bool decides = poise_asks(t, POISE_ASPECT_FATE) && !poise_has_goals(t);
    // A fate that only a report shows is not worth the model's whole time.
    if (!decides)
        poise_afford_runs(&dice, A_RUN * POISE_SEARCH_EFFORT / 10);
    const poise_ruling settles = decides || (t->question.in_full && !j->odds->fate_runs)
                                     ? rule_on_settling(t, &dice, decides)
                                     : (poise_ruling){POISE_NOT_ASKED};
    j->odds->runs = j->odds->runs ? j->odds->runs : j->odds->fate_runs;
    poise_take_ending(t, deciding_way(t), settles);
}

poise_ruling poise_judge_mixed_runs(const task *t, poise_mix_kind mix, poise_judgement *const *ends,
                                    bool bounded)
{
    (void)ends;
    poise_dice dice = poise_dice_of(t->system, t->options, true);
    dice.how.mix = mix;
    poise_afford_runs(&dice, A_RUN * t->question.effort);
    if (poise_has_goals(t) && !t->options->ideal) {
        task quiet = *t;
        poise_judgement aside = *t->out;
        quiet.out = &aside;
        aside.odds = POISE_CLONE(t->pool, aside.odds, 1);
        quiet.question.in_full = false;
        poise_take_goals(t, poise_read_runs(&quiet, dice, NAN));
        t->out->work = aside.work;
    }
    return bounded || t->system->model->crowd
               ? (poise_ruling){POISE_NOT_ASKED}
               : poise_ruling_of(poise_runs_blow_up(&t->out->reference, &dice) ? POISE_FAIL
                                                                               : POISE_PASS,
                                 1, POISE_CAUSE_FROM_START);
}
