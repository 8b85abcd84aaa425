// A figure as JSON, for web/draw.js. web/types.d.ts has the shapes.
#include "report/plots/figure.h"

static void put_ruler(poise_page *p, const char *key, const poise_ruler *ruler)
{
    poise_json_open(p, key, "{");
    poise_json_string(p, "label", ruler->label);
    poise_json_number(p, "low", ruler->low);
    poise_json_number(p, "high", ruler->high);
    poise_json_number(p, "unit", ruler->unit > 0 ? ruler->unit : 1);
    poise_json_bool(p, "log", ruler->log);
    poise_json_strings(p, "names", ruler->names, ruler->name_count);
    poise_json_close(p, '}');
}

static void put_mark(poise_page *p, const poise_plot_mark *mark)
{
    static const char *const strokes[] = {"lines", "dots", "area", "boxes", "arrows"};
    poise_json_open(p, NULL, "{");
    poise_json_string(p, "stroke", strokes[mark->stroke]);
    poise_json_string(p, "label", mark->label);
    poise_json_string(p, "colour", mark->pen.colour);
    poise_json_number(p, "width", mark->pen.width);
    poise_json_number(p, "dash", mark->pen.dash);
    poise_json_number(p, "opacity", mark->pen.opacity > 0 ? mark->pen.opacity : 1);
    poise_json_number(p, "glyph", mark->pen.glyph);
    poise_json_bool(p, "hatched", mark->pen.hatched);
    poise_json_bool(p, "main", mark->is_main);
    poise_json_bool(p, "moves", mark->moves);
    poise_json_open(p, "numbers", "[");
    for (int k = 0; k < mark->count; k++)
        poise_putf(p->out,
                   isnan(mark->numbers[k]) ? "%snull"
                   : mark->moves           ? "%s%.4g"
                                           : "%s%.8g",
                   k ? "," : "", mark->numbers[k]);
    poise_json_close(p, ']');
    poise_json_close(p, '}');
}

static void put_panel(poise_page *p, const poise_panel *panel)
{
    poise_json_open(p, NULL, "{{");
    poise_json_string(p, "title", panel->title ? panel->title : p->headline);
    poise_json_string(p, "subject", panel->subject);
    put_ruler(p, "x", &panel->rulers[0]);
    put_ruler(p, "y", &panel->rulers[1]);
    poise_json_number(p, "height", panel->height);
    poise_json_bool(p, "wide", panel->wide);
    poise_json_bool(p, "toScale", panel->to_scale);
    poise_json_bool(p, "bare", panel->bare);
    poise_json_strings(p, "moments", panel->moments, panel->moment_count);
    poise_json_open(p, "marks", "[");
    for (int k = 0; k < panel->mark_count; k++)
        put_mark(p, panel->marks[k]);
    poise_json_close(p, ']');
    poise_json_open(p, "captions", "[");
    for (int k = 0; k < panel->caption_count; k++) {
        const poise_caption *c = &panel->captions[k];
        poise_json_open(p, NULL, "{");
        poise_json_string(p, "text", c->text);
        poise_json_number(p, "x", c->at[0]);
        poise_json_number(p, "y", c->at[1]);
        poise_json_number(p, "side", c->side);
        poise_json_bool(p, "above", c->above);
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
    poise_json_close(p, '}');
}

void poise_json_figure(poise_page *p)
{
    poise_json_string(p, "footnote", p->figure->footnote);
    poise_json_open(p, "panels", "[");
    for (int k = 0; k < p->figure->panel_count; k++)
        put_panel(p, p->figure->panels[k]);
    poise_json_close(p, ']');
}
