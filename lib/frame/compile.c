// A frame program to flat code. Calls are written out in place, and the arithmetic is spelt out as
// operations, so that a machine has nothing to decide.
#include "frame/code.h"

#include "model/cache.h"

typedef struct compiler {
    poise_pool *pool, *scratch;
    const poise_program *program;
    poise_graph *graph;
    poise_code *code;
    bool for_lanes;
    int *place; ///< The register of each slot. A call to the rates binds some anew.
    bool *needed[POISE_ROUTINES];
    int *constant;  ///< For each node, in double and in float: its register, plus one.
    int *held;      ///< For each node of the present statement, its register,
    int *last_use;  ///< and the last node that reads it.
    int *last_read; ///< For each register, the last node of the statement that reads it.
    int *spare, spare_count;
    int *open, depth; ///< The operations that began the choices and loops around this point.
    int lasting_columns;
} compiler;

enum { TO_THE_END = INT32_MAX };

static int new_register(compiler *c, double value)
{
    POISE_PUSH(c->pool, c->code->registers, c->code->register_count, value);
    return c->code->register_count - 1;
}

static int temporary(compiler *c)
{
    return c->spare_count ? c->spare[--c->spare_count] : new_register(c, 0);
}

static int emit(compiler *c, poise_operation operation, poise_span where)
{
    int same = c->code->length;
    POISE_PUSH(c->scratch, c->code->where, same, where);
    POISE_PUSH(c->scratch, c->code->operations, c->code->length, operation);
    return operation.out;
}

static int constant(compiler *c, int index, bool narrow)
{
    const poise_node *node = &c->graph->nodes[index];
    int *known = &c->constant[2 * index + narrow];
    if (!*known)
        *known = 1 + new_register(c, narrow ? node->value32 : node->value);
    return *known - 1;
}

static bool is_product(const compiler *c, int node)
{
    const poise_op op = c->graph->nodes[node].op;
    return op == POISE_OP_MUL || op == POISE_OP_SQUARE;
}

/// A sum or difference with a product in it, as one operation. False if the node is no such thing.
static bool fuse(compiler *c, const poise_node *node, bool narrow, int out)
{
    const int side = is_product(c, node->operand[1]);
    if ((node->op != POISE_OP_ADD && node->op != POISE_OP_SUB) ||
        !is_product(c, node->operand[side]))
        return false;
    const poise_node *product = &c->graph->nodes[node->operand[side]];
    int x[] = {c->held[product->operand[0]], c->held[product->operand[product->op == POISE_OP_MUL]],
               c->held[node->operand[!side]]};
    int *negated = &x[side ? 0 : 2];
    if (node->op == POISE_OP_SUB)
        *negated = emit(c, (poise_operation){POISE_OP_NEG, temporary(c), *negated}, node->where);
    emit(c, (poise_operation){narrow ? POISE_OP_FUSE_NARROW : POISE_OP_FUSE, out, x[0], x[1], x[2]},
         node->where);
    return true;
}

static void operate(compiler *c, const poise_node *node, unsigned arithmetic, int out)
{
    const bool narrow = arithmetic & POISE_FLOAT32;
    if (arithmetic & POISE_FUSED && fuse(c, node, narrow, out))
        return;
    int x[3] = {0};
    for (int k = 0; k < poise_op_operands(node->op); k++)
        x[k] = c->held[node->operand[k]];
    emit(c,
         poise_without_blend((poise_operation){node->op, out, x[0], x[1], x[2]},
                             c->for_lanes && poise_is_crisp(c->graph, node->operand[0])),
         node->where);
    if (narrow && node->op == POISE_OP_RANDOM)
        emit(c,
             (poise_operation){POISE_OP_MIN, out, out, new_register(c, POISE_LARGEST_FLOAT_DRAW)},
             node->where);
    if (narrow && !poise_op_is_truth(node->op))
        emit(c, (poise_operation){POISE_OP_NARROW, out, out}, node->where);
    if (arithmetic & POISE_NUDGED && poise_op_is_library(node->op))
        emit(c, (poise_operation){narrow ? POISE_OP_NUDGE_NARROW : POISE_OP_NUDGE, out, out},
             node->where);
}

