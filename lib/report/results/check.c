#include "report/plots/plot.h"

enum { MOST_ACCOUNTS = 6 };

/// Frames may take several turns of a cycle to come back to the very same state.
static const double SEVERAL_TURNS = 1.9;
/// The equations' settling time is told too if the game's differs from it by this share.
static const double NOTABLE = 0.1;

static bool step_fails(const poise_check_result *r)
{
    return r->step && r->step->verdict == POISE_FAIL;
}

/// The loop, if the game has frames that end as the equations do; its figures are then the ones to
/// lead with.
static const poise_loop *own_loop(const poise_check_result *r)
{
    return r->loop && !r->odds && !r->ideal && r->loop->fate == r->fate && !step_fails(r) ? r->loop
                                                                                          : NULL;
}

/// Under chance, of the mean model.
static const char *fate_words(poise_page *p, const poise_check_result *r)
{
    const poise_loop equations = {.period = r->period, r->stop_time, r->settling_time},
                     *own = own_loop(r) ? own_loop(r) : &equations;
    const char *whose =
        r->loop && own == &equations && p->model->kind->takes_methods ? " in the equations" : "";
    switch (r->odds ? r->odds->mean_fate : r->fate) {
    case POISE_SETTLES:
        return r->rest->stability == POISE_UNSTABLE && !r->rest->note
                   ? "sits on an unstable rest, which any nudge ends"
               : own->settling_time > 0
                   ? POISE_WORDS(p, "settles in %s%s", poise_time_words(p, own->settling_time),
                                 whose)
                   : "settles";
    case POISE_CYCLES:
        return r->forced ? POISE_WORDS(p, "repeats %s", poise_period_words(p, r->period))
               : own->period > 0 && !(own->period > SEVERAL_TURNS * r->period)
                   ? POISE_WORDS(p, "cycles, with period %s%s", poise_time_words(p, own->period),
                                 whose)
               : r->period > 0 ? POISE_WORDS(p, "cycles, with period %s in the equations",
                                             poise_time_words(p, r->period))
                               : "cycles";
    case POISE_KEEPS_SWING: return "never settles: it keeps the swing that it starts with";
    case POISE_CHAOTIC: return "is chaotic";
    case POISE_RUNAWAY: return "runs away";
    case POISE_STOPS:
        return POISE_WORDS(p, "stops at %s%s", poise_time_words(p, own->stop_time), whose);
    case POISE_FATE_UNDECIDED: break;
    }
    return "has no clear fate";
}

/// What is wrong with a loop whose step fails.
static const char *loop_words(const poise_page *p, const poise_check_result *r)
{
    const poise_loop *loop = r->loop;
    bool steadily = loop->fate == POISE_RUNAWAY;
    for (int i = 0; i < poise_shown_count(p->model); i++)
        steadily &= !isinf(loop->drift[i]);
    const bool moves = loop->fate == POISE_CYCLES || loop->fate == POISE_KEEPS_SWING ||
                       loop->fate == POISE_CHAOTIC;
    return r->rulings[POISE_ASPECT_STEP].standing != POISE_MISSED ? "grows under uneven frames"
           : moves && r->fate == POISE_SETTLES                    ? "jitters"
           : steadily && !r->step->fails_near_rest                ? "creeps"
           : loop->fate == POISE_RUNAWAY || (r->step->fails_near_rest && !moves) ? "explodes"
                                                                                 : "goes astray";
}

