#include "report/plots/plot.h"

enum { MOST_ROWS = 40, MOST_BARS = 16 };

/// An error under this share of its effect is not from chance.
static const double ROUNDING = 1e-9;

static const char *percent_words(poise_page *p, double effect)
{
    return effect == 0
               ? "nothing"
               : POISE_WORDS(p, "%s%s%%", effect > 0 ? "+" : "", poise_rounded(effect, 3).text);
}

static const char *measure_words(poise_page *p, double value)
{
    return isnan(value) ? "no value" : POISE_WORDS(p, "%s", poise_rounded(value, 5).text);
}

/// The effect of one side, as if it held all the way.
static double one_sided(const poise_levers_result *r, const poise_lever *l, int side)
{
    return ((side > 0 ? l->above : l->below) / r->value - 1) * fabs(l->value) / l->step;
}

static const char *note_of(poise_page *p, const poise_levers_result *r, const poise_lever *l)
{
    switch (l->kind) {
    case POISE_LEVER_KINKED:
        return POISE_WORDS(p, "on a corner: 1%% up moves it by %s, and 1%% down by %s",
                           percent_words(p, one_sided(r, l, 1)),
                           percent_words(p, one_sided(r, l, -1)));
    case POISE_LEVER_JUMPS:
        return POISE_WORDS(p,
                           "it moves in jumps or only further off, so a slope would mislead: %s at "
                           "%s, and %s at %s",
                           measure_words(p, l->below), POISE_NUM(l->value - l->step),
                           measure_words(p, l->above), POISE_NUM(l->value + l->step));
    case POISE_LEVER_ZERO:
        return POISE_WORDS(p, "%s is 0, so percent means nothing: the slope is %s for each unit",
                           l->value == 0 ? "this param" : "the measure", POISE_NUM(l->slope));
    case POISE_LEVER_UNKNOWN: return "the measure has no value close by";
    case POISE_LEVER_SMOOTH: break;
    }
    return l->error > 0 && fabs(l->effect) < 2 * l->error ? "too small to tell from chance" : NULL;
}

static bool is_idle(const poise_lever *l)
{
    return l->slope == 0;
}

static void list_idle(poise_page *p, const poise_levers_result *r)
{
    poise_text *names = poise_text_new(p->pool);
    int count = 0;
    for (int k = 0; k < r->count; k++)
        if (is_idle(r->levers[k]) && count++ < MOST_ROWS)
            poise_putf(names, "%s%s", count > 1 ? ", " : "", r->levers[k]->name);
    if (count)
        poise_say(p, POISE_LINE, "A small change in %s does nothing: %s%s.",
                  count > 1 ? "any of these" : "this", names->data,
                  count > MOST_ROWS ? POISE_WORDS(p, " and %d more", count - MOST_ROWS) : "");
}

/// How many of the first levers do something, or may.
static int active_count(const poise_levers_result *r)
{
    int count = 0;
    while (count < r->count && !is_idle(r->levers[count]))
        count++;
    return count;
}

static void text(poise_page *p, const void *result)
{
    const poise_levers_result *r = result;
    const poise_lever *first = *r->levers;
    const int active = active_count(r);
    bool noted = false;
    if (first->effect != 0 && !isnan(first->effect))
        poise_say(p, POISE_HEADLINE,
                  "%s is %s in %s. Its strongest lever is %s: 1%% more moves it by %s.", r->measure,
                  measure_words(p, r->value), p->name, first->name,
                  percent_words(p, first->effect));
    else
        poise_say(p, POISE_HEADLINE, "%s is %s in %s%s.", r->measure, measure_words(p, r->value),
                  p->name, first->effect == 0 ? "; no small change moves it" : "");
    if (r->runs)
        poise_say(p, POISE_LINE,
                  "That is from %.0f runs, give or take %s. Each param was moved 5%% each way on "
                  "the same draws; ± is one standard error.",
                  (double)r->runs, poise_rounded(r->error, 2).text);
    for (int k = 0; k < active && k < MOST_ROWS; k++)
        noted |= note_of(p, r, r->levers[k]) != NULL;
    poise_gap(p);
    if (active)
        poise_say(p, POISE_HEADER_ROW, "param\tnow\t1%% more moves it by%s", noted ? "\tnote" : "");
    for (int k = 0; k < active && k < MOST_ROWS; k++) {
        const poise_lever *l = r->levers[k];
        const char *note = note_of(p, r, l);
        poise_say(p, POISE_ROW, "%s\t%s\t%s%s%s%s", l->name, POISE_NUM(l->value),
                  isnan(l->effect) ? "" : percent_words(p, l->effect),
                  l->error > ROUNDING * fabs(l->effect)
                      ? POISE_WORDS(p, " ± %s", poise_rounded(l->error, 2).text)
                      : "",
                  note ? "\t" : "", note ? note : "");
    }
    poise_gap(p);
    if (active > MOST_ROWS)
        poise_say(p, POISE_LINE, "%d weaker ones are in --csv and --json.", active - MOST_ROWS);
    list_idle(p, r);
}

