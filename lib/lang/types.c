// Which type an operation works in, and what a store does. An untyped model never comes here.
#include "lang/compiler.h"

#include <errno.h>
#include <stdlib.h>

#define OP(op, a, b) POISE_BINARY(c->graph, op, a, b)
#define NUMBER(value) poise_constant(c->graph, value)

static const poise_type DOUBLE = {0}, BIG = {POISE_BIG};

static poise_type whole_type(int bits, bool is_unsigned)
{
    return (poise_type){POISE_WHOLE, .bits = bits, .is_unsigned = is_unsigned};
}

poise_type poise_retyped(const poise_compiler *c, const char *name, poise_type type)
{
    const poise_retyping *r = c->retyping;
    return r && type.kind && (r->name ? strcmp(name, r->name) == 0 : poise_same_type(type, r->from))
               ? r->to
               : type;
}

poise_type poise_declared_type(const poise_compiler *c, const poise_symbol *symbol)
{
    const poise_statement *s = symbol->statement;
    const bool stored = symbol->kind == POISE_STMT_STATE || symbol->kind == POISE_STMT_VAR;
    return poise_retyped(c, s ? s->target.name : "",
                         s && s->has_type ? s->type
                         : stored         ? c->default_type
                                          : DOUBLE);
}

void poise_note_input_type(poise_compiler *c, int input, poise_type type)
{
    if (type.kind)
        poise_names_set(&c->input_types, poise_format(c->scratch, "%d", input),
                        (int)poise_how(0, type));
}

poise_type poise_type_of(const poise_compiler *c, int index)
{
    const poise_node *node = &c->graph->nodes[index];
    // Both sides of a choice are given one type.
    while (node->op == POISE_OP_IF)
        node = &c->graph->nodes[index = node->operand[1]];
    if (node->op == POISE_OP_TYPED)
        return poise_result_type(poise_typed_of(c->graph, index));
    const int how = node->op == POISE_OP_INPUT && c->has_types
                        ? poise_names_get(&c->input_types, poise_whole(node->input).text)
                        : -1;
    return how < 0 ? DOUBLE : poise_type_of_how(how);
}

/// A constant, or a whole number with more digits than a double has.
static bool is_literal(const poise_compiler *c, int node)
{
    const poise_graph *g = c->graph;
    return poise_is_constant(g, node) ||
           (g->nodes[node].op == POISE_OP_TYPED && poise_typed_of(g, node).verb == POISE_JOIN &&
            poise_typed_of(g, node).type.kind == POISE_WHOLE);
}

static double value_of(const poise_compiler *c, int literal)
{
    const poise_node *nodes = c->graph->nodes;
    return nodes[poise_is_constant(c->graph, literal) ? literal : nodes[literal].operand[0]].value;
}

static int long_literal(poise_compiler *c, uint64_t size, bool negative)
{
    const double sign = negative ? -1 : 1;
    return poise_typed_node(c->graph, NUMBER(sign * (double)size),
                            (poise_typed){POISE_JOIN, whole_type(64, !negative && size > INT64_MAX),
                                          NUMBER(sign * (double)(size >> 32)),
                                          NUMBER(sign * (double)(size & UINT32_MAX))});
}

int poise_lower_number(poise_compiler *c, const poise_expr *e)
{
    const char *digits = e->ref.name;
    if (!c->has_types && isinf(e->number))
        POISE_REJECT(e->ref.where, "%.40s is too large for a number; a value 'as big' can hold it",
                     digits);
    if (c->has_types && e->number > POISE_FIRST_CODE) {
        const poise_big x = isinf(e->number) ? poise_big_parse(digits) : poise_big_of(e->number, 0);
        if (!isfinite(poise_big_code(x)))
            POISE_REJECT(e->ref.where, "%.40s is too large even for 'big'", digits);
        c->model->has_big = true;
        return poise_typed_node(
            c->graph, NUMBER(poise_big_code(x)),
            (poise_typed){POISE_JOIN, BIG, NUMBER(x.mantissa), NUMBER(x.exponent)});
    }
    if (!c->has_types || e->number < 0x1p53 || digits[strspn(digits, "0123456789")])
        return NUMBER(e->number);
    errno = 0;
    const uint64_t size = strtoull(digits, NULL, 10);
    return errno ? NUMBER(e->number) : long_literal(c, size, false);
}