static void release(compiler *c, int node)
{
    if (c->held[node] >= c->program->slot_count && !poise_is_constant(c->graph, node))
        POISE_PUSH(c->scratch, c->spare, c->spare_count, c->held[node]);
    c->last_use[node] = 0;
}

/// Works out the roots into `held`. `wanted`, if given, names a slot for each root, which it is
/// put straight into where nothing still needs what that holds.
static void evaluate(compiler *c, const int *roots, const int *wanted, int count, bool wide)
{
    POISE_SCRATCH(scratch);
    const unsigned arithmetic = wide ? 0 : c->code->arithmetic;
    const poise_node *nodes = c->graph->nodes;
    int reached, *order = poise_graph_reach(scratch, c->graph, roots, count, &reached);
    for (int k = 0; k < reached; k++) {
        c->held[order[k]] = -1;
        for (int i = 0; i < poise_op_operands(nodes[order[k]].op); i++)
            c->last_use[nodes[order[k]].operand[i]] =
                arithmetic & POISE_FUSED ? TO_THE_END : order[k];
    }
    for (int i = 0; i < count; i++) {
        c->last_use[roots[i]] = TO_THE_END;
        if (wanted && wanted[i] >= 0)
            c->last_read[c->held[roots[i]] = wanted[i]] = 0;
    }
    for (int k = 0; k < reached; k++)
        if (nodes[order[k]].op == POISE_OP_INPUT)
            c->last_read[c->place[nodes[order[k]].input]] = c->last_use[order[k]];
    for (int k = 0; k < reached; k++) {
        const int index = order[k];
        const poise_node *node = &nodes[index];
        int *held = &c->held[index];
        if (node->op == POISE_OP_CONST) {
            *held = constant(c, index, arithmetic & POISE_FLOAT32);
        } else if (node->op == POISE_OP_INPUT) {
            *held = c->place[node->input];
            if (arithmetic & POISE_FLOAT32 && c->program->slots[node->input].type == POISE_WIDE)
                *held =
                    emit(c, (poise_operation){POISE_OP_NARROW, temporary(c), *held}, node->where);
        } else {
            *held = *held >= 0 && c->last_read[*held] <= index ? *held : temporary(c);
            operate(c, node, poise_is_of_dice(c->program, index) ? 0 : arithmetic, *held);
            for (int i = 0; i < poise_op_operands(node->op); i++)
                if (c->last_use[node->operand[i]] == index)
                    release(c, node->operand[i]);
        }
    }
}

static void assign(compiler *c, const poise_stmt *s, const bool *needed)
{
    POISE_SCRATCH(scratch);
    const poise_program *p = c->program;
    const bool rounds = s->wide && c->code->arithmetic & POISE_FLOAT32;
    int *wanted = POISE_NEW(scratch, int, 4 * (size_t)s->count), *from = wanted + s->count,
        *targets = from + s->count, *values = targets + s->count, count = 0;
    for (int i = 0; i < s->count; i++) {
        const int slot = targets[count] = s->targets[i];
        // A lane that is not running must keep its state, and all it has inside a choice.
        const bool masked = c->for_lanes && (c->depth || slot < p->kept);
        wanted[count] =
            masked || (rounds && p->slots[slot].type == POISE_REAL) ? -1 : c->place[slot];
        values[count] = s->values[i];
        count += needed[slot];
    }
    evaluate(c, values, wanted, count, s->wide);
    for (int i = 0; i < count; i++) {
        const bool narrows = rounds && p->slots[targets[i]].type == POISE_REAL;
        const bool may_change = count > 1 && c->graph->nodes[values[i]].op == POISE_OP_INPUT &&
                                c->held[values[i]] < p->kept;
        from[i] = c->held[values[i]];
        if (narrows || may_change)
            from[i] = emit(
                c,
                (poise_operation){narrows ? POISE_OP_NARROW : POISE_OP_COPY, temporary(c), from[i]},
                POISE_NOWHERE);
    }
    for (int i = 0; i < count; i++) {
        const int to = c->place[targets[i]];
        // The second bank is the mask of the lanes now running.
        if (from[i] != to)
            emit(c,
                 c->for_lanes ? (poise_operation){POISE_OP_MASKED, to, from[i], to, POISE_BANK_SIZE}
                              : (poise_operation){POISE_OP_COPY, to, from[i]},
                 POISE_NOWHERE);
        if (from[i] != c->held[values[i]])
            POISE_PUSH(c->scratch, c->spare, c->spare_count, from[i]);
    }
    for (int i = 0; i < count; i++)
        if (c->last_use[values[i]])
            release(c, values[i]);
}

