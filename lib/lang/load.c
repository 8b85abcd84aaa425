// From bytes to a model: the rounds of compiling, and the public calls.
#include "base/unicode.h"
#include "lang/compiler.h"
#include "lang/objective.h"
#include "poise/report.h"

#include <string.h>

static poise_compiler start(poise_pool *pool, poise_pool *scratch, poise_model *model)
{
    model->graph = poise_graph_new(scratch);
    return (poise_compiler){.pool = pool,
                            .scratch = scratch,
                            .model = model,
                            .graph = model->graph,
                            .settings = {.pool = scratch},
                            .set = {.pool = scratch},
                            .lag_numbers = {.pool = scratch},
                            .lag_names = {.pool = scratch},
                            .acted_on = {.pool = scratch},
                            .input_types = {.pool = scratch},
                            .site_numbers = {.pool = scratch},
                            .symbol_names = {.pool = scratch},
                            .local_names = {.pool = scratch},
                            .name = poise_text_new(scratch)};
}

typedef struct source {
    const char *text;
    size_t length;
    const poise_load_options *given;
    const poise_model *known; ///< That this one is made from, or NULL.
    const char *objective, *columns;
    bool imports;
    const poise_retyping *retyping;
    poise_model *model;
    poise_pool *pool;
    poise_program program;
    poise_load_options options;
    bool gathers;
} source;

static void keep_options(source *in)
{
    poise_load_options *options = &in->options;
    *options = in->given ? *in->given : poise_load_defaults();
    if (options->method && !poise_method_name(options->method))
        POISE_REFUSE("there is no method number %d", (int)options->method);
    poise_setting *settings = POISE_NEW(in->pool, poise_setting, options->setting_count);
    for (int i = 0; i < options->setting_count; i++)
        settings[i] = (poise_setting){poise_format(in->pool, "%s", options->settings[i].name),
                                      poise_format(in->pool, "%s", options->settings[i].value)};
    options->settings = settings;
    const char **goals = POISE_NEW(in->pool, const char *, options->requirement_count);
    for (int i = 0; i < options->requirement_count; i++)
        goals[i] = poise_format(in->pool, "%s", options->requirements[i]);
    options->requirements = goals;
    options->folder = options->folder ? poise_format(in->pool, "%s", options->folder) : NULL;
    options->path = options->path ? poise_format(in->pool, "%s", options->path) : NULL;
}

static void empty_pool(void *pool)
{
    poise_pool_empty(pool);
}

/// One round. Returns whether it was whole, and in `chances` whether the model has chance in it.
static bool compile_as(source *in, poise_pool *pool, poise_model *model, bool rolls, bool *chances)
{
    POISE_SCRATCH(scratch);
    poise_program *program = &in->program;
    *model = (poise_model){.source = poise_code_of(program->files.items),
                           .files = program->files,
                           .loaded = in->options};
    model->loaded.loader = NULL;
    poise_compiler c = start(pool, scratch, model);
    c.program = program;
    c.statements = program->statements;
    c.options = &in->options;
    c.rolls = rolls;
    c.gathers = in->gathers;
    c.retyping = in->retyping;
    if (!poise_compile(&c, in->objective, in->columns))
        return false;
    *chances = c.chances > 0;
    if (!rolls)
        poise_warn_of_slips(&c);
    // A copy has none of the arrays that it outgrew.
    model->graph = poise_graph_clone(pool, model->graph);
    return true;
}

/// Fills in a model of its own pool, and leaves the one in hand alone if it fails.
static void compile_rounds(void *context)
{
    source *in = context;
    poise_program *program = &in->program;
    poise_pool *pool = poise_own(in->pool, POISE_NEW(in->pool, poise_pool, 1), empty_pool);
    const int warned = program->warning_count;
    poise_model model, *dice = POISE_NEW(in->pool, poise_model, 1);
    bool chances = false;
    while (!compile_as(in, pool, &model, false, &chances) ||
           (chances && !compile_as(in, pool, dice, true, &chances))) {
        poise_pool_empty(pool);
        program->warning_count = warned;
        poise_declare_knobs(program);
    }
    model.dice = chances ? dice : NULL;
    poise_describe_workbooks(pool, program, &model);
    model.warnings = POISE_CLONE(pool, program->warnings, program->warning_count);
    model.warning_count = program->warning_count;
    *in->model = model;
}

/// Rests, exact limits and the best tests of a fate need each member as a state, so a crowd that is
/// small enough is written out where those decide.
static bool is_better_written_out(const source *in)
{
    enum { MOST_APART = 20000 };
    const poise_model *model = in->model;
    const poise_crowd *crowd = model->crowd;
    bool needs_fate = !model->requirement_count || crowd->has_rates;
    for (int k = 0; k < model->measure_count; k++)
        needs_fate |= model->measures[k].kind < POISE_MEASURE_FINAL;
    return in->options.each_member ||
           (needs_fate && (double)crowd->count * crowd->column_count <=
                              (crowd->is_coupled || model->dice ? POISE_MAX_DENSE : MOST_APART));
}

static bool try_compiling(source *in, bool gathers, poise_error *error)
{
    const int warned = in->program.warning_count;
    in->gathers = gathers;
    const poise_status status = poise_job(compile_rounds, in, error);
    if (status && (status != POISE_BAD_INPUT || !in->program.has_crowd))
        poise_fail_with(error);
    in->program.warning_count = in->program.has_crowd ? warned : in->program.warning_count;
    return !status;
}

