// How often a loop takes each of its actions.
#include "report/plots/plot.h"

enum { MOST_BARS = 16 };

void poise_plot_loop(poise_page *p, const poise_exploits *exploits)
{
    const poise_mix_of_actions *loop = exploits->exploit ? exploits->exploit : exploits->closest;
    const int count = loop ? (int)fmin(loop->action_count, MOST_BARS) : 0;
    double most = 1;
    poise_plot_begin(p, 1);
    poise_plot_panel(p, 0.15, 1, 0, 1);
    const poise_plot_data bars = poise_plot_data_new(p, "times");
    poise_plot(p, "set ytics scale 0 (%s 0)", poise_plot_tic(p, loop ? "" : "no loop"));
    if (!loop)
        POISE_PLOT_ROW(bars, 0, 0, 0, 0);
    for (int k = 0; k < count; k++) {
        const poise_value *action = &loop->actions[k];
        poise_plot(p, "set ytics add (%s %d)", poise_plot_tic(p, action->name), -k);
        POISE_PLOT_ROW(bars, action->value / 2, -k, action->value / 2, 0.32);
        most = fmax(most, action->value);
    }
    poise_plot_curve(p, bars, NULL, "using 1:2:3:4 with boxxyerror fs solid noborder lc rgb %s",
                     exploits->exploit ? "bad" : "good");
    poise_plot(p, "set xrange [0:%.9e]; set yrange [%.1f:0.6]; set xlabel %s", 1.05 * most,
               fmin(0.4 - count, -0.6),
               poise_plot_text(p, exploits->exploit ? "times in each turn of the loop"
                                                    : "times in the loop that comes closest"));
    poise_plot_end(p);
}
