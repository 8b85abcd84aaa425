// The few functions that exported code needs beside the model's own.
#include "export/export.h"

#include <string.h>

/// Writes lines in which `@` is the prefix, `#` the number of states, and `~` the absolute value.
static void write_lines(poise_coder *c, const char *lines)
{
    poise_text *line = poise_text_new(c->pool);
    for (const char *at = lines; *at; at++) {
        if (*at == '\n') {
            poise_code_line(c, "%s", c->js ? poise_js_line(c, line->data) : line->data);
            poise_text_clear(line);
        } else if (*at == '@' || *at == '~') {
            poise_put(line, *at == '@'  ? c->prefix
                            : c->csharp ? "System.Math.Abs"
                            : c->js     ? "Math.abs"
                                        : "fabs");
        } else if (*at == '#') {
            poise_putf(line, "%d", c->program->system->n);
        } else {
            poise_put_bytes(line, at, 1);
        }
    }
}

/// The operations of numeric/linear.c, in its order.
static const char solve_body[] =
    "{\n"
    "const int n = #, side = n * n, scale = side + n;\n"
    "const double least = 2.2250738585072014e-308, rounding = 8.881784197001252e-16;\n"
    "for (int i = 0; i < n; i++) {\n"
    "double largest = 0;\n"
    "for (int j = 0; j < n; j++) if (~(m[i + j * n]) > largest) largest = ~(m[i + j * n]);\n"
    "for (int j = 0; j <= n; j++) m[i + j * n] *= largest >= least ? 1 / largest : 1;\n"
    "}\n"
    "for (int j = 0; j < n; j++) {\n"
    "double largest = 0;\n"
    "for (int i = 0; i < n; i++) if (~(m[i + j * n]) > largest) largest = ~(m[i + j * n]);\n"
    "m[scale + j] = largest >= least ? 1 / largest : 1;\n"
    "for (int i = 0; i < n; i++) m[i + j * n] *= m[scale + j];\n"
    "}\n"
    "double spoilt = 0;\n"
    "for (int k = 0; k < side; k++) spoilt += m[k] * 0;\n"
    "for (int k = 0; k < n; k++) {\n"
    "int best = k;\n"
    "for (int i = k + 1; i < n; i++) if (~(m[i + k * n]) > ~(m[best + k * n])) best = i;\n"
    "for (int j = k; j <= n; j++) {\n"
    "double held = m[k + j * n];\n"
    "m[k + j * n] = m[best + j * n];\n"
    "m[best + j * n] = held;\n"
    "}\n"
    "if (!(~(m[k + k * n]) > rounding)) spoilt = spoilt / spoilt;\n"
    "for (int i = k + 1; i < n; i++) {\n"
    "double factor = m[i + k * n] / m[k + k * n];\n"
    "for (int j = k + 1; j <= n; j++) m[i + j * n] -= factor * m[k + j * n];\n"
    "}\n"
    "}\n"
    "for (int i = n - 1; i >= 0; i--) {\n"
    "for (int j = i + 1; j < n; j++) m[side + i] -= m[i + j * n] * m[side + j];\n"
    "m[side + i] /= m[i + i * n];\n"
    "}\n"
    "for (int i = 0; i < n; i++) m[side + i] = m[side + i] * m[scale + i] - spoilt;\n"
    "}\n\n";

/// With x = m 2^e and s = (m - 1) / (m + 1), log m = 2 atanh s. The leading term is carried in two
/// doubles (Dekker, 1971), so the result is rounded correctly all but once in hundreds of times.
static const char csharp_log2[] =
    "// Math.Log(x, 2) is out in the last bit, even for some powers of two.\n"
    "static double @_product_error(double a, double b)\n"
    "{\n"
    "double a1 = a * 134217729.0, b1 = b * 134217729.0;\n"
    "a1 -= a1 - a;\n"
    "b1 -= b1 - b;\n"
    "return a1 * b1 - a * b + a1 * (b - b1) + (a - a1) * b1 + (a - a1) * (b - b1);\n"
    "}\n\n"
    "static double @_log2(double x)\n"
    "{\n"
    "if (!(x > 0) || x > double.MaxValue) return System.Math.Log(x);\n"
    "const double big = 2.8853900817779268, small = 4.0710547481862066e-17;\n"
    "double e = 0;\n"
    "for (; x > 1.4142135623730951; e++) x /= 2;\n"
    "for (; x < 0.7071067811865475; e--) x *= 2;\n"
    "double above = x - 1, below = 2 + above, s = above / below, tail = 0;\n"
    "double rest = (above - s * below - @_product_error(s, below) - s * (2 - below + above)) / "
    "below;\n"
    "for (int k = 25; k > 1; k -= 2) tail = (tail + 1.0 / k) * s * s;\n"
    "double head = s * big, sum = e + head;\n"
    "return sum + (e - sum + head + @_product_error(s, big) + s * small + (rest / (1 - s * s) + s "
    "* tail) * big);\n"
    "}\n\n";

