/// Follows families of cycles from their seeds, and records what they meet.
#ifndef POISE_ANALYSIS_SWEEP_FAMILY_H
#define POISE_ANALYSIS_SWEEP_FAMILY_H

#include "analysis/sweep/cycle.h"
#include "analysis/sweep/sweep.h"

typedef struct poise_seed {
    enum {
        POISE_SEED_SMALL,   ///< A small cycle about a rest, which is followed as it widens.
        POISE_SEED_WHOLE,   ///< Followed both ways, unless it is known.
        POISE_SEED_ACROSS,  ///< Another family crosses here, and is followed on each side,
        POISE_SEED_DOUBLED, ///< or on one, where the two are the same cycles.
    } kind;
    poise_orbit orbit;
    int doublings;
    int parent; ///< The number of the branch that it is on, or -1.
} poise_seed;

typedef struct poise_families {
    poise_pool *pool, *scratch;
    poise_sweep_result *out;
    poise_cycle *cycle;
    double budget; ///< Of the flier's work.
    poise_seed *seeds;
    int seed_count, seeds_done;
    poise_bifurcation *meetings; ///< With a parent, which places them better if it is followed.
    int meeting_count;
    struct poise_trail *trails; ///< By which a cycle is known again.
    int trail_count;
} poise_families;

/// Follows the seed, and then all that it leads to. False if no cycle was there.
bool poise_follow_family(poise_families *families, poise_seed seed);
/// Sets the sweep's reason for not being complete, unless it has one.
#define POISE_UNFOLLOWED(f, ...)                                                                   \
    ((f)->out->incomplete =                                                                        \
         (f)->out->incomplete ? (f)->out->incomplete : poise_format((f)->pool, __VA_ARGS__))

#endif
