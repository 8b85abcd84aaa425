// Passes over members. A sum is made in 64 parts, which are then added in pairs, so it has the same
// bits on every processor. The lanes past the last member repeat it, and count for nothing.
#include "frame/members.h"

#include "base/random.h"
#include "base/text.h"
#include "numeric/linear.h"
#include "numeric/order.h"

#include <stdio.h>
#include <string.h>

struct poise_throng {
    poise_pool *pool;
    const poise_program *program;
    const poise_crowd *crowd;
    int room;
    double **columns; ///< For each slot of members, and then the spares. Each is made when needed.
    bool *is_ready;   ///< For each lasting column.
    double *ordered, *spare;
    poise_fault fault;
};

static int column_count(const poise_program *p)
{
    return p->member_slots + POISE_SPARE_COLUMNS + POISE_LASTING_COLUMNS;
}

static double *column_at(poise_throng *t, int place)
{
    if (!t->columns[place])
        t->columns[place] = poise_vector(t->pool, t->room);
    return t->columns[place];
}

poise_throng *poise_throng_new(poise_pool *pool, const poise_program *p)
{
    const poise_crowd *crowd = p->system->model->crowd;
    poise_throng t = {pool,
                      p,
                      crowd,
                      (crowd->count + POISE_LANES - 1) / POISE_LANES * POISE_LANES,
                      POISE_NEW(pool, double *, column_count(p)),
                      POISE_NEW(pool, bool, column_count(p))};
    for (int place = 1; place < p->member_slots; place++)
        column_at(&t, place);
    return POISE_CLONE(pool, &t, 1);
}

double *poise_throng_column(const poise_throng *t, int column)
{
    return t->columns[1 + column];
}

void poise_throng_restart(poise_throng *t)
{
    memset(t->is_ready, 0, column_count(t->program));
}

void poise_throng_follow(poise_throng *t, const poise_throng *other)
{
    for (int place = 1; place < column_count(t->program) && t != other; place++)
        if ((t->is_ready[place] = other->is_ready[place]) || place < t->program->member_slots)
            poise_copy(column_at(t, place), other->columns[place], t->room);
}

poise_fault poise_take_throng_fault(poise_throng *t)
{
    const poise_fault fault = t->fault;
    t->fault.error.status = POISE_OK;
    return fault;
}

static double value_for(const poise_throng *t, poise_tape *tape, double *registers, int member)
{
    double value, *own = registers + t->program->first_member;
    *own = t->crowd->first + member;
    for (int place = 1; place < t->program->member_slots; place++)
        own[place] = t->columns[place][member];
    poise_tape_run(tape, registers, &value);
    return value;
}

static int value_of_slot(const poise_stmt *s, int slot)
{
    int k = 0;
    while (s->targets[k] != slot)
        k++;
    return s->values[k];
}

/// Why the node is not finite: for that member or, with -1, for the first for which it is not.
static poise_fault blame(const poise_throng *t, const poise_stmt *s, double *registers, int node,
                         int member)
{
    POISE_SCRATCH(scratch);
    poise_tape *tape = poise_tape_new(scratch, t->program->graph, &node, 1);
    for (int k = 0; k < t->crowd->count && member < 0; k++)
        member = isnan(value_for(t, tape, registers, k)) ? k : member;
    if (member < 0)
        return (poise_fault){{POISE_NOT_FINITE, POISE_NOWHERE, "a sum overflows", ""}, true};
    value_for(t, tape, registers, member);
    poise_fault fault = poise_tape_blame(tape);
    bool own = false;
    for (int k = tape->first_input; k < tape->first_operation; k++) {
        const int slot = tape->code[k].a;
        own |= poise_is_member_slot(t->program, slot);
        if (poise_tally_at(t->program, slot) < 0 || isfinite(registers[slot]))
            continue;
        const poise_fault inner = blame(t, s, registers, value_of_slot(s, slot), -1);
        if (!inner.overflow)
            return inner;
    }
    if (own)
        snprintf(fault.error.message, sizeof fault.error.message, "%s",
                 poise_format(scratch, "for member %d, %s", t->crowd->first + member,
                              fault.error.message));
    return fault;
}

typedef struct sweep {
    poise_throng *throng;
    const poise_pass *pass;
    poise_lanes *input, *output, *totals;
    bool *checked; ///< For each outlet: it is a number that has to be finite.
    int ordered;   ///< The outlet whose values are put in order, or -1.
} sweep;

__attribute__((always_inline)) static inline void read_rows(const sweep *w, int first)
{
    const poise_crowd *crowd = w->throng->crowd;
    for (int k = 0; k < w->pass->read_count; k++) {
        double *restrict row = w->input[k];
        if (w->pass->reads[k]) {
            const double *restrict column = w->throng->columns[w->pass->reads[k]] + first;
            POISE_EACH_LANE(lane) row[lane] = column[lane];
        } else {
            const int from = crowd->first + first, left = crowd->count - 1 - first;
            POISE_EACH_LANE(lane) row[lane] = from + (lane < left ? lane : left);
        }
    }
}

__attribute__((always_inline)) static inline bool is_finite(const double *row)
{
    uint64_t any = 0;
    for (int lane = 0; lane < POISE_LANES; lane++)
        any |= poise_bits(row[lane] - row[lane]);
    return !any;
}

