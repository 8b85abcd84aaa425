// A run of the frame program, cut into pieces at its marks.
#include "integrate/inside.h"
#include "integrate/past.h"

typedef struct poise_frames {
    poise_machine *machine;
    const poise_program *program;
    double *spare; ///< Like `x0`, it has room for all that the program keeps.
    bool in_frame;
    poise_throng *members;
    unsigned seen; ///< A bit for each sight whose readings are up to date.
} poise_frames;

void poise_frames_new(poise_pool *pool, poise_run *run)
{
    const poise_code *code =
        poise_frame_code(pool, run->system, run->options.method, run->options.arithmetic, false);
    poise_frames frames = {poise_machine_new(pool, code), code->program,
                           poise_vector(pool, code->program->kept)};
    frames.members = poise_workshop_throng(frames.machine->shop);
    run->frames = POISE_CLONE(pool, &frames, 1);
    run->x = frames.machine->registers;
    run->x0 = poise_vector(pool, code->program->kept);
}

/// It may be in the middle of another.
static void run_routine(poise_run *run, poise_routine_name name)
{
    poise_machine *m = run->frames->machine;
    const int next = m->next;
    m->next = m->code->entry[name];
    poise_machine_run(m);
    m->next = next;
    run->work += m->work;
    m->work = 0;
}

poise_throng *poise_run_members(const poise_run *run)
{
    return run->frames ? run->frames->members : NULL;
}

void poise_run_look(poise_run *run, poise_sight sight)
{
    if (!poise_run_members(run) || run->frames->seen >> sight & 1)
        return;
    run->frames->seen |= 1U << sight;
    run_routine(run, POISE_LOOK + sight);
}

static void check_members(poise_run *run)
{
    const poise_fault fault = poise_take_throng_fault(run->frames->members);
    run->frames->seen = 0;
    if (fault.error.status)
        poise_fail_with_fault(run, fault, run->t, run->x);
}

void poise_frames_restart(poise_run *run, const poise_run *other)
{
    poise_frames *f = run->frames;
    const poise_program *p = f->program;
    const poise_system *s = run->system;
    for (int i = 0; i < s->width - 1 - s->model->hidden && run->options.arithmetic & POISE_FLOAT32;
         i++)
        run->x[i] = (float)run->x[i];
    if (other) {
        poise_copy(run->x + s->width, other->x + s->width, p->slot_count - s->width);
    } else {
        poise_machine_tune(f->machine);
        memset(run->x + s->width, 0, (p->frame - s->width) * sizeof *run->x);
        poise_frames_set_clock(run);
    }
    f->machine->next = other ? other->frames->machine->next : f->machine->code->entry[POISE_JUMPS];
    f->in_frame = !other || other->frames->in_frame;
    if (run->options.arithmetic & POISE_TYPED)
        run_routine(run, POISE_TAKE);
    if (!f->members)
        return;
    if (other) {
        poise_throng_follow(f->members, other->frames->members);
    } else {
        poise_throng_restart(f->members);
        run_routine(run, POISE_GATHER);
    }
    check_members(run);
    poise_run_look(run, POISE_SEE_MOTION);
}

void poise_frames_set_clock(poise_run *run)
{
    const poise_program *p = run->frames->program;
    run->x[p->frame] = round(run->t / run->x[p->tick]);
    for (int j = 0; j < run->system->model->jump_count; j++)
        if (p->slots[poise_jump_slot(p, j)].type == POISE_COUNTER)
            run->x[poise_jump_slot(p, j)] = run->memory[j].count;
}

void poise_frames_disarm(poise_run *run, int jump)
{
    run->x[poise_jump_slot(run->frames->program, jump)] = 1;
}

bool poise_frames_armed(const poise_run *run, int jump)
{
    return run->x[poise_jump_slot(run->frames->program, jump)] == 0;
}

/// Runs the piece again, this time watching for the operation that goes wrong.
static _Noreturn void fail_piece(poise_run *run, int start, double fired)
{
    const poise_frames *f = run->frames;
    poise_copy(run->x, run->x0, f->program->kept);
    run->x[f->program->fired] = fired;
    f->machine->next = start;
    const poise_fault fault = poise_machine_blame(f->machine);
    poise_copy(run->x, run->x0, f->program->kept);
    poise_fail_with_fault(run, fault, run->t, run->x);
}

static poise_piece end_piece(poise_run *run, poise_mark mark)
{
    const poise_frames *f = run->frames;
    const poise_program *p = f->program;
    run->t0 = run->t;
    run->work += f->machine->work;
    f->machine->work = 0;
    if (mark == POISE_MARK_MOVED) {
        run->t = run->x[p->frame] * run->x[p->tick];
        if (run->past)
            poise_past_exchange(run);
        run->work += 4 * run->system->n + 20;
    } else {
        poise_count_jump(run, (int)run->x[p->fired] - 1, mark == POISE_MARK_ENDLESS);
    }
    run->work += f->machine->code->cost;
    if (f->members)
        poise_run_look(run, POISE_SEE_MOTION);
    return mark == POISE_MARK_MOVED ? POISE_RUN_MOVED : POISE_RUN_JUMPED;
}

poise_piece poise_frames_next(poise_run *run, double until)
{
    poise_frames *f = run->frames;
    const poise_program *p = f->program;
    double *x = run->x;
    for (;; f->in_frame = false) {
        // The program takes the time for a count of frames, so uneven ones make that a fraction.
        if (!f->in_frame && run->options.mix) {
            x[p->tick] = poise_frame_length(run->system, run->options.mix, run->steps, run->t);
            x[p->frame] = run->t / x[p->tick];
        }
        if (!f->in_frame && (x[p->frame] + 1 - POISE_FRAME_LEEWAY) * x[p->tick] > until)
            return POISE_RUN_ENDED;
        if (!f->in_frame)
            f->machine->next = f->machine->code->entry[POISE_STEP];
        double *before = f->spare;
        const double fired = x[p->fired];
        const int start = f->machine->next;
        for (int i = 0; i < p->kept; i++)
            before[i] = x[i];
        const poise_mark mark = poise_machine_run(f->machine);
        if (mark == POISE_MARK_END)
            continue;
        f->spare = run->x0;
        run->x0 = before;
        f->in_frame = mark != POISE_MARK_MOVED || run->system->model->jump_count;
        if (f->members)
            check_members(run);
        else if (!poise_all_finite(x, run->system->width))
            fail_piece(run, start, fired);
        return end_piece(run, mark);
    }
}

poise_machine *poise_frames_machine(const poise_run *run)
{
    return run->frames->machine;
}