static void json(poise_page *p, const void *result)
{
    const poise_levers_result *r = result;
    poise_json_string(p, "measure", r->measure);
    poise_json_number(p, "value", r->value);
    if (r->runs) {
        poise_json_number(p, "runs", (double)r->runs);
        poise_json_number(p, "error", r->error);
    }
    poise_json_open(p, "levers", "{");
    for (int k = 0; k < r->count; k++) {
        const poise_lever *l = r->levers[k];
        poise_json_open(p, l->name, "{{");
        poise_json_number(p, "value", l->value);
        poise_json_number(p, "effect", l->effect);
        if (r->runs)
            poise_json_number(p, "error", l->error);
        poise_json_number(p, "slope", l->slope);
        poise_json_bool(p, "jumps", l->kind == POISE_LEVER_JUMPS);
        poise_json_string(p, "note", note_of(p, r, l));
        poise_json_close(p, '}');
    }
    poise_json_close(p, '}');
}

static void csv(poise_page *p, const void *result)
{
    const poise_levers_result *r = result;
    poise_csv_header(p, "param,value,effect,error,slope,note", false);
    for (int k = 0; k < r->count; k++) {
        const poise_lever *l = r->levers[k];
        const double values[] = {l->value, l->effect, r->runs ? l->error : NAN, l->slope};
        poise_csv_text(p, l->name);
        for (int i = 0; i < POISE_COUNT(values); i++)
            poise_csv_number(p, values[i]);
        poise_csv_text(p, note_of(p, r, l));
        poise_csv_end(p);
    }
}

/// A tornado: what 1% more and 1% less of each param do.
static void plot(poise_page *p, const void *result)
{
    const poise_levers_result *r = result;
    const int count = (int)fmin(active_count(r) ? active_count(r) : r->count, MOST_BARS);
    const char **names = POISE_NEW(p->pool, const char *, count);
    poise_panel *panel =
        poise_bar_panel(p, NULL, POISE_WORDS(p, "change in %s (%%)", r->measure), names, count);
    poise_plot_mark *bars[] = {poise_mark_new(panel, POISE_BOXES, "1% less",
                                              (poise_pen){POISE_ORANGE}),
                               poise_mark_new(panel, POISE_BOXES, "1% more",
                                              (poise_pen){POISE_BLUE})},
                    *errors = poise_mark_new(panel, POISE_LINES, "two standard errors",
                                             (poise_pen){POISE_INK, 1.5});
    for (int k = 0; k < count; k++) {
        const poise_lever *l = r->levers[k];
        names[k] = POISE_WORDS(p, "%s%s", l->name,
                               l->kind == POISE_LEVER_JUMPS  ? " (jumps)"
                               : l->kind == POISE_LEVER_ZERO ? " (at 0)"
                                                             : "");
        for (int up = 0; up < 2 && l->kind < POISE_LEVER_ZERO; up++)
            POISE_PLOT(bars[up], 0, k - 0.32,
                       l->kind == POISE_LEVER_SMOOTH ? (2 * up - 1) * l->effect
                                                     : one_sided(r, l, 2 * up - 1),
                       k + 0.32);
        if (l->error > 0)
            poise_mark_segment(errors, l->effect - 2 * l->error, k, l->effect + 2 * l->error, k);
    }
}

poise_bytes *poise_report_levers(const poise_model *model, const poise_levers_result *result,
                                 const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, plot}, model, result, name, format,
                        error);
}
