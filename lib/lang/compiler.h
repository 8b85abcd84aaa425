/// From the syntax tree to a model's graph: names, expressions and blocks.
#ifndef POISE_LANG_COMPILER_H
#define POISE_LANG_COMPILER_H

#include "base/limits.h"
#include "base/names.h"
#include "base/text.h"
#include "lang/objective.h"
#include "lang/program.h"

/// Which index of an array or a loop goes over a crowd, plus one; and its range.
typedef struct poise_members {
    int place, from, to;
} poise_members;

/// A declared name. Each element of an array is one, under a name such as "heat[3]'".
typedef struct poise_symbol {
    const char *name;
    const poise_statement *statement; ///< NULL for a velocity that x'' implies.
    poise_statement_kind kind;
    int index[POISE_MAX_INDICES], ordinal, total; ///< Its place among its statement's elements.
    bool is_array;                                ///< The bare name, which has no value.
    bool busy;                                    ///< Being worked out: meeting it is a cycle.
    int input;
    int node, version; ///< Its value, or a param's definition; a `let` holds for one version.
    bool element;      ///< That value is an element of a set.
    bool named[POISE_MAX_INDICES]; ///< For an array: which of its indices are elements.
    poise_sheet *sheet;            ///< For a cell, whose row is `ordinal`.
    int column;
    bool is_set;
    bool at_hand;       ///< A state that only actions change, and so a var to all else.
    bool holds_element; ///< A var, which keeps it as its place among all elements, from 1.
    poise_members members;
} poise_symbol;

/// A loop index, an argument, or a `let` inside braces.
typedef struct poise_local {
    const char *name;
    int node, scope, hides;
    bool assignable, element, loop;
} poise_local;

/// In the mean model: how likely each index of a `pick` is.
typedef struct poise_pick {
    int *indices, *shares;
    int count, node;
} poise_pick;

/// One turn of a loop, as a part of all that the outermost loop about it has to do.
typedef struct poise_turn_of_loop {
    double done, share; ///< The second is 0 outside any loop.
    int nodes, work;    ///< When that loop began.
} poise_turn_of_loop;

/// What the operations that are being lowered go to.
typedef struct poise_assignment {
    const char *name; ///< NULL outside any.
    poise_span where;
    poise_overflow overflow;
    int input; ///< Of a state or a var, or -1.
} poise_assignment;

