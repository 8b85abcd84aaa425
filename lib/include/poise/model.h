/// Models, from text or from C callbacks. A model never changes, so threads can share it.
#ifndef POISE_MODEL_H
#define POISE_MODEL_H

#include "poise/error.h"

#include <string.h>

typedef struct poise_model poise_model;

/// How a game advances a model by one step.
typedef enum poise_method {
    POISE_NO_METHOD,
    POISE_UPDATE, ///< The model's own `update` block. The others step rates.
    POISE_EULER,
    POISE_MIDPOINT,
    POISE_RK4,
    POISE_SEMI_IMPLICIT,
    POISE_VERLET,
    POISE_BACKWARD_EULER,
    POISE_IMPLICIT_DAMPING,
    POISE_STABLE_PD,
    POISE_SOFT_STEP,
    POISE_EXACT, ///< The matrix exponential; linear rates only.
} poise_method;

/// As a `step` line spells it. NULL for POISE_NO_METHOD and past the last method.
POISE_API const char *poise_method_name(poise_method method);
/// Takes `-` for `_`. On failure, returns POISE_NO_METHOD and fills `error`.
POISE_API poise_method poise_method_find(const char *name, poise_error *error);

/// Replaces the value of a param, a const or a start value.
typedef struct poise_setting {
    const char *name;  ///< An array's bare name sets every element.
    const char *value; ///< An expression, which may use the model's params.
} poise_setting;

/// Gives the bytes of a file that a model names; they must last until the parse returns. Returns
/// NULL, or else why the file cannot be read.
typedef const char *poise_loader(void *context, const char *path, const char **bytes,
                                 size_t *length);

typedef struct poise_load_options {
    const poise_setting *settings; ///< Of two for one name, the later wins.
    int setting_count;
    poise_method method;  ///< Replaces the method of the `step` line.
    double dt;            ///< If positive, replaces the step.
    double until;         ///< If positive, replaces the `until` line.
    const char *path;     ///< Of the model's text. The paths in it start there; may be NULL.
    poise_loader *loader; ///< Without one, `table` and `include` are refused.
    void *loader_context;
    const char *const *requirements; ///< More goals, each as it would stand after `require`.
    int requirement_count;
    bool allow_run; ///< Without this, a model with `update from` is refused.
    const char *
        folder; ///< For such a model: where a relative `path` starts, if not in the working folder.
    const char *only_program; ///< If set, `update from` may name nothing else.
    /// Makes a state of each member of an array with over 1,000, if there is room. Rests, sweeps,
    /// step limits and exports need that; otherwise such an array may be kept as a summary.
    bool each_member;
} poise_load_options;

static inline poise_load_options poise_load_defaults(void)
{
    poise_load_options options;
    memset(&options, 0, sizeof options);
    return options;
}

/// Compiles `length` bytes of model text or XMILE, keeping no pointer to them. `options` may be
/// NULL. On failure, returns NULL and fills `error`.
POISE_API poise_model *poise_model_parse(const char *text, size_t length,
                                         const poise_load_options *options, poise_error *error);

/// Evaluates a constant expression such as "1/60". Returns false on failure.
POISE_API bool poise_number_parse(const char *text, double *value, poise_error *error);

/// A state, a var or a param.
typedef struct poise_quantity {
    const char *name;
    double value;     ///< The start value or the shipped value.
    double low, high; ///< The range; infinite where there is none. Two zeros also mean none.
    bool clamped;     ///< For a state: the game holds it inside the range.
} poise_quantity;

typedef enum poise_time_use {
    POISE_TIME_UNDECLARED, ///< The callback is probed, which can miss a short event.
    POISE_IGNORES_TIME,
    POISE_USES_TIME,
} poise_time_use;

/// A model written in C. With more than one thread, the callback runs on several at once.
typedef struct poise_callbacks {
    const poise_quantity *states;
    int state_count;
    const poise_quantity *params;
    int param_count;
    /// Give one of these two. `rates` writes dx/dt; `update` advances `x` by one frame.
    void (*rates)(void *context, double t, const double *x, const double *params, double *dxdt);
    void (*update)(void *context, double t, double dt, const double *params, double *x);
    void *context;       ///< Must outlive the model.
    poise_method method; ///< The shipped step, if there is one.
    double dt;
    const char *title, *time_unit; ///< May be NULL.
    poise_time_use time_use;
    /// With POISE_USES_TIME, if they are above 0: the time after which its use of `t` repeats, and
    /// the time after which it ignores `t`.
    double period, last_change;
} poise_callbacks;

static inline poise_callbacks poise_callbacks_defaults(void)
{
    poise_callbacks callbacks;
    memset(&callbacks, 0, sizeof callbacks);
    return callbacks;
}

/// Copies the description. On failure, returns NULL and fills `error`.
POISE_API poise_model *poise_model_new(const poise_callbacks *callbacks, poise_error *error);

/// A new model with one param or start value changed; params defined from it follow. It borrows
/// from `model`, which must outlive it, and costs no parsing: call it as a slider moves.
POISE_API poise_model *poise_model_with(const poise_model *model, const char *name, double value,
                                        poise_error *error);
/// A new model whose simulation gives these columns in its rows and its trace, in place of the
/// states: expressions or arrays with commas between them, or "all". It borrows from `model`.
POISE_API poise_model *poise_model_showing(const poise_model *model, const char *columns,
                                           poise_error *error);
/// The heading of one of those. NULL past the last.
POISE_API const char *poise_model_column(const poise_model *model, int index);
POISE_API void poise_model_free(poise_model *model);

/// NULL if the model has none.
POISE_API const char *poise_model_title(const poise_model *model);
/// Its text, as UTF-8; for an XMILE file, the translation; for a workbook, that of its loops. NULL
/// for a callback model.
POISE_API const char *poise_model_source(const poise_model *model);
/// What its `update from` names, or NULL.
POISE_API const char *poise_model_program(const poise_model *model);
/// Its objective, or else the first measure of its goals that is a number; or NULL.
POISE_API const char *poise_model_measure(const poise_model *model);
/// The path of each file that it includes or reads a table from. NULL past the last one.
POISE_API const char *poise_model_file(const poise_model *model, int index);
/// The shipped step: POISE_NO_METHOD and 0 if there is none.
POISE_API poise_method poise_model_method(const poise_model *model);
POISE_API double poise_model_dt(const poise_model *model);
/// The length of a run, or 0 if the model leaves it open; and what `t` reads as it begins.
POISE_API double poise_model_until(const poise_model *model);
POISE_API double poise_model_start(const poise_model *model);
POISE_API const char *poise_model_time_unit(const poise_model *model);
/// A state vector holds the states, then the vars.
POISE_API int poise_model_state_count(const poise_model *model);
POISE_API int poise_model_var_count(const poise_model *model);
POISE_API int poise_model_jump_count(const poise_model *model);
POISE_API int poise_model_param_count(const poise_model *model);
/// Vars follow the states. NULL for an index out of range.
POISE_API const poise_quantity *poise_model_state(const poise_model *model, int index);
POISE_API const poise_quantity *poise_model_param(const poise_model *model, int index);

/// Things in the text that are legal but look like mistakes. NULL past the last one.
POISE_API const poise_error *poise_model_warning(const poise_model *model, int index);

#endif
