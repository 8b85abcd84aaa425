// What a check says of the loop that ships.
#include "report/page.h"

enum { MOST_LINES = 8 };

const char *poise_rate_words(poise_page *p, double hz)
{
    return poise_is_seconds(p->model->time_unit)
               ? POISE_WORDS(p, "%s Hz", POISE_NUM(hz))
               : POISE_WORDS(p, "steps of %s", poise_time_words(p, 1 / hz));
}

const char *poise_window_words(poise_page *p, double low, double high)
{
    const bool seconds = poise_is_seconds(p->model->time_unit);
    return isinf(high) ? POISE_WORDS(p, "steps of %s or more", poise_limit_words(p, low))
           : seconds   ? POISE_WORDS(p, "%s to %s Hz", poise_rounded(1 / high, 4).text,
                                     poise_rounded(1 / low, 4).text)
                       : POISE_WORDS(p, "steps from %s to %s", poise_time_words(p, low),
                                     poise_time_words(p, high));
}

void poise_say_growth(poise_page *p, const char *opening, const double *drift, const bool *swings,
                      const double *growth)
{
    for (int i = 0, said = 0; i < poise_shown_count(p->model) && said < MOST_LINES; i++) {
        const char *name = poise_state_name(p->model, i),
                   *verb = signbit(drift[i]) ? "falls" : "grows";
        said += !isnan(drift[i]);
        if (!isnan(drift[i]) && swings && swings[i])
            poise_say(p, POISE_LINE, "%s%s swings ever wider, to both sides.", opening, name);
        else if (isinf(drift[i]) && growth && isfinite(growth[i]))
            poise_say(p, POISE_LINE, "%s%s %s without end, ever faster: it doubles every %s.",
                      opening, name, verb, poise_time_words(p, M_LN2 / log(growth[i])));
        else if (isinf(drift[i]) || drift[i] == 0)
            poise_say(p, POISE_LINE, "%s%s %s without end, ever %s.", opening, name, verb,
                      drift[i] == 0 ? "more slowly" : "faster");
        else if (!isnan(drift[i]))
            poise_say(p, POISE_LINE, "%s%s %s without end, by %s a %s.", opening, name, verb,
                      POISE_NUM(fabs(drift[i])),
                      strcmp(poise_time_unit(p), "s") == 0 ? "second" : poise_time_unit(p));
    }
}

void poise_say_disagreement(poise_page *p, const poise_check_result *r)
{
    for (int k = 0; k < r->goal_count; k++) {
        const poise_goal *goal = r->goals[k];
        if (goal->verdict == goal->ideal_verdict || goal->verdict == POISE_NO_VERDICT ||
            goal->ideal_verdict == POISE_NO_VERDICT)
            continue;
        const char *rate = goal->frames ? POISE_WORDS(p, "with %s", goal->frames)
                                        : POISE_WORDS(p, "at %s", poise_rate_words(p, r->loop->hz));
        int digits = 4;
        while (digits < 12 && strcmp(poise_rounded(goal->ideal, digits).text,
                                     poise_rounded(goal->left, digits).text) == 0)
            digits++;
        if (isfinite(goal->left) && isfinite(goal->ideal))
            poise_say(p, POISE_LINE,
                      "On line %d the equations reach %s, but the game %s reaches %s.", goal->line,
                      poise_rounded(goal->ideal, digits).text, rate,
                      poise_rounded(goal->left, digits).text);
        else
            poise_say(p, POISE_LINE, "The equations %s 'require %s', but the game %s does%s.",
                      goal->verdict == POISE_FAIL ? "meet" : "do not meet", goal->text, rate,
                      goal->verdict == POISE_FAIL ? " not" : "");
    }
}

