/// What a model holds. Every int that stands for a value is a node of `graph`.
#ifndef POISE_MODEL_MODEL_H
#define POISE_MODEL_MODEL_H

#include "base/files.h"
#include "model/crowd.h"
#include "model/kind.h"

enum { POISE_NO_NODE = -1 };

/// A quantity, with what its public form has no room for. Users list that form's members in order.
typedef union poise_amount {
    struct {
        const char *name;
        double value, low, high;
        bool clamped, whole;
    };
    poise_quantity given;
} poise_amount;

typedef struct poise_variable {
    poise_amount shipped; ///< Its name, and its values as numbers.
    int value, low, high;
    int velocity; ///< For a position, the state that is its rate; otherwise -1.
    poise_span where;
    bool is_cell, is_column; ///< Of a table or a workbook.
    bool is_hidden_total;    ///< A running total in a workbook's formula, which no column shows.
    bool is_set;             ///< A setting has replaced its value.
    /// For a cell of a workbook: where it is, and its value for each 1 that the sheet stores.
    const char *address;
    int file;
    double per_stored;
    poise_type type;
    int words;          ///< How many extra words the states and vars before it have.
    const char *array;  ///< If it is a member of one that is summarised, or a part of its summary.
    bool is_of_members; ///< A run works it out from a crowd, so `value` is not its start.
} poise_variable;

/// The operations of one type on one line, which can break.
typedef struct poise_site {
    const char *name; ///< Of what is being assigned, or empty.
    poise_span where;
    poise_type type;
    int stored; ///< The state or var, if it is the store into that; otherwise -1.
} poise_site;

/// One line of a block, kept for export. Its nodes read the values of that moment as inputs.
typedef struct poise_line {
    enum {
        POISE_LINE_SET,
        POISE_LINE_LET,
        POISE_LINE_IF,
        POISE_LINE_ELSE,
        POISE_LINE_REPEAT,
        POISE_LINE_END
    } kind;
    int target; ///< The input that is set.
    int value;
    const char *name; ///< Of a `let`,
    poise_type type;  ///< and its type.
} poise_line;

typedef struct poise_block_code {
    int *next; ///< The state vector afterwards.
    poise_line *lines;
    int line_count;
} poise_block_code;

typedef struct poise_jump {
    enum { POISE_WHEN, POISE_AT, POISE_EVERY } kind;
    bool repeats; ///< A `while`: it runs again for as long as its condition holds.
    int trigger;  ///< The condition or the time.
    poise_block_code body;
    const char *text;
    poise_span where;
    bool random;      ///< A `randomly`.
    const char *name; ///< Of its row in a ledger, or NULL.
} poise_jump;

/// A `delay` or a `smooth`: a state that follows its source. To all that seeks rests or totals, a
/// delay is a first-order lag too, which has the same. Only runs and roots tell the two apart.
typedef struct poise_lag {
    int state, source, time;
    int frames; ///< For a delay: its time in whole frames. Otherwise POISE_NO_NODE.
    poise_span where;
} poise_lag;

/// An amount for each unit of time. An end is a state, or -1 for the world outside.
typedef struct poise_flow {
    const char *name;
    int node, from, to;
} poise_flow;

typedef struct poise_effect {
    int place; ///< In the state vector.
    int node;  ///< What is added there. It holds the action's draws, in the mean model too.
} poise_effect;

typedef struct poise_action {
    const char *name;
    poise_effect *effects;
    int effect_count;
} poise_action;

typedef enum poise_measure_kind {
    POISE_MEASURE_SETTLES,
    POISE_MEASURE_STEADY,
    POISE_MEASURE_CYCLES,
    POISE_MEASURE_BOUNDED,
    POISE_MEASURE_PERIOD,
    POISE_MEASURE_STEP_LIMIT,
    POISE_MEASURE_FINAL, ///< This one and those after it are of an expression.
    POISE_MEASURE_LOWEST,
    POISE_MEASURE_HIGHEST,
    POISE_MEASURE_MEAN,
    POISE_MEASURE_FIRST,
    POISE_MEASURE_EVER,
    POISE_MEASURE_SETTLING,
    POISE_MEASURE_SWING,
    POISE_MEASURE_ODDS, ///< This one and those after it are statistics, of the measures of many
                        ///< runs.
    POISE_MEASURE_AVERAGE,
    POISE_MEASURE_PERCENTILE,
} poise_measure_kind;

