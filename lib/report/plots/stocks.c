// Stocks and flows, with each flow as wide as its amount (a Sankey diagram). Stocks may have
// different units, so each has a strip and a scale of its own, and each flow has a line there for
// its name.
#include "report/plots/plot.h"

enum { MOST_STOCKS = 12, MOST_NAMED = 6, BAND_POINTS = 24, LONGEST_NAME = 26 };
/// In pixels.
enum { THICKEST = 44, LINE = 18, GAP = 3 };
/// Across the panel, which runs from -1 to 1: a stock's edge, and where its flows have fanned out.
static const double BOX = 0.03, FANNED = 0.35;

typedef struct side {
    poise_value flows[MOST_NAMED + 2];
    int count;
    double total;
} side;

/// The largest flows in (`way` 1) or out, and the others as one.
static side side_of(poise_page *p, const poise_account *a, int way)
{
    side s = {0};
    double others = 0;
    int unnamed = 0;
    for (int k = 0; k < a->count; k++) {
        const poise_entry *e = a->entries[k];
        int larger = 0;
        for (int other = 0; other < a->count && larger < MOST_NAMED; other++)
            larger += way * a->entries[other]->amount > way * e->amount;
        if (!(way * e->amount > 0))
            continue;
        if (larger < MOST_NAMED && s.count < MOST_NAMED)
            s.flows[s.count++] = (poise_value){e->flow, fabs(e->amount)};
        else
            others += fabs(e->amount), unnamed++;
    }
    if (unnamed)
        s.flows[s.count++] = (poise_value){POISE_WORDS(p, "%d more", unnamed), others};
    if (way * a->other > 0)
        s.flows[s.count++] = (poise_value){"(other)", fabs(a->other)};
    for (int k = 0; k < s.count; k++)
        s.total += s.flows[k].value;
    return s;
}

/// Returns how far down it reaches.
static double draw_side(poise_page *p, poise_panel *panel, const side *s, int way, double scale,
                        double top)
{
    double inner = top, outer = top;
    for (const poise_value *flow = s->flows; flow < s->flows + s->count; flow++) {
        const double width = scale * flow->value, room = fmax(width, LINE),
                     far = outer + (room - width) / 2;
        poise_plot_mark *band =
            poise_mark_new(panel, POISE_AREA, NULL,
                           (poise_pen){way > 0 ? POISE_GREEN : POISE_BAD, .opacity = 0.4});
        for (int k = 0; k <= BAND_POINTS; k++) {
            const double share = (double)k / BAND_POINTS,
                         y = inner + (far - inner) * share * share * (3 - 2 * share);
            POISE_PLOT(band, -way * (BOX + (FANNED - BOX) * share), -y, -y - width);
        }
        POISE_PLOT(band, -way, -far, -far - width);
        poise_caption_add(
            panel,
            (poise_caption){POISE_WORDS(p, "%s %s", poise_cut(p->pool, flow->name, LONGEST_NAME),
                                        POISE_NUM(flow->value)),
                            {-way, -outer - room / 2},
                            -way});
        inner += width;
        outer += room + GAP;
    }
    return outer;
}

void poise_plot_stocks(poise_page *p, const poise_ledger *ledger)
{
    poise_panel *panel = poise_panel_new(
        p, POISE_WORDS(p, "What comes in and what leaves, %s", poise_basis_words(p, ledger)),
        POISE_WORDS(p, "amounts each %s: in from the left, and out to the right",
                    poise_time_unit(p)),
        "");
    double top = 0;
    for (int k = 0; k < ledger->count && k < MOST_STOCKS; k++) {
        const poise_account *a = ledger->accounts[k];
        const side in = side_of(p, a, 1), out = side_of(p, a, -1);
        const double most = fmax(in.total, out.total), scale = most > 0 ? THICKEST / most : 0;
        poise_caption_add(
            panel, (poise_caption){poise_state_name(p->model, a->state), {0, -top - LINE / 2.0}});
        top += LINE + GAP;
        const double end = fmax(draw_side(p, panel, &in, 1, scale, top),
                                draw_side(p, panel, &out, -1, scale, top));
        POISE_PLOT(poise_mark_new(panel, POISE_BOXES, NULL, (poise_pen){POISE_INK}), -BOX, -top,
                   BOX, -top - THICKEST);
        top = fmax(end, top + THICKEST) + LINE / 2.0;
    }
    panel->rulers[0].low = -(panel->rulers[0].high = 1);
    panel->rulers[1].low = -(panel->height = (int)top + 1);
    panel->wide = panel->bare = true;
    if (ledger->count > MOST_STOCKS)
        p->figure->footnote =
            POISE_WORDS(p, "%d of %d stocks are drawn.", MOST_STOCKS, ledger->count);
}
