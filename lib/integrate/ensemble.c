// Follows frames.c step for step, with a mask in place of each branch.
#include "integrate/ensemble.h"

#include "base/limits.h"

typedef struct ensemble {
    poise_system *system;
    poise_ensemble *out;
    poise_lanes *input, *next, *conditions, *subjects, *armed, *low, *high;
    poise_batch *frame, *tests, *measures, **bodies;
    double *timer_counts;
    poise_lanes mask, duration;
} ensemble;

bool poise_ensemble_applies(poise_system *s)
{
    const poise_model *model = s->model;
    bool applies = s->frame && s->until > 0 && s->until / s->dt < POISE_MAX_STEPS / 100.0 &&
                   poise_is_constant(s->graph, s->image[model->step]) &&
                   poise_is_constant(s->graph, s->image[model->until]);
    for (int j = 0; j < model->jump_count; j++)
        applies &= model->jumps[j].kind == POISE_WHEN ||
                   poise_is_constant(s->graph, s->image[model->jumps[j].trigger]);
    return applies;
}

static bool is_live(const ensemble *e, int lane)
{
    return e->input[e->system->width - 1][lane] == 0 && e->out->broken[lane] == 0;
}

/// Notes the measured values of the masked lanes, each held for `weight` of time.
static void note(ensemble *e, double weight)
{
    poise_ensemble *out = e->out;
    poise_batch_run(e->measures);
    for (int k = 0; k < e->system->model->measure_count; k++) {
        POISE_EACH_LANE(lane)
        {
            const double value = e->subjects[k][lane];
            const bool on = e->mask[lane] != 0;
            out->final[k][lane] = on ? value : out->final[k][lane];
            out->lowest[k][lane] =
                on && !(value >= out->lowest[k][lane]) ? value : out->lowest[k][lane];
            out->highest[k][lane] =
                on && !(value <= out->highest[k][lane]) ? value : out->highest[k][lane];
            out->mean[k][lane] += on && weight > 0 ? weight * value : 0;
            out->broken[lane] = on && value != value ? 1 : out->broken[lane];
        }
    }
    POISE_EACH_LANE(lane) e->duration[lane] += e->mask[lane] * weight;
}

/// Takes `next` as the state of the masked lanes.
POISE_VECTORISED static void adopt(ensemble *e)
{
    for (int i = 0; i < e->system->width; i++) {
        POISE_EACH_LANE(lane)
        {
            double value = e->next[i][lane];
            value = value < e->low[i][lane]    ? e->low[i][lane]
                    : value > e->high[i][lane] ? e->high[i][lane]
                                               : value;
            e->input[i][lane] = e->mask[lane] != 0 ? value : e->input[i][lane];
            e->out->broken[lane] =
                e->input[i][lane] - e->input[i][lane] == 0 ? e->out->broken[lane] : 1;
        }
    }
}

static bool timer_is_due(ensemble *e, int j, double t)
{
    const poise_system *s = e->system;
    const int kind = s->model->jumps[j].kind;
    const bool due = kind != POISE_WHEN && (kind == POISE_EVERY || e->timer_counts[j] == 0) &&
                     (e->timer_counts[j] + 1) * s->jump_times[j] <= t + 1e-6 * s->dt;
    e->timer_counts[j] += due;
    return due;
}

static void run_jumps(ensemble *e, double t)
{
    const poise_model *model = e->system->model;
    const int count = model->jump_count;
    for (int j = 0, quiet = 0, fired = 0; quiet++ < count; j = (j + 1) % count) {
        if (quiet == 1)
            poise_batch_run(e->tests);
        for (int k = 0; k < count && quiet == 1; k++)
            POISE_EACH_LANE(lane)
        e->armed[k][lane] = e->conditions[k][lane] <= 0 ? 1 : e->armed[k][lane];
        const bool timed = timer_is_due(e, j, t);
        bool any = false;
        for (int lane = 0; lane < POISE_LANES; lane++) {
            bool fires = is_live(e, lane) &&
                         (timed || (model->jumps[j].kind == POISE_WHEN && e->armed[j][lane] != 0 &&
                                    e->conditions[j][lane] >= 1));
            e->out->broken[lane] += fires && fired > POISE_MAX_CHAIN;
            e->armed[j][lane] *= !fires;
            any |= (e->mask[lane] = fires) != 0;
        }
        if (!any)
            continue;
        poise_batch_run(e->bodies[j]);
        adopt(e);
        note(e, 0);
        fired++;
        quiet = 0;
    }
}

