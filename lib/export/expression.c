// Graph nodes as expressions, with the operations and the rounding that a machine uses.
#include "export/export.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { CHOICE, EITHER, BOTH, COMPARISON, SUM, PRODUCT, PREFIX, ATOM };
enum { DEEPEST_INLINE = 24 };

static bool in_float(const poise_coder *c)
{
    return c->single && !c->wide;
}

const char *poise_literal(poise_coder *c, double value)
{
    const bool single = in_float(c);
    value = single ? (float)value : value;
    c->uses_maths |= !isfinite(value);
    if (c->js)
        return isnan(value)   ? "NaN"
               : isinf(value) ? (value > 0 ? "Infinity" : "-Infinity")
                              : WORDS("%s", poise_exact(value).text);
    if (!isfinite(value) && c->csharp)
        return WORDS("%s.%s", single ? "float" : "double",
                     isnan(value) ? "NaN"
                     : value > 0  ? "PositiveInfinity"
                                  : "NegativeInfinity");
    if (!isfinite(value))
        return isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY";
    const char *digits = WORDS("%s", poise_exact(value).text);
    for (int count = 9; single && count >= 6; count--)
        if (strtof(WORDS("%.*g", count, value), NULL) == (float)value)
            digits = WORDS("%.*g", count, value);
    return WORDS("%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", single ? "f" : "");
}

static const char *number_at(poise_coder *c, int index, int binding);

static const char *bracketed(poise_coder *c, const char *text, int own, int binding)
{
    return own < binding ? WORDS("(%s)", text) : text;
}

/// Mono may keep a float in double precision unless each result is cast, and JavaScript always
/// does.
static const char *arithmetic(poise_coder *c, const char *text, int own, int binding)
{
    return (c->csharp || c->js) && in_float(c)
               ? bracketed(c, poise_converted(c, POISE_REAL, text), PREFIX, binding)
               : bracketed(c, text, own, binding);
}

static bool is_truth(const poise_coder *c, int index)
{
    const poise_node *node = &c->graph->nodes[index];
    return node->op == POISE_OP_INPUT ? c->program->slots[node->input].type == POISE_FLAG
                                      : poise_op_is_truth(node->op);
}

static const char *truth_at(poise_coder *c, int index, int binding)
{
    const poise_node node = c->graph->nodes[index];
    const int a = node.operand[0], b = node.operand[1];
    if (node.op == POISE_OP_CONST)
        return c->csharp || c->js ? (node.value != 0 ? "true" : "false")
               : node.value != 0  ? "1"
                                  : "0";
    if (!is_truth(c, index))
        return bracketed(c, WORDS("%s != 0", number_at(c, index, SUM)), COMPARISON, binding);
    if (c->known[index] || node.op == POISE_OP_INPUT)
        return c->known[index] ? c->known[index] : c->places[node.input];
    if (node.op == POISE_OP_NOT)
        return WORDS("!%s", truth_at(c, a, ATOM));
    if (node.op == POISE_OP_AND || node.op == POISE_OP_OR)
        return bracketed(c,
                         WORDS("%s %s %s", truth_at(c, a, COMPARISON),
                               node.op == POISE_OP_AND ? "&&" : "||", truth_at(c, b, COMPARISON)),
                         BOTH, binding);
    // Compilers warn of a comparison of a thing with itself, which only NaN can fail.
    if (a == b)
        return bracketed(c,
                         WORDS("%s %s %s + %s", number_at(c, a, SUM), poise_op_spelling(node.op),
                               number_at(c, a, SUM), poise_literal(c, 0)),
                         COMPARISON, binding);
    return bracketed(
        c,
        WORDS("%s %s %s", number_at(c, a, SUM), poise_op_spelling(node.op), number_at(c, b, SUM)),
        COMPARISON, binding);
}

