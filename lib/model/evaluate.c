// A system's change and its Jacobian, from the tape or from callbacks.
#include "base/text.h"
#include "model/cache.h"
#include "numeric/newton.h"

#include <stdio.h>
#include <string.h>

const double *poise_load(poise_system *s, double t, const double *x, const double *level)
{
    double *input = s->input;
    for (int i = 0; i < s->width; i++)
        input[i] = x[i];
    input[s->width] = t;
    input[s->width + 1] = s->dt;
    for (int k = 0; k < s->switch_count; k++)
        input[s->level_input + k] = level ? level[k] : NAN;
    return input;
}

static poise_tape *tape_of(poise_system *s, poise_tape **cached, const int *roots, int count)
{
    if (!*cached)
        *cached = poise_tape_new(s->pool, s->graph, roots, count);
    return *cached;
}

/// Without a switch, there is nothing to lock, and one tape serves for all.
static poise_tape *sided_tape(poise_system *s)
{
    return tape_of(s, s->switch_count ? &s->cache->sided : &s->cache->change,
                   s->switch_count ? s->sided : s->change, s->n);
}

static void call_back(poise_system *s, double t, const double *x, double *out)
{
    const poise_callbacks *c = &s->model->callbacks;
    poise_refuse_members(s->model);
    t = s->model->frozen ? s->model->frozen_at : t;
    if (c->rates) {
        POISE_CALL_HOST(c->rates(c->context, t, x, s->params, out));
        return;
    }
    poise_copy(out, x, s->n);
    if (s->model->guest)
        poise_guest_change(s, t, x, out);
    else
        POISE_CALL_HOST(c->update(c->context, t, s->dt, s->params, out));
    for (int i = 0; i < s->n; i++) {
        if (s->model->states[i].shipped.clamped && !isnan(out[i]))
            out[i] = fmin(fmax(out[i], s->low[i]), s->high[i]);
        out[i] -= x[i];
    }
}

bool poise_change(poise_system *s, double t, const double *x, const double *level, double *out)
{
    if (s->mapping)
        return poise_mapping_change(s, x, out);
    if (!s->has_tape) {
        call_back(s, t, x, out);
        return poise_all_finite(out, s->n);
    }
    const double *input = poise_load(s, t, x, level);
    if (level && s->switch_count) {
        poise_tape_run(sided_tape(s), input, out);
        if (poise_all_finite(out, s->n))
            return true;
        // A locked branch may be undefined past its own side, as sqrt(x) is under `if(x > 0, ...)`.
    }
    poise_tape_run(tape_of(s, &s->cache->change, s->change, s->n), input, out);
    return poise_all_finite(out, s->n);
}

int poise_change_length(poise_system *s)
{
    return sided_tape(s)->length;
}

void poise_watch(poise_system *s, double t, const double *x, const double *level, double *out)
{
    int count = poise_watch_count(s);
    if (!count)
        return;
    poise_tape *tape = tape_of(s, &s->cache->watch, s->sided + s->n, count);
    poise_tape_run(tape, poise_load(s, t, x, level), out);
    if (level && !poise_all_finite(out, s->switch_count))
        poise_tape_run(tape, poise_load(s, t, x, NULL), out);
}

poise_gradient poise_gradient_new(poise_pool *pool, poise_graph *graph, const int *roots, int count,
                                  int input_end)
{
    POISE_SCRATCH(scratch);
    poise_gradient g;
    g.partials = poise_graph_derive(pool, graph, roots, count, 0, input_end, &g.count);
    int *nodes = POISE_NEW(scratch, int, g.count);
    for (int i = 0; i < g.count; i++)
        nodes[i] = g.partials[i].node;
    g.tape = poise_tape_new(pool, graph, nodes, g.count);
    g.values = poise_vector(pool, g.count);
    return g;
}

static const poise_gradient *switch_slopes(poise_system *s, double t, const double *x,
                                           const double *level)
{
    poise_gradient *g = &s->cache->speeds;
    if (!g->tape)
        *g = poise_gradient_new(s->pool, s->graph, s->sided + s->n, s->switch_count, s->width + 1);
    poise_tape_run(g->tape, poise_load(s, t, x, level), g->values);
    return g;
}

void poise_switch_normal(poise_system *s, double t, const double *x, const double *level, int index,
                         double *out)
{
    const poise_gradient *g = switch_slopes(s, t, x, level);
    memset(out, 0, (s->width + 1) * sizeof *out);
    for (int i = 0; i < g->count; i++)
        if (g->partials[i].row == index)
            out[g->partials[i].input] = g->values[i];
}

