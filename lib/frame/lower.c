// A frame is one step of the method, the clamps, the clock, and then the jumps that are due.
#include "frame/exact.h"

#include "base/limits.h"
#include "base/text.h"
#include "numeric/linear.h"

static void call(poise_builder *b, poise_routine_name routine)
{
    if (b->program->routines[routine].length)
        poise_emit(b, (poise_stmt){POISE_CALL, .number = routine});
}

static void mark(poise_builder *b, poise_mark which)
{
    poise_emit(b, (poise_stmt){POISE_MARK, .number = which});
}

static int *import_all(poise_builder *b, const int *model_nodes, int count)
{
    int *nodes = POISE_NEW(b->scratch, int, count);
    for (int i = 0; i < count; i++)
        nodes[i] = b->system->image[model_nodes[i]];
    return poise_import(b, nodes, count);
}

static void lower_line(poise_builder *b, const poise_line *line)
{
    const int value = line->kind <= POISE_LINE_IF ? poise_import_one(b, line->value) : POISE_ZERO;
    switch (line->kind) {
    case POISE_LINE_LET:
        b->slot_of[line->target] = poise_new_typed_slot(b, line->name, line->type);
        // fall through
    case POISE_LINE_SET: poise_emit_assign(b, false, b->slot_of[line->target], value); break;
    case POISE_LINE_IF: poise_emit(b, (poise_stmt){POISE_IF, .condition = value}); break;
    case POISE_LINE_ELSE: poise_emit(b, (poise_stmt){POISE_ELSE}); break;
    case POISE_LINE_REPEAT: poise_emit(b, (poise_stmt){POISE_LOOP, .number = line->target}); break;
    case POISE_LINE_END: poise_emit(b, (poise_stmt){POISE_END}); break;
    }
}

static void lower_block(poise_builder *b, const poise_block_code *block)
{
    const int width = b->system->width;
    if (!b->as_written)
        poise_emit_assign_all(b, false, 0, import_all(b, block->next, width), width);
    for (int k = 0; k < block->line_count && b->as_written; k++)
        lower_line(b, &block->lines[k]);
}

static void lower_crowd_block(poise_builder *b, const int *block)
{
    const poise_program *p = b->program;
    const poise_model *model = b->system->model;
    const poise_crowd *crowd = model->crowd;
    const int width = b->system->width, most = width + crowd->column_count + 2 * crowd->tally_count;
    int *targets = POISE_NEW(b->pool, int, most), *nodes = POISE_NEW(b->scratch, int, most),
        count = 0;
    for (int i = 0; i < width + crowd->column_count; i++) {
        const int input = i < width ? i : crowd->columns[i - width].input;
        const poise_node *node = &model->graph->nodes[nodes[count] = block[i]];
        targets[count] = b->slot_of[input];
        count += node->op != POISE_OP_INPUT || node->input != input;
    }
    for (int k = 0; k < 2 * crowd->tally_count && count; k++) {
        targets[count] = p->first_tally + k;
        nodes[count++] = k % 2 ? crowd->tallies[k / 2].extra : crowd->tallies[k / 2].value;
    }
    if (count)
        poise_emit(b, (poise_stmt){POISE_ASSIGN_MEMBERS, false, count, targets,
                                   POISE_CLONE(b->pool, import_all(b, nodes, count), count),
                                   .recurs = block == crowd->frame ||
                                             block == crowd->sights[POISE_SEE_MOTION],
                                   b->routine >= &p->routines[POISE_LOOK]});
}

static double host_rates(poise_system *s, double t, const double *x, double *out)
{
    poise_change(s, t, x, NULL, out);
    return 0;
}

/// Each frame takes one key of the dice.
static double host_guest(poise_system *s, double t, const double *x, double *out)
{
    double work = 0;
    poise_copy(
        out,
        poise_all_finite(x, s->n)
            ? poise_guest_frames(s, s->model->frozen ? s->model->frozen_at : t, x, &(int){1}, &work)
            : x,
        s->n);
    return work;
}

static double host_update(poise_system *s, double t, const double *x, double *out)
{
    const poise_callbacks *callbacks = &s->model->callbacks;
    poise_copy(out, x, s->n);
    POISE_CALL_HOST(callbacks->update(callbacks->context, t, s->dt, s->params, out));
    return 0;
}

