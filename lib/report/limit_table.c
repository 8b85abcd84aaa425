// Each method's limit, for models and for rigs.
#include "report/page.h"

static const double usual_rates[] = {30, 60, 144};

double poise_tightest(const poise_method_limit *l)
{
    return l->from_start < l->limit ? l->from_start : l->limit;
}

static const char *substep_words(poise_page *p, double dt, double limit)
{
    int count = poise_substeps(dt, limit);
    return count ? POISE_WORDS(p, "%d", count) : "-";
}

void poise_say_limits(poise_page *p, poise_method_limit *const *limits, int count,
                      poise_method shipped, double dt, const char *const *culprits)
{
    const bool seconds = poise_is_seconds(poise_time_unit(p));
    bool from_start = false;
    for (int k = 0; k < count; k++)
        from_start |= limits[k]->from_start < 0.999 * limits[k]->limit;
    poise_say(p, POISE_HEADER_ROW, "method\tstable below%s%s\tset by",
              from_start ? "\tfrom the start" : "",
              seconds  ? "\tsubsteps at 30, 60, 144 Hz"
              : dt > 0 ? "\tsubsteps"
                       : "");
    for (int k = 0; k < count; k++) {
        const poise_method_limit *l = limits[k];
        poise_text *row = poise_text_new(p->pool);
        poise_putf(row, "%s%s\t%s", poise_method_name(l->method),
                   l->method == shipped ? " (shipped)" : "", poise_limit_words(p, l->limit));
        if (from_start)
            poise_putf(row, "\t%s", poise_limit_words(p, l->from_start));
        for (int i = 0; i < (seconds ? POISE_COUNT(usual_rates) : dt > 0); i++)
            poise_putf(row, "%s%s", i ? ", " : "\t",
                       substep_words(p, seconds ? 1 / usual_rates[i] : dt, poise_tightest(l)));
        poise_say(p, POISE_ROW, "%s\t%s", row->data, l->culprit >= 0 ? culprits[l->culprit] : "");
    }
    poise_gap(p);
}

void poise_json_limits(poise_page *p, poise_method_limit *const *limits, int count, double dt,
                       bool from_start)
{
    static const char *const keys[] = {"limits", "from_start", "substeps"};
    for (int which = 0; which < POISE_COUNT(keys); which++) {
        if ((which == 1 && !from_start) || (which == 2 && !(dt > 0)))
            continue;
        poise_json_open(p, keys[which], "{");
        for (int k = 0; k < count; k++) {
            const poise_method_limit *l = limits[k];
            int substeps = poise_substeps(dt, poise_tightest(l));
            poise_json_settled(p, keys[which], poise_method_name(l->method),
                               which == 1                      ? l->from_start
                               : which == 0 || isnan(l->limit) ? l->limit
                               : substeps                      ? (double)substeps
                                                               : INFINITY);
        }
        poise_json_close(p, '}');
    }
}

void poise_csv_limits(poise_page *p, poise_method_limit *const *limits, int count, double dt,
                      const char *const *culprits)
{
    poise_csv_header(p, "method,limit,from_start,substeps,culprit", false);
    for (int k = 0; k < count; k++) {
        int substeps = dt > 0 ? poise_substeps(dt, poise_tightest(limits[k])) : 0;
        poise_csv_text(p, poise_method_name(limits[k]->method));
        poise_csv_number(p, limits[k]->limit);
        poise_csv_number(p, limits[k]->from_start);
        poise_csv_number(p, substeps ? (double)substeps : NAN);
        poise_csv_text(p, limits[k]->culprit >= 0 ? culprits[limits[k]->culprit] : "");
        poise_csv_end(p);
    }
}
