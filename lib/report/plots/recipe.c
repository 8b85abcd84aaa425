// How often a loop takes each of its actions.
#include "report/plots/plot.h"

enum { MOST_BARS = 16 };

void poise_plot_loop(poise_page *p, const poise_exploits *exploits)
{
    const poise_mix_of_actions *loop = exploits->exploit ? exploits->exploit : exploits->closest;
    const int count = loop ? (int)fmin(loop->action_count, MOST_BARS) : 0;
    const char **names = POISE_NEW(p->pool, const char *, count + 1);
    *names = "no loop";
    poise_panel *panel =
        poise_bar_panel(p, POISE_WORDS(p, "It %s", poise_exploit_words(p, exploits)),
                        exploits->exploit ? "times in each turn of the loop"
                                          : "times in the loop that comes closest",
                        names, count ? count : 1);
    poise_plot_mark *bars = poise_mark_new(panel, POISE_BOXES, NULL,
                                           (poise_pen){exploits->exploit ? POISE_BAD : POISE_GOOD});
    panel->rulers[0].high = 1;
    for (int k = 0; k < count; k++) {
        names[k] = loop->actions[k].name;
        POISE_PLOT(bars, 0, k - 0.32, loop->actions[k].value, k + 0.32);
        panel->rulers[0].high = fmax(panel->rulers[0].high, 1.05 * loop->actions[k].value);
    }
}
