#include "integrate/ensemble.h"

#include "base/limits.h"
#include "base/progress.h"
#include "model/cache.h"

/// Every lane waits for the slowest, so a frame with more jumps than this is given up.
enum { MOST_JUMPS_A_FRAME = 1000000 };
enum { FRAMES_A_HEARTBEAT = 4096 };

/// The rows after a machine's registers: these, one for each measure, and then the last three, of
/// which the very last is the machine's mask.
enum { TIME, WEIGHT, FIRST_MEASURE };
enum { DURATION, BROKEN, RUNNING, LAST_ROWS };

typedef enum moment { INSIDE_FRAME, END_OF_FRAME, END_UNTIL_FOUND, MOMENTS } moment;

typedef struct ensemble {
    poise_system *system;
    poise_lane_machine *machine;
    poise_lanes *rows, *last_rows;
    moment end;
} ensemble;

bool poise_ensemble_applies(poise_system *s)
{
    const poise_model *model = s->model;
    for (int k = 0; k < model->measure_count; k++)
        if (model->measures[k].is_big && model->measures[k].kind == POISE_MEASURE_MEAN)
            return false;
    for (int k = 0; k < s->knob_count; k++)
        if (s->knobs[k].kind == POISE_KNOB_STEP)
            return false;
    return s->has_tape && !s->delay_count && s->method && poise_program_is_reusable(s->method) &&
           s->until > 0 && s->until / s->dt < POISE_MAX_STEPS / 100.0 &&
           poise_is_constant(s->graph, s->image[model->step]) &&
           poise_is_constant(s->graph, s->image[model->until]);
}

#define OP(op, a, b) POISE_BINARY(g, op, a, b)
#define CHOOSE(condition, a, b) POISE_CHOOSE(g, condition, a, b)

/// Copies the subjects of the measures into `g`, in which each input is a row of the machine.
static int *import_subjects(poise_pool *pool, poise_graph *g, const poise_code *code)
{
    const poise_program *p = code->program;
    poise_system *s = p->system;
    const poise_tape *tape = poise_subjects_tape(pool, s, NULL, 0);
    int *image = POISE_NEW(pool, int, s->graph->count), *row = POISE_NEW(pool, int, s->input_count),
        *subjects = POISE_NEW(pool, int, tape->output_count);
    for (int i = 0; i < s->width; i++)
        row[i] = i;
    row[poise_time_input(s->model)] = code->register_count + TIME;
    row[poise_step_input(s->model)] = p->tick;
    for (int k = 0; k < s->knob_count; k++)
        if (s->knobs[k].kind == POISE_KNOB_PARAM)
            row[poise_param_input(s->model, s->knobs[k].index)] = p->first_knob + k;
    for (int slot = 0; slot < tape->length; slot++) {
        const poise_node node = s->graph->nodes[tape->node[slot]];
        image[tape->node[slot]] = node.op == POISE_OP_INPUT  ? poise_input(g, row[node.input])
                                  : node.op == POISE_OP_SIDE ? image[node.operand[1]]
                                                             : poise_node_copy(g, node, image);
    }
    for (int k = 0; k < tape->output_count; k++)
        subjects[k] = image[tape->node[tape->output[k]]];
    return subjects;
}

/// What a measure has come to, once the lanes that are running have seen that value.
static int noted(poise_graph *g, poise_measure_kind kind, int kept, int value, const int *rows,
                 const int *last_rows)
{
    const int running = OP(LT, POISE_ZERO, last_rows[RUNNING]);
    switch (kind) {
    case POISE_MEASURE_LOWEST: return CHOOSE(OP(AND, running, OP(LT, value, kept)), value, kept);
    case POISE_MEASURE_HIGHEST: return CHOOSE(OP(AND, running, OP(LT, kept, value)), value, kept);
    case POISE_MEASURE_MEAN:
        value = CHOOSE(OP(LT, POISE_ZERO, rows[WEIGHT]),
                       OP(ADD, CHOOSE(OP(LT, POISE_ZERO, last_rows[DURATION]), kept, POISE_ZERO),
                          OP(MUL, rows[WEIGHT], value)),
                       value);
        // fall through
    case POISE_MEASURE_FINAL: return CHOOSE(running, value, kept);
    default:
        return CHOOSE(
            OP(AND, OP(AND, running, OP(LT, rows[TIME], kept)),
               poise_is_crisp(g, value) ? value : OP(LT, POISE_ZERO, POISE_UNARY(g, ABS, value))),
            rows[TIME], kept);
    }
}