static void lower_rates(poise_builder *b)
{
    const poise_system *s = b->system;
    poise_program *p = b->program;
    p->rate = poise_new_vector(b, "rate", POISE_REAL);
    int *rates = POISE_CLONE(b->scratch, s->change, s->n);
    for (int k = 0; k < s->delay_count; k++)
        rates[s->delays[k].state] = POISE_ZERO;
    if (s->has_tape)
        poise_emit_assign_all(b, false, p->rate, poise_import(b, rates, s->n), s->n);
    else
        poise_emit(b, (poise_stmt){POISE_HOST, .number = s->n, .to = p->rate, .time = p->t,
                                   .host = host_rates});
}

/// With `wide`, a float is compared with the bound as the model gives it, not as a float has it.
static void lower_clamps(poise_builder *b, bool wide)
{
    for (int k = 0; k < 2 * b->system->n; k++) {
        const poise_variable *state = &b->system->model->states[k / 2];
        const bool upper = k % 2;
        if (!state->shipped.clamped)
            continue;
        const int bound = poise_import_one(b, upper ? state->high : state->low), x = SLOT(k / 2);
        if (isinf(b->graph->nodes[bound].value))
            continue;
        if (state->velocity >= 0) {
            const int v = SLOT(state->velocity);
            const int pressing = upper ? OP(AND, OP(LE, bound, x), OP(LT, POISE_ZERO, v))
                                       : OP(AND, OP(LE, x, bound), OP(LT, v, POISE_ZERO));
            poise_emit_assign(b, wide, state->velocity,
                              CHOOSE(pressing, poise_kept_in(b, state->velocity, POISE_ZERO), v));
        }
        const poise_op op = upper ? POISE_OP_MIN : POISE_OP_MAX;
        const poise_type type = b->program->slots[k / 2].number;
        poise_emit_assign(
            b, wide, k / 2,
            type.kind ? poise_typed_node(b->graph, POISE_ZERO,
                                         (poise_typed){op, type, x, poise_kept_in(b, k / 2, bound)})
                      : poise_node_make(b->graph, op, x, bound, 0));
    }
}

/// The time is a multiple of the step, so that no rounding builds up.
static void read_clock(poise_builder *b)
{
    const poise_program *p = b->program;
    const int now = OP(MUL, SLOT(p->frame), SLOT(p->tick));
    poise_emit_assign(b, true, b->now, now);
    poise_emit_assign_all(b, true, p->t, (int[]){SLOT(b->now), SLOT(p->tick)}, 2);
}

/// Sets the slot `due` to whether the jump should run now.
static void test_jump(poise_builder *b, int j, int due)
{
    const poise_jump *jump = &b->system->model->jumps[j];
    const int slot = poise_jump_slot(b->program, j), memory = SLOT(slot);
    const int trigger = poise_import_one(b, jump->trigger), now = SLOT(b->now);
    if (jump->kind == POISE_WHEN) {
        poise_emit_assign(b, false, due, trigger);
        poise_emit_assign(b, false, slot, OP(AND, memory, SLOT(due)));
        poise_emit_assign(b, false, due, OP(AND, SLOT(due), NOT(memory)));
        return;
    }
    const int early = OP(MUL, NUMBER(POISE_FRAME_LEEWAY), SLOT(b->program->tick));
    const int reach = OP(ADD, OP(ADD, now, early), OP(MUL, NUMBER(POISE_CLOCK_ROUNDING), now));
    poise_emit_assign(b, true, due,
                      jump->kind == POISE_AT
                          ? OP(AND, OP(EQ, memory, POISE_ZERO), OP(LE, trigger, reach))
                          : OP(LE, OP(MUL, OP(ADD, memory, POISE_ONE), trigger), reach));
}

/// The first jump that is due after the one that ran last, or else the first that is due.
static int next_jump(poise_builder *b, int first_due)
{
    const int count = b->system->model->jump_count, last = SLOT(b->program->fired);
    int next = NUMBER(count);
    for (int j = count - 2; j >= 0; j--)
        next = CHOOSE(SLOT(first_due + j), NUMBER(j + 1), next);
    for (int j = count - 1; j >= 0 && count > 1; j--)
        next =
            CHOOSE(OP(AND, SLOT(first_due + j), OP(LT, last, NUMBER(j + 1))), NUMBER(j + 1), next);
    return next;
}

