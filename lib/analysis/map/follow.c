// Follows the shipped rest along A, then up and down each column. Lanes predict each row from the
// three before it and take one Newton step; a lane that is in doubt, or changes class, is followed
// again with care.
#include "analysis/map/grid.h"
#include "analysis/sweep/tracer.h"

/// A correction larger than this share of the state may have landed on another rest.
static const double LEAP = 0.05, ON_CURVE = 1e-5;
enum { MOST_CORRECTIONS = 5, MOST_TRACED_STEPS = 2000, LOST = -1 };

typedef struct follower {
    const poise_grid *grid;
    poise_system *system;
    poise_tracer *tracer;
    poise_rest trial;
} follower;

static follower follower_new(poise_pool *pool, const poise_grid *grid, poise_system *s, int knob)
{
    follower f = {grid, s, poise_tracer_new(pool, s, knob, 0, 1),
                  poise_rest_new(pool, s, s->start)};
    f.tracer->keeps_range = false;
    return f;
}

static void turn(follower *f, const double at[2], poise_rest *rest)
{
    poise_system_turn(f->system, at);
    poise_rest_take_totals(f->system, rest, f->system->start);
}

/// Moves the rest as one knob goes from its place in `at` to `target`. False if it folds or ends.
static bool trace_to(follower *f, poise_rest *rest, double at[2], double target)
{
    poise_tracer *t = f->tracer;
    const double *axis = f->grid->values[t->knob], from = at[t->knob];
    turn(f, at, rest);
    at[t->knob] = target;
    // A grid value may be the shipped one, but for rounding.
    if (fabs(target - from) <= 1e-10 * (fabs(from) + axis[f->grid->count[t->knob] - 1] - axis[0])) {
        turn(f, at, rest);
        return true;
    }
    t->low = fmin(from, target) - (target > from ? target - from : 0);
    t->high = fmax(from, target) + (target < from ? from - target : 0);
    t->span = fmax(fabs(target - from), fmin(axis[f->grid->count[t->knob] - 1] - axis[0],
                                             10 * fmax(fabs(from), fabs(target))));
    bool turned = !poise_tracer_start(t, rest, target > from ? 1 : -1);
    t->curve.h = fmin(t->curve.longest, 1.5 * fabs(target - from) / t->span);
    for (int steps = 0; !turned && steps < MOST_TRACED_STEPS && poise_tracer_next(t); steps++)
        for (int k = 0; k < t->event_count; k++)
            turned |=
                t->events[k].turns && fabs(t->events[k].point.z[0] - target) > 1e-12 * t->span;
    if (turned || t->end != POISE_TRACE_AT_END || t->here.z[0] != target)
        return false;
    poise_rest_copy(f->system, rest, &t->rest);
    turn(f, at, rest);
    poise_rest_copy(f->system, &f->trial, rest);
    if (poise_rest_solve(f->system, &f->trial, NULL, 8) &&
        poise_distance(f->system->n, f->trial.x, rest->x, t->curve.size + 1) < 1e-6)
        poise_rest_copy(f->system, rest, &f->trial);
    return true;
}

/// Plain Newton from where the last move points. It is believed only if the prediction was good,
/// since where two rests cross, the nearer root may be the other one. Leaves the rest in `trial`.
static bool stride(follower *f, const poise_rest *rest, const double *last_move, const double at[2])
{
    POISE_SCRATCH(scratch);
    poise_system *s = f->system;
    double *predicted = poise_vector(scratch, s->n);
    poise_rest_copy(s, &f->trial, rest);
    turn(f, at, &f->trial);
    for (int i = 0; i < s->n; i++)
        f->trial.x[i] = predicted[i] = rest->x[i] + last_move[i];
    return poise_rest_solve(s, &f->trial, NULL, 5) &&
           poise_distance(s->n, f->trial.x, predicted, s->scale) <=
               fmin(LEAP, 0.2 * poise_distance(s->n, last_move, NULL, s->scale) + 1e-12);
}