typedef struct poise_measure {
    poise_measure_kind kind;
    int subject;
    int margin; ///< For a condition: the measure of how near it comes to holding. For a percentile:
                ///< its node.
    const char *text, *subject_text; ///< The second is of odds alone.
    bool is_big;                     ///< Its values are codes.
} poise_measure;

/// A node with the text that a user knows it by.
typedef struct poise_label {
    int node;
    const char *text;
    poise_span where;
} poise_label;

/// What the workbooks that a model reads have to say.
typedef struct poise_workbook_facts {
    bool is_model; ///< All its motion is a workbook's, which need not be meant to settle.
    bool has_no_loop;
    bool reads_rows; ///< Cells of its loop are read by address, and do not follow a state's start.
    bool uncalculated;
    const char *offer; ///< A goal to begin with, or NULL.
    const char **odd, **stale, **notes;
    int odd_count, stale_count, note_count;
} poise_workbook_facts;

/// The graph's inputs are, in order: the state vector (states, vars, and a flag that `stop` sets),
/// the time, the step, the params and the measures.
struct poise_model {
    const char *title, *time_unit, *source;
    poise_files files;
    poise_graph *graph;
    int state_count, var_count, param_count;
    poise_variable *states, *params;
    int *param_order; ///< Each param comes after those that it is defined from.

    int *rates;             ///< NULL unless the model has rates as text.
    poise_block_code frame; ///< Its `next` is NULL unless the model has an `update` block.
    poise_callbacks callbacks;
    struct poise_guest *guest; ///< The game's own code, which makes the frame; or NULL.
    poise_crowd *crowd;        ///< It has the frame and the bodies of the jumps; or NULL.
    int reading_count;         ///< The last vars, which no report shows.
    const poise_error
        *other_form; ///< Why it is no crowd or, if it is one, is not written out; or NULL.
    const poise_loop_kind *kind;
    poise_jump *jumps;
    int jump_count;
    poise_lag *lags; ///< Their states follow the declared ones. A source reads only earlier lags.
    int lag_count;
    poise_flow *flows;
    poise_action *actions;
    int flow_count, action_count;
    int *declared; ///< With actions: the states and vars, as they come in the text, states first.
    bool idle;     ///< Nothing but actions ever changes it.
    bool has_bulk; ///< Some cells of its tables were read as plain numbers.
    bool has_unit; ///< It says what its time is in.
    bool is_typed; ///< A frame of it differs from the same in doubles.
    bool has_big;
    bool rounds;    ///< Some type may lose a part of a value.
    int word_count; ///< The extra words of all states and vars.
    poise_site *sites;
    int site_count;
    poise_label *columns; ///< What a simulation shows in place of the states.
    int column_count;

    /// A model with chance is its own mean model. `dice` is the same with its draws, or NULL. That
    /// has `hidden` more quantities after the others, and one more param: the first key of a run.
    struct poise_model *dice;
    int hidden;
    poise_span no_mean; ///< An index, or a program, that keeps the mean model from being formed.

    bool by_period; ///< Its rests are those of its period map.
    bool frozen;    ///< Its callbacks are always told that the time is `frozen_at`.
    double frozen_at;

    poise_method method;
    int step, until;
    int written_step, shortest_step, longest_step; ///< All 0 unless the step has a range.
    poise_span step_where, step_range_where, until_where;
    double shipped_dt, shipped_until; ///< 0 where there is none.
    double start;                     ///< What `t` reads when the time input is 0.

    poise_measure *measures;
    poise_label *requirements;
    int *left_sides; ///< Of each that is one comparison; otherwise POISE_NO_NODE.
    int measure_count, requirement_count;
    poise_label objective; ///< Its text is NULL without one.
    bool maximize;

    poise_label *lets, *consts, *curves; ///< The nodes of a curve have its place.
    poise_label *rules; ///< Of params alone: each is NaN where they make no sense together.
    int let_count, const_count, curve_count, rule_count;
    poise_load_options loaded; ///< As it was given, with its own copy of the settings.
    poise_workbook_facts workbook;
    poise_error *warnings;
    int warning_count;
};

