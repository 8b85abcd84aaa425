// The explicit methods, and their lowering.
#include "frame/stages.h"

#include "base/text.h"
#include "frame/builder.h"

#define RATES(to, from, divisor)                                                                   \
    {                                                                                              \
        POISE_STAGE_RATES, POISE_##to, POISE_##from, 0, divisor                                    \
    }
#define STAGE(kind, to, from, by, number)                                                          \
    {                                                                                              \
        POISE_STAGE_##kind, POISE_##to, POISE_##from, POISE_##by, number                           \
    }
#define KICK(divisor) STAGE(KICK, STATE, STATE, SLOPE, divisor)
#define DRIFT STAGE(DRIFT, STATE, STATE, STATE, 1)

static const poise_stage euler[] = {
    RATES(SLOPE, STATE, 0), STAGE(MOVE, STATE, STATE, SLOPE, 1), {0}};
static const poise_stage midpoint[] = {RATES(SLOPE, STATE, 0),
                                       STAGE(MOVE, TRIAL, STATE, SLOPE, 2),
                                       RATES(SLOPE, TRIAL, 2),
                                       STAGE(MOVE, STATE, STATE, SLOPE, 1),
                                       {0}};
static const poise_stage rk4[] = {RATES(SLOPE, STATE, 0),
                                  STAGE(MOVE, TRIAL, STATE, SLOPE, 2),
                                  RATES(LATER, TRIAL, 2),
                                  STAGE(ADD, SLOPE, SLOPE, LATER, 2),
                                  STAGE(MOVE, TRIAL, STATE, LATER, 2),
                                  RATES(LATER, TRIAL, 2),
                                  STAGE(ADD, SLOPE, SLOPE, LATER, 2),
                                  STAGE(MOVE, TRIAL, STATE, LATER, 1),
                                  RATES(LATER, TRIAL, 1),
                                  STAGE(ADD, SLOPE, SLOPE, LATER, 1),
                                  STAGE(MOVE, STATE, STATE, SLOPE, 6),
                                  {0}};
static const poise_stage semi_implicit[] = {RATES(SLOPE, STATE, 0), KICK(1), DRIFT, {0}};
static const poise_stage verlet[] = {RATES(SLOPE, STATE, 0), KICK(2), DRIFT,
                                     RATES(SLOPE, STATE, 1), KICK(2), {0}};

const poise_stage *poise_method_stages(poise_method method)
{
    static const poise_stage *const stages[POISE_METHOD_COUNT] = {
        [POISE_EULER] = euler,   [POISE_MIDPOINT] = midpoint,
        [POISE_RK4] = rk4,       [POISE_SEMI_IMPLICIT] = semi_implicit,
        [POISE_VERLET] = verlet,
    };
    return stages[method];
}

static void lower_stage(poise_builder *b, const poise_stage *stage, const int *vector)
{
    const poise_system *s = b->system;
    const int t = SLOT(b->program->t), dt = SLOT(b->program->dt);
    const int span = stage->number ? OP(DIV, dt, NUMBER(stage->number)) : POISE_ZERO;
    if (stage->kind == POISE_STAGE_RATES) {
        poise_emit_rates(b, vector[stage->from], OP(ADD, t, span), vector[stage->to], false);
        return;
    }
    const int factor = stage->kind == POISE_STAGE_ADD ? NUMBER(stage->number) : span;
    int *moved = POISE_NEW(b->scratch, int, s->n);
    for (int i = 0; i < s->n; i++) {
        const int source = poise_stage_source(stage, i, s->model->states[i].velocity);
        moved[i] = source < 0 ? POISE_NO_NODE
                              : OP(ADD, SLOT(vector[stage->from] + i),
                                   OP(MUL, factor, SLOT(vector[stage->by] + source)));
    }
    poise_emit_assign_all(b, false, vector[stage->to], moved, s->n);
}

/// Each rate is a local of its own, and each move a store.
static void lower_typed_stage(poise_builder *b, const poise_stage *stage, int *slopes)
{
    const poise_system *s = b->system;
    const poise_type big = {POISE_BIG}, none = {0};
    const int t = b->program->t, dt = SLOT(b->program->dt);
    const int span = stage->number ? OP(DIV, dt, NUMBER(stage->number)) : POISE_ZERO;
    if (stage->kind == POISE_STAGE_RATES)
        poise_emit_assign(b, false, t, OP(ADD, SLOT(t), span));
    const int *rates = stage->kind == POISE_STAGE_RATES ? poise_import(b, s->change, s->n) : NULL;
    for (int i = 0; i < s->n; i++) {
        const bool is_big = s->model->states[i].type.kind == POISE_BIG;
        if (rates) {
            slopes[i] =
                poise_new_typed_slot(b, poise_format(b->pool, "%s_rate", b->program->slots[i].name),
                                     is_big ? big : none);
            poise_emit_assign(b, false, slopes[i], poise_is_delayed(s, i) ? POISE_ZERO : rates[i]);
            continue;
        }
        const int source = poise_stage_source(stage, i, s->model->states[i].velocity);
        if (source < 0)
            continue;
        const int by = SLOT(stage->by == POISE_STATE ? source : slopes[source]),
                  move = is_big ? poise_typed_node(b->graph, POISE_ZERO,
                                                   (poise_typed){POISE_OP_MUL, big, span, by})
                                : OP(MUL, span, by),
                  sum = is_big ? poise_typed_node(b->graph, POISE_ZERO,
                                                  (poise_typed){POISE_OP_ADD, big, SLOT(i), move})
                               : OP(ADD, SLOT(i), move);
        poise_emit_assign(b, false, i, poise_kept_in(b, i, sum));
    }
}

void poise_lower_method(poise_builder *b, poise_method method)
{
    static const char *const names[POISE_VECTORS] = {NULL, "trial", "slope", "later"};
    const poise_stage *stage = poise_method_stages(method);
    if (poise_steps_types(b->program)) {
        if (!poise_methods[method].takes_types)
            POISE_REFUSE("typed rates are stepped by euler, semi_implicit or verlet; for %s, write "
                         "the frame as an 'update' block",
                         poise_method_name(method));
        for (int *slopes = POISE_NEW(b->scratch, int, b->system->n); stage->kind; stage++)
            lower_typed_stage(b, stage, slopes);
        return;
    }
    if (!stage) {
        poise_lower_implicit(b, method);
        return;
    }
    for (int vector[POISE_VECTORS] = {0}; stage->kind; stage++) {
        if (stage->to != POISE_STATE && !vector[stage->to])
            vector[stage->to] = poise_new_vector(b, names[stage->to], POISE_REAL);
        lower_stage(b, stage, vector);
    }
}