static void say_headline(poise_page *p, const poise_check_result *r)
{
    static const char *const verdicts[] = {"PASS", "FAIL", "UNDECIDED"};
    const char *finding = fate_words(p, r);
    int failed = 0;
    while (failed < r->goal_count && r->goals[failed]->verdict != POISE_FAIL)
        failed++;
    if (r->shipped_verdict != POISE_FAIL && r->witness_count)
        finding = "is not safe over the whole of its ranges";
    else if (r->exploits && (r->exploits->exploit || (p->model->idle && r->verdict == POISE_PASS)))
        finding = poise_exploit_words(p, r->exploits);
    else if (r->break_count && r->breaks->in_time)
        finding = poise_break_words(p, r->breaks);
    else if (r->fault)
        finding = r->fault->where.line
                      ? POISE_WORDS(p, "makes NaN on %s", poise_error_line_words(p->pool, r->fault))
                      : "makes NaN";
    else if (r->rulings[POISE_ASPECT_FATE].cause == POISE_CAUSE_NO_GOAL)
        finding = POISE_WORDS(p, "was given no goal, and %s",
                              p->model->workbook.has_no_loop ? "has no loop"
                              : r->fate == POISE_RUNAWAY     ? "keeps growing"
                                                             : finding);
    else if (p->model->workbook.has_no_loop && r->verdict == POISE_PASS)
        finding = "meets its requirements";
    else if (r->verdict == POISE_PASS && r->goal_count && r->fate != POISE_SETTLES)
        finding = POISE_WORDS(p, "meets its requirements, and %s",
                              r->fate == POISE_RUNAWAY          ? "never comes to rest"
                              : r->fate == POISE_FATE_UNDECIDED ? "what follows is unclear"
                                                                : finding);
    else if (failed < r->goal_count)
        finding = POISE_WORDS(p, "misses 'require %s'%s", r->goals[failed]->text,
                              r->goals[failed]->frames
                                  ? POISE_WORDS(p, " with %s", r->goals[failed]->frames)
                              : r->goals[failed]->ideal_verdict == POISE_PASS || r->rate_count
                                  ? POISE_WORDS(p, " at %s", poise_rate_words(p, r->loop->hz))
                                  : "");
    else if (step_fails(r) &&
             (r->fate == POISE_SETTLES || r->goal_count ||
              (p->model->kind->domain && r->fate == POISE_RUNAWAY && r->step->limit > 0)))
        finding = POISE_WORDS(p, "%s as shipped (%s)", loop_words(p, r),
                              poise_step_words(p, r->step->method, r->step->dt));
    poise_say(p, POISE_HEADLINE, "%s  %s %s.", verdicts[r->verdict], p->name, finding);
    if (r->fault)
        poise_say(p, POISE_LINE, "There, %s.", r->fault->message);
    poise_say_ranges(p, r);
    poise_say_breaks(p, r);
}

static void say_runaway(poise_page *p, const poise_check_result *r)
{
    enum { MOST = 8 };
    double *drift = POISE_CLONE(p->pool, r->drift, poise_shown_count(p->model));
    for (int k = 0; k < r->break_count; k++)
        for (int i = 0; i < poise_shown_count(p->model); i++)
            drift[i] = strcmp(r->breaks[k].name, poise_state_name(p->model, i)) == 0 &&
                               r->breaks[k].kind == POISE_BREAK_STALL
                           ? NAN
                           : drift[i];
    poise_say_growth(p, "", drift, r->swings, r->growth);
    for (int i = 0, said = 0;
         i < p->model->state_count && said < MOST && p->model->until == POISE_NO_NODE; i++)
        if (isnan(r->drift[i]) && !isnan(r->final[i]) && ++said)
            poise_say(p, POISE_LINE, "%s meanwhile levels off at %s.",
                      poise_state_name(p->model, i), POISE_NUM(r->final[i]));
}

