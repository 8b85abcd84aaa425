// Schedules, in words.
#include "report/page.h"

enum { MOST_STATES = 6 };

/// The everyday name of that span of the model's time, or NULL.
static const char *name_of(const poise_page *p, double period)
{
    static const struct {
        const char *unit;
        double count;
        const char *name;
    } names[] = {{"second", 60, "minute"}, {"second", 3600, "hour"}, {"minute", 60, "hour"},
                 {"minute", 1440, "day"},  {"hour", 24, "day"},      {"hour", 168, "week"},
                 {"day", 7, "week"},       {"day", 365, "year"},     {"week", 52, "year"},
                 {"month", 12, "year"}};
    for (int k = 0; k < POISE_COUNT(names); k++)
        if (strcmp(poise_time_unit(p), names[k].unit) == 0 &&
            fabs(period / names[k].count - 1) < 1e-9)
            return names[k].name;
    return fabs(period - 1) < 1e-9 ? poise_time_unit(p) : NULL;
}

const char *poise_period_words(poise_page *p, double period)
{
    const char *name = name_of(p, period);
    return name ? POISE_WORDS(p, "each %s", name)
                : POISE_WORDS(p, "every %s", poise_time_words(p, period));
}

void poise_say_calendar(poise_page *p)
{
    if (p->calendar.period > 0)
        poise_say(p, POISE_LINE,
                  "A rest here is a state that comes back %s, taken just after the jumps.",
                  poise_period_words(p, p->calendar.period));
    if (p->calendar.note)
        poise_say(p, POISE_LINE, "%s.", p->calendar.note);
}

void poise_json_calendar(poise_page *p, const poise_calendar *calendar)
{
    if (calendar->period > 0)
        poise_json_number(p, "period", calendar->period);
    poise_json_bool(p, "mean_model", calendar->mean_model);
    poise_json_string(p, "left_out", calendar->left_out);
}

void poise_say_rhythm(poise_page *p, const poise_check_result *r)
{
    const poise_rhythm *h = r->rhythm;
    const char *each = poise_period_words(p, r->period), *name = name_of(p, r->period);
    for (int i = 0; i < p->model->state_count && i < MOST_STATES && !poise_is_lag(p->model, i);
         i++) {
        const char *state = poise_state_name(p->model, i),
                   *mean = POISE_WORDS(p, "%s on average", poise_rounded(h->mean[i], 5).text);
        if (h->highest[i] - h->lowest[i] <= 1e-7 * fabs(h->mean[i]))
            poise_say(p, POISE_LINE, "%s stays at %s.", state, poise_rounded(h->mean[i], 5).text);
        else if (h->after[i] != h->before[i])
            poise_say(p, POISE_LINE,
                      "%s repeats %s: %s just after the jump on line %d, %s just before, %s.",
                      state, each, poise_rounded(h->after[i], 5).text, h->line,
                      poise_rounded(h->before[i], 5).text, mean);
        else
            poise_say(p, POISE_LINE, "%s repeats %s: from %s to %s, %s.", state, each,
                      poise_rounded(h->lowest[i], 5).text, poise_rounded(h->highest[i], 5).text,
                      mean);
    }
    const char *from = name ? POISE_WORDS(p, "%s %s", name, POISE_NUM(h->from / r->period))
                            : poise_time_words(p, h->from);
    if (h->until > 0 && h->from > h->until)
        poise_say(p, POISE_LINE,
                  "When the run ends, at %s, it is still on its way to that plateau.",
                  poise_time_words(p, h->until));
    if (h->from > 0)
        poise_say(p, POISE_LINE, "It is within 2%% of that from %s.", from);
    if (!r->goal_count)
        poise_say(p, POISE_LINE,
                  "The schedule forces this rhythm. If it is meant, add 'require steady'.");
}
