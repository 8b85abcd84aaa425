// A figure as a gnuplot script. Titles and keys are laid out here, in pixels, since gnuplot's own
// run into the rulers of a picture with several panels.
#include "report/plots/figure.h"

#include "base/unicode.h"

enum { WIDTH = 900, EDGE = 14, LINE = 18, SWATCH = 30, BELOW = 58, AFTER = 26, BEFORE = 84 };
enum { MOST_IN_KEY = 44, MOST_IN_NAME = 28, MOST_TITLE_LINES = 3 };
/// The width of a character, at its worst among the terminals.
static const double LETTER = 7.6, BOLD_LETTER = 8.6;

static const char PREAMBLE[] =
    "if (!exists(\"picture\")) { picture = \"svg\" }\n"
    "if (picture eq \"svg\") { set terminal svg size width,height dynamic noenhanced font "
    "\"sans-serif,13\" background \"white\" }\n"
    "if (picture eq \"png\") { set terminal pngcairo size 1.5*width,1.5*height noenhanced font "
    "\"sans,10\" fontscale 1.5 linewidth 1.5 pointscale 1.5 }\n"
    "if (picture eq \"pdf\") { set terminal pdfcairo size width/100.0,height/100.0 noenhanced font "
    "\"sans,14\" background \"white\" }\n"
    "set encoding utf8\n"
    "set style textbox opaque noborder margins 0.3,0.3\n"
    "unset key\n"
    "# Pixels from the left and from the top, as shares of the picture.\n"
    "X(x) = x / (1.0 * width); Y(y) = 1 - y / (1.0 * height)\n";

typedef struct script {
    poise_pool *pool;
    poise_text *data, *commands;
    int blocks;
} script;

typedef struct frame {
    double left, right, top, bottom;
} frame;

static const char *quoted(script *s, const char *text)
{
    poise_text *out = poise_text_new(s->pool);
    poise_put(out, "\"");
    poise_put_escaped(out, text, POISE_AS_GNUPLOT);
    poise_put(out, "\"");
    return out->data;
}

/// gnuplot reads a tic's label as a format.
static const char *quoted_tic(script *s, const char *text)
{
    poise_text *doubled = poise_text_new(s->pool);
    for (; *text; text++)
        poise_put_bytes(doubled, (char[]){*text, *text}, 1 + (*text == '%'));
    return quoted(s, doubled->data);
}

static void put_text(script *s, const char *text, double x, double y, const char *how)
{
    poise_putf(s->commands, "set label %s at screen X(%.0f), screen Y(%.0f) %s front\n",
               quoted(s, text), x, y, how);
}

/// Returns where it ends.
static double put_title(script *s, const char *text, double left, double right, double top)
{
    const int columns = (int)((right - left) / BOLD_LETTER);
    for (int line = 1; *text && line <= MOST_TITLE_LINES; line++, top += LINE) {
        const char *end = text, *space = NULL;
        for (int column = 0; *end && column < columns; column++)
            space = poise_next_character(&end) == ' ' ? end : space;
        end = line == MOST_TITLE_LINES ? strchr(text, 0) : *end && space ? space : end;
        put_text(s, poise_cut(s->pool, poise_trimmed(s->pool, text, end - text), columns), left,
                 top + LINE / 2.0, "left font \":Bold\"");
        text = end;
    }
    return top;
}

static const char *line_style(script *s, const poise_pen *pen)
{
    static const char *const dashes[] = {"1", "(8,6)", "(2,4)", "(10,4,2,4)"};
    return poise_format(s->pool, "lc rgb \"%s\" lw %g dt %s", pen->colour, pen->width,
                        dashes[pen->dash]);
}

static const char *dot_style(script *s, const poise_pen *pen, double least)
{
    static const int glyphs[] = {7, 6, 5, 13, 2};
    return poise_format(s->pool, "lc rgb \"%s\" lw %g pt %d ps %.2f", pen->colour,
                        pen->width > 2 ? 1.5 : 0.1, glyphs[pen->glyph],
                        fmax(pen->width, least) / 9);
}

