#include "report/plots/plot.h"

enum { MOST_PANELS = 4 };

/// A fit that misses by more than this share of the data's own spread has not caught its shape.
static const double POOR = 0.5;

static const char *error_words(poise_page *p, double error)
{
    return isnan(error) ? "the run breaks down"
                        : POISE_WORDS(p, "%s", poise_rounded(error, 3).text);
}

static void text(poise_page *p, const void *result)
{
    const poise_fit_result *r = result;
    poise_text *unseen = poise_text_new(p->pool);
    poise_say(p, POISE_HEADLINE, "%s %s the data, to within %s%% of its spread (%s).", p->name,
              r->error > POOR ? "fits poorly: it follows" : "now follows",
              poise_rounded(100 * r->error, 3).text,
              isnan(r->error_before)
                  ? "as shipped, it breaks down"
                  : POISE_WORDS(p, "it was %s%%", poise_rounded(100 * r->error_before, 3).text));
    poise_say(p, POISE_HEADER_ROW, "param\twas\tfitted\tstandard error");
    for (int k = 0; k < r->param_count; k++) {
        poise_say(p, POISE_ROW, "%s\t%s\t%s\t%s%s", r->params[k].name,
                  poise_rounded(r->before[k].value, 6).text,
                  poise_rounded(r->params[k].value, 6).text,
                  isnan(r->errors[k]) ? "unknown" : poise_rounded(r->errors[k], 2).text,
                  r->at_end[k] ? ", and at an end of its range" : "");
        if (r->unidentified[k])
            poise_putf(unseen, "%s%s", unseen->length ? ", " : "", r->params[k].name);
    }
    poise_gap(p);
    if (unseen->length)
        poise_say(p, POISE_LINE,
                  "The data does not fix %s: other values fit as well. Leave one out with --vary, "
                  "or observe more.",
                  unseen->data);
    poise_gap(p);
    poise_say(p, POISE_HEADER_ROW, "series\ttypical miss before\tafter");
    for (int k = 0; k < r->series_count; k++)
        poise_say(p, POISE_ROW, "%s\t%s\t%s", r->series[k]->seen.name,
                  error_words(p, r->series[k]->error_before), error_words(p, r->series[k]->error));
    poise_gap(p);
    poise_say(p, POISE_LINE,
              "%d of %d starts came to a fit this good. A fit does not judge the model's goals.",
              r->agreeing, r->starts);
    if (r->of_runs)
        poise_say(p, POISE_LINE,
                  "It has chance in it, so what is fitted is the average of its runs.");
}

static void json(poise_page *p, const void *result)
{
    const poise_fit_result *r = result;
    poise_json_values(p, "params", r->params, r->param_count);
    poise_json_values(p, "before", r->before, r->param_count);
    poise_json_open(p, "errors", "{{");
    for (int k = 0; k < r->param_count; k++)
        poise_json_number(p, r->params[k].name, r->errors[k]);
    poise_json_close(p, '}');
    poise_json_open(p, "unidentified", "[[");
    for (int k = 0; k < r->param_count; k++)
        if (r->unidentified[k])
            poise_json_string(p, NULL, r->params[k].name);
    poise_json_close(p, ']');
    poise_json_number(p, "error_before", r->error_before);
    poise_json_number(p, "error", r->error);
    poise_json_bool(p, "of_runs", r->of_runs);
    poise_json_open(p, "series", "{");
    for (int k = 0; k < r->series_count; k++) {
        poise_json_open(p, r->series[k]->seen.name, "{{");
        poise_json_number(p, "error_before", r->series[k]->error_before);
        poise_json_number(p, "error", r->series[k]->error);
        poise_json_close(p, '}');
    }
    poise_json_close(p, '}');
}

static void csv(poise_page *p, const void *result)
{
    const poise_fit_result *r = result;
    poise_csv_header(p, "name,value,was,error", false);
    for (int k = 0; k < r->param_count; k++) {
        poise_csv_text(p, r->params[k].name);
        poise_csv_number(p, r->params[k].value);
        poise_csv_number(p, r->before[k].value);
        poise_csv_number(p, r->errors[k]);
        poise_csv_end(p);
    }
}

static void plot(poise_page *p, const void *result)
{
    const poise_fit_result *r = result;
    for (int k = 0; k < r->series_count && k < MOST_PANELS; k++) {
        const poise_fitted_series *s = r->series[k];
        poise_panel *panel = poise_panel_new(
            p,
            POISE_WORDS(p, "%s: the model misses by %s, where it missed by %s", s->seen.name,
                        POISE_NUM(s->error), POISE_NUM(s->error_before)),
            NULL, s->seen.name);
        panel->rulers[0] = poise_time_ruler(p, r->curve_times[r->curve_count - 1]);
        poise_plot_mark *seen =
            poise_mark_new(panel, POISE_DOTS, "observed", (poise_pen){POISE_INK, 5});
        for (int row = 0; row < r->time_count; row++)
            POISE_PLOT(seen, r->times[row], s->seen.values[row]);
        poise_time_series curve = {r->curve_times, s->fitted, 1, 1, r->curve_count};
        const poise_extent e = poise_series_extent(curve);
        const double room = 4 * (e.high - e.low) + fabs(e.high);
        for (int before = 0; before < 2; before++, curve.values = s->before)
            poise_plot_series(p, panel,
                              poise_mark_new(panel, POISE_LINES, before ? "before" : "fitted",
                                             poise_line_pen(before)),
                              curve, (poise_extent){e.low - room, e.high + room});
    }
}

poise_bytes *poise_report_fit(const poise_model *model, const poise_fit_result *result,
                              const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, plot}, model, result, name, format,
                        error);
}
