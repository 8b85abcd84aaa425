/// A result laid out once, as headings, lines, lists and tables, and then written as text, Markdown
/// or HTML; and the writers for JSON and CSV.
#ifndef POISE_REPORT_PAGE_H
#define POISE_REPORT_PAGE_H

#include "analysis/request.h"
#include "poise/report.h"

typedef enum poise_block_kind {
    POISE_HEADLINE,
    POISE_LINE, ///< Lines that follow one another make a paragraph.
    POISE_ITEM,
    POISE_HEADING,
    POISE_GAP,
    POISE_HEADER_ROW, ///< Cells are separated by tabs.
    POISE_ROW,
} poise_block_kind;

typedef struct poise_page {
    poise_pool *pool;
    const poise_model *model; ///< NULL for a rig.
    const char *name;
    poise_text *out; ///< For JSON, CSV and scripts.
    struct poise_page_block *blocks;
    int block_count;
    bool in_details; ///< What is said now goes at the end, under a heading.
    const char *headline;
    poise_calendar calendar; ///< What it leaves out goes ahead of the headline.
    struct poise_figure *figure;
    bool is_live; ///< It is drawn again as a slider moves.
    int depth;    ///< Of JSON.
    bool fresh;   ///< Nothing is yet in the innermost JSON container, or CSV row.
    uint32_t inline_levels;
    const char **undecided;
    int undecided_count;
} poise_page;

/// How one sort of result is shown.
typedef struct poise_reporter {
    void (*text)(poise_page *page, const void *result);
    void (*json)(poise_page *page, const void *result);
    void (*csv)(poise_page *page, const void *result);
    void (*plot)(poise_page *page, const void *result);
    void (*view)(poise_page *page, const void *result); ///< For the live page; may be NULL.
} poise_reporter;

extern const poise_reporter poise_spread_reporter, poise_check_reporter, poise_rig_reporter;

/// Its title, or else `name`, or else a stand-in. Either may be NULL.
const char *poise_name_for(const poise_model *model, const char *name);

/// A whole JSON object for the page's model, with its own list of what is undecided.
void poise_json_result(poise_page *page, const char *key, const poise_reporter *reporter,
                       const void *result);

poise_bytes *poise_report(const poise_reporter *reporter, const poise_model *model,
                          const void *result, const char *name, poise_output format,
                          poise_error *error);
void poise_put_escaped(poise_text *out, const char *text, poise_output format);

__attribute__((format(printf, 3, 4))) void poise_say(poise_page *page, poise_block_kind kind,
                                                     const char *format, ...);
/// The first line of what the reporter says, on a page that is otherwise unused.
const char *poise_headline_of(poise_page *page, const poise_reporter *reporter, const void *result);
#define POISE_DETAIL(page, ...)                                                                    \
    ((page)->in_details = true, poise_say(page, __VA_ARGS__), (page)->in_details = false)
void poise_gap(poise_page *page);
void poise_write_blocks(poise_page *page, poise_output format);
#define POISE_WORDS(page, ...) poise_format((page)->pool, __VA_ARGS__)

/// A key is NULL inside a list. `brackets` is "{" or "["; doubled, it keeps the contents on one
/// line.
void poise_json_open(poise_page *page, const char *key, const char *brackets);
void poise_json_close(poise_page *page, char bracket);
/// Null if it is not finite.
void poise_json_number(poise_page *page, const char *key, double value);
/// Left out and listed as undecided if it is NaN; `path` is where it would have stood.
void poise_json_settled(poise_page *page, const char *path, const char *key, double value);
void poise_json_undecided(poise_page *page, const char *key);
void poise_json_bool(poise_page *page, const char *key, bool value);
/// Null for NULL.
void poise_json_string(poise_page *page, const char *key, const char *value);
void poise_json_strings(poise_page *page, const char *key, const char *const *values, int count);
/// Writes the summary of a large array at its first place. True if `index` has no key of its own.
bool poise_json_summary(poise_page *page, const double *x, int count, int index);
void poise_json_state(poise_page *page, const char *key, const double *x, int count);
void poise_json_complex(poise_page *page, const char *key, const poise_eigenvalue *values,
                        int count);

void poise_csv_text(poise_page *page, const char *text);
/// Empty for NaN.
void poise_csv_number(poise_page *page, double value);
/// Column titles, separated by commas, and then the states' names if `states`.
void poise_csv_header(poise_page *page, const char *titles, bool states);
void poise_csv_state(poise_page *page, const double *x);
void poise_csv_end(poise_page *page);

// words.c
/// "deer 21.33, wolves 6.862", cut short for a large model.
/// Of the large array whose first place that is, among the first `count`; false if it is no such.
bool poise_summary_at(poise_page *page, const double *x, int count, int index, double *summary);
const char *poise_state_words(poise_page *page, const double *x, int count);
const char *poise_complex_words(poise_page *page, poise_eigenvalue value);
/// What a nudge does at that rest, in a few plain words.
const char *poise_rest_words(const poise_equilibrium *rest);
/// Among the details, one line for each mode: how fast it dies or grows, how it rings, and who
/// takes part.
void poise_say_modes(poise_page *page, const poise_equilibrium *rest);
void poise_say_totals(poise_page *page, poise_total *const *totals, int count);
void poise_say_jitter(poise_page *page, const poise_jitter *jitter);
void poise_say_warnings(poise_page *page, const char *const *warnings, int count);
/// "semi_implicit at 60 Hz"
const char *poise_step_words(poise_page *page, poise_method method, double dt);
/// "4.66 ms", "any step", "no step" or "undecided".
const char *poise_limit_words(poise_page *page, double limit);
const char *poise_time_words(poise_page *page, double time);
const char *poise_time_unit(const poise_page *page);
void poise_json_rest(poise_page *page, const poise_equilibrium *rest);
void poise_json_totals(poise_page *page, poise_total *const *totals, int count);
void poise_json_step(poise_page *page, const poise_step_check *step);
void poise_json_jitter(poise_page *page, const poise_jitter *jitter);
void poise_json_values(poise_page *page, const char *key, const poise_value *values, int count);
void poise_json_goals(poise_page *page, poise_goal *const *goals, int count);
void poise_json_rulings(poise_page *page, const poise_ruling *rulings);
/// The headline of a check under chance, and the fate of its runs.
void poise_say_runs(poise_page *page, const poise_check_result *result);
void poise_json_runs(poise_page *page, const poise_odds *odds);
void poise_json_remedies(poise_page *page, poise_remedy *const *remedies, int count);

