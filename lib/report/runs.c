// What a check says of a model with chance.
#include "report/page.h"

#include <inttypes.h>

static const char *percent(poise_page *p, double share)
{
    return POISE_WORDS(p, "%s%%", poise_rounded(100 * share, 3).text);
}

static const char *stuck_words(poise_page *p, const poise_odds *odds)
{
    const char *name = odds->stuck_state < 0 ? NULL : poise_state_name(p->model, odds->stuck_state);
    return !name ? "it sits on an unstable rest"
           : odds->died_state == odds->stuck_state
               ? POISE_WORDS(p, "%s dies out", name)
               : POISE_WORDS(p, "%s sticks at %s, an unstable rest", name,
                             POISE_NUM(odds->stuck_at));
}

static const char *way_words(poise_page *p, poise_fate fate, bool forced)
{
    static const char *const ways[] = {"settles",   "cycles", "keeps its swing",  "is chaotic",
                                       "runs away", "stops",  "has no clear fate"};
    return fate == POISE_CYCLES && forced ? POISE_WORDS(p, "repeats with its schedule")
                                          : ways[fate];
}

static const char *fate_finding(poise_page *p, const poise_check_result *r)
{
    const poise_odds *odds = r->odds;
    const poise_ruling ruling = r->rulings[POISE_ASPECT_FATE];
    if (ruling.cause == POISE_CAUSE_UNSTABLE_REST)
        return POISE_WORDS(p, ": %s in %s of runs", stuck_words(p, odds), percent(p, odds->stuck));
    if (ruling.standing == POISE_OPEN && r->fate != POISE_FATE_UNDECIDED)
        return ": the share of runs that do not settle is too close to 1 in 100 to call";
    return ruling.standing == POISE_MISSED
               ? POISE_WORDS(p, " %s in %s of runs", way_words(p, r->fate, r->forced),
                             percent(p, odds->fates[r->fate]))
           : r->fate == POISE_SETTLES ? " settles: the spread of its runs stops changing"
                                      : " has no clear fate";
}

static void say_headline(poise_page *p, const poise_check_result *r, const poise_goal *worst)
{
    static const char *const verdicts[] = {"PASS", "FAIL", "UNDECIDED"};
    const char *finding;
    if (r->shipped_verdict != POISE_FAIL && r->witness_count)
        finding = " is not safe over the whole of its ranges";
    else if (r->exploits && r->exploits->exploit)
        finding = POISE_WORDS(p, " %s", poise_exploit_words(p, r->exploits));
    else if (r->break_count && r->breaks->in_time)
        finding = POISE_WORDS(p, " %s", poise_break_words(p, r->breaks));
    else if (r->step && r->step->verdict == POISE_FAIL)
        finding = POISE_WORDS(p, " %s (%s)",
                              r->rulings[POISE_ASPECT_STEP].standing == POISE_MISSED
                                  ? "has a step that is too long"
                                  : "grows under uneven frames",
                              poise_step_words(p, r->step->method, r->step->dt));
    else if (!worst)
        finding = fate_finding(p, r);
    else if (worst->verdict == POISE_PASS)
        finding = " meets its requirements";
    else
        finding = POISE_WORDS(p, ": %s. The goal is '%s'%s", worst->measured, worst->text,
                              worst->verdict == POISE_FAIL ? "" : ", which cannot be called");
    poise_say(p, POISE_HEADLINE, "%s  %s%s.", verdicts[r->verdict], p->name, finding);
}

static void say_fates(poise_page *p, const poise_check_result *r)
{
    const poise_odds *odds = r->odds;
    poise_text *ways = poise_text_new(p->pool);
    for (poise_fate fate = POISE_SETTLES; fate <= POISE_FATE_UNDECIDED; fate++) {
        const double share = odds->fates[fate] - (fate == POISE_SETTLES ? odds->stuck : 0);
        if (share * odds->fate_runs > 0.5)
            poise_putf(ways, "%sin %s it %s", ways->length ? "; " : "", percent(p, share),
                       way_words(p, fate, r->forced));
    }
    if (odds->stuck > 0)
        poise_putf(ways, "%sin %s %s", ways->length ? "; " : "", percent(p, odds->stuck),
                   stuck_words(p, odds));
    poise_say(p, POISE_LINE, "Of %d runs of %s: %s.", odds->fate_runs,
              poise_time_words(p, odds->horizon), ways->data);
    if (odds->died > odds->stuck)
        poise_say(p, POISE_LINE, "%s dies out in %s of them.",
                  poise_state_name(p->model, odds->died_state), percent(p, odds->died));
    double *drift = POISE_CLONE(p->pool, r->drift, poise_shown_count(p->model));
    for (int i = 0; i < poise_shown_count(p->model); i++) {
        if (!isnan(drift[i]) && odds->spreads[i])
            poise_say(p, POISE_LINE, "%s spreads ever wider.", poise_state_name(p->model, i));
        drift[i] = odds->spreads[i] ? NAN : drift[i];
    }
    poise_say_growth(p, "", drift, NULL, NULL);
}

void poise_say_runs(poise_page *p, const poise_check_result *r)
{
    const poise_odds *odds = r->odds;
    const poise_goal *worst = r->goal_count ? *r->goals : NULL;
    for (int k = r->goal_count - 1; k >= 0; k--)
        worst = r->goals[k]->verdict == r->shipped_verdict ? r->goals[k] : worst;
    say_headline(p, r, worst);
    poise_say_ranges(p, r);
    poise_say_breaks(p, r);
    int exact = 0;
    for (int k = 0; k < r->goal_count; k++)
        exact += r->goals[k]->exact;
    if (worst && exact == r->goal_count)
        poise_say(p, POISE_LINE, "That is exact: every way that the dice can fall was counted.");
    else if (worst)
        poise_say(p, POISE_LINE,
                  "%s is from %" PRId64
                  " runs. The chance that any bound here is wrong is under 1 in 1,000.",
                  exact ? "What is not marked as exact" : "That", odds->runs);
    if (r->rulings[POISE_ASPECT_FATE].standing != POISE_NOT_ASKED && odds->fate_runs)
        say_fates(p, r);
    const int64_t run = worst                      ? (worst->frames ? -1 : worst->run)
                        : r->verdict == POISE_FAIL ? odds->failing_run
                                                   : -1;
    if (run >= 0)
        poise_say(p, POISE_LINE,
                  "To see a run that shows it, use 'simulate%s --seed %" PRIu64 " --run %" PRId64
                  "%s'.",
                  odds->as_shipped ? " --as-shipped" : "", odds->seed, run,
                  worst ? "" : POISE_WORDS(p, " --until %s", poise_exact(odds->horizon).text));
}

void poise_json_runs(poise_page *p, const poise_odds *odds)
{
    poise_json_number(p, "runs", (double)odds->runs);
    poise_json_open(p, "fates", "{{");
    for (poise_fate fate = POISE_SETTLES; fate <= POISE_FATE_UNDECIDED; fate++)
        poise_json_number(p, poise_fate_name(fate),
                          round(odds->fates[fate] * odds->fate_runs) / fmax(odds->fate_runs, 1));
    poise_json_close(p, '}');
    poise_json_number(p, "stuck", round(odds->stuck * odds->fate_runs) / fmax(odds->fate_runs, 1));
    poise_json_number(p, "died_out",
                      round(odds->died * odds->fate_runs) / fmax(odds->fate_runs, 1));
    poise_json_number(p, "fates_by", odds->horizon);
    poise_json_string(p, "mean_fate", poise_fate_name(odds->mean_fate));
}
