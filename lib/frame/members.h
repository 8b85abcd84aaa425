/// The members of a crowd in a run, and the passes that a statement makes over them, 64 at a time.
#ifndef POISE_FRAME_MEMBERS_H
#define POISE_FRAME_MEMBERS_H

#include "expr/batch.h"
#include "frame/program.h"

/// Columns for what would be dear to work out again: in a later pass, and in a later frame.
enum { POISE_SPARE_COLUMNS = 4, POISE_LASTING_COLUMNS = 8 };

/// Where a value of each member goes: into a column, or into a slot as one number of them all.
typedef struct poise_outlet {
    poise_tally_kind tally;
    int place, node;
    int column; ///< The one that it is no more than, or 0.
} poise_outlet;

/// Its batch reads a row for each column in `reads`, and then one for each shared value.
typedef struct poise_pass {
    int *reads, read_count; ///< Column 0 is the index, which needs no room.
    poise_tape *shared;     ///< On the slots: those values, and then each outlet's `extra`.
    int shared_count;
    poise_batch *batch;
    poise_outlet *outlets;
    int outlet_count;
    bool computes; ///< Some outlet needs the batch.
    double cost;   ///< For one member, in operations of a single run.
} poise_pass;

/// The tallies are taken, then the values that are not of members, and then the members' own.
typedef struct poise_passes {
    const poise_stmt *statement;
    poise_pass lasting; ///< It comes first, and only once in a run.
    poise_pass *tallies, stores;
    int pass_count;
    poise_tape *singles;
    int *single_slots;
} poise_passes;

// passes.c

/// `lasting` counts the columns of that sort that the program's statements have taken.
poise_passes *poise_plan_passes(poise_pool *pool, const poise_program *program,
                                const poise_stmt *statement, int *lasting);

// members.c

typedef struct poise_throng poise_throng;

poise_throng *poise_throng_new(poise_pool *pool, const poise_program *program);
/// Of all members, with room to fill up the last 64. `column` is one of the model's.
double *poise_throng_column(const poise_throng *throng, int column);
/// For a new run, whose knobs may differ.
void poise_throng_restart(poise_throng *throng);
/// Makes the members those of another run of the same program.
void poise_throng_follow(poise_throng *throng, const poise_throng *other);
/// Returns the work done.
double poise_make_passes(poise_throng *throng, const poise_passes *passes, double *registers);
/// What has gone wrong since this was last asked. Its status is POISE_OK if nothing has.
poise_fault poise_take_throng_fault(poise_throng *throng);

#endif
