#include "poise/compare.h"

#include "analysis/check/check.h"
#include "base/names.h"

#include <stdio.h>

enum { MOST_DRAWN = 3 };

typedef struct inputs {
    poise_value *items;
    int count;
    poise_names places;
} inputs;

static void add_input(poise_pool *pool, inputs *list, const char *name, double value)
{
    poise_names_set(&list->places, name, list->count);
    POISE_PUSH(pool, list->items, list->count, (poise_value){name, value});
}

static inputs inputs_of(poise_pool *pool, const poise_system *s)
{
    const poise_model *model = s->model;
    inputs list = {.places = {pool}};
    for (int k = 0; k < model->param_count; k++)
        add_input(pool, &list, model->params[k].shipped.name, model->params[k].shipped.value);
    for (int k = 0; k < model->const_count; k++)
        add_input(pool, &list, model->consts[k].text,
                  model->graph->nodes[model->consts[k].node].value);
    for (int i = 0; i < poise_stop_input(model); i++)
        if (!poise_is_lag(model, i))
            add_input(pool, &list, poise_state_name(model, i), model->states[i].shipped.value);
    const poise_value times[] = {{"dt", s->dt}, {"until", s->until}};
    for (int k = 0; k < POISE_COUNT(times); k++)
        if (times[k].value > 0 && poise_names_get(&list.places, times[k].name) < 0)
            add_input(pool, &list, times[k].name, times[k].value);
    return list;
}

static void list_changes(poise_pool *pool, poise_comparison *out, poise_system *const *systems)
{
    POISE_SCRATCH(scratch);
    const inputs lists[] = {inputs_of(scratch, systems[0]), inputs_of(scratch, systems[1])};
    for (int side = 0; side < 2; side++) {
        for (int k = 0; lists[side].items && k < lists[side].count; k++) {
            const poise_value *own = &lists[side].items[k];
            const int place = poise_names_get(&lists[!side].places, own->name);
            const poise_value *others = lists[!side].items;
            const double other = place < 0 || !others ? NAN : others[place].value;
            if (other == own->value || (side && place >= 0))
                continue;
            const poise_change_of_input change = {poise_format(pool, "%s", own->name),
                                                  side ? other : own->value,
                                                  side ? own->value : other};
            POISE_PUSH(pool, out->changed, out->changed_count, POISE_CLONE(pool, &change, 1));
        }
    }
}

static bool same_text(const poise_model *a, const poise_model *b)
{
    bool same = a->files.count == b->files.count;
    for (int k = 0; k < a->files.count && same; k++) {
        const poise_file *x = &a->files.items[k], *y = &b->files.items[k];
        same = x->length == y->length && memcmp(x->bytes, y->bytes, x->length) == 0;
    }
    return same;
}

/// The states that both have and that the patch moves most, as each side numbers them.
static int choose_drawn(const poise_comparison *c, const int *earlier, int drawn[2][MOST_DRAWN])
{
    POISE_SCRATCH(scratch);
    const poise_check_result *a = c->checks[0], *b = c->checks[1];
    const int n = c->models[1]->state_count;
    bool *taken = POISE_NEW(scratch, bool, n);
    int count = 0;
    for (; count < MOST_DRAWN; count++) {
        int best = -1;
        double most = -1;
        for (int i = 0; i < n; i++) {
            const int j = earlier[i];
            if (taken[i] || j < 0 || j >= c->models[0]->state_count)
                continue;
            const double moved =
                (fabs(b->highest[i] - a->highest[j]) + fabs(b->lowest[i] - a->lowest[j])) /
                (fabs(a->highest[j]) + fabs(a->lowest[j]) + DBL_MIN);
            const double rank = poise_is_lag(c->models[1], i) ? -0.5
                                : isnan(moved)                ? 1
                                               : poise_round_toward(fmin(moved, 1e9), 2, 0);
            best = rank > most ? i : best;
            most = fmax(most, rank);
        }
        if (best < 0)
            break;
        taken[drawn[1][count] = best] = true;
        drawn[0][count] = earlier[best];
    }
    return count;
}

static void draw_both(poise_pool *pool, poise_comparison *out, poise_system *const *systems,
                      const int *earlier, const poise_options *options)
{
    POISE_SCRATCH(scratch);
    int drawn[2][MOST_DRAWN];
    const int count = choose_drawn(out, earlier, drawn);
    double span = 0;
    for (int side = 0; side < 2; side++) {
        const poise_check_result *r = out->checks[side];
        const double seen = r->trace ? poise_trace_span(r->trace) : 0;
        span = fmax(span, systems[side]->until > 0 ? systems[side]->until
                          : r->settling_time > 0   ? fmin(seen, 2 * r->settling_time)
                                                   : seen);
    }
    for (int side = 0; side < 2 && count && span > 0; side++) {
        poise_system *s = systems[side];
        poise_trace *trace = out->traces[side] = poise_trace_of_columns(pool, 0, count);
        memcpy(trace->states, drawn[side], count * sizeof **drawn);
        const poise_dice dice = poise_dice_of(s, options, !options->ideal);
        poise_record_run(pool, trace,
                         out->checks[side]->odds ? poise_system_of_run(scratch, &dice, 0) : s,
                         dice.how, span);
        memcpy(trace->states, drawn[1], count * sizeof **drawn);
    }
}

typedef struct order {
    poise_pool *pool;
    poise_check_result *out;
    poise_request request;
} order;

static void fill_order(void *context)
{
    const order *o = context;
    poise_fill_check(o->pool, o->out, &o->request);
}

static void analyse(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    poise_comparison *out = result;
    *out = (poise_comparison){.models = {request->argument, request->model}};
    poise_system *systems[2];
    for (int side = 0; side < 2; side++)
        systems[side] = poise_system_for(
            scratch, &(poise_request){out->models[side], request->options}, NULL, 0);
    const int *earlier = poise_match_states(scratch, out->models[1], out->models[0]);
    bool any = false;
    for (int i = 0; i < poise_stop_input(out->models[1]); i++)
        any |= earlier[i] >= 0;
    if (!any)
        POISE_REFUSE("the two models have no state in common, so there is nothing to compare: the "
                     "first has '%s', and the second '%s'",
                     poise_state_name(out->models[0], 0), poise_state_name(out->models[1], 0));
    list_changes(pool, out, systems);
    out->text_differs = !same_text(out->models[0], out->models[1]);
    for (int side = 0; side < 2; side++) {
        order own = {pool,
                     out->checks[side] = POISE_NEW(pool, poise_check_result, 1),
                     {out->models[side], request->options}};
        poise_error error;
        own.request.options.no_remedies |= !side;
        own.request.options.traced = false;
        if (poise_job(fill_order, &own, &error) == POISE_OK)
            continue;
        poise_error_quote(&error, &out->models[side]->files);
        snprintf(
            error.message, sizeof error.message, "%s",
            poise_format(scratch, "%s the patch, %s", side ? "after" : "before", error.message));
        poise_fail_with(&error);
    }
    if (request->options.traced)
        draw_both(pool, out, systems, earlier, &request->options);
}

poise_comparison *poise_compare(const poise_model *before, const poise_model *after,
                                const poise_options *options, poise_error *error)
{
    return poise_answer(analyse, sizeof(poise_comparison), after, options, before, error);
}