void poise_find_bases(poise_pool *pool, poise_grid *g)
{
    POISE_SCRATCH(scratch);
    poise_system *s = g->system;
    poise_system_turn(s, g->shipped);
    poise_system *ran = poise_system_for(scratch, &g->view->runs, g->knobs, 2);
    poise_system_turn(ran, g->shipped);
    const poise_outcome *o = poise_fate_of(scratch, ran, ran->start, POISE_FULL_EFFORT / 3);
    poise_rest anchor;
    // A start that runs away may still have one rest that it runs from.
    if (!poise_anchor_in(scratch, s, ran, o, &anchor)) {
        anchor = poise_rest_new(scratch, s, s->start);
        const bool found = poise_rest_solve(s, &anchor, NULL, 80);
        if (!found && g->view->runs_decide)
            return;
        if (!found)
            POISE_REFUSE("the shipped values lead to no rest for the map to follow (the fate is "
                         "'%s'); use --set to start from values that do, or --fate",
                         poise_fate_name(o->fate));
    }
    g->bases = POISE_NEW(pool, poise_rest, g->count[0]);
    follower f = follower_new(scratch, g, s, 0);
    double *move = poise_vector(scratch, s->n);
    int middle = 0;
    while (middle < g->count[0] && g->values[0][middle] < g->shipped[0])
        middle++;
    for (int side = -1; side <= 1; side += 2) {
        poise_rest rest = poise_rest_clone(scratch, s, &anchor);
        double at[] = {g->shipped[0], g->shipped[1]};
        for (int i = middle - (side < 0); i >= 0 && i < g->count[0]; i += side) {
            const bool third = side * (i - middle + (side < 0)) >= 2;
            for (int k = 0; k < s->n && third; k++)
                move[k] = rest.x[k] - g->bases[i - 2 * side].x[k];
            if (third && stride(&f, &rest, move, (double[]){g->values[0][i], at[1]})) {
                poise_rest_copy(s, &rest, &f.trial);
                at[0] = g->values[0][i];
            } else if (!trace_to(&f, &rest, at, g->values[0][i])) {
                break;
            }
            g->bases[i] = poise_rest_clone(pool, s, &rest);
        }
    }
}

typedef struct poise_marcher {
    follower f;
    poise_strip *strip;
    poise_lane_solver *solver;
    poise_lanes *history[3]; ///< The unknowns at the last three rows, newest first.
    poise_lanes known;       ///< Each lane's last code; LOST once its rest is gone.
    poise_lanes known_plain; ///< The same, or one that the lanes never give if it is not plain.
    poise_lanes first_move;
    poise_rest rests[POISE_LANES];
    bool plain[POISE_LANES]; ///< Its rest is in `history`: nothing is pinned or slides.
    double *moves;           ///< Each lane's last move, for those that are not in `history`.
    double row_value;        ///< B at the last row.
} marcher;

static int judge_cell(marcher *m, const poise_rest *rest, int lane, int row)
{
    POISE_SCRATCH(scratch);
    poise_system *s = m->f.system;
    poise_rest inside = poise_rest_clone(scratch, s, rest);
    if (!poise_rest_in_range(s, &inside))
        return POISE_NO_REST;
    int count;
    poise_linear *sides = poise_linearise_sides(scratch, s, &inside, &count);
    poise_stability stability = sides->stability;
    if (count > 1 || stability == POISE_NEUTRAL)
        stability = count == 1 && sides->has_zero
                        ? POISE_UNDECIDED
                        : poise_describe_rest(scratch, s, &inside, sides, count)->stability;
    if (m->strip->values && stability == POISE_STABLE)
        m->strip->values[row * POISE_LANES + lane] =
            (float)poise_colour_of(m->f.grid, s->knob_values, s, &inside);
    const bool step_fails =
        stability == POISE_STABLE &&
        poise_judge_near_rest(s, &inside, sides, count).standing == POISE_MISSED;
    return (int)stability | (step_fails ? POISE_STEP_FLAG : 0);
}

static double code_of(int cell)
{
    return cell == POISE_STABLE     ? POISE_LANE_STABLE
           : cell == POISE_UNSTABLE ? POISE_LANE_UNSTABLE
           : cell == POISE_NO_REST  ? POISE_LANE_OUTSIDE
           : cell & POISE_STEP_FLAG ? POISE_LANE_STEP_FAILS
                                    : POISE_LANE_UNSURE + 1;
}

static bool is_plain(const poise_system *s, const poise_rest *rest)
{
    bool plain = true;
    for (int i = 0; i < s->n; i++)
        plain &= !rest->regime.pin[i] && !rest->held[i];
    for (int k = 0; k < s->switch_count; k++)
        plain &= isnan(rest->regime.edge[k]) != 0;
    return plain;
}