static const char *fill_style(script *s, const poise_pen *pen)
{
    // A border of its own colour closes the cracks between boxes.
    return poise_format(s->pool, "fc rgb \"%s\" lw 0.5 fs %s", pen->colour,
                        pen->hatched ? "transparent pattern 4 noborder"
                        : pen->opacity > 0
                            ? poise_format(s->pool, "transparent solid %g noborder", pen->opacity)
                            : poise_format(s->pool, "solid border lc rgb \"%s\"", pen->colour));
}

/// Returns where it ends.
static double put_key(script *s, const poise_panel *panel, double left, double right, double top)
{
    double x = right, y = top - LINE / 2.0;
    for (int k = 0; k < panel->mark_count; k++) {
        const poise_plot_mark *mark = panel->marks[k];
        if (!mark->label)
            continue;
        const char *label = poise_cut(s->pool, mark->label, MOST_IN_KEY);
        const double width = SWATCH + LETTER * poise_character_count(label);
        y += x + width > right ? LINE : 0;
        x = x + width > right ? left : x;
        if (mark->stroke == POISE_DOTS)
            put_text(s, "", x + 11, y,
                     poise_format(s->pool, "point %s", dot_style(s, &mark->pen, 4)));
        else if (mark->stroke == POISE_AREA || mark->stroke == POISE_BOXES)
            poise_putf(s->commands,
                       "set object rectangle from screen X(%.0f), screen Y(%.0f) to screen "
                       "X(%.0f), screen Y(%.0f) noclip %s\n",
                       x, y - 5, x + 24, y + 5, fill_style(s, &mark->pen));
        else
            poise_putf(s->commands,
                       "set arrow from screen X(%.0f), screen Y(%.0f) to screen X(%.0f), screen "
                       "Y(%.0f) nohead %s\n",
                       x, y, x + 24, y, line_style(s, &mark->pen));
        put_text(s, label, x + SWATCH, y, "left");
        x += width + EDGE;
    }
    return y + LINE / 2.0;
}

/// 1, 2 or 5 times a power of ten.
static double round_step(double least)
{
    const double decade = pow(10, floor(log10(least))), lead = least / decade;
    return decade * (lead > 5.5 ? 10 : lead > 2.5 ? 5 : lead > 1.2 ? 2 : 1);
}

static const char *tic_words(script *s, double value, double size)
{
    static const char *const letters[] = {"", "k", "M", "G", "T"};
    const int power = size < 1e4 || size >= 1e15 || value == 0 ? 0 : (int)log10(size) / 3;
    return poise_format(s->pool, size < 1e15 ? "%.9g%s" : "%.5g%s", value / pow(1e3, power),
                        letters[power]);
}

static void put_ruler(script *s, char axis, const poise_ruler *r, double most_tics)
{
    poise_text *tics = poise_text_new(s->pool);
    const bool down = r->name_count && axis == 'y';
    const double span = r->high - r->low, step = round_step(span / fmax(most_tics, 2));
    for (int k = 0; k < r->name_count; k++)
        poise_putf(tics, ", %s %d", quoted_tic(s, poise_cut(s->pool, r->names[k], MOST_IN_NAME)),
                   k);
    const double apart = r->log ? fmax(step, 1) : step;
    for (int k = 0; !r->name_count && k <= span / apart + 2; k++) {
        const double at = (floor(r->low / apart) + k) * apart;
        // Within a few decades, 2 and 5 get tics too.
        for (int lead = 1; lead <= (r->log && step < 0.5 ? 5 : 1); lead += lead > 1 ? 3 : 1) {
            const double value = r->log ? lead * pow(10, at) : at;
            poise_putf(tics, ", \"%s\" %.12g",
                       r->log && (at < -4 || at >= 15)
                           ? poise_format(s->pool, "%de%.0f", lead, at)
                           : tic_words(s, value, r->log ? value : fmax(-r->low, r->high)),
                       at + log10(lead));
        }
    }
    poise_putf(s->commands, "set %crange [%.12e:%.12e]; set %ctics nomirror out scale 0.5 (%s)%s\n",
               axis, down ? r->high : r->low, down ? r->low : r->high, axis, tics->data + 2,
               r->log ? " # The data are exponents of ten." : "");
}