static void steer(compiler *c, int op, const poise_stmt *s)
{
    if (op != POISE_DO_LOOP)
        evaluate(c, &s->condition, NULL, 1, s->wide);
    emit(c,
         op == POISE_DO_LOOP ? (poise_operation){op, new_register(c, 0), .c = s->number}
                             : (poise_operation){op, 0, c->held[s->condition]},
         POISE_NOWHERE);
    if (op != POISE_DO_LOOP)
        release(c, s->condition);
    if (op == POISE_DO_LEAVE) {
        c->code->operations[c->code->length - 1].c = c->open[c->depth - 1];
        return;
    }
    POISE_PUSH(c->scratch, c->open, c->depth, c->code->length - 1);
    c->code->depth = c->depth > c->code->depth ? c->depth : c->code->depth;
}

static void close_block(compiler *c, bool otherwise)
{
    poise_code *code = c->code;
    const int first = c->open[--c->depth];
    const poise_operation head = code->operations[first];
    if (head.op == POISE_DO_LOOP)
        emit(c, (poise_operation){POISE_DO_AGAIN, head.out, 0, first + 1, head.c}, POISE_NOWHERE);
    for (poise_operation *o = code->operations + first; o < code->operations + code->length; o++)
        if (o == code->operations + first || (o->op == POISE_DO_LEAVE && o->c == first))
            o->b = code->length;
    if (otherwise)
        c->open[c->depth++] = code->length;
    emit(c,
         (poise_operation){otherwise                  ? POISE_DO_ELSE
                           : head.op == POISE_DO_LOOP ? POISE_DO_END_LOOP
                                                      : POISE_DO_END_IF},
         POISE_NOWHERE);
}

static void add_task(compiler *c, const poise_stmt *s)
{
    poise_task task = *s;
    int *registers = POISE_NEW(c->pool, int, s->count);
    for (int k = 0; k < s->count; k++)
        registers[k] = poise_is_constant(c->graph, s->values[k])
                           ? constant(c, s->values[k], false)
                           : c->graph->nodes[s->values[k]].input;
    task.values = registers;
    task.from = c->place[s->from];
    task.to = c->place[s->to];
    task.time = c->place[s->time];
    emit(c, (poise_operation){POISE_DO_TASK, .c = c->code->task_count}, POISE_NOWHERE);
    POISE_PUSH(c->pool, c->code->tasks, c->code->task_count, task);
}

static void add_passes(compiler *c, const poise_stmt *s)
{
    emit(c, (poise_operation){POISE_DO_TASK, .c = c->code->task_count}, POISE_NOWHERE);
    POISE_PUSH(c->pool, c->code->tasks, c->code->task_count,
               (poise_task){s->kind, .passes = poise_plan_passes(c->pool, c->program, s,
                                                                 &c->lasting_columns)});
}

static void compile_routine(compiler *c, poise_routine_name name);

static void bind_rates(compiler *c, int from, int time, int to)
{
    for (int i = 0; i < c->program->system->n; i++) {
        c->place[i] = from + i;
        c->place[c->program->rate + i] = to + i;
    }
    c->place[c->program->t] = time;
}

static void call_rates(compiler *c, const poise_stmt *s)
{
    const poise_program *p = c->program;
    // The formal vector is never run on, so its first register can carry the time.
    if (p->system->uses_time || !p->system->has_tape)
        assign(c, &(poise_stmt){POISE_ASSIGN, s->wide, 1, &p->rate, &s->time},
               c->needed[POISE_RATES]);
    bind_rates(c, s->from, p->rate, s->to);
    compile_routine(c, POISE_RATES);
    bind_rates(c, 0, p->t, p->rate);
}

