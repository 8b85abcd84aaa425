#include "report/plots/plot.h"

static const char *meaning(poise_page *p, const poise_bifurcation *b)
{
    static const char *const meanings[] = {"two rests meet and vanish",
                                           "rests cross and trade stability",
                                           "a swing is born",
                                           "it starts to alternate",
                                           "a swing is born",
                                           "it meets",
                                           "two cycles meet and vanish",
                                           "the cycle's period doubles",
                                           "a second rhythm joins the cycle",
                                           "cycles cross and trade stability"};
    if (b->what)
        return POISE_WORDS(p, "%s %s", meanings[b->type], b->what);
    if (b->type != POISE_HOPF && b->type != POISE_NEIMARK_SACKER)
        return meanings[b->type];
    return POISE_WORDS(p, "%s%s, period %s", meanings[b->type],
                       b->onset < 0   ? " gently"
                       : b->onset > 0 ? " abruptly"
                                      : "",
                       poise_time_words(p, b->period));
}

static void text(poise_page *p, const void *result)
{
    enum { MOST_ROWS = 60, MOST_IN_HEADLINE = 4 };
    const poise_sweep_result *r = result;
    p->calendar = r->calendar;
    p->calendar.mean_model = false;
    poise_text *changes = poise_text_new(p->pool);
    for (int k = 1; k < r->region_count && r->region_count <= MOST_IN_HEADLINE + 1; k++) {
        poise_put_separator(changes, k - 1, r->region_count - 1);
        poise_put(changes, POISE_NUM(r->regions[k]->from));
    }
    if (r->region_count == 1)
        poise_say(p, POISE_HEADLINE, "%s, for %s %s to %s: %s.", p->name, r->name,
                  POISE_NUM(r->from), POISE_NUM(r->to), (*r->regions)->text);
    else if (changes->length)
        poise_say(p, POISE_HEADLINE, "%s changes behaviour at %s %s.", p->name, r->name,
                  changes->data);
    else
        poise_say(p, POISE_HEADLINE, "%s changes behaviour %d times as %s varies.", p->name,
                  r->region_count - 1, r->name);
    if (p->model->action_count)
        poise_say(p, POISE_LINE,
                  "Actions play no part here; 'margins' says where an exploit opens.");
    for (int k = 0; k < r->region_count; k++) {
        const poise_region *region = r->regions[k];
        poise_say(p, POISE_ITEM, "%s %s to %s: %s%s.", r->name, poise_rounded(region->from, 5).text,
                  poise_rounded(region->to, 5).text, region->text,
                  region->from <= r->shipped && r->shipped <= region->to &&
                          (k + 1 == r->region_count || r->shipped < r->regions[k + 1]->from)
                      ? POISE_WORDS(p, " (shipped: %s)", POISE_NUM(r->shipped))
                      : "");
    }
    poise_gap(p);
    for (int k = 0; k < r->bifurcation_count && !r->with_cycles && !r->calendar.period; k++) {
        if (r->bifurcations[k]->type != POISE_HOPF || r->bifurcations[k]->onset <= 0)
            continue;
        poise_say(p, POISE_LINE,
                  "The swing at %s starts abruptly, so beside it a shock can upset a rest that is "
                  "stable; --cycles shows how far that reaches.",
                  POISE_NUM(r->bifurcations[k]->at));
        break;
    }
    poise_say_calendar(p);
    if (r->calendar.mean_model && r->branch_count)
        poise_say(p, POISE_LINE,
                  "That is the fate of the runs. The branches and their changes are those of the "
                  "mean model.");
    poise_gap(p);
    if (r->bifurcation_count)
        poise_say(p, POISE_HEADER_ROW, "%s\ttype\twhat happens\tstep limit (%s)\twhere", r->name,
                  poise_method_name(p->model->method ? p->model->method : POISE_EULER));
    for (int k = 0; k < r->bifurcation_count && k < MOST_ROWS; k++) {
        const poise_bifurcation *b = r->bifurcations[k];
        poise_say(p, POISE_ROW, "%s\t%s\t%s\t%s\t%s", poise_rounded(b->at, 7).text,
                  poise_bifurcation_name(b->type), meaning(p, b),
                  isnan(b->step_limit) ? "-" : poise_limit_words(p, b->step_limit),
                  poise_state_words(p, b->state, p->model->state_count));
    }
    poise_gap(p);
    if (r->bifurcation_count > MOST_ROWS)
        poise_say(p, POISE_LINE, "--csv or --json lists the other %d.",
                  r->bifurcation_count - MOST_ROWS);
    if (r->incomplete && !r->calendar.left_out)
        poise_say(p, POISE_LINE, "This may not be all: %s.", r->incomplete);
    poise_say_skipped(p, r->skipped, r->skipped_count);
}

