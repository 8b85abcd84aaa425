// A genetic algorithm over the params' ranges, then a simplex polish. All random choices are made
// on one thread, so the number of threads changes nothing.
#include "poise/tune.h"

#include "analysis/range/range.h"
#include "analysis/vary.h"
#include "base/limits.h"
#include "base/random.h"

#include <stdlib.h>

enum { ELITE = 2 };

typedef struct candidate {
    double *genes; ///< Each param's share of its range.
    double shortfall, cost;
    int order; ///< Breaks ties, which qsort would leave to chance.
} candidate;

typedef struct tuner {
    const poise_request *request;
    poise_tune_result *out;
    poise_knob *knobs;
    int count, size;
    double *shipped; ///< As genes.
    candidate *population, best;
    int first_new;
    bool batched; ///< The population runs 64 at a time.
    uint64_t seed;
} tuner;

static const poise_amount *param_of(const tuner *t, int k)
{
    return &t->request->model->params[t->knobs[k].index].shipped;
}

static double *values_of(poise_pool *pool, const tuner *t, const double *genes)
{
    double *values = poise_vector(pool, t->count);
    for (int k = 0; k < t->count; k++)
        values[k] =
            genes[k] == t->shipped[k]
                ? fmin(fmax(param_of(t, k)->value, param_of(t, k)->low), param_of(t, k)->high)
                : poise_in_range(param_of(t, k), genes[k]);
    return values;
}

static void grade(const tuner *t, candidate *c, const poise_judgement *a)
{
    const poise_model *model = t->request->model;
    double cost = model->maximize ? -a->objective : a->objective, distance = 0;
    for (int k = 0; k < t->count; k++)
        distance += pow(fmin(fmax(c->genes[k], 0), 1) - t->shipped[k], 2);
    cost = model->objective.text ? cost : sqrt(distance);
    c->shortfall = fmax(0, -poise_overall(a->rulings).margin) + (isfinite(cost) ? 0 : 2);
    c->cost = isfinite(cost) ? cost : INFINITY;
}

/// With an objective alone, a model that has an end is judged on that stretch.
static unsigned aspects_of(const poise_model *model)
{
    return POISE_ASK_ALL &
           ~(model->shipped_until > 0 && !model->requirement_count ? POISE_ASK(FATE) : 0);
}

static void evaluate(const tuner *t, candidate *c)
{
    POISE_SCRATCH(scratch);
    grade(
        t, c,
        poise_judge_case(scratch, t->request,
                         (poise_case){t->knobs, values_of(scratch, t, c->genes), t->count},
                         (poise_question){aspects_of(t->request->model), POISE_SEARCH_EFFORT / 2}));
}

static void work(void *context, poise_queue *queue)
{
    const tuner *t = context;
    for (int64_t k; poise_queue_next(queue, &k);)
        evaluate(t, &t->population[t->first_new + k]);
}

static void work_in_lanes(void *context, poise_queue *queue)
{
    POISE_SCRATCH(scratch);
    const tuner *t = context;
    poise_system *s = poise_system_for(scratch, t->request, t->knobs, t->count);
    for (int64_t k; poise_queue_next(queue, &k);) {
        POISE_SCRATCH(pass);
        const int first = t->first_new + (int)k * POISE_LANES,
                  count = t->size - first < POISE_LANES ? t->size - first : POISE_LANES;
        double *values = poise_vector(pass, (size_t)count * t->count);
        for (int lane = 0; lane < count; lane++)
            poise_copy(&POISE_AT(values, t->count, 0, lane),
                       values_of(pass, t, t->population[first + lane].genes), t->count);
        const poise_ensemble *runs = poise_run_ensemble(
            pass, s, poise_shipped(s, t->request->options.float32), values, count, NULL, NULL);
        for (int lane = 0; lane < count; lane++) {
            poise_system_turn(s, &POISE_AT(values, t->count, 0, lane));
            grade(t, &t->population[first + lane], poise_judge_lane(pass, s, runs, lane));
        }
    }
}

static int by_fitness(const void *a, const void *b)
{
    const candidate *x = a, *y = b;
    return x->shortfall != y->shortfall ? (x->shortfall > y->shortfall ? 1 : -1)
           : x->cost != y->cost         ? (x->cost > y->cost ? 1 : -1)
                                        : x->order - y->order;
}

