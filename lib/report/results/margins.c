#include "report/plots/plot.h"

static const char *end_words(poise_page *p, double value)
{
    return isnan(value) ? "undecided" : POISE_WORDS(p, "%s", POISE_NUM(value));
}

static const char *goal_reason(const poise_margin *m, int side)
{
    return m->goal_reasons[side] ? m->goal_reasons[side] : "the end of its range";
}

static const char *passing_words(poise_page *p, const poise_margin *m)
{
    return poise_band_words(p, m->survey, &m->survey->bands[m->survey->own]);
}

/// Whether it has a band that the two ends of the passing one do not imply.
static bool has_more_bands(const poise_survey *s)
{
    return s->own > 1 || s->band_count - s->own > 2;
}

static void say_proof(poise_page *p, const poise_margins_result *r)
{
    bool proved = true;
    const char *barrier = NULL;
    for (int k = 0; k < r->count; k++) {
        const poise_survey *s = r->items[k]->survey;
        proved &= s->bands[s->own].proved > 0.999;
        barrier = barrier ? barrier : s->barrier;
    }
    if (!proved)
        poise_say(p, POISE_LINE,
                  "What is not proved was searched, and could hide a thin band that fails%s%s.",
                  barrier ? ". There is no proof since " : "", barrier ? barrier : "");
}

static void say_passing(poise_page *p, const poise_margins_result *r)
{
    const poise_margin *first = *r->items;
    bool proved = true;
    for (int k = 0; k < r->count; k++)
        proved &= r->items[k]->survey->bands->proved >= 1;
    if (first->goal_reasons[0] || first->goal_reasons[1])
        poise_say(p, POISE_HEADLINE, "%s is most fragile in %s: it passes %s %s.", p->name,
                  first->name, first->goal_ends[0] < first->goal_ends[1] ? "from" : "only at",
                  passing_words(p, first));
    else
        poise_say(p, POISE_HEADLINE, "%s %s each param's range, one at a time.", p->name,
                  proved ? "is proved to pass all over" : "passed wherever it was tried in");
    poise_say(p, POISE_HEADER_ROW, "param\tnow\tpasses\tproved\tbelow that\tabove that");
    for (int k = 0; k < r->count; k++) {
        const poise_margin *m = r->items[k];
        poise_say(p, POISE_ROW, "%s\t%s\t%s\t%s\t%s\t%s", m->name, POISE_NUM(m->value),
                  passing_words(p, m), poise_proof_words(p, m->survey), goal_reason(m, 0),
                  goal_reason(m, 1));
    }
    poise_gap(p);
    say_proof(p, r);
    for (int k = 0; k < r->count; k++) {
        if (!has_more_bands(r->items[k]->survey))
            continue;
        poise_say(p, POISE_LINE, "Over the whole range of %s:", r->items[k]->name);
        poise_say_bands(p, r->items[k]->survey);
    }
    poise_gap(p);
}

static void say_failing(poise_page *p, const poise_margins_result *r)
{
    poise_say(p, POISE_HEADLINE, "%s does not pass as it is: %s.", p->name, r->failing);
    for (int k = 0; k < r->count; k++) {
        const poise_survey *s = r->items[k]->survey;
        bool passes = false;
        for (int i = 0; i < s->band_count; i++)
            passes |= s->bands[i].verdict == POISE_PASS;
        poise_say(p, POISE_LINE,
                  passes                  ? "Over the whole range of %s:"
                  : s->bands->proved >= 1 ? "It is proved to fail all over the range of %s."
                                          : "It passed nowhere that was tried in the range of %s.",
                  s->name);
        if (passes)
            poise_say_bands(p, s);
    }
    poise_gap(p);
}

