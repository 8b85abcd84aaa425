// The frame's own code, run on forms. It is lost where the points of the box would take different
// ways through the jumps.
#include "analysis/proof/tube.h"

#include "base/limits.h"
#include "numeric/lapack.h"

/// Of all delays together, in frames; and of a matrix to solve with.
enum { MOST_HELD = 4096, MOST_SOLVED = 12 };

/// What a delay holds, as a ring.
typedef struct line {
    poise_form *held;
    int length, room;
} line;

typedef struct frames {
    poise_pool *pool;
    const poise_code *code;
    poise_form *registers, *matrix, *spare;
    line *lines;
} frames;

/// Gauss's elimination. A frame's matrix is near the identity, and needs no pivots.
static void solve(poise_tube *tube, const poise_task *task)
{
    const frames *own = tube->own;
    poise_forms *f = tube->forms;
    const int n = task->number;
    poise_form *a = own->matrix, *b = own->registers + task->to, *factor = own->spare,
               *term = own->spare + 1;
    for (int k = 0; k < n * n; k++)
        poise_form_set(f, &a[k], poise_point(0));
    for (int k = 0; k < task->count; k++)
        poise_form_copy(
            f, &POISE_AT(a, n, POISE_AT(task->targets, 2, 0, k), POISE_AT(task->targets, 2, 1, k)),
            &own->registers[task->values[k]]);
    // The solver rounds in its own order.
    f->outward = true;
    for (int k = 0; k < n * n; k++) {
        const int pivot = k / n, row = k % n;
        if (row == pivot || poise_form_is(&POISE_AT(a, n, row, pivot), 0))
            continue;
        POISE_FORM(f, DIV, factor, &POISE_AT(a, n, row, pivot), &POISE_AT(a, n, pivot, pivot));
        for (int column = pivot + 1; column <= n; column++) {
            poise_form *of = column < n ? &POISE_AT(a, n, 0, column) : b;
            POISE_FORM(f, MUL, term, factor, &of[pivot]);
            POISE_FORM(f, SUB, &of[row], &of[row], term);
        }
    }
    for (int i = 0; i < n; i++)
        POISE_FORM(f, DIV, &b[i], &b[i], &POISE_AT(a, n, i, i));
    f->outward = false;
}

static void pass_delays(poise_tube *tube)
{
    const frames *own = tube->own;
    const poise_system *s = tube->box->system;
    for (int k = 0; k < s->delay_count; k++) {
        const line *l = &own->lines[k];
        poise_form *state = &tube->x[s->delays[k].state],
                   *newest = &l->held[tube->steps % l->length];
        poise_form_copy(tube->forms, newest, state);
        // The states' symbols mean something else by the time that it comes out.
        poise_form_forget(tube->forms, newest, tube->box->first_state_symbol, tube->forms->symbols);
        poise_form_copy(tube->forms, state, &l->held[(tube->steps + 1) % l->length]);
    }
}

static bool pass_mark(poise_tube *tube, poise_mark mark)
{
    const frames *own = tube->own;
    const poise_program *p = own->code->program;
    if (mark == POISE_MARK_MOVED) {
        POISE_FORM(tube->forms, MUL, tube->t, &own->registers[p->frame], &own->registers[p->tick]);
        pass_delays(tube);
    }
    const bool spilt = poise_watch_slots(p) && !poise_form_is(&own->registers[p->watch], 0);
    return mark != POISE_MARK_ENDLESS && !spilt && poise_tube_observe(tube);
}

static bool run_routine(poise_tube *tube, poise_routine_name routine)
{
    const frames *own = tube->own;
    const poise_operation *code = own->code->operations;
    poise_forms *f = tube->forms;
    poise_form *r = own->registers;
    for (const poise_operation *o = code + own->code->entry[routine];; o++) {
        if (o->op < POISE_OP_END) {
            const int operands = poise_operand_count(o->op);
            poise_form_apply(f, o->op, &r[o->out], &r[o->a], operands > 1 ? &r[o->b] : NULL,
                             operands > 2 ? &r[o->c] : NULL);
            continue;
        }
        const bool chooses = o->op == POISE_DO_IF || o->op == POISE_DO_LEAVE;
        if (chooses && !poise_is_exact(&r[o->a]))
            return false;
        switch (o->op) {
        case POISE_DO_IF: o = poise_form_is(&r[o->a], 0) ? code + o->b : o; break;
        case POISE_DO_LEAVE: o = poise_form_is(&r[o->a], 0) ? o : code + o->b; break;
        case POISE_DO_ELSE: o = code + o->b; break;
        case POISE_DO_LOOP:
            poise_form_set(f, &r[o->out], poise_point(0));
            o = o->c ? o : code + o->b;
            break;
        case POISE_DO_AGAIN:
            poise_form_set(f, &r[o->out], poise_point(r[o->out].range.low + 1));
            if (r[o->out].range.low > POISE_MAX_CHAIN)
                return false;
            o = r[o->out].range.low < o->c ? code + o->b - 1 : o;
            break;
        case POISE_DO_TASK: solve(tube, &own->code->tasks[o->c]); break;
        case POISE_DO_MARK:
            if (o->c == POISE_MARK_END)
                return !poise_watch_slots(own->code->program) ||
                       poise_form_is(&r[own->code->program->watch], 0);
            if (!pass_mark(tube, o->c))
                return false;
            break;
        default: break;
        }
    }
}

