/// Affine arithmetic (Comba and Stolfi, 1993) beside plain intervals. A form holds a value for
/// every point of a box, and keeps how it depends on that point, so errors that a loop damps die
/// away in the form too. The result is what doubles would give, or with `outward` the exact one.
#ifndef POISE_EXPR_FORM_H
#define POISE_EXPR_FORM_H

#include "expr/interval.h"

/// The value lies in `range`, and within `error` of `centre + Σ part[i] ε[i]`, where each symbol ε
/// is between -1 and 1.
typedef struct poise_form {
    poise_interval range;
    double centre, error;
    double spread;           ///< Σ |part[i]|
    bool doubtful;           ///< It may be NaN.
    bool sloped;             ///< Otherwise `slope` is all zero, whatever it holds.
    int64_t id;              ///< Forms with one id have one value at each point.
    int64_t lesser, greater; ///< For a comparison, the ids of its sides.
    double *part;
    poise_interval *slope; ///< Its derivatives by what was seeded; without bound across a break.
} poise_form;

/// What the forms of one thread share.
typedef struct poise_forms {
    poise_pool *pool;
    int symbols, most_slopes;
    int slopes; ///< In use.
    bool outward;
    bool forgives_overflow; ///< What only an infinity could make NaN is not doubted.
    int64_t last_id;
    double work; ///< In operations on forms.
    poise_form *spare;
    poise_tape *derivatives[POISE_OP_END];
} poise_forms;

poise_forms *poise_forms_new(poise_pool *pool, int symbols, int most_slopes);
/// Each starts as 0.
poise_form *poise_form_array(poise_pool *pool, const poise_forms *forms, size_t count);

static inline bool poise_is_exact(const poise_form *x)
{
    return x->range.low == x->range.high && !x->doubtful;
}

static inline bool poise_form_is(const poise_form *x, double value)
{
    return x->range.low == value && poise_is_exact(x);
}

static inline bool poise_is_bounded(const poise_form *x)
{
    return x->range.high - x->range.low <= DBL_MAX && !x->doubtful;
}

/// Some value in the range, with no more known of it. An empty range is NaN.
void poise_form_set(poise_forms *forms, poise_form *out, poise_interval range);
/// The same, running over the range with that symbol.
void poise_form_set_symbol(poise_forms *forms, poise_form *out, poise_interval range, int symbol);
void poise_form_copy(const poise_forms *forms, poise_form *out, const poise_form *from);
/// After its fields were changed: narrows its range to what the rest of it allows.
void poise_form_tidy(const poise_forms *forms, poise_form *x);
/// Moves the parts of the symbols from `first` to before `end` into its error.
void poise_form_forget(const poise_forms *forms, poise_form *x, int first, int end);
/// Makes it a known function of the symbols before `end`, near what it was.
void poise_form_sharpen(poise_forms *forms, poise_form *x, int end);
/// Leaves out what is known not to be.
void poise_form_confine(const poise_forms *forms, poise_form *x, poise_interval range);

/// Any operation of a graph or a kernel. `out` may be an operand; those not needed may be NULL.
void poise_form_apply(poise_forms *forms, int op, poise_form *out, const poise_form *a,
                      const poise_form *b, const poise_form *c);
#define POISE_FORM(forms, op, out, a, b) poise_form_apply(forms, POISE_OP_##op, out, a, b, NULL)

/// A tape, with a form for each of its slots.
typedef struct poise_form_tape {
    const poise_tape *tape;
    poise_form *values;
    const poise_form **slots;
    bool *in_doubles; ///< For each slot: it is what doubles give, even when others are outward.
} poise_form_tape;

poise_form_tape poise_form_tape_new(poise_pool *pool, poise_forms *forms, const poise_tape *tape);
/// An output may be one of the inputs itself.
void poise_form_tape_run(poise_forms *forms, const poise_form_tape *tape, poise_form *const *input);

static inline const poise_form *poise_form_output(const poise_form_tape *tape, int index)
{
    return tape->slots[tape->tape->output[index]];
}

#endif
