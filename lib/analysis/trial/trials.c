// Batches of trials, and the ruling on them. A median is called close by the sign test.
#include "analysis/trial/trial.h"

#include "analysis/measure/ruling.h"
#include "base/progress.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { USUAL_TRIALS = 32, MOST_TRIALS = 256, FIRST_OF_A_SEARCH = 1 << 24 };

/// Metres and degrees. docs/rigs.md has the measurements behind them.
static const double USUAL_GAP = 0.01, BULLETS_GAP = 0.025, USUAL_PAST_LIMIT = 25;
/// Seconds that a trial may last.
static const double IN_FULL = 10, SHORT = 3;
/// Standard deviations of the sign test; and the metres of a passing gap that hint at a rare
/// explosion.
static const double SURE = 2.5, NEARLY_TORN = 0.3;

struct poise_crew {
    const char *module;
    poise_worker *workers;
    int count;
};

const char *poise_trial_name(poise_trial_kind kind)
{
    return kind == POISE_DROP ? "drop" : kind == POISE_HIT ? "hit" : "hang";
}

static void empty_pool(void *pool)
{
    poise_pool_empty(pool);
}

poise_crew *poise_hire_crew(poise_pool *pool, const char *module, int threads, const char **trouble)
{
    const char *path = poise_find_worker(pool, module);
    poise_crew crew = {module, POISE_NEW(pool, poise_worker, poise_thread_count(threads)),
                       poise_thread_count(threads)};
    for (int k = 0; k < crew.count; k++)
        crew.workers[k] =
            (poise_worker){poise_own(pool, POISE_NEW(pool, poise_pool, 1), empty_pool), path};
    if (path && poise_greet_worker(crew.workers))
        return POISE_CLONE(pool, &crew, 1);
    *trouble = poise_format(pool, "the program poise-engine-%s %s", module,
                            path ? crew.workers->trouble
                                 : "is not installed; docs/rigs.md says what it needs");
    return NULL;
}

typedef struct batch {
    const poise_trial_plan *plan;
    const poise_trials *bounds;
    poise_trial_kind kind;
    poise_trial_end *ends;
    int from, count;
    _Atomic int workers, wide, bent, exploded, hung;
} batch;

static double length_of(const poise_trial_plan *plan, poise_trial_kind kind)
{
    return plan->searching || kind == POISE_HANG || plan->stage->exact_joints ? SHORT : IN_FULL;
}

static bool is_close(int over, int count)
{
    return fabs(over - count / 2.0) < SURE * sqrt(count) / 2;
}

/// More trials of this batch would not change it.
static bool has_failed(const batch *b)
{
    const int over = b->wide > b->bent ? b->wide : b->bent;
    return b->kind != POISE_HANG &&
           (b->exploded ||
            (2 * over > b->count && (b->plan->searching || !is_close(over, b->count))));
}