/// Rebuilds a lane's whole rest at the last row, or one before it, from its unknowns.
static void recall(marcher *m, int lane, const double at[2], int rows_back)
{
    poise_system *s = m->f.system;
    const poise_totals *totals = poise_system_totals(s);
    poise_rest *rest = &m->rests[lane];
    turn(&m->f, at, rest);
    for (int i = 0; i < m->solver->n; i++)
        rest->x[m->solver->free[i]] = m->history[rows_back][i][lane];
    for (int k = 0; k < totals->count; k++) {
        double excess = -rest->totals[k];
        for (int i = 0; i < s->n; i++)
            excess += POISE_AT(totals->weights, s->n, i, k) * rest->x[i];
        rest->x[totals->dependent[k]] -= excess;
    }
}

static void follow_lane(marcher *m, int lane, int row, int order)
{
    const poise_grid *g = m->f.grid;
    poise_system *s = m->f.system;
    poise_rest *rest = &m->rests[lane];
    double at[] = {g->values[0][m->strip->first + lane], m->row_value};
    if (m->solver && m->plain[lane])
        recall(m, lane, at, 0);
    int cell = POISE_NO_REST;
    double *move = &POISE_AT(m->moves, s->n, 0, lane);
    if (m->solver && m->plain[lane] && order >= 2) {
        recall(m, lane, at, 1);
        poise_copy(move, rest->x, s->n);
        recall(m, lane, at, 0);
        for (int i = 0; i < s->n; i++)
            move[i] = rest->x[i] - move[i];
    }
    const bool strode =
        order >= 2 && stride(&m->f, rest, move, (double[]){at[0], g->values[1][row]});
    poise_copy(move, rest->x, s->n);
    if (strode)
        poise_rest_copy(s, rest, &m->f.trial);
    if (strode || trace_to(&m->f, rest, at, g->values[1][row])) {
        for (int i = 0; i < s->n; i++)
            move[i] = rest->x[i] - move[i];
        m->known[lane] = code_of(cell = judge_cell(m, rest, lane, row));
    } else {
        m->known[lane] = LOST;
        cell = POISE_NO_REST;
    }
    m->strip->cells[row * POISE_LANES + lane] = (unsigned char)cell;
    m->plain[lane] = is_plain(s, rest);
    m->known_plain[lane] =
        m->plain[lane] || m->known[lane] == LOST ? m->known[lane] : POISE_LANE_UNSURE + 1;
    if (m->solver)
        poise_lane_put(m->solver, lane, rest->x);
}

/// Moves the last row into the history, and puts its guess at the next in its place.
POISE_VECTORISED static void predict(marcher *m, int order, double b)
{
    poise_lanes *newest = m->history[2];
    m->history[2] = m->history[1];
    m->history[1] = m->history[0];
    m->history[0] = newest;
    double *knob = poise_lane_knob(m->solver, 1);
    for (int i = 0; i < m->solver->n; i++) {
        double *x = *m->solver->x[i], *last = newest[i];
        const double *older = m->history[1][i], *oldest = m->history[2][i];
        if (order >= 3) {
            POISE_EACH_LANE(lane)
            x[lane] = 3 * ((last[lane] = x[lane]) - older[lane]) + oldest[lane];
            continue;
        }
        memcpy(last, x, sizeof *newest);
        for (int lane = 0; lane < POISE_LANES && order == 2; lane++)
            x[lane] = 2 * last[lane] - older[lane];
    }
    POISE_EACH_LANE(lane) knob[lane] = b;
}

/// Whether a lane that is still followed has a code other than its last.
POISE_VECTORISED static bool has_changed(const double *code, const double *known)
{
    int64_t changes = 0;
#pragma omp simd reduction(| : changes)
    for (int lane = 0; lane < POISE_LANES; lane++)
        changes |= -(int64_t)((code[lane] != known[lane]) & (known[lane] >= 0));
    return changes;
}

/// Corrects until every lane is sure, or has had its chances. True if one step left all as it was.
static bool correct(marcher *m)
{
    poise_lane_solver *solver = m->solver;
    poise_lane_correct(solver);
    if (!has_changed(solver->code, m->known_plain))
        return true;
    memcpy(m->first_move, solver->moved, sizeof m->first_move);
    for (int k = 1, unsure = 1; unsure && k < MOST_CORRECTIONS; k++) {
        unsure = 0;
        for (int lane = 0; lane < POISE_LANES; lane++)
            unsure |=
                solver->code[lane] == POISE_LANE_UNSURE && m->plain[lane] && m->known[lane] != LOST;
        if (unsure)
            poise_lane_correct(solver);
    }
    return false;
}