static void rank(poise_pool *pool, tuner *t)
{
    poise_tune_result *out = t->out;
    const int fresh = t->size - t->first_new;
    poise_parallel(t->request->options.threads,
                   t->batched ? (fresh + POISE_LANES - 1) / POISE_LANES : fresh,
                   t->batched ? work_in_lanes : work, t);
    for (int i = 0; i < t->size; i++)
        t->population[i].order = i;
    qsort(t->population, t->size, sizeof *t->population, by_fitness);
    out->evaluations += t->size - t->first_new;
    int count = out->generation_count;
    POISE_PUSH(pool, out->shortfall, count, t->population->shortfall);
    POISE_PUSH(pool, out->score, out->generation_count,
               t->population->shortfall > 0
                   ? NAN
                   : (t->request->model->maximize ? -1 : 1) * t->population->cost);
}

/// The chance of being a parent falls in a straight line with rank, which no scale of fitness can
/// skew.
static const double *parent(tuner *t)
{
    return t->population[(int)(t->size * (1 - sqrt(1 - poise_uniform(&t->seed))))].genes;
}

static void breed(poise_pool *pool, tuner *t, double progress)
{
    double *children = poise_vector(pool, (size_t)t->size * t->count);
    for (int i = ELITE; i < t->size; i++) {
        const double *mother = parent(t), *father = parent(t);
        for (int k = 0; k < t->count; k++) {
            double gene =
                mother[k] + (1.6 * poise_uniform(&t->seed) - 0.3) * (father[k] - mother[k]);
            if (poise_uniform(&t->seed) < fmin(0.5, 1.5 / t->count))
                gene += (0.2 - 0.18 * progress) * poise_normal(&t->seed);
            POISE_AT(children, t->count, k, i) = fmin(fmax(gene, 0), 1);
        }
    }
    for (int i = ELITE; i < t->size; i++)
        poise_copy(t->population[i].genes, &POISE_AT(children, t->count, 0, i), t->count);
    t->first_new = ELITE;
}

static double polish_cost(void *context, const double *genes)
{
    tuner *t = context;
    candidate c = {(double *)genes, 0, 0, 1};
    double outside = 0;
    evaluate(t, &c);
    t->out->evaluations++;
    for (int k = 0; k < t->count; k++)
        outside += fmax(0, fabs(genes[k] - 0.5) - 0.5);
    if (by_fitness(&c, &t->best) < 0) {
        t->best = (candidate){t->best.genes, c.shortfall, c.cost, 0};
        poise_copy(t->best.genes, genes, t->count);
    }
    return c.shortfall > 0 ? 1e100 * (c.shortfall + outside) : c.cost + outside * fabs(c.cost);
}

static void search(poise_pool *pool, poise_pool *scratch, tuner *t)
{
    const poise_options *options = &t->request->options;
    // Under chance each candidate costs thousands of runs, and their noise hides fine differences.
    const bool dear = t->request->model->dice || t->request->model->guest;
    const int generations = options->generations > 0 ? options->generations
                            : dear                   ? 4 + 2 * t->count
                            : t->count > 4           ? 40
                                                     : 20;
    t->size = options->population > ELITE ? options->population
                                          : (int)fmin(80, (dear ? 4 : 20) + 6 * t->count);
    t->population = POISE_NEW(scratch, candidate, t->size);
    double *genes = poise_vector(scratch, (size_t)t->size * t->count);
    for (int i = 0; i < t->size; i++) {
        t->population[i].genes = &POISE_AT(genes, t->count, 0, i);
        for (int k = 0; k < t->count; k++)
            t->population[i].genes[k] = i ? poise_uniform(&t->seed) : t->shipped[k];
    }
    for (int generation = 0; generation < generations; generation++) {
        POISE_SCRATCH(pass);
        if (generation)
            breed(pass, t, (double)generation / generations);
        rank(pool, t);
        poise_progress((generation + 1.0) / (generations + 3));
        if (!t->request->model->objective.text && t->population->shortfall == 0 &&
            t->population->cost == 0)
            break;
    }
    t->best = (candidate){POISE_CLONE(scratch, t->population->genes, t->count)};
    evaluate(t, &t->best);
    for (int round = 0; round < 2 - dear && (t->best.shortfall > 0 || t->best.cost != 0); round++)
        poise_minimise(polish_cost, t, t->count, POISE_CLONE(scratch, t->best.genes, t->count),
                       round ? -0.005 : 0.03, dear ? 1e-3 : 1e-8,
                       (int)fmin(100 + 50 * t->count, 0.25 * t->size * generations + 20));
}