void poise_switch_speeds(poise_system *s, double t, const double *x, const double *level,
                         const double *rate, double *out)
{
    const poise_gradient *g = switch_slopes(s, t, x, level);
    memset(out, 0, s->switch_count * sizeof *out);
    for (int i = 0; i < g->count; i++) {
        int input = g->partials[i].input;
        out[g->partials[i].row] += g->values[i] * (input < s->n ? rate[input] : input == s->width);
    }
}

poise_gradient *poise_system_gradient(poise_system *s)
{
    poise_gradient *g = &s->cache->gradient;
    if (!g->tape) {
        bool slides = false;
        s->cache->place = POISE_NEW(s->pool, int, s->switch_count);
        for (int k = 0; k < s->switch_count; k++) {
            slides |= s->switches[k].slides;
            s->cache->place[k] = -1;
        }
        *g = poise_gradient_new(s->pool, s->graph, s->sided, s->n + (slides ? s->switch_count : 0),
                                slides ? s->input_count : s->n);
    }
    return g;
}

poise_interval *poise_load_box(poise_pool *pool, const poise_system *s)
{
    poise_interval *box = POISE_NEW(pool, poise_interval, s->input_count);
    for (int i = 0; i < s->input_count; i++)
        box[i] = poise_point(s->input[i]);
    return box;
}

/// The tape's outputs over the loaded point, with each state widened by its doubt and by rounding.
static poise_interval *enclose(poise_pool *pool, poise_system *s, poise_tape *tape,
                               const double *doubt, double relative)
{
    poise_interval *box = poise_load_box(pool, s),
                   *out = POISE_NEW(pool, poise_interval, tape->output_count);
    for (int i = 0; i < s->n; i++) {
        double radius = relative * fabs(s->input[i]) + (doubt ? doubt[i] : 0);
        box[i] = (poise_interval){s->input[i] - radius, s->input[i] + radius};
    }
    poise_tape_enclose(tape, box, out);
    return out;
}

typedef struct point {
    poise_system *s;
    double t;
    const double *x;
    double *level;
    const int *extra;
    int extra_count;
    double *state;
} point;

static bool exact_jacobian(const point *p, poise_square *jacobian, const double *doubt)
{
    POISE_SCRATCH(scratch);
    poise_system *s = p->s;
    poise_gradient *g = poise_system_gradient(s);
    const int n = s->n;
    int *place = s->cache->place;
    poise_tape_run(g->tape, poise_load(s, p->t, p->x, p->level), g->values);
    const poise_interval *bounds =
        jacobian->error ? enclose(scratch, s, g->tape, doubt, 2 * DBL_EPSILON) : NULL;
    for (int k = 0; k < p->extra_count; k++)
        place[p->extra[k]] = n + k;
    bool finite = true;
    for (int i = 0; i < g->count; i++) {
        poise_partial d = g->partials[i];
        int row = d.row < n ? d.row : place[d.row - n];
        int column = d.input < n                 ? d.input
                     : d.input >= s->level_input ? place[d.input - s->level_input]
                                                 : -1;
        if (row < 0 || column < 0)
            continue;
        const size_t at = poise_square_add(jacobian, row, column, g->values[i]);
        finite &= isfinite(g->values[i]) != 0;
        if (bounds)
            jacobian->error[at] =
                poise_magnitude(poise_interval_sub(bounds[i], poise_point(g->values[i])));
    }
    for (int k = 0; k < p->extra_count; k++)
        place[p->extra[k]] = -1;
    return finite;
}

static bool residual_at(void *context, const double *z, double *r)
{
    const point *p = context;
    poise_system *s = p->s;
    poise_copy(p->state, z, s->n);
    for (int k = 0; k < p->extra_count; k++)
        p->level[p->extra[k]] = z[s->n + k];
    if (p->extra_count)
        poise_watch(s, p->t, p->state, p->level, s->cache->buffer);
    for (int k = 0; k < p->extra_count; k++)
        r[s->n + k] = s->cache->buffer[p->extra[k]];
    return poise_change(s, p->t, p->state, p->level, r);
}

