// Constraint propagation: what a result must be, passed back to the operands (HC4-revise).
#include "expr/interval.h"

typedef poise_interval interval;

static const interval NONE = {NAN, NAN};

static interval apply(poise_op op, interval a)
{
    return poise_interval_apply(op, a, a, a);
}

/// The part of `x` for which x * factor can lie in `product`.
static interval cofactor(interval x, interval product, interval factor)
{
    if (poise_contains(product, 0) && poise_contains(factor, 0))
        return x;
    interval below = poise_intersect(factor, (interval){-INFINITY, 0});
    interval above = poise_intersect(factor, (interval){0, INFINITY});
    return poise_hull(poise_intersect(x, poise_interval_div(product, below)),
                      poise_intersect(x, poise_interval_div(product, above)));
}

static interval with_magnitude(interval x, interval size)
{
    return poise_hull(poise_intersect(x, size), poise_intersect(x, apply(POISE_OP_NEG, size)));
}

/// The operand `x` of a min or max whose other operand is `other`.
static interval extreme(poise_op op, interval x, interval other, interval y)
{
    if (poise_is_empty(poise_intersect(other, y)))
        return poise_intersect(x, y);
    return poise_intersect(x, op == POISE_OP_MIN ? (interval){y.low, INFINITY}
                                                 : (interval){-INFINITY, y.high});
}

/// What operand `x`, the second if `second`, can be when the result is `y`.
static interval operand(poise_op op, bool second, interval x, interval other, interval y)
{
    switch (op) {
    case POISE_OP_ADD: return poise_intersect(x, poise_interval_sub(y, other));
    case POISE_OP_SUB:
        return poise_intersect(x, second ? poise_interval_sub(other, y)
                                         : poise_interval_add(y, other));
    case POISE_OP_MUL: return cofactor(x, y, other);
    case POISE_OP_DIV:
        return second ? cofactor(x, other, y) : poise_intersect(x, poise_interval_mul(y, other));
    case POISE_OP_NEG: return poise_intersect(x, apply(op, y));
    case POISE_OP_SQUARE: return with_magnitude(x, apply(POISE_OP_SQRT, y));
    case POISE_OP_ABS: return with_magnitude(x, y);
    case POISE_OP_SQRT: return poise_intersect(x, apply(POISE_OP_SQUARE, y));
    case POISE_OP_EXP: return y.high > 0 ? poise_intersect(x, apply(POISE_OP_LOG, y)) : NONE;
    case POISE_OP_LOG: return poise_intersect(x, apply(POISE_OP_EXP, y));
    case POISE_OP_MIN:
    case POISE_OP_MAX: return extreme(op, x, other, y);
    case POISE_OP_POW:
        if (second || x.low < 0 || poise_contains(other, 0))
            return x;
        return poise_intersect(
            x, poise_interval_apply(op, y, poise_interval_div(poise_point(1), other), y));
    default: return x;
    }
}

bool poise_tape_narrow(poise_tape *tape, interval target, interval *box)
{
    poise_tape_enclose(tape, box, NULL);
    interval *v = tape->range;
    // A slot binds its operands only if the output needs it; a branch of an `if` may be undefined.
    if (!tape->needed)
        tape->needed = POISE_NEW(tape->pool, bool, tape->length);
    bool *needed = tape->needed;
    for (int i = 0; i < tape->length; i++)
        needed[i] = i == tape->output[0];
    v[tape->output[0]] = poise_intersect(v[tape->output[0]], target);

    for (int i = tape->length - 1; i >= 0; i--) {
        poise_instruction in = tape->code[i];
        if (!needed[i])
            continue;
        if (poise_is_empty(v[i]))
            return false;
        if (in.op == POISE_OP_INPUT) {
            box[in.a] = v[i];
        } else if (in.op == POISE_OP_IF) {
            int taken = v[in.a].low == 1 ? in.b : v[in.a].high == 0 ? in.c : -1;
            if (taken >= 0) {
                v[taken] = poise_intersect(v[taken], v[i]);
                needed[taken] = true;
            }
        } else if (in.op != POISE_OP_CONST && (in.op < POISE_OP_LT || poise_op_is_library(in.op))) {
            v[in.a] = operand(in.op, false, v[in.a], v[in.b], v[i]);
            needed[in.a] = true;
            if (poise_op_operands(in.op) == 2) {
                v[in.b] = operand(in.op, true, v[in.b], v[in.a], v[i]);
                needed[in.b] = true;
            }
        }
    }
    return true;
}