void poise_say_skipped(poise_page *page, const char *const *skipped, int count);

// calendar.c
/// "each week", or "every 10 days".
const char *poise_period_words(poise_page *page, double period);
/// What a rest means under the page's calendar.
void poise_say_calendar(poise_page *page);
void poise_json_calendar(poise_page *page, const poise_calendar *calendar);
void poise_say_rhythm(poise_page *page, const poise_check_result *check);

// loop.c
/// "60 Hz", or "steps of 2 days".
const char *poise_rate_words(poise_page *page, double hz);
/// A line for each state and var that grows, each beginning with `opening`.
const char *poise_window_words(poise_page *page, double low, double high);
/// `swings` may be NULL.
void poise_say_growth(poise_page *page, const char *opening, const double *drift,
                      const bool *swings, const double *growth);
/// The goals on which the loop and the equations disagree.
void poise_say_disagreement(poise_page *page, const poise_check_result *check);
/// The step, what the loop comes to, and the table of rates.
void poise_say_loop(poise_page *page, const poise_check_result *check);
void poise_json_growing(poise_page *page, const double *drift);
void poise_json_loop(poise_page *page, const poise_check_result *check);

// ledger.c
/// "at rest", "over its cycle" or "at 30 days".
const char *poise_basis_words(poise_page *page, const poise_ledger *ledger);
void poise_say_ledger(poise_page *page, const poise_ledger *ledger, int most_accounts);
void poise_json_ledger(poise_page *page, const poise_ledger *ledger);

// exploits.c
/// "can be farmed: buy_ore 2 times, smelt, sell_bar: +1 gold each time"
const char *poise_exploit_words(poise_page *page, const poise_exploits *exploits);
enum { POISE_MOST_CLOSERS = 6 };
const char *poise_closer_words(poise_page *page, const poise_closer *closer);
void poise_say_exploits(poise_page *page, const poise_exploits *exploits);
void poise_json_exploits(poise_page *page, const poise_exploits *exploits);

// results/plane.c
/// The keys `points` and `curves`.
void poise_json_edges(poise_page *page, const poise_plane_result *plane);

// play.c
enum { POISE_MOST_RIG_ROWS = 24 };
const char *poise_length_words(poise_page *page, double metres);
void poise_say_rig_remedies(poise_page *page, const poise_rig_result *rig);
/// That it is too soft, and the notes.
void poise_say_rig_warnings(poise_page *page, const poise_rig_result *rig);
/// The headline and the findings, for a rig that a game engine stepped.
void poise_say_play(poise_page *page, const poise_rig_result *rig);
void poise_json_play(poise_page *page, const poise_rig_result *rig);

// trials.c
/// Whether they have the headline.
bool poise_trials_lead(const poise_rig_result *rig);
const char *poise_worst_trial_words(poise_page *page, const poise_rig_result *rig);
void poise_say_trials(poise_page *page, const poise_rig_result *rig);
void poise_json_trials(poise_page *page, const poise_rig_result *rig);

// view.c
/// The `knobs` of the page's model.
void poise_json_knobs(poise_page *page);
void poise_check_view(poise_page *page, const void *check);
void poise_rig_view(poise_page *page, const void *rig);

// breaks.c
/// "overflows in gold after 6 years"
const char *poise_break_words(poise_page *page, const poise_break *about);
void poise_say_breaks(poise_page *page, const poise_check_result *check);
void poise_json_breaks(poise_page *page, const poise_check_result *check);
/// As `poise_json_state`, with all the digits that a run of typed frames keeps.
void poise_json_typed_state(poise_page *page, const char *key, const double *kept);

// survey.c
/// "all", "none", or a percentage that is rounded down.
const char *poise_share_words(poise_page *page, double share);
/// Its ends, rounded inward.
const char *poise_band_words(poise_page *page, const poise_survey *survey,
                             const poise_knob_band *band);
/// How much of the band that holds the value is proved.
const char *poise_proof_words(poise_page *page, const poise_survey *survey);
void poise_say_bands(poise_page *page, const poise_survey *survey);
/// Of `check --ranges`.
void poise_say_ranges(poise_page *page, const poise_check_result *check);
/// Those with that verdict.
void poise_json_bands(poise_page *page, const char *key, const poise_knob_band *bands, int count,
                      poise_verdict verdict);
void poise_json_own_band(poise_page *page, const poise_survey *survey);

// limit_table.c
/// The smaller of the limits near the rest and from the start.
double poise_tightest(const poise_method_limit *limit);
void poise_say_limits(poise_page *page, poise_method_limit *const *limits, int count,
                      poise_method shipped, double dt, const char *const *culprits);
void poise_json_limits(poise_page *page, poise_method_limit *const *limits, int count, double dt,
                       bool from_start);
void poise_csv_limits(poise_page *page, poise_method_limit *const *limits, int count, double dt,
                      const char *const *culprits);

#endif
