/// A model's step as source code.
#ifndef POISE_REPORT_EXPORT_H
#define POISE_REPORT_EXPORT_H

#include "base/names.h"
#include "report/page.h"

typedef struct poise_coder {
    poise_pool *pool;
    poise_system *system;
    const poise_model *model;
    poise_graph *graph; ///< The model's, with its params still free.
    poise_text *out;
    bool csharp, single;
    const char *real, *member; ///< "float" or "double"; "->" or ".".
    int indent;
    const char **fields; ///< The safe name of each input.
    const char **known;  ///< For each node, the local that holds it now, or NULL.
    const char **labels; ///< For each node, the `let` that it is, or NULL.
    const char **locals; ///< For a listing's inputs below zero.
    bool *read;          ///< Whether any operation reads each of those.
    const char *prefix;
    poise_names taken;
    bool uses[POISE_OP_HYPOT + 1];
} poise_coder;

__attribute__((format(printf, 2, 3))) void poise_code(poise_coder *c, const char *format, ...);
/// An identifier like the name that is no keyword and is not taken, which it then takes.
const char *poise_safe_name(poise_coder *c, const char *name);
void poise_forget_names(poise_coder *c);
const char *poise_literal(poise_coder *c, double value);
/// Writes a local for each part of the roots that is named or shared, and returns the roots' text.
/// With `as_conditions`, that text is a truth value.
const char **poise_expressions(poise_coder *c, const int *roots, int count, bool as_conditions);

#endif
