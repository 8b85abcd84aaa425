#include "model/model.h"

#include "base/random.h"
#include "guest/guest.h"

#include "base/limits.h"
#include "base/names.h"
#include "base/text.h"
#include "expr/tape.h"
#include "model/system.h"

#include <string.h>

const char *const poise_summary_names[] = {"mean", "p5", "p50", "p95"};
const double poise_summary_shares[] = {NAN, 0.05, 0.5, 0.95};

void poise_refuse_members(const poise_model *model)
{
    if (!model || !model->crowd)
        return;
    const poise_error *why = model->other_form;
    poise_fail(POISE_BAD_INPUT, why ? why->where : POISE_NOWHERE,
               "this needs each of the %d members as a state (check, simulate, margins, tune, "
               "levers and map --verdict do not)%s%s",
               model->crowd->count, why ? ", and then " : "", why ? why->message : "");
}

bool poise_is_velocity(const poise_model *model, int state)
{
    for (int i = 0; i < model->state_count; i++)
        if (model->states[i].velocity == state)
            return true;
    return false;
}

bool poise_has_ledger(const poise_model *model)
{
    bool named = model->dice && poise_has_ledger(model->dice);
    for (int j = 0; j < model->jump_count; j++)
        named |= model->jumps[j].name != NULL;
    return named || model->flow_count;
}

bool poise_has_positions(const poise_model *model)
{
    bool any = false;
    for (int i = 0; i < model->state_count; i++) {
        int velocity = model->states[i].velocity;
        if (velocity >= 0 && model->states[velocity].velocity >= 0)
            return false;
        any |= velocity >= 0;
    }
    return any;
}

const char *poise_other_cell_name(poise_pool *pool, const char *name)
{
    const int table = (int)strcspn(name, ".["), open = (int)strcspn(name, "["),
              comma = (int)strcspn(name, ","), close = (int)strcspn(name, "]");
    if (!name[close] || close < open || (table == open && !(open < comma && comma < close)))
        return name;
    return table < open ? poise_format(pool, "%.*s[%.*s,%.*s]", table, name, close - open - 1,
                                       name + open + 1, open - table - 1, name + table + 1)
                        : poise_format(pool, "%.*s.%.*s[%.*s]", table, name, close - comma - 1,
                                       name + comma + 1, comma - open - 1, name + open + 1);
}

int *poise_match_states(poise_pool *pool, const poise_model *model, const poise_model *other)
{
    POISE_SCRATCH(scratch);
    poise_names names = {scratch};
    int *matches = POISE_NEW(pool, int, poise_stop_input(model));
    for (int i = 0; i < poise_stop_input(other); i++)
        poise_names_set(&names, poise_state_name(other, i), i);
    for (int i = 0; i < poise_stop_input(model); i++)
        matches[i] = poise_names_get(&names, poise_state_name(model, i));
    return matches;
}

long double poise_exact_value_in(const poise_model *model, const double *kept, int i)
{
    const poise_type t = model->states[i].type;
    if (poise_extra_words(t) != 1)
        return kept[i];
    const uint64_t bits = poise_bits(kept[poise_word_slot(model, i)]);
    return ldexpl(t.is_unsigned ? (long double)bits : (long double)(int64_t)bits, -t.fraction);
}

void poise_put_exact_value(const poise_model *model, double *kept, int i, long double value)
{
    const poise_type t = model->states[i].type;
    const long double steps = roundl(ldexpl(value, t.fraction));
    kept[i] = (double)(poise_has_ends(t) ? ldexpl(steps, -t.fraction) : value);
    if (poise_extra_words(t) != 1)
        return;
    const uint64_t bits = steps < 0 ? (uint64_t)(int64_t)steps : (uint64_t)steps;
    memcpy(&kept[poise_word_slot(model, i)], &bits, sizeof bits);
}

bool poise_has_delay(const poise_model *model)
{
    for (int k = 0; k < model->lag_count; k++)
        if (model->lags[k].frames != POISE_NO_NODE)
            return true;
    return false;
}

void poise_start_lags(poise_model *model)
{
    POISE_SCRATCH(scratch);
    if (model->crowd)
        return;
    const int count = model->lag_count ? poise_measure_input(model, model->measure_count) : 0;
    int *starts = POISE_NEW(scratch, int, count);
    for (int i = 0; i < count; i++)
        starts[i] = i < poise_stop_input(model)    ? model->states[i].value
                    : i < poise_step_input(model)  ? POISE_ZERO
                    : i == poise_step_input(model) ? model->step
                                                   : POISE_NO_NODE;
    for (int k = 0; k < model->lag_count; k++) {
        int *start = &starts[model->lags[k].state], source = model->lags[k].source;
        poise_graph_substitute(model->graph, &source, 1, starts);
        model->states[model->lags[k].state].value = *start = source;
    }
}

