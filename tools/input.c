#include "tool.h"

#include <errno.h>
#include <strings.h>

/// A little over what any reader takes, so that the reader can name its own limit.
enum { MOST_BYTES = 9 << 20 };

static const char is_output[] =
    "it is this command's output too, and an input will not be overwritten";

bool has_ending(const char *path, const char *ending)
{
    size_t length = strlen(path), tail = strlen(ending);
    return length >= tail && strcasecmp(path + length - tail, ending) == 0;
}

const char *short_name(invocation *call, const char *path)
{
    const char *base = poise_os_base_name(path), *dot = strrchr(base, '.');
    return strcmp(path, "-") == 0
               ? "The model"
               : format_text(call, "%.*s",
                             (int)(dot && dot > base ? (size_t)(dot - base) : strlen(base)), base);
}

static bool is_same_file(FILE *file, const char *path)
{
    return path && poise_os_is_same_file(file, path);
}

void hold_source(invocation *call, source file)
{
    source *all = allocate(call, call->source_count + 1, sizeof *all);
    for (int k = 0; k < call->source_count; k++)
        all[k] = call->sources[k];
    all[call->source_count++] = file;
    call->sources = all;
}

/// Returns NULL, or why it cannot be read.
static const char *read_file(invocation *call, const char *path, bool piped, source *out)
{
    // A later block of a notebook replaces an earlier one of the same name.
    for (int k = call->source_count - 1; k >= 0; k--) {
        const char *name = call->sources[k].name;
        if (call->sealed ? strcmp(poise_os_base_name(path), poise_os_base_name(name)) == 0
                         : strcmp(piped ? "<stdin>" : path, name) == 0) {
            *out = call->sources[k];
            out->name = call->sealed ? path : name;
            return NULL;
        }
    }
    if (call->sealed)
        return "it has not been dropped on this page; drop it too";
    append(call, &call->read, format_text(call, "%s", path));
    FILE *file = piped
                     ? stdin
                     : poise_os_open_to_read(call->directory && !poise_os_is_absolute(path)
                                                 ? format_text(call, "%s/%s", call->directory, path)
                                                 : path);
    if (!file)
        return strerror(errno);
    char *data = NULL;
    size_t length = 0;
    for (size_t room = 1 << 14; !feof(file) && !ferror(file) && length < MOST_BYTES; room *= 4) {
        char *larger = allocate(call, room + 1, 1);
        data = length ? memcpy(larger, data, length) : larger;
        length += fread(data + length, 1, room - length, file);
    }
    const int code = ferror(file) ? errno : 0;
    const bool clash = is_same_file(file, call->output) || is_same_file(file, call->plot) ||
                       is_same_file(file, call->junit);
    const bool seekable = fseek(file, 0, SEEK_SET) == 0;
    if (!piped)
        fclose(file);
    *out = (source){piped ? "<stdin>" : path, data ? data : "", length};
    // A pipe can be read only once.
    if (!code && (piped || !seekable))
        hold_source(call, *out);
    return clash ? is_output : code ? strerror(code) : NULL;
}

bool is_workbook(const char *path)
{
    return has_ending(path, ".xlsx") || has_ending(path, ".xlsm") || has_ending(path, ".ods");
}

bool peek_source(invocation *call, const char *path, source *out)
{
    return !read_file(call, path, false, out);
}

int read_source(invocation *call, const char *path, source *out)
{
    const char *trouble = read_file(call, path, strcmp(path, "-") == 0 && !call->directory, out);
    return !trouble ? EXIT_DONE
           : trouble == is_output
               ? complain(call, EXIT_BAD_INPUT, "'%s' is an input, and will not be overwritten",
                          path)
               : complain(call, EXIT_BAD_INPUT, "cannot read '%s': %s", path, trouble);
}

static const char *load_file(void *context, const char *path, const char **bytes, size_t *length)
{
    source file = {0};
    const char *trouble = read_file(context, path, false, &file);
    *bytes = file.data;
    *length = file.length;
    return trouble;
}

typedef struct settings {
    poise_setting *items;
    int count;
} settings;

static settings joined(invocation *call, settings first, const poise_setting *more, int count)
{
    settings all = {allocate(call, first.count + count, sizeof *more), first.count + count};
    for (int k = 0; k < all.count; k++)
        all.items[k] = k < first.count ? first.items[k] : more[k - first.count];
    return all;
}