static void say_fate(poise_page *p, const poise_check_result *r)
{
    if (r->rest) {
        poise_say(p, POISE_LINE, "%s %s%s.",
                  step_fails(r) && r->rest->stability != POISE_UNSTABLE
                      ? "The equations are fine: they settle at"
                      : "It rests at",
                  poise_state_words(p, r->rest->state, poise_shown_count(p->model)),
                  step_fails(r) && r->settling_time > 0
                      ? POISE_WORDS(p, ", in %s", poise_time_words(p, r->settling_time))
                      : "");
        if (own_loop(r) && r->settling_time > 0 &&
            !(fabs(r->loop->settling_time / r->settling_time - 1) < NOTABLE))
            poise_say(p, POISE_LINE, "The equations settle in %s%s.",
                      poise_time_words(p, r->settling_time),
                      isnan(r->loop->settling_time) ? "; the game's frames were not followed so far"
                                                    : "");
        if (r->rest->caps)
            poise_say(p, POISE_LINE, "There, %s.", r->rest->caps);
        if (r->rest->leading_only && r->rest->note)
            poise_say(p, POISE_LINE, "Note: %s.", r->rest->note);
    } else if (r->rhythm) {
        poise_say_rhythm(p, r);
    } else if (r->fate == POISE_CYCLES && !r->forced && r->schedule > 0) {
        poise_say(p, POISE_LINE, "This swing is the model's own: its schedule repeats %s.",
                  poise_period_words(p, r->schedule));
    } else if (r->fate == POISE_RUNAWAY) {
        say_runaway(p, r);
    } else if (r->fate == POISE_CHAOTIC) {
        poise_say(p, POISE_LINE, "Any small difference doubles every %s.",
                  poise_time_words(p, M_LN2 / r->lyapunov));
        POISE_DETAIL(p, POISE_LINE, "The largest Lyapunov exponent is %s.",
                     poise_rounded(r->lyapunov, 2).text);
        if (r->reason)
            poise_say(p, POISE_LINE, "Note: %s.", r->reason);
    } else if (r->fate == POISE_FATE_UNDECIDED && !r->fault) {
        poise_say(p, POISE_LINE, "It is undecided because %s.", r->reason);
    } else if (r->period > 0 && r->fate == POISE_KEEPS_SWING) {
        poise_say(p, POISE_LINE, "One swing takes %s.", poise_time_words(p, r->period));
    }
    if (r->centre)
        poise_say(p, POISE_LINE, "It circles the %s rest at %s.",
                  poise_stability_name(r->centre->stability),
                  poise_state_words(p, r->centre->state, p->model->state_count));
    if (!isnan(r->zeno))
        poise_say(p, POISE_LINE, "Its jumps pile up and end at %s.", poise_time_words(p, r->zeno));
    poise_say_totals(p, r->conserved, r->conserved_count);
}

static void say_goals(poise_page *p, const poise_check_result *r)
{
    static const char *const marks[] = {"met", "FAILED", "undecided"};
    poise_gap(p);
    if (r->rulings[POISE_ASPECT_FATE].cause == POISE_CAUSE_NO_GOAL && p->model->workbook.offer)
        poise_say(p, POISE_LINE,
                  "With no goal, only a loop that settles passes. Give one, as in --require "
                  "%s%s%s, or in a sheet named Poise.",
                  strchr(p->model->workbook.offer, '"') ? "'" : "\"", p->model->workbook.offer,
                  strchr(p->model->workbook.offer, '"') ? "'" : "\"");
    for (int k = 0; k < r->goal_count; k++)
        poise_say(p, POISE_LINE, "require %s: %s; %s.", r->goals[k]->text,
                  marks[r->goals[k]->verdict], r->goals[k]->measured);
    poise_gap(p);
    poise_say_exploits(p, r->exploits);
    if (r->searched_for_remedies && (r->remedy_count || !r->exploits || !r->exploits->closer_count))
        poise_say(
            p, POISE_LINE,
            r->remedy_count > 1 ? "Any one of these mends it:"
            : r->remedy_count
                ? "This mends it:"
                : "No single change that was tried mends it (only params with a range are tried).");
    for (int k = 0; k < r->remedy_count; k++)
        poise_say(p, POISE_ITEM, "%s", r->remedies[k]->text);
}

static void say_odds(poise_page *p, const poise_check_result *r)
{
    const bool formed = r->odds->mean_fate != POISE_FATE_UNDECIDED;
    poise_say_runs(p, r);
    if (r->reason && r->verdict == POISE_NO_VERDICT)
        poise_say(p, POISE_LINE, "It is undecided because %s.", r->reason);
    poise_say_loop(p, r);
    say_goals(p, r);
    poise_say_warnings(p, r->warnings, r->warning_count);
    poise_say_skipped(p, r->skipped, r->skipped_count);
    poise_say(p, POISE_LINE, "The mean model, which decides nothing, %s%s%s.", fate_words(p, r),
              r->rest  ? ", at "
              : formed ? ""
                       : ": ",
              r->rest  ? poise_state_words(p, r->rest->state, p->model->state_count)
              : formed ? ""
                       : r->odds->mean_reason);
    poise_say_ledger(p, poise_has_ledger(p->model) ? r->ledger : NULL, MOST_ACCOUNTS);
}

