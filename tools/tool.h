/// What the commands share: their options, their inputs and their outputs.
#ifndef POISE_TOOL_H
#define POISE_TOOL_H

#include "platform.h"

#include <poise/poise.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_BAD_INPUT, EXIT_UNFINISHED };

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

typedef struct words {
    const char **items;
    int count;
} words;

/// A file held in memory, as a notebook's models are.
typedef struct source {
    const char *name, *data;
    size_t length;
} source;

/// One figure, for gnuplot and for a browser.
typedef struct picture {
    poise_bytes *script, *charts;
} picture;

typedef struct invocation {
    const struct command *command;
    FILE *out, *err;
    words args; ///< All that follow the command's name.
    words operands, goals, show, sets, params, stiffness, damping, apart;
    const char *method, *dt, *until, *jacobian, *plot, *output, *threads, *seed, *runs, *run, *at,
        *hz, *max_jumps, *vary, *every, *fit, *measure, *against, *junit;
    const char *population, *generations, *tolerance, *gravity, *kick, *engine, *lang, *name;
    const char *iterations, *solver, *max_stretch, *max_sag, *root, *up, *stiffness_times,
        *damping_times, *port, *trials, *max_gap, *max_past_limit, *substeps, *least_mass;
    bool json, csv, text, markdown, ledger, hash, no_open, stabilise, help;
    const char *patch;      ///< A parameter file that comes after all other values.
    const char *complained; ///< The last error that was printed, or NULL.
    words read;             ///< The paths that it has tried to read.
    poise_options options;
    poise_load_options load;

    // Set by a notebook.
    const char *directory; ///< Where its files are found.
    bool trusted;          ///< Its own command line has --allow-run.
    picture *picture;      ///< Receives the picture, which is then not drawn.
    bool in_markdown;      ///< It has written Markdown in place of text.

    source *sources; ///< Found before any file on disk.
    int source_count;

    // Set by the live page.
    bool sealed;       ///< It reads no disk, and finds a source by its name alone.
    bool empty_clears; ///< A flag with an empty value undoes an earlier one.

    struct owned *owned;
} invocation;

typedef struct command {
    const char *name, *operands, *summary, *example;
    const char *flags; ///< Beyond those that every command takes.
    int least_operands, most_operands;
    int (*run)(invocation *call);
    bool own_format;        ///< It writes code or pages, and so takes no --json, --csv or --plot.
    bool needs_each_member; ///< Of a large array, as a state.
} command;

extern const command check_command, equilibria_command, timestep_command, simulate_command,
    sweep_command, margins_command, map_command, tune_command, drift_command, export_command,
    report_command, notebook_command, levers_command, compare_command, serve_command,
    import_command;

// dispatch.c
/// Runs `poise` with the arguments after its name. `call` has the streams, and is otherwise zero.
int dispatch(invocation *call, int count, const char *const *args);

// flags.c
int take_flags(invocation *call, int count, const char *const *args);
/// Adds those that parameter files hold, and works out the options.
int finish_flags(invocation *call);
/// Whether it changes what is judged and names no file, so that a page or a stored file may give
/// it.
bool is_value_flag(const char *word);
/// As words of a command line: all that bear on a check, or only the value flags.
words flags_in_force(invocation *call, bool only_values);
void print_flags(FILE *out, const command *cmd);
int read_number(invocation *call, const char *flag, const char *text, double low, double high,
                double *value);
int read_count(invocation *call, const char *flag, const char *text, double low, double high,
               int64_t *count);
/// NAME=LO:HI, with :N if `counted`.
int read_axis(invocation *call, const char *text, bool counted, poise_axis *axis);
/// A comma inside square brackets separates nothing.
words split(invocation *call, const char *text, const char *separators);
/// The place of `text` among the two, from 1; 0 for NULL. -1, after a complaint, for anything else.
int read_choice(invocation *call, const char *flag, const char *text, const char *first,
                const char *second);
/// The first option that only rigs take, if one was given.
const char *rig_flag_given(const invocation *call);
/// The name most like `typed`, if it is close, as "; did you mean ...?".
const char *suggest(invocation *call, const char *typed, const char *const *names, int count);

// memory.c. All of it lasts until the invocation ends.
void *allocate(invocation *call, size_t count, size_t size);
__attribute__((format(printf, 2, 3))) char *format_text(invocation *call, const char *format, ...);
/// Takes over a result or a model of the library, or NULL.
void *keep(invocation *call, void *result);
/// An array that grows only through this call, with room for one more item.
void *with_room(invocation *call, void *items, int count, size_t size);
void append(invocation *call, words *list, const char *word);
_Noreturn void out_of_memory(void);
void release_all(invocation *call);