static void lower_jump(poise_builder *b, int j, int chain)
{
    const poise_jump *jump = &b->system->model->jumps[j];
    const int slot = poise_jump_slot(b->program, j),
              counted = jump->kind == POISE_WHEN ? chain : slot;
    poise_emit(b, (poise_stmt){POISE_IF, true,
                               .condition = OP(EQ, SLOT(b->program->fired), NUMBER(j + 1)),
                               .note = poise_format(b->pool, "Line %d.", jump->where.line)});
    if (b->system->model->crowd)
        lower_crowd_block(b, b->system->model->crowd->jumps[j]);
    else
        lower_block(b, &jump->body);
    if (jump->kind == POISE_WHEN && !jump->repeats)
        poise_emit_assign(b, true, slot, POISE_ONE);
    poise_emit_assign(b, true, counted, OP(ADD, SLOT(counted), POISE_ONE));
    poise_emit(b, (poise_stmt){POISE_END});
}

static void lower_jumps(poise_builder *b)
{
    const int count = b->system->model->jump_count, fired = b->program->fired;
    const int chain = poise_new_slot(b, "chained", POISE_COUNTER), first_due = chain + 1;
    for (int j = 0; j < count; j++)
        poise_new_slot(b, poise_format(b->pool, "due_%d", j + 1), POISE_FLAG);
    read_clock(b);
    poise_emit_assign(b, true, fired, POISE_ZERO);
    poise_emit_assign(b, true, chain, POISE_ZERO);
    poise_emit(b, (poise_stmt){POISE_LOOP, .number = POISE_MAX_STEPS,
                               .note = "Jumps run in order, and one may set off another."});
    int any = POISE_ZERO;
    for (int j = 0; j < count; j++) {
        test_jump(b, j, first_due + j);
        any = OP(OR, any, SLOT(first_due + j));
    }
    poise_emit(b, (poise_stmt){POISE_LEAVE, true,
                               .condition = OP(OR, NOT(any), SLOT(b->system->width - 1))});
    poise_emit_assign(b, true, fired, next_jump(b, first_due));
    for (int j = 0; j < count; j++)
        lower_jump(b, j, chain);
    call(b, POISE_CLAMP);
    const int endless = OP(LT, NUMBER(POISE_MAX_CHAIN + count), SLOT(chain));
    poise_emit(b, (poise_stmt){POISE_IF, true, .condition = endless});
    mark(b, POISE_MARK_ENDLESS);
    poise_emit(b, (poise_stmt){POISE_END});
    poise_emit(b, (poise_stmt){POISE_LEAVE, true, .condition = endless});
    mark(b, POISE_MARK_JUMPED);
    poise_emit(b, (poise_stmt){POISE_END});
}

/// A delayed state stands still through the method, and then takes what its source was before it.
static void lower_method_with_delays(poise_builder *b, poise_method method)
{
    const poise_system *s = b->system;
    const int first = b->program->slot_count;
    for (int k = 0; k < s->delay_count; k++) {
        const poise_delay *delay = &s->delays[k];
        const int source = poise_new_slot(b, "source", POISE_REAL);
        poise_emit_assign(b, false, source, *poise_import(b, &delay->source, 1));
        poise_emit_assign(b, false, delay->state,
                          CHOOSE(OP(EQ, *poise_import(b, &delay->frames, 1), POISE_ZERO),
                                 SLOT(source), SLOT(delay->state)));
    }
    poise_lower_method(b, method);
    for (int k = 0; k < s->delay_count; k++)
        poise_emit_assign(b, false, s->delays[k].state, SLOT(first + k));
}

static void mark_delays(poise_builder *b, enum poise_stmt_kind kind)
{
    for (int k = 0; k < b->system->delay_count && b->as_written; k++)
        poise_emit(b, (poise_stmt){kind, .number = k});
}