typedef struct poise_compiler {
    poise_pool *pool, *scratch; ///< The model's memory, and the compiler's.
    poise_model *model;
    poise_graph *graph;
    poise_program *program; ///< NULL for a lone number.
    const poise_statement *statements;
    const poise_load_options *options;
    poise_names settings; ///< Names to their place in `options`.
    poise_names set;      ///< Those of them that have reached a cell.

    poise_symbol **symbols;
    int symbol_count;
    poise_names symbol_names;
    const char **pending; ///< The definitions being worked out, outermost first.
    int pending_count, defined_params;
    poise_symbol *being_set;
    poise_text *name; ///< Holds the last element name made.

    poise_local *locals;
    int local_count, scope, scope_count; ///< A local is seen only from its own scope.
    poise_names local_names;

    const int *inputs; ///< The cells outside any block.
    int *cells,
        cell_count; ///< The present value of each state and var, and each column of a crowd.
    int version;    ///< Changes whenever a cell does.
    bool at_start;  ///< A state's name means its start value.
    int first_step; ///< What `dt` is in a start value.
    poise_block_code *listing;   ///< Set while a block is being written out, not run.
    int listed_inputs;           ///< A listing numbers its locals as inputs below zero.
    const poise_expr **products; ///< The powers in this block that were multiplied out.
    int product_count;
    bool in_block, in_update, in_action;
    struct poise_lag_use *lag_uses;
    int lag_use_count;
    poise_names lag_numbers, lag_names;
    poise_names acted_on; ///< The names that actions assign.
    int depth, work;
    poise_turn_of_loop turn; ///< Of the innermost loop that is being expanded.
    bool element;            ///< What was last lowered is an element of a set.
    bool fixing;             ///< A number is needed on loading, so a cell that gives it is a const.
    /// How many cells and lags have been met that have no input yet. If any, the model is compiled
    /// again.
    int missing;

    bool has_types;
    /// No frame will work this out, so its plain meaning has all its rounding, and `big` is codes.
    bool spells_types;
    poise_type default_type;
    const poise_retyping *retyping; ///< May be NULL.
    poise_names input_types, site_numbers;
    poise_assignment assignment;

    struct poise_copies *copies; ///< For each workbook.
    bool of_whole_run;           ///< In a goal, and outside its measures.
    bool has_rules, guarded;     ///< A broken rule is being collected outside a block.
    bool has_states;
    int chances; ///< Draws and random jumps met so far.
    bool has_update;
    bool rolls;                ///< Draws are made. Otherwise this is the mean model.
    double draws, start_draws; ///< So far, in this block and in start values.
    int random_jumps, own_states;
    int renewed;              ///< The wait that this block draws afresh, or 0.
    int *blends, blend_count; ///< Conditions that may be partly true.
    poise_pick pick;
    const poise_expr *picked; ///< The call that `pick` is of.
    int outcomes;             ///< How many times over the picks around this point run it, less one.

    bool gathers;                      ///< Large arrays are taken for a crowd.
    bool knows_params;                 ///< All consts and params are defined.
    int member_index;                  ///< A node.
    struct poise_member_loop *members; ///< The innermost, or NULL.
    bool *of_members;                  ///< For each node so far.
    int *readings;                     ///< The node that each stands for.
    int of_members_count, reading_count;
} poise_compiler;

#define POISE_REJECT(where, ...) poise_fail(POISE_BAD_INPUT, where, __VA_ARGS__)

// compile.c
/// Returns false if it has met cells or lags that have no input, and must be run afresh.
bool poise_compile(poise_compiler *c, const char *objective, const char *columns);
/// A time since the start as `t` reads it, or with a `way` of -1 the reverse.
int poise_on_clock(poise_compiler *c, int time, int way);
int poise_in_file_order(const void *a, const void *b);

// symbols.c
poise_symbol *poise_symbol_find(const poise_compiler *c, const char *name);
poise_symbol *poise_symbol_add(poise_compiler *c, const char *name, poise_symbol symbol);
void poise_declare_all(poise_compiler *c);
/// Declares an array's elements, if that has not begun.
void poise_lay_out(poise_compiler *c, poise_symbol *array);
/// The full name that `ref` has under the present locals, with that many primes. The next call
/// overwrites it.
const char *poise_element_name(poise_compiler *c, const poise_reference *ref, int primes);
/// Fails with the likeliest cause when the name is not declared.
poise_symbol *poise_symbol_resolve(poise_compiler *c, const poise_reference *ref, int primes);
/// What the declaration, or a setting that replaces it, says.
int poise_symbol_define(poise_compiler *c, poise_symbol *symbol);
/// `e` with the symbol's indices bound, as for its range.
int poise_lower_for(poise_compiler *c, const poise_symbol *symbol, const poise_expr *e);
void poise_enter_definition(poise_compiler *c, poise_symbol *symbol, poise_span where);
void poise_leave_definition(poise_compiler *c, poise_symbol *symbol);

void poise_local_push(poise_compiler *c, const char *name, int node, bool element);
void poise_locals_pop_to(poise_compiler *c, int count);
poise_local *poise_local_find(const poise_compiler *c, const char *name);

/// Steps through the elements that a reference covers, binding its loop indices.
typedef struct poise_elements {
    int from[POISE_MAX_INDICES], to[POISE_MAX_INDICES], index[POISE_MAX_INDICES];
    const poise_set *sets[POISE_MAX_INDICES]; ///< Where there is one, those are places in it.
    int ordinal, total, local_count;
    const poise_reference *ref;
    poise_turn_of_loop outer;
    bool masks; ///< Set by a caller that heeds `kept`. Others get only a `where` that is fixed.
    int kept;   ///< Whether its `where` holds for the present element.
    poise_members members; ///< Those count as one element.
    bool tallies;          ///< Set by a caller that makes one number of them.
    int held_flag; ///< The stop flag, while it collects what the present element breaks; or -1.
} poise_elements;

