/// The kinds of loop, each a row of what it can do. Analyses ask a row, and never which it is.
#ifndef POISE_MODEL_KIND_H
#define POISE_MODEL_KIND_H

#include "numeric/domain.h"
#include "poise/model.h"

typedef struct poise_loop_kind {
    poise_domain domain; ///< Of its change.
    /// The run that is the model's own, and no approximation of it. Without a method, that is an
    /// accurate solution.
    poise_method own_method;
    bool takes_methods;  ///< Its change is a rate, which any method can step.
    bool stays_on_edges; ///< A clamp can pin it, and it can slide along a threshold.
} poise_loop_kind;

/// Rates; an `update` block; and any other loop seen once a stride.
extern const poise_loop_kind poise_flow_kind, poise_update_kind, poise_strobe_kind;

#define POISE_METHOD_COUNT (POISE_EXACT + 1)

typedef struct poise_method_traits {
    const char *name;
    bool needs_positions;
    bool takes_types; ///< It only ever adds to the states themselves.
    bool unlimited;   ///< No step is too long for a motion that dies away.
} poise_method_traits;

extern const poise_method_traits poise_methods[POISE_METHOD_COUNT];

/// Fails with a suggestion when there is no such method.
poise_method poise_method_named(const char *name, poise_span where);
/// POISE_NO_METHOD when there is none.
poise_method poise_method_lookup(const char *name);

#endif