/// A full check at those values, which fills in the result. Returns whether it passed.
static bool confirm(poise_pool *pool, tuner *t, const double *values)
{
    POISE_SCRATCH(scratch);
    poise_tune_result *out = t->out;
    const poise_model *model = t->request->model;
    poise_system *s =
        poise_system_of_case(scratch, t->request, (poise_case){t->knobs, values, t->count});
    poise_question q = {aspects_of(model), POISE_FULL_EFFORT, .in_full = true};
    const poise_judgement *j = poise_judge(scratch, s, &t->request->options, q);
    // The search chose what suited its own runs, so fresh ones must agree.
    q.first_run = POISE_MAX_RUNS;
    j = j->odds && j->verdict == POISE_PASS ? poise_judge(scratch, s, &t->request->options, q) : j;
    out->met = j->verdict == POISE_PASS && (!model->objective.text || isfinite(j->objective));
    out->fault = out->met                   ? NULL
                 : j->verdict == POISE_PASS ? "the objective has no value"
                                            : poise_format(pool, "%s", poise_why_not(scratch, j));
    out->objective = j->objective;
    out->trace = j->judged ? poise_trace_clone(pool, j->judged->measured.trace) : NULL;
    out->goal_count = 0;
    for (int k = 0; k < model->requirement_count; k++)
        POISE_PUSH(pool, out->goals, out->goal_count, poise_explain_goal(pool, j, k));
    out->params = POISE_NEW(pool, poise_value, t->count);
    for (int k = 0; k < t->count; k++)
        out->params[k] = (poise_value){poise_format(pool, "%s", param_of(t, k)->name), values[k]};
    return out->met;
}

/// Each param in turn, with the others at their new values.
static void find_room(poise_pool *pool, const tuner *t)
{
    const double effort = 0.2;
    POISE_SCRATCH(scratch);
    poise_model tuned;
    poise_model_derive(scratch, &tuned, t->request->model);
    const poise_request request = {&tuned, t->request->options};
    poise_hunt *hunts = POISE_NEW(scratch, poise_hunt, t->count);
    for (int k = 0; k < t->count; k++) {
        poise_amount range = *param_of(t, k);
        poise_model_assign(&tuned, t->knobs[k], range.value = t->out->params[k].value);
        hunts[k] = (poise_hunt){
            NULL, &request,      t->knobs[k], poise_scale_of(range), effort / sqrt(t->count),
            true, {{NAN}, {NAN}}};
    }
    t->out->room = poise_make_surveys(pool, hunts, t->count);
}

static void choose_values(poise_pool *pool, tuner *t, const double *shipped)
{
    POISE_SCRATCH(scratch);
    // Six digits are kinder to read, if they pass too; a winner on the edge of a goal may need them
    // all.
    double *exact = values_of(scratch, t, t->best.genes),
           *rounded = poise_vector(scratch, t->count);
    for (int attempt = 0; attempt < 3; attempt++) {
        for (int k = 0; k < t->count; k++)
            rounded[k] =
                exact[k] == shipped[k]
                    ? exact[k]
                    : fmin(fmax(poise_round_toward(exact[k], 6, attempt == 2 ? -1 : attempt),
                                param_of(t, k)->low),
                           param_of(t, k)->high);
        if (confirm(pool, t, rounded) || t->best.shortfall > 0)
            return;
    }
    for (int i = 0;
         !confirm(pool, t, exact) && i < t->size && i < 8 && t->population[i].shortfall == 0; i++)
        exact = values_of(scratch, t, t->population[i].genes);
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_tune_result *out = result;
    const poise_varied varied = poise_choose_varied(scratch, request);
    request = &varied.request;
    tuner t = {request,
               out,
               varied.knobs,
               varied.count,
               .shipped = poise_vector(scratch, varied.count),
               .seed = request->options.seed};
    t.batched = poise_lanes_can_judge(poise_system_for(scratch, request, t.knobs, t.count),
                                      &request->options);
    double *shipped = poise_vector(scratch, out->param_count = t.count);
    for (int k = 0; k < t.count; k++)
        t.shipped[k] = poise_share_of_range(param_of(&t, k), shipped[k] = param_of(&t, k)->value);
    confirm(pool, &t, shipped);
    out->before = out->params;
    out->objective_before = out->objective;
    out->trace_before = out->trace;
    search(pool, scratch, &t);
    // Lanes rank by the goals alone, so a step that fails the winner needs the plain way.
    if (t.batched && t.population->shortfall == 0 && t.best.shortfall > 0) {
        t.batched = false;
        t.first_new = 0;
        search(pool, scratch, &t);
    }
    choose_values(pool, &t, shipped);
    // An objective alone is judged on its own stretch, which is no whole check.
    if (out->met && aspects_of(request->model) == POISE_ASK_ALL)
        find_room(pool, &t);
}

poise_tune_result *poise_tune(const poise_model *model, const poise_options *options,
                              poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_tune_result), model, options, NULL, error);
}
