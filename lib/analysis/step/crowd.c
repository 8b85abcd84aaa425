// The step of a crowd is too long if, in the last frames of its run, a nudge grows that the same
// change would not widen as a rate. No limit is found, and a pass is evidence only.
#include "analysis/fate/crowd.h"
#include "analysis/step/step.h"

/// A growth that the rates do not account for is in doubt from this on.
static const double DOUBTFUL = 2;

poise_step_check *poise_check_step_of_crowd(poise_pool *pool, poise_system *s, double until,
                                            double effort)
{
    POISE_SCRATCH(scratch);
    poise_step_check check = {s->method, s->dt, NAN, POISE_PASS, .cause = POISE_CAUSE_RUNS_ALONE};
    poise_run *run = poise_run_new(scratch, s, poise_own_run(s));
    double end = until;
    // Where it overflows or stops, it is seen well before.
    while ((!poise_run_reaches(run, end) || poise_run_stopped(run)) && end > 0) {
        end = floor(run->t / s->dt / 4) * s->dt;
        poise_run_restart(run, 0, s->start);
    }
    // A swing from frame to frame may be steep at only one of its ends.
    for (int frame = 0; frame < 2 && check.verdict != POISE_FAIL; frame++) {
        const poise_nudging n = poise_nudge_crowd(run, effort / 4);
        if (n.is_smooth && (n.saws || (n.growth > POISE_SURE_GROWTH && n.meant < n.growth / 2))) {
            check.verdict = POISE_FAIL;
            check.cause = POISE_CAUSE_FROM_START;
        } else if (!n.is_smooth || n.growth - fmax(n.meant, 0) > DOUBTFUL) {
            check.verdict = POISE_NO_VERDICT;
            check.cause = POISE_CAUSE_TOO_LARGE;
        }
        end += s->dt;
        if (!poise_run_reaches(run, end))
            break;
    }
    return POISE_CLONE(pool, &check, 1);
}