static void text(poise_page *p, const void *result)
{
    enum { MOST_ROWS = 12 };
    const poise_check_result *r = result;
    if (r->odds) {
        say_odds(p, r);
        return;
    }
    say_headline(p, r);
    if (p->model->idle || p->model->workbook.has_no_loop) {
        say_goals(p, r);
        poise_say_warnings(p, r->warnings, p->model->idle ? 0 : r->warning_count);
        poise_say_skipped(p, r->skipped, r->skipped_count);
        return;
    }
    poise_say_disagreement(p, r);
    say_fate(p, r);
    poise_say_loop(p, r);
    say_goals(p, r);
    poise_say_warnings(p, r->warnings, r->warning_count);
    poise_say_skipped(p, r->skipped, r->skipped_count);
    if (r->rival_starts)
        POISE_DETAIL(p, POISE_LINE, "Other starts tried, in search of another behaviour: %d%s.%s",
                     r->rival_starts,
                     r->rival_starts_decided < r->rival_starts
                         ? POISE_WORDS(p, ", of which %d reached no known end within the budget",
                                       r->rival_starts - r->rival_starts_decided)
                         : "",
                     r->rival_count ? "" : " None was found, which is no proof.");
    if (r->fate != POISE_RUNAWAY && !isnan(*r->lowest) && p->model->state_count <= MOST_ROWS) {
        const bool own = own_loop(r) && !isnan(*r->loop->lowest);
        poise_say(p, POISE_HEADER_ROW, "state%s\tstart\tlowest\thighest%s",
                  r->loop && !own && p->model->kind->takes_methods ? " (equations)" : "",
                  r->cycle_low ? "\tin the end" : "");
        for (int i = 0; i < p->model->state_count; i++)
            poise_say(p, POISE_ROW, "%s\t%s\t%s\t%s%s", poise_state_name(p->model, i),
                      p->model->states[i].is_of_members
                          ? "-"
                          : POISE_NUM(p->model->states[i].shipped.value),
                      POISE_NUM((own ? r->loop->lowest : r->lowest)[i]),
                      POISE_NUM((own ? r->loop->highest : r->highest)[i]),
                      r->cycle_low ? POISE_WORDS(p, "\t%s to %s", POISE_NUM(r->cycle_low[i]),
                                                 POISE_NUM(r->cycle_high[i]))
                                   : "");
    }
    poise_say_ledger(p, poise_has_ledger(p->model) ? r->ledger : NULL, MOST_ACCOUNTS);
    if (r->rest)
        poise_say_modes(p, r->rest);
    poise_text *multipliers = poise_text_new(p->pool);
    for (int k = 0; k < r->multiplier_count && k < MOST_ROWS; k++)
        if (r->multipliers[k].im >= 0)
            poise_putf(multipliers, "%s%s", k ? ", " : "",
                       poise_complex_words(p, r->multipliers[k]));
    if (r->multiplier_count)
        POISE_DETAIL(p, POISE_LINE, "Multipliers of the cycle: %s.", multipliers->data);
    if (r->grounds)
        POISE_DETAIL(p, POISE_LINE, "Grounds for the fate: %s.", r->grounds);
}

