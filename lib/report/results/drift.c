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
    double low = r->tolerance, high = r->tolerance;
    poise_plot_begin(p, 1);
    poise_plot_panel(p, 0, 1, 0, 1);
    for (int k = 0; k < POISE_COUNT(titles); k++) {
        poise_plot_data data = poise_plot_data_new(p, "gap");
        for (int i = 0; i < r->sample_count; i++) {
            double gap = r->pairs[k]->gaps[i];
            if (gap > 0) {
                POISE_PLOT_ROW(data, time_of(r, i), gap);
                low = fmin(low, gap);
                high = fmax(high, gap);
            }
        }
        poise_plot_curve(p, data, k ? titles[k] : (*r->pairs)->name, "with lines lt %d", k + 1);
    }
    poise_plot_data tolerance = poise_plot_data_new(p, "tolerance");
    POISE_PLOT_ROW(tolerance, 0, r->tolerance);
    POISE_PLOT_ROW(tolerance, r->duration, r->tolerance);
    poise_plot_curve(p, tolerance, "tolerance", "with lines dt 3 lw 1.2 lc rgb ink");
    poise_plot(p, "set logscale y; set yrange [%.3e:%.3e]; set xrange [0:%.9e]",
               fmax(low, 1e-20 * r->tolerance) / 3, fmin(high, 1e30 * r->tolerance) * 3,
               r->duration);
    poise_plot(p, "set ylabel \"largest gap in any state\"");
    poise_plot_time_axis(p, r->duration, true);
    poise_plot_end(p);
}

poise_bytes *poise_report_drift(const poise_model *model, const poise_drift_result *result,
                                const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, plot}, model, result, name, format,
                        error);
}
