// The methods that need the Jacobian. They work in double whatever the game's arithmetic, since a
// solve in float loses a stiff model's slow modes; only the rates and the result are rounded.
#include "frame/builder.h"

#include <stdlib.h>

#include "base/text.h"
#include "numeric/gsl.h"
#include "numeric/linear.h"

/// Newton's method has converged once its step is this small beside the state.
static const double NEWTON_TOLERANCE = 1e-9;
enum {
    MOST_ROUNDS = 200,
    PATIENT_ROUNDS = 20, ///< After these it is cycling across a threshold, and steps are halved.
    ENOUGH_ROUNDS = 50,  ///< Such a step may have no solution; a game goes on from its last try.
};

typedef struct cell {
    int row, column, node;
} cell;

/// The elements of a matrix that may not be zero, by column.
typedef struct cells {
    cell *items;
    int count;
} cells;

typedef struct workspace {
    int n;
    int guess, push;  ///< Wide vectors.
    int trial, slope; ///< What the rates read and write.
    cells jacobian, matrix;
} workspace;

static int by_place(const void *a, const void *b)
{
    const cell *x = a, *y = b;
    return x->column != y->column ? x->column - y->column : x->row - y->row;
}

/// Leaves one at each place.
static void put_in_order(cells *m)
{
    const int given = m->count;
    if (given)
        qsort(m->items, given, sizeof *m->items, by_place);
    m->count = 0;
    for (int k = 0; k < given; k++)
        if (!k || by_place(&m->items[k], &m->items[m->count - 1]))
            m->items[m->count++] = m->items[k];
}

static void add_cell(poise_builder *b, cells *m, int row, int column, int node)
{
    POISE_PUSH(b->scratch, m->items, m->count, (cell){row, column, node});
}

static workspace begin(poise_builder *b)
{
    const int n = b->system->n;
    workspace w = {n, poise_new_vector(b, "guess", POISE_WIDE)};
    w.push = poise_new_vector(b, "push", POISE_WIDE);
    w.trial = poise_new_vector(b, "trial", POISE_REAL);
    w.slope = poise_new_vector(b, "slope", POISE_REAL);
    return w;
}

static void copy_vector(poise_builder *b, int to, int from)
{
    int *values = POISE_NEW(b->scratch, int, b->system->n);
    for (int i = 0; i < b->system->n; i++)
        values[i] = SLOT(from + i);
    poise_emit_assign_all(b, true, to, values, b->system->n);
}

static void take_rates(poise_builder *b, const workspace *w, int time)
{
    copy_vector(b, w->trial, w->guess);
    poise_emit_rates(b, w->trial, time, w->slope, true);
}

/// Puts the nodes that are not constants into new slots, and leaves those in their place.
static void hold_in_slots(poise_builder *b, const char *name, cells m)
{
    const int first = b->program->slot_count;
    int *values = NULL, count = 0;
    for (cell *c = m.items; c && c < m.items + m.count; c++) {
        if (poise_is_constant(b->graph, c->node))
            continue;
        POISE_PUSH(b->scratch, values, count, c->node);
        const char *own = b->as_written
                              ? poise_format(b->pool, "%s_%d_%d", name, c->row + 1, c->column + 1)
                              : name;
        c->node = SLOT(poise_new_slot(b, own, POISE_WIDE));
    }
    poise_emit_assign_all(b, true, first, values, count);
}

static double differences(poise_system *s, double t, const double *x, double *out)
{
    poise_jacobian_at(s, t, x, NULL, NULL, 0, out, NULL, NULL);
    poise_hold_delayed(s, out);
    return 0;
}

