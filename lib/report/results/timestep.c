#include "report/plots/plot.h"

static const char **state_names(poise_page *p)
{
    const char **names = POISE_NEW(p->pool, const char *, p->model->state_count);
    for (int i = 0; i < p->model->state_count; i++)
        names[i] = poise_state_name(p->model, i);
    return names;
}

static void say_headline(poise_page *p, const poise_timestep_result *r)
{
    const poise_method_limit *l = *r->limits;
    for (int k = 0; k < r->limit_count; k++)
        l = r->limits[k]->method == r->method ? r->limits[k] : l;
    const double limit = poise_tightest(l);
    const char *under =
        p->model->kind->domain ? "" : POISE_WORDS(p, " under %s", poise_method_name(l->method));
    const char *verdict = r->shipped == POISE_NO_VERDICT ? "undecided"
                          : r->shipped == POISE_PASS
                              ? (r->dt < limit ? "safe" : "safe only by luck")
                          : r->dt < r->window.low ? "too short"
                          : r->dt < limit         ? "not safe"
                                                  : "too long";
    const char *shipped = r->method && limit > 0 ? POISE_WORDS(p, "; the shipped %s is %s",
                                                               poise_time_words(p, r->dt), verdict)
                                                 : "";
    if (r->depends_on_rate)
        poise_say(p, POISE_HEADLINE, "%s behaves differently at each frame rate.", p->name);
    else if (r->method && r->window.low > 0)
        poise_say(p, POISE_HEADLINE, "%s is stable at %s%s%s.", p->name,
                  poise_window_words(p, r->window.low, limit), under, shipped);
    else if (limit > 0 && isfinite(limit))
        poise_say(p, POISE_HEADLINE, "%s needs a step below %s%s%s.", p->name,
                  poise_limit_words(p, limit), under, shipped);
    else
        poise_say(p, POISE_HEADLINE,
                  isnan(limit) ? "%s has a step limit that could not be settled%s."
                  : limit == 0 ? "%s is stable at no step%s."
                               : "%s is stable at any step%s.",
                  p->name, under);
}

static void say_rates(poise_page *p, const poise_timestep_result *r)
{
    static const char *const stable[] = {"yes", "NO", "undecided"};
    enum { MOST_NAMED = 8 };
    double gap = 0;
    int said = 0;
    poise_say(p, POISE_HEADER_ROW,
              "frame rate\tstable\trings at\tdamping ratio\tsettles in\tlargest gap");
    for (int k = 0; k < r->rate_count; k++) {
        const poise_frame_rate *f = r->rates[k];
        gap = fmax(gap, f->gap);
        poise_say(
            p, POISE_ROW, "%s Hz\t%s\t%s\t%s\t%s\t%s", POISE_NUM(f->hz), stable[f->stable],
            f->frequency > 0 ? POISE_WORDS(p, "%s Hz", poise_rounded(f->frequency, 3).text) : "-",
            isnan(f->damping_ratio) ? "-"
                                    : POISE_WORDS(p, "%s", poise_rounded(f->damping_ratio, 3).text),
            poise_time_words(p, f->settling_time),
            isnan(f->gap) ? "-" : POISE_WORDS(p, "%.1f%%", 100 * f->gap));
    }
    poise_gap(p);
    for (int i = 0; i < poise_shown_count(p->model); i++) {
        poise_text *ends = poise_text_new(p->pool);
        for (int k = 0; k < r->rate_count && r->differs[i]; k++) {
            poise_put_separator(ends, k, r->rate_count);
            poise_putf(ends, "%s at %s Hz", POISE_NUM(r->rates[k]->final[i]),
                       POISE_NUM(r->rates[k]->hz));
        }
        if (r->differs[i] && said++ < MOST_NAMED)
            poise_say(p, POISE_LINE, "%s depends on the rate. After %s it is %s.",
                      poise_state_name(p->model, i), poise_time_words(p, r->span), ends->data);
    }
    if (r->gap_state >= 0 && !r->depends_on_rate)
        poise_say(p, POISE_LINE, "No outcome depends on the rate, over %s.",
                  poise_time_words(p, r->span));
    if (r->gap_state >= 0)
        poise_say(
            p, POISE_LINE, "Under %s, the stable runs differ by up to %.1f%% of the swing of %s%s.",
            poise_method_name(r->rate_method), 100 * gap, poise_state_name(p->model, r->gap_state),
            r->depends_on_rate ? ". Run it at a fixed tick, write k*dt as 1 - exp(-k*dt), or let a "
                                 "timer keep its remainder"
                               : "");
    poise_gap(p);
}