/// The maths library is called in double and its result rounded, which its float functions do not
/// always agree with.
static const char *call_at(poise_coder *c, poise_node node, int binding)
{
    const char *name = poise_op_spelling(node.op), *args = number_at(c, node.operand[0], CHOICE);
    const bool single = in_float(c);
    if (poise_op_operands(node.op) == 2)
        args = WORDS("%s, %s", args, number_at(c, node.operand[1], CHOICE));
    c->uses[!single][node.op] = true;
    if (node.op == POISE_OP_MIN || node.op == POISE_OP_MAX)
        return WORDS("%s_%s%s(%s)", c->prefix, name, c->single && !single ? "_wide" : "", args);
    c->uses_maths = true;
    const char *call;
    if (c->js) {
        call = WORDS("%s%s%s(%s)", node.op == POISE_OP_ROUND ? c->prefix : "Math",
                     node.op == POISE_OP_ROUND ? "_" : ".", name, args);
        return single ? poise_converted(c, POISE_REAL, call) : call;
    }
    if (!c->csharp && !poise_op_is_library(node.op))
        return WORDS("%s%s(%s)", node.op == POISE_OP_ABS ? "fabs" : name, single ? "f" : "", args);
    if (!c->csharp && single)
        call =
            poise_op_operands(node.op) == 2
                ? WORDS("%s((double)%s, (double)%s)", name, number_at(c, node.operand[0], PREFIX),
                        number_at(c, node.operand[1], PREFIX))
                : WORDS("%s((double)%s)", name, number_at(c, node.operand[0], PREFIX));
    else if (!c->csharp)
        call = WORDS("%s(%s)", name, args);
    else if (node.op == POISE_OP_HYPOT || node.op == POISE_OP_LOG2)
        call = WORDS("%s_%s(%s)", c->prefix, name, args);
    else
        call = WORDS("System.Math.%c%s(%s%s)", toupper((unsigned char)*name), name + 1, args,
                     node.op == POISE_OP_ROUND ? ", System.MidpointRounding.AwayFromZero" : "");
    return single ? bracketed(c, WORDS("(float)%s", call), PREFIX, binding) : call;
}

static const char *draw_at(poise_coder *c, poise_node node)
{
    const char *args = number_at(c, node.operand[0], CHOICE);
    for (int k = 1; k < poise_op_operands(node.op); k++)
        args = WORDS("%s, %s", args, number_at(c, node.operand[k], CHOICE));
    c->uses[1][POISE_OP_LOG] |= node.op != POISE_OP_RANDOM;
    const char *call = WORDS("%s_%s(%s%s)", c->prefix, poise_op_spelling(node.op), args,
                             node.op == POISE_OP_RANDOM ? ", 0" : "");
    if (!in_float(c))
        return call;
    if (node.op == POISE_OP_RANDOM)
        call = WORDS("%s(%s, %.17g)",
                     c->js       ? "Math.min"
                     : c->csharp ? "System.Math.Min"
                                 : "fmin",
                     call, POISE_LARGEST_FLOAT_DRAW);
    c->uses_maths = true;
    return poise_converted(c, POISE_REAL, call);
}

/// A param that is still at its default keeps all its digits where double is used.
static const char *widened_param(poise_coder *c, int slot)
{
    const double value = c->defaults[slot];
    const char *full = poise_literal(c, value);
    c->wide = false;
    const char *rounded = poise_literal(c, c->narrow_defaults[slot]);
    c->wide = true;
    return WORDS("(%s == %s ? %s : %s%s)", c->places[slot], rounded, full, c->js ? "" : "(double)",
                 c->places[slot]);
}

static const char *slot_at(poise_coder *c, int slot, int binding)
{
    const poise_program *p = c->program;
    const bool param = slot >= p->first_knob && slot < p->t && p->slots[slot].type != POISE_DICE,
               widens = c->single && c->wide;
    // A script's user may give a param any double.
    if (param && c->js && in_float(c))
        return poise_converted(c, POISE_REAL, c->places[slot]);
    if (param && widens && c->narrow_defaults[slot] != c->defaults[slot])
        return widened_param(c, slot);
    if (!c->js && (p->slots[slot].type == POISE_COUNTER ||
                   (widens && (param || p->slots[slot].type == POISE_REAL))))
        return bracketed(c, WORDS("(double)%s", c->places[slot]), PREFIX, binding);
    return c->places[slot];
}

static const char *infix_at(poise_coder *c, poise_node node, bool rounded, int binding)
{
    int a = node.operand[0], b = node.operand[1];
    const int own = node.op <= POISE_OP_SUB ? SUM : PRODUCT;
    const poise_op inner = c->graph->nodes[b].op;
    // The graph keeps these in its own order; a chain reads best, and needs no brackets, from the
    // left.
    if ((node.op == POISE_OP_ADD || node.op == POISE_OP_MUL) && !c->known[b] &&
        (inner == node.op || inner == node.op + 1)) {
        a = node.operand[1];
        b = node.operand[0];
    }
    const char *text = WORDS("%s %s %s", number_at(c, a, own), poise_op_spelling(node.op),
                             number_at(c, b, own + 1));
    return (rounded ? arithmetic : bracketed)(c, text, own, binding);
}

