/// A frame program as flat code on registers, in one arithmetic, and the machines that run it.
#ifndef POISE_FRAME_CODE_H
#define POISE_FRAME_CODE_H

#include "frame/members.h"

/// These steer the code between its kernels, and `b` is where it may go on.
enum {
    POISE_DO_IF = POISE_OP_END,
    POISE_DO_ELSE,
    POISE_DO_END_IF,
    POISE_DO_LOOP,
    POISE_DO_LEAVE,
    POISE_DO_AGAIN, ///< `out` counts the rounds, up to `c`.
    POISE_DO_END_LOOP,
    POISE_DO_TASK, ///< Task `c`.
    POISE_DO_MARK, ///< Mark `c`.
};

/// A statement on whole vectors, with registers in place of its slots and nodes.
typedef poise_stmt poise_task;

/// The first registers are the program's slots. The machines of one thread can share it.
typedef struct poise_code {
    const poise_program *program;
    unsigned arithmetic;
    poise_operation *operations;
    poise_span *where; ///< Of each operation.
    int length;
    poise_kernel **kernels; ///< For each operation, the one that starts there, or NULL.
    double *registers;      ///< As a machine starts with them.
    int register_count;
    poise_task *tasks;
    int task_count;
    int entry[POISE_ROUTINES], depth;
    double cost; ///< Of a frame in which no jump runs, in operations.
} poise_code;

poise_code *poise_compile_frame(poise_pool *pool, const poise_program *program, unsigned arithmetic,
                                bool for_lanes);

/// The code of the system's frame under that method. It is built once, in the system's pool.
const poise_code *poise_frame_code(poise_pool *pool, poise_system *system, poise_method method,
                                   unsigned arithmetic, bool for_lanes);

// tasks.c

typedef struct poise_workshop poise_workshop;
poise_workshop *poise_workshop_new(poise_pool *pool, const poise_code *code);
/// NULL without a crowd.
poise_throng *poise_workshop_throng(const poise_workshop *shop);
/// Register i is `registers[i * stride]`. Returns the work done.
double poise_do_task(poise_workshop *shop, int task, double *registers, int stride);

// machine.c

/// One run. It stops at each mark, and goes on from there.
typedef struct poise_machine {
    const poise_code *code;
    double *registers;
    int next;
    double work; ///< Of tasks.
    poise_workshop *shop;
} poise_machine;

poise_machine *poise_machine_new(poise_pool *pool, const poise_code *code);
/// Takes the step and the knobs as the system now has them.
void poise_machine_tune(poise_machine *machine);
poise_mark poise_machine_run(poise_machine *machine);

/// Runs to the next mark, where the state is not finite, and says which operation began that.
poise_fault poise_machine_blame(poise_machine *machine);

// lanes.c

/// 64 runs at once, each with the bits that a machine of its own would give.
typedef struct poise_lane_machine {
    const poise_code *code;
    poise_lanes *registers;
    int next;
    poise_lanes *masks; ///< The first is the caller's to set: 1 for each lane that is to run.
    int depth;          ///< At a mark, `masks[depth]` has the lanes that reached it.
    poise_workshop *shop;
} poise_lane_machine;

/// Its registers are followed by so many rows of the caller's, and then by the masks.
poise_lane_machine *poise_lane_machine_new(poise_pool *pool, const poise_code *code, int rows);
void poise_lane_machine_tune(poise_lane_machine *machine, int lane, const double *knobs);
poise_mark poise_lane_machine_run(poise_lane_machine *machine);
/// Takes a lane out of the run for good.
void poise_lane_machine_drop(poise_lane_machine *machine, int lane);

#endif
