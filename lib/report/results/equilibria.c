#include "report/plots/plot.h"

enum { MOST_DETAILED = 6, MOST_LISTED = 40 };

static void text(poise_page *p, const void *result)
{
    const poise_equilibria *r = result;
    const int n = p->model->state_count;
    int stable = 0;
    p->calendar = r->calendar;
    for (int k = 0; k < r->count; k++)
        stable += r->items[k]->stability == POISE_STABLE;
    if (r->count)
        poise_say(p, POISE_HEADLINE, "%s has %s%d rest%s in range, %s.", p->name,
                  r->complete ? "" : "at least ", r->count, r->count == 1 ? "" : "s",
                  r->count == 1
                      ? POISE_WORDS(p, "which is %s", poise_stability_name((*r->items)->stability))
                  : stable ? POISE_WORDS(p, "%d of them stable", stable)
                           : "none of them stable");
    else
        poise_say(p, POISE_HEADLINE,
                  r->complete ? "%s has no rest in range."
                              : "%s has no rest in range that could be found.",
                  p->name);
    poise_say_calendar(p);
    if (p->model->rounds)
        poise_say(p, POISE_LINE,
                  "That is without the rounding of its types, which may stop it short; 'check' "
                  "finds where.");
    if (r->complete)
        poise_say(p, POISE_LINE,
                  r->count ? "It is proved that there is no other." : "That is proved.");
    else if (!r->calendar.left_out)
        poise_say(p, POISE_LINE, "There may be %s: %s.", r->count ? "others" : "one all the same",
                  r->incomplete);
    poise_say_totals(p, r->conserved, r->conserved_count);
    poise_gap(p);
    if (r->count > MOST_DETAILED)
        poise_say(p, POISE_HEADER_ROW, "stability\twhere\tkind");
    // The stable ones first.
    for (int k = 0, listed = 0; k < 2 * r->count && listed < MOST_LISTED; k++) {
        const poise_equilibrium *e = r->items[k % r->count];
        if ((e->stability == POISE_STABLE) != (k < r->count))
            continue;
        listed++;
        if (r->count > MOST_DETAILED) {
            poise_say(p, POISE_ROW, "%s\t%s\t%s", poise_stability_name(e->stability),
                      poise_state_words(p, e->state, n), poise_kind_name(e->kind));
            continue;
        }
        poise_say(p, POISE_LINE, "%s: %s.",
                  poise_state_words(p, e->state,
                                    r->calendar.period > 0 ? n : poise_shown_count(p->model)),
                  poise_rest_words(e));
        if (e->caps)
            poise_say(p, POISE_LINE, "There, %s.", e->caps);
        if (e->blocked_by)
            poise_say(p, POISE_LINE, "The run never gets here: the jump on line %d fires first.",
                      e->blocked_by);
        if (e->note)
            poise_say(p, POISE_LINE, "Note: %s.", e->note);
        poise_say_modes(p, e);
    }
    poise_gap(p);
    if (r->count > MOST_LISTED)
        poise_say(p, POISE_LINE, "--csv or --json lists the other %d.", r->count - MOST_LISTED);
}

static void json(poise_page *p, const void *result)
{
    const poise_equilibria *r = result;
    poise_json_bool(p, "complete", r->complete);
    poise_json_string(p, "reason", r->incomplete);
    poise_json_calendar(p, &r->calendar);
    poise_json_totals(p, r->conserved, r->conserved_count);
    poise_json_open(p, "equilibria", "[");
    for (int k = 0; k < r->count; k++) {
        poise_json_open(p, NULL, "{");
        poise_json_state(p, "state", r->items[k]->state, p->model->state_count);
        if (p->model->var_count)
            poise_json_state(p, "with_vars", r->items[k]->state, poise_shown_count(p->model));
        poise_json_rest(p, r->items[k]);
        poise_json_number(p, "blocked_by", r->items[k]->blocked_by ? r->items[k]->blocked_by : NAN);
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
}

static void csv(poise_page *p, const void *result)
{
    const poise_equilibria *r = result;
    poise_csv_header(p, "stability,kind,leading_re,leading_im", true);
    for (int k = 0; k < r->count; k++) {
        const poise_equilibrium *e = r->items[k];
        poise_csv_text(p, poise_stability_name(e->stability));
        poise_csv_text(p, poise_kind_name(e->kind));
        poise_csv_number(p, e->eigenvalue_count ? e->eigenvalues->re : NAN);
        poise_csv_number(p, e->eigenvalue_count ? e->eigenvalues->im : NAN);
        poise_csv_state(p, e->state);
        poise_csv_end(p);
    }
}

static void plot(poise_page *p, const void *result)
{
    const poise_equilibria *r = result;
    poise_plot_portrait(p, r->trace, r->items, r->count);
}

poise_bytes *poise_report_equilibria(const poise_model *model, const poise_equilibria *result,
                                     const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, plot}, model, result, name, format,
                        error);
}
