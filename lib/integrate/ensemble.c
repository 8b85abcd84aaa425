#include "integrate/ensemble.h"

#include "base/limits.h"
#include "base/progress.h"
#include "model/cache.h"

/// Every lane waits for the slowest, so a frame with more jumps than this is given up.
enum { MOST_JUMPS_A_FRAME = 1000000 };
enum { FRAMES_A_HEARTBEAT = 4096 };

typedef struct ensemble {
    poise_system *system;
    poise_ensemble *out;
    poise_lane_machine *machine;
    poise_lanes *input, *subjects;
    poise_lanes duration;
    bool sees_jumps;
} ensemble;

bool poise_ensemble_applies(poise_system *s)
{
    const poise_model *model = s->model;
    for (int k = 0; k < model->measure_count; k++)
        if (model->measures[k].is_big && model->measures[k].kind == POISE_MEASURE_MEAN)
            return false;
    return s->has_tape && !s->delay_count && s->method && poise_program_is_reusable(s->method) &&
           s->until > 0 && s->until / s->dt < POISE_MAX_STEPS / 100.0 &&
           poise_is_constant(s->graph, s->image[model->step]) &&
           poise_is_constant(s->graph, s->image[model->until]);
}

#define KEEP(next, condition)                                                                      \
    {                                                                                              \
        POISE_EACH_LANE(lane)                                                                      \
        {                                                                                          \
            const double taken = next;                                                             \
            kept[lane] = ((running[lane] != 0) & (condition)) ? taken : kept[lane];                \
        }                                                                                          \
    }

/// Notes the measured values of the lanes that are running, each held for `weight` of time. With
/// NaN, it is a moment inside a frame, which only extremes and first times see.
POISE_VECTORISED static void note(ensemble *e, double t, double weight)
{
    poise_ensemble *out = e->out;
    const double *restrict running = e->machine->masks[0];
    const int width = e->system->width;
    poise_copy(*e->input, *e->machine->registers, (size_t)width * POISE_LANES);
    POISE_EACH_LANE(lane) e->input[width][lane] = t;
    poise_batch_run(e->system->cache->measures, e->input, e->subjects);
    for (int k = 0; k < e->system->model->measure_count; k++) {
        const poise_measure_kind kind = e->system->model->measures[k].kind;
        const double *restrict value = e->subjects[k];
        double *restrict kept = out->values[k], *restrict broken = out->broken;
        if (kind < POISE_MEASURE_FINAL || kind > POISE_MEASURE_EVER ||
            (isnan(weight) && (kind == POISE_MEASURE_FINAL || kind == POISE_MEASURE_MEAN)))
            continue;
        POISE_EACH_LANE(lane)
        broken[lane] = ((running[lane] != 0) & (value[lane] != value[lane])) ? 1 : broken[lane];
        if (kind >= POISE_MEASURE_FIRST)
            KEEP(t, (value[lane] != 0) & (t < kept[lane]))
        else if (kind == POISE_MEASURE_MEAN && weight > 0)
            KEEP((e->duration[lane] > 0 ? kept[lane] : 0) + weight * value[lane], true)
        else if (kind == POISE_MEASURE_LOWEST) // NOLINTNEXTLINE(bugprone-branch-clone): `omp simd`
            KEEP(value[lane], value[lane] < kept[lane])
        else if (kind == POISE_MEASURE_HIGHEST)
            KEEP(value[lane], value[lane] > kept[lane])
        else
            KEEP(value[lane], true)
    }
    POISE_EACH_LANE(lane) e->duration[lane] += weight > 0 ? running[lane] * weight : 0;
}

POISE_VECTORISED static void find_broken(ensemble *e)
{
    double *restrict broken = e->out->broken;
    for (int i = 0; i < e->system->width; i++) {
        const double *restrict x = e->machine->registers[i];
        POISE_EACH_LANE(lane) broken[lane] = x[lane] * 0 == 0 ? broken[lane] : 1;
    }
}

/// Returns whether any lane is left.
POISE_VECTORISED static bool drop_ended(ensemble *e)
{
    const double *restrict broken = e->out->broken, *restrict stopped =
                                                        e->machine->registers[e->system->width - 1];
    double *restrict running = e->machine->masks[0];
    POISE_EACH_LANE(lane) running[lane] = broken[lane] + stopped[lane] == 0 ? running[lane] : 0;
    int lane = 0;
    while (lane < POISE_LANES && running[lane] == 0)
        lane++;
    return lane < POISE_LANES;
}