/// A definition works on the codes of a `big`, and an export on the `big` itself.
static bool is_on_codes(const poise_graph *g, int index)
{
    return g->nodes[index].op == POISE_OP_WORD &&
           poise_verb_of(g->nodes[g->nodes[index].operand[2]].value) & POISE_ON_CODES;
}

void poise_find_types(poise_coder *c)
{
    const poise_graph *g = c->graph;
    c->types = POISE_NEW(c->pool, poise_type, g->count);
    for (int k = 0; k < g->count; k++) {
        const int *own = g->nodes[k].operand;
        switch (g->nodes[k].op) {
        case POISE_OP_TYPED: c->types[k] = poise_result_type(poise_typed_of(g, k)); break;
        case POISE_OP_INPUT: c->types[k] = c->program->slots[g->nodes[k].input].number; break;
        case POISE_OP_IF: c->types[k] = c->types[own[poise_is_constant(g, own[1]) ? 2 : 1]]; break;
        default: c->types[k].kind = is_on_codes(g, k) ? POISE_BIG : POISE_DOUBLE;
        }
    }
}

static const char *own_text(poise_coder *c, int index);

static const char *as_type(poise_coder *c, int index, poise_type type)
{
    return !type.kind ? number_at(c, index, CHOICE)
           : poise_is_constant(c->graph, index)
               ? poise_typed_literal(c, type, c->graph->nodes[index].value)
               : poise_conversion(c, type, c->types[index], own_text(c, index));
}

static const char *typed_at(poise_coder *c, poise_typed t)
{
    const bool unary = t.verb < POISE_CONVERT && poise_op_operands(t.verb) == 1;
    if (t.verb == POISE_JOIN)
        return poise_joined_literal(c, t.type, c->graph->nodes[t.a].value,
                                    c->graph->nodes[t.b].value);
    if (t.verb == POISE_CONVERT)
        return t.type.kind ? as_type(c, t.a, t.type) : number_at(c, t.a, PREFIX);
    if (t.type.kind == POISE_BIG && !poise_big_has_function(t.verb))
        return poise_conversion(
            c, t.type, (poise_type){0},
            call_at(c, (poise_node){.op = t.verb, .operand = {t.a, t.b}}, CHOICE));
    return poise_typed_operation(c, t.verb, t.type, as_type(c, t.a, t.type),
                                 unary ? NULL : as_type(c, t.b, t.type));
}

/// In its own type. Unless that is a double, it binds as tightly as a cast.
static const char *own_text(poise_coder *c, int index)
{
    const poise_node node = c->graph->nodes[index];
    const poise_type type = c->types[index];
    if (!type.kind)
        return number_at(c, index, CHOICE);
    if (c->known[index] || node.op == POISE_OP_INPUT)
        return c->known[index] ? c->known[index] : c->places[node.input];
    if (node.op == POISE_OP_IF)
        return WORDS("%s(%s ? %s : %s)",
                     c->js || !poise_has_ends(type) || type.bits > 16
                         ? ""
                         : WORDS("(%s)", poise_type_in_code(c, type)),
                     truth_at(c, node.operand[0], EITHER), as_type(c, node.operand[1], type),
                     as_type(c, node.operand[2], type));
    return typed_at(c, node.op == POISE_OP_TYPED
                           ? poise_typed_of(c->graph, index)
                           : (poise_typed){poise_verb_of(c->graph->nodes[node.operand[2]].value) -
                                               POISE_ON_CODES,
                                           type, node.operand[0], node.operand[1]});
}

const char *poise_stored_text(poise_coder *c, int slot, int root, const char *text)
{
    const poise_type type = c->program->slots[slot].number;
    return type.kind && poise_is_constant(c->graph, root)
               ? as_type(c, root, type)
               : poise_conversion(c, type, c->types[root], text);
}

