// Typed values as source code. Each operation of an integer or fixed-point type is a small
// function, which is written when it is first used. It works on 64 bits without a sign, where no
// overflow is undefined, and then makes the result fit. Fixed point is kept as a count of its
// smallest steps.
#include "export/export.h"

#include <inttypes.h>

static const poise_type DOUBLE = {0};

const char *poise_type_in_code(poise_coder *c, poise_type t)
{
    static const char *const csharp[2][4] = {{"sbyte", "short", "int", "long"},
                                             {"byte", "ushort", "uint", "ulong"}};
    const int size = (t.bits > 8) + (t.bits > 16) + (t.bits > 32);
    c->uses_big |= t.kind == POISE_BIG;
    return c->js                   ? "let"
           : t.kind == POISE_BIG   ? (c->csharp ? "Big" : WORDS("%s_big", c->prefix))
           : t.kind == POISE_FLOAT ? "float"
           : !t.kind               ? "double"
           : c->csharp             ? csharp[t.is_unsigned][size]
                                   : WORDS("%sint%d_t", t.is_unsigned ? "u" : "", 8 << size);
}

/// "fixed16_16_saturating"
static const char *stem_of(poise_coder *c, poise_type t)
{
    return WORDS("%s%s",
                 t.kind == POISE_FIXED ? WORDS("fixed%d_%d", t.bits - t.fraction, t.fraction)
                                       : poise_type_name(t).text,
                 t.overflow == POISE_SATURATES ? "_saturating" : "");
}

static const char *steps_literal(poise_coder *c, poise_type t, uint64_t bits)
{
    const char *suffix = t.bits <= 32 ? (t.is_unsigned && t.bits == 32 && !c->js ? "U" : "")
                         : c->js      ? "n"
                         : c->csharp  ? (t.is_unsigned ? "UL" : "L")
                                      : (t.is_unsigned ? "ULL" : "LL");
    if (t.is_unsigned || (int64_t)bits >= 0)
        return WORDS("%" PRIu64 "%s", bits, suffix);
    // In C, the least value's digits are too many for its type.
    return (int64_t)bits == INT64_MIN
               ? WORDS("(%" PRId64 "%s - 1%s)", INT64_MIN + 1, suffix, suffix)
               : WORDS("(%" PRId64 "%s)", (int64_t)bits, suffix);
}

static const char *end_literal(poise_coder *c, poise_type t, int side)
{
    const uint64_t top = UINT64_MAX >> (64 - t.bits + !t.is_unsigned);
    return steps_literal(c, t, side > 0 ? top : t.is_unsigned ? 0 : ~top);
}

/// Writes it unless it is there, and returns its name.
static const char *helper(poise_coder *c, const char *result, const char *name,
                          const char *parameters, const char *body)
{
    if (poise_names_get(&c->helper_names, name) < 0) {
        poise_names_set(&c->helper_names, name, 1);
        poise_putf(c->helpers, "PRIVATE %s OWN_%s(%s) { %s } ", c->js ? "" : result, name,
                   parameters, body);
    }
    return WORDS("%s_%s", c->prefix, name);
}

static const char *parameter_type(poise_coder *c, poise_type t)
{
    return c->js ? "double" : poise_type_in_code(c, t);
}

/// `word` has the result's last 64 bits, or in a script all of them. A result has wrapped if it is
/// far from `rough`, which is the same in doubles.
static const char *fitted(poise_coder *c, poise_type t, const char *word, const char *rough)
{
    const char *type = poise_type_in_code(c, t), *low = end_literal(c, t, -1),
               *high = end_literal(c, t, 1);
    const int spare = 64 - t.bits;
    if (c->js)
        return WORDS("double x = %s; return %s(%s);", word, t.bits > 32 ? "BigInt" : "Number",
                     t.overflow == POISE_SATURATES
                         ? WORDS("x < %s ? %s : x > %s ? %s : x", low, low, high, high)
                         : WORDS("BigInt.as%sN(%d, x)", t.is_unsigned ? "Uint" : "Int", t.bits));
    const char *wrapped = t.bits >= 8 && !(t.bits & (t.bits - 1))
                              ? WORDS("(%s)(%s)", type, word)
                              : WORDS("(%s)((LONG)((%s) << %d) >> %d)", type, word, spare, spare);
    if (t.overflow != POISE_SATURATES)
        return WORDS("return %s;", wrapped);
    return WORDS("%s x = %s; double rough = %s; return fabs(rough - (double)x) < %.1f ? x : rough "
                 "> 0 ? (%s)%s : (%s)%s;",
                 type, wrapped, rough, ldexp(0.75, t.bits), type, high, type, low);
}

