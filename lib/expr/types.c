#include "expr/types.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

#define OP(op, a, b) POISE_BINARY(g, op, a, b)
#define NUMBER(value) poise_constant(g, value)

double poise_type_end(poise_type t, int side)
{
    if (!poise_has_ends(t))
        return side * (t.kind == POISE_FLOAT ? FLT_MAX : t.kind == POISE_BIG ? INFINITY : DBL_MAX);
    const double span = ldexp(1, t.bits - !t.is_unsigned);
    return ldexp(side > 0 ? span - 1 : t.is_unsigned ? 0 : -span, -t.fraction);
}

bool poise_type_holds(poise_type t, poise_type other)
{
    return poise_same_type(t, other) ||
           (poise_has_ends(t) && poise_has_ends(other) && t.fraction >= other.fraction &&
            poise_type_end(t, -1) <= poise_type_end(other, -1) &&
            poise_type_end(t, 1) >= poise_type_end(other, 1));
}

poise_digits poise_type_name(poise_type t)
{
    static const char *const formats[] = {"float64", "float32", "int", "fixed", "big"};
    poise_digits name;
    if (t.kind == POISE_FIXED)
        snprintf(name.text, sizeof name.text, "fixed(%d, %d)", t.bits - t.fraction, t.fraction);
    else
        snprintf(name.text, sizeof name.text, "%s%s%.0d", t.is_unsigned ? "u" : "", formats[t.kind],
                 t.kind == POISE_WHOLE ? t.bits : 0);
    return name;
}

bool poise_type_named(const char *name, poise_type *type)
{
    static const poise_type others[] = {{POISE_DOUBLE}, {POISE_FLOAT}, {POISE_BIG}};
    enum { WHOLE_TYPES = 8 };
    *type = (poise_type){POISE_FIXED};
    if (strcmp(name, "fixed") == 0)
        return true;
    for (int k = 0; k < WHOLE_TYPES + POISE_COUNT(others); k++) {
        *type = k < WHOLE_TYPES
                    ? (poise_type){POISE_WHOLE, .bits = 8 << k / 2, .is_unsigned = k % 2}
                    : others[k - WHOLE_TYPES];
        if (strcmp(name, poise_type_name(*type).text) == 0)
            return true;
    }
    return false;
}

double poise_nearest_in(poise_type t, double value)
{
    if (!poise_has_ends(t))
        return t.kind == POISE_FLOAT ? (float)value : value;
    return fmin(fmax(ldexp(round(ldexp(value, t.fraction)), -t.fraction), poise_type_end(t, -1)),
                poise_type_end(t, 1));
}

double poise_how(int verb, poise_type t)
{
    return verb | t.kind << 8 | t.overflow << 11 | t.is_unsigned << 13 | t.bits << 14 |
           t.fraction << 21;
}

int poise_typed_node(poise_graph *g, int plain, poise_typed t)
{
    const int args = poise_node_make(g, POISE_OP_ARGS, t.a, t.b, NUMBER(t.site));
    return poise_node_make(g, POISE_OP_TYPED, plain, args, NUMBER(poise_how(t.verb, t.type)));
}

poise_typed poise_typed_of(const poise_graph *g, int node)
{
    const int *own = g->nodes[node].operand, *args = g->nodes[own[1]].operand;
    const double how = g->nodes[own[2]].value;
    return (poise_typed){poise_verb_of(how), poise_type_of_how(how), args[0], args[1],
                         (int)g->nodes[args[2]].value};
}

poise_type poise_result_type(poise_typed t)
{
    return t.verb == POISE_ORDER ? (poise_type){0} : t.type;
}

int poise_word_node(poise_graph *g, int verb, poise_type type, int a, int b)
{
    return poise_node_make(g, POISE_OP_WORD, a, b, NUMBER(poise_how(verb, type)));
}

void poise_strip_types(poise_graph *g, int *roots, int root_count)
{
    POISE_SCRATCH(scratch);
    int count, *order = poise_graph_reach(scratch, g, roots, root_count, &count),
               *image = POISE_NEW(scratch, int, g->count);
    for (int k = 0; k < count; k++) {
        const poise_node node = g->nodes[order[k]];
        image[order[k]] = node.op == POISE_OP_TYPED || node.op == POISE_OP_ARGS
                              ? image[node.operand[0]]
                              : poise_node_copy(g, node, image);
    }
    for (int k = 0; k < root_count; k++)
        roots[k] = image[roots[k]];
}

int poise_plain_of(poise_graph *g, int node)
{
    poise_strip_types(g, &node, 1);
    return node;
}

int poise_plain_rounding(poise_graph *g, poise_type t, int x)
{
    if (!poise_has_ends(t))
        return t.kind == POISE_FLOAT ? POISE_UNARY(g, NARROW, x) : x;
    const int unit = NUMBER(ldexp(1, t.fraction)), steps = OP(MUL, x, unit);
    const int up = OP(SUB, POISE_ZERO, POISE_UNARY(g, FLOOR, POISE_UNARY(g, NEG, steps)));
    return OP(DIV, POISE_CHOOSE(g, OP(LT, steps, POISE_ZERO), up, POISE_UNARY(g, FLOOR, steps)),
              unit);
}

int poise_plain_overflow(poise_graph *g, poise_type t, int x)
{
    if (t.overflow == POISE_BREAKS)
        return x;
    const int low = NUMBER(poise_type_end(t, -1)), span = NUMBER(ldexp(1, t.bits - t.fraction));
    return t.overflow == POISE_SATURATES
               ? OP(MIN, OP(MAX, x, low), NUMBER(poise_type_end(t, 1)))
               : OP(SUB, x, OP(MUL, span, POISE_UNARY(g, FLOOR, OP(DIV, OP(SUB, x, low), span))));
}

int poise_stored(poise_graph *g, poise_type type, int x, int site)
{
    return poise_typed_node(g, poise_plain_overflow(g, type, x),
                            (poise_typed){POISE_CONVERT, type, x, POISE_ZERO, site});
}
