/// Statistics from the distribution itself, where the dice are discrete and the states few enough.
#ifndef POISE_ANALYSIS_EXACT_EXACT_H
#define POISE_ANALYSIS_EXACT_EXACT_H

#include "analysis/chance/chance.h"

/// A chance below this may be left out.
#define POISE_NEGLIGIBLE 1e-30

// statistic.c

typedef struct poise_exact_statistic {
    bool found;
    bool too_dear; ///< It is not found, but might be with more work.
    poise_known value;
    double *samples; ///< Evenly spaced quantiles, for a histogram.
    int sample_count;
    double work;
} poise_exact_statistic;

/// The work that may be done in all, and the most of it that may go to finding the ways.
typedef struct poise_exact_budget {
    double whole, ways;
} poise_exact_budget;

/// Of that measure of `system`, which has its draws.
poise_exact_statistic poise_find_exactly(poise_pool *pool, poise_system *system,
                                         const poise_dice *dice, int measure, double step_limit,
                                         poise_exact_budget budget);

// outcomes.c

/// Takes a routine of the frame program down each way that its draws can go.
typedef struct poise_outcomes poise_outcomes;
/// Is shown the slots at each mark, and at the end.
typedef void poise_outcome_watcher(void *context, poise_mark mark, const double *slots);

/// Only the slots that `needed` marks are worked out; it adds those that they depend on. NULL if
/// the program has more than assignments and branches.
poise_outcomes *poise_outcomes_new(poise_pool *pool, const poise_program *program, bool *needed,
                                   poise_outcome_watcher *watch, void *context);
/// Changes the slots by the next way, and returns its chance; NaN if a draw is not discrete, or a
/// value not finite. `more` says whether another way is left, to be taken from the same slots.
double poise_next_outcome(poise_outcomes *outcomes, poise_routine_name routine, double *slots,
                          bool *more, double *work);
/// Whether the far tail of some count has been left out.
bool poise_outcomes_are_trimmed(const poise_outcomes *outcomes);

// chain.c

typedef struct poise_link {
    int to;
    double chance;
} __attribute__((packed)) poise_link;

/// A Markov chain whose states are rows of numbers, numbered as they are met.
typedef struct poise_chain {
    int width, count, room;
    double *keys, *mass, *next_mass;
    struct poise_row {
        unsigned first, end; ///< Its links. None yet if they are equal.
    } * rows;
    poise_link *links;
    unsigned link_count, link_room;
    int *table;
} poise_chain;

poise_chain *poise_chain_new(poise_pool *pool, int width);
void poise_chain_clear(poise_chain *chain);
/// Adds it if it is new, which may move the arrays.
int poise_chain_state(poise_chain *chain, const double *key);
/// A state gets all its links, and is closed, before another gets any.
void poise_chain_link(poise_chain *chain, int from, int to, double chance);
void poise_chain_close_row(poise_chain *chain, int from);
/// Moves the mass on by a frame.
void poise_chain_advance(poise_chain *chain);

static inline double *poise_chain_key(const poise_chain *chain, int state)
{
    return chain->keys + (size_t)state * chain->width;
}

// tracker.c

/// A key is its standing, what each measure has seen, and the slots that are kept.
enum { POISE_STANDING, POISE_FIRST_SEEN };
enum { POISE_UNBORN, POISE_GOING, POISE_STOPPED, POISE_DECIDED };
/// In place of a `first` time, so that the links to it hold for any frame.
enum { POISE_JUST_NOW = -1 };

typedef struct poise_tracker {
    poise_system *system;
    const poise_program *program;
    poise_outcomes *outcomes;
    poise_formula formula;        ///< The statistic's subject,
    int *measures, measure_count; ///< the measures that it reads,
    unsigned kinds;               ///< a bit for each kind of them,
    poise_tape *subjects;         ///< and their own subjects.
    poise_known *known;
    int *kept, kept_count;
    double *slots, *values, *key, *before, now;
    bool is_odds, remembers;
    bool timed;      ///< Links hold for one frame only.
    bool needs_time; ///< It turns out that they should.
    bool has_fractions, failed, too_dear;
    double work, way_work;
    poise_exact_budget budget;
} poise_tracker;

/// NULL if the loop or the statistic is of a kind that cannot be followed.
poise_tracker *poise_tracker_new(poise_pool *pool, poise_system *system, poise_run_options how,
                                 int statistic, double step_limit, bool timed);
/// Its one state leads to the starts.
poise_chain *poise_first_chain(poise_pool *pool, const poise_tracker *tracker);
/// Gives the state its links, for a frame that ends at `now`.
void poise_track_from(poise_tracker *tracker, poise_chain *chain, int state, double now);
/// The subject for runs that are in that state; `now` may be NaN, for any time.
poise_known poise_tracked_value(poise_tracker *tracker, const double *key, double now, bool at_end);
bool poise_depends_on_arrival(const poise_tracker *tracker, const double *key);

// absorb.c

/// Moves all the mass to where it ends: one state for each closed class. Every state must have its
/// links. Returns the mean number of frames that takes, or NaN if `work` passes the budget first.
double poise_absorb(poise_chain *chain, double *work, double budget);

#endif