static const char *word_of(poise_coder *c, const char *name)
{
    return WORDS(c->js ? "BigInt(%s)" : "(WORD)%s", name);
}

static const char *fixed_product(poise_coder *c, poise_type t)
{
    if (t.bits <= 32)
        return WORDS("(WORD)(((LONG)a * b) >> %d)", t.fraction);
    const char *upper =
        helper(c, "WORD", "upper_product", "WORD a, WORD b",
               "WORD a0 = a & 0xffffffff, a1 = a >> 32, b0 = b & 0xffffffff, b1 = b >> 32; "
               "WORD first = a1 * b0 + ((a0 * b0) >> 32), second = a0 * b1 + (first & 0xffffffff); "
               "return a1 * b1 + (first >> 32) + (second >> 32) - (a >> 63) * b - (b >> 63) * a;");
    return WORDS("(%s((WORD)a, (WORD)b) << %d) | (((WORD)a * (WORD)b) >> %d)", upper,
                 64 - t.fraction, t.fraction);
}

static const char *whole_body(poise_coder *c, int verb, poise_type t)
{
    const char *a = word_of(c, "a"), *b = word_of(c, "b"), *type = poise_type_in_code(c, t),
               *zero = c->js ? "0n" : "0";
    const char *sign = verb <= POISE_OP_MUL ? poise_op_spelling(verb) : "/",
               *rough = WORDS("(double)a %s (double)b", sign);
    // Poise reports a division by zero; a game had better go on.
    const char *guard = WORDS("if (b == 0) { return %s; } ", steps_literal(c, t, 0));
    switch (verb) {
    case POISE_OP_MIN: return "return a < b ? a : b;";
    case POISE_OP_MAX: return "return a > b ? a : b;";
    case POISE_ORDER: return "return a < b ? -1 : a > b ? 1 : 0;";
    case POISE_QUOTIENT:
        return WORDS("%s%s", guard,
                     fitted(c, t,
                            c->js || t.is_unsigned ? WORDS("%s / %s", a, b)
                                                   : "b == -1 ? 0 - (WORD)a : (WORD)(a / b)",
                            rough));
    case POISE_MODULO:
        return t.is_unsigned ? WORDS("%sreturn a %% b;", guard)
                             : WORDS("if (b == 0 || b == -1) { return %s; } %s x = a %% b; return "
                                     "x == 0 ? %s : (x < 0) != (b < 0) ? x + b : x;",
                                     t.bits > 32 ? zero : "0", type, t.bits > 32 ? zero : "0");
    default: break;
    }
    if (verb == POISE_OP_MUL && t.fraction)
        return fitted(c, t,
                      c->js ? WORDS("(%s * %s) >> %dn", a, b, t.fraction) : fixed_product(c, t),
                      WORDS("floor(%s / %.1f)", rough, ldexp(1, t.fraction)));
    if (c->js && t.bits == 32 && t.overflow != POISE_SATURATES)
        return WORDS("return %s %s 0;",
                     verb == POISE_OP_MUL ? "Math.imul(a, b)" : WORDS("(a %s b)", sign),
                     t.is_unsigned ? ">>>" : "|");
    return fitted(c, t, WORDS("%s %s %s", a, sign, b), rough);
}

static const char *verb_name(int verb)
{
    switch (verb) {
    case POISE_OP_ADD: return "add";
    case POISE_OP_SUB: return "subtract";
    case POISE_OP_MUL: return "multiply";
    case POISE_OP_DIV:
    case POISE_QUOTIENT: return "divide";
    case POISE_MODULO: return "mod";
    case POISE_ORDER: return "compare";
    default: return poise_op_spelling(verb);
    }
}

static const char *from_double(poise_coder *c, poise_type t)
{
    const char *steps = t.fraction ? WORDS("a * %.1f", ldexp(1, t.fraction)) : "a";
    const char *bits_of = helper(
        c, "WORD", "last_bits", "double a",
        c->js
            ? "return BigInt(Math.trunc(Math.max(-1e300, Math.min(a, 1e300))) || 0);"
            : "double size = fabs(a) < 1e300 ? floor(fabs(a)) : 0, span = 18446744073709551616.0; "
              "WORD x = (WORD)(size - span * floor(size / span)); return a < 0 ? 0 - x : x;");
    return fitted(c, t, WORDS("%s(%s)", bits_of, steps), steps);
}

