#include "analysis/measure/ruling.h"

#include "base/job.h"

#include <math.h>

/// A tie is a margin too, and keeps its sign.
static const double LEAST_MARGIN = 1e-12;

#define NAME_OF(index, ...)                                                                        \
    static const char *const names[] = {__VA_ARGS__};                                              \
    return (unsigned)(index) < POISE_COUNT(names) ? names[index] : NULL

const char *poise_aspect_name(poise_aspect aspect)
{
    NAME_OF(aspect, "rest", "fate", "step", "uneven", "goals", "exploits", "numbers", "trials");
}

const char *poise_standing_name(poise_standing standing)
{
    NAME_OF(standing, "not_asked", "moot", "met", "open", "missed");
}

const char *poise_cause_name(poise_cause cause)
{
    NAME_OF(cause, "none", "fate", "unstable_rest", "nan", "near_rest", "from_start", "pattern",
            "goal", "exploit", "budget", "too_large", "no_bound", "runs_alone", "error", "no_goal",
            "break", "explosion", "gap", "past_limit", "no_engine");
}

poise_ruling poise_ruling_of(poise_verdict verdict, double size, poise_cause cause)
{
    size = fmax(LEAST_MARGIN, isnan(size) ? 1 : fabs(size));
    return verdict == POISE_PASS
               ? (poise_ruling){POISE_MET, size,
                                cause == POISE_CAUSE_RUNS_ALONE ? cause : POISE_NO_CAUSE}
               : (poise_ruling){verdict == POISE_FAIL ? POISE_MISSED : POISE_OPEN, -size, cause};
}

poise_verdict poise_ruled(poise_ruling r)
{
    return r.standing == POISE_MISSED ? POISE_FAIL
           : r.standing == POISE_OPEN ? POISE_NO_VERDICT
                                      : POISE_PASS;
}

poise_ruling poise_worse(poise_ruling a, poise_ruling b)
{
    poise_ruling worse = b.standing > a.standing || (b.standing == a.standing && !a.cause) ? b : a;
    if (a.standing >= POISE_MET && b.standing >= POISE_MET)
        worse.margin =
            a.margin < 0 && b.margin < 0 ? a.margin + b.margin : fmin(a.margin, b.margin);
    return worse;
}

poise_ruling poise_overall(const poise_ruling *rulings)
{
    poise_ruling overall = {POISE_MET, 1};
    for (int aspect = 0; aspect < POISE_ASPECTS; aspect++)
        overall = poise_worse(overall, rulings[aspect]);
    return overall;
}

poise_verdict poise_verdict_of(const poise_ruling *rulings)
{
    return poise_ruled(poise_overall(rulings));
}