/// At the guess, and the time in that slot.
static void take_jacobian(poise_builder *b, workspace *w, int time)
{
    poise_system *s = b->system;
    if (s->differences) {
        const int first = b->program->slot_count;
        for (int k = 0; k < w->n * w->n; k++)
            add_cell(b, &w->jacobian, k % w->n, k / w->n,
                     SLOT(poise_new_slot(b, "jacobian", POISE_WIDE)));
        poise_emit(b, (poise_stmt){POISE_HOST, .number = w->n * w->n, .from = w->guess, .to = first,
                                   .time = time, .host = differences});
        return;
    }
    const poise_gradient *g = poise_system_gradient(s);
    int *usual = b->slot_of;
    b->slot_of = POISE_CLONE(b->scratch, usual, s->input_count);
    for (int i = 0; i < w->n; i++)
        b->slot_of[i] = w->guess + i;
    b->slot_of[poise_time_input(s->model)] = time;
    b->slot_of[poise_step_input(s->model)] = b->program->tick;
    int *nodes = POISE_NEW(b->scratch, int, g->count);
    for (int k = 0; k < g->count; k++)
        nodes[k] = g->partials[k].node;
    nodes = poise_import(b, nodes, g->count);
    b->slot_of = usual;
    for (int k = 0; k < g->count; k++)
        if (g->partials[k].row < w->n && g->partials[k].input < w->n &&
            !poise_is_delayed(s, g->partials[k].row))
            add_cell(b, &w->jacobian, g->partials[k].row, g->partials[k].input, nodes[k]);
    put_in_order(&w->jacobian);
    hold_in_slots(b, "jacobian", w->jacobian);
}

/// `factor` times an element of the Jacobian, which is most often zero.
static int scaled(poise_builder *b, const workspace *w, int factor, int row, int column)
{
    const cell *c = w->jacobian.count ? bsearch(&(cell){row, column}, w->jacobian.items,
                                                w->jacobian.count, sizeof *c, by_place)
                                      : NULL;
    return !c || c->node == POISE_ZERO ? POISE_ZERO : OP(MUL, factor, c->node);
}

static void solve(poise_builder *b, const workspace *w)
{
    int *places = POISE_NEW(b->pool, int, 2 * (size_t)w->matrix.count),
        *values = POISE_NEW(b->pool, int, w->matrix.count), count = 0;
    for (const cell *c = w->matrix.items; c < w->matrix.items + w->matrix.count; c++) {
        POISE_AT(places, 2, 0, count) = c->row;
        POISE_AT(places, 2, 1, count) = c->column;
        values[count] = c->node;
        count += c->node != POISE_ZERO;
    }
    poise_emit(
        b, (poise_stmt){POISE_SOLVE, true, count, places, values, .number = w->n, .to = w->push});
}

/// One step of Newton's method on x' = x + h f(x'). Returns whether it was small.
static int newton_step(poise_builder *b, workspace *w, int end)
{
    const int n = w->n, h = SLOT(b->program->tick);
    int *values = POISE_NEW(b->scratch, int, n), small = POISE_ONE;
    take_jacobian(b, w, end);
    w->matrix =
        (cells){POISE_CLONE(b->scratch, w->jacobian.items, w->jacobian.count), w->jacobian.count};
    for (int i = 0; i < n; i++)
        add_cell(b, &w->matrix, i, i, POISE_ONE);
    put_in_order(&w->matrix);
    for (cell *c = w->matrix.items; c < w->matrix.items + w->matrix.count; c++)
        c->node = OP(SUB, NUMBER(c->row == c->column), scaled(b, w, h, c->row, c->column));
    hold_in_slots(b, "matrix", w->matrix);
    for (int i = 0; i < n; i++)
        values[i] = OP(SUB, OP(ADD, SLOT(i), OP(MUL, h, SLOT(w->slope + i))), SLOT(w->guess + i));
    poise_emit_assign_all(b, true, w->push, values, n);
    solve(b, w);
    for (int i = 0; i < n; i++) {
        const int guess = SLOT(w->guess + i), step = SLOT(w->push + i);
        const int size = OP(ADD, OP(ABS, guess, 0), OP(ABS, SLOT(i), 0));
        values[i] = OP(ADD, guess, step);
        small = OP(AND, small, OP(LE, OP(ABS, step, 0), OP(MUL, NUMBER(NEWTON_TOLERANCE), size)));
    }
    poise_emit_assign_all(b, true, w->guess, values, n);
    return small;
}

