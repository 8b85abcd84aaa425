// Terms as Poise's text, with no more brackets than it needs.
#include "xmile/project.h"

bool poise_xmile_is_literal(const xmile_term *term)
{
    bool literal = term && (term->kind == XMILE_NUMBER || term->kind == XMILE_OPERATOR);
    for (int k = 0; literal && k < term->count; k++)
        literal = poise_xmile_is_literal(term->args[k]);
    return literal;
}

bool poise_xmile_is_constant(const xmile_variable *v)
{
    bool constant = !v->flow_count[0] && !v->flow_count[1];
    for (int k = 0; constant && k < v->formula_count; k++)
        constant = !v->formulas[k].graph && poise_xmile_is_literal(v->formulas[k].term);
    return constant;
}

static void put_name(xmile_project *p, poise_text *out, const xmile_term *name)
{
    const xmile_variable *v = poise_xmile_meant(p, p->owner, name);
    if (v && !v->formulas->term && v->formulas->graph)
        XMILE_REJECT_TERM(p, name, "'%.80s' is a graph with no input; call it, as in %.80s(TIME)",
                          name->text, name->text);
    if (v)
        poise_xmile_put_reference(p, out, name, v);
    else if (name->count || !poise_xmile_put_place(p, out, name))
        poise_xmile_put_call(p, out, name);
}

static void put_operation(xmile_project *p, poise_text *out, const xmile_term *term)
{
    const xmile_level level = term->level;
    if (term->count == 1) {
        poise_put(out, level == XMILE_NOT ? "not " : "-");
        poise_xmile_put(p, out, *term->args, level == XMILE_NOT ? XMILE_ATOM : XMILE_POWER);
        return;
    }
    poise_xmile_put(p, out, term->args[0],
                    level + (level == XMILE_POWER || level == XMILE_COMPARE));
    poise_putf(out, level == XMILE_POWER ? "%s" : " %s ", term->key);
    poise_xmile_put(p, out, term->args[1], level + 1);
}

void poise_xmile_put(xmile_project *p, poise_text *out, const xmile_term *term, xmile_level least)
{
    const bool bracketed = term->kind == XMILE_OPERATOR && term->level < least;
    poise_xmile_spend(p, strlen(term->text) + 2, term->line);
    poise_put(out, bracketed ? "(" : "");
    switch (term->kind) {
    case XMILE_NUMBER: poise_put(out, poise_exact(term->number).text); break;
    case XMILE_NAME: put_name(p, out, term); break;
    case XMILE_CALL: poise_xmile_put_call(p, out, term); break;
    case XMILE_OPERATOR: put_operation(p, out, term); break;
    default: XMILE_REJECT_TERM(p, term, "one value is needed here, not several");
    }
    poise_put(out, bracketed ? ")" : "");
}

const char *poise_xmile_text(xmile_project *p, const xmile_term *term, xmile_level least)
{
    poise_text *out = poise_text_new(p->pool);
    poise_xmile_put(p, out, term, least);
    poise_xmile_spend(p, out->length / 2, term->line);
    return out->data;
}