poise_elements poise_elements_of(poise_compiler *c, const poise_reference *ref);
/// The same for an aggregate.
poise_elements poise_elements_in(poise_compiler *c, const poise_expr *e);
bool poise_elements_next(poise_compiler *c, poise_elements *elements);
/// Item `ordinal` of a list of `total` values; any other expression is itself.
const poise_expr *poise_list_item(const poise_expr *e, int ordinal, int total);

/// "line 4", with its file if that is not the model's own.
const char *poise_line_of(const poise_compiler *c, poise_span where);

// cells.c
/// Those that earlier rounds have found to be used.
void poise_declare_cells(poise_compiler *c);
/// The cell that `ref` means, or NULL if it names no table.
poise_symbol *poise_cell_resolve(poise_compiler *c, const poise_reference *ref);
/// The cells that a column or a matrix has at those nodes, of which any may be unknown until the
/// run. Without `index`, the whole column.
poise_symbol **poise_cells_at(poise_compiler *c, const poise_reference *ref, const int *index,
                              int *count);
/// A very long loop over a very large table reads its cells as numbers, unless something else has
/// made them params. POISE_NO_NODE for any other reference.
int poise_lower_bulk_cell(poise_compiler *c, const poise_reference *ref);
poise_symbol *poise_use_cell(poise_compiler *c, poise_sheet *sheet, int row, int column);
int poise_cell_value(poise_compiler *c, poise_symbol *cell);
/// Stands for a cell or a lag that has no input in this round.
int poise_placeholder(poise_compiler *c);

// formulas.c
/// Each gives POISE_NO_NODE for what is no workbook's.
int poise_lower_cell_call(poise_compiler *c, const poise_expr *e);
int poise_lower_workbook_name(poise_compiler *c, const poise_reference *ref);
int poise_live_cell(poise_compiler *c, const poise_symbol *cell);
/// NULL if that names no input, or one that is `coming` in the next round.
poise_symbol *poise_workbook_knob(poise_compiler *c, const poise_reference *ref, bool *coming);
void poise_offer_workbook_names(const poise_compiler *c, poise_guess *guess);
/// Whether a table's cell is no param of its own: its workbook is included, or it is drawn.
bool poise_follows_workbook(const poise_compiler *c, const poise_sheet *sheet, int row, int column);
/// Whether a formula or a setting of its workbook may move it, or be moved by it.
bool poise_is_live(const poise_compiler *c, const poise_sheet *sheet, int row, int column);
/// Whether it is a formula that another reads.
bool poise_is_read_formula(const poise_compiler *c, const poise_sheet *sheet, int row, int column);
/// Makes the formulas that read a table's cell follow its param.
void poise_note_table_param(poise_compiler *c, const poise_symbol *cell);
/// Makes it an error for a knob to move a formula that was fixed on loading.
void poise_hold_fixed_cells(poise_compiler *c);
void poise_place_variable(poise_compiler *c, const poise_symbol *symbol, poise_variable *variable);

// settings.c
void poise_note_settings(poise_compiler *c);
/// The latest of the settings for this element and for its whole array, or -1.
int poise_setting_for(poise_compiler *c, const poise_symbol *symbol);
/// Replaces the symbol's node, if a setting says so.
void poise_apply_setting(poise_compiler *c, poise_symbol *symbol);
bool poise_is_array_of(const char *name, const poise_symbol *element);
/// Fails on one that has set nothing.
void poise_check_settings(poise_compiler *c);

