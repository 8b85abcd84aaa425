/// Okabe and Ito's colours, which survive colour blindness. `web/embed.py` reads them too.
#ifndef POISE_REPORT_PLOTS_PALETTE_H
#define POISE_REPORT_PLOTS_PALETTE_H

#define POISE_BLUE "#0072B2"
#define POISE_GREEN "#009E73"
#define POISE_PINK "#CC79A7"
#define POISE_ORANGE "#E69F00"
#define POISE_YELLOW "#F0E442"
#define POISE_GOOD "#56B4E9"
#define POISE_BAD "#D55E00"
#define POISE_FAINT "#BBBBBB"
#define POISE_INK "#222222"
#define POISE_PAPER "#FFFFFF"

#endif