static void lower_step(poise_builder *b, poise_method method)
{
    const poise_system *s = b->system;
    const int frame = b->program->frame;
    read_clock(b);
    if (method != POISE_UPDATE) {
        lower_method_with_delays(b, method);
    } else if (s->model->crowd) {
        lower_crowd_block(b, s->model->crowd->frame);
    } else if (s->has_tape) {
        lower_block(b, &s->model->frame);
        lower_clamps(b, false);
    } else {
        poise_emit(b, (poise_stmt){POISE_HOST, .number = s->n, .time = b->now,
                                   .host = s->model->guest ? host_guest : host_update});
        if (s->model->hidden)
            poise_emit_assign(b, true, s->n, OP(ADD, SLOT(s->n), POISE_ONE));
    }
    call(b, POISE_CLAMP);
    mark_delays(b, POISE_PASS_LINE);
    poise_emit_assign(b, true, frame, OP(ADD, SLOT(frame), POISE_ONE));
    mark(b, POISE_MARK_MOVED);
    call(b, POISE_JUMPS);
}

static void lower_start(poise_builder *b)
{
    const poise_system *s = b->system;
    int *values = POISE_NEW(b->scratch, int, b->program->kept);
    for (int slot = s->width + s->model->jump_count; slot < b->program->watch; slot++)
        values[slot] = POISE_NO_NODE;
    for (int i = 0; i < s->width - 1; i++)
        values[i] = poise_import_one(b, s->model->states[i].value);
    for (int k = 0; k < s->knob_count; k++)
        if (s->knobs[k].kind == POISE_KNOB_START)
            values[s->knobs[k].index] = SLOT(b->program->first_knob + k);
    poise_emit_assign_all(b, true, 0, values, b->program->kept);
    if (s->model->lag_count && poise_turns_start(s))
        read_clock(b);
    for (int k = 0; k < s->model->lag_count && poise_turns_start(s); k++)
        poise_emit_assign(b, false, s->model->lags[k].state,
                          poise_import_one(b, s->model->lags[k].source));
    mark_delays(b, POISE_FILL_LINE);
    mark(b, POISE_MARK_MOVED);
    call(b, POISE_JUMPS);
}

static void lower_crowd(poise_builder *b)
{
    const poise_model *model = b->system->model;
    for (poise_sight sight = 0; sight < POISE_SIGHTS; sight++) {
        b->routine = &b->program->routines[POISE_LOOK + sight];
        read_clock(b);
        lower_crowd_block(b, model->crowd->sights[sight]);
    }
    b->routine = &b->program->routines[POISE_GATHER];
    read_clock(b);
    lower_crowd_block(b, model->crowd->start);
    for (int k = 0; k < model->lag_count; k++) {
        call(b, POISE_LOOK);
        lower_crowd_block(b, model->crowd->lag_starts[k]);
    }
}

poise_program *poise_lower_frame(poise_pool *pool, poise_system *s, poise_method method,
                                 unsigned arithmetic, bool as_written)
{
    POISE_SCRATCH(scratch);
    poise_builder builder = poise_builder_new(pool, scratch, s, arithmetic), *b = &builder;
    poise_program *p = b->program;
    b->as_written = as_written;
    for (int i = 0; i < s->model->let_count && as_written; i++) {
        poise_label label = s->model->lets[i];
        label.node = poise_import_one(b, label.node);
        POISE_PUSH(pool, p->labels, p->label_count, label);
    }
    p->definitions = POISE_NEW(pool, int, as_written ? s->model->param_count : 0);
    for (int i = 0; i < s->model->param_count && as_written; i++)
        p->definitions[i] = poise_import_one(b, s->model->params[i].value);
    b->routine = &p->routines[POISE_RATES];
    if (method != POISE_UPDATE && !poise_steps_types(p))
        lower_rates(b);
    b->routine = &p->routines[POISE_CLAMP];
    lower_clamps(b, true);
    b->routine = &p->routines[POISE_JUMPS];
    if (s->model->jump_count)
        lower_jumps(b);
    b->routine = &p->routines[POISE_STEP];
    lower_step(b, method);
    b->routine = &p->routines[POISE_START];
    lower_start(b);
    if (s->model->crowd)
        lower_crowd(b);
    if (arithmetic & POISE_TYPED && !as_written)
        poise_spell_out_types(b, arithmetic);
    return p;
}