/// Each line that can break has its own.
static int site(poise_compiler *c, poise_type type, bool stores)
{
    poise_model *model = c->model;
    if (c->spells_types || c->listing || (type.overflow && !stores) || type.kind == POISE_BIG ||
        !type.kind)
        return 0;
    const poise_site own = {c->assignment.name ? c->assignment.name : "",
                            c->assignment.name ? c->assignment.where : c->graph->where, type,
                            stores ? c->assignment.input : -1};
    const char *key = poise_format(c->scratch, "%s %d %g %d", own.name, own.where.line,
                                   poise_how(0, type), own.stored);
    if (poise_names_get(&c->site_numbers, key) < 0) {
        poise_names_set(&c->site_numbers, key, model->site_count);
        POISE_PUSH(c->pool, model->sites, model->site_count, own);
        model->sites[model->site_count - 1].name = poise_format(c->pool, "%s", own.name);
    }
    return 1 + poise_names_get(&c->site_numbers, key);
}

/// A literal is taken to the nearest that the type has, where any other value is cut short.
static int operand_in(poise_compiler *c, int node, poise_type type)
{
    if (!poise_is_constant(c->graph, node) || type.kind == POISE_WHOLE || type.kind == POISE_BIG)
        return node;
    const double value = value_of(c, node);
    return NUMBER(type.kind == POISE_FLOAT
                      ? (float)value
                      : ldexp(round(ldexp(value, type.fraction)), -type.fraction));
}

static int convert(poise_compiler *c, int node, poise_type type, bool spelt, bool stores)
{
    const poise_type from = poise_type_of(c, node);
    if (poise_same_type(from, type) && from.overflow == type.overflow && !(stores && type.kind))
        return node;
    const int operand = type.kind ? operand_in(c, node, type) : node;
    int plain = spelt || c->spells_types ? operand : node;
    const bool exact = poise_type_holds(type, from),
               cuts = !(poise_has_ends(from) && from.fraction <= type.fraction);
    if (from.kind == POISE_BIG && type.kind != POISE_BIG && c->spells_types)
        plain = poise_word_node(c->graph, POISE_SHIFT, BIG,
                                poise_word_node(c->graph, POISE_CODE_MANTISSA, BIG, plain, 0),
                                poise_word_node(c->graph, POISE_CODE_EXPONENT, BIG, plain, 0));
    if ((spelt || c->spells_types) && !exact && (cuts || type.kind == POISE_FLOAT))
        plain = poise_plain_rounding(c->graph, type, plain);
    c->model->rounds |=
        type.kind && !spelt && !c->spells_types && !exact && (cuts || type.kind == POISE_FLOAT) &&
        !(poise_is_constant(c->graph, node) && value_of(c, node) == floor(value_of(c, node)));
    return poise_typed_node(
        c->graph, exact ? plain : poise_plain_overflow(c->graph, type, plain),
        (poise_typed){POISE_CONVERT, type, operand, POISE_ZERO, site(c, type, stores)});
}

int poise_convert(poise_compiler *c, int node, poise_type type)
{
    return convert(c, node, type, false, false);
}

int poise_store_in(poise_compiler *c, int node, poise_type type)
{
    return convert(c, node, type, false, true);
}

static poise_type promoted(poise_type t)
{
    const poise_overflow overflow = t.overflow;
    t = t.kind == POISE_WHOLE && t.bits < 32 ? whole_type(32, false) : t;
    t.overflow = overflow;
    return t;
}