static void json_branch(poise_page *p, const poise_branch *branch)
{
    const int n = p->model->state_count;
    poise_json_open(p, NULL, "{");
    poise_json_string(p, "of", branch->cycles ? "cycles" : "rests");
    poise_json_bool(p, "closed", branch->closed);
    poise_json_open(p, "points", "[");
    for (int i = 0; i < branch->count; i++) {
        const poise_branch_point *point = branch->points[i];
        poise_json_open(p, NULL, "{{");
        poise_json_number(p, "at", point->at);
        poise_json_state(p, "state", point->state, n);
        poise_json_string(p, "stability", poise_stability_name(point->stability));
        if (branch->cycles) {
            poise_json_number(p, "period", point->period);
            poise_json_state(p, "lowest", point->low, n);
            poise_json_state(p, "highest", point->high, n);
            poise_json_complex(p, "multipliers", point->multipliers, point->multiplier_count);
        }
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
    poise_json_close(p, '}');
}

static void json(poise_page *p, const void *result)
{
    const poise_sweep_result *r = result;
    poise_json_string(p, "param", r->name);
    poise_json_bool(p, "complete", r->complete);
    poise_json_string(p, "reason", r->incomplete);
    poise_json_calendar(p, &r->calendar);
    poise_json_strings(p, "skipped", r->skipped, r->skipped_count);
    poise_json_open(p, "bifurcations", "[");
    for (int k = 0; k < r->bifurcation_count; k++) {
        const poise_bifurcation *b = r->bifurcations[k];
        poise_json_open(p, NULL, "{{");
        poise_json_string(p, "type", poise_bifurcation_name(b->type));
        poise_json_number(p, "at", b->at);
        poise_json_state(p, "state", b->state, p->model->state_count);
        poise_json_number(p, "period", b->period);
        poise_json_string(p, "onset", b->onset < 0 ? "gentle" : b->onset > 0 ? "abrupt" : NULL);
        if (!isnan(b->step_limit))
            poise_json_number(p, "step_limit", b->step_limit);
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
    poise_json_open(p, "regions", "[");
    for (int k = 0; k < r->region_count; k++) {
        poise_json_open(p, NULL, "{{");
        poise_json_number(p, "from", r->regions[k]->from);
        poise_json_number(p, "to", r->regions[k]->to);
        poise_json_string(p, "fate", poise_fate_name(r->regions[k]->fate));
        poise_json_number(p, "stable_rests", r->regions[k]->stable_rests);
        if (r->with_cycles)
            poise_json_number(p, "stable_cycles", r->regions[k]->stable_cycles);
        poise_json_string(p, "text", r->regions[k]->text);
        if (!isnan(r->regions[k]->step_limit))
            poise_json_number(p, "step_limit", r->regions[k]->step_limit);
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
    poise_json_open(p, "branches", "[");
    for (int k = 0; k < r->branch_count; k++)
        json_branch(p, r->branches[k]);
    poise_json_close(p, ']');
}

static void csv_row(poise_page *p, const char *what, double branch, double at,
                    const char *stability, double period, const double *state)
{
    poise_csv_number(p, at);
    poise_csv_text(p, what);
    poise_csv_number(p, branch);
    poise_csv_text(p, stability);
    poise_csv_number(p, period);
    poise_csv_state(p, state);
    poise_csv_end(p);
}

static void csv(poise_page *p, const void *result)
{
    const poise_sweep_result *r = result;
    poise_csv_text(p, r->name);
    poise_csv_header(p, "type,branch,stability,period", true);
    for (int k = 0; k < r->bifurcation_count; k++)
        csv_row(p, poise_bifurcation_name(r->bifurcations[k]->type), NAN, r->bifurcations[k]->at,
                "", r->bifurcations[k]->period, r->bifurcations[k]->state);
    for (int k = 0; k < r->branch_count; k++) {
        for (int i = 0; i < r->branches[k]->count; i++) {
            const poise_branch_point *point = r->branches[k]->points[i];
            csv_row(p, r->branches[k]->cycles ? "cycle" : "rest", k + 1, point->at,
                    poise_stability_name(point->stability), point->period, point->state);
        }
    }
}

poise_bytes *poise_report_sweep(const poise_model *model, const poise_sweep_result *result,
                                const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, poise_plot_sweep}, model, result, name,
                        format, error);
}