static void say_uneven(poise_page *p, const poise_step_check *step)
{
    const char *range = POISE_WORDS(p, "from %s to %s", poise_time_words(p, step->shortest_dt),
                                    poise_time_words(p, step->longest_dt));
    poise_text *frames = poise_text_new(p->pool);
    for (int k = 0, run = 1; k < step->pattern_count; k += run) {
        for (run = 1; k + run < step->pattern_count && step->pattern[k + run] == step->pattern[k];)
            run++;
        poise_putf(frames, "%s%s%s", k ? " then " : "",
                   run > 1 ? POISE_WORDS(p, "%d of ", run) : "",
                   poise_time_words(p, step->pattern[k]));
    }
    if (step->pattern && isnan(step->pattern_growth))
        poise_say(p, POISE_LINE,
                  "The step is not safe: with every frame %s, the loop goes astray from the start "
                  "values.",
                  frames->data);
    else if (step->pattern)
        poise_say(p, POISE_LINE,
                  "The step is not safe: frames of %s, over and over, make a nudge grow %s times "
                  "each round.",
                  frames->data,
                  poise_rounded(step->pattern_growth, step->pattern_growth < 1.01 ? 8 : 3).text);
    else if (step->uneven == POISE_FAIL)
        poise_say(p, POISE_LINE,
                  "The step is not safe: a mix of frames %s goes astray from the start values.",
                  range);
    else if (step->by_runs)
        poise_say(p, POISE_LINE,
                  "It holds with the shortest, the longest and seeded mixes of frames %s. No bound "
                  "is known for it, so that is evidence, not proof.",
                  range);
    else if (step->uneven == POISE_PASS)
        poise_say(p, POISE_LINE, "No sequence of frames %s makes a nudge grow.", range);
}

static void say_step(poise_page *p, const poise_step_check *step)
{
    const char *how = poise_step_words(p, step->method, step->dt),
               *limit = poise_limit_words(p, step->limit);
    if (step->verdict == POISE_NO_VERDICT)
        poise_say(p, POISE_LINE, "The step is undecided (%s): %s.", how, step->reason);
    else if (step->low > 0 && (step->verdict == POISE_PASS || step->fails_near_rest))
        poise_say(p, POISE_LINE, "The step is %ssafe: %s, and the loop is stable at %s.",
                  step->fails_near_rest ? "not " : "", how,
                  poise_window_words(p, step->low, step->limit));
    else if (step->verdict == POISE_PASS && step->limit > step->dt && isfinite(step->limit))
        poise_say(p, POISE_LINE, "The step is safe: %s, which is stable below %s.", how, limit);
    else if (step->verdict == POISE_PASS && step->method != POISE_UPDATE)
        poise_say(p, POISE_LINE, "The step is safe: %s.", how);
    else if (step->verdict == POISE_FAIL && step->limit == 0)
        poise_say(p, POISE_LINE, "The step is not safe, and no shorter one would be: %s.", how);
    else if (step->verdict == POISE_FAIL && step->limit <= step->dt)
        poise_say(p, POISE_LINE,
                  "The step is not safe: it is %s, and this method is stable below %s.",
                  poise_time_words(p, step->dt), limit);
    else if (step->verdict == POISE_FAIL && step->uneven != POISE_FAIL)
        poise_say(
            p, POISE_LINE,
            "The step is not safe: from the start values, %s does not go where the equations do.",
            how);
    if (step->longest_dt > 0)
        say_uneven(p, step);
    if (step->verdict == POISE_FAIL && step->jitter)
        poise_say(
            p, POISE_LINE, "%s sinks %s or more past its boundary; the jump should put it back.",
            poise_state_name(p->model, step->jitter->sunk_state), POISE_NUM(step->jitter->sinking));
    else
        poise_say_jitter(p, step->jitter);
}

static void say_own_fate(poise_page *p, const poise_check_result *r)
{
    const poise_loop *loop = r->loop;
    const bool moves = loop->fate == POISE_CYCLES || loop->fate == POISE_KEEPS_SWING ||
                       loop->fate == POISE_CHAOTIC;
    if (loop->fate == POISE_RUNAWAY && loop->reason)
        poise_say(p, POISE_LINE, "In the game, %s.", loop->reason);
    else if (loop->fate == POISE_RUNAWAY)
        poise_say_growth(p, "In the game, ", loop->drift, loop->swings, NULL);
    else if (moves && r->fate == POISE_SETTLES && !isnan(*loop->swing))
        poise_say(p, POISE_LINE, "The game stays bounded, but jitters by %s.",
                  poise_state_words(p, loop->swing, p->model->state_count));
    else if (loop->fate != POISE_FATE_UNDECIDED)
        poise_say(p, POISE_LINE, "The game's own fate is '%s'.", poise_fate_name(loop->fate));
    else if (!r->fault && r->goal_count && !r->ideal)
        poise_say(p, POISE_LINE, "The game's own fate is undecided because %s.", loop->reason);
}