static void text(poise_page *p, const void *result)
{
    const poise_margins_result *r = result;
    p->calendar = r->calendar;
    p->calendar.mean_model = false;
    if (!r->count) {
        poise_say(p, POISE_HEADLINE, "%s has no margins: %s.", p->name, r->unsafe);
        return;
    }
    if (r->failing) {
        say_failing(p, r);
    } else {
        // The whole check leaves nothing out.
        p->calendar = (poise_calendar){0};
        say_passing(p, r);
        p->calendar = r->calendar;
    }
    if (r->unsafe) {
        if (p->model)
            poise_say(p, POISE_LINE, "No rest was followed: %s.", r->unsafe);
        return;
    }
    poise_say(p, POISE_LINE, "Goals aside, its rest%s stays stable this far%s%s.",
              r->calendar.mean_model ? " in the mean model" : "",
              r->calendar.left_out && !r->failing ? ". This leaves out " : "",
              r->calendar.left_out && !r->failing ? r->calendar.left_out : "");
    poise_say_calendar(p);
    poise_gap(p);
    poise_say(p, POISE_HEADER_ROW, "param\tnow\tstable\tbelow that\tabove that\t1%% more moves");
    for (int k = 0; k < r->count; k++) {
        const poise_margin *m = r->items[k];
        poise_say(p, POISE_ROW, "%s\t%s\t%s to %s\t%s\t%s\t%s", m->name, POISE_NUM(m->value),
                  end_words(p, m->low), end_words(p, m->high), m->low_reason, m->high_reason,
                  m->responder < 0
                      ? "nothing at rest"
                      : POISE_WORDS(p, "%s by %+.2g%%", poise_state_name(p->model, m->responder),
                                    m->response));
    }
}

static void json(poise_page *p, const void *result)
{
    const poise_margins_result *r = result;
    poise_json_string(p, "reason", r->unsafe);
    poise_json_bool(p, "complete", !r->calendar.left_out);
    poise_json_calendar(p, &r->calendar);
    poise_json_open(p, "margins", "{");
    for (int k = 0; k < r->count; k++) {
        const poise_margin *m = r->items[k];
        const char *path = POISE_WORDS(p, "margins.%s", m->name);
        poise_json_open(p, m->name, "{");
        poise_json_number(p, "value", m->value);
        poise_json_settled(p, path, "low", m->low);
        poise_json_settled(p, path, "high", m->high);
        poise_json_string(p, "low_reason", m->low_reason);
        poise_json_string(p, "high_reason", m->high_reason);
        if (r->failing) {
            poise_json_string(p, "goals", NULL);
        } else {
            poise_json_open(p, "goals", "{");
            poise_json_settled(p, POISE_WORDS(p, "%s.goals", path), "low", m->goal_ends[0]);
            poise_json_settled(p, POISE_WORDS(p, "%s.goals", path), "high", m->goal_ends[1]);
            poise_json_string(p, "low_reason", goal_reason(m, 0));
            poise_json_string(p, "high_reason", goal_reason(m, 1));
            poise_json_own_band(p, m->survey);
            poise_json_bands(p, "failing", m->survey->bands, m->survey->band_count, POISE_FAIL);
            poise_json_close(p, '}');
        }
        poise_json_bands(p, "passing", m->survey->bands, m->survey->band_count, POISE_PASS);
        poise_json_bands(p, "failing", m->survey->bands, m->survey->band_count, POISE_FAIL);
        poise_json_number(p, "response", m->response);
        poise_json_string(p, "responder",
                          m->responder < 0 ? NULL : poise_state_name(p->model, m->responder));
        poise_json_close(p, '}');
    }
    poise_json_close(p, '}');
}

static void csv(poise_page *p, const void *result)
{
    const poise_margins_result *r = result;
    poise_csv_header(
        p, "param,value,low,high,low_reason,high_reason,response,goals_low,goals_high,proved",
        false);
    for (int k = 0; k < r->count; k++) {
        const poise_margin *m = r->items[k];
        poise_csv_text(p, m->name);
        poise_csv_number(p, m->value);
        poise_csv_number(p, m->low);
        poise_csv_number(p, m->high);
        poise_csv_text(p, m->low_reason);
        poise_csv_text(p, m->high_reason);
        poise_csv_number(p, m->response);
        poise_csv_number(p, m->goal_ends[0]);
        poise_csv_number(p, m->goal_ends[1]);
        poise_csv_number(p, r->failing ? NAN : m->survey->bands[m->survey->own].proved);
        poise_csv_end(p);
    }
}

poise_bytes *poise_report_margins(const poise_model *model, const poise_margins_result *result,
                                  const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, poise_plot_margins}, model, result, name,
                        format, error);
}
