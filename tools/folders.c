// The models and rigs in a folder, without the files that are only their parts.
#include "tool.h"

typedef struct listing {
    invocation *call;
    const char *folder;
    words files, folders;
} listing;

static void take(void *context, const char *name, bool is_folder)
{
    listing *l = context;
    // Excel keeps such a file beside each workbook that is open.
    if (strncmp(name, "~$", 2) != 0 && strcmp(name, "node_modules") != 0)
        append(
            l->call, is_folder ? &l->folders : &l->files,
            format_text(l->call, "%s%s%s", l->folder, has_ending(l->folder, "/") ? "" : "/", name));
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_model_text(const char *path)
{
    return has_ending(path, ".poise") || has_ending(path, ".xmile") || has_ending(path, ".stmx") ||
           has_ending(path, ".itmx");
}

static const char *real_path(invocation *call, const char *path)
{
    char *real = poise_os_real_path(path);
    const char *own = format_text(call, "%s", real ? real : path);
    free(real);
    return own;
}

/// Says nothing, and adds to `parts` the files that it reads.
static bool loads(invocation *call, const char *path, words *parts)
{
    poise_os_stream quiet;
    if (!poise_os_open_stream(&quiet))
        out_of_memory();
    invocation trial = {call->command, quiet.file, quiet.file, .load = call->load};
    variants all;
    trial.load.requirement_count = 0;
    const bool loaded = !load_variants(&trial, path, &all);
    for (int k = 0; k < trial.read.count; k++)
        if (strcmp(trial.read.items[k], path) != 0)
            append(call, parts, real_path(call, trial.read.items[k]));
    release_all(&trial);
    poise_os_close_stream(&quiet);
    free(quiet.text);
    return loaded;
}

static void add_models(invocation *call, words files, words *models)
{
    words parts = {0};
    bool *whole = allocate(call, files.count, sizeof *whole);
    for (int k = 0; k < call->params.count; k++)
        append(call, &parts, real_path(call, call->params.items[k]));
    for (int k = 0; k < files.count; k++)
        whole[k] = is_model_text(files.items[k]) && loads(call, files.items[k], &parts);
    for (int k = 0; k < files.count; k++) {
        const char *path = files.items[k], *real = real_path(call, path);
        source file = {0};
        bool is_part = false;
        for (int i = 0; i < parts.count; i++)
            is_part |= strcmp(parts.items[i], real) == 0;
        if (whole[k] || (!is_part && (is_model_text(path) || is_workbook(path) ||
                                      (is_rig(call, path) && peek_source(call, path, &file) &&
                                       poise_looks_like_rig(file.data, file.length)))))
            append(call, models, path);
    }
}

int open_folders(invocation *call, bool *any)
{
    words models = {0};
    for (int k = 0; k < call->operands.count; k++) {
        const int before = models.count;
        listing l = {call, call->operands.items[k]};
        if (call->directory || !poise_os_list_folder(l.folder, take, &l)) {
            append(call, &models, l.folder);
            continue;
        }
        *any = true;
        while (l.folders.count)
            if (!poise_os_list_folder(l.folder = l.folders.items[--l.folders.count], take, &l))
                return complain(call, EXIT_BAD_INPUT, "cannot read the folder '%s'", l.folder);
        if (l.files.count)
            qsort(l.files.items, l.files.count, sizeof *l.files.items, by_name);
        add_models(call, l.files, &models);
        if (models.count == before)
            return complain(call, EXIT_BAD_INPUT, "there is no model or rig in '%s'",
                            call->operands.items[k]);
    }
    call->operands = models;
    return EXIT_DONE;
}