static void say_rates(poise_page *p, const poise_check_result *r)
{
    static const char *const verdicts[] = {"pass", "FAIL", "undecided"};
    poise_gap(p);
    poise_say(p, POISE_HEADER_ROW, "frame rate\tverdict\tfate%s",
              r->goal_count ? "\tmeasured" : "");
    for (int k = 0; k < r->rate_count; k++) {
        const poise_loop *rate = r->rates[k];
        int shown = 0;
        for (int j = r->goal_count - 1; j >= 0; j--)
            shown = r->goals[j]->verdict != POISE_PASS ? j : shown;
        poise_say(p, POISE_ROW, "%s Hz\t%s\t%s%s%s", POISE_NUM(rate->hz), verdicts[rate->verdict],
                  poise_fate_name(rate->fate), r->goal_count ? "\t" : "",
                  r->goal_count ? rate->goals[shown]->measured : "");
    }
    poise_gap(p);
}

void poise_say_loop(poise_page *p, const poise_check_result *r)
{
    if (r->step)
        say_step(p, r->step);
    if (r->loop && r->loop->fate != r->fate)
        say_own_fate(p, r);
    if (r->loop && r->goal_count && r->ideal)
        poise_say(p, POISE_LINE, "The goals are taken on the equations, not on the game's frames.");
    else if (r->loop && r->goal_count)
        poise_say(p, POISE_LINE,
                  "The goals are taken on the game's frames at %s%s, followed for %s.",
                  poise_rate_words(p, r->loop->hz),
                  r->step && r->step->longest_dt > 0 ? " and over their range" : "",
                  poise_time_words(p, r->loop->followed));
    if (r->rate_count)
        say_rates(p, r);
}

void poise_json_growing(poise_page *p, const double *drift)
{
    poise_json_open(p, "growing", "{{");
    for (int i = 0; i < poise_shown_count(p->model); i++)
        if (!isnan(drift[i]))
            poise_json_number(p, poise_state_name(p->model, i), drift[i]);
    poise_json_close(p, '}');
}

static void json_run(poise_page *p, const poise_loop *loop)
{
    const int n = p->model->state_count;
    poise_json_number(p, "hz", loop->hz);
    poise_json_string(p, "fate", poise_fate_name(loop->fate));
    poise_json_string(p, "reason", loop->reason);
    poise_json_number(p, "followed", loop->followed);
    poise_json_number(p, "settling_time", loop->settling_time);
    poise_json_number(p, "period", loop->period);
    poise_json_state(p, "final", loop->final, n);
    poise_json_state(p, "lowest", loop->lowest, n);
    poise_json_state(p, "highest", loop->highest, n);
    poise_json_state(p, "swing", loop->swing, n);
    poise_json_growing(p, loop->drift);
}

void poise_json_loop(poise_page *p, const poise_check_result *r)
{
    if (r->loop) {
        poise_json_open(p, "shipped", "{");
        json_run(p, r->loop);
        poise_json_close(p, '}');
    }
    if (!r->rate_count)
        return;
    poise_json_open(p, "rates", "[");
    for (int k = 0; k < r->rate_count; k++) {
        poise_json_open(p, NULL, "{");
        poise_json_bool(p, "pass", r->rates[k]->verdict == POISE_PASS);
        poise_json_bool(p, "decided", r->rates[k]->verdict != POISE_NO_VERDICT);
        json_run(p, r->rates[k]);
        poise_json_goals(p, r->rates[k]->goals, r->goal_count);
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
}
