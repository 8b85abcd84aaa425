// The samplers, in the part of C that is also C#. draws.c compiles this text, and an export prints
// it.
//
// Bits are the SplitMix64 hash of a key and a count (Steele, Lea and Flood, 2014), so a draw is a
// pure function. Small counts are by inversion, and large ones by Hörmann's transformed rejection
// (PTRS and BTRS, 1993), with Loader's form of the probabilities (2000), which keeps its digits.
// The first few counts are found without branching, since a processor cannot foresee a draw.

// clang-format off
POISE_SOURCE_OF_DRAWS(
PRIVATE WORD draw_mix(WORD x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9UL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebUL;
    return x ^ (x >> 31);
}

PUBLIC double draw_luck(WORD seed, WORD run) {
    return (double)((draw_mix(draw_mix(seed + 1) + run * 0x9e3779b97f4a7c15UL) >> 12) + 4294967296UL);
}

PUBLIC double draw_default_uniform(double key, int count) {
    WORD x = key >= 0 && key < 1e18 ? (WORD)(LONG)key : 0;
    return (double)(LONG)(draw_mix(x * 0x9e3779b97f4a7c15UL + (WORD)count * 0xd1b54a32d192ed03UL) >> 11) / 9007199254740992.0;
}
)

POISE_SOURCE_OF_LAWS(
PUBLIC double draw_normal(double key) {
    return sqrt(-2 * log(1 - draw_uniform(key, 0))) * cos(6.283185307179586 * draw_uniform(key, 1));
}

PRIVATE double draw_log_poisson(double k, double mean) {
    double sum = 1;
    if (k < 16) {
        double left = k;
        while (left > 1) { sum *= left; left -= 1; }
        return k * log(mean) - mean - log(sum);
    }
    double v = (k - mean) / (k + mean), w = v * v, tiny = 1 / (k * k);
    sum = w > 1e-4 ? k * log(k / mean) + mean - k : (k - mean) * v + 2 * k * v * w * (1.0 / 3 + w * (0.2 + w * (1.0 / 7 + w / 9)));
    return -sum - 0.5 * log(6.283185307179586 * k) - (1.0 / 12 - tiny * (1.0 / 360 - tiny * (1.0 / 1260 - tiny / 1680))) / k;
}

PRIVATE double draw_few(double u, double first, double slope, double fall, double most) {
    double second = first * slope, third = second * (slope - fall) * 0.5, term = third * (slope - 2 * fall) * (1.0 / 3);
    double one = first + second, two = one + third, few = (u >= first ? 1.0 : 0.0) + (u >= one ? 1.0 : 0.0) + (u >= two ? 1.0 : 0.0);
    double kept = few < most ? few : most, beyond = most < 4 ? kept : -1;
    return u - two < term ? kept : beyond;
}

PRIVATE double draw_by_inversion(double u, double first, double slope, double fall, double most) {
    double k = draw_few(u, first, slope, fall, most);
    if (k >= 0) { return k; }
    double second = first * slope, third = second * (slope - fall) * 0.5, term = third * (slope - 2 * fall) * (1.0 / 3);
    double left = u - (first + second + third);
    k = 3;
    while (left >= term && k < most && k < 100) { left -= term; term *= (slope - k * fall) / (k + 1); k += 1; }
    return k;
}

PUBLIC double draw_poisson(double key, double mean) {
    double k = 0;
    if (!(mean > 0 && mean < 1e300)) { return 0; }
    if (mean < 10) { return draw_by_inversion(draw_uniform(key, 0), exp(-mean), mean, 0, 100); }
    double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059;
    int count = 0;
    while (count < 1000) {
        double u = draw_uniform(key, count) - 0.5, v = draw_uniform(key, count + 1), edge = 0.5 - fabs(u);
        count += 2;
        k = floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) { return k; }
        if (k >= 0 && (edge >= 0.013 || v <= edge) &&
            log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)) <= draw_log_poisson(k, mean)) { return k; }
    }
    return floor(mean);
}

PRIVATE double draw_either(int bits, double factor) {
    return (bits & 1) * factor + (1 - (bits & 1));
}

PRIVATE double draw_small_power(double q, double n) {
    int bits = (int)n;
    double q2 = q * q, q4 = q2 * q2, q8 = q4 * q4;
    return draw_either(bits, q) * draw_either(bits >> 1, q2) * draw_either(bits >> 2, q4) * draw_either(bits >> 3, q8) * draw_either(bits >> 4, q8 * q8);
}

PRIVATE double draw_rarer_side(double key, double n, double p) {
    double k = 0, q = 1 - p;
    if (n * p < 10 && n < 32) {
        return draw_by_inversion(draw_uniform(key, 0), draw_small_power(q, n), n * (p / q), p / q, n);
    }
    if (n * p < 10) {
        return draw_by_inversion(draw_uniform(key, 0), exp(n * (p < 1e-5 ? -p * (1 + p * (0.5 + p / 3)) : log(q))), n * (p / q), p / q, n);
    }
    double spread = sqrt(n * p * q), b = 1.15 + 2.53 * spread, a = 0.0248 * b - 0.0873 + 0.01 * p, mode = floor((n + 1) * p);
    int count = 0;
    while (count < 1000) {
        double u = draw_uniform(key, count) - 0.5, v = draw_uniform(key, count + 1), edge = 0.5 - fabs(u);
        count += 2;
        k = floor((2 * a / edge + b) * u + n * p + 0.5);
        if (k >= 0 && k <= n && ((edge >= 0.07 && v <= 0.92 - 4.2 / b) ||
            log(v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)) <=
            draw_log_poisson(k, n * p) + draw_log_poisson(n - k, n * q) - draw_log_poisson(mode, n * p) - draw_log_poisson(n - mode, n * q))) { return k; }
    }
    return mode;
}

PUBLIC double draw_binomial(double key, double n, double p) {
    if (!(n > 0 && n < 1e300 && p > 0 && p <= 1)) { return 0; }
    return p > 0.5 ? n - draw_rarer_side(key, n, 1 - p) : draw_rarer_side(key, n, p);
}
)
// clang-format on
