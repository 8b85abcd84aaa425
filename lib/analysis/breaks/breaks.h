/// Overflows and stalls of a typed loop, now and later.
#ifndef POISE_ANALYSIS_BREAKS_BREAKS_H
#define POISE_ANALYSIS_BREAKS_BREAKS_H

#include "analysis/chance/chance.h"

typedef struct poise_breaks {
    poise_break *items; ///< Earliest first, and one for each kind and line.
    int count;
    double clear_to; ///< Short of a break, none comes before this. It may be infinite.
    double nearest;  ///< The most of its type's range that any result took, within `until`.
    bool unfinished; ///< The work ran out before `until`.
    double work;
} poise_breaks;

// breaks.c

/// Adds those of the shipped loop, under frames of the system's `dt`. With `ahead`, if there is
/// none within `until`, the first after it is sought up to that time.
void poise_find_breaks(poise_pool *pool, poise_breaks *breaks, poise_system *system,
                       const poise_options *options, double ahead, double effort);

// safe.c

/// Tries ever wider types on the model, for the first few.
void poise_find_safe_types(poise_pool *pool, poise_break *items, int count,
                           const poise_request *request);

/// A stall matters if it costs this share of the value's travel.
#define POISE_STALL_MATTERS 1e-3

// journey.c

/// One watched run, which leaps where it has been going steadily.
typedef struct poise_journey {
    poise_pool *pool;
    poise_run *run, *probe;
    const poise_program *program;
    double frame, budget;
    double leaps_from; ///< Until this frame, each is stepped while there is work for it.
    bool over;         ///< It has stopped or broken down, or nothing will ever change again.
    bool estimated;
    double (
        *spilt)[2]; ///< For each site: the first frame with an underflow, and an overflow; or 0.
    int spills;
    double nearest, *ends; ///< The second is the top of each site's type.
    struct poise_standstill {
        double since;     ///< The last frame in which it changed.
        double *state;    ///< All that was kept then, or NULL.
        int site;         ///< The store that was seen to run after that, plus one.
        double low, high; ///< Of all that it has been.
    } * standstills;      ///< For each state and var.
    double *before;
    uint64_t *moves; ///< A hash of what each of the last frames added.
    int move_count;
    double stride; ///< How many windows the last rough leap was.
} poise_journey;

poise_journey *poise_journey_new(poise_pool *pool, poise_system *system, double budget);
/// Up to that frame, or until it is over or out of work; with `to_a_spill`, only until a new one.
void poise_travel(poise_journey *journey, double frame, bool to_a_spill);
/// Takes one whole frame. False if it has stopped or broken down.
bool poise_take_frame(poise_run *run);

// crowd.c

/// Of a state, a var, or the member of a column that loses most.
typedef struct poise_stall {
    int place;
    double frame, value, end;
} poise_stall;

/// Travels up to that frame, and returns how many values stood still, though doubles would not.
int poise_travel_with_crowd(poise_pool *pool, poise_journey *journey, double last,
                            poise_stall **stalls);

#endif
