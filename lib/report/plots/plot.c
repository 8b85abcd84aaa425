#include "report/plots/plot.h"

#include "base/unicode.h"
#include "theme.h"

enum { WIDTH = 900, TITLE_COLUMNS = 95, LINE_HEIGHT = 19, KEY_HEIGHT = 17, MOST_IN_TITLE = 32 };

struct poise_picture {
    poise_text *commands, *curves;
    poise_plot_data *blocks;
    int block_count, panels;
    double height, top; ///< In pixels; `top` is what the title takes.
    double panel_width, panel_top, panel_height;
    int key_count, key_width; ///< Of the present panel: its entries, and the longest in characters.
};

void poise_plot(poise_page *page, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    poise_putv(page->picture->commands, format, args);
    va_end(args);
    poise_put(page->picture->commands, "\n");
}

const char *poise_plot_text(poise_page *page, const char *text)
{
    poise_text *quoted = poise_text_new(page->pool);
    poise_put(quoted, "\"");
    poise_put_escaped(quoted, text, POISE_AS_GNUPLOT);
    poise_put(quoted, "\"");
    return quoted->data;
}

const char *poise_plot_tic(poise_page *page, const char *text)
{
    poise_text *doubled = poise_text_new(page->pool);
    for (; *text; text++)
        poise_put_bytes(doubled, (char[]){*text, *text}, 1 + (*text == '%'));
    return poise_plot_text(page, doubled->data);
}

const char *poise_plot_cut(poise_page *page, const char *text, int most)
{
    const char *end = text;
    if (poise_character_count(text) <= most)
        return text;
    for (int k = 1; k < most; k++)
        poise_next_character(&end);
    return POISE_WORDS(page, "%.*s…", (int)(end - text), text);
}

void poise_plot_footnote(poise_page *page, const char *text)
{
    poise_plot(page, "set label %s at screen 0.015, screen %.4f left font \",9\"",
               poise_plot_text(page, text), 9 / page->picture->height);
}

/// Round tics, about that many pixels apart, counted in `unit`s. Thousands and millions get
/// letters.
static void set_tics(poise_page *page, char axis, double low, double high, double unit)
{
    static const char *const letters[] = {"", "k", "M", "G", "T"};
    const double apart = axis == 'x' ? 80 : 34, size = fmax(fabs(low), fabs(high)) / unit,
                 room = (high - low) / unit * apart /
                        fmax(axis == 'x' ? page->picture->panel_width : page->picture->panel_height,
                             2 * apart),
                 decade = pow(10, floor(log10(room))),
                 step = decade * (room > 5.5 * decade   ? 10
                                  : room > 2.5 * decade ? 5
                                  : room > 1.2 * decade ? 2
                                                        : 1);
    const int power = size < 1e4 ? 0 : (int)log10(size) / 3;
    if (!(step > 1e-6 * size) || power >= POISE_COUNT(letters))
        return;
    poise_text *tics = poise_text_new(page->pool);
    for (long k = lround(ceil(low / unit / step)); (double)k * step * unit <= high; k++)
        poise_putf(tics, "%s\"%.7g%s\" %.12e", tics->length ? ", " : "",
                   (double)k * step / pow(1e3, power), k ? letters[power] : "",
                   (double)k * step * unit);
    if (tics->length)
        poise_plot(page, "set %ctics (%s)", axis, tics->data);
}

const char *poise_time_label(poise_page *page, double span, double *length)
{
    const poise_time_scale scale = poise_scale_for(poise_time_unit(page), span);
    *length = scale.length;
    return POISE_WORDS(page, "time%s (%s)",
                       page->model && page->model->start != 0
                           ? POISE_WORDS(page, " since %s", poise_exact(page->model->start).text)
                           : "",
                       strchr(poise_duration(scale.unit, 2).text, ' ') + 1);
}

void poise_plot_time_axis(poise_page *page, double span, bool labelled)
{
    double length;
    const char *label = poise_time_label(page, span, &length);
    poise_plot(page, "set xrange [0:%.9e]", span);
    set_tics(page, 'x', 0, span, length);
    if (labelled)
        poise_plot(page, "set xlabel %s", poise_plot_text(page, label));
}

void poise_plot_begin(poise_page *page, int rows)
{
    enum { MOST_LINES = 3 };
    struct poise_picture *picture = page->picture = POISE_NEW(page->pool, struct poise_picture, 1);
    const char *lines[MOST_LINES], *rest = page->headline;
    int count = 0;
    while (*rest && count < MOST_LINES) {
        const char *end = rest, *space = NULL;
        for (int column = 0; *end && column < TITLE_COLUMNS; column++)
            space = poise_next_character(&end) == ' ' ? end : space;
        end = *end && space ? space : end;
        lines[count++] = poise_trimmed(page->pool, rest, (size_t)(end - rest));
        rest = end;
    }
    *picture = (struct poise_picture){poise_text_new(page->pool), poise_text_new(page->pool),
                                      .top = 14 + LINE_HEIGHT * count};
    picture->height = picture->top + (rows < 2 ? 380 : 60 + 190 * rows);
    poise_plot(page, "set multiplot");
    for (int k = 0; k < count; k++)
        poise_plot(page, "set label %s at screen 0.015, screen %.4f left font \":Bold\"",
                   poise_plot_text(page, lines[k]), 1 - LINE_HEIGHT * (k + 1) / picture->height);
}