static void compile(poise_pool *pool, ensemble *e)
{
    poise_system *s = e->system;
    const poise_model *model = s->model;
    int *nodes = POISE_NEW(pool, int, model->jump_count + model->measure_count);
    e->frame = poise_batch_new(pool, poise_tape_new(pool, s->graph, s->frame, s->width), e->input,
                               e->next);
    for (int j = 0; j < model->jump_count; j++) {
        nodes[j] = model->jumps[j].trigger;
        e->bodies[j] =
            poise_batch_new(pool, poise_system_tape(pool, s, model->jumps[j].body.next, s->width),
                            e->input, e->next);
        POISE_EACH_LANE(lane) e->armed[j][lane] = 1;
    }
    e->tests = poise_batch_new(pool, poise_system_tape(pool, s, nodes, model->jump_count), e->input,
                               e->conditions);
    for (int k = 0; k < model->measure_count; k++)
        nodes[k] = model->measures[k].subject;
    e->measures = poise_batch_new(pool, poise_system_tape(pool, s, nodes, model->measure_count),
                                  e->input, e->subjects);
}

static void start_lane(ensemble *e, int lane, const double *values)
{
    poise_system *s = e->system;
    poise_system_turn(s, values);
    const double *input = poise_load(s, 0, s->start, NULL);
    for (int i = 0; i < s->level_input; i++)
        e->input[i][lane] = input[i];
    for (int i = 0; i < s->width; i++) {
        const bool clamped = i < s->n && s->model->states[i].shipped.clamped;
        e->low[i][lane] = clamped ? s->low[i] : -INFINITY;
        e->high[i][lane] = clamped ? s->high[i] : INFINITY;
    }
    for (int k = 0; k < s->model->measure_count; k++) {
        e->out->lowest[k][lane] = INFINITY;
        e->out->highest[k][lane] = -INFINITY;
    }
    e->mask[lane] = 1;
}

poise_ensemble *poise_run_ensemble(poise_pool *pool, poise_system *s, const double *values,
                                   int count)
{
    POISE_SCRATCH(scratch);
    const int jumps = s->model->jump_count, measures = s->model->measure_count;
    poise_ensemble *out = POISE_NEW(pool, poise_ensemble, 1);
    *out = (poise_ensemble){
        POISE_NEW(pool, poise_lanes, measures), POISE_NEW(pool, poise_lanes, measures),
        POISE_NEW(pool, poise_lanes, measures), POISE_NEW(pool, poise_lanes, measures)};
    ensemble e = {s,
                  out,
                  POISE_NEW(scratch, poise_lanes, s->input_count),
                  POISE_NEW(scratch, poise_lanes, s->width),
                  POISE_NEW(scratch, poise_lanes, jumps),
                  POISE_NEW(scratch, poise_lanes, measures),
                  POISE_NEW(scratch, poise_lanes, jumps),
                  POISE_NEW(scratch, poise_lanes, s->width),
                  POISE_NEW(scratch, poise_lanes, s->width),
                  .bodies = POISE_NEW(scratch, poise_batch *, jumps),
                  .timer_counts = poise_vector(scratch, jumps)};
    compile(scratch, &e);
    for (int lane = 0; lane < POISE_LANES; lane++)
        start_lane(&e, lane, values + (size_t)(lane < count ? lane : 0) * s->knob_count);
    note(&e, 0);
    run_jumps(&e, 0);
    for (int64_t frame = 1; ((double)frame - 1e-6) * s->dt <= s->until; frame++) {
        const double t = (double)frame * s->dt;
        bool any = false;
        for (int lane = 0; lane < POISE_LANES; lane++)
            any |= (e.mask[lane] = is_live(&e, lane)) != 0;
        if (!any)
            break;
        poise_batch_run(e.frame);
        adopt(&e);
        POISE_EACH_LANE(lane) e.input[s->width][lane] = t;
        note(&e, s->dt);
        run_jumps(&e, t);
    }
    for (int k = 0; k < measures; k++)
        POISE_EACH_LANE(lane)
    out->mean[k][lane] =
        e.duration[lane] > 0 ? out->mean[k][lane] / e.duration[lane] : out->lowest[k][lane];
    return out;
}
