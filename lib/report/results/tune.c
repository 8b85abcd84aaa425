#include "report/plots/plot.h"

static void text(poise_page *p, const void *result)
{
    const poise_tune_result *r = result;
    if (r->met)
        poise_say(p, POISE_HEADLINE, "MET  %s meets its goals with these values.", p->name);
    else
        poise_say(p, POISE_HEADLINE, "NOT MET  No values were found with which %s meets its goals.",
                  p->name);
    if (r->param_count)
        poise_say(p, POISE_HEADER_ROW, "param\twas\t%s%s", r->met ? "tuned" : "nearest",
                  r->room ? "\tmay move, by itself\tproved" : "");
    for (int k = 0; k < r->param_count; k++) {
        const poise_survey *s = r->room ? r->room[k] : NULL;
        poise_say(p, POISE_ROW, "%s\t%s\t%s%s", r->params[k].name,
                  poise_rounded(r->before[k].value, 6).text,
                  poise_rounded(r->params[k].value, 12).text,
                  s ? POISE_WORDS(p, "\t%s\t%s", poise_band_words(p, s, &s->bands[s->own]),
                                  poise_proof_words(p, s))
                    : "");
    }
    poise_gap(p);
    if (r->fault)
        poise_say(p, POISE_LINE, "At the nearest, %s.", r->fault);
    for (int k = 0; k < r->goal_count; k++)
        poise_say(p, POISE_LINE, "require %s: %s; %s.", r->goals[k]->text,
                  r->goals[k]->verdict == POISE_PASS ? "met" : "NOT met", r->goals[k]->measured);
    if (!p->model)
        return;
    if (p->model->objective.text)
        poise_say(p, POISE_LINE, "%s %s: %s (was %s).",
                  p->model->maximize ? "maximize" : "minimize", p->model->objective.text,
                  isnan(r->objective) ? "no value" : POISE_NUM(r->objective),
                  isnan(r->objective_before) ? "without a value" : POISE_NUM(r->objective_before));
    poise_say(p, POISE_LINE, "%d candidates were tried, in %d generations and a polish.",
              r->evaluations, r->generation_count);
}

static void json(poise_page *p, const void *result)
{
    const poise_tune_result *r = result;
    poise_json_bool(p, "met", r->met);
    poise_json_string(p, "reason", r->fault);
    poise_json_values(p, "params", r->params, r->param_count);
    poise_json_values(p, "before", r->before, r->param_count);
    poise_json_number(p, "objective", r->objective);
    poise_json_number(p, "objective_before", r->objective_before);
    poise_json_goals(p, r->goals, r->goal_count);
    poise_json_open(p, "room", "{");
    for (int k = 0; k < r->param_count && r->room; k++) {
        poise_json_open(p, r->params[k].name, "{{");
        poise_json_number(p, "low", r->room[k]->bands[r->room[k]->own].low);
        poise_json_number(p, "high", r->room[k]->bands[r->room[k]->own].high);
        poise_json_own_band(p, r->room[k]);
        poise_json_close(p, '}');
    }
    poise_json_close(p, '}');
}

static void csv(poise_page *p, const void *result)
{
    const poise_tune_result *r = result;
    poise_csv_header(p, "name,value,was", false);
    for (int k = 0; k < r->param_count; k++) {
        poise_csv_text(p, r->params[k].name);
        poise_csv_number(p, r->params[k].value);
        poise_csv_number(p, r->before[k].value);
        poise_csv_end(p);
    }
}

static void plot(poise_page *p, const void *result)
{
    const poise_tune_result *r = result;
    if (!p->model)
        POISE_REFUSE("the tuning of a rig has no picture; 'check' draws it");
    const poise_plot_run runs[] = {{r->trace, "tuned"}, {r->trace_before, "before"}};
    const bool scored = !isnan(r->score[r->generation_count - 1]);
    const double *values = scored ? r->score : r->shortfall;
    const char *what = !scored                    ? "shortfall from the goals"
                       : p->model->objective.text ? "objective"
                                                  : "distance from the shipped values";
    poise_plot_runs(p, runs, 2, NULL);
    if (r->generation_count == 1)
        return;
    poise_plot_mark *best =
        poise_mark_new(poise_panel_new(p,
                                       POISE_WORDS(p, "The %s ends at %s", what,
                                                   POISE_NUM(values[r->generation_count - 1])),
                                       "generation", what),
                       POISE_LINES, "best", poise_line_pen(0));
    for (int k = 0; k < r->generation_count; k++)
        POISE_PLOT(best, k + 1, values[k]);
}

poise_bytes *poise_report_tune(const poise_model *model, const poise_tune_result *result,
                               const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, plot}, model, result, name, format,
                        error);
}
