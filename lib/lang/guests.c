// `update from`: the frame is the game's own code.
#include "base/disk.h"
#include "guest/guest.h"
#include "lang/compiler.h"

static poise_guest_names names_of(poise_pool *pool, const poise_variable *variables, int count)
{
    poise_guest_names all = {POISE_NEW(pool, const char *, count), count};
    for (int k = 0; k < count; k++)
        all.names[k] = variables[k].shipped.name;
    return all;
}

static void refuse_shared_frame(const poise_compiler *c)
{
    const poise_model *model = c->model;
    for (const poise_statement *s = c->statements; s; s = s->next)
        if (s->kind == POISE_STMT_FLOW || s->kind == POISE_STMT_RANDOMLY)
            POISE_REJECT(s->where, "the program makes the whole frame, so a '%s' belongs in it",
                         poise_statement_keyword(s->kind));
    if (model->lag_count)
        POISE_REJECT(model->lags->where, "the program makes the whole frame, so it must keep a "
                                         "delay or a smooth in states of its own");
    for (int i = 0; i < model->state_count; i++)
        if (model->states[i].type.kind)
            POISE_REJECT(model->states[i].where,
                         "the program has its own types, so '%s' takes none",
                         poise_state_name(model, i));
}

void poise_compile_guest(poise_compiler *c, const poise_statement *update)
{
    poise_model *model = c->model;
    poise_program *program = c->program;
    const poise_load_options *options = c->options;
    refuse_shared_frame(c);
    if (!options->allow_run)
        POISE_REJECT(update->path->where,
                     "this model runs code from outside it; if you trust that, add --allow-run");
    if (options->only_program && strcmp(options->only_program, update->path->text) != 0)
        POISE_REJECT(update->path->where, "this is not the program that was allowed at the start; "
                                          "save the file, and start Poise again");
    if (model->state_count > POISE_MAX_DENSE)
        POISE_REJECT(update->where, "the limit for a program is %d states", POISE_MAX_DENSE);
    const char *folder = poise_folder_of(c->scratch, options->path ? options->path : "");
    if (options->folder && !poise_os_is_absolute(folder))
        folder = poise_format(c->scratch, "%s/%s", options->folder, folder);
    if (!program->guest)
        program->guest = poise_guest_new(
            program->lasting,
            &(poise_guest){update->path->text, folder, update->path->where,
                           .rolls = update->with_chance,
                           names_of(c->scratch, model->states, model->state_count),
                           names_of(c->scratch, model->params, model->param_count - c->rolls)});
    model->guest = program->guest;
    model->is_typed = false;
    model->no_mean = update->with_chance ? update->where : model->no_mean;
}