/// Returns whether any lane goes on after this frame.
static bool run_frame(ensemble *e, int64_t frame, double t, double dt)
{
    poise_lane_machine *m = e->machine;
    m->next = m->code->entry[frame ? POISE_STEP : POISE_START];
    int jumps = 0;
    for (poise_mark mark; (mark = poise_lane_machine_run(m)); jumps++) {
        find_broken(e);
        if (mark == POISE_MARK_MOVED && !frame)
            note(e, 0, 0);
        else if (e->sees_jumps)
            note(e, t, NAN);
        const bool endless = mark == POISE_MARK_ENDLESS || jumps > MOST_JUMPS_A_FRAME;
        for (int lane = 0; lane < POISE_LANES && endless; lane++) {
            e->out->broken[lane] += m->masks[m->depth][lane];
            if (e->out->broken[lane] != 0)
                poise_lane_machine_drop(m, lane);
        }
    }
    if (e->system->model->measure_count)
        note(e, t, frame ? dt : 0);
    return drop_ended(e);
}

static void start_lane(ensemble *e, int lane, const double *values)
{
    poise_system *s = e->system;
    poise_system_turn(s, values);
    poise_lane_machine_tune(e->machine, lane);
    const double *input = poise_load(s, 0, s->start, NULL);
    for (int i = 0; i < s->level_input; i++)
        e->input[i][lane] = input[i];
    for (int k = 0; k < s->model->measure_count; k++) {
        e->out->values[k][lane] =
            s->model->measures[k].kind == POISE_MEASURE_HIGHEST ? -INFINITY : INFINITY;
    }
    e->machine->masks[0][lane] = 1;
}

poise_ensemble *poise_run_ensemble(poise_pool *pool, poise_system *s, poise_run_options how,
                                   const double *values, int count, poise_lane_watcher *watch,
                                   void *context)
{
    POISE_SCRATCH(scratch);
    const int measures = s->model->measure_count;
    poise_ensemble *out = POISE_NEW(pool, poise_ensemble, 1);
    out->values = POISE_NEW(pool, poise_lanes, measures);
    const poise_code *code = poise_frame_code(scratch, s, how.method, how.arithmetic, true);
    ensemble e = {s, out, poise_lane_machine_new(scratch, code),
                  POISE_NEW(scratch, poise_lanes, s->input_count),
                  POISE_NEW(scratch, poise_lanes, measures)};
    for (const poise_measure *m = s->model->measures; m < s->model->measures + measures; m++)
        e.sees_jumps |= s->model->jump_count && m->kind >= POISE_MEASURE_LOWEST &&
                        m->kind <= POISE_MEASURE_EVER && m->kind != POISE_MEASURE_MEAN;
    if (!s->cache->measures)
        s->cache->measures = poise_batch_new(s->pool, poise_subjects_tape(scratch, s, NULL, 0));
    for (int lane = 0; lane < count; lane++)
        start_lane(&e, lane, values + (size_t)lane * s->knob_count);
    double t = 0, dt = s->dt;
    for (int64_t frame = 0; t - POISE_FRAME_LEEWAY * dt <= s->until && run_frame(&e, frame, t, dt);
         frame++) {
        if (how.mix) {
            dt = poise_frame_length(s, how.mix, frame, t);
            POISE_EACH_LANE(lane) e.machine->registers[code->program->tick][lane] = dt;
            POISE_EACH_LANE(lane) e.machine->registers[code->program->frame][lane] = t / dt;
        }
        t = how.mix ? t + dt : (double)(frame + 1) * dt;
        out->work += count * code->cost;
        if (frame % FRAMES_A_HEARTBEAT == FRAMES_A_HEARTBEAT - 1)
            poise_keep_alive();
        if (watch)
            watch(context, t, (const poise_lanes *)e.machine->registers);
    }
    for (int k = 0; k < measures; k++)
        for (int lane = 0; lane < count && s->model->measures[k].kind == POISE_MEASURE_MEAN; lane++)
            out->values[k][lane] /= e.duration[lane] > 0 ? e.duration[lane] : 1;
    out->state = POISE_CLONE(pool, e.machine->registers, s->width);
    return out;
}
