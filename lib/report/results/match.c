#include "report/plots/plot.h"

enum { MOST_NAMED = 6 };

/// With enough digits to tell the two apart.
static const char *beside(poise_page *p, double value, double other)
{
    const double digits = 3 + log10(fabs(value / (value - other)));
    return POISE_WORDS(p, "%s", poise_rounded(value, (int)fmin(17, fmax(4, digits))).text);
}

static void text(poise_page *p, const void *result)
{
    const poise_match *r = result;
    const poise_parting *first = &r->first;
    if (r->agrees) {
        poise_say(p, POISE_HEADLINE, "AGREES  %s matches the log in all %d steps from row to row.",
                  p->name, r->steps);
    } else {
        poise_say(p, POISE_HEADLINE, "PARTS  %s parts from the log at t = %s, in %s.", p->name,
                  poise_rounded(first->t, 8).text, first->name);
        poise_say(p, POISE_LINE,
                  "From the row before, the model %s, and the log has %s; they may differ by %s.",
                  isnan(first->model)
                      ? "has no value"
                      : POISE_WORDS(p, "gives %s", beside(p, first->model, first->log)),
                  poise_rounded(first->log, 15).text, poise_rounded(first->tolerance, 2).text);
        poise_say(p, POISE_LINE, "They part in %d of the %d steps that were tried.", r->parted,
                  r->steps);
    }
    if (r->by_runs)
        poise_say(p, POISE_LINE,
                  "What dice move was only held to the range of many runs; 'tune --fit' compares "
                  "averages.");
    poise_text *names = poise_text_new(p->pool);
    for (int k = 0; k < r->unseen_count && k < MOST_NAMED; k++)
        poise_putf(names, "%s%s", k ? ", " : "", r->unseen[k]);
    if (r->unseen_count)
        poise_say(p, POISE_LINE, "The log lacks %s%s, so the model's own values were carried on.",
                  names->data, r->unseen_count > MOST_NAMED ? " and more" : "");
}

static void json(poise_page *p, const void *result)
{
    const poise_match *r = result;
    poise_json_bool(p, "agrees", r->agrees);
    if (r->agrees) {
        poise_json_string(p, "parts", NULL);
    } else {
        poise_json_open(p, "parts", "{{");
        poise_json_number(p, "t", r->first.t);
        poise_json_string(p, "name", r->first.name);
        poise_json_number(p, "model", r->first.model);
        poise_json_number(p, "log", r->first.log);
        poise_json_number(p, "tolerance", r->first.tolerance);
        poise_json_close(p, '}');
    }
    poise_json_number(p, "steps", r->steps);
    poise_json_number(p, "parted", r->parted);
    poise_json_bool(p, "by_runs", r->by_runs);
    poise_json_strings(p, "unseen", r->unseen, r->unseen_count);
}

static void csv(poise_page *p, const void *result)
{
    const poise_match *r = result;
    poise_csv_header(p, "t,name,model,log,tolerance", false);
    for (const poise_parting *own = r->worst; own < r->worst + r->steps; own++) {
        poise_csv_number(p, own->t);
        poise_csv_text(p, own->name);
        poise_csv_number(p, own->model);
        poise_csv_number(p, own->log);
        poise_csv_number(p, own->tolerance);
        poise_csv_end(p);
    }
}

static void plot(poise_page *p, const void *result)
{
    const poise_match *r = result;
    poise_panel *panel = poise_panel_new(p, NULL, NULL, "miss, in tolerances");
    panel->rulers[0] = poise_time_ruler(p, r->worst[r->steps - 1].t - p->model->start);
    panel->rulers[1].log = !r->agrees;
    poise_plot_mark *dots[] = {
        poise_mark_new(panel, POISE_DOTS, "agrees", (poise_pen){POISE_BLUE, 4}),
        poise_mark_new(panel, POISE_DOTS, "parts",
                       (poise_pen){POISE_BAD, 7, .glyph = POISE_SQUARE})};
    for (const poise_parting *own = r->worst; own < r->worst + r->steps; own++) {
        const double miss =
            own->model == own->log ? 0 : fabs(own->model - own->log) / own->tolerance;
        POISE_PLOT(dots[miss > 1], own->t - p->model->start, miss);
    }
    poise_mark_segment(
        poise_mark_new(panel, POISE_LINES, "tolerance", (poise_pen){POISE_INK, 1.2, POISE_DOTTED}),
        -INFINITY, 1, INFINITY, 1);
}

poise_bytes *poise_report_match(const poise_model *model, const poise_match *result,
                                const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, plot}, model, result, name, format,
                        error);
}
