// A state's flows over time, stacked: what comes in above the axis, and what leaves below it.
#include "report/plots/plot.h"

enum { MOST_PANELS = 2, MOST_BANDS = 7 };

int poise_area_count(const poise_ledger *ledger)
{
    return !ledger || ledger->time_count < 2 ? 0
           : ledger->count < MOST_PANELS     ? ledger->count
                                             : MOST_PANELS;
}

static double volume_of(const poise_ledger *ledger, const poise_entry *e)
{
    double volume = 0;
    for (int row = 0; row < ledger->time_count; row++)
        volume += fabs(e->series[row]);
    return volume;
}

static void add_band(poise_page *p, const poise_ledger *ledger, const double *series,
                     double *stacks, const char *name, int band)
{
    const int count = ledger->time_count;
    for (int above = 1, named = 0; above >= 0; above--) {
        poise_plot_data data = poise_plot_data_new(p, "band");
        double *stack = stacks + (size_t)above * count;
        bool any = false;
        for (int row = 0; row < count; row++)
            any |= above ? series[row] > 0 : series[row] < 0;
        for (int row = 0; row < count && any; row++) {
            const double part = above ? fmax(series[row], 0) : fmin(series[row], 0);
            POISE_PLOT_ROW(data, ledger->times[row], stack[row], stack[row] + part);
            stack[row] += part;
        }
        poise_plot_curve(
            p, data, any && !named++ ? name : NULL,
            "using 1:2:3 with filledcurves fs transparent solid 0.75 noborder lc rgb fill[%d]",
            band + 1);
    }
}

poise_entry *poise_area_bands(poise_page *p, const poise_ledger *ledger, const poise_account *a)
{
    poise_entry *bands = POISE_NEW(p->pool, poise_entry, MOST_BANDS + 2);
    double *others = poise_vector(p->pool, ledger->time_count);
    int count = 0;
    for (int k = 0; k < a->count; k++) {
        const poise_entry *e = a->entries[k];
        int larger = 0;
        for (int other = 0; other < a->count && larger < MOST_BANDS; other++)
            larger += volume_of(ledger, a->entries[other]) > volume_of(ledger, e);
        if (larger < MOST_BANDS && count < MOST_BANDS)
            bands[count++] = *e;
        else
            for (int row = 0; row < ledger->time_count; row++)
                others[row] += e->series[row];
    }
    bands[count] = (poise_entry){count < a->count ? "the others" : NULL, .series = others};
    return bands;
}

static void draw_account(poise_page *p, const poise_ledger *ledger, const poise_account *a)
{
    const int count = ledger->time_count;
    const poise_entry *bands = poise_area_bands(p, ledger, a);
    double *stacks = poise_vector(p->pool, 2 * (size_t)count), low = 0, high = 0;
    for (int k = 0; bands[k].flow; k++)
        add_band(p, ledger, bands[k].series, stacks, bands[k].flow, k);
    poise_plot_data net = poise_plot_data_new(p, "net");
    for (int row = 0; row < count; row++) {
        POISE_PLOT_ROW(net, ledger->times[row], stacks[row] + stacks[count + row]);
        low = fmin(low, stacks[row]);
        high = fmax(high, stacks[count + row]);
    }
    poise_plot_curve(p, net, "all flows", "with lines lw 2 lc rgb ink");
    poise_plot(p, "set ylabel %s",
               poise_plot_text(p, POISE_WORDS(p, "%s each %s", poise_state_name(p->model, a->state),
                                              poise_time_unit(p))));
    poise_plot_range(p, 'y', low, high);
}

void poise_plot_areas(poise_page *p, const poise_ledger *ledger, int count, int first, int rows)
{
    bool *drawn = POISE_NEW(p->pool, bool, ledger->count);
    for (int row = 0; row < count; row++) {
        int best = -1;
        for (int k = 0; k < ledger->count; k++)
            best = !drawn[k] &&
                           (best < 0 || ledger->accounts[k]->count > ledger->accounts[best]->count)
                       ? k
                       : best;
        drawn[best] = true;
        poise_plot_panel(p, 0, 1, first + row, rows);
        draw_account(p, ledger, ledger->accounts[best]);
        poise_plot_time_axis(p, ledger->times[ledger->time_count - 1], row + 1 == count);
        if (row + 1 == count)
            poise_plot_leave_room(p, first + count, rows);
    }
}
