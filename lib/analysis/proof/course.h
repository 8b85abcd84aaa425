/// Following one tube until what is asked of it is known.
#ifndef POISE_ANALYSIS_PROOF_COURSE_H
#define POISE_ANALYSIS_PROOF_COURSE_H

#include "analysis/measure/reading.h"
#include "analysis/proof/tube.h"

typedef struct poise_course poise_course;

struct poise_course {
    poise_tube *tube, *probe;
    const poise_formula *goals; ///< NULL if they do not count on it.
    bool needs_end;             ///< It must be seen to stop, or be trapped.
    bool harmless;
    poise_stride stride; ///< Its period is NaN if no trap can be found.
    double most_work;    ///< On the forms' own count.
    /// Whether every step up to that one is stable where the runs end; may be NULL.
    bool (*holds_step)(void *context, const poise_course *course, double step);
    void *context;

    poise_verdict verdict; ///< Of the goals. It passes only if no run makes NaN either.
    bool stopped, too_wide;
    const poise_trap *trap;
};

void poise_follow_course(poise_pool *pool, poise_course *course);

#endif