/// Over the panel, in as many rows as it needs.
static void place_key(poise_page *page)
{
    const struct poise_picture *picture = page->picture;
    const double letter = 8.2, sample = 48, overhang = 26;
    const int columns = (int)fmax(1, (picture->panel_width + overhang) /
                                         (letter * picture->key_width + sample)),
              rows = (int)fmax(1, ceil((double)picture->key_count / columns));
    poise_plot(page,
               "set key at graph 0, graph 1.02 left bottom vertical maxrows %d; set tmargin at "
               "screen %.3f",
               rows, 1 - (picture->panel_top + KEY_HEIGHT * (rows - 1)) / picture->height);
}

static void finish_panel(poise_page *page)
{
    struct poise_picture *picture = page->picture;
    if (!picture->panels++)
        return;
    place_key(page);
    picture->key_count = picture->key_width = 0;
    poise_plot(page, "plot %s", picture->curves->length ? picture->curves->data : "NaN notitle");
    poise_plot(page, "unset label; unset arrow; unset logscale; set autoscale; set xtics autofreq; "
                     "set ytics autofreq");
    poise_text_clear(picture->curves);
}

void poise_plot_panel(poise_page *page, double left, double right, int row, int rows)
{
    poise_plot_panels(page, left, right, row, row + 1, rows);
}

/// The height of the top of a row, in pixels from the top of the picture.
static double row_top(const struct poise_picture *picture, int row, int rows)
{
    const double foot = 30;
    return picture->top + row * (picture->height - picture->top - foot) / rows;
}

void poise_plot_leave_room(poise_page *page, int end, int rows)
{
    if (end < rows)
        poise_plot(page, "set bmargin at screen %.3f",
                   1 - (row_top(page->picture, end, rows) - 50) / page->picture->height);
}

void poise_plot_panels(poise_page *page, double left, double right, int row, int end, int rows)
{
    struct poise_picture *picture = page->picture;
    const double key = 30, tics = 22, before = 88, after = 26;
    finish_panel(page);
    picture->panel_width = (right - left) * WIDTH - before - after;
    picture->panel_top = row_top(picture, row, rows) + key;
    picture->panel_height = row_top(picture, end, rows) - tics - picture->panel_top;
    poise_plot(page, "\nset lmargin at screen %.3f; set rmargin at screen %.3f",
               left + before / WIDTH, right - after / WIDTH);
    poise_plot(page, "set bmargin at screen %.3f; unset xlabel; unset ylabel",
               1 - (picture->panel_top + picture->panel_height) / picture->height);
}

void poise_plot_end(poise_page *page)
{
    const struct poise_picture *picture = page->picture;
    finish_panel(page);
    poise_putf(page->out,
               "# Draw it with:  gnuplot THIS.gp > picture.svg\n"
               "# or:            gnuplot -e \"picture='png'\" THIS.gp > picture.png\n"
               "# The commands follow the data, at the end.\n"
               "width = %d; height = %.0f\n\n%s\n",
               WIDTH, picture->height, POISE_THEME);
    for (int k = 0; k < picture->block_count; k++)
        if (picture->blocks[k].rows->length)
            poise_putf(page->out, "%s << EOD\n%sEOD\n\n", picture->blocks[k].name,
                       picture->blocks[k].rows->data);
    poise_putf(page->out, "%sunset multiplot\n", picture->commands->data);
}

void poise_plot_range(poise_page *page, char axis, double low, double high)
{
    if (!(low <= high) || !isfinite(high - low))
        low = high = 0;
    double room = high - low > 1e-6 * fabs(high) + 1e-290 ? 0.06 * (high - low)
                  : high != 0                             ? 0.1 * fabs(high)
                                                          : 1;
    poise_plot(page, "set %crange [%.9e:%.9e]", axis, low - room, high + room);
    set_tics(page, axis, low - room, high + room, 1);
}

poise_plot_data poise_plot_data_new(poise_page *page, const char *stem)
{
    struct poise_picture *picture = page->picture;
    poise_plot_data data = {POISE_WORDS(page, "$%s%d", stem, picture->block_count + 1),
                            poise_text_new(page->pool)};
    POISE_PUSH(page->pool, picture->blocks, picture->block_count, data);
    return data;
}

void poise_plot_row(poise_plot_data data, int count, const double *values)
{
    for (int i = 0; i < count; i++)
        poise_putf(data.rows, isfinite(values[i]) ? "%s%.8g" : "%sNaN", i ? " " : "", values[i]);
    poise_put(data.rows, "\n");
}

void poise_plot_curve(poise_page *page, poise_plot_data data, const char *title, const char *format,
                      ...)
{
    poise_text *curves = page->picture->curves;
    if (!data.rows->length)
        return;
    title = title ? poise_plot_cut(page, title, MOST_IN_TITLE) : NULL;
    page->picture->key_count += title != NULL;
    page->picture->key_width =
        (int)fmax(page->picture->key_width, title ? poise_character_count(title) : 0);
    poise_putf(curves, "%s%s ", curves->length ? ", \\\n     " : "", data.name);
    va_list args;
    va_start(args, format);
    poise_putv(curves, format, args);
    va_end(args);
    poise_putf(curves, " %s%s", title ? "title " : "notitle",
               title ? poise_plot_text(page, title) : "");
}