static bool fill_lines(poise_tube *tube)
{
    const frames *own = tube->own;
    const poise_box *box = tube->box;
    const poise_system *s = box->system;
    for (int k = 0, all = 0; k < s->delay_count; k++) {
        const int state = s->delays[k].state;
        poise_form *length = own->spare;
        line *l = &own->lines[k];
        POISE_FORM(tube->forms, DIV, length, box->lag_times[state - s->model->lags->state],
                   tube->tick);
        POISE_FORM(tube->forms, ROUND, length, length, NULL);
        if (!poise_is_exact(length) || all + length->range.low > MOST_HELD || tube->mix)
            return false;
        all += l->length = (int)fmax(1, length->range.low);
        if (l->length > l->room)
            l->held = poise_form_array(own->pool, tube->forms, l->room = 2 * l->length);
        for (int i = 0; i < l->length; i++)
            poise_form_copy(tube->forms, &l->held[i], &tube->x[state]);
    }
    return true;
}

static bool begin(poise_tube *tube)
{
    const frames *own = tube->own;
    const poise_program *p = own->code->program;
    const poise_system *s = p->system;
    for (int k = 0; k < s->knob_count; k++)
        poise_form_copy(tube->forms, &own->registers[p->first_knob + k], &tube->box->knobs[k]);
    poise_form_copy(tube->forms, &own->registers[p->tick], tube->tick);
    for (int i = 0; i < s->width - 1 && own->code->arithmetic & POISE_FLOAT32; i++)
        POISE_FORM(tube->forms, NARROW, &tube->x[i], &tube->x[i], NULL);
    return fill_lines(tube) && poise_tube_observe(tube) && run_routine(tube, POISE_JUMPS);
}

static void follow(poise_tube *tube, const poise_tube *other)
{
    const frames *own = tube->own, *from = other ? other->own : NULL;
    const int frame = own->code->program->frame;
    if (poise_watch_slots(own->code->program))
        poise_form_set(tube->forms, &own->registers[own->code->program->watch], poise_point(0));
    poise_form_set(tube->forms, &own->registers[frame],
                   from ? from->registers[frame].range : poise_point(0));
}

static bool take_frame(poise_tube *tube)
{
    const frames *own = tube->own;
    const poise_interval length = own->registers[own->code->program->tick].range;
    if (!run_routine(tube, POISE_STEP))
        return false;
    for (int k = 0; k < tube->box->system->model->measure_count && tube->records; k++)
        tube->record[k].integral = poise_interval_add(
            tube->record[k].integral, poise_interval_mul(length, tube->record[k].last));
    return true;
}

static poise_headway step(poise_tube *tube, const poise_form *until)
{
    const frames *own = tube->own;
    const poise_program *p = own->code->program;
    poise_form *tick = &own->registers[p->tick], *frame = &own->registers[p->frame];
    if (tube->mix) {
        const double t = tube->t->range.low,
                     length = poise_frame_length(p->system, tube->mix, tube->steps, t);
        poise_form_set(tube->forms, tick, poise_point(length));
        poise_form_set(tube->forms, frame, poise_point(t / length));
    }
    const double frames_by_end = frame->range.low + 1 - POISE_FRAME_LEEWAY;
    if (until && frames_by_end * tick->range.high > until->range.low)
        return frames_by_end * tick->range.low > until->range.high ? POISE_AT_END : POISE_LOST;
    return take_frame(tube) && poise_tube_renew(tube) ? POISE_MOVED_ON : POISE_LOST;
}

poise_tube *poise_frames_tube(poise_pool *pool, poise_box *box, poise_method method,
                              unsigned arithmetic)
{
    static const poise_tube_kind kind = {begin, step, take_frame, follow};
    poise_system *s = box->system;
    if (!poise_program_is_reusable(method))
        return NULL;
    const poise_code *code = poise_frame_code(pool, s, method, arithmetic, false);
    for (int k = 0; k < code->task_count; k++)
        if (code->tasks[k].kind != POISE_SOLVE || s->n > MOST_SOLVED)
            return NULL;
    const frames own = {pool,
                        code,
                        poise_form_array(pool, box->forms, code->register_count),
                        poise_form_array(pool, box->forms, code->task_count ? s->n * s->n : 0),
                        poise_form_array(pool, box->forms, 2),
                        POISE_NEW(pool, line, s->delay_count)};
    for (int k = 0; k < code->register_count; k++)
        poise_form_set(box->forms, &own.registers[k], poise_point(code->registers[k]));
    poise_tube *tube = poise_tube_new(pool, box, &kind, own.registers);
    tube->own = POISE_CLONE(pool, &own, 1);
    return tube;
}