/// Whether the last step led to where the rates are undefined, or is one of those to be halved.
static int must_back_off(poise_builder *b, const workspace *w, int round)
{
    int finite = POISE_ONE;
    for (int i = 0; i < w->n; i++) {
        const int slope = SLOT(w->slope + i);
        finite = OP(AND, finite, OP(EQ, OP(MUL, slope, POISE_ZERO), POISE_ZERO));
    }
    const int half = OP(DIV, round, NUMBER(2)), odd = OP(LT, OP(FLOOR, half, 0), half);
    return OP(AND, OP(LT, POISE_ZERO, round),
              OP(OR, NOT(finite), OP(AND, OP(LT, NUMBER(PATIENT_ROUNDS), round), odd)));
}

static void backward_euler(poise_builder *b)
{
    workspace w = begin(b);
    const int end = poise_new_slot(b, "end", POISE_WIDE);
    copy_vector(b, w.guess, 0);
    poise_emit_assign(b, true, end, OP(ADD, SLOT(b->now), SLOT(b->program->tick)));
    if (poise_has_constant_jacobian(b->system)) {
        take_rates(b, &w, SLOT(end));
        newton_step(b, &w, end);
        copy_vector(b, 0, w.guess);
        return;
    }
    const int round = poise_new_slot(b, "tries", POISE_COUNTER);
    const int done = poise_new_slot(b, "done", POISE_FLAG);
    poise_emit_assign_all(b, true, round, (int[]){POISE_ZERO, POISE_ZERO}, 2);
    poise_emit(b, (poise_stmt){POISE_LOOP, .number = MOST_ROUNDS, .note = "Newton's method."});
    take_rates(b, &w, SLOT(end));
    poise_emit(b, (poise_stmt){POISE_IF, true, .condition = must_back_off(b, &w, SLOT(round))});
    for (int i = 0; i < w.n; i++) {
        poise_emit_assign(b, true, w.push + i, OP(MUL, SLOT(w.push + i), NUMBER(0.5)));
        poise_emit_assign(b, true, w.guess + i, OP(SUB, SLOT(w.guess + i), SLOT(w.push + i)));
    }
    poise_emit(b, (poise_stmt){POISE_ELSE});
    const int small = newton_step(b, &w, end);
    poise_emit_assign(b, true, done, OP(OR, small, OP(LE, NUMBER(ENOUGH_ROUNDS), SLOT(round))));
    poise_emit(b, (poise_stmt){POISE_END});
    poise_emit(b, (poise_stmt){POISE_LEAVE, true, .condition = SLOT(done)});
    poise_emit_assign(b, true, round, OP(ADD, SLOT(round), POISE_ONE));
    poise_emit(b, (poise_stmt){POISE_END});
    int *values = POISE_NEW(b->scratch, int, w.n);
    for (int i = 0; i < w.n; i++)
        values[i] = CHOOSE(SLOT(done), SLOT(w.guess + i), NUMBER(NAN));
    poise_emit_assign_all(b, true, 0, values, w.n);
}

static int velocity_of(const poise_builder *b, int state)
{
    return b->system->model->states[state].velocity;
}

/// The change of every state that is not a position, in `push`.
static void spring_push(poise_builder *b, const workspace *w, const int *position, bool looks_ahead)
{
    const int h = SLOT(b->program->tick);
    int *push = POISE_NEW(b->scratch, int, w->n);
    take_rates(b, w, SLOT(b->now));
    for (int i = 0; i < w->n; i++)
        push[i] = SLOT(w->slope + i);
    for (int k = 0; k < w->jacobian.count && looks_ahead; k++) {
        const int v = w->jacobian.items[k].row, q = w->jacobian.items[k].column;
        const int stiffness =
            position[v] < 0 || velocity_of(b, q) < 0 ? POISE_ZERO : scaled(b, w, h, v, q);
        if (stiffness != POISE_ZERO)
            push[v] = OP(ADD, push[v], OP(MUL, stiffness, SLOT(w->guess + velocity_of(b, q))));
    }
    for (int i = 0; i < w->n; i++)
        push[i] = OP(MUL, push[i], h);
    poise_emit_assign_all(b, true, w->push, push, w->n);
    solve(b, w);
}

