// Graphical functions, as curves.
#include "xmile/project.h"

#include <math.h>

/// Vensim draws a cliff as two points with one x. The second moves right by this share of the span.
static const double CLIFF_WIDTH = 1e-10;

typedef struct points {
    double *values;
    int count;
} points;

static points read_points(xmile_project *p, const poise_xml_node *node)
{
    const char *separator = *poise_xml_value(node, "sep") ? poise_xml_value(node, "sep") : ",";
    points list = {0};
    for (const char *at = node ? node->text : ""; at[strspn(at, " \t\n")];) {
        at += strspn(at, " \t\n");
        const size_t length = strcspn(at, separator);
        POISE_PUSH(p->pool, list.values, list.count,
                   poise_xmile_number(p, node, poise_substring(p->pool, at, length)));
        at += length + (at[length] != '\0');
    }
    return list;
}

static points read_places(xmile_project *p, const poise_xml_node *graph, int count)
{
    points xs = read_points(p, poise_xml_child(graph, "xpts"));
    const poise_xml_node *scale = poise_xml_child(graph, "xscale");
    if (!xs.count && scale) {
        const double low = poise_xmile_number(p, scale, poise_xml_value(scale, "min")),
                     high = poise_xmile_number(p, scale, poise_xml_value(scale, "max"));
        for (int k = 0; k < count; k++)
            POISE_PUSH(p->pool, xs.values, xs.count,
                       k ? low + (high - low) * k / (count - 1) : low);
    }
    if (!count || xs.count != count)
        XMILE_REJECT_NODE(p, graph, "this graph has %d places along x, and %d heights", xs.count,
                          count);
    const double cliff = CLIFF_WIDTH * (xs.values[count - 1] - xs.values[0]);
    for (int k = 1; k < count; k++) {
        if (!(cliff > 0) || xs.values[k] < xs.values[k - 1] - count * cliff)
            XMILE_REJECT_NODE(p, graph, "this graph's places along x must rise");
        xs.values[k] = fmax(xs.values[k], xs.values[k - 1] + cliff);
    }
    return xs;
}

static const char *listed(const xmile_project *p, points list)
{
    poise_text *out = poise_text_new(p->pool);
    for (int k = 0; k < list.count; k++)
        poise_putf(out, "%s%s", k ? ", " : "", poise_exact(list.values[k]).text);
    return out->data;
}

/// The line through an end and its neighbour, past that end.
static const char *beyond(const xmile_project *p, points xs, points ys, int end, int neighbour)
{
    const double slope = (ys.values[end] - ys.values[neighbour]) /
                         (xs.values[end] - xs.values[neighbour]),
                 x = xs.values[end];
    return poise_format(p->pool, " %c %s * %s(x %c %s, 0)", slope < 0 ? '-' : '+',
                        poise_exact(fabs(slope)).text, end ? "max" : "min", x < 0 ? '+' : '-',
                        poise_exact(fabs(x)).text);
}

/// A graph with a name and no points stands for the graph of that name.
static const char *borrowed(xmile_project *p, const xmile_variable *v, const poise_xml_node *graph)
{
    const char *name = poise_xml_value(graph, "name");
    const xmile_variable *other = poise_xmile_find(p, v->module, poise_xmile_key(p->pool, name));
    if (!other || !poise_xml_child(other->formulas->graph, "ypts"))
        XMILE_REJECT_NODE(p, graph, "this graph has no <ypts>, and names no graph that has");
    return poise_xmile_curve(p, other, other->formulas);
}

const char *poise_xmile_curve(xmile_project *p, const xmile_variable *v, xmile_formula *formula)
{
    const poise_xml_node *graph = formula->graph;
    if (formula->curve)
        return formula->curve;
    if (!poise_xml_child(graph, "ypts"))
        return formula->curve = borrowed(p, v, graph);
    poise_xmile_account_for(p, graph, "xscale yscale xpts ypts ");
    const char *type = poise_xmile_key(p->pool, poise_xml_value(graph, "type"));
    if (*type && !poise_xmile_among(type, "continuous extrapolate discrete "))
        XMILE_REJECT_NODE(p, graph, "Poise does not read a graph of the type '%.60s'", type);
    const points ys = read_points(p, poise_xml_child(graph, "ypts")),
                 xs = read_places(p, graph, ys.count);
    const bool stepped =
        xmile_same(type, "discrete") || xmile_same(poise_xml_value(graph, "discrete"), "true");
    const bool extended = xmile_same(type, "extrapolate") && xs.count > 1;
    formula->curve =
        formula->term ? poise_xmile_claim(p, poise_format(p->pool, "%s_graph", v->name)) : v->name;
    const char *name = extended ? poise_xmile_claim(p, poise_format(p->pool, "%s_points", v->name))
                                : formula->curve;
    poise_xmile_say(p, XMILE_CURVES, graph->line, "curve %s = [%s] -> [%s]%s", name, listed(p, xs),
                    listed(p, ys), stepped ? " stepped" : "");
    if (extended)
        poise_xmile_say(p, XMILE_CURVES, graph->line, "fn %s(x) = %s(x)%s%s", formula->curve, name,
                        beyond(p, xs, ys, 0, 1), beyond(p, xs, ys, xs.count - 1, xs.count - 2));
    return formula->curve;
}
