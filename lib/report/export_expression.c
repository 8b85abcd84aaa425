// Graph nodes as C or C# expressions, in the order of operations that the tape uses.
#include "base/unicode.h"
#include "report/export.h"

#include <ctype.h>
#include <stdlib.h>

enum { CHOICE, EITHER, BOTH, COMPARISON, SUM, PRODUCT, PREFIX, ATOM, DEEPEST_INLINE = 24 };

static const char *const reserved =
    " abstract alignas alignof and as asm auto base bool break byte case catch char checked class "
    "const constexpr continue decimal default delegate delete do double else enum"
    " event explicit export extern false finally fixed float for foreach friend goto if implicit "
    "in inline int interface internal is lock long mutable namespace new not null"
    " nullptr object operator or out override params private protected public readonly ref "
    "register restrict return sbyte sealed short signed sizeof stackalloc static string"
    " struct switch template this throw true try typedef typename typeof uint ulong unchecked "
    "union unsafe unsigned ushort using virtual void volatile while xor linux unix"
    " NAN INFINITY NULL HUGE_VAL errno sqrt fabs floor round pow exp log log2 log10 sin cos tan "
    "asin acos atan atan2 sinh cosh tanh hypot"
    " s p t dt rate trial slope later frame stopped leftover quiet next chain Math State Params "
    "System Equals ToString ";

void poise_code(poise_coder *c, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    c->indent -= *format == '}';
    poise_putf(c->out, "%*s", *format ? 4 * c->indent : 0, "");
    poise_putv(c->out, format, args);
    c->indent += poise_ends_with(format, "{");
    poise_put(c->out, "\n");
    va_end(args);
}

void poise_forget_names(poise_coder *c)
{
    c->taken = (poise_names){.pool = c->pool};
}

const char *poise_safe_name(poise_coder *c, const char *name)
{
    poise_text *safe = poise_text_new(c->pool);
    poise_put(safe, isdigit((unsigned char)*name) || *name == '_' || strncmp(name, "M_", 2) == 0 ||
                            strncmp(name, "FP_", 3) == 0 || !*name
                        ? "x"
                        : "");
    for (const char *at = name; *at;) {
        const char *from = at;
        uint32_t letter = poise_next_character(&at);
        // Latin, Greek, Cyrillic, kana and Han letters are identifiers in both languages.
        if (letter < 0x80 ? isalnum((int)letter)
                          : (letter >= 0xc0 && letter < 0x250) ||
                                (letter >= 0x391 && letter < 0x482 && letter != 0x3f6) ||
                                (letter >= 0x3041 && letter <= 0x3093) ||
                                (letter >= 0x4e00 && letter <= 0x9fa5))
            poise_put_bytes(safe, from, (size_t)(at - from));
        else if (letter != ']')
            poise_putf(safe, letter >= 0x80 ? "u%X" : letter == '\'' ? "_rate" : "_", letter);
    }
    size_t stem = safe->length;
    for (int copy = 1; strstr(reserved, poise_format(c->pool, " %s ", safe->data)) ||
                       poise_names_get(&c->taken, safe->data) >= 0;
         copy++) {
        int last =
            poise_names_get(&c->taken, poise_format(c->pool, "#%.*s", (int)stem, safe->data));
        copy = copy > last ? copy : last + 1;
        safe->length = stem;
        poise_names_set(&c->taken, poise_format(c->pool, "#%.*s", (int)stem, safe->data), copy);
        poise_putf(safe, copy > 1 ? "_%d" : "_", copy);
    }
    poise_names_set(&c->taken, safe->data, 1);
    return safe->data;
}

const char *poise_literal(poise_coder *c, double value)
{
    value = c->single ? (float)value : value;
    if (isinf(value)) {
        c->uses[POISE_OP_SQRT] = true;
        return c->csharp   ? poise_format(c->pool, "%s.%sInfinity", c->real,
                                        value > 0 ? "Positive" : "Negative")
               : value > 0 ? "INFINITY"
                           : "-INFINITY";
    }
    const char *digits = poise_format(c->pool, "%s", poise_exact(value).text);
    for (int count = 9; c->single && count >= 6; count--)
        if (strtof(poise_format(c->pool, "%.*g", count, value), NULL) == (float)value)
            digits = poise_format(c->pool, "%.*g", count, value);
    return poise_format(c->pool, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0",
                        c->single ? "f" : "");
}

static const char *number_at(poise_coder *c, int index, int binding);

static const char *bracketed(poise_coder *c, const char *text, int own, int binding)
{
    return own < binding ? poise_format(c->pool, "(%s)", text) : text;
}

static const char *truth_at(poise_coder *c, int index, int binding)
{
    const poise_node node = c->graph->nodes[index];
    const int a = node.operand[0], b = node.operand[1];
    if (c->known[index] || !poise_op_is_truth(node.op))
        return poise_op_is_truth(node.op)
                   ? c->known[index]
                   : bracketed(c, poise_format(c->pool, "%s != 0", number_at(c, index, SUM)),
                               COMPARISON, binding);
    if (node.op == POISE_OP_NOT)
        return poise_format(c->pool, "!%s", truth_at(c, a, ATOM));
    if (node.op == POISE_OP_AND || node.op == POISE_OP_OR)
        return bracketed(c,
                         poise_format(c->pool, "%s %s %s", truth_at(c, a, COMPARISON),
                                      node.op == POISE_OP_AND ? "&&" : "||",
                                      truth_at(c, b, COMPARISON)),
                         BOTH, binding);
    return bracketed(c,
                     poise_format(c->pool, "%s %s %s", number_at(c, a, SUM),
                                  poise_op_spelling(node.op), number_at(c, b, SUM)),
                     COMPARISON, binding);
}