/// Each moves by a line or two if it would cover an earlier one.
static void put_captions(script *s, const poise_panel *panel, const poise_ruler *rulers, frame f)
{
    static const int shifts[] = {0, -1, 1, -2, 2};
    frame *placed = POISE_NEW(s->pool, frame, panel->caption_count);
    for (int k = 0, count = 0; k < panel->caption_count; k++) {
        const poise_caption *c = &panel->captions[k];
        const double width = LETTER * poise_character_count(c->text),
                     across = (c->at[0] - rulers[0].low) / (rulers[0].high - rulers[0].low),
                     up = (c->at[1] - rulers[1].low) / (rulers[1].high - rulers[1].low),
                     wanted = f.left + across * (f.right - f.left) - (c->side + 1) * width / 2 -
                              5 * c->side,
                     left = fmax(fmin(wanted, f.right - width), f.left + 2),
                     y = f.top + (rulers[1].name_count ? up : 1 - up) * (f.bottom - f.top) -
                         c->above * 14;
        for (int n = 0; n < POISE_COUNT(shifts); n++) {
            const double middle = y + 15 * shifts[n];
            bool clear = middle >= f.top + 6 && middle <= f.bottom - 6;
            for (const frame *other = placed; other < placed + count; other++)
                clear &= other->right < left || other->left > left + width ||
                         fabs(other->top - middle) >= 14;
            if (!clear)
                continue;
            placed[count++] = (frame){left, left + width, middle};
            put_text(s, c->text, left + (c->side + 1) * width / 2, middle,
                     c->side < 0   ? "left"
                     : c->side > 0 ? "right"
                                   : "center");
            break;
        }
    }
}

static const char *put_data(script *s, const poise_panel *panel, const poise_plot_mark *mark)
{
    const int length = poise_row_length(mark->stroke),
              shown = mark->moves ? mark->count / panel->moment_count : mark->count;
    poise_putf(s->data, "$data%d << EOD\n", ++s->blocks);
    if (mark->label)
        poise_putf(s->data, "# %s\n", quoted(s, mark->label));
    for (int k = mark->count - shown, lifted = 1; k < mark->count; k += length) {
        const double *row = mark->numbers + k;
        const bool whole = !isnan(row[0] + row[1] + row[length - 1]);
        for (int i = 0; i < length && whole; i++)
            poise_putf(s->data, "%s%.8g", i ? " " : "", row[i]);
        poise_put(s->data, whole || !lifted ? "\n" : "");
        lifted = !whole;
    }
    poise_put(s->data, "EOD\n\n");
    return poise_format(s->pool, "$data%d", s->blocks);
}

static void put_marks(script *s, const poise_panel *panel)
{
    static const char *const ways[] = {
        "with lines", "with points", "using 1:2:3 with filledcurves",
        "using 1:2:1:3:2:4 with boxxyerror",
        "using 1:2:($3-$1):($4-$2) with vectors head size screen 0.006,25 fixed"};
    poise_put(s->commands, panel->mark_count ? "plot " : "plot NaN");
    for (int k = 0; k < panel->mark_count; k++) {
        const poise_plot_mark *m = panel->marks[k];
        poise_putf(s->commands, "%s%s %s %s", k ? ", \\\n     " : "", put_data(s, panel, m),
                   ways[m->stroke],
                   m->stroke == POISE_DOTS                               ? dot_style(s, &m->pen, 0)
                   : m->stroke == POISE_AREA || m->stroke == POISE_BOXES ? fill_style(s, &m->pen)
                                                                         : line_style(s, &m->pen));
    }
    poise_put(s->commands, "\nunset label; unset arrow; unset object\n\n");
}

