#include "report/plots/plot.h"

enum { MOST_ENTRIES = 16 };

const char *poise_basis_words(poise_page *p, const poise_ledger *ledger)
{
    const char *runs = ledger->runs ? POISE_WORDS(p, " of %d runs", ledger->runs) : "";
    switch (ledger->basis) {
    case POISE_AT_REST: return "at rest";
    case POISE_OVER_CYCLE: return "on average, once it repeats";
    case POISE_OVER_RUN:
        return POISE_WORDS(p, "over %s%s", poise_time_words(p, ledger->span), runs);
    case POISE_OVER_STRETCH:
        return POISE_WORDS(p, "on average, from %s to %s%s", poise_time_words(p, ledger->from),
                           poise_time_words(p, ledger->time), runs);
    case POISE_AT_TIME: break;
    }
    return POISE_WORDS(p, "at %s", poise_time_words(p, ledger->time));
}

/// The cell of an amount and, over a whole run, that of its sum.
static const char *amount_words(poise_page *p, const poise_ledger *ledger, double amount)
{
    const char *sign = amount > 0 ? "+" : "";
    return ledger->basis == POISE_OVER_RUN
               ? POISE_WORDS(p, "%s%s\t%s%s", sign, POISE_NUM(amount), sign,
                             poise_rounded(amount * ledger->span, 6).text)
               : POISE_WORDS(p, "%s%s", sign, POISE_NUM(amount));
}

static void say_entry(poise_page *p, const poise_ledger *ledger, const char *name, double amount,
                      const char *other_end, const double gross[2])
{
    poise_say(p, POISE_ROW, "%s\t%s\t%s\t%s", name, amount_words(p, ledger, amount),
              amount == 0 ? ""
                          : POISE_WORDS(p, "%s%% of %s",
                                        poise_rounded(100 * amount / gross[amount > 0], 3).text,
                                        amount > 0 ? "in" : "out"),
              other_end ? POISE_WORDS(p, "%s %s", amount < 0 ? "to" : "from", other_end) : "");
}

static void say_account(poise_page *p, const poise_ledger *ledger, const poise_account *a)
{
    double gross[2] = {fmin(a->other, 0), fmax(a->other, 0)}, unlisted = 0;
    for (int k = 0; k < a->count; k++)
        gross[a->entries[k]->amount > 0] += a->entries[k]->amount;
    poise_gap(p);
    poise_say(p, POISE_HEADER_ROW, "%s, %s\teach %s%s\tshare\t",
              poise_state_name(p->model, a->state), poise_basis_words(p, ledger),
              poise_time_unit(p), ledger->basis == POISE_OVER_RUN ? "\tin all" : "");
    for (int k = 0; k < a->count; k++) {
        const poise_entry *e = a->entries[k];
        if (k < MOST_ENTRIES / 2 || k >= a->count - MOST_ENTRIES / 2)
            say_entry(p, ledger, e->flow, e->amount,
                      e->other_end < 0 ? NULL : poise_state_name(p->model, e->other_end), gross);
        else
            unlisted += e->amount;
    }
    if (a->count > MOST_ENTRIES)
        say_entry(p, ledger, POISE_WORDS(p, "(%d more)", a->count - MOST_ENTRIES), unlisted, NULL,
                  gross);
    if (a->other != 0)
        say_entry(p, ledger, "(its own line and clamps)", a->other, NULL, gross);
    poise_say(p, POISE_ROW, "net\t%s", amount_words(p, ledger, a->net));
    poise_gap(p);
}

void poise_say_ledger(poise_page *p, const poise_ledger *ledger, int most)
{
    for (int k = 0; ledger && k < ledger->count && k < most; k++)
        say_account(p, ledger, ledger->accounts[k]);
    if (ledger && ledger->count > most)
        poise_say(p, POISE_LINE, "%d more states have flows; --ledger lists them.",
                  ledger->count - most);
    poise_gap(p);
}

void poise_json_ledger(poise_page *p, const poise_ledger *ledger)
{
    static const char *const bases[] = {"rest", "cycle", "time", "run", "stretch"},
                             *const parts[] = {"ledger", "ledger_totals", "ledger_sums"};
    if (!ledger && poise_has_ledger(p->model))
        poise_json_undecided(p, "ledger");
    for (int part = 0; ledger && part < 2 + (ledger->basis == POISE_OVER_RUN); part++) {
        poise_json_open(p, parts[part], "{");
        for (int k = 0; k < ledger->count; k++) {
            const poise_account *a = ledger->accounts[k];
            poise_json_open(p, poise_state_name(p->model, a->state), "{{");
            for (int e = 0; e < a->count && part != 1; e++)
                poise_json_number(p, a->entries[e]->flow,
                                  a->entries[e]->amount * (part ? ledger->span : 1));
            if (part == 1) {
                poise_json_number(p, "other", a->other);
                poise_json_number(p, "net", a->net);
            } else if (part == 2 && a->other != 0) {
                poise_json_number(p, "(other)", a->other * ledger->span);
            }
            poise_json_close(p, '}');
        }
        poise_json_close(p, '}');
    }
    if (ledger)
        poise_json_string(p, "ledger_basis", bases[ledger->basis]);
}

static void text(poise_page *p, const void *result)
{
    const poise_check_result *r = result;
    poise_say(p, POISE_HEADLINE, "What comes and goes in %s, %s.", p->name,
              poise_basis_words(p, r->ledger));
    poise_say_ledger(p, r->ledger, r->ledger->count);
}

static void json(poise_page *p, const void *result)
{
    poise_json_ledger(p, ((const poise_check_result *)result)->ledger);
}

static void csv(poise_page *p, const void *result)
{
    const poise_ledger *ledger = ((const poise_check_result *)result)->ledger;
    poise_csv_header(p, "state,flow,amount", false);
    for (int k = 0; k < ledger->count; k++) {
        const poise_account *a = ledger->accounts[k];
        for (int e = 0; e < a->count + (a->other != 0); e++) {
            poise_csv_text(p, poise_state_name(p->model, a->state));
            poise_csv_text(p, e < a->count ? a->entries[e]->flow : "(other)");
            poise_csv_number(p, e < a->count ? a->entries[e]->amount : a->other);
            poise_csv_end(p);
        }
    }
}

static void plot(poise_page *p, const void *result)
{
    const poise_ledger *ledger = ((const poise_check_result *)result)->ledger;
    poise_plot_areas(p, ledger);
    poise_plot_stocks(p, ledger);
}

static void refuse(poise_page *p, const void *result)
{
    (void)result;
    if (!poise_has_ledger(p->model))
        POISE_REFUSE("the model has no flow, so there is no ledger; write one as 'flow taxes from "
                     "gold = 0.1 * gold'");
    poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
               "the run breaks down or is too long, so there is no ledger");
}

poise_bytes *poise_report_ledger(const poise_model *model, const poise_check_result *result,
                                 const char *name, poise_output format, poise_error *error)
{
    const poise_reporter whole = {text, json, csv, plot}, none = {refuse, refuse, refuse, refuse};
    return poise_report(result && result->ledger ? &whole : &none, model, result, name, format,
                        error);
}
