/// The frame program: one frame of the shipped loop, written once. Runs on one lane or 64, emulated
/// arithmetic and exported code are its back ends, and know nothing of methods, clamps or jumps.
#ifndef POISE_FRAME_PROGRAM_H
#define POISE_FRAME_PROGRAM_H

#include "model/system.h"

/// The ways in which one machine's arithmetic differs from another's. Zero is plain double.
typedef enum poise_arithmetic {
    POISE_FLOAT32 = 1,   ///< Every result is rounded to float.
    POISE_FUSED = 2,     ///< A product that is added or subtracted is not rounded first.
    POISE_NUDGED = 4,    ///< Library functions are off by one unit in the last place.
    POISE_TYPED = 8,     ///< The model's types hold.
    POISE_WATCHED = 16,  ///< With that: each site has slots for what it has come to.
    POISE_FOR_PROOF = 32 ///< With it too: each value is one double, and one slot says if any spilt.
} poise_arithmetic;

/// A watched site's slots only ever rise: the most by which a result was below 0 and above it,
/// before it had to fit; and 1 once one has passed the low end, and the high end.
enum {
    POISE_MOST_BELOW,
    POISE_MOST_ABOVE,
    POISE_UNDERFLOWED,
    POISE_OVERFLOWED_END,
    POISE_SITE_SLOTS
};

/// A `big` with a smaller exponent than this is worked on as a double.
enum { POISE_ORDINARY_EXPONENT = 1000 };

typedef enum poise_slot_type {
    POISE_REAL,    ///< In the game's arithmetic, which may be float.
    POISE_WIDE,    ///< Always a double.
    POISE_DICE,    ///< A key or a wait of the dice: a double, and so is any sum with it.
    POISE_FLAG,    ///< 0 or 1.
    POISE_COUNTER, ///< A whole number.
    POISE_WORD,    ///< A part of another slot's value.
} poise_slot_type;

/// A place that holds a number. The inputs of a program's graph are slots.
typedef struct poise_slot {
    const char *name; ///< For a member of a vector, the vector's.
    poise_slot_type type;
    int member; ///< Which state it stands for in a vector shaped like the state, or -1.
    poise_type number;
    int words; ///< The first slot of its extra words, or 0 if they are not kept.
} poise_slot;

typedef enum poise_routine_name {
    POISE_RATES,
    POISE_CLAMP,
    POISE_JUMPS,
    POISE_STEP,
    POISE_START,
    POISE_GATHER, ///< Starts a crowd, and all that starts from one.
    POISE_LOOK,   ///< One for each sight of a crowd: takes those readings.
    POISE_TAKE = POISE_LOOK + POISE_SIGHTS, ///< Gives the states, which have been set as doubles,
                                            ///< their types and their words.
    POISE_ROUTINES
} poise_routine_name;

/// A moment in a frame that a watcher may want to see.
typedef enum poise_mark {
    POISE_MARK_END,     ///< Of the routine that was entered.
    POISE_MARK_MOVED,   ///< The method and the clamps are done.
    POISE_MARK_JUMPED,  ///< The slot `fired` says which jump ran, counting from 1.
    POISE_MARK_ENDLESS, ///< Jumps have set one another off too often, and are given up.
} poise_mark;

typedef struct poise_stmt {
    enum poise_stmt_kind {
        POISE_ASSIGN, ///< Every value is worked out before any target changes.
        /// The same with a crowd. Tallies are given the value of each member, and can be read at
        /// once. Any other slot that is given such a value takes the greatest.
        POISE_ASSIGN_MEMBERS,
        POISE_IF,
        POISE_ELSE,
        POISE_LOOP,  ///< At most `number` rounds.
        POISE_LEAVE, ///< Ends the loop, in which it stands directly, if `condition` holds.
        POISE_END,
        POISE_SOLVE, ///< Replaces the `number` slots at `to` by A⁻¹ times them; NaN if singular.
        POISE_ADD_PRODUCT, ///< Adds `matrix` times the `number` slots at `from` to those at `to`.
        POISE_CALL,        ///< Routine `number`. The rates read `from` and `time`, and write `to`.
        POISE_HOST,        ///< A user's callback or a difference, which no source code can hold.
        POISE_MARK,        ///< Mark `number`.
        /// Only as written; otherwise whoever runs the program keeps the lines of the delays. The
        /// first fills that of delay `number` with its state. The second puts the state in at one
        /// end, and gives it what comes out at the other.
        POISE_FILL_LINE,
        POISE_PASS_LINE,
    } kind;
    bool wide; ///< It is worked out in double, whatever the game's arithmetic.
    int count;
    /// Slots and nodes. For POISE_SOLVE, a row and a column of A for each, and the slots or
    /// constants that stand there.
    const int *targets, *values;
    int condition, number, from, to, time;
    const double *matrix;
    double (*host)(poise_system *system, double t, const double *x,
                   double *out);       ///< Returns its work.
    const char *note;                  ///< For a reader of exported code.
    bool recurs;                       ///< It is part of each frame of a crowd.
    bool only_reads;                   ///< It sets readings of a crowd, which need not exist.
    const struct poise_passes *passes; ///< Once it is compiled.
} poise_stmt;

