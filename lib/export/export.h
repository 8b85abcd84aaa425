/// The frame program as source code.
#ifndef POISE_EXPORT_EXPORT_H
#define POISE_EXPORT_EXPORT_H

#include "base/names.h"
#include "base/text.h"
#include "frame/program.h"

typedef struct poise_coder {
    poise_pool *pool;
    const poise_program *program;
    poise_graph *graph;
    poise_text *out;
    bool csharp, js, single;   ///< With neither of the first two, it is C.
    bool wide;                 ///< The present statement is worked out in double.
    const char *real, *member; ///< "float" or "double"; "->" or ".".
    int indent;
    const char *prefix;
    const char *values;                 ///< In C#, the struct of params.
    const char **fields;                ///< The name of each slot that is kept, and of each param.
    const char **lines;                 ///< The field that holds each delay's line.
    const char **aliases;               ///< Its name in C, where that is a keyword of C++.
    const char **places;                ///< How each slot is written in the present function.
    double *defaults, *narrow_defaults; ///< Of each param, by slot: in double, and in float.
    const char **known;                 ///< For each node, the local that holds it now, or NULL.
    const char **labels;                ///< For each node, the `let` that it is, or NULL.
    poise_type *types;                  ///< Of each node.
    poise_text *helpers; ///< The operations of types that have been used, for `poise_write_source`.
    poise_names taken, helper_names;
    bool uses[2][POISE_OP_HYPOT + 1]; ///< In float, and in double.
    bool uses_maths, uses_big, solves;
} poise_coder;

#define WORDS(...) poise_format(c->pool, __VA_ARGS__)

/// A line, indented by its braces.
__attribute__((format(printf, 2, 3))) void poise_code_line(poise_coder *c, const char *format, ...);

/// Of the param in that slot.
const char *poise_default_of(poise_coder *c, int slot);
/// What declares a local of that type, and one for that slot.
const char *poise_local_type(const poise_coder *c, poise_slot_type type);
const char *poise_slot_declaration(poise_coder *c, int slot);
/// That value as the type, for which C and C# have a cast.
const char *poise_converted(poise_coder *c, poise_slot_type type, const char *value);

// names.c

/// An identifier like the name that is no keyword and is not taken, which it then takes.
const char *poise_safe_name(poise_coder *c, const char *name);
/// The same, and no keyword of C++ or of JavaScript either, as the language needs.
const char *poise_safe_local(poise_coder *c, const char *name);
void poise_forget_names(poise_coder *c);
/// If the name is fine in plain C, but may be a keyword of C++ or a macro of a platform's headers:
/// the preprocessor's test for that.
const char *poise_clash_test(poise_coder *c, const char *name);
void poise_check_namespace(const char *name);

// expression.c

const char *poise_literal(poise_coder *c, double value);
/// Writes a local for each part of the roots that is named or shared, and returns the roots' text.
/// With `as_conditions`, that text is a truth value.
const char **poise_expressions(poise_coder *c, const int *roots, int count, bool as_conditions);
/// That text of a root, which has the root's own type, as a store into the slot makes it.
const char *poise_stored_text(poise_coder *c, int slot, int root, const char *text);
void poise_find_types(poise_coder *c);

// types.c

const char *poise_type_in_code(poise_coder *c, poise_type type);
const char *poise_conversion(poise_coder *c, poise_type to, poise_type from, const char *text);
/// For a `big`, the value is a code.
const char *poise_typed_literal(poise_coder *c, poise_type type, double value);
/// From the two parts of POISE_JOIN.
const char *poise_joined_literal(poise_coder *c, poise_type type, double first, double second);
/// The operands have that type. `b` may be NULL.
const char *poise_typed_operation(poise_coder *c, int verb, poise_type type, const char *a,
                                  const char *b);

// big.c

/// Other operations go by way of a double.
bool poise_big_has_function(int verb);
void poise_write_big(poise_coder *c);

// source.c

/// Functions on one line. `OWN_` stands for the prefix.
void poise_write_source(poise_coder *c, const char *source);

// routines.c

const char *poise_function_name(poise_coder *c, const char *name);
const char *poise_state_type(poise_coder *c);
/// In `arguments`, `@` stands for a state that is passed by reference, and `$` for the params.
void poise_open_function(poise_coder *c, const char *type, const char *name, const char *arguments);
/// Closes it. In C#, adds a twin that takes the class of params, and passes `passed` on.
void poise_close_function(poise_coder *c, const char *type, const char *name, const char *arguments,
                          const char *passed);
void poise_write_routines(poise_coder *c);

// draws.c

void poise_write_draws(poise_coder *c);

// javascript.c

/// C's declarations in that line, as JavaScript's.
const char *poise_js_line(poise_coder *c, const char *line);
void poise_write_js_draws(poise_coder *c);
void poise_write_js_params(poise_coder *c);
/// The object that the script gives its user.
void poise_write_js_tail(poise_coder *c);

// lines.c

/// The types that hold the lines of delays, and their fields in the state.
void poise_write_line_types(poise_coder *c);
void poise_write_line_fields(poise_coder *c);
void poise_write_line_statement(poise_coder *c, const poise_stmt *s);

// support.c

/// A struct with an indexer, since an array would be allocated, and a pointer is unsafe.
void poise_write_csharp_array(poise_coder *c, const char *declaration, const char *type, int count);
/// The functions that the routines have called for.
void poise_write_support(poise_coder *c);

#endif