/// Brings the lanes from the shipped B to the first row in small stages. A lane that moves far in
/// one, or changes class, is left with a `first_move` that sends it the careful way.
static void approach(marcher *m, double b)
{
    enum { STAGES = 16 };
    const double *axis = m->f.grid->values[1], from = m->row_value;
    const int stages =
        m->f.grid->count[1] > 100 && fabs(b - from) <= axis[1] - axis[0] ? 1 : STAGES;
    poise_lanes worst = {0}, code;
    for (int stage = 0; stage <= stages; stage++) {
        POISE_EACH_LANE(lane)
        poise_lane_knob(m->solver, 1)[lane] =
            stage == stages ? b : from + (b - from) * stage / stages;
        correct(m);
        for (int lane = 0; lane < POISE_LANES; lane++) {
            bool same = stage == 0 || m->solver->code[lane] == code[lane];
            worst[lane] = same && m->first_move[lane] < LEAP
                              ? fmax(worst[lane], m->first_move[lane])
                              : INFINITY;
            code[lane] = m->solver->code[lane];
        }
    }
    memcpy(m->first_move, worst, sizeof worst);
}

static void solve_row(marcher *m, int row, int order, int side)
{
    static const unsigned char cell_of[] = {POISE_STABLE, POISE_UNSTABLE,
                                            POISE_STABLE | POISE_STEP_FLAG, POISE_NO_REST};
    poise_lane_solver *solver = m->solver;
    const double b = m->f.grid->values[1][row];
    unsigned char *cells = m->strip->cells + (size_t)row * POISE_LANES;
    if (order > 0)
        memcpy(cells, cells - (ptrdiff_t)side * POISE_LANES, POISE_LANES);
    const bool batched = solver && !m->strip->values;
    if (solver)
        predict(m, order, b);
    if (batched && order == 0)
        approach(m, b);
    const bool easy = batched && order > 0 && correct(m);
    for (int lane = 0; lane < m->strip->width && !easy; lane++) {
        if (m->known[lane] == LOST)
            continue;
        // A change of class is believed only right on the predicted curve, where no fold can hide.
        if (batched && m->plain[lane] && solver->code[lane] < POISE_LANE_UNSURE &&
            m->first_move[lane] < (order == 0 || solver->code[lane] == m->known[lane]
                                       ? (order < 2 ? LEAP / 10 : LEAP)
                                       : ON_CURVE)) {
            m->known[lane] = m->known_plain[lane] = solver->code[lane];
            cells[lane] = cell_of[(int)solver->code[lane]];
        } else {
            follow_lane(m, lane, row, order);
        }
    }
    m->row_value = b;
}

marcher *poise_marcher_new(poise_pool *pool, const poise_grid *g)
{
    poise_system *s = poise_system_for(pool, &g->view->rests, g->knobs, 2);
    marcher *m = POISE_NEW(pool, marcher, 1);
    poise_system_turn(s, g->shipped);
    *m =
        (marcher){.f = follower_new(pool, g, s, 1),
                  .solver = s->longest_dt > s->shortest_dt ? NULL : poise_lane_solver_new(pool, s)};
    for (int k = 0; k < POISE_COUNT(m->history); k++)
        m->history[k] = POISE_NEW(pool, poise_lanes, m->solver ? m->solver->n : 0);
    return m;
}

void poise_follow_strip(marcher *m, poise_strip *strip)
{
    POISE_SCRATCH(scratch);
    const poise_grid *g = m->f.grid;
    poise_system *s = m->f.system;
    poise_system_turn(s, g->shipped);
    m->strip = strip;
    m->moves = poise_vector(scratch, (size_t)s->n * POISE_LANES);
    memset(strip->cells, POISE_NO_REST, (size_t)g->count[1] * POISE_LANES);
    int middle = 0;
    while (middle < g->count[1] && g->values[1][middle] < g->shipped[1])
        middle++;
    for (int side = -1; side <= 1; side += 2) {
        m->row_value = g->shipped[1];
        for (int lane = 0; lane < POISE_LANES; lane++) {
            const int column = strip->first + (lane < strip->width ? lane : 0);
            const poise_rest *base = &g->bases[column];
            m->known[lane] = m->known_plain[lane] =
                base->x && lane < strip->width ? POISE_LANE_UNSURE + 1 : LOST;
            m->plain[lane] = base->x && is_plain(s, base);
            if (base->x)
                m->rests[lane] = poise_rest_clone(scratch, s, base);
            if (m->solver)
                poise_lane_knob(m->solver, 0)[lane] = g->values[0][column];
            if (m->solver && base->x)
                poise_lane_put(m->solver, lane, base->x);
        }
        for (int row = middle - (side < 0), order = 0; row >= 0 && row < g->count[1]; row += side)
            solve_row(m, row, order++, side);
    }
}