static void text(poise_page *p, const void *result)
{
    const poise_timestep_result *r = result;
    const int n = p->model->state_count;
    p->calendar = r->calendar;
    say_headline(p, r);
    if (r->rate_count)
        say_rates(p, r);
    poise_say_limits(p, r->limits, r->limit_count, r->method, r->dt, state_names(p));
    if (r->window.low > 0)
        poise_say(p, POISE_LINE,
                  "Steps under %s are unstable too, so substeps help only down to there.",
                  poise_limit_words(p, r->window.low));
    if (r->calendar.note)
        poise_say(p, POISE_LINE, "%s.", r->calendar.note);
    if (r->rest && r->calendar.period > 0)
        poise_say(p, POISE_LINE, "The limits hold along the run, which comes back %s to %s.",
                  poise_period_words(p, r->calendar.period),
                  poise_state_words(p, r->rest->state, n));
    else if (r->rest)
        poise_say(p, POISE_LINE, "The limits hold near the %s at %s.",
                  r->fate == POISE_SETTLES ? "rest" : "centre",
                  poise_state_words(p, r->rest->state, n));
    else if (r->of_runs)
        poise_say(p, POISE_LINE, "The limits hold along its runs, with the draws held fixed%s.",
                  r->rate_count ? ", and a rate's figures are means over them" : "");
    else if (r->reason)
        poise_say(p, POISE_LINE, "The limits are undecided because %s.", r->reason);
    else
        poise_say(p, POISE_LINE,
                  "It has no rest (its fate is '%s'), so the limits are those along its run.",
                  poise_fate_name(r->fate));
    if (r->stiffness_ratio > 1.05)
        poise_say(p, POISE_LINE, "Its fastest mode is %s times as fast as its slowest.",
                  poise_rounded(r->stiffness_ratio, 3).text);
    if (r->stiffest_state && r->stiffest_rate > 0)
        poise_say(p, POISE_LINE,
                  "Along the run it is stiffest at t = %s, at %s, where its fastest mode takes %s.",
                  POISE_NUM(r->stiffest_time), poise_state_words(p, r->stiffest_state, n),
                  poise_time_words(p, 1 / r->stiffest_rate));
    poise_gap(p);
    poise_say_skipped(p, r->skipped, r->skipped_count);
    if (r->rest && p->model->kind->takes_methods)
        poise_say_modes(p, r->rest);
}

static void json(poise_page *p, const void *result)
{
    const poise_timestep_result *r = result;
    poise_json_limits(p, r->limits, r->limit_count, r->dt, true);
    poise_json_open(p, "window", "{{");
    poise_json_number(p, "low", r->window.low);
    poise_json_number(p, "high", r->window.high);
    poise_json_close(p, '}');
    poise_json_number(p, "stiffness_ratio", r->stiffness_ratio);
    poise_json_string(p, "culprit",
                      r->culprit >= 0 ? poise_state_name(p->model, r->culprit) : NULL);
    poise_json_string(p, "fate", poise_fate_name(r->fate));
    poise_json_string(p, "reason", r->reason);
    poise_json_bool(p, "complete", !r->calendar.left_out);
    poise_json_calendar(p, &r->calendar);
    if (r->rest)
        poise_json_complex(p, "eigenvalues", r->rest->eigenvalues, r->rest->eigenvalue_count);
    poise_json_strings(p, "skipped", r->skipped, r->skipped_count);
    if (r->rest)
        poise_json_state(p, "rest", r->rest->state, p->model->state_count);
    if (r->stiffest_state) {
        poise_json_open(p, "stiffest", "{{");
        poise_json_number(p, "t", r->stiffest_time);
        poise_json_number(p, "rate", r->stiffest_rate);
        poise_json_state(p, "state", r->stiffest_state, p->model->state_count);
        poise_json_close(p, '}');
    }
    if (!r->rate_count)
        return;
    poise_json_bool(p, "depends_on_rate", r->depends_on_rate);
    const int count = poise_shown_count(p->model);
    poise_json_open(p, "differs", "[[");
    for (int i = 0; i < count; i++)
        if (r->differs[i])
            poise_json_string(p, NULL, poise_state_name(p->model, i));
    poise_json_close(p, ']');
    poise_json_number(p, "span", r->span);
    poise_json_open(p, "rates", "[");
    for (int k = 0; k < r->rate_count; k++) {
        const poise_frame_rate *f = r->rates[k];
        poise_json_open(p, NULL, "{{");
        poise_json_number(p, "hz", f->hz);
        poise_json_bool(p, "stable", f->stable == POISE_PASS);
        poise_json_bool(p, "decided", f->stable != POISE_NO_VERDICT);
        poise_json_number(p, "frequency", f->frequency);
        poise_json_number(p, "damping_ratio", f->damping_ratio);
        poise_json_number(p, "settling_time", f->settling_time);
        poise_json_number(p, "gap", f->gap);
        poise_json_state(p, "final", f->final, count);
        poise_json_state(p, "lowest", f->lowest, count);
        poise_json_state(p, "highest", f->highest, count);
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
}

static void csv(poise_page *p, const void *result)
{
    const poise_timestep_result *r = result;
    poise_csv_limits(p, r->limits, r->limit_count, r->dt, state_names(p));
}

static void plot(poise_page *p, const void *result)
{
    const poise_timestep_result *r = result;
    poise_plot_run *runs = POISE_NEW(p->pool, poise_plot_run, r->rate_count);
    poise_plot_bar *bars = POISE_NEW(p->pool, poise_plot_bar, r->limit_count);
    // A stable run goes first, since the first sets the axes.
    for (int k = 0, next = 0; k < 2 * r->rate_count; k++) {
        const poise_frame_rate *f = r->rates[r->rate_count - 1 - k % r->rate_count];
        if ((f->stable == POISE_PASS) == (k < r->rate_count))
            runs[next++] = (poise_plot_run){f->trace, POISE_WORDS(p, "%s Hz", POISE_NUM(f->hz))};
    }
    for (int k = 0; k < r->limit_count; k++)
        bars[k] =
            (poise_plot_bar){poise_method_name(r->limits[k]->method), poise_tightest(r->limits[k])};
    const bool spectrum = r->rest && r->rest->eigenvalue_count && r->calendar.period == 0;
    if (r->rate_count) {
        poise_plot_runs(p, runs, r->rate_count, NULL);
        return;
    }
    if (spectrum)
        poise_plot_spectrum(p, r->rest,
                            r->dt > 0                                  ? r->dt
                            : bars->limit > 0 && isfinite(bars->limit) ? bars->limit
                                                                       : 0,
                            r->method);
    poise_plot_limits(p, bars, r->limit_count, r->dt);
}

poise_bytes *poise_report_timestep(const poise_model *model, const poise_timestep_result *result,
                                   const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, plot}, model, result, name, format,
                        error);
}