static inline int poise_stop_input(const poise_model *model)
{
    return model->state_count + model->var_count;
}

/// The states and vars that reports show.
static inline int poise_shown_count(const poise_model *model)
{
    return poise_stop_input(model) - model->hidden - model->reading_count;
}

/// What the bands of many runs are of: its columns, or else those.
static inline int poise_banded_count(const poise_model *model)
{
    return model->column_count ? model->column_count : poise_shown_count(model);
}

/// Whether that state or var is a part of the summary of a crowd's column.
static inline bool poise_is_in_summary(const poise_model *model, int index)
{
    for (int k = 0; model->crowd && k < model->crowd->column_count; k++)
        if ((unsigned)(index - model->crowd->columns[k].summary) < POISE_SUMMARY_SIZE)
            return true;
    return false;
}

/// In a model with its draws: the var that holds the key of the next.
static inline int poise_luck_input(const poise_model *model)
{
    return poise_stop_input(model) - 1;
}

static inline int poise_width(const poise_model *model)
{
    return poise_stop_input(model) + 1;
}

static inline int poise_time_input(const poise_model *model)
{
    return poise_width(model);
}

static inline int poise_step_input(const poise_model *model)
{
    return poise_width(model) + 1;
}

static inline int poise_param_input(const poise_model *model, int index)
{
    return poise_width(model) + 2 + index;
}

static inline int poise_measure_input(const poise_model *model, int index)
{
    return poise_param_input(model, model->param_count) + index;
}

/// Where a run of frames keeps the extra words of that state or var.
static inline int poise_word_slot(const poise_model *model, int index)
{
    return poise_width(model) + model->jump_count + model->states[index].words;
}

static inline const char *poise_state_name(const poise_model *model, int index)
{
    return model->states[index].shipped.name;
}

static inline bool poise_is_lag(const poise_model *model, int state)
{
    return model->lag_count && state >= model->lags->state &&
           state < model->lags->state + model->lag_count;
}

/// Of a state or a var, in what a run of typed frames keeps. A `big` is its code.
long double poise_exact_value_in(const poise_model *model, const double *kept, int index);
void poise_put_exact_value(const poise_model *model, double *kept, int index, long double value);

/// Fails if it has a crowd. For what needs each member as a state.
void poise_refuse_members(const poise_model *model);
bool poise_has_delay(const poise_model *model);
/// Whether it has a flow, or a jump with a name.
bool poise_has_ledger(const poise_model *model);
/// A cell is both diet.grass[hare] and diet[hare,grass]. Any other name is returned as it is.
const char *poise_other_cell_name(poise_pool *pool, const char *name);
/// A column of a trace is a place in the state vector or, past that, one of `columns`.
static inline const char *poise_column_name(const poise_model *model, int index)
{
    return index < poise_width(model) ? poise_state_name(model, index)
                                      : model->columns[index - poise_width(model)].text;
}

static inline const char *poise_banded_name(const poise_model *model, int index)
{
    return poise_column_name(model, model->column_count ? poise_width(model) + index : index);
}

/// For each state and var, the one of that name in `other`, or -1.
int *poise_match_states(poise_pool *pool, const poise_model *model, const poise_model *other);
/// Starts each lag at its source.
void poise_start_lags(poise_model *model);

/// Whether every position has a velocity that is not itself a position, and there is one.
bool poise_has_positions(const poise_model *model);
/// For each state, the position whose rate it is, or -1.
int *poise_positions(poise_pool *pool, const poise_model *model);
bool poise_is_velocity(const poise_model *model, int state);
static inline bool poise_is_mechanical(const poise_model *model, int state)
{
    return model->states[state].velocity >= 0 || poise_is_velocity(model, state);
}

/// Works out the shipped numbers from the nodes, and refuses those that make no sense.
void poise_model_settle(poise_model *model);
/// Only the part of that which concerns lags and curves.
void poise_model_check_rules(const poise_model *model);
/// A copy with its own variables and graph, which can be changed and settled again.
void poise_model_derive(poise_pool *pool, poise_model *copy, const poise_model *model);

#endif