static bool difference_jacobian(point *p, double *jacobian, const double *doubt, double *error)
{
    POISE_SCRATCH(scratch);
    poise_system *s = p->s;
    const int n = s->n, size = n + p->extra_count;
    double *z = poise_vector(scratch, size), *scale = poise_filled(scratch, size, 1);
    double *bound = poise_vector(scratch, size);
    poise_copy(z, p->x, n);
    poise_copy(scale, s->scale, n);
    p->state = POISE_CLONE(scratch, p->x, s->width);
    p->level = p->level ? POISE_CLONE(scratch, p->level, s->switch_count) : NULL;
    for (int k = 0; k < p->extra_count && p->level; k++)
        z[n + k] = p->level[p->extra[k]];
    poise_equations f = {size, p, scale, residual_at, NULL, NULL};
    for (int j = 0; j < size; j++)
        if (!poise_difference(&f, size, z, j, &POISE_AT(jacobian, size, 0, j),
                              error ? &POISE_AT(error, size, 0, j) : bound))
            return false;
    if (!error)
        return true;
    // A row's terms may cancel to nothing and still leave their rounding in its differences.
    for (int i = 0; i < size; i++) {
        double terms = s->kind->domain && i < n ? fabs(z[i]) : 0;
        for (int j = 0; j < size; j++)
            terms += fabs(POISE_AT(jacobian, size, i, j) * z[j]);
        for (int j = 0; j < size; j++)
            if (i == j || POISE_AT(jacobian, size, i, j) != 0)
                POISE_AT(error, size, i, j) +=
                    1e4 * DBL_EPSILON * terms / fmax(fabs(z[j]), scale[j]);
    }
    double *moved = poise_vector(scratch, size);
    for (int i = 0; i < n && doubt; i++)
        z[i] += doubt[i];
    for (int j = 0; j < size && doubt; j++)
        for (int i = poise_difference(&f, size, z, j, moved, bound) ? 0 : size; i < size; i++)
            POISE_AT(error, size, i, j) += fabs(moved[i] - POISE_AT(jacobian, size, i, j));
    return true;
}

static void rehearse_jacobian(void *context)
{
    POISE_SCRATCH(scratch);
    point p = *(const point *)context;
    difference_jacobian(&p, poise_matrix(scratch, p.s->n + p.extra_count), NULL, NULL);
}

bool poise_jacobian_into(poise_system *s, double t, const double *x, const double *level,
                         const int *extra, int extra_count, poise_square *jacobian,
                         const double *doubt)
{
    point p = {s, t, x, (double *)level, extra, extra_count, NULL};
    poise_square_clear(jacobian, s->n + extra_count);
    if (s->mapping)
        return poise_mapping_jacobian(s, x, jacobian->a, jacobian->error);
    if (s->model->guest)
        poise_guest_rehearse(s, rehearse_jacobian, &p);
    return s->differences ? difference_jacobian(&p, jacobian->a, doubt, jacobian->error)
                          : exact_jacobian(&p, jacobian, doubt);
}

bool poise_jacobian_at(poise_system *s, double t, const double *x, const double *level,
                       const int *extra, int extra_count, double *jacobian, const double *doubt,
                       double *error)
{
    poise_square full = poise_square_of(s->n + extra_count, jacobian, error);
    return poise_jacobian_into(s, t, x, level, extra, extra_count, &full, doubt);
}

poise_square poise_square_for(poise_pool *pool, poise_system *s, int n, bool with_errors)
{
    return poise_square_new(pool, n, poise_is_sparse(s), with_errors);
}

/// Without a tape, the size of a row's terms is judged from its slopes.
static void noise_from_slopes(poise_system *s, double t, const double *x, double *out)
{
    POISE_SCRATCH(scratch);
    double *jacobian = poise_matrix(scratch, s->n);
    bool finite = poise_jacobian_at(s, t, x, NULL, NULL, 0, jacobian, NULL, NULL);
    for (int i = 0; i < s->n; i++) {
        out[i] = s->kind->domain ? fabs(x[i]) : 0;
        for (int j = 0; j < s->n && finite; j++)
            out[i] += fabs(POISE_AT(jacobian, s->n, i, j)) *
                      (x[j] != 0 ? fmax(fabs(x[j]), 1e-3 * s->scale[j]) : 0);
        out[i] *= 64 * DBL_EPSILON;
    }
}

void poise_change_noise(poise_system *s, double t, const double *x, const double *level,
                        double *out)
{
    for (int i = 0; i < s->n && s->mapping; i++)
        out[i] =
            s->mapping->error *
                (s->mapping->follow_knobs ? fmax(fabs(x[i]), 1e-3 * s->scale[i]) : s->scale[i]) +
            4 * DBL_EPSILON * fabs(x[i]);
    if (!s->has_tape && !s->mapping)
        noise_from_slopes(s, t, x, out);
    if (!s->has_tape)
        return;
    POISE_SCRATCH(scratch);
    int count = s->n + s->switch_count;
    poise_tape *tape =
        s->switch_count ? tape_of(s, &s->cache->noise, s->sided, count) : sided_tape(s);
    poise_load(s, t, x, level);
    const poise_interval *tight = enclose(scratch, s, tape, NULL, 2 * DBL_EPSILON);
    const poise_interval *wide = enclose(scratch, s, tape, NULL, 1e-11);
    for (int i = 0; i < count; i++) {
        // Beside a pole everything is rounding, and nothing is a root.
        bool bounded = isfinite(wide[i].high - wide[i].low);
        out[i] = bounded && !poise_is_empty(tight[i]) ? tight[i].high - tight[i].low : 0;
    }
}