/// What a literal is beside a value of that type.
static poise_type type_beside(const poise_compiler *c, int literal, poise_type other)
{
    const double value = value_of(c, literal);
    if (other.kind != POISE_WHOLE)
        return !isfinite(value) || value < poise_type_end(other, -1) ||
                       value > poise_type_end(other, 1)
                   ? (other.kind == POISE_BIG ? other : DOUBLE)
                   : other;
    const poise_type own = poise_type_of(c, literal);
    const poise_type choices[] = {promoted(other), whole_type(64, false), whole_type(64, true)};
    for (int k = 0; k < POISE_COUNT(choices) && value == floor(value); k++)
        if (own.kind
                ? choices[k].bits == 64 && (own.is_unsigned ? choices[k].is_unsigned
                                                            : value > 0 || !choices[k].is_unsigned)
                : value >= poise_type_end(choices[k], -1) &&
                      value < ldexp(1, choices[k].bits - !choices[k].is_unsigned))
            return choices[k];
    return DOUBLE;
}

static poise_type wider(const poise_compiler *c, poise_type x, poise_type y)
{
    const poise_type choices[] = {whole_type(32, false), whole_type(32, true),
                                  whole_type(64, false), whole_type(64, true)};
    for (int k = 0; k < POISE_COUNT(choices); k++)
        if (poise_type_holds(choices[k], x) && poise_type_holds(choices[k], y))
            return choices[k];
    POISE_REJECT(c->graph->where, "no type holds both %s and %s; cast one, as in uint64(x)",
                 poise_type_name(x).text, poise_type_name(y).text);
}

static poise_type common_type(const poise_compiler *c, int a, int b)
{
    poise_type x = is_literal(c, a) ? DOUBLE : poise_type_of(c, a),
               y = is_literal(c, b) ? DOUBLE : poise_type_of(c, b);
    if (is_literal(c, a) && y.kind)
        x = type_beside(c, a, y);
    else if (is_literal(c, b) && x.kind)
        y = type_beside(c, b, x);
    if (x.kind == POISE_BIG || y.kind == POISE_BIG)
        return BIG;
    poise_type t = x.kind == POISE_WHOLE && y.kind == POISE_WHOLE ? wider(c, x, y)
                   : poise_same_type(x, y)                        ? x
                                                                  : DOUBLE;
    if (poise_has_ends(t))
        t.overflow = x.overflow ? x.overflow : y.overflow ? y.overflow : c->assignment.overflow;
    return t;
}

static int plain_meaning(poise_compiler *c, int verb, poise_type t, int a, int b)
{
    poise_graph *g = c->graph;
    const bool on_codes = t.kind == POISE_BIG && c->spells_types &&
                          (verb <= POISE_OP_DIV || verb == POISE_OP_SQRT ||
                           (verb >= POISE_OP_POW && verb <= POISE_OP_HYPOT));
    if (on_codes)
        return poise_word_node(g, POISE_ON_CODES + verb, t, a, b);
    if (verb == POISE_ORDER)
        return OP(SUB, a, b);
    if (verb == POISE_MODULO)
        return OP(SUB, a, OP(MUL, b, POISE_UNARY(g, FLOOR, OP(DIV, a, b))));
    if (verb == POISE_QUOTIENT)
        return poise_plain_rounding(g, whole_type(64, false), OP(DIV, a, b));
    int plain = poise_node_make(g, verb, a, b, 0);
    if (c->spells_types && t.kind == POISE_FLOAT)
        plain = POISE_UNARY(g, NARROW, plain);
    if (c->spells_types && t.kind == POISE_FIXED && verb == POISE_OP_MUL) {
        const int unit = NUMBER(ldexp(1, t.fraction));
        plain = OP(DIV, POISE_UNARY(g, FLOOR, OP(MUL, plain, unit)), unit);
    }
    return verb <= POISE_OP_MUL ? poise_plain_overflow(g, t, plain) : plain;
}

static int operate(poise_compiler *c, int verb, poise_type t, int a, int b)
{
    const int x = operand_in(c, a, t), y = operand_in(c, b, t);
    const int plain =
        c->spells_types ? plain_meaning(c, verb, t, x, y) : plain_meaning(c, verb, t, a, b);
    c->model->rounds |= !c->spells_types && (t.kind == POISE_FLOAT || t.kind == POISE_FIXED);
    const bool may_break = verb <= POISE_OP_DIV || verb == POISE_QUOTIENT;
    return poise_typed_node(c->graph, plain,
                            (poise_typed){verb, t, x, y, may_break ? site(c, t, false) : 0});
}