static const char *number_at(poise_coder *c, int index, int binding)
{
    const poise_node node = c->graph->nodes[index];
    const int a = node.operand[0], b = node.operand[1];
    if (c->types[index].kind)
        return bracketed(c,
                         poise_conversion(c, (poise_type){0}, c->types[index], own_text(c, index)),
                         PREFIX, binding);
    if (is_truth(c, index))
        return WORDS("(%s ? %s : %s)", truth_at(c, index, EITHER), poise_literal(c, 1),
                     poise_literal(c, 0));
    if (c->known[index])
        return c->known[index];
    switch (node.op) {
    case POISE_OP_CONST:
        return bracketed(c, poise_literal(c, in_float(c) ? node.value32 : node.value),
                         signbit(node.value) ? PREFIX : ATOM, binding);
    case POISE_OP_INPUT: return slot_at(c, node.input, binding);
    case POISE_OP_TYPED:
        return bracketed(c, typed_at(c, poise_typed_of(c->graph, index)), PREFIX, binding);
    // All that is left of these is a code that is made a double.
    case POISE_OP_WORD: return number_at(c, c->graph->nodes[a].operand[0], binding);
    case POISE_OP_NARROW:
        return bracketed(
            c, WORDS(c->js ? "Math.fround(%s)" : "(double)(float)(%s)", number_at(c, a, CHOICE)),
            PREFIX, binding);
    case POISE_OP_NEG: return bracketed(c, WORDS("-%s", number_at(c, a, ATOM)), PREFIX, binding);
    case POISE_OP_SQUARE:
        return arithmetic(c, WORDS("%s * %s", number_at(c, a, PREFIX), number_at(c, a, PREFIX)),
                          PRODUCT, binding);
    case POISE_OP_IF:
        return bracketed(c,
                         WORDS("%s ? %s : %s", truth_at(c, a, EITHER), number_at(c, b, EITHER),
                               number_at(c, node.operand[2], EITHER)),
                         CHOICE, binding);
    case POISE_OP_SCALE:
        return bracketed(c,
                         WORDS("%s == 0 ? %s : %s", number_at(c, a, SUM), poise_literal(c, 0),
                               infix_at(c, node, true, EITHER)),
                         CHOICE, binding);
    case POISE_OP_CHECK:
        return bracketed(c,
                         WORDS("%s == 0 ? %s : %s", number_at(c, a, SUM), poise_literal(c, 0),
                               poise_literal(c, NAN)),
                         CHOICE, binding);
    case POISE_OP_RANDOM:
    case POISE_OP_NORMAL:
    case POISE_OP_POISSON:
    case POISE_OP_BINOMIAL: return draw_at(c, node);
    case POISE_OP_ADD:
    case POISE_OP_MUL:
    case POISE_OP_SUB:
    case POISE_OP_DIV: return infix_at(c, node, !poise_is_of_dice(c->program, index), binding);
    default: return call_at(c, node, binding);
    }
}

static void write_local(poise_coder *c, int index)
{
    const bool truth = is_truth(c, index);
    const char *value = truth ? truth_at(c, index, CHOICE) : own_text(c, index);
    c->known[index] = poise_safe_local(c, c->labels[index] ? c->labels[index] : "part");
    poise_code_line(c, "%s %s = %s;",
                    c->types[index].kind
                        ? poise_type_in_code(c, c->types[index])
                        : poise_local_type(c, truth ? POISE_FLAG
                                              : in_float(c) && !poise_is_of_dice(c->program, index)
                                                  ? POISE_REAL
                                                  : POISE_WIDE),
                    c->known[index], value);
}

const char **poise_expressions(poise_coder *c, const int *roots, int root_count, bool as_conditions)
{
    POISE_SCRATCH(scratch);
    int count, *order = poise_graph_reach(scratch, c->graph, roots, root_count, &count);
    int *uses = POISE_NEW(scratch, int, c->graph->count),
        *depth = POISE_NEW(scratch, int, c->graph->count);
    for (int k = 0; k < count; k++) {
        const poise_node *node = &c->graph->nodes[order[k]];
        for (int i = 0; i < poise_op_operands(node->op); i++)
            uses[node->operand[i]] +=
                1 + (node->op == POISE_OP_SQUARE || (node->op == POISE_OP_SCALE && i == 0));
    }
    for (int k = 0; k < count; k++) {
        const int index = order[k];
        const poise_node *node = &c->graph->nodes[index];
        for (int i = 0; i < poise_op_operands(node->op); i++)
            depth[index] = depth[node->operand[i]] >= depth[index] ? depth[node->operand[i]] + 1
                                                                   : depth[index];
        const bool has_value = node->op != POISE_OP_ARGS &&
                               (node->op != POISE_OP_WORD || is_on_codes(c->graph, index));
        if (depth[index] && has_value &&
            (uses[index] > 1 || depth[index] > DEEPEST_INLINE ||
             (c->labels[index] && uses[index]))) {
            write_local(c, index);
            depth[index] = 0;
        }
    }
    const char **texts = POISE_NEW(c->pool, const char *, root_count);
    for (int k = 0; k < root_count; k++)
        texts[k] = as_conditions ? truth_at(c, roots[k], CHOICE) : own_text(c, roots[k]);
    for (int k = 0; k < count; k++)
        c->known[order[k]] = NULL;
    return texts;
}
