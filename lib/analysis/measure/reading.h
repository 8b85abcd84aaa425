/// What is known of the measures of a run, and how the goals fare on them.
#ifndef POISE_ANALYSIS_MEASURE_READING_H
#define POISE_ANALYSIS_MEASURE_READING_H

#include "analysis/measure/measure.h"
#include "analysis/measure/ruling.h"

/// A value is found, or does not exist, or is open.
typedef struct poise_known {
    double value;          ///< NaN unless it is found.
    bool open;             ///< It could not be found,
    poise_interval bounds; ///< and lies in here,
    bool may_lack;         ///< unless it does not exist.
    double margin;         ///< Of a condition: how far it is on the side of true, from -1 to 1.
    bool of_fate;          ///< It rests on the fate.
} poise_known;

static inline poise_known poise_found(double value)
{
    return (poise_known){value, .bounds = {value, value}};
}

static inline poise_known poise_open_within(double low, double high)
{
    return (poise_known){NAN, true, {low, high}};
}

static inline poise_known poise_known_within(poise_interval x)
{
    return x.low == x.high ? poise_found(x.low) : poise_open_within(x.low, x.high);
}

// formula.c

/// Expressions of measures, worked out on what is known of those.
typedef struct poise_formula {
    poise_system *system;
    poise_tape *tape;
    poise_known *slots;
    const poise_interval *box; ///< The system's inputs, if they are not just those that are loaded.
} poise_formula;

poise_formula poise_formula_new(poise_pool *pool, poise_system *system, const int *model_nodes,
                                int count);
/// Its outputs are the subjects of the model's statistics, in the places of those measures.
poise_formula poise_statistics_formula(poise_pool *pool, poise_system *system);
void poise_formula_run(const poise_formula *formula, const poise_known *measures);

static inline poise_known poise_formula_output(const poise_formula *formula, int index)
{
    return formula->slots[formula->tape->output[index]];
}

/// What does not exist meets no condition.
poise_verdict poise_holds(poise_known condition);

// reading.c

/// How a run ends, as far as goals can tell.
typedef struct poise_ending {
    poise_fate fate; ///< Chatter counts as settled.
    bool stuck;      ///< On a rest that any nudge would end.
    bool forced;     ///< It cycles with its schedule.
    double period;
} poise_ending;

/// Whether a model without goals would fail for it.
static inline bool poise_ends_badly(poise_ending e)
{
    return e.fate != POISE_FATE_UNDECIDED && (e.fate != POISE_SETTLES || e.stuck);
}

/// One run, of the equations or of the loop; or the statistics of many.
typedef struct poise_reading {
    const poise_outcome *outcome; ///< NULL for many runs, which have
    poise_system *system;         ///< a system with the draws,
    poise_statistic **statistics; ///< and these in the places of its measures.
    poise_ending ending;
    poise_measured measured; ///< Its count is 0 if nothing needed it.
    double dt;               ///< Of its frames, unless they are a mix.
    poise_mix_kind mix;
    poise_known *measures;
    poise_goal *goals;            ///< Without their words.
    poise_ruling ruling, of_fate; ///< Of the goals, and of the parts of them that read the fate.
    double objective;
} poise_reading;

bool poise_uses_measures(const poise_model *model, poise_measure_kind first,
                         poise_measure_kind last);
poise_reading *poise_reading_new(poise_pool *pool, const poise_model *model);
poise_reading *poise_reading_of(poise_pool *pool, const poise_model *model,
                                const poise_outcome *outcome);
/// From its ending and what was measured. Statistics are left alone.
void poise_take_measures(const poise_system *system, poise_reading *reading, double step_limit);
/// Takes each statistic over this one run, and then rules on the goals.
void poise_rule_on_run(poise_system *system, poise_reading *reading);
void poise_rule_on_goals(poise_system *system, poise_reading *reading);
/// The measures that a `require` reads. The list ends in -1.
int *poise_measures_in(poise_pool *pool, poise_system *system, int goal);

#endif