static int negated(poise_compiler *c, int a)
{
    const poise_typed own =
        c->graph->nodes[a].op == POISE_OP_TYPED ? poise_typed_of(c->graph, a) : (poise_typed){0};
    if (own.verb == POISE_JOIN && own.type.kind == POISE_WHOLE && fabs(value_of(c, a)) <= 0x1p63)
        return long_literal(
            c, ((uint64_t)fabs(value_of(c, own.a)) << 32) + (uint64_t)fabs(value_of(c, own.b)),
            value_of(c, a) > 0);
    const poise_type t = poise_type_of(c, a);
    const int zero = t.is_unsigned && t.bits == 32
                         ? poise_convert(c, POISE_ZERO, whole_type(64, false))
                         : POISE_ZERO;
    return poise_apply(c, POISE_OP_SUB, zero, a);
}

static int compare(poise_compiler *c, poise_op op, poise_type t, int a, int b)
{
    if (!poise_extra_words(t) || c->spells_types)
        return poise_node_make(c->graph, op, operand_in(c, a, t), operand_in(c, b, t), 0);
    return poise_node_make(c->graph, op, operate(c, POISE_ORDER, t, a, b), POISE_ZERO, 0);
}

int poise_apply(poise_compiler *c, int verb, int a, int b)
{
    const bool unary = verb < POISE_CONVERT && poise_op_operands(verb) == 1;
    if (c->has_types && verb == POISE_OP_NEG && poise_type_of(c, a).kind)
        return negated(c, a);
    const poise_type t = c->has_types ? common_type(c, a, unary ? a : b) : DOUBLE;
    if (!t.kind) {
        const bool literals = c->has_types && is_literal(c, a) && is_literal(c, b);
        return plain_meaning(c, verb, t, literals ? NUMBER(value_of(c, a)) : a,
                             literals ? NUMBER(value_of(c, b)) : b);
    }
    switch (verb) {
    case POISE_OP_LT:
    case POISE_OP_LE:
    case POISE_OP_EQ: return compare(c, verb, t, a, b);
    case POISE_OP_SQUARE: return operate(c, POISE_OP_MUL, t, a, a);
    case POISE_OP_ABS: return poise_apply(c, POISE_OP_MAX, a, poise_apply(c, POISE_OP_NEG, a, 0));
    case POISE_OP_ADD:
    case POISE_OP_SUB:
    case POISE_OP_MUL:
    case POISE_OP_MIN:
    case POISE_OP_MAX: return operate(c, verb, t, a, b);
    case POISE_OP_FLOOR:
    case POISE_OP_ROUND:
        return t.kind == POISE_WHOLE ? a
               : t.kind == POISE_BIG
                   ? operate(c, verb, t, a, POISE_ZERO)
                   : poise_convert(c, poise_node_make(c->graph, verb, a, 0, 0), t);
    case POISE_QUOTIENT:
    case POISE_MODULO:
        if (t.kind == POISE_WHOLE)
            return operate(c, verb, t, a, b);
        if (t.kind != POISE_BIG)
            return plain_meaning(c, verb, DOUBLE, a, b);
        const int ratio = poise_apply(c, POISE_OP_DIV, a, b),
                  down = poise_apply(c, POISE_OP_FLOOR, ratio, 0);
        return verb == POISE_MODULO
                   ? poise_apply(c, POISE_OP_SUB, a, poise_apply(c, POISE_OP_MUL, b, down))
                   : poise_choose(c, poise_apply(c, POISE_OP_LT, ratio, POISE_ZERO),
                                  negated(c, poise_apply(c, POISE_OP_FLOOR, negated(c, ratio), 0)),
                                  down);
    default:
        return t.kind == POISE_BIG || (t.kind == POISE_FLOAT && verb == POISE_OP_DIV)
                   ? operate(c, verb, t, a, b)
                   : plain_meaning(c, verb, DOUBLE, a, b);
    }
}