// flows.c
/// What the flows add to each state's rate; POISE_NO_NODE where none does.
int *poise_compile_flows(poise_compiler *c);
void poise_add_flows_to_frame(poise_compiler *c, const int *flowing);

// guests.c
void poise_compile_guest(poise_compiler *c, const poise_statement *update);

// actions.c
/// Makes vars of the states that only actions change.
void poise_set_goods_aside(poise_compiler *c);
void poise_compile_actions(poise_compiler *c);
bool poise_is_acted_on(poise_compiler *c, const poise_symbol *symbol);

// columns.c
/// Expressions or arrays with commas between them, or `all`.
void poise_compile_columns(poise_compiler *c, const char *list);

// lags.c
/// POISE_NO_NODE when the call is no `delay` and no `smooth`.
int poise_lower_lag(poise_compiler *c, const poise_expr *e);
/// Gives each its start and its motion, once all have been met.
void poise_finish_lags(poise_compiler *c);

// curves.c
int poise_lower_curve(poise_compiler *c, poise_symbol *curve, const poise_expr *call);
void poise_check_curves(poise_compiler *c);

// aggregates.c
int poise_lower_aggregate(poise_compiler *c, const poise_expr *e);
int poise_quantile_share(poise_compiler *c, const poise_expr *e);

// lower.c
/// From an element to the number that a var keeps for it, or back.
int poise_element_place(poise_compiler *c, int node);
/// What that var keeps of an expression, which is an element if its start is.
int poise_lower_into(poise_compiler *c, const poise_symbol *var, const poise_expr *e);
int poise_lower(poise_compiler *c, const poise_expr *e);
/// The same, but the value may be an element.
int poise_lower_any(poise_compiler *c, const poise_expr *e);
/// The element that `e` names, if it is a bare name that no local hides; otherwise 0.
int poise_element_in(const poise_compiler *c, const poise_expr *e);
/// One index of a reference.
int poise_lower_index(poise_compiler *c, const poise_reference *ref, int which);
/// The same where it must be known on loading.
int poise_fixed_index(poise_compiler *c, const poise_reference *ref, int which);
int poise_lower_symbol(poise_compiler *c, poise_symbol *symbol, poise_span where);
/// As a value that is 0 or 1.
int poise_lower_condition(poise_compiler *c, const poise_expr *e);
int poise_lower_whole_number(poise_compiler *c, const poise_expr *e);
/// Counts work toward the limit on expansion.
void poise_spend(poise_compiler *c, int work, poise_span where);
/// Begins that turn of a loop inside `outer`, or with the last turn past, ends it. A loop that will
/// pass a limit at its present pace is refused.
void poise_take_turn(poise_compiler *c, poise_turn_of_loop outer, int turn, int total,
                     poise_span where);
/// Its text in the source, on one line.
const char *poise_expr_text(poise_compiler *c, const poise_expr *e);

// types.c
poise_type poise_retyped(const poise_compiler *c, const char *name, poise_type type);
poise_type poise_declared_type(const poise_compiler *c, const poise_symbol *symbol);
void poise_note_input_type(poise_compiler *c, int input, poise_type type);
poise_type poise_type_of(const poise_compiler *c, int node);
int poise_lower_number(poise_compiler *c, const poise_expr *e);
/// POISE_NO_NODE when the call is no cast.
int poise_lower_cast(poise_compiler *c, const poise_expr *e);
/// An operation of a graph, a quotient or a modulo, in the type that its operands call for.
int poise_apply(poise_compiler *c, int verb, int a, int b);
int poise_choose(poise_compiler *c, int condition, int a, int b);
int poise_convert(poise_compiler *c, int node, poise_type type);
/// The same, as the present assignment's own store.
int poise_store_in(poise_compiler *c, int node, poise_type type);
/// The symbol's value, in its type. Refuses a constant that does not fit.
int poise_defined_as(poise_compiler *c, const poise_symbol *symbol, int node);
int poise_plain_node(poise_compiler *c, int node);
/// Each returns what to put back afterwards.
bool poise_spell_types(poise_compiler *c, bool spelt);
poise_assignment poise_begin_assignment(poise_compiler *c, const char *name, poise_span where,
                                        poise_type type, int input);

