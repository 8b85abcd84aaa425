// A state's flows over time, stacked: what comes in above the axis, and what leaves below it.
#include "report/plots/plot.h"

enum { MOST_PANELS = 2, MOST_BANDS = 7 };

static double volume_of(const poise_ledger *ledger, const poise_entry *e)
{
    double volume = 0;
    for (int row = 0; row < ledger->time_count; row++)
        volume += fabs(e->series[row]);
    return volume;
}

static void add_band(poise_panel *panel, const poise_ledger *ledger, const double *series,
                     double *stacks, const char *name, int band)
{
    const int count = ledger->time_count;
    for (int above = 1, named = 0; above >= 0; above--) {
        double *stack = stacks + (size_t)above * count;
        bool any = false;
        for (int row = 0; row < count; row++)
            any |= above ? series[row] > 0 : series[row] < 0;
        poise_plot_mark *area =
            poise_mark_new(panel, POISE_AREA, any && !named++ ? name : NULL,
                           (poise_pen){poise_fill_colour(band), .opacity = 0.75});
        for (int row = 0; row < count && any; row++) {
            const double part = above ? fmax(series[row], 0) : fmin(series[row], 0);
            POISE_PLOT(area, ledger->times[row], stack[row], stack[row] + part);
            stack[row] += part;
        }
    }
}

static const char *finding(poise_page *p, const poise_ledger *ledger, const poise_account *a)
{
    const poise_entry *in = a->entries[0], *out = a->entries[a->count - 1];
    return POISE_WORDS(
        p, "%s, %s: %s%s, %s%s", poise_state_name(p->model, a->state), poise_basis_words(p, ledger),
        in->amount > 0 ? "most comes from " : "no flow adds to it", in->amount > 0 ? in->flow : "",
        out->amount < 0 ? "and most goes to " : "and no flow drains it",
        out->amount < 0 ? out->flow : "");
}

static void draw_account(poise_page *p, const poise_ledger *ledger, const poise_account *a)
{
    const int count = ledger->time_count;
    double *stacks = poise_vector(p->pool, 2 * (size_t)count),
           *others = poise_vector(p->pool, count);
    poise_panel *panel = poise_panel_new(
        p, finding(p, ledger, a), NULL,
        POISE_WORDS(p, "%s each %s", poise_state_name(p->model, a->state), poise_time_unit(p)));
    panel->rulers[0] = poise_time_ruler(p, ledger->times[count - 1]);
    int bands = 0;
    for (int k = 0; k < a->count; k++) {
        const poise_entry *e = a->entries[k];
        int larger = 0;
        for (int other = 0; other < a->count && larger < MOST_BANDS; other++)
            larger += volume_of(ledger, a->entries[other]) > volume_of(ledger, e);
        if (larger < MOST_BANDS && bands < MOST_BANDS)
            add_band(panel, ledger, e->series, stacks, e->flow, bands++);
        else
            for (int row = 0; row < count; row++)
                others[row] += e->series[row];
    }
    add_band(panel, ledger, others, stacks, "the others", bands);
    poise_plot_mark *net =
        poise_mark_new(panel, POISE_LINES, "all flows", (poise_pen){POISE_INK, 2});
    for (int row = 0; row < count; row++)
        POISE_PLOT(net, ledger->times[row], stacks[row] + stacks[count + row]);
}

void poise_plot_areas(poise_page *p, const poise_ledger *ledger)
{
    if (!ledger || ledger->time_count < 2)
        return;
    bool *drawn = POISE_NEW(p->pool, bool, ledger->count);
    for (int panel = 0; panel < ledger->count && panel < MOST_PANELS; panel++) {
        int best = -1;
        for (int k = 0; k < ledger->count; k++)
            if (!drawn[k] &&
                (best < 0 || ledger->accounts[k]->count > ledger->accounts[best]->count))
                best = k;
        drawn[best] = true;
        draw_account(p, ledger, ledger->accounts[best]);
    }
}
