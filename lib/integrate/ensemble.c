#include "integrate/ensemble.h"

#include "base/limits.h"

/// Every lane waits for the slowest, so a frame with more jumps than this is given up.
enum { MOST_JUMPS_A_FRAME = 1000000 };

typedef struct ensemble {
    poise_system *system;
    poise_ensemble *out;
    poise_lane_machine *machine;
    poise_lanes *input, *subjects;
    poise_batch *measures;
    poise_lanes duration;
} ensemble;

bool poise_ensemble_applies(poise_system *s)
{
    const poise_model *model = s->model;
    return s->has_tape && !s->delay_count && s->method && poise_program_is_reusable(s->method) &&
           s->until > 0 && s->until / s->dt < POISE_MAX_STEPS / 100.0 &&
           poise_is_constant(s->graph, s->image[model->step]) &&
           poise_is_constant(s->graph, s->image[model->until]);
}

/// Notes the measured values of the lanes that are running, each held for `weight` of time.
POISE_VECTORISED static void note(ensemble *e, double t, double weight)
{
    poise_ensemble *out = e->out;
    const double *running = e->machine->masks[0];
    const int width = e->system->width;
    poise_copy(*e->input, *e->machine->registers, (size_t)width * POISE_LANES);
    POISE_EACH_LANE(lane) e->input[width][lane] = t;
    poise_batch_run(e->measures);
    for (int k = 0; k < e->system->model->measure_count; k++) {
        double *final = out->final[k], *lowest = out->lowest[k], *highest = out->highest[k];
        double *mean = out->mean[k], *first = out->first[k];
        POISE_EACH_LANE(lane)
        {
            const double value = e->subjects[k][lane];
            const bool on = running[lane] != 0;
            final[lane] = on ? value : final[lane];
            lowest[lane] = (on & (value < lowest[lane])) ? value : lowest[lane];
            highest[lane] = (on & (value > highest[lane])) ? value : highest[lane];
            first[lane] = (on & (value != 0) & (t < first[lane])) ? t : first[lane];
            mean[lane] += (on & (weight > 0)) ? weight * value : 0;
            out->broken[lane] = (on & (value != value)) ? 1 : out->broken[lane];
        }
    }
    POISE_EACH_LANE(lane) e->duration[lane] += running[lane] * weight;
}

POISE_VECTORISED static void find_broken(ensemble *e)
{
    for (int i = 0; i < e->system->width; i++) {
        const double *x = e->machine->registers[i];
        POISE_EACH_LANE(lane) e->out->broken[lane] = x[lane] * 0 == 0 ? e->out->broken[lane] : 1;
    }
}

/// Returns whether any lane goes on after this frame.
static bool run_frame(ensemble *e, int64_t frame)
{
    poise_lane_machine *m = e->machine;
    const double dt = e->system->dt;
    m->next = m->code->entry[frame ? POISE_STEP : POISE_START];
    int jumps = 0;
    for (poise_mark mark; (mark = poise_lane_machine_run(m)); jumps++) {
        find_broken(e);
        if (mark == POISE_MARK_MOVED && !frame)
            note(e, 0, 0);
        const bool endless = mark == POISE_MARK_ENDLESS || jumps > MOST_JUMPS_A_FRAME;
        for (int lane = 0; lane < POISE_LANES && endless; lane++) {
            e->out->broken[lane] += m->masks[m->depth][lane];
            if (e->out->broken[lane] != 0)
                poise_lane_machine_drop(m, lane);
        }
    }
    note(e, (double)frame * dt, frame ? dt : 0);
    bool any = false;
    for (int lane = 0; lane < POISE_LANES; lane++) {
        m->masks[0][lane] *= e->out->broken[lane] + m->registers[e->system->width - 1][lane] == 0;
        any |= m->masks[0][lane] != 0;
    }
    return any;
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
        e->out->lowest[k][lane] = e->out->first[k][lane] = INFINITY;
        e->out->highest[k][lane] = -INFINITY;
    }
    e->machine->masks[0][lane] = 1;
}

poise_ensemble *poise_run_ensemble(poise_pool *pool, poise_system *s, unsigned arithmetic,
                                   const double *values, int count)
{
    return poise_watch_ensemble(pool, s, arithmetic, values, count, NULL, NULL);
}

poise_ensemble *poise_watch_ensemble(poise_pool *pool, poise_system *s, unsigned arithmetic,
                                     const double *values, int count, poise_lane_watcher *watch,
                                     void *context)
{
    POISE_SCRATCH(scratch);
    const int measures = s->model->measure_count;
    poise_ensemble *out = POISE_NEW(pool, poise_ensemble, 1);
    poise_lanes **columns[] = {&out->final, &out->lowest, &out->highest, &out->mean, &out->first};
    for (int k = 0; k < POISE_COUNT(columns); k++)
        *columns[k] = POISE_NEW(pool, poise_lanes, measures);
    const poise_code *code = poise_frame_code(scratch, s, s->method, arithmetic, true);
    ensemble e = {s, out, poise_lane_machine_new(scratch, code),
                  POISE_NEW(scratch, poise_lanes, s->input_count),
                  POISE_NEW(scratch, poise_lanes, measures)};
    e.measures =
        poise_batch_new(scratch, poise_subjects_tape(scratch, s, NULL, 0), e.input, e.subjects);
    for (int lane = 0; lane < count; lane++)
        start_lane(&e, lane, values + (size_t)lane * s->knob_count);
    for (int64_t frame = 0;
         ((double)frame - POISE_FRAME_LEEWAY) * s->dt <= s->until && run_frame(&e, frame);) {
        frame++;
        out->work += count * code->cost;
        if (watch)
            watch(context, (double)frame * s->dt, (const poise_lanes *)e.machine->registers);
    }
    for (int k = 0; k < measures; k++)
        for (int lane = 0; lane < count; lane++)
            out->mean[k][lane] =
                e.duration[lane] > 0 ? out->mean[k][lane] / e.duration[lane] : out->final[k][lane];
    out->state = POISE_CLONE(pool, e.machine->registers, s->width);
    return out;
}
