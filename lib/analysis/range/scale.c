#include "analysis/range/range.h"
#include "analysis/vary.h"

static double size_of(const poise_scale *s)
{
    return s->range.value != 0 ? fabs(s->range.value) : 1;
}

/// A range with no end goes evenly near its value, and by ratio far from it.
static double stretched(const poise_scale *s, double value)
{
    return asinh((value - s->range.value) / size_of(s));
}

poise_scale poise_scale_of(poise_amount q)
{
    q.low = fmin(q.whole ? ceil(q.low) : q.low, q.value);
    q.high = fmax(q.whole ? floor(q.high) : q.high, q.value);
    poise_scale s = {q, {q.low, q.high}, !isfinite(q.high - q.low)};
    s.ends.low = isinf(q.low) ? q.value - POISE_FAR * size_of(&s) : q.low;
    s.ends.high = isinf(q.high) ? q.value + POISE_FAR * size_of(&s) : q.high;
    return s;
}

double poise_scale_value(const poise_scale *s, double share)
{
    if (!s->endless)
        return poise_in_range(&s->range, share);
    const double low = stretched(s, s->ends.low), high = stretched(s, s->ends.high);
    return fmin(fmax(s->range.value + size_of(s) * sinh(low + share * (high - low)), s->ends.low),
                s->ends.high);
}

double poise_scale_share(const poise_scale *s, double value)
{
    const double low = stretched(s, s->ends.low);
    return s->endless ? (stretched(s, value) - low) / (stretched(s, s->ends.high) - low)
                      : poise_share_of_range(&s->range, value);
}

double poise_scale_length(const poise_scale *s, poise_interval part)
{
    // What lies past the end that is followed counts for one more unit, which is never proved.
    if (s->endless)
        return stretched(s, fmin(part.high, s->ends.high)) -
               stretched(s, fmax(part.low, s->ends.low)) + !!isinf(part.low) + !!isinf(part.high);
    return part.high - part.low + s->range.whole;
}

double poise_plainest(const poise_scale *s, poise_interval part, bool anywhere)
{
    const double low = poise_scale_share(s, part.low), high = poise_scale_share(s, part.high),
                 middle = fmin(fmax(poise_scale_value(s, (low + high) / 2), part.low), part.high),
                 reach = fmin(middle - part.low, part.high - middle) * (anywhere ? 0.99 : 0.25);
    for (int digits = 0; digits < DBL_DIG; digits++) {
        const double plain = digits ? poise_round_toward(middle, digits, 0) : 0;
        if (fabs(plain - middle) < reach && (!s->range.whole || plain == floor(plain)))
            return plain;
    }
    return s->range.whole ? round(middle) : middle;
}
