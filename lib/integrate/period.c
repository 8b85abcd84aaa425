// The period map. Through frames and their jumps, its Jacobian is carried by the chain rule.
// Through a flow it comes from differences of runs, which take in the moving of each crossing as
// they go.
#include "integrate/period.h"

#include "model/schedule.h"
#include "numeric/linear.h"

static const double SHOT_TOLERANCE = 1e-12, MOST_WORK_A_SHOT = 1e8;
/// As shares of a state's size: how well a period is known, then its slopes; by flow and by frames.
static const double FLOW_ERROR = 1e-10, FLOW_SLOPE_ERROR = 1e-7, FRAME_ERROR = 1e-14,
                    FRAME_SLOPE_ERROR = 1e-12;
/// A nudge is this share of the state, or of a hundredth of its usual size if that is more.
static const double NUDGE = 1e-4, LEAST_SIZE = 0.01;

typedef struct period_map {
    poise_system *base, *system;
    poise_run *run;
    poise_gradient *slopes; ///< Of each jump and then of the frame, or NULL for a flow.
    bool *given;            ///< Vars that are no unknowns.
    double *x;
    double *asked,
        *jacobian; ///< The last state and knobs that were differentiated, and the result.
    bool remembers;
    double work;
} period_map;

double poise_own_period(poise_system *s)
{
    return poise_schedule_period(s, s->is_map ? s->dt : 0);
}

typedef struct shot {
    period_map *map;
    double *tangent, *spare; ///< A row for each quantity; NULL if it is not carried.
} shot;

static void carry(shot *h, poise_piece piece)
{
    const period_map *m = h->map;
    const poise_run *run = m->run;
    poise_system *s = m->base;
    const int n = m->system->n;
    const poise_gradient *g =
        &m->slopes[piece == POISE_RUN_JUMPED ? run->jump : s->model->jump_count];
    double *next = h->spare;
    poise_tape_run(g->tape, poise_load(s, run->t0, run->x0, NULL), g->values);
    memset(next, 0, sizeof *next * n * n);
    for (int k = 0; k < g->count; k++) {
        const int row = g->partials[k].row;
        const double slope = g->values[k], *from = h->tangent + (size_t)g->partials[k].input * n;
        // A jump's clamps are not in its body.
        if (piece == POISE_RUN_JUMPED && row < s->n && poise_is_clamped(s, row) &&
            (run->x[row] == s->low[row] || run->x[row] == s->high[row]) &&
            run->x[row] != run->x0[row])
            continue;
        for (int j = 0; j < n; j++)
            next[(size_t)row * n + j] += slope * from[j];
    }
    h->spare = h->tangent;
    h->tangent = next;
    m->run->work += g->tape->length + (double)g->count * n;
}

static void fly(void *context)
{
    shot *h = context;
    poise_run *run = h->map->run;
    const double most = run->work + MOST_WORK_A_SHOT;
    for (poise_piece piece; (piece = poise_run_next(run, h->map->system->dt));) {
        if (h->tangent)
            carry(h, piece);
        if (run->work > most)
            poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "a period needs too many steps");
    }
}

static bool shoot(shot *h, const double *x)
{
    period_map *m = h->map;
    const poise_system *s = m->base;
    for (int i = 0; i < s->width; i++)
        m->x[i] = i < m->system->n && !m->given[i] ? x[i] : s->start[i];
    if (!(m->system->dt > 0) || !poise_all_finite(m->x, s->width))
        return false;
    poise_run_restart(m->run, 0, m->x);
    poise_error ignored;
    const bool whole = poise_attempt(fly, h, &ignored) && !poise_run_stopped(m->run);
    m->work = m->run->work;
    return whole;
}

static bool image_of(void *context, const double *x, double *image)
{
    period_map *m = context;
    const bool whole = shoot(&(shot){m}, x);
    for (int i = 0; i < m->system->n; i++)
        image[i] = m->given[i] ? m->base->start[i] : m->run->x[i];
    return whole;
}

static bool by_chain_rule(period_map *m, const double *x)
{
    POISE_SCRATCH(scratch);
    const int n = m->system->n;
    shot h = {m, poise_identity(scratch, n), poise_matrix(scratch, n)};
    const bool whole = shoot(&h, x);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            POISE_AT(m->jacobian, n, i, j) =
                m->given[i] || m->given[j] ? 0 : h.tangent[(size_t)i * n + j];
    return whole;
}

static bool differentiate(void *context, const double *x, double *jacobian)
{
    POISE_SCRATCH(scratch);
    period_map *m = context;
    const poise_system *s = m->system;
    const size_t n = s->n;
    double *size = poise_vector(scratch, n);
    if (!m->remembers || memcmp(m->asked, x, n * sizeof *x) != 0 ||
        memcmp(m->asked + n, s->knob_values, s->knob_count * sizeof *x) != 0) {
        poise_copy(m->asked, x, n);
        poise_copy(m->asked + n, s->knob_values, s->knob_count);
        for (size_t i = 0; i < n; i++)
            size[i] = fmax(fabs(x[i]), LEAST_SIZE * s->scale[i]);
        m->remembers = m->slopes ? by_chain_rule(m, x)
                                 : poise_differences_of(&(poise_mapping){m, image_of, .size = size},
                                                        s->n, x, NUDGE, m->given, m->jacobian);
    }
    poise_copy(jacobian, m->jacobian, n * n);
    return m->remembers;
}