static const char *call_at(poise_coder *c, poise_node node)
{
    const char *name = poise_op_spelling(node.op), *args = number_at(c, node.operand[0], CHOICE);
    if (poise_op_operands(node.op) == 2)
        args = poise_format(c->pool, "%s, %s", args, number_at(c, node.operand[1], CHOICE));
    c->uses[node.op] = true;
    if (node.op == POISE_OP_MIN || node.op == POISE_OP_MAX)
        return poise_format(c->pool, "%s_%s(%s)", c->prefix, name, args);
    if (!c->csharp)
        return poise_format(c->pool, "%s%s(%s)", node.op == POISE_OP_ABS ? "fabs" : name,
                            c->single ? "f" : "", args);
    const char *cast = c->single ? "(float)" : "";
    if (node.op == POISE_OP_HYPOT) {
        const char *x = number_at(c, node.operand[0], ATOM),
                   *y = number_at(c, node.operand[1], ATOM);
        return poise_format(c->pool, "%sSystem.Math.Sqrt((double)%s * %s + (double)%s * %s)", cast,
                            x, x, y, y);
    }
    const char *more = node.op == POISE_OP_ROUND  ? ", System.MidpointRounding.AwayFromZero"
                       : node.op == POISE_OP_LOG2 ? ", 2"
                                                  : "";
    return poise_format(c->pool, "%sSystem.Math.%c%s(%s%s)", cast, toupper((unsigned char)*name),
                        node.op == POISE_OP_LOG2 ? "og" : name + 1, args, more);
}

static const char *input_at(poise_coder *c, int input)
{
    const int width = c->system->width;
    if (input < 0)
        return c->locals[-input];
    return input == width       ? "t"
           : input == width + 1 ? "dt"
                                : poise_format(c->pool, "%c%s%s", input < width ? 's' : 'p',
                                               c->member, c->fields[input]);
}

static const char *number_at(poise_coder *c, int index, int binding)
{
    const poise_node node = c->graph->nodes[index];
    int a = node.operand[0], b = node.operand[1];
    if (poise_op_is_truth(node.op))
        return poise_format(c->pool, "(%s ? %s : %s)", truth_at(c, index, EITHER),
                            poise_literal(c, 1), poise_literal(c, 0));
    if (c->known[index])
        return c->known[index];
    const int own = node.op <= POISE_OP_SUB ? SUM : PRODUCT;
    switch (node.op) {
    case POISE_OP_CONST:
        return bracketed(c, poise_literal(c, c->single ? node.value32 : node.value),
                         node.value < 0 ? PREFIX : ATOM, binding);
    case POISE_OP_INPUT: return input_at(c, node.input);
    case POISE_OP_NEG:
        return bracketed(c, poise_format(c->pool, "-%s", number_at(c, a, ATOM)), PREFIX, binding);
    case POISE_OP_SQUARE:
        return bracketed(
            c, poise_format(c->pool, "%s * %s", number_at(c, a, ATOM), number_at(c, a, ATOM)),
            PRODUCT, binding);
    case POISE_OP_IF:
        return bracketed(c,
                         poise_format(c->pool, "%s ? %s : %s", truth_at(c, a, EITHER),
                                      number_at(c, b, EITHER),
                                      number_at(c, node.operand[2], EITHER)),
                         CHOICE, binding);
    case POISE_OP_ADD:
    case POISE_OP_MUL:
        // The graph keeps these in its own order; a chain reads best, and needs no brackets, from
        // the left.
        if (!c->known[b] &&
            (c->graph->nodes[b].op == node.op || c->graph->nodes[b].op == node.op + 1)) {
            a = node.operand[1];
            b = node.operand[0];
        }
        // fall through
    case POISE_OP_SUB:
    case POISE_OP_DIV:
        return bracketed(c,
                         poise_format(c->pool, "%s %s %s", number_at(c, a, own),
                                      poise_op_spelling(node.op), number_at(c, b, own + 1)),
                         own, binding);
    default: return call_at(c, node);
    }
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
                1 + (node->op == POISE_OP_SQUARE || (c->csharp && node->op == POISE_OP_HYPOT));
    }
    for (int k = 0; k < count; k++) {
        const int index = order[k];
        const poise_node *node = &c->graph->nodes[index];
        for (int i = 0; i < poise_op_operands(node->op); i++)
            depth[index] = depth[node->operand[i]] >= depth[index] ? depth[node->operand[i]] + 1
                                                                   : depth[index];
        if (!depth[index] || !(uses[index] > 1 || depth[index] > DEEPEST_INLINE ||
                               (c->labels[index] && uses[index])))
            continue;
        const char *value =
            poise_op_is_truth(node->op) ? truth_at(c, index, CHOICE) : number_at(c, index, CHOICE);
        c->known[index] = poise_safe_name(c, c->labels[index] ? c->labels[index] : "part");
        poise_code(c, "%s %s = %s;",
                   !poise_op_is_truth(node->op) ? c->real
                   : c->csharp                  ? "bool"
                                                : "int",
                   c->known[index], value);
        depth[index] = 0;
    }
    const char **texts = POISE_NEW(c->pool, const char *, root_count);
    for (int k = 0; k < root_count; k++)
        texts[k] = as_conditions ? truth_at(c, roots[k], CHOICE) : number_at(c, roots[k], CHOICE);
    for (int k = 0; k < count; k++)
        c->known[order[k]] = NULL;
    return texts;
}