typedef struct poise_routine {
    poise_stmt *body;
    int length;
} poise_routine;

/// The first `kept` slots are all that a frame remembers, so a run can be copied and compared by
/// them: the state vector, one for each jump, the extra words of types, and the count of frames.
typedef struct poise_program {
    poise_system *system;
    poise_graph *graph;
    poise_slot *slots;
    int slot_count, kept;
    unsigned arithmetic;
    int watch;      ///< The first slot of the sites, which are kept.
    int frame;      ///< The last that is kept.
    int tick;       ///< The length of a frame, and
    int first_knob; ///< each knob of the system, are set by whoever runs it.
    int t, dt, fired;
    int first_member, member_slots; ///< Of a crowd: the index, the columns, and their extra words.
    int first_tally;                ///< Each has two slots, of which the second is for its `extra`.
    int rate; ///< The vector that the rates write, unless a call says otherwise.
    poise_routine routines[POISE_ROUTINES];
    poise_label *labels; ///< The nodes that are `let`s of the model.
    int label_count;
    int *definitions; ///< As written: the node that gives each param its value.
} poise_program;

/// A `when` remembers that it has run and not yet turned false; a timer, how often it has run.
static inline int poise_jump_slot(const poise_program *program, int jump)
{
    return program->system->width + jump;
}

static inline bool poise_is_member_slot(const poise_program *p, int slot)
{
    return slot >= p->first_member && slot < p->first_member + p->member_slots;
}

/// The tally that has that slot, or -1.
static inline int poise_tally_at(const poise_program *p, int slot)
{
    const poise_crowd *crowd = p->system->model->crowd;
    return crowd && slot >= p->first_tally && slot < p->first_tally + 2 * crowd->tally_count
               ? (slot - p->first_tally) / 2
               : -1;
}

/// Typed rates are worked out in place, since a vector of slopes could not be of the states' types.
static inline bool poise_steps_types(const poise_program *p)
{
    return p->arithmetic & POISE_TYPED && p->system->model->is_typed;
}

static inline int poise_watch_slots(const poise_program *p)
{
    return p->arithmetic & POISE_WATCHED ? POISE_SITE_SLOTS * p->system->model->site_count
                                         : !!(p->arithmetic & POISE_FOR_PROOF);
}

/// `as_written` keeps the lines of the model's blocks, for a reader. Otherwise each block is one
/// assignment, which shares what its lines have in common.
poise_program *poise_lower_frame(poise_pool *pool, poise_system *system, poise_method method,
                                 unsigned arithmetic, bool as_written);

/// Whether the node is a slot of the dice, or a sum with one.
bool poise_is_of_dice(const poise_program *program, int node);
/// A uniform draw in float is at most this, so that it stays under 1.
#define POISE_LARGEST_FLOAT_DRAW (1 - 0x1p-24)

/// For each slot, whether what the routine leaves behind depends on it.
bool *poise_needed_slots(poise_pool *pool, const poise_program *program,
                         poise_routine_name routine);

/// The program of `exact` holds numbers that are right only for the present step and knobs.
static inline bool poise_program_is_reusable(poise_method method)
{
    return method != POISE_EXACT;
}

/// A timer that is due within this share of a frame, or within rounding, falls on that frame.
#define POISE_FRAME_LEEWAY 1e-6
#define POISE_CLOCK_ROUNDING (4 * DBL_EPSILON)

#endif