static void compile_routine(compiler *c, poise_routine_name name)
{
    const poise_routine *routine = &c->program->routines[name];
    for (const poise_stmt *s = routine->body; s && s < routine->body + routine->length; s++) {
        switch (s->kind) {
        case POISE_ASSIGN: assign(c, s, c->needed[name]); break;
        case POISE_ASSIGN_MEMBERS: add_passes(c, s); break;
        case POISE_IF: steer(c, POISE_DO_IF, s); break;
        case POISE_LOOP: steer(c, POISE_DO_LOOP, s); break;
        case POISE_LEAVE: steer(c, POISE_DO_LEAVE, s); break;
        case POISE_ELSE:
        case POISE_END: close_block(c, s->kind == POISE_ELSE); break;
        case POISE_SOLVE:
        case POISE_ADD_PRODUCT:
        case POISE_HOST: add_task(c, s); break;
        case POISE_CALL:
            s->number == POISE_RATES ? call_rates(c, s) : compile_routine(c, s->number);
            break;
        case POISE_MARK:
            emit(c, (poise_operation){POISE_DO_MARK, .c = s->number}, POISE_NOWHERE);
            break;
        case POISE_FILL_LINE:
        case POISE_PASS_LINE: break;
        }
    }
}

static void cut_into_kernels(compiler *c)
{
    poise_code *code = c->code;
    code->kernels = POISE_NEW(c->pool, poise_kernel *, code->length);
    for (int first = 0, end = 0; first < code->length; first = ++end) {
        while (code->operations[end].op < POISE_OP_END)
            end++;
        // Only a condition outlives its statement without a slot.
        const poise_kernel kernel = {c->pool,
                                     code->operations + first,
                                     end - first,
                                     c->for_lanes,
                                     c->program->slot_count,
                                     &code->operations[end].a,
                                     1};
        code->kernels[first] = end > first ? POISE_CLONE(c->pool, &kernel, 1) : NULL;
    }
}

poise_code *poise_compile_frame(poise_pool *pool, const poise_program *p, unsigned arithmetic,
                                bool for_lanes)
{
    POISE_SCRATCH(scratch);
    const size_t nodes = p->graph->count;
    poise_code *code = POISE_NEW(pool, poise_code, 1);
    *code = (poise_code){p, arithmetic, .registers = poise_vector(pool, p->slot_count),
                         .register_count = p->slot_count};
    compiler c = {pool,
                  scratch,
                  p,
                  p->graph,
                  code,
                  for_lanes,
                  .place = POISE_NEW(scratch, int, p->slot_count),
                  .constant = POISE_NEW(scratch, int, 2 * nodes),
                  .held = POISE_NEW(scratch, int, nodes),
                  .last_use = POISE_NEW(scratch, int, nodes),
                  .last_read = POISE_NEW(scratch, int, p->slot_count)};
    for (int slot = 0; slot < p->slot_count; slot++)
        c.place[slot] = slot;
    for (poise_routine_name name = 0; name < POISE_ROUTINES; name++)
        c.needed[name] = poise_needed_slots(scratch, p, name);
    for (poise_routine_name name = POISE_JUMPS; name < POISE_ROUTINES; name++) {
        code->entry[name] = code->length;
        compile_routine(&c, name);
        emit(&c, (poise_operation){POISE_DO_MARK, .c = POISE_MARK_END}, POISE_NOWHERE);
    }
    code->where = POISE_CLONE(pool, code->where, code->length);
    code->operations = POISE_CLONE(pool, code->operations, code->length);
    cut_into_kernels(&c);
    code->cost = code->entry[POISE_START] - code->entry[POISE_STEP];
    return code;
}

const poise_code *poise_frame_code(poise_pool *pool, poise_system *s, poise_method method,
                                   unsigned arithmetic, bool for_lanes)
{
    if (arithmetic & POISE_FLOAT32 && s->model->crowd)
        POISE_REFUSE("--float32 cannot round so many members; write 'numbers float32'");
    if (arithmetic && !s->has_tape && !s->model->crowd)
        POISE_REFUSE("the game's own code can run only in its own arithmetic");
    const poise_code *own = NULL, **code = &own;
    if (poise_program_is_reusable(method)) {
        code = &s->cache->frames[method][arithmetic][for_lanes];
        pool = s->pool;
    }
    if (!*code)
        *code = poise_compile_frame(pool, poise_lower_frame(pool, s, method, arithmetic, false),
                                    arithmetic, for_lanes);
    return *code;
}
