#include "poise/drift.h"

#include "analysis/chance/chance.h"

enum { SAMPLES = 400, LEAST_FRAMES = 20000, MOST_FRAMES = 1000000, LYAPUNOV_FRAMES = 400000 };

typedef struct race {
    poise_run *runs[2];
    poise_drift_result *out;
    poise_drift_pair *pair;
    int64_t frames;
} race;

/// Nobody counts a `big` in units, so its gap is a share of it.
static double gap_in(const poise_model *model, int i, double a, double b)
{
    return model->states[i].type.kind == POISE_BIG && fmin(fabs(a), fabs(b)) > 1 && a * b > 0
               ? -expm1(-M_LN10 * fabs(poise_code_log10(a) - poise_code_log10(b)))
               : fabs(a - b);
}

static void run_race(void *context)
{
    race *r = context;
    const poise_system *s = r->runs[0]->system;
    for (int64_t frame = 0; frame <= r->frames; frame++) {
        double gap = 0, t = (double)frame * s->dt;
        for (int k = 0; k < 2; k++)
            poise_run_to(r->runs[k], t);
        for (int i = 0; i < s->width - 1 - s->model->hidden; i++)
            gap = fmax(gap, gap_in(s->model, i, r->runs[0]->x[i], r->runs[1]->x[i]));
        double *sample = &r->pair->gaps[frame * r->out->sample_count / (r->frames + 1)];
        *sample = fmax(*sample, gap);
        r->pair->largest_gap = fmax(r->pair->largest_gap, gap);
        r->pair->first_frame = gap > 0 && r->pair->first_frame < 0 ? frame : r->pair->first_frame;
        r->pair->horizon = gap > r->out->tolerance ? fmin(r->pair->horizon, t) : r->pair->horizon;
        if (poise_run_stopped(r->runs[0]) && poise_run_stopped(r->runs[1]))
            return;
    }
}

static poise_drift_pair *compare(poise_pool *pool, poise_system *s, poise_drift_result *out,
                                 int64_t frames, const char *name, unsigned first, unsigned second)
{
    POISE_SCRATCH(scratch);
    poise_drift_pair *pair = POISE_NEW(pool, poise_drift_pair, 1);
    *pair = (poise_drift_pair){name, -1, INFINITY, 0, poise_filled(pool, out->sample_count, NAN)};
    race r = {{poise_run_new(scratch, s, (poise_run_options){s->method, first, 0, INT64_MAX}),
               poise_run_new(scratch, s, (poise_run_options){s->method, second, 0, INT64_MAX})},
              out,
              pair,
              frames};
    poise_error error;
    if (poise_attempt(run_race, &r, &error))
        return pair;
    // One that breaks down has certainly parted from the other, unless the model itself is at
    // fault.
    if (r.runs[0]->t == r.runs[1]->t && pair->horizon == INFINITY &&
        poise_distance(s->n, r.runs[0]->x, NULL, s->scale) < 1e6)
        poise_fail_with(&error);
    pair->horizon = fmin(pair->horizon, r.runs[0]->t);
    pair->first_frame =
        pair->first_frame < 0 ? (int64_t)(pair->horizon / s->dt) + 1 : pair->first_frame;
    return pair;
}

typedef struct estimate {
    poise_system *system;
    poise_drift_result *out;
    const double *size;
    int frames;
} estimate;

static void find_exponent(void *context)
{
    POISE_SCRATCH(scratch);
    const estimate *e = context;
    poise_system *s = e->system;
    poise_run *run =
        poise_run_new(scratch, s, (poise_run_options){.method = s->method, .max_jumps = INT64_MAX});
    double exponent = poise_wander(scratch, run, s->dt, e->frames, e->size).exponent;
    // Regular motion parts from a twin by a few e-foldings at most, however long it runs.
    e->out->lyapunov = exponent;
    e->out->trend = fabs(exponent) * run->t < fmin(15, 1 + e->frames / 100.0) ? 0
                    : exponent > 0                                            ? 1
                                                                              : -1;
    if (poise_run_stopped(run) && isnan(exponent))
        poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "it stops too soon");
}

