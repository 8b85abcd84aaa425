// A judgement in words. They are made from the rulings, and nothing reads them.
#include "analysis/judge/judge.h"

/// Odds nearer than this to 0 or 1 read better as one run in so many.
static const double RARE = 1e-4;

static void put_measure(poise_text *text, const poise_measure *measure, const poise_reading *r,
                        poise_known own)
{
    const bool from_low = isfinite(own.bounds.low);
    if (measure->kind <= POISE_MEASURE_BOUNDED)
        poise_putf(text, "its fate is '%s'%s", poise_fate_name(r->ending.fate),
                   r->ending.forced  ? ", in step with its schedule"
                   : r->ending.stuck ? ", on an unstable rest"
                                     : "");
    else if (measure->kind == POISE_MEASURE_EVER && !own.open)
        poise_putf(text, "%s is %s", measure->text, own.value != 0 ? "true" : "false");
    else if (isfinite(own.value))
        poise_putf(text, "%s is %s", measure->text, poise_rounded(own.value, 5).text);
    else if (own.open && from_low != isfinite(own.bounds.high) &&
             measure->kind > POISE_MEASURE_PERIOD)
        poise_putf(text, "%s is %s or %s", measure->text,
                   poise_rounded(from_low ? own.bounds.low : own.bounds.high, 5).text,
                   from_low ? "more" : "less");
    else
        poise_putf(text, "%s %s", measure->text,
                   isinf(own.value) ? "has no bound"
                   : own.open       ? "could not be found"
                                    : "does not exist");
}

static void put_statistic(poise_text *text, const poise_statistic *s, const poise_measure *measure,
                          bool cut)
{
    if (s->open > 0)
        poise_putf(text, "%s is still open in %s%% of runs, which %s", s->text,
                   poise_rounded(100 * s->open, 3).text,
                   cut ? "were cut short" : "have no end; 'until' gives them one");
    else if (!isfinite(s->value))
        poise_putf(text, "%s does not exist, since too many runs have no such value", s->text);
    else if (s->exact && s->is_odds && s->value * (1 - s->value) > 0 &&
             s->value * (1 - s->value) < RARE)
        poise_putf(text, "%s %s in 1 run in %s (exact)", measure->subject_text,
                   s->value < 0.5 ? "holds" : "fails",
                   poise_rounded(1 / fmin(s->value, 1 - s->value), 4).text);
    else if (s->exact && s->is_odds)
        poise_putf(text, "%s holds in %s%% of runs (exact)", measure->subject_text,
                   poise_rounded(100 * s->value, 5).text);
    else if (s->exact)
        poise_putf(text, "%s is %s (exact)", s->text, poise_rounded(s->value, 6).text);
    else if (s->is_odds)
        poise_putf(text, "%s holds in %s%% of runs (%s to %s%%)", measure->subject_text,
                   poise_rounded(100 * s->value, 3).text, poise_rounded(100 * s->low, 3).text,
                   poise_rounded(100 * s->high, 3).text);
    else
        poise_putf(text, "%s is %s (%s to %s)", s->text, poise_rounded(s->value, 5).text,
                   poise_rounded(s->low, 5).text, poise_rounded(s->high, 5).text);
}

static const char *frames_of(poise_pool *pool, const poise_judgement *j, const poise_reading *r)
{
    static const char *const mixes[POISE_MIX_KINDS] = {
        NULL, "frames of random length", "the shortest and longest frames at random",
        "the shortest and longest frames in turn", "spells of the shortest and longest frames"};
    return r == j->judged ? NULL
           : r->mix       ? mixes[r->mix]
                    : poise_format(pool, "every frame %s", POISE_TIME(j->system->model, r->dt));
}

