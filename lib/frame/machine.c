// Flat code on one lane.
#include "frame/code.h"

poise_machine *poise_machine_new(poise_pool *pool, const poise_code *code)
{
    poise_machine machine = {code, POISE_CLONE(pool, code->registers, code->register_count),
                             .shop = poise_workshop_new(pool, code)};
    return POISE_CLONE(pool, &machine, 1);
}

void poise_machine_tune(poise_machine *m)
{
    const poise_program *p = m->code->program;
    m->registers[p->tick] = p->system->dt;
    for (int k = 0; k < p->system->knob_count; k++)
        m->registers[p->first_knob + k] =
            poise_nearest_in(p->slots[p->first_knob + k].number, p->system->knob_values[k]);
}

/// Does one operation that is neither a kernel's nor a mark, and returns the next.
static inline const poise_operation *steer(poise_machine *m, const poise_operation *o)
{
    const poise_operation *code = m->code->operations;
    double *r = m->registers;
    switch (o->op) {
    case POISE_DO_IF: return r[o->a] != 0 ? o + 1 : code + o->b + 1;
    case POISE_DO_ELSE: return code + o->b + 1;
    case POISE_DO_LOOP: r[o->out] = 0; return o->c ? o + 1 : code + o->b + 1;
    case POISE_DO_LEAVE: return r[o->a] != 0 ? code + o->b + 1 : o + 1;
    case POISE_DO_AGAIN: return ++r[o->out] < o->c ? code + o->b : o + 1;
    case POISE_DO_TASK: m->work += poise_do_task(m->shop, o->c, r, 1); break;
    default: break;
    }
    return o + 1;
}

poise_mark poise_machine_run(poise_machine *m)
{
    const poise_operation *code = m->code->operations;
    for (const poise_operation *o = code + m->next;; o = steer(m, o)) {
        poise_kernel *kernel = m->code->kernels[o - code];
        if (kernel) {
            poise_kernel_run(kernel, &m->registers);
            o += kernel->length;
        }
        if (o->op == POISE_DO_MARK) {
            m->next = (int)(o - code) + 1;
            return o->c;
        }
    }
}

/// Where a register's bad value came from.
typedef struct origin {
    int operation; ///< Plus one; 0 for a register that is finite.
    double a, b, value;
} origin;

static origin origin_of(const poise_operation *o, int index, const double *x, double value,
                        const origin *origins)
{
    const int operand[] = {o->a, o->b, o->c};
    const int count = poise_operand_count(o->op);
    if (isfinite(value))
        return (origin){0};
    for (int k = 0; k < count && k < POISE_COUNT(operand); k++)
        if (origins[operand[k]].operation &&
            (o->op != POISE_OP_IF || k == 0 || k == (x[0] != 0 ? 1 : 2)))
            return origins[operand[k]];
    return (origin){index + 1, x[0], x[1], value};
}

static void trace_task(const poise_machine *m, int index, origin *origins)
{
    const poise_task *task = &m->code->tasks[m->code->operations[index].c];
    const int read = task->kind == POISE_SOLVE ? task->to : task->from;
    origin cause = {0};
    for (int i = 0; i < m->code->program->system->n && !cause.operation; i++)
        cause = origins[read + i];
    for (int k = 0; k < task->count && !cause.operation; k++)
        cause = origins[task->values[k]];
    for (int i = task->to; i < task->to + task->number; i++)
        origins[i] = isfinite(m->registers[i]) ? (origin){0}
                     : cause.operation         ? cause
                                               : (origin){index + 1, .value = m->registers[i]};
}

static poise_fault describe(const poise_code *code, origin cause, const double *registers)
{
    const poise_operation *o = &code->operations[cause.operation - 1];
    const poise_span where = code->where[cause.operation - 1];
    const bool overflow = isinf(cause.value);
    if (o->op <= POISE_OP_LAST_OF_GRAPH && where.line)
        return poise_bad_operation(o->op, cause.a, cause.b, cause.value, where);
    if (o->op == POISE_DO_TASK && code->tasks[o->c].kind == POISE_HOST)
        return poise_fault_of_code(code->program->system, registers + code->tasks[o->c].to);
    if (overflow && code->arithmetic & POISE_FLOAT32)
        return (poise_fault){{POISE_NOT_FINITE, where, "the run overflows a float", ""}, true};
    if (overflow)
        return (poise_fault){{POISE_NOT_FINITE, where, "the run overflows", ""}, true};
    return (poise_fault){{POISE_NOT_FINITE, code->program->system->model->step_where,
                          "the method finds no solution for this step", ""}};
}

poise_fault poise_machine_blame(poise_machine *m)
{
    POISE_SCRATCH(scratch);
    const poise_code *code = m->code;
    origin *origins = POISE_NEW(scratch, origin, code->register_count);
    double *r = m->registers;
    for (const poise_operation *o = code->operations + m->next, *next;; o = next) {
        const int index = (int)(o - code->operations);
        const bool computes = o->op < POISE_OP_END;
        const double x[] = {computes ? r[o->a] : 0, computes ? r[o->b] : 0};
        next = steer(m, o);
        if (computes) {
            poise_interpret(o, next, &r);
            origins[o->out] = origin_of(o, index, x, r[o->out], origins);
        }
        if (o->op == POISE_DO_TASK)
            trace_task(m, index, origins);
        for (int i = 0; o->op == POISE_DO_MARK && i < code->program->system->width; i++)
            if (origins[i].operation)
                return describe(code, origins[i], r);
        // Only a callback that does not repeat itself gets here.
        if (o->op == POISE_DO_MARK)
            return (poise_fault){{POISE_NOT_FINITE, POISE_NOWHERE, "the state is not finite", ""}};
    }
}
