#include "base/names.h"
#include "report/plots/plot.h"

enum { MOST_INPUTS = 40, MOST_STATES = 16, MOST_FLOWS = 24 };

/// Two results are the same if they differ by under this share.
static const double SAME = 1e-7;
static const char *const verdicts[] = {"PASS", "FAIL", "UNDECIDED"};

typedef struct row {
    const char *name, *what;
    double before, after;
} row;

typedef struct rows {
    row *items;
    int count;
} rows;

static bool is_same(const row *r)
{
    return r->before == r->after || fabs(r->after - r->before) <= SAME * fabs(r->before) ||
           (isnan(r->before) && isnan(r->after));
}

static const char *number_words(poise_page *p, double value, int digits)
{
    return isnan(value)   ? "none"
           : isinf(value) ? "no bound"
                          : POISE_WORDS(p, "%s", poise_rounded(value, digits).text);
}

static const char *change_words(poise_page *p, const row *r)
{
    const double share = 100 * (r->after - r->before) / fabs(r->before);
    return is_same(r) ? "same"
           : isfinite(share)
               ? POISE_WORDS(p, "%s%s%%", share > 0 ? "+" : "", poise_rounded(share, 3).text)
               : "";
}

/// A long table loses the rows that are the same first.
static void say_rows(poise_page *p, const char *heading, rows list, int most, int digits)
{
    int said = 0;
    poise_gap(p);
    for (const row *r = list.items; r && r < list.items + list.count && said < most; r++) {
        if (list.count > most && is_same(r))
            continue;
        if (!said++)
            poise_say(p, POISE_HEADER_ROW, "%s\tbefore\tafter\tchange", heading);
        poise_say(p, POISE_ROW, "%s%s%s\t%s\t%s\t%s", r->name, r->what ? ", " : "",
                  r->what ? r->what : "", number_words(p, r->before, digits),
                  number_words(p, r->after, digits), change_words(p, r));
    }
    poise_gap(p);
    if (said && said == most && list.count > most)
        poise_say(p, POISE_LINE, "--csv has all %d rows.", list.count);
}

static rows input_rows(poise_page *p, const poise_comparison *c)
{
    rows list = {0};
    for (int k = 0; k < c->changed_count; k++)
        POISE_PUSH(p->pool, list.items, list.count,
                   (row){c->changed[k]->name, NULL, c->changed[k]->before, c->changed[k]->after});
    return list;
}

static double end_of(const poise_check_result *r, int i)
{
    return r->rest ? r->rest->state[i] : r->final[i];
}

static rows state_rows(poise_page *p, const poise_comparison *c)
{
    const poise_check_result *a = c->checks[0], *b = c->checks[1];
    const int *earlier = poise_match_states(p->pool, c->models[1], c->models[0]);
    rows list = {0};
    for (int i = 0; i < c->models[1]->state_count && !c->models[1]->idle; i++) {
        const int j = earlier[i];
        const char *name = poise_state_name(c->models[1], i);
        if (j < 0 || j >= c->models[0]->state_count || poise_is_lag(c->models[1], i))
            continue;
        const row all[] = {
            {name, a->rest && b->rest ? "at rest" : "in the end", end_of(a, j), end_of(b, i)},
            {name, "lowest", a->lowest[j], b->lowest[i]},
            {name, "highest", a->highest[j], b->highest[i]}};
        // An extreme that is only the start or the end says nothing more.
        for (int k = 0; k < POISE_COUNT(all); k++)
            if (!k ||
                !(is_same(&all[k]) || (is_same(&(row){.before = all[k].before, all->before}) &&
                                       is_same(&(row){.before = all[k].after, all->after}))))
                POISE_PUSH(p->pool, list.items, list.count, all[k]);
    }
    const row times[] = {
        {"settling time", NULL, a->settling_time, b->settling_time},
        {"period", NULL, a->period, b->period},
        {"step limit", NULL, a->step ? a->step->limit : NAN, b->step ? b->step->limit : NAN}};
    for (int k = 0; k < POISE_COUNT(times); k++)
        if (times[k].before > 0 || times[k].after > 0)
            POISE_PUSH(p->pool, list.items, list.count, times[k]);
    return list;
}

static rows flow_rows(poise_page *p, const poise_comparison *c)
{
    rows list = {0};
    poise_names known = {p->pool};
    for (int side = 1; side >= 0; side--) {
        const poise_ledger *ledger = c->checks[side]->ledger;
        for (int k = 0; ledger && k < ledger->count; k++) {
            const poise_account *a = ledger->accounts[k];
            for (int e = 0; e < a->count + (a->other != 0); e++) {
                const row fresh = {poise_state_name(c->models[side], a->state),
                                   e < a->count ? a->entries[e]->flow : "(other)", NAN, NAN};
                const char *key = POISE_WORDS(p, "%s\t%s", fresh.name, fresh.what);
                if (!list.count || poise_names_get(&known, key) < 0) {
                    poise_names_set(&known, key, list.count);
                    POISE_PUSH(p->pool, list.items, list.count, fresh);
                }
                row *r = &list.items[poise_names_get(&known, key)];
                *(side ? &r->after : &r->before) = e < a->count ? a->entries[e]->amount : a->other;
            }
        }
    }
    return list;
}

static const char *goal_words(poise_page *p, const poise_check_result *r, const char *text)
{
    static const char *const marks[] = {"met", "FAILED", "undecided"};
    for (int k = 0; k < r->goal_count; k++)
        if (strcmp(r->goals[k]->text, text) == 0)
            return POISE_WORDS(p, "%s: %s", marks[r->goals[k]->verdict], r->goals[k]->measured);
    return NULL;
}