static const char *from_steps(poise_coder *c, poise_type t, poise_type from)
{
    const int shift = t.fraction - from.fraction;
    const char *a = word_of(c, "a");
    return fitted(c, t,
                  !shift      ? a
                  : shift > 0 ? WORDS("%s << %d%s", a, shift, c->js ? "n" : "")
                  : c->js     ? WORDS("%s / (1n << %dn)", a, -shift)
                          : WORDS("a < 0 ? 0 - ((0 - %s) >> %d) : %s >> %d", a, -shift, a, -shift),
                  shift ? WORDS("(double)a * %s", poise_literal(c, ldexp(1, shift))) : "(double)a");
}

static const char *to_double(poise_coder *c, poise_type from, const char *text)
{
    if (from.kind == POISE_BIG)
        return WORDS("%s_big_value(%s)", c->prefix, text);
    if (from.kind && (!c->js || from.bits > 32))
        text = WORDS(c->js ? "Number(%s)" : "(double)%s", text);
    return from.fraction ? WORDS("(%s / %.1f)", text, ldexp(1, from.fraction)) : text;
}

static const char *big_of(poise_coder *c, const char *mantissa, double exponent)
{
    c->uses_big = true;
    return WORDS("%s_big_of(%s, %.0f)", c->prefix, mantissa, exponent);
}

const char *poise_conversion(poise_coder *c, poise_type to, poise_type from, const char *text)
{
    if (poise_same_type(to, from))
        return text;
    if (!poise_has_ends(to) || !poise_has_ends(from)) {
        text = to_double(c, from, text);
        from = DOUBLE;
    }
    if (to.kind == POISE_FLOAT)
        return WORDS(c->js ? "Math.fround(%s)" : "(float)(%s)", text);
    if (!poise_has_ends(to))
        return to.kind ? big_of(c, text, 0) : text;
    if (poise_type_holds(to, from) && to.fraction == from.fraction)
        return !c->js ? WORDS("(%s)%s", poise_type_in_code(c, to), text)
               : (to.bits > 32) == (from.bits > 32) ? text
                                                    : WORDS("BigInt(%s)", text);
    from.overflow = POISE_BREAKS;
    return WORDS("%s(%s)",
                 helper(c, poise_type_in_code(c, to),
                        WORDS("%s_of_%s", stem_of(c, to), stem_of(c, from)),
                        WORDS("%s a", parameter_type(c, from)),
                        from.kind ? from_steps(c, to, from) : from_double(c, to)),
                 text);
}

const char *poise_typed_literal(poise_coder *c, poise_type t, double value)
{
    const double steps = ldexp(value, t.fraction);
    if (t.kind == POISE_BIG && fabs(value) > POISE_FIRST_CODE) {
        const poise_big x = poise_big_decoded(value);
        return big_of(c, poise_literal(c, x.mantissa), x.exponent);
    }
    if (poise_has_ends(t) && steps == floor(steps) && value >= poise_type_end(t, -1) &&
        steps < ldexp(1, t.bits - !t.is_unsigned))
        return steps_literal(c, t, steps < 0 ? (uint64_t)(int64_t)steps : (uint64_t)steps);
    return poise_conversion(c, t, DOUBLE, poise_literal(c, value));
}

const char *poise_joined_literal(poise_coder *c, poise_type t, double first, double second)
{
    return t.kind == POISE_BIG
               ? big_of(c, poise_literal(c, first), second)
               : steps_literal(c, t, ((uint64_t)(int64_t)first << 32) + (uint64_t)(int64_t)second);
}

const char *poise_typed_operation(poise_coder *c, int verb, poise_type t, const char *a,
                                  const char *b)
{
    const char *arguments = b ? WORDS("%s, %s", a, b) : a, *type = parameter_type(c, t);
    if (t.kind == POISE_BIG)
        return WORDS("%s_big_%s(%s)", c->prefix, verb_name(verb), arguments);
    if (t.kind == POISE_FLOAT && verb <= POISE_OP_DIV)
        return poise_conversion(c, t, DOUBLE, WORDS("%s %s %s", a, poise_op_spelling(verb), b));
    return WORDS("%s(%s)",
                 helper(c, verb == POISE_ORDER ? "double" : type,
                        WORDS("%s_%s", stem_of(c, t), verb_name(verb)),
                        WORDS("%s a, %s b", type, type), whole_body(c, verb, t)),
                 arguments);
}