static void json_rivals(poise_page *p, const poise_check_result *r)
{
    const int n = p->model->state_count;
    poise_json_open(p, "rivals", "[");
    for (int k = 0; k < r->rival_count; k++) {
        const poise_rival *rival = r->rivals[k];
        poise_json_open(p, NULL, "{");
        poise_json_string(p, "fate", poise_fate_name(rival->fate));
        poise_json_state(p, "state", rival->state, n);
        poise_json_number(p, "period", rival->period);
        if (rival->low) {
            poise_json_state(p, "lowest", rival->low, n);
            poise_json_state(p, "highest", rival->high, n);
        }
        poise_json_state(p, "start", rival->start, n);
        poise_json_state(p, "shock", rival->shock, n);
        poise_json_string(p, "text", rival->text);
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
    poise_json_open(p, "rival_search", "{{");
    poise_json_number(p, "starts", r->rival_starts);
    poise_json_number(p, "decided", r->rival_starts_decided);
    poise_json_close(p, '}');
}

static void json_advice(poise_page *p, const poise_check_result *r)
{
    poise_json_goals(p, r->goals, r->goal_count);
    poise_json_strings(p, "warnings", r->warnings, r->warning_count);
    poise_json_strings(p, "odd_cells", r->odd_cells, r->odd_count);
    poise_json_strings(p, "stale_cells", r->stale_cells, r->stale_count);
    poise_json_remedies(p, r->remedies, r->remedy_count);
    poise_json_strings(p, "skipped", r->skipped, r->skipped_count);
    if (!r->over_ranges)
        return;
    poise_json_number(p, "proved", r->proved);
    poise_json_number(p, "goals_proved", r->goals_proved);
    poise_json_string(p, "no_proof", r->barrier);
    poise_json_number(p, "tried", r->tried);
    poise_json_number(p, "screened", r->screened);
    if (r->witness_count)
        poise_json_values(p, "witness", r->witness, r->witness_count);
    else
        poise_json_string(p, "witness", NULL);
}

static void json(poise_page *p, const void *result)
{
    const poise_check_result *r = result;
    const int n = p->model->state_count;
    poise_json_bool(p, "pass", r->verdict == POISE_PASS);
    poise_json_bool(p, "decided", r->verdict != POISE_NO_VERDICT);
    poise_json_rulings(p, r->rulings);
    poise_json_breaks(p, r);
    poise_json_string(p, "fate", poise_fate_name(r->fate));
    poise_json_string(p, "reason", r->reason);
    poise_json_bool(p, "mean_model", r->odds != NULL);
    if (r->odds)
        poise_json_runs(p, r->odds);
    poise_json_string(p, "grounds", r->grounds);
    poise_json_bool(p, "forced", r->forced);
    if (r->rhythm) {
        poise_json_open(p, "rhythm", "{");
        poise_json_state(p, "after", r->rhythm->after, n);
        poise_json_state(p, "before", r->rhythm->before, n);
        poise_json_state(p, "mean", r->rhythm->mean, n);
        poise_json_number(p, "from", r->rhythm->from);
        poise_json_close(p, '}');
    }
    if (r->fault) {
        poise_json_open(p, "fault", "{{");
        poise_json_number(p, "line", r->fault->where.line);
        if (poise_error_file(r->fault))
            poise_json_string(p, "file", poise_error_file(r->fault));
        poise_json_string(p, "message", r->fault->message);
        poise_json_close(p, '}');
    }
    if (r->fate == POISE_FATE_UNDECIDED && !r->rest)
        poise_json_undecided(p, "rest");
    if (r->rest) {
        poise_json_state(p, "rest", r->rest->state, poise_shown_count(p->model));
        poise_json_settled(p, NULL, "settling_time", r->settling_time);
        poise_json_rest(p, r->rest);
    }
    if (r->centre)
        poise_json_state(p, "center", r->centre->state, n);
    if (r->fate == POISE_CYCLES || r->fate == POISE_KEEPS_SWING) {
        poise_json_settled(p, NULL, "period", r->period);
        if (r->multiplier_count)
            poise_json_complex(p, "multipliers", r->multipliers, r->multiplier_count);
        else
            poise_json_undecided(p, "multipliers");
    }
    const poise_value times[] = {
        {"lyapunov", r->lyapunov}, {"stop_time", r->stop_time}, {"zeno", r->zeno}};
    for (int k = 0; k < POISE_COUNT(times); k++)
        if (!isnan(times[k].value))
            poise_json_number(p, times[k].name, times[k].value);
    poise_json_growing(p, r->drift);
    poise_json_open(p, "growth", "{{");
    for (int i = 0; r->growth && i < poise_shown_count(p->model); i++)
        if (!isnan(r->growth[i]))
            poise_json_number(p, poise_state_name(p->model, i), r->growth[i]);
    poise_json_close(p, '}');
    for (int side = 0; side < 2; side++) {
        const char *key = side ? "highest" : "lowest";
        poise_json_open(p, key, "{{");
        const double *extremes = side ? r->highest : r->lowest;
        for (int i = 0; i < n; i++)
            if (isnan(extremes[i]) || !poise_json_summary(p, extremes, n, i))
                poise_json_settled(p, key, poise_state_name(p->model, i), extremes[i]);
        poise_json_close(p, '}');
        if (r->cycle_low)
            poise_json_state(p, side ? "cycle_highest" : "cycle_lowest",
                             side ? r->cycle_high : r->cycle_low, n);
    }
    poise_json_totals(p, r->conserved, r->conserved_count);
    if (r->step)
        poise_json_step(p, r->step);
    poise_json_loop(p, r);
    poise_json_ledger(p, r->ledger);
    poise_json_exploits(p, r->exploits);
    json_rivals(p, r);
    json_advice(p, r);
}

static void csv(poise_page *p, const void *result)
{
    const poise_check_result *r = result;
    poise_csv_header(
        p, "model,pass,fate,state,rest,lowest,highest,growing,settling_time,period,step_limit",
        false);
    for (int i = 0; i < p->model->state_count; i++) {
        poise_csv_text(p, p->name);
        poise_csv_text(p, r->verdict == POISE_PASS   ? "true"
                          : r->verdict == POISE_FAIL ? "false"
                                                     : "undecided");
        poise_csv_text(p, poise_fate_name(r->fate));
        poise_csv_text(p, poise_state_name(p->model, i));
        const double values[] = {r->rest ? r->rest->state[i] : NAN,
                                 r->lowest[i],
                                 r->highest[i],
                                 r->drift[i],
                                 r->settling_time,
                                 r->period,
                                 r->step ? r->step->limit : NAN};
        for (int k = 0; k < POISE_COUNT(values); k++)
            poise_csv_number(p, values[k]);
        poise_csv_end(p);
    }
}

static void plot(poise_page *p, const void *result)
{
    const poise_check_result *r = result;
    const poise_plot_run runs[] = {
        {r->trace, r->shipped_trace ? "equations" : NULL, .is_ideal = r->shipped_trace},
        {r->shipped_trace, "as shipped"}};
    poise_equilibrium *rest = r->rest ? r->rest : r->centre;
    if (p->model->idle || (r->exploits && r->exploits->exploit))
        poise_plot_loop(p, r->exploits);
    if (p->model->idle)
        return;
    if (r->odds && (r->odds->bands || !r->trace))
        poise_plot_chance(p, r->odds->bands, r->odds);
    else if (r->trace && r->trace->row_count)
        poise_plot_runs(p, runs, 1 + !!r->shipped_trace, r);
    if (r->odds && r->trace && p->model->crowd) {
        poise_plot_chance(p, NULL, r->odds);
        p->figure->footnote = "The members are those of the first run.";
    }
    poise_plot_areas(p, r->ledger);
    if (p->model->state_count == 2 && r->fate != POISE_RUNAWAY && r->trace && !r->odds &&
        !r->shipped_trace && !r->ledger && !p->model->jump_count && !p->model->has_big &&
        !p->is_live)
        poise_plot_portrait(p, r->trace, &rest, rest != NULL);
}

const poise_reporter poise_check_reporter = {text, json, csv, plot, poise_check_view};

poise_bytes *poise_report_check(const poise_model *model, const poise_check_result *result,
                                const char *name, poise_output format, poise_error *error)
{
    return poise_report(&poise_check_reporter, model, result, name, format, error);
}