static void say_goals(poise_page *p, const poise_comparison *c)
{
    poise_gap(p);
    if (c->checks[0]->goal_count + c->checks[1]->goal_count)
        poise_say(p, POISE_HEADER_ROW, "require\tbefore\tafter");
    for (int side = 1; side >= 0; side--) {
        for (int k = 0; k < c->checks[side]->goal_count; k++) {
            const char *text = c->checks[side]->goals[k]->text,
                       *before = goal_words(p, c->checks[0], text),
                       *after = goal_words(p, c->checks[1], text);
            if (side || !after)
                poise_say(p, POISE_ROW, "%s\t%s\t%s", text, before ? before : "not asked",
                          after ? after : "not asked");
        }
    }
}

static poise_page page_of(const poise_page *p, const poise_comparison *c, int side)
{
    const poise_model *model = c->models[side];
    return (poise_page){p->pool, model, model->title ? model->title : p->name};
}

static void say_headline(poise_page *p, const poise_comparison *c, rows states)
{
    const poise_verdict before = c->checks[0]->verdict, after = c->checks[1]->verdict;
    const row *most = NULL;
    for (const row *r = states.items; r && r < states.items + states.count; r++)
        if (r->what && !is_same(r) && isfinite(r->after / r->before) &&
            (!most || fabs(r->after / r->before - 1) > fabs(most->after / most->before - 1)))
            most = r;
    poise_say(p, POISE_HEADLINE, "%s  The patch %s %s%s.", verdicts[after],
              before == after       ? "leaves the verdict on"
              : after == POISE_PASS ? "mends"
              : after == POISE_FAIL ? "fails"
                                    : "leaves undecided",
              p->name,
              POISE_WORDS(p, "%s%s", before == after ? " as it was" : "",
                          most ? POISE_WORDS(p, "; it moves %s, %s, by %s", most->name, most->what,
                                             change_words(p, most))
                               : ""));
}

static void text(poise_page *p, const void *result)
{
    const poise_comparison *c = result;
    const poise_check_result *after = c->checks[1];
    const rows states = state_rows(p, c);
    say_headline(p, c, states);
    for (int side = 0; side < 2; side++) {
        poise_page own = page_of(p, c, side);
        poise_say(p, POISE_ITEM, "%s: %s", side ? "After" : "Before",
                  poise_headline_of(&own, &poise_check_reporter, c->checks[side]));
    }
    poise_gap(p);
    if (!c->changed_count || c->text_differs)
        poise_say(p, POISE_LINE,
                  !c->text_differs ? "No input has changed."
                  : c->changed_count
                      ? "The two models' files differ, in these inputs and perhaps in more."
                      : "No number has changed, but the two models' files differ.");
    say_rows(p, "input", input_rows(p, c), MOST_INPUTS, 8);
    say_goals(p, c);
    say_rows(p, after->odds ? "in the mean model" : "result", states, MOST_STATES, 5);
    say_rows(p,
             after->ledger ? POISE_WORDS(p, "flow each %s, %s", poise_time_unit(p),
                                         poise_basis_words(p, after->ledger))
                           : "flow",
             flow_rows(p, c), MOST_FLOWS, 5);
    if (after->exploits && after->exploits->exploit)
        poise_say_exploits(p, after->exploits);
    if (after->remedy_count)
        poise_say(p, POISE_LINE, "After the patch, %s:",
                  after->remedy_count > 1 ? "any one of these mends it" : "this mends it");
    for (int k = 0; k < after->remedy_count; k++)
        poise_say(p, POISE_ITEM, "%s", after->remedies[k]->text);
}

static void json(poise_page *p, const void *result)
{
    const poise_comparison *c = result;
    const poise_page own = *p;
    poise_json_open(p, "changed", "{");
    for (int k = 0; k < c->changed_count; k++) {
        poise_json_open(p, c->changed[k]->name, "{{");
        poise_json_number(p, "before", c->changed[k]->before);
        poise_json_number(p, "after", c->changed[k]->after);
        poise_json_close(p, '}');
    }
    poise_json_close(p, '}');
    poise_json_bool(p, "text_differs", c->text_differs);
    for (int side = 0; side < 2; side++) {
        p->model = c->models[side];
        p->name = page_of(&own, c, side).name;
        poise_json_result(p, side ? "after" : "before", &poise_check_reporter, c->checks[side]);
    }
}

static void csv(poise_page *p, const void *result)
{
    const poise_comparison *c = result;
    const rows parts[] = {input_rows(p, c), state_rows(p, c), flow_rows(p, c)};
    static const char *const names[] = {"input", "result", "flow"};
    poise_csv_header(p, "part,name,what,before,after", false);
    poise_putf(p->out, "verdict,,,%s,%s\n", verdicts[c->checks[0]->verdict],
               verdicts[c->checks[1]->verdict]);
    for (int part = 0; part < POISE_COUNT(parts); part++) {
        for (int k = 0; k < parts[part].count; k++) {
            const row *r = &parts[part].items[k];
            poise_csv_text(p, names[part]);
            poise_csv_text(p, r->name);
            poise_csv_text(p, r->what);
            poise_csv_number(p, r->before);
            poise_csv_number(p, r->after);
            poise_csv_end(p);
        }
    }
}

static void plot(poise_page *p, const void *result)
{
    const poise_comparison *c = result;
    const poise_plot_run runs[] = {
        {c->traces[0], "before"},
        {c->traces[1], "after", .whole = c->checks[1]->fate != POISE_RUNAWAY}};
    if (!*c->traces)
        POISE_REFUSE("there is no run of a state that both models have, so nothing to draw");
    poise_plot_runs(p, runs, 2, NULL);
}

poise_bytes *poise_report_comparison(const poise_model *model, const poise_comparison *result,
                                     const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json, csv, plot},
                        result ? result->models[1] : model, result, name, format, error);
}