static void list_platform_lines(poise_pool *pool, const poise_system *s, poise_drift_result *out)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = s->model;
    poise_graph *graph = poise_graph_clone(scratch, model->graph);
    int *roots = NULL, root_count = 0, count;
    for (int i = 0; i < s->n; i++)
        POISE_PUSH(scratch, roots, root_count,
                   (model->rates ? model->rates : model->frame.next)[i]);
    for (int j = 0; j < model->jump_count; j++)
        for (int i = 0; i <= s->width; i++)
            POISE_PUSH(scratch, roots, root_count,
                       i < s->width ? model->jumps[j].body.next[i] : model->jumps[j].trigger);
    const int *order = poise_graph_reach(scratch, graph, roots, root_count, &count);
    for (int k = 0; k < count && out->platform_count < 100; k++) {
        const poise_node *node = &graph->nodes[order[k]];
        bool known = !poise_op_is_library(node->op);
        for (int i = 0; i < out->platform_count; i++)
            known |= out->platform_lines[i] == node->where.line &&
                     out->platform_functions[i] == poise_op_spelling(node->op);
        int same = out->platform_count;
        if (!known) {
            POISE_PUSH(pool, out->platform_lines, same, node->where.line);
            POISE_PUSH(pool, out->platform_functions, out->platform_count,
                       poise_op_spelling(node->op));
        }
    }
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_drift_result *out = result;
    poise_system *s = poise_system_for(scratch, request, NULL, 0);
    poise_refuse_members(s->model);
    if (!s->method || !s->has_tape)
        POISE_REFUSE(s->has_tape
                         ? "drift runs the shipped loop, and the model has no 'step' line; add --dt"
                         : "the game's own code can run only in its own arithmetic");
    // A replay is one run, with the same draws on every machine.
    if (s->model->dice) {
        const poise_dice dice = poise_dice_of(s, &request->options, true);
        s = poise_system_of_run(scratch, &dice, request->options.run);
    }
    const poise_outcome *o =
        poise_fate_of(scratch, s, s->start, POISE_SEARCH_EFFORT / (s->model->hidden ? 30 : 1));
    poise_run *probe = poise_run_new(scratch, s, poise_shipped(s, false));
    poise_run_next(probe, s->dt);
    const double affordable = fmax(100, POISE_FULL_EFFORT / 2 / (probe->work + 50));
    double frames =
        s->until > 0 ? s->until / s->dt + 1e-6
                     : fmin(fmax(o->fate == POISE_SETTLES ? 3 * o->time / s->dt : 0, LEAST_FRAMES),
                            fmin(MOST_FRAMES, affordable));
    if (frames > 100 * affordable)
        POISE_REFUSE("that is %s frames: the limit for this model is %s", POISE_NUM(frames),
                     POISE_NUM(100 * affordable));
    frames = fmax(1, floor(frames));
    *out = (poise_drift_result){NAN,
                                0,
                                INFINITY,
                                request->options.tolerance > 0 ? request->options.tolerance : 1e-3,
                                frames * s->dt,
                                .sample_count = (int)fmin(SAMPLES, frames + 1)};
    const bool typed = s->model->is_typed;
    const unsigned base = poise_shipped(s, request->options.float32).arithmetic,
                   others[] = {typed ? POISE_TYPED : POISE_FLOAT32, base | POISE_FUSED,
                               base | POISE_NUDGED};
    const char *const names[] = {typed ? "types" : "float", "fused", "library"};
    for (int k = 0; k < POISE_COUNT(names); k++) {
        POISE_PUSH(pool, out->pairs, out->pair_count,
                   compare(pool, s, out, (int64_t)frames, names[k], k ? base : 0, others[k]));
        out->horizon = fmin(out->horizon, out->pairs[k]->horizon);
        poise_progress((k + 1) / 4.0);
    }
    list_platform_lines(pool, s, out);

    double *size = poise_vector(scratch, s->n);
    for (int i = 0; i < s->n; i++)
        size[i] = o->fate == POISE_RUNAWAY
                      ? s->scale[i] + fmin(fabs(o->drift[i]), s->scale[i] / s->dt) * out->duration *
                                          !isnan(o->drift[i])
                      : fmax(s->scale[i], o->high[i] - o->low[i]);
    // A loop that overflows, or stops, is measured over what it has.
    estimate e = {s, out, size,
                  (int)fmin(o->fate == POISE_RUNAWAY ? LEAST_FRAMES : LYAPUNOV_FRAMES,
                            typed ? fmin(frames, affordable) : affordable)};
    poise_error ignored;
    while (e.frames >= 4 && !poise_attempt(find_exponent, &e, &ignored))
        e.frames /= 4;
}

poise_drift_result *poise_drift(const poise_model *model, const poise_options *options,
                                poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_drift_result), model, options, NULL, error);
}
