// One variable's element: its dimensions, its formulas, its flows and whether it may go negative.
#include "xmile/project.h"

static void read_dimensions(xmile_project *p, xmile_variable *v)
{
    v->size = 1;
    POISE_XML_CHILDREN (node, poise_xml_child(v->node, "dimensions")) {
        const char *name = poise_xml_value(node, "name");
        xmile_dimension *d = poise_xmile_dimension(p, poise_xmile_key(p->pool, name));
        if (!d)
            XMILE_REJECT_NODE(p, node, "there is no dimension '%.80s'", name);
        if (v->rank == POISE_MAX_INDICES)
            XMILE_REJECT_NODE(p, node, "an array has at most %d dimensions", POISE_MAX_INDICES);
        if (d->size > POISE_MAX_ELEMENTS / v->size)
            XMILE_REJECT_NODE(p, node, "too many elements: the limit is %d", POISE_MAX_ELEMENTS);
        v->dimensions[v->rank++] = d;
        v->size *= d->size;
    }
}

/// The nearest setting wins: the variable's own, then its model's, then the file's.
static bool is_non_negative(const xmile_project *p, const xmile_variable *v)
{
    const poise_xml_node *model = v->module->behaviour, *file = p->behaviour;
    const poise_xml_node *const holders[] = {v->node, poise_xml_child(model, v->node->name), model,
                                             poise_xml_child(file, v->node->name), file};
    const int count = poise_xmile_among(v->node->name, "stock flow ") ? POISE_COUNT(holders) : 1;
    for (int k = 0; k < count; k++) {
        const poise_xml_node *setting = poise_xml_child(holders[k], "non_negative");
        if (setting)
            return !xmile_same(poise_xmile_key(p->pool, setting->text), "false");
    }
    return false;
}

static int element_named(const xmile_project *p, const xmile_variable *v,
                         const poise_xml_node *node)
{
    const char *whole = poise_xml_value(node, "subscript"), *at = whole;
    int element = 0;
    for (int k = 0; k < v->rank; k++) {
        const size_t length = k + 1 < v->rank ? strcspn(at, ",") : strlen(at);
        const int place = poise_xmile_element(
            p, v->dimensions[k], poise_xmile_key(p->pool, poise_substring(p->pool, at, length)));
        if (place < 0)
            XMILE_REJECT_NODE(p, node, "'%.80s' is no element of '%.80s'", whole, v->name);
        element = element * v->dimensions[k]->size + place;
        at += length + (at[length] != '\0');
    }
    return element;
}

/// Gives each element a formula of its own, which starts as the one that all had.
static void separate(xmile_project *p, xmile_variable *v)
{
    if (v->formula_count == v->size)
        return;
    poise_xmile_spend(p, 4 * (size_t)v->size, v->node->line);
    const xmile_formula shared = *v->formulas;
    v->formulas = POISE_NEW(p->pool, xmile_formula, v->formula_count = v->size);
    for (int k = 0; k < v->size; k++)
        v->formulas[k] = shared;
}

static void read_formulas(xmile_project *p, xmile_variable *v)
{
    const xmile_term **terms = NULL;
    int count = 0;
    v->formulas->graph = xmile_same(v->node->name, "gf") ? v->node : poise_xml_child(v->node, "gf");
    POISE_XML_CHILDREN (node, v->node) {
        const xmile_term *term = xmile_same(node->name, "eqn") ? poise_xmile_parse(p, node) : NULL;
        for (int k = 0; term && k < (term->kind == XMILE_LIST ? term->count : 1); k++)
            POISE_PUSH(p->pool, terms, count, term->kind == XMILE_LIST ? term->args[k] : term);
    }
    if (count > 1 && count != v->size)
        XMILE_REJECT_TERM(p, terms[1], "'%.80s' has %d element%s, and %d values", v->name, v->size,
                          v->size == 1 ? "" : "s", count);
    if (count > 1)
        separate(p, v);
    for (int k = 0; k < count; k++)
        v->formulas[k].term = terms[k];
    POISE_XML_CHILDREN (node, v->node) {
        if (!xmile_same(node->name, "element"))
            continue;
        if (!v->rank)
            XMILE_REJECT_NODE(p, node, "'%.80s' has elements, but no <dimensions>", v->name);
        poise_xmile_account_for(p, node, "eqn gf ");
        separate(p, v);
        xmile_formula *own = &v->formulas[element_named(p, v, node)];
        const poise_xml_node *equation = poise_xml_child(node, "eqn"),
                             *graph = poise_xml_child(node, "gf");
        own->term = equation ? poise_xmile_parse(p, equation) : own->term;
        own->graph = graph ? graph : own->graph;
    }
}

static const xmile_term *name_for(const xmile_project *p, const xmile_variable *v, int line)
{
    const xmile_term name = {XMILE_NAME, v->name, v->key, line, .variable = (xmile_variable *)v};
    return POISE_CLONE(p->pool, &name, 1);
}

static void read_flows(xmile_project *p, xmile_variable *stock)
{
    POISE_XML_CHILDREN (node, stock->node) {
        if (!poise_xmile_among(node->name, "outflow inflow "))
            continue;
        const int end = xmile_same(node->name, "inflow");
        // It is a name, which may have bare spaces, though some programs write an expression.
        xmile_variable *flow =
            poise_xmile_find(p, stock->module, poise_xmile_key(p->pool, node->text));
        const xmile_term *term = flow ? name_for(p, flow, node->line) : poise_xmile_parse(p, node);
        if (term)
            POISE_PUSH(p->pool, stock->flows[end], stock->flow_count[end], term);
        if (flow)
            flow->ends[end] = flow->stock_count[end]++ ? NULL : stock;
    }
}

void poise_xmile_define(xmile_project *p, xmile_variable *v)
{
    const poise_xml_node *node = v->node;
    const bool stock = xmile_same(node->name, "stock");
    poise_xmile_account_for(p, node,
                            stock ? "eqn dimensions element non_negative inflow outflow "
                            : xmile_same(node->name, "gf") ? "xscale yscale xpts ypts "
                            : xmile_same(node->name, "flow")
                                ? "eqn dimensions element non_negative gf multiplier "
                                : "eqn dimensions element non_negative gf ");
    read_dimensions(p, v);
    v->formulas = POISE_NEW(p->pool, xmile_formula, v->formula_count = 1);
    // An input's own equation and flows are only for when it is not connected.
    if (v->source) {
        v->formulas->term = name_for(p, v->source, node->line);
        return;
    }
    v->is_stock = stock;
    v->non_negative = is_non_negative(p, v);
    v->range = v->range ? v->range : poise_xml_child(node, "range");
    const poise_xml_node *multiplier = poise_xml_child(node, "multiplier");
    v->multiplier = multiplier ? poise_xmile_parse(p, multiplier) : NULL;
    read_formulas(p, v);
    read_flows(p, v);
}
