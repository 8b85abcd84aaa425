// Frames of uneven length. Near a rest a bound covers every sequence of them. Both ends of the
// range and seeded mixes are run too: for the goals, for what happens away from the rest, and in
// place of a bound where none is known.
#include "analysis/judge/task.h"

static poise_judgement *judge_end(const task *t, double dt, bool of_step)
{
    poise_judgement *j = t->out;
    poise_question q = t->question;
    // The equations have one fate, but frames of a model's own have one for each length.
    const bool of_fate = of_step && !t->equations && !poise_has_goals(t) &&
                         j->rulings[POISE_ASPECT_FATE].standing == POISE_MET;
    q.aspects = (poise_asks(t, POISE_ASPECT_GOALS) && !t->options->ideal && poise_has_goals(t)
                     ? POISE_ASK(GOALS)
                     : 0) |
                (of_step ? POISE_ASK(STEP) : 0) | (of_fate ? POISE_ASK(FATE) : 0);
    q.in_full = q.measured = false;
    if (dt == j->dt || !q.aspects)
        return j;
    poise_judgement *end = poise_judge_steady(t, dt, q);
    t->system->dt = j->dt;
    j->work += end->work;
    if (q.aspects & POISE_ASK(GOALS))
        poise_take_goals(t, end->judged);
    return end;
}

void poise_judge_uneven(const task *t)
{
    poise_system *s = t->system;
    poise_judgement *j = t->out;
    poise_step_check *check = j->step;
    poise_ruling *ruling = &j->rulings[POISE_ASPECT_UNEVEN];
    if (!s->method || (!poise_asks(t, POISE_ASPECT_UNEVEN) && !poise_asks(t, POISE_ASPECT_GOALS)))
        return;
    const bool moot = j->rulings[POISE_ASPECT_STEP].standing == POISE_MOOT,
               of_step = check && !moot && poise_asks(t, POISE_ASPECT_UNEVEN);
    const double lengths[] = {s->longest_dt, s->shortest_dt};
    *ruling = of_step && s->model->crowd ? poise_ruling_of(POISE_PASS, 1, POISE_CAUSE_RUNS_ALONE)
              : of_step                  ? poise_bound_uneven(t->pool, &j->reference, check)
                                         : (poise_ruling){moot ? POISE_MOOT : POISE_NOT_ASKED};
    const bool bounded = !of_step || ruling->standing == POISE_MISSED ||
                         (ruling->standing == POISE_MET && !ruling->cause);
    poise_judgement *ends[2];
    for (int k = 0; k < 2; k++) {
        ends[k] = judge_end(t, lengths[k], of_step && ruling->standing != POISE_MISSED);
        poise_ruling own =
            poise_worse(ends[k]->rulings[POISE_ASPECT_STEP], ends[k]->rulings[POISE_ASPECT_FATE]);
        if (!of_step || ends[k] == j)
            continue;
        if (own.standing == POISE_MISSED && ruling->standing != POISE_MISSED) {
            check->pattern = POISE_CLONE(t->pool, &lengths[k], check->pattern_count = 1);
            check->pattern_growth = NAN;
            own.cause = POISE_CAUSE_FROM_START;
        }
        *ruling = poise_worse(*ruling, own);
    }
    // The exponential is exact whatever the frames, and is compiled for one length.
    for (poise_mix_kind mix = POISE_ANY_FRAMES;
         mix < POISE_MIX_KINDS && poise_program_is_reusable(s->method) && !t->question.near_rest &&
         !(t->question.hasty && poise_verdict_of(j->rulings) == POISE_FAIL);
         mix++)
        *ruling =
            poise_worse(*ruling, (t->has_dice ? poise_judge_mixed_runs : poise_judge_mixed_run)(
                                     t, mix, ends, bounded || ruling->standing == POISE_MISSED));
    if (!check)
        return;
    check->longest_dt = s->longest_dt;
    check->shortest_dt = s->shortest_dt;
    check->uneven = poise_ruled(*ruling);
    check->by_runs = ruling->cause == POISE_CAUSE_RUNS_ALONE;
    check->cause = check->verdict == POISE_PASS ? ruling->cause : check->cause;
    check->verdict = poise_both(check->verdict, check->uneven);
}
