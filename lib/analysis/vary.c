#include "analysis/vary.h"

#include <string.h>

/// A cell has no range of its own, and is searched from this many times less to this many more.
static const double CELL_REACH = 10;

static double end_of_range(poise_pool *pool, const char *item, const char *text, size_t length)
{
    poise_error error;
    double value;
    if (!poise_number_parse(poise_substring(pool, text, length), &value, &error))
        POISE_REFUSE("--vary %s: a range is written NAME=LO:HI; %s", item, error.message);
    return value;
}

static poise_knob take_knob(poise_pool *pool, poise_model *model, const char *item)
{
    const char *range = strchr(item, '='), *name = poise_trimmed(pool, item, strcspn(item, "="));
    const poise_knob knob = poise_knob_named(model, name);
    poise_variable *param = knob.kind == POISE_KNOB_PARAM ? &model->params[knob.index] : NULL;
    poise_amount q = param ? param->shipped : (poise_amount){0};
    if (range) {
        const size_t first = strcspn(++range, ":");
        q.low = end_of_range(pool, item, range, first);
        q.high = end_of_range(pool, item, range + first + !!range[first],
                              strlen(range + first + !!range[first]));
    } else if (param && param->is_cell && isinf(q.low) && isinf(q.high)) {
        q.low = fmin(q.value / CELL_REACH, q.value * CELL_REACH);
        q.high = fmax(q.value / CELL_REACH, q.value * CELL_REACH);
    }
    if (!param || !isfinite(q.high - q.low) || !(q.low < q.high))
        POISE_REFUSE("'%s' is not a param with a finite range; give it one, as in 'param %s%s in "
                     "[0, 10]', or write --vary %s=0:10",
                     name, name, param && param->is_cell ? "" : " = 1", name);
    param->shipped = q;
    param->low = poise_constant(model->graph, q.low);
    param->high = poise_constant(model->graph, q.high);
    return knob;
}

poise_varied poise_choose_varied(poise_pool *pool, const poise_request *request)
{
    const poise_options *options = &request->options;
    poise_model *model = POISE_NEW(pool, poise_model, 1);
    if (!request->model)
        POISE_REFUSE("there is no model");
    poise_model_derive(pool, model, request->model);
    poise_varied v = {{model, *options, request->argument}};
    v.knobs = options->vary_count > 0 ? POISE_NEW(pool, poise_knob, options->vary_count)
                                      : poise_ranged_params(pool, model, &v.count);
    for (; v.count < options->vary_count; v.count++) {
        v.knobs[v.count] = take_knob(pool, model, options->vary[v.count]);
        for (int k = 0; k < v.count; k++)
            if (v.knobs[k].index == v.knobs[v.count].index)
                POISE_REFUSE("--vary names '%s' twice", poise_knob_name(model, v.knobs[k]));
    }
    if (!v.count)
        POISE_REFUSE(model->workbook.is_model ? "no input has a range to search; name some with "
                                                "--vary, or give their cells a data validation"
                                              : "no param has a range to search; give one, as in "
                                                "'param growth = 0.1 in [0.01, 0.5]'");
    return v;
}

static bool goes_by_ratio(const poise_amount *q)
{
    const double wide = 20;
    return q->low > 0 && q->high > wide * q->low;
}

double poise_in_range(const poise_amount *q, double share)
{
    if (share <= 0 || share >= 1)
        return share <= 0 ? q->low : q->high;
    const double value = goes_by_ratio(q) ? q->low * pow(q->high / q->low, share)
                                          : q->low + share * (q->high - q->low);
    return q->whole ? round(value) : value;
}

double poise_share_of_range(const poise_amount *q, double value)
{
    value = fmin(fmax(value, q->low), q->high);
    return goes_by_ratio(q) ? log(value / q->low) / log(q->high / q->low)
                            : (value - q->low) / (q->high - q->low);
}

poise_knob *poise_ranged_params(poise_pool *pool, const poise_model *model, int *count)
{
    poise_knob *knobs = POISE_NEW(pool, poise_knob, model->param_count);
    *count = 0;
    for (int i = 0; i < model->param_count; i++) {
        const poise_amount *q = &model->params[i].shipped;
        if (isfinite(q->high - q->low) && q->high > q->low)
            knobs[(*count)++] = (poise_knob){POISE_KNOB_PARAM, i};
    }
    return knobs;
}