static void settle_variable(poise_system *system, poise_variable *variable)
{
    int nodes[] = {variable->value, variable->low, variable->high};
    poise_amount *q = &variable->shipped;
    double values[3];
    for (int i = 0; i < 3; i++)
        values[i] = poise_system_constant(system, nodes[i], variable->where, q->name);
    q->value = values[0];
    q->low = values[1];
    q->high = values[2];
    if (!isfinite(q->value))
        poise_fail(POISE_BAD_INPUT, variable->where, "the value of '%s' is infinite", q->name);
    if (!(q->low <= q->high) || (isinf(q->low) && q->low == q->high))
        poise_fail(POISE_BAD_INPUT, variable->where,
                   "the range of '%s' is empty: [%s, %s]; the lower end comes first", q->name,
                   POISE_NUM(q->low), POISE_NUM(q->high));
}

static double positive_time(poise_system *system, int node, poise_span where, const char *what)
{
    double value = poise_system_constant(system, node, where, what);
    if (!(value > 0 && isfinite(value)))
        poise_fail(POISE_BAD_INPUT, where, "the time of '%s' must be above 0, not %s", what,
                   POISE_NUM(value));
    return value;
}

static void settle_step_range(poise_system *system, const poise_model *model)
{
    const poise_span where = model->step_range_where;
    const double step = positive_time(system, model->written_step, where, "step");
    const double low = poise_system_constant(system, model->shortest_step, where, "step");
    const double high = poise_system_constant(system, model->longest_step, where, "step");
    if (!(low <= high))
        poise_fail(POISE_BAD_INPUT, where,
                   "the range of the step is empty: [%s, %s]; the shortest frame comes first",
                   POISE_NUM(low), POISE_NUM(high));
    if (!(low > 0 && isfinite(high)))
        poise_fail(POISE_BAD_INPUT, where,
                   "a frame must last for a time that is above 0 and finite");
    if (step < low || step > high)
        poise_fail(POISE_BAD_INPUT, where, "the range [%s, %s] does not hold its step, %s",
                   POISE_NUM(low), POISE_NUM(high), POISE_NUM(step));
}

static void settle_delay(poise_system *system, const poise_lag *lag)
{
    const poise_model *model = system->model;
    const double time = poise_system_constant(system, lag->time, lag->where, "delay");
    if (model->shipped_dt > 0 && time / model->shipped_dt > POISE_MAX_DELAY_FRAMES)
        poise_fail(POISE_BAD_INPUT, lag->where, "this delay is %s frames long: the limit is %d",
                   POISE_NUM(time / model->shipped_dt), POISE_MAX_DELAY_FRAMES);
}

static void check_fixed_rules(poise_system *system)
{
    const poise_model *model = system->model;
    for (const poise_label *rule = model->rules; rule && rule < model->rules + model->rule_count;
         rule++)
        poise_system_constant(system, rule->node, rule->where, rule->text);
    for (int k = 0; k < model->lag_count; k++)
        if (model->lags[k].frames != POISE_NO_NODE)
            settle_delay(system, &model->lags[k]);
}

void poise_model_check_rules(const poise_model *model)
{
    POISE_SCRATCH(scratch);
    check_fixed_rules(poise_system_specialise(scratch, model, NULL, 0));
}

/// A rule that is broken whatever the state is an error at once.
static void check_rules(poise_system *system, const int *nodes, int count)
{
    POISE_SCRATCH(scratch);
    const poise_tape *tape = poise_system_tape(scratch, system, nodes, nodes ? count : 0);
    for (int slot = tape->first_operation; slot < tape->length; slot++) {
        const poise_instruction in = tape->code[slot];
        if (in.op == POISE_OP_CHECK && in.a < tape->first_input && in.b < tape->first_input) {
            poise_error error =
                poise_bad_operation(in.op, tape->value[in.a], tape->value[in.b], NAN,
                                    system->graph->nodes[tape->node[slot]].where)
                    .error;
            error.status = POISE_BAD_INPUT;
            poise_fail_with(&error);
        }
    }
}

void poise_model_settle(poise_model *model)
{
    POISE_SCRATCH(scratch);
    poise_system *system = poise_system_specialise(scratch, model, NULL, 0);
    for (int i = 0; i < model->param_count; i++)
        settle_variable(system, &model->params[model->param_order[i]]);
    for (int i = 0; i < poise_stop_input(model); i++)
        settle_variable(system, &model->states[i]);
    if (model->step != POISE_NO_NODE)
        model->shipped_dt = positive_time(system, model->step, model->step_where, "step");
    if (model->step_range_where.line)
        settle_step_range(system, model);
    if (model->until != POISE_NO_NODE)
        model->shipped_until = positive_time(system, model->until, model->until_where, "until");
    for (int i = 0; i < model->jump_count; i++)
        if (model->jumps[i].kind == POISE_EVERY)
            positive_time(system, model->jumps[i].trigger, model->jumps[i].where, "every");
    check_fixed_rules(system);
    if (model->hidden) {
        check_rules(system, model->rates, model->state_count);
        check_rules(system, model->frame.next, poise_width(model));
        for (int j = 0; j < model->jump_count; j++)
            check_rules(system, model->jumps[j].body.next, poise_width(model));
    }
    if (model->dice)
        poise_model_settle(model->dice);
    if (poise_methods[model->method].needs_positions && !poise_has_positions(model))
        poise_fail(POISE_BAD_INPUT, model->step_where,
                   "%s needs positions and velocities (x' = v, or x'' = ...), with no state that "
                   "is both; for other rates use euler, midpoint, rk4 or backward_euler",
                   poise_method_name(model->method));
}

