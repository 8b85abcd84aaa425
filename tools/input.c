#include "tool.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

/// A little over what any reader takes, so that the reader can name its own limit.
enum { MOST_BYTES = 9 << 20 };

bool has_ending(const char *path, const char *ending)
{
    size_t length = strlen(path), tail = strlen(ending);
    return length >= tail && strcasecmp(path + length - tail, ending) == 0;
}

const char *short_name(invocation *call, const char *path)
{
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
               *dot = strrchr(base, '.');
    return strcmp(path, "-") == 0
               ? "The model"
               : format_text(call, "%.*s",
                             (int)(dot && dot > base ? (size_t)(dot - base) : strlen(base)), base);
}

static bool is_same_file(FILE *file, const char *path)
{
    struct stat a, b;
    return path && !fstat(fileno(file), &a) && !stat(path, &b) && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

int read_source(invocation *call, const char *path, source *out)
{
    // A later block of a notebook replaces an earlier one of the same name.
    for (int k = call->source_count - 1; k >= 0; k--) {
        if (strcmp(path, call->sources[k].name) == 0) {
            *out = call->sources[k];
            return EXIT_DONE;
        }
    }
    const bool piped = strcmp(path, "-") == 0 && !call->directory;
    FILE *file = piped ? stdin
                       : fopen(call->directory && *path != '/'
                                   ? format_text(call, "%s/%s", call->directory, path)
                                   : path,
                               "rb");
    if (!file)
        return complain(call, EXIT_BAD_INPUT, "cannot read '%s': %s", path, strerror(errno));
    char *data = NULL;
    size_t length = 0;
    for (size_t room = 1 << 14; !feof(file) && !ferror(file) && length < MOST_BYTES; room *= 4) {
        char *larger = allocate(call, room + 1, 1);
        data = length ? memcpy(larger, data, length) : larger;
        length += fread(data + length, 1, room - length, file);
    }
    const int code = ferror(file) ? errno : 0;
    const bool clash = is_same_file(file, call->output) || is_same_file(file, call->plot);
    if (!piped)
        fclose(file);
    if (code || clash)
        return complain(call, EXIT_BAD_INPUT,
                        clash ? "'%s' is an input, and will not be overwritten%.0s"
                              : "cannot read '%s': %s",
                        path, strerror(code));
    *out = (source){piped ? "<stdin>" : path, data ? data : "", length};
    return EXIT_DONE;
}

int load_model(invocation *call, const char *path, poise_model **model)
{
    source file;
    int status = read_source(call, path, &file);
    if (status)
        return status;
    poise_load_options load = call->load;
    poise_setting *settings = allocate(call, call->sets.count, sizeof *settings);
    for (int k = 0; k < call->sets.count; k++) {
        const char *text = call->sets.items[k], *equals = strchr(text, '=');
        if (!equals)
            return complain(call, EXIT_BAD_INPUT, "--set takes NAME=VALUE, not '%s'", text);
        settings[load.setting_count++] = (poise_setting){*split(call, text, "=").items, equals + 1};
    }
    load.settings = settings;
    poise_error error;
    *model = keep(call, poise_model_parse(file.data, file.length, &load, &error));
    if (!*model)
        return report_error(call, file.name, &error);
    for (int k = 0; poise_model_warning(*model, k); k++)
        print_diagnostic(call->err, file.name, "warning", poise_model_warning(*model, k));
    return EXIT_DONE;
}
