/// The verdict over ranges of values: proved where it can be, and hunted for where it cannot.
#ifndef POISE_ANALYSIS_RANGE_RANGE_H
#define POISE_ANALYSIS_RANGE_RANGE_H

#include "analysis/judge/judge.h"
#include "analysis/proof/prove.h"

// scale.c

/// A knob's range, stretched to hold its value, as shares from 0 to 1.
typedef struct poise_scale {
    poise_amount range;
    poise_interval ends; ///< As far as it is followed.
    bool endless;
} poise_scale;

poise_scale poise_scale_of(poise_amount range);
double poise_scale_value(const poise_scale *scale, double share);
double poise_scale_share(const poise_scale *scale, double value);
/// How much of it there is, to be compared with other parts: a length, or a count of whole numbers.
double poise_scale_length(const poise_scale *scale, poise_interval part);
/// The value with the fewest digits in the middle of that part, or in all of it if `anywhere`.
double poise_plainest(const poise_scale *scale, poise_interval part, bool anywhere);

// divide.c

typedef struct poise_part {
    poise_interval *box;
    poise_proof proof;
    int depth;
    int barren, barren_in_a_row; ///< Halvings so far that decided nothing beside it.
    bool near_failure, halved;
    int next; ///< In its queue, plus one.
} poise_part;

typedef struct poise_division {
    poise_part *parts; ///< Those that are not halved cover the whole.
    int count;
    double *failure; ///< A point that is proved to fail, or NULL.
    const char *barrier;
} poise_division;

/// With `to_a_failure`, it ends once one is found and little is left open.
poise_division poise_divide(poise_pool *pool, const poise_request *request, const poise_knob *knobs,
                            const poise_scale *scales, int count, double budget, bool to_a_failure);
/// The share of the whole on which at least that is proved, short of failing.
double poise_share_proved(const poise_division *division, const poise_scale *scales, int count,
                          poise_proof least);

// hunt.c

enum { POISE_MOST_WATCHED = POISE_ASPECTS + 8 };

/// One value whose verdict is known.
typedef struct poise_trial {
    double value;
    poise_verdict verdict;
    const char *why;
    double margin;
    /// How near each aspect, the rest and the first goals are to being missed; NaN for the unknown.
    double margins[POISE_MOST_WATCHED];
    bool is_proved, proved_onward; ///< The second: so is all up to the next.
    bool is_sure;                  ///< More work would not change it.
    bool edge_found;               ///< Between it and the next.
} poise_trial;

/// Where a rest stops being stable, which runs are slow to show.
typedef struct poise_hint {
    double value; ///< NaN for none.
    const char *why;
} poise_hint;

typedef struct poise_hunt {
    poise_pool *pool;
    const poise_request *request;
    poise_knob knob;
    poise_scale scale;
    double effort;  ///< As a share of what `margins` takes.
    bool only_near; ///< Only the band that holds the value is wanted.
    poise_hint hints[2];
    poise_trial *trials; ///< In order.
    int count, tried;
    double work;
} poise_hunt;

void poise_take_margins(const poise_judgement *judgement, double *margins);
/// Fills in the gaps between the trials that it has, and judges the knob's own value and ends.
void poise_go_hunting(poise_hunt *hunt);
/// Keeps them in order. One at the same value stays, and its place is returned.
int poise_add_trial(poise_hunt *hunt, poise_trial trial);

// survey.c

/// Of a hunt that has no trials yet.
poise_survey *poise_make_survey(poise_pool *pool, poise_hunt hunt);
/// One for each hunt, on all threads.
poise_survey **poise_make_surveys(poise_pool *pool, const poise_hunt *hunts, int count);

#endif
