#include "report/plots/plot.h"

#include <inttypes.h>

static const char *const pair_words[] = {
    "double against float", "with and without fused multiply-add", "maths library off by one bit"};
static const char *const trends[] = {"die out", "linger", "grow"};

static void text(poise_page *p, const void *result)
{
    const poise_drift_result *r = result;
    const char *errors =
        isnan(r->lyapunov) ? "" : POISE_WORDS(p, "; errors %s", trends[r->trend + 1]);
    if (isfinite(r->horizon))
        poise_say(p, POISE_HEADLINE, "Replays of %s part by %s after %s%s.", p->name,
                  POISE_NUM(r->tolerance), poise_time_words(p, r->horizon), errors);
    else
        poise_say(p, POISE_HEADLINE, "Replays of %s stay within %s for all of %s%s.", p->name,
                  POISE_NUM(r->tolerance), poise_time_words(p, r->duration), errors);
    poise_say(p, POISE_HEADER_ROW,
              "two machines\tbits differ from\tpast the tolerance\tlargest gap");
    for (int k = 0; k < POISE_COUNT(pair_words); k++) {
        const poise_drift_pair *pair = r->pairs[k];
        poise_say(p, POISE_ROW, "%s\t%s\t%s\t%s",
                  !k && p->model->is_typed ? "double against its own types" : pair_words[k],
                  pair->first_frame < 0 ? "never"
                                        : POISE_WORDS(p, "frame %" PRId64, pair->first_frame),
                  isfinite(pair->horizon) ? poise_time_words(p, pair->horizon) : "never",
                  poise_rounded(pair->largest_gap, 2).text);
    }
    poise_gap(p);
    if (r->trend)
        poise_say(p, POISE_LINE, "An error %s every %s.", r->trend > 0 ? "doubles" : "halves",
                  poise_time_words(p, M_LN2 / fabs(r->lyapunov)));
    else if (!isnan(r->lyapunov))
        poise_say(p, POISE_LINE, "An error neither dies nor doubles.");
    if (!isnan(r->lyapunov))
        POISE_DETAIL(p, POISE_LINE, "The largest Lyapunov exponent is %s.",
                     r->trend ? POISE_NUM(r->lyapunov) : "about 0");
    poise_say(p, POISE_LINE,
              r->platform_count ? "These lines depend on the platform's maths library:"
                                : "No line calls the platform's maths library, so with fusing off, "
                                  "machines of one precision agree bit for bit.");
    for (int k = 0; k < r->platform_count; k++)
        poise_say(p, POISE_ITEM, "line %d: %s", r->platform_lines[k], r->platform_functions[k]);
}

static void json(poise_page *p, const void *result)
{
    const poise_drift_result *r = result;
    poise_json_settled(p, NULL, "lyapunov", r->lyapunov);
    poise_json_number(p, "horizon", r->horizon);
    poise_json_string(p, "errors", isnan(r->lyapunov) ? NULL : trends[r->trend + 1]);
    poise_json_number(p, "tolerance", r->tolerance);
    poise_json_number(p, "duration", r->duration);
    poise_json_open(p, "pairs", "{");
    for (int k = 0; k < r->pair_count; k++) {
        poise_json_open(p, r->pairs[k]->name, "{{");
        poise_json_number(p, "first_frame",
                          r->pairs[k]->first_frame < 0 ? NAN : (double)r->pairs[k]->first_frame);
        poise_json_number(p, "horizon", r->pairs[k]->horizon);
        poise_json_number(p, "largest_gap", r->pairs[k]->largest_gap);
        poise_json_close(p, '}');
    }
    poise_json_close(p, '}');
    poise_json_open(p, "platform_lines", "[[");
    for (int k = 0; k < r->platform_count; k++)
        if (!k || r->platform_lines[k] != r->platform_lines[k - 1])
            poise_json_number(p, NULL, r->platform_lines[k]);
    poise_json_close(p, ']');
}

static double time_of(const poise_drift_result *r, int sample)
{
    return r->duration * (sample + 1) / r->sample_count;
}

static void csv(poise_page *p, const void *result)
{
    const poise_drift_result *r = result;
    poise_csv_header(p, POISE_WORDS(p, "t,%s,fused,library", (*r->pairs)->name), false);
    for (int i = 0; i < r->sample_count; i++) {
        poise_csv_number(p, time_of(r, i));
        for (int k = 0; k < r->pair_count; k++)
            poise_csv_number(p, r->pairs[k]->gaps[i]);
        poise_csv_end(p);
    }
}

static void plot(poise_page *p, const void *result)
{
    static const char *const titles[] = {"float", "fused multiply-add", "maths library"};
    const poise_drift_result *r = result;
    poise_panel *panel = poise_panel_new(p, NULL, NULL, "largest gap in any state");
    panel->rulers[0] = poise_time_ruler(p, r->duration);
    panel->rulers[1].log = true;
    for (int k = 0; k < POISE_COUNT(titles); k++) {
        poise_plot_mark *line = poise_mark_new(
            panel, POISE_LINES, k ? titles[k] : (*r->pairs)->name, poise_line_pen(k));
        for (int i = 0; i < r->sample_count; i++)
            if (r->pairs[k]->gaps[i] > 0)
                POISE_PLOT(
                    line, time_of(r, i),
                    fmin(fmax(r->pairs[k]->gaps[i], 1e-20 * r->tolerance), 1e30 * r->tolerance));
    }
    poise_mark_segment(
        poise_mark_new(panel, POISE_LINES, "tolerance", (poise_pen){POISE_INK, 1.2, POISE_DOTTED}),
        0, r->tolerance, r->duration, r->tolerance);
}

poise_bytes *poise_report_drift(const poise_model *model, const poise_drift_result *result,
                                const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, plot}, model, result, name, format,
                        error);
}
