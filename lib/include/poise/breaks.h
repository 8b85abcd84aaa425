/// Where the game's own types stop holding a value.
#ifndef POISE_BREAKS_H
#define POISE_BREAKS_H

#include "poise/error.h"

typedef enum poise_break_kind {
    POISE_BREAK_OVERFLOW,
    POISE_BREAK_UNDERFLOW, ///< Past the low end.
    POISE_BREAK_STALL,     ///< From then on, its gain is lost whole to rounding.
} poise_break_kind;

POISE_API const char *poise_break_name(poise_break_kind kind);

typedef struct poise_break {
    poise_break_kind kind;
    const char *name; ///< Of the value being assigned; empty in a condition.
    int line;
    double at;      ///< The end of the first frame in which it happens,
    double dt;      ///< with frames of this length,
    int64_t run;    ///< in this run of a model with chance; otherwise -1.
    bool in_time;   ///< It is within `until`, and fails the check.
    bool estimated; ///< The way there was not all stepped, nor exactly steady.
    const char *type;
    double value, exact; ///< For a stall: where it stays, and where doubles go on to; NaN for ever.
    /// In a check: the narrowest type that was tried and found safe, or NULL; and whether that
    /// takes the place of `type` everywhere, and not only for this value.
    const char *safe_type;
    bool everywhere;
} poise_break;

#endif