static const char csharp_hypot[] =
    "static double @_hypot(double a, double b)\n"
    "{\n"
    "double size = System.Math.Max(~(a), ~(b));\n"
    "double unit = size > 1e150 ? 2.037035976334486e90 * 2.037035976334486e90 : size < 1e-150 ? 1 "
    "/ (2.037035976334486e90 * 2.037035976334486e90) : 1;\n"
    "return unit * System.Math.Sqrt(a / unit * (a / unit) + b / unit * (b / unit));\n"
    "}\n\n";

void poise_write_csharp_array(poise_coder *c, const char *declaration, const char *type, int count)
{
    poise_code_line(c, "%s {", declaration);
    for (int k = 0; k < count; k++)
        poise_code_line(c, "%s c%d;", type, k);
    poise_code_line(c, "public %s this[int k] {", type);
    for (int sets = 0; sets < 2; sets++) {
        poise_code_line(c, sets ? "set {" : "get {");
        poise_code_line(c, "switch (k) {");
        for (int k = 0; k < count; k++)
            poise_code_line(c, sets ? "%s: c%d = value; break;" : "%s: return c%d;",
                            k + 1 < count ? WORDS("case %d", k) : "default", k);
        write_lines(c, "}\n}\n");
    }
    write_lines(c, "}\n}\n\n");
}

void poise_write_support(poise_coder *c)
{
    for (int wide = 0; wide < 2; wide++) {
        const char *type = wide ? "double" : "float";
        for (poise_op op = POISE_OP_MIN; op <= POISE_OP_MAX; op++)
            if (c->uses[wide][op] && c->js)
                poise_code_line(c, "function %s_%s%s(a, b) { return a %c b || a != a ? a : b; }\n",
                                c->prefix, poise_op_spelling(op), wide && c->single ? "_wide" : "",
                                op == POISE_OP_MIN ? '<' : '>');
            else if (c->uses[wide][op])
                poise_code_line(
                    c, "static %s%s %s_%s%s(%s a, %s b) { return a %c b || %s ? a : b; }\n",
                    c->csharp ? "" : "inline ", type, c->prefix, poise_op_spelling(op),
                    wide && c->single ? "_wide" : "", type, type, op == POISE_OP_MIN ? '<' : '>',
                    c->csharp ? WORDS("%s.IsNaN(a)", type) : "a != a");
    }
    if (c->csharp && (c->uses[0][POISE_OP_LOG2] || c->uses[1][POISE_OP_LOG2]))
        write_lines(c, csharp_log2);
    if (c->csharp && (c->uses[0][POISE_OP_HYPOT] || c->uses[1][POISE_OP_HYPOT]))
        write_lines(c, csharp_hypot);
    if (c->js && (c->uses[0][POISE_OP_ROUND] || c->uses[1][POISE_OP_ROUND]))
        write_lines(c,
                    "function @_round(x) { return x < 0 ? -Math.round(-x) : Math.round(x); }\n\n");
    if (!c->solves)
        return;
    if (c->csharp)
        poise_write_csharp_array(c, WORDS("struct %s_cells", c->prefix), "double",
                                 c->program->system->n * (c->program->system->n + 2));
    write_lines(c, "// Gaussian elimination on a matrix by column, a right side and room for a "
                   "vector.\n");
    write_lines(c, c->js       ? "function @_solve(m)\n"
                   : c->csharp ? "static void @_solve(ref @_cells m)\n"
                               : "static inline void @_solve(double *m)\n");
    write_lines(c, solve_body);
}
