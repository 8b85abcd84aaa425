// A report's scripts: its sliders, with the exported step that they run, and its charts.
#include "analysis/measure/measure.h"
#include "live/assets.h"
#include "poise/live.h"
#include "report/plots/plot.h"

static void release(void *bytes)
{
    poise_result_free(bytes);
}

static void write_setup(poise_page *p, const poise_check_result *r)
{
    const double more = 1.5;
    const poise_ruler time = poise_time_ruler(
        p, r->odds && r->odds->bands ? r->odds->bands->until
           : p->model->until != POISE_NO_NODE
               ? poise_trace_span(r->trace)
               : more * poise_interesting_end(r->trace, r->rest ? r->rest->state : NULL));
    poise_json_open(p, NULL, "{{");
    poise_json_knobs(p);
    poise_json_string(p, "x", time.label);
    poise_json_number(p, "unit", time.unit);
    poise_json_number(p, "end", time.high);
    poise_json_close(p, '}');
}

static void write_sliders(poise_pool *pool, void *result, const poise_request *request)
{
    const poise_check_result *check = request->argument;
    poise_page page = {pool, request->model, .out = poise_text_new(pool), .fresh = true};
    poise_error error;
    if (!check->trace && !(check->odds && check->odds->bands))
        POISE_REFUSE("the model has no run");
    write_setup(&page, check);
    if (!strstr(page.out->data, "--set="))
        POISE_REFUSE("no param has a range, as in 'param tax = 0.1 in [0, 0.5]'");
    poise_bytes *step = poise_export(request->model, "js", "shipped_loop", NULL, &error);
    if (!step)
        poise_fail_with(&error);
    poise_own(pool, step, release);
    poise_text *out = poise_text_new(pool);
    poise_putf(out, "<style>%s</style>\n<div id=\"try\" data-setup=\"", poise_slider_style);
    poise_put_escaped(out, page.out->data, POISE_AS_HTML);
    poise_putf(out,
               "\">\n<p>The sliders redraw the shipped loop%s. <strong>The verdict is for the "
               "shipped values</strong>, and does not follow them.</p>\n"
               "<noscript><p>They need scripts to be on.</p></noscript>\n</div>\n"
               "<script nonce=\"poise\">%s</script>\n<script nonce=\"poise\">%s</script>\n",
               request->model->dice ? ", for one run of the dice" : "", step->data,
               poise_slider_script);
    *(poise_bytes *)result = (poise_bytes){out->data, out->length};
}

poise_bytes *poise_report_sliders(const poise_model *model, const poise_check_result *check,
                                  poise_error *error)
{
    return poise_answer(write_sliders, sizeof(poise_bytes), model, NULL, check, error);
}

static void write_chart_script(poise_pool *pool, void *result, void *context)
{
    (void)context;
    const char *html =
        poise_format(pool, "<style>%s</style>\n<script nonce=\"poise\">%s</script>\n",
                     poise_slider_style, poise_drawing_script);
    *(poise_bytes *)result = (poise_bytes){html, strlen(html)};
}

poise_bytes *poise_chart_script(poise_error *error)
{
    return poise_produce(sizeof(poise_bytes), write_chart_script, NULL, error);
}