/// One kernel notes the measures, finds the lanes that have broken, and ends those and the stopped.
/// A moment inside a frame is seen only by extremes and first times, and ends none.
static poise_batch *compile_noting(const poise_code *code, moment when)
{
    POISE_SCRATCH(scratch);
    poise_system *s = code->program->system;
    poise_graph *g = poise_graph_new(scratch);
    const int count = s->model->measure_count, *subjects = import_subjects(scratch, g, code);
    int *rows = POISE_NEW(scratch, int, FIRST_MEASURE + count + LAST_ROWS),
        *kept = rows + FIRST_MEASURE, *last = kept + count, exist = POISE_ONE;
    for (int k = 0; k < FIRST_MEASURE + count + LAST_ROWS; k++)
        rows[k] = poise_input(g, code->register_count + k);
    // A sum that overflows is as good as broken.
    int sum = POISE_ZERO, latest = POISE_ZERO;
    bool averages = false;
    for (int i = 0; i < s->width; i++)
        sum = i < poise_shown_count(s->model) || i != poise_luck_input(s->model)
                  ? OP(ADD, sum, poise_input(g, i))
                  : sum;
    for (int k = 0; k < count; k++) {
        const poise_measure_kind kind = s->model->measures[k].kind;
        if (kind < POISE_MEASURE_FINAL || kind > POISE_MEASURE_EVER ||
            (when == END_UNTIL_FOUND && kind < POISE_MEASURE_FIRST) ||
            (when == INSIDE_FRAME && (kind == POISE_MEASURE_FINAL || kind == POISE_MEASURE_MEAN)))
            continue;
        if (!poise_is_crisp(g, subjects[k]))
            exist = OP(AND, exist, OP(EQ, subjects[k], subjects[k]));
        kept[k] = noted(g, kind, kept[k], subjects[k], rows, last);
        latest = OP(ADD, latest, kept[k]);
        averages |= kind == POISE_MEASURE_MEAN;
    }
    const int sound = OP(AND, OP(EQ, OP(SUB, sum, sum), last[BROKEN]),
                         OP(OR, exist, OP(EQ, last[RUNNING], POISE_ZERO)));
    last[BROKEN] = POISE_UNARY(g, NOT, sound);
    if (averages)
        last[DURATION] = OP(ADD, last[DURATION], OP(MUL, last[RUNNING], rows[WEIGHT]));
    if (when != INSIDE_FRAME)
        last[RUNNING] = OP(MUL, last[RUNNING],
                           OP(AND, sound, OP(EQ, poise_input(g, s->width - 1), POISE_ZERO)));
    if (when == END_UNTIL_FOUND)
        last[RUNNING] = OP(MUL, last[RUNNING], OP(EQ, latest, poise_constant(g, INFINITY)));
    return poise_batch_new(s->pool, poise_tape_new(scratch, g, kept, count + LAST_ROWS));
}

static void note(const ensemble *e, moment when)
{
    struct poise_batch **kernel = &e->system->cache->noting[when];
    *kernel = *kernel ? *kernel : compile_noting(e->machine->code, when);
    poise_batch_run(*kernel, e->machine->registers, e->rows + FIRST_MEASURE);
}

POISE_VECTORISED static void set_row(double *row, double value)
{
    if (*row != value)
        POISE_EACH_LANE(lane) row[lane] = value;
}

/// Returns whether any lane goes on after this frame.
static bool run_frame(const ensemble *e, int64_t frame, double t, double dt)
{
    poise_lane_machine *m = e->machine;
    double *broken = e->last_rows[BROKEN];
    m->next = m->code->entry[frame ? POISE_STEP : POISE_START];
    set_row(e->rows[TIME], t);
    set_row(e->rows[WEIGHT], frame ? dt : 0);
    int jumps = 0;
    for (poise_mark mark; (mark = poise_lane_machine_run(m)) && e->system->model->jump_count;
         jumps++) {
        note(e, mark == POISE_MARK_MOVED && !frame ? END_OF_FRAME : INSIDE_FRAME);
        const bool endless = mark == POISE_MARK_ENDLESS || jumps > MOST_JUMPS_A_FRAME;
        for (int lane = 0; lane < POISE_LANES && endless; lane++) {
            broken[lane] += m->masks[m->depth][lane];
            if (broken[lane] != 0)
                poise_lane_machine_drop(m, lane);
        }
    }
    note(e, e->end);
    int lane = 0;
    while (lane < POISE_LANES && m->masks[0][lane] == 0)
        lane++;
    return lane < POISE_LANES;
}

static void start_lane(const ensemble *e, int lane, const double *values)
{
    const poise_model *model = e->system->model;
    poise_lane_machine_tune(e->machine, lane, values);
    for (int k = 0; k < model->measure_count; k++)
        e->rows[FIRST_MEASURE + k][lane] =
            model->measures[k].kind == POISE_MEASURE_HIGHEST ? -INFINITY : INFINITY;
    e->machine->masks[0][lane] = 1;
}

poise_ensemble *poise_run_ensemble(poise_pool *pool, poise_system *s, poise_run_options how,
                                   const double *values, int count, poise_lane_watcher *watch,
                                   void *context)
{
    POISE_SCRATCH(scratch);
    const int measures = s->model->measure_count;
    poise_ensemble *out = POISE_NEW(pool, poise_ensemble, 1);
    const poise_code *code = poise_frame_code(scratch, s, how.method, how.arithmetic, true);
    ensemble e = {s, poise_lane_machine_new(scratch, code, FIRST_MEASURE + measures + RUNNING)};
    e.rows = e.machine->registers + code->register_count;
    e.last_rows = e.rows + FIRST_MEASURE + measures;
    e.end = how.only_firsts ? END_UNTIL_FOUND : END_OF_FRAME;
    for (moment when = 0; when < MOMENTS && s->cache->noted != code; when++)
        s->cache->noting[when] = NULL;
    s->cache->noted = code;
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
    out->values = POISE_CLONE(pool, e.rows + FIRST_MEASURE, measures);
    poise_copy(out->broken, e.last_rows[BROKEN], POISE_LANES);
    for (int k = 0; k < measures; k++)
        for (int lane = 0; lane < count && s->model->measures[k].kind == POISE_MEASURE_MEAN; lane++)
            out->values[k][lane] /=
                e.last_rows[DURATION][lane] > 0 ? e.last_rows[DURATION][lane] : 1;
    out->state = POISE_CLONE(pool, e.machine->registers, s->width);
    return out;
}
