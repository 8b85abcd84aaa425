/// The part of the compiler that takes a rule over a crowd once, for all its members.
#ifndef POISE_LANG_MEMBERS_H
#define POISE_LANG_MEMBERS_H

#include "lang/compiler.h"

/// A loop over members that is being lowered, or a definition inside one.
typedef struct poise_member_loop {
    int from, to;
    bool tallies; ///< It only reads them, for a number of all.
    bool single;  ///< A definition of one value, which has no members of its own.
    int inside;   ///< Whether the member is in its range.
    int local_count;
    int *before;                     ///< Each place, as the loop began,
    bool *read;                      ///< and whether a tally in the loop has read it.
    int draws, first_key, keys_each; ///< The last two are nodes, known once it ends.
    struct poise_member_loop *outer;
} poise_member_loop;

// members.c

/// Before any array is laid out.
void poise_find_crowd(poise_compiler *c);
/// Fails, and lets the model be tried with every member written out.
_Noreturn void poise_refuse_crowd(poise_span where, const char *why);
bool poise_is_of_members(poise_compiler *c, int node);
/// Whether that range of the reference is lowered once. `body` is an aggregate's, or NULL.
bool poise_covers_members(poise_compiler *c, const poise_reference *ref, int which,
                          const poise_expr *body, int from, int to);
void poise_enter_members(poise_compiler *c, poise_member_loop loop);
void poise_leave_members(poise_compiler *c);
/// Whether the member's index is in that range.
int poise_member_within(poise_compiler *c, int from, int to);
/// Which draw this is, of all that the loop's block or the start makes.
int poise_member_key(poise_compiler *c);
/// Each is told of a read, and refuses one that would mix members up.
void poise_note_member_symbol(poise_compiler *c, const poise_symbol *symbol, poise_span where);
void poise_note_member_local(poise_compiler *c, const poise_local *local, poise_span where);
void poise_repeat_over_members(poise_compiler *c, const poise_statement *s, poise_elements *all);

// tallies.c

int poise_tally(poise_compiler *c, poise_tally_kind kind, int value, int extra);
/// `all` covers members.
int poise_tally_aggregate(poise_compiler *c, const poise_expr *e, poise_elements *all);
/// What the symbol is for the one member with that index.
int poise_read_member(poise_compiler *c, poise_symbol *symbol, int index, poise_span where);
/// The mean and the percentiles of a value, over that range.
void poise_summarise_members(poise_compiler *c, int value, int from, int to, int *nodes);

// crowd.c

/// Makes columns of the arrays of that kind. Returns how many places their summaries take.
int poise_number_columns(poise_compiler *c, poise_statement_kind kind, int first_input);
/// Once the state vector is laid out.
void poise_place_columns(poise_compiler *c);
/// Outside a block, a number of all members is kept in a var, which is returned.
int poise_reading_of_members(poise_compiler *c, int node, const char *text);
/// Makes a frame of the rates.
void poise_step_crowd(poise_compiler *c);
/// Moves all that reads members out of the model and into its crowd.
void poise_finish_crowd(poise_compiler *c);

#endif