__attribute__((always_inline)) static inline void write_row(const sweep *w, int k, int first)
{
    const poise_outlet *outlet = &w->pass->outlets[k];
    const double *restrict row =
        outlet->column ? w->throng->columns[outlet->column] + first : w->output[k];
    double *restrict total = w->totals[k];
    const int left = w->throng->crowd->count - first;
    if (outlet->tally == POISE_TALLY_SUM && left < POISE_LANES) {
        for (int lane = 0; lane < left; lane++)
            total[lane] += row[lane];
    } else if (outlet->tally == POISE_TALLY_SUM) {
        POISE_EACH_LANE(lane) total[lane] += row[lane];
    } else if (!outlet->tally || k == w->ordered) {
        double *restrict to =
            (outlet->tally ? w->throng->ordered : w->throng->columns[outlet->place]) + first;
        POISE_EACH_LANE(lane) to[lane] = row[lane];
    }
    if (outlet->tally == POISE_TALLY_MOST) {
        POISE_EACH_LANE(lane) total[lane] = poise_op_apply(POISE_OP_MAX, total[lane], row[lane], 0);
    }
}

/// Stops before it stores what is not finite, and returns the first member of those 64; or else -1.
POISE_VECTORISED static int go_through(const sweep *w)
{
    for (int first = 0; first < w->throng->room; first += POISE_LANES) {
        read_rows(w, first);
        if (w->pass->computes)
            poise_batch_run(w->pass->batch, w->input, w->output);
        for (int k = 0; k < w->pass->outlet_count; k++)
            if (w->checked[k] && !is_finite(w->output[k]))
                return first;
        for (int k = 0; k < w->pass->outlet_count; k++)
            write_row(w, k, first);
    }
    return -1;
}

static double fold(double *lanes, poise_op op)
{
    for (int half = POISE_LANES / 2; half; half /= 2)
        for (int lane = 0; lane < half; lane++)
            lanes[lane] = poise_op_apply(op, lanes[lane], lanes[lane + half], 0);
    return *lanes;
}

static void end_tallies(const sweep *w, const double *extras, double *registers)
{
    poise_throng *t = w->throng;
    poise_ordering order = {t->ordered, t->spare, t->crowd->count};
    for (int k = 0; k < w->pass->outlet_count; k++) {
        double *total = &registers[w->pass->outlets[k].place];
        switch (w->pass->outlets[k].tally) {
        case POISE_NO_TALLY: break;
        case POISE_TALLY_SUM: *total = fold(w->totals[k], POISE_OP_ADD); break;
        case POISE_TALLY_MOST: *total = fold(w->totals[k], POISE_OP_MAX); break;
        case POISE_TALLY_RANK: *total = poise_value_at_rank(&order, extras[k]); break;
        case POISE_TALLY_GAPS: *total = poise_sum_of_gaps(&order, extras[k]); break;
        }
    }
}

/// Its cost is for each member.
static double make_pass(poise_throng *t, const poise_stmt *s, const poise_pass *pass,
                        double *registers)
{
    POISE_SCRATCH(scratch);
    const int outlets = pass->outlet_count;
    if (!outlets)
        return 0;
    double *shared = poise_vector(scratch, pass->shared->output_count);
    poise_lanes *rows =
        POISE_NEW(scratch, poise_lanes, 2 * outlets + pass->read_count + pass->shared_count);
    sweep w = {t,    pass,           rows + 2 * (size_t)outlets,
               rows, rows + outlets, POISE_NEW(scratch, bool, outlets),
               -1};
    poise_tape_run(pass->shared, registers, shared);
    for (int k = 0; k < pass->shared_count; k++)
        POISE_EACH_LANE(lane) w.input[pass->read_count + k][lane] = shared[k];
    for (int k = 0; k < outlets; k++) {
        const poise_outlet own = pass->outlets[k];
        POISE_EACH_LANE(lane) w.totals[k][lane] = own.tally == POISE_TALLY_MOST ? -INFINITY : 0;
        w.ordered = own.tally >= POISE_TALLY_RANK ? k : w.ordered;
        w.checked[k] = !own.tally && column_at(t, own.place) && own.place <= t->crowd->column_count;
    }
    if (w.ordered >= 0 && !t->ordered)
        t->spare = (t->ordered = poise_vector(t->pool, 2 * (size_t)t->room)) + t->room;
    const int first = go_through(&w);
    for (int i = 0; first >= 0 && !t->fault.error.status; i++)
        if (w.checked[i % outlets] && !isfinite(w.output[i % outlets][i / outlets]))
            t->fault = blame(t, s, registers, pass->outlets[i % outlets].node, first + i / outlets);
    if (first < 0)
        end_tallies(&w, shared + pass->shared_count, registers);
    return pass->cost;
}

double poise_make_passes(poise_throng *t, const poise_passes *passes, double *registers)
{
    POISE_SCRATCH(scratch);
    const poise_stmt *s = passes->statement;
    const int count = passes->singles->output_count;
    double *singles = poise_vector(scratch, count), cost = 0;
    if (t->fault.error.status)
        return 0;
    if (passes->lasting.outlet_count && !t->is_ready[passes->lasting.outlets->place])
        cost += make_pass(t, s, &passes->lasting, registers);
    for (int k = 0; k < passes->lasting.outlet_count; k++)
        t->is_ready[passes->lasting.outlets[k].place] = true;
    for (int k = 0; k < passes->pass_count; k++)
        cost += make_pass(t, s, &passes->tallies[k], registers);
    poise_tape_run(passes->singles, registers, singles);
    for (int k = 0; k < count && !s->only_reads && !t->fault.error.status; k++)
        if (passes->single_slots[k] < t->program->system->width && !isfinite(singles[k]))
            t->fault = blame(t, s, registers, value_of_slot(s, passes->single_slots[k]), 0);
    if (!t->fault.error.status)
        cost += make_pass(t, s, &passes->stores, registers);
    for (int k = 0; k < count && !t->fault.error.status; k++)
        registers[passes->single_slots[k]] = singles[k];
    return cost * t->room + passes->singles->length;
}
