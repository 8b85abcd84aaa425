#include "report/plots/plot.h"

static const char *end_words(poise_page *p, double value)
{
    return isnan(value) ? "undecided" : POISE_WORDS(p, "%s", POISE_NUM(value));
}

static void text(poise_page *p, const void *result)
{
    const poise_margins_result *r = result;
    p->calendar = r->calendar;
    if (r->unsafe) {
        poise_say(p, POISE_HEADLINE, "%s has no margins: %s.", p->name, r->unsafe);
        return;
    }
    const poise_margin *first = *r->items;
    bool known = true;
    for (int k = 0; k < r->count; k++)
        known &= !isnan(r->items[k]->low - r->items[k]->high) || isinf(r->items[k]->low);
    if (!known && !first->low_fails && !first->high_fails)
        poise_say(p, POISE_HEADLINE,
                  "%s is safe over the range of each param that could be followed.", p->name);
    else if (first->low_fails || first->high_fails)
        poise_say(p, POISE_HEADLINE, "%s is most fragile in %s, which is safe from %s to %s.",
                  p->name, first->name, end_words(p, first->low), end_words(p, first->high));
    else
        poise_say(p, POISE_HEADLINE, "%s is safe over each param's whole range, one at a time.",
                  p->name);
    poise_say_calendar(p);
    poise_gap(p);
    poise_say(p, POISE_HEADER_ROW, "param\tnow\tsafe\tbelow that\tabove that\t1%% more moves");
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
    poise_csv_header(p, "param,value,low,high,low_reason,high_reason,response", false);
    for (int k = 0; k < r->count; k++) {
        const poise_margin *m = r->items[k];
        poise_csv_text(p, m->name);
        poise_csv_number(p, m->value);
        poise_csv_number(p, m->low);
        poise_csv_number(p, m->high);
        poise_csv_text(p, m->low_reason);
        poise_csv_text(p, m->high_reason);
        poise_csv_number(p, m->response);
        poise_csv_end(p);
    }
}

poise_bytes *poise_report_margins(const poise_model *model, const poise_margins_result *result,
                                  const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, poise_plot_margins}, model, result, name,
                        format, error);
}