/// Returns where it ends.
static double put_panel(script *s, const poise_panel *panel, double left, double right, double top)
{
    poise_ruler rulers[] = {panel->rulers[0], panel->rulers[1]};
    double before =
        panel->bare
            ? 0
            : BEFORE - EDGE +
                  (rulers[1].log || fmax(-rulers[1].low, rulers[1].high) >= 1e15 ? 2 * LETTER : 0);
    for (int k = 0; k < rulers[1].name_count; k++)
        before = fmax(before, 2 * EDGE + LETTER * fmin(poise_character_count(rulers[1].names[k]),
                                                       MOST_IN_NAME));
    top = put_title(s, panel->title ? panel->title : "", left, right - EDGE, top);
    top = put_key(s, panel, left, right - EDGE, top + 2) + 10;
    const frame f = {left + before, right - AFTER, top, top + panel->height};
    const double sizes[] = {f.right - f.left, panel->height},
                 scale = fmax((rulers[0].high - rulers[0].low) / sizes[0],
                              (rulers[1].high - rulers[1].low) / sizes[1]);
    for (int k = 0; k < 2 && panel->to_scale; k++) {
        rulers[k].low = (rulers[k].low + rulers[k].high - scale * sizes[k]) / 2;
        rulers[k].high = rulers[k].low + scale * sizes[k];
    }
    poise_putf(s->commands,
               "set lmargin at screen X(%.0f); set rmargin at screen X(%.0f); set tmargin at "
               "screen Y(%.0f); set bmargin at screen Y(%.0f)\n",
               f.left, f.right, f.top, f.bottom);
    put_ruler(s, 'x', &rulers[0], sizes[0] / 80);
    put_ruler(s, 'y', &rulers[1], sizes[1] / 34);
    poise_put(s->commands,
              panel->bare
                  ? "unset border; unset tics; unset grid\n"
                  : "set border 3 lc rgb \"#555555\"; set grid xtics ytics back lt 1 lc rgb "
                    "\"#E4E4E4\" lw 1 dt 1\n");
    put_text(s, poise_cut(s->pool, rulers[0].label, (int)((right - left) / LETTER)),
             (f.left + f.right) / 2, f.bottom + (panel->bare ? 14 : 38), "center");
    put_text(s, poise_cut(s->pool, rulers[1].label, (int)((sizes[1] + 40) / LETTER)), left + 4,
             (f.top + f.bottom) / 2, "center rotate by 90");
    put_captions(s, panel, rulers, f);
    put_marks(s, panel);
    return f.bottom + BELOW;
}

void poise_write_script(poise_page *page)
{
    const poise_figure *figure = page->figure;
    script s = {page->pool, poise_text_new(page->pool), poise_text_new(page->pool)};
    double top = put_title(&s, page->headline, EDGE, WIDTH - EDGE, 8) + 10;
    for (int k = 0; k < figure->panel_count; k++) {
        poise_panel *const *row = figure->panels + k;
        const bool paired = k + 1 < figure->panel_count && !row[0]->wide && !row[1]->wide;
        const double end = put_panel(&s, *row, EDGE, paired ? WIDTH / 2 : WIDTH, top);
        top = paired ? fmax(end, put_panel(&s, row[1], WIDTH / 2.0 + EDGE, WIDTH, top)) : end;
        k += paired;
    }
    poise_putf(page->out,
               "# Draw it with:  gnuplot THIS.gp > picture.svg\n"
               "# or:            gnuplot -e \"picture='png'\" THIS.gp > picture.png\n"
               "# The commands follow the data, at the end.\n"
               "width = %d; height = %.0f\n%s\n%sset multiplot\n",
               WIDTH, top + (figure->footnote ? LINE : 0), PREAMBLE, s.data->data);
    if (figure->footnote)
        poise_putf(page->out, "set label %s at screen X(%d), screen Y(%.0f) left\n",
                   quoted(&s, figure->footnote), EDGE, top + 4);
    poise_putf(page->out, "%sunset multiplot\n", s.commands->data);
}