poise_goal *poise_explain_goal(poise_pool *pool, const poise_judgement *j, int index)
{
    POISE_SCRATCH(scratch);
    const poise_reading *r = j->worst[index];
    poise_system *s = r->system ? r->system : j->system;
    poise_text *text = poise_text_new(pool);
    for (const int *k = poise_measures_in(scratch, s, index); *k >= 0; k++) {
        poise_put(text, text->length ? "; " : "");
        if (r->statistics)
            put_statistic(text, r->statistics[*k], &s->model->measures[*k], j->system->until > 0);
        else
            put_measure(text, &s->model->measures[*k], r, r->measures[*k]);
    }
    poise_goal goal = r->goals[index];
    if (!text->length)
        poise_putf(text, isfinite(goal.left) ? "its left side is %s" : "it reads no measure",
                   poise_rounded(goal.left, 5).text);
    if ((goal.frames = frames_of(pool, j, r)))
        poise_putf(text, ", with %s", goal.frames);
    goal.text = poise_format(pool, "%s", s->model->requirements[index].text);
    goal.measured = text->data;
    const poise_goal *ideal =
        j->equations && j->equations->ruling.standing ? &j->equations->goals[index] : NULL;
    goal.ideal = ideal ? ideal->left : NAN;
    goal.ideal_verdict = (ideal ? ideal : &goal)->verdict;
    return POISE_CLONE(pool, &goal, 1);
}

static const char *goal_words(poise_pool *pool, const poise_judgement *j, poise_verdict verdict,
                              const char *rate)
{
    for (int k = 0; k < j->system->model->requirement_count; k++) {
        if (!j->worst[k] || j->worst[k]->goals[k].verdict != verdict)
            continue;
        const poise_goal *goal = poise_explain_goal(pool, j, k);
        return poise_format(pool, "'require %s' %s%s: %s", goal->text,
                            verdict == POISE_FAIL ? "fails"
                            : j->odds             ? "is too close to call"
                                                  : "is undecided",
                            rate, goal->measured);
    }
    return NULL;
}

const char *poise_why_not(poise_pool *pool, const poise_judgement *j)
{
    const poise_ruling *r = j->rulings, worst = poise_overall(r);
    if (r[POISE_ASPECT_FATE].cause == POISE_CAUSE_ERROR)
        return poise_format(pool, "%s", j->fault->message);
    const char *rate = j->rate_count ? poise_format(pool, " at %s Hz", POISE_NUM(1 / j->dt)) : "";
    const char *goal = goal_words(pool, j, j->verdict, rate);
    const bool missed = worst.standing == POISE_MISSED;
    if (r[POISE_ASPECT_EXPLOITS].standing == POISE_MISSED)
        return poise_format(pool, "it can be farmed: %s",
                            poise_recipe_words(pool, j->farm, &j->exploit.recipe));
    const poise_break *b = j->breaks.items;
    if (r[POISE_ASPECT_NUMBERS].standing == POISE_MISSED)
        return poise_format(pool, "%s has %s %s on line %d after %s%s",
                            *b->name ? b->name : "a condition",
                            b->kind == POISE_BREAK_STALL ? "a" : "an", poise_break_name(b->kind),
                            b->line, POISE_TIME(j->system->model, b->at), rate);
    if (j->fault)
        return poise_format(pool, "a run makes NaN on %s%s", poise_error_line_words(pool, j->fault),
                            rate);
    if (goal)
        return goal;
    if (r[POISE_ASPECT_NUMBERS].standing == worst.standing)
        return "its types were not followed to the end";
    // Runs with chance are frames, so a step that fails spoils their fate too.
    if (r[POISE_ASPECT_FATE].standing == worst.standing &&
        !(j->odds && r[POISE_ASPECT_STEP].standing == POISE_MISSED))
        return j->ending.stuck ? (j->odds ? "too many runs end on an unstable rest"
                                          : "it sits on an unstable rest")
               : j->odds && !missed && j->ending.fate != POISE_FATE_UNDECIDED
                   ? "the share of runs that do not settle is too close to call"
                   : poise_format(pool, "its fate is '%s'%s", poise_fate_name(j->ending.fate),
                                  rate);
    return poise_format(
        pool, "the shipped step is %s%s%s", missed ? "unstable" : "undecided",
        r[POISE_ASPECT_STEP].standing == worst.standing ? "" : " under uneven frames", rate);
}