// input.c
bool is_workbook(const char *path);
void hold_source(invocation *call, source file);
/// Says nothing if it cannot be read.
bool peek_source(invocation *call, const char *path, source *out);
int read_source(invocation *call, const char *path, source *out);
/// What to call a model that has no title.
const char *short_name(invocation *call, const char *path);
bool has_ending(const char *path, const char *ending);
/// The model under each set of values that the parameter files give: one, unless a file has
/// variants.
typedef struct variants {
    poise_model **models;
    const char **labels; ///< NULL where there is just one.
    int count;
} variants;
int load_variants(invocation *call, const char *path, variants *out);
int load_model(invocation *call, const char *path, poise_model **model);
int load_observations(invocation *call, const char *path, const poise_model *model,
                      poise_observations **seen);

// folders.c
/// Replaces each operand that is a folder by the models and rigs in and under it. `*any` says if
/// there was one.
int open_folders(invocation *call, bool *any);

// rigs.c
/// Of every command that asks for a verdict.
#define JUDGE_FLAGS "--each-member --require --float32 --ideal --hz --seed --runs "
#define RIG_FLAGS                                                                                  \
    "--engine --stiffness --damping --gravity --kick --seed --iterations --solver --max-stretch "  \
    "--max-sag --root --up --stiffness-times --damping-times --trials --max-gap --max-past-limit " \
    "--substeps --least-mass --stabilise --no-collide "
bool is_rig(invocation *call, const char *path);
/// As the library should be told it.
const char *rig_path(invocation *call, const char *path);
/// `file` is read from `path`, unless it has data already.
int load_rig(invocation *call, const char *path, source *file, const poise_rig **rig);
/// Loads the rig and analyses it.
int check_rig(invocation *call, const char *path, poise_rig_result **result);
/// Fails if an option that only rigs take is given.
int refuse_rig_flags(invocation *call);

// document.c
/// A page that is written as Markdown and as HTML at once. The HTML is made from `source` in one
/// piece, so that a link can be defined anywhere; a mark there stands for each of `inserts`.
typedef struct document {
    invocation *call;
    poise_os_stream markdown, source;
    words inserts;
    const char *stem; ///< Pictures for the Markdown go to STEM-N.svg; NULL writes none.
    int pictures;
    bool warned;
    const poise_bytes *chart_script; ///< Once the page has charts.
} document;
void open_document(document *page, invocation *call, const char *stem);
/// Writes the two files, either of which may be NULL, unless `status` is a failure. Returns the
/// status.
int close_document(document *page, int status, const char *title, const char *markdown_path,
                   const char *html_path);
void add_markdown(document *page, const char *markdown);
/// A part that each form has in its own words.
void add_html(document *page, const char *html, const char *markdown);
void add_code(document *page, const char *language, const char *text);
/// Prose whose pictures lie in `folder`. They are copied to beside the page.
int add_prose(document *page, const char *markdown, const char *folder);
int add_picture(document *page, picture wanted);

// output.c
__attribute__((format(printf, 3, 4))) int complain(invocation *call, int status, const char *format,
                                                   ...);
/// Prints the error, and returns the exit status that it calls for.
int report_error(invocation *call, const char *path, const poise_error *error);
void print_diagnostic(FILE *stream, const char *path, const char *severity,
                      const poise_error *error);
int status_of(poise_verdict verdict);
int worse_status(int a, int b);
/// A file that takes the place of `path` only when it is whole.
typedef struct draft {
    FILE *file;
    const char *path, *temporary;
} draft;
int open_draft(invocation *call, const char *path, draft *out);
/// Keeps the draft if `keep_it`, and otherwise leaves what was there.
int close_draft(invocation *call, draft *file, bool keep_it);
int write_file(invocation *call, const char *path, const char *data, size_t length);
/// Sets up the process, so that no draft outlives it.
void begin_command(void);
bool show_progress(void *context, double share_done);
void clear_progress(void);

// show.c
typedef poise_bytes *reporter(const poise_model *model, const void *result, const char *name,
                              poise_output format, poise_error *error);
/// Wraps a typed report function as a `reporter`.
#define REPORTER(wrapper, function)                                                                \
    static poise_bytes *wrapper(const poise_model *model, const void *result, const char *name,    \
                                poise_output format, poise_error *error)                           \
    {                                                                                              \
        return function(model, result, name, format, error);                                       \
    }
const char *escaped(invocation *call, const char *text, poise_output format);
reporter report_rig;
poise_output chosen_format(const invocation *call);
/// Prints the result in the chosen format and draws its picture. A NULL result means `error`.
int show(invocation *call, reporter *report, const poise_model *model, void *result,
         const poise_error *error);
int show_picture(invocation *call, reporter *report, const poise_model *model, const void *result);

#endif