static void work(void *context, poise_queue *queue)
{
    batch *b = context;
    const poise_trial_plan *plan = b->plan;
    poise_worker *worker = &plan->crew->workers[b->workers++];
    for (int64_t k; !(plan->hasty && has_failed(b)) && !b->hung && poise_queue_next(queue, &k);) {
        POISE_SCRATCH(scratch);
        const int number = b->from + (int)k;
        const poise_scene scene =
            poise_start_trial(scratch, plan->stage, b->kind,
                              number + plan->searching * FIRST_OF_A_SEARCH, plan->seed);
        poise_trial_end *end = &b->ends[number];
        poise_keep_alive();
        *end = poise_watch_trial(NULL, plan->stage, worker, &scene, length_of(plan, b->kind), NULL);
        end->number = number + 1;
        b->wide += end->gap > b->bounds->max_gap;
        b->bent += end->past_limit > b->bounds->max_past_limit;
        b->exploded += end->exploded;
        b->hung += worker->hung;
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double field(const poise_trial_end *end, size_t offset)
{
    return *(const double *)((const char *)end + offset);
}

static double median(const poise_trial_end *ends, int count, size_t offset)
{
    POISE_SCRATCH(scratch);
    double *values = poise_vector(scratch, count);
    for (int k = 0; k < count; k++)
        values[k] = field(&ends[k], offset);
    qsort(values, count, sizeof *values, ascending);
    return (values[count / 2] + values[(count - 1) / 2]) / 2;
}

static poise_ruling rule(double value, double bound, poise_cause cause)
{
    return poise_ruling_of(value > bound ? POISE_FAIL : POISE_PASS,
                           isinf(value) ? 1 : (bound - value) / fmax(bound, value), cause);
}

static void blame(const batch *b, bool by_limits, poise_trial_set *set)
{
    POISE_SCRATCH(scratch);
    const size_t offset =
        by_limits ? offsetof(poise_trial_end, past_limit) : offsetof(poise_trial_end, gap);
    int *votes = POISE_NEW(scratch, int, b->plan->stage->rig->skeleton.count);
    set->culprit = -1;
    for (const poise_trial_end *end = b->ends; end < b->ends + set->count; end++) {
        const int bone = by_limits ? end->limit_bone : end->gap_bone;
        if (bone >= 0 && end->exploded == (b->exploded > 0) &&
            ++votes[bone] > (set->culprit < 0 ? 0 : votes[set->culprit]))
            set->culprit = bone;
        set->worst =
            end == b->ends || field(end, offset) > field(&set->worst, offset) ? *end : set->worst;
    }
}

static void sum_up(poise_pool *pool, const batch *b, poise_trials *out)
{
    const poise_stage *st = b->plan->stage;
    const double max_stretch = st->rig->options.max_stretch;
    poise_trial_set *set = &out->sets[b->kind];
    int awake = 0;
    for (int k = 0; k < b->count; k++) {
        if (b->ends[k].number)
            b->ends[set->count++] = b->ends[k];
    }
    for (int k = 0; k < set->count; k++) {
        awake += b->ends[k].awake;
        out->seconds += b->ends[k].seconds;
        out->played += b->ends[k].steps * out->dt;
    }
    set->gap = median(b->ends, set->count, offsetof(poise_trial_end, gap));
    set->stretch = median(b->ends, set->count, offsetof(poise_trial_end, stretch));
    set->past_limit = median(b->ends, set->count, offsetof(poise_trial_end, past_limit));
    set->exploded = (double)b->exploded / set->count;
    set->awake = st->exact_joints ? NAN : (double)awake / set->count;
    const poise_ruling wide = rule(set->gap, out->max_gap, POISE_CAUSE_GAP),
                       bent = rule(set->past_limit, out->max_past_limit, POISE_CAUSE_PAST_LIMIT);
    const bool by_limits = !b->exploded && (b->kind != POISE_HANG || st->exact_joints) &&
                           wide.standing == POISE_MET && bent.margin < wide.margin;
    set->ruling = b->kind == POISE_HANG
                      ? (max_stretch > 0 ? rule(b->exploded ? INFINITY : set->stretch, max_stretch,
                                                POISE_CAUSE_GOAL)
                                         : (poise_ruling){POISE_NOT_ASKED})
                  : b->exploded ? poise_ruling_of(POISE_FAIL, 1, POISE_CAUSE_EXPLOSION)
                  : by_limits   ? bent
                                : wide;
    blame(b, by_limits, set);
    set->worst.trouble = set->worst.trouble ? poise_format(pool, "%s", set->worst.trouble) : NULL;
    if (b->plan->hasty)
        return;
    poise_scene *scene = &set->scene;
    *scene = poise_start_trial(pool, st, b->kind, set->worst.number - 1, b->plan->seed);
    scene->shapes = POISE_CLONE(pool, scene->shapes, scene->shape_count);
    scene->points = POISE_CLONE(pool, scene->points, scene->point_count);
    scene->apart = POISE_CLONE(pool, scene->apart, scene->pair_count);
    scene->file = scene->file ? POISE_CLONE(pool, scene->file, scene->file_length) : NULL;
    set->bones = POISE_CLONE(pool, st->bones, st->count);
}

/// Returns whether the engine hung.
static bool run_kind(poise_pool *pool, const poise_trial_plan *plan, poise_trial_kind kind,
                     bool decided, poise_trials *out)
{
    POISE_SCRATCH(scratch);
    const int asked = plan->searching ? 0 : plan->stage->rig->options.trials,
              most = asked                                              ? asked
                     : plan->searching || decided || kind == POISE_HANG ? USUAL_TRIALS
                                                                        : MOST_TRIALS;
    batch b = {plan, out,
               kind, POISE_NEW(scratch, poise_trial_end, most),
               0,    asked ? asked : USUAL_TRIALS};
    for (;; b.from = b.count, b.count *= 2) {
        b.workers = 0;
        poise_parallel(plan->crew->count, b.count - b.from, work, &b);
        bool nearly_torn = false;
        for (int k = 0; k < b.count; k++)
            nearly_torn |= b.ends[k].peak_gap > NEARLY_TORN;
        const bool close = kind != POISE_HANG && !has_failed(&b) &&
                           (is_close(b.wide, b.count) || is_close(b.bent, b.count));
        out->close |= close && b.count == MOST_TRIALS;
        if (b.count >= most || has_failed(&b) || !(close || nearly_torn))
            break;
    }
    sum_up(pool, &b, out);
    return b.hung;
}

poise_replay *poise_replay_trial(poise_pool *pool, const poise_trial_plan *plan,
                                 poise_trial_kind kind, int number)
{
    POISE_SCRATCH(scratch);
    const poise_scene scene = poise_start_trial(scratch, plan->stage, kind, number - 1, plan->seed);
    poise_replay *replay;
    poise_watch_trial(pool, plan->stage, plan->crew->workers, &scene, length_of(plan, kind),
                      &replay);
    return replay;
}

poise_trials *poise_run_trials(poise_pool *pool, const poise_trial_plan *plan)
{
    const poise_rig *rig = plan->stage->rig;
    poise_trials *out = POISE_NEW(pool, poise_trials, 1);
    *out = (poise_trials){poise_format(pool, "%s", plan->crew->module),
                          poise_format(pool, "%s", plan->crew->workers->greeting.version),
                          .dt = plan->stage->scene.dt,
                          poise_or(rig->options.max_gap, strcmp(plan->crew->module, "bullet") == 0
                                                             ? BULLETS_GAP
                                                             : USUAL_GAP),
                          poise_or(rig->options.max_past_limit, USUAL_PAST_LIMIT),
                          NAN,
                          .worst = plan->first};
    bool hung = false;
    for (int k = 0; k < POISE_TRIAL_KINDS && !hung; k++) {
        const poise_trial_kind kind = (plan->first + k) % POISE_TRIAL_KINDS;
        const poise_ruling *worst = &out->sets[out->worst].ruling, *own = &out->sets[kind].ruling;
        const bool failed = worst->standing == POISE_MISSED;
        if ((plan->hasty && failed) ||
            (kind == POISE_HANG &&
             (rig->skeleton.unfit || (plan->hasty && !(rig->options.max_stretch > 0)))))
            continue;
        hung = run_kind(pool, plan, kind, failed, out);
        out->worst = own->standing > worst->standing ||
                             (own->standing == worst->standing && own->margin < worst->margin &&
                              (!failed || own->cause == POISE_CAUSE_EXPLOSION))
                         ? kind
                         : out->worst;
    }
    const poise_trial_end *shown = &out->sets[out->worst].worst;
    if (!plan->hasty && !shown->trouble)
        out->replay = poise_replay_trial(pool, plan, out->worst, shown->number);
    if (!plan->hasty)
        poise_find_causes(pool, plan->stage, out);
    return out;
}
