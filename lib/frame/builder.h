/// What the parts of the lowering share: slots, statements, and nodes taken from the system.
#ifndef POISE_FRAME_BUILDER_H
#define POISE_FRAME_BUILDER_H

#include "frame/program.h"

typedef struct poise_builder {
    poise_pool *pool, *scratch;
    poise_system *system;
    poise_program *program;
    poise_graph *graph;
    poise_routine *routine; ///< Receives the statements.
    bool as_written;
    int now;      ///< The slot of the time, as a double.
    int *slot_of; ///< For each input of the system. A listing's locals lie below zero.
    int *image, image_count;
} poise_builder;

poise_builder poise_builder_new(poise_pool *pool, poise_pool *scratch, poise_system *system,
                                unsigned arithmetic);

int poise_new_slot(poise_builder *b, const char *name, poise_slot_type type);
int poise_new_typed_slot(poise_builder *b, const char *name, poise_type number);
/// One slot for each state. Real ones are shaped like the state, so the rates can take them.
int poise_new_vector(poise_builder *b, const char *name, poise_slot_type type);

/// Copies nodes of the system, with every switch at its natural value.
int *poise_import(poise_builder *b, const int *system_nodes, int count);
/// The same for one node of the model.
int poise_import_one(poise_builder *b, int model_node);

void poise_emit(poise_builder *b, poise_stmt statement);
void poise_emit_assign(poise_builder *b, bool wide, int target, int value);
/// To the slots from `first` on. A value of POISE_NO_NODE leaves its slot alone.
void poise_emit_assign_all(poise_builder *b, bool wide, int first, const int *values, int count);
void poise_emit_rates(poise_builder *b, int from, int time, int to, bool wide);

/// Moves the state by one step of the method, without clamps.
void poise_lower_method(poise_builder *b, poise_method method);
/// The node as a store into that state makes it.
int poise_kept_in(poise_builder *b, int state, int node);
void poise_lower_implicit(poise_builder *b, poise_method method);

#define SLOT(slot) poise_input(b->graph, slot)
#define NUMBER(value) poise_constant(b->graph, value)
#define OP(op, x, y) POISE_BINARY(b->graph, op, x, y)
#define NOT(x) POISE_UNARY(b->graph, NOT, x)
#define CHOOSE(condition, x, y) POISE_CHOOSE(b->graph, condition, x, y)

#endif
