// A model from C callbacks.
#include "base/limits.h"
#include "base/random.h"
#include "base/text.h"
#include "model/cache.h"
#include "numeric/linear.h"

static poise_variable *describe(poise_pool *pool, poise_graph *graph, const poise_quantity *given,
                                int count, const char *stem)
{
    poise_variable *variables = POISE_NEW(pool, poise_variable, count);
    for (int i = 0; i < count; i++) {
        poise_amount q = {given[i].name, given[i].value, given[i].low, given[i].high,
                          given[i].clamped};
        bool unbounded = q.low == 0 && q.high == 0;
        q.name =
            q.name ? poise_format(pool, "%s", q.name) : poise_format(pool, "%s%d", stem, i + 1);
        variables[i] =
            (poise_variable){.shipped = q,
                             .value = poise_constant(graph, q.value),
                             .low = poise_constant(graph, unbounded ? -INFINITY : q.low),
                             .high = poise_constant(graph, unbounded ? INFINITY : q.high),
                             .velocity = -1};
    }
    return variables;
}

/// A rate that equals another state, bit for bit, at several scattered points is that state.
static void find_positions(poise_model *model)
{
    enum { TRIALS = 4 };
    POISE_SCRATCH(scratch);
    const poise_callbacks *c = &model->callbacks;
    const int n = model->state_count;
    double *x = poise_vector(scratch, n), *rate = poise_vector(scratch, n);
    double *params = poise_vector(scratch, model->param_count);
    for (int i = 0; i < model->param_count; i++)
        params[i] = c->params[i].value;
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (int i = 0; i < n; i++) {
            double start = c->states[i].value;
            x[i] = start + 0.01 * (start != 0 ? fabs(start) : 1) * poise_uniform(&seed);
        }
        POISE_CALL_HOST(c->rates(c->context, trial, x, params, rate));
        for (int i = 0; i < n; i++) {
            int *velocity = &model->states[i].velocity;
            for (int j = 0; j < n && trial == 0; j++)
                if (j != i && rate[i] == x[j])
                    *velocity = j;
            if (*velocity >= 0 && rate[i] != x[*velocity])
                *velocity = -1;
        }
    }
}

void poise_find_use_of_time(poise_system *s)
{
    // From a millionth to a million millions, each time 1.1% later than the last.
    enum { FIRST = -20 * 64, LAST = 40 * 64, A_DOUBLING = 64 };
    POISE_SCRATCH(scratch);
    const poise_callbacks *c = &s->model->callbacks;
    s->code_period = c->period;
    s->timeless_from =
        c->time_use == POISE_USES_TIME ? (c->last_change > 0 ? c->last_change : INFINITY) : 0;
    double *x = POISE_CLONE(scratch, s->start, s->width), *last = poise_vector(scratch, s->n),
           *now = poise_vector(scratch, s->n);
    // Off the start, where a factor of zero may hide it.
    for (int i = 0; i < s->n; i++)
        x[i] = fmin(x[i] + 0.01 * s->scale[i], fmax(s->high[i], x[i]));
    for (int k = FIRST; k <= LAST && c->time_use == POISE_TIME_UNDECLARED; k++) {
        const double t = k == FIRST ? 0 : exp2((double)k / A_DOUBLING);
        poise_change(s, t, x, NULL, now);
        if (k > FIRST && poise_distance(s->n, now, last, s->scale) > 0)
            s->timeless_from = k > LAST - 4 * A_DOUBLING ? INFINITY : t;
        poise_copy(last, now, s->n);
    }
    s->uses_time = s->timeless_from > 0;
}

static void validate(const poise_callbacks *c)
{
    if (!c->rates == !c->update)
        POISE_REFUSE("give one of the callbacks `rates` and `update`");
    if (c->state_count < 1 || c->state_count > POISE_MAX_DENSE || !c->states)
        POISE_REFUSE("a callback model needs 1 to %d states", POISE_MAX_DENSE);
    if (c->param_count < 0 || (c->param_count > 0 && !c->params))
        POISE_REFUSE("`params` must hold `param_count` params");
    if (c->method && (!poise_method_name(c->method) || (c->method == POISE_UPDATE) != !c->rates))
        POISE_REFUSE("the method does not fit the callback");
    if ((unsigned)c->time_use > POISE_USES_TIME || !(c->period >= 0) || !(c->last_change >= 0) ||
        ((c->period > 0 || c->last_change > 0) && c->time_use != POISE_USES_TIME))
        POISE_REFUSE("`period` and `last_change` cannot be negative, and need POISE_USES_TIME");
    if (c->method && c->rates && c->dt == 0)
        POISE_REFUSE("a method needs a step, `dt`");
}

static void make(poise_pool *pool, void *result, void *context)
{
    poise_model *model = result;
    poise_callbacks c = context ? *(const poise_callbacks *)context : poise_callbacks_defaults();
    validate(&c);
    poise_graph *graph = poise_graph_new(pool);
    bool stepped = c.update || c.dt != 0;
    *model = (poise_model){
        .title = c.title ? poise_format(pool, "%s", c.title) : NULL,
        .time_unit = poise_format(pool, "%s", c.time_unit ? c.time_unit : "second"),
        .graph = graph,
        .state_count = c.state_count,
        .param_count = c.param_count,
        .states = describe(pool, graph, c.states, c.state_count, "x"),
        .params = describe(pool, graph, c.params, c.param_count, "p"),
        .param_order = POISE_NEW(pool, int, c.param_count),
        .callbacks = c,
        .kind = c.update ? &poise_update_kind : &poise_flow_kind,
        .method = c.update               ? POISE_UPDATE
                  : stepped && !c.method ? POISE_EULER
                                         : c.method,
        .step = stepped ? poise_constant(graph, c.dt != 0 ? c.dt : 1) : POISE_NO_NODE,
        .until = POISE_NO_NODE,
    };
    for (int i = 0; i < c.param_count; i++)
        model->param_order[i] = i;
    if (c.rates)
        find_positions(model);
    model->callbacks.states = model->callbacks.params = NULL;
    poise_model_settle(model);
}

poise_model *poise_model_new(const poise_callbacks *callbacks, poise_error *error)
{
    return poise_produce(sizeof(poise_model), make, (void *)callbacks, error);
}