// builtins.c
/// POISE_NO_NODE when no built-in has that name.
int poise_lower_builtin(poise_compiler *c, const poise_expr *e);
int poise_apply_operator(poise_compiler *c, const char *name, int a, int b);
int poise_as_truth(poise_graph *graph, int node);
void poise_offer_builtins(poise_guess *guess, bool functions);

/// The input that stands for that measure.
int poise_measure_node(poise_compiler *c, poise_measure measure, poise_span where);

// index.c
/// 0 where `kept` holds, and otherwise a NaN that names the rule and the value.
int poise_check_rule(poise_compiler *c, int kept, poise_rule rule, int value);
void poise_note_fault(poise_compiler *c, int fault);
/// Lowers an expression outside a block. `fault` is NaN where it breaks a rule, and otherwise 0.
int poise_lower_guarded(poise_compiler *c, const poise_expr *e, int *fault);
/// NULL if that is no array with that many indices.
poise_symbol **poise_array_elements(poise_compiler *c, const poise_reference *ref, int rank,
                                    int *count);
/// A check of a rule on params alone, which is also checked on loading.
int poise_require(poise_compiler *c, int kept, poise_rule rule, int value, const char *about);

/// The elements that a reference may mean, and when it means each.
typedef struct poise_choice {
    poise_symbol **elements;
    int *matches, count, fault;
    bool weighted; ///< The matches are shares.
    int member;    ///< The index of the one member of a crowd that is meant, or POISE_NO_NODE.
} poise_choice;

/// False if its indices are fixed on loading.
bool poise_choose_elements(poise_compiler *c, const poise_reference *ref, poise_choice *choice);
int poise_read_chosen(poise_compiler *c, const poise_choice *choice, poise_span where);

// chance.c
/// POISE_NO_NODE when the call is no draw and no statistic.
int poise_lower_chance(poise_compiler *c, const poise_expr *e);
void poise_offer_chance(poise_guess *guess);
/// Marks a condition as one that may be partly true.
int poise_blend(poise_compiler *c, int node);
bool poise_is_blend(const poise_compiler *c, int node);
/// An exponential draw with a mean of 1.
int poise_draw_wait(poise_compiler *c);
/// The goal as one of statistics alone. `left` receives any that it had to add.
int poise_over_runs(poise_compiler *c, int node, const poise_label *goal, bool objective,
                    int *left);
void poise_check_statistics(poise_compiler *c, poise_span where);

// randomly.c
/// A var that a random jump changes flows in the mean model, so it becomes a state.
void poise_promote_vars(poise_compiler *c);
void poise_define_hidden(poise_compiler *c);
/// After the rates or the frame.
void poise_compile_randomly(poise_compiler *c, const poise_statement *s, int ordinal);

// review.c
/// Refuses a goal that reads a state outside any measure.
void poise_check_measured(poise_compiler *c, const poise_label *goal);
void poise_check_uses(poise_compiler *c);
void poise_warn_of_slips(poise_compiler *c);

// block.c
bool poise_is_assigned(poise_compiler *c, const poise_statement *block, const char *name);
/// The cells, then the locals.
int *poise_place_at(poise_compiler *c, int index);
const char *poise_cell_name(const poise_compiler *c, int index);
void poise_run_statements(poise_compiler *c, const poise_statement *first);
/// Leaves its results in the cells, and `in_block` set.
void poise_run_block(poise_compiler *c, const poise_statement *body);
/// Makes the listing of `update` work out those values first, and store or add them last.
void poise_list_around(poise_compiler *c, const int *states, const int *values, int count,
                       const char *name, bool added);
/// Lists the block as one assignment of everything.
void poise_list_whole(poise_compiler *c, poise_block_code *code);
poise_block_code poise_lower_block(poise_compiler *c, const poise_statement *body);

#endif
