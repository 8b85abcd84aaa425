// Newton's step by Cramer's rule and the Routh-Hurwitz test, for up to three unknowns. They are
// nodes, so that they become one kernel with the model's own, and a zero in its Jacobian costs
// nothing.
#include "analysis/lanes/lanes.h"

#define OP(op, x, y) POISE_BINARY(g, op, x, y)
#define NUMBER(value) poise_constant(g, value)
#define ABS(x) POISE_UNARY(g, ABS, x)
#define ADD(x, y) OP(ADD, x, y)
#define SUB(x, y) OP(SUB, x, y)
#define MUL(x, y) times(g, x, y)
#define CROSS(w, x, y, z) SUB(MUL(w, x), MUL(y, z))
/// Element (i, j), which is taken to be zero outside n by n.
#define A(i, j) ((i) < n && (j) < n ? a[(i) + (j)*n] : POISE_ZERO)

/// What rounding alone makes of the matrix, as a share of its norm.
static const double LEAST_DOUBT = 1e-12;

static int times(poise_graph *g, int x, int y)
{
    return x == POISE_ZERO || y == POISE_ZERO ? POISE_ZERO : OP(MUL, x, y);
}

int poise_newton_nodes(poise_graph *g, int n, const int *f, const int *a, const double *floor,
                       int *x)
{
    int d[3] = {f[0]}, determinant = A(0, 0);
    if (n == 2) {
        d[0] = CROSS(f[0], A(1, 1), f[1], A(0, 1));
        d[1] = CROSS(f[1], A(0, 0), f[0], A(1, 0));
        determinant = CROSS(A(0, 0), A(1, 1), A(0, 1), A(1, 0));
    } else if (n == 3) {
        int minors[3], rows[3];
        determinant = POISE_ZERO;
        for (int j = 0; j < 3; j++) {
            const int k = (j + 1) % 3, m = (j + 2) % 3;
            minors[j] = CROSS(A(1, k), A(2, m), A(1, m), A(2, k));
            rows[j] = CROSS(f[1], A(2, j), f[2], A(1, j));
            determinant = ADD(determinant, MUL(A(0, j), minors[j]));
        }
        for (int j = 0; j < 3; j++) {
            const int k = (j + 1) % 3, m = (j + 2) % 3;
            d[j] = ADD(MUL(f[0], minors[j]), CROSS(A(0, m), rows[k], A(0, k), rows[m]));
        }
    }
    // The sum of the steps, each relative to its unknown, with one division.
    const int inverse = OP(DIV, POISE_ONE, determinant);
    int sum = POISE_ZERO, size = POISE_ONE;
    for (int i = 0; i < n && i < POISE_COUNT(d); i++) {
        const int step = OP(MUL, d[i], inverse),
                  own = ADD(ABS(x[i] = SUB(x[i], step)), NUMBER(floor[i]));
        sum = ADD(MUL(sum, own), MUL(ABS(step), size));
        size = MUL(size, own);
    }
    return OP(DIV, sum, size);
}

typedef struct signs {
    int all_above, any_below;
} signs;

static void weigh(poise_graph *g, signs *s, int value, int error)
{
    s->all_above = OP(AND, s->all_above, OP(LT, error, value));
    s->any_below = ADD(s->any_below, OP(LT, ADD(value, error), POISE_ZERO));
}

static int weighted(poise_graph *g, const double *weights, const int *terms)
{
    int sum = POISE_ZERO;
    for (int k = 0; k < 4; k++)
        sum = ADD(sum, MUL(NUMBER(weights[k]), terms[k]));
    return sum;
}

// On λ³ + c1 λ² + c2 λ + c3. With ρ a norm that no scaling of the states changes, ck is known to
// about doubt ρ^k, and each quantity must clear its own error.
int poise_class_node(poise_graph *g, int n, poise_domain domain, const int *a, int doubt)
{
    const int loops[] = {MUL(A(1, 2), A(2, 1)), MUL(A(0, 2), A(2, 0)), MUL(A(0, 1), A(1, 0))},
              forward = MUL(MUL(A(0, 1), A(1, 2)), A(2, 0)),
              backward = MUL(MUL(A(0, 2), A(2, 1)), A(1, 0)), trace = ADD(A(0, 0), A(1, 1)),
              minor = SUB(MUL(A(0, 0), A(1, 1)), loops[2]), eta = ADD(NUMBER(LEAST_DOUBT), doubt);
    int c[] = {POISE_ONE, POISE_UNARY(g, NEG, ADD(trace, A(2, 2))),
               SUB(ADD(minor, MUL(A(2, 2), trace)), ADD(loops[0], loops[1])),
               SUB(ADD(MUL(A(0, 0), loops[0]), MUL(A(1, 1), loops[1])),
                   ADD(MUL(A(2, 2), minor), ADD(forward, backward)))};
    int square = POISE_ZERO;
    for (int i = 0; i < 3; i++)
        square = ADD(square, ADD(MUL(A(i, i), A(i, i)), ABS(loops[i])));
    const int rho = POISE_UNARY(g, SQRT, square);
    int e[] = {POISE_ZERO, MUL(eta, rho), MUL(eta, square),
               MUL(eta, ADD(MUL(rho, square), ADD(ABS(forward), ABS(backward))))};
    if (domain) {
        // λ = 2w / (1 - w) takes the stable disc to the left half-plane.
        static const double weights[3][3][4] = {{{2, -1}, {0, 1}},
                                                {{4, -2, 1}, {0, 2, -2}, {0, 0, 1}},
                                                {{8, -4, 2, -1}, {0, 4, -4, 3}, {0, 0, 2, -3}}};
        const int was[] = {c[0], c[1], c[2], c[3]}, later = ADD(e[2], e[3]), all = ADD(e[1], later);
        for (int k = 0; k < 3; k++)
            c[k] = weighted(g, weights[n - 1][k], was);
        e[0] = MUL(NUMBER(weights[n - 1][0][0]), all);
        e[1] = MUL(NUMBER(4), all);
        e[2] = MUL(NUMBER(3), later);
    }
    signs s = {POISE_ONE, POISE_ZERO};
    // Squared, to spare a square root.
    if (!domain && n < 3) {
        c[1] = MUL(c[1], ABS(c[1]));
        e[1] = MUL(eta, e[2]);
    }
    for (int k = !domain; k <= n && k < POISE_COUNT(c); k++)
        weigh(g, &s, c[k], e[k]);
    if (n == 3)
        weigh(g, &s, CROSS(c[1], c[2], c[0], c[3]),
              ADD(ADD(MUL(ADD(ABS(c[1]), e[1]), e[2]), MUL(ABS(c[2]), e[1])),
                  ADD(MUL(ABS(c[0]), e[3]), MUL(ABS(c[3]), e[0]))));
    return ADD(
        ADD(NUMBER(POISE_LANE_UNSURE),
            MUL(NUMBER(POISE_LANE_STABLE - POISE_LANE_UNSURE), s.all_above)),
        MUL(NUMBER(POISE_LANE_UNSTABLE - POISE_LANE_UNSURE), OP(LT, POISE_ZERO, s.any_below)));
}