int poise_choose(poise_compiler *c, int condition, int a, int b)
{
    if (!c->has_types || poise_is_constant(c->graph, condition))
        return POISE_CHOOSE(c->graph, condition, a, b);
    const poise_type t = common_type(c, a, b);
    const int sides[] = {poise_convert(c, a, t), poise_convert(c, b, t)};
    return POISE_CHOOSE(c->graph, condition, sides[0], sides[1]);
}

int poise_lower_cast(poise_compiler *c, const poise_expr *e)
{
    poise_type t;
    if (!poise_type_named(e->ref.name, &t))
        return POISE_NO_NODE;
    if (e->arg_count != (t.kind == POISE_FIXED ? 3 : 1))
        POISE_REJECT(e->ref.where,
                     t.kind == POISE_FIXED ? "a cast to %s is written as in fixed(x, 16, 16)"
                                           : "%s takes one value",
                     e->ref.name);
    if (t.kind == POISE_FIXED)
        t = poise_fixed_type(poise_lower_whole_number(c, e->args[1]),
                             poise_lower_whole_number(c, e->args[2]), e->ref.where);
    c->has_types = true;
    c->model->has_big |= t.kind == POISE_BIG;
    const int node = poise_lower(c, e->args[0]);
    if (poise_has_ends(t))
        t.overflow = poise_type_of(c, node).overflow ? poise_type_of(c, node).overflow
                                                     : c->assignment.overflow;
    c->graph->where = e->ref.where;
    return convert(c, node, t, true, false);
}

int poise_defined_as(poise_compiler *c, const poise_symbol *symbol, int node)
{
    const poise_type t = poise_declared_type(c, symbol), own = poise_type_of(c, node);
    const poise_span where =
        symbol->statement && !symbol->is_set ? symbol->statement->target.where : POISE_NOWHERE;
    if (symbol->kind == POISE_STMT_CONST ||
        (symbol->kind == POISE_STMT_LET && !t.kind && !symbol->statement->has_type))
        return node;
    if (symbol->kind == POISE_STMT_LET)
        return poise_store_in(c, node, t);
    int plain = node;
    poise_strip_types(c->graph, &plain, 1);
    const double value = c->graph->nodes[plain].value;
    if (poise_is_constant(c->graph, plain) && isfinite(value) && t.kind != POISE_BIG) {
        if (value < poise_type_end(t, -1) || value > poise_type_end(t, 1) ||
            (own.kind == POISE_BIG && value > POISE_FIRST_CODE))
            POISE_REJECT(where, "the value of '%s' is too %s for %s", symbol->name,
                         value > 0 ? "large" : "low", poise_type_name(t).text);
        if (symbol->kind == POISE_STMT_PARAM && t.kind == POISE_WHOLE && value != floor(value))
            POISE_REJECT(where, "'%s' is a whole number, and cannot be %s", symbol->name,
                         poise_rounded(value, 10).text);
    }
    // The start of each member is known only to a run, which watches that it fits.
    if (symbol->members.place && symbol->kind != POISE_STMT_PARAM) {
        const bool spelt = poise_spell_types(c, false);
        node = poise_store_in(c, node, t);
        poise_spell_types(c, spelt);
        return node;
    }
    node = poise_convert(c, node, t);
    // Only a value with more than a double can hold needs its type to get there.
    if (!poise_extra_words(t))
        poise_strip_types(c->graph, &node, 1);
    return node;
}

int poise_plain_node(poise_compiler *c, int node)
{
    if (c->has_types && node != POISE_NO_NODE)
        poise_strip_types(c->graph, &node, 1);
    return node;
}

bool poise_spell_types(poise_compiler *c, bool spelt)
{
    const bool before = c->spells_types;
    c->version += c->has_types && spelt != before;
    c->spells_types = spelt;
    return before;
}

poise_assignment poise_begin_assignment(poise_compiler *c, const char *name, poise_span where,
                                        poise_type type, int input)
{
    const poise_assignment outer = c->assignment;
    c->assignment = (poise_assignment){name, where, type.overflow, input};
    return outer;
}
