/// Random models with kinks, thresholds, clamps, jumps and timers.
#ifndef POISE_TESTS_RANDOM_MODEL_H
#define POISE_TESTS_RANDOM_MODEL_H

#include "helpers.h"

enum { RANDOM_STATES = 4 };

#define PICK(seed, words) (words)[below(seed, POISE_COUNT(words))]

static const char *const random_states[RANDOM_STATES] = {"x", "v", "a", "b"};

/// Each `$` of a form is another expression.
static inline void random_expression(text *out, uint64_t *seed, int depth)
{
    static const char *const leaves[] = {"x", "v",     "a",    "b",   "k",
                                         "c", "t / 3", "mode", "0.3", "1.7"};
    static const char *const forms[] = {"($ + $)",
                                        "($ - $)",
                                        "($ * $)",
                                        "(0.4 * $)",
                                        "($ / (1 + ($)^2))",
                                        "min($, $)",
                                        "max($, $)",
                                        "abs($)",
                                        "clamp($, -1, k)",
                                        "if($ < $, $, $)",
                                        "if($ > 0.2 and not $ >= $, $, 0.1)",
                                        "floor($)",
                                        "round($)",
                                        "mod($, 0.7)",
                                        "sign($)",
                                        "sin($)",
                                        "tanh($)",
                                        "sqrt(abs($) + 0.1)",
                                        "atan2($, 1.1)",
                                        "log2(1 + abs($))"};
    if (!depth || !below(seed, 5)) {
        append(out, "%s", PICK(seed, leaves));
        return;
    }
    for (const char *at = PICK(seed, forms); *at; at++) {
        if (*at == '$')
            random_expression(out, seed, depth - 1);
        else
            append(out, "%c", *at);
    }
}

static inline void random_block(text *out, uint64_t *seed, int depth)
{
    append(out, "{ ");
    for (int lines = 1 + below(seed, 3); lines--;) {
        const int kind = below(seed, depth ? 7 : 4);
        if (kind < 3) {
            append(out, "%s %s 0.3 * ", PICK(seed, random_states), kind ? "+=" : "=");
            random_expression(out, seed, 2);
        } else if (kind == 3) {
            append(out, "mode = 1 - mode");
        } else if (kind == 4) {
            append(out,
                   "let power = 3; if a > b { power = 3 }; let old = a; a = b^power / 9; b = old");
        } else if (kind == 5) {
            append(out, "repeat 2 ");
            random_block(out, seed, depth - 1);
        } else {
            append(out, "if %s > 0.2 ", PICK(seed, random_states));
            random_block(out, seed, depth - 1);
            append(out, " else ");
            random_block(out, seed, depth - 1);
        }
        append(out, "; ");
    }
    append(out, "}");
}

static inline void random_jumps(text *out, uint64_t *seed)
{
    static const char *const timers[] = {"every 0.25", "every c / 2", "every 0.01", "at 0.7",
                                         "at 0"};
    for (int jumps = below(seed, 5); jumps--;) {
        if (below(seed, 2))
            append(out, "%s ", PICK(seed, timers));
        else
            append(out, "when %s %c %.2f ", PICK(seed, random_states), "<>"[below(seed, 2)],
                   between(seed, -1, 1));
        random_block(out, seed, 1);
        append(out, "\n");
    }
    if (!below(seed, 6))
        append(out, "when t > 1 and x < a { stop }\n");
}

/// `method` is NULL for an `update` block.
static inline text random_model(uint64_t *seed, const char *method)
{
    static const char *const ranges[] = {"", "", " in [-0.7, 0.9] clamped",
                                         " in [-c * 0.9, k * 0.3] clamped"};
    text out = {0};
    append(&out, "param k = %.3f; param c = %.3f; var mode = 0\n", between(seed, 1, 3),
           between(seed, 0.3, 1));
    for (int i = 0; i < RANDOM_STATES; i++)
        append(&out, "state %s = %.2f * c%s\n", random_states[i], between(seed, -0.6, 0.3),
               PICK(seed, ranges));
    if (!method) {
        append(&out, "update ");
        random_block(&out, seed, 2);
    }
    for (int i = 0; i < RANDOM_STATES && method; i++) {
        append(&out, i ? "\n%s' = -%s - k * x + " : "x' = v", random_states[i], random_states[i]);
        if (i && strcmp(method, "exact") == 0)
            append(&out, "0.7 * %s", PICK(seed, random_states));
        else if (i)
            random_expression(&out, seed, 3);
    }
    append(&out, "\nstep %s 1/30\nuntil 2\n", method ? method : "");
    random_jumps(&out, seed);
    return out;
}

#endif