/// (I + h C) dv = h a, where stable_pd looks one step ahead along the springs, and soft_step also
/// adds h² K on the left and solves again after the positions have moved.
static void spring_rule(poise_builder *b, poise_method method)
{
    workspace w = begin(b);
    const int n = w.n, h = SLOT(b->program->tick);
    const bool soft = method == POISE_SOFT_STEP;
    copy_vector(b, w.guess, 0);
    take_jacobian(b, &w, b->now);
    const int *position = poise_positions(b->scratch, b->system->model);
    for (int i = 0; i < n; i++)
        add_cell(b, &w.matrix, i, i, POISE_ONE);
    for (int k = 0; k < w.jacobian.count; k++) {
        const cell c = w.jacobian.items[k];
        const int u = position[c.column] >= 0 ? c.column : velocity_of(b, c.column);
        if (position[c.row] >= 0 && u >= 0)
            add_cell(b, &w.matrix, c.row, u, POISE_ONE);
    }
    put_in_order(&w.matrix);
    for (cell *c = w.matrix.items; c < w.matrix.items + w.matrix.count; c++)
        if (position[c->row] >= 0)
            c->node =
                OP(SUB, OP(SUB, NUMBER(c->row == c->column), scaled(b, &w, h, c->row, c->column)),
                   soft ? scaled(b, &w, OP(MUL, h, h), c->row, position[c->column]) : POISE_ZERO);
    hold_in_slots(b, "matrix", w.matrix);
    spring_push(b, &w, position, method != POISE_IMPLICIT_DAMPING);
    int *values = POISE_NEW(b->scratch, int, n);
    for (int i = 0; i < n; i++) {
        const int v = velocity_of(b, i);
        values[i] = v < 0 ? POISE_NO_NODE
                          : OP(ADD, SLOT(w.guess + i),
                               OP(MUL, h, OP(ADD, SLOT(w.guess + v), SLOT(w.push + v))));
    }
    poise_emit_assign_all(b, true, w.guess, values, n);
    if (soft)
        spring_push(b, &w, position, true);
    for (int i = 0; i < n; i++)
        values[i] = OP(ADD, SLOT(w.guess + i), velocity_of(b, i) < 0 ? SLOT(w.push + i) : 0);
    poise_emit_assign_all(b, true, 0, values, n);
}

static void exact(poise_builder *b)
{
    poise_system *s = b->system;
    if (s->uses_time || !poise_has_constant_jacobian(s))
        poise_fail(POISE_BAD_INPUT, s->model->step_where,
                   "the method 'exact' is for linear rates that do not use t");
    double *jacobian = poise_matrix(b->scratch, s->n), *integral = poise_matrix(b->pool, s->n);
    poise_jacobian_at(s, 0, s->start, NULL, NULL, 0, jacobian, NULL, NULL);
    poise_hold_delayed(s, jacobian);
    poise_exponential_integral(s->n, jacobian, s->dt, integral);
    const int slope = poise_new_vector(b, "slope", POISE_REAL);
    poise_emit_rates(b, 0, SLOT(b->now), slope, true);
    poise_emit(b, (poise_stmt){POISE_ADD_PRODUCT, .number = s->n, .from = slope, .to = 0,
                               .matrix = integral,
                               .note = "The integral of exp(J t) over one step. It holds for the "
                                       "default params; export again after changing one that J "
                                       "depends on."});
}

void poise_lower_implicit(poise_builder *b, poise_method method)
{
    poise_system_require_size(b->system);
    if (method == POISE_EXACT)
        exact(b);
    else if (method == POISE_BACKWARD_EULER)
        backward_euler(b);
    else
        spring_rule(b, method);
}