static void compile(void *context)
{
    POISE_SCRATCH(scratch);
    source *in = context;
    poise_program *program = &in->program;
    program->pool = scratch;
    poise_read_program(in->pool, program);
    in->model->source = poise_code_of(program->files.items);
    if (in->imports)
        return;
    poise_error together, apart;
    // What is made from a model has the same states.
    const bool gathered = try_compiling(in, !in->known || in->known->crowd, &together);
    if (gathered && (!in->model->crowd || in->known || !is_better_written_out(in)))
        return;
    if (try_compiling(in, false, &apart))
        in->model->other_form = gathered ? NULL : POISE_CLONE(in->pool, &together, 1);
    else if (gathered)
        in->model->other_form = POISE_CLONE(in->pool, &apart, 1);
    else
        poise_fail_with(strstr(apart.message, "the limit is") ? &together : &apart);
    if (in->model->dice)
        in->model->dice->other_form = in->model->other_form;
}

static void compile_and_settle(void *context)
{
    compile(context);
    if (!((source *)context)->imports)
        poise_model_settle(((source *)context)->model);
}

static void make_model(poise_pool *pool, void *result, void *context)
{
    source *in = context;
    if (in->length > POISE_MAX_FILE_BYTES)
        POISE_REFUSE("the model is too large: the limit is %d MB", POISE_MAX_FILE_BYTES >> 20);
    if (in->known && !in->given)
        POISE_REFUSE("a callback model has no expressions to show");
    in->pool = pool;
    in->model = result;
    keep_options(in);
    in->program = (poise_program){.known = in->known ? &in->known->files : NULL,
                                  .lasting = pool,
                                  .guest = in->known ? in->known->guest : NULL,
                                  .options = &in->options,
                                  in->objective,
                                  in->columns,
                                  in->imports};
    const bool is_workbook = !in->known && in->text && poise_is_workbook(in->text, in->length);
    const char *text =
        in->known || is_workbook ? "" : poise_decode(pool, in->text ? in->text : "", in->length);
    poise_files *files = &in->program.files;
    POISE_PUSH(pool, files->items, files->count,
               in->known     ? *in->known->files.items
               : is_workbook ? (poise_file){in->options.path,
                                            POISE_CLONE(pool, in->text, in->length), in->length}
                             : (poise_file){in->options.path, text, strlen(text), text});
    poise_error error;
    if (poise_job(compile_and_settle, in, &error) != POISE_OK) {
        poise_error_quote(&error, files);
        poise_fail_with(&error);
    }
}

poise_model *poise_model_parse(const char *text, size_t length, const poise_load_options *options,
                               poise_error *error)
{
    return poise_produce(sizeof(poise_model), make_model, &(source){text, length, options}, error);
}

poise_model *poise_model_with_objective(poise_pool *pool, const poise_model *model,
                                        const char *expression)
{
    if (!model->source)
        POISE_REFUSE("a callback model has no measures");
    poise_model *copy = POISE_NEW(pool, poise_model, 1);
    make_model(pool, copy, &(source){NULL, 0, &model->loaded, model, expression});
    return copy;
}

poise_model *poise_model_retyped(poise_pool *pool, const poise_model *model, poise_retyping change)
{
    poise_model *copy = POISE_NEW(pool, poise_model, 1);
    make_model(pool, copy, &(source){NULL, 0, &model->loaded, model, .retyping = &change});
    return copy;
}

poise_model *poise_model_showing(const poise_model *model, const char *columns, poise_error *error)
{
    return poise_produce(
        sizeof(poise_model), make_model,
        &(source){NULL, 0, model->source ? &model->loaded : NULL, model, NULL, columns}, error);
}

static void write_text(poise_pool *pool, void *result, void *context)
{
    POISE_SCRATCH(scratch);
    const poise_model *model = context;
    poise_model whole = *model;
    if (!model->source)
        POISE_REFUSE("a callback model has no text");
    if (!model->files.items->text)
        make_model(scratch, &whole, &(source){NULL, 0, &model->loaded, model, .imports = true});
    *(poise_bytes *)result =
        (poise_bytes){poise_format(pool, "%s", whole.source), strlen(whole.source)};
}

poise_bytes *poise_model_text(const poise_model *model, poise_error *error)
{
    return poise_produce(sizeof(poise_bytes), write_text, (void *)model, error);
}

const char *poise_model_column(const poise_model *model, int index)
{
    return index >= 0 && index < model->column_count ? model->columns[index].text : NULL;
}

typedef struct number_text {
    const char *text;
    double value;
} number_text;

static void evaluate(void *context)
{
    number_text *number = context;
    POISE_SCRATCH(scratch);
    poise_model model = {0};
    poise_compiler c = start(scratch, scratch, &model);
    int node = poise_lower(&c, poise_parse_lone_expression(scratch, number->text));
    number->value = c.graph->nodes[node].value;
    if (!poise_is_constant(c.graph, node) || !isfinite(number->value))
        POISE_REFUSE("'%s' is not a finite number", number->text);
}

bool poise_number_parse(const char *text, double *value, poise_error *error)
{
    number_text number = {text, 0};
    bool read = poise_job(evaluate, &number, error) == POISE_OK;
    if (read)
        *value = number.value;
    return read;
}