void poise_change_over_time(poise_system *s, double from, double to, const double *x,
                            const double *level, double *out)
{
    POISE_SCRATCH(scratch);
    poise_tape *tape = tape_of(s, &s->cache->noise, s->sided, s->n + s->switch_count);
    poise_load(s, from, x, level);
    const poise_interval *now = enclose(scratch, s, tape, NULL, 0);
    poise_interval *box = poise_load_box(scratch, s),
                   *over = POISE_NEW(scratch, poise_interval, tape->output_count);
    box[s->width].high = to;
    poise_tape_enclose(tape, box, over);
    // The enclosure of `t - t`, as a curve has it, is as wide as the span, and that of its slope is
    // 0.
    struct poise_system_cache *cache = s->cache;
    if (!cache->by_time) {
        int count, *slopes = POISE_NEW(scratch, int, s->n);
        const poise_partial *d =
            poise_graph_derive(scratch, s->graph, s->sided, s->n, s->width, s->width + 1, &count);
        for (int k = 0; k < count; k++)
            slopes[d[k].row] = d[k].node;
        cache->by_time = poise_tape_new(s->pool, s->graph, slopes, s->n);
    }
    poise_interval *slope = POISE_NEW(scratch, poise_interval, s->n);
    poise_tape_enclose(cache->by_time, box, slope);
    for (int i = 0; i < s->n; i++)
        out[i] = fmin(poise_magnitude(slope[i]) * (to - from),
                      fmax(0, over[i].high - over[i].low - 4 * (now[i].high - now[i].low)));
}

static bool jacobian_varies(poise_system *s)
{
    POISE_SCRATCH(scratch);
    const poise_gradient *g = poise_system_gradient(s);
    const bool *moves = poise_graph_depends(scratch, s->graph, 0, s->width + 1);
    const bool *steps = poise_graph_depends(scratch, s->graph, s->width + 1, s->width + 2);
    for (int k = 0; k < s->switch_count; k++)
        if (s->switches[k].in_change && (moves[s->switches[k].node] || steps[s->switches[k].node]))
            return true;
    for (const poise_partial *d = g->partials; d < g->partials + g->count; d++)
        if (d->row < s->n && d->input < s->n && moves[d->node])
            return true;
    return false;
}

bool poise_has_constant_jacobian(poise_system *s)
{
    if (s->has_tape && !s->cache->jacobian)
        s->cache->jacobian = jacobian_varies(s) ? POISE_JACOBIAN_VARIES : POISE_JACOBIAN_CONSTANT;
    return s->cache->jacobian == POISE_JACOBIAN_CONSTANT;
}

bool poise_is_linear(poise_system *s)
{
    return !s->has_clamps && !s->model->jump_count && !s->uses_time && !s->model->var_count &&
           (!s->frame || s->graph->nodes[s->frame[s->width - 1]].op == POISE_OP_INPUT) &&
           poise_has_constant_jacobian(s);
}

void poise_fail_at(const poise_system *s, poise_error *error, double t, const double *x)
{
    enum { SHOWN = 4 };
    POISE_SCRATCH(scratch);
    poise_text *text = poise_text_new(scratch);
    poise_putf(text, "%s, at t = %s", error->message, poise_rounded(t, 6).text);
    const int count = s->n - (s->model->hidden ? s->model->hidden - 1 : 0);
    for (int i = 0; i < count && count <= SHOWN && !s->model->crowd; i++)
        poise_putf(text, "%s %s = %s", i ? "," : " with", poise_state_name(s->model, i),
                   POISE_NUM(x[i]));
    snprintf(error->message, sizeof error->message, "%s", text->data);
    poise_error_quote(error, &s->model->files);
    poise_fail_with(error);
}

poise_fault poise_blame(poise_system *s, double t, const double *x)
{
    if (poise_change(s, t, x, NULL, s->cache->buffer))
        return (poise_fault){0};
    return s->has_tape ? poise_tape_blame(s->cache->change)
                       : poise_fault_of_code(s, s->cache->buffer);
}

bool poise_is_population(poise_system *s, int i)
{
    POISE_SCRATCH(scratch);
    double *x = POISE_CLONE(scratch, s->start, s->width), *change = poise_vector(scratch, s->n);
    x[i] = 0;
    return s->start[i] > 0 && s->low[i] >= 0 && !s->model->crowd &&
           !poise_is_mechanical(s->model, i) && poise_change(s, 0, x, NULL, change) &&
           change[i] == 0;
}
