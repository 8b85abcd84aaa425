// Flat code on 64 lanes. Every lane does every operation; a mask says whose results are stored.
#include "frame/code.h"

poise_lane_machine *poise_lane_machine_new(poise_pool *pool, const poise_code *code, int rows)
{
    poise_lanes *all = POISE_NEW(pool, poise_lanes, code->register_count + rows + code->depth + 1);
    poise_lane_machine m = {code, all, .masks = all + code->register_count + rows,
                            .shop = poise_workshop_new(pool, code)};
    for (int i = 0; i < code->register_count; i++)
        for (int lane = 0; lane < POISE_LANES; lane++)
            m.registers[i][lane] = code->registers[i];
    return POISE_CLONE(pool, &m, 1);
}

void poise_lane_machine_tune(poise_lane_machine *m, int lane, const double *knobs)
{
    const poise_program *p = m->code->program;
    m->registers[p->tick][lane] = p->system->dt;
    for (int k = 0; k < p->system->knob_count; k++)
        m->registers[p->first_knob + k][lane] =
            poise_nearest_in(p->slots[p->first_knob + k].number, knobs[k]);
}

void poise_lane_machine_drop(poise_lane_machine *m, int lane)
{
    for (int depth = 0; depth <= m->depth; depth++)
        m->masks[depth][lane] = 0;
}

/// `to` gets the lanes of `from` in which the truth of `test` is `wanted`. Returns whether any is.
__attribute__((always_inline)) static inline bool select_lanes(double *to, const double *from,
                                                               const double *test, bool wanted)
{
    double count = 0;
#pragma omp simd reduction(+ : count)
    for (int lane = 0; lane < POISE_LANES; lane++) {
        to[lane] = (test[lane] != 0) == wanted ? from[lane] : 0;
        count += to[lane];
    }
    return count > 0;
}

__attribute__((always_inline)) static inline int steer(poise_lane_machine *m,
                                                       const poise_operation *o, int next)
{
    double *mask = m->masks[m->depth], *rounds = m->registers[o->out];
    const double *test = m->registers[o->a];
    switch (o->op) {
    case POISE_DO_IF: return select_lanes(m->masks[++m->depth], mask, test, true) ? next : o->b;
    case POISE_DO_ELSE:
        return select_lanes(mask, m->masks[m->depth - 1], mask, false) ? next : o->b;
    case POISE_DO_LOOP:
        *rounds = 0;
        return select_lanes(m->masks[++m->depth], mask, mask, true) && o->c ? next : o->b;
    case POISE_DO_LEAVE: return select_lanes(mask, mask, test, false) ? next : o->b;
    case POISE_DO_AGAIN: return ++*rounds < o->c ? o->b : next;
    case POISE_DO_TASK:
        for (int lane = 0; lane < POISE_LANES; lane++)
            if (mask[lane] != 0)
                poise_do_task(m->shop, o->c, *m->registers + lane, POISE_LANES);
        return next;
    default: m->depth--; return next;
    }
}

POISE_VECTORISED poise_mark poise_lane_machine_run(poise_lane_machine *m)
{
    for (int next = m->next;;) {
        poise_kernel *kernel = m->code->kernels[next];
        if (kernel) {
            poise_kernel_run(kernel, (double *[POISE_BANKS]){*m->registers, m->masks[m->depth]});
            next += kernel->length;
        }
        const poise_operation *o = &m->code->operations[next++];
        if (o->op == POISE_DO_MARK) {
            m->next = next;
            return o->c;
        }
        next = steer(m, o, next);
    }
}