void poise_model_derive(poise_pool *pool, poise_model *copy, const poise_model *model)
{
    *copy = *model;
    copy->graph = poise_graph_clone(pool, model->graph);
    copy->states = POISE_CLONE(pool, model->states, poise_stop_input(model));
    copy->lags = POISE_CLONE(pool, model->lags, model->lag_count);
    copy->params = POISE_CLONE(pool, model->params, model->param_count);
    if (model->dice)
        poise_model_derive(pool, copy->dice = POISE_NEW(pool, poise_model, 1), model->dice);
}

typedef struct change {
    const poise_model *model;
    const char *name;
    double value;
} change;

static void make_changed(poise_pool *pool, void *result, void *context)
{
    const change *c = context;
    poise_knob knob = poise_knob_named(c->model, c->name);
    poise_model_derive(pool, result, c->model);
    poise_model_assign(result, knob, c->value);
    poise_load_options *loaded = &((poise_model *)result)->loaded;
    poise_setting *settings = POISE_NEW(pool, poise_setting, loaded->setting_count + 1);
    for (int i = 0; i < loaded->setting_count; i++)
        settings[i] = loaded->settings[i];
    settings[loaded->setting_count] = (poise_setting){
        poise_knob_name(c->model, knob), poise_format(pool, "%s", poise_exact(c->value).text)};
    loaded->settings = settings;
    loaded->setting_count += knob.kind != POISE_KNOB_STEP;
    loaded->dt = knob.kind == POISE_KNOB_STEP ? c->value : loaded->dt;
    poise_model_settle(result);
}

poise_model *poise_model_with(const poise_model *model, const char *name, double value,
                              poise_error *error)
{
    poise_model *changed =
        poise_produce(sizeof *model, make_changed, &(change){model, name, value}, error);
    poise_error_quote(error, &model->files);
    return changed;
}

void poise_model_free(poise_model *model)
{
    poise_result_free(model);
}

const char *poise_model_title(const poise_model *model)
{
    return model->title;
}

const char *poise_model_program(const poise_model *model)
{
    return model->guest ? model->guest->command : NULL;
}

const char *poise_model_source(const poise_model *model)
{
    return model->source;
}

const char *poise_model_measure(const poise_model *model)
{
    model = model->dice ? model->dice : model;
    for (int k = 0; k < model->measure_count && !model->objective.text; k++) {
        const poise_measure *m = &model->measures[k];
        if (m->text && m->kind != POISE_MEASURE_EVER &&
            (model->hidden || m->kind < POISE_MEASURE_ODDS) &&
            m->kind >= (model->hidden ? POISE_MEASURE_ODDS : POISE_MEASURE_PERIOD))
            return m->text;
    }
    return model->objective.text;
}

const char *poise_model_file(const poise_model *model, int index)
{
    return index >= 0 && index < model->files.count - 1 ? model->files.items[index + 1].path : NULL;
}

int poise_model_state_count(const poise_model *model)
{
    return model->state_count;
}

int poise_model_var_count(const poise_model *model)
{
    return model->var_count - model->reading_count;
}

int poise_model_jump_count(const poise_model *model)
{
    return model->jump_count;
}

int poise_model_param_count(const poise_model *model)
{
    return model->param_count;
}

const poise_quantity *poise_model_state(const poise_model *model, int index)
{
    return index >= 0 && index < poise_shown_count(model) ? &model->states[index].shipped.given
                                                          : NULL;
}

const poise_quantity *poise_model_param(const poise_model *model, int index)
{
    return index >= 0 && index < model->param_count ? &model->params[index].shipped.given : NULL;
}

const poise_error *poise_model_warning(const poise_model *model, int index)
{
    return index >= 0 && index < model->warning_count ? &model->warnings[index] : NULL;
}

int *poise_positions(poise_pool *pool, const poise_model *model)
{
    int *position = POISE_NEW(pool, int, model->state_count);
    for (int i = 0; i < model->state_count; i++)
        position[i] = -1;
    for (int i = 0; i < model->state_count; i++)
        if (model->states[i].velocity >= 0)
            position[model->states[i].velocity] = i;
    return position;
}

poise_method poise_model_method(const poise_model *model)
{
    return model->method;
}

double poise_model_dt(const poise_model *model)
{
    return model->shipped_dt;
}

double poise_model_until(const poise_model *model)
{
    return model->shipped_until;
}

double poise_model_start(const poise_model *model)
{
    return model->start;
}

const char *poise_model_time_unit(const poise_model *model)
{
    return model->time_unit;
}