static void follow_knobs(void *context)
{
    const period_map *m = context;
    m->system->dt = poise_own_period(m->base);
    for (int i = 0; i < m->system->n; i++)
        m->system->scale[i] = i < m->base->n           ? m->base->scale[i]
                              : m->base->start[i] != 0 ? fabs(m->base->start[i])
                                                       : 1;
}

/// The frame's or the flow's nodes, with `count` of them, or a jump's.
static int *block_of(poise_pool *pool, const poise_system *s, int jump)
{
    int *nodes = POISE_NEW(pool, int, s->width + 1);
    for (int i = 0; i < s->width; i++)
        nodes[i] = jump < s->model->jump_count ? s->image[s->model->jumps[jump].body.next[i]]
                   : s->frame                  ? s->frame[i]
                   : i < s->n                  ? s->change[i]
                                               : poise_input(s->graph, i);
    nodes[s->width] =
        jump < s->model->jump_count ? s->image[s->model->jumps[jump].trigger] : POISE_ZERO;
    return nodes;
}

/// A var is an unknown if it changes, something else reads it, and the calendar does not fix it.
static bool is_unknown(poise_system *s, int var, const bool *comes_round)
{
    POISE_SCRATCH(scratch);
    bool changes = false, is_read = false;
    const int self = poise_input(s->graph, var);
    for (int j = 0; j <= s->model->jump_count && !comes_round[var]; j++) {
        const int *nodes = block_of(scratch, s, j);
        const bool *reads = poise_graph_depends(scratch, s->graph, var, var + 1);
        changes |= nodes[var] != self;
        for (int i = 0; i <= s->width; i++)
            is_read |= i != var && reads[nodes[i]];
    }
    return changes && is_read;
}

/// Whether a period is an affine map of the unknowns.
static bool is_affine(poise_system *s, int n)
{
    POISE_SCRATCH(scratch);
    bool affine = s->has_tape && !s->has_clamps;
    for (int j = 0; j <= s->model->jump_count && affine; j++) {
        int count, *nodes = block_of(scratch, s, j);
        const bool *moves = poise_graph_depends(scratch, s->graph, 0, n);
        const int *order = poise_graph_reach(scratch, s->graph, nodes, s->width + 1, &count);
        for (int k = 0; k < count; k++) {
            const poise_node node = s->graph->nodes[order[k]];
            const int *of = node.operand;
            affine &= !moves[order[k]] || node.op == POISE_OP_INPUT || node.op == POISE_OP_ADD ||
                      node.op == POISE_OP_SUB || node.op == POISE_OP_NEG ||
                      (node.op == POISE_OP_MUL && !(moves[of[0]] && moves[of[1]])) ||
                      (node.op == POISE_OP_DIV && !moves[of[1]]) ||
                      (node.op == POISE_OP_IF && !moves[of[0]]);
        }
    }
    return affine;
}

poise_system *poise_period_system(poise_pool *pool, poise_system *base)
{
    POISE_SCRATCH(scratch);
    const poise_run_options how = {base->is_map ? POISE_UPDATE : POISE_NO_METHOD, 0, SHOT_TOLERANCE,
                                   INT64_MAX};
    period_map *m = POISE_NEW(pool, period_map, 1);
    *m = (period_map){base,
                      NULL,
                      poise_run_new(pool, base, how),
                      NULL,
                      POISE_NEW(pool, bool, base->width),
                      POISE_CLONE(pool, base->start, base->width)};
    bool *comes_round = POISE_NEW(scratch, bool, base->width);
    poise_run_calendar(base, poise_own_period(base), m->x, comes_round);
    int n = base->n;
    for (int i = base->n; i < base->width - 1; i++) {
        m->given[i] = !is_unknown(base, i, comes_round);
        n = m->given[i] ? n : i + 1;
    }
    if (base->frame && !base->differences) {
        m->slopes = POISE_NEW(pool, poise_gradient, base->model->jump_count + 1);
        for (int j = 0; j <= base->model->jump_count; j++)
            m->slopes[j] = poise_gradient_new(pool, base->graph, block_of(scratch, base, j), n, n);
    }
    m->asked = poise_vector(pool, n + base->knob_count);
    m->jacobian = poise_matrix(pool, n);
    m->system =
        poise_system_of_mapping(pool, base, n,
                                (poise_mapping){m, image_of, differentiate, poise_vector(pool, n),
                                                base->is_map ? FRAME_ERROR : FLOW_ERROR,
                                                m->slopes ? FRAME_SLOPE_ERROR : FLOW_SLOPE_ERROR,
                                                follow_knobs, &m->work, is_affine(base, n)});
    follow_knobs(m);
    return m->system;
}
