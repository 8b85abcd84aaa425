#include "report/plots/plot.h"

#include <inttypes.h>

static void text(poise_page *p, const void *result)
{
    const poise_simulation *r = result;
    const char *end = poise_state_words(p, r->state, poise_shown_count(p->model));
    const bool brief = poise_shown_count(p->model) <= 4;
    poise_say(p, POISE_HEADLINE, "%s %s %s%s%s.", p->name, r->stopped ? "stops after" : "runs for",
              poise_time_words(p, r->t), brief ? ", and ends at " : "", brief ? end : "");
    if (!brief)
        poise_say(p, POISE_LINE, "It ends at %s.", end);
    poise_say(p, POISE_LINE, "The run was %s, in %" PRId64 " steps and %" PRId64 " jumps.",
              r->method ? poise_step_words(p, r->method, r->dt) : "accurate", r->steps, r->jumps);
    for (int k = 0; k < p->model->column_count; k++)
        poise_say(p, POISE_LINE, "%s ends at %s.", p->model->columns[k].text,
                  POISE_NUM(r->columns[k]));
    if (!isnan(r->zeno))
        poise_say(p, POISE_LINE,
                  "Its jumps pile up and end at %s; from there it rests against their condition.",
                  poise_time_words(p, r->zeno));
    poise_say_jitter(p, r->jitter);
    poise_say_warnings(p, r->warnings, r->warning_count);
}

static void json(poise_page *p, const void *result)
{
    const poise_simulation *r = result;
    if (p->model->start != 0)
        poise_json_number(p, "start", p->model->start);
    poise_json_open(p, "final", "{");
    poise_json_number(p, "t", r->t);
    if (r->is_typed)
        poise_json_typed_state(p, "state", r->state);
    else
        poise_json_state(p, "state", r->state, poise_shown_count(p->model));
    if (p->model->column_count) {
        poise_json_open(p, "shown", "{{");
        for (int k = 0; k < p->model->column_count; k++)
            poise_json_number(p, p->model->columns[k].text, r->columns[k]);
        poise_json_close(p, '}');
    }
    poise_json_close(p, '}');
    poise_json_string(p, "method", poise_method_name(r->method));
    poise_json_number(p, "steps", (double)r->steps);
    poise_json_number(p, "jumps", (double)r->jumps);
    poise_json_bool(p, "stopped", r->stopped);
    poise_json_open(p, "events", "[");
    for (int k = 0; k < r->event_count; k++) {
        poise_json_open(p, NULL, "{{");
        poise_json_number(p, "t", r->events[k].t);
        poise_json_number(p, "line", r->events[k].line);
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
    poise_json_number(p, "zeno", r->zeno);
    poise_json_jitter(p, r->jitter);
    poise_json_string(p, "hash", p->model->crowd ? NULL : POISE_WORDS(p, "%016" PRIx64, r->hash));
    poise_json_strings(p, "warnings", r->warnings, r->warning_count);
}

static void csv(poise_page *p, const void *result)
{
    const poise_simulation *r = result;
    poise_csv_header(p, "t", true);
    poise_csv_number(p, r->t);
    poise_csv_state(p, r->state);
    poise_csv_end(p);
}

static void plot(poise_page *p, const void *result)
{
    const poise_simulation *r = result;
    poise_plot_runs(p, &(poise_plot_run){r->trace, NULL, r->log_axis}, 1, NULL);
}

poise_bytes *poise_report_simulation(const poise_model *model, const poise_simulation *result,
                                     const char *name, poise_output format, poise_error *error)
{
    if (result->bands)
        return poise_report(&poise_spread_reporter, model, result->bands, name, format, error);
    return poise_report(&(poise_reporter){text, json, csv, plot}, model, result, name, format,
                        error);
}
