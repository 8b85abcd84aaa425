#include "model/kind.h"

#include "base/names.h"
#include "base/text.h"

const poise_loop_kind poise_flow_kind = {POISE_CONTINUOUS, POISE_NO_METHOD, .takes_methods = true,
                                         .stays_on_edges = true};
const poise_loop_kind poise_update_kind = {POISE_DISCRETE, POISE_UPDATE};
const poise_loop_kind poise_strobe_kind = {POISE_DISCRETE, POISE_NO_METHOD};

const poise_method_traits poise_methods[POISE_METHOD_COUNT] = {
    [POISE_UPDATE] = {"update", .takes_types = true},
    [POISE_EULER] = {"euler", .takes_types = true},
    [POISE_MIDPOINT] = {"midpoint"},
    [POISE_RK4] = {"rk4"},
    [POISE_SEMI_IMPLICIT] = {"semi_implicit", .needs_positions = true, true},
    [POISE_VERLET] = {"verlet", .needs_positions = true, true},
    [POISE_BACKWARD_EULER] = {"backward_euler", .unlimited = true},
    [POISE_IMPLICIT_DAMPING] = {"implicit_damping", .needs_positions = true},
    [POISE_STABLE_PD] = {"stable_pd", .needs_positions = true},
    [POISE_SOFT_STEP] = {"soft_step", .needs_positions = true, .unlimited = true},
    [POISE_EXACT] = {"exact", .unlimited = true},
};

const char *poise_method_name(poise_method method)
{
    return (unsigned)method < POISE_METHOD_COUNT ? poise_methods[method].name : NULL;
}

poise_method poise_method_lookup(const char *name)
{
    for (poise_method method = POISE_UPDATE; method < POISE_METHOD_COUNT; method++) {
        const char *known = poise_methods[method].name, *typed = name;
        while (*known && (*known == *typed || (*known == '_' && *typed == '-')))
            known++, typed++;
        if (!*known && !*typed)
            return method;
    }
    return POISE_NO_METHOD;
}

poise_method poise_method_named(const char *name, poise_span where)
{
    poise_method found = poise_method_lookup(name);
    if (found)
        return found;
    POISE_SCRATCH(scratch);
    poise_guess guess = {.typed = name};
    poise_text *all = poise_text_new(scratch);
    for (int method = POISE_EULER; method < POISE_METHOD_COUNT; method++) {
        poise_guess_offer(&guess, poise_methods[method].name);
        poise_put_separator(all, method - POISE_EULER, POISE_METHOD_COUNT - POISE_EULER);
        poise_put(all, poise_methods[method].name);
    }
    poise_fail(POISE_BAD_INPUT, where, "unknown method '%s'%s", name,
               guess.best ? poise_guess_hint(scratch, &guess)
                          : poise_format(scratch, "; the methods are %s", all->data));
}

typedef struct method_search {
    const char *name;
    poise_method found;
} method_search;

static void find_method(void *context)
{
    method_search *search = context;
    search->found = poise_method_named(search->name, POISE_NOWHERE);
}

poise_method poise_method_find(const char *name, poise_error *error)
{
    method_search search = {name, POISE_NO_METHOD};
    poise_job(find_method, &search, error);
    return search.found;
}