/// --set wins over all but a patch.
static int parse_model(invocation *call, const source *file, settings given,
                       const poise_variant *patch, poise_model **model)
{
    for (int k = 0; k < call->sets.count; k++) {
        const char *text = call->sets.items[k], *equals = strchr(text, '=');
        if (!equals)
            return complain(call, EXIT_BAD_INPUT, "--set takes NAME=VALUE, not '%s'", text);
        given = joined(call, given, &(poise_setting){*split(call, text, "=").items, equals + 1}, 1);
    }
    given = patch ? joined(call, given, patch->settings, patch->setting_count) : given;
    poise_load_options load = call->load;
    load.path = file->name;
    load.each_member |= call->command->needs_each_member || call->options.float32 || call->hash ||
                        (call->command == &map_command && !call->options.verdict &&
                         !call->options.fate && !call->options.colour);
    load.loader = load_file;
    load.loader_context = call;
    load.settings = given.items;
    load.setting_count = given.count;
    poise_error error;
    *model = keep(call, poise_model_parse(file->data, file->length, &load, &error));
    return *model ? EXIT_DONE : report_error(call, file->name, &error);
}

static int read_params(invocation *call, const poise_model *model, const char *path,
                       poise_params **params)
{
    source file = {0};
    poise_error error;
    int status = read_source(call, path, &file);
    if (status)
        return status;
    *params = keep(call, poise_params_parse(model, file.data, file.length, &error));
    if (*params && (*params)->note)
        fprintf(call->err, "%s: note: %s\n", file.name, (*params)->note);
    return *params ? EXIT_DONE : report_error(call, file.name, &error);
}

int load_variants(invocation *call, const char *path, variants *out)
{
    source file = {0};
    poise_model *plain = NULL;
    if (is_rig(call, path))
        return complain(
            call, EXIT_BAD_INPUT,
            "'%s' is a rig, which only check, timestep, margins, map, tune, report and serve take",
            path);
    int status = refuse_rig_flags(call);
    status = status ? status : read_source(call, path, &file);
    status = status ? status : parse_model(call, &file, (settings){0}, NULL, &plain);
    for (int k = 0; !status && !call->patch && poise_model_warning(plain, k); k++)
        print_diagnostic(call->err, file.name, "warning", poise_model_warning(plain, k));

    poise_params **files = allocate(call, call->params.count, sizeof(poise_params *)),
                 *several = NULL;
    for (int k = 0; k < call->params.count && !status; k++) {
        status = read_params(call, plain, call->params.items[k], &files[k]);
        if (!status && files[k]->count > 1 && several)
            status = complain(call, EXIT_BAD_INPUT,
                              "only one parameter file may have several rows of values");
        several = !status && files[k]->count > 1 ? files[k] : several;
    }
    poise_params *patch = NULL;
    status = status || !call->patch ? status : read_params(call, plain, call->patch, &patch);
    if (!status && patch && patch->count > 1)
        status = complain(call, EXIT_BAD_INPUT, "'%s' has %d rows of values, and a patch has one",
                          call->patch, patch->count);
    const int count = several ? several->count : 1;
    *out = (variants){allocate(call, count, sizeof(poise_model *)),
                      allocate(call, count, sizeof(char *)), count};
    for (int v = 0; v < count && !status; v++) {
        settings given = {0};
        for (int k = 0; k < call->params.count; k++) {
            const poise_variant *variant = files[k]->variants[files[k] == several ? v : 0];
            given = joined(call, given, variant->settings, variant->setting_count);
        }
        out->labels[v] = several ? several->variants[v]->name : NULL;
        out->models[v] = plain;
        status =
            given.count || patch
                ? parse_model(call, &file, given, patch ? *patch->variants : NULL, &out->models[v])
                : EXIT_DONE;
    }
    return status;
}

int load_model(invocation *call, const char *path, poise_model **model)
{
    variants all = {0};
    int status = load_variants(call, path, &all);
    if (!status && all.count > 1)
        return complain(
            call, EXIT_BAD_INPUT,
            "the parameter file has %d rows of values, and only 'check' takes more than one",
            all.count);
    *model = status || !all.count ? NULL : *all.models;
    return status;
}

int load_observations(invocation *call, const char *path, const poise_model *model,
                      poise_observations **seen)
{
    source file = {0};
    poise_error error;
    int status = read_source(call, path, &file);
    if (status)
        return status;
    *seen = keep(call, poise_observations_parse(model, file.data, file.length, &error));
    if (*seen && (*seen)->note)
        fprintf(call->err, "%s: note: %s\n", file.name, (*seen)->note);
    return *seen ? EXIT_DONE : report_error(call, file.name, &error);
}
