// `big` in an export, in the very steps of frame/big.c. A power of two stands for ldexp and frexp,
// which only C has.
#include "export/export.h"

// clang-format off
#define SOURCE(...) #__VA_ARGS__
static const char source[] = SOURCE(
PRIVATE double OWN_big_shift(double m, double by) {
    double half = floor(by / 2);
    return m == 0 ? m : m * pow(2, half) * pow(2, by - half);
}

PUBLIC BIG OWN_big_of(double m, double e) {
    if (m == 0 || m * 0 != 0) { return OWN_big_pair(m, m == 0 ? 0 : e); }
    double more = floor(log(fabs(m)) * 1.4426950408889634) + 1, size = fabs(OWN_big_shift(m, -more));
    more += size >= 1 ? 1 : size < 0.5 ? -1 : 0;
    return OWN_big_pair(OWN_big_shift(m, -more), e + more);
}

PUBLIC double OWN_big_value(BIG a) { return OWN_big_shift(a.m, a.e); }

PUBLIC BIG OWN_big_add(BIG a, BIG b) {
    double top = a.m == 0 || (b.m != 0 && b.e > a.e) ? b.e : a.e;
    return OWN_big_of(OWN_big_shift(a.m, a.e - top) + OWN_big_shift(b.m, b.e - top), top);
}

PUBLIC BIG OWN_big_subtract(BIG a, BIG b) { return OWN_big_add(a, OWN_big_pair(-b.m, b.e)); }
PUBLIC BIG OWN_big_multiply(BIG a, BIG b) { return OWN_big_of(a.m * b.m, a.e + b.e); }
PUBLIC BIG OWN_big_divide(BIG a, BIG b) { return OWN_big_of(a.m / b.m, a.e - b.e); }
PUBLIC double OWN_big_compare(BIG a, BIG b) { return OWN_big_subtract(a, b).m; }
PUBLIC BIG OWN_big_min(BIG a, BIG b) { return OWN_big_compare(a, b) < 0 ? a : b; }
PUBLIC BIG OWN_big_max(BIG a, BIG b) { return OWN_big_compare(a, b) > 0 ? a : b; }
PUBLIC BIG OWN_big_floor(BIG a) { return a.e < 1000 ? OWN_big_of(floor(OWN_big_value(a)), 0) : a; }

PUBLIC BIG OWN_big_round(BIG a) {
    double size = fabs(OWN_big_value(a)), whole = floor(size) + (size - floor(size) >= 0.5 ? 1 : 0);
    return a.e < 1000 ? OWN_big_of(a.m < 0 ? -whole : whole, 0) : a;
}

PUBLIC BIG OWN_big_sqrt(BIG a) {
    double half = floor(a.e * 0.5);
    return OWN_big_of(sqrt(OWN_big_shift(a.m, a.e - half - half)), half);
}

PRIVATE BIG OWN_big_power(double plain, double doublings, double from) {
    if (doublings * 0 != 0 || (fabs(from) < 1000 && fabs(doublings) < 1000)) { return OWN_big_of(plain, 0); }
    return OWN_big_of(pow(2, doublings - floor(doublings)), floor(doublings));
}

PUBLIC BIG OWN_big_pow(BIG a, BIG b) {
    return OWN_big_power(pow(OWN_big_value(a), OWN_big_value(b)), OWN_big_value(b) * (a.e + log2(a.m)), a.e);
}

PUBLIC BIG OWN_big_exp(BIG a) {
    return OWN_big_power(exp(OWN_big_value(a)), OWN_big_value(a) * 1.4426950408889634, 0);
}

PRIVATE BIG OWN_big_logarithm(BIG a, double plain, double of_two) {
    return OWN_big_of(fabs(a.e) < 1000 ? plain : (a.e + log2(a.m)) * of_two, 0);
}

PUBLIC BIG OWN_big_log(BIG a) { return OWN_big_logarithm(a, log(OWN_big_value(a)), 0.6931471805599453); }
PUBLIC BIG OWN_big_log2(BIG a) { return OWN_big_logarithm(a, log2(OWN_big_value(a)), 1); }
PUBLIC BIG OWN_big_log10(BIG a) { return OWN_big_logarithm(a, log10(OWN_big_value(a)), 0.3010299956639812); }
);
// clang-format on

bool poise_big_has_function(int verb)
{
    return verb < POISE_OP_POW || verb == POISE_ORDER || verb == POISE_OP_POW ||
           verb == POISE_OP_EXP || (verb >= POISE_OP_LOG && verb <= POISE_OP_LOG10);
}

void poise_write_big(poise_coder *c)
{
    poise_code_line(c, "// m times 2 to the e. %s_big_of(x, 0) makes one from a double.",
                    c->prefix);
    if (c->csharp)
        poise_code_line(c, "public struct Big { public double m, e; }\n");
    else if (!c->js)
        poise_code_line(c, "typedef struct { double m, e; } %s_big;\n", c->prefix);
    if (c->js)
        poise_code_line(c, "function %s_big_pair(m, e) { return { m, e }; }\n", c->prefix);
    else
        poise_write_source(
            c,
            "PRIVATE BIG OWN_big_pair(double m, double e) { BIG x; x.m = m; x.e = e; return x; }");
    poise_write_source(c, source);
}
